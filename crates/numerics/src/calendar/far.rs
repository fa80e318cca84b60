//! The later entries of the calendar, in a radix heap.
//!
//! An entry's bucket is given by the highest digit in which its time differs from the origin, and by its value of that
//! digit. So the buckets are in order of time, and those of the lowest digit hold a single time each. When the first
//! bucket is too large to hand over, the origin moves up to its least time, and its entries fall into finer buckets.

use super::Entry;

const DIGIT_BITS: u32 = 8;
const DIGITS: usize = 1 << DIGIT_BITS;
const BUCKETS: usize = u64::BITS.div_ceil(DIGIT_BITS) as usize * DIGITS;
const WORDS: usize = BUCKETS / 64;

/// Entries are kept in runs of this many, so that a bucket is read with few misses of the cache.
const CHUNK: usize = 32;
const NO_CHUNK: u32 = u32::MAX;

/// A chain of chunks, all full but the newest.
#[derive(Clone, Copy)]
struct Bucket {
    least: u64,
    len: u32,
    newest: u32,
}

const EMPTY: Bucket = Bucket { least: u64::MAX, len: 0, newest: NO_CHUNK };

impl Bucket {
    /// The number of entries in the newest chunk of a bucket that is not empty.
    fn newest_len(&self) -> usize {
        (self.len as usize - 1) % CHUNK + 1
    }
}

struct Pool {
    chunks: Vec<[Entry; CHUNK]>,
    /// For each chunk, the next older one of its bucket, or the next free one.
    links: Vec<u32>,
    free: u32,
}

impl Pool {
    #[inline]
    fn take(&mut self, link: u32) -> u32 {
        let chunk = self.free;
        if let Some(next) = self.links.get_mut(chunk as usize) {
            self.free = std::mem::replace(next, link);
            return chunk;
        }
        self.take_new(link)
    }

    #[cold]
    fn take_new(&mut self, link: u32) -> u32 {
        self.chunks.push([Entry::default(); CHUNK]);
        self.links.push(link);
        self.links.len() as u32 - 1
    }

    /// Takes the newest chunk off a bucket that is not empty. Its entries stay until the next `take`.
    #[inline]
    fn release(&mut self, bucket: &mut Bucket) -> (&[Entry; CHUNK], usize) {
        let (chunk, len) = (bucket.newest, bucket.newest_len());
        bucket.newest = std::mem::replace(&mut self.links[chunk as usize], self.free);
        bucket.len -= len as u32;
        self.free = chunk;
        (&self.chunks[chunk as usize], len)
    }

    /// The chunks of a bucket that is not empty, newest first, each with the number of its entries.
    fn chain(&self, bucket: &Bucket) -> impl Iterator<Item = (&[Entry; CHUNK], usize)> + use<'_> {
        let older = |&(chunk, _): &(u32, usize)| Some((self.links[chunk as usize], CHUNK)).filter(|c| c.0 != NO_CHUNK);
        std::iter::successors(Some((bucket.newest, bucket.newest_len())), older)
            .map(|(chunk, len)| (&self.chunks[chunk as usize], len))
    }
}

pub(super) struct Far {
    least: u64,
    len: usize,
    /// Never after the time of the calendar's latest pop.
    origin: u64,
    /// A bit for each bucket that is not empty.
    occupied: [u64; WORDS],
    buckets: Vec<Bucket>,
    pool: Pool,
}

impl Default for Far {
    fn default() -> Self {
        let pool = Pool { chunks: Vec::new(), links: Vec::new(), free: NO_CHUNK };
        Self { least: u64::MAX, len: 0, origin: 0, occupied: [0; WORDS], buckets: Vec::new(), pool }
    }
}

/// The positions of the bits that are set.
fn ones(words: [u64; WORDS]) -> impl Iterator<Item = usize> {
    words.into_iter().enumerate().flat_map(|(index, word)| {
        std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)))
            .take_while(|&word| word != 0)
            .map(move |word| index * 64 + word.trailing_zeros() as usize)
    })
}

impl Far {
    /// The least time, or `u64::MAX` if there is none.
    #[inline]
    pub fn least(&self) -> u64 {
        self.least
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Makes room for that many entries, however they are spread.
    pub fn reserve(&mut self, entries: usize) {
        self.buckets.resize(BUCKETS, EMPTY);
        let more = (entries / CHUNK + entries.min(BUCKETS) + 1).saturating_sub(self.pool.chunks.len());
        self.pool.chunks.reserve_exact(more);
        self.pool.links.reserve_exact(more);
    }

    /// There must be room for them.
    #[inline]
    pub fn extend(&mut self, entries: impl Iterator<Item = Entry>) {
        let (mut len, mut least) = (self.len, self.least);
        for entry in entries {
            (len, least) = (len + 1, least.min(entry.time));
            self.file(entry);
        }
        (self.len, self.least) = (len, least);
    }

    #[inline(always)]
    fn file(&mut self, entry: Entry) {
        let level = ((entry.time ^ self.origin) | 1).ilog2() / DIGIT_BITS;
        let index = level as usize * DIGITS + (entry.time >> (level * DIGIT_BITS)) as usize % DIGITS;
        let bucket = &mut self.buckets[index];
        let position = bucket.len as usize % CHUNK;
        if position == 0 {
            bucket.newest = self.pool.take(bucket.newest);
            self.occupied[index / 64] |= 1 << (index % 64);
        }
        bucket.len += 1;
        bucket.least = bucket.least.min(entry.time);
        self.pool.chunks[bucket.newest as usize][position] = entry;
    }

    /// The first bucket that is not empty, given that none before `from` has entries.
    fn first(&self, from: usize) -> Option<usize> {
        let word = (from / 64..WORDS).find(|&word| self.occupied[word] != 0)?;
        Some(word * 64 + self.occupied[word].trailing_zeros() as usize)
    }

    fn detach(&mut self, index: usize) -> Bucket {
        self.occupied[index / 64] &= !(1 << (index % 64));
        std::mem::replace(&mut self.buckets[index], EMPTY)
    }

    /// Files the entries of a bucket again, those to keep, from the newest to the oldest.
    #[inline]
    fn refile(&mut self, index: usize, mut keep: impl FnMut(u64, u64) -> bool) {
        let mut bucket = self.detach(index);
        while bucket.len > 0 {
            let (&chunk, len) = self.pool.release(&mut bucket);
            for &entry in chunk[..len].iter().rev() {
                if keep(entry.time, entry.event) {
                    self.file(entry);
                } else {
                    self.len -= 1;
                }
            }
        }
    }

    /// Hands over the earliest entries: at least one, at most `limit` unless they are all ties, and all less than `span`
    /// after the first. Gives a time that none of them is after, and all the rest are. The calendar must be about to
    /// pop the first of them.
    #[inline]
    pub fn take_earliest(&mut self, limit: usize, span: u64, mut receive: impl FnMut(&[Entry])) -> u64 {
        let now = self.least;
        let (mut taken, mut until, mut next) = (0, now, self.first(0));
        while let Some(index) = next {
            let bucket = self.buckets[index];
            let latest = bucket.least | ((1 << (index / DIGITS * DIGIT_BITS as usize)) - 1);
            let fits = taken + bucket.len as usize <= limit || taken == 0 && index < DIGITS;
            if fits && latest - now < span {
                let mut bucket = self.detach(index);
                (taken, until, next) = (taken + bucket.len as usize, latest, self.first(index));
                while bucket.len > 0 {
                    let (chunk, len) = self.pool.release(&mut bucket);
                    receive(&chunk[..len]);
                }
            } else if taken > 0 {
                break;
            } else {
                self.origin = now;
                self.refile(index, |_, _| true);
                next = self.first(0);
            }
        }
        self.len -= taken;
        self.least = next.map_or(u64::MAX, |index| self.buckets[index].least);
        until
    }

    pub fn retain(&mut self, mut keep: impl FnMut(u64, u64) -> bool) {
        for index in ones(self.occupied) {
            self.refile(index, &mut keep);
        }
        self.least = self.first(0).map_or(u64::MAX, |index| self.buckets[index].least);
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry> + '_ {
        let chunks = ones(self.occupied).flat_map(|index| self.pool.chain(&self.buckets[index]));
        chunks.flat_map(|(chunk, len)| &chunk[..len]).copied()
    }

    pub fn clear(&mut self) {
        if self.len > 0 {
            for index in ones(self.occupied) {
                self.detach(index);
            }
        }
        (self.least, self.len, self.origin) = (u64::MAX, 0, 0);
        self.pool.chunks.clear();
        self.pool.links.clear();
        self.pool.free = NO_CHUNK;
    }

    /// Copies only the chunks in use, and keeps the order of the entries in each bucket. There must be room for them.
    pub fn copy_from(&mut self, source: &Self) {
        self.clear();
        (self.least, self.len, self.origin) = (source.least, source.len, source.origin);
        if source.len == 0 {
            return;
        }
        self.occupied = source.occupied;
        for index in ones(source.occupied) {
            let bucket = &source.buckets[index];
            self.buckets[index] = Bucket { newest: self.pool.chunks.len() as u32, ..*bucket };
            for (chunk, _) in source.pool.chain(bucket) {
                self.pool.chunks.push(*chunk);
                self.pool.links.push(self.pool.chunks.len() as u32);
            }
            self.pool.links[self.pool.chunks.len() - 1] = NO_CHUNK;
        }
    }

    pub fn heap_bytes(&self) -> usize {
        self.buckets.capacity() * size_of::<Bucket>()
            + self.pool.chunks.capacity() * size_of::<[Entry; CHUNK]>()
            + self.pool.links.capacity() * size_of::<u32>()
    }
}
