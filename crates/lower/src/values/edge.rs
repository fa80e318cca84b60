//! Where a linear value meets a bound or a stair: always at the nearest tick, whether it is watched or only read.

use super::condition::compare_ints;
use super::linear::{Linear, add};
use crate::code::{Code, values};
use crate::flow::Switch;
use situa_diagnostics::Span;
use situa_engine::flow::tape;
use situa_engine::functions;
use situa_ir::{Float, Int};
use situa_model::{Clock, Comparison, DatePart, Expr, ExprKind, Kind, Math, MemberId, Motion};

/// Without these bits, any count of ticks fits a float.
const LOW_BITS: i64 = 1023;

impl<'a, 'b> Code<'a, 'b> {
    /// If either side is linear in a moment, compares on the clock.
    pub fn compare_times(&self, how: Comparison, left: &'a Expr, right: &'a Expr, span: Span) -> Option<Int<'b>> {
        if !self.is_linear(left) && !self.is_linear(right) {
            return None;
        }
        let motion = self.motion(left).with(self.motion(right));
        Some(self.compare_to_zero(how, self.difference(how, left, right), motion, span.into()))
    }

    /// The first tick at which a comparison holds that is false now, and in which now counts once, toward its truth.
    /// It is `i64::MAX` if a side is missing.
    pub fn moment_of(&self, how: Comparison, left: &'a Expr, right: &'a Expr) -> Int<'b> {
        let (b, value, horizon) = (self.b, self.difference(how, left, right), self.model.clock.horizon);
        let (root, doubt) = match self.known_root(value) {
            Some(root) => (b.int(root), b.float(0.0)),
            None => {
                let (root, doubt) = self.nearest_tick((b.float(0.0) - value.rest) * value.per);
                (root.to_int(), doubt)
            }
        };
        // A lead that is less than the doubt counts as none.
        let margin = doubt.ceil().max(1.0).to_int();
        let lead = if matches!(how, Comparison::Greater | Comparison::Less) { margin } else { b.int(1) - margin };
        let wait = (root - value.ticks) * value.nows + lead;
        let is_far = (root.to_float() - value.ticks.to_float()).abs().gt(1.01 * horizon as f64);
        let due = self.now() + wait.lt(1).select(b.int(1), wait).int();
        let due = (is_far | !due.below(horizon + 1)).select(b.int(horizon + 1), due).int();
        value.rest.is_nan().select(b.int(i64::MAX), due).int()
    }

    /// The left side of a comparison less the right.
    fn difference(&self, how: Comparison, left: &'a Expr, right: &'a Expr) -> Linear<'b> {
        let sides = [self.linear(left), self.negated(self.linear(right))];
        let mut difference = self.linear_sum(sides[0], sides[1]);
        // In `abs(now - 5) < 1e-12`, the bound is meant to be more than 0, so it counts as a tick.
        if let Some(per) = difference.per.known()
            && let Some(bound) = sides.iter().filter(|side| side.is_flat()).find_map(|side| side.rest.known())
            && bound != 0.0
            && (bound * per).abs() < 0.5
        {
            let reaches = matches!(how, Comparison::GreaterOrEqual | Comparison::Less);
            let passes = matches!(how, Comparison::Greater | Comparison::LessOrEqual);
            let breaks_tie = if bound < 0.0 { reaches } else { passes };
            difference.ticks = difference.ticks + if breaks_tie { bound.signum() as i64 } else { 0 };
        }
        difference
    }

    pub fn compare_to_zero(&self, how: Comparison, value: Linear<'b>, motion: Motion, at: Switch) -> Int<'b> {
        let zero = self.b.float(0.0);
        let known = self.known_root(value);
        if let Some(root) = known.filter(|_| !motion.moves()) {
            return compare_ints(how, value.ticks, self.b.int(root));
        }
        let lead = self.lead(value);
        // The search for the moment needs sides that are smooth, so they are not rounded.
        let sides = match (known, value.per.known()) {
            (Some(_), _) => [lead, zero],
            (None, Some(per)) => [self.all_ticks(value), (zero - value.rest) * per],
            (None, None) => [self.all_ticks(value) / value.per, zero - value.rest],
        };
        self.guarded(self.compare_numbers(how, lead, zero), sides, motion, at)
    }

    /// The ticks at which a value is 0, if they are a constant that does not overflow.
    fn known_root(&self, value: Linear<'b>) -> Option<i64> {
        let exact = match value.rest.known()? {
            0.0 => 0.0,
            rest => -rest * value.per.known()?,
        };
        (exact.abs() <= self.model.clock.horizon as f64).then(|| Clock::as_written(exact))
    }

    /// By how many ticks a value is above 0, with its root rounded to a tick. It is missing if the value is.
    fn lead(&self, value: Linear<'b>) -> Float<'b> {
        if let Some(root) = self.known_root(value) {
            return add((value.ticks - root).to_float(), self.gain(value));
        }
        let (root, doubt) = self.nearest_tick((self.b.float(0.0) - value.rest) * value.per);
        let (high, low) = (value.ticks & !LOW_BITS, value.ticks & LOW_BITS);
        let lead = add(high.to_float() - root + low.to_float(), self.gain(value));
        lead.abs().lt(doubt).select(self.b.float(0.0), lead).float()
    }

    /// Whole ticks, and by how many the float may be wrong. Late in a run that is more than one, unless it is round.
    fn nearest_tick(&self, exact: Float<'b>) -> (Float<'b>, Float<'b>) {
        let noise = exact.abs() * Clock::NOISE;
        let round = (exact * Clock::ROUND.recip() + 0.5).floor() * Clock::ROUND;
        let is_round = (exact - round).abs().le(noise);
        (is_round.select(round, (exact + 0.5).floor()).float(), is_round.select(self.b.float(0.0), noise).float())
    }

    /// A number whose sign is the one that a comparison with 0 finds.
    pub fn with_exact_sign(&self, value: Linear<'b>) -> Float<'b> {
        let number = self.as_number(value);
        if value.is_flat() || value.rest.known() == Some(0.0) {
            return number;
        }
        let (lead, zero) = (self.lead(value), self.b.float(0.0));
        (lead.eq(0.0) | (lead * number).lt(0.0)).select(zero, number).float()
    }

    /// A function with jumps, if its argument is linear.
    pub fn math_of_time(&self, function: Math, arguments: &'a [Expr], span: Span) -> Option<Float<'b>> {
        use Math::*;
        let x = &arguments[0];
        if !matches!(function, Floor | Ceil | Trunc | Round | Sign | Mod) || !self.is_linear(x) {
            return None;
        }
        let (zero, motion) = (self.b.float(0.0), self.motion(x));
        let floor = |value| self.turns(value, self.b.float(1.0), motion, span);
        Some(match function {
            Floor => floor(self.linear(x)),
            Ceil => zero - floor(self.negated(self.linear(x))),
            Mod => self.with_exact_sign(self.linear_mod(x, &arguments[1], span)),
            Sign => {
                let value = self.linear(x);
                let [above, below] = [Comparison::Greater, Comparison::Less]
                    .map(|how| self.compare_to_zero(how, value, motion, span.into()));
                value.rest.is_nan().select(value.rest, (above - below).to_float()).float()
            }
            _ => {
                let (size, is_negative) = self.magnitude(x, Switch::kink(span));
                let whole = floor(size.plus(self.b.float(if function == Round { 0.5 } else { 0.0 })));
                is_negative.select(zero - whole, whole).float()
            }
        })
    }

    pub fn linear_mod(&self, x: &'a Expr, by: &'a Expr, span: Span) -> Linear<'b> {
        let bends = if self.motion(by).moves() { Motion::of_degree(Motion::SMOOTH) } else { Motion::default() };
        let motion = self.motion(x).with(bends);
        let value = self.linear(x);
        let by = self.number(by);
        self.refuse_mod_by_zero(self.as_number(value), by, span);
        self.remainder(value, by, self.turns(value, by, motion, span))
    }

    /// The offset and the period of [`situa_model::Stairs`].
    fn stairs(&self, value: Linear<'b>, by: Float<'b>) -> [Float<'b>; 2] {
        [value.rest * value.per, by * value.per]
    }

    /// `floor(value / by)`.
    fn turns(&self, value: Linear<'b>, by: Float<'b>, motion: Motion, span: Span) -> Float<'b> {
        let [offset, period] = self.stairs(value, by);
        let number = self.help(&functions::STAIR, values![value.ticks, self.gain(value), offset, period]).float();
        self.stair_with(number, motion, span, |stair| {
            [self.as_number(self.remainder(value, by, stair)) / by, self.b.float(0.0), self.b.float(1.0)]
        })
    }

    /// `value - turns * by`, with ticks that count from the start of the turn.
    fn remainder(&self, value: Linear<'b>, by: Float<'b>, turns: Float<'b>) -> Linear<'b> {
        let [offset, period] = self.stairs(value, by);
        let ticks = value.ticks - self.help(&functions::STAIR_TICK, values![turns, offset, period]).int();
        let is_whole = |it: Float<'b>| it.known().is_some_and(|it| it.fract() == 0.0 && it.abs() < Clock::PRECISE);
        let rest = if is_whole(offset) && is_whole(period) {
            self.b.float(0.0)
        } else {
            self.help(&functions::STAIR_REMAINDER, values![turns, offset, period]).float() / value.per
        };
        Linear { ticks, rest, ..value }
    }

    /// A curve of steps, if its argument is linear.
    pub fn steps_of_time(&self, curve: MemberId, instance: Int<'b>, x: &'a Expr, span: Span) -> Option<Float<'b>> {
        let has_steps = matches!(&self.model[curve].kind, Kind::Curve(all) if all.iter().all(|it| it.degree() == 0));
        if !has_steps || !self.is_linear(x) {
            return None;
        }
        let name = self.name(curve, instance);
        let value = self.linear(x);
        let number = self.as_number(value);
        let start = |piece: Float<'b>| self.help(&tape::PIECE_START, values![name, piece]).float();
        let lead = |piece| self.lead(value.plus(self.b.float(0.0) - start(piece)));
        let near = self.help(&tape::PIECE, values![name, number]).float();
        let piece = near + (lead(near + 1.0).ge(0.0) - lead(near).lt(0.0)).to_float();
        let piece = self.stair_with(piece, self.motion(x), span, |piece| [number, start(piece), start(piece + 1.0)]);
        Some(self.help(&tape::ON_PIECE, values![name, piece, number]).float())
    }

    /// A moment as a number, and as the tick that it falls on.
    pub fn on_clock(&self, moment: &'a Expr) -> (Float<'b>, Int<'b>) {
        let (rate, value) = (self.model.clock.rate, self.linear(moment));
        let time = self.as_number(value);
        let (counted, further) = if value.per.known() == Some(rate) {
            (value.ticks + self.gain(value).to_int(), value.rest)
        } else {
            (self.b.int(0), time)
        };
        (time, counted + self.nearest_tick(further * rate).0.to_int())
    }

    /// A part of the date of a moment. That of now is not located, since an alarm tells of its changes.
    pub fn date(&self, part: DatePart, moment: &'a Expr, span: Span) -> Float<'b> {
        let part = self.b.int(part as u32);
        let date_at = |ticks: Int<'b>| self.help(&functions::DATE, values![self.here(span), part, ticks]).float();
        if matches!(moment.kind, ExprKind::Now) {
            return date_at(self.now());
        }
        let (rate, motion) = (self.model.clock.rate, self.motion(moment));
        let (time, mut ticks) = self.on_clock(moment);
        let is_missing = time.is_nan();
        if motion.moves() {
            let end = |ticks: Int<'b>, which: i32| {
                self.help(&functions::DATE_STRETCH, values![part, ticks, self.b.int(which)]).int().to_float()
            };
            let edges = |start: Float<'b>| [time * rate, start, end(start.to_int(), 1)];
            ticks = self.stair_with(end(ticks, 0), motion, moment.span, edges).to_int();
        }
        is_missing.select(self.b.float(f64::NAN), date_at(ticks)).float()
    }
}
