//! The lanes of the Gantt chart that only a trace can give: entities, processes, firings that take no time,
//! and what the director disabled.

use super::Times;
use crate::activity::{Doing, Stays};
use crate::diagram::part_kind;
use crate::page::Page;
use serde::Serialize;
use situa_engine::{Event, Happening, ProcessState, Spot};
use situa_model::{Instance, Ticks};
use std::collections::{HashMap, HashSet};

/// An entity that finds a free row when it is made keeps that until it leaves. Any other is never shown.
const MOST_ROWS: usize = 20;
const MOST_STAYS: usize = 20_000;
/// Of each group but the entities.
const MOST_LANES: usize = 20;
const MOST_SPANS: usize = 1500;

#[derive(Default, Serialize)]
pub struct Gantt {
    pub lanes: Vec<Lane>,
    /// How many entities got a row, and how many there were.
    entities: (u64, u64),
    /// What a span can be: a name, and a kind that decides its look.
    labels: Vec<(String, &'static str)>,
}

#[derive(Default, Serialize)]
pub struct Lane {
    group: &'static str,
    name: String,
    /// Nothing is known of it from this time on.
    until: Option<f64>,
    /// Start, end, the position of a label, and the id of an entity or else 0.
    spans: Vec<(f64, f64, usize, u64)>,
    #[serde(skip)]
    open: Option<(f64, usize, u64)>,
    #[serde(skip)]
    was_deferred: bool,
    /// The firing that has its entity, and the transition of that.
    #[serde(skip)]
    firing: Option<(u64, Instance)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Label {
    At(Instance),
    /// With a firing of that transition, which is not at work. The word says why.
    HeldUp(Instance, &'static str),
    Fixed(&'static str, &'static str),
}

pub struct Lanes<'a> {
    times: Times<'a>,
    rows: Vec<Lane>,
    stays: usize,
    /// When there were too many stays.
    rows_until: Option<Ticks>,
    members: Vec<(Instance, Lane)>,
    labels: HashMap<Label, usize>,
    entities: (u64, u64),
    /// Those that were there before a forecast began, and have been met.
    older: HashSet<u64>,
    /// The last instant at which a firing started, and those that started then.
    started: (Ticks, HashSet<u64>),
    lines: Stays,
    /// The firing whose code is running, and its transition.
    current: Option<(u64, Instance)>,
    lacks_lanes: bool,
}

impl Lane {
    /// Gives whether that made a span. What lasts no time makes none.
    fn close(&mut self, now: f64) -> bool {
        let span = self.open.take().filter(|&(start, ..)| start < now);
        // A wait that lasted no time leaves a stay in two pieces.
        if let (Some((start, label, entity @ 1..)), Some(last)) = (span, self.spans.last_mut())
            && (last.1, last.2, last.3) == (start, label, entity)
        {
            last.1 = now;
            return false;
        }
        self.spans.extend(span.map(|(start, label, entity)| (start, now, label, entity)));
        span.is_some()
    }
}

impl<'a> Lanes<'a> {
    pub fn new(times: Times<'a>) -> Self {
        let (rows, members, labels, entities, older, started) = Default::default();
        Lanes {
            times,
            rows,
            stays: 0,
            rows_until: None,
            members,
            labels,
            entities,
            older,
            started,
            lines: Stays::of(times.model),
            current: None,
            lacks_lanes: false,
        }
    }

    fn label(&mut self, label: Label) -> usize {
        let next = self.labels.len();
        *self.labels.entry(label).or_insert(next)
    }

    pub fn add(&mut self, event: &Event) {
        self.follow_firing(event);
        match event.happening {
            Happening::Move { entity, from, to, born, .. } if self.rows_until.is_none() => {
                if from == Spot::Outside {
                    self.admit(event.time, entity, to);
                } else if self.times.start > 0 && born <= self.times.start && self.older.insert(entity) {
                    self.admit_older(entity, from);
                }
                self.moved(event.time, entity, to);
            }
            Happening::Start { firing } => {
                if self.started.0 != event.time {
                    self.started = (event.time, HashSet::new());
                }
                self.started.1.insert(firing);
            }
            Happening::End { firing } if self.started.0 == event.time && self.started.1.remove(&firing) => {
                let Some((lane, now)) = self.lane("Firings", event.by, event.time) else { return };
                let label = self.label(Label::Fixed("a firing that takes no time", "instant"));
                self.members[lane].1.spans.push((now, now, label, 0));
            }
            Happening::Process(state) => self.stepped(event.time, event.by, state),
            Happening::Enable { member, enabled } => {
                let Some((lane, now)) = self.lane("Director", member, event.time) else { return };
                if enabled {
                    self.members[lane].1.close(now);
                } else {
                    let label = self.label(Label::Fixed("disabled", "stopped"));
                    self.members[lane].1.open.get_or_insert((now, label, 0));
                }
            }
            _ => {}
        }
    }

    /// An entity that is with a firing is shown to wait while that does.
    fn follow_firing(&mut self, event: &Event) {
        let (firing, why) = match event.happening {
            Happening::Start { firing } | Happening::Proceed { firing } => {
                self.current = Some((firing, event.by));
                (firing, None)
            }
            Happening::Wait { firing } => {
                self.current = None;
                let doing = self.lines.at(event.span);
                (
                    firing,
                    (doing == Doing::Waiting).then_some("waiting").or((doing == Doing::Blocked).then_some("blocked")),
                )
            }
            Happening::End { .. } => return self.current = None,
            Happening::Pace { firing, is_paused } => (firing, is_paused.then_some("paused")),
            Happening::Preempt { firing, .. } => (firing, Some("paused")),
            Happening::Regain { firing, .. } => (firing, None),
            _ => return,
        };
        for row in 0..self.rows.len() {
            let Some((_, transition)) = self.rows[row].firing.filter(|it| it.0 == firing) else { continue };
            let label = self.label(why.map_or(Label::At(transition), |why| Label::HeldUp(transition, why)));
            if let Some((.., entity)) = self.rows[row].open.filter(|open| open.1 != label) {
                self.go_on(row, event.time, entity, Some(label));
            }
        }
    }

    fn label_of(&mut self, spot: Spot) -> Option<usize> {
        match spot {
            Spot::Outside => None,
            Spot::Member(member) => Some(self.label(Label::At(member))),
            Spot::Inside(_) => Some(self.label(Label::Fixed("in another entity", "place"))),
        }
    }

    fn admit(&mut self, time: Ticks, entity: u64, spot: Spot) {
        let row = self.rows.iter().position(|row| row.open.is_none()).unwrap_or(self.rows.len());
        self.open_row(row, time, entity, spot);
    }

    /// It has been there since the start, so it needs a row that no other has had.
    fn admit_older(&mut self, entity: u64, spot: Spot) {
        if self.row_of(entity).is_none() {
            self.open_row(self.rows.len(), self.times.start, entity, spot);
        }
    }

    fn open_row(&mut self, row: usize, time: Ticks, entity: u64, spot: Spot) {
        self.entities.1 += 1;
        if let Some(label) = self.label_of(spot).filter(|_| row < MOST_ROWS) {
            self.entities.0 += 1;
            self.rows.resize_with(self.rows.len().max(row + 1), || Lane { group: "Entities", ..Lane::default() });
            self.rows[row].open = Some((self.times.at(time), label, entity));
        }
    }

    fn row_of(&self, entity: u64) -> Option<usize> {
        self.rows.iter().position(|row| row.open.is_some_and(|(.., id)| id == entity))
    }

    fn moved(&mut self, time: Ticks, entity: u64, to: Spot) {
        let Some(row) = self.row_of(entity) else { return };
        self.rows[row].firing = self.current.filter(|&(_, transition)| to == Spot::Member(transition));
        let label = self.label_of(to);
        self.go_on(row, time, entity, label);
    }

    /// Ends the stay of a row's entity, and begins its next unless it leaves.
    fn go_on(&mut self, row: usize, time: Ticks, entity: u64, label: Option<usize>) {
        let now = self.times.at(time);
        self.stays += usize::from(self.rows[row].close(now));
        self.rows[row].open = label.map(|label| (now, label, entity));
        if self.stays >= MOST_STAYS {
            self.rows_until = Some(time);
            self.rows.iter_mut().for_each(|row| _ = row.close(now));
        }
    }

    /// The position of a member's lane and the time, if there is room for more in it.
    fn lane(&mut self, group: &'static str, member: Instance, time: Ticks) -> Option<(usize, f64)> {
        let known = self.members.iter().position(|(it, lane)| *it == member && lane.group == group);
        let is_crowded = || {
            let others = self.members.iter().filter(|(_, lane)| lane.group == group);
            member.number >= 4 || others.count() >= MOST_LANES
        };
        if known.is_none() && is_crowded() {
            self.lacks_lanes = true;
            return None;
        }
        let position = known.unwrap_or_else(|| {
            self.members.push((member, Lane { group, name: self.times.model.path(member), ..Lane::default() }));
            self.members.len() - 1
        });
        let (lane, now) = (&mut self.members[position].1, self.times.at(time));
        if lane.spans.len() >= MOST_SPANS {
            lane.until.get_or_insert(now);
            lane.close(now);
        }
        lane.until.is_none().then_some((position, now))
    }

    /// A process is passive between its spans.
    fn stepped(&mut self, time: Ticks, process: Instance, state: ProcessState) {
        let Some((position, now)) = self.lane("Processes", process, time) else { return };
        match state {
            ProcessState::Deferred => self.members[position].1.was_deferred = true,
            ProcessState::Blocked => {
                let label = self.label(Label::Fixed("blocked", "stopped"));
                self.members[position].1.open.get_or_insert((now, label, 0));
                self.members[position].1.was_deferred = false;
            }
            ProcessState::Active => {
                let was_deferred = std::mem::take(&mut self.members[position].1.was_deferred);
                let label = self.label(match was_deferred {
                    true => Label::Fixed("deferred, listed, then active", "deferred"),
                    false => Label::Fixed("listed, then active", "active"),
                });
                self.members[position].1.close(now);
                self.members[position].1.spans.push((now, now, label, 0));
            }
            ProcessState::Listed | ProcessState::Passive => {}
        }
    }

    pub fn close(&mut self, end: Ticks) {
        let end = self.times.at(end);
        self.members.iter_mut().map(|(_, lane)| lane).chain(&mut self.rows).for_each(|lane| _ = lane.close(end));
    }

    pub fn finish(mut self, page: &mut Page, traced_until: Option<Ticks>) -> Gantt {
        let (model, at) = (self.times.model, |time| self.times.at(time));
        let rows = format!("The timeline shows {MOST_ROWS} entities at a time; there were more.");
        page.left_out.extend((self.entities.0 < self.entities.1).then_some(rows));
        let lanes = "Some processes, firings that take no time, or members that the director disables have no lane.";
        page.left_out.extend(self.lacks_lanes.then(|| lanes.into()));
        if self.rows_until.is_some() || self.members.iter().any(|(_, lane)| lane.until.is_some()) {
            page.left_out.push("The busiest lanes of the timeline end early, and are hatched from there on.".into());
        }
        for row in &mut self.rows {
            let only = row.spans.first().map(|span| span.3).filter(|&id| row.spans.iter().all(|span| span.3 == id));
            (row.name, row.until) = (only.map(|id| format!("#{id}")).unwrap_or_default(), self.rows_until.map(at));
        }
        self.members.sort_by_key(|&(member, _)| member);
        let mut lanes: Vec<_> = self.members.into_iter().map(|(_, lane)| lane).chain(self.rows).collect();
        lanes.retain(|lane| !lane.spans.is_empty());
        lanes.iter_mut().for_each(|lane| lane.until = lane.until.or(traced_until.map(at)));
        let mut labels = vec![(String::new(), ""); self.labels.len()];
        for (label, position) in self.labels {
            labels[position] = match label {
                Label::At(member) => (model.path(member), part_kind(&model[member.member]).unwrap_or("place")),
                Label::HeldUp(member, why) => (format!("{why} in {}", model.path(member)), why),
                Label::Fixed(name, kind) => (name.into(), kind),
            };
        }
        Gantt { lanes, entities: self.entities, labels }
    }
}
