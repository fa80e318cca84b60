//! What a look-ahead need not copy: the entities in places that only collect.
//!
//! Before each decision, the real run moves those that have come into stretches of its memory that hold nothing else.
//! They stay in their rings, so it reads them as ever. A future has whatever words happen to lie in those stretches.

use crate::State;
use crate::helper::Fallible;
use crate::layout::{link, place};
use situa_ir::Memory;
use situa_model::{EntityId, MemberId};
use std::collections::HashMap;
use std::ops::Range;

#[derive(Clone, Debug, Default)]
pub struct Sinks {
    /// The places that nothing takes from, and whose entities only measures read.
    pub places: Vec<(MemberId, EntityId)>,
    /// Of all that can lie in them.
    pub shapes: HashMap<EntityId, Shape>,
}

#[derive(Clone, Debug)]
pub struct Shape {
    pub supply: usize,
    pub size: usize,
    /// Where the ring of each of its places lies in it, and what that holds.
    pub rings: Vec<(usize, EntityId)>,
}

#[derive(Debug, Default)]
pub(crate) struct Aside {
    /// In the order of their addresses.
    stretches: Vec<Range<usize>>,
    /// The unused end of the last.
    room: Range<usize>,
    /// How many words have been moved out of each supply.
    moved: Vec<(usize, usize)>,
}

impl Clone for Aside {
    fn clone(&self) -> Aside {
        Aside { stretches: self.stretches.clone(), room: self.room.clone(), moved: self.moved.clone() }
    }

    fn clone_from(&mut self, source: &Aside) {
        self.stretches.clone_from(&source.stretches);
        self.room.clone_from(&source.room);
        self.moved.clone_from(&source.moved);
    }
}

impl Aside {
    pub fn clear(&mut self) {
        self.stretches.clear();
        self.room = 0..0;
        self.moved.clear();
    }

    pub fn words_of(&self, supply: usize) -> usize {
        self.moved.iter().find(|it| it.0 == supply).map_or(0, |it| it.1)
    }

    fn contains(&self, address: usize) -> bool {
        let later = self.stretches.partition_point(|stretch| stretch.end <= address);
        self.stretches.get(later).is_some_and(|stretch| stretch.contains(&address))
    }

    /// Copies all other words, and gives how many they are.
    pub fn copy_around(&self, to: &mut Memory, from: &Memory) -> usize {
        to.resize(from.len());
        let (mut start, mut copied) = (0, 0);
        for stretch in self.stretches.iter().chain([&(from.len()..from.len())]) {
            to[start..stretch.start].copy_from_slice(&from[start..stretch.start]);
            copied += stretch.start - start;
            start = stretch.end;
        }
        copied
    }
}

impl State {
    pub(crate) fn set_collected_aside(&mut self) -> Fallible {
        let (program, mut inner) = (self.program.clone(), Vec::new());
        for &(id, kind) in &program.sinks.places {
            for instance in program.model.instances(id) {
                inner.push((program.record(instance) + place::RING, kind));
                while let Some((ring, kind)) = inner.pop() {
                    let shape = &program.sinks.shapes[&kind];
                    let mut entity = self.memory.link(ring + link::PREVIOUS);
                    while entity != ring && !self.aside.contains(entity) {
                        let moved = self.move_aside(entity, shape)?;
                        inner.extend(shape.rings.iter().map(|&(ring, kind)| (moved + ring, kind)));
                        entity = self.memory.link(moved + link::PREVIOUS);
                    }
                }
            }
        }
        Ok(())
    }

    fn move_aside(&mut self, entity: usize, shape: &Shape) -> Fallible<usize> {
        if self.aside.room.len() < shape.size {
            let words = (self.aside.stretches.iter().map(Range::len).sum::<usize>() / 4).max(32 * shape.size);
            let first = self.grow(words)?;
            self.aside.room = first..first + words;
            match self.aside.stretches.last_mut() {
                Some(last) if last.end == first => last.end += words,
                _ => self.aside.stretches.push(first..first + words),
            }
        }
        let moved = self.aside.room.start;
        self.aside.room.start += shape.size;
        self.memory.copy_within(entity..entity + shape.size, moved);
        for offset in [0].into_iter().chain(shape.rings.iter().map(|&(ring, _)| ring)) {
            for (side, back) in [(link::NEXT, link::PREVIOUS), (link::PREVIOUS, link::NEXT)] {
                let neighbour = self.memory.link(entity + offset + side);
                let is_alone = neighbour == entity + offset;
                self.memory.set_link(if is_alone { moved + offset } else { neighbour } + back, moved + offset);
            }
        }
        self.free(shape.supply, entity);
        match self.aside.moved.iter_mut().find(|it| it.0 == shape.supply) {
            Some((_, words)) => *words += shape.size,
            None => self.aside.moved.push((shape.supply, shape.size)),
        }
        Ok(moved)
    }
}
