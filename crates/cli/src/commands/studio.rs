//! `situa studio`.

use crate::arguments::size;
use crate::console::Console;
use clap::{Args, ValueHint};
use situa::shell::Listener;
use situa::{Error, Status};
use situa_studio::Studio;
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(Args)]
#[command(after_help = "Examples:\n  situa studio\n  situa studio mine.situa --port 8300 --no-open")]
pub struct Arguments {
    /// The model's file, which may be new, or a folder of models [default: the current folder]
    #[arg(value_name = "MODEL", value_hint = ValueHint::AnyPath)]
    path: Option<PathBuf>,
    /// The port on 127.0.0.1 [default: a free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Print the address, and open no browser
    #[arg(long)]
    no_open: bool,
    /// The most memory for each piece of work, such as 8GiB [default: 2GiB, or less on a small machine]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    memory: Option<u64>,
    /// Be one of the processes in which a studio runs its models
    #[arg(long, hide = true)]
    worker: bool,
}

pub fn studio(arguments: Arguments, mut launcher: Vec<OsString>, console: &Console) -> Result<Status, Error> {
    let Arguments { path, port, no_open, memory, worker } = arguments;
    if worker {
        return situa_studio::work(memory).map(|()| Status::Done);
    }
    launcher.extend(["studio".into(), "--worker".into()]);
    launcher.extend(memory.map(|bytes| format!("--memory={bytes}").into()));
    let studio = Studio::new(&path.unwrap_or_else(|| ".".into()), port.unwrap_or(0), launcher)?;
    console.print(&format!("{}\n", studio.address()))?;
    console.line("The studio is at this address until you press Ctrl-C.");
    if !no_open && let Err(cause) = studio.open_browser() {
        console.line(&format!("No browser could be opened ({cause}), so open the address yourself."));
    }
    studio.serve().map(|()| Status::Done)
}
