//! Those who still wait when a run ends: the observations leave them out, and the longest waits may be among them.

use crate::helper::Fallible;
use crate::instant::Code;
use crate::layout::observation;
use crate::{Outcome, State};
use situa_ir::FunctionId;
use situa_model::{Instance, Kind, MemberId};
use std::collections::{BTreeMap, HashSet};

/// An entry that goes through those who wait at one point on their way to an `observe`. For each it stages three
/// numbers: the address of the entity or firing, the instance of the observation, and what it would observe now.
#[derive(Clone, Copy, Debug)]
pub struct Census {
    /// An observation, or a field or a subset of one.
    pub observation: MemberId,
    pub function: FunctionId,
    /// It is called for this many instances of its transition.
    pub instances: u32,
}

/// Those who still wait to be observed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LeftOut {
    pub observation: Instance,
    pub count: f64,
    /// Of what would be observed now.
    pub mean: f64,
}

impl State {
    /// Fills in [`Outcome::left_out`] and [`Outcome::with_waiting`], and leaves the run as it was.
    pub(crate) fn count_those_who_wait(&mut self, code: &Code, outcome: &mut Outcome) -> Fallible {
        outcome.left_out.clear();
        outcome.with_waiting.clear();
        if self.program.censuses.is_empty() {
            return Ok(());
        }
        let (program, mut before) = (self.program.clone(), Vec::new());
        for (observation, values) in self.with_sleepers_at_home(|state| state.values_so_far(code))? {
            let (record, count) = (program.record(observation), values.len() as f64);
            // A field is only listed, and a subset only tallied.
            let kind = &program.model[observation.member].kind;
            if !matches!(kind, Kind::Subset(_)) {
                outcome.left_out.push(LeftOut { observation, count, mean: values.iter().sum::<f64>() / count });
            }
            if let Kind::Field = kind {
                continue;
            }
            let sample = self.kept_values(observation).map(|sample| {
                let whole = [&sample[..], &values].concat();
                std::mem::replace(sample, whole)
            });
            before.push((observation, self.memory[record..record + observation::SIZE].to_vec(), sample));
            values.into_iter().for_each(|value| self.add_to_tallies(record, value));
        }
        self.outdate_folds_of_observations();
        for measure in program.model.measured().filter(|_| !before.is_empty()) {
            outcome.with_waiting.push(self.read(code, measure).or_else(|_| self.forgive().map(|_| f64::NAN))?);
        }
        self.outdate_folds_of_observations();
        for (observation, words, sample) in before {
            let record = program.record(observation);
            self.memory[record..record + observation::SIZE].copy_from_slice(&words);
            if let Some((place, sample)) = self.kept_values(observation).zip(sample) {
                *place = sample;
            }
        }
        Ok(())
    }

    /// Each one counts once in an observation, however many transitions might take it.
    fn values_so_far(&mut self, code: &Code) -> Fallible<BTreeMap<Instance, Vec<f64>>> {
        let (program, mut values) = (self.program.clone(), BTreeMap::<Instance, Vec<f64>>::new());
        for censuses in program.censuses.chunk_by(|a, b| a.observation == b.observation) {
            // One row may lie in several instances of a subset.
            let copies = program.model.own_dims(censuses[0].observation).iter().map(|dim| dim.len).product::<u32>();
            let mut counted = HashSet::new();
            for census in censuses {
                for instance in 0..census.instances {
                    // The run never came to work this out, so that it cannot be is no fault of the model.
                    if self.call(code, census.function, instance.into(), 0).is_err() {
                        self.forgive()?;
                    }
                    for &[address, number, value] in self.staged.as_chunks::<3>().0 {
                        if value.is_finite() && counted.insert((address as usize, number as u32 % copies)) {
                            values
                                .entry(Instance { member: census.observation, number: number as u32 })
                                .or_default()
                                .push(value);
                        }
                    }
                    self.staged.clear();
                }
            }
        }
        // The order in which they were found must not decide how their sum is rounded.
        values.values_mut().for_each(|all| all.sort_unstable_by(f64::total_cmp));
        Ok(values)
    }

    /// A time so far is only the least that a wait will be, so it says nothing of the shortest.
    fn add_to_tallies(&mut self, record: usize, value: f64) {
        let mut change = |part: usize, change: &dyn Fn(f64) -> f64| {
            let old = self.memory.float(record + part);
            self.memory.set_float(record + part, change(old));
            old
        };
        let count = change(observation::COUNT, &|count| count + 1.0) + 1.0;
        change(observation::LEFT_OUT, &|count| count + 1.0);
        change(observation::SUM, &|sum| sum + value);
        let distance = value - change(observation::MEAN, &|mean| mean + (value - mean) / count);
        change(observation::SQUARES, &|squares| squares + distance * distance * (count - 1.0) / count);
        change(observation::MIN, &|min| if count == 1.0 { value } else { min });
        change(observation::MAX, &|max| if count == 1.0 { value } else { max.max(value) });
    }
}
