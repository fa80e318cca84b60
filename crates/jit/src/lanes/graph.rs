//! Straight code: what is computed for each turn of a group, each thing once.

use super::Line;
use situa_ir::{Binary, Unary, Var};
use std::collections::HashMap;

/// A position in [`Graph::nodes`].
pub type Id = usize;

/// 64 bits for each turn: a float, an int, or a mask of all ones or all zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// The same in every turn.
    Bits(u64),
    /// A float that was set before the loop.
    Outer(Var),
    /// As a float.
    Number(Line),
    Load(Line),
    LoadConstant(Line),
    /// `Negate`, `Abs`, `Sqrt`, `Floor` or `Ceil`.
    Unary(Unary, Id),
    /// Of floats; `And`, `Or` and `Xor` are of their bits. A comparison gives a mask.
    Binary(Binary, Id, Id),
    AddInts(Id, Id),
    /// The mask of the turns in which they have the same bits.
    Same(Id, Id),
    ShiftLeft(Id, u8),
    ShiftRight(Id, u8),
    Not(Id),
    Select(Id, Id, Id),
}

#[derive(Debug, Default)]
pub struct Graph {
    /// Each comes after its operands.
    pub nodes: Vec<Node>,
    known: HashMap<Node, Id>,
}

impl Node {
    pub fn operands(self) -> impl Iterator<Item = Id> {
        let all = match self {
            Node::Bits(_) | Node::Outer(_) | Node::Number(_) | Node::Load(_) | Node::LoadConstant(_) => [None; 3],
            Node::Unary(_, x) | Node::ShiftLeft(x, _) | Node::ShiftRight(x, _) | Node::Not(x) => [Some(x), None, None],
            Node::Binary(_, x, y) | Node::AddInts(x, y) | Node::Same(x, y) => [Some(x), Some(y), None],
            Node::Select(mask, yes, no) => [mask, yes, no].map(Some),
        };
        all.into_iter().flatten()
    }
}

impl Graph {
    pub fn add(&mut self, node: Node) -> Id {
        let bits = |id: Id| if let Node::Bits(bits) = self.nodes[id] { Some(bits) } else { None };
        let node = match node {
            Node::Not(inner) if let Node::Not(original) = self.nodes[inner] => return original,
            Node::Select(mask, yes, no) if let Some(mask) = bits(mask) => return if mask == 0 { no } else { yes },
            Node::Binary(how, x, y) if let (true, Some(x), Some(y)) = (how.compares(), bits(x), bits(y)) => {
                Node::Bits(how.apply(situa_ir::Type::Float, x, y).wrapping_neg())
            }
            _ => node,
        };
        *self.known.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }
}
