//! Standard output, standard error, the progress bar and Ctrl-C.

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use situa::shell::{self, Listener, Machine, Progress, Request, counted, grouped};
use situa::{Answer, Error, Message, Outputs, Status};
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Once};
use std::time::{Duration, Instant};

/// Work that is over by then shows no progress.
const QUIET: Duration = Duration::from_millis(400);

/// So many that the time left can be told from the first replications of millions.
const BAR_STEPS: u64 = 1 << 40;

/// Ctrl-C sets it, once it is caught.
static INTERRUPT: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

#[derive(Clone)]
pub struct Console {
    colour: bool,
    bar: ProgressBar,
    started: Instant,
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is well formed")
}

impl Console {
    pub fn new() -> Console {
        let plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
            || std::env::var_os("TERM").is_some_and(|name| name == "dumb")
            || anstyle_query::windows::enable_ansi_colors() == Some(false);
        let bar = ProgressBar::with_draw_target(Some(BAR_STEPS), ProgressDrawTarget::stderr_with_hz(10));
        bar.set_style(style(""));
        Console { colour: io::stderr().is_terminal() && !plain, bar, started: Instant::now() }
    }

    /// A result. If its reader has gone, as `head` does, that is no error.
    pub fn print(&self, text: &str) -> Result<(), Error> {
        self.write(text.as_bytes())
    }

    /// The same for a result that need not be UTF-8.
    pub fn write(&self, bytes: &[u8]) -> Result<(), Error> {
        self.bar.finish_and_clear();
        let mut out = io::stdout().lock();
        match out.write_all(bytes).and_then(|()| out.flush()) {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
                Err(shell::unfinished(format!("cannot write the result: {cause}")))
            }
            _ => Ok(()),
        }
    }

    /// Prints an answer in the form that was asked for, and then what its runs warn of.
    pub fn show(&self, answer: &Answer, as_json: bool) -> Result<Status, Error> {
        let printed = self.print(&if as_json { format!("{:#}\n", shell::json(answer)) } else { answer.to_string() });
        self.remarks(shell::unheard(answer));
        printed.map(|()| answer.status())
    }

    pub fn request<'a>(&'a self, outputs: &'a Outputs) -> Request<'a> {
        Request { listener: self, ..Request::new(outputs) }
    }

    /// The machine, with its progress shown here and its work stopped by Ctrl-C.
    pub fn watching(&self, machine: Machine) -> Machine {
        let console = self.clone();
        let show = move |Progress { done, total }| {
            let share = (done > 0.0).then(|| done / total as f64);
            console.progress(share, || format!("{} of {}", grouped(done as u64), counted(total, "replication")));
        };
        INTERRUPT.store(false, Ordering::Relaxed);
        Machine { interrupt: INTERRUPT.clone(), on_progress: Some(Arc::new(show)), ..machine }
    }

    /// Shows on a terminal what is going on, and how far it has come if that is known.
    fn progress(&self, share: Option<f64>, message: impl FnOnce() -> String) {
        if self.bar.is_hidden() || self.started.elapsed() < QUIET {
            return;
        }
        let template = if share.is_some() { "{bar:24} {percent:>3}%  {msg}, {eta} left" } else { "{msg}, {elapsed}" };
        // Each change is drawn at once, so the style comes last: the first line to show is then whole.
        self.bar.set_position((share.unwrap_or(0.0) * BAR_STEPS as f64) as u64);
        self.bar.set_message(message());
        self.bar.set_style(style(template));
        self.bar.tick();
    }
}

/// All of it goes to standard error.
impl Listener for Console {
    fn remarks(&self, remarks: &[Message]) {
        for remark in remarks {
            self.line(&if self.colour { format!("{}\n", shell::coloured(remark)) } else { format!("{remark}\n") });
        }
    }

    /// From now on Ctrl-C stops the work; a second Ctrl-C ends the process.
    fn work_begins(&self) {
        static CAUGHT: Once = Once::new();
        CAUGHT.call_once(|| {
            // If the signal cannot be caught, it ends the process as it usually does.
            drop(ctrlc::set_handler(|| {
                if INTERRUPT.swap(true, Ordering::Relaxed) {
                    std::process::exit(Status::Unfinished as i32);
                }
            }));
        });
    }

    fn line(&self, line: &str) {
        // If standard error cannot be written, there is nobody to tell.
        let write = || drop(io::stderr().write_all(format!("{line}\n").as_bytes()));
        if self.bar.message().is_empty() { write() } else { self.bar.suspend(write) }
    }

    fn hears_log(&self) -> bool {
        true
    }

    fn searched(&self, words: &str) {
        self.progress(None, || words.into());
    }
}
