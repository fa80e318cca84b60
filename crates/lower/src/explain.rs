//! The code that tells what a value was worked out from. There is none unless `explain` or a trace asks for it.

use crate::code::Code;
use crate::lowering::{Lowering, Signature};
use crate::survey::Key;
use situa_engine::layout::cell;
use situa_engine::program::probe_key;
use situa_engine::trace::Tell;
use situa_ir::{Int, Type, Value};
use situa_model::{Action, ActionKind, Expr, ExprKind, Kind, LineKind, Member, Node, Ref};

impl Lowering<'_> {
    /// Writes a probe for each formula, rate, bound and condition that can be evaluated at any moment. A plain
    /// trace has only those that tell why a transition stands still.
    pub fn lower_probes(&self) {
        for (id, member) in self.model.iter().filter(|_| self.options.explain || self.options.trace) {
            let mut exprs = Vec::from_iter(member.gate.iter().filter(|_| self.options.explain));
            match &member.kind {
                _ if !self.options.explain => exprs.extend(stoppers(member)),
                Kind::Formula(formula) if formula.arguments == 0 => exprs.push(&formula.value),
                Kind::Rate(_, rate) => exprs.push(rate),
                Kind::Place(place) => exprs.extend(&place.capacity),
                Kind::Flow(flow) => exprs.extend(flow.wants().chain(flow.levels()).chain(flow.qualities())),
                Kind::Process(process) => exprs.extend(&process.condition),
                Kind::Move(step) => exprs.extend(&step.condition),
                Kind::Transition(transition) => {
                    exprs.extend(&transition.servers);
                    Node::Member(member).walk(&mut |node| match node {
                        Node::Line(_) => node.parts(&mut |part| {
                            if let Node::Expr(expr) = part {
                                exprs.push(expr);
                            }
                        }),
                        Node::Action(Action { kind: ActionKind::Delay(delay), .. }) => {
                            exprs.extend(delay.speed.iter().chain(&delay.only_while).chain(&delay.until));
                        }
                        _ => {}
                    });
                }
                _ => {}
            }
            for expr in exprs.into_iter().filter(|expr| stands_alone(expr)) {
                let probe = self.function(Key::of(expr, "probe"), id, Signature::entry(), move |code| {
                    code.in_formula.set(true);
                    code.cell(cell::RESULT).store_float(code.explained(|| code.number(expr)));
                });
                self.made.borrow_mut().probes.insert(probe_key(expr), probe);
            }
        }
    }
}

/// The conditions of a transition's start with its servers, and the conditions and speeds of its delays at a speed.
fn stoppers(member: &Member) -> Vec<&Expr> {
    let Kind::Transition(transition) = &member.kind else { return vec![] };
    let mut exprs = vec![];
    for line in &transition.opening.lines {
        if let LineKind::When(condition) = &line.kind {
            exprs.extend(condition.conjuncts());
        }
    }
    exprs.extend(transition.servers.as_ref().filter(|_| !exprs.is_empty()));
    Node::Member(member).walk(&mut |node| {
        if let Node::Action(Action { kind: ActionKind::Delay(delay), .. }) = node
            && let Some(speed) = &delay.speed
        {
            exprs.extend(delay.only_while.iter().flat_map(Expr::conjuncts).chain([speed]));
        }
    });
    exprs
}

/// Whether it is a value that draws nothing and reads no local but those of its own folds.
fn stands_alone(expr: &Expr) -> bool {
    let draws = Node::Expr(expr).any_expr(|kind| matches!(kind, ExprKind::Draw(_)));
    crate::code::low_type(expr.ty) == Type::Float && !draws && crate::facts::outer_locals([Node::Expr(expr)]).is_empty()
}

impl<'a, 'b> Code<'a, 'b> {
    /// Evaluates something whose inputs are told.
    pub fn explained<T>(&self, evaluate: impl FnOnce() -> T) -> T {
        let before = self.explains.replace(self.all.options.explain);
        let result = evaluate();
        self.explains.set(before);
        result
    }

    /// Evaluates once more an expression that has just been evaluated and draws nothing, only to tell its inputs.
    pub fn tell_inputs(&self, expr: &'a Expr) {
        if self.all.options.explain {
            self.explained(|| self.number(expr));
        }
    }

    pub fn tell_input(&self, source: &Ref, instance: Int<'b>, value: Value<'b>) {
        if self.explains.get() && value.ty() == Type::Float {
            self.tell(Tell::Input, source.span, &[self.name(source.member, instance), value.float().bits()]);
        }
    }

    /// Tells the value of a part that is an input, but no member's value.
    pub fn tell_part(&self, part: &Expr, value: Value<'b>) {
        use ExprKind::*;
        let is_input = matches!(
            part.kind,
            Local(_)
                | Dt
                | Call(..)
                | Property(..)
                | Observed(..)
                | Prev(..)
                | Field(..)
                | Element(..)
                | Count(_)
                | Date(..)
        );
        if is_input && self.explains.get() && value.ty() == Type::Float {
            self.tell(Tell::Input, part.span, &[self.b.int(0), value.float().bits()]);
        }
    }
}
