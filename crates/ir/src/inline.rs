//! Writing the code of a function out in place of its calls, without what constant arguments keep from running.

use crate::form::Access;
use crate::{Binary, Block, BlockId, End, Function, FunctionId, Module, Op, Type, Unary, Var};
use std::collections::{HashMap, HashSet};

/// Calls within this many others stay calls. That ends a recursion too.
const DEEPEST: u8 = 3;

impl Module {
    /// Writes out the calls of a function that are not cold, the outer ones first, while it has at most `most_ops`.
    pub fn inline_calls(&mut self, id: FunctionId, most_ops: usize) {
        let function = self.functions[id.0 as usize].clone();
        let constants = Survey::of(&function, &[], &unset_variables(&function)).constants().collect();
        let depths = vec![0; function.blocks.len()];
        let mut caller = Caller { ops: function.size(), function, depths, constants };
        let mut unset = HashMap::new();
        for depth in 0..DEEPEST {
            let mut position = 0;
            while let Some(block) = caller.function.blocks.get(position) {
                let is_wanted = caller.depths[position] == depth && !block.cold;
                let call = block.ops.iter().enumerate().filter(|_| is_wanted).find_map(|(at, op)| match op {
                    Op::Call { function, failed: None, .. } => {
                        let callee = &self.functions[function.0 as usize];
                        let sweeps = callee.blocks.iter().any(|block| block.sweep.is_some());
                        (!sweeps && caller.ops + callee.size() <= most_ops).then_some((at, *function, callee))
                    }
                    _ => None,
                });
                if let Some((at, id, callee)) = call {
                    caller.write_out(position, at, callee, unset.entry(id).or_insert_with(|| unset_variables(callee)));
                }
                position += 1;
            }
        }
        self.functions[id.0 as usize] = caller.function;
    }
}

struct Caller {
    function: Function,
    ops: usize,
    /// For each block, within how many calls it lay.
    depths: Vec<u8>,
    constants: HashMap<Var, u64>,
}

impl Caller {
    /// Replaces the op at `at` of a block. The ops after it get a block of their own.
    fn write_out(&mut self, position: usize, at: usize, callee: &Function, unset: &[Var]) {
        let (block, depth) = (&mut self.function.blocks[position], self.depths[position]);
        let rest = Block { ops: block.ops.split_off(at + 1), end: std::mem::take(&mut block.end), ..Block::default() };
        let Some(Op::Call { result, arguments, .. }) = block.ops.pop() else { unreachable!("it is a call") };
        let after = self.add_block(rest, depth);

        let given = |parameter| arguments.get(parameter).map_or(Some(0), |it| self.constants.get(it).copied());
        let survey = Survey::of(callee, &(0..callee.parameters).map(given).collect::<Vec<_>>(), unset);
        let reached = || (0..callee.blocks.len()).filter(|&block| survey.reached[block]);
        let homes: HashMap<_, _> =
            reached().map(|block| (block, self.add_block(Block::default(), depth + 1))).collect();
        let mut names = HashMap::new();
        for block in reached() {
            let Block { mut ops, end, cold, .. } = callee.blocks[block].clone();
            let mut end = survey.settled(&end);
            let mut rename = |var: &mut Var| {
                *var = *names.entry(var.0).or_insert_with(|| self.add_variable(callee.variables[var.0 as usize]));
            };
            ops.iter_mut().for_each(|op| op.for_variables(|var, _| rename(var)));
            end.variable().into_iter().for_each(rename);
            end.targets().for_each(|target| *target = homes[&(target.0 as usize)]);
            if let End::Return(value) = end {
                ops.extend(result.map(|to| assignment(to, value)));
                end = End::Jump(after);
            }
            self.ops += ops.len() + 1;
            self.function.blocks[homes[&block].0 as usize] = Block { ops, end, cold, sweep: None };
        }

        let renamed = |var: Var| names.get(&var.0).copied();
        self.constants.extend(survey.constants().filter_map(|(var, bits)| Some((renamed(var)?, bits))));
        let parameters = (0..callee.parameters).map(|at| (Var(at as u32), arguments.get(at).copied()));
        let first_values = parameters.chain(unset.iter().map(|&var| (var, None)));
        let block = &mut self.function.blocks[position];
        block.ops.extend(first_values.filter_map(|(var, value)| Some(assignment(renamed(var)?, value))));
        block.end = End::Jump(homes[&0]);
    }

    fn add_block(&mut self, block: Block, depth: u8) -> BlockId {
        self.function.blocks.push(block);
        self.depths.push(depth);
        BlockId(self.depths.len() as u32 - 1)
    }

    fn add_variable(&mut self, ty: Type) -> Var {
        self.function.variables.push(ty);
        Var(self.function.variables.len() as u32 - 1)
    }
}

/// No value is 0.
fn assignment(to: Var, value: Option<Var>) -> Op {
    value.map_or(Op::Constant(to, 0), |from| Op::Unary(to, Unary::Copy, from))
}

/// The variables that may be read before they are set, and so must start from 0 each time that the code runs.
fn unset_variables(function: &Function) -> Vec<Var> {
    let (mut set_in, mut read_at_start) = (HashSet::new(), Vec::new());
    let mut ways_in = vec![Vec::new(); function.blocks.len()];
    for (position, Block { mut ops, mut end, .. }) in function.blocks.iter().cloned().enumerate() {
        let mut note = |var: &mut Var, access| match access {
            Access::Write => _ = set_in.insert((position, *var)),
            Access::Read => read_at_start.extend(Some((position, *var)).filter(|it| !set_in.contains(it))),
        };
        ops.iter_mut().for_each(|op| op.for_variables(&mut note));
        end.variable().into_iter().for_each(|var| note(var, Access::Read));
        end.targets().for_each(|target| ways_in[target.0 as usize].push(position));
    }
    let (mut seen, mut unset) = (HashSet::new(), Vec::new());
    while let Some((block, var)) = read_at_start.pop() {
        if var.0 as usize >= function.parameters && seen.insert((block, var)) {
            unset.extend((block == 0).then_some(var));
            read_at_start.extend(ways_in[block].iter().map(|&from| (from, var)).filter(|it| !set_in.contains(it)));
        }
    }
    unset
}

/// All the values that a variable is given in the blocks that are reached.
#[derive(Clone, Copy, PartialEq)]
enum Values {
    None,
    One(u64),
    Many,
}

/// What can happen in one call of a function.
struct Survey {
    values: Vec<Values>,
    reached: Vec<bool>,
    has_grown: bool,
}

impl Survey {
    /// `arguments` has those that are constant.
    fn of(function: &Function, arguments: &[Option<u64>], unset: &[Var]) -> Survey {
        let (values, reached) = (vec![Values::None; function.variables.len()], vec![false; function.blocks.len()]);
        let mut survey = Survey { values, reached, has_grown: true };
        for parameter in 0..function.parameters {
            survey.values[parameter] = arguments.get(parameter).copied().flatten().map_or(Values::Many, Values::One);
        }
        unset.iter().for_each(|&var| survey.give(var, Values::One(0)));
        while std::mem::take(&mut survey.has_grown) {
            // Each block is visited after one that leads to it, so few rounds are needed.
            let (mut pending, mut visited) = (vec![0], vec![false; function.blocks.len()]);
            while let Some(block) = pending.pop() {
                if !std::mem::replace(&mut visited[block], true) {
                    function.blocks[block].ops.iter().for_each(|op| survey.follow(function, op));
                    pending.extend(survey.settled(&function.blocks[block].end).targets().map(|it| it.0 as usize));
                }
            }
            survey.reached = visited;
        }
        survey
    }

    fn follow(&mut self, function: &Function, op: &Op) {
        let (of, ty) = (|var: Var| self.values[var.0 as usize], |var: Var| function.variables[var.0 as usize]);
        let (to, values) = match *op {
            Op::Constant(to, bits) => (to, Values::One(bits)),
            Op::Unary(to, Unary::Copy, x) => (to, of(x)),
            Op::Binary(to, how, x, y) if ty(x) == Type::Int || how.compares() => match (of(x), of(y)) {
                _ if matches!(how, Binary::Divide | Binary::Remainder) => (to, Values::Many),
                (Values::One(left), Values::One(right)) => (to, Values::One(how.apply(ty(x), left, right))),
                _ => (to, Values::Many),
            },
            _ => {
                return op.clone().for_variables(|var, access| {
                    if access == Access::Write {
                        self.give(*var, Values::Many);
                    }
                });
            }
        };
        self.give(to, values);
    }

    fn give(&mut self, var: Var, new: Values) {
        let old = self.values[var.0 as usize];
        let all = if old == Values::None || old == new { new } else { Values::Many };
        self.has_grown |= all != old;
        self.values[var.0 as usize] = all;
    }

    /// A jump in place of a choice that is constant.
    fn settled(&self, end: &End) -> End {
        let known = |var: &Var| if let Values::One(bits) = self.values[var.0 as usize] { Some(bits) } else { None };
        let target = match end {
            End::Branch(test, yes, no) => known(test).map(|bits| if bits != 0 { *yes } else { *no }),
            End::Switch(which, targets) => known(which).map(|bits| targets[(bits as usize).min(targets.len() - 1)]),
            _ => None,
        };
        target.map_or_else(|| end.clone(), End::Jump)
    }

    fn constants(&self) -> impl Iterator<Item = (Var, u64)> {
        let constant = |(number, values)| if let Values::One(bits) = values { Some((Var(number), bits)) } else { None };
        (0..).zip(self.values.iter().copied()).filter_map(constant)
    }
}
