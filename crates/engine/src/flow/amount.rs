//! The bounds of an amount that has a rate.
//!
//! One that is held on a bound waits for its rate to turn. One that is free only waits to reach a bound, so leaving a
//! bound is no event.

use super::group::Group;
use super::stance::{ABOVE, FREE, HELD};
use super::tape::Level;
use crate::State;
use situa_model::Ticks;
use situa_numerics::ode::Edge;

helpers! {
    STAND = take_stance(state: usize, rate: f64, most: f64, site: u32) -> u64;
}

impl Group {
    /// Before a span is left. An amount that has passed a bound within the last tick is put back on it.
    pub(super) fn close_amounts(&mut self, now: Ticks) {
        for lane in 0..self.lanes.len() {
            if !self.lanes[lane].is_amount {
                continue;
            }
            self.tally(lane, now);
            if self.must_restart && !self.lanes[lane].is_store {
                self.solver.put_back(lane, self.value(lane, now));
            }
        }
    }
}

impl State {
    /// While the rate of an amount is recorded. Lowering the `most` that it can have takes nothing away.
    fn take_stance(&mut self, state: usize, rate: f64, most: f64, site: u32) -> u64 {
        let ((group, lane), now) = (self.flow.states[state], self.now());
        let (group, at) = (&mut self.flow.groups[group as usize], lane as usize);
        let value = group.value(at, now);
        group.tally(at, now);
        group.solver.put_back(at, value);
        group.lanes[at].bounds[1] = most.max(value);
        if value <= 0.0 && rate < 0.0 || value >= most && rate > 0.0 {
            return HELD;
        }
        let bound = |value, sign| Level { lane, edge: Edge { value, sign }, site, is_bound: true };
        let levels = &mut self.flow.tracks[self.flow.tape.track].levels;
        levels.push(bound(0.0, -1.0));
        if value > most {
            return ABOVE;
        }
        levels.extend(most.is_finite().then(|| bound(most, 1.0)));
        FREE
    }
}
