//! Errors and warnings, apart from the texts that they point into.

use situa_diagnostics::{Diagnostic, Sources, render};
use situa_study::Status;
use std::fmt;

/// Why there is no result. It displays as the command prints it.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    messages: Vec<Message>,
    /// With the warnings that were found on the way, in order.
    pub(crate) remarks: Vec<Message>,
}

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The model, a data file, a setting or a name is wrong.
    Refused,
    /// A run stopped with an error.
    Failed,
    /// A limit was reached, or the work was interrupted.
    Unfinished,
}

/// One error or warning. It displays with the line that it speaks of, its notes and its hints.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    text: String,
    is_error: bool,
    location: Option<Location>,
    rendered: String,
    /// For a terminal.
    pub(crate) coloured: String,
    /// As `check --json` lists it.
    pub(crate) json: serde_json::Value,
}

/// A place in a model's text. It displays as `FILE:LINE:COLUMN`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Location {
    /// The file's path.
    pub file: String,
    /// From 1.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
}

impl Error {
    pub(crate) fn new(status: Status, diagnostics: &[Diagnostic], sources: &Sources) -> Error {
        Error::of_messages(status, Message::all(diagnostics, sources))
    }

    pub(crate) fn of_messages(status: Status, remarks: Vec<Message>) -> Error {
        let kind = match status {
            Status::Failed => ErrorKind::Failed,
            Status::Unfinished => ErrorKind::Unfinished,
            _ => ErrorKind::Refused,
        };
        Error { kind, messages: remarks.iter().filter(|it| it.is_error).cloned().collect(), remarks }
    }

    /// The command's exit code.
    pub fn status(&self) -> Status {
        match self.kind {
            ErrorKind::Refused => Status::Refused,
            ErrorKind::Failed => Status::Failed,
            ErrorKind::Unfinished => Status::Unfinished,
        }
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Each fault that was found. There is at least one.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }
}

#[doc(hidden)]
impl From<situa_study::Error> for Error {
    fn from(error: situa_study::Error) -> Error {
        Error::new(error.status, &error.diagnostics, &error.sources)
    }
}

#[doc(hidden)]
impl From<Diagnostic> for Error {
    fn from(refusal: Diagnostic) -> Error {
        situa_study::Error::from(refusal).into()
    }
}

impl Message {
    pub(crate) fn all<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>, sources: &Sources) -> Vec<Message> {
        let location = |span| {
            let situa_diagnostics::Location { file, line, column } = sources.locate(span);
            Location { file, line, column }
        };
        let message = |it: &Diagnostic| Message {
            text: it.message.clone(),
            location: it.span.map(location),
            is_error: it.is_error(),
            rendered: render(it, sources, false),
            coloured: render(it, sources, true),
            json: situa_report::json::diagnostic(it, sources),
        };
        diagnostics.into_iter().map(message).collect()
    }

    pub(crate) fn for_page(&self) -> situa_page::Remark {
        let notes = self.json["notes"].as_array().into_iter().flatten().filter_map(|note| Some(note.as_str()?.into()));
        let (text, rendered) = (self.text.clone(), self.rendered.clone());
        situa_page::Remark { is_error: self.is_error, text, notes: notes.collect(), rendered }
    }

    /// Its first line, such as ``unknown name `flet` ``.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Otherwise it is a warning.
    pub fn is_error(&self) -> bool {
        self.is_error
    }

    /// Where it points, if it is about a place in the model's text.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_ref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.messages.iter().map(Message::to_string).collect::<Vec<_>>().join("\n\n"))
    }
}

/// Readable, because this is what `unwrap` and a `main` that fails print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}\n{self}", self.kind)
    }
}

impl std::error::Error for Error {}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.rendered)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}
