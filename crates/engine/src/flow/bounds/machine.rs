//! Runs a reader's own code for the middle of a window, with an enclosure beside each value that moves.
//!
//! The tape holds its switches still, so the path that it takes there is its path all through the window.

use super::math;
use crate::flow::{self, line, measure, tape};
use crate::helper::Helper;
use crate::layout::cell;
use crate::{State, functions, series, state};
use situa_ir::{Binary, FAILED, FunctionId, HELPER_ARGUMENTS, HelperFn, Machine, Module, Type, Unary};
use situa_model::{Math, Ticks};
use situa_numerics::ode::{Enclosure, Gap, Interval};
use std::sync::Arc;

/// The code of a program, in the form that can be interpreted.
#[derive(Debug, Default)]
pub struct Formulas {
    pub(super) module: Module,
    pub(super) helpers: Vec<(HelperFn<State>, Meaning)>,
}

/// How the result of a helper moves.
#[derive(Clone, Copy, Debug)]
pub(super) enum Meaning {
    Still,
    Math,
    /// A polynomial of the argument at that position.
    Polynomial(usize),
    State,
    Line,
    Peak,
    /// Nothing is known but that it is rounded.
    Extern,
    /// It keeps its argument for another helper.
    Staging,
    /// It is told the two sides of a comparison.
    Guard,
}

impl Formulas {
    pub fn new(module: Module, helpers: &[&'static Helper]) -> Formulas {
        let meanings = [
            (&functions::MATH, Meaning::Math),
            (&tape::ON_PIECE, Meaning::Polynomial(2)),
            (&series::VALUE, Meaning::Polynomial(2)),
            (&series::VALUE_AT, Meaning::Polynomial(3)),
            (&functions::BETWEEN_STEPS, Meaning::Polynomial(3)),
            (&flow::VALUE, Meaning::State),
            (&line::VALUE, Meaning::Line),
            (&measure::PEAK, Meaning::Peak),
            (&functions::EXTERN, Meaning::Extern),
            (&state::STAGE, Meaning::Staging),
            (&tape::GUARD, Meaning::Guard),
        ];
        let meaning = |helper| meanings.iter().find(|it| std::ptr::eq(it.0, helper)).map_or(Meaning::Still, |it| it.1);
        Formulas { module, helpers: helpers.iter().map(|&helper| (helper.call, meaning(helper))).collect() }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Value {
    Still(u64),
    Moving(Enclosure),
}

impl From<u64> for Value {
    fn from(word: u64) -> Value {
        Value::Still(word)
    }
}

impl From<Value> for u64 {
    fn from(value: Value) -> u64 {
        value.word()
    }
}

impl Value {
    /// What is missing or infinite in the middle of the window stays so.
    fn of(enclosure: Enclosure) -> Value {
        if enclosure.value.is_finite() { Value::Moving(enclosure) } else { Value::Still(enclosure.value.to_bits()) }
    }

    fn word(&self) -> u64 {
        match self {
            Value::Still(word) => *word,
            Value::Moving(enclosure) => enclosure.value.to_bits(),
        }
    }

    fn enclosure(&self) -> Enclosure {
        match self {
            Value::Still(word) => Enclosure::still(f64::from_bits(*word)),
            Value::Moving(enclosure) => *enclosure,
        }
    }

    fn moves(&self) -> bool {
        matches!(self, Value::Moving(_))
    }
}

/// The enclosures of words of the memory. Between readings it is only room.
#[derive(Clone, Debug, Default)]
pub(in crate::flow) struct Shadow {
    formulas: Arc<Formulas>,
    /// For each address, its position in `stored`. That is stale unless the address stands there too.
    positions: Vec<u32>,
    stored: Vec<(usize, Value)>,
    stack: Vec<Value>,
}

/// One reading of a window that starts now.
pub(super) struct Reading<'a> {
    state: &'a mut State,
    shadow: &'a mut Shadow,
    helpers: &'a [(HelperFn<State>, Meaning)],
    /// Half of the window.
    half: Ticks,
    /// Whether a comparison may flip where no sample would show it.
    may_flip_unseen: &'a mut bool,
}

impl Shadow {
    pub fn new(formulas: Arc<Formulas>) -> Shadow {
        Shadow { formulas, ..Shadow::default() }
    }

    /// Forgets all enclosures, and gives the clock one: `half` a window on either side of `middle`, both in ticks.
    pub(super) fn begin(&mut self, state: &mut State, middle: f64, half: f64) {
        self.stored.clear();
        let ahead = Enclosure::smooth(middle, Interval::between(middle - half, middle + half), Interval::point(half));
        let rounding = f64::EPSILON * (state.now() as f64 + middle);
        self.set(state, cell::AHEAD, Enclosure { rounding, ..ahead });
    }

    pub(super) fn set(&mut self, state: &mut State, address: usize, enclosure: Enclosure) {
        self.store(state, address, &Value::of(enclosure));
    }

    pub(super) fn get(&self, state: &State, address: usize) -> Enclosure {
        self.load(state, address).enclosure()
    }

    fn position(&self, address: usize) -> Option<usize> {
        let position = *self.positions.get(address)? as usize;
        (self.stored.get(position)?.0 == address).then_some(position)
    }

    fn load(&self, state: &State, address: usize) -> Value {
        self.position(address).map_or(Value::Still(state.memory[address]), |position| self.stored[position].1)
    }

    fn store(&mut self, state: &mut State, address: usize, value: &Value) {
        state.memory[address] = value.word();
        match self.position(address) {
            Some(position) => self.stored[position].1 = *value,
            None if value.moves() => {
                self.positions.resize(self.positions.len().max(address + 1), 0);
                self.positions[address] = self.stored.len() as u32;
                self.stored.push((address, *value));
            }
            None => {}
        }
    }

    /// Runs an entry. `None` if it failed; otherwise whether a comparison may flip where no sample would show it.
    pub(super) fn run(
        &mut self,
        state: &mut State,
        entry: FunctionId,
        arguments: [u64; 2],
        half: Ticks,
    ) -> Option<bool> {
        let formulas = self.formulas.clone();
        let mut stack = std::mem::take(&mut self.stack);
        let mut may_flip_unseen = false;
        let helpers = &formulas.helpers;
        let mut reading = Reading { state, shadow: self, helpers, half, may_flip_unseen: &mut may_flip_unseen };
        let returned = formulas.module.interpret(&mut reading, &mut stack, entry, arguments);
        self.stack = stack;
        returned.then_some(may_flip_unseen)
    }
}

impl Machine for Reading<'_> {
    type Value = Value;

    #[inline]
    fn unary(&mut self, how: Unary, ty: Type, x: &Value) -> Value {
        let word = how.apply(ty, x.word());
        let Value::Moving(moving) = x else { return Value::Still(word) };
        let function = match how {
            Unary::Copy | Unary::Bits => return *x,
            Unary::Negate => return Value::Moving(moving.negated()),
            Unary::ToFloat | Unary::ToInt | Unary::Floor | Unary::Ceil => return Value::Still(word),
            Unary::Abs => Math::Abs,
            Unary::Sqrt => Math::Sqrt,
            Unary::Exp => Math::Exp,
            Unary::Ln => Math::Ln,
        };
        Value::of(math::enclose(function, f64::from_bits(word), moving, moving))
    }

    #[inline]
    fn binary(&mut self, how: Binary, ty: Type, left: &Value, right: &Value) -> Value {
        let word = how.apply(ty, left.word(), right.word());
        if ty == Type::Int || how.compares() || !(left.moves() || right.moves()) {
            return Value::Still(word);
        }
        let (x, y) = (left.enclosure(), right.enclosure());
        let enclosure = match how {
            Binary::Add => x.plus(&y),
            Binary::Subtract => x.minus(&y),
            Binary::Multiply if std::ptr::eq(left, right) => x.squared(),
            Binary::Multiply if !left.moves() => y.scaled(x.value),
            Binary::Multiply if !right.moves() => x.scaled(y.value),
            Binary::Multiply => x.times(&y),
            Binary::Divide if !right.moves() => x.scaled(y.value.recip()),
            Binary::Divide => x.over(&y),
            Binary::Power => math::enclose(Math::Power, f64::from_bits(word), &x, &y),
            _ => return if word == left.word() { *left } else { *right },
        };
        Value::of(Enclosure { value: f64::from_bits(word), ..enclosure })
    }

    fn load(&mut self, address: usize) -> Value {
        self.shadow.load(self.state, address)
    }

    fn store(&mut self, address: usize, value: &Value) {
        self.shadow.store(self.state, address, value);
    }

    fn help(&mut self, helper: u32, arguments: &[Value; HELPER_ARGUMENTS]) -> Option<Value> {
        let (function, meaning) = self.helpers[helper as usize];
        let call = |state: &mut State, [a, b, c, d, e]: [u64; HELPER_ARGUMENTS]| function(state, a, b, c, d, e);
        let words = arguments.each_ref().map(Value::word);
        let word = call(self.state, words);
        (self.state.memory[FAILED] == 0).then_some(())?;
        let value = f64::from_bits(word);
        let [_, second, third, ..] = arguments;
        Some(Value::of(match meaning {
            Meaning::Math if second.moves() || third.moves() => {
                math::enclose(Math::ALL[words[0] as usize], value, &second.enclosure(), &third.enclosure())
            }
            Meaning::Polynomial(position) if arguments[position].moves() => {
                arguments[position].enclosure().through(value, |x| {
                    let mut words = words;
                    words[position] = x.to_bits();
                    f64::from_bits(call(self.state, words))
                })
            }
            Meaning::State => {
                let (group, lane) = self.state.flow.states[words[0] as usize];
                self.state.flow.groups[group as usize].enclose(lane as usize, self.state.now(), self.half)
            }
            Meaning::Line => self.state.enclose_line(words[0] as usize, value, self.half),
            Meaning::Peak => self.state.enclose_peak(words[0] as usize, value),
            Meaning::Extern => Enclosure::smooth(value, Interval::point(value), Interval::point(0.0)),
            Meaning::Guard => {
                let (left, right) = (second.enclosure(), third.enclosure());
                let difference = left.minus(&right);
                let noise = Gap::ROUNDING * (left.value.abs() + right.value.abs());
                *self.may_flip_unseen |= difference.hidden > noise && difference.range.contains(0.0);
                return Some(Value::Still(word));
            }
            _ => return Some(Value::Still(word)),
        }))
    }
}
