//! The page of `run`, and the sections that other pages show of their best point.

use crate::activity::activity;
use crate::blocks::{Block, Tone};
use crate::page::Page;
use crate::{diagram, measures, periods, repeat, sankey, story};
use situa_report::text::{certainty, counted, grouped, number, precision, warmup, with_unit};
use situa_study::{Error, Results, Study};

pub fn run(page: &mut Page, study: &Study, results: &Results) -> Result<(), Error> {
    page.head("Simulation", facts(results));
    let mut blocks = Vec::from_iter(partial(results));
    blocks.extend(measures::blocks(page, results));
    blocks.extend(method([results]));
    blocks.push(Block::text(certainty([results]).join(" ")));
    blocks.extend(results.class().map(|class| {
        Block::text(format!("Its class is {class}: that term of the criterion ends farthest from its nominal value."))
    }));
    page.section("Results", blocks);
    page.remarks();
    crate::drivers::sections(page, results);
    close_up(page, study, &[(String::new(), results)])?;
    repeat::section(page, study, "run", vec![]);
    Ok(())
}

fn facts(results: &Results) -> Vec<String> {
    let clock = &results.model.clock;
    let time = |time: f64| with_unit(number(time / clock.scale(), 6), clock.unit.as_ref());
    let mut facts = vec![counted(results.asked, "replication")];
    if results.count() > 0 {
        let start = clock.start.map(|start| format!(" from {}", start.date())).unwrap_or_default();
        facts.push(if start.is_empty() {
            format!("to time {}", time(results.end()))
        } else {
            time(results.end()) + &start
        });
    }
    if results.elapsed() < results.end() {
        facts.push(format!("warm-up {}", time(results.end() - results.elapsed())));
    }
    facts.extend(results.is_random.then(|| format!("seed {}", results.seed)));
    facts
}

/// `count` says how many there are like the first.
pub fn facts_of_many(first: &Results, count: String) -> Vec<String> {
    let mut facts = facts(first);
    facts[0] += " each";
    facts.insert(0, count);
    facts
}

/// How the warm-up was chosen and what precision was reached, if those were asked for, and whether one draw is all.
pub fn method<'a>(points: impl IntoIterator<Item = &'a Results> + Clone) -> [Block; 3] {
    let first = points.clone().into_iter().next();
    let single = "These are the values of one random replication. Another would give others.";
    let single = if first.is_some_and(|it| it.is_random && it.count() == 1) { single } else { "" };
    let warmup = first.map(|it| warmup(&it.model, it.auto_warmup.as_deref())).unwrap_or_default();
    [single.into(), warmup, precision(points)].map(Block::text)
}

fn partial(results: &Results) -> Option<Block> {
    let (count, asked) = (grouped(results.count() as u64), counted(results.asked, "replication"));
    let details = vec![format!(
        "{} failed and {} were not done. The figures are of the others alone, and may be biased.",
        grouped(results.failed.len() as u64),
        grouped(results.undone())
    )];
    let text = format!("Partial: {count} of {asked} finished.");
    results.is_partial().then_some(Block::Answer { text, details, tone: Tone::Bad })
}

/// The charts of some points, which have a name each if they are several, and all else about the first of them.
pub fn close_up(page: &mut Page, study: &Study, points: &[(String, &Results)]) -> Result<(), Error> {
    let ((name, results), hidden) = (&points[0], page.report.hidden);
    let subject = if name.is_empty() { String::new() } else { format!("This is only for {name}. ") };
    page.story = story::story(page, study, points)?;
    let charts = story::other_charts(page);
    match page.sections.iter_mut().find(|it| it.blocks.iter().any(|block| matches!(block, Block::Controls))) {
        Some(turned) => turned.blocks.extend((!charts.is_empty()).then_some(charts)),
        None => page.section("Over time", vec![charts]),
    }
    periods::section(page, study, points)?;

    let activity = if hidden.statistics { Default::default() } else { activity(page, study, results)? };
    if !activity.blocks.is_empty() {
        page.section("Bottleneck", [Block::text(subject.trim())].into_iter().chain(activity.blocks).collect());
    }
    diagram::section(page, &results.model, activity.bottleneck);
    let has_timeline = page.story.as_ref().is_some_and(story::Story::has_timeline);
    page.section("Timeline", Vec::from_iter((has_timeline && !hidden.timeline).then_some(Block::Timeline)));
    if !hidden.statistics {
        for (title, mut blocks) in statistics(page, results) {
            if blocks.iter().any(|block| !block.is_empty()) {
                let means = format!("These are means of {}.", counted(results.count() as u64, "replication"));
                let means = if results.count() > 1 { means.as_str() } else { "" };
                blocks.insert(0, Block::text((subject.clone() + means).trim()));
                page.section(title, blocks);
            }
        }
    }
    Ok(())
}

fn statistics(page: &mut Page, results: &Results) -> [(&'static str, Vec<Block>); 2] {
    let figures = situa_report::tables::figures(results, crate::tables::ROOM).into_iter();
    let names = ["keys", "observations that leave some out", "places", "resources", "transitions", "flows", "balances"];
    let mut tables: Vec<_> = figures.zip(names).map(|(table, what)| page.table(table, what)).collect();
    let keys = "The replications had more than 100,000 keys between them, and the later ones are left out.";
    page.left_out.extend(results.figures.keys_left_out.then(|| keys.into()));
    let mut balance = sankey::sankeys(page, results);
    balance.extend(tables.split_off(tables.len() - 2));
    let has_utilisation =
        |block: &Block| matches!(block, Block::Table(it) if it.heads.iter().any(|head| head == "utilisation"));
    if tables.iter().any(has_utilisation) {
        tables
            .push(Block::text("Utilisation is the time in use. It counts waiting, blocking and breakdowns with work."));
    }
    [("Balance", balance), ("Statistics", tables)]
}
