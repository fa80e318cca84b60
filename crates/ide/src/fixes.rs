//! Hints as edits, where a hint has just one remedy and spells it out.

use crate::{Edit, Fix, Place};
use situa_diagnostics::{Diagnostic, Sources};
use std::ops::Range;

/// The hints that put something else in the place of the whole span: how each starts, and what may follow its code.
const REPLACEMENTS: &[(&str, &[&str])] = &[
    ("write its unit: ", &[""]),
    ("write the plain minus sign ", &[""]),
    (
        "write ",
        &[
            "",
            " for a power",
            " to compare",
            " to give a value",
            " to give a value; `==` compares",
            " in place of `if`",
        ],
    ),
];

/// A hint's code that is only an example.
const EXAMPLES: &[&str] = &["...", "x += 1", "if c then", "a < b"];

pub fn of(diagnostic: &Diagnostic, sources: &Sources, place: &Place) -> Option<Fix> {
    let span = diagnostic.span.filter(|_| !place.is_std)?;
    let text = sources.text(sources.files().find(|&file| file == span.file)?);
    let (range, new, title) =
        diagnostic.hints.iter().find_map(|hint| remedy(diagnostic, hint, text, place.range.clone()))?;
    Some(Fix { title, edits: vec![Edit { path: place.path.clone(), range, text: new }] })
}

/// What stands in the first backticks after `lead`, and the rest.
fn code_after<'a>(text: &'a str, lead: &str) -> Option<(&'a str, &'a str)> {
    text.strip_prefix(lead)?.strip_prefix('`')?.split_once('`')
}

/// The bytes to replace, their new text, and a title.
fn remedy(
    diagnostic: &Diagnostic,
    hint: &str,
    text: &str,
    span: Range<usize>,
) -> Option<(Range<usize>, String, String)> {
    let written = text.get(span.clone())?;
    let change = |range, new: &str, shown: &str| Some((range, new.to_string(), format!("Change to `{shown}`")));
    if let Some((meant, "?")) = code_after(hint, "did you mean ") {
        // The span is the unknown name, or else the `read` that has it as a text.
        let mut quoted = diagnostic.message.split('`').skip(1).step_by(2).map(|name| format!("\"{name}\""));
        if let Some((at, old)) = quoted.find_map(|name| Some((written.find(&name)?, name))) {
            return change(span.start + at + 1..span.start + at + old.len() - 1, meant, meant);
        }
        if written.starts_with('"') {
            return change(span, &format!("\"{meant}\""), meant);
        }
        let name = if written.starts_with('`') { written } else { written.split('[').next()? };
        let is_path = meant.split('.').all(is_bare);
        let new = if is_path { meant.into() } else { format!("`{meant}`") };
        return change(span.start..span.start + name.len(), &new, meant)
            .filter(|_| is_bare(name) || name.starts_with('`'));
    }
    for (lead, tails) in REPLACEMENTS {
        if let Some((code, tail)) = code_after(hint, lead)
            && tails.contains(&tail)
            && !EXAMPLES.iter().any(|example| code.contains(example))
            && (*lead != "write " || is_one_token(written) && !code.contains('('))
        {
            return change(span.clone(), &set_apart(code, text, &span), code);
        }
    }
    let insert = |at: usize, new: &str, shown: &str| Some((at..at, new.to_string(), format!("Add `{shown}`")));
    match hint {
        "a comment starts with `#`" => change(span, "#", "#"),
        "write a digit before the point, like `0.5`" => insert(span.start, "0", "0"),
        "write a digit after the point, like `5.0`" => insert(span.end, "0", "0"),
        "add the missing `}`" => {
            let end = diagnostic.labels.first()?.span.start as usize;
            let line = text[..span.start].rsplit('\n').next()?;
            let indent = &line[..line.len() - line.trim_start().len()];
            match text.get(span.start..end)?.contains('\n') {
                true => insert(end, &format!("{}{indent}}}", crate::format::line_break_of(text)), "}"),
                // Before a comment that ends the line.
                false => insert(span.start + text[span.start..end].split('#').next()?.trim_end().len(), " }", "}"),
            }
        }
        _ if hint.starts_with("replace it with a plain space") => {
            Some((span, " ".into(), "Change to a plain space".into()))
        }
        _ if hint.starts_with("write plain double quotes") => {
            let mut inner = written.chars();
            inner.next();
            inner.next_back().filter(|last| !last.is_alphanumeric())?;
            Some((span, format!("\"{}\"", inner.as_str()), "Change to plain double quotes".into()))
        }
        _ => None,
    }
}

pub fn is_bare(name: &str) -> bool {
    let starts_well = name.starts_with(|c: char| c == '_' || c.is_alphabetic());
    starts_well && name.chars().all(|c| c == '_' || c.is_alphanumeric()) && !situa_syntax::is_reserved(name)
}

fn is_one_token(written: &str) -> bool {
    !written.is_empty() && !written.contains([' ', '(', '\n'])
}

/// A word in the place of a symbol needs spaces, as in `a&&b`.
fn set_apart(code: &str, text: &str, span: &Range<usize>) -> String {
    let is_word = code.starts_with(char::is_alphabetic);
    let gap =
        |beside: Option<char>| if is_word && beside.is_some_and(|c| !c.is_whitespace() && c != '(') { " " } else { "" };
    format!("{}{code}{}", gap(text[..span.start].chars().next_back()), gap(text[span.end..].chars().next()))
}
