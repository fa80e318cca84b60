//! The code of a model's [event loop](situa_engine::event_loop).
//!
//! It is made from the finished module: a loop that calls the entries of alarms and reactors, with those calls then
//! written out in place. Where they call the engine to set an alarm, they get code for the common case.

mod alarms;
mod reactors;

use situa_engine::alarm::{self, Class};
use situa_engine::event_loop::CONDITION;
use situa_engine::helper::Helper;
use situa_engine::layout::{self, cell};
use situa_engine::{EventLoop, Program, State, checked, pace};
use situa_ir::{Builder, Function, FunctionId, HelperFn, Int, Label, Module, Op, Type};
use std::sync::Arc;

/// A model with more kinds of alarm and reactor, or more code, has no loop.
const MOST_CASES: usize = 1000;
const MOST_OPS_OF_A_MODEL: usize = 200_000;
/// A loop's calls are written out only up to this size. A case has about so many ops.
const MOST_OPS_OF_A_LOOP: usize = 20_000;
const OPS_OF_A_CASE: usize = 100;
/// The loop saves on about this many events what it costs to compile an op.
const EVENTS_FOR_AN_OP: usize = 30;
/// Among so many cases, a processor foresees comparisons better than a jump through a table.
const MOST_BISECTED: usize = 16;

/// All that a loop is made from.
pub struct Source {
    pub program: Arc<Program>,
    pub module: Module,
    pub helpers: Vec<&'static Helper>,
    /// The codes of the alarms that the loop rings, in the order of their numbers.
    pub alarms: Vec<u64>,
}

impl Source {
    /// The naive mode has work for the engine in every instant.
    #[allow(unsafe_code)]
    pub fn event_loop(self) -> Option<EventLoop> {
        let ops: usize = self.module.functions.iter().map(Function::size).sum();
        let program = self.program.clone();
        let cases = self.alarms.len() + program.reactors.iter().filter(|reactor| reactor.instance == 0).count();
        if program.naive || self.alarms.is_empty() || cases > MOST_CASES || ops > MOST_OPS_OF_A_MODEL {
            return None;
        }
        let to_compile = ops + MOST_OPS_OF_A_LOOP.min(cases * OPS_OF_A_CASE);
        Some(EventLoop::after(if program.checked { 0 } else { (to_compile * EVENTS_FOR_AN_OP) as i64 }, move || {
            let (module, helpers, entry) = self.write();
            // SAFETY: as for the model's own code. The loop's addresses come from the calendar and the list of marks.
            Some((unsafe { situa_jit::compile(&module, &helpers) }.ok()?, entry))
        }))
    }

    fn write(mut self) -> (Module, Vec<HelperFn<State>>, FunctionId) {
        let first = self.module.functions.len() as u32;
        let [set_alarm, start_pace, entry] = [0, 1, 2].map(|offset| FunctionId(first + offset));
        let [set, start, condition] = [&alarm::SET, &pace::START, &CONDITION].map(|helper| self.number_of(helper));
        let reactors = reactors::Reactors::of(&self.program, &mut self.module.constants, condition);
        let functions = vec![self.set_alarm(set), self.start_pace(start, set_alarm)];
        let mut added = Module { functions, constants: std::mem::take(&mut self.module.constants) };
        if self.program.checked {
            added.guard(self.number_of(&checked::WORD), self.number_of(&checked::CONSTANT));
        }
        // It is not guarded, since it looks at cancelled alarms, which may lie in free records.
        added.functions.push(self.write_loop(&reactors));

        let module = &mut self.module;
        for op in module.functions.iter_mut().flat_map(|it| &mut it.blocks).flat_map(|block| &mut block.ops) {
            if let Op::Help { helper, arguments, .. } = op
                && let Some(&(_, function)) = [(set, set_alarm), (start, start_pace)].iter().find(|it| it.0 == *helper)
            {
                *op = Op::Call { result: None, function, arguments: std::mem::take(arguments), failed: None };
            }
        }
        module.functions.extend(added.functions);
        module.constants = added.constants;
        // Checked code is several times as large, and is not there to be fast.
        module.inline_calls(entry, if self.program.checked { 0 } else { MOST_OPS_OF_A_LOOP });
        module.keep_only(&[entry]);
        (self.module, self.helpers.iter().map(|helper| helper.call).collect(), entry)
    }

    fn number_of(&mut self, helper: &'static Helper) -> u32 {
        let known = self.helpers.iter().position(|it| std::ptr::eq(*it, helper));
        known.unwrap_or_else(|| {
            self.helpers.push(helper);
            self.helpers.len() - 1
        }) as u32
    }

    fn write_loop(&self, reactors: &reactors::Reactors) -> Function {
        let b = &Builder::new("event loop".into(), &[Type::Int; 2], None);
        let (last, steps) = (b.parameter(0).int(), b.slot(b.parameter(1)));
        let word = |address: usize| b.int(address);
        let [next_alarm, acted, marked] = [(); 3].map(|()| b.label());
        let [hand_over, stop] = [(); 2].map(|()| b.cold_label());
        let handed = b.empty_slot(Type::Int);

        b.place(next_alarm);
        let (record, number) =
            self.pop(b, last, handed, alarms::Exits { cancelled: next_alarm, tied: hand_over, stop });
        cases(b, number, self.alarms.len(), hand_over, |position| {
            let code = self.alarms[position];
            (record + layout::alarm::ORDER).store(0);
            if alarm::class(code) != Class::Wake as u8 {
                word(cell::RUNG).increase(1);
            }
            let (function, entry) = alarm::function_and_entry(code);
            b.call(function, &[record.into(), b.int(entry).into()], None);
            b.jump(acted);
        });

        b.place(acted);
        steps.set(steps.int() - 1);
        b.jump_unless(steps.int(), stop);
        b.jump_if(word(cell::MARKED).load(), marked);
        b.branch(word(cell::BUSY).load() | word(cell::LATE).load(), stop, next_alarm);

        b.place(marked);
        b.jump_if(word(cell::BUSY).load(), stop);
        reactors.run_first(b, acted, stop);

        for (label, is_due) in [(hand_over, true), (stop, false)] {
            b.place(label);
            word(cell::RESULT).store(if is_due { handed.int() } else { b.int(0) });
            word(cell::STEPS_LEFT).store(steps.int());
            b.leave(None);
        }
        b.finish()
    }
}

/// Goes to the case of a number from 1 to `count`, or for 0 to `none`. Each case gets its number less 1, and must jump.
fn cases(b: &Builder, number: Int, count: usize, none: Label, mut case: impl FnMut(usize)) {
    /// So few tests are quicker than a table of jumps.
    const FEW: usize = 3;
    let labels: Vec<_> = (0..count).map(|_| b.label()).collect();
    if count <= FEW {
        labels.iter().zip(1..).for_each(|(&label, this)| b.jump_if(number.eq(this), label));
        b.jump(none);
    } else if count <= MOST_BISECTED {
        bisect(b, number, &(0..).zip([none].into_iter().chain(labels.iter().copied())).collect::<Vec<_>>());
    } else {
        b.switch(number - 1, &[&labels[..], &[none]].concat());
    }
    for (position, label) in labels.into_iter().enumerate() {
        b.place(label);
        case(position);
    }
}

/// Goes to the label of the last of some ascending starts that a number has reached.
fn bisect(b: &Builder, number: Int, starts: &[(usize, Label)]) {
    let (lower, upper) = starts.split_at(starts.len() / 2);
    if lower.is_empty() {
        return b.jump(upper[0].1);
    }
    b.when(number.lt(upper[0].0), || bisect(b, number, lower));
    bisect(b, number, upper);
}
