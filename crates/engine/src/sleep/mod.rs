//! Sleep: one who cannot go on until some value changes is left out of searches until it does.
//!
//! A [`sleeper`] leaves the tree that its claim walks, its *home*, and is listed in the [`waitlist`] of each value that
//! could help it, with the bound that the value must reach. When a value changes, only the first sleeper of each home
//! whose bound it meets is woken. That one gets the *baton*, and wakes the next when a search passes it over, or when it
//! leaves or sleeps again. So each sleeper whose bound is met lies behind a baton, and a search misses none.

mod treap;

use crate::State;
use crate::helper::Fallible;
use crate::layout::{alarm, link, listing, node, reactor, sleeper, tree, waitlist};
use crate::tree::key;

helpers! {
    SLEEP = sleep(sleeper: usize, listings: usize) -> Fallible<usize>;
    PASS_OVER = pass_over(sleeper: usize) -> Fallible<usize>;
    QUIT = quit_sleep(sleeper: usize) -> Fallible;
    WAKE = wake_up(sleeper: usize) -> Fallible;
    ROUSE = rouse(list: usize) -> Fallible;
    ROUSE_KEY = rouse_at(list: usize, level: i64) -> Fallible;
    ROUSE_ALL = rouse_all(list: usize) -> Fallible;
}

fn listing_of(sleeper: usize, position: usize) -> usize {
    sleeper + sleeper::LISTINGS + position * listing::SIZE
}

impl State {
    /// Its first listings have their lists and bounds. Gives the node that came after it, if it was in its home.
    fn sleep(&mut self, sleeper: usize, listings: usize) -> Fallible<usize> {
        let (node, mut next) = (self.memory.link(sleeper + sleeper::NODE), 0);
        if node != 0 && self.memory[node + node::PAGE] != 0 {
            // If the key that woke it has gone, it has gone for those behind it too.
            let first = listing_of(sleeper, 0);
            let list = self.memory.link(first + listing::LIST);
            if self.memory[list + waitlist::KIND] == waitlist::KEY && self.memory.link(sleeper + sleeper::BATON) == list
            {
                self.memory[sleeper + sleeper::BATON] = 0;
            }
            next = self.pass_over(sleeper)?;
            self.remove(node);
        }
        self.memory.set_link(sleeper + sleeper::LISTED, listings);
        (0..listings).for_each(|position| self.enlist(sleeper, listing_of(sleeper, position)));
        Ok(next)
    }

    /// Gives the node that a search comes to after this sleeper, which is awake, or 0.
    fn pass_over(&mut self, sleeper: usize) -> Fallible<usize> {
        self.pass_baton(sleeper)?;
        Ok(self.next_node(self.memory.link(sleeper + sleeper::NODE)))
    }

    /// It waits no longer.
    fn quit_sleep(&mut self, sleeper: usize) -> Fallible {
        self.unlist(sleeper);
        if self.pass_baton(sleeper)? {
            self.alert(sleeper);
        }
        Ok(())
    }

    /// Brings it home if it sleeps.
    fn wake_up(&mut self, sleeper: usize) -> Fallible {
        if self.memory[sleeper + sleeper::LISTED] != 0 {
            self.bring_home(sleeper)?;
            self.alert(sleeper);
        }
        Ok(())
    }

    /// The value of a list may have changed.
    fn rouse(&mut self, list: usize) -> Fallible {
        self.level_of(list).map_or(Ok(()), |level| self.rouse_at(list, level))
    }

    #[inline(always)]
    fn rouse_at(&mut self, list: usize, level: i64) -> Fallible {
        if let Some(first) = self.first_in_ring(list, level) {
            let sleeper = self.hand_baton(first)?;
            self.alert(sleeper);
        }
        let mut from_home = 0;
        while let Some(first) = self.first_in_treap(list, level, from_home) {
            let sleeper = self.hand_baton(first)?;
            self.alert(sleeper);
            from_home = self.memory.link(sleeper + sleeper::HOME) + 1;
        }
        Ok(())
    }

    fn rouse_all(&mut self, list: usize) -> Fallible {
        while self.memory[list + waitlist::COUNT] != 0 {
            let first = match self.memory.link(list + waitlist::ROOT) {
                0 => self.memory.link(list + waitlist::RING + link::NEXT),
                root => root,
            };
            self.wake_up(self.memory.link(first + listing::SLEEPER))?;
        }
        Ok(())
    }

    /// Runs `work` while all sleepers lie in their homes too. It must change none of them.
    pub(crate) fn with_sleepers_at_home<T>(&mut self, work: impl FnOnce(&mut State) -> Fallible<T>) -> Fallible<T> {
        let mut listings = vec![];
        for &(lists, count) in &self.program.waitlists {
            for list in (0..count).map(|instance| lists.at(instance)) {
                listings.extend(self.ring_members(list + waitlist::RING));
                self.collect_treap(self.memory.link(list + waitlist::ROOT), &mut listings);
            }
        }
        let mut visitors = vec![];
        for listing in listings {
            let sleeper = self.memory.link(listing + listing::SLEEPER);
            let node = self.memory.link(sleeper + sleeper::NODE);
            if node != 0 && self.memory[node + node::PAGE] == 0 {
                self.insert(self.memory.link(sleeper + sleeper::HOME), node)?;
                visitors.push(node);
            }
        }
        let result = work(self);
        visitors.into_iter().for_each(|node| self.remove(node));
        result
    }

    /// The [`key`] of a list's value, unless that is missing.
    #[inline(always)]
    fn level_of(&self, list: usize) -> Option<i64> {
        let value = self.memory.float(self.memory.link(list + waitlist::GAUGE));
        (!value.is_nan()).then(|| key(value))
    }

    #[inline(always)]
    fn first_in_ring(&self, list: usize, level: i64) -> Option<usize> {
        let first = self.memory.link(list + waitlist::RING + link::NEXT);
        if first == list + waitlist::RING {
            return None;
        }
        let bound = self.memory.int(list + waitlist::RING_BOUND);
        (bound == level || bound < level && self.memory[list + waitlist::KIND] == waitlist::AT_LEAST).then_some(first)
    }

    /// Wakes the sleeper of a listing, and gives it.
    #[inline(always)]
    fn hand_baton(&mut self, listing: usize) -> Fallible<usize> {
        let sleeper = self.memory.link(listing + listing::SLEEPER);
        // One with no node has its home to itself.
        if self.memory[sleeper + sleeper::NODE] != 0 {
            self.memory[sleeper + sleeper::BATON] = self.memory[listing + listing::LIST];
            self.memory[sleeper + sleeper::BATON_BOUND] = self.memory[listing + listing::BOUND];
        }
        self.bring_home(sleeper).map(|()| sleeper)
    }

    /// Gives whether that woke anybody. It marks no claim, since the claim may be in the middle of its search.
    #[inline(always)]
    fn pass_baton(&mut self, sleeper: usize) -> Fallible<bool> {
        let list = std::mem::take(&mut self.memory[sleeper + sleeper::BATON]) as usize;
        if list == 0 {
            return Ok(false);
        }
        let level = match self.memory[list + waitlist::KIND] {
            waitlist::KEY => Some(self.memory.int(sleeper + sleeper::BATON_BOUND)),
            _ => self.level_of(list),
        };
        let (Some(level), home) = (level, self.memory.link(sleeper + sleeper::HOME)) else { return Ok(false) };
        let in_ring = self.first_in_ring(list, level).filter(|_| self.memory.link(list + waitlist::RING_HOME) == home);
        let in_treap = self.first_in_treap(list, level, home).filter(|&it| self.home_of(it) == home);
        let next = match (in_ring, in_treap) {
            (Some(one), Some(other)) if self.is_served_before(other, one) => other,
            (Some(next), _) | (None, Some(next)) => next,
            (None, None) => return Ok(false),
        };
        self.hand_baton(next).map(|_| true)
    }

    #[inline(always)]
    fn bring_home(&mut self, sleeper: usize) -> Fallible {
        self.unlist(sleeper);
        match self.memory.link(sleeper + sleeper::NODE) {
            0 => Ok(()),
            node => self.insert(self.memory.link(sleeper + sleeper::HOME), node),
        }
    }

    /// Marks its claim, unless that lacks something else.
    #[inline(always)]
    fn alert(&mut self, sleeper: usize) {
        let claim = self.memory.link(sleeper + sleeper::CLAIM);
        if self.memory[claim + reactor::WANTS] & (reactor::INPUT | reactor::WAITER) != 0 {
            self.mark(claim);
        }
    }

    #[inline(always)]
    fn enlist(&mut self, sleeper: usize, listing: usize) {
        let list = self.memory.link(listing + listing::LIST);
        let (kind, ring) = (self.memory[list + waitlist::KIND], list + waitlist::RING);
        self.memory.set_link(listing + listing::SLEEPER, sleeper);
        // The present value is not enough, whatever the bound says. So a bound may leave out `>`, and rounding.
        if let Some(level) = self.level_of(list).filter(|_| kind == waitlist::AT_LEAST) {
            self.memory.set_int(listing + listing::BOUND, self.memory.int(listing + listing::BOUND).max(level + 1));
        }
        let last = self.memory.link(ring + link::PREVIOUS);
        let fits_ring = last == ring
            || kind == waitlist::CHANGE
            || self.memory[list + waitlist::RING_BOUND] == self.memory[listing + listing::BOUND]
                && self.memory[list + waitlist::RING_HOME] == self.memory[sleeper + sleeper::HOME]
                && self.is_served_before(last, listing);
        self.memory[listing + listing::IS_IN_TREAP] = u64::from(!fits_ring);
        if fits_ring {
            let (node, home) = (self.memory.link(sleeper + sleeper::NODE), self.memory.link(sleeper + sleeper::HOME));
            self.memory[list + waitlist::RING_BOUND] = self.memory[listing + listing::BOUND];
            self.memory.set_link(list + waitlist::RING_HOME, home);
            self.memory.set_int(list + waitlist::RING_NODE, if node == 0 { 0 } else { node as i64 - sleeper as i64 });
            self.memory[list + waitlist::RING_CLAIM] = self.memory[sleeper + sleeper::CLAIM];
            if node != 0 && self.memory[home + tree::KEYS] == 2 {
                self.memory.copy_within(node + node::KEYS..node + node::KEYS + 2, list + waitlist::LAST_KEYS);
            }
            self.memory.set_link(listing + link::PREVIOUS, last);
            self.memory.set_link(listing + link::NEXT, ring);
            self.memory.set_link(last + link::NEXT, listing);
            self.memory.set_link(ring + link::PREVIOUS, listing);
        } else {
            self.add_to_treap(list, listing);
        }
        self.memory[list + waitlist::COUNT] += 1;
        let sensor = self.memory.link(list + waitlist::SENSOR);
        if sensor != 0 && self.memory[sensor + reactor::WANTS] != 0 {
            self.memory[sensor + reactor::WANTS] = reactor::INPUT;
        }
    }

    #[inline(always)]
    fn unlist(&mut self, sleeper: usize) {
        for position in 0..std::mem::take(&mut self.memory[sleeper + sleeper::LISTED]) as usize {
            let listing = listing_of(sleeper, position);
            let list = self.memory.link(listing + listing::LIST);
            self.memory[list + waitlist::COUNT] -= 1;
            if self.memory[listing + listing::IS_IN_TREAP] != 0 {
                self.remove_from_treap(list, listing);
            } else {
                let [next, previous] = [link::NEXT, link::PREVIOUS].map(|part| self.memory.link(listing + part));
                self.memory.set_link(previous + link::NEXT, next);
                self.memory.set_link(next + link::PREVIOUS, previous);
            }
        }
        if self.memory[sleeper + alarm::ORDER] != 0 {
            self.cancel(sleeper);
        }
    }

    #[inline(always)]
    fn home_of(&self, listing: usize) -> usize {
        self.memory.link(self.memory.link(listing + listing::SLEEPER) + sleeper::HOME)
    }

    /// Of two listings of one home.
    #[inline(always)]
    fn is_served_before(&self, one: usize, other: usize) -> bool {
        let node = |listing: usize| self.memory.link(self.memory.link(listing + listing::SLEEPER) + sleeper::NODE);
        self.precedes(node(one), node(other), self.memory.link(self.home_of(one) + tree::KEYS))
    }
}
