//! A measure, or a field of a period, that a comparison with a missing value decides is missing.
//!
//! Such a comparison is false, as it is for the rest of the model, and raises a doubt that stays to the end of the
//! reading. Only a part of an `and`, `or`, `any` or `all` that settles it beyond doubt clears the doubts of the others.

use crate::code::Code;
use crate::facts::can_fail;
use crate::survey::Key;
use situa_ir::{Float, Int, Label, Slot, Type, Value};
use situa_model::{Domain, Expr, ExprKind, Formula, Kind, Member, PlaceRef, Ref, aligned};

const SMALL_WEIGHT: u64 = 1000;

/// The doubts around the parts of a condition that any one of them can settle.
pub struct Doubts<'b> {
    before: Int<'b>,
    /// Whether any part so far was in doubt.
    among_parts: Slot<'b>,
}

impl<'a, 'b> Code<'a, 'b> {
    fn doubt(&self) -> Int<'b> {
        self.cell(self.all.once(Key::only("doubt"), || self.all.reserve(1)))
    }

    /// Gives the doubt so far, and clears it.
    fn take_doubt(&self) -> Int<'b> {
        let doubt = self.doubt().load();
        self.doubt().store(0);
        doubt
    }

    pub fn read_measure(&self, read: impl FnOnce() -> Float<'b>) -> Float<'b> {
        let was_in_measure = self.in_measure.replace(true);
        self.doubt().store(0);
        let value = read();
        self.in_measure.set(was_in_measure);
        self.doubt().load().select(self.b.float(f64::NAN), value).float()
    }

    /// The sides of a comparison are evaluated only within a measure.
    pub fn doubt_if_missing(&self, sides: impl FnOnce() -> [Float<'b>; 2]) {
        if self.in_measure.get() {
            let [left, right] = sides();
            self.b.when(left.is_nan() | right.is_nan(), || self.doubt().store(1));
        }
    }

    /// As `remembered`, and the doubt about the value is remembered with it.
    pub fn remembered_in_measure(&self, key: Key, ty: Option<Type>, evaluate: impl FnOnce() -> Value<'b>) -> Value<'b> {
        let own = self.at(self.all.records(Key::of(self.member, "doubt"), self.id, 1, |_, _| {}), self.instance());
        let before = self.take_doubt();
        let value = self.remembered(key, ty, || {
            let value = evaluate();
            own.store(self.doubt().load());
            value
        });
        self.doubt().store(before | own.load());
        value
    }

    /// Gives whether some work raises a doubt, and raises none.
    pub fn would_doubt(&self, work: impl FnOnce()) -> Int<'b> {
        if !self.in_measure.get() {
            work();
            return self.b.int(false);
        }
        let before = self.take_doubt();
        work();
        let doubt = self.doubt().load();
        self.doubt().store(before);
        doubt
    }

    /// As `would_doubt`, but the doubt is raised.
    pub fn raises_doubt(&self, work: impl FnOnce()) -> Int<'b> {
        let doubt = self.would_doubt(work);
        self.b.when(doubt, || self.doubt().store(1));
        doubt
    }

    pub fn open_doubts(&self) -> Doubts<'b> {
        Doubts { before: self.take_doubt(), among_parts: self.b.slot(self.b.int(0)) }
    }

    /// After a part: goes to `settled` if it `settles` the whole beyond doubt.
    pub fn weigh_part(&self, doubts: &Doubts<'b>, settles: Int<'b>, settled: Label) {
        let doubt = self.take_doubt();
        doubts.among_parts.set(doubts.among_parts.int() | doubt);
        self.b.when(settles & !doubt, || {
            self.doubt().store(doubts.before);
            self.b.jump(settled);
        });
    }

    /// When no part has settled the whole.
    pub fn close_doubts(&self, doubts: &Doubts<'b>) {
        self.doubt().store(doubts.before | doubts.among_parts.int() | self.doubt().load());
    }

    /// Whether a condition surely does not stop the run. It is put together from statistics, from small formulas of
    /// that kind, and from parts that cannot fail.
    fn is_safe(&self, member: &Member, expr: &Expr) -> bool {
        let is_safe = |part| self.is_safe(member, part);
        match &expr.kind {
            ExprKind::And(parts) | ExprKind::Or(parts) => parts.iter().all(is_safe),
            ExprKind::Not(inner) => is_safe(inner),
            ExprKind::Compare(_, left, right) => is_safe(left) && is_safe(right),
            ExprKind::Observed(source, _, share) => {
                let is_share = |share: &Expr| share.as_constant().is_some_and(|share| (0.0..=1.0).contains(&share));
                self.is_own(member, source) && share.as_deref().is_none_or(is_share)
            }
            ExprKind::Property(source, _) => self.is_own(member, source),
            ExprKind::Count(domain) => {
                matches!(&**domain, Domain::Place(PlaceRef::Member(it)) if self.is_own(member, it))
            }
            ExprKind::Read(source) if self.is_own(member, source) => match &self.model[source.member].kind {
                Kind::Formula(Formula { value, .. }) => {
                    let is_small = self.all.facts.weights[&source.member].is_some_and(|weight| weight < SMALL_WEIGHT);
                    is_small && self.is_safe(&self.model[source.member], value)
                }
                Kind::Statistic(..) | Kind::Choice(_) | Kind::Step(_) => true,
                _ => !can_fail(self.model, member, expr),
            },
            _ => !can_fail(self.model, member, expr),
        }
    }

    /// Whether the indices of a reference are those of the member that makes it, and so in range.
    fn is_own(&self, member: &Member, source: &Ref) -> bool {
        aligned(&source.indices, source.indices.len()) && member.dims.starts_with(&self.model[source.member].dims)
    }

    /// An `and` or an `or` within a measure. It is `decisive` if any part is.
    pub fn branch_in_measure(&self, parts: &'a [Expr], decisive: bool, decided: Label, otherwise: Label) {
        let (b, doubts, unsettled) = (self.b, self.open_doubts(), self.b.label());
        let is_decided = b.slot(b.int(false));
        for part in parts {
            // A part that decided in doubt may still be a guard.
            if !self.is_safe(self.member, part) {
                b.jump_if(is_decided.int(), unsettled);
            }
            let decides = self.all_hold([part]).eq(b.int(decisive));
            self.weigh_part(&doubts, decides, decided);
            is_decided.set(is_decided.int() | decides);
        }
        b.place(unsettled);
        self.close_doubts(&doubts);
        b.branch(is_decided.int(), decided, otherwise);
    }
}
