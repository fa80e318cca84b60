//! What a look-ahead copies.

use crate::harness::{Way, check, prepare};
use situa_engine::Outcome;

/// `READ` stands for the objective's cost of the option `high`.
const COLLECTING: &str = "
entity Part { mass = uniform(0, 1) }
entity Box { parts: place Part }
place done[1..2]: Part
place shipped: Box = 1 of Box
every 0.1 { observe wait = exponential(1); put Part into done[uniform_int(1, 2)] }
every 0.5 { let box = Box; for k in 1..uniform_int(0, 2) { put Part into box.parts }; put box into shipped }
period day every 1 { slow = quantile(wait, 0.9) }
choice mode { option low { let cost = 1 }; option high { let cost = READ } }
director { every 1 { decide mode minimize integral(mode.cost) + count(shipped) over 0.7 samples 2 knowing Part.mass } }
measure slow = quantile(wait, 0.9)
measure mass = sum(part.mass for i in 1..2, part in done[i])
measure packed = sum(part.mass for box in shipped, part in box.parts)
measure age = sum(now - box.born for box in shipped)
";

fn outcome_and_copies(text: &str, way: Way) -> (Outcome, u64) {
    let (mut run, mut outcome) = (prepare(&check(text), way, false), Outcome::default());
    run.start(1).and_then(|()| run.finish(&mut outcome)).unwrap();
    (outcome, run.copied_ahead())
}

#[test]
fn a_copy_does_not_grow_with_what_the_run_has_collected() {
    let [short, long] = [100, 1000].map(|until| {
        let text = format!("{}experiment {{ until {until} }}", COLLECTING.replace("READ", "2"));
        outcome_and_copies(&text, Way::Native).1
    });
    assert!(long < 11 * short, "{short}, then {long}");
}

#[test]
fn what_is_set_aside_is_read_as_ever() {
    let text = format!("{}experiment {{ until 60; warmup 20 }}", COLLECTING.replace("READ", "2"));
    let lines: Vec<_> = text.lines().filter(|line| !line.starts_with("director")).collect();
    let (undecided, _) = outcome_and_copies(&lines.join("\n"), Way::Native);
    for way in [Way::Native, Way::Checked] {
        let (outcome, _) = outcome_and_copies(&text, way);
        assert_eq!(outcome.measures, undecided.measures);
        assert_eq!(format!("{:?}", outcome.places), format!("{:?}", undecided.places));
    }
}

#[test]
fn a_future_sees_all_that_it_can_read() {
    let text = "entity Part { mass = 1 }
        place done: Part
        state low_ones = 0
        every 1 { observe wait = now; put Part into done }
        choice mode { option low { let cost = 1 }; option high { let cost = 2 } }
        state median = 0
        state mass = 0
        every 1 { median = quantile(wait, 0.5); mass = 0; for part in done { mass += part.mass } }
        let is_seen = abs(median - now / 2) < 1 and mass > now - 1
        director { every 10 { decide mode minimize (if is_seen then -1 else 1) * mode.cost over 2; if mode == low { low_ones += 1 } } }
        measure blind = low_ones
        experiment { until 100 }";
    assert_eq!(outcome_and_copies(text, Way::Checked).0.measures, [0.0]);
    assert!(outcome_and_copies(&text.replace("mass = 1", "mass = 0.5"), Way::Checked).0.measures[0] > 8.0);
}
