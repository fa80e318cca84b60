//! Flows that meet at levels, and the formulas by which they are rationed.

use super::*;
use rustc_hash::FxHashMap;
use situa_numerics::formula::{Formula, LEAST, Recorder, Term};
use situa_numerics::ration::{self, Access, Problem, Unsettled};
use std::cmp::Ordering;
use std::sync::Arc;

/// How many words of keys, and how many formulas for one key, a run remembers.
const MOST_REMEMBERED: usize = 1 << 17;
const MOST_FORMULAS: usize = 8;
/// A cluster of more stores than this gets a formula of only the inputs that move, since one of all would be large:
/// in a network that does not move, and in one that does.
const MOST_RECORDED: [usize; 2] = [24, 100];
/// Rates that take more than this share of all that flows out of an empty store are no answer.
const OVERDRAWN: f64 = 1e-7;

/// Stores at levels, and the flows that they may limit, as far as those join them.
#[derive(Clone, Debug)]
pub(super) struct Cluster(pub Arc<Rationing>);

/// Who gets what in a cluster, for as long as the margins of its formula last.
#[derive(Debug)]
pub(super) struct Rationing {
    pub stores: Vec<u32>,
    pub flows: Vec<u32>,
    /// Those, and the plain flows at the stores.
    pub inputs: Vec<u32>,
    /// It gives the draws and the lack of each flow, and then the spill of each store.
    pub formula: Formula,
    /// For each flow, whether it lacks anything.
    pub shortages: Vec<bool>,
    /// For each store.
    pub courses: Vec<Course>,
    /// For each level at which a store stands, to which side it goes on.
    pub headings: Vec<(u32, Side)>,
}

/// The rationings that have been found, by all that they rest on but the values of their inputs.
#[derive(Clone, Debug, Default)]
pub(super) struct Recollection {
    known: Arc<FxHashMap<Vec<u64>, Vec<Arc<Rationing>>>>,
    words: usize,
    key: Vec<u64>,
}

/// A rationing problem on its way to being stated.
struct Statement<'a> {
    all: &'a Networks,
    memory: &'a Memory,
    stores: &'a [u32],
    /// Whether the inputs that do not move are taken as constants.
    is_for_once: bool,
    recorder: Recorder,
    problem: Problem,
    slopes: Vec<(u32, Term)>,
}

impl Networks {
    /// Whether a flow gets all that it wants from its first source, whatever the others do.
    pub(super) fn is_plain(&self, flow: u32) -> bool {
        let flow = &self.flows[flow as usize];
        let first = &self.draws[flow.draws.start];
        let is_on = |level: Option<u32>, side| level.is_none_or(|level| self.levels[level as usize].side == side);
        !first.is_spill
            && is_on(first.level, Side::Above)
            && self.deliveries[flow.deliveries.clone()].iter().all(|delivery| is_on(delivery.level, Side::Below))
    }

    /// `flows` are those that the stores may limit, and `all_flows` also those that are plain. All are rising.
    pub(super) fn ration(
        &mut self,
        memory: &Memory,
        stores: &[u32],
        flows: &[u32],
        all_flows: &[u32],
    ) -> Result<Cluster, Vec<u32>> {
        let mut key = std::mem::take(&mut self.recollection.key);
        self.describe(memory, stores, all_flows, &mut key);
        let input = |address: u32| memory.float(address as usize);
        let mut known = self.recollection.known.get(&key).into_iter().flatten();
        let rationing = match known.find(|it| it.formula.evaluate(&mut self.values, input).is_as_recorded()) {
            Some(rationing) => rationing.clone(),
            None => {
                let moves = |&store: &u32| self.networks[self.stores[store as usize].network as usize].moves;
                let is_for_once = stores.len() > MOST_RECORDED[usize::from(stores.first().is_some_and(moves))];
                let statement = Statement {
                    is_for_once,
                    all: self,
                    memory,
                    stores,
                    recorder: Recorder::default(),
                    problem: Problem::default(),
                    slopes: vec![],
                };
                let rationing = Arc::new(statement.solve(flows, all_flows)?);
                if !is_for_once {
                    self.recollection.remember(&key, rationing.clone());
                }
                rationing
            }
        };
        self.recollection.key = key;
        Ok(Cluster(rationing))
    }

    fn describe(&self, memory: &Memory, stores: &[u32], flows: &[u32], key: &mut Vec<u64>) {
        let is_zero = |address: usize| u64::from(memory.float(address) < LEAST);
        let side = |level: Option<u32>| level.map_or(3, |level| self.levels[level as usize].side as u64);
        key.clear();
        key.push(stores.len() as u64);
        for &number in stores {
            let store = &self.stores[number as usize];
            key.push(number.into());
            key.extend(store.levels.iter().map(|&level| side(Some(level))));
        }
        for &number in flows {
            let flow = &self.flows[number as usize];
            key.push(u64::from(number) << 1 | is_zero(flow.record + flow_word::WANT));
            key.push(memory[flow.record + flow_word::PRIORITY]);
            for draw in &self.draws[flow.draws.clone()] {
                key.push(side(draw.level));
            }
            for Delivery { level, share, arrival, .. } in &self.deliveries[flow.deliveries.clone()] {
                key.push(side(*level) << 2 | share.map_or(0, is_zero) << 1 | arrival.map_or(0, is_zero));
            }
        }
    }
}

impl Recollection {
    fn remember(&mut self, key: &[u64], rationing: Arc<Rationing>) {
        self.words += key.len();
        if self.words > MOST_REMEMBERED {
            self.known = Arc::default();
            self.words = key.len();
        }
        let formulas = Arc::make_mut(&mut self.known).entry(key.to_vec()).or_default();
        formulas.truncate(MOST_FORMULAS - 1);
        formulas.insert(0, rationing);
    }
}

impl Statement<'_> {
    fn input(&mut self, address: usize, moves: bool) -> Term {
        if self.is_for_once && !moves {
            return Term::constant(self.memory.float(address).max(0.0));
        }
        let term = self.recorder.input(address as u32, self.memory.float(address));
        self.recorder.firm(term)
    }

    fn place(&self, store: Option<u32>) -> Option<usize> {
        self.stores.binary_search(&store?).ok()
    }

    fn slope(&mut self, level: u32) -> Term {
        let Some(motion) = &self.all.levels[level as usize].motion else { return Term::ZERO };
        if let Some(&(_, known)) = self.slopes.iter().find(|(own, _)| *own == level) {
            return known;
        }
        let slope = self.recorder.signed_input(motion.slope as u32, self.memory.float(motion.slope));
        let slope = self.recorder.firm(slope);
        self.slopes.push((level, slope));
        slope
    }

    /// If a store is full, the rate at which it may rise. A capacity that has stepped down takes nothing away.
    fn brim(&mut self, store: &Store) -> Option<Term> {
        let capacity = store.capacity.filter(|_| store.is_full)?;
        Some(if self.all.levels[capacity as usize].side == Side::At { self.slope(capacity) } else { Term::ZERO })
    }

    fn add_places(&mut self) {
        let all = self.all;
        for store in self.stores.iter().map(|&store| &all.stores[store as usize]) {
            let mut arrivals = Term::ZERO;
            for address in store.deliveries.iter().filter_map(|&delivery| all.deliveries[delivery as usize].arrival) {
                let arrival = self.input(address, all.networks[store.network as usize].moves);
                arrivals = self.recorder.add(arrivals, arrival);
            }
            let brim = self.brim(store);
            self.problem.add_place(arrivals, brim);
        }
    }

    fn gate(&mut self, level: u32, side: ration::Side) -> usize {
        let place =
            self.place(Some(self.all.levels[level as usize].store)).expect("a store at a level is in the cluster");
        let slope = self.slope(level);
        self.problem.gate(&mut self.recorder, place, side, slope)
    }

    /// Gives what it wants, unless that is all of a spill, and how many draws it has in the problem.
    fn add_flow(&mut self, number: u32) -> (Option<Term>, usize) {
        let all = self.all;
        let flow = &all.flows[number as usize];
        let side = |level: Option<u32>| level.map(|level| (level, all.levels[level as usize].side));
        let deliveries = &all.deliveries[flow.deliveries.clone()];
        let is_held_back = deliveries.iter().any(|delivery| matches!(side(delivery.level), Some((_, Side::Above))));
        // The word of a flow that wants all of a spill only says whether it is enabled.
        let want = Some(self.input(flow.record + flow_word::WANT, flow.want_moves))
            .filter(|want| !flow.wants_whole_spill || want.is_zero());
        self.problem.add_flow(want, flow.word(self.memory, flow_word::PRIORITY));
        let draws = &all.draws[flow.draws.clone()];
        let draws = if all.is_plain(number) { &draws[..1] } else { draws };
        for draw in draws {
            let access = match side(draw.level) {
                _ if is_held_back => Access::Shut,
                Some((_, Side::Below)) => Access::Shut,
                Some((level, Side::At)) => Access::Gate(self.gate(level, ration::Side::Floor)),
                None if draw.is_spill => Access::Spill,
                _ => Access::Open,
            };
            self.problem.add_draw(self.place(draw.store), access);
        }
        for delivery in deliveries.iter().filter(|delivery| delivery.arrival.is_none()) {
            let Some(place) = self.place(Some(delivery.store)) else { continue };
            let share = delivery.share.map_or(Term::ONE, |address| self.input(address, flow.want_moves));
            let gate = match side(delivery.level) {
                Some((level, Side::At)) => Some(self.gate(level, ration::Side::Ceiling)),
                _ => None,
            };
            self.problem.add_delivery(place, share, gate);
        }
        (want, draws.len())
    }

    fn solve(mut self, flows: &[u32], all_flows: &[u32]) -> Result<Rationing, Vec<u32>> {
        let all = self.all;
        self.add_places();
        let stated: Vec<_> = all_flows.iter().map(|&flow| self.add_flow(flow)).collect();
        let rations = std::mem::take(&mut self.problem).solve(&mut self.recorder);
        let rations = rations.map_err(|Unsettled(flows)| flows.iter().map(|&at| all_flows[at]).collect::<Vec<_>>())?;
        let mut outputs = vec![];
        let mut shortages = vec![];
        let mut drawn = &rations.drawn[..];
        for (&number, (want, draws)) in all_flows.iter().zip(stated) {
            let own = drawn.split_off(..draws).expect("each draw has a rate");
            if all.is_plain(number) {
                continue;
            }
            let source = self.place(all.draws[all.flows[number as usize].draws.start].store);
            let want = want.or(source.map(|place| rations.spills[place])).unwrap_or(Term::ZERO);
            let taken = self.recorder.sum(own.iter().copied());
            let lack = self.recorder.subtract(want, taken);
            shortages.push(self.recorder.sign(lack).is_gt());
            outputs.extend(own.iter().chain([&lack]));
        }
        outputs.extend(&rations.spills);
        let all_drawn: f64 = rations.drawn.iter().map(|rate| rate.value().abs()).sum();
        let mut headings = vec![];
        let mut courses = vec![];
        for (&store, &rise) in self.stores.iter().zip(&rations.rises) {
            let store = &all.stores[store as usize];
            let is_empty = all.levels[store.levels[0] as usize].side == Side::At;
            if is_empty && rise.value() < -OVERDRAWN * all_drawn && !flows.is_empty() {
                return Err(flows.to_vec());
            }
            courses.push(self.course(store, rise, &mut headings));
        }
        let formula = self.recorder.finish(&outputs);
        Ok(Rationing {
            stores: self.stores.to_vec(),
            flows: flows.to_vec(),
            inputs: all_flows.to_vec(),
            formula,
            shortages,
            courses,
            headings,
        })
    }

    fn course(&mut self, store: &Store, rise: Term, headings: &mut Vec<(u32, Side)>) -> Course {
        let mut course = if store.is_full && self.recorder.sign(rise).is_eq() { Course::Still } else { Course::Free };
        for &number in &store.levels {
            let level = &self.all.levels[number as usize];
            if level.side == Side::At {
                let slope = self.slope(number);
                let gain = self.recorder.subtract(rise, slope);
                let heading = match self.recorder.sign(gain) {
                    // Only rounding could take it below 0, and the formula holds no longer than it is just that.
                    Ordering::Less if number == store.levels[0] => {
                        self.recorder.keep_within(gain, 0.0);
                        Side::At
                    }
                    Ordering::Less => Side::Below,
                    Ordering::Equal => Side::At,
                    Ordering::Greater => Side::Above,
                };
                headings.push((number, heading));
                match (heading, &level.motion) {
                    (Side::At, None) => course = Course::Still,
                    (Side::At, Some(_)) if course == Course::Free => course = Course::With(number),
                    _ => {}
                }
            }
        }
        course
    }
}
