//! The statistics of moving values.

use super::group::Group;
use super::track::Job;
use crate::State;
use crate::layout::{cell, level, place};
use situa_model::{Kind, MemberId, Statistic, Ticks};
use situa_numerics::ode::{Enclosure, Interval};

helpers! {
    PEAK = peak_of(reactor: usize) -> f64;
}

impl Group {
    /// Brings the statistics of an amount up to now.
    pub(super) fn tally(&mut self, at: usize, now: Ticks) {
        let lane = &mut self.lanes[at];
        if lane.is_amount && lane.since < now {
            lane.area += self.solver.area(at, lane.since, now).max(0.0);
            if lane.bound(lane.range[1]) > lane.peak {
                lane.peak = lane.peak.max(lane.bound(self.solver.piece(at).extremes(lane.since, now).high));
            }
            lane.since = now;
        }
    }
}

impl State {
    fn peak_of(&mut self, reactor: usize) -> f64 {
        self.peak_after(self.track_of(reactor), self.flow.tape.ahead)
    }

    /// A peak over a window that starts now, in whose middle it is read.
    pub(super) fn enclose_peak(&self, reactor: usize, value: f64) -> Enclosure {
        let [first, last] = [0, 2 * self.flow.tape.ahead].map(|ahead| self.peak_after(self.track_of(reactor), ahead));
        let range = Interval::between(if first.is_finite() { first } else { value }, last);
        Enclosure::smooth(value, range, Interval::between(0.0, range.width()))
    }

    /// That many ticks past now. Less than any number if no value has lasted by then.
    pub(super) fn peak_after(&self, number: usize, ahead: Ticks) -> f64 {
        let track = &self.flow.tracks[number];
        let (Job::Peak { record, .. }, Some(gauge)) = (track.reader.job, &track.gauge) else { return f64::NAN };
        let (kept, to) = (self.memory.float(record + level::PEAK), gauge.until.min(self.now() + ahead));
        if to <= gauge.since {
            return kept;
        }
        let top = gauge.piece.extremes(gauge.since, to).high;
        if top == f64::NEG_INFINITY || kept.is_nan() {
            f64::NAN
        } else {
            kept.max(top.clamp(gauge.bounds[0], gauge.bounds[1]))
        }
    }

    pub(super) fn keep_peak(&mut self, number: usize) {
        if let Job::Peak { record, .. } = self.flow.tracks[number].reader.job {
            let peak = self.peak_after(number, 0);
            self.memory.set_float(record + level::PEAK, peak);
        }
    }

    /// Writes the statistics of the amounts that have rates into their places.
    pub(crate) fn publish_amounts(&mut self) {
        let now = self.now();
        for group in self.flow.groups.iter_mut().filter(|group| group.has_amounts) {
            for at in 0..group.lanes.len() {
                group.tally(at, now);
                let (lane, value) = (&group.lanes[at], group.value(at, now));
                if lane.is_amount {
                    // A rate is a net flow, so nothing tells how much has entered.
                    let words = [(level::VALUE, value), (level::AREA, lane.area), (level::PEAK, lane.peak)];
                    for (word, value) in words.into_iter().chain([(place::ARRIVED, 0.0)]) {
                        self.memory.set_float(lane.record + word, value);
                    }
                    self.memory[lane.record + level::SINCE] = self.memory[cell::NOW];
                }
            }
        }
    }

    /// Starts the statistics of those members afresh. All that reads a moving value is then looked at anew.
    pub(crate) fn start_flow_afresh(&mut self, mut members: Vec<MemberId>) {
        members.sort_unstable();
        self.publish_amounts();
        let now = self.now();
        for number in 0..self.flow.groups.len() {
            let group = &mut self.flow.groups[number];
            for at in 0..group.lanes.len() {
                let lane = &mut group.lanes[at];
                if members.binary_search(&lane.owner.member).is_ok() {
                    (lane.area, lane.peak) = (0.0, 0.0);
                    if let Kind::Statistic(Statistic::Average | Statistic::Integral, _) =
                        self.program.model[lane.owner.member].kind
                    {
                        group.jump(at, 0.0, now);
                    }
                }
            }
            self.wake_group(number);
        }
        for number in 0..self.flow.tracks.len() {
            let track = &mut self.flow.tracks[number];
            if let (Some(gauge), Ok(_)) = (&mut track.gauge, members.binary_search(&track.reader.owner.member)) {
                gauge.since = now;
            }
            if let Job::Watch(reactor) = track.reader.job {
                self.mark(reactor);
            }
            if !matches!(self.flow.tracks[number].reader.job, Job::Network { .. }) {
                self.touch(number);
            }
        }
        self.start_books_afresh(&members);
    }
}
