//! The code that tells, at the end of a run, what would be observed of those who still wait.

use super::PlaceAt;
use super::route::{Passages, Shortcut, Step, Value, is_settled, may_put, routes, takes};
use crate::code::Code;
use crate::facts::outer_locals;
use crate::lowering::{Lowering, Signature};
use crate::survey::Key;
use situa_engine::layout::{self, tree};
use situa_engine::left_out::Census;
use situa_engine::program::Records;
use situa_ir::{Int, Type};
use situa_model::*;
use std::collections::HashSet;

impl<'a> Lowering<'a> {
    fn census(
        &self,
        id: MemberId,
        observation: MemberId,
        instances: u32,
        write: impl for<'b> FnOnce(&Code<'a, 'b>) + 'a,
    ) {
        let key = Key::only("census").numbered(self.made.borrow().censuses.len() as u64);
        let function = self.function(key, id, Signature::entry(), move |code| {
            // An option that is off observes nothing, but for what is only disabled the wait goes on.
            code.when_all(code.member.gate.iter().filter(|gate| is_settled(code.model, gate)), || write(code));
        });
        self.made.borrow_mut().censuses.push(Census { observation, function, instances });
    }

    /// For the entities that a transition has yet to take.
    pub fn lower_censuses(&self, id: MemberId, transition: &'a Transition) {
        for route in routes(self.model, transition) {
            for (position, step) in route.steps.iter().enumerate() {
                let Step::Claim(claim) = *step else { continue };
                let rest = &route.steps[position + 1..];
                for take in takes(claim) {
                    let member_of_batch = rest.iter().find_map(|step| match *step {
                        Step::Each(local, batch) if batch == take.local => Some(local),
                        _ => None,
                    });
                    let entity = if take.batch.is_some() { member_of_batch } else { Some(take.local) };
                    let Some(entity) = entity else { continue };

                    let is_of_the_entity = |filter: &&Expr| {
                        is_settled(self.model, filter)
                            && outer_locals([Node::Expr(filter)]).iter().all(|&it| it == take.candidate)
                    };
                    let filter = take.filter.as_ref().filter(is_of_the_entity);
                    for mut shortcut in route.shortcuts(self, rest, &HashSet::from([entity])) {
                        if let Some(filter) = filter {
                            shortcut.steps.insert(0, Step::Test(filter, true));
                        }
                        self.census_of_places(id, take, entity, shortcut, filter.is_some());
                    }
                }
            }
        }
    }

    fn census_of_places(
        &self,
        id: MemberId,
        take: &'a Selection,
        entity: LocalId,
        shortcut: Shortcut<'a>,
        is_filtered: bool,
    ) {
        let places = take.from.iter().filter_map(|place| match place {
            PlaceRef::Member(place) if outer_locals(place.indices.iter().map(Node::Expr)).is_empty() => Some(place),
            _ => None,
        });
        let places: Vec<&'a Ref> = places.collect();
        // Where each instance observes for itself, an index may tell whose entities wait in a place.
        let is_pooled = self.model[shortcut.observation.member].instances() == 1
            && !shortcut.exprs().any(|it| Node::Expr(it).any_expr(|kind| matches!(kind, ExprKind::Index(_))));
        let passages = self.facts.passages.get_or_init(|| Passages::of(self.model));
        let earlier = |with_indices| -> Vec<_> {
            let own = places.iter().filter(|_| !self.survey.is_open() && shortcut.is_from_birth());
            own.flat_map(|it| passages.upstream(self.model, it.member, with_indices)).collect()
        };
        // If it puts them back among those places, only the index tells who has been observed.
        let Kind::Transition(Transition { body, .. }) = &self.model[id].kind else { unreachable!("it takes") };
        let all = is_pooled.then(|| earlier(true)).filter(|all| !all.iter().any(|&place| may_put(body, entity, place)));
        let earlier = all.unwrap_or_else(|| earlier(false));
        let records = |&place: &MemberId| {
            let records = self.made.borrow().records[place.0 as usize];
            (0..self.model[place].instances()).map(move |number| (records.at(number) + layout::place::RING) as u64)
        };
        let rings: Vec<_> = earlier.iter().flat_map(records).collect();
        let (count, rings) = (rings.len(), self.constants(rings));
        let differs = shortcut
            .exprs()
            .chain(places.iter().flat_map(|it| &it.indices))
            .chain(&self.model[id].gate)
            .any(|expr| Node::Expr(expr).any_expr(|kind| matches!(kind, ExprKind::Index(_))));
        let instances = self.model[id].instances().min(if differs { u32::MAX } else { 1 });
        let route =
            places.first().filter(|it| places.len() == 1 && it.indices.is_empty() && is_filtered).and_then(|&it| {
                let indexes = self.survey.indexes.borrow();
                indexes.iter().find(|index| std::ptr::eq(index.source, it) && !index.route.is_empty()).cloned()
            });
        if let Some(index) = route.filter(|_| self.model[id].gate.is_none()) {
            // Each entity is shown only to the instances that have its key.
            return self.census(id, shortcut.counts_in, 1, move |code| {
                let count_all_in = |place| {
                    code.for_ring(code.ring(place), |record| {
                        code.for_routed(&index, record, code.b.int(0), |taker| {
                            let code = code.within(id, taker);
                            [entity, take.candidate].into_iter().for_each(|local| code.local(local).set(record));
                            code.count_in(&shortcut, record);
                        });
                    });
                };
                for &place in [&index.source.member].into_iter().chain(&earlier) {
                    code.b.count(0, code.model[place].instances(), |it| count_all_in(PlaceAt::Member(place, it)));
                }
            });
        }
        self.census(id, shortcut.counts_in, instances, move |code| {
            let count_all_in = |ring| {
                code.for_ring(ring, |record| {
                    [entity, take.candidate].into_iter().for_each(|local| code.local(local).set(record));
                    code.count_in(&shortcut, record);
                });
            };
            places.iter().for_each(|it| count_all_in(code.ring(PlaceAt::Member(it.member, code.resolve(it)))));
            if count > 0 {
                code.b.count(rings, rings + count, |at| count_all_in(at.constant()));
            }
        });
    }
}

impl<'a, 'b> Code<'a, 'b> {
    /// For the firings that wait at the claim which is being written. `queues` are the trees of their frames.
    pub fn census_of_firings(&self, claim: &'a Claim, queues: Records) {
        let Kind::Transition(transition) = &self.member.kind else { return };
        for route in routes(self.model, transition) {
            let is_it = |step: &Step| matches!(*step, Step::Claim(it) if std::ptr::eq(it, claim));
            let Some(position) = route.steps.iter().position(is_it) else { continue };
            let kept = self.kept_locals();
            let own: HashSet<_> = kept.keys().copied().collect();
            for shortcut in route.shortcuts(self.all, &route.steps[position + 1..], &own) {
                let kept = kept.clone();
                self.all.census(self.id, shortcut.counts_in, self.member.instances(), move |code| {
                    let (frame, end) = (code.b.empty_slot(Type::Int), code.b.label());
                    let next =
                        code.walk_nodes((code.at(queues, code.instance()) + tree::FIRST).load(), frame, end, |_| {});
                    for input in &shortcut.inputs {
                        let slot = code.local(*input);
                        slot.set((frame.int() + kept[input]).load_as(slot.ty()));
                    }
                    code.count_in(&shortcut, frame.int());
                    code.b.jump(next);
                    code.b.place(end);
                });
            }
        }
    }

    /// Stages what a [`Census`] tells of one who waits.
    fn count_in(&self, shortcut: &Shortcut<'a>, record: Int<'b>) {
        let end = self.b.label();
        for step in &shortcut.steps {
            match *step {
                Step::Let(local, value) => match self.local(local) {
                    slot if slot.ty() == Type::Float => slot.set(self.number(value)),
                    slot => slot.set(self.value(value)),
                },
                Step::Test(test, true) => self.require(test, end),
                Step::Test(test, false) => self.when(test, || self.b.jump(end)),
                _ => {}
            }
        }
        if self.b.is_reached() {
            let instance = self.resolve(shortcut.observation);
            let number =
                |Value { expr, attribute }| attribute.map_or_else(|| self.number(expr), |it| self.attribute(expr, it));
            let row: Vec<_> = shortcut.values.iter().map(|&(position, value)| (position, number(value))).collect();
            let stage = |instance: Int<'b>, value| self.stage(&[record.to_float(), instance.to_float(), value]);
            if let Kind::Subset(_) = self.model[shortcut.counts_in].kind {
                let value_at = |position| row.iter().find(|it| it.0 == position).map(|it| it.1);
                self.offer_row(shortcut.counts_in, instance, &value_at, &shortcut.tests, &stage);
            } else {
                stage(instance, row[0].1);
            }
        }
        self.b.place(end);
    }
}
