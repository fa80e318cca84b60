//! What could make a condition true for one waiter, as far as its text tells.

use crate::code::Code;
use crate::facts::{can_fail, outer_locals};
use situa_model::*;

/// A value that sleepers watch. Of a reference, each watches the instance that it names.
#[derive(Clone, Copy)]
pub enum Gauge<'a> {
    Value(&'a Ref),
    Property(&'a Ref, Property),
    /// What a claim could have of a place.
    Free(&'a Ref),
    /// What could be put into a place.
    Room(&'a Ref),
    /// The lowest priority of those who hold a place.
    Lowest(&'a Ref),
    /// An expression with no locals.
    Whole(&'a Expr),
}

#[derive(Clone, Copy)]
pub enum Bound<'a> {
    Fixed(f64),
    Of(&'a Expr),
    /// An amount, less the allowance for rounding.
    Amount(&'a Expr),
    /// What the other terms of a comparison of sums leave for this one, with an allowance for rounding.
    Rest {
        condition: &'a Expr,
        term: &'a Expr,
        is_least: bool,
    },
    /// That of the firing.
    Priority,
}

#[derive(Clone, Copy)]
pub enum Cue<'a> {
    Change(Gauge<'a>),
    /// The gauge rises, and is then no less than the bound.
    Rise(Gauge<'a>, Bound<'a>),
    Fall(Gauge<'a>, Bound<'a>),
    Equal(Gauge<'a>, &'a Expr),
    /// The index of a line's place gets an entity with this key.
    Key(&'a Ref, &'a Expr),
    /// This comparison with `now` comes true.
    Moment(&'a Expr),
}

impl<'a> Gauge<'a> {
    pub fn source(self) -> Option<&'a Ref> {
        match self {
            Gauge::Value(source) | Gauge::Property(source, _) => Some(source),
            Gauge::Free(place) | Gauge::Room(place) | Gauge::Lowest(place) => Some(place),
            Gauge::Whole(_) => None,
        }
    }
}

impl<'a> Cue<'a> {
    pub fn gauge(self) -> Option<Gauge<'a>> {
        match self {
            Cue::Change(gauge) | Cue::Rise(gauge, _) | Cue::Fall(gauge, _) | Cue::Equal(gauge, _) => Some(gauge),
            Cue::Key(..) | Cue::Moment(_) => None,
        }
    }

    pub fn bound(self) -> Option<&'a Expr> {
        match self {
            Cue::Rise(_, Bound::Of(bound) | Bound::Amount(bound)) | Cue::Fall(_, Bound::Of(bound)) => Some(bound),
            Cue::Rise(_, Bound::Rest { condition, .. }) | Cue::Fall(_, Bound::Rest { condition, .. }) => {
                Some(condition)
            }
            Cue::Equal(_, bound) | Cue::Key(_, bound) => Some(bound),
            _ => None,
        }
    }
}

pub fn reads_index(expr: &Expr) -> bool {
    Node::Expr(expr).any_expr(|kind| matches!(kind, ExprKind::Index(_)))
}

pub fn reads_locals(expr: &Expr) -> bool {
    !outer_locals([Node::Expr(expr)]).is_empty()
}

/// Whether it is the same for all who wait, in all instances.
fn is_common(expr: &Expr) -> bool {
    !reads_locals(expr) && !reads_index(expr)
}

/// The comparison with its sides exchanged.
fn mirrored(how: Comparison) -> Comparison {
    match how {
        Comparison::Less => Comparison::Greater,
        Comparison::LessOrEqual => Comparison::GreaterOrEqual,
        Comparison::Greater => Comparison::Less,
        Comparison::GreaterOrEqual => Comparison::LessOrEqual,
        Comparison::Equal | Comparison::NotEqual => how,
    }
}

/// The comparison that holds where this one does not, unless a side is missing.
fn opposite(how: Comparison) -> Comparison {
    match how {
        Comparison::Less => Comparison::GreaterOrEqual,
        Comparison::LessOrEqual => Comparison::Greater,
        Comparison::Greater => Comparison::LessOrEqual,
        Comparison::GreaterOrEqual => Comparison::Less,
        Comparison::Equal => Comparison::NotEqual,
        Comparison::NotEqual => Comparison::Equal,
    }
}

/// Lists the terms of a sum, each with whether it is subtracted.
fn terms<'a>(expr: &'a Expr, is_negated: bool, found: &mut Vec<(bool, &'a Expr)>) {
    match &expr.kind {
        ExprKind::Sum(all) => all.iter().for_each(|(minus, term)| terms(term, is_negated != *minus, found)),
        ExprKind::Negate(inner) => terms(inner, !is_negated, found),
        _ => found.push((is_negated, expr)),
    }
}

/// As `terms`, for the left side of a comparison less the right.
pub fn terms_of_comparison(condition: &Expr) -> Vec<(bool, &Expr)> {
    let ExprKind::Compare(_, left, right) = &condition.kind else { unreachable!("it compares") };
    let mut all = vec![];
    terms(left, false, &mut all);
    terms(right, true, &mut all);
    all
}

impl<'a> Code<'a, '_> {
    /// Whether it can change with no event.
    pub fn drifts(&self, expr: &Expr) -> bool {
        let facts = self.all.facts;
        facts.leaves_of(expr).into_iter().any(|leaf| facts.motions.is_continuous(leaf))
    }

    /// As `drifts`, for the content and the room of a place.
    pub fn place_drifts(&self, place: &Ref) -> bool {
        let facts = self.all.facts;
        let leaves = facts.leaves([Source::Member(place.member, Instances::Any)]);
        self.model[place.member].instances() == 0 || leaves.into_iter().any(|leaf| facts.motions.is_continuous(leaf))
    }

    /// All that could give a condition the truth that is wanted, once it has been found to have the other.
    pub fn cues(&self, condition: &'a Expr, wanted: bool) -> Option<Vec<Cue<'a>>> {
        if self.all.facts.is_settled(condition) {
            return Some(vec![]);
        }
        // What is missing is neither above nor below a bound.
        let has_bounds = wanted || !self.all.facts.has_missing;
        match &condition.kind {
            ExprKind::Not(inner) => self.cues(inner, !wanted),
            ExprKind::Or(parts) | ExprKind::And(parts) if matches!(condition.kind, ExprKind::Or(_)) == wanted => {
                Some(parts.iter().map(|part| self.cues(part, wanted)).collect::<Option<Vec<_>>>()?.concat())
            }
            ExprKind::Compare(how, left, right) if self.drifts(condition) => {
                self.moment_cues(condition, *how, [left, right]).filter(|_| wanted)
            }
            _ if self.drifts(condition) => None,
            _ if !has_bounds => self.changes(condition, true),
            ExprKind::Compare(how, left, right) => {
                let how = if wanted { *how } else { opposite(*how) };
                self.threshold(how, left, right)
                    .or_else(|| self.threshold(mirrored(how), right, left))
                    .or_else(|| self.threshold_in_sum(how, condition))
                    .or_else(|| self.truth_cues(condition, wanted))
            }
            _ => self.truth_cues(condition, wanted),
        }
    }

    fn truth_cues(&self, condition: &'a Expr, wanted: bool) -> Option<Vec<Cue<'a>>> {
        let Some((gauge, mut cues)) = self.gauge(condition) else { return self.changes(condition, true) };
        cues.push(if wanted { Cue::Rise(gauge, Bound::Fixed(0.0)) } else { Cue::Fall(gauge, Bound::Fixed(0.0)) });
        Some(cues)
    }

    fn threshold(&self, how: Comparison, value: &'a Expr, bound: &'a Expr) -> Option<Vec<Cue<'a>>> {
        let facts = self.all.facts;
        let is_bound = facts.is_settled(bound) || is_common(value) && !is_common(bound) && !facts.is_settled(value);
        if !is_bound || self.is_linear(value) || self.is_linear(bound) {
            return None;
        }
        let (gauge, mut cues) = self.gauge(value)?;
        let (rise, fall) = (Cue::Rise(gauge, Bound::Of(bound)), Cue::Fall(gauge, Bound::Of(bound)));
        cues.extend(match how {
            Comparison::Equal => vec![Cue::Equal(gauge, bound)],
            Comparison::NotEqual => vec![rise, fall],
            Comparison::Greater | Comparison::GreaterOrEqual => vec![rise],
            Comparison::Less | Comparison::LessOrEqual => vec![fall],
        });
        cues.extend(self.changes(bound, true)?);
        Some(cues)
    }

    /// For a comparison of sums in which one term alone can change, such as `load + job.work <= limit`.
    fn threshold_in_sum(&self, how: Comparison, condition: &'a Expr) -> Option<Vec<Cue<'a>>> {
        let all = terms_of_comparison(condition);
        let is_moment = |kind: &ExprKind| matches!(kind, ExprKind::Field(_, Field::Born | Field::Entered));
        if Node::Expr(condition).any_expr(is_moment) || all.iter().any(|(_, term)| self.is_linear(term)) {
            return None;
        }
        let changing: Vec<_> = all.into_iter().filter(|(_, term)| !self.all.facts.is_settled(term)).collect();
        let [(is_subtracted, term)] = changing[..] else { return None };
        let is_least = match if is_subtracted { mirrored(how) } else { how } {
            Comparison::Greater | Comparison::GreaterOrEqual => true,
            Comparison::Less | Comparison::LessOrEqual => false,
            Comparison::Equal | Comparison::NotEqual => return None,
        };
        let ((gauge, mut cues), bound) = (self.gauge(term)?, Bound::Rest { condition, term, is_least });
        cues.push(if is_least { Cue::Rise(gauge, bound) } else { Cue::Fall(gauge, bound) });
        Some(cues)
    }

    /// For a comparison of sums that the passing of time makes true for good.
    fn moment_cues(&self, condition: &'a Expr, how: Comparison, sides: [&'a Expr; 2]) -> Option<Vec<Cue<'a>>> {
        let is_mirrored = match how {
            Comparison::Greater | Comparison::GreaterOrEqual => false,
            Comparison::Less | Comparison::LessOrEqual => true,
            Comparison::Equal | Comparison::NotEqual => return None,
        };
        let mut all = vec![];
        terms(sides[0], is_mirrored, &mut all);
        terms(sides[1], !is_mirrored, &mut all);
        let (nows, others): (Vec<_>, Vec<_>) = all.into_iter().partition(|(_, it)| matches!(it.kind, ExprKind::Now));
        if !matches!(nows[..], [(false, _)]) || others.iter().any(|(_, term)| self.drifts(term)) {
            return None;
        }
        let mut cues = self.changes_of_all(others.into_iter().map(|(_, term)| term), true)?;
        cues.push(Cue::Moment(condition));
        Some(cues)
    }

    /// The gauge that an expression is, and what could make it another.
    fn gauge(&self, expr: &'a Expr) -> Option<(Gauge<'a>, Vec<Cue<'a>>)> {
        if matches!(expr.ty, Type::Entity(_) | Type::Batch(_)) {
            return None;
        }
        match self.named_gauge(expr) {
            Some(gauge) => Some((gauge, self.changes_of_all(&gauge.source()?.indices, true)?)),
            None => is_common(expr).then_some((Gauge::Whole(expr), vec![])),
        }
    }

    fn named_gauge(&self, expr: &'a Expr) -> Option<Gauge<'a>> {
        use Property::{Busy, Done, Running, Waiting};
        let gauge = match &expr.kind {
            ExprKind::Read(source) => Gauge::Value(source),
            ExprKind::Property(source, property @ (Running | Done | Busy | Waiting)) => {
                Gauge::Property(source, *property)
            }
            ExprKind::Count(domain) => match &**domain {
                Domain::Place(PlaceRef::Member(place)) => Gauge::Value(place),
                _ => return None,
            },
            _ => return None,
        };
        (self.model[gauge.source()?.member].instances() > 0).then_some(gauge)
    }

    pub fn changes_of_all(&self, exprs: impl IntoIterator<Item = &'a Expr>, were_read: bool) -> Option<Vec<Cue<'a>>> {
        Some(exprs.into_iter().map(|expr| self.changes(expr, were_read)).collect::<Option<Vec<_>>>()?.concat())
    }

    /// All that could change an expression which does not drift. Unless it `was_read`, it may be guarded from a fault.
    fn changes(&self, expr: &'a Expr, was_read: bool) -> Option<Vec<Cue<'a>>> {
        use ExprKind::*;
        if self.all.facts.is_settled(expr) {
            return Some(vec![]);
        }
        let mut parts = vec![];
        Node::Expr(expr).parts(&mut |part| parts.extend(if let Node::Expr(part) = part { Some(part) } else { None }));
        let (gauge, mut cues) = match (&expr.kind, self.named_gauge(expr)) {
            (_, Some(gauge)) => (gauge, vec![]),
            _ if is_common(expr) => return Some(vec![Cue::Change(Gauge::Whole(expr))]),
            (Negate(_) | Not(_) | Sum(_) | Product(_) | Compare(..) | Math(..), _) => {
                return self.changes_of_all(parts, was_read);
            }
            (And(_) | Or(_) | If(..), _) => return self.changes_of_all(parts, false),
            (Call(source, arguments), _) if self.model[source.member].instances() > 0 => {
                (Gauge::Value(source), self.changes_of_all(arguments, was_read)?)
            }
            _ => return (!reads_locals(expr)).then(|| vec![Cue::Change(Gauge::Whole(expr))]),
        };
        let source = gauge.source()?;
        if !was_read && source.indices.iter().any(|index| can_fail(self.model, self.member, index)) {
            return None;
        }
        cues.extend(self.changes_of_all(&source.indices, was_read)?);
        if !matches!(self.model[source.member].kind, Kind::Param(_) | Kind::Table(_) | Kind::Curve(_)) {
            cues.push(Cue::Change(gauge));
        }
        Some(cues)
    }
}
