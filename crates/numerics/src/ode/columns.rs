//! The stages of an explicit step for many states, with each stage side by side, so that several are combined at once.

use super::System;
use super::explicit::{A2, A3, A4, A5, A6, B, ERROR};
use super::lane::{Lane, Stride};

/// Room for a step, which holds nothing between steps.
#[derive(Clone, Debug, Default)]
pub(super) struct Columns {
    from: Vec<f64>,
    trial: Vec<f64>,
    stages: [Vec<f64>; 7],
}

impl Columns {
    fn make_room(&mut self, count: usize) {
        for column in self.stages.iter_mut().chain([&mut self.from, &mut self.trial]) {
            column.resize(count, 0.0);
        }
    }

    /// Sets the first stage of each lane.
    #[inline(never)]
    pub fn find_rates(&mut self, system: &mut impl System, lanes: &mut [Lane], stride: &Stride) -> Option<()> {
        if self.from.len() != lanes.len() {
            self.make_room(lanes.len());
        }
        for (from, lane) in self.from.iter_mut().zip(&*lanes) {
            *from = lane.from;
        }
        system.evaluate_all(stride.tick, stride.offset, &self.from, &mut self.stages[0]).then_some(())?;
        for (lane, rate) in lanes.iter_mut().zip(&self.stages[0]) {
            lane.stages[0] = *rate;
        }
        Some(())
    }

    /// As [`super::explicit::attempt`].
    #[inline(never)]
    pub fn attempt(&mut self, system: &mut impl System, lanes: &mut [Lane], stride: &Stride) -> Option<()> {
        let count = lanes.len();
        if self.from.len() != count {
            self.make_room(count);
        }
        for ((lane, from), rate) in lanes.iter().zip(&mut self.from).zip(&mut self.stages[0]) {
            *from = lane.from;
            *rate = lane.stages[0];
        }
        self.stage(system, stride, 0.2, &A2)?;
        self.stage(system, stride, 0.3, &A3)?;
        self.stage(system, stride, 0.8, &A4)?;
        self.stage(system, stride, 8.0 / 9.0, &A5)?;
        self.stage(system, stride, 1.0, &A6)?;
        self.stage(system, stride, 1.0, &B)?;
        let (stages, ends) = (columns_of::<7>(&self.stages, count), &self.trial[..count]);
        let [first, second, third, fourth, fifth, sixth, last] = stages;
        for (at, lane) in lanes.iter_mut().enumerate() {
            lane.stages = [first[at], second[at], third[at], fourth[at], fifth[at], sixth[at], last[at]];
            lane.to = ends[at];
            lane.error = stride.time * weigh(&ERROR, &stages, at);
        }
        Some(())
    }

    #[inline(always)]
    fn stage<const N: usize>(
        &mut self,
        system: &mut impl System,
        stride: &Stride,
        share: f64,
        weights: &[f64; N],
    ) -> Option<()> {
        combine(&mut self.trial, &self.from, weights, &self.stages, stride.time);
        let offset = stride.offset + share * stride.ticks;
        system.evaluate_all(stride.tick, offset, &self.trial, &mut self.stages[N]).then_some(())?;
        system.keep_stage(N);
        Some(())
    }
}

/// Only as a function of its own does the compiler know that `trial` is none of the others.
#[inline(never)]
fn combine<const N: usize>(trial: &mut [f64], from: &[f64], weights: &[f64; N], stages: &[Vec<f64>; 7], time: f64) {
    let count = trial.len();
    let (from, stages) = (&from[..count], columns_of::<N>(stages, count));
    let mut scaled = *weights;
    for weight in &mut scaled {
        *weight *= time;
    }
    for at in 0..count {
        trial[at] = from[at] + weigh(&scaled, &stages, at);
    }
}

#[inline(always)]
pub(super) fn columns_of<const N: usize>(stages: &[Vec<f64>; 7], count: usize) -> [&[f64]; N] {
    let mut columns = [&[][..]; N];
    for stage in 0..N {
        columns[stage] = &stages[stage][..count];
    }
    columns
}

#[inline(always)]
pub(super) fn weigh<const N: usize>(weights: &[f64; N], stages: &[&[f64]; N], at: usize) -> f64 {
    let mut sum = weights[0] * stages[0][at];
    // The second stage has a weight only in the stages that follow it.
    let next = if N > 5 { 2 } else { 1 };
    for stage in next..N {
        sum += weights[stage] * stages[stage][at];
    }
    sum
}
