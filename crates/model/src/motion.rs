//! How each value changes between events.

use crate::*;
use std::cell::RefCell;
use std::collections::HashMap;

/// Deeper calls with moving arguments are not looked into.
const DEEPEST_CALL: u32 = 24;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Motion {
    /// As a polynomial in time, while no comparison flips; or [`Motion::SMOOTH`] or [`Motion::UNKNOWN`].
    pub degree: u8,
    /// Whether it compares moving values, and so may jump or kink with no event.
    pub compares: bool,
}

pub struct Motions<'a> {
    model: &'a Model,
    /// Of a formula: with arguments that do not move.
    members: Vec<Motion>,
    /// For each state, amount or quality that has rates, those rates.
    pub rates: HashMap<MemberId, Vec<RateOf<'a>>>,
    /// Of the sum of a member's rates.
    rate_motions: HashMap<MemberId, Motion>,
    /// For each member whose instances are states, the number of the first.
    pub first_state: HashMap<MemberId, u32>,
    pub states: u32,
    pub networks: Networks,
    /// For each family of networks, whether any rate or quality in it changes between events.
    moving_families: Vec<bool>,
    calls: RefCell<HashMap<(MemberId, Vec<u8>), Motion>>,
}

pub struct RateOf<'a> {
    pub rate: MemberId,
    pub value: &'a Expr,
    /// For each instance of the state, the instances of the rate. `None` if each has the one of its own number.
    pub instances: Option<Vec<Vec<u64>>>,
}

impl Motion {
    pub const SMOOTH: u8 = 3;
    /// It passes through an extern function.
    pub const UNKNOWN: u8 = 4;

    pub fn moves(self) -> bool {
        self.degree > 0
    }

    /// Whether it can change with no event.
    pub fn is_located(self) -> bool {
        self.moves() || self.compares
    }

    pub fn of_degree(degree: u8) -> Motion {
        Motion { degree, ..Motion::default() }
    }

    /// Of a sum, or of a choice between the two.
    pub fn with(self, other: Motion) -> Motion {
        Motion { degree: self.degree.max(other.degree), compares: self.compares || other.compares }
    }

    fn times(self, other: Motion) -> Motion {
        self.with(other).with(Motion::of_degree((self.degree + other.degree).min(Motion::SMOOTH)))
    }

    /// Of a function of it that is no polynomial.
    fn bent(self) -> Motion {
        if self.moves() { self.with(Motion::of_degree(Motion::SMOOTH)) } else { self }
    }

    /// Of a function of it that has pieces.
    pub fn kinked(self) -> Motion {
        Motion { compares: self.is_located(), ..self }
    }

    /// Of a function of it that only jumps.
    fn stepped(self) -> Motion {
        Motion { degree: 0, compares: self.is_located() }
    }

    fn integrated(self) -> Motion {
        Motion::of_degree((self.degree + 1).min(Motion::SMOOTH))
    }
}

impl<'a> Motions<'a> {
    pub fn of(model: &'a Model) -> Self {
        let networks = Networks::of(model);
        let mut motions = Motions {
            model,
            moving_families: vec![false; networks.families.len()],
            networks,
            members: vec![Motion::default(); model.members.len()],
            rates: HashMap::new(),
            rate_motions: HashMap::new(),
            first_state: HashMap::new(),
            states: 0,
            calls: RefCell::default(),
        };
        for (rate, member) in model.iter() {
            if let Kind::Rate(target, value) = &member.kind {
                let instances = instances_of_rate(model, rate, target);
                motions.rates.entry(target.member).or_default().push(RateOf { rate, value, instances });
            }
        }
        // Motions only grow. Sweeps go both ways, so that a chain written in either order takes few.
        let mut order: Vec<_> = model.iter().map(|(id, _)| id).collect();
        while order.iter().filter(|&&id| motions.grow(id)).count() > 0 {
            order.reverse();
        }
        for (id, member) in model.iter() {
            if motions.is_integrated(id) || motions.integrand(id).is_some() {
                motions.first_state.insert(id, motions.states);
                motions.states += member.instances();
            }
        }
        motions
    }

    pub fn member(&self, id: MemberId) -> Motion {
        self.members[id.0 as usize]
    }

    pub fn is_store(&self, id: MemberId) -> bool {
        matches!(self.model[id].kind, Kind::Place(_)) && self.networks.first(id).is_some()
    }

    /// Whether it is a store that only actions change. Its amount is kept as that of any plain place is.
    pub fn is_pile(&self, id: MemberId) -> bool {
        let is_alone = |family: usize| self.networks.families[family].len() == 1 && !self.moving_families[family];
        self.is_store(id) && self.networks.family(id).is_some_and(is_alone)
    }

    /// Whether the value of a member is a state of a solver, as it stands.
    pub fn is_integrated(&self, id: MemberId) -> bool {
        if self.networks.family(id).is_some() {
            self.is_store(id) && !self.is_pile(id)
        } else {
            self.rates.contains_key(&id)
        }
    }

    /// Whether a store, a flow or a quality lies in a network in which a rate or a quality changes between events.
    pub fn network_moves(&self, id: MemberId) -> bool {
        self.networks.family(id).is_some_and(|family| self.moving_families[family])
    }

    /// Of a value that a network works out, and that has that degree while nothing in the network moves.
    fn in_network(&self, id: MemberId, degree: u8) -> Motion {
        Motion::of_degree(if self.network_moves(id) { Motion::SMOOTH } else { degree })
    }

    /// Of what a flow wants, which is nothing while its belt stands.
    pub fn want(&self, id: MemberId, flow: &Flow) -> Motion {
        let speed = self.of_all(flow.speed()).stepped();
        self.of_all(self.model[id].gate.iter().chain(&flow.rate)).with(speed)
    }

    pub fn of_all<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Motion {
        self.all(exprs, &[], 0)
    }

    /// Whether a member makes its network move.
    fn stirs(&self, id: MemberId) -> bool {
        match &self.model[id].kind {
            Kind::Flow(flow) => {
                !self.networks.qualities(id).is_empty() || self.of_all(flow.demands().chain(flow.levels())).moves()
            }
            Kind::Place(place) => self.of_all(&place.capacity).moves(),
            _ => self.rates.contains_key(&id),
        }
    }

    /// Whether a value that a network works out changes between events.
    pub fn moves_in_network(&self, source: Source) -> bool {
        match source {
            Source::Overflow(id, _) if self.model.flow(id).is_some_and(|flow| flow.delay.is_some()) => true,
            Source::Member(id, _) | Source::Overflow(id, _) => self.network_moves(id),
            _ => false,
        }
    }

    /// Of what changes a state, before its bounds.
    pub fn rate(&self, state: MemberId) -> Motion {
        self.integrand(state)
            .map_or_else(|| self.rate_motions.get(&state).copied().unwrap_or_default(), |it| self.expr(it, &[]))
    }

    /// What a statistic adds up, if that moves. Such a statistic is a state.
    pub fn integrand(&self, id: MemberId) -> Option<&'a Expr> {
        match &self.model[id].kind {
            Kind::Statistic(Statistic::Integral | Statistic::Average | Statistic::OverStep, value) => {
                Some(value).filter(|value| self.expr(value, &[]).moves())
            }
            _ => None,
        }
    }

    /// What a peak, a trough or a delay line follows, if that moves.
    pub fn followed(&self, id: MemberId) -> Option<&'a Expr> {
        match &self.model[id].kind {
            Kind::Statistic(Statistic::Peak | Statistic::Trough, value) | Kind::DelayLine { value, .. } => {
                Some(value).filter(|value| self.expr(value, &[]).moves())
            }
            _ => None,
        }
    }

    /// Whether something stored changes between events.
    pub fn is_continuous(&self, leaf: Source) -> bool {
        match leaf {
            Source::Member(id, _) => self.member(id).is_located(),
            Source::Overflow(id, _) if self.networks.family(id).is_some() => self.moves_in_network(leaf),
            _ => matches!(leaf, Source::Time | Source::Overflow(..)),
        }
    }

    /// The expressions that give the rates of some instances of a state, each with the view of its own instance.
    pub fn rate_exprs(&self, state: MemberId, which: Instances, mut each: impl FnMut(&mut Reading<'a>, &'a Expr)) {
        let view = |member, number: Option<u32>| {
            number.map_or(Reading::of_all(self.model), |number| {
                Reading::sharing_folds(self.model, Instance { member, number })
            })
        };
        let number = if let Instances::One(number) = which { Some(number) } else { None };
        for RateOf { rate, value, instances } in self.rates.get(&state).into_iter().flatten() {
            let numbers = match (number, instances) {
                (Some(number), Some(lists)) => lists[number as usize].iter().map(|&it| Some(it as u32)).collect(),
                _ => vec![number],
            };
            for mut reading in numbers.into_iter().map(|number| view(*rate, number)) {
                self.model[*rate].gate.iter().chain([*value]).for_each(|expr| each(&mut reading, expr));
            }
        }
        let capacity = if let Kind::Place(place) = &self.model[state].kind { place.capacity.as_ref() } else { None };
        capacity.into_iter().chain(self.integrand(state)).for_each(|expr| each(&mut view(state, number), expr));
    }

    fn grow(&mut self, id: MemberId) -> bool {
        self.calls.get_mut().clear();
        let mut grew = false;
        if let Some(feeds) = self.rates.get(&id) {
            let exprs = feeds.iter().flat_map(|feed| self.model[feed.rate].gate.iter().chain([feed.value]));
            let motion = self.all(exprs, &[], 0);
            grew = self.rate_motions.insert(id, motion) != Some(motion);
        }
        if let Some(family) = self.networks.family(id).filter(|_| self.stirs(id)) {
            grew |= !std::mem::replace(&mut self.moving_families[family], true);
        }
        let motion = self.of_member(id).with(self.member(id));
        std::mem::replace(&mut self.members[id.0 as usize], motion) != motion || grew
    }

    fn of_member(&self, id: MemberId) -> Motion {
        let member = &self.model[id];
        let parent = member.parent.map(|parent| (parent, &self.model[parent].kind));
        match (&member.kind, parent) {
            (Kind::Flow(flow), _) if flow.is_free() => self.want(id, flow),
            _ if self.networks.family(id).is_some() => self.in_network(id, self.is_integrated(id).into()),
            _ if self.rates.contains_key(&id) => self.rate(id).integrated(),
            (Kind::Formula(Formula { value, .. }), _) => self.expr(value, &[]),
            (Kind::Place(Place { content: Content::Pool(size), .. }), _) => self.expr(size, &[]).kinked(),
            (Kind::Series(all), _) => {
                let degree = all.iter().map(|series| series.points.degree() as u8).max();
                Motion::of_degree(degree.unwrap_or(0).min(Motion::SMOOTH))
            }
            (Kind::Equation(..) | Kind::Conclusion(_), Some((_, Kind::Process(process)))) => {
                Motion::of_degree(process.degree.min(Motion::SMOOTH))
            }
            (Kind::Conclusion(default), Some((rules, _))) => self.expr(default, &[]).with(self.member(rules)),
            (Kind::Rules(rules), _) => {
                let conclusions = self.model.children(id).map(|(child, _)| self.member(child));
                let values = rules.iter().flat_map(|rule| rule.conclusions.iter().map(|(_, value)| value));
                let own = self.all(values.chain(rules.iter().map(|rule| &rule.condition)), &[], 0);
                conclusions.fold(own, Motion::with)
            }
            (Kind::Statistic(kind, value), _) => {
                let value = self.expr(value, &[]);
                // Each but an integral asks whether any time has passed, and may then read its value.
                let asks = Motion { degree: 0, compares: true };
                match kind {
                    Statistic::Integral => value.integrated(),
                    Statistic::Average | Statistic::OverStep => asks.with(Motion::of_degree(Motion::SMOOTH)),
                    Statistic::Peak | Statistic::Trough => asks.with(value.bent()),
                }
            }
            (Kind::DelayLine { value, .. }, _) if self.expr(value, &[]).moves() => Motion::of_degree(Motion::SMOOTH),
            _ => Motion::default(),
        }
    }

    /// `arguments` are the degrees of the first locals.
    pub fn expr(&self, expr: &Expr, arguments: &[u8]) -> Motion {
        self.within(expr, arguments, 0)
    }

    fn all<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>, arguments: &[u8], depth: u32) -> Motion {
        exprs.into_iter().fold(Motion::default(), |all, expr| all.with(self.within(expr, arguments, depth)))
    }

    fn within(&self, expr: &Expr, arguments: &[u8], depth: u32) -> Motion {
        let of = |part: &Expr| self.within(part, arguments, depth);
        let parts = || {
            let mut all = Motion::default();
            Node::Expr(expr).parts(&mut |part| {
                if let Node::Expr(part) = part {
                    all = all.with(of(part));
                }
            });
            all
        };
        match &expr.kind {
            ExprKind::Now | ExprKind::Elapsed => Motion::of_degree(1),
            ExprKind::Local(local) => Motion::of_degree(arguments.get(local.0 as usize).copied().unwrap_or(0)),
            ExprKind::Read(source) => self.member(source.member).with(parts().stepped()),
            ExprKind::Property(source, property) if self.networks.family(source.member).is_some() => {
                let flow = self.model.flow(source.member);
                let own = match property {
                    Property::Lack if flow.is_some_and(Flow::is_free) => Motion::default(),
                    Property::Content if flow.is_some_and(|flow| flow.delay.is_none()) => Motion::default(),
                    _ => self.in_network(source.member, (*property == Property::Content).into()),
                };
                own.with(parts().stepped())
            }
            ExprKind::Property(source, Property::Spill | Property::Lack) if self.rates.contains_key(&source.member) => {
                Motion { compares: true, ..self.rate(source.member) }
            }
            ExprKind::Call(source, given) => {
                let given: Vec<_> = given.iter().map(of).collect();
                let compares =
                    given.iter().any(|it| it.compares) || source.indices.iter().any(|it| of(it).is_located());
                self.call(source.member, given.iter().map(|it| it.degree).collect(), depth)
                    .with(Motion { degree: 0, compares })
            }
            ExprKind::Product(factors) => factors.iter().fold(Motion::default(), |all, (divides, factor)| {
                all.times(if *divides { of(factor).bent() } else { of(factor) })
            }),
            ExprKind::Math(Math::Power, both) if both[1].as_constant() == Some(2.0) => {
                let base = of(&both[0]);
                base.times(base)
            }
            ExprKind::Math(function, _) => match function.smoothness() {
                Smoothness::Kinked | Smoothness::Sawtooth => parts().kinked(),
                Smoothness::Stepped => parts().stepped(),
                Smoothness::Smooth | Smoothness::Root | Smoothness::Logarithm | Smoothness::Power => parts().bent(),
            },
            ExprKind::Date(_, moment) if matches!(moment.kind, ExprKind::Now) => Motion::default(),
            ExprKind::Date(..) | ExprKind::Compare(..) => parts().stepped(),
            ExprKind::Count(domain) => match &**domain {
                Domain::Range(..) => parts().stepped(),
                _ => parts(),
            },
            ExprKind::Fold(fold) => match fold.kind {
                FoldKind::Sum | FoldKind::Mean | FoldKind::Min | FoldKind::Max => {
                    parts().with(self.fold_compares(fold, of))
                }
                FoldKind::Sd | FoldKind::Quantile if parts().moves() => {
                    parts().with(Motion::of_degree(Motion::UNKNOWN))
                }
                FoldKind::Product => parts().bent().with(self.fold_compares(fold, of)),
                _ => parts().stepped(),
            },
            _ => parts(),
        }
    }

    /// Whether a fold compares moving values of itself: to find an extreme, or the end of its range.
    fn fold_compares(&self, fold: &Fold, of: impl Fn(&Expr) -> Motion) -> Motion {
        let ends = fold.binders.iter().any(|(_, domain)| matches!(domain, Domain::Range(_, last) if of(last).moves()));
        let picks = matches!(fold.kind, FoldKind::Min | FoldKind::Max) && of(&fold.value).moves();
        Motion { degree: 0, compares: ends || picks }
    }

    fn call(&self, id: MemberId, given: Vec<u8>, depth: u32) -> Motion {
        let argument = Motion::of_degree(given.iter().copied().max().unwrap_or(0));
        match &self.model[id].kind {
            Kind::Series(_) => match self.member(id).degree {
                0 => argument.stepped(),
                1 => argument.kinked(),
                _ => argument.bent().kinked(),
            },
            _ if !argument.moves() => self.member(id),
            Kind::Curve(all) => match all.iter().map(|curve| curve.degree()).max() {
                None | Some(0) => argument.stepped(),
                Some(1) => argument.kinked(),
                Some(_) => argument.bent().kinked(),
            },
            Kind::Formula(Formula { value, .. }) => {
                let (key, unseen) = ((id, given), argument.bent().kinked().with(self.member(id)));
                if let Some(&known) = self.calls.borrow().get(&key) {
                    return known;
                }
                // This stands while the formula is looked into, in case it calls itself.
                self.calls.borrow_mut().insert(key.clone(), unseen);
                let motion = if depth < DEEPEST_CALL { self.within(value, &key.1, depth + 1) } else { unseen };
                self.calls.borrow_mut().insert(key, motion);
                motion
            }
            _ => argument.bent().with(Motion::of_degree(Motion::UNKNOWN)),
        }
    }
}

fn instances_of_rate(model: &Model, rate: MemberId, target: &Ref) -> Option<Vec<Vec<u64>>> {
    let mut lists = vec![vec![]; model[target.member].instances() as usize];
    for instance in model.instances(rate) {
        if let Some(Instances::One(number)) = Reading::of(model, instance).instances(target) {
            lists[number as usize].push(u64::from(instance.number));
        }
    }
    Some(lists).filter(|lists| !lists.iter().zip(0..).all(|(list, number)| list[..] == [number]))
}
