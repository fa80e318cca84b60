//! The rates of the latest evaluation, side by side. What is the same by its nature has one cell: a flow's rate is also
//! that of its total, of its only source and of a target that gets all of it.

use super::Networks;
use std::ops::{Add, Index, IndexMut, Range};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Cell(u32);

#[derive(Clone, Debug, Default)]
pub(super) struct Sheet {
    rates: Vec<f64>,
    /// For each group, the rates of its totals.
    totals: Vec<Range<usize>>,
}

impl Add<usize> for Cell {
    type Output = Cell;

    #[inline(always)]
    fn add(self, further: usize) -> Cell {
        Cell(self.0 + further as u32)
    }
}

impl Cell {
    /// Among [`Sheet::cells`].
    #[inline(always)]
    pub fn position(self) -> usize {
        self.0 as usize
    }
}

impl Index<Cell> for Sheet {
    type Output = f64;

    #[inline(always)]
    fn index(&self, cell: Cell) -> &f64 {
        &self.rates[cell.0 as usize]
    }
}

impl IndexMut<Cell> for Sheet {
    #[inline(always)]
    fn index_mut(&mut self, cell: Cell) -> &mut f64 {
        &mut self.rates[cell.0 as usize]
    }
}

impl Sheet {
    #[inline(always)]
    pub fn totals(&self, group: usize) -> &[f64] {
        &self.rates[self.totals[group].clone()]
    }

    #[inline(always)]
    pub fn run(&mut self, first: Cell, count: usize) -> &mut [f64] {
        &mut self.rates[first.0 as usize..][..count]
    }

    #[inline(always)]
    pub fn cells(&mut self) -> &mut [f64] {
        &mut self.rates
    }

    fn add_cell(&mut self) -> Cell {
        self.rates.push(0.0);
        Cell(self.rates.len() as u32 - 1)
    }
}

impl Networks {
    /// Gives all rates their cells, once it is known how many totals each group has.
    pub(super) fn lay_out_sheet(&mut self, totals: &[usize]) {
        let sheet = &mut self.sheet;
        for count in totals {
            let first = sheet.rates.len();
            sheet.rates.resize(first + count, 0.0);
            sheet.totals.push(first..first + count);
        }
        let first_rate = |sheet: &Sheet, group: usize| Cell(sheet.totals[group].start as u32);
        self.stores.iter_mut().for_each(|store| store.first_rate = first_rate(sheet, store.group));
        for flow in &mut self.flows {
            let first = first_rate(sheet, flow.group);
            flow.taken = first + flow.total;
            flow.lack = flow.lacked.map_or_else(|| sheet.add_cell(), |total| first + total);
            for draw in &mut self.draws[flow.draws.clone()] {
                draw.rate = if flow.draws.len() == 1 { flow.taken } else { sheet.add_cell() };
            }
            for delivery in &mut self.deliveries[flow.deliveries.clone()] {
                delivery.rate = if delivery.share.is_some() { sheet.add_cell() } else { flow.taken };
                delivery.arriving = if delivery.arrival.is_some() { sheet.add_cell() } else { delivery.rate };
            }
        }
    }
}
