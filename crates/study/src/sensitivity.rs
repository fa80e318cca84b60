//! Sobol indices: the shares of a measure's variance that are due to each param.
//!
//! Each base sample has two independent points, A and B, and for each param the point A with that param from B. The
//! first-order estimator is Saltelli's (2010), and the total one is Jansen's. In a random model the indices are those
//! of the expected value: every product takes its two factors from different replications, so that noise adds nothing
//! to it on average, and each base sample has a seed of its own, so that the intervals cover the noise too.

use crate::choices::MOST_POINTS;
use crate::factor::{paths_of, point_at, spread};
use crate::remarks::Remarks;
use crate::{Batch, Delivery, Error, Factor, Point, Record, Results, Status, Study, Warmup, Workers};
use situa_diagnostics::Diagnostic;
use situa_model::{Instance, Model};
use situa_numerics::statistics::Summary;
use std::sync::Arc;

pub const DEFAULT_SAMPLES: u64 = 1024;

const LEAST_SAMPLES: u64 = 16;

/// About this many points go to the workers at a time, with at most about this many values of params.
const POINTS_AT_ONCE: usize = 8192;
const VALUES_AT_ONCE: usize = 1 << 19;

#[derive(Clone, Debug)]
pub struct Sensitivity {
    pub model: Arc<Model>,
    pub seed: u64,
    pub is_random: bool,
    /// The base samples that were asked for. Each is two points more than there are factors.
    pub samples: u64,
    /// At each point.
    pub replications: u64,
    pub factors: Vec<Factor>,
    /// The options that were on.
    pub situation: Point,
    pub measures: Vec<Indices>,
    pub auto_warmup: Option<Arc<Warmup>>,
    /// The points at which a replication failed.
    pub failed: u64,
    /// The replications that were not done.
    pub undone: u64,
    pub status: Status,
    pub remarks: Vec<Diagnostic>,
}

#[derive(Clone, Debug)]
pub struct Indices {
    pub measure: Instance,
    /// The base samples in which it was never missing and nothing failed. The others are left out.
    pub samples: u64,
    /// Over the ranges, in base units.
    pub mean: Option<f64>,
    pub sd: Option<f64>,
    /// One for each factor; none if the measure cannot be shown to vary with the params.
    pub effects: Vec<Effect>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Effect {
    /// What the param explains alone.
    pub first: Share,
    /// With all its interactions.
    pub total: Share,
}

/// An estimate with its 95% interval. Chance can take it a little outside 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Share {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

/// A measure at one point: the means of its odd and of its even replications. NaN unless all have a value.
type Halves = [f64; 2];

/// Each param is taken as uniform over its range, and independent of the others. With `random`, each plain one
/// is a factor too, with its own distribution.
pub fn sensitivity(study: &Study, workers: &dyn Workers, samples: u64, random: bool) -> Result<Sensitivity, Error> {
    crate::precision::refuse(study, "sensitivity")?;
    let model = &study.model;
    let factors =
        if random { study.factors_with_random()? } else { study.some_factors("apportion the variance to")? };
    let measures: Vec<_> = model.measured().collect();
    let (width, seed) = (factors.len() + 2, study.seed());
    afford(study, samples, width, measures.len())?;
    let replications = if study.is_random { (study.replications().end - 1).max(2) } else { 1 };
    let situation = study.situation()?;
    let paths = paths_of(&factors);
    let base_sample = |row: usize| {
        let [a, b] = [0, 1].map(|side| {
            let shares: Vec<_> = (0..factors.len()).map(|it| spread(row, 2 * it + side, seed)).collect();
            point_at(&factors, &paths, &shares, &situation)
        });
        let mixed = |factor: usize| {
            let mut point = a.clone();
            point.params.values_mut()[factor] = b.params.values()[factor];
            point
        };
        let mixed: Vec<_> = (0..factors.len()).map(mixed).collect();
        let seed = if study.is_random { study.other_seed(&format!("sample {row}")) } else { seed };
        [a, b].into_iter().chain(mixed).map(move |point| Batch {
            seed,
            replications: 1..replications + 1,
            ..study.batch(point)
        })
    };
    let at_once = (VALUES_AT_ONCE / width).min(POINTS_AT_ONCE).next_multiple_of(width);
    let points = samples as usize * width;
    let mut table = Table { measures: &measures, replications, halves: vec![], counts: vec![0; points] };
    table.halves = vec![[0.0; 2]; points * measures.len()];
    let (mut remarks, mut failed, mut delivered, mut status) =
        (Remarks::default(), vec![false; points], 0, Status::Done);
    let total = (points as u64).saturating_mul(replications);
    for start in (0..points).step_by(at_once).take_while(|_| !study.machine.is_interrupted()) {
        let batches: Vec<_> = (start / width..points.min(start + at_once) / width).flat_map(base_sample).collect();
        let mut take = |position: usize, delivery| {
            let (Delivery::Record(record), Batch { point, seed, .. }) = (delivery, &batches[position]) else {
                return Ok(());
            };
            delivered += 1;
            if record.failure.is_none() {
                return table.add(start + position, &record);
            }
            if !std::mem::replace(&mut failed[start + position], true) {
                let mut results = Results::new(study, point.clone(), *seed)?;
                results.add(record);
                remarks.add_errors(study, &results);
                status = status.max(results.status());
            }
            Ok(())
        };
        study.as_part_of(start as u64 * replications, total, || workers.work(study, &batches, &mut take))?;
    }
    let measures: Vec<_> = (0..measures.len()).map(|column| table.indices(column, width)).collect();
    let failed = failed.iter().filter(|&&it| it).count() as u64;
    Ok(Sensitivity {
        model: model.clone(),
        seed,
        is_random: study.is_random,
        samples,
        replications,
        factors,
        situation,
        measures,
        auto_warmup: study.warmup.clone(),
        failed,
        undone: total - delivered,
        status: if delivered < total { Status::Unfinished } else { status },
        remarks: remarks.all,
    })
}

impl Sensitivity {
    /// That of each point's replications.
    pub fn blind_spot(&self) -> Option<f64> {
        crate::blind_spot(self.is_random, self.replications)
    }

    pub fn is_partial(&self) -> bool {
        self.failed > 0 || self.undone > 0
    }
}

fn afford(study: &Study, samples: u64, width: usize, measures: usize) -> Result<(), Diagnostic> {
    let (points, most) = (samples.saturating_mul(width as u64), MOST_POINTS / width);
    let (message, hint): (String, String) = if measures == 0 {
        ("the model has no measure whose variance to apportion".into(), "add one: `measure cost = ...`".into())
    } else if samples < LEAST_SAMPLES {
        (format!("{samples} base samples are too few for an index"), "give `--samples` at least 16".into())
    } else if points > MOST_POINTS as u64 {
        let message = format!("{samples} base samples make {points} points, over the limit of 1 million");
        (message, format!("the most is `--samples {most}`; fixing params with `--set` allows more"))
    } else if points.saturating_mul((measures * size_of::<Halves>()) as u64) > study.machine.memory() {
        let message = format!("{measures} measures at {points} points are over the limit on memory");
        (message, "ask for fewer `--samples`, or raise the limit with `--memory`".into())
    } else {
        return Ok(());
    };
    Err(Diagnostic::error(message).hint(hint))
}

struct Table<'a> {
    measures: &'a [Instance],
    replications: u64,
    /// For each point, sums for each measure.
    halves: Vec<Halves>,
    /// For each point, the replications that ran to their end.
    counts: Vec<u64>,
}

impl Table<'_> {
    fn add(&mut self, point: usize, record: &Record) -> Result<(), Error> {
        if record.measures.len() != self.measures.len() {
            let error = Diagnostic::error("a param with a range decides how many instances a measure has");
            return Err(error.hint("fix that param with `--set`, or measure a sum over the instances").into());
        }
        self.counts[point] += 1;
        for (sums, value) in self.halves[point * self.measures.len()..].iter_mut().zip(record.measures.iter()) {
            sums[usize::from(record.replication.is_multiple_of(2))] += value;
        }
        Ok(())
    }

    fn at(&self, point: usize, column: usize) -> Halves {
        let ([odd, even], count) = (self.halves[point * self.measures.len() + column], self.replications);
        match self.counts[point] {
            done if done < count => [f64::NAN; 2],
            1 => [odd; 2],
            _ => [odd / count.div_ceil(2) as f64, even / (count / 2) as f64],
        }
    }

    fn indices(&self, column: usize, width: usize) -> Indices {
        let all: Vec<_> = (0..self.counts.len()).map(|point| self.at(point, column)).collect();
        let rows: Vec<_> = all.chunks(width).filter(|row| row.as_flattened().iter().all(|it| it.is_finite())).collect();
        let centres: Vec<_> = rows.iter().flat_map(|row| row[..2].as_flattened()).copied().collect();
        let (measure, samples, summary) = (self.measures[column], rows.len() as u64, Summary::of(&centres));
        let mut indices = Indices { measure, samples, mean: summary.map(|it| it.mean), sd: None, effects: vec![] };
        let Some(Summary { mean, sd: Some(sd), .. }) = summary.filter(|_| samples >= LEAST_SAMPLES) else {
            return indices;
        };
        if sd <= 1e-14 * mean.abs() {
            return Indices { sd: Some(0.0), ..indices };
        }
        let product = |a: Halves, b: Halves| (a[0] * b[1] + a[1] * b[0]) / 2.0;
        let less = |a: Halves, b: Halves| [(a[0] - b[0]) / sd, (a[1] - b[1]) / sd];
        let square = |a: Halves| product(a, a);
        let each = |term: &dyn Fn(&[Halves]) -> f64| rows.iter().map(|row| term(row)).collect::<Vec<_>>();
        // A less B, rather than each less the mean: what a sample's seed does to both is no variance of the params.
        let variances = each(&|row| square(less(row[0], row[1])) / 2.0);
        let Some(variance) = Summary::of(&variances) else { return indices };
        if variance.mean <= 0.0 || self.replications > 1 && variance.interval.is_none_or(|(low, _)| low <= 0.0) {
            return indices;
        }
        indices.sd = Some(sd * variance.mean.sqrt());
        let effect = |point: usize| Effect {
            first: ratio(&each(&|row| product(less(row[1], [mean; 2]), less(row[point], row[0]))), &variances),
            total: ratio(&each(&|row| square(less(row[point], row[0])) / 2.0), &variances),
        };
        Indices { effects: (2..width).map(effect).collect(), ..indices }
    }
}

/// The ratio of two means, with the delta method's interval. That takes the samples as independent; those of a Sobol
/// sequence are more even, so it errs on the wide side.
fn ratio(above: &[f64], below: &[f64]) -> Share {
    let (count, whole) = (below.len() as f64, below.iter().sum::<f64>());
    let value = above.iter().sum::<f64>() / whole;
    let errors: Vec<_> =
        above.iter().zip(below).map(|(above, below)| (above - value * below) * count / whole).collect();
    let (low, high) = Summary::of(&errors).and_then(|it| it.interval).unwrap_or_default();
    Share { value, low: value - (high - low) / 2.0, high: value + (high - low) / 2.0 }
}
