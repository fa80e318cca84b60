//! Stores and flows: the code that gives a network its inputs, and that reads and changes it.
//! See [`situa_engine::flow::network`].

use super::{Duty, Operand};
use crate::code::{Code, values};
use crate::lowering::{Lowering, Signature};
use crate::marks::Watch;
use crate::survey::{Key, Shift, value_of};
use situa_engine::flow::network::{self, Alteration, Reading, Task, flow_word, quality_word};
use situa_engine::flow::tape::mode;
use situa_engine::layout::cell;
use situa_ir::{Float, FunctionId, Int, Type};
use situa_model::{
    Comparison, Expr, ExprKind, Flow, Instance, Instances, Kind, Math, MemberId, Motion, Node, Place, Property, Source,
};
use std::collections::HashSet;

/// A [`Task`], for any instance of its member.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    Store,
    Capacity,
    Reaction,
    Want,
    /// At that end of a flow.
    Level(u32),
    /// At that target of a flow.
    Qualities(u32),
}

/// The words of a flow's record.
pub fn flow_size(flow: &Flow) -> usize {
    flow_word::SHARES + flow.targets.len() + flow.qualities().count()
}

impl<'a> Lowering<'a> {
    pub fn is_store(&self, id: MemberId) -> bool {
        self.facts.motions.is_store(id)
    }

    /// Gives each instance of a member a track whose code `write` writes.
    fn input(
        &self,
        key: Key,
        id: MemberId,
        (input, motion): (Input, Motion),
        reads: impl Fn(&mut Watch<'a>),
        write: impl for<'b> Fn(&Code<'a, 'b>) + 'a,
    ) {
        let function = self.function(key, id, Signature::entry(), move |code| {
            let first = if code.member.instances() == 1 { code.b.int(0) } else { code.b.parameter(0).int() };
            let end = if code.member.instances() == 1 { code.b.int(1) } else { code.b.parameter(1).int() };
            code.begin_reading();
            code.in_reading.set(true);
            let each = || code.b.count(first, end, |instance| write(&code.within(id, instance)));
            if motion.moves() {
                code.b.when(code.cell(cell::FLOW_MODE).load().ne(mode::TRIAL), || {
                    each();
                    code.b.leave(None);
                });
                code.in_trial.set(true);
            }
            each();
        });
        self.track(key, id, Duty::Network(input, motion), function, reads);
    }

    fn level(&self, id: MemberId, input: Input, level: &'a Expr) {
        let motion = self.facts.motions.expr(level, &[]).kinked();
        let write = move |code: &Code<'a, '_>| {
            let value = code.finite(level);
            code.fault_if(value.is_nan(), level.span, "this level is missing", "guard it with an `if`", &[]);
            let (level_now, none) = (Operand::moving(value, code.motion(level)), Operand::still(code.b.float(0.0)));
            code.cell(cell::RESULT).store_float(code.located_extreme(Math::Max, level_now, none, level.span).value);
        };
        let motion = if motion.moves() { motion } else { self.facts.motions.expr(level, &[]) };
        self.input(Key::of(level, "level"), id, (input, motion), |watch| watch.exprs([level]), write);
    }

    pub fn lower_store(&self, id: MemberId) {
        self.input(Key::of(&self.model[id], "store"), id, (Input::Store, Motion::default()), |_| {}, |_| {});
        if let Kind::Place(Place { capacity: Some(capacity), .. }) = &self.model[id].kind
            && self.is_state(id)
        {
            self.level(id, Input::Capacity, capacity);
        }
    }

    pub fn lower_quality(&self, id: MemberId) {
        let motions = &self.facts.motions;
        if motions.rates.contains_key(&id) {
            let reads = |watch: &mut Watch<'a>| {
                let which = Instances::One(watch.instance);
                motions.rate_exprs(id, which, |reading, expr| reading.sources(expr, &mut |it| watch.source(it)));
            };
            self.input(Key::of(&self.model[id], "reaction"), id, (Input::Reaction, motions.rate(id)), reads, |code| {
                (code.record() + quality_word::REACTION).store_float(code.net_rate().value);
            });
        }
    }

    pub fn lower_flow(&self, id: MemberId, flow: &'a Flow) {
        let motions = &self.facts.motions;
        let demands = || self.model[id].gate.iter().chain(flow.demands());
        let motion = motions.of_all(demands()).with(motions.want(id, flow));
        let reads = |watch: &mut Watch<'a>| watch.exprs(demands());
        self.input(Key::of(flow, "demands"), id, (Input::Want, motion), reads, |code| code.set_demands(flow));

        let floors = flow.sources.iter().map(|source| &source.level);
        for (end, level) in (0..).zip(floors.chain(flow.targets.iter().map(|target| &target.level))) {
            level.iter().for_each(|level| self.level(id, Input::Level(end), level));
        }
        let mut next_word = flow_word::SHARES + flow.targets.len();
        for (position, target) in (0..).zip(&flow.targets).filter(|(_, target)| !target.qualities.is_empty()) {
            let values = move || target.qualities.iter().map(|(_, value)| value);
            let first_word = next_word;
            next_word += target.qualities.len();
            let input = (Input::Qualities(position), motions.of_all(values()));
            self.input(
                Key::of(target, "qualities"),
                id,
                input,
                |watch| watch.exprs(values()),
                move |code| {
                    for (word, value) in (first_word..).zip(values()) {
                        (code.record() + word).store_float(code.given_quality(value));
                    }
                },
            );
        }
    }

    /// The families of networks of which something reads a quality at single moments. What flows set, the rates of
    /// qualities and integrals count only by their sums over time.
    pub(super) fn sampled_families(&self) -> HashSet<usize> {
        let (motions, mut families) = (&self.facts.motions, HashSet::new());
        let mut note = |node: Node| {
            if let Node::Expr(Expr { kind: ExprKind::Read(read) | ExprKind::Property(read, _), .. }) = node
                && matches!(self.model[read.member].kind, Kind::Quality(_) | Kind::Carried)
            {
                families.extend(motions.networks.family(read.member));
            }
        };
        for (id, member) in self.model.iter().filter(|_| motions.networks.count > 0) {
            match &member.kind {
                Kind::Flow(flow) => flow.demands().chain(flow.levels()).for_each(|it| Node::Expr(it).walk(&mut note)),
                Kind::Rate(target, _) if motions.networks.family(target.member).is_some() => {}
                _ if motions.integrand(id).is_some() => {}
                _ => Node::Member(member).walk(&mut note),
            }
        }
        families
    }

    pub(super) fn task(&self, input: Input, Instance { member, number }: Instance) -> Task {
        let networks = &self.facts.motions.networks;
        let own = networks.first(member).unwrap_or_default() + number;
        match input {
            Input::Store => Task::Store(own),
            Input::Capacity => Task::Capacity(own),
            Input::Want => Task::Want(own),
            Input::Level(end) => Task::Level { flow: own, end },
            Input::Qualities(target) => Task::Qualities { flow: own, target },
            Input::Reaction => {
                let slots = networks.slots_of(self.model, member);
                let store = networks.home(self.model, Instance { member, number });
                Task::Reaction { store, slot: slots.start + number % slots.len() as u32 }
            }
        }
    }

    /// All that a review may change in a store or a flow, as far as anything reads it.
    fn watched_topics(&self, id: MemberId) -> Vec<Source> {
        let is_read_as_formula = self.model.flow(id).is_some_and(Flow::is_free);
        let own = (!self.is_store(id) && !is_read_as_formula).then_some(value_of(id));
        let qualities = self
            .facts
            .motions
            .networks
            .qualities(id)
            .iter()
            .flat_map(|&quality| [value_of(quality), Source::Overflow(quality, Instances::Any)]);
        let topics = own.into_iter().chain([Source::Overflow(id, Instances::Any)]).chain(qualities);
        topics.filter(|&topic| self.is_watched(topic)).collect()
    }

    /// The code that marks those readers, if there are any.
    pub(super) fn notice(&self, id: MemberId) -> Option<FunctionId> {
        let topics = self.watched_topics(id);
        (!topics.is_empty()).then(|| {
            self.function(Key::of(&self.model[id], "notice"), id, Signature::entry(), move |code| {
                code.give_notice(&topics)
            })
        })
    }
}

impl<'a, 'b> Code<'a, 'b> {
    fn give_notice(&self, topics: &[Source]) {
        for &topic in topics {
            let (Source::Member(member, _) | Source::Overflow(member, _)) = topic else { continue };
            self.for_descendant(member, |code| code.notify(topic, code.instance(), Shift::Either));
        }
    }

    /// No review follows a change in a pile, so the action itself marks the readers of its qualities.
    fn give_notice_if_pile(&self, store: MemberId, instance: Int<'b>) {
        if self.all.facts.motions.is_pile(store) {
            self.within(store, instance).give_notice(&self.all.watched_topics(store));
        }
    }

    /// What the flow that this is the code of wants: for all of a spill, 1. `speed` is that of its belt.
    fn want(&self, flow: &'a Flow, speed: Option<Operand<'b>>) -> Float<'b> {
        let want = self.b.slot(self.b.float(0.0));
        let none = Operand::still(self.b.float(0.0));
        let runs =
            speed.zip(flow.speed()).map(|(speed, text)| self.located(Comparison::Greater, speed, none, text.span));
        self.b.when(runs.unwrap_or(self.b.int(true)), || {
            self.when_all(&self.member.gate, || {
                want.set(flow.rate.as_ref().map_or(self.b.float(1.0), |rate| self.finite(rate)))
            });
        });
        want.float()
    }

    fn belt_speed(&self, flow: &'a Flow) -> Option<Operand<'b>> {
        flow.speed().map(|speed| Operand::moving(self.finite(speed), self.motion(speed)))
    }

    fn set_demands(&self, flow: &'a Flow) {
        let set = |word: usize, value: Float<'b>| (self.record() + word).store_float(value);
        let speed = self.belt_speed(flow);
        set(flow_word::WANT, self.want(flow, speed));
        if let Some(priority) = flow.priority.as_ref().filter(|_| !self.in_trial.get() || self.motion_compares(flow)) {
            // Adding 0 makes one number of 0 and -0.
            set(flow_word::PRIORITY, self.finite(priority) + 0.0);
        }
        if let Some(delay) = &flow.delay {
            set(flow_word::SPEED, speed.map_or(self.b.float(1.0), |speed| speed.value));
            set(flow_word::LENGTH, self.finite(&delay.length));
        }
        for (word, target) in (flow_word::SHARES..).zip(&flow.targets) {
            target.share.iter().for_each(|share| set(word, self.finite(share)));
        }
    }

    /// Whether the priority of a flow has notes on the tape, which a trial must then pass over too.
    fn motion_compares(&self, flow: &Flow) -> bool {
        flow.priority.iter().any(|priority| self.motion(priority).is_located())
    }

    fn given_quality(&self, value: &'a Expr) -> Float<'b> {
        let quality = self.finite(value);
        if self.all.facts.has_missing {
            self.fault_if(quality.is_nan(), value.span, "this quality is missing", "guard it with an `if`", &[]);
        }
        quality
    }

    /// The number of the store or the flow that an instance is or lies in, and its slot there.
    fn in_network(&self, member: MemberId, instance: Int<'b>) -> (Int<'b>, Int<'b>) {
        let networks = &self.all.facts.motions.networks;
        if let Some(first) = networks.first(member) {
            return (instance + first, self.b.int(0));
        }
        let first = self.model[member].parent.and_then(|owner| networks.first(owner)).expect("a quality has an owner");
        let slots = networks.slots_of(self.model, member);
        let size = slots.len() as u32;
        (instance / size + first, instance % size + slots.start)
    }

    fn read_network(&self, what: Reading, member: MemberId, instance: Int<'b>) -> Float<'b> {
        let (owner, slot) = self.in_network(member, instance);
        match what {
            Reading::Taken => self.help(&network::READ_TAKEN, values![owner]).float(),
            Reading::Carried => self.help(&network::READ_CARRIED, values![owner, slot]).float(),
            _ => self.help(&network::READ, values![self.b.int(what as u32), owner, slot]).float(),
        }
    }

    /// The value of a flow or a quality.
    pub fn network_value(&self, member: MemberId, instance: Int<'b>) -> Float<'b> {
        let what = match &self.model[member].kind {
            Kind::Flow(flow) if flow.is_free() => {
                let signature = Signature::of_instance(Some(Type::Float));
                let want = self.all.function(Key::of(&**flow, "want"), member, signature, move |code| {
                    let want = code.nested(code.member.span, || code.want(flow, code.belt_speed(flow)));
                    code.b.leave(Some(want.into()));
                });
                return self.b.call(want, values![instance], Some(Type::Float)).expect("it has a value").float();
            }
            Kind::Flow(_) => Reading::Taken,
            Kind::Carried => Reading::Carried,
            _ => Reading::Quality,
        };
        self.read_network(what, member, instance)
    }

    /// A property of a store, a flow or a quality.
    pub fn network_property(&self, member: MemberId, instance: Int<'b>, property: Property) -> Float<'b> {
        let what = match property {
            Property::Lack if self.model.flow(member).is_some_and(Flow::is_free) => return self.b.float(0.0),
            Property::Lack => Reading::Lack,
            Property::Spill => Reading::Spill,
            Property::Content => Reading::Content,
            Property::Settled => Reading::Settled,
            _ => unreachable!("a network has no other property"),
        };
        self.read_network(what, member, instance)
    }

    /// Tells the network of a store what an action is about to make its amount. A `put` has left its [`Code::parcel`].
    pub fn alter_store(&self, member: MemberId, instance: Int<'b>, shift: Shift, amount: Float<'b>) {
        let how = match shift {
            Shift::Rise => Alteration::Put,
            Shift::Fall => Alteration::Take,
            Shift::Either => Alteration::Assign,
        };
        self.stage(&self.parcel.take());
        self.help(&network::ALTER, values![self.b.int(how as u32), self.in_network(member, instance).0, amount]);
        self.give_notice_if_pile(member, instance);
    }

    /// The qualities of what a `put` puts, if it gives any.
    pub fn parcel_qualities(&self, value: &'a Expr) -> Vec<Float<'b>> {
        let ExprKind::Parcel(_, qualities) = &value.kind else { return vec![] };
        qualities.iter().map(|quality| self.given_quality(quality)).collect()
    }

    pub fn set_quality(&self, member: MemberId, instance: Int<'b>, value: Float<'b>) {
        let (store, slot) = self.in_network(member, instance);
        self.help(&network::SET_QUALITY, values![store, slot, value]);
        let owner = self.model[member].parent.expect("a quality has an owner");
        let size = self.model[member].instances() / self.model[owner].instances().max(1);
        self.give_notice_if_pile(owner, instance / size);
    }
}
