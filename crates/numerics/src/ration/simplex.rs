//! The simplex method on sparse rows, for one aim after another.
//!
//! No variable is negative. Once an aim is reached, the variables that would spoil it are left out for good, so every
//! later aim keeps it. Only what proves the result is guarded: the signs of the final rows, and of each final aim.

use crate::formula::{Recorder, Term};
use std::cmp::Ordering;

pub(super) type Variable = u32;

/// Far more pivots than any aim takes. It only ends a cycle that rounding could cause.
const MOST_PIVOTS: usize = 1_000_000;
/// Limits of a share that differ by this part of it are the same.
const TIE: f64 = 1e-13;

/// A constant and multiples of variables, in the order of the variables.
#[derive(Clone, Debug)]
pub(super) struct Sum {
    pub constant: Term,
    terms: Vec<(Variable, Term)>,
}

#[derive(Default)]
pub(super) struct Tableau {
    /// Each variable that may be above 0, in terms of those that are 0.
    rows: Vec<(Variable, Sum)>,
    states: Vec<State>,
}

#[derive(Clone, Copy)]
enum State {
    Zero,
    Row(usize),
    /// It has this value whatever comes.
    Fixed(Term),
}

impl Sum {
    pub fn constant(constant: Term) -> Sum {
        Sum { constant, terms: vec![] }
    }

    pub fn add_term(&mut self, recorder: &mut Recorder, variable: Variable, factor: Term) {
        let factor = recorder.firm(factor);
        match self.terms.binary_search_by_key(&variable, |term| term.0) {
            _ if factor.is_zero() => {}
            Err(position) => self.terms.insert(position, (variable, factor)),
            Ok(position) => match recorder.add(self.terms[position].1, factor) {
                sum if sum.is_zero() => _ = self.terms.remove(position),
                sum => self.terms[position].1 = sum,
            },
        }
    }

    fn add_multiple(&mut self, recorder: &mut Recorder, factor: Term, other: &Sum) {
        let constant = recorder.multiply(factor, other.constant);
        self.constant = recorder.add(self.constant, constant);
        for &(variable, own) in &other.terms {
            let product = recorder.multiply(factor, own);
            self.add_term(recorder, variable, product);
        }
    }

    #[inline]
    fn position(&self, variable: Variable) -> Option<usize> {
        match &self.terms[..] {
            few @ ([] | [_] | [_, _] | [_, _, _]) => few.iter().position(|term| term.0 == variable),
            many => many.binary_search_by_key(&variable, |term| term.0).ok(),
        }
    }

    fn substitute(&mut self, recorder: &mut Recorder, variable: Variable, value: &Sum) {
        if let Some(position) = self.position(variable) {
            let (_, factor) = self.terms.remove(position);
            self.add_multiple(recorder, factor, value);
        }
    }

    /// The first variable that would raise it.
    fn raiser(&self) -> Option<Variable> {
        self.terms.iter().find(|(_, factor)| factor.value() > 0.0).map(|term| term.0)
    }
}

impl Tableau {
    /// A variable for a draw, which stays 0 unless it `runs`.
    pub fn draw(&mut self, runs: bool) -> Variable {
        self.states.push(if runs { State::Zero } else { State::Fixed(Term::ZERO) });
        self.states.len() as Variable - 1
    }

    fn variable(&mut self) -> Variable {
        self.draw(true)
    }

    /// Requires that a sum of variables that are 0 stays at or above 0, where it is.
    pub fn require(&mut self, sum: Sum) -> Variable {
        self.states.push(State::Row(self.rows.len()));
        self.rows.push((self.states.len() as Variable - 1, sum));
        self.states.len() as Variable - 1
    }

    /// Requires the same of sums that may start below 0. False if they cannot all get there.
    pub fn require_all(&mut self, recorder: &mut Recorder, sums: Vec<Sum>) -> bool {
        let mut aim = Sum::constant(Term::ZERO);
        for sum in sums {
            if sum.constant.value() >= 0.0 {
                self.require(sum);
                continue;
            }
            let mut shortfall = Sum::constant(Term::ZERO);
            shortfall.add_multiple(recorder, -Term::ONE, &sum);
            shortfall.add_term(recorder, self.variable(), Term::ONE);
            aim.add_multiple(recorder, -Term::ONE, &shortfall);
            self.require(shortfall);
        }
        let best = self.maximise(recorder, aim);
        recorder.sign(best).is_ge()
    }

    /// A sum of any variables, in terms of those that are 0.
    fn total(&self, recorder: &mut Recorder, variables: &[Variable]) -> Sum {
        let mut total = Sum::constant(Term::ZERO);
        for &variable in variables {
            match self.states[variable as usize] {
                State::Zero => total.add_term(recorder, variable, Term::ONE),
                State::Row(row) => total.add_multiple(recorder, Term::ONE, &self.rows[row].1),
                State::Fixed(value) => total.constant = recorder.add(total.constant, value),
            }
        }
        total
    }

    pub fn value(&self, variable: Variable) -> Term {
        match self.states[variable as usize] {
            State::Zero => Term::ZERO,
            State::Row(row) => self.rows[row].1.constant,
            State::Fixed(value) => value,
        }
    }

    /// Raises some sums of variables to the same share of their wants, as large as it can be, and then those that can
    /// have more in the same way.
    pub fn share_out(&mut self, recorder: &mut Recorder, claims: &[(&[Variable], Term)]) {
        let mut surpluses: Vec<_> =
            claims.iter().map(|&(variables, want)| (self.require(self.total(recorder, variables)), want)).collect();
        // The surpluses are the newest variables, and follow each other.
        let first = self.states.len() - claims.len();
        let mut followers = vec![None; claims.len()];
        let mut rest = Term::ONE;
        while rest.value() > 0.0 {
            let rise = self.variable();
            surpluses.retain(|&(surplus, want)| {
                let follows = matches!(self.states[surplus as usize], State::Zero);
                followers[surplus as usize - first] = follows.then_some(want);
                follows || self.charge(recorder, surplus, rise, want)
            });
            if surpluses.is_empty() {
                break;
            }
            self.follow(recorder, first, &followers, rise);
            for &(surplus, _) in &surpluses {
                self.hand_over(recorder, surplus, rise);
            }
            let risen = self.raise(recorder, rise, rest);
            rest = recorder.subtract(rest, risen);
            recorder.sign(risen);
            recorder.sign(rest);
        }
    }

    /// Raises a share as far as it can go, up to `most`, and fixes it there.
    ///
    /// Its factors are differences of wants, which are all but 0 whenever who is limited has just changed. A pivot on one
    /// would lose all precision. So the share is a parameter, and each row that it uses up is relieved by another variable.
    fn raise(&mut self, recorder: &mut Recorder, rise: Variable, most: Term) -> Term {
        let mut reached = 0.0;
        let mut risen = most;
        for _ in 0..MOST_PIVOTS {
            let limits = self.rows.iter().enumerate().filter_map(|(row, (own, sum))| {
                let factor = sum.terms[sum.position(rise)?].1;
                let limit = sum.constant.value() / -factor.value();
                let limit = if limit <= reached * (1.0 + TIE) { reached } else { limit };
                (factor.value() < 0.0).then_some((limit, *own, row, factor))
            });
            let first = limits.min_by(|one, other| one.0.total_cmp(&other.0).then(one.1.cmp(&other.1)));
            let Some((limit, _, row, factor)) = first.filter(|first| first.0 < most.value() * (1.0 - TIE)) else {
                break;
            };
            reached = limit;
            if let Some(variable) = self.rows[row].1.raiser() {
                self.pivot(recorder, row, variable);
                continue;
            }
            let spent = std::mem::replace(&mut self.rows[row].1, Sum::constant(Term::ZERO));
            risen = recorder.divide(spent.constant, -factor);
            self.fix_at_zero(recorder, &spent);
            break;
        }
        let value = Sum::constant(recorder.firm(risen));
        self.rows.iter_mut().for_each(|(_, sum)| sum.substitute(recorder, rise, &value));
        self.drop_fixed(recorder);
        value.constant
    }

    /// Leaves out for good the variables of a sum, each of which would lower it.
    fn fix_at_zero(&mut self, recorder: &mut Recorder, sum: &Sum) {
        for &(variable, factor) in &sum.terms {
            recorder.sign(factor);
            self.states[variable as usize] = State::Fixed(Term::ZERO);
        }
    }

    /// Lets each variable that has a want stand for what it has beyond a further share of that. All of them are 0.
    /// `wants` are for the variables from `first` on.
    fn follow(&mut self, recorder: &mut Recorder, first: usize, wants: &[Option<Term>], rise: Variable) {
        for (_, sum) in &mut self.rows {
            let mut sides = [Term::ZERO; 2];
            for &(variable, factor) in &sum.terms {
                if let Some(&Some(want)) = (variable as usize).checked_sub(first).and_then(|at| wants.get(at)) {
                    let part = recorder.multiply(factor, want);
                    let side = &mut sides[usize::from(part.value() < 0.0)];
                    *side = recorder.add(*side, part);
                }
            }
            sides.into_iter().filter(|side| !side.is_zero()).for_each(|side| sum.add_term(recorder, rise, side));
        }
    }

    /// Takes a further share of its want from what a claim has over its share. False if it can have no more.
    fn charge(&mut self, recorder: &mut Recorder, surplus: Variable, rise: Variable, want: Term) -> bool {
        let row = match self.states[surplus as usize] {
            State::Fixed(value) if value.is_zero() => return false,
            State::Row(row) => row,
            State::Zero | State::Fixed(_) => {
                // No other row has it, so it may fall again.
                self.rows.push((surplus, Sum::constant(self.value(surplus))));
                self.states[surplus as usize] = State::Row(self.rows.len() - 1);
                self.rows.len() - 1
            }
        };
        let sum = &mut self.rows[row].1;
        if sum.constant.is_zero() && sum.raiser().is_none() {
            sum.terms.iter().for_each(|&(_, factor)| _ = recorder.sign(factor));
            return false;
        }
        sum.add_term(recorder, rise, -want);
        true
    }

    /// Lets a variable follow the share, where a claim has nothing over. That keeps the rows short.
    fn hand_over(&mut self, recorder: &mut Recorder, surplus: Variable, rise: Variable) {
        if let State::Row(row) = self.states[surplus as usize]
            && self.rows[row].1.constant.is_zero()
            && let Some(variable) = self.rows[row].1.raiser().filter(|&variable| variable != rise)
        {
            self.pivot(recorder, row, variable);
        }
    }

    /// Gives the greatest value of the aim, and keeps it.
    fn maximise(&mut self, recorder: &mut Recorder, mut aim: Sum) -> Term {
        for _ in 0..MOST_PIVOTS {
            // Taking the first variable and the first row is Bland's rule, under which no pivots repeat.
            let Some(variable) = aim.raiser() else { break };
            let limits = self.rows.iter().enumerate().filter_map(|(row, (own, sum))| {
                let factor = sum.terms[sum.position(variable)?].1.value();
                (factor < 0.0).then(|| (sum.constant.value().max(0.0) / -factor, *own, row))
            });
            let Some((.., row)) = limits.min_by(|one, other| one.partial_cmp(other).unwrap_or(Ordering::Equal)) else {
                break;
            };
            self.pivot(recorder, row, variable);
            aim.substitute(recorder, variable, &self.rows[row].1);
        }
        self.fix_at_zero(recorder, &aim);
        self.drop_fixed(recorder);
        aim.constant
    }

    fn pivot(&mut self, recorder: &mut Recorder, row: usize, variable: Variable) {
        let (leaving, mut sum) = std::mem::replace(&mut self.rows[row], (variable, Sum::constant(Term::ZERO)));
        let (_, factor) = sum.terms.remove(sum.position(variable).expect("a pivot is in its row"));
        sum.add_term(recorder, leaving, -Term::ONE);
        sum.constant = recorder.divide(sum.constant, -factor);
        sum.terms.iter_mut().for_each(|(_, own)| *own = recorder.divide(*own, -factor));
        self.rows.iter_mut().for_each(|(_, other)| other.substitute(recorder, variable, &sum));
        self.rows[row].1 = sum;
        self.states[leaving as usize] = State::Zero;
        self.states[variable as usize] = State::Row(row);
    }

    fn drop_fixed(&mut self, recorder: &mut Recorder) {
        let states = &mut self.states;
        let mut kept = 0;
        self.rows.retain_mut(|(own, sum)| {
            sum.terms.retain(|&(variable, _)| matches!(states[variable as usize], State::Zero));
            if sum.terms.is_empty() {
                recorder.sign(sum.constant);
                states[*own as usize] = State::Fixed(recorder.firm(sum.constant));
                return false;
            }
            states[*own as usize] = State::Row(kept);
            kept += 1;
            true
        });
    }

    /// Guards that no variable goes below 0.
    pub fn close(&self, recorder: &mut Recorder) {
        self.rows.iter().for_each(|(_, sum)| _ = recorder.sign(sum.constant));
    }
}
