//! The solver and event location, against closed forms and SciPy.

use situa_numerics::ode::{Counts, Edge, Fitter, Found, Gap, Guards, Rounded, Samples, Shape, Solver, System};

const RATE: f64 = 1e9;
const FOREVER: i64 = 1 << 62;

struct Equations<F> {
    rates: F,
    /// How far along the states a rate reads.
    band: usize,
    /// Of every rate.
    rounding: f64,
    trial: Vec<f64>,
    result: Vec<f64>,
}

impl<F: Fn(f64, &[f64], &mut [f64])> System for Equations<F> {
    fn set(&mut self, state: usize, value: f64) {
        self.trial[state] = value;
    }

    fn evaluate(&mut self, tick: i64, offset: f64) -> bool {
        (self.rates)((tick as f64 + offset) / RATE, &self.trial, &mut self.result);
        true
    }

    fn rate(&self, state: usize) -> f64 {
        self.result[state]
    }

    fn reads(&self, state: usize, found: &mut Vec<u32>) {
        found.extend(state.saturating_sub(self.band) as u32..(state + self.band + 1).min(self.trial.len()) as u32);
    }

    fn find_rounding(&mut self, _: i64, _: f64, states: &mut [Rounded]) {
        states.iter_mut().for_each(|state| state.of_rate = self.rounding);
    }

    fn compare_afresh(&mut self, _: bool) {}
}

fn start<F: Fn(f64, &[f64], &mut [f64])>(initial: &[f64], band: usize, rates: F) -> (Solver, Equations<F>) {
    let mut solver = Solver::new(initial.len(), RATE, 1e-8);
    if band < initial.len() {
        solver.mark_array(0..initial.len());
    }
    initial.iter().enumerate().for_each(|(state, &value)| solver.set(state, value));
    solver.cut(0);
    (solver, Equations { rates, band, rounding: 0.0, trial: initial.to_vec(), result: initial.to_vec() })
}

fn values_at(solver: &mut Solver, system: &mut Equations<impl Fn(f64, &[f64], &mut [f64])>, time: f64) -> Vec<f64> {
    let tick = (time * RATE).round() as i64;
    while solver.end() < tick {
        solver.advance(system, FOREVER).unwrap();
    }
    (0..system.trial.len()).map(|state| solver.value(state, tick)).collect()
}

fn solve(initial: &[f64], until: f64, rates: impl Fn(f64, &[f64], &mut [f64])) -> (Vec<f64>, Counts) {
    let (mut solver, mut system) = start(initial, initial.len(), rates);
    (values_at(&mut solver, &mut system, until), solver.counts())
}

#[track_caller]
fn assert_close(got: &[f64], wanted: &[f64], share: f64) {
    assert!(got.iter().zip(wanted).all(|(x, y)| (x - y).abs() <= share * y.abs()), "{got:?} is not {wanted:?}");
}

fn counts(steps: u64, stiff_steps: u64, rejected: u64, evaluations: u64) -> Counts {
    Counts { steps, stiff_steps, rejected, evaluations }
}

// The next three have their values from Radau in SciPy 1.17, with rtol 1e-12 and atol 1e-22.

#[test]
fn rober() {
    let (end, work) = solve(&[1.0, 0.0, 0.0], 1e9, |_, y, f| {
        f[0] = -0.04 * y[0] + 1e4 * y[1] * y[2];
        f[2] = 3e7 * y[1] * y[1];
        f[1] = -f[0] - f[2];
    });
    assert_close(&end, &[2.08322947165e-6, 8.33293503776e-12, 0.999997916762], 1e-7);
    assert_eq!(work, counts(593, 526, 7, 7283));
}

#[test]
fn hires() {
    let (end, work) = solve(&[1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0057], 321.8122, |_, y, f| {
        f[0] = -1.71 * y[0] + 0.43 * y[1] + 8.32 * y[2] + 0.0007;
        f[1] = 1.71 * y[0] - 8.75 * y[1];
        f[2] = -10.03 * y[2] + 0.43 * y[3] + 0.035 * y[4];
        f[3] = 8.32 * y[1] + 1.71 * y[2] - 1.12 * y[3];
        f[4] = -1.745 * y[4] + 0.43 * y[5] + 0.43 * y[6];
        f[5] = -280.0 * y[5] * y[7] + 0.69 * y[3] + 1.71 * y[4] - 0.43 * y[5] + 0.69 * y[6];
        f[6] = 280.0 * y[5] * y[7] - 1.81 * y[6];
        f[7] = -f[6];
    });
    assert_close(&end[..4], &[7.37131257333e-4, 1.44248572632e-4, 5.88872974097e-5, 1.17565134328e-3], 1e-7);
    assert_close(&end[4..], &[2.38635619883e-3, 6.23896825274e-3, 2.84999839519e-3, 2.85000160481e-3], 1e-7);
    assert_eq!(work, counts(1642, 504, 23, 16039));
}

#[test]
fn orego() {
    let (end, work) = solve(&[1.0, 2.0, 3.0], 360.0, |_, y, f| {
        f[0] = 77.27 * (y[1] + y[0] * (1.0 - 8.375e-6 * y[0] - y[1]));
        f[1] = (y[2] - (1.0 + y[0]) * y[1]) / 77.27;
        f[2] = 0.161 * (y[0] - y[2]);
    });
    assert_close(&end, &[1.00081487032, 1228.17852155, 132.055494285], 1e-7);
    assert_eq!(work, counts(3477, 1402, 26, 30833));
}

#[test]
fn values_between_steps_meet_the_tolerance_however_stiff() {
    for stiffness in [1.0, 1e3, 1e6, 1e11] {
        let rates = move |t: f64, y: &[f64], f: &mut [f64]| f[0] = -stiffness * (y[0] - 2.0 - t.sin()) + t.cos();
        let (mut solver, mut system) = start(&[2.0], 1, rates);
        for time in (1..2000).map(|turn| f64::from(turn) * 0.01) {
            assert_close(&values_at(&mut solver, &mut system, time), &[2.0 + time.sin()], 2e-7);
        }
        assert!(solver.counts().steps < 20_000, "{stiffness}: {:?}", solver.counts());
    }
}

#[test]
fn it_returns_to_the_explicit_method() {
    let rates = |t: f64, y: &[f64], f: &mut [f64]| f[0] = -1e6 * (-t).exp() * (y[0] - 2.0 - t.sin()) + t.cos();
    let (mut solver, mut system) = start(&[2.0], 1, rates);
    values_at(&mut solver, &mut system, 30.0);
    let early = solver.counts().stiff_steps;
    assert_close(&values_at(&mut solver, &mut system, 60.0), &[2.0 + 60.0_f64.sin()], 1e-6);
    assert!(early > 0 && solver.counts().stiff_steps == early, "{:?}", solver.counts());
}

#[test]
fn a_tiny_state_beside_a_huge_one_keeps_its_digits() {
    let (end, _) = solve(&[1e12, 0.0], 5.0, |_, y, f| (f[0], f[1]) = (1.0, 1e-12 - y[1]));
    assert_close(&end, &[1e12 + 5.0, 1e-12 * (1.0 - (-5.0_f64).exp())], 1e-7);
}

#[test]
fn a_state_of_rounding_noise_does_not_hold_the_steps_back() {
    let (mut solver, mut system) = start(&[0.3, 0.7, 0.0], 3, |_, y, f| {
        (f[0], f[1], f[2]) = (-0.1 * y[0], 0.1 * y[0], y[0] + y[1] - 1.0);
    });
    system.rounding = f64::EPSILON;
    let end = values_at(&mut solver, &mut system, 10.0);
    let work = solver.counts();
    assert!(end[2].abs() < 1e-13 && work.steps + work.rejected < 100, "{end:?} {work:?}");
}

#[test]
fn a_high_power_grows_from_nothing() {
    let (end, work) = solve(&[0.0], 2.0, |t, _, f| f[0] = 8.0 * t.powi(7));
    assert_close(&end, &[256.0], 1e-7);
    assert!(work.steps < 2000, "{work:?}");
}

#[test]
fn a_long_chain_of_tanks_gives_poisson_shares() {
    let mut initial = vec![0.0; 10_000];
    initial[0] = 1.0;
    let (mut solver, mut system) = start(&initial, 1, |_, y, f| {
        (0..y.len()).for_each(|tank| f[tank] = if tank > 0 { y[tank - 1] } else { 0.0 } - y[tank]);
    });
    let poisson = (1..=20).fold((-20.0_f64).exp(), |share, k| share * 20.0 / f64::from(k));
    assert_close(&values_at(&mut solver, &mut system, 20.0)[20..21], &[poisson], 1e-7);
    assert!(solver.counts().stiff_steps == 0 && solver.counts().steps < 1500, "{:?}", solver.counts());
}

#[test]
fn a_large_stiff_system_takes_few_evaluations_a_step() {
    let (len, pull) = (2000, 1e6);
    let angle = std::f64::consts::PI / (len + 1) as f64;
    let mode: Vec<f64> = (1..=len).map(|at| (at as f64 * angle).sin()).collect();
    let (mut solver, mut system) = start(&mode, 1, |_, y, f| {
        let at = |cell: usize| y.get(cell).copied().unwrap_or(0.0);
        (0..len).for_each(|cell| f[cell] = pull * (at(cell.wrapping_sub(1)) - 2.0 * y[cell] + at(cell + 1)));
    });
    let left = (-4.0 * pull * (angle / 2.0).sin().powi(2)).exp();
    let wanted: Vec<f64> = mode.iter().map(|value| value * left).collect();
    assert_close(&values_at(&mut solver, &mut system, 1.0), &wanted, 1e-6);
    assert!(solver.counts().evaluations < 4000, "{:?}", solver.counts());
}

#[test]
fn a_trial_that_is_not_finite_only_shrinks_the_step() {
    let (end, _) = solve(&[1.0], 1.99, |_, y, f| f[0] = -y[0].sqrt());
    assert_close(&end, &[0.005 * 0.005], 1e-5);
}

#[test]
fn growth_without_bound_is_stuck() {
    let (mut solver, mut system) = start(&[1.0, 1.0], 2, |_, y, f| (f[0], f[1]) = (1.0, y[1] * y[1]));
    let stuck = std::iter::repeat_with(|| solver.advance(&mut system, FOREVER)).take(10_000).find_map(Result::err);
    assert_eq!(stuck.map(|stuck| stuck.state), Some(1));
    assert!((solver.end() as f64 / RATE - 1.0).abs() < 1e-6);
}

#[test]
fn a_parabola_is_solved_with_no_step() {
    let (mut solver, mut system) = start(&[5.0, 0.0], 2, |_, y, f| (f[0], f[1]) = (y[1], -10.0));
    solver.solve_directly(&mut system, true, FOREVER).unwrap();
    assert_eq!(solver.crossing(0, Edge { value: 0.0, sign: -1.0 }, 0, FOREVER), Some(1_000_000_000));
    assert_eq!(solver.crossing(0, Edge { value: -1e-300, sign: -1.0 }, 0, FOREVER), Some(1_000_000_001));
    assert_eq!(solver.crossing(0, Edge { value: 6.0, sign: 1.0 }, 0, FOREVER), None);
    assert_eq!(solver.counts().steps, 0);
}

#[test]
fn a_state_that_barely_passes_a_level_is_seen() {
    let (mut solver, mut system) = start(&[0.0, 1.0], 2, |_, y, f| (f[0], f[1]) = (y[1], -y[0]));
    let level = 0.999_999;
    let tick = std::iter::repeat_with(|| {
        let from = solver.end();
        solver.advance(&mut system, FOREVER).unwrap();
        solver.crossing(0, Edge { value: level, sign: 1.0 }, from, solver.end())
    });
    let tick = tick.take(100).flatten().next().unwrap();
    assert!(solver.value(0, tick) >= level && solver.value(0, tick - 1) < level);
    assert_close(&[tick as f64 / RATE], &[level.asin()], 1e-4);
}

/// Each function is compared with 0.
struct Above<'a>(&'a [&'a dyn Fn(f64) -> f64], Vec<bool>);

impl Guards for Above<'_> {
    fn read(&mut self, tick: i64, gaps: &mut Vec<Gap>) -> bool {
        gaps.extend(self.0.iter().zip(&self.1).map(|(function, &was)| {
            let difference = function(tick as f64 / RATE);
            Gap { difference, scale: 1.0 + difference.abs(), flipped: (difference > 0.0) != was }
        }));
        true
    }
}

fn flips(functions: &[&dyn Fn(f64) -> f64], shape: Shape, until: f64) -> Vec<f64> {
    let (mut samples, mut fitter, mut now, mut found) = (Samples::default(), Fitter::default(), 0, vec![]);
    let outcomes = |tick: i64| functions.iter().map(|function| function(tick as f64 / RATE) > 0.0).collect();
    let end = (until * RATE) as i64;
    while now < end {
        match samples.search(&mut Above(functions, outcomes(now)), shape, &mut fitter, now, end) {
            Found::Clear(tick) => now = tick,
            Found::Flip(tick, guard) => {
                let (before, after): (Vec<bool>, Vec<bool>) = (outcomes(tick - 1), outcomes(tick));
                assert!(before == outcomes(now) && before[guard] != after[guard]);
                found.push(tick as f64 / RATE);
                now = tick;
            }
        }
    }
    found
}

#[test]
fn no_brief_crossing_is_missed() {
    for (pace, level) in [(1.0, 0.999), (1.0, 1.0 - 1e-10), (977.0, 0.999_99), (0.001, 0.5)] {
        let until = 200.0 * std::f64::consts::PI / pace;
        let found = flips(&[&|t| (pace * t).sin() - level], Shape::Smooth, until);
        assert_eq!(found.len(), 200, "{pace} {level}");
        assert!((found[0] - f64::asin(level) / pace).abs() < 2e-9);
    }
    assert_eq!(flips(&[&|t| t.sin() - 1.000_000_001], Shape::Smooth, 100.0), []);
    assert_eq!(flips(&[&|t| 1.0 / (1.0 + 1e4 * (t - 50.0).powi(2)) - 0.9], Shape::Smooth, 100.0).len(), 2);
}

#[test]
fn the_earliest_of_several_lines_wins() {
    let found = flips(&[&|t| t - 7.0, &|t| 0.3 - 0.1 * t + 1e-12, &|t| 2.0 * t - 9.0], Shape::Linear, 1e9);
    assert_eq!(found, [3.000_000_001, 4.500_000_001, 7.000_000_001]);
}

#[test]
fn pieces_give_extremes() {
    let function = |tick: i64| (tick as f64 / RATE).sin() * (-0.1 * tick as f64 / RATE).exp();
    let (mut fitter, mut now, mut peak) = (Fitter::default(), 0, 0.0_f64);
    while now < 10_000_000_000 {
        let (piece, end) = fitter.fit(function, Shape::Smooth, [now, 10_000_000_000], 1e-8, 0.0);
        (peak, now) = (peak.max(piece.extremes(now, end).high), end);
    }
    let top = 10.0_f64.atan();
    assert_close(&[peak], &[top.sin() * (-0.1 * top).exp()], 1e-8);
}
