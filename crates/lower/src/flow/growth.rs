//! Which qualities may multiply, as algae do. An error that is tiny beside what a store once held would multiply too.

use situa_model::{Expr, ExprKind, Kind, Math, MemberId, Model, Node};
use situa_numerics::graph::Graph;
use std::collections::{HashMap, HashSet};

/// Through how many formulas in a row a sign is followed.
const DEPTH: u32 = 32;

/// The sides of 0 on which a value may lie.
#[derive(Clone, Copy)]
struct Sides {
    above: bool,
    below: bool,
}

impl Sides {
    const NEITHER: Sides = Sides { above: false, below: false };
    const ABOVE: Sides = Sides { above: true, below: false };
    const BOTH: Sides = Sides { above: true, below: true };

    fn of(value: f64) -> Sides {
        Sides { above: value > 0.0, below: value < 0.0 }
    }

    fn or(self, other: Sides) -> Sides {
        Sides { above: self.above || other.above, below: self.below || other.below }
    }

    fn negated_if(self, is_negated: bool) -> Sides {
        if is_negated { Sides { above: self.below, below: self.above } } else { self }
    }

    fn times(self, other: Sides) -> Sides {
        Sides {
            above: self.above && other.above || self.below && other.below,
            below: self.above && other.below || self.below && other.above,
        }
    }
}

struct Gains<'m> {
    model: &'m Model,
    known: HashMap<MemberId, Sides>,
    /// The formulas that the rate in hand has been followed into, and whether they were negated.
    followed: HashSet<(MemberId, bool)>,
}

/// The stores in which the `rate` of a quality has a gain that may depend on that quality, directly or through other
/// rates. Plain decay has none, nor has a chain of reactions or a return to saturation.
pub fn multiplying_stores(model: &Model) -> HashSet<MemberId> {
    let is_quality = |id: MemberId| matches!(model[id].kind, Kind::Quality(_) | Kind::Carried);
    let reacting = model.members.iter().filter_map(|member| match &member.kind {
        Kind::Rate(target, _) if is_quality(target.member) => Some(target.member),
        _ => None,
    });
    let reacting: Vec<_> = reacting.collect();
    if reacting.is_empty() {
        return HashSet::new();
    }
    // Flows mix the qualities of one name, so those count as one.
    let qualities = model.iter().filter(|&(id, _)| is_quality(id));
    let by_name: HashMap<_, _> = qualities.map(|(id, member)| (&member.name, id)).collect();
    let node = |id: MemberId| if is_quality(id) { by_name[&model[id].name].0 } else { id.0 };
    let mut gains = Gains { model, known: HashMap::new(), followed: HashSet::new() };
    let mut edges = vec![];
    for (id, member) in model.iter() {
        let mut causes = vec![];
        let effect = match &member.kind {
            Kind::Rate(target, rate) => {
                gains.followed.clear();
                gains.find(rate, false, DEPTH, &mut causes);
                target.member
            }
            Kind::Formula(formula) => {
                add_reads(&formula.value, &mut causes);
                id
            }
            _ => continue,
        };
        edges.extend(causes.into_iter().map(|cause| (node(effect), node(cause))));
    }
    let graph = Graph::new(model.members.len(), edges);
    let looped: HashSet<_> = graph.components().filter(|it| it.is_loop).flat_map(|it| it.nodes).collect();
    reacting.into_iter().filter(|&id| looped.contains(&node(id))).filter_map(|id| model[id].parent).collect()
}

fn add_reads(expr: &Expr, found: &mut Vec<MemberId>) {
    Node::Expr(expr).walk(&mut |node| {
        if let Node::Expr(Expr { kind: ExprKind::Read(read) | ExprKind::Call(read, _), .. }) = node {
            found.push(read.member);
        }
    });
}

impl Gains<'_> {
    /// Adds what is read by those terms of an expression, or of its negative, that may be above 0.
    fn find(&mut self, expr: &Expr, is_negated: bool, depth: u32, found: &mut Vec<MemberId>) {
        if !self.sides(expr, depth).negated_if(is_negated).above {
            return;
        }
        let model = self.model;
        match &expr.kind {
            ExprKind::Negate(inner) => self.find(inner, !is_negated, depth, found),
            ExprKind::Sum(terms) => {
                terms.iter().for_each(|(subtracts, term)| self.find(term, is_negated != *subtracts, depth, found));
            }
            ExprKind::If(arms, otherwise) => {
                let values = arms.iter().map(|(_, value)| value).chain([&**otherwise]);
                values.for_each(|value| self.find(value, is_negated, depth, found));
            }
            ExprKind::Product(factors) => {
                let sides: Vec<_> = factors.iter().map(|(_, factor)| self.sides(factor, depth)).collect();
                let open = sides.iter().filter(|it| it.above && it.below).count();
                let is_negative = sides.iter().filter(|it| !it.above).count() % 2 == 1;
                for ((divides, factor), own) in factors.iter().zip(sides) {
                    if open == 1 && own.above && own.below && !divides {
                        self.find(factor, is_negated != is_negative, depth, found);
                    } else {
                        add_reads(factor, found);
                    }
                }
            }
            ExprKind::Read(read) => match &model[read.member].kind {
                Kind::Formula(formula) if depth > 0 => {
                    if self.followed.insert((read.member, is_negated)) {
                        self.find(&formula.value, is_negated, depth - 1, found);
                    }
                }
                _ => found.push(read.member),
            },
            _ => add_reads(expr, found),
        }
    }

    /// Qualities are taken to be 0 or more, and a param to keep its sign unless its range says otherwise.
    fn sides(&mut self, expr: &Expr, depth: u32) -> Sides {
        match &expr.kind {
            ExprKind::Constant(value) => Sides::of(*value),
            ExprKind::Negate(inner) => self.sides(inner, depth).negated_if(true),
            ExprKind::Sum(terms) => terms
                .iter()
                .fold(Sides::NEITHER, |all, (subtracts, term)| all.or(self.sides(term, depth).negated_if(*subtracts))),
            ExprKind::Product(factors) => {
                factors.iter().fold(Sides::ABOVE, |all, (_, factor)| all.times(self.sides(factor, depth)))
            }
            ExprKind::If(arms, otherwise) => {
                let last = self.sides(otherwise, depth);
                arms.iter().fold(last, |all, (_, value)| all.or(self.sides(value, depth)))
            }
            ExprKind::Math(Math::Abs | Math::Sqrt | Math::Exp, _) | ExprKind::Draw(_) => Sides::ABOVE,
            ExprKind::Math(Math::Power, arguments) if !self.sides(&arguments[0], depth).below => Sides::ABOVE,
            ExprKind::Math(Math::Min | Math::Max, arguments) => {
                arguments.iter().fold(Sides::NEITHER, |all, argument| all.or(self.sides(argument, depth)))
            }
            ExprKind::Read(read) if depth > 0 => self.sides_of_member(read.member, depth - 1),
            _ => Sides::BOTH,
        }
    }

    fn sides_of_member(&mut self, id: MemberId, depth: u32) -> Sides {
        if let Some(&known) = self.known.get(&id) {
            return known;
        }
        // For a formula that reads its own other instances.
        self.known.insert(id, Sides::BOTH);
        let model = self.model;
        let sides = match &model[id].kind {
            Kind::Param(param) => {
                let ends = param.range.iter().flat_map(|range| [range.low, range.high]).map(Sides::of);
                ends.fold(self.sides(&param.value, depth).or(Sides::ABOVE), Sides::or)
            }
            Kind::Formula(formula) => self.sides(&formula.value, depth),
            Kind::Table(cells) => cells.iter().fold(Sides::NEITHER, |all, &cell| all.or(Sides::of(cell))),
            Kind::Quality(_) | Kind::Carried | Kind::Place(_) | Kind::Flow(_) => Sides::ABOVE,
            _ => Sides::BOTH,
        };
        self.known.insert(id, sides);
        sides
    }
}
