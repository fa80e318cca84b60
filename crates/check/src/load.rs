//! The model's file and those that it uses, read and parsed.

use crate::{Files, Sheets};
use situa_diagnostics::{Diagnostic, Sources, Span};
use situa_syntax::ast::{MemberKind, Tree, Use};
use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

/// The files of `use std`, which all see each other's names.
const STD: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/std.rs"));

/// The text of one of those, by the name that messages give it.
pub fn std_file(path: &Path) -> Option<&'static str> {
    STD.iter().find(|(name, _)| Path::new(name) == path).map(|(_, text)| *text)
}

/// A parsed file. Its position among the texts is its `FileId`; the model's own is the first.
pub struct Text {
    pub tree: Tree,
    /// What the paths in it start from.
    pub folder: PathBuf,
    pub uses: Vec<usize>,
    pub is_std: bool,
    /// Whether a file that it uses could not be read.
    pub lacks_a_file: bool,
}

/// Asks for each file once.
pub struct Library<'f> {
    files: &'f dyn Files,
    known: HashMap<PathBuf, Result<Arc<[u8]>, String>>,
    /// Those of an earlier check.
    pub sheets: Sheets,
}

impl<'f> Library<'f> {
    pub fn new(files: &'f dyn Files) -> Self {
        Library { files, known: HashMap::new(), sheets: Sheets::default() }
    }

    pub fn bytes(&mut self, path: &Path) -> Result<Arc<[u8]>, Diagnostic> {
        let read = || self.files.read(path).map_err(|cause| cause.to_string());
        let bytes = self.known.entry(plain(path)).or_insert_with(read).clone();
        bytes.map_err(|cause| Diagnostic::error(format!("cannot read `{}`: {cause}", path.display())))
    }

    fn text(&mut self, path: &Path) -> Result<String, Diagnostic> {
        let bytes = self.bytes(path)?;
        let (text, _, broken) = encoding_rs::UTF_8.decode(&bytes);
        let Some(at) = text.find(char::REPLACEMENT_CHARACTER).filter(|_| broken) else { return Ok(text.into_owned()) };
        let line = text[..at].matches('\n').count() + 1;
        Err(Diagnostic::error(format!("{}:{line}: the text is not UTF-8", path.display()))
            .hint("save the model as UTF-8"))
    }

    pub fn load(&mut self, path: &str, sources: &mut Sources, diagnostics: &mut Vec<Diagnostic>) -> Vec<Text> {
        let mut loader = Loader { library: self, sources, diagnostics, texts: vec![], known: HashMap::new() };
        loader.file(Path::new(path), None);
        let mut next = 0;
        while next < loader.texts.len() {
            loader.follow_uses(next);
            next += 1;
        }
        loader.texts
    }
}

struct Loader<'a, 'f> {
    library: &'a mut Library<'f>,
    sources: &'a mut Sources,
    diagnostics: &'a mut Vec<Diagnostic>,
    texts: Vec<Text>,
    known: HashMap<PathBuf, usize>,
}

impl Loader<'_, '_> {
    fn add(&mut self, path: &Path, text: String, is_std: bool) -> usize {
        let file = self.sources.add(path.display().to_string(), text);
        let (tree, diagnostics) = situa_syntax::parse(file, self.sources.text(file));
        self.diagnostics.extend(diagnostics);
        let folder = path.parent().unwrap_or(path).into();
        self.texts.push(Text { tree, folder, uses: vec![], is_std, lacks_a_file: false });
        self.texts.len() - 1
    }

    fn file(&mut self, path: &Path, named_at: Option<Span>) -> Option<usize> {
        if let Some(&known) = self.known.get(&plain(path)) {
            return Some(known);
        }
        let text = self.library.text(path);
        let text = text.map_err(|error| self.diagnostics.push(Diagnostic { span: named_at, ..error })).ok()?;
        self.known.insert(plain(path), self.texts.len());
        Some(self.add(path, text, false))
    }

    fn std(&mut self) -> Vec<usize> {
        if !self.texts.iter().any(|text| text.is_std) {
            for (name, text) in STD {
                self.add(Path::new(name), text.to_string(), true);
            }
        }
        (0..self.texts.len()).filter(|&text| self.texts[text].is_std).collect()
    }

    fn follow_uses(&mut self, user: usize) {
        let members = self.texts[user].tree.members.iter();
        let used = |kind: &MemberKind| if let MemberKind::Use(used) = kind { Some(used.clone()) } else { None };
        let mut wanted: Vec<_> = members.filter_map(|member| used(&member.kind)).collect();
        wanted.extend(self.texts[user].is_std.then_some(Use::Std));
        for used in wanted {
            let found = match used {
                Use::Std => self.std(),
                Use::File { path, span } => Vec::from_iter(self.file(&self.texts[user].folder.join(path), Some(span))),
            };
            self.texts[user].lacks_a_file |= found.is_empty();
            self.texts[user].uses.extend(found);
        }
    }
}

/// Refuses a file that a path or a link finds outside the studio's folder, if there is one. That must be canonical.
pub fn refuse_outside(path: &Path, folder: Option<&Path>) -> std::io::Result<()> {
    match folder {
        Some(folder) if !path.canonicalize()?.starts_with(folder) => {
            Err(std::io::Error::other("it lies outside the studio's folder; start the studio in one that holds it"))
        }
        _ => Ok(()),
    }
}

/// A path without `.` and `folder/..`, by which two mentions of one file are recognised.
pub fn plain(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => _ = plain.pop(),
            part => plain.push(part),
        }
    }
    plain
}
