//! Machine code for another system, which shows that it can be made there.

use crate::generate::{generate, target};
use crate::plan::{Addresses, Plan};
use cranelift_codegen::isa;
use cranelift_codegen::settings::Configurable;
use situa_ir::Module;

/// The bytes of a module's code for a target triple, on a processor with those features of Cranelift's.
pub fn size_on(triple: &str, features: &[&str], module: &Module, helpers: usize) -> Result<usize, String> {
    let mut processor = isa::lookup_by_name(triple).map_err(|error| error.to_string())?;
    features.iter().try_for_each(|feature| processor.enable(feature)).map_err(|error| error.to_string())?;
    let addresses = Addresses { memory_offset: 0, helpers: vec![1 << 40; helpers], constants: 1 << 41 };
    let isa = target(processor)?;
    Ok(generate(&Plan::new(module, &*isa, addresses)?)?.iter().map(|code| code.bytes.len()).sum())
}
