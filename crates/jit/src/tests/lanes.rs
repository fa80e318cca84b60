//! Which loops are done in groups, and that they then do what the interpreter does, at either width.

use super::random::{FLOATS, Random};
use super::{HELPERS, Machine, entry};
use crate::flow::Flow;
use crate::generate::target;
use crate::lanes::widen;
use situa_ir::{BlockId, Builder, Executable, Float, Function, FunctionId, Int, Module, Type};
use std::ops::Range;

/// Runs a function on those words with the plainest processor, with this one, and in the interpreter.
fn assert_agree(function: &Function, words: &[f64], calls: &[[u64; 2]]) {
    let module = Module { functions: vec![function.clone()], constants: Vec::new() };
    let run = |code: Executable<Machine>| {
        let mut machine = Machine::default();
        machine.memory.resize(1 + words.len());
        (1..).zip(words).for_each(|(word, &value)| machine.memory.set_float(word, value));
        let ends: Vec<_> = calls.iter().map(|&[a, b]| code.call(&mut machine, FunctionId(0), a, b)).collect();
        let floats = machine.memory.iter().map(|&bits| f64::from_bits(bits));
        (ends, floats.map(|it| (!it.is_nan()).then_some(it.to_bits())).collect::<Vec<_>>())
    };
    let (ends, wanted) = run(Executable::interpreted(module.clone(), HELPERS.to_vec()));
    for is_native in [false, true] {
        let isa = target(cranelift_native::builder_with_options(is_native).unwrap()).unwrap();
        // SAFETY: the loops of these tests keep within their words.
        let got = run(unsafe { crate::link::link(&module, &HELPERS, isa) }.unwrap());
        assert_eq!(got.0, ends);
        let wrong = got.1.iter().zip(&wanted).position(|(got, wanted)| got != wanted);
        assert_eq!(wrong.map(|word| (word, got.1[word], wanted[word])), None, "native: {is_native}");
    }
}

/// The turns that the plainest processor does in pairs.
fn paired_turns(function: &Function) -> Option<Range<i64>> {
    let (top, sweep) = (0..).zip(&function.blocks).find_map(|(id, block)| Some((BlockId(id), block.sweep?))).unwrap();
    let isa = target(cranelift_native::builder_with_options(false).unwrap()).unwrap();
    widen(&*isa, function, &Flow::of(function), top, sweep, 0).map(|(lanes, _)| lanes.turns)
}

/// The turns of a loop over 0..20 that are paired.
fn paired(body: impl for<'b> FnOnce(&'b Builder, Int<'b>)) -> Option<Range<i64>> {
    let function = entry(|b| b.sweep(0, 20, |turn| body(b, turn)));
    assert_agree(&function, &(1..100).map(|word| f64::from(word) / 3.0).collect::<Vec<_>>(), &[[0, 0]]);
    paired_turns(&function)
}

#[test]
fn the_turns_that_are_alike_are_paired() {
    assert_eq!(paired(|_, turn| (turn + 30).store_float((turn + 1).load_float().sqrt())), Some(0..19));
    let all_but_the_first = paired(|b, turn| {
        let value = b.choose(turn.eq(0), Type::Float, || b.float(7.0), || turn.load_float());
        (turn + 30).store_value(value);
    });
    assert_eq!(all_but_the_first, Some(1..19));
}

#[test]
fn a_turn_that_needs_another_of_its_group_is_not() {
    assert_eq!(paired(|_, turn| (turn + 2).store_float((turn + 1).load_float() * 2.0)), None);
    assert_eq!(paired(|b, turn| (turn + 1).store_float(b.int(5).load_float() + 1.0)), None);
    assert_eq!(paired(|_, turn| (turn * 3 + 4).store_float((turn * 3 + 1).load_float() * 2.0)), None);
    assert_eq!(paired(|_, turn| (turn * 2 + 1).store_float((turn + 2).load_float() * 2.0)), None);
    for gap in 2..6 {
        assert_eq!(paired(|_, turn| (turn + 1 + gap).store_float((turn + 1).load_float() * 2.0)), Some(0..19));
    }
}

#[test]
fn records_and_stores_under_a_condition_are_paired() {
    let turns = paired(|b, turn| {
        let record = turn * 3 + 1;
        let value = record.load_float();
        b.when(value.floor().eq(4.0) | value.gt(15.0), || (record + 1).store(7));
        b.when((record + 1).load().eq(7), || (record + 2).store_float(value * (turn * 5 + 2).to_float()));
    });
    assert_eq!(turns, Some(0..19));
}

#[test]
fn a_fault_comes_in_its_own_turn() {
    for limit in [3.1, 3.5, 3.8, 4.1] {
        let turns = paired(|b, turn| {
            let value = (turn + 1).load_float();
            (turn + 30).store_float(-value);
            b.rarely(value.gt(limit), || b.fail());
        });
        assert_eq!(turns, Some(0..19));
    }
}

#[test]
fn more_values_than_registers_are_kept() {
    for seed in 0..20 {
        let mut random = Random::new(seed);
        let function = entry(|b| {
            b.sweep(0, 21, |turn| {
                let mut values: Vec<_> = (0..8).map(|column| (turn + 1 + 21 * column).load_float()).collect();
                for _ in 0..60 {
                    let [x, y, z] = [(); 3].map(|()| random.pick(&values));
                    let each =
                        [x + y, x - y, x * y, x / y, x.min(y), x.max(y), -x, x.abs(), x.sqrt(), x.ceil(), x * 0.3];
                    let test = random.pick(&[x.lt(y), x.le(y), x.eq(y), x.ne(y)]);
                    values.push(if random.one_in(5) { test.select(z, x).float() } else { random.pick(&each) });
                }
                (0..30).for_each(|column| (turn + 1 + 21 * column).store_float(random.pick(&values)));
            });
        });
        assert!(paired_turns(&function).is_some());
        let word = |_| if random.one_in(4) { random.pick(&FLOATS) } else { random.between(-3.0, 3.0) };
        assert_agree(&function, &(0..21 * 30).map(word).collect::<Vec<_>>(), &[[0, 0]]);
    }
}

/// Sets a function against `libm`, which is what the interpreter calls.
fn assert_rounds_alike(
    function: impl for<'b> Fn(&'b Builder, Float<'b>, Float<'b>) -> Float<'b>,
    mut draw: impl FnMut() -> [f64; 2],
) {
    const COUNT: i64 = 60_000;
    let function = entry(|b| {
        b.sweep(0, COUNT, |turn| {
            let record = turn * 3 + 1;
            (record + 2).store_float(function(b, record.load_float(), (record + 1).load_float()));
        });
    });
    assert!(paired_turns(&function).is_some());
    // Each edge fills whole groups, so that no other sends it to the ordinary loop.
    let edges = [&FLOATS[..], &[2.0, 3.0, -3.0, 1.5, 1e-310, 709.9, -720.0, 3e9]].concat();
    let edges = edges.iter().flat_map(|&x| edges.iter().flat_map(move |&y| [[x, y]; 4]));
    let arguments = edges.chain(std::iter::repeat_with(&mut draw)).take(COUNT as usize);
    assert_agree(&function, &arguments.flat_map(|[x, y]| [x, y, 0.0]).collect::<Vec<_>>(), &[[0, 0]]);
}

#[test]
fn exp_rounds_as_libm_does() {
    let mut random = Random::new(1);
    assert_rounds_alike(
        |_, x, _| x.exp(),
        || {
            let near = (random.below(20) as f64 - 9.5) * std::f64::consts::LN_2 + random.between(-1e-6, 1e-6);
            let wide = random.pick(&[1e-8, 0.5, 3.0, 700.0]) * random.between(-1.0, 1.0);
            [random.pick(&[near, wide, wide]), 0.0]
        },
    );
}

#[test]
fn ln_rounds_as_libm_does() {
    let mut random = Random::new(2);
    assert_rounds_alike(
        |_, x, _| x.ln(),
        || [(random.pick(&[1e-9, 0.5, 3.0, 700.0]) * random.between(-1.0, 1.0)).exp(), 0.0],
    );
}

#[test]
fn a_power_rounds_as_libm_does() {
    let mut random = Random::new(3);
    let mut draw = || {
        let base = (random.pick(&[1e-6, 1.0, 10.0, 60.0]) * random.between(-1.0, 1.0)).exp();
        let exponent = random.pick(&[0.01, 1.0, 10.0]) * random.between(-1.0, 1.0);
        random.pick(&[
            [base, exponent],
            [base, exponent],
            [-base, exponent.round()],
            [base, (2.0 * exponent).round() / 2.0],
        ])
    };
    assert_rounds_alike(|_, x, y| x.power(y), &mut draw);
    for exponent in [1.5, 0.5, 3.0, -1.0] {
        assert_rounds_alike(|b, x, _| x.power(b.float(exponent)), &mut draw);
    }
}
