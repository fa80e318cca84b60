//! Bounds on what a reader can do over a window of time. They keep steps from passing over a narrow pulse, and they
//! tell how much of a rate is rounding. See [`Enclosure`]. The same code is read for its [`slopes`].

mod machine;
mod math;
mod slopes;

pub use machine::Formulas;
pub(super) use machine::Shadow;

use super::group::{Group, Lane, Sweep};
use super::tape::mode;
use super::word;
use crate::State;
use crate::helper::Fallible;
use crate::layout::cell;
use situa_model::Ticks;
use situa_numerics::ode::{Enclosure, Interval, Rounded};

/// The most spans that one reading may clear, and for how many none is tried after one has failed.
const FARTHEST: Ticks = 32;
const PAUSE: Ticks = 16;

/// Where the rates of a group are known to hide nothing: up to a tick, while each state keeps to a range. So bounds
/// are not found anew for every step.
#[derive(Clone, Debug, Default)]
pub(super) struct Clearance {
    pub until: Ticks,
    ranges: Vec<Interval>,
    /// How many spans the next is to hold. It counts up from below 0 while there is a pause.
    spans: Ticks,
}

/// What a reading of a track found.
pub(super) struct Bounds {
    pub may_flip_unseen: bool,
    /// Of its value, if it gives one.
    pub value: Enclosure,
}

impl Group {
    /// A state over a window of its span, which starts now.
    pub(super) fn enclose(&self, lane: usize, now: Ticks, half: Ticks) -> Enclosure {
        let piece = self.solver.piece(lane);
        let end = now + 2 * half;
        Enclosure::smooth(self.value(lane, now + half), piece.extremes(now, end), piece.slopes(now, end) * half as f64)
    }
}

/// Room for a state to go on for so many spans as it has in this one, in which it has kept to `range`. It stays well
/// away from 0, where many a formula has a pole.
fn room_to_go_on(range: Interval, spans: Ticks) -> Interval {
    let reach = range.width() * spans as f64;
    let room = range + Interval::between(-reach, reach);
    let near = (range * 0.5).hull(range * 2.0);
    if range.contains(0.0) { room } else { room.clamp(near.low, near.high) }
}

impl State {
    fn with_shadow<T>(&mut self, read: impl FnOnce(&mut State, &mut Shadow) -> T) -> T {
        let mut shadow =
            self.flow.shadow.take().unwrap_or_else(|| Box::new(Shadow::new(self.program.flow.formulas.clone())));
        let result = read(self, &mut shadow);
        self.flow.shadow = Some(shadow);
        result
    }

    /// Runs rates on the trial states that the shadow holds. False if they fail.
    fn enclose_rates<'a>(
        &mut self,
        shadow: &mut Shadow,
        mut sweeps: impl Iterator<Item = &'a Sweep>,
        half: Ticks,
    ) -> Fallible<bool> {
        self.begin_trial();
        let is_defined = sweeps.all(|sweep| {
            self.flow.tape.start(sweep.track);
            shadow.run(self, sweep.function, sweep.arguments, half).is_some()
        });
        self.end_trial();
        if is_defined { Ok(true) } else { self.forgive().map(|_| false) }
    }

    /// As [`situa_numerics::ode::System::find_rounding`].
    pub(super) fn find_rounding(
        &mut self,
        lanes: &[Lane],
        sweeps: &[Sweep],
        offset: f64,
        states: &mut [Rounded],
    ) -> Fallible {
        self.with_shadow(|state, shadow| {
            shadow.begin(state, offset, 0.0);
            for (lane, &Rounded { value, of_state, .. }) in lanes.iter().zip(&*states) {
                shadow.set(
                    state,
                    lane.words + word::TRIAL,
                    Enclosure { rounding: of_state, ..Enclosure::still(value) },
                );
            }
            state.enclose_rates(shadow, sweeps.iter(), 0)?;
            for (lane, rounded) in lanes.iter().zip(states) {
                rounded.of_rate = shadow.get(state, lane.words + word::RATE).rounding;
            }
            Ok(())
        })
    }

    /// Whether the rates hide nothing that matters in a window, with the states as given.
    fn rates_hide_nothing(
        &mut self,
        group: &Group,
        half: Ticks,
        states: impl Fn(usize) -> Enclosure,
    ) -> Fallible<bool> {
        let time = 2.0 * half as f64 / self.clock().rate;
        self.with_shadow(|state, shadow| {
            shadow.begin(state, half as f64, half as f64);
            for (at, lane) in group.lanes.iter().enumerate() {
                shadow.set(state, lane.words + word::TRIAL, states(at));
            }
            let is_defined = state.enclose_rates(shadow, group.sweeps.iter().filter(|sweep| sweep.pulses), half)?;
            let is_slight = |(at, lane): (usize, &Lane)| {
                shadow.get(state, lane.words + word::RATE).hidden * time <= group.solver.allowed(at)
            };
            let mut is_clear = is_defined && group.lanes.iter().enumerate().all(is_slight);
            for &network in &group.moving_networks {
                let sweeps: Vec<_> = state.flow.networks.pulsing(network).collect();
                is_clear = is_clear && state.enclose_rates(shadow, sweeps.iter(), half)?;
                state.flow.networks.each_input(&state.memory, network, &group.solver, |word, allowed| {
                    is_clear &= shadow.get(state, word).hidden * time <= allowed;
                });
            }
            Ok(is_clear)
        })
    }

    /// Whether no pulse can lie between the samples that a group's new span was made from. The rates are known up to
    /// `limit`.
    #[inline(never)]
    pub(super) fn is_span_clear(&mut self, group: &mut Group, limit: Ticks) -> Fallible<bool> {
        let (now, end) = (self.now(), group.solver.end());
        let Group { solver, clearance, lanes, .. } = group;
        let range = |lane: usize| solver.piece(lane).extremes(now, end);
        let keeps_within = |(lane, room): (usize, &Interval)| room.hull(range(lane)) == *room;
        if end <= clearance.until && clearance.ranges.iter().enumerate().all(keeps_within) {
            return Ok(true);
        }
        clearance.until = 0;
        clearance.spans += 1;
        let spans = clearance.spans.min((limit - now) / (end - now));
        if spans >= 2 {
            clearance.ranges.clear();
            clearance.ranges.extend((0..lanes.len()).map(|lane| room_to_go_on(range(lane), spans)));
            let anywhere = |lane: usize| {
                let room = group.clearance.ranges[lane];
                Enclosure::smooth(room.low.midpoint(room.high), room, Interval::between(-0.5, 0.5) * room.width())
            };
            let half = spans * (end - now) / 2;
            if self.rates_hide_nothing(group, half, anywhere)? {
                group.clearance.until = now + 2 * half;
                group.clearance.spans = (2 * spans).min(FARTHEST);
                return Ok(true);
            }
            group.clearance.spans = if spans > 4 { spans / 4 } else { -PAUSE };
        }
        let half = (end - now + 1) / 2;
        self.rates_hide_nothing(group, half, |lane| group.enclose(lane, now, half))
    }

    /// Reads a track for a window of that length. `None` if its code fails in the middle.
    pub(super) fn enclose_track(&mut self, number: usize, length: Ticks) -> Fallible<Option<Bounds>> {
        let reader = self.flow.tracks[number].reader;
        let half = (length + 1) / 2;
        self.flow.tape.start(Some(number as u32));
        self.flow.tape.gaps.clear();
        self.look_ahead(mode::REPLAY, half);
        let bounds = self.with_shadow(|state, shadow| {
            shadow.begin(state, half as f64, half as f64);
            let may_flip_unseen = shadow.run(state, reader.function, reader.arguments, half)?;
            Some(Bounds { may_flip_unseen, value: shadow.get(state, cell::RESULT) })
        });
        self.look_ahead(mode::OFF, 0);
        if bounds.is_none() {
            self.forgive()?;
        }
        Ok(bounds)
    }
}
