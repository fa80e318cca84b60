//! Seeded properties of random networks of flows.

mod network;
mod rules;
mod steps;
mod work;

use network::{END, Network};
use serde_json::Value;
use situa::{Model, Outputs, Question};

/// `SEEDS=100..5000` tries others.
fn seeds(count: u64) -> std::ops::Range<u64> {
    let Ok(given) = std::env::var("SEEDS") else { return 0..count };
    let (first, end) = given.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

struct Run {
    text: String,
    json: Value,
}

impl Run {
    fn of(network: &Network, seed: u64) -> Run {
        let text = format!("# seed {seed}\n{}", network.text());
        let results = Model::from_text(&text).threads(1).run().unwrap_or_else(|error| panic!("{text}\n{error}"));
        Run { json: serde_json::from_str(&results.to_json()).unwrap(), text }
    }

    fn at(&self, pointer: &str) -> f64 {
        self.json.pointer(pointer).and_then(Value::as_f64).unwrap_or_else(|| panic!("{}\nno {pointer}", self.text))
    }

    fn expect(&self, pointer: &str, low: f64, high: f64) {
        let found = self.at(pointer);
        assert!(low <= found && found <= high, "{}\n{pointer} is {found}, not {low} to {high}", self.text);
    }

    fn expect_near(&self, pointer: &str, wanted: f64, margin: f64) {
        self.expect(pointer, wanted - margin, wanted + margin);
    }

    /// The sum is taken here, and not trusted to the run's own `error`.
    fn check_balances(&self) {
        for name in self.json["balances"].as_object().unwrap().keys() {
            let terms = ["opening", "in", "made", "out", "spilled", "closing"];
            let [opening, entered, made, left, spilled, closing] =
                terms.map(|it| self.at(&format!("/balances/{name}/{it}")));
            let largest =
                [opening, entered, made, left, spilled, closing].map(f64::abs).into_iter().fold(0.0, f64::max);
            let sum = opening + entered + made - left - spilled - closing;
            assert!(sum.abs() <= 1e-9 * largest, "{}\n`{name}` is out by {sum} in {largest}", self.text);
            self.expect_near(&format!("/balances/{name}/error"), sum.abs(), 1e-12 * largest);
        }
    }

    fn check_ranges(&self, network: &Network) {
        for store in 0..network.stores.len() {
            let [least, most] = network.range_of_amount(store);
            self.expect(&format!("/measures/least{store}/mean"), least * (1.0 - 1e-9), f64::INFINITY);
            self.expect(&format!("/measures/most{store}/mean"), 0.0, most * (1.0 + 1e-9));
            if let Some([least, most]) = network.range_of_salt() {
                self.expect(&format!("/measures/freshest{store}/mean"), least - 1e-6 * most, f64::INFINITY);
                self.expect(&format!("/measures/saltiest{store}/mean"), f64::NEG_INFINITY, most * (1.0 + 1e-6));
            }
        }
        for flow in 0..network.flows.len() {
            self.expect(&format!("/flows/f{flow}/total"), -1e-7, f64::INFINITY);
            self.expect(&format!("/flows/f{flow}/lack"), -1e-7, f64::INFINITY);
        }
    }

    /// What the places say has come and gone is what the flows say.
    fn check_totals(&self, network: &Network) {
        let sum =
            |part: &str| (0..network.stores.len()).map(|it| self.at(&format!("/balances/s{it}/{part}"))).sum::<f64>();
        let (mut entered, mut left) = (0.0, 0.0);
        for (number, flow) in network.flows.iter().enumerate() {
            let total = self.at(&format!("/flows/f{number}/total"));
            let on_its_way =
                if flow.delay.is_some() { self.at(&format!("/measures/content{number}/mean")) } else { 0.0 };
            entered += (total - on_its_way) * flow.targets.iter().map(|target| target.share).sum::<f64>();
            left += if flow.sources.is_empty() { 0.0 } else { total };
        }
        let margin = 1e3 * network.tolerance * END * 10.0;
        let agrees = (sum("in") - entered).abs() <= margin && (sum("out") - left).abs() <= margin;
        assert!(agrees, "{}\nin: {} and {entered}; out: {} and {left}", self.text, sum("in"), sum("out"));
    }
}

#[test]
fn totals_agree_with_a_program_that_takes_tiny_steps() {
    try_tame(seeds(40));
}

#[test]
fn any_network_keeps_its_balance_and_its_levels() {
    try_wild(seeds(80));
}

/// Stores that do nothing make a network large enough to be split into parts, and must change nothing else. Nor must
/// a flow that only seems to move, which has the whole network rationed in every trial.
#[test]
fn parts_that_take_their_own_steps_agree_with_one_solver() {
    for seed in seeds(40) {
        let mut network = Network::local(seed);
        let whole = Run::of(network.stirred(true), seed);
        network.stirred(false).idle_stores = 40;
        let split = Run::of(&network, seed);
        split.check_balances();
        split.check_ranges(&network);
        for (kind, terms) in
            [("flows", ["total", "lack"].as_slice()), ("balances", &["in", "out", "spilled", "closing"])]
        {
            for name in whole.json[kind].as_object().unwrap().keys() {
                for pointer in terms.iter().map(|term| format!("/{kind}/{name}/{term}")) {
                    split.expect_near(&pointer, whole.at(&pointer), 1e-5 * (1.0 + whole.at(&pointer).abs()));
                }
            }
        }
    }
}

#[test]
fn a_trace_tells_of_flows_and_changes_nothing() {
    let model = Model::from_text(
        "material Water { salt = 0 }
        place dam = 4 of Water { salt = 3 }
        place tank = 0 of Water
        state seen = 0
        flow pipe { from dam; into tank; at 2 }
        at 1 { put 1 of Water { salt = 6 } into dam }
        when pipe.lack > 0 { seen = tank.salt }
        experiment { until 4 }",
    );
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("trace.jsonl");
    let mut outputs = Outputs::default();
    outputs.trace = Some(path.clone());
    let traced = model.ask_with(&Question::run(), &outputs).unwrap();
    assert_eq!(traced.to_json(), model.ask(&Question::run()).unwrap().to_json());
    let text = std::fs::read_to_string(path).unwrap();
    let lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let last_set = |member: &str| lines.iter().rfind(|it| it["kind"] == "set" && it["member"] == member).unwrap();
    let is_near = |value: &Value, wanted: f64| (value.as_f64().unwrap() - wanted).abs() < 1e-6;
    let [put, seen] = ["dam", "seen"].map(last_set);
    assert!(is_near(&put["time"], 1.0) && is_near(&put["value"], 3.0) && put["qualities"]["dam.salt"] == 6.0, "{put}");
    // The dam runs dry at 2.5, and then the tank has all the salt.
    assert!(is_near(&seen["time"], 2.5) && is_near(&seen["value"], 18.0 / 5.0), "{seen}");
}

fn try_tame(seeds: impl Iterator<Item = u64>) {
    for seed in seeds {
        let network = Network::tame(seed);
        let run = Run::of(&network, seed);
        let wanted = steps::run(&network);
        run.check_balances();
        run.check_ranges(&network);
        for (flow, &total) in wanted.totals.iter().enumerate() {
            run.expect_near(&format!("/flows/f{flow}/total"), total, 1e-4);
        }
        for (number, store) in wanted.stores.iter().enumerate() {
            run.expect_near(&format!("/balances/s{number}/closing"), store.amount, 1e-4);
            run.expect_near(&format!("/balances/s{number}/spilled"), store.spilled, 1e-4);
            if network.has_salt {
                let margin = 3e-3 * (store.load + store.load_out) + 0.05;
                run.expect_near(&format!("/balances/s{number}.salt/closing"), store.load, margin);
                run.expect_near(&format!("/balances/s{number}.salt/out"), store.load_out, margin);
            }
        }
    }
}

fn try_wild(seeds: impl Iterator<Item = u64>) {
    for seed in seeds {
        let network = Network::wild(seed);
        let run = Run::of(&network, seed);
        run.check_balances();
        run.check_totals(&network);
        if network.tolerance <= 1e-8 {
            run.check_ranges(&network);
        }
    }
}

#[test]
fn a_network_is_read_steered_and_forked() {
    let text = "material Water { salt = 0 }
        state need = 1
        place dam = 4 of Water { salt = 3 }
        place tank = 0 of Water
        flow pipe { from dam; into tank; at need; delay 1 }
        measure lacked = integral(pipe.lack)";
    let number = |simulation: &mut situa::Simulation, path: &str| match simulation.read(path).unwrap() {
        situa::Value::Number(value) => (value * 1e6).round() / 1e6,
        other => panic!("`{path}` is {other:?}"),
    };
    let mut run = Model::from_text(text).start().unwrap();
    run.advance_to(2).unwrap();
    let mut fork = run.fork(None).unwrap();
    fork.set("need", 4).unwrap();
    assert_eq!([number(&mut run, "pipe"), number(&mut fork, "pipe"), number(&mut fork, "tank.salt")], [1.0, 4.0, 3.0]);
    for (simulation, wanted) in [(&mut run, [2.5, 0.0]), (&mut fork, [4.0, 4.0])] {
        simulation.advance_to(3.5).unwrap();
        assert_eq!([number(simulation, "tank"), number(simulation, "lacked")], wanted);
    }
}
