//! Ordered sets in a run's memory: the firings that wait at a claim, and the entities of a place by their keys.
//!
//! They are B-trees. A page keeps the first two words of each node's order beside its address, so that a search among
//! a million seldom leaves the cache. A page is given up when it is empty, and is never joined to another.

use crate::State;
use crate::helper::Fallible;
use crate::layout::node::{KEYS, PAGE, SERIAL};
use crate::layout::tree::ALONE;
use crate::layout::{cell, tree};

helpers! {
    INSERT = insert(tree: usize, node: usize) -> Fallible;
    REMOVE = remove(node: usize);
    NEXT = next_node(node: usize) -> usize;
    SEEK = seek(tree: usize, key: i64) -> usize;
}

// A page starts as a node does, with the page that holds it. Its slots hold nodes if its height is 0, or else pages.
const COUNT: usize = 1;
const HEIGHT: usize = 2;
const TREE: usize = 3;
const SLOTS: usize = 4;
const MOST_SLOTS: usize = 16;

// A slot is a head, then what it holds. The head of a page's slot is no greater than any in that page, and no less
// than any in the pages before. That of the first of them is never read.
const HELD: usize = 2;
const SLOT_SIZE: usize = 3;

type Head = (i64, i64);

/// An int that sorts as the number does.
#[inline]
pub fn key(value: f64) -> i64 {
    let bits = (value + 0.0).to_bits() as i64;
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

fn slot(page: usize, position: usize) -> usize {
    page + SLOTS + position * SLOT_SIZE
}

impl State {
    #[inline(always)]
    pub(crate) fn insert(&mut self, tree: usize, node: usize) -> Fallible {
        let first = self.memory.link(tree + tree::FIRST);
        if first == 0 {
            self.memory.set_link(tree + tree::FIRST, node);
            self.memory.set_link(node + PAGE, ALONE | tree);
            return Ok(());
        }
        if self.is_alone(first) {
            self.memory[tree + tree::FIRST] = 0;
            self.insert_in_page(tree, first)?;
        }
        self.insert_in_page(tree, node)
    }

    #[inline(always)]
    fn is_alone(&self, node: usize) -> bool {
        self.memory.link(node + PAGE) & ALONE != 0
    }

    #[inline(never)]
    fn insert_in_page(&mut self, tree: usize, node: usize) -> Fallible {
        let (keys, word) = (self.memory.link(tree + tree::KEYS), |part| self.memory.int(node + part));
        let head = match keys {
            0 => (word(SERIAL), 0),
            1 => (word(KEYS), word(SERIAL)),
            _ => (word(KEYS), word(KEYS + 1)),
        };
        let root = match self.memory.link(tree + tree::ROOT) {
            0 => self.new_root(tree, 0)?,
            root => root,
        };
        if self.insert_in_only_page(root, head, node) {
            return Ok(());
        }
        let (page, position) = self.descend(root, |page, position| match self.head(slot(page, position)) {
            other if other != head => head < other,
            _ => self.precedes(node, self.least(page, position), keys),
        });
        let first = self.memory.link(tree + tree::FIRST);
        if position == 0 && (first == 0 || self.memory.link(first + PAGE) == page) {
            self.memory.set_link(tree + tree::FIRST, node);
        }
        self.fill_slot(page, position, head, node)
    }

    /// Takes a node out of its tree, if it is in one.
    #[inline(always)]
    pub(crate) fn remove(&mut self, node: usize) {
        let page = self.memory.link(node + PAGE);
        if page & ALONE != 0 {
            self.memory[(page ^ ALONE) + tree::FIRST] = 0;
            self.memory[node + PAGE] = 0;
        } else if page != 0 {
            self.remove_from_page(node, page);
        }
    }

    #[inline(never)]
    fn remove_from_page(&mut self, node: usize, mut page: usize) {
        let (tree, mut position) = (self.memory.link(page + TREE), self.position(page, node));
        if self.memory[page + PAGE] == 0 {
            return self.remove_from_only_page(page, position, node);
        }
        if self.memory.link(tree + tree::FIRST) == node {
            let next = self.node_from(page, 1);
            self.memory.set_link(tree + tree::FIRST, next);
        }
        self.memory[node + PAGE] = 0;
        while self.memory[page + COUNT] == 1 && self.memory[page + PAGE] != 0 {
            let above = self.memory.link(page + PAGE);
            self.free(cell::PAGES, page);
            (page, position) = (above, self.position(above, page));
        }
        let count = self.memory.link(page + COUNT) - 1;
        self.memory.set_link(page + COUNT, count);
        if position < count {
            self.memory.copy_within(slot(page, position + 1)..slot(page, count + 1), slot(page, position));
        }
        while self.memory[page + HEIGHT] != 0 && self.memory[page + COUNT] == 1 && self.memory[page + PAGE] == 0 {
            let below = self.held(page, 0);
            self.free(cell::PAGES, page);
            page = below;
            self.memory[page + PAGE] = 0;
            self.memory.set_link(tree + tree::ROOT, page);
        }
    }

    /// The node after this one, or 0.
    pub(crate) fn next_node(&self, node: usize) -> usize {
        let page = self.memory.link(node + PAGE);
        if self.is_alone(node) { 0 } else { self.node_from(page, self.position(page, node) + 1) }
    }

    /// The first node whose first key is this one, or 0.
    pub(crate) fn seek(&mut self, tree: usize, key: i64) -> usize {
        let (root, first) = (self.memory.link(tree + tree::ROOT), self.memory.link(tree + tree::FIRST));
        if first == 0 || self.is_alone(first) {
            return if first != 0 && self.memory.int(first + KEYS) == key { first } else { 0 };
        }
        let (page, position) = self.descend(root, |page, position| key <= self.head(slot(page, position)).0);
        if position < self.memory.link(page + COUNT) && self.head(slot(page, position)).0 != key {
            return 0;
        }
        Some(self.node_from(page, position))
            .filter(|&node| node != 0 && self.memory.int(node + KEYS) == key)
            .unwrap_or(0)
    }

    #[inline(always)]
    fn page_mut(&mut self, page: usize) -> (&mut [u64; SLOTS], &mut [[u64; SLOT_SIZE]]) {
        let (top, slots) =
            self.memory[page..][..slot(0, MOST_SLOTS)].split_first_chunk_mut().expect("a page has a top");
        (top, slots.as_chunks_mut().0)
    }

    /// Most trees are one page. Does nothing, and gives false, unless this is, has room, and has no such head.
    #[inline(always)]
    fn insert_in_only_page(&mut self, root: usize, head: Head, node: usize) -> bool {
        let (top, slots) = self.page_mut(root);
        let (count, tree) = (top[COUNT] as usize, top[TREE] as usize);
        if top[HEIGHT] != 0 || count >= MOST_SLOTS - 1 {
            return false;
        }
        // A count has no branch to mispredict.
        let as_one = |(first, second): Head| (i128::from(first) << 64) + i128::from(second);
        let (mut position, mut is_tied) = (0, false);
        for other in slots[..count].iter().map(|slot| as_one((slot[0] as i64, slot[1] as i64))) {
            position += usize::from(other < as_one(head));
            is_tied |= other == as_one(head);
        }
        if is_tied {
            return false;
        }
        let mut moved = [head.0 as u64, head.1 as u64, node as u64];
        slots[position..=count].iter_mut().for_each(|slot| moved = std::mem::replace(slot, moved));
        top[COUNT] += 1;
        let first = slots[0][HELD];
        self.memory[tree + tree::FIRST] = first;
        self.memory.set_link(node + PAGE, root);
        true
    }

    #[inline(always)]
    fn remove_from_only_page(&mut self, root: usize, position: usize, node: usize) {
        let (top, slots) = self.page_mut(root);
        let (count, tree) = (top[COUNT] as usize, top[TREE] as usize);
        let mut moved = [0; SLOT_SIZE];
        slots[position..count].iter_mut().rev().for_each(|slot| moved = std::mem::replace(slot, moved));
        top[COUNT] -= 1;
        let first = slots[0][HELD];
        self.memory[tree + tree::FIRST] = first;
        self.memory[node + PAGE] = 0;
    }

    /// Where among the nodes something belongs, given which slots it goes before.
    #[inline(always)]
    fn descend(&self, mut page: usize, goes_before: impl Fn(usize, usize) -> bool) -> (usize, usize) {
        loop {
            let (mut position, holds_pages) = (self.memory.link(page + COUNT), self.memory[page + HEIGHT] != 0);
            while position > usize::from(holds_pages) && goes_before(page, position - 1) {
                position -= 1;
            }
            if !holds_pages {
                return (page, position);
            }
            page = self.held(page, position - 1);
        }
    }

    #[inline(always)]
    fn fill_slot(&mut self, page: usize, position: usize, head: Head, held: usize) -> Fallible {
        let (count, at) = (self.memory.link(page + COUNT), slot(page, position));
        if position < count {
            self.memory.copy_within(at..slot(page, count), at + SLOT_SIZE);
        }
        self.memory[at..at + SLOT_SIZE].copy_from_slice(&[head.0 as u64, head.1 as u64, held as u64]);
        self.memory.set_link(held + PAGE, page);
        self.memory.set_link(page + COUNT, count + 1);
        if count + 1 == MOST_SLOTS { self.split(page) } else { Ok(()) }
    }

    #[inline(never)]
    fn split(&mut self, page: usize) -> Fallible {
        let (tree, height, half) = (self.memory.link(page + TREE), self.memory[page + HEIGHT], MOST_SLOTS / 2);
        if self.memory[page + PAGE] == 0 {
            let root = self.new_root(tree, height + 1)?;
            self.fill_slot(root, 0, (0, 0), page)?;
        }
        let (above, later) = (self.memory.link(page + PAGE), self.new_page(tree, height)?);
        self.memory.copy_within(slot(page, half)..slot(page, MOST_SLOTS), slot(later, 0));
        [page, later].into_iter().for_each(|page| self.memory.set_link(page + COUNT, half));
        for position in 0..half {
            let held = self.held(later, position);
            self.memory.set_link(held + PAGE, later);
        }
        self.fill_slot(above, self.position(above, page) + 1, self.head(slot(later, 0)), later)
    }

    fn new_page(&mut self, tree: usize, height: u64) -> Fallible<usize> {
        let page = self.allocate(cell::PAGES, slot(0, MOST_SLOTS))?;
        self.memory[page..page + SLOTS].copy_from_slice(&[0, 0, height, tree as u64]);
        Ok(page)
    }

    #[cold]
    fn new_root(&mut self, tree: usize, height: u64) -> Fallible<usize> {
        self.new_page(tree, height).inspect(|&root| self.memory.set_link(tree + tree::ROOT, root))
    }

    /// The first node in or after a slot, or 0.
    #[inline]
    fn node_from(&self, mut page: usize, mut position: usize) -> usize {
        while position == self.memory.link(page + COUNT) {
            let above = self.memory.link(page + PAGE);
            if above == 0 {
                return 0;
            }
            (page, position) = (above, self.position(above, page) + 1);
        }
        self.least(page, position)
    }

    /// The first node in a slot.
    #[inline]
    fn least(&self, page: usize, position: usize) -> usize {
        (0..self.memory[page + HEIGHT]).fold(self.held(page, position), |below, _| self.held(below, 0))
    }

    #[inline]
    fn position(&self, page: usize, held: usize) -> usize {
        (0..MOST_SLOTS).find(|&position| self.held(page, position) == held).expect("it lies in its page")
    }

    #[inline(always)]
    fn held(&self, page: usize, position: usize) -> usize {
        self.memory.link(slot(page, position) + HELD)
    }

    #[inline(always)]
    fn head(&self, slot: usize) -> Head {
        (self.memory.int(slot), self.memory.int(slot + 1))
    }

    #[inline(always)]
    pub(crate) fn precedes(&self, node: usize, other: usize, keys: usize) -> bool {
        let differing = (KEYS..KEYS + keys).find(|&part| self.memory[node + part] != self.memory[other + part]);
        let part = differing.unwrap_or(SERIAL);
        self.memory.int(node + part) < self.memory.int(other + part)
    }
}
