//! The figures of a place that depend on how the model uses it.

use crate::Results;
use situa_engine::PlaceFigures;
use situa_model::{Content, Instance, Kind, Model, PlaceUses, Reading};
use std::cell::Cell;
use std::collections::HashMap;

/// How many params and formulas are followed to find the size of one pool.
const MOST_READS: u32 = 100;

/// What is the same throughout every replication of a point.
struct Fixed<'a> {
    model: &'a Model,
    given: HashMap<Instance, f64>,
    reads: Cell<u32>,
}

impl Fixed<'_> {
    /// The value of a param or a formula, or all that a place has at the start.
    fn value(&self, instance: Instance) -> Option<f64> {
        self.reads.set(self.reads.get().checked_sub(1)?);
        let is_place = |it: Instance| matches!(self.model[it.member].kind, Kind::Place(_));
        let known = |it| if is_place(it) { None } else { self.given.get(&it).copied().or_else(|| self.value(it)) };
        let reading = Reading::of(self.model, instance).knowing(&known);
        match &self.model[instance.member].kind {
            Kind::Param(param) => reading.value(&param.value),
            Kind::Formula(formula) => reading.value(&formula.value),
            Kind::Place(place) => match &place.content {
                Content::Amount(size) => reading.value(size),
                Content::Pool(_) => None,
                Content::Entities(_, stocks) => stocks.iter().map(|stock| reading.value(&stock.count)).sum(),
            },
            _ => None,
        }
    }
}

impl Results {
    /// Each place with its figures and, if it is a resource, the share of it that was in use. The results of
    /// release 0.1 have that only for a pool or a fixed size. A place that nothing ever leaves has no wait.
    pub fn places(&self) -> Vec<(Instance, PlaceFigures, Option<f64>)> {
        let (model, uses) = (&*self.model, PlaceUses::of(&self.model));
        let given = self.point.params.iter().flat_map(|(path, value)| {
            let params = model.find(path, "param", |member| matches!(member.kind, Kind::Param(_)));
            params.into_iter().flatten().map(move |param| (param, value))
        });
        let fixed = Fixed { model, given: given.collect(), reads: Cell::default() };
        let places = self.figures.places(model).map(|(place, figures)| {
            let [held, drained, filled] =
                [&uses.held, &uses.drained, &uses.filled].map(|it| it.contains(&place.member));
            fixed.reads.set(MOST_READS);
            let size = (held && !drained && !filled).then(|| fixed.value(place)).flatten();
            let of_pool = (held && !drained).then_some(figures.held / (figures.held + figures.mean));
            let stored = figures.resource.map(|it| it.busy / it.size);
            let utilisation =
                stored.or(size.map(|size| 1.0 - figures.mean / size)).or(of_pool).filter(|share| share.is_finite());
            let wait = if held || drained { figures.wait } else { f64::NAN };
            let stays = figures.stays.filter(|_| held || drained);
            (place, PlaceFigures { wait, stays, ..figures }, utilisation.map(|share| share.max(0.0)))
        });
        places.collect()
    }
}
