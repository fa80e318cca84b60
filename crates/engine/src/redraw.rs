//! In a look-ahead, every random wait that is under way gets a new length, given the time that it has lasted.
//!
//! The paced waits lie in a ring. The others are plain alarms, which are found in the calendar by their code.

use crate::State;
use crate::fault::At;
use crate::helper::Word;
use crate::layout::{alarm, cell, drawn, pace};
use crate::program::Detail;
use situa_model::{Kind, Model, Recipe};
use situa_numerics::random::{Stream, pick, sample_between};

/// After this many draws that are all too short, a wait keeps its length. That is as good a draw as any, and it happens
/// to about one wait in this many, and only to one whose bound cannot be handed to a distribution.
const MOST_TRIES: usize = 100_000;

/// A plain alarm that ends a random wait, and its [`drawn`] record.
#[derive(Clone, Copy)]
pub(crate) struct DrawnAlarm {
    alarm: usize,
    record: usize,
}

impl State {
    /// In the order that they were set. One that rings in this very instant has shown its length, and is not among them.
    pub(crate) fn drawn_alarms(&self) -> Vec<DrawnAlarm> {
        let offsets = &self.program.drawn_alarms;
        if offsets.is_empty() {
            return vec![];
        }
        let drawn = |alarm: usize| {
            let offset = offsets.get(&self.memory[alarm + alarm::CODE])?;
            Some(DrawnAlarm { alarm, record: alarm.wrapping_add_signed(*offset) })
        };
        let mut alarms: Vec<_> = self.alarms().filter_map(|(_, record)| drawn(record)).collect();
        alarms.sort_unstable_by_key(|it| self.memory[it.alarm + alarm::ORDER]);
        alarms
    }

    pub(crate) fn draw_waits_again(&mut self, alarms: &[DrawnAlarm]) {
        let mut record = self.memory.link(cell::DRAWN);
        while record != cell::DRAWN {
            let frame = record - drawn::AT;
            let ends_now = self.memory[frame + alarm::ORDER] != 0 && self.memory.int(frame + pace::DUE) <= self.now();
            if !ends_now {
                self.draw_pace_again(frame, record);
            }
            record = self.memory.link(record);
        }
        alarms.iter().for_each(|&alarm| self.draw_alarm_again(alarm));
    }

    fn draw_pace_again(&mut self, frame: usize, record: usize) {
        self.pause_pace(frame);
        let timed = self.memory[frame + pace::MODE] == pace::TIME;
        let left = if timed {
            self.clock().time(self.memory.int(frame + pace::LEFT))
        } else {
            self.memory.float(frame + pace::LEFT)
        };
        let lasted = self.memory.float(record + drawn::LENGTH) - left;
        // A delay that has not ended is longer than it has lasted, which matters for whole numbers.
        if let Some(length) = self.new_length(record, lasted + self.clock().time(i64::from(timed))) {
            let word = if timed { self.clock().ticks(length - lasted) as u64 } else { (length - lasted).to_bits() };
            self.memory[frame + pace::LEFT] = word;
            self.memory.set_float(record + drawn::LENGTH, length);
        }
        self.resume_pace(frame);
    }

    fn draw_alarm_again(&mut self, DrawnAlarm { alarm, record }: DrawnAlarm) {
        let start = self.memory.int(record + drawn::START);
        if let Some(length) = self.new_length(record, self.clock().time(self.now() + 1 - start)) {
            let due = start.saturating_add(self.clock().ticks(length));
            self.cancel(alarm);
            self.set_alarm(alarm, due.max(self.now() + 1).min(self.clock().horizon + 1));
        }
    }

    fn new_length(&mut self, record: usize, least: f64) -> Option<f64> {
        let site = At::from_word(self.memory[record + drawn::SITE]).site;
        let Detail::Wait(recipe) = &self.program.sites[site as usize].detail else { unreachable!("it is a wait") };
        let address = self.memory.link(record + drawn::STREAM);
        let mut words: [u64; 4] = *self.memory[address..].first_chunk().expect("a stream has four words");
        let length = Stream::with(&mut words, |stream| {
            let mut drawing =
                Drawing { model: &self.program.model, kept: &self.memory[record + drawn::KEPT..], stream };
            (0..MOST_TRIES).map_while(|_| drawing.at_least(recipe, least)).find(|&length| length >= least)
        });
        self.memory[address..address + words.len()].copy_from_slice(&words);
        length
    }
}

/// Follows a recipe. A draw with impossible arguments gives no value.
struct Drawing<'a> {
    model: &'a Model,
    kept: &'a [u64],
    stream: &'a mut Stream,
}

impl Drawing<'_> {
    fn value(&mut self, recipe: &Recipe) -> Option<f64> {
        self.at_least(recipe, f64::NEG_INFINITY)
    }

    /// Where the value rises with one draw alone, that draw is confined so that the value is at least `least`, which is
    /// quick however far in the tail that lies. Any other value may be less.
    fn at_least(&mut self, recipe: &Recipe, least: f64) -> Option<f64> {
        Some(match recipe {
            Recipe::Constant(value) => *value,
            Recipe::Kept(position) => f64::from_bits(self.kept[*position]),
            Recipe::Distribution(distribution, parts) => {
                let mut values = [0.0; 5];
                for (value, part) in values.iter_mut().zip(parts) {
                    *value = self.value(part)?;
                }
                let [first, second, third, min, max] = values;
                let min = if parts.iter().any(Recipe::is_random) { min } else { min.max(least) };
                sample_between(*distribution, [first, second, third], min, max, self.stream).ok()?
            }
            Recipe::Pick(parts) => {
                let weights = self.values(parts.iter().skip(1).step_by(2))?;
                let picked = pick(&weights, self.stream).ok()?;
                self.value(&parts[2 * picked])?
            }
            Recipe::Empirical(table) => {
                let Kind::Table(values) = &self.model[*table].kind else { unreachable!("it is a table") };
                values[self.stream.below(values.len() as u64) as usize]
            }
            Recipe::Stretch(table, ends) => {
                let Kind::Table(values) = &self.model[*table].kind else { unreachable!("it is a table") };
                let (first, count) = (self.value(&ends[0])? as usize, self.value(&ends[1])? as u64);
                if count == 0 {
                    return None;
                }
                values[first + self.stream.below(count) as usize]
            }
            Recipe::Sum(terms) => {
                let add = |sum, minus, term: f64| if minus { sum - term } else { sum + term };
                let (rest, rising) = self.all_but_rising(terms, 0.0, add)?;
                rest + rising.map_or(Some(0.0), |term| self.at_least(term, least - rest))?
            }
            Recipe::Product(factors) => {
                let multiply = |all, divides, factor: f64| if divides { all / factor } else { all * factor };
                let (rest, rising) = self.all_but_rising(factors, 1.0, multiply)?;
                let least = if rest > 0.0 { least / rest } else { f64::NEG_INFINITY };
                rest * rising.map_or(Some(1.0), |factor| self.at_least(factor, least))?
            }
            Recipe::Math(function, parts) => function.of(&self.values(parts.iter())?)?,
            Recipe::Compare(how, sides) => f64::from(how.holds(self.value(&sides[0])?, self.value(&sides[1])?)),
            Recipe::If(parts) => {
                let [condition, then, otherwise] = &**parts;
                let taken = if self.value(condition)? > 0.0 { then } else { otherwise };
                // To confine one branch of a mixture would give it more than its share.
                if condition.is_random() { self.value(taken)? } else { self.at_least(taken, least)? }
            }
        })
    }

    fn values<'r>(&mut self, parts: impl Iterator<Item = &'r Recipe>) -> Option<Vec<f64>> {
        parts.map(|part| self.value(part)).collect()
    }

    /// Joins the parts of a sum or a product. If only one is random, and it is not inverted, it is left out and given.
    fn all_but_rising<'r>(
        &mut self,
        parts: &'r [(bool, Recipe)],
        mut rest: f64,
        join: impl Fn(f64, bool, f64) -> f64,
    ) -> Option<(f64, Option<&'r Recipe>)> {
        let has_one_draw = parts.iter().filter(|(_, part)| part.is_random()).count() == 1;
        let mut rising = None;
        for (inverted, part) in parts {
            if has_one_draw && part.is_random() && !inverted {
                rising = Some(part);
            } else {
                rest = join(rest, *inverted, self.value(part)?);
            }
        }
        Some((rest, rising))
    }
}
