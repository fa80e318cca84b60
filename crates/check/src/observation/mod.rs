//! Observations: of one value, or of a row of fields.

mod period;
mod subset;

use crate::checker::{Checker, Stage};
use crate::declare::{Class, What};
use crate::failure::{Check, Failed, error, refuse};
use crate::scope::{Binding, Space, declared_twice};
use crate::types::{Ty, Typed};
use situa_diagnostics::Span;
use situa_model::*;
use situa_syntax::ast;

/// The field that every row has.
pub const TIME: &str = "time";
/// The further one that the row of a period has.
pub const START: &str = "start";

impl Checker<'_> {
    pub fn observe(&mut self, observe: &ast::Observe) -> Check<ActionKind> {
        let name = &observe.name;
        let owner = self.scopes[self.frame.scope].owner;
        let object =
            self.model.ancestry(owner).find(|&id| matches!(self.decl(id).class, Class::Object | Class::Option));
        let declared =
            object.and_then(|object| self.decl(object).inner).and_then(|inner| self.find_in(inner, Space::Value, name));
        let observation = match declared {
            Some(Binding::Member(member))
                if self.decl(member).class == Class::Observation && matches!(self.decl(member).what, What::Nothing) =>
            {
                member
            }
            _ => return Err(Failed::REPORTED),
        };
        let (values, key) = match (&observe.observed, self.model.has_fields(observation)) {
            (ast::Observed::Row(fields), has_fields) if has_fields || fields.iter().any(|it| it.name.text == TIME) => {
                (self.row(observation, vec![], fields, observe.span)?, None)
            }
            (ast::Observed::Value { value, by }, false) => {
                let (value, ty) = (self.countable(value)?, self.type_of(observation, None)?);
                let what = format!("each observation of `{}`", name.text);
                self.fit_type(&Ty::number(value.units), &ty, value.expr.span, &what)?;
                (vec![value.expr], self.key(observation, by.as_deref(), observe.span)?)
            }
            _ => {
                let mixed = error(observe.span, format!("`{}` is observed both with and without fields", name.text));
                let mixed = mixed.label(self.model[observation].span, "also here");
                return Err(mixed.hint("give the same fields each time, or use two names").into());
            }
        };
        Ok(ActionKind::Observe { observation: self.instance_around(observation, name.span)?, values, key })
    }

    fn key(&mut self, observation: MemberId, by: Option<&ast::Expr>, span: Span) -> Check<Option<Expr>> {
        let (known, name) = (self.keys.get(&observation).cloned(), self.model[observation].name.clone());
        let hint = known.as_ref().and_then(|(ty, _)| Some(ty.as_ref()?.sort));
        let key = by.map(|key| self.expr(key, hint)).transpose()?;
        key.iter().try_for_each(|key| self.storable(key, "a key"))?;
        match (known, &key) {
            (None, _) => _ = self.keys.insert(observation, (key.as_ref().map(Typed::ty), span)),
            (Some((Some(ty), _)), Some(key)) => self.fit(key, &ty, &format!("each key of `{name}`"))?,
            (Some((None, _)), None) => {}
            (Some((_, first)), _) => {
                let mixed = error(span, format!("`{name}` is observed both with and without `by`"));
                Err(mixed.label(first, "also here").hint("give a key each time, or use two names"))?;
            }
        }
        Ok(key.map(|key| key.expr))
    }

    /// The value of each field, in the order of the observation's own. `given` are the first, which the text cannot give.
    fn row(&mut self, observation: MemberId, given: Vec<Expr>, written: &[ast::Field], span: Span) -> Check<Vec<Expr>> {
        let fields: Vec<_> = self.model.fields(observation).map(|(id, it)| (id, it.name.clone())).collect();
        let (name, first) = (self.model[observation].name.clone(), self.model[observation].span);
        let differs = |span, message| {
            error(span, message)
                .label(first, "first observed here")
                .hint("give the same fields each time, or use two names")
        };
        let fixed = given.len();
        let mut values: Vec<_> = given.into_iter().map(Some).collect();
        values.resize(fields.len(), None);
        for (at, field) in written.iter().enumerate() {
            let own = &field.name;
            let position = match fields.iter().position(|(_, known)| *known == own.text) {
                Some(position) if position >= fixed => position,
                None if own.text != TIME => Err(differs(own.span, format!("`{name}` has no field `{}`", own.text)))?,
                _ => refuse(
                    own.span,
                    format!("every row of `{name}` has `{}` already", own.text),
                    "choose another name",
                )?,
            };
            if let Some(earlier) = written[..at].iter().find(|it| it.name.text == own.text) {
                return Err(declared_twice(own, earlier.name.span).into());
            }
            self.note_field(own, fields[position].0);
            values[position] = Some(self.field_value(fields[position].0, field)?);
        }
        let each = values.into_iter().zip(&fields);
        each.map(|(value, (_, field))| {
            value.ok_or_else(|| differs(span, format!("this `{name}` lacks the field `{field}`")).into())
        })
        .collect()
    }

    fn field_value(&mut self, field: MemberId, written: &ast::Field) -> Check<Expr> {
        let known = self.decl(field).ty.clone();
        let value = self.expr(&written.value, known.as_ref().map(|ty| ty.sort))?;
        self.storable(&value, "a field")?;
        match known {
            // A fold that came first has counted it as 1 or 0.
            Some(ty) if value.expr.ty == Type::Bool && ty.sort == Type::Number && self.units.is_open(&ty.units) => {
                self.fit_type(&Ty::PLAIN, &ty, value.expr.span, "a field")?;
                self.decl_mut(field).ty = Some(Ty::BOOL);
            }
            Some(ty) => self.fit(&value, &ty, &format!("each `{}`", self.model.name(field)))?,
            None => self.decl_mut(field).ty = Some(value.ty()),
        }
        if let Some(unit) = &written.unit {
            let before = self.decl(field).shown.clone();
            self.show_in(field, unit, &value.ty(), value.expr.span)?;
            if let Some(before) = before.filter(|it| Some(it) != self.decl(field).shown.as_ref()) {
                let message = format!("`{}` is shown in {} elsewhere", written.name.text, before.name);
                return refuse(unit.span, message, "name one unit for it");
            }
        }
        Ok(value.expr)
    }

    /// The type of a field, if an `observe` of it can be checked by now.
    pub fn observed_type(&mut self, field: MemberId) -> Option<Ty> {
        if self.decl(field).ty.is_some() {
            return self.decl(field).ty.clone();
        }
        let span = self.model[field].span;
        let acts = |&id: &MemberId| {
            use Class::*;
            let decl = self.decl(id);
            decl.stage == Stage::Waiting
                && matches!(decl.class, Transition | Timer | Handler | Process | Step | Move | Input)
        };
        let mut actors: Vec<_> = self.model.iter().map(|(id, _)| id).filter(acts).collect();
        // Where it is written comes first. Any other may call an action that observes it, and a signal needs its senders.
        let holds = |whole: Span| whole.file == span.file && whole.start <= span.start && span.end <= whole.end;
        actors.sort_by_key(|&id| (self.decl(id).class == Class::Input, !holds(self.model[id].span)));
        actors.into_iter().find_map(|actor| {
            self.check_member(actor);
            self.decl(field).ty.clone()
        })
    }
}
