//! Errors that guess what was meant.

use situa_diagnostics::{Diagnostic, Span, nearest};

use super::{Failed, Keywords, Parsed, Parser};
use crate::MAX_NESTING;
use crate::token::{Kind, is_reserved};

impl Parser<'_> {
    pub(super) fn example_hint(&self) -> String {
        format!("write it like `{}`", self.example)
    }

    pub(super) fn expected(&mut self, what: &str) -> Failed {
        self.mismatch(what).map_or(Failed, |error| self.fail(error))
    }

    pub(super) fn expected_name(&mut self) -> Failed {
        let word = self.text(0);
        if !is_reserved(word) {
            return self.expected("a name");
        }
        let message = format!("expected a name, found the reserved word `{word}`");
        self.reject(self.span(), &message, "choose another name, or put this one in backticks")
    }

    pub(super) fn close(&mut self, opener: Span, closer: &str) -> Parsed<()> {
        if self.eat(closer) {
            return Ok(());
        }
        let mut error = self.mismatch(&format!("`{closer}`")).ok_or(Failed)?;
        if self.slip().is_none() {
            error.hints = vec![format!("add the missing `{closer}`, or an operator or a comma before this")];
        }
        Err(self.fail(error.label(opener, "opened here")))
    }

    pub(super) fn too_deep(&mut self) -> Failed {
        let message = format!("this is nested deeper than the limit on nesting, which is {MAX_NESTING}");
        self.reject(self.span(), &message, "give the inner parts names of their own, with `let`, `fn` or `component`")
    }

    /// Nothing if the lexer has reported the token.
    fn mismatch(&self, what: &str) -> Option<Diagnostic> {
        let here = Span { end: self.span().start, ..self.span() };
        let (found, span) = match self.kind() {
            Kind::Invalid => return None,
            Kind::LineEnd => ("the end of the line".to_string(), here),
            Kind::End => ("the end of the text".to_string(), here),
            Kind::Text => ("a text in quotes".to_string(), self.span()),
            _ => (format!("`{}`", self.short_text()), self.span()),
        };
        let hint = self.slip().map_or_else(|| self.example_hint(), str::to_string);
        let error = Diagnostic::error(format!("expected {what}, found {found}")).at(span).hint(hint);
        Some(match self.joined_line() {
            Some(span) => error.label(span, "the statement goes on after this; is something missing here?"),
            None => error,
        })
    }

    fn short_text(&self) -> String {
        self.text(0).trim_matches('`').chars().take(60).collect()
    }

    /// The operator that ends the line before, if the parser is at the second word of a line that it took for more of
    /// that one.
    fn joined_line(&self) -> Option<Span> {
        let (operator, first) = (self.tokens[self.at.checked_sub(2)?], self.previous());
        let is_operator = operator.kind == Kind::Symbol && !matches!(operator.text(self.source), "{" | ";");
        let joined = self.source[operator.end as usize..first.start as usize].contains('\n');
        (is_operator && joined && first.kind == Kind::Word && self.kind() == Kind::Word).then(|| self.span_of(operator))
    }

    /// The remedy, if the unexpected token looks like a well-known slip.
    fn slip(&self) -> Option<&'static str> {
        let before = if self.at == 0 { Kind::LineEnd } else { self.previous().kind };
        let digits_follow = self.peek(1).kind == Kind::Number && self.touches(1);
        let after_unit = before == Kind::Word && self.at >= 2 && self.tokens[self.at - 2].kind == Kind::Number;
        Some(match (self.text(0), self.kind()) {
            (",", _) if self.at_decimal_comma() => "write a decimal point, like `1.5`; group digits like `1_000`",
            (".", _) if digits_follow && before != Kind::Number => "write a digit before the point, like `0.5`",
            (".", _) if before == Kind::Number && !digits_follow => "write a digit after the point, like `5.0`",
            ("=", _) if matches!(before, Kind::Word | Kind::Number | Kind::Quoted) && self.in_condition() => {
                "write `==` to compare"
            }
            ("==", _) if !self.in_condition() => "write `=` to give a value; `==` compares",
            ("%", _) => "write `mod(a, b)` for a remainder; `%` only follows a number, like `5%`",
            ("+" | "-" | "*" | "/" | "and" | "or", _) if before == Kind::LineEnd && self.at > 0 => {
                "to go on with the line before, move the operator to the end of that line"
            }
            ("elif" | "elsif" | "elseif", _) => "write `else if`",
            (_, Kind::Number) if before == Kind::Number => "group digits with `_`, like `1_000`",
            (_, Kind::Number) if self.previous().text(self.source) == "%" => "write `mod(a, b)` for a remainder",
            (word, Kind::Word) if after_unit && word.len() <= 3 && self.at_unit_name(0) => {
                "a unit has no spaces: join its parts with `*` or `/`, like `kg*m/s^2`"
            }
            _ => return None,
        })
    }

    pub(super) fn at_decimal_comma(&self) -> bool {
        let between_numbers = self.previous().kind == Kind::Number && self.peek(1).kind == Kind::Number;
        self.is(",") && between_numbers && self.touches(0) && self.touches(1)
    }

    /// Whether the line so far has a word or a `=` after which only a value can stand.
    fn in_condition(&self) -> bool {
        let line = self.tokens[..self.at].iter().rev().take(200).take_while(|token| token.kind != Kind::LineEnd);
        let mut line = line.map(|token| token.text(self.source)).take_while(|text| !matches!(*text, "{" | "}" | ";"));
        line.any(|text| matches!(text, "=" | "if" | "when" | "whenever" | "while" | "where" | "invariant" | "require"))
    }

    pub(super) fn unknown_keyword(&mut self, keywords: Keywords, what: &str) -> Failed {
        let word = self.short_text();
        let list = keywords.iter().map(|(keyword, _)| *keyword);
        let all = format!("{what} starts with one of: {}", list.clone().collect::<Vec<_>>().join(", "));
        let Some(mut error) = self.mismatch(what) else { return Failed };
        if self.slip().is_none() {
            error.hints = vec![all];
            if self.at_assignment() && keywords.iter().any(|(keyword, _)| *keyword == "param") {
                error.hints = vec![format!(
                    "declare it: `param {word} = ...` is fixed, `state {word} = ...` is a variable, `let {word} = ...` is a formula"
                )];
            } else if let Some(keyword) = nearest(&word, list).filter(|keyword| is_near(&word, keyword)) {
                error.hints = vec![format!("did you mean `{keyword}`?")];
            }
        }
        self.fail(error)
    }
}

/// Whether most letters of each word are in the other.
fn is_near(word: &str, keyword: &str) -> bool {
    let word = word.to_lowercase();
    let shared = |a: &str, b: &str| 3 * a.chars().filter(|&c| b.contains(c)).count() >= 2 * a.chars().count();
    shared(&word, keyword) && shared(keyword, &word)
}
