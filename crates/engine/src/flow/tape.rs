//! The outcomes of a reader's comparisons of moving values: noting them, and giving them back for another moment.

use super::track::Job;
use crate::State;
use crate::layout::cell;
use situa_model::{Comparison, Instance, Kind, Ticks};
use situa_numerics::ode::{Edge, Gap, Shape};
use situa_numerics::spline::Interpolant;

/// What generated code finds at [`cell::FLOW_MODE`]. Unless it is off, it calls the helpers of this module.
pub mod mode {
    pub const OFF: u64 = 0;
    pub const RECORD: u64 = 1;
    /// For a later tick, with states from the solver's span.
    pub const REPLAY: u64 = 2;
    /// For a solver's trial, with states from their [`crate::flow::word::TRIAL`].
    pub const TRIAL: u64 = 3;
}

/// A helper takes one of these by its position, as it does a shape.
pub const ORDERINGS: [Comparison; 4] =
    [Comparison::Less, Comparison::LessOrEqual, Comparison::Greater, Comparison::GreaterOrEqual];
const SHAPES: [Shape; 3] = [Shape::Linear, Shape::Smooth, Shape::Unknown];

/// Added to the site of a comparison across which its reader is continuous, as in `min` or `abs`.
pub const KINK: u32 = 1 << 31;

/// Where the running reader is on its notes.
#[derive(Clone, Debug, Default)]
pub(super) struct Tape {
    pub track: usize,
    position: usize,
    first_position: usize,
    /// How far past now it reads.
    pub ahead: Ticks,
    pub gaps: Vec<Gap>,
}

impl Tape {
    /// Before a reader is run again: with the notes of that track, if it has any.
    #[inline(always)]
    pub fn start(&mut self, track: Option<u32>) {
        if let Some(track) = track {
            self.track = track as usize;
            self.position = self.first_position;
        }
    }

    /// Where the running reader is: its track, its position, and how many gaps it has given.
    pub fn place(&self) -> [usize; 3] {
        [self.track, self.position, self.gaps.len()]
    }

    pub fn go_back(&mut self, [track, position, gaps]: [usize; 3]) {
        self.track = track;
        self.position = position;
        self.gaps.truncate(gaps);
    }

    /// While this is on, readers start past all their notes, and so make each comparison afresh.
    pub fn skip_notes(&mut self, is_on: bool) {
        self.first_position = if is_on { usize::MAX / 2 } else { 0 };
    }
}

/// A state compared with a fixed value. It needs no replay, since the state's polynomial says all.
#[derive(Clone, Copy, Debug)]
pub(super) struct Level {
    pub lane: u32,
    /// The nearest value with another outcome.
    pub edge: Edge,
    pub site: u32,
    /// Whether it is a bound of an amount, which may be on it already.
    pub is_bound: bool,
}

helpers! {
    GUARD = guard(outcome: bool, left: f64, right: f64, shape: usize, site: u32) -> bool;
    LEVEL = level(outcome: bool, state: usize, value: f64, ordering: usize, site: u32) -> bool;
    IS_FOLLOWED = is_followed() -> bool;
    NOTE = note_value(value: f64) -> f64;
    PIECE = curve_piece(curve: Instance, x: f64) -> f64;
    PIECE_OF_STATE = piece_of_state(curve: Instance, x: f64, state: usize, factor: f64, site: u32) -> usize;
    PIECE_START = piece_start(curve: Instance, piece: f64) -> f64;
    ON_PIECE = on_piece(curve: Instance, piece: f64, x: f64) -> f64;
}

/// Arithmetic is slow on the very smallest numbers, so they are stepped over.
#[inline(always)]
fn just_above(value: f64) -> f64 {
    let stepped = value + f64::MIN_POSITIVE;
    if stepped > value { stepped } else { value.next_up() }
}

impl State {
    /// A value that stays as it is until some guard flips.
    #[inline]
    fn note_value(&mut self, value: f64) -> f64 {
        if self.memory[cell::FLOW_MODE] == mode::RECORD {
            self.flow.tracks[self.flow.tape.track].notes.push(value);
            return value;
        }
        self.next_note().unwrap_or(value)
    }

    #[inline(always)]
    fn next_note(&mut self) -> Option<f64> {
        let tape = &mut self.flow.tape;
        tape.position += 1;
        self.flow.tracks[tape.track].notes.get(tape.position - 1).copied()
    }

    /// Whether the running code gives a value for the time that is to come, and not for this instant.
    fn is_followed(&mut self) -> bool {
        match self.memory[cell::FLOW_MODE] {
            mode::OFF => false,
            mode::TRIAL => true,
            _ => !matches!(self.flow.tracks[self.flow.tape.track].reader.job, Job::Watch(_)),
        }
    }

    fn guard(&mut self, outcome: bool, left: f64, right: f64, shape: usize, site: u32) -> bool {
        let noted = self.note_value(outcome.into()) != 0.0;
        match self.memory[cell::FLOW_MODE] {
            mode::RECORD => {
                let track = &mut self.flow.tracks[self.flow.tape.track];
                track.shape = track.shape.max(Some(SHAPES[shape]));
                track.sites.push(site);
            }
            mode::REPLAY => {
                let (difference, play) = (left - right, self.flow.tracks[self.flow.tape.track].pulse.play(site));
                let is_in_play = difference.abs() < play;
                let scale = left.abs() + right.abs() + play / Gap::ROUNDING;
                self.flow.tape.gaps.push(Gap { difference, scale, flipped: noted != outcome && !is_in_play });
            }
            _ => {}
        }
        noted
    }

    #[inline(always)]
    fn level(&mut self, outcome: bool, state: usize, value: f64, ordering: usize, site: u32) -> bool {
        if self.memory[cell::FLOW_MODE] == mode::RECORD {
            self.record_level(outcome, state, value, ordering, site);
            return outcome;
        }
        self.next_note().map_or(outcome, |noted| noted != 0.0)
    }

    #[inline(never)]
    fn record_level(&mut self, outcome: bool, state: usize, value: f64, ordering: usize, site: u32) {
        let track = &mut self.flow.tracks[self.flow.tape.track];
        track.notes.push(outcome.into());
        if value.is_finite() {
            let (is_above, is_strict) = (ordering >= 2, ordering.is_multiple_of(2));
            let (rises, passes) = (is_above != outcome, is_strict != outcome);
            let mut edge = match (rises, passes) {
                (true, true) => Edge { value: just_above(value), sign: 1.0 },
                (true, false) => Edge { value, sign: 1.0 },
                (false, true) => Edge { value: -just_above(-value), sign: -1.0 },
                (false, false) => Edge { value, sign: -1.0 },
            };
            edge.value += edge.sign * track.pulse.play(site);
            track.levels.push(Level { lane: self.flow.states[state].1, edge, site, is_bound: false });
        }
    }

    fn interpolant(&self, curve: Instance) -> &Interpolant {
        let Kind::Curve(all) = &self.program.model[curve.member].kind else { unreachable!("a curve is called") };
        &all[curve.number as usize % all.len()]
    }

    fn curve_piece(&mut self, curve: Instance, x: f64) -> f64 {
        self.interpolant(curve).piece_at(x) as f64
    }

    /// The piece of a curve whose argument `x` is a state times a factor. Its ends are levels of that state.
    #[inline(always)]
    fn piece_of_state(&mut self, curve: Instance, x: f64, state: usize, factor: f64, site: u32) -> usize {
        if self.memory[cell::FLOW_MODE] >= mode::REPLAY
            && let Some(piece) = self.next_note()
        {
            return piece as u32 as usize;
        }
        self.find_piece(curve, x, state, factor, site)
    }

    #[inline(never)]
    fn find_piece(&mut self, curve: Instance, x: f64, state: usize, factor: f64, site: u32) -> usize {
        let piece = self.interpolant(curve).piece_at(x);
        if self.memory[cell::FLOW_MODE] != mode::RECORD {
            return piece;
        }
        let present = self.flow_value(state);
        for (next, way) in [(piece, -1.0), (piece + 1, 1.0)] {
            let level = self.piece_start(curve, next as f64) / factor;
            let sign = way * factor.signum();
            let track = &mut self.flow.tracks[self.flow.tape.track];
            // The division may round the level to where the state is already.
            let least = (sign * present).next_up().max(sign * present + f64::MIN_POSITIVE);
            let beyond = if way > 0.0 { sign * level } else { (sign * level).next_up() };
            let value = sign * (beyond.max(least) + track.pulse.play(site));
            let lane = self.flow.states[state].1;
            track.levels.extend(level.is_finite().then_some(Level {
                lane,
                edge: Edge { value, sign },
                site,
                is_bound: false,
            }));
        }
        self.note_value(piece as f64);
        piece
    }

    fn piece_start(&mut self, curve: Instance, piece: f64) -> f64 {
        let Some(before) = (piece as usize).checked_sub(1) else { return f64::NEG_INFINITY };
        self.interpolant(curve).breaks().get(before).copied().unwrap_or(f64::INFINITY)
    }

    fn on_piece(&mut self, curve: Instance, piece: f64, x: f64) -> f64 {
        if x.is_nan() { x } else { self.interpolant(curve).value_on(piece as usize, x) }
    }

    /// Makes the code that runs next read that many ticks past now.
    #[inline]
    pub(super) fn look_ahead(&mut self, mode: u64, ticks: Ticks) {
        self.memory[cell::FLOW_MODE] = mode;
        self.memory.set_float(cell::AHEAD, ticks as f64);
        self.flow.tape.ahead = ticks;
    }
}
