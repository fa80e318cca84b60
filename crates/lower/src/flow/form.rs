//! Which formulas could hide a pulse between the samples of a step, and which states are divided by or stand under a root.
//!
//! A polynomial of a low order in the states and in time hides nothing. Nor does a root of a linear term or a division
//! by one, whose tails reach so far that the control of the error sees them. All else gets bounds over each step.

use situa_engine::flow::Law;
use situa_model::*;
use std::collections::{HashMap, HashSet};

/// The lowest order that may hide a pulse.
const SHARP: u8 = 9;
/// What a root of a linear term counts as, and what a division by one adds.
const ROOT: u8 = 2;
/// Deeper calls are not looked into.
const DEEPEST_CALL: u32 = 24;
/// A value that vanishes with more states than this is taken not to vanish with the others.
const MOST_ZEROS: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Form {
    /// As a polynomial in all that moves.
    order: u8,
    /// Whether it may hide a pulse, or compares something that may.
    pub pulses: bool,
    /// Whether something in it is divided by a moving value.
    pub divides: bool,
    /// Whether anything but states makes it move.
    is_timed: bool,
    /// The states with which it goes to 0, in order.
    zeros: Vec<MemberId>,
}

pub struct Forms<'m, 'a> {
    model: &'a Model,
    motions: &'m Motions<'a>,
    members: Vec<Form>,
    /// Of the sum of each member's rates.
    rates: Vec<Form>,
    calls: HashMap<(MemberId, Vec<Form>), Form>,
    /// The states with which some divisor goes to 0.
    pub divisors: HashSet<MemberId>,
    /// The same for what a root is taken of.
    pub radicands: HashSet<MemberId>,
}

impl Form {
    fn of_order(order: u8) -> Form {
        Form { order: order.min(SHARP), pulses: order >= SHARP, ..Form::default() }
    }

    /// Whether it is a linear function of what moves, for as long as no comparison flips.
    pub fn is_linear(&self) -> bool {
        self.order == 1 && !self.pulses
    }

    /// Of a value that moves, and is no state.
    fn timed(order: u8) -> Form {
        Form { is_timed: order > 0, ..Form::of_order(order) }
    }

    /// Of a rate.
    pub fn law(&self) -> Law {
        match (self.is_timed, self.order) {
            (true, _) => Law::Timed,
            (false, ..=1) => Law::Linear,
            (false, _) => Law::Autonomous,
        }
    }

    /// Of a choice between the two.
    pub fn with(mut self, other: &Form) -> Form {
        for zero in &other.zeros {
            if let (Err(at), ..MOST_ZEROS) = (self.zeros.binary_search(zero), self.zeros.len()) {
                self.zeros.insert(at, *zero);
            }
        }
        let order = self.order.max(other.order);
        self.is_timed |= other.is_timed;
        Form { order, pulses: self.pulses || other.pulses, divides: self.divides || other.divides, ..self }
    }

    /// Of a function of it of that order, if it moves.
    fn raised(self, order: u8) -> Form {
        if self.order == 0 { self } else { self.with(&Form::of_order(order)) }
    }

    fn rooted(self) -> Form {
        let order = if self.order == 1 { ROOT } else { SHARP };
        self.raised(order)
    }

    fn without_zeros(self) -> Form {
        Form { zeros: vec![], ..self }
    }

    /// Of a function of it that only jumps.
    fn stepped(self) -> Form {
        Form { order: 0, is_timed: false, ..self.without_zeros() }
    }
}

impl<'m, 'a> Forms<'m, 'a> {
    pub fn of(model: &'a Model, motions: &'m Motions<'a>) -> Self {
        let none = vec![Form::default(); model.members.len()];
        let mut forms = Forms {
            model,
            motions,
            members: none.clone(),
            rates: none,
            calls: HashMap::new(),
            divisors: HashSet::new(),
            radicands: HashSet::new(),
        };
        // Forms only grow. Sweeps go both ways, so that a chain written in either order takes few.
        let mut order: Vec<_> = model.iter().map(|(id, _)| id).filter(|&id| motions.member(id).is_located()).collect();
        while order.iter().filter(|&&id| forms.grow(id)).count() > 0 {
            order.reverse();
        }
        forms
    }

    /// Of the value of a member.
    pub fn member(&self, id: MemberId) -> &Form {
        &self.members[id.0 as usize]
    }

    pub fn rate(&self, state: MemberId) -> &Form {
        &self.rates[state.0 as usize]
    }

    /// Of all that is written in a member.
    pub fn text(&mut self, id: MemberId) -> Form {
        self.parts(Node::Member(&self.model[id]), &[], 0)
    }

    fn grow(&mut self, id: MemberId) -> bool {
        self.calls.clear();
        let feeds = self.motions.rates.get(&id).into_iter().flatten().map(|feed| feed.rate);
        let texts = feeds.chain(self.motions.integrand(id).map(|_| id));
        let rate = texts.fold(self.rate(id).clone(), |all, text| all.with(&self.text(text)));
        let value = self.member(id).clone().with(&self.of_member(id));
        let has_grown = rate != *self.rate(id) || value != *self.member(id);
        self.rates[id.0 as usize] = rate;
        self.members[id.0 as usize] = value;
        has_grown
    }

    fn of_member(&mut self, id: MemberId) -> Form {
        let member = &self.model[id];
        let degree = self.motions.member(id).degree;
        let parent = member.parent.filter(|&parent| matches!(self.model[parent].kind, Kind::Rules(_)));
        match (&member.kind, parent) {
            (Kind::Flow(flow), _) if flow.is_free() => self.text(id),
            // The solver follows all that a network works out.
            _ if self.motions.networks.family(id).is_some() => Form::timed(1),
            // No control of the error keeps the steps along a parabola short.
            _ if self.motions.rates.contains_key(&id) => {
                Form { zeros: vec![id], ..Form::of_order(1 + u8::from(degree == 2)) }
            }
            (Kind::Formula(_) | Kind::Place(_), _) => self.text(id),
            (Kind::Conclusion(_), Some(rules)) => self.text(id).with(self.member(rules)),
            (Kind::Rules(_), _) => self.text(id),
            (Kind::Statistic(Statistic::Peak | Statistic::Trough, _), _) => {
                Form { is_timed: true, ..self.text(id).without_zeros() }
            }
            (Kind::Statistic(Statistic::Integral, _), _) if self.motions.integrand(id).is_some() => Form::of_order(1),
            (Kind::Statistic(..), _) => Form::timed(1),
            // What comes out may be much quicker than anything that moves by then.
            (Kind::DelayLine { .. }, _) => Form { pulses: true, ..Form::timed(1) },
            _ => Form::timed(degree),
        }
    }

    fn parts(&mut self, node: Node<'a>, arguments: &[Form], depth: u32) -> Form {
        let mut all = Form::default();
        node.parts(&mut |part| {
            let form = match part {
                Node::Expr(expr) => self.expr(expr, arguments, depth),
                _ => self.parts(part, arguments, depth),
            };
            all = std::mem::take(&mut all).with(&form);
        });
        all
    }

    /// `arguments` are the forms of the first locals.
    fn expr(&mut self, expr: &'a Expr, arguments: &[Form], depth: u32) -> Form {
        match &expr.kind {
            ExprKind::Now | ExprKind::Elapsed => return Form::timed(1),
            ExprKind::Local(local) => return arguments.get(local.0 as usize).cloned().unwrap_or_default(),
            ExprKind::Product(factors) => {
                return factors.iter().fold(Form::default(), |all, (divides, factor)| {
                    let factor = self.expr(factor, arguments, depth);
                    let factor = if *divides { self.reciprocal(factor) } else { factor };
                    let order = all.order + factor.order;
                    all.with(&factor).raised(order)
                });
            }
            ExprKind::Call(source, given) => {
                let given = given.iter().map(|argument| self.expr(argument, arguments, depth)).collect();
                let indices = source.indices.iter().map(|index| self.expr(index, arguments, depth).stepped());
                return indices.fold(Form::default(), |all, index| all.with(&index)).with(&self.call(
                    source.member,
                    given,
                    depth,
                ));
            }
            _ => {}
        }
        let parts = self.parts(Node::Expr(expr), arguments, depth);
        match &expr.kind {
            ExprKind::Read(source) => parts.stepped().with(self.member(source.member)),
            ExprKind::Property(source, _) if self.motions.networks.family(source.member).is_some() => {
                parts.stepped().with(&Form::timed(1))
            }
            ExprKind::Property(source, Property::Spill | Property::Lack) => {
                parts.stepped().with(self.rate(source.member)).without_zeros()
            }
            ExprKind::Count(domain) => match &**domain {
                Domain::Place(PlaceRef::Member(place)) => parts.stepped().with(self.member(place.member)),
                _ => parts.stepped(),
            },
            // Only amounts are sure not to make up for each other.
            ExprKind::Sum(_) => {
                let is_amount = |zero: &MemberId| matches!(self.model[*zero].kind, Kind::Place(_));
                Form { zeros: parts.zeros.iter().copied().filter(is_amount).collect(), ..parts }
            }
            ExprKind::Math(function, given) => self.math(*function, given, parts),
            ExprKind::Fold(fold) if fold.kind == FoldKind::Product => parts.raised(SHARP),
            ExprKind::Compare(..) | ExprKind::Date(..) => parts.stepped(),
            _ => parts,
        }
    }

    fn reciprocal(&mut self, divisor: Form) -> Form {
        self.divisors.extend(&divisor.zeros);
        Form { divides: divisor.divides || divisor.order > 0, ..divisor.rooted().without_zeros() }
    }

    fn math(&mut self, function: Math, given: &[Expr], parts: Form) -> Form {
        use Smoothness::*;
        let smoothness = function.smoothness();
        let exponent = given.get(1).and_then(Expr::as_constant);
        if smoothness == Root || smoothness == Power && exponent.is_none_or(|exponent| exponent < 1.0) {
            self.radicands.extend(&parts.zeros);
        }
        match (smoothness, exponent) {
            (Kinked, _) => parts,
            (Sawtooth, _) => parts.without_zeros(),
            (Stepped, _) => parts.stepped(),
            (Root, _) => parts.rooted(),
            (Logarithm, _) => parts.rooted().without_zeros(),
            (Power, Some(exponent)) => {
                let order = exponent.abs().ceil() * f64::from(parts.order);
                let base = if exponent.fract() == 0.0 { parts } else { parts.rooted() };
                let power = base.raised(order as u8);
                if exponent < 0.0 { self.reciprocal(power) } else { power }
            }
            (Power, None) => parts.raised(SHARP),
            (Smooth, _) => parts.raised(SHARP).without_zeros(),
        }
    }

    fn call(&mut self, id: MemberId, given: Vec<Form>, depth: u32) -> Form {
        let all = given.iter().fold(Form::default(), Form::with);
        match &self.model[id].kind {
            _ if all.order == 0 => all.with(self.member(id)),
            Kind::Series(_) => match self.motions.member(id).degree {
                0 => all.stepped(),
                degree => all.clone().raised(degree * all.order),
            },
            Kind::Curve(curves) => match curves.iter().map(|curve| curve.degree() as u8).max() {
                None | Some(0) => all.stepped(),
                Some(degree) => all.clone().raised(degree * all.order),
            },
            Kind::Formula(Formula { value, .. }) => {
                let key = (id, given);
                if let Some(known) = self.calls.get(&key) {
                    return known.clone();
                }
                // This stands while the formula is looked into, in case it calls itself.
                let unseen = Form { is_timed: true, ..all.clone().raised(SHARP) };
                self.calls.insert(key.clone(), unseen.clone());
                let form = if depth < DEEPEST_CALL {
                    self.expr(value, &key.1, depth + 1).with(&all.stepped())
                } else {
                    unseen
                };
                self.calls.insert(key, form.clone());
                form
            }
            _ => all.without_zeros(),
        }
    }
}
