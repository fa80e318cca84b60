//! The Jacobian of rates that read many states, by automatic differentiation.
//!
//! The system computes its rates once, and notes each operation on a value that depends on states. Accumulating those
//! in reverse gives each row in a time that goes with the operations, however many states it reads. A value of many
//! states that is used more than once becomes an auxiliary unknown, so that the rows of its readers stay short.

use std::ops::Range;

/// A shared value of more unknowns than this becomes an auxiliary.
const WIDE: usize = 12;

/// A value that depends on states.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node(u32);

impl Node {
    /// Stands for any value that depends on none.
    pub const STILL: Node = Node(u32::MAX);

    pub fn of_state(state: usize) -> Node {
        Node(state as u32)
    }
}

/// The operations of one evaluation of the rates.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// For each node, its operands and its slope by each. The states come first, and have none.
    operands: Vec<[(Node, f64); 2]>,
    rates: Vec<Node>,
    /// How often each node goes into a rate, directly or not.
    uses: Vec<u8>,
    /// Unknowns, and the slopes by them.
    terms: Vec<(u32, f64)>,
    /// The terms of each node that is used more than once, and of each unknown.
    shared: Vec<Range<u32>>,
    rows: Vec<Range<u32>>,
    /// For each unknown, its latest term.
    latest: Vec<u32>,
    open: Vec<(Node, f64)>,
}

const NO_OPERANDS: [(Node, f64); 2] = [(Node::STILL, 0.0); 2];

impl Trace {
    pub(super) fn begin(&mut self, states: usize) {
        self.operands.clear();
        self.operands.resize(states, NO_OPERANDS);
        self.rates.clear();
        self.rates.resize(states, Node::STILL);
    }

    /// Notes a value that has these slopes by its operands.
    #[inline]
    pub fn derive(&mut self, operands: [(Node, f64); 2]) -> Node {
        match operands {
            [(Node::STILL, _), (Node::STILL, _)] => Node::STILL,
            [(node, 1.0), (Node::STILL, _)] | [(Node::STILL, _), (node, 1.0)] => node,
            _ => {
                self.operands.push(operands);
                Node(self.operands.len() as u32 - 1)
            }
        }
    }

    pub fn set_rate(&mut self, state: usize, node: Node) {
        self.rates[state] = node;
    }

    /// For each state and then each auxiliary, the unknowns that it reads and its slopes by them.
    pub(super) fn rows(&self) -> impl ExactSizeIterator<Item = &[(u32, f64)]> {
        self.rows.iter().map(|row| &self.terms[row.start as usize..row.end as usize])
    }

    /// Finds the rows, once all rates are set.
    pub(super) fn accumulate(&mut self) {
        let (states, nodes) = (self.rates.len(), self.operands.len());
        self.count_uses();
        self.terms.clear();
        self.shared.resize(nodes, 0..0);
        self.rows.resize(states, 0..0);
        self.latest.resize(states, 0);
        for node in states..nodes {
            if self.uses[node] > 1 {
                self.shared[node] = self.gather(self.operands[node]);
                if self.shared[node].len() > WIDE {
                    let term = self.terms.len() as u32;
                    self.terms.push((self.rows.len() as u32, 1.0));
                    self.rows.push(std::mem::replace(&mut self.shared[node], term..term + 1));
                    self.latest.push(0);
                }
            }
        }
        for state in 0..states {
            self.rows[state] = self.gather([(self.rates[state], 1.0), (Node::STILL, 0.0)]);
        }
    }

    fn count_uses(&mut self) {
        self.uses.clear();
        self.uses.resize(self.operands.len(), 0);
        let count = |uses: &mut [u8], Node(node)| {
            if let Some(uses) = uses.get_mut(node as usize) {
                *uses = uses.saturating_add(1);
            }
        };
        self.rates.iter().for_each(|&node| count(&mut self.uses, node));
        for (node, operands) in self.operands.iter().enumerate().rev() {
            if self.uses[node] > 0 {
                operands.iter().for_each(|&(operand, _)| count(&mut self.uses, operand));
            }
        }
    }

    /// Adds the terms of a value with these operands, one for each unknown.
    fn gather(&mut self, operands: [(Node, f64); 2]) -> Range<u32> {
        let first = self.terms.len() as u32;
        self.open.extend(operands);
        while let Some((Node(node), slope)) = self.open.pop() {
            match self.uses.get(node as usize) {
                None => {}
                Some(_) if (node as usize) < self.rates.len() => self.add(first, node, slope),
                Some(1) => self.open.extend(self.operands[node as usize].map(|(it, by)| (it, slope * by))),
                Some(_) => {
                    for term in self.shared[node as usize].clone() {
                        let (unknown, by) = self.terms[term as usize];
                        self.add(first, unknown, slope * by);
                    }
                }
            }
        }
        first..self.terms.len() as u32
    }

    /// Adds to the row that starts with the term `first`.
    #[inline]
    fn add(&mut self, first: u32, unknown: u32, slope: f64) {
        let latest = &mut self.latest[unknown as usize];
        match self.terms.get_mut(*latest as usize) {
            Some((known, sum)) if *known == unknown && *latest >= first => *sum += slope,
            _ => {
                *latest = self.terms.len() as u32;
                self.terms.push((unknown, slope));
            }
        }
    }
}
