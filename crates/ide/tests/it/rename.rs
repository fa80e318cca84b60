use crate::Editor;

fn renamed(files: &[(&str, &str)], marked: &str, name: &str) -> Result<String, String> {
    let mut editor = Editor::with(files, marked);
    let rename = editor.workspace.rename(&editor.path, editor.cursor, name)?;
    Ok(editor.edited("model.situa", &rename.edits))
}

/// Every `X` is the one name, and every `x` is another of the same spelling.
#[test]
fn a_rename_finds_each_mention_and_no_namesake() {
    for text in [
        "param ‸X = 1\nobject o { param x = 2; let a = x }\nfn f(x) = x\nmeasure m = X + o.x + f(x = X)",
        "entity Job { X = 1; twice = 2 * X }\nplace q: Job\nparam x = 1\nat 1 { put Job { X = x } into q }\nlet s = sum(j.‸X for j in q)",
        "enum E { X, y }\nenum F { x }\nstate s = E.X\nat 1 { if s == ‸X { note \"{s == X} {F.x}\" } }",
        "choice c { option a { let X = 1 }; option b { let ‸X = 2 } }\nlet x = c.X",
        "choice c { option X; option b }\nlet on = c == X\ndirector { at 1 { switch c to ‸X } }",
        "component C(X) { let a = X }\nlet x = 1\nobject o = C(‸X = x)\nlet b = o.X",
        "at 1 { observe X = 1 }\nat 2 { observe ‸X = 2 }\nmeasure m = mean(X)",
        "at 1 { observe v { X = 1 } }\nat 2 { observe v { X = 2 } }\nmeasure x = mean(r.‸X for r in v)",
        "material W { X = 0 }\nplace p = 1 of W { X = 1 }\nflow f { into p { X = 2 }; at 1 }\nlet x = p.‸X + f.X",
        "unit ‸X\nparam x = 2 X\nlet y in X = x",
        "rules r { default X = 1; if now > 1 then X = 2 }\nlet x = r.‸X",
        "at 1 { let x = 1; for X in 1..x { let y = ‸X } }",
        "param ‸X = 1\ncomponent Unused(n) { let a = X + n; fn f(x) = x }",
        "param ‸X = 1\nlet broken = X + * X",
    ] {
        assert_eq!(renamed(&[], &text.replace('X', "x"), "größe"), Ok(text.replace('X', "größe").replace('‸', "")));
    }
}

#[test]
fn a_rename_reaches_every_model_that_uses_the_file() {
    let files = [
        ("parts.situa", "fn twice(x) = 2 * x"),
        ("middle.situa", "use \"parts.situa\""),
        ("other.situa", "use \"middle.situa\"\nmeasure m = twice(2)"),
        ("apart.situa", "fn twice(x) = x + x\nmeasure m = twice(2)"),
    ];
    let mut editor = Editor::with(&files, "use \"parts.situa\"\nmeasure m = tw‸ice(1)");
    let places = editor.workspace.references(&editor.path, editor.cursor);
    let names: Vec<_> = places.iter().map(|place| place.path.file_name().unwrap()).collect();
    assert_eq!(names, ["parts.situa", "model.situa", "other.situa"]);
    let edits = editor.workspace.rename(&editor.path, editor.cursor, "double").unwrap().edits;
    assert_eq!(editor.edited("other.situa", &edits), "use \"middle.situa\"\nmeasure m = double(2)");
}

#[test]
fn a_rename_that_would_change_the_model_is_refused() {
    let files = [("jobs.csv", "size\n5\n")];
    for (marked, name, why) in [
        ("param ‸a = 1\nparam b = 2", "b", "declared twice"),
        ("param ‸a = 1\nobject o { param b = 2; let c = a }", "b", "mean something else"),
        ("param ‸a = 1\nlet c = pi", "pi", "mean something else"),
        ("entity Job { ‸size = 1 }\nplace q: Job = read(\"jobs.csv\")", "mass", "column"),
        ("entity Job { ‸size = 1 }\ntable t: Job = read(\"jobs.csv\")", "mass", "column"),
        ("param ‸a = 1", "2 b", "is no name"),
        ("param ‸a = 1", "if", "is no name"),
        ("param ‸a = 1", "b # c", "is no name"),
        ("let a = ‸sqrt(2)", "root", "not declared"),
        ("use std\nobject t = ‸MixingTank(1, 1, 1)", "Tank", "std"),
    ] {
        let outcome = renamed(&files, marked, name);
        assert!(outcome.as_ref().is_err_and(|refusal| refusal.contains(why)), "{marked}: {outcome:?}");
    }
}

#[test]
fn a_rename_says_whose_random_numbers_change() {
    let model = "param a = 1\nobject o { transition t { delay exponential(a) } }\nevery exponential(a) { halt }";
    for (old, whose) in [("o {", "`new.t`"), ("t { d", "`o.new`"), ("a = ", "`every (line 3)`")] {
        let mut editor = Editor::of(&model.replacen(&format!(" {old}"), &format!(" ‸{old}"), 1));
        let warning = editor.workspace.rename(&editor.path, editor.cursor, "new").unwrap().warning.unwrap();
        assert!(warning.contains(&format!("random numbers of {whose},")), "{warning}");
    }
    let mut editor = Editor::of("param ‸a = 1\ntransition t { delay exponential(a) }");
    assert_eq!(editor.workspace.rename(&editor.path, editor.cursor, "new").unwrap().warning, None);
}
