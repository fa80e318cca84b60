//! Materials, and the qualities that are given in braces after one.
//!
//! An index of a quality is written out here: the text of its value is checked once for each slot.

use crate::checker::{Checker, ROOT, Stage};
use crate::declare::{Class, What};
use crate::expr::{joined, test};
use crate::failure::{Check, Failed, counted, error, refuse};
use crate::frame::{Frame, SlotType};
use crate::scope::{Binding, ScopeId};
use crate::types::{Ty, Typed};
use situa_diagnostics::Span;
use situa_model::*;
use situa_syntax::ast::{self, MemberKind, Name};
use std::collections::BTreeMap;
use std::rc::Rc;

/// The most qualities of a material, once their indices are written out.
const MAX_SLOTS: usize = 1000;

const PROPERTIES: [&str; 3] = ["spill", "lack", "content"];

pub struct MaterialDecl<'t> {
    pub name: &'t Name,
    pub qualities: &'t [ast::Quality],
    pub scope: ScopeId,
    pub stage: Stage<Rc<Material>>,
}

#[derive(Debug)]
pub struct Material {
    name: String,
    qualities: Vec<QualityInfo>,
    /// For each slot.
    defaults: Vec<f64>,
    pub limits: Vec<f64>,
}

#[derive(Debug)]
struct QualityInfo {
    name: Name,
    dims: Vec<Dim>,
    ty: Ty,
    slots: std::ops::Range<usize>,
}

/// One slot among those that some indices name.
struct Point {
    /// Among the slots of its quality.
    offset: usize,
    /// For each index, its value and the position of that in the range that is written, if one is.
    indices: Vec<(f64, Option<usize>)>,
}

impl Checker<'_> {
    pub fn material(&mut self, material: usize) -> Check<Rc<Material>> {
        let MaterialDecl { name, scope, .. } = self.materials[material];
        match &self.materials[material].stage {
            Stage::Done(known) => return Ok(known.clone()),
            Stage::Failed => return Err(Failed::REPORTED),
            Stage::Busy => {
                let message = format!("the qualities of `{}` depend on themselves", name.text);
                return refuse(name.span, message, "use numbers, params and tables for its defaults and limits");
            }
            Stage::Waiting => self.materials[material].stage = Stage::Busy,
        }
        let (checked, _) = self.in_frame(Frame::new(ROOT, scope), |this| this.check_material(material));
        self.materials[material].stage = self.conclude(checked.map(Rc::new));
        self.material(material)
    }

    fn check_material(&mut self, material: usize) -> Check<Material> {
        let MaterialDecl { name, qualities, scope, .. } = self.materials[material];
        if self.decl(self.scopes[scope].owner).rank > 0 {
            return refuse(name.span, "a material cannot stand in an indexed object", "declare it further out");
        }
        let mut all = Material { name: name.text.clone(), qualities: vec![], defaults: vec![], limits: vec![] };
        for quality in qualities {
            self.add_quality(&mut all, quality)?;
        }
        Ok(all)
    }

    fn add_quality(&mut self, material: &mut Material, quality: &ast::Quality) -> Check<()> {
        let ast::Binding { name, indices, value, span } = &quality.default;
        if PROPERTIES.contains(&name.text.as_str()) {
            let message = format!("a quality cannot be named `{}`, which places and flows have already", name.text);
            return refuse(name.span, message, "rename it");
        }
        let dims: Vec<_> = indices.iter().map(|index| self.dim(&index.range)).collect::<Check<_>>()?;
        let first = material.defaults.len();
        let size = dims.iter().fold(1_usize, |size, dim| size.saturating_mul(dim.len as usize));
        if size == 0 || size > MAX_SLOTS - first {
            let message = "a material has from 1 to 1,000 qualities, once their indices are written out";
            return refuse(*span, message, "change the range of this index");
        }
        let mut ty = None::<Ty>;
        for point in self.points(name, &dims, indices)? {
            let default = self.at_point(&dims, indices, &point, value)?;
            let ty = ty.get_or_insert(Ty::number(default.units.clone()));
            self.fit(&default, ty, "each default of a quality")?;
            let default = self.constant(&default.expr, "the default of a quality")?;
            let mut limit = f64::INFINITY;
            if let Some(written) = &quality.limit {
                let checked = self.at_point(&dims, indices, &point, written)?;
                self.fit(&checked, ty, &format!("the limit of `{}`", name.text))?;
                limit = self.constant(&checked.expr, "the limit of a quality")?;
                if limit < default.max(0.0) {
                    return refuse(written.span, "this limit is below the default, or below 0", "raise it");
                }
            }
            material.defaults.push(default);
            material.limits.push(limit);
        }
        let ty = ty.ok_or(Failed::REPORTED)?;
        material.qualities.push(QualityInfo { name: name.clone(), dims, ty, slots: first..first + size });
        Ok(())
    }

    /// The slots of a quality that some indices name. With none, it is all of them.
    fn points(&mut self, name: &Name, dims: &[Dim], indices: &[ast::Index]) -> Check<Vec<Point>> {
        if !indices.is_empty() && indices.len() != dims.len() {
            let has = if dims.is_empty() { "no index".into() } else { counted(dims.len(), "index", "indices") };
            let message = format!("`{}` has {has}, but is given {}", name.text, indices.len());
            return refuse(name.span, message, "write it as in the material");
        }
        let mut points = vec![Point { offset: 0, indices: vec![] }];
        for (position, &dim) in dims.iter().enumerate() {
            let (named, is_range) = match indices.get(position) {
                Some(index) => self.part_of_dim(name, dim, index)?,
                None => (dim, true),
            };
            let longer = |point: &Point, at: u32| Point {
                offset: point.offset * dim.len as usize + (named.first - dim.first) as usize + at as usize,
                indices: [
                    &point.indices[..],
                    &[((named.first + i64::from(at)) as f64, is_range.then_some(at as usize))],
                ]
                .concat(),
            };
            points = points.iter().flat_map(|point| (0..named.len).map(move |at| longer(point, at))).collect();
        }
        Ok(points)
    }

    /// The values that an index names, and whether it is written as a range.
    fn part_of_dim(&mut self, name: &Name, dim: Dim, index: &ast::Index) -> Check<(Dim, bool)> {
        let is_range = match &index.range.kind {
            ast::ExprKind::Range { .. } => true,
            ast::ExprKind::Path(path) if matches!(self.peek(path), Some(Binding::Enum(_))) => true,
            _ => index.name.is_some(),
        };
        let what = format!("this index of `{}`", name.text);
        let named = if is_range {
            let named = self.dim(&index.range)?;
            self.fit_sort(Ty::of_index(named).sort, Ty::of_index(dim).sort, index.span, &what)?;
            named
        } else {
            let value = self.expect(&index.range, &Ty::of_index(dim), &what)?;
            let value = self.constant(&value, &what)?;
            crate::dims::dim_between(value, value, Ty::of_index(dim).sort, index.span)?
        };
        if named.first < dim.first || named.last() > dim.last() {
            let message = format!("`{}` has only the indices {}..{}", name.text, dim.first, dim.last());
            return refuse(index.span, message, "keep within them");
        }
        Ok((named, is_range))
    }

    /// A value in one slot, with the names of its indices bound. Of a list, it is the item for that slot.
    fn at_point(&mut self, dims: &[Dim], indices: &[ast::Index], point: &Point, value: &ast::Expr) -> Check<Typed> {
        let mut item = value;
        for (dim, &(_, position)) in dims.iter().zip(&point.indices) {
            if let (ast::ExprKind::List(items), Some(position)) = (&item.kind, position) {
                if items.len() != dim.len as usize {
                    let message = format!("the index has {} values, but this list has {}", dim.len, items.len());
                    return refuse(item.span, message, "give one value for each");
                }
                item = &items[position];
            }
        }
        self.nested(|this| {
            for ((index, &dim), &(at, _)) in indices.iter().zip(dims).zip(&point.indices) {
                if let Some(name) = &index.name {
                    let local = this.frame.declare(name, SlotType::Known(Ty::of_index(dim)));
                    let constant = Ty::of_index(dim).constant(at, name.span).expr;
                    let slot = this.frame.slot(local);
                    slot.value = Some(at);
                    slot.range = Some((constant.clone(), constant));
                }
            }
            this.number(item)
        })
    }

    fn quality_named<'m>(&self, material: &'m Material, name: &Name) -> Check<&'m QualityInfo> {
        let found = material.qualities.iter().find(|quality| quality.name.text == name.text);
        found.inspect(|quality| self.note_use(name, quality.name.span)).ok_or_else(|| {
            let unknown = error(name.span, format!("`{}` has no quality `{}`", material.name, name.text));
            unknown.suggest(&name.text, material.qualities.iter().map(|quality| quality.name.text.as_str())).into()
        })
    }

    /// The slots that a quality with some indices stands for.
    pub fn slots_named(&mut self, material: &Material, name: &Name, indices: &[ast::Index]) -> Check<Vec<usize>> {
        let quality = self.quality_named(material, name)?;
        Ok(self.points(name, &quality.dims, indices)?.iter().map(|point| quality.slots.start + point.offset).collect())
    }

    /// The value for each slot that is given one.
    pub fn qualities_given<'b>(
        &mut self,
        material: &Material,
        bindings: impl IntoIterator<Item = &'b ast::Binding>,
    ) -> Check<BTreeMap<usize, Expr>> {
        let mut given = BTreeMap::new();
        for ast::Binding { name, indices, value, span } in bindings {
            let quality = self.quality_named(material, name)?;
            for point in self.points(name, &quality.dims, indices)? {
                let value = self.at_point(&quality.dims, indices, &point, value)?;
                self.fit(&value, &quality.ty, &format!("`{}`", name.text))?;
                if given.insert(quality.slots.start + point.offset, value.expr).is_some() {
                    return refuse(*span, format!("`{}` is given twice", name.text), "keep one of them");
                }
            }
        }
        Ok(given)
    }

    /// The material that a name stands for, which counts as a use of it.
    pub fn material_named(&mut self, name: &Name) -> Check<Option<usize>> {
        let Some(Binding::Material(material)) = self.innermost(name) else { return Ok(None) };
        self.lookup(crate::scope::Space::Value, name).map(|_| Some(material))
    }

    /// Such as "`Water`" or "no material".
    pub fn describe_material(&self, material: Option<usize>) -> String {
        material.map_or("no material".into(), |material| format!("`{}`", self.materials[material].name.text))
    }

    /// The `150 t` of `150 t of Ore`.
    pub fn amount_made<'m>(&self, make: &'m ast::Make) -> Check<&'m ast::Expr> {
        let hint = format!("write it like `10 t of {} {{ ... }}`", make.entity.text);
        make.count.as_ref().map_or_else(|| refuse(make.span, "the amount of this material is missing", hint), Ok)
    }

    /// What `put 150 t of Ore { grade = 1.2% }` puts into a place.
    pub fn parcel(&mut self, make: &ast::Make, material: usize, place: Option<MemberId>, into: Span) -> Check<Typed> {
        let held = place.and_then(|place| *self.stores.get(&place)?);
        if held != Some(material) {
            let (name, held) = (&make.entity.text, self.describe_material(held));
            let message = format!("this is `{name}`, but `{}` holds {held}", self.quote(into));
            return refuse(make.span, message, format!("declare the place like `place p = 0 t of {name}`"));
        }
        let material = self.material(material)?;
        let amount = self.number(self.amount_made(make)?)?;
        let mut given = self.qualities_given(&material, &make.attributes)?;
        let slots = material.defaults.iter().enumerate();
        let qualities = slots.map(|(slot, &default)| given.remove(&slot).unwrap_or(Expr::number(default, make.span)));
        Ok(amount.ty().of(ExprKind::Parcel(Box::new(amount.expr), qualities.collect()), make.span))
    }

    /// A quality of the place or the flow that the member lies in.
    pub fn quality(&mut self, material: usize, position: usize) -> Check<Kind> {
        let (host, material) = (self.frame.host, self.material(material)?);
        let quality = &material.qualities[position];
        self.decl_mut(host).ty = Some(quality.ty.clone());
        self.decl_mut(host).shown = self.units.as_written(&quality.ty.units);
        if self.decl(host).class == Class::Carried {
            return Ok(Kind::Carried);
        }
        let (place, span) = (self.model[host].parent.ok_or(Failed::REPORTED)?, self.model[host].span);
        let bindings = match self.decl(place).what {
            What::Member(MemberKind::Place(place)) => match &place.initial {
                Some(ast::Content::Make(make)) => &make.attributes[..],
                _ => &[],
            },
            _ => &[],
        };
        // The first quality answers for the names that are none.
        let is_known = |name: &str| material.qualities.iter().any(|quality| quality.name.text == name);
        let own =
            bindings.iter().filter(|it| it.name.text == quality.name.text || position == 0 && !is_known(&it.name.text));
        let mut given = self.in_scope(self.decl(place).scope, |this| this.qualities_given(&material, own))?;
        let mut value = |slot| given.remove(&slot).unwrap_or(Expr::number(material.defaults[slot], span));
        let otherwise = value(quality.slots.end - 1);
        let indices = self.own_instance(host, span)?.indices.split_off(self.decl(place).rank);
        let points = self.points(&Name { span, ..quality.name.clone() }, &quality.dims, &[])?;
        let arms = points[..points.len() - 1].iter().filter_map(|point| {
            let tests =
                indices.iter().zip(&point.indices).map(|(index, at)| test(index.clone(), Comparison::Equal, at.0));
            Some((joined(tests.collect(), ExprKind::And)?, value(quality.slots.start + point.offset)))
        });
        let arms: Vec<_> = arms.collect();
        let initial =
            if arms.is_empty() { otherwise } else { Ty::PLAIN.of(ExprKind::If(arms, Box::new(otherwise)), span).expr };
        let [defaults, limits] = [&material.defaults, &material.limits].map(|all| all[quality.slots.clone()].to_vec());
        Ok(Kind::Quality(Box::new(Quality { initial, defaults, limits })))
    }
}
