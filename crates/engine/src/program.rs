//! What the engine knows of a lowered model, besides its code. It never changes, and all runs share it.

use crate::series::Timeline;
use situa_diagnostics::{Diagnostic, Span};
use situa_ir::FunctionId;
use situa_model::{Expr, Instance, MemberId, Model, Recipe, Unit};
use situa_numerics::random::Distribution;
use std::collections::HashMap;
use std::sync::Arc;

pub struct Program {
    pub model: Arc<Model>,
    /// Marks every reactor before each action, in place of the tables of who reads what.
    pub naive: bool,
    /// See [`crate::checked`].
    pub checked: bool,
    /// Whether the code reports events often, so that a run must pause often to hand them over.
    pub talkative: bool,
    pub is_random: bool,
    /// In words.
    pub largest_frame: usize,
    /// The cells and the fixed records, as they are before `start`.
    pub image: Vec<u64>,
    /// For each member, the fixed records of its instances.
    pub records: Vec<Records>,
    /// For a param, the records that are 1 where its value is given from outside.
    pub given: rustc_hash::FxHashMap<MemberId, Records>,
    /// Where marks are listed.
    pub marks: usize,
    pub late_marks: usize,
    pub reactors: Vec<Reactor>,
    /// For each function, the member that it is the code of.
    pub owners: Vec<MemberId>,
    pub sites: Vec<Site>,
    /// The address and the key of every stream.
    pub streams: Vec<(usize, u64)>,
    pub supplies: Vec<Supply>,
    /// The supplies of batches, one for each class.
    pub batches: usize,
    pub timelines: Vec<Timeline>,
    pub flow: crate::flow::Plan,
    pub waits: Vec<Wait>,
    /// All [`crate::layout::waitlist`]s, and how many there are of each sort.
    pub waitlists: Vec<(Records, u32)>,
    /// In the order of their observations.
    pub censuses: Vec<crate::left_out::Census>,
    pub resources: HashMap<MemberId, Resource>,
    /// With a trace, the [`crate::layout::contest`]s of each place that is preempted.
    pub traced_contests: HashMap<MemberId, Records>,
    /// The supply of [`crate::layout::ticket`]s.
    pub tickets: usize,
    /// Lists of the reactors that read how many wait for a place, and of the [`crate::upkeep::part`]s that do.
    pub readers_of_waiting: Vec<Vec<usize>>,
    /// The alarms that ring only because a series or the date changes, or a period ends.
    pub background: Vec<usize>,
    /// How many observations keep their values, for quantiles, and which one each of a member's instances starts at.
    pub samples: usize,
    pub first_sample: HashMap<MemberId, usize>,
    pub decisions: Vec<Decision>,
    /// The [`crate::upkeep::part`]s to outdate when the engine changes the tallies of an observation.
    pub folds_of_observations: Vec<usize>,
    pub sinks: crate::aside::Sinks,
    /// In the order of the text.
    pub periods: Vec<crate::period::Period>,
    /// By the code of each plain alarm that ends a random wait: how far from it its [`crate::layout::drawn`] record lies.
    pub drawn_alarms: HashMap<u64, isize>,
    /// Gives everything its initial value and sets the first alarms.
    pub start: FunctionId,
    /// Runs the processes that are due.
    pub processes: Option<FunctionId>,
    /// Entries that put the value of an instance in [`crate::layout::cell::RESULT`].
    pub readers: HashMap<MemberId, FunctionId>,
    /// With a trace, the same for expressions, by their [`probe_key`]. For `explain`, they tell their inputs.
    pub probes: HashMap<usize, FunctionId>,
    pub steering: Option<crate::steer::Steering>,
    /// Why a run with no `until` would never end, if that is certain.
    pub endless: Option<Diagnostic>,
}

/// Tells an expression of [`Program::model`] from every other, even from one with the same span.
pub fn probe_key(expr: &Expr) -> usize {
    std::ptr::from_ref(expr).addr()
}

/// One record for each instance of something.
#[derive(Clone, Copy, Debug, Default)]
pub struct Records {
    pub first: usize,
    pub size: usize,
}

impl Records {
    pub fn at(self, instance: u32) -> usize {
        self.first + instance as usize * self.size
    }
}

/// Code that runs when something that it reads has changed. Its entry gets the instance and `entry`.
#[derive(Clone, Copy, Debug)]
pub struct Reactor {
    pub function: FunctionId,
    pub entry: u32,
    pub instance: u32,
    /// Its position in the text.
    pub rank: u32,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Runs before the next action, and does what is no action itself, such as setting an alarm.
    Sensor,
    /// A sensor that wakes [sleepers](crate::sleep). It runs before all others, which then find them awake.
    Rouser,
    /// Gives its condition as the result. `entry + 1` is its action.
    Handler { repeats: bool },
    /// Makes a scenario's move if it can, and gives whether it did.
    Move,
    /// Grants a claim if it can. `entry + 1` only makes an offer.
    Claim,
    /// Runs at the end of the instant.
    Late,
    /// Only has its track recorded anew. Since that restarts a solver, the naive mode too marks it only on a change.
    Flow,
}

/// A point of the text that generated code names to a helper.
#[derive(Clone, Debug)]
pub struct Site {
    pub member: MemberId,
    pub span: Span,
    pub detail: Detail,
}

#[derive(Clone, Debug)]
pub enum Detail {
    Plain,
    /// `{0}` and `{1}` in the message stand for two values in that unit.
    Fault {
        message: String,
        hint: String,
        unit: Option<Unit>,
    },
    Draw(Distribution),
    /// A draw whose arguments are the same all through a run.
    Stock(crate::draw::Stock),
    Wait(Recipe),
    /// The texts between the values of a note, and how each value is shown.
    Note(Vec<String>, Vec<(situa_model::Type, Option<Unit>)>),
}

#[derive(Clone, Debug)]
pub struct Supply {
    pub address: usize,
    /// What it supplies, for a message about memory.
    pub name: String,
    /// The size of a record, if they are entities.
    pub entity_size: Option<usize>,
}

/// A place that is only ever held.
#[derive(Clone, Debug)]
pub struct Resource {
    /// Of [`crate::layout::waits`].
    pub waits: Records,
    /// For each instance, the place of entities whose stays are its only waits, which then are not counted twice.
    /// It may be empty.
    pub mirrors: Vec<Option<Instance>>,
    /// Whether [`crate::layout::place::HELD`] starts a level.
    pub counts_held: bool,
    /// Whether nothing in the model changes its size.
    pub keeps_size: bool,
}

/// A line at which firings can be left waiting.
#[derive(Clone, Debug)]
pub struct Wait {
    pub member: MemberId,
    pub span: Span,
    /// That of the claim, the delay or the `put` in the model. It tells the calls of an action apart, which share a span.
    pub address: usize,
    /// Each starts with how many wait there.
    pub records: Records,
}

#[derive(Clone, Debug)]
pub struct Decision {
    pub span: Span,
    pub maximize: bool,
    /// Has a reader.
    pub objective: MemberId,
    /// The statistics and observations that the objective reads.
    pub afresh: Vec<MemberId>,
    /// The keys of the resampled files whose real years it sees.
    pub known_files: Vec<u64>,
}

impl Program {
    pub fn record(&self, instance: Instance) -> usize {
        self.records[instance.member.0 as usize].at(instance.number)
    }
}
