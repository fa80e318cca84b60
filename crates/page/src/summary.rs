//! The first section of a page whose model has a `report`: its text, its figures and its charts, in its order.

use crate::blocks::{Axis, Block, Plot, Series, Swept, all_shortened};
use crate::measures::{self, limits, side_by_side, verdict_series};
use crate::page::{Page, Section};
use crate::{drivers, story};
use situa_model::{Instance, ReportItem};
use situa_report::text::{Shown, grouped, head, own_measure};
use situa_study::{Results, in_unit};

const MOST_DOTS: usize = 2000;
const MOST_ROWS: usize = 16;
const MOST_CHARTS: usize = 24;
/// With more points than this, none is named in the legend.
const MOST_NAMED: usize = 8;

/// `points` are those of the answer, the best first.
pub fn section(page: &mut Page, points: &[&Results]) {
    let items = page.report.items.clone();
    if items.is_empty() {
        return;
    }
    let judged = points.iter().filter(|it| it.count() > 0 && (points.len() == 1 || !it.is_partial()));
    let is_of_many = points.len() > 1 && page.sweep.is_none();
    let points: Vec<_> = judged.map(|&it| (it.point.show(&it.model), it)).collect();
    let mut blocks = vec![];
    let is_alike = |one: &ReportItem, next: &ReportItem| std::mem::discriminant(one) == std::mem::discriminant(next);
    for alike in items.chunk_by(is_alike) {
        match &alike[0] {
            ReportItem::Text(_) => blocks.extend(alike.iter().filter_map(prose)),
            ReportItem::OverTime { .. } => blocks.push(story::chosen_charts(page, alike)),
            _ if points.is_empty() => {}
            ReportItem::Figures(_) => blocks.extend(figures(page, &points, alike)),
            ReportItem::Chart(_) | ReportItem::Against { .. } => {
                let charts: Vec<_> = alike.iter().flat_map(|item| charts(page, &points, item)).collect();
                match blocks.last_mut() {
                    Some(Block::Grid { blocks }) => blocks.extend(charts),
                    _ => blocks.push(Block::Grid { blocks: charts }),
                }
            }
        }
    }
    // The conclusion, or the news that the answer is partial, follows the opening words.
    let opening = blocks.iter().take_while(|it| matches!(it, Block::Prose { .. })).count();
    let has_controls = page.sweep.is_some() && page.is_chosen();
    blocks.splice(opening..opening, has_controls.then_some(Block::Controls));
    if let (true, [(only, _)]) = (is_of_many, &points[..]) {
        blocks.insert(opening, Block::text(format!("The figures are only for {only}.")));
    }
    if let Some(first) = page.sections.first_mut().filter(|it| matches!(it.blocks[0], Block::Answer { .. })) {
        blocks.insert(opening, first.blocks.remove(0));
    }
    blocks.retain(|block| !block.is_empty());
    page.sections.insert(0, Section { title: "Summary".into(), blocks });
    page.sections.retain(|section| !section.blocks.is_empty());
}

fn prose(item: &ReportItem) -> Option<Block> {
    if let ReportItem::Text(text) = item { Some(Block::Prose { text: text.clone() }) } else { None }
}

/// The fullest point has the most measures, where a param changes their number.
fn fullest<'a>(points: &[(String, &'a Results)]) -> &'a Results {
    points.iter().map(|it| it.1).rev().max_by_key(|it| it.measures().count()).expect("there is a point")
}

fn figures(page: &mut Page, points: &[(String, &Results)], items: &[ReportItem]) -> Vec<Block> {
    let results = fullest(points);
    let chosen: Vec<_> = items.iter().flat_map(|item| measures::named(results, item)).collect();
    match (&page.sweep, points) {
        (Some(sweep), _) => vec![Block::Swept(Swept::Figures { measures: sweep.positions(results, &chosen) })],
        (None, [_]) => measures::figures(page, results, &chosen),
        (None, _) => measures::tables_by_point(page, points, &results.model, &chosen),
    }
}

fn charts(page: &mut Page, points: &[(String, &Results)], item: &ReportItem) -> Vec<Block> {
    let results = fullest(points);
    let (model, chosen) = (&*results.model, measures::named(results, item));
    let is_against = matches!(item, ReportItem::Against { .. });
    if let Some(sweep) = &page.sweep {
        return match sweep.positions(results, &chosen)[..] {
            [y, x] if is_against => vec![Block::Swept(Swept::Against { y, x })],
            ref each => {
                each.iter().filter(|_| !is_against).map(|&measure| Block::Swept(Swept::Curve { measure })).collect()
            }
        };
    }
    match (&chosen[..], points) {
        (&[y, x], [_]) if is_against => vec![Block::Plot(over_replications(page, results, y, x))],
        (&[y, x], _) if is_against => vec![Block::Plot(over_points(page, points, results, y, x))],
        _ if is_against => vec![],
        ([first, _, ..], [_]) => vec![Block::Plot(measures::over_index(page, results, first.member))],
        (&[measure], [_]) if drivers::varies(results, measure) => {
            vec![Block::Plot(drivers::exceedance(results, measure))]
        }
        _ => {
            let rows: Vec<_> = page.first(MOST_ROWS, "points in a chart of the summary", points.iter().cloned());
            let chosen = page.first(MOST_CHARTS, "charts of one measure", chosen);
            chosen.into_iter().map(|measure| side_by_side(&rows, model, measure)).collect()
        }
    }
}

fn against(results: &Results, y: Instance, x: Instance, what: &str, series: Vec<Series>) -> Plot {
    let model = &*results.model;
    let caption = format!("{} against {}: {what}", model.path(y), model.path(x));
    Plot { caption, x: Axis::new(head(model, x)), y: Axis::new(head(model, y)), series, marks: limits(model, y) }
}

fn over_replications(page: &mut Page, results: &Results, y: Instance, x: Instance) -> Plot {
    let pairs = results.values(x).into_iter().zip(results.values(y)).filter(|it| it.0.is_finite() && it.1.is_finite());
    let pairs = page.first(MOST_DOTS, "replications in a chart of one measure against another", pairs);
    let shown = |measure: Instance, side: fn(&(f64, f64)) -> f64| {
        all_shortened(pairs.iter().map(|it| in_unit(side(it), results.model[measure.member].unit.as_ref())))
    };
    let dots = Series {
        name: "replications".into(),
        dots: true,
        x: shown(x, |it| it.0),
        y: shown(y, |it| it.1),
        ..Series::default()
    };
    against(results, y, x, &format!("a dot for each of {} replications", grouped(pairs.len() as u64)), vec![dots])
}

fn over_points(page: &mut Page, points: &[(String, &Results)], fullest: &Results, y: Instance, x: Instance) -> Plot {
    let mut series: Vec<Series> = vec![];
    for (name, results) in page.first(MOST_DOTS, "points in a chart of one measure against another", points) {
        let shown = [x, y].map(|it| Some(Shown::of(results, own_measure(results, &fullest.model, it)?)));
        let [Some(x), Some(y)] = shown else { continue };
        let mut own = verdict_series(&results.model, results.verdict(), "means");
        if points.len() <= MOST_NAMED {
            own.name = if own.tone.is_some() { format!("{name}: {}", own.name) } else { name.clone() };
        }
        let position = series.iter().position(|it| it.name == own.name).unwrap_or_else(|| {
            series.push(own);
            series.len() - 1
        });
        if x.mean.is_finite() {
            series[position].push(x.mean, y.mean, y.interval);
            series[position].across.push(x.interval);
            series[position].labels.push(name.clone());
        }
    }
    let what = if fullest.is_random && fullest.count() > 1 { "means, with 95% intervals" } else { "a dot for each" };
    against(fullest, y, x, what, series)
}
