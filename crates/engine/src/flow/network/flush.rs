//! Stores that are flushed many times in a step, whose loads would hold an explicit solver to ever shorter steps.
//!
//! The quality of such a store follows what comes in, a little late. In trials it is taken to hold a *cushion* more,
//! of that foreseen quality. This slows the decay of a load's deviation, and leaves the balance as it is. The price is a
//! mismatch between the load and the amount times the quality that leaves. It does not add up over time, and each
//! cushion is chosen so that it stays within the load's tolerance. After an event there is none until the quality has
//! caught up.

use super::*;
use crate::State;
use crate::flow::tape::mode;
use crate::helper::Fallible;
use crate::instant::Code;

/// How many times a store must be flushed in a step to get a cushion, and how many times it may be with the cushion.
const FLUSHES: f64 = 0.8;
const MOST_FLUSHES: f64 = 1.8;
/// A store that loses more than this share of its outflow is empty before its quality has caught up.
const MOST_DRAINED: f64 = 0.4;
/// The most by which the amount with its cushion grows from one step to the next.
const GROWTH: f64 = 3.0;
/// A store that is small for good is better off with the stiff method. After so many spans in a row with a flushed store,
/// the solver gets as many with no cushions, in which to take that up.
const SPELL: usize = 100;
const SPELL_FOR_A_LANE: usize = 8;
/// The share of the allowed error that the mismatch is aimed at.
const AIM: f64 = 0.5;

#[derive(Clone, Copy, Debug)]
pub(super) struct Flush {
    cushion: f64,
    /// The time by which the quality is late, for each unit of the amount.
    lag: f64,
    since: Ticks,
}

impl Store {
    /// Whether its qualities need the loads that come in.
    #[inline(always)]
    pub(super) fn follows_inflow(&self) -> bool {
        self.depth == Depth::Empty || self.flush.is_some()
    }

    /// What the loads that come in are spread over.
    #[inline(always)]
    fn net_inflow(&self) -> f64 {
        self.entering - self.distilled
    }
}

impl Networks {
    /// Once the loads that come in are known.
    #[inline(always)]
    pub(super) fn flushed_quality(&self, memory: &Memory, store: &Store, flush: Flush, at: usize) -> f64 {
        let slot = &self.slots[store.slots.start + at];
        let amount = store.amount.trial(memory, 0);
        let incoming =
            if store.net_inflow() > 0.0 { self.sheet[store.inflow(at)] / store.net_inflow() } else { slot.kept };
        let foreseen = incoming - slot.drift * flush.lag * amount;
        slot.limited((store.loads.trial(memory, at) + flush.cushion * foreseen) / (amount + flush.cushion))
    }

    /// Whether its quality would depend on itself at once, if it followed what comes in.
    fn would_close_a_ring(&self, number: u32) -> bool {
        let store = &self.stores[number as usize];
        let direct = store.deliveries.iter().map(|&it| &self.deliveries[it as usize]).filter(|it| it.arrival.is_none());
        let mut sources = direct.flat_map(|delivery| &self.draws[self.flows[delivery.flow as usize].draws.clone()]);
        sources.any(|draw| {
            let may_run = self.flows[draw.flow as usize].is_moving || self.sheet[draw.rate] != 0.0;
            draw.store.filter(|_| may_run).is_some_and(|source| {
                let other = &self.stores[source as usize];
                source == number || other.ring == store.ring && other.follows_inflow()
            })
        })
    }
}

impl State {
    /// Gives the stores of a part their cushions for the next span. Gives the last tick that it may reach.
    pub(super) fn prepare_flushing(&mut self, code: &Code, part: usize) -> Fallible<Ticks> {
        let mut limit = Ticks::MAX;
        let mut has_rates = false;
        let own = &self.flow.networks.parts[part];
        let group = &self.flow.groups[own.group as usize];
        let spell = SPELL + SPELL_FOR_A_LANE * group.lanes.len();
        let is_allowed = !group.solver.is_stiff() && own.flushed_spans % (2 * spell) < spell;
        let step = group.solver.next_step() / self.flow.networks.ticks_per_time;
        let mut is_flushed = false;
        for position in 0..self.flow.networks.parts[part].stores.len() {
            let all = &self.flow.networks;
            let intake = &all.parts[part].schedule.intakes[position];
            let (number, store) = (intake.store, &all.stores[intake.store as usize]);
            let is_wanted = intake.outflow * step > FLUSHES * store.amount_before
                && intake.rise > -MOST_DRAINED * intake.outflow
                && store.depth == Depth::Deep
                && intake.is_plain;
            is_flushed |= is_wanted;
            let is_wanted = is_wanted && is_allowed;
            if !is_wanted && store.flush.is_none() {
                continue;
            }
            if !std::mem::replace(&mut has_rates, true) {
                self.evaluate_part(code, part, Stage::Qualities)?;
                self.aside(mode::REPLAY, |state| state.carry_loads(code, part))?;
            }
            let flush = if is_wanted { self.next_flush(number, step) } else { None };
            let now = self.now();
            let all = &mut self.flow.networks;
            let store = &mut all.stores[number as usize];
            // The rates at the end of the last span no longer hold.
            self.flow.groups[store.group].must_restart |= flush.is_some() || store.flush.is_some();
            store.flush = flush;
            store.mixing = Mixing::Known;
            let (amount, outflow) = (store.amount_before, store.carried + store.spill);
            let schedule = &mut all.parts[part].schedule;
            if schedule.intakes[position].choose_handling(store) {
                schedule.sort_intakes(&all.stores, &mut all.sheet);
            }
            if let Some(Flush { cushion, .. }) = flush {
                let time = MOST_FLUSHES * (amount + cushion) / outflow;
                limit = limit.min(now.saturating_add(((time * all.ticks_per_time) as Ticks).max(1)));
            }
        }
        let own = &mut self.flow.networks.parts[part];
        own.flushed_spans = if is_flushed { own.flushed_spans + 1 } else { 0 };
        if has_rates {
            self.flow.networks.forget_evaluations();
        }
        Ok(limit)
    }

    /// For a step that may take that time.
    fn next_flush(&mut self, number: u32, step: f64) -> Option<Flush> {
        let now = self.now();
        let all = &mut self.flow.networks;
        let store = &all.stores[number as usize];
        let solver = &self.flow.groups[store.group].solver;
        let (amount, inflow, outflow) = (store.amount_before, store.net_inflow(), store.carried + store.spill);
        if store.rise <= -MOST_DRAINED * outflow || outflow <= 0.0 || all.would_close_a_ring(number) {
            return None;
        }
        let lag = 1.0 / (inflow + store.rise);
        // The deviation of the loads, as a multiple of what the mismatch may be.
        let mut deviation: f64 = 0.0;
        let mut most = f64::INFINITY;
        for (at, slot) in all.slots[store.slots.clone()].iter_mut().enumerate() {
            let incoming = all.sheet[store.inflow(at)] / inflow;
            let since = store.flush.map(|flush| flush.since).filter(|&since| since < now);
            slot.drift =
                since.map_or(0.0, |since| (incoming - slot.incoming) / (now - since) as f64 * all.ticks_per_time);
            slot.incoming = incoming;
            let lane = store.loads.first + at;
            let miss = (solver.value(lane, now) - amount * (incoming - slot.drift * lag * amount)).abs();
            let crust = solver.value(lane, now) - slot.limit * amount;
            // With this much in all, the quality stays at its limit for the whole step.
            let saturated = crust / ((1.0 + MOST_FLUSHES) * (slot.limit - incoming).max(0.0));
            if saturated > 2.0 * amount {
                most = most.min(saturated - amount);
            } else {
                deviation = deviation.max(miss / (AIM * solver.allowed(lane)));
            }
        }
        // With nothing known, what comes in is taken to change wholly within the step.
        let first = || (all.tolerance * store.most / (store.rise.abs() * step)).sqrt().min(1e-3) * step * outflow;
        let before = store.flush.map_or_else(|| amount.max(first()), |flush| amount + flush.cushion);
        let cushioned = (before * deviation.sqrt().sqrt().recip().min(GROWTH)).min(outflow * step / MOST_FLUSHES);
        if deviation > 1.0 {
            most = most.min(amount / (deviation - 1.0));
        }
        let cushion = (cushioned - amount).min(most).max(store.cushion);
        // Even with no cushion, the drift is worth keeping up while the deviation dies away.
        Some(Flush { cushion, lag, since: now })
    }
}
