//! An LU factorisation that keeps a Jacobian sparse.
//!
//! There is no pivoting. The matrix is a multiple of the identity less the Jacobian, so a poor factorisation shows as
//! an error of the step, and a shorter step makes the diagonal dominant.
//!
//! The unknowns are the states, and after them any *auxiliaries*: values of many states that many rates read, such as
//! a mean. The row of one says that it equals its linear form, which reads no later auxiliary.

use std::ops::Range;

/// A system whose factors would have more entries than this, plus some for each state, is left to the explicit method.
const ENTRIES: usize = 4_000_000;
/// How many rows of one supernode are subtracted from a later row at once.
const PANEL: usize = 4;

pub(super) fn most_entries(unknowns: usize) -> usize {
    ENTRIES + 50 * unknowns
}

/// Where the factors have entries. Rows and columns are positions in the order of elimination.
#[derive(Debug)]
pub(super) struct Pattern {
    states: usize,
    /// How many rows are eliminated. The rest are of states that no rate reads.
    coupled: usize,
    /// The unknown at each position.
    order: Vec<u32>,
    /// Of each unknown.
    pub positions: Vec<u32>,
    rows: Vec<Row>,
    columns: Vec<u32>,
    /// How many entries the Jacobian has of its own.
    pub slopes: usize,
    /// Multiplications in one factorisation.
    pub work: usize,
}

#[derive(Clone, Copy, Debug)]
struct Row {
    start: u32,
    diagonal: u32,
    end: u32,
    /// Whether this row and those after it make a panel: each has the columns of the one before, less its own.
    leads_panel: bool,
}

impl Row {
    #[inline(always)]
    fn all(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline(always)]
    fn lower(&self) -> Range<usize> {
        self.start as usize..self.diagonal as usize
    }

    #[inline(always)]
    fn upper(&self) -> Range<usize> {
        self.diagonal as usize + 1..self.end as usize
    }
}

impl Pattern {
    /// `reads` has for each unknown those that it reads, once each. No unknown from `coupled` on is read, and these
    /// follow from the others at once. `None` if the factors would be too large.
    pub fn new(reads: &[Vec<u32>], states: usize, coupled: usize) -> Option<Pattern> {
        let mut order = by_minimum_degree(&reads[..coupled]);
        order.extend(coupled as u32..reads.len() as u32);
        let mut positions = vec![0; reads.len()];
        order.iter().zip(0..).for_each(|(&unknown, position)| positions[unknown as usize] = position);

        let (mut lower, mut upper) = (vec![vec![]; reads.len()], vec![vec![]; reads.len()]);
        for (read, &row) in reads.iter().zip(&positions) {
            for column in read.iter().map(|&unknown| positions[unknown as usize]).filter(|&column| column != row) {
                if (row as usize) < coupled {
                    upper[row.min(column) as usize].push(row.max(column));
                } else {
                    lower[row as usize].push(column);
                }
            }
        }
        let (mut rows, mut columns, mut work, mut entries) = (vec![], vec![], 0, 0);
        for row in 0..reads.len() {
            let (mut before, mut after) = (std::mem::take(&mut lower[row]), std::mem::take(&mut upper[row]));
            before.sort_unstable();
            after.sort_unstable();
            after.dedup();
            (work, entries) = (work + after.len() * after.len(), entries + 2 * after.len());
            (entries <= most_entries(reads.len())).then_some(())?;
            after.iter().for_each(|&column| lower[column as usize].push(row as u32));
            // Eliminating it joins all that it was joined to. The first of those hands that on in its turn.
            if let [parent, rest @ ..] = &after[..] {
                upper[*parent as usize].extend(rest);
            }
            let (start, diagonal) = (columns.len() as u32, (columns.len() + before.len()) as u32);
            columns.extend(before.into_iter().chain([row as u32]).chain(after));
            rows.push(Row { start, diagonal, end: columns.len() as u32, leads_panel: false });
        }
        let runs_on = |(at, pair): (usize, &[Row])| {
            pair[0].upper().len() == pair[1].upper().len() + 1 && columns[pair[0].upper().start] as usize == at + 1
        };
        let runs_on: Vec<_> = rows[..coupled].windows(2).enumerate().map(runs_on).collect();
        for (row, next) in rows.iter_mut().zip(runs_on.windows(PANEL - 1)) {
            row.leads_panel = next.iter().all(|&runs_on| runs_on);
        }
        let slopes = reads.iter().map(Vec::len).sum();
        Some(Pattern { states, coupled, order, positions, rows, columns, slopes, work })
    }

    pub fn entries(&self) -> usize {
        self.columns.len()
    }

    /// The entry of an unknown in its own row.
    #[inline]
    pub fn own_entry(&self, unknown: usize) -> usize {
        self.rows[self.positions[unknown] as usize].diagonal as usize
    }

    /// The entry of the unknown that is `read` in the row of another.
    #[inline]
    pub fn entry(&self, unknown: usize, read: u32) -> Option<usize> {
        let row = self.rows[self.positions[unknown] as usize].all();
        Some(row.start + self.columns[row].binary_search(&self.positions[read as usize]).ok()?)
    }

    /// Factorises `shift` times the identity less `jacobian`, where an auxiliary has 1 for `shift`. The diagonal is
    /// kept inverted, and the upper factor is divided by it.
    pub fn factorise(&self, jacobian: &[f64], shift: f64, factors: &mut [f64], line: &mut [f64]) {
        for (at, row) in self.rows.iter().enumerate() {
            let columns = &self.columns[row.all()];
            columns.iter().zip(&jacobian[row.all()]).for_each(|(&column, slope)| line[column as usize] = -slope);
            line[at] += if (self.order[at] as usize) < self.states { shift } else { 1.0 };
            let (before, after) = (&self.columns[row.lower()], &self.columns[row.upper()]);
            let mut done = if self.is_read(at) { 0 } else { before.len() };
            while let Some(&above) = before.get(done) {
                let above = above as usize;
                if self.rows[above].leads_panel && above + PANEL <= at {
                    self.subtract_panel(above, factors, line);
                    done += PANEL;
                } else {
                    let (entries, times) = (self.rows[above].upper(), line[above]);
                    for (&column, factor) in self.columns[entries.clone()].iter().zip(&factors[entries]) {
                        line[column as usize] -= times * factor;
                    }
                    done += 1;
                }
            }
            let inverse = 1.0 / line[at];
            for (entry, &above) in row.lower().zip(before) {
                let pivot = if self.is_read(at) { factors[self.rows[above as usize].diagonal as usize] } else { 1.0 };
                factors[entry] = line[above as usize] * pivot;
            }
            factors[row.diagonal as usize] = inverse;
            let upper = factors[row.upper()].iter_mut().zip(after);
            upper.for_each(|(factor, &column)| *factor = line[column as usize] * inverse);
        }
    }

    #[inline(always)]
    fn is_read(&self, position: usize) -> bool {
        position < self.coupled
    }

    /// Subtracts the rows of a panel from a line, with one pass over the columns that they share.
    #[inline]
    fn subtract_panel(&self, first: usize, factors: &[f64], line: &mut [f64]) {
        let columns = &self.columns[self.rows[first + PANEL - 1].upper()];
        let [(a, of_a), (b, of_b), (c, of_c), (d, of_d)] = std::array::from_fn::<_, PANEL, _>(|offset| {
            let (inner, shared) = factors[self.rows[first + offset].upper()].split_at(PANEL - 1 - offset);
            let times = line[first + offset];
            line[first + offset + 1..].iter_mut().zip(inner).for_each(|(value, factor)| *value -= times * factor);
            (times, &shared[..columns.len()])
        });
        for (at, &column) in columns.iter().enumerate() {
            line[column as usize] -= (a * of_a[at] + b * of_b[at]) + (c * of_c[at] + d * of_d[at]);
        }
    }

    /// Replaces a right-hand side by the solution. Along a band each row waits for its neighbour, whose value is
    /// therefore kept at hand and taken last.
    pub fn solve(&self, factors: &[f64], line: &mut [f64]) {
        let (coupled, unread) = self.rows.split_at(self.coupled);
        let (factors, line) = (&factors[..self.columns.len()], &mut line[..self.rows.len()]);
        let mut latest = 0.0;
        for (at, row) in coupled.iter().enumerate() {
            latest = match (&self.columns[row.lower()], &factors[row.lower()]) {
                ([columns @ .., last], [factors @ .., near]) if *last as usize + 1 == at => {
                    less_product(line[at], columns, factors, line) - near * latest
                }
                (columns, factors) => less_product(line[at], columns, factors, line),
            };
            line[at] = latest;
        }
        for (at, row) in coupled.iter().enumerate().rev() {
            let own = line[at] * factors[row.diagonal as usize];
            latest = match (&self.columns[row.upper()], &factors[row.upper()]) {
                ([first, columns @ ..], [near, factors @ ..]) if *first as usize == at + 1 => {
                    less_product(own, columns, factors, line) - near * latest
                }
                (columns, factors) => less_product(own, columns, factors, line),
            };
            line[at] = latest;
        }
        for (at, row) in (self.coupled..).zip(unread) {
            let rest = less_product(line[at], &self.columns[row.lower()], &factors[row.lower()], line);
            line[at] = rest * factors[row.diagonal as usize];
        }
    }

    /// Minus the Jacobian times a vector of the states, which gains the auxiliaries.
    pub fn multiply(&self, jacobian: &[f64], vector: &mut [f64], result: &mut [f64]) {
        let of = |row: &Row, vector: &[f64]| less_product(0.0, &self.columns[row.all()], &jacobian[row.all()], vector);
        let auxiliaries = || self.positions[self.states..].iter().map(|&position| position as usize);
        auxiliaries().for_each(|at| vector[at] = -of(&self.rows[at], vector));
        result.iter_mut().zip(&self.rows).for_each(|(sum, row)| *sum = of(row, vector));
        auxiliaries().for_each(|at| result[at] = 0.0);
    }
}

/// `start` less the sum of some entries, each times the value in its column.
#[inline(always)]
fn less_product(start: f64, columns: &[u32], entries: &[f64], values: &[f64]) -> f64 {
    if columns.len() >= 8 {
        return start - long_product(columns, entries, values);
    }
    columns.iter().zip(entries).fold(start, |rest, (&column, entry)| rest - entry * values[column as usize])
}

/// It keeps four sums, so that an addition need not wait for the one before.
#[inline(never)]
fn long_product(columns: &[u32], entries: &[f64], values: &[f64]) -> f64 {
    let ((columns, last_columns), (entries, last_entries)) = (columns.as_chunks::<4>(), entries.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (columns, entries) in columns.iter().zip(entries) {
        sums = std::array::from_fn(|at| sums[at] + entries[at] * values[columns[at] as usize]);
    }
    let sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    last_columns.iter().zip(last_entries).fold(sum, |sum, (&column, entry)| sum + entry * values[column as usize])
}

fn by_minimum_degree(reads: &[Vec<u32>]) -> Vec<u32> {
    let (mut starts, mut columns) = (vec![0], vec![]);
    for (unknown, read) in reads.iter().enumerate() {
        columns.extend(read.iter().map(|&other| other as usize).chain([unknown]));
        starts.push(columns.len());
    }
    let (order, ..) =
        amd::order(reads.len(), &starts, &columns, &amd::Control::default()).expect("every column is an unknown");
    order.into_iter().map(|unknown| unknown as u32).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Stream;

    #[test]
    fn a_solution_gives_its_right_hand_side_back() {
        let mut stream = Stream::new(1, 0, 0);
        let mut below = |bound: usize| stream.below(bound as u64) as usize;
        for _ in 0..300 {
            let (coupled, density) = (1 + below(60), below(6));
            let (len, states) = if below(2) == 0 { (coupled + 5, coupled + 5) } else { (coupled, below(coupled + 1)) };
            let mut read = |_| {
                let all: std::collections::BTreeSet<_> = (0..density).map(|_| below(coupled) as u32).collect();
                Vec::from_iter(all)
            };
            let reads: Vec<_> = (0..len).map(&mut read).collect();
            let pattern = Pattern::new(&reads, states, coupled).unwrap();
            let solution: Vec<_> = (0..len).map(|_| below(1000) as f64).collect();
            let (mut jacobian, mut line) = (vec![0.0; pattern.entries()], vec![0.0; len]);
            for (unknown, read) in reads.iter().enumerate() {
                let side = &mut line[pattern.positions[unknown] as usize];
                *side = solution[unknown] * if unknown < states { 3.0 } else { 1.0 };
                for &other in read {
                    let slope = below(300) as f64 / 1000.0 - 0.15;
                    jacobian[pattern.entry(unknown, other).unwrap()] = slope;
                    *side -= slope * solution[other as usize];
                }
            }
            let mut factors = jacobian.clone();
            pattern.factorise(&jacobian, 3.0, &mut factors, &mut vec![0.0; len]);
            pattern.solve(&factors, &mut line);
            let error = |unknown: usize| (line[pattern.positions[unknown] as usize] - solution[unknown]).abs();
            assert!((0..len).all(|unknown| error(unknown) < 1e-10), "{reads:?}");
        }
    }

    #[test]
    fn a_hub_and_a_ring_stay_sparse() {
        let len = 10_000;
        let cell = |at: u32| vec![(at + 1) % len, (at + len - 1) % len, len];
        let reads: Vec<_> = (0..len).map(cell).chain([(0..len).collect()]).collect();
        let pattern = Pattern::new(&reads, reads.len(), reads.len()).unwrap();
        assert!(pattern.entries() <= 7 * reads.len() && pattern.work <= 9 * reads.len());
    }
}
