//! The generated loop over simple instants, which a model gets once it has run long enough to repay the compiling.
//!
//! Its entry gets the last moment, and how many steps it may make. It rings each alarm that is alone at its moment,
//! and runs reactors while a few of them are all the work there is. At anything else it returns, and the engine goes
//! on from the same state that its own loop would have left.

use crate::State;
use crate::alarm::split;
use crate::helper::Fallible;
use crate::layout::cell;
use situa_ir::{Executable, FunctionId};
use situa_model::Ticks;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

/// The code and its entry, unless this machine refuses them.
pub type Compiled = Option<(Executable<State>, FunctionId)>;

pub struct EventLoop {
    /// How many more events the runs of the model have, all together, before it is made.
    events_before: AtomicI64,
    compiled: LazyLock<Compiled, Box<dyn FnOnce() -> Compiled + Send>>,
}

impl EventLoop {
    pub fn after(events: i64, compile: impl FnOnce() -> Compiled + Send + 'static) -> EventLoop {
        EventLoop { events_before: events.into(), compiled: LazyLock::new(Box::new(compile)) }
    }

    /// Has it made now, and tells whether that worked.
    pub fn hasten(&self) -> bool {
        self.events_before.store(0, Relaxed);
        self.compiled.is_some()
    }

    pub(crate) fn if_earned(&self) -> Option<&(Executable<State>, FunctionId)> {
        if self.events_before.load(Relaxed) > 0 { None } else { self.compiled.as_ref() }
    }

    /// Notes events that a run has had without it.
    pub(crate) fn earn(&self, events: u64) {
        self.events_before.fetch_sub(events as i64, Relaxed);
    }
}

helpers! {
    CONDITION = condition_holds(reactor: usize);
}

impl State {
    /// The calendar must have an entry by `last`. Gives how many steps are left, and perhaps an alarm that has been
    /// taken from the calendar and is due now.
    #[inline(always)]
    pub(crate) fn run_event_loop(
        &mut self,
        (code, entry): &(Executable<State>, FunctionId),
        last: Ticks,
        steps: u32,
    ) -> Fallible<(u32, Option<usize>)> {
        self.stock_calendar();
        let result = self.call(code, *entry, last as u64, steps.into());
        self.calendar.collect(split(&mut self.memory).0);
        self.events += std::mem::take(&mut self.memory[cell::RUNG]);
        result?;
        let record = Some(self.memory.link(cell::RESULT)).filter(|&record| record != 0);
        Ok((self.memory[cell::STEPS_LEFT] as u32, record))
    }
}
