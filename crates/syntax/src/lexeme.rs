//! Every byte of a text, in pieces that say what the parser took them for. Editors and the formatter read these.

use std::ops::Range;

use crate::lexer::is_line_end;
use crate::token::{Kind, Token, is_reserved};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lexeme {
    pub kind: LexemeKind,
    pub start: u32,
    pub end: u32,
    /// Whether a member, a statement or another item between braces starts here.
    pub starts_item: bool,
    /// Whether it belongs to the token before it with no space, as in `f(`, `a[`, `-x`, `m/s` and `07:30`.
    pub is_attached: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LexemeKind {
    Space,
    /// CRLF is one.
    LineBreak,
    Comment,
    /// Few words are reserved, so this depends on where a word stands.
    Keyword,
    Name,
    /// A name or `%` where a unit or a type stands.
    Unit,
    Number,
    Date,
    Text,
    Symbol,
    Invalid,
}

impl Lexeme {
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn is_name(&self) -> bool {
        matches!(self.kind, LexemeKind::Name | LexemeKind::Unit)
    }

    pub fn is_trivia(&self) -> bool {
        matches!(self.kind, LexemeKind::Space | LexemeKind::LineBreak | LexemeKind::Comment)
    }
}

/// What the parser has learnt of a token.
#[derive(Clone, Copy, Default)]
pub struct Role {
    /// Of a word that it has taken.
    pub kind: Option<LexemeKind>,
    pub starts_item: bool,
    pub is_attached: bool,
}

pub fn lexemes(source: &str, tokens: &[Token], roles: &[Role]) -> Vec<Lexeme> {
    let mut all = Vec::with_capacity(2 * tokens.len());
    let mut at = 0;
    for (token, &Role { kind, starts_item, is_attached }) in tokens.iter().zip(roles) {
        let kind = kind.unwrap_or(match token.kind {
            Kind::LineEnd | Kind::End => continue,
            Kind::Word if is_reserved(token.text(source)) => LexemeKind::Keyword,
            Kind::Word | Kind::Quoted => LexemeKind::Name,
            Kind::Number => LexemeKind::Number,
            Kind::Date => LexemeKind::Date,
            Kind::Text => LexemeKind::Text,
            Kind::Symbol => LexemeKind::Symbol,
            Kind::Invalid => LexemeKind::Invalid,
        });
        add_trivia(&mut all, &source[..token.start as usize], at);
        all.push(Lexeme { kind, start: token.start, end: token.end, starts_item, is_attached });
        at = token.end as usize;
    }
    add_trivia(&mut all, source, at);
    all
}

/// From `at` to the end of `source`, where the lexer has found no token. It has reported `//` and `/*`.
fn add_trivia(all: &mut Vec<Lexeme>, source: &str, mut at: usize) {
    while let Some(first) = source[at..].chars().next() {
        let rest = &source[at..];
        let (kind, length) = match first {
            '\r' if rest.starts_with("\r\n") => (LexemeKind::LineBreak, Some(2)),
            _ if is_line_end(first) => (LexemeKind::LineBreak, Some(first.len_utf8())),
            '/' if rest.starts_with("/*") => (LexemeKind::Comment, rest[2..].find("*/").map(|end| end + 4)),
            '#' | '/' => (LexemeKind::Comment, rest.find(is_line_end)),
            _ => (LexemeKind::Space, rest.find(|c| is_line_end(c) || matches!(c, '#' | '/'))),
        };
        let end = at + length.unwrap_or(rest.len());
        all.push(Lexeme { kind, start: at as u32, end: end as u32, starts_item: false, is_attached: false });
        at = end;
    }
}
