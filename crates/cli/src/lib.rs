//! Internal to Situa: the `situa` command, as a function for the binary and the Python package.

mod arguments;
mod commands;
mod console;
mod files;

use arguments::{Arguments, Command};
use clap::{CommandFactory, Parser};
use console::Console;
use situa::shell::{self, Listener};
use situa::{Error, Status};
use std::ffi::OsString;

/// Does the command and gives its exit code. The first argument is the program's name. `launcher` is the program,
/// with any first arguments, that starts this command in another process.
#[doc(hidden)]
pub fn main(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>, launcher: Vec<OsString>) -> u8 {
    let command = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments.command,
        Err(answer) => {
            // If even this cannot be written, there is nobody to tell.
            answer.print().ok();
            return if answer.use_stderr() { Status::Refused } else { Status::Done } as u8;
        }
    };
    let console = Console::new();
    let status = dispatch(command, launcher, &console).unwrap_or_else(|error| {
        console.remarks(shell::remarks(&error));
        error.status()
    });
    status as u8
}

fn dispatch(command: Command, launcher: Vec<OsString>, console: &Console) -> Result<Status, Error> {
    match command {
        Command::Studio(arguments) => commands::studio::studio(arguments, launcher, console),
        Command::Run(arguments) => commands::run::run(arguments, console),
        Command::Check(arguments) => commands::check::check(arguments, console),
        Command::Study(command) => commands::studies::study(command, console),
        Command::Merge(arguments) => commands::merge::merge(arguments, console),
        Command::Verify(arguments) => commands::verify::verify(arguments, console),
        Command::Explain(arguments) => commands::explain::explain(arguments, console),
        Command::Fit(arguments) => commands::fit::fit(arguments, console),
        Command::Import(arguments) => commands::import::import(arguments, console),
        Command::Fmt(arguments) => commands::fmt::fmt(arguments, console),
        Command::Lsp { .. } => match situa_lsp::serve() {
            Ok(true) => Ok(Status::Done),
            // The protocol asks for this code if the editor leaves without a `shutdown`.
            Ok(false) => Ok(Status::Unsound),
            Err(cause) => Err(shell::unfinished(format!("the talk with the editor broke off: {cause}"))),
        },
        Command::Example(arguments) => commands::example::example(arguments, console),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "situa", &mut script);
            console.print(&String::from_utf8_lossy(&script)).map(|()| Status::Done)
        }
    }
}
