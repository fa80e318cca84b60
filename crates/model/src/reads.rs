//! Who reads what, instance by instance.

use crate::*;

/// A longer range, such as the rows of a log, is followed turn by turn only where that can tell something.
const LONG_RANGE: f64 = 1000.0;
/// See [`Reading::sharing_folds`].
const SHARED_RANGE: f64 = 64.0;

/// Something that an expression reads directly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Source {
    /// The value of a member, the content of a place, the observations of an observation or a history.
    Member(MemberId, Instances),
    /// The firings of a transition that are under way, or how much firings hold of a place.
    Running(MemberId, Instances),
    /// Those who wait to hold some of a place.
    Waiting(MemberId, Instances),
    Done(MemberId, Instances),
    /// `spill`, `lack`, `content` or `settled`.
    Overflow(MemberId, Instances),
    /// An attribute of any entity of a kind.
    Attribute(EntityId, usize),
    /// `now` or `elapsed`.
    Time,
    /// A part of today's date, by its position in [`DatePart::ALL`].
    Date(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Instances {
    One(u32),
    /// The index is known only at run time.
    Any,
}

/// An instance's view of its expressions: what is known of them before the run.
pub struct Reading<'a> {
    model: &'a Model,
    indices: Vec<f64>,
    locals: Vec<(LocalId, f64)>,
    /// How many more turns of folds are followed one by one, before their indices count as unknown.
    turns: f64,
    /// The dims in which the member has many instances, if the long folds that these share are not followed.
    sharing: Vec<usize>,
    known: &'a dyn Fn(Instance) -> Option<f64>,
    looks_into_formulas: bool,
}

impl<'a> Reading<'a> {
    pub fn of(model: &'a Model, instance: Instance) -> Self {
        let member = &model[instance.member];
        let turns = 4e6 / f64::from(member.instances().max(1)) + 16.0;
        Reading { indices: member.indices(instance.number), turns, ..Reading::of_all(model) }
    }

    /// As [`Reading::of`], but a long fold that is the same for other instances, such as a mean of them all, reads any
    /// instance. Following it in each would take the square of their number.
    pub fn sharing_folds(model: &'a Model, instance: Instance) -> Self {
        let dims = model[instance.member].dims.iter().enumerate();
        let sharing = dims.filter(|(_, dim)| f64::from(dim.len) > SHARED_RANGE).map(|(at, _)| at).collect();
        Reading { sharing, ..Reading::of(model, instance) }
    }

    /// The view that holds for all instances of a member.
    pub fn of_all(model: &'a Model) -> Self {
        Reading {
            model,
            indices: vec![],
            locals: vec![],
            turns: 0.0,
            sharing: vec![],
            known: &|_| None,
            looks_into_formulas: false,
        }
    }

    /// The same view, for a caller who knows the values of some members besides tables.
    pub fn knowing(self, known: &'a dyn Fn(Instance) -> Option<f64>) -> Self {
        Reading { known, ..self }
    }

    /// The same view, which for that many turns looks into formulas with indices or arguments. None may read itself.
    pub fn looking_into_formulas(self, turns: f64) -> Self {
        Reading { looks_into_formulas: true, turns, ..self }
    }

    /// The value of an expression of indices, constants and tables.
    pub fn value(&self, expr: &Expr) -> Option<f64> {
        let Reading { model, indices, locals, known, .. } = self;
        Evaluator { model, indices, locals, given: *known, memory: None }.value(expr).ok()
    }

    /// The instances that a reference can mean; `None` if it is out of range.
    pub fn instances(&self, source: &Ref) -> Option<Instances> {
        let mut number = Some(0);
        for (index, dim) in source.indices.iter().zip(&self.model[source.member].dims) {
            let offset = match self.value(index) {
                Some(index) => Some(dim.offset(index)?),
                None => None,
            };
            number = number.zip(offset).map(|(number, offset)| number * dim.len + offset);
        }
        Some(number.map_or(Instances::Any, Instances::One))
    }

    /// Reports what an expression reads directly, leaving out the branches that this instance never takes.
    /// A formula is reported as a member, and not looked into.
    pub fn sources(&mut self, expr: &Expr, found: &mut dyn FnMut(Source)) {
        match &expr.kind {
            ExprKind::Now | ExprKind::Elapsed => found(Source::Time),
            ExprKind::Date(part, moment) if matches!(moment.kind, ExprKind::Now) => {
                return found(Source::Date(*part as u8));
            }
            ExprKind::Observed(source, ..) if let Kind::Subset(subset) = &self.model[source.member].kind => {
                self.report(
                    &Ref { member: self.model.observation_of(source.member), ..source.clone() },
                    Source::Member,
                    found,
                );
                subset
                    .filter
                    .iter()
                    .chain([&subset.value])
                    .for_each(|part| Reading::of_all(self.model).sources(part, found));
            }
            ExprKind::Read(source) if self.look_into(source, &[], found) => {}
            ExprKind::Call(source, arguments) if self.look_into(source, arguments, found) => {}
            ExprKind::Read(source)
            | ExprKind::Call(source, _)
            | ExprKind::Observed(source, ..)
            | ExprKind::Prev(source, _) => self.report(source, Source::Member, found),
            ExprKind::Property(source, Property::Running | Property::Busy) => {
                self.report(source, Source::Running, found)
            }
            ExprKind::Property(source, Property::Waiting) => self.report(source, Source::Waiting, found),
            ExprKind::Property(source, Property::Done) => self.report(source, Source::Done, found),
            ExprKind::Property(source, Property::Spill | Property::Lack | Property::Content | Property::Settled) => {
                self.report(source, Source::Overflow, found)
            }
            ExprKind::Field(owner, Field::Attribute(attribute)) => Self::attribute(owner, *attribute, found),
            ExprKind::Count(domain) => return self.domain(domain, found),
            ExprKind::And(parts) | ExprKind::Or(parts) => {
                let decisive = f64::from(u8::from(matches!(expr.kind, ExprKind::Or(_))));
                let reached = parts.iter().position(|part| self.value(part) == Some(decisive));
                return parts[..reached.unwrap_or(parts.len())].iter().for_each(|part| self.sources(part, found));
            }
            ExprKind::If(arms, otherwise) => {
                for (test, value) in arms {
                    match self.value(test) {
                        Some(0.0) => continue,
                        Some(_) => return self.sources(value, found),
                        None => [test, value].into_iter().for_each(|part| self.sources(part, found)),
                    }
                }
                return self.sources(otherwise, found);
            }
            ExprKind::Fold(fold) => {
                fold.share.iter().for_each(|share| self.sources(share, found));
                return self.fold(fold, 0, found);
            }
            _ => {}
        }
        Node::Expr(expr).parts(&mut |part| {
            if let Node::Expr(part) = part {
                self.sources(part, found);
            }
        });
    }

    /// Reports what one turn of the first `loops` of a fold reads. Their variables have these values, if any are given.
    pub fn turn(&mut self, fold: &Fold, loops: usize, values: &[f64], found: &mut dyn FnMut(Source)) {
        let before = self.locals.len();
        self.locals.extend(fold.binders.iter().zip(values).map(|((local, _), &value)| (*local, value)));
        self.fold(fold, loops, found);
        self.locals.truncate(before);
    }

    /// Reports a place, and what its indices read.
    pub fn place(&mut self, place: &PlaceRef, found: &mut dyn FnMut(Source)) {
        match place {
            PlaceRef::Member(source) => {
                self.report(source, Source::Member, found);
                source.indices.iter().for_each(|index| self.sources(index, found));
            }
            PlaceRef::Attribute(owner, attribute) => {
                Self::attribute(owner, *attribute, found);
                self.sources(owner, found);
            }
        }
    }

    /// Gives whether it has reported what a formula reads, in place of the formula.
    fn look_into(&mut self, source: &Ref, arguments: &[Expr], found: &mut dyn FnMut(Source)) -> bool {
        let member = &self.model[source.member];
        let may = self.looks_into_formulas && self.turns >= 1.0 && (member.instances() > 1 || !arguments.is_empty());
        let (true, Kind::Formula(formula)) = (may, &member.kind) else { return false };
        let Some(Instances::One(number)) = self.instances(source) else { return false };
        let locals =
            (0..).map(LocalId).zip(arguments).filter_map(|(local, it)| Some((local, self.value(it)?))).collect();
        // The dimensions that share a fold are the reader's, and the formula has its own.
        let (indices, sharing) = (member.indices(number), vec![]);
        let mut inner = Reading { indices, locals, sharing, turns: self.turns - 1.0, ..*self };
        inner.sources(&formula.value, found);
        self.turns = inner.turns;
        true
    }

    fn report(&self, source: &Ref, kind: fn(MemberId, Instances) -> Source, found: &mut dyn FnMut(Source)) {
        if let Some(instances) = self.instances(source) {
            found(kind(source.member, instances));
        }
    }

    fn attribute(owner: &Expr, attribute: usize, found: &mut dyn FnMut(Source)) {
        if let Type::Entity(entity) = owner.ty {
            found(Source::Attribute(entity, attribute));
        }
    }

    fn domain(&mut self, domain: &Domain, found: &mut dyn FnMut(Source)) {
        match domain {
            Domain::Range(first, last) => [first, last].into_iter().for_each(|end| self.sources(end, found)),
            Domain::Place(place) => self.place(place, found),
            Domain::Batch(_) => {}
        }
    }

    /// Whether the turns of a fold may differ in what they read, other than tables.
    fn reads_instances(&self, fold: &Fold) -> bool {
        let differs =
            |source: &Ref| !source.indices.is_empty() && !matches!(self.model[source.member].kind, Kind::Table(_));
        fold.binders.iter().any(|(_, domain)| !matches!(domain, Domain::Range(..)))
            || fold.filter.iter().chain([&fold.value]).any(|part| {
                Node::Expr(part).any_expr(|kind| match kind {
                    ExprKind::Read(source)
                    | ExprKind::Call(source, _)
                    | ExprKind::Property(source, _)
                    | ExprKind::Observed(source, ..)
                    | ExprKind::Prev(source, _) => differs(source),
                    ExprKind::Count(_) | ExprKind::Fold(_) => true,
                    _ => false,
                })
            })
    }

    fn is_shared(&self, fold: &Fold) -> bool {
        let ends = || {
            fold.binders.iter().flat_map(|(_, domain)| match domain {
                Domain::Range(first, last) => vec![first, last],
                _ => vec![],
            })
        };
        let parts = || fold.filter.iter().chain([&fold.value]).chain(ends()).map(Node::Expr);
        self.locals.is_empty() && self.sharing.iter().any(|&dim| !parts().any(|part| part.reads_index(dim)))
    }

    fn fold(&mut self, fold: &Fold, depth: usize, found: &mut dyn FnMut(Source)) {
        let Some((local, domain)) = fold.binders.get(depth) else {
            if fold.filter.as_ref().is_none_or(|filter| self.value(filter) != Some(0.0)) {
                fold.filter.iter().chain([&fold.value]).for_each(|part| self.sources(part, found));
            }
            return;
        };
        self.domain(domain, found);
        if let Domain::Range(first, last) = domain
            && let (Some(first), Some(last)) = (self.value(first), self.value(last))
            && last - first < self.turns
            && (last - first < SHARED_RANGE || !self.is_shared(fold))
            && (last - first < LONG_RANGE || self.reads_instances(fold))
        {
            self.turns -= (last - first + 1.0).max(0.0);
            for turn in 0..=(last - first).floor() as i64 {
                self.locals.push((*local, first + turn as f64));
                self.fold(fold, depth + 1, found);
                self.locals.pop();
            }
        } else {
            self.fold(fold, depth + 1, found);
        }
    }
}
