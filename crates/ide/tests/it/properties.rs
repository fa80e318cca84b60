//! Seeded properties over all the project's models. `SITUA_SEED` and `SITUA_ROUNDS` try others, and more.

use crate::{edited, errors, models, repository};
use situa_diagnostics::FileId;
use situa_ide::Workspace;
use situa_syntax::{Lexeme, LexemeKind};
use std::path::{Path, PathBuf};

struct Random(u64);

impl Random {
    fn new() -> Random {
        Random(setting("SITUA_SEED"))
    }

    fn below(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % count
    }

    fn one_of<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.below(all.len())]
    }
}

fn setting(name: &str) -> u64 {
    std::env::var(name).map_or(1, |value| value.parse().unwrap())
}

fn rounds() -> std::ops::Range<u64> {
    0..setting("SITUA_ROUNDS")
}

fn lexemes(text: &str) -> Vec<Lexeme> {
    situa_syntax::parse(FileId(0), text).0.lexemes
}

/// Without the few that are there for their size.
fn small_models() -> Vec<(PathBuf, String)> {
    models().into_iter().filter(|(path, _)| !path.starts_with(repository("bench"))).collect()
}

fn valid_models(workspace: &mut Workspace) -> Vec<(PathBuf, String)> {
    let is_valid = |(path, _): &(PathBuf, String)| {
        let is_valid = errors(workspace, path).is_empty();
        workspace.close(path);
        is_valid
    };
    small_models().into_iter().filter(is_valid).collect()
}

/// A token left out, doubled, or joined by a stray one.
fn with_slip(text: &str, random: &mut Random) -> String {
    let tokens: Vec<_> = lexemes(text).into_iter().filter(|lexeme| !lexeme.is_trivia()).collect();
    let lexeme = random.one_of(&tokens);
    let range = lexeme.range();
    let (before, token, after) = (&text[..range.start], &text[range.clone()], &text[range.end..]);
    match random.below(3) {
        // Without its name, a declaration is rightly missed elsewhere.
        0 if !lexeme.is_name() => format!("{before} {after}"),
        0 | 1 => format!("{before}{token} {token}{after}"),
        _ => format!(
            "{before}{} {token}{after}",
            random.one_of(&["(", ")", "]", "=", "*", ",", "@", "x", "1", "\"", "if"])
        ),
    }
}

#[test]
fn the_tree_prints_back_to_its_text() {
    let mut random = Random::new();
    for (_, text) in models() {
        let cut = &text[..text.floor_char_boundary(random.below(text.len()))];
        let odd = text.replace('\n', random.one_of(&["\r\n", "\r", " // a\n", "\u{a0}\n", "/* a\n */\n", "\u{2028}"]));
        for text in [&text, cut, &with_slip(&text, &mut random), &format!("\u{feff}{odd}")] {
            assert_eq!(lexemes(text).iter().map(|lexeme| &text[lexeme.range()]).collect::<String>(), text);
        }
    }
}

#[test]
fn formatting_twice_equals_once_however_the_text_was_spaced() {
    let mut random = Random::new();
    let hashes =
        |text: &str| situa_syntax::parse(FileId(0), text).0.members.iter().map(|it| it.token_hash).collect::<Vec<_>>();
    for (path, text) in models() {
        if situa_syntax::parse(FileId(0), &text).1.iter().any(|it| it.is_error()) {
            continue;
        }
        for _ in rounds() {
            let respace = |lexeme: &Lexeme| match &text[lexeme.range()] {
                " " if lexeme.kind == LexemeKind::Space => random.one_of(&[" ", " ", "   ", "\t"]).to_string(),
                own @ ("{" | "," | ";" | "+") => {
                    format!("{own}{}", random.one_of(&["", "", "", "\n", "\n\n\n", " # a\n", "\n# b\n"]))
                }
                "\n" => random.one_of(&["\n", "\n", "\n      ", " \n\n", "  # c\n"]).to_string(),
                own => own.to_string(),
            };
            for text in [text.clone(), lexemes(&text).iter().map(respace).collect()] {
                let format =
                    |text: &str| situa_ide::format(&path, text).unwrap_or_else(|errors| panic!("{text}\n{errors:?}"));
                let once = format(&text);
                assert_eq!(format(&once), once, "{}", path.display());
                assert_eq!(hashes(&once), hashes(&text));
                let mut patched = text.clone();
                situa_ide::spacing_edits(&text, &once)
                    .into_iter()
                    .rev()
                    .for_each(|(old, new)| patched.replace_range(old, new));
                assert_eq!(patched, once);
            }
        }
    }
}

/// Each answer must also point into the text.
fn ask_everything(workspace: &mut Workspace, path: &Path, text: &str, offset: usize) {
    workspace.set_text(path, text.into());
    let mut places: Vec<_> = workspace.diagnostics(path).into_iter().map(|problem| problem.place).collect();
    places.extend(workspace.definition(path, offset));
    places.extend(workspace.references(path, offset));
    let mut ranges: Vec<_> = places.into_iter().filter(|place| place.path == path).map(|place| place.range).collect();
    ranges.extend(workspace.hover(path, offset).map(|hover| hover.range));
    ranges.push(workspace.completions(path, offset).range);
    ranges.extend(workspace.occurrences(path, offset));
    ranges.extend(workspace.tokens(path).into_iter().map(|token| token.range));
    for symbol in workspace.outline(path) {
        assert!(symbol.range.start <= symbol.name_range.start && symbol.name_range.end <= symbol.range.end, "{text}");
        ranges.push(symbol.range);
    }
    assert!(ranges.into_iter().all(|range| text.get(range).is_some()), "{text}");
    workspace.signature(path, offset);
    _ = workspace.rename(path, offset, "other");
    _ = situa_ide::format(path, text);
}

#[test]
fn every_request_answers_at_every_prefix() {
    let folder = tempfile::TempDir::new().unwrap();
    let (mut workspace, path) = (Workspace::default(), folder.path().join("model.situa"));
    let everything = std::fs::read_to_string(repository("crates/syntax/tests/it/everything.situa")).unwrap();
    let text = everything.replace("use std\n", "let `𝛼 β` = 𝛼 # 🙂\r\n");
    // The work grows with the square of the length, so the text starts anew at each member that has a block.
    for text in text.split_inclusive("\n}\n").flat_map(|part| part.split_inclusive("extend\n")) {
        for end in (0..=text.len()).filter(|&end| text.is_char_boundary(end)) {
            ask_everything(&mut workspace, &path, &text[..end], end);
        }
    }
}

#[test]
fn every_request_answers_in_every_model_that_is_cut_or_has_a_slip() {
    let (mut workspace, mut random) = (Workspace::default(), Random::new());
    for (path, text) in small_models() {
        // A name of its own keeps the other models of the folder from being its users.
        let path = path.with_extension("draft");
        for _ in rounds() {
            let end = text.floor_char_boundary(random.below(text.len()));
            ask_everything(&mut workspace, &path, &text[..end], end);
            let slipped = with_slip(&text, &mut random);
            ask_everything(&mut workspace, &path, &slipped, random.below(text.len() + 5));
        }
        workspace.close(&path);
    }
}

#[test]
fn a_syntax_error_in_a_right_model_brings_no_error_of_the_checker() {
    let (mut workspace, mut random) = (Workspace::default(), Random::new());
    let (mut tried, mut single, mut faults) = (0, 0, vec![]);
    for (path, text) in valid_models(&mut workspace) {
        for _ in rounds() {
            let slipped = with_slip(&text, &mut random);
            let slips: Vec<_> =
                situa_syntax::parse(FileId(0), &slipped).1.into_iter().filter(|it| it.is_error()).collect();
            if slips.is_empty() {
                continue;
            }
            workspace.set_text(&path, slipped.clone());
            let line = |at: usize| {
                slipped[slipped[..at].rfind('\n').map_or(0, |end| end + 1)..].lines().next().unwrap_or_default()
            };
            for error in
                errors(&mut workspace, &path).iter().filter(|error| slips.iter().all(|it| it.message != error.message))
            {
                let own = Some(error.place.range.start).filter(|_| error.place.path == path).map(line);
                faults.push(format!(
                    "{}\n  {}\n  {}\n  {own:?}",
                    path.display(),
                    line(slips[0].span.unwrap().start as usize),
                    error.message
                ));
            }
            tried += 1;
            single += usize::from(slips.len() == 1);
        }
        workspace.close(&path);
    }
    assert!(faults.is_empty(), "{} of {tried}:\n{}", faults.len(), faults.join("\n"));
    assert!(tried > 200 && single * 100 >= tried * 95, "{single} of {tried} slips gave one error");
}

#[test]
fn any_name_of_a_right_model_can_be_renamed() {
    let (mut workspace, mut random) = (Workspace::default(), Random::new());
    let (mut renamed, mut faults) = (0, vec![]);
    for (path, text) in valid_models(&mut workspace) {
        let path = path.with_extension("draft");
        let names: Vec<_> = lexemes(&text).into_iter().filter(Lexeme::is_name).collect();
        for _ in rounds().filter(|_| !names.is_empty()) {
            workspace.set_text(&path, text.clone());
            let name = random.one_of(&names).range();
            match workspace.rename(&path, name.start, "völlig_neu").map(|rename| rename.edits) {
                Ok(edits) => {
                    assert!(edits.iter().any(|edit| edit.range == name), "{}", path.display());
                    assert_ne!(edited(&text, &path, &edits), text);
                    renamed += 1;
                }
                Err(why) if why.contains("not declared") || why.contains("`std`") || text.contains("read(") => {}
                Err(why) => faults.push(format!("{}: {why}", path.display())),
            }
        }
        workspace.close(&path);
    }
    assert!(faults.is_empty() && renamed > 200, "{renamed} were renamed\n{}", faults.join("\n"));
}
