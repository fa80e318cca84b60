//! The table of replications. It is made from the journal, and never read back.

use super::files::{Lines, replace, unwritten};
use super::journal::{Journal, Site};
use crate::{Ascent, Error, Record, Study, cell, number_cell, param_in_unit, text_cell};
use situa_model::{Instance, Model, Type};
use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub const NAME: &str = "replications.csv";

/// The table's own columns. The first two stand before the model's, and the last after them.
const OWN: [&str; 3] = ["replication", "seed", "error"];

pub struct Table {
    columns: Columns,
    path: PathBuf,
    lines: Lines,
    /// The point whose rows were written last, with the cells that they share.
    shared: Option<(u64, Shared)>,
    is_in_order: bool,
}

/// Those of the point's params, of choices, of measures and of random params, each with its position in its group.
#[derive(Default)]
struct Columns {
    groups: [HashMap<String, usize>; 4],
    /// The latest model, and the position of each of its measures.
    measured: Option<(Arc<Model>, Arc<[usize]>)>,
}

struct Shared {
    model: Arc<Model>,
    measures: Arc<[usize]>,
    seed: String,
    /// Of params and of choices: a position and a cell.
    cells: [Vec<(usize, String)>; 2],
    /// For each value of [`Record::draws`]: its param, and its position unless the point fixes it.
    draws: Vec<(Instance, Option<usize>)>,
    /// For the repeats of a climb: the position of their estimate, and the runs of each stage.
    estimate: Option<(usize, u32)>,
}

fn line(cells: impl IntoIterator<Item = String>) -> Vec<u8> {
    let mut out = csv::WriterBuilder::new().buffer_capacity(256).from_writer(Vec::new());
    out.write_record(cells).ok().and_then(|()| out.into_inner().ok()).expect("memory takes any write")
}

impl Columns {
    fn count(&self) -> usize {
        self.groups.iter().map(HashMap::len).sum()
    }

    fn position(&mut self, group: usize, name: String) -> usize {
        let next = self.groups[group].len();
        *self.groups[group].entry(name).or_insert(next)
    }

    fn measures(&mut self, model: &Arc<Model>) -> Arc<[usize]> {
        let known = self.measured.take().filter(|(known, _)| Arc::ptr_eq(known, model));
        let positions =
            known.map_or_else(|| model.measured().map(|it| self.position(2, model.path(it))).collect(), |it| it.1);
        self.measured.insert((model.clone(), positions)).1.clone()
    }

    /// Adds the columns that the point needs.
    fn shared(&mut self, study: &Study, Site { point, seed, climb, .. }: &Site) -> Result<Shared, Error> {
        let model = study.model_at(point)?;
        let named = study.named(&point.params)?;
        let params = point.params.iter().zip(&named.members).map(|((path, value), &member)| {
            let param = &study.model[member];
            (
                self.position(0, path.into()),
                cell(&study.model, param_in_unit(value, param.unit.as_ref()), param.ty, None),
            )
        });
        let params = params.collect();
        let choices =
            point.choices.iter().map(|(choice, option)| (self.position(1, choice.clone()), text_cell(option)));
        let cells = [params, choices.collect()];
        let own = model.clone();
        let is_fixed = point.fixes(&own);
        let draws = model.kept_params().into_iter().filter(|_| climb.is_none());
        let draws = draws.map(|it| (it, (!is_fixed(it)).then(|| self.position(3, model.path(it))))).collect();
        let plan = climb.as_ref().and_then(|it| it.plan.as_ref());
        let estimate = plan.map(|plan| (self.position(2, "probability (situa)".into()), plan.runs));
        Ok(Shared { measures: self.measures(&model), model, draws, estimate, seed: seed.to_string(), cells })
    }

    /// A name of the model's keeps its column, and the table's own gives way.
    fn header(&self) -> Vec<u8> {
        let own = OWN.map(|name| match self.groups.iter().any(|group| group.contains_key(name)) {
            true => format!("{name} (situa)"),
            false => name.into(),
        });
        let names = self.groups.iter().flat_map(|group| {
            let mut names: Vec<_> = group.iter().collect();
            names.sort_by_key(|(_, position)| **position);
            names.into_iter().map(|(name, _)| text_cell(name))
        });
        let [replication, seed, error] = own;
        line([replication, seed].into_iter().chain(names).chain([error]))
    }

    fn row(&self, shared: &Shared, record: &Record) -> Vec<u8> {
        let (model, mut groups) = (&*shared.model, self.groups.each_ref().map(|it| vec![String::new(); it.len()]));
        for (group, cells) in groups.iter_mut().zip(&shared.cells) {
            cells.iter().for_each(|(position, cell)| group[*position].clone_from(cell));
        }
        for ((measure, &position), &value) in model.measured().zip(&*shared.measures).zip(record.measures.iter()) {
            let member = &model[measure.member];
            groups[2][position] = match member.ty {
                _ if !value.is_finite() => continue,
                Type::Bool => number_cell(value),
                ty => cell(model, value, ty, member.unit.as_ref()),
            };
        }
        for (&(param, position), &value) in shared.draws.iter().zip(record.draws.iter()) {
            let member = &model[param.member];
            position.into_iter().for_each(|it| groups[3][it] = cell(model, value, member.ty, member.unit.as_ref()));
        }
        if let (Some((position, runs)), Some(Ascent::Repeat(reached))) = (shared.estimate, record.ascent.as_deref()) {
            groups[2][position] = number_cell(crate::climb::chances(reached, runs).last().unwrap_or(0.0));
        }
        let error = record.failure.as_ref().map(|failure| text_cell(failure.notice.message()));
        let first = [record.replication.to_string(), shared.seed.clone()];
        line(first.into_iter().chain(groups.into_iter().flatten()).chain([error.unwrap_or_default()]))
    }
}

impl Table {
    /// Writes it anew: the points in the order in which they were asked for, and the replications of each in theirs.
    pub fn write(folder: &Path, study: &Study, journal: &Journal) -> Result<Table, Error> {
        let (path, mut columns, mut reader) = (folder.join(NAME), Columns::default(), journal.reader());
        let sites = journal.sites.iter().filter(|(point, _)| journal.kept(Some(**point), 0..u64::MAX).next().is_some());
        columns.measures(&study.model);
        sites.clone().try_for_each(|(_, site)| columns.shared(study, site).map(drop))?;
        replace(&path, |out| {
            let mut write = |line: Vec<u8>| out.write_all(&line).map_err(|cause| unwritten(&path, cause));
            write(columns.header())?;
            for (&point, site) in sites {
                let shared = columns.shared(study, site)?;
                for (_, extent) in journal.kept(Some(point), 0..u64::MAX) {
                    write(columns.row(&shared, &reader.record(extent)?))?;
                }
            }
            Ok(())
        })?;
        Ok(Table { columns, lines: Lines::open(&path, None)?, path, shared: None, is_in_order: true })
    }

    /// For a record that has just joined the journal.
    pub fn add(&mut self, study: &Study, journal: &Journal, point: u64, record: &Record) -> Result<(), Error> {
        let before = self.columns.count();
        let shared = match self.shared.take().filter(|(known, _)| *known == point) {
            Some((_, shared)) => shared,
            None => self.columns.shared(study, &journal.sites[&point])?,
        };
        self.is_in_order &= journal.records.keys().next_back() == Some(&(point, record.replication));
        if self.columns.count() > before {
            self.is_in_order = false;
            return self.sort(study, journal);
        }
        self.lines.append(&self.columns.row(&shared, record))?;
        self.shared = Some((point, shared));
        Ok(())
    }

    pub fn sync(&self) -> Result<(), Error> {
        self.lines.sync()
    }

    /// Puts rows that came late in their places.
    pub fn sort(&mut self, study: &Study, journal: &Journal) -> Result<(), Error> {
        if !self.is_in_order {
            *self = Table::write(self.path.parent().unwrap_or(Path::new("")), study, journal)?;
        }
        Ok(())
    }
}
