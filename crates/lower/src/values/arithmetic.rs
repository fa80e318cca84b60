//! Products and functions, which stop the run where they make a value that is not finite.

use crate::code::{Code, values};
use situa_diagnostics::Span;
use situa_engine::functions;
use situa_ir::{Float, Int};
use situa_model::{Expr, ExprKind, Math, Type};

impl<'a, 'b> Code<'a, 'b> {
    pub fn product(&self, factors: &'a [(bool, Expr)], span: Span) -> Float<'b> {
        factors.iter().fold(self.b.float(1.0), |so_far, (divides, written)| {
            let factor = self.number(written);
            if !divides {
                return if so_far.known() == Some(1.0) { factor } else { so_far * factor };
            }
            self.quotient(so_far, factor, written, span)
        })
    }

    pub fn quotient(&self, value: Float<'b>, by: Float<'b>, divisor: &Expr, span: Span) -> Float<'b> {
        let quotient = value / by;
        if by.known().is_none_or(|by| by == 0.0) {
            let hint = match &divisor.kind {
                ExprKind::Read(amount) if matches!(self.model[amount.member].kind, situa_model::Kind::Place(_)) => {
                    "guard the division with an `if`. For a concentration, give the place a `material`, and move it with a `flow`: its qualities hold when it is empty too"
                }
                _ => "guard the division with an `if`",
            };
            self.check_result(quotient, [value, by], span, "this divides {0} by {1}, which is not finite", hint);
        }
        quotient
    }

    pub fn math(&self, function: Math, arguments: &'a [Expr], span: Span) -> Float<'b> {
        if let Some(value) = self.located_math(function, arguments, span) {
            return value;
        }
        // An `if` that keeps a root from a negative time compares on the clock, so the root must agree with it.
        let needs_sign = function == Math::Sqrt || function == Math::Power && arguments[1].as_constant() != Some(2.0);
        let number =
            |argument| if needs_sign { self.with_exact_sign(self.linear(argument)) } else { self.number(argument) };
        let all: Vec<_> = arguments.iter().map(number).collect();
        let (x, y) = (all[0], all.get(1).copied().unwrap_or(self.b.float(0.0)));
        match function {
            Math::Abs => x.abs(),
            Math::Floor => x.floor(),
            Math::Ceil => x.ceil(),
            Math::Min | Math::Max => all[1..].iter().fold(x, |best, &next| self.extreme(function, best, next)),
            Math::Power if y.known() == Some(2.0) => x * x,
            Math::Sqrt => {
                let message = "this takes the square root of {0}, which is not finite";
                self.fault_if(x.lt(0.0), span, message, "keep the argument from going below 0 with `max(…, 0)`", &[x]);
                x.sqrt()
            }
            _ => {
                let result = match function {
                    Math::Exp => x.exp(),
                    Math::Ln => x.ln(),
                    Math::Power => x.power(y),
                    _ => self.help(&functions::MATH, values![self.b.int(function as u32), x, y]).float(),
                };
                let message = match function {
                    Math::Power => "{0} ^ {1} is not finite".to_string(),
                    _ if all.len() == 2 => format!("{}({{0}}, {{1}}) is not finite", function.name()),
                    _ => format!("{}({{0}}) is not finite", function.name()),
                };
                let hint = match function {
                    Math::Exp | Math::Cosh => {
                        "guard it with an `if`. If it stands in a divisor, limit its argument: `clamp(…, -300, 300)`"
                    }
                    _ => "guard it with an `if`",
                };
                self.check_result(result, [x, y], span, &message, hint);
                result
            }
        }
    }

    /// The least or the greatest of two; missing if either is.
    pub fn extreme(&self, which: Math, best: Float<'b>, next: Float<'b>) -> Float<'b> {
        let result = if which == Math::Min { best.min(next) } else { best.max(next) };
        if !self.may_be_missing() || next.known().is_some() {
            return result;
        }
        next.is_nan().select(next, result).float()
    }

    /// A value to keep. Sums and products are not checked one by one, so this is where they may turn out too large.
    pub fn finite(&self, expr: &'a Expr) -> Float<'b> {
        let value = self.number(expr);
        if can_overflow(expr) {
            self.check_finite(value, expr.span);
        }
        value
    }

    pub fn check_finite(&self, value: Float<'b>, span: Span) {
        let broken = if self.may_be_missing() { value.abs().ge(f64::INFINITY) } else { !value.is_finite() };
        self.fault_if(
            broken,
            span,
            "this value is not finite: it has grown too large",
            "look for what grows without bound",
            &[],
        );
    }

    fn may_be_missing(&self) -> bool {
        self.all.facts.has_missing || self.in_formula.get()
    }

    fn check_result(&self, result: Float<'b>, from: [Float<'b>; 2], span: Span, message: &str, hint: &str) {
        let finite: Int = result.is_finite();
        if finite.known() != Some(1) {
            self.b
                .rarely(!finite, || self.fault_if(!(from[0].is_nan() | from[1].is_nan()), span, message, hint, &from));
        }
    }
}

fn can_overflow(expr: &Expr) -> bool {
    match &expr.kind {
        _ if expr.ty != Type::Number => false,
        ExprKind::Constant(_) | ExprKind::Index(_) | ExprKind::Now | ExprKind::Field(..) | ExprKind::Count(_) => false,
        ExprKind::Math(Math::Sqrt, arguments) => !matches!(arguments[0].kind, ExprKind::Read(_)),
        _ => true,
    }
}
