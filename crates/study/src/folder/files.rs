//! Writes that leave a file whole, or as it was.

use crate::Error;
use situa_diagnostics::Diagnostic;
use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

pub fn unwritten(path: &Path, cause: io::Error) -> Error {
    let error = Diagnostic::error(format!("cannot write {}: {cause}", path.display()));
    Error::unfinished(error.hint("what is finished is kept: once it can be written, the same command goes on"))
}

pub fn unread(path: &Path, cause: impl std::fmt::Display) -> Error {
    Diagnostic::error(format!("cannot read {}: {cause}", path.display())).into()
}

/// Writes beside the file, then takes its place.
pub fn replace(path: &Path, write: impl FnOnce(&mut BufWriter<File>) -> Result<(), Error>) -> Result<(), Error> {
    let draft = path.with_added_extension("draft");
    let failed = |cause| unwritten(path, cause);
    let written = File::create(&draft).map_err(failed).and_then(|file| {
        let mut out = BufWriter::new(file);
        write(&mut out)?;
        out.flush().and_then(|()| out.get_ref().sync_data()).and_then(|()| fs::rename(&draft, path)).map_err(failed)
    });
    // The error that is on its way says more than one about the draft could.
    written.inspect_err(|_| drop(fs::remove_file(&draft)))
}

pub fn replace_with(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    replace(path, |out| out.write_all(bytes).map_err(|cause| unwritten(path, cause)))
}

/// Forces the names in a folder on to the disk, and those in the folders above it, which may be new too.
pub fn sync_names(folder: &Path) -> Result<(), Error> {
    use io::ErrorKind::{InvalidInput, PermissionDenied, ReadOnlyFilesystem, Unsupported};
    for folder in folder.ancestors().map(|it| Path::new(".").join(it)) {
        match File::open(&folder).and_then(|folder| folder.sync_all()) {
            // Windows and some file systems cannot do this, and a folder above may be closed to the user.
            Err(cause) if [InvalidInput, PermissionDenied, ReadOnlyFilesystem, Unsupported].contains(&cause.kind()) => {
            }
            synced => synced.map_err(|cause| unwritten(&folder, cause))?,
        }
    }
    Ok(())
}

/// A file that grows by whole lines.
pub struct Lines {
    path: PathBuf,
    file: File,
    pub length: u64,
}

impl Lines {
    /// Cuts the file to a length, if one is given.
    pub fn open(path: &Path, length: Option<u64>) -> Result<Lines, Error> {
        let open = || {
            // Windows cannot cut a file that is open for appending.
            let mut file = File::options().create(true).write(true).truncate(false).open(path)?;
            let length = length.unwrap_or(file.metadata()?.len());
            file.set_len(length)?;
            file.seek(SeekFrom::Start(length))?;
            Ok(Lines { path: path.into(), file, length })
        };
        open().map_err(|cause| unwritten(path, cause))
    }

    pub fn append(&mut self, line: &[u8]) -> Result<(), Error> {
        if let Err(cause) = self.file.write_all(line) {
            // If this fails too, the next reader drops the part of a line that is left.
            drop(self.file.set_len(self.length).and_then(|()| self.file.seek(SeekFrom::Start(self.length))));
            return Err(unwritten(&self.path, cause));
        }
        self.length += line.len() as u64;
        Ok(())
    }

    pub fn sync(&self) -> Result<(), Error> {
        self.file.sync_data().map_err(|cause| unwritten(&self.path, cause))
    }
}
