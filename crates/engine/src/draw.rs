//! Draws from the streams in a run's memory.

use crate::State;
use crate::fault::At;
use crate::helper::Fallible;
use crate::layout::{cell, stream};
use crate::program::Detail;
use situa_model::Clock;
use situa_numerics::random::{self, Distribution, Impossible, Stream};

helpers! {
    EXPONENTIAL = stock_exponential(stream: usize, count: usize);
    NORMAL = stock_normal(stream: usize, count: usize);
    UNIFORM = stock_uniform(stream: usize, count: usize);
    FIXED = stock_fixed(at: At, stream: usize, first: f64, second: f64, third: f64) -> Fallible<usize>;
    BELOW = below(stream: usize, count: u64) -> u64;
    SAMPLE = sample(at: At, stream: usize, first: f64, second: f64, third: f64) -> Fallible<f64>;
    TRUNCATED = truncated(at: At, stream: usize, first: f64, second: f64, third: f64) -> Fallible<f64>;
    PICK = pick(at: At, stream: usize, options: usize) -> Fallible<f64>;
}

/// What [`FIXED`] fills a stream's stock with.
#[derive(Clone, Copy, Debug)]
pub struct Stock {
    pub distribution: Distribution,
    /// The most that it holds.
    pub size: usize,
    /// Whether the numbers are lengths of waits. Those from 0 up to [`Clock::PRECISE`] ticks are then kept as ticks, and
    /// any other as the bits of its time, which are more than that.
    pub has_ticks: bool,
}

/// See [`Stock::has_ticks`]. It rounds as [`Clock::ticks`] does, in a way that a processor can do for several at once.
fn turn_into_ticks(stock: &mut [u64], rate: f64) {
    /// Added to a smaller number, it leaves the nearest whole one in the low bits.
    const WHOLE: f64 = (1_u64 << 52) as f64;
    for word in stock {
        let exact = f64::from_bits(*word) * rate;
        let nearest = exact + 0.5 + WHOLE;
        let ticks = nearest.to_bits().wrapping_sub(WHOLE.to_bits() + u64::from(nearest - WHOLE > exact + 0.5));
        *word = if (0.0..Clock::PRECISE).contains(&exact) { ticks } else { *word };
    }
}

impl State {
    #[inline(always)]
    pub(crate) fn draw<T>(&mut self, stream: usize, draw: impl FnOnce(&mut Stream) -> T) -> T {
        Stream::with(self.memory[stream..].first_chunk_mut().expect("a stream has four words"), draw)
    }

    pub(crate) fn distribution(&self, at: At) -> Distribution {
        match self.program.sites[at.site as usize].detail {
            Detail::Draw(distribution) => distribution,
            _ => unreachable!("a draw names a site with a distribution"),
        }
    }

    #[inline(always)]
    fn stock(&mut self, address: usize, count: usize, draw: impl Fn(&mut Stream) -> f64) {
        let (head, stock) = self.memory[address..][..stream::STOCK + count].split_at_mut(stream::STOCK);
        Stream::with(head.first_chunk_mut().expect("a stream has four words"), |stream| {
            stock.iter_mut().rev().for_each(|word| *word = draw(stream).to_bits());
        });
    }

    fn stock_exponential(&mut self, stream: usize, count: usize) {
        self.stock(stream, count, random::standard_exponential);
    }

    fn stock_normal(&mut self, stream: usize, count: usize) {
        self.stock(stream, count, random::standard_normal);
    }

    fn stock_uniform(&mut self, stream: usize, count: usize) {
        self.stock(stream, count, random::unit_uniform);
    }

    /// Gives how many numbers the stock has now. It is twice as many each time, so that a short run wastes few.
    fn stock_fixed(&mut self, at: At, address: usize, first: f64, second: f64, third: f64) -> Fallible<usize> {
        let Detail::Stock(Stock { distribution, size, has_ticks }) = self.program.sites[at.site as usize].detail else {
            unreachable!("its site has a stock")
        };
        let (arguments, rate) = ([first, second, third], self.clock().rate);
        self.possible(at, distribution.check(arguments).map(|()| 0.0))?;
        let wanted = (2 * self.memory.link(address + stream::FILLED)).clamp(1, size);
        self.memory.set_link(address + stream::FILLED, wanted);
        let (head, stock) = self.memory[address..][..stream::STOCK + wanted].split_at_mut(stream::STOCK);
        let words = head.first_chunk_mut().expect("a stream has four words");
        let count = Stream::with(words, |stream| random::sample_ahead(distribution, arguments, stream, stock));
        if count == 0 {
            self.possible(at, Err(Impossible::Overflow { distribution }))?;
        }
        if has_ticks {
            turn_into_ticks(&mut self.memory[address + stream::STOCK..][..count], rate);
        }
        Ok(count)
    }

    fn below(&mut self, stream: usize, count: u64) -> u64 {
        self.draw(stream, |stream| stream.below(count))
    }

    fn sample(&mut self, at: At, stream: usize, first: f64, second: f64, third: f64) -> Fallible<f64> {
        let distribution = self.distribution(at);
        let drawn = self.draw(stream, |stream| random::sample(distribution, [first, second, third], stream));
        self.possible(at, drawn)
    }

    fn truncated(&mut self, at: At, stream: usize, first: f64, second: f64, third: f64) -> Fallible<f64> {
        let (distribution, arguments) = (self.distribution(at), [first, second, third]);
        let (min, max) = (self.memory.float(cell::DRAW_MIN), self.memory.float(cell::DRAW_MAX));
        let drawn = self.draw(stream, |stream| random::sample_between(distribution, arguments, min, max, stream));
        self.possible(at, drawn)
    }

    /// Takes the last options that were staged, each a value and then its weight.
    fn pick(&mut self, at: At, stream: usize, options: usize) -> Fallible<f64> {
        let mut staged = std::mem::take(&mut self.staged);
        let (first, weights) = (staged.len() - 2 * options, staged.len());
        for option in 0..options {
            staged.push(staged[first + 2 * option + 1]);
        }
        let picked = self.draw(stream, |stream| random::pick(&staged[weights..], stream));
        let picked = picked.map(|option| staged[first + 2 * option]);
        staged.truncate(first);
        self.staged = staged;
        self.possible(at, picked)
    }

    #[inline]
    fn possible(&mut self, at: At, drawn: Result<f64, Impossible>) -> Fallible<f64> {
        drawn.map_err(|impossible| {
            let units = if self.clock().unit.is_some() { "; the numbers here are in SI base units" } else { "" };
            self.fail(at, impossible.to_string(), &format!("mend the arguments of this draw{units}"))
        })
    }
}
