//! The params with which the model follows its series best.

use crate::optimize::{conclude, confirm};
use crate::search::{Score, Search};
use crate::{Error, History, Results, Status, Study, Verdict, Watch, Workers, in_unit};
use situa_diagnostics::Diagnostic;
use situa_model::{Beyond, Fit, Kind, Ticks, Unit};

/// A mean of 1 − NSE that nothing could usefully beat.
const PERFECT: f64 = 1e-12;

#[derive(Clone, Debug)]
pub struct Calibration {
    pub history: History,
    /// As [`crate::Optimum::best`].
    pub best: Option<Results>,
    /// One for each `fit`, at the best point; none if that has no replications.
    pub fits: Vec<Fitted>,
    pub status: Status,
    pub remarks: Vec<Diagnostic>,
}

/// A value beside its series, at the series' own points from the end of the warm-up to the end of the run.
#[derive(Clone, Debug)]
pub struct Fitted {
    /// What is fitted, as it is written.
    pub value: String,
    pub series: String,
    /// The series' own. The numbers here are in base units.
    pub unit: Option<Unit>,
    pub times: Vec<Ticks>,
    pub observed: Vec<f64>,
    /// The mean over the replications.
    pub fitted: Vec<f64>,
}

impl Fitted {
    /// Fitted less observed.
    pub fn residuals(&self) -> impl Iterator<Item = f64> {
        self.fitted.iter().zip(&self.observed).map(|(fitted, observed)| fitted - observed)
    }

    /// Nash and Sutcliffe's efficiency: 1 is a perfect fit, and 0 is no better than the mean of the series.
    /// A series that never changes has none.
    pub fn nse(&self) -> Option<f64> {
        let variation = self.variation();
        (variation > 0.0).then(|| 1.0 - self.residuals().map(|it| it * it).sum::<f64>() / variation)
    }

    /// The mean residual.
    pub fn bias(&self) -> f64 {
        self.residuals().sum::<f64>() / self.times.len() as f64
    }

    /// The bias as a share of the series' mean, unless that is 0.
    pub fn relative_bias(&self) -> Option<f64> {
        Some(self.bias() / self.mean().abs()).filter(|share| share.is_finite())
    }

    pub fn rmse(&self) -> f64 {
        (self.residuals().map(|it| it * it).sum::<f64>() / self.times.len() as f64).sqrt()
    }

    fn mean(&self) -> f64 {
        let first = self.observed[0];
        first + self.observed.iter().map(|it| it - first).sum::<f64>() / self.times.len() as f64
    }

    fn variation(&self) -> f64 {
        let mean = self.mean();
        self.observed.iter().map(|it| (it - mean) * (it - mean)).sum()
    }

    /// What its squared residuals are divided by: its variation, or its size if it never changes.
    fn yardstick(&self) -> f64 {
        let size = if self.mean() == 0.0 { 1.0 / in_unit(1.0, self.unit.as_ref()) } else { self.mean() };
        Some(self.variation()).filter(|&it| it > 0.0).unwrap_or(size * size * self.times.len() as f64)
    }
}

impl Study {
    /// The times and values of a fit's series that lie in the run, after the warm-up.
    pub(crate) fn readings(&self, fit: &Fit) -> Result<(Vec<Ticks>, Vec<f64>), Error> {
        let model = &*self.model;
        let refuse = |message: &str, hint: &str| {
            let error = Diagnostic::error(format!("the series `{}` {message}", model.path(fit.series)));
            Error::refused(error.at(fit.span).hint(hint), &model.sources)
        };
        let Kind::Series(all) = &model[fit.series.member].kind else { unreachable!("a fit names a series") };
        let series = all.get(fit.series.number as usize).unwrap_or(&all[0]);
        if matches!(series.beyond, Beyond::ResampleYears { .. }) {
            return Err(refuse("is resampled, so its readings have no fixed times", "drop its `resample year`"));
        }
        let (until, warmup) = self.times(model)?;
        let readings = series.points.points().iter().map(|&time| (model.clock.ticks(time), series.points.value(time)));
        let (times, values): (Vec<_>, _) =
            readings.filter(|(time, _)| (warmup..=until.unwrap_or(Ticks::MAX)).contains(time)).unzip();
        if times.is_empty() {
            let hint = "check its times against `until` and `warmup`";
            return Err(refuse("has no reading between the end of the warm-up and the end of the run", hint));
        }
        Ok((times, values))
    }
}

/// Searches the params that have a range for the highest mean NSE. Choices stay as they are. `budget` counts points.
pub fn calibrate(study: &Study, workers: &dyn Workers, budget: Option<u64>) -> Result<Calibration, Error> {
    crate::precision::refuse(study, "calibrate")?;
    let model = &*study.model;
    if model.experiment.fits.is_empty() {
        let error = Diagnostic::error("the experiment has no `fit`, so there is nothing to calibrate against");
        return Err(error.hint("add one, as in `experiment { fit basin.flow to gauge }`").into());
    }
    let unfitted = |fit: &Fit| {
        let ((times, observed), unit) = (study.readings(fit)?, model[fit.series.member].unit.clone());
        Ok(Fitted {
            value: model.name(fit.value),
            series: model.path(fit.series),
            unit,
            times,
            observed,
            fitted: vec![],
        })
    };
    let unfitted = model.experiment.fits.iter().map(unfitted).collect::<Result<Vec<_>, Error>>()?;
    let (judge, watch) =
        (|results: &Results| score(&fitted(&unfitted, results)), Watch { fits: true, ..Watch::default() });
    let space = (study.some_factors("calibrate")?, vec![study.situation()?]);
    let (mut search, mut idle) = (Search::new((study, workers), space, budget, watch, &judge)?, vec![]);
    if !search.exhaust()? {
        search.explore()?;
        let is_perfect = |search: &Search| search.best().is_some_and(|best| search.tried[best].1.cost < PERFECT);
        for start in search.starts(4) {
            if !is_perfect(&search) {
                search.descend(start)?;
            }
        }
        if !is_perfect(&search) {
            search.evolve(1e-3, usize::from(!study.is_random))?;
        }
        idle = search.best().map(|best| search.descend(best)).transpose()?.unwrap_or_default();
    }
    let seed = if study.is_random { study.other_seed("confirmation") } else { study.seed() };
    let replications = search.history.replications;
    let best = search.best().map(|best| confirm(study, &mut search, best, seed, replications)).transpose()?;
    let fits = best.iter().filter(|best| best.count() > 0).flat_map(|best| fitted(&unfitted, best)).collect();
    let lack = "a fitted value was missing, or the run ended before the last reading,";
    let (history, status, mut remarks) = conclude(search, best.as_ref(), lack);
    remarks.splice(0..0, best.iter().flat_map(|best| doubts(study, &history, best, &idle)));
    Ok(Calibration { history, best, fits, status, remarks })
}

fn fitted(unfitted: &[Fitted], results: &Results) -> Vec<Fitted> {
    let mut values = results.fitted();
    unfitted
        .iter()
        .map(|fit| Fitted { fitted: values.by_ref().take(fit.times.len()).collect(), ..fit.clone() })
        .collect()
}

fn score(fits: &[Fitted]) -> Score {
    let scaled = fits.iter().flat_map(|fit| {
        let scale = (fit.yardstick() * fits.len() as f64).sqrt();
        fit.residuals().map(move |residual| residual / scale)
    });
    let residuals: Vec<_> = scaled.collect();
    match residuals.iter().map(|it| it * it).sum::<f64>() {
        cost if cost.is_finite() => Score {
            cost,
            objective: Some(cost),
            verdict: Verdict::Met,
            tentative: Verdict::Met,
            residuals,
            ..Score::NONE
        },
        _ => Score::NONE,
    }
}

/// A warning for each param whose value the series did not decide.
fn doubts(study: &Study, history: &History, best: &Results, idle: &[usize]) -> Vec<Diagnostic> {
    let each =
        history.factors.iter().zip(best.point.params.values()).enumerate().filter_map(|(at, (factor, value))| {
            let (path, range) = (&factor.path, factor.range);
            let warning = if idle.contains(&at) {
                Diagnostic::warning(format!(
                    "`{path}` does not change the fit near the best point, so its value says nothing"
                ))
                .hint("fix it with `--set`, or take its range away")
            } else if !range.whole && range.low < range.high && [range.low, range.high].contains(value) {
                Diagnostic::warning(format!("`{path}` is at an end of its range"))
                    .hint("the best fit may lie beyond it: widen the range if such values are possible")
            } else {
                return None;
            };
            Some(warning.at(study.model[factor.member].span))
        });
    each.collect()
}
