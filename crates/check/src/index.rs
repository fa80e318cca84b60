//! What an editor needs to know of names: the declaration that each use means, and what each declaration is.
//!
//! A declaration is known by the span of its name. Text that is checked several times, such as that of a component,
//! may give one use several declarations.

use crate::checker::{Checker, Stage};
use crate::constant::value_of;
use crate::declare::Class;
use crate::entity::BUILT_IN_FIELDS;
use crate::expr::path::properties;
use crate::observation::TIME;
use crate::scope::{Binding, Space};
use crate::types::Ty;
use situa_diagnostics::Span;
use situa_model::{EntityId, EnumId, Evaluator, Kind, MemberId, Memory, Type};
use situa_syntax::ast::{self, Name};
use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

/// The most terms that the value of one constant may take. A costlier one is shown without its value.
const TURNS_FOR_A_VALUE: u64 = 10_000;

#[derive(Clone, Debug, Default)]
pub struct Index {
    /// Each use, with a declaration that it means.
    pub uses: BTreeSet<(Span, Span)>,
    pub descriptions: HashMap<Span, Description>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Description {
    /// Such as "a param". Empty for a local, a parameter or an index.
    pub noun: &'static str,
    /// Such as "in kg", "true or false" or "holding `Job`".
    pub ty: Option<String>,
    /// With its unit, if it is known before the run.
    pub value: Option<String>,
    /// What may follow its name and a dot.
    pub parts: Vec<Part>,
    /// The same for each of its entities or rows.
    pub element_parts: Vec<Part>,
    /// The values of its enum.
    pub values: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub name: String,
    /// Absent if it is built in, or comes from a data file.
    pub declared: Option<Span>,
}

/// What is noted during a check that is to give an [`Index`].
#[derive(Default)]
pub struct Indexing {
    index: RefCell<Index>,
    /// For each enum that the text lists, the names of its values.
    values: HashMap<EnumId, Vec<Span>>,
    locals: HashMap<Span, Ty>,
}

impl Indexing {
    pub fn finish(self) -> Index {
        self.index.into_inner()
    }
}

impl Index {
    pub fn declarations_of(&self, name: Span) -> impl Iterator<Item = Span> + '_ {
        let from = self.uses.range((name, Span::default())..);
        from.take_while(move |(used, _)| *used == name).map(|&(_, declared)| declared)
    }
}

fn built_in(names: impl IntoIterator<Item = &'static str>) -> impl Iterator<Item = Part> {
    names.into_iter().map(|name| Part { name: name.into(), declared: None })
}

impl Checker<'_> {
    pub fn note_use(&self, name: &Name, declared: Span) {
        let Some(indexing) = &self.indexing else { return };
        // The checker makes some names of its own, which stand nowhere in the text.
        let is_written = |span| self.model.sources.slice(span).trim_matches('`') == name.text;
        if is_written(name.span) && is_written(declared) {
            indexing.index.borrow_mut().uses.insert((name.span, declared));
        }
    }

    pub fn note_local(&mut self, name: &Name, declared: Span, ty: Option<Ty>) {
        self.note_use(name, declared);
        if let (Some(indexing), Some(ty)) = (&mut self.indexing, ty) {
            indexing.locals.insert(declared, ty);
        }
    }

    pub fn note_values<'n>(&mut self, names: EnumId, values: impl IntoIterator<Item = &'n Name>) {
        if let Some(indexing) = &mut self.indexing {
            indexing.values.insert(names, values.into_iter().map(|value| value.span).collect());
        }
    }

    pub fn note_value(&self, name: &Name, names: EnumId, position: usize) {
        self.declared_value(names, position).into_iter().for_each(|declared| self.note_use(name, declared));
    }

    pub fn note_named_arguments(&self, call: &ast::Call, parameters: &[ast::Parameter]) {
        for name in call.arguments.iter().filter_map(|argument| argument.name.as_ref()) {
            let named = parameters.iter().filter(|parameter| parameter.name.text == name.text);
            named.for_each(|parameter| self.note_use(name, parameter.name.span));
        }
    }

    pub fn note_field(&self, name: &Name, field: MemberId) {
        self.declared_field(field).into_iter().for_each(|declared| self.note_use(name, declared));
    }

    fn declared_value(&self, names: EnumId, position: usize) -> Option<Span> {
        self.indexing.as_ref()?.values.get(&names)?.get(position).copied()
    }

    /// A field's text starts with its name, unless it is built in.
    fn declared_field(&self, field: MemberId) -> Option<Span> {
        let (span, name) = (self.model[field].span, &self.model[field].name);
        let text = self.model.sources.slice(span);
        let length = name.len() + if text.starts_with('`') { 2 } else { 0 };
        (text.get(..length)?.trim_matches('`') == name).then_some(Span { end: span.start + length as u32, ..span })
    }

    /// Once all is checked, and while what was checked on the side is still there.
    pub fn describe_declarations(&mut self) {
        let Some(indexing) = &mut self.indexing else { return };
        let locals = std::mem::take(&mut indexing.locals);
        let mut described: Vec<_> = locals.into_iter().map(|(span, ty)| (span, self.describe_value("", &ty))).collect();
        let bound = self.scopes.iter().flat_map(|scope| scope.names.values().copied());
        for (binding, span) in bound.collect::<Vec<_>>() {
            described.extend(self.describe_binding(binding).map(|description| (span, description)));
        }
        let fields = self.model.iter().filter(|(_, member)| matches!(member.kind, Kind::Field)).map(|(id, _)| id);
        for field in fields.collect::<Vec<_>>() {
            let description = Description { noun: "a field", ..self.describe_member(field) };
            described.extend(self.declared_field(field).map(|span| (span, description)));
        }
        let Some(indexing) = &mut self.indexing else { return };
        for (span, description) in described {
            // Of a declaration that several objects have, only what they share is told.
            let known = indexing.index.get_mut().descriptions.entry(span).or_insert_with(|| description.clone());
            known.ty.take_if(|ty| Some(&*ty) != description.ty.as_ref());
            known.value.take_if(|value| Some(&*value) != description.value.as_ref());
        }
    }

    fn describe_binding(&mut self, binding: Binding) -> Option<Description> {
        Some(match binding {
            Binding::Member(member) => self.describe_member(member),
            Binding::Index(member, position) => {
                self.describe_value("", &Ty::of_index(*self.model[member].dims.get(position)?))
            }
            Binding::Argument(argument) => {
                let formula = self.formula_for(argument).map(Binding::Member);
                Description { noun: "", ..self.describe_binding(formula.or_else(|| self.peek_argument(argument))?)? }
            }
            Binding::Enum(names) => {
                let Stage::Done(names) = self.enums[names].stage else { return None };
                Description { noun: "an enum", parts: self.enum_parts(names), ..Description::default() }
            }
            Binding::Entity(entity) => {
                let parts = self.entity_parts(self.entity_decls[entity].id?);
                Description { noun: "a type of entity", element_parts: parts, ..Description::default() }
            }
            Binding::Attribute(entity, position) => {
                let Stage::Done(ty) = self.entities[entity.0 as usize].types[position].clone() else { return None };
                self.describe_value("an attribute", &ty)
            }
            Binding::Material(material) => {
                let names = self.materials[material].qualities.iter().map(|quality| &quality.default.name);
                let parts = names.map(|name| Part { name: name.text.clone(), declared: Some(name.span) }).collect();
                Description { noun: "a material", element_parts: parts, ..Description::default() }
            }
            Binding::Component(_)
            | Binding::Function(_)
            | Binding::Action(_)
            | Binding::Passed(_)
            | Binding::Unit(_) => {
                return None;
            }
        })
    }

    fn describe_value(&mut self, noun: &'static str, ty: &Ty) -> Description {
        let mut description = Description { noun, ty: Some(self.describe(ty.sort)), ..Description::default() };
        match ty.sort {
            Type::Number if self.units.is_open(&ty.units) => description.ty = None,
            Type::Number => {
                description.ty = Some(self.unit_of(ty).map_or("a plain number".into(), |it| format!("in {}", it.name)))
            }
            Type::Bool => {}
            Type::Enum(names) => description.values = self.enum_parts(names),
            Type::Entity(entity) => description.parts = self.entity_parts(entity),
            Type::Batch(entity) => description.element_parts = self.entity_parts(entity),
        }
        description
    }

    fn describe_member(&mut self, member: MemberId) -> Description {
        let (class, ty) = (self.decl(member).class, self.decl(member).ty.clone());
        let mut description = ty.as_ref().map(|ty| self.describe_value("", ty)).unwrap_or_default();
        description.noun = class.noun();
        if let Some(unit) = &self.decl(member).shown {
            description.ty = Some(format!("in {}", unit.name));
        }
        if let (Class::Queue, Some(Ty { sort: Type::Entity(entity), .. })) = (class, &ty) {
            description.ty = Some(format!("holding `{}`", self.model[*entity].name));
            description.element_parts = std::mem::take(&mut description.parts);
        }
        if let Some(rows) = self.data.rows.get(&member) {
            description.element_parts = self.entity_parts(rows.entity);
            description.element_parts.retain(|part| rows.columns.iter().any(|(name, _)| *name == part.name));
            description.parts = description.element_parts.clone();
        }
        if class == Class::Observation {
            let part = |(id, field): (_, &situa_model::Member)| Part {
                name: field.name.clone(),
                declared: self.declared_field(id),
            };
            description.element_parts = self.model.fields(member).map(part).chain(built_in([TIME])).collect();
            description.ty.take_if(|_| self.model.has_fields(member));
        }
        description.parts.extend(self.inner_parts(member));
        if let Kind::Choice(options) = &self.model[member].kind {
            description.ty = None;
            description.parts.extend(options.iter().take(1).flat_map(|&first| self.inner_parts(first)));
        }
        description.parts.extend(built_in(properties(class).iter().map(|(word, _)| *word)));
        description.value = ty.and_then(|ty| self.constant_value(member, &ty));
        description
    }

    fn constant_value(&mut self, member: MemberId, ty: &Ty) -> Option<String> {
        let is_single = self.model[member].dims.is_empty() && self.decl(member).stage == Stage::Done(());
        let expr = value_of(&self.model[member]).filter(|_| is_single)?.clone();
        if !self.is_fixed(&expr) {
            return None;
        }
        let value = Evaluator::new(&self.model, &Memory::allowing(TURNS_FOR_A_VALUE), &[]).value(&expr).ok()?;
        let unit = self.decl(member).shown.clone().or_else(|| self.unit_of(ty));
        Some(self.model.show(value, ty.sort, unit.as_ref()))
    }

    fn inner_parts(&self, member: MemberId) -> Vec<Part> {
        let names = self.decl(member).inner.iter().flat_map(|&inner| &self.scopes[inner].names);
        let reached = names.filter(|((space, _), _)| *space != Space::Unit);
        let mut parts: Vec<_> =
            reached.map(|((_, name), (_, span))| Part { name: name.to_string(), declared: Some(*span) }).collect();
        parts.sort_by_key(|part| part.declared);
        parts
    }

    fn enum_parts(&self, names: EnumId) -> Vec<Part> {
        let part = |(at, name): (usize, &String)| Part { name: name.clone(), declared: self.declared_value(names, at) };
        self.model[names].values.iter().enumerate().map(part).collect()
    }

    fn entity_parts(&self, entity: EntityId) -> Vec<Part> {
        let names = self.entities[entity.0 as usize].attributes.iter().map(|attribute| &attribute.written.name);
        let own = names.filter(|name| !BUILT_IN_FIELDS.contains(&name.text.as_str()));
        let mut parts: Vec<_> = own.map(|name| Part { name: name.text.clone(), declared: Some(name.span) }).collect();
        parts.dedup();
        parts.extend(built_in(BUILT_IN_FIELDS));
        parts
    }
}
