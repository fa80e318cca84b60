//! The names that a text declares, found from its tokens, so that a broken line still has its own.

use crate::Kind;
use crate::file::File;
use crate::keywords::Body;
use situa_syntax::LexemeKind;
use std::ops::Range;

pub struct Declaration {
    pub token: usize,
    pub kind: Kind,
    pub noun: &'static str,
    /// The bytes in which its name alone means it.
    pub reach: Range<usize>,
}

impl Declaration {
    /// Whether a file that uses its file sees it.
    pub fn is_exported(&self) -> bool {
        use Kind::*;
        self.reach == EVERYWHERE && matches!(self.kind, Unit | Enum | EnumValue | Type | Function | Action | Component)
    }
}

const EVERYWHERE: Range<usize> = 0..usize::MAX;

/// For a name that only follows a dot.
const NOWHERE: Range<usize> = 0..0;

/// In text order.
pub fn declarations(file: &File) -> Vec<Declaration> {
    let names = (0..file.tokens.len()).filter(|&at| file.kind(at) == Some(LexemeKind::Name));
    names.filter_map(|at| named_item(file, at).or_else(|| variable(file, at))).collect()
}

/// The name of a member, an attribute, a local or the like.
fn named_item(file: &File, at: usize) -> Option<Declaration> {
    let token = file.tokens[at];
    let (kind, noun) = match token.body {
        Body::Names(kind, noun) if token.item == at => (kind, noun),
        Body::Process if token.item == at => (Kind::Variable, "a variable of a process"),
        _ => {
            let keyword = file.keyword(at)?;
            let is_name = match keyword.word {
                "extern" => at == token.item + 2,
                "default" => {
                    at == token.item + 1 || file.before(at) == "," && token.opener == file.tokens[token.item].opener
                }
                "take" | "hold" => at == token.item + 1 && file.is(file.after_indices(at), "from"),
                _ => at == token.item + 1,
            };
            keyword.declares.filter(|_| is_name)?
        }
    };
    let mut braces = file.braces(at);
    let is_scope =
        |&brace: &usize| file.body_of(brace) == Body::Members && !file.is(file.tokens[brace].item, "director");
    let extent = |brace: Option<usize>| brace.map_or(EVERYWHERE, |brace| file.extent(brace));
    let owner = file.braces(at).next().map_or("", |brace| file.word(file.tokens[brace].item));
    let reach = match (token.body, owner) {
        _ if kind == Kind::Local && file.is(token.item, "let") => {
            file.extent(token.item).end + 1..extent(braces.next()).end
        }
        _ if kind == Kind::Local => file.range(at).end..extent(braces.next()).end,
        (Body::Members | Body::Actions, _) | (_, "enum") => extent(braces.find(is_scope)),
        (Body::Process, _) if token.item != at => extent(braces.find(is_scope)),
        (Body::Names(..), "entity") => extent(braces.next()),
        (Body::Names(..) | Body::Choice, _) => NOWHERE,
        _ => extent(braces.next()),
    };
    Some(Declaration { token: at, kind, noun, reach })
}

/// A parameter, an index or the variable of a loop.
fn variable(file: &File, at: usize) -> Option<Declaration> {
    let (token, before, next) = (file.tokens[at], file.before(at), file.word(at + 1));
    let brackets = token.opener.filter(|&open| !file.is(open, "{"));
    let (kind, noun, around) = match (brackets.map(|open| file.word(open)), before) {
        (Some("("), "(" | ",") if is_parameter_list(file, brackets?) => (Kind::Parameter, "a parameter", token.item),
        (_, "for") | (Some("("), ",") if next == "in" => {
            (Kind::Local, "the variable of a loop", brackets.unwrap_or(token.item))
        }
        (Some("["), "[" | ",") if next == "in" || next == ":" && file.tokens[brackets?].lexeme.is_attached => {
            (Kind::Local, "an index", token.item)
        }
        _ => return None,
    };
    Some(Declaration { token: at, kind, noun, reach: file.extent(around) })
}

/// Whether these round brackets follow the name of a function, an action, a component or a signal that is declared.
pub fn is_parameter_list(file: &File, opener: usize) -> bool {
    use Kind::*;
    let declared = file.callee(opener).and_then(|name| named_item(file, name));
    declared.is_some_and(|declared| matches!(declared.kind, Function | Action | Component | Signal))
}
