//! The alarms that ring in this instant, in their order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Due {
    pub class: u8,
    pub priority: Reverse<i64>,
    pub order: u64,
    pub record: usize,
}

#[derive(Default)]
pub(crate) struct DueAlarms {
    /// Those from the calendar, the first of them last. They tend to come in order, so sorting them is quick.
    gathered: Vec<Due>,
    /// Those that were set within the instant.
    set_since: BinaryHeap<Reverse<Due>>,
}

impl Clone for DueAlarms {
    fn clone(&self) -> Self {
        DueAlarms { gathered: self.gathered.clone(), set_since: self.set_since.clone() }
    }

    fn clone_from(&mut self, source: &Self) {
        self.gathered.clone_from(&source.gathered);
        self.set_since.clone_from(&source.set_since);
    }
}

impl DueAlarms {
    /// Adds one from the calendar. After the last of them, they must be sorted.
    #[inline]
    pub fn gather(&mut self, due: Due) {
        self.gathered.push(due);
    }

    pub fn sort(&mut self) {
        self.gathered.sort_unstable_by(|one, other| other.cmp(one));
    }

    #[inline]
    pub fn push(&mut self, due: Due) {
        self.set_since.push(Reverse(due));
    }

    #[inline]
    fn is_gathered_first(&self) -> bool {
        self.set_since.peek().is_none_or(|Reverse(other)| self.gathered.last().is_some_and(|due| due < other))
    }

    #[inline]
    pub fn peek(&self) -> Option<&Due> {
        if self.is_gathered_first() { self.gathered.last() } else { self.set_since.peek().map(|it| &it.0) }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Due> {
        if self.is_gathered_first() { self.gathered.pop() } else { self.set_since.pop().map(|it| it.0) }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.gathered.is_empty() && self.set_since.is_empty()
    }

    pub fn clear(&mut self) {
        self.gathered.clear();
        self.set_since.clear();
    }
}
