//! The editor's questions, which the crate `ide` answers. Offsets are in bytes.

use crate::document::{Rewrite, stamp};
use crate::folder::{Folder, is_model};
use crate::text_file::with_plain_line_ends;
use serde::Deserialize;
use serde_json::{Value, json};
use situa::shell::ide::{self, Edit, Kind, Place, Workspace};
use std::cmp::Reverse;
use std::path::PathBuf;

/// Of a place in a text.
const QUOTED_LINES: usize = 60;

#[derive(Deserialize)]
pub(super) struct Query {
    about: About,
    path: PathBuf,
    text: String,
    offset: usize,
    /// The new one, for a rename.
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum About {
    /// All that is shown unasked.
    Analysis,
    Hover,
    Completions,
    Signature,
    Definition,
    References,
    Renamable,
    Rename,
    Format,
}

pub(super) fn answer(workspace: &mut Workspace, folder: &Folder, query: Query) -> Value {
    let Query { about, path, text, offset, name } = query;
    let path = &path;
    workspace.set_text(path, text.clone());
    match about {
        About::Analysis => json!({
            "problems": workspace.diagnostics(path),
            "tokens": workspace.tokens(path),
            "outline": workspace.outline(path),
        }),
        About::Hover => json!(workspace.hover(path, offset)),
        About::Completions => {
            let mut found = workspace.completions(path, offset);
            let is_inside = |name: &str| folder.resolve(&path.with_file_name("").join(name.trim_matches('"'))).is_ok();
            found.items.retain(|item| item.kind != Kind::File || is_inside(&item.label));
            json!(found)
        }
        About::Signature => json!(workspace.signature(path, offset)),
        About::Definition => json!(workspace.definition(path, offset).map(|it| target(workspace, &it, QUOTED_LINES))),
        About::References => workspace.references(path, offset).iter().map(|it| target(workspace, it, 1)).collect(),
        About::Renamable => json!(workspace.renamable(path, offset)),
        About::Rename => json!(workspace.rename(path, offset, &name).map(|rename| {
            let (edits, others): (Vec<_>, _) = rename.edits.into_iter().partition(|edit| edit.path == *path);
            json!({"edits": edits, "others": rewrites(workspace, others), "warning": rename.warning})
        })),
        About::Format => json!(ide::format(path, &text)),
    }
}

/// The whole text of each file after its edits.
fn rewrites(workspace: &mut Workspace, mut edits: Vec<Edit>) -> Vec<Rewrite> {
    edits.sort_by_key(|edit| (edit.path.clone(), Reverse(edit.range.start)));
    let rewrite = |edits: &[Edit]| {
        let before = workspace.text(&edits[0].path).unwrap_or_default();
        let mut text = before.to_string();
        for edit in edits {
            text.replace_range(edit.range.clone(), &edit.text);
        }
        let path = edits[0].path.to_string_lossy().into_owned();
        Rewrite { path, text: with_plain_line_ends(&text), over: stamp(&with_plain_line_ends(&before)) }
    };
    edits.chunk_by(|a, b| a.path == b.path).map(rewrite).collect()
}

/// A place with the number of its first line, and so many lines from there.
fn target(workspace: &mut Workspace, place: &Place, lines: usize) -> Value {
    let is_text = place.is_std || is_model(&place.path);
    let text = is_text.then(|| workspace.text(&place.path)).flatten().unwrap_or_default();
    let before = text.get(..place.range.start).unwrap_or_default().matches('\n').count();
    let mut target = json!(place);
    target["line"] = (before + 1).into();
    target["quote"] = text.split_inclusive('\n').skip(before).take(lines).collect::<String>().into();
    target
}
