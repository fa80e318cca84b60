//! The answers, as plain data.

use serde::Serialize;
use std::ops::Range;
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Place {
    pub path: PathBuf,
    pub range: Range<usize>,
    /// Whether it lies in a file of `use std`, which is part of the program and on no disk.
    pub is_std: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Edit {
    pub path: PathBuf,
    pub range: Range<usize>,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Problem {
    pub severity: Severity,
    pub message: String,
    /// The start of the model's own file, if it has no place.
    pub place: Place,
    pub labels: Vec<Label>,
    pub notes: Vec<String>,
    pub hints: Vec<String>,
    pub fixes: Vec<Fix>,
}

/// A further place that a problem speaks of.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Label {
    pub place: Place,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Fix {
    pub title: String,
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Hover {
    pub range: Range<usize>,
    /// A line of Situa, or nothing.
    pub code: String,
    /// Plain text, such as "a param, in km^2, equal to 5 km^2".
    pub facts: String,
    /// Markdown, in which the text of a modeller's comment is escaped.
    pub documentation: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Completions {
    /// What an item replaces.
    pub range: Range<usize>,
    /// The likeliest first. The editor filters them by what has been typed.
    pub items: Vec<Completion>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Completion {
    pub label: String,
    pub kind: Kind,
    pub detail: String,
    /// Markdown.
    pub documentation: String,
    pub insert: String,
    /// Whether `insert` has places to fill in, written `${1:name}` and `$0`. Its inner lines start with a tab.
    pub is_snippet: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Signature {
    pub label: String,
    /// In the label.
    pub parameters: Vec<Range<usize>>,
    pub active: Option<usize>,
    /// Markdown.
    pub documentation: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Rename {
    pub edits: Vec<Edit>,
    /// That random numbers change.
    pub warning: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Symbol {
    pub name: String,
    pub kind: Kind,
    pub detail: String,
    pub range: Range<usize>,
    pub name_range: Range<usize>,
    pub children: Vec<Symbol>,
}

/// Something that has a colour. It lies in one line.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Token {
    pub range: Range<usize>,
    pub kind: Kind,
    pub is_declaration: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Keyword,
    Comment,
    Number,
    Text,
    Operator,
    Unit,
    Builtin,
    Function,
    Action,
    /// An entity or a material.
    Type,
    Enum,
    EnumValue,
    Component,
    Object,
    Param,
    /// A state, a formula, a measure or another value that may change.
    Variable,
    /// A table, a series or a curve.
    Data,
    Place,
    /// A transition, a flow, a process, a step or the like.
    Activity,
    Signal,
    Attribute,
    Local,
    Parameter,
    Column,
    File,
    Snippet,
}
