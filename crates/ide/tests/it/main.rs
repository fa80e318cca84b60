//! An editor's questions. In a test's text, `‸` is the cursor.

mod complete;
mod format;
mod keywords;
mod problems;
mod properties;
mod reading;
mod rename;

use situa_ide::{Edit, Problem, Severity, Workspace};
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// A folder of saved files, and a model in it that is not saved.
struct Editor {
    workspace: Workspace,
    folder: TempDir,
    path: PathBuf,
    text: String,
    cursor: usize,
}

impl Editor {
    fn with(files: &[(&str, &str)], marked: &str) -> Editor {
        let folder = TempDir::new().unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        let (path, text) = (folder.path().join("model.situa"), marked.replace('‸', ""));
        let mut workspace = Workspace::default();
        workspace.set_text(&path, text.clone());
        Editor { workspace, folder, path, text, cursor: marked.find('‸').unwrap_or(0) }
    }

    fn of(marked: &str) -> Editor {
        Editor::with(&[], marked)
    }

    fn problems(&mut self) -> Vec<Problem> {
        self.workspace.diagnostics(&self.path)
    }

    /// The text of a file after those of the edits that are for it.
    fn edited(&mut self, name: &str, edits: &[Edit]) -> String {
        let path = self.folder.path().join(name);
        edited(&self.workspace.text(&path).unwrap(), &path, edits)
    }
}

fn edited(text: &str, path: &Path, edits: &[Edit]) -> String {
    let (mut text, mut edits) = (text.to_string(), edits.to_vec());
    edits.sort_by_key(|edit| edit.range.start);
    edits
        .into_iter()
        .rev()
        .filter(|edit| edit.path == path)
        .for_each(|edit| text.replace_range(edit.range, &edit.text));
    text
}

fn errors(workspace: &mut Workspace, path: &Path) -> Vec<Problem> {
    workspace.diagnostics(path).into_iter().filter(|problem| problem.severity == Severity::Error).collect()
}

fn repository(path: &str) -> PathBuf {
    situa_ide::plain(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path))
}

/// Every model of the project, with its text.
fn models() -> Vec<(PathBuf, String)> {
    let paths = ["bench", "crates", "examples", "std", "tests/cases", "tests/page/models"].map(repository);
    let paths = paths.iter().flat_map(|folder| situa_ide::models_in(folder));
    let models: Vec<_> = paths.filter_map(|path| Some((path.clone(), fs::read_to_string(path).ok()?))).collect();
    assert!(models.len() > 400);
    models
}
