//! A `when` that has fired waits for its condition to turn false. Its action mostly turns the state back, so that
//! comes a tick or two later. Nothing can follow from it, so it needs no instant of its own.

use super::track::{Job, NO_SITE};
use crate::State;
use crate::helper::Fallible;
use crate::instant::Code;
use crate::layout::{cell, reactor};
use crate::program::Role;
use situa_model::Ticks;

impl State {
    /// A group must be looked at on the tick `next`, and nothing else is due until after that. If it is only for such a
    /// `when`, moves the clock there and sees to it. Gives when the group must next be looked at.
    #[inline(always)]
    pub(super) fn rearm_ahead(&mut self, code: &Code, number: usize, next: Ticks) -> Fallible<Ticks> {
        let group = &self.flow.groups[number];
        let (limit, mut later, mut due) = (group.limit, group.limit, None);
        for &which in &group.tracks[group.kinds[1]..] {
            match self.flow.tracks[which as usize].next {
                tick if tick == next && due.is_none() => due = Some(which as usize),
                tick => later = later.min(tick),
            }
        }
        let Some(which) = due.filter(|_| later > next) else { return Ok(next) };
        let track = &self.flow.tracks[which];
        let (Job::Watch(address), Some(site)) = (track.reader.job, track.flips) else { return Ok(next) };
        let has_fired = self.program.reactors[reactor::number(address)].role == Role::Handler { repeats: false }
            && self.memory[address + reactor::STATUS] == reactor::HELD;
        if !has_fired || site == NO_SITE {
            return Ok(next);
        }
        self.memory.set_int(cell::NOW, next);
        self.record_track(code, which)?;
        if self.memory[cell::RESULT] == 0 {
            self.memory[address + reactor::STATUS] = 0;
        }
        self.take_pulse(which, site)?;
        self.scan(code, which, limit)?;
        self.flow.is_in_doubt = false;
        Ok(later.min(self.flow.tracks[which].next))
    }
}
