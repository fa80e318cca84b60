//! The commands, and the flags that several of them share.

use crate::commands::{check, example, explain, fit, fmt, import, merge, run, studies, studio, verify};
use crate::console::Console;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueHint};
use situa::shell::{self, Diagnostic, Engine, Machine, Settings};
use situa::{Answer, Error, Outputs, Question, Status};
use std::num::{NonZeroU64, NonZeroUsize};
use std::str::FromStr;

const AFTER_HELP: &str = "\
Examples:
  situa example                     list the built-in models
  situa studio                      write and watch a model in the browser
  situa run mine.situa -n 100       simulate, with confidence intervals
  situa compare mine.situa          rank the alternatives that the model holds

Exit codes:
  0 done   1 verify or fmt --check found a fault   2 the model or the command line is wrong
  3 a run stopped with an error   4 could not finish";

/// Simulates queues, processes, continuous states and scenarios, and ranks the alternatives
#[derive(Parser)]
#[command(name = "situa", bin_name = "situa", version, after_help = AFTER_HELP, arg_required_else_help = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Edit a model in the browser, and see it move while you write it
    Studio(studio::Arguments),
    /// Simulate, and print each measure with its confidence interval
    Run(run::Arguments),
    /// Show errors, warnings, the order of the processes and the kinds of attributes
    Check(check::Arguments),
    #[command(flatten)]
    Study(studies::Command),
    /// Join the results of shards
    Merge(merge::Arguments),
    /// Prove properties of the scenarios and the net, or show a run that breaks one
    Verify(verify::Arguments),
    /// Tell why a value or a decision was what it was, or what a transition waits for
    Explain(explain::Arguments),
    /// Fit distributions to a column of data, and print the best as model text
    Fit(fit::Arguments),
    /// Print a file of another format as model text
    Import(import::Arguments),
    /// Put the text of models into the one style
    Fmt(fmt::Arguments),
    /// Serve an editor, by the Language Server Protocol on standard input and output
    #[command(after_help = "Example, of the command that an editor's settings name:\n  situa lsp")]
    Lsp {
        /// Some editors say so, and it is the only way
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// List the built-in examples, or write one into the current folder
    Example(example::Arguments),
    /// Print a script that makes a shell complete this command
    #[command(after_help = "Example:\n  source <(situa completions bash)")]
    Completions { shell: clap_complete::Shell },
}

/// Which model, and which variant of it.
#[derive(Args)]
pub struct ModelFlags {
    /// The model's file
    #[arg(value_name = "MODEL", value_hint = ValueHint::FilePath)]
    pub path: String,
    /// Give a param, a table's cell, a state or an amount another value, such as area="6 km^2"
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    pub set: Vec<(String, String)>,
    /// Take each row of a CSV or xlsx file with the columns name, value and perhaps unit as a --set
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub set_from: Option<String>,
    /// Start the calendar at this date; dates keep their place, and durations count from here
    #[arg(long, value_name = "DATE")]
    pub start: Option<String>,
    /// Turn an option on
    #[arg(long, value_name = "CHOICE=OPTION", value_parser = pair)]
    pub choose: Vec<(String, String)>,
    /// Leave an option out, for the director too
    #[arg(long, value_name = "CHOICE=OPTION", value_parser = pair)]
    pub exclude: Vec<(String, String)>,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
}

/// Which part of the model runs, and what stands in for the rest.
#[derive(Args)]
#[command(next_help_heading = "Fragment")]
pub struct FragmentFlags {
    /// Run these objects alone; `check` lists their inputs, which --set and --feed supply
    #[arg(long, value_name = "OBJECT,OBJECT")]
    only: Vec<String>,
    /// A CSV of the inputs' values over time, or a trace of the whole model
    #[arg(long, value_name = "FILE", requires = "only", value_hint = ValueHint::FilePath)]
    feed: Vec<String>,
}

/// How long a run is.
#[derive(Args)]
#[command(next_help_heading = "Experiment")]
pub struct TimeFlags {
    /// End each run at this time or date; a bare number is in the model's time unit
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    pub until: Option<String>,
    /// Start the statistics afresh at this time, or at the one that pilot runs find
    #[arg(long, value_name = "T|auto", allow_negative_numbers = true)]
    pub warmup: Option<String>,
    /// Use the logical scale, on which every firing takes one tact, for at most N tacts
    #[arg(long, value_name = "N", conflicts_with = "until")]
    pub tacts: Option<u64>,
}

/// The flags of every command that simulates.
#[derive(Args)]
pub struct StudyFlags {
    #[command(flatten)]
    pub model: ModelFlags,
    #[command(flatten)]
    pub fragment: FragmentFlags,
    #[command(flatten)]
    pub time: TimeFlags,
    /// How many replications [default: the experiment's, else 30 to 10000 by their work, or 1 if nothing is drawn]
    #[arg(short = 'n', long, value_name = "N", value_parser = count::<NonZeroU64>, help_heading = "Experiment")]
    pub replications: Option<NonZeroU64>,
    /// The seed of all random numbers [default: the experiment's, else 1]
    #[arg(long, value_name = "S", allow_negative_numbers = true, help_heading = "Experiment")]
    pub seed: Option<u64>,
    /// How many threads; no result depends on it [default: one for each core]
    #[arg(long, value_name = "N", value_parser = count::<NonZeroUsize>, help_heading = "Machine")]
    pub threads: Option<NonZeroUsize>,
    /// The most memory for all threads, such as 8GiB [default: 75% of the machine's]
    #[arg(long, value_name = "SIZE", value_parser = size, help_heading = "Machine")]
    pub memory: Option<u64>,
    #[arg(long, hide = true, default_value = "jit", value_parser = engine())]
    pub engine: Engine,
}

#[derive(Args)]
pub struct PrecisionFlag {
    /// Add replications until the 95% interval is within a share of the mean (1%) or a width (+-0.5); -n is then the
    /// most [default: 100000]
    #[arg(long, value_name = "MEASURE=1%", value_parser = pair, help_heading = "Experiment")]
    precision: Vec<(String, String)>,
}

pub fn pair(text: &str) -> Result<(String, String), String> {
    let pair = text.split_once('=').map(|(name, value)| (name.trim().to_string(), value.trim().to_string()));
    pair.filter(|(name, value)| !name.is_empty() && !value.is_empty()).ok_or("write it as NAME=VALUE".into())
}

/// For the `NonZero` types.
pub fn count<T: FromStr>(text: &str) -> Result<T, &'static str> {
    text.parse().map_err(|_| "write a whole number from 1, in digits alone")
}

pub fn size(text: &str) -> Result<u64, String> {
    parse_size::parse_size(text).map_err(|_| "write a size such as 500MB or 8GiB".into())
}

fn engine() -> impl TypedValueParser<Value = Engine> {
    PossibleValuesParser::new(["jit", "interpreter", "naive", "checked"]).map(|name| match name.as_str() {
        "interpreter" => Engine::Interpreter,
        "naive" => Engine::Naive,
        "checked" => Engine::Checked,
        _ => Engine::Jit,
    })
}

/// The names in lists such as `level,cell[1, 2]`: a comma within brackets or backticks parts nothing.
pub fn names(lists: &[String]) -> Vec<String> {
    let (mut depth, mut quoted) = (0, false);
    let mut parts = |letter| {
        match letter {
            '`' => quoted = !quoted,
            '[' | '(' if !quoted => depth += 1,
            ']' | ')' if !quoted => depth -= 1,
            _ => {}
        }
        letter == ',' && depth == 0 && !quoted
    };
    lists.join(",").split(&mut parts).map(str::trim).filter(|name| !name.is_empty()).map(String::from).collect()
}

impl ModelFlags {
    pub fn settings(&self) -> Result<Settings, Error> {
        for (flag, pairs) in [("--set", &self.set), ("--choose", &self.choose)] {
            for (position, (name, _)) in pairs.iter().enumerate() {
                if pairs[..position].iter().any(|(earlier, _)| earlier == name) {
                    return Err(Diagnostic::error(format!("`{flag}` names `{name}` twice")).hint("keep one").into());
                }
            }
        }
        let (set, choose, exclude) = (self.set.clone(), self.choose.clone(), self.exclude.clone());
        Ok(Settings {
            set,
            set_from: self.set_from.clone(),
            start: self.start.clone(),
            choose,
            exclude,
            ..Settings::default()
        })
    }

    /// Warnings, the log and progress show as they come, and Ctrl-C stops the work.
    pub fn ask(
        &self,
        question: &Question,
        settings: Settings,
        machine: Machine,
        outputs: &Outputs,
        console: &Console,
    ) -> Result<Answer, Error> {
        let model = shell::model(shell::open(&self.path, question)?, settings, console.watching(machine));
        console.request(outputs).ask(&model, question)
    }
}

impl PrecisionFlag {
    /// One flag may hold several, as in `wait=1%,cost=2%`.
    pub fn targets(&self) -> Result<Vec<(String, String)>, Error> {
        let lists: Vec<_> = self.precision.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let target = |text: String| {
            pair(&text).map_err(|hint| Diagnostic::error(format!("`{text}` is no precision")).hint(hint))
        };
        Ok(names(&lists).into_iter().map(target).collect::<Result<_, _>>()?)
    }
}

impl FragmentFlags {
    pub fn apply(&self, settings: Settings) -> Result<Settings, Error> {
        let only = names(&self.only);
        if only.is_empty() && !self.only.is_empty() {
            return Err(Diagnostic::error("`--only` names nothing").hint("name an object, or leave it out").into());
        }
        Ok(Settings { only, feed: self.feed.clone(), ..settings })
    }
}

impl TimeFlags {
    pub fn apply(&self, settings: Settings) -> Settings {
        Settings { until: self.until.clone(), warmup: self.warmup.clone(), tacts: self.tacts, ..settings }
    }
}

impl StudyFlags {
    pub fn settings(&self) -> Result<Settings, Error> {
        let (replications, settings) = (self.replications.map(u64::from), self.time.apply(self.model.settings()?));
        self.fragment.apply(Settings { replications, seed: self.seed, engine: self.engine, ..settings })
    }

    /// Asks, and prints the answer.
    pub fn show(
        &self,
        question: &Question,
        settings: Settings,
        outputs: &Outputs,
        console: &Console,
    ) -> Result<Status, Error> {
        let machine = Machine { threads: self.threads, memory: self.memory, ..Machine::default() };
        console.show(&self.model.ask(question, settings, machine, outputs, console)?, self.model.json)
    }
}
