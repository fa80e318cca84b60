//! What can be judged only of the model as a whole: loops and orders, ownership, continuity, and traps.

mod claims;
mod effects;
mod foresight;
mod links;
mod networks;
mod order;
mod ownership;
mod periods;
mod priority;
mod process;
mod quality;
mod rules;
mod secrets;
mod timing;
mod traps;
mod unsupported;
mod usage;

use situa_diagnostics::Diagnostic;
use situa_model::{Action, ActionKind, Expr, ExprKind, Kind, Member, MemberId, Model, Node, PlaceUses};
use std::collections::HashSet;

/// What the text says, and the checked model no longer shows.
pub struct Facts {
    /// The transitions that have no `servers` line.
    pub without_servers: HashSet<MemberId>,
    /// The series that come from a file and are read.
    pub file_series: Vec<MemberId>,
    /// Whether the run has a warm-up, or will be given one.
    pub warms_up: bool,
    /// As in [`crate::Settings`].
    pub has_results: bool,
}

/// Completes the model with its orders of evaluation, and gives its remaining errors and warnings.
pub fn analyse(model: &mut Model, facts: &Facts) -> Vec<Diagnostic> {
    let links = links::Links::new(model);
    let usage = usage::Usage::of(model);
    let qualities = quality::Qualities::of(&links, &usage);
    let uses = PlaceUses::of(model);
    let mut found: Vec<_> = model.members.iter().flat_map(|member| ownership::check(model, &uses, member)).collect();
    let (errors, warnings): (Vec<_>, Vec<_>) =
        model.iter().flat_map(|(id, _)| claims::check(model, id)).partition(Diagnostic::is_error);
    found.extend(errors);
    found.extend(rules::check(&links, &qualities));
    found.extend(networks::check_motions(&links, &qualities));
    let orders = order::formulas(&links).and_then(|()| networks::check_loops(&links));
    let orders = orders.and_then(|()| Ok((process::solve(&links)?, order::start(&links)?)));
    let blamed: HashSet<_> = found.iter().map(|error| error.span).collect();
    let unsupported = unsupported::check(&links, &uses, orders.is_ok());
    found.extend(unsupported.into_iter().filter(|error| !blamed.contains(&error.span)));
    let periods = (facts.warms_up || usage.decides).then(|| periods::Periods::of(model));
    if found.is_empty() && orders.is_ok() {
        found.extend(warnings);
        found.extend(traps::find(&links, facts, &usage, &qualities, periods.as_ref().filter(|_| facts.warms_up)));
        if usage.decides && !facts.has_results {
            found.extend(foresight::check(&links, facts, &qualities.varies));
        }
    }
    match orders {
        Ok((solution, start)) => {
            solution.write_into(model);
            model.start = start;
            priority::order_entities(model);
            periods.into_iter().for_each(|periods| periods.write_into(model));
        }
        Err(loops) => found.extend(loops),
    }
    found
}

/// Of a model that has errors: the further ones in its transitions that are whole.
pub fn analyse_transitions(model: &Model, flawed: &HashSet<MemberId>) -> Vec<Diagnostic> {
    let (links, uses) = (links::Links::new(model), PlaceUses::of(model));
    let qualities = quality::Qualities::of(&links, &usage::Usage::of(model));
    let mut found = vec![];
    for (id, member) in model.iter().filter(|(id, it)| matches!(it.kind, Kind::Transition(_)) && !flawed.contains(id)) {
        found.extend(ownership::check(model, &uses, member));
        found.extend(claims::check(model, id).into_iter().filter(Diagnostic::is_error));
        found.extend(rules::check_one(&links, &qualities, id));
    }
    found
}

/// Visits every expression in a node, outer ones first.
fn each_expr<'m>(node: Node<'m>, mut visit: impl FnMut(&'m Expr)) {
    node.walk(&mut |node| {
        if let Node::Expr(expr) = node {
            visit(expr);
        }
    });
}

/// The member whose value an expression is.
fn member_read(expr: &Expr) -> Option<MemberId> {
    if let ExprKind::Read(source) | ExprKind::Call(source, _) = &expr.kind { Some(source.member) } else { None }
}

fn is_wait(node: Node) -> bool {
    matches!(node, Node::Action(Action { kind: ActionKind::Delay(_) | ActionKind::Claim(_), .. }))
}

/// The expressions directly in a member.
fn own_exprs(member: &Member) -> Vec<&Expr> {
    let mut exprs = vec![];
    Node::Member(member).parts(&mut |part| exprs.extend(if let Node::Expr(expr) = part { Some(expr) } else { None }));
    exprs
}
