//! Pipes and belts: what a flow has taken, by the position on the belt at which it lies.
//!
//! A plain delay is a belt of speed 1. What arrives is the slope of the totals that were sent, so none of it is lost.

use super::*;
use crate::State;
use situa_numerics::ode::Edge;
use std::collections::VecDeque;

/// The share by which what lies on a belt must jump for its arrival to be an event: if that moves, and if it does not.
/// The solver steps over smaller jumps, which may be no more than its own error.
const MOVING_JUMP: f64 = 1e-4;
const STILL_JUMP: f64 = 1e-14;
/// Below this share of the most that a flow has wanted, the ratio of a load to the amount that arrives may be mere error.
const TRICKLE: f64 = 1e-5;
/// The share of its length that a belt may move in one step, since no more than its length is known.
const MOST_MOVED: f64 = 0.9;

#[derive(Clone, Debug)]
pub(super) struct Transit {
    /// How far the belt has moved.
    pub position: Lanes,
    pub taken: Lanes,
    /// For each target, the total of the amount and then that of each slot.
    pub sent: Lanes,
    pub accounts: usize,
    pub fastest: f64,
    length: f64,
    /// For each total of a load that is sent, the least and the greatest quality that it has been seen to have.
    ranges: Vec<[f64; 2]>,
    /// The spans in which it moved. The first holds what arrives now, if anything has come so far.
    past: VecDeque<Stretch>,
    /// The positions of the jumps that have yet to arrive, and that of the last that has.
    breaks: VecDeque<f64>,
    arrived: f64,
    /// The position up to which the past is known.
    known: f64,
}

#[derive(Clone, Debug)]
struct Stretch {
    from: Ticks,
    to: Ticks,
    /// The position at `from`.
    start: f64,
    position: Piece,
    taken: Piece,
    sent: Vec<Piece>,
}

impl Stretch {
    /// How many ticks after its start the belt was at a position.
    fn ticks_to(&self, position: f64) -> f64 {
        let (mut low, mut high) = (0.0, (self.to - self.from) as f64);
        let mut ticks = 0.0;
        for _ in 0..100 {
            let miss = self.position.value(self.from, ticks) - position;
            *if miss < 0.0 { &mut low } else { &mut high } = ticks;
            if miss.abs() <= 4.0 * f64::EPSILON * position.abs() || high - low < 1e-3 {
                break;
            }
            let next = ticks - miss / self.position.slope_at(self.from, ticks);
            ticks = if low < next && next < high { next } else { low.midpoint(high) };
        }
        ticks
    }

    /// What lies on a unit of the belt's length, for each total.
    fn densities(&self, ticks: f64) -> impl Iterator<Item = f64> {
        let speed = self.position.slope_at(self.from, ticks);
        let pieces = self.sent.iter().chain([&self.taken]);
        pieces.map(move |piece| if speed > 0.0 { piece.slope_at(self.from, ticks) / speed } else { 0.0 })
    }
}

impl Transit {
    pub fn new(position: Lanes, taken: Lanes, sent: Lanes, accounts: usize) -> Transit {
        let (past, breaks) = Default::default();
        Transit {
            position,
            taken,
            sent,
            accounts,
            fastest: 0.0,
            length: 0.0,
            ranges: vec![],
            past,
            breaks,
            arrived: f64::NEG_INFINITY,
            known: 0.0,
        }
    }

    /// The stretch that is at the end of the belt when it has moved so far, and how many ticks into it. No trial sees
    /// past the next break.
    fn at_end(&self, position: f64) -> Option<(&Stretch, f64)> {
        if self.arrived == f64::NEG_INFINITY {
            return None;
        }
        let next_break = self.breaks.front().copied().unwrap_or(f64::INFINITY);
        let position = (position - self.length).clamp(self.arrived, next_break);
        let after = self.past.partition_point(|stretch| stretch.start <= position && stretch.start < next_break);
        let stretch = self.past.get(after.saturating_sub(1))?;
        Some((stretch, stretch.ticks_to(position)))
    }

    /// The lane of its position, and where that is when a jump arrives, or what is known of the past ends.
    pub fn next_break(&self) -> Option<(usize, Edge)> {
        let start = self.breaks.front().map_or(self.known, |next| next.min(self.known));
        start.is_finite().then_some((self.position.first, Edge { value: start + self.length, sign: 1.0 }))
    }

    pub fn bytes(&self) -> usize {
        self.past.front().map_or(0, |it| self.past.len() * (size_of::<Stretch>() + size_of_val(&it.sent[..])))
    }
}

impl Networks {
    pub(in crate::flow) fn bytes(&self) -> usize {
        let transits = self.parts.iter().flat_map(|part| &part.transits);
        transits.filter_map(|&flow| self.flows[flow as usize].transit.as_ref()).map(|transit| transit.bytes()).sum()
    }
}

impl State {
    /// Sets the rates at which a flow's amount and loads arrive, if it has a delay.
    pub(super) fn find_arrivals(&mut self, flow: u32) {
        let Flow { group, transit: Some(transit), .. } = &self.flow.networks.flows[flow as usize] else { return };
        let position = self.lane_value(*group, transit.position, 0);
        let all = &mut self.flow.networks;
        let flow = &all.flows[flow as usize];
        let Some(transit) = &flow.transit else { return };
        let speed = flow.word(&self.memory, flow_word::SPEED);
        let at_end = transit.at_end(position);
        let mut densities = at_end.into_iter().flat_map(|(stretch, ticks)| stretch.densities(ticks));
        let arrivals = all.deliveries[flow.deliveries.clone()].iter().filter_map(|it| Some((it.arrival?, it.arriving)));
        for (target, (arrival, arriving)) in arrivals.enumerate() {
            for account in 0..transit.accounts {
                self.memory.set_float(arrival + account, speed * densities.next().unwrap_or(0.0));
            }
            // Where nothing was sent, the slope of the total may be just below 0.
            let rate = self.memory.float(arrival);
            all.sheet[arriving] = if rate <= 0.0 { 0.0 } else { rate };
            if rate <= 0.0 {
                self.memory[arrival..arrival + transit.accounts].fill(0);
            } else if rate < TRICKLE * flow.most {
                let ranges = transit.ranges.iter().skip(target * transit.accounts).take(transit.accounts);
                for (word, &[least, most]) in (arrival..).zip(ranges).filter(|(_, range)| range[0] <= range[1]) {
                    let load = self.memory.float(word).max(least * rate).min(most * rate);
                    self.memory.set_float(word, load);
                }
            }
        }
    }

    /// All that a flow has taken within its delay.
    pub(super) fn content(&self, flow: u32) -> f64 {
        let flow = &self.flow.networks.flows[flow as usize];
        let Some(transit) = &flow.transit else { return 0.0 };
        let at_end = transit.at_end(self.lane_value(flow.group, transit.position, 0));
        let gone = at_end.map_or(0.0, |(stretch, ticks)| stretch.taken.value(stretch.from, ticks));
        (self.lane_value(flow.group, transit.taken, 0) - gone).max(0.0)
    }

    /// Lets the jumps arrive whose time has come. Whether there were any.
    pub(super) fn pass_breaks(&mut self, flow: u32) -> bool {
        let now = self.now();
        let flow = &mut self.flow.networks.flows[flow as usize];
        let Some(transit) = &mut flow.transit else { return false };
        let position = self.flow.groups[flow.group].solver.value(transit.position.first, now);
        let before = transit.arrived;
        while let Some(start) = transit.breaks.pop_front_if(|start| position >= *start + transit.length) {
            transit.arrived = start;
        }
        transit.arrived != before
    }

    /// The last tick of a step: before the belt has moved its length, and as the next jump arrives.
    pub(super) fn transit_limit(&self, flow: u32) -> Ticks {
        let all = &self.flow.networks;
        let flow = &all.flows[flow as usize];
        let Some(transit) = &flow.transit else { return Ticks::MAX };
        let position = self.flow.groups[flow.group].solver.value(transit.position.first, self.now());
        let length = flow.word(&self.memory, flow_word::LENGTH);
        let to_break = transit.breaks.front().map_or(f64::INFINITY, |start| start + length - position);
        let ticks = to_break.min(MOST_MOVED * length) / flow.word(&self.memory, flow_word::SPEED) * all.ticks_per_time;
        self.now().saturating_add(if ticks >= 0.0 { ticks as Ticks } else { Ticks::MAX }).saturating_add(2)
    }

    /// Once a group has a new span: keeps what its belts take in it, and tells the parts that it feeds.
    pub(in crate::flow) fn remember_span(&mut self, group: usize) {
        for position in 0..self.flow.groups[group].moving_networks.len() {
            let part = self.flow.groups[group].moving_networks[position] as usize;
            self.list_near_limits(part);
            self.restart_downstream(part);
        }
        let now = self.now();
        let (all, group) = (&mut self.flow.networks, &mut self.flow.groups[group]);
        all.forget_evaluations();
        all.doubtful.clear();
        for &part in &group.parts {
            let part = &mut all.parts[part as usize];
            for intake in &mut part.schedule.intakes {
                let store = &all.stores[intake.store as usize];
                intake.outflow = store.carried + store.spill;
                intake.rise = store.rise;
            }
            let network = &all.networks[part.network as usize];
            all.effort.spans += part.stores.len() as u64;
            for store in part.stores.iter().map(|&store| &all.stores[store as usize]).filter(|it| it.pile.is_none()) {
                group.lanes[store.amount.first].range = group.solver.range(store.amount.first);
            }
            for &flow in &part.transits {
                let flow = &mut all.flows[flow as usize];
                let length = flow.word(&self.memory, flow_word::LENGTH);
                let Some(transit) = &mut flow.transit else { continue };
                let position = group.solver.piece(transit.position.first);
                let start = position.value(now, 0.0);
                let sent =
                    (0..flow.deliveries.len() * transit.accounts).map(|at| group.solver.piece(transit.sent.first + at));
                let taken = group.solver.piece(transit.taken.first);
                let stretch =
                    Stretch { from: now, to: group.solver.end(), start, position, taken, sent: sent.collect() };
                transit.length = length;
                if network.moves {
                    transit.note_qualities(&stretch, TRICKLE * flow.most / all.ticks_per_time);
                }
                transit.known = if network.moves { start } else { f64::INFINITY };
                transit.add(stretch, if network.moves { MOVING_JUMP } else { STILL_JUMP });
            }
        }
    }
}

impl Transit {
    /// Widens the ranges by what is sent at the start of a stretch and in its middle, if that is more than `least` a tick.
    fn note_qualities(&mut self, stretch: &Stretch, least: f64) {
        self.ranges.resize(stretch.sent.len(), [f64::INFINITY, f64::NEG_INFINITY]);
        for (sent, ranges) in stretch.sent.chunks(self.accounts).zip(self.ranges.chunks_mut(self.accounts)) {
            for tick in [stretch.from, stretch.from.midpoint(stretch.to)] {
                let rate = sent[0].slope(tick);
                for (load, range) in sent.iter().zip(&mut *ranges).skip(1).filter(|_| rate > least) {
                    let quality = load.slope(tick) / rate;
                    *range = [range[0].min(quality), range[1].max(quality)];
                }
            }
        }
    }

    fn add(&mut self, stretch: Stretch, jump: f64) {
        let Stretch { from: now, to, start, .. } = stretch;
        // The belt has not moved since a stretch that starts here.
        if self.past.pop_back_if(|last| last.start >= start).is_some() {
            self.breaks.pop_back_if(|position| *position >= start);
        }
        if let Some(last) = self.past.back_mut() {
            last.to = last.to.min(now);
        }
        if stretch.position.value(to, 0.0) <= start {
            return;
        }
        let jumps = self.past.back().is_none_or(|last| {
            let mut both = last.densities((last.to - last.from) as f64).zip(stretch.densities(0.0));
            both.any(|(old, new)| (old - new).abs() > jump * (old.abs() + new.abs()))
        });
        self.breaks.extend(jumps.then_some(start));
        self.past.push_back(stretch);
        let end = (start - self.length).min(self.breaks.front().map_or(f64::INFINITY, |next| next.next_down()));
        while self.past.get(1).is_some_and(|next| next.start <= end) {
            self.past.pop_front();
        }
    }
}
