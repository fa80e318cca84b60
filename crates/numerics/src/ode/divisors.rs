//! States that something is divided by, such as the water that a concentration is of.
//!
//! A ratio of two states that vanish together is only as good as their errors are small beside what is left of them.
//! So a divisor nears 0 in ever shorter steps, and all states stop with it in the tick in which it gets there. It
//! leaves 0 in a tick in which comparisons are made afresh, since `water > 0` holds from the very start of that.

use super::lane::{FAINT, Lane, Stride, lesser};
use super::solver::FIRST_STEP;
use super::tick::Care;
use super::{Solver, Stuck, System, polynomial};

/// The share of its way to 0 that a divisor goes in a step, as its rate foretells, and the most that it may go.
const APPROACH: f64 = 0.75;
const FARTHEST: f64 = 0.9;
/// A divisor that leaves 0 starts from this share of what it has after a tick.
const SEED: f64 = 1e-9;
/// When a divisor decays below the first size, all states below the second are multiplied by the third.
const DWINDLING: f64 = 1e-250;
const NEGLIGIBLE: f64 = 1e-200;
const LIFT: f64 = (1_u64 << 32) as f64;
/// After so many lifts in a row they are left to come to rest, so that steps can grow.
const LIFTS: u32 = 5000;
/// Between these sizes, a divisor that has been lifted is asked whether it grows by itself.
const RISEN: std::ops::Range<f64> = 1e-100..1e-80;
/// How many evaluations may go into a divisor under a root that is fed, and yet never fills.
const MOST_IN_VAIN: u64 = 2_000_000;

#[derive(Clone, Debug, Default)]
pub(super) struct Divisors {
    pub all: Vec<usize>,
    /// Those whose ratio is read between events.
    followed: Vec<usize>,
    /// Those of them that stand under a root, and the evaluations that have gone into filling one since all were full.
    rooted: Vec<usize>,
    in_vain: u64,
    lifts: u32,
    /// Those that have been lifted, and so are larger than they should be until something fills them.
    pub lifted: Vec<usize>,
}

impl Solver {
    /// Says that something is divided by this state, and whether that is read between events.
    pub fn mark_divisor(&mut self, state: usize, is_followed: bool) {
        self.divisors.all.push(state);
        self.divisors.followed.extend(is_followed.then_some(state));
    }

    pub(super) fn follows_ratio_to(&self, state: usize) -> bool {
        self.divisors.followed.last() == Some(&state)
    }

    pub(super) fn mark_rooted_divisor(&mut self, state: usize) {
        self.divisors.rooted.push(state);
    }

    /// Whether it has given up on a divisor under a root, whose inflow is too faint to hold it above 0.
    pub fn is_parched(&self) -> bool {
        self.divisors.in_vain > MOST_IN_VAIN
    }

    /// After a span, which began when there had been that many evaluations.
    pub(super) fn check_filling(&mut self, evaluations: u64) -> Result<(), Stuck> {
        let is_dry = |&state: &usize| self.lanes[state].dense[0] < NEGLIGIBLE;
        let Some(state) = self.divisors.rooted.iter().copied().find(is_dry) else {
            self.divisors.in_vain = if self.length > FIRST_STEP { 0 } else { self.divisors.in_vain };
            return Ok(());
        };
        if self.lanes[state].stages[0] > 0.0 {
            self.divisors.in_vain += self.counts.evaluations - evaluations;
        }
        if self.is_parched() { Err(Stuck { state, at_once: false }) } else { Ok(()) }
    }

    /// Keeps states that decay together within the range of floats, which keeps their ratios.
    pub(super) fn lift_dwindling(&mut self) {
        let least = |least, &state: &usize| match self.value(state, self.end).abs() {
            size if size > FAINT && self.lanes[state].to.abs() < self.lanes[state].from.abs() => lesser(size, least),
            _ => least,
        };
        let least = self.divisors.all.iter().fold(f64::INFINITY, least);
        if least < DWINDLING && self.divisors.lifts < LIFTS {
            self.cut(self.end);
            for lane in self.lanes.iter_mut().filter(|lane| (FAINT..NEGLIGIBLE).contains(&lane.dense[0].abs())) {
                lane.dense[0] *= LIFT;
            }
            self.divisors.lifts += 1;
            for &state in &self.divisors.all {
                if self.lanes[state].dense[0].abs() < NEGLIGIBLE && !self.divisors.lifted.contains(&state) {
                    self.divisors.lifted.push(state);
                }
            }
        } else if least > NEGLIGIBLE {
            self.divisors.lifts = 0;
        }
    }

    /// In a step that has begun: fails if a lifted divisor is coming back by its own growth, from a size that was false.
    #[cold]
    pub(super) fn check_lifted(&mut self, system: &mut impl System, stride: &Stride) -> Result<(), Stuck> {
        let size = |state: usize| self.lanes[state].from.abs();
        let Some(at) = self.divisors.lifted.iter().position(|&state| size(state) > RISEN.start) else { return Ok(()) };
        let state = self.divisors.lifted.swap_remove(at);
        let (from, rate) = (self.lanes[state].from, self.lanes[state].stages[0]);
        if RISEN.contains(&from.abs()) && rate / from > 0.0 {
            let doubled = |lane: &mut Lane| if lane.from.abs() < RISEN.end { 2.0 * lane.from } else { lane.from };
            let is_defined = stride.evaluate(system, &mut self.lanes, 0.0, doubled, |_, _| {}).is_some();
            self.faded.returned = Some(state).filter(|_| is_defined && system.rate(state) / rate > 1.9);
            self.find_rates::<0>(system, stride);
        }
        self.check_faded()
    }

    /// The followed divisors that are above 0 by more than noise.
    fn filled(&self) -> impl Iterator<Item = usize> {
        let is_filled = |&state: &usize| self.lanes[state].from > FAINT && self.lanes[state].noise == 0.0;
        self.divisors.followed.iter().copied().filter(is_filled)
    }

    fn ticks_left(&self, state: usize) -> f64 {
        let lane = &self.lanes[state];
        if lane.stages[0] < 0.0 { -lane.from / lane.stages[0] * self.ticks_per_time } else { f64::INFINITY }
    }

    /// The ticks in which the present rates would take a divisor to 0. The next step is kept short of that.
    pub(super) fn approach_zero(&mut self) -> f64 {
        let ticks = self.filled().map(|state| self.ticks_left(state)).fold(f64::INFINITY, lesser);
        self.step = lesser(APPROACH * ticks, self.step);
        ticks
    }

    /// Whether the step that has been tried takes a divisor too near 0, or past it.
    pub(super) fn plunges(&self) -> bool {
        self.filled().any(|state| self.lanes[state].to < (1.0 - FARTHEST) * self.lanes[state].from)
    }

    /// Goes the last `ticks` to 0 in a straight line. The divisor ends just past 0 if the rates allow it, so that
    /// nothing that has no guard is divided by exactly 0.
    pub(super) fn reach_zero(&mut self, system: &mut impl System, stride: &Stride, ticks: f64) {
        let emptied: Vec<_> = self.filled().filter(|&state| self.ticks_left(state) < 1.001 * ticks).collect();
        let time = ticks * self.time_per_tick;
        self.lanes.iter_mut().for_each(|lane| lane.to = lane.from + time * lane.stages[0]);
        for &state in &emptied {
            self.lanes[state].to = -4.0 * f64::EPSILON * self.lanes[state].dense[0].abs();
        }
        if stride.evaluate(system, &mut self.lanes, 0.0, |lane| lane.to, |_, _| {}).is_none() {
            emptied.iter().for_each(|&state| self.lanes[state].to = 0.0);
        }
        self.step = FIRST_STEP;
    }

    /// If a divisor leaves 0 in the first tick of the span, puts that tick alone in its place.
    pub(super) fn leave_zero(&mut self, system: &mut impl System) {
        let after_a_tick = |state: usize| polynomial::value(&self.lanes[state].dense, 1.0 / self.length);
        let leaves =
            |&(state, next): &(usize, f64)| next > NEGLIGIBLE && self.lanes[state].dense[0].abs() < 1e-3 * next;
        let leaving: Vec<_> =
            self.divisors.followed.iter().map(|&state| (state, after_a_tick(state))).filter(leaves).collect();
        if leaving.is_empty() {
            return;
        }
        let plain = self.clone();
        self.lanes.iter_mut().for_each(|lane| lane.from = lane.dense[0]);
        for &(state, next) in &leaving {
            self.lanes[state].from = self.lanes[state].from.max(SEED * next);
        }
        let stride = Stride { tick: self.start, offset: 0.0, ticks: 0.0, time: 0.0, after_event: false };
        self.step = SEED;
        system.compare_afresh(true);
        let crossed = self.find_rates::<0>(system, &stride).is_some()
            && self.cross_one_tick(system, stride, Care::Ratios).is_ok();
        system.compare_afresh(false);
        // A switch that sends the divisor straight back is left to the clock, which tells that it chatters.
        if !crossed || self.at_edge || leaving.iter().any(|&(state, next)| self.lanes[state].to < 1e3 * SEED * next) {
            self.counts = std::mem::replace(self, plain).counts;
        }
    }
}
