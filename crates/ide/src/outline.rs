//! The outline of a file, and its colours.

use crate::analysis::{Analysis, Id};
use crate::keywords::{Body, PARTS, VALUES};
use crate::{Kind, Symbol, Token};
use situa_model::Builtin;
use situa_syntax::{LexemeKind, MAX_NESTING};
use std::ops::Range;

impl Analysis {
    pub fn outline(&self) -> Vec<Symbol> {
        self.files.first().map(|file| self.symbols(0..file.tokens.len(), 0)).unwrap_or_default()
    }

    /// Of the outermost items among some tokens that declare something, or are members.
    fn symbols(&self, tokens: Range<usize>, depth: usize) -> Vec<Symbol> {
        let (file, all) = (&self.files[0], &self.declarations[0]);
        let (mut symbols, mut at) = (vec![], tokens.start);
        while at < tokens.end && depth < MAX_NESTING {
            let token = file.tokens[at];
            let mut nearby = all[all.partition_point(|it| it.token < at)..].iter().take_while(|it| it.token <= at + 2);
            let is_own = |name: usize| file.tokens[name].item == at;
            let declared = nearby.find(|it| is_own(it.token) && !matches!(it.kind, Kind::Local | Kind::Parameter));
            let is_member =
                token.item == at && matches!(token.body, Body::Members | Body::Scenario) && file.keyword(at).is_some();
            let (name, kind, detail, name_range) = match declared {
                Some(it) => {
                    let facts = self.facts(Id { file: 0, token: it.token }, false);
                    (file.name(it.token).into(), it.kind, facts, file.range(it.token))
                }
                None if is_member => (file.heading(at), Kind::Activity, String::new(), file.range(at)),
                None => {
                    at += 1;
                    continue;
                }
            };
            let children = self.symbols(at + 1..token.last + 1, depth + 1);
            symbols.push(Symbol { name, kind, detail, range: file.extent(at), name_range, children });
            at = token.last + 1;
        }
        symbols
    }

    pub fn tokens(&self) -> Vec<Token> {
        let Some(file) = self.files.first() else { return vec![] };
        let (mut tokens, mut next) = (vec![], 0);
        for lexeme in &file.lexemes {
            let id = Id { file: 0, token: next };
            next += usize::from(!lexeme.is_trivia());
            let kind = match lexeme.kind {
                LexemeKind::Comment => Some(Kind::Comment),
                LexemeKind::Keyword => Some(Kind::Keyword),
                LexemeKind::Number | LexemeKind::Date => Some(Kind::Number),
                LexemeKind::Text => Some(Kind::Text),
                LexemeKind::Symbol if !"()[]{},;:.".contains(file.word(id.token)) => Some(Kind::Operator),
                LexemeKind::Name | LexemeKind::Unit => self.kind_of_name(id),
                _ => None,
            };
            // Only a comment of another language can have a line end in it.
            let length = file.text[lexeme.range()].find(['\n', '\r']).unwrap_or(lexeme.range().len());
            let range = lexeme.range().start..lexeme.range().start + length;
            let is_declaration = lexeme.is_name() && self.declaration(id).is_some();
            tokens.extend(kind.map(|kind| Token { range, kind, is_declaration }));
        }
        tokens
    }

    fn kind_of_name(&self, id: Id) -> Option<Kind> {
        let (file, word) = (&self.files[0], self.name(id));
        let is_in = |list: &[(&str, &str)]| list.iter().any(|(known, _)| *known == word);
        match self.resolve(id).first() {
            Some(&declared) => self.declaration(declared).map(|it| it.kind),
            None if file.kind(id.token) == Some(LexemeKind::Unit) => Some(Kind::Unit),
            None if file.before(id.token) == "." => is_in(PARTS).then_some(Kind::Attribute),
            None if file.is(id.token + 1, "=") => {
                file.tokens[id.token].opener.and_then(|open| file.callee(open)).map(|_| Kind::Parameter)
            }
            None => (Builtin::named(word).is_some() || is_in(VALUES)).then_some(Kind::Builtin),
        }
    }
}
