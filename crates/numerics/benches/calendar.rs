//! Millions of holds a second: a hold pops the earliest event and sets it again after a random delay.
//!
//! Run with `cargo bench -p situa-numerics --bench calendar`. Each figure is the best of several short rounds.

use std::hint::black_box;
use std::time::Instant;

use situa_numerics::calendar::{Calendar, front};
use situa_numerics::random::{Stream, standard_exponential, unit_uniform};

const HOLDS: usize = 300_000;
const ROUNDS: usize = 8;

type Delay = fn(&mut Stream) -> u64;

const DELAYS: [(&str, Delay); 4] = [
    ("exponential", |stream| (1e9 * standard_exponential(stream)) as u64),
    ("ties", |stream| 1_000_000_000 * (1 + stream.below(3))),
    ("12 decades", |stream| libm::pow(10.0, 12.0 * unit_uniform(stream)) as u64),
    ("two scales", |stream| (standard_exponential(stream) * if stream.below(10) == 0 { 1e12 } else { 1e4 }) as u64),
];

/// Holds a second, and bytes for each entry.
fn measure(size: usize, delay: Delay) -> (f64, f64) {
    let mut stream = Stream::new(1, 1, 1);
    let (mut calendar, front) = (Calendar::default(), &mut [0; front::WORDS]);
    calendar.clear(front);
    for event in 0..size {
        calendar.push(front, delay(&mut stream), event as u64);
    }
    let mut best = 0.0_f64;
    for _ in 0..ROUNDS {
        let delays: Vec<u64> = (0..HOLDS.max(size)).map(|_| delay(&mut stream)).collect();
        let start = Instant::now();
        for delay in &delays {
            let now = calendar.next_time(front);
            let event = calendar.pop(front, drop);
            black_box(calendar.next_time(front));
            calendar.push(front, now + delay, event);
        }
        best = best.max(delays.len() as f64 / start.elapsed().as_secs_f64());
    }
    (best, calendar.bytes() as f64 / size as f64)
}

fn main() {
    println!("{:>9}{}{:>13}", "pending", DELAYS.map(|(name, _)| format!("{name:>13}")).concat(), "bytes each");
    for size in [2, 10, 35, 200, 300, 1000, 10_000, 100_000, 1_000_000] {
        let results = DELAYS.map(|(_, delay)| measure(size, delay));
        let speeds = results.map(|(holds, _)| format!("{:>13.0}", holds / 1e6)).concat();
        println!("{size:>9}{speeds}{:>13.0}", results[0].1);
    }
}
