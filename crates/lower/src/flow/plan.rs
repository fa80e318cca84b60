//! Who reads which states, and the groups that this makes of them.

use super::form::{Form, Forms};
use super::network::Input;
use super::split::{self, Splits};
use crate::code::values;
use crate::lowering::{Lowering, Signature};
use crate::marks::Watch;
use crate::survey::{Key, Reactors};
use situa_engine::alarm::{self, Class};
use situa_engine::flow::network::{Driver, Layout};
use situa_engine::flow::{self, Job, Law, Method, Reader, word};
use situa_engine::layout::{self, reactor};
use situa_engine::program::Role;
use situa_ir::FunctionId;
use situa_model::*;
use std::collections::{HashMap, HashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Duty {
    /// The rates of the member's own instance.
    Rate,
    /// The speed of a delay, and whether that is the same for all its firings.
    Pace(bool),
    Gauge,
    /// An input of a network, and how it moves.
    Network(Input, Motion),
    /// An ordinary reactor.
    Watch,
}

/// Reactors that read moving values. Each has a track.
pub struct Tracked {
    pub reactors: Reactors,
    pub duty: Duty,
    /// For each instance, what it reads directly.
    pub reads: Vec<Vec<Source>>,
}

impl Tracked {
    /// Whether it gives rates to a solver, or stands for lanes that do.
    fn is_part_of_trials(&self) -> bool {
        match self.duty {
            Duty::Rate | Duty::Network(Input::Store, _) => true,
            Duty::Network(Input::Want, motion) => motion.moves(),
            Duty::Network(Input::Qualities(_) | Input::Reaction, motion) => motion.is_located(),
            _ => false,
        }
    }

    fn form(&self, forms: &mut Forms) -> Form {
        let member = self.reactors.member;
        if matches!(self.duty, Duty::Rate | Duty::Network(Input::Reaction, _)) {
            return forms.rate(member).clone();
        }
        // A claim reads the size of a pool, which is written elsewhere.
        let text = forms.text(member);
        self.reads.iter().flatten().fold(text, |all, source| match source {
            Source::Member(id, _) => all.with(forms.member(*id)),
            _ => all,
        })
    }
}

/// States, tracks, and the formulas and arrays between them.
struct Graph<'l, 'a> {
    all: &'l Lowering<'a>,
    reads: Vec<Vec<u32>>,
    /// The first track of a member's rates or of its gauge.
    own_tracks: HashMap<MemberId, u32>,
    between: HashMap<Source, u32>,
    unread: Vec<(u32, Source)>,
    sampled_families: HashSet<usize>,
    splits: Splits,
}

impl<'a> Lowering<'a> {
    /// Gives each instance of a member a track that runs `function`, and is recorded anew when what it reads changes.
    pub fn track(&self, key: Key, id: MemberId, duty: Duty, function: FunctionId, reads: impl Fn(&mut Watch<'a>)) {
        let reactors = self.reactors(key, id, Role::Flow);
        self.watch_as(reactors, duty, reads);
        self.bind(reactors, function, 0);
    }

    /// False during the survey, whose code is thrown away.
    pub fn has_tracks(&self) -> bool {
        !self.survey.is_open() && !self.survey.tracked.borrow().is_empty()
    }

    /// Makes the groups and the tracks, once every reactor has its code.
    pub fn plan_flow(&self) {
        let (model, motions, tracked) = (self.model, &self.facts.motions, self.survey.tracked.borrow());
        if !self.has_tracks() {
            return;
        }
        let tracks: Vec<_> =
            tracked.values().flatten().flat_map(|it| (0..it.reads.len() as u32).map(move |n| (it, n))).collect();
        let mut forms = Forms::of(model, motions);
        let track_forms: Vec<_> = tracked.values().flatten().map(|it| it.form(&mut forms)).collect();
        let mut graph = Graph::of(self, &tracks, self.splits(tracked.values().flatten().zip(&track_forms)));
        let (states, mut group_of) = (motions.states as usize, graph.groups(&tracks));
        graph.join_feeds(&mut group_of);
        let groups = group_of.iter().max().map_or(0, |last| *last as usize + 1);
        let read_by_rates = graph.reached_from(tracks.iter().enumerate().filter_map(|(number, (it, _))| {
            matches!(it.duty, Duty::Rate | Duty::Pace(_) | Duty::Network(..)).then_some(states + number)
        }));

        let (mut methods, mut sizes) = (vec![Method::Line; groups], vec![0; groups]);
        let (mut follows_ratios, mut laws) = (vec![false; groups], vec![Law::Linear; groups]);
        group_of[..states].iter().for_each(|&group| sizes[group as usize] += 1);
        let mut first = states;
        for (it, form) in tracked.values().flatten().zip(&track_forms) {
            let method = self.method_for(it, form);
            let law = match it.duty {
                Duty::Rate if method <= Method::Steps => form.law(),
                Duty::Rate => form.law().max(Law::Autonomous),
                Duty::Gauge | Duty::Watch => Law::Linear,
                Duty::Pace(_) | Duty::Network(..) => Law::Timed,
            };
            let is_claim = it.duty == Duty::Watch && matches!(model[it.reactors.member].kind, Kind::Transition(_));
            for &group in &group_of[first..first + it.reads.len()] {
                methods[group as usize] = methods[group as usize].max(method);
                follows_ratios[group as usize] |= form.divides && !is_claim;
                laws[group as usize] = laws[group as usize].max(law);
            }
            first += it.reads.len();
        }
        let instances = || model.iter().filter(|&(id, _)| self.is_state(id)).flat_map(|(id, _)| model.instances(id));
        for (state, &group) in instances().zip(&group_of) {
            // Only steps take a divisor to 0 with care.
            if follows_ratios[group as usize] && forms.divisors.contains(&state.member) {
                methods[group as usize] = methods[group as usize].max(Method::Steps);
            }
        }

        let ring = self.function(Key::only("ring"), MemberId(0), Signature::entry(), |code| {
            code.help(&flow::RING, values![(code.b.parameter(0).int() + layout::alarm::INSTANCE).load()]);
        });
        let mut plan = std::mem::take(&mut self.made.borrow_mut().flow);
        for (group, (method, size)) in methods.into_iter().zip(sizes).enumerate() {
            let record = self.reserve(layout::alarm::SIZE);
            self.preset_alarm(record, alarm::code(ring, 0, Class::Wake), group as u32);
            self.made.borrow_mut().background.push(record);
            plan.start.add_group(model, record, method, size);
        }
        for (state, &group) in instances().zip(&group_of) {
            let (words, record) = (self.state_words(state.member).at(state.number), self.fixed_record(state));
            plan.start.add_state(model, group, state, words, record);
            if forms.divisors.contains(&state.member) {
                plan.start.mark_divisor(follows_ratios[group as usize]);
            }
            if forms.radicands.contains(&state.member) {
                plan.start.mark_rooted();
            }
        }
        plan.start.mark_arrays();
        laws.into_iter().enumerate().for_each(|(group, law)| plan.start.set_law(group, law));
        plan.start.add_networks(model, &motions.networks, &graph, &group_of);
        let code: HashMap<_, _> =
            self.made.borrow().bound.iter().map(|&(it, function, entry)| (it.first, (function, entry))).collect();
        let (mut node, mut plain_rates) = (states, vec![vec![]; groups]);
        plan.tracks = vec![None; self.survey.reactor_count()];
        for (it, form) in tracked.values().flatten().zip(&track_forms) {
            let (function, entry) = code[&it.reactors.first];
            let reader = self.readers(it, function, entry, form.pulses);
            for number in 0..it.reads.len() as u32 {
                let reader = reader(number, read_by_rates[node]);
                if it.duty == Duty::Rate && !reader.compares && !reader.pulses {
                    plain_rates[group_of[node] as usize].push(reader.owner);
                }
                plan.start.add_track(group_of[node], reader);
                plan.tracks[(it.reactors.first + number) as usize] = Some((node - states) as u32);
                node += 1;
            }
        }
        self.join_rates(&mut plan.start, &plain_rates);
        (plan.reads, plan.idle_words) = (graph.reads, self.reserve(word::SIZE));
        self.made.borrow_mut().flow = plan;
    }

    /// The least that the group of a track needs.
    fn method_for(&self, tracked: &Tracked, form: &Form) -> Method {
        let motions = &self.facts.motions;
        let member = tracked.reactors.member;
        let is_unknown = |node| matches!(node, Node::Expr(it) if motions.expr(it, &[]).degree == Motion::UNKNOWN);
        let degree = match tracked.duty {
            Duty::Rate => motions.rate(member).degree,
            Duty::Pace(_) if Node::Member(&self.model[member]).any(is_unknown) => Motion::UNKNOWN,
            Duty::Pace(_) => Motion::SMOOTH,
            Duty::Network(Input::Store, _) if motions.network_moves(member) => return Method::Steps,
            Duty::Network(Input::Want | Input::Qualities(_) | Input::Reaction, motion) if motion.moves() => {
                motion.degree.max(Motion::SMOOTH)
            }
            Duty::Gauge | Duty::Watch | Duty::Network(..) => 0,
        };
        match degree {
            0 => Method::Line,
            1 => Method::Parabola,
            Motion::UNKNOWN => Method::ShortSteps,
            _ if form.pulses => Method::WarySteps,
            _ => Method::Steps,
        }
    }

    fn fixed_record(&self, instance: Instance) -> usize {
        self.made.borrow().records[instance.member.0 as usize].at(instance.number)
    }

    /// The reader of each instance, given whether some rate reads it.
    fn readers(
        &self,
        tracked: &Tracked,
        function: FunctionId,
        entry: u32,
        pulses: bool,
    ) -> impl Fn(u32, bool) -> Reader {
        let (Reactors { member, role, first }, duty) = (tracked.reactors, tracked.duty);
        let (motions, kind) = (&self.facts.motions, &self.model[member].kind);
        let followed = motions.followed(member);
        let (compares, is_linear) = match duty {
            Duty::Rate => (motions.rate(member).compares, false),
            Duty::Network(_, motion) => (motion.compares, motion.degree == 1),
            _ => (true, followed.is_some_and(|value| motions.expr(value, &[]).degree == 1)),
        };
        let is_amount = duty == Duty::Rate && matches!(kind, Kind::Place(_));
        let sign = if matches!(kind, Kind::Statistic(Statistic::Trough, _)) { -1.0 } else { 1.0 };
        move |number, moves_rates| {
            let owner = Instance { member, number };
            let (job, second) = match (duty, kind) {
                (Duty::Rate, _) => (Job::Rate(motions.first_state[&member] + number), number + 1),
                (Duty::Pace(is_shared), _) => (Job::Pace { is_shared }, entry),
                (Duty::Gauge, Kind::DelayLine { .. }) => (Job::Line(self.first_line(member) as u32 + number), 0),
                (Duty::Gauge, _) => (Job::Peak { record: self.fixed_record(owner), moves_rates }, 0),
                (Duty::Network(input, motion), _) => {
                    let reactor = reactor::address((first + number) as usize);
                    let slope = self.reserve(usize::from(motion.moves()));
                    (Job::Network { task: self.task(input, owner), moves: motion.moves(), reactor, slope }, number + 1)
                }
                // A claim only makes an offer.
                (Duty::Watch, _) => {
                    (Job::Watch(reactor::address((first + number) as usize)), entry + u32::from(role == Role::Claim))
                }
            };
            let is_state = followed.and_then(|value| match &value.kind {
                ExprKind::Read(source) if motions.is_integrated(source.member) => {
                    match Reading::of(self.model, owner).instances(source)? {
                        Instances::One(number) => Some((motions.first_state[&source.member] + number, sign)),
                        Instances::Any => None,
                    }
                }
                _ => None,
            });
            Reader {
                job,
                owner,
                function,
                arguments: [number.into(), second.into()],
                compares,
                pulses,
                is_amount,
                is_linear,
                is_state,
            }
        }
    }
}

impl<'l, 'a> Graph<'l, 'a> {
    fn of(all: &'l Lowering<'a>, tracks: &[(&Tracked, u32)], splits: Splits) -> Self {
        let (motions, states) = (&all.facts.motions, all.facts.motions.states);
        let reads = vec![vec![]; states as usize + tracks.len()];
        let mut graph = Graph {
            all,
            reads,
            own_tracks: HashMap::new(),
            between: HashMap::new(),
            unread: vec![],
            sampled_families: all.sampled_families(),
            splits,
        };
        for (node, &(tracked, number)) in (states..).zip(tracks) {
            if matches!(tracked.duty, Duty::Rate | Duty::Gauge | Duty::Network(Input::Store, _)) {
                graph.own_tracks.insert(tracked.reactors.member, node - number);
            }
            if tracked.duty == Duty::Rate {
                graph.reads[(motions.first_state[&tracked.reactors.member] + number) as usize].push(node);
            }
        }
        graph.join_networks(tracks);
        for (node, &(tracked, number)) in (states..).zip(tracks) {
            tracked.reads[number as usize].iter().for_each(|&source| graph.join(node, source));
        }
        while let Some((node, source)) = graph.unread.pop() {
            let (Source::Member(id, which) | Source::Overflow(id, which)) = source else { continue };
            let kind = if matches!(source, Source::Member(..)) { Source::Member } else { Source::Overflow };
            if graph.own_tracks.contains_key(&id) || graph.is_worked_out(source) {
                all.model.instances(id).for_each(|one| graph.join(node, kind(id, Instances::One(one.number))));
            } else {
                all.facts.read_by(id, which).iter().for_each(|&source| graph.join(node, source));
            }
        }
        graph
    }

    /// The node of the track that stands for a store.
    fn store_node(&self, store: u32) -> u32 {
        self.node(self.all.facts.motions.networks.stores[store as usize]) as u32
    }

    /// A store's track and its amount read each other. In a network that moves, it and the first store's read each
    /// other, and that reads all that must run in a trial. In a split one, each store reads what must run for it.
    fn join_networks(&mut self, tracks: &[(&Tracked, u32)]) {
        let (model, motions) = (self.all.model, &self.all.facts.motions);
        let mut firsts = vec![None; motions.networks.count as usize];
        for (node, &(tracked, number)) in (motions.states..).zip(tracks) {
            let Duty::Network(input, _) = tracked.duty else { continue };
            let instance = Instance { member: tracked.reactors.member, number };
            if let (Input::Store, Some(first)) = (input, motions.first_state.get(&instance.member)) {
                let amount = first + number;
                self.reads[node as usize].push(amount);
                self.reads[amount as usize].push(node);
            }
            if motions.network_moves(instance.member) && tracked.is_part_of_trials() {
                let home = motions.networks.home(model, instance);
                let network = motions.networks.of_store[home as usize] as usize;
                let first = match input {
                    _ if !self.splits.is_split[network] => *firsts[network].get_or_insert(self.store_node(home)),
                    Input::Qualities(target) => self.store_node(motions.networks.target(model, instance, target)),
                    _ => self.store_node(home),
                };
                self.reads[first as usize].push(node);
                self.reads[node as usize].extend((input == Input::Store).then_some(first));
            }
        }
    }

    /// Orders the groups of split networks. A store reads those that feed it from its own group.
    fn join_feeds(&mut self, group_of: &mut [u32]) {
        let feeds: Vec<_> = self.splits.feeds.iter().map(|ends| ends.map(|store| self.store_node(store))).collect();
        if !feeds.is_empty() {
            split::order_groups(group_of, &feeds);
        }
        for [source, target] in feeds {
            if group_of[source as usize] == group_of[target as usize] {
                self.reads[target as usize].push(source);
            }
        }
    }

    /// Whether a network works out the value of a flow or a quality. A free flow is read as a formula is.
    fn is_worked_out(&self, source: Source) -> bool {
        let (model, motions) = (self.all.model, &self.all.facts.motions);
        match source {
            Source::Member(id, _) if model.flow(id).is_some_and(Flow::is_free) => false,
            Source::Member(id, _) | Source::Overflow(id, _) => {
                motions.networks.family(id).is_some() && !motions.is_store(id)
            }
            _ => false,
        }
    }

    fn join(&mut self, reader: u32, source: Source) {
        let motions = &self.all.facts.motions;
        let (Source::Member(id, which) | Source::Overflow(id, which)) = source else { return };
        let node = match (self.own_tracks.get(&id), which) {
            _ if !motions.member(id).is_located() && !motions.moves_in_network(source) => return,
            (_, Instances::One(number)) if self.is_worked_out(source) => {
                let read = Instance { member: id, number };
                for &source in motions.networks.sources_mixed_in(self.all.model, read) {
                    let node = self.store_node(source);
                    self.reads[reader as usize].push(node);
                }
                self.store_node(motions.networks.home(self.all.model, read))
            }
            (Some(&first), Instances::One(number)) => match (source, motions.first_state.get(&id)) {
                (Source::Member(..), Some(first_state)) => first_state + number,
                _ => first + number,
            },
            _ => *self.between.entry(source).or_insert_with(|| {
                self.unread.push((self.reads.len() as u32, source));
                self.reads.push(vec![]);
                self.reads.len() as u32 - 1
            }),
        };
        self.reads[reader as usize].push(node);
    }

    fn reached_from(&self, starts: impl Iterator<Item = usize>) -> Vec<bool> {
        reached(&self.reads, starts)
    }

    /// The group of each state and each track. What reads only time joins nothing.
    fn groups(&self, tracks: &[(&Tracked, u32)]) -> Vec<u32> {
        let states = self.all.facts.motions.states as usize;
        let edges =
            || self.reads.iter().zip(0_u32..).flat_map(|(reads, reader)| reads.iter().map(move |&read| (reader, read)));
        let mut readers = vec![vec![]; self.reads.len()];
        edges().for_each(|(reader, read)| readers[read as usize].push(reader));
        let owned = (0..tracks.len())
            .filter(|&track| tracks[track].0.duty == Duty::Gauge || tracks[track].0.is_part_of_trials());
        let binds = reached(&readers, (0..states).chain(owned.map(|track| states + track)));

        let mut parents: Vec<u32> = (0..self.reads.len() as u32).collect();
        for (reader, read) in edges().filter(|&(_, read)| binds[read as usize]) {
            let (one, other) = (root(&mut parents, reader), root(&mut parents, read));
            parents[one.max(other) as usize] = one.min(other);
        }
        let mut numbers = HashMap::new();
        let group = |node| {
            let next = numbers.len() as u32;
            *numbers.entry(root(&mut parents, node)).or_insert(next)
        };
        (0..(states + tracks.len()) as u32).map(group).collect()
    }
}

impl Layout for Graph<'_, '_> {
    fn record(&self, instance: Instance) -> usize {
        self.all.fixed_record(instance)
    }

    fn reserve(&self, words: usize) -> usize {
        self.all.reserve(words)
    }

    fn state(&self, store: Instance) -> Option<usize> {
        Some((self.all.facts.motions.first_state.get(&store.member)? + store.number) as usize)
    }

    fn node(&self, store: Instance) -> usize {
        (self.own_tracks[&store.member] + store.number) as usize
    }

    fn moves(&self, store: MemberId) -> bool {
        self.all.facts.motions.network_moves(store)
    }

    fn is_sampled(&self, store: MemberId) -> bool {
        self.all.facts.motions.networks.family(store).is_some_and(|family| self.sampled_families.contains(&family))
    }

    fn driver(&self, flow: u32) -> Option<Driver> {
        self.splits.drivers[flow as usize]
    }

    fn is_local(&self, network: u32) -> bool {
        self.splits.is_local[network as usize]
    }

    fn loads_multiply(&self, network: u32) -> bool {
        self.splits.loads_multiply[network as usize]
    }

    fn amounts_multiply(&self, network: u32) -> bool {
        self.splits.amounts_multiply[network as usize]
    }

    fn has_rate(&self, quality: MemberId) -> bool {
        self.all.facts.motions.rates.contains_key(&quality)
    }

    fn notice(&self, member: MemberId) -> Option<FunctionId> {
        self.all.notice(member)
    }
}

fn reached(edges: &[Vec<u32>], starts: impl Iterator<Item = usize>) -> Vec<bool> {
    let (mut seen, mut open): (_, Vec<_>) = (vec![false; edges.len()], starts.collect());
    while let Some(node) = open.pop() {
        if !std::mem::replace(&mut seen[node], true) {
            open.extend(edges[node].iter().map(|&next| next as usize));
        }
    }
    seen
}

fn root(parents: &mut [u32], mut node: u32) -> u32 {
    while parents[node as usize] != node {
        parents[node as usize] = parents[parents[node as usize] as usize];
        node = parents[node as usize];
    }
    node
}
