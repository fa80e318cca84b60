//! The points of a sweep as the rows of a table.

use crate::choices::MOST_POINTS;
use crate::point::{can_vary, is_param};
use crate::sweep::{axis, free_instances, terms, too_many};
use crate::{Axis, Error, Point, Study, Vary};
use serde::{Deserialize, Serialize};
use situa_diagnostics::Diagnostic;
use std::collections::{BTreeSet, HashMap};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Listed {
    /// The file that the columns come from, unless a program gave them.
    pub file: Option<String>,
    /// Each has a value for each point.
    pub columns: Vec<Vary>,
}

impl Listed {
    pub(crate) fn read(&mut self, study: &Study) -> Result<(), Error> {
        let Some(file) = &self.file else { return Ok(()) };
        let bytes = study.source.read_afresh(file.as_ref());
        let bytes = bytes.map_err(|cause| Diagnostic::error(format!("cannot read `{file}`: {cause}")))?;
        let names = study.model.iter().filter(|(_, it)| it.named && can_vary(it)).map(|(id, _)| study.model.name(id));
        let columns = situa_data::read_points(file, &bytes, names.collect())?;
        self.columns = columns.into_iter().map(|(name, values)| Vary { name, values }).collect();
        Ok(())
    }

    /// A choice that has no column stays as it is.
    pub(crate) fn points(&self, study: &Study) -> Result<(Vec<Axis>, Vec<Point>), Error> {
        let count = self.columns.first().map_or(0, |column| column.values.len());
        if count == 0 || self.columns.iter().any(|column| column.values.len() != count) {
            let hint = "give at least one, with a value for each of the params and choices";
            return Err(Diagnostic::error("the list of points is empty or uneven").hint(hint).into());
        }
        if count > MOST_POINTS {
            return Err(too_many().into());
        }
        let (mut axes, mut points, mut varied) = (Vec::new(), vec![Point::default(); count], BTreeSet::new());
        for column in &self.columns {
            let added = add(study, column, &mut points, &mut varied);
            axes.extend(added.map_err(|error| self.blame(error, format!("column `{}`", column.name)))?);
        }
        for (point, number) in points.iter_mut().zip(1..) {
            point.choices =
                study.situation_at(point).map_err(|it| self.blame(it.into(), format!("point {number}")))?.choices;
        }
        Ok((axes, points))
    }

    fn blame(&self, mut error: Error, place: String) -> Error {
        error.diagnostics.retain(Diagnostic::is_error);
        let note = format!("in {place} of {}", self.file.as_deref().unwrap_or("the points"));
        error.diagnostics.iter_mut().for_each(|it| it.notes.push(note.clone()));
        error
    }
}

/// Adds a column to the points. That of a param is an axis.
fn add(
    study: &Study,
    Vary { name, values }: &Vary,
    points: &mut [Point],
    varied: &mut BTreeSet<situa_model::Instance>,
) -> Result<Option<Axis>, Error> {
    let instances = free_instances(study, name, varied)?;
    let Some(param) = instances.first().map(|it| &study.model[it.member]).filter(|member| is_param(member)) else {
        points.iter_mut().zip(values).for_each(|(point, option)| point.choices.push((name.clone(), option.clone())));
        return Ok(None);
    };
    if let Some(range) = values.iter().find(|text| terms(text).len() > 1) {
        return Err(Diagnostic::error(format!("`{range}` is a range, but a point has one value"))
            .hint("give each a row")
            .into());
    }
    let mut seen = BTreeSet::new();
    let distinct: Vec<_> = values.iter().filter(|&text| seen.insert(text)).cloned().collect();
    let axis = axis(study, name, param, &distinct)?;
    let numbers: HashMap<_, _> = distinct.iter().zip(axis.values.iter().copied()).collect();
    let values: Vec<_> = values.iter().map(|text| numbers[text]).collect();
    points
        .iter_mut()
        .zip(&values)
        .for_each(|(point, &value)| point.params = point.params.with(point.params.paths().len(), name, value));
    Ok(Some(Axis { values, ..axis }))
}
