//! The trace of one replication, as a JSON object on each line.

use crate::json::{FORMAT, key_form, unit, value};
use serde_json::{Map, Value, json};
use situa_engine::{Alteration, Event, Happening, ProcessState, Spot};
use situa_model::{Content, EntityId, Holds, Instance, Kind, Model, Move, Networks, Place, Ticks, Unit};
use situa_study::{Settings, in_unit, option_names};
use std::collections::HashMap;
use std::io::{self, Write};

/// Takes the events of one replication, in order.
pub struct Trace<'a> {
    model: &'a Model,
    /// The type of each entity that is in the model, from when it is first seen in a place.
    entities: HashMap<u64, EntityId>,
    networks: Networks,
}

impl<'a> Trace<'a> {
    pub fn new(model: &'a Model) -> Self {
        Trace { model, entities: HashMap::new(), networks: Networks::of(model) }
    }

    /// The first line.
    pub fn header(&self, seed: u64, replication: u64, settings: &Settings) -> Value {
        let clock = &self.model.clock;
        let mut header = json!({
            "kind": "header",
            "format": FORMAT,
            "time": 0.0,
            "seed": seed,
            "replication": replication,
            "time_unit": unit(clock.unit.as_ref()),
            "ticks_per_unit": clock.rate * clock.scale(),
            "start": clock.start.map(|start| start.to_string()),
            "set": settings.set,
            "choose": settings.choose,
            "exclude": settings.exclude,
            "only": settings.only,
            "until": settings.until,
            "warmup": settings.warmup,
            "tacts": settings.tacts,
        });
        if let Some(zone) = &clock.zone {
            header["zone"] = zone.name().into();
        }
        header
    }

    /// The last line, if the replication ran to its end.
    pub fn finish(&self, end: Ticks) -> Value {
        json!({"time": self.model.clock.in_unit(end), "kind": "finish", "tick": end})
    }

    pub fn line(&mut self, event: &Event) -> Value {
        let model = self.model;
        let (kind, fields) = self.fields(event);
        let mut line = Map::new();
        line.insert("time".into(), model.clock.in_unit(event.time).into());
        line.insert("kind".into(), kind.into());
        if let Value::Object(fields) = fields {
            line.extend(fields);
        }
        line.insert("by".into(), model.path(event.by).into());
        line.insert("line".into(), model.sources.locate(event.span).line.into());
        line.insert("tick".into(), event.time.into());
        line.into()
    }

    fn fields(&mut self, event: &Event) -> (&'static str, Value) {
        let model = self.model;
        let own = || model.path(event.by);
        let of_firing =
            |transition: Instance, firing: &u64| json!({"member": model.path(transition), "firing": firing});
        let valued = |instance: &Instance, number: &f64| {
            let member = &model[instance.member];
            json!({"member": model.path(*instance), "value": value(model, *number, member.ty, member.unit.as_ref())})
        };
        match &event.happening {
            Happening::Start { firing } => ("start", of_firing(event.by, firing)),
            Happening::Wait { firing } => ("wait", of_firing(event.by, firing)),
            Happening::Proceed { firing } => ("proceed", of_firing(event.by, firing)),
            Happening::End { firing } => ("end", of_firing(event.by, firing)),
            Happening::Pace { firing, is_paused } => {
                (if *is_paused { "pause" } else { "resume" }, of_firing(event.by, firing))
            }
            Happening::Preempt { transition, firing } => ("preempt", of_firing(*transition, firing)),
            Happening::Regain { transition, firing } => ("regain", of_firing(*transition, firing)),
            Happening::Move { entity, from, to, born, held, attributes } => {
                let mut fields = self.moved(*entity, *from, *to, attributes);
                (fields["born"], fields["held"]) = (model.clock.in_unit(*born).into(), (*held).into());
                ("move", fields)
            }
            Happening::Act => match &model[event.by.member].kind {
                Kind::Move(Move { on: Some(signal), .. }) => {
                    ("act", json!({"member": own(), "on": model.name(signal.member)}))
                }
                _ => ("act", json!({"member": own()})),
            },
            Happening::Skip => ("skip", json!({"member": own()})),
            Happening::Set { member, value, change, qualities } => {
                let (mut fields, unit) = (valued(member, value), model[member.member].unit.as_ref());
                if let Some((how, by)) = *change {
                    (fields["change"], fields["amount"]) = (alteration_name(how).into(), in_unit(by, unit).into());
                }
                let mut exact = vec![(*value, unit)];
                exact.extend(change.map(|(_, by)| (by, unit)));
                for (&quality, slot) in qualities.iter().zip(self.networks.slots(model, *member)) {
                    let unit = model[slot.member].unit.as_ref();
                    fields["qualities"][model.path(slot)] = in_unit(quality, unit).into();
                    exact.push((quality, unit));
                }
                ("set", with_exact(fields, exact.into_iter()))
            }
            Happening::Input { .. } => unreachable!("only `explain` asks for inputs, and it writes no trace"),
            Happening::Send { signal, arguments, after } => {
                let mut fields = self.signal(*signal, arguments);
                fields["after"] = model.clock.in_unit(*after).into();
                fields["connection"] = matches!(model[event.by.member].kind, Kind::Connection(_)).into();
                ("send", fields)
            }
            Happening::Receive { arguments } => ("receive", self.signal(event.by, arguments)),
            Happening::Process(state) => ("process", json!({"member": own(), "state": state_name(*state)})),
            Happening::Rule => ("rule", json!({"member": own(), "text": model.sources.slice(event.span)})),
            Happening::Observe { observation, value: number, key } => {
                let (ty, key_unit) = key_form(model, *observation);
                let unit = model[observation.member].unit.as_ref();
                let exact = [(*number, unit)].into_iter().chain(key.map(|key| (key, key_unit)));
                let number = in_unit(*number, unit);
                let key = key.map(|key| value(model, key, ty, key_unit));
                ("observe", with_exact(json!({"member": model.path(*observation), "value": number, "key": key}), exact))
            }
            Happening::Row { observation, values } => {
                let each = model.fields(observation.member).zip(values).map(|((_, field), &number)| (field, number));
                let shown =
                    each.clone().map(|(it, number)| (it.name.as_str(), value(model, number, it.ty, it.unit.as_ref())));
                let line = json!({"member": model.path(*observation), "fields": shown.collect::<Value>()});
                ("row", with_exact(line, each.map(|(field, number)| (number, field.unit.as_ref()))))
            }
            Happening::Note(text) => ("note", json!({"text": text})),
            Happening::Switch { choice, option } => {
                let option = option_names(model, choice.member)[*option as usize];
                ("switch", json!({"member": model.path(*choice), "option": option}))
            }
            Happening::Enable { member, enabled } => {
                (if *enabled { "enable" } else { "disable" }, json!({"member": model.path(*member)}))
            }
            Happening::Goto { step } => ("goto", json!({"member": model.path(*step)})),
            Happening::Decide { choice, estimates, best } => {
                let (names, own) = (option_names(model, choice.member), crate::log::objective_unit(model, event));
                let estimates: Value =
                    names.iter().zip(estimates).map(|(&name, &it)| (name, in_unit(it, own))).collect();
                (
                    "decide",
                    json!({"member": model.path(*choice), "option": names[*best as usize], "estimates": estimates}),
                )
            }
        }
    }

    fn moved(&mut self, id: u64, from: Spot, to: Spot, attributes: &[f64]) -> Value {
        let model = self.model;
        let of_place = |spot| match spot {
            Spot::Member(Instance { member, .. }) => match &model[member].kind {
                Kind::Place(Place { content: Content::Entities(entity, _), .. }) => Some(*entity),
                _ => None,
            },
            _ => None,
        };
        let known = of_place(from).or(of_place(to)).or_else(|| self.entities.get(&id).copied());
        match known.filter(|_| to != Spot::Outside) {
            Some(entity) => self.entities.insert(id, entity),
            None => self.entities.remove(&id),
        };
        let only_fit = || {
            let mut fits = model.entities.iter().filter(|entity| entity.attributes.len() == attributes.len());
            fits.next().filter(|_| fits.next().is_none())
        };
        let entity = known.map(|entity| &model[entity]).or_else(only_fit);
        let units = entity.iter().flat_map(|entity| &entity.attributes).map(|attribute| attribute.unit.as_ref());
        let exact = attributes.iter().copied().zip(units);
        let attributes = entity.map(|entity| {
            let each = entity.attributes.iter().zip(attributes).map(|(attribute, &number)| match attribute.holds {
                Holds::Value(ty) => (attribute.name.as_str(), value(model, number, ty, attribute.unit.as_ref())),
                Holds::Place(_) => (attribute.name.as_str(), number.into()),
            });
            each.collect::<Value>()
        });
        let spot = |spot| match spot {
            Spot::Outside => Value::Null,
            Spot::Member(member) => model.path(member).into(),
            Spot::Inside(holder) => format!("#{holder}").into(),
        };
        let kind = entity.map(|it| &it.name);
        with_exact(
            json!({"entity": id, "from": spot(from), "to": spot(to), "type": kind, "attributes": attributes}),
            exact,
        )
    }

    fn signal(&self, signal: Instance, arguments: &[f64]) -> Value {
        let member = &self.model[signal.member];
        let units = match &member.kind {
            Kind::Signal(signal) => &signal.arguments[..],
            _ => &[],
        };
        let each = arguments.iter().zip(units).zip(&member.locals);
        let each = each.map(|((&number, unit), local)| value(self.model, number, local.ty, unit.as_ref()));
        let fields = json!({"member": self.model.path(signal), "arguments": each.collect::<Value>()});
        with_exact(fields, arguments.iter().copied().zip(units.iter().map(Option::as_ref)))
    }
}

/// Adds the line's values in base units, if one of them would lose a digit on the way back from its own unit.
fn with_exact<'u>(mut fields: Value, values: impl Iterator<Item = (f64, Option<&'u Unit>)> + Clone) -> Value {
    let loses = |(value, unit): (f64, Option<&Unit>)| unit.is_some_and(|it| value / it.scale * it.scale != value);
    if values.clone().any(loses) {
        fields["exact"] = values.map(|(value, _)| value).collect();
    }
    fields
}

fn alteration_name(how: Alteration) -> &'static str {
    match how {
        Alteration::Add => "add",
        Alteration::Put => "put",
        Alteration::Take => "take",
        Alteration::Hold => "hold",
        Alteration::GiveBack => "give_back",
    }
}

fn state_name(state: ProcessState) -> &'static str {
    match state {
        ProcessState::Passive => "passive",
        ProcessState::Deferred => "deferred",
        ProcessState::Listed => "listed",
        ProcessState::Active => "active",
        ProcessState::Blocked => "blocked",
    }
}

pub fn write_line(out: &mut impl Write, line: &Value) -> io::Result<()> {
    serde_json::to_writer(&mut *out, line)?;
    out.write_all(b"\n")
}
