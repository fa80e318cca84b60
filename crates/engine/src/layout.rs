//! The records in a run's memory, as offsets in words. Generated code and the engine both rely on them.
//!
//! Memory starts with the [`cell`]s, then has each member's fixed records, then the records that come and go.
//! Every value of the model is a float, and a missing one is NaN: no operation lets any other NaN through.

/// The words at the start of memory.
pub mod cell {
    pub const FAILED: usize = situa_ir::FAILED;
    pub const NOW: usize = 1;
    /// How many reactors are marked, to be looked at before the next action.
    pub const MARKED: usize = 2;
    /// The [`super::busy`] kinds of work.
    pub const BUSY: usize = 3;
    /// How many reactors are marked for the end of the instant.
    pub const LATE: usize = 4;
    /// What an entry gives back to the engine, or the engine to a `decide`.
    pub const RESULT: usize = 5;
    /// A claim that was probed and can be granted sets [`RESULT`] to its [`super::tier`], and these two.
    pub const OFFER_PRIORITY: usize = 6;
    pub const OFFER_SINCE: usize = 7;
    /// When the statistics last started afresh.
    pub const AFRESH: usize = 8;
    pub const ENTITIES_MADE: usize = 9;
    pub const FIRINGS_STARTED: usize = 10;
    /// How deep functions are in calls of themselves.
    pub const DEPTH: usize = 11;
    /// Counts the readings of formulas from outside, within one of which a formula's value is remembered.
    pub const EPOCH: usize = 12;
    /// The bounds of a truncated draw.
    pub const DRAW_MIN: usize = 13;
    pub const DRAW_MAX: usize = 14;
    /// The ring of the [`super::drawn`] records of paced waits.
    pub const DRAWN: usize = 15;
    /// A [`crate::flow::tape::mode`].
    pub const FLOW_MODE: usize = 17;
    /// How many ticks past now moving values are read, as a float. It is 0 while that mode is off.
    pub const AHEAD: usize = 18;
    /// The [`super::supply`] of the pages of all [`super::tree`]s.
    pub const PAGES: usize = 19;
    /// The order of the alarm that was set last. It is odd, so that its low half is never that of no alarm.
    pub const ORDER: usize = 21;
    /// About how many entries of the calendar have been cancelled. It may fall below 0.
    pub const STALE: usize = 22;
    /// How many events the [`crate::event_loop`] has had since it was called, and how many steps it had left.
    pub const RUNG: usize = 23;
    pub const STEPS_LEFT: usize = 24;
    /// The calendar's [`situa_numerics::calendar::front`]. An event there is an alarm's record in its high half, and
    /// the low half of its order.
    pub const CALENDAR: usize = 25;
    pub const COUNT: usize = CALENDAR + situa_numerics::calendar::front::WORDS;
}

/// The kinds of work that an instant may have left.
pub mod busy {
    pub const DECISION: u64 = 1;
    pub const HANDLERS: u64 = 2;
    pub const ALARMS: u64 = 4;
    pub const PROCESSES: u64 = 8;
    pub const MOVES: u64 = 16;
    pub const CLAIMS: u64 = 32;
    /// No work: the run ends with this instant.
    pub const HALT: u64 = 64;
    /// Continuous state must be looked at, once all else is done.
    pub const FLOW: u64 = 128;
    /// An interval of a period ends, once the instant has no other work.
    pub const PERIODS: u64 = 256;
    pub const NO_ACTION: u64 = HALT | FLOW | PERIODS;
}

/// Among claims of one priority, the lower tier goes first.
pub mod tier {
    pub const NONE: u64 = 0;
    pub const REGAIN: u64 = 1;
    pub const PLAIN: u64 = 2;
    pub const AFTER: u64 = 3;
}

/// Reactors follow the cells. A mark is the address of one.
pub mod reactor {
    /// The causes that would mark it; 0 while it is marked.
    pub const WANTS: usize = 0;
    /// For a handler, [`HELD`] and [`DUE`]; for a claim, which of its offers is the latest.
    pub const STATUS: usize = 1;
    pub const SIZE: usize = 2;

    /// Something that it reads has changed.
    pub const INPUT: u64 = 1;
    /// A firing of its transition has ended.
    pub const SERVER: u64 = 2;
    /// A place of entities that it reads has changed, or an amount has risen: all that can help a claim that lacks them.
    pub const ENTITIES: u64 = 4;
    pub const AMOUNT: u64 = 8;
    /// A firing has come to wait at a claim where none did.
    pub const WAITER: u64 = 16;
    /// An entity has waited as long as an `after` of the claim asks.
    pub const RIPE: u64 = 32;

    pub const HELD: u64 = 1;
    pub const DUE: u64 = 2;

    pub const fn address(number: usize) -> usize {
        super::cell::COUNT + number * SIZE
    }

    pub const fn number(address: usize) -> usize {
        (address - super::cell::COUNT) / SIZE
    }
}

/// The start of every record that can be in the calendar. When it rings, its entry gets its address.
pub mod alarm {
    /// When it was set, by a count; 0 while it is not set.
    pub const ORDER: usize = 0;
    /// See [`crate::alarm::code`].
    pub const CODE: usize = 1;
    pub const INSTANCE: usize = 2;
    pub const PRIORITY: usize = 3;
    pub const SIZE: usize = 4;
}

/// The records of one kind that are free. They never serve another kind, so a stale alarm finds an [`alarm::ORDER`].
pub mod supply {
    pub const FIRST: usize = 0;
    /// How many words it has taken in all.
    pub const WORDS: usize = 1;
    pub const SIZE: usize = 2;
    /// In a free record, the next free one.
    pub const LINK: usize = 1;
}

/// A ring, whose head is a link like its members.
pub mod link {
    pub const NEXT: usize = 0;
    pub const PREVIOUS: usize = 1;
    pub const SIZE: usize = 2;
}

/// In an entity, when it came to its latest place. It follows the [`link`] of that place's ring.
pub const ENTERED: usize = link::SIZE;

/// A stream starts with the state of its generator. The common samplers and those with fixed arguments draw ahead, which
/// takes their latency off the way from one event to the next and changes no number.
pub mod stream {
    /// How many numbers are left in the stock. The last of them is the next.
    pub const LEFT: usize = 4;
    /// For a draw with fixed arguments, how many its stock was last filled with.
    pub const FILLED: usize = 5;
    pub const STOCK: usize = 6;
}

/// A value that jumps, with its statistics up to its latest change.
pub mod level {
    pub const VALUE: usize = 0;
    pub const SINCE: usize = 1;
    /// In value × ticks.
    pub const AREA: usize = 2;
    /// Of the values that lasted.
    pub const PEAK: usize = 3;
    pub const SIZE: usize = 4;
}

/// A place starts with the [`level`] of its content.
pub mod place {
    /// How much has entered it since the statistics started, what it had then included.
    pub const ARRIVED: usize = 4;
    /// Its content when the statistics started.
    pub const OPENING: usize = 5;
    /// Of entities: the head of their ring.
    pub const RING: usize = 6;
    /// Of an amount: the most that it ever had, which sets the allowance for rounding.
    pub const MOST: usize = 6;
    /// Of entities: how long those that it had when the statistics started had been there, in ticks, as a float.
    pub const CARRIED: usize = 8;
    /// Of entities that wait for a resource which [mirrors](crate::program::Resource::mirrors) them: how many have
    /// left later than they came.
    pub const DELAYED: usize = 9;
    /// How much firings hold. Where that is read or cannot be told from the content, it starts a level.
    pub const HELD: usize = 10;
    pub const SIZE: usize = HELD + 1;
    pub const POOL_SIZE: usize = HELD + super::level::SIZE;
}

/// The waits for a place that is held. It starts with the [`level`] of those who wait.
pub mod waits {
    /// How many waits have ended since the statistics started, and how many of those took time.
    pub const ENDED: usize = 4;
    pub const DELAYED: usize = 5;
    /// Their lengths in ticks, as a float.
    pub const TOTAL: usize = 6;
    /// The part of all waits that lies before the start of the statistics, in the same way.
    pub const CARRIED: usize = 7;
    /// How many waited when the statistics started.
    pub const OPENING: usize = 8;
    /// The content of the place at the start of the run, or NaN once that has been changed from outside.
    pub const FULL: usize = 9;
    /// The chain that was last looked through and has a [`super::ticket`] for this place, or 0; and that ticket.
    pub const CHAIN: usize = 10;
    pub const TICKET: usize = 11;
    /// 1 more than its position in [`crate::Program::readers_of_waiting`], or 0.
    pub const READERS: usize = 12;
    pub const SIZE: usize = 13;
}

/// The wait of one entity or firing for one place. A word of the waiter starts the chain of its tickets.
pub mod ticket {
    pub const WAITS: usize = 0;
    pub const NEXT: usize = 1;
    pub const SINCE: usize = 2;
    /// For how many reasons it waits.
    pub const REASONS: usize = 3;
    pub const SIZE: usize = 4;
}

/// Where a claim stands in line. A strict place has that of the foremost claim that it keeps waiting.
pub mod turn {
    /// The claim's reactor, or 0 for no claim.
    pub const CLAIM: usize = 0;
    pub const PRIORITY: usize = 1;
    pub const TIER: usize = 2;
    pub const SINCE: usize = 3;
    /// Tells those who wait at one claim apart.
    pub const SERIAL: usize = 4;
    pub const SIZE: usize = 5;
}

/// A transition starts with the [`level`] of its firings.
pub mod transition {
    pub const DONE: usize = 4;
    /// `DONE` when the statistics started.
    pub const DONE_BEFORE: usize = 5;
    /// The level of its servers.
    pub const SERVERS: usize = 6;
    /// The level of its firings that wait to put.
    pub const BLOCKED: usize = 10;
    pub const SIZE: usize = 14;
}

/// A statistic over time starts with a [`level`]. A trough is kept as the peak of the negated value.
pub mod statistic {
    pub const START: usize = 4;
    pub const SIZE: usize = 5;
}

pub mod observation {
    pub const COUNT: usize = 0;
    pub const SUM: usize = 1;
    pub const MEAN: usize = 2;
    /// The sum of squared distances from the mean.
    pub const SQUARES: usize = 3;
    pub const MIN: usize = 4;
    pub const MAX: usize = 5;
    /// How many of [`COUNT`] still wait. It is 0 except while [`crate::left_out`] counts them in.
    pub const LEFT_OUT: usize = 6;
    pub const SIZE: usize = 7;
}

/// All instances of a period share one record. It starts with the [`alarm`] that ends each interval.
pub mod period {
    /// How many intervals the alarm has been set for.
    pub const COUNT: usize = super::alarm::SIZE;
    /// When the present interval started; [`CUT_SHORT`] if that was before the run.
    pub const START: usize = COUNT + 1;
    /// Whether it ends in this instant.
    pub const DUE: usize = COUNT + 2;
    /// While it ends: whether it counts for the results.
    pub const IS_REPORTED: usize = COUNT + 3;
    pub const SIZE: usize = COUNT + 4;

    pub const CUT_SHORT: i64 = -1;
}

/// A delay that can change its speed or be put aside. It follows the [`alarm`] that ends it.
pub mod pace {
    pub const MODE: usize = 4;
    /// Ticks or work, as of [`SINCE`].
    pub const LEFT: usize = 5;
    pub const SPEED: usize = 6;
    pub const SINCE: usize = 7;
    pub const DUE: usize = 8;
    /// How many of the firing's holdings are [`super::holding::LOST`].
    pub const ASIDE: usize = 9;
    /// The reactor that looks again when the firing has them back, or 0. A sensor also looks when it loses them.
    pub const CLAIM: usize = 10;
    /// The chain of the firing's [`super::ticket`]s.
    pub const TICKETS: usize = 11;
    /// [`ALLOWED`] or [`HAPPENED`] in a delay with `interrupted`, or else 0.
    pub const INTERRUPTION: usize = 12;
    /// The first of the frame's [`super::holding`]s that have ever been granted, or 0.
    pub const HOLDINGS: usize = 13;
    pub const END: usize = 14;

    pub const ALLOWED: u64 = 1;
    pub const HAPPENED: u64 = 2;

    pub const IDLE: u64 = 0;
    pub const TIME: u64 = 1;
    pub const WORK: u64 = 2;
    /// Work at a speed that moves. [`SINCE`] is then its crew's track, or in a pause its delay's.
    pub const MOVING: u64 = 3;
}

/// What a look-ahead needs to draw a wait again.
pub mod drawn {
    /// That of a paced wait follows the [`super::pace`], and starts with a [`super::link`].
    pub const AT: usize = super::pace::END;
    /// That of a plain alarm starts with when it was set.
    pub const START: usize = 0;
    /// Its site has its recipe.
    pub const SITE: usize = 2;
    pub const STREAM: usize = 3;
    /// Of a paced wait.
    pub const LENGTH: usize = 4;
    /// The values that its recipe keeps, however many.
    pub const KEPT: usize = 5;
}

/// A hold that can be lost to preemption. It starts with a [`node`] of two keys, whose item is its frame.
pub mod holding {
    pub const FRAME: usize = super::node::ITEM;
    /// Counts the grants of all holdings.
    pub const SERIAL: usize = super::node::SERIAL;
    /// While it is among the [`super::contest::UNSORTED`], it has no page, and a [`super::link`] in place of its keys.
    pub const LINK: usize = super::node::KEYS;
    /// Or how many entities.
    pub const AMOUNT: usize = 5;
    /// When it was lost.
    pub const SINCE: usize = 6;
    /// [`NONE`], [`HELD`] or [`LOST`].
    pub const STATE: usize = 7;
    /// The [`super::contest`] in one of whose trees it lies.
    pub const CONTEST: usize = 8;
    /// The number of the code that claims it again. That of a later hold also claims those before it.
    pub const RETAKE: usize = 9;
    /// The address and the number of the words that have its entities, or 0 for one that has gone back.
    pub const UNITS: usize = 10;
    pub const SLOTS: usize = 11;
    /// The one such word of a hold that is no batch.
    pub const UNIT: usize = 12;
    /// The frame's next holding, or after the last the frame itself. It is 0 until the first grant, and then stays.
    pub const SIBLING: usize = 13;
    pub const SIZE: usize = 14;
    /// For a trace, it goes on with its transition and the number of its firing.
    pub const HOLDER: usize = SIZE;
    pub const FIRING: usize = SIZE + 1;

    /// Not granted, given back, or lost for good.
    pub const NONE: u64 = 0;
    pub const HELD: u64 = 1;
    /// Preempted, and to be claimed again.
    pub const LOST: u64 = 2;
}

/// The two [`tree`]s of the [`holding`]s of a place.
pub mod contest {
    /// As they are preempted: the lowest priority first, then the latest.
    pub const HOLDERS: usize = 0;
    /// As they are served: the highest priority first, then the one that has waited longest.
    pub const DISPLACED: usize = HOLDERS + super::tree::SIZE;
    /// The address of the place's [`super::waits`], or 0 if they are not counted.
    pub const WAITS: usize = DISPLACED + super::tree::SIZE;
    /// The line that last searched the holders, or 0; and the first holding that it has not found unfit, or 0.
    pub const SEARCHER: usize = WAITS + 1;
    pub const BOOKMARK: usize = WAITS + 2;
    /// The ring of those that are held and not yet among the [`HOLDERS`]. Most go back before anyone asks for the order.
    pub const UNSORTED: usize = WAITS + 3;
    pub const SIZE: usize = UNSORTED + super::link::SIZE;
}

/// One who may [sleep](crate::sleep). It starts with an [`alarm`], for when it waits for a moment.
pub mod sleeper {
    /// Its [`super::node`], and the tree that this lies in while it is awake. With no node, it is its own home.
    pub const NODE: usize = 4;
    pub const HOME: usize = 5;
    /// The reactor that is marked when it wakes.
    pub const CLAIM: usize = 6;
    /// The [`super::waitlist`] whose baton it has, or 0; and the bound that it had there.
    pub const BATON: usize = 7;
    pub const BATON_BOUND: usize = 8;
    /// How many of its [`super::listing`]s lie in their lists; 0 while it is awake.
    pub const LISTED: usize = 9;
    pub const LISTINGS: usize = 10;
}

/// A sleeper's place in one [`waitlist`]. In the list's ring, it starts with a [`link`].
pub mod listing {
    pub const LEFT: usize = 0;
    pub const RIGHT: usize = 1;
    pub const LIST: usize = 2;
    pub const SLEEPER: usize = 3;
    /// An int; see [`crate::tree::key`].
    pub const BOUND: usize = 4;
    pub const IS_IN_TREAP: usize = 5;
    /// In the treap: the least bound of it and those below it.
    pub const LEAST: usize = 6;
    pub const SIZE: usize = 7;
}

/// Those who sleep until one value changes.
pub mod waitlist {
    /// Those of one home and one bound that came in the order in which they are served. The others lie in a treap.
    pub const RING: usize = 0;
    pub const ROOT: usize = 2;
    pub const COUNT: usize = 3;
    /// Those of all in the ring, unless its kind is [`CHANGE`].
    pub const RING_BOUND: usize = 4;
    pub const RING_HOME: usize = 5;
    /// If that home has two keys: those of the last who came into the ring.
    pub const LAST_KEYS: usize = 6;
    /// How far from its sleeper the node of each in the ring lies, or 0 if they have none; and their claim.
    pub const RING_NODE: usize = 8;
    pub const RING_CLAIM: usize = 9;
    /// The address of its value, which may be [`VALUE`].
    pub const GAUGE: usize = 10;
    pub const KIND: usize = 11;
    pub const VALUE: usize = 12;
    /// The reactor that rouses it, or 0.
    pub const SENSOR: usize = 13;
    pub const SIZE: usize = 14;

    /// The kinds, by what wakes a sleeper.
    pub const AT_LEAST: u64 = 0;
    pub const EQUAL: u64 = 1;
    /// An index gets the key that is its bound.
    pub const KEY: u64 = 2;
    pub const CHANGE: u64 = 3;
}

/// Nodes in the order of their keys, then of their serial numbers.
pub mod tree {
    pub const ROOT: usize = 0;
    pub const FIRST: usize = 1;
    pub const KEYS: usize = 2;
    pub const SIZE: usize = 3;

    /// A node that came to an empty tree has no page until a second comes. It has this plus the tree's address instead.
    pub const ALONE: usize = 1 << 62;
}

pub mod node {
    /// The page that holds it, or 0 if it lies in no tree.
    pub const PAGE: usize = 0;
    pub const ITEM: usize = 1;
    pub const SERIAL: usize = 2;
    /// Ints; see [`crate::tree::key`].
    pub const KEYS: usize = 3;
}

/// An entity's entry in the index of one `take` or `hold`. It starts with an [`alarm`], which `after` sets.
pub mod entry {
    /// The entity's next entry.
    pub const CHAIN: usize = 4;
    pub const SUPPLY: usize = 5;
    /// The tree that it belongs in.
    pub const HOME: usize = 6;
    /// If it is matched with another line: its second node, by which it lies in the tree after `HOME` while it has no
    /// match. That node's item is the entry, and its first key is what the other line must equal.
    pub const PARKED: usize = 7;
    pub const NODE: usize = 8;
}

/// An array of entities.
pub mod batch {
    pub const COUNT: usize = 0;
    /// It has room for 2 to this power.
    pub const CLASS: usize = 2;
    pub const ITEMS: usize = 3;
    pub const CLASSES: usize = 32;
}
