//! `--out`, `--shard` and `merge`: whatever happens on the way, the result is that of an unbroken run.

use crate::harness::{Folder, repository, situa_in};
use std::fs;
use std::process::{Child, Stdio};
use std::time::Duration;

const MODEL: &str = "
time in min
param service = 0.7 min between 0.3 min and 0.9 min
choice tool { option plain { let gain = 1 }
              option `=power` { let gain = 1.5 } }
entity Job { kind = 0 }
place queue: Job
series busy = read(\"busy.csv\", column = \"jobs\") approx hold extend
every exponential(1 min) { put Job { kind = uniform_int(1, 3) } into queue }
transition serve {
  servers 1; take job from queue; observe wait = now - job.born by job.kind; delay exponential(service / tool.gain)
}
measure mean_wait in s = mean(wait)
measure cost = mean_wait / 1 min + tool.gain * 1 min / service
experiment { until 200 min; replications 12; minimize cost; fit count(queue) to busy }
";

const COMMANDS: [&str; 8] = [
    "run model.situa",
    "run model.situa --warmup auto",
    "compare model.situa",
    "sweep model.situa --vary service=0.4,0.6,0.4",
    "sensitivity model.situa --samples 16 -n 2",
    "run model.situa --precision cost=3%",
    "optimize model.situa --budget 30 -n 3",
    "calibrate model.situa --budget 30 -n 3",
];

/// So many of the commands, from the first, can be cut into shards.
const SHARDABLE: usize = 5;

fn shop() -> Folder {
    Folder::with(&[("model.situa", MODEL), ("busy.csv", "time,jobs\n10,1\n50,3\n90,2\n")])
}

/// What a command that ends well prints, and the table that it leaves.
#[track_caller]
fn outcome(folder: &Folder, line: &str, out: &str) -> (String, String) {
    let stdout = folder.situa(&format!("{line} --json --out {out}")).exits(0).stdout.clone();
    (stdout, folder.read(&format!("{out}/replications.csv")))
}

fn size(folder: &Folder, name: &str) -> u64 {
    fs::metadata(folder.path().join(name)).map_or(0, |it| it.len())
}

/// Gives the process once its records have that many bytes, or it has ended.
fn start(folder: &Folder, line: &str, out: &str, bytes: u64) -> Child {
    let mut command = folder.command(&format!("{line} --out {out}"));
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while size(folder, &format!("{out}/records.jsonl")) < bytes && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_micros(200));
    }
    child
}

#[test]
fn every_study_goes_on_exactly_from_records_that_are_cut_short() {
    for line in COMMANDS {
        let folder = shop();
        let whole = outcome(&folder, line, "out");
        assert_eq!(whole.0, folder.situa(&format!("{line} --json")).stdout, "{line}");
        let records = folder.read("out/records.jsonl");
        for length in [records.len() - 1, records.len() * 3 / 7] {
            folder.write("out/records.jsonl", &records[..length]);
            assert_eq!(outcome(&folder, &format!("{line} --threads 3"), "out"), whole, "{line}");
            assert_eq!(folder.read("out/records.jsonl"), records, "{line}: nothing is kept twice");
        }
        assert_eq!(folder.situa("merge out --json").exits(0).stdout, whole.0, "{line}");
    }
}

#[test]
fn a_run_that_is_killed_again_and_again_ends_exactly() {
    for line in ["sweep model.situa --vary service=0.4,0.6 -n 150", "optimize model.situa --budget 100 -n 4"] {
        let folder = shop();
        let whole = outcome(&folder, line, "whole");
        let (all, mut moment, mut cut_short, mut dice) = (size(&folder, "whole/records.jsonl"), 0, 0, 1);
        for _ in 0..7 {
            let mut child = start(&folder, line, "out", moment);
            child.kill().and_then(|()| child.wait()).unwrap();
            cut_short += u32::from((1..all).contains(&size(&folder, "out/records.jsonl")));
            dice = dice * 48_271 % 2_147_483_647;
            moment += dice % (all / 5);
        }
        assert!(cut_short > 0);
        assert_eq!(outcome(&folder, line, "out"), whole, "{line}");
    }
}

#[cfg(unix)]
#[test]
fn a_folder_in_use_is_locked_and_an_interrupt_loses_nothing() {
    use rustix::process::{Pid, Signal, kill_process};
    let folder = shop();
    let mut child = start(&folder, "run model.situa -n 10000000 --threads 3", "out", 20_000);
    let second = folder.situa("run model.situa --out out");
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(4));
    second.exits(2).says("in use");
    let table = folder.read("out/replications.csv");
    let last: u64 = table.lines().last().and_then(|row| row.split(',').next()).unwrap().parse().unwrap();
    let line = format!("run model.situa -n {}", last + 5);
    assert_eq!(outcome(&folder, &line, "out"), outcome(&folder, &line, "whole"));
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_is_reported_and_the_rest_follows_later() {
    let (folder, line) = (shop(), "compare model.situa -n 60");
    let whole = outcome(&folder, line, "whole");
    // A limit on the size of files fails a write half-way, as a full disk does.
    for blocks in [0, 1, 4, 9, 20] {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {line} --out out");
        let mut shell = std::process::Command::new("sh");
        let output = shell.args(["-c", &script, env!("CARGO_BIN_EXE_situa")]).current_dir(folder.path()).output();
        crate::harness::Answer::from(output.unwrap()).exits(4).says("cannot write out/");
    }
    assert!(folder.read("out/replications.csv").lines().count() > 5);
    assert_eq!(outcome(&folder, line, "out"), whole);
}

#[test]
fn a_damaged_record_is_named_and_run_again() {
    let folder = shop();
    let whole = outcome(&folder, COMMANDS[0], "out");
    let records = folder.read("out/records.jsonl");
    for (from, to, line) in
        [("\"replication\":3,\"end\":", "\"replication\":3,\"end\":1", 4), ("\"seed\":1", "\0\0", 1)]
    {
        folder.write("out/records.jsonl", records.replace(from, to));
        folder
            .situa("run model.situa --out out")
            .exits(0)
            .says(&format!("line {line} of out/records.jsonl is damaged"));
        assert_eq!(outcome(&folder, COMMANDS[0], "out"), whole);
    }
}

#[test]
fn a_folder_refuses_another_model_other_data_and_other_settings() {
    let folder = shop();
    let before = outcome(&folder, "run model.situa", "out");
    let refused = |line: &str, what: &str| {
        folder.situa(&format!("{line} --out out")).exits(2).says(what);
    };
    refused("run model.situa --seed 2", "`--seed` is `2` now, and `1` in out");
    refused("run model.situa --set service=0.5", "service=0.5");
    refused("run model.situa --until 100", "`--until`");
    refused("run model.situa --warmup auto", "`--warmup`");
    refused("compare model.situa", "the command is `compare`");
    folder.write("model.situa", MODEL.replace("1.5", "1.6"));
    refused("run model.situa", "the model model.situa is not the same");
    folder.write("model.situa", MODEL);
    folder.write("busy.csv", "time,jobs\n10,1\n50,3\n90,4\n");
    refused("run model.situa", "the file busy.csv is not the same");
    assert_eq!(folder.situa("merge out --json").exits(0).stdout, before.0);
}

#[test]
fn more_replications_go_on_from_another_place_and_machine() {
    let folder = shop();
    outcome(&folder, "compare model.situa -n 5", "out");
    folder.write("elsewhere/note.txt", "");
    let line = "compare ../model.situa --out ../out --seed 1 --threads 1 --memory 1GB --json";
    let more = situa_in(&folder.path().join("elsewhere"), line);
    more.exits(0).says("going on from 10 replications");
    assert_eq!((more.stdout, folder.read("out/replications.csv")), outcome(&folder, "compare model.situa", "whole"));
}

#[test]
fn files_that_are_written_on_the_way_are_whole_after_going_on() {
    let folder = shop();
    outcome(&folder, "run model.situa -n 5", "out");
    folder.situa("run model.situa --out out --observations later.csv").exits(0);
    folder.situa("run model.situa --observations whole.csv").exits(0);
    assert_eq!(folder.read("later.csv"), folder.read("whole.csv"));
    assert_eq!(folder.read("out/replications.csv").lines().count(), 13);
}

#[test]
fn nothing_of_the_users_is_replaced() {
    let folder = shop();
    folder.write("mine/replications.csv", "mine");
    folder.situa("run model.situa --out mine").exits(2).says("replications.csv");
    folder.situa("run model.situa --out busy.csv").exits(2).says("not a folder");
    folder.situa("run model.situa --out busy.csv/below").exits(2).says("cannot keep results");
    folder.situa("run model.situa --out out --observations out/records.jsonl").exits(2);
    assert_eq!(folder.read("mine/replications.csv"), "mine");
    // A command that was refused leaves no claim on its folder.
    folder.situa("sweep model.situa --vary srevice=1 --out out").exits(2);
    folder.situa("sweep model.situa --vary service=0.5 --out out").exits(0);
}

#[test]
fn the_table_has_a_row_for_each_replication_in_the_units_shown() {
    let folder = shop();
    let (json, table) = outcome(&folder, "sweep model.situa --vary 'service=30 s' -n 1 --seed 7", "out");
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    let figures = |name: &str| json["points"][1]["measures"][name]["mean"].to_string();
    let rows: Vec<_> = table.lines().collect();
    assert_eq!((rows.len(), rows[0]), (3, "replication,seed,service,tool,mean_wait,cost,error"));
    assert_eq!(rows[2], format!("1,7,0.5,'=power,{},{},", figures("mean_wait"), figures("cost")));
}

#[test]
fn failed_replications_are_kept_as_such() {
    let folder = Folder::with_model("param x = uniform(-1, 3)\nmeasure seed = sqrt(x)");
    let whole = folder.situa("run model.situa --json");
    whole.exits(3).says("square root");
    for shard in 1..=2 {
        folder.situa(&format!("run model.situa --shard {shard}/2 --out {shard}")).exits(3).says("square root");
    }
    assert_eq!(folder.situa("merge 1 2 --json --out all"), whole);
    let table = folder.read("all/replications.csv");
    assert!(table.starts_with("replication,seed (situa),seed,x,error\n"));
    assert_eq!(
        table.matches(",1,,,\"this takes the square root").count(),
        whole.json()["failed"].as_array().unwrap().len()
    );
}

#[test]
fn merged_shards_are_the_unsharded_run() {
    for line in &COMMANDS[..SHARDABLE] {
        let folder = shop();
        let whole = outcome(&folder, line, "whole");
        for shard in ["1/3 --out a", "2/3 --out b", "3/3 --out c", "2/2 --out overlap"] {
            folder.situa(&format!("{line} --shard {shard}")).exits(0);
        }
        fs::remove_file(folder.path().join("model.situa")).unwrap();
        assert_eq!(outcome(&folder, "merge c overlap a b a", "all"), whole, "{line}");
    }
    for line in &COMMANDS[SHARDABLE..] {
        shop().situa(&format!("{line} --shard 1/2 --out a")).exits(2).says("cannot be cut into shards");
    }
}

#[test]
fn a_merge_names_its_gaps_and_refuses_strangers() {
    let folder = shop();
    for shard in ["1/3 --out a", "3/3 --out c", "2/3 --out other --seed 2"] {
        assert_eq!(folder.situa(&format!("run model.situa --json --shard {shard}")).exits(0).json()["replications"], 4);
    }
    let partial = folder.situa("merge a c --out all");
    partial.exits(4).prints("PARTIAL: 8 of 12").says("missing: 2, 5, 8, 11").says("shard 2/3");
    assert_eq!(outcome(&folder, "run model.situa", "all"), outcome(&folder, "run model.situa", "whole"));
    folder.situa("merge a c other").exits(2).says("`--seed` is `2` in other");
    folder.situa("merge a nowhere").exits(2).says("nowhere");
    folder.situa("run model.situa --shard 0/3 --out d").exits(2).says("from 1");
    folder.situa("run model.situa --shard 1/3").exits(2).says("--out");
}

#[test]
fn the_figures_in_a_folder_of_format_1_are_read() {
    let json = situa_in(&repository("crates/cli/tests/fixtures/folder-1-run"), "merge . --json").json();
    assert_eq!(json["places"]["crew"]["utilisation"], 0.25);
    assert_eq!(json["transitions"]["work"]["done"], 10.0);
    assert_eq!(json["observations"]["size"]["keys"][0]["mean"], 3.0);
}

#[test]
fn a_folder_of_format_1_is_read() {
    let fixture = repository("crates/cli/tests/fixtures/folder-1");
    let json = situa_in(&fixture, "merge . --json").exits(3).json();
    let table = fs::read_to_string(fixture.join("replications.csv")).unwrap();
    let roots = table.lines().skip(1).filter_map(|row| row.split(',').nth(4)?.parse::<f64>().ok());
    let roots: Vec<_> = roots.collect();
    assert_eq!((roots.len(), &json["points"][0]["failed"]), (3, &serde_json::json!([1, 2, 3])));
    let mean = json["points"][1]["measures"]["root"]["mean"].as_f64().unwrap();
    assert!((mean - roots.iter().sum::<f64>() / 3.0).abs() < 1e-12);

    let later = fs::read_to_string(fixture.join("study.json")).unwrap().replace("\"format\": 1", "\"format\": 2");
    Folder::with(&[("later/study.json", &later)]).situa("merge later").exits(2).says("later release");
}

#[test]
fn the_records_of_two_builds_are_never_mixed() {
    let folder = shop();
    let whole = outcome(&folder, "run model.situa", "whole");
    for shard in ["1/2 --out a", "2/2 --out b"] {
        folder.situa(&format!("run model.situa --shard {shard}")).exits(0);
    }
    let rebuild = |name: &str| folder.write(name, folder.read(name).replace("\"build\": \"", "\"build\": \"other-"));
    rebuild("a/study.json");
    folder.situa("run model.situa --out a").exits(2).says("build other-").says("situa merge a");
    folder.situa("merge a b").exits(2).says("build other-");
    rebuild("b/study.json");
    assert_eq!(outcome(&folder, "merge a b", "all"), whole);
    folder.situa("run model.situa -n 20 --out all").exits(2).says("build other-");
    folder.situa("merge a b --out whole").exits(2).says("build other-");
}

#[test]
fn a_folder_of_the_first_release_is_joined_and_stays_its_own() {
    let folder = Folder::with(&[]);
    let fixture = repository("crates/cli/tests/fixtures/folder-1-run");
    let line = format!("merge {} --json --out all", shlex::try_quote(fixture.to_str().unwrap()).unwrap());
    assert_eq!(folder.situa(&line).exits(0).stdout, folder.situa("merge all --json").exits(0).stdout);
    folder.situa("run all/inputs/1-model.situa --out all").exits(2).says("and `0.1.0` in all");
}

#[test]
fn a_folder_opens_although_its_model_would_now_be_refused() {
    let fixture = repository("crates/cli/tests/fixtures/folder-1-refused");
    let answer =
        Folder::with(&[]).situa(&format!("merge {} --json", shlex::try_quote(fixture.to_str().unwrap()).unwrap()));
    let shown: serde_json::Value = serde_json::from_str(&answer.exits(0).stdout).unwrap();
    for (measure, mean) in [("efficiency", 70.0), ("late", 2.0 / 3.0), ("rained", 96.0), ("ranked", 1.0)] {
        assert!((shown["measures"][measure]["mean"].as_f64().unwrap() - mean).abs() < 1e-9, "{measure}: {shown}");
    }
}
