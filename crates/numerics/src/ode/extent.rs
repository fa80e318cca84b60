//! What a state comes to over its span, more cheaply than its [`super::Piece`] would tell.

use super::{Solver, polynomial};

impl Solver {
    /// It stays between these over the span, with room for rounding.
    #[inline]
    pub fn range(&self, state: usize) -> [f64; 2] {
        let dense = &self.lanes[state].dense;
        let swing = 1.000_001 * polynomial::swing(dense, self.share(self.end)) + 1e-14 * dense[0].abs();
        [dense[0] - swing, dense[0] + swing]
    }

    /// Its integral between two ticks, over ticks.
    #[inline]
    pub fn area(&self, state: usize, from: i64, to: i64) -> f64 {
        let mut means = self.lanes[state].dense;
        for (power, mean) in means.iter_mut().enumerate() {
            *mean *= 1.0 / (power + 1) as f64;
        }
        let up_to = |tick: i64| (tick - self.start) as f64 * polynomial::value(&means, self.share(tick));
        up_to(to) - if from == self.start { 0.0 } else { up_to(from) }
    }
}
