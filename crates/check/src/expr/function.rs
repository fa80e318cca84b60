//! The model's own functions.
//!
//! A function becomes a member for each combination of types that it is called with. Its body is checked once for
//! each, with unknown units for the arguments that declare none; what that leaves open is settled anew at each call.

use super::call::{match_arguments, missing, parameter_names};
use crate::checker::{Checker, Stage};
use crate::declare::Class;
use crate::failure::{Check, Failed, error, refuse};
use crate::frame::{Frame, SlotType};
use crate::scope::{ScopeId, declared_twice};
use crate::types::{Ty, Typed, is_value};
use situa_diagnostics::{FileId, Span};
use situa_model::{Expr, ExprKind, Formula, Kind, MemberId, Ref, Type};
use situa_syntax::ast;
use std::collections::HashMap;

pub struct Function<'t> {
    name: &'t ast::Name,
    span: Span,
    parameters: &'t [ast::Parameter],
    result: Option<&'t ast::Type>,
    /// An `extern fn` has none.
    body: Option<&'t ast::Expr>,
    pub scope: ScopeId,
    versions: HashMap<Vec<Option<Type>>, Stage<Signature>>,
}

#[derive(Clone)]
struct Signature {
    member: MemberId,
    parameters: Vec<Ty>,
    result: Ty,
}

impl<'t> Function<'t> {
    pub fn new(
        name: &'t ast::Name,
        span: Span,
        parameters: &'t [ast::Parameter],
        result: Option<&'t ast::Type>,
        body: Option<&'t ast::Expr>,
        scope: ScopeId,
    ) -> Self {
        Function { name, span, parameters, result, body, scope, versions: HashMap::new() }
    }
}

impl Checker<'_> {
    pub fn call_function(&mut self, function: usize, indices: Vec<Expr>, call: &ast::Call) -> Check<Typed> {
        let Function { name, span, parameters, scope, .. } = self.functions[function];
        let declared = self.parameter_types(parameters, scope)?;
        let arguments = self.given_arguments(call, parameters, scope, &declared)?;
        if let Some(batch) = arguments.iter().find(|argument| matches!(argument.expr.ty, Type::Batch(_))) {
            return refuse(
                batch.expr.span,
                "a function cannot take a batch",
                "pass one of its members, or a sum over it",
            );
        }
        let sorts =
            arguments.iter().zip(&declared).map(|(given, ty)| Some(ty.as_ref().map_or(given.expr.ty, |ty| ty.sort)));
        let signature = self.signature(function, sorts.collect(), Some(call.span))?;
        let mut fresh = HashMap::new();
        let mut here = |this: &mut Self, ty: &Ty| Ty {
            units: this.units.instantiate(&ty.units, &mut fresh, this.frame.generic),
            ..*ty
        };
        for ((argument, ty), parameter) in arguments.iter().zip(&signature.parameters).zip(parameters) {
            let (ty, what) = (here(self, ty), format!("`{}` of `{}`", parameter.name.text, name.text));
            self.fit(argument, &ty, &what).map_err(|failed| failed.label(span, "the function needs that"))?;
        }
        let callee = Ref { member: signature.member, indices, span: call.callee.span };
        let arguments = arguments.into_iter().map(|argument| argument.expr).collect();
        Ok(here(self, &signature.result).of(ExprKind::Call(callee, arguments), call.span))
    }

    /// The types that the parameters of a function or a signal declare.
    pub fn parameter_types(&mut self, parameters: &[ast::Parameter], scope: ScopeId) -> Check<Vec<Option<Ty>>> {
        let mut seen = HashMap::new();
        let each = |parameter: &ast::Parameter| {
            if let Some(first) = seen.insert(parameter.name.text.clone(), parameter.name.span) {
                return Err(declared_twice(&parameter.name, first).into());
            }
            self.in_scope(scope, |this| parameter.ty.as_ref().map(|ty| this.value_type(ty)).transpose())
        };
        parameters.iter().map(each).collect()
    }

    /// The arguments for a function or a signal that is declared in `scope`, with constants for those left out.
    pub fn given_arguments(
        &mut self,
        call: &ast::Call,
        parameters: &[ast::Parameter],
        scope: ScopeId,
        types: &[Option<Ty>],
    ) -> Check<Vec<Typed>> {
        let names = parameter_names(parameters);
        self.note_named_arguments(call, parameters);
        let each = |(position, given): (usize, Option<&ast::Expr>)| {
            let hint = types[position].as_ref().map(|ty| ty.sort);
            match (given, &parameters[position].default) {
                (Some(given), _) => self.expr(given, hint),
                (None, None) => missing(call, &names, position),
                (None, Some(default)) => {
                    let constant = |this: &mut Self| {
                        let value = this.expr(default, hint)?;
                        Ok(value.ty().constant(this.constant(&value.expr, "a default")?, default.span))
                    };
                    self.in_frame(Frame::new(self.scopes[scope].owner, scope), constant).0
                }
            }
        };
        match_arguments(call, &names)?.into_iter().enumerate().map(each).collect()
    }

    /// A type of `None` is left for the body to decide.
    fn signature(&mut self, function: usize, sorts: Vec<Option<Type>>, call: Option<Span>) -> Check<Signature> {
        let Function { name, span, scope, body, ref mut versions, .. } = self.functions[function];
        let sorts = if body.is_some() { sorts } else { vec![] };
        if versions.values().any(|version| matches!(version, Stage::Busy)) {
            let recursive = error(call.unwrap_or(span), format!("`{}` calls itself", name.text));
            return Err(recursive
                .hint("use a sum over a range, or an indexed `let` that reads an earlier index")
                .into());
        }
        match versions.get(&sorts) {
            Some(Stage::Done(signature)) => return Ok(signature.clone()),
            Some(_) => return Err(Failed::REPORTED),
            None => versions.insert(sorts.clone(), Stage::Busy),
        };
        let (first, owner) = (versions.len() == 1, self.scopes[scope].owner);
        let signature = self.dims(owner).and_then(|_| {
            let member = self.add_made(owner, &name.text, Class::Function, Ty::PLAIN, Kind::Object, span);
            self.member_mut(member).named = first && (body.is_none() || name.span.file == FileId(0));
            let mut frame = Frame::new(member, scope);
            (frame.generic, frame.no_draws) = (true, Some("a `fn`"));
            let (signature, frame) = self.in_frame(frame, |this| this.define_function(function, &sorts));
            self.member_mut(member).locals = frame.into_locals();
            signature
        });
        let signature =
            signature.map_err(|failed| call.into_iter().fold(failed, |failed, call| failed.label(call, "called here")));
        let stage = self.conclude(signature);
        self.functions[function].versions.insert(sorts.clone(), stage);
        self.signature(function, sorts, call)
    }

    fn define_function(&mut self, function: usize, sorts: &[Option<Type>]) -> Check<Signature> {
        let Function { name, parameters: written, result, body, scope, .. } = self.functions[function];
        let member = self.frame.host;
        let mut parameters = vec![];
        for (position, ty) in self.parameter_types(written, scope)?.into_iter().enumerate() {
            let ty = ty.or_else(|| match sorts.get(position) {
                None => Some(Ty::PLAIN),
                Some(Some(Type::Number)) => Some(self.assumed(None, true)),
                Some(sort) => sort.map(Ty::bare),
            });
            self.frame.declare(&written[position].name, ty.clone().map_or(SlotType::Open, SlotType::Known));
            parameters.push(ty.unwrap_or(Ty::PLAIN));
        }
        let declared = result.map(|result| self.value_type(result)).transpose()?;
        let (kind, result) = match body {
            Some(body) => {
                let value = self.expr(body, declared.as_ref().map(|ty| ty.sort))?;
                let result = declared.unwrap_or(value.ty());
                self.fit(&value, &result, &format!("the result of `{}`", name.text))?;
                (Kind::Formula(Formula { arguments: parameters.len(), value: value.expr }), result)
            }
            None => {
                let result = declared.unwrap_or(Ty::PLAIN);
                if !parameters.iter().chain([&result]).all(|ty| is_value(ty.sort)) {
                    return refuse(name.span, "an `extern fn` cannot take or give an entity", "pass its attributes");
                }
                self.decl_mut(member).shown = self.units.as_written(&result.units);
                (Kind::Extern(parameters.iter().map(|ty| self.units.as_written(&ty.units)).collect()), result)
            }
        };
        self.member_mut(member).kind = kind;
        self.decl_mut(member).ty = Some(result.clone());
        Ok(Signature { member, parameters, result })
    }

    /// Finds the errors in the functions of the model's own file that nothing calls.
    pub fn check_unused_functions(&mut self) {
        for function in 0..self.functions.len() {
            let Function { name, parameters, ref versions, .. } = self.functions[function];
            if versions.is_empty() && name.span.file == FileId(0) {
                _ = self.signature(function, vec![None; parameters.len()], None);
            }
        }
    }
}
