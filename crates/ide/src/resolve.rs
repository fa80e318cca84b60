//! What a name means. The checker's word counts; where it has not come, the nearest declaration that fits does.

use crate::Kind;
use crate::analysis::{Analysis, Id};
use crate::keywords::Body;
use situa_check::Part;
use situa_diagnostics::Span;
use situa_model::Builtin;
use situa_syntax::LexemeKind;

/// How many declarations are followed to find the parts of a name. A chain may be a ring.
const LONGEST_CHAIN: usize = 16;

/// A name in the text, and the declarations that it means.
pub struct Mention {
    pub span: Span,
    pub declarations: Vec<Id>,
}

impl Analysis {
    /// The name at a cursor in the model's own file, which may stand in the text of a `note`.
    pub fn mention_at(&self, offset: usize) -> Option<Mention> {
        let id = Id { file: 0, token: self.files.first()?.token_at(offset)? };
        self.mentions_in(id).into_iter().find(|it| (it.span.start as usize..=it.span.end as usize).contains(&offset))
    }

    pub fn mentions_in(&self, id: Id) -> Vec<Mention> {
        let span = self.span(id);
        match self.files[id.file].kind(id.token) {
            Some(LexemeKind::Name | LexemeKind::Unit) => vec![Mention { span, declarations: self.resolve(id) }],
            Some(LexemeKind::Text) => {
                let [from, to] = [span.start, span.end].map(|start| (Span { start, end: 0, ..span }, Span::default()));
                let mut names: Vec<_> = self.index.uses.range(from..to).map(|&(name, _)| name).collect();
                names.dedup();
                names.into_iter().map(|span| Mention { span, declarations: self.checked(span) }).collect()
            }
            _ => vec![],
        }
    }

    fn checked(&self, name: Span) -> Vec<Id> {
        self.index.declarations_of(name).filter_map(|declared| self.id(declared)).collect()
    }

    pub fn resolve(&self, id: Id) -> Vec<Id> {
        self.resolve_within(id, LONGEST_CHAIN)
    }

    fn resolve_within(&self, id: Id, steps: usize) -> Vec<Id> {
        match self.checked(self.span(id)) {
            checked if !checked.is_empty() => checked,
            _ if self.declaration(id).is_some() => vec![id],
            _ => Vec::from_iter(steps.checked_sub(1).and_then(|steps| self.guess(id, steps))),
        }
    }

    fn first(&self, id: Id, steps: usize) -> Option<Id> {
        self.resolve_within(id, steps).first().copied()
    }

    fn guess(&self, id: Id, steps: usize) -> Option<Id> {
        let (file, at, name) = (&self.files[id.file], id.token, self.name(id));
        let token = file.tokens[at];
        let among = |parts: Vec<Part>| self.id(parts.into_iter().find(|part| part.name == name)?.declared?);
        if !self.named.contains_key(name) {
            return None;
        }
        if file.before(at) == "." {
            return among(self.parts_before(id.with(at - 1), steps));
        }
        if token.body == Body::Values && token.item == at {
            return among(self.settable(id.with(token.opener?), steps));
        }
        if let Some(callee) = token.opener.and_then(|open| file.callee(open)).filter(|_| file.is(at + 1, "=")) {
            let parameters = self.parameters(self.first(id.with(callee), steps)?);
            return parameters.into_iter().find(|&parameter| self.name(parameter) == name);
        }
        let is_called = file.is(file.after_indices(at), "(");
        let fits = |kind| match (token.lexeme.kind, kind) {
            (LexemeKind::Unit, _) => matches!(kind, Kind::Unit | Kind::Type | Kind::Enum),
            (_, Kind::Unit) => false,
            (_, Kind::Function | Kind::Action) => true,
            _ => !is_called || Builtin::named(name).is_none(),
        };
        let visible = self.named[name].iter().copied().filter(|&it| self.is_visible(it, id.file, file.range(at).start));
        let fitting = visible.filter(|&it| self.declaration(it).is_some_and(|declared| fits(declared.kind)));
        fitting.min_by_key(|&it| self.distance(it, id.file))
    }

    pub fn is_visible(&self, declared: Id, file: usize, offset: usize) -> bool {
        self.declaration(declared).is_some_and(|it| match declared.file == file {
            true => it.reach.start <= offset && offset <= it.reach.end && !it.reach.is_empty(),
            false => it.is_exported() && declared.file != 0,
        })
    }

    /// Of two visible declarations, the one with the less hides the other.
    pub fn distance(&self, declared: Id, file: usize) -> impl Ord + use<> {
        let reach = self.declaration(declared).map_or(usize::MAX, |it| it.reach.len());
        (declared.file != file, self.files[declared.file].is_std, reach)
    }

    /// What may follow a dot.
    pub fn parts_after(&self, dot: Id) -> Vec<Part> {
        self.parts_before(dot, LONGEST_CHAIN)
    }

    fn parts_before(&self, dot: Id, steps: usize) -> Vec<Part> {
        let file = &self.files[dot.file];
        let Some(name) = dot.token.checked_sub(1).and_then(|last| file.name_ending_at(last)) else { return vec![] };
        let Some(owner) = self.first(dot.with(name), steps) else { return vec![] };
        match self.description(owner) {
            Some(known) if !known.parts.is_empty() => known.parts.clone(),
            // One entity of a batch.
            Some(known) if name + 1 < dot.token && !known.element_parts.is_empty() => known.element_parts.clone(),
            _ if matches!(self.declaration(owner).map(|it| it.kind), Some(Kind::Local | Kind::Parameter)) => {
                self.element_parts(self.origin(owner, steps), steps)
            }
            _ => self.children(self.origin(owner, steps).unwrap_or(owner)),
        }
    }

    /// What a declaration says that it comes from or is made of: `queue` in `take job from queue` and in
    /// `for job in queue`, `Job` in `place queue: Job` and in `inbox: place Job`, `Cell` in `object cell = Cell()`.
    fn origin(&self, declared: Id, steps: usize) -> Option<Id> {
        let file = &self.files[declared.file];
        let link = file.after_indices(declared.token);
        let first = match file.word(link) {
            ":" if file.is(link + 1, "place") => link + 2,
            ":" | "from" | "in" => link + 1,
            "=" if file.before(declared.token) == "object" => link + 1,
            _ => return None,
        };
        let last = file.is_name(first).then(|| file.end_of_path(first))?;
        self.first(declared.with(last), steps.checked_sub(1)?)
    }

    /// The parts of each entity or row of what is declared there.
    fn element_parts(&self, declared: Option<Id>, steps: usize) -> Vec<Part> {
        let Some(declared) = declared.filter(|_| steps > 0) else { return vec![] };
        match self.description(declared) {
            Some(known) if !known.element_parts.is_empty() => known.element_parts.clone(),
            _ if self.declaration(declared).is_some_and(|it| it.kind == Kind::Type) => self.children(declared),
            _ => self.element_parts(self.origin(declared, steps), steps - 1),
        }
    }

    /// The names that are declared directly in the braces of a declaration.
    fn children(&self, declared: Id) -> Vec<Part> {
        let file = &self.files[declared.file];
        let item = file.tokens[declared.token].item;
        let all = &self.declarations[declared.file];
        let later = all[all.partition_point(|it| it.token <= declared.token)..].iter();
        let is_child =
            |at: usize| file.tokens[at].opener.is_some_and(|open| file.is(open, "{") && file.tokens[open].item == item);
        let within = later.take_while(|it| it.token <= file.tokens[item].last);
        let children =
            within.filter(|it| it.kind != Kind::Local && is_child(it.token)).map(|it| declared.with(it.token));
        children.map(|id| Part { name: self.name(id).into(), declared: Some(self.span(id)) }).collect()
    }

    /// The attributes or the qualities that may be given values after this `{`.
    pub fn settable_after(&self, brace: Id) -> Vec<Part> {
        self.settable(brace, LONGEST_CHAIN)
    }

    fn settable(&self, brace: Id, steps: usize) -> Vec<Part> {
        let file = &self.files[brace.file];
        let item = file.tokens[brace.token].item;
        let name = if file.is(item, "into") { Some(file.end_of_path(item + 1)) } else { brace.token.checked_sub(1) };
        let owner = name.filter(|&name| file.is_name(name)).and_then(|name| self.first(brace.with(name), steps));
        let mut parts = match owner.and_then(|owner| self.description(owner)) {
            Some(place) if file.is(item, "into") => place.parts.clone(),
            _ => self.element_parts(owner, steps),
        };
        parts.retain(|part| part.declared.is_some());
        parts
    }

    /// Of a function, an action, a component or a signal.
    pub fn parameters(&self, declared: Id) -> Vec<Id> {
        let file = &self.files[declared.file];
        let opener = file.after_indices(declared.token);
        let arguments = if file.is(opener, "(") { file.arguments(opener) } else { vec![] };
        arguments.into_iter().filter(|tokens| !tokens.is_empty()).map(|tokens| declared.with(tokens.start)).collect()
    }

    /// Every mention of a name in all the model's files.
    pub fn mentions_of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = Mention> + 'a {
        let tokens = self.files.iter().enumerate().flat_map(move |(file, own)| {
            (0..own.tokens.len()).filter(move |&at| own.word(at).contains(name)).map(move |token| Id { file, token })
        });
        tokens.flat_map(|id| self.mentions_in(id)).filter(move |it| self.slice(it.span).trim_matches('`') == name)
    }

    /// The path that a text in quotes names, after `use` or as the file of a `read`.
    pub fn path_at(&self, at: usize) -> Option<std::path::PathBuf> {
        let file = self.files.first()?;
        let is_path = file.before(at) == "use" || file.before(at) == "(" && file.before(at - 1) == "read";
        Some(situa_check::plain(&file.path.parent()?.join(file.quoted(at).filter(|_| is_path)?)))
    }
}
