//! Who is on the way to an `observe` of a time, and so is left out of it when a run ends.

use crate::facts::outer_locals;
use crate::lowering::Lowering;
use situa_model::*;
use std::collections::{BTreeSet, HashMap, HashSet};

/// Something that a firing passes on its way to an `observe`.
#[derive(Clone, Copy)]
pub enum Step<'a> {
    Claim(&'a Claim),
    Let(LocalId, &'a Expr),
    /// A condition, and its outcome.
    Test(&'a Expr, bool),
    /// The variable of a loop over a batch, and the batch.
    Each(LocalId, LocalId),
    Assign(LocalId),
}

/// An `observe` in a transition, with all that comes before it.
pub struct Route<'a> {
    pub steps: Vec<Step<'a>>,
    pub observation: &'a Ref,
    /// For each value of its row, unless that is not known here.
    pub values: Vec<Option<Value<'a>>>,
}

#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub expr: &'a Expr,
    /// If the value is this attribute of the entity that `expr` gives.
    pub attribute: Option<usize>,
}

/// How to work out now what would be observed of one who waits.
pub struct Shortcut<'a> {
    /// Only [`Step::Let`] and [`Step::Test`].
    pub steps: Vec<Step<'a>>,
    /// The locals of the one who waits that it reads.
    pub inputs: Vec<LocalId>,
    pub observation: &'a Ref,
    /// The observation, or a field or a subset of it.
    pub counts_in: MemberId,
    /// The values that this needs, each with its position in the row.
    pub values: Vec<(usize, Value<'a>)>,
    /// Of a subset: the tests of its filter that can be told by now.
    pub tests: Vec<&'a Expr>,
}

/// A value that the transition keeps in an attribute, for an `observe` to read later, counts as observed there.
pub fn routes<'a>(model: &'a Model, transition: &'a Transition) -> Vec<Route<'a>> {
    let mut routes = Vec::new();
    for (steps, action) in ways(transition) {
        match &action.kind {
            ActionKind::Observe { observation, values, .. } => {
                let values = values.iter().map(|expr| Some(Value { expr, attribute: None })).collect();
                routes.push(Route { steps, observation, values });
            }
            ActionKind::Assign(Target::Attribute(owner, position), Change::Set, value) if reads_now(&steps, value) => {
                let known = |attribute: usize| match attribute == *position {
                    true => Value { expr: value, attribute: None },
                    false => Value { expr: owner, attribute: Some(attribute) },
                };
                for (observation, attributes) in observations_of_attribute(model, owner.ty, *position) {
                    let values = attributes.into_iter().map(|attribute| attribute.map(known)).collect();
                    routes.push(Route { steps: steps.clone(), observation, values });
                }
            }
            _ => {}
        }
    }
    routes
}

fn reads_now(steps: &[Step], value: &Expr) -> bool {
    let values_of_lets = steps.iter().filter_map(|step| if let Step::Let(_, it) = *step { Some(it) } else { None });
    values_of_lets.chain([value]).any(|it| Node::Expr(it).any_expr(|kind| matches!(kind, ExprKind::Now)))
}

/// Those with no index that some transition gives the plain value of an attribute, under no condition. Each comes with
/// the attribute of the same entity that each of its values is.
fn observations_of_attribute(
    model: &Model,
    entity: Type,
    position: usize,
) -> impl Iterator<Item = (&Ref, Vec<Option<usize>>)> {
    transitions(model).flat_map(ways).filter_map(move |(steps, action)| {
        let ActionKind::Observe { observation, values, .. } = &action.kind else { return None };
        let attribute = |value: &Expr| match &value.kind {
            ExprKind::Field(owner, Field::Attribute(attribute)) if owner.ty == entity => {
                Some((locals(owner), *attribute))
            }
            _ => None,
        };
        let (owner, _) = values.iter().filter_map(attribute).find(|(_, it)| *it == position)?;
        let attributes = values.iter().map(|value| attribute(value).filter(|(of, _)| *of == owner).map(|(_, it)| it));
        let is_sure = !steps.iter().any(|step| matches!(step, Step::Test(..)));
        (is_sure && observation.indices.is_empty()).then(|| (observation, attributes.collect()))
    })
}

fn transitions(model: &Model) -> impl Iterator<Item = &Transition> {
    model.members.iter().filter_map(|member| match &member.kind {
        Kind::Transition(transition) => Some(transition),
        _ => None,
    })
}

/// An `observe` or an assignment to an attribute, after the steps that lead to it.
type Way<'a> = (Vec<Step<'a>>, &'a Action);

fn ways(transition: &Transition) -> Vec<Way<'_>> {
    let mut ways = Vec::new();
    follow(&transition.body, &mut vec![Step::Claim(&transition.opening)], &mut ways);
    ways
}

/// Gives whether a firing can come out at the end of the block.
fn follow<'a>(block: &'a Block, steps: &mut Vec<Step<'a>>, ways: &mut Vec<Way<'a>>) -> bool {
    for action in block {
        match &action.kind {
            ActionKind::Claim(claim) => steps.push(Step::Claim(claim)),
            ActionKind::Let(local, value) => steps.push(Step::Let(*local, value)),
            ActionKind::Assign(Target::Local(local), ..) => steps.push(Step::Assign(*local)),
            ActionKind::Observe { .. } | ActionKind::Assign(Target::Attribute(..), ..) => {
                ways.push((steps.clone(), action))
            }
            ActionKind::Exit => return false,
            ActionKind::Block(inner) if !follow(inner, steps, ways) => return false,
            ActionKind::While(_, inner) => _ = follow(inner, steps, ways),
            ActionKind::For(local, domain, inner) => {
                if let Domain::Batch(batch) = domain {
                    steps.push(Step::Each(*local, *batch));
                }
                follow(inner, steps, ways);
            }
            ActionKind::If(arms, otherwise) => {
                let mut before = steps.clone();
                for (test, arm) in arms.iter().map(|(test, arm)| (Some(test), arm)).chain([(None, otherwise)]) {
                    let mut own = before.clone();
                    own.extend(test.map(|test| Step::Test(test, true)));
                    let first = own.len();
                    if follow(arm, &mut own, ways) {
                        steps.extend(&own[first..]);
                    }
                    before.extend(test.map(|test| Step::Test(test, false)));
                }
            }
            _ => {}
        }
    }
    true
}

fn locals(expr: &Expr) -> HashSet<LocalId> {
    outer_locals([Node::Expr(expr)])
}

/// Whether nothing that it reads can change, but for the time and locals.
pub fn is_settled(model: &Model, expr: &Expr) -> bool {
    !Node::Expr(expr).any_expr(|kind| match kind {
        ExprKind::Read(source) | ExprKind::Call(source, _) => match &model[source.member].kind {
            Kind::Param(_) | Kind::Table(_) | Kind::Curve(_) | Kind::Choice(_) => false,
            Kind::Formula(formula) => Node::Expr(&formula.value).any_expr(|kind| match kind {
                ExprKind::Read(it) | ExprKind::Call(it, _) => {
                    !matches!(model[it.member].kind, Kind::Param(_) | Kind::Table(_) | Kind::Curve(_))
                }
                _ => is_changeable(kind),
            }),
            _ => true,
        },
        _ => is_changeable(kind),
    })
}

fn is_changeable(kind: &ExprKind) -> bool {
    use ExprKind::*;
    matches!(kind, Property(..) | Observed(..) | Prev(..) | Count(_) | Fold(_) | Draw(_))
}

impl<'a> Route<'a> {
    /// For one who has those locals and has yet to pass `rest`. There is none unless the observation goes by the time
    /// since a moment that those locals hold. A test whose outcome is still open counts as passed.
    pub fn shortcuts(&self, all: &Lowering<'a>, rest: &[Step<'a>], own: &HashSet<LocalId>) -> Vec<Shortcut<'a>> {
        let (model, observation) = (all.model, self.observation.member);
        let mut known = own.clone();
        let can_work_out = |expr: &Expr, known: &HashSet<LocalId>| {
            let acts = |kind: &ExprKind| matches!(kind, ExprKind::Draw(_) | ExprKind::Make(_) | ExprKind::Copy(_));
            locals(expr).is_subset(known) && !Node::Expr(expr).any_expr(acts)
        };
        let mut steps = Vec::new();
        for &step in rest {
            match step {
                Step::Let(local, value) if can_work_out(value, &known) => {
                    known.insert(local);
                    steps.push(step);
                }
                Step::Test(test, _) if can_work_out(test, &known) && is_settled(model, test) => steps.push(step),
                Step::Assign(local) => _ = known.remove(&local),
                _ => {}
            }
        }
        if self.observation.indices.iter().any(|it| !locals(it).is_empty()) {
            return vec![];
        }
        let is_known = |position: &usize| self.values[*position].is_some_and(|it| can_work_out(it.expr, &known));
        let mut listed: Vec<_> = model.fields(observation).map(|(field, _)| field).collect();
        if listed.is_empty() {
            listed.push(observation);
        }
        let mut wanted: Vec<_> =
            listed.into_iter().enumerate().map(|(position, it)| (it, vec![position], vec![])).collect();
        for (id, subset) in all.facts.subsets(observation) {
            if subset.period.is_none() && all.facts.is_tallied(id, true) {
                let read_by = |expr: &'a Expr| {
                    subset.row.iter().filter(move |(local, _)| expr.reads_local(*local)).map(|&(_, position)| position)
                };
                let tests: Vec<_> =
                    subset.filter.iter().filter(|&test| read_by(test).all(|it| is_known(&it))).collect();
                wanted.push((id, tests.iter().copied().chain([&subset.value]).flat_map(read_by).collect(), tests));
            }
        }
        wanted.retain(|(_, positions, _)| positions.iter().all(is_known));
        let shortcuts =
            wanted.into_iter().map(|(id, positions, tests)| self.shortcut(steps.clone(), id, &positions, tests));
        shortcuts.filter(Shortcut::is_timed).collect()
    }

    /// Keeps of the steps what the values at those positions need.
    fn shortcut(
        &self,
        mut steps: Vec<Step<'a>>,
        counts_in: MemberId,
        positions: &[usize],
        tests: Vec<&'a Expr>,
    ) -> Shortcut<'a> {
        let values: Vec<_> =
            positions.iter().filter_map(|&position| Some((position, self.values[position]?))).collect();
        let mut needed = outer_locals(values.iter().map(|&(_, value)| Node::Expr(value.expr)));
        steps.reverse();
        steps.retain(|step| {
            let expr = match *step {
                Step::Let(local, value) if needed.remove(&local) => value,
                Step::Test(test, _) => test,
                _ => return false,
            };
            needed.extend(locals(expr));
            true
        });
        steps.reverse();
        let mut inputs = Vec::from_iter(needed);
        inputs.sort_unstable();
        Shortcut { steps, inputs, observation: self.observation, counts_in, values, tests }
    }
}

impl<'a> Shortcut<'a> {
    pub fn exprs(&self) -> impl Iterator<Item = &'a Expr> {
        let of_steps = self.steps.iter().filter_map(|step| match *step {
            Step::Let(_, expr) | Step::Test(expr, _) => Some(expr),
            _ => None,
        });
        of_steps.chain(self.values.iter().map(|&(_, value)| value.expr))
    }

    /// Whether an expression, or a `let` that it reads, has such a part.
    fn has(&self, expr: &'a Expr, test: &dyn Fn(&ExprKind) -> bool) -> bool {
        let through_let = |step: &Step<'a>| matches!(*step, Step::Let(local, value) if expr.reads_local(local) && self.has(value, test));
        Node::Expr(expr).any_expr(test) || self.steps.iter().any(through_let)
    }

    /// Whether it is `now`, or a moment that is counted from `now`.
    fn is_now(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Now => true,
            ExprKind::Sum(terms) => terms.iter().any(|(minus, it)| !minus && self.is_now(it)),
            ExprKind::Local(local) => self
                .steps
                .iter()
                .any(|step| matches!(*step, Step::Let(it, value) if it == *local && self.is_now(value))),
            _ => false,
        }
    }

    /// Whether it takes a moment of the one who waits from `now`, or compares the two.
    fn is_timed(&self) -> bool {
        let is_now = |expr: &Expr| self.is_now(expr);
        let is_own =
            |expr: &'a Expr| self.has(expr, &|kind| matches!(kind, ExprKind::Local(it) if self.inputs.contains(it)));
        self.exprs().any(|expr| {
            Node::Expr(expr).any_expr(|kind| match kind {
                ExprKind::Sum(terms) => {
                    terms.iter().any(|(minus, it)| !minus && is_now(it))
                        && terms.iter().any(|(minus, it)| *minus && is_own(it))
                }
                ExprKind::Compare(_, left, right) => is_now(left) && is_own(right) || is_now(right) && is_own(left),
                _ => false,
            })
        })
    }

    /// Whether it counts from an entity's birth, and so covers its waits in earlier places too.
    pub fn is_from_birth(&self) -> bool {
        let reads = |field: Field| {
            self.exprs()
                .any(|it| Node::Expr(it).any_expr(|kind| matches!(kind, ExprKind::Field(_, it) if *it == field)))
        };
        reads(Field::Born) && !reads(Field::Entered)
    }
}

/// The lines of a claim whose entities only wait for it, and not for a time.
pub fn takes(claim: &Claim) -> impl Iterator<Item = &Selection> {
    claim.lines.iter().filter_map(|line| match &line.kind {
        LineKind::Entities(selection) if !selection.hold && selection.after.is_none() => Some(&**selection),
        _ => None,
    })
}

/// Which transitions take from each place as they start, and where they may put what they take.
#[derive(Default)]
pub struct Passages<'a> {
    takers: HashMap<MemberId, Vec<(&'a Selection, &'a Block)>>,
    /// For each place, those from which an entity may be passed on to it.
    feeders: HashMap<MemberId, Vec<MemberId>>,
}

impl<'a> Passages<'a> {
    pub fn of(model: &'a Model) -> Self {
        let mut passages = Passages::default();
        for Transition { opening, body, .. } in transitions(model) {
            for take in takes(opening) {
                for from in take.from.iter().filter_map(PlaceRef::member) {
                    passages.takers.entry(from.member).or_default().push((take, body));
                    for action in body {
                        Node::Action(action).walk(&mut |node| {
                            if let Node::Action(action) = node
                                && let Some(to) = destination(action, take.local)
                            {
                                passages.feeders.entry(to).or_default().push(from.member);
                            }
                        });
                    }
                }
            }
        }
        passages
    }

    /// The places from which every entity is passed on to this one, by any branches and in any number of stages. The
    /// instances of a place count as one, and the place itself is among them if its instances feed each other.
    pub fn upstream(&self, model: &Model, place: MemberId, with_indices: bool) -> Vec<MemberId> {
        let counts = |place: MemberId| with_indices || model[place].instances() == 1;
        let feeders =
            |to| self.feeders.get(&to).into_iter().flatten().copied().filter(|&it| counts(it) && counts(place));
        let (mut found, mut open) = (BTreeSet::new(), vec![place]);
        while let Some(later) = open.pop() {
            open.extend(feeders(later).filter(|&from| found.insert(from)));
        }
        // Those that only may lead there are struck off, so that a loop of rework stays.
        let mut doubtful = Vec::from_iter(found.iter().copied());
        while let Some(from) = doubtful.pop() {
            let (takers, leads_there) = (&self.takers[&from], |to: MemberId| to == place || found.contains(&to));
            let passes = |&(take, body): &(&Selection, &Block)| always_puts(body, take.local, &leads_there);
            let is_sure = takers.iter().all(passes) || takers.iter().any(|it| it.0.filter.is_none() && passes(it));
            if !is_sure && found.remove(&from) {
                doubtful.extend(feeders(from).filter(|it| found.contains(it)));
            }
        }
        Vec::from_iter(found)
    }
}

/// The place that an action puts that entity into.
fn destination(action: &Action, entity: LocalId) -> Option<MemberId> {
    match &action.kind {
        ActionKind::Put(Expr { kind: ExprKind::Local(local), .. }, PlaceRef::Member(to)) if *local == entity => {
            Some(to.member)
        }
        _ => None,
    }
}

pub fn may_put(block: &Block, entity: LocalId, place: MemberId) -> bool {
    block.iter().any(|action| {
        Node::Action(action).any(|node| matches!(node, Node::Action(it) if destination(it, entity) == Some(place)))
    })
}

fn always_puts(block: &Block, entity: LocalId, is_goal: &dyn Fn(MemberId) -> bool) -> bool {
    block.iter().any(|action| match &action.kind {
        ActionKind::Block(inner) => always_puts(inner, entity, is_goal),
        ActionKind::If(arms, otherwise) => {
            arms.iter().map(|(_, arm)| arm).chain([otherwise]).all(|arm| always_puts(arm, entity, is_goal))
        }
        _ => destination(action, entity).is_some_and(is_goal),
    })
}
