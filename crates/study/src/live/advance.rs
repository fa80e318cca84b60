//! Letting time pass: up to a moment, until a condition holds, or to the next event.

use super::journal::Act;
use super::{Live, Value};
use crate::{Error, Simulation};
use situa_diagnostics::Diagnostic;
use situa_engine::flow::Lookout;
use situa_engine::series::ends_of_data;
use situa_engine::steer::{Activity, Query};
use situa_engine::{Event, Failure, Progress, Run};
use situa_model::{Ticks, Type};

/// With no end in sight, how many steps of solvers, points of series and changes of the date may lead to nothing.
const MOST_IDLE_MOMENTS: u32 = 100_000;

/// Is asked often between instants whether to go on. If it says no, the call fails and the run can go on later.
pub type Patience<'a> = &'a mut dyn FnMut() -> bool;

/// How far to advance. With a time and a condition, the run stops at the first of them.
#[derive(Clone, Copy, Default)]
pub struct Goal<'a> {
    pub by: Option<&'a Value>,
    pub to: Option<&'a Value>,
    pub when: Option<&'a str>,
}

enum Sought<'a> {
    Condition(&'a Query, Box<Lookout>),
    ChangeFrom(Activity),
}

/// The run as it was when the last event was over, and how many moments have been looked at since.
struct Rest {
    simulation: Simulation,
    activity: Activity,
    moments: u32,
}

impl Live {
    /// Gives whether the condition holds, or with none whether the run has lasted that long. With no goal at all, the
    /// run goes on to its `until`.
    pub fn advance(&mut self, goal: Goal, patience: Patience) -> Result<bool, Error> {
        self.run()?;
        let last = match (goal.by, goal.to) {
            (Some(_), Some(_)) => return Err(Diagnostic::error("give a time to advance by or to, not both").into()),
            (Some(by), None) => Some(self.now().saturating_add(self.words.duration(by)?)),
            (None, Some(to)) => Some(self.words.moment(to)?),
            (None, None) => None,
        };
        if let Some(last) = last {
            self.check_moment(last, self.simulation.setup().until)?;
        }
        let Some(condition) = goal.when else {
            let last = last.or(self.simulation.setup().until).ok_or_else(|| {
                Diagnostic::error("the run has no `until` to advance to").hint("give a time, or a condition as `when`")
            })?;
            return self.on_stack(|live| live.go_to(last, patience));
        };
        let condition = self.words.expression(condition, &self.simulation.simulator().program)?;
        if condition.ty != Type::Bool {
            let error = Diagnostic::error("`when` needs a condition, which is true or false");
            return Err(error.hint("compare the value, as in \"count(queue) > 5\"").into());
        }
        self.on_stack(|live| live.seek(Sought::Condition(&condition.query, Box::default()), last, patience))
    }

    /// As [`Live::advance`] to a moment.
    pub fn reach(&mut self, moment: Ticks, patience: Patience) -> Result<bool, Error> {
        self.check_moment(moment, self.simulation.setup().until)?;
        self.on_stack(|live| live.go_to(moment, patience))
    }

    /// Goes on to the next instant in which the model does something, and gives whether there is one.
    pub fn step(&mut self, patience: Patience) -> Result<bool, Error> {
        let activity = self.run()?.activity();
        self.on_stack(|live| live.seek(Sought::ChangeFrom(activity), None, patience))
    }

    /// Refuses a moment that is gone by, or that a run with this `until` would fail to reach.
    pub(super) fn check_moment(&self, moment: Ticks, until: Option<Ticks>) -> Result<(), Error> {
        let (model, clock) = (self.model(), &self.model().clock);
        let reached = moment.min(until.unwrap_or(moment));
        let error = if moment < self.now() {
            let message = format!("{} has gone by: the run is at {}", clock.show(moment), clock.show(self.now()));
            Diagnostic::error(message).hint("to come back to a moment, keep a `fork` of the run")
        } else if reached > clock.horizon {
            let message = format!("this goes past the end of the clock, at {}", clock.show(clock.horizon));
            Diagnostic::error(message).hint("give a shorter time, or choose a longer unit with `time in`")
        } else if reached > self.data_end {
            let end = ends_of_data(model).find(|end| end.time < reached).expect("some data ends before then");
            Diagnostic { message: format!("the data does not last up to {}", clock.show(reached)), ..end.error() }
        } else {
            return Ok(());
        };
        Err(Error::refused(error, &model.sources))
    }

    /// Does the acts again, each at its time, and goes on to `last`.
    pub(super) fn follow(
        &mut self,
        acts: Vec<(Ticks, Act)>,
        last: Ticks,
        hear: &mut dyn FnMut(Event),
        patience: Patience,
    ) -> Result<(), Error> {
        let mut reach = |live: &mut Live, time| {
            live.check_moment(time, live.simulation.setup().until)?;
            live.on_stack(|live| {
                while live.go_toward(time, patience)? == Progress::Paused {
                    live.take_events().for_each(&mut *hear);
                }
                live.take_events().for_each(&mut *hear);
                Ok::<_, Error>(())
            })
        };
        for (time, act) in acts {
            reach(self, time)?;
            self.perform(act)?;
        }
        reach(self, last)
    }

    /// Gives whether the run lasts that long.
    pub(super) fn go_to(&mut self, moment: Ticks, patience: Patience) -> Result<bool, Error> {
        loop {
            match self.go_toward(moment, patience)? {
                Progress::Paused => {}
                progress => return Ok(progress == Progress::Reached),
            }
        }
    }

    fn go_toward(&mut self, moment: Ticks, patience: Patience) -> Result<Progress, Error> {
        let progress = self.drive(|run| run.advance(moment))?;
        // A pause is no place to stand: alarms of this instant may be left, or the calendar may have passed cancelled
        // ones that lie ahead. The end of the next instant is.
        if progress == Progress::Paused && !patience() {
            self.go_to(self.run()?.next_moment().min(moment), &mut || true)?;
            return Err(interrupted());
        }
        Ok(progress)
    }

    fn seek(&mut self, mut sought: Sought, last: Option<Ticks>, patience: Patience) -> Result<bool, Error> {
        let bound = last.into_iter().chain(self.simulation.setup().until).min();
        let end = bound.unwrap_or(self.model().clock.horizon).min(self.data_end);
        let mut rest: Option<Rest> = None;
        loop {
            let is_found = match &sought {
                Sought::Condition(query, _) => self.ask(query)? == 1.0,
                Sought::ChangeFrom(before) => self.run()?.activity() != *before,
            };
            if is_found {
                return Ok(true);
            }
            let run = self.run()?;
            let is_idle = bound.is_none() && !run.has_halted() && !run.expects_event();
            rest = is_idle.then(|| match rest.filter(|rest| rest.activity == run.activity()) {
                Some(rest) => Rest { moments: rest.moments + 1, ..rest },
                None => Rest { simulation: self.simulation.clone(), activity: run.activity(), moments: 0 },
            });
            let is_in_vain = rest.as_ref().is_some_and(|rest| rest.moments > MOST_IDLE_MOMENTS);
            if is_in_vain || run.has_halted() || self.now() >= end {
                rest.inspect(|rest| self.simulation.clone_from(&rest.simulation));
                return Ok(false);
            }
            let mut next = run.next_moment().min(end);
            if let Sought::Condition(query, lookout) = &mut sought {
                let steady = self.simulation.question(|run| run.steady_until(query, lookout, next));
                next = steady.map_err(|failure| self.query_error(query, failure))?;
            }
            self.go_to(next, patience)?;
            if !patience() {
                return Err(interrupted());
            }
        }
    }

    pub(super) fn drive<T>(&mut self, work: impl FnOnce(&mut Run) -> Result<T, Failure>) -> Result<T, Error> {
        self.simulation.drive(work).map_err(|failure| self.simulation.error(failure))
    }
}

fn interrupted() -> Error {
    Error::unfinished(Diagnostic::error("the run was interrupted").hint("it stands after an instant, and can go on"))
}
