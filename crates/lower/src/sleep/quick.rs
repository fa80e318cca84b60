//! The commonest steps of a sleeper, written out in place: it waits for one place to fill, behind others who want the
//! same, and is the only one awake when its turn comes. Each step leaves every other case to the engine.

use super::cue::Cue;
use super::plan::Hurdle;
use super::sleeper::Sleeper;
use crate::code::{Code, values};
use situa_engine::layout::{link, listing, node, reactor, sleeper, tree, waitlist};
use situa_engine::{sleep, tree as trees};
use situa_ir::{Int, Label};

impl<'a, 'b> Code<'a, 'b> {
    /// Whether all that a hurdle waits for is that one place fills.
    pub(super) fn is_plain(&self, hurdle: &Hurdle<'a>) -> bool {
        matches!(hurdle.cues[..], [cue @ Cue::Rise(..)] if self.filled_place(cue).is_some())
    }

    fn is_always_plain(&self, sleeper: &Sleeper<'a, 'b>) -> bool {
        sleeper.hurdles.iter().all(|hurdle| self.is_plain(hurdle))
    }

    /// Does `quickly`, which may jump to the label that it gets before it has changed anything, and then has `slowly` done.
    fn quickly_or(&self, quickly: impl FnOnce(Label), slowly: impl FnOnce()) {
        let (other, end) = (self.b.cold_label(), self.b.label());
        quickly(other);
        self.b.jump(end);
        self.b.place(other);
        slowly();
        self.b.place(end);
    }

    /// The key of the content of a list's place. That is not negative, so it is its bits.
    fn content_key(&self, list: Int<'b>) -> Int<'b> {
        (list + waitlist::GAUGE).load().load()
    }

    /// As [`Code::sleep_now`], for one that is not in its home, and whose node has these keys.
    pub fn sleep_on_arrival(&self, sleeper: &Sleeper<'a, 'b>, home: Int<'b>, keys: [Int<'b>; 2]) {
        if !self.is_always_plain(sleeper) {
            self.sleep_now(sleeper);
            return;
        }
        let (b, record) = (self.b, sleeper.record.int());
        let join_ring = |other| {
            let listing = record + sleeper::LISTINGS;
            let (list, bound) = ((listing + listing::LIST).load(), (listing + listing::BOUND).load());
            b.jump_unless(self.content_key(list).lt(bound), other);
            b.jump_unless((list + waitlist::RING_BOUND).load().eq(bound), other);
            b.jump_unless((list + waitlist::RING_HOME).load().eq(home), other);
            b.jump_unless((list + waitlist::LAST_KEYS).load().eq(keys[0]), other);
            b.jump_unless((list + waitlist::LAST_KEYS + 1).load().lt(keys[1]), other);
            (list + waitlist::LAST_KEYS + 1).store(keys[1]);
            (list + waitlist::COUNT).increase(1);
            self.link(list + waitlist::RING, listing);
            (listing + listing::SLEEPER).store(record);
            (listing + listing::IS_IN_TREAP).store(0);
            (record + sleeper::LISTED).store(1);
        };
        self.quickly_or(join_ring, || _ = self.sleep_now(sleeper));
    }

    /// Rouses a list that has sleepers, all at a plain hurdle.
    pub(super) fn rouse_plain(&self, list: Int<'b>) {
        let b = self.b;
        let wake_first = |other| {
            b.jump_if((list + waitlist::ROOT).load(), other);
            b.jump_if(self.content_key(list).lt((list + waitlist::RING_BOUND).load()), other);
            let (first, home) = ((list + waitlist::RING + link::NEXT).load(), (list + waitlist::RING_HOME).load());
            let record = first - sleeper::LISTINGS;
            // The list tells what the sleeper's record would, which has seldom stayed in the cache.
            let offset = (list + waitlist::RING_NODE).load();
            let node = record + offset;
            b.jump_unless(offset, other);
            b.jump_if((home + tree::FIRST).load(), other);
            self.unlink(first);
            (list + waitlist::COUNT).increase(-1);
            (record + sleeper::LISTED).store(0);
            (record + sleeper::BATON).store(list);
            (home + tree::FIRST).store(node);
            (node + node::PAGE).store(home + tree::ALONE);
            self.mark_for(reactor::INPUT | reactor::WAITER, (list + waitlist::RING_CLAIM).load(), false);
        };
        self.quickly_or(wake_first, || _ = self.help(&sleep::ROUSE, values![list]));
    }

    /// As [`Code::quit_sleep`], for one that is awake.
    pub fn quit_awake(&self, sleeper: &Sleeper<'a, 'b>, record: Int<'b>) {
        if !self.is_always_plain(sleeper) {
            return self.quit_sleep(record);
        }
        let (b, list) = (self.b, (record + sleeper::BATON).load());
        let drop_baton = |other| {
            b.jump_if((list + waitlist::ROOT).load(), other);
            b.jump_unless(self.content_key(list).lt((list + waitlist::RING_BOUND).load()), other);
            (record + sleeper::BATON).store(0);
        };
        b.when(list, || self.quickly_or(drop_baton, || _ = self.help(&sleep::QUIT, values![record])));
    }

    /// Takes a node out of its home, if it is there.
    pub fn leave_home(&self, home: Int<'b>, node: Int<'b>) {
        let leave_empty = |other| {
            self.b.jump_unless((node + node::PAGE).load().eq(home + tree::ALONE), other);
            (home + tree::FIRST).store(0);
            (node + node::PAGE).store(0);
        };
        self.quickly_or(leave_empty, || _ = self.help(&trees::REMOVE, values![node]));
    }
}
