//! Whether every change of what a term reads is noticed.

use super::plan::Planner;
use situa_model::*;

/// What an expression reads, formulas included, if all of that changes only where code can outdate a fold.
#[derive(Clone, Copy, Default)]
pub(super) struct Reads {
    /// The most instances of any one member that can change.
    pub largest: u32,
    pub processes: bool,
    pub series: bool,
    pub observations: bool,
    pub entities_of_places: bool,
}

impl Reads {
    pub fn with(self, other: Reads) -> Reads {
        Reads {
            largest: self.largest.max(other.largest),
            processes: self.processes || other.processes,
            series: self.series || other.series,
            observations: self.observations || other.observations,
            entities_of_places: self.entities_of_places || other.entities_of_places,
        }
    }
}

impl<'a> Planner<'a, '_> {
    pub fn is_one_stepped_series(&self, id: MemberId) -> bool {
        let member = &self.model[id];
        matches!(member.kind, Kind::Series(_)) && member.instances() == 1 && !self.facts.motions.member(id).moves()
    }

    pub fn reads(&mut self, expr: &'a Expr) -> Option<Reads> {
        let (mut own, mut members, mut is_followed) = (Reads::default(), Vec::new(), true);
        Node::Expr(expr).walk(&mut |node| {
            let Node::Expr(expr) = node else { return };
            let mut over = |domain: &Domain| {
                if let Domain::Place(PlaceRef::Member(place)) = domain {
                    members.push(place.member);
                }
            };
            use ExprKind::*;
            match &expr.kind {
                Count(domain) => over(domain),
                Fold(fold) => {
                    fold.binders.iter().for_each(|(_, domain)| over(domain));
                    own.entities_of_places |= fold.binders.iter().any(|(_, it)| matches!(it, Domain::Place(_)));
                }
                Call(source, _) if matches!(self.model[source.member].kind, Kind::Series(_)) => is_followed = false,
                Read(source) | Call(source, _) | Observed(source, ..) => members.push(source.member),
                Property(source, property) => {
                    use situa_model::Property::*;
                    is_followed &= matches!(property, Running | Done | Busy | Waiting);
                    own.largest = own.largest.max(self.model[source.member].instances());
                }
                Constant(_) | Index(_) | Local(_) | Field(..) | Element(..) | Item(..) | Negate(_) | Not(_) => {}
                Sum(_) | Product(_) | And(_) | Or(_) | Compare(..) | If(..) | Math(..) | Date(..) => {}
                Now | Elapsed | Dt | Prev(..) | Draw(_) | Make(_) | Copy(_) | Parcel(..) => {
                    is_followed = false;
                }
            }
        });
        is_followed.then_some(())?;
        members.into_iter().try_fold(own, |all, member| Some(all.with(self.reads_of(member)?)))
    }

    fn reads_of(&mut self, id: MemberId) -> Option<Reads> {
        /// Formulas are looked into by recursion, and each weighs more than any that it reads.
        const HEAVIEST: u64 = 5000;
        if let Some(&known) = self.known.get(&id) {
            return known;
        }
        self.known.insert(id, None);
        let member = &self.model[id];
        let changes = Reads { largest: member.instances(), ..Reads::default() };
        let reads = match &member.kind {
            _ if self.facts.motions.member(id).is_located() => None,
            Kind::Param(_) | Kind::Table(_) | Kind::Curve(_) => Some(Reads::default()),
            Kind::Formula(Formula { value, .. }) if self.facts.weights[&id].is_some_and(|it| it < HEAVIEST) => {
                self.reads(value)
            }
            Kind::Place(Place { content: Content::Pool(size), .. }) => self.reads(size).map(|it| it.with(changes)),
            Kind::Variable(_) | Kind::Place(_) | Kind::Choice(_) | Kind::Step(_) | Kind::DelayLine { .. } => {
                Some(changes)
            }
            Kind::Series(_) if self.is_one_stepped_series(id) => Some(Reads { series: true, ..changes }),
            Kind::Observation(_) | Kind::Subset(_) => Some(Reads { observations: true, ..changes }),
            Kind::Equation(..) => Some(Reads { processes: true, ..changes }),
            _ => None,
        };
        self.known.insert(id, reads);
        reads
    }
}
