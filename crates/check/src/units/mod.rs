//! Units: their algebra, and the inference of those that the text leaves open.
//!
//! The units of a quantity are a product of powers of named units and of unknowns. Two quantities fit when their
//! quotient has no dimension; if it holds an unknown, that equation is solved for it. So an unknown takes on the very
//! units that the model wrote, which later serve to show it.

mod builtin;
mod show;
mod written;

pub use builtin::{common_units, size_of_unit};
pub use written::UserUnit;

use std::collections::HashMap;

/// Powers are fractions with small terms, so any two that differ are further apart than this.
const SAME_POWER: f64 = 1e-9;

/// A product of powers, in the order of first mention.
#[derive(Clone, Debug, PartialEq)]
pub struct Powers<A>(Vec<(A, f64)>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Atom {
    Named(usize),
    Unknown(usize),
}

pub type Units = Powers<Atom>;

/// Powers of the base units, by their position in [`UnitTable::bases`].
type Dimension = Powers<usize>;

impl<A: Copy + PartialEq> Powers<A> {
    pub const ONE: Self = Powers(Vec::new());

    fn of(atom: A) -> Self {
        Powers(vec![(atom, 1.0)])
    }

    pub fn is_one(&self) -> bool {
        self.0.is_empty()
    }

    /// Multiplied by a power of another.
    pub fn times(mut self, other: &Self, power: f64) -> Self {
        for &(atom, exponent) in &other.0 {
            match self.0.iter_mut().find(|(known, _)| *known == atom) {
                Some((_, sum)) => *sum += exponent * power,
                None => self.0.push((atom, exponent * power)),
            }
        }
        self.0.retain(|(_, exponent)| exponent.abs() > SAME_POWER);
        self
    }

    pub fn power(&self, power: f64) -> Self {
        Self::ONE.times(self, power)
    }
}

/// A factor kept as a quotient, so that thousandths divide by 1000 and lose nothing to rounding.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    times: f64,
    over: f64,
}

impl Scale {
    pub const ONE: Scale = Scale { times: 1.0, over: 1.0 };

    fn by(self, other: Scale, power: f64) -> Scale {
        let (times, over) = if power < 0.0 { (other.over, other.times) } else { (other.times, other.over) };
        Scale { times: self.times * libm::pow(times, power.abs()), over: self.over * libm::pow(over, power.abs()) }
    }

    /// In base units. `1.1 t` gives the same number as `1100 kg`.
    pub fn apply(self, value: f64) -> f64 {
        if self.times == self.over {
            return value;
        }
        let scaled = value * self.times / self.over;
        if scaled.fract() == 0.0 {
            return scaled;
        }
        let short: f64 = format!("{scaled:.14e}").parse().unwrap_or(scaled);
        if short.to_bits().abs_diff(scaled.to_bits()) <= 1 { short } else { scaled }
    }
}

struct Named {
    name: String,
    scale: Scale,
    dimension: Dimension,
}

struct Unknown {
    solution: Option<Units>,
    /// It belongs to a function, and stands for other units at each call.
    generic: bool,
}

#[derive(Default)]
pub struct UnitTable {
    named: Vec<Named>,
    built_in: HashMap<String, usize>,
    bases: Vec<String>,
    unknowns: Vec<Unknown>,
}

impl UnitTable {
    fn add(&mut self, name: &str, scale: Scale, dimension: Dimension) -> usize {
        self.named.push(Named { name: name.into(), scale, dimension });
        self.named.len() - 1
    }

    fn base(&mut self, name: &str) -> Dimension {
        Powers::of(self.bases.iter().position(|base| base == name).unwrap_or_else(|| {
            self.bases.push(name.into());
            self.bases.len() - 1
        }))
    }

    pub fn unknown(&mut self, generic: bool) -> Units {
        self.unknowns.push(Unknown { solution: None, generic });
        Powers::of(Atom::Unknown(self.unknowns.len() - 1))
    }

    /// With every solved unknown replaced.
    pub fn resolve(&mut self, units: &Units) -> Units {
        units.0.iter().fold(Units::ONE, |all, &(atom, power)| {
            let Atom::Unknown(unknown) = atom else { return all.times(&Powers::of(atom), power) };
            let Some(solution) = self.unknowns[unknown].solution.take() else {
                return all.times(&Powers::of(atom), power);
            };
            let solution = crate::deeper(|| self.resolve(&solution));
            all.times(self.unknowns[unknown].solution.insert(solution), power)
        })
    }

    /// The named units that remain once everything solved is replaced; an open unknown counts as 1.
    fn named_part(&mut self, units: &Units) -> Vec<(usize, f64)> {
        let named = |(atom, power)| if let Atom::Named(named) = atom { Some((named, power)) } else { None };
        self.resolve(units).0.into_iter().filter_map(named).collect()
    }

    fn dimension_of(&self, factors: &[(usize, f64)]) -> Dimension {
        factors.iter().fold(Dimension::ONE, |all, &(named, power)| all.times(&self.named[named].dimension, power))
    }

    fn scale_of(&self, factors: &[(usize, f64)]) -> Scale {
        factors.iter().fold(Scale::ONE, |all, &(named, power)| all.by(self.named[named].scale, power))
    }

    pub fn scale(&mut self, units: &Units) -> Scale {
        let factors = self.named_part(units);
        self.scale_of(&factors)
    }

    /// Whether the units still hold an unknown.
    pub fn is_open(&mut self, units: &Units) -> bool {
        self.resolve(units).0.iter().any(|(atom, _)| matches!(atom, Atom::Unknown(_)))
    }

    /// Whether they are of one dimension, as far as that is known.
    pub fn alike(&mut self, left: &Units, right: &Units) -> bool {
        let quotient = self.named_part(&left.clone().times(right, -1.0));
        self.dimension_of(&quotient).is_one()
    }

    /// Makes two units be of one dimension, if that is possible.
    pub fn unify(&mut self, left: &Units, right: &Units) -> bool {
        let quotient = self.resolve(&left.clone().times(right, -1.0));
        let unknowns = quotient.0.iter().filter_map(|&(atom, power)| match atom {
            Atom::Unknown(unknown) => Some((unknown, power)),
            Atom::Named(_) => None,
        });
        // A function's unknowns go first, so that none of them leaks into the units of a member.
        let Some((unknown, power)) = unknowns.max_by_key(|&(unknown, _)| (self.unknowns[unknown].generic, unknown))
        else {
            return self.alike(left, right);
        };
        let rest = quotient.times(&Powers::of(Atom::Unknown(unknown)), -power);
        self.unknowns[unknown].solution = Some(rest.power(-1.0 / power));
        true
    }

    /// The units of a function at one call. `fresh` collects what its unknowns stand for there.
    pub fn instantiate(&mut self, units: &Units, fresh: &mut HashMap<usize, Units>, generic: bool) -> Units {
        self.resolve(units).0.into_iter().fold(Units::ONE, |all, (atom, power)| match atom {
            Atom::Unknown(unknown) if self.unknowns[unknown].generic => {
                all.times(fresh.entry(unknown).or_insert_with(|| self.unknown(generic)), power)
            }
            _ => all.times(&Powers::of(atom), power),
        })
    }
}
