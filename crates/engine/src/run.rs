//! A run: its start, the advance of its clock, and its end.

use crate::alarm::split;
use crate::helper::Fallible;
use crate::instant::Code;
use crate::layout::{cell, stream};
use crate::program::probe_key;
use crate::{Event, EventLoop, Failure, Outcome, Program, Setup, State};
use situa_diagnostics::Diagnostic;
use situa_ir::{Executable, FunctionId};
use situa_model::{Expr, Instance, Ticks};
use situa_numerics::random::Stream;
use std::sync::Arc;

/// A compiled model.
pub struct Simulator {
    pub program: Arc<Program>,
    pub code: Executable<State>,
    pub event_loop: Option<EventLoop>,
}

/// One replication at a time of a compiled model. A copy goes on exactly as the original does.
pub struct Run {
    pub(crate) simulator: Arc<Simulator>,
    pub(crate) state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// Every instant up to the moment that was asked for is over, and the clock stands there.
    Reached,
    /// There is more to do. The pause is for taking events and showing progress.
    Paused,
    /// The run is over: it halted, nothing more can happen, or the moment lies past `until`.
    Ended,
}

/// How many background alarms may pass with nothing happening, before a run with no `until` counts as over.
const IDLE_ALARMS: usize = 100_000;

/// How many steps lie between two looks at the interrupt.
const STRETCH: u32 = 256;

impl Clone for Run {
    fn clone(&self) -> Run {
        Run { simulator: self.simulator.clone(), state: self.state.clone() }
    }

    fn clone_from(&mut self, source: &Run) {
        if !Arc::ptr_eq(&self.simulator, &source.simulator) {
            self.simulator = source.simulator.clone();
        }
        self.state.clone_from(&source.state);
    }
}

impl Run {
    /// It must be started before anything else.
    pub fn new(simulator: Arc<Simulator>, setup: Arc<Setup>) -> Run {
        Run { state: State::new(simulator.program.clone(), setup, Arc::new(simulator.clone())), simulator }
    }

    /// For the replications that are started from now on.
    pub fn set_up(&mut self, setup: Arc<Setup>) {
        self.state.setup = setup;
    }

    /// Starts a replication in the memory of the last one, and does the instant at time 0.
    pub fn start(&mut self, replication: u64) -> Result<(), Failure> {
        self.attempt(|state, code| state.start(code, replication))
    }

    /// Goes on toward a moment. Stopping on the way changes no result.
    pub fn advance(&mut self, to: Ticks) -> Result<Progress, Failure> {
        self.attempt(|state, code| state.advance(code, to))
    }

    /// Goes on to the end, and takes the measures and the statistics.
    pub fn finish(&mut self, outcome: &mut Outcome) -> Result<(), Failure> {
        self.attempt(|state, code| {
            while state.advance(code, Ticks::MAX)? != Progress::Ended {}
            state.conclude(code, outcome)
        })
    }

    pub fn simulator(&self) -> &Arc<Simulator> {
        &self.simulator
    }

    pub fn now(&self) -> Ticks {
        self.state.now()
    }

    /// The present value of a measure, or of a member that was lowered to be read. A missing value is NaN.
    /// The run can go on after a value that could not be worked out.
    pub fn read(&mut self, instance: Instance) -> Result<f64, Failure> {
        self.attempt(|state, code| state.read(code, instance)).inspect_err(|_| _ = self.state.forgive())
    }

    /// The value that a param has in this replication.
    pub fn param(&self, param: Instance) -> f64 {
        self.state.memory.float(self.simulator.program.record(param))
    }

    /// The present value of an expression in an instance of its member, if it has a probe.
    pub fn probe(&mut self, expr: &Expr, instance: u32) -> Option<Result<f64, Failure>> {
        let probe = *self.simulator.program.probes.get(&probe_key(expr))?;
        Some(
            self.attempt(|state, code| state.evaluate(code, probe, instance)).inspect_err(|_| _ = self.state.forgive()),
        )
    }

    /// The events since they were last taken, also those before a failure.
    pub fn take_events(&mut self) -> std::vec::Drain<'_, Event> {
        self.state.trace.drain(..)
    }

    /// The lines at which firings of a transition wait for something other than time, and how many do.
    pub fn waiting(&self, transition: Instance) -> Vec<(crate::program::Wait, u64)> {
        self.state.waiting(transition).collect()
    }

    /// For each hold that a firing of a transition waits to get back, the firing's number and the place, in no order.
    /// Only a run with a trace can tell.
    pub fn preempted(&self, transition: Instance) -> Vec<(u64, Instance)> {
        self.state.preempted(transition)
    }

    pub(crate) fn attempt<T>(&mut self, work: impl FnOnce(&mut State, &Code) -> Fallible<T>) -> Result<T, Failure> {
        let code = &self.simulator.code;
        self.state.unless_it_panics(|state| work(state, code)).flatten().map_err(|_| self.state.failure())
    }
}

impl State {
    fn start(&mut self, code: &Code, replication: u64) -> Fallible {
        self.clear(replication)?;
        self.seed_streams(self.setup.seed);
        let State { memory, program, setup, .. } = self;
        let drawn = setup
            .joint
            .as_deref()
            .into_iter()
            .flat_map(|(params, joint)| params.iter().copied().zip(joint.values(setup.seed, replication)));
        for (param, value) in drawn.chain(setup.params.iter().copied()) {
            memory.set_float(program.record(param), value);
            memory[program.given[&param.member].at(param.number)] = 1;
        }
        for &(choice, option) in &setup.choices {
            memory.set_float(program.record(choice), option.into());
        }
        self.mark_all(false);
        self.mark_all(true);
        self.touch_all();
        self.call(code, self.program.start, 0, 0)?;
        self.start_stays();
        self.start_networks(code)?;
        self.settle(code)
    }

    pub(crate) fn seed_streams(&mut self, seed: u64) {
        for &(address, key) in &self.program.streams {
            let [a, b, c, d] = Stream::new(seed, self.replication, key).words();
            self.memory[address..address + stream::STOCK].copy_from_slice(&[a, b, c, d, 0, 0]);
        }
    }

    pub(crate) fn read(&mut self, code: &Code, Instance { member, number }: Instance) -> Fallible<f64> {
        let reader = *self.program.readers.get(&member).expect("only a member that was lowered to be read is read");
        assert!(number < self.program.model[member].instances(), "instance {number} is read, but there is none");
        self.evaluate(code, reader, number)
    }

    fn evaluate(&mut self, code: &Code, function: FunctionId, instance: u32) -> Fallible<f64> {
        self.call(code, function, instance.into(), 0)?;
        Ok(self.memory.float(cell::RESULT))
    }

    fn advance(&mut self, code: &Code, to: Ticks) -> Fallible<Progress> {
        self.heed_interrupt()?;
        let end = self.setup.until.unwrap_or(self.clock().horizon);
        let last = to.min(end);
        let open_ended = (self.setup.until.is_none() || self.setup.ends_when_idle) && !self.setup.is_steered;
        let warming = !self.warmed_up && self.setup.warmup <= last;
        let watchful = open_ended && !self.program.background.is_empty();
        let instants = match (watchful, self.program.talkative || self.setup.log) {
            (true, _) => 1,
            // Its caller can only stop it at a pause.
            _ if self.setup.is_steered && !self.program.decisions.is_empty() => 1,
            _ if self.setup.is_steered => 1 << 8,
            (_, true) => 1 << 10,
            // One instant of a large model may be much work.
            _ => ((1 << 27) / self.program.image.len()).clamp(1 << 8, 1 << 17) as u32,
        };
        if !self.ended && watchful && self.is_idle(code)? {
            self.ended = true;
        }
        if !self.ended && !self.run_through(code, if warming { self.setup.warmup - 1 } else { last }, instants)? {
            return Ok(Progress::Paused);
        }
        self.ended |= open_ended && !self.has_alarm();
        if self.ended {
            return Ok(if to <= self.now() { Progress::Reached } else { Progress::Ended });
        }
        if warming {
            self.memory.set_int(cell::NOW, self.setup.warmup);
            self.warm_up();
            self.follow_restart(code)?;
            return Ok(Progress::Paused);
        }
        if to > end && self.setup.until.is_none() {
            let message = format!("the run has reached the end of the clock, at {}", self.clock().show(end));
            return Err(self.stop_with(Diagnostic::error(message).hint("give the experiment an `until`")));
        }
        self.memory.set_int(cell::NOW, last.max(self.now()));
        Ok(if to > end { Progress::Ended } else { Progress::Reached })
    }

    /// A statistic may follow another that has just started afresh. It looks again at the end of this instant.
    fn follow_restart(&mut self, code: &Code) -> Fallible {
        self.mark_all(true);
        let is_due = self.alarms().any(|(time, _)| time == self.now() as u64);
        if is_due { Ok(()) } else { self.settle(code) }
    }

    /// Does at most that many instants, up to `last`. Gives whether none is left by then, or the run has halted.
    pub(crate) fn run_through(&mut self, code: &Code, last: Ticks, instants: u32) -> Fallible<bool> {
        if instants == 1 {
            return self.run_stretch(code, last, 1, 0);
        }
        let simulator = self.simulator.clone();
        let event_loop = simulator.event_loop.as_ref();
        for _ in 0..instants / STRETCH {
            let is_over = if let Some(compiled) = event_loop.and_then(EventLoop::if_earned) {
                self.run_stretch_in(compiled, code, last)?
            } else {
                let before = self.events;
                let is_over = self.run_stretch(code, last, STRETCH, last)?;
                event_loop.inspect(|it| it.earn(self.events - before));
                is_over
            };
            if is_over {
                return Ok(true);
            }
            self.calendar.tidy(split(&mut self.memory).0);
            self.heed_interrupt()?;
        }
        Ok(false)
    }

    /// As `run_through`. A solver may move the clock on up to `ahead`.
    fn run_stretch(&mut self, code: &Code, last: Ticks, mut instants: u32, ahead: Ticks) -> Fallible<bool> {
        let naive = self.program.naive;
        while instants > 0 {
            let time = self.next_time();
            if time > last as u64 {
                return Ok(true);
            }
            // A cancelled alarm is no instant, for a pause just after it would leave the clock behind the calendar.
            let Some(record) = self.pop_alarm() else { continue };
            self.memory[cell::NOW] = time;
            self.ring_or_gather(code, record)?;
            if !naive {
                self.grant_sole_claim(code)?;
            }
            if self.is_unsettled() || naive {
                self.settle_within(code, ahead)?;
                if self.ended {
                    return Ok(true);
                }
            }
            instants -= 1;
            if instants % 32 == 31 {
                self.heed_interrupt()?;
            }
        }
        Ok(false)
    }

    /// As `run_stretch`, with the simple instants left to the event loop.
    fn run_stretch_in(&mut self, event_loop: &(Code, FunctionId), code: &Code, last: Ticks) -> Fallible<bool> {
        let mut steps = STRETCH;
        while steps > 0 {
            if self.next_time() > last as u64 {
                return Ok(true);
            }
            let due;
            (steps, due) = self.run_event_loop(event_loop, last, steps)?;
            if let Some(record) = due {
                self.ring_or_gather(code, record)?;
                steps -= 1;
            }
            if self.is_unsettled() {
                self.settle_within(code, last)?;
                if self.ended {
                    return Ok(true);
                }
                self.heed_interrupt()?;
            }
        }
        Ok(false)
    }

    /// The alarm has just been taken from the calendar. If others are due with it, they all wait for their turns.
    #[inline(always)]
    fn ring_or_gather(&mut self, code: &Code, record: usize) -> Fallible {
        if self.next_time() != self.memory[cell::NOW] {
            return self.ring(code, record);
        }
        self.gather(record);
        Ok(())
    }

    fn has_alarm(&self) -> bool {
        self.alarms().next().is_some()
    }

    /// Whether series and dates are all that will change. A copy goes ahead to see whether they start anything.
    fn is_idle(&mut self, code: &Code) -> Fallible<bool> {
        let only_background = |state: &State| {
            let background = &state.program.background;
            state.alarms().all(|(_, record)| background.binary_search(&record).is_ok())
        };
        if self.now() < self.lively_until || !only_background(self) {
            return Ok(false);
        }
        let mut copy = self.clone();
        copy.cancel_periods();
        for _ in 0..IDLE_ALARMS {
            match copy.run_through(code, self.clock().horizon, 1) {
                Ok(over) if copy.activity() == self.activity() && only_background(&copy) => {
                    if over {
                        return Ok(true);
                    }
                }
                _ => {
                    self.lively_until = copy.now();
                    return Ok(false);
                }
            }
        }
        self.idle_until = copy.now();
        Ok(true)
    }
}
