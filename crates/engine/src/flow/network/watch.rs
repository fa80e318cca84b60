//! Finding the next tick at which a part of a network needs a review.

use super::*;
use crate::State;
use crate::flow::tape::mode;
use crate::flow::track::NO_SITE;
use crate::helper::{Fallible, Stopped};
use crate::instant::Code;
use situa_diagnostics::Diagnostic;
use situa_numerics::ode::{Edge, Found, Gap, Guards, Solver};

/// So many reviews that are on average fewer ticks apart than [`CROWDED`] get nowhere.
const ALARMS: u32 = 10_000;
const CROWDED: Ticks = 30;

/// The share of a margin's size that may be noise: what arrives from a delay is the slope of a polynomial.
const NOISE: f64 = 1e-8;

/// The solver has followed every want over its step, so a margin has no feature shorter than one of so many pieces.
const PIECES_OF_A_STEP: i64 = 32;

/// By how many tolerances a quality must pass its limit, or fall short of it, to count as having done so.
const SATURATION_PLAY: f64 = 10.0;

/// Evaluates a part for later ticks.
struct Margins<'a> {
    state: &'a mut State,
    code: &'a Code,
    part: usize,
    stage: Stage,
    /// A limit or an interruption, which is no fault of the evaluation.
    stopped: Option<Stopped>,
}

/// Whether a margin that has kept to this range in the trials of a span lasts all through it. The solver has made its
/// samples follow every want closely, so it cannot dip far between them.
fn is_clear(&[least, most]: &[f64; 2]) -> bool {
    most - least <= least
}

/// The first tick after `now` and up to `to` at which an amount reaches a level. One that has only just left it must pass
/// it by more than the solver can err, and is then put back, which makes or loses that much.
fn arrival(solver: &Solver, lane: usize, level: Edge, now: Ticks, to: Ticks) -> Option<Ticks> {
    let passed = solver.overrun(lane, level, now, to);
    let is_clear = |&tick: &Ticks| {
        tick < passed.unwrap_or(to)
            && level.value > 0.0
            && level.sign * (level.value - solver.value(lane, tick)) > crate::ROUNDING * level.value
    };
    let later = now + solver.span() / PIECES_OF_A_STEP;
    [now, later].into_iter().find(is_clear).map_or(passed, |from| solver.crossing(lane, level, from, to))
}

impl Guards for Margins<'_> {
    fn read(&mut self, tick: Ticks, gaps: &mut Vec<Gap>) -> bool {
        let state = &mut *self.state;
        state.look_ahead(mode::REPLAY, tick - state.now());
        let is_known = self.stopped.is_none() && state.evaluate_part(self.code, self.part, self.stage).is_ok();
        if is_known {
            let of_rates = state.add_margins(self.part);
            let Part { margins, sampled, .. } = &mut state.flow.networks.parts[self.part];
            let doubtful =
                margins.iter().zip(&*sampled).filter(|(_, range)| !is_clear(range)).map(|(margin, _)| margin);
            let gap = |it: Margin| Gap {
                difference: it.room,
                scale: it.size * (NOISE / Gap::ROUNDING),
                flipped: it.room < 0.0,
            };
            gaps.extend(doubtful.copied().map(gap));
            margins.truncate(of_rates);
            let near_limits = state.flow.networks.parts[self.part].near_limits.iter();
            gaps.extend(near_limits.map(|&(store, at)| gap(state.saturation_margin(store, at))));
        } else {
            self.stopped = state.forgive().err();
        }
        state.look_ahead(mode::OFF, 0);
        is_known
    }
}

impl State {
    /// Brings the `next` of the track that watches a part forward, to where something in it changes.
    #[inline(never)]
    pub(in crate::flow) fn scan_part(&mut self, code: &Code, first_store: u32, track: usize) -> Fallible {
        let (all, now) = (&self.flow.networks, self.now());
        let part = all.stores[first_store as usize].part as usize;
        let own = &all.parts[part];
        let group = &self.flow.groups[own.group as usize];
        let mut next = self.flow.tracks[track].next;
        let mut changes = false;
        let mut take = |next: &mut Ticks, found: Option<Ticks>| {
            changes |= found.is_some();
            *next = found.unwrap_or(*next);
        };
        for store in all.stores_in(part) {
            let lane = store.amount.first;
            let [low, high] = group.lanes[lane].bounds;
            for (value, sign) in [(low, -1.0), (high, 1.0), (store.low_water, -1.0)] {
                let edge = Edge { value, sign };
                if !group.lanes[lane].stays_short_of(edge) && value.is_finite() && store.course != Course::Still {
                    let found = arrival(&group.solver, lane, edge, now, next);
                    take(&mut next, found);
                }
            }
        }
        for (_, store) in all.empty_stores(part) {
            for (lane, slot) in (store.loads.first..).zip(&all.slots[store.slots.clone()]) {
                if slot.has_crust {
                    let found = group.solver.overrun(lane, Edge { value: 0.0, sign: -1.0 }, now, next);
                    take(&mut next, found);
                }
            }
        }
        for flow in &own.transits {
            if let Some((lane, edge)) = all.flows[*flow as usize].transit.as_ref().and_then(|it| it.next_break()) {
                let found = group.solver.crossing(lane, edge, now, next);
                take(&mut next, found);
            }
        }
        for motion in own.moving_levels.iter().filter_map(|&level| all.levels[level as usize].motion.as_ref()) {
            let found = Some(motion.until).filter(|&until| until <= next);
            take(&mut next, found);
        }
        if !own.sampled.iter().all(is_clear) || !own.near_limits.is_empty() {
            match self.search_margins(code, part, next)? {
                Found::Flip(tick, _) => (next, changes) = (tick, true),
                Found::Clear(tick) if tick < next => (next, changes) = (tick, false),
                Found::Clear(_) => {}
            }
        }
        let track = &mut self.flow.tracks[track];
        track.next = next;
        track.flips = changes.then_some(NO_SITE);
        Ok(())
    }

    /// Once a part has a new span: lists the qualities that may meet their limits in it, or leave them. They have a kink
    /// there. The solver steps over that, but what follows a quality cannot.
    pub(super) fn list_near_limits(&mut self, part: usize) {
        let all = &mut self.flow.networks;
        let Part { network, group, ref stores, ref mut near_limits, .. } = all.parts[part];
        if !all.networks[network as usize].is_sampled {
            return;
        }
        let solver = &self.flow.groups[group as usize].solver;
        near_limits.clear();
        for &number in stores.iter().filter(|&&store| all.stores[store as usize].depth == Depth::Deep) {
            let store = &all.stores[number as usize];
            let amounts = solver.range(store.amount.first);
            for (at, slot) in all.slots[store.slots.clone()].iter().enumerate().filter(|(_, it)| it.limit.is_finite()) {
                let [least, most] = solver.range(store.loads.first + at);
                let keeps_its_side = |amount: &f64| match slot.is_saturated {
                    true => least >= slot.limit * amount && slot.kept >= slot.limit,
                    false => most <= slot.limit * amount,
                };
                near_limits.extend((!amounts.iter().all(keeps_its_side)).then_some((number, at)));
            }
        }
    }

    /// How far a quality is from meeting its limit, or from leaving it.
    fn saturation_margin(&self, store: u32, at: usize) -> Margin {
        let all = &self.flow.networks;
        let store = &all.stores[store as usize];
        let slot = &all.slots[store.slots.start + at];
        let most = slot.limit * (self.lane_value(store.group, store.amount, 0) + store.cushion);
        let load = self.lane_value(store.group, store.loads, at) + store.cushion * slot.kept;
        let size = most.abs() + load.abs();
        let room = if slot.is_saturated { load - most } else { most - load };
        Margin { room: room + SATURATION_PLAY * all.tolerance * size, size }
    }

    fn search_margins(&mut self, code: &Code, part: usize, to: Ticks) -> Fallible<Found> {
        let (all, now) = (&self.flow.networks, self.now());
        let Part { group, mut search_steps, .. } = all.parts[part];
        let has_empty = all.empty_stores(part).next().is_some();
        let stage = if has_empty { Stage::Qualities } else { Stage::Rates };
        let finest = self.flow.groups[group as usize].solver.span() / PIECES_OF_A_STEP;
        let mut samples = std::mem::take(&mut self.flow.samples);
        let mut margins = Margins { state: self, code, part, stage, stopped: None };
        search_steps.try_at_least(to - now);
        let found = samples.search_down_to(&mut margins, finest, &mut search_steps, now, to);
        margins.stopped.map_or(Ok(()), Err)?;
        self.flow.samples = samples;
        self.flow.networks.parts[part].search_steps = search_steps;
        Ok(found)
    }

    /// Has all of a part reviewed, since something in it has changed now.
    pub(in crate::flow) fn ring_part(&mut self, first_store: u32) -> Fallible {
        let now = self.now();
        let number = self.flow.networks.stores[first_store as usize].part as usize;
        for position in 0..self.flow.networks.parts[number].stores.len() {
            let all = &self.flow.networks;
            self.mark_track(all.stores[all.parts[number].stores[position] as usize].track);
        }
        for position in 0..self.flow.networks.parts[number].transits.len() {
            let flow = self.flow.networks.parts[number].transits[position];
            if self.pass_breaks(flow) {
                self.mark_track(self.flow.networks.flows[flow as usize].track);
            }
        }
        for position in 0..self.flow.networks.parts[number].moving_levels.len() {
            let all = &self.flow.networks;
            let motion = all.levels[all.parts[number].moving_levels[position] as usize].motion.as_ref();
            if let Some(track) = motion.filter(|motion| motion.until <= now).map(|motion| motion.track) {
                self.mark_track(track);
            }
        }
        self.flow.switches += 1;
        let part = &mut self.flow.networks.parts[number];
        part.has_rung = true;
        part.alarms += 1;
        if part.alarms == ALARMS {
            if now - part.counting_since < CROWDED * Ticks::from(ALARMS) {
                return Err(self.stop_for_chatter(number));
            }
            part.alarms = 0;
            part.counting_since = now;
        }
        Ok(())
    }

    #[cold]
    fn stop_for_chatter(&mut self, part: usize) -> Stopped {
        let all = &self.flow.networks;
        let stores = &all.parts[part].stores;
        let at_levels = stores.iter().copied().filter(|&store| all.stores[store as usize].is_at_level);
        let mut flows: Vec<_> = at_levels.chain([stores[0]]).flat_map(|store| all.flows_at(store)).collect();
        flows.sort_unstable();
        flows.dedup();
        let diagnostic =
            Diagnostic::error(format!("who gets what changes without end among {}", self.name_flows(&flows)))
                .at(self.program.model[all.stores[stores[0] as usize].instance.member].span)
                .note("each change brings about the next, almost at once")
                .hint("give these flows different levels, or let their rates change less abruptly");
        self.stop_with(diagnostic)
    }
}
