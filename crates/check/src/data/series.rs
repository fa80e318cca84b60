//! Series and curves.

use super::{Reading, as_read, text};
use crate::checker::Checker;
use crate::constant::has_variables;
use crate::failure::{Check, Failed, error, refuse};
use crate::types::Ty;
use crate::units::Units;
use situa_data::{Axis, Blanks, Pick, seconds};
use situa_diagnostics::Span;
use situa_model::*;
use situa_numerics::spline::{Approx, Interpolant};
use situa_syntax::ast::{self, BeyondKind};
use std::sync::Arc;

/// Arguments and values, in base units.
pub type Points = (Vec<f64>, Vec<f64>);

/// How the times of a series are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    Numbers,
    /// Like `08:00`.
    ClockTimes,
    Dates,
}

impl Checker<'_> {
    pub fn series(&mut self, data: &ast::Data) -> Check<Kind> {
        let (host, span) = (self.frame.host, data.source.span);
        let declared = self.declared_unit(data.unit.as_ref())?;
        let (all, notation, file) = match as_read(&data.source) {
            Some(_) => {
                let reading = self.reading(&data.source, &["column", "time", "blanks"])?;
                let holds = data.approx.is_some_and(|approx| approx.kind == ast::ApproxKind::Hold);
                let (all, notation) = self.series_from_file(&reading, declared.unwrap_or(Units::ONE), holds)?;
                self.data.from_files.push(host);
                (all, notation, Some(reading.path))
            }
            None => {
                let all = self.written_points(&data.source, declared.as_ref(), &mut Some(self.time()))?;
                (all, notation(&data.source), None)
            }
        };
        let Some(approx) = data.approx else {
            let hint = "add `approx hold` for steps, `approx linear`, or `approx spline 3`";
            return refuse(self.model[host].span, "a series must say how it is read between its points", hint);
        };
        let mut series = vec![];
        for (times, values) in all {
            // On the clock, as every other moment is.
            let clock = &self.model.clock;
            let on_clock = |time: f64| {
                if clock.ticks(time).unsigned_abs() <= clock.horizon as u64 {
                    clock.time(clock.ticks(time))
                } else {
                    time
                }
            };
            let mut points = (times.into_iter().map(on_clock).collect(), values);
            let mut curve = interpolant(&points, approx.kind, span)?;
            let beyond = match (&data.beyond, &file) {
                (None, Some(file)) => Beyond::Refuse { file: file.display().to_string() },
                (None, None) | (Some(ast::Beyond { kind: BeyondKind::Extend, .. }), _) => Beyond::Keep,
                (Some(ast::Beyond { kind: BeyondKind::Repeat(period), span }), _) => {
                    let beyond = self.repeat(&mut points, notation, period.as_ref(), approx.kind, *span)?;
                    if matches!(beyond, Beyond::Daily { .. }) {
                        curve = interpolant(&points, approx.kind, *span)?;
                    }
                    beyond
                }
                (Some(ast::Beyond { kind: BeyondKind::ResampleYear(month), span }), file) => {
                    let key = file.as_ref().map_or(self.model[host].key, |file| self.key_of_file(file));
                    self.resample(&points.0, month.as_ref(), key, *span)?
                }
            };
            series.push(Series { points: curve, beyond });
        }
        Ok(Kind::Series(series))
    }

    /// From the path as the model's own file would write it, so that it does not depend on where the model lies.
    fn key_of_file(&self, file: &std::path::Path) -> u64 {
        let relative = crate::load::plain(file.strip_prefix(&self.texts[0].folder).unwrap_or(file));
        let parts: Vec<_> = relative.iter().map(|part| part.to_string_lossy()).collect();
        situa_numerics::random::key(&parts.join("/"))
    }

    /// Refuses a run that would leave the data of a file. A series that is only fitted to need not cover it.
    pub(super) fn check_coverage(&mut self, member: MemberId) -> Check<()> {
        let (clock, until) = (&self.model.clock, self.model.experiment.until.unwrap_or(0.0));
        let Member { kind: Kind::Series(all), name, span, .. } = &mut self.model.members[member.0 as usize] else {
            return Ok(());
        };
        for series in all {
            let (Beyond::Refuse { file }, breaks) = (&series.beyond, series.points.breaks()) else { continue };
            let (first, last) = (clock.ticks(breaks[0]), clock.ticks(breaks[breaks.len() - 1]));
            if !self.data.series_read.contains(&member) {
                series.beyond = Beyond::Keep;
            } else if first > 0 || last < clock.ticks(until) {
                let outside = error(*span, format!("the run would leave the data of `{name}` in {file}"));
                Err(outside
                    .note(format!("the data lasts from {} to {}", clock.show(first), clock.show(last)))
                    .note(format!("the run lasts from {} to {}", clock.show(0), clock.show(clock.ticks(until))))
                    .hint("keep the run within the data, or add `extend`, `repeat` or `resample year` to the series"))?;
            }
        }
        Ok(())
    }

    /// The column of each instance, or one for all. An index that runs over an enum names a column by its value.
    fn columns(&mut self, column: Option<&ast::Expr>) -> Check<Vec<Option<String>>> {
        let Some(written) = column else { return Ok(vec![None]) };
        if let ast::ExprKind::Path(_) = written.kind
            && let Ok(Expr { ty: Type::Enum(names), kind, span }) = self.expr(written, None).map(|value| value.expr)
        {
            let positions =
                self.for_each_instance(&Expr { ty: Type::Enum(names), kind, span }, "the name of a column")?;
            return Ok(positions.into_iter().map(|at| Some(self.model[names].values[at as usize].clone())).collect());
        }
        Ok(vec![Some(text(written)?.into())])
    }

    fn series_from_file(&mut self, reading: &Reading, units: Units, holds: bool) -> Check<(Vec<Points>, Notation)> {
        let blanks = blanks(reading.extra[2], holds && !self.has_results)?;
        let mut notation = Notation::Numbers;
        let (columns, time, (scale, percent)) =
            (self.columns(reading.extra[0])?, reading.text(1)?, self.file_scale(&units));
        self.settle_as(Ty::number(units), reading.span)?;
        let sheet = self.sheet(reading, columns.iter().flatten().map(String::as_str).chain(time))?;
        let (mut all, unit) = (vec![], self.units.scale(&self.time_units));
        for column in &columns {
            let pick = Pick { name: column.as_deref(), percent };
            let points = reading.blame(sheet.series_with(time, pick, blanks, |column| column.numbers()))?;
            self.warn_at(reading, points.warning);
            let times = match points.x {
                Axis::Numbers(times) => {
                    self.refuse_serial_dates(reading, times.iter().copied().map(situa_data::Value::Number));
                    times.into_iter().map(|time| unit.apply(time)).collect()
                }
                Axis::Durations(_) if self.model.clock.unit.is_none() => {
                    return refuse(
                        reading.span,
                        "the file has hours and minutes, but the model's time has no unit",
                        "add `time in h`",
                    );
                }
                Axis::Durations(times) => {
                    notation = Notation::ClockTimes;
                    times.into_iter().map(seconds).collect()
                }
                Axis::Dates(dates) => {
                    self.calendar(reading.span, "a file with dates")?;
                    notation = Notation::Dates;
                    let origin = self.model.clock.origin().unwrap_or_default();
                    dates.into_iter().map(|date| seconds(date - origin)).collect()
                }
            };
            all.push((times, points.y.into_iter().map(|value| scale.apply(value)).collect()));
        }
        Ok((all, notation))
    }

    /// The points of each instance, or those of all if they read no index.
    fn written_points(
        &mut self,
        source: &ast::Expr,
        declared: Option<&Units>,
        argument: &mut Option<Ty>,
    ) -> Check<Vec<Points>> {
        let ast::ExprKind::Points(written) = &source.kind else {
            return refuse(
                source.span,
                "this needs points, or a file",
                "write it like `[0 h: 3, 7 h: 9]` or `read(\"data.csv\")`",
            );
        };
        let (mut ty, mut pairs) = (None, vec![]);
        for (x, y) in written {
            let (x, y) = (self.datum(x, None, argument)?, self.datum(y, declared, &mut ty)?);
            [&x, &y]
                .into_iter()
                .try_for_each(|part| self.fit_sort(part.ty, Type::Number, part.span, "each part of a point"))?;
            pairs.push((x, y));
        }
        self.settle_as(ty.ok_or(Failed::REPORTED)?, source.span)?;
        let mut instances = self.each_instance(self.frame.host);
        if !pairs.iter().any(|(x, y)| has_variables(x) || has_variables(y)) {
            instances = vec![Instance { member: crate::checker::ROOT, number: 0 }];
        }
        let points = |at| pairs.iter().map(|(x, y)| Ok((self.value_at(x, at)?, self.value_at(y, at)?))).collect();
        instances.into_iter().map(points).collect()
    }

    pub fn curve(&mut self, data: &ast::Data) -> Check<Kind> {
        if let Some(beyond) = data.beyond.as_ref().filter(|beyond| beyond.kind != BeyondKind::Extend) {
            return refuse(
                beyond.span,
                "a curve keeps its end values outside its points",
                "use a `series`, or `mod` on the argument",
            );
        }
        let (declared, mut argument) = (self.declared_unit(data.unit.as_ref())?, None);
        let all = match as_read(&data.source) {
            Some(_) => self.curve_from_file(&data.source, declared.unwrap_or(Units::ONE), &mut argument)?,
            None => self.written_points(&data.source, declared.as_ref(), &mut argument)?,
        };
        self.data.curve_arguments.insert(self.frame.host, argument.unwrap_or(Ty::PLAIN));
        let approx = data.approx.map_or(ast::ApproxKind::Linear, |approx| approx.kind);
        all.iter().map(|points| interpolant(points, approx, data.source.span)).collect::<Check<_>>().map(Kind::Curve)
    }

    /// The argument is a plain number, unless `argument_unit = 1 m` or the like says what the file counts it in.
    fn curve_from_file(&mut self, source: &ast::Expr, units: Units, argument: &mut Option<Ty>) -> Check<Vec<Points>> {
        let reading = self.reading(source, &["column", "argument", "argument_unit"])?;
        let (columns, name, (scale, percent)) =
            (self.columns(reading.extra[0])?, reading.text(1)?, self.file_scale(&units));
        self.settle_as(Ty::number(units), reading.span)?;
        let (mut step, mut x) = (1.0, Pick::from(name));
        if let Some(unit) = reading.extra[2] {
            let unit = self.number(unit)?;
            (step, x.percent) = (self.constant(&unit.expr, "a unit")?, self.file_scale(&unit.units).1);
            *argument = Some(unit.ty());
        }
        let sheet = self.sheet(&reading, columns.iter().flatten().map(String::as_str).chain(name))?;
        let keys = self.key_columns().unwrap_or_default();
        let pick = |at: usize| Pick { name: columns[at].as_deref(), percent };
        let curves = if columns.len() == 1 && !keys.is_empty() && keys.iter().all(|key| sheet.has_column(&key.name)) {
            let names: Vec<_> = keys.iter().map(|key| key.name.as_str()).collect();
            let groups = self.rows_of_each_key(&reading, &sheet, &keys)?;
            reading.blame(sheet.curves(&names, &groups, x, pick(0)))?
        } else {
            reading.blame((0..columns.len()).map(|at| sheet.curve(x, pick(at))).collect())?
        };
        let mut all = vec![];
        for points in curves {
            self.warn_at(&reading, points.warning);
            all.push((
                points.x.iter().map(|x| x * step).collect(),
                points.y.into_iter().map(|y| scale.apply(y)).collect(),
            ));
        }
        Ok(all)
    }
}

fn notation(source: &ast::Expr) -> Notation {
    let ast::ExprKind::Points(points) = &source.kind else { return Notation::Numbers };
    let of_time = |(time, _): &(ast::Expr, ast::Expr)| match time.kind {
        ast::ExprKind::ClockTime(_) => Some(Notation::ClockTimes),
        ast::ExprKind::Date(_) => Some(Notation::Dates),
        _ => None,
    };
    points.iter().find_map(of_time).unwrap_or(Notation::Numbers)
}

/// A series of steps would carry the value before a blank over it, so it must say what a blank is.
fn blanks(written: Option<&ast::Expr>, holds: bool) -> Check<Blanks> {
    let Some(written) = written else { return Ok(if holds { Blanks::Refuse } else { Blanks::Warn }) };
    match &written.kind {
        ast::ExprKind::Number { value: 0.0, .. } => Ok(Blanks::Zero),
        ast::ExprKind::Text(text) if text == "skip" => Ok(Blanks::Skip),
        _ => refuse(written.span, "a blank is 0, or is skipped", "write `blanks = 0` or `blanks = \"skip\"`"),
    }
}

fn interpolant((xs, ys): &Points, approx: ast::ApproxKind, span: Span) -> Check<Arc<Interpolant>> {
    let approx = match approx {
        ast::ApproxKind::Hold => Approx::Hold,
        ast::ApproxKind::Linear => Approx::Linear,
        ast::ApproxKind::Spline(degree) => Approx::Spline(degree.into()),
    };
    let hint = "give points in rising order, and for a spline more of them than its degree";
    Interpolant::new(xs, ys, approx).map(Arc::new).or_else(|bad| refuse(span, bad.to_string(), hint))
}
