//! The tables of figures, with the cells that a terminal and a page both show.

mod flows;
mod indexed;
mod observations;
mod places;
mod risk;

pub use indexed::{MOST_ACROSS, index_name, index_text, indexed_by_situation, indexed_measures, is_indexed};
pub(crate) use observations::all_keys;
pub use risk::{drivers, frontier, quantiles, stages};

use crate::text::{Shown, counted, difference, grouped, head, labelled, number, own_measure, percent};
use crate::text::{requirement, with_unit};
use situa_model::{Instance, Model, Type};
use situa_study::{Axis, History, Results, Situation, Sweep, Verdict, in_unit};

/// With more, as an indexed `require` may give, each requirement of each situation has a row.
const MOST_REQUIREMENTS_ACROSS: usize = 6;

pub struct Table {
    pub caption: &'static str,
    /// The head of a column of words starts with `<`.
    pub heads: Vec<String>,
    /// A row may end early.
    pub rows: Vec<Vec<Cell>>,
    /// How many rows there was no room for.
    pub left_out: u64,
}

#[derive(Clone, Default)]
pub struct Cell {
    pub text: String,
    /// If the text is good or bad news.
    pub verdict: Option<Verdict>,
    /// If the text is a share, from 0 to 1.
    pub share: Option<f64>,
}

/// How much a form has room for. Only the rows that fit are made.
#[derive(Clone, Copy)]
pub struct Room {
    pub rows: usize,
    /// The most of one member unless all rows fit, so that a large indexed member does not crowd out the others.
    pub instances: u32,
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Cell {
        Cell { text: text.into(), ..Cell::default() }
    }
}

impl Cell {
    fn share(share: f64) -> Cell {
        Cell { share: Some(share).filter(|share| share.is_finite()), ..percent(share).into() }
    }

    fn verdict(verdict: Verdict) -> Cell {
        Cell { verdict: Some(verdict), ..verdict.word().into() }
    }

    fn fault(text: String) -> Cell {
        Cell { verdict: (!text.is_empty()).then_some(Verdict::Broken), ..text.into() }
    }
}

impl Room {
    fn table<T>(
        self,
        caption: &'static str,
        heads: &[impl AsRef<str>],
        items: impl IntoIterator<Item = T>,
        row: impl FnMut(T) -> Vec<Cell>,
    ) -> Table {
        let mut items = items.into_iter();
        let rows = items.by_ref().take(self.rows).map(row).collect();
        let heads = heads.iter().map(|head| head.as_ref().into()).collect();
        Table { caption, heads, rows, left_out: items.count() as u64 }
    }

    fn table_of_instances<T>(
        self,
        caption: &'static str,
        heads: &[&str],
        items: Vec<(Instance, T)>,
        row: impl FnMut((Instance, T)) -> Vec<Cell>,
    ) -> Table {
        let all = items.len();
        let shown = items.into_iter().filter(|(it, _)| all <= self.rows || it.number < self.instances);
        let table = self.table(caption, heads, shown, row);
        Table { left_out: (all - table.rows.len()) as u64, ..table }
    }
}

/// Each measure with its interval and its spread.
pub fn measures(results: &Results, measures: impl IntoIterator<Item = Instance>, room: Room) -> Table {
    let centre = if results.is_random && results.count() > 1 { "mean" } else { "value" };
    let heads = ["<measure", centre, "<unit", "95% interval", "5% to 95% of runs", "<"];
    let measures = measures.into_iter().map(|measure| (measure, ())).collect();
    room.table_of_instances("Measures", &heads, measures, |(measure, ())| {
        let (name, shown) = (results.model.path(measure), Shown::of(results, measure));
        if shown.mean.is_nan() {
            return vec![name.into(), "missing".into()];
        }
        let unit = results.model[measure.member].unit.as_ref().map(|unit| unit.name.clone()).unwrap_or_default();
        let remark = match shown.missing {
            0 => shown.flatness.clone().unwrap_or_default(),
            missing => format!("missing in {} of {}", grouped(missing as u64), grouped(results.count() as u64)),
        };
        [name, shown.value(), unit, shown.confidence(), shown.range(shown.spread), remark].map(Cell::from).into()
    })
}

/// Where not all requirements have room, those with the least go first.
fn urgency(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::Broken => 0,
        Verdict::Undecided => 1,
        Verdict::Met => 2,
    }
}

pub fn requirements(results: &Results, room: Room) -> Table {
    let mut verdicts: Vec<_> = results.model.experiment.requirements.iter().zip(results.verdicts()).collect();
    if verdicts.len() > room.rows {
        verdicts.sort_by_key(|&(_, verdict)| urgency(verdict));
    }
    room.table("Requirements", &["<requirement", "<verdict"], verdicts, |(it, verdict)| {
        vec![requirement(&results.model, it).into(), Cell::verdict(verdict)]
    })
}

/// The tables that every run gets.
pub fn figures(results: &Results, room: Room) -> [Table; 7] {
    let (resources, others) = results.places().into_iter().partition(|(_, it, _)| it.resource.is_some());
    [
        observations::keys(results, room),
        observations::still_waiting(results, room),
        places::places(&results.model, others, room),
        places::resources(&results.model, resources, room),
        transitions(results, room),
        flows::flows(results, room),
        flows::balances(results, room),
    ]
}

fn time(model: &Model, time: f64) -> Cell {
    with_unit(number(time / model.clock.scale(), 3), model.clock.unit.as_ref()).into()
}

fn transitions(results: &Results, room: Room) -> Table {
    let model = &*results.model;
    let heads = ["<transition", "done", "unfinished", "mean running", "utilisation", "time blocked"];
    room.table_of_instances("Transitions", &heads, results.figures.transitions(model).collect(), |(transition, it)| {
        let [done, unfinished, running] = [it.done, it.unfinished, it.mean_running].map(|it| number(it, 3).into());
        let name = model.path(transition).into();
        vec![name, done, unfinished, running, Cell::share(it.utilisation), time(model, it.blocked)]
    })
}

/// Such as `2 of 30 replications failed`, if a point lacks any.
fn lack(results: &Results) -> Option<String> {
    let (count, why) = match results.failed.len() as u64 {
        0 => (results.undone(), "not done"),
        failed => (failed, "failed"),
    };
    (count > 0).then(|| format!("{} of {} {why}", grouped(count), counted(results.asked, "replication")))
}

/// Why a point has no figures or not all of them, if that is so.
pub fn shortage(results: &Results) -> String {
    lack(results).map(|lack| format!("PARTIAL: {lack}")).unwrap_or_default()
}

fn overall_verdict(results: &Results) -> Cell {
    if results.model.experiment.requirements.is_empty() { Cell::default() } else { Cell::verdict(results.verdict()) }
}

/// Of a comparison, the best first.
pub fn ranking(situations: &[Situation], room: Room) -> Table {
    let model = &situations[0].results.model;
    let objective = model.experiment.objective().map(|objective| objective.measure);
    let objective_head = objective.map(|measure| head(model, measure)).unwrap_or_default();
    let heads = ["rank", "<situation", &objective_head, "difference from the best", "<requirements", "<class", "<"];
    room.table("Ranking", &heads, situations, |it| {
        let results = &it.results;
        let rank = it.rank.map(|rank| rank.to_string()).unwrap_or_default();
        let mut row = vec![rank.into(), results.point.situation().into()];
        if let Some(lack) = lack(results) {
            row.resize(heads.len() - 1, Cell::default());
            row.push(Cell::fault(format!("not ranked: {lack}")));
            return row;
        }
        let is_missing = objective.is_some() && it.rank.is_none();
        row.extend([
            objective.map(|measure| Shown::of(results, measure).text()).unwrap_or_default().into(),
            objective.and_then(|measure| difference(it, measure)).map(|(text, ..)| text).unwrap_or_default().into(),
            if model.experiment.requirements.is_empty() { Cell::default() } else { Cell::verdict(it.verdict) },
            results.class().unwrap_or_default().into(),
            Cell::fault(if is_missing { "not ranked: the objective is missing" } else { "" }.into()),
        ]);
        row
    })
}

/// A row for each situation that is whole, unless there are no `heads`.
pub fn by_situation(
    caption: &'static str,
    situations: &[Situation],
    heads: Vec<String>,
    room: Room,
    cells: impl Fn(&Results) -> Vec<Cell>,
) -> Table {
    let whole = situations.iter().map(|it| &it.results).filter(|it| !heads.is_empty() && !it.is_partial());
    room.table(caption, &[&["<situation".to_string()], &heads[..]].concat(), whole, |results| {
        [vec![results.point.situation().into()], cells(results)].concat()
    })
}

/// Each required measure with its verdict, in each situation.
pub fn requirements_by_situation(situations: &[Situation], room: Room) -> Table {
    let model = &situations[0].results.model;
    if model.experiment.requirements.len() > MOST_REQUIREMENTS_ACROSS {
        return requirements_one_by_one(situations, room);
    }
    let heads = model.experiment.requirements.iter().flat_map(|it| [requirement(model, it), "<".into()]);
    by_situation("Requirements", situations, heads.collect(), room, |results| {
        let each = results.model.experiment.requirements.iter().zip(results.verdicts());
        each.flat_map(|(it, verdict)| [Shown::of(results, it.measure).text().into(), Cell::verdict(verdict)]).collect()
    })
}

fn requirements_one_by_one(situations: &[Situation], room: Room) -> Table {
    let mut rows = vec![];
    for results in situations.iter().map(|it| &it.results).filter(|it| !it.is_partial()) {
        rows.extend(results.model.experiment.requirements.iter().zip(results.verdicts()).map(|it| (results, it)));
    }
    if rows.len() > room.rows {
        rows.sort_by_key(|&(_, (_, verdict))| urgency(verdict));
    }
    room.table(
        "Requirements",
        &["<situation", "<requirement", "value", "<verdict"],
        rows,
        |(results, (it, verdict))| {
            let texts =
                [results.point.situation(), requirement(&results.model, it), Shown::of(results, it.measure).text()];
            texts.into_iter().map(Cell::from).chain([Cell::verdict(verdict)]).collect()
        },
    )
}

/// Six, or as many as it takes to tell neighbouring values apart.
fn digits(axis: &Axis) -> usize {
    let show = |value: f64, digits| number(in_unit(value, axis.unit.as_ref()), digits);
    let differ = |pair: &[f64], digits| pair[0] == pair[1] || show(pair[0], digits) != show(pair[1], digits);
    (6..15).find(|&digits| axis.values.windows(2).take(100).all(|pair| differ(pair, digits))).unwrap_or(15)
}

/// The points of a sweep, with some measures of its fullest one.
pub fn points(sweep: &Sweep, measures: &[Instance], room: Room) -> Table {
    let model = &*sweep.fullest().model;
    let axes = sweep.axes.iter().map(|axis| labelled(&axis.path, axis.unit.as_ref()));
    let heads = axes.chain(["<situation".into()]).chain(measures.iter().map(|&it| head(model, it)));
    let heads: Vec<_> = heads.chain(["<requirements".into(), "<".into()]).collect();
    let digits: Vec<_> = sweep.axes.iter().map(digits).collect();
    room.table("Points", &heads, &sweep.points, |results| {
        let values = sweep.axes.iter().zip(&digits).zip(results.point.params.values());
        let values = values.map(|((axis, &digits), &value)| match axis.ty {
            Type::Number => number(in_unit(value, axis.unit.as_ref()), digits),
            ty => results.model.show(value, ty, None),
        });
        let figure = |&it| own_measure(results, model, it).map_or("-".into(), |own| Shown::of(results, own).text());
        let texts = values.chain([results.point.situation()]).chain(measures.iter().map(figure));
        texts.map(Cell::from).chain([overall_verdict(results), Cell::fault(shortage(results))]).collect()
    })
}

/// The params and choices that a search has found.
pub fn best_point(history: &History, best: &Results, room: Room) -> Table {
    let params = history.factors.iter().zip(best.point.params.iter()).map(|(factor, (path, value))| {
        let show = |value| with_unit(number(in_unit(value, factor.unit.as_ref()), 6), factor.unit.as_ref());
        [path.clone(), show(value), format!("{} to {}", show(factor.range.low), show(factor.range.high))]
    });
    let choices = best.point.choices.iter().map(|(choice, option)| [choice.clone(), option.clone(), String::new()]);
    let heads = ["<param or choice", "<best", "<range"];
    room.table("The best point", &heads, params.chain(choices), |row| row.map(Cell::from).into())
}
