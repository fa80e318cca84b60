//! Linear systems against the matrix exponential.

use super::{Random, assert_close, measures};

type Matrix = Vec<Vec<f64>>;

fn matrix(size: usize, mut entry: impl FnMut(usize, usize) -> f64) -> Matrix {
    (0..size).map(|row| (0..size).map(|column| entry(row, column)).collect()).collect()
}

fn product(left: &Matrix, right: &Matrix) -> Matrix {
    matrix(left.len(), |row, column| left[row].iter().zip(right).map(|(entry, line)| entry * line[column]).sum())
}

/// By scaling and squaring. The diagonal is shifted first, so that nothing cancels if no other entry is negative.
fn exponential(rates: &Matrix) -> Matrix {
    let size = rates.len();
    let norm = rates.iter().flatten().map(|entry| entry.abs()).sum::<f64>().max(1.0);
    let squarings = norm.log2().ceil() as i32;
    let (step, identity) = (0.5_f64.powi(squarings), matrix(size, |row, column| f64::from(row == column)));
    let shifted = matrix(size, |row, column| rates[row][column] * step + identity[row][column]);
    let series = (1..40).rev().fold(identity.clone(), |inner, term| {
        let inner = product(&shifted, &inner);
        matrix(size, |row, column| identity[row][column] + inner[row][column] / f64::from(term))
    });
    let one_step = matrix(size, |row, column| series[row][column] / std::f64::consts::E);
    (0..squarings).fold(one_step, |power, _| product(&power, &power))
}

/// The model's text, its states after a time of 1, and what they are on paper.
fn solve(rates: &Matrix, start: &[f64]) -> (String, Vec<f64>, Vec<f64>) {
    let mut text = String::from("experiment { until 1 }\n");
    for (at, (row, start)) in rates.iter().zip(start).enumerate() {
        let terms = row.iter().enumerate().filter(|(_, entry)| **entry != 0.0);
        let terms: Vec<_> = terms.map(|(column, entry)| format!("{entry:e} * x{column}")).collect();
        text += &format!("state x{at} = {start:e}\nrate x{at} = {}\nmeasure m{at} = x{at}\n", terms.join(" + "));
    }
    let exact = exponential(rates).iter().map(|row| row.iter().zip(start).map(|(a, b)| a * b).sum()).collect();
    let found = measures(&text, start.len());
    (text, found, exact)
}

#[test]
fn compartments_of_any_size_and_stiffness_keep_their_own_digits() {
    for seed in 0..40 {
        let mut random = Random::new(seed);
        let size = 2 + random.below(6);
        let mut rates = matrix(size, |_, _| if random.below(3) == 0 { random.magnitude(-3.0, 4.0) } else { 0.0 });
        let mut start: Vec<_> = (0..size).map(|_| random.magnitude(-12.0, 9.0)).collect();
        let common_loss = random.between(-40.0, 80.0);
        for at in 0..size {
            // A ring keeps every compartment within the range of floats.
            rates[(at + 1) % size][at] += random.magnitude(-2.0, 2.0);
            rates[at][at] = 0.0;
            rates[at][at] = -rates.iter().map(|row| row[at]).sum::<f64>() - common_loss;
            if at > 0 && random.below(2) == 0 {
                start[at] = 0.0;
            }
        }
        let (text, found, exact) = solve(&rates, &start);
        assert_close(&found, &exact, 1e-5, &text);
    }
}

#[test]
fn systems_that_swing_through_zero_agree_with_the_matrix_exponential() {
    for seed in 0..30 {
        let mut random = Random::new(seed);
        let (size, speed, scale) = (2 + random.below(5), random.magnitude(0.0, 1.5), random.magnitude(-15.0, 15.0));
        let rates = matrix(size, |_, _| speed * random.between(-1.0, 1.0));
        let start: Vec<_> = (0..size).map(|_| scale * random.between(-1.0, 1.0)).collect();
        let (text, found, exact) = solve(&rates, &start);
        let largest = exact.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()));
        let agrees = found.iter().zip(&exact).all(|(found, exact)| (found - exact).abs() < 1e-6 * largest);
        assert!(agrees, "{text}\n{found:?}\n{exact:?}");
    }
}

#[test]
fn a_matrix_that_events_change_is_found_anew() {
    for seed in 0..30 {
        let mut random = Random::new(seed);
        let (size, fastest) = (1 + random.below(9), random.between(0.0, 5.0));
        let phases = [(); 3].map(|()| {
            let mut rates = matrix(size, |_, _| random.magnitude(-2.0, fastest));
            for at in 0..size {
                rates[at][at] = 0.0;
                rates[at][at] = -rates.iter().map(|row| row[at]).sum::<f64>() - random.between(0.0, 5.0);
            }
            rates
        });
        // The second phase comes with an action, and the third with a switch in the rate.
        let mut text = String::from("experiment { until 3 }\nstate later = false\nat 1 { later = true }\n");
        for at in 0..size {
            let [first, second, third] = phases.each_ref().map(|rates| {
                let terms = rates[at].iter().enumerate().map(|(column, entry)| format!("{entry:e} * x{column}"));
                terms.collect::<Vec<_>>().join(" + ")
            });
            let rate = format!("if now >= 2 then {third} else if later then {second} else {first}");
            text += &format!("state x{at} = 1\nrate x{at} = {rate}\nmeasure m{at} = x{at}\n");
        }
        let [first, second, third] = phases.each_ref().map(exponential);
        let exact: Vec<f64> = product(&third, &product(&second, &first)).iter().map(|row| row.iter().sum()).collect();
        assert_close(&measures(&text, size), &exact, 1e-6, &text);
    }
}
