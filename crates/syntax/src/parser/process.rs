//! Processes and rules.

use situa_diagnostics::Diagnostic;

use super::{Keywords, Parsed, Parser};
use crate::ast::*;
use crate::{LexemeKind, MAX_ERRORS};

const RULES: Keywords = &[("default", "default acid = false, dose = 0 kg/h"), ("if", "if ph < 6 then acid = true")];

impl Parser<'_> {
    /// What follows `every`.
    pub(super) fn period(&mut self) -> Parsed<Period> {
        let interval = self.heading()?;
        let period = match &self.source[interval.span.start as usize..interval.span.end as usize] {
            "month" => Period::Month(interval.span),
            "year" => Period::Year(interval.span),
            _ => return Ok(Period::Interval(interval)),
        };
        self.roles[self.at - 1].kind = Some(LexemeKind::Keyword);
        Ok(period)
    }

    pub(super) fn process(&mut self) -> Parsed<MemberKind> {
        self.expect("every")?;
        let period = self.period()?;
        let (mut approx, mut when) = (None, None);
        while self.clause("approx", &mut approx, Self::approx_ahead)?
            || self.clause("when", &mut when, Self::expression)?
        {}
        let (mut equations, mut observations) = (vec![], vec![]);
        self.braces(false, &mut |p| {
            if !p.at_assignment() && p.eat("observe") {
                p.example = "observe excess = level - limit";
                p.observe().map(|observe| observations.push(observe))
            } else {
                p.equation().map(|equation| equations.push(equation))
            }
        })?;
        Ok(MemberKind::Process(Box::new(Process { period, approx, when, equations, observations })))
    }

    fn approx_ahead(&mut self) -> Parsed<Approx> {
        let approx = self.approx()?;
        if approx.kind == ApproxKind::Hold && self.is("ahead") {
            let hint = "remove `ahead`, or write `approx linear ahead`";
            return Err(self.reject(self.span(), "a value that is held needs no step ahead", hint));
        }
        Ok(Approx { ahead: self.eat("ahead"), span: self.since(approx.span), ..approx })
    }

    fn equation(&mut self) -> Parsed<Equation> {
        self.example = "level = 0.9 * prev(level) + inflow  init 2 m";
        let (name, indices, value) = (self.name()?, self.indices()?, self.definition()?);
        let init = self.after("init", |p| p.separated(",", Self::initial_value))?.unwrap_or_default();
        Ok(Equation { span: self.since(name.span), name, indices, value, init })
    }

    /// Any number of initial values is right, so nothing later would notice a decimal comma here.
    fn initial_value(&mut self) -> Parsed<Expr> {
        let value = self.expression()?;
        if self.at_decimal_comma() && self.diagnostics.len() < MAX_ERRORS {
            // A formatter must not settle the doubt.
            self.roles[self.at + 1].is_attached = true;
            let warning = Diagnostic::warning("this comma separates two initial values").at(self.span());
            self.diagnostics
                .push(warning.hint("write a decimal point for one number, or a space after the comma for two"));
        }
        Ok(value)
    }

    pub(super) fn rules(&mut self) -> Parsed<MemberKind> {
        let period = self.after("every", Self::period)?;
        let when = if period.is_some() { self.after("when", Self::expression)? } else { None };
        let (mut defaults, mut rules) = (vec![], vec![]);
        self.braces(false, &mut |p| {
            let start = p.span();
            if p.keyword(RULES, "a rule")? == "default" {
                defaults.extend(p.separated(",", Self::conclusion)?);
            } else {
                let condition = p.expression()?;
                p.expect("then")?;
                rules.push(Rule { condition, conclusions: p.separated(",", Self::conclusion)?, span: p.since(start) });
            }
            Ok(())
        })?;
        Ok(MemberKind::Rules(Box::new(Rules { period, when, defaults, rules })))
    }

    fn conclusion(&mut self) -> Parsed<Binding> {
        let binding = self.binding()?;
        if self.is("=") && matches!(binding.value.kind, ExprKind::And(_)) {
            return Err(self.reject(
                self.span(),
                "`and` does not join conclusions",
                "write a comma: `then a = 1, b = 2`",
            ));
        }
        Ok(binding)
    }
}
