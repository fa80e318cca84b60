//! Expressions.

mod arithmetic;
mod condition;
mod doubt;
mod draw;
mod edge;
mod fold;
mod formula;
mod linear;
mod observation;
mod read;
mod reference;
mod series;
mod statistic;
mod subset;
mod time;
mod upkeep;
mod wait;

pub use linear::Linear;

use crate::code::{Code, low_type};
use situa_engine::layout::batch;
use situa_ir::{Float, Int, Type, Value};
use situa_model::{Domain, Expr, ExprKind, Field};

impl<'a, 'b> Code<'a, 'b> {
    /// A number, 0 or 1 for false or true, or the position of an enum value.
    pub fn number(&self, expr: &'a Expr) -> Float<'b> {
        self.value(expr).float()
    }

    /// The address of an entity.
    pub fn entity(&self, expr: &'a Expr) -> Int<'b> {
        self.value(expr).int()
    }

    pub fn value(&self, expr: &'a Expr) -> Value<'b> {
        let b = self.b;
        let value = match &expr.kind {
            ExprKind::Local(local) => self.local(*local).get(),
            ExprKind::Read(source) => self.read(source),
            ExprKind::Call(source, arguments) => self.call(source, arguments),
            ExprKind::Item(local, position) => self.item(self.local(*local).int(), position).into(),
            ExprKind::If(arms, otherwise) => {
                let (result, end) = (b.empty_slot(low_type(expr.ty)), b.label());
                for (condition, value) in arms {
                    self.when(condition, || {
                        result.set(self.value(value));
                        b.jump(end);
                    });
                }
                result.set(self.value(otherwise));
                b.place(end);
                result.get()
            }
            ExprKind::Fold(fold) => self.shared_in_trial(expr, || self.fold(fold, expr)),
            ExprKind::Parcel(amount, _) => self.finite(amount).into(),
            ExprKind::Make(make) => self.make(make).into(),
            ExprKind::Copy(original) => self.copy(original).into(),
            _ => self.scalar(expr).into(),
        };
        self.tell_part(expr, value);
        value
    }

    fn scalar(&self, expr: &'a Expr) -> Float<'b> {
        let b = self.b;
        match &expr.kind {
            ExprKind::Constant(value) => b.float(*value),
            ExprKind::Index(dim) => self.index(*dim).to_float(),
            ExprKind::Now => self.time_ahead(self.now(), 1),
            ExprKind::Elapsed => self.time_ahead(self.elapsed(), 1),
            ExprKind::Dt => self.step_length(),
            ExprKind::Property(source, property) => self.property(source, *property),
            ExprKind::Observed(source, tally, share) => self.tally(source, *tally, share.as_deref()),
            ExprKind::Prev(history, back) => self.previous(history, back, expr.span),
            ExprKind::Field(owner, Field::Attribute(attribute)) => self.attribute(owner, *attribute),
            ExprKind::Element(offset, values) => self.element(offset, values),
            ExprKind::Field(owner, Field::Id) => self.stamp(owner, Field::Id).to_float(),
            ExprKind::Field(owner, field) => self.time(self.stamp(owner, *field)),
            ExprKind::Count(domain) => match &**domain {
                Domain::Place(place) => self.content(self.place(place)),
                Domain::Batch(local) => (self.local(*local).int() + batch::COUNT).load().to_float(),
                Domain::Range(first, last) => (self.whole_steps(self.number(first), last) + 1.0).max(0.0),
            },
            ExprKind::Negate(inner) => b.float(0.0) - self.number(inner),
            ExprKind::Sum(terms) => self.sum(terms),
            ExprKind::Product(factors) => self.product(factors, expr.span),
            ExprKind::Math(function, arguments) => self.math(*function, arguments, expr.span),
            ExprKind::Date(part, moment) => self.date(*part, moment, expr.span),
            ExprKind::Draw(draw) => self.draw(draw, expr.span),
            ExprKind::Not(_) | ExprKind::And(_) | ExprKind::Or(_) | ExprKind::Compare(..) => {
                let result = b.empty_slot(Type::Float);
                result.set(b.float(0.0));
                self.when(expr, || result.set(b.float(1.0)));
                result.float()
            }
            _ => unreachable!("`value` takes the other kinds"),
        }
    }

    fn item(&self, items: Int<'b>, position: &'a Expr) -> Int<'b> {
        let (wanted, count) = (self.number(position), (items + batch::COUNT).load());
        let at = wanted.to_int() - 1;
        let (message, shown) = ("a batch of {1} has no member {0}", [wanted, count.to_float()]);
        self.fault_if(
            !at.below(count) | wanted.ne(wanted.floor()),
            position.span,
            message,
            "members count from 1",
            &shown,
        );
        (items + batch::ITEMS + at).load()
    }
}
