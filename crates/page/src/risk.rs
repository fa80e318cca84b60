//! The page of `risk`.

use crate::blocks::{Axis, Block, Plot, Series, Tone, labelled};
use crate::page::Page;
use crate::tables::ROOM;
use crate::{diagram, repeat};
use situa_report::tables;
use situa_report::text::{risk_conclusion, risk_method, warmup};
use situa_study::{Question, Risk, RiskEnd, Study, in_unit};

pub fn risk(page: &mut Page, study: &Study, question: &Question, risk: &Risk) {
    page.head("Risk", risk_method(risk));
    let mut details = risk_conclusion(risk);
    let tone = match risk.end {
        RiskEnd::Precise => Tone::Plain,
        RiskEnd::Imprecise | RiskEnd::Stalled => Tone::Open,
        RiskEnd::Failed | RiskEnd::Interrupted => Tone::Bad,
    };
    let answer = Block::Answer { text: details.remove(0), details, tone };
    page.section("Probability", vec![answer, Block::text(warmup(&risk.model, risk.auto_warmup.as_deref()))]);
    page.remarks();
    if !risk.stages.is_empty() {
        let key = "A run that reaches a stage is copied, and each copy draws its own future. The probability is the \
                   product of the shares that reach each next stage.";
        let table = page.table(tables::stages(risk, ROOM), "stages");
        page.section("Stages", vec![Block::text(key), Block::Plot(climb(risk)), table]);
    }
    diagram::section(page, &risk.model, None);
    let mut flags = vec![risk.event.clone()];
    if let Question::Risk { toward, precision, .. } = question {
        let given = [("--toward", toward), ("--precision", precision)];
        flags.extend(given.into_iter().filter_map(|(flag, value)| Some(format!("{flag}={}", value.as_ref()?))));
    }
    repeat::section(page, study, "risk", flags);
}

fn climb(risk: &Risk) -> Plot {
    let mut series = Series { name: "stages".into(), line: true, dots: true, ..Series::default() };
    for stage in risk.stages.iter().filter(|it| it.probability > 0.0) {
        let interval = stage.interval.filter(|&(low, _)| low > 0.0).map(|(low, high)| (low.log10(), high.log10()));
        series.push(in_unit(stage.level, risk.unit.as_ref()), stage.probability.log10(), interval);
    }
    Plot {
        caption: "The probability of reaching each stage".into(),
        x: Axis::new(labelled(&risk.toward, risk.unit.as_ref())),
        y: Axis::new("probability, as a power of ten"),
        series: vec![series],
        marks: Vec::from_iter(
            risk.probability.map(|it| crate::blocks::Mark { at: it.log10(), label: risk.event.clone() }),
        ),
    }
}
