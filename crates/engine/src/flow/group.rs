//! States that move together, and what is done for them at the end of an instant.

use super::bounds::Clearance;
use super::network::Task;
use super::tape::Level;
use super::track::{Job, NO_SITE, Reader};
use crate::State;
use crate::helper::Fallible;
use crate::instant::Code;
use crate::layout::{busy, cell};
use situa_ir::FunctionId;
use situa_model::{Instance, Kind, Model, Ticks};
use situa_numerics::ode::{Edge, Solver};

/// How many steps may follow each other before the run sees to its interruptions.
const STEPS_AT_ONCE: u32 = 16;

/// How a group's states move between events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Method {
    Line,
    Parabola,
    Steps,
    /// Steps that are checked, for rates that may hide a pulse.
    WarySteps,
    /// The same, and never long, for rates that pass a moving value to an extern function.
    ShortSteps,
}

#[derive(Clone, Debug)]
pub(super) struct Group {
    pub solver: Solver,
    pub method: Method,
    pub clearance: Clearance,
    pub lanes: Vec<Lane>,
    /// The calls that set all its rates.
    pub sweeps: Vec<Sweep>,
    /// Its tracks: those that can end a span, then those that give values, then the rest.
    pub tracks: Vec<u32>,
    /// Where the first two kinds end.
    pub kinds: [usize; 2],
    pub lines: Vec<u32>,
    /// The parts of networks that lie in it, and those of them that move.
    pub parts: Vec<u32>,
    pub moving_networks: Vec<u32>,
    pub has_amounts: bool,
    /// Tracks to record, and tracks whose time has come, at the end of the instant.
    pub stale: Vec<u32>,
    pub due: Vec<u32>,
    pub is_unsettled: bool,
    pub must_restart: bool,
    pub restarts: u64,
    /// Up to here the span is known to be the truth, unless an event comes.
    pub limit: Ticks,
    pub alarm: usize,
    rings_at: Ticks,
}

#[derive(Clone, Debug)]
pub(super) struct Lane {
    pub owner: Instance,
    pub words: usize,
    pub record: usize,
    /// Its position in the wiring.
    pub node: usize,
    pub bounds: [f64; 2],
    pub jumped_at: Ticks,
    /// Whether it is the amount of a store, which its network keeps within its bounds.
    pub is_store: bool,
    /// Of a store: it stays between these over the span.
    pub range: [f64; 2],
    /// Of an amount: its statistics up to `since`.
    pub is_amount: bool,
    pub since: Ticks,
    pub area: f64,
    pub peak: f64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Sweep {
    pub function: FunctionId,
    pub arguments: [u64; 2],
    /// The one track that it is for, if that has notes.
    pub track: Option<u32>,
    pub pulses: bool,
}

impl Lane {
    pub fn new(model: &Model, owner: Instance, words: usize, record: usize, node: usize) -> Lane {
        let is_amount = matches!(model[owner.member].kind, Kind::Place(_));
        let bounds = [if is_amount { 0.0 } else { f64::NEG_INFINITY }, f64::INFINITY];
        Lane {
            owner,
            words,
            record,
            node,
            bounds,
            jumped_at: 0,
            is_store: false,
            range: [f64::NEG_INFINITY, f64::INFINITY],
            is_amount,
            since: 0,
            area: 0.0,
            peak: 0.0,
        }
    }

    #[inline(always)]
    pub fn stays_short_of(&self, edge: Edge) -> bool {
        if edge.sign > 0.0 { self.range[1] < edge.value } else { self.range[0] > edge.value }
    }

    #[inline(always)]
    pub fn bound(&self, value: f64) -> f64 {
        let [low, high] = self.bounds;
        let value = if value > high { high } else { value };
        if value < low { low } else { value }
    }
}

impl Group {
    pub fn new(alarm: usize, method: Method, states: usize, ticks_per_time: f64, tolerance: f64) -> Group {
        let mut solver = Solver::new(states, ticks_per_time, tolerance);
        if method >= Method::WarySteps {
            solver.be_wary();
        }
        Group {
            solver,
            method,
            clearance: Clearance::default(),
            lanes: vec![],
            sweeps: vec![],
            tracks: vec![],
            kinds: [0; 2],
            lines: vec![],
            parts: vec![],
            moving_networks: vec![],
            has_amounts: false,
            stale: vec![],
            due: vec![],
            is_unsettled: false,
            must_restart: true,
            restarts: 0,
            limit: 0,
            alarm,
            rings_at: Ticks::MAX,
        }
    }

    pub fn enrol(&mut self, number: u32, reader: &Reader) {
        let Reader { function, arguments, compares, is_amount, pulses, .. } = *reader;
        match reader.job {
            Job::Rate(_) => {
                self.has_amounts |= is_amount;
                let runs_on = |last: &&mut Sweep| last.function == function && last.arguments[1] == arguments[0];
                match self.sweeps.last_mut().filter(runs_on) {
                    Some(last) if !compares => last.arguments[1] = arguments[1],
                    _ => self.sweeps.push(Sweep { function, arguments, track: compares.then_some(number), pulses }),
                }
                if compares || is_amount {
                    self.insert(0, number);
                }
            }
            Job::Pace { .. } => {}
            Job::Work { .. } | Job::Network { .. } => self.insert(0, number),
            Job::Peak { .. } => self.insert(1, number),
            Job::Line(line) => {
                self.lines.push(line);
                self.insert(1, number);
            }
            Job::Watch(_) => self.tracks.push(number),
        }
    }

    fn insert(&mut self, kind: usize, track: u32) {
        self.tracks.insert(self.kinds[kind], track);
        self.kinds[kind..].iter_mut().for_each(|end| *end += 1);
    }

    #[inline(always)]
    pub fn value(&self, lane: usize, tick: Ticks) -> f64 {
        self.lanes[lane].bound(self.solver.value(lane, tick))
    }

    pub fn jump(&mut self, lane: usize, value: f64, now: Ticks) {
        self.tally(lane, now);
        self.solver.set(lane, value);
        self.lanes[lane].jumped_at = now;
        let high = &mut self.lanes[lane].bounds[1];
        (*high, self.must_restart) = (high.max(value), true);
    }

    #[inline(always)]
    pub fn crossing(&self, level: &Level, from: Ticks, to: Ticks) -> Option<Ticks> {
        if self.lanes[level.lane as usize].stays_short_of(level.edge) {
            return None;
        }
        if level.is_bound {
            return self.solver.overrun(level.lane as usize, level.edge, from, to);
        }
        let ([low, high], edge) = (self.lanes[level.lane as usize].bounds, level.edge);
        let is_in_reach = if edge.sign > 0.0 { edge.value <= high } else { edge.value >= low };
        if is_in_reach { self.solver.crossing(level.lane as usize, edge, from, to) } else { None }
    }
}

impl State {
    /// Marks the readers whose comparisons flip now.
    pub(super) fn ring_group(&mut self, number: usize) -> Fallible {
        let now = self.now();
        self.flow.groups[number].rings_at = Ticks::MAX;
        self.unsettle(number);
        let at_edge = self.flow.groups[number].solver.is_at_edge();
        self.flow.groups[number].must_restart |= at_edge;
        for position in 0..self.flow.groups[number].tracks.len() {
            let which = self.flow.groups[number].tracks[position];
            let track = &self.flow.tracks[which as usize];
            if track.next > now {
                continue;
            }
            self.flow.groups[number].due.push(which);
            if track.flips.is_some() {
                match track.reader.job {
                    Job::Watch(reactor) => self.mark(reactor),
                    Job::Work { .. } => self.end_work_if_done(which as usize),
                    Job::Peak { moves_rates: true, .. } => self.touch_rates(number),
                    Job::Network { task: Task::Store(store), .. } => self.ring_part(store)?,
                    Job::Network { reactor, .. } => self.mark(reactor),
                    _ => {}
                }
                self.touch(which as usize);
            }
        }
        Ok(())
    }

    #[cold]
    fn touch_rates(&mut self, number: usize) {
        for position in 0..self.flow.groups[number].kinds[0] {
            let track = self.flow.groups[number].tracks[position];
            self.mark_track(track);
            self.touch(track as usize);
        }
    }

    /// Makes a group's alarm ring in the instant that is about to start, or again after this one.
    pub(super) fn wake_group(&mut self, number: usize) {
        let (record, now) = (self.flow.groups[number].alarm, self.now());
        self.cancel(record);
        self.number_alarm(record);
        self.enter_alarm(record, now);
        self.flow.groups[number].rings_at = now;
    }

    /// The last work of an instant. The clock may then pass instants up to `last` in which only a solver steps.
    #[inline(never)]
    pub(crate) fn settle_flow(&mut self, code: &Code, last: Ticks) -> Fallible {
        if self.flow.networks.has_suspects() {
            self.examine_suspects(code)?;
        }
        self.memory[cell::BUSY] &= !busy::FLOW;
        while let Some(group) = self.flow.networks.next_to_settle(&mut self.flow.unsettled) {
            let is_last = self.flow.unsettled.is_empty() && !self.flow.networks.has_more_to_settle();
            self.memory[cell::BUSY] &= !busy::FLOW;
            self.settle_group(code, group as usize, if is_last { last } else { 0 })?;
        }
        self.flow.turns += 1;
        if self.flow.turns.is_multiple_of(1 << 12) { self.check_flow() } else { Ok(()) }
    }

    #[inline(always)]
    fn settle_group(&mut self, code: &Code, number: usize, last: Ticks) -> Fallible {
        let now = self.now();
        let flipped = self.flow.groups[number].due.len();
        let mut values_changed = false;
        while let Some(which) = self.flow.groups[number].stale.pop() {
            self.record_track(code, which as usize)?;
            let (group, track) = (&mut self.flow.groups[number], &self.flow.tracks[which as usize]);
            match track.reader.job {
                Job::Rate(_) | Job::Work { .. } => group.must_restart = true,
                Job::Pace { .. } => {}
                job => {
                    values_changed |= !matches!(job, Job::Watch(_));
                    group.due.extend((track.next > now).then_some(which));
                }
            }
        }
        for position in 0..flipped {
            let which = self.flow.groups[number].due[position] as usize;
            if let Some(site) = self.flow.tracks[which].flips.filter(|&site| site != NO_SITE) {
                self.take_pulse(which, site)?;
            }
        }
        let group = &mut self.flow.groups[number];
        let next = if group.must_restart || group.solver.end() == now || values_changed || group.limit <= now {
            if group.must_restart && flipped > 0 && group.lanes.len() > 1 {
                self.renew_span(code, number)?;
                self.check_rebounds(number, flipped)?;
            }
            self.flow.groups[number].due.clear();
            self.go_ahead(code, number, last)?
        } else {
            self.scan_due(code, number)?
        };
        let group = &mut self.flow.groups[number];
        group.is_unsettled = false;
        let record = group.alarm;
        if std::mem::replace(&mut group.rings_at, next) != next {
            self.cancel(record);
            if next <= self.clock().horizon {
                self.set_alarm(record, next);
            }
        }
        Ok(())
    }

    /// Gives when the group must next be looked at. While nothing else is due, it does not wait for its own alarm.
    #[inline(always)]
    fn go_ahead(&mut self, code: &Code, number: usize, last: Ticks) -> Fallible<Ticks> {
        let mut steps = 0;
        loop {
            let group = &self.flow.groups[number];
            if group.must_restart || group.solver.end() == self.now() {
                self.renew_span(code, number)?;
            }
            let (next, flips) = self.scan_all(code, number)?;
            if std::mem::take(&mut self.flow.is_in_doubt) {
                self.flow.groups[number].solver.retake();
                continue;
            }
            let is_free = next <= last && (next as u64) < self.next_time() && self.memory[cell::BUSY] == 0;
            if flips && is_free {
                return self.rearm_ahead(code, number, next);
            }
            if !is_free || steps == STEPS_AT_ONCE || self.flow.groups[number].solver.is_at_edge() {
                return Ok(next);
            }
            self.memory.set_int(cell::NOW, next);
            steps += 1;
        }
    }

    /// Gives the first tick at which a track must be looked at, and whether some comparison was seen to flip.
    /// Each kind of track looks only as far as those before it hold.
    #[inline(always)]
    fn scan_all(&mut self, code: &Code, number: usize) -> Fallible<(Ticks, bool)> {
        let (mut next, mut flips) = (self.flow.groups[number].solver.end(), false);
        if !self.flow.groups[number].lines.is_empty() {
            next = next.min(self.known_until(number));
        }
        let (mut limit, [rates, values]) = (next, self.flow.groups[number].kinds);
        for position in 0..self.flow.groups[number].tracks.len() {
            if position <= rates || position == values {
                limit = next;
            }
            let which = self.flow.groups[number].tracks[position] as usize;
            self.scan(code, which, limit)?;
            let track = &self.flow.tracks[which];
            (next, flips) = (next.min(track.next), flips || track.flips.is_some());
        }
        let group = &mut self.flow.groups[number];
        group.limit = if values == group.tracks.len() { next } else { limit };
        Ok((next, flips))
    }

    #[inline(always)]
    fn scan_due(&mut self, code: &Code, number: usize) -> Fallible<Ticks> {
        let Group { limit, rings_at, .. } = self.flow.groups[number];
        let mut next = rings_at;
        while let Some(which) = self.flow.groups[number].due.pop() {
            self.scan(code, which as usize, limit)?;
            next = next.min(self.flow.tracks[which as usize].next);
        }
        self.flow.is_in_doubt = false;
        if rings_at == Ticks::MAX {
            let tracks = self.flow.groups[number].tracks.iter();
            next = tracks.map(|&which| self.flow.tracks[which as usize].next).fold(limit.min(next), Ticks::min);
        }
        Ok(next)
    }
}
