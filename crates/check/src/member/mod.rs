//! The check of each kind of member.

pub mod changes;
pub mod component;
pub mod correlation;
mod experiment;
mod flow;
pub mod gate;
pub mod place;
mod process;
mod report;
mod scenario;
pub mod settings;
mod shares;
pub mod signal;
mod start;
pub mod value;

use crate::checker::{Checker, Stage};
use crate::declare::{Class, What};
use crate::failure::Check;
use crate::frame::Frame;
use crate::types::Ty;
use situa_model::{Handler, Kind, MemberId, Timer, Timing, Type};
use situa_syntax::ast::{self, MemberKind};

impl Checker<'_> {
    /// Checks a member, unless that is done or under way.
    pub fn check_member(&mut self, member: MemberId) {
        if self.decl(member).stage != Stage::Waiting {
            return;
        }
        self.decl_mut(member).stage = Stage::Busy;
        let checked = self.dims(member).and_then(|_| {
            let (kind, frame) = self.in_frame(Frame::new(member, self.decl(member).scope), |this| {
                let kind = this.kind_of(member)?;
                this.show_as_written().map(|()| kind)
            });
            self.local_types.insert(member, frame.local_types());
            self.member_mut(member).locals = frame.into_locals();
            kind
        });
        let checked = checked.map(|kind| kind.into_iter().for_each(|kind| self.member_mut(member).kind = kind));
        let checked = checked.map_err(|failed| self.with_its_object(member, failed));
        self.decl_mut(member).stage = self.conclude(checked);
        // Its cells are values from here on.
        if self.decl(member).class == Class::Table {
            self.apply_changes_to(member);
        }
    }

    /// `None` if it has its kind from its declaration.
    fn kind_of(&mut self, member: MemberId) -> Check<Option<Kind>> {
        let kind = match self.decl(member).what {
            What::Nothing => return Ok(None),
            What::Equation(equation) => self.equation(equation),
            What::Conclusion(default) => self.conclusion(default),
            What::Term(term) => self.term(term),
            What::Step(step) => self.step(step),
            What::Period(periods) => self.period(periods),
            What::Move(step) => self.scenario_move(step),
            What::Argument(argument) => self.argument_formula(argument),
            What::Quality(material, position) => self.quality(material, position),
            What::Member(kind) => match kind {
                MemberKind::Param { value, range } => self.param(value, range.as_deref()),
                MemberKind::Correlate { params, value } => self.correlation(params, value),
                MemberKind::State(initial) => self.state(initial),
                MemberKind::Let(value) => self.formula(value),
                MemberKind::Measure { unit, value } => self.measure(unit.as_ref(), value),
                MemberKind::Criterion(_) => self.criterion(),
                MemberKind::Invariant(condition) => self.watched(condition).map(Kind::Invariant),
                MemberKind::Series(series) => self.series(series),
                MemberKind::Curve(curve) => self.curve(curve),
                MemberKind::Table(table) => self.table(table),
                MemberKind::Rows { entity, source } => self.table_of_rows(entity, source),
                MemberKind::Place(place) => self.place(place),
                MemberKind::Flow(flow) => self.flow(flow),
                MemberKind::Transition(transition) => self.transition(transition),
                MemberKind::Process(process) => self.process(process),
                MemberKind::Rules(rules) => self.rule_base(rules),
                MemberKind::Rate { target, value } => self.rate(target, value),
                MemberKind::When { condition, body } => self.handler(condition, false, body),
                MemberKind::Whenever { condition, body } => self.handler(condition, true, body),
                MemberKind::Every { period, body } => {
                    let timing = self.interval(period).map(Timing::Every);
                    self.timer(timing, body)
                }
                MemberKind::At { time, body } => {
                    let timing = self.at(time);
                    self.timer(timing, body)
                }
                MemberKind::Signal { kind, parameters, body } => self.signal(*kind, parameters, body.as_ref()),
                MemberKind::Connect { from, to, after } => self.connection(from, to, after.as_ref()),
                MemberKind::Scenario(scenario) => self.scenario(scenario),
                _ => return Ok(None),
            },
        };
        kind.map(Some)
    }

    fn handler(&mut self, condition: &ast::Expr, repeats: bool, body: &ast::Block) -> Check<Kind> {
        let (condition, body) = (self.watched(condition), self.block(body));
        Ok(Kind::Handler(Handler { condition: condition?, repeats, body }))
    }

    fn at(&mut self, time: &ast::Expr) -> Check<Timing> {
        self.warn_of_late_start(time);
        self.duration(time, "the moment of an `at`").map(Timing::At)
    }

    fn timer(&mut self, timing: Check<Timing>, body: &ast::Block) -> Check<Kind> {
        let body = self.block(body);
        Ok(Kind::Timer(Timer { timing: timing?, of_director: self.decl(self.frame.host).of_director, body }))
    }

    fn rate(&mut self, target: &ast::Path, value: &ast::Expr) -> Check<Kind> {
        let hint = "a rate moves a `state`, a quality, or the amount in a place";
        let variable = self.instance_of(target, &[Class::State, Class::Amount, Class::Quality], hint)?;
        let instead = "move it with flows, such as `flow feed { into pond; at 2 L/s }`";
        self.refuse_store(variable.member, target.span, "cannot have a `rate`", instead)?;
        self.refuse_argument(target, variable.member)?;
        self.require_wired(&variable, "the index of what a rate moves")?;
        let ty = self.type_of(variable.member, None)?;
        self.fit_sort(ty.sort, Type::Number, target.span, "what a rate moves")?;
        let ty = Ty::number(ty.units.times(&self.time_units, -1.0));
        let what = format!("the rate of `{}`", self.model[variable.member].name);
        Ok(Kind::Rate(variable, self.without_draws("a `rate`", |this| this.expect(value, &ty, &what))?))
    }
}
