//! What `--set` changes in a model: params, the cells of tables, and first values.

use super::place::check_capacity;
use super::settings::Requests;
use crate::checker::{Checker, Stage};
use crate::declare::Class;
use crate::expr::{joined, test};
use crate::failure::{Check, error, refuse};
use crate::frame::{Frame, SlotType};
use crate::types::Ty;
use situa_diagnostics::{Diagnostic, Span};
use situa_model::*;
use situa_syntax::ast;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

/// More constants for single instances go into a table, so that each instance does not test for all of them.
const MOST_TESTS: usize = 8;

/// A new value for a member.
pub struct Change<'t> {
    path: &'t str,
    value: &'t ast::Expr,
}

/// What all the changes of a member come to.
#[derive(Default)]
struct NewValues {
    of_all: Option<Expr>,
    /// By the number of their instance. They take the place of `of_all`.
    of_each: BTreeMap<u32, Expr>,
}

/// In a fragment, a value for anything but a param or a state supplies an input.
fn can_be_set(class: Class, takes_inputs: bool) -> bool {
    matches!(class, Class::Param | Class::State)
        || !takes_inputs && matches!(class, Class::Table | Class::Amount | Class::Equation)
}

/// The items of lists that are nested as the dims are, or `None` if they are not.
fn items<'a>(value: &'a ast::Expr, dims: &[Dim]) -> Option<Vec<&'a ast::Expr>> {
    match (&value.kind, dims) {
        (ast::ExprKind::List(list), [dim, inner @ ..]) if list.len() == dim.len as usize => {
            Some(list.iter().map(|item| items(item, inner)).collect::<Option<Vec<_>>>()?.concat())
        }
        (ast::ExprKind::List(_), _) | (_, [_, ..]) => None,
        (_, []) => Some(vec![value]),
    }
}

impl<'t> Checker<'t> {
    pub fn find_changes(&mut self, requests: &'t Requests) {
        if requests.set.is_empty() {
            return;
        }
        let mut by_name = HashMap::new();
        for (id, name) in self.names_of(|class| can_be_set(class, false)) {
            by_name.entry(bare(&name)).or_insert(id);
            by_name.insert(name, id);
        }
        for (position, (path, value)) in requests.set.iter().enumerate() {
            let known = by_name.get(path).or_else(|| by_name.get(&bare(path)));
            if position >= requests.first_input && !known.is_some_and(|&id| can_be_set(self.decl(id).class, true)) {
                continue;
            }
            let member = known.copied().map_or_else(|| self.settable(path, false), Ok);
            if let Some(member) = self.report(member) {
                self.changes.entry(member).or_default().push(Change { path, value });
            }
        }
    }

    fn names_of(&self, fits: impl Fn(Class) -> bool) -> Vec<(MemberId, String)> {
        let members = self.model.iter().filter(|&(id, member)| member.named && fits(self.decl(id).class));
        members.map(|(id, _)| (id, self.model.name(id))).collect()
    }

    /// The member that a path names, if it can be set.
    pub(super) fn settable(&self, path: &str, takes_inputs: bool) -> Check<MemberId> {
        let settable = self.names_of(|class| can_be_set(class, takes_inputs));
        let wanted = bare(path);
        let exact = settable.iter().find(|(_, name)| name == path);
        if let Some(&(member, _)) = exact.or_else(|| settable.iter().find(|(_, name)| bare(name) == wanted)) {
            return Ok(member);
        }
        let unknown = Diagnostic::error(format!("the model has no param `{path}`"));
        let other = self.names_of(|_| true).into_iter().find(|(_, name)| bare(name) == wanted);
        let within = settable.iter().find(|(id, _)| self.model[*id].name == wanted);
        Err(match (other, within) {
            (Some((other, _)), _) => unknown
                .note(format!("`{path}` is {}", self.decl(other).class.noun()))
                .hint("only a param, a table, a state, an amount or a variable of a process can be set"),
            (None, Some((_, name))) => unknown.hint(format!("did you mean `{name}`?")),
            (None, None) => unknown.suggest(path, settable.iter().map(|(_, name)| name.as_str())),
        }
        .into())
    }

    /// Left for last where it can be, since the unit of a bare 0 is known only then.
    pub fn apply_changes(&mut self) {
        let mut members: Vec<_> = self.changes.keys().copied().collect();
        members.sort();
        members.into_iter().for_each(|member| self.apply_changes_to(member));
    }

    pub fn apply_changes_to(&mut self, member: MemberId) {
        if self.decl(member).stage != Stage::Done(()) {
            return;
        }
        let Some(changes) = self.changes.remove(&member) else { return };
        self.decl_mut(member).stage = Stage::Busy;
        let mut frame = Frame::new(member, self.decl(member).scope);
        for local in &self.model[member].locals {
            frame.hidden(&local.name, SlotType::Known(Ty::bare(local.ty)));
        }
        let (applied, frame) = self.in_frame(frame, |this| {
            let mut new = NewValues::default();
            changes.iter().try_for_each(|change| this.take_change(change, &mut new))?;
            this.apply(new, changes[0].value.span)
        });
        self.member_mut(member).locals = frame.into_locals();
        self.decl_mut(member).stage = self.conclude(applied);
    }

    fn take_change(&mut self, change: &Change, new: &mut NewValues) -> Check<()> {
        let member = self.frame.host;
        let (ty, dims) = (self.type_of(member, None)?, self.dims(member)?);
        let what = format!("`{}`", change.path);
        self.refuse_bare_share(change.value, &ty, &what)?;
        // The model's own lists run over a member's own indices. This one may run over those of its objects too.
        let over_objects = items(change.value, &dims).filter(|_| self.model.own_dims(member).len() < dims.len());
        let each = match (self.instance_changed(change)?, over_objects) {
            (Some(_), _) if matches!(change.value.kind, ast::ExprKind::List(_)) => {
                return refuse(
                    change.value.span,
                    format!("{what} takes one value"),
                    "for a list, leave out the indices",
                );
            }
            (Some(number), _) => vec![(number, change.value)],
            (None, Some(items)) => (0..).zip(items).collect(),
            (None, None) => {
                *new = NewValues { of_all: Some(self.requested(change.value, &ty, &what)?), ..NewValues::default() };
                return Ok(());
            }
        };
        for (number, value) in each {
            // The old value stays for the other instances, and with it its draws.
            self.frame.draw_under("set");
            new.of_each.insert(number, self.requested(value, &ty, &what)?);
        }
        Ok(())
    }

    /// The number of the instance that a path names; none if it names all.
    fn instance_changed(&mut self, change: &Change) -> Check<Option<u32>> {
        let (member, path) = (self.frame.host, change.path);
        let given: Vec<_> = path.split(['[', ']']).skip(1).step_by(2).flat_map(|group| group.split(',')).collect();
        let dims = self.dims(member)?;
        let number = given.iter().zip(&dims).try_fold(0, |number, (text, dim)| {
            let text = text.trim().trim_matches('`');
            let index = match dim.names {
                Some(names) => *self.positions[names.0 as usize].get(text)? as i64,
                None => text.parse().ok()?,
            };
            (dim.first..=dim.last()).contains(&index).then(|| number * dim.len + (index - dim.first) as u32)
        });
        if given.is_empty() || number.is_some() && given.len() == dims.len() {
            return Ok(number.filter(|_| !given.is_empty()));
        }
        let last = self.model.instances(member).last().map(|last| self.model.path(last));
        let hint = format!("check the indices; the last one is `{}`", last.unwrap_or_default());
        Err(Diagnostic::error(format!("the model has no param `{path}`")).hint(hint).into())
    }

    fn apply(&mut self, new: NewValues, span: Span) -> Check<()> {
        let member = self.frame.host;
        let mut kind = self.model[member].kind.clone();
        let value = match &mut kind {
            Kind::Table(cells) => {
                self.change_cells(Arc::<Vec<f64>>::make_mut(cells), &new)?;
                None
            }
            Kind::Param(Param { value, .. }) | Kind::Variable(Variable { initial: value }) => Some(value),
            Kind::Place(Place { content: Content::Amount(value), capacity, strict: _ }) => {
                for amount in new.of_all.iter().chain(new.of_each.values()) {
                    if amount.as_constant().is_some_and(|amount| amount < 0.0) {
                        return refuse(amount.span, "a place cannot hold less than nothing", "give 0 or more");
                    }
                    capacity.iter().try_for_each(|it| check_capacity(it, &Content::Amount(amount.clone())))?;
                }
                Some(value)
            }
            Kind::Equation(_, init) if !init.is_empty() => init.first_mut(),
            _ => {
                let message = format!("`{}` has no `init` to set", self.model.name(member));
                let error = error(span, message).label(self.model[member].span, "its first value comes from here");
                return Err(error.hint("set what it reads, or give it an `init`").into());
            }
        };
        if let Some(value) = value {
            let otherwise = new.of_all.unwrap_or_else(|| value.clone());
            *value = self.with_exceptions(otherwise, new.of_each, span)?;
        }
        self.member_mut(member).kind = kind;
        Ok(())
    }

    fn change_cells(&mut self, cells: &mut [f64], new: &NewValues) -> Check<()> {
        new.of_all.iter().chain(new.of_each.values()).try_for_each(|value| self.fix(value, "a cell of a table"))?;
        for (cell, instance) in cells.iter_mut().zip(self.model.instances(self.frame.host)) {
            if let Some(value) = new.of_each.get(&instance.number).or(new.of_all.as_ref()) {
                *cell = self.value_at(value, instance)?;
            }
        }
        Ok(())
    }

    /// A value of the member, which some of its instances have another one in the place of.
    fn with_exceptions(&mut self, otherwise: Expr, mut each: BTreeMap<u32, Expr>, span: Span) -> Check<Expr> {
        let member = self.frame.host;
        let indices = self.own_instance(member, span)?.indices;
        let mut arms = vec![];
        let constants: Vec<_> = each.iter().filter_map(|(&number, it)| Some((number, it.as_constant()?))).collect();
        if constants.len() > MOST_TESTS {
            each.retain(|_, value| value.as_constant().is_none());
            let mut table = |ty: Ty, cell: fn(f64) -> f64| {
                let (name, dims) = (self.model[member].name.clone(), self.model[member].dims.clone());
                let mut cells = vec![0.0; self.model[member].instances() as usize];
                constants.iter().for_each(|&(number, value)| cells[number as usize] = cell(value));
                let member = self.add_table(&name, ty.clone(), dims, cells, span);
                ty.of(ExprKind::Read(Ref { member, indices: indices.clone(), span }), span).expr
            };
            let is_given = table(Ty::BOOL, |_| 1.0);
            arms.push((is_given, table(Ty::bare(otherwise.ty), |value| value)));
        }
        for (number, value) in each {
            let wanted = self.model[member].indices(number);
            let tests = indices.iter().zip(wanted).map(|(index, at)| test(index.clone(), Comparison::Equal, at));
            arms.extend(joined(tests.collect(), ExprKind::And).map(|test| (test, value)));
        }
        if arms.is_empty() {
            return Ok(otherwise);
        }
        Ok(Expr { ty: otherwise.ty, span: otherwise.span, kind: ExprKind::If(arms, Box::new(otherwise)) })
    }
}
