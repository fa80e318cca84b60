//! The earliest entries of the radix heap, taken over at once and sorted.

use super::Entry;

/// The most entries that are sorted by counting. Only ties make a batch larger.
pub(super) const LARGEST: usize = 4096;
/// With more than this in one class of a count, sorting by insertion could take too long.
const MOST_IN_A_CLASS: u16 = 24;

#[derive(Default)]
pub(super) struct Batch {
    pub entries: Vec<Entry>,
    unsorted: Vec<Entry>,
    counts: Vec<u16>,
}

impl Batch {
    /// Makes room for a batch out of that many entries.
    pub fn reserve(&mut self, entries: usize) {
        self.entries.reserve_exact(entries.saturating_sub(self.entries.len()));
        let sorted = entries.min(LARGEST);
        self.unsorted.reserve_exact(sorted.saturating_sub(self.unsorted.len()));
        self.counts.reserve_exact((4 * sorted).saturating_sub(self.counts.len()));
    }

    /// Every time is from `earliest` up to `latest`. A count by their leading bits leaves few entries out of order.
    pub fn sort(&mut self, earliest: u64, latest: u64) {
        let Batch { entries, unsorted, counts } = self;
        if earliest == latest || entries.len() > LARGEST {
            return entries.sort_unstable_by_key(|entry| entry.time);
        }
        let shift = ((latest - earliest) / (3 * entries.len() as u64)).checked_ilog2().map_or(0, |bits| bits + 1);
        let class = |entry: &Entry| ((entry.time - earliest) >> shift) as usize;
        counts.clear();
        counts.resize(((latest - earliest) >> shift) as usize + 1, 0);
        entries.iter().for_each(|entry| counts[class(entry)] += 1);
        if counts.iter().fold(0, |most, &count| count.max(most)) > MOST_IN_A_CLASS {
            return entries.sort_unstable_by_key(|entry| entry.time);
        }
        let mut before = 0;
        for count in counts.iter_mut() {
            before += std::mem::replace(count, before);
        }
        unsorted.clone_from(entries);
        let (entries, starts) = (&mut entries[..], &mut counts[..]);
        for entry in unsorted.iter() {
            let start = &mut starts[class(entry)];
            entries[usize::from(*start)] = *entry;
            *start += 1;
        }
        sort_by_insertion(entries);
    }

    pub fn heap_bytes(&self) -> usize {
        (self.entries.capacity() + self.unsorted.capacity()) * size_of::<Entry>()
            + self.counts.capacity() * size_of::<u16>()
    }
}

fn sort_by_insertion(entries: &mut [Entry]) {
    let mut latest = 0;
    for mut position in 0..entries.len() {
        let entry = entries[position];
        if entry.time >= latest {
            latest = entry.time;
            continue;
        }
        while position > 0 && entries[position - 1].time > entry.time {
            entries[position] = entries[position - 1];
            position -= 1;
        }
        entries[position] = entry;
    }
}
