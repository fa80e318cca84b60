//! Model time: ticks and the time unit.

use crate::{Unit, Zone};
use jiff::civil::DateTime;

/// A moment or a duration on the clock.
pub type Ticks = i64;

#[derive(Clone, Debug)]
pub struct Clock {
    /// `None` when time is a plain number.
    pub unit: Option<Unit>,
    /// The date of time 0.
    pub start: Option<DateTime>,
    pub zone: Option<Zone>,
    /// With no zone: the seconds by which the calendar is ahead of UTC, if a file has times with offsets.
    pub offset: Option<i32>,
    /// Ticks in a second, or in 1 of plain time: a power of ten.
    pub rate: f64,
    /// The last tick.
    pub horizon: Ticks,
}

impl Clock {
    /// Below this many ticks, a product in f64 is precise to the tick.
    pub const PRECISE: f64 = 1e15;
    /// The share of a float that may be the rounding of a few operations.
    pub const NOISE: f64 = 4.0 * f64::EPSILON;
    /// A float that is a multiple of this many ticks but for its noise is taken to be that multiple.
    pub const ROUND: f64 = 1e6;
    /// The share by which rounding to ticks may change a fixed delay.
    pub const DELAY_ERROR: f64 = 1e-3;

    pub fn new(unit: Option<Unit>, start: Option<DateTime>) -> Clock {
        let scale = unit.as_ref().map_or(1.0, |unit| unit.scale);
        let digits = 9.0 - (libm::log10(scale) + 1e-12).floor();
        let rate = libm::exp10(digits);
        Clock { unit, start, zone: None, offset: None, rate, horizon: (1e9 * scale * rate).min(9e18) as Ticks }
    }

    /// The nearest tick. A long time is taken to 15 digits, so that it is the number that was written.
    #[inline]
    pub fn ticks(&self, time: f64) -> Ticks {
        Self::as_written(time * self.rate)
    }

    /// As [`Clock::ticks`], for a time that is in ticks already.
    #[inline]
    pub fn as_written(ticks: f64) -> Ticks {
        if (0.0..Self::PRECISE).contains(&ticks) {
            return (ticks + 0.5) as Ticks;
        }
        let grain = [1, 10, 100, 1000].into_iter().find(|&grain| ticks.abs() < Self::PRECISE * grain as f64);
        let grain: Ticks = grain.unwrap_or(10_000);
        ((ticks / grain as f64 + 0.5).floor() as Ticks).saturating_mul(grain)
    }

    /// The message and the remedy, if a fixed delay would be another in ticks.
    pub fn refuse_delay(&self, time: f64) -> Option<(String, &'static str)> {
        let exact = time * self.rate;
        let is_held = exact <= 0.0 || (exact.round() - exact).abs() <= Self::DELAY_ERROR * exact;
        (!is_held).then(|| {
            let unit = if self.unit.is_some() { " s" } else { "" };
            let tick = self.time(1);
            let message =
                format!("the clock has ticks of {tick:e}{unit}, and cannot hold a delay of {time:e}{unit} to 0.1%");
            (message, "choose a smaller unit with `time in`, or make the delay a whole number of ticks")
        })
    }

    /// In seconds, or in plain time.
    pub fn time(&self, ticks: Ticks) -> f64 {
        ticks as f64 / self.rate
    }

    /// In the model's time unit.
    pub fn in_unit(&self, ticks: Ticks) -> f64 {
        ticks as f64 / (self.rate * self.scale())
    }

    /// The model's time unit in seconds, or 1.
    pub fn scale(&self) -> f64 {
        self.unit.as_ref().map_or(1.0, |unit| unit.scale)
    }

    /// A moment for a message, such as `12.5 h`, with its date if there is a calendar.
    pub fn show(&self, ticks: Ticks) -> String {
        let unit = self.unit.as_ref().map(|unit| format!(" {}", unit.name)).unwrap_or_default();
        let zone = self.abbreviation(ticks).map(|name| format!(" {name}")).unwrap_or_default();
        let date = self.date(ticks).map(|date| format!(" ({}{zone})", date.strftime("%F %R"))).unwrap_or_default();
        format!("{}{unit}{date}", self.in_unit(ticks))
    }
}
