//! What a model says of its page.

use situa_diagnostics::Span;

use super::{Expr, Path};

/// `report "Title" { ... }`
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    pub title: String,
    pub lines: Vec<ReportLine>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ReportLine {
    pub kind: ReportLineKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ReportLineKind {
    /// `text "One", "paragraph."`, with spaces between the pieces.
    Text(String),
    /// `show stay, served`
    Show(Vec<Path>),
    /// `chart queue, stay`
    Chart(Vec<Path>),
    /// `chart queue by hour`
    ChartByHour(Vec<Path>),
    /// `chart queue by weekday`
    ChartByWeekday(Vec<Path>),
    /// `chart level with gauge`
    ChartWith { value: Path, series: Path },
    /// `chart cost against stay`
    ChartAgainst { y: Path, x: Path },
    /// `percentiles 10%, 90%`
    Percentiles(Vec<Expr>),
    /// `hide source, timeline`
    Hide(Vec<ReportPart>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReportPart {
    Source,
    Diagram,
    Timeline,
    Statistics,
}
