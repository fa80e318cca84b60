//! Comparisons of moving values, also those inside functions, as the tape takes them.

use crate::code::{Code, values};
use situa_diagnostics::Span;
use situa_engine::flow::Shape;
use situa_engine::flow::tape::{self, ORDERINGS};
use situa_engine::functions;
use situa_engine::layout::cell;
use situa_ir::{Float, Int, Value};
use situa_model::{Comparison, Expr, ExprKind, Kind, Math, MemberId, Motion};

/// A value, with what is known of how it moves.
#[derive(Clone, Copy)]
pub struct Operand<'b> {
    pub value: Float<'b>,
    pub motion: Motion,
    /// The number of the state that it is.
    pub state: Option<Int<'b>>,
}

/// Where a comparison stands in the text, and whether what it decides is continuous across it.
#[derive(Clone, Copy)]
pub struct Switch {
    span: Span,
    is_kink: bool,
}

impl Switch {
    pub fn kink(span: Span) -> Switch {
        Switch { span, is_kink: true }
    }
}

impl From<Span> for Switch {
    fn from(span: Span) -> Switch {
        Switch { span, is_kink: false }
    }
}

impl<'b> Operand<'b> {
    pub fn still(value: Float<'b>) -> Self {
        Operand { value, motion: Motion::default(), state: None }
    }

    pub fn moving(value: Float<'b>, motion: Motion) -> Self {
        Operand { value, motion, state: None }
    }
}

impl<'a, 'b> Code<'a, 'b> {
    /// Whether this code may run on the tape. Any other reads only the present.
    pub fn locates(&self) -> bool {
        match self.member.kind {
            _ if !self.all.has_tracks() && !self.all.options.for_query => false,
            Kind::Transition(_) | Kind::Handler(_) | Kind::Move(_) => self.is_tracked(),
            Kind::Timer(_) | Kind::Signal(_) | Kind::Step(_) | Kind::Equation(..) | Kind::History(..) => false,
            Kind::Subset(_) => false,
            _ => true,
        }
    }

    /// Whether some reactor of this member reads a moving value. Its track is recorded anew only if it is marked.
    pub fn is_tracked(&self) -> bool {
        self.all.has_tracks() && self.all.survey.tracked.borrow().contains_key(&self.id)
    }

    /// How an expression moves while this code runs on the tape.
    pub fn motion(&self, expr: &Expr) -> Motion {
        if self.locates() {
            self.all.facts.motions.expr(expr, &self.argument_degrees.borrow())
        } else {
            Motion::default()
        }
    }

    /// How many ticks past now moving values are read.
    pub fn ahead(&self) -> Float<'b> {
        if self.locates() { self.cell(cell::AHEAD).load_float() } else { self.b.float(0.0) }
    }

    /// Some ticks, in which now counts that many times, as they are at the moment that is read.
    pub fn ticks_ahead(&self, ticks: Int<'b>, nows: i32) -> Float<'b> {
        if self.locates() && nows != 0 { ticks.to_float() + self.ahead() * f64::from(nows) } else { ticks.to_float() }
    }

    pub fn operand(&self, expr: &'a Expr) -> Operand<'b> {
        match &expr.kind {
            ExprKind::Read(source) if self.locates() && self.all.facts.motions.is_integrated(source.member) => {
                let instance = self.resolve(source);
                let operand = self.state_operand(source.member, instance);
                self.tell_input(source, instance, operand.value.into());
                operand
            }
            _ => Operand::moving(self.number(expr), self.motion(expr)),
        }
    }

    /// What a helper of the tape gives in place of `plain`, while the tape runs.
    fn taped(&self, plain: Value<'b>, helper: impl FnOnce() -> Value<'b>) -> Value<'b> {
        let result = self.b.slot(plain);
        self.b.when(self.cell(cell::FLOW_MODE).load(), || result.set(helper()));
        result.get()
    }

    pub(super) fn site_number(&self, at: impl Into<Switch>) -> Int<'b> {
        let Switch { span, is_kink } = at.into();
        (self.here(span) >> 32) + if is_kink { tape::KINK } else { 0 }
    }

    /// An outcome that changes only where two moving values meet.
    pub fn guarded(
        &self,
        outcome: Int<'b>,
        [left, right]: [Float<'b>; 2],
        motion: Motion,
        at: impl Into<Switch>,
    ) -> Int<'b> {
        if !motion.moves() || !self.locates() {
            return outcome;
        }
        let shape = match motion.degree {
            0 | 1 => Shape::Linear,
            Motion::UNKNOWN => Shape::Unknown,
            _ => Shape::Smooth,
        };
        let shape = self.b.int(shape as u32);
        self.taped(outcome.into(), || {
            self.help(&tape::GUARD, values![outcome, left, right, shape, self.site_number(at)])
        })
        .int()
    }

    /// A value that the tape keeps as it was recorded.
    pub(super) fn noted(&self, value: Float<'b>) -> Float<'b> {
        self.taped(value.into(), || self.help(&tape::NOTE, values![value])).float()
    }

    pub fn located(&self, how: Comparison, left: Operand<'b>, right: Operand<'b>, at: impl Into<Switch>) -> Int<'b> {
        let (outcome, motion) = (self.compare_numbers(how, left.value, right.value), left.motion.with(right.motion));
        if !motion.moves() || !self.locates() {
            return outcome;
        }
        let Some(ordering) = ORDERINGS.iter().position(|&it| it == how) else {
            return self.noted(outcome.to_float()).gt(0.0);
        };
        let (state, level, ordering) = match (left.state, right.state) {
            _ if self.all.options.for_query => return self.guarded(outcome, [left.value, right.value], motion, at),
            (Some(state), _) if !right.motion.moves() => (state, right.value, ordering),
            (_, Some(state)) if !left.motion.moves() => (state, left.value, (ordering + 2) % 4),
            _ => return self.guarded(outcome, [left.value, right.value], motion, at),
        };
        let arguments = values![outcome, state, level, self.b.int(ordering), self.site_number(at)];
        self.taped(outcome.into(), || self.help(&tape::LEVEL, arguments)).int()
    }

    /// The least or the greatest of two; missing if either is.
    pub fn located_extreme(&self, which: Math, best: Operand<'b>, next: Operand<'b>, span: Span) -> Operand<'b> {
        let motion = best.motion.with(next.motion);
        if !motion.moves() {
            return Operand::still(self.extreme(which, best.value, next.value));
        }
        let how = if which == Math::Min { Comparison::Less } else { Comparison::Greater };
        let takes_next = self.located(how, next, best, Switch::kink(span)) | next.value.is_nan();
        Operand::moving(takes_next.select(next.value, best.value).float(), motion)
    }

    /// The number of the stair that `x` is on. `edges` gives where a stair starts and ends.
    fn stair(
        &self,
        number: Float<'b>,
        x: Operand<'b>,
        at: impl Into<Switch> + Copy,
        edges: impl Fn(Float<'b>) -> [Float<'b>; 2],
    ) -> Float<'b> {
        self.stair_with(number, x.motion, at, |stair| {
            let [start, end] = edges(stair);
            [x.value, start, end]
        })
    }

    /// As `stair`, where `measure` gives for a stair the value that moves, and where the stair starts and ends.
    pub fn stair_with(
        &self,
        number: Float<'b>,
        motion: Motion,
        at: impl Into<Switch> + Copy,
        measure: impl Fn(Float<'b>) -> [Float<'b>; 3],
    ) -> Float<'b> {
        if !motion.moves() {
            return number;
        }
        let noted = self.b.slot(number);
        self.b.when(self.cell(cell::FLOW_MODE).load(), || {
            let stair = self.help(&tape::NOTE, values![number]).float();
            let [value, start, end] = measure(stair);
            self.guarded(number.lt(stair), [value, start], motion, at);
            self.guarded(number.gt(stair), [value, end], motion, at);
            noted.set(stair);
        });
        noted.float()
    }

    fn located_floor(&self, x: Operand<'b>, span: Span) -> Float<'b> {
        self.stair(x.value.floor(), x, span, |stair| [stair, stair + 1.0])
    }

    /// The true or false, or the enum value, that an extern function gives for moving arguments.
    pub fn located_verdict(&self, value: Float<'b>, span: Span) -> Float<'b> {
        let moving = Operand::moving(value, Motion::of_degree(Motion::UNKNOWN));
        self.stair(value, moving, span, |stair| [stair - 0.5, stair + 0.5])
    }

    /// How many whole steps lead from a number up to the end of a range.
    pub fn whole_steps(&self, first: Float<'b>, last: &'a Expr) -> Float<'b> {
        self.located_floor(Operand::moving(self.number(last) - first, self.motion(last)), last.span)
    }

    /// A function with jumps or kinks, if its arguments move.
    pub fn located_math(&self, function: Math, arguments: &'a [Expr], span: Span) -> Option<Float<'b>> {
        use Math::*;
        if let Some(value) = self.math_of_time(function, arguments, span) {
            return Some(value);
        }
        if !function.smoothness().has_pieces() || !arguments.iter().any(|argument| self.motion(argument).moves()) {
            return None;
        }
        let all: Vec<_> = arguments.iter().map(|argument| self.operand(argument)).collect();
        let (b, x, zero) = (self.b, all[0], Operand::still(self.b.float(0.0)));
        let plain = |y: Float<'b>| self.help(&functions::MATH, values![b.int(function as u32), x.value, y]).float();
        Some(match function {
            Abs => self.located(Comparison::Less, x, zero, Switch::kink(span)).select(-x.value, x.value + 0.0).float(),
            Sign => {
                let [above, below] =
                    [Comparison::Greater, Comparison::Less].map(|how| self.located(how, x, zero, span));
                x.value.is_nan().select(x.value, (above - below).to_float()).float()
            }
            Floor => self.located_floor(x, span),
            Ceil => self.stair(x.value.ceil(), x, span, |stair| [stair - 1.0, stair]),
            Round => self.stair(plain(zero.value), x, span, |stair| [stair - 0.5, stair + 0.5]),
            Trunc => {
                self.stair(plain(zero.value), x, span, |it| [it - it.le(0.0).to_float(), it + it.ge(0.0).to_float()])
            }
            Mod => self.located_mod(x, all[1], span),
            Min | Max => all[1..].iter().fold(x, |best, &next| self.located_extreme(function, best, next, span)).value,
            _ => unreachable!("`{}` has pieces, so it needs an arm that locates their ends", function.name()),
        })
    }

    pub fn refuse_mod_by_zero(&self, x: Float<'b>, by: Float<'b>, span: Span) {
        self.fault_if(by.eq(0.0), span, "mod({0}, 0) is not finite", "guard it with an `if`", &[x]);
    }

    fn located_mod(&self, x: Operand<'b>, by: Operand<'b>, span: Span) -> Float<'b> {
        self.refuse_mod_by_zero(x.value, by.value, span);
        let rest = self.help(&functions::MATH, values![self.b.int(Math::Mod as u32), x.value, by.value]).float();
        let motion = if by.motion.moves() { Motion::of_degree(Motion::SMOOTH) } else { x.motion };
        let (turns, share) = (((x.value - rest) / by.value + 0.5).floor(), x.value / by.value);
        let noted = self.stair(turns, Operand::moving(share, motion.with(x.motion)), span, |it| [it, it + 1.0]);
        rest + (turns - noted) * by.value
    }

    /// A curve keeps to one piece while the tape runs.
    pub fn located_curve(&self, curve: MemberId, instance: Int<'b>, x: Operand<'b>, span: Span) -> Float<'b> {
        let name = self.name(curve, instance);
        let piece = self.help(&tape::PIECE, values![name, x.value]).float();
        let edge = |piece: Float<'b>| self.help(&tape::PIECE_START, values![name, piece]).float();
        let is_kink = matches!(&self.model[curve].kind, Kind::Curve(all) if all.iter().all(|it| it.degree() > 0));
        let piece = self.stair(piece, x, Switch { span, is_kink }, |piece| [edge(piece), edge(piece + 1.0)]);
        self.help(&tape::ON_PIECE, values![name, piece, x.value]).float()
    }
}
