//! What each entity of a place gives to one fold, and the figures of those with each key.

use super::exact::ExactSum;
use crate::tree::key;
use rustc_hash::FxHashMap;
use situa_model::FoldKind;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// No sum of smaller terms can overflow.
const HUGE: f64 = 1e290;

#[derive(Clone, Copy, Debug, Default)]
enum Term {
    /// The seat is empty, or the filter does not pass its entity.
    #[default]
    None,
    /// It could not be worked out. Only a loop in the order of the place can tell whether that matters.
    Spoiled,
    Value {
        group: u32,
        value: f64,
        /// Tells its [`Candidate`] from earlier ones for this seat.
        stamp: u64,
    },
}

/// The least is the best. One whose term has gone stays until it is on top, or until most are such.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    rank: i64,
    arrival: u64,
    stamp: u64,
    seat: u32,
}

#[derive(Clone, Debug, Default)]
struct Group {
    key: i64,
    count: usize,
    missing: usize,
    sum: ExactSum,
    candidates: BinaryHeap<Reverse<Candidate>>,
}

#[derive(Clone, Debug)]
pub struct Terms {
    kind: FoldKind,
    /// By seat.
    terms: Vec<Term>,
    groups: Vec<Group>,
    by_key: FxHashMap<i64, u32>,
    unused_groups: Vec<u32>,
    spoiled: usize,
    stamps: u64,
}

/// What a loop over the entities would have left.
pub struct Part {
    pub total: f64,
    pub count: usize,
    pub best_seat: Option<u32>,
}

impl Candidate {
    fn value(&self, terms: &[Term]) -> Option<f64> {
        match terms[self.seat as usize] {
            Term::Value { value, stamp, .. } if stamp == self.stamp => Some(value),
            _ => None,
        }
    }
}

impl Terms {
    pub fn new(kind: FoldKind) -> Terms {
        let (terms, groups, by_key, unused_groups) = Default::default();
        Terms { kind, terms, groups, by_key, unused_groups, spoiled: 0, stamps: 0 }
    }

    fn adds_up(&self) -> bool {
        matches!(self.kind, FoldKind::Sum | FoldKind::Mean)
    }

    /// Empties a seat, which must be done before it gets a term.
    pub fn remove(&mut self, seat: u32) {
        if self.terms.len() <= seat as usize {
            self.terms.resize(seat as usize + 1, Term::None);
        }
        let adds_up = self.adds_up();
        match std::mem::take(&mut self.terms[seat as usize]) {
            Term::None => {}
            Term::Spoiled => self.spoiled -= 1,
            Term::Value { group: number, value, .. } => {
                let group = &mut self.groups[number as usize];
                group.count -= 1;
                if value.is_nan() {
                    group.missing -= 1;
                } else if adds_up {
                    group.sum.add(-value);
                }
                if group.count == 0 {
                    group.sum.clear();
                    group.candidates.clear();
                    self.by_key.remove(&group.key);
                    self.unused_groups.push(number);
                }
            }
        }
    }

    pub fn spoil(&mut self, seat: u32) {
        self.remove(seat);
        self.terms[seat as usize] = Term::Spoiled;
        self.spoiled += 1;
    }

    /// Of equal values, the one with the earlier `arrival` is the better.
    pub fn add(&mut self, seat: u32, arrival: u64, by: f64, value: f64) {
        if self.adds_up() && value.abs() > HUGE {
            return self.spoil(seat);
        }
        let number = *self.by_key.entry(key(by)).or_insert_with(|| {
            self.unused_groups.pop().unwrap_or_else(|| {
                self.groups.push(Group::default());
                self.groups.len() as u32 - 1
            })
        });
        self.stamps += 1;
        self.terms[seat as usize] = Term::Value { group: number, value, stamp: self.stamps };
        let group = &mut self.groups[number as usize];
        (group.key, group.count) = (key(by), group.count + 1);
        let rank = match self.kind {
            _ if value.is_nan() => return group.missing += 1,
            FoldKind::Sum | FoldKind::Mean => return group.sum.add(value),
            FoldKind::Min | FoldKind::ArgMin => key(value),
            FoldKind::Max | FoldKind::ArgMax => key(-value),
            _ => return,
        };
        group.candidates.push(Reverse(Candidate { rank, arrival, stamp: self.stamps, seat }));
        if group.candidates.len() > 2 * group.count + 16 {
            group.candidates.retain(|it| it.0.value(&self.terms).is_some());
        }
    }

    /// Of the entities with that key; `None` if only a loop can tell. The terms of an `all` are those that break it.
    pub fn part(&mut self, by: f64) -> Option<Part> {
        if self.spoiled > 0 || by.is_nan() {
            return None;
        }
        let Some(&number) = self.by_key.get(&key(by)) else {
            return Some(Part { total: f64::from(self.kind == FoldKind::All), count: 0, best_seat: None });
        };
        let (group, mut best_seat) = (&mut self.groups[number as usize], None);
        let total = match self.kind {
            FoldKind::Count => group.count as f64,
            FoldKind::Any => 1.0,
            FoldKind::All => 0.0,
            FoldKind::Sum | FoldKind::Mean | FoldKind::Min | FoldKind::Max if group.missing > 0 => f64::NAN,
            FoldKind::Sum | FoldKind::Mean => group.sum.value(),
            _ => loop {
                let Reverse(best) = *group.candidates.peek()?;
                if let Some(value) = best.value(&self.terms) {
                    best_seat = Some(best.seat);
                    break value;
                }
                group.candidates.pop();
            },
        };
        Some(Part { total, count: group.count, best_seat })
    }
}
