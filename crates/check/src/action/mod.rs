//! Actions.

mod argument;
mod call;
mod claim;
mod director;
mod put;

pub use argument::Passed;
pub use call::{Calls, NamedAction};
pub use director::goal;

use crate::checker::Checker;
use crate::declare::Class;
use crate::expr::path::Found;
use crate::failure::{Check, refuse};
use crate::frame::{Row, SlotType};

use crate::types::{Ty, Typed, is_value};
use situa_model::*;
use situa_syntax::ast::{self, StatementKind as Written};

impl Checker<'_> {
    /// The errors in a block are reported one by one.
    pub fn block(&mut self, block: &ast::Block) -> Block {
        self.frame.calls.depth += 1;
        let block = self.nested(|this| this.statements(&block.statements));
        self.frame.calls.depth -= 1;
        block
    }

    fn statements(&mut self, statements: &[ast::Statement]) -> Block {
        let checked = |statement: &ast::Statement| {
            let action = self.action(statement);
            self.report(action).map(|kind| Action { kind, span: statement.span })
        };
        statements.iter().filter_map(checked).collect()
    }

    fn action(&mut self, statement: &ast::Statement) -> Check<ActionKind> {
        let span = statement.span;
        match &statement.kind {
            Written::Assign { target, assignment, value } => self.assign(target, *assignment, value),
            Written::Let { name, value } => self.local_definition(name, value),
            Written::If { arms, otherwise } => self.branches(arms, otherwise.as_ref()),
            Written::For { name, range, body } => self.nested(|this| {
                let (binder, body) = (this.binder(name, range), this.block(body));
                binder.map(|(local, domain)| ActionKind::For(local, domain, body))
            }),
            Written::While { condition, body } => {
                let (condition, body) = (self.condition(condition), self.guarded(|this| this.block(body)));
                Ok(ActionKind::While(condition?, body))
            }
            Written::Block(block) => Ok(ActionKind::Block(self.block(block))),
            Written::Call(call) => self.call_action(call),
            Written::Claim(claim) => {
                let (allowed, claim) = (self.may_wait(span), self.claim(claim));
                allowed.map(|()| ActionKind::Claim(claim))
            }
            Written::Release { amount, what } => self.may_wait(span).and_then(|()| self.release(amount.as_ref(), what)),
            Written::Delay(delay) => self.may_wait(span).and_then(|()| self.delay(delay)),
            Written::Put { content, place } => self.put(content, place, span),
            Written::Observe(observe) => self.observe(observe),
            Written::Emit(call) => {
                let signal =
                    self.instance_of(&call.callee, &[Class::Output], "an `input` or a `control` is sent with `send`")?;
                self.signal_arguments(signal.member, call).map(|arguments| ActionKind::Emit(signal, arguments))
            }
            Written::Send { signal: call, after } => {
                let signal = self.instance_of(&call.callee, &[Class::Input], "an `output` is sent with `emit`")?;
                let arguments = self.signal_arguments(signal.member, call)?;
                Ok(ActionKind::Send { signal, arguments, after: self.wait(after.as_ref(), "the delay of a signal")? })
            }
            Written::Note(parts) => {
                parts.iter().map(|part| self.piece(part)).collect::<Check<_>>().map(ActionKind::Note)
            }
            Written::Halt => Ok(ActionKind::Halt),
            Written::Exit => Ok(ActionKind::Exit),
            Written::Switch { choice, option } => self.as_director("switch", span)?.switch(choice, option),
            Written::Enable(paths) => self.as_director("enable", span)?.enable(paths, true),
            Written::Disable(paths) => self.as_director("disable", span)?.enable(paths, false),
            Written::Goto(paths) => self.as_director("goto", span)?.steps(paths, None).map(ActionKind::Goto),
            Written::Decide(decide) => self.as_director("decide", span)?.decide(decide),
        }
    }

    fn branches(&mut self, written: &[(ast::Expr, ast::Block)], otherwise: Option<&ast::Block>) -> Check<ActionKind> {
        let before = self.frame.guarded;
        let mut arms = vec![];
        for (condition, block) in written {
            let condition = self.condition(condition);
            self.frame.guarded = true;
            let block = self.block(block);
            arms.extend(self.report(condition).map(|condition| (condition, block)));
        }
        let otherwise = otherwise.map(|block| self.block(block)).unwrap_or_default();
        self.frame.guarded = before;
        Ok(ActionKind::If(arms, otherwise))
    }

    fn local_definition(&mut self, name: &ast::Name, value: &ast::Expr) -> Check<ActionKind> {
        let value = self.new_or_old(value).and_then(|value| match value.expr.ty {
            Type::Batch(_) => refuse(value.expr.span, "a batch cannot be given another name", "use its own"),
            _ => Ok(value),
        });
        let local =
            self.frame.declare(name, value.as_ref().map_or(SlotType::Failed, |value| SlotType::Known(value.ty())));
        let value = value?.expr;
        self.frame.slot(local).assignable = is_value(value.ty);
        self.frame.slot(local).row = self.table_of(&value).map(Row::Table);
        Ok(ActionKind::Let(local, value))
    }

    fn assign(&mut self, path: &ast::Path, assignment: ast::Assignment, value: &ast::Expr) -> Check<ActionKind> {
        let change = change(assignment);
        let value_for = |this: &mut Self, ty: Ty| -> Check<Typed> {
            if change != Change::Set {
                this.fit_sort(ty.sort, Type::Number, path.span, "what is added to or taken from")?;
            }
            let expr = this.expect(value, &ty, &format!("a value for `{}`", this.quote(path.span)))?;
            Ok(Typed { expr, units: ty.units })
        };
        match self.resolve(path, None)? {
            Found::Value(Typed { expr: Expr { kind: ExprKind::Element(offset, values), ty: sort, .. }, units }) => {
                let value = value_for(self, Ty { sort, units })?;
                Ok(self.assign_element(*offset, &values, change, value))
            }
            found => {
                let (target, ty) = self.target(found, path)?;
                Ok(ActionKind::Assign(target, change, value_for(self, ty)?.expr))
            }
        }
    }

    pub fn changed_attribute(&mut self, owner: &Expr, position: usize) -> Target {
        if let Type::Entity(entity) = owner.ty {
            self.model.entities[entity.0 as usize].attributes[position].role = Role::Changed;
        }
        Target::Attribute(owner.clone(), position)
    }

    fn target(&mut self, found: Found, path: &ast::Path) -> Check<(Target, Ty)> {
        let hint = match &found {
            Found::Member(reference) => match self.decl(reference.member).class {
                Class::Amount if matches!(self.stores.get(&reference.member), Some(Some(_))) => {
                    "it has a material: use `put`, which says what is added, and `take`"
                }
                Class::Flow => "let its `at` read a state, and change that",
                Class::State | Class::Amount | Class::Quality => {
                    self.refuse_argument(path, reference.member)?;
                    let ty = self.type_of(reference.member, None)?;
                    return Ok((Target::Member(self.whole(reference.clone())?), ty));
                }
                Class::Pool => "make its size a state, and change that",
                Class::Queue => "use `put` and `take`",
                Class::Choice => "the director changes it with `switch`",
                Class::Step => "a move of the scenario, or the director's `goto`, marks it",
                Class::Observation => "write `observe` before it",
                Class::Table if self.is_column(reference.member) => {
                    "rows never change: keep what does in a state, such as `state seen[r in log] = false`"
                }
                _ => "declare it as a `state` if it changes during a run",
            },
            Found::Value(value @ Typed { expr, .. }) => match &expr.kind {
                ExprKind::Local(local) if self.frame.slot(*local).assignable => {
                    return Ok((Target::Local(*local), value.ty()));
                }
                ExprKind::Field(owner, Field::Attribute(position)) => {
                    return Ok((self.changed_attribute(owner, *position), value.ty()));
                }
                _ => {
                    let message = format!("`{}` cannot be changed", self.quote(path.span));
                    return refuse(
                        path.span,
                        message,
                        "an action changes states, attributes, and numbers named with `let`",
                    );
                }
            },
            Found::Elements(..) => "assign its values one by one, with an index",
            Found::Options(..) => "name the option too: `choice.option.member`",
            _ => "an action changes states, attributes, and numbers named with `let`",
        };
        refuse(
            path.span,
            format!("`{}` is {}, and cannot be assigned to", self.quote(path.span), self.noun(&found)),
            hint,
        )
    }

    fn piece(&mut self, part: &ast::NotePart) -> Check<Piece> {
        let value = match part {
            ast::NotePart::Text(text) => return Ok(Piece::Text(text.clone())),
            ast::NotePart::Value(value) => self.expr(value, None)?,
        };
        let span = value.expr.span;
        if let Type::Entity(_) = value.expr.ty {
            return Ok(Piece::Value(Ty::PLAIN.of(ExprKind::Field(Box::new(value.expr), Field::Id), span).expr, None));
        }
        self.storable(&value, "a value in a note")?;
        self.noted.entry((self.frame.host, span)).or_default().push_back(value.ty());
        Ok(Piece::Value(value.expr, None))
    }

    /// A time to wait, if there is one.
    pub fn wait(&mut self, time: Option<&ast::Expr>, what: &str) -> Check<Option<Expr>> {
        self.expect_some(time, &self.time(), what)
    }
}

fn change(assignment: ast::Assignment) -> Change {
    match assignment {
        ast::Assignment::Set => Change::Set,
        ast::Assignment::Add => Change::Add,
        ast::Assignment::Subtract => Change::Subtract,
    }
}
