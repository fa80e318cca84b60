//! Why a run stopped, and the message about it.

use crate::State;
use crate::helper::{Fallible, Stopped, Word};
use crate::layout::{cell, supply};
use crate::program::Detail;
use situa_diagnostics::Diagnostic;
use situa_model::{Instance, Ticks, Type};
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A run that stopped before its end.
#[derive(Clone, Debug)]
pub struct Failure {
    pub cause: Cause,
    pub diagnostic: Box<Diagnostic>,
    pub time: Ticks,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The model did what it may not.
    Model,
    Memory,
    Interrupted,
    /// Situa itself is at fault: it has panicked.
    Defect,
}

/// A [`crate::program::Site`], in one instance of its member.
#[derive(Clone, Copy, Debug)]
pub struct At {
    pub site: u32,
    pub instance: u32,
}

impl Word for At {
    fn from_word(word: u64) -> Self {
        At { site: (word >> 32) as u32, instance: word as u32 }
    }

    fn to_word(self) -> u64 {
        u64::from(self.site) << 32 | u64::from(self.instance)
    }
}

/// Its message is made only if it is shown, since a solver's trials may fail often.
#[derive(Clone, Debug)]
pub(crate) enum Fault {
    Values(At, [f64; 2]),
    Told(Box<Diagnostic>),
    Limit(Cause),
    Panic(String),
}

helpers! {
    FAULT = fault_with(at: At, first: f64, second: f64) -> Fallible;
    SHELVE = shelve() -> Fallible<f64>;
    UNSHELVE = unshelve(value: f64, at: At) -> Fallible;
}

/// The top half of a NaN that stands for a fault. Its low half is the site.
pub const SHELVED: u64 = 0x7ffc_0000;

impl State {
    pub(crate) fn raise(&mut self, fault: Fault) -> Stopped {
        self.memory[cell::FAILED] = 1;
        self.fault = Some(fault);
        Stopped(())
    }

    pub(crate) fn stop(&mut self, cause: Cause) -> Stopped {
        self.raise(Fault::Limit(cause))
    }

    pub(crate) fn stop_with(&mut self, diagnostic: Diagnostic) -> Stopped {
        self.raise(Fault::Told(Box::new(diagnostic)))
    }

    #[cold]
    pub(crate) fn fail(&mut self, at: At, message: impl Into<String>, hint: &str) -> Stopped {
        self.stop_with(self.diagnostic_at(at, message.into(), hint))
    }

    /// Turns a panic into a fault. It could not unwind through machine code, and would end the whole process.
    #[inline(always)]
    pub(crate) fn unless_it_panics<T>(&mut self, work: impl FnOnce(&mut State) -> T) -> Fallible<T> {
        catch_unwind(AssertUnwindSafe(|| work(self))).map_err(|panic| self.stop_for_panic(panic))
    }

    #[cold]
    #[inline(never)]
    fn stop_for_panic(&mut self, panic: Box<dyn Any + Send>) -> Stopped {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        // The next replication expects these to be empty.
        self.turn.clear();
        self.sorting.clear();
        self.raise(Fault::Panic(text.unwrap_or("it panicked").into()))
    }

    /// Forgets a fault that only a trial or a reading made. A limit, an interruption or a panic stays.
    pub(crate) fn forgive(&mut self) -> Fallible<Option<Fault>> {
        if matches!(self.fault, Some(Fault::Limit(_) | Fault::Panic(_))) {
            return Err(Stopped(()));
        }
        (self.memory[cell::FAILED], self.memory[cell::DEPTH]) = (0, 0);
        self.staged.clear();
        Ok(self.fault.take())
    }

    fn fault_with(&mut self, at: At, first: f64, second: f64) -> Fallible {
        Err(self.raise(Fault::Values(at, [first, second])))
    }

    /// Turns the fault that just happened into a value, which stops the run only if it is read.
    fn shelve(&mut self) -> Fallible<f64> {
        let site = match self.forgive()? {
            Some(Fault::Values(at, _)) => at.site,
            _ => u32::MAX,
        };
        Ok(f64::from_bits(SHELVED << 32 | u64::from(site)))
    }

    fn unshelve(&mut self, value: f64, at: At) -> Fallible {
        let message = "this reads an earlier value that could not be computed".into();
        let mut diagnostic = self.diagnostic_at(at, message, "guard it with an `if`");
        if let Some(site) = self.program.sites.get(value.to_bits() as u32 as usize)
            && let Detail::Fault { message, .. } = &site.detail
        {
            diagnostic = diagnostic.label(site.span, message.replace("{0}", "…").replace("{1}", "…"));
        }
        Err(self.stop_with(diagnostic))
    }

    pub(crate) fn instance_at(&self, at: At) -> Instance {
        Instance { member: self.program.sites[at.site as usize].member, number: at.instance }
    }

    pub(crate) fn diagnostic_at(&self, at: At, message: String, hint: &str) -> Diagnostic {
        let span = self.program.sites[at.site as usize].span;
        let mut diagnostic = Diagnostic::error(message).at(span);
        let (model, instance) = (&self.program.model, self.instance_at(at));
        let mut around = model.ancestry(instance.member).map(|id| &model[id]).filter(|it| it.parent.is_some());
        if let Some(object) = around.find(|it| it.span.file != span.file) {
            diagnostic = diagnostic.label(object.span, "in this object");
        }
        if !model[instance.member].dims.is_empty() {
            diagnostic = diagnostic.note(format!("in `{}`", model.path(instance)));
        }
        if hint.is_empty() { diagnostic } else { diagnostic.hint(hint) }
    }

    pub(crate) fn failure(&self) -> Failure {
        let (cause, diagnostic) = match self.fault.clone().expect("a run that stops has a fault") {
            Fault::Told(diagnostic) => (Cause::Model, *diagnostic),
            Fault::Values(at, values) => {
                let Detail::Fault { message, hint, unit } = &self.program.sites[at.site as usize].detail else {
                    unreachable!("a fault names a site with a message")
                };
                let [first, second] = values.map(|value| self.program.model.show(value, Type::Number, unit.as_ref()));
                (Cause::Model, self.diagnostic_at(at, message.replace("{0}", &first).replace("{1}", &second), hint))
            }
            Fault::Limit(Cause::Memory) => (Cause::Memory, self.out_of_memory()),
            Fault::Panic(text) => {
                let diagnostic = Diagnostic::error(format!("a defect in Situa has stopped the run: {text}"));
                (Cause::Defect, diagnostic.hint("the model is not at fault; please report this, with the model"))
            }
            Fault::Limit(cause) => (cause, Diagnostic::error("the run was interrupted")),
        };
        Failure { cause, diagnostic: Box::new(diagnostic), time: self.now() }
    }

    fn out_of_memory(&self) -> Diagnostic {
        let (program, model) = (&self.program, &self.program.model);
        let words = |address: usize| self.memory.get(address + supply::WORDS).map_or(0, |&words| words as usize);
        let taken = |address| (words(address) + self.aside.words_of(address)) * 8;
        let supplies = program.supplies.iter().map(|supply| (taken(supply.address), supply.name.clone()));
        let fixed = model.iter().map(|(id, member)| {
            (program.records[id.0 as usize].size * 8 * member.instances() as usize, format!("`{}`", model.name(id)))
        });
        let traced = self
            .trace
            .last()
            .map(|it| (self.trace.len() * 256, format!("the trace of `{}`", model.name(it.by.member))));
        let (bytes, name) = supplies.chain(fixed).chain(self.largest_sample()).chain(traced).max().unwrap_or_default();
        let fullest =
            self.fullest_place().map(|(place, count)| format!("`{}` has {count} entities", model.path(place)));
        let mut diagnostic = Diagnostic::error("the run has reached the limit on memory")
            .note(format!("the most is taken by {name}: {} MiB", bytes >> 20))
            .hint("look for something that grows without end, or raise the limit with `--memory`");
        diagnostic.notes.extend(fullest);
        // It points at the member that takes the most, or else at the fullest place.
        let taker = model.iter().map(|(id, _)| id).find(|&id| name.contains(&format!("`{}`", model.name(id))));
        diagnostic.span = taker.or(self.fullest_place().map(|(place, _)| place.member)).map(|id| model[id].span);
        diagnostic
    }
}
