//! The process that checks and runs models for a studio, in the studio's folder.
//!
//! It does one job after another. Each line that it writes has the `id` of its job and one more field, and the last
//! line of a job is `done`, with its errors.

mod editor;
mod playing;
mod studies;

use crate::document::Document;
use crate::folder::Folder;
use playing::Play;
use serde::Deserialize;
use serde_json::{Value, json};
use situa::shell::ide::Workspace;
use situa::shell::studio::{Pinned, Player, Preview, with_stack};
use situa::shell::{self, Diagnostic, Machine, Progress, Settings, Source};
use situa::{Answer, Error, Model};
use std::collections::HashMap;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};

/// Several workers run side by side, and a model that floods memory does so at each keystroke.
const MOST_MEMORY: u64 = 2 << 30;

/// In place of a job: the one under way is to end soon, with what it has.
const STOP: &str = "\"stop\"";

#[derive(Deserialize)]
struct Job {
    id: u64,
    #[serde(flatten)]
    task: Task,
}

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "lowercase")]
enum Task {
    Editor {
        query: editor::Query,
    },
    /// With `is_edited`, the knobs are found anew, and those whose text has changed are let go.
    Figures {
        subject: Subject,
        is_edited: bool,
        pinned: HashMap<String, Pinned>,
    },
    Trends {
        subject: Subject,
        charts: Vec<String>,
    },
    Play {
        play: Play,
    },
    Study {
        subject: Subject,
        question: Value,
    },
    /// Of the last study.
    Report,
    Workbook,
}

/// A model's text as it stands in the editor, and how it is to run.
#[derive(Deserialize)]
struct Subject {
    path: String,
    text: String,
    turned: Vec<Turn>,
    replications: Option<u64>,
    replication: Option<u64>,
}

/// A knob that has another value than the text gives it.
#[derive(Deserialize)]
struct Turn {
    name: String,
    value: String,
    /// What the text had when it was turned.
    written: String,
    is_choice: bool,
}

struct Worker {
    folder: Folder,
    workspace: Workspace,
    memory: u64,
    stop: Arc<AtomicBool>,
    player: Option<Player>,
    answer: Option<Answer>,
}

/// Speaks for one job.
#[derive(Clone, Copy)]
struct Voice(u64);

impl Voice {
    fn say(self, field: &str, value: impl Into<Value>) {
        let line = format!("{}\n", json!({"id": self.0, field: value.into()}));
        // If the studio has gone, this process is about to end.
        drop(io::stdout().lock().write_all(line.as_bytes()));
    }
}

/// Does jobs until the studio closes its input.
pub fn work(memory: Option<u64>) -> Result<(), Error> {
    let folder =
        Folder::new(".".as_ref()).map_err(|cause| shell::unfinished(format!("cannot find the folder: {cause}")))?;
    let memory = memory.unwrap_or_else(|| MOST_MEMORY.min(Machine::default().memory() / 4));
    let mut workspace = Workspace::confined_to(folder.root.clone()).with_unsaved(unsaved);
    workspace.set_folders(vec![".".into()]);
    let mut worker = Worker { folder, workspace, memory, stop: Arc::default(), player: None, answer: None };
    let (sender, jobs) = mpsc::channel();
    let stop = worker.stop.clone();
    std::thread::spawn(move || {
        for line in io::stdin().lines().map_while(Result::ok) {
            stop.store(line == STOP, Ordering::Relaxed);
            if line != STOP {
                drop(sender.send(line));
            }
        }
        // A model may loop, so this does not wait for the job.
        std::process::exit(0);
    });
    with_stack(|| {
        for line in jobs {
            let Job { id, task } = serde_json::from_str(&line).map_err(misunderstood)?;
            let outcome = worker.perform(task, Voice(id));
            let errors = outcome.as_ref().err().map_or(&[][..], Error::messages);
            Voice(id).say("done", errors.iter().map(shell::message_json).collect::<Value>());
        }
        Ok(())
    })
}

/// The text of a model as another tab shows it, if that is not the saved one.
fn unsaved(path: &Path) -> Option<String> {
    Document::new(&Folder::new(".".as_ref()).ok()?, path.to_str()?).ok()?.unsaved()
}

fn misunderstood(cause: serde_json::Error) -> Error {
    Diagnostic::error(format!("the studio cannot understand its page: {cause}")).into()
}

impl Worker {
    fn perform(&mut self, task: Task, voice: Voice) -> Result<(), Error> {
        match task {
            Task::Editor { query } => {
                voice.say("reply", editor::answer(&mut self.workspace, &self.folder, query));
                Ok(())
            }
            Task::Figures { subject, is_edited, pinned } => self.figures(subject, is_edited, &pinned, voice),
            Task::Trends { subject, charts } => {
                let model = subject.model(self.source(&subject), self.machine(voice));
                Preview::new(&model)?.trends(&charts, &|trends| voice.say("trends", trends))
            }
            Task::Play { play } => self.play(play, voice),
            Task::Study { subject, question } => self.study(&subject, &question, voice),
            Task::Report => self.report(voice),
            Task::Workbook => self.workbook(voice),
        }
    }

    fn figures(
        &self,
        mut subject: Subject,
        is_edited: bool,
        pinned: &HashMap<String, Pinned>,
        voice: Voice,
    ) -> Result<(), Error> {
        let source = self.source(&subject);
        // One core is left for the page and the charts.
        let machine =
            Machine { threads: NonZeroUsize::new((Machine::default().threads() - 1).max(1)), ..self.machine(voice) };
        let mut as_written = None;
        if is_edited {
            let turned = std::mem::take(&mut subject.turned);
            let preview = Preview::new(&subject.model(source.clone(), machine.clone()));
            let inputs = source.asked().into_iter().filter(|path| path.as_os_str() != subject.path.as_str());
            voice.say("inputs", inputs.map(|path| path.to_string_lossy().into_owned()).collect::<Value>());
            let knobs = as_written.insert(preview?).knobs();
            let holds = |turn: &Turn| {
                knobs.iter().any(|it| it.name == turn.name && it.written == turn.written && it.may_take(&turn.value))
            };
            subject.turned = turned.into_iter().filter(holds).collect();
            voice.say("knobs", json!(knobs));
        }
        let preview = match as_written.filter(|_| subject.turned.is_empty()) {
            Some(preview) => preview,
            None => Preview::new(&subject.model(source, machine))?,
        };
        voice.say("sketch", preview.sketch());
        preview.figures(pinned, &|figures| voice.say("figures", figures))
    }

    fn source(&self, subject: &Subject) -> Arc<Source> {
        let own = (PathBuf::from(&subject.path), subject.text.as_bytes().into());
        Source::of_files(&subject.path, [own]).confined_to(self.folder.root.clone()).with_unsaved(unsaved).into()
    }

    fn machine(&self, voice: Voice) -> Machine {
        let tell = move |Progress { done, total }| voice.say("progress", json!({"done": done, "total": total}));
        Machine {
            memory: Some(self.memory),
            interrupt: self.stop.clone(),
            on_progress: Some(Arc::new(tell)),
            ..Machine::default()
        }
    }
}

impl Subject {
    fn model(&self, source: Arc<Source>, machine: Machine) -> Model {
        let pairs = |is_choice| {
            let own = self.turned.iter().filter(|turn| turn.is_choice == is_choice);
            own.map(|turn| (turn.name.clone(), turn.value.clone())).collect()
        };
        let Subject { replications, replication, .. } = *self;
        let settings =
            Settings { set: pairs(false), choose: pairs(true), replications, replication, ..Settings::default() };
        shell::model(source, settings, machine)
    }
}
