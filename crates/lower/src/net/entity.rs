//! Entities: their records, and making, copying and ending them.

use super::place::{INNER_COUNT, INNER_RING, INNER_SIZE, PlaceAt};
use crate::code::{Code, values};
use crate::lowering::{Lowering, Signature};
use crate::survey::{Key, Shift};
use situa_diagnostics::Span;
use situa_engine::layout::{ENTERED, cell, link};
use situa_engine::trace::Tell;
use situa_ir::{Float, Int, Type};
use situa_model::{Content, EntityId, Expr, ExprKind, Field, Holds, Kind, Make, MemberId, Place, Source};

/// Where the parts of an entity lie. What nothing reads is left out.
pub struct Shape {
    pub born: Option<usize>,
    pub id: Option<usize>,
    /// Its first entry in an index.
    pub entries: Option<usize>,
    /// The chain of its tickets, and then the instance of its place.
    pub tickets: Option<usize>,
    /// Its holding while it is held and can be preempted, or else 0.
    pub holding: Option<usize>,
    pub attributes: Vec<Option<usize>>,
    pub size: usize,
}

pub fn entity_of(ty: situa_model::Type) -> EntityId {
    match ty {
        situa_model::Type::Entity(entity) | situa_model::Type::Batch(entity) => entity,
        _ => unreachable!("it is an entity"),
    }
}

impl Lowering<'_> {
    pub fn shape(&self, entity: EntityId) -> Shape {
        let (facts, trace) = (self.facts, self.options.trace);
        let mut size = ENTERED + 1;
        let mut part = |is_needed: bool, words: usize| {
            size += if is_needed { words } else { 0 };
            is_needed.then(|| size - words)
        };
        let born = part(trace || facts.fields_read.contains(&(entity, Field::Born)), 1);
        let id = part(facts.reads_ids || trace, 1);
        let entries = part(self.survey.indexes.borrow().iter().any(|index| index.entity == entity), 1);
        let has_it = |place: &MemberId| matches!(self.model[*place].kind, Kind::Place(Place { content: Content::Entities(kind, _), .. }) if kind == entity);
        let tickets = part(facts.demand.ticketed.keys().any(has_it), 2);
        let holding = part(facts.contested_kinds.contains(&entity), 1);
        let attributes =
            self.model[entity].attributes.iter().enumerate().map(|(position, attribute)| match attribute.holds {
                Holds::Place(_) => part(true, INNER_SIZE),
                Holds::Value(_) => part(trace || facts.fields_read.contains(&(entity, Field::Attribute(position))), 1),
            });
        Shape { born, id, entries, tickets, holding, attributes: attributes.collect(), size }
    }

    pub(super) fn entity_supply(&self, entity: EntityId) -> usize {
        let name = || format!("the entities `{}`", self.model[entity].name);
        self.supply(Key::of(&self.model[entity], "entities"), name, Some(self.shape(entity).size))
    }

    /// The attributes that are places: their positions, and what they hold.
    pub(super) fn inner_places(&self, entity: EntityId) -> Vec<(usize, EntityId)> {
        let attributes = self.model[entity].attributes.iter().enumerate();
        attributes
            .filter_map(
                |(position, it)| if let Holds::Place(inner) = it.holds { Some((position, inner)) } else { None },
            )
            .collect()
    }
}

impl<'a, 'b> Code<'a, 'b> {
    pub fn attribute(&self, owner: &'a Expr, attribute: usize) -> Float<'b> {
        let offset = self.all.shape(entity_of(owner.ty)).attributes[attribute].expect("it is read");
        (self.entity(owner) + offset).load_float()
    }

    /// The values lie side by side, since each of them counts as read.
    pub fn element(&self, offset: &'a Expr, values: &'a [Expr]) -> Float<'b> {
        let ExprKind::Field(owner, Field::Attribute(first)) = &values[0].kind else {
            unreachable!("it is an attribute")
        };
        let first = self.all.shape(entity_of(owner.ty)).attributes[*first].expect("it is read");
        let ExprKind::Read(offset) = &offset.kind else { unreachable!("it reads a table") };
        let offset = self.resolve(offset);
        (self.entity(owner) + offset + first).load_float()
    }

    /// An entity's id, or one of its moments.
    pub fn stamp(&self, owner: &'a Expr, field: Field) -> Int<'b> {
        let shape = self.all.shape(entity_of(owner.ty));
        let offset = match field {
            Field::Id => shape.id,
            Field::Born => shape.born,
            _ => Some(ENTERED),
        };
        (self.entity(owner) + offset.expect("it is read")).load()
    }

    /// `change` gets a way to read the old value, and gives the new one.
    pub fn set_attribute(
        &self,
        owner: &'a Expr,
        attribute: usize,
        change: impl FnOnce(&dyn Fn() -> Float<'b>) -> Float<'b>,
    ) {
        let entity = entity_of(owner.ty);
        let (record, offset) = (self.entity(owner), self.all.shape(entity).attributes[attribute]);
        let value = change(&|| offset.map_or(self.b.float(0.0), |offset| (record + offset).load_float()));
        let Some(offset) = offset else { return };
        if self.all.facts.edited_in_place.contains(&(entity, attribute)) {
            self.write(record + offset, value, Source::Attribute(entity, attribute), self.b.int(0));
            self.note_edit(entity, attribute, record);
        } else {
            (record + offset).store_float(value);
        }
    }

    fn new_entity(&self, entity: EntityId) -> Int<'b> {
        let shape = self.all.shape(entity);
        let record = self.allocate(self.all.entity_supply(entity), shape.size);
        if self.all.facts.fields_read.contains(&(entity, Field::Entered)) {
            (record + ENTERED).store(self.now());
        }
        shape.born.inspect(|&born| (record + born).store(self.now()));
        shape.holding.inspect(|&holding| (record + holding).store(0));
        shape.id.inspect(|&id| (record + id).store(self.cell(cell::ENTITIES_MADE).increase(1)));
        for (position, _) in self.all.inner_places(entity) {
            let place = record + shape.attributes[position].expect("a place is kept");
            (place + INNER_COUNT).store_float(0.0);
            [link::NEXT, link::PREVIOUS]
                .into_iter()
                .for_each(|end| (place + INNER_RING + end).store(place + INNER_RING));
        }
        record
    }

    pub fn make(&self, make: &'a Make) -> Int<'b> {
        let (record, shape) = (self.new_entity(make.entity), self.all.shape(make.entity));
        self.local(make.this).set(record);
        let set = |(attribute, value): &'a (usize, Expr)| {
            let value = self.finite(value);
            shape.attributes[*attribute].inspect(|&offset| (record + offset).store_float(value));
        };
        let (before, after) = make.attributes.split_at(make.born.as_ref().map_or(0, |(turn, _)| *turn));
        before.iter().for_each(set);
        if let Some((_, born)) = &make.born {
            (record + shape.born.expect("it is given")).store(self.birth(born));
        }
        after.iter().for_each(set);
        record
    }

    pub fn copy(&self, original: &'a Expr) -> Int<'b> {
        self.copy_of(entity_of(original.ty), self.entity(original))
    }

    /// The copy has its own id, and the time of birth of the original.
    fn copy_of(&self, entity: EntityId, original: Int<'b>) -> Int<'b> {
        let key = Key::of(&self.model[entity], "copy");
        let function = self.all.function(key, MemberId(0), Signature::of_instance(Some(Type::Int)), move |code| {
            let (original, shape) = (code.b.parameter(0).int(), code.all.shape(entity));
            let copy = code.new_entity(entity);
            let values = code.model[entity]
                .attributes
                .iter()
                .zip(&shape.attributes)
                .filter(|(it, _)| matches!(it.holds, Holds::Value(_)));
            for offset in values.filter_map(|(_, offset)| *offset).chain(shape.born) {
                (copy + offset).store((original + offset).load());
            }
            for (attribute, inner) in code.all.inner_places(entity) {
                let place = |owner| PlaceAt::Attribute { entity, attribute, owner };
                code.nested(code.model[entity].span, || {
                    code.for_ring(code.ring(place(original)), |part| {
                        code.add_entity(place(copy), code.copy_of(inner, part))
                    });
                });
            }
            code.b.leave(Some(copy.into()));
        });
        self.b.call(function, values![original], Some(Type::Int)).expect("it gives the copy").int()
    }

    /// Lets an entity leave the model, with all that is in its places.
    pub fn discard(&self, entity: EntityId, record: Int<'b>, span: Span) {
        self.tell_move(entity, record, self.own_spot(), self.b.int(0), span);
        self.free_entity(entity, record);
    }

    fn free_entity(&self, entity: EntityId, record: Int<'b>) {
        if !self.all.inner_places(entity).is_empty() {
            let key = Key::of(&self.model[entity], "empty");
            let function = self.all.function(key, MemberId(0), Signature::of_instance(None), move |code| {
                let (owner, span) = (code.b.parameter(0).int(), code.model[entity].span);
                for (attribute, inner) in code.all.inner_places(entity) {
                    let place = PlaceAt::Attribute { entity, attribute, owner };
                    code.nested(span, || {
                        code.for_ring(code.ring(place), |part| {
                            code.tell_move(inner, part, code.spot(place), code.b.int(0), span);
                            code.free_entity(inner, part);
                        });
                    });
                }
            });
            self.b.call(function, values![record], None);
        }
        self.free(self.all.entity_supply(entity), record);
    }

    /// Where an entity is while this code owns it.
    pub fn own_spot(&self) -> Int<'b> {
        self.name(self.id, self.instance())
    }

    /// Where the entity of a `put` comes from.
    pub fn spot_of(&self, value: &Expr) -> Int<'b> {
        if matches!(value.kind, ExprKind::Local(_)) { self.own_spot() } else { self.b.int(0) }
    }

    pub fn tell_move(&self, entity: EntityId, record: Int<'b>, from: Int<'b>, to: Int<'b>, span: Span) {
        self.tell_hold(entity, record, [from, to], false, span);
    }

    /// A move that may be the start or the end of a hold.
    pub fn tell_hold(&self, entity: EntityId, record: Int<'b>, [from, to]: [Int<'b>; 2], held: bool, span: Span) {
        if self.is_traced() {
            let shape = self.all.shape(entity);
            let born = (record + shape.born.expect("a trace has births")).load().to_float();
            let attributes = shape.attributes.iter().flatten().map(|&offset| (record + offset).load_float());
            let staged: Vec<_> =
                [born, self.b.float(f64::from(u8::from(held)))].into_iter().chain(attributes).collect();
            let id = (record + shape.id.expect("a trace has ids")).load();
            self.tell_with(Tell::Move, span, &[id, from, to], &staged);
        }
    }

    pub fn notify_attribute(&self, entity: EntityId, attribute: usize) {
        self.notify(Source::Attribute(entity, attribute), self.b.int(0), Shift::Either);
    }
}
