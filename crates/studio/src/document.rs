//! A model's file with its unsaved edits.
//!
//! The edits of `dock.situa` are kept as a whole text, the draft, in `.dock.unsaved.situa`. Its first line has the stamp
//! of the saved text that they began from. So a second tab or a later studio finds them, and can tell whether the file
//! has changed under them. An edit names the text that it replaces, and so never overwrites one that its author has not
//! seen.

use crate::folder::{Folder, replace};
use crate::text_file::{TextFile, check_size};
use serde::{Deserialize, Serialize};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

const DRAFT_ENDING: &str = ".unsaved.situa";
const DRAFT_HEAD: &str = "# Unsaved edits of Situa's studio, format 1, to the text with the stamp ";

/// Tells texts apart.
pub type Stamp = u32;

pub struct Document {
    file: PathBuf,
    draft: PathBuf,
}

/// What a tab is to show. Its lines end in `\n`, whatever the file's do.
#[derive(Clone, PartialEq, Serialize)]
pub struct View {
    text: String,
    pub stamp: Stamp,
    exists: bool,
    is_saved: bool,
    /// The file's text, if it has changed under the edits.
    on_disk: Option<Stamped>,
}

#[derive(Clone, PartialEq, Serialize)]
struct Stamped {
    text: String,
    stamp: Stamp,
}

#[derive(Deserialize)]
pub struct Edit {
    text: String,
    /// The stamp of the view that was edited.
    over: Stamp,
    /// The stamp of a text on the disk that the user has chosen to give up.
    in_spite_of: Option<Stamp>,
    save: bool,
}

/// A new text for a model that the tab does not show.
#[derive(Serialize, Deserialize)]
pub struct Rewrite {
    pub path: String,
    pub text: String,
    pub over: Stamp,
}

struct Draft {
    base: Stamp,
    text: String,
}

/// The name of the model whose unsaved edits a file of this name holds.
pub fn model_of_draft(name: &str) -> Option<String> {
    Some(format!("{}.situa", name.strip_prefix('.')?.strip_suffix(DRAFT_ENDING)?))
}

pub fn stamp(text: &str) -> Stamp {
    crc32fast::hash(text.as_bytes())
}

impl Document {
    /// Links can change, so a document is for one use.
    pub fn new(folder: &Folder, path: &str) -> io::Result<Document> {
        let file = folder.model(path.as_ref())?;
        if !file.parent().is_some_and(Path::is_dir) {
            return Err(io::Error::other("its folder does not exist"));
        }
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let draft = file.with_file_name(format!(".{stem}{DRAFT_ENDING}"));
        if draft.symlink_metadata().is_ok_and(|it| !it.is_file()) {
            return Err(io::Error::other(format!("`.{stem}{DRAFT_ENDING}` beside it is no plain file; remove that")));
        }
        Ok(Document { file, draft })
    }

    pub fn view(&self) -> io::Result<View> {
        let saved = TextFile::read(&self.file)?.map(|file| file.text);
        let exists = saved.is_some();
        let view = |text: String, is_saved, on_disk| View { stamp: stamp(&text), text, exists, is_saved, on_disk };
        match self.draft(saved.as_deref())? {
            None => Ok(view(saved.unwrap_or_default(), exists, None)),
            Some(Draft { base, text }) => {
                let on_disk = saved.map(|text| Stamped { stamp: stamp(&text), text });
                Ok(view(text, false, on_disk.filter(|it| it.stamp != base)))
            }
        }
    }

    /// Gives false, and changes nothing, if another tab has edited the text meanwhile. If the file has changed, the edit
    /// is kept but not saved.
    pub fn edit(&self, Edit { text, over, in_spite_of, save }: Edit) -> io::Result<bool> {
        let file = TextFile::read(&self.file)?;
        let style = file.as_ref().map(|file| file.style).unwrap_or_default();
        let saved = file.map(|file| file.text);
        let base = match self.draft(saved.as_deref())? {
            Some(draft) if stamp(&draft.text) != over && draft.text != text => return Ok(false),
            draft => in_spite_of.or(draft.map(|it| it.base)).unwrap_or(over),
        };
        if saved.as_ref() != Some(&text) {
            let draft = format!("{DRAFT_HEAD}{base}\n{text}");
            let contents = style.encode(&text);
            check_size(draft.len().max(contents.len()))?;
            replace(&self.draft, draft.as_bytes(), false)?;
            if !save || saved.is_some_and(|saved| stamp(&saved) != base) {
                return Ok(true);
            }
            replace(&self.file, &contents, true)?;
        }
        self.forget_draft().map(|()| true)
    }

    /// Saves the edits that are kept.
    pub fn save(&self) -> io::Result<()> {
        let View { text, stamp, on_disk, .. } = self.view()?;
        if on_disk.is_some() {
            return Err(io::Error::other("it has changed on disk under its edits; open it, and choose"));
        }
        self.edit(Edit { text, over: stamp, in_spite_of: None, save: true }).map(drop)
    }

    /// As an edit that is not saved.
    pub fn rewrite(&self, Rewrite { text, over, .. }: Rewrite) -> io::Result<()> {
        self.edit(Edit { text, over, in_spite_of: None, save: false }).map(drop)
    }

    /// The text with its edits, if it has any. This writes nothing, so a worker may ask too.
    pub fn unsaved(&self) -> Option<String> {
        Some(self.read_draft().ok()??.text)
    }

    /// One that equals the saved text is done with.
    fn draft(&self, saved: Option<&str>) -> io::Result<Option<Draft>> {
        let Some(draft) = self.read_draft()? else { return Ok(None) };
        if saved == Some(&draft.text) { self.forget_draft().map(|()| None) } else { Ok(Some(draft)) }
    }

    fn read_draft(&self) -> io::Result<Option<Draft>> {
        let Some(TextFile { text: contents, .. }) = TextFile::read(&self.draft)? else { return Ok(None) };
        let parts = contents.strip_prefix(DRAFT_HEAD).and_then(|rest| rest.split_once('\n'));
        Ok(Some(match parts.and_then(|(base, text)| Some((base.parse().ok()?, text))) {
            Some((base, text)) => Draft { base, text: text.into() },
            // Whatever this is, the user decides between it and the file.
            None => Draft { base: 0, text: contents },
        }))
    }

    fn forget_draft(&self) -> io::Result<()> {
        fs::remove_file(&self.draft).or_else(|it| if it.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(it) })
    }
}
