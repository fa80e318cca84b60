//! Making the networks of a model, and their lanes.

use super::transit::Transit;
use super::*;
use crate::flow::group::{Group, Lane};
use crate::flow::track::Reader;
use situa_model::{Inlet, Kind, MemberId, Model};
use situa_numerics::graph::Graph;

/// What lowering has made for the networks.
pub trait Layout {
    fn record(&self, instance: Instance) -> usize;
    /// The address of that many new words.
    fn reserve(&self, words: usize) -> usize;
    /// The number of the state that is a store's amount. A pile has none.
    fn state(&self, store: Instance) -> Option<usize>;
    /// The node of the track that stands for a store, in the wiring.
    fn node(&self, store: Instance) -> usize;
    /// Whether any rate or quality in the network of a store changes between events.
    fn moves(&self, store: MemberId) -> bool;
    /// Whether anything reads a quality in the network of a store at single moments.
    fn is_sampled(&self, store: MemberId) -> bool;
    /// Of a flow, which is numbered as in [`situa_model::Networks`].
    fn driver(&self, flow: u32) -> Option<Driver>;
    /// Whether the rates between the stores of a network change only in steps, and every other rate is driven by its
    /// own store.
    fn is_local(&self, network: u32) -> bool;
    /// Whether the `rate` of a quality in a network may make it multiply.
    fn loads_multiply(&self, network: u32) -> bool;
    /// Whether what comes into a store of a network may depend on another amount than the one that it is taken from.
    fn amounts_multiply(&self, network: u32) -> bool;
    fn has_rate(&self, quality: MemberId) -> bool;
    /// The code that marks the readers of an instance of a store or a flow, if it has any.
    fn notice(&self, member: MemberId) -> Option<FunctionId>;
}

/// The store whose amount is all that moves in what a flow asks for.
#[derive(Clone, Copy, Debug)]
pub struct Driver {
    pub store: u32,
    /// Whether only the want moves, and is a linear function of that amount for as long as its notes hold.
    pub is_linear: bool,
}

struct Builder<'a> {
    all: Networks,
    /// For each group, how many totals it has.
    totals: Vec<usize>,
    groups: &'a mut [Group],
    model: &'a Model,
    plan: &'a situa_model::Networks,
    layout: &'a dyn Layout,
}

impl crate::flow::Flow {
    /// Once all states have been added, and before the tracks are. `group_of` is for the nodes of the wiring.
    pub fn add_networks(&mut self, model: &Model, plan: &situa_model::Networks, layout: &dyn Layout, group_of: &[u32]) {
        let mut all = Networks {
            networks: vec![Network::default(); plan.count as usize],
            tolerance: model.experiment.tolerance.unwrap_or(crate::flow::TOLERANCE),
            ticks_per_time: model.clock.rate,
            ..Networks::default()
        };
        let totals = vec![0; if plan.count > 0 { self.groups.len() } else { 0 }];
        all.paired = vec![(0..0, 0); totals.len()];
        let mut builder = Builder { all, totals, groups: &mut self.groups, model, plan, layout };
        for (&instance, &network) in plan.stores.iter().zip(&plan.of_store) {
            let group = group_of[layout.node(instance)] as usize;
            let lane = match layout.state(instance) {
                Some(state) => self.states[state].1 as usize,
                None => builder.lanes(group, instance, instance, 1).first,
            };
            builder.add_store(instance, network, group, lane);
        }
        for (&instance, ends) in plan.flows.iter().zip(&plan.ends) {
            builder.add_flow(instance, ends);
        }
        builder.order_stores();
        builder.all.lay_out_sheet(&builder.totals);
        self.networks = builder.all;
    }
}

impl Builder<'_> {
    /// They are named after `owner` if they cannot be followed.
    fn lanes(&mut self, group: usize, home: Instance, owner: Instance, count: usize) -> Lanes {
        let (paired, first_word) = &mut self.all.paired[group];
        let group = &mut self.groups[group];
        let lanes = Lanes { first: group.lanes.len(), words: self.layout.reserve(count * Lanes::WORDS) };
        if paired.start == paired.end {
            *paired = lanes.first..lanes.first + count;
            *first_word = lanes.words;
        } else if lanes.first == paired.end && lanes.words == *first_word + paired.len() * Lanes::WORDS {
            paired.end += count;
        }
        for at in 0..count {
            let lane = Lane::new(self.model, owner, lanes.words + at * Lanes::WORDS, 0, self.layout.node(home));
            group.lanes.push(Lane { is_amount: false, bounds: [f64::NEG_INFINITY, f64::INFINITY], ..lane });
            group.solver.grow();
        }
        lanes
    }

    /// Gives the first. `amount` is the lane of the store that they are kept with.
    fn totals(&mut self, group: usize, amount: usize, count: usize) -> usize {
        (0..count).for_each(|_| _ = self.groups[group].solver.add_total(amount));
        self.totals[group] += count;
        self.totals[group] - count
    }

    fn notice(&mut self, part: u32, Instance { member, number }: Instance) -> Option<Notice> {
        let notice = self.layout.notice(member).map(|function| Notice { function, instance: number });
        self.all.parts[part as usize].notices.extend(notice);
        notice
    }

    fn add_level(&mut self, store: u32) -> u32 {
        let level = Level { store, piece: Piece::constant(0.0), side: Side::At, heading: Side::At, motion: None };
        self.all.levels.push(level);
        self.all.levels.len() as u32 - 1
    }

    fn add_slots(&mut self, store: Instance) -> Range<usize> {
        let first = self.all.slots.len();
        for instance in self.plan.slots(self.model, store) {
            let Kind::Quality(quality) = &self.model[instance.member].kind else { continue };
            let at = instance.number as usize % quality.defaults.len();
            self.all.slots.push(Slot {
                record: self.layout.record(instance),
                default: quality.defaults[at],
                limit: quality.limits[at],
                kept: 0.0,
                emptied_with: 0.0,
                incoming: 0.0,
                drift: 0.0,
                is_saturated: false,
                most: 0.0,
                settled: 0.0,
                has_crust: false,
            });
        }
        self.all.qualities.resize(self.all.slots.len(), 0.0);
        first..self.all.slots.len()
    }

    fn add_store(&mut self, instance: Instance, network: u32, group: usize, lane: usize) {
        let number = self.all.stores.len() as u32;
        let slots = self.add_slots(instance);
        let count = slots.len();
        let own = &mut self.all.networks[network as usize];
        own.moves = self.layout.moves(instance.member);
        own.is_sampled = self.layout.is_sampled(instance.member);
        own.loads_multiply = self.layout.loads_multiply(network);
        own.amounts_multiply = self.layout.amounts_multiply(network);
        own.is_local = self.layout.is_local(network);
        own.slots = count;
        own.scales = vec![0.0; count];
        let is_own = |part: &&u32| self.all.parts[**part as usize].network == network;
        let part = self.groups[group].moving_networks.iter().rfind(is_own).copied().unwrap_or_else(|| {
            let part = self.all.parts.len() as u32;
            self.all.parts.push(Part { network, group: group as u32, ..Part::default() });
            self.groups[group].parts.push(part);
            self.groups[group].moving_networks.extend(own.moves.then_some(part));
            own.parts.push(part);
            part
        });
        self.all.parts[part as usize].stores.push(number);
        self.groups[group].has_amounts = true;
        self.groups[group].lanes[lane].is_store = true;

        let pile = self.layout.state(instance).is_none().then(|| self.layout.record(instance));
        let has_capacity = pile.is_none()
            && matches!(&self.model[instance.member].kind, Kind::Place(place) if place.capacity.is_some());
        let reacts = self.plan.qualities(instance.member).iter().any(|&quality| self.layout.has_rate(quality));
        let floor = self.add_level(number);
        let capacity = has_capacity.then(|| self.add_level(number));
        let loads = self.lanes(group, instance, instance, count);
        for (at, quality) in self.plan.slots(self.model, instance).enumerate() {
            self.groups[group].lanes[loads.first + at].owner = quality;
        }
        let store = Store {
            instance,
            network,
            part,
            group,
            track: 0,
            pile,
            notice: self.notice(part, instance),
            amount: Lanes { first: lane, words: self.groups[group].lanes[lane].words },
            loads,
            outlet: None,
            first_rate: Cell::default(),
            entered: self.totals(group, lane, 1 + count),
            left: self.totals(group, lane, 1 + count),
            spilled: has_capacity.then(|| self.totals(group, lane, 1 + count)),
            made: reacts.then(|| self.totals(group, lane, count)),
            books: vec![Default::default(); 1 + count],
            slots,
            levels: [floor].into_iter().chain(capacity).collect(),
            capacity,
            draws: vec![],
            deliveries: vec![],
            is_at_level: false,
            is_full: false,
            course: Course::Free,
            cluster: None,
            depth: Depth::Deep,
            has_jumped: true,
            is_moving: false,
            spill: 0.0,
            rise: 0.0,
            entering: 0.0,
            carried: 0.0,
            distilled: 0.0,
            cushion: 0.0,
            flush: None,
            ring: 0,
            most: 0.0,
            amount_before: 0.0,
            calm_spans: 0,
            low_water: f64::NEG_INFINITY,
            mixing: Mixing::Known,
            is_listed: false,
            is_placed: false,
        };
        self.all.stores.push(store);
    }

    fn level_at(&mut self, store: u32) -> u32 {
        let level = self.add_level(store);
        self.all.stores[store as usize].levels.push(level);
        level
    }

    fn add_flow(&mut self, instance: Instance, ends: &[u32]) {
        let declared = self.model.flow(instance.member).expect("it is a flow");
        let number = self.all.flows.len() as u32;
        let Store { instance: home, network, part, group, amount, ref slots, .. } = self.all.stores[ends[0] as usize];
        let slots = slots.len();
        let (sources, targets) = ends.split_at(declared.sources.len());
        let first_draw = self.all.draws.len();
        let distils = !declared.leaves.is_empty();
        for (source, &store) in declared.sources.iter().zip(sources) {
            let floor = self.all.stores[store as usize].levels[0];
            let level = source.level.as_ref().map(|_| self.level_at(store)).or((!source.is_spill).then_some(floor));
            self.all.stores[store as usize].draws.push(self.all.draws.len() as u32);
            self.all.draws.push(Draw {
                flow: number,
                store: Some(store),
                level,
                is_spill: source.is_spill,
                distils,
                rate: Cell::default(),
            });
        }
        if sources.is_empty() {
            self.all.draws.push(Draw {
                flow: number,
                store: None,
                level: None,
                is_spill: false,
                distils,
                rate: Cell::default(),
            });
        }
        let record = self.layout.record(instance);
        let first_delivery = self.all.deliveries.len();
        self.add_deliveries(declared, number, record, sources, targets);
        let transit = declared.delay.as_ref().map(|_| {
            self.all.parts[part as usize].transits.push(number);
            let position = self.lanes(group, home, instance, 1);
            let taken = self.lanes(group, home, instance, 1);
            Box::new(Transit::new(
                position,
                taken,
                self.lanes(group, home, instance, targets.len() * (1 + slots)),
                1 + slots,
            ))
        });
        let flow = Flow {
            instance,
            network,
            part,
            group,
            track: 0,
            notice: self.notice(part, instance),
            record,
            wants_whole_spill: declared.rate.is_none(),
            is_simple: sources.len() <= 1
                && declared.delay.is_none()
                && matches!(declared.targets[..], [] | [Inlet { share: None, .. }]),
            want_moves: false,
            driver: self.layout.driver(number).filter(|driver| self.all.stores[driver.store as usize].part == part),
            call: None,
            line: None,
            is_stirred: false,
            is_moving: false,
            is_copied: false,
            draws: first_draw..self.all.draws.len(),
            deliveries: first_delivery..self.all.deliveries.len(),
            leaves: (0..slots).filter(|_| distils).map(|slot| declared.leaves.contains(&slot)).collect(),
            transit,
            total: self.totals(group, amount.first, 1),
            lacked: (!declared.is_free()).then(|| self.totals(group, amount.first, 1)),
            books: Default::default(),
            cluster: None,
            is_read: false,
            sole_supplier: None,
            taken: Cell::default(),
            lack: Cell::default(),
            most: 0.0,
            is_listed: false,
        };
        self.all.flows_distil_in_part |= flow.leaves.contains(&false);
        self.all.flows.push(flow);
        self.all.parts[part as usize].flows.push(number);
    }

    fn add_deliveries(
        &mut self,
        declared: &situa_model::Flow,
        flow: u32,
        record: usize,
        sources: &[u32],
        targets: &[u32],
    ) {
        let mut given_words = record + flow_word::SHARES + targets.len();
        for (position, (target, &store)) in declared.targets.iter().zip(targets).enumerate() {
            let slots = self.all.stores[store as usize].slots.clone();
            let given: Vec<_> = target.qualities.iter().map(|(slot, _)| *slot).collect();
            let mut inherited = vec![];
            let part_of = |store: u32| self.all.stores[store as usize].part;
            let is_import = !slots.is_empty() && sources.first().is_some_and(|&first| part_of(first) != part_of(store));
            let qualities = match sources {
                &[only] if given.is_empty() && declared.leaves.is_empty() && !is_import => {
                    self.all.stores[only as usize].slots.start
                }
                _ => {
                    inherited.extend((0..slots.len()).filter(|slot| !sources.is_empty() && !given.contains(slot)));
                    self.all.qualities.extend(self.all.slots[slots.clone()].iter().map(|slot| slot.default));
                    self.all.qualities.len() - slots.len()
                }
            };
            let mut imported = vec![];
            if is_import {
                imported = std::mem::take(&mut inherited);
                self.join_parts(sources, store);
            }
            let delivery = Delivery {
                flow,
                store,
                level: target.level.as_ref().map(|_| self.level_at(store)),
                share: target.share.as_ref().map(|_| record + flow_word::SHARES + position),
                arrival: declared.delay.as_ref().map(|_| self.layout.reserve(1 + slots.len())),
                rate: Cell::default(),
                arriving: Cell::default(),
                qualities,
                inherited,
                imported,
                given,
                given_words,
                call: None,
            };
            given_words += target.qualities.len();
            self.all.stores[store as usize].deliveries.push(self.all.deliveries.len() as u32);
            self.all.deliveries.push(delivery);
        }
    }

    /// For the next delivery, whose sources lie together in another part than its target.
    fn join_parts(&mut self, sources: &[u32], target: u32) {
        let delivery = self.all.deliveries.len() as u32;
        let all = &mut self.all;
        all.parts[all.stores[target as usize].part as usize].inlets.push(delivery);
        all.parts[all.stores[sources[0] as usize].part as usize].outlets.push(delivery);
        all.turns.get_or_insert_default();
        for &source in sources {
            if let Store { outlet: None, instance, group, ref slots, .. } = self.all.stores[source as usize] {
                self.all.stores[source as usize].outlet = Some(self.lanes(group, instance, instance, slots.len()));
            }
        }
    }

    fn order_stores(&mut self) {
        let all = &mut self.all;
        let stores = all.stores.len() as u32;
        let sources = all.draws.iter().filter_map(|draw| Some((stores + draw.flow, draw.store?)));
        let direct = all.deliveries.iter().filter(|delivery| delivery.arrival.is_none());
        let fed_by = Graph::new(
            all.stores.len() + all.flows.len(),
            sources.chain(direct.map(|it| (it.store, stores + it.flow))),
        );
        all.parts.iter_mut().for_each(|part| part.stores.clear());
        all.stores.iter_mut().for_each(|store| store.draws.sort_by_key(|&draw| all.draws[draw as usize].distils));
        for (ring, component) in (0..).zip(fed_by.components()) {
            for store in component.nodes.into_iter().filter(|&node| node < stores) {
                all.stores[store as usize].ring = ring;
                all.parts[all.stores[store as usize].part as usize].stores.push(store);
            }
        }
    }
}

impl Networks {
    /// Takes note of the track for a task. `moves` says whether its value changes between events, and `word` is an
    /// address for its slope. `beside` are the moving parts of its group. Gives whether that must scan it.
    pub(in crate::flow) fn attach(
        &mut self,
        task: Task,
        track: u32,
        reader: &Reader,
        moves: bool,
        word: usize,
        beside: &[u32],
    ) -> bool {
        let Reader { function, arguments, compares, pulses, .. } = *reader;
        let call = Call { function, arguments, track, compares, pulses };
        let level = self.level_of(task);
        let own = self.part_of(task);
        if compares {
            // It reads what its group holds, which may be another part than the one that it works for.
            let is_related = |part: &usize| self.parts[*part].network == self.parts[own].network;
            let read = beside.iter().map(|&part| part as usize).find(is_related).unwrap_or(own);
            self.parts[read].comparing.push(track);
        }
        let part = &mut self.parts[own];
        match task {
            Task::Store(number) => {
                let store = &mut self.stores[number as usize];
                store.track = track;
                return self.parts[store.part as usize].stores[0] == number;
            }
            Task::Want(flow) => {
                let flow = &mut self.flows[flow as usize];
                flow.track = track;
                flow.want_moves = moves;
                if flow.driver.is_some_and(|driver| driver.is_linear) {
                    flow.call = Some(call);
                } else if moves {
                    append(&mut part.moving_wants, call);
                }
            }
            Task::Reaction { .. } if moves || compares => append(&mut part.reactions, call),
            Task::Qualities { flow, target } if moves || compares => {
                let number = self.flows[flow as usize].deliveries.start as u32 + target;
                self.deliveries[number as usize].call = Some(call);
            }
            Task::Capacity(_) | Task::Level { .. } if let (Some(level), true) = (level, moves) => {
                let motion =
                    LevelMotion { track, steps: Fitter::default(), until: 0, slope: word, before: None, slack: 0.0 };
                self.levels[level as usize].motion = Some(Box::new(motion));
                part.moving_levels.push(level);
            }
            _ => {}
        }
        compares
    }
}

/// Lets the last call run on, if the new one is for its next instance.
fn append(calls: &mut Vec<Call>, call: Call) {
    match calls.last_mut() {
        Some(last) if !call.compares && last.function == call.function && last.arguments[1] == call.arguments[0] => {
            last.arguments[1] = call.arguments[1];
        }
        _ => calls.push(call),
    }
}
