//! Which folds are kept up, and which parts of them each change outdates. No option has a say, since the order of a
//! sum depends on it.

mod outdated;
mod plan;
mod reads;

use situa_engine::upkeep::part;
use situa_model::*;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// A fold over no more than this many is a plain loop.
pub const SMALL: u32 = 32;
/// How many turns or parts a part of a tree takes in.
pub const BRANCHES: u32 = 16;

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
    /// The heads of the folds that read observations, which the engine starts afresh.
    pub of_observations: Vec<usize>,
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
    pub inputs: Vec<Input<'a>>,
    /// Its [`head`]. Each copy follows, with a head and its parts from the leaves to the root.
    pub address: usize,
}

/// What all terms read, and what changes unnoticed. So each reading compares it with what it was at the last.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    /// A number in a local, or a field of the entity in one.
    Local(&'a Expr),
    Series(MemberId),
    /// The moment from which those of an [`Age`] count.
    Origin,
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
    pub age: Option<Age<'a>>,
}

/// Each term is `now - moment`, or the reverse. The moments stand still, so the fold of those is kept up.
#[derive(Clone, Copy)]
pub struct Age<'a> {
    pub moment: &'a Expr,
    pub is_reversed: bool,
    /// Of the fold of the moments.
    pub kind: FoldKind,
}

impl<'a> Age<'a> {
    fn of(fold: &'a Fold) -> Option<Self> {
        use FoldKind::*;
        let ExprKind::Sum(terms) = &fold.value.kind else { return None };
        let (moment, is_reversed) = match &terms[..] {
            [(false, Expr { kind: ExprKind::Now, .. }), (true, moment)] => (moment, false),
            [(false, moment), (true, Expr { kind: ExprKind::Now, .. })] => (moment, true),
            _ => return None,
        };
        let kind = match fold.kind {
            Min if !is_reversed => Max,
            Max if !is_reversed => Min,
            ArgMin if !is_reversed => ArgMax,
            ArgMax if !is_reversed => ArgMin,
            same => same,
        };
        Some(Age { moment, is_reversed, kind })
    }

    /// The entity and its field, if the moment is one on the clock.
    pub fn stamp(&self) -> Option<(&'a Expr, Field)> {
        match &self.moment.kind {
            ExprKind::Field(owner, field @ (Field::Born | Field::Entered)) => Some((owner, *field)),
            _ => None,
        }
    }
}

/// One of the tests is `of_entity == wanted`, so one upkeep serves whatever is wanted.
#[derive(Clone, Copy)]
pub struct Keyed<'a> {
    pub position: usize,
    pub of_entity: &'a Expr,
    pub wanted: &'a Expr,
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
        let value = self.age.map_or(&fold.value, |age| age.moment);
        parts.extend((!matches!(fold.kind, FoldKind::Count | FoldKind::Any)).then_some(value));
        parts
    }
}

impl<'a> Upkeep<'a> {
    pub fn of(&self, fold: &Fold) -> Option<&Kept<'a>> {
        self.positions.get(&std::ptr::from_ref(fold).addr()).map(|&position| &self.folds[position])
    }
}
