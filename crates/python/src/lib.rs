//! Internal to Situa: the native module of the Python package, `situa._native`.
//!
//! Requests and answers cross as JSON, and tables as rows of f64. `python/situa/_native.pyi` gives the types.

mod caller;
mod errors;
mod examples;
mod outcome;
mod remote;
mod simulation;
mod source;
mod study;

use pyo3::prelude::*;
use situa::shell;
use std::ffi::OsString;

/// Does the `situa` command and gives its exit code.
#[pyfunction]
fn command(py: Python, arguments: Vec<OsString>, launcher: Vec<OsString>) -> u8 {
    py.detach(|| situa_cli::main(arguments, launcher))
}

/// The limit on memory in this process, unless one is given.
#[pyfunction]
fn default_memory() -> u64 {
    shell::Machine::default().memory()
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("BUILD", shell::BUILD)?;
    module.add("SAMPLES", shell::DEFAULT_SAMPLES)?;
    module.add_function(wrap_pyfunction!(default_memory, module)?)?;
    module.add_function(wrap_pyfunction!(examples::examples, module)?)?;
    module.add_function(wrap_pyfunction!(examples::write_example, module)?)?;
    module.add_class::<study::Machine>()?;
    module.add_class::<remote::Worker>()?;
    module.add_function(wrap_pyfunction!(command, module)?)?;
    module.add_class::<source::Source>()?;
    module.add_class::<simulation::Simulation>()?;
    module.add_class::<study::Study>()?;
    module.add_class::<outcome::Outcome>()
}
