//! Errors and warnings as the editor's diagnostics.

use crate::Server;
use lsp_types::notification::PublishDiagnostics;
use lsp_types::*;
use situa::shell::ide::{Place, Problem, Severity};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// For each file, what the editor was last told: the version of its text if it is open, and its problems.
pub type Published = BTreeMap<PathBuf, (Option<i32>, Vec<Problem>)>;

impl Server {
    /// Checks the open models whose files have changed, and tells the editor of each file that is not as it was.
    pub fn publish(&mut self) {
        self.documents.forget_lines();
        let open = self.documents.open.clone();
        let mut now: Published =
            open.iter().map(|(path, (_, version))| (path.clone(), (Some(*version), vec![]))).collect();
        for path in open.keys() {
            let problems =
                if self.documents.is_std_copy(path) { vec![] } else { self.documents.workspace.diagnostics(path) };
            for problem in problems.into_iter().map(|problem| outside_std(problem, path)) {
                let (_, known) = now.entry(problem.place.path.clone()).or_default();
                // A file that several models use has its errors from each.
                if !known.iter().any(|it| (&it.place, &it.message) == (&problem.place, &problem.message)) {
                    known.push(problem);
                }
            }
        }
        let before = std::mem::take(&mut self.published);
        let gone = before.keys().filter(|path| !now.contains_key(*path)).map(|path| (path, None, &[][..]));
        let changed = now.iter().filter(|(path, state)| before.get(*path) != Some(*state));
        for (path, version, problems) in changed.map(|(path, (version, all))| (path, *version, &all[..])).chain(gone) {
            let diagnostics = problems.iter().map(|problem| self.diagnostic(problem)).collect();
            if let Some(uri) = self.documents.uri(path) {
                self.notify::<PublishDiagnostics>(PublishDiagnosticsParams { uri, diagnostics, version });
            }
        }
        self.published = now;
    }

    pub fn diagnostic(&mut self, problem: &Problem) -> Diagnostic {
        let notes = problem.notes.iter().map(|note| format!("\nnote: {note}"));
        let hints = problem.hints.iter().map(|hint| format!("\nhint: {hint}"));
        let related = problem.labels.iter().filter_map(|label| {
            Some(DiagnosticRelatedInformation {
                location: self.documents.location(&label.place)?,
                message: label.text.clone(),
            })
        });
        let related: Vec<_> = related.collect();
        Diagnostic {
            range: self.documents.lines(&problem.place.path).range(&problem.place.range),
            severity: Some(match problem.severity {
                Severity::Error => DiagnosticSeverity::ERROR,
                Severity::Warning => DiagnosticSeverity::WARNING,
            }),
            source: Some("situa".into()),
            message: [problem.message.clone()].into_iter().chain(notes).chain(hints).collect(),
            related_information: Some(related).filter(|related| !related.is_empty()),
            ..Diagnostic::default()
        }
    }
}

/// An error in a component of `std` is shown where the model uses that.
fn outside_std(mut problem: Problem, model: &std::path::Path) -> Problem {
    if problem.place.is_std {
        let own = problem.labels.iter().rfind(|label| !label.place.is_std).map(|label| label.place.clone());
        let own = own.unwrap_or(Place { path: model.into(), range: 0..0, is_std: false });
        let place = std::mem::replace(&mut problem.place, own);
        problem.labels.push(situa::shell::ide::Label { place, text: "in `std`, it comes to light here".into() });
    }
    problem
}
