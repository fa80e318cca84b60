//! The cursor over the tokens, with its nesting. The grammar is in the modules below.

mod clock_time;
mod data;
mod expression;
mod flow;
mod member;
mod mistakes;
mod note;
mod observation;
mod process;
mod recovery;
mod report;
mod scenario;
mod statement;
mod transition;
mod unit;

use std::collections::HashSet;
use std::ops::Range;

use situa_diagnostics::{Diagnostic, FileId, Span};

use crate::ast::{Broken, Expr, Member, Name, Tree};
use crate::lexeme::{LexemeKind, Role, lexemes};
use crate::lexer::{Lexed, lex};
use crate::token::{self, Kind, Token, is_reserved};
use crate::{MAX_ERRORS, MAX_NESTING};

/// The error has been reported.
pub struct Failed;

type Parsed<T> = Result<T, Failed>;

/// The words that may start a line of some kind, each with an example for hints.
type Keywords = &'static [(&'static str, &'static str)];

pub struct Parser<'a> {
    file: FileId,
    source: &'a str,
    tokens: Vec<Token>,
    /// One for each token.
    roles: Vec<Role>,
    at: usize,
    /// The first token of the innermost item.
    item_start: usize,
    depth: usize,
    /// How many more `{` than `}` the text has, less those that have been reported.
    missing_braces: usize,
    /// The same for more `}` than `{`.
    spare_braces: usize,
    /// The positions of colons that join a pair, and so make no time of `10:20`.
    pair_colons: HashSet<usize>,
    /// The names that follow the word `action` in the text.
    actions: HashSet<&'a str>,
    /// The position of the `or` that ends the level of a flow's source.
    next_source: Option<usize>,
    /// A right form of what is being parsed.
    example: &'static str,
    diagnostics: Vec<Diagnostic>,
    errors: usize,
    broken: Vec<Broken>,
    /// The tokens of the items that failed.
    left_out: Vec<Range<usize>>,
    retry: Option<recovery::Retry>,
}

impl<'a> Parser<'a> {
    pub fn new(file: FileId, source: &'a str, range: Range<usize>) -> Self {
        Self::over(file, source, lex(file, source, range))
    }

    fn over(file: FileId, source: &'a str, lexed: Lexed) -> Self {
        let count = |brace| lexed.tokens.iter().filter(|token| token.text(source) == brace).count();
        let (opened, closed) = (count("{"), count("}"));
        let declarations = lexed.tokens.windows(2).filter(|pair| pair[0].text(source) == "action");
        let actions = declarations.map(|pair| pair[1].text(source)).collect();
        Self {
            actions,
            file,
            source,
            missing_braces: opened.saturating_sub(closed),
            spare_braces: closed.saturating_sub(opened),
            roles: vec![Role::default(); lexed.tokens.len()],
            tokens: lexed.tokens,
            at: 0,
            item_start: 0,
            depth: 0,
            pair_colons: HashSet::new(),
            next_source: None,
            example: "2.5 m^3/s",
            diagnostics: lexed.diagnostics,
            errors: 0,
            broken: vec![],
            left_out: vec![],
            retry: None,
        }
    }

    pub fn into_diagnostics(self) -> Vec<Diagnostic> {
        self.diagnostics
    }

    pub fn tree(&mut self) -> Tree {
        let mut members = self.members();
        let mut broken = std::mem::take(&mut self.broken);
        // A broken item may have left its first part among the members, so they are parsed again without it.
        if !self.left_out.is_empty() {
            let mut tokens = self.tokens.clone();
            for at in self.left_out.iter().cloned().flatten() {
                tokens[at] = Token { kind: Kind::LineEnd, end: tokens[at].start, ..tokens[at] };
            }
            let lexed = Lexed { tokens, diagnostics: vec![] };
            let mut again = Parser { actions: self.actions.clone(), ..Parser::over(self.file, self.source, lexed) };
            members = again.members();
            broken.extend(again.broken);
        }
        broken.sort_by_key(|broken| broken.span);
        broken.dedup_by_key(|broken| broken.span);
        Tree { members, lexemes: lexemes(self.source, &self.tokens, &self.roles), broken }
    }

    fn members(&mut self) -> Vec<Member> {
        let mut members = vec![];
        while self.next_item() {
            if self.is("}") {
                self.pass_stray_brace();
            } else {
                self.item(false, &mut |p| p.member().map(|member| members.push(member)));
            }
        }
        members
    }

    pub fn lone_expression(&mut self) -> Parsed<Expr> {
        let expr = self.expression()?;
        if self.kind() == Kind::LineEnd {
            self.bump();
        }
        if self.kind() == Kind::End { Ok(expr) } else { Err(self.expected("the end of the value")) }
    }

    fn peek(&self, ahead: usize) -> Token {
        self.tokens[(self.at + ahead).min(self.tokens.len() - 1)]
    }

    fn previous(&self) -> Token {
        self.tokens[self.at.saturating_sub(1)]
    }

    fn kind(&self) -> Kind {
        self.peek(0).kind
    }

    fn text(&self, ahead: usize) -> &'a str {
        self.peek(ahead).text(self.source)
    }

    fn is(&self, text: &str) -> bool {
        self.text(0) == text
    }

    fn is_name(&self, ahead: usize) -> bool {
        let kind = self.peek(ahead).kind;
        kind == Kind::Quoted || (kind == Kind::Word && !is_reserved(self.text(ahead)))
    }

    /// Whether no space stands before that token.
    fn touches(&self, ahead: usize) -> bool {
        let before = if ahead == 0 { self.previous() } else { self.peek(ahead - 1) };
        before.end == self.peek(ahead).start
    }

    fn at_line_end(&self) -> bool {
        matches!(self.kind(), Kind::LineEnd | Kind::End) || self.is(";") || self.is("}")
    }

    /// Looks past the square brackets that open at that token, if any do.
    fn past_brackets(&self, mut ahead: usize) -> usize {
        let mut open = 0;
        while open > 0 || self.text(ahead) == "[" {
            match self.text(ahead) {
                "[" => open += 1,
                "]" => open -= 1,
                ";" | "{" | "}" => break,
                _ if matches!(self.peek(ahead).kind, Kind::LineEnd | Kind::End) => break,
                _ => {}
            }
            ahead += 1;
        }
        ahead
    }

    fn span_of(&self, token: Token) -> Span {
        Span { file: self.file, start: token.start, end: token.end }
    }

    fn span(&self) -> Span {
        self.span_of(self.peek(0))
    }

    /// From there to the end of the last token that was taken.
    fn since(&self, start: Span) -> Span {
        start.to(self.span_of(self.previous()))
    }

    fn hash_since(&self, first_token: usize) -> u64 {
        token::hash(&self.tokens[first_token..self.at], self.source)
    }

    /// A word that is taken like this is a keyword.
    fn bump(&mut self) -> Span {
        self.bump_as((self.kind() == Kind::Word).then_some(LexemeKind::Keyword))
    }

    fn bump_as(&mut self, kind: Option<LexemeKind>) -> Span {
        let span = self.span();
        self.roles[self.at].kind = kind;
        self.at = (self.at + 1).min(self.tokens.len() - 1);
        span
    }

    /// Says that no space belongs before the next token.
    fn attach(&mut self) {
        self.roles[self.at].is_attached = true;
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.is(text);
        if found {
            self.bump();
        }
        found
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn fail(&mut self, error: Diagnostic) -> Failed {
        if self.errors < MAX_ERRORS {
            self.errors += 1;
            self.diagnostics.push(error);
        }
        Failed
    }

    fn reject(&mut self, span: Span, message: &str, hint: &str) -> Failed {
        self.fail(Diagnostic::error(message).at(span).hint(hint))
    }

    fn name(&mut self) -> Parsed<Name> {
        if !self.is_name(0) {
            return Err(self.expected_name());
        }
        Ok(Name { text: self.text(0).trim_matches('`').to_string(), span: self.bump_as(Some(LexemeKind::Name)) })
    }

    /// Takes the word that starts a line, and makes its example the hint for errors in that line.
    fn keyword(&mut self, keywords: Keywords, what: &str) -> Parsed<&'static str> {
        let Some(&(keyword, example)) = keywords.iter().find(|(keyword, _)| self.is(keyword)) else {
            return Err(self.unknown_keyword(keywords, what));
        };
        self.example = example;
        self.bump();
        Ok(keyword)
    }

    /// What follows `word`, if that is next.
    fn after<T>(&mut self, word: &str, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        if self.eat(word) { parse(self).map(Some) } else { Ok(None) }
    }

    /// Fills `slot` with what follows `word`, if that is next. For clauses that may come in any order, each once.
    fn clause<T>(&mut self, word: &str, slot: &mut Option<T>, parse: fn(&mut Self) -> Parsed<T>) -> Parsed<bool> {
        if !self.is(word) {
            return Ok(false);
        }
        if slot.is_some() {
            return Err(self.reject(self.span(), &format!("`{word}` is given twice"), "keep one of them"));
        }
        *slot = self.after(word, parse)?;
        Ok(true)
    }

    /// One or more.
    fn separated<T>(&mut self, separator: &str, parse: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![parse(self)?];
        while self.eat(separator) {
            items.push(parse(self)?);
        }
        Ok(items)
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_NESTING {
            return Err(self.too_deep());
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    /// Any number, with commas between them and perhaps after the last.
    fn bracketed<T>(
        &mut self,
        [open, close]: [&str; 2],
        mut parse: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.nested(|p| {
            let opener = p.span();
            if open == "(" {
                p.attach();
            }
            p.expect(open)?;
            let mut items = vec![];
            while !p.is(close) {
                items.push(parse(p)?);
                if !p.eat(",") {
                    break;
                }
            }
            p.close(opener, close)?;
            Ok(items)
        })
    }

    /// Whether a `{` is next, perhaps in the next line.
    fn at_brace(&self) -> bool {
        self.is("{") || (self.kind() == Kind::LineEnd && self.text(1) == "{")
    }

    /// `{ ... }`, with `parse` for each line. An error in one line is reported and the next line is tried.
    fn braces(&mut self, commas: bool, parse: &mut dyn FnMut(&mut Self) -> Parsed<()>) -> Parsed<Span> {
        if !self.at_brace() {
            let failed = self.expected("`{`");
            // The names in a list would belong to a heading that may be the wrong one.
            if commas {
                return Err(failed);
            }
            self.resume_at_brace()?;
        }
        if self.kind() == Kind::LineEnd {
            self.bump();
        }
        self.nested(|p| {
            let (first_token, first_broken) = (p.at, p.broken.len());
            let (opener, example) = (p.bump(), p.example);
            let mut indents = None;
            loop {
                if !p.next_item() || p.has_left_block(opener, &mut indents) {
                    p.never_closed(opener);
                    break;
                }
                if p.at_stray_brace(first_token) {
                    p.pass_stray_brace();
                    continue;
                }
                if p.eat("}") {
                    break;
                }
                p.item(commas, parse);
                p.example = example;
            }
            let block = p.since(opener);
            p.broken[first_broken..].iter_mut().for_each(|broken| _ = broken.block.get_or_insert(block));
            Ok(block)
        })
    }

    /// The lines in braces, each of which gives one item.
    fn lines<T>(&mut self, commas: bool, parse: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![];
        self.braces(commas, &mut |p| parse(p).map(|item| items.push(item)))?;
        Ok(items)
    }

    /// As [`Self::lines`], where there must be at least one.
    fn some_lines<T>(&mut self, commas: bool, what: &str, parse: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let (start, first_token) = (self.span(), self.at);
        let items = self.lines(commas, parse)?;
        let is_blank =
            |token: &Token| token.kind == Kind::LineEnd || matches!(token.text(self.source), "{" | "}" | ";");
        if self.tokens[first_token..self.at].iter().all(is_blank) {
            let hint = self.example_hint();
            self.reject(self.since(start), &format!("at least one {what} is needed here"), &hint);
        }
        if items.is_empty() { Err(Failed) } else { Ok(items) }
    }

    /// Passes empty lines, and tells whether any text is left.
    fn next_item(&mut self) -> bool {
        while self.kind() == Kind::LineEnd || self.is(";") {
            self.bump();
        }
        self.kind() != Kind::End
    }
}
