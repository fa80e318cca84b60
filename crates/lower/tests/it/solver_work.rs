//! How much work the solvers do. A wrong Jacobian gives the right answer too, but only in many more steps.

use crate::harness::{Way, check, prepare};
use situa_engine::Outcome;

fn outcome(text: &str, way: Way) -> Outcome {
    let (mut run, mut outcome) = (prepare(&check(text), way, false), Outcome::default());
    run.start(1).and_then(|()| run.finish(&mut outcome)).unwrap_or_else(|failure| panic!("{text}\n{failure:?}"));
    outcome
}

/// Cells that are pulled hard toward one value u, and lose u² each. With 0.5 at the start, u ends at 1/12.
fn cells(size: u32, pull: &str) -> String {
    format!(
        "param size = {size}
        curve bent = [0: 0, 1: 2, 2: 3, 3: 3.5] approx spline 3
        state cell[i in 1..size] = 0.5 + 1e-4 * (i - 0.5 - size / 2) / size
        let common = mean(cell[j] for j in 1..size)
        let so_far[i in 1..size] = cell[i] + (if i == 1 then 0 else so_far[i - 1])
        rate cell[i in 1..size] = 1e6 * ({pull}) - cell[i]^2
        measure answer = cell[1]
        experiment {{ until 10 }}"
    )
}

#[test]
fn a_value_of_all_states_costs_no_more_steps_or_evaluations_for_more_of_them() {
    let through = |function: &str| {
        format!("mean({} for j in 1..size) - {}", function.replace('x', "cell[j]"), function.replace('x', "cell[i]"))
    };
    let functions =
        ["x", "sqrt(x)", "ln(x)", "x^1.5", "2^x", "x / (1 + x)", "-1 / (1 + x)", "bent(x + 0 * now)", "atan2(x, 1)"];
    let shared = ["common - cell[i]", "max(common, -1) - cell[i]", "so_far[size] / size - cell[i]"].map(String::from);
    for pull in functions.map(through).iter().chain(&shared) {
        // A fold that compares is worked out for each reader.
        for size in [50, if pull.contains("bent") { 60 } else { 300 }] {
            let Outcome { measures, solver, .. } = outcome(&cells(size, pull), Way::Native);
            assert!((12.0 * measures[0] - 1.0).abs() < 1e-6, "{pull} {size}: {measures:?}");
            assert!(solver.steps < 250 && solver.evaluations < 2500, "{pull} {size}: {solver:?}");
        }
    }
}

#[test]
fn a_shared_mean_is_the_same_on_every_engine() {
    let text = cells(70, "mean(cell[j] for j in 1..size) + common - 2 * cell[i]");
    let [native, others @ ..] = [Way::Native, Way::Checked, Way::Naive].map(|way| format!("{:?}", outcome(&text, way)));
    assert!(others.iter().all(|other| *other == native));
}

#[test]
fn the_front_of_a_wave_costs_few_more_steps_on_a_finer_rod() {
    let steps = [100, 1000].map(|size| {
        let text = format!(
            "state heat[i in 0..{size}] = if i == 0 then 1 else 0
            rate heat[i in 1..{size} - 1] = {size}^2 * (heat[i - 1] - 2 * heat[i] + heat[i + 1])
            measure answer = heat[{size} / 2]
            experiment {{ until 1 }}"
        );
        outcome(&text, Way::Native).solver.steps
    });
    assert!(steps[0] < 2000 && steps[1] < 2 * steps[0], "{steps:?}");
}

#[test]
fn linear_rates_take_one_step_from_switch_to_switch() {
    let Outcome { events, solver, .. } = outcome(
        "state temp = 18
        state on = true
        rate temp = (if on then 3 else 0) - 0.1 * (temp - 10)
        when temp >= 22 { on = false }
        when temp <= 18 { on = true }
        measure warmth = average(temp)
        experiment { until 3000 }",
        Way::Native,
    );
    assert!(solver.steps < events + 30 && solver.evaluations < 4 * events, "{events} {solver:?}");
}
