//! One replication, event by event.
//!
//! It is done twice, side by side. A scout with a trace goes ahead and tells at which instants something happens, and
//! a reader stops at each of them. Once the scout has done enough, the reader goes on alone from sample to sample.

use super::choose::Watched;
use super::lanes::Lanes;
use super::log::Log;
use super::trail::Trail;
use super::{Times, is_traceable, traced};
use crate::page::Page;
use situa_engine::Progress;
use situa_model::Ticks;
use situa_study::{Error, Results, Simulation, Study};

const SAMPLES: Ticks = 8192;
/// The events of one replication that are always done again; of a long study, a tenth of all may be.
const MOST_EVENTS: u64 = 50_000_000;
const MOST_TRACED: u64 = 4_000_000;
const MOST_READS: u64 = 10_000_000;

pub struct Followed<'a> {
    /// One for each value that is watched.
    pub trails: Vec<Trail>,
    pub lanes: Lanes<'a>,
    pub log: Log<'a>,
    /// Where the scout stopped, if not at the end.
    pub traced_until: Option<Ticks>,
    /// About how many lines the trace has up to the horizon.
    pub work: f64,
}

/// The end of what is shown over time.
pub fn horizon(page: &mut Page, starter: &Simulation, results: &Results, replication: u64) -> Ticks {
    let (clock, until) = (&results.model.clock, starter.setup().until);
    if results.count() == 0 {
        return results.failures.first().map_or(0, |record| record.end);
    }
    let (mean_end, each) = (clock.ticks(results.end()), results.events / results.count() as u64);
    let affordable = MOST_EVENTS.max(results.events / 10);
    if each > affordable {
        let horizon = (mean_end as f64 * affordable as f64 / each as f64) as Ticks;
        let text = format!("A replication is very long, so it is shown over time only up to {}.", clock.show(horizon));
        page.left_out.push(text);
        return horizon;
    }
    until.filter(|&until| mean_end >= until).unwrap_or_else(|| {
        let mut run = starter.clone();
        // A run that fails is shown up to its failure.
        drop(run.start(replication).and_then(|()| run.reach(Ticks::MAX, &mut drop)));
        run.now().max(mean_end)
    })
}

struct Reader<'a> {
    run: Simulation,
    watched: &'a [Watched],
    trails: Vec<Trail>,
    /// The last moment that was read.
    time: Ticks,
    reads: u64,
}

impl Reader<'_> {
    /// Gives whether the run lasts that long. A value that cannot be worked out then is missing.
    fn read(&mut self, time: Ticks, log: &mut Log, is_wanted: fn(&Watched) -> bool) -> bool {
        if time <= self.time {
            return true;
        }
        if !self.run.reach(time, &mut |event| log.add(&event)).unwrap_or(false) {
            return false;
        }
        for (watched, trail) in self.watched.iter().zip(&mut self.trails).filter(|(it, _)| is_wanted(it)) {
            trail.add((time, self.run.read(watched.instance).unwrap_or(f64::NAN)));
            self.reads += 1;
        }
        self.time = time;
        true
    }
}

/// The first are close together, so that a scout is stopped before the trace of a large model fills the memory.
/// The others are uneven, since even ones would turn a short cycle into a long one.
fn samples(times: Times) -> impl Iterator<Item = Ticks> {
    let first = (1..16).rev().map(move |halvings| times.after(1, SAMPLES << halvings));
    let others = (1..SAMPLES).map(move |step| times.within(step, SAMPLES, step));
    [times.start].into_iter().chain(first).chain(others).chain([times.horizon])
}

pub fn follow<'a>(
    study: &Study,
    results: &Results,
    starter: &Simulation,
    replication: u64,
    watched: &[Watched],
    times: Times<'a>,
) -> Result<Followed<'a>, Error> {
    let instances: u64 = times.model.members.iter().map(|member| u64::from(member.instances())).sum();
    let mut scout = is_traceable(times.model).then(|| traced(study, results, &[])).transpose()?;
    let mut traced_until = scout.is_none().then_some(0);
    let (mut lanes, mut log, mut lines) = (Lanes::new(times), Log::new(times), 0);

    let trails = watched.iter().enumerate().map(|(position, it)| {
        let slices = if it.is_recorded || position < 10 { 1000 } else { (12_000 / watched.len() as Ticks).min(500) };
        Trail::new(
            it.is_stepped,
            if it.is_stepped { 2_000_000 / watched.len().max(50) } else { 3000 },
            times.horizon,
            slices,
        )
    });
    let mut reader =
        Reader { run: starter.clone(), watched, trails: trails.collect(), time: times.start - 1, reads: 0 };
    let has_started = scout.iter_mut().chain([&mut reader.run]).all(|run| run.start(replication).is_ok());

    for sample in samples(times).take_while(|_| has_started) {
        while let Some(run) = &mut scout {
            let (is_paused, now) = (matches!(run.advance(sample), Ok(Progress::Paused)), run.now());
            for event in run.take_events() {
                lines += 1;
                reader.read(event.time - 1, &mut log, |it| !it.is_stepped);
                reader.read(event.time, &mut log, |_| true);
                lanes.add(&event);
            }
            if (lines > MOST_TRACED || reader.reads > MOST_READS) && now < times.horizon {
                (scout, traced_until) = (None, Some(now));
            } else if !is_paused {
                break;
            }
        }
        if !reader.read(sample, &mut log, |_| true) {
            break;
        }
    }
    lanes.close(traced_until.unwrap_or(reader.time.max(0)));
    let work = match traced_until {
        Some(0) => (instances * results.events / results.count().max(1) as u64) as f64,
        Some(until) => lines as f64 * times.horizon as f64 / until as f64,
        None => lines as f64,
    };
    Ok(Followed { trails: reader.trails, lanes, log, traced_until, work })
}
