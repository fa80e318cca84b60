//! The functions of the language that are not written inline.

use crate::State;
use crate::fault::At;
use crate::helper::Fallible;
use situa_model::{DatePart, Instance, Kind, Math, Stairs, Ticks, Type};
use situa_numerics::spline::through_latest;
use std::panic::{AssertUnwindSafe, catch_unwind};

helpers! {
    MATH = math(function: usize, x: f64, y: f64) -> f64;
    DATE = date(at: At, part: usize, moment: Ticks) -> Fallible<f64>;
    NEXT_DATE = next_date(part: usize) -> Ticks;
    DATE_STRETCH = date_stretch(part: usize, moment: Ticks, end: usize) -> Ticks;
    STAIR = stair(ticks: Ticks, ahead: f64, offset: f64, period: f64) -> f64;
    STAIR_TICK = stair_tick(stair: f64, offset: f64, period: f64) -> Ticks;
    STAIR_REMAINDER = stair_remainder(stair: f64, offset: f64, period: f64) -> f64;
    CURVE = curve(curve: Instance, x: f64) -> f64;
    EXTERN = call_extern(at: At, function: Instance) -> Fallible<f64>;
    BETWEEN_STEPS = between_steps(times: usize, values: usize, count: usize, fraction: f64) -> f64;
    COPY = copy_words(to: usize, from: usize, count: usize);
}

/// The value that a part of the date had when it was last read, and the moments for which it is known to have that.
#[derive(Clone, Copy, Default)]
pub(crate) struct KnownDate {
    value: f64,
    from: Ticks,
    until: Ticks,
}

impl State {
    fn math(&mut self, function: usize, x: f64, y: f64) -> f64 {
        Math::ALL[function].apply(x, y)
    }

    fn date(&mut self, at: At, part: usize, moment: Ticks) -> Fallible<f64> {
        let known = self.dates[part];
        if (known.from..known.until).contains(&moment) {
            return Ok(known.value);
        }
        let Some(value) = self.clock().date_part(DatePart::ALL[part], moment) else {
            return Err(self.fail(at, "the calendar ends with the year 9999", "give the run an earlier `until`"));
        };
        // To find the next change pays only if the part is read more often than it changes.
        let next = (value == known.value).then(|| self.clock().next_change(DatePart::ALL[part], moment)).flatten();
        // Its moment is rounded to a tick.
        let next = next.filter(|&next| self.clock().date_part(DatePart::ALL[part], next - 1) == Some(value));
        self.dates[part] = KnownDate { value, from: moment, until: next.unwrap_or(moment + 1) };
        Ok(value)
    }

    /// When a part of the date next changes, or -1 for never.
    fn next_date(&mut self, part: usize) -> Ticks {
        let next = self.clock().next_change(DatePart::ALL[part], self.now());
        next.filter(|&next| next <= self.clock().horizon).map_or(-1, |next| next.max(self.now() + 1))
    }

    fn date_stretch(&mut self, part: usize, moment: Ticks, end: usize) -> Ticks {
        self.clock().stretch(DatePart::ALL[part], moment)[end]
    }

    fn stair(&mut self, ticks: Ticks, ahead: f64, offset: f64, period: f64) -> f64 {
        Stairs { offset, period }.number(ticks, ahead)
    }

    fn stair_tick(&mut self, stair: f64, offset: f64, period: f64) -> Ticks {
        Stairs { offset, period }.edge(stair).tick
    }

    fn stair_remainder(&mut self, stair: f64, offset: f64, period: f64) -> f64 {
        Stairs { offset, period }.edge(stair).remainder
    }

    fn curve(&mut self, curve: Instance, x: f64) -> f64 {
        let Kind::Curve(all) = &self.program.model[curve.member].kind else { unreachable!("a curve is called") };
        all[curve.number as usize % all.len()].value(x)
    }

    /// Takes its arguments from the last values that were staged.
    fn call_extern(&mut self, at: At, function: Instance) -> Fallible<f64> {
        let State { program, setup, staged, .. } = self;
        let member = &program.model[function.member];
        let Kind::Extern(units) = &member.kind else { unreachable!("an extern function is called") };
        let first = staged.len() - units.len();
        for (value, unit) in staged[first..].iter_mut().zip(units) {
            *value /= unit.as_ref().map_or(1.0, |unit| unit.scale);
        }
        let result = match setup.externs.get(&function.member) {
            Some(call) => {
                catch_unwind(AssertUnwindSafe(|| call(&staged[first..]))).unwrap_or(Err("it panicked".into()))
            }
            None => Err("the program that runs the model has not supplied it".into()),
        };
        staged.truncate(first);
        let among = |value: f64, count: usize| value.fract() == 0.0 && (0.0..count as f64).contains(&value);
        let reason = match (result, member.ty) {
            (Err(reason), _) => reason,
            (Ok(value), _) if !value.is_finite() => format!("it gave {value}, which is not finite"),
            (Ok(value), Type::Bool) if !among(value, 2) => format!("it gave {value}, not 1 for true or 0 for false"),
            (Ok(value), Type::Enum(id)) if !among(value, program.model[id].values.len()) => {
                format!("it gave {value}, which is not the position of a value of its enum, counted from 0")
            }
            (Ok(value), _) => return Ok(value * member.unit.as_ref().map_or(1.0, |unit| unit.scale)),
        };
        let (headline, detail) = reason.split_once('\n').unwrap_or((&reason, ""));
        let message = format!("`{}` failed: {headline}", member.name);
        let mut diagnostic = self.diagnostic_at(at, message, "");
        diagnostic.notes.extend((!detail.is_empty()).then(|| detail.into()));
        Err(self.stop_with(diagnostic))
    }

    /// The polynomial through a variable's latest values, at a fraction of a tick past now.
    fn between_steps(&mut self, times: usize, values: usize, count: usize, fraction: f64) -> f64 {
        let (mut offsets, mut latest) = ([0.0; 6], [0.0; 6]);
        for step in 0..count {
            offsets[step] = (self.memory.int(times + step) - self.now()) as f64;
            latest[step] = self.memory.float(values + step);
        }
        through_latest(&offsets[..count], &latest[..count], fraction)
    }

    fn copy_words(&mut self, to: usize, from: usize, count: usize) {
        self.memory.copy_within(from..from + count, to);
    }
}
