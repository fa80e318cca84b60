//! What an evaluation of a part has to do until its next review. All that stays the same is worked out here, once.

use super::split::Import;
use super::*;
use crate::State;
use crate::flow::tape::mode;
use crate::helper::Fallible;
use crate::instant::Code;

/// The share of its greatest amount from which a driver's present amount is one of the points of a line.
const FAR_ENOUGH: f64 = 0.01;

#[derive(Clone, Debug, Default)]
pub(super) struct Schedule {
    pub lines: Vec<LinearWant>,
    /// The code of wants that have a linear driver, but no line for now.
    pub calls: Vec<Call>,
    /// Whether [`State::find_wants`] has anything to do.
    pub finds_wants: bool,
    /// Whether all rates that move are on lines, no quality has a `rate`, and no material goes to or from another part.
    pub is_linear: bool,
    pub clusters: Vec<u32>,
    /// The flows whose rates move and are on no line: those that only copy their want, and the others.
    pub copies: Vec<CopiedWant>,
    pub flows: Vec<u32>,
    /// The stores whose rates move only with their own lines.
    pub linear_sums: Vec<LinearSums>,
    /// The other stores whose rates move, and the terms of all their sums.
    pub sums: Vec<Sums>,
    pub terms: Vec<Cell>,
    /// One for each store with qualities, in the order of the part.
    pub intakes: Vec<Intake>,
    /// Those of them whose handling is quick, and the positions of those whose handling is general.
    pub quick: Vec<QuickIntake>,
    pub general: Vec<u32>,
    pub feeds: Vec<Feed>,
    /// For each slot of each intake, the load that comes in steadily.
    pub steady_loads: Vec<f64>,
    /// The deliveries of those feeds whose qualities take work.
    pub worked_out: Vec<u32>,
    /// The intakes of the stores that were empty in the review.
    pub empty: Vec<u32>,
    pub imports: Vec<Import>,
    /// The stores that feed other parts.
    pub exports: Vec<u32>,
}

/// A want as a function of its driver's amount. Neither number is negative, so nothing cancels.
#[derive(Clone, Copy, Debug)]
pub(super) struct Line {
    base: f64,
    slope: f64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct LinearWant {
    pub line: Line,
    /// The addresses of the driver's trial value, and of the want.
    pub amount: u32,
    pub want: u32,
    /// It takes the want, unless the flow is worked out later.
    pub cell: Cell,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct CopiedWant {
    pub flow: u32,
    pub want: u32,
    pub cell: Cell,
}

/// What enters a store, what is carried out of it, and what is distilled.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sums {
    pub store: u32,
    pub steady: [f64; 3],
    /// How many terms each has.
    pub counts: [u32; 3],
}

/// The same sums, for a store that is free and does not spill.
#[derive(Clone, Copy, Debug)]
pub(super) struct LinearSums {
    pub store: u32,
    pub lines: [Line; 3],
}

/// How the qualities and the loads of a store are found in the span.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Handling {
    /// It is plain, has no arrivals, and its qualities are just its loads over its amount.
    Quick,
    General,
    /// It is empty and steady, and they have been found.
    Done,
}

/// The loads that come into a store.
#[derive(Clone, Debug)]
pub(super) struct Intake {
    pub store: u32,
    pub handling: Handling,
    /// Whether nothing moves that comes in or goes out.
    pub is_steady: bool,
    pub feeds: Range<usize>,
    pub steady_loads: usize,
    /// Whether anything comes with a delay.
    pub has_arrivals: bool,
    /// Whether it has no `rate`s, and all its qualities leave alike.
    pub is_plain: bool,
    /// What was carried out of the store or spilled in the review or the latest trial, and how fast it rose.
    pub outflow: f64,
    pub rise: f64,
}

/// Where all is that a quick intake reads and sets, for its first slot.
#[derive(Clone, Debug)]
pub(super) struct QuickIntake {
    pub store: u32,
    /// Addresses.
    pub amount: u32,
    pub loads: u32,
    pub qualities: u32,
    pub feeds: Range<usize>,
    pub steady_loads: usize,
    pub entered: Cell,
    pub left: Cell,
    /// Unless it does not spill in the span.
    pub spilled: Option<Cell>,
}

/// A delivery whose loads move.
#[derive(Clone, Copy, Debug)]
pub(super) struct Feed {
    pub delivery: u32,
    pub rate: Cell,
    pub qualities: u32,
}

impl Intake {
    /// Once the depth, the cushion or the flush of its store may have changed. Whether the handling has.
    #[inline(always)]
    pub fn choose_handling(&mut self, store: &Store) -> bool {
        let is_simple = store.depth == Depth::Deep && store.cushion == 0.0 && store.flush.is_none();
        let handling = match self.handling {
            Handling::Done if store.depth == Depth::Empty => Handling::Done,
            _ if is_simple && self.is_plain && !self.has_arrivals => Handling::Quick,
            _ => Handling::General,
        };
        std::mem::replace(&mut self.handling, handling) != handling
    }
}

impl Schedule {
    /// Once the handling of any intake has changed.
    pub fn sort_intakes(&mut self, stores: &[Store], sheet: &mut Sheet) {
        self.quick.clear();
        self.general.clear();
        for (position, intake) in (0..).zip(&self.intakes) {
            let store = &stores[intake.store as usize];
            if intake.handling != Handling::Quick {
                self.general.extend((intake.handling == Handling::General).then_some(position));
                continue;
            }
            let mut spilled = store.spilled.map(|total| store.rate_of(total + 1));
            if let Some(first) = spilled.take_if(|_| store.spill == 0.0 && store.cluster.is_none()) {
                sheet.run(first, store.slots.len()).fill(0.0);
            }
            self.quick.push(QuickIntake {
                store: intake.store,
                amount: store.amount.words as u32,
                loads: store.loads.words as u32,
                qualities: store.slots.start as u32,
                feeds: intake.feeds.clone(),
                steady_loads: intake.steady_loads,
                entered: store.inflow(0),
                left: store.rate_of(store.left + 1),
                spilled,
            });
        }
    }
}

impl Line {
    #[inline(always)]
    pub fn at(self, amount: f64) -> f64 {
        self.base + self.slope * amount
    }
}

impl State {
    /// Once the want of a flow has been recorded: finds its line, from its values at two amounts of its driver.
    pub(super) fn fit_line(&mut self, code: &Code, number: u32) -> Fallible {
        let Flow { driver: Some(driver), call: Some(call), record, .. } = self.flow.networks.flows[number as usize]
        else {
            return Ok(());
        };
        let Store { amount: lane, group, most, .. } = self.flow.networks.stores[driver.store as usize];
        let amount = self.flow.groups[group].value(lane.first, self.now());
        let recorded = self.memory.float(record + flow_word::WANT);
        let far = most.max(amount).max(1.0);
        let mut want_at = |amount: f64| -> Fallible<f64> {
            lane.set_trial(&mut self.memory, 0, amount);
            self.aside(mode::TRIAL, |state| state.run_call(code, call))?;
            Ok(self.memory.float(record + flow_word::WANT))
        };
        let base = want_at(0.0)?;
        // A point close to 0 would tell the slope poorly.
        let slope = if amount > FAR_ENOUGH * far { (recorded - base) / amount } else { (want_at(far)? - base) / far };
        self.flow.networks.flows[number as usize].line = (base >= 0.0 && slope >= 0.0).then_some(Line { base, slope });
        Ok(())
    }

    /// In a review: sets all inputs of rationing that move.
    pub(super) fn renew_wants(&mut self, code: &Code, part: usize) -> Fallible {
        let now = self.now();
        let all = &mut self.flow.networks;
        let Part { flows, schedule, .. } = &mut all.parts[part];
        schedule.calls.clear();
        for flow in flows.iter().map(|&flow| &all.flows[flow as usize]) {
            match (flow.line, flow.driver) {
                (Some(line), Some(driver)) => {
                    let store = &all.stores[driver.store as usize];
                    let amount = self.flow.groups[store.group].value(store.amount.first, now);
                    self.memory.set_float(flow.record + flow_word::WANT, line.at(amount));
                }
                _ => schedule.calls.extend(flow.call),
            }
        }
        self.aside(mode::REPLAY, |state| state.find_wants(code, part))
    }
}

impl Networks {
    /// After a review has formed the clusters and run what it has listed. Sets all rates of the part for the present.
    pub(super) fn draw_up_schedule(&mut self, memory: &mut Memory, part: usize) {
        let mut schedule = std::mem::take(&mut self.parts[part].schedule);
        let Part { moving_wants, moving_levels, transits, .. } = &self.parts[part];
        schedule.finds_wants = moving_wants.len() + schedule.calls.len() + moving_levels.len() + transits.len() > 0;
        self.find_stirred_flows(part);
        self.schedule_clusters(memory, part, &mut schedule);
        self.schedule_flows(memory, part, &mut schedule);
        self.schedule_stores(memory, part, &mut schedule);
        if self.network_around(part).slots > 0 {
            self.schedule_intakes(part, &mut schedule);
            schedule.sort_intakes(&self.stores, &mut self.sheet);
            self.schedule_exports(memory, part, &mut schedule);
        }
        let own = &self.parts[part];
        let others = schedule.copies.len() + schedule.clusters.len() + schedule.flows.len() + schedule.sums.len();
        let crossing = own.inlets.len() + schedule.exports.len();
        schedule.is_linear = !schedule.finds_wants && others + crossing + own.reactions.len() == 0;
        let own = &mut self.parts[part];
        own.schedule = schedule;
        own.latest.clear();
    }

    /// Lists the totals of a part that may err by more than its lanes. A want on a line is as smooth as its driver, and
    /// what leaves a store is as smooth as its loads, unless its qualities follow what comes in.
    pub(super) fn list_doubtful_totals(&mut self, part: usize) {
        let Schedule { copies, flows, sums, intakes, general, .. } = &self.parts[part].schedule;
        for &flow in copies.iter().map(|copy| &copy.flow).chain(flows) {
            let flow = &self.flows[flow as usize];
            self.doubtful.extend([flow.total].into_iter().chain(flow.lacked).map(|total| total as u32));
        }
        let general = general.iter().map(|&position| &intakes[position as usize].store);
        for &store in sums.iter().map(|sums| &sums.store).chain(general) {
            self.doubtful.extend(self.stores[store as usize].totals());
        }
    }

    fn find_stirred_flows(&mut self, part: usize) {
        for &flow in &self.parts[part].flows {
            let flow = &mut self.flows[flow as usize];
            let is_still = |driver: Driver| self.stores[driver.store as usize].course == Course::Still;
            let rests = flow.driver.is_some_and(is_still) || flow.line.is_some_and(|line| line.slope == 0.0);
            flow.is_stirred = flow.want_moves && !rests;
            flow.is_moving = flow.is_stirred;
        }
    }

    /// A local network has none to follow: see [`super::split`].
    fn schedule_clusters(&mut self, memory: &Memory, part: usize, schedule: &mut Schedule) {
        let clusters = &mut schedule.clusters;
        clusters.clear();
        if self.network_around(part).is_local {
            return;
        }
        let own = &self.parts[part];
        clusters.extend(self.stores_in(part).filter_map(|store| store.cluster));
        clusters.extend(own.flows.iter().filter_map(|&flow| self.flows[flow as usize].cluster));
        clusters.sort_unstable();
        clusters.dedup();
        let all_move = !own.transits.is_empty() || !own.moving_levels.is_empty();
        clusters.retain(|&cluster| {
            self.run_cluster(memory, cluster, None);
            let Some(Cluster(rationing)) = &self.clusters[cluster as usize] else { return false };
            let moves = all_move || rationing.inputs.iter().any(|&flow| self.flows[flow as usize].is_stirred);
            rationing.flows.iter().for_each(|&flow| self.flows[flow as usize].is_moving |= moves);
            moves
        });
    }

    fn schedule_flows(&mut self, memory: &mut Memory, part: usize, schedule: &mut Schedule) {
        schedule.lines.clear();
        schedule.copies.clear();
        schedule.flows.clear();
        let is_local = self.network_around(part).is_local;
        for position in 0..self.parts[part].flows.len() {
            let number = self.parts[part].flows[position];
            let flow = &self.flows[number as usize];
            if flow.is_simple && flow.cluster.is_none() {
                self.sheet[flow.taken] = flow.word(memory, flow_word::WANT);
            } else if !is_local {
                self.run_flow(memory, number);
            }
            if self.flows[number as usize].is_read {
                self.flows[number as usize].sole_supplier = self.sole_supplier(&self.flows[number as usize]);
            }
            let flow = &self.flows[number as usize];
            if !flow.is_moving {
                continue;
            }
            let cell = match flow.cluster {
                None => flow.is_simple.then_some(flow.taken),
                Some(_) => is_local.then(|| if self.is_let_through(flow) { flow.taken } else { flow.lack }),
            };
            let want = (flow.record + flow_word::WANT) as u32;
            if let Some(cell) = cell {
                self.sheet[cell] = memory.float(want as usize);
            }
            match (flow.line.zip(flow.driver).filter(|_| flow.is_stirred), cell) {
                (Some((line, driver)), _) => {
                    let amount = (self.stores[driver.store as usize].amount.words + crate::flow::word::TRIAL) as u32;
                    schedule.lines.push(LinearWant { line, amount, want, cell: cell.unwrap_or(flow.taken) });
                }
                (None, Some(cell)) => schedule.copies.push(CopiedWant { flow: number, want, cell }),
                (None, None) => {}
            }
            schedule.flows.extend(cell.is_none().then_some(number));
            let flow = &mut self.flows[number as usize];
            flow.is_copied = cell == Some(flow.taken);
            flow.is_moving = flow.is_copied || cell.is_none();
        }
    }

    fn sole_supplier(&self, flow: &Flow) -> Option<u32> {
        let draws = &self.draws[flow.draws.clone()];
        let mut running =
            draws.iter().filter(|draw| flow.is_moving && flow.cluster.is_some() || self.sheet[draw.rate] != 0.0);
        let sole = running.next().unwrap_or(&draws[0]);
        let store = sole.store.filter(|_| running.next().is_none() && !sole.distils)?;
        Some(self.stores[store as usize].slots.start as u32)
    }

    fn schedule_stores(&mut self, memory: &mut Memory, part: usize, schedule: &mut Schedule) {
        let Schedule { linear_sums, sums, terms, clusters, .. } = schedule;
        linear_sums.clear();
        sums.clear();
        terms.clear();
        for position in 0..self.parts[part].stores.len() {
            let number = self.parts[part].stores[position];
            let store = &self.stores[number as usize];
            let first = terms.len();
            let mut own = Sums { store: number, steady: [0.0; 3], counts: [0; 3] };
            let is_rationed_anew = store.cluster.is_some_and(|cluster| clusters.binary_search(&cluster).is_ok());
            let mut is_linear = store.course == Course::Free && store.spill == 0.0 && !is_rationed_anew;
            let mut lines = [Line { base: 0.0, slope: 0.0 }; 3];
            let mut add = |sum: usize, cell: Cell, flow: &Flow| {
                if !flow.is_moving && flow.transit.is_none() {
                    own.steady[sum] += self.sheet[cell];
                    return;
                }
                terms.push(cell);
                own.counts[sum] += 1;
                match (flow.line, flow.driver) {
                    (Some(line), Some(driver)) if driver.store == number && flow.is_moving && flow.is_copied => {
                        lines[sum].base += line.base;
                        lines[sum].slope += line.slope;
                    }
                    _ => is_linear = false,
                }
            };
            for &delivery in &store.deliveries {
                let delivery = &self.deliveries[delivery as usize];
                add(0, delivery.arriving, &self.flows[delivery.flow as usize]);
            }
            // Those that distil come last.
            for draw in store.draws.iter().map(|&draw| &self.draws[draw as usize]) {
                if !draw.is_spill {
                    add(1 + usize::from(draw.distils), draw.rate, &self.flows[draw.flow as usize]);
                }
            }
            let rates = own.add_up(&self.sheet, &mut &terms[first..]);
            let store = &mut self.stores[number as usize];
            store.take_rates(rates, &self.levels, &mut self.sheet, memory);
            store.is_moving = terms.len() > first || is_rationed_anew;
            if store.is_moving && is_linear {
                terms.truncate(first);
                lines.iter_mut().zip(own.steady).for_each(|(line, steady)| line.base += steady);
                linear_sums.push(LinearSums { store: number, lines });
            } else if store.is_moving {
                sums.push(own);
            }
        }
    }

    fn schedule_intakes(&mut self, part: usize, schedule: &mut Schedule) {
        let Schedule { intakes, feeds, steady_loads, worked_out, empty, .. } = schedule;
        intakes.clear();
        feeds.clear();
        steady_loads.clear();
        worked_out.clear();
        empty.clear();
        for &number in &self.parts[part].stores {
            let store = &mut self.stores[number as usize];
            store.mixing = Mixing::Known;
            let mut intake = Intake {
                store: number,
                handling: Handling::General,
                is_steady: false,
                feeds: feeds.len()..feeds.len(),
                steady_loads: steady_loads.len(),
                has_arrivals: false,
                outflow: store.carried + store.spill,
                rise: store.rise,
                is_plain: store.made.is_none() && !self.flows_distil_in_part,
            };
            steady_loads.resize(steady_loads.len() + store.slots.len(), 0.0);
            for &number in &store.deliveries {
                let delivery = &self.deliveries[number as usize];
                let rate_moves = self.flows[delivery.flow as usize].is_moving;
                let rate = self.sheet[delivery.rate];
                intake.has_arrivals |= delivery.arrival.is_some();
                if delivery.arrival.is_some() || !rate_moves && rate == 0.0 {
                    continue;
                }
                let takes_work = !delivery.inherited.is_empty() || delivery.call.is_some();
                let is_given = !takes_work && delivery.imported.is_empty() && delivery.qualities >= self.slots.len();
                let qualities = &self.qualities[delivery.qualities..][..store.slots.len()];
                if is_given && !rate_moves {
                    let loads = steady_loads[intake.steady_loads..].iter_mut();
                    loads.zip(qualities).for_each(|(load, quality)| *load += rate * quality);
                } else if !is_given || qualities.iter().any(|&quality| quality != 0.0) {
                    feeds.push(Feed { delivery: number, rate: delivery.rate, qualities: delivery.qualities as u32 });
                    worked_out.extend(takes_work.then_some(number));
                }
            }
            intake.feeds.end = feeds.len();
            intake.is_steady = intake.feeds.is_empty() && intake.is_plain && !store.is_moving;
            intake.choose_handling(store);
            empty.extend((store.depth == Depth::Empty).then_some(intakes.len() as u32));
            intakes.push(intake);
        }
    }
}

impl Sums {
    /// Takes its terms off the front of a list.
    #[inline(always)]
    pub fn add_up(&self, sheet: &Sheet, terms: &mut &[Cell]) -> [f64; 3] {
        let mut sum = |at: usize| {
            let (own, rest) = terms.split_at(self.counts[at] as usize);
            *terms = rest;
            own.iter().fold(self.steady[at], |sum, &cell| sum + sheet[cell])
        };
        [sum(0), sum(1), sum(2)]
    }
}
