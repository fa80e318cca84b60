//! Components, and their arguments.

use super::value::formula;
use crate::checker::{Checker, Stage};
use crate::declare::{Class, Site, What};
use crate::expr::call::{match_arguments, missing, parameter_names};
use crate::expr::path::Found;
use crate::failure::{Check, Failed, error, refuse};
use crate::frame::Frame;
use crate::scope::{Binding, ScopeId, Space};
use crate::types::{Ty, Typed};
use situa_diagnostics::Span;
use situa_model::{Expr, Kind, MemberId, Ref, Type};
use situa_syntax::ast::{self, TypeKind};
use std::cell::Cell;

/// The most declarations that components may bring into a model, and the most uses of arguments that are written out.
pub const MAX_EXPANSION: usize = 1_000_000;

#[derive(Clone, Copy)]
pub struct Component<'t> {
    pub name: &'t ast::Name,
    pub parameters: &'t [ast::Parameter],
    pub members: &'t [ast::Member],
    pub scope: ScopeId,
    pub expanding: bool,
}

/// An argument that names a member stands for it, and one that is a draw is written out at each use. Any other becomes
/// a formula in the object.
pub struct Argument<'t> {
    parameter: &'t ast::Parameter,
    value: &'t ast::Expr,
    object: MemberId,
    /// That of its value, and that of the component's body.
    scopes: (ScopeId, ScopeId),
    formula: Option<MemberId>,
    busy: Cell<bool>,
    peeking: Cell<bool>,
    failed: bool,
}

impl<'t> Checker<'t> {
    /// Declares the members of a component in an object.
    pub fn expand(&mut self, object: MemberId, call: &'t ast::Call, site: Site) -> Check<()> {
        let found = self.in_scope(site.scope, |this| this.component_named(&call.callee))?;
        let Component { name, parameters, members, scope, expanding } = self.components[found];
        if expanding {
            return refuse(
                call.span,
                format!("the component `{}` contains itself", name.text),
                "use an indexed object",
            );
        }
        if site.depth >= situa_syntax::MAX_NESTING {
            return refuse(call.span, "objects pass the limit on nesting of 256 here", "use an indexed object");
        }
        if self.decls.len() > MAX_EXPANSION {
            let message = "components pass the limit of a million declarations here";
            return if self.has_errors() {
                Err(Failed::REPORTED)
            } else {
                refuse(call.span, message, "use indexed objects")
            };
        }
        let (body, names) = (self.new_scope(Some(scope), object), parameter_names(parameters));
        self.note_named_arguments(call, parameters);
        for (position, (parameter, given)) in parameters.iter().zip(match_arguments(call, &names)?).enumerate() {
            let (value, scope) = match (given, &parameter.default) {
                (Some(given), _) => (given, site.scope),
                (None, Some(default)) => (default, body),
                (None, None) => return missing(call, &names, position),
            };
            self.bind(body, Space::Value, &parameter.name, Binding::Argument(self.arguments.len()));
            let (scopes, busy, peeking) = ((scope, body), Cell::new(false), Cell::new(false));
            self.arguments.push(Argument {
                parameter,
                value,
                object,
                scopes,
                formula: None,
                busy,
                peeking,
                failed: false,
            });
        }
        self.decl_mut(object).inner = Some(body);
        self.components[found].expanding = true;
        self.declare_members(members, site.within(object, body));
        self.components[found].expanding = false;
        Ok(())
    }

    /// An error in a component from another file also shows the object, whose arguments are the likely cause.
    pub fn with_its_object(&self, member: MemberId, failed: Failed) -> Failed {
        const LABEL: &str = "in this object";
        let unlabelled = failed.0.as_ref().filter(|error| error.labels.iter().all(|label| label.text != LABEL));
        let Some(at) = unlabelled.and_then(|error| error.span) else { return failed };
        let is_instance = |&id: &MemberId| matches!(self.decl(id).what, What::Member(ast::MemberKind::Instance(_)));
        let objects = self.model.ancestry(member).filter(is_instance).map(|id| self.model[id].span);
        match objects.filter(|object| object.file < at.file).min_by_key(|object| object.file) {
            Some(object) => failed.label(object, LABEL),
            None => failed,
        }
    }

    fn component_named(&mut self, path: &ast::Path) -> Check<usize> {
        let Some(name) = path.as_name() else {
            return refuse(path.span, "a component is named by one word", "declare it where this object can see it");
        };
        match self.lookup_where(Space::Value, name, |_, binding| matches!(binding, Binding::Component(_)))? {
            Some(Binding::Component(component)) => Ok(component),
            _ => {
                let known = self.components.iter().map(|component| component.name.text.as_str());
                let unknown =
                    error(name.span, format!("there is no component `{}` here", name.text)).suggest(&name.text, known);
                let has_std = self.texts.iter().any(|text| text.is_std);
                Err(if has_std { unknown } else { unknown.hint("`use std` brings the ready components") }.into())
            }
        }
    }

    /// The declaration that an argument stands for, if it is the path of one.
    pub fn peek_argument(&self, argument: usize) -> Option<Binding> {
        let Argument { parameter, value, scopes: (scope, _), ref peeking, .. } = self.arguments[argument];
        let ast::ExprKind::Path(path) = &value.kind else { return None };
        if is_draw(parameter) || peeking.replace(true) {
            return None;
        }
        let (chain, head) = (self.chain_from(scope), path.segments[0].name.text.as_str());
        let meanings =
            |space| chain.iter().filter_map(move |&scope| Some(self.scopes[scope].names.get(&(space, head))?.0));
        let head =
            meanings(Space::Value).chain(meanings(Space::Function)).find(|&other| other != Binding::Argument(argument));
        let found = head.and_then(|head| crate::deeper(|| self.peek_from(head, path)));
        peeking.set(false);
        found.filter(|found| {
            matches!(
                found,
                Binding::Member(_) | Binding::Enum(_) | Binding::Entity(_) | Binding::Function(_) | Binding::Action(_)
            )
        })
    }

    /// What an argument means at a use. `elsewhere` has the indices of its object, unless they are the reader's own.
    pub fn argument(
        &mut self,
        argument: usize,
        elsewhere: Option<Vec<Expr>>,
        hint: Option<Type>,
        span: Span,
    ) -> Check<Found> {
        let Argument { parameter, object, failed, .. } = self.arguments[argument];
        let stands_for = self.peek_argument(argument);
        let is_value = !is_draw(parameter)
            && !is_place(parameter)
            && stands_for
                .is_none_or(|binding| matches!(binding, Binding::Member(id) if self.decl(id).class.has_value()));
        let indices = match elsewhere {
            _ if failed => return Err(Failed::REPORTED),
            Some(indices) if is_value => indices,
            Some(_) => {
                let message = format!("the argument `{}` can be used only inside its own object", parameter.name.text);
                return refuse(span, message, "name what was passed for it");
            }
            None if is_value && stands_for.is_none() => self.instance_around(object, span)?.indices,
            None => return self.written_out(argument, hint, span),
        };
        Ok(Found::Member(Ref { member: self.formula_of(argument)?, indices, span }))
    }

    fn written_out(&mut self, argument: usize, hint: Option<Type>, span: Span) -> Check<Found> {
        let Argument { parameter, value, scopes: (scope, _), .. } = self.arguments[argument];
        self.expansions += 1;
        if self.expansions > MAX_EXPANSION as u64 {
            return refuse(value.span, "arguments pass the limit of a million uses here", "use indexed objects");
        }
        if self.arguments[argument].busy.replace(true) {
            return refuse(
                value.span,
                format!("the argument `{}` depends on itself", parameter.name.text),
                "give it a value",
            );
        }
        let declared = self.declared_type(argument);
        let found = declared.and_then(|declared| {
            self.inlined(scope, &parameter.name.text, |this| match &value.kind {
                ast::ExprKind::Path(path) if !is_draw(parameter) => this.path_argument(argument, path),
                _ => {
                    let value = this.expr(value, declared.as_ref().map_or(hint, |ty| Some(ty.sort)))?;
                    declared.iter().try_for_each(|ty| this.fit(&value, ty, &format!("`{}`", parameter.name.text)))?;
                    Ok(Found::Value(value))
                }
            })
        });
        self.arguments[argument].busy.set(false);
        Ok(match found.map_err(|failed| if span == value.span { failed } else { failed.label(span, "used here") })? {
            Found::Member(reference) => Found::Member(Ref { span, ..reference }),
            other => other,
        })
    }

    fn path_argument(&mut self, argument: usize, path: &ast::Path) -> Check<Found> {
        let head = &path.segments[0].name;
        let found = match self.lookup_where(Space::Value, head, |_, other| other != Binding::Argument(argument))? {
            None => self.lookup(Space::Function, head)?,
            found => found,
        };
        match found {
            Some(binding) => {
                self.bound(binding, head.span, None).and_then(|found| self.follow(found, path, Space::Value))
            }
            None => Err(self.unknown_name(head, &[]).into()),
        }
    }

    fn declared_type(&mut self, argument: usize) -> Check<Option<Ty>> {
        let Argument { parameter, scopes: (_, body), .. } = self.arguments[argument];
        let unit = parameter.ty.as_ref().and_then(|ty| match &ty.kind {
            TypeKind::Value(unit) => Some(unit),
            TypeKind::Place(unit) | TypeKind::Draw(unit) => unit.as_ref(),
        });
        self.in_scope(body, |this| unit.map(|unit| this.written_type(unit)).transpose())
    }

    fn formula_of(&mut self, argument: usize) -> Check<MemberId> {
        let Argument { parameter, value, object, scopes: (scope, _), formula, .. } = self.arguments[argument];
        if let Some(formula) = formula {
            return Ok(formula);
        }
        self.dims(object)?;
        let ty = self.declared_type(argument)?;
        let member = self.add_made(object, &parameter.name.text, Class::Formula, Ty::PLAIN, Kind::Object, value.span);
        self.member_mut(member).named = true;
        let decl = self.decl_mut(member);
        (decl.what, decl.scope, decl.stage, decl.ty) = (What::Argument(argument), scope, Stage::Waiting, ty);
        self.arguments[argument].formula = Some(member);
        Ok(member)
    }

    /// The formula that an argument has become, if it has.
    pub fn formula_for(&self, argument: usize) -> Option<MemberId> {
        self.arguments[argument].formula
    }

    pub fn argument_formula(&mut self, argument: usize) -> Check<Kind> {
        let Argument { parameter, value, .. } = self.arguments[argument];
        let declared = self.declared_type(argument)?;
        self.frame.no_draws = Some("an argument that is not declared a `draw`");
        let value = self.expr(value, declared.as_ref().map(|ty| ty.sort))?;
        declared.iter().try_for_each(|ty| self.fit_argument(&value, ty, parameter))?;
        self.settle(&value).map(|()| formula(value.expr))
    }

    fn fit_argument(&mut self, value: &Typed, ty: &Ty, parameter: &ast::Parameter) -> Check<()> {
        self.fit(value, ty, &format!("`{}`", parameter.name.text))
            .map_err(|failed| failed.label(parameter.span, "declared here"))
    }

    /// Checks each argument against what its component declares, whether it is used or not.
    pub fn check_arguments(&mut self) {
        for argument in 0..self.arguments.len() {
            let Argument { object, scopes: (scope, _), .. } = self.arguments[argument];
            let checked = self
                .dims(object)
                .and_then(|_| self.in_frame(Frame::new(object, scope), |this| this.check_argument(argument)).0);
            self.arguments[argument].failed = self.report(checked).is_none();
        }
    }

    fn check_argument(&mut self, argument: usize) -> Check<()> {
        let Argument { parameter, value, .. } = self.arguments[argument];
        self.frame.no_draws = (!is_draw(parameter)).then_some("an argument that is not declared a `draw`");
        let (found, declared) = (self.argument(argument, None, None, value.span)?, self.declared_type(argument)?);
        if is_place(parameter) {
            let classes: &[_] = match declared.as_ref().map(|ty| ty.sort) {
                Some(Type::Entity(_)) => &[Class::Queue],
                Some(_) => &[Class::Amount, Class::Pool],
                None => &[Class::Queue, Class::Amount, Class::Pool],
            };
            let place = self.member_of(found, classes, value.span, "pass the name of such a place")?;
            let content = self.type_of(place.member, None)?.constant(0.0, value.span);
            return declared.iter().try_for_each(|ty| self.fit_argument(&content, ty, parameter));
        }
        match (found, declared) {
            (Found::Member(formula), _) if Some(formula.member) == self.arguments[argument].formula => {
                self.check_member(formula.member);
                if self.decl(formula.member).stage == Stage::Failed { Err(Failed::REPORTED) } else { Ok(()) }
            }
            (Found::Member(whole), Some(ty)) if self.decl(whole.member).class.has_value() => {
                let each = self.type_of(whole.member, Some(ty.sort))?.constant(0.0, value.span);
                self.fit_argument(&each, &ty, parameter)
            }
            (found, Some(ty)) => {
                self.value_of(found, None, value.span).and_then(|value| self.fit_argument(&value, &ty, parameter))
            }
            (_, None) => Ok(()),
        }
    }

    /// Refuses to change a state through an argument, which is a formula.
    pub fn refuse_argument(&self, target: &ast::Path, member: MemberId) -> Check<()> {
        let head = &target.segments[0].name;
        if target.segments.len() == 1
            && self.decl(member).class == Class::State
            && matches!(self.innermost(head), Some(Binding::Argument(_) | Binding::Passed(_)))
        {
            let message = format!("`{}` is an argument, which can only be read", head.text);
            return refuse(target.span, message, "pass a place, or the object that has the state");
        }
        Ok(())
    }

    pub fn argument_names(&self) -> impl Iterator<Item = &str> {
        self.arguments.iter().map(|argument| argument.parameter.name.text.as_str())
    }
}

fn is_draw(parameter: &ast::Parameter) -> bool {
    matches!(parameter.ty, Some(ast::Type { kind: TypeKind::Draw(_), .. }))
}

fn is_place(parameter: &ast::Parameter) -> bool {
    matches!(parameter.ty, Some(ast::Type { kind: TypeKind::Place(_), .. }))
}
