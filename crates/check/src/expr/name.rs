//! What the first name of a path means.

use super::path::Found;
use crate::checker::Checker;
use crate::declare::Class;
use crate::failure::{Check, Failed, refuse};
use crate::frame::SlotType;
use crate::scope::{Binding, Space};
use crate::types::{Ty, Typed};
use situa_diagnostics::Span;
use situa_model::{Builtin, DatePart, Expr, ExprKind, Field, Meaning, Ref, Type};
use situa_syntax::ast::{self, Name};

impl Checker<'_> {
    /// A local first, then a value of the expected enum, a declaration, another enum value and a built-in name.
    pub fn name(&mut self, name: &Name, hint: Option<Type>) -> Check<Found> {
        if let Some(declared) = self.local(&name.text).map(|local| local.declared) {
            let value = self.local_value(name, hint);
            self.note_local(name, declared, value.as_ref().ok().map(Typed::ty));
            return value.map(Found::Value);
        }
        // In `size = size`, the default of an attribute reads the member of the same name.
        let own = self.frame.this.map(|(_, entity, position)| Binding::Attribute(entity, position));
        if let Some(Type::Enum(names)) = hint
            && !self.is_index_or_argument(name)
            && let Some(value) = self.enum_value(names, name)
        {
            return Ok(Found::Value(value));
        }
        if let Some(binding) = self.lookup_where(Space::Value, name, |_, binding| Some(binding) != own)? {
            return self.bound(binding, name.span, hint);
        }
        match self.built_in_name(name)? {
            Some(value) => Ok(Found::Value(value)),
            None => self.bare_enum_value(name)?.map(Found::Value).ok_or_else(|| self.no_such_name(name, hint)),
        }
    }

    fn is_index_or_argument(&self, name: &Name) -> bool {
        matches!(
            self.innermost(name),
            Some(Binding::Index(..) | Binding::Argument(_) | Binding::Passed(_) | Binding::Attribute(..))
        )
    }

    /// What a name is declared as, which does not count as a use of it.
    pub fn innermost(&self, name: &Name) -> Option<Binding> {
        let meaning = |scope: usize| Some(self.scopes[scope].names.get(&(Space::Value, name.text.as_str()))?.0);
        self.scope_chain().into_iter().find_map(meaning)
    }

    fn no_such_name(&mut self, name: &Name, hint: Option<Type>) -> Failed {
        let text = &name.text;
        let unknown = self.unknown_name(name, &["elapsed", "now", "true", "false"]);
        let hint = match hint {
            Some(Type::Enum(names)) => {
                let nearest = situa_diagnostics::nearest(text, self.model[names].values.iter().map(String::as_str));
                format!("did you mean `{}`?", nearest.unwrap_or_default())
            }
            _ if matches!(self.lookup(Space::Function, name), Ok(Some(Binding::Action(_)))) => {
                "an action gives no value: call it in a line of its own".into()
            }
            _ if matches!(self.lookup(Space::Function, name), Ok(Some(_))) => {
                format!("call the function: `{text}(...)`")
            }
            _ if (text.len() > 1 || text == "h") && self.units.built_in(text).is_some() => {
                format!("a unit follows a number: `1 {text}`, or `0.5 per {text}`")
            }
            _ => return unknown.into(),
        };
        situa_diagnostics::Diagnostic { hints: vec![hint], ..unknown }.into()
    }

    /// Whether an expression is a name whose meaning the other side of a comparison may settle.
    pub fn needs_hint(&self, expr: &ast::Expr) -> bool {
        let ast::ExprKind::Path(path) = &expr.kind else { return false };
        path.as_name().is_some_and(|name| match self.local(&name.text) {
            Some(local) => matches!(local.ty, SlotType::Open),
            None => self.innermost(name).is_none(),
        })
    }

    pub fn bound(&mut self, binding: Binding, span: Span, hint: Option<Type>) -> Check<Found> {
        Ok(match binding {
            Binding::Member(member) => {
                let inherited = self.decl(member).rank - self.decl(member).indices.len();
                Found::Member(Ref { member, indices: self.indices_around(member, inherited, span)?, span })
            }
            Binding::Index(member, position) => {
                let ty = Ty::of_index(self.dims(member)?[position]);
                Found::Value(ty.of(self.indices_around(member, position + 1, span)?.remove(position).kind, span))
            }
            Binding::Argument(argument) => self.argument(argument, None, hint, span)?,
            Binding::Enum(names) => Found::Enum(self.enum_id(names)?),
            Binding::Entity(entity) => Found::Entity(self.entity_id(entity)),
            Binding::Attribute(entity, position) => {
                let Some(this) = self.new_entity(span) else {
                    return refuse(span, "an attribute cannot be read here", "use it directly in the default");
                };
                self.attribute(this, entity, position, span)?
            }
            Binding::Function(function) => {
                let owner = self.scopes[self.functions[function].scope].owner;
                Found::Function(function, self.instance_around(owner, span)?.indices)
            }
            Binding::Action(action) => {
                let owner = self.scopes[self.actions[action].scope].owner;
                Found::Action(action, self.instance_around(owner, span)?.indices)
            }
            Binding::Passed(passed) => self.passed(passed, hint, span)?,
            Binding::Material(_) => {
                return refuse(span, "a material is no value", "write an amount of it, like `10 t of Ore`");
            }
            Binding::Component(_) | Binding::Unit(_) => {
                return refuse(span, "a component is no value", "make an object of it: `object name = Component(...)`");
            }
        })
    }

    /// In the default of an attribute, the entity that is being made.
    fn new_entity(&self, span: Span) -> Option<Expr> {
        self.frame.this.map(|(this, entity, _)| Expr { kind: ExprKind::Local(this), ty: Type::Entity(entity), span })
    }

    fn built_in_name(&mut self, name: &Name) -> Check<Option<Typed>> {
        let span = name.span;
        if let Some(&Builtin { meaning: Meaning::Date(part), .. }) = Builtin::named(&name.text)
            && self.bare_enum_value(name)?.is_none()
        {
            return self.date_part(part, self.time().of(ExprKind::Now, span).expr, name).map(Some);
        }
        Ok(Some(match (name.text.as_str(), self.new_entity(span)) {
            ("pi", _) => Ty::PLAIN.constant(std::f64::consts::PI, span),
            ("elapsed", _) => self.time().of(ExprKind::Elapsed, span),
            ("dt", _) if self.frame.process.is_some() => self.time().of(ExprKind::Dt, span),
            ("dt", _) => return refuse(span, "`dt` is known only in a process", "outside one, use a `rate`"),
            ("born", Some(this)) if self.frame.is_born_earlier => {
                self.time().of(ExprKind::Field(Box::new(this), Field::Born), span)
            }
            ("born" | "entered", Some(_)) => self.time().of(ExprKind::Now, span),
            ("id", Some(this)) => Ty::PLAIN.of(ExprKind::Field(Box::new(this), Field::Id), span),
            _ => return Ok(None),
        }))
    }

    pub fn date_part(&mut self, part: DatePart, moment: Expr, name: &Name) -> Check<Typed> {
        if part == DatePart::WallShift {
            return self.time_of_day(moment, name.span);
        }
        self.calendar(name.span, &format!("`{}`", name.text))?;
        Ok(self.operation(Ty::PLAIN, ExprKind::Date(part, Box::new(moment)), name.span))
    }

    /// The enum or the entity that a name in a type stands for.
    pub fn type_named(&mut self, name: &Name) -> Check<Option<Found>> {
        let is_type = |this: &Self, binding| match binding {
            Binding::Enum(_) | Binding::Entity(_) => true,
            Binding::Argument(argument) => {
                matches!(this.peek_argument(argument), Some(Binding::Enum(_) | Binding::Entity(_)))
            }
            _ => false,
        };
        self.lookup_where(Space::Value, name, is_type)?.map(|binding| self.bound(binding, name.span, None)).transpose()
    }

    /// Resolves a path that names no step or move of a scenario, though one of the same name may lie nearer.
    pub fn resolve_past_steps(&mut self, path: &ast::Path) -> Check<Found> {
        let head = &path.segments[0].name;
        let is_step = |this: &Self, binding| matches!(binding, Binding::Member(id) if matches!(this.decl(id).class, Class::Step | Class::Move));
        match self.lookup_where(Space::Value, head, |this, binding| !is_step(this, binding))? {
            Some(binding) => {
                self.bound(binding, head.span, None).and_then(|found| self.follow(found, path, Space::Value))
            }
            None => self.resolve(path, None),
        }
    }
}
