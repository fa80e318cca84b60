//! Which of a story's charts stand where, and the series that are laid over them.

use super::Story;
use super::cycle::Cycles;
use crate::blocks::{Block, all_shortened};
use crate::page::Page;
use crate::search::peaks;
use serde::Serialize;
use situa_model::{Cycle, Kind, Member, ReportItem};
use situa_report::text::grouped;
use situa_study::in_unit;

#[derive(Serialize)]
pub struct Chart {
    /// The position of its track.
    track: usize,
    readings: Option<Readings>,
    /// The field of the bands that it shows in the place of time.
    cycle: Option<&'static str>,
}

/// The points of a series within the run, in the unit of the chart.
#[derive(Serialize)]
struct Readings {
    name: String,
    times: Vec<f64>,
    values: Vec<f64>,
}

impl Story {
    /// The positions of the tracks with a chart that a path names.
    fn charted(&self, path: &str) -> Vec<usize> {
        let instances = self.model.find(path, "value", Member::is_readable).unwrap_or_default();
        self.charts.iter().copied().filter(|&at| instances.contains(&self.tracks[at].instance)).collect()
    }

    fn cycles(&self, track: usize) -> Option<&Cycles> {
        self.bands.first()?.cycles(self.charts.iter().position(|&it| it == track)?)
    }

    fn readings(&self, path: &str, track: usize, left_out: &mut Vec<String>) -> Option<Readings> {
        let model = &*self.model;
        let series = model.find(path, "series", Member::is_readable).ok()?.pop()?;
        let Kind::Series(all) = &model[series.member].kind else { return None };
        let line = &all.get(series.number as usize).or(all.first())?.points;
        let (name, unit) = (model.path(series), model[self.tracks[track].instance.member].unit.as_ref());
        let points = line.points().iter().map(|&time| (time / model.clock.scale(), in_unit(line.value(time), unit)));
        let (times, values): (Vec<_>, Vec<_>) = points.filter(|it| (self.start..=self.end).contains(&it.0)).unzip();
        let kept = peaks(&[&values]);
        if times.is_empty() {
            left_out.push(format!("{name} has no reading within the run."));
        } else if kept.len() < times.len() {
            left_out.push(format!("The chart of {name} has {} readings, with the peaks.", grouped(kept.len() as u64)));
        }
        let values = all_shortened(kept.iter().map(|&at| values[at]));
        Some(Readings { name, times: kept.iter().map(|&at| times[at]).collect(), values })
    }
}

/// The charts of some items of the model's report.
pub fn chosen_charts(page: &mut Page, items: &[ReportItem]) -> Block {
    let mut charts = vec![];
    for item in items {
        let (ReportItem::OverTime { value, series, cycle }, Some(story)) = (item, &page.story) else { continue };
        for track in story.charted(value) {
            let readings = series.as_ref().and_then(|path| story.readings(path, track, &mut page.left_out));
            let known = cycle.filter(|&cycle| story.cycles(track).is_some_and(|it| it.has(cycle)));
            let text = format!("The run is too short to chart {value} by hour or weekday, so it is charted over time.");
            page.left_out.extend((known != *cycle).then_some(text));
            let cycle = known.map(|it| if it == Cycle::Hours { "hours" } else { "weekdays" });
            charts.push(Chart { track, readings, cycle });
        }
    }
    Block::Charts { charts, is_open: false }
}

/// The charts that the report does not name. Of those that nobody asked for, a daily one is by the hour.
pub fn other_charts(page: &Page) -> Block {
    let charts = page.story.iter().flat_map(|story| {
        let chosen: Vec<_> = super::choose::reported(page).flat_map(|path| story.charted(path)).collect();
        story.charts.iter().filter(move |track| !chosen.contains(track)).map(move |&track| {
            let is_daily = page.record.is_empty() && story.cycles(track).is_some_and(Cycles::is_daily);
            Chart { track, readings: None, cycle: is_daily.then_some("hours") }
        })
    });
    Block::Charts { charts: charts.collect(), is_open: true }
}
