//! Machine code against the interpreter.

use super::random::{FLOATS, INTS, ONLY_INT, Random, SHARED};
use super::{HELPERS, Machine, compile, entry, function};
use crate::plan::is_entry;
use crate::{generate::target, link::link};
use situa_ir::{Address, Binary, Block, End, Executable, Function, FunctionId, Module, Op, Type, Unary, Var};

fn module(functions: Vec<Function>) -> Module {
    Module { functions, constants: Vec::new() }
}

/// Calls every entry a few times, and counts the calls that failed and that returned.
fn agree(native: &Executable<Machine>, module: Module, seed: u64) -> [usize; 2] {
    let entries: Vec<_> = (0..).zip(&module.functions).filter(|(_, f)| is_entry(f)).map(|(id, _)| id).collect();
    let oracle = Executable::interpreted(module, HELPERS.to_vec());
    let (mut random, mut outcomes) = (Random::new(!seed), [0; 2]);
    for id in entries.repeat(4).into_iter().map(FunctionId) {
        let (mut got, mut expected, a, b) = (Machine::new(), Machine::new(), random.word(), random.word());
        got.memory[1..].fill_with(|| random.word());
        expected.memory.clone_from(&got.memory);
        let returned = oracle.call(&mut expected, id, a, b);
        assert_eq!(native.call(&mut got, id, a, b), returned, "seed {seed}");
        assert_eq!((&got.calls, &*got.memory), (&expected.calls, &*expected.memory), "seed {seed}");
        outcomes[usize::from(returned)] += 1;
    }
    outcomes
}

#[test]
fn random_modules_do_what_the_interpreter_does() {
    let (mut failures, mut returns) = (0, 0);
    for seed in 0..400 {
        let module = Random::new(seed).module(1 + seed as usize % 5);
        let [failed, returned] = agree(&compile(&module).unwrap(), module, seed);
        (failures, returns) = (failures + failed, returns + returned);
    }
    assert!(failures > 200 && returns > 1000, "{failures} failures, {returns} returns");
}

#[test]
fn calls_that_are_written_out_do_what_they_did() {
    let mut grown = 0;
    for seed in 2000..2200 {
        let module = Random::new(seed).module(2 + seed as usize % 4);
        let mut inlined = module.clone();
        (0..module.functions.len() as u32).for_each(|id| inlined.inline_calls(FunctionId(id), 2000));
        grown += inlined.functions.iter().zip(&module.functions).filter(|(new, old)| new.size() > old.size()).count();
        agree(&compile(&inlined).unwrap(), module, seed);
    }
    assert!(grown > 50, "only {grown} functions had a call written out");
}

#[test]
fn a_module_large_enough_for_threads_does_too() {
    let module = Random::new(1).module(150);
    agree(&compile(&module).unwrap(), module, 1);
}

#[test]
fn a_processor_with_no_extensions_does_too() {
    let oldest = target(cranelift_native::builder_with_options(false).unwrap()).unwrap();
    for seed in 1000..1060 {
        let module = Random::new(seed).module(3);
        // SAFETY: a random module masks its addresses.
        let code = unsafe { link(&module, &HELPERS, oldest.clone()) };
        agree(&code.unwrap(), module, seed);
    }
}

/// Checks an op that sets variable 4 from variables 2 and 3, on every pair of awkward values.
fn check_op(op: Op, ty: Type, result: Type, meaning: impl Fn(u64, u64) -> u64) {
    let [a, b, x, y, z] = [0, 1, 2, 3, 4].map(Var);
    let store = Op::Store(Address { index: None, offset: 1 }, z);
    let ops = vec![Op::Unary(x, Unary::Bits, a), Op::Unary(y, Unary::Bits, b), op.clone(), store];
    let blocks = vec![Block { ops, end: End::Return(None), ..Block::default() }];
    let variables = vec![Type::Int, Type::Int, ty, ty, result];
    let function = Function { parameters: 2, variables, blocks, ..Function::default() };
    let (code, mut machine) = (compile(&module(vec![function])).unwrap(), Machine::new());
    let values = if ty == Type::Int { INTS.map(|n| n as u64).to_vec() } else { FLOATS.map(f64::to_bits).to_vec() };
    let plain = |bits| (result == Type::Int || !f64::from_bits(bits).is_nan()).then_some(bits);
    for (&a, &b) in values.iter().flat_map(|a| values.iter().map(move |b| (a, b))) {
        assert!(code.call(&mut machine, FunctionId(0), a, b));
        assert_eq!(plain(machine.memory[1]), plain(meaning(a, b)), "{op:?} of {ty:?} {a:#x}, {b:#x}");
    }
}

#[test]
fn each_op_is_right_at_the_edges() {
    use {Type::*, Unary::*};
    let ints = SHARED.into_iter().chain(ONLY_INT).map(|how| (how, Int));
    for (how, ty) in ints.chain(SHARED.into_iter().chain([Binary::Divide, Binary::Power]).map(|how| (how, Float))) {
        let result = if how.compares() { Int } else { ty };
        check_op(Op::Binary(Var(4), how, Var(2), Var(3)), ty, result, |a, b| how.apply(ty, a, b));
    }
    let floats = [Negate, Abs, Sqrt, Floor, Ceil, Exp, Ln].map(|how| (how, Float, Float));
    let others = [(Negate, Int, Int), (Abs, Int, Int), (ToFloat, Int, Float), (ToInt, Float, Int)];
    for (how, ty, result) in floats.into_iter().chain(others) {
        check_op(Op::Unary(Var(4), how, Var(2)), ty, result, |a, _| how.apply(ty, a));
    }
}

#[test]
fn a_failure_deep_in_a_recursion_reaches_the_attempt() {
    let sum = function(&[Type::Int], Some(Type::Float), |b| {
        let n = b.parameter(0).int();
        b.when(n.eq(0), || b.leave(Some(b.float(0.0).into())));
        b.rarely(n.eq(-50), || b.fail());
        let rest = b.call(FunctionId(0), &[(n - 1).into()], Some(Type::Float)).unwrap().float();
        b.leave(Some((rest + n.to_float()).into()));
    });
    let main = entry(|b| {
        let (failed, sum) = b.attempt(FunctionId(0), &[b.parameter(0)], Some(Type::Float));
        b.int(1).store(failed);
        b.int(2).store_value(sum.unwrap());
    });
    let (code, mut machine) = (compile(&module(vec![sum, main])).unwrap(), Machine::new());
    for (n, expected) in [(100_i64, (0, 5050.0)), (-1, (1, 0.0))] {
        assert!(code.call(&mut machine, FunctionId(1), n as u64, 0));
        assert_eq!((machine.memory.int(1), machine.memory.float(2)), expected);
    }
}

#[test]
fn a_frame_of_many_pages_keeps_its_values() {
    let main = entry(|b| {
        let kept: Vec<_> = (0..2000).map(|n| b.help(0, &[b.int(n).into()], Type::Int).int()).collect();
        b.int(3).store(kept.into_iter().rev().fold(b.int(0), |sum, value| sum.rotate_left(1) + value));
    });
    let module = module(vec![main]);
    agree(&compile(&module).unwrap(), module, 0);
}

#[test]
fn a_call_of_what_is_not_there_is_an_error() {
    let helper = entry(|b| _ = b.help(9, &[], Type::Int));
    let callee = entry(|b| _ = b.call(FunctionId(7), &[], None));
    for (function, expected) in [(helper, "helper 9"), (callee, "function 7"), (Function::default(), "no body")] {
        assert!(compile(&module(vec![function])).is_err_and(|error| error.contains(expected)));
    }
    assert!(compile(&Module::default()).is_ok());
}
