//! What only the events of a run can tell: what has moved, which firings are under way, and the log.

use serde::Serialize;
use situa_diagnostics::Span;
use situa_engine::{Alteration, Event, Happening, Spot};
use situa_model::{Instance, MemberId, Model, Ticks};
use situa_page::studio::owner;
use std::collections::{BTreeMap, VecDeque};

const MOST_LOG: usize = 100;

/// The latest of those between two frames.
const MOST_MOVES: usize = 80;

#[derive(Clone, Default)]
pub(super) struct Trace {
    /// By their numbers.
    pub firings: BTreeMap<u64, Firing>,
    /// The firing whose code runs.
    running: Option<u64>,
    /// The last two moments with an event, the latest first.
    moments: [Ticks; 2],
    pub moves: VecDeque<Move>,
    pub log: VecDeque<(Ticks, String)>,
}

#[derive(Clone)]
pub(super) struct Firing {
    pub transition: Instance,
    pub started: Ticks,
    /// Where it waits, and since when.
    pub at: Span,
    pub since: Ticks,
    pub entities: Vec<u64>,
}

/// From one part of the diagram to another. If they are the same, the part has acted.
#[derive(Clone, Serialize)]
pub(super) struct Move {
    from: u32,
    to: u32,
    kind: &'static str,
    entity: Option<u64>,
}

impl Trace {
    /// The last moment before this one at which something happened, or else the start.
    pub fn moment_before(&self, now: Ticks) -> Ticks {
        self.moments.into_iter().find(|&moment| moment < now).unwrap_or(0)
    }

    pub fn hear(&mut self, model: &Model, Event { time, by, span, happening }: Event) {
        if time > self.moments[0] {
            self.moments = [time, self.moments[0]];
        }
        let path = |instance| model.path(instance);
        match happening {
            Happening::Start { firing } => {
                self.running = Some(firing);
                self.firings
                    .insert(firing, Firing { transition: by, started: time, at: span, since: time, entities: vec![] });
                self.moved(model, [by.member; 2], "act", None);
            }
            Happening::Proceed { firing } => self.running = Some(firing),
            Happening::Wait { firing } => {
                self.firings.entry(firing).and_modify(|it| (it.at, it.since) = (span, time));
            }
            Happening::End { firing } => drop(self.firings.remove(&firing)),
            Happening::Move { entity, from, to, .. } => {
                let firing = self.running.and_then(|number| self.firings.get_mut(&number));
                if let Some(firing) = firing.filter(|it| it.transition == by) {
                    firing.entities.retain(|&other| other != entity);
                    firing.entities.extend((to == Spot::Member(by)).then_some(entity));
                }
                let end = |spot| if let Spot::Member(it) = spot { it.member } else { by.member };
                self.moved(model, [end(from), end(to)], "entity", Some(entity));
            }
            Happening::Set { member: Instance { member, .. }, change: Some((how, _)), .. } => match how {
                Alteration::Take => self.moved(model, [member, by.member], "amount", None),
                Alteration::Put => self.moved(model, [by.member, member], "amount", None),
                Alteration::Hold => self.moved(model, [member, by.member], "hold", None),
                Alteration::GiveBack => self.moved(model, [by.member, member], "hold", None),
                Alteration::Add => {}
            },
            Happening::Send { signal, .. } => self.moved(model, [by.member, signal.member], "signal", None),
            Happening::Act | Happening::Receive { .. } => self.moved(model, [by.member; 2], "act", None),
            Happening::Note(text) => self.note(time, text),
            Happening::Switch { choice, option } => {
                let name = situa_study::option_names(model, choice.member)[option as usize];
                self.note(time, format!("{} is switched to {name}", path(choice)));
            }
            Happening::Enable { member, enabled } => {
                self.note(time, format!("{} is {}", path(member), if enabled { "enabled" } else { "disabled" }));
            }
            Happening::Goto { step } => self.note(time, format!("the director goes to {}", path(step))),
            _ => {}
        }
    }

    pub fn note(&mut self, time: Ticks, text: String) {
        if self.log.len() == MOST_LOG {
            self.log.pop_front();
        }
        self.log.push_back((time, text));
    }

    fn moved(&mut self, model: &Model, ends: [MemberId; 2], kind: &'static str, entity: Option<u64>) {
        let [Some(from), Some(to)] = ends.map(|end| owner(model, end)) else { return };
        if self.moves.len() == MOST_MOVES {
            self.moves.pop_front();
        }
        self.moves.push_back(Move { from: from.0, to: to.0, kind, entity });
    }
}
