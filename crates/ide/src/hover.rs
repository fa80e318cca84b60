//! What is told of the word under the pointer.

use crate::analysis::{Analysis, Id};
use crate::keywords::{Keyword, PARTS, READ_OPTIONS, VALUES, example};
use crate::{Hover, Kind};
use situa_model::Builtin;
use situa_syntax::LexemeKind;

impl Analysis {
    pub fn hover(&self, offset: usize) -> Option<Hover> {
        if let Some(mention) = self.mention_at(offset)
            && let Some(&declared) = mention.declarations.first()
        {
            return Some(Hover {
                range: self.place(mention.span).range,
                code: self.declaring_text(declared),
                facts: self.facts(declared, mention.declarations.len() == 1),
                documentation: self.documentation(declared),
            });
        }
        let file = self.files.first()?;
        let at = file.token_at(offset)?;
        let (word, token) = (file.word(at), file.tokens[at]);
        let listed = |list: &[(&str, &str)]| {
            list.iter().find(|(known, _)| *known == word).map(|(_, summary)| (String::new(), summary.to_string()))
        };
        let callee = token.opener.and_then(|open| file.callee(open)).filter(|_| file.is(at + 1, "="));
        let (code, documentation) = match token.lexeme.kind {
            LexemeKind::Keyword => {
                let keyword = file.keyword(at).filter(|_| token.item == at).or_else(|| Keyword::find(word, None))?;
                (example(keyword.snippet), keyword.summary.into())
            }
            LexemeKind::Unit => (String::new(), unit_summary(word)?),
            LexemeKind::Name if file.before(at) == "." => listed(PARTS)?,
            LexemeKind::Name if let Some(callee) = callee => {
                listed(READ_OPTIONS).filter(|_| file.is(callee, "read"))?
            }
            LexemeKind::Name if let Some(builtin) = Builtin::named(word) => {
                (builtin.signature(), builtin_summary(builtin))
            }
            LexemeKind::Name => listed(VALUES).or_else(|| listed(&PARTS[..3]))?,
            _ => return None,
        };
        Some(Hover { range: file.range(at), code, facts: String::new(), documentation })
    }

    /// The heading of the item that declares a name; of a parameter or an index, its own part of that.
    fn declaring_text(&self, declared: Id) -> String {
        let file = &self.files[declared.file];
        let token = file.tokens[declared.token];
        match token.opener.filter(|&open| !file.is(open, "{")) {
            Some(open) => {
                let own = file.arguments(open).into_iter().find(|tokens| tokens.contains(&declared.token));
                let text = file.spelled(declared.token..own.map_or(declared.token + 1, |tokens| tokens.end));
                // The bracket that closes a list of indices has come along.
                let is_extra = text.matches(']').count() > text.matches('[').count();
                text.strip_suffix(']').filter(|_| is_extra).unwrap_or(&text).into()
            }
            None => file.heading(token.item),
        }
    }

    /// Such as "a param, in km^2, equal to 5 km^2". A name that means several members has no one value.
    pub fn facts(&self, declared: Id, with_value: bool) -> String {
        let (written, checked) = (self.declaration(declared), self.description(declared));
        // The checker knows a quality as that of a place or of a flow, but it is declared for both.
        let is_attribute = written.is_some_and(|it| it.kind == Kind::Attribute);
        let noun = checked.map(|it| it.noun).filter(|noun| !noun.is_empty() && !is_attribute);
        let mut facts = Vec::from_iter(noun.or(written.map(|it| it.noun)).map(String::from));
        facts.extend(checked.and_then(|it| Some(it.ty.as_ref()?.replace('`', ""))));
        facts.extend(checked.filter(|_| with_value).and_then(|it| Some(format!("equal to {}", it.value.as_ref()?))));
        facts.join(", ")
    }

    /// The modeller's comment, as Markdown.
    pub fn documentation(&self, declared: Id) -> String {
        let file = &self.files[declared.file];
        let token = file.tokens[declared.token];
        let is_own = token.opener.is_none_or(|open| file.is(open, "{"));
        if is_own { as_markdown(&file.comment(token.item)) } else { String::new() }
    }
}

/// Text that Markdown shows as it is, but for what stands in backticks, which it shows as code.
pub fn as_markdown(text: &str) -> String {
    let escaped = |text: &str| {
        let is_markup = |c| "\\`*_[]<>&!#|~$".contains(c);
        text.chars().flat_map(|c| is_markup(c).then_some('\\').into_iter().chain([c])).collect::<String>()
    };
    let line = |line: &str| {
        let pieces: Vec<_> = line.split('`').collect();
        if pieces.len().is_multiple_of(2) || line.contains("``") {
            return escaped(line);
        }
        let each = |(at, piece): (usize, &str)| if at % 2 == 1 { format!("`{piece}`") } else { escaped(piece) };
        pieces.into_iter().enumerate().map(each).collect()
    };
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

pub fn builtin_summary(builtin: &Builtin) -> String {
    let what = if matches!(builtin.meaning, situa_model::Meaning::Draw(..)) { "A random draw" } else { "Built in" };
    format!("{what}: {}.", builtin.summary)
}

pub fn unit_summary(name: &str) -> Option<String> {
    let (size, bases) = situa_check::size_of_unit(name)?;
    let size = if (1e-4..1e9).contains(&size) { size.to_string() } else { format!("{size:e}") };
    Some(if bases == name {
        "A base unit.".into()
    } else {
        format!("A unit: `{}`.", format!("{size} {bases}").trim_end())
    })
}
