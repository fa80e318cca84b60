//! Signals and connections. An argument that declares no type takes that of what is sent.

use crate::checker::Checker;
use crate::declare::{Class, What};
use crate::failure::{Check, counted, error, refuse};
use crate::frame::SlotType;
use crate::types::{Ty, is_value};
use situa_diagnostics::Span;
use situa_model::*;
use situa_syntax::ast::{self, MemberKind, SignalKind};
use std::collections::HashMap;

#[derive(Default)]
pub struct Signals {
    /// The types of each signal's arguments, as far as they are known.
    types: HashMap<MemberId, Vec<Option<Ty>>>,
    /// The inputs that each output feeds, with the span of each connection.
    feeds: HashMap<MemberId, Vec<(MemberId, Span)>>,
    /// Signals that have been sent, so that their bodies can be checked.
    sent: Vec<MemberId>,
}

impl<'t> Checker<'t> {
    fn parameters_of(&self, signal: MemberId) -> &'t [ast::Parameter] {
        match self.decl(signal).what {
            What::Member(MemberKind::Signal { parameters, .. }) => parameters,
            _ => &[],
        }
    }

    pub fn signal_types(&mut self, signal: MemberId) -> Check<Vec<Option<Ty>>> {
        if let Some(known) = self.signals.types.get(&signal) {
            return Ok(known.clone());
        }
        let parameters = self.parameters_of(signal);
        let types = self.parameter_types(parameters, self.decl(signal).scope)?;
        if let Some((parameter, _)) =
            parameters.iter().zip(&types).find(|(_, ty)| ty.as_ref().is_some_and(|ty| !is_value(ty.sort)))
        {
            return refuse(
                parameter.span,
                "a signal cannot carry an entity",
                "send its attributes, or put it into a place",
            );
        }
        self.signals.types.insert(signal, types.clone());
        Ok(types)
    }

    /// Notes that an argument of a signal, and of those that it feeds, is given a value of some type.
    fn give(&mut self, signal: MemberId, position: usize, given: &Ty, span: Span) -> Check<()> {
        let Some(known) = self.signal_types(signal)?.into_iter().nth(position) else { return Ok(()) };
        let (parameter, name) = (&self.parameters_of(signal)[position], self.model[signal].name.clone());
        if let Some(known) = known {
            let what = format!("`{}` of `{name}`", parameter.name.text);
            return self
                .fit_type(given, &known, span, &what)
                .map_err(|failed| failed.label(parameter.span, "declared here"));
        }
        self.signals.types.entry(signal).and_modify(|types| types[position] = Some(given.clone()));
        self.signals.sent.push(signal);
        let feeds = self.signals.feeds.get(&signal).cloned().unwrap_or_default();
        feeds.into_iter().try_for_each(|(input, link)| self.give(input, position, given, link))
    }

    pub fn signal_arguments(&mut self, signal: MemberId, call: &ast::Call) -> Check<Vec<Expr>> {
        let types = self.signal_types(signal)?;
        let arguments = self.given_arguments(call, self.parameters_of(signal), self.decl(signal).scope, &types)?;
        for (position, argument) in arguments.iter().enumerate() {
            self.storable(argument, "an argument of a signal")?;
            self.give(signal, position, &argument.ty(), argument.expr.span)?;
        }
        Ok(arguments.into_iter().map(|argument| argument.expr).collect())
    }

    /// Checks each signal after one that sends it, where there is one.
    pub fn check_signals(&mut self, signals: &[MemberId]) {
        let inputs = signals.iter().filter(|&&signal| self.decl(signal).class == Class::Input);
        let (mut bare, with_arguments): (Vec<_>, Vec<_>) =
            inputs.partition(|&&input| self.parameters_of(input).is_empty());
        bare.extend(with_arguments);
        for input in bare {
            while let Some(sent) = self.signals.sent.pop() {
                self.check_member(sent);
            }
            self.check_member(input);
        }
    }

    pub fn signal(
        &mut self,
        kind: SignalKind,
        parameters: &[ast::Parameter],
        body: Option<&ast::Block>,
    ) -> Check<Kind> {
        let host = self.frame.host;
        for (parameter, ty) in parameters.iter().zip(self.signal_types(host)?) {
            let local = self.frame.declare(&parameter.name, ty.map_or(SlotType::Open, SlotType::Known));
            self.frame.slot(local).assignable = true;
        }
        let body = body.map(|body| self.block(body)).unwrap_or_default();
        for (position, parameter) in parameters.iter().enumerate() {
            let sent = self.signal_types(host)?[position].as_ref().map(|ty| ty.sort);
            let ty = self.read_local(LocalId(position as u32), sent, parameter.span)?.ty();
            self.give(host, position, &ty, parameter.span)?;
        }
        let port = match kind {
            SignalKind::Input => Port::Input,
            SignalKind::Control => Port::Control,
            SignalKind::Output => Port::Output,
        };
        Ok(Kind::Signal(Signal { port, arguments: vec![], body }))
    }

    pub fn connection(&mut self, from: &ast::Path, to: &ast::Path, after: Option<&ast::Expr>) -> Check<Kind> {
        let hint = "a connection leads from an `output` to an `input` or a `control`";
        let (from, to) =
            (self.instance_of(from, &[Class::Output], hint)?, self.instance_of(to, &[Class::Input], hint)?);
        self.require_wired(&from, "the index of a connected output")?;
        let (span, given) = (self.model[self.frame.host].span, self.signal_types(from.member)?);
        let wanted = self.signal_types(to.member)?.len();
        if given.len() < wanted {
            let [output, input] = [&from, &to].map(|signal| &self.model[signal.member].name);
            let message = format!(
                "`{input}` takes {}, but `{output}` gives {}",
                counted(wanted, "argument", "arguments"),
                given.len()
            );
            return Err(error(span, message).hint("give the output as many").into());
        }
        self.signals.feeds.entry(from.member).or_default().push((to.member, span));
        for (position, ty) in given.iter().enumerate() {
            ty.iter().try_for_each(|ty| self.give(to.member, position, ty, span))?;
        }
        Ok(Kind::Connection(Connection { from, to, after: self.wait(after, "the delay of a connection")? }))
    }
}
