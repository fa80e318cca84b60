//! Declarations that share their code, against the naive mode, in which each has its own.

use crate::harness::{Way, check};
use crate::oracles::story;

#[test]
fn the_oracles_agree_on_many_declarations_of_a_few_forms() {
    let mut text = String::from(
        "entity Job { size = uniform(1, 2) }
        place crew = 9
        place q0: Job = 40 of Job
        place q150: Job
        input s150(n) { observe last = n }
        every 3 { send s0(0) }
        experiment { until 12 }\n",
    );
    for (i, next) in (0..150).zip(1..) {
        let order = ["", "by job.size"][i % 2];
        text += &format!(
            "state x{i} = {i}
            transition t{i} {{
              take job from q{i} {order}; hold 1 of crew; delay exponential(0.02 + {next} / 9000)
              x{i} += job.size * {next}.5; put job into q{next}
            }}
            input s{i}(n) {{ send s{next}(n + x{i}) }}
            when x{i} > {i} + 9 {{ observe passed = {i} / (x{i} - 3) }}\n"
        );
        if i < 12 {
            text += &format!(
                "transition sort{i} {{ servers 1; take job from q3 where job.size > 1 + {i} / 13; delay 2; put job into q3 }}\n"
            );
        }
        if i > 0 {
            text += &format!("place q{i}: Job\n");
        }
    }
    let model = check(&text);
    let (trace, outcome) = story(&model, Way::Naive, true);
    assert!(trace.len() > 10_000 && outcome.starts_with("Outcome"), "{}: {outcome}", trace.len());
    assert!(story(&model, Way::Native, true).0 == trace);
    for way in [Way::Native, Way::Checked, Way::Interpreted] {
        assert_eq!(story(&model, way, false).1, outcome, "{way:?}");
    }
}
