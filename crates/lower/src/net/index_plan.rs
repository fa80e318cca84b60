//! Indexes: the entities that one line can take from one place, in the order that it wants them.
//!
//! An index holds those that pass the parts of the line's `where` that cannot change while an entity waits, and with
//! `after` only those that have waited long enough. It is ordered by what the `where` asks to be equal, then by `by`.

use super::entity::entity_of;
use crate::code::Code;
use crate::facts::{can_fail, outer_locals, wiring};
use crate::sleep::Hurdle;
use crate::survey::Reactors;
use situa_diagnostics::Diagnostic;
use situa_model::*;

/// The most trees that a line with `after` may need, when its place is chosen at run time.
const MOST_TREES: u64 = 10_000_000;

#[derive(Clone)]
pub struct Index<'a> {
    pub entity: EntityId,
    pub claim: Reactors,
    pub selection: &'a Selection,
    pub source: &'a Ref,
    /// For each instance of the transition, that of the place; `None` if that is chosen at run time.
    pub wiring: Option<Vec<Option<u32>>>,
    /// The parts of the `where` that an entity is tested for as it enters.
    pub fixed: Vec<&'a Expr>,
    /// The parts that are left for the search.
    pub rest: Vec<&'a Expr>,
    /// A value of the entity, and what it must equal.
    pub equal: Option<(&'a Expr, &'a Expr)>,
    pub is_ordered: bool,
    /// The place of a later line that wants a key equal to a value of this line's entity, and that value.
    pub partner: Option<(&'a Ref, &'a Expr)>,
    /// The keys by which an entity is [routed](super::routing), each with what an instance asks it to equal.
    pub route: Vec<[&'a Expr; 2]>,
    /// Where its entities sleep.
    pub hurdles: Vec<Hurdle<'a>>,
}

impl<'a> Index<'a> {
    pub fn keys(&self) -> impl Iterator<Item = &'a Expr> {
        let order = self.selection.order.iter().filter(|_| self.is_ordered);
        self.equal.map(|(key, _)| key).into_iter().chain(order)
    }

    /// Whether the coming and going of its entries marks its claim, in place of the changes of its place.
    pub fn marks_claim(&self) -> bool {
        !self.route.is_empty() && self.selection.preempt.is_none()
    }
}

/// The parts of a condition that must all hold.
pub fn conjuncts(condition: Option<&Expr>) -> Vec<&Expr> {
    condition.map(Expr::conjuncts).unwrap_or_default()
}

impl<'a, 'b> Code<'a, 'b> {
    /// Gives each line of a claim an index for each of its places, where one is needed or would help.
    pub fn plan_indexes(&self, selections: &[&'a Selection], claim: Reactors) {
        let mut later = Vec::new();
        for selection in selections.iter().rev().filter(|_| self.all.survey.is_open()) {
            let partner = later.iter().find_map(|index| self.partner(selection, index));
            for source in &selection.from {
                if let PlaceRef::Member(source) = source
                    && self.index_of(source).is_none()
                {
                    later.extend(self.plan_index(selection, source, claim, partner, false));
                }
            }
        }
        self.all.survey.indexes.borrow_mut().extend(later);
    }

    /// Gives the entities of a line hurdles, if its searches go through its index from the start.
    pub fn let_entities_sleep(&self, line: &'a Selection, source: &'a Ref, claim: Reactors, hurdles: Vec<Hurdle<'a>>) {
        let Some(index) = self.index_of(source).or_else(|| self.plan_index(line, source, claim, None, true)) else {
            return;
        };
        if index.equal.is_none() && index.partner.is_none() && index.is_ordered {
            let mut indexes = self.all.survey.indexes.borrow_mut();
            indexes.retain(|other| !std::ptr::eq(other.source, source));
            indexes.push(Index { hurdles, ..index });
        }
    }

    pub fn index_of(&self, source: &Ref) -> Option<Index<'a>> {
        self.all.survey.indexes.borrow().iter().find(|index| std::ptr::eq(index.source, source)).cloned()
    }

    /// Whether no entity of a line can be taken unless a later line's index has the key that the entity asks for.
    fn partner(&self, selection: &Selection, later: &Index<'a>) -> Option<(&'a Ref, &'a Expr)> {
        let (_, wanted) = later.equal?;
        // What is held, or claimed again alone, is no match in an index.
        let is_contested = |place: &Ref| self.all.facts.places.preempted.contains(&place.member);
        let is_simple = |line: &Selection| {
            line.batch.is_none() && matches!(&line.from[..], [only] if !only.member().is_some_and(is_contested))
        };
        let is_of_entity = !outer_locals([Node::Expr(wanted)]).is_empty() && self.is_settled(wanted, selection);
        let is_safe = !can_fail(self.model, self.member, wanted);
        (is_simple(selection) && is_simple(later.selection) && later.wiring.is_some() && is_of_entity && is_safe)
            .then_some((later.source, wanted))
    }

    fn plan_index(
        &self,
        selection: &'a Selection,
        source: &'a Ref,
        claim: Reactors,
        partner: Option<(&'a Ref, &'a Expr)>,
        is_wanted: bool,
    ) -> Option<Index<'a>> {
        let (model, naive) = (self.model, self.all.options.naive);
        let is_safe = |expr| !can_fail(model, self.member, expr);
        let (mut fixed, mut rest) = (Vec::new(), Vec::new());
        for part in conjuncts(selection.filter.as_ref()) {
            // An earlier part may be there to guard this one.
            if self.is_settled(part, selection) && (rest.is_empty() || is_safe(part)) { &mut fixed } else { &mut rest }
                .push(part);
        }
        let equal = rest.iter().enumerate().find_map(|(position, part)| {
            let ExprKind::Compare(Comparison::Equal, left, right) = &part.kind else { return None };
            let is_key = |&(key, wanted): &(&Expr, &Expr)| {
                let is_moment = |kind: &ExprKind| {
                    matches!(kind, ExprKind::Now | ExprKind::Elapsed | ExprKind::Field(_, Field::Born | Field::Entered))
                };
                self.is_settled(key, selection)
                    && !outer_locals([Node::Expr(wanted)]).contains(&selection.candidate)
                    && !matches!(key.ty, situa_model::Type::Entity(_))
                    && !Node::Expr(part).any_expr(is_moment)
                    && (position == 0 || is_safe(part))
            };
            [(&**left, &**right), (&**right, &**left)].into_iter().find(is_key).filter(|_| !naive)
        });
        let is_ordered = !naive
            && selection.order.iter().all(|key| self.is_settled(key, selection) && (rest.is_empty() || is_safe(key)));
        let helps = !naive
            && (!fixed.is_empty() || equal.is_some() || partner.is_some() || is_ordered && !selection.order.is_empty());
        if !helps && !is_wanted && selection.after.is_none() {
            return None;
        }
        let wiring = wiring(model, self.id, source);
        if wiring.is_none()
            && u64::from(self.member.instances()) * u64::from(model[source.member].instances()) > MOST_TREES
        {
            let refusal =
                Diagnostic::error("`after` would have to time every entity for too many transitions").at(source.span);
            selection.after.as_ref().inspect(|_| self.all.refuse(refusal.hint("give each transition a fixed place")));
            return None;
        }
        let entity = entity_of(self.member.locals[selection.candidate.0 as usize].ty);
        let partner = partner.filter(|_| equal.is_none() && wiring.is_some());
        let (route, hurdles) = (self.plan_route(selection, source, &fixed), vec![]);
        Some(Index {
            entity,
            claim,
            selection,
            source,
            wiring,
            fixed,
            rest,
            equal,
            is_ordered,
            partner,
            route,
            hurdles,
        })
    }

    /// Whether an expression keeps its value for an entity for as long as that is in a place.
    fn is_settled(&self, expr: &Expr, selection: &Selection) -> bool {
        outer_locals([Node::Expr(expr)]).iter().all(|&local| local == selection.candidate)
            && self.all.facts.is_settled(expr)
    }
}
