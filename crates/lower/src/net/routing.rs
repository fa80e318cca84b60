//! Routing: with `where job.to == i`, an entity is shown only to the instances of the transition that have its key.
//!
//! The instances lie in a tree, by a hash of what they ask for. Each that is found still tests its whole `where`.

use super::{Index, sort_key};
use crate::code::{Code, values};
use crate::facts::{can_fail, outer_locals};
use crate::sleep::{MANY, reads_index};
use crate::survey::Key;
use situa_engine::layout::{node, tree};
use situa_engine::tree as trees;
use situa_ir::{Int, Type};
use situa_model::{Comparison, Expr, ExprKind, Node, Ref, Selection};

impl<'a, 'b> Code<'a, 'b> {
    /// Of the parts of a `where` that are fixed for an entity: its keys, each with what an instance asks it to equal.
    pub(super) fn plan_route(&self, selection: &'a Selection, source: &Ref, fixed: &[&'a Expr]) -> Vec<[&'a Expr; 2]> {
        if self.all.options.naive || self.member.instances() < MANY {
            return vec![];
        }
        let first = super::conjuncts(selection.filter.as_ref()).first().copied();
        let keys = fixed.iter().filter_map(|&part| {
            let ExprKind::Compare(Comparison::Equal, left, right) = &part.kind else { return None };
            let is_safe = |expr| !can_fail(self.model, self.member, expr);
            let is_always_read = first.is_some_and(|first| std::ptr::eq(first, part)) && source.indices.is_empty();
            [[&**left, &**right], [&**right, &**left]].into_iter().find(|&[key, wanted]| {
                let is_own = reads_index(wanted) && outer_locals([Node::Expr(wanted)]).is_empty() && is_safe(wanted);
                let is_number = !self.is_linear(key) && !self.is_linear(wanted);
                is_own && is_number && !reads_index(key) && (is_always_read || is_safe(key))
            })
        });
        keys.collect()
    }

    fn takers(&self, index: &Index<'a>) -> Int<'b> {
        self.cell(self.all.once(Key::of(index.source, "route"), || {
            let tree = self.all.reserve(tree::SIZE);
            self.all.preset(tree + tree::KEYS, 1);
            tree
        }))
    }

    /// `side` is 0 for the keys of an entity, and 1 for those of an instance.
    fn route_hash(&self, index: &Index<'a>, side: usize, place: Int<'b>) -> Int<'b> {
        let first = if index.wiring.is_some() { place } else { self.b.int(0) };
        index.route.iter().fold(first, |hash, sides| hash.rotate_left(21) ^ sort_key(self.number(sides[side])))
    }

    /// Lists the instances of each routed line, once all that they ask for has its value.
    pub(super) fn start_routes(&self) {
        let indexes = self.all.survey.indexes.borrow().clone();
        for index in indexes.iter().filter(|index| !index.route.is_empty()) {
            let owner = index.claim.member;
            let nodes = self.all.records(Key::of(index.source, "routed"), owner, node::KEYS + 1, |instance, node| {
                [node::ITEM, node::SERIAL].into_iter().for_each(|part| self.all.preset(node + part, instance.into()));
            });
            let places = index
                .wiring
                .as_ref()
                .map(|wiring| self.all.constants(wiring.iter().map(|place| place.map_or(u64::MAX, u64::from))));
            self.b.count(0, self.model[owner].instances(), |instance| {
                let (node, place) =
                    (self.at(nodes, instance), places.map_or(self.b.int(0), |it| (instance + it).constant()));
                self.b.when(place.ge(0), || {
                    (node + node::KEYS).store(self.within(owner, instance).route_hash(index, 1, place));
                    self.help(&trees::INSERT, values![self.takers(index), node]);
                });
            });
        }
    }

    /// Runs `each` for the instances of a transition that may want an entity, which is in an instance of a place.
    pub(super) fn for_routed(&self, index: &Index<'a>, entity: Int<'b>, place: Int<'b>, each: impl FnOnce(Int<'b>)) {
        let (b, owner) = (self.b, self.within(index.claim.member, self.b.int(0)));
        owner.local(index.selection.candidate).set(entity);
        let (hash, taker, end) = (owner.route_hash(index, 0, place), b.empty_slot(Type::Int), b.label());
        let next = self.walk_key(self.takers(index), hash, taker, end);
        // Two hashes may be the same by chance.
        if index.wiring.is_some() && !index.source.indices.is_empty() {
            b.jump_unless(self.within(index.claim.member, taker.int()).resolve(index.source).eq(place), next);
        }
        each(taker.int());
        b.jump(next);
        b.place(end);
    }
}
