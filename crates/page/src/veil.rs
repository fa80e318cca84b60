//! What `hide source` takes out of the words of a page.
//!
//! The sections leave out the model's text, its commands and the checker's warnings. But other words are made for a
//! terminal, and may quote a formula or name a file. So all of a page's data passes through here before it is written.

use serde_json::Value;
use situa_model::{Kind, MemberId, Model, bare};
use situa_report::text::number;
use std::collections::HashSet;
use std::path::Path;

pub struct Veil {
    /// Texts and what stands for them, the longest first.
    aliases: Vec<(String, String)>,
    /// Those of members, which may stand in backticks.
    names: HashSet<String>,
    /// The quotations that were met, so that each has one number.
    quotations: Vec<String>,
}

/// Whether a member that is named by its text says more than a path does.
fn is_formula(name: &str) -> bool {
    let is_in_path = |it: char| it.is_alphanumeric() || "_.[],".contains(it);
    !name.replace(", ", ",").chars().all(is_in_path)
}

/// A word for each formula that the experiment names by its text.
fn formulas(model: &Model) -> Vec<(String, String)> {
    let experiment = &model.experiment;
    let objectives = experiment.objectives.iter().map(|it| (experiment.measure_of(it.measure).member, "objective"));
    let required =
        experiment.requirements.iter().map(|it| (experiment.measure_of(it.measure).member, "required value"));
    let fitted = experiment.fits.iter().map(|it| (it.value, "fitted value"));
    let is_secret = |id: MemberId| !model[id].named && is_formula(&model[id].name);
    let mut known: Vec<(MemberId, &str)> = vec![];
    let others = model.measures.iter().map(|&id| (id, "measure"));
    for (id, word) in objectives.chain(required).chain(fitted).chain(others).filter(|&(id, _)| is_secret(id)) {
        known.extend(known.iter().all(|it| it.0 != id).then_some((id, word)));
    }
    let alias = |(position, &(id, word)): (usize, &(MemberId, &str))| {
        let rank = known[..=position].iter().filter(|it| it.1 == word).count();
        (model[id].name.clone(), format!("{word} {rank}"))
    };
    let quantiles = experiment.quantiles.iter().map(|it| {
        let of = model.name(it.measure.member);
        let of = if model[it.figure.member].dims.is_empty() { model.path(it.measure) } else { of };
        (model[it.figure.member].name.clone(), format!("P{} of {of}", number(100.0 * it.share, 6)))
    });
    known.iter().enumerate().map(alias).chain(quantiles).collect()
}

impl Veil {
    /// `files` are the paths of all that was read for the model.
    pub fn new(model: &Model, files: impl IntoIterator<Item = String>) -> Veil {
        let mut aliases = formulas(model);
        let sources = model.sources.files().map(|id| model.sources.name(id).to_string());
        for path in sources.chain(files).filter(|path| path.contains(['.', '/', '\\'])) {
            let name = Path::new(&path).file_name().map(|name| name.to_string_lossy().into_owned());
            let name = name.filter(|name| name.contains('.'));
            aliases.extend(name.into_iter().chain([path]).map(|it| (it, "a file".to_string())));
        }
        let by_line =
            model.members.iter().filter(|it| !it.named).filter_map(|it| Some((it, it.name.split_once(" (line ")?.0)));
        aliases.extend(by_line.map(|(member, word)| (member.name.clone(), word.into())));
        aliases.sort_by_key(|(text, _)| std::cmp::Reverse(text.len()));
        let named = model.iter().filter(|(_, it)| it.named || matches!(it.kind, Kind::Object));
        let names = named.flat_map(|(id, it)| [bare(&it.name), bare(&model.name(id))]);
        Veil { aliases, names: names.collect(), quotations: vec![] }
    }

    /// What the report's author wrote for the reader stays as it is.
    pub fn cover(&mut self, data: &mut Value) {
        match data {
            Value::String(text) => *text = self.covered(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.cover(item)),
            Value::Object(fields) if fields.get("type").is_some_and(|it| it == "prose") => {}
            Value::Object(fields) => fields.values_mut().for_each(|field| self.cover(field)),
            _ => {}
        }
    }

    fn covered(&mut self, text: &str) -> String {
        let replace = |text: String, (secret, alias): &(String, String)| match text.contains(secret) {
            true => text.replace(&format!("`{secret}`"), alias).replace(secret, alias),
            false => text,
        };
        let text = self.aliases.iter().fold(text.to_string(), replace);
        let pieces = text.split('`').enumerate();
        pieces.map(|(position, piece)| if position % 2 == 0 { piece.into() } else { self.quoted(piece) }).collect()
    }

    fn quoted(&mut self, piece: &str) -> String {
        let is_word = piece.trim_start_matches("--").chars().all(|it| it.is_ascii_lowercase());
        if is_word || self.names.contains(&bare(piece)) && !piece.contains(['(', '+', '-', '*']) {
            return format!("`{piece}`");
        }
        let position = self.quotations.iter().position(|it| it == piece).unwrap_or_else(|| {
            self.quotations.push(piece.into());
            self.quotations.len() - 1
        });
        format!("[hidden {}]", position + 1)
    }
}

/// A remark's words without those that are paths, such as that of a folder of results. A unit follows a number.
pub fn without_paths(text: &str) -> String {
    let words: Vec<_> = text.split(' ').collect();
    let is_path = |position: usize| {
        let follows_number = position > 0 && words[position - 1].ends_with(|it: char| it.is_ascii_digit());
        words[position].contains(['/', '\\'])
            && words[position].len() > 1
            && !words[position].contains('`')
            && !follows_number
    };
    (0..words.len()).map(|at| if is_path(at) { "a file" } else { words[at] }).collect::<Vec<_>>().join(" ")
}
