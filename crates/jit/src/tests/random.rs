//! Random modules that end and keep the contracts, with any shape of control flow.

use super::{HELPERS, WORDS};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{RngCore, SeedableRng};
use situa_ir::Binary::*;
use situa_ir::Type::{Float, Int};
use situa_ir::{Address, Binary, Block, BlockId, End, Function, FunctionId, Module, Op, Type, Unary, Var};

pub const INTS: [i64; 12] = [0, 1, -1, 2, 3, 63, 64, 1 << 31, 1 << 32, (1 << 53) + 1, i64::MAX, i64::MIN];
pub const FLOATS: [f64; 14] =
    [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 0.1, 5e-324, 4e18, 1e19, -1e300, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
pub const SHARED: [Binary; 9] = [Add, Subtract, Multiply, Min, Max, Equal, NotEqual, Less, LessOrEqual];
pub const ONLY_INT: [Binary; 7] = [And, Or, Xor, ShiftLeft, ShiftRight, RotateLeft, Below];

pub struct Random(Xoshiro256PlusPlus);

impl Random {
    pub fn new(seed: u64) -> Random {
        Random(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.0.next_u64() % bound as u64) as usize
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.0.next_u64() as f64 / u64::MAX as f64)
    }

    fn ty(&mut self) -> Type {
        self.pick(&[Int, Float])
    }

    pub fn word(&mut self) -> u64 {
        match self.below(4) {
            0 => self.0.next_u64(),
            1 => self.pick(&FLOATS).to_bits(),
            _ => self.pick(&INTS) as u64,
        }
    }

    /// Each function calls only those before it, and the last is an entry.
    pub fn module(&mut self, functions: usize) -> Module {
        let mut module = Module { functions: Vec::new(), constants: (0..WORDS).map(|_| self.word()).collect() };
        for position in 0..functions {
            let is_entry = position + 1 == functions || self.one_in(3);
            let variables: Vec<_> =
                if is_entry { vec![Int; 2] } else { (0..self.below(20)).map(|_| self.ty()).collect() };
            let result = (!is_entry && !self.one_in(4)).then(|| self.ty());
            let function = Function { parameters: variables.len(), variables, result, ..Function::default() };
            let callees = &module.functions[..position.min(4)];
            let (known, ops, helps) = ((0..function.parameters as u32).map(Var).collect(), Vec::new(), self.one_in(2));
            let function = Writer { random: self, callees, function, known, ops, helps }.write();
            module.functions.push(function);
        }
        module
    }
}

struct Writer<'a> {
    random: &'a mut Random,
    callees: &'a [Function],
    function: Function,
    /// The variables that any op may read or set again, whether or not they have been set on the way to it.
    known: Vec<Var>,
    ops: Vec<Op>,
    helps: bool,
}

impl Writer<'_> {
    fn write(mut self) -> Function {
        let count = 1 + self.random.below(8);
        let turns = self.fresh(Int);
        for here in 0..count {
            (0..self.random.below(14)).for_each(|_| self.op());
            let end = self.end(here, count, turns);
            let cold = self.random.one_in(5);
            self.function.blocks.push(Block { ops: std::mem::take(&mut self.ops), end, cold, sweep: None });
        }
        self.function.blocks.push(Block::default());
        self.function
    }

    fn end(&mut self, here: usize, count: usize, turns: Var) -> End {
        if here + 1 == count || self.random.one_in(12) {
            for word in 0..self.known.len().min(12) {
                let value = self.observable(self.known[self.known.len() - 1 - word]);
                self.ops.push(Op::Store(Address { index: None, offset: 40 + word as i64 }, value));
            }
            let result = self.function.result.map(|ty| self.operand(ty));
            return if self.random.one_in(8) { End::Fail } else { End::Return(result) };
        }
        let next = BlockId(here as u32 + 1);
        let later = |random: &mut Random| BlockId(next.0 + random.below(count - here - 1) as u32);
        match self.random.below(6) {
            0 => End::Jump(next),
            1 => End::Switch(self.operand(Int), (0..=self.random.below(5)).map(|_| later(self.random)).collect()),
            2 | 3 if here > 0 => {
                let one = self.constant(Int, 1);
                self.ops.push(Op::Binary(turns, Add, turns, one));
                End::Branch(self.with(Less, turns, 4), BlockId(1 + self.random.below(here) as u32), next)
            }
            _ => End::Branch(self.test(), next, later(self.random)),
        }
    }

    fn op(&mut self) {
        let ty = self.random.ty();
        let (x, y) = (self.operand(ty), self.operand(ty));
        let op = match self.random.below(14) {
            0..=2 => {
                let how = self.random.pick(&SHARED);
                Op::Binary(self.target(if how.compares() { Int } else { ty }), how, x, y)
            }
            3 if ty == Int => Op::Binary(self.target(Int), self.random.pick(&ONLY_INT), x, y),
            4 if ty == Int => {
                let (x, y) = (self.with(And, x, i64::MAX), self.with(And, y, i64::MAX));
                let y = self.with(Max, y, 1);
                Op::Binary(self.target(Int), self.random.pick(&[Divide, Remainder]), x, y)
            }
            3 | 4 => Op::Binary(self.target(Float), Divide, x, y),
            5 | 6 => self.unary(ty, x),
            7 => {
                let test = self.test();
                Op::Select(self.target(ty), test, x, y)
            }
            8 | 9 => Op::Store(self.address(), self.observable(x)),
            10 => {
                let (address, load) = (self.address(), self.random.pick(&[Op::Load, Op::Load, Op::LoadConstant]));
                load(self.target(ty), address)
            }
            11 if !self.callees.is_empty() => self.call(),
            12 if self.helps => {
                let arguments =
                    (0..self.random.below(6)).map(|position| self.observable([x, y][position % 2])).collect();
                let helper = self.random.below(HELPERS.len()) as u32;
                Op::Help { result: self.perhaps(Some(ty)), helper, arguments }
            }
            _ => Op::Unary(self.target(ty), Unary::Copy, x),
        };
        self.ops.push(op);
    }

    fn unary(&mut self, ty: Type, mut x: Var) -> Op {
        use Unary::*;
        let (how, result) = match ty {
            Int => self.random.pick(&[(Negate, Int), (Abs, Int), (Bits, Float), (ToFloat, Float)]),
            Float if self.random.one_in(2) => (self.random.pick(&[Bits, ToInt]), Int),
            Float => (self.random.pick(&[Negate, Abs, Sqrt, Floor, Ceil]), Float),
        };
        if how == Bits {
            x = self.observable(x);
        }
        Op::Unary(self.target(result), how, x)
    }

    fn call(&mut self) -> Op {
        let position = self.random.below(self.callees.len());
        let callee = &self.callees[position];
        let arguments = callee.variables[..callee.parameters].iter().map(|ty| self.operand(*ty)).collect();
        let (result, failed) = (self.perhaps(callee.result), self.perhaps(Some(Int)));
        Op::Call { result, function: FunctionId(position as u32), arguments, failed }
    }

    /// Often a comparison, perhaps under negations.
    fn test(&mut self) -> Var {
        let (ty, how) = (self.random.ty(), self.random.pick(&[Equal, NotEqual, Less, LessOrEqual]));
        let (x, y) = (self.operand(ty), self.operand(ty));
        let mut test = if self.random.one_in(3) { self.operand(Int) } else { self.binary(how, x, y) };
        while self.random.one_in(2) {
            let how = self.random.pick(&[Equal, NotEqual]);
            test = self.with(how, test, 0);
        }
        test
    }

    fn address(&mut self) -> Address {
        let offset = 1 + self.random.below(8) as i64;
        if self.random.one_in(2) {
            return Address { index: None, offset };
        }
        let (index, far) = (self.operand(Int), self.random.pick(&[0, 0, 1 << 28, -(1 << 28), 1 << 40, i64::MAX]));
        let index = self.with(And, index, 15);
        Address { index: Some(self.with(Subtract, index, far)), offset: offset.wrapping_add(far) }
    }

    /// The value with every NaN made the same, since the sign and payload of one are not defined.
    fn observable(&mut self, x: Var) -> Var {
        if self.ty(x) == Int {
            return x;
        }
        let (is_nan, nan) = (self.binary(NotEqual, x, x), self.constant(Float, f64::NAN.to_bits()));
        let to = self.fresh(Float);
        self.ops.push(Op::Select(to, is_nan, nan, x));
        to
    }

    fn with(&mut self, how: Binary, x: Var, y: i64) -> Var {
        let y = self.constant(Int, y as u64);
        self.binary(how, x, y)
    }

    fn binary(&mut self, how: Binary, x: Var, y: Var) -> Var {
        let to = self.fresh(if how.compares() { Int } else { self.ty(x) });
        self.ops.push(Op::Binary(to, how, x, y));
        to
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Var {
        let to = self.fresh(ty);
        self.ops.push(Op::Constant(to, bits));
        to
    }

    fn operand(&mut self, ty: Type) -> Var {
        match self.existing(ty) {
            Some(var) if !self.random.one_in(5) => var,
            _ => {
                let bits = if ty == Int { self.random.word() } else { self.random.pick(&FLOATS).to_bits() };
                self.constant(ty, bits)
            }
        }
    }

    fn perhaps(&mut self, ty: Option<Type>) -> Option<Var> {
        ty.filter(|_| !self.random.one_in(3)).map(|ty| self.target(ty))
    }

    fn target(&mut self, ty: Type) -> Var {
        self.existing(ty).filter(|_| self.random.one_in(4)).unwrap_or_else(|| {
            let var = self.fresh(ty);
            self.known.push(var);
            var
        })
    }

    fn existing(&mut self, ty: Type) -> Option<Var> {
        let choices: Vec<_> = self.known.iter().copied().filter(|var| self.ty(*var) == ty).collect();
        (!choices.is_empty()).then(|| self.random.pick(&choices))
    }

    fn fresh(&mut self, ty: Type) -> Var {
        self.function.variables.push(ty);
        Var(self.function.variables.len() as u32 - 1)
    }

    fn ty(&self, var: Var) -> Type {
        self.function.variables[var.0 as usize]
    }
}
