//! Continuous state: rates, and the events that they lead to.
//!
//! States that share a rate or a comparison form a [`Group`], which has one solver and one alarm. Whatever reads a
//! moving value has a [`Track`]. At the end of an instant in which the reader may have changed, its ordinary code runs
//! once more while the [`tape`] notes the outcome of each comparison of moving values. Run again for a later moment,
//! with those outcomes, it shows whether one would differ. At the first tick where one does, the reader is marked as if
//! a variable had changed. So a rate is smooth within a step, and nothing is polled.

pub mod amount;
mod bounds;
mod chatter;
mod group;
pub mod line;
mod lookout;
pub mod measure;
pub mod network;
mod rearm;
mod step;
pub mod tape;
mod track;
pub mod work;

pub use bounds::Formulas;
pub use group::Method;
pub use lookout::Lookout;
pub use situa_numerics::ode::{Counts, Law, Shape};
pub use track::{Job, Reader};

use crate::State;
use crate::helper::Fallible;
use crate::layout::{busy, cell, reactor};
use bounds::Shadow;
use group::{Group, Lane, Sweep};
use line::Line;
use network::Networks;
use situa_ir::FunctionId;
use situa_model::{Instance, Model};
use situa_numerics::ode::Samples;
use std::sync::Arc;
use tape::Tape;
use track::Track;

/// The words of a state that its solver and its rate share.
pub mod word {
    pub const TRIAL: usize = 0;
    pub const RATE: usize = 1;
    /// Of an amount: one of [`super::stance`], as its rate was last recorded.
    pub const STANCE: usize = 2;
    pub const SIZE: usize = 3;
}

/// How an amount stands to its bounds.
pub mod stance {
    pub const FREE: u64 = 0;
    /// On a bound, with its rate pushing outward.
    pub const HELD: u64 = 1;
    /// Falling toward a capacity that has been lowered.
    pub const ABOVE: u64 = 2;
}

const TOLERANCE: f64 = 1e-8;

/// All continuous state of a run.
#[derive(Clone, Debug, Default)]
pub struct Flow {
    groups: Vec<Group>,
    /// For each state, its group and its lane there.
    states: Vec<(u32, u32)>,
    tracks: Vec<Track>,
    lines: Vec<Line>,
    pub(crate) networks: Networks,
    /// The groups that have work left for the end of the instant.
    unsettled: Vec<u32>,
    tape: Tape,
    samples: Samples,
    shadow: Option<Box<Shadow>>,
    /// Whether a watched level has been crossed by no more than the solver can err.
    is_in_doubt: bool,
    /// How often a comparison has changed a rate.
    pub(crate) switches: u64,
    /// In how many instants any group was settled.
    turns: u64,
}

/// What a program knows of continuous state.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// As it is before the start.
    pub start: Flow,
    /// Who reads whom among states, tracks and what lies between them. The states come first, then the tracks.
    pub reads: Vec<Vec<u32>>,
    /// For each reactor, its track if it has one. Empty if none has.
    pub tracks: Vec<Option<u32>>,
    /// The [`word`]s of every lane that is not in use.
    pub idle_words: usize,
    /// The word that numbers a trial, if there are folds of states that rates may share.
    pub trial_word: Option<usize>,
    /// Empty if there is no track.
    pub formulas: Arc<Formulas>,
}

helpers! {
    VALUE = flow_value(state: usize) -> f64;
    SET = set_flowing(state: usize, value: f64);
    RING = ring_group(group: usize) -> Fallible;
}

impl Flow {
    /// `alarm` is a record whose entry calls [`RING`].
    pub fn add_group(&mut self, model: &Model, alarm: usize, method: Method, states: usize) {
        let tolerance = model.experiment.tolerance.unwrap_or(TOLERANCE);
        self.groups.push(Group::new(alarm, method, states, model.clock.rate, tolerance));
    }

    /// `words` is the address of its [`word`]s, and `record` that of its member.
    pub fn add_state(&mut self, model: &Model, group: u32, owner: Instance, words: usize, record: usize) {
        let lanes = &mut self.groups[group as usize].lanes;
        self.states.push((group, lanes.len() as u32));
        lanes.push(Lane::new(model, owner, words, record, self.states.len() - 1));
    }

    /// Says that something is divided by the latest state, and whether that is read between events.
    pub fn mark_divisor(&mut self, is_followed: bool) {
        if let Some(&(group, lane)) = self.states.last() {
            self.groups[group as usize].solver.mark_divisor(lane as usize, is_followed);
        }
    }

    /// Says that a root is taken of the latest state.
    pub fn mark_rooted(&mut self) {
        if let Some(&(group, lane)) = self.states.last() {
            self.groups[group as usize].solver.mark_rooted(lane as usize);
        }
    }

    /// Once all states have been added.
    pub fn set_law(&mut self, group: usize, law: Law) {
        self.groups[group].solver.set_law(law);
    }

    /// Once all tracks have been added: `function`, given `instance`, sets every rate of a group that neither compares
    /// nor pulses.
    pub fn join_rates(&mut self, group: usize, function: FunctionId, instance: u32) {
        let sweeps = &mut self.groups[group].sweeps;
        sweeps.retain(|sweep| sweep.track.is_some() || sweep.pulses);
        sweeps.insert(0, Sweep { function, arguments: [instance.into(), 0], track: None, pulses: false });
    }

    /// Once all states have been added: tells each solver which of its states are instances of one member.
    pub fn mark_arrays(&mut self) {
        for Group { solver, lanes, .. } in &mut self.groups {
            let mut first = 0;
            for array in lanes.chunk_by(|one, next| one.owner.member == next.owner.member) {
                if array.len() > 1 {
                    solver.mark_array(first..first + array.len());
                }
                first += array.len();
            }
        }
    }

    pub fn add_track(&mut self, group: u32, reader: Reader) {
        let number = self.tracks.len() as u32;
        let is_scanned = match reader.job {
            Job::Network { task, moves, slope, .. } => {
                self.networks.attach(task, number, &reader, moves, slope, &self.groups[group as usize].moving_networks)
            }
            _ => true,
        };
        if is_scanned {
            self.groups[group as usize].enrol(number, &reader);
        }
        if let Job::Line(line) = reader.job {
            self.lines[line as usize].track = Some(self.tracks.len() as u32);
        }
        self.tracks.push(Track::new(group, reader));
    }

    /// `alarm` is a record whose entry calls [`line::ARRIVE`].
    pub fn add_line(&mut self, alarm: usize) {
        self.lines.push(Line::new(alarm));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.groups.is_empty() && self.lines.is_empty()
    }

    /// The work of all solvers that have states.
    pub(crate) fn counts(&self) -> Counts {
        self.groups.iter().filter(|group| !group.lanes.is_empty()).map(|group| group.solver.counts()).fold(
            Counts::default(),
            |all, one| Counts {
                steps: all.steps + one.steps,
                stiff_steps: all.stiff_steps + one.stiff_steps,
                rejected: all.rejected + one.rejected,
                evaluations: all.evaluations + one.evaluations,
            },
        )
    }

    pub(crate) fn bytes(&self) -> usize {
        let noted = self.tracks.get(self.tape.track).map_or(0, |it| it.notes.len() * (8 + size_of::<tape::Level>()));
        self.lines.iter().map(Line::bytes).sum::<usize>()
            + self.networks.bytes()
            + self.tracks.len() * size_of::<Track>()
            + noted
    }
}

impl State {
    #[inline]
    fn flow_value(&mut self, state: usize) -> f64 {
        let (group, lane) = self.flow.states[state];
        let tick = self.now() + self.flow.tape.ahead;
        let group = &mut self.flow.groups[group as usize];
        group.lanes[lane as usize].bound(group.solver.read(lane as usize, tick))
    }

    fn set_flowing(&mut self, state: usize, value: f64) {
        let (group, lane) = self.flow.states[state];
        self.set_lane(group as usize, lane as usize, value);
    }

    fn set_lane(&mut self, group: usize, lane: usize, value: f64) {
        let now = self.now();
        self.flow.groups[group].jump(lane, value, now);
        self.unsettle(group);
    }

    /// The track of the reactor at an address.
    fn track_of(&self, reactor: usize) -> usize {
        self.program.flow.tracks[reactor::number(reactor)].expect("it reads a moving value") as usize
    }

    #[inline(always)]
    pub(crate) fn touch_reactor(&mut self, number: usize) {
        if let Some(&Some(track)) = self.program.flow.tracks.get(number) {
            self.touch(track as usize);
        }
    }

    pub(crate) fn touch_all(&mut self) {
        (0..self.flow.tracks.len()).for_each(|track| self.touch(track));
    }

    /// Has a track recorded anew at the end of the instant, or in the next review of its network.
    #[inline(always)]
    fn touch(&mut self, number: usize) {
        let track = &mut self.flow.tracks[number];
        if !std::mem::replace(&mut track.is_stale, true) {
            if let Job::Network { task, .. } = track.reader.job {
                return self.flow.networks.touch(task, number as u32);
            }
            let group = track.group as usize;
            self.flow.groups[group].stale.push(number as u32);
            self.unsettle(group);
        }
    }

    #[inline]
    fn unsettle(&mut self, group: usize) {
        if !std::mem::replace(&mut self.flow.groups[group].is_unsettled, true) {
            self.flow.unsettled.push(group as u32);
            self.memory[cell::BUSY] |= busy::FLOW;
        }
    }
}
