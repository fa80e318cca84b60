//! A model's text and the files that it reads.

use crate::{Error, Xmile};
use situa_diagnostics::{Diagnostic, Sources};
use situa_import::{pnml, xml};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The readers have these limits too. Here they keep a larger file from being read at all.
const MOST_TEXT: (u64, &str) =
    (64 << 20, "it is over the limit on model text of 64 MiB; keep data in files and `read` them");
const MOST_DATA: (u64, &str) =
    (4 << 30, "it is over the limit on a data file of 4 GiB; split it, or leave out what the model does not read");

/// The language of a file, by its extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Situa,
    Pnml,
    Xmile,
}

impl Format {
    pub fn of(path: &str) -> Format {
        match Path::new(path).extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "pnml" => Format::Pnml,
            Some(extension) if ["xmile", "stmx", "itmx"].iter().any(|known| extension == *known) => Format::Xmile,
            _ => Format::Situa,
        }
    }
}

/// Each file is read once and kept, so that every check of the model sees the same bytes.
#[derive(Debug)]
pub struct Source {
    /// The model's file, as the user named it.
    pub path: String,
    /// Where the checker finds its text: `path`, unless the text is a translation.
    pub entry: String,
    pub xmile: Option<Xmile>,
    /// Whether it is the copy in a results folder.
    pub(crate) has_results: bool,
    files: Mutex<BTreeMap<PathBuf, Arc<[u8]>>>,
    asked: Mutex<BTreeSet<PathBuf>>,
    /// See [`Source::confined_to`].
    folder: Option<PathBuf>,
    unsaved: fn(&Path) -> Option<String>,
}

impl Source {
    /// A file in another format is translated.
    pub fn open(path: &str) -> Result<Source, Error> {
        let source = Source::of_files(path, []);
        if Format::of(path) == Format::Situa {
            let read = situa_check::Files::read(&source, Path::new(path));
            let text = read.map_err(|cause| Diagnostic::error(format!("cannot read `{path}`: {cause}")))?;
            if text.trim_ascii().is_empty() {
                let hint = "save the model again, or start from one that `situa example` lists";
                return Err(Diagnostic::error(format!("`{path}` is empty")).hint(hint).into());
            }
        }
        source.translated()
    }

    /// As [`Source::open`], for a source that was made of files.
    pub fn translated(mut self) -> Result<Source, Error> {
        if let Some(text) = self.translate()? {
            self.entry = format!("{} (imported)", self.path);
            self.supply(&self.entry, text.into_bytes());
        }
        Ok(self)
    }

    /// A model whose text is at `path`. The files stand in for those of the same paths on the disk.
    pub fn of_files(path: &str, files: impl IntoIterator<Item = (PathBuf, Arc<[u8]>)>) -> Source {
        let files = Mutex::new(files.into_iter().collect());
        let (path, entry) = (path.into(), path.into());
        Source {
            path,
            entry,
            xmile: None,
            has_results: false,
            files,
            asked: Mutex::default(),
            folder: None,
            unsaved: |_| None,
        }
    }

    /// It will refuse any file that a path or a link finds outside this folder, whose path must be canonical.
    pub fn confined_to(self, folder: PathBuf) -> Source {
        Source { folder: Some(folder), ..self }
    }

    /// Where the function has a text for a file, that stands in for the one on the disk.
    pub fn with_unsaved(self, unsaved: fn(&Path) -> Option<String>) -> Source {
        Source { unsaved, ..self }
    }

    /// The model text, if it was translated from another format.
    pub fn translation(&self) -> Option<String> {
        let bytes = self.kept().get(Path::new(&self.entry)).filter(|_| self.entry != self.path).cloned()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn translate(&mut self) -> Result<Option<String>, Error> {
        let mut sources = Sources::default();
        let text = match Format::of(&self.path) {
            Format::Situa => return Ok(None),
            Format::Xmile => Ok(self.xmile.insert(Xmile::read(self)?).translation.text.clone()),
            Format::Pnml => self.root(&mut sources).and_then(|root| pnml::nets(&root)).map(|nets| pnml::text(&nets)),
        };
        text.map(Some).map_err(|diagnostic: Diagnostic| Error::refused(diagnostic, &sources))
    }

    /// The root of the model's file, which is XML. Its text joins `sources`.
    pub fn root(&self, sources: &mut Sources) -> Result<xml::Element, Diagnostic> {
        match self.kept().get(Path::new(&self.path)) {
            Some(bytes) => xml::parse(&self.path, bytes, sources),
            None => xml::read(Path::new(&self.path), sources),
        }
    }

    /// The files that have been asked for. One that was supplied and is not among them has no effect.
    pub fn asked(&self) -> BTreeSet<PathBuf> {
        self.asked.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Makes these bytes stand in for a file.
    pub fn supply(&self, path: impl Into<PathBuf>, bytes: impl Into<Arc<[u8]>>) {
        self.kept().insert(path.into(), bytes.into());
    }

    /// Every file that has been read or supplied.
    pub fn files(&self) -> BTreeMap<PathBuf, Arc<[u8]>> {
        self.kept().clone()
    }

    /// From the disk, and not kept.
    pub(crate) fn read_afresh(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.note_asked(path);
        situa_check::refuse_outside(path, self.folder.as_deref())?;
        let (file, mut bytes) = (File::open(path)?, Vec::new());
        let is_text = path == Path::new(&self.entry) || path.extension().is_some_and(|it| it == "situa");
        let (most, refusal) = if is_text { MOST_TEXT } else { MOST_DATA };
        if file.metadata()?.len() > most || file.take(most + 1).read_to_end(&mut bytes)? as u64 > most {
            return Err(io::Error::other(refusal));
        }
        Ok(bytes)
    }

    fn note_asked(&self, path: &Path) {
        self.asked.lock().unwrap_or_else(PoisonError::into_inner).insert(path.into());
    }

    fn kept(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Arc<[u8]>>> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl situa_check::Files for Source {
    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        self.note_asked(path);
        let mut kept = self.kept();
        if let Some(bytes) = kept.get(path) {
            return Ok(bytes.clone());
        }
        let bytes = (self.unsaved)(path).map_or_else(|| self.read_afresh(path), |text| Ok(text.into_bytes()))?;
        Ok(kept.entry(path.into()).or_insert(bytes.into()).clone())
    }
}
