//! The page of `sensitivity`.

use crate::blocks::{Block, Interval, Intervals, Mark, Table, Tone};
use crate::page::Page;
use crate::{diagram, repeat};
use situa_report::text::{counted, number, variation, warmup, with_unit};
use situa_study::{Effect, Indices, Sensitivity, Share, Study, in_unit};

const MOST_MEASURES: usize = 12;
const MOST_FACTORS: usize = 40;
const MOST_NAMED: usize = 6;
/// Indices are shown to three decimals.
const ROUNDING: f64 = 0.0005;

pub fn sensitivity(page: &mut Page, study: &Study, sensitivity: &Sensitivity) {
    let model = &*sensitivity.model;
    let facts = vec![counted(sensitivity.samples, "base sample"), counted(sensitivity.factors.len() as u64, "param")];
    page.head("Sensitivity", facts);
    page.facts.extend(sensitivity.is_random.then(|| counted(sensitivity.replications, "replication") + " a point"));
    page.facts.extend([format!("seed {}", sensitivity.seed), sensitivity.situation.situation()]);
    page.facts.retain(|fact| !fact.is_empty());

    let (failed, undone) = (counted(sensitivity.failed, "point"), counted(sensitivity.undone, "replication"));
    let mut blocks = Vec::from_iter(sensitivity.is_partial().then(|| Block::Answer {
        text: format!("Partial: {failed} failed, and {undone} not done."),
        details: vec!["The indices leave them out, and may be biased.".into()],
        tone: Tone::Bad,
    }));
    blocks.push(Block::text(
        "The first-order index is the share of a measure's variance that a param explains alone. The total index adds \
         its interactions with the others. Lines are 95% intervals.",
    ));
    blocks.push(Block::text(warmup(model, sensitivity.auto_warmup.as_deref())));
    blocks.extend(situa_report::text::blind_spot(sensitivity.blind_spot()).map(Block::text));
    let shown = match page.chosen_measures(model) {
        Some(chosen) => {
            chosen.iter().filter_map(|&it| sensitivity.measures.iter().find(|own| own.measure == it)).collect()
        }
        None => Vec::from_iter(&sensitivity.measures),
    };
    for indices in page.first(MOST_MEASURES, "measures", shown) {
        blocks.extend(measure(page, sensitivity, indices));
    }
    page.section("Indices", blocks);
    page.remarks();

    let ranges = sensitivity.factors.iter().map(|factor| {
        let show = |value| with_unit(number(in_unit(value, factor.unit.as_ref()), 6), factor.unit.as_ref()).into();
        let how = if factor.marginal.is_some() { "as it is drawn" } else { "uniform" };
        vec![factor.path.as_str().into(), show(factor.range.low), show(factor.range.high), how.into()]
    });
    let ranges = Block::Table(Table::new("Ranges", &["<param", "<from", "<to", "<distribution"], ranges.collect()));
    page.section("Ranges", vec![Block::text("Each param is independent of the others."), ranges]);
    diagram::section(page, model, None);
    let mut flags = vec!["--samples".into(), sensitivity.samples.to_string()];
    flags.extend(sensitivity.factors.iter().any(|it| it.marginal.is_some()).then(|| "--random".into()));
    repeat::section(page, study, "sensitivity", flags);
}

/// Names every param that cannot be told from the first. `totals` has the greatest first.
fn finding(measure: &str, totals: &[(&str, Share)]) -> String {
    let is_rival = |it: &&(&str, Share)| it.1.high >= totals[0].1.low - ROUNDING;
    let names: Vec<_> = totals.iter().filter(is_rival).map(|it| it.0).collect();
    match &names[..] {
        [only] => format!("{measure} depends most on {only}."),
        all if all.len() == totals.len() => format!("No param is shown to matter more to {measure} than another."),
        [others @ .., last] if others.len() < MOST_NAMED => {
            format!("{measure} depends most on {} and {last}, which cannot be told apart.", others.join(", "))
        }
        all => format!("{measure} depends most on {} params, which cannot be told apart.", all.len()),
    }
}

fn measure(page: &mut Page, sensitivity: &Sensitivity, indices: &Indices) -> [Block; 2] {
    let name = sensitivity.model.path(indices.measure);
    let mut effects: Vec<_> = sensitivity.factors.iter().zip(&indices.effects).collect();
    effects.sort_by(|a, b| b.1.total.value.total_cmp(&a.1.total.value));
    if effects.is_empty() {
        return [Block::text(variation(sensitivity, indices)), Block::text("")];
    }
    let totals: Vec<_> = effects.iter().map(|(factor, effect)| (factor.path.as_str(), effect.total)).collect();
    let text = finding(&name, &totals);
    let effects = page.first(MOST_FACTORS, &format!("params by their effect on {name}"), effects);
    let plot = |colour, index: &str, share: fn(&Effect) -> Share| {
        let rows = effects.iter().map(|(factor, effect)| {
            let Share { value, low, high } = share(effect);
            let [mean, half] = [value, (high - low) / 2.0].map(|it| (it * 1000.0).round() / 1000.0 + 0.0);
            let (label, text) = (factor.path.clone(), format!("{mean:.3} ± {half:.3}"));
            Interval { label, text, mean: value, interval: Some((low, high)), colour, ..Interval::default() }
        });
        let marks = [0.0, 1.0].map(|at| Mark { at, label: String::new() }).into();
        let (caption, axis) = (format!("{index} indices of {name}"), "share of the variance".into());
        Block::Intervals(Intervals { caption, axis, rows: rows.collect(), marks, key: None })
    };
    let blocks = vec![plot(0, "First-order", |it| it.first), plot(1, "Total", |it| it.total)];
    [Block::Answer { text, details: vec![variation(sensitivity, indices)], tone: Tone::Plain }, Block::Grid { blocks }]
}
