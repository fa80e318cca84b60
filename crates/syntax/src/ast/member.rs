//! The members of a model, an object, a component, an option or a director.
//! The parser takes each in any of those; the checker says where it may stand.

use situa_diagnostics::Span;

use super::{Binding, Block, Call, Content, Expr, Field, Index, Name, Observe, Parameter, Path, Type, Unit};
use super::{Flow, Quality, Scenario, Setting, Term};

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    /// Absent for `time use invariant rate when whenever every at connect director experiment report`, and only for them.
    pub name: Option<Name>,
    /// Empty if the member is not indexed, as
    /// `time use unit enum entity material fn action component director experiment report` never are.
    pub indices: Vec<Index>,
    /// The unit after `in` of a `state`, a `let` or a `place`.
    pub shown: Option<Box<Unit>>,
    pub kind: MemberKind,
    pub span: Span,
    /// FNV-1a of the member's tokens, with numbers and dates masked, and without comments, line ends and `;`.
    /// It keys random streams, so it never changes between releases.
    pub token_hash: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum MemberKind {
    /// `time in day from 2026-01-01`, `time in yr from 1900`.
    Time {
        unit: Unit,
        start: Option<Expr>,
        zone: Option<Box<Expr>>,
    },
    Use(Use),
    /// `unit USD`, `unit shift = 8 h`.
    Unit(Option<Expr>),
    /// `enum Risk { low, high }`
    Enum(Vec<Name>),
    /// `enum Kind = read(...)`
    EnumFrom(Expr),
    Entity(Vec<Parameter>),
    Material(Vec<Quality>),
    Flow(Box<Flow>),
    Param {
        value: Expr,
        range: Option<Box<ParamRange>>,
    },
    State(Expr),
    Let(Expr),
    Fn {
        parameters: Vec<Parameter>,
        result: Option<Type>,
        body: Expr,
    },
    ExternFn {
        parameters: Vec<Parameter>,
        result: Option<Type>,
    },
    /// `action serve(p: Patient) { ... }`
    Action {
        parameters: Vec<Parameter>,
        body: Block,
    },
    Invariant(Expr),
    /// `correlate rain, evaporation = -0.5`
    Correlate {
        params: Vec<Path>,
        value: Expr,
    },
    Series(Box<Data>),
    Curve(Box<Data>),
    Table(Box<Table>),
    /// `table log: Visit = read("log.csv")`
    Rows {
        entity: Name,
        source: Expr,
    },
    Period(Box<Periods>),
    Place(Box<Place>),
    Transition(Box<Transition>),
    Process(Box<Process>),
    Rules(Box<Rules>),
    /// In `rate tank[i in 1..n].level = e` the member's index is `i in 1..n` and the target is `tank[i].level`.
    Rate {
        target: Path,
        value: Expr,
    },
    When {
        condition: Expr,
        body: Block,
    },
    Whenever {
        condition: Expr,
        body: Block,
    },
    Every {
        period: Period,
        body: Block,
    },
    At {
        time: Expr,
        body: Block,
    },
    /// An output has no body.
    Signal {
        kind: SignalKind,
        parameters: Vec<Parameter>,
        body: Option<Block>,
    },
    Connect {
        from: Path,
        to: Path,
        after: Option<Expr>,
    },
    /// `object boiler { ... }`
    Object(Vec<Member>),
    /// `object station = Station(...)`
    Instance(Call),
    Component {
        parameters: Vec<Parameter>,
        members: Vec<Member>,
    },
    /// One or more options.
    Choice(Vec<ChoiceOption>),
    Scenario(Scenario),
    /// One or more terms.
    Criterion(Vec<Term>),
    Director(Vec<Member>),
    /// `measure peak_conc in mg/L = peak(lake.conc)`
    Measure {
        unit: Option<Unit>,
        value: Expr,
    },
    Experiment(Vec<Setting>),
    Report(Box<super::Report>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Use {
    /// `use "parts/pump.situa"`
    File { path: String, span: Span },
    /// `use std`
    Std,
}

/// `in 4..16` (whole numbers) or `between 0.1 and 0.9`.
#[derive(Clone, Debug, PartialEq)]
pub struct ParamRange {
    pub whole: bool,
    pub low: Expr,
    pub high: Expr,
    pub span: Span,
}

/// A series or a curve: `[in unit] = source [approx ...] [extend | repeat [d] | resample year]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Data {
    pub unit: Option<Unit>,
    /// Points, or a call of `read`.
    pub source: Expr,
    pub approx: Option<Approx>,
    pub beyond: Option<Beyond>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Approx {
    pub kind: ApproxKind,
    /// Only in a process, and not with `hold`.
    pub ahead: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ApproxKind {
    Hold,
    Linear,
    /// The degree is from 1 to 5.
    Spline(u8),
}

/// How a series goes on outside its points.
#[derive(Clone, Debug, PartialEq)]
pub struct Beyond {
    pub kind: BeyondKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum BeyondKind {
    Extend,
    /// With the period, if one is written.
    Repeat(Option<Expr>),
    /// With the month after `from`.
    ResampleYear(Option<Name>),
}

/// `[in unit] = source [default e]`
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub unit: Option<Unit>,
    /// A list, a call of `read`, or a formula of the indices.
    pub source: Expr,
    pub default: Option<Expr>,
}

/// `[: Entity] [= initial] [capacity e] [size e]`
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub entity: Option<Name>,
    pub initial: Option<Content>,
    pub capacity: Option<Expr>,
    pub size: Option<Expr>,
    pub strict: Option<Span>,
}

/// The `servers` and `priority` lines are not in the body.
#[derive(Clone, Debug, PartialEq)]
pub struct Transition {
    pub servers: Option<Servers>,
    pub priority: Option<Expr>,
    pub body: Block,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Servers {
    Count(Expr),
    All(Span),
}

/// What follows `every`.
#[derive(Clone, Debug, PartialEq)]
pub enum Period {
    Interval(Expr),
    Month(Span),
    Year(Span),
}

/// `every year from October { spill = integral(dam.spill) }`
#[derive(Clone, Debug, PartialEq)]
pub struct Periods {
    pub every: Period,
    pub from: Option<Name>,
    pub fields: Vec<Field>,
}

/// `every d [approx ...] [when c] { ... }`
#[derive(Clone, Debug, PartialEq)]
pub struct Process {
    pub period: Period,
    pub approx: Option<Approx>,
    pub when: Option<Expr>,
    pub equations: Vec<Equation>,
    pub observations: Vec<Observe>,
}

/// `name[indices] = value [init a, b]`
#[derive(Clone, Debug, PartialEq)]
pub struct Equation {
    pub name: Name,
    pub indices: Vec<Index>,
    pub value: Expr,
    pub init: Vec<Expr>,
    pub span: Span,
}

/// `[every d [when c]] { ... }`
#[derive(Clone, Debug, PartialEq)]
pub struct Rules {
    pub period: Option<Period>,
    pub when: Option<Expr>,
    pub defaults: Vec<Binding>,
    pub rules: Vec<Rule>,
}

/// `if condition then a = 1, b = 2`
#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    pub condition: Expr,
    pub conclusions: Vec<Binding>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SignalKind {
    Input,
    Control,
    Output,
}

/// `option lime { ... }`; the braces may be left out if they are empty.
#[derive(Clone, Debug, PartialEq)]
pub struct ChoiceOption {
    pub name: Name,
    pub members: Vec<Member>,
    pub span: Span,
}
