//! The values of members.

use crate::code::{Code, values};
use crate::lowering::{Lowering, Signature};
use crate::net::PlaceAt;
use crate::survey::Key;
use situa_diagnostics::Diagnostic;
use situa_engine::functions;
use situa_engine::layout::{cell, level, place, transition};
use situa_ir::{Float, Int, Value};
use situa_model::{Expr, Kind, MemberId, Property, Ref, Type};
use std::collections::HashSet;

impl Lowering<'_> {
    /// Writes the entries through which the engine reads measures, criteria, objectives and whatever was asked for.
    pub fn lower_readers(&self) {
        let model = self.model;
        let mut members = [&model.measures[..], &self.options.read].concat();
        members.extend(model.criteria.first().iter().flat_map(|criterion| &criterion.terms));
        let measures: HashSet<_> =
            model.measures.iter().chain(model.criteria.iter().flat_map(|it| &it.terms)).collect();
        members.extend(model.experiment.fits.iter().map(|fit| fit.value));
        members.extend(model.decisions().map(|(_, decide, _)| decide.objective.member));
        let reads_all = self.options.explain || self.options.steerable;
        members.extend(model.iter().filter(|(_, it)| reads_all && it.is_readable()).map(|(id, _)| id));
        for id in members {
            let may_be_in_doubt = self.facts.measures_may_miss && measures.contains(&id);
            let reader = self.function(Key::of(&model[id], "reader"), id, Signature::entry(), move |code| {
                code.conclude(code.all.options.explain);
                let read = || code.read_instance(id, code.instance()).float();
                let value = if may_be_in_doubt { code.read_measure(read) } else { read() };
                code.in_formula.set(true);
                code.check_finite(value, code.member.span);
                code.cell(cell::RESULT).store_float(value);
            });
            self.made.borrow_mut().readers.insert(id, reader);
        }
    }
}

impl<'a, 'b> Code<'a, 'b> {
    pub fn read(&self, source: &'a Ref) -> Value<'b> {
        let instance = self.resolve(source);
        let value = self.read_instance(source.member, instance);
        self.tell_input(source, instance, value);
        value
    }

    pub fn read_instance(&self, member: MemberId, instance: Int<'b>) -> Value<'b> {
        match &self.model[member].kind {
            Kind::Formula(_) => return self.formula(member, instance, &[], vec![]),
            Kind::Table(values) => match instance.known() {
                Some(number) => self.b.float(values.get(number as usize).copied().unwrap_or_default()),
                None => (instance + self.table(member)).constant_float(),
            },
            Kind::Series(_) => self.series(member, instance),
            Kind::Place(_) => self.content(PlaceAt::Member(member, instance)),
            Kind::Quality(_) | Kind::Flow(_) | Kind::Carried => self.network_value(member, instance),
            Kind::Statistic(..) => self.within(member, instance).statistic(),
            Kind::Equation(..) | Kind::Conclusion(_) if self.all.facts.process_of(member).is_some() => {
                self.between_steps(member, instance)
            }
            Kind::Variable(_) if self.all.is_state(member) => self.state_value(member, instance),
            Kind::DelayLine { .. } => self.within(member, instance).delayed(),
            Kind::Conclusion(_) => self.conclusion(member, instance),
            _ => self.record_of(member, instance).load_float(),
        }
        .into()
    }

    /// The address of a table's values among the constants.
    pub fn table(&self, member: MemberId) -> usize {
        let Kind::Table(values) = &self.model[member].kind else { unreachable!("it is a table") };
        self.all
            .once(Key::of(&self.model[member], "table"), || self.all.constants(values.iter().map(|it| it.to_bits())))
    }

    pub fn call(&self, source: &'a Ref, arguments: &'a [Expr]) -> Value<'b> {
        let instance = self.resolve(source);
        match &self.model[source.member].kind {
            Kind::Series(_) => return self.series_at(source.member, instance, &arguments[0]).into(),
            Kind::Formula(formula) if formula.arguments < arguments.len() => {
                let message = format!(
                    "a value cannot stand in for `{}`: it is read at other times",
                    self.model.name(source.member)
                );
                self.all.refuse(Diagnostic::error(message).at(source.span).hint("leave it out of the feed"));
                return self.b.float(0.0).into();
            }
            _ => {}
        }
        if let Some(value) = self.call_with_ticks(source, instance, arguments) {
            return value;
        }
        if let Some(value) = arguments.first().and_then(|x| self.steps_of_time(source.member, instance, x, source.span))
        {
            return value.into();
        }
        let degrees: Vec<_> = arguments.iter().map(|argument| self.motion(argument).degree).collect();
        if matches!(self.model[source.member].kind, Kind::Curve(_)) && degrees[0] > 0 {
            if let Some(value) = self.curve_of_state(source, &arguments[0]) {
                return value.into();
            }
            return self.located_curve(source.member, instance, self.operand(&arguments[0]), source.span).into();
        }
        let arguments: Vec<_> = arguments.iter().map(|argument| self.value(argument)).collect();
        let name = self.name(source.member, instance);
        match &self.model[source.member].kind {
            Kind::Curve(_) => self.help(&functions::CURVE, values![name, arguments[0]]),
            Kind::Extern(_) => {
                self.stage(&arguments.iter().map(|argument| argument.float()).collect::<Vec<_>>());
                let result = self.help(&functions::EXTERN, values![self.here(source.span), name]);
                let jumps = self.model[source.member].ty != Type::Number && degrees.iter().any(|&degree| degree > 0);
                if jumps { self.located_verdict(result.float(), source.span).into() } else { result }
            }
            _ => self.formula(source.member, instance, &arguments, degrees),
        }
    }

    pub fn property(&self, source: &'a Ref, property: Property) -> Float<'b> {
        self.property_of(source.member, self.resolve(source), property)
    }

    pub fn property_of(&self, member: MemberId, instance: Int<'b>, property: Property) -> Float<'b> {
        let record = self.record_of(member, instance);
        match property {
            Property::Spill | Property::Lack if self.all.facts.motions.networks.family(member).is_none() => {
                self.overflow(member, instance, property)
            }
            Property::Running => (record + level::VALUE).load_float(),
            Property::Busy => (record + place::HELD).load_float(),
            Property::Waiting => (self.waits(member, instance) + level::VALUE).load_float(),
            Property::Done => (record + transition::DONE).load_float(),
            _ => self.network_property(member, instance, property),
        }
    }
}
