//! Which folds can be kept up and are worth it, and in what form.

use super::reads::Reads;
use super::{Age, BRANCHES, Input, Kept, Keyed, Over, Ranges, SMALL, Selected, Upkeep};
use crate::facts::{Facts, Reach, can_fail, outer_locals};
use situa_engine::upkeep::KINDS;
use situa_model::*;
use std::collections::{BTreeSet, HashMap, HashSet};

pub(super) struct Planner<'a, 'f> {
    pub model: &'a Model,
    pub facts: &'f Facts<'a>,
    pub known: HashMap<MemberId, Option<Reads>>,
    pub upkeep: Upkeep<'a>,
}

impl<'a> Facts<'a> {
    pub(in crate::facts) fn plan_upkeep(&self) -> Upkeep<'a> {
        let (model, mut folds) = (self.model, Vec::new());
        model.iter().filter(|(_, it)| it.instances() > 0).for_each(|(id, member)| {
            find_folds(Node::Member(member), false, &mut |whole, fold, is_inner| {
                folds.push((id, whole, fold, is_inner))
            })
        });
        if folds.is_empty() {
            return Upkeep::default();
        }
        // Upkeep would only slow the writes of what is read once, or once for each step of the process that writes it.
        let reach = Reach::of(model);
        let is_many = |member: &Member| member.instances() > SMALL;
        let is_once = |it: &Member| matches!(it.kind, Kind::Formula(_) | Kind::Param(_) | Kind::Variable(_));
        let is_step = |it: &Member| matches!(it.kind, Kind::Process(_) | Kind::Equation(..) | Kind::History(..));
        let often = reach.from(|it| is_many(it) || !is_once(it));
        let between_steps = reach.from(|it| is_many(it) || !is_once(it) && !is_step(it));

        let upkeep = Upkeep { words: 1, ..Upkeep::default() };
        let mut planner = Planner { model, facts: self, known: HashMap::new(), upkeep };
        for (owner, whole, fold, is_inner) in folds {
            if (is_inner || often.contains(&owner))
                && let Some((kept, reads)) = planner.plan(owner, whole, fold)
                && (is_inner || !reads.processes || between_steps.contains(&owner))
            {
                planner.add(kept, reads);
            }
        }
        for outdated in planner.upkeep.outdated.values_mut() {
            outdated.by_one.sort_unstable();
        }
        planner.upkeep
    }
}

fn find_folds<'a>(node: Node<'a>, is_inner: bool, found: &mut dyn FnMut(&'a Expr, &'a Fold, bool)) {
    let Node::Expr(whole @ Expr { kind: ExprKind::Fold(fold), .. }) = node else {
        return node.parts(&mut |part| find_folds(part, is_inner, found));
    };
    if KINDS.contains(&fold.kind) {
        found(whole, fold, is_inner);
    }
    node.parts(&mut |part| find_folds(part, true, found));
}

fn conjuncts<'a>(condition: &'a Expr, all: &mut Vec<&'a Expr>) {
    match &condition.kind {
        ExprKind::And(parts) => parts.iter().for_each(|part| conjuncts(part, all)),
        _ => all.push(condition),
    }
}

/// What some expressions read of the `outer` locals. `None` if one is a batch, or an entity that is used as a whole.
fn inputs<'a>(parts: &[&'a Expr], outer: &HashSet<LocalId>, member: &Member) -> Option<Vec<Input<'a>>> {
    let is_outer = |expr: &Expr| matches!(expr.kind, ExprKind::Local(local) if outer.contains(&local));
    let (mut inputs, mut as_a_whole) = (Vec::new(), 0);
    for &part in parts {
        Node::Expr(part).walk(&mut |node| match node {
            Node::Expr(expr @ Expr { kind: ExprKind::Field(owner, _), .. }) if is_outer(owner) => {
                inputs.push(Input::Local(expr));
                as_a_whole -= 1;
            }
            Node::Expr(expr @ Expr { ty: Type::Entity(_), .. }) if is_outer(expr) => as_a_whole += 1,
            Node::Expr(expr) if is_outer(expr) => inputs.push(Input::Local(expr)),
            _ => {}
        });
    }
    let has_batch = outer.iter().any(|local| matches!(member.locals[local.0 as usize].ty, Type::Batch(_)));
    (as_a_whole == 0 && !has_batch).then_some(inputs)
}

impl<'a> Planner<'a, '_> {
    fn plan(&mut self, owner: MemberId, whole: &'a Expr, fold: &'a Fold) -> Option<(Kept<'a>, Reads)> {
        let member = &self.model[owner];
        let (mut over, parts) = match self.ranges(fold) {
            Some(ranges) => (Over::Ranges(ranges), vec![whole]),
            None => {
                let selected = self.selected(owner, fold)?;
                let parts = selected.parts(fold);
                (Over::Place(selected), parts)
            }
        };
        let is_recursive = self.facts.weights.get(&owner) == Some(&None);
        if is_recursive || self.facts.motions.of_all(parts.iter().copied()).is_located() {
            return None;
        }
        let reads = parts.iter().try_fold(Reads::default(), |all, part| Some(all.with(self.reads(part)?)))?;

        let mut outer = outer_locals(parts.iter().map(|&part| Node::Expr(part)));
        let mut of_key = HashSet::new();
        if let Over::Place(selected) = &over {
            outer.remove(&fold.binders.last()?.0);
            of_key = outer_locals(selected.key.map(|key| Node::Expr(key.wanted)));
        }
        let mut inputs = inputs(&parts, &outer, member)?;
        inputs.extend(parts.iter().filter(|_| reads.series).flat_map(|part| self.facts.leaves_of(part)).filter_map(
            |leaf| match leaf {
                Source::Member(id, _) if self.is_one_stepped_series(id) => Some(Input::Series(id)),
                _ => None,
            },
        ));
        if matches!(&over, Over::Place(Selected { age: Some(age), .. }) if age.stamp().is_some()) {
            inputs.push(Input::Origin);
        }
        let locals: BTreeSet<_> = outer.into_iter().chain(of_key).collect();

        let is_read = |dim: &usize| {
            let is_it = |kind: &ExprKind| matches!(kind, ExprKind::Index(it) if it == dim);
            parts.iter().any(|&part| Node::Expr(part).any_expr(is_it))
        };
        let dims = (0..member.dims.len()).rfind(is_read).map_or(0, |last| last + 1);
        let copies: u32 = member.dims[..dims].iter().map(|dim| dim.len).product();
        if let Over::Ranges(ranges) = &mut over {
            if reads.largest <= 1 {
                // Any change concerns all turns.
                ranges.turns_in_a_leaf = ranges.turns;
            } else if u64::from(copies) * u64::from(ranges.turns) > u64::from(SMALL) * u64::from(reads.largest) {
                // So many turns read each value that marking them costs as much as a loop.
                return None;
            }
        }
        let (locals, address) = (locals.into_iter().collect(), self.upkeep.words);
        Some((Kept { owner, whole, fold, over, copies, locals, inputs, address }, reads))
    }

    fn ranges(&self, fold: &Fold) -> Option<Ranges> {
        let fixed = |(_, domain): &(LocalId, Domain)| {
            let Domain::Range(first, last) = domain else { return None };
            let (first, last) = (self.constant(first)?, self.constant(last)?);
            (first.fract() == 0.0 && first.abs() < 1e15).then_some((first, (last - first + 1.0).floor() as u32))
        };
        let loops: Vec<_> = fold.binders.iter().map_while(fixed).collect();
        let turns = loops.iter().try_fold(1_u32, |turns, &(_, len)| turns.checked_mul(len))?;
        (SMALL + 1..1 << 28).contains(&turns).then_some(Ranges { loops, turns, turns_in_a_leaf: BRANCHES })
    }

    /// A param that turned out to be structural only after it was read is as good as a constant.
    fn constant(&self, expr: &Expr) -> Option<f64> {
        let model = self.model;
        let given = |Instance { member, number }| match &model[member].kind {
            Kind::Param(Param { value, structural: true, .. }) => {
                let (memory, indices) = (Memory::allowing(1 << 16), model[member].indices(number));
                Evaluator::new(model, &memory, &indices).value(value).ok()
            }
            _ => None,
        };
        Evaluator { model, indices: &[], locals: &[], given: &given, memory: None }.value(expr).ok()
    }

    fn selected(&self, owner: MemberId, fold: &'a Fold) -> Option<Selected<'a>> {
        let (entity, Domain::Place(PlaceRef::Member(place))) = fold.binders.last()? else { return None };
        let Kind::Place(Place { capacity, .. }) = &self.model[place.member].kind else { return None };
        if capacity.as_ref().and_then(Expr::as_constant).is_some_and(|capacity| capacity <= SMALL.into()) {
            return None;
        }
        let (counts, mut tests) = (matches!(fold.kind, FoldKind::Count | FoldKind::Any), Vec::new());
        fold.filter.iter().chain(counts.then_some(&fold.value)).for_each(|test| conjuncts(test, &mut tests));

        let stored = self.facts.linearity.stored(owner);
        let is_time = |side: &Expr| self.facts.linearity.is_linear(side, &|local| stored.get(&local).copied());
        let key = tests.iter().enumerate().find_map(|(position, &test)| {
            let ExprKind::Compare(Comparison::Equal, left, right) = &test.kind else { return None };
            let (of_entity, wanted) = if left.reads_local(*entity) { (&**left, &**right) } else { (&**right, &**left) };
            let is_key = !matches!(wanted.ty, Type::Entity(_))
                && !wanted.reads_local(*entity)
                && !can_fail(self.model, &self.model[owner], wanted)
                && !is_time(of_entity)
                && !is_time(wanted)
                && !self.facts.motions.expr(wanted, &[]).is_located()
                && wanted.as_constant().is_none();
            is_key.then_some(Keyed { position, of_entity, wanted })
        });
        Some(Selected { place, tests, key, age: Age::of(fold) })
    }
}
