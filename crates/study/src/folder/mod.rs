//! A folder that keeps each replication as it ends, and gives it back in place of running it again.
//!
//! A study is a function of its records, so going on is asking the same question again: no study has a state to save.

mod files;
mod journal;
mod manifest;
mod merge;
mod table;

pub use manifest::BUILD;
pub use merge::Merged;

pub(crate) use files::replace_with;

use crate::{Batch, Delivery, Error, Events, Question, Record, Shard, Study, Take, Warmup, Watch, Workers};
use journal::{Journal, Reader};
use manifest::Manifest;
use situa_diagnostics::Diagnostic;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use table::Table;

const LOCK: &str = "study.lock";

/// It is locked against other writers until it is dropped.
pub struct Folder {
    path: PathBuf,
    _lock: File,
    /// How many replications it held when it was opened.
    pub found: u64,
    pub warnings: Vec<Diagnostic>,
    contents: Mutex<Contents>,
}

struct Contents {
    /// As it is on the disk, and as it will be once the work has begun.
    manifests: [Manifest; 2],
    journal: Journal,
    table: Table,
}

/// Workers whose records go through a folder.
pub struct Kept<'a> {
    folder: &'a Folder,
    workers: &'a dyn Workers,
}

impl Folder {
    /// Makes the folder, or refuses one whose results are of another model, other data or other settings.
    pub fn open(path: &Path, study: &Study, question: &Question, shard: Option<Shard>) -> Result<Folder, Error> {
        Folder::open_as(path, study, Manifest::new(study, question, shard))
    }

    fn open_as(path: &Path, study: &Study, asked: Manifest) -> Result<Folder, Error> {
        let refuse = |why: String| Diagnostic::error(format!("cannot keep results in {}: {why}", path.display()));
        if path.as_os_str().is_empty() || path.is_file() {
            return Err(refuse("it is not a folder".into()).hint("name a new folder").into());
        }
        let foreign = [journal::NAME, table::NAME, manifest::INPUTS].into_iter().find(|name| path.join(name).exists());
        if let Some(name) = foreign.filter(|_| !path.join(manifest::NAME).exists()) {
            let error = refuse(format!("it holds `{name}`, but no `{}` to say what of", manifest::NAME));
            return Err(error.hint("name a new folder").into());
        }
        if path.join(table::NAME).exists() && !path.join(journal::NAME).exists() {
            let error = refuse(format!("it has lost its `{}`, and its table would be replaced", journal::NAME));
            return Err(error.hint("put the file back, or name a new folder").into());
        }
        // Windows cannot lock a file that is open only for appending.
        let open = |()| File::options().read(true).append(true).create(true).open(path.join(LOCK));
        let lock = fs::create_dir_all(path).and_then(open);
        let (lock, mut warnings) = (lock.map_err(|cause| refuse(cause.to_string()))?, Vec::new());
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                let error = refuse("it is locked, in use by another run".into());
                return Err(error
                    .hint("wait for that to end, or name another folder; each shard needs its own")
                    .into());
            }
            Err(TryLockError::Error(cause)) => warnings.push(
                Diagnostic::warning(format!("cannot lock {}: {cause}", path.display()))
                    .hint("see to it that no other run writes there at the same time"),
            ),
        }
        let mut journal = Journal::read(path)?;
        let manifests = match Manifest::read(path)?.filter(|_| !journal.is_empty()) {
            Some(stored) => match asked.mismatch(&stored, ["now", &format!("in {}", path.display())]) {
                Some(error) if asked.maker() != stored.maker() => {
                    let show = format!("`situa merge {}` shows what it holds", path.display());
                    return Err(error.hint(show).hint("to run with this build, name another folder").into());
                }
                Some(error) => return Err(error.hint("name another folder, or remove this one to start anew").into()),
                None => [stored.clone(), stored.asked_as(&asked)],
            },
            None => {
                asked.write(path)?;
                [asked.clone(), asked]
            }
        };
        manifests[0].copy_inputs(path, &study.source)?;
        journal.start_writing()?;
        warnings.extend(journal.warning());
        let (found, table) = (journal.records.len() as u64, Table::write(path, study, &journal)?);
        // A record is of no use after a power cut unless its file can be found.
        files::sync_names(&path.join(manifest::INPUTS))?;
        let contents = Mutex::new(Contents { manifests, journal, table });
        Ok(Folder { path: path.into(), _lock: lock, found, warnings, contents })
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Its own files, which no other output may replace.
    pub fn files(&self) -> Vec<PathBuf> {
        files_of(&self.path)
    }

    /// What pilot runs chose when the folder was begun, so that they need not be run again.
    pub fn warmup(&self) -> Option<Warmup> {
        self.contents().manifests[0].auto_warmup.clone()
    }

    /// Forces all that it holds on to the disk. Work that is not followed by this may be lost to a power cut.
    pub fn sync(&self) -> Result<(), Error> {
        let Contents { journal, table, .. } = &*self.contents();
        journal.sync()?;
        table.sync()?;
        files::sync_names(&self.path)
    }

    pub fn over<'a>(&'a self, workers: &'a dyn Workers) -> Kept<'a> {
        Kept { folder: self, workers }
    }
}

fn files_of(folder: &Path) -> Vec<PathBuf> {
    let copies = fs::read_dir(folder.join(manifest::INPUTS)).into_iter().flatten().flatten().map(|it| it.path());
    [manifest::NAME, journal::NAME, table::NAME, LOCK].map(|name| folder.join(name)).into_iter().chain(copies).collect()
}

/// What is watched along the way is not kept, so a replication that is wanted for it runs again.
fn needs_running(watch: &Watch) -> bool {
    watch.recording.is_some() || watch.observations || watch.events >= Events::Trace
}

/// Weaves the stored records of some batches in among those that are made now.
struct Weave<'a> {
    study: &'a Study,
    batches: &'a [Batch],
    contents: &'a mut Contents,
    reader: Reader,
    /// The batch and the replication whose turn it is.
    turn: (usize, u64),
    /// The number of the point of each batch up to the latest that gave a record. Points are numbered as they are
    /// asked for and not as they end, so that an interrupt leaves no trace in the table.
    points: Vec<u64>,
}

impl Weave<'_> {
    /// Delivers the stored records whose turn comes before that replication of that batch.
    fn catch_up(&mut self, (position, replication): (usize, u64), take: Take) -> Result<(), Error> {
        let journal = &self.contents.journal;
        while self.turn < (position, replication) {
            let (at, batch) = (self.turn.0, &self.batches[self.turn.0]);
            let end = if at == position { replication } else { batch.replications.end };
            let among = self.turn.1.max(batch.replications.start)..end;
            let point = (!among.is_empty() && !needs_running(&batch.watch)).then(|| journal.find(batch)).flatten();
            for (_, extent) in journal.kept(point, among) {
                take(at, Delivery::Record(self.reader.record(extent)?))?;
            }
            self.turn = if at == position { (at, replication) } else { (at + 1, 0) };
        }
        Ok(())
    }

    /// A failure that may be this machine's, the interrupt's or an extern fn's is not kept, so that it is tried again.
    fn keep(&mut self, position: usize, record: &Record) -> Result<(), Error> {
        self.turn = (position, record.replication + 1);
        let Contents { journal, table, .. } = self.contents;
        while self.points.len() <= position {
            self.points.push(journal.enter(&self.batches[self.points.len()])?);
        }
        let point = self.points[position];
        let is_exposed = self.study.machine.is_interrupted() || !self.study.machine.externs.is_empty();
        let may_pass = record.failure.as_ref().is_some_and(|it| it.at_limit || is_exposed);
        if may_pass || journal.records.contains_key(&(point, record.replication)) {
            return Ok(());
        }
        journal.add(point, record)?;
        table.add(self.study, journal, point, record)
    }
}

impl Workers for Kept<'_> {
    fn is_of_first_release(&self) -> bool {
        self.workers.is_of_first_release()
    }

    fn work(&self, study: &Study, batches: &[Batch], take: Take) -> Result<(), Error> {
        if batches.iter().any(|batch| batch.watch.pilot) {
            return self.workers.work(study, batches, take);
        }
        let contents = &mut *self.folder.contents();
        let [stored, asked] = &mut contents.manifests;
        asked.auto_warmup = study.warmup.as_deref().cloned();
        asked.settings.replications = asked.settings.replications.or(study.settings.replications);
        if stored != asked {
            asked.write(&self.folder.path)?;
            stored.clone_from(asked);
        }
        let (mut lacking, mut positions) = (Vec::new(), Vec::new());
        for (position, batch) in batches.iter().enumerate() {
            let point = contents.journal.find(batch).filter(|_| !needs_running(&batch.watch));
            let kept = contents.journal.kept(point, batch.replications.clone()).map(|(number, _)| number);
            let mut next = batch.replications.start;
            for number in kept.chain([batch.replications.end]) {
                if next < number {
                    lacking.push(Batch { replications: next..number, ..batch.clone() });
                    positions.push(position);
                }
                next = number + 1;
            }
        }
        let mut weave =
            Weave { study, batches, reader: contents.journal.reader(), contents, turn: (0, 0), points: vec![] };
        if !lacking.is_empty() {
            self.workers.work(study, &lacking, &mut |position, delivery| {
                let position = positions[position];
                match &delivery {
                    Delivery::Part(part) => weave.catch_up((position, part.replication), take)?,
                    Delivery::Record(record) => {
                        weave.catch_up((position, record.replication), take)?;
                        weave.keep(position, record)?;
                    }
                }
                take(position, delivery)
            })?;
        }
        weave.catch_up((batches.len(), 0), take)?;
        weave.contents.table.sort(study, &weave.contents.journal)
    }
}
