//! A transition: one function, with entries for its claims and for the ends of its waits.

use super::claimant::{Claimant, Purpose, Why};
use super::delay::is_steered;
use super::roll::Turn;
use super::search::{tier_of, watch_claim};
use super::{Index, PlaceAt};
use crate::code::Code;
use crate::lowering::{Lowering, Signature};
use crate::survey::{Key, Reactors, Shift};
use situa_diagnostics::Span;
use situa_engine::layout::{alarm, cell, drawn, level, link, pace, reactor, transition, tree};
use situa_engine::program::Role;
use situa_engine::trace::Tell;
use situa_ir::{Float, Int, Label, Type};
use situa_model::*;

impl<'a> Lowering<'a> {
    pub fn lower_transition(&self, id: MemberId, transition: &'a Transition) {
        let key = Key::of(transition, "opening");
        let opening = self.reactors(key, id, Role::Claim);
        self.function(key, id, Signature::entry(), move |code| {
            code.with_entries(|| code.transition(transition, opening))
        });

        self.lower_censuses(id, transition);

        let Some(servers) = &transition.servers else { return };
        let records = self.made.borrow().records[id.0 as usize];
        match servers.as_constant() {
            Some(count) => (0..self.model[id].instances()).for_each(|instance| {
                self.preset(
                    records.at(instance) + transition::SERVERS + level::VALUE,
                    count.floor().max(0.0).to_bits(),
                );
            }),
            None => self.follow_servers(id, servers),
        }
    }

    /// A firing that outlasts a drop in `servers` keeps its server in their number.
    fn follow_servers(&self, id: MemberId, servers: &'a Expr) {
        let may_drop = !self.facts.is_fixed(servers);
        let key = Key::of(servers, "servers");
        let reactors = self.reactors(key, id, Role::Late);
        self.watch(reactors, |watch| {
            watch.exprs([servers]);
            if may_drop {
                watch.source(Source::Running(id, Instances::One(watch.instance)));
            }
        });
        let function = self.function(key, id, Signature::entry(), move |code| {
            let running = (code.record() + level::VALUE).load_float();
            let count = code.whole_steps(code.b.float(0.0), servers).max(running);
            code.update_level(code.record() + transition::SERVERS, count);
        });
        self.bind(reactors, function, 0);
    }
}

impl<'a, 'b> Code<'a, 'b> {
    fn transition(&self, transition: &'a Transition, opening: Reactors) {
        let b = self.b;
        self.shape_frame();
        let (why, [attempt, unmet, full, end]) = (Why(b.empty_slot(Type::Int)), [(); 4].map(|()| b.label()));
        let (claim, wants) = (&transition.opening, || self.reactor(opening) + reactor::WANTS);
        let plan = self.plan_claim(claim, opening, None);
        if self.keep_roll(claim, &plan, opening, Turn::Opening(transition)).is_none() {
            self.all.watch(opening, |watch| {
                watch.exprs(self.member.gate.iter().chain(&transition.servers));
                watch_claim(watch, self.model, claim, &plan.unwatched);
            });
        }
        let sleeper = (!plan.of_claimant.is_empty()).then(|| self.sleeper(plan.of_claimant));
        let priority = || claim.priority.as_ref().map_or(b.float(0.0), |priority| self.priority(priority));
        let claimant = Claimant {
            why,
            reactor: &|| self.reactor(opening),
            tier: tier_of(claim),
            // A claim with no entity has not waited, whenever it is asked.
            since: &|| self.waiting_since(claim).unwrap_or(b.int(i64::MAX)),
            serial: &|| b.int(0),
            priority: &priority,
            frame: None,
            is_final: &|| why.is(Purpose::Grant),
            is_in_order: true,
        };

        let is_scanned = self.enter_claim(opening, Some(claim), why);
        let end_if_scan = || _ = is_scanned.then(|| b.jump_if(why.is(Purpose::Scan), end));
        b.place(attempt);
        self.member.gate.iter().for_each(|gate| self.require(gate, unmet));
        b.jump_unless(self.has_server(transition), full);
        if let Some(sleeper) = &sleeper {
            self.wake_instance(sleeper, Key::of(claim, "sleeper"), opening);
        }
        let found = self.search(claim, &claimant, sleeper.as_ref(), unmet);
        let priority = priority();
        b.when(why.0.int(), || {
            wants().store(reactor::INPUT);
            self.offer(claimant.tier, priority, self.waiting_since(claim).unwrap_or_else(|| self.now()));
        });
        self.until_exit(|| {
            // It is not marked by its own taking: `look_again` sees to that.
            wants().store(0);
            self.start_firing(priority);
            self.commit(found, None);
            self.look_again(transition, opening);
            self.body.may_wait.set(true);
            if self.all.options.tacts {
                self.tact();
            }
            self.actions(&transition.body);
        });
        self.end_firing();
        if transition.servers.is_some() {
            b.when(wants().load() & reactor::SERVER, || {
                self.await_lack(transition, opening, end);
                if self.all.options.tacts || always_delays(&transition.body) {
                    self.set_purpose(why, Purpose::Grant);
                    b.jump_if(self.is_quiet(), attempt);
                }
                self.list_mark(self.reactor(opening), false);
            });
        }
        b.leave(None);

        b.place(full);
        end_if_scan();
        wants().store(self.wants_when_full(transition));
        b.leave(None);
        if let Some(sleeper) = &sleeper {
            b.place(sleeper.asleep);
            self.sleep_now(sleeper);
        }
        b.place(unmet);
        end_if_scan();
        self.await_lack(transition, opening, end);
        wants().store(reactor::INPUT);
        b.place(end);
    }

    /// Gives the frame as much of a head as the engine needs for this transition's waits.
    fn shape_frame(&self) {
        let whole = Node::Member(self.member);
        let mut delays = Vec::new();
        whole.walk(&mut |node| {
            if let Node::Action(Action { kind: ActionKind::Delay(delay), .. }) = node {
                delays.push(delay);
            }
        });
        let may_lose = |node| matches!(node, Node::Line(line) if self.all.facts.places.may_lose(line));
        self.body.preemptible.set(whole.any(may_lose));
        if let Some(size) = delays.iter().filter_map(|delay| self.drawn_size(&delay.length)).max() {
            self.body.head.set(drawn::AT + size);
        } else if self.body.preemptible.get() || delays.into_iter().any(is_steered) {
            self.body.head.set(pace::END);
        }
    }

    pub(super) fn has_server(&self, transition: &'a Transition) -> Int<'b> {
        let Some(servers) = &transition.servers else { return self.b.int(true) };
        let servers = if self.motion(servers).moves() {
            self.whole_steps(self.b.float(0.0), servers)
        } else {
            self.number(servers)
        };
        let running = (self.record() + level::VALUE).load_float();
        if servers.known().is_some() { running.le(servers - 1.0) } else { (running + 1.0).le(servers) }
    }

    fn wants_when_full(&self, transition: &Transition) -> u64 {
        let is_fixed = transition.servers.as_ref().is_none_or(|servers| self.all.facts.is_fixed(servers));
        if is_fixed { reactor::SERVER } else { reactor::SERVER | reactor::INPUT }
    }

    /// If a place plainly lacks what a line of the opening claim takes, has the claim wait for that alone, and jumps.
    fn await_lack(&self, transition: &'a Transition, opening: Reactors, lacking: Label) {
        self.await_cause(self.cause_of_lack(transition), opening, lacking);
    }

    fn await_cause(&self, cause: Int<'b>, opening: Reactors, waiting: Label) {
        self.b.when(cause, || {
            (self.reactor(opening) + reactor::WANTS).store(cause);
            self.b.jump(waiting);
        });
    }

    /// What could supply the first line of the opening claim whose place plainly lacks what it takes, or 0. Which line
    /// that is can seldom be foreseen, so it is found with no branch.
    fn cause_of_lack(&self, transition: &'a Transition) -> Int<'b> {
        let mut first = self.b.int(0);
        for line in transition.opening.lines.iter().rev().filter(|line| !self.is_tracked() && line.preempt().is_none())
        {
            let (lacks, cause) = match &line.kind {
                LineKind::Entities(selection) => match &selection.from[..] {
                    [place @ PlaceRef::Member(source)] if selection.batch.is_none() && self.is_in_range(source) => {
                        self.lack_of_entities(&transition.opening, source, self.place(place))
                    }
                    _ => continue,
                },
                LineKind::Amount(portion) if portion.from.len() == 1 && self.is_in_range(&portion.from[0]) => {
                    let (amount, source) = (&portion.amount, &portion.from[0]);
                    let kind = &self.model[source.member].kind;
                    let (Some(amount), Kind::Place(Place { content: Content::Amount(_), .. })) =
                        (amount.as_constant(), kind)
                    else {
                        continue;
                    };
                    let place = PlaceAt::Member(source.member, self.resolve(source));
                    (!self.covers(place, self.content(place), self.b.float(amount)), reactor::AMOUNT)
                }
                _ => continue,
            };
            first = lacks.select(self.b.int(cause), first).int();
        }
        first
    }

    /// Whether a place has no entity for a line, and the one cause that could bring it one.
    fn lack_of_entities(&self, claim: &Claim, source: &Ref, place: PlaceAt<'b>) -> (Int<'b>, u64) {
        // Where the claim asks for nothing but an `after`, the index has just those who can go.
        let is_timed = |index: &Index| index.selection.after.is_some() && index.wiring.is_some();
        let is_all = |index: &Index| {
            claim.lines.len() == 1 && index.rest.is_empty() && index.route.is_empty() && index.hurdles.is_empty()
        };
        match self.index_of(source).filter(is_timed).filter(is_all) {
            Some(index) => (!(self.index_tree(&index, place.which()) + tree::FIRST).load(), reactor::RIPE),
            None => ((self.ring(place) + link::NEXT).load().eq(self.ring(place)), reactor::ENTITIES),
        }
    }

    /// After a grant: marks the opening claim for another, unless it plainly cannot be met.
    fn look_again(&self, transition: &'a Transition, opening: Reactors) {
        let (b, end) = (self.b, self.b.label());
        let when_full = b.int(self.wants_when_full(transition));
        let cause = if transition.servers.as_ref().and_then(Expr::as_constant) == Some(1.0) {
            when_full
        } else {
            self.has_server(transition).select(self.cause_of_lack(transition), when_full).int()
        };
        self.await_cause(cause, opening, end);
        self.list_mark(self.reactor(opening), false);
        b.place(end);
    }

    /// The word of the frame that says which firing of the run this is.
    pub fn firing_number(&self) -> Int<'b> {
        self.frame() + self.frame_part(Key::only("number"), 1)
    }

    pub fn tell_firing(&self, kind: Tell, span: Span) {
        if matches!(kind, Tell::Start | Tell::Proceed) {
            self.count_for_feed();
        }
        if self.is_traced() {
            self.tell(kind, span, &[self.firing_number().load()]);
        }
    }

    fn start_firing(&self, priority: Float<'b>) {
        self.open_frame();
        if self.member.claims().iter().any(|claim| claim.priority.is_some()) {
            (self.frame() + alarm::PRIORITY).store_float(priority);
        }
        let queues = Node::Member(self.member).any(|node| self.all.facts.may_hold_up(node));
        if queues || self.is_traced() {
            self.firing_number().store(self.cell(cell::FIRINGS_STARTED).increase(1));
        } else if self.all.facts.has_background || self.all.has_tracks() {
            self.cell(cell::FIRINGS_STARTED).increase(1);
        }
        self.change_level_again(self.record(), |running| running + 1.0);
        self.notify(Source::Running(self.id, Instances::Any), self.instance(), Shift::Either);
        self.tell_firing(Tell::Start, self.member.span);
    }

    fn end_firing(&self) {
        self.tell_firing(Tell::End, self.member.span);
        self.close_frame();
        self.change_level(self.record(), |running| running - 1.0);
        (self.record() + transition::DONE).increase_float(1.0);
        for topic in [Source::Running, Source::Done] {
            self.notify(topic(self.id, Instances::Any), self.instance(), Shift::Either);
        }
    }
}

/// Whether every firing goes back to the engine before it ends, so that starting the next at once cannot loop.
fn always_delays(body: &Block) -> bool {
    let exits =
        |action| Node::Action(action).any(|node| matches!(node, Node::Action(Action { kind: ActionKind::Exit, .. })));
    body.iter().take_while(|action| !exits(action)).any(|action| match &action.kind {
        ActionKind::Delay(_) => true,
        ActionKind::Block(inner) => always_delays(inner),
        _ => false,
    })
}
