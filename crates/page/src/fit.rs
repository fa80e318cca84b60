//! The page of `fit`.

use crate::blocks::{Axis, Block, Plot, Series, Tone, all_shortened};
use crate::page::{Page, Remark};
use situa_diagnostics::{Diagnostic, Sources, render};
use situa_numerics::fit::{Fit, Sample};
use situa_numerics::random::Tails;
use situa_report::fit::{conclusion, facts, ranking, title};
use situa_report::text::counted;
use situa_study::{Fits, Group};

const MOST_GROUPS: usize = 30;
/// How many of the best fits are drawn.
const DRAWN: usize = 3;
const MOST_BARS: f64 = 60.0;
const QUANTILES: usize = 200;

pub fn fit(fits: &Fits) -> String {
    let mut page = Page::new(&fits.path, fits.warnings.iter().map(remark).collect());
    page.head(
        "Fitted distributions",
        vec![counted(fits.groups.iter().map(|group| group.summary.count as u64).sum(), "value")],
    );
    page.remarks();
    for group in page.first(MOST_GROUPS, "groups", &fits.groups) {
        let (text, details) = conclusion(fits, group);
        let tone = if group.none_fits || group.fits.is_empty() { Tone::Open } else { Tone::Plain };
        let mut blocks = vec![Block::Answer { text, details, tone }, Block::text(facts(group))];
        blocks.extend(plots(fits, group));
        blocks.push(page.table(ranking(fits, group), "fits"));
        page.section(title(fits, group), blocks);
    }
    page.html()
}

fn remark(warning: &Diagnostic) -> Remark {
    let rendered = render(warning, &Sources::default(), false);
    Remark { is_error: warning.is_error(), text: warning.message.clone(), notes: warning.notes.clone(), rendered }
}

fn plots(fits: &Fits, group: &Group) -> Option<Block> {
    let (sample, best) = (group.sample.as_ref()?, &group.fits[..group.fits.len().min(DRAWN)]);
    let unit = fits.fitting.unit.as_ref().map(|unit| format!(" ({unit})")).unwrap_or_default();
    let label = format!("{}{unit}", fits.fitting.column.as_deref().unwrap_or_default());
    Some(Block::Grid { blocks: vec![histogram(sample, best, &label), quantiles(sample, best, &label)] })
}

fn series(name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Series {
    let (x, y): (Vec<_>, Vec<_>) = points.into_iter().unzip();
    Series { name: name.into(), line: true, x: all_shortened(x), y: all_shortened(y), ..Series::default() }
}

/// The bars as an outline, and for each fit the count that it expects in each bar.
fn histogram(sample: &Sample, fits: &[Fit], label: &str) -> Block {
    let (values, grain) = (sample.values(), sample.resolution());
    let (least, greatest) = (values[0], values[values.len() - 1]);
    let quartile = |number: usize| values[number * values.len() / 4];
    // A few far values would squeeze the rest into one bar. The other plot shows them.
    let fence = (quartile(3) + 8.0 * (quartile(3) - quartile(1))).max(values[values.len() * 99 / 100]);
    let top = if fence > least { fence.min(greatest) } else { greatest };
    let wanted = (top - least) / (2.0 * (values.len() as f64).cbrt()).min(MOST_BARS);
    // Each bar spans as many steps of rounded values as any other.
    let width = if wanted > 1e6 * grain { wanted } else { (wanted / grain).ceil().max(1.0) * grain };
    let edge = |bar: usize| least - 0.5 * grain + bar as f64 * width;
    let bars = 0..((top - edge(0)) / width).min(2.0 * MOST_BARS) as usize + 1;
    let below = |x: f64| values.partition_point(|&value| value < x);
    let outline = bars.clone().flat_map(|bar| {
        let (from, to) = (edge(bar), edge(bar + 1));
        let count = (below(to) - below(from)) as f64;
        [(from, 0.0), (from, count), (to, count), (to, 0.0)]
    });
    let expected = |Fit { law, .. }: &Fit| {
        let count = |bar| (law.tails(edge(bar + 1)).below - law.tails(edge(bar)).below) * values.len() as f64;
        series(law.distribution().name(), bars.clone().map(|bar| (edge(bar) + 0.5 * width, count(bar))))
    };
    let caption = match values.len() - below(edge(bars.end)) {
        0 => "Histogram".into(),
        beyond => format!("Histogram, without the {}", counted(beyond as u64, "largest value")),
    };
    let series = [series("the values", outline)].into_iter().chain(fits.iter().map(expected)).collect();
    Block::Plot(Plot { caption, x: Axis::new(label), y: Axis::new("count"), series, marks: vec![] })
}

/// The dots of a perfect fit lie on the diagonal.
fn quantiles(sample: &Sample, fits: &[Fit], label: &str) -> Block {
    let values = sample.values();
    let (count, drawn) = (values.len(), values.len().min(QUANTILES));
    // Closer together towards both ends, where fits differ.
    let rank = |point: usize| match point as f64 / (drawn - 1) as f64 {
        _ if drawn == count => point,
        share => (share * share * (3.0 - 2.0 * share) * (count - 1) as f64).round() as usize,
    };
    let dots = |Fit { law, .. }: &Fit| {
        let point = |rank: usize| (values[rank], law.inverse(Tails::below((rank as f64 + 0.5) / count as f64)));
        Series { line: false, dots: true, ..series(law.distribution().name(), (0..drawn).map(rank).map(point)) }
    };
    let diagonal = series("a perfect fit", [values[0], values[count - 1]].map(|end| (end, end)));
    let series = [diagonal].into_iter().chain(fits.iter().map(dots)).collect();
    let y = Axis::new("the fit's value of the same rank");
    Block::Plot(Plot { caption: "Q-Q plot".into(), x: Axis::new(label), y, series, marks: vec![] })
}
