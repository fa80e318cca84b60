//! The part of a calendar that lies in plain words, so that generated code can do its common steps.
//!
//! The *limit* is [`BASE`] plus [`SPAN`]. Every entry before it is in the tournament tree or in the sorted batch, and
//! every other is in the inbox or the radix heap. An entry in the window or the inbox is a time and then an event.

/// No entry is earlier.
pub const BASE: usize = 0;
pub const SPAN: usize = 1;
/// The first vacant leaf of the tree, or 0.
pub const VACANT_LEAF: usize = 2;
/// How many levels lie between the leaves and the root.
pub const DEPTH: usize = 3;
/// The position of the next entry in the window.
pub const COMING: usize = 4;
/// The position of the next free room in the inbox.
pub const POSTED: usize = 5;

/// The key of each node. The root is 1, and the children of `i` are `2 * i` and `2 * i + 1`. A key is an entry's time
/// after the base, a tag and its leaf, so that one `min` plays a match. That of a vacant leaf has all bits set.
pub const KEYS: usize = 6;
pub const LEAF_BITS: u32 = 9;
/// Generated code may note something of the event there. The calendar takes no heed of that, and may set it to 0.
pub const TAG_BITS: u32 = 4;
pub const TIME_SHIFT: u32 = LEAF_BITS + TAG_BITS;
pub const NODES: usize = 1 << LEAF_BITS;
pub const MOST_DEPTH: u32 = LEAF_BITS - 2;

/// The next entries of the sorted batch. They reach up to its end.
pub const WINDOW: usize = KEYS + NODES;
/// Has the time of the batch's entry after the window, or the limit if there is none.
pub const WINDOW_END: usize = WINDOW + 2 * 64;
/// Where generated code leaves entries for [`super::Calendar::collect`].
pub const INBOX: usize = WINDOW_END + 1;
pub const INBOX_END: usize = INBOX + 2 * 64;

/// For each leaf its event, or else the next vacant leaf. Just after the keys, it would lie 4 KiB from its key, and a
/// processor would take the one for the other.
pub const EVENTS: usize = INBOX_END;
pub const WORDS: usize = EVENTS + NODES;

pub type Front = [u64; WORDS];
