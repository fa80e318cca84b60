//! The lists of keywords, here and in the two grammars that cannot ask the parser, are those that the parser knows.

use crate::{Editor, models, repository};
use situa_diagnostics::FileId;
use situa_syntax::{LexemeKind, is_reserved};
use std::collections::BTreeSet;
use std::fs;

fn listed(starts_line: bool) -> BTreeSet<&'static str> {
    situa_ide::keywords().filter(|(_, starts)| *starts == starts_line).map(|(word, _)| word).collect()
}

#[test]
fn each_word_that_may_start_a_line_is_offered_there() {
    for marked in [
        "‸",
        "at 1 { ‸ }",
        "flow f { ‸ }",
        "scenario s { ‸ }",
        "scenario s { step a { ‸ } }",
        "choice c { ‸ }",
        "rules r { ‸ }",
        "experiment { ‸ }",
        "report \"R\" { ‸ }",
    ] {
        let errors = situa_syntax::parse(FileId(0), &marked.replace('‸', "0")).1;
        let mut known: BTreeSet<_> = errors[0].hints[0].split_once("one of: ").unwrap().1.split(", ").collect();
        // The parser takes this one before it looks at its list.
        known.extend(marked.starts_with("at").then_some("servers"));
        let mut editor = Editor::of(marked);
        let items = editor.workspace.completions(&editor.path, editor.cursor).items;
        assert_eq!(items.iter().map(|item| item.label.as_str()).collect::<BTreeSet<_>>(), known);
    }
}

#[test]
fn each_keyword_of_each_model_is_listed() {
    let (starts, clauses) = (listed(true), listed(false));
    for (path, text) in models() {
        let (tree, errors) = situa_syntax::parse(FileId(0), &text);
        for lexeme in tree.lexemes.iter().filter(|it| it.kind == LexemeKind::Keyword && errors.is_empty()) {
            let word = &text[lexeme.range()];
            assert!(if lexeme.starts_item { &starts } else { &clauses }.contains(word), "{word} in {}", path.display());
        }
    }
}

#[test]
fn the_grammars_for_pygments_and_vs_code_have_the_same_words() {
    let (reserved, clauses): (BTreeSet<_>, BTreeSet<_>) = listed(false).into_iter().partition(|word| is_reserved(word));
    let is_unit = |word: &str| {
        let lexemes = situa_syntax::parse(FileId(0), &format!("let a = 1 {word}")).0.lexemes;
        word == "per" || lexemes.last().unwrap().kind == LexemeKind::Unit
    };
    let never_units: BTreeSet<_> =
        situa_ide::keywords().map(|it| it.0).filter(|it| !is_unit(it) && !is_reserved(it)).collect();

    let python = fs::read_to_string(repository("python/situa/_pygments.py")).unwrap();
    let in_python = |name: &str| -> BTreeSet<_> {
        python
            .split_once(&format!("{name} = \"\"\""))
            .unwrap()
            .1
            .split('"')
            .next()
            .unwrap()
            .split_whitespace()
            .collect()
    };
    assert_eq!(in_python("RESERVED"), reserved);
    assert_eq!(in_python("LINE_STARTS"), listed(true));
    assert_eq!(in_python("CLAUSES"), clauses);
    assert_eq!(in_python("NEVER_UNITS"), never_units);

    let grammar = fs::read_to_string(repository("editors/vscode/situa.tmLanguage.json")).unwrap();
    for (words, before, after) in
        [(listed(true), "(", ")"), (clauses, "(?:", ")"), (&never_units | &reserved, "(?:", "|up to")]
    {
        let pattern = format!("{before}{}{after}", Vec::from_iter(words).join("|"));
        assert!(grammar.contains(&pattern), "the grammar lacks {pattern}");
    }
}
