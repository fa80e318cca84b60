//! Delays: plain ones, and those with a pace, which can change speed, end early, be put aside or be drawn again.

use super::conjuncts;
use crate::code::{Code, values};
use crate::flow::{Duty, Operand};
use crate::sleep::{Cue, Sleeper, size_of_sleeper};
use crate::survey::Key;
use situa_diagnostics::Span;
use situa_engine::alarm::Class;
use situa_engine::flow::work;
use situa_engine::layout::{cell, drawn, link, node, pace, tree};
use situa_engine::pace as paces;
use situa_engine::program::Role;
use situa_engine::trace::Tell;
use situa_engine::tree as trees;
use situa_ir::{Float, Int, Type};
use situa_model::{Comparison, Delay, Expr, ExprKind, Node, Selection};

/// The record of a delay that watches something: how many firings are in it, and their ring. If they sleep, the tree of
/// those who are awake follows.
const RING: usize = 1;
const AWAKE: usize = RING + link::SIZE;

/// The firings of a delay that sleep until something of their own changes.
struct Sleep<'a, 'b> {
    sleeper: Sleeper<'a, 'b>,
    /// What could change a firing's speed.
    pace: Vec<Cue<'a>>,
    /// Where its node lies in its frame. That has no keys, and the sleeper follows it.
    node: usize,
}

pub fn is_steered(delay: &Delay) -> bool {
    delay.speed.is_some() || delay.only_while.is_some() || delay.until.is_some()
}

impl<'a, 'b> Code<'a, 'b> {
    pub fn delay(&self, delay: &'a Delay, span: Span) {
        let Delay { length, speed: _, only_while: _, until: _, interrupted } = delay;
        let interrupted = interrupted.as_ref().filter(|_| self.body.preemptible.get());
        let interruption = || self.frame() + pace::INTERRUPTION;
        interrupted.inspect(|_| interruption().store(pace::ALLOWED));
        self.tell_firing(Tell::Wait, span);
        if is_steered(delay) {
            self.steered_delay(delay, span);
        } else if self.body.preemptible.get() || self.drawn_size(length).is_some() {
            self.suspend(Class::Timer, || self.start_pace(self.frame(), length, false, self.b.float(1.0)));
            self.end_pace(self.frame(), length);
        } else {
            self.sleep(|| self.duration(length));
        }
        self.tell_firing(Tell::Proceed, span);
        if let Some(block) = interrupted {
            let has_happened = interruption().load().eq(pace::HAPPENED);
            interruption().store(0);
            self.b.when(has_happened, || self.block(block));
        }
    }

    /// The one wait of a firing on the logical scale.
    pub fn tact(&self) {
        let ticks = self.b.int(self.model.clock.ticks(self.model.clock.scale()));
        if !self.body.preemptible.get() {
            return self.sleep(|| ticks);
        }
        self.suspend(Class::Timer, || {
            _ = self.help(&paces::START, values![self.frame(), self.b.int(pace::TIME), ticks, self.b.float(1.0)])
        });
        (self.frame() + pace::MODE).store(pace::IDLE);
    }

    fn sleep(&self, ticks: impl FnOnce() -> Int<'b>) {
        self.suspend(Class::Timer, || {
            let ticks = ticks();
            self.set_alarm(self.frame(), self.now() + ticks);
        });
    }

    /// Sets the alarm of a record that has a pace, for a length of time or of work.
    pub fn start_pace(&self, record: Int<'b>, length: &'a Expr, is_work: bool, speed: Float<'b>) {
        let is_stocked = matches!(&length.kind, ExprKind::Draw(draw) if self.is_fixed_draw(draw));
        if is_stocked && !is_work && self.drawn_size(length).is_none() {
            self.help(&paces::START, values![record, self.b.int(pace::TIME), self.duration(length), speed]);
            return;
        }
        let value = self.finite(length);
        if self.drawn_size(length).is_some() {
            self.link(self.cell(cell::DRAWN), record + drawn::AT);
            self.note_draw(record + drawn::AT, length);
            (record + drawn::AT + drawn::LENGTH).store_float(value);
        }
        let (mode, left) = if is_work {
            self.fault_if(
                !value.ge(0.0),
                length.span,
                "the work of a delay cannot be negative, but this is {0}",
                "",
                &[value],
            );
            (pace::WORK, (value + 0.0).bits())
        } else {
            (pace::TIME, self.ticks_of(value, length))
        };
        self.help(&paces::START, values![record, self.b.int(mode), left, speed]);
    }

    pub fn end_pace(&self, record: Int<'b>, length: &'a Expr) {
        (record + pace::MODE).store(pace::IDLE);
        if self.drawn_size(length).is_some() {
            self.unlink(record + drawn::AT);
        }
    }

    fn steered_delay(&self, delay: &'a Delay, span: Span) {
        let key = Key::of(delay, "steering");
        let reactors = self.all.reactors(key, self.id, Role::Sensor);
        let steering = || delay.speed.iter().chain(&delay.only_while);
        // A speed that moves is followed by the solver, and any other is set when it changes.
        let moves = delay.speed.as_ref().is_some_and(|speed| self.all.facts.motions.expr(speed, &[]).moves());
        let followers = moves.then(|| self.all.reactors(key.numbered(1), self.id, Role::Flow));
        let is_shared = !steering().any(|expr| Node::Expr(expr).any_expr(|kind| matches!(kind, ExprKind::Local(_))));
        let duty = Duty::Pace(is_shared);
        followers.inspect(|&followers| self.all.watch_as(followers, duty, |watch| watch.exprs(steering())));
        let note_change = || self.b.when(self.b.int(self.is_tracked()), || self.mark(self.reactor(reactors), false));
        let records = self.waiting_records(key, span, AWAKE + tree::SIZE, |record| self.all.preset_ring(record + RING));
        let (record, part) = (|| self.at(records, self.instance()), self.frame_part(Key::only("steering"), link::SIZE));
        let cut_short_if_due = || {
            delay
                .until
                .iter()
                .for_each(|until| self.when(until, || _ = self.help(&paces::CUT_SHORT, values![self.frame()])))
        };

        // What reads an entity that the firing has lost is read again when it has one.
        let reads_held = self.holds().iter().filter(|hold| hold.holding.is_some()).any(|hold| {
            let is_read = |it: &Selection| steering().chain(&delay.until).any(|expr| expr.reads_local(it.local));
            hold.line.selection().is_some_and(is_read)
        });
        let has_entities = || match reads_held {
            true => {
                !((self.frame() + pace::ASIDE).load() | (self.frame() + pace::INTERRUPTION).load().eq(pace::HAPPENED))
            }
            false => self.b.int(true),
        };
        let sleep = self.plan_delay(delay).filter(|_| !reads_held).map(|(pace, hurdles)| {
            let size = node::KEYS + size_of_sleeper(&hurdles);
            let node = self.frame_part(Key::only("steered sleeper").numbered(size as u64), size);
            Sleep { sleeper: self.sleeper(hurdles), pace, node }
        });
        if sleep.is_none() {
            self.all.watch(reactors, |watch| watch.exprs(steering().filter(|_| !moves).chain(&delay.until)));
        }
        let look_on_regain = |reactor: Int<'b>| _ = reads_held.then(|| (self.frame() + pace::CLAIM).store(reactor));

        let tell_pace = || {
            if self.is_traced() && !moves && steering().next().is_some() {
                self.tell(Tell::Pace, span, &[self.firing_number().load(), (self.frame() + pace::SPEED).load()]);
            }
        };

        self.suspend(Class::Timer, || {
            look_on_regain(self.reactor(reactors));
            match &sleep {
                Some(sleep) => self.start_steered_sleep(sleep, record() + AWAKE, self.reactor(reactors)),
                None => self.link(record() + RING, self.frame() + part),
            }
            record().increase(1);
            self.start_pace(
                self.frame(),
                &delay.length,
                delay.speed.is_some(),
                match moves {
                    true => self.b.float(0.0),
                    false if !reads_held => self.speed(delay),
                    false => {
                        self.b.choose(has_entities(), Type::Float, || self.speed(delay), || self.b.float(0.0)).float()
                    }
                },
            );
            tell_pace();
            followers.inspect(|&followers| _ = self.help(&work::START, values![self.reactor(followers), self.frame()]));
            self.b.when(has_entities(), cut_short_if_due);
            note_change();
        });
        let over = self.b.label();
        self.b.jump(over);

        self.all.bind(reactors, self.function, self.next_entry());
        self.enter_with_instance();
        let set_speed = || {
            if !moves && steering().next().is_some() {
                self.help(&paces::SET_SPEED, values![self.frame(), self.speed(delay)]);
                tell_pace();
            }
        };
        match &sleep {
            Some(sleep) => self.steer_those_awake(delay, sleep, record() + AWAKE, set_speed),
            None => self.for_ring(record() + RING, |member| {
                self.reload(member - part);
                self.b.when(has_entities(), || {
                    set_speed();
                    cut_short_if_due();
                });
            }),
        }
        if let Some(followers) = followers {
            self.all.bind(followers, self.function, self.next_entry());
            self.reload(self.enter_with_alarm());
            (self.frame() + pace::SPEED).store_float(-self.speed(delay));
        }
        self.b.leave(None);

        self.b.place(over);
        look_on_regain(self.b.int(0));
        note_change();
        match &sleep {
            Some(sleep) => {
                self.quit_sleep(self.frame() + sleep.node + node::KEYS);
                self.help(&trees::REMOVE, values![self.frame() + sleep.node]);
            }
            None => self.unlink(self.frame() + part),
        }
        record().increase(-1);
        self.end_pace(self.frame(), &delay.length);
    }

    /// The firing is awake until the delay's sensor has looked at it.
    fn start_steered_sleep(&self, sleep: &Sleep<'a, 'b>, awake: Int<'b>, sensor: Int<'b>) {
        let node = self.frame() + sleep.node;
        (node + node::ITEM).store(self.frame());
        (node + node::SERIAL).store(self.scratch(Key::only("steered delays")).increase(1));
        self.start_sleeper(node + node::KEYS, node, awake, sensor);
        self.help(&trees::INSERT, values![awake, node]);
        self.mark(sensor, false);
    }

    /// Every firing that is awake gets its speed, and sleeps again.
    fn steer_those_awake(&self, delay: &'a Delay, sleep: &Sleep<'a, 'b>, awake: Int<'b>, set_speed: impl FnOnce()) {
        let (frame, end, sleeper) = (self.b.empty_slot(Type::Int), self.b.label(), &sleep.sleeper);
        let next = self.walk_awake(sleeper, (awake, node::KEYS as i64), frame, end, || {});
        self.reload(frame.int());
        set_speed();
        if let Some(until) = &delay.until {
            conjuncts(Some(until)).into_iter().for_each(|part| self.require_or_sleep(part, &[sleeper], next));
            self.help(&paces::CUT_SHORT, values![self.frame()]);
        }
        self.fall_asleep(sleeper, if delay.until.is_some() { &[] } else { &sleep.pace });
        self.b.place(end);
    }

    fn speed(&self, delay: &'a Delay) -> Float<'b> {
        let running = || {
            let Some(expr) = &delay.speed else { return self.b.float(1.0) };
            let speed = self.operand(expr);
            self.check_finite(speed.value, expr.span);
            let is_forward =
                self.located(Comparison::GreaterOrEqual, speed, Operand::still(self.b.float(0.0)), expr.span);
            let speed = speed.value;
            let hint = "keep it from going below 0 with `max(…, 0)`";
            self.fault_if(
                !is_forward,
                expr.span,
                "the speed of a delay cannot be negative, but this is {0}",
                hint,
                &[speed],
            );
            speed
        };
        self.b.choose(self.all_hold(&delay.only_while), Type::Float, running, || self.b.float(0.0)).float()
    }
}
