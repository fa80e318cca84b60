//! What a firing does while time passes.

use situa_diagnostics::Span;
use situa_model::{ActionKind, Kind, LineKind, Model, Node};
use std::collections::HashMap;

#[derive(Clone, Copy, PartialEq)]
pub enum Doing {
    Working,
    /// For something to take or to hold.
    Waiting,
    /// For room to put.
    Blocked,
    /// Its delay stands still, or it is preempted. For a place, it may also be held by a breakdown.
    Stopped,
    /// For a condition alone. That may be work, as when a tank heats up, or not.
    Watching,
}

/// A number for each [`Doing`].
pub type ByDoing = [f64; 5];

/// What a firing does at each line of the model at which it can stay.
pub struct Stays(HashMap<Span, Doing>);

impl Stays {
    pub fn of(model: &Model) -> Stays {
        let mut stays = HashMap::new();
        for member in model.members.iter().filter(|it| matches!(it.kind, Kind::Transition(_))) {
            Node::Member(member).walk(&mut |node| {
                let Node::Action(action) = node else { return };
                let doing = match &action.kind {
                    ActionKind::Delay(_) => Doing::Working,
                    ActionKind::Put(..) => Doing::Blocked,
                    ActionKind::Claim(it) if it.lines.iter().all(|line| matches!(line.kind, LineKind::When(_))) => {
                        Doing::Watching
                    }
                    _ => return,
                };
                stays.insert(action.span, doing);
            });
        }
        Stays(stays)
    }

    /// `span` is that of an event of waiting.
    pub fn at(&self, span: Span) -> Doing {
        self.0.get(&span).copied().unwrap_or(Doing::Waiting)
    }
}
