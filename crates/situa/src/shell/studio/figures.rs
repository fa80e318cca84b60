//! The measures of `run`, while its replications come in.

use super::Preview;
use crate::shell::message_json;
use crate::{Error, Message};
use serde::Deserialize;
use serde_json::{Value, json};
use situa_model::{Goal, Instance, Type};
use situa_report::text::{Digits, Shown, certainty, requirement};
use situa_study::{Batch, Delivery, Difference, Point, Results, Study, Take, Threads, Watch, Workers, in_unit, reach};
use std::cell::RefCell;
use std::collections::HashMap;
use std::time::{Duration, Instant};

const MOST_MEASURES: usize = 60;

/// The replications whose values are handed on, to be pinned.
const MOST_KEPT: usize = 10_000;

/// Light models have an interval by then.
const FIRST_PAUSE: Duration = Duration::from_millis(25);
const PAUSE: Duration = Duration::from_millis(120);

/// A measure of an earlier result.
#[derive(Deserialize)]
pub struct Pinned {
    unit: Option<String>,
    /// For each replication from the first, in base units.
    values: Vec<Option<f64>>,
}

/// Works as [`Threads`] do, and tells the figures so far from time to time.
struct Teller<'a> {
    pinned: &'a HashMap<String, Pinned>,
    tell: &'a dyn Fn(Value),
    progress: RefCell<SoFar>,
}

struct SoFar {
    results: Results,
    /// How many replications have been told of.
    told: usize,
    /// When to tell next.
    due: Instant,
}

impl Preview {
    /// Tells the figures several times, the last time with just the replications and numbers of `situa run`. The first
    /// replication that fails ends the work, since the others alone would be biased.
    pub fn figures(&self, pinned: &HashMap<String, Pinned>, tell: &dyn Fn(Value)) -> Result<(), Error> {
        let study = &self.study;
        let results = Results::new(study, Point::default(), study.seed())?;
        let teller = Teller {
            pinned,
            tell,
            progress: RefCell::new(SoFar { results, told: 0, due: Instant::now() + FIRST_PAUSE }),
        };
        let watch = Watch { figures: true, ..Watch::default() };
        let results = situa_study::run(study, &teller, &watch, &mut |_| Ok(()))?;
        let mut figures = teller.figures(&results, teller.progress.borrow().told, true);
        let warnings = Message::all(&results.warnings(), &results.model.sources);
        figures["warnings"] = warnings.iter().map(message_json).collect();
        figures["certainty"] = certainty([&results]).join(" ").into();
        tell(figures);
        Ok(())
    }
}

impl Workers for Teller<'_> {
    fn work(&self, study: &Study, batches: &[Batch], take: Take) -> Result<(), situa_study::Error> {
        Threads.work(study, batches, &mut |position, delivery| {
            if let Delivery::Record(record) = &delivery {
                let SoFar { results, told, due } = &mut *self.progress.borrow_mut();
                results.asked += 1;
                results.add(record.clone());
                if record.failure.is_some() {
                    let diagnostics = results.errors(study);
                    let sources = results.model.sources.clone().into();
                    return Err(situa_study::Error { status: results.status(), diagnostics, sources });
                }
                if Instant::now() >= *due {
                    (self.tell)(self.figures(results, *told, false));
                    *told = results.count();
                    *due = Instant::now() + PAUSE;
                }
            }
            take(position, delivery)
        })
    }
}

impl Teller<'_> {
    fn figures(&self, results: &Results, told: usize, is_final: bool) -> Value {
        let model = &*results.model;
        let mut measures: Vec<_> = results.quantiles().chain(results.measures()).collect();
        measures.sort_by_key(|it| model[it.member].instances() > 1);
        let shown = measures.iter().take(MOST_MEASURES).map(|&it| self.measure(results, it, told, is_final));
        json!({
            "count": results.count(),
            "is_random": results.is_random,
            "is_final": is_final,
            "measures": shown.collect::<Value>(),
            "more": measures.len().saturating_sub(MOST_MEASURES),
        })
    }

    /// A requirement is judged only at the end: a verdict that is looked at again and again is wrong too often.
    fn measure(&self, results: &Results, measure: Instance, told: usize, is_final: bool) -> Value {
        let model = &*results.model;
        let member = &model[measure.member];
        let shown = Shown::of(results, measure);
        let path = model.path(measure);
        let unit = member.unit.as_ref().map(|unit| &unit.name);
        let objectives = model.experiment.objectives.iter().filter(|it| it.measure == measure);
        let goals = objectives.map(|it| if it.goal == Goal::Maximize { "maximize" } else { "minimize" });
        let verdicts = if is_final { results.verdicts() } else { vec![] };
        let required = model.experiment.requirements.iter().enumerate().filter(|(_, it)| it.measure == measure);
        let required = required.map(|(at, it)| (requirement(model, it), verdicts.get(at).map(|it| it.word())));
        let pinned = self.pinned.get(&path).filter(|it| it.unit.as_ref() == unit);
        json!({
            "name": path,
            "unit": unit,
            "is_probability": member.ty == Type::Bool && shown.word.is_none(),
            "value": shown.value(),
            "text": shown.text(),
            "confidence": shown.confidence(),
            "flatness": shown.flatness,
            "missing": shown.missing,
            "mean": shown.mean,
            "interval": shown.interval,
            "spread": shown.spread,
            "goals": goals.collect::<Vec<_>>(),
            "requirements": required.collect::<Vec<_>>(),
            "difference": pinned.and_then(|pinned| difference(results, measure, pinned)),
            "new_values": results.values(measure).into_iter().take(MOST_KEPT).skip(told).collect::<Vec<_>>(),
        })
    }
}

fn difference(results: &Results, measure: Instance, pinned: &Pinned) -> Option<Value> {
    let member = &results.model[measure.member];
    if matches!(member.ty, Type::Enum(_)) {
        return None;
    }
    let earlier: Vec<_> = pinned.values.iter().map(|value| value.unwrap_or(f64::NAN)).collect();
    let difference = Difference::from_earlier(results, measure, &earlier)?;
    let shown = |value| in_unit(value, member.unit.as_ref());
    let mean = shown(difference.mean);
    let interval = difference.interval.map(|(low, high)| (shown(low), shown(high)));
    let interval = interval.filter(|(low, high)| low < high && (high - low).is_finite());
    let digits = Digits::of(interval);
    let half = interval.map(|interval| format!(" ± {}", digits.show(reach(mean, interval))));
    Some(json!({
        "text": format!("{}{}{}", if mean > 0.0 { "+" } else { "" }, digits.show(mean), half.unwrap_or_default()),
        "mean": mean,
        "is_clear": difference.doubt.is_none(),
        "pairs": results.count().min(earlier.len()),
    }))
}
