//! The event calendar: a priority queue for a clock that never goes back.
//!
//! A small calendar is only a tournament tree. In a large one, most entries wait unsorted in a radix heap ([`Far`]).
//! The earliest come over as a sorted [`Batch`], and the tree has those that are set for before the end of that.
//! No part is tuned to a distribution of delays, so none can make the calendar slow.
//!
//! The tree and a window on the batch lie in words that the caller keeps: the calendar's [`front`].

mod batch;
mod far;
pub mod front;
mod near;

use batch::Batch;
use far::Far;
use front::{BASE, COMING, Front, INBOX, POSTED, SPAN, WINDOW, WINDOW_END};

/// While the entries of such a batch are set again, the tree has room for them all.
const SMALLEST_BATCH: usize = near::CAPACITY / 2;

#[derive(Clone, Copy, Default)]
struct Entry {
    time: u64,
    event: u64,
}

/// Pending events by time. Equal times come out in an order that depends only on the calls made, also in a copy.
///
/// It must be cleared before its first use, and always be given the same front. A time has at most 63 bits. It
/// allocates only when its heap holds more entries than it ever has.
#[derive(Default)]
pub struct Calendar {
    batch: Batch,
    /// How many of the batch have been in the window.
    shown: usize,
    /// How large the next batch may be. It falls when the tree overflows, and rises when it does not.
    wanted: usize,
    far: Far,
    /// The heap and the batch are large enough for this many entries, however they are spread.
    room: usize,
}

impl Clone for Calendar {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.clone_from(self);
        copy
    }

    /// Reuses this calendar's memory, and takes time in proportion to the entries of `source`.
    fn clone_from(&mut self, source: &Self) {
        let gone = source.shown.saturating_sub((WINDOW_END - WINDOW) / 2);
        self.batch.entries.clear();
        self.batch.entries.extend(&source.batch.entries[gone..]);
        (self.shown, self.wanted) = (source.shown - gone, source.wanted);
        self.make_room(source.far.len());
        self.far.copy_from(&source.far);
    }
}

impl Calendar {
    /// Adds an entry. `time` must not be before the time of the latest pop.
    #[inline]
    pub fn push(&mut self, front: &mut Front, time: u64, event: u64) {
        debug_assert!(time >= front[BASE], "an event was set in the past");
        if time - front[BASE] < front[SPAN] && !near::is_full(front) {
            near::insert(front, Entry { time, event });
        } else {
            self.push_further(front, Entry { time, event });
        }
    }

    /// Takes in what generated code has left in the inbox. Until then, only `push` and `retain` may be called.
    #[inline]
    pub fn collect(&mut self, front: &mut Front) {
        if front[POSTED] != INBOX as u64 {
            let end = std::mem::replace(&mut front[POSTED], INBOX as u64) as usize;
            self.make_room(self.far.len() + (end - INBOX) / 2);
            self.far.extend(front[INBOX..end].chunks_exact(2).map(|it| Entry { time: it[0], event: it[1] }));
        }
    }

    /// The least time, or `u64::MAX` when the calendar is empty.
    #[inline]
    pub fn next_time(&self, front: &Front) -> u64 {
        let time = near::least(front).min(front[front[COMING] as usize]);
        if time - front[BASE] < front[SPAN] { time } else { self.far.least() }
    }

    /// Sees to it that the front has an entry at [`Calendar::next_time`], which must be popped before any is pushed.
    /// `foresee` is shown the events that come into the window.
    #[inline]
    pub fn stock(&mut self, front: &mut Front, foresee: impl FnMut(u64)) {
        if front[COMING] == WINDOW_END as u64 && near::least(front) >= front[WINDOW_END] {
            self.move_window(front, foresee);
        }
    }

    /// Removes an entry at [`Calendar::next_time`] and returns its event. The calendar must not be empty.
    #[inline]
    pub fn pop(&mut self, front: &mut Front, foresee: impl FnMut(u64)) -> u64 {
        if near::least(front) < front[front[COMING] as usize] {
            return near::remove_first(front);
        }
        self.stock(front, foresee);
        front[COMING] += 2;
        front[front[COMING] as usize - 1]
    }

    /// How many entries it has, too high by at most the vacant leaves of the tree.
    #[inline]
    pub fn rough_len(&self, front: &Front) -> usize {
        near::width(front) + self.rest_of_batch(front).len() + self.far.len()
    }

    /// Narrows a tree that is mostly unused. It is worth calling after some hundred pops.
    pub fn tidy(&mut self, front: &mut Front) {
        if near::width(front) > 4 && near::len(front) < near::width(front) / 4 {
            near::rebuild(front, |_| true);
        }
    }

    /// Makes the calendar as new, back at time 0, and keeps its memory.
    pub fn clear(&mut self, front: &mut Front) {
        self.far.clear();
        self.wanted = SMALLEST_BATCH;
        front[POSTED] = INBOX as u64;
        self.empty_front(front, 0, near::LONGEST_SPAN);
    }

    /// Keeps the entries for which `keep(time, event)` is true. It is called once for each, in no particular order.
    pub fn retain(&mut self, front: &mut Front, mut keep: impl FnMut(u64, u64) -> bool) {
        near::rebuild(front, |entry| keep(entry.time, entry.event));
        let gone = self.batch.entries.len() - self.rest_of_batch(front).len();
        self.batch.entries.drain(..gone);
        self.batch.entries.retain(|entry| keep(entry.time, entry.event));
        self.shown = 0;
        self.show(front, 0);
        self.far.retain(&mut keep);
    }

    /// Every `(time, event)`, in no particular order.
    pub fn iter<'a>(&'a self, front: &'a Front) -> impl Iterator<Item = (u64, u64)> + 'a {
        let early = near::entries(front).chain(self.rest_of_batch(front).iter().copied());
        early.chain(self.far.entries()).map(|entry| (entry.time, entry.event))
    }

    /// The memory that the calendar has taken, in use or not.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.batch.heap_bytes() + self.far.heap_bytes()
    }

    fn rest_of_batch(&self, front: &Front) -> &[Entry] {
        &self.batch.entries[self.shown - (WINDOW_END - front[COMING] as usize) / 2..]
    }

    /// Must be called before the heap grows to `entries`.
    #[inline]
    fn make_room(&mut self, entries: usize) {
        if entries > self.room {
            self.reserve(entries);
        }
    }

    #[cold]
    fn reserve(&mut self, entries: usize) {
        self.room = entries + entries / 4 + 2 * near::CAPACITY;
        self.far.reserve(self.room);
        self.batch.reserve(self.room);
    }

    #[inline(never)]
    fn push_further(&mut self, front: &mut Front, entry: Entry) {
        if entry.time - front[BASE] < front[SPAN] {
            if near::width(front) < near::CAPACITY {
                near::rebuild(front, |_| true);
                return near::insert(front, entry);
            }
            self.spill(front);
        }
        self.make_room(self.far.len() + 1);
        self.far.extend([entry].into_iter());
    }

    /// Moves the tree and the batch into the heap.
    #[cold]
    fn spill(&mut self, front: &mut Front) {
        let first = self.batch.entries.len() - self.rest_of_batch(front).len();
        self.make_room(self.rough_len(front));
        self.far.extend(near::entries(front).chain(self.batch.entries[first..].iter().copied()));
        self.wanted /= 4;
        self.empty_front(front, front[BASE], 0);
    }

    fn empty_front(&mut self, front: &mut Front, base: u64, span: u64) {
        (front[BASE], front[SPAN], self.shown) = (base, span, 0);
        near::reset(front, 2);
        self.batch.entries.clear();
        self.show(front, 0);
    }

    #[inline(never)]
    fn move_window(&mut self, front: &mut Front, foresee: impl FnMut(u64)) {
        if self.shown == self.batch.entries.len() {
            self.take_batch(front);
        }
        let count = (self.batch.entries.len() - self.shown).min((WINDOW_END - WINDOW) / 2);
        self.show(front, count);
        self.batch.entries[self.shown - count..self.shown].iter().map(|entry| entry.event).for_each(foresee);
    }

    /// Has the window show that many more of the batch.
    #[inline]
    fn show(&mut self, front: &mut Front, count: usize) {
        let first = WINDOW_END - 2 * count;
        for (words, entry) in front[first..WINDOW_END].chunks_exact_mut(2).zip(&self.batch.entries[self.shown..]) {
            words.copy_from_slice(&[entry.time, entry.event]);
        }
        self.shown += count;
        front[COMING] = first as u64;
        front[WINDOW_END] = self.batch.entries.get(self.shown).map_or(front[BASE] + front[SPAN], |entry| entry.time);
    }

    /// The tree and the batch are empty.
    #[inline(never)]
    fn take_batch(&mut self, front: &mut Front) {
        assert!(self.far.len() > 0, "popped an empty calendar");
        // In a batch that is a larger share of all, too many of the next events would come from the tree.
        let most = (self.far.len() / 16).clamp(SMALLEST_BATCH, batch::LARGEST);
        self.wanted = (self.wanted + self.wanted / 4).clamp(SMALLEST_BATCH, most);
        let (now, entries) = (self.far.least(), &mut self.batch.entries);
        entries.clear();
        // Chunks come newest first. With each turned round, ties stay in the order they were set, or its reverse.
        let latest = self.far.take_earliest(self.wanted, near::LONGEST_SPAN, |some| entries.extend(some.iter().rev()));
        self.batch.sort(now, latest);
        (front[BASE], front[SPAN], self.shown) = (now, near::LONGEST_SPAN.min(self.far.least() - now), 0);
    }
}
