//! A file's cells as the model's values.

use super::Reading;
use crate::calendar::DAY;
use crate::checker::Checker;
use crate::types::Ty;
use crate::units::Scale;
use situa_data::{Kind, Sheet, Value, seconds};
use situa_diagnostics::Diagnostic;
use situa_model::{Clock, Enum, Type};

/// What a spreadsheet counts on 1 January 1970.
const SERIAL_OF_1970: f64 = 25_569.0;

/// Dates that have lost their format are numbers. A time looks so if, as a date, it lies within a year of the start.
pub fn looks_like_serial_date(clock: &Clock, time: f64) -> bool {
    let start = clock.origin().map(|origin| seconds(origin) / DAY + SERIAL_OF_1970);
    start.is_some_and(|start| start > 10_000.0 && (time - start).abs() <= 366.0)
}

impl Checker<'_> {
    /// What a column must hold to give values of this type.
    pub(super) fn column_kind(&mut self, ty: &Ty) -> Kind {
        match ty.sort {
            Type::Bool => Kind::Boolean,
            Type::Enum(_) => Kind::Text,
            _ if self.file_scale(&ty.units).1 => Kind::Percent,
            _ if self.units.is_duration(&ty.units) => Kind::Time,
            _ => Kind::Number,
        }
    }

    /// A column of times is judged by its earliest.
    pub(super) fn refuse_serial_dates<'v>(&mut self, reading: &Reading, times: impl Iterator<Item = Value<'v>>) {
        let numbers = times.filter_map(|time| if let Value::Number(number) = time { Some(number) } else { None });
        if let Some(least) = numbers.reduce(f64::min)
            && looks_like_serial_date(&self.model.clock, least)
            && !self.has_results
        {
            let error = Diagnostic::error(format!("the time {least} looks like a spreadsheet's serial date"))
                .hint("if the column holds dates, format it as dates and save the file again")
                .hint("if it holds lengths of time, write them as hours and minutes, such as 767:15");
            self.diagnostics.push(error.at(reading.span));
        }
    }

    /// A cell as a number in base units. A text is a value of an enum, and a date is a moment of the run.
    pub(super) fn cell_value(
        &self,
        sheet: &Sheet,
        row: u32,
        cell: Value,
        sort: Type,
        scale: Scale,
    ) -> Result<f64, Diagnostic> {
        match (cell, sort) {
            (Value::Number(number), _) => Some(scale.apply(number))
                .filter(|scaled| scaled.is_finite())
                .ok_or_else(|| sheet.error(row, format!("{number:e} is too large in base units"))),
            (Value::Date(date), _) => self.model.clock.origin().map(|origin| seconds(date - origin)).ok_or_else(|| {
                let hint = "give the model a start, with a line such as `time in day from 2026-01-01`";
                sheet.error(row, "a date needs a calendar").hint(hint)
            }),
            (Value::Duration(time), _) => Ok(seconds(time)),
            (Value::Boolean(flag), _) => Ok(flag.into()),
            (Value::Text(text), Type::Enum(names)) => {
                let Enum { name, values } = &self.model[names];
                let in_any_case = || {
                    let text = text.to_lowercase();
                    let mut alike = (0..values.len()).filter(|&at| values[at].to_lowercase() == text);
                    alike.next().filter(|_| alike.next().is_none())
                };
                let position = self.positions[names.0 as usize].get(text).copied().or_else(in_any_case);
                position.map(|at| at as f64).ok_or_else(|| {
                    sheet
                        .error(row, format!("`{text}` is no value of `{name}`"))
                        .suggest(text, values.iter().map(String::as_str))
                })
            }
            (Value::Text(text), _) => Err(sheet.error(row, format!("`{text}` is no number"))),
        }
    }
}
