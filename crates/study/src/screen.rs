//! The requirements that fixed params and choices decide, with no run.

use crate::choices::{Choices, switches};
use crate::sampling::MOST_TURNS;
use crate::{Point, Study};
use situa_model::{Evaluator, Formula, Instance, Kind, Memory, Requirement};
use std::collections::HashMap;

impl Study {
    /// Each requirement whose measure is known before a run at the point, with that value and its unit's size.
    pub(crate) fn decided(&self, point: &Point) -> Vec<(Requirement, f64, f64)> {
        let decided = || {
            let structure = self.structure(point).ok()?;
            let model = self.model_with(&structure).ok().filter(|model| model.fragment.is_none())?;
            let own = self.point_in(&model, &structure, point).ok()?;
            let options = Choices::new(&model, &self.settings, &own).ok()?.at_start();
            let mut fixed: HashMap<_, _> = self.values_at(&model, &point.params).ok()?.into_iter().collect();
            fixed.extend(options.into_iter().map(|(choice, option)| (choice, f64::from(option))));
            let (switched, memory) = (switches(&model), Memory::allowing(MOST_TURNS));
            let given = |it: Instance| fixed.get(&it).copied().filter(|_| !switched.contains_key(&it.member));
            let each = model.experiment.requirements.iter().filter_map(|requirement| {
                let measure = model.experiment.measure_of(requirement.measure);
                let member = &model[measure.member];
                let Kind::Formula(Formula { value, .. }) = &member.kind else { return None };
                let indices = member.indices(measure.number);
                let value =
                    Evaluator { given: &given, ..Evaluator::new(&model, &memory, &indices) }.value(value).ok()?;
                Some((requirement.clone(), value, member.unit.as_ref().map_or(1.0, |unit| unit.scale)))
            });
            Some(each.collect())
        };
        // A point that cannot be built says why when it is run.
        decided().unwrap_or_default()
    }

    /// If the point breaks any of them: by how much, in shares of their bounds.
    pub(crate) fn breach(&self, point: &Point) -> Option<f64> {
        let broken = self.decided(point).into_iter().filter(|(it, value, _)| !it.allows(*value));
        let share = |(it, value, unit): (Requirement, f64, f64)| {
            (value - it.bound).abs() / if it.bound == 0.0 { unit } else { it.bound.abs() }
        };
        broken.map(share).reduce(|sum, share| sum + share)
    }
}
