//! Folds that are kept up: against the loops of the naive mode, against whole numbers, and by the work that they take.

use crate::harness::{Way, check, finish, prepare};
use crate::oracles::story;
use crate::random_models::{Author, seeds};
use situa_engine::Outcome;
use situa_numerics::random::Stream;

/// Large arrays and places, which change in every way, beside those of an [`Author`].
const LARGE: &str = "
entity Lot { mass = lognormal(1, 3); sort = uniform_int(1, 4); tags: place Job }
place yard: Lot = 40 of Lot
place bay[1..3]: Lot = 34 of Lot
place rack[1..40]: Lot
place bin[i in 1..40] = i / 7
place clerks[1..40] = 1
state z[i in 1..300] = 1 / i
state grid[i in 1..7, k in 1..9] = i - k / 3
state limit = 1
object site[s in 1..3] { state v[i in 1..40] = s / i; state floor_ = 0.1; let total = sum(v[i] for i in 1..40 where v[i] > floor_) }
let twice[i in 1..300] = 2 * z[i]
let nothing = mean(lot.mass for lot in yard where false)
fn gap(i, k) = if i > 20 then twice[i] - z[i - k] else bin[i]
fn worth(lot: Lot) = lot.mass * lot.sort
fn of_sort(s) = sum(lot.mass for lot in yard where lot.sort == s)
process drift[i in 1..40] every 2 { d = prev(d) / 3 + z[i] init i }
every 0.3 { put Lot into yard; put Lot into bay[uniform_int(1, 3)]; put Lot into rack[uniform_int(1, 40)] }
every 0.2 { z[uniform_int(1, 300)] = normal(0, 100); grid[uniform_int(1, 7), uniform_int(1, 9)] += 0.1 }
every 0.7 { site[uniform_int(1, 3)].v[uniform_int(1, 40)] = uniform(0, 1); put 0.3 into bin[uniform_int(1, 40)] }
every 0.9 { for lot in yard { if chance(5%) { lot.mass = lot.mass / 3; lot.sort = uniform_int(0, 4); put Job into lot.tags } } }
object gauge[i in 1..40] { every exponential(4) { observe reading = uniform(0, 1) } }
every 5 { limit = uniform(0, 2); site[2].floor_ = uniform(0, 0.5) }
at 9 { z[17] = nothing; for lot in yard { if lot.sort == 2 and chance(30%) { lot.mass = nothing } } }
at 13 { z[17] = 1e20; for lot in yard { if not (lot.mass > 0) { lot.mass = 1e20 } } }
at 16 { z[17] = 0; for lot in yard { if lot.mass > 1e19 { lot.mass = 0 } } }
transition ship { servers 1; take lot from yard at random; delay 0.45 }
transition inspect { servers 2; hold lot from yard at random; lot.sort = uniform_int(1, 4); delay 0.6 }
transition move { servers 1; take lot from bay[1] or bay[2]; delay 0.8; put lot into bay[3] }
transition help[i in 1..40] { servers 2; hold 1 of clerks[i]; take 0.2 of bin[i]; delay exponential(6) }
transition visit { servers 30; delay exponential(3); hold 1 of clerks[1 + mod(count(yard), 40)]; delay 2 }
";

/// Loops, with terms and filters for them.
const LOOPS: [(&str, &[&str], &[&str]); 7] = [
    (
        "lot in yard",
        &["lot.mass", "worth(lot)", "lot.mass * limit", "count(lot.tags)", "lot.born", "lot.mass * z[1 + lot.sort]"],
        &["lot.sort == n", "lot.mass > limit", "lot.sort == x and lot.mass < 9", "lot.sort > n", "lot.entered > 3"],
    ),
    (
        "lot in yard",
        &[
            "1 / lot.sort",
            "now - lot.born",
            "lot.entered - now",
            "now - lot.mass",
            "lot.mass * tariff",
            "sum(j.size for j in lot.tags)",
            "lot.mass / of_sort(1)",
        ],
        &["lot.sort == n", "lot.sort > 0", "lot.sort != 0 and 4 / lot.sort == n"],
    ),
    ("j in a", &["j.size / 3", "j.work", "j.grade[j.kind]"], &["j.kind == small", "j.work == x", "j.size >= n"]),
    ("j in tools", &["j.size / 7", "j.size + x"], &["j.size == n", "open"]),
    ("i in 1..3, lot in bay[i]", &["lot.mass", "lot.mass / i"], &["lot.sort == i", "lot.sort < 3"]),
    (
        "i in 1..40",
        &[
            "bin[i]",
            "count(rack[i]) / 3",
            "help[i].done + help[i].running / 3",
            "clerks[i].waiting + clerks[i].busy / 3",
            "drift[i].d",
            "count(gauge[i].reading) + sum(gauge[i].reading) * tariff",
            "site[n].v[i]",
            "sum(lot.mass for lot in rack[i])",
        ],
        &["clerks[i] > 0", "bin[i] > limit", "i > n", "z[i + 1] > z[i]"],
    ),
    (
        "i in 1..300",
        &["z[i]", "twice[i] * limit", "z[301 - i] / n", "gap(i, 1 + mod(i, 5))", "gap(i, n)"],
        &["z[i] > 0", "mod(i, 3) == n", "z[i] < limit"],
    ),
];

fn random_fold(stream: &mut Stream) -> String {
    let mut one_of = |count: usize| stream.below(count as u64) as usize;
    let (loops, terms, filters) = LOOPS[one_of(LOOPS.len())];
    let (term, filter) = (terms[one_of(terms.len())], filters[one_of(filters.len())]);
    let tail = if one_of(3) == 0 { format!("for {loops}") } else { format!("for {loops} where {filter}") };
    match one_of(12) {
        0..3 => format!("sum({term} {tail})"),
        3 => format!("mean({term} {tail})"),
        4 => format!("min({term} {tail})"),
        5 => format!("max({term} {tail})"),
        6 => format!("count({term} > 1 {tail})"),
        7 => format!("(if any({term} > 30 {tail}) then 1 else 0)"),
        8 => format!("(if all({term} < 30 {tail}) then 1 else 0)"),
        9 if loops.contains(',') => "sum(grid[i, k] for i in 1..7, k in 1..9) + site[n].total".into(),
        9 => format!("of_sort(n) + max({term} {tail})"),
        _ if loops.contains(',') => format!("sum({term} {tail})"),
        _ if loops.starts_with('i') => format!("argmin({term} for {loops})"),
        _ => format!("id_of_{}(argmax({term} for {loops}))", if loops.starts_with('j') { "job" } else { "lot" }),
    }
}

fn random_model(seed: u64) -> String {
    let stream = &mut Stream::new(seed, 1, 0);
    let mut members = String::from("fn id_of_job(j: Job) = j.id\nfn id_of_lot(lot: Lot) = lot.id\n");
    for number in 0..6 {
        let (fold, name) = (random_fold(stream), format!("f{number}"));
        members += &match stream.below(5) {
            0 => format!("every 0.25 {{ let n = uniform_int(1, 3); observe {name} = {fold} }}\n"),
            1 => format!("every 0.25 {{ let n = 1 + x; observe {name} = {fold} }}\n"),
            2 => format!("let {name}[n in 1..3] = {fold}\nevery[n in 1..3] 0.3 {{ observe {name}s = {name}[n] }}\n"),
            3 => format!(
                "fn {name}(n) = {fold}\nperiod {name}s every 0.5 {{ value = {name}(2) }}\nevery 1 {{ observe {name}t = {name}(2) }}\n"
            ),
            _ => format!(
                "fn {name}(n) = {fold}\nmeasure {name}s = average({name}(1))\nwhen {name}(1) > 3 + x {{ total += 1 }}\n"
            ),
        };
    }
    let others = Author::model(seed).replace("Job = 3 of", "Job = 60 of").replace("Job = 2 of", "Job = 36 of");
    format!("{LARGE}{members}{others}").replace("knowing ", "knowing Lot.mass, Lot.sort, z, grid, site, limit, ")
}

#[test]
fn the_oracles_agree_on_folds_that_are_kept_up() {
    let mut finished = 0;
    for seed in seeds(0..6) {
        let text = random_model(seed);
        let model = check(&text);
        let (trace, outcome) = story(&model, Way::Naive, true);
        let (other_trace, other_outcome) = story(&model, Way::Native, true);
        let differing = trace.iter().zip(&other_trace).find(|(one, other)| one != other);
        assert_eq!(differing, None, "seed {seed}:\n{text}");
        assert_eq!(outcome, other_outcome, "seed {seed}:\n{text}");
        let way = [Way::Interpreted, Way::Checked][seed as usize / 2 % 2];
        assert_eq!(outcome, story(&model, way, false).1, "seed {seed}, {way:?}:\n{text}");
        finished += usize::from(outcome.starts_with("Outcome"));
    }
    assert!(finished * 2 >= seeds(0..6).count(), "only {finished} models ran to their end");
}

/// Masses are multiples of 2^-40 below 2^13, so their sum needs more digits than a float has. Their high and low digits
/// add up with no rounding.
#[test]
fn a_sum_over_a_place_is_rounded_once() {
    let model = check(
        "entity Lot { high = uniform_int(-8000, 8000); low = uniform_int(0, 1e9) * 1021 / 2^40; mass = high + low }
        place yard: Lot = 200 of Lot
        state wrong = 0
        every 1 { put Lot into yard }
        transition ship { servers 1; take lot from yard at random; delay 1 }
        every 1 {
          let high = 0; let low = 0
          for lot in yard { high += lot.high; low += lot.low }
          if sum(lot.mass for lot in yard) != high + low { wrong += 1 }
          if sum(lot.mass for lot in yard where lot.high > now - 1e6) != high + low { wrong += 0.001 }
        }
        measure wrong_when_kept = floor(wrong)
        measure wrong_in_a_plain_loop = wrong - floor(wrong)
        experiment { until 900 }",
    );
    for way in [Way::Native, Way::Naive] {
        let (mut run, mut outcome) = (prepare(&model, way, false), Outcome::default());
        run.start(1).and_then(|()| run.finish(&mut outcome)).unwrap();
        assert!(outcome.measures[0] == 0.0 && outcome.measures[1] > 0.1, "{way:?}: {:?}", outcome.measures);
    }
}

#[test]
fn ten_times_the_size_takes_under_twenty_times_the_work() {
    const YARD: &str = "entity Lot { mass = uniform(0, 1); sort = uniform_int(1, size) }
        place yard: Lot = size of Lot
        every 10 / size { put Lot into yard }
        transition ship { servers 1; take lot from yard; delay 20 / size }";
    const CELLS: &str = "object cell[i in 1..size] {
          state x = 0; place queue = 0; place crew = 1
          every exponential(10) { x += 1; put 1 into queue }
          transition work { take 1 of queue; hold 1 of crew; delay 1 }
        }";
    let folds = [
        (YARD, "measure m = average(sum(lot.mass for lot in yard where lot.mass > 0.5))"),
        (YARD, "when min(lot.mass for lot in yard) > 2 or any(lot.mass > 2 for lot in yard) { halt }"),
        (YARD, "every 10 / size { let s = uniform_int(1, size); observe n = count(lot.sort == s for lot in yard) }"),
        (YARD, "every 10 / size { let best = argmax(lot.mass for lot in yard); best.mass = best.mass / 2 }"),
        (YARD, "period p every 10 / size { m = mean(lot.mass for lot in yard where lot.mass > 0.1) }"),
        (YARD, "every 10 / size { observe age = mean(now - lot.born for lot in yard) }"),
        (YARD, "measure m = average(max(now - lot.entered for lot in yard))"),
        (CELLS, "measure m = peak(max(cell[i].x + cell[i].queue for i in 1..size))"),
        (CELLS, "measure m = average(sum(cell[i].work.done + cell[i].crew.waiting for i in 1..size))"),
        (CELLS, "let busy[i in 1..size] = cell[i].crew.busy > 0\nwhen all(busy[i] for i in 1..size) { halt }"),
        (CELLS, "fn load(k) = cell[k].x + cell[k].queue\nmeasure m = average(mean(load(i) for i in 1..size))"),
        (CELLS, "param w[i in 1..size] = i\nstate share[i in 1..size] = w[i] / sum(w[k] for k in 1..size)"),
    ];
    for (things, fold) in folds {
        let [small, large] = [100, 1000].map(|size| {
            let model = check(&format!("param size = {size}\n{things}\n{fold}\nexperiment {{ until 10 }}"));
            let mut run = prepare(&model, Way::Checked, false);
            run.start(1).unwrap();
            assert!(finish(&mut run).starts_with("Outcome"), "{fold}");
            run.accesses()
        });
        assert!(small > 1000 && large < 20 * small, "{fold}: {small}, then {large}");
    }
}
