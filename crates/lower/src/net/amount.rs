//! Amounts: taking and giving them, with the allowance for rounding.

use super::PlaceAt;
use crate::code::Code;
use crate::flow::Operand;
use crate::survey::Shift;
use situa_diagnostics::Span;
use situa_engine::Alteration;
use situa_engine::ROUNDING;
use situa_engine::layout::place;
use situa_ir::{Float, Int, Label};
use situa_model::{Comparison, Content, Expr, MemberId, Place};

impl<'a, 'b> Code<'a, 'b> {
    /// An amount for a place, which stops the run if it is negative or missing.
    pub fn amount(&self, expr: &'a Expr, place: MemberId) -> Float<'b> {
        let amount = self.finite(expr);
        self.b.rarely(!amount.ge(0.0), || {
            let hint = "keep it from going below 0 with `max(…, 0)`";
            self.fault_in(
                self.model[place].unit.as_ref(),
                expr.span,
                "an amount cannot be negative, but this one is {0}",
                hint,
                &[amount],
            );
        });
        amount
    }

    fn is_fractional(&self, place: PlaceAt) -> bool {
        matches!(place, PlaceAt::Member(member, _) if self.all.facts.fractional.contains(&member))
    }

    fn is_pool(&self, place: PlaceAt) -> bool {
        matches!(self.declared(place), Some(Place { content: Content::Pool(_), .. }))
    }

    /// By how much a content may fall short of an amount. Many small takes from a large content leave the rounding of
    /// that content, so it counts, but for no more than a millionth of the amount.
    fn allowance(&self, place: PlaceAt<'b>, amount: Float<'b>) -> Float<'b> {
        amount.max((self.place_record(place) + place::MOST).load_float().min(amount * 1e6)) * ROUNDING
    }

    /// What is left after an amount has gone, or 0 if that is only rounding.
    pub fn without_crumbs(&self, place: PlaceAt<'b>, left: Float<'b>, amount: Float<'b>) -> Float<'b> {
        if !self.is_fractional(place) {
            return left;
        }
        left.le(self.allowance(place, amount)).select(self.b.float(0.0), left).float()
    }

    /// Whether something that a place has covers an amount.
    pub fn covers(&self, place: PlaceAt<'b>, has: Float<'b>, amount: Float<'b>) -> Int<'b> {
        has.ge(self.enough(place, amount))
    }

    /// The least content that covers an amount.
    pub fn enough(&self, place: PlaceAt<'b>, amount: Float<'b>) -> Float<'b> {
        if self.is_fractional(place) { amount - self.allowance(place, amount) } else { amount }
    }

    /// Goes on only if the place has room for an amount, or for that many entities.
    pub fn require_room(&self, place: PlaceAt<'b>, amount: Float<'b>, otherwise: Label) {
        if let Some(ceiling) = self.ceiling(place) {
            let ceiling = if self.is_fractional(place) { ceiling * (1.0 + ROUNDING) } else { ceiling };
            let fits = match place {
                PlaceAt::Member(member, instance) if self.all.is_state(member) => {
                    let motion =
                        self.all.facts.motions.of_all(self.declared(place).and_then(|it| it.capacity.as_ref()));
                    let (content, room) =
                        (self.state_operand(member, instance), Operand::moving(ceiling - amount, motion));
                    self.located(Comparison::LessOrEqual, content, room, self.model[member].span)
                }
                _ => (self.content(place) + amount).le(ceiling),
            };
            self.b.jump_unless(fits, otherwise);
        }
    }

    pub fn withdraw(&self, place: PlaceAt<'b>, amount: Float<'b>, hold: bool, span: Span) {
        if hold {
            self.change_held(place, amount);
        }
        self.change_amount(place, Shift::Fall, span, |content| self.without_crumbs(place, content - amount, amount));
        self.tell_amount(place, if hold { Alteration::Hold } else { Alteration::Take }, &[amount], span);
    }

    pub fn give_back(&self, place: PlaceAt<'b>, amount: Float<'b>, span: Span) {
        self.change_held(place, -amount);
        self.add_amount(place, amount, span);
        self.tell_amount(place, Alteration::GiveBack, &[amount], span);
    }

    /// Adds an amount for which there is room.
    pub fn deposit(&self, place: PlaceAt<'b>, amount: Float<'b>, span: Span) {
        let qualities = self.parcel.borrow().clone();
        self.add_amount(place, amount, span);
        self.tell_amount(place, Alteration::Put, &[vec![amount], qualities].concat(), span);
    }

    fn add_amount(&self, place: PlaceAt<'b>, amount: Float<'b>, span: Span) {
        (self.place_record(place) + place::ARRIVED).increase_float(amount);
        let ceiling = self.ceiling(place).filter(|_| self.is_fractional(place));
        self.change_amount(place, Shift::Rise, span, |content| {
            let sum = content + amount;
            // Only rounding is cut off. What was held comes back whole, even if the capacity has shrunk.
            ceiling.map_or(sum, |ceiling| sum.le(ceiling * (1.0 + ROUNDING)).select(sum.min(ceiling), sum).float())
        });
    }

    /// Sets the content outright, as an assignment does.
    pub fn assign_amount(&self, place: PlaceAt<'b>, value: Float<'b>, span: Span) {
        let PlaceAt::Member(member, _) = place else { unreachable!("an amount is a member") };
        let (unit, old) = (self.model[member].unit.as_ref(), self.content(place));
        self.b.rarely(!value.ge(-self.allowance(place, old)), || {
            self.fault_in(
                unit,
                span,
                "a place cannot have less than nothing, but this leaves {0}",
                "test its content first",
                &[value],
            );
        });
        let mut value = value.max(0.0);
        // A capacity may have shrunk below the content.
        if let Some(ceiling) = self.ceiling(place).map(|ceiling| ceiling.max(old)) {
            self.b.rarely(value.gt(ceiling * (1.0 + ROUNDING)), || {
                self.fault_in(
                    unit,
                    span,
                    "this gives the place {0}, but it has room for {1}",
                    "use `put`, which waits for room",
                    &[value, ceiling],
                );
            });
            value = value.min(ceiling);
        }
        (self.place_record(place) + place::ARRIVED).increase_float((value - old).max(0.0));
        self.change_amount(place, Shift::Either, span, |_| value);
    }

    /// Every change of an amount goes through here.
    fn change_amount(&self, place: PlaceAt<'b>, shift: Shift, span: Span, change: impl FnOnce(Float<'b>) -> Float<'b>) {
        let PlaceAt::Member(member, instance) = place else { unreachable!("an amount is a member") };
        if !self.is_pool(place) {
            let record = self.place_record(place);
            let change = |before| {
                let content = change(before);
                if self.all.is_store(member) {
                    self.alter_store(member, instance, shift, content);
                }
                content
            };
            let content = if self.all.is_state(member) {
                let content = change(self.state_value(member, instance));
                self.set_state(member, instance, content);
                content
            } else {
                self.change_level(record, change)
            };
            if shift != Shift::Fall && self.is_fractional(place) {
                self.check_finite(content, span);
                (record + place::MOST).store_float((record + place::MOST).load_float().max(content));
            }
        }
        self.notify_place(place, shift);
    }

    /// `by` is the amount, and then any qualities that it has.
    fn tell_amount(&self, place: PlaceAt<'b>, how: Alteration, by: &[Float<'b>], span: Span) {
        if let (PlaceAt::Member(member, instance), true) = (place, self.is_traced()) {
            self.tell_change(member, instance, self.content(place), Some((how, by)), span);
        }
    }
}
