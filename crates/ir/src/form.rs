//! The low-level form: functions of basic blocks over variables that may be set many times.

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub functions: Vec<Function>,
    pub constants: Vec<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Var(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// 64 bits with a sign. Arithmetic wraps, and a comparison gives 0 or 1.
    Int,
    Float,
}

/// A function either returns or fails. One with two `Int` parameters and no result can be an entry.
#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: String,
    /// The first variables are the parameters. Any other is 0 until it is set.
    pub parameters: usize,
    pub variables: Vec<Type>,
    pub result: Option<Type>,
    /// The first is where it starts, and nothing jumps there.
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub ops: Vec<Op>,
    pub end: End,
    /// Seldom reached.
    pub cold: bool,
    /// Set on the top of a loop whose turns pass nothing on but through memory.
    pub sweep: Option<Sweep>,
}

/// A loop in which a variable counts through `from..to`. It only says where machine code may be made faster.
#[derive(Clone, Copy, Debug)]
pub struct Sweep {
    pub turn: Var,
    pub from: i64,
    pub to: i64,
}

/// The word at `index + offset`, where a missing index is 0.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub index: Option<Var>,
    pub offset: i64,
}

/// The first variable of each is the one that it sets.
#[derive(Clone, Debug)]
pub enum Op {
    /// The bits of a value of the variable's type.
    Constant(Var, u64),
    Unary(Var, Unary, Var),
    Binary(Var, Binary, Var, Var),
    /// The third if the second is not 0, or else the fourth.
    Select(Var, Var, Var, Var),
    Load(Var, Address),
    LoadConstant(Var, Address),
    Store(Address, Var),
    /// If the function fails, so does its caller, unless `failed` is there to take 1 for that and 0 otherwise.
    /// The result of a call that failed is 0.
    Call {
        result: Option<Var>,
        function: FunctionId,
        arguments: Vec<Var>,
        failed: Option<Var>,
    },
    /// A call of the host's helper of that number. Values cross as their bits, and missing arguments are 0.
    /// Afterwards the caller fails if the word at [`crate::FAILED`] is not 0.
    Help {
        result: Option<Var>,
        helper: u32,
        arguments: Vec<Var>,
    },
}

#[derive(Clone, Debug, Default)]
pub enum End {
    Jump(BlockId),
    /// To the first block if the variable is not 0.
    Branch(Var, BlockId, BlockId),
    /// To the block at that position; to the last if there is none.
    Switch(Var, Vec<BlockId>),
    Return(Option<Var>),
    #[default]
    Fail,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Copy,
    /// The same bits as the other type.
    Bits,
    ToFloat,
    /// Toward zero. It saturates, and NaN gives 0.
    ToInt,
    Negate,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    /// As `libm` has it, like the next and `Power`.
    Exp,
    Ln,
}

/// Both sides have one type, which chooses the meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    /// Ints are neither negative nor divided by 0.
    Divide,
    /// Of ints, as for `Divide`.
    Remainder,
    /// Of floats. It is NaN if either is.
    Power,
    /// `if right < left { right } else { left }`, also for NaN.
    Min,
    /// `if left < right { right } else { left }`, also for NaN.
    Max,
    And,
    Or,
    Xor,
    /// The count is taken modulo 64, here and in the next two.
    ShiftLeft,
    /// Zeros come in.
    ShiftRight,
    RotateLeft,
    /// For floats, this and the other comparisons but `NotEqual` are false with NaN.
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    /// `Less` for ints with no sign.
    Below,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Read,
    Write,
}

impl Function {
    /// How many ops and ends it has.
    pub fn size(&self) -> usize {
        self.blocks.iter().map(|block| block.ops.len() + 1).sum()
    }
}

impl Op {
    /// Visits what it reads, and then what it writes.
    pub(crate) fn for_variables(&mut self, mut visit: impl FnMut(&mut Var, Access)) {
        let (reads, writes): (Vec<&mut Var>, _) = match self {
            Op::Constant(to, _) => (vec![], [Some(to), None]),
            Op::Unary(to, _, x) => (vec![x], [Some(to), None]),
            Op::Binary(to, _, x, y) => (vec![x, y], [Some(to), None]),
            Op::Select(to, test, x, y) => (vec![test, x, y], [Some(to), None]),
            Op::Load(to, address) | Op::LoadConstant(to, address) => {
                (address.index.iter_mut().collect(), [Some(to), None])
            }
            Op::Store(address, value) => (address.index.iter_mut().chain([value]).collect(), [None, None]),
            Op::Call { result, arguments, failed, .. } => {
                (arguments.iter_mut().collect(), [result.as_mut(), failed.as_mut()])
            }
            Op::Help { result, arguments, .. } => (arguments.iter_mut().collect(), [result.as_mut(), None]),
        };
        reads.into_iter().for_each(|var| visit(var, Access::Read));
        writes.into_iter().flatten().for_each(|var| visit(var, Access::Write));
    }
}

impl End {
    /// The one that it reads.
    pub(crate) fn variable(&mut self) -> Option<&mut Var> {
        match self {
            End::Branch(var, ..) | End::Switch(var, _) | End::Return(Some(var)) => Some(var),
            End::Jump(_) | End::Return(None) | End::Fail => None,
        }
    }

    pub(crate) fn targets(&mut self) -> impl Iterator<Item = &mut BlockId> {
        let targets = match self {
            End::Jump(to) => vec![to],
            End::Branch(_, yes, no) => vec![yes, no],
            End::Switch(_, targets) => targets.iter_mut().collect(),
            End::Return(_) | End::Fail => vec![],
        };
        targets.into_iter()
    }
}

impl Unary {
    /// The bits of the result, from those of an operand of type `ty`.
    #[inline(always)]
    pub fn apply(self, ty: Type, bits: u64) -> u64 {
        let x = f64::from_bits(bits);
        match (self, ty) {
            (Unary::Copy | Unary::Bits, _) => bits,
            (Unary::ToFloat, _) => (bits as i64 as f64).to_bits(),
            (Unary::ToInt, _) => x as i64 as u64,
            (Unary::Negate, Type::Int) => bits.wrapping_neg(),
            (Unary::Negate, Type::Float) => (-x).to_bits(),
            (Unary::Abs, Type::Int) => (bits as i64).unsigned_abs(),
            (Unary::Abs, Type::Float) => x.abs().to_bits(),
            (Unary::Sqrt, _) => x.sqrt().to_bits(),
            (Unary::Floor, _) => x.floor().to_bits(),
            (Unary::Ceil, _) => x.ceil().to_bits(),
            (Unary::Exp, _) => libm::exp(x).to_bits(),
            (Unary::Ln, _) => libm::log(x).to_bits(),
        }
    }
}

impl Binary {
    #[inline]
    pub fn compares(self) -> bool {
        matches!(self, Binary::Equal | Binary::NotEqual | Binary::Less | Binary::LessOrEqual | Binary::Below)
    }

    /// The bits of the result, from those of operands of type `ty`.
    #[inline(always)]
    pub fn apply(self, ty: Type, left: u64, right: u64) -> u64 {
        let (a, b) = (left as i64, right as i64);
        let (x, y) = (f64::from_bits(left), f64::from_bits(right));
        match (self, ty) {
            (Binary::Add, Type::Int) => left.wrapping_add(right),
            (Binary::Add, Type::Float) => (x + y).to_bits(),
            (Binary::Subtract, Type::Int) => left.wrapping_sub(right),
            (Binary::Subtract, Type::Float) => (x - y).to_bits(),
            (Binary::Multiply, Type::Int) => left.wrapping_mul(right),
            (Binary::Multiply, Type::Float) => (x * y).to_bits(),
            (Binary::Divide, Type::Int) => left / right,
            (Binary::Divide, Type::Float) => (x / y).to_bits(),
            (Binary::Remainder, _) => left % right,
            (Binary::Power, _) if x.is_nan() || y.is_nan() => f64::NAN.to_bits(),
            (Binary::Power, _) => libm::pow(x, y).to_bits(),
            (Binary::Min, Type::Int) => a.min(b) as u64,
            (Binary::Min, Type::Float) => (if y < x { y } else { x }).to_bits(),
            (Binary::Max, Type::Int) => a.max(b) as u64,
            (Binary::Max, Type::Float) => (if x < y { y } else { x }).to_bits(),
            (Binary::And, _) => left & right,
            (Binary::Or, _) => left | right,
            (Binary::Xor, _) => left ^ right,
            (Binary::ShiftLeft, _) => left.wrapping_shl(right as u32),
            (Binary::ShiftRight, _) => left.wrapping_shr(right as u32),
            (Binary::RotateLeft, _) => left.rotate_left(right as u32),
            (Binary::Equal, Type::Int) => (a == b).into(),
            (Binary::Equal, Type::Float) => (x == y).into(),
            (Binary::NotEqual, Type::Int) => (a != b).into(),
            (Binary::NotEqual, Type::Float) => (x != y).into(),
            (Binary::Less, Type::Int) => (a < b).into(),
            (Binary::Less, Type::Float) => (x < y).into(),
            (Binary::LessOrEqual, Type::Int) => (a <= b).into(),
            (Binary::LessOrEqual, Type::Float) => (x <= y).into(),
            (Binary::Below, _) => (left < right).into(),
        }
    }
}

impl Module {
    /// Leaves nothing but a failure in each function that the entries never call.
    pub fn keep_only(&mut self, entries: &[FunctionId]) {
        let (mut is_called, mut pending) = (vec![false; self.functions.len()], entries.to_vec());
        while let Some(FunctionId(number)) = pending.pop() {
            if !std::mem::replace(&mut is_called[number as usize], true) {
                let ops = self.functions[number as usize].blocks.iter().flat_map(|block| &block.ops);
                pending.extend(
                    ops.filter_map(|op| if let Op::Call { function, .. } = op { Some(*function) } else { None }),
                );
            }
        }
        for (function, _) in self.functions.iter_mut().zip(is_called).filter(|(_, is_called)| !is_called) {
            function.variables.truncate(function.parameters);
            function.blocks = vec![Block::default()];
        }
    }
}
