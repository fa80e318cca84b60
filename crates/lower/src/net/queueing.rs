//! Counting the entities that wait at a first claim, in the ways that [`crate::facts::Demand`] has planned.

use super::PlaceAt;
use crate::code::{Code, values};
use crate::facts::{Queueing, wiring};
use crate::lowering::{Lowering, Signature};
use crate::schedule::whole;
use crate::survey::Key;
use situa_engine::layout::{ENTERED, alarm, entry, place, waits};
use situa_engine::program::Role;
use situa_engine::tickets;
use situa_ir::{Int, Type};
use situa_model::{Content, Instance, Kind, MemberId, Place};

impl Lowering<'_> {
    /// Has all entities of a place looked at again when something changes that decides what they wait for.
    pub fn lower_queue(&self, id: MemberId) {
        let deciding = self.facts.demand.ticketed.get(&id).into_iter().flatten().flat_map(|queueing| {
            let Queueing { transition, selection: _, source, filter, needs } = queueing;
            let own = self.model[*transition].gate.iter().chain(&source.indices).chain(*filter);
            own.chain(needs.iter().flat_map(|need| need.exprs()))
        });
        let changing: Vec<_> =
            deciding.filter(|expr| !self.facts.is_settled(expr)).flat_map(|expr| self.facts.leaves_of(expr)).collect();
        let queueings = self.facts.demand.ticketed.get(&id).into_iter().flatten();
        let needs: Vec<_> = queueings.flat_map(|queueing| &queueing.needs).copied().collect();
        let named: Vec<_> = needs.iter().copied().filter(|need| !need.namers().is_empty()).collect();
        if changing.is_empty() && named.is_empty() {
            return;
        }
        let key = Key::of(&self.model[id], "review all");
        let reactors =
            self.reactors(key, id, if named.is_empty() { Role::Sensor } else { self.role_of_review(&needs) });
        self.watch(reactors, |watch| {
            changing.iter().for_each(|&source| watch.source(source));
            named.iter().flat_map(|need| need.named_from()).for_each(|source| watch.source(source));
        });
        let function = self.function(key, id, Signature::entry(), move |code| {
            code.b.when(if changing.is_empty() { code.may_be_named(&named) } else { code.b.int(true) }, || {
                code.for_ring(code.ring(PlaceAt::Member(id, code.instance())), |entity| code.review(id, entity));
            });
        });
        self.bind(reactors, function, 0);
    }
}

impl<'a, 'b> Code<'a, 'b> {
    fn tickets_of(&self, queue: MemberId, entity: Int<'b>) -> Option<Int<'b>> {
        self.all.facts.demand.ticketed.get(&queue)?;
        let kind = self.entity_in(PlaceAt::Member(queue, self.b.int(0)));
        Some(entity + self.all.shape(kind).tickets.expect("it may have tickets"))
    }

    /// Runs `each` for the waits of the resources that are listed for an instance of a place.
    fn for_listed(&self, queue: MemberId, instance: Int<'b>, each: impl Fn(Int<'b>)) {
        let Some(lists) = self.all.facts.demand.listed.get(&queue) else { return };
        let address = |resource: &Instance| self.all.waits(resource.member).at(resource.number) as u64;
        match &lists[..] {
            [few] if few.len() <= 3 => few.iter().for_each(|resource| each(self.b.int(address(resource)))),
            _ => {
                let lists = self.all.once(Key::of(&self.model[queue], "listed"), || {
                    self.all.lists(&lists.iter().map(|list| list.iter().map(address).collect()).collect::<Vec<_>>())
                });
                self.for_list(lists, instance, each);
            }
        }
    }

    /// An entity has entered a place and its indexes. One that the place starts with may have come before the start.
    pub fn start_waiting(&self, place: PlaceAt<'b>, entity: Int<'b>, is_stock: bool) {
        let PlaceAt::Member(queue, instance) = place else { return };
        self.for_listed(queue, instance, |waits| {
            self.start_wait(waits);
            if is_stock {
                (waits + waits::CARRIED).increase_float((self.now() - (entity + ENTERED).load()).to_float());
            }
        });
        if let Some(chain) = self.tickets_of(queue, entity) {
            chain.store(0);
            (chain + 1).store(instance);
            self.review(queue, entity);
        }
    }

    pub fn stop_waiting(&self, place: PlaceAt<'b>, entity: Int<'b>) {
        let PlaceAt::Member(queue, instance) = place else { return };
        if self.all.facts.demand.mirrored.contains(&queue) {
            (self.place_record(place) + place::DELAYED).increase((entity + ENTERED).load().ne(self.now()));
        }
        self.for_listed(queue, instance, |waits| self.end_wait(waits, (entity + ENTERED).load()));
        if let Some(chain) = self.tickets_of(queue, entity) {
            // What names a place may have come in this instant, and the review of all may be yet to come.
            let mut needs = self.all.facts.demand.ticketed[&queue].iter().flat_map(|queueing| &queueing.needs);
            if needs.any(|need| !need.namers().is_empty()) {
                self.ask_for_tickets(queue, entity);
            }
            self.b.when(chain.load(), || _ = self.help(&tickets::DROP, values![chain]));
        }
    }

    pub fn start_stocks_waiting(&self) {
        let demand = &self.all.facts.demand;
        let stocked = self.model.iter().filter(|(id, member)| {
            matches!(&member.kind, Kind::Place(Place { content: Content::Entities(_, stocks), .. }) if !stocks.is_empty())
                && (demand.listed.contains_key(id) || demand.ticketed.contains_key(id))
        });
        self.follow("stocks wait", &whole(self.model, stocked.map(|(id, _)| id)), |root, id, from, to| {
            root.b.count(from, to, |instance| {
                let place = PlaceAt::Member(id, instance);
                root.for_ring(root.ring(place), |entity| root.start_waiting(place, entity, true));
            });
        });
    }

    /// An entity is past an `after` of this transition.
    pub fn review_ripened(&self, queue: MemberId, entity: Int<'b>) {
        if self.all.facts.demand.ticketed.get(&queue).into_iter().flatten().any(|it| it.transition == self.id) {
            self.review(queue, entity);
        }
    }

    /// Gives an entity the tickets that it should have now, and no others.
    fn review(&self, queue: MemberId, entity: Int<'b>) {
        let chain = self.tickets_of(queue, entity).expect("it has tickets");
        self.ask_for_tickets(queue, entity);
        self.b.when(chain.load(), || _ = self.help(&tickets::SWEEP, values![chain]));
    }

    fn ask_for_tickets(&self, queue: MemberId, entity: Int<'b>) {
        let key = Key::of(&self.model[queue], "review");
        let function = self.all.function(key, queue, Signature::entry(), move |code| {
            let entity = code.b.parameter(1).int();
            let chain = code.tickets_of(queue, entity).expect("it has tickets");
            code.b.when(chain.load(), || _ = code.help(&tickets::REVIEW, values![chain]));
            for queueing in &code.all.facts.demand.ticketed[&queue] {
                let Queueing { transition, source, .. } = *queueing;
                let wiring = wiring(code.model, transition, source);
                let signature = Signature(vec![Type::Int; 2], None);
                let function = code.all.function(Key::of(source, "wants"), transition, signature, move |code| {
                    code.want_tickets(queueing, code.b.parameter(1).int())
                });
                let ask = |taker| _ = code.call_unseen(function, values![taker, entity], None);
                match code.index_of(source).filter(|index| !index.route.is_empty() && queueing.filter.is_some()) {
                    Some(index) => code.for_routed(&index, entity, (chain + 1).load(), ask),
                    None => code.for_takers(transition, source, wiring.as_deref(), (chain + 1).load(), ask),
                }
            }
        });
        self.b.call(function, values![self.b.int(0), entity], None);
    }

    /// Asks for the tickets that an entity needs for this instance of a transition.
    fn want_tickets(&self, queueing: &Queueing<'a>, entity: Int<'b>) {
        let Queueing { transition: _, selection, source, filter, needs } = queueing;
        let (b, end) = (self.b, self.b.label());
        let chain = self.tickets_of(source.member, entity).expect("it has tickets");
        let place = (chain + 1).load();
        self.local(selection.candidate).set(entity);
        self.member.gate.iter().for_each(|gate| self.require(gate, end));
        b.jump_unless(self.resolve(source).eq(place), end);
        filter.inspect(|filter| self.require(filter, end));
        let since = match self.index_of(source).filter(|_| selection.after.is_some()) {
            Some(index) => {
                let entries = entity + self.all.shape(index.entity).entries.expect("it is indexed");
                let (home, record) = (self.index_tree(&index, place), b.slot(entries.load()));
                b.repeat(|found| {
                    b.jump_unless(record.int(), end);
                    b.jump_if((record.int() + entry::HOME).load().eq(home), found);
                    record.set((record.int() + entry::CHAIN).load());
                });
                b.jump_if((record.int() + alarm::ORDER).load(), end);
                let at_start = self.due_in_entry(&index).map(|due| (record.int() + due).load());
                at_start.map_or(self.now(), |due| self.now().select(self.now(), due).int())
            }
            None => self.now().select(self.now(), (entity + ENTERED).load()).int(),
        };
        for &need in needs {
            self.when_needed(need, |waits| self.want_ticket(chain, waits, since));
        }
        b.place(end);
    }
}
