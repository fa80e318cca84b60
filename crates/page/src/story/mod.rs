//! What happens over time: one replication in detail, and bands over many.
//!
//! Replications are done again for this. The caps on that work count events, not seconds, so the same study gives
//! the same page on any machine.

mod bands;
mod charts;
mod choose;
mod cycle;
mod follow;
mod lanes;
mod log;
mod trail;

pub use charts::{Chart, chosen_charts, other_charts};
pub use choose::check_record;

use crate::blocks::all_shortened;
use crate::diagram::owner;
use crate::page::Page;
use choose::Watched;
use follow::Followed;
use serde::Serialize;
use situa_model::{Instance, Model, PlaceUses, Ticks, Type};
use situa_study::{Batch, Error, Events, Prepared, Recording, Results, Simulation, Study, Watch, in_unit};
use std::sync::Arc;

/// The most points that are kept as they are, over all the tracks.
const EXACT_POINTS: usize = 80_000;

#[derive(Serialize)]
pub struct Story {
    clock: Clock,
    /// The name of the point that is followed, if there are several.
    subject: String,
    replication: u64,
    /// The one that traces this replication.
    #[serde(skip)]
    pub command: String,
    /// The model that is followed.
    #[serde(skip)]
    model: Arc<Model>,
    /// The time of tick 0, from which the stretches of the tracks count.
    origin: f64,
    start: f64,
    warmup: f64,
    end: f64,
    tracks: Vec<Track>,
    /// The positions of the tracks that have a chart from the start.
    charts: Vec<usize>,
    bands: Vec<bands::Bands>,
    /// The percentiles between which bands are drawn.
    band: (f64, f64),
    #[serde(flatten)]
    gantt: lanes::Gantt,
    log: Vec<log::Entry>,
}

/// The seconds for which a run with no `until` has its changes of the clocks listed: two centuries.
const OPEN_END: f64 = 200.0 * 365.25 * 86_400.0;

/// Times on a page are in the model's time unit.
#[derive(Clone, Serialize)]
pub struct Clock {
    unit: Option<String>,
    seconds: f64,
    /// The date of time 0.
    date: Option<String>,
    /// When the zone changes its clocks, and by how many seconds they are then ahead of those at time 0.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    changes: Vec<(f64, i64)>,
}

/// One value over the replication that is followed.
#[derive(Serialize)]
struct Track {
    path: String,
    unit: Option<String>,
    /// The part of the diagram that shows it.
    part: Option<u32>,
    kind: &'static str,
    /// Its value is then how much of it is free.
    is_resource: bool,
    /// The names of the values 0, 1, 2 and so on, if they are no numbers.
    names: Vec<String>,
    /// Whether it keeps each value until the next.
    stepped: bool,
    /// From this time on, some of its changes are missing.
    exact_until: Option<f64>,
    /// From there on, only a few points of each stretch of this length are kept, with its least and its greatest.
    stretch: f64,
    #[serde(skip)]
    instance: Instance,
    times: Vec<f64>,
    values: Vec<f64>,
}

/// Turns ticks into the times of a page.
#[derive(Clone, Copy)]
struct Times<'a> {
    model: &'a Model,
    /// The time that an imported model starts at.
    origin: f64,
    /// 0, but for a forecast.
    start: Ticks,
    horizon: Ticks,
}

impl Clock {
    pub fn of(model: &Model) -> Clock {
        let clock = &model.clock;
        let (unit, date) = (clock.unit.as_ref().map(|unit| unit.name.clone()), clock.start.map(|it| it.to_string()));
        let end = model.experiment.until.unwrap_or(OPEN_END);
        let mut changes = vec![];
        if let Some(zone) = &clock.zone {
            let seconds = zone.changes_after(0).take_while(|&second| second as f64 <= end);
            changes.extend(seconds.map(|second| (second as f64 / clock.scale(), zone.moved(second))));
        }
        Clock { unit, seconds: clock.scale(), date, changes }
    }
}

impl Times<'_> {
    /// The end of a step, if all that is shown is cut into so many.
    fn after(&self, step: Ticks, steps: Ticks) -> Ticks {
        self.start + (i128::from(self.horizon - self.start) * i128::from(step) / i128::from(steps)) as Ticks
    }

    /// A moment within a step. Those of successive `turn`s spread evenly over their steps.
    fn within(&self, step: Ticks, steps: Ticks, turn: Ticks) -> Ticks {
        let (from, to) = (self.after(step, steps), self.after(step + 1, steps));
        from + ((to - from) as f64 * uneven(turn)) as Ticks
    }

    /// To eight or nine digits of the horizon.
    fn at(&self, ticks: Ticks) -> f64 {
        let clock = &self.model.clock;
        let grain = 10_f64.powi(8 - clock.in_unit(self.horizon).log10().ceil() as i32).max(1.0);
        ((self.origin + clock.in_unit(ticks)) * grain).round() / grain
    }
}

impl Story {
    pub fn has_timeline(&self) -> bool {
        let has_lane = |track: &Track| ["step", "transition"].contains(&track.kind);
        !self.log.is_empty() || !self.gantt.lanes.is_empty() || self.tracks.iter().any(has_lane)
    }
}

/// The trace of one instant of a larger model would not fit in memory.
pub fn is_traceable(model: &Model) -> bool {
    model.members.iter().map(|member| u64::from(member.instances())).sum::<u64>() <= 500_000
}

/// For replications of one point, in which the members of these instances can be read.
fn prepared(study: &Study, results: &Results, read: &[Instance], events: Events) -> Result<Prepared, Error> {
    let mut names: Vec<_> = read.iter().map(|&it| results.model.path(Instance { number: 0, ..it })).collect();
    names.dedup();
    let recording = (!names.is_empty()).then_some(Recording { names, every: situa_study::Every::Time(1.0) });
    let watch = Watch { recording, events, ..Watch::default() };
    study.prepare(&Batch { seed: results.seed, watch, ..study.batch(results.point.clone()) })
}

fn simulation_of(study: &Study, prepared: Prepared) -> Simulation {
    let memory = study.machine.memory() / study.machine.threads().max(2) as u64;
    Simulation::new(prepared, memory, study.machine.interrupt.clone())
}

fn simulation(study: &Study, results: &Results, read: &[Instance], events: Events) -> Result<Simulation, Error> {
    Ok(simulation_of(study, prepared(study, results, read, events)?))
}

/// The share of the way through a step at which to sample it. Those of successive turns fall in with no cycle.
pub fn uneven(turn: Ticks) -> f64 {
    const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;
    (0.5 + turn as f64 * GOLDEN_RATIO).fract()
}

/// With every event, and the pauses of delays too.
pub fn traced(study: &Study, results: &Results, read: &[Instance]) -> Result<Simulation, Error> {
    let mut prepared = prepared(study, results, read, Events::Trace)?;
    prepared.setup.tells_pauses = true;
    Ok(simulation_of(study, prepared))
}

/// Follows a replication of the first point, and makes bands for each. There is none if no time passes in it.
pub fn story(page: &mut Page, study: &Study, points: &[(String, &Results)]) -> Result<Option<Story>, Error> {
    let (subject, results) = &points[0];
    let model = &*results.model;
    let Some(&replication) = results.replications.first().or(results.failed.first()) else { return Ok(None) };
    let watched = choose::watched(page, model);
    if watched.is_empty() && page.report.hidden.timeline {
        return Ok(None);
    }
    let instances: Vec<_> = watched.iter().map(|it| it.instance).collect();
    let starter = simulation(study, results, &instances, Events::Log)?;
    let horizon = follow::horizon(page, &starter, results, replication);
    let origin = study.source.xmile.as_ref().map_or(0.0, |xmile| xmile.translation.start_time / model.clock.scale());
    let times = Times { model, origin, start: study.start(), horizon };
    if horizon <= times.start {
        return Ok(None);
    }
    let Followed { trails, lanes, log, traced_until, work } =
        follow::follow(study, results, &starter, replication, &watched, times)?;
    if let Some(until) = traced_until {
        page.left_out.push(format!(
            "Replication {replication} is too large to follow event by event after time {}. From there its values are \
             sampled, so a brief peak may be missed, and the timeline ends.",
            model.clock.show(until)
        ));
    }
    let charts = choose::charts(page, model, &watched, &trails);
    let charted: Vec<_> = charts.iter().map(|&position| (&watched[position], &trails[position])).collect();
    let bands = bands::bands(page, study, points, &instances, &charted, work, times)?;
    if study.machine.is_interrupted() {
        page.left_out.push("The work was interrupted, so nothing is shown over time.".into());
        return Ok(None);
    }
    let most_exact = trail::fair_share(trails.iter().map(|trail| trail.exact_count()), EXACT_POINTS);
    let uses = PlaceUses::of(model);
    let track = |(watched, trail)| track(watched, trail, most_exact, traced_until, &uses, times);
    let tracks: Vec<_> = watched.iter().zip(trails).map(track).collect();
    if tracks.iter().any(|track| track.exact_until.is_some()) {
        let text = "Values that change very often are thinned, keeping their peaks and largest jumps. In the replay \
                    such a value is marked ≈.";
        page.left_out.push(text.into());
    }
    Ok(Some(Story {
        clock: Clock::of(model),
        subject: subject.clone(),
        replication,
        command: study.repeat_command(&results.point, results.seed, replication),
        model: results.model.clone(),
        origin,
        band: page.band(),
        start: times.at(times.start),
        warmup: times.at(starter.setup().warmup),
        end: times.at(horizon),
        tracks,
        charts,
        bands,
        gantt: if page.report.hidden.timeline { Default::default() } else { lanes.finish(page, traced_until) },
        log: if page.report.hidden.timeline { vec![] } else { log.finish(page) },
    }))
}

fn track(
    watched: &Watched,
    trail: trail::Trail,
    most_exact: usize,
    traced_until: Option<Ticks>,
    uses: &PlaceUses,
    times: Times,
) -> Track {
    let (model, id) = (times.model, watched.instance.member);
    let stretch = model.clock.in_unit(trail.slice());
    let (member, (points, thinned_from)) = (&model[id], trail.finish(most_exact));
    let exact_until = [thinned_from, traced_until, watched.is_sampled.then_some(0)].into_iter().flatten().min();
    Track {
        path: model.path(watched.instance),
        unit: member.unit.as_ref().map(|unit| unit.name.clone()),
        part: owner(model, id).map(|part| part.0),
        kind: crate::diagram::part_kind(member).unwrap_or("value"),
        is_resource: uses.is_resource(id),
        names: match member.ty {
            Type::Bool => vec!["false".into(), "true".into()],
            Type::Enum(names) => model[names].values.clone(),
            _ => vec![],
        },
        stretch,
        instance: watched.instance,
        stepped: watched.is_stepped,
        exact_until: exact_until.map(|ticks| times.at(ticks)),
        times: points.iter().map(|&(ticks, _)| times.at(ticks)).collect(),
        values: all_shortened(points.iter().map(|&(_, value)| in_unit(value, member.unit.as_ref()))),
    }
}
