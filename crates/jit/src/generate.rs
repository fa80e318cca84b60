//! Running Cranelift on every function, on several threads if there is enough to do.

use crate::plan::Plan;
use crate::translate::{KERNELS, translate};
use cranelift_codegen::Context;
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::FunctionBuilderContext;
use cranelift_module::{FuncId, ModuleReloc, ModuleRelocTarget};
use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// A few milliseconds of compiling, which is well above the cost of starting a thread.
const OPS_FOR_A_THREAD: usize = 1000;

const KERNEL_ALIGNMENT: usize = 64;

/// The machine code of one function, which does not yet know where it or its callees lie.
pub struct Code {
    pub bytes: Vec<u8>,
    pub alignment: u64,
    pub relocations: Vec<ModuleReloc>,
}

pub fn target(processor: isa::Builder) -> Result<OwnedTargetIsa, String> {
    let mut flags = settings::builder();
    for (name, value) in [
        ("opt_level", "speed"),
        ("enable_verifier", if cfg!(test) { "true" } else { "false" }),
        ("enable_nan_canonicalization", "false"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
        ("unwind_info", "false"),
        // The program's own functions may lie any distance from the generated code.
        ("use_colocated_libcalls", "false"),
        ("is_pic", "false"),
    ] {
        flags.set(name, value).map_err(|error| error.to_string())?;
    }
    let isa = processor.finish(settings::Flags::new(flags)).map_err(|error| error.to_string())?;
    if isa.pointer_bits() == 64 { Ok(isa) } else { Err("machine code needs a 64-bit processor".into()) }
}

/// The code of each function, in the module's order.
pub fn generate(plan: &Plan) -> Result<Vec<Code>, String> {
    let functions = plan.module.functions.iter();
    let sizes = functions.map(|function| function.blocks.iter().map(|block| block.ops.len() + 2).sum::<usize>());
    // The largest go first, so that the threads finish together.
    let mut queue: Vec<_> = sizes.enumerate().collect();
    queue.sort_by_key(|(_, size)| Reverse(*size));
    let wanted = (queue.iter().map(|(_, size)| size).sum::<usize>() / OPS_FOR_A_THREAD).min(queue.len());
    let threads = if wanted > 1 { thread::available_parallelism().map_or(1, usize::from).min(wanted) } else { 1 };

    let taken = AtomicUsize::new(0);
    let work = || {
        let (mut context, mut scratch) = (Context::new(), FunctionBuilderContext::new());
        std::iter::from_fn(|| queue.get(taken.fetch_add(1, Ordering::Relaxed)))
            .map(|&(position, _)| (position, generate_one(plan, position, &mut context, &mut scratch)))
            .collect::<Vec<_>>()
    };
    let mut done = thread::scope(|scope| {
        // The share of a thread that cannot start falls to the others.
        let others: Vec<_> =
            (1..threads).filter_map(|_| thread::Builder::new().spawn_scoped(scope, work).ok()).collect();
        let mut done = work();
        for other in others {
            done.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        done
    });
    done.sort_by_key(|(position, _)| *position);
    done.into_iter().map(|(_, code)| code).collect()
}

fn generate_one(
    plan: &Plan,
    position: usize,
    context: &mut Context,
    scratch: &mut FunctionBuilderContext,
) -> Result<Code, String> {
    context.clear();
    let kernels = translate(plan, position, &mut context.func, scratch);
    let name = &plan.module.functions[position].name;
    context.compile(plan.isa, &mut Default::default()).map_err(|error| format!("`{name}`: {:?}", error.inner))?;
    let buffer = &context.compiled_code().expect("it has just been compiled").buffer;
    let id = FuncId::from_u32(position as u32);
    let mut code = Code {
        bytes: buffer.data().to_vec(),
        alignment: buffer.alignment.into(),
        relocations: buffer.relocs().iter().map(|at| ModuleReloc::from_mach_reloc(at, &context.func, id)).collect(),
    };
    code.append(&kernels);
    Ok(code)
}

impl Code {
    /// Puts the function's kernels after it, and points its calls at them.
    fn append(&mut self, kernels: &[Vec<u8>]) {
        let mut starts = Vec::new();
        for kernel in kernels {
            self.bytes.resize(self.bytes.len().next_multiple_of(KERNEL_ALIGNMENT), 0);
            starts.push(self.bytes.len() as i64);
            self.bytes.extend(kernel);
        }
        self.relocations.retain(|call| {
            let ModuleRelocTarget::User { namespace: KERNELS, index } = call.name else { return true };
            let distance = (starts[index as usize] + call.addend - i64::from(call.offset)) as i32;
            self.bytes[call.offset as usize..][..4].copy_from_slice(&distance.to_le_bytes());
            false
        });
    }
}
