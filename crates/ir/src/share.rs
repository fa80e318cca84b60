//! Functions that differ only in their numbers share one body, which reads those numbers from a table.
//!
//! A model that a program has written may have thousands of declarations of a few forms. Their code is then compiled
//! once, and fits the processor's cache.

use crate::{Address, Binary, Block, End, Function, FunctionId, Op, Type, Var};
use std::collections::{BTreeMap, HashMap};

/// Fewer functions keep a body each, which is a little faster.
pub const WORTH_SHARING: usize = 64;

/// Functions, kept as their forms and their numbers until all are known.
#[derive(Default)]
pub struct Forms {
    positions: HashMap<Vec<u32>, usize>,
    /// The first function of each form, and all that have it.
    forms: Vec<(Function, Vec<Member>)>,
}

struct Member {
    id: FunctionId,
    name: String,
    /// One for each op that has a [`number`].
    numbers: Box<[u64]>,
}

/// Members of one form, whose calls go to the same functions or to those of the same groups.
struct Group<'a> {
    form: &'a Function,
    members: Vec<&'a Member>,
}

/// For each function that shares a body: its group, and its row in that.
type Rows = HashMap<u64, (usize, usize)>;

fn number(op: &Op) -> Option<u64> {
    match op {
        Op::Constant(_, bits) => Some(*bits),
        Op::Load(_, at) | Op::LoadConstant(_, at) | Op::Store(at, _) => Some(at.offset as u64),
        Op::Call { function, .. } => Some(function.0.into()),
        Op::Unary(..) | Op::Binary(..) | Op::Select(..) | Op::Help { .. } => None,
    }
}

fn numbered_ops(function: &Function) -> impl Iterator<Item = &Op> {
    function.blocks.iter().flat_map(|block| &block.ops).filter(|op| number(op).is_some())
}

/// All of a function but its name and its numbers.
fn form(function: &Function) -> Vec<u32> {
    let var = |var: Option<Var>| var.map_or(u32::MAX, |var| var.0);
    let result = function.result.map_or(u32::MAX, |ty| ty as u32);
    let mut words = vec![function.parameters as u32, result, function.variables.len() as u32];
    words.extend(function.variables.iter().map(|&ty| ty as u32));
    for block in &function.blocks {
        words.extend([block.ops.len() as u32, block.cold.into()]);
        for op in &block.ops {
            match *op {
                Op::Constant(to, _) => words.extend_from_slice(&[0, to.0]),
                Op::Unary(to, how, x) => words.extend_from_slice(&[1, to.0, how as u32, x.0]),
                Op::Binary(to, how, x, y) => words.extend_from_slice(&[2, to.0, how as u32, x.0, y.0]),
                Op::Select(to, test, x, y) => words.extend_from_slice(&[3, to.0, test.0, x.0, y.0]),
                Op::Load(to, at) => words.extend_from_slice(&[4, to.0, var(at.index)]),
                Op::LoadConstant(to, at) => words.extend_from_slice(&[5, to.0, var(at.index)]),
                Op::Store(at, value) => words.extend_from_slice(&[6, var(at.index), value.0]),
                Op::Call { result, failed, .. } => words.extend_from_slice(&[7, var(result), var(failed)]),
                Op::Help { result, helper, .. } => words.extend_from_slice(&[8, var(result), helper]),
            }
            if let Op::Call { arguments, .. } | Op::Help { arguments, .. } = op {
                words.extend([arguments.len() as u32].into_iter().chain(arguments.iter().map(|it| it.0)));
            }
        }
        match &block.end {
            End::Jump(to) => words.extend_from_slice(&[0, to.0]),
            End::Branch(test, yes, no) => words.extend_from_slice(&[1, test.0, yes.0, no.0]),
            End::Switch(which, all) => {
                words.extend([2, which.0, all.len() as u32].into_iter().chain(all.iter().map(|it| it.0)))
            }
            End::Return(result) => words.extend_from_slice(&[3, var(*result)]),
            End::Fail => words.push(4),
        }
    }
    words
}

impl Forms {
    /// Gives the function back if it cannot share a body.
    pub fn add(&mut self, id: FunctionId, mut function: Function) -> Option<Function> {
        if function.blocks.iter().any(|block| block.sweep.is_some()) {
            return Some(function);
        }
        let numbers = function.blocks.iter().flat_map(|block| &block.ops).filter_map(number).collect();
        let member = Member { id, name: std::mem::take(&mut function.name), numbers };
        let position = *self.positions.entry(form(&function)).or_insert_with(|| {
            self.forms.push((function, Vec::new()));
            self.forms.len() - 1
        });
        self.forms[position].1.push(member);
        None
    }

    /// Puts each function in its place among those of a module. The bodies that they share go after all others.
    pub fn write_into(self, functions: &mut Vec<Function>, constants: &mut Vec<u64>) {
        let (groups, rows) = self.groups();
        let first_body = functions.len();
        for (form, members) in &self.forms {
            for member in members {
                let function = match rows.get(&member.id.0.into()) {
                    Some(&(group, row)) => stub(form, FunctionId((first_body + group) as u32), row),
                    None => with_numbers(form, &member.numbers),
                };
                functions[member.id.0 as usize] = Function { name: member.name.clone(), ..function };
            }
        }
        functions.extend(groups.iter().map(|group| group.body(&groups, &rows, first_body, constants)));
    }

    /// Splits forms by what their members call, until that parts no more of them.
    fn groups(&self) -> (Vec<Group<'_>>, Rows) {
        /// A chain of calls would lose one link in each round, so after these a group that parts is given up.
        const ROUNDS: usize = 8;
        let whole = self.forms.iter().map(|(form, members)| Group { form, members: members.iter().collect() });
        let mut groups: Vec<_> = whole.filter(|group| group.members.len() >= WORTH_SHARING).collect();
        let mut round = 0;
        loop {
            let mut rows = Rows::new();
            for (number, group) in groups.iter().enumerate() {
                rows.extend(group.members.iter().enumerate().map(|(row, it)| (it.id.0.into(), (number, row))));
            }
            let parts: Vec<_> = groups.iter().map(|group| group.split(&rows)).collect();
            if parts.iter().all(|parts| parts.len() == 1) {
                return (groups, rows);
            }
            let kept = parts.into_iter().filter(|parts| round < ROUNDS || parts.len() == 1).flatten();
            groups = kept.filter(|group| group.members.len() >= WORTH_SHARING).collect();
            round += 1;
        }
    }
}

fn with_numbers(form: &Function, numbers: &[u64]) -> Function {
    let mut function = form.clone();
    let ops = function.blocks.iter_mut().flat_map(|block| &mut block.ops).filter(|op| number(op).is_some());
    ops.zip(numbers).for_each(|(op, &number)| set_number(op, number));
    function
}

fn set_number(op: &mut Op, number: u64) {
    match op {
        Op::Constant(_, bits) => *bits = number,
        Op::Load(_, at) | Op::LoadConstant(_, at) | Op::Store(at, _) => at.offset = number as i64,
        Op::Call { function, .. } => *function = FunctionId(number as u32),
        Op::Unary(..) | Op::Binary(..) | Op::Select(..) | Op::Help { .. } => {}
    }
}

/// Passes on its arguments, and then its row.
fn stub(form: &Function, body: FunctionId, row: usize) -> Function {
    let Function { parameters, result, .. } = *form;
    let variables = form.variables[..parameters].iter().copied().chain([Type::Int]).chain(result).collect();
    let (arguments, returned) =
        ((0..=parameters as u32).map(Var).collect(), result.map(|_| Var(parameters as u32 + 1)));
    let call = Op::Call { result: returned, function: body, arguments, failed: None };
    let ops = vec![Op::Constant(Var(parameters as u32), row as u64), call];
    let blocks = vec![Block { ops, end: End::Return(returned), ..Block::default() }];
    Function { name: String::new(), parameters, variables, result, blocks }
}

impl<'a> Group<'a> {
    fn split(&self, rows: &Rows) -> Vec<Group<'a>> {
        let is_call = |(_, op): &(usize, &Op)| matches!(op, Op::Call { .. });
        let calls: Vec<_> = numbered_ops(self.form).enumerate().filter(is_call).map(|(at, _)| at).collect();
        let mut parts = BTreeMap::<Vec<_>, Vec<_>>::new();
        for &member in &self.members {
            let callee = |&at: &usize| rows.get(&member.numbers[at]).map(|it| it.0).ok_or(member.numbers[at]);
            parts.entry(calls.iter().map(callee).collect()).or_default().push(member);
        }
        parts.into_values().map(|members| Group { form: self.form, members }).collect()
    }

    /// It has the row of a member as a further parameter.
    fn body(&self, groups: &[Group], rows: &Rows, first_body: usize, constants: &mut Vec<u64>) -> Function {
        let Function { parameters, mut variables, result, mut blocks, .. } =
            with_numbers(self.form, &self.members[0].numbers);
        variables.insert(parameters, Type::Int);
        make_room(&mut blocks, Var(parameters as u32));
        let [width, row] = [0, 1].map(|it| Var(variables.len() as u32 + it));
        variables.extend([Type::Int; 2]);
        let mut body = Body { variables, ops: Vec::new(), row, table: constants.len(), columns: HashMap::new() };
        let mut columns = (0..).map(|at| self.members.iter().map(|member| member.numbers[at]).collect::<Vec<_>>());
        for block in &mut blocks {
            for mut op in std::mem::take(&mut block.ops) {
                let numbers = number(&op).and_then(|_| columns.next()).unwrap_or_default();
                match &mut op {
                    Op::Constant(to, _) => op = body.constant(*to, numbers),
                    Op::Load(_, at) | Op::LoadConstant(_, at) | Op::Store(at, _) => {
                        at.index = body.index(at.index, numbers);
                    }
                    Op::Call { function, arguments, .. } if let Some(&(group, _)) = rows.get(&numbers[0]) => {
                        let callee = groups[group].form;
                        let left_out = &callee.variables[arguments.len()..callee.parameters];
                        arguments.extend(left_out.iter().map(|&ty| body.variable(ty)));
                        let row = body.variable(Type::Int);
                        let set_row = body.constant(row, numbers.iter().map(|callee| rows[callee].1 as u64).collect());
                        body.ops.push(set_row);
                        arguments.push(row);
                        *function = FunctionId((first_body + group) as u32);
                    }
                    _ => {}
                }
                body.ops.push(op);
            }
            block.ops = std::mem::take(&mut body.ops);
        }
        let mut columns: Vec<_> = body.columns.into_iter().collect();
        columns.sort_unstable_by_key(|&(_, position)| position);
        constants.extend((0..self.members.len()).flat_map(|row| columns.iter().map(move |(column, _)| column[row])));
        let find_row = Op::Binary(row, Binary::Multiply, Var(parameters as u32), width);
        blocks[0].ops.splice(0..0, [Op::Constant(width, columns.len() as u64), find_row]);
        let name = self.members[0].name.clone();
        Function { name, parameters: parameters + 1, variables: body.variables, result, blocks }
    }
}

/// Moves the variables from one on up by one.
fn make_room(blocks: &mut [Block], first: Var) {
    let shift = |var: &mut Var| var.0 += u32::from(var.0 >= first.0);
    for block in blocks {
        block.ops.iter_mut().for_each(|op| op.for_variables(|var, _| shift(var)));
        block.end.variable().into_iter().for_each(shift);
    }
}

/// A shared body that is being written, with its table.
struct Body {
    variables: Vec<Type>,
    /// Of the present block.
    ops: Vec<Op>,
    /// Has how far into the table the caller's row lies.
    row: Var,
    table: usize,
    /// The position of each. Addresses within one record differ from row to row alike, and so need just one.
    columns: HashMap<Vec<u64>, usize>,
}

impl Body {
    fn variable(&mut self, ty: Type) -> Var {
        self.variables.push(ty);
        Var(self.variables.len() as u32 - 1)
    }

    fn define(&mut self, op: impl FnOnce(Var) -> Op) -> Var {
        let var = self.variable(Type::Int);
        self.ops.push(op(var));
        var
    }

    /// Where the caller's number lies, unless all are the same.
    fn cell(&mut self, numbers: Vec<u64>) -> Option<Address> {
        numbers.iter().any(|&number| number != numbers[0]).then(|| {
            let next = self.columns.len();
            let offset = self.table + *self.columns.entry(numbers).or_insert(next);
            Address { index: Some(self.row), offset: offset as i64 }
        })
    }

    /// By how much the caller's number is above the first.
    fn excess(&mut self, numbers: Vec<u64>) -> Option<Var> {
        let cell = self.cell(numbers.iter().map(|number| number.wrapping_sub(numbers[0])).collect())?;
        Some(self.define(|to| Op::LoadConstant(to, cell)))
    }

    /// The op that sets a variable to the caller's number.
    fn constant(&mut self, to: Var, numbers: Vec<u64>) -> Op {
        let first = numbers[0];
        let varying = match self.variables[to.0 as usize] {
            Type::Float => self.cell(numbers).map(|cell| Op::LoadConstant(to, cell)),
            Type::Int => self
                .excess(numbers)
                .map(|excess| Op::Binary(to, Binary::Add, excess, self.define(|to| Op::Constant(to, first)))),
        };
        varying.unwrap_or(Op::Constant(to, first))
    }

    /// The index that gives the caller's address with the first of the offsets.
    fn index(&mut self, index: Option<Var>, offsets: Vec<u64>) -> Option<Var> {
        match (index, self.excess(offsets)) {
            (Some(index), Some(excess)) => Some(self.define(|to| Op::Binary(to, Binary::Add, index, excess))),
            (index, excess) => index.or(excess),
        }
    }
}
