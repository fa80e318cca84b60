//! Later claims: the firings that wait at one, which of them goes on next, and giving up.
//!
//! A claim is a state machine, whose states are labels in its transition's function. An arriving firing enters at the
//! top, and the engine at `look` whenever the claim is marked. The [`Purpose`] says which of them it was.
//!
//! ```text
//! state    what it does                   where it goes
//! arrive   reads priority and patience    attempt if the instant has no other work, or else join
//! join     queues the firing              returns
//! look     finds the first quitter        next
//! next     takes up the next firing       attempt, or nobody at the end of the queue
//! attempt  searches the lines             unmet; nobody if the quitter outranks it; returns an offer; or met
//! unmet                                   join on arrival; nobody if all want the same; or next
//! nobody   has the quitter give up        returns if there is none; returns its offer; or runs `else`, then after
//! met      takes what was found           after, which is the rest of the body
//! ```
//!
//! The queue is ordered by priority. If that can change while a firing waits, the queue is in the order of arrival and
//! is gone through twice, as a [`Trial`].
//!
//! A firing that fails at a hurdle leaves the queue and [sleeps](crate::sleep), in place of going to `unmet`.

use super::PlaceAt;
use super::choice::Trial;
use super::claimant::{Claimant, Purpose, Why};
use super::index::sort_key;
use super::index_plan::conjuncts;
use super::resource::Needs;
use super::roll::Turn;
use super::search::{Found, tier_of, watch_claim, watch_condition};
use crate::code::{Code, values};
use crate::facts::{can_fail, outer_locals};
use crate::marks::Watch;
use crate::sleep::{Cue, Hurdle, Plan, Sleeper, address_of, size_of_sleeper};
use crate::survey::{Key, Reactors};
use situa_diagnostics::Span;
use situa_engine::alarm::{self, Class};
use situa_engine::layout::{self, node, pace, reactor, tier, tree};
use situa_engine::program::{Records, Role, Wait};
use situa_engine::trace::Tell;
use situa_engine::{preempt, sleep, tree as trees};
use situa_ir::{Float, Int, Label, Slot, Type};
use situa_model::{Claim, Content, Expr, ExprKind, GiveUp, Kind, Line, LineKind, Node, Place, Portion};

/// The record of a claim: how many wait, those of them who are awake, and those whose patience has ended. If firings
/// sleep at the `until`, the last also has those who are awake there. A plain claim counts those who may preempt.
const WAITING: usize = 0;
const QUEUE: usize = 1;
const EXPIRED: usize = QUEUE + tree::SIZE;
const PREEMPTERS: usize = EXPIRED + tree::SIZE;
const SIZE: usize = PREEMPTERS + 1;

/// What marks a plain claim while its place has too little.
const WHEN_LACKING: u64 = reactor::AMOUNT | reactor::WAITER;

/// A firing's node has two keys: its priority, and since when it has waited.
const SINCE: usize = node::KEYS + 1;
const NODE_SIZE: usize = node::KEYS + 2;

/// What a firing waits for: a claim, or room.
pub struct Demand<'a, 'b, 'd> {
    pub key: Key,
    pub span: Span,
    pub tier: u64,
    /// Whether no firing can get it if the first cannot.
    pub is_same_for_all: bool,
    pub may_be_met_at_once: bool,
    /// There is none for a `put`.
    pub claim: Option<&'a Claim>,
    pub plan: Plan<'a>,
    /// It gets the addresses of what need not be watched.
    pub watch: &'d dyn Fn(&mut Watch, &[usize]),
    pub search: &'d Search<'a, 'b, 'd>,
}

type Search<'a, 'b, 'd> = dyn Fn(&Claimant<'b, '_>, Option<&Sleeper<'a, 'b>>, Label) -> Vec<Found<'a, 'b>> + 'd;

/// One claim, as its code is being written.
struct Queue<'c, 'a, 'b> {
    code: &'c Code<'a, 'b>,
    records: Records,
    reactors: Reactors,
    /// The sensors that keep the instances on a [roll](super::roll), if there is one.
    roll: Option<Reactors>,
    /// Where the firing's node lies in its frame.
    node: usize,
    /// With `within`, or sleep at the `until`: where its alarm lies, which its node among the expired follows.
    patience: Option<usize>,
    /// The firing as it sleeps at the claim and at its `until`, and where each of these lies in its frame.
    claimant: Option<(Sleeper<'a, 'b>, usize)>,
    quitter: Option<(Sleeper<'a, 'b>, usize)>,
    needs: Needs<'c, 'a, 'b>,
    /// The claim's priority, if that can change while a firing waits.
    changing: Option<&'a Expr>,
    /// The claim's priority, if that is known without its entities.
    own_priority: Option<&'a Expr>,
    /// The claim's one line, if all that it asks for is a constant amount of one plain place.
    plain: Option<&'a Portion>,
    /// Its `preempt if`, if that stays the same while a firing waits, and where the frame notes whether it holds.
    preempter: Option<(&'a Expr, usize)>,
}

/// The first firing that would give up: its frame or 0, and its priority.
struct Quitter<'b> {
    frame: Slot<'b>,
    priority: Slot<'b>,
}

impl<'a, 'b> Code<'a, 'b> {
    pub fn later_claim(&self, claim: &'a Claim, span: Span) {
        let depends_on_rank =
            claim.lines.iter().any(|line| line.preempt().is_some()) || !claim.strict_places(self.model).is_empty();
        let (key, needs) = (Key::of(claim, "claim"), Needs::of(self, Some(claim)));
        self.wait_for(Demand {
            key,
            span,
            tier: tier_of(claim),
            is_same_for_all: outer_locals(claim.lines.iter().map(Node::Line)).is_empty()
                && !(depends_on_rank && self.changing_priority(claim).is_some()),
            may_be_met_at_once: true,
            claim: Some(claim),
            plan: self.plan_claim(claim, self.all.reactors(key, self.id, Role::Claim), Some(&needs)),
            watch: &|watch, unwatched| watch_claim(watch, self.model, claim, unwatched),
            search: &|claimant, sleeper, unmet| self.search(claim, claimant, sleeper, unmet),
        });
    }

    fn changing_priority(&self, claim: &'a Claim) -> Option<&'a Expr> {
        claim.priority.as_ref().filter(|it| claim.is_read_by(it) || !self.all.facts.is_settled(it))
    }

    fn plain_portion(&self, claim: &'a Claim) -> Option<&'a Portion> {
        let [Line { kind: LineKind::Amount(portion), .. }] = &claim.lines[..] else { return None };
        let [source] = &portion.from[..] else { return None };
        let is_plain = matches!(self.model[source.member].kind, Kind::Place(Place { content: Content::Amount(_), .. }))
            && !self.model.is_strict(source.member)
            && portion.amount.as_constant().is_some()
            && self.is_in_range(source)
            && outer_locals(source.indices.iter().map(Node::Expr)).is_empty()
            && source.indices.iter().all(|index| self.all.facts.is_fixed(index))
            && self.changing_priority(claim).is_none();
        (is_plain && !self.all.options.naive && !self.is_tracked()).then_some(&**portion)
    }

    /// Whether a condition can be read once, as a firing joins a queue. An entity that is lost may come back as another,
    /// and even a param may be set from outside.
    fn lasts_while_waiting(&self, condition: &'a Expr) -> bool {
        let may_swap = self.holds().iter().any(|hold| hold.holding.is_some() && hold.line.selection().is_some());
        let reads_member = Node::Expr(condition).any_expr(|kind| matches!(kind, ExprKind::Read(_)));
        let is_settled = self.all.facts.is_settled(condition) && !reads_member && !may_swap;
        is_settled && !can_fail(self.model, self.member, condition)
    }

    fn set_priority(&self, priority: Float<'b>) {
        let differs = self.b.int(self.body.preemptible.get()) & self.priority_of(self.frame()).ne(priority);
        (self.frame() + layout::alarm::PRIORITY).store_float(priority);
        if self.body.preemptible.get() {
            self.b.when(differs, || {
                self.help(&preempt::RANK_AGAIN, values![self.frame()]);
                self.notify_holds();
            });
        }
    }

    /// The records of a line at which firings wait, each of which starts with how many do.
    pub fn waiting_records(&self, key: Key, span: Span, size: usize, preset: impl Fn(usize)) -> Records {
        let records = self.all.records(key, self.id, size, |_, record| preset(record));
        self.all.made.borrow_mut().waits.push(Wait { member: self.id, span, address: key.address(), records });
        records
    }

    pub fn wait_for(&self, demand: Demand<'a, 'b, '_>) {
        let (b, queue) = (self.b, Queue::of(self, &demand));
        let give_up = demand.claim.and_then(|claim| claim.give_up.as_deref());
        let draws = demand.claim.is_some_and(|claim| claim.selections().any(|it| it.at_random.is_some()));
        let [join, attempt, unmet, nobody, met, after] = [(); 6].map(|()| b.label());
        let why = Why(b.slot(b.int(Purpose::Arrive as i64)));
        let quitter = Quitter { frame: b.slot(b.int(0)), priority: b.slot(b.float(0.0)) };
        let is_final = b.slot(b.int(false));
        let priority = || queue.changing.map_or_else(|| self.priority_of(self.frame()), |it| self.priority(it));
        let claimant = Claimant {
            why,
            reactor: &|| self.reactor(queue.reactors),
            tier: demand.tier,
            since: &|| b.choose(why.is(Purpose::Arrive), Type::Int, || self.now(), || queue.since().load()).int(),
            serial: &|| self.firing_number().load(),
            priority: &priority,
            frame: Some(self.frame_slot()),
            is_final: &|| is_final.int(),
            is_in_order: queue.changing.is_none(),
        };

        // arrive
        queue.own_priority.inspect(|priority| self.set_priority(self.priority(priority)));
        let wait = give_up.and_then(|it| it.within.as_ref()).map(|within| (within, self.duration(within)));
        self.tell_firing(Tell::Wait, demand.span);
        queue.needs.arrive();
        let has_failed = b.slot(b.int(false));
        let (sleeper, is_asleep) = (queue.claimant.as_ref().map(|(it, _)| it), b.slot(b.int(false)));
        if let Some((sleeper, part)) = &queue.claimant {
            sleeper.record.set(self.frame() + *part);
            // It may plainly have to sleep, whatever else is left to do in this instant.
            let first = demand.claim.and_then(|claim| claim.lines.first());
            first.filter(|line| queue.is_lasting(line)).inspect(|line| self.sleep_if_lacking(line, &[sleeper]));
        }
        if demand.may_be_met_at_once {
            b.jump_if(self.is_quiet() & !queue.is_aside(self.frame()), attempt);
        }

        b.place_ahead(join);
        queue.join(wait, sleeper.map_or(b.int(false), |_| is_asleep.int()), has_failed.int());
        queue.follow_needs(demand.key);
        queue.follow_named_needs(demand.key);

        // look
        let is_scanned = self.enter_claim(queue.reactors, demand.claim, why);
        quitter.frame.set(b.int(0));
        is_final.set(b.int(false));
        b.when(if is_scanned { !why.is(Purpose::Scan) } else { b.int(true) }, || {
            queue.stay_alert();
            b.when(queue.is_lacking(), || {
                b.when((queue.record() + WAITING).load(), || queue.await_only(WHEN_LACKING));
                b.leave(None);
            });
            give_up.inspect(|give_up| queue.find_quitter(give_up, &quitter));
        });
        let trial = queue.changing.map(|_| Trial::start(b, nobody));
        let end = trial.as_ref().map_or(nobody, |trial| trial.exhausted);
        let next = match &queue.claimant {
            None => queue.walk(queue.record() + QUEUE, end),
            Some(claimant) => queue.walk_awake(claimant, QUEUE, queue.node, end, || {
                is_asleep.set(b.int(true));
                b.jump_if(why.is(Purpose::Arrive), join);
            }),
        };
        b.jump_if(queue.is_aside(self.frame()), next);

        b.place(attempt);
        let found = (demand.search)(&claimant, sleeper, unmet);
        let priority = priority();
        b.when(if draws { !is_final.int() } else { b.int(true) }, || {
            trial.inspect(|trial| b.when(!why.is(Purpose::Arrive), || trial.judge(priority, b.int(0), next)));
            if give_up.is_some() {
                b.when(quitter.frame.int(), || b.jump_if(quitter.priority.float().gt(priority), nobody));
            }
            b.when(why.is(Purpose::Probe), || self.offer(demand.tier, priority, queue.since().load()));
            // Only now is it sure that this firing gets the claim, so it searches once more, and draws.
            if draws {
                is_final.set(b.int(true));
                b.jump(attempt);
            }
        });
        b.either(why.is(Purpose::Grant), || queue.leave(), || queue.needs.pass());
        b.jump(met);

        b.place(unmet);
        has_failed.set(b.int(true));
        b.jump_if(why.is(Purpose::Arrive), join);
        b.jump(if demand.is_same_for_all { nobody } else { next });

        b.place(nobody);
        let mut granted = None;
        if let Some(give_up) = give_up {
            b.when(!quitter.frame.int(), || b.leave(None));
            self.reload(quitter.frame.int());
            b.when(why.is(Purpose::Probe), || self.offer(tier::AFTER, quitter.priority.float(), queue.since().load()));
            queue.leave();
            queue.claimant.iter().for_each(|(_, part)| self.quit_sleep(self.frame() + *part));
            queue.changing.inspect(|_| self.set_priority(quitter.priority.float()));
            self.tell_firing(Tell::Proceed, demand.span);
            self.block(&give_up.otherwise);
            granted = b.is_reached().then(|| self.keep(b.int(false)));
            b.jump(after);
        }
        b.leave(None);

        b.place(met);
        queue.changing.inspect(|_| self.set_priority(priority));
        self.tell_firing(Tell::Proceed, demand.span);
        granted.inspect(|granted| granted.set(b.int(true)));
        self.commit(found, granted);
        queue.look_again(why);
        // The grant has taken its share by now, so the baton wakes nobody in vain.
        queue.claimant.iter().for_each(|(sleeper, part)| self.quit_awake(sleeper, self.frame() + *part));
        b.place(after);
    }
}

impl<'c, 'a, 'b> Queue<'c, 'a, 'b> {
    fn of(code: &'c Code<'a, 'b>, demand: &Demand<'a, 'b, '_>) -> Self {
        let give_up = demand.claim.and_then(|claim| claim.give_up.as_deref());
        let reactors = code.all.reactors(demand.key, code.id, Role::Claim);
        let records = code.waiting_records(demand.key, demand.span, SIZE, |record| {
            [QUEUE, EXPIRED].into_iter().for_each(|queue| code.all.preset(record + queue + tree::KEYS, 2));
        });
        let queues = Records { first: records.first + QUEUE, ..records };
        let changing = demand.claim.and_then(|claim| code.changing_priority(claim));
        let first_stands_for_all = demand.is_same_for_all && changing.is_none();
        let claim = demand.claim.filter(|_| first_stands_for_all);
        let turn = Turn::Queued { queues, may_be_preempted: code.body.preemptible.get() };
        let roll = claim.and_then(|claim| code.keep_roll(claim, &demand.plan, reactors, turn));
        code.all.watch(reactors, |watch| {
            if roll.is_none() {
                (demand.watch)(watch, &demand.plan.unwatched);
            }
            if let Some(until) = give_up.and_then(|it| it.until.as_ref()) {
                watch_condition(watch, until, &demand.plan.unwatched);
            }
        });
        if let Some(claim) = demand.claim {
            code.census_of_firings(claim, queues);
        }
        let Plan { of_claimant, of_quitter, .. } = &demand.plan;
        if !of_claimant.is_empty() {
            code.lay_out_kept();
        }
        let has_patience = give_up.is_some_and(|it| it.within.is_some()) || of_quitter.is_some();
        let sleeper = |purpose, hurdles: &Vec<Hurdle<'a>>| {
            let size = size_of_sleeper(hurdles);
            (code.sleeper(hurdles.clone()), code.frame_part(Key::only(purpose).numbered(size as u64), size))
        };
        let watches_alone = of_claimant.is_empty() && give_up.is_none() && roll.is_none();
        let plain = demand.claim.filter(|_| watches_alone).and_then(|claim| code.plain_portion(claim));
        let condition = plain.and_then(|it| it.preempt.as_ref()).filter(|it| code.lasts_while_waiting(it));
        Queue {
            code,
            plain,
            preempter: condition.map(|it| (it, code.frame_part(Key::only("preempter"), 1))),
            records,
            reactors,
            patience: has_patience.then(|| code.frame_part(Key::only("patience"), layout::alarm::SIZE + NODE_SIZE)),
            node: code.frame_part(Key::only("queue"), NODE_SIZE),
            claimant: (!of_claimant.is_empty()).then(|| sleeper("claimant", of_claimant)),
            quitter: of_quitter.as_ref().map(|hurdles| sleeper("quitter", hurdles)),
            needs: Needs::of(code, demand.claim),
            changing,
            roll,
            own_priority: demand.claim.and_then(|claim| claim.priority.as_ref().filter(|it| !claim.is_read_by(it))),
        }
    }

    fn record(&self) -> Int<'b> {
        self.code.at(self.records, self.code.instance())
    }

    /// The word that says when the firing joined.
    fn since(&self) -> Int<'b> {
        self.code.frame() + self.node + SINCE
    }

    /// Whether a firing must get back what it lost before it can have anything else.
    fn is_aside(&self, frame: Int<'b>) -> Int<'b> {
        if self.code.body.preemptible.get() { (frame + pace::ASIDE).load().ne(0) } else { self.code.b.int(false) }
    }

    fn mark(&self) {
        self.code.mark_for(reactor::INPUT | reactor::WAITER, self.code.reactor(self.reactors), false);
    }

    fn review_roll(&self) {
        self.roll.inspect(|&sensors| self.code.mark(self.code.reactor(sensors), false));
    }

    /// Whether nobody can have the claim until its place gains something, or another firing joins.
    fn is_lacking(&self) -> Int<'b> {
        let (code, b) = (self.code, self.code.b);
        let Some(portion) = self.plain else { return b.int(false) };
        let none_preempts = match (&portion.preempt, self.preempter) {
            (None, _) => b.int(true),
            (_, Some(_)) => !(self.record() + PREEMPTERS).load(),
            (_, None) => return b.int(false),
        };
        let place = PlaceAt::Member(portion.from[0].member, code.resolve(&portion.from[0]));
        let amount = b.float(portion.amount.as_constant().expect("it is plain"));
        none_preempts & !code.covers(place, code.content(place), amount)
    }

    /// Unless the claim is marked, has it marked only by these causes.
    fn await_only(&self, causes: u64) {
        let (b, wants) = (self.code.b, self.code.reactor(self.reactors) + reactor::WANTS);
        wants.store_value(wants.load().select(b.int(causes), b.int(0)));
    }

    /// Marks the claim, at which some wait, unless a look would be in vain.
    fn mark_unless_in_vain(&self, have_all_failed: Int<'b>) {
        let b = self.code.b;
        b.either(
            self.is_lacking(),
            || self.await_only(WHEN_LACKING),
            || b.either(have_all_failed & self.plain.is_some(), || self.await_only(reactor::INPUT), || self.mark()),
        );
    }

    /// After a grant has taken its share, marks a plain claim for the next who waits.
    fn look_again(&self, why: Why<'b>) {
        let b = self.code.b;
        b.when(why.is(Purpose::Grant) & self.plain.is_some(), || {
            b.when((self.record() + WAITING).load(), || self.mark_unless_in_vain(b.int(false)));
        });
    }

    /// Has the claim marked again by what it reads, or if nobody waits, only by the next who joins.
    fn stay_alert(&self) {
        let (code, b) = (self.code, self.code.b);
        let is_wanted = (self.record() + WAITING).load() | code.is_tracked();
        let wants = is_wanted.select(b.int(reactor::INPUT), b.int(reactor::WAITER));
        (code.reactor(self.reactors) + reactor::WANTS).store(wants.int());
    }

    /// Whether a line is a hurdle whose places and amount stay the same while a firing waits.
    fn is_lasting(&self, line: &Line) -> bool {
        let mut hurdles = self.claimant.iter().flat_map(|(sleeper, _)| &sleeper.hurdles);
        hurdles.any(|it| it.address == address_of(line) && !it.cues.iter().any(|it| matches!(it, Cue::Change(_))))
    }

    /// Has the firing wait, for at most that long: a length, and its ticks. If it `is_asleep`, its listings are filled.
    /// It `has_failed` if it has tried the claim in an instant with no other work.
    fn join(&self, wait: Option<(&'a Expr, Int<'b>)>, is_asleep: Int<'b>, has_failed: Int<'b>) {
        let code = self.code;
        let (frame, now) = (code.frame(), code.now());
        code.spill();
        let rank = self.changing.map_or_else(|| sort_key(-code.priority_of(frame)), |_| code.b.int(0));
        let fill = |node: Int<'b>| {
            (node + node::ITEM).store(frame);
            (node + node::SERIAL).store(code.firing_number().load());
            (node + node::KEYS).store(rank);
            (node + SINCE).store(now);
        };
        fill(frame + self.node);
        if let Some((condition, part)) = self.preempter {
            let may_preempt = code.all_hold([condition]).ne(0);
            (frame + part).store(may_preempt);
            (self.record() + PREEMPTERS).increase(may_preempt);
        }
        let reactor = code.reactor(self.reactors);
        if let Some((sleeper, part)) = &self.claimant {
            code.start_sleeper(frame + *part, frame + self.node, self.record() + QUEUE, reactor);
            code.b.when(is_asleep, || code.sleep_on_arrival(sleeper, self.record() + QUEUE, [rank, now]));
        }
        code.b.when(!is_asleep, || {
            code.help(&trees::INSERT, values![self.record() + QUEUE, frame + self.node]);
            self.mark_unless_in_vain(has_failed);
        });
        (self.record() + WAITING).increase(1);
        self.review_roll();
        self.needs.join();
        if code.body.preemptible.get() {
            (frame + pace::CLAIM).store(code.reactor(self.roll.unwrap_or(self.reactors)));
        }
        code.notify_strict_places();
        let Some(part) = self.patience else { return };
        let node = frame + part + layout::alarm::SIZE;
        fill(node);
        if let Some((_, sleeper)) = self.quitter {
            code.start_sleeper(frame + sleeper, node, self.record() + EXPIRED, reactor);
            code.help(&trees::INSERT, values![self.record() + EXPIRED, node]);
            self.mark();
        }
        let Some((within, wait)) = wait else { return };
        let expiry = code.code_of_next_entry(Class::Wake);
        (frame + part + layout::alarm::CODE).store(expiry);
        if let Some(size) = code.drawn_size(within) {
            let drawn = code.frame_part(Key::of(within, "drawn"), size);
            code.note_drawn_alarm(frame + part, expiry, drawn as isize - part as isize, within);
        }
        (frame + part + layout::alarm::INSTANCE).store(code.instance());
        code.set_alarm(frame + part, now + wait);
        let patience = code.enter_with_alarm();
        match self.quitter {
            Some((_, sleeper)) => code.help(&sleep::WAKE, values![patience - part + sleeper]),
            None => code.help(&trees::INSERT, values![self.record() + EXPIRED, patience + layout::alarm::SIZE]),
        };
        self.mark();
    }

    /// Writes the sensor that counts each firing for the places that it waits for now, if those can change.
    fn follow_needs(&self, key: Key) {
        let (code, changing, end) = (self.code, self.needs.changing(), self.code.b.label());
        if changing.is_empty() {
            return;
        }
        let sensors = code.all.reactors(key.numbered(1), code.id, Role::Sensor);
        code.all.watch(sensors, |watch| watch.exprs(changing.iter().copied()));
        code.all.bind(sensors, code.function, code.next_entry());
        code.enter_with_instance();
        let next = self.walk(self.record() + QUEUE, end);
        self.needs.review();
        code.b.jump(next);
        code.b.place(end);
    }

    /// Writes the same for the places that the entities of the claim name.
    fn follow_named_needs(&self, key: Key) {
        let (code, named) = (self.code, self.needs.named());
        if named.is_empty() {
            return;
        }
        let (reactors, end) =
            (code.all.reactors(key.numbered(2), code.id, code.all.role_of_review(&named)), code.b.label());
        code.all.watch(reactors, |watch| {
            watch.exprs(named.iter().flat_map(|need| need.exprs()).filter(|expr| !code.all.facts.is_settled(expr)));
            named.iter().flat_map(|need| need.named_from()).for_each(|source| watch.source(source));
        });
        code.all.bind(reactors, code.function, code.next_entry());
        code.enter_with_instance();
        code.b.jump_unless((self.record() + WAITING).load(), end);
        code.b.jump_unless(code.may_be_named(&named), end);
        let next = self.walk(self.record() + QUEUE, end);
        self.needs.follow_named();
        code.b.jump(next);
        code.b.place(end);
    }

    fn leave(&self) {
        let (code, frame) = (self.code, self.code.frame());
        match self.claimant {
            Some(_) => code.leave_home(self.record() + QUEUE, frame + self.node),
            None => _ = code.help(&trees::REMOVE, values![frame + self.node]),
        }
        self.quitter.iter().for_each(|(_, part)| code.quit_sleep(frame + *part));
        if let Some(part) = self.patience {
            code.help(&alarm::CANCEL, values![frame + part]);
            code.help(&trees::REMOVE, values![frame + part + layout::alarm::SIZE]);
        }
        if code.body.preemptible.get() {
            (frame + pace::CLAIM).store(0);
        }
        self.review_roll();
        self.needs.leave(self.since());
        (self.record() + WAITING).increase(-1);
        let first = |tree: usize| (self.record() + tree + tree::FIRST).load();
        self.preempter.inspect(|&(_, part)| _ = (self.record() + PREEMPTERS).increase(-(frame + part).load()));
        if self.plain.is_some() {
            // It is not marked by its own taking: `look_again` sees to that.
            self.await_only(reactor::WAITER);
        } else {
            code.b.when(self.patience.map_or(first(QUEUE), |_| first(QUEUE) | first(EXPIRED)), || self.mark());
        }
        code.notify_strict_places();
    }

    /// As `walk`, for one of the claim's trees whose firings sleep. `node` is where their nodes lie in their frames.
    fn walk_awake(
        &self,
        (sleeper, part): &(Sleeper<'a, 'b>, usize),
        tree: usize,
        node: usize,
        end: Label,
        before_sleep: impl FnOnce(),
    ) -> Label {
        let (code, frame) = (self.code, self.code.b.empty_slot(Type::Int));
        let next =
            code.walk_awake(sleeper, (self.record() + tree, *part as i64 - node as i64), frame, end, before_sleep);
        code.reload(sleeper.record.int() - *part);
        next
    }

    /// Takes up each firing of a tree. Gives the label that goes to the next.
    fn walk(&self, tree: Int<'b>, end: Label) -> Label {
        let (code, frame) = (self.code, self.code.b.empty_slot(Type::Int));
        let next = code.walk_nodes((tree + tree::FIRST).load(), frame, end, |_| {});
        code.reload(frame.int());
        next
    }

    /// A firing gives up even while it is put aside.
    fn find_quitter(&self, GiveUp { within, until, otherwise: _ }: &'a GiveUp, quitter: &Quitter<'b>) {
        let (code, b, end) = (self.code, self.code.b, self.code.b.label());
        let (all, expired) = (self.record() + QUEUE, self.record() + EXPIRED);
        let next = match until {
            Some(until) if let Some((quitter, part)) = self.quitter.as_ref().zip(self.patience) => {
                let next = self.walk_awake(quitter, EXPIRED, part + layout::alarm::SIZE, end, || {});
                let is_patient = within.as_ref().map(|_| (code.frame() + part + layout::alarm::ORDER).load());
                b.when(is_patient.unwrap_or(b.int(true)), || {
                    conjuncts(Some(until)).into_iter().for_each(|it| code.require_or_sleep(it, &[&quitter.0], next));
                });
                next
            }
            Some(until) if !outer_locals([Node::Expr(until)]).is_empty() => {
                let next = self.walk(all, end);
                let has_expired =
                    self.patience.map(|part| (code.frame() + part + layout::alarm::SIZE + node::PAGE).load());
                b.when(!has_expired.unwrap_or(b.int(false)), || code.require(until, next));
                next
            }
            Some(until) => {
                b.jump_unless((self.record() + WAITING).load(), end);
                self.walk(code.all_hold([until]).select(all, expired).int(), end)
            }
            None => self.walk(expired, end),
        };
        let priority =
            self.changing.and(self.own_priority).map_or_else(|| code.priority_of(code.frame()), |it| code.priority(it));
        if self.changing.is_some() {
            b.when(quitter.frame.int(), || b.jump_unless(priority.gt(quitter.priority.float()), next));
        }
        quitter.frame.set(code.frame());
        quitter.priority.set(priority);
        if self.changing.is_some() {
            b.jump(next);
        }
        b.place(end);
    }
}
