//! The body of a loop as straight code, if it can be that.

use super::graph::{Graph, Id, Node};
use super::{Lanes, Line, elementary};
use crate::flow::Flow;
use situa_ir::{Address, Binary, BlockId, End, Function, Op, Sweep, Type, Unary, Var};
use std::collections::{BTreeMap, BTreeSet};

/// A longer body gains little, and would cost its compiling twice.
const MOST_NODES: usize = 1000;

/// So many turns at each end may be left out, since the first and the last instance often differ from the others.
const EDGE: i64 = 2;

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Int(Line),
    Float(Id),
    /// An int that is 0 or 1.
    Mask(Id),
    /// Any other int.
    Word(Id),
}

/// One way into a block: the mask of the turns that take it, if not all do, and the variables as they are then.
#[derive(Clone)]
struct Way {
    mask: Option<Id>,
    values: BTreeMap<u32, Shape>,
}

struct Walk<'a> {
    function: &'a Function,
    lanes: Lanes,
    /// The variables that were read before the body set them, and those that it set.
    outer: BTreeSet<u32>,
    set: BTreeSet<u32>,
}

/// The width is left for the caller to choose.
pub fn straighten(function: &Function, flow: &Flow, top: BlockId, sweep: Sweep) -> Option<Lanes> {
    let edges = (0..=EDGE).flat_map(|first| (1..=EDGE).map(move |last| (first, last)));
    edges.into_iter().find_map(|(first, last)| {
        let turns = Some(sweep.from + first..sweep.to - last).filter(|turns| !turns.is_empty())?;
        let lanes = Lanes { width: 1, turns, graph: Graph::default(), unusual: None, stores: Vec::new() };
        let mut walk = Walk { function, lanes, outer: BTreeSet::new(), set: BTreeSet::new() };
        walk.body(flow, top, sweep.turn)?;
        walk.outer.is_disjoint(&walk.set).then_some(walk.lanes)
    })
}

impl Walk<'_> {
    fn body(&mut self, flow: &Flow, top: BlockId, turn: Var) -> Option<()> {
        let values = BTreeMap::from([(turn.0, Shape::Int(Line { scale: 1, offset: 0 }))]);
        let mut ahead = BTreeMap::from([(top.0, Way { mask: None, values })]);
        for id in flow.order.iter().skip_while(|&&id| id != top) {
            let Some(mut way) = ahead.remove(&id.0) else { continue };
            way.mask = way.mask.filter(|_| !ahead.is_empty());
            let block = &self.function.blocks[id.0 as usize];
            block.ops.iter().try_for_each(|op| self.op(op, &mut way))?;
            for (target, way) in self.exits(&block.end, way)? {
                if target == top {
                    let is_next_turn = way.values[&turn.0] == Shape::Int(Line { scale: 1, offset: 1 });
                    return (is_next_turn && way.mask.is_none() && ahead.is_empty()).then_some(());
                }
                let joined = match ahead.remove(&target.0) {
                    Some(other) => self.join(way, other)?,
                    None => way,
                };
                ahead.insert(target.0, joined);
            }
        }
        None
    }

    fn exits(&mut self, end: &End, way: Way) -> Option<Vec<(BlockId, Way)>> {
        let (test, yes, no) = match *end {
            End::Jump(to) => return Some(vec![(to, way)]),
            End::Branch(test, yes, no) => (self.get(test, &way)?, yes, no),
            _ => return None,
        };
        let holds = match test {
            Shape::Int(Line { scale: 0, offset }) => return Some(vec![(if offset != 0 { yes } else { no }, way)]),
            Shape::Mask(holds) => holds,
            Shape::Word(_)
                if let Some(Shape::Mask(holds)) = self.binary(Binary::NotEqual, test, Shape::Int(Line::fixed(0))) =>
            {
                holds
            }
            _ => return None,
        };
        let fails = self.add(Node::Not(holds))?;
        let mut within = |mask| way.mask.map_or(Some(mask), |outer| self.add(Node::Binary(Binary::And, outer, mask)));
        let (holds, fails) = (within(holds)?, within(fails)?);
        if !self.function.blocks[yes.0 as usize].cold {
            return Some(vec![(yes, Way { mask: Some(holds), ..way.clone() }), (no, Way { mask: Some(fails), ..way })]);
        }
        self.leave_to_ordinary_loop(holds)?;
        Some(vec![(no, way)])
    }

    fn leave_to_ordinary_loop(&mut self, mask: Id) -> Option<()> {
        self.lanes.unusual = Some(match self.lanes.unusual {
            Some(earlier) => self.add(Node::Binary(Binary::Or, earlier, mask))?,
            None => mask,
        });
        Some(())
    }

    /// A variable that the two ways cannot agree on is dropped, so that reading it ends the walk.
    fn join(&mut self, one: Way, other: Way) -> Option<Way> {
        let (mask, mut values) = (one.mask?, BTreeMap::new());
        for (var, shape) in one.values {
            match (shape, other.values.get(&var)) {
                (shape, Some(&same)) if shape == same => _ = values.insert(var, shape),
                (Shape::Float(yes), Some(&Shape::Float(no))) => {
                    values.insert(var, Shape::Float(self.add(Node::Select(mask, yes, no))?));
                }
                _ => {}
            }
        }
        Some(Way { mask: Some(self.add(Node::Binary(Binary::Or, mask, other.mask?))?), values })
    }

    fn op(&mut self, op: &Op, way: &mut Way) -> Option<()> {
        let is_float = |var: Var| self.function.variables[var.0 as usize] == Type::Float;
        let (to, shape) = match *op {
            Op::Constant(to, bits) if is_float(to) => (to, self.float(Node::Bits(bits))?),
            Op::Constant(to, bits) => (to, Shape::Int(Line::fixed(bits as i64))),
            Op::Unary(to, how @ (Unary::Exp | Unary::Ln), x) => {
                let Shape::Float(x) = self.get(x, way)? else { return None };
                let function = if how == Unary::Exp { elementary::exp } else { elementary::ln };
                let outcome = function(&mut self.lanes.graph, x);
                (to, self.take(outcome, way)?)
            }
            Op::Binary(to, Binary::Power, x, y) => {
                let (Shape::Float(x), Shape::Float(y)) = (self.get(x, way)?, self.get(y, way)?) else { return None };
                let outcome = elementary::power(&mut self.lanes.graph, x, y);
                (to, self.take(outcome, way)?)
            }
            Op::Unary(to, how, x) => (to, self.get(x, way).and_then(|x| self.unary(how, x))?),
            Op::Binary(to, how, x, y) => {
                let (x, y) = (self.get(x, way)?, self.get(y, way)?);
                (to, self.binary(how, x, y)?)
            }
            Op::Select(to, test, yes, no) => match (self.get(test, way)?, self.get(yes, way)?, self.get(no, way)?) {
                (Shape::Mask(test), Shape::Float(yes), Shape::Float(no)) => {
                    (to, self.float(Node::Select(test, yes, no))?)
                }
                _ => return None,
            },
            Op::Load(to, address) => {
                let word = self.address(address, way).and_then(|line| self.load(line))?;
                (to, if is_float(to) { Shape::Float(word) } else { Shape::Word(word) })
            }
            Op::LoadConstant(to, address) => {
                let word = self.address(address, way).and_then(|line| self.add(Node::LoadConstant(line)))?;
                (to, if is_float(to) { Shape::Float(word) } else { Shape::Word(word) })
            }
            Op::Store(address, value) => return self.store(address, value, way),
            _ => return None,
        };
        self.set.insert(to.0);
        way.values.insert(to.0, shape);
        Some(())
    }

    /// The value of an elementary function. What it cannot do matters only to the turns that come this way.
    fn take(&mut self, outcome: elementary::Outcome, way: &Way) -> Option<Shape> {
        let unusual = way
            .mask
            .map_or(Some(outcome.unusual), |mask| self.add(Node::Binary(Binary::And, mask, outcome.unusual)))?;
        self.leave_to_ordinary_loop(unusual)?;
        Some(Shape::Float(outcome.value))
    }

    fn load(&mut self, line: Line) -> Option<Id> {
        let stored = self.lanes.stores.iter().find(|&&(stored, _)| stored == line).map(|&(_, value)| value);
        stored.or_else(|| self.add(Node::Load(line)))
    }

    /// The turns that do not come this way store what is there already.
    fn store(&mut self, address: Address, value: Var, way: &Way) -> Option<()> {
        let line = self.address(address, way).filter(|line| line.scale != 0)?;
        let mut value = match self.get(value, way)? {
            Shape::Float(value) | Shape::Word(value) => value,
            Shape::Int(Line { scale: 0, offset }) => self.add(Node::Bits(offset as u64))?,
            _ => return None,
        };
        if let Some(mask) = way.mask {
            let old = self.load(line)?;
            value = self.add(Node::Select(mask, value, old))?;
        }
        self.lanes.stores.retain(|&(stored, _)| stored != line);
        self.lanes.stores.push((line, value));
        Some(())
    }

    fn unary(&mut self, how: Unary, x: Shape) -> Option<Shape> {
        match (how, x) {
            (Unary::Copy, _) => Some(x),
            (Unary::ToFloat, Shape::Int(line)) => self.float(Node::Number(line)),
            (Unary::Negate | Unary::Abs | Unary::Sqrt | Unary::Floor | Unary::Ceil, Shape::Float(x)) => {
                self.float(Node::Unary(how, x))
            }
            _ => None,
        }
    }

    fn binary(&mut self, how: Binary, x: Shape, y: Shape) -> Option<Shape> {
        match (x, y) {
            (Shape::Int(x), Shape::Int(y)) => self.of_lines(how, x, y).map(Shape::Int),
            (Shape::Float(x), Shape::Float(y)) if how.compares() => self.add(Node::Binary(how, x, y)).map(Shape::Mask),
            (Shape::Float(x), Shape::Float(y)) => self.float(Node::Binary(how, x, y)),
            (Shape::Mask(x), Shape::Mask(y)) if matches!(how, Binary::And | Binary::Or) => {
                self.add(Node::Binary(how, x, y)).map(Shape::Mask)
            }
            (Shape::Word(x), Shape::Int(Line { scale: 0, offset }))
                if matches!(how, Binary::Equal | Binary::NotEqual) =>
            {
                let bits = self.add(Node::Bits(offset as u64))?;
                let same = self.add(Node::Same(x, bits))?;
                if how == Binary::Equal { Some(same) } else { self.add(Node::Not(same)) }.map(Shape::Mask)
            }
            (Shape::Mask(x), Shape::Int(zero)) if how == Binary::Equal && zero == Line::fixed(0) => {
                self.add(Node::Not(x)).map(Shape::Mask)
            }
            _ => None,
        }
    }

    /// A comparison must come out the same in every turn.
    fn of_lines(&self, how: Binary, x: Line, y: Line) -> Option<Line> {
        let ends = [self.lanes.turns.start, self.lanes.turns.end - 1];
        let apply = |x: i64, y: i64| how.apply(Type::Int, x as u64, y as u64) as i64;
        let line = match how {
            Binary::Add | Binary::Subtract => {
                Line { scale: apply(x.scale, y.scale), offset: apply(x.offset, y.offset) }
            }
            Binary::Multiply if y.scale == 0 => {
                Line { scale: apply(x.scale, y.offset), offset: apply(x.offset, y.offset) }
            }
            _ if how.compares() => {
                let [first, last] = ends.map(|turn| (x.at(turn), y.at(turn)));
                let [early, late] = [first, last].map(|(x, y)| apply(x as i64, y as i64));
                let keeps_order = first.0.cmp(&first.1) == last.0.cmp(&last.1);
                let is_steady = match how {
                    Binary::Equal | Binary::NotEqual => keeps_order,
                    Binary::Below => early == late && [first, last].iter().all(|&(x, y)| x >= 0 && y >= 0),
                    _ => early == late,
                };
                is_steady.then_some(Line::fixed(early))?
            }
            _ => return None,
        };
        // Far from wrapping, and exact as a float.
        ends.iter().all(|&turn| line.at(turn).abs() < 1 << 48).then_some(line)
    }

    fn address(&mut self, address: Address, way: &Way) -> Option<Line> {
        match address.index.map_or(Some(Shape::Int(Line::fixed(0))), |index| self.get(index, way))? {
            Shape::Int(line) => self.of_lines(Binary::Add, line, Line::fixed(address.offset)),
            _ => None,
        }
    }

    fn get(&mut self, var: Var, way: &Way) -> Option<Shape> {
        way.values.get(&var.0).copied().or_else(|| {
            self.outer.insert(var.0);
            (self.function.variables[var.0 as usize] == Type::Float).then(|| self.float(Node::Outer(var)))?
        })
    }

    fn float(&mut self, node: Node) -> Option<Shape> {
        self.add(node).map(Shape::Float)
    }

    fn add(&mut self, node: Node) -> Option<Id> {
        let id = self.lanes.graph.add(node);
        (self.lanes.graph.nodes.len() <= MOST_NODES).then_some(id)
    }
}
