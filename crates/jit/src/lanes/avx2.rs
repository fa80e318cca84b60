//! Straight code as a loop of AVX2 instructions, which Cranelift does not have.
//!
//! `rdi` is the memory, `rax` the turn, `rdx` the last turn at which a group may start, `rcx` the outer variables, `r8`
//! the module's constants and `r9` the kernel's own. When the vector registers run out, the value that is needed last
//! goes to the stack.
#![allow(clippy::useless_conversion, reason = "dynasm converts every register that it is given")]

use super::graph::{Id, Node};
use super::{Lanes, Line};
use dynasmrt::x64::{Rq, X64Relocation};
use dynasmrt::{DynasmApi, DynasmLabelApi, VecAssembler, dynasm};
use situa_ir::{Binary, Unary};

pub const WIDTH: i64 = 4;

/// The registers that hold nodes. The one after them is for use within a node.
const REGISTERS: u8 = 15;
const SCRATCH: u8 = REGISTERS;

/// Less than a page, so that the stack needs no probe.
const FRAME_BYTES: i32 = 3968;
const VECTOR_BYTES: i32 = 32;

macro_rules! x64 {
    ($code:expr; $($instructions:tt)*) => { dynasm!($code; .arch x64; $($instructions)*) };
}

struct Kernel<'a> {
    lanes: &'a Lanes,
    code: VecAssembler<X64Relocation>,
    /// The kernel's own constants.
    pool: Vec<u64>,
    /// For each node, the uses that are still to come, the next one last.
    uses: Vec<Vec<Id>>,
    registers: [Option<Id>; REGISTERS as usize],
    slots: Vec<Option<Id>>,
}

/// Nothing if an address is too far for an instruction, or the frame too small.
pub fn kernel(lanes: &Lanes, constants: usize) -> Option<Vec<u8>> {
    let mut kernel = Kernel {
        lanes,
        code: VecAssembler::new(0),
        pool: Vec::new(),
        uses: lanes.uses(),
        registers: Default::default(),
        slots: vec![None; (FRAME_BYTES / VECTOR_BYTES) as usize],
    };
    x64!(kernel.code
        ; sub rsp, FRAME_BYTES
        ; mov rax, rsi
        ; mov r8, QWORD constants as i64
        ; lea r9, [->pool]
        ; .align 32
        ; ->top:
    );
    for (id, &node) in lanes.graph.nodes.iter().enumerate() {
        if !kernel.uses[id].is_empty() && !is_read_at_each_use(node) {
            kernel.compute(id, node)?;
        }
    }
    if let Some(unusual) = lanes.unusual {
        let mask = kernel.fetch(unusual, &[])?;
        x64!(kernel.code; vtestpd Ry(mask), Ry(mask); jnz ->end);
    }
    for &(line, value) in &lanes.stores {
        let value = kernel.fetch(value, &[])?;
        kernel.store(line, value)?;
    }
    x64!(kernel.code
        ; add rax, WIDTH as i32
        ; cmp rax, rdx
        ; jle ->top
        ; ->end:
        ; add rsp, FRAME_BYTES
        ; vzeroupper
        ; ret
        ; .align 32
        ; ->pool:
    );
    kernel.pool.iter().for_each(|&word| kernel.code.push_u64(word));
    kernel.code.finalize().ok()
}

/// What is the same in all turns costs one load, so it is never worth a slot.
fn is_read_at_each_use(node: Node) -> bool {
    matches!(
        node,
        Node::Bits(_) | Node::Outer(_) | Node::Load(Line { scale: 0, .. }) | Node::LoadConstant(Line { scale: 0, .. })
    )
}

fn bytes(words: i64) -> Option<i32> {
    i32::try_from(words.checked_mul(8)?).ok()
}

impl Kernel<'_> {
    fn compute(&mut self, id: Id, node: Node) -> Option<()> {
        let mut from = Vec::new();
        for operand in node.operands() {
            from.push(self.fetch(operand, &from)?);
        }
        for operand in node.operands() {
            self.uses[operand].pop();
            if self.uses[operand].is_empty() {
                let homes = self.registers.iter_mut().chain(&mut self.slots);
                homes.filter(|home| **home == Some(operand)).for_each(|home| *home = None);
            }
        }
        let to = self.make_room(id, &[])?;
        self.instruction(node, to, &from)
    }

    /// The register of a node, which is none of `in_use` unless it is there already.
    fn fetch(&mut self, id: Id, in_use: &[u8]) -> Option<u8> {
        if let Some(register) = self.registers.iter().position(|&it| it == Some(id)) {
            return Some(register as u8);
        }
        let to = self.make_room(id, in_use)?;
        match self.slots.iter().position(|&it| it == Some(id)) {
            Some(slot) => x64!(self.code; vmovupd Ry(to), [rsp + slot as i32 * VECTOR_BYTES]),
            None => self.instruction(self.lanes.graph.nodes[id], to, &[])?,
        }
        Some(to)
    }

    fn make_room(&mut self, id: Id, in_use: &[u8]) -> Option<u8> {
        let is_cheap = |id: Id| is_read_at_each_use(self.lanes.graph.nodes[id]);
        let register = (0..REGISTERS).filter(|it| !in_use.contains(it)).max_by_key(|&register| {
            let held = self.registers[usize::from(register)];
            (held.is_none(), held.map(|held| (is_cheap(held), self.uses[held].last())))
        })?;
        if let Some(held) = self.registers[usize::from(register)].filter(|&held| !is_cheap(held))
            && !self.slots.contains(&Some(held))
        {
            let slot = self.slots.iter().position(Option::is_none)?;
            self.slots[slot] = Some(held);
            x64!(self.code; vmovupd [rsp + slot as i32 * VECTOR_BYTES], Ry(register));
        }
        self.registers[usize::from(register)] = Some(id);
        Some(register)
    }

    /// `to` may be one of `from`.
    fn instruction(&mut self, node: Node, to: u8, from: &[u8]) -> Option<()> {
        match node {
            Node::Bits(bits) => self.spread(to, bits),
            Node::Outer(var) => {
                let at = bytes(self.lanes.outer().position(|it| it == var)? as i64)?;
                x64!(self.code; vbroadcastsd Ry(to), QWORD [rcx + at]);
            }
            Node::Number(line) => self.number(to, line)?,
            Node::Load(line) => self.load(to, Rq::RDI as u8, line)?,
            Node::LoadConstant(line) => self.load(to, Rq::R8 as u8, line)?,
            Node::Unary(Unary::Negate, _) => self.with_bits(Binary::Xor, to, from[0], 1 << 63),
            Node::Unary(Unary::Abs, _) => self.with_bits(Binary::And, to, from[0], !0 >> 1),
            Node::Not(_) => self.with_bits(Binary::Xor, to, from[0], !0),
            Node::Unary(Unary::Floor, _) => x64!(self.code; vroundpd Ry(to), Ry(from[0]), 9),
            Node::Unary(Unary::Ceil, _) => x64!(self.code; vroundpd Ry(to), Ry(from[0]), 10),
            Node::Unary(..) => x64!(self.code; vsqrtpd Ry(to), Ry(from[0])),
            Node::Binary(how, ..) => self.binary(how, to, from[0], from[1]),
            Node::AddInts(..) => x64!(self.code; vpaddq Ry(to), Ry(from[0]), Ry(from[1])),
            Node::Same(..) => x64!(self.code; vpcmpeqq Ry(to), Ry(from[0]), Ry(from[1])),
            Node::ShiftLeft(_, by) => x64!(self.code; vpsllq Ry(to), Ry(from[0]), by as i8),
            Node::ShiftRight(_, by) => {
                // dynasm 5.1 encodes `vpsrlq` with an immediate for only half of the register.
                self.spread(SCRATCH, by.into());
                x64!(self.code; vpsrlvq Ry(to), Ry(from[0]), Ry(SCRATCH));
            }
            Node::Select(..) => x64!(self.code; vblendvpd Ry(to), Ry(from[2]), Ry(from[1]), Ry(from[0])),
        }
        Some(())
    }

    fn binary(&mut self, how: Binary, to: u8, x: u8, y: u8) {
        let code = &mut self.code;
        match how {
            Binary::Add => x64!(code; vaddpd Ry(to), Ry(x), Ry(y)),
            Binary::Subtract => x64!(code; vsubpd Ry(to), Ry(x), Ry(y)),
            Binary::Multiply => x64!(code; vmulpd Ry(to), Ry(x), Ry(y)),
            Binary::Divide => x64!(code; vdivpd Ry(to), Ry(x), Ry(y)),
            // These two give their last operand when either is NaN, or when they are equal.
            Binary::Min => x64!(code; vminpd Ry(to), Ry(y), Ry(x)),
            Binary::Max => x64!(code; vmaxpd Ry(to), Ry(y), Ry(x)),
            Binary::And => x64!(code; vandpd Ry(to), Ry(x), Ry(y)),
            Binary::Or => x64!(code; vorpd Ry(to), Ry(x), Ry(y)),
            Binary::Xor => x64!(code; vxorpd Ry(to), Ry(x), Ry(y)),
            Binary::Equal => x64!(code; vcmpeqpd Ry(to), Ry(x), Ry(y)),
            Binary::NotEqual => x64!(code; vcmpneqpd Ry(to), Ry(x), Ry(y)),
            Binary::Less => x64!(code; vcmpltpd Ry(to), Ry(x), Ry(y)),
            Binary::LessOrEqual => x64!(code; vcmplepd Ry(to), Ry(x), Ry(y)),
            _ => unreachable!("{how:?} is not done in lanes"),
        }
    }

    fn with_bits(&mut self, how: Binary, to: u8, x: u8, bits: u64) {
        self.spread(SCRATCH, bits);
        self.binary(how, to, x, SCRATCH);
    }

    fn spread(&mut self, to: u8, bits: u64) {
        let at = self.pooled(&[bits]);
        x64!(self.code; vbroadcastsd Ry(to), QWORD [r9 + at]);
    }

    fn pooled(&mut self, words: &[u64]) -> i32 {
        let position = self.pool.windows(words.len()).position(|it| it == words).unwrap_or_else(|| {
            self.pool.extend(words);
            self.pool.len() - words.len()
        });
        8 * position as i32
    }

    fn number(&mut self, to: u8, line: Line) -> Option<()> {
        let index = self.index(line)?;
        let offsets = self.pooled(&[0, 1, 2, 3].map(|lane| (line.at(lane) as f64).to_bits()));
        x64!(self.code
            ; vxorpd Rx(to), Rx(to), Rx(to)
            ; vcvtsi2sd Rx(to), Rx(to), Rq(index)
            ; vbroadcastsd Ry(to), Rx(to)
            ; vaddpd Ry(to), Ry(to), [r9 + offsets]
        );
        Some(())
    }

    /// The register that has the turn times the scale.
    fn index(&mut self, line: Line) -> Option<u8> {
        if line.scale == 1 {
            return Some(Rq::RAX as u8);
        }
        let scale = i32::try_from(line.scale).ok()?;
        x64!(self.code; imul r10, rax, scale);
        Some(Rq::R10 as u8)
    }

    /// The displacement of each lane from the index.
    fn displacements(line: Line) -> Option<[i32; 4]> {
        let at = |lane| bytes(i64::try_from(line.at(lane)).ok()?);
        Some([at(0)?, at(1)?, at(2)?, at(3)?])
    }

    fn load(&mut self, to: u8, base: u8, line: Line) -> Option<()> {
        let [first, second, third, fourth] = Self::displacements(line)?;
        if line.scale == 0 {
            x64!(self.code; vbroadcastsd Ry(to), QWORD [Rq(base) + first]);
        } else if line.scale == 1 {
            x64!(self.code; vmovupd Ry(to), [Rq(base) + rax * 8 + first]);
        } else {
            let index = self.index(line)?;
            x64!(self.code
                ; lea r10, [Rq(base) + Rq(index) * 8]
                ; vmovsd Rx(to), QWORD [r10 + first]
                ; vmovhpd Rx(to), Rx(to), QWORD [r10 + second]
                ; vmovsd Rx(SCRATCH), QWORD [r10 + third]
                ; vmovhpd Rx(SCRATCH), Rx(SCRATCH), QWORD [r10 + fourth]
                ; vinsertf128 Ry(to), Ry(to), Rx(SCRATCH), 1
            );
        }
        Some(())
    }

    fn store(&mut self, line: Line, value: u8) -> Option<()> {
        let [first, second, third, fourth] = Self::displacements(line)?;
        if line.scale == 1 {
            x64!(self.code; vmovupd [rdi + rax * 8 + first], Ry(value));
        } else {
            let index = self.index(line)?;
            x64!(self.code
                ; lea r10, [rdi + Rq(index) * 8]
                ; vextractf128 Rx(SCRATCH), Ry(value), 1
                ; vmovsd QWORD [r10 + first], Rx(value)
                ; vmovhpd QWORD [r10 + second], Rx(value)
                ; vmovsd QWORD [r10 + third], Rx(SCRATCH)
                ; vmovhpd QWORD [r10 + fourth], Rx(SCRATCH)
            );
        }
        Some(())
    }
}
