//! One replication that is played forward and back.

use super::sketch::{gauges, shown_instances};
use super::trace::Trace;
use crate::ask::{Inquiry, Request};
use crate::{Error, Outputs};
use serde::Deserialize;
use serde_json::{Value, json};
use situa_model::{Content, Evaluator, Instance, Kind, MemberId, Model, Ticks};
use situa_study::{Events, Goal, Live, in_unit};
use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// The events are taken from the run this often.
const SLICE: Duration = Duration::from_millis(30);

/// After so much work a copy of the run is kept, so that going back is quick.
const BETWEEN_COPIES: Duration = Duration::from_millis(200);
const MOST_COPIES: usize = 12;

/// The first events, from which the pace of playing is guessed.
const PACE_EVENTS: u32 = 60;

/// Where the player is to go.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Aim {
    /// In the model's time unit. It may have gone by.
    Time(f64),
    Condition(String),
    /// The next event.
    Next,
    /// The last event before now.
    Previous,
}

#[derive(Clone)]
struct Position {
    live: Live,
    trace: Trace,
    /// The run cannot be done again through it, since it is the start or something was changed there.
    is_origin: bool,
}

pub struct Player {
    pub(super) model: Arc<Model>,
    pub(super) live: Live,
    pub(super) trace: Trace,
    gauges: Vec<MemberId>,
    /// In the order of time, from the start. None is later than now.
    kept: Vec<Position>,
    /// The model's interrupt. It ends a step between instants, so that the run can go on.
    stop: Arc<AtomicBool>,
    work_since_copy: Duration,
    between_copies: Duration,
}

impl Player {
    /// At the start of the model's replication.
    pub fn new(model: &crate::Model) -> Result<Player, Error> {
        let mut model = model.clone();
        let stop = std::mem::take(&mut model.machine.interrupt);
        // A transition that is not written yet loops at time 0. With a trace it would fill the memory before it failed.
        Live::start(model.study()?, Events::None)?;
        let live = Live::start(model.study()?, Events::Trace)?;
        let model = live.study().model.clone();
        let mut player = Player {
            gauges: gauges(&model).collect(),
            model,
            live,
            trace: Trace::default(),
            kept: vec![],
            stop,
            work_since_copy: Duration::ZERO,
            between_copies: BETWEEN_COPIES,
        };
        player.listen();
        player.keep(true);
        Ok(player)
    }

    /// The mean time between the first events, in the model's time unit, if there are any.
    pub fn gap_of_events(&self) -> Option<f64> {
        let (mut live, began) = (self.live.clone(), Instant::now());
        let mut events = 0;
        let mut has_time = || began.elapsed() < SLICE;
        while events < PACE_EVENTS && has_time() && live.step(&mut has_time).is_ok_and(|is_event| is_event) {
            events += 1;
            drop(live.take_events());
        }
        (events > 0).then(|| self.model.clock.in_unit(live.now()) / f64::from(events))
    }

    /// Gives whether it got there. `goes_on` is asked from time to time whether to keep trying. Going back to before a
    /// change undoes that. If the run fails, the player stands at the last event before the failure.
    pub fn pursue(&mut self, aim: &Aim, goes_on: &mut dyn FnMut(&mut Player) -> bool) -> Result<bool, Error> {
        let clock = &self.model.clock;
        let outcome = match aim {
            Aim::Time(time) => {
                let end = self.model.experiment.until.map_or(clock.horizon, |until| clock.ticks(until));
                self.go_to(clock.ticks(time * clock.scale()).clamp(0, end), goes_on)
            }
            Aim::Previous => self.go_to(self.trace.moment_before(self.live.now()), goes_on),
            Aim::Condition(text) => {
                let goal = Goal { when: Some(text), ..Goal::default() };
                self.in_slices(goes_on, |live, patience| live.advance(goal, patience))
            }
            Aim::Next => {
                let stepped = self.live.step(&mut || !self.stop.load(Ordering::Relaxed));
                self.listen();
                stepped.map_err(Error::from)
            }
        };
        self.recover();
        outcome
    }

    /// Gives a state or an amount a value, or turns an option on.
    pub fn change(&mut self, path: &str, value: &str) -> Result<(), Error> {
        let is_choice = self.model.find(path, "choice", |it| matches!(it.kind, Kind::Choice(_))).is_ok();
        self.act(format!("you set {path} to {value}"), |live| match is_choice {
            true => live.switch(path, value),
            false => live.set(&[(path, value.into())]),
        })
    }

    /// Sends an input or a control signal.
    pub fn send(&mut self, signal: &str, arguments: &[String]) -> Result<(), Error> {
        let values: Vec<_> = arguments.iter().map(|text| text.as_str().into()).collect();
        self.act(format!("you sent {signal}({})", arguments.join(", ")), |live| live.send(signal, &values))
    }

    /// In the words of `situa explain`.
    pub fn explain(&self, name: &str) -> Result<String, Error> {
        Ok(Inquiry::new(Request::new(&Outputs::default())).explain_live(&self.live, name)?.to_string())
    }

    /// The values of the gauges, and what has moved since the last frame.
    pub fn frame(&mut self) -> Value {
        let (model, live) = (&*self.model, RefCell::new(&mut self.live));
        let read = |instance| live.borrow_mut().value(instance);
        let all = |value: &dyn Fn(Instance) -> Option<f64>| -> Value {
            let shown = |it: Instance| Some(in_unit(value(it)?, model[it.member].unit.as_ref()));
            self.gauges.iter().map(|&id| shown_instances(model, id).map(shown).collect::<Value>()).collect()
        };
        let values = all(&read);
        let capacities = all(&|instance| capacity(model, instance, &read));
        let log = self.trace.log.iter().map(|(time, text)| (model.clock.in_unit(*time), text));
        json!({
            "time": model.clock.in_unit(self.live.now()),
            "is_done": self.live.is_done().unwrap_or(true),
            "changes": self.kept.iter().filter(|it| it.is_origin).count() - 1,
            "values": values,
            "capacities": capacities,
            "log": log.collect::<Vec<_>>(),
            "moves": std::mem::take(&mut self.trace.moves),
        })
    }

    fn act(
        &mut self,
        said: String,
        act: impl FnOnce(&mut Live) -> Result<(), situa_study::Error>,
    ) -> Result<(), Error> {
        let mut changed = self.live.clone();
        act(&mut changed)?;
        self.live = changed;
        self.trace.note(self.live.now(), said);
        self.listen();
        self.keep(true);
        Ok(())
    }

    fn go_to(&mut self, moment: Ticks, goes_on: &mut dyn FnMut(&mut Player) -> bool) -> Result<bool, Error> {
        let is_back = moment < self.live.now() || self.live.is_done().is_err();
        if is_back {
            self.kept.retain(|it| it.live.now() <= moment);
            let Position { live, trace, .. } = self.kept.last().expect("the start is kept").clone();
            self.live = live;
            self.trace = trace;
        }
        let outcome = self.in_slices(goes_on, |live, patience| live.reach(moment, patience));
        if is_back {
            self.trace.moves.clear();
        }
        outcome
    }

    /// Repeats work that can go on after its patience has ended.
    fn in_slices(
        &mut self,
        goes_on: &mut dyn FnMut(&mut Player) -> bool,
        work: impl Fn(&mut Live, situa_study::Patience) -> Result<bool, situa_study::Error>,
    ) -> Result<bool, Error> {
        loop {
            let began = Instant::now();
            let mut is_cut = false;
            let outcome = work(&mut self.live, &mut || {
                is_cut = began.elapsed() > SLICE;
                !is_cut
            });
            self.listen();
            self.live.is_done()?;
            self.work_since_copy += began.elapsed();
            if self.work_since_copy > self.between_copies {
                self.keep(false);
            }
            if !is_cut {
                return Ok(outcome?);
            }
            if !goes_on(self) {
                return Ok(false);
            }
        }
    }

    fn recover(&mut self) {
        if self.live.is_done().is_err() {
            let moment = self.trace.moment_before(self.live.now()).max(self.kept[self.kept.len() - 1].live.now());
            // The run has come through here before.
            drop(self.go_to(moment, &mut |_| true));
        }
    }

    fn listen(&mut self) {
        self.live.take_events().for_each(|event| self.trace.hear(&self.model, event));
    }

    /// When there are too many copies, every second goes, and they are made half as often.
    fn keep(&mut self, is_origin: bool) {
        self.work_since_copy = Duration::ZERO;
        self.kept.push(Position { live: self.live.clone(), trace: self.trace.clone(), is_origin });
        if self.kept.iter().filter(|it| !it.is_origin).count() > MOST_COPIES {
            let mut is_kept = false;
            self.kept.retain(|it| {
                is_kept = !is_kept;
                is_kept || it.is_origin
            });
            self.between_copies *= 2;
        }
    }
}

/// Of a place, or the size of a pool.
pub(super) fn capacity(model: &Model, place: Instance, read: &dyn Fn(Instance) -> Option<f64>) -> Option<f64> {
    let member = &model[place.member];
    let Kind::Place(it) = &member.kind else { return None };
    let most = if let Content::Pool(size) = &it.content { size } else { it.capacity.as_ref()? };
    let indices = member.indices(place.number);
    Evaluator { model, indices: &indices, locals: &[], given: read, memory: None }.value(most).ok()
}
