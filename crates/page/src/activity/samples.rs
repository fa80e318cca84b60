//! What no event tells, and so is sampled: why a server is not started, and whether a speed that moves is 0.

use super::takes;
use situa_diagnostics::Span;
use situa_model::{Action, ActionKind, Expr, ExprKind, Instance, Kind, LineKind, MemberId, Model, Node};
use situa_study::Simulation;
use std::collections::{HashMap, HashSet};

/// What a condition depends on. Of several, the last counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Basis {
    /// The clock, series and settings.
    Plan,
    State,
    /// What is in places and transitions. While such a condition is false, a server only lacks work.
    Load,
}

/// Whether a transition may start.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gate {
    Open,
    /// By the model's state, as in a breakdown.
    HeldOff,
    /// By the plan, as outside a shift.
    Closed,
}

/// Sums over the samples, for one transition or place.
#[derive(Clone, Copy, Default)]
pub struct Sampled {
    /// How much of it was free, for each [`Gate`].
    free: [f64; 3],
    in_delay: f64,
    stalled: f64,
}

impl Sampled {
    /// Of the time in which it is not in use.
    pub fn share_at(&self, gate: Gate) -> f64 {
        self.free[gate as usize] / self.free.iter().sum::<f64>().max(f64::MIN_POSITIVE)
    }

    /// Of the time that the trace gives as work.
    pub fn share_stalled(&self) -> f64 {
        self.stalled / self.in_delay.max(f64::MIN_POSITIVE)
    }
}

pub struct Samples<'a> {
    model: &'a Model,
    /// For each transition that has any, the conditions of its start, and what it is while one is false.
    gates: HashMap<MemberId, Vec<(&'a Expr, Gate)>>,
    /// For each delay with a speed, what stops it by being 0.
    paces: HashMap<Span, Vec<&'a Expr>>,
    pub all: HashMap<Instance, Sampled>,
}

fn basis(model: &Model, expr: &Expr, seen: &mut HashSet<MemberId>) -> Basis {
    let mut most = Basis::Plan;
    Node::Expr(expr).walk(&mut |node| {
        let Node::Expr(expr) = node else { return };
        most = most.max(match &expr.kind {
            ExprKind::Read(source) | ExprKind::Call(source, _) => match &model[source.member].kind {
                Kind::Formula(formula) if seen.insert(source.member) => basis(model, &formula.value, seen),
                Kind::Formula(_) | Kind::Param(_) | Kind::Table(_) | Kind::Series(_) | Kind::Curve(_) => Basis::Plan,
                Kind::Place(_) => Basis::Load,
                _ => Basis::State,
            },
            ExprKind::Property(..) | ExprKind::Count(_) | ExprKind::Field(..) | ExprKind::Element(..) => Basis::Load,
            ExprKind::Observed(..) | ExprKind::Prev(..) => Basis::State,
            _ => Basis::Plan,
        });
    });
    most
}

impl<'a> Samples<'a> {
    /// `model` must be that of the run, which knows its expressions by their addresses.
    pub fn new(model: &'a Model) -> Self {
        let (mut gates, mut paces) = (HashMap::new(), HashMap::new());
        for (id, member) in model.iter() {
            let Kind::Transition(transition) = &member.kind else { continue };
            let conditions = transition.opening.lines.iter().flat_map(|line| match &line.kind {
                LineKind::When(condition) => condition.conjuncts(),
                _ => vec![],
            });
            let gate = |condition| match basis(model, condition, &mut HashSet::new()) {
                Basis::Plan => Some((condition, Gate::Closed)),
                Basis::State => Some((condition, Gate::HeldOff)),
                Basis::Load => None,
            };
            let own: Vec<_> = conditions.filter_map(gate).collect();
            gates.extend((takes(model, id) && !own.is_empty()).then_some((id, own)));
            Node::Member(member).walk(&mut |node| {
                if let Node::Action(Action { kind: ActionKind::Delay(delay), span, .. }) = node
                    && let Some(speed) = &delay.speed
                {
                    paces.insert(*span, delay.only_while.iter().flat_map(Expr::conjuncts).chain([speed]).collect());
                }
            });
        }
        Samples { model, gates, paces, all: HashMap::new() }
    }

    pub fn has_gates(&self) -> bool {
        !self.gates.is_empty()
    }

    pub fn has_paces(&self) -> bool {
        !self.paces.is_empty()
    }

    fn gate(&self, run: &mut Simulation, transition: Instance) -> Gate {
        let conditions = self.gates.get(&transition.member).into_iter().flatten();
        let failing = conditions.filter(|it| run.evaluate(it.0, transition.number) == Some(0.0));
        failing.map(|it| it.1).max().unwrap_or(Gate::Open)
    }

    /// A place is as open as the most open of the transitions that use it.
    pub fn add_free(&mut self, run: &mut Simulation, server: Instance, users: Option<&HashSet<Instance>>) {
        let gates = users.into_iter().flatten().map(|&it| self.gate(run, it));
        let gate = gates.min().unwrap_or_else(|| self.gate(run, server));
        let value = run.read(server).unwrap_or(f64::NAN);
        let free = match &self.model[server.member].kind {
            Kind::Transition(it) => {
                it.servers.as_ref().and_then(|it| run.evaluate(it, server.number)).map(|all| all - value)
            }
            _ => Some(value),
        };
        self.all.entry(server).or_default().free[gate as usize] += free.unwrap_or(0.0).max(0.0);
    }

    /// For a firing in the delay at `span`, and what it holds.
    pub fn add_delay(&mut self, run: &mut Simulation, transition: Instance, span: Span, held: &[(Instance, f64)]) {
        let mut factors = self.paces.get(&span).into_iter().flatten();
        let is_stalled = factors.any(|it| run.evaluate(it, transition.number) == Some(0.0));
        for &(instance, amount) in held.iter().chain([&(transition, 1.0)]) {
            let sampled = self.all.entry(instance).or_default();
            sampled.in_delay += amount;
            sampled.stalled += if is_stalled { amount } else { 0.0 };
        }
    }
}
