//! `situa fmt`.

use crate::console::Console;
use clap::{Args, ValueHint};
use situa::shell::{self, Diagnostic, Listener};
use situa::{Error, Status};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

#[derive(Args)]
#[command(after_help = "Examples:\n  situa fmt mine.situa\n  situa fmt --check models")]
pub struct Arguments {
    /// Models, or folders of them; `-` formats standard input to standard output
    #[arg(value_name = "FILE", required = true, value_hint = ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
    /// Change nothing, but list the files that would change, and exit with 1 if there are any
    #[arg(long)]
    check: bool,
}

/// A file with an error does not keep the others from their turn.
pub fn fmt(Arguments { paths, check }: Arguments, console: &Console) -> Result<Status, Error> {
    let mut status = Status::Done;
    for path in paths.into_iter().flat_map(|path| if path.is_dir() { shell::ide::models_in(&path) } else { vec![path] })
    {
        let differs = if path == Path::new("-") { filter(check, console) } else { shell::format_file(&path, check) };
        match differs {
            Ok(true) if check => {
                console.print(&format!("{} is not formatted\n", path.display()))?;
                status = status.max(Status::Unsound);
            }
            Ok(_) => {}
            Err(error) => {
                console.remarks(shell::remarks(&error));
                status = status.max(error.status());
            }
        }
    }
    Ok(status)
}

fn filter(only_check: bool, console: &Console) -> Result<bool, Error> {
    let mut bytes = vec![];
    let read = io::stdin().take(2 * shell::ide::MAX_TEXT as u64 + 4).read_to_end(&mut bytes);
    read.map_err(|cause| Diagnostic::error(format!("cannot read standard input: {cause}")))?;
    let styled = shell::formatted("-", &bytes)?;
    if !only_check {
        console.write(&styled)?;
    }
    Ok(styled != bytes)
}
