//! The first pass: a member for each declaration, with components expanded, and a scope for each name.

mod class;
mod parts;
mod stores;

pub use class::{Class, Decl, What};

use crate::action::NamedAction;
use crate::checker::{Checker, ROOT, Stage};
use crate::entity::EntityDecl;
use crate::enums::EnumDecl;
use crate::expr::function::Function;
use crate::failure::error;
use crate::material::MaterialDecl;
use crate::member::component::Component;
use crate::scope::{Binding, ScopeId, Space, TOP};
use crate::types::Ty;
use crate::units::UserUnit;
use situa_diagnostics::Span;
use situa_model::{Kind, Member, MemberId, Type};
use situa_numerics::random::{key, mix};
use situa_syntax::ast::{self, MemberKind};

/// Where a declaration stands.
#[derive(Clone, Copy)]
pub struct Site {
    pub parent: MemberId,
    pub scope: ScopeId,
    /// The nearest object and its scope, which own the observations.
    pub object: (MemberId, ScopeId),
    pub director: Option<MemberId>,
    /// How many objects lie around it.
    pub depth: usize,
}

/// What tells a member from its siblings.
#[derive(Clone, Copy)]
pub enum Title<'t> {
    Named(&'t ast::Name),
    /// Its first word and the hash of its tokens.
    Unnamed(&'static str, u64),
}

impl Site {
    /// The inside of an object.
    pub fn within(self, object: MemberId, scope: ScopeId) -> Site {
        Site { parent: object, scope, object: (object, scope), director: None, depth: self.depth + 1 }
    }
}

impl<'t> Checker<'t> {
    pub fn declare_all(&mut self) {
        self.push_member(None, "", Class::Object, Span::default(), key(""));
        self.decl_mut(ROOT).inner = Some(TOP);
        let texts = self.texts;
        for file in 0..texts.len() {
            let scope = self.new_scope(None, ROOT);
            self.scopes[scope].uses = self.files_used_by(file);
        }
        for (file, text) in texts.iter().enumerate() {
            text.tree.members.iter().for_each(|member| self.define(member, file));
        }
        let site = Site { parent: ROOT, scope: TOP, object: (ROOT, TOP), director: None, depth: 0 };
        texts[0].tree.members.iter().for_each(|member| self.declare(member, site));
        // What the actions of a used file observe lies in the root, which all such files share.
        for member in texts[1..].iter().flat_map(|text| &text.tree.members) {
            if let MemberKind::Action { body, .. } = &member.kind {
                self.scan(body, site);
            }
        }
        self.declare_stores(site);
    }

    fn files_used_by(&self, file: usize) -> Vec<usize> {
        let (mut all, mut seen, mut next) = (vec![file], vec![false; self.texts.len()], 0);
        seen[file] = true;
        while let Some(&user) = all.get(next) {
            all.extend(self.texts[user].uses.iter().filter(|&&used| !std::mem::replace(&mut seen[used], true)));
            next += 1;
        }
        all.remove(0);
        all.sort_by_key(|&used| self.texts[used].is_std);
        all
    }

    pub fn declare_members(&mut self, members: &'t [ast::Member], site: Site) {
        members.iter().for_each(|member| self.define(member, site.scope));
        crate::deeper(|| members.iter().for_each(|member| self.declare(member, site)));
    }

    /// Declares what is no member of the model: units, enums, entities, materials, functions, actions and components.
    fn define(&mut self, member: &'t ast::Member, scope: ScopeId) {
        let Some(name) = &member.name else { return };
        let (space, binding, noun) = match &member.kind {
            MemberKind::Unit(value) => {
                self.user_units.push(UserUnit { name, value: value.as_ref(), scope, stage: Stage::Waiting });
                return self.bind(scope, Space::Unit, name, Binding::Unit(self.user_units.len() - 1));
            }
            MemberKind::Enum(_) | MemberKind::EnumFrom(_) => {
                self.scopes[scope].enums.push(self.enums.len());
                self.enums.push(EnumDecl { name, kind: &member.kind, scope, stage: Stage::Waiting });
                (Space::Value, Binding::Enum(self.enums.len() - 1), "enum")
            }
            MemberKind::Entity(attributes) => {
                self.entity_decls.push(EntityDecl { name, attributes, span: member.span, scope, id: None });
                (Space::Value, Binding::Entity(self.entity_decls.len() - 1), "entity")
            }
            MemberKind::Material(qualities) => {
                self.materials.push(MaterialDecl { name, qualities, scope, stage: Stage::Waiting });
                (Space::Value, Binding::Material(self.materials.len() - 1), "material")
            }
            MemberKind::Component { parameters, members } => {
                self.components.push(Component { name, parameters, members, scope, expanding: false });
                (Space::Value, Binding::Component(self.components.len() - 1), "component")
            }
            MemberKind::Fn { parameters, result, body } => {
                self.functions.push(Function::new(name, member.span, parameters, result.as_ref(), Some(body), scope));
                (Space::Function, Binding::Function(self.functions.len() - 1), "function")
            }
            MemberKind::ExternFn { parameters, result } => {
                self.functions.push(Function::new(name, member.span, parameters, result.as_ref(), None, scope));
                (Space::Function, Binding::Function(self.functions.len() - 1), "function")
            }
            MemberKind::Action { parameters, body } => {
                self.actions.push(NamedAction { name, parameters, body, scope, is_called: false });
                (Space::Function, Binding::Action(self.actions.len() - 1), "action")
            }
            _ => return,
        };
        self.bind(scope, space, name, binding);
        self.expected.push((name, noun));
    }

    fn declare(&mut self, member: &'t ast::Member, mut site: Site) {
        if let MemberKind::Action { body, .. } = &member.kind {
            return self.scan(body, site);
        }
        let Some((class, word)) = Class::of(&member.kind) else { return self.check_position(member, site) };
        if site.director.is_some() && !class.suits_director() {
            let misplaced = error(member.span, format!("{} cannot stand in the director", class.noun()));
            return self.diagnostics.push(misplaced.hint("move it out of the director's braces"));
        }
        let title = match &member.name {
            Some(name) => Title::Named(name),
            None if class == Class::Director => Title::Unnamed(word, key(word)),
            None => Title::Unnamed(word, member.token_hash),
        };
        // What the director declares by name belongs to the object around it, where a path can reach it.
        site.parent = site.director.filter(|_| member.name.is_none()).unwrap_or(site.parent);
        let id = self.add(site, title, &member.indices, class, What::Member(&member.kind), member.span);
        self.decl_mut(id).written_unit = member.shown.as_deref();
        self.declare_parts(id, member, Site { parent: id, scope: self.decl(id).scope, ..site }, site);
    }

    fn check_position(&mut self, member: &ast::Member, site: Site) {
        let word = match member.kind {
            MemberKind::Time { .. } => "time",
            MemberKind::Use(_) => "use",
            MemberKind::Experiment(_) => "experiment",
            MemberKind::Report(_) => "report",
            _ => return,
        };
        if site.depth > 0 || site.director.is_some() {
            let misplaced = error(member.span, format!("`{word}` can stand only at the top level of a file"));
            self.diagnostics.push(misplaced.hint("move it out of the braces"));
        }
    }

    /// Adds a member that is still to be checked.
    pub fn add(
        &mut self,
        site: Site,
        title: Title<'t>,
        indices: &'t [ast::Index],
        class: Class,
        what: What<'t>,
        span: Span,
    ) -> MemberId {
        let above = self.model[site.parent].key;
        // The keys name random streams, so they are frozen.
        let id = match title {
            Title::Named(name) => {
                let id = self.push_member(Some(site.parent), &name.text, class, span, mix(above, key(&name.text)));
                self.member_mut(id).named = true;
                self.bind(site.scope, Space::Value, name, Binding::Member(id));
                self.expected.extend(class.needs_a_use().map(|noun| (name, noun)));
                id
            }
            Title::Unnamed(word, tokens) => {
                let twins = self.twins.entry(mix(above, tokens)).or_default();
                *twins += 1;
                let key = mix(mix(above, tokens), *twins);
                let name = if class == Class::Director { word.into() } else { self.by_line(word, span) };
                self.push_member(Some(site.parent), &name, class, span, key)
            }
        };
        let inherited = self.decl(site.parent).rank;
        let scope = if indices.is_empty() { site.scope } else { self.new_scope(Some(site.scope), id) };
        for (position, index) in indices.iter().enumerate() {
            if let Some(name) = &index.name {
                self.bind(scope, Space::Value, name, Binding::Index(id, inherited + position));
            }
        }
        *self.decl_mut(id) = Decl {
            scope,
            indices,
            rank: inherited + indices.len(),
            of_director: site.director.is_some(),
            ..Decl::waiting(class, what)
        };
        id
    }

    /// Such as "every (line 3)".
    pub fn by_line(&self, word: &str, span: Span) -> String {
        format!("{word} (line {})", self.model.sources.locate(span).line)
    }

    fn push_member(&mut self, parent: Option<MemberId>, name: &str, class: Class, span: Span, key: u64) -> MemberId {
        let (dims, locals, ty, kind) = (vec![], vec![], Type::Number, Kind::Object);
        let name = name.into();
        self.model.members.push(Member {
            name,
            named: false,
            parent,
            dims,
            span,
            key,
            ty,
            unit: None,
            locals,
            gate: None,
            kind,
        });
        self.decls.push(Decl { stage: Stage::Done(()), dims: Stage::Done(()), ..Decl::waiting(class, What::Nothing) });
        MemberId(self.decls.len() as u32 - 1)
    }

    /// Adds a finished member that the text does not declare, with the dims of its parent.
    pub fn add_made(&mut self, parent: MemberId, name: &str, class: Class, ty: Ty, kind: Kind, span: Span) -> MemberId {
        let id = self.push_member(Some(parent), name, class, span, mix(self.model[parent].key, key(name)));
        let dims = self.model[parent].dims.clone();
        self.decl_mut(id).rank = dims.len();
        let member = self.member_mut(id);
        (member.dims, member.ty, member.kind) = (dims, ty.sort, kind);
        self.decl_mut(id).ty = Some(ty);
        id
    }
}
