//! Verdicts as text for a terminal.

use situa_diagnostics::{Sources, Span};

use crate::net::{Kind, Net, Role};
use crate::verdict::{Fault, Finding, Verdict};
use crate::watch::Stop;

/// Longer lists are cut short; the JSON has them whole.
const MAX_ITEMS: usize = 12;
const MAX_STEP_LINES: usize = 40;

/// Ends with a line end.
pub fn text(verdicts: &[Verdict], sources: &Sources) -> String {
    if verdicts.is_empty() {
        return "nothing to verify: the model has no scenario and no transition. Flows, rates and processes are left out\n".to_owned();
    }
    let printable = |line: String| line.replace(char::is_control, " ").trim_end().to_owned() + "\n";
    let pages = verdicts.iter().map(|verdict| page(verdict, sources).into_iter().map(printable).collect::<String>());
    pages.collect::<Vec<_>>().join("\n")
}

fn page(verdict: &Verdict, sources: &Sources) -> Vec<String> {
    let net = &verdict.net;
    let size = match (verdict.states, verdict.edges) {
        (Some(states), Some(edges)) => format!("{}, {}", counted(states, "marking"), counted(edges, "edge")),
        _ => format!("incomplete, {} looked at", counted(verdict.explored, "marking")),
    };
    let mut lines =
        vec![format!("{} {}: {size}", if net.kind == Kind::Scenario { "scenario" } else { "net" }, net.name)];
    lines.extend(properties(verdict).into_iter().map(|(name, answer)| format!("  {name:<9} {answer}")));
    if let Some(stop) = verdict.stop {
        lines.push(format!("  {:<9} {}", "stopped", reason(stop)));
    }
    for finding in verdict.telling() {
        lines.push(String::new());
        lines.extend(story(net, finding, sources).into_iter().map(|line| format!("  {line}")));
    }
    let invariants = verdict.invariants.iter().take(MAX_ITEMS).map(|invariant| invariant.words(net));
    section(&mut lines, "always true", invariants, verdict.invariants.len());
    let left_out = net.left_out.iter().take(MAX_ITEMS).map(|omission| at(&omission.text, omission.span, sources));
    section(&mut lines, "left out", left_out, net.left_out.len());
    lines
}

fn section(lines: &mut Vec<String>, title: &str, items: impl Iterator<Item = String>, total: usize) {
    if total > 0 {
        lines.extend([String::new(), format!("  {title}:")]);
        lines.extend(items.map(|item| format!("    {item}")));
        lines.extend((total > MAX_ITEMS).then(|| format!("    and {} more (see --json)", total - MAX_ITEMS)));
    }
}

/// Each property with its answer.
pub fn properties(verdict: &Verdict) -> Vec<(&'static str, String)> {
    let net = &verdict.net;
    let answer = |value: Option<bool>, yes: &str, no: &str| {
        value.map_or("not decided", |is| if is { yes } else { no }).to_owned()
    };
    let fed = verdict.findings.iter().any(|finding| matches!(finding.fault, Fault::Unbounded { fed: true, .. }));
    let bounded = match verdict.max_tokens {
        Some(most) => format!("yes, at most {} in a place", counted(most, "token")),
        None => answer(verdict.bounded, "yes", if fed { "no, it is fed from outside without limit" } else { "no" }),
    };
    let dead = match (&verdict.dead[..], verdict.dead_decided) {
        ([], decided) => answer(decided.then_some(true), "none", ""),
        (dead, decided) => {
            let names: Vec<&str> = dead.iter().map(|&transition| &*net.transitions[transition].name).collect();
            format!("{} can never fire{}", listed(&names), if decided { "" } else { "; others may be dead too" })
        }
    };
    let none = if net.final_markings.is_empty() { "none" } else { "none; the net may end in a final marking" };
    let mut properties = vec![
        ("deadlock", answer(verdict.deadlock, if net.kind == Kind::Pnml { "yes" } else { "possible" }, none)),
        ("bounded", bounded),
        ("safe", answer(verdict.safe, "yes", "no")),
        ("live", answer(verdict.live, "yes", "no")),
        ("dead", dead),
    ];
    if net.kind == Kind::Scenario {
        properties.insert(0, ("sound", answer(verdict.sound, "yes", "no")));
    }
    properties
}

/// Where a search stopped, and how to get further.
pub fn reason(stop: Stop) -> &'static str {
    match stop {
        Stop::Markings => {
            "at the limit on markings; raise it with --markings, or verify a smaller version of the model"
        }
        Stop::Memory => "at the limit on memory; raise it with --memory, or verify a smaller version of the model",
        Stop::Tokens => "at the limit of 2^62 tokens in a place",
        Stop::Size => "at the limit on the size of a net; verify a smaller version of the model",
        Stop::Cancelled => "on request",
    }
}

pub fn headline(net: &Net, finding: &Finding) -> String {
    let names = |places: &[usize]| listed(&places.iter().map(|&place| &*net.places[place].name).collect::<Vec<_>>());
    match &finding.fault {
        Fault::Deadlock { stuck } if stuck.is_empty() => "deadlock: nothing more can happen".to_owned(),
        Fault::Deadlock { .. } => "deadlock: a firing waits for ever".to_owned(),
        Fault::Unbounded { growing, .. } => format!("unbounded: {} can grow without limit", names(growing)),
        Fault::Unsafe { place } if net.kind == Kind::Scenario => {
            format!("unsafe: {} is marked twice", names(&[*place]))
        }
        Fault::Unsafe { place } => format!("unsafe: {} holds more than one token", names(&[*place])),
        Fault::NoEnd => "no end: the final steps alone can no longer be reached".to_owned(),
        Fault::NotLive { transition } => {
            format!("not live: {} can never fire again", net.transitions[*transition].name)
        }
    }
}

fn story(net: &Net, finding: &Finding, sources: &Sources) -> Vec<String> {
    let when = match finding.run.len() {
        0 => "from the start".to_owned(),
        steps => format!("after {}", counted(steps as u64, "step")),
    };
    let mut lines = vec![format!("{}, {when}", headline(net, finding))];
    lines.extend(steps(net, &finding.run, sources));
    let end = net.after(&finding.run).unwrap_or_default();
    let marked = net.places.iter().zip(&end).filter(|&(place, &tokens)| tokens > 0 && place.role != Role::Spare);
    let marked: Vec<String> =
        marked.map(|(place, &n)| if n == 1 { place.name.clone() } else { format!("{} = {n}", place.name) }).collect();
    lines.push(format!("  marked: {}", listed(&marked.iter().map(String::as_str).collect::<Vec<_>>())));
    match &finding.fault {
        Fault::Deadlock { stuck } => {
            lines.extend(stuck.iter().map(|&place| {
                at(&format!("  stuck: {}", waits_for(net, place, &end)), net.places[place].span, sources)
            }))
        }
        Fault::Unbounded { repeat_from, .. } => {
            lines.push(format!("  the steps from {} on can repeat", repeat_from + 1))
        }
        Fault::Unsafe { .. } | Fault::NoEnd | Fault::NotLive { .. } => {}
    }
    let conditions = finding.conditions(net).into_iter();
    lines.extend(conditions.map(|span| at(&format!("  passed over: {}", quoted(span, sources)), Some(span), sources)));
    lines
}

/// One line for each step, or for each row of equal steps.
fn steps(net: &Net, run: &[usize], sources: &Sources) -> Vec<String> {
    let rows = run.chunk_by(|a, b| a == b);
    let hidden = MAX_STEP_LINES / 2..rows.clone().count().saturating_sub(MAX_STEP_LINES / 2);
    let (mut lines, mut number) = (vec![], 1);
    for (index, row) in rows.enumerate() {
        if !hidden.contains(&index) {
            let step = &net.transitions[row[0]];
            let detail = if step.detail.is_empty() { String::new() } else { format!(": {}", step.detail) };
            let times = if row.len() > 1 { format!(", {} times", row.len()) } else { String::new() };
            lines.push(at(&format!("{number:>4}. {}{detail}{times}", step.name), step.span, sources));
        } else if index == hidden.start {
            lines.push("      ... (see --json)".to_owned());
        }
        number += row.len();
    }
    lines
}

/// What the firings in a place lack.
pub fn waits_for(net: &Net, wait: usize, marking: &[u64]) -> String {
    let exits = net.transitions.iter().filter(|transition| transition.inputs.iter().any(|arc| arc.0 == wait));
    let lacking = exits.flat_map(|exit| &exit.inputs).filter(|&&(place, weight)| marking[place] < weight);
    let mut names: Vec<&str> = lacking.map(|arc| &*net.places[arc.0].name).collect();
    names.sort_unstable();
    names.dedup();
    let place = &net.places[wait];
    format!("{} waits for {}", place.body.as_ref().unwrap_or(&place.name), listed(&names))
}

fn at(text: &str, span: Option<Span>, sources: &Sources) -> String {
    span.map_or_else(|| text.to_owned(), |span| format!("{text}  ({})", sources.locate(span)))
}

/// A piece of the model's text, on one line.
pub(crate) fn quoted(span: Span, sources: &Sources) -> String {
    sources.slice(span).split_whitespace().collect::<Vec<_>>().join(" ")
}

pub(crate) fn listed(names: &[&str]) -> String {
    match names.len() {
        0 => "nothing".to_owned(),
        1..=MAX_ITEMS => names.join(", "),
        count => format!("{} and {} more", names[..MAX_ITEMS].join(", "), count - MAX_ITEMS),
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
