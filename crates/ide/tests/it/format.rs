use std::path::Path;

fn format(text: &str) -> String {
    let once = situa_ide::format(Path::new("model.situa"), text).unwrap_or_else(|errors| panic!("{text}\n{errors:?}"));
    assert_eq!(situa_ide::format(Path::new("model.situa"), &once).as_ref(), Ok(&once));
    once
}

#[test]
fn spaces_follow_what_the_tokens_mean() {
    for (text, styled) in [
        ("let  a=-b*( c+d )^ 2-f ( x , y=1 )", "let a = -b * (c + d)^2 - f(x, y = 1)"),
        ("let a=5min+2 kg/(m*s^-2)*1 h/2+3  per  h+5 %", "let a = 5 min + 2 kg/(m*s^-2) * 1 h / 2 + 3 per h + 5%"),
        ("at [ i in 1 .. n ](i+1){ x [ i ] . y+=1 ; halt }", "at[i in 1..n] (i + 1) { x[i].y += 1; halt }"),
        ("series s=[07:30:1,10:20]approx hold", "series s = [07:30: 1, 10: 20] approx hold"),
        ("transition t{take xs [ all ]from q;delay(1)}", "transition t { take xs[all] from q; delay (1) }"),
        ("process p every 1{x=1 init 0,5;y=2 init 1 ,2}", "process p every 1 { x = 1  init 0,5; y = 2  init 1, 2 }"),
        ("entity  `A  b`{\n}", "entity `A  b` {}"),
        ("at 1{note\"a  {1+2}\"}", "at 1 { note \"a  {1+2}\" }"),
    ] {
        assert_eq!(format(text), format!("{styled}\n"));
    }
}

#[test]
fn lines_stay_as_they_were_broken() {
    let text = "\n\n# Head.   \n\n\n\nat 1\n{ # first\n\n\tif a { b = 1\n}\nelse { b = 2 }\nif a { b = 1 }\n    else { b = 2 }\n\n\n\
                # Before.\n      let c = a +\n# Why.\nb\n   # Last.\n\n}\n\
                table t[1..2] = [1,\n2]\ntable u[1..2] = [\n1,\n2,\n    ]\n\
                let a = 1 # one\n          # and more\n# Own.\nlet long = 2   # two\n\nlet b = 3     # three";
    let styled = "\
# Head.

at 1 {  # first
  if a {
    b = 1
  } else { b = 2 }
  if a { b = 1 }
  else { b = 2 }

  # Before.
  let c = a +
    # Why.
    b
  # Last.
}
table t[1..2] = [1,
                 2]
table u[1..2] = [
  1,
  2,
]
let a = 1     # one
              # and more
# Own.
let long = 2  # two

let b = 3  # three
";
    assert_eq!(format(text), styled);
}

#[test]
fn a_body_that_does_not_fit_gets_lines_of_its_own() {
    let name = "n".repeat(55);
    assert_eq!(format(&format!("at 1 {{ {name} = {name} }}")), format!("at 1 {{\n  {name} = {name}\n}}\n"));
    assert_eq!(
        format(&format!("enum E {{ a{name}, b{name}, c{name} }}")),
        format!("enum E {{\n  a{name}, b{name},\n  c{name}\n}}\n")
    );
    let fits = format!("at 1 {{ {name} = {} }}  # and a comment\n", &name[2..]);
    assert_eq!(format(&fits), fits);
}

#[test]
fn lines_line_up_only_where_they_then_fit() {
    assert_eq!(
        format("choice c {\noption a {let x=1;let y=2}\noption long {let x=100;let y=2}\n\noption apart {}\n}"),
        "choice c {\n  option a    { let x = 1;   let y = 2 }\n  option long { let x = 100; let y = 2 }\n\n  option apart {}\n}\n"
    );
    let name = "n".repeat(115);
    assert_eq!(format(&format!("let a = max(1,\n{name})")), format!("let a = max(1,\n  {name})\n"));
}

#[test]
fn the_mark_and_the_kind_of_line_end_stay() {
    assert_eq!(
        format("\u{feff}let a=1\r\n\r\nlet b=2\nlet c=3"),
        "\u{feff}let a = 1\r\n\r\nlet b = 2\r\nlet c = 3\r\n"
    );
    assert_eq!(format(" \n\n"), "");
}

#[test]
fn a_text_with_a_syntax_error_is_refused() {
    let errors = situa_ide::format(Path::new("model.situa"), "let a=1\nlet b = )").unwrap_err();
    assert_eq!(errors.iter().map(|error| error.place.range.clone()).collect::<Vec<_>>(), vec![16..17; 1]);
}
