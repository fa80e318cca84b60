//! Finding the first tick at which the outcome of a comparison changes.
//!
//! Polynomials only say where to look. What counts is always the comparison itself, made at a whole tick.

use super::Fitter;
use super::fit::{self, SHORTEST};
use super::polynomial::{self, TERMS};

/// A value that a state may reach: from below if `sign` is 1, and from above if it is -1.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub value: f64,
    pub sign: f64,
}

/// One comparison at one tick.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gap {
    /// Left less right.
    pub difference: f64,
    /// The magnitude of the sides, which tells how much of the difference is rounding.
    pub scale: f64,
    /// Whether its outcome differs from that at the start of the search.
    pub flipped: bool,
}

impl Gap {
    /// The share of the scale that is taken for rounding.
    pub const ROUNDING: f64 = 1e-13;
}

/// Comparisons of smooth functions of time.
pub trait Guards {
    /// Adds a gap for each comparison, the same ones at every tick. False if they cannot be computed, which counts as
    /// a change.
    fn read(&mut self, tick: i64, gaps: &mut Vec<Gap>) -> bool;
}

/// What is known of the differences.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    Linear,
    Smooth,
    /// Nothing: they are only looked at on the last tick.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Found {
    /// The first tick with another outcome, and the position of a comparison that has it.
    Flip(i64, usize),
    /// Nothing changes up to this tick.
    Clear(i64),
}

/// Room for a search, which holds nothing between searches.
#[derive(Clone, Debug, Default)]
pub struct Samples {
    nodes: [Vec<Gap>; TERMS],
    probe: Vec<Gap>,
    suspects: Vec<i64>,
}

/// The first tick after `low` and up to `high` that has flipped, by the secant method. `probe` gives the difference
/// too, and the last tick that it was given with a flip is the result.
#[inline(always)]
fn narrow(mut low: i64, mut high: i64, gaps: [f64; 2], mut probe: impl FnMut(i64) -> (f64, bool)) -> i64 {
    let (mut older, mut newer) = ((low, gaps[0]), (high, gaps[1]));
    if gaps[0].abs() < gaps[1].abs() {
        (older, newer) = (newer, older);
    }
    let mut turn = 0;
    while high - low > 1 {
        let shift = newer.1 * (newer.0 - older.0) as f64 / (older.1 - newer.1);
        let tick = if shift.is_finite() && (turn < 8 || turn % 2 == 1) {
            newer.0.saturating_add(shift as i64).clamp(low + 1, high - 1)
        } else {
            low + (high - low) / 2
        };
        let (gap, flipped) = probe(tick);
        *if flipped { &mut high } else { &mut low } = tick;
        (older, newer, turn) = (newer, (tick, gap), turn + 1);
    }
    high
}

/// As [`super::Solver::crossing`].
#[inline(always)]
pub(super) fn crossing(dense: &[f64; TERMS], start: i64, length: f64, edge: Edge, [from, to]: [i64; 2]) -> Option<i64> {
    let (ticks, short) = ((to - start) as f64, edge.sign * (edge.value - dense[0]) - 1e-15 * edge.value.abs());
    // The first bound is the quicker, and the second the closer.
    let is_far = ticks <= length && short > 1.000_001 * polynomial::whole_swing(dense)
        || short > 1.000_001 * polynomial::rise(dense, edge.sign, ticks / length);
    if is_far { None } else { near_crossing(dense, start, length, edge, [from, to]) }
}

/// Most polynomials only rise or only fall, and Newton's method lands on the very tick.
#[inline(never)]
fn near_crossing(dense: &[f64; TERMS], start: i64, length: f64, edge: Edge, [from, to]: [i64; 2]) -> Option<i64> {
    let share = |tick: i64| (tick - start) as f64 / length;
    let is_past = |tick: i64| edge.sign * (polynomial::value(dense, share(tick)) - edge.value) >= 0.0;
    let &[value, first, second, third, fourth, fifth, sixth] = dense;
    let slope = [first, 2.0 * second, 3.0 * third, 4.0 * fourth, 5.0 * fifth, 6.0 * sixth];
    if polynomial::keeps_its_sign(&slope, share(to)) {
        if edge.sign * first <= 0.0 {
            if !is_past(from) {
                return None;
            }
        } else {
            // Householder's step of the third order, from the start.
            let (line, per_first) = ((edge.value - value) / first, first.recip());
            let (bend, twist) = (second * per_first * line, third * per_first * line * line);
            let mut x = line * (1.0 + bend) / (1.0 + 2.0 * bend + twist);
            let mut step = if bend.abs() > 1e-6 { x } else { 0.0 };
            for _ in 0..4 {
                if step.abs() <= 1e-5 * x {
                    break;
                }
                step = (polynomial::value(dense, x) - edge.value) / polynomial::value(&slope, x);
                x -= step;
            }
            let before = start.saturating_add((x * length) as i64);
            if (from..to).contains(&before) && !is_past(before) && is_past(before + 1) {
                return Some(before + 1);
            }
        }
    }
    any_crossing(dense, start, length, edge, [from, to])
}

#[inline(never)]
fn any_crossing(dense: &[f64; TERMS], start: i64, length: f64, edge: Edge, [from, to]: [i64; 2]) -> Option<i64> {
    let share = |tick: i64| (tick - start) as f64 / length;
    let (reach, slope) = (share(to), polynomial::derivative(dense));
    let probe = |tick: i64| {
        let past = edge.sign * (polynomial::value(dense, share(tick)) - edge.value);
        (past, past >= 0.0)
    };
    let mut low = (from, probe(from).0);
    // An event often turns a state back, within a tick of where it has just passed.
    if from == start && edge.sign * slope[0] > -low.1 * length && probe(from + 1).1 {
        return Some(from + 1);
    }
    for turn in polynomial::turns(dense, share(from), reach).iter() {
        let before = start + (turn * length) as i64;
        for tick in before.max(from + 1)..=to.min(before + 1) {
            let (past, flipped) = probe(tick);
            if flipped {
                return Some(narrow(low.0, tick, [low.1, past], probe));
            }
            low = (tick, past);
        }
    }
    let mut high = (to, Some(probe(to)).filter(|&(_, flipped)| flipped)?.0);
    // Newton's method mostly leaves nothing to narrow.
    let mut x = share(low.0) + (reach - share(low.0)) * (low.1 / (low.1 - high.1));
    for _ in 0..4 {
        let step = (polynomial::value(dense, x) - edge.value) / polynomial::value(&slope, x);
        x -= step;
        if step.abs() <= 1e-5 * x {
            break;
        }
    }
    let guess = start.saturating_add((x * length) as i64);
    for tick in [guess, guess.saturating_add(1)] {
        if low.0 < tick && tick < high.0 {
            let (past, flipped) = probe(tick);
            *if flipped { &mut high } else { &mut low } = (tick, past);
        }
    }
    Some(narrow(low.0, high.0, [low.1, high.1], probe))
}

/// The position of the first gap that has flipped.
fn read(guards: &mut impl Guards, tick: i64, gaps: &mut Vec<Gap>) -> Option<usize> {
    gaps.clear();
    if guards.read(tick, gaps) {
        return gaps.iter().position(|gap| gap.flipped);
    }
    gaps.clear();
    Some(0)
}

impl Samples {
    /// Looks for a change after `from`, where there is none, and at most up to `to`.
    pub fn search(&mut self, guards: &mut impl Guards, shape: Shape, fitter: &mut Fitter, from: i64, to: i64) -> Found {
        if shape != Shape::Smooth {
            return self.within(guards, from, to);
        }
        loop {
            let length = fitter.next_length(from, to);
            if length < SHORTEST {
                fitter.accept(SHORTEST, 0.0);
                let flip = |tick| read(guards, tick, &mut self.probe).map(|guard| Found::Flip(tick, guard));
                return (from + 1..=from + length).find_map(flip).unwrap_or(Found::Clear(from + length));
            }
            match self.try_piece(guards, fitter, from, length) {
                Some(found) => return found,
                None => fitter.reject(length),
            }
        }
    }

    /// The same for smooth comparisons with no feature shorter than `finest` ticks. What no piece of that length fits is
    /// noise, and is only looked at on the last tick of such a piece.
    pub fn search_down_to(
        &mut self,
        guards: &mut impl Guards,
        finest: i64,
        fitter: &mut Fitter,
        from: i64,
        to: i64,
    ) -> Found {
        let finest = finest.max(SHORTEST);
        loop {
            let length = fitter.next_length(from, to);
            if length < finest {
                return self.within(guards, from, to.min(from + finest));
            }
            match self.try_piece(guards, fitter, from, length) {
                Some(found) => return found,
                None => fitter.reject(length),
            }
        }
    }

    /// `None` if the piece is too long to be sure of.
    fn try_piece(&mut self, guards: &mut impl Guards, fitter: &mut Fitter, from: i64, length: i64) -> Option<Found> {
        let (ticks, shares) = fit::nodes(from, length);
        let mut first_flip = None;
        for (gaps, &tick) in self.nodes.iter_mut().zip(&ticks) {
            first_flip = first_flip.or(read(guards, tick, gaps).filter(|_| tick > from).map(|_| tick));
        }
        let count = self.nodes[0].len();
        self.nodes.iter().all(|gaps| gaps.len() == count).then_some(())?;
        let (mut excess, mut doubtful) = (0.0_f64, i64::MAX);
        self.suspects.clear();
        for guard in 0..count {
            let values: [f64; TERMS] = std::array::from_fn(|node| self.nodes[node][guard].difference);
            if !values[0].is_finite() {
                continue;
            }
            let coefficients = polynomial::through(&shares, values);
            let tail = polynomial::tail(&coefficients);
            let noise = Gap::ROUNDING * self.nodes.iter().fold(0.0, |scale: f64, gaps| scale.max(gaps[guard].scale));
            let (low, high) = values.iter().fold((values[0], values[0]), |(low, high), &x| (x.min(low), x.max(high)));
            // The shape counts, however far the difference is from 0: a faint rise may be the foot of a peak.
            let allowed = 3e-3 * (high - low) + noise + 1e-9 * low.max(-high).max(0.0);
            (tail <= allowed).then_some(())?;
            excess = excess.max(tail / allowed);
            for turn in polynomial::turns(&coefficients, 0.0, 1.0).iter() {
                let extreme = polynomial::value(&coefficients, turn);
                let is_near = extreme.abs() <= 4.0 * tail + noise;
                if is_near || extreme * values[0] <= 0.0 {
                    let tick = (from + (turn * length as f64) as i64).min(from + length - 1);
                    self.suspects.extend([tick, tick + 1]);
                    if is_near && tail > noise {
                        doubtful = doubtful.min(tick);
                    }
                }
            }
        }
        self.suspects.sort_unstable();
        let end = first_flip.unwrap_or(from + length);
        let mut suspects = self.suspects.iter().copied().filter(|&tick| from < tick && tick < end);
        let first_flip = suspects.find(|&tick| read(guards, tick, &mut self.probe).is_some()).or(first_flip);
        (doubtful >= first_flip.unwrap_or(i64::MAX).saturating_sub(1)).then_some(())?;
        fitter.accept(length, excess);
        let Some(high) = first_flip else { return Some(Found::Clear(from + length)) };
        let low = ticks.iter().chain(&self.suspects).copied().filter(|&tick| tick < high).max();
        Some(self.within(guards, low.unwrap_or(from), high))
    }

    /// The search between ticks where each difference only rises or only falls.
    fn within(&mut self, guards: &mut impl Guards, low: i64, mut high: i64) -> Found {
        let [at_low, at_high, ..] = &mut self.nodes;
        let Some(mut guard) = read(guards, high, at_high) else { return Found::Clear(high) };
        read(guards, low, at_low);
        // The comparison whose line crosses first is followed. Any flip counts, so the choice only saves time.
        let crosses = |at: usize| at_low[at].difference / (at_low[at].difference - at_high[at].difference);
        let flipped = (0..at_high.len().min(at_low.len())).filter(|&at| at_high[at].flipped);
        let followed = flipped.min_by(|&a, &b| crosses(a).abs().total_cmp(&crosses(b).abs())).unwrap_or(guard);
        let difference = |gaps: &[Gap]| gaps.get(followed).map_or(f64::NAN, |gap| gap.difference);
        high = narrow(low, high, [difference(at_low), difference(at_high)], |tick| {
            let flip = read(guards, tick, &mut self.probe);
            guard = flip.unwrap_or(guard);
            (difference(&self.probe), flip.is_some())
        });
        Found::Flip(high, guard)
    }
}
