//! The qualities of stores and flows.

use super::schedule::{Feed, Intake};
use super::*;
use crate::State;
use crate::flow::word;
use crate::helper::{Fallible, Stopped};
use crate::instant::Code;
use situa_diagnostics::Diagnostic;
use situa_numerics::fixed_point;

/// The share of a load by which it may pass what an empty store can carry off, through rounding.
const ROUNDING: f64 = 1e-11;

impl Slot {
    #[inline(always)]
    pub(super) fn limited(&self, quality: f64) -> f64 {
        if quality > self.limit { self.limit } else { quality }
    }
}

impl Store {
    /// The quality in a slot, unless the store is empty.
    #[inline(always)]
    pub(super) fn quality(&self, slot: &Slot, amount: f64, load: f64) -> f64 {
        let cushioned = amount + self.cushion;
        if self.depth != Depth::Deep || amount < 0.0 || cushioned == 0.0 {
            return slot.kept;
        }
        slot.limited((load + self.cushion * slot.kept) / cushioned)
    }

    /// Whether the lane of a slot holds its load.
    pub(super) fn holds_load(&self, slot: &Slot) -> bool {
        self.depth != Depth::Empty || slot.has_crust
    }
}

impl Networks {
    /// The rate at which the flows out of a store take what has the quality in a slot.
    #[inline(always)]
    pub(super) fn carrying(&self, store: &Store, slot: usize) -> f64 {
        let mut rate = store.carried;
        if store.distilled != 0.0 && self.flows_distil_in_part {
            for draw in store.draws.iter().map(|&draw| &self.draws[draw as usize]).filter(|draw| draw.distils) {
                rate += if self.flows[draw.flow as usize].leaves[slot] { 0.0 } else { self.sheet[draw.rate] };
            }
        }
        rate
    }

    /// What the load that comes into an empty store is spread over: all that it passes on or begins to hold.
    pub(super) fn diluting(&self, store: &Store, slot: usize) -> f64 {
        // Unless it is concentrated, that is what comes in, and so no rounding takes it out of the range of that.
        if store.distilled == 0.0 {
            store.entering
        } else {
            self.carrying(store, slot) + store.spill + store.rise.max(0.0)
        }
    }

    /// The quality in a store as it stands in this pass, which notes if that is only a guess.
    #[inline(always)]
    pub(super) fn quality_in(&mut self, store: u32, slot: usize) -> f64 {
        let store = &mut self.stores[store as usize];
        if store.mixing == Mixing::Pending {
            store.mixing = Mixing::Guessed;
        }
        self.qualities[store.slots.start + slot]
    }

    /// The quality that a flow takes, or would take from its first source.
    #[inline]
    pub(super) fn quality_taken(&mut self, number: u32, slot: usize) -> f64 {
        let flow = &self.flows[number as usize];
        let (draws, taken) = (flow.draws.clone(), self.sheet[flow.taken]);
        let Some(first) = self.draws[draws.start].store else {
            let target = &self.stores[self.deliveries[flow.deliveries.start].store as usize];
            return self.slots[target.slots.start + slot].default;
        };
        if flow.leaves.get(slot) == Some(&true) {
            return 0.0;
        }
        if taken == self.sheet[self.draws[draws.start].rate] || taken == 0.0 {
            return self.quality_in(first, slot);
        }
        let mut load = 0.0;
        for draw in draws {
            if let Draw { store: Some(store), rate, .. } = self.draws[draw]
                && self.sheet[rate] != 0.0
            {
                if self.sheet[rate] == taken {
                    return self.quality_in(store, slot);
                }
                load += self.sheet[rate] * self.quality_in(store, slot);
            }
        }
        load / taken
    }

    /// Takes over the qualities that the code of a delivery has set.
    #[inline]
    pub(super) fn take_given(&mut self, memory: &Memory, delivery: usize) {
        let delivery = &self.deliveries[delivery];
        for (position, &slot) in delivery.given.iter().enumerate() {
            self.qualities[delivery.qualities + slot] = memory.float(delivery.given_words + position);
        }
    }

    /// The quality that an empty store passes on, from what comes in.
    fn passed_on(&self, store: &Store, at: usize) -> f64 {
        let slot = &self.slots[store.slots.start + at];
        let inflow = self.sheet[store.inflow(at)];
        match self.diluting(store, at) {
            _ if slot.has_crust => slot.limit,
            diluting if diluting > 0.0 => (inflow / diluting).min(slot.limit),
            _ if inflow > 0.0 && store.distilled > 0.0 && slot.limit.is_finite() => slot.limit,
            _ => slot.kept,
        }
    }

    /// For each slot of an empty store in which nothing has settled, by how much more may come in until something does.
    pub(super) fn crust_margins(&self, store: &Store) -> impl Iterator<Item = (usize, Margin)> {
        let is_open = |(_, slot): &(usize, &Slot)| slot.limit.is_finite() && !slot.has_crust;
        self.slots[store.slots.clone()].iter().enumerate().filter(is_open).map(|(at, slot)| {
            let most = slot.limit * self.diluting(store, at);
            let inflow = self.sheet[store.inflow(at)];
            let size = most.abs() + inflow.abs();
            (at, Margin { room: most - inflow + ROUNDING * size, size })
        })
    }

    /// The stores with qualities that are empty.
    #[inline(always)]
    pub(super) fn empty_stores(&self, part: usize) -> impl Iterator<Item = (&Intake, &Store)> {
        let schedule = &self.parts[part].schedule;
        let intakes = schedule.empty.iter().map(|&position| &schedule.intakes[position as usize]);
        intakes.map(|it| (it, &self.stores[it.store as usize])).filter(|(_, store)| store.depth == Depth::Empty)
    }
}

impl Schedule {
    /// For a material with `count` slots.
    #[inline(always)]
    pub(super) fn find_all_quick_qualities(&self, count: usize, slots: &[Slot], words: &[u64], qualities: &mut [f64]) {
        for four in 0..count / 4 {
            self.find_quick_qualities::<4>(4 * four, slots, words, qualities);
        }
        for at in count / 4 * 4..count {
            self.find_quick_qualities::<1>(at, slots, words, qualities);
        }
    }

    /// Sets `N` qualities from `first` on, of the stores whose handling is quick.
    #[inline(never)]
    fn find_quick_qualities<const N: usize>(&self, first: usize, slots: &[Slot], words: &[u64], qualities: &mut [f64]) {
        let Some(any) = self.quick.first() else { return };
        let mut limits = [0.0; N];
        for (limit, slot) in limits.iter_mut().zip(&slots[any.qualities as usize + first..]) {
            *limit = slot.limit;
        }
        for intake in &self.quick {
            let amount = f64::from_bits(words[intake.amount as usize + word::TRIAL]);
            let (slot, lane) = (intake.qualities as usize + first, intake.loads as usize + first * Lanes::WORDS);
            let (qualities, lanes) = (&mut qualities[slot..slot + N], &words[lane..lane + N * Lanes::WORDS]);
            if amount <= 0.0 {
                qualities.iter_mut().zip(&slots[slot..]).for_each(|(quality, slot)| *quality = slot.kept);
                continue;
            }
            for at in 0..N {
                let quality = f64::from_bits(lanes[at * Lanes::WORDS + word::TRIAL]) / amount;
                qualities[at] = if limits[at] < quality { limits[at] } else { quality };
            }
        }
    }
}

impl State {
    /// Finds the qualities of all stores of a part, and the loads that come into the empty ones.
    #[inline(always)]
    pub(super) fn mix(&mut self, code: &Code, part: usize) -> Fallible {
        let now = self.now();
        let all = &mut self.flow.networks;
        all.import_qualities(&self.memory, part, now);
        let (schedule, count) = (&all.parts[part].schedule, all.networks[all.parts[part].network as usize].slots);
        schedule.find_all_quick_qualities(count, &all.slots, &self.memory, &mut all.qualities);
        if schedule.general.is_empty() { Ok(()) } else { self.mix_general(code, part) }
    }

    #[inline(never)]
    fn mix_general(&mut self, code: &Code, part: usize) -> Fallible {
        let all = &mut self.flow.networks;
        let schedule = &all.parts[part].schedule;
        for &position in &schedule.general {
            let store = &all.stores[schedule.intakes[position as usize].store as usize];
            let amount = store.amount.trial(&self.memory, 0);
            for (at, index) in store.slots.clone().enumerate() {
                all.qualities[index] = store.quality(&all.slots[index], amount, store.loads.trial(&self.memory, at));
            }
        }
        let guessed = self.pass_through(code, part)?;
        if guessed.is_empty() { Ok(()) } else { self.mix_rings(code, part, guessed) }
    }

    /// One pass over the stores that follow their inflow. Gives the qualities of those that were read before their turn,
    /// which keep theirs.
    fn pass_through(&mut self, code: &Code, part: usize) -> Fallible<Vec<(usize, f64)>> {
        let all = &mut self.flow.networks;
        let Schedule { general, intakes, .. } = &all.parts[part].schedule;
        for &position in general {
            let store = &mut all.stores[intakes[position as usize].store as usize];
            store.mixing = if store.follows_inflow() { Mixing::Pending } else { Mixing::Known };
        }
        let mut guessed = vec![];
        for turn in 0..general.len() {
            let all = &self.flow.networks;
            let position = all.parts[part].schedule.general[turn] as usize;
            let Intake { store: number, feeds, .. } = all.parts[part].schedule.intakes[position].clone();
            if all.stores[number as usize].mixing == Mixing::Known {
                continue;
            }
            // It may lie on a ring, so all that it reads must be noted.
            for feed in feeds {
                let Feed { delivery, rate, .. } = self.flow.networks.parts[part].schedule.feeds[feed];
                if self.flow.networks.sheet[rate] != 0.0 {
                    self.find_qualities(code, delivery as usize)?;
                }
            }
            let all = &mut self.flow.networks;
            all.gather_loads(&self.memory, part, position);
            let store = &all.stores[number as usize];
            for (at, index) in store.slots.clone().enumerate() {
                let quality = match store.flush {
                    Some(flush) => all.flushed_quality(&self.memory, store, flush, at),
                    None => all.passed_on(store, at),
                };
                match store.mixing {
                    Mixing::Guessed => guessed.push((index, quality)),
                    _ => all.qualities[index] = quality,
                }
            }
            all.stores[number as usize].mixing = Mixing::Known;
        }
        Ok(guessed)
    }

    #[cold]
    fn mix_rings(&mut self, code: &Code, part: usize, guessed: Vec<(usize, f64)>) -> Fallible {
        let (indices, start): (Vec<_>, Vec<_>) = guessed.into_iter().unzip();
        // Each quality is counted in a size of its own, so that one that settles on 0 is seen to.
        let all = &self.flow.networks;
        let size = |(&index, start): (&usize, &f64)| {
            let store = &all.stores[all.stores.partition_point(|store| store.slots.end <= index)];
            let size = all.network_around(part).scales[index - store.slots.start].max(all.slots[index].kept.abs());
            Some(size.max(start.abs())).filter(|&size| size > 0.0).unwrap_or(1.0)
        };
        let sizes: Vec<_> = indices.iter().zip(&start).map(size).collect();
        let start = start.iter().zip(&sizes).map(|(quality, size)| quality / size).collect();
        let mut map = |point: &[f64]| -> Fallible<Vec<f64>> {
            for ((&index, share), size) in indices.iter().zip(point).zip(&sizes) {
                self.flow.networks.qualities[index] = share * size;
            }
            let mut image = self.pass_through(code, part)?;
            // A guess that no longer gets read has been replaced by its outcome.
            image.sort_unstable_by_key(|&(index, _)| index);
            let outcome = |index: &usize| match image.binary_search_by_key(index, |&(index, _)| index) {
                Ok(position) => image[position].1,
                Err(_) => self.flow.networks.qualities[*index],
            };
            Ok(indices.iter().map(outcome).zip(&sizes).map(|(quality, size)| quality / size).collect())
        };
        match fixed_point::settle(start, 1.0, &mut map)? {
            Ok(_) => Ok(()),
            Err(position) => Err(self.stop_for_ring(indices[position])),
        }
    }

    fn stop_for_ring(&mut self, slot: usize) -> Stopped {
        let (model, all) = (&self.program.model, &self.flow.networks);
        let store = &all.stores[all.stores.partition_point(|store| store.slots.end <= slot)];
        let quality = situa_model::Networks::of(model).slots(model, store.instance).nth(slot - store.slots.start);
        let name = model.path(quality.unwrap_or(store.instance));
        let diagnostic = Diagnostic::error(format!("`{name}` does not converge round a ring of empty places"))
            .at(model[store.instance.member].span)
            .note("an empty place passes on at once what comes in, and here more of it comes back in each round")
            .hint("look at the qualities that the flows of the ring set, or give the quality a limit with `up to`");
        self.stop_with(diagnostic)
    }

    /// Works out the qualities that a delivery sends on its way, if it has its own.
    #[inline(always)]
    pub(super) fn find_qualities(&mut self, code: &Code, number: usize) -> Fallible {
        let all = &mut self.flow.networks;
        let Delivery { flow, qualities, call, ref inherited, .. } = all.deliveries[number];
        for position in 0..inherited.len() {
            let slot = all.deliveries[number].inherited[position];
            all.qualities[qualities + slot] = all.quality_taken(flow, slot);
        }
        if qualities < all.slots.len()
            && let Some(source) = all.draws[all.flows[flow as usize].draws.start].store
        {
            all.quality_in(source, 0);
        }
        if let Some(call) = call {
            self.run_call(code, call)?;
            self.flow.networks.take_given(&self.memory, number);
        }
        Ok(())
    }
}
