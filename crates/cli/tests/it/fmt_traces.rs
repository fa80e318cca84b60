//! `situa fmt` changes no run.
#![cfg(unix)]

use crate::harness::{Folder, command_in, repository, situa_in};
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() { copy(&from, &to) } else { _ = fs::copy(from, to).unwrap() }
    }
}

/// Without what formatting may change: the numbers of lines, and the spaces of a formula that serves as a name.
fn unspaced(trace: &str) -> String {
    let pieces =
        trace.split("line").map(|piece| piece.trim_start_matches(|c: char| "\": ".contains(c) || c.is_ascii_digit()));
    pieces.collect::<String>().replace(' ', "")
}

/// Its first events, since some models have millions. A model that is refused gives none, nor does one that is slow.
fn start_of_trace(folder: &Path, name: &str) -> Option<Vec<String>> {
    let line = format!("run {name} -n 1 --until 20 --warmup 0 --trace /dev/stdout");
    let mut run = command_in(folder, &line).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let lines = BufReader::new(run.stdout.take().unwrap()).lines().map_while(Result::ok);
    let (sender, receiver) = mpsc::channel::<Vec<String>>();
    thread::spawn(move || {
        let events = lines.filter(|line| line.starts_with("{\"time\"")).take(300);
        _ = sender.send(events.map(|line| unspaced(&line)).collect());
    });
    let events = receiver.recv_timeout(Duration::from_secs(3)).ok();
    run.kill().unwrap();
    run.wait().unwrap();
    events.filter(|events| !events.is_empty())
}

/// Each model is first made untidy, with other lines and spaces, so that all have something to change.
#[test]
fn formatting_changes_no_trace() {
    let folder = Folder::with(&[]);
    ["examples", "tests/cases"].iter().for_each(|part| copy(&repository(part), &folder.path().join(part)));
    let mut compared = 0;
    for path in situa::shell::ide::models_in(folder.path()) {
        let Ok(text) = fs::read_to_string(&path) else { continue };
        let (beside, name) = (path.parent().unwrap(), path.file_name().unwrap().to_str().unwrap());
        if text.contains("# exit:") || !text.contains('{') {
            continue;
        }
        let untidy = |line: &str| {
            if line.contains(['#', '"']) { line.into() } else { line.replace("; ", " ;").replacen("{ ", "{\n\n", 1) }
        };
        fs::write(&path, text.lines().map(untidy).collect::<Vec<_>>().join("\n\n ")).unwrap();
        let Some(before) = start_of_trace(beside, name) else { continue };
        situa_in(beside, &format!("fmt {name}")).exits(0);
        let Some(after) = start_of_trace(beside, name) else { continue };
        assert!(after == before, "{}", path.display());
        compared += 1;
    }
    assert!(compared > 200, "{compared}");
}
