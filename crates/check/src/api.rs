//! What the checker is given, and what it gives back.

use situa_diagnostics::{Diagnostic, Sources};
use situa_model::{Expr, MemberId, Model, Unit};
use std::io;
use std::path::Path;
use std::sync::Arc;

/// The one way that a file reaches the checker. A check asks for each path once.
pub trait Files {
    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>>;
}

/// What the command line or a program changes in a model, and asks about it.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// A path, perhaps with indices, and the expression that replaces its own: of a param or a table, or the first
    /// value of a state, an amount or a variable of a process.
    pub set: Vec<(String, String)>,
    /// Whether `set` may also give a constant for any other member that has a value, into [`Checked::inputs`].
    pub takes_inputs: bool,
    /// How many of `set`, from the first, a run of the whole model had. They mean what they meant there, and no input.
    pub traced: usize,
    /// The date of time 0, in the place of the model's own.
    pub start: Option<String>,
    pub until: Option<String>,
    pub warmup: Option<String>,
    /// Whether pilot runs will choose a warm-up in the place of that one.
    pub auto_warmup: bool,
    /// Constant times or dates to evaluate into [`Checked::times`].
    pub times: Vec<String>,
    /// The path of a param or a state, and a constant of its kind to evaluate into [`Checked::values`].
    pub values: Vec<(String, String)>,
    /// One more of those: for a member, or for the argument of a signal at that position.
    pub given: Option<(MemberId, Option<usize>, String)>,
    /// An expression to check into [`Checked::asked`].
    pub asked: Option<String>,
    /// Whether the model is checked only to show results that are stored. What would mislead in a new run is then let
    /// through, since the release that made them may not have refused it.
    pub has_results: bool,
}

#[derive(Clone, Debug)]
pub struct Checked {
    /// There is a model unless one of the diagnostics is an error.
    pub model: Option<Model>,
    pub sources: Sources,
    /// Errors and warnings, in text order.
    pub diagnostics: Vec<Diagnostic>,
    /// With a model, one for each of [`Settings::times`], in seconds or plain time.
    pub times: Vec<f64>,
    /// With a model, one for each of [`Settings::values`], in base units.
    pub values: Vec<f64>,
    /// With a model, each of [`Settings::takes_inputs`].
    pub inputs: Vec<Input>,
    /// With a model, [`Settings::asked`] and its unit. Its locals are those of the model's root.
    pub asked: Option<(Expr, Option<Unit>)>,
}

impl Checked {
    pub(crate) fn refused(sources: Sources, diagnostics: Vec<Diagnostic>) -> Checked {
        Checked { model: None, sources, diagnostics, times: vec![], values: vec![], inputs: vec![], asked: None }
    }
}

pub struct Examined {
    pub checked: Checked,
    /// By their `FileId`: the model's own first, unless it could not be read.
    pub texts: Vec<Parsed>,
    pub index: crate::Index,
}

pub struct Parsed {
    pub tree: situa_syntax::ast::Tree,
    pub is_std: bool,
}

/// The path, the member and the value in base units.
pub type Input = (String, MemberId, f64);
