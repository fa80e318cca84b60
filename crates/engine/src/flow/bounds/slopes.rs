//! Runs the rates' own code, and notes in a [`Trace`] how each value comes from the states.

use super::machine::Meaning;
use super::math;
use crate::State;
use crate::flow::group::{Lane, Sweep};
use crate::flow::word;
use crate::helper::Fallible;
use situa_ir::{Binary, FAILED, HELPER_ARGUMENTS, HelperFn, Machine, Type, Unary};
use situa_model::Math;
use situa_numerics::ode::{Enclosure, Interval, Node, Trace};

#[derive(Clone, Copy)]
struct Value {
    word: u64,
    node: Node,
}

impl From<u64> for Value {
    fn from(word: u64) -> Value {
        Value { word, node: Node::STILL }
    }
}

impl From<Value> for u64 {
    fn from(value: Value) -> u64 {
        value.word
    }
}

impl Value {
    fn float(&self) -> f64 {
        f64::from_bits(self.word)
    }

    fn moves(&self) -> bool {
        self.node != Node::STILL
    }
}

struct Tracing<'a> {
    state: &'a mut State,
    helpers: &'a [(HelperFn<State>, Meaning)],
    trace: &'a mut Trace,
    /// Of the words of the memory, as far as any has one.
    nodes: Vec<Node>,
}

impl State {
    /// As [`situa_numerics::ode::System::differentiate`].
    pub(in crate::flow) fn differentiate(
        &mut self,
        lanes: &[Lane],
        sweeps: &[Sweep],
        trace: &mut Trace,
    ) -> Fallible<bool> {
        let formulas = self.program.flow.formulas.clone();
        let mut tracing = Tracing { state: self, helpers: &formulas.helpers, trace, nodes: vec![] };
        for (state, lane) in lanes.iter().enumerate() {
            let word = tracing.state.memory[lane.words + word::TRIAL];
            tracing.store(lane.words + word::TRIAL, &Value { word, node: Node::of_state(state) });
        }
        let mut stack = vec![];
        tracing.state.begin_trial();
        let is_traced = sweeps.iter().all(|sweep| {
            tracing.state.flow.tape.start(sweep.track);
            formulas.module.interpret(&mut tracing, &mut stack, sweep.function, sweep.arguments)
        });
        tracing.state.end_trial();
        for (state, lane) in lanes.iter().enumerate() {
            let rate = tracing.load(lane.words + word::RATE);
            tracing.trace.set_rate(state, rate.node);
        }
        if is_traced { Ok(true) } else { self.forgive().map(|_| false) }
    }
}

impl Machine for Tracing<'_> {
    type Value = Value;

    #[inline(always)]
    fn unary(&mut self, how: Unary, ty: Type, x: &Value) -> Value {
        let word = how.apply(ty, x.word);
        let slope = match how {
            Unary::Copy | Unary::Bits => return *x,
            Unary::Negate => -1.0,
            Unary::Abs => 1.0_f64.copysign(x.float()),
            Unary::Sqrt => 0.5 / f64::from_bits(word),
            Unary::Exp => f64::from_bits(word),
            Unary::Ln => x.float().recip(),
            Unary::ToFloat | Unary::ToInt | Unary::Floor | Unary::Ceil => return word.into(),
        };
        Value { word, node: self.trace.derive([(x.node, slope), (Node::STILL, 0.0)]) }
    }

    #[inline(always)]
    fn binary(&mut self, how: Binary, ty: Type, x: &Value, y: &Value) -> Value {
        let word = how.apply(ty, x.word, y.word);
        let [by_x, by_y] = match how {
            _ if ty == Type::Int => return word.into(),
            Binary::Add => [1.0, 1.0],
            Binary::Subtract => [1.0, -1.0],
            Binary::Multiply => [y.float(), x.float()],
            Binary::Divide => [y.float().recip(), -f64::from_bits(word) / y.float()],
            Binary::Power => {
                return Value { word, node: self.trace.derive(slopes_of(Math::Power, f64::from_bits(word), x, y)) };
            }
            Binary::Min | Binary::Max => return if word == x.word { *x } else { *y },
            _ => return word.into(),
        };
        Value { word, node: self.trace.derive([(x.node, by_x), (y.node, by_y)]) }
    }

    #[inline(always)]
    fn load(&mut self, address: usize) -> Value {
        Value { word: self.state.memory[address], node: self.nodes.get(address).copied().unwrap_or(Node::STILL) }
    }

    #[inline(always)]
    fn store(&mut self, address: usize, value: &Value) {
        self.state.memory[address] = value.word;
        if value.moves() && self.nodes.len() <= address {
            self.nodes.resize(2 * address + 1, Node::STILL);
        }
        if let Some(node) = self.nodes.get_mut(address) {
            *node = value.node;
        }
    }

    fn help(&mut self, helper: u32, arguments: &[Value; HELPER_ARGUMENTS]) -> Option<Value> {
        let (function, meaning) = self.helpers[helper as usize];
        let call = |state: &mut State, [a, b, c, d, e]: [u64; HELPER_ARGUMENTS]| function(state, a, b, c, d, e);
        let words = arguments.map(u64::from);
        let word = call(self.state, words);
        (self.state.memory[FAILED] == 0).then_some(())?;
        let [first, x, y, ..] = arguments;
        let operands = match meaning {
            // An extern function or a quantile takes it from there, and has no formula.
            Meaning::Staging if first.moves() => return None,
            Meaning::Math if x.moves() || y.moves() => {
                slopes_of(Math::ALL[first.word as usize], f64::from_bits(word), x, y)
            }
            Meaning::Polynomial(position) if arguments[position].moves() => {
                let slope = slope_of_piece(arguments[position].float(), |x| {
                    let mut words = words;
                    words[position] = x.to_bits();
                    f64::from_bits(call(self.state, words))
                });
                [(arguments[position].node, slope), (Node::STILL, 0.0)]
            }
            _ => return Some(word.into()),
        };
        Some(Value { word, node: self.trace.derive(operands) })
    }
}

/// The arguments of a function that has that value, each with the slope by it.
fn slopes_of(function: Math, value: f64, x: &Value, y: &Value) -> [(Node, f64); 2] {
    let still = |argument: &Value| Enclosure::still(argument.float());
    let rising = |argument: &Value| Enclosure { slope: Interval::point(1.0), ..still(argument) };
    let by_x = math::enclose(function, value, &rising(x), &still(y)).slope.low;
    let by_y = match function {
        _ if !y.moves() => 0.0,
        Math::Power => value * Math::Ln.apply(x.float(), 0.0),
        _ => math::enclose(function, value, &still(x), &rising(y)).slope.low,
    };
    [(x.node, by_x), (y.node, by_y)]
}

/// By central differences that are exact for a cubic.
fn slope_of_piece(x: f64, mut piece: impl FnMut(f64) -> f64) -> f64 {
    let nudge = if x == 0.0 { 1e-2 } else { 1e-2 * x };
    let [near, far] = [nudge, 2.0 * nudge].map(|by| piece(x + by) - piece(x - by));
    (8.0 * near - far) / (12.0 * nudge)
}
