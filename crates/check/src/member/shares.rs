//! A bare number that is set for a share, such as a param in `%`.

use crate::checker::Checker;
use crate::failure::{Check, refuse};
use crate::types::Ty;
use situa_model::{Content, Kind, Param, Place, Type, Variable};
use situa_syntax::ast;

/// A bare number of so many times the model's own value was not meant as a fraction.
const TIMES_ITS_OWN: f64 = 5.0;

impl Checker<'_> {
    /// A bare number is a fraction, as in the model. This refuses one that is plainly in the unit of the member.
    pub(super) fn refuse_bare_share(&mut self, written: &ast::Expr, ty: &Ty, what: &str) -> Check<()> {
        let value = match &written.kind {
            ast::ExprKind::List(items) => return items.iter().try_for_each(|it| self.refuse_bare_share(it, ty, what)),
            ast::ExprKind::Number { value, unit: None } => *value,
            ast::ExprKind::Negate(inner) => match &inner.kind {
                ast::ExprKind::Number { value, unit: None } => -*value,
                _ => return Ok(()),
            },
            _ => return Ok(()),
        };
        if self.has_results || ty.sort != Type::Number || self.units.shown(&ty.units).is_some() {
            return Ok(());
        }
        let member = self.frame.host;
        let unit = self.decl(member).shown.clone().or_else(|| self.units.as_written(&ty.units));
        let Some(unit) = unit.filter(|unit| unit.scale < 1.0) else { return Ok(()) };
        let own = match &self.model[member].kind {
            Kind::Param(Param { value, .. })
            | Kind::Variable(Variable { initial: value })
            | Kind::Place(Place { content: Content::Amount(value), .. }) => value.as_constant().map(f64::abs),
            Kind::Table(cells) => cells.iter().map(|cell| cell.abs()).reduce(f64::max),
            _ => None,
        };
        let own = own.filter(|&own| own > 0.0).unwrap_or(100.0 * unit.scale);
        // Up to 1 for `%`, and 0.01 for `ppm`, a fraction is as likely whatever the model has.
        if value.abs() <= 10.0 * unit.scale.sqrt() || value.abs() < TIMES_ITS_OWN * own {
            return Ok(());
        }
        let with_unit = |number: f64| format!("{number}{}{}", if unit.name == "%" { "" } else { " " }, unit.name);
        let taken = with_unit((value / unit.scale).round());
        let message = format!("{what} is in {}, so a bare {value} would be {taken}", unit.name);
        refuse(written.span, message, format!("write `{}`, or `{taken}` if that is meant", with_unit(value)))
    }
}
