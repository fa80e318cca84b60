//! Over a large place, a fold of ages is worked out from that of the moments at which they began.

use crate::code::Code;
use crate::facts::upkeep::Age;
use situa_ir::{Float, Int};
use situa_model::{Fold, FoldKind};

impl<'a, 'b> Code<'a, 'b> {
    /// A moment so recent that a float loses none of the ticks since then.
    pub(super) fn origin(&self) -> Int<'b> {
        self.now() & -(1_i64 << (f64::MANTISSA_DIGITS - 1))
    }

    /// The value of a fold's term, or else its moment. One on the clock is in ticks from the origin.
    pub(in crate::values) fn term(&self, fold: &'a Fold, age: Option<Age<'a>>) -> Float<'b> {
        match age.and_then(|age| age.stamp()) {
            Some((entity, field)) => (self.stamp(entity, field) - self.origin()).to_float(),
            None => self.number(age.map_or(&fold.value, |age| age.moment)),
        }
    }

    /// The total of a fold of ages, from that of their moments.
    pub(super) fn age_from_moments(&self, age: Age<'a>, total: Float<'b>, count: Float<'b>) -> Float<'b> {
        let (now, per) = match age.stamp() {
            Some(_) => (self.ticks_ahead(self.now() - self.origin(), 1), self.model.clock.rate),
            None => (self.time_ahead(self.now(), 1), 1.0),
        };
        let now = if matches!(age.kind, FoldKind::Sum | FoldKind::Mean) { now * count } else { now };
        (if age.is_reversed { total - now } else { now - total }) / per
    }
}
