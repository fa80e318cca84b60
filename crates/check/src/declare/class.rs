//! What is known of a member before it is checked.

use crate::checker::Stage;
use crate::scope::{ScopeId, TOP};
use crate::types::Ty;
use situa_model::Unit;
use situa_syntax::ast::{self, MemberKind, SignalKind};

pub struct Decl<'t> {
    pub class: Class,
    pub what: What<'t>,
    /// Where the names in its text are looked up.
    pub scope: ScopeId,
    /// The names that can follow it after a dot.
    pub inner: Option<ScopeId>,
    pub indices: &'t [ast::Index],
    /// How many dims it has, its parent's included.
    pub rank: usize,
    pub of_director: bool,
    pub dims: Stage<()>,
    pub stage: Stage<()>,
    /// Known once it is checked, and sometimes sooner. That of a place of entities is their type.
    pub ty: Option<Ty>,
    /// As [`ast::Member::shown`].
    pub written_unit: Option<&'t ast::Unit>,
    /// The unit that it asks to be shown in.
    pub shown: Option<Unit>,
    /// Whether it can be evaluated before the run, once that has been asked.
    pub fixed: Option<bool>,
    /// Its value has gone into the structure of the model.
    pub folded: bool,
}

impl<'t> Decl<'t> {
    pub fn waiting(class: Class, what: What<'t>) -> Self {
        Decl {
            class,
            what,
            scope: TOP,
            inner: None,
            indices: &[],
            rank: 0,
            of_director: false,
            dims: Stage::Waiting,
            stage: Stage::Waiting,
            ty: None,
            written_unit: None,
            shown: None,
            fixed: None,
            folded: false,
        }
    }
}

/// The text of a member.
#[derive(Clone, Copy)]
pub enum What<'t> {
    Nothing,
    Member(&'t MemberKind),
    Equation(&'t ast::Equation),
    Conclusion(&'t ast::Binding),
    Term(&'t ast::Term),
    Step(&'t ast::Step),
    Move(&'t ast::Move),
    /// The timer of a period.
    Period(&'t ast::Periods),
    /// A position among the arguments of components.
    Argument(usize),
    /// Of a place or a flow: the position of a material, and of one of its qualities.
    Quality(usize, usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Object,
    Option,
    Director,
    Correlation,
    Param,
    State,
    Formula,
    Measure,
    Criterion,
    Function,
    Table,
    Rows,
    Series,
    Curve,
    Amount,
    Pool,
    /// A place of entities.
    Queue,
    /// Of a place.
    Quality,
    Flow,
    /// A quality of what a flow takes.
    Carried,
    Transition,
    Timer,
    Handler,
    Invariant,
    Rate,
    /// An input or a control signal.
    Input,
    Output,
    Connection,
    Observation,
    /// A statistic over time, a history or a delay line.
    Lifted,
    Process,
    Equation,
    Rules,
    Conclusion,
    Choice,
    Scenario,
    Step,
    Move,
}

impl Class {
    /// The class of a declaration that is a member of the model, with its first word if it has no name.
    pub fn of(kind: &MemberKind) -> Option<(Class, &'static str)> {
        let class = match kind {
            MemberKind::Invariant(_) => return Some((Class::Invariant, "invariant")),
            MemberKind::Correlate { .. } => return Some((Class::Correlation, "correlate")),
            MemberKind::Rate { .. } => return Some((Class::Rate, "rate")),
            MemberKind::When { .. } => return Some((Class::Handler, "when")),
            MemberKind::Whenever { .. } => return Some((Class::Handler, "whenever")),
            MemberKind::Every { .. } => return Some((Class::Timer, "every")),
            MemberKind::At { .. } => return Some((Class::Timer, "at")),
            MemberKind::Connect { .. } => return Some((Class::Connection, "connect")),
            MemberKind::Director(_) => return Some((Class::Director, "director")),
            MemberKind::Param { .. } => Class::Param,
            MemberKind::State(_) => Class::State,
            MemberKind::Let(_) => Class::Formula,
            MemberKind::Measure { .. } => Class::Measure,
            MemberKind::Criterion(_) => Class::Criterion,
            MemberKind::Series(_) => Class::Series,
            MemberKind::Curve(_) => Class::Curve,
            MemberKind::Table(_) => Class::Table,
            MemberKind::Rows { .. } => Class::Rows,
            MemberKind::Period(_) => Class::Observation,
            MemberKind::Place(place) if place.entity.is_some() => Class::Queue,
            MemberKind::Place(place) if matches!(place.initial, Some(ast::Content::Make(_))) => Class::Queue,
            MemberKind::Place(place) if place.size.is_some() => Class::Pool,
            MemberKind::Place(_) => Class::Amount,
            MemberKind::Flow(_) => Class::Flow,
            MemberKind::Material(_) => return None,
            MemberKind::Transition(_) => Class::Transition,
            MemberKind::Process(_) => Class::Process,
            MemberKind::Rules(rules) if rules.period.is_some() => Class::Process,
            MemberKind::Rules(_) => Class::Rules,
            MemberKind::Signal { kind: SignalKind::Output, .. } => Class::Output,
            MemberKind::Signal { .. } => Class::Input,
            MemberKind::Object(_) | MemberKind::Instance(_) => Class::Object,
            MemberKind::Choice(_) => Class::Choice,
            MemberKind::Scenario(_) => Class::Scenario,
            MemberKind::Time { .. } | MemberKind::Use(_) | MemberKind::Experiment(_) => return None,
            MemberKind::Unit(_) | MemberKind::Enum(_) | MemberKind::EnumFrom(_) | MemberKind::Entity(_) => return None,
            MemberKind::Action { .. } | MemberKind::Report(_) => return None,
            MemberKind::Fn { .. } | MemberKind::ExternFn { .. } | MemberKind::Component { .. } => return None,
        };
        Some((class, ""))
    }

    pub fn noun(self) -> &'static str {
        match self {
            Class::Object => "an object",
            Class::Option => "an option",
            Class::Director => "the director",
            Class::Param => "a param",
            Class::Correlation => "a correlation",
            Class::State => "a state",
            Class::Formula => "a formula",
            Class::Measure => "a measure",
            Class::Criterion => "a criterion",
            Class::Function => "a function",
            Class::Table => "a table",
            Class::Rows => "a table of rows",
            Class::Series => "a series",
            Class::Curve => "a curve",
            Class::Amount => "a place with an amount",
            Class::Pool => "a pool",
            Class::Queue => "a place of entities",
            Class::Quality => "a quality",
            Class::Flow => "a flow",
            Class::Carried => "a quality of a flow",
            Class::Transition => "a transition",
            Class::Timer => "a timer",
            Class::Handler => "a `when` rule",
            Class::Invariant => "an invariant",
            Class::Rate => "a rate",
            Class::Input => "an input signal",
            Class::Output => "an output signal",
            Class::Connection => "a connection",
            Class::Observation => "an observation",
            Class::Lifted => "a value from the past of the run",
            Class::Process => "a process",
            Class::Equation => "a variable of a process",
            Class::Rules => "a rule base",
            Class::Conclusion => "a conclusion of rules",
            Class::Choice => "a choice",
            Class::Scenario => "a scenario",
            Class::Step => "a step",
            Class::Move => "a move",
        }
    }

    /// Whether its name can be read as a value.
    pub fn has_value(self) -> bool {
        use Class::*;
        matches!(self, Param | State | Formula | Measure | Criterion | Table | Series | Amount | Pool)
            || matches!(self, Equation | Conclusion | Choice | Step | Quality | Flow | Carried)
    }

    /// Its noun, if it does nothing unless something names it.
    pub fn needs_a_use(self) -> Option<&'static str> {
        Some(match self {
            Class::Param => "param",
            Class::State => "state",
            Class::Formula => "formula",
            Class::Table | Class::Rows => "table",
            Class::Series => "series",
            Class::Curve => "curve",
            Class::Amount | Class::Pool | Class::Queue => "place",
            Class::Input | Class::Output => "signal",
            _ => return None,
        })
    }

    pub fn suits_director(self) -> bool {
        use Class::*;
        matches!(self, Timer | Handler | Input | Param | State | Formula | Measure | Criterion | Table | Rows | Rules)
    }
}
