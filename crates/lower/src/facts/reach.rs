//! Which formulas some members read, directly or not.

use situa_model::*;
use std::collections::HashSet;

pub struct Reach<'a> {
    model: &'a Model,
    /// For each member, the formulas that it names.
    named: Vec<Vec<MemberId>>,
}

impl<'a> Reach<'a> {
    pub fn of(model: &'a Model) -> Self {
        let named_by = |member| {
            let mut named = Vec::new();
            Node::Member(member).walk(&mut |node| match node {
                Node::Expr(Expr { kind: ExprKind::Read(source) | ExprKind::Call(source, _), .. })
                    if matches!(model[source.member].kind, Kind::Formula(_)) =>
                {
                    named.push(source.member);
                }
                Node::Action(Action { kind: ActionKind::Decide(decide), .. }) => named.push(decide.objective.member),
                _ => {}
            });
            named
        };
        Reach { model, named: model.members.iter().map(named_by).collect() }
    }

    /// The members that pass the test, and the formulas that they read.
    pub fn from(&self, test: impl Fn(&Member) -> bool) -> HashSet<MemberId> {
        let mut pending: Vec<_> = self.model.iter().filter(|(_, member)| test(member)).map(|(id, _)| id).collect();
        let mut reached = HashSet::new();
        while let Some(id) = pending.pop() {
            if reached.insert(id) {
                pending.extend(&self.named[id.0 as usize]);
            }
        }
        reached
    }
}
