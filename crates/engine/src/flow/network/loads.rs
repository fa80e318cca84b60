//! The rates of loads and of their totals, once the qualities are known.

use super::schedule::{Feed, Handling};
use super::*;
use crate::State;
use crate::flow::word;
use crate::helper::Fallible;
use crate::instant::Code;

#[inline(always)]
fn run_of<const N: usize>(values: &[f64], first: usize) -> [f64; N] {
    let mut run = [0.0; N];
    run.copy_from_slice(&values[first..first + N]);
    run
}

impl Schedule {
    /// The loads that come into a store with no delay, in the slots from `first` on.
    #[inline(always)]
    fn loads<const N: usize>(
        &self,
        steady: usize,
        feeds: &Range<usize>,
        cells: &[f64],
        qualities: &[f64],
        first: usize,
    ) -> [f64; N] {
        let mut loads = run_of::<N>(&self.steady_loads, steady + first);
        for &Feed { rate, qualities: own, .. } in &self.feeds[feeds.clone()] {
            let rate = cells[rate.position()];
            // The qualities of a flow that stands are not kept up.
            if rate != 0.0 {
                for (load, quality) in loads.iter_mut().zip(run_of::<N>(qualities, own as usize + first)) {
                    *load += rate * quality;
                }
            }
        }
        loads
    }

    /// For `N` slots from `first` on, of the stores whose handling is quick.
    #[inline(never)]
    fn run_quick_loads<const N: usize>(
        &self,
        first: usize,
        stores: &[Store],
        qualities: &[f64],
        cells: &mut [f64],
        words: &mut [u64],
    ) {
        for intake in &self.quick {
            let Store { carried, spill, .. } = stores[intake.store as usize];
            let mut gains = self.loads::<N>(intake.steady_loads, &intake.feeds, cells, qualities, first);
            let own = run_of::<N>(qualities, intake.qualities as usize + first);
            let position = intake.entered.position() + first;
            cells[position..position + N].copy_from_slice(&gains);
            let mut take = |rate: f64, total: Cell| {
                let position = total.position() + first;
                let totals = &mut cells[position..position + N];
                for at in 0..N {
                    totals[at] = rate * own[at];
                    gains[at] -= rate * own[at];
                }
            };
            take(carried, intake.left);
            if let Some(total) = intake.spilled {
                take(spill, total);
            }
            let lanes = intake.loads as usize + first * Lanes::WORDS;
            let lanes = &mut words[lanes..lanes + N * Lanes::WORDS];
            for at in 0..N {
                lanes[at * Lanes::WORDS + word::RATE] = gains[at].to_bits();
            }
        }
    }
}

impl Networks {
    /// Sets the loads that come into a store, once the qualities of its feeds are known.
    pub(super) fn gather_loads(&mut self, memory: &Memory, part: usize, position: usize) {
        let schedule = &self.parts[part].schedule;
        let intake = &schedule.intakes[position];
        let store = &self.stores[intake.store as usize];
        let count = store.slots.len();
        for first in (0..count / 4).map(|four| 4 * four) {
            let loads =
                schedule.loads::<4>(intake.steady_loads, &intake.feeds, self.sheet.cells(), &self.qualities, first);
            self.sheet.run(store.inflow(first), 4).copy_from_slice(&loads);
        }
        for at in count / 4 * 4..count {
            let [load] = schedule.loads(intake.steady_loads, &intake.feeds, self.sheet.cells(), &self.qualities, at);
            self.sheet[store.inflow(at)] = load;
        }
        if intake.has_arrivals {
            for arrival in store.deliveries.iter().filter_map(|&delivery| self.deliveries[delivery as usize].arrival) {
                let loads = self.sheet.run(store.inflow(0), count).iter_mut();
                loads.zip(&memory[arrival + 1..]).for_each(|(load, &word)| *load += f64::from_bits(word));
            }
        }
    }

    #[inline(always)]
    pub(super) fn run_loads(&mut self, memory: &mut Memory, part: usize) {
        let count = self.network_around(part).slots;
        let schedule = &self.parts[part].schedule;
        // Four slots at a time stay in registers.
        for four in 0..count / 4 {
            schedule.run_quick_loads::<4>(4 * four, &self.stores, &self.qualities, self.sheet.cells(), memory);
        }
        for at in count / 4 * 4..count {
            schedule.run_quick_loads::<1>(at, &self.stores, &self.qualities, self.sheet.cells(), memory);
        }
        if !schedule.general.is_empty() {
            self.run_general_loads(memory, part);
        }
    }

    fn run_general_loads(&mut self, memory: &mut Memory, part: usize) {
        for turn in (0..self.parts[part].schedule.general.len()).rev() {
            let schedule = &mut self.parts[part].schedule;
            let position = schedule.general[turn] as usize;
            let intake = &mut schedule.intakes[position];
            let (number, store) = (intake.store, &self.stores[intake.store as usize]);
            if intake.is_steady && store.depth == Depth::Empty {
                intake.handling = Handling::Done;
                schedule.general.remove(turn);
            }
            if !store.follows_inflow() {
                self.gather_loads(memory, part, position);
            }
            self.run_loads_one_by_one(memory, number);
        }
    }

    /// For any store, once its loads are gathered.
    fn run_loads_one_by_one(&mut self, memory: &mut Memory, number: u32) {
        let store = &self.stores[number as usize];
        for (at, slot) in self.slots[store.slots.clone()].iter().enumerate() {
            let quality = self.qualities[store.slots.start + at];
            let inflow = self.sheet[store.inflow(at)];
            let carrying = self.carrying(store, at);
            let (left, spilled) = match store.holds_load(slot) {
                true => (carrying * quality, store.spill * quality),
                // It passes on all that comes, even in a trial that goes past the moment at which a crust forms.
                false if carrying == 0.0 && store.spill != 0.0 => (0.0, inflow),
                false => (inflow - store.spill * quality, store.spill * quality),
            };
            let mut gain = inflow - left - spilled;
            self.sheet[store.rate_of(store.left + 1 + at)] = left;
            if let Some(first) = store.spilled {
                self.sheet[store.rate_of(first + 1 + at)] = spilled;
            }
            if let Some(first) = store.made {
                let made = store.amount.trial(memory, 0) * memory.float(slot.record + quality_word::REACTION);
                self.sheet[store.rate_of(first + at)] = made;
                gain += made;
            }
            store.loads.set_rate(memory, at, if store.holds_load(slot) { gain } else { quality });
        }
    }
}

impl State {
    /// Finds the qualities of the feeds that take work, unless mixing has.
    #[inline(always)]
    pub(super) fn work_out_feeds(&mut self, code: &Code, part: usize) -> Fallible {
        for position in 0..self.flow.networks.parts[part].schedule.worked_out.len() {
            let all = &self.flow.networks;
            let number = all.parts[part].schedule.worked_out[position] as usize;
            let Delivery { store, rate, .. } = all.deliveries[number];
            if all.sheet[rate] != 0.0 && !all.stores[store as usize].follows_inflow() {
                self.find_qualities(code, number)?;
            }
        }
        Ok(())
    }

    /// Sets the rates of all loads, once the part is mixed.
    pub(super) fn carry_loads(&mut self, code: &Code, part: usize) -> Fallible {
        for position in 0..self.flow.networks.parts[part].reactions.len() {
            self.run_call(code, self.flow.networks.parts[part].reactions[position])?;
        }
        self.work_out_feeds(code, part)?;
        self.flow.networks.run_loads(&mut self.memory, part);
        self.flow.networks.export_qualities(&mut self.memory, part);
        for position in 0..self.flow.networks.parts[part].transits.len() {
            let flow = self.flow.networks.parts[part].transits[position] as usize;
            for (target, delivery) in self.flow.networks.flows[flow].deliveries.clone().enumerate() {
                if self.flow.networks.sheet[self.flow.networks.deliveries[delivery].rate] != 0.0 {
                    self.find_qualities(code, delivery)?;
                }
                let all = &self.flow.networks;
                let Some(transit) = &all.flows[flow].transit else { continue };
                let Delivery { rate, qualities, .. } = all.deliveries[delivery];
                for account in 1..transit.accounts {
                    let load = all.sheet[rate] * all.qualities[qualities + account - 1];
                    transit.sent.set_rate(&mut self.memory, target * transit.accounts + account, load);
                }
            }
        }
        Ok(())
    }
}
