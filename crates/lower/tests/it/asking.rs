//! How often those who wait are asked whether they can go on. An extern function in their claims counts it.

use crate::harness::{Way, check, finish, prepare};
use situa_engine::{ExternFn, Setup};
use situa_model::Kind;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// Some jobs come for each machine in each unit of time.
const HEAD: &str = "
extern fn asked(x: number): number
entity Job { to = uniform_int(1, size); other = uniform_int(1, size); amount = uniform(1, 3); due = uniform(0, 8) }
place orders: Job
place machine[1..size] = 1
place stock = 0
state up[1..size] = false
state turn = 0
every 1 / size { put Job into orders; put 1 into stock; turn = mod(turn, size) + 1; up[uniform_int(1, size)] = chance(30%) }
experiment { until 8 }
";

/// The outcome, and how often `asked` was called.
fn run(members: &str, size: u32, way: Way) -> (String, u64) {
    let model = check(&format!("param size = {size}{HEAD}{members}"));
    let (asked, _) = model.iter().find(|(_, member)| matches!(member.kind, Kind::Extern(_))).unwrap();
    let count = Arc::new(AtomicU64::new(0));
    let counter = count.clone();
    let function: ExternFn = Arc::new(move |_| {
        counter.fetch_add(1, Ordering::Relaxed);
        Ok(1.0)
    });
    let (mut run, until) = (prepare(&model, way, false), Some(model.clock.ticks(8.0)));
    run.set_up(Arc::new(Setup { seed: 1, until, externs: [(asked, function)].into(), ..Setup::default() }));
    run.start(1).unwrap();
    (finish(&mut run), count.load(Ordering::Relaxed))
}

/// Each job or instance is asked a few times, however many others wait.
fn assert_in_step(members: &str) {
    let (outcome, _) = run(members, 12, Way::Native);
    assert!(outcome.starts_with("Outcome"), "{outcome}\n{members}");
    assert_eq!(outcome, run(members, 12, Way::Naive).0, "{members}");
    let (_, asked) = run(members, 200, Way::Native);
    let each = asked as f64 / (8.0 * 200.0);
    assert!((0.1..8.0).contains(&each), "each job is asked {each} times:\n{members}");
}

const CLAIMS: &[&str] = &[
    "hold 1 of machine[job.to]",
    "hold 1 of machine[job.to] or machine[job.other]",
    "hold 1 of machine[job.to]; hold 1 of machine[job.other]",
    "hold 1 of machine[job.to] preempt",
    "take job.amount of stock",
    "when up[job.to]",
    "when up[job.to] and not up[job.other]",
    "when machine[job.to] + machine[job.other] > 1; hold 1 of machine[job.to]",
    "when turn == job.to",
    "when job.to + size / 2 < turn",
    "when count(orders) >= 8 * job.to",
    "when count(orders) + job.amount - 8 * job.to >= 0",
    "when size - stock < job.amount - 3 * job.to",
    "when now >= job.due",
    "when now - job.born > job.amount or turn == job.to",
];

#[test]
fn an_entity_is_asked_only_when_what_it_waits_for_changes() {
    for claim in CLAIMS {
        assert_in_step(&format!("transition t {{ take job from orders; when asked(job.id) > 0; {claim}; delay 1.5 }}"));
    }
    assert_in_step("transition t { servers all; take job from orders where up[job.to * asked(job.id)]; delay 1 }");
}

#[test]
fn a_firing_is_asked_only_when_what_it_waits_for_changes() {
    let endings = ["", " within 2 else { exit }; priority floor(job.amount)", " until up[job.other] else { exit }"];
    for (claim, ending) in CLAIMS.iter().flat_map(|claim| endings.map(|ending| (claim, ending))) {
        assert_in_step(&format!(
            "transition t {{ servers all; take job from orders; delay 0; when asked(job.id) > 0; {claim}{ending}; delay 1.5 }}"
        ));
    }
}

#[test]
fn a_delay_is_asked_only_when_what_steers_it_changes() {
    for steering in ["while asked(job.id) > 0 and up[job.to]", "until asked(job.id) > 0 and turn == job.to"] {
        assert_in_step(&format!("transition t {{ servers all; take job from orders; delay 3 {steering} }}"));
    }
}

#[test]
fn an_instance_is_asked_only_about_its_own() {
    for members in [
        "transition t[i in 1..size] { servers 1; take job from orders where asked(job.id) > 0 and job.to == i; delay 2 }",
        "transition t[i in 1..size] { when asked(i) > 0 and turn == i; delay 0.5 }",
        "object o[i in 1..size] { state calls = 0; when asked(i) > 0 and turn == i { calls += 1 } }",
        "transition t[i in 1..size] { let m = uniform_int(1, size); when asked(i) > 0; hold 1 of machine[m]; delay 1 }",
    ] {
        assert_in_step(members);
    }
}

#[test]
fn of_many_instances_that_share_something_only_the_first_is_asked() {
    for body in [
        "delay exponential(1); when asked(0) > 0; hold 1 of crew",
        "delay exponential(1); hold 1 of machine[i]; when asked(0) > 0; hold 1 of crew; priority mod(i, 3)",
        "servers 1; when asked(0) > 0; take job from orders",
        "servers 1; take job from inbox[i]; when asked(0) > 0; hold 1 of crew",
    ] {
        assert_in_step(&format!(
            "place crew = size / 2
            place inbox[1..size]: Job = 8 of Job
            transition t[i in 1..size] {{ {body}; delay exponential(0.7) }}"
        ));
    }
}

#[test]
fn a_missing_key_is_compared_with_none() {
    assert_in_step(
        "entity Item { key = if chance(50%) then mean(never) else uniform_int(1, size) }
        place left: Item
        place right: Item
        every 1 / size { put Item into left; put Item into right; if now < 0 { observe never = 0 } }
        transition t { take a from left; take b from right where asked(a.id + b.id) > 0 and b.key == a.key }",
    );
}

#[test]
fn preemption_asks_few_of_many_holders_and_of_those_who_were_preempted() {
    assert_in_step(
        "place crew = size
        transition steady { take job from orders; hold 1 of crew preempt if asked(0) > 0; delay exponential(2) }
        transition rush { priority 1; take 1 of stock; hold 1 of crew preempt; delay exponential(0.5) }",
    );
    for claim in ["hold 1 of", "hold floor(job.amount) of", "delay 0; hold floor(job.amount) of"] {
        assert_in_step(&format!(
            "place crew = size / 2
            transition t {{
              servers all; take job from orders; {claim} crew preempt if asked(0) > 0; priority job.due; delay 1.5
            }}"
        ));
    }
    assert_in_step(
        "entity Person { team = uniform_int(1, 2) }
        place staff: Person = size of Person
        transition work { take job from orders; hold 1 of staff; delay 4 }
        state leaving = false
        transition leave { priority 2; take x from staff where x.team == 1; when leaving }
        at 3 { leaving = true }
        transition recall {
          priority 1
          when leaving
          while true {
            hold x from staff where asked(x.id) > 0 and x.team == 1 preempt within 0 else { leaving = false; exit }
            delay 0
          }
        }",
    );
}
