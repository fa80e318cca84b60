//! The `situa` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    let launcher = std::env::current_exe().map(Into::into).into_iter().collect();
    situa_cli::main(std::env::args_os(), launcher).into()
}
