//! Paths: indices, and the names after dots.

use crate::checker::Checker;
use crate::constant::has_variables;
use crate::declare::Class;
use crate::entity::BUILT_IN_FIELDS;
use crate::evaluate::offset;
use crate::failure::{Check, Failed, counted, error, refuse};
use crate::frame::SlotType;
use crate::scope::{Binding, Space};
use crate::types::{Ty, Typed};
use situa_diagnostics::Span;
use situa_model::*;
use situa_syntax::ast::{self, Name};

/// What a path leads to.
#[derive(Clone)]
pub enum Found {
    /// Its last indices may still be missing.
    Member(Ref),
    Value(Typed),
    /// An attribute that is a place, and the type of its entities.
    Place(PlaceRef, EntityId),
    Enum(EnumId),
    Entity(EntityId),
    /// With the indices of the object that declares it.
    Function(usize, Vec<Expr>),
    /// With the indices of the object that declares it.
    Action(usize, Vec<Expr>),
    /// An entity, and the position of the first value of an attribute whose indices are still missing.
    Elements(Expr, usize),
    /// A choice, and what the rest of the path leads to in each option.
    Options(Ref, Vec<Found>),
}

/// The built-in names that may follow a member and a dot.
pub fn properties(class: Class) -> &'static [(&'static str, Property)] {
    match class {
        Class::Transition => &[("running", Property::Running), ("done", Property::Done)],
        Class::Amount => &[
            ("busy", Property::Busy),
            ("waiting", Property::Waiting),
            ("spill", Property::Spill),
            ("lack", Property::Lack),
        ],
        Class::Flow => &[("lack", Property::Lack), ("content", Property::Content)],
        Class::Quality => &[("settled", Property::Settled)],
        Class::Pool | Class::Queue => &[("busy", Property::Busy), ("waiting", Property::Waiting)],
        _ => &[],
    }
}

impl Checker<'_> {
    pub fn resolve(&mut self, path: &ast::Path, hint: Option<Type>) -> Check<Found> {
        let head = &path.segments[0].name;
        if path.segments.len() > 1
            && self.frame.generic
            && self.local(&head.text).is_some_and(|local| matches!(local.ty, SlotType::Open))
        {
            // Only a call can tell which entity the argument of an unused function is.
            return Err(Failed::REPORTED);
        }
        let found = self.name(head, hint.filter(|_| path.as_name().is_some()))?;
        self.frame.expected = hint;
        self.follow(found, path, Space::Value)
    }

    /// Follows a path whose first name has been found. Its last name is looked for in `last` first.
    pub fn follow(&mut self, head: Found, path: &ast::Path, last: Space) -> Check<Found> {
        let mut found = self.indexed(head, &path.segments[0])?;
        for (position, segment) in path.segments.iter().enumerate().skip(1) {
            let space = if position + 1 == path.segments.len() { last } else { Space::Value };
            found = self.part(found, segment, space)?;
        }
        if let Found::Member(reference) = &mut found {
            reference.span = path.span;
        }
        Ok(found)
    }

    /// What a path is declared as, without checking its indices or counting as a use.
    pub fn peek(&self, path: &ast::Path) -> Option<Binding> {
        let head = &path.segments[0].name;
        self.local(&head.text).is_none().then(|| self.peek_from(self.innermost(head)?, path))?
    }

    pub fn peek_from(&self, head: Binding, path: &ast::Path) -> Option<Binding> {
        let see_through = |binding| {
            if let Binding::Argument(argument) = binding { self.peek_argument(argument) } else { Some(binding) }
        };
        path.segments[1..].iter().try_fold(see_through(head)?, |binding, segment| {
            let Binding::Member(member) = binding else { return None };
            see_through(self.scopes[self.decl(member).inner?].names.get(&(Space::Value, segment.name.text.as_str()))?.0)
        })
    }

    /// `argmin(b.mass for b in stock).grade`
    pub fn select(&mut self, base: &ast::Expr, path: &ast::Path, span: Span) -> Check<Typed> {
        let base = Found::Value(self.expr(base, None)?);
        let found = path.segments.iter().try_fold(base, |found, segment| self.part(found, segment, Space::Value))?;
        self.value_of(found, None, span)
    }

    fn indexed(&mut self, found: Found, segment: &ast::Segment) -> Check<Found> {
        let (name, given) = (&segment.name.text, segment.indices.len());
        match found {
            _ if given == 0 => Ok(found),
            Found::Member(table) if self.decl(table.member).class == Class::Rows => {
                self.rows_by_key(table).and_then(|rows| self.indexed(rows, segment))
            }
            Found::Elements(owner, first) => self.element(owner, first, segment).map(Found::Value),
            Found::Member(mut reference) => {
                let dims = self.dims(reference.member)?;
                let open = dims.len() - reference.indices.len();
                if given != open {
                    let has = if open == 0 { "no index".into() } else { counted(open, "index", "indices") };
                    let wrong = error(segment.span, format!("`{name}` has {has}, but is given {given}"));
                    return Err(wrong.label(self.model[reference.member].span, "declared here").into());
                }
                for written in &segment.indices {
                    let ty = Ty::of_index(dims[reference.indices.len()]);
                    let mut index = self.expect(written, &ty, &format!("this index of `{name}`"))?;
                    if has_variables(&index) {
                        self.wire(&mut index);
                    }
                    reference.indices.push(index);
                }
                reference.span = reference.span.to(segment.span);
                self.check_range(&reference)?;
                Ok(Found::Member(reference))
            }
            Found::Value(Typed {
                expr: Expr { kind: ExprKind::Local(batch), ty: Type::Batch(entity), .. }, ..
            }) if given == 1 => {
                let position = self.expect(&segment.indices[0], &Ty::PLAIN, "a position in a batch")?;
                if position.as_constant().is_some_and(|at| at < 1.0 || at.fract() != 0.0) {
                    return refuse(position.span, "a batch has no such position", "its members count from 1");
                }
                Ok(Found::Value(
                    Ty::bare(Type::Entity(entity)).of(ExprKind::Item(batch, Box::new(position)), segment.span),
                ))
            }
            _ => refuse(segment.span, format!("`{name}` cannot be indexed like this"), "remove the brackets"),
        }
    }

    /// Refuses a constant index that is out of range, unless a condition may guard it.
    pub fn check_range(&mut self, reference: &Ref) -> Check<()> {
        if self.frame.guarded || self.model[self.frame.host].instances() == 0 {
            return Ok(());
        }
        for (position, index) in reference.indices.iter().enumerate() {
            if let Some(value) = index.as_constant() {
                offset(&self.model, reference.member, position, value, index.span)?;
            }
        }
        Ok(())
    }

    /// Refuses a reference whose last indices are missing.
    pub fn whole(&mut self, reference: Ref) -> Check<Ref> {
        let missing = self.dims(reference.member)?.len() - reference.indices.len();
        if missing == 0 {
            return Ok(reference);
        }
        let name = &self.model[reference.member].name;
        let message = format!("`{name}` needs {}", counted(missing, "index", "indices"));
        refuse(reference.span, message, format!("write `{name}[...]` for one, or run over them all with `for`"))
    }

    fn part(&mut self, found: Found, segment: &ast::Segment, space: Space) -> Check<Found> {
        let name = &segment.name;
        let part = match found {
            Found::Value(row) if let Some(table) = self.table_of(&row.expr) => self.column_at(table, row.expr, name)?,
            Found::Value(row) if let Some(field) = self.observed_field(&row.expr, name)? => Found::Value(field),
            Found::Member(row) if let Some(table) = self.keyed_table(row.member) => {
                self.column_by_key(table, row, name)?
            }
            Found::Member(owner) => {
                let owner = self.whole(owner)?;
                let is_option = |names| self.enum_value(names, name).is_some();
                if let (Kind::Choice(options), Some(Ty { sort: Type::Enum(names), .. })) =
                    (&self.model[owner.member].kind, &self.decl(owner.member).ty)
                    && !is_option(*names)
                {
                    return self.in_every_option(owner, options.clone(), segment, space);
                }
                self.member_part(owner, name, space)?
            }
            Found::Options(choice, each) => {
                let each = each.into_iter().map(|found| crate::deeper(|| self.part(found, segment, space)));
                return Ok(Found::Options(choice, each.collect::<Check<_>>()?));
            }
            Found::Value(Typed { expr: owner @ Expr { ty: Type::Entity(entity), .. }, .. }) => {
                self.field(owner, entity, name)?
            }
            Found::Enum(names) => Found::Value(self.enum_value(names, name).ok_or_else(|| {
                let Enum { name: owner, values } = &self.model[names];
                error(name.span, format!("`{owner}` has no value `{}`", name.text))
                    .suggest(&name.text, values.iter().map(String::as_str))
            })?),
            other => {
                let message = format!("{} has no part `{}`", self.noun(&other), name.text);
                let hint = match other {
                    Found::Value(Typed { expr: Expr { ty: Type::Batch(_), .. }, .. }) | Found::Place(..) => {
                        format!("run over its entities, as in `sum(x.{} for x in ...)`", name.text)
                    }
                    _ if self.frame.generic && !self.data.rows.is_empty() => {
                        format!("a `fn` gets a row as its number or key: write it like `log[r].{}`", name.text)
                    }
                    _ => "only objects, processes and entities have parts".into(),
                };
                return refuse(name.span, message, hint);
            }
        };
        self.indexed(part, segment)
    }

    fn in_every_option(
        &mut self,
        choice: Ref,
        options: Vec<MemberId>,
        segment: &ast::Segment,
        space: Space,
    ) -> Check<Found> {
        let name = &segment.name.text;
        let defines = |this: &Self, option: MemberId| {
            let names = this.decl(option).inner.map(|inner| &this.scopes[inner].names);
            names.is_some_and(|names| {
                [space, Space::Value].iter().any(|&space| names.contains_key(&(space, name.as_str())))
            })
        };
        if let Some(&lacking) = options.iter().find(|&&option| !defines(self, option)) {
            let owner = &self.model[choice.member].name;
            let missing =
                error(segment.span, format!("the option `{}` of `{owner}` has no `{name}`", self.model[lacking].name));
            return Err(match options.iter().find(|&&option| defines(self, option)) {
                Some(&having) => missing.label(self.model[lacking].span, "not defined here").hint(format!(
                    "define it in every option, or name one: `{owner}.{}.{name}`",
                    self.model[having].name
                )),
                None => {
                    let scopes = options.iter().chain([&choice.member]).filter_map(|&id| self.decl(id).inner);
                    missing.suggest(name, scopes.flat_map(|scope| self.names_in(scope, Space::Value)))
                }
            }
            .into());
        }
        let each = options
            .into_iter()
            .map(|member| self.part(Found::Member(Ref { member, ..choice.clone() }), segment, space));
        let each = each.collect::<Check<_>>()?;
        Ok(Found::Options(choice, each))
    }

    fn member_part(&mut self, owner: Ref, name: &Name, space: Space) -> Check<Found> {
        let (class, inner, span) =
            (self.decl(owner.member).class, self.decl(owner.member).inner, owner.span.to(name.span));
        let binding = inner
            .and_then(|inner| self.find_in(inner, space, name).or_else(|| self.find_in(inner, Space::Value, name)));
        match binding {
            Some(Binding::Member(member)) => return Ok(Found::Member(Ref { member, span, ..owner })),
            Some(Binding::Function(function)) => return Ok(Found::Function(function, owner.indices)),
            Some(Binding::Action(action)) => return Ok(Found::Action(action, owner.indices)),
            Some(Binding::Argument(argument)) => {
                let is_own = owner.indices.is_empty()
                    || self.frame.home.is_none() && aligned(&owner.indices, owner.indices.len());
                let elsewhere = (!is_own).then_some(owner.indices);
                return self.argument(argument, elsewhere, None, span);
            }
            Some(binding @ Binding::Enum(_)) => return self.bound(binding, span, None),
            Some(_) => {
                let message = format!("`{}` can be used only inside `{}`", name.text, self.model[owner.member].name);
                return refuse(name.span, message, "declare it further out");
            }
            None => {}
        }
        let properties = properties(class);
        let Some(&(_, property)) = properties.iter().find(|(word, _)| *word == name.text) else {
            let owner = &self.model[owner.member].name;
            let unknown = error(name.span, format!("`{owner}` is {} with no `{}`", class.noun(), name.text));
            let parts = inner.map(|inner| self.names_in(inner, Space::Value)).unwrap_or_default();
            let unknown =
                unknown.suggest(&name.text, parts.into_iter().chain(properties.iter().map(|(word, _)| *word)));
            let hint = format!("`count({owner})` is its size, and `for x in {owner}` runs over its entities");
            return Err(match class {
                Class::Queue => unknown.hint(hint),
                Class::Rows => {
                    unknown.hint(format!("run over its rows, as in `mean(r.{} for r in {owner})`", name.text))
                }
                Class::Observation => {
                    unknown.hint(format!("run over its rows, as in `mean(v.{} for v in {owner})`", name.text))
                }
                _ => unknown,
            }
            .into());
        };
        match property {
            Property::Lack => self.refuse_store(
                owner.member,
                span,
                "has no `lack`",
                "read that of a flow from it, as in `pump.lack`",
            )?,
            Property::Busy | Property::Waiting => {
                self.refuse_store(owner.member, span, "is never held", "read the place itself")?
            }
            _ => {}
        }
        let ty = match property {
            Property::Lack if class == Class::Flow => self.type_of(owner.member, None)?,
            Property::Content => Ty::number(self.type_of(owner.member, None)?.units.times(&self.time_units, 1.0)),
            Property::Settled => {
                let place = self.type_of(self.model[owner.member].parent.ok_or(Failed::REPORTED)?, None)?;
                Ty::number(self.type_of(owner.member, None)?.units.times(&place.units, 1.0))
            }
            Property::Busy if class != Class::Queue => self.type_of(owner.member, None)?,
            Property::Spill | Property::Lack => {
                Ty::number(self.type_of(owner.member, None)?.units.times(&self.time_units, -1.0))
            }
            _ => Ty::PLAIN,
        };
        Ok(Found::Value(ty.of(ExprKind::Property(owner, property), span)))
    }

    fn field(&mut self, owner: Expr, entity: EntityId, name: &Name) -> Check<Found> {
        let span = owner.span.to(name.span);
        let Some(built_in) = BUILT_IN_FIELDS.iter().position(|word| *word == name.text) else {
            let position = self.attribute_named(entity, name)?;
            return self.attribute(owner, entity, position, span);
        };
        let field = [Field::Id, Field::Born, Field::Entered][built_in];
        let ty = if field == Field::Id { Ty::PLAIN } else { self.time() };
        Ok(Found::Value(ty.of(ExprKind::Field(Box::new(owner), field), span)))
    }

    pub fn attribute(&mut self, owner: Expr, entity: EntityId, position: usize, span: Span) -> Check<Found> {
        if self.offsets(entity, position).is_some() {
            return Ok(Found::Elements(owner, position));
        }
        Ok(match self.attribute_type(entity, position)? {
            ty if self.is_born(entity, position) => {
                Found::Value(ty.of(ExprKind::Field(Box::new(owner), Field::Born), span))
            }
            Ty { sort: Type::Batch(inner), .. } => Found::Place(PlaceRef::Attribute(Box::new(owner), position), inner),
            ty => Found::Value(ty.of(ExprKind::Field(Box::new(owner), Field::Attribute(position)), span)),
        })
    }
}
