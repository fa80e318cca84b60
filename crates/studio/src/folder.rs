//! The folder that the studio was started for. Every path that a page names goes through here.

use situa::Example;
use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

const ENDING: &str = "situa";

/// The start page looks no further for models.
const MOST_ENTRIES: usize = 5000;
const MOST_DEPTH: usize = 3;

pub struct Folder {
    /// It is canonical.
    pub root: PathBuf,
}

pub fn is_model(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == ENDING)
}

impl Folder {
    pub fn new(path: &Path) -> io::Result<Folder> {
        Ok(Folder { root: path.canonicalize()? })
    }

    /// Where a path from the folder leads, if that is within it. The file need not be there.
    pub fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        let outside = || io::Error::other("it lies outside the studio's folder");
        let whole = self.root.join(path);
        let present = whole.ancestors().find(|it| it.symlink_metadata().is_ok()).ok_or_else(outside)?;
        let rest = whole.strip_prefix(present).map_err(|_| outside())?;
        let mut real = present.canonicalize().map_err(|_| outside())?;
        // On Windows a colon names a drive or a stream within another file.
        let is_name = |part| matches!(part, Component::Normal(name) if !name.to_string_lossy().contains(':'));
        if path.has_root() || !real.starts_with(&self.root) || !rest.components().all(is_name) {
            return Err(outside());
        }
        real.extend(rest);
        Ok(real)
    }

    /// As [`Folder::resolve`], for a file that may be read and written.
    pub fn model(&self, path: &Path) -> io::Result<PathBuf> {
        let real = self.resolve(path)?;
        if !is_model(path) || !is_model(&real) || real.exists() && !real.is_file() {
            return Err(io::Error::other("it is no model file, whose name ends in `.situa`"));
        }
        Ok(real)
    }

    /// The paths of its models, the nearest first. That of a new model is known from its unsaved edits.
    pub fn models(&self) -> Vec<String> {
        let (mut models, mut folders) = (Vec::new(), vec![String::new()]);
        let mut room = MOST_ENTRIES;
        for _ in 0..MOST_DEPTH {
            for folder in std::mem::take(&mut folders) {
                for entry in fs::read_dir(self.root.join(&folder)).into_iter().flatten().flatten().take(room) {
                    room -= 1;
                    let (Ok(name), Ok(kind)) = (entry.file_name().into_string(), entry.file_type()) else { continue };
                    let name = crate::document::model_of_draft(&name).unwrap_or(name);
                    if name.starts_with('.') {
                        continue;
                    }
                    let path = format!("{folder}{name}");
                    if kind.is_dir() {
                        folders.push(path + "/");
                    } else if self.model(path.as_ref()).is_ok() {
                        models.push(path);
                    }
                }
            }
        }
        models.sort_by_cached_key(|path| (path.matches('/').count(), path.clone()));
        models.dedup();
        models
    }

    /// Copies an example here, unless its model is here already, and gives the path of that.
    pub fn take_example(&self, name: &str) -> io::Result<String> {
        let refused = |error: situa::Error| io::Error::other(error.messages()[0].text().to_string());
        let example = Example::named(name).map_err(refused)?;
        if !self.model(example.model_path())?.exists() {
            example.write(&self.root).map_err(refused)?;
        }
        Ok(example.model_path().to_string_lossy().into_owned())
    }
}

/// The file has its old contents or its new ones at every moment, and keeps its permissions.
pub fn replace(path: &Path, contents: &[u8], is_durable: bool) -> io::Result<()> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".saving-").suffix(".situa");
    #[cfg(unix)]
    if is_durable && !path.exists() {
        // As for any new file, the umask takes its share.
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    let mut successor = builder.tempfile_in(path.parent().unwrap_or(path))?;
    if let Ok(earlier) = path.metadata() {
        if earlier.permissions().readonly() {
            return Err(io::Error::other("the file is read-only"));
        }
        successor.as_file().set_permissions(earlier.permissions())?;
    }
    successor.write_all(contents)?;
    if is_durable {
        successor.as_file().sync_all()?;
    }
    successor.persist(path)?;
    Ok(())
}
