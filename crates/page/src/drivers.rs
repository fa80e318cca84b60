//! How far each measure may go, and which random params take it there.

use crate::blocks::{Axis, Block, Interval, Intervals, Mark, Plot, Series, all_shortened};
use crate::measures::limits;
use crate::page::Page;
use situa_model::{Instance, Type};
use situa_report::text::{grouped, head};
use situa_study::{Basis, Results, in_unit};

const MOST_MEASURES: usize = 6;
/// With fewer, a histogram says all that a curve would.
const FEWEST_RUNS: usize = 10;
const MOST_BARS: usize = 15;
const SCATTERS_OF_A_MEASURE: usize = 3;
const MOST_DOTS: usize = 1000;

/// A curve has this many points spread evenly, and as many of the last values at each end.
const STEPS: usize = 200;

/// Whether it is a number that differs between replications.
pub fn varies(results: &Results, measure: Instance) -> bool {
    let basis = results.estimate(measure).evidence.map(|it| it.basis);
    results.model[measure.member].ty == Type::Number
        && matches!(basis, Some(Basis::Varied | Basis::Flat { differing: 1.. }))
}

pub fn sections(page: &mut Page, results: &Results) {
    let (measures, is_chosen) = (page.measures(results), page.is_chosen());
    let varying =
        measures.iter().copied().filter(|&it| !is_chosen && results.count() >= FEWEST_RUNS && varies(results, it));
    let varying = page.first(MOST_MEASURES, "measures with a curve of exceedance", varying);
    let curves = varying.into_iter().map(|it| Block::Plot(exceedance(results, it)));
    page.section("Exceedance", vec![Block::Grid { blocks: curves.collect() }]);

    let (drivers, draws) = (results.drivers(), results.draws().collect::<Vec<_>>());
    let driven = measures.iter().filter_map(|&measure| drivers.iter().find(|it| it.measure == measure));
    let driven = driven.map(|it| (it.measure, it.significant())).filter(|(_, significant)| !significant.is_empty());
    let mut blocks = Vec::new();
    for (measure, significant) in page.first(MOST_MEASURES, "measures with drivers", driven) {
        let significant = page.first(MOST_BARS, &format!("drivers of {}", results.model.path(measure)), significant);
        let strongest = significant
            .iter()
            .take(SCATTERS_OF_A_MEASURE)
            .filter_map(|(param, _)| draws.iter().find(|it| it.0 == *param));
        let scatters = strongest.map(|(param, values)| Block::Plot(scatter(results, measure, *param, values)));
        blocks.push(Block::Grid {
            blocks: [tornado(results, measure, &significant)].into_iter().chain(scatters).collect(),
        });
    }
    if !blocks.is_empty() {
        let key = "A bar is the rank correlation of a random param with the measure, if that is significant. A param \
                   that is correlated with a driver shows as one too.";
        blocks.insert(0, Block::text(key));
        let cut = format!(
            "The scatter plots have the first {MOST_DOTS} of {} replications.",
            grouped(results.count() as u64)
        );
        page.left_out.extend((results.count() > MOST_DOTS).then_some(cut));
    }
    page.section("Drivers", blocks);
}

pub fn exceedance(results: &Results, measure: Instance) -> Plot {
    let (model, mut values) = (&*results.model, results.values(measure));
    values.retain(|value| value.is_finite());
    values.sort_by(f64::total_cmp);
    let (count, stride) = (values.len(), values.len().div_ceil(STEPS));
    let kept: Vec<_> =
        (0..count).filter(|&at| at % stride == 0 || at < STEPS / 10 || at + STEPS / 10 >= count).collect();
    // It falls in steps: between two values that occurred, no other did.
    let unit = model[measure.member].unit.as_ref();
    let x = all_shortened(kept.iter().flat_map(|&at| [in_unit(values[at], unit); 2]));
    let y = all_shortened(
        kept.iter().flat_map(|&at| [at, at + 1]).map(|below| 100.0 * (count - below) as f64 / count as f64),
    );
    let mut series = vec![Series { name: model.path(measure), line: true, x, y, ..Series::default() }];
    let limit = |Mark { at, label }| Series {
        name: label,
        line: true,
        x: vec![at; 2],
        y: vec![0.0, 100.0],
        ..Series::default()
    };
    series.extend(limits(model, measure).into_iter().map(limit));
    let caption = format!("How often {} is above a value", model.path(measure));
    Plot {
        caption,
        x: Axis::new(head(model, measure)),
        y: Axis::new(format!("% of {} replications", grouped(count as u64))),
        series,
        marks: vec![],
    }
}

fn tornado(results: &Results, measure: Instance, drivers: &[(Instance, f64)]) -> Block {
    let rows = drivers.iter().map(|&(param, rho)| Interval {
        label: results.model.path(param),
        text: format!("{rho:+.2}"),
        mean: rho,
        interval: None,
        spread: Some((rho.min(0.0), rho.max(0.0))),
        colour: usize::from(rho < 0.0),
        verdict: None,
    });
    Block::Intervals(Intervals {
        caption: format!("What drives {}", results.model.path(measure)),
        axis: "rank correlation".into(),
        rows: rows.collect(),
        marks: [-1.0, 0.0, 1.0].map(|at| Mark { at, label: String::new() }).into(),
        key: None,
    })
}

fn scatter(results: &Results, measure: Instance, param: Instance, drawn: &[f64]) -> Plot {
    let model = &*results.model;
    let shown = |of: Instance, values: &[f64]| {
        all_shortened(values.iter().take(MOST_DOTS).map(|&value| in_unit(value, model[of.member].unit.as_ref())))
    };
    let (x, y) = (shown(param, drawn), shown(measure, &results.values(measure)));
    Plot {
        caption: format!("{} over {}", model.path(measure), model.path(param)),
        x: Axis::new(head(model, param)),
        y: Axis::new(head(model, measure)),
        series: vec![Series { name: "replications".into(), dots: true, x, y, ..Series::default() }],
        marks: limits(model, measure),
    }
}
