//! The choice between the explicit and the stiff method.

use super::implicit::{self, Implicit};
use super::jacobian::Jacobian;
use super::lane::{Stride, lesser};
use super::solver::inverse_root;
use super::{Law, Solver, System, explicit};

/// How many steps must speak for the other method before it is taken.
pub(super) const PATIENCE: u32 = 12;
/// An explicit step of more time constants of the fastest mode is held back by stability.
const UNSTABLE: f64 = 2.0;

/// How one step is taken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Method {
    Explicit,
    Stiff,
    /// See [`super::linear`].
    Series,
}

impl Solver {
    #[inline(always)]
    pub(super) fn method(&self) -> Method {
        if self.stiff { Method::Stiff } else { Method::Explicit }
    }

    #[inline(never)]
    pub(super) fn attempt_stiff(&mut self, system: &mut impl System, stride: &Stride, retried: bool) -> bool {
        let Some(implicit) = &mut self.implicit else { return false };
        if !retried && !self.linear.knows_jacobian {
            let Some(evaluations) = implicit.linearise(system, &self.lanes, stride, self.law) else {
                (self.implicit, self.stiff, self.patience, self.votes) = (None, false, u32::MAX, 0);
                return false;
            };
            self.counts.evaluations += evaluations;
            self.linear.knows_jacobian = self.law == Law::Linear;
        }
        self.counts.evaluations += implicit::EVALUATIONS;
        implicit.attempt(system, &mut self.lanes, stride).is_some()
    }

    /// Whether the next stiff step had better be as long as the last, than that factor longer.
    #[inline(never)]
    pub(super) fn keeps_length(&self, factor: f64) -> bool {
        let is_costly = self.implicit.as_ref().is_some_and(|implicit| implicit.prefers_its_factors());
        self.linear.knows_jacobian && is_costly && (0.93..1.2).contains(&factor)
    }

    /// Counts the latest step as a vote for or against the other method.
    #[inline(never)]
    pub(super) fn choose_method(&mut self, system: &mut impl System, stride: &Stride) {
        if let (true, Some(implicit)) = (self.stiff, &mut self.implicit) {
            let time_constant = self.ticks_per_time / implicit.fastest();
            let explicit_step = lesser(self.explicit_reach, 0.75 * UNSTABLE) * time_constant;
            let pays = self.step >= explicit_step * implicit.cost(self.law);
            self.votes = if pays { 0 } else { self.votes + 1 };
            if self.votes >= PATIENCE {
                // After a spell that did not pay, the next is tried later.
                let paid = self.counts.stiff_steps - self.stiff_since > 3 * u64::from(PATIENCE);
                self.patience = if paid { PATIENCE } else { self.patience.saturating_mul(2) };
                (self.stiff, self.votes, self.step) = (false, 0, self.step.min(3.0 * time_constant));
            }
            return;
        }
        let reach = explicit::time_constants(&self.lanes, stride.time, self.tolerance);
        if reach > self.stiff_reach(system) {
            self.explicit_reach = reach;
            self.vote_for_stiff(system, stride);
        } else {
            self.votes = self.votes.saturating_sub(1);
        }
    }

    /// An explicit step of more time constants is several times too long to follow the fastest mode, so that has died
    /// out. It still spoils the order of the method, and at a fine tolerance it does so long before stability ends.
    fn stiff_reach(&self, system: &impl System) -> f64 {
        let accurate = inverse_root(1e3 * self.tolerance, 5).recip();
        if self.needs_care() || system.has_totals() { UNSTABLE } else { lesser(3.0 * accurate, UNSTABLE) }
    }

    /// Whether some state is a divisor, or stands under a root.
    pub(super) fn needs_care(&self) -> bool {
        !self.divisors.all.is_empty() || !self.roots.all.is_empty()
    }

    fn vote_for_stiff(&mut self, system: &mut impl System, stride: &Stride) {
        self.votes += 1;
        if self.votes < self.patience {
            return;
        }
        if self.implicit.is_none() {
            self.implicit = Jacobian::new(system, &self.lanes, stride).map(Implicit::new).map(Box::new);
        }
        match self.implicit.as_ref().map(|implicit| implicit.cost(self.law)) {
            // A costly step is tried only once the explicit method has spent as much.
            Some(cost) if f64::from(self.votes) < 2.0 * cost => {}
            Some(_) => (self.stiff, self.votes, self.stiff_since) = (true, 0, self.counts.stiff_steps),
            None => (self.patience, self.votes) = (u32::MAX, 0),
        }
    }
}
