//! A checked model with its settings, and the code that is made from it.

use crate::cache::Cache;
use crate::choices::Choices;
use crate::climb::{Climb, Ladder};
use crate::fragment::{Boundary, Feeds};
use crate::live::Origin;
use crate::readings::Readings;
use crate::{
    Batch, Engine, Error, Events, Machine, Point, Progress, Settings, Source, Status, Warmup, Watch, with_stack,
};
use situa_diagnostics::Diagnostic;
use situa_engine::Simulator;
use situa_model::{MemberId, Model};
use situa_numerics::random::{key, mix};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

/// Numbers of replications stay exact in an f64, and so in JSON.
const MOST_REPLICATIONS: u64 = 1 << 53;

/// The structural params that differ from the study's own, with their values as text.
pub(crate) type Structure = Vec<(String, String)>;

/// Choices, each with the option that is on.
type Options = Vec<(String, String)>;

/// What generated code must be able to tell. None of it changes a result.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Telling {
    pub trace: bool,
    pub explain: bool,
    pub observations: bool,
    pub read: Vec<MemberId>,
    pub steerable: bool,
}

impl Telling {
    pub fn of(events: Events) -> Telling {
        Telling { trace: events >= Events::Trace, explain: events == Events::Explain, ..Telling::default() }
    }
}

pub struct Study {
    pub source: Arc<Source>,
    pub settings: Settings,
    pub machine: Machine,
    /// With the settings in it.
    pub model: Arc<Model>,
    /// What the checker warns of. They point into the model's sources.
    pub warnings: Vec<Diagnostic>,
    pub is_random: bool,
    /// If it is the study of a fragment.
    pub boundary: Option<Boundary>,
    pub(crate) feeds: Feeds,
    /// Whether its code is for a run that is steered from outside.
    pub(crate) is_steered: bool,
    /// If it is a forecast: the run whose futures its replications are.
    pub origin: Option<Arc<Origin>>,
    /// How its warm-up was chosen, if pilot runs did that.
    pub warmup: Option<Arc<Warmup>>,
    /// While a study works in stages: the replications of those before, and the most that all will have.
    outlook: Mutex<Option<(u64, u64)>>,
    models: Cache<Structure, Model>,
    /// What a draw can reach, for each structure and situation.
    pub(crate) reached: Cache<(Structure, Options), Vec<bool>>,
    simulators: Cache<(Structure, Telling), Simulator>,
    pub(crate) last_named: Mutex<Option<Arc<crate::params::Named>>>,
    pub(crate) ladders: Cache<Climb, Ladder>,
}

/// Times in seconds or plain time, and values in base units.
#[derive(Clone, Debug)]
pub struct Constants {
    pub times: Vec<f64>,
    pub values: Vec<f64>,
}

impl Study {
    /// Checks the model. Nothing is compiled until a point is prepared.
    pub fn new(source: Arc<Source>, settings: Settings, machine: Machine) -> Result<Study, Error> {
        let (settings, readings) = Readings::take(&source, settings)?;
        let feeds = Feeds::open(&source, &settings)?;
        let settings = feeds.inherit(settings);
        let (model, warnings, boundary) =
            check_and_cut(&source, &settings, &feeds).map_err(|error| readings.blame(error))?;
        readings.refuse_serial_dates(&model)?;
        Choices::new(&model, &settings, &Point::default())?;
        let is_random = with_stack(|| model.is_random());
        let (model, models, simulators) = (Arc::new(model), Cache::new(), Cache::new());
        let study = Study {
            source,
            settings,
            machine,
            model,
            warnings,
            is_random,
            boundary,
            feeds,
            is_steered: false,
            origin: None,
            warmup: None,
            outlook: Mutex::default(),
            models,
            reached: Cache::new(),
            last_named: Mutex::default(),
            ladders: Cache::new(),
            simulators,
        };
        crate::precision::check(&study)?;
        let replications = study.replications();
        if replications.is_empty() || replications.start == 0 || replications.end > MOST_REPLICATIONS {
            return Err(Diagnostic::error("replications are counted from 1, and up to 2^53").into());
        }
        study.feeds.check_replications(study.seed(), &replications)?;
        Ok(study)
    }

    /// The same model under other settings.
    pub fn with(&self, settings: Settings) -> Result<Study, Error> {
        Study::new(self.source.clone(), settings, self.machine.clone())
    }

    /// Evaluates times or dates, and values for the params that are named beside them. It checks the model again.
    pub fn evaluate(&self, times: Vec<String>, values: Vec<(String, String)>) -> Result<Constants, Error> {
        let (_, checked) = self.check_with(|settings| situa_check::Settings { times, values, ..settings })?;
        Ok(Constants { times: checked.times, values: checked.values })
    }

    /// Checks the model again, to ask the checker something more.
    pub(crate) fn check_with(
        &self,
        more: impl FnOnce(situa_check::Settings) -> situa_check::Settings,
    ) -> Result<(Model, situa_check::Checked), Error> {
        check(&self.source, &more(checker_settings(&self.settings, &self.feeds)))
    }

    /// When its replications start: at 0, unless it is a forecast.
    pub fn start(&self) -> situa_model::Ticks {
        self.origin.as_ref().map_or(0, |origin| origin.start())
    }

    pub fn seed(&self) -> u64 {
        self.settings.seed.or(self.model.experiment.seed).unwrap_or(1)
    }

    /// A seed for numbers that must be independent of the study's own. It stays exact in any reader of JSON or CSV.
    pub(crate) fn other_seed(&self, purpose: &str) -> u64 {
        mix(key(purpose), self.seed()) >> 24
    }

    /// Does a stage of the work, whose progress counts on from `before` toward `total` replications.
    pub(crate) fn as_part_of<T>(&self, before: u64, total: u64, work: impl FnOnce() -> T) -> T {
        let set = |outlook| *self.outlook.lock().unwrap_or_else(PoisonError::into_inner) = outlook;
        set(Some((before, total)));
        let outcome = work();
        set(None);
        outcome
    }

    /// The progress of the whole study, from that of the present call of its workers.
    pub(crate) fn overall(&self, progress: Progress) -> Progress {
        match *self.outlook.lock().unwrap_or_else(PoisonError::into_inner) {
            Some((before, total)) => Progress { done: (before as f64 + progress.done).min(total as f64), total },
            None => progress,
        }
    }

    /// The numbers of the replications that the settings or the experiment ask for. Where more may follow, as under
    /// a precision or by default, they are the first ones.
    pub fn replications(&self) -> Range<u64> {
        let named = self.settings.replications.or(self.model.experiment.replications);
        let first = if self.is_random { crate::rounds::FIRST } else { 1 };
        match self.settings.replication {
            Some(only) => only..only.saturating_add(1),
            None if !self.settings.precision.is_empty() => 1..first + 1,
            None => 1..named.unwrap_or(first).saturating_add(1),
        }
    }

    /// The study's replications and seed at a point, for their measures alone.
    pub fn batch(&self, point: Point) -> Batch {
        Batch { point, seed: self.seed(), replications: self.replications(), watch: Watch::default() }
    }

    /// The command that does one replication again, with a trace.
    pub fn repeat_command(&self, point: &Point, seed: u64, replication: u64) -> String {
        if self.origin.is_some() {
            return format!("fork(future={replication})");
        }
        let flags = format!("--seed {seed} --replication {replication} --trace trace.jsonl");
        self.command("run", point, &flags.split(' ').map(String::from).collect::<Vec<_>>())
    }

    /// A command for this model and its settings at a point, as a shell takes it. It has no seed but among `flags`.
    pub fn command(&self, verb: &str, point: &Point, flags: &[String]) -> String {
        let mut settings = self.settings.clone();
        settings.set.retain(|(name, _)| point.params.iter().all(|(other, _)| other != name));
        for (name, value) in point.params.iter() {
            if let Ok(member) = self.param(name) {
                settings.set.push((name.clone(), crate::point::value_text(&self.model, member, value)));
            }
        }
        settings.choose.retain(|(name, _)| point.choices.iter().all(|(other, _)| other != name));
        settings.choose.extend(point.choices.iter().cloned());
        let words = std::iter::once(self.source.path.clone()).chain(settings.flags()).chain(flags.to_vec());
        let plain = |word: &str| word.chars().all(|it| it.is_alphanumeric() || "-_./=".contains(it));
        let quote = |word: String| match shlex::try_quote(&word) {
            Ok(quoted) if !plain(&word) => quoted.into_owned(),
            _ => word,
        };
        let words = words.map(quote).collect::<Vec<_>>().join(" ");
        format!("situa {verb} {words}")
    }

    /// Finds the errors that only lowering can, without making code.
    pub fn lower(&self) -> Result<(), Error> {
        let options = situa_lower::Options { tacts: self.settings.tacts.is_some(), ..Default::default() };
        with_stack(|| situa_lower::lower(self.model.clone(), &options).map(drop))
            .map_err(|error| Error::refused(error, &self.model.sources))
    }

    pub(crate) fn model_with(&self, structure: &Structure) -> Result<Arc<Model>, Error> {
        if structure.is_empty() {
            return Ok(self.model.clone());
        }
        self.models.get(structure.clone(), || {
            let mut settings = self.settings.clone();
            settings.set.retain(|(name, _)| structure.iter().all(|(other, _)| other != name));
            settings.set.extend(structure.iter().cloned());
            check_and_cut(&self.source, &settings, &self.feeds).map(|(model, ..)| model).map_err(|mut error| {
                let values: Vec<_> = structure.iter().map(|(name, value)| format!("{name}={value}")).collect();
                error.diagnostics.retain(Diagnostic::is_error);
                error.diagnostics.iter_mut().for_each(|it| it.notes.push(format!("with {}", values.join(", "))));
                error
            })
        })
    }

    pub(crate) fn simulator(
        &self,
        model: &Arc<Model>,
        structure: Structure,
        telling: Telling,
    ) -> Result<Arc<Simulator>, Error> {
        let options = self.lowering(telling.clone());
        self.simulators.get((structure, telling), || with_stack(|| compile(model, &options, self.settings.engine)))
    }

    pub(crate) fn lowering(&self, telling: Telling) -> situa_lower::Options {
        let Telling { trace, explain, observations, read, steerable } = telling;
        situa_lower::Options {
            naive: self.settings.engine == Engine::Naive,
            checked: self.settings.engine == Engine::Checked,
            tacts: self.settings.tacts.is_some(),
            trace,
            explain,
            observations,
            read,
            steerable,
            for_query: false,
        }
    }
}

fn checker_settings(settings: &Settings, feeds: &Feeds) -> situa_check::Settings {
    let Settings { set, start, until, warmup, .. } = settings.clone();
    let auto_warmup = warmup.as_deref() == Some(crate::warmup::AUTO);
    let warmup = if auto_warmup { Some("0".into()) } else { warmup };
    let takes_inputs = !settings.only.is_empty();
    let mut settings =
        situa_check::Settings { set, takes_inputs, start, until, warmup, auto_warmup, ..Default::default() };
    feeds.complete(&mut settings);
    settings
}

/// The model or the fragment of it that the settings ask for, with the warnings about it.
fn check_and_cut(
    source: &Source,
    settings: &Settings,
    feeds: &Feeds,
) -> Result<(Model, Vec<Diagnostic>, Option<Boundary>), Error> {
    let (model, checked) = check(source, &checker_settings(settings, feeds))?;
    if settings.only.is_empty() {
        return Ok((model, checked.diagnostics, None));
    }
    let is_fed_by_chance = feeds.has_trace() && with_stack(|| model.is_random());
    let cut = with_stack(|| feeds.cut(model, settings, &checked.inputs))?;
    let boundary = Boundary { crossings: cut.crossings, unsupplied: cut.unsupplied, is_fed_by_chance };
    Ok((cut.model, [checked.diagnostics, cut.warnings].concat(), Some(boundary)))
}

fn check(source: &Source, settings: &situa_check::Settings) -> Result<(Model, situa_check::Checked), Error> {
    let settings = &situa_check::Settings { has_results: source.has_results, ..settings.clone() };
    let mut checked = with_stack(|| situa_check::check(&source.entry, source, settings));
    source.xmile.iter().for_each(|xmile| xmile.retell(&mut checked, settings));
    match checked.model.take() {
        Some(model) => Ok((model, checked)),
        None => {
            Err(Error { status: Status::Refused, diagnostics: checked.diagnostics, sources: checked.sources.into() })
        }
    }
}

fn compile(model: &Arc<Model>, options: &situa_lower::Options, engine: Engine) -> Result<Simulator, Error> {
    let lowered = situa_lower::lower(model.clone(), options).map_err(|error| Error::refused(error, &model.sources))?;
    match engine {
        Engine::Interpreter => Ok(lowered.interpreted()),
        Engine::Jit | Engine::Naive | Engine::Checked => lowered.compiled().map_err(|cause| {
            Error::unfinished(Diagnostic::error(format!("cannot make machine code for the model: {cause}")))
        }),
    }
}
