//! What is done to a run from outside, and asked of it, between two instants.

use crate::flow::Lookout;
use crate::helper::Fallible;
use crate::layout::{cell, link, place};
use crate::{Failure, Program, Run, Simulator, State};
use situa_diagnostics::{FileId, Span};
use situa_ir::FunctionId;
use situa_model::{Content, Instance, Kind, MemberId, Place, Ticks};
use std::collections::HashMap;
use std::sync::Arc;

/// The span of an event that no text of the model has caused.
pub const OUTSIDE: Span = Span { file: FileId(0), start: 0, end: 0 };

/// What a program has if it was lowered to be steered.
#[derive(Clone, Debug, Default)]
pub struct Steering {
    /// The entry that sets a state or an amount, switches a choice or sends a signal. It gets the instance.
    pub entries: HashMap<MemberId, FunctionId>,
    /// Where an entry finds its values.
    pub values: usize,
    /// The states and amounts that some text needs to stay as they are, each with that text.
    pub steady: HashMap<MemberId, Span>,
    /// One for each entity of the model.
    pub entities: Vec<EntityLayout>,
    /// Whether some function may call itself, and so need a large stack.
    pub recurses: bool,
}

/// The offsets of an entity's words. That of an attribute that is a place leads to its count.
#[derive(Clone, Debug)]
pub struct EntityLayout {
    pub id: usize,
    pub born: usize,
    pub entered: usize,
    pub attributes: Vec<usize>,
}

/// An entity as it is now. Its attributes are in base units, and a place among them is its count.
#[derive(Clone, Debug, PartialEq)]
pub struct Entity {
    pub id: u64,
    pub born: Ticks,
    pub entered: Ticks,
    pub attributes: Vec<f64>,
}

/// An expression that is not in the model's text. It has code of its own, for the same layout of memory.
pub struct Query {
    pub simulator: Simulator,
    /// An entry that gives the value.
    pub value: FunctionId,
    /// An entry that gives the next tick at which a series or a part of the date that it reads has a point.
    pub next_point: FunctionId,
    /// Whether the value can change between events in any other way.
    pub moves: bool,
}

/// It differs after any instant in which the model did something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Activity([u64; 4]);

impl Run {
    /// Calls the entry of [`Steering::entries`] for an instance. If the model refuses the values, nothing has changed.
    /// [`Run::settle`] must follow.
    ///
    /// # Panics
    /// Unless the instance has an entry that takes that many values.
    pub fn steer(&mut self, Instance { member, number }: Instance, values: &[f64]) -> Result<(), Failure> {
        let program = &self.simulator.program;
        let steering = program.steering.as_ref().expect("it was lowered to be steered");
        let (entry, first) = (steering.entries[&member], steering.values);
        let wanted = if let Kind::Signal(signal) = &program.model[member].kind { signal.arguments.len() } else { 1 };
        assert!(number < program.model[member].instances() && values.len() == wanted);
        (first..).zip(values).for_each(|(address, &value)| self.state.memory.set_float(address, value));
        self.attempt(|state, code| state.call(code, entry, number.into(), 0)).inspect_err(|_| _ = self.state.forgive())
    }

    /// Does all that follows in this instant from what was done to the run.
    pub fn settle(&mut self) -> Result<(), Failure> {
        self.attempt(State::settle)
    }

    /// From here on the run draws the future of that number. What it has drawn so far stays.
    pub fn branch(&mut self, future: u64) -> Result<(), Failure> {
        self.attempt(|state, code| {
            state.enter_future(code, future)?;
            state.settle(code)
        })
    }

    /// As [`Run::branch`], but the future is one that the run itself might have had, with the same chance.
    pub fn split(&mut self, future: u64) -> Result<(), Failure> {
        self.attempt(|state, code| {
            state.splits.push((state.now(), state.own_seed()));
            state.draw_anew(future);
            state.settle(code)
        })
    }

    /// As [`crate::Outcome::events`], so far.
    pub fn events(&self) -> u64 {
        self.state.events
    }

    /// As [`crate::Outcome::work`], so far.
    pub fn work(&self) -> u64 {
        self.state.work()
    }

    /// How many words and observations its look-aheads have copied.
    pub fn copied_ahead(&self) -> u64 {
        self.state.copied_ahead
    }

    pub fn has_halted(&self) -> bool {
        self.state.ended
    }

    /// Nothing happens before this moment, and a solver's values hold up to it.
    pub fn next_moment(&self) -> Ticks {
        let state = &self.state;
        let alarm = state.next_time().min(Ticks::MAX as u64) as Ticks;
        if state.warmed_up { alarm } else { alarm.min(state.setup.warmup) }
    }

    /// Whether something is due that is no point of a series, change of the date or step of a solver.
    pub fn expects_event(&self) -> bool {
        let (state, background) = (&self.state, &self.state.program.background);
        let mut within_reach = state.alarms().filter(|&(time, _)| time <= state.clock().horizon as u64);
        within_reach.any(|(_, it)| background.binary_search(&it).is_err())
    }

    pub fn activity(&self) -> Activity {
        self.state.activity()
    }

    /// In the order that they came.
    ///
    /// # Panics
    /// Unless it is an instance of a place of entities.
    pub fn entities(&self, place: Instance) -> Vec<Entity> {
        let State { program, memory, .. } = &self.state;
        let member = &program.model[place.member];
        let Kind::Place(Place { content: Content::Entities(entity, _), .. }) = &member.kind else {
            panic!("`{}` holds no entities", member.name)
        };
        assert!(place.number < member.instances());
        let layout = &program.steering.as_ref().expect("it was lowered to be steered").entities[entity.0 as usize];
        let head = program.record(place) + place::RING;
        let next = |&record: &usize| Some(memory.link(record + link::NEXT)).filter(|&next| next != head);
        let entity = |record: usize| Entity {
            id: memory[record + layout.id],
            born: memory.int(record + layout.born),
            entered: memory.int(record + layout.entered),
            attributes: layout.attributes.iter().map(|offset| memory.float(record + offset)).collect(),
        };
        std::iter::successors(next(&head), next).map(entity).collect()
    }

    /// A copy whose statistics are as they would be if the run ended now, unless they are that in the run itself.
    pub fn as_if_ended(&self) -> Option<Run> {
        (!self.state.warmed_up).then(|| {
            let mut copy = self.clone();
            copy.state.warm_up();
            copy
        })
    }

    pub fn ask(&mut self, query: &Query) -> Result<f64, Failure> {
        self.under(&mut query.simulator.program.clone(), |state| state.value_of(query))
    }

    /// A moment after now and up to `limit`, before which the condition stays as it is. `limit` is no later than
    /// [`Run::next_moment`]. The lookout is kept from one call to the next.
    pub fn steady_until(&mut self, query: &Query, lookout: &mut Lookout, limit: Ticks) -> Result<Ticks, Failure> {
        self.under(&mut query.simulator.program.clone(), |state| state.steady_until(query, lookout, limit))
    }

    /// Runs the code of a query, whose sites are those of its own `program`. The run can go on after it has failed.
    #[inline]
    pub(crate) fn under<T>(
        &mut self,
        program: &mut Arc<Program>,
        work: impl FnOnce(&mut State) -> Fallible<T>,
    ) -> Result<T, Failure> {
        let state = &mut self.state;
        std::mem::swap(&mut state.program, program);
        let done = state.unless_it_panics(work).flatten();
        let done = done.map_err(|_| state.failure()).inspect_err(|_| _ = state.forgive());
        std::mem::swap(&mut state.program, program);
        done
    }
}

impl State {
    pub(crate) fn value_of(&mut self, query: &Query) -> Fallible<f64> {
        self.call(&query.simulator.code, query.value, 0, 0)?;
        Ok(self.memory.float(cell::RESULT))
    }

    pub(crate) fn steady_until(&mut self, query: &Query, lookout: &mut Lookout, limit: Ticks) -> Fallible<Ticks> {
        let code = &query.simulator.code;
        self.call(code, query.next_point, 0, 0)?;
        let limit = limit.min(self.memory.int(cell::RESULT));
        if query.moves { self.look_out(code, query.value, lookout, limit) } else { Ok(limit) }
    }

    pub(crate) fn activity(&self) -> Activity {
        Activity([self.events, self.flow.switches, self.memory[cell::FIRINGS_STARTED], self.waiting_in_all()])
    }
}
