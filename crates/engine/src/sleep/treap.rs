//! The listings of a waitlist that do not fit its ring, as a treap whose weights are a hash of their addresses.
//!
//! They are ordered by their bound if the value must equal it, then by their home, then as they are served. Each keeps
//! the least bound below it, so the first whose bound a value reaches is found in logarithmic time.

use crate::State;
use crate::layout::listing::{BOUND, LEAST, LEFT, RIGHT};
use crate::layout::waitlist::{AT_LEAST, KIND, ROOT};

/// The finaliser of SplitMix64.
fn weight(listing: usize) -> u64 {
    let word = (listing as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb)
}

impl State {
    /// The first listing whose bound a level meets, among those of this home and later ones.
    #[inline(always)]
    pub(super) fn first_in_treap(&self, list: usize, level: i64, from_home: usize) -> Option<usize> {
        match self.memory.link(list + ROOT) {
            0 => None,
            root if self.memory[list + KIND] == AT_LEAST => self.first_reached(root, level, from_home),
            root => self.first_equal(root, level, from_home),
        }
    }

    #[inline(never)]
    pub(super) fn add_to_treap(&mut self, list: usize, listing: usize) {
        let root = self.with(self.memory.link(list + ROOT), listing, self.memory[list + KIND] != AT_LEAST);
        self.memory.set_link(list + ROOT, root);
    }

    #[inline(never)]
    pub(super) fn remove_from_treap(&mut self, list: usize, listing: usize) {
        let root = self.without(self.memory.link(list + ROOT), listing, self.memory[list + KIND] != AT_LEAST);
        self.memory.set_link(list + ROOT, root);
    }

    pub(super) fn collect_treap(&self, top: usize, listings: &mut Vec<usize>) {
        if top != 0 {
            listings.push(top);
            self.children(top).into_iter().for_each(|child| self.collect_treap(child, listings));
        }
    }

    fn first_reached(&self, top: usize, level: i64, from_home: usize) -> Option<usize> {
        if top == 0 || self.memory.int(top + LEAST) > level {
            return None;
        }
        let [left, right] = self.children(top);
        if self.home_of(top) < from_home {
            return self.first_reached(right, level, from_home);
        }
        self.first_reached(left, level, from_home)
            .or((self.memory.int(top + BOUND) <= level).then_some(top))
            .or_else(|| self.first_reached(right, level, from_home))
    }

    fn first_equal(&self, mut top: usize, level: i64, from_home: usize) -> Option<usize> {
        let mut first = None;
        while top != 0 {
            let (bound, [left, right]) = (self.memory.int(top + BOUND), self.children(top));
            if bound < level || bound == level && self.home_of(top) < from_home {
                top = right;
            } else {
                first = (bound == level).then_some(top);
                top = left;
            }
        }
        first
    }

    /// Gives the new top.
    fn with(&mut self, top: usize, listing: usize, by_bound: bool) -> usize {
        if top == 0 {
            return self.adopt(listing, [0, 0]);
        }
        let (side, mut children) = (self.side_of(listing, top, by_bound), self.children(top));
        let child = self.with(children[side], listing, by_bound);
        if weight(child) <= weight(top) {
            children[side] = child;
            return self.adopt(top, children);
        }
        let mut grandchildren = self.children(child);
        children[side] = grandchildren[1 - side];
        grandchildren[1 - side] = self.adopt(top, children);
        self.adopt(child, grandchildren)
    }

    /// Gives the new top.
    fn without(&mut self, top: usize, listing: usize, by_bound: bool) -> usize {
        let mut children = self.children(top);
        if top == listing {
            return self.merged(children);
        }
        let side = self.side_of(listing, top, by_bound);
        children[side] = self.without(children[side], listing, by_bound);
        self.adopt(top, children)
    }

    fn merged(&mut self, [left, right]: [usize; 2]) -> usize {
        if left == 0 || right == 0 {
            left + right
        } else if weight(left) > weight(right) {
            let [outer, inner] = self.children(left);
            let inner = self.merged([inner, right]);
            self.adopt(left, [outer, inner])
        } else {
            let [inner, outer] = self.children(right);
            let inner = self.merged([left, inner]);
            self.adopt(right, [inner, outer])
        }
    }

    /// 0 if a listing goes before another, or else 1.
    fn side_of(&self, listing: usize, other: usize, by_bound: bool) -> usize {
        let group = |it: usize| (if by_bound { self.memory.int(it + BOUND) } else { 0 }, self.home_of(it));
        let (own, others) = (group(listing), group(other));
        usize::from(own > others || own == others && !self.is_served_before(listing, other))
    }

    fn children(&self, top: usize) -> [usize; 2] {
        [self.memory.link(top + LEFT), self.memory.link(top + RIGHT)]
    }

    /// Gives `top`.
    fn adopt(&mut self, top: usize, [left, right]: [usize; 2]) -> usize {
        let least = |child: usize| if child == 0 { i64::MAX } else { self.memory.int(child + LEAST) };
        let least = self.memory.int(top + BOUND).min(least(left)).min(least(right));
        self.memory.set_int(top + LEAST, least);
        self.memory.set_link(top + LEFT, left);
        self.memory.set_link(top + RIGHT, right);
        top
    }
}
