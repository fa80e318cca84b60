//! Units and types.

use situa_diagnostics::Span;

use super::{Failed, Parsed, Parser};
use crate::LexemeKind;
use crate::ast::{Name, Type, TypeKind, Unit, UnitFactor};
use crate::token::{Kind, is_reserved};

/// The words that may follow a number without being its unit.
const CLAUSE_WORDS: &[&str] = &[
    "of",
    "from",
    "into",
    "at",
    "while",
    "until",
    "where",
    "by",
    "after",
    "when",
    "on",
    "approx",
    "repeat",
    "init",
    "capacity",
    "near",
    "within",
    "over",
    "samples",
    "preempt",
    "to",
    "every",
    "between",
    "default",
    "ahead",
    "extend",
    "resample",
    "knowing",
    "strict",
    "interrupted",
];

/// The most that the numerator or denominator of a unit's power can be.
const MAX_POWER: i64 = 10_000;

impl Parser<'_> {
    pub(super) fn at_unit_name(&self, ahead: usize) -> bool {
        let word = self.text(ahead);
        let names_zone = word == "zone" && self.peek(ahead + 1).kind == Kind::Text;
        let starts_clause = CLAUSE_WORDS.contains(&word) || names_zone || word == "up" && self.text(ahead + 1) == "to";
        self.peek(ahead).kind == Kind::Word && !is_reserved(word) && !starts_clause
    }

    pub(super) fn unit_after_number(&mut self) -> Parsed<Option<Unit>> {
        if self.at_unit_name(0) || self.is("%") { self.unit_as_written().map(Some) } else { Ok(None) }
    }

    /// A unit where nothing else can stand, as after `in`. It may start with `1`.
    pub(super) fn unit(&mut self) -> Parsed<Unit> {
        let unit = self.unit_as_written()?;
        if matches!(self.text(0), "*" | "/" | "^") {
            let hint = "a unit has no spaces, and its powers are numbers: `kg/(m*s^2)`";
            return Err(self.reject(self.span(), "this does not continue the unit", hint));
        }
        Ok(unit)
    }

    fn unit_as_written(&mut self) -> Parsed<Unit> {
        let (start, first_token) = (self.span(), self.at);
        let mut factors = if self.is("per") { vec![] } else { self.unit_product()? };
        while self.eat("per") {
            let divisors = self.unit_product()?;
            factors.extend(self.raised(divisors, (-1, 1))?);
        }
        for at in first_token + 1..self.at {
            self.roles[at].is_attached = self.tokens[at - 1].end == self.tokens[at].start;
        }
        let span = self.since(start);
        Ok(Unit { factors, text: self.source[span.start as usize..span.end as usize].to_string(), span })
    }

    fn unit_product(&mut self) -> Parsed<Vec<UnitFactor>> {
        let mut factors = self.unit_power()?;
        while matches!(self.text(0), "*" | "/") && self.touches(0) && self.unit_goes_on() {
            let sign = if self.is("/") { -1 } else { 1 };
            self.bump();
            let more = self.unit_power()?;
            factors.extend(self.raised(more, (sign, 1))?);
        }
        Ok(factors)
    }

    /// Whether what follows the next operator is more of a unit, as it is not in `1 h/2`, `1 h/(a + b)` or `1 h*f(x)`.
    fn unit_goes_on(&self) -> bool {
        let (mut ahead, mut open, mut in_power) = (1, 0usize, false);
        while self.touches(ahead) {
            match self.text(ahead) {
                "(" => open += 1,
                ")" if open > 0 => open -= 1,
                "*" | "/" if open > 0 => {}
                "^" if open > 0 => in_power = true,
                "-" if in_power => {}
                _ if in_power && self.peek(ahead).kind == Kind::Number => {}
                _ if self.at_unit_name(ahead) && !matches!(self.text(ahead + 1), "(" | "[" | ".") => in_power = false,
                _ => return false,
            }
            if open == 0 {
                return true;
            }
            ahead += 1;
        }
        false
    }

    fn unit_power(&mut self) -> Parsed<Vec<UnitFactor>> {
        let factors = if self.is("(") {
            self.nested(|p| {
                let (opener, factors) = (p.bump(), p.unit_product()?);
                p.close(opener, ")").map(|()| factors)
            })?
        } else if self.eat("1") {
            vec![]
        } else if self.is("%") || self.is_name(0) {
            let text = self.text(0).trim_matches('`').to_string();
            let name = Name { text, span: self.bump_as(Some(LexemeKind::Unit)) };
            vec![UnitFactor { name, numerator: 1, denominator: 1 }]
        } else {
            return Err(self.expected("a unit"));
        };
        if !(self.is("^") && self.touches(0) && self.touches(1)) {
            return Ok(factors);
        }
        self.bump();
        let power = self.exponent()?;
        self.raised(factors, power)
    }

    /// `2`, `-1`, `0.5` or `(1/2)`, as a fraction.
    fn exponent(&mut self) -> Parsed<(i64, i64)> {
        let opener = self.span();
        if !self.eat("(") {
            return self.decimal();
        }
        let above = self.decimal()?;
        let below = self.after("/", Self::decimal)?.unwrap_or((1, 1));
        self.close(opener, ")")?;
        Ok((above.0 * below.1, above.1 * below.0))
    }

    fn decimal(&mut self) -> Parsed<(i64, i64)> {
        let sign = if self.eat("-") { -1 } else { 1 };
        let (whole, fraction) = self.text(0).split_once('.').unwrap_or((self.text(0), ""));
        let digits = format!("{whole}{fraction}");
        let Some(digits) = digits.parse::<i64>().ok().filter(|_| digits.len() <= 6) else {
            return Err(self.bad_power(self.span()));
        };
        self.bump();
        Ok((sign * digits, 10i64.pow(fraction.len() as u32)))
    }

    fn raised(&mut self, mut factors: Vec<UnitFactor>, (above, below): (i64, i64)) -> Parsed<Vec<UnitFactor>> {
        for factor in &mut factors {
            let (above, below) = (i64::from(factor.numerator) * above, i64::from(factor.denominator) * below);
            let common = gcd(above.abs(), below.abs()) * below.signum();
            if common == 0 || (above / common).abs() > MAX_POWER || below / common > MAX_POWER {
                return Err(self.bad_power(self.since(factor.name.span)));
            }
            (factor.numerator, factor.denominator) = ((above / common) as i32, (below / common) as i32);
        }
        Ok(factors)
    }

    fn bad_power(&mut self, span: Span) -> Failed {
        let hint = "write it like `m^3`, `m^-1`, `m^0.5` or `m^(1/3)`; to raise a quantity, write `(2 m)^n`";
        self.reject(span, "a unit's power must be a small number or a simple fraction", hint)
    }

    pub(super) fn ty(&mut self) -> Parsed<Type> {
        let start = self.span();
        let kind = match self.text(0) {
            word @ ("place" | "draw") => {
                self.bump();
                let has_unit = self.is_name(0) || matches!(self.text(0), "1" | "%" | "(");
                let unit = if has_unit { Some(self.unit()?) } else { None };
                if word == "place" { TypeKind::Place(unit) } else { TypeKind::Draw(unit) }
            }
            _ => TypeKind::Value(self.unit()?),
        };
        Ok(Type { kind, span: self.since(start) })
    }
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
