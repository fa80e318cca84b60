//! The model's `report`. It reads the finished model and adds nothing to it, so it can change no result.

use super::settings::Requests;
use crate::checker::Checker;
use crate::declare::Class;
use crate::failure::{Check, Failed, error, refuse};
use crate::types::Ty;
use situa_diagnostics::{Diagnostic, Severity, Span};
use situa_model::{Cycle, Instance, Kind, Member, MemberId, Report, ReportItem, Type};
use situa_syntax::ast::{self, MemberKind, ReportLineKind, ReportPart};

const MOST_PERCENTILES: usize = 9;

/// A path of a report, and what it names.
struct Named {
    path: String,
    member: MemberId,
    /// `None` if the path leaves out the indices, and so names them all.
    instance: Option<Instance>,
    span: Span,
}

impl Checker<'_> {
    pub fn page(&mut self, requests: &Requests) {
        let mut declared = self.texts[0].tree.members.iter().filter_map(|member| match &member.kind {
            MemberKind::Report(report) => Some((report, member.span)),
            _ => None,
        });
        let Some((written, span)) = declared.next().filter(|_| !self.has_errors()) else { return };
        if let Some((_, second)) = declared.next() {
            let twice = error(second, "the model has a second report").label(span, "the first is here");
            self.diagnostics.push(twice.hint("join them into one"));
        }
        let mut report = Report { title: written.title.clone(), ..Report::default() };
        for line in &written.lines {
            let checked = self.report_line(line, &mut report, !requests.set.is_empty());
            if let Err(Failed(Some(fault))) = checked {
                self.diagnostics.push(*fault);
            }
        }
        self.model.report = Some(report);
    }

    fn report_line(&mut self, line: &ast::ReportLine, report: &mut Report, is_changed: bool) -> Check<()> {
        let is_series = |member: &Member| matches!(member.kind, Kind::Series(_));
        match &line.kind {
            ReportLineKind::Text(text) => report.items.push(ReportItem::Text(text.clone())),
            ReportLineKind::Show(paths) => {
                for path in paths {
                    report.items.push(ReportItem::Figures(self.shown_measure(path, is_changed)?.path));
                }
            }
            ReportLineKind::Chart(paths) => {
                for path in paths {
                    let Named { path, member, .. } = self.named(path, "value", Member::is_readable, is_changed)?;
                    report.items.push(match self.decl(member).class {
                        Class::Measure => ReportItem::Chart(path),
                        _ => ReportItem::OverTime { value: path, series: None, cycle: None },
                    });
                }
            }
            ReportLineKind::ChartByHour(paths) | ReportLineKind::ChartByWeekday(paths) => {
                if self.model.clock.unit.is_none() {
                    return refuse(
                        line.span,
                        "plain time has no hours or days",
                        "give time a unit, as in `time in min`",
                    );
                }
                let is_hourly = matches!(line.kind, ReportLineKind::ChartByHour(_));
                let cycle = Some(if is_hourly { Cycle::Hours } else { Cycle::Weekdays });
                for path in paths {
                    let value = self.named(path, "value", Member::is_readable, is_changed)?;
                    self.number_to_chart(&value)?;
                    report.items.push(ReportItem::OverTime { value: value.path, series: None, cycle });
                }
            }
            ReportLineKind::ChartWith { value, series } => {
                let value = self.named(value, "value", Member::is_readable, is_changed)?;
                let series = self.named(series, "series", is_series, is_changed)?;
                [&value, &series].into_iter().try_for_each(|it| self.one_number(it))?;
                let [wanted, found] = [&value, &series].map(|it| self.charted_type(it.member));
                self.fit_type(&found, &wanted, series.span, "a series that is laid over this value")?;
                report.items.push(ReportItem::OverTime { value: value.path, series: Some(series.path), cycle: None });
            }
            ReportLineKind::ChartAgainst { y, x } => {
                let (y, x) = (self.shown_measure(y, is_changed)?, self.shown_measure(x, is_changed)?);
                [&y, &x].into_iter().try_for_each(|it| self.one_number(it))?;
                report.items.push(ReportItem::Against { y: y.path, x: x.path });
            }
            ReportLineKind::Percentiles(shares) => {
                for share in shares {
                    report.percentiles.push(self.percentile(share)?);
                }
                report.percentiles.sort_by(f64::total_cmp);
                report.percentiles.dedup();
                if report.percentiles.len() > MOST_PERCENTILES {
                    return refuse(line.span, "too many percentiles", format!("keep at most {MOST_PERCENTILES}"));
                }
            }
            ReportLineKind::Hide(parts) => {
                for part in parts {
                    match part {
                        ReportPart::Source => report.hidden.source = true,
                        ReportPart::Diagram => report.hidden.diagram = true,
                        ReportPart::Timeline => report.hidden.timeline = true,
                        ReportPart::Statistics => report.hidden.statistics = true,
                    }
                }
            }
        }
        Ok(())
    }

    /// With `is_changed`, a param that was set from outside may have taken an index away, which must stop no study.
    fn named(&mut self, path: &ast::Path, what: &str, fits: fn(&Member) -> bool, is_changed: bool) -> Check<Named> {
        let (span, path) = (path.span, self.quote(path.span));
        let member = self.model.member_named(&path, what, fits).map_err(|it| it.at(span))?;
        let declarations: Vec<_> = self.model.ancestry(member).map(|id| &self.model[id]).collect();
        let names = self.expected.iter().map(|&(name, _)| name).filter(|name| {
            let holds = |it: Span| it.file == name.span.file && (it.start..it.end).contains(&name.span.start);
            declarations.iter().any(|it| it.name == name.text && holds(it.span))
        });
        self.used.extend(names.map(|name| name.span));
        let severity = if is_changed { Severity::Warning } else { Severity::Error };
        match self.model.instance_named(member, &path, what) {
            Ok(number) => Ok(Named { path, member, instance: number.map(|number| Instance { member, number }), span }),
            Err(fault) => Err(Diagnostic { severity, ..fault.at(span) }.into()),
        }
    }

    fn shown_measure(&mut self, path: &ast::Path, is_changed: bool) -> Check<Named> {
        let named = self.named(path, "measure or value", Member::is_readable, is_changed)?;
        if !self.model.measures.contains(&named.member) {
            let hint = format!("declare one, such as `measure typical = average({})`", named.path);
            return refuse(named.span, format!("`{}` is no measure", named.path), hint);
        }
        Ok(named)
    }

    /// A place of entities and a transition are charted by their counts.
    fn charted_type(&self, member: MemberId) -> Ty {
        self.decl(member).ty.clone().filter(|_| self.decl(member).class != Class::Queue).unwrap_or(Ty::PLAIN)
    }

    fn one_number(&self, named: &Named) -> Check<()> {
        let Named { path, span, .. } = named;
        if named.instance.is_none() {
            return refuse(*span, format!("`{path}` has indices"), "give them, to name one value");
        }
        self.number_to_chart(named)
    }

    fn number_to_chart(&self, named: &Named) -> Check<()> {
        let Named { path, span, .. } = named;
        if matches!(self.model[named.member].ty, Type::Enum(_)) {
            return refuse(*span, format!("`{path}` is no number"), "chart it on its own");
        }
        Ok(())
    }

    /// Only a number is taken, since a param that was read here would become structural.
    fn percentile(&mut self, written: &ast::Expr) -> Check<f64> {
        let share = match written.kind {
            ast::ExprKind::Number { .. } => self.expect(written, &Ty::PLAIN, "a percentile")?.as_constant(),
            _ => None,
        };
        match share.filter(|&share| 0.0 < share && share < 1.0) {
            Some(share) => Ok(share),
            None => refuse(written.span, "a percentile is a number between 0% and 100%", "write it like `90%`"),
        }
    }
}
