//! The generated event loop against the engine's own, and draws made ahead against those made one by one.

use crate::harness::{Way, check, finish, prepare, prepare_with};
use situa_engine::Progress;
use situa_lower::Options;

fn agrees_with_the_engine(text: &str) {
    let model = check(text);
    let mut plain = prepare(&model, Way::Interpreted, false);
    plain.start(1).unwrap();
    let expected = finish(&mut plain);
    assert!(expected.starts_with("Outcome") && plain.events() > 5000, "{expected}");

    let mut run = prepare(&model, Way::Native, false);
    assert!(run.simulator().event_loop.is_some());
    run.start(1).unwrap();
    while run.advance(model.clock.ticks(model.experiment.until.unwrap() / 3.0)).unwrap() == Progress::Paused {}
    assert_eq!(finish(&mut run.clone()), expected, "a copy");
    assert_eq!(finish(&mut run), expected);
}

#[test]
fn a_calendar_of_any_size_with_ties_and_cancelled_alarms() {
    for (size, until) in [(1, 3000), (40, 100), (250, 30), (5000, 4)] {
        agrees_with_the_engine(&format!(
            "entity Job {{}}
            place queue: Job
            place crew = {size}
            transition arrive {{ servers {size}; delay exponential(1); put Job into queue }}
            transition tick {{ servers {size}; delay 0.25 * uniform_int(0, 8) }}
            transition quick {{ servers {size}; delay if chance(0.5) then exponential(0.001) else exponential(4) }}
            transition renege {{ take job from queue after exponential(2) }}
            transition serve {{
              take job from queue
              hold 1 of crew
              delay exponential(1.1)
              observe stay = now - job.born
            }}
            measure mean_stay = mean(stay)
            experiment {{ until {until} }}"
        ));
    }
}

#[test]
fn waits_longer_than_the_tree_of_the_calendar_spans() {
    agrees_with_the_engine(
        "transition slow { servers 3; delay exponential(2e6) }
        transition brisk { delay exponential(1e5) }
        experiment { until 9e8 }",
    );
}

#[test]
fn more_kinds_of_alarm_than_a_key_can_tell_apart() {
    let steps = (1..20).map(|step| format!("delay exponential({step}); done += {step}; ")).collect::<String>();
    agrees_with_the_engine(&format!(
        "state done = 0
        transition work {{ servers 5; {steps} }}
        measure all = done
        experiment {{ until 20000 }}"
    ));
}

#[test]
fn handlers_moves_and_sensors_among_claims() {
    agrees_with_the_engine(
        "place stock = 0
        place crew = 2
        state orders = 0
        transition make { delay exponential(1) at 1 + stock / 10; put 1 into stock }
        transition sell { servers 2; take 1 of stock; delay exponential(1.2); hold 1 of crew; delay uniform(0, 1) }
        transition mend { priority 1; delay exponential(5); hold 1 of crew preempt; delay gamma(2, 0.5) }
        when crew == 0 { orders += 1 }
        scenario plan {
          step busy initial { runs make }
          step rest
          from busy to rest when stock >= 6
          from rest to busy when stock <= 1
        }
        measure all = orders
        measure mean_stock = average(stock)
        experiment { until 4000 }",
    );
}

#[test]
fn draws_made_ahead_are_those_made_one_by_one() {
    let draws = [
        "exponential(mean_time)",
        "uniform(0, 2e6)",
        "normal(10, 1)",
        "lognormal(mean_time, 1)",
        "triangular(0, 1, 4)",
        "gamma(0.5, 2)",
        "poisson(3)",
        "pareto(0.01, 1)",
        "normal(3, 1)",
    ];
    for draw in draws {
        for body in [format!("delay {draw}"), format!("delay 1; observe seen = {draw}")] {
            let until = if draw.contains("2e6") && !body.contains("seen") { 1e8 } else { 2e4 };
            let model =
                check(&format!("param mean_time = 2\ntransition act {{ {body} }}\nexperiment {{ until {until} }}"));
            let [ahead, one_by_one] = [false, true].map(|explain| {
                let mut run =
                    prepare_with(&model, Way::Interpreted, Options { explain, trace: explain, ..Options::default() });
                run.start(1).map_or_else(|failure| format!("{failure:?}"), |()| finish(&mut run))
            });
            assert_eq!(ahead, one_by_one, "{body}");
        }
    }
}
