//! Places: their content, their room, and the coming and going of entities.

use crate::code::{Code, values};
use crate::flow::Operand;
use crate::lowering::{Lowering, Signature};
use crate::survey::{Key, Shift, value_of};
use situa_engine::batch as batches;
use situa_engine::layout::{ENTERED, batch, level, place};
use situa_engine::program::Role;
use situa_engine::trace::INSIDE;
use situa_ir::{Float, Int};
use situa_model::{Content, EntityId, Holds, Instances, Kind, Math, MemberId, Place, PlaceRef, Source};

/// A place within an entity has no statistics: only its count and its ring.
pub const INNER_COUNT: usize = 0;
pub const INNER_RING: usize = 1;
pub const INNER_SIZE: usize = 3;

#[derive(Clone, Copy)]
pub enum PlaceAt<'b> {
    Member(MemberId, Int<'b>),
    Attribute { entity: EntityId, attribute: usize, owner: Int<'b> },
}

impl<'b> PlaceAt<'b> {
    /// The part of it that is known only at run time.
    pub fn which(self) -> Int<'b> {
        match self {
            PlaceAt::Member(_, which) | PlaceAt::Attribute { owner: which, .. } => which,
        }
    }

    pub fn with(self, which: Int<'b>) -> Self {
        match self {
            PlaceAt::Member(member, _) => PlaceAt::Member(member, which),
            PlaceAt::Attribute { entity, attribute, .. } => PlaceAt::Attribute { entity, attribute, owner: which },
        }
    }
}

impl<'a> Lowering<'a> {
    pub fn lower_place(&self, id: MemberId, place: &'a Place) {
        if matches!(place.content, Content::Pool(_)) && self.facts.motions.member(id).moves() {
            // Its level has no jumps to take statistics at, so they are missing.
            let records = self.made.borrow().records[id.0 as usize];
            (0..self.model[id].instances())
                .for_each(|number| self.preset(records.at(number) + level::VALUE, f64::NAN.to_bits()));
        } else if let Content::Pool(_) = place.content {
            // A pool's content is computed when it is read, so its statistics look at it once an instant is over.
            let key = Key::of(place, "pool");
            let reactors = self.reactors(key, id, Role::Late);
            self.watch(reactors, |watch| watch.source(Source::Member(id, Instances::One(watch.instance))));
            let function = self.function(key, id, Signature::entry(), move |code| {
                code.update_level(code.record(), code.content(PlaceAt::Member(id, code.instance())));
            });
            self.bind(reactors, function, 0);
        }
        self.lower_waits(id);
        self.lower_queue(id);
    }
}

impl<'a, 'b> Code<'a, 'b> {
    pub fn place(&self, place: &'a PlaceRef) -> PlaceAt<'b> {
        match place {
            PlaceRef::Member(place) => PlaceAt::Member(place.member, self.resolve(place)),
            PlaceRef::Attribute(owner, attribute) => PlaceAt::Attribute {
                entity: super::entity::entity_of(owner.ty),
                attribute: *attribute,
                owner: self.entity(owner),
            },
        }
    }

    /// The declaration of a place that is a member.
    pub fn declared(&self, place: PlaceAt) -> Option<&'a Place> {
        let PlaceAt::Member(member, _) = place else { return None };
        if let Kind::Place(place) = &self.model[member].kind { Some(place) } else { None }
    }

    pub fn place_record(&self, place: PlaceAt<'b>) -> Int<'b> {
        match place {
            PlaceAt::Member(member, instance) => self.record_of(member, instance),
            PlaceAt::Attribute { entity, attribute, owner } => {
                owner + self.all.shape(entity).attributes[attribute].expect("a place is kept")
            }
        }
    }

    pub fn ring(&self, place: PlaceAt<'b>) -> Int<'b> {
        self.place_record(place) + if self.declared(place).is_some() { place::RING } else { INNER_RING }
    }

    pub fn entity_in(&self, place: PlaceAt) -> EntityId {
        match (place, self.declared(place)) {
            (_, Some(Place { content: Content::Entities(entity, _), .. })) => *entity,
            (PlaceAt::Attribute { entity, attribute, .. }, _) => match self.model[entity].attributes[attribute].holds {
                Holds::Place(inner) => inner,
                Holds::Value(_) => unreachable!("it is a place"),
            },
            _ => unreachable!("it is a place of entities"),
        }
    }

    /// Its amount, or its count of entities.
    pub fn content(&self, place: PlaceAt<'b>) -> Float<'b> {
        match self.declared(place) {
            Some(Place { content: Content::Pool(_), .. }) => {
                let (none, span) = (Operand::still(self.b.float(0.0)), self.member.span);
                self.located_extreme(Math::Max, self.unheld_operand(place), none, span).value
            }
            _ => self.unheld(place),
        }
    }

    /// As `content`, but below 0 for a pool that has shrunk under its holders.
    pub fn unheld(&self, place: PlaceAt<'b>) -> Float<'b> {
        let record = self.place_record(place);
        match (place, self.declared(place)) {
            (PlaceAt::Member(member, instance), Some(Place { content: Content::Pool(size), .. })) => {
                self.within(member, instance).number(size) - (record + place::HELD).load_float()
            }
            (PlaceAt::Member(member, instance), _) if self.all.is_state(member) => self.state_value(member, instance),
            _ => (record + level::VALUE).load_float(),
        }
    }

    /// What it may contain: its capacity, less what is held and so keeps its room.
    pub fn ceiling(&self, place: PlaceAt<'b>) -> Option<Float<'b>> {
        let (PlaceAt::Member(member, instance), Some(declared)) = (place, self.declared(place)) else { return None };
        let capacity = self.within(member, instance).number(declared.capacity.as_ref()?);
        Some(capacity - (self.place_record(place) + place::HELD).load_float())
    }

    /// Notes that some of its content is now held, or with a negative amount, no longer.
    pub fn change_held(&self, place: PlaceAt<'b>, amount: Float<'b>) {
        let held = || self.place_record(place) + place::HELD;
        let changed = |old: Float<'b>| self.without_crumbs(place, old + amount, amount.abs());
        match (place, self.declared(place)) {
            (PlaceAt::Member(member, instance), _) if self.all.facts.counts_held(member) => {
                self.change_level(held(), changed);
                self.notify(Source::Running(member, Instances::Any), instance, Shift::Either);
            }
            (_, Some(Place { capacity: Some(_), .. })) => held().store_float(changed(held().load_float())),
            _ => {}
        }
    }

    /// The place as a trace names it.
    pub fn spot(&self, place: PlaceAt<'b>) -> Int<'b> {
        match place {
            PlaceAt::Member(member, instance) => self.name(member, instance),
            PlaceAt::Attribute { entity, owner, .. } => {
                self.all.shape(entity).id.map_or(self.b.int(0), |id| (owner + id).load() + INSIDE)
            }
        }
    }

    pub fn notify_place(&self, place: PlaceAt<'b>, shift: Shift) {
        match place {
            PlaceAt::Member(member, instance) => {
                self.notify(value_of(member), instance, shift);
                if shift != Shift::Fall {
                    self.rouse_for_place(member, instance);
                }
            }
            PlaceAt::Attribute { entity, attribute, .. } => self.notify_attribute(entity, attribute),
        }
    }

    /// Puts an entity last in a place, which has room for it.
    pub fn add_entity(&self, place: PlaceAt<'b>, entity: Int<'b>) {
        self.link_entity(place, entity);
        self.enter_indexes_or_call(place, entity);
        self.start_waiting(place, entity, false);
        self.notify_place(place, Shift::Rise);
    }

    /// Where many lines take from one place, each `put` into it would else have code for all of them.
    fn enter_indexes_or_call(&self, place: PlaceAt<'b>, entity: Int<'b>) {
        const FEW: usize = 8;
        let has_many =
            |id| self.all.survey.indexes.borrow().iter().filter(|it| it.source.member == id).nth(FEW).is_some();
        match place {
            PlaceAt::Member(id, instance) if has_many(id) => {
                let key = Key::of(&self.model[id], "enter indexes");
                let function = self.all.function(key, id, Signature::entry(), move |code| {
                    code.enter_indexes(PlaceAt::Member(id, code.instance()), code.b.parameter(1).int());
                });
                self.b.call(function, values![instance, entity], None);
            }
            _ => self.enter_indexes(place, entity),
        }
    }

    fn link_entity(&self, place: PlaceAt<'b>, entity: Int<'b>) {
        (entity + ENTERED).store(self.now());
        self.link(self.ring(place), entity);
        self.change_count(place, 1.0);
        self.note_passage(place, entity, true);
        if self.declared(place).is_some() {
            (self.place_record(place) + place::ARRIVED).increase_float(1.0);
        }
    }

    pub fn remove_entity(&self, place: PlaceAt<'b>, entity: Int<'b>) {
        self.unlink(entity);
        self.stop_waiting(place, entity);
        self.leave_indexes(place, entity);
        self.change_count(place, -1.0);
        self.note_passage(place, entity, false);
        self.notify_place(place, Shift::Fall);
    }

    fn change_count(&self, place: PlaceAt<'b>, by: f64) {
        let record = self.place_record(place);
        match place {
            PlaceAt::Member(..) => self.change_level(record, |count| count + by),
            PlaceAt::Attribute { .. } => (record + INNER_COUNT).increase_float(by),
        };
    }

    /// Has new entities enter, the oldest first, each as if it had done so when it was born.
    fn line_up_by_birth(&self, entity: EntityId, make_each: impl FnOnce(&dyn Fn(Int<'b>)), enter: impl Fn(Int<'b>)) {
        let (b, born) = (self.b, self.all.shape(entity).born.expect("it is given"));
        let items = b.slot(self.help(&batches::EMPTY, values![b.int(0)]));
        make_each(&|made| items.set(self.help(&batches::PUSH, values![items.int(), made])));
        let for_each = |each: &dyn Fn(Int<'b>)| {
            b.count(0, (items.int() + batch::COUNT).load(), |at| each((items.int() + batch::ITEMS + at).load()));
        };
        for_each(&|made| self.stage(&[(made + born).load().to_float()]));
        self.help(&batches::SORT, values![items.int(), b.int(1)]);
        for_each(&|made| {
            enter(made);
            (made + ENTERED).store((made + born).load());
        });
        self.help(&batches::FREE, values![items.int()]);
    }

    /// Gives the place that this is the code of its content at the start.
    pub fn fill_place(&self, declared: &'a Place) {
        let (b, place, record, span) =
            (self.b, PlaceAt::Member(self.id, self.instance()), self.record(), self.member.span);
        match &declared.content {
            Content::Pool(_) => return,
            Content::Amount(initial) => {
                let amount = self.amount(initial, self.id);
                [level::VALUE, place::ARRIVED, place::MOST]
                    .into_iter()
                    .for_each(|part| (record + part).store_float(amount));
                if self.all.is_state(self.id) {
                    self.set_state(self.id, self.instance(), amount);
                }
                self.tell_set(self.id, self.instance(), amount, span);
            }
            Content::Entities(entity, stocks) => {
                for stock in stocks {
                    let count = self.number(&stock.count);
                    let message = "a place cannot start with {0} entities";
                    self.fault_if(
                        !count.ge(0.0) | count.ne(count.floor()),
                        stock.count.span,
                        message,
                        "give a whole number",
                        &[count],
                    );
                    let make_each = |then: &dyn Fn(Int<'b>)| {
                        b.count(0, count.to_int(), |row| {
                            self.local(stock.row).set(row.to_float());
                            self.count_turn(span);
                            then(self.entity(&stock.make));
                        });
                    };
                    let enter = |made| {
                        self.link_entity(place, made);
                        self.tell_move(*entity, made, b.int(0), self.spot(place), span);
                    };
                    if stock.is_born_earlier() {
                        self.line_up_by_birth(*entity, make_each, enter);
                    } else {
                        make_each(&enter);
                    }
                }
            }
        }
        let content = (record + level::VALUE).load_float();
        (record + place::OPENING).store_float(content);
        if let Some(ceiling) = self.ceiling(place) {
            b.rarely(!content.le(ceiling * (1.0 + situa_engine::ROUNDING)), || {
                let message = "this place starts with {0}, which is more than its capacity of {1}";
                self.fault_in(self.member.unit.as_ref(), span, message, "raise the capacity", &[content, ceiling]);
            });
        }
    }
}
