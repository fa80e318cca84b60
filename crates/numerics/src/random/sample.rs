//! One draw from a distribution, or from a list of weights.

use super::{Distribution, Impossible, Stream, continuous, counts};
use super::{standard_exponential, standard_normal, unit_uniform};

/// One draw. Arguments beyond the distribution's parameters are ignored, and `chance` gives 0 or 1.
///
/// Generated code may do these itself and get the same bits and the same stream afterwards:
///
/// | draw | value |
/// | --- | --- |
/// | `exponential(mean)` | `mean * standard_exponential` |
/// | `uniform(low, high)` | `low + (high - low) * unit_uniform` |
/// | `normal(mean, sd)` | `mean + sd * standard_normal` |
/// | `lognormal(mean, sd)` | `mean * exp(sqrt(v) * standard_normal - 0.5 * v)`, with `v` from `log_variance` |
/// | `chance(p)` | `unit_uniform < p` |
#[inline]
pub fn sample(distribution: Distribution, args: [f64; 3], stream: &mut Stream) -> Result<f64, Impossible> {
    distribution.check(args)?;
    distribution.finite(draw(distribution, args, stream))
}

/// One draw with arguments that have been checked.
#[inline(always)]
pub fn draw(distribution: Distribution, [a, b, c]: [f64; 3], stream: &mut Stream) -> f64 {
    match distribution {
        Distribution::Exponential => a * standard_exponential(stream),
        Distribution::Uniform => a + (b - a) * unit_uniform(stream),
        Distribution::Triangular => continuous::triangular(a, b, c, stream),
        Distribution::Pert => continuous::pert(a, b, c, stream),
        Distribution::Normal => a + b * standard_normal(stream),
        Distribution::Lognormal => continuous::lognormal(a, b, stream),
        Distribution::Gamma => b * continuous::gamma(a, stream),
        Distribution::Erlang => b / a * continuous::gamma(a, stream),
        Distribution::Weibull => b * libm::pow(standard_exponential(stream), 1.0 / a),
        Distribution::Beta => continuous::beta(a, b, stream),
        Distribution::Poisson => counts::poisson(a, stream),
        Distribution::Binomial => counts::binomial(a, b, stream),
        Distribution::UniformInt => a + stream.below((b - a) as u64 + 1) as f64,
        Distribution::Chance => f64::from(unit_uniform(stream) < a),
        Distribution::Loglogistic => b * libm::pow(libm::expm1(standard_exponential(stream)), 1.0 / a),
        Distribution::Pareto => b * libm::exp(standard_exponential(stream) / a),
        Distribution::Gumbel => a + b * continuous::gumbel(stream),
        Distribution::Gev => a + b * continuous::from_gumbel(continuous::gumbel(stream), c),
        Distribution::Geometric => counts::geometric(a, stream),
        Distribution::NegativeBinomial => counts::negative_binomial(a, b, stream),
    }
}

/// The position of one of the weights, with a probability in proportion to it. A weight of 0 is never picked.
pub fn pick(weights: &[f64], stream: &mut Stream) -> Result<usize, Impossible> {
    let (mut total, mut last_possible) = (0.0, 0);
    for (position, &value) in weights.iter().enumerate() {
        if !(0.0..f64::INFINITY).contains(&value) {
            return Err(Impossible::Weight { position, value });
        }
        total += value;
        if value > 0.0 {
            last_possible = position;
        }
    }
    if total == 0.0 || total == f64::INFINITY {
        return Err(Impossible::TotalWeight { total });
    }
    let target = total * unit_uniform(stream);
    // Counting instead of stopping at the answer leaves no branch to mispredict.
    let (mut sum, mut passed) = (0.0, 0);
    for weight in &weights[..last_possible] {
        sum += weight;
        passed += usize::from(sum <= target);
    }
    Ok(passed)
}
