//! A page's data, and the file that holds it with the scripts and styles.

use crate::blocks::{Block, Tone};
use crate::story::Story;
use crate::sweep::Explorer;
use crate::veil::{Veil, without_paths};
use serde::Serialize;
use situa_diagnostics::{Diagnostic, render};
use situa_model::{Model, Report};
use situa_report::text::grouped;
use situa_study::Study;
use std::path::Path;

/// Each is a module that imports only those before it.
const SCRIPTS: &[&str] = &[
    include_str!("../web/dom.js"),
    include_str!("../web/numbers.js"),
    include_str!("../web/theme.js"),
    include_str!("../web/axes.js"),
    include_str!("../web/save.js"),
    include_str!("../web/figures.js"),
    include_str!("../web/table.js"),
    include_str!("../web/plot.js"),
    include_str!("../web/sweep.js"),
    include_str!("../web/source.js"),
    include_str!("../web/layout.js"),
    include_str!("../web/route.js"),
    include_str!("../web/diagram.js"),
    include_str!("../web/sankey.js"),
    include_str!("../web/story.js"),
    include_str!("../web/replay.js"),
    include_str!("../web/charts.js"),
    include_str!("../web/lanes.js"),
    include_str!("../web/timeline.js"),
    include_str!("../web/main.js"),
];

const STYLES: [&str; 3] =
    [include_str!("../web/page.css"), include_str!("../web/drawings.css"), include_str!("../web/print.css")];

/// The page can load nothing and send nothing, and its scripts cannot turn text into markup.
const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; \
                      base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'";

const MOST_REMARKS: usize = 200;

/// A warning or an error of an answer.
pub struct Remark {
    pub is_error: bool,
    pub text: String,
    pub notes: Vec<String>,
    /// As a terminal shows it, with the lines that it speaks of.
    pub rendered: String,
}

#[derive(Default, Serialize)]
pub struct Page {
    pub title: String,
    /// What was done, such as `Comparison`.
    pub kind: &'static str,
    /// A few words each, for the line under the title.
    pub facts: Vec<String>,
    pub sections: Vec<Section>,
    pub story: Option<Story>,
    pub sweep: Option<Explorer>,
    /// That of a model with none chooses and hides nothing.
    #[serde(skip)]
    pub report: Report,
    /// The paths of the values that were asked for from outside the model.
    #[serde(skip)]
    pub record: Vec<String>,
    #[serde(skip)]
    remarks: Vec<Remark>,
    #[serde(skip)]
    veil: Option<Veil>,
    /// A sentence for each thing that the page cut short.
    #[serde(skip)]
    pub left_out: Vec<String>,
}

#[derive(Serialize)]
pub struct Section {
    pub title: String,
    pub blocks: Vec<Block>,
}

impl Page {
    pub fn new(path: &str, remarks: Vec<Remark>) -> Page {
        let title = Path::new(path).file_stem().map_or(path.into(), |stem| stem.to_string_lossy().into_owned());
        Page { title, remarks, ..Page::default() }
    }

    pub fn of(study: &Study, record: &[String], remarks: Vec<Remark>) -> Page {
        let mut page = Page { record: record.into(), ..Page::new(&study.source.path, remarks) };
        let files = study.source.files().into_keys().map(|path| path.display().to_string());
        page.follow(&study.model, files, &study.warnings);
        page
    }

    /// Does as the model's `report` says. `files` were read for the model, and `warnings` are the checker's.
    fn follow(&mut self, model: &Model, files: impl Iterator<Item = String>, warnings: &[Diagnostic]) {
        let Some(report) = &model.report else { return };
        (self.title, self.report) = (report.title.clone(), report.clone());
        if report.hidden.source {
            self.veil = Some(Veil::new(model, files));
            let warnings: Vec<_> = warnings.iter().map(|it| render(it, &model.sources, false)).collect();
            self.remarks.retain(|remark| !warnings.contains(&remark.rendered));
        }
    }

    pub fn head(&mut self, kind: &'static str, facts: Vec<String>) {
        (self.kind, self.facts) = (kind, facts);
    }

    /// The percentiles between which bands are drawn: the outermost of the report's, if they lie around the median.
    pub fn band(&self) -> (f64, f64) {
        match self.report.percentiles[..] {
            [lower, .., upper] if lower < 0.5 && 0.5 < upper => (lower, upper),
            _ => (0.05, 0.95),
        }
    }

    /// A section with nothing to show is passed over.
    pub fn section(&mut self, title: impl Into<String>, mut blocks: Vec<Block>) {
        blocks.retain(|block| !block.is_empty());
        self.sections.extend((!blocks.is_empty()).then(|| Section { title: title.into(), blocks }));
    }

    /// The first of the items. If there are more, the page says so: `what` is their name in the plural.
    pub fn first<T>(&mut self, most: usize, what: &str, items: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut items = items.into_iter();
        let (first, more): (Vec<_>, _) = (items.by_ref().take(most).collect(), items.count());
        if more > 0 {
            self.left_out.push(format!("Of {} {what}, the first {most} are shown.", grouped((most + more) as u64)));
        }
        first
    }

    /// The section with the answer's warnings and errors.
    pub fn remarks(&mut self) {
        let (remarks, is_hidden) = (std::mem::take(&mut self.remarks), self.report.hidden.source);
        let shown = |text: &String| if is_hidden { without_paths(text) } else { text.clone() };
        let block = |remark: Remark| Block::Remark {
            text: shown(&remark.text),
            notes: remark.notes.iter().map(shown).collect(),
            rendered: (!is_hidden).then_some(remark.rendered),
            tone: if remark.is_error { Tone::Bad } else { Tone::Open },
        };
        let blocks = self.first(MOST_REMARKS, "warnings and errors", remarks).into_iter().map(block).collect();
        self.section("Warnings", blocks);
    }

    fn data(mut self) -> String {
        let mut items = std::mem::take(&mut self.left_out);
        items.dedup();
        self.section("Left out", vec![Block::List { caption: None, items }]);
        let Some(mut veil) = self.veil.take() else { return serde_json::to_string(&self).expect("it is plain data") };
        let mut data = serde_json::to_value(&self).expect("it is plain data");
        veil.cover(&mut data);
        data["title"] = self.title.into();
        data.to_string()
    }

    pub fn html(self) -> String {
        // In JSON a `<` stands only in strings, where this means the same and can end no element.
        let data = self.data().replace('<', "\\u003c");
        let lines = SCRIPTS.iter().flat_map(|script| script.split_inclusive('\n'));
        let script: String = lines.filter(|line| !line.starts_with("import ")).collect();
        format!(
            r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="Situa {version}">
<title>Situa report</title>
<link rel="icon" href="data:,">
<style>{uplot_style}</style>
<style id="style">
{style}</style>
</head>
<body>
<noscript>This report is drawn by its own scripts. Open it in a browser that runs them; it needs no network.</noscript>
<script id="data" type="application/json">{data}</script>
<script>/* uPlot
{uplot_licence}*/
{uplot}</script>
<script>/* dagre
{dagre_licence}*/
{dagre}</script>
<script id="script" type="module">
{script}</script>
</body>
</html>
"#,
            version = env!("CARGO_PKG_VERSION"),
            style = STYLES.concat(),
            uplot_style = include_str!("../vendor/uPlot.min.css"),
            uplot_licence = include_str!("../vendor/uPlot.LICENSE"),
            uplot = include_str!("../vendor/uPlot.iife.min.js"),
            dagre_licence = include_str!("../vendor/dagre.LICENSE"),
            dagre = include_str!("../vendor/dagre.min.js"),
        )
    }
}

/// At most so many of the items, from the first to the last at even steps.
pub fn spread<T>(items: &[T], most: usize) -> Vec<&T> {
    let count = items.len().min(most.max(1));
    (0..count).map(|step| &items[step * (items.len() - 1) / (count - 1).max(1)]).collect()
}
