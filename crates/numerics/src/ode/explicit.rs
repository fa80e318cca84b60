//! The Dormand-Prince 5(4) pair, with its dense output of order 4.

use super::System;
use super::lane::{Lane, Stride, greater};

pub(super) const EVALUATIONS: u64 = 6;

pub(super) const A2: [f64; 1] = [1.0 / 5.0];
pub(super) const A3: [f64; 2] = [3.0 / 40.0, 9.0 / 40.0];
pub(super) const A4: [f64; 3] = [44.0 / 45.0, -56.0 / 15.0, 32.0 / 9.0];
pub(super) const A5: [f64; 4] = [19372.0 / 6561.0, -25360.0 / 2187.0, 64448.0 / 6561.0, -212.0 / 729.0];
pub(super) const A6: [f64; 5] = [9017.0 / 3168.0, -355.0 / 33.0, 46732.0 / 5247.0, 49.0 / 176.0, -5103.0 / 18656.0];
pub(super) const B: [f64; 6] = [35.0 / 384.0, 0.0, 500.0 / 1113.0, 125.0 / 192.0, -2187.0 / 6784.0, 11.0 / 84.0];
pub(super) const ERROR: [f64; 7] =
    [71.0 / 57600.0, 0.0, -71.0 / 16695.0, 71.0 / 1920.0, -17253.0 / 339200.0, 22.0 / 525.0, -1.0 / 40.0];
const DENSE: [f64; 7] = [
    -12715105075.0 / 11282082432.0,
    0.0,
    87487479700.0 / 32700410799.0,
    -10690763975.0 / 1880347072.0,
    701980252875.0 / 199316789632.0,
    -1453857185.0 / 822651844.0,
    69997945.0 / 29380423.0,
];

/// The newest stage comes last, so that little has to wait for it.
#[inline(always)]
fn combine<const N: usize>(start: f64, weights: &[f64; N], lane: &Lane, time: f64) -> f64 {
    let mut earlier = -0.0;
    for (weight, stage) in weights[..N - 1].iter().zip(&lane.stages).filter(|(weight, _)| **weight != 0.0) {
        earlier += weight * stage;
    }
    (start + time * earlier) + (time * weights[N - 1]) * lane.stages[N - 1]
}

/// It takes the rates of the stage before from the system, and leaves its own there. So each passes the lanes once.
#[inline(always)]
fn stage<const N: usize>(
    system: &mut impl System,
    lanes: &mut [Lane],
    stride: &Stride,
    share: f64,
    weights: &[f64; N],
) -> Option<()> {
    for (state, lane) in lanes.iter_mut().enumerate() {
        if N > 1 {
            lane.stages[N - 1] = system.rate(state);
        }
        if N == B.len() {
            lane.to = lane.from + combine(-0.0, weights, lane, stride.time);
            system.set(state, lane.to);
        } else {
            system.set(state, combine(lane.from, weights, lane, stride.time));
        }
    }
    system.evaluate(stride.tick, stride.offset + share * stride.ticks).then_some(())?;
    system.keep_stage(N);
    Some(())
}

/// Sets each lane's `to` and `error`.
#[inline(always)]
pub(super) fn attempt(system: &mut impl System, lanes: &mut [Lane], stride: &Stride) -> Option<()> {
    stage(system, lanes, stride, 0.2, &A2)?;
    stage(system, lanes, stride, 0.3, &A3)?;
    stage(system, lanes, stride, 0.8, &A4)?;
    stage(system, lanes, stride, 8.0 / 9.0, &A5)?;
    stage(system, lanes, stride, 1.0, &A6)?;
    stage(system, lanes, stride, 1.0, &B)?;
    for (state, lane) in lanes.iter_mut().enumerate() {
        lane.stages[6] = system.rate(state);
        lane.error = combine(-0.0, &ERROR, lane, stride.time);
    }
    Some(())
}

/// The polynomial of a step that was accepted, over its shares from 0 to 1.
#[inline(always)]
pub(super) fn dense(lane: &Lane, time: f64) -> [f64; 5] {
    // The difference of the ends would bring the rounding of a large state into its slope.
    let change = combine(-0.0, &B, lane, time);
    let (first, last) = (time * lane.stages[0], time * lane.stages[6]);
    let bulge = combine(-0.0, &DENSE, lane, time);
    let cubic = first + last - 2.0 * change;
    [lane.from, first, change - first - cubic + bulge, cubic - 2.0 * bulge, bulge]
}

/// What that polynomial adds for a rate of 1 in each stage, by a share of a step of length 1.
pub(super) fn weights(share: f64) -> [f64; 7] {
    let rest = 1.0 - share;
    let (of_change, of_bulge) = (share * share * (3.0 - 2.0 * share), share * share * rest * rest);
    let mut weights = DENSE.map(|bulge| of_bulge * bulge);
    weights.iter_mut().zip(B).for_each(|(weight, change)| *weight += of_change * change);
    weights[0] += share * rest * rest;
    weights[6] -= share * share * rest;
    weights
}

/// Over a pulse, the terms of the error may cancel by chance. The highest term of the polynomial will not do so too.
pub(super) fn second_opinion(lane: &mut Lane, time: f64) {
    lane.error = greater(1e-4 * combine(-0.0, &DENSE, lane, time).abs(), lane.error.abs());
}

/// How many time constants of the fastest mode the step took. The last two stages are at one moment, so the
/// difference of their rates over that of their states estimates that mode. NaN if there is no difference.
pub(super) fn time_constants(lanes: &[Lane], time: f64, tolerance: f64) -> f64 {
    let (mut rates, mut states) = (0.0, 0.0);
    for lane in lanes {
        let weight = 1.0 / lane.allowed(tolerance);
        let rate = time * (lane.stages[6] - lane.stages[5]) * weight;
        let state = (lane.to - combine(lane.from, &A6, lane, time)) * weight;
        rates += rate * rate;
        states += state * state;
    }
    (rates / states).sqrt()
}
