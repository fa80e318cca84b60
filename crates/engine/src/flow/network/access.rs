//! What generated code does to a network: reading it, and changing an amount or a quality.

use super::*;
use crate::State;
use crate::flow::tape::mode;
use crate::flow::track::Job;
use crate::helper::{Fallible, Word};
use crate::instant::Code;
use crate::layout::{cell, level};

/// What can be read of a flow, or of a store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    Taken,
    Lack,
    Content,
    Carried,
    Spill,
    Quality,
    Settled,
}

/// How an action changes an amount. A `put` has staged the quality of each slot, unless it takes the defaults.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alteration {
    Put,
    Take,
    Assign,
}

impl Word for Reading {
    fn from_word(word: u64) -> Self {
        use Reading::*;
        [Taken, Lack, Content, Carried, Spill, Quality, Settled][word as usize]
    }

    fn to_word(self) -> u64 {
        self as u64
    }
}

impl Word for Alteration {
    fn from_word(word: u64) -> Self {
        [Alteration::Put, Alteration::Take, Alteration::Assign][word as usize]
    }

    fn to_word(self) -> u64 {
        self as u64
    }
}

helpers! {
    READ = read_network(what: Reading, owner: u32, slot: usize) -> Fallible<f64>;
    READ_TAKEN = read_taken(flow: u32) -> Fallible<f64>;
    READ_CARRIED = read_carried(flow: u32, slot: usize) -> Fallible<f64>;
    ALTER = alter_store(how: Alteration, store: u32, amount: f64);
    SET_QUALITY = set_quality(store: u32, slot: usize, quality: f64);
}

impl State {
    /// Once every member has its initial value.
    pub(crate) fn start_networks(&mut self, code: &Code) -> Fallible {
        if self.flow.networks.is_empty() {
            return Ok(());
        }
        self.flow.networks.has_started = true;
        (0..self.flow.networks.networks.len()).for_each(|network| self.fill_network(network));
        self.touch_all();
        self.review_networks(code)
    }

    /// Gives the stores of a network their initial loads.
    fn fill_network(&mut self, network: usize) {
        self.flow.networks.networks[network].is_filled = true;
        for position in 0..self.flow.networks.networks[network].parts.len() {
            self.fill_part(self.flow.networks.networks[network].parts[position] as usize);
        }
    }

    fn fill_part(&mut self, part: usize) {
        self.flow.networks.parts[part].remembered_at = Some(0);
        for position in 0..self.flow.networks.parts[part].stores.len() {
            let all = &mut self.flow.networks;
            let number = all.parts[part].stores[position] as usize;
            let store = &mut all.stores[number];
            let group = &mut self.flow.groups[store.group];
            if let Some(record) = store.pile {
                group.solver.put_back(store.amount.first, self.memory.float(record + level::VALUE));
            }
            let amount = group.solver.value(store.amount.first, 0);
            store.depth = if amount > 0.0 { Depth::Deep } else { Depth::Empty };
            store.has_jumped = true;
            for (lane, slot) in (store.loads.first..).zip(&mut all.slots[store.slots.clone()]) {
                let initial = self.memory.float(slot.record + quality_word::INITIAL);
                slot.kept = initial.min(slot.limit);
                slot.emptied_with = slot.kept;
                slot.has_crust = false;
                slot.settled = slot.settled_of(initial * amount, amount);
                group.solver.put_back(lane, initial * amount);
            }
            self.open_books(number);
        }
    }

    /// Makes the values of a part those of the moment that is being read.
    #[inline(always)]
    pub(super) fn bring_up_to_date(&mut self, part: usize, stage: Option<Stage>) -> Fallible {
        let all = &self.flow.networks;
        let may_have_changed = match self.memory[cell::FLOW_MODE] {
            mode::TRIAL => false,
            mode::OFF if all.has_started => self.memory[cell::MARKED] != 0 || all.awaits_review(),
            _ => all.network_around(part).is_stale,
        };
        if may_have_changed || stage.is_some_and(|stage| !self.is_evaluated(part, stage)) {
            self.catch_up(part, stage)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn catch_up(&mut self, part: usize, stage: Option<Stage>) -> Fallible {
        let simulator = self.simulator.clone();
        let all = &self.flow.networks;
        let network = all.parts[part].network as usize;
        if self.memory[cell::FLOW_MODE] == mode::OFF && all.has_started {
            self.review_networks(&simulator.code)?;
        } else if all.networks[network].is_stale && all.networks[network].work == Work::Idle && !self.is_in_trial() {
            if !all.networks[network].is_filled {
                self.fill_network(network);
            }
            self.review(&simulator.code, network, true)?;
        }
        stage.map_or(Ok(()), |stage| self.evaluate_part(&simulator.code, part, stage))?;
        // What formulas have remembered meanwhile is not of the reader's view.
        self.memory[cell::EPOCH] += 1;
        Ok(())
    }

    /// Whether the running code gives a want or a level of that network.
    #[inline(always)]
    fn is_wanting(&self, network: usize) -> bool {
        let all = &self.flow.networks;
        let is_own = |track: usize| match self.flow.tracks[track].reader.job {
            Job::Network { task: task @ (Task::Want(_) | Task::Level { .. } | Task::Capacity(_)), .. } => {
                all.network_of(task) as usize == network
            }
            _ => false,
        };
        all.networks[network].work == Work::Wanting
            || matches!(self.memory[cell::FLOW_MODE], mode::RECORD | mode::REPLAY) && is_own(self.flow.tape.track)
    }

    /// As [`State::read_network`], and quicker in a trial.
    #[inline(always)]
    fn read_taken(&mut self, number: u32) -> Fallible<f64> {
        let all = &self.flow.networks;
        let flow = &all.flows[number as usize];
        if all.tried == Some(flow.part) {
            Ok(all.sheet[flow.taken])
        } else {
            self.read_network(Reading::Taken, number, 0)
        }
    }

    /// The same.
    #[inline(always)]
    fn read_carried(&mut self, number: u32, slot: usize) -> Fallible<f64> {
        let all = &self.flow.networks;
        let flow = &all.flows[number as usize];
        match flow.sole_supplier {
            _ if all.tried != Some(flow.part) => self.read_network(Reading::Carried, number, slot),
            Some(first) => Ok(all.qualities[first as usize + slot]),
            None => {
                self.flow.networks.flows[number as usize].is_read = true;
                Ok(self.flow.networks.quality_taken(number, slot))
            }
        }
    }

    #[inline(never)]
    fn read_network(&mut self, what: Reading, owner: u32, slot: usize) -> Fallible<f64> {
        let all = &self.flow.networks;
        let part = match what {
            Reading::Quality => return self.read_quality(owner, slot),
            Reading::Settled => return Ok(self.read_settled(owner, slot)),
            Reading::Content => return Ok(self.content(owner)),
            Reading::Spill => all.stores[owner as usize].part as usize,
            Reading::Taken | Reading::Lack | Reading::Carried => all.flows[owner as usize].part as usize,
        };
        if what == Reading::Carried {
            let flow = &all.flows[owner as usize];
            match all.draws[flow.draws.clone()] {
                [Draw { store: None, .. }] => return Ok(self.flow.networks.quality_taken(owner, slot)),
                _ if flow.leaves.get(slot) == Some(&true) => return Ok(0.0),
                [Draw { store: Some(only), .. }] => return self.read_quality(only, slot),
                _ => {}
            }
            // Its sources may lie in several parts.
            for draw in flow.draws.clone() {
                let all = &self.flow.networks;
                let source = all.draws[draw].store.map_or(part, |store| all.stores[store as usize].part as usize);
                self.bring_up_to_date(source, Some(Stage::Qualities))?;
            }
        }
        self.bring_up_to_date(part, Some(Stage::Rates))?;
        let all = &mut self.flow.networks;
        Ok(match what {
            Reading::Taken => all.sheet[all.flows[owner as usize].taken],
            Reading::Lack => all.sheet[all.flows[owner as usize].lack],
            Reading::Spill => all.stores[owner as usize].spill,
            _ => all.quality_taken(owner, slot),
        })
    }

    #[inline(always)]
    fn read_quality(&mut self, number: u32, at: usize) -> Fallible<f64> {
        let all = &self.flow.networks;
        let store = &all.stores[number as usize];
        let (network, index) = (store.network as usize, store.slots.start + at);
        let part = store.part as usize;
        if !all.networks[network].is_filled {
            let slot = &all.slots[index];
            return Ok(self.memory.float(slot.record + quality_word::INITIAL).min(slot.limit));
        }
        if !all.networks[network].moves {
            return Ok(all.slots[index].kept);
        }
        let is_wanting = self.is_wanting(network);
        if !is_wanting && all.networks[network].work == Work::Idle {
            self.bring_up_to_date(part, None)?;
        }
        let all = &self.flow.networks;
        let store = &all.stores[number as usize];
        match store.depth {
            Depth::Empty if is_wanting => Ok(all.slots[index].emptied_with),
            Depth::Deep | Depth::Draining if store.flush.is_none() || !self.is_in_trial() => {
                let amount = self.lane_value(store.group, store.amount, 0);
                Ok(store.quality(&all.slots[index], amount, self.lane_value(store.group, store.loads, at)))
            }
            _ => {
                self.bring_up_to_date(part, Some(Stage::Qualities))?;
                Ok(self.flow.networks.quality_in(number, at))
            }
        }
    }

    fn read_settled(&self, number: u32, at: usize) -> f64 {
        let all = &self.flow.networks;
        let store = &all.stores[number as usize];
        let (network, slot) = (&all.networks[store.network as usize], &all.slots[store.slots.start + at]);
        if !network.moves && network.is_filled {
            return slot.settled;
        }
        let amount = self.lane_value(store.group, store.amount, 0).max(0.0);
        let load = match network.is_filled {
            false => amount * self.memory.float(slot.record + quality_word::INITIAL),
            true if store.holds_load(slot) => self.lane_value(store.group, store.loads, at),
            true => 0.0,
        };
        slot.settled_of(load, amount)
    }

    /// Before an action changes a store. Gives its amount.
    fn open_store(&mut self, number: u32) -> f64 {
        let Store { part, group, track, pile, .. } = self.flow.networks.stores[number as usize];
        if let Some(record) = pile {
            return self.memory.float(record + level::VALUE);
        }
        self.remember_qualities(part as usize);
        self.restart_group(group);
        self.mark_track(track);
        let amount = self.close_amount(number);
        let all = &mut self.flow.networks;
        all.forget_evaluations();
        all.stores[number as usize].calm_spans = 0;
        all.parts[part as usize].has_jumped |= !all.stores[number as usize].slots.is_empty();
        amount
    }

    /// Gives a slot the load that an action has left it with, in that amount.
    fn leave_load(&mut self, number: u32, at: usize, load: f64, amount: f64) {
        self.set_load(number, at, load);
        let all = &mut self.flow.networks;
        let slot = &mut all.slots[all.stores[number as usize].slots.start + at];
        if amount > 0.0 {
            slot.kept = (load / amount).min(slot.limit);
        }
        slot.settled = slot.settled_of(load, amount);
        slot.has_crust = amount == 0.0 && load > 0.0;
    }

    /// The caller then sets the amount itself.
    fn alter_store(&mut self, how: Alteration, number: u32, amount: f64) {
        let before = self.open_store(number);
        let change = amount - before;
        let store = &mut self.flow.networks.stores[number as usize];
        match how {
            Alteration::Put => store.books[0].entered += change,
            Alteration::Take => store.books[0].left -= change,
            Alteration::Assign => store.books[0].made += change,
        }
        for (at, index) in store.slots.clone().enumerate() {
            let all = &self.flow.networks;
            let (slot, load) = (&all.slots[index], self.load(&all.stores[number as usize], at));
            let after = match how {
                Alteration::Put => load + change * self.staged.get(at).copied().unwrap_or(slot.default),
                _ if before > 0.0 => (load / before).min(slot.limit) * amount + slot.settled_of(load, before),
                _ => load,
            };
            let books = &mut self.flow.networks.stores[number as usize].books[1 + at];
            match how {
                Alteration::Put => books.entered += after - load,
                _ => books.left += load - after,
            }
            self.leave_load(number, at, after, amount);
        }
        self.staged.clear();
        let all = &mut self.flow.networks;
        let store = &mut all.stores[number as usize];
        if store.pile.is_some() {
            let group = &mut self.flow.groups[store.group];
            group.solver.put_back(store.amount.first, amount);
            group.lanes[store.amount.first].bounds = [0.0, f64::INFINITY];
        }
        store.has_jumped = true;
        store.cushion = 0.0;
        store.depth = if amount > 0.0 { Depth::Deep } else { Depth::Empty };
        if amount == 0.0 && before > 0.0 {
            all.slots[store.slots.clone()].iter_mut().for_each(|slot| slot.emptied_with = slot.kept);
        }
    }

    /// What has settled stays, and dissolves if there is room.
    fn set_quality(&mut self, number: u32, at: usize, quality: f64) {
        let amount = self.open_store(number);
        let all = &self.flow.networks;
        let store = &all.stores[number as usize];
        let (index, load) = (store.slots.start + at, self.load(store, at));
        let after = quality * amount + all.slots[index].settled_of(load, amount);
        self.leave_load(number, at, after, amount);
        let all = &mut self.flow.networks;
        all.stores[number as usize].books[1 + at].made += after - load;
        let slot = &mut all.slots[index];
        if after == quality * amount {
            slot.kept = quality.min(slot.limit);
        }
        if amount == 0.0 {
            slot.emptied_with = slot.kept;
        }
    }
}

impl Slot {
    fn settled_of(&self, load: f64, amount: f64) -> f64 {
        if self.limit.is_finite() { (load - self.limit * amount).max(0.0) } else { 0.0 }
    }
}
