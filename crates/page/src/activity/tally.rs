//! Follows each firing through a trace, and adds up what it and its holdings do.

use super::samples::{Sampled, Samples};
use super::{ByDoing, Doing, Stays, takes};
use crate::story::{is_traceable, traced, uneven};
use situa_diagnostics::Span;
use situa_engine::{Alteration, Event, Happening, Progress, Spot};
use situa_model::{Instance, Kind, MemberId, Model, Node, Ticks};
use situa_study::{Error, Results, Simulation, Study};
use std::collections::{HashMap, HashSet};

/// No replication is begun after so many events, and the first is cut off after the greater number.
const ENOUGH_EVENTS: u64 = 1_500_000;
const MOST_EVENTS: u64 = 10_000_000;
/// Of one replication. A model with many servers has fewer, and none is taken after so many have been looked at in all.
const MOST_SAMPLES: usize = 10_000;
const MOST_LOOKS: usize = 20_000_000;

#[derive(Default)]
pub struct Tallied {
    /// For each transition and each place, the ticks of each [`Doing`] after the warm-up, times the amount held.
    pub times: HashMap<Instance, ByDoing>,
    pub sampled: HashMap<Instance, Sampled>,
    pub replications: usize,
    /// Where the first replication was given up, if it was.
    pub cut_at: Option<Ticks>,
}

struct Firing {
    transition: Instance,
    doing: Doing,
    /// The line at which it last stayed.
    line: Span,
    since: Ticks,
    holdings: Vec<(Instance, f64)>,
    /// How much it has lost to preemption, and waits to get back.
    lost: f64,
}

struct Tally<'a> {
    model: &'a Model,
    warmup: Ticks,
    stays: Stays,
    /// The transitions that have no job, and only take resources away from those that have.
    breakdowns: HashSet<MemberId>,
    firings: HashMap<u64, Firing>,
    /// The firing whose code is running.
    current: u64,
    /// The one that is being preempted.
    victim: Option<u64>,
    /// A firing that gets its holdings back is named only afterwards, so these await their owner.
    gained: Vec<(Instance, f64)>,
    times: HashMap<Instance, ByDoing>,
    /// For each place, the transitions that have held it for a job.
    users: HashMap<Instance, HashSet<Instance>>,
    /// How many servers and firings have been sampled.
    looks: usize,
}

/// `servers` are the transitions and places whose time is to be divided.
pub fn tally(study: &Study, results: &Results, servers: &[Instance]) -> Result<Tallied, Error> {
    if !is_traceable(&results.model) {
        return Ok(Tallied { cut_at: Some(0), ..Tallied::default() });
    }
    let read = if Samples::new(&results.model).has_gates() { servers } else { &[] };
    let mut run = traced(study, results, read)?;
    let model = run.model().clone();
    let mut samples = Samples::new(&model);
    let count = if samples.has_gates() || samples.has_paces() {
        (MOST_LOOKS / 20 / servers.len()).clamp(20, MOST_SAMPLES) as Ticks
    } else {
        0
    };
    let (mut tally, mut tallied, mut events) = (Tally::new(&results.model, run.setup().warmup), Tallied::default(), 0);
    for &replication in &results.replications {
        if events >= ENOUGH_EVENTS || run.start(replication).is_err() {
            break;
        }
        // The first stretches are short, so that the trace of a large model is taken before it fills the memory.
        let (end, mut to) = (results.model.clock.ticks(results.end()), run.now());
        let (from, turn) = (tally.warmup.max(to), tallied.replications as Ticks * count);
        let moment = |step| from + ((end - from) as f64 * (step as f64 + uneven(turn + step)) / count as f64) as Ticks;
        let mut moments = (0..count).filter(|_| end > from).map(moment).peekable();
        loop {
            let moment = moments.peek().copied().filter(|&it| it <= to && tally.looks < MOST_LOOKS);
            let progress = run.advance(moment.unwrap_or(to));
            for event in run.take_events() {
                events += 1;
                tally.add(&event);
            }
            match progress {
                Ok(Progress::Paused | Progress::Reached) if events > MOST_EVENTS && tallied.replications == 0 => {
                    tallied.cut_at = Some(run.now());
                    break;
                }
                Ok(Progress::Paused) => {}
                Ok(Progress::Reached) if moment.is_some() => {
                    moments.next();
                    tally.sample(&mut run, &mut samples, read);
                }
                Ok(Progress::Reached) if to < Ticks::MAX => {
                    to = if to > end { Ticks::MAX } else { to + 1 + to.max(end >> 24).min(end >> 10) };
                }
                _ => break,
            }
        }
        tally.close(run.now());
        tallied.replications += 1;
    }
    Ok(Tallied { times: tally.times, sampled: samples.all, ..tallied })
}

impl<'a> Tally<'a> {
    fn new(model: &'a Model, warmup: Ticks) -> Self {
        let preempts = |node: Node| matches!(node, Node::Line(line) if line.preempt().is_some());
        let is_breakdown = |id: MemberId| !takes(model, id) && Node::Member(&model[id]).any(preempts);
        let (stays, breakdowns) =
            (Stays::of(model), model.iter().map(|(id, _)| id).filter(|&id| is_breakdown(id)).collect());
        let (firings, gained, times, users) = Default::default();
        Tally { model, warmup, stays, breakdowns, firings, current: 0, victim: None, gained, times, users, looks: 0 }
    }

    fn sample(&mut self, run: &mut Simulation, samples: &mut Samples, servers: &[Instance]) {
        for &server in servers {
            let users = self.users.get(&server);
            samples.add_free(run, server, users);
            self.looks += users.map_or(1, HashSet::len);
        }
        if samples.has_paces() {
            let is_at_work = |it: &&Firing| {
                it.doing == Doing::Working && it.lost == 0.0 && !self.breakdowns.contains(&it.transition.member)
            };
            for firing in self.firings.values().filter(is_at_work) {
                samples.add_delay(run, firing.transition, firing.line, &firing.holdings);
            }
            self.looks += self.firings.len();
        }
    }

    /// The firing, with its time up to now added up.
    fn settled(&mut self, number: u64, now: Ticks) -> Option<&mut Firing> {
        let firing = self.firings.get_mut(&number)?;
        let lasted = now - std::mem::replace(&mut firing.since, now).max(self.warmup);
        if lasted > 0 {
            let is_stopped = firing.lost > 0.0 || self.breakdowns.contains(&firing.transition.member);
            let doing = if is_stopped { Doing::Stopped } else { firing.doing };
            for &(instance, amount) in firing.holdings.iter().chain([&(firing.transition, 1.0)]) {
                self.times.entry(instance).or_default()[doing as usize] += amount * lasted as f64;
            }
        }
        Some(firing)
    }

    fn hold(&mut self, number: u64, now: Ticks, place: Instance, amount: f64) {
        let Some(Firing { holdings, transition, .. }) = self.settled(number, now) else { return };
        let transition = *transition;
        match holdings.iter_mut().find(|it| it.0 == place) {
            Some(holding) => holding.1 = (holding.1 + amount).max(0.0),
            None => holdings.push((place, amount.max(0.0))),
        }
        if !self.breakdowns.contains(&transition.member) {
            self.users.entry(place).or_default().insert(transition);
        }
    }

    /// Gives what was gained to a firing, and tells how much that is.
    fn hand_over(&mut self, number: u64, now: Ticks) -> f64 {
        let mut all = 0.0;
        while let Some((place, amount)) = self.gained.pop() {
            self.hold(number, now, place, amount);
            all += amount;
        }
        all
    }

    fn give_back(&mut self, now: Ticks, place: Instance, amount: f64) {
        self.hand_over(self.current, now);
        self.hold(self.victim.unwrap_or(self.current), now, place, -amount);
        if let Some(victim) = self.victim.and_then(|number| self.firings.get_mut(&number)) {
            victim.lost += amount;
        }
    }

    fn gain(&mut self, place: Instance, amount: f64) {
        self.victim = None;
        self.gained.push((place, amount));
    }

    fn turn_to(&mut self, number: u64, now: Ticks, doing: Doing) -> Option<&mut Firing> {
        self.hand_over(self.current, now);
        (self.current, self.victim) = (number, None);
        let firing = self.settled(number, now)?;
        firing.doing = doing;
        Some(firing)
    }

    fn add(&mut self, event: &Event) {
        let (now, is_place) = (event.time, |it: Instance| matches!(self.model[it.member].kind, Kind::Place(_)));
        match event.happening {
            Happening::Start { firing } => {
                self.turn_to(firing, now, Doing::Working);
                let started = Firing {
                    transition: event.by,
                    doing: Doing::Working,
                    line: event.span,
                    since: now,
                    holdings: vec![],
                    lost: 0.0,
                };
                self.firings.insert(firing, started);
            }
            Happening::Wait { firing } => {
                if let Some(it) = self.turn_to(firing, now, self.stays.at(event.span)) {
                    it.line = event.span;
                }
            }
            // What an interrupted delay has lost does not come back.
            Happening::Proceed { firing } => _ = self.turn_to(firing, now, Doing::Working).map(|it| it.lost = 0.0),
            Happening::Pace { firing, is_paused } => {
                _ = self
                    .settled(firing, now)
                    .map(|it| it.doing = if is_paused { Doing::Stopped } else { Doing::Working })
            }
            Happening::End { firing } => {
                self.turn_to(firing, now, Doing::Working);
                self.firings.remove(&firing);
            }
            Happening::Preempt { firing, .. } => self.victim = Some(firing),
            Happening::Regain { firing, .. } => {
                let regained = self.hand_over(firing, now);
                if let Some(it) = self.settled(firing, now) {
                    it.lost = if regained < it.lost * (1.0 - 1e-9) { it.lost - regained } else { 0.0 };
                }
            }
            Happening::Set { member, change: Some((Alteration::Hold, amount)), .. } => self.gain(member, amount.abs()),
            Happening::Set { member, change: Some((Alteration::GiveBack, amount)), .. } => {
                self.give_back(now, member, amount.abs())
            }
            Happening::Move { held: true, from: Spot::Member(place), .. } if is_place(place) => self.gain(place, 1.0),
            Happening::Move { held: true, to: Spot::Member(place), .. } if is_place(place) => {
                self.give_back(now, place, 1.0)
            }
            _ => {}
        }
    }

    /// In the order of the firings, so that the sums are the same each time.
    fn close(&mut self, end: Ticks) {
        self.hand_over(self.current, end);
        let mut numbers: Vec<_> = self.firings.keys().copied().collect();
        numbers.sort_unstable();
        numbers.into_iter().for_each(|number| _ = self.settled(number, end));
        self.firings.clear();
    }
}
