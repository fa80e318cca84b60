//! Units in the text: those that a model declares, and those that it writes after numbers.

use super::{Atom, Powers, Scale, Units, builtin};
use crate::checker::{Checker, Stage};
use crate::failure::{Check, Failed, error, refuse};
use crate::frame::Frame;
use crate::scope::{Binding, ScopeId, Space};
use situa_model::Unit;
use situa_syntax::ast;

pub struct UserUnit<'t> {
    pub name: &'t ast::Name,
    pub value: Option<&'t ast::Expr>,
    pub scope: ScopeId,
    pub stage: Stage<Units>,
}

impl Checker<'_> {
    pub fn written_units(&mut self, unit: &ast::Unit) -> Check<Units> {
        unit.factors.iter().try_fold(Units::ONE, |all, factor| {
            let power = f64::from(factor.numerator) / f64::from(factor.denominator);
            Ok(all.times(&self.named_unit(&factor.name)?, power))
        })
    }

    /// A unit that the model asks for with `in`, under the name that it gave.
    pub fn unit_to_show(&mut self, unit: &ast::Unit, units: &Units) -> Option<Unit> {
        self.units.as_written(units).map(|shown| Unit { name: unit.text.clone(), ..shown })
    }

    fn named_unit(&mut self, name: &ast::Name) -> Check<Units> {
        if let Some(Binding::Unit(unit)) = self.lookup(Space::Unit, name)? {
            return self.user_unit(unit);
        }
        if let Some(units) = self.units.built_in(&name.text) {
            return Ok(units);
        }
        let text = &name.text;
        let unknown = error(name.span, format!("there is no unit `{text}`"));
        let unknown = if self.local(text).is_some() || self.lookup(Space::Value, name)?.is_some() {
            unknown.hint(format!("to multiply or divide by `{text}`, write the operator with spaces: `2 * {text}`"))
        } else if text == "month" || text == "year" {
            unknown.hint("months and years of the calendar differ in length: write `day` or `yr`, which is 365.25 days")
        } else {
            let spelled_out =
                [("hour", "h"), ("hr", "h"), ("sec", "s"), ("minute", "min"), ("year", "yr"), ("d", "day")];
            let short = spelled_out.iter().find(|(long, _)| *long == text.trim_end_matches('s'));
            let known = self.visible_names(Space::Unit).into_iter().chain(builtin::common_units());
            let unknown = unknown.suggest(short.map_or(text, |(_, short)| short), known);
            unknown.hint(format!("a new unit is declared with `unit {text}`"))
        };
        Err(unknown.into())
    }

    pub fn user_unit(&mut self, unit: usize) -> Check<Units> {
        let UserUnit { name, value, scope, ref stage } = self.user_units[unit];
        match stage {
            Stage::Done(units) => return Ok(units.clone()),
            Stage::Failed => return Err(Failed::REPORTED),
            Stage::Busy => {
                let message = format!("the unit `{}` is defined by itself", name.text);
                return refuse(name.span, message, "define it by other units");
            }
            Stage::Waiting => self.user_units[unit].stage = Stage::Busy,
        }
        let frame = Frame::new(self.scopes[scope].owner, scope);
        let units = self.in_frame(frame, |this| this.define_unit(name, value)).0;
        self.user_units[unit].stage = self.conclude(units);
        self.user_unit(unit)
    }

    fn define_unit(&mut self, name: &ast::Name, value: Option<&ast::Expr>) -> Check<Units> {
        let (scale, dimension) = match value {
            None if self.units.built_in(&name.text).is_some() => {
                // Apart from the built-in dimension of the same name.
                (Scale::ONE, self.units.base(&format!("own {}", name.text)))
            }
            None => (Scale::ONE, self.units.base(&name.text)),
            Some(value) => {
                let size = self.number(value)?;
                let times = self.constant(&size.expr, "the size of a unit")?;
                if times <= 0.0 {
                    return refuse(value.span, "a unit must be more than 0", "write it like `unit shift = 8 h`");
                }
                let factors = self.units.named_part(&size.units);
                (Scale { times, over: 1.0 }, self.units.dimension_of(&factors))
            }
        };
        Ok(Powers::of(Atom::Named(self.units.add(&name.text, scale, dimension))))
    }
}
