//! Folds over large places, kept up as entities come, go and change.
//!
//! While a fold is kept up, each entity of its place has a seat, and the place lists the seats that change. A reading
//! has generated code work out the terms of those anew. Upkeep never changes a result, so it goes by cost: it starts
//! once a fold has been looped over often, and ends when a good part of the place changes between two readings.

mod exact;
mod terms;

use crate::State;
use crate::helper::Fallible;
use crate::layout::cell;
use exact::ExactSum;
use rustc_hash::FxHashMap;
use situa_model::FoldKind::{self, *};
use std::ops::Range;
use terms::Terms;

/// A part of a fold: a node of the tree over a range, or what the engine has kept of a place.
pub mod part {
    /// 0 once something that it has read has changed. Then so is that of the part above.
    pub const STAMP: usize = 0;
    pub const ABOVE: usize = 1;
    pub const TOTAL: usize = 2;
    pub const COUNT: usize = 3;
    /// The index or the entity of an `argmin` or `argmax`.
    pub const BEST: usize = 4;
    /// Its turns or the addresses of the parts below it, from one up to the other.
    pub const FROM: usize = 5;
    pub const TO: usize = 6;
    pub const SIZE: usize = 7;
}

/// The words of a place over which a fold may be kept up.
pub mod roll {
    /// 1 more than the number of its roll while its entities have seats, or else 0.
    pub const NUMBER: usize = 0;
    /// The address of the count of places in which entities of its kind have seats.
    pub const OF_KIND: usize = 1;
    pub const SIZE: usize = 2;
}

/// The folds that can be kept up. [`OPEN`] takes a position among these.
pub const KINDS: [FoldKind; 9] = [Sum, Mean, Count, Any, All, Min, Max, ArgMin, ArgMax];

/// After how many loops upkeep starts. It doubles whenever upkeep has ended before that many readings.
const PATIENCE: u32 = 8;
const MOST_PATIENCE: u32 = 256;
/// Each costs memory for every entity of the place.
const MOST_KEPT_FOLDS: usize = 64;

helpers! {
    OPEN = open_fold(roll: usize, ring: usize, name: u64, epoch: u64, kind: usize) -> usize;
    NEXT = next_changed(fold: usize) -> usize;
    ADD = add_term(fold: usize, key: f64, value: f64);
    SPOIL = spoil_term(fold: usize) -> Fallible;
    READ = read_fold(fold: usize, key: f64, part: usize) -> bool;
    ENTER = seat_entity(roll: usize, entity: usize);
    LEAVE = unseat_entity(entity: usize);
    EDIT = note_edit(entity: usize);
    EXACT_SUM = exact_sum(staged: usize, high: f64, low: f64) -> f64;
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Upkeep {
    rolls: Vec<Roll>,
    folds: Vec<Fold>,
    /// By the address of the [`roll`].
    roll_numbers: FxHashMap<usize, usize>,
    /// By that address, and the name that generated code has for the fold.
    fold_numbers: FxHashMap<(usize, u64), usize>,
    /// The roll and the seat of an entity.
    seats: FxHashMap<usize, (u32, u32)>,
    arrivals: u64,
    sum: ExactSum,
}

#[derive(Clone, Debug, Default)]
struct Roll {
    address: usize,
    /// For each seat, its entity or 0, and a number that rises with the order of the place.
    seats: Vec<(usize, u64)>,
    empty_seats: Vec<u32>,
    changes: Vec<u32>,
    kept_folds: Vec<usize>,
}

#[derive(Clone, Debug, Default)]
struct Fold {
    roll: usize,
    /// Differs once anything but the entities has changed that the terms read.
    epoch: u64,
    /// Since upkeep last started or ended.
    readings: u32,
    patience: u32,
    terms: Option<Terms>,
    /// The seats that it has not seen at all, and how many of the roll's changes it has.
    unseen: Range<u32>,
    seen_changes: usize,
    /// The seat whose term is being worked out, and how many values were staged and calls were deep before that.
    seat: u32,
    staged: usize,
    depth: u64,
}

impl Upkeep {
    pub fn clear(&mut self) {
        if !self.folds.is_empty() {
            *self = Upkeep::default();
        }
    }

    pub fn bytes(&self) -> usize {
        const OF_A_SEAT: usize = 100;
        self.seats.len() * OF_A_SEAT
    }

    fn fold_number(&mut self, address: usize, name: u64) -> usize {
        *self.fold_numbers.entry((address, name)).or_insert_with(|| {
            let roll = *self.roll_numbers.entry(address).or_insert_with(|| {
                self.rolls.push(Roll { address, ..Roll::default() });
                self.rolls.len() - 1
            });
            self.folds.push(Fold { roll, patience: PATIENCE, ..Fold::default() });
            self.folds.len() - 1
        })
    }

    fn seat(&mut self, number: usize, entity: usize) -> u32 {
        let roll = &mut self.rolls[number];
        let seat = roll.empty_seats.pop().unwrap_or_else(|| {
            roll.seats.push((0, 0));
            roll.seats.len() as u32 - 1
        });
        self.arrivals += 1;
        roll.seats[seat as usize] = (entity, self.arrivals);
        self.seats.insert(entity, (number as u32, seat));
        seat
    }

    /// Generated code counts folds from 1.
    fn open(&mut self, fold: usize) -> (&mut Terms, &Roll, u32) {
        let Fold { terms, roll, seat, .. } = &mut self.folds[fold - 1];
        (terms.as_mut().expect("it is kept up"), &self.rolls[*roll], *seat)
    }
}

impl State {
    /// Marks a [`part`] and those above it.
    pub(crate) fn outdate(&mut self, mut address: usize) {
        while std::mem::take(&mut self.memory[address + part::STAMP]) != 0 {
            address = self.memory.link(address + part::ABOVE);
        }
    }

    pub(crate) fn outdate_folds_of_observations(&mut self) {
        for position in 0..self.program.folds_of_observations.len() {
            self.outdate(self.program.folds_of_observations[position]);
        }
    }

    /// Gives the fold, or 0 if it is to be looped over.
    fn open_fold(&mut self, roll: usize, ring: usize, name: u64, epoch: u64, kind: usize) -> usize {
        let number = self.upkeep.fold_number(roll, name);
        if std::mem::replace(&mut self.upkeep.folds[number].epoch, epoch) != epoch {
            self.end_upkeep(number);
        }
        let fold = &mut self.upkeep.folds[number];
        fold.readings = fold.readings.saturating_add(1);
        if fold.terms.is_none() {
            if fold.readings < fold.patience || self.upkeep.rolls[fold.roll].kept_folds.len() == MOST_KEPT_FOLDS {
                return 0;
            }
            self.start_upkeep(number, ring, KINDS[kind]);
        }
        number + 1
    }

    #[cold]
    fn start_upkeep(&mut self, number: usize, ring: usize, kind: FoldKind) {
        let roll = self.upkeep.folds[number].roll;
        if self.upkeep.rolls[roll].kept_folds.is_empty() {
            for entity in self.ring_members(ring).collect::<Vec<_>>() {
                self.upkeep.seat(roll, entity);
            }
            self.publish_roll(roll, true);
        }
        let (fold, roll) = (&mut self.upkeep.folds[number], &mut self.upkeep.rolls[roll]);
        roll.kept_folds.push(number);
        (fold.terms, fold.readings) = (Some(Terms::new(kind)), 0);
        (fold.unseen, fold.seen_changes) = (0..roll.seats.len() as u32, roll.changes.len());
    }

    fn end_upkeep(&mut self, number: usize) {
        let fold = &mut self.upkeep.folds[number];
        let readings = std::mem::take(&mut fold.readings);
        if fold.terms.take().is_none() {
            return;
        }
        fold.patience = if readings < PATIENCE { (2 * fold.patience).min(MOST_PATIENCE) } else { PATIENCE };
        let (of_roll, roll) = (fold.roll, &mut self.upkeep.rolls[fold.roll]);
        roll.kept_folds.retain(|&other| other != number);
        if roll.kept_folds.is_empty() {
            roll.seats.drain(..).for_each(|(entity, _)| _ = self.upkeep.seats.remove(&entity));
            roll.empty_seats.clear();
            roll.changes.clear();
            self.publish_roll(of_roll, false);
        }
    }

    fn publish_roll(&mut self, number: usize, has_seats: bool) {
        let address = self.upkeep.rolls[number].address;
        self.memory.set_link(address + roll::NUMBER, if has_seats { number + 1 } else { 0 });
        let of_kind = self.memory.link(address + roll::OF_KIND);
        self.memory.set_int(of_kind, self.memory.int(of_kind) + if has_seats { 1 } else { -1 });
    }

    /// The next entity whose term must be worked out, or 0. It has none, unless [`ADD`] follows.
    fn next_changed(&mut self, fold: usize) -> usize {
        let fold = &mut self.upkeep.folds[fold - 1];
        let (roll, terms) = (&self.upkeep.rolls[fold.roll], fold.terms.as_mut().expect("it is kept up"));
        (fold.staged, fold.depth) = (self.staged.len(), self.memory[cell::DEPTH]);
        loop {
            let changed = || roll.changes.get(fold.seen_changes).copied().inspect(|_| fold.seen_changes += 1);
            let Some(seat) = fold.unseen.next().or_else(changed) else { return 0 };
            terms.remove(seat);
            if let (entity @ 1.., _) = roll.seats[seat as usize] {
                fold.seat = seat;
                return entity;
            }
        }
    }

    /// A missing key is equal to none.
    fn add_term(&mut self, fold: usize, key: f64, value: f64) {
        let (terms, roll, seat) = self.upkeep.open(fold);
        if !key.is_nan() {
            terms.add(seat, roll.seats[seat as usize].1, key, value);
        }
    }

    /// After a term that has failed or is in doubt. The reading goes on as if nothing had happened.
    #[cold]
    fn spoil_term(&mut self, fold: usize) -> Fallible {
        let (terms, _, seat) = self.upkeep.open(fold);
        terms.spoil(seat);
        let mut staged = std::mem::take(&mut self.staged);
        self.forgive()?;
        let fold = &self.upkeep.folds[fold - 1];
        staged.truncate(fold.staged);
        (self.staged, self.memory[cell::DEPTH]) = (staged, fold.depth);
        Ok(())
    }

    /// Fills in a [`part`], unless the fold must be looped over.
    fn read_fold(&mut self, fold: usize, key: f64, address: usize) -> bool {
        let (terms, roll, _) = self.upkeep.open(fold);
        let Some(found) = terms.part(key) else { return false };
        self.memory.set_float(address + part::TOTAL, found.total);
        self.memory.set_float(address + part::COUNT, found.count as f64);
        self.memory.set_link(address + part::BEST, found.best_seat.map_or(0, |seat| roll.seats[seat as usize].0));
        true
    }

    fn seat_entity(&mut self, roll: usize, entity: usize) {
        let seat = self.upkeep.seat(roll - 1, entity);
        self.note_change(roll - 1, seat);
    }

    fn unseat_entity(&mut self, entity: usize) {
        let (number, seat) = self.upkeep.seats.remove(&entity).expect("it has a seat");
        let roll = &mut self.upkeep.rolls[number as usize];
        roll.seats[seat as usize].0 = 0;
        roll.empty_seats.push(seat);
        self.note_change(number as usize, seat);
    }

    fn note_edit(&mut self, entity: usize) {
        if let Some(&(roll, seat)) = self.upkeep.seats.get(&entity) {
            self.note_change(roll as usize, seat);
        }
    }

    fn note_change(&mut self, number: usize, seat: u32) {
        let roll = &mut self.upkeep.rolls[number];
        roll.changes.push(seat);
        if roll.changes.len() > (roll.seats.len() - roll.empty_seats.len()) / 2 + 128 {
            self.forget_changes(number);
        }
    }

    /// Drops the older half of a roll's changes, and the upkeep of each fold that has not seen them.
    #[cold]
    fn forget_changes(&mut self, number: usize) {
        let roll = &mut self.upkeep.rolls[number];
        let half = roll.changes.len() / 2;
        roll.changes.drain(..half);
        for position in (0..roll.kept_folds.len()).rev() {
            let fold = self.upkeep.rolls[number].kept_folds[position];
            match self.upkeep.folds[fold].seen_changes.checked_sub(half) {
                Some(seen) => self.upkeep.folds[fold].seen_changes = seen,
                None => self.end_upkeep(fold),
            }
        }
    }

    /// Of two numbers and the last values that were staged.
    fn exact_sum(&mut self, staged: usize, high: f64, low: f64) -> f64 {
        let (sum, first) = (&mut self.upkeep.sum, self.staged.len() - staged);
        sum.clear();
        self.staged.drain(first..).chain([low, high]).for_each(|value| sum.add(value));
        sum.value()
    }
}
