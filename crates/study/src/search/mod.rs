//! A search over ranged params and choices, on common random numbers.
//!
//! Which points it tries follows from the seed and the results alone, so a search that is given its stored
//! replications again takes the same way.

mod descent;
mod evolution;
mod linear;
mod population;
mod stages;

use crate::choices::MOST_POINTS;
use crate::difference::Sample;
use crate::factor::{paths_of, point_at};
use crate::remarks::Remarks;
use crate::rounds::{Allowance, Rounds};
use crate::{Batch, Error, Factor, Point, Results, Status, Study, Verdict, Warmup, Watch, Workers, gather};
use situa_diagnostics::Diagnostic;
use situa_model::Model;
use std::cmp::Ordering;
use std::collections::HashMap;
use std::sync::Arc;

/// So many points that break a requirement before any run take as much of the budget as one that is run.
const UNRUN_FOR_ONE: usize = 100;

/// How a search went.
#[derive(Clone, Debug)]
pub struct History {
    /// The study's own.
    pub model: Arc<Model>,
    pub auto_warmup: Option<Arc<Warmup>>,
    pub factors: Vec<Factor>,
    pub seed: u64,
    pub is_random: bool,
    /// At each point.
    pub replications: u64,
    /// The most points that it could try.
    pub budget: u64,
    /// In the order in which they were tried.
    pub trials: Vec<Trial>,
    pub stop: Stop,
    /// The points at which a replication failed, or the model could not be built.
    pub failed: u64,
}

#[derive(Clone, Debug)]
pub struct Trial {
    pub point: Point,
    /// The mean of the objective in base units, or for a calibration the mean of 1 − NSE. There is none if a
    /// replication failed or a value was missing.
    pub objective: Option<f64>,
    pub verdict: Verdict,
    /// With several objectives, the value of each; `objective` is then the first.
    pub objectives: Vec<f64>,
    /// It broke a requirement that params and choices decide, and so was not run.
    pub is_unrun: bool,
    /// With one objective, it is better than all before it: nearer to meeting the requirements, or as near with a better objective.
    pub is_best_so_far: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// Every point was tried.
    Exhausted,
    /// It found nothing better.
    Converged,
    Budget,
    Interrupted,
}

impl Stop {
    pub fn word(self) -> &'static str {
        match self {
            Stop::Exhausted => "exhausted",
            Stop::Converged => "converged",
            Stop::Budget => "budget",
            Stop::Interrupted => "interrupted",
        }
    }
}

/// How good a point is. Less is better.
#[derive(Clone, Debug)]
pub(crate) struct Score {
    /// Infinite where there is none.
    pub cost: f64,
    pub objective: Option<f64>,
    pub verdict: Verdict,
    /// The verdict that it is ranked by, which does not wait for more of a flat sample.
    pub tentative: Verdict,
    /// For each requirement, how far its mean is on the wrong side and how far its interval reaches that way.
    pub gaps: Vec<(f64, f64)>,
    /// The cost is the sum of their squares, if there are any.
    pub residuals: Vec<f64>,
    /// With several objectives, one for each.
    pub samples: Vec<Sample>,
    /// If it was not run, how far it is from meeting the requirements that need no run.
    pub breach: Option<f64>,
}

impl Score {
    pub const NONE: Score = Score {
        cost: f64::INFINITY,
        objective: None,
        verdict: Verdict::Undecided,
        tentative: Verdict::Undecided,
        gaps: vec![],
        residuals: vec![],
        samples: vec![],
        breach: None,
    };

    /// Whether it can be set against others.
    pub fn is_ranked(&self) -> bool {
        self.objective.is_some() || self.breach.is_some()
    }

    /// How far it is from meeting the requirements with intervals that are `margin` times as wide.
    pub fn violation(&self, margin: f64) -> f64 {
        let sum: f64 = self.gaps.iter().map(|(over, reach)| (over + margin * reach).max(0.0)).sum();
        match self.tentative {
            _ if self.objective.is_none() => f64::INFINITY,
            Verdict::Met if margin <= 1.0 => 0.0,
            Verdict::Undecided | Verdict::Broken if margin >= 1.0 => sum.max(f64::MIN_POSITIVE),
            _ => sum + 0.0,
        }
    }

    pub fn order(&self, other: &Score, margin: f64) -> Ordering {
        let breach = |score: &Score| score.breach.unwrap_or(f64::INFINITY);
        self.violation(margin)
            .total_cmp(&other.violation(margin))
            .then(breach(self).total_cmp(&breach(other)))
            .then((self.cost + 0.0).total_cmp(&(other.cost + 0.0)))
    }
}

/// A situation by its position, and a share of each factor's range.
#[derive(Clone, Debug)]
pub(crate) struct Spot {
    pub situation: usize,
    pub shares: Vec<f64>,
}

pub(crate) struct Search<'a> {
    study: &'a Study,
    workers: &'a dyn Workers,
    watch: Watch,
    judge: &'a dyn Fn(&Results) -> Score,
    situations: Vec<Point>,
    pub history: History,
    /// One for each trial. Their residuals are not kept.
    pub tried: Vec<(Spot, Score)>,
    known: HashMap<(usize, Vec<u64>), usize>,
    best: usize,
    /// The most of the budget that may be spent by the end of the present stage.
    limit: usize,
    /// Whether the work of the first point is yet to decide the number of replications.
    pub finds_its_number: bool,
    /// Whether requirements are tested before a run, and how many points have failed that.
    pub screens: bool,
    unrun: usize,
    pub status: Status,
    pub remarks: Remarks,
}

impl<'a> Search<'a> {
    pub fn new(
        (study, workers): (&'a Study, &'a dyn Workers),
        (factors, situations): (Vec<Factor>, Vec<Point>),
        budget: Option<u64>,
        watch: Watch,
        judge: &'a dyn Fn(&Results) -> Score,
    ) -> Result<Self, Error> {
        let dimensions = (factors.len() as u64 + 1) * if situations.len() > 1 { 2 } else { 1 };
        let usual = dimensions * if study.is_random { 200 } else { 2000 };
        let budget = budget.unwrap_or(usual.min(MOST_POINTS as u64));
        if !(1..=MOST_POINTS as u64).contains(&budget) {
            return Err(Diagnostic::error("a budget is from 1 point to the limit of 1 million points").into());
        }
        let (seed, replications) = (study.seed(), study.batch(Point::default()).count());
        let (model, auto_warmup) = (study.model.clone(), study.warmup.clone());
        let history = History {
            model,
            auto_warmup,
            factors,
            seed,
            is_random: study.is_random,
            replications,
            budget,
            trials: vec![],
            stop: Stop::Converged,
            failed: 0,
        };
        let (known, remarks, limit) = (HashMap::new(), Remarks::default(), budget as usize);
        let status = Status::Done;
        Ok(Search {
            study,
            workers,
            watch,
            judge,
            situations,
            history,
            tried: vec![],
            known,
            best: 0,
            limit,
            finds_its_number: false,
            screens: false,
            unrun: 0,
            status,
            remarks,
        })
    }

    /// Whether some requirement needs no run in some situation, at the middle of the ranges.
    pub fn has_decided_requirement(&self) -> bool {
        let middle = |situation| self.point(&Spot { situation, shares: vec![0.5; self.history.factors.len()] });
        let mut situations = (0..self.situations.len()).step_by(self.situations.len().div_ceil(16));
        !self.study.model.experiment.requirements.is_empty()
            && situations.any(|it| !self.study.decided(&middle(it)).is_empty())
    }

    pub fn is_interrupted(&self) -> bool {
        self.history.stop == Stop::Interrupted
    }

    /// How many more points can be run.
    fn room(&self) -> usize {
        self.room_for_unrun() / UNRUN_FOR_ONE
    }

    fn room_for_unrun(&self) -> usize {
        if self.is_interrupted() || self.tried.len() >= MOST_POINTS {
            return 0;
        }
        (self.limit * UNRUN_FOR_ONE).saturating_sub(self.points_run() * UNRUN_FOR_ONE + self.unrun)
    }

    pub fn points_run(&self) -> usize {
        self.tried.len() - self.unrun
    }

    fn point(&self, spot: &Spot) -> Point {
        point_at(
            &self.history.factors,
            &paths_of(&self.history.factors),
            &spot.shares,
            &self.situations[spot.situation],
        )
    }

    fn breach(&self, spot: &Spot) -> Option<f64> {
        self.screens.then(|| self.study.breach(&self.point(spot))).flatten()
    }

    /// In points that are not run.
    fn price(&self, spot: &Spot) -> usize {
        if self.breach(spot).is_some() { 1 } else { UNRUN_FOR_ONE }
    }

    /// The best trial, if any is ranked.
    pub fn best(&self) -> Option<usize> {
        self.tried.get(self.best).filter(|(_, score)| score.is_ranked()).map(|_| self.best)
    }

    fn order(&self, a: usize, b: usize) -> Ordering {
        self.tried[a].1.order(&self.tried[b].1, 1.0)
    }

    /// The trials that are ranked, the best first.
    pub fn ranking(&self) -> Vec<usize> {
        let mut ranking: Vec<_> = (0..self.tried.len()).filter(|&it| self.tried[it].1.is_ranked()).collect();
        ranking.sort_by(|&a, &b| self.order(a, b));
        ranking
    }

    fn key(&self, spot: &Spot) -> (usize, Vec<u64>) {
        let values =
            self.history.factors.iter().zip(&spot.shares).map(|(factor, &share)| factor.value(share).to_bits());
        (spot.situation, values.collect())
    }

    /// The trial of each spot; or nothing, if the budget or an interrupt left some untried.
    fn visit(&mut self, spots: &[Spot]) -> Result<Option<Vec<usize>>, Error> {
        let mut keys = std::collections::HashSet::new();
        let new = spots.iter().filter(|spot| !self.known.contains_key(&self.key(spot)) && keys.insert(self.key(spot)));
        let (mut room, mut runnable, mut unrun) = (self.room_for_unrun(), Vec::new(), Vec::new());
        for spot in new {
            let breach = self.breach(spot);
            let Some(left) = room.checked_sub(if breach.is_some() { 1 } else { UNRUN_FOR_ONE }) else { break };
            room = left;
            match breach {
                Some(_) => unrun.push((
                    spot,
                    Score { breach, verdict: Verdict::Broken, tentative: Verdict::Broken, ..Score::NONE },
                )),
                None => runnable.push(spot.clone()),
            }
        }
        self.unrun += unrun.len();
        unrun.into_iter().for_each(|(spot, score)| self.keep(spot, self.point(spot), &score));
        self.score(&runnable)?;
        Ok(spots.iter().map(|spot| self.known.get(&self.key(spot)).copied()).collect())
    }

    fn batch(&self, point: Point) -> Batch {
        let batch = Batch { watch: self.watch.clone(), ..self.study.batch(point) };
        let first = batch.replications.start;
        Batch { replications: first..first + self.history.replications, ..batch }
    }

    /// Runs the spots, also those that are known, and gives their scores up to an interrupt.
    fn score(&mut self, spots: &[Spot]) -> Result<Vec<Score>, Error> {
        /// Their models are checked twice, so they must all fit the study's cache when params are structural.
        const STRUCTURES_AT_ONCE: usize = 24;
        let (study, mut scores) = (self.study, Vec::new());
        let is_structural = self.history.factors.iter().any(|factor| study.is_structural(factor.member));
        for spots in spots.chunks(if is_structural { STRUCTURES_AT_ONCE } else { 4096 }) {
            let points: Vec<_> =
                spots.iter().map(|spot| self.point(spot)).map(|it| (study.model_at(&it).err(), it)).collect();
            let runnable = || points.iter().filter(|(refusal, _)| refusal.is_none()).map(|(_, point)| point.clone());
            if std::mem::take(&mut self.finds_its_number)
                && let Some(first) = runnable().next()
            {
                let first = gather(study, self.workers, &[self.batch(first)])?;
                self.history.replications = Allowance::of(study, &first, self.history.budget).usual();
            }
            let batches: Vec<_> = runnable().map(|point| self.batch(point)).collect();
            let [done, most] = [self.points_run() as u64, self.history.budget].map(|it| it * self.history.replications);
            let mut all = study.as_part_of(done, most, || gather(study, self.workers, &batches))?.into_iter();
            for (spot, (refusal, point)) in spots.iter().zip(points) {
                let results = if refusal.is_none() { all.next() } else { None };
                if results.as_ref().is_some_and(|it| it.undone() > 0) {
                    (self.history.stop, self.status) = (Stop::Interrupted, Status::Unfinished);
                    return Ok(scores);
                }
                let whole = results.as_ref().filter(|it| !it.is_partial());
                let score = whole.map_or(Score::NONE, self.judge);
                if !self.known.contains_key(&self.key(spot)) {
                    self.history.failed += u64::from(whole.is_none());
                    self.status = self.status.max(results.as_ref().map_or(Status::Failed, Results::status));
                    results.iter().for_each(|results| self.remarks.add_errors(study, results));
                    self.remarks.add(refusal.map(|it| it.plain()).unwrap_or_default(), || point.show(&study.model));
                    self.keep(spot, point, &score);
                }
                scores.push(score);
            }
        }
        Ok(scores)
    }

    fn keep(&mut self, spot: &Spot, point: Point, score: &Score) {
        let (position, objective, verdict) = (self.tried.len(), score.objective, score.verdict);
        self.known.insert(self.key(spot), position);
        self.tried.push((
            spot.clone(),
            Score { residuals: vec![], gaps: score.gaps.clone(), samples: score.samples.clone(), ..*score },
        ));
        if self.order(position, self.best).is_lt() {
            self.best = position;
        }
        let objectives: Vec<_> = score.samples.iter().map(Sample::value).collect();
        let is_best_so_far = self.best() == Some(position) && objective.is_some() && objectives.is_empty();
        self.history.trials.push(Trial {
            point,
            objective,
            verdict,
            objectives,
            is_unrun: score.breach.is_some(),
            is_best_so_far,
        });
    }

    /// Runs trials again on other numbers. Gives nothing after an interrupt.
    pub fn again(&mut self, trials: &[usize], seed: u64, replications: u64) -> Result<Option<Vec<Results>>, Error> {
        if self.is_interrupted() {
            return Ok(None);
        }
        let batch = |&trial: &usize| Batch {
            point: self.history.trials[trial].point.clone(),
            seed,
            replications: 1..replications + 1,
            watch: self.watch.clone(),
        };
        let all = gather(self.study, self.workers, &trials.iter().map(batch).collect::<Vec<_>>())?;
        Ok(self.heed(&all).then_some(all))
    }

    /// Goes on with a confirmation that has seen next to no failure, since a search is drawn to such points: to the
    /// default number for its points, and at least to the replications of the whole search between them.
    pub fn prolong(&mut self, all: &mut [Results]) -> Result<(), Error> {
        let allowance = Allowance::of(self.study, all, 1);
        let (study, workers, watch) = (self.study, self.workers, &self.watch);
        let mut rounds = Rounds { study, workers, watch, on_part: &mut |_| Ok(()), is_comparison: false };
        rounds.reach(all, self.history.replications.saturating_mul(self.points_run() as u64) / all.len() as u64)?;
        rounds.reach_default(all, allowance, u64::MAX)?;
        self.heed(all);
        Ok(())
    }

    /// Takes note of the failures of further runs. Gives whether they were all done.
    fn heed(&mut self, all: &[Results]) -> bool {
        if all.iter().any(|results| results.undone() > 0) {
            (self.history.stop, self.status) = (Stop::Interrupted, Status::Unfinished);
            return false;
        }
        for results in all {
            self.status = self.status.max(results.status());
            self.remarks.add_errors(self.study, results);
        }
        true
    }
}
