//! The statistics of a run: starting them afresh, and taking them at the end.

use crate::State;
use crate::flow::network::{Balance, Effort, FlowFigures};
use crate::helper::Fallible;
use crate::instant::Code;
use crate::layout::{cell, level, observation, place, statistic, transition};
use crate::stays::{ResourceFigures, StayFigures, share};
use situa_diagnostics::Diagnostic;
use situa_model::{Content, Instance, Kind, MemberId, Place, Statistic, Ticks};

/// What one replication gave. Values are in base units, and a missing one is NaN.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub end: Ticks,
    /// The delays, timers, signals, handlers, moves and rounds of processes that took place.
    pub events: u64,
    /// Its events and solver steps, with those of its look-aheads.
    pub work: u64,
    /// The work of solving for continuous state.
    pub solver: crate::flow::Counts,
    /// Every instance of every measure, in order.
    pub measures: Vec<f64>,
    /// The same, if those who still wait were observed now. It is empty if nobody does.
    pub with_waiting: Vec<f64>,
    /// In the order of observations.
    pub left_out: Vec<crate::left_out::LeftOut>,
    /// The δ of each term of the first criterion's first instance.
    pub terms: Vec<f64>,
    /// Every instance of every place, in order.
    pub places: Vec<PlaceFigures>,
    /// Every instance of every transition, in order.
    pub transitions: Vec<TransitionFigures>,
    /// Every instance of every flow, in order.
    pub flows: Vec<FlowFigures>,
    /// In the order of [`situa_model::Networks::accounts`].
    pub balances: Vec<Balance>,
    pub networks: Effort,
    /// In the order of observations, then of keys.
    pub keys: Vec<KeyFigures>,
    /// Firings that are left waiting, and a warm-up that was not reached.
    pub warnings: Vec<Diagnostic>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PlaceFigures {
    pub mean: f64,
    pub peak: f64,
    /// Of a resource, the mean of the waits for it that ended; of entities, that of their stays. Of any other amount,
    /// the mean time in it of all that entered it, what is still there included.
    pub wait: f64,
    /// Its content when the statistics started.
    pub opening: f64,
    pub closing: f64,
    /// Of a pool: how much of it was held, on average.
    pub held: f64,
    pub stays: Option<StayFigures>,
    pub resource: Option<ResourceFigures>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TransitionFigures {
    /// The firings that ended since the statistics started.
    pub done: f64,
    pub unfinished: f64,
    pub mean_running: f64,
    /// The share of its servers' time that firings took; missing for any number of servers.
    pub utilisation: f64,
    /// The time that its firings waited to put, all added up.
    pub blocked: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct KeyFigures {
    pub observation: Instance,
    pub key: f64,
    pub count: f64,
    pub mean: f64,
}

impl State {
    pub(crate) fn warm_up(&mut self) {
        self.warmed_up = true;
        let model = self.program.model.clone();
        let is_the_models = |id: MemberId| {
            matches!(model[id].kind, Kind::Statistic(..)) && !model.restarts(id) || model.period_of(id).is_some()
        };
        self.start_afresh((0..model.members.len() as u32).map(MemberId).filter(|&id| !is_the_models(id)));
    }

    /// Starts the statistics of those members afresh, and `elapsed` with them.
    pub(crate) fn start_afresh(&mut self, members: impl Iterator<Item = MemberId> + Clone) {
        self.memory[cell::AFRESH] = self.memory[cell::NOW];
        if !self.flow.is_empty() {
            self.start_flow_afresh(members.clone().collect());
        }
        self.restart_records(members);
    }

    pub(crate) fn restart_records(&mut self, members: impl Iterator<Item = MemberId>) {
        let (program, now) = (self.program.clone(), self.now());
        self.outdate_folds_of_observations();
        for instance in members.flat_map(|member| program.model.instances(member)) {
            let record = program.record(instance);
            match &program.model[instance.member].kind {
                Kind::Place(declared) => {
                    self.restart_stays(instance, &declared.content);
                    self.restart_level(record);
                    if let Content::Pool(_) = declared.content {
                        self.restart_level(record + place::HELD);
                    }
                    self.memory[record + place::ARRIVED] = self.memory[record + level::VALUE];
                    self.memory[record + place::OPENING] = self.memory[record + level::VALUE];
                }
                Kind::Transition(_) => {
                    for part in [0, transition::SERVERS, transition::BLOCKED] {
                        self.restart_level(record + part);
                    }
                    self.memory[record + transition::DONE_BEFORE] = self.memory[record + transition::DONE];
                }
                Kind::Statistic(kind, _) if *kind != Statistic::OverStep => {
                    self.restart_level(record);
                    self.memory.set_float(record + level::PEAK, f64::NEG_INFINITY);
                    self.memory.set_int(record + statistic::START, now);
                }
                Kind::Observation(_) | Kind::Subset(_) => {
                    self.memory[record..record + observation::SIZE].fill(0);
                    self.forget_observations(instance);
                }
                _ => {}
            }
        }
    }

    pub(crate) fn restart_level(&mut self, record: usize) {
        self.memory[record + level::SINCE] = self.memory[cell::NOW];
        (self.memory[record + level::AREA], self.memory[record + level::PEAK]) = (0, 0);
    }

    /// The area under a level up to now, in value × time, and its peak.
    pub(crate) fn area_and_peak(&self, record: usize) -> (f64, f64) {
        let [value, area, peak] = [level::VALUE, level::AREA, level::PEAK].map(|part| self.memory.float(record + part));
        let lasted = self.now() - self.memory.int(record + level::SINCE);
        let counts = lasted > 0 || self.now() == self.memory.int(cell::AFRESH);
        (
            (area + value * lasted as f64) / self.clock().rate,
            if counts && (value > peak || value.is_nan()) { value } else { peak },
        )
    }

    /// As [`Outcome::work`], so far.
    pub(crate) fn work(&self) -> u64 {
        self.events + self.flow.counts().steps + self.work_ahead
    }

    pub(crate) fn conclude(&mut self, code: &Code, outcome: &mut Outcome) -> Fallible {
        outcome.warnings.clear();
        if self.setup.until.is_none() {
            self.check_data()?;
        }
        if self.setup.until.is_none() && self.memory[cell::BUSY] == 0 {
            outcome.warnings.extend(self.check_rest()?);
        }
        if !self.warmed_up {
            let message = format!("the run ended at {}, before its warm-up did", self.clock().show(self.now()));
            outcome.warnings.push(Diagnostic::warning(message).hint("its statistics are of nothing: shorten `warmup`"));
            self.warm_up();
        }
        (outcome.end, outcome.events, outcome.solver) = (self.now(), self.events, self.flow.counts());
        outcome.work = self.work();
        outcome.networks = self.flow.networks.effort;
        outcome.measures.clear();
        for position in 0..self.program.model.measures.len() {
            for instance in self.program.model.instances(self.program.model.measures[position]) {
                if self.program.model.is_reported(instance) {
                    outcome.measures.push(self.read(code, instance)?);
                }
            }
        }
        outcome.warnings.extend(self.check_feed());
        outcome.terms.clear();
        for position in 0..self.program.model.criteria.first().map_or(0, |criterion| criterion.terms.len()) {
            let member = self.program.model.criteria[0].terms[position];
            if self.program.model[member].instances() > 0 {
                outcome.terms.push(self.read(code, Instance { member, number: 0 })?);
            }
        }
        self.count_those_who_wait(code, outcome)?;
        self.publish_amounts();
        self.take_figures(outcome);
        self.key_figures(&mut outcome.keys);
        if self.setup.until.is_none() && self.memory[cell::BUSY] == 0 {
            self.warn_of_waiting(&mut outcome.warnings);
        }
        Ok(())
    }

    /// Warns when a fragment has not done what it did in the run whose trace feeds it.
    fn check_feed(&self) -> Option<Diagnostic> {
        let feed = self.program.model.feed()?;
        let turns = self.memory.float(self.program.record(Instance { member: feed.turns, number: 0 })) as u64;
        let traced = feed.traced_turns.filter(|&traced| traced != turns)?;
        let warning = Diagnostic::warning("the fragment has not done the same as in the run that was traced");
        let warning = warning.note(format!("it took {turns} steps of work, and there it took {traced}"));
        Some(warning.hint("what it is fed does not react to that: run the whole model to see the feedback"))
    }

    fn take_figures(&self, outcome: &mut Outcome) {
        outcome.places.clear();
        outcome.transitions.clear();
        outcome.flows.clear();
        outcome.flows.extend(self.flow_figures(self.now() - self.memory.int(cell::AFRESH)));
        outcome.balances.clear();
        outcome.balances.extend(self.balances());
        let model = &self.program.model;
        let elapsed = self.clock().time(self.now() - self.memory.int(cell::AFRESH));

        for (id, _) in model.iter().filter(|(_, member)| matches!(member.kind, Kind::Place(_) | Kind::Transition(_))) {
            let resource = self.program.resources.get(&id);
            for instance in model.instances(id) {
                let record = self.program.record(instance);
                let ((area, peak), at) = (self.area_and_peak(record), |part| self.memory.float(record + part));
                if let Kind::Place(Place { content, .. }) = &model[id].kind {
                    let queue = matches!(content, Content::Entities(..) | Content::Amount(_));
                    let mean = share(area, elapsed);
                    let (waits, resource) =
                        resource.map(|it| self.resource_figures(instance, it, mean, elapsed)).unzip();
                    let holds_entities = matches!(content, Content::Entities(..));
                    let (wait, stays) = waits.or_else(|| holds_entities.then(|| self.entity_stays(record))).unzip();
                    outcome.places.push(PlaceFigures {
                        mean,
                        peak,
                        wait: wait.unwrap_or(if queue { share(area, at(place::ARRIVED)) } else { f64::NAN }),
                        stays,
                        resource,
                        opening: at(place::OPENING),
                        closing: at(level::VALUE),
                        held: if queue { f64::NAN } else { share(self.area_and_peak(record + place::HELD).0, elapsed) },
                    });
                } else {
                    outcome.transitions.push(TransitionFigures {
                        done: at(transition::DONE) - at(transition::DONE_BEFORE),
                        unfinished: at(level::VALUE),
                        mean_running: share(area, elapsed),
                        utilisation: share(area, self.area_and_peak(record + transition::SERVERS).0),
                        blocked: self.area_and_peak(record + transition::BLOCKED).0,
                    });
                }
            }
        }
    }
}
