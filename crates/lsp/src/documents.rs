//! The texts that the editor has open, and the addresses of files.

use crate::positions::{Encoding, Lines};
use lsp_types::*;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use situa::shell::ide::{self, Edit, Place, Workspace};
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use tempfile::TempDir;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub struct Documents {
    pub workspace: Workspace,
    /// Each with the address by which the editor knows it, and its version.
    pub open: BTreeMap<PathBuf, (Uri, i32)>,
    encoding: Encoding,
    folders: Vec<PathBuf>,
    lines: HashMap<PathBuf, Rc<Lines>>,
    /// An editor can only show a file, so those of `std` are written here once it wants one.
    std_copies: Option<TempDir>,
}

/// A document that is no file, such as a new one, has its address for a name.
pub fn path_of(uri: &Uri) -> PathBuf {
    let Some(rest) = uri.as_str().strip_prefix("file:") else { return uri.as_str().replace('/', "%2F").into() };
    let rest = rest
        .strip_prefix("//localhost")
        .or(rest.strip_prefix("//").filter(|path| path.starts_with('/')))
        .unwrap_or(rest);
    let path = percent_decode_str(rest).decode_utf8_lossy();
    let has_drive = cfg!(windows) && path.get(2..3) == Some(":");
    ide::plain(Path::new(if has_drive { &path[1..] } else { &path }))
}

fn uri_of(path: &Path) -> Option<Uri> {
    let path = std::path::absolute(path).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
    let lead = if path.starts_with("//") {
        ""
    } else if path.starts_with('/') {
        "//"
    } else {
        "///"
    };
    format!("file:{lead}{}", utf8_percent_encode(&path, ESCAPED)).parse().ok()
}

impl Documents {
    pub fn new(encoding: Encoding, mut folders: Vec<PathBuf>) -> Documents {
        folders.sort();
        folders.dedup();
        let mut workspace = Workspace::default();
        workspace.set_folders(folders.clone());
        Documents { workspace, open: BTreeMap::new(), encoding, folders, lines: HashMap::new(), std_copies: None }
    }

    pub fn open(&mut self, DidOpenTextDocumentParams { text_document: document }: DidOpenTextDocumentParams) {
        let path = path_of(&document.uri);
        self.workspace.set_text(&path, document.text);
        self.open.insert(path, (document.uri, document.version));
    }

    pub fn change(
        &mut self,
        DidChangeTextDocumentParams { text_document, content_changes }: DidChangeTextDocumentParams,
    ) {
        let path = path_of(&text_document.uri);
        for change in content_changes {
            let lines = self.lines(&path);
            let mut text = lines.text.to_string();
            text.replace_range(change.range.map_or(0..text.len(), |range| lines.bytes(range)), &change.text);
            self.workspace.set_text(&path, text);
            self.lines.remove(&path);
        }
        self.open.insert(path, (text_document.uri, text_document.version));
    }

    pub fn close(&mut self, DidCloseTextDocumentParams { text_document }: DidCloseTextDocumentParams) {
        let path = path_of(&text_document.uri);
        self.workspace.close(&path);
        self.open.remove(&path);
    }

    pub fn change_folders(&mut self, DidChangeWorkspaceFoldersParams { event }: DidChangeWorkspaceFoldersParams) {
        self.folders.retain(|folder| event.removed.iter().all(|removed| path_of(&removed.uri) != *folder));
        self.folders.extend(event.added.iter().map(|added| path_of(&added.uri)));
        self.workspace.set_folders(self.folders.clone());
    }

    /// They are kept until [`Self::forget_lines`].
    pub fn lines(&mut self, path: &Path) -> Rc<Lines> {
        let make = || Rc::new(Lines::new(self.workspace.text(path).unwrap_or_default(), self.encoding));
        self.lines.entry(path.into()).or_insert_with(make).clone()
    }

    /// Before each answer, since any file may have changed.
    pub fn forget_lines(&mut self) {
        self.lines.clear();
    }

    pub fn cursor(&mut self, at: &TextDocumentPositionParams) -> (PathBuf, usize) {
        let path = path_of(&at.text_document.uri);
        let offset = self.lines(&path).offset(at.position);
        (path, offset)
    }

    pub fn uri(&self, path: &Path) -> Option<Uri> {
        self.open.get(path).map(|(uri, _)| uri.clone()).or_else(|| uri_of(path))
    }

    pub fn location(&mut self, place: &Place) -> Option<Location> {
        let uri = if place.is_std { uri_of(&self.std_copy(&place.path)?) } else { self.uri(&place.path) };
        // The start of a data file needs none of its text.
        let range = if place.range.end == 0 { Range::default() } else { self.lines(&place.path).range(&place.range) };
        Some(Location { uri: uri?, range })
    }

    fn std_copy(&mut self, path: &Path) -> Option<PathBuf> {
        if self.std_copies.is_none() {
            self.std_copies = TempDir::with_prefix("situa-").ok();
        }
        let copy = self.std_copies.as_ref()?.path().join(path.file_name()?);
        if !copy.exists() {
            fs::write(&copy, self.workspace.text(path)?.as_bytes()).ok()?;
            let mut permissions = fs::metadata(&copy).ok()?.permissions();
            permissions.set_readonly(true);
            fs::set_permissions(&copy, permissions).ok()?;
        }
        Some(copy)
    }

    pub fn is_std_copy(&self, path: &Path) -> bool {
        self.std_copies.as_ref().is_some_and(|folder| path.starts_with(folder))
    }

    // An address hashes as its text, whatever its parser keeps beside that.
    #[allow(clippy::mutable_key_type)]
    pub fn workspace_edit(&mut self, edits: Vec<Edit>) -> WorkspaceEdit {
        let mut changes = HashMap::<Uri, Vec<TextEdit>>::new();
        for Edit { path, range, text } in edits {
            let edit = TextEdit::new(self.lines(&path).range(&range), text);
            self.uri(&path).into_iter().for_each(|uri| changes.entry(uri).or_default().push(edit.clone()));
        }
        WorkspaceEdit::new(changes)
    }
}
