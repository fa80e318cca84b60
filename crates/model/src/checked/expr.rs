//! Expressions.

use super::{EntityId, EnumId, MemberId};
use crate::{DatePart, Math};
use situa_diagnostics::Span;
use situa_numerics::random::Distribution;

/// A position in [`super::Member::locals`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LocalId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Number,
    Bool,
    Enum(EnumId),
    Entity(EntityId),
    Batch(EntityId),
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub span: Span,
}

/// An instance of a member, with one index for each of its dims, those of the objects around it included.
/// An index is the value as written (`1` for the first of `1..n`), and may be out of range.
#[derive(Clone, Debug)]
pub struct Ref {
    pub member: MemberId,
    pub indices: Vec<Expr>,
    pub span: Span,
}

/// Whether the first `count` indices are the reader's own.
pub fn aligned(indices: &[Expr], count: usize) -> bool {
    let own = |(at, index): (usize, &Expr)| matches!(index.kind, ExprKind::Index(dim) if dim == at);
    indices.len() >= count && indices[..count].iter().enumerate().all(own)
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    /// Always finite.
    Constant(f64),
    /// The value of the n-th dim of the member that this expression belongs to.
    Index(usize),
    Local(LocalId),
    Now,
    Elapsed,
    /// The step that just ended, of the process that the member is or lies in.
    Dt,
    /// A param, variable, formula, table, series, amount place, quality, flow, equation, conclusion, choice, step, statistic or
    /// delay line. Within its own rule base, a conclusion has the value that the rules have given it so far.
    Read(Ref),
    /// A formula with arguments, a curve, an extern function, or a series at a moment.
    Call(Ref, Vec<Expr>),
    Property(Ref, Property),
    /// A statistic of an observation or of a [`super::Subset`] of one. A quantile has its probability.
    Observed(Ref, Tally, Option<Box<Expr>>),
    /// A history, and how many steps back: a whole number from 1 to its depth.
    Prev(Ref, Box<Expr>),
    Field(Box<Expr>, Field),
    /// One of some attributes of an entity, which lie side by side. Its offset among them reads a table that has the
    /// indices of the attribute, and counts its own instances from 0.
    Element(Box<Expr>, Vec<Expr>),
    /// The number of entities in a place, or that a batch was taken with.
    Count(Box<Domain>),
    /// A member of a batch, from 1.
    Item(LocalId, Box<Expr>),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    /// From the left. A term marked true is subtracted; the first never is.
    Sum(Vec<(bool, Expr)>),
    /// From the left. A factor marked true divides; the first never does.
    Product(Vec<(bool, Expr)>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Compare(Comparison, Box<Expr>, Box<Expr>),
    /// The value of the first condition that holds, or else the last.
    If(Vec<(Expr, Expr)>, Box<Expr>),
    Math(Math, Vec<Expr>),
    /// A part of the date of a moment in model time.
    Date(DatePart, Box<Expr>),
    Fold(Box<Fold>),
    Draw(Box<Draw>),
    /// A new entity. Only as what a `put` puts, as the value of a local, or as the start of a place.
    Make(Box<Make>),
    /// A new entity with the attributes of another, and copies of those in its places. It stands where `Make` may.
    Copy(Box<Expr>),
    /// An amount of a material, and its quality in each slot. Only as what a `put` puts.
    Parcel(Box<Expr>, Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Property {
    Running,
    Done,
    /// How much of a place is held.
    Busy,
    /// How many wait to hold some of a place.
    Waiting,
    Spill,
    /// Of a place or a flow.
    Lack,
    /// Of a flow with a delay.
    Content,
    /// Of a quality.
    Settled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tally {
    Count,
    Sum,
    Mean,
    Sd,
    Min,
    Max,
    Quantile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    Id,
    Born,
    Entered,
    /// A position in [`super::Entity::attributes`].
    Attribute(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Debug)]
pub enum PlaceRef {
    Member(Ref),
    /// An entity, and the position of an attribute that is a place.
    Attribute(Box<Expr>, usize),
}

/// What a loop or a fold runs over.
#[derive(Clone, Debug)]
pub enum Domain {
    /// Both ends included. An enum is the range of its positions.
    Range(Expr, Expr),
    Place(PlaceRef),
    Batch(LocalId),
}

#[derive(Clone, Debug)]
pub struct Fold {
    pub kind: FoldKind,
    /// Outermost first. `ArgMin` and `ArgMax` have one.
    pub binders: Vec<(LocalId, Domain)>,
    pub filter: Option<Expr>,
    /// `Count` counts where this is true.
    pub value: Expr,
    /// Of a `Quantile`.
    pub share: Option<Expr>,
}

/// Over nothing, `Mean`, `Sd`, `Min`, `Max` and `Quantile` are missing, and `ArgMin` and `ArgMax` stop the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FoldKind {
    Sum,
    Product,
    Count,
    Mean,
    Min,
    Max,
    Sd,
    Quantile,
    Any,
    All,
    ArgMin,
    ArgMax,
}

#[derive(Clone, Debug)]
pub struct Draw {
    /// Names the draw's stream within its member, where no other draw has the same key.
    pub key: u64,
    pub from: Lottery,
}

#[derive(Clone, Debug)]
pub enum Lottery {
    Distribution {
        distribution: Distribution,
        arguments: Vec<Expr>,
        min: Option<Expr>,
        max: Option<Expr>,
    },
    /// Values and their weights. With a binder, every pair is offered for each point of its range.
    Pick {
        binder: Option<(LocalId, Domain)>,
        options: Vec<(Expr, Expr)>,
    },
    /// An instance of this table, each as likely as any other.
    Empirical(MemberId),
    /// One of `count` neighbours in a table, which start at the position `first`.
    Stretch {
        table: MemberId,
        first: Expr,
        count: Expr,
    },
    /// The value at one point of a range, each that passes the filter as likely as any other.
    Among {
        binder: (LocalId, Domain),
        filter: Option<Expr>,
        value: Expr,
    },
}

#[derive(Clone, Debug)]
pub struct Make {
    pub entity: EntityId,
    /// The new entity, through which a derived attribute reads the others.
    pub this: LocalId,
    /// Every attribute that is a value, in the order of evaluation.
    pub attributes: Vec<(usize, Expr)>,
    /// When it was born, unless that is now, and how many of the attributes are evaluated before that.
    pub born: Option<(usize, Expr)>,
}

impl Expr {
    pub fn number(value: f64, span: Span) -> Expr {
        Expr { kind: ExprKind::Constant(value), ty: Type::Number, span }
    }

    /// The parts of a condition that must all hold.
    pub fn conjuncts(&self) -> Vec<&Expr> {
        match &self.kind {
            ExprKind::And(parts) => parts.iter().flat_map(Expr::conjuncts).collect(),
            _ => vec![self],
        }
    }

    pub fn as_constant(&self) -> Option<f64> {
        match self.kind {
            ExprKind::Constant(value) => Some(value),
            _ => None,
        }
    }

    pub fn reads_local(&self, local: LocalId) -> bool {
        let is_it = |domain: &Domain| matches!(domain, Domain::Batch(batch) if *batch == local);
        crate::Node::Expr(self).any_expr(|kind| match kind {
            ExprKind::Local(read) | ExprKind::Item(read, _) => *read == local,
            ExprKind::Count(domain) => is_it(domain),
            ExprKind::Fold(fold) => fold.binders.iter().any(|(_, domain)| is_it(domain)),
            _ => false,
        })
    }
}

impl Comparison {
    /// False if either side is missing.
    pub fn holds(self, left: f64, right: f64) -> bool {
        left.partial_cmp(&right).is_some_and(|order| match self {
            Comparison::Equal => order.is_eq(),
            Comparison::NotEqual => order.is_ne(),
            Comparison::Less => order.is_lt(),
            Comparison::LessOrEqual => order.is_le(),
            Comparison::Greater => order.is_gt(),
            Comparison::GreaterOrEqual => order.is_ge(),
        })
    }
}
