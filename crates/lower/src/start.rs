//! Each kind of member: its fixed records, its functions, and its part in the start of a run.

use crate::code::Code;
use crate::control::{process_size, variable_size};
use crate::lowering::{Lowering, Signature};
use crate::survey::Key;
use situa_engine::flow::network::quality_word;
use situa_engine::layout::{alarm, level, observation, place, statistic, transition};
use situa_engine::program::Records;
use situa_engine::series::CURSOR_SIZE;
use situa_ir::{FunctionId, Int};
use situa_model::{Content, Kind, MemberId, Place};

impl<'a> Lowering<'a> {
    pub fn lay_out(&self, id: MemberId) -> Records {
        let member = &self.model[id];
        let size = match &member.kind {
            Kind::Param(_) | Kind::Variable(_) | Kind::Choice(_) | Kind::DelayLine { .. } => 1,
            Kind::Series(_) => CURSOR_SIZE,
            Kind::Place(_) if self.facts.counts_held(id) => place::POOL_SIZE,
            Kind::Place(_) => place::SIZE,
            Kind::Quality(_) => quality_word::SIZE,
            Kind::Flow(flow) => crate::flow::flow_size(flow),
            Kind::Transition(_) => transition::SIZE,
            Kind::Observation(_) | Kind::Subset(_) => observation::SIZE,
            Kind::Statistic(..) => statistic::SIZE,
            Kind::History(_, depth) => *depth as usize,
            Kind::Process(process) => process_size(process),
            Kind::Equation(..) | Kind::Conclusion(_) => {
                self.facts.process_of(id).map_or(1, |(_, it)| variable_size(it))
            }
            Kind::Step(_) => crate::control::STEP_SIZE,
            _ => return Records::default(),
        };
        self.records(Key::of(member, "record"), id, size, |_, record| match &member.kind {
            Kind::Place(Place { content: Content::Entities(..), .. }) => self.preset_ring(record + place::RING),
            Kind::Statistic(..) => self.preset(record + level::PEAK, f64::NEG_INFINITY.to_bits()),
            Kind::Process(_) => self.preset_process(record),
            _ => {}
        })
    }

    pub fn preset_alarm(&self, record: usize, code: u64, instance: u32) {
        self.preset(record + alarm::CODE, code);
        self.preset(record + alarm::INSTANCE, instance.into());
    }

    pub fn lower_member(&self, id: MemberId) {
        let member = &self.model[id];
        if (self.is_state(id) || self.is_store(id)) && member.instances() > 0 {
            if self.is_store(id) { self.lower_store(id) } else { self.lower_state(id) }
        }
        match &member.kind {
            _ if member.instances() == 0 => {}
            Kind::Place(place) => self.lower_place(id, place),
            Kind::Quality(_) => self.lower_quality(id),
            Kind::Flow(flow) => self.lower_flow(id, flow),
            Kind::Transition(transition) => self.lower_transition(id, transition),
            Kind::Handler(handler) => self.lower_handler(id, handler),
            Kind::Invariant(condition) => self.lower_invariant(id, condition),
            Kind::Statistic(kind, value) => self.lower_statistic(id, *kind, value),
            Kind::Rules(_) => self.lower_rules(id),
            Kind::Scenario => self.lower_scenario(id),
            Kind::Move(step) => self.lower_move(id, step),
            Kind::DelayLine { value, .. } => self.lower_line(id, value),
            _ => {}
        }
    }

    pub fn lower_start(&self) -> FunctionId {
        self.function(Key::only("start"), MemberId(0), Signature::entry(), |code| {
            code.follow("initial values", &code.model.start, initial_values);
            code.start_processes();
            code.index_stocks();
            code.start_stocks_waiting();
            code.start_scenarios();
            code.start_timers();
            code.start_periods();
            code.start_background();
        })
    }
}

fn initial_values<'b>(root: &Code<'_, 'b>, id: MemberId, from: Int<'b>, to: Int<'b>) {
    root.b.count(from, to, |instance| root.within(id, instance).initial_value());
}

impl Code<'_, '_> {
    fn initial_value(&self) {
        let set = |value| {
            let value = self.explained(|| self.finite(value));
            self.record().store_float(value);
            if self.all.is_state(self.id) {
                self.set_state(self.id, self.instance(), value);
            }
        };
        let span = self.member.span;
        match &self.member.kind {
            Kind::Param(param) => {
                let given = self.all.records(Key::of(self.member, "given"), self.id, 1, |_, _| {});
                self.all.made.borrow_mut().given.insert(self.id, given);
                self.b.when(!self.at(given, self.instance()).load(), || set(&param.value));
            }
            Kind::Variable(variable) => set(&variable.initial),
            Kind::Quality(quality) => set(&quality.initial),
            Kind::Equation(value, init) => set(init.first().unwrap_or(value)),
            Kind::Place(place) => return self.fill_place(place),
            Kind::DelayLine { value, by, before } => return self.start_line(before.as_ref().unwrap_or(value), by),
            Kind::History(value, depth) => return self.fill_history(value, *depth),
            Kind::Process(process) => return self.start_rules(process),
            _ => return,
        }
        self.tell_set(self.id, self.instance(), self.record().load_float(), span);
    }
}
