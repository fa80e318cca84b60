//! Each field of each period: over the periods, and as an exceedance curve. Replications are done again for their rows.

use crate::blocks::{Axis, Block, Plot, Series, all_shortened, labelled};
use crate::page::{Page, spread};
use crate::story::Clock;
use situa_model::{Instance, Member, Model, Type};
use situa_numerics::statistics::quantile;
use situa_report::text::{counted, grouped, percent};
use situa_study::{Batch, Delivery, Error, Results, Row, Study, Threads, Watch, Workers, in_unit};

const MOST_REPLICATIONS: u64 = 200;
/// Of events, and of rows, over the replications of one point.
const MOST_EVENTS: u64 = 20_000_000;
const MOST_ROWS: usize = 500_000;
const MOST_LINES: usize = 6;
const MOST_FIELDS: usize = 24;
/// In a line over the periods, and in an exceedance curve.
const MOST_PERIODS: usize = 2000;
const CURVE_POINTS: usize = 200;

/// The rows of one instance of a period at one point, in the order of time.
struct Line<'a> {
    name: String,
    rows: Vec<&'a Row>,
}

pub fn section(page: &mut Page, study: &Study, points: &[(String, &Results)]) -> Result<(), Error> {
    let model = &*points[0].1.model;
    if model.periods().next().is_none() {
        return Ok(());
    }
    let mut gathered = vec![];
    let some = if page.sweep.is_some() { spread(points, MOST_LINES) } else { points.iter().take(MOST_LINES).collect() };
    let text = format!("The charts of periods are of {} of the points.", some.len());
    page.left_out.extend((some.len() < points.len()).then_some(text));
    for (name, results) in some {
        gathered.push((name, *results, rows_of(page, study, results)?));
    }
    let mut blocks = vec![];
    for period in model.periods() {
        let name = model.name(period);
        let mut lines = vec![];
        for (point, results, rows) in &gathered {
            let own = &*results.model;
            let instances = own.periods().filter(|&it| own.name(it) == name).flat_map(|it| own.instances(it));
            lines.extend(instances.map(|instance| (*point, own, rows, instance)));
        }
        let lines = page.first(MOST_LINES, &format!("lines in each chart of {name}"), lines);
        let lines: Vec<_> =
            lines.into_iter().map(|(point, own, rows, instance)| Line::of(own, point, rows, instance)).collect();
        let Some(longest) = lines.iter().map(|line| line.periods().count()).max().filter(|&count| count > 0) else {
            blocks.push(Block::text(format!("The run has no whole interval of {name} that counts.")));
            continue;
        };
        if longest > MOST_PERIODS {
            let (all, shown) = (grouped(longest as u64), grouped(MOST_PERIODS as u64));
            page.left_out.push(format!(
                "Of {all} intervals of {name}, the first {shown} are charted. --observations has them all."
            ));
        }
        let fields = model.fields(period).enumerate().skip(1).filter(|(_, (_, it))| !matches!(it.ty, Type::Enum(_)));
        let mut plots = vec![];
        for (position, (id, field)) in page.first(MOST_FIELDS, &format!("fields of {name}"), fields) {
            let chart = Chart { band: page.band(), model, name: model.name(id), field, position, lines: &lines };
            plots.push(Block::Plot(chart.over_periods()));
            plots.extend((field.ty == Type::Number).then(|| Block::Plot(chart.exceedance())));
        }
        blocks.push(Block::Grid { blocks: plots });
    }
    page.section("Periods", blocks);
    Ok(())
}

/// The rows of the periods in the first replications, as many as the limits allow.
fn rows_of(page: &mut Page, study: &Study, results: &Results) -> Result<Vec<Row>, Error> {
    let Some(&first) = results.replications.first() else { return Ok(vec![]) };
    let periods: Vec<_> = results.model.periods().collect();
    let gather = |replications, rows: &mut Vec<Row>| {
        let watch = Watch { observations: true, ..Watch::default() };
        let batch = Batch { seed: results.seed, replications, watch, ..study.batch(results.point.clone()) };
        let mut kept = rows.len();
        Threads.work(study, &[batch], &mut |_, delivery| {
            match delivery {
                Delivery::Part(part) if rows.len() < MOST_ROWS => {
                    rows.extend(part.rows.into_iter().filter(|row| periods.contains(&row.instance().member)))
                }
                Delivery::Part(_) => {}
                Delivery::Record(record) if record.failure.is_some() => rows.truncate(kept),
                Delivery::Record(_) => kept = rows.len(),
            }
            Ok(())
        })
    };
    let mut rows = vec![];
    gather(first..first + 1, &mut rows)?;
    let done = results.count() as u64;
    let affordable = (MOST_EVENTS / (results.events / done).max(1)).min((MOST_ROWS / rows.len().max(1)) as u64);
    let count = affordable.clamp(1, done.min(MOST_REPLICATIONS));
    if count > 1 {
        gather(first + 1..results.replications[count as usize - 1] + 1, &mut rows)?;
    }
    if count < done || rows.len() >= MOST_ROWS {
        let (rows, count) = (counted(rows.len() as u64, "row"), counted(count, "replication"));
        page.left_out.push(format!("The charts of periods rest on {rows} of {count}. --observations has them all."));
    }
    rows.sort_by_key(|row| row.time);
    Ok(rows)
}

impl<'a> Line<'a> {
    fn of(model: &Model, point: &str, rows: &'a [Row], instance: Instance) -> Line<'a> {
        let name = match point {
            "" => model.path(instance),
            _ if model[instance.member].dims.is_empty() => point.into(),
            _ => format!("{}, {point}", model.path(instance)),
        };
        Line { name, rows: rows.iter().filter(|row| row.instance() == instance).collect() }
    }

    /// For each interval, its row in each replication.
    fn periods(&self) -> impl Iterator<Item = &[&'a Row]> {
        self.rows.chunk_by(|one, next| one.time == next.time)
    }
}

struct Chart<'a> {
    /// The percentiles between which it is drawn.
    band: (f64, f64),
    model: &'a Model,
    name: String,
    field: &'a Member,
    /// Among the values of a row.
    position: usize,
    lines: &'a [Line<'a>],
}

impl Chart<'_> {
    /// Those that are not missing, in the field's unit.
    fn values(&self, rows: &[&Row]) -> Vec<f64> {
        let values = rows.iter().map(|row| in_unit(row.values[self.position], self.field.unit.as_ref()));
        values.filter(|value| value.is_finite()).collect()
    }

    fn y(&self) -> Axis {
        Axis::new(labelled(&self.field.name, self.field.unit.as_ref()))
    }

    fn over_periods(&self) -> Plot {
        let runs = self.lines.iter().flat_map(|line| line.periods().map(<[_]>::len)).max().unwrap_or(0);
        let (is_many, (lower, upper)) = (runs > 1, (percent(self.band.0), percent(self.band.1)));
        let has_band = is_many && self.field.ty == Type::Number;
        let series = |line: &Line| {
            let mut series = Series { name: line.name.clone(), line: true, ..Series::default() };
            for rows in line.periods().take(MOST_PERIODS) {
                let mut values = self.values(rows);
                let mean = values.iter().sum::<f64>() / values.len() as f64;
                let band = has_band.then(|| (quantile(&mut values, self.band.0), quantile(&mut values, self.band.1)));
                series.push(rows[0].values[0] / self.model.clock.scale(), mean, band);
            }
            let [y, low, high] = [&series.y, &series.low, &series.high].map(|it| all_shortened(it.iter().copied()));
            Series { dots: y.len() <= 60, y, low, high, ..series }
        };
        let caption = match (is_many, has_band) {
            (false, _) => format!("{}, by the start of each period", self.name),
            (true, false) => format!("{}: the share of {runs} runs, by the start of each period", self.name),
            (true, true) => {
                format!("{}: the mean and {lower} to {upper} of {runs} runs, by the start of each period", self.name)
            }
        };
        let x = Axis { clock: Some(Clock::of(self.model)), ..Axis::new("start") };
        Plot { caption, x, y: self.y(), series: self.lines.iter().map(series).collect(), marks: vec![] }
    }

    /// The k-th largest of n values stands at k / (n + 1), which is Weibull's plotting position.
    fn exceedance(&self) -> Plot {
        let series = |line: &Line| {
            let mut values = self.values(&line.rows);
            values.sort_by(|one, other| other.total_cmp(one));
            // The rare ends matter most, so the points are closest there.
            let share = |point: usize| {
                let even = point as f64 / (CURVE_POINTS - 1) as f64;
                even * even * (3.0 - 2.0 * even)
            };
            let mut ranks: Vec<_> = match values.len() {
                count @ ..=CURVE_POINTS => (0..count).collect(),
                count => (0..CURVE_POINTS).map(|point| (share(point) * (count - 1) as f64).round() as usize).collect(),
            };
            ranks.dedup();
            Series {
                name: line.name.clone(),
                line: true,
                dots: ranks.len() <= 60,
                x: all_shortened(ranks.iter().map(|&rank| 100.0 * (rank + 1) as f64 / (values.len() + 1) as f64)),
                y: all_shortened(ranks.iter().map(|&rank| values[rank])),
                ..Series::default()
            }
        };
        let (caption, x) = (format!("{}: exceedance", self.name), Axis::new("periods that reach it (%)"));
        Plot { caption, x, y: self.y(), series: self.lines.iter().map(series).collect(), marks: vec![] }
    }
}
