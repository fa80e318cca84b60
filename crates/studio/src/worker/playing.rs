//! The jobs of the player.

use super::{Subject, Voice, Worker};
use serde::Deserialize;
use serde_json::json;
use situa::Error;
use situa::shell;
use situa::shell::studio::{Aim, Player};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

/// How often a long way is shown.
const BETWEEN_FRAMES: Duration = Duration::from_millis(100);

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Play {
    /// And goes on to that time.
    Start {
        subject: Subject,
        at: f64,
    },
    /// If it is `brief`, it goes only as far as it gets in the time of a frame.
    Go {
        aim: Aim,
        brief: bool,
    },
    Change {
        name: String,
        value: String,
    },
    Send {
        name: String,
        arguments: Vec<String>,
    },
    Look {
        part: Option<u32>,
    },
    Explain {
        name: String,
    },
}

impl Worker {
    pub(super) fn play(&mut self, play: Play, voice: Voice) -> Result<(), Error> {
        if let Play::Start { subject, .. } = &play {
            self.player = None;
            let player = Player::new(&subject.model(self.source(subject), self.machine(voice)))?;
            voice.say("gap", json!(player.gap_of_events()));
            self.player = Some(player);
        }
        let player = self.player.as_mut().ok_or_else(|| shell::unfinished("the model has no run to play"))?;
        let mut shown = Instant::now();
        let mut goes_on = |player: &mut Player| {
            if shown.elapsed() > BETWEEN_FRAMES {
                voice.say("frame", player.frame());
                shown = Instant::now();
            }
            !self.stop.load(Ordering::Relaxed)
        };
        let outcome = match play {
            Play::Start { at, .. } => player.pursue(&Aim::Time(at), &mut goes_on),
            Play::Go { aim, brief } => player.pursue(&aim, &mut |player| !brief && goes_on(player)),
            Play::Change { name, value } => player.change(&name, &value).map(|()| true),
            Play::Send { name, arguments } => player.send(&name, &arguments).map(|()| true),
            Play::Look { part } => {
                voice.say("look", player.look(part));
                return Ok(());
            }
            Play::Explain { name } => return player.explain(&name).map(|text| voice.say("explanation", text)),
        };
        voice.say("frame", player.frame());
        outcome.map(|has_arrived| voice.say("has_arrived", has_arrived))
    }
}
