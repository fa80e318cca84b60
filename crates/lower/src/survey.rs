//! What the first pass finds out for the second. Nothing here is an address.

use crate::flow::Tracked;
use crate::net::Index;
use situa_engine::program::Role;
use situa_model::{Instances, MemberId, Source};
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};

/// Names something that is made once for a part of the model, by that part's address and a purpose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key(usize, u64, &'static str);

impl Key {
    pub fn of<T>(part: &T, purpose: &'static str) -> Key {
        Key(std::ptr::from_ref(part).addr(), 0, purpose)
    }

    /// That of the part.
    pub fn address(self) -> usize {
        self.0
    }

    pub fn only(purpose: &'static str) -> Key {
        Key(0, 0, purpose)
    }

    pub fn numbered(self, number: u64) -> Key {
        Key(self.0, number, self.2)
    }
}

/// A reactor for each instance of a member.
#[derive(Clone, Copy, Debug)]
pub struct Reactors {
    pub member: MemberId,
    pub role: Role,
    pub first: u32,
}

/// Which changes of a place matter to a reader, or which one has happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Shift {
    Rise,
    Fall,
    Either,
}

#[derive(Clone, Copy, Debug)]
pub struct Reader {
    pub instances: Instances,
    pub shift: Shift,
    pub reactor: u32,
    pub late: bool,
    pub is_flow: bool,
}

#[derive(Default)]
pub struct Survey<'a> {
    closed: Cell<bool>,
    reactors: RefCell<HashMap<Key, Reactors>>,
    reactor_count: Cell<u32>,
    /// By the source with all of its instances.
    pub readers: RefCell<BTreeMap<Source, Vec<Reader>>>,
    /// By their member.
    pub tracked: RefCell<BTreeMap<MemberId, Vec<Tracked>>>,
    pub indexes: RefCell<Vec<Index<'a>>>,
    /// For a place, the keys of the waitlists that are roused where it is filled, and whether their hurdles are plain.
    pub awaited_places: RefCell<HashMap<MemberId, Vec<(Key, bool)>>>,
    /// Those of the waitlists that are roused where an index gets an entry.
    pub awaited_keys: RefCell<HashSet<Key>>,
    frame_parts: RefCell<HashMap<(MemberId, Key), usize>>,
    frame_sizes: RefCell<HashMap<MemberId, usize>>,
}

impl Survey<'_> {
    pub fn is_open(&self) -> bool {
        !self.closed.get()
    }

    pub fn close(&self) {
        self.closed.set(true);
    }

    pub fn reactors(&self, key: Key, member: MemberId, instances: u32, role: Role) -> Reactors {
        *self.reactors.borrow_mut().entry(key).or_insert_with(|| {
            assert!(self.is_open(), "the survey missed {key:?}");
            Reactors { member, role, first: self.reactor_count.replace(self.reactor_count.get() + instances) }
        })
    }

    pub fn reactor_count(&self) -> usize {
        self.reactor_count.get() as usize
    }

    /// Where a part lies in the frames of a member, which start with `head` words.
    pub fn frame_part(&self, member: MemberId, head: usize, key: Key, words: usize) -> usize {
        *self.frame_parts.borrow_mut().entry((member, key)).or_insert_with(|| {
            assert!(self.is_open(), "the survey missed {key:?}");
            let size = self.frame_size(member, head);
            self.frame_sizes.borrow_mut().insert(member, size + words);
            size
        })
    }

    pub fn largest_frame(&self) -> usize {
        self.frame_sizes.borrow().values().copied().max().unwrap_or(0)
    }

    pub fn frame_size(&self, member: MemberId, head: usize) -> usize {
        self.frame_sizes.borrow().get(&member).copied().unwrap_or(head)
    }
}

/// A source as all of its instances, and the ones that it names.
pub fn topic(source: Source) -> (Source, Instances) {
    match source {
        Source::Member(member, which) => (Source::Member(member, Instances::Any), which),
        Source::Running(member, which) => (Source::Running(member, Instances::Any), which),
        Source::Waiting(member, which) => (Source::Waiting(member, Instances::Any), which),
        Source::Done(member, which) => (Source::Done(member, Instances::Any), which),
        Source::Overflow(member, which) => (Source::Overflow(member, Instances::Any), which),
        Source::Attribute(..) | Source::Time | Source::Date(_) => (source, Instances::Any),
    }
}

/// The source that is the value of any instance of a member.
pub fn value_of(member: MemberId) -> Source {
    Source::Member(member, Instances::Any)
}
