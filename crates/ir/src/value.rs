//! The values of a function under construction. Using an operator on them writes its op at once, or folds it.

use crate::{Address, Binary, Builder, Op, Type, Unary, Var};
use std::ops;

/// A value of either type. It never changes once it is made.
#[derive(Clone, Copy)]
pub struct Value<'b> {
    pub(crate) builder: &'b Builder,
    pub(crate) ty: Type,
    pub(crate) var: Option<Var>,
    /// With no variable, the value. With one, an int that is still to be added, so that an address costs no op.
    pub(crate) bits: u64,
}

#[derive(Clone, Copy)]
pub struct Int<'b>(pub Value<'b>);

#[derive(Clone, Copy)]
pub struct Float<'b>(pub Value<'b>);

pub trait IntoInt<'b>: Copy {
    fn int_in(self, builder: &'b Builder) -> Int<'b>;
}

pub trait IntoFloat<'b>: Copy {
    fn float_in(self, builder: &'b Builder) -> Float<'b>;
}

impl<'b> IntoInt<'b> for Int<'b> {
    fn int_in(self, _: &'b Builder) -> Int<'b> {
        self
    }
}

macro_rules! whole_numbers {
    ($($number:ty),*) => {$(
        impl<'b> IntoInt<'b> for $number {
            fn int_in(self, builder: &'b Builder) -> Int<'b> {
                Int(Value { builder, ty: Type::Int, var: None, bits: self as u64 })
            }
        }
    )*};
}
whole_numbers!(i32, i64, u32, u64, usize, bool);

impl<'b> IntoFloat<'b> for Float<'b> {
    fn float_in(self, _: &'b Builder) -> Float<'b> {
        self
    }
}

impl<'b> IntoFloat<'b> for f64 {
    fn float_in(self, builder: &'b Builder) -> Float<'b> {
        Float(Value { builder, ty: Type::Float, var: None, bits: self.to_bits() })
    }
}

impl<'b> From<Int<'b>> for Value<'b> {
    fn from(value: Int<'b>) -> Self {
        value.0
    }
}

impl<'b> From<Float<'b>> for Value<'b> {
    fn from(value: Float<'b>) -> Self {
        value.0
    }
}

impl<'b> Value<'b> {
    pub fn ty(self) -> Type {
        self.ty
    }

    pub fn int(self) -> Int<'b> {
        assert_eq!(self.ty, Type::Int);
        Int(self)
    }

    pub fn float(self) -> Float<'b> {
        assert_eq!(self.ty, Type::Float);
        Float(self)
    }

    pub(crate) fn known(self) -> Option<u64> {
        self.var.is_none().then_some(self.bits)
    }

    /// A variable that holds the value.
    pub(crate) fn var(self) -> Var {
        let constant = || self.builder.define(self.ty, |to| Op::Constant(to, self.bits)).var();
        match self.var {
            None => constant(),
            Some(var) if self.bits == 0 => var,
            Some(var) => {
                let addend = constant();
                self.builder.define(self.ty, |to| Op::Binary(to, Binary::Add, var, addend)).var()
            }
        }
    }

    fn unary(self, how: Unary, ty: Type) -> Self {
        if let Some(bits) = self.known() {
            return Value { ty, bits: how.apply(self.ty, bits), ..self };
        }
        let operand = self.var();
        self.builder.define(ty, |to| Op::Unary(to, how, operand))
    }

    fn binary(self, how: Binary, other: Self) -> Self {
        let ty = if how.compares() { Type::Int } else { self.ty };
        let whole = self.ty == Type::Int;
        match (how, self.known(), other.known()) {
            (_, Some(left), Some(right)) => Value { ty, bits: how.apply(self.ty, left, right), ..self },
            (Binary::Add | Binary::Subtract, _, Some(right)) if whole => {
                Value { bits: how.apply(ty, self.bits, right), ..self }
            }
            (Binary::Add | Binary::Multiply | Binary::And | Binary::Or, Some(_), _) if whole => other.binary(how, self),
            (Binary::Multiply | Binary::And, _, Some(0)) if whole => other,
            (Binary::Multiply | Binary::Divide, _, Some(1)) | (Binary::Or, _, Some(0)) if whole => self,
            (Binary::Remainder, _, Some(1)) => Value { bits: 0, ..other },
            (Binary::Multiply | Binary::Divide, _, Some(one)) if !whole && one == 1.0_f64.to_bits() => self,
            (Binary::Multiply, _, Some(factor)) if whole && self.bits != 0 => {
                Value { bits: self.bits.wrapping_mul(factor), ..Value { bits: 0, ..self }.binary(how, other) }
            }
            (Binary::Add, ..) if whole && (self.bits != 0 || other.bits != 0) => {
                let sum = Value { bits: 0, ..self }.binary(how, Value { bits: 0, ..other });
                Value { bits: self.bits.wrapping_add(other.bits), ..sum }
            }
            _ => {
                let (left, right) = (self.var(), other.var());
                self.builder.define(ty, |to| Op::Binary(to, how, left, right))
            }
        }
    }
}

macro_rules! arithmetic {
    ($value:ident, $into:ident, $convert:ident: $($operator:ident $method:ident $how:ident),*) => {
        $(impl<'b, T: $into<'b>> ops::$operator<T> for $value<'b> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.with(Binary::$how, other)
            }
        })*

        impl<'b> ops::Neg for $value<'b> {
            type Output = Self;

            fn neg(self) -> Self {
                $value(self.0.unary(Unary::Negate, self.0.ty))
            }
        }

        impl<'b> $value<'b> {
            fn with(self, how: Binary, other: impl $into<'b>) -> Self {
                $value(self.0.binary(how, other.$convert(self.0.builder).0))
            }

            fn compare(self, how: Binary, other: impl $into<'b>) -> Int<'b> {
                Int(self.with(how, other).0)
            }

            pub fn eq(self, other: impl $into<'b>) -> Int<'b> {
                self.compare(Binary::Equal, other)
            }

            pub fn ne(self, other: impl $into<'b>) -> Int<'b> {
                self.compare(Binary::NotEqual, other)
            }

            pub fn lt(self, other: impl $into<'b>) -> Int<'b> {
                self.compare(Binary::Less, other)
            }

            pub fn le(self, other: impl $into<'b>) -> Int<'b> {
                self.compare(Binary::LessOrEqual, other)
            }

            pub fn gt(self, other: impl $into<'b>) -> Int<'b> {
                other.$convert(self.0.builder).lt(self)
            }

            pub fn ge(self, other: impl $into<'b>) -> Int<'b> {
                other.$convert(self.0.builder).le(self)
            }

            pub fn min(self, other: impl $into<'b>) -> Self {
                self.with(Binary::Min, other)
            }

            pub fn max(self, other: impl $into<'b>) -> Self {
                self.with(Binary::Max, other)
            }

            pub fn abs(self) -> Self {
                $value(self.0.unary(Unary::Abs, self.0.ty))
            }
        }
    };
}
arithmetic!(Float, IntoFloat, float_in: Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide);
arithmetic!(Int, IntoInt, int_in: Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide, Rem rem Remainder,
    BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Shl shl ShiftLeft, Shr shr ShiftRight);

/// 1 for 0, and 0 for anything else.
impl ops::Not for Int<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.eq(0)
    }
}

impl<'b> Int<'b> {
    pub fn known(self) -> Option<i64> {
        self.0.known().map(|bits| bits as i64)
    }

    /// Less, when neither has a sign: one test for `0 <= self < bound`.
    pub fn below(self, bound: impl IntoInt<'b>) -> Self {
        self.compare(Binary::Below, bound)
    }

    pub fn rotate_left(self, count: u32) -> Self {
        self.with(Binary::RotateLeft, count)
    }

    pub fn to_float(self) -> Float<'b> {
        Float(self.0.unary(Unary::ToFloat, Type::Float))
    }

    /// `yes` if this is not 0. Both are computed.
    pub fn select<T: Into<Value<'b>>>(self, yes: T, no: T) -> Value<'b> {
        let (yes, no) = (yes.into(), no.into());
        if let Some(test) = self.known() {
            return if test != 0 { yes } else { no };
        }
        let (test, first, second) = (self.0.var(), yes.var(), no.var());
        self.0.builder.define(yes.ty, |to| Op::Select(to, test, first, second))
    }

    fn address(self) -> Address {
        Address { index: self.0.var, offset: self.0.bits as i64 }
    }

    /// The word of memory at this address.
    pub fn load_as(self, ty: Type) -> Value<'b> {
        self.0.builder.define(ty, |to| Op::Load(to, self.address()))
    }

    pub fn load(self) -> Int<'b> {
        Int(self.load_as(Type::Int))
    }

    pub fn load_float(self) -> Float<'b> {
        Float(self.load_as(Type::Float))
    }

    /// The module's constant at this address.
    pub fn constant(self) -> Int<'b> {
        Int(self.0.builder.define(Type::Int, |to| Op::LoadConstant(to, self.address())))
    }

    pub fn constant_float(self) -> Float<'b> {
        Float(self.0.builder.define(Type::Float, |to| Op::LoadConstant(to, self.address())))
    }

    /// Writes the word of memory at this address.
    pub fn store_value(self, value: Value<'b>) {
        let value = value.var();
        self.0.builder.push(Op::Store(self.address(), value));
    }

    pub fn store(self, value: impl IntoInt<'b>) {
        self.store_value(value.int_in(self.0.builder).0);
    }

    pub fn store_float(self, value: impl IntoFloat<'b>) {
        self.store_value(value.float_in(self.0.builder).0);
    }

    /// Adds to the int at this address, and gives the sum.
    pub fn increase(self, by: impl IntoInt<'b>) -> Int<'b> {
        let sum = self.load() + by;
        self.store(sum);
        sum
    }

    pub fn increase_float(self, by: impl IntoFloat<'b>) -> Float<'b> {
        let sum = self.load_float() + by;
        self.store_float(sum);
        sum
    }
}

impl<'b> Float<'b> {
    pub fn known(self) -> Option<f64> {
        self.0.known().map(f64::from_bits)
    }

    pub fn sqrt(self) -> Self {
        Float(self.0.unary(Unary::Sqrt, Type::Float))
    }

    pub fn exp(self) -> Self {
        Float(self.0.unary(Unary::Exp, Type::Float))
    }

    pub fn ln(self) -> Self {
        Float(self.0.unary(Unary::Ln, Type::Float))
    }

    pub fn power(self, exponent: Self) -> Self {
        Float(self.0.binary(Binary::Power, exponent.0))
    }

    pub fn floor(self) -> Self {
        Float(self.0.unary(Unary::Floor, Type::Float))
    }

    pub fn ceil(self) -> Self {
        Float(self.0.unary(Unary::Ceil, Type::Float))
    }

    pub fn is_nan(self) -> Int<'b> {
        self.ne(self)
    }

    pub fn is_finite(self) -> Int<'b> {
        self.abs().lt(f64::INFINITY)
    }

    pub fn to_int(self) -> Int<'b> {
        Int(self.0.unary(Unary::ToInt, Type::Int))
    }

    pub fn bits(self) -> Int<'b> {
        Int(self.0.unary(Unary::Bits, Type::Int))
    }
}
