//! What can be told from the text of expressions and bodies alone.

use situa_model::*;
use std::collections::{HashMap, HashSet};

/// The locals that own their entities, which are then in no place.
pub fn owning_locals(member: &Member) -> HashSet<LocalId> {
    let mut owning = HashSet::new();
    Node::Member(member).walk(&mut |node| match node {
        Node::Line(Line { kind: LineKind::Entities(selection), .. }) => _ = owning.insert(selection.local),
        Node::Action(Action {
            kind:
                ActionKind::For(local, Domain::Batch(_), _)
                | ActionKind::Let(local, Expr { kind: ExprKind::Make(_) | ExprKind::Copy(_), .. }),
            ..
        }) => _ = owning.insert(*local),
        _ => {}
    });
    owning
}

/// The locals that some nodes read and do not bind themselves.
pub fn outer_locals<'a>(nodes: impl IntoIterator<Item = Node<'a>>) -> HashSet<LocalId> {
    let (mut read, mut bound) = (HashSet::new(), HashSet::new());
    let batch = |domain: &Domain| if let Domain::Batch(local) = domain { Some(*local) } else { None };
    for node in nodes {
        node.walk(&mut |node| match node {
            Node::Line(Line { kind: LineKind::Entities(selection), .. }) => {
                bound.extend([selection.local, selection.candidate]);
            }
            Node::Expr(expr) => match &expr.kind {
                ExprKind::Local(local) | ExprKind::Item(local, _) => _ = read.insert(*local),
                ExprKind::Count(domain) => read.extend(batch(domain)),
                ExprKind::Fold(fold) => {
                    bound.extend(fold.binders.iter().map(|(local, _)| *local));
                    read.extend(fold.binders.iter().filter_map(|(_, domain)| batch(domain)));
                }
                _ => {}
            },
            _ => {}
        });
    }
    &read - &bound
}

/// False only if evaluating the expression surely does not stop the run.
pub fn can_fail(model: &Model, member: &Member, expr: &Expr) -> bool {
    let in_range = |source: &Ref| {
        source.indices.iter().zip(&model[source.member].dims).all(|(index, dim)| match index.kind {
            ExprKind::Index(own) => member.dims[own] == *dim,
            _ => matches!(index.ty, Type::Enum(_)) && dim.names.is_some(),
        })
    };
    Node::Expr(expr).any_expr(|kind| match kind {
        ExprKind::Read(source) => match &model[source.member].kind {
            Kind::Param(_) | Kind::Variable(_) | Kind::Table(_) | Kind::Equation(..) | Kind::Series(_) => {
                !in_range(source)
            }
            Kind::Place(Place { content: Content::Amount(_), .. }) => !in_range(source),
            _ => true,
        },
        ExprKind::Product(factors) => factors.iter().any(|(divides, by)| *divides && by.as_constant().is_none()),
        ExprKind::Constant(_) | ExprKind::Index(_) | ExprKind::Local(_) | ExprKind::Now | ExprKind::Field(..) => false,
        ExprKind::Negate(_) | ExprKind::Not(_) | ExprKind::Sum(_) | ExprKind::And(_) | ExprKind::Or(_) => false,
        ExprKind::Compare(..) | ExprKind::If(..) => false,
        _ => true,
    })
}

/// Whether this very node can give a missing value from values that are not.
pub(super) fn may_give_missing(model: &Model, expr: &Expr, measures: &HashSet<MemberId>) -> bool {
    match &expr.kind {
        ExprKind::Observed(_, tally, _) => !matches!(tally, Tally::Count | Tally::Sum),
        ExprKind::Fold(fold) => {
            matches!(fold.kind, FoldKind::Mean | FoldKind::Sd | FoldKind::Min | FoldKind::Max | FoldKind::Quantile)
        }
        ExprKind::Read(source) => {
            measures.contains(&source.member)
                || matches!(model[source.member].kind, Kind::Statistic(Statistic::Average, _))
        }
        _ => false,
    }
}

/// Weighs each formula after those that it reads. What is left over lies on a loop of declarations, or reads one.
pub(super) fn weights(model: &Model) -> HashMap<MemberId, Option<u64>> {
    const FOLD: u64 = 100;
    let (mut sums, mut readers, mut ready) = (HashMap::new(), HashMap::<_, Vec<_>>::new(), Vec::new());
    for (id, member) in model.iter().filter(|(_, member)| matches!(member.kind, Kind::Formula(_))) {
        let (mut weight, mut unweighed) = (0_u64, 0);
        Node::Member(member).walk(&mut |node| {
            weight += 1;
            match node {
                Node::Expr(Expr { kind: ExprKind::Read(source) | ExprKind::Call(source, _), .. })
                    if matches!(model[source.member].kind, Kind::Formula(_)) =>
                {
                    readers.entry(source.member).or_default().push(id);
                    unweighed += 1;
                }
                Node::Expr(Expr { kind: ExprKind::Fold(_), .. }) => weight += FOLD,
                _ => {}
            }
        });
        sums.insert(id, (weight, unweighed));
        ready.extend((unweighed == 0).then_some(id));
    }
    while let Some(id) = ready.pop() {
        let (weight, _) = sums[&id];
        for reader in readers.remove(&id).unwrap_or_default() {
            let (sum, unweighed) = sums.get_mut(&reader).expect("a reader is a formula");
            (*sum, *unweighed) = (sum.saturating_add(weight), *unweighed - 1);
            ready.extend((*unweighed == 0).then_some(reader));
        }
    }
    sums.into_iter().map(|(id, (weight, unweighed))| (id, (unweighed == 0).then_some(weight))).collect()
}
