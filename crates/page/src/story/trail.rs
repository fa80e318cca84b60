//! A value over time, in bounded memory.

use situa_model::Ticks;

pub type Point = (Ticks, f64);

/// Keeps the first points as they are, and of each equal slice of time the first, last, least and greatest, and the
/// largest jump.
pub struct Trail {
    is_stepped: bool,
    exact: Vec<Point>,
    room: usize,
    is_full: bool,
    slice: Ticks,
    thinned: Vec<Point>,
    open: Option<Slice>,
    /// The length of the stretches of the bands, and the least and the greatest of each so far.
    stretch: Ticks,
    peaks: Vec<[Point; 2]>,
}

#[derive(Clone, Copy)]
struct Slice {
    first: Point,
    last: Point,
    least: Point,
    most: Point,
    jump: [Point; 2],
}

fn same(a: f64, b: f64) -> bool {
    a == b || a.is_nan() && b.is_nan()
}

/// To or from a missing value is the largest jump of all.
fn size([(_, before), (_, after)]: [Point; 2]) -> f64 {
    if same(before, after) { 0.0 } else { (after - before).abs().min(f64::INFINITY) }
}

/// A point amid two of the same value says nothing.
fn push(points: &mut Vec<Point>, point: Point) {
    match &mut points[..] {
        [.., before, last] if same(before.1, last.1) && same(last.1, point.1) => *last = point,
        _ => points.push(point),
    }
}

impl Trail {
    /// `room` is the most points to keep as they are.
    pub fn new(is_stepped: bool, room: usize, horizon: Ticks, slices: Ticks) -> Trail {
        Trail {
            is_stepped,
            exact: vec![],
            room,
            is_full: false,
            slice: horizon / slices + 1,
            thinned: vec![],
            open: None,
            stretch: horizon / super::bands::STRETCHES + 1,
            peaks: vec![],
        }
    }

    /// It must be later than the last.
    pub fn add(&mut self, point: Point) {
        let before = self.open.map(|slice| slice.last);
        if self.is_stepped && before.is_some_and(|before| same(before.1, point.1)) {
            return;
        }
        match self.peaks.last_mut().filter(|[least, _]| least.0 / self.stretch == point.0 / self.stretch) {
            Some([least, _]) if point.1 < least.1 || least.1.is_nan() => *least = point,
            Some([_, most]) if point.1 > most.1 || most.1.is_nan() => *most = point,
            Some(_) => {}
            None => self.peaks.push([point; 2]),
        }
        self.is_full |= self.exact.len() >= self.room;
        if !self.is_full {
            push(&mut self.exact, point);
        }
        let jump = [before.unwrap_or(point), point];
        match &mut self.open {
            Some(slice) if slice.first.0 / self.slice == point.0 / self.slice => {
                slice.last = point;
                if point.1 < slice.least.1 || slice.least.1.is_nan() {
                    slice.least = point;
                }
                if point.1 > slice.most.1 || slice.most.1.is_nan() {
                    slice.most = point;
                }
                if size(jump) > size(slice.jump) {
                    slice.jump = jump;
                }
            }
            _ => {
                self.close();
                self.open = Some(Slice { first: point, last: point, least: point, most: point, jump: [point; 2] });
            }
        }
    }

    fn close(&mut self) {
        let Some(Slice { first, last, least, most, jump }) = self.open.take() else { return };
        let is_marked = !self.is_stepped && size(jump) >= (most.1 - least.1) / 2.0 || size(jump).is_infinite();
        let [before, after] = if is_marked { jump } else { [first; 2] };
        let mut points = [first, last, least, most, before, after];
        points.sort_by_key(|point| point.0);
        points.chunk_by(|a, b| a.0 == b.0).for_each(|equal| push(&mut self.thinned, equal[0]));
    }

    /// The length of the slices in which it is thinned.
    pub fn slice(&self) -> Ticks {
        self.slice
    }

    /// When it is at its least and its greatest within each stretch of the bands.
    pub fn peaks(&self) -> impl Iterator<Item = Ticks> {
        self.peaks.iter().flatten().map(|point| point.0)
    }

    pub fn changes(&self) -> bool {
        self.is_full || self.exact.iter().any(|point| !same(point.1, self.exact[0].1))
    }

    /// Whether it swings over most of its range so often that a chart of the whole run is a blur.
    pub fn is_restless(&self) -> bool {
        let values = || self.thinned.iter().map(|point| point.1);
        let (least, most) = (values().fold(f64::NAN, f64::min), values().fold(f64::NAN, f64::max));
        let shares = values().map(|value| (value - least) / (most - least));
        let mut are_high: Vec<_> =
            shares.filter(|share| !(0.3..0.7).contains(share)).map(|share| share > 0.5).collect();
        are_high.dedup();
        are_high.len() > 80
    }

    /// How many points it would like to keep as they are. The first part alone of a smooth line is not worth it.
    pub fn exact_count(&self) -> usize {
        if self.is_full && !self.is_stepped { 0 } else { self.exact.len() }
    }

    /// The points, and the time from which they are thinned.
    pub fn finish(mut self, most_exact: usize) -> (Vec<Point>, Option<Ticks>) {
        self.close();
        if !self.is_full && self.exact.len() <= most_exact.max(self.thinned.len()) {
            return (self.exact, None);
        }
        self.exact.truncate(if self.is_stepped { most_exact.max(1) } else { 1 });
        let until = self.exact.last().map_or(0, |point| point.0);
        self.exact.extend(self.thinned.iter().filter(|point| point.0 > until));
        (self.exact, Some(until))
    }
}

/// The most that each may have, so that all together have no more than `total`.
pub fn fair_share(wishes: impl Iterator<Item = usize>, mut total: usize) -> usize {
    let mut wishes: Vec<_> = wishes.collect();
    wishes.sort_unstable();
    for (position, &wish) in wishes.iter().enumerate() {
        let share = total / (wishes.len() - position);
        if wish > share {
            return share;
        }
        total -= wish;
    }
    usize::MAX
}

#[cfg(test)]
mod tests {
    use super::*;

    fn thinned(is_stepped: bool, value: impl Fn(Ticks) -> f64) -> (Vec<Point>, Option<Ticks>) {
        let mut trail = Trail::new(is_stepped, 100, 100_000, 50);
        (0..=100_000).for_each(|time| trail.add((time, value(time))));
        trail.finish(100)
    }

    #[test]
    fn thinning_keeps_peaks_and_jumps() {
        let value = |time| match time {
            12_345 => 90.0,
            54_321 => -90.0,
            77_777.. => 50.0 + time as f64 / 1e6,
            _ => (time as f64 / 70.0).sin(),
        };
        let (points, from) = thinned(false, value);
        assert!(points.len() <= 6 * 50 && from.is_some());
        assert!(points.is_sorted_by(|a, b| a.0 < b.0) && points.iter().all(|&(time, it)| it == value(time)));
        for time in [0, 12_345, 54_321, 77_776, 77_777, 100_000] {
            assert!(points.iter().any(|point| point.0 == time), "{time}");
        }
    }

    #[test]
    fn a_value_that_seldom_changes_is_kept_whole() {
        assert_eq!(thinned(true, |time| f64::from(time >= 7)), (vec![(0, 0.0), (7, 1.0)], None));
        let ramp = vec![(0, 0.0), (6, 0.0), (7, 1.0), (100_000, 1.0)];
        assert_eq!(thinned(false, |time| f64::from(time >= 7)), (ramp, None));
    }

    #[test]
    fn a_busy_count_is_exact_at_first() {
        let (points, from) = thinned(true, |time| (time % 5) as f64);
        assert_eq!(from, Some(99));
        assert!(points[..100].iter().zip(0..).all(|(point, time)| point.0 == time));
    }

    #[test]
    fn a_brief_gap_is_kept() {
        let (points, _) = thinned(false, |time| if time == 500 { f64::NAN } else { time as f64 });
        assert!(points.iter().any(|point| point.0 == 500 && point.1.is_nan()));
    }

    #[test]
    fn small_wishes_leave_more_for_the_others() {
        assert_eq!(fair_share([10, 500, 900].into_iter(), 110), 50);
        assert_eq!(fair_share([10, 50].into_iter(), 110), usize::MAX);
    }
}
