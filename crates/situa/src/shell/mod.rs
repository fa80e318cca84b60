//! Not for users: what Situa's own shells, the command and the Python package, need beyond the public API.
//!
//! Anything here may change in any release. A shell translates its user's words into a [`Model`], a [`Question`] and a
//! [`Request`], and shows the [`Answer`]. It decides nothing else, and uses no other crate of Situa.

mod cluster;
mod format;
pub mod studio;
pub(crate) mod tables;

pub use crate::ask::{Gather, Request};
pub use crate::question::LAST_CHANGES;
pub use cluster::{Cluster, TakePiece, Worker};
pub use format::{format_file, formatted};
pub use situa_diagnostics::Diagnostic;
pub use situa_ide as ide;
pub use situa_report::text::{counted, grouped};
pub use situa_study::{BUILD, DEFAULT_SAMPLES, Engine, Machine, OnProgress, Progress, Settings, Shard, Source};
pub use tables::{Rows, Table};

pub(crate) use cluster::Remote;

use crate::ask::Gathered;
use crate::question::Kind;
use crate::{Answer, Error, Message, Model, Question};
use serde_json::Value;
use situa_check::Files;
use situa_study::{Format, with_stack};
use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Hears of the work while it goes on, on the thread that asked.
pub trait Listener {
    /// Warnings that are known before the answer is. The answer has them too: see [`unheard`].
    fn remarks(&self, _: &[Message]) {}

    /// From now on the machine's interrupt is heeded.
    fn work_begins(&self) {}

    /// A line of the log, or on the folder of results.
    fn line(&self, _: &str) {}

    /// Whether a run is to tell its log.
    fn hears_log(&self) -> bool {
        false
    }

    /// How far a search of unknown length has come, in words.
    fn searched(&self, _: &str) {}
}

/// Nobody.
impl Listener for () {}

/// Reads a model's file. `verify` reads a PNML net itself, so for that question it is not translated.
pub fn open(path: &str, Question(question): &Question) -> Result<Arc<Source>, Error> {
    if Format::of(path) == Format::Pnml && matches!(question, Kind::Verify { .. }) {
        return Ok(Source::of_files(path, []).into());
    }
    Ok(with_stack(|| Source::open(path))?.into())
}

/// A source that can travel: its [`Source::files`] give it again. The files stand in for those on the disk.
pub fn portable(path: &str, files: &[(PathBuf, Arc<[u8]>)]) -> Result<Arc<Source>, Error> {
    let source = with_stack(|| match files.iter().find(|(file, _)| file == Path::new(path)) {
        Some(own) => Source::of_files(path, [own.clone()]).translated(),
        None => Source::open(path),
    })?;
    files.iter().for_each(|(file, bytes)| source.supply(file, bytes.clone()));
    if source.entry != source.path {
        // A translation is made from the disk. The file is kept as well.
        source.read(path.as_ref()).map_err(|cause| Diagnostic::error(format!("cannot read {path}: {cause}")))?;
    }
    Ok(source.into())
}

/// With all its settings at once.
pub fn model(source: Arc<Source>, settings: Settings, machine: Machine) -> Model {
    Model { source, settings, machine, origin: None }
}

/// From its `command` and the arguments of its constructor, by name.
pub fn question(json: &str) -> serde_json::Result<Question> {
    serde_json::from_str(json).map(Question)
}

/// The checker's errors or warnings alone, which is quicker than [`Model::check`].
pub fn warnings(model: &Model) -> Result<Vec<Message>, Error> {
    let study = model.study()?;
    Ok(Message::all(&study.warnings, &study.model.sources))
}

/// The most markings that `verify` searches, unless it is told.
pub fn default_markings() -> u64 {
    situa_verify::Limits::default().markings
}

/// An error of the kind [`crate::ErrorKind::Unfinished`].
pub fn unfinished(message: impl Into<String>) -> Error {
    situa_study::Error::unfinished(Diagnostic::error(message)).into()
}

/// The errors with the warnings that were found on the way, in order.
pub fn remarks(error: &Error) -> &[Message] {
    &error.remarks
}

/// The warnings and errors that the listener has not heard.
pub fn unheard(answer: &Answer) -> &[Message] {
    &answer.remarks[answer.heard..]
}

/// For a terminal.
pub fn coloured(message: &Message) -> &str {
    &message.coloured
}

/// As `check --json` lists it.
pub fn message_json(message: &Message) -> Value {
    message.json.clone()
}

/// What `check --json` says of a model that is refused.
pub fn refusal_json(error: &Error) -> Value {
    let mut json = situa_report::check::json(None, &[], &Default::default());
    json["diagnostics"] = error.remarks.iter().map(message_json).collect();
    json
}

/// [`Answer::to_json`] as a tree.
pub fn json(answer: &Answer) -> Value {
    answer.finding.json()
}

/// The same answer with no machine code, and with another machine for any further work. With the default machine it
/// holds no function of the user's, so that many can be kept.
pub fn on_machine(answer: &Answer, machine: Machine) -> Answer {
    Answer { study: None, model: Model { machine, ..answer.model.clone() }, ..answer.clone() }
}

/// The command whose answer it is, if that was found by many runs.
pub fn study_command(answer: &Answer) -> Option<&'static str> {
    answer.finding.studied().map(|studied| studied.question.command())
}

/// The date of time 0, the time unit in seconds, and each change of the clocks: its second of the run, and the seconds
/// by which they have then been put forward since the start.
pub type Calendar = (String, f64, Vec<(i64, i64)>);

pub fn calendar(answer: &Answer) -> Option<Calendar> {
    let clock = &answer.finding.studied()?.answer.points().first()?.model.clock;
    let changes = clock.zone.iter().flat_map(|zone| zone.changes_after(0).map(|second| (second, zone.moved(second))));
    Some((clock.start?.to_string(), clock.scale(), changes.collect()))
}

/// For each of [`Answer::points`]: replication, each measure, then each random param.
pub fn replications(answer: &Answer) -> impl Iterator<Item = Table> {
    answer.finding.studied().into_iter().flat_map(|studied| studied.answer.points()).map(tables::replications)
}

/// Replication, time, then each recorded value, if the run gathered them.
pub fn series(answer: &Answer) -> Option<&Table> {
    answer.gathered.series.as_ref()
}

/// Replication, time, the position of the observation's form, value, key. Unless the run gathered them, it is repeated.
pub fn observations(answer: &Answer) -> Result<Cow<'_, Table>, Error> {
    match &answer.gathered.observations {
        Some(table) => Ok(Cow::Borrowed(table)),
        None => Ok(Cow::Owned(Gathered::observations_of(answer)?.observations.unwrap_or_default())),
    }
}

/// Each observation with fields. Unless the run gathered its observations, it is repeated.
pub fn rows(answer: &Answer) -> Result<Cow<'_, [Rows]>, Error> {
    match answer.gathered.observations {
        Some(_) => Ok(Cow::Borrowed(&answer.gathered.rows)),
        None => Ok(Cow::Owned(Gathered::observations_of(answer)?.rows)),
    }
}
