//! What a folder's results are the results of.

use super::files::{replace_with, unread, unwritten};
use crate::{Engine, Error, Question, Settings, Shard, Source, Study, Warmup};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use situa_diagnostics::Diagnostic;
use situa_model::Kind;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

pub const NAME: &str = "study.json";
pub const INPUTS: &str = "inputs";

const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// Two builds with the same name give the same digits.
pub const BUILD: &str = env!("SITUA_BUILD");

const FORMAT: u64 = 1;

/// What the model's own text is called among the inputs, whatever its file's name.
const MODEL: &str = "the model";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    format: u64,
    /// The release and the build that made the records. Another may give other digits.
    situa: String,
    /// Release 0.1.0 wrote none.
    pub build: Option<String>,
    pub question: Question,
    /// The model's file, as the user named it.
    model: String,
    inputs: Vec<Input>,
    pub settings: Settings,
    pub auto_warmup: Option<Warmup>,
    pub shards: BTreeSet<Shard>,
    /// For readers of the table: the unit of each param and measure that has one.
    units: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Input {
    /// Its path from the model's folder, which stays the same when both are moved.
    name: String,
    /// As the model's check asked for it.
    path: PathBuf,
    bytes: usize,
    crc32: u32,
}

impl Input {
    fn copy(&self, folder: &Path, position: usize) -> PathBuf {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let name = name.replace(|letter: char| !letter.is_alphanumeric() && !"._-".contains(letter), "_");
        folder.join(INPUTS).join(format!("{}-{name}", position + 1))
    }

    fn holds(&self, bytes: &[u8]) -> bool {
        bytes.len() == self.bytes && crc32fast::hash(bytes) == self.crc32
    }
}

impl Manifest {
    pub fn new(study: &Study, question: &Question, shard: Option<Shard>) -> Manifest {
        let (source, model) = (&study.source, &study.model);
        let home = Path::new(&source.path).parent().unwrap_or(Path::new(""));
        let is_original = |path: &Path| source.entry != source.path && path == Path::new(&source.path);
        let inputs = source.files().into_iter().filter(|(path, _)| !is_original(path)).map(|(path, bytes)| {
            let name = path.strip_prefix(home).unwrap_or(&path).to_string_lossy().into_owned();
            let name = if path == Path::new(&source.entry) { MODEL.into() } else { name };
            Input { name, path, bytes: bytes.len(), crc32: crc32fast::hash(&bytes) }
        });
        let mut inputs: Vec<_> = inputs.collect();
        inputs.sort_by_cached_key(|input| (input.name != MODEL, input.name.clone()));
        let mut settings = Settings { seed: Some(study.seed()), engine: Engine::default(), ..study.settings.clone() };
        let is_open =
            study.finds_its_number() && question.finds_its_number() || matches!(question, Question::Risk { .. });
        if settings.precision.is_empty() && settings.replication.is_none() && !is_open {
            settings.replications = Some(study.replications().end - 1);
        }
        if study.warmup.is_some() {
            settings.warmup = Some(crate::warmup::AUTO.into());
        }
        let shown = model.iter().filter(|(id, it)| matches!(it.kind, Kind::Param(_)) || model.measures.contains(id));
        Manifest {
            format: FORMAT,
            situa: RELEASE.into(),
            build: Some(BUILD.into()),
            question: question.clone(),
            model: source.path.clone(),
            inputs,
            settings,
            auto_warmup: study.warmup.as_deref().cloned(),
            shards: shard.into_iter().collect(),
            units: shown.filter_map(|(id, it)| Some((model.name(id), it.unit.as_ref()?.name.clone()))).collect(),
        }
    }

    /// There is none in a folder that holds no results.
    pub fn read(folder: &Path) -> Result<Option<Manifest>, Error> {
        let path = folder.join(NAME);
        let bytes = match fs::read(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            read => read.map_err(|cause| unread(&path, cause))?,
        };
        let foreign = |cause: serde_json::Error| unread(&path, format!("it is not as Situa wrote it: {cause}"));
        let value: Value = serde_json::from_slice(&bytes).map_err(foreign)?;
        if let Some(format) = value["format"].as_u64().filter(|&format| format > FORMAT) {
            return Err(unread(&path, format!("its format {format} is that of a later release of Situa")));
        }
        serde_json::from_value(value).map(Some).map_err(foreign)
    }

    pub fn write(&self, folder: &Path) -> Result<(), Error> {
        let text = serde_json::to_string_pretty(self).map_err(|cause| unwritten(&folder.join(NAME), cause.into()))?;
        replace_with(&folder.join(NAME), (text + "\n").as_bytes())
    }

    /// Writes those copies of the inputs that are not there, from a source that has the same inputs.
    pub fn copy_inputs(&self, folder: &Path, source: &Source) -> Result<(), Error> {
        fs::create_dir_all(folder.join(INPUTS)).map_err(|cause| unwritten(&folder.join(INPUTS), cause))?;
        let files = source.files();
        for (position, input) in self.inputs.iter().enumerate() {
            let copy = input.copy(folder, position);
            let is_there = fs::read(&copy).is_ok_and(|bytes| input.holds(&bytes));
            if let Some(bytes) = files.values().find(|bytes| !is_there && input.holds(bytes)) {
                replace_with(&copy, bytes)?;
            }
        }
        Ok(())
    }

    /// The model and its data, from the folder's copies.
    pub fn source(&self, folder: &Path) -> Result<Source, Error> {
        let mut source = Source::of_files(&self.model, []);
        source.has_results = true;
        for (position, input) in self.inputs.iter().enumerate() {
            let copy = input.copy(folder, position);
            match fs::read(&copy).map_err(|cause| unread(&copy, cause))? {
                bytes if input.holds(&bytes) => source.supply(&input.path, bytes),
                _ => return Err(unread(&copy, "it has been changed since the results were made")),
            }
            if input.name == MODEL {
                source.entry = input.path.to_string_lossy().into_owned();
            }
        }
        Ok(source)
    }

    /// Takes what a command may change without spoiling the records: how much it asks for.
    pub fn asked_as(&self, new: &Manifest) -> Manifest {
        Manifest {
            question: new.question.clone(),
            settings: new.settings.clone(),
            shards: self.shards.union(&new.shards).copied().collect(),
            ..self.clone()
        }
    }

    /// For records that are copied from the folder of `other`.
    pub fn made_as(self, other: &Manifest) -> Manifest {
        Manifest { situa: other.situa.clone(), build: other.build.clone(), ..self }
    }

    /// The release and the build, in words.
    pub fn maker(&self) -> String {
        self.build.as_ref().map_or_else(|| self.situa.clone(), |build| format!("{}, build {build}", self.situa))
    }

    /// Of the settings and the question, what decides the records, as flags.
    fn fingerprint(&self) -> BTreeMap<String, String> {
        let mut settings =
            Settings { replications: None, replication: None, precision: vec![], ..self.settings.clone() };
        // The order of changes matters only among those of one member.
        let member = |path: &str| path.split(['[', ']']).step_by(2).collect::<String>();
        settings.set.sort_by_key(|(path, _)| member(path));
        settings.choose.sort_by_key(|(path, _)| member(path));
        settings.exclude.sort();
        let Ok(Value::Object(fields)) = serde_json::to_value(settings) else { unreachable!("settings are a struct") };
        let mut flags: BTreeMap<_, _> =
            fields.iter().map(|(name, value)| (format!("--{name}"), words(value, " "))).collect();
        if let Question::Risk { event, toward, .. } = &self.question {
            flags.extend([("EVENT".into(), event.clone()), ("--toward".into(), toward.clone().unwrap_or_default())]);
        }
        if let Question::Sweep { vary, points } = &self.question {
            let vary = points.as_ref().map_or(vary, |listed| &listed.columns);
            flags.insert("--vary".into(), vary.iter().map(|it| it.name.as_str()).collect::<Vec<_>>().join(" "));
        }
        flags
    }

    /// An error that names each way in which the records of `other` would not belong with these. The two are called
    /// `here` and `there`, such as "now" and "in results".
    pub fn mismatch(&self, other: &Manifest, [here, there]: [&str; 2]) -> Option<Diagnostic> {
        let differs = |what: &str, own: &str, others: &str| {
            let [own, others] =
                [own, others].map(|it| if it.is_empty() { "not given".into() } else { format!("`{it}`") });
            (own != others).then(|| format!("{what} is {own} {here}, and {others} {there}"))
        };
        let mut notes = Vec::from_iter(differs("the release of Situa", &self.maker(), &other.maker()));
        notes.extend(differs("the command", self.question.command(), other.question.command()));
        let contents = |manifest: &Manifest, name: &str| {
            manifest.inputs.iter().find(|input| input.name == name).map(|input| (input.bytes, input.crc32))
        };
        let names: BTreeSet<_> = self.inputs.iter().chain(&other.inputs).map(|input| input.name.as_str()).collect();
        for name in names.into_iter().filter(|name| contents(self, name) != contents(other, name)) {
            let name = if name == MODEL { format!("the model {}", self.model) } else { format!("the file {name}") };
            notes.push(format!("{name} is not the same {here} as {there}"));
        }
        let others = other.fingerprint();
        for (flag, own) in self.fingerprint() {
            notes.extend(others.get(&flag).and_then(|others| differs(&format!("`{flag}`"), &own, others)));
        }
        let mut notes = notes.into_iter();
        let error = Diagnostic::error(format!("the results would not belong together: {}", notes.next()?));
        Some(notes.fold(error, Diagnostic::note))
    }
}

/// A setting as it is written on the command line.
fn words(value: &Value, joint: &str) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(|item| words(item, "=")).collect::<Vec<_>>().join(joint),
        other => other.to_string(),
    }
}
