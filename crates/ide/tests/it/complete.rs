use crate::Editor;
use situa_ide::Kind;

const SHOP: &str = "\
time in min
unit USD
enum Kind { small, large }
entity Job { size = 2 kg; kind = small }
material Water { salt = 0 mg/L }
place pond = 1 L of Water
place queue: Job
table log: Job = read(\"jobs.csv\")
object shop { state `door open` = true; place crew = 2; transition fix { delay 1 min } }
choice plan { option cheap { let cost = 1 }; option dear { let cost = 2 } }
component Cell(inbox: place Job, robots = 1) { state made = 0 }
";

fn offered(marked: &str) -> Vec<String> {
    let files = [("jobs.csv", "size;Zeit \"ab\"\n1;2\n"), ("parts.situa", ""), ("notes.md", "")];
    let mut editor = Editor::with(&files, &format!("{SHOP}{marked}"));
    let found = editor.workspace.completions(&editor.path, editor.cursor);
    assert!(found.range.start <= editor.cursor && editor.cursor <= found.range.end);
    found.items.into_iter().filter(|item| !item.is_snippet).map(|item| item.insert).collect()
}

#[test]
fn after_a_dot_come_the_parts_and_nothing_else() {
    let job = ["size", "kind", "id", "born", "entered"];
    for (marked, parts) in [
        ("let a = shop.‸", &["`door open`", "crew", "fix"][..]),
        ("let a = shop.fix.d‸ + 1", &["running", "done"]),
        ("let a = Kind.‸", &["small", "large"]),
        ("let a = plan.‸", &["cheap", "dear", "cost"]),
        ("let a = pond.‸", &["salt", "busy", "waiting", "spill", "lack"]),
        ("transition t {\n  take j from queue\n  delay j.‸\n}", &job),
        ("transition t {\n  take j from queue where j.‸\n}", &job),
        ("transition t { take js[2] from queue; delay js[1].‸ }", &job),
        ("let a = sum(j.‸ for j in queue)", &job),
        ("let a = sum(r.‸ for r in log)", &["size", "kind"]),
        ("action serve(j: Job) { delay j.‸ }", &job),
        ("component Idle(inbox: place Job) { transition t { take j from inbox; delay j.‸ } }", &job),
        ("object cell = Cell(queue)\nlet a = cell.‸", &["inbox", "robots", "made"]),
        ("at 1 min { observe visit { stay = 1 } }\nlet a = mean(v.‸ for v in visit)", &["stay", "time"]),
        ("at 1 min { put Job { ‸ } into queue }", &["size", "kind"]),
        ("flow f { into pond { s‸ } }", &["salt"]),
    ] {
        assert_eq!(offered(marked), parts, "{marked}");
    }
}

#[test]
fn the_likeliest_come_first() {
    for (marked, first) in [
        ("let a = count(j for j in queue where j.kind == ‸)", &["small", "large"][..]),
        ("director { at 1 min { switch plan to ‸ } }", &["cheap", "dear"]),
        ("transition t { take j from ‸ }", &["pond", "queue"]),
        ("param p = 3 ‸", &["USD", "m"]),
        ("param p = 3 kg/‸", &["USD", "m"]),
        ("measure m in ‸", &["USD", "m"]),
        ("place p: ‸", &["Job", "Water"]),
        ("object o = ‸", &["Cell"]),
        ("at 1 min { let near = 1; let b = ‸ }", &["near"]),
        ("flow f { ‸ }", &["from", "into"]),
        ("experiment {\n  ‸\n}", &["until", "warmup"]),
        ("series s = [0: 1] approx ‸", &["hold", "linear", "spline"]),
    ] {
        assert_eq!(
            offered(marked).get(..first.len()),
            Some(&first.iter().map(|it| it.to_string()).collect::<Vec<_>>()[..]),
            "{marked}"
        );
    }
}

#[test]
fn only_what_is_in_sight_is_offered() {
    let offered = offered("transition t {\n  { let inner = 1 }\n  let before = 1\n  delay max(‸\n  let after = 1\n}");
    let has = |name: &str| offered.iter().any(|it| it == name);
    assert!(["before", "shop", "small", "exponential", "now", "a = "].into_iter().all(has), "{offered:?}");
    assert!(!["inner", "after", "crew", "made", "robots", "size", "cheap", "USD", "param"].into_iter().any(has));
}

#[test]
fn quotes_have_files_and_columns() {
    assert_eq!(offered("use \"‸\""), ["parts.situa"]);
    assert_eq!(offered("series s = read(\"j‸"), ["jobs.csv"]);
    assert_eq!(offered("series s = read(\"jobs.csv\", column = \"‸\")"), ["size", "Zeit \\\"ab\\\""]);
    assert_eq!(offered("series s = read(\"gone.csv\", column = \"‸\")"), [""; 0]);
}

#[test]
fn a_confined_workspace_names_no_file_outside_its_folder() {
    let editor = Editor::with(&[("outside.situa", "")], "");
    let folder = editor.folder.path().canonicalize().unwrap().join("inner");
    std::fs::create_dir(&folder).unwrap();
    let (mut workspace, path) = (situa_ide::Workspace::confined_to(folder.clone()), folder.join("model.situa"));
    workspace.set_text(&path, "use \"../\"".into());
    let labels: Vec<_> = workspace.completions(&path, 8).items.into_iter().map(|item| item.label).collect();
    assert_eq!(labels, ["../inner/"]);
}

#[test]
fn nothing_is_offered_in_a_comment_or_for_a_new_name() {
    for marked in ["# the sh‸", "param ‸", "param sh‸", "let a = 1.‸5", "at 1 min { note \"sh‸\" }"] {
        assert_eq!(offered(marked), [""; 0], "{marked}");
    }
}

/// With its first values, in a line where it is offered.
#[test]
fn every_snippet_parses() {
    let mut count = 0;
    for marked in [
        "‸",
        "transition t {\n‸\n}",
        "flow f {\n‸\n}",
        "scenario s {\n‸\n}",
        "scenario s { step a {\n‸\n} }",
        "choice c {\n‸\n}",
        "process p every 1 {\n‸\n}",
        "rules r {\n‸\n}",
        "experiment {\n‸\n}",
        "report \"R\" {\n‸\n}",
    ] {
        let mut editor = Editor::of(marked);
        let items = editor.workspace.completions(&editor.path, editor.cursor).items;
        for item in items.into_iter().filter(|item| item.kind == Kind::Snippet) {
            let mut pieces = item.insert.split("${");
            let head = pieces.next().unwrap().to_string();
            let filled = pieces.fold(head, |text, piece| text + &piece[2..].replacen('}', "", 1)).replace("$0", "");
            assert!(situa_ide::format(&editor.path, &marked.replace('‸', &filled)).is_ok(), "{filled}");
            count += 1;
        }
    }
    assert!(count > 80);
}
