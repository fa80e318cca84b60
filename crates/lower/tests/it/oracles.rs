//! Machine code against the interpreter, and the tables of who reads what against looking at everything.

use crate::harness::{Way, check, finish, prepare};
use crate::random_models::{Author, seeds};
use crate::{random_crowds, random_waits};
use situa_engine::Progress;
use situa_model::Model;
use std::ops::Range;
use std::sync::Arc;

/// The trace and the outcome.
pub fn story(model: &Arc<Model>, way: Way, trace: bool) -> (Vec<String>, String) {
    let mut run = prepare(model, way, trace);
    let outcome = match run.start(1) {
        Ok(()) => finish(&mut run),
        Err(failure) => format!("{failure:?}"),
    };
    assert!(!outcome.contains("Defect"), "{way:?}: {outcome}");
    let line = |event: situa_engine::Event| format!("{} {} {:?}", event.time, model.path(event.by), event.happening);
    (run.take_events().map(line).collect(), outcome)
}

#[test]
fn all_ways_tell_the_same_story() {
    compare_all_ways(Author::model, seeds(0..60));
}

#[test]
fn those_who_sleep_are_served_as_if_all_were_asked() {
    compare_all_ways(random_waits::Author::model, seeds(0..30));
}

#[test]
fn many_instances_that_share_something_are_served_as_if_all_were_asked() {
    compare_all_ways(random_crowds::model, seeds(0..12));
}

fn compare_all_ways(author: fn(u64) -> String, seeds: Range<u64>) {
    let mut finished = 0;
    for seed in seeds.clone() {
        let text = author(seed);
        let model = check(&text);
        let (trace, outcome) = story(&model, Way::Naive, true);
        for way in [Way::Interpreted, Way::Native] {
            let (other_trace, other_outcome) = story(&model, way, true);
            let same = trace.iter().zip(&other_trace).take_while(|(one, other)| one == other).count();
            let around = |trace: &[String]| {
                trace[same.saturating_sub(8)..].iter().take(12).cloned().collect::<Vec<_>>().join("\n")
            };
            assert!(
                trace == other_trace,
                "seed {seed}:\n{text}\nnaive:\n{}\n{way:?}:\n{}",
                around(&trace),
                around(&other_trace)
            );
            assert_eq!(outcome, other_outcome, "seed {seed}, {way:?}:\n{text}");
        }
        for way in [Way::Interpreted, Way::Native, Way::Checked] {
            assert_eq!(outcome, story(&model, way, false).1, "seed {seed}, {way:?} with no trace:\n{text}");
        }
        finished += u64::from(outcome.starts_with("Outcome") && trace.len() > 100);
    }
    assert!(finished * 10 >= (seeds.count() * 9) as u64, "only {finished} models ran to their end");
}

#[test]
fn a_copy_goes_on_as_the_original_does_and_pauses_change_nothing() {
    for seed in seeds(100..130) {
        let model = check(&Author::model(seed));
        let mut run = prepare(&model, Way::Interpreted, false);
        run.start(2).unwrap();
        let unbroken = finish(&mut run);
        let mut copy = run.clone();
        run.start(2).unwrap();
        for moment in [0.25, 3.0, 4.0, 9.5] {
            while run.advance(model.clock.ticks(moment)).unwrap() == Progress::Paused {}
            copy.clone_from(&run);
            assert_eq!(finish(&mut copy), unbroken, "seed {seed}, copied at {moment}");
        }
        assert_eq!(finish(&mut run), unbroken, "seed {seed}");
    }
}

#[test]
fn indexes_of_thousands_of_entities_with_ties_serve_as_a_plain_search_does() {
    let model = check(
        "entity Job { rank = floor(uniform(0, 40)), kind = floor(uniform(0, 300)) }
        place waiting: Job = 1500 of Job
        place parts: Job = 400 of Job
        state order = 0
        every 1 { if now < 600 { put Job into waiting; put Job into parts } }
        transition serve { servers 1; take j from waiting by j.rank; delay 0.9; order = mod(order * 31 + j.id, 1000003) }
        transition leave { take j from waiting after 500 + 10 * j.rank; order = mod(order * 37 + j.id, 1000003) }
        transition pair { servers 1; take p from parts; take j from waiting where j.kind == p.kind; delay 2
          order = mod(order * 41 + j.id + p.id, 1000003) }
        measure signature = order
        measure left = count(waiting)
        experiment { until 1000 }",
    );
    let (trace, outcome) = story(&model, Way::Naive, true);
    assert!(trace.len() > 10_000 && outcome.starts_with("Outcome"), "{outcome}");
    for way in [Way::Native, Way::Checked] {
        assert_eq!(story(&model, way, false).1, outcome, "{way:?}");
    }
    assert!(story(&model, Way::Native, true) == (trace, outcome));
}

#[test]
fn holders_that_are_sorted_late_and_plain_claims_that_are_left_unmarked_serve_as_if_all_were_asked() {
    for size in [1, 12] {
        let model = check(&format!(
            "entity Patient {{ rank = floor(uniform(0, 4)) }}
            entity Scanner {{}}
            param size = {size}
            place room: Patient
            place doctors = 2 * size + 1
            place nurses[1..2] = size
            place desks = 1000
            place scanners: Scanner = 2 * size of Scanner
            state order = 0
            every 0.5 {{ for n in 1..size {{ put Patient into room }} }}
            transition leave {{ take p from room where p.rank == 0 after exponential(0.5) }}
            transition treat {{
              servers 12 * size
              take p from room by -p.rank
              priority p.rank
              {{ hold 2 of doctors preempt if p.rank > 1; delay 0.25 * uniform_int(0, 4) }}
              {{ hold 1 of doctors; delay exponential(0.2); hold 1 of desks; priority 3 - p.rank; delay 0.25 }}
              {{ hold 1 of nurses[1]; delay exponential(0.3) }}
              {{ hold s from scanners where mod(s.id, 2) == mod(p.id, 2) preempt; delay exponential(0.4) }}
              for step in 1..2 {{ hold 1 of nurses[2]; delay 0.125 * uniform_int(0, 3); order = mod(order * 31 + p.id, 1000003) }}
            }}
            measure signature = order
            experiment {{ until 300 / size }}"
        ));
        let (trace, outcome) = story(&model, Way::Naive, true);
        assert!(trace.iter().filter(|line| line.contains("Preempt")).count() > 50, "{outcome}");
        for way in [Way::Native, Way::Checked] {
            assert_eq!(story(&model, way, false).1, outcome, "{way:?}");
        }
        assert!(story(&model, Way::Native, true) == (trace, outcome));
    }
}
