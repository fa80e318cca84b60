//! How the parser goes on after an error, so that one slip gives one error.
//!
//! The unit of recovery is the item: a member, a statement or another line between braces. Where braces do not
//! balance, the indentation tells what was meant.

use situa_diagnostics::{Diagnostic, Span};

use super::{Failed, Parsed, Parser};
use crate::ast::{Broken, Expr, ExprKind};
use crate::lexeme::Role;
use crate::lexer::is_line_end;
use crate::token::Kind;

/// A line that was taken for the rest of the line before, and is tried again as an item of its own.
#[derive(Clone, Copy)]
pub(super) struct Retry {
    token: usize,
    /// The position among the diagnostics of the error that the two lines gave together.
    error: usize,
}

impl Parser<'_> {
    /// One item. After an error it is marked as broken and passed, with the blocks that open in it.
    pub(super) fn item(&mut self, commas: bool, parse: &mut dyn FnMut(&mut Self) -> Parsed<()>) {
        let first = self.at;
        let (missing_braces, reported) = (self.missing_braces, self.diagnostics.len());
        let retry = self.retry.take().filter(|retry| retry.token == first);
        self.roles[first].starts_item = true;
        let outer = std::mem::replace(&mut self.item_start, first);
        let parsed = parse(self).is_ok();
        self.item_start = outer;

        // A block that was found to lack its `}` has already passed the line end.
        let has_ended = parsed && (self.missing_braces < missing_braces || self.at_item_end(commas));
        let unopened = if has_ended && self.previous_is("}") { None } else { self.end_of_unopened_block(first) };
        if has_ended && unopened.is_none() {
            retry.into_iter().for_each(|retry| self.blame_line_before(retry));
            return;
        }
        if parsed {
            self.expected(if unopened.is_some() { "`{`" } else { "the end of the line" });
        }
        if retry.is_some() {
            self.diagnostics.truncate(reported);
        }
        // What follows a whole block spoils nothing before it.
        let spoilt = if parsed && self.previous_is("}") { self.at } else { first };
        if let Some(end) = unopened {
            self.spare_braces -= 1;
            self.at = end;
        } else if let Some(line) = self.swallowed_line(spoilt).filter(|_| self.diagnostics.len() > reported) {
            self.roles[line..self.at].fill(Role::default());
            self.retry = Some(Retry { token: line, error: self.diagnostics.len() - 1 });
            self.at = line;
        } else {
            self.pass_item();
        }
        self.left_out.push(spoilt..self.at);
        self.mark_broken(spoilt);
    }

    fn previous_is(&self, text: &str) -> bool {
        self.previous().text(self.source) == text
    }

    fn at_item_end(&mut self, commas: bool) -> bool {
        self.at_line_end() || (commas && self.eat(",")) || (self.is("option") && self.previous_is("}"))
    }

    fn pass_item(&mut self) {
        let mut open = 0usize;
        let indent = self.indent(self.peek(0).start.min(self.previous().start));
        while self.kind() != Kind::End
            && (open > 0 || !self.at_line_end() || self.kind() == Kind::LineEnd && self.at_brace())
        {
            let has_left = self.missing_braces > 0 && self.kind() == Kind::LineEnd && self.text(1) != "}";
            if open > 0 && has_left && self.indent(self.peek(1).start) <= indent {
                self.missing_braces = self.missing_braces.saturating_sub(open);
                return;
            }
            match self.text(0) {
                "{" => open += 1,
                "}" => open -= 1,
                _ => {}
            }
            self.at += 1;
        }
    }

    /// From that token to the last that was passed.
    fn mark_broken(&mut self, first: usize) {
        let start = self.span_of(self.tokens[first]);
        self.broken.push(Broken { span: self.since(start), block: None });
    }

    /// Whether the last item before this one was broken.
    pub(super) fn follows_broken_item(&self) -> bool {
        let is_gap = |at: usize| self.tokens[at].kind == Kind::LineEnd || self.tokens[at].text(self.source) == ";";
        self.left_out.last().is_some_and(|last| (last.end..self.item_start).all(is_gap))
    }

    /// Fails if an item within is broken: for a list that means something else without one.
    pub(super) fn all_or_none<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let broken = self.broken.len();
        parse(self).and_then(|parsed| if self.broken.len() > broken { Err(Failed) } else { Ok(parsed) })
    }

    /// After an error before a block, goes on at its `{` if that is in this line, so that the block is still checked.
    pub(super) fn resume_at_brace(&mut self) -> Parsed<()> {
        let ends = |at: &usize| {
            let token = self.tokens[*at];
            matches!(token.kind, Kind::LineEnd | Kind::End) || matches!(token.text(self.source), "{" | "}" | ";")
        };
        let brace = (self.at..).find(ends).filter(|&at| self.tokens[at].text(self.source) == "{").ok_or(Failed)?;
        if (self.item_start + 1..brace).any(|at| self.starts_line(at)) {
            return Err(Failed);
        }
        self.at = brace;
        self.mark_broken(self.item_start);
        Ok(())
    }

    /// The expression before a block. A broken one has a stand-in, which lies in a broken part.
    pub(super) fn heading(&mut self) -> Parsed<Expr> {
        let start = self.span();
        self.expression().or_else(|Failed| {
            self.resume_at_brace()?;
            let span = if self.span() == start { self.span_of(self.previous()) } else { self.since(start) };
            Ok(Expr { kind: ExprKind::Bool(true), span })
        })
    }

    fn starts_line(&self, at: usize) -> bool {
        let gap = |before: usize| &self.source[self.tokens[before].end as usize..self.tokens[at].start as usize];
        at == 0 || self.tokens[at - 1].kind == Kind::LineEnd || gap(at - 1).contains(is_line_end)
    }

    /// The first token of the line with the error, if an operator has joined it to a line that is indented as far.
    fn swallowed_line(&self, first: usize) -> Option<usize> {
        let line = (first + 1..=self.at).rev().find(|&at| self.starts_line(at))?;
        let (before, token) = (self.tokens[line - 1], self.tokens[line]);
        let is_joined = before.kind != Kind::LineEnd && !matches!(before.text(self.source), "{" | "}" | ";");
        let may_start = token.kind == Kind::Word && !matches!(token.text(self.source), "then" | "else");
        let is_flat = !self.tokens[first..self.at].iter().any(|token| token.text(self.source) == "{");
        (is_joined && may_start && is_flat && self.indent(token.start) <= self.indent(self.tokens[first].start))
            .then_some(line)
    }

    /// The line stands well alone, so it is the one before that ends too soon.
    fn blame_line_before(&mut self, Retry { token, error }: Retry) {
        let last = self.tokens[token - 1];
        let message = format!("something is missing after this `{}`", last.text(self.source));
        self.diagnostics[error] = Diagnostic::error(message)
            .at(self.span_of(last))
            .hint("finish the line: one that ends like this goes on in the next");
    }

    /// In a text with a `}` too many: the token after the `}` that ends this item, if the item has no `{` for it.
    fn end_of_unopened_block(&self, first: usize) -> Option<usize> {
        if self.spare_braces == 0 || !self.starts_line(first) {
            return None;
        }
        let indent = self.indent(self.tokens[first].start);
        let mut open = 0usize;
        for (at, token) in self.tokens.iter().enumerate().skip(first + 1) {
            let text = token.text(self.source);
            let is_first = token.kind != Kind::LineEnd && self.starts_line(at);
            match (is_first.then(|| self.indent(token.start).cmp(&indent)), text) {
                (Some(std::cmp::Ordering::Less), _) => return None,
                (_, "}") if open == 0 => {
                    // In the last line of a block's own, a `}` closes that block, or is a stray.
                    let is_body =
                        is_first && at > self.at + 1 || !is_first && at >= self.at && self.spans_line(first, at);
                    return is_body.then_some(at + 1);
                }
                (_, "}") => open -= 1,
                (Some(std::cmp::Ordering::Equal), _) if text != "{" => return None,
                (_, "{") => open += 1,
                _ => {}
            }
        }
        None
    }

    /// Whether the item fails before the `}` in its own line, as `at 1 x = 2 }` does and `x = 2 }` does not.
    fn spans_line(&self, first: usize, brace: usize) -> bool {
        self.at < brace && (first + 1..=brace).all(|at| !self.starts_line(at))
    }

    /// In a text with a `}` too many: whether the one that is next is that, since the lines of its block go on.
    pub(super) fn at_stray_brace(&self, opener: usize) -> bool {
        if self.spare_braces == 0 || !self.is("}") {
            return false;
        }
        // An editor adds such a `}` when a `{` is typed above lines that are there.
        let ends_heading = self.at == opener + 1 && self.peek(1).kind == Kind::LineEnd;
        if !ends_heading && !self.starts_line(opener + 1) {
            return false;
        }
        let outer = self.indent(self.tokens[opener].start);
        let next_line = (self.at + 1..self.tokens.len() - 1).find(|&at| self.starts_line(at)).map(|at| self.tokens[at]);
        next_line.is_some_and(|next| {
            let indent = self.indent(next.start);
            indent > outer || indent == outer && next.text(self.source) == "}" && self.indent(self.span().start) > outer
        })
    }

    pub(super) fn pass_stray_brace(&mut self) {
        self.spare_braces = self.spare_braces.saturating_sub(1);
        self.reject(self.span(), "this `}` closes nothing", "remove it, or add the `{` that it needs");
        self.left_out.push(self.at..self.at + 1);
        let brace = self.at;
        self.bump();
        // What stands before it in its line may have lost its `{`.
        if !self.starts_line(brace) {
            self.mark_broken(brace);
        }
    }

    /// In a text that lacks a `}`, tells by the indentation whether this line is already outside the block.
    /// `opener_indent` keeps that of the block's first line.
    pub(super) fn has_left_block(&self, opener: Span, opener_indent: &mut Option<usize>) -> bool {
        if self.missing_braces == 0 || !self.starts_line(self.at) {
            return false;
        }
        let outer = *opener_indent.get_or_insert_with(|| self.indent(opener.start));
        let here = self.indent(self.span().start);
        here < outer || (here == outer && !self.is("}"))
    }

    /// Of the line with that offset. One that is very long counts as not indented, which bounds the search.
    fn indent(&self, offset: u32) -> usize {
        let before =
            &self.source[self.source.floor_char_boundary((offset as usize).saturating_sub(1000))..offset as usize];
        let line = before.rsplit(['\n', '\r']).next().unwrap_or_default();
        line.len() - line.trim_start().len()
    }

    pub(super) fn never_closed(&mut self, opener: Span) {
        self.missing_braces = self.missing_braces.saturating_sub(1);
        let last = self.tokens[..self.at].iter().rfind(|token| token.kind != Kind::LineEnd);
        // A text that is never closed has taken the `}` with it.
        if last.is_some_and(|last| last.kind == Kind::Invalid && last.text(self.source).contains('}')) {
            return;
        }
        let end = if self.previous().kind == Kind::LineEnd { self.previous().start } else { self.previous().end };
        let error = Diagnostic::error("this `{` is never closed").at(opener).hint("add the missing `}`");
        self.fail(error.label(Span { start: end, end, ..opener }, "the block seems to end here"));
    }
}
