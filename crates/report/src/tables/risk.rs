//! The tables of drivers, percentiles, frontiers and rare events.

use super::{Cell, Room, Table};
use crate::text::{Shown, chance, head, labelled, number, own_measure, percent};
use situa_model::{Model, Type};
use situa_study::{Drivers, Frontier, Results, Risk, in_unit};

/// The significant ones of each measure, the strongest first.
pub fn drivers(model: &Model, all: &[Drivers], room: Room) -> Table {
    let rows: Vec<_> =
        all.iter().flat_map(|it| it.significant().into_iter().enumerate().map(|driver| (it.measure, driver))).collect();
    let count = rows.len();
    let shown = rows.into_iter().filter(|(_, (rank, _))| count <= room.rows || *rank < room.instances as usize);
    let table =
        room.table("Drivers", &["<measure", "<driver", "rank correlation"], shown, |(measure, (_, (param, rho)))| {
            vec![
                model.path(measure).into(),
                model.path(param).into(),
                Cell { share: Some(rho.abs()), ..format!("{rho:+.2}").into() },
            ]
        });
    Table { left_out: (count - table.rows.len()) as u64, ..table }
}

/// Those that are taken over the replications.
pub fn quantiles(results: &Results, room: Room) -> Table {
    room.table(
        "Quantiles",
        &["<over the replications", "value", "<unit", "95% interval"],
        results.quantiles(),
        |figure| {
            let (shown, unit) = (Shown::of(results, figure), results.model[figure.member].unit.as_ref());
            let unit = unit.map(|unit| unit.name.clone()).unwrap_or_default();
            [results.model.path(figure), shown.value(), unit, shown.confidence()].map(Cell::from).into()
        },
    )
}

/// Its points, and those near it. If there is no room for all, some are taken evenly from end to end.
pub fn frontier(frontier: &Frontier, room: Room) -> [Table; 2] {
    [("Frontier", "frontier", &frontier.points), ("Near the frontier", "near it", &frontier.near)].map(
        |(caption, title, points)| {
            let Some(first) = points.first() else {
                return Table { caption, heads: vec![], rows: vec![], left_out: 0 };
            };
            let (model, shown) = (&*first.model, points.len().min(room.rows));
            let params: Vec<_> = first.point.values(model).collect();
            let objectives = model.experiment.objectives.iter().map(|it| it.measure);
            let heads =
                [title.into()].into_iter().chain(params.iter().map(|(path, it, _)| labelled(path, it.unit.as_ref())));
            let heads = heads.chain(["<situation".into()]).chain(objectives.clone().map(|it| head(model, it)));
            let heads: Vec<_> = heads.chain(["<requirements".into()]).collect();
            let table = room.table(
                caption,
                &heads,
                (0..shown).map(|step| step * (points.len() - 1) / (shown - 1).max(1)),
                |at| {
                    let results = &points[at];
                    let values = params.iter().zip(results.point.params.values()).map(|((_, param, _), &value)| {
                        match param.ty {
                            Type::Number => number(in_unit(value, param.unit.as_ref()), 6),
                            ty => model.show(value, ty, None),
                        }
                    });
                    let figure =
                        |it| own_measure(results, model, it).map_or("-".into(), |own| Shown::of(results, own).text());
                    let texts = [(at + 1).to_string()].into_iter().chain(values).chain([results.point.situation()]);
                    texts
                        .chain(objectives.clone().map(figure))
                        .map(Cell::from)
                        .chain([super::overall_verdict(results)])
                        .collect()
                },
            );
            Table { left_out: (points.len() - shown) as u64, ..table }
        },
    )
}

/// Those of a climb, and last its event.
pub fn stages(risk: &Risk, room: Room) -> Table {
    let stages = risk.stages.iter().map(|it| (risk.condition(it), it.probability, it.interval));
    let last = if risk.starts_in_warmup { format!("{} after the warm-up", risk.event) } else { risk.event.clone() };
    let event = risk.probability.filter(|_| !risk.stages.is_empty()).map(|it| (last, it, risk.interval));
    let mut before = 1.0;
    let heads = ["<stage", "share of the one before", "probability", "95% interval"];
    room.table("Stages", &heads, stages.chain(event), |(condition, probability, interval)| {
        let share = probability / std::mem::replace(&mut before, probability);
        let interval = interval.map(|(low, high)| format!("{} to {}", chance(low), chance(high)));
        [condition, percent(share), chance(probability), interval.unwrap_or_default()].map(Cell::from).into()
    })
}
