//! Random networks with rings, junctions and stores that run dry, and their text.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{RngCore, SeedableRng};
use std::fmt::Write;

pub const END: f64 = 12.0;
/// Each flow has a want for each period.
pub const PERIOD: f64 = 4.0;
pub const SALT_LIMIT: f64 = 20.0;

const STIRRING: &str = " * min(1, 1 + now)";

pub struct Network {
    pub stores: Vec<Store>,
    pub flows: Vec<Flow>,
    pub has_salt: bool,
    pub tolerance: f64,
    /// How many more stores are joined to it, by flows that want nothing.
    pub idle_stores: usize,
}

pub struct Store {
    pub amount: f64,
    pub salt: f64,
    pub capacity: Option<f64>,
    /// The level of each `down to` and each `up to` at it.
    pub floor: Option<f64>,
    pub ceiling: Option<f64>,
}

#[derive(Default)]
pub struct Flow {
    pub sources: Vec<Source>,
    pub spill_of: Option<usize>,
    pub targets: Vec<Target>,
    /// `None` for all of a spill.
    pub wants: Option<[f64; 3]>,
    pub priority: f64,
    pub leaves_salt: bool,
    pub delay: Option<f64>,
    /// Only in a wild network: a factor of its want, the speed of its belt, and a term of its levels.
    factor: String,
    speed: String,
    swing: &'static str,
}

pub struct Source {
    pub store: usize,
    pub level: Option<f64>,
}

pub struct Target {
    pub store: usize,
    pub share: f64,
    pub level: Option<f64>,
    pub salt: Option<f64>,
}

struct Random(Xoshiro256PlusPlus);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0.next_u32() as usize % bound
    }

    fn chance(&mut self, percent: usize) -> bool {
        self.below(100) < percent
    }

    /// Round numbers make levels and rates meet exactly.
    fn halves(&mut self, most: usize) -> f64 {
        self.below(2 * most + 1) as f64 / 2.0
    }

    fn wants(&mut self) -> Option<[f64; 3]> {
        Some([(); 3].map(|()| if self.chance(20) { 0.0 } else { self.halves(5) }))
    }

    fn store(&mut self) -> Store {
        let capacity = self.chance(50).then(|| if self.chance(30) { 0.0 } else { 2.0 + self.halves(6) });
        let most = capacity.unwrap_or(8.0);
        Store {
            amount: if self.chance(30) { 0.0 } else { self.halves(8).min(most) },
            salt: self.halves(10),
            capacity,
            floor: self.chance(30).then(|| self.halves(3).min(most)),
            ceiling: self.chance(40).then(|| (3.0 + self.halves(4)).min(most)),
        }
    }

    fn target(&mut self, store: usize, level: Option<f64>, from_outside: bool) -> Target {
        let salt = (from_outside || self.chance(10)).then(|| self.halves(10));
        Target { store, share: [1.0, 1.0, 0.5, 0.75][self.below(4)], level, salt }
    }
}

impl Network {
    /// One in which all that counts as given is known beforehand: only drying goes past a floor, only rain and delayed
    /// flows go past a ceiling, and spills run to the last store, which feeds no other.
    pub fn tame(seed: u64) -> Network {
        let random = &mut Random(Xoshiro256PlusPlus::seed_from_u64(seed));
        let count = 2 + random.below(4);
        let mut stores: Vec<_> = (0..count).map(|_| random.store()).collect();
        let mut flows = vec![];
        for _ in 0..count + 1 + random.below(2 * count) {
            let mut flow = Flow { wants: random.wants(), priority: random.below(3) as f64, ..Flow::default() };
            let [first, second] = [(); 2].map(|()| random.below(count));
            let has_second = second != first && stores[second].ceiling.is_none() && random.chance(40);
            let sources = [Some(first), has_second.then_some(second)].into_iter().flatten();
            if random.chance(80) {
                flow.sources.extend(sources.map(|store| Source { store, level: stores[store].floor }));
            }
            flow.delay = random.chance(8).then(|| 0.75 + random.halves(2));
            let target = random.below(count);
            if flow.sources.is_empty() || random.chance(70) {
                let stops = flow.delay.is_none() && (!flow.sources.is_empty() || random.chance(50));
                flow.targets.push(random.target(
                    target,
                    stores[target].ceiling.filter(|_| stops),
                    flow.sources.is_empty(),
                ));
            }
            flows.push(flow);
        }
        for (store, own) in stores.iter().enumerate() {
            if random.chance(40) {
                let targets = vec![random.target(store, None, true)];
                flows.push(Flow { targets, wants: random.wants(), ..Flow::default() });
            }
            if random.chance(30) {
                let (sources, wants) = (vec![Source { store, level: None }], Some([0.5; 3]));
                flows.push(Flow { sources, wants, priority: 3.0, leaves_salt: true, ..Flow::default() });
            }
            if own.capacity.is_some() && random.chance(50) {
                flows.push(Flow {
                    spill_of: Some(store),
                    targets: vec![random.target(count, None, false)],
                    ..Flow::default()
                });
            }
        }
        stores.push(Store { amount: 1.0, salt: 1.0, capacity: None, floor: None, ceiling: None });
        flows.push(Flow {
            sources: vec![Source { store: count, level: None }],
            wants: random.wants(),
            ..Flow::default()
        });
        Network { stores, flows, has_salt: random.chance(70), tolerance: 1e-8, idle_stores: 0 }.with_all_joined()
    }

    /// One in which any flow may stop at a level or go past it, and in which rates, levels and belts move.
    pub fn wild(seed: u64) -> Network {
        let random = &mut Random(Xoshiro256PlusPlus::seed_from_u64(!seed));
        let count = 2 + random.below(6);
        let stores: Vec<_> = (0..count).map(|_| random.store()).collect();
        let moves = random.chance(60);
        let mut flows = vec![];
        for _ in 0..count + 1 + random.below(3 * count) {
            let mut flow = Flow { wants: random.wants(), priority: random.below(3) as f64, ..Flow::default() };
            let first = random.below(count);
            if stores[first].capacity.is_some() && random.chance(20) {
                flow.spill_of = Some(first);
            } else {
                for store in (first..count).chain(0..first).take([0, 1, 1, 1, 2, 3][random.below(6)]) {
                    flow.sources.push(Source { store, level: stores[store].floor.filter(|_| random.chance(60)) });
                }
                flow.leaves_salt = !flow.sources.is_empty() && random.chance(8);
            }
            let from_outside = flow.sources.is_empty() && flow.spill_of.is_none();
            flow.delay = random.chance(8).then(|| 0.75 + random.halves(2));
            let targets = [usize::from(from_outside), 1, 1, 2][random.below(4)];
            for _ in 0..targets {
                let store = random.below(count);
                let level = stores[store].ceiling.filter(|_| flow.delay.is_none() && random.chance(60));
                let target = random.target(store, level, from_outside);
                flow.targets.push(Target { share: target.share / targets as f64, ..target });
            }
            if flow.spill_of.is_some_and(|own| flow.targets.iter().all(|it| it.store > own)) && random.chance(60) {
                flow.wants = None;
            }
            if moves {
                flow.factor = match random.below(8) {
                    0 => format!(" * (1 + sin({} * now))", 1 + random.below(3)),
                    1 => format!(" * s{} / 4", random.below(count)),
                    2 => " * max(0, cos(now))".into(),
                    _ => String::new(),
                };
                flow.speed =
                    ["", " at 1 + 0.5 * sin(now)", " at if mod(now, 3) < 2 then 1.5 else 0"][random.below(3)].into();
                flow.swing = [" + 0.5 * sin(now)", " + now / 8", "", "", "", "", "", ""][random.below(8)];
            }
            flows.push(flow);
        }
        let tolerance = if random.chance(15) { 1e-4 } else { 1e-8 };
        Network { stores, flows, has_salt: random.chance(60), tolerance, idle_stores: 0 }.with_all_joined()
    }

    /// A wild one with few rings and no belts, in which a want moves only with the amount at its flow's only end.
    pub fn local(seed: u64) -> Network {
        let random = &mut Random(Xoshiro256PlusPlus::seed_from_u64(seed));
        let mut network = Network { tolerance: 1e-8, has_salt: random.chance(85), ..Network::wild(seed) };
        for flow in &mut network.flows {
            let last_source = flow.sources.iter().map(|source| source.store).chain(flow.spill_of).max();
            flow.targets.retain(|target| last_source < Some(target.store) || random.chance(15));
            *flow = Flow { delay: None, factor: String::new(), swing: "", ..std::mem::take(flow) };
        }
        for (store, own) in network.stores.iter().enumerate() {
            for is_rain in [true, false] {
                let factor = match random.below(6) {
                    0 => format!(" * min(1, 0.25 + s{store} / 4)"),
                    1 => format!(" * s{store} / 8"),
                    2 => format!(" / (1 + s{store})"),
                    _ => continue,
                };
                let mut flow = Flow { wants: random.wants(), factor, priority: 1.0, ..Flow::default() };
                let stops = random.chance(50);
                if is_rain {
                    flow.targets
                        .push(Target { share: 1.0, ..random.target(store, own.ceiling.filter(|_| stops), true) });
                } else {
                    flow.sources.push(Source { store, level: own.floor.filter(|_| stops) });
                    flow.leaves_salt = random.chance(50);
                }
                network.flows.push(flow);
            }
        }
        network.with_all_joined()
    }

    /// Makes the want of the first flow seem to move with time, or not.
    pub fn stirred(&mut self, is_on: bool) -> &mut Network {
        let flow = self.flows.iter_mut().find(|flow| flow.wants.is_some()).expect("some flow has a rate");
        flow.factor = flow.factor.replace(STIRRING, "") + if is_on { STIRRING } else { "" };
        self
    }

    /// A place with no flow has no balance.
    fn with_all_joined(mut self) -> Network {
        for store in 0..self.stores.len() {
            let is_end = |flow: &Flow| {
                flow.sources.iter().any(|it| it.store == store) || flow.targets.iter().any(|it| it.store == store)
            };
            if !self.flows.iter().any(is_end) {
                let sources = vec![Source { store, level: self.stores[store].floor }];
                self.flows.push(Flow { sources, wants: Some([1.0; 3]), ..Flow::default() });
            }
        }
        self
    }

    /// The least and the most that the levels of its flows allow a store.
    pub fn range_of_amount(&self, number: usize) -> [f64; 2] {
        let store = &self.stores[number];
        let mut range = [store.amount; 2];
        for flow in &self.flows {
            let fixed = |level: Option<f64>| level.filter(|_| flow.swing.is_empty());
            for source in flow.sources.iter().filter(|source| source.store == number) {
                range[0] = range[0].min(fixed(source.level).unwrap_or(0.0));
            }
            for target in flow.targets.iter().filter(|target| target.store == number) {
                range[1] = range[1].max(fixed(target.level).unwrap_or(f64::INFINITY));
            }
        }
        [range[0], range[1].min(store.capacity.unwrap_or(f64::INFINITY))]
    }

    /// The range of all that goes in, as far as `leaves` keeps to it.
    pub fn range_of_salt(&self) -> Option<[f64; 2]> {
        let given = self.flows.iter().flat_map(|flow| &flow.targets).filter_map(|target| target.salt);
        let all = || given.clone().chain(self.stores.iter().map(|store| store.salt));
        let range = [all().fold(f64::INFINITY, f64::min), all().fold(0.0, f64::max)];
        self.has_salt.then_some(if self.flows.iter().any(|flow| flow.leaves_salt) { [0.0, SALT_LIMIT] } else { range })
    }

    pub fn text(&self) -> String {
        let mut text = format!("experiment {{ until {END}; tolerance {:e} }}\n", self.tolerance);
        if self.has_salt {
            writeln!(text, "material Water {{ salt = 0 up to {SALT_LIMIT} }}").unwrap();
        }
        for (n, Store { amount, salt, capacity, .. }) in self.stores.iter().enumerate() {
            let material = if self.has_salt { format!(" of Water {{ salt = {salt} }}") } else { String::new() };
            let capacity = capacity.map(|it| format!(" capacity {it}")).unwrap_or_default();
            writeln!(text, "place s{n} = {amount}{material}{capacity}").unwrap();
        }
        for (number, flow) in self.flows.iter().enumerate() {
            writeln!(text, "flow f{number} {{ {} }}", self.lines(flow).join("; ")).unwrap();
            if flow.delay.is_some() {
                writeln!(text, "measure content{number} = f{number}.content").unwrap();
            }
        }
        if let count @ 1.. = self.idle_stores {
            writeln!(text, "place idle[1..{count}] = 1{}", if self.has_salt { " of Water" } else { "" }).unwrap();
            writeln!(text, "flow link[i in 2..{count}] {{ from idle[i]; into idle[i - 1]; at 0 }}").unwrap();
            for n in 0..self.stores.len() {
                writeln!(text, "flow link{n} {{ from idle[1]; into s{n}; at 0 }}").unwrap();
            }
        }
        for n in 0..self.stores.len() {
            write!(text, "measure least{n} = trough(s{n}); measure most{n} = peak(s{n})").unwrap();
            if self.has_salt {
                write!(text, "; measure freshest{n} = trough(s{n}.salt); measure saltiest{n} = peak(s{n}.salt)")
                    .unwrap();
            }
            text.push('\n');
        }
        text
    }

    fn lines(&self, flow: &Flow) -> Vec<String> {
        let level = |word: &str, level: Option<f64>| {
            level.map(|it| format!(" {word} to {it}{}", flow.swing)).unwrap_or_default()
        };
        let sources = flow.sources.iter().map(|source| format!("s{}{}", source.store, level("down", source.level)));
        let sources: Vec<_> = sources.chain(flow.spill_of.map(|store| format!("s{store}.spill"))).collect();
        let mut lines = Vec::from_iter((!sources.is_empty()).then(|| format!("from {}", sources.join(" or "))));
        for target in &flow.targets {
            let share = if target.share < 1.0 { format!(" share {}", target.share) } else { String::new() };
            let salt =
                target.salt.filter(|_| self.has_salt).map(|it| format!(" {{ salt = {it} }}")).unwrap_or_default();
            lines.push(format!("into s{}{share}{}{salt}", target.store, level("up", target.level)));
        }
        lines.extend(flow.wants.map(|[first, second, third]| {
            format!(
                "at (if now < {PERIOD} then {first} else if now < {} then {second} else {third}){}",
                2.0 * PERIOD,
                flow.factor
            )
        }));
        lines.push(format!("priority {}", flow.priority));
        lines.extend((flow.leaves_salt && self.has_salt).then(|| "leaves salt".into()));
        lines.extend(flow.delay.map(|delay| format!("delay {delay}{}", flow.speed)));
        lines
    }
}
