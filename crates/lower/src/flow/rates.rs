//! States: reading and setting them, their rates, and the bounds of amounts.

use super::located::Switch;
use super::{Duty, Operand};
use crate::code::{Code, values};
use crate::lowering::{Lowering, Signature};
use crate::net::PlaceAt;
use crate::survey::Key;
use situa_diagnostics::Span;
use situa_engine::flow::tape::mode;
use situa_engine::flow::{self, amount, stance, word};
use situa_engine::layout::{cell, level};
use situa_engine::program::Records;
use situa_ir::{Float, Int, Type};
use situa_model::{Comparison, Instances, Kind, MemberId, Motion, Property, Source};

impl<'a> Lowering<'a> {
    pub fn is_state(&self, id: MemberId) -> bool {
        self.facts.motions.first_state.contains_key(&id)
    }

    pub(super) fn state_words(&self, id: MemberId) -> Records {
        self.records(Key::of(&self.model[id], "state words"), id, word::SIZE, |_, _| {})
    }

    pub fn lower_state(&self, id: MemberId) {
        let motions = &self.facts.motions;
        let key = Key::of(&self.model[id], "rates");
        let is_recorded = matches!(self.model[id].kind, Kind::Place(_)) || motions.rate(id).compares;
        let function = self.function(key, id, Signature::entry(), move |code| {
            let first = if code.member.instances() == 1 { code.b.int(0) } else { code.b.parameter(0).int() };
            let end = if code.member.instances() == 1 { code.b.int(1) } else { code.b.parameter(1).int() };
            if code.member.instances() > 1 {
                // Rates write nothing that is read, so what their formulas remember holds for all of them.
                code.begin_reading();
                code.in_reading.set(true);
            }
            if is_recorded {
                code.b.when(code.cell(cell::FLOW_MODE).load().ne(mode::TRIAL), || {
                    code.within(id, first).set_rate();
                    code.b.leave(None);
                });
            }
            code.in_trial.set(true);
            code.b.count(first, end, |instance| code.within(id, instance).set_rate());
        });
        self.track(key, id, Duty::Rate, function, |watch| {
            let which = Instances::One(watch.instance);
            let own = is_recorded.then_some(Source::Member(id, which));
            motions.rate_exprs(id, which, |reading, expr| reading.sources(expr, &mut |source| watch.source(source)));
            own.into_iter().for_each(|source| watch.source(source));
        });
    }
}

impl<'a, 'b> Code<'a, 'b> {
    fn state_number(&self, member: MemberId, instance: Int<'b>) -> Int<'b> {
        instance + self.all.facts.motions.first_state[&member]
    }

    pub fn state_value(&self, member: MemberId, instance: Int<'b>) -> Float<'b> {
        let on_span = || self.help(&flow::VALUE, values![self.state_number(member, instance)]).float();
        if !self.locates() {
            return on_span();
        }
        let on_trial = || (self.at(self.all.state_words(member), instance) + word::TRIAL).load_float();
        if self.in_trial.get() {
            return on_trial();
        }
        self.b.choose(self.cell(cell::FLOW_MODE).load().eq(mode::TRIAL), Type::Float, on_trial, on_span).float()
    }

    pub fn state_operand(&self, member: MemberId, instance: Int<'b>) -> Operand<'b> {
        let (value, motion) = (self.state_value(member, instance), self.all.facts.motions.member(member));
        Operand { value, motion, state: Some(self.state_number(member, instance)) }
    }

    /// What a place has that nobody holds, with how it moves.
    pub fn unheld_operand(&self, place: PlaceAt<'b>) -> Operand<'b> {
        match place {
            PlaceAt::Member(member, instance) if self.all.is_state(member) => self.state_operand(member, instance),
            PlaceAt::Member(member, _) => Operand::moving(self.unheld(place), self.all.facts.motions.member(member)),
            PlaceAt::Attribute { .. } => Operand::still(self.unheld(place)),
        }
    }

    /// Makes a state jump. It marks no reader.
    pub fn set_state(&self, member: MemberId, instance: Int<'b>, value: Float<'b>) {
        self.help(&flow::SET, values![self.state_number(member, instance), value]);
    }

    pub(super) fn set_rate(&self) {
        let (b, words) = (self.b, self.at(self.all.state_words(self.id), self.instance()));
        let word = words + word::RATE;
        if let Some(value) = self.all.facts.motions.integrand(self.id) {
            // A missing value leaves its mark on the statistic, and not on the solver.
            let rate = b.slot(self.number(value));
            b.rarely(rate.float().is_nan(), || {
                (self.record() + level::AREA).store_float(f64::NAN);
                rate.set(b.float(0.0));
            });
            return word.store_float(rate.float());
        }
        let rate = self.net_rate();
        word.store_float(rate.value);
        if let Kind::Place(_) = self.member.kind {
            self.keep_within_bounds(rate, words);
        }
    }

    fn keep_within_bounds(&self, rate: Operand<'b>, words: Int<'b>) {
        let (b, span, stance) = (self.b, self.rate_span(), || (words + word::STANCE).load());
        if self.in_trial.get() {
            return b.when(stance().eq(stance::HELD), || (words + word::RATE).store_float(0.0));
        }
        b.when(self.cell(cell::FLOW_MODE).load().eq(mode::RECORD), || {
            let (state, most) = (self.state_number(self.id, self.instance()), self.most());
            let arguments = values![state, rate.value, most.unwrap_or(b.float(f64::INFINITY)), self.site_number(span)];
            (words + word::STANCE).store(self.help(&amount::STAND, arguments).int());
        });
        b.when(stance().ne(stance::FREE), || {
            let is_empty = self.state_value(self.id, self.instance()).le(0.0) & stance().eq(stance::HELD);
            let outward = is_empty.select(-rate.value, rate.value).float();
            self.guarded(outward.gt(0.0), [outward, b.float(0.0)], rate.motion, Switch::kink(span));
        });
    }

    /// The sum of the rates of the state that this is the code of.
    pub(super) fn net_rate(&self) -> Operand<'b> {
        let (motions, total) = (&self.all.facts.motions, self.b.slot(self.b.float(0.0)));
        let feeds = &motions.rates[&self.id];
        for feed in feeds {
            let add = |instance| {
                let code = self.within(feed.rate, instance);
                code.when_all(&code.member.gate, || {
                    let rate = code.number(feed.value);
                    total.set(if feeds.len() == 1 && feed.instances.is_none() { rate } else { total.float() + rate });
                });
            };
            match &feed.instances {
                None => add(self.instance()),
                Some(lists) => {
                    let lists = self.all.once(Key::of(&self.model[feed.rate], "instances"), || self.all.lists(lists));
                    self.for_list(lists, self.instance(), add);
                }
            }
        }
        Operand::moving(total.float(), motions.rate(self.id))
    }

    /// The most that this amount can have: what firings hold of it keeps its room.
    fn most(&self) -> Option<Float<'b>> {
        self.ceiling(PlaceAt::Member(self.id, self.instance())).map(|ceiling| ceiling.max(0.0))
    }

    /// Runs `then` with the rate, if this amount is at a bound and its rate pushes outward.
    fn when_pushed_out(&self, bound: Property, rate: impl FnOnce() -> Operand<'b>, then: impl FnOnce(Float<'b>)) {
        let zero = self.b.float(0.0);
        let (reached, outward, limit) = match (bound, self.most()) {
            (Property::Lack, _) => (Comparison::LessOrEqual, Comparison::Less, zero),
            (_, Some(most)) => (Comparison::GreaterOrEqual, Comparison::Greater, most),
            (_, None) => return,
        };
        let (amount, span) = (self.state_operand(self.id, self.instance()), self.rate_span());
        self.b.when(self.located(reached, amount, Operand::still(limit), span), || {
            let rate = rate();
            self.b.when(self.located(outward, rate, Operand::still(zero), Switch::kink(span)), || then(rate.value));
        });
    }

    fn rate_span(&self) -> Span {
        self.model[self.all.facts.motions.rates[&self.id][0].rate].span
    }

    /// `spill` or `lack`.
    pub fn overflow(&self, member: MemberId, instance: Int<'b>, bound: Property) -> Float<'b> {
        if !self.all.is_state(member) {
            return self.b.float(0.0);
        }
        let key = Key::of(&self.model[member], "overflow").numbered(bound as u64);
        let function = self.all.function(key, member, Signature::of_instance(Some(Type::Float)), move |code| {
            let held_back = || {
                let result = code.b.slot(code.b.float(0.0));
                let rate = || code.nested(code.rate_span(), || code.net_rate());
                code.when_pushed_out(bound, rate, |rate| {
                    result.set(if bound == Property::Lack { -rate } else { rate })
                });
                result.get()
            };
            // Along a row of full tanks, a spill that is read twice would double the work at each.
            code.in_reading.set(true);
            code.b.leave(Some(code.remembered(
                Key::of(code.member, "held back").numbered(bound as u64),
                Some(Type::Float),
                held_back,
            )));
        });
        self.begin_reading();
        self.b.call(function, values![instance], Some(Type::Float)).expect("it has a value").float()
    }

    /// The ticks since a moment, and whether there are any.
    pub fn lasted(&self, since: Int<'b>) -> (Float<'b>, Int<'b>) {
        let ticks = self.ticks_ahead(self.now() - since, 1);
        (ticks, self.guarded(ticks.gt(0.0), [ticks, self.b.float(0.0)], Motion::of_degree(1), self.member.span))
    }
}
