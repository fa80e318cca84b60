//! Networks of stores and flows.
//!
//! Generated code gives what each flow wants, its shares, its levels and the qualities that it sets. Each of those is
//! a [`Task`] with a track. When one has changed, or a store has reached a level, the network is [`review`]ed as far as
//! that reaches: stores are placed against their levels, and the flows that meet at levels are rationed as
//! [`cluster`]s. What comes of that is a formula of the wants, which holds until one of its margins is used up.
//!
//! The amount, the loads and the totals of a store take the steps of one solver, so that every step keeps its balance.
//! The stores of a network that lie in one group are a [`Part`]. Where something *moves*, a part is evaluated in each
//! trial, by the [`schedule`] that the latest review has drawn up. A small network of that kind is one part, and a large
//! one is [`split`] if it can be. Where nothing moves, rates change only in a review, and each store is a part.

mod access;
mod build;
mod cluster;
mod evaluate;
mod flush;
mod ledger;
mod loads;
mod mixing;
mod rates;
mod review;
mod schedule;
mod sheet;
mod span;
mod split;
mod standing;
mod transit;
mod watch;

pub use access::{ALTER, Alteration, READ, READ_CARRIED, READ_TAKEN, Reading, SET_QUALITY};
pub use build::{Driver, Layout};
pub use ledger::{Balance, FlowFigures};
pub use standing::{EndStanding, FlowStanding, Standing};

use cluster::{Cluster, Recollection};
use schedule::Schedule;
use sheet::{Cell, Sheet};
use situa_ir::{FunctionId, Memory};
use situa_model::{Instance, Ticks};
use situa_numerics::formula::Margin;
use situa_numerics::ode::{Fitter, Piece};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use transit::Transit;

/// The words of a flow's record, which its generated code sets.
pub mod flow_word {
    pub const WANT: usize = 0;
    pub const PRIORITY: usize = 1;
    pub const SPEED: usize = 2;
    pub const LENGTH: usize = 3;
    /// One for each target. The qualities that the flow sets follow them.
    pub const SHARES: usize = 4;
}

/// The words of a quality's record.
pub mod quality_word {
    pub const INITIAL: usize = 0;
    /// The sum of its `rate`s.
    pub const REACTION: usize = 1;
    pub const SIZE: usize = 2;
}

/// What the code of a track gives to a network. Stores and flows are numbered as in [`situa_model::Networks`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// Nothing. The track stands for the store, and watches its part.
    Store(u32),
    /// Its result is the capacity of that store.
    Capacity(u32),
    /// It sets the [`quality_word::REACTION`] of a slot.
    Reaction { store: u32, slot: u32 },
    /// It sets the [`flow_word`]s of that flow.
    Want(u32),
    /// Its result is the level at one end of a flow.
    Level { flow: u32, end: u32 },
    /// It sets the qualities that arrive at one target of a flow.
    Qualities { flow: u32, target: u32 },
}

/// The work that networks have taken, counted in stores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effort {
    /// How often a review has reached one, and how often one has been given a new span.
    pub reviews: u64,
    pub spans: u64,
}

/// All networks of a run.
#[derive(Clone, Debug, Default)]
pub struct Networks {
    networks: Vec<Network>,
    parts: Vec<Part>,
    stores: Vec<Store>,
    slots: Vec<Slot>,
    levels: Vec<Level>,
    flows: Vec<Flow>,
    draws: Vec<Draw>,
    deliveries: Vec<Delivery>,
    /// Those of the stores' slots, and then those of the deliveries that have their own.
    qualities: Vec<f64>,
    sheet: Sheet,
    /// For each group: lanes whose words follow each other, and the address of the first.
    paired: Vec<(Range<usize>, usize)>,
    /// Of the group that takes a span: the totals that its solver must check.
    doubtful: Vec<u32>,
    /// The groups that wait to be settled, if some feed others. Those that feed have the lower numbers.
    turns: Option<BinaryHeap<Reverse<u32>>>,
    clusters: Vec<Option<Cluster>>,
    free_clusters: Vec<u32>,
    recollection: Recollection,
    /// The networks that await a review.
    stale: Vec<u32>,
    /// Flows whose values were out of range when they were last looked at.
    suspects: Vec<u32>,
    /// Counts the changes of all that an evaluation depends on, but for the tick.
    version: u64,
    /// The part that is mixed in the trial that is under way, if any is.
    tried: Option<u32>,
    /// Until every member has its initial value, qualities are read from their records.
    has_started: bool,
    /// Whether some flow leaves some of its qualities behind, but not all.
    flows_distil_in_part: bool,
    tolerance: f64,
    ticks_per_time: f64,
    room: review::Room,
    pub(crate) effort: Effort,
    /// For the values of a formula.
    values: Vec<f64>,
}

#[derive(Clone, Debug, Default)]
struct Network {
    parts: Vec<u32>,
    /// How many slots its material has.
    slots: usize,
    moves: bool,
    /// Whether anything reads its qualities at single moments, and not just in integrals and in what flows set.
    is_sampled: bool,
    /// Whether its loads, and its amounts, may grow from their own size. They then borrow no size from anything else.
    loads_multiply: bool,
    amounts_multiply: bool,
    /// Whether it has no clusters to follow between reviews: see [`split`].
    is_local: bool,
    /// What the next review starts from.
    stale_tracks: Vec<u32>,
    is_stale: bool,
    is_filled: bool,
    work: Work,
    /// The greatest quality in each slot, that the errors of small lanes are measured against.
    scales: Vec<f64>,
}

/// What is under way in a network, which the code that it calls must not start again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Work {
    #[default]
    Idle,
    Wanting,
    Mixing,
}

/// How far an evaluation goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Rates,
    Qualities,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Moment {
    version: u64,
    /// `None` in a trial.
    tick: Option<Ticks>,
}

/// Generated code for a range of instances.
#[derive(Clone, Copy, Debug)]
struct Call {
    function: FunctionId,
    arguments: [u64; 2],
    /// Of the first instance. Code that compares is called for one at a time.
    track: u32,
    compares: bool,
    /// Whether a pulse could hide between samples of it.
    pulses: bool,
}

#[derive(Clone, Copy, Debug)]
struct Notice {
    function: FunctionId,
    instance: u32,
}

/// The stores of a network that lie in one group, and the flows whose first end they are.
#[derive(Clone, Debug, Default)]
struct Part {
    network: u32,
    group: u32,
    /// Each before those that it feeds, as far as rings allow.
    stores: Vec<u32>,
    flows: Vec<u32>,
    transits: Vec<u32>,
    /// The deliveries of a material that come from other parts, and those that go to them.
    inlets: Vec<u32>,
    outlets: Vec<u32>,
    /// The code of the wants that move and have no [`Driver`] that is linear.
    moving_wants: Vec<Call>,
    moving_levels: Vec<u32>,
    reactions: Vec<Call>,
    /// The tracks that note comparisons.
    comparing: Vec<u32>,
    /// For each of its members that something reads, the code that marks the readers.
    notices: Vec<Notice>,
    schedule: Schedule,
    evaluated: Option<(Moment, Stage)>,
    margins: Vec<Margin>,
    /// The least and the greatest room of each margin in the trials of the span.
    sampled: Vec<[f64; 2]>,
    /// Their room in the latest trial.
    latest: Vec<f64>,
    /// The stores and the slots whose qualities may meet or leave their limits in the span, if anything follows them.
    near_limits: Vec<(u32, usize)>,
    is_listed: bool,
    has_jumped: bool,
    has_rung: bool,
    reviewed_at: Option<Ticks>,
    /// About the longest that it has gone without a review, of late.
    quiet_ticks: f64,
    remembered_at: Option<Ticks>,
    /// The step that its solver last meant to take while no store was about to empty, and whether one just has.
    free_step: f64,
    has_emptied: bool,
    /// For how many spans in a row some store has been [`flush`]ed.
    flushed_spans: usize,
    /// The greatest amount, and the sum of the network's scales, when the lanes were last told.
    size: f64,
    scale: f64,
    /// How many times it has been found to need a review, and since when.
    alarms: u32,
    counting_since: Ticks,
    search_steps: Fitter,
}

/// Lanes of a group that follow each other, as do their words.
#[derive(Clone, Copy, Debug, Default)]
struct Lanes {
    first: usize,
    words: usize,
}

#[derive(Clone, Debug)]
struct Store {
    instance: Instance,
    network: u32,
    part: u32,
    group: usize,
    track: u32,
    /// If only actions change it: the record of its place, whose amount its lane copies. It then takes no more spans.
    pile: Option<usize>,
    notice: Option<Notice>,
    amount: Lanes,
    /// One for each slot. While a quality passes through an empty store, its lane holds the integral of that quality
    /// instead, whose slope tells after an event what the quality was before it.
    loads: Lanes,
    /// If it feeds another part: for each slot, the integral of its quality while it does.
    outlet: Option<Lanes>,
    /// Where the rates of its group's totals start.
    first_rate: Cell,
    /// The first of some totals of its group: that of the amount, and then that of each slot.
    entered: usize,
    left: usize,
    spilled: Option<usize>,
    /// One for each slot.
    made: Option<usize>,
    /// The same order: what has been booked beside the totals.
    books: Vec<ledger::Books>,
    slots: Range<usize>,
    /// The first is 0.
    levels: Vec<u32>,
    capacity: Option<u32>,
    /// Those that distil come last.
    draws: Vec<u32>,
    deliveries: Vec<u32>,
    /// Whether it stood at a level, or over its capacity, when it was last placed. It may have left since.
    is_at_level: bool,
    is_full: bool,
    course: Course,
    cluster: Option<u32>,
    depth: Depth,
    /// Whether an action has changed its amount since it was last placed.
    has_jumped: bool,
    /// Whether any of its rates may move until the next review.
    is_moving: bool,
    /// Of the latest evaluation.
    spill: f64,
    rise: f64,
    entering: f64,
    /// All that is taken of it but by flows that leave a quality behind, and what those take.
    carried: f64,
    distilled: f64,
    /// The amount at its kept quality that is counted in with a very small one.
    cushion: f64,
    flush: Option<flush::Flush>,
    /// The same for all stores that feed each other.
    ring: u32,
    /// The greatest amount that it has been seen to hold.
    most: f64,
    /// What it held at the start of the latest span.
    amount_before: f64,
    /// For how many more spans the sizes of its loads are good enough, unless it runs low.
    calm_spans: u32,
    /// The amount below which the span is no longer trusted.
    low_water: f64,
    mixing: Mixing,
    is_listed: bool,
    is_placed: bool,
}

/// What decides how fast an amount changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Course {
    Free,
    Still,
    /// It is held at that level, which moves.
    With(u32),
}

/// How the qualities of a store are found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Depth {
    /// As its loads over its amount.
    Deep,
    /// It will be empty within a few ticks, and keeps them until then.
    Draining,
    /// From what passes through.
    Empty,
}

/// How far one pass over the empty stores has come with a store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mixing {
    Known,
    Pending,
    /// It has been read while it was pending, so it lies on a ring.
    Guessed,
}

#[derive(Clone, Debug)]
struct Slot {
    /// The address of its [`quality_word`]s.
    record: usize,
    default: f64,
    limit: f64,
    /// The quality when it was last known, and as the store last emptied.
    kept: f64,
    emptied_with: f64,
    /// In a store that is flushed: the quality that came in at the start of the span, and how fast that has changed.
    incoming: f64,
    drift: f64,
    /// In a store that is not empty: whether it was at its limit in the last review.
    is_saturated: bool,
    /// The greatest load that it has been seen to hold.
    most: f64,
    /// The load that has settled, in a network that does not move.
    settled: f64,
    /// In an empty store: whether anything has settled, or is settling.
    has_crust: bool,
}

#[derive(Clone, Debug)]
struct Level {
    store: u32,
    piece: Piece,
    /// Where the store stood when it was last placed, and to which side it then went on.
    side: Side,
    heading: Side,
    motion: Option<Box<LevelMotion>>,
}

#[derive(Clone, Debug)]
struct LevelMotion {
    track: u32,
    steps: Fitter,
    /// The last tick of the piece.
    until: Ticks,
    /// The address of its slope.
    slope: usize,
    /// Its value by the piece before, until the store has been placed.
    before: Option<f64>,
    /// By how much the store must pass it, since it started on it.
    slack: f64,
}

/// Of a store, against a level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Below,
    At,
    Above,
}

#[derive(Clone, Debug)]
struct Flow {
    instance: Instance,
    network: u32,
    part: u32,
    group: usize,
    track: u32,
    notice: Option<Notice>,
    /// The address of its [`flow_word`]s.
    record: usize,
    wants_whole_spill: bool,
    /// Whether it has one source or none, no delay, and at most one target, which gets all of it.
    is_simple: bool,
    want_moves: bool,
    driver: Option<Driver>,
    /// The code of its want, if the driver is linear, and the line that the want follows, if it has been fitted.
    call: Option<Call>,
    line: Option<schedule::Line>,
    /// Until the next review: whether its want moves, and whether its rate may.
    is_stirred: bool,
    is_moving: bool,
    /// Whether it then takes just what it wants, and passes all of it on.
    is_copied: bool,
    draws: Range<usize>,
    deliveries: Range<usize>,
    /// For each slot, whether it leaves that quality behind. Empty if it leaves none.
    leaves: Vec<bool>,
    transit: Option<Box<Transit>>,
    /// Totals of its group: what it has taken, and unless nothing can limit it, what it has lacked.
    total: usize,
    lacked: Option<usize>,
    books: ledger::FlowBooks,
    /// With none, it gets all that it wants from its first source.
    cluster: Option<u32>,
    /// Whether a trial has read its qualities.
    is_read: bool,
    /// If so, and it takes the qualities of just one store until the next review: where those are.
    sole_supplier: Option<u32>,
    taken: Cell,
    lack: Cell,
    /// The most that it has been seen to want.
    most: f64,
    is_listed: bool,
}

/// One source of a flow.
#[derive(Clone, Copy, Debug)]
struct Draw {
    flow: u32,
    /// `None` for outside.
    store: Option<u32>,
    /// `None` for a spill, or for outside.
    level: Option<u32>,
    is_spill: bool,
    /// Whether its flow leaves any quality behind.
    distils: bool,
    rate: Cell,
}

/// One target of a flow.
#[derive(Clone, Debug)]
struct Delivery {
    flow: u32,
    store: u32,
    level: Option<u32>,
    /// The address of its share, if it has one.
    share: Option<usize>,
    /// For a flow with a delay: the address of the rate that arrives, which those of its loads follow.
    arrival: Option<usize>,
    /// What it sends on its way, and what arrives.
    rate: Cell,
    arriving: Cell,
    /// Where its qualities are among [`Networks::qualities`].
    qualities: usize,
    /// The slots that must be worked out from the sources of its flow in each evaluation.
    inherited: Vec<usize>,
    /// The same, where the sources lie in another part.
    imported: Vec<usize>,
    /// The slots that generated code sets, and the address of the first of their words.
    given: Vec<usize>,
    given_words: usize,
    /// That code, if it must run in each evaluation.
    call: Option<Call>,
}

impl Lanes {
    #[inline(always)]
    fn trial(self, memory: &Memory, at: usize) -> f64 {
        memory.float(self.words + at * Self::WORDS + super::word::TRIAL)
    }

    #[inline(always)]
    fn set_trial(self, memory: &mut Memory, at: usize, value: f64) {
        memory.set_float(self.words + at * Self::WORDS + super::word::TRIAL, value);
    }

    #[inline(always)]
    fn set_rate(self, memory: &mut Memory, at: usize, rate: f64) {
        memory.set_float(self.words + at * Self::WORDS + super::word::RATE, rate);
    }

    /// For each lane: its trial value and its rate.
    const WORDS: usize = 2;
}

impl Store {
    /// The rate of one of its totals.
    #[inline(always)]
    fn rate_of(&self, total: usize) -> Cell {
        self.first_rate + total
    }

    /// All of them, which follow each other.
    fn totals(&self) -> Range<u32> {
        let end = match self.made {
            Some(first) => first + self.slots.len(),
            None => self.spilled.unwrap_or(self.left) + 1 + self.slots.len(),
        };
        self.entered as u32..end as u32
    }

    /// The load that comes into a slot.
    #[inline(always)]
    fn inflow(&self, at: usize) -> Cell {
        self.rate_of(self.entered + 1 + at)
    }
}

impl Flow {
    #[inline(always)]
    fn word(&self, memory: &Memory, word: usize) -> f64 {
        memory.float(self.record + word)
    }
}

impl Networks {
    pub(super) fn is_empty(&self) -> bool {
        self.networks.is_empty()
    }

    pub(crate) fn awaits_review(&self) -> bool {
        !self.stale.is_empty()
    }

    #[inline(always)]
    pub(super) fn total_rates(&self, group: usize) -> &[f64] {
        self.sheet.totals(group)
    }

    pub(super) fn doubtful_totals(&self) -> &[u32] {
        &self.doubtful
    }

    #[inline(always)]
    pub(super) fn paired_lanes(&self, group: usize) -> (Range<usize>, usize) {
        self.paired.get(group).cloned().unwrap_or_default()
    }

    pub(super) fn has_suspects(&self) -> bool {
        !self.suspects.is_empty()
    }

    /// After anything has changed that an evaluation reads.
    #[inline(always)]
    pub(super) fn forget_evaluations(&mut self) {
        self.version += 1;
        self.tried = None;
    }

    /// The part whose trials the result of a task goes into.
    fn part_of(&self, task: Task) -> usize {
        let part = match task {
            Task::Store(store) | Task::Capacity(store) | Task::Reaction { store, .. } => {
                self.stores[store as usize].part
            }
            Task::Want(flow) | Task::Level { flow, .. } => self.flows[flow as usize].part,
            Task::Qualities { flow, target } => {
                let delivery = &self.deliveries[self.flows[flow as usize].deliveries.start + target as usize];
                self.stores[delivery.store as usize].part
            }
        };
        part as usize
    }

    fn network_of(&self, task: Task) -> u32 {
        self.parts[self.part_of(task)].network
    }

    #[inline(always)]
    fn network_around(&self, part: usize) -> &Network {
        &self.networks[self.parts[part].network as usize]
    }

    fn stores_in(&self, part: usize) -> impl Iterator<Item = &Store> {
        self.parts[part].stores.iter().map(|&store| &self.stores[store as usize])
    }

    /// The level that a task gives, if it gives one.
    fn level_of(&self, task: Task) -> Option<u32> {
        match task {
            Task::Capacity(store) => self.stores[store as usize].capacity,
            Task::Level { flow, end } => {
                let flow = &self.flows[flow as usize];
                let sources = self.draws[flow.draws.clone()].iter().filter(|draw| draw.store.is_some());
                let targets = self.deliveries[flow.deliveries.clone()].iter().map(|delivery| delivery.level);
                sources.map(|draw| draw.level).chain(targets).nth(end as usize)?
            }
            _ => None,
        }
    }

    /// The stores at the ends of a flow.
    fn ends(&self, flow: u32) -> impl Iterator<Item = u32> {
        let flow = &self.flows[flow as usize];
        let sources = self.draws[flow.draws.clone()].iter().filter_map(|draw| draw.store);
        sources.chain(self.deliveries[flow.deliveries.clone()].iter().map(|delivery| delivery.store))
    }

    /// The flows that have a store at an end. One may come more than once.
    fn flows_at(&self, store: u32) -> impl Iterator<Item = u32> {
        let store = &self.stores[store as usize];
        let leaving = store.draws.iter().map(|&draw| self.draws[draw as usize].flow);
        leaving.chain(store.deliveries.iter().map(|&delivery| self.deliveries[delivery as usize].flow))
    }
}
