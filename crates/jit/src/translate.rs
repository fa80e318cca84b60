//! One function of the low-level form to Cranelift's form.

use crate::arithmetic::{binary, call_elementary, constant, exp, ln, power, reinterpret, simplest_test, unary};
use crate::flow::successors;
use crate::lanes::{self, Bases, Lanes, Way};
use crate::plan::{Plan, machine_type};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I32, I64};
use cranelift_codegen::ir::{
    self, AbiParam, Block, ExtFuncData, ExternalName, FuncRef, InstBuilder, JumpTableData, MemFlagsData, SigRef,
    Signature, StackSlotData, StackSlotKind, UserExternalName, Value,
};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use situa_ir::{Address, Binary, BlockId, End, FAILED, Function, HELPER_ARGUMENTS, Op, Sweep, Unary, Var};
use std::collections::HashMap;

/// The namespace in which a function names its own kernels, by their positions.
pub const KERNELS: u32 = 1;

/// Gives the code of the kernels that the function calls.
pub fn translate(
    plan: &Plan,
    position: usize,
    into: &mut ir::Function,
    scratch: &mut FunctionBuilderContext,
) -> Vec<Vec<u8>> {
    into.signature = plan.signature(position);
    let function = &plan.module.functions[position];
    let flow = &plan.flows[position];
    let mut code = FunctionBuilder::new(into, scratch);
    let blocks: Vec<_> = function.blocks.iter().map(|_| code.create_block()).collect();
    code.append_block_params_for_function_params(blocks[0]);
    code.switch_to_block(blocks[0]);
    code.seal_block(blocks[0]);
    let parameters = code.block_params(blocks[0]).to_vec();
    let homes = (flow.single_values(function).into_iter().zip(&function.variables))
        .map(|(single, ty)| if single { Home::Single(None) } else { Home::Many(code.declare_var(machine_type(*ty))) })
        .collect();
    let mut translator = Translator {
        plan,
        function,
        has_status: plan.has_status(position),
        base: code.declare_var(I64),
        code,
        blocks,
        homes,
        host: parameters[0],
        base_is_stale: true,
        cold: false,
        failure: None,
        callees: HashMap::new(),
        helper_signature: None,
        kernels: Vec::new(),
    };
    for (var, value) in (0..).zip(&parameters[1..]) {
        translator.set(Var(var), *value);
    }
    translator.body(position);
    translator.code.finalize(plan.isa.frontend_config());
    translator.kernels
}

#[derive(Clone, Copy)]
enum Home {
    /// Set once, before all its uses.
    Single(Option<Value>),
    /// Cranelift finds the value, which is 0 on a path that sets none.
    Many(Variable),
}

struct Translator<'a> {
    plan: &'a Plan<'a>,
    function: &'a Function,
    has_status: bool,
    code: FunctionBuilder<'a>,
    blocks: Vec<Block>,
    homes: Vec<Home>,
    host: Value,
    /// The address of the memory's first word. It is right at the start of every block that needs it.
    base: Variable,
    base_is_stale: bool,
    cold: bool,
    failure: Option<Block>,
    callees: HashMap<usize, FuncRef>,
    helper_signature: Option<SigRef>,
    kernels: Vec<Vec<u8>>,
}

impl Translator<'_> {
    fn body(&mut self, position: usize) {
        let flow = &self.plan.flows[position];
        let needs_base = self.blocks_that_need_base(position);
        let mut ways_left: Vec<_> = flow.predecessors.iter().map(Vec::len).collect();
        for id in flow.order.iter().map(|id| id.0 as usize) {
            let block = &self.function.blocks[id];
            if id != 0 {
                self.cold = block.cold || matches!(block.end, End::Fail);
                self.enter(self.blocks[id]);
                self.base_is_stale = !needs_base[id];
            }
            if let Some(sweep) = block.sweep
                && let Some((lanes, way)) = lanes::widen(
                    self.plan.isa,
                    self.function,
                    flow,
                    BlockId(id as u32),
                    sweep,
                    self.plan.addresses.constants,
                )
            {
                self.take_groups(&lanes, way, sweep);
            }
            block.ops.iter().for_each(|op| self.op(op));
            // Reading the base here, and not after the join, keeps the cost of a rare call off the common path.
            if successors(&block.end).any(|next| needs_base[next.0 as usize]) {
                self.refresh_base();
            }
            self.end(&block.end);
            for next in successors(&block.end).map(|next| next.0 as usize) {
                ways_left[next] -= 1;
                if ways_left[next] == 0 {
                    self.code.seal_block(self.blocks[next]);
                }
            }
        }
        if let Some(failure) = self.failure {
            self.cold = true;
            self.enter(failure);
            self.code.seal_block(failure);
            self.leave(None, 1);
        }
    }

    /// At the top of a loop: if a group starts at this turn, does as many groups as it can.
    fn take_groups(&mut self, lanes: &Lanes, way: Way, sweep: Sweep) {
        self.refresh_base();
        let (grouped, after) = (self.code.create_block(), self.code.create_block());
        let (turn, next) = (self.get(sweep.turn), self.code.append_block_param(after, I64));
        let last = self.code.ins().iconst(I64, lanes.turns.end - lanes.width);
        // Before the first group, the sign bit of this is set.
        let done = self.code.ins().iadd_imm_s(turn, -lanes.turns.start);
        let mask = self.code.ins().iconst(I64, i64::MIN | (lanes.width - 1));
        let is_between = self.code.ins().band(done, mask);
        let at_start = self.code.create_block();
        self.code.ins().brif(is_between, after, &[turn.into()], at_start, &[]);
        self.code.seal_block(at_start);
        self.enter(at_start);
        let fits = self.code.ins().icmp(IntCC::SignedLessThanOrEqual, turn, last);
        self.code.ins().brif(fits, grouped, &[], after, &[turn.into()]);
        self.code.seal_block(grouped);
        self.enter(grouped);
        let outer: Vec<_> = lanes.outer().map(|var| self.get_as(F64, Some(var))).collect();
        let memory = self.code.use_var(self.base);
        match way {
            Way::Pairs => {
                let constants = self.code.ins().iconst(I64, self.plan.addresses.constants as i64);
                lanes::emit_pairs(&mut self.code, lanes, &Bases { memory, constants }, &outer, [turn, last], after);
            }
            Way::Kernel(kernel) => {
                let next = self.call_kernel(kernel, [memory, turn, last], &outer);
                self.code.ins().jump(after, &[next.into()]);
            }
        }
        self.code.seal_block(after);
        self.enter(after);
        self.set(sweep.turn, next);
    }

    fn call_kernel(&mut self, kernel: Vec<u8>, arguments: [Value; 3], outer: &[Value]) -> Value {
        let slot = StackSlotData::new(StackSlotKind::ExplicitSlot, 8 * outer.len() as u32, 3);
        let slot = self.code.create_sized_stack_slot(slot);
        let list = self.code.ins().stack_addr(I64, slot, 0);
        for (at, &value) in (0..).step_by(8).zip(outer) {
            self.code.ins().store(MemFlagsData::trusted(), value, list, at);
        }
        let word = AbiParam::new(I64);
        let signature = Signature { params: vec![word; 4], returns: vec![word], call_conv: CallConv::SystemV };
        let reference = self.import(UserExternalName::new(KERNELS, self.kernels.len() as u32), signature);
        self.kernels.push(kernel);
        let call = self.code.ins().call(reference, &[&arguments[..], &[list]].concat());
        self.code.inst_results(call)[0]
    }

    fn import(&mut self, name: UserExternalName, signature: Signature) -> FuncRef {
        let name = ExternalName::user(self.code.func.declare_imported_user_function(name));
        let signature = self.code.import_signature(signature);
        self.code.import_function(ExtFuncData { name, signature, colocated: true, patchable: false })
    }

    /// For each block, whether a load or a store can follow its start with no call between that moves the memory.
    fn blocks_that_need_base(&self, position: usize) -> Vec<bool> {
        let flow = &self.plan.flows[position];
        let decides = |op: &Op| match op {
            Op::Load(..) | Op::Store(..) => Some(true),
            Op::Help { .. } => Some(false),
            Op::Call { function, .. } if self.plan.moves_memory[function.0 as usize] => Some(false),
            _ => None,
        };
        let mut needs: Vec<_> = self.function.blocks.iter().map(|block| block.ops.iter().find_map(decides)).collect();
        let mut pending: Vec<_> = flow.order.iter().filter(|id| needs[id.0 as usize] == Some(true)).collect();
        while let Some(block) = pending.pop() {
            for from in &flow.predecessors[block.0 as usize] {
                if needs[from.0 as usize].is_none() {
                    needs[from.0 as usize] = Some(true);
                    pending.push(from);
                }
            }
        }
        needs.into_iter().map(|need| need == Some(true)).collect()
    }

    fn op(&mut self, op: &Op) {
        let (to, value) = match *op {
            Op::Constant(to, bits) => (to, self.constant_for(to, bits)),
            Op::Unary(to, how @ (Unary::Exp | Unary::Ln), x) => {
                let (function, x) = (if how == Unary::Exp { exp as *const u8 } else { ln as *const u8 }, self.get(x));
                (to, call_elementary(&mut self.code, self.plan.isa, function, &[x]))
            }
            Op::Binary(to, Binary::Power, x, y) => {
                let arguments = [self.get(x), self.get(y)];
                (to, call_elementary(&mut self.code, self.plan.isa, power as *const u8, &arguments))
            }
            Op::Unary(to, how, x) => {
                let x = self.get(x);
                (to, unary(&mut self.code, how, x))
            }
            Op::Binary(to, how, x, y) => {
                let (x, y) = (self.get(x), self.get(y));
                (to, binary(&mut self.code, how, x, y))
            }
            Op::Select(to, test, yes, no) => {
                let (test, ty) = (self.get(test), self.ty(to));
                let (yes, no) = (self.get_as(ty, Some(yes)), self.get_as(ty, Some(no)));
                let (test, yes, no) = simplest_test(&self.code, test, yes, no);
                (to, self.code.ins().select(test, yes, no))
            }
            Op::Load(to, address) => (to, self.load(self.ty(to), address)),
            Op::LoadConstant(to, address) => (to, self.load_constant(to, address)),
            Op::Store(address, value) => {
                let (value, (pointer, offset)) = (self.get(value), self.word_of_memory(address));
                self.code.ins().store(MemFlagsData::trusted(), value, pointer, offset);
                return;
            }
            Op::Call { result, function, ref arguments, failed } => {
                return self.call(result, function.0 as usize, arguments, failed);
            }
            Op::Help { result, helper, ref arguments } => return self.help(result, helper, arguments),
        };
        self.set(to, value);
    }

    fn end(&mut self, end: &End) {
        match *end {
            End::Jump(to) => _ = self.code.ins().jump(self.blocks[to.0 as usize], &[]),
            End::Branch(test, yes, no) => {
                let test = self.get(test);
                let (test, yes, no) = simplest_test(&self.code, test, yes.0 as usize, no.0 as usize);
                self.code.ins().brif(test, self.blocks[yes], &[], self.blocks[no], &[]);
            }
            End::Switch(which, ref targets) => self.switch(which, targets),
            End::Return(result) => self.leave(result, 0),
            End::Fail => {
                let failure = self.failure();
                self.code.ins().jump(failure, &[]);
            }
        }
    }

    fn switch(&mut self, which: Var, targets: &[BlockId]) {
        let dfg = &mut self.code.func.dfg;
        let calls: Vec<_> = targets.iter().map(|to| dfg.block_call(self.blocks[to.0 as usize], &[])).collect();
        let (last, others) = calls.split_last().expect("a switch has a target");
        let table = self.code.create_jump_table(JumpTableData::new(*last, others));
        // A table's index has 32 bits, so a larger one must not wrap into range.
        let (which, limit) = (self.get(which), self.code.ins().iconst(I64, others.len() as i64));
        let which = self.code.ins().umin(which, limit);
        let which = self.code.ins().ireduce(I32, which);
        self.code.ins().br_table(which, table);
    }

    fn leave(&mut self, result: Option<Var>, status: i64) {
        let result = self.function.result.map(|ty| self.get_as(machine_type(ty), result));
        let status = self.has_status.then(|| self.code.ins().iconst(I64, status));
        self.code.ins().return_(&result.into_iter().chain(status).collect::<Vec<_>>());
    }

    fn call(&mut self, result: Option<Var>, position: usize, arguments: &[Var], failed: Option<Var>) {
        let callee = &self.plan.module.functions[position];
        let types = callee.variables[..callee.parameters].iter().map(|ty| machine_type(*ty));
        let arguments = self.arguments(types, arguments);
        let reference = match self.callees.get(&position) {
            Some(&known) => known,
            None => self.import(UserExternalName::new(0, position as u32), self.plan.signature(position)),
        };
        self.callees.insert(position, reference);
        let call = self.code.ins().call(reference, &arguments);
        self.base_is_stale |= self.plan.moves_memory[position];
        let returned = self.code.inst_results(call);
        let value = callee.result.and(returned.first().copied());
        let status = returned.last().copied().filter(|_| self.plan.fails[position]);
        if let (None, Some(status)) = (failed, status) {
            self.fail_if(status);
        }
        for (to, value) in [(failed, status), (result, value)] {
            if let Some(to) = to {
                let value = value.unwrap_or_else(|| self.constant_for(to, 0));
                self.set(to, value);
            }
        }
    }

    fn help(&mut self, result: Option<Var>, helper: u32, arguments: &[Var]) {
        let arguments = self.arguments([I64; HELPER_ARGUMENTS].into_iter(), arguments);
        let signature =
            *self.helper_signature.get_or_insert_with(|| self.code.import_signature(self.plan.helper_signature()));
        let address = self.code.ins().iconst(I64, self.plan.addresses.helpers[helper as usize] as i64);
        let call = self.code.ins().call_indirect(signature, address, &arguments);
        self.base_is_stale = true;
        let failed = self.load(I64, Address { index: None, offset: FAILED as i64 });
        self.fail_if(failed);
        if let Some(result) = result {
            self.set(result, self.code.inst_results(call)[0]);
        }
    }

    /// The host, and a value for each parameter.
    fn arguments(&mut self, parameters: impl Iterator<Item = ir::Type>, given: &[Var]) -> Vec<Value> {
        let host = [self.host].into_iter();
        host.chain(parameters.enumerate().map(|(position, ty)| self.get_as(ty, given.get(position).copied()))).collect()
    }

    fn fail_if(&mut self, test: Value) {
        let (failure, next) = (self.failure(), self.code.create_block());
        self.code.ins().brif(test, failure, &[], next, &[]);
        self.code.seal_block(next);
        self.enter(next);
    }

    fn failure(&mut self) -> Block {
        *self.failure.get_or_insert_with(|| self.code.create_block())
    }

    fn enter(&mut self, block: Block) {
        self.code.switch_to_block(block);
        if self.cold {
            self.code.set_cold_block(block);
        }
    }

    fn load(&mut self, ty: ir::Type, address: Address) -> Value {
        let (pointer, offset) = self.word_of_memory(address);
        self.code.ins().load(ty, MemFlagsData::trusted(), pointer, offset)
    }

    fn load_constant(&mut self, to: Var, address: Address) -> Value {
        if let (None, Some(bits)) = (address.index, self.plan.module.constants.get(address.offset as usize)) {
            return self.constant_for(to, *bits);
        }
        let first = (self.plan.addresses.constants as i64).wrapping_add(address.offset.wrapping_mul(8));
        let first = self.code.ins().iconst(I64, first);
        let (pointer, ty) = (self.indexed(first, address.index), self.ty(to));
        // It may not move, for it could pass the test that keeps its index in range.
        self.code.ins().load(ty, MemFlagsData::trusted().with_readonly(), pointer, 0)
    }

    /// A pointer and a displacement in bytes.
    fn word_of_memory(&mut self, address: Address) -> (Value, i32) {
        self.refresh_base();
        let base = self.code.use_var(self.base);
        let bytes = address.offset.wrapping_mul(8);
        let (base, displacement) = match i32::try_from(bytes) {
            Ok(near) => (base, near),
            Err(_) => (self.code.ins().iadd_imm_s(base, bytes), 0),
        };
        (self.indexed(base, address.index), displacement)
    }

    fn indexed(&mut self, first: Value, index: Option<Var>) -> Value {
        let Some(index) = index else { return first };
        let index = self.get(index);
        let bytes = self.code.ins().ishl_imm_u(index, 3);
        self.code.ins().iadd(first, bytes)
    }

    fn refresh_base(&mut self) {
        if std::mem::take(&mut self.base_is_stale) {
            let field = self.code.ins().iadd_imm_u(self.host, self.plan.addresses.memory_offset as i64);
            let base = self.code.ins().load(I64, MemFlagsData::trusted(), field, 0);
            self.code.def_var(self.base, base);
        }
    }

    fn ty(&self, var: Var) -> ir::Type {
        machine_type(self.function.variables[var.0 as usize])
    }

    fn constant_for(&mut self, var: Var, bits: u64) -> Value {
        let ty = self.ty(var);
        constant(&mut self.code, ty, bits)
    }

    fn get(&mut self, var: Var) -> Value {
        match self.homes[var.0 as usize] {
            Home::Single(value) => value.expect("a single value is set before it is used"),
            Home::Many(variable) => self.code.use_var(variable),
        }
    }

    /// The bits of a variable, or 0 for none.
    fn get_as(&mut self, ty: ir::Type, var: Option<Var>) -> Value {
        match var.map(|var| self.get(var)) {
            Some(value) => reinterpret(&mut self.code, ty, value),
            None => constant(&mut self.code, ty, 0),
        }
    }

    fn set(&mut self, var: Var, value: Value) {
        let ty = self.ty(var);
        let value = reinterpret(&mut self.code, ty, value);
        match &mut self.homes[var.0 as usize] {
            Home::Single(home) => *home = Some(value),
            Home::Many(variable) => self.code.def_var(*variable, value),
        }
    }
}
