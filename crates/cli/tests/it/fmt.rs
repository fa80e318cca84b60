//! `situa fmt`.

use crate::harness::{Folder, command_in, repository, situa_in};
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

const UNTIDY: &str = "measure größe=1+2 # drei\r\n";
const TIDY: &str = "measure größe = 1 + 2  # drei\r\n";

#[test]
fn check_lists_the_files_that_would_change_and_changes_none() {
    let folder = Folder::with(&[("a.situa", UNTIDY), ("b.situa", TIDY), ("in/c.situa", UNTIDY), ("d.txt", UNTIDY)]);
    assert_eq!(folder.situa("fmt --check a.situa b.situa in").exits(1).stdout.lines().count(), 2);
    assert_eq!(folder.read("a.situa"), UNTIDY);
    folder.situa("fmt .").exits(0);
    assert_eq!(["a.situa", "in/c.situa", "d.txt"].map(|name| folder.read(name)), [TIDY, TIDY, UNTIDY]);
    assert_eq!(folder.situa("fmt --check .").exits(0).stdout, "");
}

#[test]
fn a_file_that_cannot_be_formatted_stays_and_stops_no_other() {
    let folder = Folder::with(&[("broken.situa", "let a=1\nlet b=)"), ("locked.situa", UNTIDY), ("z.situa", UNTIDY)]);
    folder.write("latin.situa", b"let a=1\n# gr\xf6\xdfe\n");
    let mut locked = fs::metadata(folder.path().join("locked.situa")).unwrap().permissions();
    locked.set_readonly(true);
    fs::set_permissions(folder.path().join("locked.situa"), locked).unwrap();
    let answer = folder.situa("fmt broken.situa locked.situa latin.situa gone.situa z.situa");
    answer
        .exits(2)
        .says("broken.situa:2:7")
        .says("locked.situa: it is read-only")
        .says("latin.situa:2:")
        .says("gone.situa");
    assert_eq!(
        ["broken.situa", "locked.situa", "z.situa"].map(|name| folder.read(name)),
        ["let a=1\nlet b=)", UNTIDY, TIDY]
    );
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 4);
}

#[test]
fn a_file_keeps_its_encoding() {
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        let folder = Folder::with(&[]);
        folder.write("model.situa", encode(&format!("\u{feff}{UNTIDY}")));
        folder.situa("fmt model.situa").exits(0);
        assert_eq!(fs::read(folder.path().join("model.situa")).unwrap(), encode(&format!("\u{feff}{TIDY}")));
    }
}

#[test]
fn standard_input_goes_to_standard_output() {
    let folder = Folder::with_model(UNTIDY);
    let output =
        folder.command("fmt -").stdin(fs::File::open(folder.path().join("model.situa")).unwrap()).output().unwrap();
    assert_eq!(output.stdout, TIDY.as_bytes());
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_a_file_keeps_its_mode() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::with_model(UNTIDY);
    let (model, link) = (folder.path().join("model.situa"), folder.path().join("link.situa"));
    fs::set_permissions(&model, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("model.situa", &link).unwrap();
    folder.situa("fmt link.situa").exits(0);
    assert!(link.is_symlink());
    assert_eq!(
        (folder.read("model.situa").as_str(), fs::metadata(model).unwrap().permissions().mode() & 0o777),
        (TIDY, 0o640)
    );
}

#[test]
fn std_and_the_examples_are_formatted() {
    situa_in(&repository(""), "fmt --check std examples").exits(0);
}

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
#[cfg(unix)]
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
