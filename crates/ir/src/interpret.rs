//! The interpreter: the plain meaning of the low-level form, and the oracle for machine code.

use crate::{Address, Binary, End, FAILED, FunctionId, HELPER_ARGUMENTS, HelperFn, Host, Module, Op, Type, Unary, Var};

/// What the interpreter computes with. A value is a word, and may carry more; only the word steers the code.
pub trait Machine {
    type Value: Copy + From<u64> + Into<u64>;

    fn unary(&mut self, how: Unary, ty: Type, x: &Self::Value) -> Self::Value;

    /// If both sides are one variable, the references are equal.
    fn binary(&mut self, how: Binary, ty: Type, x: &Self::Value, y: &Self::Value) -> Self::Value;

    fn load(&mut self, address: usize) -> Self::Value;

    fn store(&mut self, address: usize, value: &Self::Value);

    /// `None` if the helper failed.
    fn help(&mut self, helper: u32, arguments: &[Self::Value; HELPER_ARGUMENTS]) -> Option<Self::Value>;
}

/// The machine of words alone.
struct Plain<'a, H> {
    host: &'a mut H,
    helpers: &'a [HelperFn<H>],
}

impl<H: Host> Machine for Plain<'_, H> {
    type Value = u64;

    fn unary(&mut self, how: Unary, ty: Type, x: &u64) -> u64 {
        how.apply(ty, *x)
    }

    fn binary(&mut self, how: Binary, ty: Type, x: &u64, y: &u64) -> u64 {
        how.apply(ty, *x, *y)
    }

    fn load(&mut self, address: usize) -> u64 {
        self.host.memory()[address]
    }

    fn store(&mut self, address: usize, value: &u64) {
        self.host.memory()[address] = *value;
    }

    fn help(&mut self, helper: u32, &[a, b, c, d, e]: &[u64; HELPER_ARGUMENTS]) -> Option<u64> {
        let value = self.helpers[helper as usize](self.host, a, b, c, d, e);
        (self.host.memory()[FAILED] == 0).then_some(value)
    }
}

#[inline(never)]
pub(crate) fn enter<H: Host>(
    module: &Module,
    helpers: &[HelperFn<H>],
    host: &mut H,
    entry: FunctionId,
    arguments: [u64; 2],
) -> bool {
    module.interpret(&mut Plain { host, helpers }, &mut Vec::new(), entry, arguments)
}

impl Module {
    /// Whether the entry returned, and did not fail. `stack` is room for the variables.
    pub fn interpret<M: Machine>(
        &self,
        machine: &mut M,
        stack: &mut Vec<M::Value>,
        entry: FunctionId,
        arguments: [u64; 2],
    ) -> bool {
        stack.clear();
        stack.extend(arguments.map(M::Value::from));
        self.run(machine, stack, entry, 0).is_some()
    }

    /// The arguments are on the stack from `base` on. `None` if the function failed.
    fn run<M: Machine>(
        &self,
        machine: &mut M,
        stack: &mut Vec<M::Value>,
        function: FunctionId,
        base: usize,
    ) -> Option<M::Value> {
        let function = &self.functions[function.0 as usize];
        let zero = M::Value::from(0);
        let top = base + function.variables.len();
        stack.resize(top, zero);
        let ty = |var: &Var| function.variables[var.0 as usize];
        let slot = |var: &Var| base + var.0 as usize;
        let word = |stack: &[M::Value], var: &Var| -> u64 { stack[slot(var)].into() };
        let at = |stack: &[M::Value], Address { index, offset }: &Address| {
            index.as_ref().map_or(0, |index| word(stack, index)).wrapping_add_signed(*offset) as usize
        };
        let mut block = &function.blocks[0];
        loop {
            for op in &block.ops {
                match op {
                    Op::Constant(to, bits) => stack[slot(to)] = (*bits).into(),
                    Op::Unary(to, how, x) => stack[slot(to)] = machine.unary(*how, ty(x), &stack[slot(x)]),
                    Op::Binary(to, how, x, y) => {
                        stack[slot(to)] = machine.binary(*how, ty(x), &stack[slot(x)], &stack[slot(y)]);
                    }
                    Op::Select(to, test, x, y) => {
                        stack[slot(to)] = stack[slot(if word(stack, test) != 0 { x } else { y })];
                    }
                    Op::Load(to, address) => stack[slot(to)] = machine.load(at(stack, address)),
                    Op::LoadConstant(to, address) => stack[slot(to)] = self.constants[at(stack, address)].into(),
                    Op::Store(address, value) => machine.store(at(stack, address), &stack[slot(value)]),
                    Op::Call { result, function, arguments, failed } => {
                        arguments.iter().for_each(|argument| stack.push(stack[slot(argument)]));
                        let outcome = self.run(machine, stack, *function, top);
                        stack.truncate(top);
                        match failed {
                            Some(failed) => stack[slot(failed)] = u64::from(outcome.is_none()).into(),
                            None => _ = outcome?,
                        }
                        result.iter().for_each(|result| stack[slot(result)] = outcome.unwrap_or(zero));
                    }
                    Op::Help { result, helper, arguments } => {
                        let argument = |position| arguments.get(position).map_or(zero, |var| stack[slot(var)]);
                        let value = machine.help(*helper, &std::array::from_fn(argument))?;
                        result.iter().for_each(|result| stack[slot(result)] = value);
                    }
                }
            }
            let next = match &block.end {
                End::Jump(to) => to,
                End::Branch(test, yes, no) => [yes, no][usize::from(word(stack, test) == 0)],
                End::Switch(which, targets) => &targets[(word(stack, which) as usize).min(targets.len() - 1)],
                End::Return(value) => return Some(value.as_ref().map_or(zero, |var| stack[slot(var)])),
                End::Fail => return None,
            };
            block = &function.blocks[next.0 as usize];
        }
    }
}
