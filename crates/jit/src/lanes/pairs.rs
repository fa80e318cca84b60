//! Straight code as a loop of Cranelift's vector instructions, which take two turns at a time.

use super::graph::Node;
use super::{Lanes, Line};
use crate::arithmetic::{constant, float_condition};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, F64X2, I64, I64X2};
use cranelift_codegen::ir::{Block, Endianness, InstBuilder, MemFlagsData, Type, Value};
use cranelift_frontend::FunctionBuilder;
use situa_ir::{Binary, Unary};

/// The first words of the memory and of the constants.
pub struct Bases {
    pub memory: Value,
    pub constants: Value,
}

/// Ends the present block with the loop, which starts pairs from `first` to `last`, and goes on to `after` with the
/// first turn that it has not done. `outer` has the values of [`Lanes::outer`].
pub fn emit_pairs(
    code: &mut FunctionBuilder,
    lanes: &Lanes,
    bases: &Bases,
    outer: &[Value],
    [first, last]: [Value; 2],
    after: Block,
) {
    let (top, usual) = (code.create_block(), code.create_block());
    let turn = code.append_block_param(top, I64);
    code.ins().jump(top, &[first.into()]);
    code.switch_to_block(top);
    let (mut values, mut outer) = (Vec::<Value>::new(), outer.iter());
    for (&node, uses) in lanes.graph.nodes.iter().zip(lanes.uses()) {
        let value = match node {
            Node::Outer(_) => code.ins().splat(F64X2, *outer.next().expect("it is given")),
            // Nothing reads this.
            _ if uses.is_empty() => turn,
            Node::Load(line) => load(code, bases.memory, line, turn),
            Node::LoadConstant(line) => load(code, bases.constants, line, turn),
            _ => compute(code, node, &values, turn),
        };
        values.push(value);
    }
    let unusual = match lanes.unusual {
        Some(mask) => {
            let mask = cast(code, I64X2, values[mask]);
            code.ins().vany_true(mask)
        }
        None => code.ins().iconst(I64, 0),
    };
    code.ins().brif(unusual, after, &[turn.into()], usual, &[]);
    code.seal_block(usual);
    code.switch_to_block(usual);
    for &(line, value) in &lanes.stores {
        store(code, bases.memory, line, turn, values[value]);
    }
    let next = code.ins().iadd_imm_s(turn, 2);
    let more = code.ins().icmp(IntCC::SignedLessThanOrEqual, next, last);
    code.ins().brif(more, top, &[next.into()], after, &[next.into()]);
    code.seal_block(top);
}

/// Every node is kept as two floats.
fn compute(code: &mut FunctionBuilder, node: Node, values: &[Value], turn: Value) -> Value {
    let ints: Vec<_> = node.operands().map(|operand| cast(code, I64X2, values[operand])).collect();
    let value = match node {
        Node::Outer(_) | Node::Load(_) | Node::LoadConstant(_) => unreachable!("it is read, not computed"),
        Node::Bits(bits) => {
            let one = constant(code, F64, bits);
            code.ins().splat(F64X2, one)
        }
        Node::Number(line) => {
            let [first, second] = [0, 1].map(|lane| {
                let whole = on_line(code, line, turn, lane);
                code.ins().fcvt_from_sint(F64, whole)
            });
            pair(code, first, second)
        }
        Node::Unary(Unary::Negate, x) => code.ins().fneg(values[x]),
        Node::Unary(Unary::Abs, x) => code.ins().fabs(values[x]),
        Node::Unary(Unary::Floor, x) => code.ins().floor(values[x]),
        Node::Unary(Unary::Ceil, x) => code.ins().ceil(values[x]),
        Node::Unary(_, x) => code.ins().sqrt(values[x]),
        Node::Binary(how, x, y) => binary(code, how, values[x], values[y]),
        Node::AddInts(..) => code.ins().iadd(ints[0], ints[1]),
        Node::Same(..) => code.ins().icmp(IntCC::Equal, ints[0], ints[1]),
        Node::ShiftLeft(_, by) => code.ins().ishl_imm_u(ints[0], i64::from(by)),
        Node::ShiftRight(_, by) => code.ins().ushr_imm_u(ints[0], i64::from(by)),
        Node::Not(_) => code.ins().bnot(ints[0]),
        Node::Select(mask, yes, no) => code.ins().bitselect(values[mask], values[yes], values[no]),
    };
    cast(code, F64X2, value)
}

fn binary(code: &mut FunctionBuilder, how: Binary, x: Value, y: Value) -> Value {
    match how {
        Binary::Add => code.ins().fadd(x, y),
        Binary::Subtract => code.ins().fsub(x, y),
        Binary::Multiply => code.ins().fmul(x, y),
        Binary::Divide => code.ins().fdiv(x, y),
        Binary::And => code.ins().band(x, y),
        Binary::Or => code.ins().bor(x, y),
        Binary::Xor => code.ins().bxor(x, y),
        Binary::Min | Binary::Max => {
            let (low, high) = if how == Binary::Min { (y, x) } else { (x, y) };
            let right = code.ins().fcmp(FloatCC::LessThan, low, high);
            let right = cast(code, F64X2, right);
            code.ins().bitselect(right, y, x)
        }
        _ => code.ins().fcmp(float_condition(how), x, y),
    }
}

fn cast(code: &mut FunctionBuilder, ty: Type, value: Value) -> Value {
    if code.func.dfg.value_type(value) == ty {
        return value;
    }
    code.ins().bitcast(ty, MemFlagsData::new().with_endianness(Endianness::Little), value)
}

fn pair(code: &mut FunctionBuilder, first: Value, second: Value) -> Value {
    let both = code.ins().splat(F64X2, first);
    code.ins().insertlane(both, second, 1)
}

fn on_line(code: &mut FunctionBuilder, line: Line, turn: Value, lane: i64) -> Value {
    let scale = code.ins().iconst(I64, line.scale);
    let scaled = code.ins().imul(turn, scale);
    code.ins().iadd_imm_s(scaled, line.at(lane) as i64)
}

fn pointer(code: &mut FunctionBuilder, base: Value, line: Line, turn: Value, lane: i64) -> Value {
    let words = on_line(code, Line { offset: 0, ..line }, turn, 0);
    let bytes = code.ins().ishl_imm_u(words, 3);
    let start = code.ins().iadd(base, bytes);
    code.ins().iadd_imm_s(start, line.at(lane) as i64 * 8)
}

fn load(code: &mut FunctionBuilder, base: Value, line: Line, turn: Value) -> Value {
    let mut read = |ty, lane| {
        let at = pointer(code, base, line, turn, lane);
        code.ins().load(ty, MemFlagsData::new().with_notrap(), at, 0)
    };
    match line.scale {
        0 => {
            let one = read(F64, 0);
            code.ins().splat(F64X2, one)
        }
        1 => read(F64X2, 0),
        _ => {
            let (first, second) = (read(F64, 0), read(F64, 1));
            pair(code, first, second)
        }
    }
}

fn store(code: &mut FunctionBuilder, base: Value, line: Line, turn: Value, value: Value) {
    let parts =
        if line.scale == 1 { vec![value] } else { [0, 1].map(|lane| code.ins().extractlane(value, lane)).into() };
    for (lane, part) in (0..).zip(parts) {
        let at = pointer(code, base, line, turn, lane);
        code.ins().store(MemFlagsData::new().with_notrap(), part, at, 0);
    }
}
