//! A network that moves, in parts that take their own steps.
//!
//! Lowering splits only a *local* network, whose rates between stores change in reviews alone. A want that moves belongs
//! to a flow with one end, and reads only the amount there. That amount then keeps its direction, and is not limited while it
//! moves, so no cluster needs to be followed.
//!
//! What remains are qualities, and they go only downstream. A store that feeds another part keeps the integral of each of
//! its qualities, and that part reads the slope, so all that leaves arrives. It takes its span after those that feed it,
//! and ends it no later.

use super::*;
use crate::State;
use crate::layout::cell;

/// A part with no more inlets than this may as well end a span wherever one of those that feed it does.
const FEW_INLETS: usize = 8;

/// What one source adds to a quality of a delivery from another part.
#[derive(Clone, Copy, Debug)]
pub(super) struct Import {
    /// Among [`Networks::qualities`].
    quality: usize,
    steady: f64,
    /// Of the slope of `integral`.
    factor: f64,
    integral: Piece,
    is_first: bool,
}

impl Networks {
    /// Whether the flow of a store that is leaving its levels gets all that it wants, and not nothing.
    pub(super) fn is_let_through(&self, flow: &Flow) -> bool {
        let heads = |level: Option<u32>, side| level.is_none_or(|level| self.levels[level as usize].heading == side);
        self.draws[flow.draws.clone()].iter().all(|draw| !draw.is_spill && heads(draw.level, Side::Above))
            && self.deliveries[flow.deliveries.clone()].iter().all(|delivery| heads(delivery.level, Side::Below))
    }

    fn flowing<'a>(&'a self, deliveries: &'a [u32]) -> impl Iterator<Item = &'a Delivery> {
        deliveries.iter().map(|&it| &self.deliveries[it as usize]).filter(|delivery| self.sheet[delivery.rate] != 0.0)
    }

    /// The stores that a delivery's flow takes anything from, and what share of it.
    fn suppliers(&self, delivery: &Delivery) -> impl Iterator<Item = (u32, f64)> {
        let flow = &self.flows[delivery.flow as usize];
        let draws = self.draws[flow.draws.clone()].iter().filter(|draw| self.sheet[draw.rate] != 0.0);
        draws.filter_map(|draw| Some((draw.store?, self.sheet[draw.rate] / self.sheet[flow.taken])))
    }

    /// The parts that a part feeds at present. One may come more than once.
    pub(super) fn fed_by(&self, part: usize) -> impl Iterator<Item = usize> {
        self.flowing(&self.parts[part].outlets).map(|delivery| self.stores[delivery.store as usize].part as usize)
    }

    pub(super) fn schedule_exports(&self, memory: &mut Memory, part: usize, schedule: &mut Schedule) {
        for store in schedule.exports.drain(..).map(|store| &self.stores[store as usize]) {
            if let Some(outlet) = store.outlet {
                (0..store.slots.len()).for_each(|at| outlet.set_rate(memory, at, 0.0));
            }
        }
        let outlets = self.flowing(&self.parts[part].outlets);
        schedule.exports.extend(outlets.flat_map(|delivery| self.suppliers(delivery)).map(|(store, _)| store));
        schedule.exports.sort_unstable();
        schedule.exports.dedup();
    }

    /// Sets the qualities that come from other parts.
    #[inline(always)]
    pub(super) fn import_qualities(&mut self, memory: &Memory, part: usize, now: Ticks) {
        for import in &self.parts[part].schedule.imports {
            let own = import.steady + import.factor * import.integral.slope_at(now, memory.float(cell::AHEAD));
            let quality = &mut self.qualities[import.quality];
            *quality = if import.is_first { own } else { *quality + own };
        }
    }

    /// Once the part is mixed.
    #[inline(always)]
    pub(super) fn export_qualities(&self, memory: &mut Memory, part: usize) {
        for store in self.parts[part].schedule.exports.iter().map(|&store| &self.stores[store as usize]) {
            if let Some(outlet) = store.outlet {
                let qualities = self.qualities[store.slots.clone()].iter().enumerate();
                qualities.for_each(|(at, &quality)| outlet.set_rate(memory, at, quality));
            }
        }
    }

    /// Takes the group that is to be settled next off a list, or gives one that has been taken off earlier.
    #[inline(always)]
    pub(in crate::flow) fn next_to_settle(&mut self, unsettled: &mut Vec<u32>) -> Option<u32> {
        let Some(turns) = &mut self.turns else { return unsettled.pop() };
        turns.extend(unsettled.drain(..).map(Reverse));
        turns.pop().map(|Reverse(group)| group)
    }

    /// Whether groups wait that are no longer on that list.
    #[inline(always)]
    pub(in crate::flow) fn has_more_to_settle(&self) -> bool {
        self.turns.as_ref().is_some_and(|turns| !turns.is_empty())
    }
}

impl State {
    /// Copies what a part reads of those that feed it. Gives the last tick for which that holds.
    pub(super) fn take_imports(&mut self, part: usize) -> Ticks {
        let (all, now) = (&mut self.flow.networks, self.memory.int(cell::NOW));
        let mut imports = std::mem::take(&mut all.parts[part].schedule.imports);
        let mut known = Ticks::MAX;
        imports.clear();
        for delivery in all.flowing(&all.parts[part].inlets) {
            let leaves = &all.flows[delivery.flow as usize].leaves;
            for (position, (store, share)) in all.suppliers(delivery).enumerate() {
                let store = &all.stores[store as usize];
                let group = &self.flow.groups[store.group];
                let has_no_span = group.must_restart && all.parts[store.part as usize].remembered_at == Some(now);
                known = known.min(group.solver.end().max(now + 1));
                for &at in &delivery.imported {
                    let index = store.slots.start + at;
                    let (steady, integral) = match store.outlet {
                        _ if leaves.get(at) == Some(&true) => (0.0, Piece::constant(0.0)),
                        Some(outlet) if !has_no_span => (0.0, group.solver.piece(outlet.first + at)),
                        _ if store.depth == Depth::Empty => (all.qualities[index], Piece::constant(0.0)),
                        _ => (all.slots[index].kept, Piece::constant(0.0)),
                    };
                    imports.push(Import {
                        quality: delivery.qualities + at,
                        steady: share * steady,
                        factor: share * all.ticks_per_time,
                        integral,
                        is_first: position == 0,
                    });
                }
            }
        }
        let own = &mut all.parts[part];
        own.schedule.imports = imports;
        if known < Ticks::MAX {
            own.evaluated = None;
        }
        known
    }

    /// Where the next span of a part that feeds others should end, if it could go that far. Spans that end on multiples
    /// of a power of two share their ends, so a part that many feed takes no more steps than the quickest of them.
    pub(super) fn shared_end(&self, part: usize, limit: Ticks) -> Ticks {
        let group = self.flow.networks.parts[part].group;
        let step = (self.flow.groups[group as usize].solver.next_step() as Ticks).max(1);
        let all = &self.flow.networks;
        let is_shared = all.fed_by(part).any(|fed| all.parts[fed].inlets.len() > FEW_INLETS);
        if !is_shared || step >= limit - self.now() {
            return limit;
        }
        (self.now() + step) >> step.ilog2() << step.ilog2()
    }

    /// Once a part has a new span: so must those that it feeds.
    pub(super) fn restart_downstream(&mut self, part: usize) {
        for position in 0..self.flow.networks.parts[part].outlets.len() {
            let all = &self.flow.networks;
            let delivery = &all.deliveries[all.parts[part].outlets[position] as usize];
            if all.sheet[delivery.rate] != 0.0 {
                self.restart_group(all.stores[delivery.store as usize].group);
            }
        }
    }
}
