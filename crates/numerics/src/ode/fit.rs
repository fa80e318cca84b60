//! Following any smooth function of time by polynomial pieces.

use super::enclosure::Caution;
use super::lane::SOARING;
use super::polynomial::{self, TERMS};
use super::{Interval, Shape};

/// Chebyshev's points on 0 to 1.
pub(super) const NODES: [f64; TERMS] = [0.0, 0.066_987_298, 0.25, 0.5, 0.75, 0.933_012_702, 1.0];
/// The fewest ticks in which the nodes differ.
pub(super) const SHORTEST: i64 = 16;
/// In ticks.
const FIRST_LENGTH: i64 = 1 << 22;
/// What a piece of fewer ticks misses is rounding noise, which no shorter one would fit either.
const NOISY: i64 = 1 << 10;
/// For how many pieces that noise is allowed for.
const NOISY_PIECES: u32 = 256;

/// A function of time from some tick on.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    start: i64,
    /// The ticks in 1 of its variable.
    length: f64,
    coefficients: [f64; TERMS],
}

impl Piece {
    pub(super) fn new(start: i64, length: f64, known: &[f64]) -> Piece {
        Piece { start, length, coefficients: std::array::from_fn(|power| known.get(power).copied().unwrap_or(0.0)) }
    }

    pub fn constant(value: f64) -> Piece {
        Piece::new(0, 1.0, &[value])
    }

    pub fn times(self, factor: f64) -> Piece {
        Piece { coefficients: self.coefficients.map(|coefficient| factor * coefficient), ..self }
    }

    fn share(&self, tick: i64) -> f64 {
        (tick - self.start) as f64 / self.length
    }

    /// At `offset` ticks after `tick`.
    pub fn value(&self, tick: i64, offset: f64) -> f64 {
        polynomial::value(&self.coefficients, ((tick - self.start) as f64 + offset) / self.length)
    }

    /// The change in a tick.
    pub fn slope(&self, tick: i64) -> f64 {
        polynomial::value(&polynomial::derivative(&self.coefficients), self.share(tick)) / self.length
    }

    /// The same, at `offset` ticks after `tick`.
    pub fn slope_at(&self, tick: i64, offset: f64) -> f64 {
        let share = ((tick - self.start) as f64 + offset) / self.length;
        polynomial::value(&polynomial::derivative(&self.coefficients), share) / self.length
    }

    /// The least and the greatest value between two ticks.
    pub fn extremes(&self, from: i64, to: i64) -> Interval {
        polynomial::extremes(&self.coefficients, self.share(from), self.share(to))
    }

    /// The least and the greatest change in a tick, between two ticks.
    pub fn slopes(&self, from: i64, to: i64) -> Interval {
        let derivative = polynomial::derivative(&self.coefficients);
        polynomial::extremes(&derivative, self.share(from), self.share(to)) * self.length.recip()
    }

    /// The first tick after `from` and up to `to` by which it has turned.
    pub fn turn(&self, from: i64, to: i64) -> Option<i64> {
        let turns = polynomial::turns(&self.coefficients, self.share(from), self.share(to));
        turns.iter().map(|x| self.start + (x * self.length) as i64 + 1).find(|&tick| from < tick && tick <= to)
    }
}

/// The step-size control of a function that is followed. It is kept from one piece to the next.
#[derive(Clone, Copy, Debug)]
pub struct Fitter {
    /// Of the next piece, in ticks.
    length: i64,
    noise: f64,
    /// For how many more pieces the noise holds.
    noisy_pieces: u32,
    caution: Caution,
}

impl Default for Fitter {
    fn default() -> Self {
        Fitter { length: FIRST_LENGTH, noise: 0.0, noisy_pieces: 0, caution: Caution::default() }
    }
}

/// The ticks at which a piece is sampled, and their shares of it.
pub(super) fn nodes(from: i64, length: i64) -> ([i64; TERMS], [f64; TERMS]) {
    let offsets = NODES.map(|node| if node == 1.0 { length } else { (node * length as f64) as i64 });
    (offsets.map(|offset| from + offset), offsets.map(|offset| offset as f64 / length as f64))
}

impl Fitter {
    pub(super) fn next_length(&self, from: i64, to: i64) -> i64 {
        self.length.min(to - from)
    }

    /// For a function that is known to be smooth over so many ticks.
    pub fn try_at_least(&mut self, length: i64) {
        self.length = self.length.max(length);
    }

    pub(super) fn reject(&mut self, length: i64) {
        self.length = (length / 3).max(1);
    }

    /// `excess` is the error as a share of what was allowed. The error grows as the fifth power of the length.
    pub(super) fn accept(&mut self, length: i64, excess: f64) {
        let growth = [(1e-4, 4.0), (0.02, 2.0), (0.2, 1.3)].into_iter().find(|&(most, _)| excess < most);
        self.length = self.length.max((length as f64 * growth.map_or(1.0, |(_, growth)| growth)) as i64);
    }

    /// Shortens the next piece until its samples can be trusted, which `is_clear` says of its length.
    pub fn avoid_pulses(&mut self, from: i64, to: i64, mut is_clear: impl FnMut(i64) -> bool) {
        loop {
            let length = self.next_length(from, to);
            if length < SHORTEST || self.caution.takes(length, is_clear(length)) {
                return;
            }
            self.reject(length);
        }
    }

    /// A piece from `from`, and the tick up to which it is good: a later one, and at most `to`. The tolerance is
    /// relative to its size, or to `least_size` if that is more.
    pub fn fit(
        &mut self,
        mut function: impl FnMut(i64) -> f64,
        shape: Shape,
        [from, to]: [i64; 2],
        tolerance: f64,
        least_size: f64,
    ) -> (Piece, i64) {
        let line = |first: f64, last: f64, length: i64| {
            Piece::new(from, length as f64, &[first, if last.is_finite() { last - first } else { 0.0 }])
        };
        if let Some(last) = (shape == Shape::Linear).then(|| function(to)).filter(|last| last.is_finite()) {
            return (line(function(from), last, to - from), to);
        }
        loop {
            let length = self.next_length(from, to);
            if length < SHORTEST {
                self.accept(SHORTEST, 0.0);
                return (line(function(from), function(from + 1), 1), from + 1);
            }
            let (ticks, shares) = nodes(from, length);
            let values = ticks.map(&mut function);
            if values[0].is_nan() {
                // It is missing, and only an event can change that.
                return (Piece::constant(f64::NAN), to);
            }
            let coefficients = polynomial::through(&shares, values);
            let size = values.iter().fold(least_size, |size: f64, value| size.max(value.abs()));
            let foretold = least_size.max(values[0].abs() + coefficients[1].abs());
            if size > SOARING * foretold && length > FIRST_LENGTH {
                self.reject(length);
                continue;
            }
            let tail = polynomial::tail(&coefficients);
            if self.length < NOISY && tail.is_finite() {
                self.noise = self.noise.max(10.0 * tail);
                self.noisy_pieces = NOISY_PIECES;
            }
            let excess = tail / (10.0 * tolerance * size + self.noise + f64::MIN_POSITIVE);
            if excess <= 1.0 {
                self.noisy_pieces = self.noisy_pieces.saturating_sub(1);
                if self.noisy_pieces == 0 {
                    self.noise = 0.0;
                }
                self.accept(length, excess);
                return (Piece { start: from, length: length as f64, coefficients }, from + length);
            }
            self.reject(length);
        }
    }
}
