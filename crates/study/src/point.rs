//! A point of a study, and what it takes to run one.

use crate::choices::Choices;
use crate::study::{Structure, Telling};
use crate::{Batch, Error, Events, Params, Study};
use serde::{Deserialize, Serialize};
use situa_diagnostics::Diagnostic;
use situa_engine::{ExternFn, Run, Setup, Simulator};
use situa_model::{Instance, Kind, Member, MemberId, Model, Ticks, Type};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// The values and options that differ from the study's own. They go by path, which outlasts a change of structure.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub params: Params,
    pub choices: Vec<(String, String)>,
}

/// All that a [`crate::Simulation`] needs for a batch, but for its share of memory and its interrupt.
#[derive(Clone)]
pub struct Prepared {
    pub simulator: Arc<Simulator>,
    pub setup: Setup,
    /// The columns of the batch's recording.
    pub recorded: Vec<Instance>,
    /// For a forecast, the run that each replication is a future of.
    pub(crate) origin: Option<Arc<Run>>,
}

impl Point {
    /// Its choices, such as `crew=pair tool=slow`.
    pub fn situation(&self) -> String {
        self.choices.iter().map(|(choice, option)| format!("{choice}={option}")).collect::<Vec<_>>().join(" ")
    }

    /// Each param with its member in a model and its value.
    pub fn values<'a>(&'a self, model: &'a Model) -> impl Iterator<Item = (&'a str, &'a Member, f64)> {
        self.params.iter().filter_map(|(path, value)| {
            Some((path.as_str(), &model[model.find(path, "param", is_param).ok()?.first()?.member], value))
        })
    }

    /// Tells whether it gives a param of a model a value.
    pub(crate) fn fixes<'a>(&self, model: &'a Model) -> impl Fn(Instance) -> bool + use<'a> {
        let squeezed = |path: &str| path.replace([' ', '`'], "");
        let paths: HashSet<_> = self.params.iter().map(|(path, _)| squeezed(path)).collect();
        move |param| [model.path(param), model.name(param.member)].iter().any(|path| paths.contains(&squeezed(path)))
    }

    /// Such as `fleet=8, area=6 km^2, crew=pair`.
    pub fn show(&self, model: &Model) -> String {
        let params = self
            .values(model)
            .map(|(path, it, value)| format!("{path}={}", model.show(value, it.ty, it.unit.as_ref())));
        params
            .chain(self.choices.iter().map(|(choice, option)| format!("{choice}={option}")))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

/// A value of a param as an expression, with all its digits.
pub(crate) fn value_text(model: &Model, param: MemberId, value: f64) -> String {
    match (&model[param].ty, &model[param].unit) {
        (Type::Number, Some(unit)) => format!("{} {}", value / unit.scale, unit.name),
        (Type::Number, None) => value.to_string(),
        (&ty, _) => model.show(value, ty, None),
    }
}

pub(crate) fn can_vary(member: &Member) -> bool {
    matches!(member.kind, Kind::Param(_) | Kind::Choice(_))
}

pub(crate) fn is_param(member: &Member) -> bool {
    matches!(member.kind, Kind::Param(_))
}

impl Study {
    /// The study's own model, unless the point changes a structural param.
    pub(crate) fn model_at(&self, point: &Point) -> Result<Arc<Model>, Error> {
        self.model_with(&self.structure(point)?)
    }

    /// For each member of the model at a point, whether a draw can reach it. There is nothing to tell apart if the
    /// model has no draw, is fed what a random run did, or goes on from a run in which anything may have been set.
    pub(crate) fn reached_by_chance(&self, model: &Model, point: &Point) -> Result<Option<Arc<Vec<bool>>>, Error> {
        let is_fed_by_chance = self.boundary.as_ref().is_some_and(|it| it.is_fed_by_chance);
        if !self.is_random || is_fed_by_chance || self.origin.is_some() {
            return Ok(None);
        }
        let structure = self.structure(point)?;
        let reached = self.reached.get((structure.clone(), point.choices.clone()), || {
            let options = Choices::new(model, &self.settings, &self.point_in(model, &structure, point)?)?.at_start();
            let ends_when_idle = model.experiment.until.is_none() || self.settings.tacts.is_some();
            Ok(crate::with_stack(|| crate::chance::reached_by_chance(model, &options, ends_when_idle)))
        });
        reached.map(Some)
    }

    /// Compiles what the batch needs, unless that is done, and refuses a batch that cannot run.
    pub fn prepare(&self, batch: &Batch) -> Result<Prepared, Error> {
        if let Some(origin) = &self.origin {
            return origin.prepare(batch);
        }
        if self.awaits_warmup() {
            let error = Diagnostic::error("`--warmup auto` is for `run`, `compare` and the studies over params");
            return Err(error.hint("here, give the warm-up as a time").into());
        }
        let structure = self.structure(&batch.point)?;
        let model = self.model_with(&structure)?;
        let point = self.point_in(&model, &structure, &batch.point)?;
        let params = self.values_at(&model, &batch.point.params)?;
        let joint = crate::sampling::joint_draw(&model, &params).map_err(|it| Error::refused(it, &model.sources))?;
        let mut recorded = Vec::new();
        for path in batch.watch.recording.iter().flat_map(|recording| &recording.names) {
            recorded.extend(model.find(path, "value", Member::is_readable)?);
        }
        if let (Some(xmile), Some([])) = (&self.source.xmile, batch.watch.recording.as_ref().map(|it| &it.names[..])) {
            recorded = xmile.instances(&model);
        }
        if batch.watch.pilot {
            recorded = crate::warmup::recorded(&model);
        }
        self.check_fragment(&model, if batch.watch.pilot { &[] } else { &recorded })?;
        self.feeds.check_replications(batch.seed, &batch.replications)?;
        // All of a run that is steered can be read.
        let mut read: Vec<_> = recorded.iter().filter(|_| !self.is_steered).map(|instance| instance.member).collect();
        read.sort();
        read.dedup();
        let (events, observations) = (batch.watch.events, batch.watch.observations);
        let steerable = self.is_steered || batch.watch.climb.is_some();
        let telling = Telling { observations, read, steerable, ..Telling::of(events) };
        let (choices, externs) = (Choices::new(&model, &self.settings, &point)?, self.externs(&model)?);
        let simulator = self.simulator(&model, structure, telling)?;
        let (until, warmup) = self.times(&model)?;
        if let (None, Some(endless), false) = (until, &simulator.program.endless, self.is_steered) {
            return Err(Error::refused(endless.clone(), &model.sources));
        }
        let setup = Setup {
            seed: batch.seed,
            until,
            ends_when_idle: self.settings.tacts.is_some(),
            is_steered: self.is_steered,
            warmup,
            params,
            joint: joint.map(Arc::new),
            choices: [crate::choices::resolve(&model, self.feeds.chosen())?, choices.at_start()].concat(),
            excluded: choices.excluded.into_iter().collect(),
            externs,
            log: events >= Events::Log,
            ..Setup::default()
        };
        Ok(Prepared { simulator, setup, recorded, origin: None })
    }

    /// The end of a run and of its warm-up. On the logical scale, the times of the experiment mean nothing.
    pub fn times(&self, model: &Model) -> Result<(Option<Ticks>, Ticks), Diagnostic> {
        let (clock, experiment) = (&model.clock, &model.experiment);
        let warmup = clock.ticks(experiment.warmup.unwrap_or(0.0));
        let Some(tacts) = self.settings.tacts else {
            let until = self.origin.as_ref().map(|origin| origin.end);
            return Ok((until.or(experiment.until.map(|until| clock.ticks(until))), warmup));
        };
        let until = clock.ticks(tacts as f64 * clock.scale());
        if until > clock.horizon {
            let message = format!("{tacts} tacts go past the end of the clock");
            return Err(Diagnostic::error(message).hint(format!("the most is {}", clock.in_unit(clock.horizon))));
        }
        Ok((Some(until), if self.settings.warmup.is_some() { warmup } else { 0 }))
    }

    /// A study lists its params and choices once, from its own model, so a point must not change how many there are of
    /// one that it varies. The instances of a fixed choice may come and go.
    pub(crate) fn point_in(&self, model: &Model, structure: &Structure, point: &Point) -> Result<Point, Diagnostic> {
        let (own, mut point) = (&*self.model, point.clone());
        if structure.is_empty() {
            return Ok(point);
        }
        let names = |path: &str, id| own.find(path, "", can_vary).is_ok_and(|all| all.iter().any(|it| it.member == id));
        for (id, member) in own.iter().filter(|(_, it)| it.named && can_vary(it) && !it.dims.is_empty()) {
            let name = own.name(id);
            if model.find(&name, "", can_vary).map_or(0, |all| all.len()) == member.instances() as usize {
                continue;
            }
            let is_varied = if is_param(member) {
                let free: Vec<_> =
                    self.factors().unwrap_or_default().into_iter().filter(|it| it.member == id).collect();
                !free.is_empty() && free.iter().all(|it| point.params.iter().any(|(path, _)| *path == it.path))
            } else {
                let is_fixed = self.settings.choose.iter().any(|(path, _)| !path.contains('[') && names(path, id));
                !is_fixed && point.choices.iter().any(|(path, _)| names(path, id))
            };
            if is_varied {
                let sizes: Vec<_> = structure.iter().map(|(name, value)| format!("{name}={value}")).collect();
                let message =
                    format!("the study varies each `{name}`, but {} changes how many there are", sizes.join(", "));
                let flag = if is_param(member) { "--set" } else { "--choose" };
                return Err(
                    Diagnostic::error(message).hint(format!("fix the size with `--set`, or `{name}` with `{flag}`"))
                );
            }
            point.choices.retain(|(path, _)| !names(path, id));
        }
        Ok(point)
    }

    pub(crate) fn is_structural(&self, param: MemberId) -> bool {
        matches!(&self.model[param].kind, Kind::Param(param) if param.structural)
    }

    pub(crate) fn structure(&self, point: &Point) -> Result<Structure, Diagnostic> {
        let (named, params) = (self.named(&point.params)?, &point.params);
        let text = |at: usize| value_text(&self.model, named.members[at], params.values()[at]);
        Ok(named.structural.iter().map(|&at| (params.paths()[at].clone(), text(at))).collect())
    }

    fn externs(&self, model: &Model) -> Result<HashMap<MemberId, ExternFn>, Error> {
        let is_extern = |member: &Member| matches!(member.kind, Kind::Extern(_));
        let mut externs = HashMap::new();
        for (path, function) in &self.machine.externs {
            externs.extend(model.find(path, "extern fn", is_extern)?.iter().map(|it| (it.member, function.clone())));
        }
        let is_called = |id| model.instances(id).any(|it| model.presence(it) != situa_model::Presence::Absent);
        match model.iter().find(|(id, member)| is_extern(member) && is_called(*id) && !externs.contains_key(id)) {
            Some((id, member)) => {
                let error = Diagnostic::error(format!("nothing supplies the extern fn `{}`", model.name(id)));
                let hint = "run the model from a Python or Rust program that supplies it, or write it as a `fn`";
                Err(Error::refused(error.at(member.span).hint(hint), &model.sources))
            }
            None => Ok(externs),
        }
    }
}
