//! Processes and rules. Their order is found later, by `analysis`.

use crate::checker::Checker;
use crate::constant::has_variables;
use crate::declare::{Class, What};
use crate::failure::{Check, Failed, error, refuse};
use crate::frame::Frame;
use crate::scope::{Binding, Space};
use situa_model::*;
use situa_syntax::ast::{self, MemberKind, Period};

impl Checker<'_> {
    pub fn interval(&mut self, period: &Period) -> Check<Interval> {
        let (months, span) = match period {
            Period::Month(span) => (1.0, *span),
            Period::Year(span) => (12.0, *span),
            Period::Interval(step) => match self.calendar_months(step)? {
                Some(months) => (months, step.span),
                None => return self.fixed_step(step),
            },
        };
        self.calendar(span, "a step of months or years")?;
        if !(1.0..=120_000.0).contains(&months) || months.fract() != 0.0 {
            return refuse(span, "a step of the calendar is a whole number of months", "write it like `every 3 month`");
        }
        Ok(Interval::Months(months as u32))
    }

    /// `3 month` or `2 year`, unless the model has a unit of that name.
    fn calendar_months(&mut self, step: &ast::Expr) -> Check<Option<f64>> {
        let ast::ExprKind::Number { value, unit: Some(unit) } = &step.kind else { return Ok(None) };
        let Some(name) = unit.as_name().filter(|name| name.text == "month" || name.text == "year") else {
            return Ok(None);
        };
        Ok(self.lookup(Space::Unit, name)?.is_none().then_some(if name.text == "year" { 12.0 * value } else { *value }))
    }

    fn fixed_step(&mut self, step: &ast::Expr) -> Check<Interval> {
        let step = self.duration(step, "a step")?;
        if step.as_constant().is_some_and(|step| self.model.clock.ticks(step) <= 0) {
            let hint = format!("make it at least {}", self.model.clock.show(1));
            return refuse(step.span, "this step is less than one tick of the clock", hint);
        }
        Ok(Interval::Time(step))
    }

    /// A process without its executor. From here on, the frame sees the names within it.
    fn clocked(&mut self, period: &Period, when: Option<&ast::Expr>) -> Check<Process> {
        let host = self.frame.host;
        let step = self.without_draws("the step of a process", |this| this.interval(period))?;
        self.frame.scope = self.decl(host).inner.ok_or(Failed::REPORTED)?;
        self.frame.process = Some(host);
        let condition = when
            .map(|when| self.without_draws("the condition of a process", |this| this.condition(when)))
            .transpose()?;
        let executor = Executor::Equations(vec![]);
        Ok(Process {
            step,
            degree: 0,
            ahead: false,
            condition,
            executor,
            after_step: vec![],
            priority: 0,
            depths: (0, 0),
        })
    }

    pub fn process(&mut self, written: &ast::Process) -> Check<Kind> {
        let mut process = self.clocked(&written.period, written.when.as_ref())?;
        if let Some(approx) = written.approx {
            process.ahead = approx.ahead;
            process.degree = match approx.kind {
                ast::ApproxKind::Hold => 0,
                ast::ApproxKind::Linear => 1,
                ast::ApproxKind::Spline(degree) => degree,
            };
        }
        for observe in &written.observations {
            let action = self.observe(observe).map(|kind| Action { kind, span: observe.span });
            process.after_step.extend(self.report(action));
        }
        Ok(Kind::Process(process))
    }

    pub fn equation(&mut self, equation: &ast::Equation) -> Check<Kind> {
        const WHAT: &str = "a variable of a process";
        self.frame.process = self.model[self.frame.host].parent;
        let Some((first, earlier)) = equation.init.split_first() else {
            return Ok(Kind::Equation(self.stored(&equation.value, WHAT)?.expr, vec![]));
        };
        // The draws of `init` count apart, so that those of the equation keep their positions.
        let (scope, name) = (self.frame.scope, format!("`{}`", equation.name.text));
        let process = self.frame.process;
        let (ty, init) = self.inlined(scope, "init", |this| -> Check<_> {
            this.frame.process = process;
            let first = this.stored(first, WHAT)?;
            let (ty, mut init) = (first.ty(), vec![first.expr]);
            for value in earlier {
                init.push(this.expect(value, &ty, "each initial value")?);
            }
            Ok((ty, init))
        })?;
        let value = self.definition(&equation.value)?;
        self.fit_like(&value, &ty, init[0].span, &name)?;
        Ok(Kind::Equation(value.expr, init))
    }

    /// Whether all instances of a process always take their steps together.
    pub fn steps_as_one(&mut self, process: MemberId) -> bool {
        let What::Member(MemberKind::Process(written)) = self.decl(process).what else { return false };
        if written.when.is_some() || self.may_be_gated_apart(process) {
            return false;
        }
        let frame = Frame::new(process, self.decl(process).scope);
        match self.in_frame(frame, |this| this.interval(&written.period)).0 {
            Ok(Interval::Time(step)) => !has_variables(&step),
            other => other.is_ok(),
        }
    }

    pub fn conclusion(&mut self, default: &ast::Binding) -> Check<Kind> {
        Ok(Kind::Conclusion(self.without_draws("a rule", |this| this.stored(&default.value, "a conclusion"))?.expr))
    }

    pub fn rule_base(&mut self, written: &ast::Rules) -> Check<Kind> {
        let process = written.period.as_ref().map(|period| self.clocked(period, written.when.as_ref())).transpose()?;
        self.frame.scope = self.decl(self.frame.host).inner.ok_or(Failed::REPORTED)?;
        self.frame.no_draws = Some("a rule");
        let checked = |rule| {
            let rule = self.rule(rule);
            self.report(rule)
        };
        let rules = written.rules.iter().filter_map(checked).collect();
        Ok(match process {
            Some(process) => Kind::Process(Process { executor: Executor::Rules(rules), ..process }),
            None => Kind::Rules(rules),
        })
    }

    fn rule(&mut self, rule: &ast::Rule) -> Check<Rule> {
        let condition = self.condition(&rule.condition)?;
        let mut conclusions: Vec<(MemberId, Expr)> = vec![];
        for ast::Binding { name, value, .. } in &rule.conclusions {
            let member = match self.find_in(self.frame.scope, Space::Value, name) {
                Some(Binding::Member(member)) if self.decl(member).class == Class::Conclusion => member,
                _ => {
                    let unknown = error(name.span, format!("these rules have no default for `{}`", name.text));
                    let unknown = unknown.suggest(&name.text, self.names_in(self.frame.scope, Space::Value));
                    return Err(unknown
                        .hint(format!("each conclusion needs one: `default {} = ...`", name.text))
                        .into());
                }
            };
            if conclusions.iter().any(|(known, _)| *known == member) {
                return refuse(name.span, format!("this rule concludes `{}` twice", name.text), "keep one of them");
            }
            let ty = self.type_of(member, None)?;
            conclusions.push((member, self.guarded(|this| this.expect(value, &ty, &format!("`{}`", name.text)))?));
        }
        Ok(Rule { condition, conclusions, span: rule.span })
    }
}
