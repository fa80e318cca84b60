//! Names, and their lookup from the inside out.

use crate::checker::Checker;
use crate::failure::{Check, error};
use situa_diagnostics::{Diagnostic, Span};
use situa_model::{EntityId, MemberId};
use situa_syntax::ast::Name;
use std::collections::HashMap;

pub type ScopeId = usize;

/// The scope of the model's own file. That of each other file is its position among the texts.
pub const TOP: ScopeId = 0;

/// Looking for the nearest name takes time in proportion to the model, so only this many errors get one.
const MAX_SUGGESTIONS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Value,
    Function,
    Unit,
}

/// What a name stands for. A number is a position in the checker's list of such things.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binding {
    Member(MemberId),
    /// One of the dims of a member.
    Index(MemberId, usize),
    Argument(usize),
    Enum(usize),
    Entity(usize),
    Material(usize),
    /// Within an entity's declaration.
    Attribute(EntityId, usize),
    Component(usize),
    Function(usize),
    Action(usize),
    Passed(usize),
    Unit(usize),
}

pub struct Scope<'t> {
    pub parent: Option<ScopeId>,
    /// The member whose indices are known here.
    pub owner: MemberId,
    pub names: HashMap<(Space, &'t str), (Binding, Span)>,
    /// Those declared here, whose values can be written bare.
    pub enums: Vec<usize>,
    /// For a file, all that it uses, directly or not; those of `std` come last.
    pub uses: Vec<ScopeId>,
}

impl<'t> Checker<'t> {
    pub fn new_scope(&mut self, parent: Option<ScopeId>, owner: MemberId) -> ScopeId {
        self.scopes.push(Scope { parent, owner, names: HashMap::new(), enums: vec![], uses: vec![] });
        self.scopes.len() - 1
    }

    pub fn bind(&mut self, scope: ScopeId, space: Space, name: &'t Name, binding: Binding) {
        let (known, first) = *self.scopes[scope].names.entry((space, &name.text)).or_insert((binding, name.span));
        if known != binding {
            self.diagnostics.push(declared_twice(name, first));
        }
    }

    /// What a name means in one scope, which counts as a use of it.
    pub fn find_in(&mut self, scope: ScopeId, space: Space, name: &Name) -> Option<Binding> {
        let &(binding, declared) = self.scopes[scope].names.get(&(space, name.text.as_str()))?;
        self.used.insert(declared);
        self.note_use(name, declared);
        Some(binding)
    }

    /// The present scope and those around it, then the files that are used.
    pub fn scope_chain(&self) -> Vec<ScopeId> {
        self.chain_from(self.frame.scope)
    }

    pub fn chain_from(&self, scope: ScopeId) -> Vec<ScopeId> {
        let mut chain: Vec<_> = std::iter::successors(Some(scope), |&at| self.scopes[at].parent).collect();
        chain.extend(&self.scopes[chain[chain.len() - 1]].uses);
        chain
    }

    pub fn lookup(&mut self, space: Space, name: &Name) -> Check<Option<Binding>> {
        self.lookup_where(space, name, |_, _| true)
    }

    /// The innermost meaning of a name that `fits`.
    pub fn lookup_where(
        &mut self,
        space: Space,
        name: &Name,
        fits: impl Fn(&Self, Binding) -> bool,
    ) -> Check<Option<Binding>> {
        let chain = self.scope_chain();
        let mut meanings = chain.iter().filter_map(|&scope| {
            let &(binding, declared) = self.scopes[scope].names.get(&(space, name.text.as_str()))?;
            fits(self, binding).then_some((scope, binding, declared))
        });
        let Some((scope, binding, declared)) = meanings.next() else { return Ok(None) };
        // A setting is read as if it stood in the model's own file.
        let own = Some(name.span.file.0 as usize).filter(|&file| file < self.texts.len()).unwrap_or(TOP);
        let is_used_file = |scope: ScopeId| self.texts.get(scope).is_some_and(|text| !text.is_std) && scope != own;
        let same_dimension = |binding| matches!(binding, Binding::Unit(unit) if self.user_units[unit].value.is_none());
        if is_used_file(scope)
            && let Some((_, other, elsewhere)) = meanings.find(|&(scope, ..)| is_used_file(scope))
            && !(same_dimension(binding) && same_dimension(other))
        {
            let ambiguous = error(name.span, format!("two files that are used declare `{}`", name.text));
            Err(ambiguous.label(declared, "here").label(elsewhere, "and here").hint("rename one of them"))?;
        }
        self.used.insert(declared);
        self.note_use(name, declared);
        Ok(Some(binding))
    }

    pub fn names_in(&self, scope: ScopeId, space: Space) -> Vec<&'t str> {
        if self.diagnostics.len() > MAX_SUGGESTIONS {
            return vec![];
        }
        let mut names: Vec<_> = self.scopes[scope].names.iter().filter(|(key, _)| key.0 == space).collect();
        names.sort_by_key(|(_, (_, declared))| *declared);
        names.into_iter().map(|(key, _)| key.1).collect()
    }

    pub fn visible_names(&self, space: Space) -> Vec<&'t str> {
        self.scope_chain().into_iter().flat_map(|scope| self.names_in(scope, space)).collect()
    }

    /// The error for a name that means nothing here. `others` are further names that could have been meant.
    pub fn unknown_name(&self, name: &Name, others: &[&str]) -> Diagnostic {
        let text = name.text.as_str();
        let unknown = error(name.span, format!("there is nothing named `{text}` here"));
        if self.diagnostics.len() > MAX_SUGGESTIONS {
            return unknown;
        }
        if let Some((elsewhere, _)) = self.model.iter().find(|(_, member)| member.named && member.name == text) {
            return unknown.hint(format!("did you mean `{}`?", self.model.name(elsewhere)));
        }
        if self.frame.locals.iter().any(|local| local.name == text) {
            return unknown.hint(format!("`{text}` is known only after its own line, and within the same braces"));
        }
        let members = self.texts.iter().skip(1).flat_map(|text| &text.tree.members);
        if let Some(left_out) = members.filter_map(|member| member.name.as_ref()).find(|name| name.text == text) {
            return unknown.label(
                left_out.span,
                "`use` brings only units, enums, entities, materials, fns, actions and components",
            );
        }
        let locals = self.frame.visible.iter().map(|local| self.frame.locals[local.0 as usize].name.as_str());
        let values = self.model.enums.iter().flat_map(|names| &names.values).map(String::as_str);
        unknown
            .suggest(text, locals.chain(others.iter().copied()).chain(self.visible_names(Space::Value)).chain(values))
    }
}

pub fn declared_twice(name: &Name, first: Span) -> Diagnostic {
    let (first, second) =
        if first.file == name.span.file && name.span < first { (name.span, first) } else { (first, name.span) };
    error(second, format!("`{}` is declared twice", name.text)).label(first, "first here").hint("rename one of them")
}
