//! Loops over instances, done several turns at a time with vector instructions.
//!
//! The body becomes straight code: both arms of a branch are computed and one is selected. Before it stores anything
//! it tests whether any of its turns would have taken a cold path, and if so leaves them to the ordinary loop.
//! Cranelift's vectors hold two floats. With AVX2 the loop is a kernel of its own, which takes four.

mod avx2;
mod elementary;
mod graph;
mod pairs;
mod straighten;

pub use graph::Node;
pub use pairs::{Bases, emit_pairs};

use crate::flow::Flow;
use cranelift_codegen::isa::TargetIsa;
use graph::{Graph, Id};
use situa_ir::{BlockId, Function, Sweep};
use std::ops::Range;

/// `scale * turn + offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Line {
    scale: i64,
    offset: i64,
}

/// The body of a loop as straight code.
#[derive(Debug)]
pub struct Lanes {
    /// How many turns it does at a time.
    pub width: i64,
    /// The turns that it is right for. At least one is left after them.
    pub turns: Range<i64>,
    graph: Graph,
    /// The mask of the turns that need the ordinary loop.
    unusual: Option<Id>,
    stores: Vec<(Line, Id)>,
}

pub enum Way {
    /// In the function's own code.
    Pairs,
    /// The code of a System V function. It takes the memory, the first turn, the last turn at which a group may start,
    /// and the values of [`Lanes::outer`]. It gives the first turn that it has not done.
    Kernel(Vec<u8>),
}

/// The widest way to do a loop on a processor, if there is any. `constants` is where the module's constants lie.
pub fn widen(
    isa: &dyn TargetIsa,
    function: &Function,
    flow: &Flow,
    top: BlockId,
    sweep: Sweep,
    constants: usize,
) -> Option<(Lanes, Way)> {
    let lanes = straighten::straighten(function, flow, top, sweep)?;
    let has_avx2 = isa.isa_flags().iter().any(|flag| flag.name == "has_avx2" && flag.as_bool() == Some(true));
    let can_take = |width| lanes.turns.end - lanes.turns.start >= width && lanes.are_turns_apart(width);
    if has_avx2
        && can_take(avx2::WIDTH)
        && let Some(kernel) = avx2::kernel(&lanes, constants)
    {
        return Some((Lanes { width: avx2::WIDTH, ..lanes }, Way::Kernel(kernel)));
    }
    can_take(2).then_some((Lanes { width: 2, ..lanes }, Way::Pairs))
}

impl Line {
    fn fixed(offset: i64) -> Line {
        Line { scale: 0, offset }
    }

    fn at(self, turn: i64) -> i128 {
        i128::from(self.scale) * i128::from(turn) + i128::from(self.offset)
    }
}

impl Lanes {
    /// The variables that were set before the loop, in the order of their nodes.
    pub fn outer(&self) -> impl Iterator<Item = situa_ir::Var> {
        self.graph.nodes.iter().filter_map(|node| if let Node::Outer(var) = node { Some(*var) } else { None })
    }

    /// Whether no turn touches a word that another turn of its group stores.
    fn are_turns_apart(&self, width: i64) -> bool {
        let span = |line: Line| {
            let [first, last] = [self.turns.start, self.turns.end - 1].map(|turn| line.at(turn));
            (first.min(last), first.max(last))
        };
        let are_apart = |one: Line, stored: Line| {
            if one.scale == stored.scale {
                let gap = one.offset - stored.offset;
                return gap == 0 || gap % one.scale != 0 || (gap / one.scale).abs() >= width;
            }
            span(one).1 < span(stored).0 || span(stored).1 < span(one).0
        };
        let loads = self.graph.nodes.iter().filter_map(|it| if let Node::Load(line) = it { Some(*line) } else { None });
        let mut touched = loads.chain(self.stores.iter().map(|&(line, _)| line));
        touched.all(|line| self.stores.iter().all(|&(stored, _)| are_apart(line, stored)))
    }

    /// For each node, the nodes that use it, the last first. A use by a store or by the test comes after all nodes.
    /// A node that has none need not be computed.
    fn uses(&self) -> Vec<Vec<Id>> {
        let nodes = &self.graph.nodes;
        let mut uses = vec![Vec::new(); nodes.len()];
        for root in self.stores.iter().map(|&(_, value)| value).chain(self.unusual) {
            uses[root].push(nodes.len());
        }
        for (id, node) in nodes.iter().enumerate().rev() {
            if !uses[id].is_empty() {
                node.operands().for_each(|operand| uses[operand].push(id));
            }
        }
        uses
    }
}
