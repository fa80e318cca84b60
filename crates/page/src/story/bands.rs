//! The median and the band of the charted values over the replications.
//!
//! Time is cut into stretches. A line through one moment of each would lose a short cycle, or turn it into a long one.
//! So each stretch is also read at uneven moments, and where a percentile swings within it, its whole range is given.

use super::choose::Watched;
use super::cycle::{Cycles, cycles, hourly};
use super::follow::follow;
use super::trail::Trail;
use super::{Times, simulation};
use crate::blocks::all_shortened;
use crate::page::{Page, spread};
use serde::Serialize;
use situa_model::{Instance, Kind, Member, Ticks, Type};
use situa_numerics::statistics::quantile;
use situa_report::text::grouped;
use situa_study::{Error, Events, Results, Simulation, Study, in_unit, with_stack};
use std::sync::Arc;

pub const STRETCHES: Ticks = 400;
/// How often a stretch is read in one replication, and at the least in all together.
const FEWEST_READS: usize = 12;
const READS_IN_ALL: usize = 120;
/// A line that goes back and forth by less than this share of its height does not swing.
const LEAST_SWING: f64 = 0.02;
/// Each has a colour of its own. A sweep shows one point at a time, so it may have as many as the file has room for.
const MOST_POINTS: usize = 6;
const MOST_CHARTS_OF_A_SWEEP: usize = 150;
const MOST_VALUES: usize = 8_000_000;
/// In lines of a trace: a few seconds' worth. Of a long study, a tenth may be done again.
const MOST_WORK: f64 = 150e6;
/// For following a replication of each further point, in lines of a trace, and what its samples count for.
const MOST_FOLLOWED: f64 = 12e6;
const WORK_OF_SAMPLES: f64 = 20e3;
const FEWEST_REPLICATIONS: usize = 5;

/// Of one point.
#[derive(Serialize)]
pub struct Bands {
    name: String,
    replications: usize,
    times: Vec<f64>,
    /// One for each chart. An enum has none, nor has a value that this point lacks.
    charts: Vec<Option<Band>>,
}

#[derive(Serialize)]
struct Band {
    /// Its least and its greatest around each time. `None` if it would only repeat the replication that is followed.
    median: Option<[Vec<f64>; 2]>,
    /// The least of the lower percentile, and the greatest of the upper. `None` for one replication.
    outer: Option<[Vec<f64>; 2]>,
    #[serde(flatten)]
    cycles: Cycles,
}

impl Bands {
    pub fn cycles(&self, chart: usize) -> Option<&Cycles> {
        Some(&self.charts[chart].as_ref()?.cycles)
    }
}

/// A value with a chart, and its trail in the replication that is followed.
pub type Charted<'a> = (&'a Watched, &'a Trail);

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    /// The end of a stretch.
    Edge,
    /// These are spread evenly over time, though in step with no cycle.
    Sample,
    /// For the charts by hour and by weekday, in a run so long that the samples would not do.
    Hourly,
    /// The value of this chart was at its least or greatest then, in the first replication of the point.
    Peak(usize),
}

type Moment = (Ticks, Purpose);

/// `trails` have the positions of their charts.
fn moments(times: Times, trails: &[(usize, &Trail)], reads: usize, hourly: &[Ticks]) -> Vec<Moment> {
    let mut all: Vec<_> = (0..=STRETCHES).map(|edge| (times.after(edge, STRETCHES), Purpose::Edge)).collect();
    let samples = 0..STRETCHES * reads as Ticks;
    all.extend(samples.map(|sample| (times.within(sample / reads as Ticks, STRETCHES, sample), Purpose::Sample)));
    all.extend(hourly.iter().map(|&time| (time, Purpose::Hourly)));
    for &(chart, trail) in trails {
        all.extend(trail.peaks().map(|time| (time, Purpose::Peak(chart))));
    }
    all.sort_by_key(|&(time, _)| time);
    all
}

fn is_for(chart: usize, purpose: Purpose) -> bool {
    !matches!(purpose, Purpose::Peak(other) if other != chart)
}

/// The points that get bands, and the number of replications in them. `work` is that of one replication.
fn affordable<'a, 'b>(
    page: &mut Page,
    points: &'a [(String, &'b Results)],
    charts: usize,
    work: f64,
) -> (Vec<&'a (String, &'b Results)>, usize) {
    let first = points[0].1;
    let done = if first.is_random { first.count() } else { first.count().min(1) };
    let rates = first.model.members.iter().filter(|it| matches!(it.kind, Kind::Rate(..)));
    let values = charts * STRETCHES as usize * (FEWEST_READS + 3);
    let work = work + 1000.0 * rates.map(|it| f64::from(it.instances())).sum::<f64>() + 4.0 * values as f64;
    let runs = (MOST_WORK / work).max((done * points.len()) as f64 / 10.0) as usize;
    let fewest = done.min(FEWEST_REPLICATIONS);
    if runs < fewest {
        let text = "The time charts have no medians or bands, which would take too long to make.";
        page.left_out.extend((done * points.len() > 1).then(|| text.into()));
        return (vec![&points[0]], 1);
    }
    let shown = if page.sweep.is_some() {
        let some = spread(points, (MOST_CHARTS_OF_A_SWEEP / charts).min(runs / fewest));
        let text = format!("{} of the points, evenly spread, have charts over time.", some.len());
        page.left_out.extend((some.len() < points.len()).then_some(text));
        some
    } else {
        page.first(MOST_POINTS.min(runs / fewest), "situations in the time charts", points)
    };
    let count = done.min(runs / shown.len()).min(MOST_VALUES / values);
    let text = format!(
        "The bands of the time charts are over the first {count} of the {} replications.",
        grouped(done as u64)
    );
    page.left_out.extend((count < done).then_some(text));
    (shown, count)
}

/// `watched` are the values that the code which is already made can read, and `work` is that of one replication.
pub fn bands(
    page: &mut Page,
    study: &Study,
    points: &[(String, &Results)],
    watched: &[Instance],
    charted: &[Charted],
    work: f64,
    times: Times,
) -> Result<Vec<Bands>, Error> {
    let (model, first) = (times.model, points[0].1);
    if charted.is_empty() || first.count() == 0 {
        return Ok(vec![]);
    }
    let (shown, count) = affordable(page, points, charted.len(), work);
    let reads = FEWEST_READS.max(READS_IN_ALL / (count * shown.len()));
    let follows_each = (work + WORK_OF_SAMPLES) * (shown.len() - 1) as f64 <= MOST_FOLLOWED;
    let text = "Only the replayed point is followed event by event, so the charts of the others may miss a brief peak.";
    page.left_out.extend((!follows_each).then(|| text.into()));
    let (has_median, (lower, upper)) = (count * shown.len() > 1, page.band());
    let bands = |(name, results): &(String, &Results)| {
        let is_alike = Arc::ptr_eq(&results.model, &first.model);
        let own = |&(&Watched { instance, .. }, _): &Charted| match is_alike {
            true => Some(instance),
            false => results.model.find(&model.path(instance), "value", Member::is_readable).ok()?.pop(),
        };
        let own: Vec<_> = charted.iter().map(own).collect();
        let read: Vec<_> = if is_alike { watched.into() } else { own.iter().flatten().copied().collect() };
        let starter = simulation(study, results, &read, Events::Log)?;
        let followed;
        let trails: Vec<_> = if follows_each && !std::ptr::eq(*results, first) {
            let known = own.iter().enumerate().filter_map(|(chart, it)| Some((chart, charted[chart].0.at((*it)?))));
            let (charts, watched): (Vec<_>, Vec<_>) = known.unzip();
            let times = Times { model: &results.model, ..times };
            followed = follow(study, results, &starter, results.replications[0], &watched, times)?.trails;
            charts.into_iter().zip(&followed).collect()
        } else {
            charted.iter().map(|it| it.1).enumerate().collect()
        };
        let counted = starter.setup().warmup.max(times.start)..times.horizon;
        let hourly = hourly(&model.clock, &counted, STRETCHES * reads as Ticks);
        let for_cycles = if hourly.is_empty() { Purpose::Sample } else { Purpose::Hourly };
        let moments = moments(times, &trails, reads, &hourly);
        let rows = sample(study, &starter, &results.replications[..count.min(results.count())], &moments, &own);
        let band = |(chart, instance): (usize, &Option<Instance>)| {
            let member = instance.map(|it| &results.model[it.member]).filter(|it| !matches!(it.ty, Type::Enum(_)))?;
            let moments: Vec<_> = moments.iter().copied().filter(|&(_, purpose)| is_for(chart, purpose)).collect();
            let values_at = |position: usize| -> Vec<f64> {
                let values = rows.iter().filter_map(|row| row[chart].get(position)).filter(|it| it.is_finite());
                values.map(|&value| in_unit(value, member.unit.as_ref())).collect()
            };
            // A percentile is missing where fewer than half of the replications have a value.
            let percentiles = |position: usize| match values_at(position) {
                values if 2 * values.len() < rows.len() => [f64::NAN; 3],
                mut values => [lower, 0.5, upper].map(|share| quantile(&mut values, share)),
            };
            let all: Vec<_> = (0..moments.len()).filter(|_| has_median).map(percentiles).collect();
            let line = |which: usize| ranges(&moments, &all.iter().map(|it| it[which]).collect::<Vec<_>>());
            let outer = || {
                let ([least, _], [_, greatest]) = (line(0), line(2));
                [least, greatest]
            };
            let samples = moments.iter().enumerate().filter(|(_, it)| it.1 == for_cycles);
            let samples = samples.map(|(position, &(time, _))| (time, values_at(position)));
            let cycles = cycles(&model.clock, counted.clone(), samples, (lower, upper));
            Some(Band { median: has_median.then(|| line(1)), outer: (rows.len() > 1).then(outer), cycles })
        };
        let edges = (0..=STRETCHES).filter(|_| has_median).map(|edge| times.at(times.after(edge, STRETCHES))).collect();
        let charts = own.iter().enumerate().map(band).collect();
        Ok(Bands { name: name.clone(), replications: rows.len(), times: edges, charts })
    };
    shown.into_iter().filter(|(_, results)| results.count() > 0).map(bands).collect()
}

/// For each edge, the least and the greatest of a line's value there and in the stretches beside it in which it swings.
fn ranges(moments: &[Moment], values: &[f64]) -> [Vec<f64>; 2] {
    let ends = |values: &[f64]| [f64::min, f64::max].map(|pick| values.iter().copied().fold(f64::NAN, pick));
    let edges: Vec<_> = (0..moments.len()).filter(|&at| moments[at].1 == Purpose::Edge).collect();
    let [least, greatest] = ends(values);
    let mut lines = [(); 2].map(|()| edges.iter().map(|&at| values[at]).collect::<Vec<_>>());
    let stretches: Vec<Vec<f64>> = edges
        .windows(2)
        .map(|pair| values[pair[0]..=pair[1]].iter().copied().filter(|it| !it.is_nan()).collect())
        .collect();
    let swings = |stretch: usize| {
        let Some(known @ [first, .., last]) = stretches.get(stretch).map(Vec::as_slice) else { return false };
        let travelled: f64 = known.windows(2).map(|it| (it[1] - it[0]).abs()).sum();
        travelled - (last - first).abs() > LEAST_SWING * (greatest - least)
    };
    for (stretch, known) in stretches.iter().enumerate() {
        // Amid others that swing, a stretch or two may hold no turn only because the turns fall on their edges.
        let is_amid =
            (1..=2).any(|back| stretch >= back && swings(stretch - back)) && (1..=2).any(|on| swings(stretch + on));
        if is_amid || swings(stretch) {
            let [low, high] = ends(known);
            for edge in [stretch, stretch + 1] {
                (lines[0][edge], lines[1][edge]) = (lines[0][edge].min(low), lines[1][edge].max(high));
            }
        }
    }
    lines.map(all_shortened)
}

/// For each replication and each chart, the value at each of the chart's moments until the replication ends.
fn sample(
    study: &Study,
    starter: &Simulation,
    replications: &[u64],
    moments: &[Moment],
    charted: &[Option<Instance>],
) -> Vec<Vec<Vec<f64>>> {
    let some = |replications: &[u64]| {
        let mut run = starter.clone();
        let one = |&replication: &u64| {
            let (mut row, has_started) = (vec![vec![]; charted.len()], run.start(replication).is_ok());
            for &(time, purpose) in moments {
                if !has_started || !run.reach(time, &mut drop).unwrap_or(false) {
                    break;
                }
                for (chart, instance) in charted.iter().enumerate().filter(|&(chart, _)| is_for(chart, purpose)) {
                    row[chart].push(instance.and_then(|it| run.read(it).ok()).unwrap_or(f64::NAN));
                }
            }
            row
        };
        replications.iter().map(one).collect::<Vec<_>>()
    };
    std::thread::scope(|scope| {
        let shares = replications.chunks(replications.len().div_ceil(study.machine.threads()).max(1));
        let threads: Vec<_> = shares.map(|share| scope.spawn(move || with_stack(|| some(share)))).collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}
