//! What the solver keeps for each state, and the error that it allows there.

use super::System;
use super::polynomial::{self, TERMS};

/// A state is held to the relative tolerance down to this size, near which floats end.
pub(super) const FAINT: f64 = 1e-270;
/// The size at which a state rests once it has fallen below [`FAINT`].
pub(super) const RESTING: f64 = 1e-290;
/// The error of a step, rounding included, goes by the size at its end. A state that soars to more than this many times
/// what its start foretells is lost in that error early in the step, where an event may well end it. The error estimate
/// does not prevent that, since it is 0 for a polynomial of any size.
pub(super) const SOARING: f64 = 1e4;

#[derive(Clone, Copy, Debug)]
pub(super) struct Lane {
    /// The span's polynomial, in rising powers.
    pub dense: [f64; TERMS],
    /// At the start of the step that is tried, and at its end.
    pub from: f64,
    pub to: f64,
    /// The rate at `from`, and then what the method needs. After a step the last is the rate at `to`.
    pub stages: [f64; 7],
    pub error: f64,
    /// What it may err by in this step beyond the tolerance. See [`super::leeway`].
    pub leeway: f64,
    /// The rounding error of its rate, if that matters beside the tolerance.
    pub noise: f64,
    /// The size below which its error is not held to a share of its own.
    pub least: f64,
    pub is_in_array: bool,
    /// Whether it lies in an array, and has yet to rise from 0.
    pub is_new: bool,
}

/// When and how far a step goes.
#[derive(Clone, Copy)]
pub(super) struct Stride {
    pub tick: i64,
    /// In ticks after `tick`.
    pub offset: f64,
    pub ticks: f64,
    /// `ticks` in the time that the rates are given in.
    pub time: f64,
    /// Whether an event has just come, and it alone can make a state leave 0.
    pub after_event: bool,
}

impl Default for Lane {
    fn default() -> Lane {
        Lane {
            dense: [0.0; TERMS],
            from: 0.0,
            to: 0.0,
            stages: [0.0; 7],
            error: 0.0,
            leeway: 0.0,
            noise: 0.0,
            least: FAINT,
            is_in_array: false,
            is_new: false,
        }
    }
}

impl Lane {
    #[inline]
    pub fn scale(&self) -> f64 {
        greater(greater(self.from.abs(), self.to.abs()), self.least)
    }

    /// The error that is allowed in this step.
    #[inline]
    pub fn allowed(&self, tolerance: f64) -> f64 {
        tolerance * self.scale() + self.leeway
    }

    /// The error as a share of what is allowed.
    #[inline]
    pub fn excess(&self, tolerance: f64) -> f64 {
        self.error.abs() / self.allowed(tolerance)
    }

    /// By what factor the state ends a step of that time beyond [`SOARING`] times what its start foretells.
    #[inline]
    pub fn soaring(&self, time: f64, tolerance: f64) -> f64 {
        let foretold = self.from.abs() + (time * self.stages[0]).abs() + FAINT;
        tolerance * self.to.abs() / (SOARING * (tolerance * foretold + self.leeway))
    }

    /// Keeps a state that has decayed past all that floats can tell just off 0, on its own side, since it never gets
    /// there. Whether it did so.
    #[inline]
    pub fn rest_if_faint(&mut self) -> bool {
        let from = self.from.abs();
        let rests = self.scale() <= FAINT && from != 0.0 && !self.is_new && (self.to.abs() < from || from == RESTING);
        if rests {
            self.dense = polynomial::padded([RESTING.copysign(self.from)]);
        }
        rests
    }
}

impl Stride {
    /// Evaluates the system at a share of the step.
    #[inline(always)]
    pub fn evaluate(
        &self,
        system: &mut impl System,
        lanes: &mut [Lane],
        share: f64,
        trial: impl Fn(&mut Lane) -> f64,
        take: impl Fn(&mut Lane, f64),
    ) -> Option<()> {
        lanes.iter_mut().enumerate().for_each(|(state, lane)| system.set(state, trial(lane)));
        system.evaluate(self.tick, self.offset + share * self.ticks).then_some(())?;
        lanes.iter_mut().enumerate().for_each(|(state, lane)| take(lane, system.rate(state)));
        Some(())
    }
}

/// The lanes, of which there are `N` unless that is 0. Loops over so few are unrolled.
#[inline(always)]
pub(super) fn counted<const N: usize>(lanes: &mut [Lane]) -> &mut [Lane] {
    if N == 0 { lanes } else { &mut lanes[..N] }
}

#[inline(always)]
pub(super) fn lesser(left: f64, right: f64) -> f64 {
    if left < right { left } else { right }
}

/// One instruction, where `f64::max` takes several. It gives `right` if either is NaN.
#[inline(always)]
pub(super) fn greater(left: f64, right: f64) -> f64 {
    if left > right { left } else { right }
}
