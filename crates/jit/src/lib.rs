//! Internal to Situa: the low-level form to machine code.

mod arithmetic;
mod flow;
mod foreign;
mod generate;
mod lanes;
mod link;
mod plan;
#[cfg(test)]
mod tests;
mod translate;

pub use foreign::size_on;

use situa_ir::{Executable, HelperFn, Host, Module};

/// Machine code for this processor that does what the interpreter does. Every function with two `Int` parameters
/// and no result is an entry.
///
/// # Safety
/// Addresses are not checked. Whenever an entry is called, the module must keep within the host's memory and its own
/// constants.
#[allow(unsafe_code)]
pub unsafe fn compile<H: Host>(module: &Module, helpers: &[HelperFn<H>]) -> Result<Executable<H>, String> {
    let target = generate::target(cranelift_native::builder()?)?;
    // SAFETY: the caller's promise.
    unsafe { link::link(module, helpers, target) }
}
