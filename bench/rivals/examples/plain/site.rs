//! `site.situa`: a mine's water and load balance, in steps of an hour. Amounts are in ML, qualities in mg/L, and times
//! in days. Within a step the flows take their turns by priority.

use crate::Stream;
use rand::{Rng, SeedableRng};
use rand_distr::Gamma;
use std::f64::consts::TAU;

type Qualities = [f64; 4];

const HOUR: f64 = 1.0 / 24.0;
/// A millimetre on a hectare.
const MM_HA: f64 = 0.01;

const SOLUBILITY: Qualities = [20_000.0, 200_000.0, 1500.0, 50.0];
const LEACHED: Qualities = [900.0, 150.0, 200.0, 2.0];
const GROUND: Qualities = [1200.0, 800.0, 300.0, 0.5];
const ADDED: Qualities = [400.0, 60.0, 120.0, 1.0];

const PIT: usize = 0;
const STOCKPILE: usize = 1;
const NORTH: usize = 2;
const SOUTH: usize = 3;
const TAILINGS: usize = 4;
const PLANT: usize = 5;
const MAIN: usize = 6;
const RAW: usize = 7;

struct Pond {
    capacity: f64,
    surface: f64,
    catchment: f64,
    runoff: Qualities,
    water: f64,
    /// With what has settled.
    loads: Qualities,
}

struct Pump {
    source: usize,
    target: usize,
    duty: f64,
    /// As shares of the source's capacity.
    start: f64,
    stop: f64,
    is_running: bool,
}

/// Water on its way.
#[derive(Clone, Copy, Default)]
struct Parcel {
    water: f64,
    loads: Qualities,
}

/// Depths in mm.
struct Weather {
    is_wet: bool,
    rain: f64,
    pan: f64,
    soil: f64,
    runoff: f64,
}

impl Parcel {
    fn of(water: f64, qualities: Qualities) -> Parcel {
        Parcel { water, loads: qualities.map(|quality| water * quality) }
    }

    fn join(self, other: Parcel) -> Parcel {
        Parcel { water: self.water + other.water, loads: std::array::from_fn(|at| self.loads[at] + other.loads[at]) }
    }
}

impl Pond {
    fn new(capacity: f64, surface: f64, catchment: f64, disturbed: f64) -> Pond {
        let runoff = LEACHED.map(|quality| disturbed * quality);
        Pond { capacity, surface, catchment, runoff, water: 0.5 * capacity, loads: [0.0; 4] }
    }

    fn area(&self) -> f64 {
        let wetted = match self.water / self.capacity {
            share if share < 0.1 => 0.2 + share * (0.25 / 0.1),
            share if share < 0.4 => 0.45 + (share - 0.1),
            share => 0.75 + (share.min(1.0) - 0.4) * (0.25 / 0.6),
        };
        self.surface * wetted
    }

    fn receive(&mut self, parcel: Parcel) {
        Parcel { water: self.water, loads: self.loads } = parcel.join(Parcel { water: self.water, loads: self.loads });
    }

    fn give(&mut self, wanted: f64, down_to: f64) -> Parcel {
        let water = wanted.min(self.water - down_to);
        if water <= 0.0 {
            return Parcel::default();
        }
        let share = water / self.water;
        let loads: Qualities = std::array::from_fn(|at| (share * self.loads[at]).min(water * SOLUBILITY[at]));
        self.water -= water;
        self.loads = std::array::from_fn(|at| self.loads[at] - loads[at]);
        Parcel { water, loads }
    }

    fn spill(&mut self) -> Parcel {
        self.give(f64::INFINITY, self.capacity)
    }
}

impl Weather {
    fn next_day(&mut self, day: u32, stream: &mut Stream, storms: &Gamma<f64>) {
        let season = (TAU * f64::from(day) / 365.25).cos();
        self.is_wet = stream.random_bool(if self.is_wet { 0.55 } else { 0.15 + 0.1 * season });
        self.rain = if self.is_wet { stream.sample(storms) } else { 0.0 };
        self.pan = (5.0 + 2.0 * season) * if self.is_wet { 0.6 } else { 1.0 };
        let soaked = (self.soil + self.rain - 0.5 * self.pan).max(0.0);
        self.soil = soaked.min(30.0);
        self.runoff = 0.6 * self.runoff + 0.4 * (soaked - self.soil);
    }
}

/// From each source in turn, down to its level.
fn draw(ponds: &mut [Pond; 8], wanted: f64, sources: [(usize, f64); 3]) -> Parcel {
    let mut drawn = Parcel::default();
    for (source, level) in sources {
        drawn = drawn.join(ponds[source].give(wanted - drawn.water, level));
    }
    drawn
}

/// The mean of the dissolved solids in what the mill draws.
pub fn site(days: u32) -> f64 {
    let mut ponds = [
        Pond::new(2000.0, 12.0, 150.0, 1.0),
        Pond::new(30.0, 2.0, 30.0, 2.0),
        Pond::new(60.0, 4.0, 90.0, 0.4),
        Pond::new(40.0, 3.0, 60.0, 0.3),
        Pond::new(600.0, 40.0, 120.0, 1.5),
        Pond::new(80.0, 3.0, 5.0, 1.0),
        Pond::new(900.0, 22.0, 60.0, 0.5),
        Pond::new(500.0, 14.0, 500.0, 0.05),
    ];
    let pump = |source, target, duty, start, stop| Pump { source, target, duty, start, stop, is_running: false };
    let mut pumps = [
        pump(STOCKPILE, PLANT, 2.0, 0.6, 0.1),
        pump(TAILINGS, PLANT, 7.0, 0.15, 0.05),
        pump(MAIN, PLANT, 3.0, 0.4, 0.25),
        pump(PIT, MAIN, 8.0, 0.1, 0.02),
        pump(NORTH, MAIN, 3.0, 0.6, 0.3),
    ];
    let stream = &mut Stream::seed_from_u64(1);
    let storms = Gamma::new(0.8, 12.0).expect("both are above 0");
    let mut weather = Weather { is_wet: false, rain: 0.0, pan: 0.0, soil: 15.0, runoff: 0.0 };
    let mut milled = Parcel::default();
    for day in 0..days {
        weather.next_day(day, stream, &storms);
        for _ in 0..24 {
            ponds[PIT].receive(Parcel::of(1.5 * HOUR, GROUND));
            for pond in &mut ponds {
                let of_a_millimetre = pond.area() * MM_HA * HOUR;
                pond.receive(Parcel::of(weather.runoff * pond.catchment * MM_HA * HOUR, pond.runoff));
                pond.water = (pond.water + (weather.rain - weather.pan) * of_a_millimetre).max(0.0);
                pond.give(0.5 * of_a_millimetre, 0.0);
            }
            for pump in &mut pumps {
                let share = ponds[pump.source].water / ponds[pump.source].capacity;
                pump.is_running = share > pump.stop && (pump.is_running || share >= pump.start);
                if pump.is_running {
                    let room = 0.8 * ponds[pump.target].capacity - ponds[pump.target].water;
                    let pumped = ponds[pump.source].give(room.min(pump.duty * HOUR), 0.0);
                    ponds[pump.target].receive(pumped);
                }
            }
            ponds[RAW].give(0.3 * HOUR, 0.0);
            let feed = draw(&mut ponds, 9.0 * HOUR, [(PLANT, 0.0), (MAIN, 50.0), (RAW, 100.0)]);
            milled = milled.join(feed);
            let loads = std::array::from_fn(|at| 0.6 * (feed.loads[at] + feed.water * ADDED[at]));
            ponds[TAILINGS].receive(Parcel { water: 0.6 * feed.water, loads });
            if !weather.is_wet {
                draw(&mut ponds, 1.2 * HOUR, [(SOUTH, 0.0), (NORTH, 0.0), (MAIN, 100.0)]);
            }
            for (upper, lower) in [(STOCKPILE, PLANT), (TAILINGS, MAIN), (PLANT, MAIN), (MAIN, PIT)] {
                let spilled = ponds[upper].spill();
                ponds[lower].receive(spilled);
            }
            for to_the_river in [PIT, NORTH, SOUTH, RAW] {
                ponds[to_the_river].spill();
            }
        }
    }
    milled.loads.iter().sum::<f64>() / milled.water
}
