//! `when`, `whenever` and invariants.

use crate::code::Code;
use crate::lowering::{Lowering, Signature};
use crate::net::{conjuncts, watch_condition};
use crate::sleep::Hurdle;
use crate::survey::{Key, Reactors};
use situa_engine::layout::cell;
use situa_engine::program::Role;
use situa_engine::trace::Tell;
use situa_model::{Expr, Handler, MemberId};

impl<'a> Lowering<'a> {
    pub fn handler_reactors(&self, id: MemberId, handler: &Handler) -> Reactors {
        self.reactors(Key::of(handler, "handler"), id, Role::Handler { repeats: handler.repeats })
    }

    pub fn lower_handler(&self, id: MemberId, handler: &'a Handler) {
        let reactors = self.handler_reactors(id, handler);
        let function = self.function(Key::of(handler, "handler"), id, Signature::entry(), move |code| {
            code.with_entries(|| {
                code.enter_with_instance();
                code.test_handler(handler, reactors);
                code.enter_with_instance();
                code.tell_inputs(&handler.condition);
                code.tell(Tell::Act, handler.condition.span, &[]);
                code.run(&handler.body);
            });
        });
        self.bind(reactors, function, 0);
    }

    pub fn lower_invariant(&self, id: MemberId, condition: &'a Expr) {
        let gate = &self.model[id].gate;
        self.at_end_of_instant(id, gate.iter().chain([condition]).collect(), move |code| {
            code.when_all(gate, || {
                let message = format!("the invariant `{}` is broken", code.model.sources.slice(condition.span));
                code.fault_if(!code.all_hold([condition]), condition.span, &message, "", &[]);
            });
        });
    }
}

impl<'a> Code<'a, '_> {
    /// Gives the handler's condition as the result. An instance then sleeps until one of its hurdles may have turned.
    fn test_handler(&self, handler: &'a Handler, reactors: Reactors) {
        let (b, condition, result) = (self.b, &handler.condition, self.cell(cell::RESULT));
        let (mut hurdles, reversals): (Vec<_>, Vec<_>) = self.plan_handler(condition).into_iter().unzip();
        let unwatched: Vec<_> = hurdles.iter().map(|hurdle| hurdle.address).collect();
        self.all.watch(reactors, |watch| {
            watch.exprs(&self.member.gate);
            watch_condition(watch, condition, &unwatched);
        });
        if hurdles.is_empty() {
            return result.store(self.all_hold(self.member.gate.iter().chain([condition])));
        }
        let (reversals, end) = (reversals.concat(), b.label());
        hurdles.push(Hurdle::nowhere(reversals.clone(), false));
        let sleeper = self.sleeper(hurdles);
        self.wake_instance(&sleeper, Key::of(handler, "sleeper"), reactors);
        let holds = b.slot(b.int(false));
        self.member.gate.iter().for_each(|gate| self.require(gate, end));
        conjuncts(Some(condition)).into_iter().for_each(|part| self.require_or_sleep(part, &[&sleeper], end));
        holds.set(b.int(true));
        self.fall_asleep(&sleeper, &reversals);
        b.place(sleeper.asleep);
        self.sleep_now(&sleeper);
        b.place(end);
        result.store(holds.int());
    }
}
