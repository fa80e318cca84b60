//! The one style of a model's text.
//!
//! It changes only spaces and line ends. The modeller decides where a line ends, and the formatter where it starts. It
//! knows tokens, brackets and items, and of the declarations only that `option` and `init` read better set apart.

mod align;
mod breaks;
mod lines;

use crate::analysis::problem;
use crate::{Place, Problem, with_stack};
use situa_diagnostics::{Diagnostic, FileId, Sources, Span};
use situa_syntax::{Lexeme, LexemeKind};
use std::ops::Range;
use std::path::Path;

/// The columns that a line's code should keep within.
const WIDTH: usize = 120;

const INDENT: usize = 2;

/// A token or a comment.
struct Word<'a> {
    lexeme: Lexeme,
    text: &'a str,
    /// What stands before it.
    gap: Gap,
    /// For a comment, the column that it had in the text.
    column: usize,
    /// For an opening bracket or brace, the position of the one that closes it.
    closer: Option<usize>,
    /// For an opening bracket, whether its lines are indented although its first item follows it.
    hangs: bool,
    /// The spaces before it beyond the usual ones.
    padding: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    Space,
    Break,
    Blank,
}

impl Word<'_> {
    fn is_comment(&self) -> bool {
        self.lexeme.kind == LexemeKind::Comment
    }
}

/// The text in the one style, or its syntax errors.
pub fn format(path: &Path, text: &str) -> Result<String, Vec<Problem>> {
    formatted(text).map_err(|errors| {
        let mut sources = Sources::default();
        sources.add("", text);
        let place =
            |span: Span| Place { path: path.into(), range: span.start as usize..span.end as usize, is_std: false };
        errors.iter().map(|error| problem(error, &sources, place)).collect()
    })
}

/// The same, with errors that point into the first text of some [`Sources`].
pub fn formatted(text: &str) -> Result<String, Vec<Diagnostic>> {
    let lexemes = lexemes_of(text)?;
    let mut words = words(text, &lexemes);
    breaks::settle(&mut words);
    let mut lines = lines::lay_out(&words);
    while breaks::break_long_lines(&mut words, &lines) {
        lines = lines::lay_out(&words);
    }
    align::hang_long_brackets(&mut words, &lines);
    align::tabulate_options(&mut words, &lines);
    let lines = lines::lay_out(&words);
    let mark = if text.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    let result = mark.to_string() + &lines::print(&words, &lines, line_break_of(text));

    // Spaces can tell a unit from a name, so the parser has the last word.
    let reading = |text: &'_ str, all: &[Lexeme]| -> Vec<_> {
        let kept = all.iter().filter(|it| !matches!(it.kind, LexemeKind::Space | LexemeKind::LineBreak));
        kept.map(|it| (it.kind, it.starts_item, text[it.range()].trim_end().to_string())).collect()
    };
    match lexemes_of(&result) {
        Ok(after) if reading(&result, &after) == reading(text, &lexemes) => Ok(result),
        _ => Err(vec![
            Diagnostic::error("formatting would change what this text means, so it is left as it is")
                .at(Span::default())
                .hint("this is a fault in Situa: please report it, with the model"),
        ]),
    }
}

/// The few changes that turn a text into its formatted form, so that an editor keeps its cursor and its marks.
pub fn spacing_edits<'a>(text: &str, styled: &'a str) -> Vec<(Range<usize>, &'a str)> {
    // Both have the same characters but for white space, so the runs before each of those can be compared.
    let runs = |text: &str| -> Vec<Range<usize>> {
        let solid = text.char_indices().filter(|(_, c)| !c.is_whitespace()).map(|(at, c)| (at, at + c.len_utf8()));
        let mut end = 0;
        solid.chain([(text.len(), 0)]).map(|(at, after)| std::mem::replace(&mut end, after)..at).collect()
    };
    let pairs = runs(text).into_iter().zip(runs(styled)).map(|(old, new)| (old, &styled[new]));
    pairs.filter(|(old, new)| text[old.clone()] != **new).collect()
}

fn lexemes_of(text: &str) -> Result<Vec<Lexeme>, Vec<Diagnostic>> {
    with_stack(|| {
        let (tree, mut diagnostics) = situa_syntax::parse(FileId(0), text);
        diagnostics.retain(Diagnostic::is_error);
        if diagnostics.is_empty() { Ok(tree.lexemes) } else { Err(diagnostics) }
    })
}

/// That of its first line.
pub fn line_break_of(text: &str) -> &'static str {
    match text.find(['\n', '\r']).map(|at| &text[at..]) {
        Some(rest) if rest.starts_with("\r\n") => "\r\n",
        Some(rest) if rest.starts_with('\r') => "\r",
        _ => "\n",
    }
}

fn words<'a>(text: &'a str, lexemes: &[Lexeme]) -> Vec<Word<'a>> {
    let (mut words, mut open) = (Vec::<Word>::new(), Vec::<usize>::new());
    let (mut gap, mut line_start) = (Gap::Break, text.len() - text.trim_start_matches('\u{feff}').len());
    for &lexeme in lexemes.iter().filter(|lexeme| lexeme.kind != LexemeKind::Space) {
        if lexeme.kind == LexemeKind::LineBreak {
            gap = if gap == Gap::Space { Gap::Break } else { Gap::Blank };
            line_start = lexeme.range().end;
            continue;
        }
        let own = text[lexeme.range()].trim_end();
        match own {
            "(" | "[" | "{" => open.push(words.len()),
            ")" | "]" | "}" if let Some(opener) = open.pop() => words[opener].closer = Some(words.len()),
            _ => {}
        }
        let is_comment = lexeme.kind == LexemeKind::Comment;
        let column = if is_comment { lines::width(&text[line_start..lexeme.range().start]) } else { 0 };
        let before = if words.is_empty() { Gap::Break } else { gap };
        words.push(Word { lexeme, text: own, gap: before, column, closer: None, hangs: false, padding: 0 });
        gap = Gap::Space;
    }
    words
}
