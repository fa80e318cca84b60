//! The page of `compare`.

use crate::blocks::{Block, Cell, Interval, Intervals, Mark, Table, Tone, labelled};
use crate::measures::{FEW, doubt_cell, side_by_side, tables_by_point};
use crate::page::Page;
use crate::tables::ROOM;
use crate::{repeat, run};
use situa_model::Instance;
use situa_report::tables;
use situa_report::text::{self, conclusion, counted, number};
use situa_study::{Comparison, Error, Lead, Results, Situation, Study, Verdict};

const MOST_PLOTTED: usize = 16;
const MOST_MEASURES: usize = 200;

pub fn compare(page: &mut Page, study: &Study, comparison: &Comparison) -> Result<(), Error> {
    let best = &comparison.situations[0].results;
    page.head("Comparison", run::facts_of_many(best, counted(comparison.situations.len() as u64, "situation")));

    let listed: Vec<_> = comparison.situations.iter().take(ROOM.rows).collect();
    let whole = comparison.situations.iter().filter(|it| !it.results.is_partial());
    let plotted = page.first(MOST_PLOTTED, "situations in the plots", whole);
    let named: Vec<_> = plotted.iter().map(|it| (name(it), &it.results)).collect();
    let objective = best.model.experiment.objective().map(|it| it.measure).filter(|_| !named.is_empty());
    // What does not meet the requirements is not called the best.
    let leader = if comparison.situations[0].verdict == Verdict::Met { "the best" } else { "the first" };

    let mut ranking = tables::ranking(&comparison.situations, ROOM);
    ranking.heads[3] = format!("difference from {leader}");
    let ranking = page.table(ranking, "situations");
    let requirements = page
        .table(tables::requirements_by_situation(&comparison.situations, ROOM), "situations with their requirements");
    let mut blocks = vec![answer(comparison), ranking, requirements];
    blocks.extend(objective.into_iter().flat_map(|measure| differences(&plotted, measure, leader)));
    blocks.extend(run::method(comparison.situations.iter().map(|it| &it.results)));
    page.section("Ranking", blocks);
    page.remarks();
    measures(page, comparison);
    page.section("Classes", classes(&listed));
    let first = [(name(&comparison.situations[0]), best)];
    run::close_up(page, study, if named.is_empty() { &first } else { &named })?;
    repeat::section(page, study, "compare", vec![]);
    Ok(())
}

/// All of them, unless the model's report has chosen some.
pub fn measures(page: &mut Page, comparison: &Comparison) {
    let whole = comparison.situations.iter().filter(|it| !it.results.is_partial());
    let whole: Vec<_> = whole.map(|it| (name(it), &it.results)).collect();
    let Some(&(_, first)) = whole.first().filter(|_| !page.is_chosen()) else { return };
    let (model, plotted) = (&*first.model, &whole[..whole.len().min(MOST_PLOTTED)]);
    let is_single = |it: &Instance| model[it.member].instances() <= FEW || !tables::is_indexed(model, it.member);
    let single = page.measures(first).into_iter().filter(is_single);
    let measures = page.first(MOST_MEASURES, "measures", first.quantiles().chain(single));
    let key = "A dot is the mean and a line its 95% interval. A pale bar spans 5% to 95% of the";
    let key = format!("{key} {}.", counted(first.count() as u64, "replication"));
    let mut blocks =
        vec![Block::text(if first.count() > 1 && first.is_random && !measures.is_empty() { &key } else { "" })];
    blocks.push(Block::Grid { blocks: measures.iter().map(|&it| side_by_side(plotted, model, it)).collect() });
    if plotted.len() < whole.len() || !page.report.percentiles.is_empty() {
        blocks.extend(tables_by_point(page, &whole, model, &measures));
    }
    blocks.push(page.table(tables::indexed_by_situation(&comparison.situations, ROOM), "measures by index"));
    page.section("Measures", blocks);
}

fn name(situation: &Situation) -> String {
    situation.results.point.situation()
}

fn answer(comparison: &Comparison) -> Block {
    let mut details = conclusion(comparison);
    let first = details.remove(0);
    let (text, rest) = first.split_once(". ").map_or((first.clone(), None), |(a, b)| (format!("{a}."), Some(b.into())));
    details.splice(0..0, rest);
    let tone = match (comparison.lead, comparison.situations[0].verdict) {
        (Lead::Unranked, _) => Tone::Plain,
        (Lead::Tied { .. } | Lead::Unsettled { .. }, Verdict::Met) => Tone::Open,
        (_, verdict) => verdict.into(),
    };
    Block::Answer { text, details, tone }
}

fn difference(situation: &Situation, measure: Instance) -> Option<Interval> {
    let (text, mean, interval) = text::difference(situation, measure)?;
    Some(Interval {
        label: name(situation),
        text,
        mean,
        interval,
        verdict: doubt_cell(&situation.results),
        ..Interval::default()
    })
}

fn differences(situations: &[&Situation], measure: Instance, leader: &str) -> Vec<Block> {
    let best: &Results = &situations[0].results;
    let row = |(colour, &it): (usize, &&Situation)| Some(Interval { colour, ..difference(it, measure)? });
    let rows: Vec<_> = situations.iter().enumerate().filter_map(row).collect();
    let key = "Replications with the same number meet the same random numbers, so they are compared in pairs. All the \
               intervals hold together with 95% confidence; one that leaves out 0 is a clear difference.";
    let key = Block::text(if best.is_random && !rows.is_empty() { key } else { "" });
    let path = best.model.path(measure);
    let plot = Intervals {
        caption: format!("Paired differences in {path}"),
        axis: labelled(&format!("{path} less that of {leader}"), best.model[measure.member].unit.as_ref()),
        rows,
        marks: vec![Mark { at: 0.0, label: leader.into() }],
        key: None,
    };
    vec![Block::Intervals(plot), key]
}

fn classes(situations: &[&Situation]) -> Vec<Block> {
    let whole: Vec<_> = situations.iter().filter(|it| !it.results.is_partial()).collect();
    let Some(first) = whole.first().map(|it| &it.results).filter(|it| it.terms().next().is_some()) else {
        return vec![];
    };
    let largest =
        whole.iter().flat_map(|it| it.results.terms()).fold(1.0, |most: f64, (_, delta)| most.max(delta.abs()));
    let mut heads = vec!["<situation".to_string(), "<class".into()];
    heads.extend(first.terms().map(|(id, _)| format!("δ of {}", first.model[id].name)));
    let rows = whole.iter().map(|it| {
        let terms =
            it.results.terms().map(|(_, delta)| Cell { share: Some(delta.abs() / largest), ..number(delta, 3).into() });
        [name(it).into(), it.results.class().unwrap_or_default().into()].into_iter().chain(terms).collect()
    });
    let key = "δ is a term's distance from its nominal value at the end, in tolerances. The largest gives the class.";
    vec![Block::text(key), Block::Table(Table { caption: "Classes".into(), heads, rows: rows.collect() })]
}
