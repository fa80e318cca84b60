//! Samplers of continuous distributions. Arguments have been checked.

use libm::{exp, expm1, log, log1p};

use super::{Stream, standard_exponential, standard_normal, unit_uniform};

#[inline]
pub(super) fn triangular(low: f64, mode: f64, high: f64, stream: &mut Stream) -> f64 {
    let (u, width) = (unit_uniform(stream), high - low);
    if width == 0.0 {
        return low;
    }
    let rising = (mode - low) / width;
    let value =
        if u < rising { low + width * (u * rising).sqrt() } else { high - width * ((1.0 - u) * (1.0 - rising)).sqrt() };
    value.clamp(low, high)
}

/// The shapes of the beta distribution that `pert` stretches from `low` to `high`, which must differ.
pub(super) fn pert_shapes(low: f64, mode: f64, high: f64) -> (f64, f64) {
    // Halves, so that the widest finite range does not overflow.
    let rising = (0.5 * mode - 0.5 * low) / (0.5 * high - 0.5 * low).max(f64::MIN_POSITIVE);
    (1.0 + 4.0 * rising, 5.0 - 4.0 * rising)
}

pub(super) fn pert(low: f64, mode: f64, high: f64, stream: &mut Stream) -> f64 {
    if low == high {
        return low;
    }
    let (a, b) = pert_shapes(low, mode, high);
    (low + (high - low) * beta(a, b, stream)).clamp(low, high)
}

/// The variance of the logarithm of a lognormal value with this mean and standard deviation.
pub fn log_variance(mean: f64, sd: f64) -> f64 {
    let ratio = sd / mean;
    if ratio < 1e100 { log1p(ratio * ratio) } else { 2.0 * (log(sd) - log(mean)) }
}

pub(super) fn lognormal(mean: f64, sd: f64, stream: &mut Stream) -> f64 {
    let z = standard_normal(stream);
    if sd == 0.0 {
        return mean;
    }
    let variance = log_variance(mean, sd);
    mean * exp(variance.sqrt() * z - 0.5 * variance)
}

/// A gamma number of scale 1, by the method of Marsaglia and Tsang.
pub(super) fn gamma(shape: f64, stream: &mut Stream) -> f64 {
    if shape < 1.0 {
        return gamma(shape + 1.0, stream) * exp(-standard_exponential(stream) / shape);
    }
    let d = shape - 1.0 / 3.0;
    let c = 1.0 / (3.0 * d.sqrt());
    loop {
        let z = standard_normal(stream);
        let root = 1.0 + c * z;
        if root <= 0.0 {
            continue;
        }
        let (cube, square, u) = (root * root * root, z * z, unit_uniform(stream));
        if u < 1.0 - 0.0331 * square * square || log(u) < 0.5 * square + d * (1.0 - cube + log(cube)) {
            return d * cube;
        }
    }
}

pub(super) fn beta(a: f64, b: f64, stream: &mut Stream) -> f64 {
    if a >= 1.0 && b >= 1.0 {
        let (x, y) = (gamma(a, stream), gamma(b, stream));
        return 1.0 / (1.0 + y / x);
    }
    // Gamma numbers of small shape underflow, so their ratio is taken in logarithms.
    let ratio = gamma(b + 1.0, stream) / gamma(a + 1.0, stream);
    let least = a.min(b);
    let shrink = (standard_exponential(stream) * (least / a) - standard_exponential(stream) * (least / b)) / least;
    let log_odds_against = log(ratio) + shrink;
    let odds = exp(-log_odds_against.abs());
    let smaller = odds / (1.0 + odds);
    if log_odds_against > 0.0 { smaller } else { 1.0 - smaller }
}

/// A Gumbel number of location 0 and scale 1.
pub(super) fn gumbel(stream: &mut Stream) -> f64 {
    -log(standard_exponential(stream).max(f64::MIN_POSITIVE))
}

/// The standard `gev` number that has the same rank as the standard Gumbel number `y`.
pub(super) fn from_gumbel(y: f64, shape: f64) -> f64 {
    if shape == 0.0 { y } else { expm1(shape * y) / shape }
}

/// The inverse of [`from_gumbel`]. It is infinite at the end of the distribution, and beyond.
pub(super) fn to_gumbel(z: f64, shape: f64) -> f64 {
    if shape == 0.0 { z } else { log1p((shape * z).max(-1.0)) / shape }
}
