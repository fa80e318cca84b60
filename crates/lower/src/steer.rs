//! The code through which a run is steered and questioned from outside.

use crate::code::{Code, values};
use crate::facts::Facts;
use crate::lowering::{Lowering, Signature};
use crate::net::PlaceAt;
use crate::survey::{Key, Survey};
use crate::{Options, is_steerable};
use situa_diagnostics::Diagnostic;
use situa_engine::layout::cell;
use situa_engine::steer::{EntityLayout, OUTSIDE, Query, Steering};
use situa_engine::{Program, functions, series};
use situa_ir::{FunctionId, Int};
use situa_model::*;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

const ROOT: MemberId = MemberId(0);

/// Code for an expression whose locals are those of the model's root. `running` is the program of the run that it
/// will be asked of, which was lowered from the same model with the same options. Machine code is worth
/// its making only for a query that is asked very often.
pub fn lower_query(
    model: Arc<Model>,
    options: &Options,
    expr: &Expr,
    running: &Program,
    as_machine_code: bool,
) -> Result<Query, Diagnostic> {
    let options = Options { for_query: true, ..options.clone() };
    let (facts, survey) = (Facts::of(&model, &options), Survey::default());
    refuse_what_is_not_kept(&model, &facts, expr)?;
    Lowering::new(&model, &options, &facts, &survey).write()?;
    survey.close();
    let lowering = Lowering::new(&model, &options, &facts, &survey);
    let (start, processes) = lowering.write()?;
    let [value, next_point] = lowering.write_query(expr);
    let moves = facts.motions.expr(expr, &[]).is_located();
    let mut lowered = lowering.finish(model.clone(), start, processes);
    lowered.module.keep_only(&[value, next_point]);
    lowered.alarms.clear();
    let simulator = match as_machine_code {
        true => lowered
            .compiled()
            .map_err(|cause| Diagnostic::error(format!("cannot make machine code for this: {cause}")).at(expr.span))?,
        false => lowered.interpreted(),
    };
    if simulator.program.image != running.image {
        let error = Diagnostic::error("this cannot be worked out from outside the model").at(expr.span);
        return Err(error.hint("declare it in the model with `let`, and name that"));
    }
    Ok(Query { simulator, value, next_point, moves })
}

fn refuse_what_is_not_kept(model: &Model, facts: &Facts, expr: &Expr) -> Result<(), Diagnostic> {
    let is_kept = |kind: &ExprKind| match kind {
        ExprKind::Observed(_, Tally::Count | Tally::Sum | Tally::Mean, _) => true,
        ExprKind::Observed(source, tally, _) => facts.tallies.contains(&(source.member, *tally, true)),
        _ => true,
    };
    if Node::Expr(expr).any_expr(|kind| !is_kept(kind)) {
        let error = Diagnostic::error("the run has not kept this statistic").at(expr.span);
        return Err(error.hint("declare it in the model as a `measure`, and name that"));
    }
    let mut pending = vec![expr];
    let mut seen = HashSet::new();
    let mut equality = None;
    while let Some(part) = pending.pop().filter(|_| expr.ty == Type::Bool) {
        Node::Expr(part).walk(&mut |node| match node {
            Node::Expr(Expr {
                kind: ExprKind::Compare(Comparison::Equal | Comparison::NotEqual, a, b), span, ..
            }) => {
                let moves = [a, b].iter().any(|side| facts.motions.expr(side, &[]).moves());
                equality = equality.or(moves.then_some(*span));
            }
            Node::Expr(Expr { kind: ExprKind::Read(source) | ExprKind::Call(source, _), .. }) => {
                if let Kind::Formula(formula) = &model[source.member].kind {
                    pending.extend(seen.insert(source.member).then_some(&formula.value));
                }
            }
            _ => {}
        });
    }
    let error = Diagnostic::error("this value changes continuously, so it may be equal at no tick of the clock");
    equality.map_or(Ok(()), |span| Err(error.at(span).hint("compare it with `>=` or `<=`")))
}

impl<'a> Lowering<'a> {
    pub fn lower_steering(&self) {
        if !self.options.steerable {
            return;
        }
        let count = |member: &Member| if let Kind::Signal(signal) = &member.kind { signal.arguments.len() } else { 1 };
        let values = self.reserve(self.model.members.iter().map(count).max().unwrap_or(1));
        let targets = self.model.iter().filter(|(_, member)| is_steerable(member) && member.instances() > 0);
        let entry = |(id, member): (MemberId, &'a Member)| {
            let key = Key::of(member, "steer");
            (id, self.function(key, id, Signature::entry(), move |code| code.steer(values, count(member))))
        };
        let entries = targets.map(entry).collect();
        self.made.borrow_mut().steering = Some(Steering { entries, values, ..Steering::default() });
    }

    /// The rest of [`Steering`], once all code is written.
    pub fn complete_steering(&self) -> Option<Steering> {
        let steering = self.made.borrow_mut().steering.take()?;
        let layout = |entity| {
            let shape = self.shape(EntityId(entity as u32));
            let kept = |offset: Option<usize>| offset.expect("a run that is steered keeps all of an entity");
            let attributes = shape.attributes.into_iter().map(kept).collect();
            EntityLayout {
                id: kept(shape.id),
                born: kept(shape.born),
                entered: situa_engine::layout::ENTERED,
                attributes,
            }
        };
        let entities = (0..self.model.entities.len()).map(layout).collect();
        Some(Steering { entities, steady: self.steady_members(), recurses: self.made.borrow().recurses, ..steering })
    }

    /// The checker lets a step, a `delayed` and a process that works `ahead` read a state that no action changes.
    fn steady_members(&self) -> HashMap<MemberId, situa_diagnostics::Span> {
        let mut steady = HashMap::new();
        for (id, member) in self.model.iter() {
            let expr = match &member.kind {
                Kind::DelayLine { by, .. } => by,
                Kind::Process(Process { step: Interval::Time(step), .. }) => step,
                Kind::Equation(value, _) if self.facts.process_of(id).is_some_and(|(_, it)| it.ahead) => value,
                _ => continue,
            };
            for leaf in self.facts.leaves_of(expr) {
                if let Source::Member(read, _) = leaf {
                    steady.entry(read).or_insert(expr.span);
                }
            }
        }
        steady
    }

    fn write_query(&self, expr: &'a Expr) -> [FunctionId; 2] {
        let value = self.function(Key::only("query"), ROOT, Signature::entry(), move |code| {
            code.in_formula.set(true);
            let value = code.number(expr);
            code.check_finite(value, expr.span);
            code.cell(cell::RESULT).store_float(value);
        });
        let next_point = self.function(Key::only("next point of query"), ROOT, Signature::entry(), move |code| {
            code.cell(cell::RESULT).store(code.first_point(expr));
        });
        self.write_pending();
        [value, next_point]
    }
}

impl<'b> Code<'_, 'b> {
    fn steer(&self, first: usize, count: usize) {
        let values: Vec<_> = (first..first + count).map(|address| self.cell(address).load_float()).collect();
        let (id, instance) = (self.id, self.instance());
        match &self.member.kind {
            Kind::Signal(_) => self.send_to(id, instance, &values, None, OUTSIDE),
            Kind::Choice(_) => self.switch(id, instance, values[0], OUTSIDE),
            Kind::Place(_) => {
                let place = PlaceAt::Member(id, instance);
                self.assign_amount(place, values[0], self.member.span);
                self.forget_size(id, instance);
                self.tell_set(id, instance, self.content(place), OUTSIDE);
            }
            _ => self.set_variable(id, instance, values[0], OUTSIDE),
        }
    }

    /// The next tick at which a series or a part of the date that an expression reads has a point.
    fn first_point(&self, expr: &Expr) -> Int<'b> {
        let first = self.b.slot(self.b.int(Ticks::MAX));
        let note = |next: Int<'b>| self.b.when(next.ge(0) & next.lt(first.int()), || first.set(next));
        for leaf in self.all.facts.leaves_of(expr) {
            match leaf {
                Source::Date(part) => {
                    note(self.help(&functions::NEXT_DATE, values![self.b.int(u32::from(part))]).int())
                }
                Source::Member(id, which) if matches!(self.model[id].kind, Kind::Series(_)) => {
                    let (from, to) = match which {
                        Instances::One(number) => (number, number + 1),
                        Instances::Any => (0, self.model[id].instances()),
                    };
                    self.b.count(from, to, |instance| {
                        let cursor = values![self.timeline(id, instance), self.record_of(id, instance)];
                        note(self.help(&series::NEXT_POINT, cursor).int());
                    });
                }
                _ => {}
            }
        }
        first.int()
    }
}
