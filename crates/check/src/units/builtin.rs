//! The units that every model has.

use super::{Atom, Dimension, Powers, Scale, UnitTable, Units};

#[derive(Clone, Copy, PartialEq)]
enum Prefixes {
    All,
    /// Only `k`, `M` and `G`, so that `ft` and `pt` are not taken for tiny masses.
    Large,
    None,
}

/// Names; prefixes; the scale as a quotient; powers of base units.
type Row = (&'static [&'static str], Prefixes, f64, f64, &'static [(&'static str, i8)]);

const UNITS: &[Row] = &[
    (&["m"], Prefixes::All, 1.0, 1.0, &[("m", 1)]),
    (&["g"], Prefixes::All, 1.0, 1e3, &[("kg", 1)]),
    (&["s"], Prefixes::All, 1.0, 1.0, &[("s", 1)]),
    (&["A"], Prefixes::All, 1.0, 1.0, &[("A", 1)]),
    (&["K"], Prefixes::All, 1.0, 1.0, &[("K", 1)]),
    (&["mol"], Prefixes::All, 1.0, 1.0, &[("mol", 1)]),
    (&["cd", "lm"], Prefixes::All, 1.0, 1.0, &[("cd", 1)]),
    (&["degC"], Prefixes::None, 1.0, 1.0, &[("degC", 1)]),
    (&["min"], Prefixes::None, 60.0, 1.0, &[("s", 1)]),
    (&["h"], Prefixes::None, 3600.0, 1.0, &[("s", 1)]),
    (&["day"], Prefixes::None, 86_400.0, 1.0, &[("s", 1)]),
    (&["week"], Prefixes::None, 604_800.0, 1.0, &[("s", 1)]),
    (&["yr"], Prefixes::Large, 31_557_600.0, 1.0, &[("s", 1)]),
    (&["t"], Prefixes::Large, 1e3, 1.0, &[("kg", 1)]),
    (&["L", "l"], Prefixes::All, 1.0, 1e3, &[("m", 3)]),
    (&["ha"], Prefixes::None, 1e4, 1.0, &[("m", 2)]),
    (&["Hz", "Bq"], Prefixes::All, 1.0, 1.0, &[("s", -1)]),
    (&["N"], Prefixes::All, 1.0, 1.0, &[("kg", 1), ("m", 1), ("s", -2)]),
    (&["Pa"], Prefixes::All, 1.0, 1.0, &[("kg", 1), ("m", -1), ("s", -2)]),
    (&["bar"], Prefixes::All, 1e5, 1.0, &[("kg", 1), ("m", -1), ("s", -2)]),
    (&["J"], Prefixes::All, 1.0, 1.0, &[("kg", 1), ("m", 2), ("s", -2)]),
    (&["Wh"], Prefixes::All, 3600.0, 1.0, &[("kg", 1), ("m", 2), ("s", -2)]),
    (&["W"], Prefixes::All, 1.0, 1.0, &[("kg", 1), ("m", 2), ("s", -3)]),
    (&["C"], Prefixes::All, 1.0, 1.0, &[("A", 1), ("s", 1)]),
    (&["V"], Prefixes::All, 1.0, 1.0, &[("kg", 1), ("m", 2), ("s", -3), ("A", -1)]),
    (&["ohm", "Ω"], Prefixes::All, 1.0, 1.0, &[("kg", 1), ("m", 2), ("s", -3), ("A", -2)]),
    (&["S"], Prefixes::All, 1.0, 1.0, &[("kg", -1), ("m", -2), ("s", 3), ("A", 2)]),
    (&["F"], Prefixes::All, 1.0, 1.0, &[("kg", -1), ("m", -2), ("s", 4), ("A", 2)]),
    (&["H"], Prefixes::All, 1.0, 1.0, &[("kg", 1), ("m", 2), ("s", -2), ("A", -2)]),
    (&["Wb"], Prefixes::All, 1.0, 1.0, &[("kg", 1), ("m", 2), ("s", -2), ("A", -1)]),
    (&["T"], Prefixes::All, 1.0, 1.0, &[("kg", 1), ("s", -2), ("A", -1)]),
    (&["Gy", "Sv"], Prefixes::All, 1.0, 1.0, &[("m", 2), ("s", -2)]),
    (&["lx"], Prefixes::All, 1.0, 1.0, &[("cd", 1), ("m", -2)]),
    (&["kat"], Prefixes::All, 1.0, 1.0, &[("mol", 1), ("s", -1)]),
    (&["rad", "sr"], Prefixes::All, 1.0, 1.0, &[]),
    (&["deg"], Prefixes::None, std::f64::consts::PI, 180.0, &[]),
    (&["%"], Prefixes::None, 1.0, 100.0, &[]),
    (&["ppm"], Prefixes::None, 1.0, 1e6, &[]),
    (&["ppb"], Prefixes::None, 1.0, 1e9, &[]),
];

#[rustfmt::skip]
const PREFIXES: &[(&str, i8)] = &[
    ("", 0), ("f", -15), ("p", -12), ("n", -9), ("u", -6), ("µ", -6), ("μ", -6), ("m", -3), ("c", -2), ("d", -1),
    ("da", 1), ("h", 2), ("k", 3), ("M", 6), ("G", 9), ("T", 12), ("P", 15), ("E", 18),
];

/// The names to offer where a unit is wanted.
pub fn common_units<'a>() -> impl Iterator<Item = &'a str> {
    let prefixed = ["kg", "mg", "km", "cm", "mm", "ms", "mL", "kW", "MW", "kWh", "MWh", "kPa", "MPa", "kJ", "MJ"];
    UNITS.iter().flat_map(|row| row.0).copied().chain(prefixed)
}

/// A built-in unit in base units: its factor, and such as `kg/s`, which is empty for a plain number.
pub fn size_of_unit(name: &str) -> Option<(f64, String)> {
    let mut table = UnitTable::default();
    let units = table.built_in(name)?;
    let bases = table.shown(&units).map(|_| table.in_base_units(&units));
    Some((table.scale(&units).apply(1.0), bases.unwrap_or_default()))
}

impl UnitTable {
    pub fn built_in(&mut self, name: &str) -> Option<Units> {
        if let Some(&known) = self.built_in.get(name) {
            return Some(Powers::of(Atom::Named(known)));
        }
        let (digits, &(_, _, times, over, bases)) = PREFIXES.iter().find_map(|&(prefix, digits)| {
            let rest = name.strip_prefix(prefix)?;
            let row = UNITS.iter().find(|row| row.0.contains(&rest))?;
            let large = row.1 == Prefixes::Large && matches!(digits, 3 | 6 | 9);
            (digits == 0 || row.1 == Prefixes::All || large).then_some((digits, row))
        })?;
        let scale = Scale { times, over }.by(Scale { times: 10.0, over: 1.0 }, digits.into());
        let dimension = bases.iter().fold(Dimension::ONE, |all, &(base, n)| all.times(&self.base(base), n.into()));
        let unit = self.add(name, scale, dimension);
        self.built_in.insert(name.into(), unit);
        Some(Powers::of(Atom::Named(unit)))
    }

    /// Whether the units are those of a duration.
    pub fn is_duration(&mut self, units: &Units) -> bool {
        self.built_in("s").is_some_and(|second| self.alike(units, &second))
    }

    /// Whether seconds are among their base units.
    pub fn involves_time(&mut self, units: &Units) -> bool {
        let factors = self.named_part(units);
        self.dimension_of(&factors).0.iter().any(|&(base, _)| self.bases[base] == "s")
    }
}
