//! The indentation and the spaces of each line, and the column of its comment.

use super::{Gap, INDENT, WIDTH, Word};
use situa_syntax::LexemeKind;
use std::ops::Range;
use unicode_width::UnicodeWidthStr;

/// The least space before a comment that ends a line.
const BEFORE_COMMENT: usize = 2;

pub(super) struct Line {
    /// Without its comment.
    pub words: Range<usize>,
    pub indent: usize,
    /// The column after each word.
    ends: Vec<usize>,
    comment: Option<usize>,
    pub follows_blank: bool,
    /// The round or square bracket that it starts within.
    pub bracket: Option<usize>,
}

impl Line {
    pub fn width(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    pub fn column_after(&self, word: usize) -> usize {
        self.ends[word - self.words.start]
    }
}

pub(super) fn width(text: &str) -> usize {
    text.width()
}

/// An open bracket or brace, or the whole text.
#[derive(Clone, Copy)]
struct Level {
    /// Its position, if it is a round or a square bracket.
    bracket: Option<usize>,
    /// The indentation of the lines in it.
    inner: usize,
    /// That of a line that starts with its closing bracket.
    outer: usize,
}

fn spaces_between(before: &Word, word: &Word) -> usize {
    let is_tight = word.lexeme.is_attached
        || matches!(word.text, ")" | "]" | "," | ";" | ":" | "." | ".." | "^")
        || matches!(before.text, "(" | "[" | "." | ".." | "^")
        || (before.text, word.text) == ("{", "}")
        || (before.lexeme.kind, word.text) == (LexemeKind::Number, "%");
    // The initial values would look like more of the equation.
    let is_set_apart = (word.lexeme.kind, word.text) == (LexemeKind::Keyword, "init");
    if is_tight { 0 } else { 1 + usize::from(is_set_apart) + word.padding }
}

/// Of the line that starts with this word. A comment is indented as the code that it stands before.
fn indent_at(words: &[Word], first: usize, code: Option<usize>, level: Level) -> usize {
    let Some(code) = code else { return level.inner };
    let follows_block = words[..code].iter().rfind(|word| !word.is_comment()).is_some_and(|word| word.text == "}");
    match words[code].text {
        ")" | "]" | "}" if code == first => level.outer,
        ")" | "]" | "}" | "{" => level.inner,
        "else" if follows_block => level.inner,
        _ if level.bracket.is_none() && !words[code].lexeme.starts_item => level.inner + INDENT,
        _ => level.inner,
    }
}

pub(super) fn lay_out(words: &[Word]) -> Vec<Line> {
    let (mut lines, mut around) = (Vec::<Line>::new(), vec![]);
    let mut level = Level { bracket: None, inner: 0, outer: 0 };
    let (mut code, mut indent) = (Some(0), 0);
    for (at, word) in words.iter().enumerate() {
        // The comments before some code share their indentation, unless the code closes a bracket.
        let is_new_code = code.is_some_and(|code| code < at || at == 0);
        if is_new_code {
            code = (at..words.len()).find(|&next| !words[next].is_comment());
        }
        if word.gap > Gap::Space {
            if is_new_code || code == Some(at) || words[at - 1].gap == Gap::Space {
                indent = indent_at(words, at, code, level);
            }
            let follows_blank = word.gap == Gap::Blank;
            lines.push(Line {
                words: at..at,
                indent,
                ends: vec![],
                comment: None,
                follows_blank,
                bracket: level.bracket,
            });
        }
        let Some(line) = lines.last_mut() else { continue };
        if word.is_comment() {
            line.comment = Some(at);
            continue;
        }
        let start = line.ends.last().map_or(line.indent, |end| end + spaces_between(&words[at - 1], word));
        line.ends.push(start + width(word.text));
        line.words.end = at + 1;
        match word.text {
            "{" => {
                around.push(level);
                level = Level { bracket: None, inner: level.inner + INDENT, outer: level.inner };
            }
            "(" | "[" => {
                around.push(level);
                let hangs = words[at + 1].gap > Gap::Space || words[at + 1].is_comment() || word.hangs;
                let (inner, outer) = if hangs { (line.indent + INDENT, line.indent) } else { (start + 1, start) };
                level = Level { bracket: Some(at), inner, outer };
            }
            ")" | "]" | "}" => level = around.pop().unwrap_or(level),
            _ => {}
        }
    }
    lines
}

/// For each line, where its comment starts. Those that end lines share a column from one blank line to the next, as
/// far as they then fit. So does a line of comment that went on below one of them.
fn comment_columns(words: &[Word], lines: &[Line]) -> Vec<usize> {
    let mut columns: Vec<_> = lines.iter().map(|line| line.indent).collect();
    let (mut group, mut column, mut longest) = (Vec::<usize>::new(), 0, 0);
    let mut settle = |group: &mut Vec<usize>, column: usize| group.drain(..).for_each(|line| columns[line] = column);
    for (at, line) in lines.iter().enumerate() {
        if line.follows_blank {
            settle(&mut group, column);
        }
        let Some(comment) = line.comment.map(|comment| &words[comment]) else { continue };
        if line.words.is_empty() {
            let above = group.last().filter(|&&last| last + 1 == at).and_then(|&last| lines[last].comment);
            group.extend(above.filter(|&above| words[above].column == comment.column).map(|_| at));
            continue;
        }
        let (own, length) = (line.width() + BEFORE_COMMENT, width(comment.text));
        if group.is_empty() || column.max(own) + longest.max(length) > WIDTH {
            settle(&mut group, column);
            (column, longest) = (0, 0);
        }
        (column, longest) = (column.max(own), longest.max(length));
        group.push(at);
    }
    settle(&mut group, column);
    columns
}

pub(super) fn print(words: &[Word], lines: &[Line], line_break: &str) -> String {
    let mut text = String::new();
    let pad = |text: &mut String, spaces| text.extend(std::iter::repeat_n(' ', spaces));
    for (line, column) in lines.iter().zip(comment_columns(words, lines)) {
        text += if line.follows_blank { line_break } else { "" };
        for at in line.words.clone() {
            let spaces = if at == line.words.start { line.indent } else { spaces_between(&words[at - 1], &words[at]) };
            pad(&mut text, spaces);
            text += words[at].text;
        }
        if let Some(comment) = line.comment {
            pad(&mut text, column - line.width());
            text += words[comment].text;
        }
        text += line_break;
    }
    text
}
