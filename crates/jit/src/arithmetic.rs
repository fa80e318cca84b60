//! The ops that only compute, in the shapes that Cranelift turns into the fewest instructions.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::immediates::Ieee64;
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{AbiParam, InstBuilder, InstructionData, MemFlagsData, Opcode, Signature, Type, Value};
use cranelift_codegen::isa::TargetIsa;
use cranelift_frontend::FunctionBuilder;
use situa_ir::{Binary, Unary};

pub fn constant(code: &mut FunctionBuilder, ty: Type, bits: u64) -> Value {
    if ty == F64 { code.ins().f64const(Ieee64::with_bits(bits)) } else { code.ins().iconst(I64, bits as i64) }
}

/// The same bits as a value of type `ty`.
pub fn reinterpret(code: &mut FunctionBuilder, ty: Type, value: Value) -> Value {
    if code.func.dfg.value_type(value) == ty { value } else { code.ins().bitcast(ty, MemFlagsData::new(), value) }
}

/// `Bits` gives its operand, which is reinterpreted when it is assigned.
pub fn unary(code: &mut FunctionBuilder, how: Unary, x: Value) -> Value {
    let float = code.func.dfg.value_type(x) == F64;
    match how {
        Unary::Copy | Unary::Bits => x,
        Unary::ToFloat => code.ins().fcvt_from_sint(F64, x),
        // A value that fits costs the conversion and one predicted branch. The other scalar conversion costs the
        // same and can trap, and the tricks that avoid the branch do not cover all 64 bits.
        Unary::ToInt => code.ins().fcvt_to_sint_sat(I64, x),
        Unary::Negate if float => code.ins().fneg(x),
        Unary::Negate => code.ins().ineg(x),
        Unary::Abs if float => code.ins().fabs(x),
        Unary::Abs => code.ins().iabs(x),
        Unary::Sqrt => code.ins().sqrt(x),
        Unary::Floor => code.ins().floor(x),
        Unary::Ceil => code.ins().ceil(x),
        Unary::Exp | Unary::Ln => unreachable!("it is called"),
    }
}

pub fn float_condition(comparison: Binary) -> FloatCC {
    match comparison {
        Binary::Equal => FloatCC::Equal,
        Binary::NotEqual => FloatCC::NotEqual,
        Binary::LessOrEqual => FloatCC::LessThanOrEqual,
        _ => FloatCC::LessThan,
    }
}

pub fn binary(code: &mut FunctionBuilder, how: Binary, x: Value, y: Value) -> Value {
    let float = code.func.dfg.value_type(x) == F64;
    let mut compare = |ints| {
        let holds = if float { code.ins().fcmp(float_condition(how), x, y) } else { code.ins().icmp(ints, x, y) };
        code.ins().uextend(I64, holds)
    };
    match how {
        Binary::Equal => compare(IntCC::Equal),
        Binary::NotEqual => compare(IntCC::NotEqual),
        Binary::Less => compare(IntCC::SignedLessThan),
        Binary::LessOrEqual => compare(IntCC::SignedLessThanOrEqual),
        Binary::Below => compare(IntCC::UnsignedLessThan),
        Binary::Add if float => code.ins().fadd(x, y),
        Binary::Add => code.ins().iadd(x, y),
        Binary::Subtract if float => code.ins().fsub(x, y),
        Binary::Subtract => code.ins().isub(x, y),
        Binary::Multiply if float => code.ins().fmul(x, y),
        Binary::Multiply => code.ins().imul(x, y),
        Binary::Divide if float => code.ins().fdiv(x, y),
        Binary::Divide => code.ins().udiv(x, y),
        Binary::Remainder => code.ins().urem(x, y),
        // On x86-64 these two selections are `minsd` and `maxsd`.
        Binary::Min | Binary::Max if float => {
            let (low, high) = if how == Binary::Min { (y, x) } else { (x, y) };
            let right = code.ins().fcmp(FloatCC::LessThan, low, high);
            code.ins().select(right, y, x)
        }
        Binary::Min => code.ins().smin(x, y),
        Binary::Max => code.ins().smax(x, y),
        Binary::And => code.ins().band(x, y),
        Binary::Or => code.ins().bor(x, y),
        Binary::Xor => code.ins().bxor(x, y),
        Binary::ShiftLeft => code.ins().ishl(x, y),
        Binary::ShiftRight => code.ins().ushr(x, y),
        Binary::RotateLeft => code.ins().rotl(x, y),
        Binary::Power => unreachable!("it is called"),
    }
}

/// A call of one of the three functions below.
pub fn call_elementary(
    code: &mut FunctionBuilder,
    isa: &dyn TargetIsa,
    function: *const u8,
    arguments: &[Value],
) -> Value {
    let float = AbiParam::new(F64);
    let call_conv = isa.default_call_conv();
    let signature =
        code.import_signature(Signature { params: vec![float; arguments.len()], returns: vec![float], call_conv });
    let address = code.ins().iconst(I64, function.expose_provenance() as i64);
    let call = code.ins().call_indirect(signature, address, arguments);
    code.inst_results(call)[0]
}

pub extern "C" fn exp(x: f64) -> f64 {
    libm::exp(x)
}

pub extern "C" fn ln(x: f64) -> f64 {
    libm::log(x)
}

pub extern "C" fn power(x: f64, y: f64) -> f64 {
    f64::from_bits(Binary::Power.apply(situa_ir::Type::Float, x.to_bits(), y.to_bits()))
}

/// The comparison behind a test, and the two outcomes in the order that it chooses them. Negations become
/// exchanges of the outcomes, which is right for NaN too and leaves no 0 or 1 to be made.
pub fn simplest_test<T>(code: &FunctionBuilder, mut test: Value, mut yes: T, mut no: T) -> (Value, T, T) {
    let dfg = &code.func.dfg;
    let origin = |value| dfg.value_def(dfg.resolve_aliases(value)).inst().map(|inst| dfg.insts[inst]);
    let is_zero = |value| matches!(origin(value), Some(InstructionData::UnaryImm { imm, .. }) if imm.bits() == 0);
    loop {
        match origin(test) {
            Some(InstructionData::Unary { opcode: Opcode::Uextend, arg }) => test = arg,
            Some(InstructionData::IntCompare { cond: cond @ (IntCC::Equal | IntCC::NotEqual), args, .. })
                if args.into_iter().any(is_zero) =>
            {
                test = if is_zero(args[1]) { args[0] } else { args[1] };
                if cond == IntCC::Equal {
                    std::mem::swap(&mut yes, &mut no);
                }
            }
            _ => return (test, yes, no),
        }
    }
}
