//! The check of a text with syntax errors: which of the checker's errors are true of it.
//!
//! The checker sees the members without the broken items. An error that only follows from that gap is dropped here.

use crate::checker::Checker;
use crate::declare::{Class, What};
use crate::index::Index;
use crate::load::Text;
use situa_diagnostics::{Diagnostic, Sources, Span};
use situa_model::{Builtin, MemberId};
use situa_syntax::ast::{Broken, MemberKind};
use situa_syntax::{Lexeme, LexemeKind};
use std::collections::HashSet;

fn overlaps(one: Span, other: Span) -> bool {
    one.file == other.file && one.start < other.end && other.start < one.end
}

fn words_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c != '_' && !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

impl Checker<'_> {
    /// Whether a broken part lies there.
    pub fn has_gap(&self, span: Span) -> bool {
        let text = self.texts.get(span.file.0 as usize);
        text.is_some_and(|text| text.tree.broken.iter().any(|broken| overlaps(broken.span, span)))
    }
}

pub struct Gaps<'t> {
    texts: &'t [Text],
    sources: &'t Sources,
    broken: Vec<Broken>,
    /// Every name in a broken part, since any may be declared there.
    mentioned: HashSet<&'t str>,
    /// The names that follow the first word of a broken item, each with the braces around it.
    declared: Vec<(&'t str, Span)>,
    /// A file is not used that should be, so any name may exist.
    lacks_a_file: bool,
    /// The `time` line is broken, so nothing can be said of durations and dates.
    lacks_time: bool,
}

impl<'t> Gaps<'t> {
    pub fn of(texts: &'t [Text], sources: &'t Sources) -> Self {
        let mut gaps = Gaps {
            texts,
            sources,
            broken: texts.iter().flat_map(|text| text.tree.broken.iter().copied()).collect(),
            mentioned: HashSet::new(),
            declared: vec![],
            lacks_a_file: texts.iter().any(|text| text.lacks_a_file),
            lacks_time: false,
        };
        let has_time = texts[0].tree.members.iter().any(|member| matches!(member.kind, MemberKind::Time { .. }));
        for Broken { span, block } in gaps.broken.clone() {
            let words: Vec<_> = gaps.tokens(span).collect();
            gaps.mentioned.extend(words.iter().filter(|(lexeme, _)| lexeme.is_name()).map(|(_, word)| word));
            // A text that is never closed has taken the rest of its line.
            let swallowed = words.iter().filter(|(lexeme, _)| lexeme.kind == LexemeKind::Invalid);
            gaps.mentioned.extend(swallowed.flat_map(|&(_, text)| words_in(text)));
            if let [(first, _), (second, name), ..] = words[..]
                && (first.kind, second.kind) == (LexemeKind::Keyword, LexemeKind::Name)
            {
                gaps.declared.push((name, block.unwrap_or(Span { start: 0, end: u32::MAX, ..span })));
            }
            let opening = || words_in(sources.slice(span)).take(3).filter(|_| block.is_none());
            gaps.lacks_a_file |= opening().any(|word| matches!(word, "use" | "std"));
            gaps.lacks_a_file |= block.is_none() && sources.slice(span).contains(".situa");
            gaps.lacks_time |= !has_time && opening().take(2).any(|word| matches!(word, "time" | "in"));
        }
        gaps
    }

    /// Each with its text, which has no backticks.
    fn tokens(&self, span: Span) -> impl Iterator<Item = (Lexeme, &'t str)> + use<'t> {
        let all = self.texts.get(span.file.0 as usize).map_or(&[][..], |text| &text.tree.lexemes);
        let text = self.sources.text(span.file);
        let within = all[all.partition_point(|lexeme| lexeme.end <= span.start)..].iter();
        let tokens = within.take_while(move |lexeme| lexeme.start < span.end).filter(|lexeme| !lexeme.is_trivia());
        tokens.map(|lexeme| (*lexeme, text[lexeme.range()].trim_matches('`')))
    }

    fn touches(&self, span: Span) -> bool {
        self.broken.iter().any(|broken| overlaps(broken.span, span))
    }

    /// The declarations of a place or a flow decide what another one is, so the doubt about them is wider: that of a
    /// place with no known material, or of a flow with no known end.
    fn doubtful_names(&self, checker: &Checker, index: &Index) -> HashSet<&'t str> {
        let mut doubtful = HashSet::new();
        for wanted in [&[Class::Queue, Class::Amount][..], &[Class::Flow]] {
            for (id, member) in checker.model.iter().filter(|(id, _)| wanted.contains(&checker.decl(*id).class)) {
                let is_lost = |(lexeme, word): (Lexeme, &str)| {
                    let span = Span { start: lexeme.start, end: lexeme.end, ..member.span };
                    let is_unknown = self.may_be_declared(word) && index.declarations_of(span).next().is_none();
                    lexeme.kind == LexemeKind::Name && (is_unknown || doubtful.contains(word))
                };
                let is_doubtful = self.touches(member.span) || self.tokens(member.span).skip(2).any(is_lost);
                if is_doubtful && matches!(checker.decl(id).what, What::Member(_)) {
                    doubtful.extend(self.tokens(member.span).nth(1).map(|(_, name)| name));
                }
            }
        }
        doubtful
    }

    fn may_be_declared(&self, name: &str) -> bool {
        self.lacks_a_file || self.mentioned.contains(name)
    }

    /// The whole lines of a span.
    fn lines(&self, span: Span) -> Span {
        let text = self.sources.text(span.file);
        let start = text.get(..span.start as usize).and_then(|before| before.rfind('\n')).unwrap_or(0);
        let rest = text.get(span.end as usize..).unwrap_or_default();
        Span { start: start as u32, end: span.end + rest.find('\n').unwrap_or(rest.len()) as u32, ..span }
    }

    fn is_true(&self, error: &Diagnostic, index: &Index, doubtful: &HashSet<&str>) -> bool {
        let Some(span) = error.span else { return false };
        let whole = |lexeme: Lexeme| Span { start: lexeme.start, end: lexeme.end, ..span };
        let mut tokens = self.tokens(span);
        let unknown = match (tokens.next(), tokens.next()) {
            (Some((first, name)), None | Some((_, "["))) if first.is_name() => {
                Some(name).filter(|_| index.declarations_of(whole(first)).next().is_none())
            }
            _ => None,
        };
        // A declaration that is lost would have hidden the one that was found.
        let is_hidden = |(lexeme, word): (Lexeme, &str)| {
            self.declared.iter().any(|&(name, block)| {
                let is_within = |declared| overlaps(declared, block);
                name == word && is_within(span) && !index.declarations_of(whole(lexeme)).any(is_within)
            })
        };
        // A broken heading may have lost the indices or the parameters of its name.
        let is_in_doubt = |(lexeme, word): (Lexeme, &str)| {
            doubtful.contains(word) || index.declarations_of(whole(lexeme)).any(|declared| self.touches(declared))
        };
        // In `a.b`, an error about `b` depends on what `a` is.
        let before: Vec<_> = self.tokens(Span { end: span.start, ..self.lines(span) }).collect();
        let owner = if let [.., owner, (_, ".")] = before[..] { Some(owner) } else { None };
        let follows = self.touches(self.lines(span))
            || unknown.is_some_and(|name| self.may_be_declared(name))
            || self.lacks_time && unknown.is_none_or(|name| Builtin::named(name).is_some())
            || self.tokens(span).chain(owner).any(is_hidden)
            || self.tokens(self.lines(span)).any(is_in_doubt);
        error.is_error() && !follows
    }

    /// The transitions that cannot be judged as a whole, since they or an action that they may call lack a line.
    pub fn incomplete(&self, checker: &Checker) -> Vec<MemberId> {
        let in_action = checker.actions.iter().any(|action| self.touches(action.body.span));
        checker.model.iter().filter(|(_, member)| in_action || self.touches(member.span)).map(|(id, _)| id).collect()
    }

    /// Those of the checker's diagnostics that would stand if the syntax errors were mended.
    pub fn true_errors(&self, checker: &Checker, index: &Index) -> Vec<Diagnostic> {
        let doubtful = self.doubtful_names(checker, index);
        checker.diagnostics.iter().filter(|error| self.is_true(error, index, &doubtful)).cloned().collect()
    }
}
