//! What holds of the whole model, found before any code is written.

mod demand;
mod ending;
mod leaves;
mod linear;
mod reach;
mod shape;
pub mod upkeep;

pub use demand::{Demand, Need, Queueing, wiring};
pub use ending::refuse_clocks;
pub use linear::{Linearity, Scale};
pub use reach::Reach;
pub use shape::{can_fail, outer_locals, owning_locals};

use crate::control::{Timetable, timetable};
use situa_model::*;
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

type Sources = Rc<[Source]>;

pub struct Facts<'a> {
    model: &'a Model,
    pub children: Vec<Vec<MemberId>>,
    pub has_batches: bool,
    /// Whether a copy of a run may be given a future of its own.
    pub has_futures: bool,
    /// Whether series or dates are read, whose alarms may outlast all work.
    pub has_background: bool,
    /// Whether a missing value can arise outside the measures. If not, every NaN is a fault.
    pub has_missing: bool,
    /// Whether one can arise anywhere.
    pub measures_may_miss: bool,
    pub reads_ids: bool,
    pub fields_read: HashSet<(EntityId, Field)>,
    /// Attributes that may change while their entity is in a place.
    pub edited_in_place: HashSet<(EntityId, usize)>,
    /// The statistics that are read of each observation, and whether by a member that [restarts](Model::restarts).
    pub tallies: HashSet<(MemberId, Tally, bool)>,
    pub places: PlaceUses,
    /// The kinds of entities in places that some claim preempts.
    pub contested_kinds: HashSet<EntityId>,
    /// The places whose `busy` is read, and those whose `waiting` is.
    pub busy_read: HashSet<MemberId>,
    pub waiting_read: HashSet<MemberId>,
    pub demand: Demand<'a>,
    pub timetables: HashMap<MemberId, Timetable>,
    /// Amount places that may hold something other than a whole number.
    pub fractional: HashSet<MemberId>,
    pub motions: Motions<'a>,
    pub linearity: Linearity<'a>,
    /// For each signal, the connections from it and the moves that wait for it, in the order of the text.
    pub listeners: HashMap<MemberId, Vec<MemberId>>,
    /// For each formula, its size with the formulas that it reads written out; `None` if it may read itself.
    pub weights: HashMap<MemberId, Option<u64>>,
    pub passages: std::cell::OnceCell<crate::net::Passages<'a>>,
    pub upkeep: upkeep::Upkeep<'a>,
    direct: RefCell<HashMap<(MemberId, Instances), Sources>>,
}

impl<'a> Facts<'a> {
    pub fn of(model: &'a Model, options: &crate::Options) -> Self {
        let weights = shape::weights(model);
        let places = PlaceUses::of(model);
        let kinds = places.preempted.iter().filter_map(|&place| match model[place].kind {
            Kind::Place(Place { content: Content::Entities(kind, _), .. }) => Some(kind),
            _ => None,
        });
        let mut facts = Facts {
            model,
            children: vec![Vec::new(); model.members.len()],
            has_batches: false,
            has_futures: false,
            has_background: false,
            has_missing: false,
            measures_may_miss: false,
            reads_ids: false,
            fields_read: HashSet::new(),
            edited_in_place: HashSet::new(),
            tallies: HashSet::new(),
            contested_kinds: kinds.collect(),
            places,
            busy_read: HashSet::new(),
            waiting_read: HashSet::new(),
            demand: Demand::default(),
            timetables: model.iter().filter_map(|(id, _)| Some((id, timetable(model, id)?))).collect(),
            fractional: HashSet::new(),
            motions: Motions::of(model),
            listeners: HashMap::new(),
            linearity: Linearity::of(model, &weights),
            weights,
            passages: Default::default(),
            upkeep: Default::default(),
            direct: RefCell::default(),
        };
        let measures: HashSet<_> = model.measures.iter().copied().collect();
        for (id, member) in model.iter() {
            if let Some(parent) = member.parent {
                facts.children[parent.0 as usize].push(id);
            }
            let (owning, is_measure) = (shape::owning_locals(member), measures.contains(&id));
            Node::Member(member).walk(&mut |node| match node {
                Node::Member(member) => facts.note_member(id, member),
                Node::Action(action) => facts.note_action(action, &owning),
                Node::Line(line) => facts.note_line(line),
                Node::Expr(expr) => {
                    facts.note_expr(id, expr);
                    let may_give_missing = shape::may_give_missing(model, expr, &measures);
                    facts.has_missing |= !is_measure && may_give_missing;
                    facts.measures_may_miss |= may_give_missing;
                }
            });
        }
        if options.steerable {
            facts.note_steering();
        }
        facts.demand = facts.plan_demand();
        facts.upkeep = facts.plan_upkeep();
        facts
    }

    /// From outside, all of an entity may be read, an amount may be set to any number, and a run may be given another
    /// future.
    fn note_steering(&mut self) {
        self.has_futures = true;
        self.reads_ids = true;
        // The size of a resource may be changed from outside.
        self.busy_read.extend(&self.places.held);
        let is_amount = |member: &Member| matches!(member.kind, Kind::Place(Place { content: Content::Amount(_), .. }));
        self.fractional.extend(self.model.iter().filter(|(_, member)| is_amount(member)).map(|(id, _)| id));
        for (entity, declared) in (0..).map(EntityId).zip(&self.model.entities) {
            let fields = (0..declared.attributes.len()).map(Field::Attribute).chain([Field::Born, Field::Entered]);
            self.fields_read.extend(fields.map(|field| (entity, field)));
        }
    }

    pub fn children(&self, member: MemberId) -> impl Iterator<Item = (MemberId, &'a Member)> + use<'a, '_> {
        self.children[member.0 as usize].iter().map(|&id| (id, &self.model[id]))
    }

    /// Whether any tally of an observation or a subset is read, of those that restart or of those that do not.
    pub fn is_tallied(&self, observed: MemberId, restarts: bool) -> bool {
        use Tally::*;
        [Count, Sum, Mean, Sd, Min, Max, Quantile]
            .into_iter()
            .any(|it| self.tallies.contains(&(observed, it, restarts)))
    }

    pub fn subsets(&self, observation: MemberId) -> impl Iterator<Item = (MemberId, &'a Subset)> + use<'a, '_> {
        self.children(observation).filter_map(|(id, member)| match &member.kind {
            Kind::Subset(subset) if member.instances() > 0 => Some((id, &**subset)),
            _ => None,
        })
    }

    /// The process that a member is or lies in.
    pub fn process_of(&self, member: MemberId) -> Option<(MemberId, &'a Process)> {
        self.model.ancestry(member).find_map(|id| match &self.model[id].kind {
            Kind::Process(process) => Some((id, process)),
            _ => None,
        })
    }

    fn note_amount(&mut self, place: MemberId, amount: &Expr) {
        if amount.as_constant().is_none_or(|amount| amount.fract() != 0.0) {
            self.fractional.insert(place);
        }
    }

    fn note_member(&mut self, id: MemberId, member: &Member) {
        match &member.kind {
            Kind::Place(Place { content: Content::Amount(amount) | Content::Pool(amount), capacity, strict: _ }) => {
                capacity.iter().chain([amount]).for_each(|amount| self.note_amount(id, amount));
            }
            Kind::Place(place) => self.has_batches |= place.starts_with_waits(),
            Kind::Rate(target, _) => {
                self.fractional.insert(target.member);
            }
            Kind::Flow(flow) => self.fractional.extend(flow.ends().map(|end| end.member)),
            Kind::Connection(Connection { from: signal, .. }) | Kind::Move(Move { on: Some(signal), .. }) => {
                self.listeners.entry(signal.member).or_default().push(id);
            }
            Kind::Series(_) => self.has_background = true,
            _ => {}
        }
    }

    fn note_action(&mut self, action: &Action, owning: &HashSet<LocalId>) {
        match &action.kind {
            ActionKind::Assign(Target::Member(target), _, value) => self.note_amount(target.member, value),
            ActionKind::Put(value, PlaceRef::Member(place)) => self.note_amount(place.member, value),
            ActionKind::Assign(Target::Attribute(owner, attribute), ..) => {
                // A claim that preempts also looks at the entities that others hold.
                if let Type::Entity(entity) = owner.ty
                    && (self.contested_kinds.contains(&entity)
                        || !matches!(owner.kind, ExprKind::Local(local) if owning.contains(&local)))
                {
                    self.edited_in_place.insert((entity, *attribute));
                }
            }
            ActionKind::Replay(replay) => {
                if matches!(
                    self.model[replay.target.member].kind,
                    Kind::Place(Place { content: Content::Amount(_) | Content::Pool(_), .. })
                ) {
                    self.note_amount(replay.target.member, &replay.value);
                }
            }
            ActionKind::Release(Release::Place(place, Some(amount))) => self.note_amount(place.member, amount),
            ActionKind::Decide(_) => self.has_futures = true,
            _ => {}
        }
    }

    fn note_line(&mut self, line: &Line) {
        self.has_batches |= line.preempt().is_some();
        match &line.kind {
            LineKind::Amount(portion) => {
                portion.from.iter().for_each(|place| self.note_amount(place.member, &portion.amount))
            }
            LineKind::Entities(selection) => {
                self.has_batches |= selection.batch.is_some() || !selection.order.is_empty()
            }
            LineKind::When(_) => {}
        }
    }

    fn note_expr(&mut self, reader: MemberId, expr: &Expr) {
        match &expr.kind {
            ExprKind::Field(_, Field::Id) => self.reads_ids = true,
            ExprKind::Field(owner, field) => {
                if let Type::Entity(entity) = owner.ty {
                    self.fields_read.insert((entity, *field));
                }
            }
            ExprKind::Observed(observation, tally, _) => {
                _ = self.tallies.insert((
                    observation.member,
                    *tally,
                    self.model.reads_restarted(reader, observation.member),
                ))
            }
            ExprKind::Make(make) if make.born.is_some() => _ = self.fields_read.insert((make.entity, Field::Born)),
            ExprKind::Property(place, Property::Busy) => _ = self.busy_read.insert(place.member),
            ExprKind::Property(place, Property::Waiting) => _ = self.waiting_read.insert(place.member),
            ExprKind::Date(..) => self.has_background = true,
            _ => {}
        }
    }
}
