//! The director's look-ahead.
//!
//! A `decide` suspends its action. For each future and each option, a copy of the run takes that option, finishes the
//! action and goes on. The real run then does the same with the best option.

use crate::alarm::function_and_entry;
use crate::fault::At;
use crate::helper::Fallible;
use crate::instant::Code;
use crate::layout::{alarm, busy, cell};
use crate::redraw::DrawnAlarm;
use crate::{Happening, State};
use situa_model::{Beyond, Instance, Kind, Series, Ticks};
use situa_numerics::random::{key, mix};
use std::mem::take;

/// Whether a state is the real run or one of its futures.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sight {
    pub ahead: bool,
    /// How many decisions the real run has made.
    decisions: u64,
    /// In a future: the seed of its streams, when it left the real run, and for which decision.
    seed: u64,
    left_at: Ticks,
    decision: usize,
    /// The seed that has taken the place of the run's own, once it has been given a numbered future.
    numbered: Option<u64>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Question {
    at: At,
    decision: usize,
    /// The record whose entry goes on with the action.
    frame: usize,
    choice: Instance,
    objective: u32,
    over: Ticks,
    samples: u64,
}

helpers! {
    ASK = ask(at: At, decision: usize, frame: usize, choice: Instance, objective: u32) -> Fallible<bool>;
    IS_EXCLUDED = is_excluded(choice: Instance, option: f64) -> bool;
    HALT = halt();
}

/// Estimates that differ by less than this share of their size are a tie: it is the rounding of equal sums.
const TIE: f64 = 1e-12;

impl State {
    /// Takes the length of the look-ahead and the number of samples from the stage. Gives whether the action must wait.
    fn ask(&mut self, at: At, decision: usize, frame: usize, choice: Instance, objective: u32) -> Fallible<bool> {
        let (over, samples) = (self.staged[0], self.staged[1]);
        self.staged.clear();
        let over = self.duration(at, over)?;
        if samples < 1.0 || samples.fract() != 0.0 {
            return Err(self.fail(at, format!("`samples` must be a whole number from 1, but is {samples}"), ""));
        }
        if !self.sight.ahead {
            self.question = Some(Question { at, decision, frame, choice, objective, over, samples: samples as u64 });
            self.memory[cell::BUSY] |= busy::DECISION;
        }
        Ok(!self.sight.ahead)
    }

    fn is_excluded(&mut self, choice: Instance, option: f64) -> bool {
        self.setup.excluded.contains(&(choice, option as u32))
    }

    /// The seed that draws the year of a resampled file which began at `since`. A future has its own, from the file's
    /// next point on. A run that was split keeps the year that was under way, since its days go together.
    pub(crate) fn resampling_seed(&self, file: u64, moment: Ticks, since: Ticks) -> u64 {
        let Sight { ahead, seed, left_at, decision, .. } = self.sight;
        let is_unknown = ahead && moment > left_at && !self.program.decisions[decision].known_files.contains(&file);
        let split = self.splits.iter().find(|&&(time, _)| time >= since);
        if is_unknown { seed } else { split.map_or(self.own_seed(), |&(_, before)| before) }
    }

    pub(crate) fn own_seed(&self) -> u64 {
        self.sight.numbered.unwrap_or(self.setup.seed)
    }

    /// Draws the rest of the run anew, as a look-ahead does, but leaves it the real run.
    pub(crate) fn enter_future(&mut self, code: &Code, number: u64) -> Fallible {
        // A resampled series keeps its present piece, whether or not anything has read that yet.
        let model = self.program.model.clone();
        let is_resampled = |series: &Series| matches!(series.beyond, Beyond::ResampleYears { .. });
        for (id, member) in model.iter() {
            if matches!(&member.kind, Kind::Series(all) if all.iter().any(is_resampled)) {
                model.instances(id).try_for_each(|series| self.read(code, series).map(drop))?;
            }
        }
        self.draw_anew(number);
        Ok(())
    }

    pub(crate) fn draw_anew(&mut self, number: u64) {
        let seed = mix(mix(mix(key("future"), self.own_seed()), self.now() as u64), number);
        self.sight.numbered = Some(seed);
        self.seed_streams(seed);
        self.draw_waits_again(&self.drawn_alarms());
    }

    fn halt(&mut self) {
        if !self.sight.ahead {
            self.memory[cell::BUSY] |= busy::HALT;
        }
    }

    #[cold]
    pub(crate) fn decide(&mut self, code: &Code) -> Fallible {
        let question = self.question.take().expect("a decision was asked for");
        self.memory[cell::BUSY] &= !busy::DECISION;
        self.sight.decisions += 1;
        let estimates = self.estimate(code, &question)?;
        let sign = if self.program.decisions[question.decision].maximize { -1.0 } else { 1.0 };
        let mut best = self.memory.float(self.program.record(question.choice)) as usize;
        for (option, &estimate) in estimates.iter().enumerate() {
            let gain = sign * (estimates[best] - estimate);
            if gain > TIE * estimate.abs() || estimates[best].is_nan() && !estimate.is_nan() {
                best = option;
            }
        }
        if self.setup.log {
            self.record(question.at, Happening::Decide { choice: question.choice, estimates, best: best as u32 });
        }
        self.go_on(code, &question, best)
    }

    fn go_on(&mut self, code: &Code, question: &Question, option: usize) -> Fallible {
        self.memory.set_float(cell::RESULT, option as f64);
        let (function, entry) = function_and_entry(self.memory[question.frame + alarm::CODE]);
        self.call(code, function, question.frame as u64, entry)
    }

    /// The mean of the objective for each option; missing for one that is excluded.
    fn estimate(&mut self, code: &Code, question: &Question) -> Fallible<Vec<f64>> {
        let program = self.program.clone();
        let Kind::Choice(options) = &program.model[question.choice.member].kind else { unreachable!("it is a choice") };
        let open: Vec<_> = (0..options.len()).filter(|&it| !self.is_excluded(question.choice, it as f64)).collect();
        let mut estimates = vec![f64::NAN; options.len()];
        open.iter().for_each(|&option| estimates[option] = 0.0);
        self.set_collected_aside()?;
        let empty = || Box::new(State::new(program.clone(), self.setup.clone(), self.simulator.clone()));
        let mut future = self.spare.take().unwrap_or_else(empty);
        // With no draw in the model, all futures are the same.
        let samples = if program.is_random { question.samples } else { 1 };
        let alarms = self.drawn_alarms();
        for sample in 0..samples {
            for &option in &open {
                self.copy_to(&mut future);
                future.kept.borrow_from(&mut self.kept);
                let value = future.explore(code, question, &alarms, sample, option);
                future.kept.give_back(&mut self.kept);
                self.copied_ahead = future.copied_ahead;
                match value {
                    Ok(value) if value.is_nan() => {
                        let name = &program.model[options[option]].name;
                        let message = format!("the objective is missing in a look-ahead with `{name}`");
                        let hint = "say what it is then, as in `if count(wait) > 0 then mean(wait) else 0 h`";
                        return Err(self.fail(question.at, message, hint));
                    }
                    Ok(value) => estimates[option] += value,
                    Err(_) => return Err(self.fail_ahead(&future, question, &program.model[options[option]].name)),
                }
                self.work_ahead += future.work().saturating_sub(self.work());
            }
        }
        self.spare = Some(future);
        Ok(estimates.into_iter().map(|sum| sum / samples as f64).collect())
    }

    /// Copies all but the observations that are kept, and the entities that are set aside.
    fn copy_to(&mut self, future: &mut State) {
        let [own, others] = [&mut *self, &mut *future].map(|state| (take(&mut state.memory), take(&mut state.kept)));
        State::clone_from(future, self);
        (self.memory, self.kept) = own;
        (future.memory, future.kept) = others;
        future.copied_ahead += self.aside.copy_around(&mut future.memory, &self.memory) as u64;
    }

    fn explore(
        &mut self,
        code: &Code,
        question: &Question,
        alarms: &[DrawnAlarm],
        sample: u64,
        option: usize,
    ) -> Fallible<f64> {
        let seed = mix(mix(mix(key("look-ahead"), self.own_seed()), self.sight.decisions), sample);
        self.sight = Sight { ahead: true, seed, left_at: self.now(), decision: question.decision, ..self.sight };
        self.memory[cell::BUSY] &= !busy::HALT;
        self.seed_streams(seed);
        self.draw_waits_again(alarms);
        let program = self.program.clone();
        let decision = &program.decisions[question.decision];
        self.start_afresh(decision.afresh.iter().copied());
        // A statistic may follow another, which has just started afresh.
        self.mark_all(true);
        let last = (self.now() + question.over).min(self.clock().horizon);
        self.go_on(code, question, option)?;
        self.settle(code)?;
        while !self.run_through(code, last, 1 << 17)? {
            self.heed_interrupt()?;
        }
        self.heed_interrupt()?;
        self.memory.set_int(cell::NOW, last);
        self.read(code, Instance { member: decision.objective, number: question.objective })
    }

    fn fail_ahead(&mut self, future: &State, question: &Question, option: &str) -> crate::helper::Stopped {
        let failure = future.failure();
        if failure.cause != crate::Cause::Model {
            return self.raise(future.fault.clone().expect("it has failed"));
        }
        let text = format!("it happened at {}, in this look-ahead with `{option}`", self.clock().show(failure.time));
        self.stop_with(failure.diagnostic.label(self.program.decisions[question.decision].span, text))
    }
}
