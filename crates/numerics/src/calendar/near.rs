//! The tournament tree in a calendar's [front](super::front). It has no branch that depends on the times.
//!
//! Nodes are taken modulo their number only to spare the checks of bounds.

use super::Entry;
use super::front::{BASE, DEPTH, EVENTS, Front, KEYS, NODES, TIME_SHIFT, VACANT_LEAF};

pub(super) const CAPACITY: usize = NODES / 2;
/// Every time in the tree is less than this after its base.
pub(super) const LONGEST_SPAN: u64 = u64::MAX >> TIME_SHIFT;
const VACANT: u64 = u64::MAX;

/// How many leaves it has.
#[inline]
pub(super) fn width(front: &Front) -> usize {
    2 << front[DEPTH]
}

/// The least time. That of an empty tree is not before the limit.
#[inline]
pub(super) fn least(front: &Front) -> u64 {
    front[BASE] + (front[KEYS + 1] >> TIME_SHIFT)
}

#[inline]
pub(super) fn is_full(front: &Front) -> bool {
    front[VACANT_LEAF] == 0
}

/// Adds an entry to a tree that is not full.
#[inline]
pub(super) fn insert(front: &mut Front, entry: Entry) {
    let mut node = front[VACANT_LEAF] as usize % NODES;
    front[VACANT_LEAF] = std::mem::replace(&mut front[EVENTS + node], entry.event);
    let key = ((entry.time - front[BASE]) << TIME_SHIFT) | node as u64;
    front[KEYS + node] = key;
    for _ in 0..front[DEPTH] {
        node /= 2;
        front[KEYS + node] = front[KEYS + node].min(key);
    }
    front[KEYS + 1] = front[KEYS + 1].min(key);
}

/// Removes the earliest entry of a tree that is not empty, and gives its event.
#[inline]
pub(super) fn remove_first(front: &mut Front) -> u64 {
    let leaf = front[KEYS + 1] as usize % NODES;
    front[KEYS + leaf] = VACANT;
    let (mut node, mut winner) = (leaf, front[KEYS + (leaf ^ 1)]);
    for _ in 0..front[DEPTH] {
        node /= 2;
        front[KEYS + node] = winner;
        winner = winner.min(front[KEYS + (node ^ 1)]);
    }
    front[KEYS + 1] = winner;
    let next_vacant = std::mem::replace(&mut front[VACANT_LEAF], leaf as u64);
    std::mem::replace(&mut front[EVENTS + leaf], next_vacant)
}

pub(super) fn len(front: &Front) -> usize {
    front[KEYS + width(front)..KEYS + 2 * width(front)].iter().map(|&key| usize::from(key != VACANT)).sum()
}

pub(super) fn entries(front: &Front) -> impl Iterator<Item = Entry> + '_ {
    let taken = (width(front)..2 * width(front)).filter(|leaf| front[KEYS + leaf] != VACANT);
    taken.map(|leaf| Entry { time: front[BASE] + (front[KEYS + leaf] >> TIME_SHIFT), event: front[EVENTS + leaf] })
}

/// Makes it an empty tree of that many leaves: a power of two, 2 at least.
#[inline]
pub(super) fn reset(front: &mut Front, width: usize) {
    front[DEPTH] = u64::from(width.ilog2() - 1);
    front[KEYS + 1..KEYS + 2 * width].fill(VACANT);
    front[VACANT_LEAF] = 0;
    for leaf in width..2 * width {
        front[EVENTS + leaf] = std::mem::replace(&mut front[VACANT_LEAF], leaf as u64);
    }
}

/// Moves the entries to keep into the narrowest tree that has room for more, if any has.
pub(super) fn rebuild(front: &mut Front, keep: impl FnMut(&Entry) -> bool) {
    let (mut kept, mut count) = ([Entry::default(); CAPACITY], 0);
    for entry in entries(front).filter(keep) {
        kept[count] = entry;
        count += 1;
    }
    reset(front, (count + 1).next_power_of_two().clamp(2, CAPACITY));
    kept[..count].iter().for_each(|&entry| insert(front, entry));
}
