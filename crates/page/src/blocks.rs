//! What a section can show. `web/data.d.ts` has the same shapes, as the scripts see them.
//!
//! Numbers are in the units that they are shown in, and one that is missing is NaN. Text is already formatted.

use crate::diagram::Diagram;
use crate::sankey::Sankey;
use crate::verify::Witness;
use serde::Serialize;
pub use situa_report::text::labelled;
use situa_study::Verdict;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Block {
    /// The conclusion, in large type, and the sentences that qualify it.
    Answer {
        text: String,
        details: Vec<String>,
        tone: Tone,
    },
    Text {
        text: String,
    },
    /// A paragraph of the model's `report`.
    Prose {
        text: String,
    },
    /// A warning or an error, and the terminal's form of it unless the model's text is hidden.
    Remark {
        text: String,
        notes: Vec<String>,
        rendered: Option<String>,
        tone: Tone,
    },
    List {
        caption: Option<String>,
        items: Vec<String>,
    },
    Code {
        caption: Option<String>,
        text: String,
    },
    Cards {
        cards: Vec<Card>,
    },
    Table(Table),
    Intervals(Intervals),
    Plot(Plot),
    Shares(Shares),
    /// The sliders and lists of the page's sweep.
    Controls,
    Swept(Swept),
    /// Side by side.
    Grid {
        blocks: Vec<Block>,
    },
    /// With the replay of the page's story, if it has one.
    Model(Diagram),
    Sankey(Sankey),
    Witness(Witness),
    /// Time charts of the page's story. The reader can add others if `is_open`.
    Charts {
        charts: Vec<crate::story::Chart>,
        is_open: bool,
    },
    /// The Gantt chart and the log of the page's story.
    Timeline,
    Sources {
        files: Vec<Option<File>>,
    },
}

/// What follows the controls of the page's sweep. Measures go by their positions in that.
#[derive(Serialize)]
#[serde(tag = "view", rename_all = "lowercase")]
pub enum Swept {
    Figures { measures: Vec<usize> },
    Curve { measure: usize },
    Against { y: usize, x: usize },
}

/// A bar for each row, cut into the same parts.
#[derive(Serialize)]
pub struct Shares {
    pub caption: String,
    pub parts: Vec<&'static str>,
    pub rows: Vec<SharesRow>,
    pub key: String,
}

#[derive(Serialize)]
pub struct SharesRow {
    pub label: String,
    /// They add up to 1.
    pub shares: Vec<f64>,
}

/// Each is shown by a sign as well as a colour.
#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    #[default]
    Plain,
    Good,
    Open,
    Bad,
}

#[derive(Default, Serialize)]
pub struct Card {
    pub name: String,
    pub value: String,
    pub unit: Option<String>,
    /// Labels and their values.
    pub lines: Vec<(String, String)>,
    pub badges: Vec<Cell>,
    pub histogram: Option<Histogram>,
}

#[derive(Serialize)]
pub struct Histogram {
    /// Where the first bar starts, and how wide each is.
    pub from: f64,
    pub width: f64,
    pub counts: Vec<u64>,
    /// A name for each bar, if the values are not numbers.
    pub names: Vec<String>,
    pub mean: f64,
    pub interval: Option<(f64, f64)>,
    pub limits: Vec<f64>,
}

#[derive(Default, Serialize)]
pub struct Table {
    pub caption: String,
    /// The head of a column of words starts with `<`.
    pub heads: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

#[derive(Clone, Default, Serialize)]
pub struct Cell {
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tone: Option<Tone>,
    /// From 0 to 1, drawn as a bar beside the text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub share: Option<f64>,
}

/// Estimates on one axis, a row for each.
#[derive(Default, Serialize)]
pub struct Intervals {
    pub caption: String,
    pub axis: String,
    pub rows: Vec<Interval>,
    pub marks: Vec<Mark>,
    /// What its lines and bars mean, unless the words around it say so.
    pub key: Option<&'static str>,
}

#[derive(Default, Serialize)]
pub struct Interval {
    pub label: String,
    pub text: String,
    pub mean: f64,
    pub interval: Option<(f64, f64)>,
    /// From the 5th to the 95th percentile of the replications.
    pub spread: Option<(f64, f64)>,
    /// The position of its colour.
    pub colour: usize,
    /// If it is not shown to meet the requirements.
    pub verdict: Option<Cell>,
}

/// A line across a plot.
#[derive(Serialize)]
pub struct Mark {
    pub at: f64,
    pub label: String,
}

#[derive(Default, Serialize)]
pub struct Plot {
    pub caption: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
    /// On the y axis.
    pub marks: Vec<Mark>,
}

#[derive(Clone, Default, Serialize)]
pub struct Axis {
    pub label: String,
    /// If there are any, they stand at 0, 1, 2 and so on.
    pub names: Vec<String>,
    /// If the axis is the model's time.
    pub clock: Option<crate::story::Clock>,
}

#[derive(Default, Serialize)]
pub struct Series {
    pub name: String,
    pub line: bool,
    pub dots: bool,
    pub x: Vec<f64>,
    pub y: Vec<f64>,
    /// The ends of an interval for each point, or none.
    pub low: Vec<f64>,
    pub high: Vec<f64>,
    /// An interval along the x axis for each point, or none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub across: Vec<Option<(f64, f64)>>,
    /// A name for each point, or none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
    /// If its points are not shown to meet the requirements.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tone: Option<Tone>,
}

#[derive(Serialize)]
pub struct File {
    pub name: String,
    pub text: String,
}

impl Block {
    pub fn text(text: impl Into<String>) -> Block {
        Block::Text { text: text.into() }
    }

    pub fn is_empty(&self) -> bool {
        match self {
            Block::Charts { charts, .. } => charts.is_empty(),
            Block::Swept(Swept::Figures { measures }) => measures.is_empty(),
            Block::Text { text } | Block::Prose { text } => text.is_empty(),
            Block::List { items, .. } => items.is_empty(),
            Block::Cards { cards } => cards.is_empty(),
            Block::Table(table) => table.rows.is_empty(),
            Block::Intervals(intervals) => intervals.rows.is_empty(),
            Block::Grid { blocks } => blocks.is_empty(),
            Block::Model(diagram) => diagram.parts.is_empty(),
            _ => false,
        }
    }
}

impl Table {
    pub fn new(caption: &str, heads: &[&str], rows: Vec<Vec<Cell>>) -> Table {
        Table { caption: caption.into(), heads: heads.iter().map(|&head| head.into()).collect(), rows }
    }
}

impl Series {
    pub fn push(&mut self, x: f64, y: f64, interval: Option<(f64, f64)>) {
        let (low, high) = interval.unwrap_or((f64::NAN, f64::NAN));
        self.x.push(x);
        self.y.push(y);
        self.low.push(low);
        self.high.push(high);
    }
}

impl Axis {
    pub fn new(label: impl Into<String>) -> Axis {
        Axis { label: label.into(), ..Axis::default() }
    }
}

impl Cell {
    pub fn toned(text: impl Into<String>, tone: impl Into<Tone>) -> Cell {
        Cell { text: text.into(), tone: Some(tone.into()), share: None }
    }
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Cell {
        Cell { text: text.into(), ..Cell::default() }
    }
}

impl From<Verdict> for Tone {
    fn from(verdict: Verdict) -> Tone {
        match verdict {
            Verdict::Met => Tone::Good,
            Verdict::Undecided => Tone::Open,
            Verdict::Broken => Tone::Bad,
        }
    }
}

/// Drops the digits that no picture can show, which would make the file several times as large. `range` is that of the
/// values beside it. Whole digits stay, since they are read as a count.
pub fn shortened(value: f64, range: f64) -> f64 {
    let visible = if range > 0.0 { (value.abs() / range).log10().ceil() + 5.0 } else { 12.0 };
    let digits = visible.max(value.abs().log10().floor() + 1.0).clamp(4.0, 15.0);
    format!("{value:.*e}", (digits as usize).max(1) - 1).parse().unwrap_or(value)
}

/// The same for a list.
pub fn all_shortened(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let values: Vec<_> = values.into_iter().collect();
    let end = |pick: fn(f64, f64) -> f64| values.iter().copied().fold(f64::NAN, pick);
    let range = end(f64::max) - end(f64::min);
    values.iter().map(|&value| shortened(value, range)).collect()
}
