//! The declaration of a model's page.

use super::{Keywords, Parsed, Parser};
use crate::ast::*;
use crate::literal::unescape;
use crate::token::Kind;

const LINES: Keywords = &[
    ("text", "text \"A second doctor halves the wait.\""),
    ("show", "show mean_stay, served"),
    ("chart", "chart queue`, `chart level with gauge` or `chart cost against mean_stay"),
    ("percentiles", "percentiles 10%, 50%, 90%"),
    ("hide", "hide source"),
];

const CYCLES: Keywords = &[("hour", "chart queue by hour"), ("weekday", "chart queue by weekday")];

const PARTS: Keywords = &[
    ("source", "hide source"),
    ("diagram", "hide diagram"),
    ("timeline", "hide timeline"),
    ("statistics", "hide statistics"),
];

impl Parser<'_> {
    /// What follows `report`.
    pub(super) fn report(&mut self) -> Parsed<MemberKind> {
        let title = self.quoted_text()?;
        let lines = if self.at_brace() { self.lines(false, Self::report_line)? } else { vec![] };
        Ok(MemberKind::Report(Box::new(Report { title, lines })))
    }

    fn quoted_text(&mut self) -> Parsed<String> {
        if self.kind() != Kind::Text {
            return Err(self.expected("a text in quotes"));
        }
        let quoted = self.text(0);
        self.bump();
        Ok(unescape(&quoted[1..quoted.len() - 1]))
    }

    fn report_line(&mut self) -> Parsed<ReportLine> {
        let start = self.span();
        let kind = match self.keyword(LINES, "a line of a report")? {
            "text" => ReportLineKind::Text(self.separated(",", Self::quoted_text)?.join(" ")),
            "show" => ReportLineKind::Show(self.separated(",", Self::path)?),
            "chart" => self.chart()?,
            "percentiles" => ReportLineKind::Percentiles(self.separated(",", Self::expression)?),
            _ => ReportLineKind::Hide(self.separated(",", Self::report_part)?),
        };
        Ok(ReportLine { kind, span: self.since(start) })
    }

    fn chart(&mut self) -> Parsed<ReportLineKind> {
        let mut paths = self.separated(",", Self::path)?;
        Ok(if paths.len() == 1 && self.eat("with") {
            ReportLineKind::ChartWith { value: paths.remove(0), series: self.path()? }
        } else if paths.len() == 1 && self.eat("against") {
            ReportLineKind::ChartAgainst { y: paths.remove(0), x: self.path()? }
        } else if self.eat("by") {
            match self.keyword(CYCLES, "a cycle")? {
                "hour" => ReportLineKind::ChartByHour(paths),
                _ => ReportLineKind::ChartByWeekday(paths),
            }
        } else {
            ReportLineKind::Chart(paths)
        })
    }

    fn report_part(&mut self) -> Parsed<ReportPart> {
        Ok(match self.keyword(PARTS, "what is hidden")? {
            "source" => ReportPart::Source,
            "diagram" => ReportPart::Diagram,
            "timeline" => ReportPart::Timeline,
            _ => ReportPart::Statistics,
        })
    }
}
