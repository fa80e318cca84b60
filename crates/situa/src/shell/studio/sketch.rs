//! The diagram of a model, and the values that its parts show.

use super::Preview;
use serde_json::{Value, json};
use situa_model::{Content, Instance, Kind, MemberId, Model, Place, Type};
use situa_page::studio::{drawing, owner, part_kind};

/// Of a member with more instances, the first are shown.
const MOST_INSTANCES: usize = 24;
const MOST_GAUGES: usize = 600;

/// The members whose values the diagram shows. A frame of the player has their values in this order.
pub(super) fn gauges(model: &Model) -> impl Iterator<Item = MemberId> {
    let valued = model.iter().filter(|(_, it)| it.named && it.instances() > 0 && it.is_readable());
    let drawn = valued.filter(|&(id, it)| owner(model, id).is_some() && !matches!(it.kind, Kind::Carried));
    drawn.map(|(id, _)| id).take(MOST_GAUGES)
}

pub(super) fn shown_instances(model: &Model, id: MemberId) -> impl Iterator<Item = Instance> + use<> {
    model.instances(id).take(MOST_INSTANCES)
}

/// The names of the values 0, 1, 2 and so on, if they are no numbers.
pub(super) fn value_names(model: &Model, ty: Type) -> Vec<String> {
    match ty {
        Type::Bool => vec!["false".into(), "true".into()],
        Type::Enum(names) => model[names].values.clone(),
        _ => vec![],
    }
}

impl Preview {
    /// All that can be shown before anything has run.
    pub fn sketch(&self) -> Value {
        let model = &*self.study.model;
        let gauge = |id: MemberId| {
            let member = &model[id];
            json!({
                "part": owner(model, id).map(|part| part.0),
                "name": member.name,
                "path": model.path(Instance { member: id, number: 0 }),
                "is_own": part_kind(member).is_some(),
                "holds_entities": matches!(member.kind, Kind::Place(Place { content: Content::Entities(..), .. })),
                "unit": member.unit.as_ref().map(|unit| &unit.name),
                "names": value_names(model, member.ty),
                "count": shown_instances(model, id).count(),
            })
        };
        let mut sketch = drawing(model);
        sketch["gauges"] = gauges(model).map(gauge).collect();
        sketch["files"] = model.sources.files().map(|file| model.sources.name(file)).collect();
        sketch["until"] = json!(model.experiment.until.map(|until| until / model.clock.scale()));
        sketch
    }
}
