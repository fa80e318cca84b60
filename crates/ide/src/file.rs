//! The tokens of one text, with the brackets and the items that they lie in.

use crate::keywords::{Body, Keyword};
use situa_syntax::{Lexeme, LexemeKind};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

pub struct File {
    pub path: PathBuf,
    pub is_std: bool,
    pub text: Arc<str>,
    pub lexemes: Vec<Lexeme>,
    /// The lexemes but for spaces and comments. A token is known by its position here.
    pub tokens: Vec<Token>,
}

#[derive(Clone, Copy)]
pub struct Token {
    pub lexeme: Lexeme,
    /// The innermost bracket or brace that is open here. That of a closing one is the one that it closes.
    pub opener: Option<usize>,
    /// The first token of the innermost item.
    pub item: usize,
    /// What the lines of the innermost braces are.
    pub body: Body,
    /// For the first token of an item and for an opening bracket: the last token that belongs to it.
    pub last: usize,
}

impl File {
    pub fn new(path: PathBuf, is_std: bool, text: Arc<str>, lexemes: Vec<Lexeme>) -> File {
        let mut file = File { path, is_std, text, lexemes, tokens: vec![] };
        let (mut opener, mut item, mut body) = (None::<usize>, 0, Body::Members);
        for lexeme in file.lexemes.iter().copied().filter(|lexeme| !lexeme.is_trivia()).collect::<Vec<_>>() {
            let at = file.tokens.len();
            let text = &file.text[lexeme.range()];
            // A round or square bracket that is never closed ends with its item.
            while let Some(open) = opener.filter(|&open| (lexeme.starts_item || text == "}") && !file.is(open, "{")) {
                opener = file.tokens[open].opener;
            }
            item = if lexeme.starts_item { at } else { item };
            file.tokens.push(Token { lexeme, opener, item, body, last: at });
            match (text, opener) {
                ("(" | "[", _) => opener = Some(at),
                ("{", _) => (opener, body) = (Some(at), file.body_of(at)),
                (")" | "]" | "}", Some(open)) if file.is(open, "{") == (text == "}") => {
                    Token { opener, item, body, .. } = file.tokens[open];
                    file.tokens[at].item = item;
                }
                _ => {}
            }
        }
        // Backwards, so that what lies within a token is settled before that is.
        for at in (0..file.tokens.len()).rev() {
            let Token { opener, item, last, .. } = file.tokens[at];
            for around in opener.into_iter().chain([item]) {
                file.tokens[around].last = file.tokens[around].last.max(last);
            }
        }
        file
    }

    /// Empty past the end.
    pub fn word(&self, at: usize) -> &str {
        self.tokens.get(at).map_or("", |token| &self.text[token.lexeme.range()])
    }

    /// Without its backticks.
    pub fn name(&self, at: usize) -> &str {
        self.word(at).trim_matches('`')
    }

    pub fn is(&self, at: usize, word: &str) -> bool {
        self.word(at) == word
    }

    /// The token before, or nothing at the start.
    pub fn before(&self, at: usize) -> &str {
        at.checked_sub(1).map_or("", |before| self.word(before))
    }

    pub fn kind(&self, at: usize) -> Option<LexemeKind> {
        self.tokens.get(at).map(|token| token.lexeme.kind)
    }

    pub fn is_name(&self, at: usize) -> bool {
        self.tokens.get(at).is_some_and(|token| token.lexeme.is_name())
    }

    pub fn range(&self, at: usize) -> Range<usize> {
        self.tokens[at].lexeme.range()
    }

    /// Of the item or the brackets that start at this token.
    pub fn extent(&self, at: usize) -> Range<usize> {
        self.range(at).start..self.range(self.tokens[at].last).end
    }

    /// The keyword that starts the item of this token.
    pub fn keyword(&self, at: usize) -> Option<&'static Keyword> {
        let item = self.tokens[at].item;
        let is_keyword = self.kind(item) == Some(LexemeKind::Keyword);
        Keyword::find(self.word(item), Some(self.tokens[item].body)).filter(|_| is_keyword)
    }

    /// What the lines after this `{` are.
    pub fn body_of(&self, brace: usize) -> Body {
        self.keyword(brace).map_or(Body::Actions, |keyword| keyword.body)
    }

    /// The brackets and braces around a token, from the inside out.
    pub fn openers(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.tokens[at].opener, |&open| self.tokens[open].opener)
    }

    pub fn braces(&self, at: usize) -> impl Iterator<Item = usize> {
        self.openers(at).filter(|&open| self.is(open, "{"))
    }

    /// The last token that starts before the offset.
    pub fn token_before(&self, offset: usize) -> Option<usize> {
        self.tokens.partition_point(|token| (token.lexeme.start as usize) < offset).checked_sub(1)
    }

    /// The token that a cursor is on or just after; of two, the word.
    pub fn token_at(&self, offset: usize) -> Option<usize> {
        let on = self.token_before(offset + 1).filter(|&at| offset < self.range(at).end);
        let after = self.token_before(offset).filter(|&at| offset == self.range(at).end);
        let is_word = |&at: &usize| self.kind(at) != Some(LexemeKind::Symbol);
        on.filter(is_word).or(after.filter(is_word)).or(on)
    }

    /// The innermost bracket or brace that is still open after this token.
    pub fn open_after(&self, at: usize) -> Option<usize> {
        let opener = self.tokens[at].opener;
        match self.word(at) {
            "(" | "[" | "{" => Some(at),
            word @ (")" | "]" | "}") if opener.is_some_and(|open| self.is(open, "{") == (word == "}")) => {
                self.tokens[opener?].opener
            }
            _ => opener,
        }
    }

    /// The name that this token ends, perhaps with its indices: `tank` for the `]` of `tank[i]`.
    pub fn name_ending_at(&self, at: usize) -> Option<usize> {
        let name = if self.is(at, "]") { self.tokens[at].opener?.checked_sub(1)? } else { at };
        self.is_name(name).then_some(name)
    }

    /// The name that these round brackets call.
    pub fn callee(&self, opener: usize) -> Option<usize> {
        self.name_ending_at(opener.checked_sub(1).filter(|_| self.is(opener, "("))?)
    }

    /// The token after a name and its indices.
    pub fn after_indices(&self, name: usize) -> usize {
        if self.is(name + 1, "[") { self.tokens[name + 1].last + 1 } else { name + 1 }
    }

    /// The last name of the path that starts here.
    pub fn end_of_path(&self, mut name: usize) -> usize {
        while self.is(self.after_indices(name), ".") && self.is_name(self.after_indices(name) + 1) {
            name = self.after_indices(name) + 1;
        }
        name
    }

    /// The tokens of each item between the commas of these brackets.
    pub fn arguments(&self, opener: usize) -> Vec<Range<usize>> {
        let last = self.tokens[opener].last;
        let is_closed = self.is(last, ")") && self.tokens[last].opener == Some(opener);
        let commas = (opener + 1..=last).filter(|&at| self.is(at, ",") && self.tokens[at].opener == Some(opener));
        let mut start = opener + 1;
        let ends = commas.chain([if is_closed { last } else { last + 1 }]);
        ends.map(|end| std::mem::replace(&mut start, end + 1)..end).collect()
    }

    /// What a text in quotes says.
    pub fn quoted(&self, at: usize) -> Option<String> {
        let word = self.word(at).strip_prefix('"')?.strip_suffix('"')?;
        Some(word.replace("\\\"", "\"").replace("\\\\", "\\"))
    }

    /// The text of some tokens, on one line and without comments.
    pub fn spelled(&self, tokens: Range<usize>) -> String {
        let mut text = String::new();
        for at in tokens.clone() {
            let is_apart = at > tokens.start && self.range(at - 1).end < self.range(at).start;
            text.extend([if is_apart { " " } else { "" }, self.word(at)]);
        }
        text
    }

    /// An item up to its braces, cut short if it is long.
    pub fn heading(&self, item: usize) -> String {
        const MOST_TOKENS: usize = 80;
        let whole = item..self.tokens[item].last + 1;
        let end = whole.clone().take(MOST_TOKENS).find(|&at| self.is(at, "{"));
        match end {
            None if whole.len() > MOST_TOKENS => self.spelled(item..item + MOST_TOKENS) + " …",
            _ => self.spelled(item..end.unwrap_or(whole.end)).trim_end_matches([';', ',']).into(),
        }
    }

    /// The comments that explain an item: the lines right above it, and the one that ends its first line.
    pub fn comment(&self, item: usize) -> String {
        let text = |lexeme: &Lexeme| self.text[lexeme.range()].trim_start_matches('#').trim();
        let position = self.lexemes.partition_point(|lexeme| lexeme.start < self.tokens[item].lexeme.start);
        let is_break = |lexeme: &Lexeme| lexeme.kind == LexemeKind::LineBreak;
        let is_shown = |lexeme: &&Lexeme| lexeme.kind != LexemeKind::Space;
        let as_comment =
            |line: &[Lexeme]| line.iter().find(is_shown).filter(|first| first.kind == LexemeKind::Comment).map(text);
        let mut lines = self.lexemes[..position].rsplit(is_break);
        if lines.next().is_some_and(|own| own.iter().any(|lexeme| is_shown(&lexeme))) {
            return String::new();
        }
        let mut above: Vec<_> = lines.map_while(as_comment).collect();
        above.reverse();
        let own_line = self.lexemes[position..].split(is_break).next().unwrap_or_default();
        above.extend(own_line.last().filter(|last| last.kind == LexemeKind::Comment).map(text));
        above.join("\n")
    }
}
