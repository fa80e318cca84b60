//! The page of `sweep`.

use crate::blocks::{Axis, Block, Plot, Series, Tone, labelled};
use crate::measures::{by_importance, limits, side_by_side};
use crate::page::Page;
use crate::tables::ROOM;
use crate::{repeat, run};
use situa_model::{Instance, Type};
use situa_report::tables::{self, Room};
use situa_report::text::{Shown, certainty, counted, head, own_measure};
use situa_study::{Error, Listed, Question, Study, Sweep, in_unit};
use std::sync::Arc;

const MOST_MEASURES: usize = 8;
const MOST_ROWS: usize = 1000;
/// Each has a colour of its own.
const MOST_LINES: usize = 8;
const MOST_ON_A_LINE: usize = 1000;
const OVER_TIME: usize = 5;

pub fn sweep(study: &Study, question: &Question, sweep: &Sweep, record: &[String]) -> Result<String, Error> {
    let (mut page, first) = (Page::new("Sweep", &study.source.path), sweep.fullest());
    page.facts = run::facts_of_many(first, counted(sweep.points.len() as u64, "point"));
    let measures = page.first(MOST_MEASURES, "measures", first.quantiles().chain(by_importance(first)));
    let partial = sweep.points.iter().filter(|results| results.is_partial()).count() as u64;
    let mut blocks = Vec::from_iter((partial > 0).then(|| Block::Answer {
        text: format!("Partial: replications are lacking at {}.", counted(partial, "point")),
        details: vec!["Those are left out of the plots, since their figures may be biased.".into()],
        tone: Tone::Bad,
    }));
    blocks.extend(run::method(&sweep.points));
    blocks.push(Block::Grid { blocks: plots(&mut page, sweep, &measures) });
    blocks.push(Block::text(if first.is_random { "Each point is a mean, with its 95% interval." } else { "" }));
    blocks.push(page.table(tables::points(sweep, &measures, Room { rows: MOST_ROWS, ..ROOM }), "points"));
    blocks.push(Block::text(certainty(&sweep.points).join(" ")));
    page.section("Results", blocks);
    page.remarks(study, sweep.remarks(study));

    let alike: Vec<_> = sweep.points.iter().filter(|it| Arc::ptr_eq(&it.model, &first.model)).collect();
    if alike.len() < sweep.points.len() {
        page.left_out.push("The time charts are only of points that have one and the same structure.".into());
    }
    let (last, count) = (alike.len() - 1, alike.len().min(OVER_TIME));
    let some = (0..count).map(|step| alike[step * last / (count - 1).max(1)]);
    let some: Vec<_> = some.map(|results| (results.point.show(&results.model), results)).collect();
    page.left_out.extend((count <= last).then(|| format!("The time charts are of {count} points, evenly spread.")));
    run::close_up(&mut page, study, &some, record)?;
    let flags = match question {
        Question::Sweep { points: Some(Listed { file, .. }), .. } => {
            vec!["--points".into(), file.clone().unwrap_or("FILE".into())]
        }
        Question::Sweep { vary, .. } => {
            vary.iter().flat_map(|it| ["--vary".into(), format!("{}={}", it.name, it.values.join(","))]).collect()
        }
        _ => vec![],
    };
    repeat::section(&mut page, study, "sweep", flags);
    Ok(page.html())
}

/// For each measure, a line along the param with the most values for each setting of all the rest.
fn plots(page: &mut Page, sweep: &Sweep, measures: &[Instance]) -> Vec<Block> {
    let model = &*sweep.fullest().model;
    let along = sweep.axes.iter().enumerate().rev().max_by_key(|(_, axis)| axis.values.len());
    let Some((position, axis)) = along.filter(|_| !sweep.is_listed) else {
        let whole = sweep.points.iter().filter(|it| !it.is_partial()).map(|it| (it.point.show(model), it));
        let whole = page.first(2 * MOST_LINES, "points in the plots", whole);
        return measures.iter().filter(|_| !whole.is_empty()).map(|&measure| side_by_side(&whole, measure)).collect();
    };
    // The points are a grid: those of one line stand `stride` apart.
    let slower: usize = sweep.axes[..=position].iter().map(|axis| axis.values.len()).product();
    let (length, stride) = (axis.values.len(), sweep.points.len() / slower);
    let (all, count) = (sweep.points.len() / length, MOST_LINES.min(sweep.points.len() / length));
    page.left_out
        .extend((count < all).then(|| format!("Of {all} lines in each plot, {count} are shown, evenly spread.")));
    let lines = (0..count).map(|step| step * (all - 1) / (count - 1).max(1));
    let starts: Vec<_> = lines.map(|line| line / stride * stride * length + line % stride).collect();
    let mut steps: Vec<_> = (0..length).step_by(length.div_ceil(MOST_ON_A_LINE)).collect();
    page.left_out
        .extend((steps.len() < length).then(|| format!("Each line has {} of its {length} points.", steps.len())));
    steps.sort_by(|&a, &b| axis.values[a].total_cmp(&axis.values[b]));

    let is_number = axis.ty == Type::Number;
    let names = steps.iter().filter(|_| !is_number).map(|&step| model.show(axis.values[step], axis.ty, None));
    let x = Axis { names: names.collect(), ..Axis::new(labelled(&axis.path, axis.unit.as_ref())) };
    let series = |start: usize, measure: Instance| {
        let mut rest = sweep.points[start].point.clone();
        rest.params = rest.params.without(position);
        let mut series = Series { name: rest.show(model), line: true, dots: steps.len() <= 60, ..Series::default() };
        for (rank, &step) in steps.iter().enumerate() {
            let results = &sweep.points[start + step * stride];
            let shown =
                own_measure(results, model, measure).filter(|_| !results.is_partial()).map(|it| Shown::of(results, it));
            let at = if is_number { in_unit(axis.values[step], axis.unit.as_ref()) } else { rank as f64 };
            series.push(at, shown.as_ref().map_or(f64::NAN, |it| it.mean), shown.and_then(|it| it.interval));
        }
        series
    };
    let plot = |&measure: &Instance| {
        Block::Plot(Plot {
            caption: format!("{} over {}", model.path(measure), axis.path),
            x: x.clone(),
            y: Axis::new(head(model, measure)),
            series: starts.iter().map(|&start| series(start, measure)).collect(),
            marks: limits(model, measure),
        })
    };
    measures.iter().map(plot).collect()
}
