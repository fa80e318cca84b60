//! Expressions, by precedence climbing.

use situa_diagnostics::Span;

use super::{Parsed, Parser};
use crate::ast::*;
use crate::literal;
use crate::token::Kind;

/// How tightly an operator binds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Any,
    Or,
    And,
    Compare,
    Range,
    Sum,
    Product,
    Power,
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        self.tighter_than(Level::Any)
    }

    pub(super) fn tighter_than(&mut self, floor: Level) -> Parsed<Expr> {
        let start = self.span();
        let mut left = self.operand()?;
        while let Some(level) = self.level().filter(|&level| level > floor) {
            let kind = match level {
                Level::Sum | Level::Product => self.chain(left, level),
                Level::Power => self.power(left),
                Level::Compare | Level::Range => self.pair(left, level),
                _ => self.junction(left, level),
            };
            left = Expr { kind: kind?, span: self.since(start) };
        }
        Ok(left)
    }

    fn level(&self) -> Option<Level> {
        Some(match self.text(0) {
            "or" if self.next_source == Some(self.at) => return None,
            "or" => Level::Or,
            "and" => Level::And,
            ".." => Level::Range,
            "+" | "-" => Level::Sum,
            "*" | "/" => Level::Product,
            "^" => Level::Power,
            _ => return self.comparison().map(|_| Level::Compare),
        })
    }

    fn comparison(&self) -> Option<Comparison> {
        Some(match self.text(0) {
            "==" => Comparison::Equal,
            "!=" => Comparison::NotEqual,
            "<" => Comparison::Less,
            "<=" => Comparison::LessOrEqual,
            ">" => Comparison::Greater,
            ">=" => Comparison::GreaterOrEqual,
            _ => return None,
        })
    }

    fn junction(&mut self, first: Expr, level: Level) -> Parsed<ExprKind> {
        let mut terms = vec![first];
        while self.level() == Some(level) {
            self.bump();
            terms.push(self.tighter_than(level)?);
        }
        Ok(if level == Level::Or { ExprKind::Or(terms) } else { ExprKind::And(terms) })
    }

    fn chain(&mut self, first: Expr, level: Level) -> Parsed<ExprKind> {
        let mut rest = vec![];
        while self.level() == Some(level) {
            let operator = match self.text(0) {
                "+" => Operator::Add,
                "-" => Operator::Subtract,
                "*" => Operator::Multiply,
                _ => Operator::Divide,
            };
            self.bump();
            rest.push((operator, self.tighter_than(level)?));
        }
        Ok(ExprKind::Chain { first: Box::new(first), rest })
    }

    /// A comparison or a range.
    fn pair(&mut self, left: Expr, level: Level) -> Parsed<ExprKind> {
        let comparison = self.comparison();
        self.bump();
        let (left, right) = (Box::new(left), Box::new(self.tighter_than(level)?));
        let (kind, message, hint) = match comparison {
            Some(comparison) => {
                (ExprKind::Compare { comparison, left, right }, "comparisons do not chain", "write `a < b and b < c`")
            }
            None => (ExprKind::Range { low: left, high: right }, "a range has only two ends", "write it like `1..n`"),
        };
        if self.level() == Some(level) { Err(self.reject(self.span(), message, hint)) } else { Ok(kind) }
    }

    fn power(&mut self, base: Expr) -> Parsed<ExprKind> {
        if matches!(&base.kind, ExprKind::Number { unit: Some(unit), .. } if unit.span.end == base.span.end) {
            let hint = "a unit has no spaces, like `2 m^2`; to raise the number too, write `(2 m)^2`";
            return Err(self.reject(self.span(), "this power could be of the unit or of the whole quantity", hint));
        }
        let exponent = self.prefixed(Level::Product)?;
        Ok(ExprKind::Power { base: Box::new(base), exponent })
    }

    /// What follows the operator that is next.
    fn prefixed(&mut self, floor: Level) -> Parsed<Box<Expr>> {
        self.nested(|p| {
            let is_sign = p.is("-");
            p.bump();
            if is_sign {
                p.attach();
            }
            p.tighter_than(floor).map(Box::new)
        })
    }

    fn operand(&mut self) -> Parsed<Expr> {
        let start = self.span();
        let kind = match self.text(0) {
            "-" => self.prefixed(Level::Product).map(ExprKind::Negate),
            "not" => self.prefixed(Level::And).map(ExprKind::Not),
            "if" => self.nested(Self::conditional),
            "(" => self.nested(Self::parenthesised),
            "[" => self.list(),
            _ if self.is_name(0) => self.path_or_call(),
            _ => self.literal(),
        };
        Ok(Expr { kind: kind?, span: self.since(start) })
    }

    fn literal(&mut self) -> Parsed<ExprKind> {
        let (text, span) = (self.text(0), self.span());
        let kind = match (self.kind(), text) {
            (Kind::Number, _) => {
                if let Some(time) = self.clock_time()? {
                    return Ok(time);
                }
                let value = literal::number(text).map_err(|error| self.fail(error.at(span)))?;
                self.bump();
                return Ok(ExprKind::Number { value, unit: self.unit_after_number()?.map(Box::new) });
            }
            (Kind::Date, _) => ExprKind::Date(literal::date(text).map_err(|error| self.fail(error.at(span)))?),
            (Kind::Text, _) => ExprKind::Text(literal::unescape(&text[1..text.len() - 1])),
            (_, "true" | "false") => ExprKind::Bool(text == "true"),
            (_, "now") => ExprKind::Now,
            _ => return Err(self.expected("a value")),
        };
        self.bump();
        Ok(kind)
    }

    fn conditional(&mut self) -> Parsed<ExprKind> {
        let example = std::mem::replace(&mut self.example, "if level > 2 m then 1 else 0");
        let mut arms = vec![];
        while self.eat("if") {
            let condition = self.expression()?;
            self.expect("then")?;
            arms.push((condition, self.expression()?));
            self.expect("else")?;
        }
        self.example = example;
        Ok(ExprKind::If { arms, otherwise: Box::new(self.expression()?) })
    }

    fn parenthesised(&mut self) -> Parsed<ExprKind> {
        let (start, inner) = (self.bump(), self.expression()?);
        self.close(start, ")")?;
        self.select(inner.kind, self.since(start))
    }

    fn select(&mut self, kind: ExprKind, span: Span) -> Parsed<ExprKind> {
        Ok(match self.after(".", Self::path)? {
            Some(path) => ExprKind::Select { base: Box::new(Expr { kind, span }), path },
            None => kind,
        })
    }

    fn list(&mut self) -> Parsed<ExprKind> {
        let (mut values, mut points) = (vec![], vec![]);
        self.bracketed(["[", "]"], |p| {
            let first = p.expression()?;
            if values.is_empty() && (p.is(":") || !points.is_empty()) {
                p.expect(":")?;
                points.push((first, p.expression()?));
            } else {
                values.push(first);
            }
            Ok(())
        })?;
        Ok(if points.is_empty() { ExprKind::List(values) } else { ExprKind::Points(points) })
    }

    pub(super) fn path(&mut self) -> Parsed<Path> {
        let start = self.span();
        Ok(Path { segments: self.separated(".", Self::segment)?, span: self.since(start) })
    }

    fn segment(&mut self) -> Parsed<Segment> {
        let name = self.name()?;
        let indices = self.in_square_brackets(Self::expression)?;
        Ok(Segment { span: self.since(name.span), name, indices })
    }

    /// Nothing, or one or more in square brackets.
    pub(super) fn in_square_brackets<T>(&mut self, parse: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        if !self.is("[") {
            return Ok(vec![]);
        }
        let start = self.span();
        self.attach();
        let items = self.bracketed(["[", "]"], parse)?;
        if items.is_empty() {
            return Err(self.reject(self.since(start), "an index is missing", "write one, or remove the brackets"));
        }
        if self.is("[") {
            return Err(self.reject(self.span(), "indices go in one pair of brackets", "write them like `a[i, j]`"));
        }
        Ok(items)
    }

    fn path_or_call(&mut self) -> Parsed<ExprKind> {
        let callee = self.path()?;
        if !self.is("(") {
            return Ok(ExprKind::Path(callee));
        }
        if callee.as_name().is_some_and(|name| name.text == "pick") {
            self.keep_pairs(0);
        }
        let mut generator = None;
        let mut last_is_looped = false;
        let mut arguments = self.bracketed(["(", ")"], |p| {
            let argument = p.argument()?;
            last_is_looped = p.is("for");
            if last_is_looped {
                generator = Some(p.loops()?);
            }
            Ok(argument)
        })?;
        let is_quantile = callee.as_name().is_some_and(|name| name.text == "quantile");
        if let Some(loops) = generator.as_mut().filter(|_| is_quantile) {
            let is_share = |it: &Argument| it.weight.is_none() && it.name.as_ref().is_none_or(|name| name.text == "p");
            if arguments.len() != 2 || last_is_looped || !is_share(&arguments[1]) {
                let hint = "write it like `quantile(v.stay for v in visit, 90%)`";
                return Err(self.reject(self.since(callee.span), "a `quantile` takes its share last", hint));
            }
            loops.share = arguments.pop().map(|share| Box::new(share.value));
        }
        self.finish_call(callee, arguments, generator)
    }

    fn finish_call(&mut self, callee: Path, mut arguments: Vec<Argument>, loops: Option<Loops>) -> Parsed<ExprKind> {
        let span = self.since(callee.span);
        let kind = match (loops, callee.as_name()) {
            (None, _) => ExprKind::Call(Box::new(self.checked_call(callee, arguments)?)),
            (Some(Loops { loops, filter, share }), Some(function))
                if matches!(arguments[..], [Argument { name: None, .. }]) =>
            {
                let Argument { value, weight, .. } = arguments.remove(0);
                let [filter, share] = [filter, share].map(|part| part.map(|part| *part));
                ExprKind::Generator(Box::new(Generator {
                    function: function.clone(),
                    value,
                    weight,
                    loops,
                    filter,
                    share,
                }))
            }
            _ => {
                let hint = "write it like `sum(b.mass for b in stock where b.grade > 0.1)`";
                return Err(self.reject(span, "a `for` must be all that a function is given", hint));
            }
        };
        self.select(kind, span)
    }

    /// `for i in a, j in b where c`, or with `for` in place of the comma.
    fn loops(&mut self) -> Parsed<Loops> {
        let mut loops = vec![];
        while self.is("for") || (self.is(",") && self.text(2) == "in") {
            self.bump();
            let name = self.name()?;
            self.expect("in")?;
            loops.push(Index { range: self.expression()?, span: self.since(name.span), name: Some(name) });
        }
        if self.is("if") {
            return Err(self.reject(self.span(), "a `for` is filtered with `where`", "write `where` in place of `if`"));
        }
        Ok(Loops { loops, filter: self.after("where", Self::expression)?.map(Box::new), share: None })
    }

    /// A signal or a component with its arguments. Empty parentheses may be left out.
    pub(super) fn call(&mut self) -> Parsed<Call> {
        let callee = self.path()?;
        let arguments = if self.is("(") { self.bracketed(["(", ")"], Self::argument)? } else { vec![] };
        self.checked_call(callee, arguments)
    }

    fn checked_call(&mut self, callee: Path, arguments: Vec<Argument>) -> Parsed<Call> {
        if let Some(pair) = arguments.windows(2).find(|pair| pair[0].name.is_some() && pair[1].name.is_none()) {
            let message = "an argument without a name follows one with a name";
            return Err(self.reject(pair[1].span, message, "name it too, or move it before the named ones"));
        }
        Ok(Call { span: self.since(callee.span), callee, arguments })
    }

    fn argument(&mut self) -> Parsed<Argument> {
        let start = self.span();
        let name = if self.text(1) == "=" { Some(self.name()?) } else { None };
        if name.is_some() {
            self.bump();
        }
        let value = self.expression()?;
        let weight = if name.is_none() { self.after(":", Self::expression)? } else { None };
        Ok(Argument { name, value, weight, span: self.since(start) })
    }

    /// `= value`
    pub(super) fn definition(&mut self) -> Parsed<Expr> {
        self.expect("=")?;
        self.expression()
    }

    pub(super) fn binding(&mut self) -> Parsed<Binding> {
        let name = self.name()?;
        Ok(Binding { indices: vec![], value: self.definition()?, span: self.since(name.span), name })
    }

    pub(super) fn indexed_binding(&mut self) -> Parsed<Binding> {
        let name = self.name()?;
        Ok(Binding { indices: self.indices()?, value: self.definition()?, span: self.since(name.span), name })
    }
}

struct Loops {
    loops: Vec<Index>,
    filter: Option<Box<Expr>>,
    share: Option<Box<Expr>>,
}
