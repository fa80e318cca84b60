//! Time: exact sums of moments, and durations as ticks.

use super::linear::Linear;
use crate::code::{Code, values};
use situa_engine::alarm;
use situa_ir::{Float, Int};
use situa_model::{Clock, DatePart, Expr, ExprKind, Field, Kind, Node, Ticks, Timer, Timing};

/// A sum, as the part of it that is moments on the clock and the part that is not.
#[derive(Default)]
struct Split<'b> {
    ticks: Option<Int<'b>>,
    /// How many times now counts in the ticks.
    nows: i32,
    rest: Option<Float<'b>>,
}

/// Whether an expression is a moment on the clock, or a sum with one in it.
fn has_moment(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Now | ExprKind::Elapsed | ExprKind::Field(_, Field::Born | Field::Entered) => true,
        ExprKind::Sum(terms) => terms.iter().any(|(_, term)| has_moment(term)),
        ExprKind::Negate(inner) => has_moment(inner),
        _ => false,
    }
}

impl<'a, 'b> Code<'a, 'b> {
    pub fn time(&self, ticks: Int<'b>) -> Float<'b> {
        ticks.to_float() / self.model.clock.rate
    }

    /// As `time`, for ticks in which now counts that many times.
    pub fn time_ahead(&self, ticks: Int<'b>, nows: i32) -> Float<'b> {
        self.ticks_ahead(ticks, nows) / self.model.clock.rate
    }

    pub fn sum(&self, terms: &'a [(bool, Expr)]) -> Float<'b> {
        let mut split = Split::default();
        terms.iter().for_each(|(minus, term)| self.add_to(&mut split, *minus, term));
        match (split.ticks.map(|ticks| self.time_ahead(ticks, split.nows)), split.rest) {
            (Some(time), Some(rest)) => time + rest,
            (time, rest) => time.or(rest).unwrap_or(self.b.float(0.0)),
        }
    }

    fn add_to(&self, split: &mut Split<'b>, minus: bool, term: &'a Expr) {
        let ticks = match &term.kind {
            _ if !has_moment(term) => {
                let value = self.number(term);
                split.rest = Some(match (split.rest, minus) {
                    (None, false) => value,
                    (Some(rest), false) => rest + value,
                    (rest, true) => rest.unwrap_or(self.b.float(0.0)) - value,
                });
                return;
            }
            ExprKind::Sum(terms) => {
                return terms.iter().for_each(|(inner, term)| self.add_to(split, minus != *inner, term));
            }
            ExprKind::Negate(inner) => return self.add_to(split, !minus, inner),
            ExprKind::Field(owner, field) => self.stamp(owner, *field),
            ExprKind::Elapsed => self.elapsed(),
            _ => self.now(),
        };
        if !matches!(term.kind, ExprKind::Field(..)) {
            split.nows += if minus { -1 } else { 1 };
        }
        let so_far = split.ticks.unwrap_or(self.b.int(0));
        split.ticks = Some(if minus { so_far - ticks } else { so_far + ticks });
    }

    /// `now`, `elapsed`, or when an entity was born or entered its place.
    pub fn moment(&self, expr: &'a Expr) -> Linear<'b> {
        let mut split = Split::default();
        self.add_to(&mut split, false, expr);
        let ticks = split.ticks.expect("a moment has ticks");
        Linear {
            ticks,
            nows: self.b.int(split.nows),
            per: self.b.float(self.model.clock.rate),
            rest: self.b.float(0.0),
        }
    }

    /// The tick at which an entity is said to be born. Stops the run if that is after now, or beyond the clock.
    pub fn birth(&self, expr: &'a Expr) -> Int<'b> {
        let (clock, mut split) = (&self.model.clock, Split::default());
        self.add_to(&mut split, false, expr);
        let (ticks, rest) =
            (split.ticks.unwrap_or(self.b.int(0)), split.rest.unwrap_or(self.b.float(0.0)) * clock.rate);
        let (born, now) = (ticks.to_float() + rest, self.now().to_float());
        let complain =
            |message, hint| self.fault_in(clock.unit.as_ref(), expr.span, message, hint, &[born / clock.rate]);
        self.b.rarely(!born.le(now * (1.0 + Clock::NOISE) + 0.5), || {
            complain(
                "an entity cannot be born at {0}, which is after now",
                "make it later, or keep that time in an attribute",
            )
        });
        self.b.rarely(born.lt((clock.horizon - Ticks::MAX) as f64), || {
            complain(
                "an entity cannot be born at {0}, which is too long ago for the clock",
                "use a larger unit of time",
            )
        });
        let born = ticks + (rest + 0.5).floor().to_int();
        born.lt(self.now()).select(born, self.now()).int()
    }

    /// Stops the run if a study has set a param that `hour_of_day` is compared with to a fraction.
    pub fn refuse_half_hour(&self, hour: &Expr, bound: &'a Expr) {
        if matches!(hour.kind, ExprKind::Date(DatePart::HourOfDay, _)) && self.is_set_by_param(bound) {
            let value = self.number(bound);
            let message = "`hour_of_day` is a whole number, but is compared with {0}";
            self.fault_if(value.ne(value.floor()), bound.span, message, "compare `time_of_day` with a time", &[value]);
        }
    }

    /// Whether it is a param that is not random, perhaps with factors.
    fn is_set_by_param(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Read(source) => {
                let is_random = |value| Node::Expr(value).any_expr(|kind| matches!(kind, ExprKind::Draw(_)));
                matches!(&self.model[source.member].kind, Kind::Param(param) if !is_random(&param.value))
            }
            ExprKind::Product(factors) => {
                factors.iter().all(|(_, it)| it.as_constant().is_some() || self.is_set_by_param(it))
            }
            _ => false,
        }
    }

    /// The ticks of a wait that starts now.
    pub fn duration(&self, expr: &'a Expr) -> Int<'b> {
        let draw = match &expr.kind {
            ExprKind::Draw(draw) if self.is_fixed_draw(draw) => draw,
            _ => return self.ticks_of(self.number(expr), expr),
        };
        let word = self.take_fixed(draw, expr.span, true);
        let ticks = self.b.slot(word.load());
        self.b.rarely(!ticks.int().below(Clock::PRECISE as Ticks + 1), || {
            ticks.set(self.help(&alarm::DURATION, values![self.here(expr.span), word.load_float()]));
        });
        ticks.int()
    }

    /// As `duration`, for the value that the expression has given.
    pub fn ticks_of(&self, time: Float<'b>, expr: &Expr) -> Int<'b> {
        let exact = time * self.model.clock.rate;
        let is_timer = matches!(self.member.kind, Kind::Timer(Timer { timing: Timing::At(_), .. }));
        let (least, slowly) = if self.is_set_by_param(expr) && !is_timer {
            (0.5 / Clock::DELAY_ERROR, &alarm::FIXED_DURATION)
        } else {
            (0.0, &alarm::DURATION)
        };
        // The bits of a negative or missing number are above those of any other.
        let usual = (exact.bits() - least.to_bits()).below(Clock::PRECISE.to_bits() - least.to_bits());
        let quickly = (exact + 0.5).to_int();
        if usual.known() == Some(1) {
            return quickly;
        }
        let ticks = self.b.slot(quickly);
        self.b.rarely(!usual, || ticks.set(self.help(slowly, values![self.here(expr.span), time])));
        ticks.int()
    }
}
