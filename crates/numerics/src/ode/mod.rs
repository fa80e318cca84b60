//! Ordinary differential equations on a clock of whole ticks, and the location of events on their solutions.
//!
//! A [`Solver`] always holds one *span*: a polynomial for each state, good from one tick to a later one. Whoever
//! reads a state reads that polynomial, so reading never changes a step.

mod columns;
mod divisors;
mod enclosure;
mod explicit;
mod extent;
mod faded;
mod fit;
mod implicit;
mod interval;
mod jacobian;
mod lane;
mod leeway;
mod linear;
mod locate;
mod method;
mod polynomial;
mod settled;
mod solver;
mod sparse;
mod tick;
mod totals;
mod trace;

pub use enclosure::Enclosure;
pub use fit::{Fitter, Piece};
pub use interval::Interval;
pub use locate::{Edge, Found, Gap, Guards, Samples, Shape};
pub use solver::{Counts, Solver, Stuck};
pub use totals::Totalling;
pub use trace::{Node, Trace};

/// The right-hand side of the equations.
pub trait System {
    /// Sets one state of a trial.
    fn set(&mut self, state: usize, value: f64);

    /// Computes the rates of the trial, `offset` ticks after `tick`. False if they cannot be computed.
    fn evaluate(&mut self, tick: i64, offset: f64) -> bool;

    /// A rate of the latest trial. Setting the states of the next leaves it as it is.
    fn rate(&self, state: usize) -> f64;

    /// The three above, for all states at once.
    fn evaluate_all(&mut self, tick: i64, offset: f64, states: &[f64], rates: &mut [f64]) -> bool {
        states.iter().enumerate().for_each(|(state, &value)| self.set(state, value));
        let is_defined = self.evaluate(tick, offset);
        rates.iter_mut().enumerate().for_each(|(state, rate)| *rate = self.rate(state));
        is_defined
    }

    /// Adds each state that the rate of `state` can read. It is asked once, if the system turns out to be stiff.
    fn reads(&self, state: usize, found: &mut Vec<u32>);

    /// Computes the rates of the trial, and notes how they come from its states. False if it cannot tell.
    fn differentiate(&mut self, _tick: i64, _offset: f64, _trace: &mut Trace) -> bool {
        false
    }

    /// Sets how far rounding may move each rate, at these states. It is asked only when steps fail.
    fn find_rounding(&mut self, tick: i64, offset: f64, states: &mut [Rounded]);

    /// While this is on, the switches in the rates follow each trial, and do not keep the outcomes that they had.
    fn compare_afresh(&mut self, is_on: bool);

    /// The latest trial was that stage of an explicit step. This and the next three are for [`Totalling`] alone.
    #[inline(always)]
    fn keep_stage(&mut self, _stage: usize) {}

    #[inline(always)]
    fn has_totals(&self) -> bool {
        false
    }

    /// How many totals it has that are no lanes of the solver.
    #[inline(always)]
    fn totals_apart(&self) -> usize {
        0
    }

    /// Their greatest error in an explicit step, as a share of what is allowed.
    fn excess_of_totals(&self, _time: f64, _tolerance: f64) -> f64 {
        0.0
    }
}

/// What is known of the rates between events, from the most to the least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Law {
    /// They are linear in the states, and read nothing else that moves.
    Linear,
    /// They read nothing that moves but states.
    Autonomous,
    #[default]
    Timed,
}

/// A state, with the rounding error of itself and of its rate.
#[derive(Clone, Copy, Debug)]
pub struct Rounded {
    pub value: f64,
    pub of_state: f64,
    pub of_rate: f64,
}
