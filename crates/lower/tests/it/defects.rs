//! Code that is wrong on purpose: the checked mode finds it out, and a helper's panic becomes an error of the run.
#![allow(unsafe_code)]

use crate::harness::check;
use situa_engine::layout::cell;
use situa_engine::{Cause, Run, Simulator, checked, functions, state};
use situa_ir::{Builder, Int, Module, Type};
use situa_lower::{Options, lower};
use std::sync::Arc;

#[derive(Clone, Copy)]
enum Helper {
    Word,
    Constant,
    Allocated,
    Freed,
    Refill,
    Copy,
}

fn help<'b>(b: &'b Builder, helper: Helper, arguments: &[Int<'b>]) -> Int<'b> {
    b.help(helper as u32, &arguments.iter().map(|&it| it.into()).collect::<Vec<_>>(), Type::Int).int()
}

/// A record of four words that has been given back.
fn free_record(b: &Builder) -> Int<'_> {
    let record = help(b, Helper::Refill, &[b.int(cell::PAGES), b.int(4)]);
    help(b, Helper::Allocated, &[record, b.int(4)]);
    (record + 3).store(7);
    help(b, Helper::Freed, &[record]);
    record
}

/// What stops a run whose start is this code, as checked machine code.
fn defect(start: impl FnOnce(&Builder)) -> Option<String> {
    let lowered = lower(check("state x = 0"), &Options { checked: true, ..Options::default() }).unwrap();
    let program = lowered.interpreted().program;
    let builder = Builder::new("start".into(), &[Type::Int; 2], None);
    start(&builder);
    let mut module = Module { functions: vec![builder.finish(); program.owners.len()], constants: vec![1, 2] };
    module.guard(Helper::Word as u32, Helper::Constant as u32);
    let helpers =
        [checked::WORD, checked::CONSTANT, checked::ALLOCATED, checked::FREED, state::REFILL, functions::COPY];
    // SAFETY: the guards keep the module within its memory.
    let code = unsafe { situa_jit::compile(&module, &helpers.map(|helper| helper.call)) }.unwrap();
    let failure = Run::new(Arc::new(Simulator { program, code, event_loop: None }), Arc::default()).start(1).err()?;
    assert_eq!(failure.cause, Cause::Defect);
    Some(failure.diagnostic.message)
}

#[track_caller]
fn finds(text: &str, start: impl FnOnce(&Builder)) {
    let message = defect(start).expect("the run stops");
    assert!(message.contains(text), "{message}");
}

#[test]
fn an_address_out_of_range_is_never_used() {
    finds("word 1099511627776 lies outside", |b| b.int(1_i64 << 40).store(1));
    finds("lies outside", |b| _ = (b.parameter(0).int() - 1).load());
    finds("constant 2 lies outside the 2", |b| _ = (b.parameter(0).int() + 2).constant());
}

#[test]
fn a_free_record_is_poisoned_until_it_serves_again() {
    finds("lies in a free record", |b| _ = (free_record(b) + 2).load());
    finds("lies in a free record", |b| (free_record(b) + 3).store(0));
    finds("is in use", |b| _ = help(b, Helper::Freed, &[free_record(b)]));
    finds("was written while its record was free", |b| {
        let record = free_record(b);
        help(b, Helper::Copy, &[record + 2, b.int(cell::NOW), b.int(1)]);
        help(b, Helper::Allocated, &[record, b.int(4)]);
    });
    let served_again = defect(|b| {
        let record = free_record(b);
        help(b, Helper::Allocated, &[record, b.int(4)]);
        b.when((record + 3).load().ne(7), || b.int(-1).store(0));
    });
    assert_eq!(served_again, None);
}

#[test]
fn a_panic_in_a_helper_stops_the_code_at_once() {
    finds("out of bounds", |b| {
        help(b, Helper::Copy, &[b.int(1_i64 << 40), b.int(0), b.int(1)]);
        b.int(-1).store(0);
    });
}
