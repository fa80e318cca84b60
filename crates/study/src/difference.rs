//! How an objective differs between two points that met the same random numbers.

use crate::evidence::Origin;
use crate::{Doubt, Evidence, Results};
use situa_model::{Goal, Instance, Objective};
use situa_numerics::statistics::Summary;

/// The values of an objective at one point.
#[derive(Clone, Debug)]
pub(crate) struct Sample {
    /// Its mean or its quantile, with the sign turned if it is maximized.
    pub cost: f64,
    pub goal: Goal,
    quantile: Option<f64>,
    values: Vec<f64>,
    with_waiting: Option<Vec<f64>>,
    is_reached_by_chance: bool,
}

/// Of pairs of replications with the same number, in base units; or of two quantiles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Difference {
    pub mean: f64,
    /// The intervals of all pairs of situations hold together with at least 95% confidence. All pairs count, since
    /// which is the best is known only afterwards.
    pub interval: Option<(f64, f64)>,
    pub evidence: Evidence,
    /// There is none if it is shown to be 0, or shown not to be.
    pub doubt: Option<Doubt>,
}

impl Sample {
    /// There is none if a replication failed or was not done, or if a value is missing.
    pub fn of(results: &Results, &Objective { goal, measure }: &Objective) -> Option<Sample> {
        let estimate = results.estimate(measure);
        let value = estimate.mean().filter(|_| estimate.missing == 0 && !results.is_partial())?;
        Some(Sample {
            cost: if goal == Goal::Maximize { -value } else { value },
            goal,
            quantile: results.model.experiment.quantile(measure).map(|it| it.share),
            values: results.values(measure),
            with_waiting: results.values_with_waiting(measure),
            is_reached_by_chance: results.is_reached_by_chance(measure),
        })
    }

    pub fn value(&self) -> f64 {
        if self.goal == Goal::Maximize { -self.cost } else { self.cost }
    }

    /// One for each objective, if all have one.
    pub fn all(results: &Results) -> Option<Vec<Sample>> {
        results.model.experiment.objectives.iter().map(|objective| Sample::of(results, objective)).collect()
    }
}

impl Difference {
    /// The one less the other, among that many points that are compared.
    pub(crate) fn of(own: &Sample, other: &Sample, points: usize) -> Option<Difference> {
        let is_reached_by_chance = own.is_reached_by_chance || other.is_reached_by_chance;
        let between =
            |a: &[f64], b: &[f64]| Difference::between([a, b], own.quantile, is_reached_by_chance, points as f64);
        let mut difference = between(&own.values, &other.values)?;
        if difference.doubt.is_none() && (own.with_waiting.is_some() || other.with_waiting.is_some()) {
            let [own, other] = [own, other].map(|it| it.with_waiting.as_ref().unwrap_or(&it.values));
            let is_whole = own.iter().chain(other).all(|it| it.is_finite());
            let counted = is_whole.then(|| between(own, other)).flatten();
            difference.doubt = match counted.filter(|it| it.side() == difference.side()) {
                Some(it) if it.doubt.is_none() => None,
                agreeing => Some(Doubt::StillWaiting { settled_by: agreeing.and_then(|it| it.settled_by()) }),
            };
        }
        Some(difference)
    }

    /// A measure less the values that it had in other results, over the first replications that both have. There is
    /// none if one of those values is missing.
    pub fn from_earlier(results: &Results, measure: Instance, earlier: &[f64]) -> Option<Difference> {
        let own = results.values(measure);
        let pairs = own.len().min(earlier.len());
        let values = [&own[..pairs], &earlier[..pairs]];
        let is_reached_by_chance = results.is_reached_by_chance(measure) || earlier.iter().any(|&it| it != earlier[0]);
        let is_whole = values.into_iter().flatten().all(|value| value.is_finite());
        let quantile = results.model.experiment.quantile(measure).map(|it| it.share);
        is_whole.then(|| Difference::between(values, quantile, is_reached_by_chance, 2.0)).flatten()
    }

    /// Whether it is above 0, unless it is shown to be 0.
    pub(crate) fn side(&self) -> Option<bool> {
        (!self.evidence.is_zero()).then_some(self.mean > 0.0)
    }

    fn between(
        [own, others]: [&[f64]; 2],
        quantile: Option<f64>,
        is_reached_by_chance: bool,
        points: f64,
    ) -> Option<Difference> {
        let differences: Vec<_> = own.iter().zip(others).map(|(own, other)| own - other).collect();
        let summary = Summary::of(&differences)?;
        let origin = Origin {
            is_reached_by_chance,
            is_probability: false,
            largest: own.iter().chain(others).fold(0.0, |largest, value| value.abs().max(largest)),
            intervals: points * (points - 1.0) / 2.0,
        };
        let (mut mean, mut evidence) = (summary.mean, Evidence::of(&differences, &summary, origin));
        if let Some(share) = quantile.filter(|_| is_reached_by_chance && !evidence.is_zero()) {
            let of_one = |values| {
                let summary = Summary::of(values)?;
                Some(
                    Evidence::of(values, &summary, Origin { intervals: points, ..origin })
                        .of_quantile(values, &summary, share),
                )
            };
            let (own, other) = (of_one(own)?, of_one(others)?);
            (mean, evidence) = (own.0 - other.0, own.1.less(other.1));
        }
        let is_clear = evidence.decisive().is_some_and(|(low, high)| low > 0.0 || high < 0.0);
        let doubt = (!is_clear && !evidence.is_zero()).then(|| Doubt::of(&evidence, 0.0));
        Some(Difference { mean, interval: evidence.interval(), evidence, doubt })
    }

    /// About how many replications would lift its doubt, if the mean stayed as it is.
    pub(crate) fn settled_by(&self) -> Option<u64> {
        match self.doubt? {
            Doubt::Close { settled_by } | Doubt::StillWaiting { settled_by } | Doubt::Open { settled_by } => settled_by,
            Doubt::Flat { .. } => self.evidence.settled_by(0.0),
            Doubt::Partial | Doubt::Missing(_) | Doubt::Single => None,
        }
    }
}
