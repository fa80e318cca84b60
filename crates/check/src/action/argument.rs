//! The arguments of an action: what each parameter stands for in one call.
//!
//! Whatever might change while the action runs is first kept in a local, by a `let` at the start of the call's block.

use crate::checker::Checker;
use crate::constant::{free_locals, has_variables};
use crate::declare::Class;
use crate::expr::call::{match_arguments, missing, parameter_names};
use crate::expr::path::Found;
use crate::failure::{Check, Failed, refuse};
use crate::frame::{Frame, Home, SlotType};
use crate::member::component::MAX_EXPANSION;
use crate::scope::{Binding, ScopeId, Space};
use crate::types::{Ty, Typed};
use situa_diagnostics::Span;
use situa_model::*;
use situa_syntax::ast::{self, TypeKind};
use std::rc::Rc;

/// What a name stands for in text that is checked anew for each use.
#[derive(Clone)]
pub enum Passed {
    Fixed(Found),
    Draw(Rc<DrawArgument>),
    /// In an action that nothing calls.
    Unknown,
}

/// An expression that is written out at each use, with all that its names mean where it stands.
pub struct DrawArgument {
    value: ast::Expr,
    ty: Option<Ty>,
    name: String,
    scope: ScopeId,
    home: Option<Home>,
    visible: Vec<LocalId>,
}

impl<'t> Checker<'t> {
    /// Binds the parameters in the scope `inside`, where the defaults are read too.
    pub(super) fn pass_arguments(
        &mut self,
        parameters: &'t [ast::Parameter],
        call: &ast::Call,
        (inside, home): (ScopeId, &Option<Home>),
        start: &mut Block,
    ) -> Check<()> {
        let names = parameter_names(parameters);
        self.note_named_arguments(call, parameters);
        for (position, (parameter, given)) in parameters.iter().zip(match_arguments(call, &names)?).enumerate() {
            let unit = parameter.ty.as_ref().and_then(|ty| match &ty.kind {
                TypeKind::Value(unit) => Some(unit),
                TypeKind::Place(unit) | TypeKind::Draw(unit) => unit.as_ref(),
            });
            let ty = self.in_scope(inside, |this| unit.map(|unit| this.written_type(unit)).transpose())?;
            let binding = match (given, &parameter.default) {
                (Some(given), _) => self.pass(parameter, ty, given, start),
                (None, Some(default)) => {
                    let label = self.frame.next_call(names[position]);
                    self.written_at(inside, home.clone(), &label, |this| this.pass(parameter, ty, default, start))
                }
                (None, None) => return missing(call, &names, position),
            };
            let binding = binding.map_err(|failed| failed.label(parameter.span, "declared here"))?;
            self.bind(inside, Space::Value, &parameter.name, binding);
        }
        Ok(())
    }

    pub fn bind_passed(&mut self, scope: ScopeId, name: &'t ast::Name, passed: Passed) {
        let binding = self.binding_of(passed);
        self.bind(scope, Space::Value, name, binding);
    }

    fn binding_of(&mut self, passed: Passed) -> Binding {
        self.passed.push(passed);
        Binding::Passed(self.passed.len() - 1)
    }

    fn pass(
        &mut self,
        parameter: &ast::Parameter,
        ty: Option<Ty>,
        value: &ast::Expr,
        start: &mut Block,
    ) -> Check<Binding> {
        let name = &parameter.name.text;
        let passed = match (parameter.ty.as_ref().map(|ty| &ty.kind), &value.kind) {
            (Some(TypeKind::Draw(_)), _) => {
                let Frame { scope, ref home, ref visible, .. } = self.frame;
                let (value, name, home, visible) = (value.clone(), name.clone(), home.clone(), visible.clone());
                let draw = DrawArgument { value, ty, name, scope, home, visible };
                // It is checked whether the action uses it or not.
                self.drawn(&draw, None)?;
                Passed::Draw(Rc::new(draw))
            }
            (Some(TypeKind::Place(_)), ast::ExprKind::Path(path)) => {
                Passed::Fixed(self.pass_place(name, ty, path, start)?)
            }
            (Some(TypeKind::Place(_)), _) => {
                return refuse(value.span, format!("`{name}` must be a place"), "pass the name of a place");
            }
            (None, ast::ExprKind::Path(path))
                if let Some(binding @ (Binding::Enum(_) | Binding::Entity(_))) = self.peek(path) =>
            {
                return self.resolve(path, None).map(|_| binding);
            }
            (_, ast::ExprKind::Path(path)) if !matches!(self.peek(path), Some(Binding::Entity(_))) => {
                Passed::Fixed(self.pass_path(name, ty, path, start)?)
            }
            _ => {
                let value = match &ty {
                    Some(Ty { sort: sort @ Type::Enum(_), .. }) => self.expr(value, Some(*sort))?,
                    _ => self.new_or_old(value)?,
                };
                Passed::Fixed(self.pass_value(name, ty, value, start)?)
            }
        };
        Ok(self.binding_of(passed))
    }

    fn pass_place(&mut self, name: &str, ty: Option<Ty>, path: &ast::Path, start: &mut Block) -> Check<Found> {
        let (place, content) = match self.resolve(path, None)? {
            found @ Found::Place(_, entity) => (found, Ty::bare(Type::Entity(entity))),
            found => {
                let classes = [Class::Queue, Class::Amount, Class::Pool];
                let place = self.member_of(found, &classes, path.span, "pass the name of a place")?;
                let content = self.type_of(place.member, None)?;
                (Found::Member(place), content)
            }
        };
        ty.iter().try_for_each(|ty| self.fit_type(&content, ty, path.span, &format!("what `{name}` holds")))?;
        Ok(self.fixed_found(place, start))
    }

    /// A value, or the name of something that has none by itself: a table, a curve, a function or an object.
    fn pass_path(&mut self, name: &str, ty: Option<Ty>, path: &ast::Path, start: &mut Block) -> Check<Found> {
        let (head, hint) = (&path.segments[0].name, ty.as_ref().map(|ty| ty.sort));
        let is_undeclared =
            path.as_name().is_some() && self.local(&head.text).is_none() && self.innermost(head).is_none();
        let function = if is_undeclared { self.callee_named(head)? } else { None };
        let found = match function {
            Some(function) => self.bound(function, path.span, None)?,
            None => self.resolve(path, hint)?,
        };
        let is_passed_by_name = match &found {
            Found::Member(whole) if self.decl(whole.member).class.has_value() => {
                let lacks_indices = whole.indices.len() < self.dims(whole.member)?.len();
                if let Some(ty) = ty.as_ref().filter(|_| lacks_indices) {
                    let each = self.type_of(whole.member, hint)?;
                    self.fit_type(&each, ty, path.span, &format!("`{name}`"))?;
                }
                lacks_indices
            }
            Found::Member(option) if self.decl(option.member).class == Class::Option => false,
            Found::Value(_) | Found::Options(..) => false,
            _ => ty.is_none(),
        };
        if is_passed_by_name {
            return Ok(self.fixed_found(found, start));
        }
        let value = self.value_of(found, hint, path.span)?;
        self.pass_value(name, ty, value, start)
    }

    fn pass_value(&mut self, name: &str, ty: Option<Ty>, value: Typed, start: &mut Block) -> Check<Found> {
        ty.iter().try_for_each(|ty| self.fit(&value, ty, &format!("`{name}`")))?;
        Ok(Found::Value(self.fixed_value(name, value, start)))
    }

    fn fixed_found(&mut self, found: Found, start: &mut Block) -> Found {
        let fixed_owner = |this: &mut Self, owner: Expr, start: &mut Block| {
            let name = this.quote(owner.span);
            this.fixed_value(&name, Ty::bare(owner.ty).of(owner.kind, owner.span), start).expr
        };
        match found {
            Found::Member(member) => {
                Found::Member(Ref { indices: self.fixed_indices(member.indices, start), ..member })
            }
            Found::Function(function, indices) => Found::Function(function, self.fixed_indices(indices, start)),
            Found::Action(action, indices) => Found::Action(action, self.fixed_indices(indices, start)),
            Found::Place(PlaceRef::Attribute(owner, position), entity) => {
                Found::Place(PlaceRef::Attribute(Box::new(fixed_owner(self, *owner, start)), position), entity)
            }
            Found::Elements(owner, first) => Found::Elements(fixed_owner(self, owner, start), first),
            other => other,
        }
    }

    pub(super) fn fixed_indices(&mut self, indices: Vec<Expr>, start: &mut Block) -> Vec<Expr> {
        let fixed = |index: Expr| {
            if self.is_fixed(&index) {
                return index;
            }
            let name = self.quote(index.span);
            self.kept(&name, Ty::bare(index.ty).of(index.kind, index.span), start).expr
        };
        indices.into_iter().map(fixed).collect()
    }

    /// An entity that the caller has stays the caller's own, so that the action may put it.
    fn fixed_value(&mut self, name: &str, mut value: Typed, start: &mut Block) -> Typed {
        match &mut value.expr.kind {
            ExprKind::Constant(_) | ExprKind::Index(_) => value,
            ExprKind::Local(local) if !self.frame.slot(*local).assignable => value,
            ExprKind::Read(source)
                if self.decl(source.member).class == Class::Param
                    && source.indices.iter().all(|it| self.is_fixed(it)) =>
            {
                value
            }
            ExprKind::Item(_, position) => {
                **position = self.fixed_indices(vec![(**position).clone()], start).remove(0);
                value
            }
            _ => self.kept(name, value, start),
        }
    }

    pub fn kept(&mut self, name: &str, value: Typed, start: &mut Block) -> Typed {
        let (ty, span) = (value.ty(), value.expr.span);
        let local = self.frame.hidden(name, SlotType::Known(ty.clone()));
        self.frame.slot(local).row = self.table_of(&value.expr).map(crate::frame::Row::Table);
        start.push(Action { kind: ActionKind::Let(local, value.expr), span });
        ty.of(ExprKind::Local(local), span)
    }

    /// What a parameter means at a use.
    pub fn passed(&mut self, passed: usize, hint: Option<Type>, span: Span) -> Check<Found> {
        let passed = self.passed[passed].clone();
        if let Some(lift) = &self.frame.lift
            && !passed.stands_alone(lift.outer.home.is_none())
        {
            let message = format!(
                "{} follows a value over time, so it cannot read the argument `{}`",
                lift.what,
                self.quote(span)
            );
            return refuse(span, message, "name the state, the formula or the place itself");
        }
        Ok(match passed {
            Passed::Unknown => return Err(Failed::REPORTED),
            Passed::Draw(draw) => {
                Found::Value(self.drawn(&draw, hint).map_err(|failed| failed.label(span, "used here"))?)
            }
            Passed::Fixed(Found::Member(member)) => Found::Member(Ref { span, ..member }),
            Passed::Fixed(Found::Value(value)) => Found::Value(value.ty().of(value.expr.kind, span)),
            Passed::Fixed(found) => found,
        })
    }

    fn drawn(&mut self, draw: &DrawArgument, hint: Option<Type>) -> Check<Typed> {
        self.expansions += 1;
        if self.expansions > MAX_EXPANSION as u64 {
            return refuse(
                draw.value.span,
                "arguments pass the limit of a million uses here",
                "draw it once, with `let`",
            );
        }
        self.written_at(draw.scope, draw.home.clone(), &draw.name, |this| {
            this.frame.visible.clone_from(&draw.visible);
            let value = this.expr(&draw.value, draw.ty.as_ref().map_or(hint, |ty| Some(ty.sort)))?;
            draw.ty.iter().try_for_each(|ty| this.fit(&value, ty, &format!("`{}`", draw.name)))?;
            Ok(value)
        })
    }
}

impl Passed {
    /// Whether it means the same outside its firing, in a member that has the caller's indices or does not.
    fn stands_alone(&self, has_indices: bool) -> bool {
        let alone = |expr: &Expr| if has_indices { free_locals(expr).next().is_none() } else { !has_variables(expr) };
        match self {
            Passed::Fixed(Found::Value(value)) => alone(&value.expr),
            Passed::Fixed(Found::Member(Ref { indices, .. }) | Found::Function(_, indices)) => {
                indices.iter().all(alone)
            }
            Passed::Unknown => true,
            _ => false,
        }
    }
}
