//! The Rosenbrock method Rodas5P, of order 5 with a dense output of order 4.
//!
//! The coefficients are from G. Steinebach, "Construction of Rosenbrock-Wanner method Rodas5P and numerical benchmarks
//! within the Julia Differential Equations package", BIT Numerical Mathematics 63, 2023.

use super::jacobian::Jacobian;
use super::lane::{Lane, Stride, greater};
use super::{Law, System, polynomial};

pub(super) const EVALUATIONS: u64 = 9;

const STAGES: usize = 8;
const GAMMA: f64 = 0.21193756319429014;
const SHARES: [f64; STAGES] =
    [0.0, 0.6358126895828704, 0.4095798393397535, 0.9769306725060716, 0.4288403609558664, 1.0, 1.0, 1.0];
const DRIFTS: [f64; STAGES] =
    [GAMMA, -0.42387512638858027, -0.3384627126235924, 1.8046452872882734, 2.325825639765069, 0.0, 0.0, 0.0];
const END: [f64; STAGES] = [
    -7.502846399306121,
    2.561846144803919,
    -11.627539656261098,
    -0.18268767659942256,
    0.030198172008377946,
    1.0,
    1.0,
    1.0,
];
const A: [&[f64]; STAGES] = [
    &[],
    &[3.0],
    &[2.849394379747939, 0.45842242204463923],
    &[-6.954028509809101, 2.489845061869568, -10.358996098473584],
    &[2.8029986275628964, 0.5072464736228206, -0.3988312541770524, -0.04721187230404641],
    END.split_at(5).0,
    END.split_at(6).0,
    END.split_at(7).0,
];
#[rustfmt::skip]
const C: [&[f64]; STAGES] = [
    &[],
    &[-14.155112264123755],
    &[-17.97296035885952, -2.859693295451294],
    &[147.12150275711716, -1.41221402718213, 71.68940251302358],
    &[165.43517024871676, -0.4592823456491126, 42.90938336958603, -5.961986721573306],
    &[24.854864614690072, -3.0009227002832186, 47.4931110020768, 5.5814197821558125, -0.6610691825249471],
    &[30.91273214028599, -3.1208243349937974, 77.79954646070892, 34.28646028294783, -19.097331116725623,
      -28.087943162872662],
    &[37.80277123390563, -3.2571969029072276, 112.26918849496327, 66.9347231244047, -40.06618937091002,
      -54.66780262877968, -9.48861652309627],
];
/// The dense output is the line between the ends, plus `x (1 - x)` times a parabola with these terms.
#[rustfmt::skip]
const BULGE: [[f64; STAGES]; 3] = [
    [25.948786856663858, -2.5579724845846235, 10.433815404888879, -2.3679251022685204, 0.524948541321073,
     1.1241088310450404, 0.4272876194431874, -0.17202221070155493],
    [-9.91568850695171, -0.9689944594115154, 3.0438037242978453, -24.495224566215796, 20.176138334709044,
     15.98066361424651, -6.789040303419874, -6.710236069923372],
    [11.419903575922262, 2.8879645146136994, 72.92137995996029, 80.12511834622643, -52.072871366152654,
     -59.78993625266729, -0.15582684282751913, 4.883087185713722],
];
/// The share of a step at which the dense output of a stiff state errs most.
const CHECK: f64 = 0.8;
/// The last increment is the error of a method of order 4. The dense output errs by less than this share of it.
const OF_LAST: f64 = 0.5;

#[derive(Clone, Debug)]
pub(super) struct Implicit {
    pub jacobian: Jacobian,
    factors: Vec<f64>,
    /// The length of the step that the factors are for, or 0.
    factorised_for: f64,
    /// For each state.
    increments: Vec<[f64; STAGES]>,
    /// In the order of elimination, as is `mode`.
    line: Vec<f64>,
    /// Tends to the fastest mode.
    mode: Vec<f64>,
}

/// The newest increment comes last, so that little has to wait for it.
#[inline(always)]
fn combine(weights: &[f64], increments: &[f64; STAGES]) -> f64 {
    weights.iter().zip(increments).fold(-0.0, |sum, (weight, increment)| sum + weight * increment)
}

impl Implicit {
    pub fn new(jacobian: Jacobian) -> Implicit {
        let increments = vec![[0.0; STAGES]; jacobian.drift.len()];
        Implicit { jacobian, factors: vec![], factorised_for: 0.0, increments, line: vec![], mode: vec![] }
    }

    /// About how many explicit steps one of its steps costs. A linear system seldom needs new factors.
    pub fn cost(&self, law: Law) -> f64 {
        let pattern = &self.jacobian.pattern;
        let evaluation = 4 * pattern.positions.len() + pattern.slopes;
        let preparing = self.jacobian.cost() * evaluation + pattern.entries() + pattern.work / 2;
        let stages = EVALUATIONS as usize * (evaluation + 4 * pattern.positions.len() + pattern.entries());
        (stages + if law == Law::Linear { preparing / 16 } else { preparing }) as f64 / (6 * evaluation) as f64
    }

    /// Whether new factors cost so much that a step had better keep its length than grow a little.
    pub fn prefers_its_factors(&self) -> bool {
        self.jacobian.pattern.work > 2 * self.jacobian.pattern.entries()
    }

    /// As [`Jacobian::update`].
    pub fn linearise(&mut self, system: &mut impl System, lanes: &[Lane], stride: &Stride, law: Law) -> Option<u64> {
        let evaluations = self.jacobian.update(system, lanes, stride, law)?;
        let pattern = &self.jacobian.pattern;
        self.factorised_for = 0.0;
        self.factors.resize(pattern.entries(), 0.0);
        self.line.resize(pattern.positions.len(), 0.0);
        self.mode.resize(pattern.positions.len(), 0.0);
        Some(evaluations)
    }

    /// Sets each lane's `to` and `error`, and its polynomial from the first power on.
    pub fn attempt(&mut self, system: &mut impl System, lanes: &mut [Lane], stride: &Stride) -> Option<()> {
        let per_time = 1.0 / stride.time;
        if std::mem::replace(&mut self.factorised_for, stride.time) != stride.time {
            let Jacobian { pattern, slopes, .. } = &self.jacobian;
            pattern.factorise(slopes, per_time / GAMMA, &mut self.factors, &mut self.line);
        }
        self.solve(lanes, |_, lane, _, drift| lane.stages[0] + stride.time * DRIFTS[0] * drift);
        self.stage::<1>(system, lanes, stride)?;
        self.stage::<2>(system, lanes, stride)?;
        self.stage::<3>(system, lanes, stride)?;
        self.stage::<4>(system, lanes, stride)?;
        self.stage::<5>(system, lanes, stride)?;
        self.stage::<6>(system, lanes, stride)?;
        self.stage::<7>(system, lanes, stride)?;
        // The method lands on a slow solution however long its step, so its own estimate says nothing of the values
        // in between. Their error is found from the defect.
        self.take_solution(lanes, |state, lane, increments, last| {
            increments[STAGES - 1] = last;
            let change = combine(&END, increments);
            let [first, second, third] = BULGE.each_ref().map(|weights| combine(weights, increments));
            let dense = [lane.from, change + first, second - first, third - second, -third];
            (lane.to, lane.error) = (lane.from + change, OF_LAST * last);
            lane.dense[1..].copy_from_slice(&[dense[1], dense[2], dense[3], dense[4], 0.0, 0.0]);
            system.set(state, polynomial::value(&dense, CHECK));
        });
        system.evaluate(stride.tick, stride.offset + CHECK * stride.ticks).then_some(())?;
        self.solve(lanes, |state, lane, _, _| {
            let [_, slope @ .., _, _] = lane.dense;
            let slope: [f64; 4] = std::array::from_fn(|power| (power + 1) as f64 * slope[power]);
            system.rate(state) - polynomial::value(&slope, CHECK) * per_time
        });
        self.take_solution(lanes, |_, lane, _, error| lane.error = greater(lane.error.abs(), error.abs()));
        // The end must lie in the domain of the rates, and the next step starts from them.
        stride.evaluate(system, lanes, 1.0, |lane| lane.to, |lane, rate| lane.stages[6] = rate)
    }

    /// It finds the increment of the stage before in the line, and leaves its own there.
    #[inline(always)]
    fn stage<const N: usize>(&mut self, system: &mut impl System, lanes: &mut [Lane], stride: &Stride) -> Option<()> {
        self.take_solution(lanes, |state, lane, increments, increment| {
            increments[N - 1] = increment;
            system.set(state, lane.from + combine(A[N], increments));
        });
        system.evaluate(stride.tick, stride.offset + SHARES[N] * stride.ticks).then_some(())?;
        let (per_time, drifting) = (1.0 / stride.time, stride.time * DRIFTS[N]);
        self.solve(lanes, |state, _, increments, drift| {
            system.rate(state) + (per_time * combine(C[N], increments) + drifting * drift)
        });
        Some(())
    }

    /// `side` is given a state, its lane, its increments and its drift.
    #[inline(always)]
    fn solve(&mut self, lanes: &[Lane], side: impl Fn(usize, &Lane, &[f64; STAGES], f64) -> f64) {
        let (Jacobian { pattern, drift, .. }, line) = (&self.jacobian, &mut self.line[..]);
        let (states, auxiliaries) = pattern.positions.split_at(lanes.len());
        let (increments, drift) = (&self.increments[..lanes.len()], &drift[..lanes.len()]);
        for (state, lane) in lanes.iter().enumerate() {
            line[states[state] as usize] = side(state, lane, &increments[state], drift[state]);
        }
        auxiliaries.iter().for_each(|&position| line[position as usize] = 0.0);
        pattern.solve(&self.factors, line);
    }

    #[inline(always)]
    fn take_solution(&mut self, lanes: &mut [Lane], mut take: impl FnMut(usize, &mut Lane, &mut [f64; STAGES], f64)) {
        let (line, positions) = (&self.line[..], &self.jacobian.pattern.positions);
        for (state, ((lane, increments), &at)) in lanes.iter_mut().zip(&mut self.increments).zip(positions).enumerate()
        {
            take(state, lane, increments, line[at as usize]);
        }
    }

    /// The rate of the fastest mode, by two more turns of the power method.
    pub fn fastest(&mut self) -> f64 {
        let largest = |vector: &[f64]| vector.iter().fold(0.0, |all: f64, value| greater(value.abs(), all));
        let before = largest(&self.mode);
        let scale = if before.is_normal() { before.recip() } else { 0.0 };
        for (at, value) in self.mode.iter_mut().enumerate() {
            // A little of every mode is kept in it, since another may become the fastest.
            *value = if scale > 0.0 { *value * scale } else { 0.0 } + 1e-6 * ((at * 7919 % 13) as f64 - 6.5);
        }
        let (before, Jacobian { pattern, slopes, .. }) = (largest(&self.mode), &self.jacobian);
        pattern.multiply(slopes, &mut self.mode, &mut self.line);
        pattern.multiply(slopes, &mut self.line, &mut self.mode);
        (largest(&self.mode) / before).sqrt()
    }
}
