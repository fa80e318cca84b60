//! The places that only collect, whose entities a look-ahead need not copy.

use super::place::INNER_RING;
use crate::facts::Reach;
use crate::lowering::Lowering;
use situa_engine::aside::{Shape, Sinks};
use situa_model::*;
use std::collections::HashSet;

impl Lowering<'_> {
    pub fn plan_sinks(&self) {
        if self.made.borrow().decisions.is_empty() {
            return;
        }
        let mut used: HashSet<_> = self.facts.upkeep.places.iter().copied().collect();
        // Such a hold outlives the `put` of the entity that its place lies in.
        let mut holds_from_within = false;
        for id in Reach::of(self.model).from(|member| !matches!(member.kind, Kind::Formula(_))) {
            Node::Member(&self.model[id]).walk(&mut |node| {
                used.extend(places_looked_into(node));
                holds_from_within |= matches!(node, Node::Line(line) if line.selection().is_some_and(|it| {
                    it.hold && it.from.iter().any(|place| matches!(place, PlaceRef::Attribute(..)))
                }));
            });
        }
        let mut sinks = Sinks::default();
        for (id, member) in self.model.iter().filter(|(id, _)| !used.contains(id)) {
            if let Kind::Place(Place { content: Content::Entities(kind, _), .. }) = member.kind
                && (!holds_from_within || self.inner_places(kind).is_empty())
            {
                sinks.places.push((id, kind));
            }
        }
        let mut kinds: Vec<_> = sinks.places.iter().map(|&(_, kind)| kind).collect();
        while let Some(kind) = kinds.pop() {
            sinks.shapes.entry(kind).or_insert_with(|| {
                let (shape, places) = (self.shape(kind), self.inner_places(kind));
                kinds.extend(places.iter().map(|&(_, inner)| inner));
                let ring = |attribute: usize| shape.attributes[attribute].expect("a place is kept") + INNER_RING;
                let rings = places.into_iter().map(|(attribute, inner)| (ring(attribute), inner)).collect();
                Shape { supply: self.entity_supply(kind), size: shape.size, rings }
            });
        }
        self.made.borrow_mut().sinks = sinks;
    }
}

/// The places whose entities this very node takes or reads.
fn places_looked_into(node: Node) -> Vec<MemberId> {
    let domains = match node {
        Node::Line(line) => return line.places().into_iter().map(|place| place.member).collect(),
        Node::Action(Action { kind: ActionKind::Replay(replay), .. }) => return vec![replay.target.member],
        Node::Action(Action { kind: ActionKind::For(_, domain, _), .. }) => vec![domain],
        Node::Expr(Expr { kind: ExprKind::Fold(fold), .. }) => fold.binders.iter().map(|(_, domain)| domain).collect(),
        Node::Expr(Expr { kind: ExprKind::Draw(draw), .. }) => match &draw.from {
            Lottery::Pick { binder: Some((_, domain)), .. } | Lottery::Among { binder: (_, domain), .. } => {
                vec![domain]
            }
            _ => vec![],
        },
        _ => vec![],
    };
    let member =
        |domain: &Domain| if let Domain::Place(PlaceRef::Member(it)) = domain { Some(it.member) } else { None };
    domains.into_iter().filter_map(member).collect()
}
