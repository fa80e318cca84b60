//! Statistics over time.

use crate::code::Code;
use crate::lowering::{Lowering, Signature};
use crate::survey::{Key, Shift, value_of};
use situa_engine::layout::{cell, level, period, statistic};
use situa_engine::program::Role;
use situa_ir::{Float, Int, Type};
use situa_model::{Expr, Kind, MemberId, Statistic};

impl<'a> Lowering<'a> {
    /// Has a member's code run at the end of each instant in which one of the expressions may have changed.
    pub fn at_end_of_instant(
        &self,
        id: MemberId,
        reads: Vec<&'a Expr>,
        write: impl for<'b> FnOnce(&Code<'a, 'b>) + 'a,
    ) {
        let key = Key::of(&self.model[id], "late");
        let reactors = self.reactors(key, id, Role::Late);
        self.watch(reactors, |watch| watch.exprs(reads.iter().copied()));
        self.bind(reactors, self.function(key, id, Signature::entry(), write), 0);
    }

    /// Only the value at the end of an instant lasts, so only that is looked at.
    pub fn lower_statistic(&self, id: MemberId, kind: Statistic, value: &'a Expr) {
        if self.is_state(id) {
            return;
        }
        if self.facts.motions.followed(id).is_some() {
            return self.lower_gauge(id, value);
        }
        self.at_end_of_instant(id, vec![value], move |code| {
            let (value, record) = (code.finite(value), code.record());
            let value = if kind == Statistic::Trough { -value } else { value };
            code.b.when((record + level::VALUE).load().ne(value.bits()), || {
                let (area, peak) = code.up_to_now(record);
                (record + level::AREA).store_float(area);
                (record + level::PEAK).store_float(peak);
                (record + level::SINCE).store(code.now());
                (record + level::VALUE).store_float(value);
                code.notify(value_of(id), code.instance(), Shift::Either);
            });
        });
    }
}

impl<'a, 'b> Code<'a, 'b> {
    /// The area and the peak of a statistic.
    fn up_to_now(&self, record: Int<'b>) -> (Float<'b>, Float<'b>) {
        let [area, peak] = [level::AREA, level::PEAK].map(|part| self.b.slot((record + part).load_float()));
        let (value, since) = ((record + level::VALUE).load_float(), (record + level::SINCE).load());
        let lasted = self.ticks_ahead(self.now() - since, 1);
        self.b.when(lasted.gt(0.0), || area.set(area.float() + value * lasted));
        if let Kind::Statistic(Statistic::Peak | Statistic::Trough, _) = self.member.kind {
            self.b.when(self.lasted(since).1, || peak.set(peak.float().max(value)));
        }
        (area.float(), peak.float())
    }

    /// The present value of the statistic that this is the code of.
    pub fn statistic(&self) -> Float<'b> {
        let Kind::Statistic(kind, value) = &self.member.kind else { unreachable!("it is a statistic") };
        let (b, record) = (self.b, self.record());
        if let Some(moving) = self.moving_statistic(*kind, value) {
            return moving;
        }
        let ((area, peak), start) = (self.up_to_now(record), (record + statistic::START).load());
        let elapsed = self.ticks_ahead(self.now() - start, 1);
        let lasting = |over_time: Float<'b>, at_once: &dyn Fn() -> Float<'b>| {
            b.choose(self.lasted(start).1, Type::Float, || over_time, at_once).float()
        };
        // The average of one value is exactly that value.
        let average = || {
            let unchanged = (record + level::SINCE).load().eq((record + statistic::START).load());
            unchanged.select((record + level::VALUE).load_float(), area / elapsed).float()
        };
        // A value that was always missing has not raised it.
        let peak = || peak.eq(f64::NEG_INFINITY).select(b.float(f64::NAN), peak).float();
        match kind {
            Statistic::Integral => area / self.model.clock.rate,
            Statistic::Average => lasting(average(), &|| self.first_average(value)),
            Statistic::OverStep => lasting(average(), &|| self.number(value)),
            Statistic::Peak => lasting(peak(), &|| self.number(value)),
            Statistic::Trough => lasting(b.float(0.0) - peak(), &|| self.number(value)),
        }
    }

    /// Starts the statistic that this is the code of afresh.
    pub fn restart_statistic(&self) {
        let record = self.record();
        (record + level::AREA).store_float(0.0);
        (record + level::SINCE).store(self.now());
        (record + statistic::START).store(self.now());
        if self.all.is_state(self.id) {
            self.set_state(self.id, self.instance(), self.b.float(0.0));
        }
    }

    /// Sets a level that is not negative, and gives its new value.
    pub fn change_level(&self, record: Int<'b>, change: impl FnOnce(Float<'b>) -> Float<'b>) -> Float<'b> {
        let old = (record + level::VALUE).load_float();
        self.account_for(record, old);
        let new = change(old);
        (record + level::VALUE).store_float(new);
        new
    }

    /// As `change_level`, for a level that has often changed in this instant already.
    pub fn change_level_again(&self, record: Int<'b>, change: impl FnOnce(Float<'b>) -> Float<'b>) {
        let old = (record + level::VALUE).load_float();
        self.b.when((record + level::SINCE).load().ne(self.now()), || self.account_for(record, old));
        (record + level::VALUE).store_float(change(old));
    }

    /// Adds the time for which a level has had a value to its statistics.
    fn account_for(&self, record: Int<'b>, value: Float<'b>) {
        let now = self.now();
        let area = value * (now - (record + level::SINCE).load()).to_float();
        (record + level::SINCE).store(now);
        (record + level::AREA).increase_float(area);
        // The lesser is the value if it lasted a tick or more, and 0 if not.
        (record + level::PEAK).store_float((record + level::PEAK).load_float().max(value.min(area)));
    }

    /// As `change_level`, for code that may run when nothing has changed, and must then change no rounding.
    pub fn update_level(&self, record: Int<'b>, value: Float<'b>) {
        self.b.when((record + level::VALUE).load_float().ne(value), || _ = self.change_level(record, |_| value));
    }

    /// The ticks of `elapsed`, as this member counts them.
    pub fn elapsed(&self) -> Int<'b> {
        if let Some(start) = self.of_period(period::START) {
            return self.now() - start;
        }
        if self.model.restarts(self.id) { self.now() - self.cell(cell::AFRESH).load() } else { self.now() }
    }
}
