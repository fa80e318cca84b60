//! The stages of an explicit step for many states, with each stage side by side, so that several are combined at once.

use super::explicit::{A2, A3, A4, A5, A6, B, ERROR};
use super::lane::{Lane, Stride};
use super::{Solver, System, polynomial};

/// Room for a step, which holds nothing between steps.
#[derive(Clone, Debug, Default)]
pub(super) struct Columns {
    from: Vec<f64>,
    trial: Vec<f64>,
    stages: [Vec<f64>; 7],
}

impl Columns {
    /// As [`super::explicit::attempt`].
    #[inline(never)]
    pub fn attempt(&mut self, system: &mut impl System, lanes: &mut [Lane], stride: &Stride) -> Option<()> {
        let count = lanes.len();
        if self.from.len() != count {
            self.stages
                .iter_mut()
                .chain([&mut self.from, &mut self.trial])
                .for_each(|column| column.resize(count, 0.0));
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
        let (stages, ends) = (self.first_stages::<7>(count), &self.trial[..count]);
        for (at, lane) in lanes.iter_mut().enumerate() {
            for (own, stage) in lane.stages.iter_mut().zip(stages).skip(1) {
                *own = stage[at];
            }
            lane.to = ends[at];
            lane.error = stride.time * weigh(&ERROR, &stages, at);
        }
        Some(())
    }

    #[inline(always)]
    fn first_stages<const N: usize>(&self, count: usize) -> [&[f64]; N] {
        let mut stages = [&[][..]; N];
        for (own, stage) in stages.iter_mut().zip(&self.stages) {
            *own = &stage[..count];
        }
        stages
    }

    #[inline(always)]
    fn stage<const N: usize>(
        &mut self,
        system: &mut impl System,
        stride: &Stride,
        share: f64,
        weights: &[f64; N],
    ) -> Option<()> {
        let mut trial = std::mem::take(&mut self.trial);
        let count = trial.len();
        combine(&mut trial, &self.from[..count], weights, self.first_stages(count), stride.time);
        let offset = stride.offset + share * stride.ticks;
        let is_defined = system.evaluate_all(stride.tick, offset, &trial, &mut self.stages[N]);
        self.trial = trial;
        is_defined.then(|| system.keep_stage(N))
    }
}

#[inline(always)]
fn combine<const N: usize>(trial: &mut [f64], from: &[f64], weights: &[f64; N], stages: [&[f64]; N], time: f64) {
    for (at, (trial, from)) in trial.iter_mut().zip(from).enumerate() {
        *trial = from + time * weigh(weights, &stages, at);
    }
}

/// The weights are meant to be constants, so that those of 0 cost nothing.
#[inline(always)]
pub(super) fn weigh<const N: usize>(weights: &[f64; N], stages: &[&[f64]; N], at: usize) -> f64 {
    let mut sum = -0.0;
    for (&weight, stage) in weights.iter().zip(stages) {
        if weight != 0.0 {
            sum += weight * stage[at];
        }
    }
    sum
}

impl Solver {
    /// A state stays between these over the span, with room for rounding.
    #[inline]
    pub fn range(&self, state: usize) -> [f64; 2] {
        let dense = &self.lanes[state].dense;
        let swing = 1.000_001 * polynomial::swing(dense, self.share(self.end)) + 1e-14 * dense[0].abs();
        [dense[0] - swing, dense[0] + swing]
    }
}
