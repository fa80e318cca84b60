//! Sums, extremes and the like, over ranges, places and batches.

use super::doubt::Doubts;
use crate::code::{Code, low_type, values};
use crate::facts::upkeep::Age;
use crate::flow::Operand;
use situa_diagnostics::Span;
use situa_engine::layout::batch;
use situa_engine::observe;
use situa_ir::{Float, Int, Label, Slot, Value};
use situa_model::{Comparison, Domain, Expr, Fold, FoldKind, LocalId, Math};

/// A fold that is under way.
pub(super) struct Folding<'a, 'b> {
    pub fold: &'a Fold,
    pub span: Span,
    /// With this, the fold is of the moments of an age, in place of its own terms.
    pub age: Option<Age<'a>>,
    /// The sum, the product, the truth or the best value so far. Of an `sd`, the mean.
    pub total: Slot<'b>,
    pub count: Slot<'b>,
    /// Where an `argmin` or `argmax` has found its best value.
    pub best: Slot<'b>,
    squares: Slot<'b>,
    doubts: Option<Doubts<'b>>,
    end: Label,
}

impl<'b> Folding<'_, 'b> {
    pub fn so_far(&self) -> [Value<'b>; 3] {
        [self.total, self.count, self.best].map(Slot::get)
    }

    pub fn kind(&self) -> FoldKind {
        self.age.map_or(self.fold.kind, |age| age.kind)
    }
}

impl<'a, 'b> Code<'a, 'b> {
    pub fn range_start(&self, first: &'a Expr) -> Float<'b> {
        let start = self.number(first);
        let message = "a range must start at a whole number, but this is {0}";
        self.fault_if(start.floor().lt(start), first.span, message, "use `round` or `floor`", &[start]);
        start
    }

    /// Runs `each`, which must not wait, with the local set to each point of the domain.
    pub fn for_each(&self, local: LocalId, domain: &'a Domain, span: Span, each: &dyn Fn()) {
        let (b, local) = (self.b, self.local(local));
        let with = |value: Value<'b>| {
            local.set(value);
            self.count_turn(span);
            each();
        };
        match domain {
            Domain::Range(first, last) => {
                let next = b.slot(self.range_start(first));
                let moves = self.motion(last).moves();
                let last = if moves { next.float() + self.whole_steps(next.float(), last) } else { self.number(last) };
                b.repeat(|end| {
                    let this = next.float();
                    b.jump_unless(this.le(last), end);
                    next.set(this + 1.0);
                    with(this.into());
                });
            }
            Domain::Place(place) => self.for_ring(self.ring(self.place(place)), |entity| with(entity.into())),
            Domain::Batch(items) => {
                let items = self.local(*items).int();
                b.count(0, (items + batch::COUNT).load(), |at| {
                    let entity = (items + batch::ITEMS + at).load();
                    b.when(entity, || with(entity.into()));
                });
            }
        }
    }

    pub(super) fn for_binders(&self, binders: &'a [(LocalId, Domain)], span: Span, each: &dyn Fn()) {
        match binders {
            [] => each(),
            [(local, domain), inner @ ..] => {
                self.for_each(*local, domain, span, &|| self.for_binders(inner, span, each))
            }
        }
    }

    pub fn fold(&self, fold: &'a Fold, whole: &Expr) -> Value<'b> {
        let (b, folding) = (self.b, self.open_fold(fold, whole));
        match self.all.facts.upkeep.of(fold) {
            Some(kept) => self.take_kept(&folding, kept),
            None => self.take_all(&folding),
        }
        self.close_fold(&folding);
        let Folding { total, count, best, squares, .. } = folding;
        let is_empty = count.float().eq(0.0);
        match fold.kind {
            FoldKind::Mean => is_empty.select(b.float(f64::NAN), total.float() / count.float()),
            FoldKind::Sd => {
                let variance = squares.float() / (count.float() - 1.0);
                count.float().lt(2.0).select(b.float(f64::NAN), variance.sqrt())
            }
            FoldKind::Quantile => {
                let share = fold.share.as_ref().expect("a quantile has a share");
                self.help(
                    &observe::QUANTILE_OF_STAGED,
                    values![self.here(share.span), count.float().to_int(), self.number(share)],
                )
            }
            FoldKind::Min | FoldKind::Max => is_empty.select(b.float(f64::NAN), total.float()),
            FoldKind::ArgMin | FoldKind::ArgMax => {
                let hint = "test with `any(…)` or `count(…)` first";
                self.fault_if(is_empty, whole.span, "there is nothing here to choose the best of", hint, &[]);
                best.get()
            }
            _ => total.get(),
        }
    }

    pub(super) fn open_fold(&self, fold: &'a Fold, whole: &Expr) -> Folding<'a, 'b> {
        let b = self.b;
        let start = if matches!(fold.kind, FoldKind::Product | FoldKind::All) { 1.0 } else { 0.0 };
        let [total, count, squares] = [start, 0.0, 0.0].map(|value| b.slot(b.float(value)));
        let is_settled_by_one = matches!(fold.kind, FoldKind::Any | FoldKind::All);
        let doubts = (is_settled_by_one && self.in_measure.get()).then(|| self.open_doubts());
        let best = b.empty_slot(low_type(whole.ty));
        Folding { fold, span: whole.span, age: None, total, count, best, squares, doubts, end: b.label() }
    }

    pub(super) fn close_fold(&self, folding: &Folding<'a, 'b>) {
        folding.doubts.iter().for_each(|doubts| self.close_doubts(doubts));
        self.b.place(folding.end);
    }

    pub(super) fn take_all(&self, folding: &Folding<'a, 'b>) {
        self.for_binders(&folding.fold.binders, folding.span, &|| self.take_term(folding, None));
    }

    /// Takes in the term at which the variables of the loops stand, if it passes the filter.
    pub(super) fn take_term(&self, folding: &Folding<'a, 'b>, before_adding: Option<&dyn Fn(Float<'b>)>) {
        let (b, &Folding { fold, total, count, squares, .. }) = (self.b, folding);
        let value = || self.term(fold, folding.age);
        self.when_all(&fold.filter, || {
            match folding.kind() {
                FoldKind::Sum | FoldKind::Mean => {
                    let value = value();
                    before_adding.inspect(|note| note(value));
                    total.set(total.float() + value);
                }
                FoldKind::Product => total.set(total.float() * value()),
                FoldKind::Sd => {
                    let value = value();
                    let distance = value - total.float();
                    total.set(total.float() + distance / (count.float() + 1.0));
                    squares.set(squares.float() + distance * (value - total.float()));
                }
                FoldKind::Quantile => self.stage(&[value()]),
                FoldKind::Count => self.when(&fold.value, || total.set(total.float() + 1.0)),
                FoldKind::Any if folding.doubts.is_none() => {
                    self.when(&fold.value, || self.take_truth(folding, b.int(true)))
                }
                FoldKind::Any | FoldKind::All => self.take_truth(folding, self.all_hold([&fold.value])),
                FoldKind::Min | FoldKind::Max => self.take_extreme(folding, value()),
                FoldKind::ArgMin | FoldKind::ArgMax => {
                    self.take_candidate(folding, value(), self.local(fold.binders[0].0).get())
                }
            }
            count.set(count.float() + 1.0);
        });
        // A doubt about a term that the filter has left out is none about the next.
        folding.doubts.iter().for_each(|doubts| self.weigh_part(doubts, b.int(false), folding.end));
    }

    /// Takes in what a fold of some of the terms has left.
    pub(super) fn take_terms(&self, folding: &Folding<'a, 'b>, value: Float<'b>, terms: Float<'b>, best: Value<'b>) {
        let (b, &Folding { total, count, .. }) = (self.b, folding);
        match folding.kind() {
            FoldKind::Any | FoldKind::All => self.take_truth(folding, value.gt(0.0)),
            FoldKind::Min | FoldKind::Max => b.when(terms.gt(0.0), || self.take_extreme(folding, value)),
            FoldKind::ArgMin | FoldKind::ArgMax => b.when(terms.gt(0.0), || self.take_candidate(folding, value, best)),
            _ => total.set(total.float() + value),
        }
        count.set(count.float() + terms);
    }

    fn take_truth(&self, folding: &Folding<'a, 'b>, holds: Int<'b>) {
        let (b, decisive) = (self.b, folding.fold.kind == FoldKind::Any);
        let decides = holds.eq(decisive);
        b.when(decides, || {
            folding.total.set(b.float(f64::from(decisive)));
            if folding.doubts.is_none() {
                b.jump(folding.end);
            }
        });
        folding.doubts.iter().for_each(|doubts| self.weigh_part(doubts, decides, folding.end));
    }

    fn operand_of(&self, folding: &Folding<'a, 'b>, value: Float<'b>) -> Operand<'b> {
        Operand::moving(value, self.motion(folding.age.map_or(&folding.fold.value, |age| age.moment)))
    }

    fn take_extreme(&self, folding: &Folding<'a, 'b>, value: Float<'b>) {
        let &Folding { span, total, count, .. } = folding;
        let moving = |value| self.operand_of(folding, value);
        let which = if folding.kind() == FoldKind::Min { Math::Min } else { Math::Max };
        self.b.either(
            count.float().eq(0.0),
            || total.set(value),
            || total.set(self.located_extreme(which, moving(total.float()), moving(value), span).value),
        );
    }

    fn take_candidate(&self, folding: &Folding<'a, 'b>, value: Float<'b>, candidate: Value<'b>) {
        let (b, &Folding { span, total, count, best, .. }) = (self.b, folding);
        let moving = |value| self.operand_of(folding, value);
        let how = if folding.kind() == FoldKind::ArgMin { Comparison::Less } else { Comparison::Greater };
        let keep = || {
            total.set(value);
            best.set(candidate);
        };
        let is_first = count.float().eq(0.0) | total.float().is_nan();
        b.either(is_first, keep, || b.when(self.located(how, moving(value), moving(total.float()), span), keep));
    }
}
