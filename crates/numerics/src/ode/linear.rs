//! Rates that are linear in the states, and do not change with time between events.
//!
//! Their Jacobian is found once after each event. For a few states, a step then needs no trials: it sums the series of
//! the matrix exponential, and folds the high powers into the span's polynomial (Chebyshev economisation).

use super::lane::{Lane, Stride, greater};
use super::polynomial::TERMS;
use super::{Law, Solver, System};

/// A nudge that shows above any rounding. Linear rates have the same slope however far it goes.
pub(super) const FAR: f64 = 1.606_938_044_258_990_3e60;
/// The highest power of the series.
const ORDER: usize = 11;
/// The coefficients of x² to x⁶ in a polynomial that ends in x⁷ and is as small on 0 to 1 as can be, given that it is 0
/// at both ends and flat at the start. Its other roots are 15, 30, 45 and 57 in 64.
const RIPPLE: [f64; 5] =
    [-0.068_798_661_231_994_63, 0.684_204_697_608_947_8, -2.472_095_489_501_953, 4.153_564_453_125, -3.296_875];
const RIPPLE_HEIGHT: f64 = 2.35e-4;
/// The other methods state the error of a lower order than they keep. This is as cautious.
const CAUTION: f64 = 8.0;
/// A step of more time constants is left to the other methods, which tell whether the system is stiff.
const LONGEST: f64 = 2.0;

#[derive(Clone, Debug, Default)]
pub(super) struct Linear {
    /// Whether `slopes` hold since the last event, and whether the Jacobian of the stiff method does.
    pub knows_slopes: bool,
    pub knows_jacobian: bool,
    /// Row by row.
    slopes: Vec<f64>,
    /// The greatest slope of a rate by its own state, in a tick.
    damping: f64,
}

impl Solver {
    /// Once all divisors and roots are marked. The steps for those may change the rates with no event.
    pub fn set_law(&mut self, law: Law) {
        self.law = if self.needs_care() { law.max(Law::Autonomous) } else { law };
    }

    /// Whether the step that has begun sums the series. There are `N` states.
    #[inline(always)]
    pub(super) fn sums_series<const N: usize>(&mut self, system: &mut impl System, stride: &Stride) -> bool {
        N > 0
            && self.law == Law::Linear
            && !self.stiff
            && (self.linear.knows_slopes || self.find_slopes::<N>(system, stride))
            && self.step * self.linear.damping <= LONGEST
    }

    #[inline(always)]
    fn find_slopes<const N: usize>(&mut self, system: &mut impl System, stride: &Stride) -> bool {
        let (lanes, linear) = (&self.lanes[..N], &mut self.linear);
        linear.slopes.resize(N * N, 0.0);
        let slopes = &mut linear.slopes[..N * N];
        let mut is_known = lanes.iter().all(|lane| lane.from.abs() < 1e-20 * FAR);
        for column in 0..N {
            for (state, lane) in lanes.iter().enumerate() {
                system.set(state, if state == column { FAR } else { lane.from });
            }
            is_known &= system.evaluate(stride.tick, stride.offset);
            for (row, lane) in lanes.iter().enumerate() {
                slopes[row * N + column] = (system.rate(row) - lane.stages[0]) * FAR.recip();
            }
        }
        self.counts.evaluations += N as u64;
        linear.damping = self.time_per_tick * (0..N).fold(0.0, |most, at| greater(slopes[at * N + at].abs(), most));
        linear.knows_slopes = is_known && slopes.iter().all(|slope| slope.is_finite());
        linear.knows_slopes
    }
}

impl Linear {
    /// Sets each lane's `to` and `error`, and its polynomial from the first power on.
    #[inline(always)]
    pub fn attempt<const N: usize>(&self, lanes: &mut [Lane], time: f64) {
        let (lanes, slopes) = (&mut lanes[..N], &self.slopes[..N * N]);
        let mut scaled = [[0.0; N]; N];
        scaled.as_flattened_mut().iter_mut().zip(slopes).for_each(|(scaled, slope)| *scaled = time * slope);
        // The derivatives, each times that power of the step.
        let mut derivatives = [[0.0; N]; ORDER + 1];
        derivatives[1].iter_mut().zip(&*lanes).for_each(|(first, lane)| *first = time * lane.stages[0]);
        for power in 2..ORDER + 1 {
            for (state, row) in scaled.iter().enumerate() {
                derivatives[power][state] = (0..N).fold(-0.0, |sum, at| sum + row[at] * derivatives[power - 1][at]);
            }
        }
        for (state, lane) in lanes.iter_mut().enumerate() {
            let mut terms = TAYLOR;
            terms.iter_mut().zip(&derivatives).for_each(|(term, derivative)| *term *= derivative[state]);
            let (left_out, mut folded) = (terms[ORDER - 1].abs() + terms[ORDER].abs(), 0.0);
            for power in (TERMS..ORDER + 1).rev() {
                let highest = terms[power];
                folded += highest.abs();
                let lower = terms[power - RIPPLE.len()..power].iter_mut().zip(RIPPLE);
                lower.for_each(|(term, ripple)| *term -= highest * ripple);
            }
            lane.dense[1..].copy_from_slice(&terms[1..TERMS]);
            lane.to = lane.from + terms[1..TERMS].iter().rev().sum::<f64>();
            lane.error = CAUTION * RIPPLE_HEIGHT * folded + left_out;
        }
    }
}

/// One over the factorials.
const TAYLOR: [f64; ORDER + 1] = {
    let (mut all, mut power) = ([1.0; ORDER + 1], 1);
    while power <= ORDER {
        all[power] = all[power - 1] / power as f64;
        power += 1;
    }
    all
};
