//! The page of `sweep`. It holds the figures of the points, and its scripts show those that the reader chooses.

use crate::blocks::{Block, Cell, Mark, Swept, Tone, labelled, shortened};
use crate::measures::{limits, percentiles, verdict_cell};
use crate::page::Page;
use crate::tables::ROOM;
use crate::{repeat, run};
use serde::Serialize;
use situa_model::{Goal, Instance, Type};
use situa_report::tables::{self, Room};
use situa_report::text::{Shown, certainty, counted, grouped, head, own_measure};
use situa_study::{Error, Listed, Question, Results, Study, Sweep, Verdict, in_unit};
use std::collections::HashMap;

const MOST_MEASURES: usize = 24;
/// Points times measures.
const MOST_FIGURES: usize = 40_000;
const MOST_ROWS: usize = 1000;
/// The option of a choice that lies within an option that is off.
const OFF: &str = "(does not apply)";

#[derive(Serialize)]
pub struct Explorer {
    controls: Vec<Control>,
    measures: Vec<Measure>,
    points: Vec<Point>,
    /// The position of the point that is shown first, and that is followed over time.
    first: usize,
}

/// Something that varies.
#[derive(Serialize)]
struct Control {
    name: String,
    /// With its unit.
    label: String,
    values: Vec<String>,
    /// The values as rising numbers, if they are numbers.
    numbers: Vec<f64>,
}

#[derive(Serialize)]
struct Measure {
    name: String,
    label: String,
    unit: Option<String>,
    marks: Vec<Mark>,
}

#[derive(Serialize)]
struct Point {
    name: String,
    /// The position of its value in each control.
    at: Vec<usize>,
    /// On the requirements, or on replications that are lacking.
    verdict: Option<Cell>,
    /// One for each measure. A partial point has none, since they may be biased.
    figures: Vec<Option<Figure>>,
}

#[derive(Serialize)]
struct Figure {
    text: String,
    mean: f64,
    interval: Option<(f64, f64)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    lines: Vec<(String, String)>,
}

impl Explorer {
    /// Of those measures that it has.
    pub fn positions(&self, results: &Results, measures: &[Instance]) -> Vec<usize> {
        let position = |&it: &Instance| self.measures.iter().position(|own| own.name == results.model.path(it));
        measures.iter().filter_map(position).collect()
    }
}

pub fn sweep(page: &mut Page, study: &Study, question: &Question, sweep: &Sweep) -> Result<(), Error> {
    let first = sweep.fullest();
    page.head("Sweep", run::facts_of_many(first, counted(sweep.points.len() as u64, "point")));
    let measures = page.measures(first);
    let measures = page.first(MOST_MEASURES, "measures", first.quantiles().chain(measures));
    let (controls, places) = controls(sweep);
    let kept = thinned(&controls, &places, MOST_FIGURES / measures.len().max(1));
    if kept.len() < places.len() {
        let (kept, all) = (grouped(kept.len() as u64), grouped(places.len() as u64));
        page.left_out.push(format!("Of {all} points, {kept} can be chosen, evenly spread. --json has them all."));
    }
    let opening = opening(sweep, &kept);
    page.sweep = Some(Explorer { first: opening, ..explorer(page, sweep, &measures, controls, &places, &kept) });

    let partial = sweep.points.iter().filter(|results| results.is_partial()).count() as u64;
    let mut blocks = Vec::from_iter((partial > 0).then(|| Block::Answer {
        text: format!("Partial: replications are lacking at {}.", counted(partial, "point")),
        details: vec!["Those are left out of the plots, since their figures may be biased.".into()],
        tone: Tone::Bad,
    }));
    blocks.extend(run::method(&sweep.points));
    if !page.is_chosen() {
        let curves = (0..measures.len()).map(|measure| Block::Swept(Swept::Curve { measure })).collect();
        let figures = Block::Swept(Swept::Figures { measures: (0..measures.len()).collect() });
        blocks.extend([Block::Controls, figures, Block::Grid { blocks: curves }]);
    }
    page.section("Results", blocks);
    let table = page.table(tables::points(sweep, &measures, Room { rows: MOST_ROWS, ..ROOM }), "points");
    page.section("Points", vec![table, Block::text(certainty(&sweep.points).join(" "))]);
    page.remarks();

    let others = kept.iter().filter(|&&at| at != kept[opening] && !sweep.points[at].is_partial());
    let named = [&kept[opening]].into_iter().chain(others).map(|&at| &sweep.points[at]);
    run::close_up(page, study, &named.map(|it| (it.point.show(&it.model), it)).collect::<Vec<_>>())?;
    let flags = match question {
        Question::Sweep { points: Some(Listed { file, .. }), .. } => {
            vec!["--points".into(), file.clone().unwrap_or("FILE".into())]
        }
        Question::Sweep { vary, .. } => {
            vary.iter().flat_map(|it| ["--vary".into(), format!("{}={}", it.name, it.values.join(","))]).collect()
        }
        _ => vec![],
    };
    repeat::section(page, study, "sweep", flags);
    Ok(())
}

/// The position among those that are kept of the most promising point that has all the values that are charted.
fn opening(sweep: &Sweep, kept: &[usize]) -> usize {
    let rank = |position: usize| {
        let results = &sweep.points[kept[position]];
        let cost = results.model.experiment.objective().and_then(|it| {
            Some(results.estimate(it.measure).mean()? * if it.goal == Goal::Maximize { -1.0 } else { 1.0 })
        });
        let size: u64 = results.model.members.iter().map(|it| u64::from(it.instances())).sum();
        let verdict = results.verdict();
        let class =
            (results.is_partial(), std::cmp::Reverse(size), verdict == Verdict::Broken, verdict != Verdict::Met);
        (class, cost.unwrap_or(f64::INFINITY), position)
    };
    (0..kept.len()).map(rank).min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).map_or(0, |it| it.2)
}

/// Each thing that has several values, and for each point the positions of its own. A list of points is one thing.
fn controls(sweep: &Sweep) -> (Vec<Control>, Vec<Vec<usize>>) {
    let model = &*sweep.fullest().model;
    let (mut controls, mut places) = (vec![], vec![vec![]; sweep.points.len()]);
    // `words` has the value of each point, and `numbers` each value that is a number.
    let mut add = |name: &str, label: String, words: Vec<String>, numbers: &[f64]| {
        let mut order: Vec<_> = (0..words.len()).collect();
        if !numbers.is_empty() {
            order.sort_by(|&a, &b| numbers[a].total_cmp(&numbers[b]));
        }
        let (mut control, mut known) =
            (Control { name: name.into(), label, values: vec![], numbers: vec![] }, HashMap::new());
        for point in order {
            known.entry(&words[point]).or_insert_with(|| {
                control.values.push(words[point].clone());
                control.numbers.extend(numbers.get(point));
                control.values.len() - 1
            });
        }
        if control.values.len() > 1 {
            places.iter_mut().zip(&words).for_each(|(place, word)| place.push(known[word]));
            controls.push(control);
        }
    };
    if sweep.is_listed {
        add("point", "point".into(), sweep.points.iter().map(|it| it.point.show(model)).collect(), &[]);
        return (controls, places);
    }
    for (position, axis) in sweep.axes.iter().enumerate() {
        let (unit, values) = (axis.unit.as_ref(), sweep.points.iter().map(|it| it.point.params.values()[position]));
        let numbers: Vec<_> = values.clone().filter(|_| axis.ty == Type::Number).map(|it| in_unit(it, unit)).collect();
        add(&axis.path, labelled(&axis.path, unit), values.map(|it| model.show(it, axis.ty, unit)).collect(), &numbers);
    }
    let mut choices: Vec<&String> = vec![];
    for (choice, _) in sweep.points.iter().flat_map(|it| &it.point.choices) {
        choices.extend((!choices.contains(&choice)).then_some(choice));
    }
    for choice in choices {
        let option =
            |it: &Results| it.point.choices.iter().find(|own| own.0 == *choice).map_or(OFF.into(), |own| own.1.clone());
        add(choice, choice.clone(), sweep.points.iter().map(option).collect(), &[]);
    }
    (controls, places)
}

/// The positions of at most so many points. The control with the most values loses every other one, until they fit.
fn thinned(controls: &[Control], places: &[Vec<usize>], most: usize) -> Vec<usize> {
    let (mut kept, mut strides): (Vec<_>, _) = ((0..places.len()).collect(), vec![1; controls.len()]);
    while kept.len() > most {
        let left = |&at: &usize| controls[at].values.len().div_ceil(strides[at]);
        let Some(longest) = (0..controls.len()).max_by_key(left).filter(|at| left(at) > 1) else { break };
        strides[longest] *= 2;
        kept.retain(|&point| places[point][longest].is_multiple_of(strides[longest]));
    }
    kept.truncate(most);
    if kept.is_empty() { vec![0] } else { kept }
}

fn explorer(
    page: &Page,
    sweep: &Sweep,
    measures: &[Instance],
    mut controls: Vec<Control>,
    places: &[Vec<usize>],
    kept: &[usize],
) -> Explorer {
    let model = &*sweep.fullest().model;
    // For each control, the positions of the values that a kept point has.
    let mut used = vec![];
    for (position, control) in controls.iter_mut().enumerate() {
        let mut own: Vec<_> = kept.iter().map(|&point| places[point][position]).collect();
        own.sort_unstable();
        own.dedup();
        control.values = own.iter().map(|&at| control.values[at].clone()).collect();
        control.numbers = own.iter().filter_map(|&at| control.numbers.get(at).copied()).collect();
        used.push(own);
    }
    let point = |&position: &usize| {
        let results = &sweep.points[position];
        let figure = |&measure: &Instance| {
            let measure = own_measure(results, model, measure).filter(|_| !results.is_partial())?;
            let (shown, short) = (Shown::of(results, measure), |value| shortened(value, 0.0));
            let interval = shown.interval.map(|(low, high)| (short(low), short(high)));
            let lines = percentiles(&page.report.percentiles, results, measure);
            Some(Figure { text: shown.text(), mean: short(shown.mean), interval, lines })
        };
        let lack = results.is_partial().then(|| Cell::toned(tables::shortage(results), Tone::Bad));
        Point {
            name: results.point.show(&results.model),
            at: places[position].iter().zip(&used).map(|(at, own)| own.partition_point(|it| it < at)).collect(),
            verdict: lack.or_else(|| verdict_cell(results)),
            figures: measures.iter().map(figure).collect(),
        }
    };
    let measure = |&it: &Instance| Measure {
        name: model.path(it),
        label: head(model, it),
        unit: crate::measures::unit_name(sweep.fullest(), it),
        marks: limits(model, it),
    };
    Explorer {
        measures: measures.iter().map(measure).collect(),
        points: kept.iter().map(point).collect(),
        controls,
        first: 0,
    }
}
