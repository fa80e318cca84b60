//! The tests live in the crate, where Cranelift's verifier is on and the instructions can be read.
#![allow(unsafe_code)]

mod agreement;
#[cfg(target_arch = "x86_64")]
mod instructions;
mod lanes;
mod random;

use situa_ir::{Builder, Executable, FAILED, Function, HelperFn, Host, Memory, Module, Type};

const WORDS: usize = 64;

#[derive(Default)]
struct Machine {
    /// The arguments of every call of a helper.
    calls: Vec<[u64; 5]>,
    memory: Memory,
    /// Old memories are kept, so that code that writes to one is found out and harms nothing.
    retired: Vec<Memory>,
}

// SAFETY: the offset is that of the field.
unsafe impl Host for Machine {
    const MEMORY_OFFSET: usize = std::mem::offset_of!(Machine, memory);

    fn memory(&mut self) -> &mut Memory {
        &mut self.memory
    }
}

impl Machine {
    fn new() -> Machine {
        let mut machine = Machine::default();
        machine.memory.resize(WORDS);
        machine
    }
}

const HELPERS: [HelperFn<Machine>; 3] = [mix, grow, refuse];

extern "C" fn mix(machine: &mut Machine, a: u64, b: u64, c: u64, d: u64, e: u64) -> u64 {
    machine.calls.push([a, b, c, d, e]);
    machine.memory[1] ^= a;
    [a, b, c, d, e].into_iter().fold(machine.memory[2], |sum, word| sum.rotate_left(7) ^ word)
}

extern "C" fn grow(machine: &mut Machine, a: u64, b: u64, c: u64, d: u64, e: u64) -> u64 {
    let mut moved = machine.memory.clone();
    moved.resize(moved.len() + 1);
    machine.retired.push(std::mem::replace(&mut machine.memory, moved));
    mix(machine, a, b, c, d, e)
}

extern "C" fn refuse(machine: &mut Machine, a: u64, b: u64, c: u64, d: u64, e: u64) -> u64 {
    machine.memory[FAILED] = u64::from(machine.calls.len() % 5 == 4) << 40;
    grow(machine, a, b, c, d, e)
}

fn compile(module: &Module) -> Result<Executable<Machine>, String> {
    // SAFETY: the modules of these tests keep within `WORDS` and their constants.
    unsafe { crate::compile(module, &HELPERS) }
}

fn function(parameters: &[Type], result: Option<Type>, body: impl FnOnce(&Builder)) -> Function {
    let builder = Builder::new("test".into(), parameters, result);
    body(&builder);
    builder.finish()
}

fn entry(body: impl FnOnce(&Builder)) -> Function {
    function(&[Type::Int; 2], None, body)
}
