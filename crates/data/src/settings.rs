//! Files of names and values, such as this morning's readings or the points of a sweep.

use std::collections::HashMap;

use jiff::{SignedDuration, civil};
use situa_diagnostics::Diagnostic;

use crate::date::{self, SECOND};
use crate::number::is_digits;
use crate::{Column, DateOrder, Field, Kind, Options, Sheet, seconds};

/// A number that lacks any other unit is refused by the model. Without one of these it would be taken, and be wrong.
const SILENT_UNITS: [&str; 22] = [
    "%", "ms", "s", "sec", "second", "seconds", "min", "mins", "minute", "minutes", "h", "hr", "hour", "hours", "d",
    "day", "days", "week", "weeks", "yr", "year", "years",
];

/// A row of the file.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pub row: u32,
    pub name: String,
    /// As a model would write it, with its unit.
    pub value: String,
}

/// Reads a file with the columns `name` and `value`, and perhaps `unit`. It has at least one row, and no name twice.
pub fn read_settings(file_name: &str, bytes: &[u8]) -> Result<Vec<Setting>, Diagnostic> {
    let columns = ["name", "value", "unit"].map(String::from).into();
    let options = Options { columns, rows_are_names: true, ..Options::default() };
    let sheet = Sheet::read(file_name, bytes, &options)?;
    let text = |name, required| Field { name, kind: Kind::Text, required };
    let units = ["unit", "units"].into_iter().find(|name| sheet.has_column(name));
    let records = sheet.records(&[text("name", true), text("value", true), text(units.unwrap_or("unit"), false)])?;
    if units.is_none() {
        refuse_units_elsewhere(&sheet)?;
    }
    let values = sheet.column("value")?;
    let numbers = values.numbers_among_texts()?;
    values.blanks(&values.texts()?)?;
    let mut rows = HashMap::new();
    let mut settings = Vec::new();
    for (index, (record, number)) in records.iter().zip(numbers).enumerate() {
        let [name, value, unit] = [0, 1, 2].map(|field| match record.values[field] {
            Some(crate::Value::Text(text)) => text,
            _ => "",
        });
        if let Some(first) = rows.insert(name.replace([' ', '`'], ""), record.row) {
            let error = sheet.error(record.row, format!("`{name}` has a value in row {first} already"));
            return Err(error.hint("keep one of the two rows"));
        }
        let spelled = unit.replace('²', "^2").replace('³', "^3").replace("°C", "degC").replace('·', "*");
        let unit = spelled.as_str();
        let value = match (number, unit) {
            (Some(number), "" | "-" | "1" | "%") if number.percent => format!("{}%", number.shown),
            (Some(number), "" | "-" | "1") => number.value.to_string(),
            (Some(number), _) if !number.percent => match unit.strip_prefix("1/").or(unit.strip_prefix('/')) {
                Some(inverse) => format!("{} per {inverse}", number.value),
                None => format!("{} {unit}", number.value),
            },
            (None, "" | "-" | "h") if let Some(length) = date::duration(value) => format!("{} s", seconds(length)),
            (None, _) if is_date(value) => moment(value).ok_or_else(|| unclear_date(values, index))?,
            (None, "" | "-") => truth(value).unwrap_or(value).into(),
            _ => return Err(not_in_unit(values, index, unit)),
        };
        settings.push(Setting { row: record.row, name: name.into(), value });
    }
    Ok(settings)
}

/// Reads a file with a column for each of some `names`. Gives each column's name, and its values as a model would write
/// them. No cell is blank.
pub fn read_points(
    file_name: &str,
    bytes: &[u8],
    names: Vec<String>,
) -> Result<Vec<(String, Vec<String>)>, Diagnostic> {
    let sheet =
        Sheet::read(file_name, bytes, &Options { columns: names.clone(), rows_are_names: true, ..Options::default() })?;
    let read = |column: Column| {
        let cells = column.texts()?;
        column.blanks(&cells)?;
        let each = cells.into_iter().zip(column.numbers_among_texts()?).enumerate();
        let values = each.map(|(index, (cell, number))| match (number, cell.value) {
            (Some(number), _) if number.percent => Ok(format!("{}%", number.shown)),
            (Some(number), _) => Ok(number.value.to_string()),
            (None, Some(text)) if let Some(length) = date::duration(text) => Ok(format!("{} s", seconds(length))),
            (None, Some(text)) if is_date(text) => moment(text).ok_or_else(|| unclear_date(column, index)),
            (None, Some(text)) => Ok(truth(text).unwrap_or(text).into()),
            (None, None) => Err(column
                .error(index, format!("column `{}` is blank here", column.name()))
                .hint("give each point a value in each column")),
        });
        let spelled = |name: &&String| crate::header::key(name) == crate::header::key(column.name());
        let name = names.iter().find(|name| *name == column.name()).or_else(|| names.iter().find(spelled));
        Ok((name.map_or(column.name(), String::as_str).into(), values.collect::<Result<_, _>>()?))
    };
    sheet.columns().map(read).collect()
}

fn unclear_date(values: Column, index: usize) -> Diagnostic {
    let error = values.error(index, format!("{} is not clearly one local date", values.quote(index)));
    error.hint("write it like 2026-03-01 or 2026-03-01 06:30")
}

fn refuse_units_elsewhere(sheet: &Sheet) -> Result<(), Diagnostic> {
    let own = [sheet.column("name")?.place(), sheet.column("value")?.place()];
    for column in sheet.columns().filter(|column| !own.contains(&column.place())) {
        let is_unit = |text: &str| SILENT_UNITS.contains(&text.to_lowercase().as_str());
        if let Some((index, _)) = column.contents().find(|(_, cell)| is_unit(cell.text)) {
            let message = format!("{} in column `{}` looks like a unit", column.quote(index), column.name());
            return Err(column.error(index, message).hint("name the column `unit`, or add a column of that name"));
        }
    }
    Ok(())
}

/// Such as `01/02/2026`, which the language would take for a quotient. `1/3600` is one, and no month.
fn is_date(text: &str) -> bool {
    let parts: Vec<_> = text.split(['/', '-', '.']).collect();
    let is_three_numbers = parts.len() == 3 && parts.iter().all(|part| !part.is_empty() && is_digits(part));
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    is_three_numbers || words.count() >= 3 && date::stamp(text).is_some()
}

/// As the language writes it. None if the order of its parts or its century is open, or it has an offset.
fn moment(text: &str) -> Option<String> {
    let stamp = date::stamp(text).filter(|stamp| stamp.offset.is_none() && stamp.short_year.is_none())?;
    let time = match [DateOrder::DayFirst, DateOrder::MonthFirst].map(|order| stamp.nanoseconds(order)) {
        [Some(one), Some(other)] if one != other => return None,
        [one, other] => one.or(other)?,
    };
    let whole = SignedDuration::from_secs(time.div_euclid(SECOND) as i64);
    let whole = civil::date(1970, 1, 1).at(0, 0, 0, 0).checked_add(whole).ok()?.to_string();
    let whole = whole.trim_end_matches("T00:00:00");
    Some(match time.rem_euclid(SECOND) {
        0 => whole.into(),
        rest => format!("{whole} + {} s", seconds(rest)),
    })
}

/// As spreadsheets write it. Words such as `yes` may be values of an enum.
fn truth(text: &str) -> Option<&'static str> {
    match text.to_lowercase().as_str() {
        "true" | "wahr" | "vrai" | "verdadero" | "истина" => Some("true"),
        "false" | "falsch" | "faux" | "falso" | "ложь" => Some("false"),
        _ => None,
    }
}

fn not_in_unit(values: Column, index: usize, unit: &str) -> Diagnostic {
    let error =
        values.error(index, format!("{} is no plain number, but the row has the unit `{unit}`", values.quote(index)));
    error.hint("write the number alone, or leave the unit blank")
}
