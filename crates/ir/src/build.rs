//! Writing one function, in the order that it reads.

use crate::{
    Block, BlockId, End, Float, Function, FunctionId, Int, IntoFloat, IntoInt, Op, Sweep, Type, Unary, Value, Var,
};
use std::cell::{Cell, RefCell};

/// A shorter loop is not worth the compiling of a second body.
const LONG: i64 = 12;

/// After a jump, a return or a failure, what is written is dropped until a label is placed that something jumps to.
pub struct Builder {
    function: RefCell<Function>,
    current: Cell<Option<BlockId>>,
    reached: RefCell<Vec<bool>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Label(BlockId);

/// A variable that is set more than once.
#[derive(Clone, Copy)]
pub struct Slot<'b>(Value<'b>);

impl<'b> Slot<'b> {
    /// Whether the two are one variable.
    pub fn is(self, other: Self) -> bool {
        self.0.var() == other.0.var()
    }

    pub fn ty(self) -> Type {
        self.0.ty
    }

    pub fn get(self) -> Value<'b> {
        self.0.builder.define(self.0.ty, |to| Op::Unary(to, Unary::Copy, self.0.var()))
    }

    pub fn int(self) -> Int<'b> {
        self.get().int()
    }

    pub fn float(self) -> Float<'b> {
        self.get().float()
    }

    pub fn set(self, value: impl Into<Value<'b>>) {
        let value = value.into();
        assert_eq!(value.ty, self.0.ty);
        let from = value.var();
        self.0.builder.push(Op::Unary(self.0.var(), Unary::Copy, from));
    }
}

impl Builder {
    pub fn new(name: String, parameters: &[Type], result: Option<Type>) -> Builder {
        let blocks = vec![Block::default()];
        let function = Function { name, parameters: parameters.len(), variables: parameters.to_vec(), result, blocks };
        Builder { function: function.into(), current: Some(BlockId(0)).into(), reached: vec![true].into() }
    }

    /// A function with no result returns at its end.
    pub fn finish(&self) -> Function {
        if self.function.borrow().result.is_none() {
            self.end(End::Return(None));
        }
        self.function.take()
    }

    pub fn parameter(&self, position: usize) -> Value<'_> {
        Value {
            builder: self,
            ty: self.function.borrow().variables[position],
            var: Some(Var(position as u32)),
            bits: 0,
        }
    }

    pub fn int<'b>(&'b self, value: impl IntoInt<'b>) -> Int<'b> {
        value.int_in(self)
    }

    pub fn float(&self, value: f64) -> Float<'_> {
        value.float_in(self)
    }

    pub fn empty_slot(&self, ty: Type) -> Slot<'_> {
        Slot(self.variable(ty))
    }

    pub fn slot<'b>(&'b self, initial: impl Into<Value<'b>>) -> Slot<'b> {
        let initial = initial.into();
        let slot = self.empty_slot(initial.ty);
        slot.set(initial);
        slot
    }

    pub fn label(&self) -> Label {
        let blocks = &mut self.function.borrow_mut().blocks;
        blocks.push(Block::default());
        self.reached.borrow_mut().push(false);
        Label(BlockId(blocks.len() as u32 - 1))
    }

    pub fn cold_label(&self) -> Label {
        let label = self.label();
        self.function.borrow_mut().blocks[label.0.0 as usize].cold = true;
        label
    }

    /// Goes on at a label, which the code before it falls into.
    pub fn place(&self, label: Label) {
        self.jump(label);
        self.current.set(self.reached.borrow()[label.0.0 as usize].then_some(label.0));
    }

    /// As `place`, for a label that code written later may jump to.
    pub fn place_ahead(&self, label: Label) {
        self.jump(label);
        self.current.set(Some(label.0));
    }

    /// Whether what is written now can run.
    pub fn is_reached(&self) -> bool {
        self.current.get().is_some()
    }

    pub fn jump(&self, to: Label) {
        self.end(End::Jump(to.0));
    }

    pub fn branch(&self, test: Int, yes: Label, no: Label) {
        match test.known() {
            Some(test) => self.jump(if test != 0 { yes } else { no }),
            None => self.end(End::Branch(test.0.var(), yes.0, no.0)),
        }
    }

    pub fn jump_if(&self, test: Int, to: Label) {
        let next = self.label_as_here();
        self.branch(test, to, next);
        self.place(next);
    }

    pub fn jump_unless(&self, test: Int, to: Label) {
        let next = self.label_as_here();
        self.branch(test, next, to);
        self.place(next);
    }

    pub fn switch(&self, which: Int, targets: &[Label]) {
        match targets {
            [] => self.fail(),
            [only] => self.jump(*only),
            [first, second] => self.branch(which, *second, *first),
            _ => self.end(End::Switch(which.0.var(), targets.iter().map(|label| label.0).collect())),
        }
    }

    pub fn leave(&self, result: Option<Value>) {
        self.end(End::Return(result.map(Value::var)));
    }

    pub fn fail(&self) {
        self.end(End::Fail);
    }

    pub fn when(&self, test: Int, then: impl FnOnce()) {
        self.aside(test, self.label_as_here(), then);
    }

    /// As `when`, for what is seldom so.
    pub fn rarely(&self, test: Int, then: impl FnOnce()) {
        self.aside(test, self.cold_label(), then);
    }

    pub fn either(&self, test: Int, then: impl FnOnce(), otherwise: impl FnOnce()) {
        let end = self.label_as_here();
        self.when(test, || {
            then();
            self.jump(end);
        });
        otherwise();
        self.place(end);
    }

    /// The value of one of two pieces of code, of which only that one runs.
    pub fn choose<'b, T: Into<Value<'b>>>(
        &'b self,
        test: Int,
        ty: Type,
        then: impl FnOnce() -> T,
        otherwise: impl FnOnce() -> T,
    ) -> Value<'b> {
        let result = self.empty_slot(ty);
        self.either(test, || result.set(then()), || result.set(otherwise()));
        result.get()
    }

    /// Runs `body` until it jumps to the label that it is given.
    pub fn repeat(&self, body: impl FnOnce(Label)) {
        let (top, end) = (self.label_as_here(), self.label_as_here());
        self.place(top);
        body(end);
        self.jump(top);
        self.place(end);
    }

    /// Runs `body` for each of `from..to`.
    pub fn count<'b>(&'b self, from: impl IntoInt<'b>, to: impl IntoInt<'b>, body: impl FnOnce(Int<'b>)) {
        self.count_with(self.int(from), self.int(to), false, body);
    }

    /// As `count`, for a body that sets no variable that is read after its turn.
    pub fn sweep<'b>(&'b self, from: impl IntoInt<'b>, to: impl IntoInt<'b>, body: impl FnOnce(Int<'b>)) {
        self.count_with(self.int(from), self.int(to), true, body);
    }

    fn count_with<'b>(&'b self, from: Int<'b>, to: Int<'b>, is_sweep: bool, body: impl FnOnce(Int<'b>)) {
        if from.known().is_some_and(|from| to.known() == Some(from + 1)) {
            return body(from);
        }
        let (turn, top, end) = (self.slot(from), self.label_as_here(), self.label_as_here());
        if let Some((from, to)) = from.known().zip(to.known()).filter(|(from, to)| is_sweep && to - from >= LONG) {
            self.function.borrow_mut().blocks[top.0.0 as usize].sweep = Some(Sweep { turn: turn.0.var(), from, to });
        }
        self.branch(from.lt(to), top, end);
        self.place(top);
        let this = turn.int();
        body(this);
        turn.set(this + 1);
        self.branch(turn.int().lt(to), top, end);
        self.place(end);
    }

    pub fn call(&self, function: FunctionId, arguments: &[Value], result: Option<Type>) -> Option<Value<'_>> {
        self.invoke(function, arguments, result, None)
    }

    /// A call whose failure is not passed on. It gives 1 for a failure, and the result.
    pub fn attempt(
        &self,
        function: FunctionId,
        arguments: &[Value],
        result: Option<Type>,
    ) -> (Int<'_>, Option<Value<'_>>) {
        let failed = self.variable(Type::Int);
        (Int(failed), self.invoke(function, arguments, result, failed.var))
    }

    pub fn help(&self, helper: u32, arguments: &[Value], result: Type) -> Value<'_> {
        assert!(arguments.len() <= crate::HELPER_ARGUMENTS);
        let arguments = arguments.iter().map(|value| value.var()).collect();
        self.define(result, |to| Op::Help { result: Some(to), helper, arguments })
    }

    fn invoke(
        &self,
        function: FunctionId,
        arguments: &[Value],
        result: Option<Type>,
        failed: Option<Var>,
    ) -> Option<Value<'_>> {
        let arguments = arguments.iter().map(|value| value.var()).collect();
        let result = result.map(|ty| self.variable(ty));
        self.push(Op::Call { result: result.and_then(|value| value.var), function, arguments, failed });
        result
    }

    fn aside(&self, test: Int, start: Label, then: impl FnOnce()) {
        let end = self.label_as_here();
        self.branch(test, start, end);
        self.place(start);
        then();
        self.place(end);
    }

    /// A label that is cold if the code here is.
    fn label_as_here(&self) -> Label {
        let cold = self.current.get().is_some_and(|block| self.function.borrow().blocks[block.0 as usize].cold);
        if cold { self.cold_label() } else { self.label() }
    }

    fn variable(&self, ty: Type) -> Value<'_> {
        let variables = &mut self.function.borrow_mut().variables;
        variables.push(ty);
        Value { builder: self, ty, var: Some(Var(variables.len() as u32 - 1)), bits: 0 }
    }

    pub(crate) fn define(&self, ty: Type, op: impl FnOnce(Var) -> Op) -> Value<'_> {
        let value = self.variable(ty);
        self.push(op(value.var()));
        value
    }

    pub(crate) fn push(&self, op: Op) {
        if let Some(block) = self.current.get() {
            self.function.borrow_mut().blocks[block.0 as usize].ops.push(op);
        }
    }

    fn end(&self, end: End) {
        let Some(block) = self.current.take() else { return };
        let targets = match &end {
            End::Jump(to) => vec![*to],
            End::Branch(_, yes, no) => vec![*yes, *no],
            End::Switch(_, targets) => targets.clone(),
            End::Return(_) | End::Fail => vec![],
        };
        targets.into_iter().for_each(|target| self.reached.borrow_mut()[target.0 as usize] = true);
        self.function.borrow_mut().blocks[block.0 as usize].end = end;
    }
}
