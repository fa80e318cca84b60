//! Text to tokens.

use std::ops::Range;

use situa_diagnostics::{Diagnostic, FileId, Span};
use unicode_ident::{is_xid_continue, is_xid_start};

use crate::MAX_ERRORS;
use crate::token::{Kind, Token};

pub struct Lexed {
    /// The last is [`Kind::End`].
    pub tokens: Vec<Token>,
    pub diagnostics: Vec<Diagnostic>,
}

/// The longer ones first.
const SYMBOLS: &[&str] = &[
    "==", "!=", "<=", ">=", "+=", "-=", "->", "..", "(", ")", "[", "]", "{", "}", ",", ";", ":", ".", "=", "<", ">",
    "+", "-", "*", "/", "^", "%",
];

/// What other languages and word processors write, and the remedy. The longer ones first.
const SLIPS: &[(&[&str], &str)] = &[
    (&["&&", "&"], "write `and`"),
    (&["||", "|"], "write `or`"),
    (&["**"], "write `^` for a power"),
    (&["*=", "/="], "write it out, like `x = x * 2`"),
    (&["++"], "write `x += 1`"),
    (&[":="], "write `=`"),
    (&["<>", "~=", "≠"], "write `!=`"),
    (&["=<", "≤"], "write `<=`"),
    (&["=>", "≥"], "write `>=`"),
    (&["−", "–", "—", "‐", "‑"], "write the plain minus sign `-`"),
    (&["×", "·", "⋅"], "write `*`"),
    (&["÷"], "write `/`"),
    (&["→"], "write `->`"),
    (&["…"], "write `..`"),
    (&["²"], "write `^2`"),
    (&["³"], "write `^3`"),
    (&["°C", "℃", "°"], "write `degC` for degrees Celsius"),
    (&["$", "€", "£"], "declare a currency with `unit USD`, and write `5 USD`"),
    (&["?"], "write `if c then a else b`"),
    (&["\\"], "to go on in the next line, end this one with an operator or a comma"),
];

pub fn lex(file: FileId, source: &str, range: Range<usize>) -> Lexed {
    let lexed = Lexed { tokens: vec![], diagnostics: vec![] };
    let mut lexer = Lexer { file, source: &source[..range.end], start: range.start, at: range.start, lexed };
    if range.start == 0 {
        lexer.eat("\u{feff}");
    }
    while let Some(first) = lexer.rest().chars().next() {
        lexer.start = lexer.at;
        if let Some(kind) = lexer.token(first) {
            lexer.lexed.tokens.push(Token { kind, start: lexer.start as u32, end: lexer.at as u32 });
        }
    }
    let mut lexed = lexer.lexed;
    join_lines(&mut lexed.tokens, source);
    let end = lexed.tokens.last().map_or(range.start as u32, |last| last.end);
    lexed.tokens.push(Token { kind: Kind::End, start: end, end });
    lexed
}

/// Drops the line ends that end no statement. A bracket that is never closed joins no lines, so that its error stays
/// in its own line.
fn join_lines(tokens: &mut Vec<Token>, source: &str) {
    let mut open = vec![];
    let mut bracketed: Vec<Range<u32>> = vec![];
    for token in tokens.iter().filter(|token| token.kind == Kind::Symbol) {
        match token.text(source) {
            "(" | "[" => open.push(token.start),
            ")" | "]" => {
                if let Some(start) = open.pop() {
                    bracketed.truncate(bracketed.partition_point(|inner| inner.start < start));
                    bracketed.push(start..token.end);
                }
            }
            "{" | "}" => open.clear(),
            _ => {}
        }
    }
    let mut bracketed = bracketed.into_iter().peekable();
    let mut kept = 0;
    for at in 0..tokens.len() {
        let token = tokens[at];
        if token.kind == Kind::LineEnd {
            while bracketed.next_if(|range| range.end <= token.start).is_some() {}
            if kept == 0
                || goes_on(tokens[kept - 1], source)
                || bracketed.peek().is_some_and(|range| range.contains(&token.start))
                || tokens.get(at + 1).is_some_and(|next| matches!(next.text(source), "else" | "then"))
            {
                continue;
            }
        }
        tokens[kept] = token;
        kept += 1;
    }
    tokens.truncate(kept);
}

/// Whether a line that ends with this token goes on in the next.
fn goes_on(token: Token, source: &str) -> bool {
    match token.kind {
        Kind::Symbol => !matches!(token.text(source), ")" | "]" | "}" | "%"),
        Kind::Word => matches!(token.text(source), "and" | "or" | "not" | "if" | "then" | "else"),
        _ => false,
    }
}

pub fn is_line_end(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

struct Lexer<'a> {
    file: FileId,
    source: &'a str,
    /// Of the token being read.
    start: usize,
    at: usize,
    lexed: Lexed,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    fn span(&self) -> Span {
        Span { file: self.file, start: self.start as u32, end: self.at as u32 }
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        self.at += if found { text.len() } else { 0 };
        found
    }

    fn skip(&mut self, wanted: impl Fn(char) -> bool) {
        self.at = self.source.len() - self.rest().trim_start_matches(wanted).len();
    }

    fn report(&mut self, message: impl Into<String>, hint: impl Into<String>) -> Kind {
        if self.lexed.diagnostics.len() < MAX_ERRORS {
            self.lexed.diagnostics.push(Diagnostic::error(message).at(self.span()).hint(hint));
        }
        Kind::Invalid
    }

    /// Reads at least one character. Gives nothing for spaces and comments.
    fn token(&mut self, first: char) -> Option<Kind> {
        match first {
            ' ' | '\t' => self.skip(|c| matches!(c, ' ' | '\t')),
            _ if is_line_end(first) => {
                self.at += first.len_utf8();
                let repeated = self.lexed.tokens.last().is_some_and(|last| last.kind == Kind::LineEnd);
                return (!repeated).then_some(Kind::LineEnd);
            }
            '#' => {
                self.skip(|c| !is_line_end(c));
            }
            '/' if self.eat("//") => {
                self.report("`//` does not start a comment", "a comment starts with `#`");
                self.skip(|c| !is_line_end(c));
            }
            '/' if self.eat("/*") => {
                self.report("`/*` does not start a comment", "start each line of a comment with `#`");
                self.at += self.rest().find("*/").map_or(self.rest().len(), |end| end + 2);
            }
            _ if first.is_whitespace() || matches!(first, '\u{200b}' | '\u{2060}' | '\u{feff}') => {
                self.skip(|c| c == first);
                let what = if matches!(first, '\u{a0}' | '\u{202f}') { "a non-breaking" } else { "an unusual" };
                let message = format!("this is {what} space (U+{:04X})", u32::from(first));
                self.report(message, "replace it with a plain space; such spaces come with text that is pasted");
            }
            '0'..='9' => return Some(self.number_or_date()),
            '"' => return Some(self.text()),
            '`' => return Some(self.quoted_name()),
            _ if first == '_' || is_xid_start(first) => {
                self.skip(|c| is_xid_continue(c) && c != '·');
                return Some(Kind::Word);
            }
            _ => return Some(self.symbol(first)),
        }
        None
    }

    /// Takes `lead` and the digits after it, if there are any.
    fn digits_after(&mut self, lead: &str) -> bool {
        let found = self.rest().strip_prefix(lead).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        if found {
            self.at += lead.len();
            self.skip(|c| c.is_ascii_digit());
        }
        found
    }

    fn number_or_date(&mut self) -> Kind {
        self.digits_after("");
        let after_digits = self.at;
        if self.at - self.start == 4 && self.digits_after("-") && self.digits_after("-") && self.at - self.start <= 10 {
            if self.digits_after("T") && self.digits_after(":") {
                self.digits_after(":");
            }
            return Kind::Date;
        }
        self.at = after_digits;
        while self.digits_after("_") {}
        if self.digits_after(".") {
            while self.digits_after("_") {}
        }
        let _has_exponent = ["e", "e-", "e+", "E", "E-", "E+"].iter().any(|lead| self.digits_after(lead));
        Kind::Number
    }

    fn text(&mut self) -> Kind {
        self.at += 1;
        loop {
            self.skip(|c| !matches!(c, '"' | '\\') && !is_line_end(c));
            if self.eat("\"") {
                return Kind::Text;
            }
            if !(self.eat("\\\"") || self.eat("\\\\") || self.eat("\\")) {
                return self.report("this text is never closed", "end it with `\"` in the same line");
            }
        }
    }

    fn quoted_name(&mut self) -> Kind {
        self.at += 1;
        self.skip(|c| c != '`' && !is_line_end(c));
        if !self.eat("`") {
            self.report("this name is never closed", "end it with a backtick in the same line")
        } else if self.at - self.start == 2 {
            self.report("this name is empty", "write the name between the backticks")
        } else {
            Kind::Quoted
        }
    }

    fn symbol(&mut self, first: char) -> Kind {
        for (slips, remedy) in SLIPS {
            if let Some(slip) = slips.iter().find(|slip| slip.starts_with(first) && self.eat(slip)) {
                return self.report(format!("`{slip}` is not part of the language"), *remedy);
            }
        }
        if SYMBOLS.iter().any(|symbol| self.eat(symbol)) {
            return Kind::Symbol;
        }
        self.at += first.len_utf8();
        let is_quote = |c| "'‘’‚“”„«»".contains(c);
        if is_quote(first) {
            let ends = |c| is_quote(c) || c == '"';
            self.skip(|c| !ends(c) && !is_line_end(c));
            self.at += self.rest().chars().next().filter(|&c| ends(c)).map_or(0, char::len_utf8);
            return self.report(format!("`{first}` does not start a text"), "write plain double quotes: \"like this\"");
        }
        if first == '!' {
            return self.report("`!` is not part of the language", "write `not`");
        }
        self.skip(|c| c == first);
        let message = format!("unexpected character `{}` (U+{:04X})", first.escape_debug(), u32::from(first));
        let hint = match first {
            '\0' | '\u{fffd}' => "save the file as UTF-8",
            _ => "remove it; a name that needs it goes in backticks",
        };
        self.report(message, hint)
    }
}
