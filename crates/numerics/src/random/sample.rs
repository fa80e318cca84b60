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

/// The bits of many draws with arguments that have been checked, the first of them last. It stops before one that
/// overflows, and gives how many it has left at the start of `stock`.
pub fn sample_ahead(distribution: Distribution, args: [f64; 3], stream: &mut Stream, stock: &mut [u64]) -> usize {
    use Distribution::{Chance, Exponential, Lognormal, Normal, Triangular, Uniform};
    let (start, [mean, sd, _]) = (*stream, args);
    // Each of the commonest gets a loop of its own.
    match distribution {
        Exponential => fill(stock, stream, |it| draw(Exponential, args, it)),
        Uniform => fill(stock, stream, |it| draw(Uniform, args, it)),
        Chance => fill(stock, stream, |it| draw(Chance, args, it)),
        Normal => fill(stock, stream, |it| draw(Normal, args, it)),
        Triangular => fill(stock, stream, |it| draw(Triangular, args, it)),
        Lognormal if sd > 0.0 => {
            let variance = continuous::log_variance(mean, sd);
            fill(stock, stream, |it| mean * libm::exp(variance.sqrt() * standard_normal(it) - 0.5 * variance));
        }
        _ => fill(stock, stream, |it| draw(distribution, args, it)),
    }
    let is_finite = |word: &u64| f64::from_bits(*word).is_finite();
    if stock.iter().fold(true, |all, word| all & is_finite(word)) {
        return stock.len();
    }
    let count = stock.iter().rev().take_while(|word| is_finite(word)).count();
    *stream = start;
    sample_ahead(distribution, args, stream, &mut stock[..count])
}

#[inline(always)]
fn fill(stock: &mut [u64], stream: &mut Stream, draw: impl Fn(&mut Stream) -> f64) {
    // A copy can stay in registers.
    let mut own = *stream;
    for word in stock.iter_mut().rev() {
        *word = draw(&mut own).to_bits();
    }
    *stream = own;
}

/// One draw with arguments that have been checked.
#[inline(always)]
pub(super) fn draw(distribution: Distribution, [a, b, c]: [f64; 3], stream: &mut Stream) -> f64 {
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
