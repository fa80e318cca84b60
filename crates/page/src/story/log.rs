//! The director's acts with their reasons, and the model's notes.

use super::Times;
use crate::page::Page;
use crate::repeat::{Lines, lines};
use serde::Serialize;
use situa_engine::{Event, Happening};
use situa_report::log;
use situa_report::text::grouped;

/// Of each kind.
const MOST_ENTRIES: u64 = 500;
const MOST_BYTES: usize = 500;

#[derive(Serialize)]
pub struct Entry {
    time: f64,
    text: String,
    /// A note has none, and it is empty if the model's text is hidden.
    reason: Option<String>,
    lines: Lines,
}

pub struct Log<'a> {
    times: Times<'a>,
    entries: Vec<Entry>,
    notes: u64,
    acts: u64,
}

impl<'a> Log<'a> {
    pub fn new(times: Times<'a>) -> Self {
        Log { times, entries: vec![], notes: 0, acts: 0 }
    }

    pub fn add(&mut self, event: &Event) {
        let model = self.times.model;
        let is_hidden = model.report.as_ref().is_some_and(|it| it.hidden.source);
        let (count, mut text, reason) = match (&event.happening, log::act(model, event)) {
            (Happening::Note(_), _) if is_hidden => return,
            (_, Some(act)) if is_hidden => (&mut self.acts, act, Some(String::new())),
            (Happening::Note(text), _) => (&mut self.notes, text.clone(), None),
            (_, Some(act)) => (&mut self.acts, act, Some(log::cause(model, event))),
            _ => return,
        };
        *count += 1;
        if *count <= MOST_ENTRIES {
            if text.len() > MOST_BYTES {
                text.replace_range(text.floor_char_boundary(MOST_BYTES).., "…");
            }
            self.entries.push(Entry {
                time: self.times.at(event.time),
                text,
                reason,
                lines: lines(&model.sources, event.span),
            });
        }
    }

    pub fn finish(self, page: &mut Page) -> Vec<Entry> {
        for (count, what) in [(self.acts, "acts of the director"), (self.notes, "notes")] {
            if count > MOST_ENTRIES {
                page.left_out.push(format!("Of {} {what}, the first {MOST_ENTRIES} are shown.", grouped(count)));
            }
        }
        self.entries
    }
}
