//! Entities: their declarations, and the making of one.

mod elements;

use crate::checker::{Checker, Stage};
use crate::failure::{Check, Failed, error, refuse};
use crate::frame::{Frame, SlotType};
use crate::scope::{Binding, ScopeId, Space};
use crate::types::{Ty, Typed, is_value};
use situa_diagnostics::{FileId, Span};
use situa_model::*;
use situa_syntax::ast::{self, Name};

pub const BUILT_IN_FIELDS: [&str; 3] = ["id", "born", "entered"];

pub struct EntityDecl<'t> {
    pub name: &'t Name,
    pub attributes: &'t [ast::Parameter],
    pub span: Span,
    pub scope: ScopeId,
    /// An entity joins the model when it is first named.
    pub id: Option<EntityId>,
}

pub struct EntityInfo<'t> {
    /// One for each attribute of the checked model, and then one for `born` if that is declared.
    pub attributes: Vec<Declared<'t>>,
    /// That of an attribute that is a place is a batch of its entities.
    pub types: Vec<Stage<Ty>>,
    /// The attributes, each after those that its default reads.
    pub order: Vec<usize>,
}

/// An attribute, or one value of an attribute with indices.
#[derive(Clone)]
pub struct Declared<'t> {
    pub name: String,
    pub written: &'t ast::Parameter,
    pub default: Option<&'t ast::Expr>,
    /// Where the attributes, and the indices of this one, have their names.
    scope: ScopeId,
    /// The position of the first value of `written`.
    first: usize,
    /// A table with the indices of `written`, which counts its values from 0.
    offsets: Option<MemberId>,
}

impl<'t> Declared<'t> {
    fn plain(written: &'t ast::Parameter, first: usize, scope: ScopeId) -> Self {
        Declared {
            name: written.name.text.clone(),
            written,
            default: written.default.as_ref(),
            scope,
            first,
            offsets: None,
        }
    }
}

impl<'t> Checker<'t> {
    /// Checks the units, enums and entities of the model's own file, used or not.
    pub fn check_own_types(&mut self) {
        let own = |name: &Name| name.span.file == FileId(0);
        for unit in 0..self.user_units.len() {
            if own(self.user_units[unit].name) {
                _ = self.user_unit(unit);
            }
        }
        for names in 0..self.enums.len() {
            if own(self.enums[names].name) {
                _ = self.enum_id(names);
            }
        }
        for entity in 0..self.entity_decls.len() {
            if own(self.entity_decls[entity].name) {
                self.entity_id(entity);
            }
        }
    }

    pub fn entity_id(&mut self, decl: usize) -> EntityId {
        let EntityDecl { name, attributes, span, scope, id } = self.entity_decls[decl];
        if let Some(id) = id {
            return id;
        }
        let id = EntityId(self.entities.len() as u32);
        self.entity_decls[decl].id = Some(id);
        let scope = self.new_scope(Some(scope), self.scopes[scope].owner);
        self.entities.push(EntityInfo { attributes: vec![], types: vec![], order: vec![] });
        self.model.entities.push(Entity { name: name.text.clone(), span, attributes: vec![] });
        let (born, own): (Vec<_>, Vec<_>) = attributes.iter().partition(|attribute| attribute.name.text == "born");
        let (mut declared, mut types) = (vec![], vec![]);
        for written in own.into_iter().chain(born) {
            let first = declared.len();
            let elements = self.elements(written, first, scope);
            let elements = self.report(elements);
            let stage = if elements.is_some() { Stage::Waiting } else { Stage::Failed };
            declared.extend(elements.unwrap_or_else(|| vec![Declared::plain(written, first, scope)]));
            types.resize(declared.len(), stage);
        }
        // The names come last, so that the range of an index cannot mean an attribute.
        for (position, attribute) in declared.iter().enumerate().filter(|(position, it)| it.first == *position) {
            self.bind(scope, Space::Value, &attribute.written.name, Binding::Attribute(id, position));
        }
        let open = |attribute: &Declared| Attribute {
            name: attribute.name.clone(),
            holds: Holds::Value(Type::Number),
            unit: None,
            role: Role::Given,
        };
        self.model.entities[id.0 as usize].attributes =
            declared.iter().filter(|it| it.name != "born").map(open).collect();
        self.entities[id.0 as usize] = EntityInfo { attributes: declared, types, order: vec![] };
        id
    }

    /// Whether a position is that of `born`, which follows all others.
    pub fn is_born(&self, entity: EntityId, position: usize) -> bool {
        position >= self.model[entity].attributes.len()
    }

    /// The position of an attribute, or of its first value.
    pub fn attribute_named(&self, entity: EntityId, name: &Name) -> Check<usize> {
        let attributes = &self.entities[entity.0 as usize].attributes;
        let names = || attributes.iter().map(|it| it.written.name.text.as_str());
        let position = names().position(|known| known == name.text);
        position.inspect(|&at| self.note_use(name, attributes[at].written.name.span)).ok_or_else(|| {
            let unknown = error(name.span, format!("`{}` has no attribute `{}`", self.model[entity].name, name.text));
            unknown.suggest(&name.text, names().chain(BUILT_IN_FIELDS)).into()
        })
    }

    pub fn attribute_type(&mut self, entity: EntityId, position: usize) -> Check<Ty> {
        let info = &mut self.entities[entity.0 as usize];
        let Declared { written: attribute, scope, .. } = info.attributes[position];
        match &info.types[position] {
            Stage::Done(ty) => return Ok(ty.clone()),
            Stage::Failed => return Err(Failed::REPORTED),
            Stage::Busy => {
                let message = format!("the default of `{}` depends on itself", attribute.name.text);
                return refuse(attribute.span, message, "give one attribute of the loop a value of its own");
            }
            Stage::Waiting => info.types[position] = Stage::Busy,
        }
        let owner = self.scopes[scope].owner;
        let ty = self
            .dims(owner)
            .and_then(|_| self.in_frame(Frame::new(owner, scope), |this| this.find_attribute_type(entity, position)).0);
        let stage = self.conclude(ty);
        let info = &mut self.entities[entity.0 as usize];
        info.types[position] = stage;
        info.order.push(position);
        self.attribute_type(entity, position)
    }

    fn find_attribute_type(&mut self, entity: EntityId, position: usize) -> Check<Ty> {
        let Declared { written: attribute, default, first, .. } = self.entities[entity.0 as usize].attributes[position];
        let (name, is_born) = (&attribute.name.text, self.is_born(entity, position));
        if BUILT_IN_FIELDS.contains(&name.as_str()) && !is_born {
            return refuse(attribute.name.span, format!("every entity has `{name}` already"), "choose another name");
        }
        let written = match attribute.ty.as_ref().map(|ty| (ty, &ty.kind)) {
            _ if position > first => Some(self.attribute_type(entity, first)?),
            Some((ty, ast::TypeKind::Place(content))) if !is_born => {
                return match content.as_ref().map(|content| self.written_type(content)).transpose()? {
                    Some(Ty { sort: Type::Entity(inner), .. }) if attribute.default.is_none() => {
                        Ok(Ty::bare(Type::Batch(inner)))
                    }
                    _ => refuse(
                        ty.span,
                        "a place in an entity holds entities, and starts empty",
                        "write it like `parts: place Part`",
                    ),
                };
            }
            Some((ty, _)) => Some(self.value_type(ty)?),
            None => is_born.then(|| self.time()),
        };
        let ty = match (default, written) {
            (None, written) => written.unwrap_or_else(|| self.assumed(None, false)),
            (Some(default), written) => {
                let this = self.frame.hidden("this", SlotType::Known(Ty::bare(Type::Entity(entity))));
                self.frame.this = Some((this, entity, first));
                let value = self.expr(default, written.as_ref().map(|ty| ty.sort))?;
                let ty = written.unwrap_or(value.ty());
                self.fit(&value, &ty, &format!("`{name}`"))?;
                if !is_born && crate::constant::free_locals(&value.expr).any(|(local, _)| local == this) {
                    self.model.entities[entity.0 as usize].attributes[position].role = Role::Derived;
                }
                ty
            }
        };
        if is_born {
            self.fit_type(&ty, &self.time(), attribute.span, "`born`")?;
        }
        if !is_value(ty.sort) {
            return refuse(
                attribute.span,
                "an attribute cannot be an entity",
                "to carry entities, write `name: place Part`",
            );
        }
        Ok(ty)
    }

    pub fn attribute_types(&mut self, entity: EntityId) -> Check<Vec<Ty>> {
        let all: Vec<_> =
            (0..self.entities[entity.0 as usize].attributes.len()).map(|at| self.attribute_type(entity, at)).collect();
        all.into_iter().collect()
    }

    /// `Job { size = 3 }`
    pub fn make_written(&mut self, entity: EntityId, bindings: &[ast::Binding], span: Span) -> Check<Typed> {
        let mut given: Vec<(usize, Expr)> = vec![];
        for binding in bindings {
            let name = &binding.name;
            let is_born = name.text == "born";
            if BUILT_IN_FIELDS.contains(&name.text.as_str()) && !is_born {
                return refuse(name.span, format!("`{}` is set by the run", name.text), "add an attribute of your own");
            }
            if let Some(index) = binding.indices.first() {
                return refuse(index.span, "an attribute is given as a whole", "remove the brackets, and give a list");
            }
            let position =
                if is_born { self.model[entity].attributes.len() } else { self.attribute_named(entity, name)? };
            let ty = if is_born { self.time() } else { self.attribute_type(entity, position)? };
            if given.iter().any(|(known, _)| *known == position) {
                return refuse(name.span, format!("`{}` is given twice", name.text), "keep one of them");
            }
            if !is_value(ty.sort) {
                return refuse(
                    name.span,
                    format!("`{}` is a place, which starts empty", name.text),
                    "`put` entities into it",
                );
            }
            match self.offsets(entity, position) {
                Some(offsets) => given.extend((position..).zip(self.given_elements(offsets, &ty, &binding.value)?)),
                None => given.push((position, self.expect(&binding.value, &ty, &format!("`{}`", name.text))?)),
            }
        }
        self.make(entity, given, span, |_, default| default)
    }

    /// A new entity with the given attributes, and defaults for the rest, which pass through `wrap`.
    pub fn make(
        &mut self,
        entity: EntityId,
        mut attributes: Vec<(usize, Expr)>,
        span: Span,
        wrap: impl Fn(usize, Expr) -> Expr,
    ) -> Check<Typed> {
        let types = self.attribute_types(entity)?;
        let ty = Ty::bare(Type::Entity(entity));
        let owner = self.model[entity].name.clone();
        let this = self.frame.hidden(&owner, SlotType::Known(ty.clone()));
        let is_born_earlier = attributes.iter().any(|(position, _)| self.is_born(entity, *position));
        for position in self.entities[entity.0 as usize].order.clone() {
            let Declared { name, written: attribute, default, scope, first, .. } =
                self.entities[entity.0 as usize].attributes[position].clone();
            if !is_value(types[position].sort) || attributes.iter().any(|(given, _)| *given == position) {
                continue;
            }
            let Some(default) = default else {
                let name = &attribute.name.text;
                let missing = error(span, format!("this `{owner}` needs a value for `{name}`"));
                let missing = missing.label(attribute.span, "it has no default");
                return Err(missing.hint(format!("write `{owner} {{ {name} = ... }}`")).into());
            };
            let value = self.inlined(scope, &format!("{owner}.{name}"), |checker| {
                checker.frame.this = Some((this, entity, first));
                checker.frame.is_born_earlier = is_born_earlier;
                checker.expect(default, &types[position], &format!("`{name}`"))
            })?;
            attributes.push((position, wrap(position, value)));
        }
        let born = attributes.iter().position(|(position, _)| self.is_born(entity, *position));
        let born = born.map(|turn| (turn, attributes.remove(turn).1));
        Ok(ty.of(ExprKind::Make(Box::new(Make { entity, this, attributes, born })), span))
    }
}
