//! A grid of params and choices, on common random numbers.

use crate::choices::MOST_POINTS;
use crate::factor::no_factor;
use crate::point::can_vary;
use crate::rounds::Rounds;
use crate::{Error, Factor, Listed, Point, Results, Status, Study, Watch, Workers, gather, in_unit};
use serde::{Deserialize, Serialize};
use situa_diagnostics::Diagnostic;
use situa_model::{Instance, Kind, Member, Type, Unit};
use std::collections::BTreeSet;

/// A range that is swept without `--vary` gets at most this many values.
const STEPS: usize = 21;

/// A param or a choice, and its values as the user wrote them: expressions, options, `1..10` or `0..1 step 0.1`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Vary {
    pub name: String,
    pub values: Vec<String>,
}

/// A param that is swept.
#[derive(Clone, Debug)]
pub struct Axis {
    pub path: String,
    pub ty: Type,
    pub unit: Option<Unit>,
    /// In base units.
    pub values: Vec<f64>,
}

#[derive(Clone, Debug)]
pub struct Sweep {
    pub axes: Vec<Axis>,
    /// The first axis runs slowest, and the choices fastest. There is at least one.
    pub points: Vec<Results>,
    /// Whether they are the rows of a list, and no grid. An axis then has a value for each.
    pub is_listed: bool,
}

/// Every combination of the values and of the choices that the settings leave open. With nothing to vary, it takes
/// the params that have a range. With a list, it takes those points and no others.
pub fn sweep(study: &Study, workers: &dyn Workers, vary: &[Vary], listed: Option<&Listed>) -> Result<Sweep, Error> {
    let (axes, points) = layout(study, vary, listed)?;
    let batches: Vec<_> = points.into_iter().map(|point| study.batch(point)).collect();
    let mut points = gather(study, workers, &batches)?;
    let watch = &Watch::default();
    Rounds { study, workers, watch, on_part: &mut |_| Ok(()), is_comparison: false }.complete(&mut points)?;
    Ok(Sweep { axes, points, is_listed: listed.is_some() })
}

impl Sweep {
    /// The first point with the most measures. A structural param can change which there are.
    pub fn fullest(&self) -> &Results {
        let most = self.points.iter().rev().max_by_key(|it| it.measures().count());
        most.expect("there is a point")
    }

    pub fn status(&self) -> Status {
        self.points.iter().map(Results::status).max().unwrap_or(Status::Done)
    }

    pub fn remarks(&self, study: &Study) -> Vec<Diagnostic> {
        crate::remarks::of_points(study, &self.points)
    }
}

pub(crate) fn layout(study: &Study, vary: &[Vary], listed: Option<&Listed>) -> Result<(Vec<Axis>, Vec<Point>), Error> {
    match listed {
        None => grid(study, vary),
        Some(listed) if vary.is_empty() => listed.points(study),
        Some(_) => Err(Diagnostic::error("`--points` and `--vary` do not go together").hint("keep one").into()),
    }
}

fn fixed_and_varied(name: &str) -> Error {
    Diagnostic::error(format!("`{name}` is both fixed and varied")).hint("keep one").into()
}

/// The instances of a param or a choice that is neither fixed nor among those that are `varied` so far, which it joins.
pub(crate) fn free_instances(
    study: &Study,
    name: &str,
    varied: &mut BTreeSet<Instance>,
) -> Result<Vec<Instance>, Error> {
    let instances = study.model.find(name, "param or choice", can_vary)?;
    if !instances.iter().all(|&instance| varied.insert(instance)) {
        return Err(Diagnostic::error(format!("the sweep names `{name}` twice")).hint("keep one").into());
    }
    let mut fixed = study.settings.set.iter().chain(&study.settings.choose);
    let is_varied = |all: Vec<_>| !all.is_empty() && all.iter().all(|it| instances.contains(it));
    if fixed.any(|(path, _)| study.model.find(path, "", can_vary).is_ok_and(is_varied)) {
        return Err(fixed_and_varied(name));
    }
    Ok(instances)
}

fn grid(study: &Study, vary: &[Vary]) -> Result<(Vec<Axis>, Vec<Point>), Error> {
    let (model, mut axes, mut situations) = (&*study.model, Vec::new(), study.situations()?);
    let mut varied = BTreeSet::new();
    for Vary { name, values } in vary {
        let instances = free_instances(study, name, &mut varied)?;
        let Some(first) = instances.first().filter(|_| !values.is_empty()) else {
            return Err(Diagnostic::error(format!("`{name}` has no values to take")).into());
        };
        if matches!(model[first.member].kind, Kind::Param(_)) {
            axes.push(axis(study, name, &model[first.member], values)?);
            continue;
        }
        for option in values {
            let point = Point { params: Default::default(), choices: vec![(name.clone(), option.clone())] };
            crate::choices::Choices::new(model, &study.settings, &point)?;
        }
        let paths: Vec<_> = instances.iter().map(|&instance| model.path(instance)).collect();
        let position = |situation: &Point| {
            let own = situation.choices.iter().filter(|(choice, _)| paths.contains(choice));
            let mut positions =
                own.map(|(_, on)| values.iter().position(|it| it.trim_matches('`') == on.trim_matches('`')));
            positions.try_fold(0, |_, position| position)
        };
        situations.retain(|situation| position(situation).is_some());
        if situations.is_empty() {
            return Err(fixed_and_varied(name));
        }
        situations.sort_by_cached_key(position);
    }
    if vary.is_empty() {
        axes = study.factors()?.into_iter().map(whole_range).collect();
        if axes.is_empty() && situations.len() < 2 {
            return Err(no_factor("sweep").hint("or say which values to try: --vary fleet=4,8,12").into());
        }
    }
    if axes.iter().fold(situations.len(), |count, axis| count.saturating_mul(axis.values.len())) > MOST_POINTS {
        return Err(too_many().into());
    }
    let mut points = situations;
    for Axis { path, values, .. } in axes.iter().rev() {
        let with = |value: f64, point: &Point| Point {
            params: point.params.with(0, path, value),
            choices: point.choices.clone(),
        };
        points = values.iter().flat_map(|&value| points.iter().map(move |point| with(value, point))).collect();
    }
    Ok((axes, points))
}

pub(crate) fn too_many() -> Diagnostic {
    Diagnostic::error("the sweep has more than the limit of 1 million points")
        .hint("give fewer values with `--vary`, fix choices with `--choose`, or let `situa optimize` search")
}

/// Drops the rounding of a sum or of a change of unit, so that the third step of 0.1 is 0.3.
fn tidy(value: f64, size: f64, unit: Option<&Unit>) -> f64 {
    let shown = if value.abs() < 1e-13 * size { 0.0 } else { in_unit(value, unit) };
    format!("{shown:.13e}").parse().unwrap_or(shown) * unit.map_or(1.0, |unit| unit.scale)
}

fn whole_range(factor: Factor) -> Axis {
    let count = factor.levels().map_or(STEPS.div_ceil(2), |levels| STEPS.min(levels as usize));
    let (low, high) = (factor.range.low, factor.range.high);
    let value = |step: usize| match low + (high - low) * step as f64 / (count - 1).max(1) as f64 {
        value if factor.range.whole => factor.value(factor.share(value)),
        value => tidy(value, high - low, factor.unit.as_ref()),
    };
    let mut values: Vec<_> = (0..count).map(value).collect();
    values.dedup();
    Axis { path: factor.path, ty: Type::Number, unit: factor.unit, values }
}

/// A value alone; or the ends of a range, and perhaps its step.
pub(crate) fn terms(text: &str) -> Vec<&str> {
    match text.split_once("..").filter(|_| !text.contains('(')) {
        Some((low, rest)) => [low].into_iter().chain(rest.splitn(2, " step ")).map(str::trim).collect(),
        None => vec![text],
    }
}

pub(crate) fn axis(study: &Study, name: &str, param: &Member, written: &[String]) -> Result<Axis, Error> {
    let all: Vec<_> = written.iter().flat_map(|text| terms(text)).collect();
    let bare = all.iter().find(|text| text.parse::<f64>().is_ok_and(|number| number != 0.0));
    let is_quantity = |text: &str| text.starts_with(|it: char| !it.is_alphabetic()) && text.parse::<f64>().is_err();
    let has_unit = |text: &str| text.ends_with('%') || param.unit.is_some() && is_quantity(text);
    if let (Some(bare), Some(other)) = (bare, all.last().filter(|text| has_unit(text))) {
        let error = Diagnostic::error(format!("of the values of `{name}`, `{other}` has a unit and `{bare}` has none"));
        return Err(error.hint("write the unit with each value, as in --vary \"wait=5 min,10 min\"").into());
    }
    let asked = all.iter().map(|text| (name.to_string(), text.to_string())).collect();
    let (mut numbers, mut values) = (study.evaluate(vec![], asked)?.values.into_iter(), Vec::new());
    let unit = param.unit.as_ref();
    for text in written {
        let (low, high, step) = match numbers.by_ref().take(terms(text).len()).collect::<Vec<_>>()[..] {
            [low, high] => (low, high, unit.map_or(1.0, |unit| unit.scale)),
            [low, high, step] => (low, high, step),
            ref alone => {
                values.extend(alone);
                continue;
            }
        };
        let steps = ((high - low) / step + 1e-9).floor();
        if param.ty != Type::Number || step == 0.0 || steps < 0.0 || steps == 0.0 && low != high {
            let error = Diagnostic::error(format!("the range `{text}` of `{name}` has no steps"));
            return Err(error.hint("write a range of numbers as `1..10` or `0..1 step 0.25`").into());
        }
        if steps + values.len() as f64 >= MOST_POINTS as f64 {
            return Err(too_many().into());
        }
        values.extend((0..=steps as u32).map(|count| tidy(low + f64::from(count) * step, step.abs(), unit)));
    }
    Ok(Axis { path: name.into(), ty: param.ty, unit: param.unit.clone(), values })
}
