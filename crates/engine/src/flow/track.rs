//! A reader of moving values: recording it, and looking for the next tick at which it must be looked at.

use super::bounds::Bounds;
use super::chatter::Pulse;
use super::group::Method;
use super::network::Task;
use super::tape::{KINK, Level, mode};
use super::work::Crew;
use crate::State;
use crate::helper::{Fallible, Stopped};
use crate::instant::Code;
use crate::layout::cell;
use situa_ir::FunctionId;
use situa_model::{Instance, Ticks};
use situa_numerics::ode::{Fitter, Found, Gap, Guards, Piece, Shape};

/// How far ahead a reader is run. Up to here a float holds every tick.
const REACH: Ticks = 1 << 52;
/// Stands for the site of a flip that is no comparison in the text.
pub(super) const NO_SITE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Job {
    /// Its code sets the rate of that state.
    Rate(u32),
    /// Stands for the firings at a delay with a moving speed. Its code sets the rate of the frame that it is given,
    /// and that is shared if it is the same for all.
    Pace { is_shared: bool },
    /// A crew of such firings: its lane, and the track of its delay.
    Work { lane: u32, pace: usize },
    /// Its code gives a value, whose peak is kept in the statistic at that address.
    Peak { record: usize, moves_rates: bool },
    /// Its code gives what enters that delay line.
    Line(u32),
    /// Its code is that of the reactor at this address, which does nothing once an instant is over.
    Watch(usize),
    /// Its code does a task for a network. It has the address of its reactor, and that of a word for a slope.
    Network { task: Task, moves: bool, reactor: usize, slope: usize },
}

/// What the lowered model says of a track.
#[derive(Clone, Copy, Debug)]
pub struct Reader {
    pub job: Job,
    pub owner: Instance,
    pub function: FunctionId,
    /// Those of a rate are a range of instances.
    pub arguments: [u64; 2],
    /// Whether its code can reach the tape in a trial.
    pub compares: bool,
    /// Whether a pulse could hide between samples of it.
    pub pulses: bool,
    /// Whether it is the rate of an amount.
    pub is_amount: bool,
    /// Whether the value that it gives is linear in time.
    pub is_linear: bool,
    /// The state that its value is, and by which sign.
    pub is_state: Option<(u32, f64)>,
}

#[derive(Clone, Debug)]
pub(super) struct Track {
    pub reader: Reader,
    pub group: u32,
    pub is_stale: bool,
    pub notes: Vec<f64>,
    pub levels: Vec<Level>,
    /// The site of each guard, and the least that is known of any.
    pub sites: Vec<u32>,
    pub shape: Option<Shape>,
    /// When it must be looked at, and the site of the comparison that flips then, if one does.
    pub next: Ticks,
    pub flips: Option<u32>,
    pub pulse: Pulse,
    guard_steps: Fitter,
    pub gauge: Option<Box<Gauge>>,
    pub crew: Option<Box<Crew>>,
}

/// The value of a track since some tick.
#[derive(Clone, Debug)]
pub(super) struct Gauge {
    pub piece: Piece,
    pub since: Ticks,
    pub until: Ticks,
    pub bounds: [f64; 2],
    steps: Fitter,
}

impl Track {
    pub fn new(group: u32, reader: Reader) -> Track {
        let (piece, bounds) = (Piece::constant(0.0), [f64::NEG_INFINITY, f64::INFINITY]);
        let gauge = Gauge { piece, since: 0, until: 0, bounds, steps: Fitter::default() };
        Track {
            reader,
            group,
            is_stale: false,
            notes: vec![],
            levels: vec![],
            sites: vec![],
            shape: None,
            next: Ticks::MAX,
            flips: None,
            pulse: Pulse::default(),
            guard_steps: Fitter::default(),
            crew: None,
            gauge: matches!(reader.job, Job::Peak { .. } | Job::Line(_)).then(|| Box::new(gauge)),
        }
    }
}

/// Runs a reader for later ticks.
struct Replay<'a> {
    state: &'a mut State,
    code: &'a Code,
    track: usize,
    /// A limit or an interruption, which is no fault of the trial.
    stopped: Option<Stopped>,
}

impl Replay<'_> {
    fn run(&mut self, tick: Ticks) -> bool {
        let state = &mut *self.state;
        let Reader { function, arguments: [first, second], .. } = state.flow.tracks[self.track].reader;
        state.flow.tape.start(Some(self.track as u32));
        state.flow.tape.gaps.clear();
        state.look_ahead(mode::REPLAY, tick - state.now());
        let returned = self.stopped.is_none() && state.call(self.code, function, first, second).is_ok();
        state.look_ahead(mode::OFF, 0);
        if !returned {
            self.stopped = state.forgive().err();
        }
        returned
    }

    /// Shortens the next piece from now until `is_clear` holds for its bounds, if the reader could hide a pulse.
    fn avoid_pulses(&mut self, steps: &mut Fitter, shape: Shape, to: Ticks, is_clear: impl Fn(&Bounds) -> bool) {
        if shape != Shape::Smooth || !self.state.flow.tracks[self.track].reader.pulses {
            return;
        }
        steps.avoid_pulses(self.state.now(), to, |length| {
            let bounds = self.state.enclose_track(self.track, length);
            bounds.map_err(|stopped| self.stopped = Some(stopped)).map_or(true, |it| it.as_ref().is_some_and(&is_clear))
        });
    }

    fn value(&mut self, tick: Ticks) -> f64 {
        if self.run(tick) { self.state.memory.float(cell::RESULT) } else { f64::INFINITY }
    }
}

impl Guards for Replay<'_> {
    fn read(&mut self, tick: Ticks, gaps: &mut Vec<Gap>) -> bool {
        let returned = self.run(tick);
        std::mem::swap(gaps, &mut self.state.flow.tape.gaps);
        returned
    }
}

impl State {
    #[inline(always)]
    pub(super) fn record_track(&mut self, code: &Code, number: usize) -> Fallible {
        let track = &mut self.flow.tracks[number];
        track.is_stale = false;
        let Reader { function, arguments: [first, second], job, compares, .. } = track.reader;
        if let Job::Pace { .. } = job {
            self.touch_work(number);
            return Ok(());
        }
        track.notes.clear();
        track.levels.clear();
        track.sites.clear();
        track.shape = None;
        let has_nothing_to_watch = match job {
            Job::Rate(_) => !compares && !track.reader.is_amount,
            Job::Work { .. } => !self.watch_work(number),
            _ => false,
        };
        if has_nothing_to_watch {
            return Ok(());
        }
        self.flow.tape.track = number;
        self.memory[cell::FLOW_MODE] = mode::RECORD;
        let recorded = self.call(code, function, first, second);
        self.memory[cell::FLOW_MODE] = mode::OFF;
        recorded
    }

    /// Finds when a track must next be looked at, which is by `limit`.
    #[inline(always)]
    pub(super) fn scan(&mut self, code: &Code, number: usize, limit: Ticks) -> Fallible {
        let now = self.now();
        let track = &mut self.flow.tracks[number];
        let group = &self.flow.groups[track.group as usize];
        (track.next, track.flips) = (limit, None);
        for level in &track.levels {
            if let Some(tick) = group.crossing(level, now, track.next) {
                (track.next, track.flips) = (tick, Some(level.site));
                let is_abrupt = !level.is_bound && level.site & KINK == 0;
                self.flow.is_in_doubt |= (is_abrupt || matches!(track.reader.job, Job::Watch(_)))
                    && group.method >= Method::Steps
                    && group.solver.doubts(level.lane as usize, level.edge.value, now);
            }
        }
        if let Some(shape) = track.shape {
            self.scan_guards(code, number, shape)?;
        }
        if self.flow.tracks[number].gauge.is_some() {
            self.follow(code, number)?;
        }
        if let Job::Network { task: Task::Store(store), .. } = self.flow.tracks[number].reader.job {
            self.scan_part(code, store, number)?;
        }
        Ok(())
    }

    /// The experiment's `probe`, or else the run's length in so many parts.
    pub(super) fn spacing(&self, parts: Ticks) -> Option<Ticks> {
        let given = self.program.model.experiment.probe.map(|probe| self.clock().ticks(probe));
        given.or(self.setup.until.map(|until| until / parts)).map(|ticks| ticks.max(1))
    }

    /// How far ahead a search goes at once.
    fn reach(&self, shape: Shape) -> Ticks {
        let (clock, now) = (self.clock(), self.now());
        let spacing = match shape {
            Shape::Linear => return now + REACH,
            // Even a difference that looks flat is sampled now and then.
            Shape::Smooth => self.spacing(32).unwrap_or(REACH),
            Shape::Unknown => self.spacing(1000).unwrap_or(clock.ticks(clock.scale())),
        };
        let spacing = spacing.min(REACH);
        (now / spacing + 1) * spacing
    }

    #[inline(never)]
    pub(super) fn scan_guards(&mut self, code: &Code, number: usize, shape: Shape) -> Fallible {
        let (now, track) = (self.now(), &self.flow.tracks[number]);
        let (to, mut steps) = (track.next.min(self.reach(shape)), track.guard_steps);
        let mut samples = std::mem::take(&mut self.flow.samples);
        let mut replay = Replay { state: self, code, track: number, stopped: None };
        replay.avoid_pulses(&mut steps, shape, to, |bounds| !bounds.may_flip_unseen);
        let found = samples.search(&mut replay, shape, &mut steps, now, to);
        replay.stopped.map_or(Ok(()), Err)?;
        self.flow.samples = samples;
        let track = &mut self.flow.tracks[number];
        track.guard_steps = steps;
        match found {
            Found::Flip(tick, guard) => {
                (track.next, track.flips) = (tick, track.sites.get(guard).or(track.sites.first()).copied())
            }
            Found::Clear(tick) if tick < track.next => (track.next, track.flips) = (tick, None),
            Found::Clear(_) => {}
        }
        Ok(())
    }

    /// A piece of a track's value that reads no state, and the last tick of it.
    pub(super) fn fit_track(&mut self, code: &Code, number: usize, steps: &mut Fitter) -> Fallible<(Piece, Ticks)> {
        let (now, track) = (self.now(), &self.flow.tracks[number]);
        let shape = if track.reader.is_linear { Shape::Linear } else { Shape::Smooth };
        let tolerance = 0.01 * self.flow.groups[track.group as usize].solver.tolerance();
        let to = self.reach(shape);
        let mut replay = Replay { state: self, code, track: number, stopped: None };
        replay.avoid_pulses(steps, shape, to, |Bounds { value, .. }| value.hidden <= tolerance * value.value.abs());
        let fitted = steps.fit(|tick| replay.value(tick), shape, [now, to], tolerance, 0.0);
        replay.stopped.map_or(Ok(fitted), Err)
    }

    /// Takes the next piece of a track's value.
    #[inline(never)]
    fn follow(&mut self, code: &Code, number: usize) -> Fallible {
        self.keep_peak(number);
        let (now, track) = (self.now(), &self.flow.tracks[number]);
        let (reader, group) = (track.reader, &self.flow.groups[track.group as usize]);
        let Some(mut gauge) = track.gauge.as_deref().cloned() else { return Ok(()) };
        (gauge.since, gauge.until) = (now, track.next);
        if let Some((state, sign)) = reader.is_state {
            let lane = self.flow.states[state as usize].1 as usize;
            let [low, high] = group.lanes[lane].bounds.map(|bound| sign * bound);
            (gauge.piece, gauge.bounds) = (group.solver.piece(lane).times(sign), [low.min(high), low.max(high)]);
        } else {
            let (tolerance, shape) =
                (group.solver.tolerance(), if reader.is_linear { Shape::Linear } else { Shape::Smooth });
            let to = gauge.until.min(self.reach(shape));
            let flips = track.flips.is_some();
            // What lies far below a peak need not be known as closely as the peak is.
            let peak = Some(self.peak_after(number, 0)).filter(|peak| peak.is_finite());
            let least_size = peak.map_or(0.0, f64::abs);
            let mut replay = Replay { state: self, code, track: number, stopped: None };
            replay.avoid_pulses(&mut gauge.steps, shape, to, |Bounds { value, .. }| {
                let is_slight = value.hidden <= tolerance * least_size.max(value.value.abs()) + f64::MIN_POSITIVE;
                is_slight || peak.is_some_and(|peak| value.range.high <= peak)
            });
            // Past a switch, what it keeps away may be anything, such as a ratio whose divisor has gone.
            let last = if to == now + 1 && flips { now } else { to };
            let value = |tick: Ticks| replay.value(tick.min(last));
            (gauge.piece, gauge.until) = gauge.steps.fit(value, shape, [now, to], tolerance, least_size);
            // A polynomial overshoots at a kink or in noise. A peak is no higher than what the value really reaches.
            gauge.bounds[1] = f64::INFINITY;
            if matches!(reader.job, Job::Peak { .. })
                && gauge.piece.extremes(now, gauge.until).high > peak.unwrap_or(f64::NEG_INFINITY)
            {
                let (piece, until) = (gauge.piece, gauge.until);
                let turns = std::iter::successors(piece.turn(now, until), |&tick| piece.turn(tick, until));
                let tops = turns.map(|tick| replay.value((tick - 1).min(last)).max(replay.value(tick.min(last))));
                if let Some(top) = tops.reduce(f64::max) {
                    gauge.bounds[1] = top.max(piece.value(now, 0.0)).max(piece.value(until, 0.0));
                }
            }
            let fails = gauge.until == now + 1 && !replay.run(now + 1);
            replay.stopped.map_or(Ok(()), Err)?;
            if fails {
                // Recording it there brings the fault out, unless an event comes first.
                self.flow.tracks[number].flips.get_or_insert(NO_SITE);
            }
        }
        let track = &mut self.flow.tracks[number];
        if gauge.until < track.next {
            (track.next, track.flips) = (gauge.until, track.flips.filter(|&site| site == NO_SITE));
        }
        match reader.job {
            Job::Line(line) => self.enter_line(line as usize, gauge.piece),
            // A rate that rides on the value must leave it at the top.
            Job::Peak { moves_rates: true, .. } => {
                if let Some(turn) = gauge.piece.turn(now, gauge.until) {
                    (track.next, track.flips) = (turn, Some(NO_SITE));
                }
            }
            _ => {}
        }
        if let Some(kept) = &mut self.flow.tracks[number].gauge {
            **kept = gauge;
        }
        Ok(())
    }
}
