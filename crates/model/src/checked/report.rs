//! What a model says of its page. It changes no result.

/// Members are named by their paths, as [`crate::Model::find`] takes them, since the points of one study may have
/// models that differ in their structure.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub title: String,
    /// In the order of the text.
    pub items: Vec<ReportItem>,
    /// Shares between 0 and 1, rising.
    pub percentiles: Vec<f64>,
    pub hidden: Hidden,
}

#[derive(Clone, Debug)]
pub enum ReportItem {
    Text(String),
    /// The figures of a measure.
    Figures(String),
    /// A measure over the replications, the situations or the points.
    Chart(String),
    /// A value over time, and a series of the same kind to lay over it.
    OverTime {
        value: String,
        series: Option<String>,
        cycle: Option<Cycle>,
    },
    /// One instance of a measure against one of another.
    Against {
        y: String,
        x: String,
    },
}

/// What time is folded by, in a chart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cycle {
    Hours,
    Weekdays,
}

/// The parts that a page is to lack.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hidden {
    pub source: bool,
    pub diagram: bool,
    pub timeline: bool,
    pub statistics: bool,
}
