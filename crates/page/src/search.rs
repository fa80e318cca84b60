//! The pages of `optimize` and `calibrate`.

use crate::blocks::{Axis, Block, Card, Mark, Plot, Series, Tone, all_shortened, labelled};
use crate::measures::{side_by_side, verdict_series};
use crate::page::Page;
use crate::story::Clock;
use crate::tables::ROOM;
use crate::{measures, repeat, run};
use situa_model::Unit;
use situa_report::tables;
use situa_report::text::{calibration_conclusion, counted, grouped, head, number, optimum_conclusion, warmup};
use situa_study::{Calibration, Error, Fitted, History, Optimum, Results, Study, Trial, Verdict, in_unit};

const MOST_FACTORS: usize = 12;
const MOST_TRIALS: usize = 1500;
const MOST_FITS: usize = 6;
const MOST_READINGS: usize = 4000;

pub fn optimize(page: &mut Page, study: &Study, optimum: &Optimum) -> Result<(), Error> {
    let (history, best, verdict) = (&optimum.history, optimum.best.as_ref(), optimum.verdict());
    start(page, "Optimization", study, history);
    let (title, word) = match verdict {
        Verdict::Met => ("Best point", "best"),
        Verdict::Undecided => ("Most promising point", "most promising"),
        Verdict::Broken => ("Nearest point", "nearest"),
    };
    let mut blocks = finding(page, history, best, optimum_conclusion(optimum), verdict.into(), word);
    blocks.extend(best.map(|best| measures::blocks(page, best)).unwrap_or_default());
    blocks.push(Block::text(warmup(&history.model, history.auto_warmup.as_deref())));
    page.section(title, blocks);
    page.remarks();
    if let Some(objective) = study.model.experiment.objective() {
        let (model, measure) = (&study.model, objective.measure);
        let mut blocks = search(page, history, &head(model, measure), model[measure.member].unit.as_ref());
        let finalists = optimum
            .finalists
            .iter()
            .filter(|it| !it.is_partial() && it.measures().chain(it.quantiles()).any(|own| own == measure));
        let finalists: Vec<_> = finalists.map(|it| (it.point.show(model), it)).collect();
        if finalists.len() > 1 {
            blocks.push(Block::text("The best few were then tried with more replications, on a second seed."));
            blocks.push(side_by_side(&finalists, model, measure));
        }
        page.section("Search", blocks);
    }
    finish(page, study, history, best, "optimize", word)
}

pub fn calibrate(page: &mut Page, study: &Study, calibration: &Calibration) -> Result<(), Error> {
    let (history, best) = (&calibration.history, calibration.best.as_ref());
    start(page, "Calibration", study, history);
    let blocks = finding(page, history, best, calibration_conclusion(calibration), Tone::Plain, "best");
    page.section("Best point", blocks);
    page.remarks();
    for fit in page.first(MOST_FITS, "fits", &calibration.fits) {
        let blocks = fitted(page, study, fit);
        page.section(format!("Fit to {}", fit.series), blocks);
    }
    let blocks = best.map(|best| measures::blocks(page, best)).unwrap_or_default();
    page.section("Measures", blocks);
    let blocks = search(page, history, "1 − NSE", None);
    page.section("Search", blocks);
    finish(page, study, history, best, "calibrate", "best")
}

pub fn start(page: &mut Page, kind: &'static str, study: &Study, history: &History) {
    page.head(kind, vec![counted(history.trials.len() as u64, "point") + " tried"]);
    if study.is_random {
        page.facts.extend([counted(history.replications, "replication") + " each", format!("seed {}", history.seed)]);
    }
}

/// `word` says what kind of point was found, such as `best`.
fn finish(
    page: &mut Page,
    study: &Study,
    history: &History,
    best: Option<&Results>,
    verb: &str,
    word: &str,
) -> Result<(), Error> {
    if let Some(best) = best {
        run::close_up(page, study, &[(format!("the {word} point"), best)])?;
    }
    repeat::section(page, study, verb, vec!["--budget".into(), history.budget.to_string()]);
    Ok(())
}

fn finding(
    page: &mut Page,
    history: &History,
    best: Option<&Results>,
    mut details: Vec<String>,
    tone: Tone,
    word: &str,
) -> Vec<Block> {
    let Some(best) = best else { return vec![Block::Answer { text: details.remove(0), details, tone: Tone::Bad }] };
    let mut table = tables::best_point(history, best, ROOM);
    table.heads[1] = format!("<{word}");
    let values: Vec<_> = table.rows.iter().map(|row| format!("{} = {}", row[0].text, row[1].text)).collect();
    let text = match values.len() {
        1..=4 if matches!(tone, Tone::Plain | Tone::Good) => values.join(", "),
        0 => details.remove(0),
        // A report's summary puts its figures between this and the table, and must say whose they are.
        count => {
            let which = if count <= MOST_FACTORS { format!(": {}", values.join(", ")) } else { String::new() };
            details.insert(1, format!("The figures are of the {word} point{which}."));
            details.remove(0)
        }
    };
    let mut table = page.table(table, "params and choices");
    if let Block::Table(table) = &mut table {
        table.caption = format!("The {word} point");
    }
    vec![Block::Answer { text, details, tone }, table]
}

/// The objective of the points in the order in which they were tried, and over each param.
fn search(page: &mut Page, history: &History, objective: &str, unit: Option<&Unit>) -> Vec<Block> {
    let stride = history.trials.len().div_ceil(MOST_TRIALS).max(1);
    page.left_out.extend(
        (stride > 1).then(|| format!("The plots of the search have one point in {stride}, and each best so far.")),
    );
    let trials = history.trials.iter().zip(1..).filter(|(trial, number)| trial.is_best_so_far || number % stride == 0);
    let trials: Vec<_> = trials.filter(|(trial, _)| trial.objective.is_some()).collect();
    let series = |look: Series, x: &dyn Fn(&Trial, usize) -> f64, is_in: &dyn Fn(&Trial) -> bool| {
        let own = trials.iter().filter(|(trial, _)| is_in(trial));
        let y = all_shortened(own.clone().map(|(trial, _)| in_unit(trial.objective.unwrap_or(f64::NAN), unit)));
        let x = all_shortened(own.map(|&(trial, number)| x(trial, number)));
        Series { x, y, ..look }
    };
    let plot = |caption: String, x_label: String, x: &dyn Fn(&Trial, usize) -> f64| {
        let judged = |verdict| series(verdict_series(&history.model, verdict, "tried"), x, &|it| it.verdict == verdict);
        let mut all = Vec::from([Verdict::Broken, Verdict::Undecided, Verdict::Met].map(judged));
        all.retain(|it| !it.x.is_empty());
        Plot { caption, x: Axis::new(x_label), y: Axis::new(objective), series: all, marks: vec![] }
    };
    let in_order = |_: &Trial, number: usize| number as f64;
    let mut course = plot("The course of the search".into(), "points tried".into(), &in_order);
    let look = Series { name: "best so far".into(), line: true, dots: true, ..Series::default() };
    let leading = series(look, &in_order, &|trial| trial.is_best_so_far && trial.verdict == Verdict::Met);
    course.series.extend((!leading.x.is_empty()).then_some(leading));
    let factors = page.first(MOST_FACTORS, "params in the plots", history.factors.iter().enumerate());
    let over_params = factors.into_iter().map(|(at, factor)| {
        let value = |trial: &Trial, _| in_unit(trial.point.params.values()[at], factor.unit.as_ref());
        plot(format!("The points tried, over {}", factor.path), labelled(&factor.path, factor.unit.as_ref()), &value)
    });
    let blocks = [course].into_iter().chain(over_params).filter(|_| !trials.is_empty()).map(Block::Plot).collect();
    vec![Block::Grid { blocks }]
}

fn fitted(page: &mut Page, study: &Study, fit: &Fitted) -> Vec<Block> {
    let (unit, clock) = (fit.unit.as_ref(), &study.model.clock);
    let card = |name: &str, value: String, unit: Option<&Unit>| Card {
        name: name.into(),
        value,
        unit: unit.map(|unit| unit.name.clone()),
        ..Card::default()
    };
    let cards = vec![
        card("NSE", fit.nse().map_or("-".into(), |nse| format!("{nse:.4}")), None),
        card("bias", number(in_unit(fit.bias(), unit), 3), unit),
        card("RMSE", number(in_unit(fit.rmse(), unit), 3), unit),
        card("readings", grouped(fit.times.len() as u64), None),
    ];
    let residuals: Vec<_> = fit.residuals().collect();
    let kept = peaks(&[&fit.observed, &fit.fitted, &residuals]);
    if kept.len() < residuals.len() {
        page.left_out.push(format!(
            "The plots of {} have {} readings, with the peaks.",
            fit.series,
            grouped(kept.len() as u64)
        ));
    }
    let shown = |values: &[f64]| all_shortened(kept.iter().map(|&at| in_unit(values[at], unit)));
    let times: Vec<_> = kept.iter().map(|&at| clock.in_unit(fit.times[at])).collect();
    let dots = |name: &str, x: &[f64], y| Series { name: name.into(), dots: true, x: x.into(), y, ..Series::default() };
    let line = |name: &str, x: &[f64], y| Series { dots: false, line: true, ..dots(name, x, y) };
    let (observed, axis) = (shown(&fit.observed), |name: &str| Axis::new(labelled(name, unit)));
    let ends = [f64::min, f64::max].map(|pick| observed.iter().copied().fold(f64::NAN, pick));
    let time = Axis { clock: Some(Clock::of(&study.model)), ..Axis::new("time") };
    let over_time = Plot {
        caption: format!("{} beside {}", fit.value, fit.series),
        x: time.clone(),
        y: axis(&fit.series),
        series: vec![dots(&fit.series, &times, observed.clone()), line(&fit.value, &times, shown(&fit.fitted))],
        marks: vec![],
    };
    let residuals = Plot {
        caption: "Residuals: the model less the series".into(),
        x: time,
        y: axis("residual"),
        series: vec![dots("residual", &times, shown(&residuals))],
        marks: vec![Mark { at: 0.0, label: String::new() }],
    };
    let against = Plot {
        caption: "The model against the series".into(),
        x: axis(&fit.series),
        y: axis(&fit.value),
        series: vec![dots("readings", &observed, shown(&fit.fitted)), line("a perfect fit", &ends, ends.into())],
        marks: vec![],
    };
    vec![
        Block::Cards { cards },
        Block::Plot(over_time),
        Block::Grid { blocks: [residuals, against].map(Block::Plot).into() },
    ]
}

/// The positions to plot of lists of one length: all, or those of the least and greatest of each in each stretch.
pub fn peaks(lists: &[&[f64]]) -> Vec<usize> {
    let all: Vec<_> = (0..lists[0].len()).collect();
    if all.len() <= MOST_READINGS {
        return all;
    }
    let mut kept = std::collections::BTreeSet::new();
    for stretch in all.chunks((2 * lists.len() * all.len()).div_ceil(MOST_READINGS)) {
        for list in lists {
            let order = |a: &&usize, b: &&usize| list[**a].total_cmp(&list[**b]);
            kept.extend(stretch.iter().min_by(order).into_iter().chain(stretch.iter().max_by(order)));
        }
    }
    kept.into_iter().collect()
}
