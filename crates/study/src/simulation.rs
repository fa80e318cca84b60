//! One replication at a time. Every single run is driven through this: a study's, an explanation's, a report's, and one
//! that is steered from outside.

use crate::{Error, Prepared, Status};
use situa_diagnostics::Diagnostic;
use situa_engine::program::Wait;
use situa_engine::{Cause, Event, Failure, Outcome, Progress, Run, Setup, Simulator};
use situa_model::{Expr, Instance, Model, Ticks};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// A copy goes on exactly as the original does. A run that has failed gives its failure until it is started again.
#[derive(Clone)]
pub struct Simulation {
    run: Run,
    /// For a forecast, the run that each replication is a future of.
    origin: Option<Arc<Run>>,
    setup: Arc<Setup>,
    replication: u64,
    failure: Option<Failure>,
}

impl Simulation {
    /// It may take `memory` bytes, and stops once `interrupt` is set. It gives a failure until it is started.
    pub fn new(prepared: Prepared, memory: u64, interrupt: Arc<AtomicBool>) -> Simulation {
        let setup = Arc::new(Setup { memory: usize::try_from(memory).ok(), interrupt, ..prepared.setup });
        let diagnostic = Box::new(Diagnostic::error("the run has not been started"));
        Simulation {
            run: Run::new(prepared.simulator, setup.clone()),
            origin: prepared.origin,
            setup,
            replication: 0,
            failure: Some(Failure { cause: Cause::Defect, diagnostic, time: 0 }),
        }
    }

    /// Takes over the memory of another, if that has the same code.
    pub(crate) fn in_place_of(mut self, before: Simulation) -> Simulation {
        if Arc::ptr_eq(self.simulator(), before.simulator()) {
            self.run = before.run;
            self.run.set_up(self.setup.clone());
        }
        self
    }

    pub fn model(&self) -> &Arc<Model> {
        &self.simulator().program.model
    }

    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    pub fn now(&self) -> Ticks {
        self.run.now()
    }

    pub fn replication(&self) -> u64 {
        self.replication
    }

    /// Starts a replication in the memory of the last one, and does its first instant.
    pub fn start(&mut self, replication: u64) -> Result<(), Failure> {
        (self.replication, self.failure) = (replication, None);
        let Some(origin) = &self.origin else { return self.drive(|run| run.start(replication)) };
        self.run.clone_from(origin);
        self.run.set_up(self.setup.clone());
        self.drive(|run| run.branch(replication))
    }

    /// Goes on toward a moment, as far as the next pause. Stopping on the way changes no result.
    pub fn advance(&mut self, to: Ticks) -> Result<Progress, Failure> {
        self.drive(|run| run.advance(to))
    }

    /// Goes on to a moment, and hands over the events on the way. Gives whether the run lasts that long.
    pub fn reach(&mut self, to: Ticks, hear: &mut impl FnMut(Event)) -> Result<bool, Failure> {
        loop {
            let progress = self.advance(to);
            self.take_events().for_each(&mut *hear);
            match progress? {
                Progress::Paused => {}
                progress => return Ok(progress == Progress::Reached),
            }
        }
    }

    /// Goes on to the end, and takes the measures and the statistics.
    pub fn finish(&mut self, outcome: &mut Outcome) -> Result<(), Failure> {
        self.drive(|run| run.finish(outcome))
    }

    /// The present value of a measure, or of a member that was prepared to be read. A missing value is NaN.
    pub fn read(&mut self, instance: Instance) -> Result<f64, Failure> {
        self.question(|run| run.read(instance))
    }

    /// The network of a store, which is numbered as in [`situa_model::Networks`].
    pub fn standing(&mut self, store: u32) -> Result<situa_engine::flow::network::Standing, Failure> {
        self.question(|run| run.standing(store))
    }

    /// The value of an expression in an instance of its member, with the events that tell its inputs. `None` if it has
    /// no probe, or fails now.
    pub fn probe(&self, expr: &Expr, instance: u32) -> Option<(f64, Vec<Event>)> {
        // A condition that the run never came to may well fail, and must not spoil the run for the next question.
        let mut copy = self.run().ok()?.clone();
        let value = copy.probe(expr, instance)?.ok()?;
        Some((value, copy.take_events().collect()))
    }

    /// The value alone of [`Self::probe`], which needs no copy of the run.
    pub fn evaluate(&mut self, expr: &Expr, instance: u32) -> Option<f64> {
        self.question(|run| run.probe(expr, instance).transpose()).ok()?
    }

    /// The lines at which firings of a transition wait for something other than time, and how many do.
    pub fn waiting(&self, transition: Instance) -> Vec<(Wait, u64)> {
        self.run().map_or(vec![], |run| run.waiting(transition))
    }

    /// For each hold that a firing of a transition waits to get back, the firing's number and the place.
    pub fn preempted(&self, transition: Instance) -> Vec<(u64, Instance)> {
        self.run().map_or(vec![], |run| run.preempted(transition))
    }

    /// The events since they were last taken, also those before a failure.
    pub fn take_events(&mut self) -> std::vec::Drain<'_, Event> {
        self.run.take_events()
    }

    /// A failure of this replication, as its caller's error.
    pub fn error(&self, failure: Failure) -> Error {
        let model = self.model();
        let note = format!("in replication {}, at time {}", self.replication, model.clock.show(failure.time));
        let status = match failure.cause {
            Cause::Model | Cause::Defect => Status::Failed,
            Cause::Memory | Cause::Interrupted => Status::Unfinished,
        };
        Error { status, ..Error::refused(failure.diagnostic.note(note), &model.sources) }
    }

    pub(crate) fn param(&self, param: Instance) -> f64 {
        self.run.param(param)
    }

    pub(crate) fn simulator(&self) -> &Arc<Simulator> {
        self.run.simulator()
    }

    /// The run, unless it has failed: it may then have stopped anywhere.
    pub(crate) fn run(&self) -> Result<&Run, Failure> {
        self.failure.clone().map_or(Ok(&self.run), Err)
    }

    /// Does work whose failure is the run's.
    pub(crate) fn drive<T>(&mut self, work: impl FnOnce(&mut Run) -> Result<T, Failure>) -> Result<T, Failure> {
        self.run()?;
        work(&mut self.run).inspect_err(|failure| self.failure = Some(failure.clone()))
    }

    /// Does work that the model may refuse with no harm to the run.
    pub(crate) fn question<T>(&mut self, work: impl FnOnce(&mut Run) -> Result<T, Failure>) -> Result<T, Failure> {
        self.run()?;
        work(&mut self.run).inspect_err(|it| self.failure = (it.cause != Cause::Model).then(|| it.clone()))
    }
}
