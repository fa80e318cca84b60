//! The processes that work for one tab. Each reads jobs and writes what it finds, as a line of JSON each.

use crate::server::Site;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::{HashMap, VecDeque};
use std::io;
use std::process::Stdio;
use std::sync::Arc;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, Command};
use tokio::sync::mpsc;

/// Workers that are started before they are needed, since under Python a start takes a while.
const SPARES: usize = 2;

/// A worker that is so many lines ahead of the page waits.
const MOST_UNSENT: usize = 8;

/// A kind of work. Each has one worker at a time, so that none waits for another.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lane {
    Editor,
    Figures,
    Trends,
    Play,
    Study,
}

/// The number of a worker and a line of it, or none as it ends.
type Heard = (u64, Option<String>);

pub struct Workers {
    site: Arc<Site>,
    lanes: HashMap<Lane, Worker>,
    spares: VecDeque<Worker>,
    started: u64,
    sender: mpsc::Sender<Heard>,
    receiver: mpsc::Receiver<Heard>,
}

/// A drop ends its process.
struct Worker {
    number: u64,
    jobs: ChildStdin,
    _process: Child,
}

impl Workers {
    pub fn new(site: Arc<Site>) -> Workers {
        let (sender, receiver) = mpsc::channel(MOST_UNSENT);
        Workers { site, lanes: HashMap::new(), spares: VecDeque::new(), started: 0, sender, receiver }
    }

    pub fn end(&mut self, lane: Lane) {
        self.lanes.remove(&lane);
    }

    pub async fn send(&mut self, lane: Lane, job: &Value) -> io::Result<()> {
        let mut worker = match self.lanes.remove(&lane).or_else(|| self.spares.pop_front()) {
            Some(worker) => worker,
            None => self.start()?,
        };
        worker.jobs.write_all(format!("{job}\n").as_bytes()).await?;
        worker.jobs.flush().await?;
        self.lanes.insert(lane, worker);
        while self.spares.len() < SPARES
            && let Ok(spare) = self.start()
        {
            self.spares.push_back(spare);
        }
        Ok(())
    }

    /// The next message for the page. What a worker said before it was ended is passed over.
    pub async fn hear(&mut self) -> String {
        loop {
            let (number, line) = self.receiver.recv().await.expect("a sender is kept");
            let lane = self.lanes.iter().find(|(_, worker)| worker.number == number).map(|(&lane, _)| lane);
            match (lane, line) {
                (Some(lane), Some(line)) => {
                    return format!(r#"{{"type":"said","lane":{},"said":{line}}}"#, json!(lane));
                }
                (Some(lane), None) => {
                    self.end(lane);
                    let why = "its process has ended, perhaps for lack of memory";
                    return json!({"type": "ended", "lane": lane, "why": why}).to_string();
                }
                (None, _) => self.spares.retain(|spare| spare.number != number),
            }
        }
    }

    fn start(&mut self) -> io::Result<Worker> {
        let (program, arguments) = self.site.launcher.split_first().ok_or(io::ErrorKind::NotFound)?;
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.site.folder.root).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.kill_on_drop(true).spawn()?;
        let (jobs, output) = process.stdin.take().zip(process.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        self.started += 1;
        let (number, sender) = (self.started, self.sender.clone());
        tokio::spawn(async move {
            let mut output = BufReader::new(output);
            loop {
                let mut line = String::new();
                // A line with no end was cut short by the end of the process.
                let is_whole = output.read_line(&mut line).await.is_ok() && line.ends_with('\n');
                if sender.send((number, is_whole.then_some(line))).await.is_err() || !is_whole {
                    return;
                }
            }
        });
        Ok(Worker { number, jobs, _process: process })
    }
}
