//! The common cases of setting an alarm and of taking the next, on the calendar's [`front`].

use super::Source;
use crate::code::values;
use situa_engine::alarm::MOST_NUMBERED;
use situa_engine::layout::{alarm, cell, pace};
use situa_ir::{Builder, Function, FunctionId, Int, Label, Slot, Type};
use situa_model::Clock;
use situa_numerics::calendar::front::{self, LEAF_BITS, TAG_BITS, TIME_SHIFT};

const KEYS: usize = cell::CALENDAR + front::KEYS;
const EVENTS: usize = cell::CALENDAR + front::EVENTS;

fn word(b: &Builder, part: usize) -> Int<'_> {
    b.int(cell::CALENDAR + part)
}

/// Runs `level` once for each level between the leaves of the tree and its root.
fn for_levels(b: &Builder, level: impl Fn()) {
    let depth = word(b, front::DEPTH).load();
    b.when(depth, || {
        for levels in (0..=front::MOST_DEPTH.ilog2()).map(|bit| 1 << bit) {
            b.when(depth & levels, || (0..levels).for_each(|_| level()));
        }
    });
}

fn earlier<'b>(key: Int<'b>, other: Int<'b>) -> Int<'b> {
    key.below(other).select(key, other).int()
}

fn number_of(record: Int<'_>) -> Int<'_> {
    (record + alarm::CODE).load() & MOST_NUMBERED
}

/// Where [`Source::pop`] goes if it has no alarm to ring.
pub struct Exits {
    pub cancelled: Label,
    /// Another may be due at the same moment, to which the clock has moved.
    pub tied: Label,
    /// The next is after the last moment, or not in the front.
    pub stop: Label,
}

impl Source {
    /// Whether an alarm's key in the tree has its number. Which alarm is next can seldom be foreseen, and the processor
    /// then finds out two loads sooner.
    fn tags_keys(&self) -> bool {
        self.alarms.len() < 1 << TAG_BITS
    }

    /// Does what [`situa_engine::alarm::SET`] does, which is the helper of that number.
    pub(super) fn set_alarm(&self, helper: u32) -> Function {
        let b = &Builder::new("set an alarm".into(), &[Type::Int; 2], None);
        let (record, due) = (b.parameter(0).int(), b.parameter(1).int());
        let (later, by_engine) = (b.label(), b.cold_label());
        let number_it = || {
            let order = b.int(cell::ORDER).increase(2);
            (record + alarm::ORDER).store(order);
            (record << 32) | (order & u32::MAX)
        };
        b.jump_if(due.eq(b.int(cell::NOW).load()), by_engine);
        let offset = due - word(b, front::BASE).load();
        b.jump_if(offset.ge(word(b, front::SPAN).load()), later);
        let leaf = word(b, front::VACANT_LEAF).load();
        b.jump_unless(leaf, by_engine);
        word(b, front::VACANT_LEAF).store((leaf + EVENTS).load());
        (leaf + EVENTS).store(number_it());
        let tag = if self.tags_keys() { number_of(record) } else { b.int(0) };
        let (key, node) = ((offset << TIME_SHIFT) | ((tag << LEAF_BITS) | leaf), b.slot(leaf));
        (leaf + KEYS).store(key);
        for_levels(b, || {
            node.set(node.int() >> 1);
            (node.int() + KEYS).store(earlier((node.int() + KEYS).load(), key));
        });
        b.int(KEYS + 1).store(earlier(b.int(KEYS + 1).load(), key));
        b.leave(None);

        b.place(later);
        let posted = word(b, front::POSTED).load();
        b.jump_if(posted.eq(front::INBOX_END), by_engine);
        (posted + cell::CALENDAR).store(due);
        (posted + cell::CALENDAR + 1).store(number_it());
        word(b, front::POSTED).store(posted + 2);
        b.leave(None);

        b.place(by_engine);
        b.help(helper, values![record, due], Type::Int);
        b.finish()
    }

    /// Does what [`situa_engine::pace::START`] does, which is the helper of that number.
    pub(super) fn start_pace(&self, helper: u32, set_alarm: FunctionId) -> Function {
        let b = &Builder::new("start a pace".into(), &[Type::Int, Type::Int, Type::Int, Type::Float], None);
        let ([frame, mode, left], speed) = ([0, 1, 2].map(|at| b.parameter(at).int()), b.parameter(3).float());
        let (clock, by_engine, ticks) = (&self.program.model.clock, b.cold_label(), b.slot(left));
        b.jump_if(speed.eq(0.0), by_engine);
        b.jump_if((frame + pace::ASIDE).load(), by_engine);
        b.when(mode.ne(pace::TIME), || {
            b.jump_if(mode.ne(pace::WORK), by_engine);
            (frame + pace::LEFT).store(left);
            let exact = (frame + pace::LEFT).load_float() / speed * clock.rate;
            b.jump_unless(exact.bits().below(Clock::PRECISE.to_bits()), by_engine);
            ticks.set((exact + 0.5).to_int());
        });
        let now = b.int(cell::NOW).load();
        let due = now + ticks.int().min(b.int(clock.horizon + 1) - now);
        for (part, word) in [(pace::MODE, mode), (pace::LEFT, left), (pace::SINCE, now), (pace::DUE, due)] {
            (frame + part).store(word);
        }
        (frame + pace::SPEED).store_float(speed);
        b.call(set_alarm, values![frame, due], None);
        b.leave(None);

        b.place(by_engine);
        b.help(helper, values![frame, mode, left, speed], Type::Int);
        b.finish()
    }

    /// Takes the next alarm from the calendar, and moves the clock to it. Gives its record, which is also in `record`, and
    /// its number.
    pub(super) fn pop<'b>(&self, b: &'b Builder, last: Int<'b>, record: Slot<'b>, exits: Exits) -> (Int<'b>, Int<'b>) {
        let number = b.empty_slot(Type::Int);
        let take = |time: Int<'b>, event: Int<'b>| {
            record.set(event >> 32);
            b.rarely(((record.int() + alarm::ORDER).load() ^ event) << 32, || {
                b.int(cell::STALE).increase(-1);
                b.jump(exits.cancelled);
            });
            b.int(cell::NOW).store(time);
        };
        let (key, coming) = (b.int(KEYS + 1).load(), word(b, front::COMING).load());
        let in_tree = word(b, front::BASE).load() + (key >> TIME_SHIFT);
        let in_window = (coming + cell::CALENDAR).load();
        let from_tree = || {
            b.jump_if(last.below(in_tree), exits.stop);
            let leaf = key & (front::NODES - 1);
            let (event, node, winner) = ((leaf + EVENTS).load(), b.slot(leaf), b.slot(((leaf ^ 1) + KEYS).load()));
            (leaf + KEYS).store(-1);
            (leaf + EVENTS).store(word(b, front::VACANT_LEAF).load());
            word(b, front::VACANT_LEAF).store(leaf);
            for_levels(b, || {
                node.set(node.int() >> 1);
                (node.int() + KEYS).store(winner.int());
                winner.set(earlier(winner.int(), ((node.int() ^ 1) + KEYS).load()));
            });
            b.int(KEYS + 1).store(winner.int());
            take(in_tree, event);
            b.jump_if((winner.int() ^ key).below(1_u64 << TIME_SHIFT), exits.tied);
            if self.tags_keys() {
                number.set((key >> LEAF_BITS) & ((1_u64 << TAG_BITS) - 1));
                b.rarely(!number.int(), || number.set(number_of(record.int())));
            } else {
                number.set(number_of(record.int()));
            }
        };
        let from_window = || {
            b.jump_if(last.below(in_window), exits.stop);
            b.jump_if(coming.eq(front::WINDOW_END), exits.stop);
            word(b, front::COMING).store(coming + 2);
            take(in_window, (coming + cell::CALENDAR + 1).load());
            b.jump_if((coming + cell::CALENDAR + 2).load().eq(in_window), exits.tied);
            b.jump_if(in_tree.eq(in_window), exits.tied);
            number.set(number_of(record.int()));
        };
        b.either(in_window.le(in_tree), from_window, from_tree);
        (record.int(), number.int())
    }
}
