//! Giving a group its next span.

use super::group::{Group, Lane, Method, Sweep};
use super::network::Task;
use super::tape::mode;
use super::track::Job;
use super::word;
use crate::State;
use crate::fault::Fault;
use crate::helper::{Fallible, Stopped};
use crate::instant::Code;
use crate::layout::cell;
use situa_diagnostics::Diagnostic;
use situa_model::{Kind, Ticks};
use situa_numerics::ode::{Rounded, System, Totalling, Trace};
use std::collections::HashSet;

/// A run with no `until` is taken to be endless after so many instants of continuous work.
const MOST_TURNS: u64 = 5_000_000;

/// The fewest steps in a run, for rates that nothing is known of.
const SHORT_STEPS: Ticks = 256;

/// Runs the rates of a group at trial states.
struct Trials<'a> {
    state: &'a mut State,
    code: &'a Code,
    lanes: &'a [Lane],
    sweeps: &'a [Sweep],
    networks: &'a [u32],
    group: usize,
    /// Whether there is nothing to do for a trial but the sweeps.
    is_plain: bool,
    /// What the latest trial ran into.
    fault: &'a mut Option<Fallible<Option<Fault>>>,
}

impl Trials<'_> {
    #[inline(always)]
    fn sweep(&mut self) -> bool {
        if self.is_plain { self.sweep_rates() } else { self.sweep_all() }
    }

    #[inline(never)]
    fn sweep_all(&mut self) -> bool {
        if !self.networks.is_empty() && !self.sweep_networks() {
            return false;
        }
        self.state.begin_trial();
        let is_defined = self.sweep_rates();
        self.state.end_trial();
        is_defined
    }

    #[inline(always)]
    fn sweep_rates(&mut self) -> bool {
        for &Sweep { function, arguments: [first, second], track, .. } in self.sweeps {
            self.state.flow.tape.start(track);
            if !self.code.call(self.state, function, first, second) {
                *self.fault = Some(self.state.forgive());
                return false;
            }
        }
        true
    }

    #[inline(never)]
    fn sweep_networks(&mut self) -> bool {
        self.state.flow.networks.forget_evaluations();
        let tried = self.networks.iter().try_for_each(|&network| self.state.try_network(self.code, network as usize));
        if tried.is_err() {
            *self.fault = Some(self.state.forgive());
        }
        tried.is_ok()
    }

    /// A trial may take an amount past its bounds, so that the rates stay smooth. If they fail there, it may not.
    #[cold]
    fn sweep_within_bounds(&mut self) -> bool {
        let mut was_outside = false;
        for lane in self.lanes.iter().filter(|lane| lane.is_amount) {
            let trial = self.state.memory.float(lane.words + word::TRIAL);
            self.state.memory.set_float(lane.words + word::TRIAL, lane.bound(trial));
            was_outside |= lane.bound(trial) != trial;
        }
        was_outside && !matches!(self.fault, Some(Err(_))) && self.sweep()
    }
}

#[inline(always)]
fn scatter(lanes: &[Lane], states: &[f64], words: &mut [u64]) {
    for (lane, value) in lanes.iter().zip(states) {
        words[lane.words + word::TRIAL] = value.to_bits();
    }
}

#[inline(always)]
fn gather(lanes: &[Lane], rates: &mut [f64], words: &[u64]) {
    for (lane, rate) in lanes.iter().zip(rates) {
        *rate = f64::from_bits(words[lane.words + word::RATE]);
    }
}

impl System for Trials<'_> {
    #[inline(always)]
    fn set(&mut self, lane: usize, value: f64) {
        self.state.memory.set_float(self.lanes[lane].words + word::TRIAL, value);
    }

    #[inline(always)]
    fn evaluate(&mut self, _: Ticks, offset: f64) -> bool {
        self.state.memory.set_float(cell::AHEAD, offset);
        self.sweep() || self.sweep_within_bounds()
    }

    #[inline(always)]
    fn rate(&self, lane: usize) -> f64 {
        self.state.memory.float(self.lanes[lane].words + word::RATE)
    }

    #[inline(never)]
    fn evaluate_all(&mut self, tick: Ticks, offset: f64, states: &[f64], rates: &mut [f64]) -> bool {
        let (paired, first_word) = self.state.flow.networks.paired_lanes(self.group);
        let (apart, pairs) = (&self.lanes[..paired.start], first_word..first_word + 2 * paired.len());
        let rest = &self.lanes[paired.end..];
        let words = &mut self.state.memory[..];
        scatter(apart, states, words);
        scatter(rest, &states[paired.end..], words);
        for (lane, value) in words[pairs.clone()].as_chunks_mut::<2>().0.iter_mut().zip(&states[paired.clone()]) {
            lane[word::TRIAL] = value.to_bits();
        }
        let is_defined = self.evaluate(tick, offset);
        let words = &self.state.memory[..];
        gather(apart, rates, words);
        gather(rest, &mut rates[paired.end..], words);
        for (lane, rate) in words[pairs].as_chunks::<2>().0.iter().zip(&mut rates[paired]) {
            *rate = f64::from_bits(lane[word::RATE]);
        }
        is_defined
    }

    fn reads(&self, lane: usize, found: &mut Vec<u32>) {
        let (reads, states) = (&self.state.program.flow.reads, &self.state.flow.states);
        let (mut seen, mut open) = (HashSet::new(), reads[self.lanes[lane].node].clone());
        while let Some(node) = open.pop() {
            match states.get(node as usize) {
                Some(&(_, lane)) => found.push(lane),
                None if seen.insert(node) => {
                    open.extend(&reads[node as usize]);
                    let job = self.state.flow.tracks.get(node as usize - states.len()).map(|track| track.reader.job);
                    if let Some(Job::Network { task: Task::Store(store), .. }) = job {
                        self.state.flow.networks.lanes_read(store, found);
                    }
                }
                None => {}
            }
        }
    }

    fn differentiate(&mut self, _: Ticks, offset: f64, trace: &mut Trace) -> bool {
        self.state.memory.set_float(cell::AHEAD, offset);
        let traced = self.state.differentiate(self.lanes, self.sweeps, trace);
        traced.map_err(|stopped| *self.fault = Some(Err(stopped))).unwrap_or(false)
    }

    fn find_rounding(&mut self, _: Ticks, offset: f64, states: &mut [Rounded]) {
        if let Err(stopped) = self.state.find_rounding(self.lanes, self.sweeps, offset, states) {
            *self.fault = Some(Err(stopped));
        }
    }

    fn compare_afresh(&mut self, is_on: bool) {
        self.state.flow.tape.skip_notes(is_on);
    }
}

impl Totalling for Trials<'_> {
    #[inline(always)]
    fn total_rates(&self) -> &[f64] {
        self.state.flow.networks.total_rates(self.group)
    }

    fn doubtful_totals(&self) -> &[u32] {
        self.state.flow.networks.doubtful_totals()
    }
}

impl State {
    /// Up to [`State::end_trial`] the trial states must stay as they are. The rates work out what they share only once.
    pub(super) fn begin_trial(&mut self) {
        if let Some(word) = self.program.flow.trial_word {
            self.memory[cell::EPOCH] += 1;
            self.memory[word] = self.memory[cell::EPOCH];
        }
    }

    pub(super) fn end_trial(&mut self) {
        if let Some(word) = self.program.flow.trial_word {
            self.memory[word] = 0;
        }
    }

    #[inline(always)]
    pub(super) fn renew_span(&mut self, code: &Code, number: usize) -> Fallible {
        let now = self.now();
        let end = self.clock().horizon + 1;
        let known = if self.flow.groups[number].lines.is_empty() { end } else { self.known_until(number).min(end) };
        let mut limit = known;
        if self.flow.groups[number].method == Method::ShortSteps {
            limit = limit.min(now.saturating_add(self.spacing(SHORT_STEPS).unwrap_or(Ticks::MAX)));
        }
        if !self.flow.groups[number].moving_networks.is_empty() {
            limit = limit.min(self.prepare_span(code, number)?);
        }
        // The rates' code runs on the state, and reads nothing of the groups meanwhile.
        let mut groups = std::mem::take(&mut self.flow.groups);
        let group = &mut groups[number];
        if group.has_amounts {
            group.close_amounts(now);
        }
        if std::mem::take(&mut group.must_restart) {
            group.solver.cut(now);
            group.restarts += 1;
            group.clearance.until = 0;
        }
        self.memory[cell::FLOW_MODE] = mode::TRIAL;
        let mut fault = None;
        let stepped = loop {
            let Group { solver, lanes, sweeps, moving_networks: networks, parts, method, .. } = group;
            let is_plain = networks.is_empty() && self.program.flow.trial_word.is_none();
            let mut trials =
                Trials { state: self, code, lanes, sweeps, networks, group: number, is_plain, fault: &mut fault };
            let stepped = match *method {
                Method::Line | Method::Parabola if !parts.is_empty() => {
                    solver.solve_totals(&mut trials, *method == Method::Parabola, end)
                }
                _ if !parts.is_empty() => solver.advance_totals(&mut trials, limit),
                Method::Line | Method::Parabola => solver.solve_directly(&mut trials, *method == Method::Parabola, end),
                _ => solver.advance(&mut trials, limit),
            };
            if *method < Method::WarySteps || stepped.is_err() || matches!(trials.fault, Some(Err(_))) {
                break stepped;
            }
            match self.is_span_clear(group, known) {
                Ok(is_clear) if !group.solver.confirm(is_clear) => fault = None,
                checked => {
                    fault = checked.err().map(Err);
                    break stepped;
                }
            }
        };
        self.look_ahead(mode::OFF, 0);
        self.flow.groups = groups;
        if !self.flow.groups[number].parts.is_empty() {
            self.remember_span(number);
        }
        if stepped.is_ok() && fault.is_none() {
            return Ok(());
        }
        match (stepped, fault) {
            (_, Some(Err(stopped))) => Err(stopped),
            (Ok(()), _) => Ok(()),
            (Err(stuck), Some(Ok(Some(fault)))) if stuck.at_once => Err(self.raise(fault)),
            (Err(stuck), _) => Err(self.stop_stuck(number, stuck.state, stuck.at_once)),
        }
    }

    #[cold]
    fn stop_stuck(&mut self, group: usize, lane: usize, at_once: bool) -> Stopped {
        let (model, lane) = (&self.program.model, &self.flow.groups[group].lanes[lane]);
        let name = model.path(lane.owner);
        let diagnostic = if self.flow.groups[group].solver.is_parched() {
            Diagnostic::error(format!("`{name}` has run dry under a faint inflow, so a ratio to it cannot be followed"))
                .hint("cut off the tails of that inflow with an `if`, or give a place a `material` and move it with a `flow`")
        } else if self.flow.groups[group].solver.has_lost_a_state() {
            Diagnostic::error(format!("`{name}` has decayed below the range of numbers, and is growing back"))
                .note("near 1e-270, in SI units, its size is lost")
                .hint("set it to 0 in a `when` where it dies out, or give it a small inflow where it lives on")
        } else if !at_once {
            Diagnostic::error(format!("`{name}` changes too fast to be followed: no step is short enough"))
                .hint("it may grow without bound at this moment: look for a feedback that nothing limits")
        } else if self.memory.float(lane.words + word::RATE).is_nan() {
            Diagnostic::error(format!("the rate of `{name}` is missing"))
                .hint("it reads a statistic of nothing: guard it with an `if`")
        } else {
            Diagnostic::error(format!("the rate of `{name}` is not finite"))
        };
        let is_its_rate = |kind: &Kind| matches!(kind, Kind::Rate(target, _) if target.member == lane.owner.member);
        let rate = model.members.iter().find(|member| is_its_rate(&member.kind));
        self.stop_with(diagnostic.at(rate.unwrap_or(&model[lane.owner.member]).span))
    }

    #[cold]
    pub(super) fn check_flow(&mut self) -> Fallible {
        if self.setup.until.is_none() && !self.setup.is_steered && self.flow.turns > MOST_TURNS {
            let message = "the run does not come to an end: its continuous values go on changing";
            return Err(self.stop_with(Diagnostic::error(message).hint("give the experiment an `until`")));
        }
        self.afford(self.flow.bytes())?;
        self.heed_interrupt()
    }

    /// At the end of a run with no `until`: a warning if a state still moves, or an error if nothing ever happened.
    pub(crate) fn check_rest(&mut self) -> Fallible<Option<Diagnostic>> {
        let model = &self.program.model;
        let is_state = |lane: &Lane| matches!(model[lane.owner.member].kind, Kind::Variable(_) | Kind::Place(_));
        let moving = self.flow.groups.iter().find_map(|group| {
            group.lanes.iter().enumerate().find(|&(at, lane)| is_state(lane) && group.solver.moves(at))
        });
        let Some((_, lane)) = moving else { return Ok(None) };
        let (name, span, hint) =
            (model.path(lane.owner), model[lane.owner.member].span, "give the experiment an `until`");
        if self.now() == 0 {
            let message = format!("`{name}` changes, and no event would ever end the run");
            return Err(self.stop_with(Diagnostic::error(message).at(span).hint(hint)));
        }
        let message = format!(
            "the run ended at its last event, at {}, while `{name}` still changed",
            self.clock().show(self.now())
        );
        Ok(Some(Diagnostic::warning(message).at(span).hint(hint)))
    }
}
