//! Steps that are shorter than a tick.

use super::lane::{FAINT, Lane, Stride};
use super::polynomial::padded;
use super::solver::FIRST_STEP;
use super::{Solver, Stuck, System};

/// The most tries that one tick may take.
const TRIES: u32 = 200_000;
/// The most ticks in a row that may lead out of the domain of the rates.
const EDGES: u32 = 1000;
/// A state that is so few ticks from 0 goes there in one step.
const LAST_STEP: f64 = 1e-6;
/// One that would be so few ticks from 0 at the end of the tick gets there within it. So little is mostly rounding.
const NEARLY: f64 = 1e-3;

/// How closely a tick is followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Care {
    Plain,
    /// A divisor leaves 0 in it.
    Ratios,
}

impl Care {
    /// The step, in ticks, within which a state may start from nothing with any error. It is so short that no stiff
    /// state is unstable in it, which would look the same. Then the shortest of all, as a share of the way so far.
    fn steps(self) -> [f64; 2] {
        match self {
            Care::Plain => [1e-9, 1e-12],
            Care::Ratios => [1e-24, 1e-23],
        }
    }
}

impl Lane {
    /// Whether it grows from nothing. If it does so as a high power of time, no step meets a relative tolerance.
    /// Far down a chain, only the last stage has reached it, and so only its error tells.
    pub(super) fn is_starting(&self) -> bool {
        self.from.abs() <= FAINT || self.from.abs() < 0.5 * self.to.abs().max(self.error.abs())
    }
}

impl Solver {
    /// Makes a span of one tick. Each lane's polynomial must start with its value.
    #[cold]
    pub(super) fn cross_one_tick(
        &mut self,
        system: &mut impl System,
        mut stride: Stride,
        care: Care,
    ) -> Result<(), Stuck> {
        let [brief, finest] = care.steps();
        let mut retries = 0;
        for tries in 0.. {
            let shortest = finest * stride.offset.max(1e-12);
            let to_zero = self.approach_zero();
            if to_zero < LAST_STEP && care == Care::Plain {
                self.reach_zero(system, &stride, to_zero);
                break;
            }
            if self.step < shortest && care == Care::Plain && self.end_vanishing() {
                self.find_rates::<0>(system, &stride).ok_or_else(|| self.stuck(false, |lane| lane.stages[0]))?;
                (self.step, retries) = (brief, 0);
            }
            if self.step < shortest || tries > TRIES {
                return Err(self.stuck(false, |lane| lane.error / lane.scale()));
            }
            let end = if stride.offset + to_zero < 1.0 + NEARLY { 1.0 + 2.0 * NEARLY } else { 1.0 };
            let rest = end - stride.offset;
            if rest <= 0.0 {
                self.lanes.iter_mut().for_each(|lane| lane.to = lane.from);
                break;
            }
            stride.ticks = self.step.min(rest);
            stride.time = stride.ticks * self.time_per_tick;
            let outcome = self.attempt::<0>(system, self.method(), &stride, retries, stride.ticks <= brief);
            retries = if outcome == Some(true) { 0 } else { retries + 1 };
            if retries == 0 {
                if stride.ticks == rest {
                    break;
                }
                (stride.offset, stride.after_event) = (stride.offset + stride.ticks, false);
                self.lanes.iter_mut().for_each(|lane| lane.from = lane.to);
                self.find_rates::<0>(system, &stride).ok_or_else(|| self.stuck(false, |lane| lane.stages[0]))?;
            } else if outcome.is_none() && self.step < LAST_STEP && care == Care::Plain {
                self.leave_domain(rest)?;
                break;
            }
        }
        self.lanes.iter_mut().for_each(|lane| lane.dense = padded([lane.dense[0], lane.to - lane.dense[0]]));
        (self.start, self.end, self.length, self.knows_rates) = (stride.tick, stride.tick + 1, 1.0, false);
        Ok(())
    }

    /// If a state is all but at 0, goes there in a straight line, and says so. One that ends in a finite time, as a
    /// tank does under the root of its level, would otherwise take ever shorter steps and never arrive.
    fn end_vanishing(&mut self) -> bool {
        let time_left = |lane: &Lane| Some(-lane.from / lane.stages[0]).filter(|&time| time > 0.0);
        let time = self.lanes.iter().filter_map(time_left).fold(f64::INFINITY, f64::min);
        if time > LAST_STEP * self.time_per_tick {
            return false;
        }
        for lane in &mut self.lanes {
            lane.from = if time_left(lane) == Some(time) { 0.0 } else { lane.from + time * lane.stages[0] };
        }
        true
    }

    /// The rates end within the `rest` of this tick. Most likely a comparison that guards them changes there.
    fn leave_domain(&mut self, rest: f64) -> Result<(), Stuck> {
        let time = rest * self.time_per_tick;
        for lane in &mut self.lanes {
            // Many a domain ends at 0, where the state may well come to rest.
            let to = lane.from + time * lane.stages[0];
            lane.to = if lane.from != 0.0 && (to < 0.0) != (lane.from < 0.0) { 0.0 } else { to };
        }
        (self.at_edge, self.step, self.edges) = (true, FIRST_STEP, self.edges + 1);
        if self.edges > EDGES { Err(self.stuck(false, |lane| lane.stages[0])) } else { Ok(()) }
    }
}
