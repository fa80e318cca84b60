//! Hover, signatures, definitions, the outline and the colours.

use crate::Editor;
use situa_ide::{Kind, Symbol};

const SHOP: &str = "\
time in min
enum Kind { small, large }
entity Job { size = 2 kg; kind = small }
# The floor,
# with its *annex*.
param area = 5 km^2  # see `plan`
let half = area / 2
param luck = uniform(0, 1)
place queue: Job
";

#[track_caller]
fn hover(marked: &str) -> [String; 3] {
    let mut editor = Editor::of(&format!("{SHOP}{marked}"));
    let hover = editor.workspace.hover(&editor.path, editor.cursor).expect("there is something to tell");
    assert!(hover.range.contains(&editor.cursor));
    [hover.code, hover.facts, hover.documentation]
}

#[test]
fn a_name_has_its_kind_unit_value_and_comment() {
    assert_eq!(
        hover("measure m = ‸area"),
        ["param area = 5 km^2", "a param, in km^2, equal to 5 km^2", "The floor,\nwith its \\*annex\\*.\nsee `plan`"]
    );
    assert_eq!(hover("measure m = ‸half")[1], "a formula, in km^2, equal to 2.5 km^2");
    assert_eq!(hover("measure m = ‸luck")[1], "a param, a plain number");
    assert_eq!(hover("measure m = count(‸queue)")[1], "a place of entities, holding Job");
    assert_eq!(hover("measure m = sum(j.‸size for j in queue)")[..2], ["size = 2 kg", "an attribute, in kg"]);
    assert_eq!(hover("at 1 min { let w = area / 1 m; note \"{‸w}\" }")[1], "a local, in km");
    assert_eq!(hover("fn f(x: kg, y = 2) = ‸x * y")[..2], ["x: kg", "a parameter, in kg"]);
}

#[test]
fn errors_elsewhere_take_nothing_away() {
    assert_eq!(hover("let a = )\nlet b = 1 kg + 1 m\nmeasure m = ‸half")[1], "a formula, in km^2, equal to 2.5 km^2");
    assert_eq!(hover("measure m = 1 + (‸half *")[1], "a formula, in km^2, equal to 2.5 km^2");
}

#[test]
fn the_objects_of_a_component_share_no_value() {
    let text = "component C(n) { let ‸twice = 2 * n }\nobject a = C(1 kg)\nobject b = C(2 kg)";
    assert_eq!(hover(text)[1], "a formula, in kg");
}

#[test]
fn what_is_built_in_has_its_documentation() {
    assert_eq!(hover("every ‸exponential(1 min) {}")[0], "exponential(mean)");
    assert_eq!(hover("param p = 1 ‸kWh")[2], "A unit: `3600000 kg*m^2/s^2`.");
    assert!(hover("measure m = sum(j.‸born for j in queue)")[2].contains("was made"));
    assert!(hover("‸at 1 min {}")[2].starts_with("Acts once"));
    assert!(hover("flow f { ‸at 1 kg/s }")[2].starts_with("The rate"));
    assert!(hover("transition t { delay 1 m ‸at 1 m/s }")[2].contains("speed"));
}

#[test]
fn a_signature_shows_the_argument_that_is_being_written() {
    for (marked, label, active) in [
        ("let a = normal(1, ‸", "normal(mean, sd)", Some("sd")),
        ("let a = normal(max(1, 2)‸, 3)", "normal(mean, sd)", Some("mean")),
        ("let a = normal(1, (2 + ‸))", "normal(mean, sd)", Some("sd")),
        ("fn f(x: kg, y = 2) = x\nlet a = f(y = ‸)", "f(x: kg, y = 2)", Some("y = 2")),
        ("fn f(x) = x\nlet a = f(1, ‸)", "f(x)", None),
        ("use std\nobject t = MixingTank(‸", "MixingTank(volume, flow, feed, initial = 0, decay = 0)", Some("volume")),
        ("object o { input go(fast: bool) {} }\nat 1 { send o.go(‸", "go(fast: bool)", Some("fast: bool")),
    ] {
        let mut editor = Editor::of(marked);
        let found = editor.workspace.signature(&editor.path, editor.cursor).expect(marked);
        let shown = found.active.map(|active| &found.label[found.parameters[active].clone()]);
        assert_eq!((found.label.as_str(), shown), (label, active), "{marked}");
    }
    let mut editor = Editor::of("let a = max(1, 2)‸");
    assert_eq!(editor.workspace.signature(&editor.path, editor.cursor), None);
}

#[test]
fn a_definition_may_lie_in_another_file() {
    let files = [("parts.situa", "# Parts.\nfn twice(x) = 2 * x\n"), ("n.csv", "n\n1\n")];
    for (marked, file, name) in [
        ("use \"parts.situa\"\nmeasure m = tw‸ice(1)", "parts.situa", "twice"),
        ("use \"par‸ts.situa\"", "parts.situa", ""),
        ("param p = empirical(read(\"n‸.csv\"))", "n.csv", ""),
        ("use std\nobject t = Mixing‸Tank(1, 1, 1)", "std.situa", "MixingTank"),
    ] {
        let mut editor = Editor::with(&files, marked);
        let place = editor.workspace.definition(&editor.path, editor.cursor).expect(marked);
        assert_eq!(place.path.file_name().unwrap(), file);
        assert_eq!(&editor.workspace.text(&place.path).unwrap()[place.range], name);
    }
}

#[test]
fn the_outline_nests_as_the_text_does() {
    fn shown(symbols: &[Symbol]) -> String {
        let each = |it: &Symbol| {
            if it.children.is_empty() { it.name.clone() } else { format!("{} [{}]", it.name, shown(&it.children)) }
        };
        symbols.iter().map(each).collect::<Vec<_>>().join(", ")
    }
    let mut editor = Editor::of(
        "entity Job { size = 1 }\nobject shop {\n  param broken = 1 +* 2\n  transition serve { let a = 1; observe wait = a }\n}\n\
         every 1 { halt }\nchoice c { option x { let cost = 1 } }\nscenario s { step a initial; from a to a after 1 }",
    );
    assert_eq!(
        shown(&editor.workspace.outline(&editor.path)),
        "Job [size], shop [broken, serve [wait]], every 1, c [x [cost]], s [a, from a to a after 1]"
    );
}

#[test]
fn a_word_is_coloured_by_what_it_means() {
    let mut editor = Editor::of("param min = 1 min # why\nstate delay = min(min, min)\nat 1 { delay = 0 }");
    let tokens = editor.workspace.tokens(&editor.path);
    let kinds =
        |word| tokens.iter().filter(|it| &editor.text[it.range.clone()] == word).map(|it| it.kind).collect::<Vec<_>>();
    assert_eq!(kinds("min"), [Kind::Param, Kind::Unit, Kind::Builtin, Kind::Param, Kind::Param]);
    assert_eq!(kinds("delay"), [Kind::Variable, Kind::Variable]);
    assert_eq!([kinds("at"), kinds("# why")], [[Kind::Keyword], [Kind::Comment]]);
}
