//! Values that are linear in a moment, with the moment kept in ticks through sums, factors, choices and formulas.
//!
//! A float loses ticks late in a run, and a division by a unit rounds, so either would move the edge of a shift.

use crate::code::Code;
use crate::facts::Scale;
use crate::flow::Switch;
use situa_diagnostics::Span;
use situa_ir::{Float, Int, Type, Value};
use situa_model::{Comparison, Expr, ExprKind, LocalId, Math, Ref};

/// The scale of a value with no ticks in it: a power of two, so fine that nothing is rounded.
const FLAT: f64 = f64::from_bits((1023 + 400) << 52);

/// The value `ticks / per + rest`.
#[derive(Clone, Copy)]
pub struct Linear<'b> {
    pub ticks: Int<'b>,
    /// How many times now counts in the ticks.
    pub nows: Int<'b>,
    /// More than 0.
    pub per: Float<'b>,
    pub rest: Float<'b>,
}

impl<'b> Linear<'b> {
    /// Whether it is known to have no ticks.
    pub fn is_flat(self) -> bool {
        self.per.known() == Some(FLAT)
    }

    pub fn plus(self, value: Float<'b>) -> Self {
        Linear { rest: add(self.rest, value), ..self }
    }

    /// Itself if the test holds, or else the other.
    pub fn or(self, test: Int<'b>, other: Self) -> Self {
        if let Some(holds) = test.known() {
            return if holds != 0 { self } else { other };
        }
        let is_same_scale = self.per.known().is_some() && self.per.known() == other.per.known();
        Linear {
            ticks: test.select(self.ticks, other.ticks).int(),
            nows: test.select(self.nows, other.nows).int(),
            per: if is_same_scale { self.per } else { test.select(self.per, other.per).float() },
            rest: test.select(self.rest, other.rest).float(),
        }
    }
}

pub fn add<'b>(left: Float<'b>, right: Float<'b>) -> Float<'b> {
    match (left.known(), right.known()) {
        (_, Some(0.0)) => left,
        (Some(0.0), _) => right,
        _ => left + right,
    }
}

impl<'a, 'b> Code<'a, 'b> {
    pub fn is_linear(&self, expr: &Expr) -> bool {
        self.all.facts.linearity.is_linear(expr, &|local| self.scale_of(local))
    }

    fn scale_of(&self, local: LocalId) -> Option<Scale> {
        let argument = self.linear_arguments.borrow().contains_key(&local).then_some(Scale::Unknown);
        argument.or_else(|| self.all.facts.linearity.stored(self.id).get(&local).copied())
    }

    pub fn flat(&self, value: Float<'b>) -> Linear<'b> {
        Linear { ticks: self.b.int(0), nows: self.b.int(0), per: self.b.float(FLAT), rest: value }
    }

    /// The ticks that it has gained by the moment that is read.
    pub fn gain(&self, value: Linear<'b>) -> Float<'b> {
        match value.nows.known() {
            Some(0) => self.b.float(0.0),
            Some(1) => self.ahead(),
            _ => self.ahead() * value.nows.to_float(),
        }
    }

    /// Its ticks at the moment that is read.
    pub fn all_ticks(&self, value: Linear<'b>) -> Float<'b> {
        add(value.ticks.to_float(), self.gain(value))
    }

    pub fn as_number(&self, value: Linear<'b>) -> Float<'b> {
        if value.is_flat() { value.rest } else { add(self.all_ticks(value) / value.per, value.rest) }
    }

    /// Any number; one that is not linear is flat.
    pub fn linear(&self, expr: &'a Expr) -> Linear<'b> {
        if !self.is_linear(expr) {
            return self.flat(self.number(expr));
        }
        let value = match &expr.kind {
            ExprKind::Local(local) => self.linear_local(*local),
            ExprKind::Negate(inner) => self.negated(self.linear(inner)),
            ExprKind::Sum(terms) => terms.iter().fold(self.flat(self.b.float(0.0)), |sum, (minus, term)| {
                let term = self.linear(term);
                self.linear_sum(sum, if *minus { self.negated(term) } else { term })
            }),
            ExprKind::Product(factors) => self.linear_product(factors, expr.span),
            ExprKind::If(arms, otherwise) => self.linear_choice(arms, otherwise),
            ExprKind::Math(Math::Mod, both) => self.linear_mod(&both[0], &both[1], expr.span),
            ExprKind::Math(Math::Abs, inner) => self.magnitude(&inner[0], Switch::kink(expr.span)).0,
            ExprKind::Math(which, all) => self.linear_extreme(*which, all, expr.span),
            ExprKind::Read(source) => {
                let instance = self.resolve(source);
                let value = self.written_out(source, instance, &[], Self::linear);
                if self.explains.get() {
                    self.tell_input(source, instance, self.as_number(value).into());
                }
                value
            }
            ExprKind::Call(source, arguments) => {
                self.written_out(source, self.resolve(source), arguments, Self::linear)
            }
            _ => return self.moment(expr),
        };
        if self.explains.get() {
            self.tell_part(expr, self.as_number(value).into());
        }
        value
    }

    /// An action keeps only a float, which is put back on the clock where it is compared.
    fn linear_local(&self, local: LocalId) -> Linear<'b> {
        match self.scale_of(local) {
            Some(Scale::Fixed(per)) => Linear { per: self.b.float(per), ..self.flat(self.local(local).float()) },
            _ => self.linear_arguments.borrow()[&local],
        }
    }

    /// The value of a formula that is given a linear argument, unless it is too large to be written out.
    pub fn call_with_ticks(&self, source: &Ref, instance: Int<'b>, arguments: &'a [Expr]) -> Option<Value<'b>> {
        let linear = arguments.iter().map(|argument| self.is_linear(argument)).collect();
        let takes_ticks = self.all.facts.linearity.takes_ticks(source.member, linear);
        takes_ticks.then(|| self.written_out(source, instance, arguments, Self::value))
    }

    fn written_out<T>(
        &self,
        source: &Ref,
        instance: Int<'b>,
        arguments: &'a [Expr],
        evaluate: impl FnOnce(&Self, &'a Expr) -> T,
    ) -> T {
        let code = self.within(source.member, instance);
        code.argument_degrees.replace(arguments.iter().map(|argument| self.motion(argument).degree).collect());
        let mut values = vec![];
        for (position, argument) in (0..).zip(arguments) {
            values.push(if self.is_linear(argument) {
                let linear = self.linear(argument);
                code.linear_arguments.borrow_mut().insert(LocalId(position), linear);
                self.as_number(linear).into()
            } else {
                self.value(argument)
            });
        }
        if self.is_heavy(source.member) {
            self.begin_reading();
        }
        evaluate(&code, code.enter_formula(&values))
    }

    pub fn negated(&self, value: Linear<'b>) -> Linear<'b> {
        let zero = self.b.int(0);
        Linear { ticks: zero - value.ticks, nows: zero - value.nows, rest: self.b.float(0.0) - value.rest, ..value }
    }

    pub fn linear_sum(&self, left: Linear<'b>, right: Linear<'b>) -> Linear<'b> {
        if left.is_flat() || right.is_flat() {
            return Linear { rest: add(left.rest, right.rest), ..if left.is_flat() { right } else { left } };
        }
        let rest = add(left.rest, right.rest);
        let per = left.per.min(right.per);
        let joined = Linear { ticks: left.ticks + right.ticks, nows: left.nows + right.nows, per, rest };
        let is_alike = left.per.eq(right.per) | left.per.max(right.per).eq(FLAT);
        if is_alike.known() == Some(1) {
            return joined;
        }
        // Ticks of two scales do not add up. Now gets the slope of both, and what else they count joins the rest.
        let slope = left.nows.to_float() / left.per + right.nows.to_float() / right.per;
        let others = |side: Linear<'b>| (side.ticks - side.nows * self.now()).to_float() / side.per;
        let now = Linear { ticks: self.now(), nows: self.b.int(1), per: self.b.float(1.0), rest: self.b.float(0.0) };
        joined.or(is_alike, self.times(now, slope).plus(others(left) + others(right) + rest))
    }

    fn times(&self, value: Linear<'b>, factor: Float<'b>) -> Linear<'b> {
        let rest = if value.rest.known() == Some(0.0) { value.rest } else { value.rest * factor };
        let scaled = Linear { per: value.per / factor.abs(), rest, ..value };
        self.turned(scaled, factor, self.as_number(value) * factor)
    }

    /// Gives the ticks of a product the sign of its factor. It is just the `number` if that factor leaves no slope.
    fn turned(&self, product: Linear<'b>, factor: Float<'b>, number: Float<'b>) -> Linear<'b> {
        let backwards = Linear { rest: product.rest, ..self.negated(product) };
        let has_slope = product.per.lt(FLAT) & product.per.gt(0.0);
        backwards.or(factor.lt(0.0), product).or(has_slope, self.flat(number))
    }

    fn linear_product(&self, factors: &'a [(bool, Expr)], span: Span) -> Linear<'b> {
        let at = factors.iter().position(|(divides, factor)| !divides && self.is_linear(factor));
        let at = at.expect("a linear product has such a factor");
        let before = self.product(&factors[..at], span);
        let linear = self.linear(&factors[at].1);
        let first = if at == 0 { linear } else { self.times(linear, before) };
        factors[at + 1..].iter().fold(first, |so_far, (divides, written)| {
            let factor = self.number(written);
            if !divides {
                return self.times(so_far, factor);
            }
            let rest = if so_far.rest.known() == Some(0.0) { so_far.rest } else { so_far.rest / factor };
            let scaled = Linear { per: so_far.per * factor.abs(), rest, ..so_far };
            self.turned(scaled, factor, self.quotient(self.as_number(so_far), factor, written, span))
        })
    }

    fn linear_choice(&self, arms: &'a [(Expr, Expr)], otherwise: &'a Expr) -> Linear<'b> {
        let [ticks, nows, per, rest] = [Type::Int, Type::Int, Type::Float, Type::Float].map(|ty| self.b.empty_slot(ty));
        let choose = |expr| {
            let value = self.linear(expr);
            ticks.set(value.ticks);
            nows.set(value.nows);
            per.set(value.per);
            rest.set(value.rest);
        };
        let end = self.b.label();
        for (condition, value) in arms {
            self.when(condition, || {
                choose(value);
                self.b.jump(end);
            });
        }
        choose(otherwise);
        self.b.place(end);
        Linear { ticks: ticks.int(), nows: nows.int(), per: per.float(), rest: rest.float() }
    }

    /// A value without its sign, and whether it was below 0.
    pub fn magnitude(&self, expr: &'a Expr, at: Switch) -> (Linear<'b>, Int<'b>) {
        let value = self.linear(expr);
        let is_negative = self.compare_to_zero(Comparison::Less, value, self.motion(expr), at);
        (self.negated(value).or(is_negative, value), is_negative)
    }

    /// Missing if any is.
    fn linear_extreme(&self, which: Math, all: &'a [Expr], span: Span) -> Linear<'b> {
        let how = if which == Math::Min { Comparison::Less } else { Comparison::Greater };
        let mut best = self.linear(&all[0]);
        let mut motion = self.motion(&all[0]);
        for expr in &all[1..] {
            let next = self.linear(expr);
            motion = motion.with(self.motion(expr));
            let beats =
                self.compare_to_zero(how, self.linear_sum(next, self.negated(best)), motion, Switch::kink(span));
            best = next.or(beats | next.rest.is_nan(), best);
        }
        best
    }
}
