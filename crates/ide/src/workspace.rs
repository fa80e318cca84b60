//! Unsaved texts over the files on the disk, and the last analysis of each model.

use crate::analysis::Analysis;
use crate::{Completions, Hover, Place, Problem, Signature, Symbol, Token, with_stack};
use situa_check::{Files, Sheets, plain};
use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;
use std::{fs, io};

/// The most bytes of one file, as for a run.
const LARGEST_FILE: u64 = 1 << 32;

/// How deep [`models_in`] looks.
const DEEPEST_FOLDER: usize = 16;

/// A question names a model by its file, and an offset by a byte of that file's text. An offset that is past the end or
/// within a character counts as the last place before it.
#[derive(Default)]
pub struct Workspace {
    store: Store,
    analyses: HashMap<PathBuf, Kept>,
    folders: Vec<PathBuf>,
}

struct Kept {
    analysis: Arc<Analysis>,
    /// Each file that the check asked for, as it was then.
    read: Vec<(PathBuf, Version)>,
    sheets: Sheets,
}

impl Kept {
    /// Drops the rest, which may be deeply nested.
    fn into_sheets(self) -> Sheets {
        self.sheets
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Version {
    /// The number of the change.
    Unsaved(u64),
    /// The hash of a text that is edited elsewhere.
    Elsewhere(u64),
    Saved {
        length: u64,
        modified: Option<SystemTime>,
    },
    Missing,
}

#[derive(Default)]
struct Store {
    unsaved: HashMap<PathBuf, (u64, Arc<str>)>,
    changes: u64,
    /// See [`Workspace::confined_to`].
    folder: Option<PathBuf>,
    /// See [`Workspace::with_unsaved`].
    elsewhere: Option<fn(&Path) -> Option<String>>,
    saved: RefCell<HashMap<PathBuf, Saved>>,
}

type Saved = (Version, Arc<[u8]>);

impl Store {
    fn edited_elsewhere(&self, path: &Path) -> Option<String> {
        self.elsewhere?(path)
    }

    fn version(&self, path: &Path) -> Version {
        if let Some(&(change, _)) = self.unsaved.get(path) {
            return Version::Unsaved(change);
        }
        match (self.edited_elsewhere(path), fs::metadata(path)) {
            (Some(text), _) => Version::Elsewhere(BuildHasherDefault::<DefaultHasher>::new().hash_one(text)),
            (None, Ok(file)) => Version::Saved { length: file.len(), modified: file.modified().ok() },
            (None, Err(_)) => Version::Missing,
        }
    }

    fn bytes(&self, path: &Path, version: Version) -> io::Result<Arc<[u8]>> {
        if let Some((_, text)) = self.unsaved.get(path) {
            return Ok(encoded(text));
        }
        if let Some(text) = self.edited_elsewhere(path) {
            return Ok(encoded(&text));
        }
        if let Some((_, bytes)) = self.saved.borrow().get(path).filter(|(known, _)| *known == version) {
            return Ok(bytes.clone());
        }
        situa_check::refuse_outside(path, self.folder.as_deref())?;
        // A name that is half typed may be that of a pipe or a device, which would never end.
        let file = fs::metadata(path)?;
        if !file.is_file() || file.len() > LARGEST_FILE {
            return Err(io::Error::other(if file.is_file() { "it has over 4 GiB" } else { "it is not a plain file" }));
        }
        let bytes: Arc<[u8]> = fs::read(path)?.into();
        self.saved.borrow_mut().insert(path.into(), (version, bytes.clone()));
        Ok(bytes)
    }
}

/// The checker takes off one byte order mark, so one that the editor counts needs another before it.
fn encoded(text: &str) -> Arc<[u8]> {
    if text.starts_with('\u{feff}') { format!("\u{feff}{text}").as_bytes().into() } else { text.as_bytes().into() }
}

/// The files as one check sees them.
struct Reader<'a> {
    store: &'a Store,
    /// Texts that are only tried out.
    drafts: &'a HashMap<PathBuf, String>,
    read: RefCell<Vec<(PathBuf, Version)>>,
}

impl Files for Reader<'_> {
    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        let path = plain(path);
        let version = self.store.version(&path);
        self.read.borrow_mut().push((path.clone(), version));
        self.drafts.get(&path).map_or_else(|| self.store.bytes(&path, version), |draft| Ok(encoded(draft)))
    }
}

impl Workspace {
    /// One that reads no file outside this folder, whose path must be canonical.
    pub fn confined_to(folder: PathBuf) -> Workspace {
        let mut workspace = Workspace::default();
        workspace.store.folder = Some(folder);
        workspace
    }

    /// Where the function has a text for a file that is not open here, that stands in for the one on the disk.
    pub fn with_unsaved(mut self, unsaved: fn(&Path) -> Option<String>) -> Workspace {
        self.store.elsewhere = Some(unsaved);
        self
    }

    /// Lays a text over a file, which need not exist.
    pub fn set_text(&mut self, path: &Path, text: String) {
        self.store.changes += 1;
        self.store.unsaved.insert(plain(path), (self.store.changes, text.into()));
    }

    /// Goes back to the file on the disk, and forgets what only this model needed.
    pub fn close(&mut self, path: &Path) {
        self.store.unsaved.remove(&plain(path));
        self.analyses.remove(&plain(path));
        let is_read =
            |path: &PathBuf| self.analyses.values().any(|kept| kept.read.iter().any(|(read, _)| read == path));
        self.store.saved.get_mut().retain(|path, _| is_read(path));
    }

    /// Where references and rename look for the models that use a file.
    pub fn set_folders(&mut self, folders: Vec<PathBuf>) {
        self.folders = folders;
    }

    /// The text that the offsets of an answer count in.
    pub fn text(&mut self, path: &Path) -> Option<Arc<str>> {
        let path = plain(path);
        if let Some((_, text)) = self.store.unsaved.get(&path) {
            return Some(text.clone());
        }
        situa_check::std_file(&path).map(Arc::from).or_else(|| {
            let bytes = self.store.bytes(&path, self.store.version(&path)).ok()?;
            Some(encoding_rs::UTF_8.decode(&bytes).0.into())
        })
    }

    /// Whether the model has not been checked since one of its files changed.
    pub fn is_stale(&self, path: &Path) -> bool {
        let has_changed = |(path, version): &(PathBuf, Version)| self.store.version(path) != *version;
        self.analyses.get(&plain(path)).is_none_or(|kept| kept.read.iter().any(has_changed))
    }

    fn check(&self, path: &Path, drafts: &HashMap<PathBuf, String>, mut sheets: Sheets) -> Kept {
        let reader = Reader { store: &self.store, drafts, read: RefCell::default() };
        let analysis =
            with_stack(|| Analysis::new(path, situa_check::examine(&path.to_string_lossy(), &reader, &mut sheets)));
        Kept { analysis: Arc::new(analysis), read: reader.read.into_inner(), sheets }
    }

    pub(crate) fn analysis(&mut self, path: &Path) -> Arc<Analysis> {
        let path = plain(path);
        if self.is_stale(&path) {
            let sheets =
                self.analyses.remove(&path).map(|kept| with_stack(move || kept.into_sheets())).unwrap_or_default();
            self.analyses.insert(path.clone(), self.check(&path, &HashMap::new(), sheets));
        }
        self.analyses[&path].analysis.clone()
    }

    /// What a model would be with other texts in some of its files. It is not kept.
    pub(crate) fn try_out(&self, path: &Path, drafts: &HashMap<PathBuf, String>) -> Arc<Analysis> {
        self.check(path, drafts, Sheets::default()).analysis
    }

    /// The open models, and those in the folders; with no folders, those beside this one.
    pub(crate) fn known_models(&self, path: &Path) -> Vec<PathBuf> {
        let beside = path.parent().filter(|_| !self.folders.iter().any(|folder| path.starts_with(folder)));
        let mut models: Vec<_> = self.folders.iter().flat_map(|folder| models_in(folder)).collect();
        models.extend(beside.into_iter().flat_map(|folder| models_within(&folder.join("."), 0)));
        models = models.iter().chain(self.store.unsaved.keys()).map(|path| plain(path)).collect();
        models.sort();
        models.dedup();
        models
    }

    /// The analysis, and the offset as a place in its text.
    pub(crate) fn at(&mut self, path: &Path, offset: usize) -> (Arc<Analysis>, usize) {
        let analysis = self.analysis(path);
        let offset = analysis.files.first().map_or(0, |file| file.text.floor_char_boundary(offset));
        (analysis, offset)
    }

    /// Some may lie in the files that the model uses.
    pub fn diagnostics(&mut self, path: &Path) -> Vec<Problem> {
        self.analysis(path).problems()
    }

    pub fn hover(&mut self, path: &Path, offset: usize) -> Option<Hover> {
        let (analysis, offset) = self.at(path, offset);
        analysis.hover(offset)
    }

    pub fn completions(&mut self, path: &Path, offset: usize) -> Completions {
        let (analysis, offset) = self.at(path, offset);
        let reader = Reader { store: &self.store, drafts: &HashMap::new(), read: RefCell::default() };
        let mut found = analysis.completions(offset, &reader);
        let folder = self.store.folder.as_deref();
        let may_read = |name: &str| situa_check::refuse_outside(&path.with_file_name(name), folder).is_ok();
        found.items.retain(|item| item.kind != crate::Kind::File || may_read(&item.label));
        found
    }

    pub fn signature(&mut self, path: &Path, offset: usize) -> Option<Signature> {
        let (analysis, offset) = self.at(path, offset);
        analysis.signature(offset)
    }

    /// Of a name, or the start of the file that a `use` or a `read` names.
    pub fn definition(&mut self, path: &Path, offset: usize) -> Option<Place> {
        let (analysis, offset) = self.at(path, offset);
        if let Some(mention) = analysis.mention_at(offset) {
            return mention.declarations.first().map(|&declared| analysis.place(analysis.span(declared)));
        }
        let named = analysis.path_at(analysis.files.first()?.token_at(offset)?)?;
        (self.store.version(&named) != Version::Missing).then_some(Place { path: named, range: 0..0, is_std: false })
    }

    pub fn outline(&mut self, path: &Path) -> Vec<Symbol> {
        let analysis = self.analysis(path);
        with_stack(|| analysis.outline())
    }

    pub fn tokens(&mut self, path: &Path) -> Vec<Token> {
        self.analysis(path).tokens()
    }
}

/// The files that end in `.situa` in a folder and those within it, in order. What is hidden, as the studio's unsaved
/// edits are, and links to folders are passed.
pub fn models_in(folder: &Path) -> Vec<PathBuf> {
    models_within(folder, DEEPEST_FOLDER)
}

fn models_within(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let mut models = vec![];
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let (path, is_folder) = (entry.path(), entry.file_type().is_ok_and(|kind| kind.is_dir()));
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        }
        if is_folder && depth > 0 {
            models.extend(models_within(&path, depth - 1));
        } else if path.extension().is_some_and(|ending| ending == "situa") && path.is_file() {
            models.push(path);
        }
    }
    models.sort();
    models
}
