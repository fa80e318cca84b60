//! Where no step is short enough for a relative tolerance, and what a state may err by there.
//!
//! - A rate that is a small difference of large terms is rounding noise. The system says how large that is.
//! - A wave that enters an array of states at 0 makes each grow as a higher power of time than the last. Those ahead
//!   of it are held to a share of the array's largest.
//!
//! Nothing is borrowed from the size of an unrelated state, or from a size that a state once had.

use super::lane::{FAINT, Lane, Stride, greater};
use super::{Rounded, Solver, System};
use std::ops::Range;

/// The share of an array's largest state that stands for the size of one that has yet to rise from 0.
const FRONT: f64 = 1e-6;
/// For how many steps the noise that was found holds.
const FRESH: u32 = 16;
/// The most rejected steps between two searches for noise.
const PATIENCE: u32 = 64;
/// Along how many rates the noise of one state is followed into others.
const LINKS: u32 = 8;

#[derive(Clone, Debug, Default)]
pub(super) struct Leeway {
    /// Whether any lane may have some.
    pub is_granted: bool,
    arrays: Vec<Range<usize>>,
    /// For how many more steps the lanes' noise holds.
    fresh: u32,
    /// Rejected steps until the next search for noise, and how many there were after the last.
    wait: u32,
    patience: u32,
    rounded: Vec<Rounded>,
}

impl Solver {
    /// Says that these states, which are 0, are the instances of one array.
    pub fn mark_array(&mut self, states: Range<usize>) {
        self.lanes[states.clone()].iter_mut().for_each(|lane| (lane.is_in_array, lane.is_new) = (true, true));
        self.leeway.arrays.push(states);
        self.leeway.is_granted = true;
    }

    /// Finds the new states that an event makes leave 0. Those that are only reached by other new ones, as at the
    /// front of a wave, stay new.
    #[inline(never)]
    pub(super) fn note_starts(&mut self, system: &mut impl System, stride: &mut Stride) {
        stride.after_event = !self.lanes.iter().any(|lane| lane.is_new && lane.from != 0.0);
        let starts = |lane: &Lane| lane.is_new && lane.from == 0.0 && lane.stages[0] != 0.0;
        if stride.after_event {
            self.lanes.iter_mut().for_each(|lane| lane.is_new &= !starts(lane));
        } else if self.lanes.iter().any(starts) {
            self.counts.evaluations += 1;
            let trial = |lane: &mut Lane| if lane.is_new { 0.0 } else { lane.from };
            let take = |lane: &mut Lane, rate| lane.is_new &= !starts(lane) || rate == 0.0;
            stride.evaluate(system, &mut self.lanes, 0.0, trial, take);
        }
    }

    /// Sets each lane's leeway for the step that has been tried.
    #[inline(never)]
    pub(super) fn grant_leeway(&mut self, stride: &Stride, retried: bool) {
        if self.leeway.fresh == 1 || self.leeway.fresh > 0 && stride.after_event && !retried {
            self.lanes.iter_mut().for_each(|lane| lane.noise = 0.0);
            self.leeway.fresh = 0;
        }
        self.leeway.fresh = self.leeway.fresh.saturating_sub(1);
        self.add_up_leeway(stride);
    }

    fn add_up_leeway(&mut self, stride: &Stride) {
        let mut is_granted = false;
        for state in 0..self.lanes.len() {
            let noise = self.lanes[state].noise;
            self.lanes[state].leeway = if noise > 0.0 { noise * self.exposure(state, stride) } else { 0.0 };
            is_granted |= self.lanes[state].leeway > 0.0;
        }
        for array in &self.leeway.arrays {
            let lanes = &mut self.lanes[array.clone()];
            let front = FRONT * lanes.iter().fold(0.0, |largest, lane| greater(lane.scale(), largest));
            for lane in lanes.iter_mut().filter(|lane| lane.is_new) {
                lane.is_new = !has_risen(lane, front, self.tolerance, stride);
                lane.leeway += if lane.is_new { self.tolerance * front } else { 0.0 };
                is_granted |= lane.is_new;
            }
        }
        self.leeway.is_granted = is_granted;
    }

    /// By how much the noise of its rate moves a state in a step. A stiff state forgets it sooner than the step ends.
    fn exposure(&self, state: usize, stride: &Stride) -> f64 {
        let damping =
            self.implicit.as_ref().filter(|_| self.stiff).map_or(0.0, |implicit| implicit.jacobian.damping(state));
        2.0 * stride.time / (1.0 + stride.time * damping)
    }

    /// After a step that has missed the tolerance after that many retries. Whether the lanes have got more leeway.
    #[inline(never)]
    pub(super) fn look_for_noise(&mut self, system: &mut impl System, stride: &Stride, retries: u32) -> bool {
        let is_stubborn = retries % 3 == 2;
        if self.leeway.wait > 0 && !is_stubborn {
            self.leeway.wait -= 1;
            return false;
        }
        self.lanes.iter_mut().for_each(|lane| lane.noise = 0.0);
        let mut is_noisy = false;
        for _ in 0..LINKS {
            if !self.spread_noise(system, stride) {
                break;
            }
            is_noisy = true;
            self.add_up_leeway(stride);
            if self.lanes.iter().all(|lane| lane.excess(self.tolerance) <= 1.0) {
                break;
            }
        }
        if !is_noisy && self.leeway.is_granted {
            self.add_up_leeway(stride);
        }
        let leeway = &mut self.leeway;
        leeway.patience = if is_noisy { 0 } else { (2 * leeway.patience + 1).min(PATIENCE) };
        leeway.wait = leeway.patience;
        leeway.fresh = if is_noisy { FRESH } else { 0 };
        is_noisy
    }

    /// Finds the noise that rounding, and the states that are known to be noisy, bring to the others. Whether any
    /// more are noisy.
    fn spread_noise(&mut self, system: &mut impl System, stride: &Stride) -> bool {
        let mut rounded = std::mem::take(&mut self.leeway.rounded);
        rounded.clear();
        rounded.extend(self.lanes.iter().enumerate().map(|(state, lane)| Rounded {
            value: lane.from,
            of_state: f64::EPSILON * lane.from.abs() + lane.noise * self.exposure(state, stride),
            of_rate: 0.0,
        }));
        system.find_rounding(stride.tick, stride.offset, &mut rounded);
        let mut has_spread = false;
        for (state, &Rounded { of_rate, .. }) in rounded.iter().enumerate() {
            let matters = of_rate * self.exposure(state, stride) > 0.1 * self.tolerance * self.lanes[state].scale();
            if matters && of_rate.is_finite() && self.lanes[state].noise == 0.0 {
                self.lanes[state].noise = of_rate;
                has_spread = true;
            }
        }
        self.leeway.rounded = rounded;
        has_spread
    }
}

/// Whether a new state has a size of its own. `front` is the one that stands in for it.
fn has_risen(lane: &Lane, front: f64, tolerance: f64, stride: &Stride) -> bool {
    let error = lane.error.abs();
    let change = (lane.to - lane.from).abs();
    let starts_smoothly = lane.from == 0.0 && stride.after_event && error < 1e-4 * change;
    // Near the end of floats, a change is rounded away however steep it is.
    let is_gentle =
        lane.from.abs() > FAINT && change * (stride.tick as f64 + stride.offset) < 8.0 * stride.ticks * lane.from.abs();
    let is_large = lane.from.abs() > front;
    starts_smoothly || error <= tolerance * lane.scale() && (is_gentle || is_large)
}
