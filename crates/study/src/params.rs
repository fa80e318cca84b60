//! The values that a point gives to params, and the params that they are for.

use crate::Study;
use crate::point::is_param;
use serde::{Deserialize, Serialize};
use situa_diagnostics::Diagnostic;
use situa_model::{Instance, MemberId, Model};
use std::sync::{Arc, PoisonError};

/// Paths with values in base units. The points of a study share their paths, so one more costs only its numbers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<(String, f64)>", into = "Vec<(String, f64)>")]
pub struct Params {
    paths: Arc<[String]>,
    values: Vec<f64>,
}

/// What each of some paths names in a study's own model.
pub(crate) struct Named {
    paths: Arc<[String]>,
    pub members: Vec<MemberId>,
    /// Each instance, with the position of its path.
    instances: Vec<(Instance, usize)>,
    /// The positions of the structural params.
    pub structural: Vec<usize>,
}

impl Params {
    pub(crate) fn new(paths: Arc<[String]>, values: Vec<f64>) -> Params {
        assert_eq!(paths.len(), values.len());
        Params { paths, values }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, f64)> {
        self.paths.iter().zip(self.values.iter().copied())
    }

    pub fn paths(&self) -> &[String] {
        &self.paths
    }

    pub fn values(&self) -> &[f64] {
        &self.values
    }

    pub(crate) fn values_mut(&mut self) -> &mut [f64] {
        &mut self.values
    }

    /// With one more, at that position.
    pub(crate) fn with(&self, position: usize, path: &str, value: f64) -> Params {
        let mut all = Vec::from(self.clone());
        all.insert(position, (path.into(), value));
        all.into()
    }

    pub fn without(&self, position: usize) -> Params {
        let mut all = Vec::from(self.clone());
        all.remove(position);
        all.into()
    }
}

impl From<Vec<(String, f64)>> for Params {
    fn from(all: Vec<(String, f64)>) -> Params {
        let (paths, values): (Vec<_>, _) = all.into_iter().unzip();
        Params { paths: paths.into(), values }
    }
}

impl From<Params> for Vec<(String, f64)> {
    fn from(params: Params) -> Self {
        params.iter().map(|(path, value)| (path.clone(), value)).collect()
    }
}

impl Study {
    /// The param that a path names, in the study's own model.
    pub fn param(&self, path: &str) -> Result<MemberId, Diagnostic> {
        self.model.member_named(path, "param", is_param)
    }

    /// The points of a study name the same params, so the last answer is kept.
    pub(crate) fn named(&self, params: &Params) -> Result<Arc<Named>, Diagnostic> {
        let mut last = self.last_named.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(named) =
            last.as_ref().filter(|it| Arc::ptr_eq(&it.paths, &params.paths) || it.paths == params.paths)
        {
            return Ok(named.clone());
        }
        let mut named = Named { paths: params.paths.clone(), members: vec![], instances: vec![], structural: vec![] };
        for (position, path) in params.paths.iter().enumerate() {
            let found = self.model.find(path, "param", is_param)?;
            let first = found.first().ok_or_else(|| Diagnostic::error(format!("the param `{path}` has no index")))?;
            named.members.push(first.member);
            named.structural.extend(self.is_structural(first.member).then_some(position));
            named.instances.extend(found.into_iter().map(|instance| (instance, position)));
        }
        Ok(last.insert(Arc::new(named)).clone())
    }

    /// The values of the params that are not structural. `model` has the structure that the others give it.
    pub(crate) fn values_at(&self, model: &Model, params: &Params) -> Result<Vec<(Instance, f64)>, Diagnostic> {
        let named = self.named(params)?;
        if named.structural.is_empty() {
            return Ok(named.instances.iter().map(|&(param, position)| (param, params.values[position])).collect());
        }
        let mut values = Vec::new();
        for (_, (path, value)) in params.iter().enumerate().filter(|(at, _)| !named.structural.contains(at)) {
            values.extend(model.find(path, "param", is_param)?.into_iter().map(|param| (param, value)));
        }
        Ok(values)
    }
}
