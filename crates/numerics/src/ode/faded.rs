//! States that have decayed past the range of floats, and rest just off 0.
//!
//! They cannot be followed there. But so near 0 their rates are linear in them, and that tells by how many e-folds they
//! would sink or rise. One that would be back among the sizes that matter stops the run.

use super::lane::{FAINT, RESTING};
use super::polynomial::{self, padded};
use super::{Law, Solver, Stuck, System};

/// The logarithm of the size at which a state is back, 1e-100, and by how much it may pass that within a span.
const BACK: f64 = -230.0;
const OVERSHOOT: f64 = 20.0;
/// The size at which resting states are tried. It shows above an inflow that is too faint to lift them.
const PROBE: f64 = 1e-200;
/// A rate of more e-folds in a tick comes from a root or a ratio, and is no linear growth.
const FASTEST: f64 = 1e-2;
/// Among so many resting states, the growth of those that feed each other is worked out exactly.
const FEW: usize = 24;
/// Among more, in so many rounds those are left out that the rest do not make grow.
const ROUNDS: u32 = 6;

#[derive(Clone, Copy, Debug)]
struct Sunk {
    state: usize,
    /// The logarithm of the size that it would have at the start of the span.
    level: f64,
    /// In e-folds for each tick: at the start of the span, in its middle and at its end.
    growth: [f64; 3],
}

#[derive(Clone, Debug, Default)]
pub(super) struct Faded {
    /// In the order of their states.
    all: Vec<Sunk>,
    /// The first tick and the length of the span that their growth is of.
    start: i64,
    ticks: f64,
    pub returned: Option<usize>,
    /// For each: its rate at rest, whether it is at [`PROBE`] in a trial, and what that adds to its growth.
    at_rest: Vec<f64>,
    is_raised: Vec<bool>,
    gains: Vec<f64>,
    /// The latest gains with all raised for which the growth was worked out exactly, and that growth.
    solved_for: Vec<f64>,
    solved: Vec<f64>,
}

impl Sunk {
    /// The e-folds that it rises by a share of a span of that length.
    fn rise(&self, share: f64, ticks: f64) -> f64 {
        let [first, middle, last] = self.growth;
        let (slope, bend) = (4.0 * middle - 3.0 * first - last, 2.0 * (first - 2.0 * middle + last));
        ticks * share * (first + share * (slope / 2.0 + share * bend / 3.0))
    }

    /// Whether three samples tell its growth over the span, and it is not long back by the end.
    fn allows(&self, ticks: f64) -> bool {
        let [first, middle, last] = self.growth;
        let highest = [0.25, 0.5, 0.75, 1.0].map(|share| self.rise(share, ticks)).into_iter().fold(0.0, f64::max);
        (first - 2.0 * middle + last).abs() * ticks <= 1.0 + 0.02 * middle.abs() * ticks
            && self.level + highest <= BACK + OVERSHOOT
    }
}

impl Solver {
    /// Whether the run has stopped at a state that had come to rest near the end of floats, and would be back by now.
    pub fn has_lost_a_state(&self) -> bool {
        self.faded.returned.is_some()
    }

    #[inline(always)]
    pub(super) fn check_faded(&self) -> Result<(), Stuck> {
        self.faded.returned.map_or(Ok(()), |state| Err(Stuck { state, at_once: false }))
    }

    #[inline(always)]
    pub(super) fn has_faded(&self) -> bool {
        !self.faded.all.is_empty()
    }

    /// Once there is a new span, which it may end early.
    #[cold]
    pub(super) fn watch_faded(&mut self, system: &mut impl System) {
        self.list_faded();
        if !self.has_faded() {
            return;
        }
        self.knows_rates = false;
        self.faded.returned = self.faded.all.iter().find(|sunk| sunk.level >= BACK).map(|sunk| sunk.state);
        let (whole, is_steady) = (self.end - self.start, self.law == Law::Linear);
        let mut ticks = whole;
        self.sample_growth(system, 0, 0.0);
        loop {
            if is_steady {
                self.faded.all.iter_mut().for_each(|sunk| sunk.growth = [sunk.growth[0]; 3]);
            } else {
                self.sample_growth(system, 1, 0.5 * ticks as f64);
                self.sample_growth(system, 2, ticks as f64);
            }
            if ticks == 1 || self.has_lost_a_state() || self.faded.all.iter().all(|sunk| sunk.allows(ticks as f64)) {
                break;
            }
            ticks /= 2;
        }
        if ticks < whole {
            (self.end, self.step) = (self.start + ticks, self.step.min(2.0 * ticks as f64));
        }
        (self.faded.start, self.faded.ticks) = (self.start, ticks as f64);
    }

    /// Brings the levels up to the start of the span, drops the states that something has lifted, and adds those that
    /// have come to rest.
    fn list_faded(&mut self) {
        let (faded, lanes) = (&mut self.faded, &mut self.lanes);
        let (share, ticks) = (((self.start - faded.start) as f64 / faded.ticks).min(1.0), faded.ticks);
        faded.all.retain_mut(|sunk| {
            let Some(lane) = lanes.get_mut(sunk.state).filter(|it| it.from != 0.0 && it.scale() <= FAINT) else {
                return false;
            };
            // An action may have multiplied it.
            sunk.level += sunk.rise(share, ticks) + libm::log(lane.from.abs() / RESTING);
            lane.dense = padded([RESTING.copysign(lane.from)]);
            true
        });
        let known = faded.all.len();
        for (state, lane) in lanes.iter().enumerate().filter(|(_, lane)| lane.dense[0].abs() == RESTING) {
            if faded.all[..known].binary_search_by_key(&state, |sunk| sunk.state).is_err() {
                faded.all.push(Sunk { state, level: libm::log(lane.from.abs()), growth: [0.0; 3] });
            }
        }
        faded.all.sort_unstable_by_key(|sunk| sunk.state);
    }

    /// Sets that sample of the growth of each, `offset` ticks into the span.
    fn sample_growth(&mut self, system: &mut impl System, sample: usize, offset: f64) {
        for (state, lane) in self.lanes.iter().enumerate() {
            system.set(state, polynomial::value(&lane.dense, offset / self.length));
        }
        self.counts.evaluations += 1;
        let is_defined = system.evaluate(self.start, offset);
        let Faded { all, at_rest, is_raised, .. } = &mut self.faded;
        at_rest.clear();
        at_rest.extend(all.iter().map(|sunk| if is_defined { system.rate(sunk.state) } else { f64::NAN }));
        is_raised.clear();
        is_raised.resize(all.len(), true);
        self.find_gains(system, offset);
        let Faded { all, gains, .. } = &mut self.faded;
        all.iter_mut().zip(&*gains).for_each(|(sunk, &gain)| sunk.growth[sample] = gain);
        // A state may gain from another that dies out all the same.
        if all.len() > 1 && gains.iter().any(|&gain| gain > 0.0) {
            if all.len() <= FEW {
                self.solve_growth(system, sample, offset);
            } else {
                self.bound_growth(system, sample, offset);
            }
        }
    }

    fn find_gains(&mut self, system: &mut impl System, offset: f64) {
        let Faded { all, at_rest, is_raised, gains, .. } = &mut self.faded;
        let sign = |sunk: &Sunk| self.lanes[sunk.state].dense[0].signum();
        for (sunk, &is_raised) in all.iter().zip(&*is_raised) {
            system.set(sunk.state, sign(sunk) * if is_raised { PROBE } else { RESTING });
        }
        self.counts.evaluations += 1;
        let is_defined = system.evaluate(self.start, offset);
        gains.clear();
        gains.extend(all.iter().zip(&*at_rest).map(|(sunk, at_rest)| {
            let gain = sign(sunk) * (system.rate(sunk.state) - at_rest) / PROBE * self.time_per_tick;
            if is_defined && gain < FASTEST { gain.max(-FASTEST) } else { 0.0 }
        }));
    }

    /// Each grows as the fastest mode of those that it feeds and is fed by.
    fn solve_growth(&mut self, system: &mut impl System, sample: usize, offset: f64) {
        if self.faded.gains != self.faded.solved_for {
            self.faded.solved_for.clone_from(&self.faded.gains);
            let count = self.faded.all.len();
            let mut columns = Vec::with_capacity(count);
            for raised in 0..count {
                self.faded.is_raised.iter_mut().enumerate().for_each(|(at, is_raised)| *is_raised = at == raised);
                self.find_gains(system, offset);
                columns.push(self.faded.gains.clone());
            }
            self.faded.solved = growth_of_rings(&columns);
        }
        let Faded { all, solved, .. } = &mut self.faded;
        all.iter_mut().zip(&*solved).for_each(|(sunk, &growth)| sunk.growth[sample] = growth);
    }

    /// Only those rise that all gain with no help from the others.
    fn bound_growth(&mut self, system: &mut impl System, sample: usize, offset: f64) {
        let mut is_settled = false;
        for _ in 0..ROUNDS {
            let Faded { is_raised, gains, .. } = &mut self.faded;
            is_settled = is_raised.iter().zip(&*gains).all(|(&is_raised, &gain)| !is_raised || gain > 0.0);
            if is_settled {
                break;
            }
            is_raised.iter_mut().zip(&*gains).for_each(|(is_raised, &gain)| *is_raised &= gain > 0.0);
            self.find_gains(system, offset);
        }
        let Faded { all, is_raised, gains, .. } = &mut self.faded;
        for ((sunk, &is_raised), &gain) in all.iter_mut().zip(&*is_raised).zip(&*gains) {
            sunk.growth[sample] = if is_settled && is_raised { gain } else { sunk.growth[sample].min(0.0) };
        }
    }
}

/// For each state of a linear system, the fastest mode of the ring that it lies in.
fn growth_of_rings(columns: &[Vec<f64>]) -> Vec<f64> {
    let feeds = (0..).zip(columns).flat_map(|(from, column)| {
        (0..).zip(column).filter(|(_, slope)| **slope != 0.0).map(move |(to, _)| (from, to))
    });
    let mut growth = vec![0.0; columns.len()];
    for ring in crate::graph::Graph::new(columns.len(), feeds).components() {
        let states = || ring.nodes.iter().map(|&state| state as usize);
        let slopes: Vec<_> = states().flat_map(|from| states().map(move |to| columns[from][to])).collect();
        let fastest = if let [own] = slopes[..] { own } else { fastest_mode(&slopes, ring.nodes.len()) };
        states().for_each(|state| growth[state] = fastest);
    }
    growth
}

/// The greatest real part of an eigenvalue, from how the matrix exponential grows as it is squared.
fn fastest_mode(slopes: &[f64], size: usize) -> f64 {
    const FIRST_SPAN: f64 = 1e-4;
    const SQUARINGS: u32 = 48;
    /// As a share of the rate of the fastest process. It keeps rounding from passing for growth.
    const DOUBT: f64 = 1e-9;
    let largest = |matrix: &[f64]| matrix.iter().fold(0.0, |most, cell| cell.abs().max(most));
    let squared = |matrix: &[f64]| -> Vec<f64> {
        let cell =
            |at: usize| (0..size).map(|k| matrix[at - at % size + k] * matrix[k * size + at % size]).sum::<f64>();
        (0..size * size).map(cell).collect()
    };
    // Pairs of slopes do not depend on the units of the states.
    let pairs = (0..size * size).map(|at| (slopes[at] * slopes[at % size * size + at / size]).abs().sqrt());
    let pace = Some(pairs.fold(0.0, f64::max)).filter(|&pace| pace > 0.0).unwrap_or_else(|| largest(slopes));
    let mut time = FIRST_SPAN / pace;
    let first: Vec<_> = slopes.iter().map(|slope| slope * time).collect();
    let mut power = squared(&first);
    for (at, (cell, first)) in power.iter_mut().zip(first).enumerate() {
        *cell = 0.5 * *cell + first + f64::from(u8::from(at % size == at / size));
    }
    let mut growth: f64 = 0.0;
    for _ in 0..SQUARINGS {
        let norm = largest(&power);
        growth += libm::log(norm) / time;
        power.iter_mut().for_each(|cell| *cell /= norm);
        (power, time) = (squared(&power), 2.0 * time);
    }
    if growth.is_finite() { growth - DOUBT * pace } else { 0.0 }
}
