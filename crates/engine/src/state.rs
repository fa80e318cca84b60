//! The whole state of a run, and the growth of its memory.

use crate::alarm::split;
use crate::checked::Ledger;
use crate::claims::Offer;
use crate::decide::{Question, Sight};
use crate::due::DueAlarms;
use crate::fault::{At, Cause, Fault};
use crate::flow::Flow;
use crate::functions::KnownDate;
use crate::helper::Fallible;
use crate::layout::{cell, reactor, supply};
use crate::observe::Kept;
use crate::{Event, Program, Setup, Simulator};
use situa_ir::{Host, Memory};
use situa_model::{Clock, DatePart, Ticks};
use situa_numerics::calendar::Calendar;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// Reactors by their rank, the first in the text on top.
pub(crate) type Queue = BinaryHeap<Reverse<(u32, u32)>>;

/// Declares [`State`]: the fields that a copy of a run shares, those that it copies, and those that it starts without.
macro_rules! state {
    (
        shared { $($(#[$shared_doc:meta])* $shared:ident: $shared_ty:ty,)* }
        copied { $($(#[$doc:meta])* $field:ident: $ty:ty,)* }
        passing { $($(#[$passing_doc:meta])* $passing:ident: $passing_ty:ty,)* }
    ) => {
        pub struct State {
            $($(#[$doc])* pub(crate) $field: $ty,)*
            $($(#[$shared_doc])* pub(crate) $shared: Arc<$shared_ty>,)*
            $($(#[$passing_doc])* pub(crate) $passing: $passing_ty,)*
        }

        impl State {
            pub(crate) fn new($($shared: Arc<$shared_ty>),*) -> State {
                State { $($shared,)* $($field: Default::default(),)* $($passing: Default::default(),)* }
            }
        }

        impl Clone for State {
            fn clone(&self) -> State {
                let mut copy = State::new($(self.$shared.clone()),*);
                copy.clone_from(self);
                copy
            }

            /// Reuses this state's memory.
            fn clone_from(&mut self, source: &State) {
                $(if !Arc::ptr_eq(&self.$shared, &source.$shared) {
                    self.$shared = source.$shared.clone();
                })*
                $(self.$field.clone_from(&source.$field);)*
            }
        }
    };
}

state! {
    shared {
        program: Program,
        setup: Setup,
        /// For a helper that calls generated code. The outer count is the run's own, so threads do not contend for it.
        simulator: Arc<Simulator>,
    }
    copied {
        memory: Memory,
        calendar: Calendar,
        due: DueAlarms,
        handlers: Queue,
        moves: Queue,
        /// Claims that are marked.
        unprobed: Vec<u32>,
        offers: BinaryHeap<Reverse<Offer>>,
        /// Counts the searches for the best claim, to tell whether an offer was made since the last one.
        grants: u64,
        events: u64,
        /// The events and solver steps of all look-aheads.
        work_ahead: u64,
        /// The words that all look-aheads have copied.
        copied_ahead: u64,
        replication: u64,
        warmed_up: bool,
        /// Up to here something is known to happen, though only background alarms are set.
        lively_until: Ticks,
        /// How far an idle run looked before it gave up and ended, or 0.
        idle_until: Ticks,
        ended: bool,
        dates: [KnownDate; DatePart::ALL.len()],
        kept: Kept,
        upkeep: crate::upkeep::Upkeep,
        aside: crate::aside::Aside,
        sight: Sight,
/// Each moment at which the run was split, with the seed that it had up to then.
splits: Vec<(Ticks, u64)>,
        flow: Flow,
        /// In the checked mode, which records are in use.
        ledger: Option<Box<Ledger>>,
    }
    passing {
        fault: Option<Fault>,
        question: Option<Question>,
        trace: Vec<Event>,
        /// Values on their way to a helper that takes any number of them.
        staged: Vec<f64>,
        /// The reactors that are being run, in the order of the text.
        turn: Vec<u32>,
        /// The order that a batch is being sorted into.
        sorting: Vec<(usize, usize)>,
        /// The memory of the last look-ahead, for the next.
        spare: Option<Box<State>>,
    }
}

// SAFETY: `memory` returns the field at that offset.
#[allow(unsafe_code)]
unsafe impl Host for State {
    const MEMORY_OFFSET: usize = std::mem::offset_of!(State, memory);

    #[inline(always)]
    fn memory(&mut self) -> &mut Memory {
        &mut self.memory
    }
}

helpers! {
    REFILL = refill(supply: usize, size: usize) -> Fallible<usize>;
    STAGE = stage(value: f64);
    LOOPING = looping(at: At, turns: u64) -> Fallible;
}

/// A loop calls [`LOOPING`] each time that it has made this many turns.
pub const TURNS_BETWEEN_CHECKS: u64 = 1 << 20;
const MOST_TURNS: u64 = 1_000_000_000;

/// An address fits in half of a calendar's event.
const MOST_WORDS: usize = u32::MAX as usize;

impl State {
    #[inline(always)]
    pub(crate) fn now(&self) -> Ticks {
        self.memory.int(cell::NOW)
    }

    pub(crate) fn clock(&self) -> &Clock {
        &self.program.model.clock
    }

    /// Empties everything, and keeps what is allocated.
    pub(crate) fn clear(&mut self, replication: u64) -> Fallible {
        self.memory.resize(cell::COUNT);
        self.memory[..cell::CALENDAR].copy_from_slice(&self.program.image[..cell::CALENDAR]);
        self.memory[cell::ORDER] = 1;
        self.calendar.clear(split(&mut self.memory).0);
        self.due.clear();
        self.handlers.clear();
        self.moves.clear();
        self.unprobed.clear();
        self.offers.clear();
        self.kept.clear(self.program.samples);
        self.upkeep.clear();
        self.aside.clear();
        if !(self.flow.is_empty() && self.program.flow.start.is_empty()) {
            self.flow.clone_from(&self.program.flow.start);
        }
        self.trace.clear();
        self.staged.clear();
        (self.grants, self.events, self.lively_until) = (0, 0, 0);
        self.idle_until = 0;
        self.ledger = None;
        (self.work_ahead, self.copied_ahead) = (0, 0);
        self.splits.clear();
        (self.replication, self.warmed_up, self.ended) = (replication, self.setup.warmup == 0, false);
        (self.sight, self.fault, self.question) = Default::default();
        self.grow(self.program.image.len() - cell::COUNT)?;
        self.memory[cell::COUNT..].copy_from_slice(&self.program.image[cell::COUNT..]);
        Ok(())
    }

    /// The address of that many new words.
    pub(crate) fn grow(&mut self, words: usize) -> Fallible<usize> {
        let address = self.memory.len();
        self.afford(words * 8)?;
        if address + words > MOST_WORDS || !self.memory.try_grow(words) {
            return Err(self.stop(Cause::Memory));
        }
        Ok(address)
    }

    /// Stops the run if that many more bytes would pass its limit.
    pub(crate) fn afford(&mut self, bytes: usize) -> Fallible {
        let copies = if self.program.decisions.is_empty() { 1 } else { 2 };
        let alarms = || self.calendar.rough_len(self.front());
        let taken = || self.memory.len() * 8 + alarms() * 24 + self.kept.bytes() + self.trace.len() * 256;
        if self.setup.memory.is_some_and(|limit| (taken() + self.upkeep.bytes() + bytes) * copies > limit) {
            return Err(self.stop(Cause::Memory));
        }
        Ok(())
    }

    /// Gives an empty supply more records, and returns the first.
    #[cold]
    pub(crate) fn refill(&mut self, address: usize, size: usize) -> Fallible<usize> {
        let taken = self.memory.link(address + supply::WORDS);
        let count = ((taken / 4).min(1 << 16) / size).max(1);
        let first = self.grow(count * size)?;
        for record in (first..).step_by(size).take(count - 1) {
            self.memory.set_link(record + supply::LINK, record + size);
        }
        self.memory.set_link(address + supply::WORDS, taken + count * size);
        self.memory.set_link(address + supply::FIRST, first);
        Ok(first)
    }

    pub(crate) fn allocate(&mut self, address: usize, size: usize) -> Fallible<usize> {
        let record = match self.memory.link(address + supply::FIRST) {
            0 => self.refill(address, size)?,
            record => record,
        };
        self.memory[address + supply::FIRST] = self.memory[record + supply::LINK];
        if self.program.checked {
            self.note_allocated(record, size);
        }
        Ok(record)
    }

    pub(crate) fn free(&mut self, address: usize, record: usize) {
        if self.program.checked {
            self.note_freed(record);
        }
        self.memory[record + supply::LINK] = self.memory[address + supply::FIRST];
        self.memory.set_link(address + supply::FIRST, record);
    }

    /// Marks the reactor at an address, unless it is marked.
    pub(crate) fn mark(&mut self, address: usize) {
        if std::mem::take(&mut self.memory[address + reactor::WANTS]) != 0 {
            let (count, list) = match self.program.reactors[reactor::number(address)].role {
                crate::program::Role::Late => (cell::LATE, self.program.late_marks),
                _ => (cell::MARKED, self.program.marks),
            };
            let position = self.memory.link(count);
            self.memory.set_link(list + position, address);
            self.memory.set_link(count, position + 1);
        }
    }

    pub(crate) fn heed_interrupt(&mut self) -> Fallible {
        if self.setup.interrupt.load(Ordering::Relaxed) { Err(self.stop(Cause::Interrupted)) } else { Ok(()) }
    }

    fn stage(&mut self, value: f64) {
        self.staged.push(value);
    }

    fn looping(&mut self, at: At, turns: u64) -> Fallible {
        if turns >= MOST_TURNS {
            let message = "this loop has made a billion turns without a wait, which is the limit on loop turns";
            return Err(self.fail(at, message, "change what its condition reads, or put a `delay` in it"));
        }
        self.afford(self.flow.bytes())?;
        self.heed_interrupt()
    }
}
