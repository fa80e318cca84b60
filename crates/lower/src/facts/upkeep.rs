//! Which folds are kept up, and which parts of them each change outdates. No option has a say, since the order of a
//! sum depends on it.

use super::reach::Reach;
use super::{Facts, can_fail, outer_locals};
use crate::survey::topic;
use situa_engine::upkeep::{KINDS, part};
use situa_model::*;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// A fold over no more than this many is a plain loop.
pub const SMALL: u32 = 32;
/// How many turns or parts a part of a tree takes in.
pub const BRANCHES: u32 = 16;
/// A value that more parts than this read, in one tree or in all, outdates them as a whole.
const MOST_PARTS: usize = 8;
const MOST_IN_ALL: usize = 64;

/// The words that say whether what all terms read has changed. They start as a [`part`] does, and are outdated so.
/// A fold has them once for what all its copies read, and once for each copy.
pub mod head {
    /// Rises with each change that is noticed.
    pub const EPOCH: usize = 2;
    /// Of a copy: the [`super::Kept::inputs`] at the last reading.
    pub const INPUTS: usize = 3;
}

/// Its addresses count from the first of its words, which is always 0.
#[derive(Default)]
pub struct Upkeep<'a> {
    pub folds: Vec<Kept<'a>>,
    /// By the address of the fold in the model.
    positions: HashMap<usize, usize>,
    pub words: usize,
    /// By the source with all of its instances.
    pub outdated: BTreeMap<Source, Outdated>,
    /// The places over which a fold is kept up, and the attributes that those read of their entities.
    pub places: BTreeSet<MemberId>,
    pub attributes: HashSet<(EntityId, usize)>,
}

#[derive(Default)]
pub struct Outdated {
    pub by_any: Vec<usize>,
    /// In the order of the instances.
    pub by_one: Vec<(u32, usize)>,
}

pub struct Kept<'a> {
    pub owner: MemberId,
    pub whole: &'a Expr,
    pub fold: &'a Fold,
    pub over: Over<'a>,
    /// Neighbouring instances of the owner share a copy if the terms are the same for them.
    pub copies: u32,
    /// The locals around it that it reads.
    pub locals: Vec<LocalId>,
    /// What the terms read of those: numbers, and fields of entities.
    pub inputs: Vec<&'a Expr>,
    /// Its [`head`]. Each copy follows, with a head and its parts from the leaves to the root.
    pub address: usize,
}

pub enum Over<'a> {
    Ranges(Ranges),
    /// That of its last loop.
    Place(Selected<'a>),
}

/// The first loops of a fold, as one that counts from 0.
pub struct Ranges {
    /// The first value of each, and how many it has.
    pub loops: Vec<(f64, u32)>,
    pub turns: u32,
    pub turns_in_a_leaf: u32,
}

pub struct Selected<'a> {
    pub place: &'a Ref,
    /// What an entity must meet to count, in order.
    pub tests: Vec<&'a Expr>,
    pub key: Option<Keyed<'a>>,
}

/// One of the tests is `of_entity == wanted`, so one upkeep serves whatever is wanted.
#[derive(Clone, Copy)]
pub struct Keyed<'a> {
    pub position: usize,
    pub of_entity: &'a Expr,
    pub wanted: &'a Expr,
}

/// What an expression reads, formulas included, if all of that changes only where code can outdate a fold.
#[derive(Clone, Copy, Default)]
struct Reads {
    /// The most instances of any one member that can change.
    largest: u32,
    processes: bool,
    entities_of_places: bool,
}

impl Reads {
    fn with(self, other: Reads) -> Reads {
        Reads {
            largest: self.largest.max(other.largest),
            processes: self.processes || other.processes,
            entities_of_places: self.entities_of_places || other.entities_of_places,
        }
    }
}

impl Ranges {
    /// How many parts each level of the tree has, from the leaves to the root.
    pub fn levels(&self) -> impl Iterator<Item = u32> + use<> {
        let leaves = self.turns.div_ceil(self.turns_in_a_leaf);
        std::iter::successors(Some(leaves), |&parts| (parts > 1).then(|| parts.div_ceil(BRANCHES)))
    }
}

impl Kept<'_> {
    pub fn head_size(&self) -> usize {
        head::INPUTS + self.inputs.len()
    }

    pub fn copy_size(&self) -> usize {
        let parts = if let Over::Ranges(ranges) = &self.over { ranges.levels().sum() } else { 1 };
        self.head_size() + parts as usize * part::SIZE
    }

    pub fn copy(&self, number: u32) -> usize {
        self.address + head::INPUTS + number as usize * self.copy_size()
    }
}

impl<'a> Selected<'a> {
    /// All that is worked out for an entity.
    fn parts(&self, fold: &'a Fold) -> Vec<&'a Expr> {
        let mut parts = self.tests.clone();
        self.key.inspect(|key| parts[key.position] = key.of_entity);
        parts.extend((!matches!(fold.kind, FoldKind::Count | FoldKind::Any)).then_some(&fold.value));
        parts
    }
}

impl<'a> Upkeep<'a> {
    pub fn of(&self, fold: &Fold) -> Option<&Kept<'a>> {
        self.positions.get(&std::ptr::from_ref(fold).addr()).map(|&position| &self.folds[position])
    }
}

struct Planner<'a, 'f> {
    model: &'a Model,
    facts: &'f Facts<'a>,
    known: HashMap<MemberId, Option<Reads>>,
    upkeep: Upkeep<'a>,
}

impl<'a> Facts<'a> {
    pub(super) fn plan_upkeep(&self) -> Upkeep<'a> {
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
fn inputs<'a>(parts: &[&'a Expr], outer: &HashSet<LocalId>, member: &Member) -> Option<Vec<&'a Expr>> {
    let is_outer = |expr: &Expr| matches!(expr.kind, ExprKind::Local(local) if outer.contains(&local));
    let (mut inputs, mut as_a_whole) = (Vec::new(), 0);
    for &part in parts {
        Node::Expr(part).walk(&mut |node| match node {
            Node::Expr(expr @ Expr { kind: ExprKind::Field(owner, _), .. }) if is_outer(owner) => {
                inputs.push(expr);
                as_a_whole -= 1;
            }
            Node::Expr(expr @ Expr { ty: Type::Entity(_), .. }) if is_outer(expr) => as_a_whole += 1,
            Node::Expr(expr) if is_outer(expr) => inputs.push(expr),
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
        if is_recursive || self.facts.motions.expr(whole, &[]).is_located() {
            return None;
        }
        let reads = parts.iter().try_fold(Reads::default(), |all, part| Some(all.with(self.reads(part)?)))?;

        let mut outer = outer_locals(parts.iter().map(|&part| Node::Expr(part)));
        let mut of_key = HashSet::new();
        if let Over::Place(selected) = &over {
            outer.remove(&fold.binders.last()?.0);
            of_key = outer_locals(selected.key.map(|key| Node::Expr(key.wanted)));
        }
        let inputs = inputs(&parts, &outer, member)?;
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
                && wanted.as_constant().is_none();
            is_key.then_some(Keyed { position, of_entity, wanted })
        });
        Some(Selected { place, tests, key })
    }

    fn reads(&mut self, expr: &'a Expr) -> Option<Reads> {
        let (mut own, mut members, mut is_followed) = (Reads::default(), Vec::new(), true);
        Node::Expr(expr).walk(&mut |node| {
            let Node::Expr(expr) = node else { return };
            let mut over = |domain: &Domain| {
                if let Domain::Place(PlaceRef::Member(place)) = domain {
                    members.push(place.member);
                }
            };
            use ExprKind::*;
            match &expr.kind {
                Count(domain) => over(domain),
                Fold(fold) => {
                    fold.binders.iter().for_each(|(_, domain)| over(domain));
                    own.entities_of_places |= fold.binders.iter().any(|(_, it)| matches!(it, Domain::Place(_)));
                }
                Read(source) | Call(source, _) => members.push(source.member),
                Property(source, property) => {
                    use situa_model::Property::*;
                    is_followed &= matches!(property, Running | Done | Busy | Waiting);
                    own.largest = own.largest.max(self.model[source.member].instances());
                }
                Constant(_) | Index(_) | Local(_) | Field(..) | Element(..) | Item(..) | Negate(_) | Not(_) => {}
                Sum(_) | Product(_) | And(_) | Or(_) | Compare(..) | If(..) | Math(..) | Date(..) => {}
                Now | Elapsed | Dt | Observed(..) | Prev(..) | Draw(_) | Make(_) | Copy(_) | Parcel(..) => {
                    is_followed = false;
                }
            }
        });
        is_followed.then_some(())?;
        members.into_iter().try_fold(own, |all, member| Some(all.with(self.reads_of(member)?)))
    }

    fn reads_of(&mut self, id: MemberId) -> Option<Reads> {
        /// Formulas are looked into by recursion, and each weighs more than any that it reads.
        const HEAVIEST: u64 = 5000;
        if let Some(&known) = self.known.get(&id) {
            return known;
        }
        self.known.insert(id, None);
        let member = &self.model[id];
        let changes = Reads { largest: member.instances(), ..Reads::default() };
        let reads = match &member.kind {
            _ if self.facts.motions.member(id).is_located() => None,
            Kind::Param(_) | Kind::Table(_) | Kind::Curve(_) => Some(Reads::default()),
            Kind::Formula(Formula { value, .. }) if self.facts.weights[&id].is_some_and(|it| it < HEAVIEST) => {
                self.reads(value)
            }
            Kind::Place(Place { content: Content::Pool(size), .. }) => self.reads(size).map(|it| it.with(changes)),
            Kind::Variable(_) | Kind::Place(_) | Kind::Choice(_) | Kind::Step(_) => Some(changes),
            Kind::Equation(..) => Some(Reads { processes: true, ..changes }),
            _ => None,
        };
        self.known.insert(id, reads);
        reads
    }

    fn add(&mut self, kept: Kept<'a>, reads: Reads) {
        let mut parts = BTreeMap::<Source, Vec<usize>>::new();
        for copy in 0..kept.copies {
            let mut found = self.sources(&kept, copy);
            found.sort_unstable();
            found.dedup();
            for same in found.chunk_by(|one, other| one.0 == other.0) {
                let list = parts.entry(same[0].0).or_default();
                match same.len() {
                    ..=MOST_PARTS => list.extend(same.iter().map(|&(_, part)| part)),
                    _ => list.push(kept.copy(copy)),
                }
            }
        }
        for (source, mut list) in parts {
            if let (Source::Attribute(entity, attribute), Over::Place(_)) = (source, &kept.over) {
                self.upkeep.attributes.insert((entity, attribute));
                if !reads.entities_of_places {
                    continue;
                }
            }
            let (topic, instances) = topic(source);
            if list.len() > if instances == Instances::Any { 1 } else { MOST_IN_ALL } {
                list = vec![kept.address];
            }
            let outdated = self.upkeep.outdated.entry(topic).or_default();
            match instances {
                Instances::One(number) => outdated.by_one.extend(list.into_iter().map(|part| (number, part))),
                Instances::Any => outdated.by_any.extend(list),
            }
        }
        if let Over::Place(selected) = &kept.over {
            self.upkeep.places.insert(selected.place.member);
        }
        self.upkeep.words = kept.copy(kept.copies);
        self.upkeep.positions.insert(std::ptr::from_ref(kept.fold).addr(), self.upkeep.folds.len());
        self.upkeep.folds.push(kept);
    }

    /// All that can change and that a copy reads, each with a part or the head that reads it.
    fn sources(&self, kept: &Kept<'a>, copy: u32) -> Vec<(Source, usize)> {
        let number = copy * (self.model[kept.owner].instances() / kept.copies);
        let mut reading = Reading::of(self.model, Instance { member: kept.owner, number });
        let (head, mut found) = (kept.copy(copy), Vec::new());
        let mut note = |source: Source, part: usize| match source {
            Source::Member(id, _) => match self.model[id].kind {
                Kind::Param(_) | Kind::Table(_) | Kind::Curve(_) => {}
                Kind::Formula(_) | Kind::Place(Place { content: Content::Pool(_), .. }) => {
                    found.extend(self.facts.leaves([source]).into_iter().map(|leaf| (leaf, part)));
                }
                _ => found.push((source, part)),
            },
            _ => found.push((source, part)),
        };
        match &kept.over {
            Over::Place(selected) => {
                selected.parts(kept.fold).into_iter().for_each(|it| reading.sources(it, &mut |it| note(it, head)));
            }
            Over::Ranges(Ranges { loops, turns, turns_in_a_leaf }) if turns == turns_in_a_leaf => {
                reading.turn(kept.fold, loops.len(), &[], &mut |source| note(source, head));
            }
            Over::Ranges(Ranges { loops, turns, turns_in_a_leaf }) => {
                let mut values = vec![0.0; loops.len()];
                for turn in 0..*turns {
                    values.iter_mut().zip(loops).rev().fold(turn, |rest, (value, &(first, len))| {
                        *value = first + f64::from(rest % len);
                        rest / len
                    });
                    let leaf = head + kept.head_size() + (turn / turns_in_a_leaf) as usize * part::SIZE;
                    reading.turn(kept.fold, loops.len(), &values, &mut |source| note(source, leaf));
                }
            }
        }
        found
    }
}
