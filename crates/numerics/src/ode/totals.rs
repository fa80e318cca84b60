//! Totals: integrals that no rate reads. They take the same steps as the states, so a sum of states and totals whose
//! rates cancel keeps its value to the rounding.
//!
//! An explicit step needs no trial values of them. It only keeps their rates, and weighs those when a value is asked
//! for. For any other step they become states like the rest.

use super::columns::{columns_of, weigh};
use super::lane::{FAINT, Lane, Stride, greater};
use super::polynomial::padded;
use super::{Rounded, Solver, Stuck, System, explicit};

/// A system with totals.
pub trait Totalling: System {
    /// Of the latest trial.
    fn total_rates(&self) -> &[f64];

    /// Those whose error in an explicit step may be greater than that of the states lets one expect.
    fn doubtful_totals(&self) -> &[u32];
}

#[derive(Clone, Debug, Default)]
pub(super) struct Totals {
    /// At the start of the span.
    from: Vec<f64>,
    terms: [Vec<f64>; 7],
    basis: Basis,
    least: Vec<f64>,
    /// For each, a state whose rate reads all that its own does.
    beside: Vec<u32>,
}

/// What the terms of the totals are.
#[derive(Clone, Copy, Debug, Default)]
enum Basis {
    /// Nothing: the span has been cut.
    #[default]
    Still,
    /// The rates in the stages of an explicit step of that length.
    Stages(f64),
    /// The coefficients of a polynomial, from the first power on.
    Powers,
}

/// A system whose totals are numbered after its states.
struct Extended<'a, S> {
    system: &'a mut S,
    states: usize,
    totals: &'a mut Totals,
    /// Whether the totals are lanes of the solver for now.
    are_lanes: bool,
}

impl Totals {
    fn weights(&self, share: f64) -> [f64; 7] {
        match self.basis {
            Basis::Still => [0.0; 7],
            Basis::Stages(time) => explicit::weights(share).map(|weight| weight * time),
            Basis::Powers => {
                [share, share * share, share * share * share, share * share * share * share, 0.0, 0.0, 0.0]
            }
        }
    }

    fn value(&self, total: usize, share: f64) -> f64 {
        let parts = self.weights(share).into_iter().zip(&self.terms).filter(|(weight, _)| *weight != 0.0);
        self.from[total] + parts.fold(0.0, |sum, (weight, terms)| sum + weight * terms[total])
    }

    /// Ends their span at a share of it.
    #[inline]
    pub fn cut(&mut self, share: f64) {
        if !matches!(self.basis, Basis::Still) {
            self.add_up(share);
        }
    }

    #[inline(never)]
    fn add_up(&mut self, share: f64) {
        let weights = self.weights(share);
        let count = self.from.len();
        // The second stage has no weight, and a polynomial no seventh term.
        let unused = if let Basis::Stages(_) = self.basis { 1 } else { 6 };
        let (mut own, mut terms) = ([0.0; 6], [&[][..]; 6]);
        for at in 0..6 {
            let stage = at + usize::from(at >= unused);
            own[at] = weights[stage];
            terms[at] = &self.terms[stage][..count];
        }
        add_terms(&mut self.from, own, terms);
        self.basis = Basis::Still;
    }
}

#[inline(always)]
fn add_terms(totals: &mut [f64], weights: [f64; 6], terms: [&[f64]; 6]) {
    for (at, total) in totals.iter_mut().enumerate() {
        let part = |term: usize| weights[term] * terms[term][at];
        *total += (part(0) + part(1) + part(2)) + (part(3) + part(4) + part(5));
    }
}

impl<S: Totalling> System for Extended<'_, S> {
    #[inline(always)]
    fn set(&mut self, state: usize, value: f64) {
        if state < self.states {
            self.system.set(state, value);
        }
    }

    #[inline(always)]
    fn evaluate(&mut self, tick: i64, offset: f64) -> bool {
        self.system.evaluate(tick, offset)
    }

    #[inline(always)]
    fn rate(&self, state: usize) -> f64 {
        if state < self.states { self.system.rate(state) } else { self.system.total_rates()[state - self.states] }
    }

    /// Only while the totals are apart.
    #[inline(always)]
    fn evaluate_all(&mut self, tick: i64, offset: f64, states: &[f64], rates: &mut [f64]) -> bool {
        self.system.evaluate_all(tick, offset, states, rates)
    }

    fn reads(&self, state: usize, found: &mut Vec<u32>) {
        self.system.reads(self.beside(state), found);
    }

    fn find_rounding(&mut self, tick: i64, offset: f64, states: &mut [Rounded]) {
        self.system.find_rounding(tick, offset, &mut states[..self.states]);
    }

    fn compare_afresh(&mut self, is_on: bool) {
        self.system.compare_afresh(is_on);
    }

    #[inline(always)]
    fn keep_stage(&mut self, stage: usize) {
        // The second stage has no weight in any result.
        if !self.are_lanes && stage != 1 {
            self.totals.terms[stage].copy_from_slice(self.system.total_rates());
        }
    }

    fn has_totals(&self) -> bool {
        true
    }

    fn totals_apart(&self) -> usize {
        if self.are_lanes { 0 } else { self.totals.from.len() }
    }

    fn excess_of_totals(&self, time: f64, tolerance: f64) -> f64 {
        let Totals { from, least, terms, .. } = &*self.totals;
        let terms = columns_of::<7>(terms, from.len());
        let mut worst = 0.0;
        for at in self.system.doubtful_totals().iter().map(|&total| total as usize) {
            let size = greater(from[at].abs() + time * (terms[0][at].abs() + terms[6][at].abs()), least[at]);
            worst = greater(weigh(&explicit::ERROR, &terms, at).abs() / size, worst);
        }
        time * worst / tolerance
    }
}

impl<S> Extended<'_, S> {
    fn beside(&self, state: usize) -> usize {
        state.checked_sub(self.states).map_or(state, |total| self.totals.beside[total] as usize)
    }
}

impl Solver {
    /// Adds a total that is 0, and gives its number. Its rate reads no state that the rate of `beside` does not.
    pub fn add_total(&mut self, beside: usize) -> usize {
        let totals = &mut self.totals;
        totals.terms.iter_mut().chain([&mut totals.from]).for_each(|all| all.push(0.0));
        totals.least.push(FAINT);
        totals.beside.push(beside as u32);
        totals.from.len() - 1
    }

    pub fn total(&self, total: usize, tick: i64) -> f64 {
        self.totals.value(total, self.share(tick))
    }

    /// A total at the start of the span.
    pub fn total_so_far(&self, total: usize) -> f64 {
        self.totals.from[total]
    }

    /// The error that a total was allowed in the span.
    pub fn allowed_total(&self, total: usize) -> f64 {
        self.tolerance * greater(self.total(total, self.end).abs(), self.totals.least[total])
    }

    /// As [`Solver::set_least`].
    pub fn set_least_total(&mut self, total: usize, size: f64) {
        self.totals.least[total] = greater(size, FAINT);
    }

    /// Whether the next step is one of the stiff method, in which the totals cost as much as states.
    pub fn is_stiff(&self) -> bool {
        self.stiff
    }

    /// As [`Solver::advance`].
    pub fn advance_totals(&mut self, system: &mut impl Totalling, limit: i64) -> Result<(), Stuck> {
        if !self.stiff && self.divisors.all.is_empty() && self.roots.all.is_empty() && self.step_apart(system, limit) {
            return self.check_faded();
        }
        self.with_totals_as_lanes(system, |solver, system| solver.advance_counted::<0>(system, limit))
    }

    /// As [`Solver::solve_directly`].
    pub fn solve_totals(&mut self, system: &mut impl Totalling, curved: bool, limit: i64) -> Result<(), Stuck> {
        self.with_totals_as_lanes(system, |solver, system| solver.solve_directly(system, curved, limit))
    }

    /// An explicit step of whole ticks. False if there is none.
    fn step_apart(&mut self, system: &mut impl Totalling, limit: i64) -> bool {
        let mut totals = std::mem::take(&mut self.totals);
        self.knows_rates &= matches!(totals.basis, Basis::Stages(_));
        totals.cut(self.share(self.end));
        totals.terms.swap(0, 6);
        let tick = self.end;
        let mut stride = Stride { tick, offset: 0.0, ticks: 0.0, time: 0.0, after_event: self.start == tick };
        self.at_edge = false;
        let mut extended = Extended { system, states: self.lanes.len(), totals: &mut totals, are_lanes: false };
        let has_stepped = self.begin::<0>(&mut extended, &mut stride).is_some()
            && self.take_whole_ticks::<0>(&mut extended, &mut stride, limit);
        if has_stepped {
            totals.basis = Basis::Stages(stride.time);
        } else {
            totals.terms.iter_mut().for_each(|terms| terms.fill(0.0));
        }
        self.totals = totals;
        has_stepped
    }

    fn with_totals_as_lanes<S: Totalling>(
        &mut self,
        system: &mut S,
        step: impl FnOnce(&mut Solver, &mut Extended<S>) -> Result<(), Stuck>,
    ) -> Result<(), Stuck> {
        let mut totals = std::mem::take(&mut self.totals);
        totals.cut(self.share(self.end));
        let states = self.lanes.len();
        let lane = |(&from, &least)| Lane { dense: padded([from]), least, ..Lane::default() };
        self.lanes.extend(totals.from.iter().zip(&totals.least).map(lane));
        self.knows_rates = false;
        let mut extended = Extended { system, states, totals: &mut totals, are_lanes: true };
        let stepped = step(self, &mut extended).map_err(|stuck| Stuck { state: extended.beside(stuck.state), ..stuck });
        for (total, lane) in self.lanes.drain(states..).enumerate() {
            totals.from[total] = lane.dense[0];
            totals.terms.iter_mut().zip(&lane.dense[1..]).for_each(|(terms, &term)| terms[total] = term);
        }
        totals.basis = Basis::Powers;
        self.totals = totals;
        stepped
    }
}
