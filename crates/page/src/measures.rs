//! Measures as cards with histograms, as rows of intervals, and as plots over their indices.

use crate::blocks::{Axis, Block, Card, Cell, Histogram, Interval, Intervals, Mark, Plot, Series, Table, Tone};
use crate::blocks::{all_shortened, labelled};
use crate::page::Page;
use situa_model::{Dim, Goal, Instance, Member, MemberId, Model, ReportItem, Type};
use situa_numerics::statistics::quantile;
use situa_report::tables::{self, Room};
use situa_report::text::{Digits, Shown, grouped, head, number, own_measure, requirement};
use situa_study::{Results, Verdict, in_unit};
use std::collections::HashSet;

const MOST_CARDS: usize = 24;
/// A measure with more instances than this has no cards.
pub const FEW: u32 = 4;
const MOST_PLOTS: usize = 24;
const MOST_PLOTTED: usize = 10_000;
const MOST_ROWS: usize = 500;

/// The most columns of figures in one table, so that it fits a sheet of paper.
const MOST_COLUMNS: usize = 5;

impl Page {
    /// Whether the model's report names what is to be shown.
    pub fn is_chosen(&self) -> bool {
        self.report.items.iter().any(|item| !matches!(item, ReportItem::Text(_)))
    }

    /// Those that the report names, in its order.
    pub fn chosen_measures(&self, model: &Model) -> Option<Vec<Instance>> {
        let (named, mut seen) = (self.report.items.iter().flat_map(|item| found(model, item)), HashSet::new());
        self.is_chosen().then(|| named.filter(|&it| seen.insert(it)).collect())
    }

    /// Those to show, the first in importance first.
    pub fn measures(&self, results: &Results) -> Vec<Instance> {
        let Some(chosen) = self.chosen_measures(&results.model) else { return by_importance(results) };
        chosen.into_iter().filter(|&it| results.model.is_reported(it)).collect()
    }
}

fn found(model: &Model, item: &ReportItem) -> Vec<Instance> {
    let paths = match item {
        ReportItem::Figures(path) | ReportItem::Chart(path) => vec![path],
        ReportItem::Against { y, x } => vec![y, x],
        ReportItem::Text(_) | ReportItem::OverTime { .. } => vec![],
    };
    let all = paths.into_iter().flat_map(|path| model.find(path, "measure", Member::is_readable).unwrap_or_default());
    all.filter(|it| model.measures.contains(&it.member)).collect()
}

/// The measures that an item of a report names, as far as these results have them.
pub fn named(results: &Results, item: &ReportItem) -> Vec<Instance> {
    found(&results.model, item).into_iter().filter(|&it| results.model.is_reported(it)).collect()
}

fn verdict_words(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Met => "meets the requirements",
        Verdict::Undecided => "may break a requirement",
        Verdict::Broken => "breaks a requirement",
    }
}

/// If there are requirements.
pub fn verdict_cell(results: &Results) -> Option<Cell> {
    let verdict = (!results.model.experiment.requirements.is_empty()).then(|| results.verdict())?;
    Some(Cell::toned(verdict_words(verdict), verdict))
}

/// If they are not shown to be met.
pub fn doubt_cell(results: &Results) -> Option<Cell> {
    verdict_cell(results).filter(|it| it.tone != Some(Tone::Good))
}

/// An empty series for the points with a verdict. `name` is for a model with no requirements.
pub fn verdict_series(model: &Model, verdict: Verdict, name: &str) -> Series {
    let is_judged = !model.experiment.requirements.is_empty();
    Series {
        name: if is_judged { verdict_words(verdict) } else { name }.into(),
        tone: (is_judged && verdict != Verdict::Met).then(|| verdict.into()),
        dots: true,
        ..Series::default()
    }
}

/// The labels and the texts of a measure's percentiles over the replications, if it is a number that varies.
pub fn percentiles(shares: &[f64], results: &Results, measure: Instance) -> Vec<(String, String)> {
    let Some(shown) = (!shares.is_empty()).then(|| Shown::of(results, measure)).filter(|it| it.spread.is_some()) else {
        return vec![];
    };
    let mut values = results.values(measure);
    values.retain(|value| value.is_finite());
    let digits = Digits::of(shown.interval);
    let line = |&share: &f64| {
        // Until one run may be expected beyond it, it would only be the least or the greatest under another name.
        let text = match values.len() as f64 * share.min(1.0 - share) < 1.0 - 1e-9 {
            true => "too few runs".into(),
            false => digits.show(in_unit(quantile(&mut values, share), results.model[measure.member].unit.as_ref())),
        };
        (format!("P{}", number(100.0 * share, 6)), text)
    };
    shares.iter().map(line).collect()
}

/// The bounds that the experiment requires of a measure.
pub fn limits(model: &Model, measure: Instance) -> Vec<Mark> {
    let own = model.experiment.requirements.iter().filter(|it| it.measure == measure);
    own.map(|it| Mark { at: in_unit(it.bound, model[measure.member].unit.as_ref()), label: "limit".into() }).collect()
}

/// The objective, then the measures that are required, then the others.
fn by_importance(results: &Results) -> Vec<Instance> {
    let experiment = &results.model.experiment;
    let mut all: Vec<_> = results.measures().collect();
    all.sort_by_key(|&measure| {
        let is_objective = experiment.objectives.iter().any(|it| it.measure == measure);
        let is_required = experiment.requirements.iter().any(|it| it.measure == measure);
        (!is_objective, !is_required, results.model[measure.member].instances() > FEW)
    });
    all
}

/// One measure of `model` in each of several results, which have a label each.
pub fn side_by_side(all: &[(String, &Results)], model: &Model, measure: Instance) -> Block {
    let rows = all.iter().enumerate().filter_map(|(colour, (label, results))| {
        let shown = Shown::of(results, own_measure(results, model, measure)?);
        let (Shown { mean, interval, spread, .. }, verdict) = (&shown, doubt_cell(results));
        Some(Interval {
            label: label.clone(),
            text: shown.text(),
            mean: *mean,
            interval: *interval,
            spread: *spread,
            colour,
            verdict,
        })
    });
    let (caption, axis) = (model.path(measure), head(model, measure));
    let rows: Vec<_> = rows.collect();
    let key = "The dot is the mean, and a line its 95% interval. A pale bar spans 5% to 95% of the runs.";
    let key = rows.iter().any(|it| it.interval.or(it.spread).is_some_and(|(low, high)| low < high)).then_some(key);
    Block::Intervals(Intervals { caption, axis, rows, marks: limits(model, measure), key })
}

/// Some measures of `model`, with a row for each of several results. A measure with percentiles has a table of its own.
pub fn tables_by_point(
    page: &mut Page,
    all: &[(String, &Results)],
    model: &Model,
    measures: &[Instance],
) -> Vec<Block> {
    let (rows, shares) = (page.first(MOST_ROWS, "rows of figures", all), page.report.percentiles.clone());
    let table = |some: &[Instance]| {
        let mut heads: Vec<_> =
            ["<situation".into()].into_iter().chain(some.iter().map(|&it| head(model, it))).collect();
        let mut cells: Vec<Vec<Cell>> = vec![];
        for (label, results) in &rows {
            let own: Vec<_> = some.iter().map(|&it| own_measure(results, model, it)).collect();
            let figures = own.iter().map(|it| it.map_or("-".into(), |it| Shown::of(results, it).text()));
            let (labels, lines): (Vec<_>, Vec<_>) =
                own[0].iter().flat_map(|&it| percentiles(&shares, results, it)).unzip();
            heads.extend(labels.into_iter().skip(heads.len() - 1 - some.len()));
            cells.push([label.clone()].into_iter().chain(figures).chain(lines).map(Cell::from).collect());
        }
        for (row, (_, results)) in cells.iter_mut().zip(&rows) {
            row.resize(heads.len(), Cell::default());
            row.extend(verdict_cell(results));
        }
        heads.extend((!model.experiment.requirements.is_empty()).then(|| "<requirements".into()));
        let caption = some.iter().map(|&it| model.path(it)).collect::<Vec<_>>().join(", ");
        Block::Table(Table { caption, heads, rows: cells })
    };
    let measures = page.first(MOST_ROWS, "measures in the tables", measures.iter().copied());
    measures.chunks(if shares.is_empty() { MOST_COLUMNS } else { 1 }).map(table).collect()
}

/// Cards of some measures of one point, and a table if there are too many for that.
pub fn figures(page: &mut Page, results: &Results, measures: &[Instance]) -> Vec<Block> {
    let room = Room { rows: MOST_ROWS, instances: 100 };
    if measures.len() > MOST_CARDS {
        return vec![page.table(tables::measures(results, measures.iter().copied(), room), "measures")];
    }
    vec![Block::Cards { cards: measures.iter().map(|&it| card(page, results, it)).collect() }]
}

/// All the measures of one point. If the model's report has chosen some, only what the experiment asks of it.
pub fn blocks(page: &mut Page, results: &Results) -> Vec<Block> {
    if results.count() == 0 {
        return vec![];
    }
    let room = Room { rows: MOST_ROWS, instances: 100 };
    let (model, all) = (&*results.model, by_importance(results));
    let few = all.iter().copied().filter(|it| model[it.member].instances() <= FEW).take(MOST_CARDS);
    let is_whole = few.clone().count() == all.len();
    let requirements =
        (page.is_chosen() || !is_whole).then(|| page.table(tables::requirements(results, room), "requirements"));
    if page.is_chosen() {
        return Vec::from_iter(requirements);
    }
    let cards = results.quantiles().take(MOST_CARDS).chain(few).map(|it| card(page, results, it)).collect();
    let is_plotted = |id: MemberId| model[id].instances() > FEW || tables::is_indexed(model, id);
    let many =
        page.first(MOST_PLOTS, "plots over an index", all.iter().filter(|it| it.number == 0 && is_plotted(it.member)));
    let plots = many.into_iter().map(|it| Block::Plot(over_index(page, results, it.member))).collect();
    let listed = all.iter().copied().filter(|it| !is_whole && !tables::is_indexed(model, it.member));
    let table = page.table(tables::measures(results, listed, room), "measures");
    let mut blocks = vec![Block::Cards { cards }, Block::Grid { blocks: plots }, table];
    blocks.extend(tables::indexed_measures(results, room).into_iter().map(|table| page.table(table, "indices")));
    blocks.extend(requirements);
    blocks
}

/// The mean of true and false is a probability.
pub fn unit_name(results: &Results, measure: Instance) -> Option<String> {
    let member = &results.model[measure.member];
    let is_probability = member.ty == Type::Bool && Shown::of(results, measure).word.is_none();
    if is_probability { Some("probability".into()) } else { member.unit.as_ref().map(|it| it.name.clone()) }
}

fn card(page: &Page, results: &Results, measure: Instance) -> Card {
    let (model, shown) = (&*results.model, Shown::of(results, measure));
    let mut lines = vec![("95% interval".to_string(), shown.confidence())];
    match percentiles(&page.report.percentiles, results, measure) {
        asked if asked.is_empty() => lines.push(("5% to 95% of runs".into(), shown.range(shown.spread))),
        asked => lines.extend(asked.into_iter().map(|(label, text)| (label + " of runs", text))),
    }
    lines.extend(shown.flatness.clone().map(|text| ("it was".into(), text)));
    if shown.missing > 0 {
        let (missing, all) = (grouped(shown.missing as u64), grouped(results.count() as u64));
        lines.push(("missing in".into(), format!("{missing} of {all}")));
    }
    lines.retain(|(_, text)| !text.is_empty());
    let objective = model.experiment.objectives.iter().filter(|it| it.measure == measure);
    let objective =
        objective.map(|it| Cell::toned(if it.goal == Goal::Maximize { "maximize" } else { "minimize" }, Tone::Plain));
    let required = model.experiment.requirements.iter().zip(results.verdicts()).filter(|(it, _)| it.measure == measure);
    let required =
        required.map(|(it, verdict)| Cell::toned(format!("{}: {}", requirement(model, it), verdict.word()), verdict));
    Card {
        name: model.path(measure),
        value: shown.value(),
        unit: unit_name(results, measure),
        lines,
        badges: objective.chain(required).collect(),
        histogram: shown.interval.or(shown.spread).and_then(|_| histogram(results, measure, &shown)),
    }
}

fn histogram(results: &Results, measure: Instance, shown: &Shown) -> Option<Histogram> {
    let (model, member) = (&*results.model, &results.model[measure.member]);
    let values = results.values(measure).into_iter().filter(|value| value.is_finite());
    let values: Vec<_> = values.map(|value| in_unit(value, member.unit.as_ref())).collect();
    let names = if member.ty == Type::Bool { vec!["false".into(), "true".into()] } else { vec![] };
    let (from, width, bars) = if names.is_empty() { bars(&values) } else { (-0.5, 1.0, names.len()) };
    if !width.is_finite() {
        return None;
    }
    let mut counts = vec![0; bars];
    values.iter().for_each(|value| counts[(((value - from) / width) as usize).min(bars - 1)] += 1);
    let limits = limits(model, measure).iter().map(|mark| mark.at).collect();
    Some(Histogram { from, width, counts, names, mean: shown.mean, interval: shown.interval, limits })
}

/// The start, width and number of the bars. Each bar of whole numbers holds as many of them as the others.
fn bars(values: &[f64]) -> (f64, f64, usize) {
    let (least, most) = values.iter().fold((f64::MAX, f64::MIN), |(least, most), &it| (least.min(it), most.max(it)));
    let wanted = (2.0 * (values.len() as f64).cbrt()).ceil().clamp(5.0, 40.0);
    if values.iter().all(|value| value.fract() == 0.0) {
        let width = ((most - least + 1.0) / wanted).ceil();
        return (least - 0.5, width, ((most - least + 1.0) / width).ceil() as usize);
    }
    if most - least <= 1e-9 * most.abs() {
        return (least - least.abs() / 100.0, least.abs() / 50.0, 1);
    }
    (least, (most - least) / wanted, wanted as usize)
}

pub fn over_index(page: &mut Page, results: &Results, id: MemberId) -> Plot {
    let (model, member) = (&*results.model, &results.model[id]);
    let name = model.name(id);
    let instances = page.first(
        MOST_PLOTTED,
        &format!("instances of {name} in its plot"),
        results.measures().filter(|it| it.member == id),
    );
    // A short last index tells the lines apart.
    let (along, across) = match member.dims[..] {
        [along] => (Some(along), None),
        [along, across] if across.len <= tables::MOST_ACROSS => (Some(along), Some(across)),
        _ => (None, None),
    };
    let (first, x) = match along {
        Some(dim @ Dim { names: Some(_), .. }) => {
            let names = (0..dim.len).map(|at| tables::index_text(model, dim, at)).collect();
            (0, Axis { names, ..Axis::new(tables::index_name(model, dim)) })
        }
        Some(dim) => (dim.first, Axis::new("index")),
        None => (1, Axis::new("instance, the last index running fastest")),
    };
    let lines = across.map_or(1, |dim| dim.len);
    let line = |offset: u32| {
        let instances: Vec<_> = instances.iter().filter(|it| it.number % lines == offset).collect();
        let all: Vec<_> = instances.iter().map(|&&measure| Shown::of(results, measure)).collect();
        let end = |end: fn((f64, f64)) -> f64| {
            let varies = all.iter().any(|it| it.interval.is_some());
            all_shortened(all.iter().filter(|_| varies).map(|it| it.interval.map_or(f64::NAN, end)))
        };
        Series {
            name: across.map_or(name.clone(), |dim| tables::index_text(model, dim, offset)),
            line: x.names.is_empty(),
            dots: all.len() <= 60 || !x.names.is_empty(),
            x: instances.iter().map(|it| (first + i64::from(it.number / lines)) as f64).collect(),
            y: all_shortened(all.iter().map(|it| it.mean)),
            low: end(|(low, _)| low),
            high: end(|(_, high)| high),
            ..Series::default()
        }
    };
    let series: Vec<_> = (0..lines).map(line).collect();
    let y = Axis::new(labelled(&name, member.unit.as_ref()));
    let caption =
        if series.iter().all(|it| it.low.is_empty()) { name } else { format!("{name}: means and 95% intervals") };
    Plot { caption, x, y, series, marks: vec![] }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bars_cover_the_values_and_split_no_whole_number() {
        assert_eq!(bars(&[2.0, 3.0, 4.0]), (1.5, 1.0, 3));
        assert_eq!(bars(&[0.0, 11.0]), (-0.5, 3.0, 4));
        assert_eq!(bars(&[0.5, 3.0]), (0.5, 0.5, 5));
        assert_eq!(bars(&[2.5, 2.5]).2, 1);
    }
}
