//! Polynomials of a low degree, as coefficients of rising powers.

use super::Interval;
use super::lane::greater;

pub(super) const TERMS: usize = 7;

/// With 0 for the higher powers.
#[inline(always)]
pub(super) fn padded<const N: usize>(known: [f64; N]) -> [f64; TERMS] {
    std::array::from_fn(|power| if power < N { known[power] } else { 0.0 })
}

#[inline(always)]
pub(super) fn value<const N: usize>(coefficients: &[f64; N], x: f64) -> f64 {
    if let [start, a, b, c, d, e, f] = coefficients[..] {
        // Estrin's scheme, whose parts do not wait for each other.
        let square = x * x;
        return start + x * ((a + b * x) + square * ((c + d * x) + square * (e + f * x)));
    }
    coefficients[..N - 1].iter().rev().fold(coefficients[N - 1], |sum, coefficient| sum * x + coefficient)
}

#[inline(always)]
pub(super) fn derivative<const N: usize>(coefficients: &[f64; N]) -> [f64; N] {
    std::array::from_fn(|power| coefficients.get(power + 1).map_or(0.0, |next| next * (power + 1) as f64))
}

/// A bound on how far it moves from its value at 0, up to `reach`.
#[inline(always)]
pub(super) fn swing<const N: usize>(coefficients: &[f64; N], reach: f64) -> f64 {
    coefficients[1..].iter().rev().fold(0.0, |sum, coefficient| (sum + coefficient.abs()) * reach)
}

/// As [`swing`], up to 1.
#[inline(always)]
pub(super) fn whole_swing(&[_, a, b, c, d, e, f]: &[f64; TERMS]) -> f64 {
    (a.abs() + c.abs() + e.abs()) + (b.abs() + d.abs() + f.abs())
}

/// A bound on how far it moves up from its value at 0 if `sign` is 1, or down if that is -1.
#[inline(always)]
pub(super) fn rise(coefficients: &[f64; TERMS], sign: f64, reach: f64) -> f64 {
    coefficients[1..].iter().rev().fold(0.0, |sum, coefficient| greater(0.0, (sum + sign * coefficient) * reach))
}

/// A few points, rising.
#[derive(Clone, Copy, Default)]
pub(super) struct Points {
    points: [f64; TERMS],
    len: usize,
}

impl Points {
    pub fn iter(&self) -> impl Iterator<Item = f64> {
        self.points[..self.len].iter().copied()
    }
}

/// True only if it does so from 0 up to `reach`.
#[inline(always)]
pub(super) fn keeps_its_sign<const N: usize>(coefficients: &[f64; N], reach: f64) -> bool {
    swing(coefficients, reach) <= coefficients[0].abs()
}

/// Where it turns between `from` and `to`, which are not negative.
#[inline(always)]
pub(super) fn turns<const N: usize>(coefficients: &[f64; N], from: f64, to: f64) -> Points {
    let slope = derivative(coefficients);
    if keeps_its_sign(&slope, to) { Points::default() } else { sign_changes(&slope, from, to) }
}

/// Its least and its greatest value between `from` and `to`, which are not negative. They are the wrong way round,
/// and infinite, if it is no number.
pub(super) fn extremes(coefficients: &[f64; TERMS], from: f64, to: f64) -> Interval {
    let none = Interval { low: f64::INFINITY, high: f64::NEG_INFINITY };
    let turns = turns(coefficients, from, to);
    turns.iter().chain([from, to]).map(|x| Interval::point(value(coefficients, x))).fold(none, Interval::hull)
}

#[inline(never)]
fn sign_changes<const N: usize>(coefficients: &[f64; N], from: f64, to: f64) -> Points {
    let (mut found, mut start) = (Points::default(), from);
    if coefficients.iter().any(|coefficient| !coefficient.is_finite()) {
        return found;
    }
    for end in turns(coefficients, from, to).iter().chain([to]) {
        if (value(coefficients, start) < 0.0) != (value(coefficients, end) < 0.0) {
            found.points[found.len] = root(coefficients, start, end);
            found.len += 1;
        }
        start = end;
    }
    found
}

/// Newton's method, kept within a stretch where the sign changes once.
fn root<const N: usize>(coefficients: &[f64; N], mut low: f64, mut high: f64) -> f64 {
    if coefficients[2..].iter().all(|&coefficient| coefficient == 0.0) {
        return (-coefficients[0] / coefficients[1]).clamp(low, high);
    }
    let (slope, rises) = (derivative(coefficients), value(coefficients, low) < 0.0);
    let mut x = low.midpoint(high);
    for _ in 0..100 {
        let here = value(coefficients, x);
        *if (here < 0.0) == rises { &mut low } else { &mut high } = x;
        let next = x - here / value(&slope, x);
        if (next - x).abs() <= 1e-13 * x {
            break;
        }
        x = if low < next && next < high { next } else { low.midpoint(high) };
    }
    x
}

/// The polynomial through points whose first is at 0.
pub(super) fn through<const N: usize>(xs: &[f64; N], mut ys: [f64; N]) -> [f64; N] {
    for order in 1..N {
        for at in (order..N).rev() {
            ys[at] = (ys[at] - ys[at - 1]) / (xs[at] - xs[at - order]);
        }
    }
    for node in (1..N - 1).rev() {
        for at in node..N - 1 {
            ys[at] -= xs[node] * ys[at + 1];
        }
    }
    ys
}

/// The size of its two highest Chebyshev terms on 0 to 1, which stands for what a fit has missed.
pub(super) fn tail(coefficients: &[f64; TERMS]) -> f64 {
    let [.., fifth, sixth] = coefficients;
    (fifth + 3.0 * sixth).abs() / 512.0 + sixth.abs() / 2048.0
}
