//! Internal to Situa: names, types, units and solvability, from a model's text to the checked model.
//!
//! Every name is declared first. Each member is then checked once, when it is first needed, so that the text may stand
//! in any order. Last, `analysis` studies the finished model as a whole.

mod action;
mod analysis;
mod api;
mod broken;
mod calendar;
mod checker;
mod constant;
mod data;
mod declare;
mod dims;
mod entity;
mod enums;
mod evaluate;
mod expr;
mod failure;
mod finish;
mod frame;
mod index;
mod load;
mod material;
mod member;
mod observation;
mod rows;
mod scope;
mod timing;
mod types;
mod units;

pub use api::{Checked, Examined, Files, Input, Parsed, Settings};
pub use data::{Sheets, looks_like_serial_date};
pub use index::{Description, Index, Part};
pub use load::{plain, refuse_outside, std_file};
pub use units::{common_units, size_of_unit};

use situa_diagnostics::{Diagnostic, Sources};
use std::collections::HashSet;

/// After this many errors and warnings, the rest are not reported.
const MAX_DIAGNOSTICS: usize = 100;

/// Checks the model in the file at `path`.
pub fn check(path: &str, files: &dyn Files, settings: &Settings) -> Checked {
    check_with(path, files, settings, None).checked
}

/// The same for an editor, which also gets the trees and the meaning of each name, whatever errors there are.
pub fn examine(path: &str, files: &dyn Files, sheets: &mut Sheets) -> Examined {
    check_with(path, files, &Settings::default(), Some(sheets))
}

fn check_with(path: &str, files: &dyn Files, settings: &Settings, mut sheets: Option<&mut Sheets>) -> Examined {
    let (mut sources, mut diagnostics) = (Sources::default(), vec![]);
    let mut library = load::Library::new(files);
    let texts = library.load(path, &mut sources, &mut diagnostics);
    let count_errors = |all: &[Diagnostic]| all.iter().filter(|diagnostic| diagnostic.is_error()).count();
    let slips = count_errors(&diagnostics);
    let requests = member::settings::Requests::parse(settings, &mut sources, &mut diagnostics);
    let is_hopeless = texts.is_empty() || slips >= situa_syntax::MAX_ERRORS || count_errors(&diagnostics) > slips;
    let (mut checked, index) = if is_hopeless {
        (Checked::refused(sources, diagnostics), Index::default())
    } else {
        let is_indexed = sheets.is_some() || slips > 0;
        library.sheets = sheets.as_deref_mut().map(std::mem::take).unwrap_or_default();
        let check_text = |library, offset| {
            let mut checker = checker::Checker::new(&texts, library, sources.clone());
            checker.model.clock.offset = offset;
            checker.has_results = settings.has_results;
            checker.indexing = is_indexed.then(Default::default);
            checker.check_text(&requests);
            checker
        };
        let mut checker = check_text(library, None);
        // The least offset is known only once all files are read. If it is not that of every column, they are read again.
        let offsets = checker.data.offsets();
        let least = offsets.keys().next().copied();
        if offsets.len() > 1 {
            checker = check_text(checker.library, least);
        }
        checker.model.clock.offset = least;
        sheets.into_iter().for_each(|sheets| *sheets = checker.take_sheets());
        let index = checker.indexing.take().map(index::Indexing::finish).unwrap_or_default();
        let mut checked = if slips > 0 {
            let errors = checker.errors_despite(&broken::Gaps::of(&texts, &sources), &index);
            Checked::refused(sources, errors)
        } else {
            checker.checked(&requests)
        };
        checked.diagnostics.splice(..0, diagnostics);
        (checked, index)
    };
    tidy(&mut checked.diagnostics);
    let texts = texts.into_iter().map(|text| Parsed { tree: text.tree, is_std: text.is_std }).collect();
    Examined { checked, texts, index }
}

/// Puts diagnostics in text order. A component that is used twice reports each of its faults once.
fn tidy(diagnostics: &mut Vec<Diagnostic>) {
    let mut seen = HashSet::new();
    diagnostics.retain(|diagnostic| seen.insert((diagnostic.span, diagnostic.message.clone())));
    if diagnostics.len() > MAX_DIAGNOSTICS {
        let left_out = diagnostics.len() - MAX_DIAGNOSTICS;
        diagnostics.sort_by_key(|diagnostic| !diagnostic.is_error());
        diagnostics.truncate(MAX_DIAGNOSTICS);
        diagnostics.sort_by_key(|diagnostic| diagnostic.span);
        diagnostics[MAX_DIAGNOSTICS - 1].notes.push(format!("{left_out} more errors and warnings are not shown"));
    }
    diagnostics.sort_by_key(|diagnostic| diagnostic.span);
}

/// Runs a step of a recursion whose depth follows a chain of members, which may be of any length.
fn deeper<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(1 << 20, 16 << 20, step)
}
