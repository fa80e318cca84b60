//! The params and choices of a model, as things to turn.

use super::Preview;
use serde::Serialize;
use situa_diagnostics::{FileId, Span};
use situa_model::{Evaluator, Kind, Member, MemberId, Memory, Model, Param, Type};
use situa_study::{option_names, param_in_unit};
use std::ops::Range;

const MOST_KNOBS: usize = 200;

/// The calls and terms that the value of a param may take to work out, if it is to have a slider.
const MOST_TURNS: u64 = 100_000;

/// A param or a choice. One with indices is one knob for all of them.
#[derive(Default, Serialize)]
pub struct Knob {
    /// Its path.
    pub name: String,
    /// The text of its value, or its first option.
    pub written: String,
    is_choice: bool,
    /// All that it can be, unless it is a number.
    options: Vec<String>,
    unit: Option<String>,
    /// If it is one number that is known before the run.
    value: Option<f64>,
    range: Option<(f64, f64)>,
    /// Whether its range has only whole numbers.
    is_whole: bool,
    /// The bytes of its value, or of each option, in the model's own text. There are none if it is written in another
    /// file, or in a component that serves other objects too.
    places: Vec<Range<u32>>,
}

impl Knob {
    /// Whether it can be turned to this. What a param takes, only the checker can tell.
    pub fn may_take(&self, value: &str) -> bool {
        !self.is_choice || self.options.iter().any(|option| option == value)
    }
}

impl Preview {
    /// In text order, those of the model's own file first. For a preview with nothing set.
    pub fn knobs(&self) -> Vec<Knob> {
        let model = &*self.study.model;
        let is_knob = |it: &Member| matches!(it.kind, Kind::Param(_) | Kind::Choice(_)) && it.instances() > 0;
        let mut all: Vec<_> = model.iter().filter(|(_, it)| it.named && is_knob(it)).collect();
        all.sort_by_key(|(_, member)| member.span);
        let sharing = all.chunk_by(|(_, a), (_, b)| a.span == b.span);
        let knobs = sharing.flat_map(|same| {
            same.iter().map(|&(id, member)| {
                let mut knob = knob(model, id);
                if same.len() > 1 || member.span.file != FileId(0) {
                    knob.places.clear();
                }
                knob
            })
        });
        knobs.take(MOST_KNOBS).collect()
    }
}

fn knob(model: &Model, id: MemberId) -> Knob {
    let member = &model[id];
    let bytes = |span: Span| span.start..span.end;
    let mut knob = Knob { name: model.name(id), ..Knob::default() };
    match &member.kind {
        Kind::Choice(options) => {
            knob.is_choice = true;
            knob.options = option_names(model, id).into_iter().map(String::from).collect();
            knob.written = knob.options[0].clone();
            knob.places = options.iter().map(|&option| bytes(model[option].span)).collect();
        }
        Kind::Param(param) => {
            let place = place_of_value(model, member, param);
            let shown = |value| param_in_unit(value, member.unit.as_ref());
            knob.written = place.map(|span| model.sources.slice(span)).unwrap_or_default().into();
            knob.places = place.map(bytes).into_iter().collect();
            knob.unit = member.unit.as_ref().map(|unit| unit.name.clone());
            knob.range = param.range.map(|range| (shown(range.low), shown(range.high)));
            knob.is_whole = param.range.is_some_and(|range| range.whole);
            if member.dims.is_empty() {
                knob.options = super::sketch::value_names(model, member.ty);
                let memory = Memory::allowing(MOST_TURNS);
                let value = Evaluator::new(model, &memory, &[]).value(&param.value).ok();
                knob.value = value.filter(|_| member.ty == Type::Number).map(shown);
            }
        }
        _ => {}
    }
    knob
}

/// All between the `=` and the range. The checked value cannot tell, since it has lost its outer parentheses.
fn place_of_value(model: &Model, member: &Member, param: &Param) -> Option<Span> {
    let whole = model.sources.slice(member.span);
    let mut is_quoted = false;
    let start = 1 + whole.find(|letter| {
        is_quoted ^= letter == '`';
        letter == '=' && !is_quoted
    })?;
    let end = match param.range {
        Some(range) => last_word(whole, if range.whole { "in" } else { "between" })?,
        None => whole.len(),
    };
    let value = whole.get(start..end)?;
    let at = |offset: usize| member.span.start + offset as u32;
    let (start, end) = (end - value.trim_start().len(), start + value.trim_end().len());
    Some(Span { start: at(start), end: at(end), ..member.span })
}

fn last_word(text: &str, word: &str) -> Option<usize> {
    let is_of_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let stands_alone =
        |&at: &usize| !text[..at].ends_with(is_of_name) && !text[at + word.len()..].starts_with(is_of_name);
    text.rmatch_indices(word).map(|(at, _)| at).find(stands_alone)
}
