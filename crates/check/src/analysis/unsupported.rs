//! What the language lets one write, and no run can do.

use super::each_expr;
use super::links::Links;
use crate::failure::error;
use situa_diagnostics::{Diagnostic, Span};
use situa_model::*;
use std::cell::LazyCell;

/// Motions can be followed only if nothing depends on itself.
pub fn check(links: &Links, uses: &PlaceUses, is_ordered: bool) -> Vec<Diagnostic> {
    let model = links.model;
    let motions = LazyCell::new(|| Motions::of(model));
    let mut errors = vec![];
    let mut steady = |expr: &Expr, at: Span, what: &str, hint: &str| {
        if is_ordered && expr.as_constant().is_none() && motions.expr(expr, &[]).moves() {
            errors.push(error(at, format!("{what} cannot change continuously")).hint(hint));
        }
    };
    for (id, member) in model.iter() {
        match &member.kind {
            Kind::Place(Place { capacity: Some(capacity), .. }) if links.rates.contains_key(&id) => {
                let hint = "let it change in steps, such as by a process or `approx hold`";
                steady(capacity, capacity.span, "the capacity of a place with a rate", hint);
            }
            Kind::Place(Place { content: Content::Pool(size), .. }) if uses.preempted.contains(&id) => {
                steady(size, member.span, "the size of a pool that is preempted", "make it whole with `floor`");
            }
            Kind::Transition(_) => {
                let selections = member.claims().into_iter().flat_map(|claim| claim.selections());
                for (least, most) in selections.filter_map(|selection| selection.batch.as_ref()) {
                    for size in [least].into_iter().chain(most) {
                        steady(size, size.span, "the size of a batch", "make it whole with `floor` or `ceil`");
                    }
                }
            }
            _ => {}
        }
    }
    for (id, member) in model.iter() {
        errors.extend(held_from_an_entity(member));
        errors.extend(average_ahead(model, id));
        errors.extend(neighbours_concluded(model, id));
    }
    errors
}

fn held_from_an_entity(member: &Member) -> Vec<Diagnostic> {
    let is_own_place = |line: &&Line| match &line.kind {
        LineKind::Entities(selection) => selection.hold && selection.from.iter().any(|place| place.member().is_none()),
        _ => false,
    };
    let refuse = |line: &Line| {
        error(line.span, "nothing can be held from an entity's own place, which may leave the model first")
            .hint("`take` it, and `put` it back")
    };
    member.claims().into_iter().flat_map(|claim| &claim.lines).filter(is_own_place).map(refuse).collect()
}

fn average_ahead(model: &Model, id: MemberId) -> Option<Diagnostic> {
    let is_ahead = |around: MemberId| matches!(model[around].kind, Kind::Process(Process { ahead: true, .. }));
    (matches!(model[id].kind, Kind::Statistic(Statistic::OverStep, _)) && model.ancestry(id).any(is_ahead)).then(|| {
        error(model[id].span, "a process that works ahead cannot average over a step that is still to come")
            .hint("take out `ahead`")
    })
}

/// Rules that are always current read their own conclusions as they stand, and another instance's may be stale.
fn neighbours_concluded(model: &Model, id: MemberId) -> Vec<Diagnostic> {
    let mut errors = vec![];
    let Some(rules) = model.ancestry(id).find(|&around| matches!(model[around].kind, Kind::Rules(_))) else {
        return errors;
    };
    each_expr(Node::Member(&model[id]), |expr| {
        if let ExprKind::Read(source) = &expr.kind
            && matches!(model[source.member], Member { kind: Kind::Conclusion(_), parent: Some(parent), .. } if parent == rules)
            && !aligned(&source.indices, source.indices.len())
        {
            let message = "rules that are always current cannot read the conclusions of their other instances";
            let hint = "write the chain with `let`, or give the rules an `every` and read it with `prev`";
            errors.push(error(source.span, message).hint(hint));
        }
    });
    errors
}
