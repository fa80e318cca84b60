//! Alarms: the one way to wait for a moment.

use crate::State;
use crate::due::Due;
use crate::fault::At;
use crate::helper::Fallible;
use crate::layout::{alarm, busy, cell};
use crate::tree::key;
use situa_ir::{FunctionId, Memory};
use situa_model::{Clock, Ticks, Type};
use situa_numerics::calendar::front::Front;
use std::cmp::Reverse;

/// Alarms of one instant ring in this order, then by priority, then in the order that they were set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// No action of the model: it only marks reactors, and rings before any of them runs.
    Wake,
    Timer,
    Control,
    Input,
    Director,
}

/// What a record holds at [`alarm::CODE`]. Its lowest bits are left for a number from 1 to [`MOST_NUMBERED`], which an
/// alarm has if the [`crate::event_loop`] rings it.
pub fn code(function: FunctionId, entry: u32, class: Class) -> u64 {
    assert!(function.0 < 1 << 26 && entry < 1 << 22, "the model has too much code");
    u64::from(function.0) << 12 | u64::from(entry) << 38 | (class as u64) << 60
}

pub const MOST_NUMBERED: u64 = (1 << 12) - 1;

#[inline(always)]
pub fn function_and_entry(code: u64) -> (FunctionId, u64) {
    (FunctionId((code >> 12) as u32 % (1 << 26)), (code >> 38) % (1 << 22))
}

#[inline(always)]
pub fn class(code: u64) -> u8 {
    (code >> 60) as u8
}

/// The calendar's words, and the records after them by their addresses less [`cell::COUNT`].
#[inline(always)]
pub(crate) fn split(memory: &mut Memory) -> (&mut Front, &[u64]) {
    let (cells, records) = memory.split_at_mut(cell::COUNT);
    (cells.last_chunk_mut().expect("the cells end with the calendar"), records)
}

#[inline(always)]
fn word_of(event: u64, records: &[u64], part: usize) -> u64 {
    records[(event >> 32) as usize + part - cell::COUNT]
}

/// Reading the records of the coming events together lets their misses of the cache overlap.
#[inline(always)]
fn foresee(records: &[u64], largest_frame: usize) -> impl FnMut(u64) {
    /// A frame's variables follow its alarm, and reach about this far.
    const VARIABLES: usize = 10;
    move |event| {
        std::hint::black_box(word_of(event, records, alarm::CODE));
        if largest_frame > VARIABLES {
            std::hint::black_box(records.get((event >> 32) as usize + VARIABLES - cell::COUNT).copied());
        }
    }
}

/// The ticks of a step that is a whole number of them, but for the rounding of its unit.
pub fn whole_ticks(clock: &Clock, step: f64) -> Option<Ticks> {
    let (exact, whole) = (step * clock.rate, clock.ticks(step));
    (whole >= 1 && (exact - whole as f64).abs() <= exact * 1e-15).then_some(whole)
}

helpers! {
    SET = set_alarm(record: usize, due: Ticks);
    RESERVE = reserve_orders(count: u64) -> u64;
    SET_RESERVED = set_reserved(record: usize, due: Ticks, first: u64, position: u64);
    CANCEL = cancel(record: usize);
    DURATION = duration(at: At, time: f64) -> Fallible<Ticks>;
    FIXED_DURATION = fixed_duration(at: At, time: f64) -> Fallible<Ticks>;
    NTH_STEP = nth_step(at: At, step: f64, count: i64) -> Fallible<Ticks>;
    NTH_MONTH = nth_month(months: i64) -> Ticks;
}

impl State {
    /// The record's alarm must not be set.
    #[inline(always)]
    pub(crate) fn set_alarm(&mut self, record: usize, due: Ticks) {
        self.number_alarm(record);
        if due == self.now() {
            self.make_due(record);
        } else {
            self.enter_alarm(record, due);
        }
    }

    #[inline(always)]
    pub(crate) fn number_alarm(&mut self, record: usize) {
        self.memory[record + alarm::ORDER] = self.reserve_orders(1);
    }

    /// Gives that many alarms, which are set later, the order that they would have if they were set now.
    #[inline(always)]
    fn reserve_orders(&mut self, count: u64) -> u64 {
        self.memory[cell::ORDER] += 2 * count;
        self.memory[cell::ORDER] + 2 - 2 * count
    }

    /// As `set_alarm`, for the one at a position among those that were reserved from `first`.
    #[inline]
    fn set_reserved(&mut self, record: usize, due: Ticks, first: u64, position: u64) {
        let latest = std::mem::replace(&mut self.memory[cell::ORDER], first + 2 * position - 2);
        self.set_alarm(record, due);
        self.memory[cell::ORDER] = latest;
    }

    /// Puts the alarm that was numbered last into the calendar.
    #[inline(always)]
    pub(crate) fn enter_alarm(&mut self, record: usize, due: Ticks) {
        let event = (record as u64) << 32 | u64::from(self.memory[cell::ORDER] as u32);
        self.calendar.push(split(&mut self.memory).0, due as u64, event);
    }

    #[inline(always)]
    fn as_due(&self, record: usize) -> Due {
        Due {
            class: class(self.memory[record + alarm::CODE]),
            priority: Reverse(key(self.memory.float(record + alarm::PRIORITY))),
            order: self.memory[record + alarm::ORDER],
            record,
        }
    }

    #[inline(never)]
    fn make_due(&mut self, record: usize) {
        self.due.push(self.as_due(record));
        self.memory[cell::BUSY] |= busy::ALARMS;
    }

    /// Makes an alarm due that has just been taken from the calendar, and all others of its moment.
    #[inline(never)]
    pub(crate) fn gather(&mut self, first: usize) {
        self.due.gather(self.as_due(first));
        while self.next_time() == self.memory[cell::NOW] {
            if let Some(record) = self.pop_alarm() {
                self.due.gather(self.as_due(record));
            }
        }
        self.due.sort();
        self.memory[cell::BUSY] |= busy::ALARMS;
    }

    #[inline(always)]
    pub(crate) fn front(&self) -> &Front {
        self.memory[..cell::COUNT].last_chunk().expect("the cells end with the calendar")
    }

    /// The time of the calendar's first entry, or `u64::MAX`.
    #[inline(always)]
    pub(crate) fn next_time(&self) -> u64 {
        self.calendar.next_time(self.front())
    }

    /// The time and the record of each alarm in the calendar that is still set, in no order.
    pub(crate) fn alarms(&self) -> impl Iterator<Item = (u64, usize)> {
        self.calendar.iter(self.front()).filter_map(|(time, event)| Some((time, self.still_set(event)?)))
    }

    /// Takes the calendar's first entry, and gives its record unless its alarm has been cancelled.
    #[inline(always)]
    pub(crate) fn pop_alarm(&mut self) -> Option<usize> {
        let (front, records) = split(&mut self.memory);
        let event = self.calendar.pop(front, foresee(records, self.program.largest_frame));
        let record = self.still_set(event);
        if record.is_none() {
            self.memory.set_int(cell::STALE, self.memory.int(cell::STALE) - 1);
        }
        record
    }

    #[inline(always)]
    pub(crate) fn stock_calendar(&mut self) {
        let (front, records) = split(&mut self.memory);
        self.calendar.stock(front, foresee(records, self.program.largest_frame));
    }

    /// The record of an entry of the calendar, unless its alarm has been cancelled.
    #[inline(always)]
    fn still_set(&self, event: u64) -> Option<usize> {
        let record = (event >> 32) as usize;
        (self.memory[record + alarm::ORDER] as u32 == event as u32).then_some(record)
    }

    /// The calendar keeps the entry until it is reached, or until most entries are such.
    pub(crate) fn cancel(&mut self, record: usize) {
        if std::mem::take(&mut self.memory[record + alarm::ORDER]) == 0 {
            return;
        }
        let stale = self.memory.int(cell::STALE).max(0) as usize + 1;
        self.memory.set_link(cell::STALE, stale);
        if stale > 64 && stale > self.calendar.rough_len(self.front()) / 2 {
            let (front, records) = split(&mut self.memory);
            self.calendar.retain(front, |_, event| word_of(event, records, alarm::ORDER) as u32 == event as u32);
            self.memory[cell::STALE] = 0;
        }
    }

    /// The ticks of a wait that starts now. One that passes the clock's end lasts until just after it.
    pub(crate) fn duration(&mut self, at: At, time: f64) -> Fallible<Ticks> {
        let clock = self.clock();
        let ticks = clock.ticks(time);
        if time.is_nan() {
            Err(self.fail(
                at,
                "the length of this wait is missing",
                "it reads a statistic of nothing: guard it with an `if`",
            ))
        } else if ticks < 0 {
            let shown = self.program.model.show(time, Type::Number, clock.unit.as_ref());
            let hint = "keep it from going below 0 with `max(…, 0)`, or truncate a draw with `min = 0`";
            Err(self.fail(at, format!("a wait cannot be negative, but this one is {shown}"), hint))
        } else {
            Ok(ticks.min(clock.horizon + 1 - self.now()))
        }
    }

    /// As `duration`, for a param, which a study may set to what the checker has not seen.
    fn fixed_duration(&mut self, at: At, time: f64) -> Fallible<Ticks> {
        match self.clock().refuse_delay(time) {
            Some((message, hint)) => Err(self.fail(at, message, hint)),
            None => self.duration(at, time),
        }
    }

    /// The moment of that many steps. It comes from the count, so that rounding does not add up.
    #[inline]
    fn nth_step(&mut self, at: At, step: f64, count: i64) -> Fallible<Ticks> {
        let clock = self.clock();
        if clock.ticks(step) < 1 {
            let shown = self.program.model.show(step, Type::Number, clock.unit.as_ref());
            let hint = "a step must be at least a billionth of the time unit; choose a smaller unit with `time in`";
            return Err(self.fail(at, format!("a step of {shown} is shorter than a tick of the clock"), hint));
        }
        let due = whole_ticks(clock, step)
            .map_or_else(|| clock.ticks(step * count as f64), |ticks| ticks.saturating_mul(count));
        Ok(due.clamp(self.now(), clock.horizon + 1))
    }

    fn nth_month(&mut self, months: i64) -> Ticks {
        let clock = self.clock();
        clock.months_on(months).unwrap_or(Ticks::MAX).min(clock.horizon + 1)
    }
}
