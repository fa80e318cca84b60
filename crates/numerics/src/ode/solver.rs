//! The span, and the control of the step size.

use super::columns::Columns;
use super::divisors::Divisors;
use super::enclosure::Caution;
use super::faded::Faded;
use super::implicit::Implicit;
use super::lane::{FAINT, Lane, Stride, counted, greater};
use super::leeway::Leeway;
use super::linear::Linear;
use super::method::{Method, PATIENCE};
use super::polynomial::padded;
use super::settled::Roots;
use super::tick::Care;
use super::totals::Totals;
use super::{Edge, Law, Piece, System, explicit, locate, polynomial};

/// In ticks.
pub(super) const FIRST_STEP: f64 = 1e5;
const GROWTH: f64 = 10.0;
/// The most spans that are taken back between two events.
const RETAKES: u32 = 2000;
/// From here on, an explicit step is quicker in [`Columns`].
const MANY_STATES: usize = 32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub steps: u64,
    /// Those of the steps that the stiff method took.
    pub stiff_steps: u64,
    pub rejected: u64,
    pub evaluations: u64,
}

/// No step is short enough.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stuck {
    /// The state with the greatest error.
    pub state: usize,
    /// Whether the rates cannot be computed even where the step would start.
    pub at_once: bool,
}

#[derive(Clone, Debug)]
pub struct Solver {
    pub(super) lanes: Vec<Lane>,
    pub(super) start: i64,
    pub(super) end: i64,
    /// The ticks in 1 of the polynomials' variable.
    pub(super) length: f64,
    pub(super) ticks_per_time: f64,
    pub(super) time_per_tick: f64,
    pub(super) tolerance: f64,
    /// The next step, in ticks.
    pub(super) step: f64,
    /// Whether the last stage of each lane is its rate at the end of the span.
    pub(super) knows_rates: bool,
    /// How many spans in a row, up to this one, have led out of the domain of the rates.
    pub(super) edges: u32,
    pub(super) at_edge: bool,
    retakes: u32,
    /// A state and a tick, with its value there, while the span stays as it is.
    latest_read: Option<((usize, i64), f64)>,
    /// The most by which a step is longer than the one before.
    growth: f64,
    caution: Caution,
    pub(super) leeway: Leeway,
    pub(super) divisors: Divisors,
    pub(super) roots: Roots,
    pub(super) faded: Faded,
    columns: Columns,
    pub(super) totals: Totals,
    pub(super) law: Law,
    pub(super) linear: Linear,
    pub(super) stiff: bool,
    pub(super) implicit: Option<Box<Implicit>>,
    /// Steps that spoke for the other method, and how many it takes to leave the explicit one.
    pub(super) votes: u32,
    pub(super) patience: u32,
    /// The time constants of the fastest mode in an explicit step, when that method was last left.
    pub(super) explicit_reach: f64,
    /// Stiff steps, when that method was last taken up.
    pub(super) stiff_since: u64,
    pub(super) counts: Counts,
}

/// About `x` to the power of `-1 / root`, from its bits alone.
#[inline]
pub(super) fn inverse_root(x: f64, root: i64) -> f64 {
    let one = 1.0_f64.to_bits() as i64;
    f64::from_bits((one - (x.to_bits() as i64 - one) / root) as u64)
}

impl Solver {
    /// All states are 0, and rest. Rates are for a time of which 1 has `ticks_per_time` ticks.
    pub fn new(states: usize, ticks_per_time: f64, tolerance: f64) -> Solver {
        Solver {
            lanes: vec![Lane::default(); states],
            start: 0,
            end: 0,
            length: 1.0,
            ticks_per_time,
            time_per_tick: 1.0 / ticks_per_time,
            tolerance,
            step: FIRST_STEP,
            knows_rates: false,
            edges: 0,
            at_edge: false,
            retakes: 0,
            latest_read: None,
            growth: GROWTH,
            caution: Caution::default(),
            leeway: Leeway::default(),
            divisors: Divisors::default(),
            roots: Roots::default(),
            faded: Faded::default(),
            columns: Columns::default(),
            totals: Totals::default(),
            law: Law::Timed,
            linear: Linear::default(),
            stiff: false,
            implicit: None,
            votes: 0,
            patience: PATIENCE,
            explicit_reach: 0.0,
            stiff_since: 0,
            counts: Counts::default(),
        }
    }

    /// For rates that may hold a pulse: steps grow slowly, and their error is estimated twice.
    pub fn be_wary(&mut self) {
        self.growth = 2.0;
    }

    /// Adds a state that is 0.
    pub fn grow(&mut self) {
        self.lanes.push(Lane::default());
        (self.implicit, self.stiff, self.knows_rates) = (None, false, false);
    }

    /// Allows a state the error of one of this size, while it is smaller.
    #[inline]
    pub fn set_least(&mut self, state: usize, size: f64) {
        self.lanes[state].least = greater(size, FAINT);
    }

    /// The last tick of the span.
    #[inline]
    pub fn end(&self) -> i64 {
        self.end
    }

    /// In ticks.
    pub fn span(&self) -> i64 {
        self.end - self.start
    }

    /// In ticks.
    pub fn next_step(&self) -> f64 {
        self.step
    }

    /// Takes a share of the next step, if the error of some of these states has decided it.
    pub fn shorten_step_for(&mut self, states: std::ops::Range<usize>, share: f64) {
        if self.lanes[states].iter().any(|lane| lane.excess(self.tolerance) > 0.1) {
            self.step = greater(share * self.step, 1.0);
        }
    }

    /// For when what has kept the steps short is over.
    pub fn try_step_of_at_least(&mut self, ticks: f64) {
        self.step = self.step.max(ticks);
    }

    pub fn tolerance(&self) -> f64 {
        self.tolerance
    }

    pub fn counts(&self) -> Counts {
        self.counts
    }

    /// Whether the span is one tick that leads out of the domain of the rates. They must be looked at anew at its end.
    #[inline]
    pub fn is_at_edge(&self) -> bool {
        self.at_edge
    }

    #[inline]
    pub(super) fn share(&self, tick: i64) -> f64 {
        (tick - self.start) as f64 / self.length
    }

    #[inline]
    pub fn value(&self, state: usize, tick: i64) -> f64 {
        polynomial::value(&self.lanes[state].dense, self.share(tick))
    }

    /// As [`Solver::value`]. The conditions of one instant mostly read one state again and again.
    #[inline]
    pub fn read(&mut self, state: usize, tick: i64) -> f64 {
        match self.latest_read {
            Some((read, value)) if read == (state, tick) => value,
            _ => {
                let value = self.value(state, tick);
                self.latest_read = Some(((state, tick), value));
                value
            }
        }
    }

    /// A state over the span.
    pub fn piece(&self, state: usize) -> Piece {
        Piece::new(self.start, self.length, &self.lanes[state].dense)
    }

    /// Makes a state jump. It keeps that value until the next [`Solver::cut`], which must come before the next step.
    #[inline]
    pub fn set(&mut self, state: usize, value: f64) {
        self.put_back(state, value);
        let lane = &mut self.lanes[state];
        lane.is_new = lane.is_in_array && value == 0.0;
        self.leeway.is_granted |= lane.is_new;
    }

    /// As [`Solver::set`], for a value that is the solver's own but for its error.
    #[inline]
    pub fn put_back(&mut self, state: usize, value: f64) {
        self.lanes[state].dense = padded([value]);
        self.latest_read = None;
    }

    /// Ends the span at `tick`, because rates or states change there. The step size is kept.
    #[inline]
    pub fn cut(&mut self, tick: i64) {
        let share = self.share(tick);
        self.totals.cut(share);
        self.lanes.iter_mut().for_each(|lane| lane.dense = padded([polynomial::value(&lane.dense, share)]));
        (self.start, self.end, self.knows_rates, self.at_edge, self.retakes) = (tick, tick, false, false, 0);
        (self.linear.knows_slopes, self.linear.knows_jacobian) = (false, false);
        self.latest_read = None;
    }

    /// Whether the error of a span that starts at `tick` may be all that takes a state to a value.
    #[inline]
    pub fn doubts(&self, state: usize, value: f64, tick: i64) -> bool {
        let Lane { from, to, error, .. } = self.lanes[state];
        1e3 * error.abs() + 1e-14 * value.abs() > (from - value).abs() + (to - value).abs()
            && (self.start == tick && self.length > 1e3 && self.retakes < RETAKES)
    }

    /// Takes the span back. The next will be shorter.
    pub fn retake(&mut self) {
        let retakes = self.retakes + 1;
        self.cut(self.start);
        (self.step, self.retakes) = (0.25 * self.length, retakes);
    }

    /// Takes the span back if a pulse may hide in it, unless it is as short as any can be. Whether it stands.
    pub fn confirm(&mut self, is_clear: bool) -> bool {
        let stands = self.caution.takes(self.end - self.start, is_clear);
        if !stands {
            self.retake();
            self.retakes -= 1;
        }
        stands
    }

    /// The error that a state was allowed in the span.
    pub fn allowed(&self, state: usize) -> f64 {
        self.lanes[state].allowed(self.tolerance)
    }

    /// The first tick of `from + 1..=to` at which a state has reached a bound. If it is on the bound at `from`, as
    /// far as the solver can tell, it must pass it by more than it can err.
    #[inline]
    pub fn overrun(&self, state: usize, bound: Edge, from: i64, to: i64) -> Option<i64> {
        let lane = &self.lanes[state];
        let slack = if lane.error == 0.0 { 0.0 } else { 10.0 * lane.allowed(self.tolerance) };
        let slack = greater(slack, greater(f64::EPSILON * bound.value, f64::MIN_POSITIVE));
        let room = bound.sign * (bound.value - self.value(state, from));
        if room <= -slack {
            return Some(from + 1);
        }
        let value = if room > slack { bound.value } else { bound.value + bound.sign * slack };
        self.crossing(state, Edge { value, ..bound }, from, to)
    }

    /// Whether a state that starts the span just past an edge heads back, but turns again before it gets there.
    #[inline]
    pub fn falls_short(&self, state: usize, edge: Edge) -> bool {
        let [value, slope, bend, twist, ..] = self.lanes[state].dense.map(|term| edge.sign * term);
        let turn = || -0.5 * slope / bend;
        slope > 0.0
            && slope * self.length < -2e5 * bend
            && (twist * turn()).abs() < -0.01 * bend
            && value + 0.5 * slope * turn() < edge.sign * edge.value
    }

    /// The first tick of `from + 1..=to` at which a state has reached an edge, which it has not at `from`.
    #[inline]
    pub fn crossing(&self, state: usize, edge: Edge, from: i64, to: i64) -> Option<i64> {
        locate::crossing(&self.lanes[state].dense, self.start, self.length, edge, [from, to])
    }

    /// Starts a span from the end of the last to `limit`, with no step, for states that are polynomials in time of a
    /// degree up to 2.
    pub fn solve_directly(&mut self, system: &mut impl System, curved: bool, limit: i64) -> Result<(), Stuck> {
        // The rates are exactly linear, so a far point gives their slope with the least rounding.
        const FAR: f64 = (1_u64 << 30) as f64;
        let mut stride =
            Stride { tick: self.end, offset: 0.0, ticks: FAR * self.ticks_per_time, time: FAR, after_event: false };
        self.knows_rates = false;
        self.begin::<0>(system, &mut stride).ok_or_else(|| self.stuck(true, |lane| lane.stages[0]))?;
        (self.start, self.end, self.length) = (self.end, limit, self.ticks_per_time);
        self.lanes.iter_mut().for_each(|lane| lane.dense = padded([lane.from, lane.stages[0]]));
        if curved {
            let bend = |lane: &mut Lane, rate: f64| lane.dense[2] = (rate - lane.stages[0]) * (0.5 / FAR);
            let far = |lane: &mut Lane| lane.from + FAR * lane.stages[0];
            stride.evaluate(system, &mut self.lanes, 1.0, far, bend).ok_or(Stuck { state: 0, at_once: true })?;
        }
        Ok(())
    }

    /// Whether a state changes in the span.
    pub fn moves(&self, state: usize) -> bool {
        self.lanes[state].dense[1..].iter().any(|&term| term != 0.0)
    }

    /// Takes the states and their rates at the end of the span.
    #[inline(always)]
    pub(super) fn begin<const N: usize>(&mut self, system: &mut impl System, stride: &mut Stride) -> Option<()> {
        self.latest_read = None;
        if self.knows_rates {
            for lane in counted::<N>(&mut self.lanes) {
                (lane.from, lane.stages[0]) = (lane.to, lane.stages[6]);
            }
        } else {
            let (share, is_cut) = (self.share(self.end), self.start == self.end);
            for lane in counted::<N>(&mut self.lanes) {
                lane.from = if is_cut { lane.dense[0] } else { polynomial::value(&lane.dense, share) };
            }
            self.find_rates::<N>(system, stride)?;
            if stride.after_event && self.leeway.is_granted {
                self.note_starts(system, stride);
            }
        }
        Some(())
    }

    #[inline(always)]
    pub(super) fn find_rates<const N: usize>(&mut self, system: &mut impl System, stride: &Stride) -> Option<()> {
        self.counts.evaluations += 1;
        let lanes = counted::<N>(&mut self.lanes);
        if N == 0 && system.totals_apart() > 0 {
            self.columns.find_rates(system, lanes, stride)?;
        } else {
            stride.evaluate(system, lanes, 0.0, |lane| lane.from, |lane, rate| lane.stages[0] = rate)?;
        }
        system.keep_stage(0);
        lanes.iter().all(|lane| lane.stages[0].is_finite()).then_some(())
    }

    /// Starts a span at the end of the last. It has at least one tick, and does not pass `limit`.
    #[inline]
    pub fn advance(&mut self, system: &mut impl System, limit: i64) -> Result<(), Stuck> {
        match self.lanes.len() {
            1 => self.advance_counted::<1>(system, limit),
            2 => self.advance_counted::<2>(system, limit),
            3 => self.advance_counted::<3>(system, limit),
            4 => self.advance_counted::<4>(system, limit),
            5 => self.advance_counted::<5>(system, limit),
            6 => self.advance_counted::<6>(system, limit),
            _ => self.advance_counted::<0>(system, limit),
        }
    }

    /// The same for `N` states. Here and below, 0 stands for any number.
    #[inline(never)]
    pub(super) fn advance_counted<const N: usize>(
        &mut self,
        system: &mut impl System,
        limit: i64,
    ) -> Result<(), Stuck> {
        let has_divisors = !self.divisors.all.is_empty();
        if has_divisors && !self.roots.has_settled() {
            self.lift_dwindling();
        }
        let (tick, evaluations) = (self.end, self.counts.evaluations);
        let mut stride = Stride { tick, offset: 0.0, ticks: 0.0, time: 0.0, after_event: self.start == tick };
        self.at_edge = false;
        if self.begin::<N>(system, &mut stride).is_none() {
            return Err(self.stuck(true, |lane| lane.stages[0]));
        }
        if has_divisors && !self.divisors.lifted.is_empty() {
            self.check_lifted(system, &stride)?;
        }
        let has_settled = !self.roots.all.is_empty() && self.find_settled(system, tick);
        // The rate of a stiff or a settled state is mostly its error, and foretells nothing.
        if has_divisors && !self.stiff && !has_settled {
            self.approach_zero();
        }
        if has_settled {
            self.advance_settled(system, stride, limit)?;
        } else if !self.take_whole_ticks::<N>(system, &mut stride, limit) {
            self.lanes.iter_mut().for_each(|lane| lane.dense[0] = lane.from);
            self.cross_one_tick(system, stride, Care::Plain)?;
        }
        if has_divisors {
            self.leave_zero(system);
            self.check_filling(evaluations)?;
        }
        self.check_faded()
    }

    /// False if even one tick is too long for a step.
    #[inline(always)]
    pub(super) fn take_whole_ticks<const N: usize>(
        &mut self,
        system: &mut impl System,
        stride: &mut Stride,
        limit: i64,
    ) -> bool {
        let (mut retries, sums_series) = (0, self.sums_series::<N>(system, stride));
        while self.step >= 1.0 {
            let whole = (self.step as i64).min(limit - stride.tick);
            stride.ticks = whole as f64;
            stride.time = stride.ticks * self.time_per_tick;
            let method = if sums_series { Method::Series } else { self.method() };
            if self.attempt::<N>(system, method, stride, retries, false) == Some(true) {
                self.knows_rates = !sums_series;
                let mut has_faded = self.has_faded();
                for lane in counted::<N>(&mut self.lanes) {
                    match method {
                        Method::Explicit => lane.dense = padded(explicit::dense(lane, stride.time)),
                        Method::Stiff | Method::Series => lane.dense[0] = lane.from,
                    }
                    has_faded |= lane.rest_if_faint();
                }
                (self.start, self.end, self.length) = (stride.tick, stride.tick + whole, stride.ticks);
                self.edges = if whole > 1 { 0 } else { self.edges };
                if has_faded {
                    self.watch_faded(system);
                }
                return true;
            }
            retries += 1;
        }
        false
    }

    pub(super) fn stuck(&self, at_once: bool, badness: impl Fn(&Lane) -> f64) -> Stuck {
        let badness = |&state: &usize| badness(&self.lanes[state]).abs().to_bits();
        Stuck { state: (0..self.lanes.len()).max_by_key(badness).unwrap_or_default(), at_once }
    }

    /// The greatest error as a share of what is allowed. In a brief step, that of a state that starts does not count.
    #[inline(always)]
    fn excess<const N: usize>(&mut self, is_brief: bool) -> f64 {
        let judged = counted::<N>(&mut self.lanes).iter().filter(|lane| !(is_brief && lane.is_starting()));
        judged.fold(1e-10, |most, lane| greater(lane.excess(self.tolerance), most))
    }

    /// Tries a step, and sets the size of the next. Whether it was good, or `None` if it was not finite.
    #[inline(always)]
    pub(super) fn attempt<const N: usize>(
        &mut self,
        system: &mut impl System,
        method: Method,
        stride: &Stride,
        retries: u32,
        is_brief: bool,
    ) -> Option<bool> {
        let retried = retries > 0;
        let evaluated = match method {
            Method::Stiff => self.attempt_stiff(system, stride, retried),
            Method::Series => {
                self.linear.attempt::<N>(&mut self.lanes, stride.time);
                true
            }
            Method::Explicit => {
                self.counts.evaluations += explicit::EVALUATIONS;
                let is_large = self.lanes.len() >= MANY_STATES && !system.has_totals();
                if N == 0 && (is_large || system.totals_apart() > 0) {
                    self.columns.attempt(system, &mut self.lanes, stride).is_some()
                } else {
                    explicit::attempt(system, counted::<N>(&mut self.lanes), stride).is_some()
                }
            }
        };
        let lanes = counted::<N>(&mut self.lanes);
        if self.growth < GROWTH && method == Method::Explicit {
            lanes.iter_mut().for_each(|lane| explicit::second_opinion(lane, stride.time));
        }
        if !evaluated || !lanes.iter().all(|lane| (lane.error + lane.to).is_finite()) {
            self.reject(0.3 * stride.ticks);
            return None;
        }
        if self.leeway.is_granted {
            self.grant_leeway(stride, retried);
        }
        let mut excess = self.excess::<N>(is_brief);
        if excess > 1.0 && self.look_for_noise(system, stride, retries) {
            excess = self.excess::<N>(is_brief);
        }
        if system.totals_apart() > 0 && excess <= 1.0 {
            excess = greater(system.excess_of_totals(stride.time, self.tolerance), excess);
        }
        let factor = 0.87 * if method == Method::Series { inverse_root(excess, 7) } else { inverse_root(excess, 5) };
        if excess > 1.0 {
            self.reject(greater(factor, 0.1) * stride.ticks);
            return Some(false);
        }
        if !self.divisors.all.is_empty() && self.plunges() {
            self.reject(0.5 * stride.ticks);
            return Some(false);
        }
        let soaring = counted::<N>(&mut self.lanes)
            .iter()
            .fold(0.0, |most, lane| greater(lane.soaring(stride.time, self.tolerance), most));
        // A state that starts from rest soars in a step of any length.
        if soaring > 1.0 && stride.ticks > FIRST_STEP {
            self.reject(greater(0.5 * inverse_root(soaring, 3) * stride.ticks, FIRST_STEP));
            return Some(false);
        }
        let most = if retried { 1.0 } else { self.growth };
        let proposed = stride.ticks * if factor < most { factor } else { most };
        // A step that a limit cut short says little about a longer one.
        self.step = if factor >= most { greater(proposed, self.step) } else { proposed };
        self.counts.steps += 1;
        if method == Method::Stiff {
            self.counts.stiff_steps += 1;
            self.step = if self.keeps_length(factor) { stride.ticks } else { self.step };
        }
        if method != Method::Series && (self.votes > 0 || self.counts.steps.is_multiple_of(8)) {
            self.choose_method(system, stride);
        }
        Some(true)
    }

    fn reject(&mut self, next_step: f64) {
        self.counts.rejected += 1;
        self.step = next_step;
    }
}
