//! States that stand under a root, such as the level of a tank that drains through an orifice.
//!
//! As the inflow fades, such a state answers ever faster, and its rate is too far from linear for the stiff method.
//! Once it holds less than a tick of its inflow it is *settled*: it takes no steps, and is the value at which its own
//! rate is 0. This is the quasi-steady-state approximation.

use super::lane::{FAINT, Stride};
use super::polynomial::padded;
use super::tick::Care;
use super::{Rounded, Solver, Stuck, System, polynomial};

/// In ticks of its inflow: what a state may hold to become settled, to stay so, and at most within a step.
const TO_SETTLE: f64 = 1e-3;
const TO_STAY: f64 = 30.0;
const AT_MOST: f64 = 1000.0;
/// A state is tried when it is as small as this, and after every `PAUSE` steps of fewer ticks than `SHORT`.
const TINY: f64 = 1e-200;
const SHORT: f64 = 1000.0;
const PAUSE: u32 = 64;
/// After so many short steps in a row, any state that could stay settled becomes so.
const CRAWL: u32 = 3000;
/// The shares of a step at which a settled state is found for its polynomial, and one more to check that.
const NODES: [f64; 5] = [0.0, 0.15, 0.5, 0.85, 1.0];
const CHECK: f64 = 0.32;

#[derive(Clone, Debug, Default)]
pub(super) struct Roots {
    /// The states that stand under a root.
    pub all: Vec<usize>,
    /// Those that are settled, in order, with their latest values.
    settled: Vec<(usize, f64)>,
    short_steps: u32,
}

impl Roots {
    pub fn has_settled(&self) -> bool {
        !self.settled.is_empty()
    }
}

/// The rate of one state at one moment, with all others held.
struct OwnRate<'a, S> {
    system: &'a mut S,
    state: usize,
    tick: i64,
    offset: f64,
}

impl<S: System> OwnRate<'_, S> {
    fn at(&mut self, value: f64) -> Option<f64> {
        self.system.set(self.state, value);
        self.system.evaluate(self.tick, self.offset).then(|| self.system.rate(self.state))
    }

    /// Its inflow, and what that brings in some time, if so much would flow out again sooner.
    fn bracket(&mut self, time: f64) -> Option<(f64, f64)> {
        let inflow = self.at(0.0).filter(|&inflow| inflow >= 0.0)?;
        let most = (inflow * time).max(FAINT);
        let outflow = inflow - self.at(most)?;
        (outflow * time > most).then_some((inflow, most))
    }

    /// Where the rate is 0, if that is within `time` of inflow. The outflow is about a power of the state, so the
    /// secant method is used on logarithms.
    fn zero(&mut self, time: f64, guess: f64) -> Option<f64> {
        let (inflow, mut high) = self.bracket(time)?;
        let (mut low, mut value) = (FAINT, guess.clamp(FAINT, high));
        let mut last = (high, f64::NAN);
        for _ in 0..100 {
            let rate = self.at(value)?;
            if rate < 0.0 && value == FAINT {
                // While anything flows in, it is not empty.
                return Some(if inflow > 0.0 { FAINT } else { 0.0 });
            }
            *if rate < 0.0 { &mut high } else { &mut low } = value;
            if rate.abs() <= 1e-14 * inflow || low > FAINT && high - low <= 1e-14 * high {
                break;
            }
            let excess = libm::log1p(-rate / inflow);
            let power = Some((excess - last.1) / libm::log(value / last.0)).filter(|it| *it > 0.0).unwrap_or(0.5);
            last = (value, excess);
            let next = (value * libm::exp(-excess / power)).max(FAINT);
            let is_within = next < high && (next > low || next == FAINT && low == FAINT && value > FAINT);
            value = if is_within { next } else { low.sqrt() * high.sqrt() };
        }
        Some(value)
    }
}

/// A system in which the settled states follow the others, and have no rate.
struct Reduced<'a, S> {
    system: &'a mut S,
    settled: &'a mut [(usize, f64)],
    time_per_tick: f64,
}

impl<S: System> Reduced<'_, S> {
    /// States that feed each other may need a sweep each.
    fn settle(&mut self, tick: i64, offset: f64) -> Option<()> {
        self.settled.iter().for_each(|&(state, value)| self.system.set(state, value));
        for _ in 0..self.settled.len() {
            let mut has_moved = false;
            for (state, value) in self.settled.iter_mut() {
                let mut own = OwnRate { system: self.system, state: *state, tick, offset };
                let found = own.zero(AT_MOST * self.time_per_tick, *value)?;
                has_moved |= (found - *value).abs() > 1e-12 * found;
                *value = found;
                self.system.set(*state, found);
            }
            if !has_moved {
                break;
            }
        }
        Some(())
    }
}

impl<S: System> System for Reduced<'_, S> {
    fn set(&mut self, state: usize, value: f64) {
        self.system.set(state, value);
    }

    fn evaluate(&mut self, tick: i64, offset: f64) -> bool {
        self.settle(tick, offset).is_some() && self.system.evaluate(tick, offset)
    }

    fn rate(&self, state: usize) -> f64 {
        if self.settled.binary_search_by_key(&state, |it| it.0).is_ok() { 0.0 } else { self.system.rate(state) }
    }

    fn reads(&self, state: usize, found: &mut Vec<u32>) {
        self.system.reads(state, found);
    }

    fn find_rounding(&mut self, tick: i64, offset: f64, states: &mut [Rounded]) {
        self.system.find_rounding(tick, offset, states);
    }

    fn compare_afresh(&mut self, is_on: bool) {
        self.system.compare_afresh(is_on);
    }
}

impl Solver {
    /// Says that a rate takes a root of this state. States are marked in their order, each first as a divisor.
    pub fn mark_rooted(&mut self, state: usize) {
        // A ratio that is followed needs the steps of its divisor, and a settled state takes none.
        if self.follows_ratio_to(state) {
            self.mark_rooted_divisor(state);
        } else {
            self.roots.all.push(state);
        }
    }

    /// Decides which states are settled in the step that has begun. Whether any are.
    #[inline(never)]
    pub(super) fn find_settled(&mut self, system: &mut impl System, tick: i64) -> bool {
        let before = std::mem::take(&mut self.roots.settled);
        let is_short = self.step < SHORT;
        self.roots.short_steps = if is_short { self.roots.short_steps.saturating_add(1) } else { 0 };
        let crawls = self.roots.short_steps > CRAWL;
        let is_due = self.roots.short_steps % PAUSE == PAUSE - 1 || self.edges > 0;
        let mut is_set = false;
        for &state in &self.roots.all {
            let from = self.lanes[state].from;
            let was_settled = before.binary_search_by_key(&state, |it| it.0).is_ok();
            let is_tiny = from < TINY && (from > 0.0 || self.lanes[state].stages[0] > 0.0);
            if from < 0.0 || !(was_settled || is_tiny || is_due) {
                continue;
            }
            if !std::mem::replace(&mut is_set, true) {
                self.lanes.iter().enumerate().for_each(|(state, lane)| system.set(state, lane.from));
            }
            let time = self.time_per_tick * if was_settled || crawls { TO_STAY } else { TO_SETTLE };
            let bracket = OwnRate { system, state, tick, offset: 0.0 }.bracket(time);
            // With no inflow, a state that is at 0 has no trouble in staying there.
            let has_need = |inflow: f64| inflow > 0.0 || from > 0.0 || crawls || self.edges > 0;
            if bracket.is_some_and(|(inflow, most)| from <= most && has_need(inflow)) {
                self.roots.settled.push((state, from));
            }
            system.set(state, from);
        }
        !self.roots.settled.is_empty()
    }

    /// The rest of [`Solver::advance`], with some states settled.
    #[cold]
    pub(super) fn advance_settled(
        &mut self,
        system: &mut impl System,
        stride: Stride,
        limit: i64,
    ) -> Result<(), Stuck> {
        let mut settled = std::mem::take(&mut self.roots.settled);
        let mut reduced = Reduced { system, settled: &mut settled, time_per_tick: self.time_per_tick };
        let start: Vec<_> = self.lanes.iter().map(|lane| lane.from).collect();
        loop {
            let mut stride = stride;
            self.lanes.iter_mut().zip(&start).for_each(|(lane, &from)| (lane.from, lane.dense[0]) = (from, from));
            self.find_rates::<0>(&mut reduced, &stride).ok_or_else(|| self.stuck(false, |lane| lane.stages[0]))?;
            if !self.take_whole_ticks::<0>(&mut reduced, &mut stride, limit) {
                self.cross_one_tick(&mut reduced, stride, Care::Plain)?;
            }
            if self.fit_settled(&mut reduced) {
                break;
            }
        }
        (self.roots.settled, self.knows_rates) = (settled, false);
        Ok(())
    }

    /// The values of the settled states at a share of the span.
    fn sample(&self, reduced: &mut Reduced<impl System>, share: f64) -> Option<Vec<f64>> {
        self.lanes.iter().enumerate().for_each(|(at, lane)| reduced.set(at, polynomial::value(&lane.dense, share)));
        reduced.settle(self.start, share * self.length)?;
        Some(reduced.settled.iter().map(|&(_, value)| value).collect())
    }

    /// Gives the settled states their polynomials. False if the span is too long for that; the next is then shorter.
    fn fit_settled(&mut self, reduced: &mut Reduced<impl System>) -> bool {
        let samples = NODES.map(|share| self.sample(reduced, share));
        let check = self.sample(reduced, CHECK);
        let mut excess: f64 = 1e-10;
        for (at, &(state, _)) in reduced.settled.iter().enumerate() {
            let of_state = |sample: &Option<Vec<f64>>| sample.as_ref().map_or(f64::NAN, |values| values[at]);
            let values = samples.each_ref().map(of_state);
            let dense = polynomial::through(&NODES, values);
            let [first, .., last] = values;
            let error = (polynomial::value(&dense, CHECK) - of_state(&check)).abs();
            let share = error / (self.tolerance * first.max(last).max(FAINT));
            excess = excess.max(if share.is_nan() { f64::INFINITY } else { share });
            let lane = &mut self.lanes[state];
            // What a short span misses is a jump or rounding, and a line at least keeps above 0.
            let change = if last.is_nan() { 0.0 } else { last - lane.from };
            lane.dense = if share <= 1.0 { padded(dense) } else { padded([lane.from, change]) };
        }
        let fitting = self.length * (0.8 * libm::pow(excess, -0.2)).max(0.1);
        self.step = self.step.min(fitting.max(SHORT));
        excess <= 1.0 || self.length <= SHORT
    }
}
