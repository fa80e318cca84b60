//! `07:30`, and the colons that join a pair instead.

use super::{Parsed, Parser};
use crate::ast::ExprKind;
use crate::token::Kind;

impl Parser<'_> {
    /// In the list of pairs whose bracket is that many tokens ahead, notes each colon that is alone in its item.
    pub(super) fn keep_pairs(&mut self, opener: usize) {
        if !matches!(self.text(opener), "[" | "(") {
            return;
        }
        let mut depth = 0;
        let mut colons = vec![];
        for ahead in opener.. {
            match (self.text(ahead), depth) {
                ("[" | "(", _) => depth += 1,
                (":", 1) => colons.push(self.at + ahead),
                (end @ ("," | "]" | ")" | "for"), 1) => {
                    self.pair_colons.extend(if let [only] = colons[..] { Some(only) } else { None });
                    colons.clear();
                    if end != "," {
                        return;
                    }
                }
                ("]" | ")", _) => depth -= 1,
                _ if matches!(self.peek(ahead).kind, Kind::LineEnd | Kind::End) => return,
                _ => {}
            }
        }
    }

    /// Takes a time, if the number that is next starts one.
    pub(super) fn clock_time(&mut self) -> Parsed<Option<ExprKind>> {
        let is_joined = self.text(1) == ":" && self.touches(1) && self.touches(2) && self.is_two_digits(2);
        if !is_joined || self.pair_colons.contains(&(self.at + 1)) {
            return Ok(None);
        }
        let (hours, minutes) = (self.text(0), self.text(2));
        let span = self.span().to(self.span_of(self.peek(2)));
        if !self.is_two_digits(0) {
            let starts_pair = self.text(3) == ":" && self.touches(3);
            if hours.len() > 1 || starts_pair {
                return Ok(None);
            }
            return Err(self.reject(span, "a time has four digits", &format!("write `0{hours}:{minutes}`")));
        }
        let [hours, minutes] = [hours, minutes].map(|digits| digits.parse::<u16>().unwrap_or_default());
        if minutes > 59 {
            return Err(self.reject(span, "an hour has no such minute", "the minutes are from 00 to 59"));
        }
        self.bump();
        for _ in 0..2 {
            self.attach();
            self.bump();
        }
        Ok(Some(ExprKind::ClockTime(60 * hours + minutes)))
    }

    fn is_two_digits(&self, ahead: usize) -> bool {
        self.text(ahead).len() == 2 && self.text(ahead).bytes().all(|byte| byte.is_ascii_digit())
    }
}
