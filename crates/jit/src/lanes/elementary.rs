//! `exp`, `ln` and powers as straight code.
//!
//! They round as `libm` does, step for step, since a turn's result must not depend on whether it was in a group. The
//! methods and coefficients are those of Sun's fdlibm. Each also gives the mask of the turns that it cannot do: those
//! near overflow or underflow, and those that have no finite result.

use super::graph::{Graph, Id, Node};
use situa_ir::{Binary, Unary};
use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Not, Sub};

pub struct Outcome {
    pub value: Id,
    pub unusual: Id,
}

const SIGN: u64 = 1 << 63;
const MANTISSA: u64 = (1 << 52) - 1;
const UPPER_HALF: u64 = !0 << 32;

/// ln 2 in two parts, of which the first has so few bits that its multiples are exact.
const LN_2_HIGH: f64 = f64::from_bits(0x3fe6_2e42_fee0_0000);
const LN_2_LOW: f64 = f64::from_bits(0x3dea_39ef_3579_3c76);

/// The coefficients of the polynomials, as bits, the lowest first.
const EXP_TERMS: [u64; 5] =
    [0x3fc5_5555_5555_553e, 0xbf66_c16c_16be_bd93, 0x3f11_566a_af25_de2c, 0xbebb_bd41_c5d2_6bf1, 0x3e66_3769_72be_a4d0];
const LN_ODD_TERMS: [u64; 4] =
    [0x3fe5_5555_5555_5593, 0x3fd2_4924_9422_9359, 0x3fc7_4664_96cb_03de, 0x3fc2_f112_df3e_5244];
const LN_EVEN_TERMS: [u64; 3] = [0x3fd9_9999_9997_fa04, 0x3fcc_71c5_1d8e_78af, 0x3fc3_9a09_d078_c69f];
const LOG2_TERMS: [u64; 6] = [
    0x3fe3_3333_3333_3303,
    0x3fdb_6db6_db6f_abff,
    0x3fd5_5555_518f_264d,
    0x3fd1_7460_a91d_4101,
    0x3fcd_864a_93c9_db65,
    0x3fca_7e28_4a45_4eef,
];

/// The least float with that upper half.
const fn from_upper(half: u64) -> f64 {
    f64::from_bits(half << 32)
}

pub fn exp(graph: &mut Graph, x: Id) -> Outcome {
    let graph = RefCell::new(graph);
    let x = Lane { graph: &graph, id: x };
    let size = x.abs();
    let doublings = (size * std::f64::consts::LOG2_E + 0.5).floor() & size.at_least(from_upper(0x3fd6_2e43));
    let doublings = doublings | x & SIGN;
    let high = x - doublings * LN_2_HIGH;
    let low = doublings * LN_2_LOW;
    let rest = high - low;
    let square = rest * rest;
    let corrected = rest - square * square.polynomial(&EXP_TERMS);
    let value = (rest * corrected / (x.of(2.0) - corrected) - low + high + 1.0).doubled(doublings);
    let value = size.below(from_upper(0x3e30_0001)).select(x + 1.0, value);
    Outcome { value: value.id, unusual: (!size.below(700.0)).id }
}

pub fn ln(graph: &mut Graph, x: Id) -> Outcome {
    const ROOT_OF_HALF: u64 = 0x3fe6_a09e << 32;
    let graph = RefCell::new(graph);
    let x = Lane { graph: &graph, id: x };
    let moved = x.add_int(1.0_f64.to_bits() - ROOT_OF_HALF);
    let exponent = moved.exponent();
    let excess = (moved & MANTISSA).add_int(ROOT_OF_HALF) - 1.0;
    let half_square = excess * 0.5 * excess;
    let ratio = excess / (excess + 2.0);
    let square = ratio * ratio;
    let fourth = square * square;
    let series = square * fourth.polynomial(&LN_ODD_TERMS) + fourth * fourth.polynomial(&LN_EVEN_TERMS);
    let value = ratio * (half_square + series) + exponent * LN_2_LOW - half_square + excess + exponent * LN_2_HIGH;
    Outcome { value: value.id, unusual: (!x.is_normal()).id }
}

pub fn power(graph: &mut Graph, x: Id, y: Id) -> Outcome {
    let graph = RefCell::new(graph);
    let [x, y] = [x, y].map(|id| Lane { graph: &graph, id });
    let size = x.abs();
    let (log_high, log_low) = log2(size);
    let high = y.shortened() * log_high;
    let low = (y - y.shortened()) * log_high + y * log_low;
    let is_in_range = size.is_normal() & y.abs().below(from_upper(0x41e0_0000)) & (low + high).abs().below(1000.0);
    let is_zero = size.equals(0.0) & y.of(0.0).below(y) & y.below(from_upper(0x41e0_0000));
    let is_whole = y.floor().equals(y);
    let is_odd = is_whole & !(y * 0.5).floor().equals(y * 0.5);
    let mut value = exp2(high, low) & !is_zero | x & SIGN & is_odd;
    for (exponent, exact) in [(1.0, x), (-1.0, x.of(1.0) / x), (2.0, x * x), (0.5, size.unary(Unary::Sqrt))] {
        value = y.equals(exponent).select(exact, value);
    }
    let is_usual = (is_in_range | is_zero) & (is_whole | x.at_least(0.0));
    Outcome { value: value.id, unusual: (!is_usual).id }
}

/// The logarithm to base 2 in two parts, of which the first has few bits.
fn log2<'a, 'g>(x: Lane<'a, 'g>) -> (Lane<'a, 'g>, Lane<'a, 'g>) {
    // 2 / (3 ln 2), whole and in two parts, and the logarithm of 1.5 in two parts.
    let [factor, factor_high, factor_low] =
        [0x3fee_c709_dc3a_03fd, 0x3fee_c709_e000_0000, 0xbe3e_2fe0_145b_01f5].map(f64::from_bits);
    let (middle_high, middle_low) = (0x3fe2_b803_4000_0000, 0x3e4c_fdeb_43cf_d006);
    // The mantissa is brought near 1 or near 1.5.
    let mantissa = x & MANTISSA | 1.0;
    let is_high = mantissa.at_least(from_upper(0x3ffb_b67a));
    let is_middle = mantissa.at_least(from_upper(0x3ff3_988f)) & !is_high;
    let exponent = x.exponent() + (is_high & 1.0);
    let mantissa = is_high.select(mantissa * 0.5, mantissa);
    let centre = (is_middle & 0.5) + 1.0;

    let difference = mantissa - centre;
    let inverse = x.of(1.0) / (mantissa + centre);
    let ratio = difference * inverse;
    let ratio_high = ratio.shortened();
    let sum_high =
        (mantissa.shifted_right(1) & UPPER_HALF | 1_u64 << 61).add_int(1_u64 << 51).add_int(is_middle & 1_u64 << 50);
    let sum_low = mantissa - (sum_high - centre);
    let ratio_low = inverse * (difference - ratio_high * sum_high - ratio_high * sum_low);

    let square = ratio * ratio;
    let tail = square * square * square.polynomial(&LOG2_TERMS) + ratio_low * (ratio_high + ratio);
    let square_high = ratio_high * ratio_high;
    let series_high = (square_high + 3.0 + tail).shortened();
    let series_low = tail - (series_high - 3.0 - square_high);
    let head = ratio_high * series_high;
    let rest = ratio_low * series_high + series_low * ratio;
    let product_high = (head + rest).shortened();
    let product_low = rest - (product_high - head);

    let scaled_high = product_high * factor_high;
    let scaled_low = product_high * factor_low + product_low * factor + (is_middle & x.of::<u64>(middle_low));
    let offset = is_middle & x.of::<u64>(middle_high);
    let high = (scaled_high + scaled_low + offset + exponent).shortened();
    (high, scaled_low - (high - exponent - offset - scaled_high))
}

/// 2 to the power of a sum.
fn exp2<'a, 'g>(high: Lane<'a, 'g>, low: Lane<'a, 'g>) -> Lane<'a, 'g> {
    let [ln_2_high, ln_2_low] = [0x3fe6_2e43_0000_0000, 0xbe20_5c61_0ca8_6c39].map(f64::from_bits);
    let size = (low + high).abs().shortened();
    let doublings = ((size + 0.5).floor() | (low + high) & SIGN) & size.at_least(from_upper(0x3fe0_0001));
    let high = high - doublings;
    let short = (low + high).shortened();
    let head = short * ln_2_high;
    let rest = (low - (short - high)) * std::f64::consts::LN_2 + short * ln_2_low;
    let argument = head + rest;
    let lost = rest - (argument - head);
    let square = argument * argument;
    let corrected = argument - square * square.polynomial(&EXP_TERMS);
    let excess = argument * corrected / (corrected - 2.0) - (lost + argument * lost);
    (high.of(1.0) - (excess - argument)).doubled(doublings)
}

#[derive(Clone, Copy)]
struct Lane<'a, 'g> {
    graph: &'a RefCell<&'g mut Graph>,
    id: Id,
}

/// A node, a float or bits.
trait Operand {
    fn id(self, graph: &mut Graph) -> Id;
}

impl Operand for Lane<'_, '_> {
    fn id(self, _: &mut Graph) -> Id {
        self.id
    }
}

impl Operand for u64 {
    fn id(self, graph: &mut Graph) -> Id {
        graph.add(Node::Bits(self))
    }
}

impl Operand for f64 {
    fn id(self, graph: &mut Graph) -> Id {
        self.to_bits().id(graph)
    }
}

impl Lane<'_, '_> {
    fn of<T: Operand>(self, operand: T) -> Self {
        Lane { id: operand.id(&mut self.graph.borrow_mut()), ..self }
    }

    fn with(self, node: Node) -> Self {
        Lane { id: self.graph.borrow_mut().add(node), ..self }
    }

    fn unary(self, how: Unary) -> Self {
        self.with(Node::Unary(how, self.id))
    }

    fn binary(self, how: Binary, other: impl Operand) -> Self {
        self.with(Node::Binary(how, self.id, self.of(other).id))
    }

    fn abs(self) -> Self {
        self.unary(Unary::Abs)
    }

    fn floor(self) -> Self {
        self.unary(Unary::Floor)
    }

    fn equals(self, other: impl Operand) -> Self {
        self.binary(Binary::Equal, other)
    }

    fn below(self, other: impl Operand) -> Self {
        self.binary(Binary::Less, other)
    }

    fn at_least(self, least: f64) -> Self {
        self.of(least).binary(Binary::LessOrEqual, self)
    }

    /// Positive, finite, and not so small that it has lost digits.
    fn is_normal(self) -> Self {
        self.at_least(f64::MIN_POSITIVE) & self.below(f64::INFINITY)
    }

    fn select(self, yes: Self, no: Self) -> Self {
        self.with(Node::Select(self.id, yes.id, no.id))
    }

    fn add_int(self, other: impl Operand) -> Self {
        self.with(Node::AddInts(self.id, self.of(other).id))
    }

    fn shifted_right(self, by: u8) -> Self {
        self.with(Node::ShiftRight(self.id, by))
    }

    /// With only its leading 21 bits, so that a product of two is exact.
    fn shortened(self) -> Self {
        self & UPPER_HALF
    }

    /// The power of two of a positive float, as a float.
    fn exponent(self) -> Self {
        const WHOLE: f64 = (1_u64 << 52) as f64;
        (self.shifted_right(52) | WHOLE) - (WHOLE + 1023.0)
    }

    /// Doubled a whole number of times, which must leave it a normal float.
    fn doubled(self, times: Self) -> Self {
        // The sum has the number in its lowest bits.
        let number = times + (3_u64 << 51) as f64;
        self.add_int(self.with(Node::ShiftLeft(number.id, 52)))
    }

    /// By Horner's rule.
    fn polynomial(self, terms: &[u64]) -> Self {
        let (&highest, lower) = terms.split_last().expect("it has a term");
        lower.iter().rev().fold(self.of(highest), |sum, &term| self * sum + term)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $how:ident),*) => {$(
        impl<T: Operand> $name<T> for Lane<'_, '_> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(Binary::$how, other)
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide, BitAnd bitand And, BitOr bitor Or);

impl Not for Lane<'_, '_> {
    type Output = Self;

    fn not(self) -> Self {
        self.with(Node::Not(self.id))
    }
}
