//! The checked model: every name resolved, every component expanded, every unit erased.
//!
//! Numbers are in SI base units (seconds for time, unless time is a plain number). False and true are 0 and 1, and an
//! enum value is its position from 0. A component is expanded once for each `object` that uses it, never for each
//! index: a member is one declaration, and its instances are the points of its [`Member::dims`].

mod action;
mod expr;
mod flow;
mod fragment;
mod member;
mod report;

pub use action::*;
pub use expr::*;
pub use flow::*;
pub use fragment::*;
pub use member::*;
pub use report::*;

use crate::Clock;
use situa_diagnostics::{Sources, Span};
use std::collections::BTreeSet;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MemberId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EnumId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EntityId(pub u32);

/// One instance of a member. Instances count from 0, and the last index runs fastest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Instance {
    pub member: MemberId,
    pub number: u32,
}

#[derive(Clone, Debug)]
pub struct Model {
    pub sources: Sources,
    pub clock: Clock,
    pub enums: Vec<Enum>,
    pub entities: Vec<Entity>,
    /// The first is the root object. Members of one parent stand in text order.
    pub members: Vec<Member>,
    /// Every instance of a param, variable, place, quality, equation, clocked rule base, history and delay line, each after
    /// those whose start values it reads. A clocked rule base is listed as its process.
    pub start: Schedule,
    /// Every instance of a process, each after those whose current values it reads.
    pub processes: Schedule,
    /// The formulas that are reported, in text order.
    pub measures: Vec<MemberId>,
    pub criteria: Vec<Criterion>,
    /// The statistics and formulas that count from the warm-up, or from the start of a look-ahead. For every other
    /// member, `elapsed` and the observations cover the whole run. `None` if nothing ever restarts.
    pub restarted: Option<BTreeSet<MemberId>>,
    /// No pair of params has two.
    pub correlations: Vec<crate::Correlation>,
    pub experiment: Experiment,
    pub report: Option<Report>,
    /// The checker always gives the whole model.
    pub fragment: Option<Fragment>,
}

/// An order of evaluation: stretches of consecutive instances.
pub type Schedule = Vec<(MemberId, Range<u32>)>;

/// How a number is shown: divided by `scale`, and followed by `name`.
#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    pub name: String,
    pub scale: f64,
}

#[derive(Clone, Debug)]
pub struct Enum {
    pub name: String,
    pub values: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Entity {
    pub name: String,
    pub span: Span,
    /// One that is declared with indices is here once for each value, with a name such as `assay[iron]`.
    pub attributes: Vec<Attribute>,
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: String,
    pub holds: Holds,
    pub unit: Option<Unit>,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Holds {
    /// A number, true or false, or an enum value; never an entity, which could outlive its place in the model.
    Value(Type),
    /// A place with no capacity.
    Place(EntityId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Given,
    Derived,
    Changed,
}

/// A criterion and its terms are formulas; the terms are children of the criterion.
#[derive(Clone, Debug)]
pub struct Criterion {
    pub total: MemberId,
    pub terms: Vec<MemberId>,
}

#[derive(Clone, Debug, Default)]
pub struct Experiment {
    pub until: Option<f64>,
    pub warmup: Option<f64>,
    pub replications: Option<u64>,
    pub seed: Option<u64>,
    /// Whether the plain params are drawn in Latin hypercubes.
    pub is_latin: bool,
    pub tolerance: Option<f64>,
    pub probe: Option<f64>,
    pub objectives: Vec<Objective>,
    pub requirements: Vec<Requirement>,
    pub fits: Vec<Fit>,
    pub quantiles: Vec<Quantile>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Minimize,
    Maximize,
}

/// An objective or a requirement that is written as an expression gets a measure named by its text.
#[derive(Clone, Debug)]
pub struct Objective {
    pub goal: Goal,
    pub measure: Instance,
}

#[derive(Clone, Debug)]
pub struct Requirement {
    pub measure: Instance,
    pub comparison: Comparison,
    pub bound: f64,
    pub span: Span,
}

impl Requirement {
    /// A value that differs from the bound only by rounding is at the bound, so three times 0.1 is within 0.3.
    pub fn allows(&self, value: f64) -> bool {
        const ROUNDING: f64 = 1e-12;
        let is_at_bound = (value - self.bound).abs() < ROUNDING * self.bound.abs();
        self.comparison.holds(if is_at_bound { self.bound } else { value }, self.bound)
    }
}

/// `quantile(cost, 90%)` of a measure, over the replications.
#[derive(Clone, Debug)]
pub struct Quantile {
    /// It stands for the measure of an objective or a requirement, and has a name and a unit, but no value in a run.
    pub figure: Instance,
    pub measure: Instance,
    pub share: f64,
}

impl Experiment {
    /// The objective, if there is just one.
    pub fn objective(&self) -> Option<&Objective> {
        self.objectives.first().filter(|_| self.objectives.len() == 1)
    }

    pub fn quantile(&self, figure: Instance) -> Option<&Quantile> {
        self.quantiles.iter().find(|it| it.figure == figure)
    }

    /// The measure whose values give a figure: itself, unless it is a quantile.
    pub fn measure_of(&self, figure: Instance) -> Instance {
        self.quantile(figure).map_or(figure, |it| it.measure)
    }
}

#[derive(Clone, Debug)]
pub struct Fit {
    /// A formula with no index, named by the text of what is fitted.
    pub value: MemberId,
    pub series: Instance,
    pub span: Span,
}

impl std::ops::Index<MemberId> for Model {
    type Output = Member;

    fn index(&self, id: MemberId) -> &Member {
        &self.members[id.0 as usize]
    }
}

impl std::ops::Index<EntityId> for Model {
    type Output = Entity;

    fn index(&self, id: EntityId) -> &Entity {
        &self.entities[id.0 as usize]
    }
}

impl std::ops::Index<EnumId> for Model {
    type Output = Enum;

    fn index(&self, id: EnumId) -> &Enum {
        &self.enums[id.0 as usize]
    }
}

impl Model {
    /// See [`Model::restarted`].
    pub fn restarts(&self, member: MemberId) -> bool {
        self.restarted.as_ref().is_none_or(|restarted| restarted.contains(&member))
    }

    pub fn iter(&self) -> impl Iterator<Item = (MemberId, &Member)> {
        self.members.iter().enumerate().map(|(id, member)| (MemberId(id as u32), member))
    }
}
