//! Random draws, each from its own stream.

use crate::code::{Code, values};
use crate::survey::Key;
use situa_diagnostics::Span;
use situa_engine::helper::Helper;
use situa_engine::layout::{cell, stream};
use situa_engine::program::Detail;
use situa_engine::{draw, functions};
use situa_ir::{Float, Int};
use situa_model::{Domain, Draw, Expr, ExprKind, Instance, Kind, LocalId, Lottery, Math, Node};
use situa_numerics::random::{Distribution, log_variance, mix};

/// The most numbers that one stream draws ahead, and that all instances of one draw do.
const STOCK_OF_ONE: usize = 32;
const STOCK_OF_ALL: usize = 1 << 14;

/// Of a lognormal draw with no bounds, whose arguments are positive constants.
fn fixed_log_variance(draw: &Draw) -> Option<f64> {
    let Lottery::Distribution { distribution: Distribution::Lognormal, arguments, min: None, max: None } = &draw.from
    else {
        return None;
    };
    let [mean, sd] = [0, 1].map(|at| arguments[at].as_constant().filter(|&value| value > 0.0));
    Some(log_variance(mean?, sd?))
}

impl<'a, 'b> Code<'a, 'b> {
    pub fn draw(&self, draw: &'a Draw, span: Span) -> Float<'b> {
        let b = self.b;
        match &draw.from {
            _ if self.is_fixed_draw(draw) => self.take_fixed(draw, span, false).load_float(),
            Lottery::Distribution { .. } => self.sample(draw, span),
            Lottery::Empirical(table) => {
                (self.below(draw, b.int(self.model[*table].instances())) + self.table(*table)).constant_float()
            }
            Lottery::Stretch { table, first, count } => {
                let count = self.number(count).to_int();
                self.require_a_row(count, span);
                (self.number(first).to_int() + self.below(draw, count) + self.table(*table)).constant_float()
            }
            Lottery::Among { binder: (local, domain), filter, value } => {
                self.choose_point(draw, (*local, domain), filter, span);
                self.number(value)
            }
            Lottery::Pick { binder, options } => {
                let count = b.slot(b.int(0));
                let offer = || {
                    options.iter().for_each(|(value, weight)| self.stage(&[self.number(value), self.number(weight)]));
                    count.set(count.int() + options.len());
                };
                match binder {
                    Some((local, domain)) => self.for_each(*local, domain, span, &offer),
                    None => offer(),
                }
                self.help(&draw::PICK, values![self.here(span), self.stream(draw), count.int()]).float()
            }
        }
    }

    /// Whether the whole draw can be made ahead. That pays in what acts again and again. `explain` must see each draw
    /// read its arguments.
    pub fn is_fixed_draw(&self, draw: &Draw) -> bool {
        let Lottery::Distribution { arguments, min: None, max: None, .. } = &draw.from else { return false };
        let reads_local = |expr| Node::Expr(expr).any_expr(|kind| matches!(kind, ExprKind::Local(_)));
        matches!(self.member.kind, Kind::Transition(_) | Kind::Timer(_))
            && !self.all.options.explain
            && arguments.iter().all(|argument| self.all.facts.is_fixed(argument) && !reads_local(argument))
    }

    /// The address of the next number of a [fixed draw](Self::is_fixed_draw). See [`draw::Stock`] for its ticks.
    pub(super) fn take_fixed(&self, draw: &'a Draw, span: Span, has_ticks: bool) -> Int<'b> {
        let Lottery::Distribution { distribution, arguments, .. } = &draw.from else { unreachable!("it has one") };
        let (stock, stream) =
            (draw::Stock { distribution: *distribution, size: self.stock_size(draw), has_ticks }, self.stream(draw));
        self.take_from_stock(stream, || {
            let [x, y, z] = self.draw_arguments(arguments);
            self.help(&draw::FIXED, values![self.site(span, Detail::Stock(stock)), stream, x, y, z]).int()
        })
    }

    fn draw_arguments(&self, arguments: &'a [Expr]) -> [Float<'b>; 3] {
        [0, 1, 2].map(|at| arguments.get(at).map_or(self.b.float(0.0), |argument| self.number(argument)))
    }

    fn below(&self, draw: &Draw, count: Int<'b>) -> Int<'b> {
        self.help(&draw::BELOW, values![self.stream(draw), count]).int()
    }

    fn require_a_row(&self, count: Int<'b>, span: Span) {
        let hint = "widen its `where`, or test with `any(…)` first";
        self.fault_if(count.lt(1), span, "no row fits here, so `empirical` has nothing to draw from", hint, &[]);
    }

    /// Sets the local to a point that passes the filter. It tries points at random, which takes as long as those are
    /// rare. After as many tries as there are points, it counts them.
    fn choose_point(&self, draw: &Draw, (local, domain): (LocalId, &'a Domain), filter: &'a Option<Expr>, span: Span) {
        let Domain::Range(first, last) = domain else { unreachable!("`empirical` runs over a range") };
        let (b, found, first) = (self.b, self.b.label(), self.range_start(first));
        let points = (self.number(last) - first + 1.0).floor().to_int();
        b.count(0, points, |_| {
            self.count_turn(span);
            self.local(local).set(first + self.below(draw, points).to_float());
            self.when_all(filter, || b.jump(found));
        });
        let left = b.slot(b.int(0));
        self.for_each(local, domain, span, &|| self.when_all(filter, || left.set(left.int() + 1)));
        self.require_a_row(left.int(), span);
        left.set(self.below(draw, left.int()));
        self.for_each(local, domain, span, &|| {
            self.when_all(filter, || {
                b.jump_unless(left.int(), found);
                left.set(left.int() - 1);
            })
        });
        b.place(found);
    }

    fn sample(&self, draw: &'a Draw, span: Span) -> Float<'b> {
        let b = self.b;
        let Lottery::Distribution { distribution, arguments, min, max } = &draw.from else {
            unreachable!("it has one")
        };
        let [x, y, z] = self.draw_arguments(arguments);
        let bound = |bound: &'a Option<Expr>, none| bound.as_ref().map_or(b.float(none), |bound| self.number(bound));
        let (least, most) = (bound(min, f64::NEG_INFINITY), bound(max, f64::INFINITY));
        let (site, stream) = (self.site(span, Detail::Draw(*distribution)), self.stream(draw));
        let by = |helper| self.help(helper, values![site, stream, x, y, z]).float();
        // The common ones are checked here; the engine's sampler then only gives the message for impossible arguments.
        let checked = |tests: &[Int<'b>], standard: &'static Helper| {
            tests.iter().for_each(|&test| b.rarely(!test, || _ = by(&draw::SAMPLE)));
            let size = b.int(self.stock_size(draw));
            let refill = || {
                self.help(standard, values![stream, size]);
                size
            };
            self.take_from_stock(stream, refill).load_float()
        };
        match distribution {
            _ if min.is_some() || max.is_some() => {
                self.cell(cell::DRAW_MIN).store_float(least);
                self.cell(cell::DRAW_MAX).store_float(most);
                by(&draw::TRUNCATED)
            }
            Distribution::Exponential => checked(&[x.bits().below(f64::INFINITY.to_bits())], &draw::EXPONENTIAL) * x,
            Distribution::Normal => checked(&[x.is_finite(), y.ge(0.0), y.is_finite()], &draw::NORMAL) * y + x,
            Distribution::Uniform => {
                checked(&[(y - x).bits().below(f64::INFINITY.to_bits())], &draw::UNIFORM) * (y - x) + x
            }
            Distribution::Chance => checked(&[x.ge(0.0), x.le(1.0)], &draw::UNIFORM).lt(x).to_float(),
            _ => match fixed_log_variance(draw) {
                Some(variance) => {
                    let power = checked(&[], &draw::NORMAL) * variance.sqrt() - 0.5 * variance;
                    self.help(&functions::MATH, values![b.int(Math::Exp as u32), power, power]).float() * x
                }
                None => by(&draw::SAMPLE),
            },
        }
    }

    fn stock_size(&self, draw: &Draw) -> usize {
        use Distribution::{Chance, Exponential, Normal, Uniform};
        let is_common = matches!(
            draw.from,
            Lottery::Distribution { distribution: Chance | Exponential | Normal | Uniform, min: None, max: None, .. }
        );
        if !is_common && fixed_log_variance(draw).is_none() && !self.is_fixed_draw(draw) {
            return 0;
        }
        // Each future of a look-ahead starts with new streams, and would waste most of a large stock.
        let most = match (self.all.facts.has_futures, self.is_fixed_draw(draw)) {
            (true, _) => STOCK_OF_ONE / 8,
            // This stock starts small.
            (_, true) => 2 * STOCK_OF_ONE,
            _ => STOCK_OF_ONE,
        };
        (STOCK_OF_ALL / self.member.instances().max(1) as usize).clamp(1, most)
    }

    /// The address of the next number. `refill` fills an empty stock, and gives how many it has then.
    fn take_from_stock(&self, record: Int<'b>, refill: impl FnOnce() -> Int<'b>) -> Int<'b> {
        let left = self.b.slot((record + stream::LEFT).load());
        self.b.rarely(!left.int(), || left.set(refill()));
        let next = left.int() - 1;
        (record + stream::LEFT).store(next);
        record + stream::STOCK + next
    }

    pub(super) fn stream(&self, draw: &Draw) -> Int<'b> {
        let (member, size) = (self.member, stream::STOCK + self.stock_size(draw));
        let records =
            self.all.records(Key::of(member, "stream").numbered(draw.key), self.id, size, |number, address| {
                let key = self.model.key(Instance { member: self.id, number });
                self.all.made.borrow_mut().streams.push((address, mix(key, draw.key)));
            });
        self.at(records, self.instance())
    }
}
