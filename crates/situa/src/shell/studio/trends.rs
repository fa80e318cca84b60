//! Values over time, for small charts.
//!
//! The run is cut into stretches, and each is read at some moments that are scattered by chance. A cycle that is shorter
//! than a stretch then shows as a band, where a fixed grid would lose it or invent a slower one.

use super::Preview;
use super::sketch::{gauges, value_names};
use crate::Error;
use serde_json::{Value, json};
use situa_diagnostics::FileId;
use situa_model::{Content, Instance, Kind, Member, Model, Node, Ticks, Type};
use situa_numerics::random::mix;
use situa_numerics::statistics::quantile;
use situa_page::studio::{behind, reads};
use situa_study::{Batch, Every, Point, Recording, Simulation, Watch, in_unit};

const STRETCHES: usize = 150;

/// Of each stretch: in a replication of a random model, and in the one run of any other.
const READINGS_OF_MANY: usize = 4;
const READINGS_OF_ONE: usize = 32;

const MOST_REPLICATIONS: u64 = 50;

/// On the way, the charts are told after so many.
const STAGES: [u64; 3] = [1, 6, 20];

/// So many values are followed, of which the first that change get a chart unasked.
const CANDIDATES: usize = 16;
const UNASKED: usize = 4;

struct Trend {
    instance: Instance,
    is_asked: bool,
    /// The readings of each stretch, over all replications so far.
    stretches: Vec<Vec<f64>>,
}

impl Preview {
    /// Tells the charts several times. Those that are `asked` for come first, if the model has them.
    pub fn trends(&self, asked: &[String], tell: &dyn Fn(Value)) -> Result<(), Error> {
        let study = &self.study;
        let model = &*study.model;
        let mut trends = chosen(model, asked);
        let names = trends.iter().map(|trend| model.path(trend.instance)).collect();
        let watch = Watch { recording: Some(Recording { names, every: Every::Time(1.0) }), ..Watch::default() };
        let prepared = study.prepare(&Batch { watch, ..study.batch(Point::default()) })?;
        let mut run = Simulation::new(prepared, study.machine.memory(), study.machine.interrupt.clone());
        let end = match run.setup().until {
            Some(until) => until,
            None => {
                run.start(1).and_then(|()| run.reach(Ticks::MAX, &mut drop)).map_err(|it| run.error(it))?;
                run.now()
            }
        };
        let most = if study.is_random { MOST_REPLICATIONS } else { 1 };
        let last = model.experiment.replications.map_or(most, |named| named.min(most));
        let readings = if study.is_random { READINGS_OF_MANY } else { READINGS_OF_ONE };
        for replication in 1..=last {
            follow(&mut run, replication, end, readings, &mut trends).map_err(|it| run.error(it))?;
            if STAGES.contains(&replication) || replication == last {
                let mut changing = 0;
                let is_shown = |trend: &&Trend| {
                    changing += usize::from(trend.changes());
                    trend.is_asked || trend.changes() && changing <= UNASKED
                };
                let charts = trends.iter().filter(is_shown).map(|trend| trend.chart(model, study.is_random));
                tell(json!({
                    "end": model.clock.in_unit(end),
                    "replications": replication,
                    "is_random": study.is_random,
                    "charts": charts.collect::<Value>(),
                }));
            }
        }
        Ok(())
    }
}

/// Those that are asked for, and then the values of the diagram: first what the measures are taken of and the stores,
/// and last what goes on inside the components of other files.
fn chosen(model: &Model, asked: &[String]) -> Vec<Trend> {
    let found = asked.iter().filter_map(|path| model.find(path, "value", Member::is_readable).ok()?.first().copied());
    let found: Vec<_> = found.collect();
    let measured = behind(model, model.measures.iter().flat_map(|&id| reads(Node::Member(&model[id]))).collect());
    let mut others: Vec<_> = gauges(model).filter(|&id| model[id].ty == Type::Number).collect();
    others.sort_by_key(|&id| {
        let member = &model[id];
        let is_store = matches!(&member.kind, Kind::Place(it) if !matches!(it.content, Content::Pool(_)));
        let is_inner = member.span.file != FileId(0);
        (
            is_inner && !is_store,
            matches!(member.kind, Kind::Transition(_)),
            is_inner,
            !measured.contains(&id),
            !is_store,
        )
    });
    let others = others.into_iter().map(|member| Instance { member, number: 0 }).filter(|it| !found.contains(it));
    let trend = |instance| Trend { instance, is_asked: found.contains(&instance), stretches: vec![vec![]; STRETCHES] };
    found.iter().copied().chain(others.take(CANDIDATES)).map(trend).collect()
}

fn follow(
    run: &mut Simulation,
    replication: u64,
    end: Ticks,
    readings: usize,
    trends: &mut [Trend],
) -> Result<(), situa_engine::Failure> {
    run.start(replication)?;
    let slots = STRETCHES * readings;
    for slot in 0..slots {
        let within = (mix(replication, slot as u64) >> 11) as f64 / (1_u64 << 53) as f64;
        let moment = (end as f64 * (slot as f64 + within) / slots as f64) as Ticks;
        if !run.reach(moment, &mut drop)? {
            break;
        }
        for trend in trends.iter_mut() {
            let value = run.read(trend.instance).ok().filter(|value| value.is_finite());
            trend.stretches[slot / readings].extend(value);
        }
    }
    Ok(())
}

impl Trend {
    fn changes(&self) -> bool {
        let mut values = self.stretches.iter().flatten();
        values.next().is_some_and(|first| values.any(|value| value != first))
    }

    fn chart(&self, model: &Model, is_random: bool) -> Value {
        let member = &model[self.instance.member];
        let line = |figure: &dyn Fn(&mut [f64]) -> f64| -> Vec<_> {
            let shown = |values: &Vec<f64>| in_unit(figure(&mut values.clone()), member.unit.as_ref());
            self.stretches.iter().map(|values| (!values.is_empty()).then(|| shown(values))).collect()
        };
        let [low, high] = if is_random { [0.05, 0.95] } else { [0.0, 1.0] };
        json!({
            "name": model.path(self.instance),
            "unit": member.unit.as_ref().map(|unit| &unit.name),
            "names": value_names(model, member.ty),
            "low": line(&|values| quantile(values, low)),
            "middle": line(&|values| values.iter().sum::<f64>() / values.len() as f64),
            "high": line(&|values| quantile(values, high)),
        })
    }
}
