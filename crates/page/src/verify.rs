//! The page of `verify`.

use crate::blocks::{Block, Card, Cell, Table, Tone};
use crate::diagram::{Diagram, Link, LinkKind, MOST_PARTS, Part};
use crate::page::{Page, Remark};
use crate::repeat::{self, Lines, lines};
use serde::Serialize;
use situa_diagnostics::Sources;
use situa_report::text::{counted, excerpt};
use situa_study::Study;
use situa_verify::{Fault, Finding, Kind, Net, Outcome, Role, Verdict, words};
use std::collections::BTreeSet;

const MOST_NETS: usize = 20;
const MOST_STEPS: usize = 2000;
const MOST_ITEMS: usize = 50;

/// A net, and the run of it that shows a fault, if there is one.
#[derive(Serialize)]
pub struct Witness {
    diagram: Diagram,
    /// The tokens of the drawn places, by their parts.
    initial: Vec<(u32, u64)>,
    steps: Vec<Step>,
    /// The parts that are at fault after the last step.
    faulty: Vec<u32>,
}

#[derive(Serialize)]
struct Step {
    part: u32,
    text: String,
    lines: Option<Lines>,
    /// The new tokens of the drawn places that it touches.
    tokens: Vec<(u32, u64)>,
}

/// `command` is the one that gives these verdicts again, and `path` the model's file. A PNML net has no `study`.
pub fn verify(
    path: &str,
    command: &str,
    verdicts: &[Verdict],
    sources: &Sources,
    study: Option<&Study>,
    remarks: Vec<Remark>,
) -> String {
    let mut page = match study {
        Some(study) => Page::of(study, &[], remarks),
        None => Page::new(path, remarks),
    };
    page.head("Verification", vec![counted(verdicts.len() as u64, "net")]);
    page.section("Verdict", vec![answer(verdicts)]);
    page.remarks();
    let mut failed_first: Vec<_> = verdicts.iter().collect();
    failed_first.sort_by_key(|verdict| !verdict.failed());
    for verdict in page.first(MOST_NETS, "nets", failed_first) {
        let blocks = net(&mut page, verdict, sources);
        page.section(title(&verdict.net), blocks);
    }
    let command = Block::Code { caption: Some("To get the same verdicts".into()), text: command.into() };
    let settings = Block::Table(Table::new("Settings", &["<setting", "<value"], vec![repeat::version()]));
    if page.report.hidden.source {
        page.section("Settings", vec![settings]);
    } else {
        let blocks = vec![command, settings, repeat::texts(&mut page, sources)];
        page.section("Repeat it", blocks);
    }
    page.html()
}

fn title(net: &Net) -> String {
    format!("{} {}", if net.kind == Kind::Scenario { "Scenario" } else { "Net" }, net.name)
}

fn answer(verdicts: &[Verdict]) -> Block {
    let is_open = verdicts.iter().any(|verdict| verdict.deadlock.is_none());
    let (text, tone) = match Outcome::of(verdicts) {
        _ if verdicts.is_empty() => ("Nothing to verify: the model has no scenario and no transition.", Tone::Plain),
        Outcome::Failed => ("A fault was found.", Tone::Bad),
        Outcome::Unfinished => ("No fault was found, but a search was cut short.", Tone::Open),
        Outcome::Passed if is_open => ("No fault was found, but not all could be decided.", Tone::Open),
        Outcome::Passed => ("No fault was found.", Tone::Good),
    };
    let detail = |verdict: &Verdict| {
        let faults = verdict.findings.iter().filter(|it| verdict.fails(it));
        let mut news: Vec<_> = faults.map(|finding| words::headline(&verdict.net, finding)).collect();
        news.extend((news.is_empty() && verdict.failed()).then(|| "not sound".into()));
        news.extend(verdict.stop.map(|stop| format!("stopped {}", words::reason(stop))));
        (!news.is_empty()).then(|| format!("{}: {}.", title(&verdict.net), news.join("; ")))
    };
    Block::Answer { text: text.into(), details: verdicts.iter().filter_map(detail).take(MOST_NETS).collect(), tone }
}

fn net(page: &mut Page, verdict: &Verdict, sources: &Sources) -> Vec<Block> {
    let net = &verdict.net;
    let size = match verdict.states.zip(verdict.edges) {
        Some((states, edges)) => {
            format!("{} and {}, all looked at.", counted(states, "marking"), counted(edges, "edge"))
        }
        None => format!("The search is incomplete: {} looked at.", counted(verdict.explored, "marking")),
    };
    let cards = words::properties(verdict).into_iter().map(|(name, answer)| {
        let fails = match name {
            "sound" => verdict.sound == Some(false),
            "deadlock" => verdict.deadlock == Some(true),
            _ => false,
        };
        let (value, rest) = answer.split_once(", ").filter(|_| name == "bounded").unwrap_or((&answer, ""));
        let badges = [(fails, "a fault", Tone::Bad), (!rest.is_empty(), rest, Tone::Plain)];
        let badges = badges.into_iter().filter(|it| it.0).map(|(_, text, tone)| Cell::toned(text, tone)).collect();
        Card { name: name.into(), value: value.into(), badges, ..Card::default() }
    });
    let mut blocks = vec![Block::text(size), Block::Cards { cards: cards.collect() }];
    let list = |page: &mut Page, caption: &str, items: Vec<String>| {
        let items = page.first(MOST_ITEMS, &format!("items under \"{caption}\" of {}", net.name), items);
        Block::List { caption: Some(caption.into()), items }
    };
    for finding in verdict.telling() {
        let text = match finding.run.len() {
            0 => format!("{}, from the start", words::headline(net, finding)),
            steps => format!("{}, after {}", words::headline(net, finding), counted(steps as u64, "step")),
        };
        let tone = if verdict.fails(finding) { Tone::Bad } else { Tone::Plain };
        blocks.push(Block::Answer { text, details: details(page, net, finding), tone });
        blocks.extend(witness(page, net, Some(finding), sources).map(Block::Witness));
        let quote = |span| match page.report.hidden.source {
            true => format!("a condition in line {}", sources.locate(span).line),
            false => format!("{} ({})", excerpt(sources.slice(span)), sources.locate(span)),
        };
        let conditions = finding.conditions(net).into_iter().map(quote).collect();
        blocks.push(list(page, "Conditions that this run passes over", conditions));
    }
    if verdict.telling().next().is_none() {
        blocks.extend(witness(page, net, None, sources).map(Block::Witness));
    }
    blocks.push(list(page, "Always true", verdict.invariants.iter().map(|it| it.words(net)).collect()));
    blocks.push(list(page, "Not in the net", net.left_out.iter().map(|it| it.text.clone()).collect()));
    blocks
}

fn details(page: &mut Page, net: &Net, finding: &Finding) -> Vec<String> {
    let end = net.after(&finding.run).unwrap_or_default();
    match &finding.fault {
        Fault::Deadlock { stuck } => page
            .first(MOST_ITEMS, "firings that are stuck", stuck)
            .into_iter()
            .map(|&place| words::waits_for(net, place, &end) + ".")
            .collect(),
        Fault::Unbounded { repeat_from, .. } => vec![format!("The steps from {} on can repeat.", repeat_from + 1)],
        _ => vec![],
    }
}

/// A net that is too large to draw is cut down to what the last steps of the run touch.
fn witness(page: &mut Page, net: &Net, finding: Option<&Finding>, sources: &Sources) -> Option<Witness> {
    if page.report.hidden.diagram {
        return None;
    }
    let run = finding.map_or(&[][..], |finding| &finding.run);
    let part_of = |transition: usize| net.places.len() + transition;
    let arcs =
        |transition: usize| net.transitions[transition].inputs.iter().chain(&net.transitions[transition].outputs);
    let is_real = |&part: &usize| net.places.get(part).is_none_or(|place| place.role != Role::Spare);
    let mut drawn: BTreeSet<_> = (0..part_of(net.transitions.len())).filter(is_real).collect();
    if drawn.len() > MOST_PARTS / 2 {
        drawn.clear();
        for &step in run.iter().rev() {
            let parts = arcs(step).map(|arc| arc.0).filter(is_real).chain([part_of(step)]);
            drawn.extend(parts.take(MOST_PARTS / 2 - drawn.len()));
        }
        let what = if run.is_empty() { "no diagram" } else { "a diagram only of what the end of its run touches" };
        page.left_out.push(format!("{} is too large to draw, so it has {what}.", title(net)));
    }
    let tokens = |marking: &[u64], places: &mut dyn Iterator<Item = usize>| {
        places.filter(|place| drawn.contains(place)).map(|place| (place as u32, marking[place])).collect()
    };
    let mut marking = net.initial();
    let initial = tokens(&marking, &mut (0..net.places.len()));
    let shown = page.first(MOST_STEPS, &format!("steps of the run of {}", net.name), run);
    let steps = shown.iter().map(|&&step| {
        let transition = &net.transitions[step];
        transition.fire(&mut marking);
        Step {
            part: part_of(step) as u32,
            text: full_name(transition),
            lines: transition.span.map(|span| lines(sources, span)),
            tokens: tokens(&marking, &mut arcs(step).map(|arc| arc.0)),
        }
    });
    let faulty = match finding.map(|finding| &finding.fault).filter(|_| shown.len() == run.len()) {
        Some(Fault::Deadlock { stuck: places } | Fault::Unbounded { growing: places, .. }) => places.clone(),
        Some(&Fault::Unsafe { place }) => vec![place],
        Some(&Fault::NotLive { transition }) => vec![part_of(transition)],
        Some(Fault::NoEnd) | None => vec![],
    };
    let (steps, faulty) = (steps.collect(), faulty.into_iter().map(|part| part as u32).collect());
    (!drawn.is_empty()).then(|| Witness { diagram: diagram(net, &drawn, sources), initial, steps, faulty })
}

fn full_name(transition: &situa_verify::Transition) -> String {
    if transition.detail.is_empty() {
        transition.name.clone()
    } else {
        format!("{}: {}", transition.name, transition.detail)
    }
}

fn diagram(net: &Net, drawn: &BTreeSet<usize>, sources: &Sources) -> Diagram {
    let (mut diagram, is_scenario) = (Diagram::default(), net.kind == Kind::Scenario);
    for &part in drawn {
        let (kind, name, span) = match net.places.get(part) {
            Some(place) => (if is_scenario { "step" } else { "place" }, place.name.clone(), place.span),
            None => {
                let transition = &net.transitions[part - net.places.len()];
                let inputs = transition.inputs.iter().map(|&(place, weight)| (place, part, weight));
                let arcs = inputs.chain(transition.outputs.iter().map(|&(place, weight)| (part, place, weight)));
                let arcs = arcs.filter(|(from, to, _)| drawn.contains(from) && drawn.contains(to));
                let link = |(from, to, weight)| Link { from: from as u32, to: to as u32, kind: LinkKind::Flow, weight };
                diagram.links.extend(arcs.map(link));
                (if is_scenario { "move" } else { "transition" }, full_name(transition), transition.span)
            }
        };
        let lines = span.map(|span| lines(sources, span));
        diagram.parts.push(Part { id: part as u32, parent: None, kind, path: name.clone(), name, copies: 1, lines });
    }
    diagram
}
