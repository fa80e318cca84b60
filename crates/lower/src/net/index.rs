//! Keeping the indexes of places up to date as entities come and go, and walking over them.

use super::{Index, PlaceAt};
use crate::code::{Code, values};
use crate::lowering::Signature;
use crate::schedule::whole;
use crate::sleep::{Sleeper, size_of_sleeper};
use crate::survey::Key;
use situa_engine::alarm::Class;
use situa_engine::layout::{self, ENTERED, entry, node, reactor, tree, waitlist};
use situa_engine::{index as indexes, sleep, tree as trees};
use situa_ir::{Float, Int, Label, Slot, Type};
use situa_model::{Content, Expr, Kind, MemberId, Place, Ref};

/// An int that sorts as the number does; the same as [`situa_engine::tree::key`].
pub fn sort_key(value: Float) -> Int {
    let bits = (value + 0.0).bits();
    bits ^ (-(bits >> 63) >> 1)
}

/// Where the sleeper of an entry lies, which is after its own node.
fn sleeper_in_entry(index: &Index) -> usize {
    entry::NODE + node::KEYS + index.keys().count()
}

/// Where the nodes of an entry end: its own, and then its sleeper or the node by which it is parked.
fn end_of_nodes(index: &Index) -> usize {
    let sleeper = if index.hurdles.is_empty() { 0 } else { size_of_sleeper(&index.hurdles) };
    sleeper_in_entry(index) + index.partner.map_or(sleeper, |_| node::KEYS + 1 + index.keys().count())
}

impl<'a, 'b> Code<'a, 'b> {
    /// The tree of this instance's index for an instance of its place. That of its parked entities follows it.
    pub fn index_tree(&self, index: &Index<'a>, place: Int<'b>) -> Int<'b> {
        let keys = index.keys().count();
        let (trees, place) = match (&index.wiring, index.partner) {
            (None, _) => (vec![keys; self.model[index.source.member].instances() as usize], place),
            (_, None) => (vec![keys], self.b.int(0)),
            (_, Some(_)) => (vec![keys, keys + 1], self.b.int(0)),
        };
        let records =
            self.all.records(Key::of(index.source, "trees"), self.id, trees.len() * tree::SIZE, |_, first| {
                (first + tree::KEYS..)
                    .step_by(tree::SIZE)
                    .zip(&trees)
                    .for_each(|(word, &keys)| self.all.preset(word, keys as u64));
            });
        self.at(records, self.instance()) + place * tree::SIZE
    }

    /// Goes on with `item` set to the first entity of an index that may serve. Gives the label that goes to the next.
    pub fn walk_index(
        &self,
        index: &Index<'a>,
        sleeper: Option<&Sleeper<'a, 'b>>,
        place: Int<'b>,
        item: Slot<'b>,
        end: Label,
    ) -> Label {
        let (b, tree) = (self.b, self.index_tree(index, place));
        if let Some(sleeper) = sleeper {
            return self.walk_awake(sleeper, (tree, (sleeper_in_entry(index) - entry::NODE) as i64), item, end, || {});
        }
        if let Some((_, wanted)) = index.equal {
            b.jump_unless((tree + tree::FIRST).load(), end);
            return self.walk_key(tree, self.sought_key(wanted), item, end);
        }
        self.walk_nodes((tree + tree::FIRST).load(), item, end, |node| {
            if let Some(partners) = index.partner.and_then(|(source, _)| self.index_of(source)) {
                node.set(self.help(&indexes::MATCHED, values![node.int(), self.index_tree(&partners, b.int(0))]));
            }
        })
    }

    /// The key that an index is asked for. One that is missing matches no other, not even one that is missing too.
    pub fn sought_key(&self, wanted: &'a Expr) -> Int<'b> {
        let value = self.number(wanted);
        let is_missing = if self.all.facts.has_missing { value.is_nan() } else { self.b.int(false) };
        // It is the key of a NaN that no operation makes.
        is_missing.select(self.b.int(i64::MIN), sort_key(value)).int()
    }

    /// Walks over the items of a tree whose first key is this one.
    pub fn walk_key(&self, tree: Int<'b>, key: Int<'b>, item: Slot<'b>, end: Label) -> Label {
        self.walk_nodes(self.help(&trees::SEEK, values![tree, key]).int(), item, end, |node| {
            self.b.jump_unless(node.int(), end);
            self.b.jump_unless((node.int() + node::KEYS).load().eq(key), end);
        })
    }

    /// Walks over the items of a tree from one node on. `settle` may move on from each node, or end the walk.
    pub fn walk_nodes(&self, first: Int<'b>, item: Slot<'b>, end: Label, settle: impl FnOnce(Slot<'b>)) -> Label {
        let (b, node, arrived, next) = (self.b, self.b.slot(first), self.b.label(), self.b.label());
        b.jump(arrived);
        b.place_ahead(next);
        node.set(self.help(&trees::NEXT, values![node.int()]));
        b.place(arrived);
        settle(node);
        b.jump_unless(node.int(), end);
        item.set((node.int() + node::ITEM).load());
        next
    }

    fn indexes_of(&self, place: PlaceAt) -> Vec<Index<'a>> {
        let PlaceAt::Member(member, _) = place else { return vec![] };
        self.all.survey.indexes.borrow().iter().filter(|index| index.source.member == member).cloned().collect()
    }

    pub fn enter_indexes(&self, place: PlaceAt<'b>, entity: Int<'b>) {
        for (position, index) in self.indexes_of(place).into_iter().enumerate() {
            if position == 0 {
                (entity + self.all.shape(index.entity).entries.expect("it is indexed")).store(0);
            }
            let (owner, key, planned) = (index.claim.member, Key::of(index.source, "enter"), index.clone());
            let function = self
                .all
                .function(key, owner, Signature(vec![Type::Int; 3], None), move |code| code.enter_index(&planned));
            let call = |instance: Int<'b>| _ = self.b.call(function, values![instance, entity, place.which()], None);
            if index.route.is_empty() {
                self.for_takers(owner, index.source, index.wiring.as_deref(), place.which(), call);
            } else {
                self.for_routed(&index, entity, place.which(), call);
            }
        }
    }

    /// Runs `each` for the instances of a transition whose line may name an instance of a place.
    pub fn for_takers(
        &self,
        transition: MemberId,
        source: &Ref,
        wiring: Option<&[Option<u32>]>,
        place: Int<'b>,
        each: impl FnOnce(Int<'b>),
    ) {
        let Some(wiring) = wiring else { return self.b.count(0, self.model[transition].instances(), each) };
        let lists = self.all.once(Key::of(source, "takers"), || {
            let mut takers = vec![Vec::new(); self.model[source.member].instances() as usize];
            for (place, taker) in wiring.iter().zip(0..) {
                place.inspect(|&place| takers[place as usize].push(taker));
            }
            self.all.lists(&takers)
        });
        self.for_list(lists, place, each);
    }

    pub fn leave_indexes(&self, place: PlaceAt<'b>, entity: Int<'b>) {
        let (b, indexes) = (self.b, self.indexes_of(place));
        let Some(index) = indexes.first() else { return };
        let first = (entity + self.all.shape(index.entity).entries.expect("it is indexed")).load();
        b.when(first, || {
            for index in indexes.iter().filter(|index| index.marks_claim() || !index.hurdles.is_empty()) {
                let record = b.slot(first);
                b.repeat(|end| {
                    let is_own = (record.int() + entry::SUPPLY).load().eq(self.entries(index));
                    b.when(is_own, || self.end_entry(index, record.int()));
                    record.set((record.int() + entry::CHAIN).load());
                    b.jump_unless(record.int(), end);
                });
            }
            self.help(&indexes::DROP, values![first]);
        });
    }

    fn end_entry(&self, index: &Index<'a>, record: Int<'b>) {
        if !index.hurdles.is_empty() {
            self.quit_sleep(record + sleeper_in_entry(index));
        }
        // The claim may rank better with the entity that is next.
        if index.marks_claim() {
            let owner = self.within(index.claim.member, (record + layout::alarm::INSTANCE).load());
            self.mark(owner.reactor(index.claim), false);
        }
    }

    /// The supply of an index's entries.
    fn entries(&self, index: &Index<'a>) -> usize {
        let name = || format!("the order in which `{}` takes", self.model.name(index.claim.member));
        self.all.supply(Key::of(index.source, "entries"), name, None)
    }

    /// Indexes the entities that places start with, once everything that an index may read has its value.
    pub fn index_stocks(&self) {
        self.start_routes();
        let stocked = self.model.iter().filter(|&(id, member)| {
            matches!(&member.kind, Kind::Place(Place { content: Content::Entities(_, stocks), .. }) if !stocks.is_empty())
                && !self.indexes_of(PlaceAt::Member(id, self.b.int(0))).is_empty()
        });
        self.follow("index stocks", &whole(self.model, stocked.map(|(id, _)| id)), |root, id, from, to| {
            root.b.count(from, to, |instance| {
                let place = PlaceAt::Member(id, instance);
                root.for_ring(root.ring(place), |entity| root.enter_indexes(place, entity));
            });
        });
    }

    /// The function that gets an instance of the transition, an entity, and the instance of the place that it entered.
    fn enter_index(&self, index: &Index<'a>) {
        let (entity, place) = (self.b.parameter(1).int(), self.b.parameter(2).int());
        self.local(index.selection.candidate).set(entity);
        self.when_all(index.fixed.iter().copied(), || {
            let wait = index.selection.after.as_ref().map(|after| (after, self.duration(after)));
            let (record, drawn) = self.new_entry(index, entity);
            (record + entry::HOME).store(self.index_tree(index, place));
            if !index.hurdles.is_empty() {
                let (sleeper, node) = (record + sleeper_in_entry(index), record + entry::NODE);
                self.start_sleeper(sleeper, node, self.index_tree(index, place), self.reactor(index.claim));
            }
            if index.marks_claim() {
                (record + layout::alarm::INSTANCE).store(self.instance());
                self.mark_for(reactor::INPUT | reactor::ENTITIES, self.reactor(index.claim), false);
            }
            let Some((after, wait)) = wait else { return self.list_entry(index.source, record) };
            let (source, claim, holds) = (index.source, index.claim, index.selection.hold);
            let ripen = self.all.function(Key::of(source, "ripen"), self.id, Signature::entry(), move |code| {
                code.with_entries(|| {
                    let record = code.enter_with_alarm();
                    code.list_entry(source, record);
                    code.review_ripened(source.member, (record + entry::NODE + node::ITEM).load());
                    code.mark_for(reactor::INPUT | reactor::RIPE, code.reactor(claim), false);
                    code.notify_strict_places();
                    if holds {
                        code.mark_regains(source.member);
                    }
                });
            });
            let ripen = self.all.alarm_code(ripen, 0, Class::Wake);
            (record + layout::alarm::CODE).store(ripen);
            self.note_drawn_alarm(record, ripen, drawn as isize, after);
            (record + layout::alarm::INSTANCE).store(self.instance());
            let Some(kept) = self.due_in_entry(index) else { return self.set_alarm(record, self.now() + wait) };
            let (entered, now) = ((entity + ENTERED).load(), self.now());
            if self.drawn_size(after).is_some() {
                (record + drawn + layout::drawn::START).store(entered);
            }
            let due = entered + wait;
            (record + kept).store(due);
            self.set_alarm(record, due.lt(now).select(now, due).int());
        });
    }

    /// Where an entry keeps the end of its `after`, if that may lie before the start of the run.
    pub(super) fn due_in_entry(&self, index: &Index<'a>) -> Option<usize> {
        let has_waited = matches!(&self.model[index.source.member].kind, Kind::Place(it) if it.starts_with_waits());
        (has_waited && index.selection.after.is_some()).then(|| end_of_nodes(index))
    }

    /// Gives the entry, and where in it the draw of its `after` is noted.
    fn new_entry(&self, index: &Index<'a>, entity: Int<'b>) -> (Int<'b>, usize) {
        let supply = self.entries(index);
        let keys: Vec<_> = index.keys().map(|key| sort_key(self.number(key))).collect();
        let asked = index.partner.map(|(_, wanted)| self.sought_key(wanted));
        let parked = entry::NODE + node::KEYS + keys.len();
        let drawn = self.due_in_entry(index).map_or(end_of_nodes(index), |due| due + 1);
        let drawn_size = index.selection.after.as_ref().and_then(|after| self.drawn_size(after));
        let record = self.allocate(supply, drawn + drawn_size.unwrap_or(0));
        let serial = self.cell(self.all.once(Key::only("arrivals"), || self.all.reserve(1))).increase(1);
        let fill = |node: Int<'b>, item: Int<'b>, first_key: Option<Int<'b>>| {
            (node + node::ITEM).store(item);
            (node + node::SERIAL).store(serial);
            first_key
                .iter()
                .chain(&keys)
                .enumerate()
                .for_each(|(position, &key)| (node + node::KEYS + position).store(key));
        };
        fill(record + entry::NODE, entity, None);
        if asked.is_some() {
            fill(record + parked, record, asked);
            (record + entry::PARKED).store(record + parked);
        }
        let chain = entity + self.all.shape(index.entity).entries.expect("it is indexed");
        (record + entry::SUPPLY).store(supply);
        (record + entry::CHAIN).store(chain.load());
        chain.store(record);
        (record, drawn)
    }

    /// Makes an entity one that the line can take, and so a match for those of an earlier line.
    fn list_entry(&self, source: &Ref, record: Int<'b>) {
        self.help(&trees::INSERT, values![(record + entry::HOME).load(), record + entry::NODE]);
        if self.all.survey.awaited_keys.borrow().contains(&Key::of(source, "awaited keys")) {
            let list = self.at(self.all.lists_of_keys(source, self.id), self.instance());
            self.b.when((list + waitlist::COUNT).load(), || {
                self.help(&sleep::ROUSE_KEY, values![list, (record + entry::NODE + node::KEYS).load()]);
            });
        }
        let indexes = self.all.survey.indexes.borrow();
        for earlier in indexes.iter().filter(|it| it.partner.is_some_and(|(partner, _)| std::ptr::eq(partner, source)))
        {
            self.help(
                &indexes::UNPARK,
                values![self.index_tree(earlier, self.b.int(0)), (record + entry::NODE + node::KEYS).load()],
            );
        }
    }
}
