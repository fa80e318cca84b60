//! What is kept of observations besides their sums: the values, for quantiles, and the figures of each key.

use crate::fault::At;
use crate::helper::Fallible;
use crate::tree::key;
use crate::{KeyFigures, State};
use situa_model::Instance;
use std::collections::BTreeMap;

#[derive(Debug, Default)]
pub(crate) struct Kept {
    samples: Vec<Vec<f64>>,
    values: usize,
    /// For each observation and key: the key as a number, the count and the sum.
    keys: BTreeMap<(Instance, i64), [f64; 3]>,
    /// In a future: the samples of the real run, and for each whether it still counts and has not been copied.
    borrowed: Vec<Vec<f64>>,
    is_borrowed: Vec<bool>,
}

helpers! {
    KEEP = keep(sample: usize, value: f64) -> Fallible;
    QUANTILE = quantile(at: At, sample: usize, share: f64) -> Fallible<f64>;
    QUANTILE_OF_STAGED = quantile_of_staged(at: At, count: usize, share: f64) -> Fallible<f64>;
    BY_KEY = observe_by_key(at: At, observation: Instance, key: f64, value: f64) -> Fallible;
}

const MOST_KEYS: usize = 100_000;

impl Clone for Kept {
    fn clone(&self) -> Kept {
        Kept { samples: self.samples.clone(), values: self.values, keys: self.keys.clone(), ..Kept::default() }
    }

    fn clone_from(&mut self, source: &Kept) {
        self.samples.clone_from(&source.samples);
        self.keys.clone_from(&source.keys);
        self.values = source.values;
    }
}

impl Kept {
    pub fn clear(&mut self, samples: usize) {
        self.samples.resize(samples, Vec::new());
        self.samples.iter_mut().for_each(Vec::clear);
        self.keys.clear();
        self.values = 0;
    }

    /// Starts a future, which copies a sample of the real run only if it reads a quantile of it.
    pub fn borrow_from(&mut self, real: &mut Kept) {
        self.clear(real.samples.len());
        self.values = real.values;
        self.is_borrowed.clear();
        self.is_borrowed.resize(real.samples.len(), true);
        std::mem::swap(&mut self.borrowed, &mut real.samples);
    }

    pub fn give_back(&mut self, real: &mut Kept) {
        std::mem::swap(&mut self.borrowed, &mut real.samples);
    }

    /// Whether the real run's values of a sample counted up to now.
    fn stop_borrowing(&mut self, sample: usize) -> bool {
        self.is_borrowed.get_mut(sample).is_some_and(std::mem::take)
    }

    pub fn bytes(&self) -> usize {
        self.values * 8
    }
}

impl State {
    fn keep(&mut self, sample: usize, value: f64) -> Fallible {
        self.kept.samples[sample].push(value);
        self.kept.values += 1;
        if self.kept.values.is_multiple_of(1 << 16) { self.afford(0) } else { Ok(()) }
    }

    fn check_share(&mut self, at: At, share: f64) -> Fallible {
        if !(0.0..=1.0).contains(&share) {
            let message = format!("a quantile is from 0 to 1, but this one is {share}");
            return Err(self.fail(at, message, "write 0.95 or 95%"));
        }
        Ok(())
    }

    fn quantile(&mut self, at: At, sample: usize, share: f64) -> Fallible<f64> {
        self.check_share(at, share)?;
        if self.kept.stop_borrowing(sample) {
            self.kept.samples[sample].extend(&self.kept.borrowed[sample]);
            self.copied_ahead += self.kept.borrowed[sample].len() as u64;
        }
        Ok(situa_numerics::statistics::quantile(&mut self.kept.samples[sample], share))
    }

    /// Takes the last values that were staged. It is missing if any of them is.
    fn quantile_of_staged(&mut self, at: At, count: usize, share: f64) -> Fallible<f64> {
        let first = self.staged.len() - count;
        let values = &mut self.staged[first..];
        let is_missing = values.iter().any(|value| value.is_nan());
        let quantile = if is_missing { f64::NAN } else { situa_numerics::statistics::quantile(values, share) };
        self.staged.truncate(first);
        self.check_share(at, share).map(|()| quantile)
    }

    fn observe_by_key(&mut self, at: At, observation: Instance, by: f64, value: f64) -> Fallible {
        if self.sight.ahead {
            return Ok(());
        }
        let [_, count, sum] = self.kept.keys.entry((observation, key(by))).or_insert([by, 0.0, 0.0]);
        (*count, *sum) = (*count + 1.0, *sum + value);
        if self.kept.keys.len() > MOST_KEYS {
            let message = format!("observations have more than {MOST_KEYS} keys, which is the limit on `by` keys");
            return Err(self.fail(
                at,
                message,
                "group by a kind or a rounded value, or write them all with `--observations`",
            ));
        }
        Ok(())
    }

    /// The values of an observation, if it keeps them.
    pub(crate) fn kept_values(&mut self, observation: Instance) -> Option<&mut Vec<f64>> {
        let first = self.program.first_sample.get(&observation.member)?;
        Some(&mut self.kept.samples[first + observation.number as usize])
    }

    pub(crate) fn forget_observations(&mut self, observation: Instance) {
        if let Some(first) = self.program.first_sample.get(&observation.member) {
            self.kept.stop_borrowing(first + observation.number as usize);
            let sample = &mut self.kept.samples[first + observation.number as usize];
            self.kept.values -= sample.len();
            sample.clear();
        }
        self.kept.keys.extract_if((observation, i64::MIN)..=(observation, i64::MAX), |_, _| true).for_each(drop);
    }

    pub(crate) fn key_figures(&self, figures: &mut Vec<KeyFigures>) {
        figures.clear();
        for (&(observation, _), &[key, count, sum]) in &self.kept.keys {
            figures.push(KeyFigures { observation, key, count, mean: sum / count });
        }
    }

    /// The bytes and the name of the observation that keeps the most values.
    pub(crate) fn largest_sample(&self) -> Option<(usize, String)> {
        let model = &self.program.model;
        let sizes = self.program.first_sample.iter().map(|(&member, &first)| {
            let samples = self.kept.samples.iter().skip(first).take(model[member].instances() as usize);
            (samples.map(|sample| sample.len() * 8).sum(), format!("the quantiles of `{}`", model.name(member)))
        });
        sizes.max()
    }
}
