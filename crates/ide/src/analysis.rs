//! One check of a model, with all that the answers are made from.

use crate::declarations::{Declaration, declarations};
use crate::file::File;
use crate::{Label, Place, Problem, Severity, fixes};
use situa_check::{Description, Examined, Index};
use situa_diagnostics::{Diagnostic, FileId, Sources, Span};
use situa_model::Model;
use situa_syntax::ast::MemberKind;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

pub struct Analysis {
    pub path: PathBuf,
    /// By their `FileId`. The model's own is the first; there is none if that could not be read.
    pub files: Vec<File>,
    /// For each file.
    pub declarations: Vec<Vec<Declaration>>,
    /// The declarations of each name.
    pub named: HashMap<String, Vec<Id>>,
    pub index: Index,
    /// Absent if there is an error.
    pub model: Option<Model>,
    diagnostics: Vec<Diagnostic>,
    sources: Sources,
}

/// A token, by its file and its position there. A declaration is known by the token of its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id {
    pub file: usize,
    pub token: usize,
}

impl Id {
    /// Another token of the same file.
    pub fn with(self, token: usize) -> Id {
        Id { token, ..self }
    }
}

impl Analysis {
    pub fn new(path: &Path, Examined { checked, texts, index }: Examined) -> Analysis {
        let (sources, mut diagnostics) = (checked.sources, checked.diagnostics);
        if texts.first().is_some_and(|own| own.tree.members.iter().all(|member| is_for_use(&member.kind))) {
            diagnostics.retain(holds_for_any_user);
        }
        let files: Vec<_> = (sources.files().zip(texts))
            .map(|(id, text)| {
                let path = situa_check::plain(sources.name(id).as_ref());
                File::new(path, text.is_std, sources.text(id).into(), text.tree.lexemes)
            })
            .collect();
        let mut analysis = Analysis {
            path: path.into(),
            declarations: vec![],
            named: HashMap::new(),
            files,
            index,
            model: checked.model,
            diagnostics,
            sources,
        };
        for file in 0..analysis.files.len() {
            let mut found = declarations(&analysis.files[file]);
            // The second `observe` of a name only uses the first.
            found.retain(|declaration| {
                let span = analysis.span(Id { file, token: declaration.token });
                let mut meant = analysis.index.declarations_of(span).peekable();
                meant.peek().is_none() || meant.any(|declared| declared == span)
            });
            for &Declaration { token, .. } in &found {
                analysis.named.entry(analysis.files[file].name(token).into()).or_default().push(Id { file, token });
            }
            analysis.declarations.push(found);
        }
        analysis
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    pub fn span(&self, id: Id) -> Span {
        let lexeme = self.files[id.file].tokens[id.token].lexeme;
        Span { file: FileId(id.file as u32), start: lexeme.start, end: lexeme.end }
    }

    /// The token in which a span starts.
    pub fn id(&self, span: Span) -> Option<Id> {
        let file = span.file.0 as usize;
        Some(Id { file, token: self.files.get(file)?.token_before(span.start as usize + 1)? })
    }

    pub fn name(&self, id: Id) -> &str {
        self.files[id.file].name(id.token)
    }

    pub fn slice(&self, span: Span) -> &str {
        self.sources.slice(span)
    }

    pub fn place(&self, span: Span) -> Place {
        match self.files.get(span.file.0 as usize) {
            Some(file) => {
                Place { path: file.path.clone(), range: span.start as usize..span.end as usize, is_std: file.is_std }
            }
            None => Place { path: self.path.clone(), range: 0..0, is_std: false },
        }
    }

    pub fn declaration(&self, id: Id) -> Option<&Declaration> {
        let all = &self.declarations[id.file];
        all.binary_search_by_key(&id.token, |declaration| declaration.token).ok().map(|at| &all[at])
    }

    pub fn description(&self, id: Id) -> Option<&Description> {
        self.index.descriptions.get(&self.span(id))
    }

    pub fn problems(&self) -> Vec<Problem> {
        self.diagnostics.iter().map(|diagnostic| problem(diagnostic, &self.sources, |span| self.place(span))).collect()
    }
}

pub fn problem(diagnostic: &Diagnostic, sources: &Sources, place: impl Fn(Span) -> Place) -> Problem {
    let Diagnostic { message, notes, hints, .. } = diagnostic.clone();
    let main = place(diagnostic.span.unwrap_or_default());
    let label = |label: &situa_diagnostics::Label| Label { place: place(label.span), text: label.text.clone() };
    Problem {
        severity: if diagnostic.is_error() { Severity::Error } else { Severity::Warning },
        fixes: fixes::of(diagnostic, sources, &main).into_iter().collect(),
        labels: diagnostic.labels.iter().map(label).collect(),
        place: main,
        message,
        notes,
        hints,
    }
}

/// Whether `use` brings such a member. A file that has only these is no model, but a library.
fn is_for_use(kind: &MemberKind) -> bool {
    use MemberKind::*;
    matches!(kind, Use(_) | Unit(_) | Enum(_) | EnumFrom(_) | Entity(_) | Material(_) | Time { .. })
        || matches!(kind, Fn { .. } | ExternFn { .. } | Action { .. } | Component { .. })
}

/// Of a library: it is its user that uses its names, and that gives time a unit.
fn holds_for_any_user(diagnostic: &Diagnostic) -> bool {
    !diagnostic.message.starts_with("nothing uses")
        && !diagnostic.hints.iter().any(|hint| hint.starts_with("time is a plain number"))
}
