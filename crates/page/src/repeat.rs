//! What is needed to do the work again: the command, the settings, the version and the model's text.

use crate::blocks::{Block, Cell, File, Table};
use crate::page::Page;
use situa_diagnostics::{FileId, Sources, Span};
use situa_report::text::{counted, excerpt};
use situa_study::{Format, Study};

const MOST_TEXT: usize = 1 << 20;
const MOST_PARAMS: usize = 200;

/// A file's position among the sources, and a first and last line.
pub type Lines = (u32, usize, usize);

pub fn lines(sources: &Sources, span: Span) -> Lines {
    let span = sources.origin(span);
    (span.file.0, sources.locate(span).line, sources.locate(Span { start: span.end, ..span }).line)
}

pub fn version() -> Vec<Cell> {
    vec!["version".into(), concat!("Situa ", env!("CARGO_PKG_VERSION")).into()]
}

fn is_model_text(name: &str) -> bool {
    name.ends_with(".situa") || Format::of(name) != Format::Situa
}

/// The texts of the model, but not of its data files.
pub fn texts(page: &mut Page, sources: &Sources) -> Block {
    let mut room = MOST_TEXT;
    let file = |id: FileId| {
        let (name, whole) = (sources.name(id), sources.text(id));
        (id.0 == 0 || is_model_text(name)).then(|| {
            let text = &whole[..whole.floor_char_boundary(room)];
            room -= text.len();
            if text.len() < whole.len() {
                page.left_out
                    .push(format!("The text of {name} is cut off after {}.", counted(text.len() as u64, "byte")));
            }
            File { name: name.into(), text: text.into() }
        })
    };
    Block::Sources { files: sources.files().map(file).collect() }
}

/// `verb` is the command, and `flags` those that it needs besides the settings and the seed.
pub fn section(page: &mut Page, study: &Study, verb: &str, mut flags: Vec<String>) {
    let (model, clock) = (&*study.model, &study.model.clock);
    let mut rows = vec![version(), vec!["seed".into(), study.seed().to_string().into()]];
    let row = |name: &str, value: String| vec![Cell::from(name), value.into()];
    if let Ok((until, warmup)) = study.times(model) {
        rows.push(row("until", until.map_or("nothing more can happen".into(), |until| clock.show(until))));
        rows.push(row("warm-up", if warmup > 0 { clock.show(warmup) } else { "none".into() }));
    }
    let settings = &study.settings;
    for (flag, pairs) in [("set", &settings.set), ("choose", &settings.choose), ("exclude", &settings.exclude)] {
        for (name, value) in page.first(MOST_PARAMS, "settings", pairs) {
            rows.push(row(flag, excerpt(&format!("{name} = {value}"))));
        }
    }
    if page.report.hidden.source {
        return page.section("Settings", vec![Block::Table(Table::new("Settings", &["<setting", "<value"], rows))]);
    }
    for (path, bytes) in study.source.files() {
        let name = path.to_string_lossy();
        if name != study.source.entry && !is_model_text(&name) {
            rows.push(row("data file", format!("{name}, {}, not in this report", counted(bytes.len() as u64, "byte"))));
        }
    }
    let counts =
        [("--seed", Some(study.seed())), ("-n", settings.replications), ("--replication", settings.replication)];
    flags.extend(counts.into_iter().filter_map(|(flag, count)| Some([flag.into(), count?.to_string()])).flatten());
    flags.extend(settings.precision.iter().flat_map(|(name, width)| ["--precision".into(), format!("{name}={width}")]));
    let command = study.command(verb, &Default::default(), &flags);
    let mut blocks = vec![Block::Code { caption: Some("To get the same figures".into()), text: command }];
    blocks.extend(page.story.iter().map(|story| Block::Code {
        caption: Some("To trace the replication that is shown over time".into()),
        text: story.command.clone(),
    }));
    blocks.extend([Block::Table(Table::new("Settings", &["<setting", "<value"], rows)), texts(page, &model.sources)]);
    page.section("Repeat it", blocks);
}
