//! What a process remembers of its steps: the rings that `prev` reads, and the averages of `over_step`.

use super::clock::{DUE, has_one_clock};
use super::process::{CAPTURES, RAN};
use crate::code::{Code, values};
use crate::facts::can_fail;
use crate::lowering::Signature;
use crate::schedule::whole;
use crate::survey::Key;
use situa_diagnostics::Span;
use situa_engine::{fault, functions};
use situa_ir::{Float, Int, Type};
use situa_model::*;

/// From this many values on, a history that only repeats a variable is taken by one copy.
const WORTH_A_COPY: u32 = 8;

/// How deep `prev` nests within a history.
fn nesting(model: &Model, id: MemberId) -> usize {
    let mut deepest = 0;
    Node::Member(&model[id]).walk(&mut |node| {
        if let Node::Expr(Expr { kind: ExprKind::Prev(inner, _), .. }) = node {
            deepest = deepest.max(nesting(model, inner.member) + 1);
        }
    });
    deepest
}

impl<'a, 'b> Code<'a, 'b> {
    fn history(&self) -> (&'a Expr, u32) {
        let Kind::History(value, depth) = &self.member.kind else { unreachable!("it is a history") };
        (value, *depth)
    }

    fn process_record(&self) -> Int<'b> {
        let (process, _) = self.process();
        self.record_of(process, self.instance_of(process))
    }

    /// The word of this history that is so many steps back. It is the next to be overwritten when that is its depth.
    fn steps_back(&self, back: Int<'b>) -> Int<'b> {
        match self.history() {
            (_, 1) => self.record(),
            (_, depth) => self.record() + ((self.process_record() + CAPTURES).load() + depth - back) % depth,
        }
    }

    pub fn previous(&self, history: &'a Ref, back: &'a Expr, span: Span) -> Float<'b> {
        let instance = self.resolve(history);
        let code = self.within(history.member, instance);
        let ((value, depth), steps) = (code.history(), self.number(back));
        let message = format!("`prev` can go from 1 to {depth} whole steps back here, but not {{0}}");
        self.fault_if(
            !steps.ge(1.0) | steps.gt(f64::from(depth)) | steps.ne(steps.floor()),
            back.span,
            &message,
            "",
            &[steps],
        );
        let earlier = code.steps_back(steps.to_int()).load_float();
        if can_fail(self.model, code.member, value) {
            self.b.rarely((earlier.bits() >> 32).eq(fault::SHELVED), || {
                _ = self.help(&fault::UNSHELVE, values![earlier, self.here(span)])
            });
        }
        earlier
    }

    /// The present value of what this history remembers. A fault in it counts only if it is read.
    fn remembered_value(&self) -> Float<'b> {
        let (value, _) = self.history();
        if !can_fail(self.model, self.member, value) {
            return self.number(value);
        }
        let function = self.all.function(
            Key::of(value, "remember"),
            self.id,
            Signature::of_instance(Some(Type::Float)),
            move |code| {
                code.b.leave(Some(code.finite(value).into()));
            },
        );
        let (failed, result) = self.b.attempt(function, values![self.instance()], Some(Type::Float));
        let result = self.b.slot(result.expect("it has a value"));
        self.b.rarely(failed, || result.set(self.help(&fault::SHELVE, &[])));
        result.float()
    }

    /// Fills this history with the steps before the start.
    pub fn fill_history(&self, value: &'a Expr, depth: u32) {
        let own_equation = match &value.kind {
            ExprKind::Read(source) if self.model[source.member].parent == Some(self.process().0) => {
                match &self.model[source.member].kind {
                    Kind::Equation(_, init) if init.len() > 1 => {
                        Some((self.within(source.member, self.resolve(source)), &init[1..]))
                    }
                    _ => None,
                }
            }
            _ => None,
        };
        let earlier = match &own_equation {
            Some((equation, init)) => init.iter().take(depth as usize).map(|value| equation.finite(value)).collect(),
            None => vec![self.remembered_value()],
        };
        let (&oldest, recent) = earlier.split_last().expect("there is one");
        recent.iter().zip(1..).for_each(|(&value, back)| self.steps_back(self.b.int(back)).store_float(value));
        self.b.count(earlier.len(), depth + 1, |back| self.steps_back(back).store_float(oldest));
    }

    pub fn capture_histories(&self) {
        let model = self.model;
        let members = |fits: fn(&Kind) -> bool| {
            model.iter().filter(move |(_, it)| fits(&it.kind) && it.instances() > 0).map(|(id, _)| id)
        };
        // A history that reads another must do so before that one moves on.
        let mut histories: Vec<_> = members(|kind| matches!(kind, Kind::History(..))).collect();
        histories.sort_by_cached_key(|&id| std::cmp::Reverse(nesting(model, id)));
        self.follow("capture", &whole(model, histories), |root, id, from, to| {
            if !root.within(id, from).copy_history() {
                root.for_due(id, from, to, |history| {
                    history.if_ran(|| {
                        history.steps_back(history.b.int(history.history().1)).store_float(history.remembered_value())
                    });
                });
            }
        });
        let mut deep: Vec<_> = members(|kind| matches!(kind, Kind::History(_, 2..)))
            .filter_map(|id| self.all.facts.process_of(id))
            .map(|(id, _)| id)
            .collect();
        deep.sort_unstable();
        deep.dedup();
        self.follow("count captures", &whole(model, deep), |root, id, from, to| {
            root.for_due(id, from, to, |process| process.if_ran(|| _ = (process.record() + CAPTURES).increase(1)));
        });
        let averages = members(|kind| matches!(kind, Kind::Statistic(Statistic::OverStep, _)));
        self.follow("over step", &whole(model, averages), |root, id, from, to| {
            root.for_due(id, from, to, Code::restart_statistic);
        });
    }

    fn if_ran(&self, then: impl FnOnce()) {
        self.b.when(if self.may_be_blocked() { (self.process_record() + RAN).load() } else { self.b.int(true) }, then);
    }

    /// Takes all instances of this history at once, if it is one step of a variable that lies just as it does.
    fn copy_history(&self) -> bool {
        let (Expr { kind: ExprKind::Read(source), .. }, 1) = self.history() else { return false };
        let (variable, count) = (&self.model[source.member], self.member.instances());
        let is_plain = matches!(variable.kind, Kind::Equation(..))
            && self.all.made.borrow().records[source.member.0 as usize].size == 1;
        let is_aligned = variable.dims == self.member.dims
            && source
                .indices
                .iter()
                .enumerate()
                .all(|(dim, index)| matches!(index.kind, ExprKind::Index(it) if it == dim));
        let copies = is_plain
            && is_aligned
            && count >= WORTH_A_COPY
            && has_one_clock(self.process().1)
            && !self.may_be_blocked();
        if copies {
            let [to, from] = [self.id, source.member].map(|member| self.record_of(member, self.b.int(0)));
            self.b.when((self.clock() + DUE).load(), || {
                _ = self.help(&functions::COPY, values![to, from, self.b.int(count)])
            });
        }
        copies
    }
}
