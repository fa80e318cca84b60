//! `shop.situa`: jobs that each visit some machines at random.

use crate::{Calendar, Stream, exponential};
use rand::{Rng, SeedableRng};
use std::collections::VecDeque;

const MACHINES: usize = 1000;
const VISITS: u8 = 5;
const GAP: f64 = 1.0 / 160.0;
/// The event of an arrival. Any other is the end of work at the machine of that number.
const ARRIVAL: usize = MACHINES;

#[derive(Clone, Copy)]
struct Job {
    born: f64,
    visits: u8,
}

#[derive(Clone, Default)]
struct Machine {
    in_hand: Option<Job>,
    waiting: VecDeque<Job>,
}

/// Mean stay of a job.
pub fn shop(end: f64) -> f64 {
    let stream = &mut Stream::seed_from_u64(1);
    let (mut calendar, mut machines) = (Calendar::default(), vec![Machine::default(); MACHINES]);
    let (mut stays, mut left) = (0.0, 0_u32);
    calendar.push(exponential(stream, GAP), ARRIVAL, 0.0);
    while let Some((now, event, _)) = calendar.pop_until(end) {
        let mut job = Job { born: now, visits: 0 };
        if event == ARRIVAL {
            calendar.push(now + exponential(stream, GAP), ARRIVAL, 0.0);
        } else {
            let Machine { in_hand, waiting } = &mut machines[event];
            job = std::mem::replace(in_hand, waiting.pop_front()).expect("it was at work");
            job.visits += 1;
            if in_hand.is_some() {
                calendar.push(now + exponential(stream, 1.0), event, 0.0);
            }
        }
        if job.visits == VISITS {
            stays += now - job.born;
            left += 1;
            continue;
        }
        let number = stream.random_range(0..MACHINES);
        match &mut machines[number] {
            Machine { in_hand: Some(_), waiting } => waiting.push_back(job),
            Machine { in_hand, .. } => {
                *in_hand = Some(job);
                calendar.push(now + exponential(stream, 1.0), number, 0.0);
            }
        }
    }
    stays / f64::from(left)
}
