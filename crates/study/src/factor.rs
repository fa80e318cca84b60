//! The params that a study varies over their ranges.

use crate::point::is_param;
use crate::{Error, Params, Point, Study, in_unit};
use situa_diagnostics::Diagnostic;
use situa_model::{Instance, Kind, MemberId, Memory, ParamRange, Unit};
use situa_numerics::random::{Marginal, Tails, mix};
use std::sync::Arc;

/// More than any search or design can do justice to.
const MOST_FACTORS: usize = 1000;

/// One instance of a param that has a range or a distribution.
#[derive(Clone, Debug)]
pub struct Factor {
    pub path: String,
    pub member: MemberId,
    pub unit: Option<Unit>,
    /// In base units.
    pub range: ParamRange,
    /// Its value in the model, if that is a plain constant.
    pub own: Option<f64>,
    /// If it varies by its distribution. `range` is then all that it can be, and may be infinite.
    pub marginal: Option<Marginal>,
}

impl Factor {
    fn scale(&self) -> f64 {
        self.unit.as_ref().map_or(1.0, |unit| unit.scale)
    }

    /// How many values it has, if it takes whole numbers.
    pub fn levels(&self) -> Option<f64> {
        self.range.whole.then(|| ((self.range.high - self.range.low) / self.scale()).round() + 1.0)
    }

    /// The value at a share of the range, from 0 to 1. Whole numbers have equal shares.
    pub(crate) fn value(&self, share: f64) -> f64 {
        if let Some(marginal) = &self.marginal {
            return marginal.value(Tails::below(share));
        }
        let ParamRange { low, high, .. } = self.range;
        match self.levels() {
            Some(levels) => {
                (in_unit(low, self.unit.as_ref()).round() + (share * levels).floor().clamp(0.0, levels - 1.0))
                    * self.scale()
            }
            None => (low * (1.0 - share) + high * share).clamp(low, high),
        }
    }

    /// The share that gives a value; for a whole number, the middle of those that do.
    pub(crate) fn share(&self, value: f64) -> f64 {
        let ParamRange { low, high, .. } = self.range;
        match self.levels() {
            Some(levels) => (((value - low) / self.scale()).round().clamp(0.0, levels - 1.0) + 0.5) / levels,
            None if high > low => ((value - low) / (high - low)).clamp(0.0, 1.0),
            None => 0.5,
        }
    }
}

pub(crate) fn paths_of(factors: &[Factor]) -> Arc<[String]> {
    factors.iter().map(|factor| factor.path.clone()).collect()
}

/// `paths` are those of the factors.
pub(crate) fn point_at(factors: &[Factor], paths: &Arc<[String]>, shares: &[f64], choices: &Point) -> Point {
    let values = factors.iter().zip(shares).map(|(factor, &share)| factor.value(share));
    Point { params: Params::new(paths.clone(), values.collect()), choices: choices.choices.clone() }
}

/// One coordinate of a scrambled Sobol sequence, between 0 and 1. Past its length or its width it is scrambled anew.
pub(crate) fn spread(index: usize, dimension: usize, seed: u64) -> f64 {
    const LENGTH: usize = 1 << 16;
    const WIDTH: usize = sobol_burley::NUM_DIMENSIONS as usize;
    let seed = mix(mix(seed, (index / LENGTH) as u64), (dimension / WIDTH) as u64);
    let share = sobol_burley::sample((index % LENGTH) as u32, (dimension % WIDTH) as u32, seed as u32);
    f64::from(share) + f64::from(f32::EPSILON) / 4.0
}

impl Study {
    /// Every param that has a range and is not set, in text order.
    pub(crate) fn factors(&self) -> Result<Vec<Factor>, Diagnostic> {
        let model = &*self.model;
        let set = self.settings.set.iter().filter_map(|(path, _)| model.find(path, "param", is_param).ok());
        let set: std::collections::BTreeSet<_> = set.flatten().collect();
        let mut factors = Vec::new();
        for (id, member) in model.iter() {
            let Kind::Param(param) = &member.kind else { continue };
            let Some(range) = param.range else { continue };
            for instance in model.instances(id).filter(|instance| !set.contains(instance)) {
                if factors.len() == MOST_FACTORS {
                    return Err(too_many());
                }
                let (path, unit) = (model.path(instance), member.unit.clone());
                factors.push(Factor { path, member: id, unit, range, own: param.value.as_constant(), marginal: None });
            }
        }
        Ok(factors)
    }

    /// [`Study::factors`], and then each plain param whose distribution depends on none of those.
    pub(crate) fn factors_with_random(&self) -> Result<Vec<Factor>, Error> {
        let (model, mut factors) = (&*self.model, self.factors()?);
        let ranged: std::collections::HashSet<_> = factors.iter().map(|factor| factor.path.clone()).collect();
        let is_ranged = |it: Instance| is_param(&model[it.member]) && ranged.contains(&model.path(it));
        if let Some(correlation) =
            model.correlations.iter().find(|it| it.rho != 0.0 && !it.params.into_iter().any(is_ranged))
        {
            let [one, other] = correlation.params.map(|it| model.path(it));
            let error = Diagnostic::error(format!(
                "`{one}` and `{other}` are correlated, so their shares of a variance cannot be told apart"
            ));
            let hint = "fix one with `--set`, or read the drivers that `situa run` lists";
            return Err(Error::refused(error.at(correlation.span).hint(hint), &model.sources));
        }
        let memory = Memory::allowing(crate::sampling::MOST_TURNS);
        for param in model.random_params().filter(|&it| !is_ranged(it)) {
            let Ok(marginal) = model.marginal(param, &|it| is_ranged(it).then_some(f64::NAN), &memory) else {
                continue;
            };
            if factors.len() == MOST_FACTORS {
                return Err(too_many().into());
            }
            let ((low, high), unit) = (marginal.support(), model[param.member].unit.clone());
            let range = ParamRange { low, high, whole: false };
            factors.push(Factor {
                path: model.path(param),
                member: param.member,
                unit,
                range,
                own: None,
                marginal: Some(marginal),
            });
        }
        if factors.is_empty() {
            return Err(no_factor("apportion the variance to")
                .note("a random param counts if it is one draw with fixed arguments")
                .into());
        }
        Ok(factors)
    }

    /// As [`Study::factors`], for a study that needs some.
    pub(crate) fn some_factors(&self, purpose: &str) -> Result<Vec<Factor>, Diagnostic> {
        let factors = self.factors()?;
        if factors.is_empty() { Err(no_factor(purpose)) } else { Ok(factors) }
    }
}

fn too_many() -> Diagnostic {
    Diagnostic::error("more params are free to vary than the limit of 1000 for a study")
        .hint("each instance of an indexed param counts; fix some with `--set`")
}

pub(crate) fn no_factor(purpose: &str) -> Diagnostic {
    Diagnostic::error(format!("no param is free to vary, so there is nothing to {purpose}"))
        .hint("give one a range, as in `param fleet = 8 in 4..16` or `param share = 0.4 between 0.1 and 0.9`")
        .note("a param that is given with `--set` stays fixed")
}
