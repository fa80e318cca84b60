//! Errors in broken text, their fixes, and files that change.

use crate::{Editor, errors};
use std::fs;

/// Each line that ends in `#!` has one error, and no other line has any.
#[test]
fn one_slip_hides_no_other_error_and_causes_none() {
    for text in [
        "param a = 1 +* 2 #!\nlet b = a + 1\nlet c = 1 kg + 1 m #!",
        "param a = 3 kg m #!\nlet b = a + 1 kg*m\nlet c = d #!",
        "parm a = 1 #!\nlet b = a\nlet c = d #!",
        "let a = 1 + #!\nparam b = 2\nlet c = b + d #!",
        "let a = max(1, #!\nparam b = 2\nlet c = a + b + d\nlet e = f #!",
        "state x = 0\nwhen x = 1 { #!\n  x = y #!\n  x = = 1 #!\n}",
        "state x = 0\nevery 1 * { #!\n  x = y #!\n}",
        "enum E { a, b c } #!\ntable t[E] = [1, 2, 3]\nlet v = t[c]\nlet w = u #!",
        "entity Job { size = ; age = 1 } #!\nplace q: Job\nat 1 { put Job { size = 1 } into q }\nat 2 { put Job { colour = 1 } into q } #!",
        "entity Job\nplace q: Job\nplace r: Job\ntransition t {\n  take job frm q #!\n  priority job.id\n  put job into r\n  delay 1 kg #!\n}",
        "param size = 1 kg\nstate x = 0 m\nat 1 {\n  let size = 2 m m #!\n  x = size\n}\nat 2 { x = size } #!",
        "state x = 0\ntransition t #!\n  delay 1\n  x = 1\n}\nlet y = z #!",
        "state x = 0\nat 1 { #!\n  x = 1\nlet y = z #!",
        "state x = 0\nat 1 {\n  x = 1 } #!\n  x = 2\n}\nlet y = z #!",
        "object o {} #!\n  param a = 1\n}\nlet b = o.a\nlet y = z #!",
        "entity E {}\nscenario s { } #!\n  step a initial\n  step b\n  from a to b after 1\n}\nlet y = z #!",
        "time in in h #!\nevery 1 h { halt }\nlet y = z #!",
        "use std std #!\nobject t = MixingTank(1, 1, 1)\nlet c = 1 kg + 1 m #!",
        "use \"gone.situa\" #!\nlet a = twice(1)\nlet c = 1 kg + 1 m #!",
        "material Water salt = 0 #!\nplace pond = 1 L of Water\nflow f { from pond; at 1 L }\nlet s = pond.salt + f.salt",
        "object o {\n  param a = ( #!\n  param b = 1\n}\nlet c = o.a + o.b\nlet d = o.e #!",
    ] {
        let mut editor = Editor::of(text);
        let found = errors(&mut editor.workspace, &editor.path);
        let lines: Vec<_> = found.iter().map(|error| text[..error.place.range.start].matches('\n').count()).collect();
        let marked: Vec<_> =
            text.lines().enumerate().filter(|(_, line)| line.ends_with("#!")).map(|(at, _)| at).collect();
        assert_eq!(lines, marked, "{text}\n{:?}", found.iter().map(|error| &error.message).collect::<Vec<_>>());
    }
}

#[test]
fn a_hint_with_one_remedy_is_a_fix() {
    for (wrong, right) in [
        ("param level = 1\nmeasure m = levl", "param level = 1\nmeasure m = level"),
        ("param `a b` = 1\nmeasure m = ab", "param `a b` = 1\nmeasure m = `a b`"),
        ("object o { param p = 1 }\nmeasure m = p", "object o { param p = 1 }\nmeasure m = o.p"),
        ("measure m = 2 hours", "measure m = 2 h"),
        ("mesure m = 1", "measure m = 1"),
        ("time in min\nat 5 {}", "time in min\nat 5 min {}"),
        ("measure m = true&&false", "measure m = true and false"),
        ("measure m = 2 ** 3", "measure m = 2 ^ 3"),
        ("measure m = −1", "measure m = -1"),
        ("measure m = .5", "measure m = 0.5"),
        ("measure m =\u{a0}1", "measure m = 1"),
        ("when now = 1 {}", "when now == 1 {}"),
        ("measure m = 1 // one", "measure m = 1 # one"),
        ("at 1 { note “hi” }", "at 1 { note \"hi\" }"),
        ("at 1 { halt # stop\nmeasure m = 1", "at 1 { halt } # stop\nmeasure m = 1"),
        ("at 1 {\r\n  halt\r\nmeasure m = 1", "at 1 {\r\n  halt\r\n}\r\nmeasure m = 1"),
        (
            "param p = empirical(read(\"n.csv\", column = \"weigt\"))",
            "param p = empirical(read(\"n.csv\", column = \"weight\"))",
        ),
    ] {
        let mut editor = Editor::with(&[("n.csv", "weight,n\n1,2\n")], wrong);
        let error = errors(&mut editor.workspace, &editor.path).remove(0);
        let [fix] = &error.fixes[..] else { panic!("{wrong}: {error:?}") };
        assert_eq!(editor.edited("model.situa", &fix.edits), right);
    }
    for text in ["measure m = 1 < 2 < 3", "state x = 0\nat 1 { x++ }", "measure m = normal(1)", "measure m = log(2)"] {
        assert!(Editor::of(text).problems().iter().all(|problem| problem.fixes.is_empty()), "{text}");
    }
}

#[test]
fn a_library_is_not_blamed_for_what_its_user_supplies() {
    let text = "action rest { delay 5 min }\nfn f(x) = x + y\ncomponent C {}";
    let problems = Editor::of(text).problems();
    assert_eq!(problems.iter().map(|it| &text[it.place.range.clone()]).collect::<Vec<_>>(), ["y"]);
}

#[test]
fn a_data_file_is_read_again_only_if_it_has_changed() {
    let text = "enum E = read(\"e.csv\", column = \"e\")\nmeasure m = E.one == E.one";
    let mut editor = Editor::with(&[("e.csv", "e\none\n")], text);
    let file = editor.folder.path().join("e.csv");
    assert_eq!(editor.problems(), []);

    // Other contents with the same length and time of change show whether the file is looked into.
    let modified = fs::metadata(&file).unwrap().modified().unwrap();
    fs::write(&file, "e\ntwo\n").unwrap();
    let touch = |time| fs::File::options().write(true).open(&file).unwrap().set_modified(time).unwrap();
    touch(modified);
    assert!(!editor.workspace.is_stale(&editor.path));
    editor.workspace.set_text(&editor.path, format!("{text}\n"));
    assert_eq!(editor.problems(), []);

    touch(modified + std::time::Duration::from_secs(1));
    assert!(editor.workspace.is_stale(&editor.path));
    assert_eq!(editor.problems()[0].message, "`E` has no value `one`");
    fs::remove_file(&file).unwrap();
    assert!(editor.problems()[0].message.starts_with("cannot read"));
}

#[test]
fn unsaved_text_lies_over_a_used_file_until_it_is_closed() {
    let mut editor = Editor::with(&[("parts.situa", "fn f(x) = x")], "\u{feff}use \"parts.situa\"\nmeasure m = f(1)");
    let parts = editor.folder.path().join("parts.situa");
    editor.workspace.set_text(&parts, "fn g(x) = x".into());
    let range = editor.problems().remove(0).place.range;
    assert_eq!(&editor.text[range], "f");
    editor.workspace.close(&parts);
    assert_eq!(editor.problems(), []);
}
