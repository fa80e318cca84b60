//! The values of a run where it stands.

use super::words::Named;
use super::{Live, Value};
use crate::{Error, in_unit};
use situa_diagnostics::Diagnostic;
use situa_engine::Cause;
use situa_model::{Content, Holds, Instance, Kind, Member, Place};

pub(super) fn holds_entities(member: &Member) -> bool {
    matches!(member.kind, Kind::Place(Place { content: Content::Entities(..), .. }))
}

impl Live {
    /// The value of a path, or of any other expression. A member with indices and a path with none give lists.
    pub fn read(&mut self, text: &str) -> Result<Value, Error> {
        self.run()?;
        let path = self.words.path(text);
        self.on_stack(|live| match &*path {
            Some(named) if live.model()[named.member].is_readable() => live.read_member(named),
            _ => {
                let expression = live.words.expression(text, &live.simulation.simulator().program)?;
                let value = live.ask(&expression.query)?;
                Ok(Value::of(live.model(), value, expression.ty, expression.unit.as_ref()))
            }
        })
    }

    /// In base units. There is none for a member that cannot be read, or whose formula fails now.
    pub fn value(&mut self, instance: Instance) -> Option<f64> {
        let is_readable = self.model()[instance.member].is_readable();
        is_readable.then(|| self.on_stack(|live| live.simulation.read(instance).ok())).flatten()
    }

    fn read_member(&mut self, named: &Named) -> Result<Value, Error> {
        if let Some(number) = named.number {
            return self.read_instance(Instance { member: named.member, number });
        }
        let values: Result<Vec<_>, _> = named.instances(self.model()).map(|it| self.read_instance(it)).collect();
        Ok(Value::nested(named.dims(self.model()), &mut values?.into_iter()))
    }

    fn read_instance(&mut self, instance: Instance) -> Result<Value, Error> {
        let value = self.simulation.read(instance).map_err(|failure| self.simulation.error(failure))?;
        let member = &self.model()[instance.member];
        if holds_entities(member) || matches!(member.kind, Kind::Transition(_)) {
            return Ok(Value::Count(value as u64));
        }
        Ok(Value::of(self.model(), value, member.ty, member.unit.as_ref()))
    }

    /// The entities of a place in the order that they came, each with its `id`, `born`, `entered` and attributes.
    pub fn entities(&self, place: &str) -> Result<Vec<Vec<(String, Value)>>, Error> {
        let (run, model) = (self.run()?, self.model());
        let member = model.member_named(place, "place of entities", holds_entities)?;
        let number = model.instance_named(member, place, "place of entities")?;
        let place = self.only_instance(&Named { member, number })?;
        let Kind::Place(Place { content: Content::Entities(kind, _), .. }) = &model[member].kind else {
            unreachable!("it holds entities")
        };
        let fields = |entity: situa_engine::steer::Entity| {
            let moment = |ticks| Value::Number(model.clock.in_unit(ticks));
            let own =
                [("id", Value::Count(entity.id)), ("born", moment(entity.born)), ("entered", moment(entity.entered))];
            let attributes = model[*kind].attributes.iter().zip(entity.attributes).map(|(it, value)| match it.holds {
                Holds::Value(ty) => (it.name.as_str(), Value::of(model, value, ty, it.unit.as_ref())),
                Holds::Place(_) => (it.name.as_str(), Value::Count(value as u64)),
            });
            own.into_iter().chain(attributes).map(|(name, value)| (name.to_string(), value)).collect()
        };
        Ok(run.entities(place).into_iter().map(fields).collect())
    }

    /// Each measure by its path and in its unit, as if the run ended now. One that has no value is NaN.
    pub fn measures(&mut self) -> Result<Vec<(String, f64)>, Error> {
        let mut ended = self.run()?.as_if_ended();
        let model = self.words.study.model.clone();
        self.on_stack(|live| {
            let measure = |instance: Instance| {
                let value = match &mut ended {
                    Some(run) => run.read(instance),
                    None => live.simulation.read(instance),
                };
                let value = match value {
                    Err(failure) if failure.cause == Cause::Model => f64::NAN,
                    value => value.map_err(|failure| live.simulation.error(failure))?,
                };
                Ok((model.path(instance), in_unit(value, model[instance.member].unit.as_ref())))
            };
            model.measured().map(measure).collect()
        })
    }

    pub(super) fn ask(&mut self, query: &situa_engine::steer::Query) -> Result<f64, Error> {
        self.simulation.question(|run| run.ask(query)).map_err(|failure| self.query_error(query, failure))
    }

    /// The text of a query is among the sources of its own model.
    pub(super) fn query_error(&self, query: &situa_engine::steer::Query, failure: situa_engine::Failure) -> Error {
        Error { sources: query.simulator.program.model.sources.clone().into(), ..self.simulation.error(failure) }
    }

    pub(super) fn only_instance(&self, named: &Named) -> Result<Instance, Diagnostic> {
        let (model, member) = (self.model(), named.member);
        named.number.map(|number| Instance { member, number }).ok_or_else(|| {
            let mut error = Diagnostic::error(format!("`{}` has indices", model.name(member)));
            let first = model.instances(member).next();
            error.hints.extend(first.map(|first| format!("name one of them, such as \"{}\"", model.path(first))));
            error
        })
    }
}
