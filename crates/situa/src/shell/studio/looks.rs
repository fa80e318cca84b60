//! A look into one part of a run that stands still.

use super::Player;
use super::player::capacity;
use super::sketch::{shown_instances, value_names};
use serde_json::{Value, json};
use situa_model::{Instance, Kind, MemberId, Model};
use situa_page::studio::owner;
use situa_report::text::{excerpt, number, with_unit};
use situa_study::in_unit;
use std::cell::RefCell;

const MOST_ROWS: usize = 60;
/// The entities of a fuller place are only counted, since all would have to be read to list the first.
const MOST_ENTITIES: f64 = 200_000.0;
const DIGITS: usize = 6;

fn shown(model: &Model, id: MemberId, value: Option<f64>) -> String {
    let member = &model[id];
    match value.filter(|value| !value.is_nan()) {
        None => "missing".into(),
        Some(value) if member.ty != situa_model::Type::Number => model.show(value, member.ty, None),
        Some(value) => with_unit(number(in_unit(value, member.unit.as_ref()), DIGITS), member.unit.as_ref()),
    }
}

fn cell(value: crate::Value) -> Value {
    match value {
        crate::Value::Bool(flag) => flag.to_string().into(),
        crate::Value::Text(text) => text.into(),
        other => json!(other.as_f64()),
    }
}

impl Player {
    /// The values of a part of the diagram, and its entities or firings. With no part, the values that belong to none.
    pub fn look(&mut self, part: Option<u32>) -> Value {
        let part = part.map(MemberId).filter(|id| (id.0 as usize) < self.model.members.len());
        json!({
            "values": self.values(part.unwrap_or(MemberId(0))),
            "signal": part.and_then(|id| self.signal(id)),
            "entities": part.and_then(|id| self.entities(id)),
            "firings": part.and_then(|id| self.firings(id)),
        })
    }

    fn values(&mut self, part: MemberId) -> Value {
        let (model, live) = (&*self.model, RefCell::new(&mut self.live));
        let read = |instance| live.borrow_mut().value(instance);
        let is_inside = |id| owner(model, id).map_or(model[id].parent == Some(part), |owner| owner == part);
        let members = model.iter().filter(|&(id, it)| it.named && it.is_readable() && is_inside(id));
        let row = |instance: Instance| {
            let (id, member) = (instance.member, &model[instance.member]);
            json!({
                "name": model.path(instance),
                "text": shown(model, id, read(instance)),
                "most": capacity(model, instance, &read).map(|most| shown(model, id, Some(most))),
                "is_settable": situa_lower::is_steerable(member),
                "options": value_names(model, member.ty),
            })
        };
        members.flat_map(|(id, _)| shown_instances(model, id)).take(MOST_ROWS).map(row).collect()
    }

    /// If it can be sent from outside: the path of its first instance, and the names of its arguments.
    fn signal(&self, id: MemberId) -> Option<Value> {
        let member = &self.model[id];
        let Kind::Signal(signal) = &member.kind else { return None };
        let arguments: Vec<_> = member.locals.iter().take(signal.arguments.len()).map(|it| &it.name).collect();
        let name = self.model.path(self.model.instances(id).next()?);
        situa_lower::is_steerable(member).then(|| json!({"name": name, "arguments": arguments}))
    }

    fn entities(&mut self, place: MemberId) -> Option<Value> {
        let model = &*self.model;
        let Kind::Place(situa_model::Place { content: situa_model::Content::Entities(kind, _), .. }) =
            &model[place].kind
        else {
            return None;
        };
        let attributes =
            model[*kind].attributes.iter().map(|it| situa_report::text::labelled(&it.name, it.unit.as_ref()));
        let heads: Vec<_> = ["id", "born", "entered"].map(String::from).into_iter().chain(attributes).collect();
        let (mut rows, mut count) = (Vec::new(), 0);
        for instance in shown_instances(model, place) {
            let path = model.path(instance);
            let held = self.live.value(instance)?;
            count += held as u64;
            let entities = if held > MOST_ENTITIES { vec![] } else { self.live.entities(&path).ok()? };
            let cells =
                |fields: Vec<(String, crate::Value)>| fields.into_iter().map(|(_, it)| cell(it)).collect::<Value>();
            let room = MOST_ROWS - rows.len();
            rows.extend(entities.into_iter().take(room).map(|it| json!({"place": path, "cells": cells(it)})));
        }
        Some(json!({"heads": heads, "rows": rows, "count": count}))
    }

    fn firings(&self, transition: MemberId) -> Option<Value> {
        let model = &*self.model;
        let own = self.trace.firings.iter().filter(|(_, it)| it.transition.member == transition);
        let rows = own.clone().take(MOST_ROWS).map(|(number, it)| {
            json!({
                "number": number,
                "transition": model.path(it.transition),
                "started": model.clock.in_unit(it.started),
                "since": model.clock.in_unit(it.since),
                "text": excerpt(model.sources.slice(it.at)),
                "file": it.at.file.0,
                "line": model.sources.locate(it.at).line,
                "entities": it.entities,
            })
        });
        matches!(model[transition].kind, Kind::Transition(_))
            .then(|| json!({"rows": rows.collect::<Value>(), "count": own.count()}))
    }
}
