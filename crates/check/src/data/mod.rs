//! Outside data: the arguments of `read`, and the enums and samples that come from a column.

mod cache;
mod cell;
mod columns;
mod outside;
mod rows;
mod series;
mod table;

pub use cache::Sheets;
pub use cell::looks_like_serial_date;

use crate::checker::Checker;
use crate::declare::Class;
use crate::expr::call::match_arguments;
use crate::failure::{Check, Failed, error, refuse};
use crate::types::{Ty, Typed};
use crate::units::{Scale, Units};
use situa_data::{Options, Sheet, Timekeeping, show_offset};
use situa_diagnostics::{Diagnostic, Span};
use situa_model::{Dim, EnumId, Expr, MemberId};
use situa_syntax::ast;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

#[derive(Default)]
pub struct Data {
    sheets: HashMap<cache::SheetKey, (Rc<Sheet>, Span)>,
    /// The enums whose values come from a column that repeats them, with its `read`.
    pub unordered: HashMap<EnumId, Span>,
    /// The table that each `read` in an `empirical` has become.
    samples: HashMap<Span, MemberId>,
    pub rows: HashMap<MemberId, crate::rows::Rows>,
    pub curve_arguments: HashMap<MemberId, Ty>,
    /// The series that come from files, and those that an expression reads.
    pub from_files: Vec<MemberId>,
    pub series_read: HashSet<MemberId>,
    /// Attributes whose unit was still unknown when a file's numbers were taken to be plain.
    taken_as_plain: Vec<(String, Units, Span)>,
}

impl Data {
    /// The least offset of each column that has offsets, with the first `read` of such a column.
    pub fn offsets(&self) -> BTreeMap<i32, Span> {
        let mut offsets = BTreeMap::new();
        for (sheet, span) in self.sheets.values() {
            for offset in sheet.offsets() {
                offsets.entry(offset).and_modify(|first: &mut Span| *first = (*span).min(*first)).or_insert(*span);
            }
        }
        offsets
    }

    pub fn note_read(&mut self, member: MemberId, class: Class) {
        if class == Class::Series {
            self.series_read.insert(member);
        }
    }
}

/// A call of `read`.
struct Reading<'a> {
    span: Span,
    path: PathBuf,
    options: Options,
    /// The arguments that only some readers take, in the order that they were asked for.
    extra: Vec<Option<&'a ast::Expr>>,
}

pub fn as_read(source: &ast::Expr) -> Option<&ast::Call> {
    match &source.kind {
        ast::ExprKind::Call(call) if call.callee.as_name().is_some_and(|name| name.text == "read") => Some(call),
        _ => None,
    }
}

fn text(value: &ast::Expr) -> Check<&str> {
    match &value.kind {
        ast::ExprKind::Text(text) => Ok(text),
        _ => refuse(value.span, "this must be a text", "put it in double quotes"),
    }
}

impl Reading<'_> {
    /// Points a reader's message at this call.
    fn blame<T>(&self, result: Result<T, Diagnostic>) -> Check<T> {
        result.map_err(|error| error.at(self.span).into())
    }

    fn text(&self, position: usize) -> Check<Option<&str>> {
        self.extra[position].map(text).transpose()
    }
}

impl Checker<'_> {
    fn reading<'a>(&mut self, source: &'a ast::Expr, extra: &[&str]) -> Check<Reading<'a>> {
        let Some(call) = as_read(source) else {
            return refuse(
                source.span,
                "this must be read from a file",
                "write it like `read(\"data.csv\", column = \"name\")`",
            );
        };
        let names = [&["file"], extra, &Options::NAMES].concat();
        let mut given = match_arguments(call, &names)?;
        let Some(file) = given.remove(0) else {
            return refuse(call.span, "`read` needs a file", "write `read(\"data.csv\")`");
        };
        let mut options = Options::default();
        for (name, value) in Options::NAMES.into_iter().zip(given.split_off(extra.len())) {
            value.iter().try_for_each(|value| {
                options.set(name, text(value)?).map_err(|error| Failed::from(error.at(value.span)))
            })?;
        }
        let file = text(file)?;
        let path = self.texts.get(call.span.file.0 as usize).map_or(file.into(), |text| text.folder.join(file));
        Ok(Reading { span: call.span, path, options, extra: given })
    }

    /// `columns` are the names that will be asked for.
    fn sheet<'a>(&mut self, reading: &Reading, columns: impl IntoIterator<Item = &'a str>) -> Check<Rc<Sheet>> {
        let options = Options { columns: columns.into_iter().map(String::from).collect(), ..reading.options.clone() };
        let key = (crate::load::plain(&reading.path), options);
        if let Some((known, _)) = self.data.sheets.get(&key) {
            return Ok(known.clone());
        }
        let bytes = reading.blame(self.library.bytes(&reading.path))?;
        let sheet = match self.library.sheets.take(&key, &bytes) {
            Some(kept) => kept,
            None => reading.blame(Sheet::read(&reading.path.display().to_string(), &bytes, &key.1))?,
        };
        let zone = self.model.clock.zone.as_ref().map(|zone| Timekeeping::Zone(zone.rules.clone()));
        let sheet = Rc::new(sheet.keeping(zone.unwrap_or(Timekeeping::Offset(self.model.clock.offset))));
        self.data.sheets.insert(key, (sheet.clone(), reading.span));
        Ok(sheet)
    }

    /// For the next check, once this one has read all.
    pub fn take_sheets(&mut self) -> Sheets {
        let library = &mut self.library;
        let with_bytes = |(key, (sheet, _)): (cache::SheetKey, _)| {
            let bytes = library.bytes(&key.0).ok()?;
            Some((key, bytes, Rc::into_inner(sheet)?))
        };
        let read = self.data.sheets.drain().filter_map(with_bytes).collect();
        self.library.sheets.keep(read);
        std::mem::take(&mut self.library.sheets)
    }

    fn warn_at(&mut self, reading: &Reading, warning: Option<Diagnostic>) {
        self.diagnostics.extend(warning.map(|warning| warning.at(reading.span)));
    }

    pub fn enum_from_file(&mut self, name: &ast::Name, source: &ast::Expr) -> Check<EnumId> {
        let reading = self.reading(source, &["column"])?;
        let column = reading.text(0)?.unwrap_or(&name.text);
        let sheet = self.sheet(&reading, [column])?;
        let values = reading.blame(sheet.distinct(column))?;
        let cells = reading.blame(sheet.column(column).and_then(|column| column.texts()))?;
        let id = self.add_enum(name.text.clone(), values.iter().map(|(value, _)| value.to_string()));
        if cells.iter().filter(|cell| cell.value.is_some()).count() > values.len() && !self.has_results {
            self.data.unordered.insert(id, reading.span);
        }
        Ok(id)
    }

    pub fn sample_from_file(&mut self, source: &ast::Expr) -> Check<MemberId> {
        if let Some(&known) = self.data.samples.get(&source.span) {
            return Ok(known);
        }
        let reading = self.reading(source, &["column"])?;
        let column = reading.text(0)?;
        let sample = reading.blame(self.sheet(&reading, column)?.sample(column))?;
        self.warn_at(&reading, sample.warning);
        let dims = vec![Dim { first: 1, len: sample.values.len() as u32, names: None }];
        let table = self.add_table(&self.quote(source.span), Ty::PLAIN, dims, sample.values, source.span);
        self.data.samples.insert(source.span, table);
        Ok(table)
    }

    /// The unit after `in` of the member that is being checked, in which it is then shown.
    fn declared_unit(&mut self, unit: Option<&ast::Unit>) -> Check<Option<Units>> {
        let Some(unit) = unit else { return Ok(None) };
        let (units, host) = (self.written_units(unit)?, self.frame.host);
        self.decl_mut(host).shown = self.unit_to_show(unit, &units);
        Ok(Some(units))
    }

    /// What a file's numbers are multiplied by, and whether they are in percent.
    fn file_scale(&mut self, units: &Units) -> (Scale, bool) {
        (self.units.scale(units), self.units.as_written(units).is_some_and(|unit| unit.name == "%"))
    }

    /// A value written in the model. A bare number is in the unit that the member declares, if it declares one.
    fn datum(&mut self, written: &ast::Expr, declared: Option<&Units>, ty: &mut Option<Ty>) -> Check<Expr> {
        let mut value = self.expr(written, ty.as_ref().map(|ty| ty.sort))?;
        self.storable(&value, "a value here")?;
        let unsigned = if let ast::ExprKind::Negate(inner) = &written.kind { inner } else { written };
        if let (Some(units), ast::ExprKind::Number { unit: None, .. }) = (declared, &unsigned.kind) {
            let scaled = value.expr.as_constant().map(|number| self.units.scale(units).apply(number));
            let Some(scaled) = scaled.filter(|scaled| scaled.is_finite()) else {
                return refuse(written.span, "in base units, this is beyond the range of numbers", "check its digits");
            };
            value = Ty::number(units.clone()).constant(scaled, written.span);
        } else if let Some(units) = declared
            && is_bare_arithmetic(written)
            && self.units.shown(units).is_none()
            && let Some(unit) = self.units.as_written(units).filter(|unit| unit.scale != 1.0)
        {
            let message = format!("a bare number here is in {}, but a calculation is not", unit.name);
            return refuse(written.span, message, format!("write the unit into it, as in `100 {} / 3`", unit.name));
        }
        let ty = ty.get_or_insert_with(|| declared.cloned().map_or(value.ty(), Ty::number));
        self.fit(&value, ty, "each value here")?;
        self.fix(&value.expr, "each value of a table, a series or a curve")?;
        Ok(value.expr)
    }

    fn settle_as(&mut self, ty: Ty, span: Span) -> Check<()> {
        self.settle(&Typed { expr: Expr { ty: ty.sort, ..Expr::number(0.0, span) }, units: ty.units })
    }

    /// What can be judged only once all units, and the length of the run, are known.
    pub fn finish_data(&mut self) {
        for (name, units, span) in std::mem::take(&mut self.data.taken_as_plain) {
            if let Some(unit) = self.units.shown(&units) {
                self.diagnostics.push(unclear_unit(&name, &unit.name, span));
            }
        }
        let mut offsets = self.data.offsets().into_iter();
        if let (Some((least, _)), Some((other, span))) = (offsets.next(), offsets.next()) {
            let [least, other] = [least, other].map(show_offset);
            let message =
                format!("the model's calendar is at UTC{least}, the least offset in its files, and not at {other}");
            let hint = "say where the model is, with `zone \"Europe/Berlin\"` or the like after its start";
            self.diagnostics.push(Diagnostic::warning(message).at(span).hint(hint));
        }
        self.share_resampled_years();
        for series in self.data.from_files.clone() {
            let covered = self.check_coverage(series);
            self.report(covered);
        }
    }
}

fn unclear_unit(column: &str, likely: &str, span: Span) -> situa_diagnostics::Diagnostic {
    error(span, format!("the entity does not say in which unit the column `{column}` is"))
        .hint(format!("declare the attribute like `{column}: {likely}`"))
}

/// Whether it is made of numbers alone, none with a unit.
fn is_bare_arithmetic(written: &ast::Expr) -> bool {
    crate::deeper(|| match &written.kind {
        ast::ExprKind::Number { unit, .. } => unit.is_none(),
        ast::ExprKind::Negate(inner) => is_bare_arithmetic(inner),
        ast::ExprKind::Power { base, exponent } => is_bare_arithmetic(base) && is_bare_arithmetic(exponent),
        ast::ExprKind::Chain { first, rest } => {
            is_bare_arithmetic(first) && rest.iter().all(|(_, it)| is_bare_arithmetic(it))
        }
        _ => false,
    })
}
