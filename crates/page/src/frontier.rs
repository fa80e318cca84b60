//! The pages of `compare` and `optimize` with several objectives.

use crate::blocks::{Axis, Block, Plot, Series, Tone, all_shortened};
use crate::page::{Page, spread};
use crate::tables::ROOM;
use crate::{repeat, run, search};
use situa_model::Model;
use situa_report::tables;
use situa_report::text::{Shown, conclusion, counted, head, optimum_conclusion, own_measure};
use situa_study::{Comparison, Error, Frontier, Optimum, Results, Study, Verdict, in_unit};

const MOST_PLOTS: usize = 6;
const MOST_DOTS: usize = 1500;
const OVER_TIME: usize = 5;

/// A point that was tried: its verdict, and the value of each objective in base units.
type Tried = (Verdict, Vec<f64>);

pub fn of_comparison(
    page: &mut Page,
    study: &Study,
    comparison: &Comparison,
    frontier: &Frontier,
) -> Result<(), Error> {
    let all = &comparison.situations;
    page.head("Comparison", run::facts_of_many(&all[0].results, counted(all.len() as u64, "situation")));
    let values = |results: &Results| {
        results.model.experiment.objectives.iter().map(|it| results.estimate(it.measure).mean()).collect::<Option<_>>()
    };
    let whole = all.iter().filter(|it| !it.results.is_partial());
    let tried = whole.filter_map(|it| Some((it.verdict, values(&it.results)?))).collect();
    section(page, &study.model, frontier, tried, conclusion(comparison));
    let requirements = page.table(tables::requirements_by_situation(all, ROOM), "situations with their requirements");
    page.section(
        "Requirements",
        [requirements].into_iter().chain(run::method(all.iter().map(|it| &it.results))).collect(),
    );
    page.remarks();
    crate::compare::measures(page, comparison);
    close_up(page, study, frontier)?;
    repeat::section(page, study, "compare", vec![]);
    Ok(())
}

pub fn of_search(page: &mut Page, study: &Study, optimum: &Optimum, frontier: &Frontier) -> Result<(), Error> {
    search::start(page, "Optimization", study, &optimum.history);
    let judged = optimum.history.trials.iter().filter(|it| !it.objectives.is_empty());
    let tried = judged.map(|it| (it.verdict, it.objectives.clone())).collect();
    section(page, &study.model, frontier, tried, optimum_conclusion(optimum));
    page.remarks();
    close_up(page, study, frontier)?;
    repeat::section(page, study, "optimize", vec!["--budget".into(), optimum.history.budget.to_string()]);
    Ok(())
}

fn section(page: &mut Page, model: &Model, frontier: &Frontier, tried: Vec<Tried>, mut details: Vec<String>) {
    let tone = match frontier.points.len() {
        0 if frontier.near.is_empty() => Tone::Bad,
        0 => Tone::Open,
        _ => Tone::Plain,
    };
    let stride = tried.len().div_ceil(MOST_DOTS).max(1);
    page.left_out.extend((stride > 1).then(|| format!("The plots of the frontier have one point in {stride}.")));
    let count = if tried.is_empty() { 0 } else { model.experiment.objectives.len() };
    let pairs =
        page.first(MOST_PLOTS, "pairs of objectives", (0..count).flat_map(|x| (x + 1..count).map(move |y| [x, y])));
    let plots = pairs.into_iter().map(|pair| Block::Plot(plot(model, frontier, &tried, stride, pair))).collect();
    let mut blocks = vec![Block::Answer { text: details.remove(0), details, tone }, Block::Grid { blocks: plots }];
    for table in tables::frontier(frontier, ROOM) {
        blocks.push(page.table(table, "points"));
    }
    page.section("Frontier", blocks);
}

fn plot(model: &Model, frontier: &Frontier, tried: &[Tried], stride: usize, pair: [usize; 2]) -> Plot {
    let measures = pair.map(|at| model.experiment.objectives[at].measure);
    let judged = |name: &str, points: &[Results], line| {
        let mut series = Series { name: name.into(), line, dots: true, ..Series::default() };
        for results in points.iter().step_by(stride) {
            if let [Some(x), Some(y)] = measures.map(|it| Some(Shown::of(results, own_measure(results, model, it)?))) {
                series.push(x.mean, y.mean, y.interval);
                series.across.push(x.interval);
                series.labels.push(results.point.show(model));
            }
        }
        series
    };
    let others = |verdict: Verdict| {
        let own = tried.iter().step_by(stride).filter(|it| it.0 == verdict);
        let shown =
            |side: usize, values: &[f64]| in_unit(values[pair[side]], model[measures[side].member].unit.as_ref());
        let [x, y] = [0, 1].map(|side| all_shortened(own.clone().map(|(_, values)| shown(side, values))));
        Series { x, y, ..crate::measures::verdict_series(model, verdict, "tried") }
    };
    // The later ones are drawn on top.
    let mut series = vec![
        others(Verdict::Met),
        others(Verdict::Undecided),
        others(Verdict::Broken),
        judged("near the frontier", &frontier.near, false),
        judged("frontier", &frontier.points, model.experiment.objectives.len() == 2),
    ];
    series.retain(|it| !it.x.is_empty());
    let [x, y] = measures.map(|it| Axis::new(head(model, it)));
    let caption = format!("{} against {}", model.path(measures[1]), model.path(measures[0]));
    Plot { caption, x, y, series, marks: vec![] }
}

/// Of some points from end to end of the frontier.
fn close_up(page: &mut Page, study: &Study, frontier: &Frontier) -> Result<(), Error> {
    let some: Vec<_> =
        spread(&frontier.points, OVER_TIME).into_iter().map(|it| (it.point.show(&it.model), it)).collect();
    let text = format!("The time charts are of {} points of the frontier, evenly spread.", some.len());
    page.left_out.extend((some.len() < frontier.points.len()).then_some(text));
    if some.is_empty() { Ok(()) } else { run::close_up(page, study, &some) }
}
