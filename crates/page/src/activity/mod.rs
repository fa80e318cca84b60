//! What servers and resources do with their time, and which of them is the bottleneck.
//!
//! How much of the time each is in use is known from all replications. How that time divides is known only from a
//! trace, so the first replications are done again.

mod doing;
mod samples;
mod tally;

pub use doing::{ByDoing, Doing, Stays};

use crate::blocks::{Block, Shares, SharesRow};
use crate::page::Page;
use samples::Gate;
use situa_model::{Instance, Kind, LineKind, MemberId, Model};
use situa_report::text::{counted, percent};
use situa_study::{Error, Results, Study};
use tally::Tallied;

/// What works for less than this share of the time that it could holds nothing back.
const LEAST_LOAD: f64 = 0.5;
/// Loads that differ by less are not told apart.
const NEAR: f64 = 0.02;
/// Less of the time than this is not mentioned.
const LEAST_SHARE: f64 = 0.0005;
const MOST_BARS: usize = 24;
const MOST_RIVALS: usize = 3;

#[derive(Default)]
pub struct Activity {
    pub bottleneck: Option<Instance>,
    pub blocks: Vec<Block>,
}

/// A transition with a number of servers, or a place that is held.
struct Server {
    instance: Instance,
    in_use: f64,
    /// Of its capacity over time, for each [`Doing`]. `None` if it was in use, but not in what was traced.
    shares: Option<ByDoing>,
    /// The shares in which it is not in use and may not start. See [`Gate`].
    closed: f64,
    held_off: f64,
}

impl Server {
    fn share(&self, doing: Doing) -> f64 {
        self.shares.map_or(0.0, |shares| shares[doing as usize])
    }

    /// The share of the time in which it could work that it does.
    fn load(&self) -> f64 {
        self.load_without(0.0)
    }

    /// The same, if it could not work in a further share of the time either.
    fn load_without(&self, share: f64) -> f64 {
        self.share(Doing::Working) / (1.0 - self.share(Doing::Stopped) - self.closed - share).max(LEAST_SHARE)
    }

    fn row(&self, model: &Model) -> SharesRow {
        let untold = if self.shares.is_none() { self.in_use } else { 0.0 };
        let idle = (1.0 - self.in_use - self.held_off - self.closed).max(0.0);
        let shares = self.shares.unwrap_or_default().into_iter().chain([untold, self.held_off, self.closed, idle]);
        SharesRow { label: model.path(self.instance), shares: shares.map(|it| (it * 1e5).round() / 1e5).collect() }
    }
}

/// A source is always busy, and holds nothing back.
fn takes(model: &Model, transition: MemberId) -> bool {
    let Kind::Transition(transition) = &model[transition].kind else { return false };
    transition.opening.lines.iter().any(|line| !matches!(line.kind, LineKind::When(_)))
}

pub fn activity(page: &mut Page, study: &Study, results: &Results) -> Result<Activity, Error> {
    let model = &*results.model;
    let transitions = results.figures.transitions(model).filter(|(it, _)| takes(model, it.member));
    let places = results.places().into_iter().filter_map(|(instance, _, share)| Some((instance, share?)));
    let in_use = transitions.map(|(instance, it)| (instance, it.utilisation)).chain(places);
    let in_use: Vec<_> = in_use.filter(|(_, share)| share.is_finite()).collect();
    if in_use.iter().all(|&(_, share)| share == 0.0) {
        return Ok(Activity::default());
    }
    let tallied = tally::tally(study, results, &in_use.iter().map(|it| it.0).collect::<Vec<_>>())?;
    let server = |(instance, in_use): (Instance, f64)| {
        let mut times = tallied.times.get(&instance).copied().unwrap_or_default();
        let sampled = tallied.sampled.get(&instance).copied().unwrap_or_default();
        let stalled = times[Doing::Working as usize] * sampled.share_stalled();
        times[Doing::Working as usize] -= stalled;
        times[Doing::Stopped as usize] += stalled;
        let [closed, held_off] = [Gate::Closed, Gate::HeldOff].map(|it| (1.0 - in_use).max(0.0) * sampled.share_at(it));
        let (all, none) = (times.iter().sum::<f64>(), (in_use == 0.0).then_some(ByDoing::default()));
        Server {
            instance,
            in_use,
            shares: (all > 0.0).then(|| times.map(|time| in_use * time / all)).or(none),
            closed,
            held_off,
        }
    };
    let mut servers: Vec<_> = in_use.into_iter().map(server).collect();
    servers.sort_by(|a, b| b.load().total_cmp(&a.load()).then(b.in_use.total_cmp(&a.in_use)));
    let is_told = servers.iter().all(|it| it.shares.is_some() || it.in_use < servers[0].load().max(LEAST_LOAD));
    let bottleneck = servers.first().filter(|it| is_told && it.load() >= LEAST_LOAD);
    let mut finding = match bottleneck {
        Some(first) => finding(model, first, &servers[1..]),
        None if is_told => "No bottleneck is marked: nothing works for half of the time that it could.".into(),
        None => "No bottleneck is marked: too little could be traced to tell work from waiting.".into(),
    };
    let possible = |it: &&Server| it.share(Doing::Working) + it.share(Doing::Watching);
    let watching = servers
        .iter()
        .filter(|it| it.share(Doing::Watching) > 0.0 && Some(it.instance) != bottleneck.map(|it| it.instance));
    let watching = watching.filter(|it| possible(it) > servers[0].load().max(LEAST_LOAD));
    if let Some(other) = watching.max_by(|a, b| possible(a).total_cmp(&possible(b))) {
        let (path, share) = (model.path(other.instance), percent(other.share(Doing::Watching)));
        finding +=
            &format!(" But {path} awaits a condition for {share} of the time. If that is work, it is the bottleneck.");
    }
    let if_unable = |it: &&Server| it.load_without(it.held_off);
    let held_off =
        servers.iter().filter(|it| it.held_off > 0.0 && Some(it.instance) != bottleneck.map(|it| it.instance));
    let held_off = held_off.filter(|it| if_unable(it) > servers[0].load().max(LEAST_LOAD));
    if let Some(other) = held_off.max_by(|a, b| if_unable(a).total_cmp(&if_unable(b))) {
        let (path, share) = (model.path(other.instance), percent(other.held_off));
        finding += &format!(
            " But {path} is held off for {share} of the time. If it cannot work then, as in a breakdown, it is the bottleneck."
        );
    }
    let rows = page.first(MOST_BARS, "servers and resources by how hard they work", &servers);
    let gates = match rows.iter().any(|it| it.closed + it.held_off >= LEAST_SHARE) {
        true => {
            "With no job in hand, closed is kept from starting by the clock or a setting, and held off by a state such \
             as a breakdown; both are from samples. "
        }
        false => "",
    };
    let shares = Shares {
        caption: "What servers and resources do with their time".into(),
        parts: [
            "working",
            "waiting",
            "blocked",
            "broken down or paused",
            "awaiting a condition",
            "in use",
            "held off",
            "closed",
            "idle",
        ]
        .into(),
        rows: rows.into_iter().map(|it| it.row(model)).collect(),
        key: format!(
            "Waiting is for something more, with a job in hand. Blocked is for room to put it. Broken down or paused is \
             any stop in the middle of work, also for the end of a shift or for a more urgent job. {gates}{}",
            basis(results, &tallied)
        ),
    };
    Ok(Activity {
        bottleneck: bottleneck.map(|it| it.instance),
        blocks: vec![Block::text(finding), Block::Shares(shares)],
    })
}

fn finding(model: &Model, first: &Server, others: &[Server]) -> String {
    let (path, working) = (model.path(first.instance), percent(first.share(Doing::Working)));
    let mut text = format!("The bottleneck is {path}: it works {working} of the time");
    if first.share(Doing::Stopped) >= LEAST_SHARE {
        text += &format!(", and is broken down or paused for {}", percent(first.share(Doing::Stopped)));
    }
    if first.closed >= LEAST_SHARE {
        text += &format!(", and is closed for {}", percent(first.closed));
    }
    let rivals: Vec<_> = others.iter().take_while(|it| it.load() > first.load() - NEAR).collect();
    let names: Vec<_> = rivals.iter().take(MOST_RIVALS).map(|it| model.path(it.instance)).collect();
    match rivals.len() - names.len() {
        _ if names.is_empty() => text + ".",
        0 => format!("{text}. About as busy: {}.", names.join(", ")),
        more => format!("{text}. About as busy: {} and {}.", names.join(", "), counted(more as u64, "other")),
    }
}

fn basis(results: &Results, tallied: &Tallied) -> String {
    let all = counted(results.count() as u64, "replication");
    match tallied.cut_at {
        Some(time) => format!(
            "The time in use is a mean of {all}. How it divides is from the first, up to {}.",
            results.model.clock.show(time)
        ),
        None if tallied.replications < results.count() => {
            format!("The time in use is a mean of {all}. How it divides is from the first {}.", tallied.replications)
        }
        None if results.count() > 1 => format!("Means of {all}."),
        None => String::new(),
    }
}
