//! Evaluating a part that moves: in a solver's trial, or for the tick that is being read.

use super::schedule::{CopiedWant, LinearSums, LinearWant};
use super::*;
use crate::State;
use crate::flow::group::Sweep;
use crate::flow::tape::mode;
use crate::flow::word;
use crate::helper::Fallible;
use crate::instant::Code;
use crate::layout::cell;
use situa_numerics::ode::Solver;

impl State {
    #[inline(always)]
    pub(super) fn is_in_trial(&self) -> bool {
        self.memory[cell::FLOW_MODE] == mode::TRIAL
    }

    /// A lane at the moment that is being read.
    #[inline(always)]
    pub(super) fn lane_value(&self, group: usize, lanes: Lanes, at: usize) -> f64 {
        if self.is_in_trial() {
            return lanes.trial(&self.memory, at);
        }
        self.flow.groups[group].value(lanes.first + at, self.now() + self.flow.tape.ahead)
    }

    #[inline(always)]
    pub(super) fn run_call(&mut self, code: &Code, Call { function, arguments, track, .. }: Call) -> Fallible {
        self.flow.tape.start(Some(track));
        self.call(code, function, arguments[0], arguments[1])
    }

    /// Does work in the midst of a reader's code, which then goes on where it was on its tape.
    #[inline]
    pub(super) fn aside<T>(&mut self, mode: u64, work: impl FnOnce(&mut State) -> T) -> T {
        let place = self.flow.tape.place();
        let before = std::mem::replace(&mut self.memory[cell::FLOW_MODE], mode);
        let result = work(self);
        self.memory[cell::FLOW_MODE] = before;
        self.flow.tape.go_back(place);
        result
    }

    #[inline(always)]
    fn moment(&self) -> Moment {
        let tick = (!self.is_in_trial()).then(|| self.now() + self.flow.tape.ahead);
        Moment { version: self.flow.networks.version, tick }
    }

    /// Whether a part's values are those of the moment that is being read, or are the best that there is because its
    /// own evaluation reads them.
    #[inline(always)]
    pub(super) fn is_evaluated(&self, part: usize, stage: Stage) -> bool {
        let all = &self.flow.networks;
        let network = all.network_around(part);
        network.work != Work::Idle
            || all.parts[part].evaluated.is_some_and(|(moment, done)| done >= stage && moment == self.moment())
            || !network.moves
    }

    pub(super) fn evaluate_part(&mut self, code: &Code, part: usize, stage: Stage) -> Fallible {
        if self.is_evaluated(part, stage) {
            return Ok(());
        }
        let mode = if self.is_in_trial() { mode::TRIAL } else { mode::REPLAY };
        self.aside(mode, |state| state.evaluate_up_to(code, part, stage))
    }

    #[inline(always)]
    fn evaluate_up_to(&mut self, code: &Code, part: usize, stage: Stage) -> Fallible {
        let moment = self.moment();
        let network = self.flow.networks.parts[part].network as usize;
        if moment.tick.is_some() {
            self.load_lanes(part, stage);
        }
        let has_rates = self.is_evaluated(part, Stage::Rates);
        // It counts for nothing meanwhile, and after a failure.
        self.flow.networks.parts[part].evaluated = None;
        if !has_rates {
            if self.flow.networks.parts[part].schedule.finds_wants {
                self.working(network, Work::Wanting, |state| state.find_wants(code, part))?;
            }
            self.flow.networks.find_rates(&mut self.memory, part);
        }
        if stage == Stage::Qualities && self.flow.networks.networks[network].slots > 0 {
            self.working(network, Work::Mixing, |state| state.mix(code, part))?;
        }
        self.flow.networks.parts[part].evaluated = Some((moment, stage));
        Ok(())
    }

    #[inline(always)]
    pub(super) fn working(&mut self, network: usize, work: Work, run: impl FnOnce(&mut State) -> Fallible) -> Fallible {
        self.flow.networks.networks[network].work = work;
        let outcome = run(self);
        self.flow.networks.networks[network].work = Work::Idle;
        outcome
    }

    /// Makes the trial words that a stage reads hold the values of the tick that is being read.
    fn load_lanes(&mut self, part: usize, stage: Stage) {
        let tick = self.now() + self.flow.tape.ahead;
        for store in self.flow.networks.stores_in(part) {
            let group = &self.flow.groups[store.group];
            store.amount.set_trial(&mut self.memory, 0, group.value(store.amount.first, tick));
            for at in 0..if stage == Stage::Qualities { store.slots.len() } else { 0 } {
                store.loads.set_trial(&mut self.memory, at, group.solver.value(store.loads.first + at, tick));
            }
        }
    }

    /// Sets the inputs of rationing that move and are on no line: wants, shares and speeds, the slopes of levels, and
    /// arrivals.
    pub(super) fn find_wants(&mut self, code: &Code, part: usize) -> Fallible {
        for position in 0..self.flow.networks.parts[part].moving_wants.len() {
            self.run_call(code, self.flow.networks.parts[part].moving_wants[position])?;
        }
        for position in 0..self.flow.networks.parts[part].schedule.calls.len() {
            self.run_call(code, self.flow.networks.parts[part].schedule.calls[position])?;
        }
        let all = &self.flow.networks;
        for level in all.parts[part].moving_levels.iter().map(|&level| &all.levels[level as usize]) {
            if let Some(motion) = &level.motion {
                let slope = level.piece.slope_at(self.now(), self.memory.float(cell::AHEAD));
                self.memory.set_float(motion.slope, slope * all.ticks_per_time);
            }
        }
        for position in 0..all.parts[part].transits.len() {
            self.find_arrivals(self.flow.networks.parts[part].transits[position]);
        }
        Ok(())
    }

    /// Adds the margins of moving levels and of empty stores to those of the rates, and gives how many there were.
    #[inline(always)]
    pub(super) fn add_margins(&mut self, part: usize) -> usize {
        let all = &self.flow.networks;
        let Part { margins, moving_levels, schedule, .. } = &all.parts[part];
        let of_rates = margins.len();
        if !moving_levels.is_empty() || !schedule.general.is_empty() {
            let mut margins = std::mem::take(&mut self.flow.networks.parts[part].margins);
            self.add_margins_of_stores(part, &mut margins);
            self.flow.networks.parts[part].margins = margins;
        }
        of_rates
    }

    fn add_margins_of_stores(&self, part: usize, margins: &mut Vec<Margin>) {
        let all = &self.flow.networks;
        for level in all.parts[part].moving_levels.iter().map(|&level| &all.levels[level as usize]) {
            if let (Some(motion), Side::Above | Side::Below) = (&level.motion, level.heading) {
                let store = &all.stores[level.store as usize];
                let amount = self.lane_value(store.group, store.amount, 0);
                let value = level.piece.value(self.now(), self.memory.float(cell::AHEAD));
                let room = if level.heading == Side::Above { amount - value } else { value - amount };
                margins.push(Margin { room: room + motion.slack, size: amount.abs() + value.abs() });
            }
        }
        for (intake, store) in all.empty_stores(part) {
            if !intake.is_steady {
                all.crust_margins(store).for_each(|(_, margin)| margins.push(margin));
            }
        }
    }

    /// Sets the rates of all lanes of a part, for a trial.
    #[inline(always)]
    pub(in crate::flow) fn try_network(&mut self, code: &Code, part: usize) -> Fallible {
        let schedule = &self.flow.networks.parts[part].schedule;
        if schedule.is_linear && schedule.general.is_empty() {
            self.try_linear_part(code, part)
        } else {
            self.try_any_part(code, part)
        }
    }

    /// Where all rates are on lines and all intakes are quick, there are no margins and no rings to solve.
    #[inline(always)]
    fn try_linear_part(&mut self, code: &Code, part: usize) -> Fallible {
        let Networks { parts, networks, stores, slots, qualities, sheet, version, tried, .. } = &mut self.flow.networks;
        let Part { schedule, evaluated, network, .. } = &mut parts[part];
        let count = networks[*network as usize].slots;
        schedule.run_lines(&mut self.memory, sheet.cells(), stores);
        schedule.find_all_quick_qualities(count, slots, &self.memory, qualities);
        *evaluated = Some((Moment { version: *version, tick: None }, Stage::Qualities));
        *tried = Some(part as u32);
        if !schedule.worked_out.is_empty() {
            self.work_out_feeds(code, part)?;
        }
        self.flow.networks.run_loads(&mut self.memory, part);
        Ok(())
    }

    #[inline(never)]
    fn try_any_part(&mut self, code: &Code, part: usize) -> Fallible {
        if !self.is_evaluated(part, Stage::Qualities) {
            self.evaluate_up_to(code, part, Stage::Qualities)?;
        }
        self.flow.networks.tried = Some(part as u32);
        if self.flow.networks.network_around(part).slots > 0 {
            self.carry_loads(code, part)?;
        }
        let of_rates = self.add_margins(part);
        let Part { margins, sampled, latest, .. } = &mut self.flow.networks.parts[part];
        if sampled.len() != margins.len() || latest.len() != margins.len() {
            sampled.resize(margins.len(), [f64::INFINITY, f64::NEG_INFINITY]);
            latest.resize(margins.len(), 0.0);
        }
        for ((Margin { room, .. }, [least, most]), latest) in margins.iter().zip(sampled).zip(latest) {
            *latest = *room;
            *least = if room < least { *room } else { *least };
            *most = if room > most { *room } else { *most };
        }
        margins.truncate(of_rates);
        Ok(())
    }
}

impl Schedule {
    /// Sets the wants that are on lines, and the rates of the stores that have no others that move.
    #[inline(never)]
    fn run_lines(&self, words: &mut [u64], cells: &mut [f64], stores: &mut [Store]) {
        for &LinearWant { line, amount, want, cell } in &self.lines {
            let rate = line.at(f64::from_bits(words[amount as usize]));
            words[want as usize] = rate.to_bits();
            cells[cell.position()] = rate;
        }
        for LinearSums { store, lines } in &self.linear_sums {
            let store = &mut stores[*store as usize];
            let lane = &mut words[store.amount.words..store.amount.words + Lanes::WORDS];
            let amount = f64::from_bits(lane[word::TRIAL]);
            store.entering = lines[0].at(amount);
            store.carried = lines[1].at(amount);
            store.distilled = lines[2].at(amount);
            let left = store.carried + store.distilled;
            store.rise = store.entering - left;
            lane[word::RATE] = store.rise.to_bits();
            cells[store.rate_of(store.entered).position()] = store.entering;
            cells[store.rate_of(store.left).position()] = left;
        }
    }
}

impl Networks {
    /// Sets the rates of the flows and the amounts that move, and their margins.
    #[inline(always)]
    fn find_rates(&mut self, memory: &mut Memory, part: usize) {
        let Part { schedule, margins, .. } = &mut self.parts[part];
        schedule.run_lines(memory, self.sheet.cells(), &mut self.stores);
        margins.clear();
        for &CopiedWant { flow, want, cell } in &schedule.copies {
            let rate = memory.float(want as usize);
            self.sheet[cell] = rate;
            margins.push(self.flows[flow as usize].margin_of(rate));
        }
        if !schedule.clusters.is_empty() || !schedule.flows.is_empty() {
            self.find_other_rates(memory, part);
        }
        let schedule = &self.parts[part].schedule;
        let mut terms = &schedule.terms[..];
        for sums in &schedule.sums {
            let rates = sums.add_up(&self.sheet, &mut terms);
            self.stores[sums.store as usize].take_rates(rates, &self.levels, &mut self.sheet, memory);
        }
    }

    /// Those of the clusters, and of the flows that do more than copy their wants.
    fn find_other_rates(&mut self, memory: &mut Memory, part: usize) {
        let mut margins = std::mem::take(&mut self.parts[part].margins);
        for position in 0..self.parts[part].schedule.clusters.len() {
            self.run_cluster(memory, self.parts[part].schedule.clusters[position], Some(&mut margins));
        }
        for position in 0..self.parts[part].schedule.flows.len() {
            let number = self.parts[part].schedule.flows[position];
            self.run_flow(memory, number);
            let flow = &self.flows[number as usize];
            if flow.is_stirred && flow.line.is_none() {
                self.ranges(memory, flow, |margin, _| margins.push(margin));
            }
        }
        self.parts[part].margins = margins;
    }

    /// The deliveries into the stores of a part.
    pub(super) fn deliveries_in(&self, part: usize) -> impl Iterator<Item = &Delivery> {
        self.stores_in(part).flat_map(|store| &store.deliveries).map(|&delivery| &self.deliveries[delivery as usize])
    }

    /// The code of a part in which a pulse could hide.
    pub(in crate::flow) fn pulsing(&self, part: u32) -> impl Iterator<Item = Sweep> {
        let own = &self.parts[part as usize];
        let qualities = self.deliveries_in(part as usize).filter_map(|it| it.call.as_ref());
        let calls = own.moving_wants.iter().chain(&own.reactions).chain(qualities);
        let sweep = |call: &Call| Sweep {
            function: call.function,
            arguments: call.arguments,
            track: Some(call.track),
            pulses: true,
        };
        calls.filter(|call| call.pulses).map(sweep)
    }

    /// Reports each word that this code sets, with the error that its integral may have in a step.
    pub(in crate::flow) fn each_input(
        &self,
        memory: &Memory,
        part: u32,
        solver: &Solver,
        mut each: impl FnMut(usize, f64),
    ) {
        for flow in self.parts[part as usize].flows.iter().map(|&flow| &self.flows[flow as usize]) {
            each(flow.record + flow_word::WANT, solver.allowed_total(flow.total));
            flow.transit.iter().for_each(|it| each(flow.record + flow_word::SPEED, solver.allowed(it.position.first)));
        }
        for delivery in self.deliveries_in(part as usize) {
            let entered = self.stores[delivery.store as usize].entered;
            let taken = self.sheet[self.flows[delivery.flow as usize].taken];
            delivery.share.into_iter().for_each(|share| each(share, solver.allowed_total(entered) / taken.abs()));
            for (word, slot) in (delivery.given_words..).zip(&delivery.given) {
                each(word, solver.allowed_total(entered + 1 + slot) / self.sheet[delivery.rate].abs());
            }
        }
        for store in self.stores_in(part as usize) {
            for (lane, slot) in (store.loads.first..).zip(&self.slots[store.slots.clone()]) {
                each(slot.record + quality_word::REACTION, solver.allowed(lane) / store.amount.trial(memory, 0).abs());
            }
        }
    }

    /// Adds the lanes besides its amount that a track of a store stands for, where a rate reads it.
    pub(in crate::flow) fn lanes_read(&self, store: u32, found: &mut Vec<u32>) {
        let own = &self.stores[store as usize];
        found.extend((own.loads.first as u32..).take(own.slots.len()));
        for flow in self.flows_at(store).filter(|&flow| self.ends(flow).next() == Some(store)) {
            let flow = &self.flows[flow as usize];
            found.extend(flow.transit.iter().flat_map(|it| [it.position.first as u32, it.taken.first as u32]));
        }
    }
}
