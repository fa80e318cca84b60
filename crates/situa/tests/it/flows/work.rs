//! How much work networks take, in counts that are the same on any machine.

use situa_check::{Files, Settings};
use situa_engine::{Outcome, Run, Setup};
use std::path::Path;
use std::sync::Arc;

struct Text<'a>(&'a str);

impl Files for Text<'_> {
    fn read(&self, _: &Path) -> std::io::Result<Arc<[u8]>> {
        Ok(self.0.as_bytes().into())
    }
}

fn outcome(text: &str) -> Outcome {
    let checked = situa_check::check("model.situa", &Text(text), &Settings::default());
    let model = Arc::new(checked.model.unwrap_or_else(|| panic!("{text}\n{:?}", checked.diagnostics)));
    let simulator = situa_lower::lower(model.clone(), &Default::default()).unwrap().compiled().unwrap();
    let until = model.experiment.until.map(|time| model.clock.ticks(time));
    let mut run = Run::new(Arc::new(simulator), Arc::new(Setup { seed: 1, until, ..Setup::default() }));
    let mut outcome = Outcome::default();
    run.start(1).unwrap();
    run.finish(&mut outcome).unwrap();
    outcome
}

/// The stores that are reviewed, and those that get a span, for each of 200 events that `action` is done in.
fn effort_of_an_event(network: &str, action: &str) -> [f64; 2] {
    let [calm, busy] = ["", action].map(|action| {
        let text = format!("{network}\nstate duty = 1\nevery 0.01 {{ {action} }}\nexperiment {{ until 2 }}");
        outcome(&text).networks
    });
    [busy.reviews as f64 - calm.reviews as f64, busy.spans as f64 - calm.spans as f64].map(|more| more / 200.0)
}

/// A tree in which each pond feeds two others. The duty is that of the flow from pond 300 into pond 600, a leaf.
const TREE: &str = "material Water { salt = 0 up to 100 }
    place pond[i in 1..1000] = 50 of Water { salt = mod(i, 7) }
    flow spring { into pond[1] { salt = 9 }; at 2 }
    flow down[i in 2..1000] { from pond[floor(i / 2)]; into pond[i]; at 1 }
    flow pump { from pond[300]; into pond[600]; at duty }";

#[test]
fn an_event_costs_nothing_upstream_or_in_other_branches() {
    let drying = "flow drying[i in 1..1000] { from pond[i]; leaves salt; at 0.01 * pond[i] }";
    for network in [TREE, &format!("{TREE}\n{drying}")] {
        // It reaches ponds 300, 600 and 601.
        let [reviews, spans] = effort_of_an_event(network, "duty = 3 - duty");
        assert!((2.9..=3.1).contains(&reviews) && spans <= 4.0, "{reviews} reviews and {spans} spans");
        let [reviews, spans] = effort_of_an_event(network, "put 1 of Water { salt = 20 } into pond[777]");
        assert!((0.9..=2.1).contains(&reviews) && spans <= 3.0, "{reviews} reviews and {spans} spans");
    }
}

#[test]
fn an_event_goes_no_further_than_anything_flows() {
    let chain = "material Water { salt = 0 }
        place pond[i in 1..1000] = 50 of Water { salt = mod(i, 7) } capacity 100
        flow spring { into pond[1] { salt = 9 }; at duty }
        flow overflow[i in 2..1000] { from pond[i - 1].spill; into pond[i] }";
    let [reviews, spans] = effort_of_an_event(chain, "duty = 3 - duty");
    assert!((0.9..=1.1).contains(&reviews) && spans <= 2.0, "{reviews} reviews and {spans} spans");
}

#[test]
fn a_store_that_many_feed_takes_few_more_steps_than_they_do() {
    let outcome = outcome(
        "material Water { salt = 0 }
        place pond[i in 1..300] = 5 + i / 30 of Water { salt = 10 }
        place river = 1000 of Water
        flow rain[i in 1..300] { into pond[i]; at 1 }
        flow creek[i in 1..300] { from pond[i]; into river; at 1 }
        experiment { until 20 }",
    );
    let of_a_pond = outcome.networks.spans / 301;
    assert!(of_a_pond < 60, "{of_a_pond} spans for each store");
}

/// Explicit steps alone would take some 10,000 for the first pond, and 100 million for the second.
#[test]
fn a_flushed_pond_takes_few_steps() {
    for (opening, rise, most) in [(0.0, 1e-3, 400), (1e-8, 0.0, 3000)] {
        let outcome = outcome(&format!(
            "material Water {{ salt = 0 }}
            place dam = 1000 of Water {{ salt = 5 }}
            place pond = {opening} of Water
            flow rain {{ into dam; at 1 }}
            flow feed {{ from dam; into pond; at 1 + {rise} }}
            flow onward {{ from pond; at 1 }}
            experiment {{ until 3 }}"
        ));
        assert!(outcome.solver.steps < most, "{:?}", outcome.solver);
    }
}

#[test]
fn a_store_with_no_flows_is_never_reviewed_again() {
    let pile = "material Ore { grade = 0 }\nplace pile = 0 of Ore capacity 1000\nmeasure mean = average(pile.grade)";
    assert_eq!(effort_of_an_event(pile, "put 2 of Ore { grade = now } into pile; pile.grade = 1"), [0.0; 2]);
}
