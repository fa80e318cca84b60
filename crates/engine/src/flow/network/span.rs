//! What is done to a store at an event and at the start of a span: placing it against its levels, and seeing its
//! qualities through the moments at which it empties and fills.

use super::schedule::Intake;
use super::*;
use crate::State;
use crate::flow::tape::mode;
use crate::helper::Fallible;
use crate::instant::Code;
use crate::layout::cell;

/// A store that holds what passes through it in so many ticks is very small.
const FEW_TICKS: f64 = 64.0;
/// The share of its amount that a store with qualities may lose in one step, and below which the step is cut short.
const MOST_LOST: f64 = 0.8;
const LOW_WATER: f64 = 0.1;
/// The longest step after a review, as a multiple of the time that a part may be expected to go without one.
const QUIET_STEP: f64 = 1.15;
/// A crust matters if this many times the error that a load may have is carried off while it dissolves.
const CRUST_THAT_MATTERS: f64 = 20.0;
/// The sizes that lanes borrow are looked at in a review, and in one of so many steps.
const STEPS_OF_A_SIZE: u64 = 4;
/// A store that lasts so many steps has no say in their length.
const FAR_FROM_EMPTY: f64 = 8.0;
/// For how many spans the sizes of the loads of a store that holds this share of its greatest amount are left as they
/// are, where qualities are not read at single moments.
const CALM_SPANS: u32 = 8;
const CALM_SHARE: f64 = 0.01;
/// The share of a network's greatest amount, and of a slot's greatest quality, below which errors are absolute.
const LEAST_TOTAL: f64 = 1e-3;
const LEAST_AMOUNT: f64 = 1e-9;
const LEAST_QUALITY: f64 = 1e-6;
/// An amount that changes by its own size in fewer ticks is about to empty or has just begun to fill, and does not decay.
const DECAY_TICKS: f64 = 1e6;
/// A load may err as if its store held this many times more, but no more than it has held: where qualities are read at
/// single moments, and where they are not.
const SAMPLED_DEPTH: f64 = 10.0;
const UNSAMPLED_DEPTH: f64 = 1e5;
/// Where they are not, a store keeps its qualities through this share of its greatest amount, if that takes few ticks.
const LAST_DROPS: f64 = 1e-7;
const LAST_TICKS: f64 = 1e6;
/// An amount this close to a level, as a share of it, is at that level.
const ROUNDING: f64 = crate::ROUNDING;
/// By how many tolerances a store may drift from a moving level, or pass one that it has just left.
const DRIFT: f64 = 100.0;

impl Network {
    /// Whether its qualities must be right at every moment, and not just in what flows carry off.
    fn is_exact(&self) -> bool {
        self.is_sampled || self.loads_multiply
    }
}

impl State {
    /// Takes the result of a level's code, and gives its store.
    pub(super) fn take_level(&mut self, code: &Code, task: Task) -> Fallible<u32> {
        let now = self.now();
        let number = self.flow.networks.level_of(task).expect("the task gives a level") as usize;
        let level = &self.flow.networks.levels[number];
        let Some(LevelMotion { track, mut steps, .. }) = level.motion.as_deref().cloned() else {
            let level = &mut self.flow.networks.levels[number];
            level.piece = Piece::constant(self.memory.float(cell::RESULT));
            return Ok(level.store);
        };
        let (piece, until) = self.fit_track(code, track as usize, &mut steps)?;
        let level = &mut self.flow.networks.levels[number];
        let before = std::mem::replace(&mut level.piece, piece).value(now, 0.0);
        if let Some(motion) = &mut level.motion {
            motion.before.get_or_insert(before);
            motion.steps = steps;
            motion.until = until;
        }
        Ok(level.store)
    }

    /// Sets the amount of a store where it differs by the solver's error, which the totals then share.
    fn correct_amount(&mut self, number: u32, amount: f64) {
        let now = self.now();
        let store = &mut self.flow.networks.stores[number as usize];
        let group = &mut self.flow.groups[store.group];
        let excess = group.solver.value(store.amount.first, now) - amount;
        let is_spilled = store
            .capacity
            .is_some_and(|level| amount >= self.flow.networks.levels[level as usize].piece.value(now, 0.0));
        let books = &mut store.books[0];
        match excess > 0.0 {
            true if is_spilled => books.spilled += excess,
            true => books.entered -= excess,
            false => books.left += excess,
        }
        group.tally(store.amount.first, now);
        group.solver.put_back(store.amount.first, amount);
        group.lanes[store.amount.first].bounds = [0.0, f64::INFINITY];
    }

    /// Puts a store that has passed a level within the last tick back on it. Gives its amount.
    pub(super) fn close_amount(&mut self, number: u32) -> f64 {
        let (all, now) = (&self.flow.networks, self.now());
        let store = &all.stores[number as usize];
        let mut amount = self.flow.groups[store.group].value(store.amount.first, now);
        for level in store.levels.iter().map(|&level| &all.levels[level as usize]) {
            let value = level.piece.value(now, 0.0);
            let is_met = match &level.motion {
                None => (amount - value).abs() <= ROUNDING * value,
                Some(_) if store.has_jumped => (amount - value).abs() <= ROUNDING * value,
                Some(motion) => {
                    let before = motion.before.unwrap_or(value);
                    let has_reached = match level.heading {
                        Side::Below => amount >= before,
                        Side::At => true,
                        Side::Above => amount <= before,
                    };
                    // A step in the level leaves the store where it is.
                    let tick = level.piece.slope(now).abs();
                    has_reached && (value - before).abs() <= DRIFT * all.tolerance * value.abs() + 2.0 * tick
                }
            };
            if is_met {
                amount = self.flow.groups[store.group].lanes[store.amount.first].bound(value);
            }
        }
        self.correct_amount(number, amount);
        if amount == 0.0 {
            self.leave_empty(number);
        }
        amount
    }

    /// Finds on which side of each of its levels a store is.
    pub(super) fn place_store(&mut self, number: u32) {
        let amount = self.close_amount(number);
        let now = self.now();
        let all = &mut self.flow.networks;
        let store = &mut all.stores[number as usize];
        store.is_at_level = false;
        store.has_jumped = false;
        for &level in &store.levels {
            let level = &mut all.levels[level as usize];
            let value = level.piece.value(now, 0.0).max(0.0);
            level.side = match amount - value {
                gap if gap.abs() <= ROUNDING * value => Side::At,
                gap if gap > 0.0 => Side::Above,
                _ => Side::Below,
            };
            level.heading = level.side;
            store.is_at_level |= level.side == Side::At;
            if let Some(motion) = &mut level.motion {
                motion.before = None;
                motion.slack = if level.side == Side::At { all.tolerance * amount } else { 0.0 };
            }
        }
        store.is_full = store.capacity.is_some_and(|level| all.levels[level as usize].side != Side::Below);
        store.is_at_level |= store.is_full;
    }

    /// Keeps a store between the nearest levels that stand still, on either side of where it is heading.
    pub(super) fn set_bounds(&mut self, number: u32) {
        let (all, now) = (&self.flow.networks, self.now());
        let store = &all.stores[number as usize];
        let mut bounds = [0.0, f64::INFINITY];
        for level in store.levels.iter().map(|&level| &all.levels[level as usize]).filter(|it| it.motion.is_none()) {
            let value = level.piece.value(now, 0.0);
            if level.heading != Side::Below {
                bounds[0] = value.max(bounds[0]);
            }
            if level.heading != Side::Above {
                bounds[1] = value.min(bounds[1]);
            }
        }
        self.flow.groups[store.group].lanes[store.amount.first].bounds = bounds;
    }

    /// The load in a slot, once the qualities of this instant are remembered.
    pub(super) fn load(&self, store: &Store, at: usize) -> f64 {
        self.flow.groups[store.group].solver.value(store.loads.first + at, self.now())
    }

    pub(super) fn set_load(&mut self, number: u32, at: usize, load: f64) {
        let store = &self.flow.networks.stores[number as usize];
        self.flow.groups[store.group].solver.put_back(store.loads.first + at, load);
    }

    /// Before anything in a part is changed in an instant: keeps the qualities that its stores have had until now.
    /// From then on the lanes of empty stores hold their loads.
    pub(super) fn remember_qualities(&mut self, part: usize) {
        let now = self.now();
        let all = &mut self.flow.networks;
        let own = &mut all.parts[part];
        let network = &all.networks[own.network as usize];
        if network.slots == 0 || !network.moves || own.remembered_at.replace(now) == Some(now) {
            return;
        }
        for &store in &own.stores {
            let store = &mut all.stores[store as usize];
            store.flush = None;
            let group = &mut self.flow.groups[store.group];
            let amount = group.value(store.amount.first, now);
            for lane in store.outlet.iter().flat_map(|outlet| outlet.first..outlet.first + store.slots.len()) {
                group.solver.put_back(lane, 0.0);
            }
            for (lane, slot) in (store.loads.first..).zip(&mut all.slots[store.slots.clone()]) {
                if store.holds_load(slot) {
                    slot.kept = if store.depth == Depth::Empty {
                        slot.limit
                    } else {
                        store.quality(slot, amount, group.solver.value(lane, now))
                    };
                } else {
                    let quality = group.solver.piece(lane).slope(now) * all.ticks_per_time;
                    if (quality - slot.kept).abs() > ROUNDING * slot.kept.abs() {
                        slot.kept = quality.min(slot.limit);
                    }
                    group.solver.put_back(lane, 0.0);
                }
            }
        }
    }

    /// Settles the loads of a store whose last drops have kept their qualities. What they hold beyond that has left with
    /// them, unless it settles.
    fn close_loads(&mut self, number: u32, amount: f64) {
        for at in 0..self.flow.networks.stores[number as usize].slots.len() {
            let all = &self.flow.networks;
            let store = &all.stores[number as usize];
            let index = store.slots.start + at;
            let Slot { kept, limit, .. } = all.slots[index];
            let load = self.load(store, at);
            let carrying = all.carrying(store, at);
            let concentrates = carrying < store.carried + store.distilled
                && all.sheet[store.inflow(at)] > limit * (carrying + store.spill + store.rise);
            let settles = (kept >= limit || concentrates) && load > limit * amount;
            let remaining = if settles { load } else { kept * amount };
            self.set_load(number, at, remaining);
            let all = &mut self.flow.networks;
            all.stores[number as usize].books[1 + at].left += load - remaining;
            all.slots[index].kept = if settles { limit } else { kept };
        }
    }

    /// For a store whose amount is 0.
    pub(super) fn leave_empty(&mut self, number: u32) {
        if self.flow.networks.stores[number as usize].depth != Depth::Empty {
            self.close_loads(number, 0.0);
            let all = &mut self.flow.networks;
            let store = &mut all.stores[number as usize];
            store.depth = Depth::Empty;
            all.parts[store.part as usize].has_emptied = true;
            all.slots[store.slots.clone()].iter_mut().for_each(|slot| slot.emptied_with = slot.kept);
        }
    }

    /// Notes where something lies settled in an empty store. Gives whether any store with qualities is empty.
    pub(super) fn find_crusts(&mut self, part: usize) -> bool {
        for turn in 0..self.flow.networks.parts[part].schedule.empty.len() {
            let schedule = &self.flow.networks.parts[part].schedule;
            let number = schedule.intakes[schedule.empty[turn] as usize].store;
            for (at, index) in self.flow.networks.stores[number as usize].slots.clone().enumerate() {
                let load = self.load(&self.flow.networks.stores[number as usize], at);
                self.flow.networks.slots[index].has_crust = load > 0.0;
                if load < 0.0 {
                    self.set_load(number, at, 0.0);
                    self.flow.networks.stores[number as usize].books[1 + at].left += load;
                }
            }
        }
        !self.flow.networks.parts[part].schedule.empty.is_empty()
    }

    /// Once the part is mixed: notes where something begins to settle.
    pub(super) fn find_new_crusts(&mut self, part: usize) {
        let all = &mut self.flow.networks;
        let schedule = &all.parts[part].schedule;
        for &position in &schedule.empty {
            let store = &all.stores[schedule.intakes[position as usize].store as usize];
            loop {
                let is_used_up = |(_, margin): &(usize, Margin)| margin.room < 0.5e-11 * margin.size;
                let Some((at, _)) = all.crust_margins(store).find(is_used_up) else { break };
                all.slots[store.slots.start + at].has_crust = true;
            }
        }
    }

    /// Before a group takes its next span. Gives the last tick that the span may reach.
    #[inline(never)]
    pub(in crate::flow) fn prepare_span(&mut self, code: &Code, group: usize) -> Fallible<Ticks> {
        let (now, mut limit) = (self.now(), Ticks::MAX);
        for position in 0..self.flow.groups[group].moving_networks.len() {
            let part = self.flow.groups[group].moving_networks[position] as usize;
            let is_reviewed = self.flow.networks.parts[part].reviewed_at == Some(now);
            let own = &mut self.flow.networks.parts[part];
            own.sampled.clear();
            if !is_reviewed {
                own.sampled.extend(own.latest.iter().map(|&room| [room; 2]));
            } else if own.quiet_ticks > 0.0 {
                // A step far past the next review gains nothing, and is likely to fail now that the rates are new.
                limit = limit.min(now.saturating_add((QUIET_STEP * own.quiet_ticks) as Ticks).saturating_add(1));
            }
            if self.flow.networks.network_around(part).slots > 0 {
                limit = limit.min(self.prepare_loads(code, part, is_reviewed)?);
            }
            for position in 0..self.flow.networks.parts[part].transits.len() {
                limit = limit.min(self.transit_limit(self.flow.networks.parts[part].transits[position]));
            }
            self.set_least_sizes(part, group, is_reviewed);
            self.flow.networks.list_doubtful_totals(part);
        }
        Ok(limit)
    }

    fn prepare_loads(&mut self, code: &Code, part: usize, is_reviewed: bool) -> Fallible<Ticks> {
        let known = self.take_imports(part);
        if is_reviewed {
            self.find_scales(code, part)?;
            self.start_filling(code, part)?;
        }
        let (now, mut limit) = (self.now(), Ticks::MAX);
        let mut is_sorted = true;
        for position in 0..self.flow.networks.parts[part].stores.len() {
            let Intake { store, outflow, rise, .. } = self.flow.networks.parts[part].schedule.intakes[position];
            limit = limit.min(self.prepare_mixing(store, outflow, rise, is_reviewed));
            let all = &mut self.flow.networks;
            is_sorted &= !all.parts[part].schedule.intakes[position].choose_handling(&all.stores[store as usize]);
        }
        if !is_sorted {
            let all = &mut self.flow.networks;
            all.parts[part].schedule.sort_intakes(&all.stores, &mut all.sheet);
        }
        let own = &mut self.flow.networks.parts[part];
        let solver = &mut self.flow.groups[own.group as usize].solver;
        if std::mem::take(&mut own.has_emptied) {
            solver.try_step_of_at_least(own.free_step);
        } else if (limit - now) as f64 > FAR_FROM_EMPTY * own.free_step || solver.next_step() > own.free_step {
            own.free_step = solver.next_step();
        }
        if !self.flow.networks.network_around(part).is_exact() {
            limit = limit.min(self.prepare_flushing(code, part)?);
        }
        Ok(self.shared_end(part, limit.min(known)))
    }

    /// A quality that no store has yet takes its scale from what flows bring.
    fn find_scales(&mut self, code: &Code, part: usize) -> Fallible {
        if !self.flow.networks.network_around(part).scales.contains(&0.0) {
            return Ok(());
        }
        self.evaluate_part(code, part, Stage::Qualities)?;
        self.aside(mode::REPLAY, |state| state.carry_loads(code, part))?;
        let all = &mut self.flow.networks;
        let network = all.parts[part].network as usize;
        let mut scales = std::mem::take(&mut all.networks[network].scales);
        for delivery in all.deliveries_in(part).filter(|delivery| all.sheet[delivery.rate] != 0.0) {
            for (scale, quality) in scales.iter_mut().zip(&all.qualities[delivery.qualities..]) {
                *scale = scale.max(quality.abs());
            }
        }
        all.networks[network].scales = scales;
        all.parts[part].stores.iter().for_each(|&store| all.stores[store as usize].calm_spans = 0);
        Ok(())
    }

    /// Gives each empty store that begins to fill the qualities of its first drops.
    fn start_filling(&mut self, code: &Code, part: usize) -> Fallible {
        let fills = |all: &Networks, store: &Store| {
            store.depth == Depth::Empty && all.levels[store.levels[0] as usize].heading == Side::Above
        };
        let all = &self.flow.networks;
        if !all.empty_stores(part).any(|(_, store)| fills(all, store)) {
            return Ok(());
        }
        self.evaluate_part(code, part, Stage::Qualities)?;
        let all = &mut self.flow.networks;
        for position in 0..all.parts[part].stores.len() {
            let number = all.parts[part].stores[position] as usize;
            if fills(all, &all.stores[number]) {
                all.stores[number].depth = Depth::Deep;
                for index in all.stores[number].slots.clone() {
                    all.slots[index].kept = all.qualities[index];
                    all.slots[index].has_crust = false;
                }
            }
        }
        all.forget_evaluations();
        Ok(())
    }

    /// The quality of a store is its load over its amount, so steps must not pass the point at which that is 0.
    fn prepare_mixing(&mut self, number: u32, outflow: f64, rise: f64, is_reviewed: bool) -> Ticks {
        let now = self.now();
        let all = &mut self.flow.networks;
        let store = &mut all.stores[number as usize];
        store.low_water = f64::NEG_INFINITY;
        if store.depth == Depth::Empty || store.outlet.is_some() {
            // What passes through may jump in quality when it is a mere trickle. Its integral may be out by a tick.
            let (solver, scales) =
                (&mut self.flow.groups[store.group].solver, &all.networks[store.network as usize].scales);
            for (at, (slot, scale)) in all.slots[store.slots.clone()].iter().zip(scales).enumerate() {
                let integrals = (!store.holds_load(slot)).then_some(store.loads).into_iter().chain(store.outlet);
                let least = scale.max(slot.kept.abs()) / all.ticks_per_time / all.tolerance;
                integrals.for_each(|lanes| solver.set_least(lanes.first + at, least));
            }
        }
        if store.depth == Depth::Empty {
            return Ticks::MAX;
        }
        let group = &mut self.flow.groups[store.group];
        let amount = group.value(store.amount.first, now);
        let per_tick = 1.0 / all.ticks_per_time;
        let outflow = outflow * per_tick;
        let is_of_now = is_reviewed || group.solver.end() == now;
        let rise = if is_of_now { rise * per_tick } else { group.solver.piece(store.amount.first).slope(now) };
        let network = &mut all.networks[store.network as usize];
        let (is_exact, multiplies, scales) = (network.is_exact(), network.loads_multiply, &mut network.scales);
        let depth = if is_exact { SAMPLED_DEPTH } else { UNSAMPLED_DEPTH };
        store.most = store.most.max(amount);
        let cushion = (FEW_TICKS * (outflow + rise.abs()) - amount).max(0.0);
        let is_calm = !is_exact && amount > CALM_SHARE * store.most && cushion == 0.0 && store.flush.is_none();
        let is_known = is_calm && store.calm_spans > 0;
        store.calm_spans = if is_known { store.calm_spans - 1 } else { CALM_SPANS * u32::from(is_calm) };
        // A store that fills is judged by what it will hold at the end of the step.
        let gain = if is_exact { 0.0 } else { rise.max(0.0) * group.solver.next_step() };
        let mut dissolved_in: Option<f64> = None;
        let slots = &mut all.slots[if is_known { 0..0 } else { store.slots.clone() }];
        for ((lane, slot), scale) in (store.loads.first..).zip(slots).zip(scales) {
            let load = group.solver.value(lane, now);
            slot.kept = store.quality(slot, amount, load);
            *scale = scale.max(slot.kept.abs());
            if is_reviewed {
                slot.is_saturated = slot.kept >= slot.limit;
            }
            let borrowed = if multiplies && load != 0.0 { 0.0 } else { LEAST_QUALITY * *scale };
            let quality = slot.kept.abs().max(borrowed);
            slot.most = slot.most.max((amount + cushion) * quality);
            let least = slot.most.min(depth * (amount + cushion + gain) * quality);
            group.solver.set_least(lane, least);
            // The first drops dissolve a crust, and the quality then has a kink, which steps would find only by failing.
            if load > 2.0 * slot.limit * amount && rise > 0.0 && is_reviewed {
                let ticks = (load / slot.limit - amount) / (rise + outflow);
                if ticks * outflow * slot.limit > CRUST_THAT_MATTERS * all.tolerance * least {
                    dissolved_in = Some(dissolved_in.map_or(ticks, |other| other.min(ticks)));
                }
            }
        }
        store.cushion = cushion;
        // A level above 0 stops it in time.
        let floor = group.lanes[store.amount.first].bounds[0];
        let ticks_left = if rise < 0.0 { amount / -rise } else { f64::INFINITY };
        let was_draining = store.depth == Depth::Draining;
        if ticks_left <= if !is_exact && amount <= LAST_DROPS * store.most { LAST_TICKS } else { FEW_TICKS } {
            store.depth = Depth::Draining;
            return now + ticks_left as Ticks + 2;
        }
        store.low_water = if LOW_WATER * amount > floor { LOW_WATER * amount } else { f64::NEG_INFINITY };
        store.depth = Depth::Deep;
        // The steps that suit a store shrink with its amount, which the solver would learn only by failing.
        if rise < 0.0 && amount < store.amount_before {
            group.solver.shorten_step_for(
                store.loads.first..store.loads.first + store.slots.len(),
                amount / store.amount_before,
            );
        }
        store.amount_before = amount;
        if was_draining {
            group.must_restart = true;
            self.close_loads(number, amount);
        }
        now.saturating_add((MOST_LOST * ticks_left).min(dissolved_in.unwrap_or(f64::INFINITY)).max(1.0) as Ticks)
    }

    /// Lanes that start from 0 cannot be held to a share of their own size. They borrow one from their network.
    fn set_least_sizes(&mut self, part: usize, group: usize, is_reviewed: bool) {
        let now = self.now();
        let (all, solver) = (&mut self.flow.networks, &mut self.flow.groups[group].solver);
        let own = &mut all.parts[part];
        let scales = &all.networks[own.network as usize].scales;
        let moving = own.schedule.copies.iter().map(|copy| &copy.flow).chain(&own.schedule.flows);
        moving.for_each(|&flow| all.flows[flow as usize].note_greatest(&self.memory));
        if !is_reviewed && own.size > 0.0 && !solver.counts().steps.is_multiple_of(STEPS_OF_A_SIZE) {
            return;
        }
        let stores = || own.stores.iter().map(|&store| &all.stores[store as usize]);
        let brief = FEW_TICKS / all.ticks_per_time / LEAST_AMOUNT;
        let sizes = stores().map(|it| solver.value(it.amount.first, now).max(solver.total_so_far(it.entered)));
        let size = sizes.fold(0.0, f64::max);
        let size = if own.size > 0.0 {
            size
        } else {
            let inlets = own.inlets.iter().map(|&delivery| &all.deliveries[delivery as usize].flow);
            own.flows
                .iter()
                .chain(inlets)
                .map(|&flow| all.flows[flow as usize].most * brief * 1e-3)
                .fold(size, f64::max)
        };
        let scale: f64 = scales.iter().sum();
        let has_grown = size > 2.0 * own.size || scale > 2.0 * own.scale;
        let size = if has_grown { size.max(own.size) } else { own.size };
        let multiplies = all.networks[own.network as usize].amounts_multiply;
        if has_grown || multiplies {
            for lane in stores().map(|store| store.amount.first) {
                let (amount, borrowed) = (solver.value(lane, now), LEAST_AMOUNT * size);
                let has_dwindled =
                    multiplies && amount < borrowed && amount > DECAY_TICKS * solver.piece(lane).slope(now).abs();
                solver.set_least(lane, if has_dwindled { amount } else { borrowed });
            }
        }
        if !has_grown {
            return;
        }
        for store in stores() {
            for first in [Some(store.entered), Some(store.left), store.spilled].into_iter().flatten() {
                for (total, scale) in (first..).zip([1.0].iter().chain(scales)) {
                    solver.set_least_total(total, LEAST_TOTAL * size * scale);
                }
            }
            for (total, scale) in store.made.iter().flat_map(|&first| (first..).zip(scales)) {
                solver.set_least_total(total, LEAST_TOTAL * size * scale);
            }
        }
        for flow in own.flows.iter().map(|&flow| &all.flows[flow as usize]) {
            [flow.total]
                .iter()
                .chain(&flow.lacked)
                .for_each(|&total| solver.set_least_total(total, LEAST_TOTAL * size));
        }
        own.size = size;
        own.scale = scale;
    }
}
