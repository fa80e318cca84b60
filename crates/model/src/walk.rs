//! Walking over the expressions and actions of a member.

use crate::*;

/// A part of a member.
#[derive(Clone, Copy, Debug)]
pub enum Node<'a> {
    Member(&'a Member),
    Action(&'a Action),
    Line(&'a Line),
    Expr(&'a Expr),
}

impl<'a> Node<'a> {
    /// Visits this node and all within it, outer ones first. It does not follow references to other members.
    pub fn walk(self, visit: &mut impl FnMut(Node<'a>)) {
        visit(self);
        self.parts(&mut |part| part.walk(visit));
    }

    pub fn any(self, test: impl Fn(Node<'a>) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |node| found |= test(node));
        found
    }

    pub fn any_expr(self, test: impl Fn(&'a ExprKind) -> bool) -> bool {
        self.any(|node| matches!(node, Node::Expr(expr) if test(&expr.kind)))
    }

    /// Whether it reads the index of its member in that dim.
    pub fn reads_index(self, dim: usize) -> bool {
        self.any_expr(|kind| matches!(kind, ExprKind::Index(read) if *read == dim))
    }

    /// The nodes directly within this one.
    pub fn parts(self, visit: &mut dyn FnMut(Node<'a>)) {
        let mut parts = Parts(visit);
        match self {
            Node::Member(member) => parts.member(member),
            Node::Action(action) => parts.action(action),
            Node::Line(line) => parts.line(line),
            Node::Expr(expr) => parts.expr(expr),
        }
    }
}

impl Action {
    /// The blocks directly within it.
    pub fn blocks(&self) -> Vec<&Block> {
        match &self.kind {
            ActionKind::If(arms, otherwise) => arms.iter().map(|(_, block)| block).chain([otherwise]).collect(),
            ActionKind::For(_, _, block) | ActionKind::While(_, block) | ActionKind::Block(block) => vec![block],
            ActionKind::Claim(claim) => claim.give_up.iter().map(|give_up| &give_up.otherwise).collect(),
            ActionKind::Delay(delay) => delay.interrupted.iter().collect(),
            _ => vec![],
        }
    }

    pub fn blocks_mut(&mut self) -> Vec<&mut Block> {
        match &mut self.kind {
            ActionKind::If(arms, otherwise) => arms.iter_mut().map(|(_, block)| block).chain([otherwise]).collect(),
            ActionKind::For(_, _, block) | ActionKind::While(_, block) | ActionKind::Block(block) => vec![block],
            ActionKind::Claim(claim) => claim.give_up.iter_mut().map(|give_up| &mut give_up.otherwise).collect(),
            ActionKind::Delay(delay) => delay.interrupted.iter_mut().collect(),
            _ => vec![],
        }
    }
}

impl Model {
    /// Whether replications can differ.
    pub fn is_random(&self) -> bool {
        let resampled = |series: &Series| matches!(series.beyond, Beyond::ResampleYears { .. });
        self.members.iter().any(|member| {
            matches!(&member.kind, Kind::Series(all) if all.iter().any(resampled))
                || Node::Member(member).any_expr(|kind| matches!(kind, ExprKind::Draw(_)))
        })
    }
}

struct Parts<'a, 'v>(&'v mut dyn FnMut(Node<'a>));

impl<'a> Parts<'a, '_> {
    fn each(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        exprs.into_iter().for_each(|expr| self.0(Node::Expr(expr)));
    }

    fn block(&mut self, block: &'a Block) {
        block.iter().for_each(|action| self.0(Node::Action(action)));
    }

    fn place(&mut self, place: &'a PlaceRef) {
        match place {
            PlaceRef::Member(place) => self.each(&place.indices),
            PlaceRef::Attribute(owner, _) => self.each([&**owner]),
        }
    }

    fn domain(&mut self, domain: &'a Domain) {
        match domain {
            Domain::Range(first, last) => self.each([first, last]),
            Domain::Place(place) => self.place(place),
            Domain::Batch(_) => {}
        }
    }

    fn claim(&mut self, Claim { lines, priority, give_up }: &'a Claim) {
        lines.iter().for_each(|line| self.0(Node::Line(line)));
        self.each(priority);
        if let Some(GiveUp { within, until, otherwise }) = give_up.as_deref() {
            self.each(within.iter().chain(until));
            self.block(otherwise);
        }
    }

    fn interval(&mut self, interval: &'a Interval) {
        if let Interval::Time(time) = interval {
            self.each([time]);
        }
    }

    fn rules(&mut self, rules: &'a [Rule]) {
        for rule in rules {
            self.each([&rule.condition].into_iter().chain(rule.conclusions.iter().map(|(_, value)| value)));
        }
    }

    fn member(&mut self, member: &'a Member) {
        self.each(&member.gate);
        match &member.kind {
            Kind::Param(Param { value, .. })
            | Kind::Variable(Variable { initial: value })
            | Kind::Formula(Formula { value, .. })
            | Kind::Invariant(value)
            | Kind::Statistic(_, value)
            | Kind::History(value, _)
            | Kind::Conclusion(value) => self.each([value]),
            Kind::Place(place) => {
                match &place.content {
                    Content::Amount(value) | Content::Pool(value) => self.each([value]),
                    Content::Entities(_, stocks) => self.each(stocks.iter().flat_map(|s| [&s.count, &s.make])),
                }
                self.each(&place.capacity);
            }
            Kind::Quality(quality) => self.each([&quality.initial]),
            Kind::Flow(flow) => {
                self.each(flow.ends().flat_map(|end| &end.indices));
                self.each(flow.demands().chain(flow.levels()).chain(flow.qualities()));
            }
            Kind::Transition(transition) => {
                self.each(&transition.servers);
                self.claim(&transition.opening);

                self.block(&transition.body);
            }
            Kind::Timer(timer) => {
                match &timer.timing {
                    Timing::At(time) => self.each([time]),
                    Timing::Every(interval) | Timing::Period { every: interval, .. } => self.interval(interval),
                }
                self.block(&timer.body);
            }
            Kind::Handler(handler) => {
                self.each([&handler.condition]);
                self.block(&handler.body);
            }
            Kind::Rate(target, value) => self.each(target.indices.iter().chain([value])),
            Kind::Signal(signal) => self.block(&signal.body),
            Kind::Connection(link) => self.each(link.from.indices.iter().chain(&link.to.indices).chain(&link.after)),
            Kind::DelayLine { value, by, before } => self.each([value, by].into_iter().chain(before)),
            Kind::Process(process) => {
                self.interval(&process.step);
                self.each(&process.condition);
                if let Executor::Rules(rules) = &process.executor {
                    self.rules(rules);
                }
                self.block(&process.after_step);
            }
            Kind::Equation(value, init) => self.each([value].into_iter().chain(init)),
            Kind::Rules(rules) => self.rules(rules),
            Kind::Step(step) => {
                self.block(&step.entry);
                self.block(&step.exit);
            }
            Kind::Move(step) => {
                self.each(step.from.iter().chain(&step.to).chain(&step.on).flat_map(|r| &r.indices));
                self.each(step.after.iter().chain(&step.condition));
                self.block(&step.body);
            }
            Kind::Object | Kind::Extern(_) | Kind::Table(_) | Kind::Series(_) | Kind::Curve(_) => {}
            Kind::Subset(subset) => self.each(subset.filter.iter().chain([&subset.value])),
            Kind::Observation(_) | Kind::Field | Kind::Choice(_) | Kind::Scenario | Kind::Carried => {}
        }
    }

    fn line(&mut self, line: &'a Line) {
        match &line.kind {
            LineKind::When(condition) => self.each([condition]),
            LineKind::Amount(portion) => {
                let Portion { amount, from, hold: _, preempt } = &**portion;
                self.each([amount].into_iter().chain(from.iter().flat_map(|place| &place.indices)).chain(preempt));
            }
            LineKind::Entities(selection) => {
                let Selection {
                    local: _,
                    candidate: _,
                    batch,
                    from,
                    hold: _,
                    filter,
                    order,
                    after,
                    at_random,
                    preempt,
                } = &**selection;
                if let Some((least, most)) = batch {
                    self.each([least].into_iter().chain(most));
                }
                from.iter().for_each(|place| self.place(place));
                self.each(filter.iter().chain(order).chain(after).chain(at_random).chain(preempt));
            }
        }
    }

    fn action(&mut self, action: &'a Action) {
        match &action.kind {
            ActionKind::Assign(target, _, value) => {
                match target {
                    Target::Member(target) => self.each(&target.indices),
                    Target::Attribute(owner, _) => self.each([owner]),
                    Target::Local(_) => {}
                }
                self.each([value]);
            }
            ActionKind::Let(_, value) => self.each([value]),
            ActionKind::If(arms, otherwise) => {
                for (condition, block) in arms {
                    self.each([condition]);
                    self.block(block);
                }
                self.block(otherwise);
            }
            ActionKind::For(_, domain, block) => {
                self.domain(domain);
                self.block(block);
            }
            ActionKind::While(condition, block) => {
                self.each([condition]);
                self.block(block);
            }
            ActionKind::Block(block) => self.block(block),
            ActionKind::Put(value, place) => {
                self.each([value]);
                self.place(place);
            }
            ActionKind::Observe { observation, values, key } => {
                self.each(observation.indices.iter().chain(values).chain(key));
            }
            ActionKind::Emit(signal, arguments) => self.each(signal.indices.iter().chain(arguments)),
            ActionKind::Send { signal, arguments, after } => {
                self.each(signal.indices.iter().chain(arguments).chain(after));
            }
            ActionKind::Note(pieces) => self.each(pieces.iter().filter_map(|piece| match piece {
                Piece::Value(value, _) => Some(value),
                Piece::Text(_) => None,
            })),
            ActionKind::Claim(claim) => self.claim(claim),
            ActionKind::Release(Release::Place(place, amount)) => self.each(place.indices.iter().chain(amount)),
            ActionKind::Release(Release::Entity(_)) => {}
            ActionKind::Delay(Delay { length, speed, only_while, until, interrupted }) => {
                self.each([length].into_iter().chain(speed).chain(only_while).chain(until));
                interrupted.iter().for_each(|block| self.block(block));
            }
            ActionKind::Switch(choice, option) => self.each(choice.indices.iter().chain([option])),
            ActionKind::Enable(flag, _) => self.each(&flag.indices),
            ActionKind::Goto(steps) => self.each(steps.iter().flat_map(|step| &step.indices)),
            ActionKind::Decide(decide) => {
                self.each(decide.choice.indices.iter().chain(&decide.objective.indices));
                self.each([&decide.over, &decide.samples]);
            }
            ActionKind::Replay(replay) => {
                self.each(replay.target.indices.iter().chain([&replay.value]));
                self.each(replay.stamps.iter().map(|(_, stamp)| stamp));
            }
            ActionKind::Halt | ActionKind::Exit => {}
        }
    }

    fn expr(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::Constant(_) | ExprKind::Index(_) | ExprKind::Local(_) => {}
            ExprKind::Now | ExprKind::Elapsed | ExprKind::Dt => {}
            ExprKind::Read(source) | ExprKind::Property(source, _) => self.each(&source.indices),
            ExprKind::Call(source, arguments) => self.each(source.indices.iter().chain(arguments)),
            ExprKind::Observed(source, _, share) => self.each(source.indices.iter().chain(share.as_deref())),
            ExprKind::Prev(source, back) => self.each(source.indices.iter().chain([&**back])),
            ExprKind::Field(inner, _)
            | ExprKind::Item(_, inner)
            | ExprKind::Negate(inner)
            | ExprKind::Not(inner)
            | ExprKind::Date(_, inner)
            | ExprKind::Copy(inner) => self.each([&**inner]),
            ExprKind::Element(offset, values) => self.each([&**offset].into_iter().chain(values)),
            ExprKind::Count(domain) => self.domain(domain),
            ExprKind::Sum(terms) | ExprKind::Product(terms) => self.each(terms.iter().map(|(_, term)| term)),
            ExprKind::And(parts) | ExprKind::Or(parts) | ExprKind::Math(_, parts) => self.each(parts),
            ExprKind::Compare(_, left, right) => self.each([&**left, &**right]),
            ExprKind::If(arms, otherwise) => self.each(arms.iter().flat_map(|(c, v)| [c, v]).chain([&**otherwise])),
            ExprKind::Fold(fold) => {
                fold.binders.iter().for_each(|(_, domain)| self.domain(domain));
                self.each(fold.filter.iter().chain([&fold.value]).chain(&fold.share));
            }
            ExprKind::Draw(draw) => match &draw.from {
                Lottery::Distribution { arguments, min, max, .. } => self.each(arguments.iter().chain(min).chain(max)),
                Lottery::Pick { binder, options } => {
                    binder.iter().for_each(|(_, domain)| self.domain(domain));
                    self.each(options.iter().flat_map(|(value, weight)| [value, weight]));
                }
                Lottery::Empirical(_) => {}
                Lottery::Stretch { first, count, .. } => self.each([first, count]),
                Lottery::Among { binder: (_, domain), filter, value } => {
                    self.domain(domain);
                    self.each(filter.iter().chain([value]));
                }
            },
            ExprKind::Parcel(amount, qualities) => self.each([&**amount].into_iter().chain(qualities)),
            ExprKind::Make(make) => self.each(make.attributes.iter().chain(&make.born).map(|(_, value)| value)),
        }
    }
}
