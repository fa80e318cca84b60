//! The search of one line for its entities.

use super::PlaceAt;
use super::index_plan::conjuncts;
use crate::code::{Code, values};
use crate::sleep::Sleeper;
use crate::survey::Key;
use situa_engine::batch as batches;
use situa_engine::layout::{batch, link};
use situa_ir::{Float, Int, Label, Slot};
use situa_model::{Expr, PlaceRef, Selection};

/// Whether two places may be one.
fn may_meet(one: &PlaceRef, other: &PlaceRef) -> bool {
    match (one, other) {
        (PlaceRef::Member(one), PlaceRef::Member(other)) => one.member == other.member,
        (PlaceRef::Attribute(one, this), PlaceRef::Attribute(other, that)) => one.ty == other.ty && this == that,
        _ => false,
    }
}

pub fn competes(selection: &Selection, source: &PlaceRef) -> bool {
    selection.from.iter().any(|place| may_meet(place, source))
}

/// A line as it is searched.
pub struct Request<'a, 'b, 'r> {
    pub selection: &'a Selection,
    /// The lines before it, whose entities it cannot have.
    pub earlier: &'r [&'a Selection],
    /// The place at a position of `from`.
    pub place: &'r dyn Fn(usize) -> PlaceAt<'b>,
    /// The size of its batch, if that is not to be read from the line.
    pub size: Option<Float<'b>>,
    /// The frame of the firing, or 0.
    pub own: &'r dyn Fn() -> Int<'b>,
    /// The priority of the claim, unless that depends on its entities.
    pub priority: Option<&'r dyn Fn() -> Float<'b>>,
    /// The entity that the search is at, if those of this line sleep.
    pub sleeper: Option<&'r Sleeper<'a, 'b>>,
}

impl<'a, 'b> Code<'a, 'b> {
    /// Goes on with the first choice of a line, and `which` set to the position of its place. Gives the places, and the
    /// label that tries the next choice.
    pub fn select(&self, request: &Request<'a, 'b, '_>, which: Slot<'b>, unmet: Label) -> (Vec<PlaceAt<'b>>, Label) {
        let (b, chosen, selection) = (self.b, self.b.label(), request.selection);
        let (mut places, mut retries) = (Vec::new(), Vec::new());
        let sizes = selection.batch.as_ref().map(|(least, most)| match request.size {
            Some(size) => (size, Some(size)),
            None => (self.number(least), most.as_ref().map(|most| self.number(most))),
        });
        for (position, source) in selection.from.iter().enumerate() {
            let (place, exhausted) = ((request.place)(position), b.label());
            which.set(b.int(position));
            let candidates = |end| match &selection.preempt {
                None => self.candidates(request, source, place, end),
                Some(condition) => self.free_or_held(request, place, condition, end),
            };
            retries.push(match sizes {
                None => candidates(exhausted),
                Some(sizes) => self.gather_batch(selection, sizes, candidates, exhausted),
            });
            b.jump(chosen);
            b.place(exhausted);
            places.push(place);
        }
        b.jump(unmet);
        let retry = b.label();
        b.place_ahead(retry);
        b.switch(which.int(), &retries);
        b.place(chosen);
        (places, retry)
    }

    /// As `candidates`, followed by the entities that others hold.
    fn free_or_held(
        &self,
        request: &Request<'a, 'b, '_>,
        place: PlaceAt<'b>,
        condition: &'a Expr,
        end: Label,
    ) -> Label {
        let (b, source) = (self.b, &request.selection.from[0]);
        let (is_held, [none_free, found, next]) = (b.slot(b.int(false)), [(); 3].map(|()| b.label()));
        let next_free = self.candidates(request, source, place, none_free);
        b.jump(found);

        b.place(none_free);
        self.require(condition, end);
        is_held.set(b.int(true));
        let next_held = self.held_candidates(request, place, end);
        b.jump(found);

        b.place_ahead(next);
        b.switch(is_held.int(), &[next_free, next_held]);
        b.place(found);
        next
    }

    /// Goes on with as large a batch as there is. Gives the label that tries a smaller one.
    fn gather_batch(
        &self,
        selection: &'a Selection,
        (least, most): (Float<'b>, Option<Float<'b>>),
        candidates: impl FnOnce(Label) -> Label,
        too_few: Label,
    ) -> Label {
        let (b, items, gathered) = (self.b, self.local(selection.local), self.b.label());
        let size = || (items.int() + batch::COUNT).load().to_float();
        let stop_if_full = || most.inspect(|&most| b.jump_if((size() + 1.0).gt(most), gathered));
        let scratch = self.scratch(Key::of(selection, "batch"));
        self.start_batch(scratch, items);
        stop_if_full();
        let next = candidates(gathered);
        self.add_to_batch(scratch, items, self.local(selection.candidate).int());
        stop_if_full();
        b.jump(next);
        let smaller = b.label();
        b.place_ahead(smaller);
        (items.int() + batch::COUNT).increase(-1);
        b.place(gathered);
        b.jump_unless(size().ge(least.max(0.0)), too_few);
        smaller
    }

    /// The word that keeps a batch between searches, until a grant takes it.
    pub fn scratch(&self, key: Key) -> Int<'b> {
        self.cell(self.all.once(key, || self.all.reserve(1)))
    }

    fn start_batch(&self, scratch: Int<'b>, items: Slot<'b>) {
        items.set(self.help(&batches::EMPTY, values![scratch.load()]));
        scratch.store(items.int());
    }

    fn add_to_batch(&self, scratch: Int<'b>, items: Slot<'b>, entity: Int<'b>) {
        items.set(self.help(&batches::PUSH, values![items.int(), entity]));
        scratch.store(items.int());
    }

    /// Goes on with the candidate set to the first entity that the line can take from a place, or jumps to `end`.
    /// Gives the label that goes to the next.
    fn candidates(&self, request: &Request<'a, 'b, '_>, source: &'a PlaceRef, place: PlaceAt<'b>, end: Label) -> Label {
        let Request { selection, earlier, sleeper, .. } = *request;
        let (b, candidate) = (self.b, self.local(selection.candidate));
        let index = if let PlaceRef::Member(source) = source { self.index_of(source) } else { None };
        let needs_sorting = !selection.order.is_empty() && !index.as_ref().is_some_and(|index| index.is_ordered);
        let (scratch, items) =
            (needs_sorting.then(|| self.scratch(Key::of(selection, "sorted"))), b.empty_slot(situa_ir::Type::Int));
        scratch.inspect(|&scratch| self.start_batch(scratch, items));
        let walked = if needs_sorting { b.label() } else { end };
        let next = match &index {
            Some(index) => self.walk_index(index, sleeper, place.which(), candidate, walked),
            None => {
                let head = self.ring(place);
                candidate.set(head);
                self.walk(|| {
                    candidate.set((candidate.int() + link::NEXT).load());
                    b.jump_if(candidate.int().eq(head), walked);
                })
            }
        };
        self.skip_taken(source, earlier, candidate, next);
        index
            .map_or(conjuncts(selection.filter.as_ref()), |index| index.rest)
            .into_iter()
            .for_each(|part| self.require_or_sleep(part, sleeper.as_slice(), next));
        let Some(scratch) = scratch else { return next };
        self.stage(&selection.order.iter().map(|key| self.ranking(key, || self.number(key))).collect::<Vec<_>>());
        self.add_to_batch(scratch, items, candidate.int());
        b.jump(next);
        b.place(walked);
        self.help(&batches::SORT, values![items.int(), b.int(selection.order.len())]);
        self.walk_batch(items.int(), candidate, end)
    }

    /// Jumps to `next` if an earlier line has the candidate.
    pub(super) fn skip_taken(&self, source: &PlaceRef, earlier: &[&'a Selection], candidate: Slot<'b>, next: Label) {
        for other in earlier.iter().filter(|other| competes(other, source)) {
            let taken = self.local(other.local).int();
            let is_taken = match other.batch {
                None => taken.eq(candidate.int()),
                Some(_) => self.help(&batches::CONTAINS, values![taken, candidate.int()]).int(),
            };
            self.b.jump_if(is_taken, next);
        }
    }

    /// Goes on with `item` set to the first of a batch. Gives the label that goes to the next.
    pub fn walk_batch(&self, items: Int<'b>, item: Slot<'b>, end: Label) -> Label {
        let (b, position) = (self.b, self.b.slot(self.b.int(0)));
        self.walk(|| {
            b.jump_unless(position.int().lt((items + batch::COUNT).load()), end);
            item.set((items + batch::ITEMS + position.int()).load());
            position.set(position.int() + 1);
        })
    }

    /// Takes a first step. Gives the label that takes another.
    fn walk(&self, step: impl FnOnce()) -> Label {
        let next = self.b.label();
        self.b.place(next);
        step();
        next
    }
}
