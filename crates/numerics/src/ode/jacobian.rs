//! The Jacobian of the rates: by finite differences if each rate reads few states, and otherwise from a [`Trace`].

use super::lane::{FAINT, Lane, Stride, greater};
use super::linear::FAR;
use super::sparse::{Pattern, most_entries};
use super::{Law, System, Trace};
use std::sync::Arc;

/// The square root of the precision.
const NUDGE: f64 = 1.5e-8;
/// Where a balance is kept. The rounding of the Jacobian upsets a balance, and its truncation does not.
const COARSE_NUDGE: f64 = 2e-5;
/// About how many evaluations a trace costs. Finite differences take one for each state that a rate reads.
const TRACE_COST: usize = 40;

#[derive(Clone, Debug)]
pub(super) struct Jacobian {
    pub pattern: Arc<Pattern>,
    /// For each entry of the pattern.
    pub slopes: Vec<f64>,
    /// The derivative of each rate by time.
    pub drift: Vec<f64>,
    source: Source,
}

#[derive(Clone, Debug)]
enum Source {
    /// No rate reads two states of one colour, so they are nudged together. Each state has room for its nudge.
    Differences(Arc<[Colour]>, Vec<f64>),
    Trace(Box<Trace>),
}

#[derive(Debug, Default)]
struct Colour {
    states: Vec<u32>,
    /// The state whose rate it is, the state that is read, and their entry.
    entries: Vec<[u32; 3]>,
}

impl Jacobian {
    /// `None` if the system is too large and too closely knit.
    pub fn new(system: &mut impl System, lanes: &[Lane], stride: &Stride) -> Option<Jacobian> {
        let len = lanes.len() + system.totals_apart();
        if let Some(reads) = reads(system, len, TRACE_COST) {
            return Jacobian::by_differences(system, &reads);
        }
        let mut trace = Box::<Trace>::default();
        if !take_trace(system, lanes, stride, &mut trace) {
            return Jacobian::by_differences(system, &reads(system, len, len)?);
        }
        Some(Jacobian::with(pattern_of(&trace, len)?, len, Source::Trace(trace)))
    }

    fn by_differences(system: &impl System, reads: &[Vec<u32>]) -> Option<Jacobian> {
        let len = reads.len();
        // With totals, the states that no rate reads are many, and are kept out of the factorisation.
        let last_read = reads.iter().filter_map(|read| read.last()).max();
        let coupled = if system.has_totals() { last_read.map_or(0, |&state| state as usize + 1) } else { len };
        let pattern = Pattern::new(reads, len, coupled)?;
        let colours = colour(reads, &pattern).into();
        Some(Jacobian::with(pattern, len, Source::Differences(colours, vec![0.0; len])))
    }

    fn with(pattern: Pattern, states: usize, source: Source) -> Jacobian {
        Jacobian { slopes: vec![0.0; pattern.entries()], pattern: Arc::new(pattern), drift: vec![0.0; states], source }
    }

    /// About how many evaluations it takes to find it.
    pub fn cost(&self) -> usize {
        1 + if let Source::Differences(colours, _) = &self.source { colours.len() } else { TRACE_COST }
    }

    /// How fast a state falls back from a small push.
    #[inline]
    pub fn damping(&self, state: usize) -> f64 {
        self.slopes[self.pattern.own_entry(state)].abs()
    }

    /// Finds it at the start of the step, and gives the number of evaluations. Its pattern may change, and is too large
    /// if there is `None`.
    pub fn update(&mut self, system: &mut impl System, lanes: &[Lane], stride: &Stride, law: Law) -> Option<u64> {
        lanes.iter().enumerate().for_each(|(state, lane)| system.set(state, lane.from));
        if law == Law::Timed {
            self.find_drift(system, lanes, stride);
        }
        let drifts = u64::from(law == Law::Timed);
        if let Source::Trace(trace) = &mut self.source {
            if take_trace(system, lanes, stride, trace) {
                while fill(trace, &self.pattern, &mut self.slopes).is_none() {
                    self.pattern = Arc::new(pattern_of(trace, lanes.len())?);
                    self.slopes.resize(self.pattern.entries(), 0.0);
                }
                return Some(drifts + 1);
            }
            let differences = Jacobian::by_differences(system, &reads(system, lanes.len(), lanes.len())?)?;
            *self = Jacobian { drift: std::mem::take(&mut self.drift), ..differences };
        }
        Some(drifts + self.take_differences(system, lanes, stride, law))
    }

    fn find_drift(&mut self, system: &mut impl System, lanes: &[Lane], stride: &Stride) {
        let ticks = (f64::EPSILON * stride.ticks * (stride.ticks + stride.tick as f64)).sqrt();
        let ticks = if system.has_totals() { ticks.max(COARSE_NUDGE * stride.ticks) } else { ticks };
        let moved = system.evaluate(stride.tick, stride.offset + ticks);
        let per_time = stride.ticks / (ticks * stride.time);
        for (state, (drift, lane)) in self.drift.iter_mut().zip(lanes).enumerate() {
            let slope = (system.rate(state) - lane.stages[0]) * per_time;
            *drift = if moved && slope.is_finite() { slope } else { 0.0 };
        }
    }

    fn take_differences(&mut self, system: &mut impl System, lanes: &[Lane], stride: &Stride, law: Law) -> u64 {
        let Source::Differences(colours, nudges) = &mut self.source else { return 0 };
        let share = if system.has_totals() { COARSE_NUDGE } else { NUDGE };
        let least = if law == Law::Linear { FAR } else { 0.0 };
        for (state, (nudge, lane)) in nudges.iter_mut().zip(lanes).enumerate() {
            // A nudge must show above the noise of a rate. A stiff state moves far less than its rate says.
            let damping = self.slopes[self.pattern.own_entry(state)].abs();
            let change = stride.time * lane.stages[0].abs() / (1.0 + stride.time * damping);
            let scale =
                greater(greater(lane.from.abs(), lane.least), greater(1e-5 * change, lane.leeway * (100.0 / NUDGE)));
            let wanted = greater(share * if scale > FAINT { scale } else { 1e-100 }, least);
            // So that adding it rounds nothing.
            *nudge = (lane.from.abs() + wanted) - lane.from.abs();
        }
        let nudged = |state: u32, sign: f64| lanes[state as usize].from + sign * nudges[state as usize];
        let mut evaluations = 0;
        for colour in colours.iter() {
            // A state at the edge of a rate's domain can be nudged only one way.
            for sign in [1.0, -1.0] {
                colour.states.iter().for_each(|&state| system.set(state as usize, nudged(state, sign)));
                let mut finite = system.evaluate(stride.tick, stride.offset);
                evaluations += 1;
                for &[row, state, entry] in &colour.entries {
                    let change = system.rate(row as usize) - lanes[row as usize].stages[0];
                    let slope = change / (sign * nudges[state as usize]);
                    finite &= slope.is_finite();
                    self.slopes[entry as usize] = if finite { slope } else { 0.0 };
                }
                if finite {
                    break;
                }
            }
            colour.states.iter().for_each(|&state| system.set(state as usize, lanes[state as usize].from));
        }
        evaluations
    }
}

/// The states that each rate can read, in order. `None` if one reads more than `longest`, or all too many.
fn reads(system: &impl System, len: usize, longest: usize) -> Option<Vec<Vec<u32>>> {
    let mut total = 0;
    let read_by = |state| {
        let mut read = vec![];
        system.reads(state, &mut read);
        read.sort_unstable();
        read.dedup();
        total += read.len();
        (read.len() <= longest && total <= most_entries(len)).then_some(read)
    };
    (0..len).map(read_by).collect()
}

fn colour(reads: &[Vec<u32>], pattern: &Pattern) -> Vec<Colour> {
    let (mut colours, mut readers) = (Vec::<Colour>::new(), vec![vec![]; reads.len()]);
    for (row, read) in reads.iter().enumerate() {
        read.iter().for_each(|&state| readers[state as usize].push(row));
    }
    // For each row, the colours in it as bits.
    let mut taken: Vec<Vec<u64>> = vec![vec![]; reads.len()];
    for (state, readers) in (0..).zip(&readers).filter(|(_, readers)| !readers.is_empty()) {
        let used = |word: usize| readers.iter().fold(0, |all, &row| all | taken[row].get(word).unwrap_or(&0));
        let word = (0..).find(|&word| used(word) != u64::MAX).unwrap_or_default();
        let bit = used(word).trailing_ones() as usize;
        let colour = word * 64 + bit;
        if colour == colours.len() {
            colours.push(Colour::default());
        }
        colours[colour].states.push(state);
        for &row in readers {
            let words = taken[row].len().max(word + 1);
            taken[row].resize(words, 0);
            taken[row][word] |= 1 << bit;
            let entry = pattern.entry(row, state).expect("the pattern has all that is read");
            colours[colour].entries.push([row as u32, state, entry as u32]);
        }
    }
    colours
}

/// False if the system cannot be differentiated.
fn take_trace(system: &mut impl System, lanes: &[Lane], stride: &Stride, trace: &mut Trace) -> bool {
    lanes.iter().enumerate().for_each(|(state, lane)| system.set(state, lane.from));
    trace.begin(lanes.len());
    let is_traced = system.differentiate(stride.tick, stride.offset, trace);
    if is_traced {
        trace.accumulate();
    }
    is_traced
}

fn pattern_of(trace: &Trace, states: usize) -> Option<Pattern> {
    let reads: Vec<Vec<u32>> = trace.rows().map(|row| row.iter().map(|&(unknown, _)| unknown).collect()).collect();
    Pattern::new(&reads, states, reads.len())
}

/// `None` if the trace does not fit the pattern, as when a switch has made a rate read other states.
fn fill(trace: &Trace, pattern: &Pattern, slopes: &mut [f64]) -> Option<()> {
    (trace.rows().len() == pattern.positions.len()).then_some(())?;
    slopes.fill(0.0);
    for (unknown, row) in trace.rows().enumerate() {
        for &(read, slope) in row {
            slopes[pattern.entry(unknown, read)?] = if slope.is_finite() { slope } else { 0.0 };
        }
    }
    Some(())
}
