//! Which parts of a fold each change outdates.

use super::plan::Planner;
use super::reads::Reads;
use super::{Kept, Over, Ranges};
use crate::survey::topic;
use situa_engine::upkeep::part;
use situa_model::*;
use std::collections::BTreeMap;

/// A value that more parts than this read, in one tree or in all, outdates them as a whole.
const MOST_PARTS: usize = 8;
const MOST_IN_ALL: usize = 64;
/// Past this many turns and calls within the terms of a fold, the others count as reading all that they might.
const MOST_TURNS: f64 = 4e6;

impl<'a> Planner<'a, '_> {
    pub fn add(&mut self, kept: Kept<'a>, reads: Reads) {
        let mut parts = BTreeMap::<Source, Vec<usize>>::new();
        for copy in 0..kept.copies {
            let mut found = self.sources(&kept, copy);
            found.sort_unstable();
            found.dedup();
            for same in found.chunk_by(|one, other| one.0 == other.0) {
                let list = parts.entry(same[0].0).or_default();
                match same.len() {
                    ..=MOST_PARTS => list.extend(same.iter().map(|&(_, part)| part)),
                    _ => list.push(kept.copy(copy)),
                }
            }
        }
        for (source, mut list) in parts {
            if let (Source::Attribute(entity, attribute), Over::Place(_)) = (source, &kept.over) {
                self.upkeep.attributes.insert((entity, attribute));
                if !reads.entities_of_places {
                    continue;
                }
            }
            let (topic, instances) = topic(source);
            if list.len() > if instances == Instances::Any { 1 } else { MOST_IN_ALL } {
                list = vec![kept.address];
            }
            let outdated = self.upkeep.outdated.entry(topic).or_default();
            match instances {
                Instances::One(number) => outdated.by_one.extend(list.into_iter().map(|part| (number, part))),
                Instances::Any => outdated.by_any.extend(list),
            }
        }
        self.upkeep.of_observations.extend(reads.observations.then_some(kept.address));
        if let Over::Place(selected) = &kept.over {
            self.upkeep.places.insert(selected.place.member);
        }
        self.upkeep.words = kept.copy(kept.copies);
        self.upkeep.positions.insert(std::ptr::from_ref(kept.fold).addr(), self.upkeep.folds.len());
        self.upkeep.folds.push(kept);
    }

    /// All that can change and that a copy reads, each with a part or the head that reads it.
    fn sources(&self, kept: &Kept<'a>, copy: u32) -> Vec<(Source, usize)> {
        let number = copy * (self.model[kept.owner].instances() / kept.copies);
        let mut reading = Reading::of(self.model, Instance { member: kept.owner, number })
            .looking_into_formulas(MOST_TURNS / f64::from(kept.copies));
        let (head, mut found) = (kept.copy(copy), Vec::new());
        let mut note = |source: Source, part: usize| match source {
            Source::Member(id, _) => match self.model[id].kind {
                Kind::Param(_) | Kind::Table(_) | Kind::Curve(_) => {}
                Kind::Formula(_) | Kind::Place(Place { content: Content::Pool(_), .. }) => {
                    found.extend(self.facts.leaves([source]).into_iter().map(|leaf| (leaf, part)));
                }
                _ => found.push((source, part)),
            },
            _ => found.push((source, part)),
        };
        match &kept.over {
            Over::Place(selected) => {
                selected.parts(kept.fold).into_iter().for_each(|it| reading.sources(it, &mut |it| note(it, head)));
            }
            Over::Ranges(Ranges { loops, turns, turns_in_a_leaf }) if turns == turns_in_a_leaf => {
                reading.turn(kept.fold, loops.len(), &[], &mut |source| note(source, head));
            }
            Over::Ranges(Ranges { loops, turns, turns_in_a_leaf }) => {
                let mut values = vec![0.0; loops.len()];
                for turn in 0..*turns {
                    values.iter_mut().zip(loops).rev().fold(turn, |rest, (value, &(first, len))| {
                        *value = first + f64::from(rest % len);
                        rest / len
                    });
                    let leaf = head + kept.head_size() + (turn / turns_in_a_leaf) as usize * part::SIZE;
                    reading.turn(kept.fold, loops.len(), &values, &mut |source| note(source, leaf));
                }
            }
        }
        found
    }
}
