//! A value by the hour of the day and by the day of the week.

use super::uneven;
use crate::blocks::all_shortened;
use serde::Serialize;
use situa_model::{Clock, Cycle, DatePart, Ticks};
use situa_numerics::statistics::quantile;
use std::ops::Range;

const HOUR: f64 = 3600.0;
const DAY: f64 = 24.0 * HOUR;
/// With fewer whole cycles, the chart over time says more.
const FEWEST_CYCLES: f64 = 2.0;
/// Of its variance, that the hour must explain for a value to count as daily.
const DAILY_SHARE: f64 = 0.1;

/// For each hour or day: the mean over time, and the lower and the upper percentile of the values.
type Profile = [Vec<f64>; 3];

/// A model with no calendar starts at midnight, on the first day of its weeks.
#[derive(Default, Serialize)]
pub struct Cycles {
    hours: Option<Profile>,
    weekdays: Option<Profile>,
    /// The share of its variance that the hour explains.
    #[serde(skip)]
    explained: f64,
}

impl Cycles {
    pub fn has(&self, cycle: Cycle) -> bool {
        if cycle == Cycle::Hours { self.hours.is_some() } else { self.weekdays.is_some() }
    }

    /// Whether the hour explains a good part of how it varies, over so many days that a chart of them all is a blur.
    pub fn is_daily(&self) -> bool {
        self.weekdays.is_some() && self.explained > DAILY_SHARE
    }
}

/// About `most` moments that read each hour of a day equally often: on every day, or on those of some whole weeks.
/// Otherwise a trend would show as a zigzag over the hours.
pub fn hourly(clock: &Clock, counted: &Range<Ticks>, most: Ticks) -> Vec<Ticks> {
    let days = (clock.time(counted.end - counted.start) / DAY) as Ticks;
    if clock.unit.is_none() || (days as f64) < FEWEST_CYCLES {
        return vec![];
    }
    let chosen: Vec<Ticks> = if days <= most / 24 {
        (0..days).collect()
    } else {
        let (weeks, some) = (days / 7, most / 24 / 7);
        let week = |at: Ticks| ((at as f64 + uneven(at)) * weeks as f64 / some as f64) as Ticks;
        (0..some).map(week).flat_map(|week| 7 * week..7 * week + 7).collect()
    };
    let steps = 24 * (most / 24 / days).max(1);
    let of_day = |(turn, day): (Ticks, Ticks)| {
        let time = move |step| DAY * (day as f64 + (step as f64 + uneven(turn)) / steps as f64);
        (0..steps).map(move |step| counted.start + clock.ticks(time(step)))
    };
    (0..).zip(chosen).flat_map(of_day).collect()
}

/// `samples` are spread evenly over time, and have a value for each replication. Only those within `counted` count.
pub fn cycles(
    clock: &Clock,
    counted: Range<Ticks>,
    samples: impl Iterator<Item = (Ticks, Vec<f64>)>,
    (lower, upper): (f64, f64),
) -> Cycles {
    let lasts = |cycle: f64| clock.unit.is_some() && clock.time(counted.end - counted.start) >= FEWEST_CYCLES * cycle;
    if !lasts(DAY) {
        return Cycles::default();
    }
    let (mut hours, mut weekdays) = (vec![vec![]; 24], vec![vec![]; 7]);
    for (time, values) in samples.filter(|(time, _)| counted.contains(time)) {
        let hour = clock.date_part(DatePart::HourOfDay, time).unwrap_or(clock.time(time) / HOUR % 24.0);
        let day = clock.date_part(DatePart::Weekday, time).map_or(clock.time(time) / DAY % 7.0, |day| day - 1.0);
        hours[hour as usize].extend(values.iter().copied());
        weekdays[day as usize].extend(values);
    }
    let explained = explained(&hours);
    let profile = |mut bins: Vec<Vec<f64>>| {
        let means = all_shortened(bins.iter().map(|it| it.iter().sum::<f64>() / it.len() as f64));
        let [low, high] = [lower, upper].map(|share| all_shortened(bins.iter_mut().map(|it| quantile(it, share))));
        [means, low, high]
    };
    Cycles { hours: Some(profile(hours)), weekdays: lasts(7.0 * DAY).then(|| profile(weekdays)), explained }
}

/// The share of the variance of all values that lies between the bins. It is 0 if they differ only by rounding.
fn explained(bins: &[Vec<f64>]) -> f64 {
    let count = bins.iter().map(Vec::len).sum::<usize>() as f64;
    let mean = bins.iter().flatten().sum::<f64>() / count;
    let all: f64 = bins.iter().flatten().map(|value| (value - mean).powi(2)).sum();
    let of_bin = |bin: &Vec<f64>| bin.iter().map(|value| value - mean).sum::<f64>().powi(2) / bin.len().max(1) as f64;
    if all > 1e-16 * mean * mean * count { bins.iter().map(of_bin).sum::<f64>() / all } else { 0.0 }
}
