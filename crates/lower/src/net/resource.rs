//! Counting the waits for a place that is held, and among them those of the firings at a later claim.

use super::PlaceAt;
use crate::code::{Code, low_type, values};
use crate::facts::{Need, outer_locals};
use crate::lowering::{Lowering, Signature};
use crate::survey::Key;
use situa_diagnostics::Diagnostic;
use situa_engine::layout::{level, link, pace, reactor, ticket, waits};
use situa_engine::program::{Records, Resource, Role};
use situa_engine::{fault, tickets};
use situa_ir::{FunctionId, Int, Type, Value};
use situa_model::{Claim, Expr, Instances, Line, MemberId, Node, PlaceRef, Selection, Source};

impl Lowering<'_> {
    pub fn waits(&self, place: MemberId) -> Records {
        self.records(Key::of(&self.model[place], "waits"), place, waits::SIZE, |_, _| {})
    }

    /// When those who wait are gone through for the places that other entities name. Unless the model reads the count,
    /// the end of the instant is soon enough, and by then most of those entities are taken again.
    pub fn role_of_review(&self, needs: &[Need]) -> Role {
        let is_read = needs.iter().any(|need| self.facts.waiting_read.contains(&need.place.member));
        if is_read { Role::Sensor } else { Role::Late }
    }

    pub fn lower_waits(&self, id: MemberId) {
        let facts = self.facts;
        if !facts.counts_waits(id) {
            return;
        }
        let (waits, tickets) = (self.waits(id), self.supply(Key::only("tickets"), || "the waits".into(), None));
        self.made.borrow_mut().tickets = tickets;
        if facts.places.is_resource(id) {
            let mirrors = facts.demand.mirrors.get(&id).cloned().unwrap_or_default();
            let resource =
                Resource { waits, mirrors, counts_held: facts.counts_held(id), keeps_size: facts.keeps_size(id) };
            self.made.borrow_mut().resources.insert(id, resource);
        }
        if !facts.waiting_read.contains(&id) {
            return;
        }
        if facts.places.replayed.contains(&id) {
            let message = format!("a trace does not tell who waits for `{}`", self.model.name(id));
            self.refuse(Diagnostic::error(message).at(self.model[id].span).hint("add all that hold it to `--only`"));
        }
        let mut lists = vec![vec![]; self.model[id].instances() as usize];
        let readers = self.survey.readers.borrow();
        let readers = readers.get(&Source::Waiting(id, Instances::Any)).into_iter().flatten();
        for reader in readers.filter(|reader| reader.is_flow || !self.options.naive) {
            let address = reactor::address(reader.reactor as usize);
            match reader.instances {
                Instances::One(number) => lists[number as usize].push(address),
                Instances::Any => lists.iter_mut().for_each(|list| list.push(address)),
            }
        }
        self.list_outdated(Source::Waiting(id, Instances::Any), &mut lists);
        for (list, number) in lists.into_iter().zip(0..).filter(|(list, _)| !list.is_empty()) {
            self.made.borrow_mut().readers_of_waiting.push(list);
            let position = self.made.borrow().readers_of_waiting.len();
            self.preset(waits.at(number) + waits::READERS, position as u64);
        }
    }
}

impl<'a, 'b> Code<'a, 'b> {
    pub fn waits(&self, place: MemberId, instance: Int<'b>) -> Int<'b> {
        self.at(self.all.waits(place), instance)
    }

    /// A resource has been given another content from outside.
    pub fn forget_size(&self, place: MemberId, instance: Int<'b>) {
        if self.all.facts.places.is_resource(place) {
            (self.waits(place, instance) + waits::FULL).store_float(f64::NAN);
        }
    }

    pub fn start_wait(&self, waits: Int<'b>) {
        self.change_level(waits, |waiting| waiting + 1.0);
    }

    pub fn end_wait(&self, waits: Int<'b>, since: Int<'b>) {
        let lasted = self.now() - since;
        self.change_level(waits, |waiting| waiting - 1.0);
        (waits + waits::ENDED).increase(1);
        (waits + waits::DELAYED).increase(lasted.ne(0));
        (waits + waits::TOTAL).increase_float(lasted.to_float());
    }

    /// The same as to start a wait and end it.
    fn count_no_wait(&self, waits: Int<'b>) {
        self.b.when((waits + level::VALUE).load(), || _ = self.change_level(waits, |waiting| waiting));
        (waits + waits::ENDED).increase(1);
    }

    /// Asks for a ticket in a review. Many entities may name one place, so the engine is called only for what is new.
    pub fn want_ticket(&self, chain: Int<'b>, waits: Int<'b>, since: Int<'b>) {
        let (b, end) = (self.b, self.b.label());
        b.when((waits + waits::CHAIN).load().eq(chain), || {
            let ticket = (waits + waits::TICKET).load();
            b.when((ticket + ticket::REASONS).load(), || b.jump_unless(since.lt((ticket + ticket::SINCE).load()), end));
        });
        self.help(&tickets::WANT, values![chain, waits, since]);
        b.place(end);
    }

    /// Runs `then` with the waits of each place that a need may mean, unless none of it is needed.
    pub fn when_needed(&self, need: Need<'a>, then: impl Fn(Int<'b>)) {
        let is_needed = need.amount.map_or(self.b.int(true), |amount| self.number(amount).gt(0.0));
        let each = || then(self.waits(need.place.member, self.resolve(need.place)));
        self.b.when(is_needed, || self.for_candidates(&need.namers(), &each));
    }

    /// False if there is no entity to name these places and nobody waits for them, so that a review would change nothing.
    pub fn may_be_named(&self, needs: &[Need<'a>]) -> Int<'b> {
        let (b, may) = (self.b, self.b.slot(self.b.int(false)));
        for need in needs {
            let (place, namers) = (need.place.member, need.namers());
            let Some(namer) = namers.first() else { return b.int(true) };
            for source in namer.from.iter().filter_map(PlaceRef::member) {
                b.count(0, self.model[source.member].instances(), |instance| {
                    let ring = self.ring(PlaceAt::Member(source.member, instance));
                    b.when((ring + link::NEXT).load().ne(ring), || may.set(b.int(true)));
                });
            }
            b.count(0, self.model[place].instances(), |instance| {
                b.when((self.waits(place, instance) + level::VALUE).load(), || may.set(b.int(true)));
            });
        }
        may.int()
    }

    /// Runs `each` for every combination of entities that are in the places of some lines, and fit their `where`.
    fn for_candidates(&self, lines: &[&'a Selection], each: &dyn Fn()) {
        let Some((&line, rest)) = lines.split_first() else { return each() };
        for source in line.from.iter().filter_map(PlaceRef::member) {
            self.for_ring(self.ring(PlaceAt::Member(source.member, self.resolve(source))), |entity| {
                self.local(line.local).set(entity);
                self.b.when(self.all_hold(&line.filter), || self.for_candidates(rest, each));
            });
        }
    }

    /// Calls a function that only counts, and so must not stop a run that would have gone on unseen. Gives whether it
    /// failed, and its result.
    pub fn call_unseen(
        &self,
        function: FunctionId,
        arguments: &[Value<'b>],
        result: Option<Type>,
    ) -> (Int<'b>, Option<Value<'b>>) {
        let (failed, result) = self.b.attempt(function, arguments, result);
        self.b.rarely(failed, || _ = self.help(&fault::SHELVE, &[]));
        (failed, result)
    }

    /// The waits of the place that this firing needs, or 0.
    fn needed_waits(&self, need: Need<'a>) -> Int<'b> {
        if need.is_first || need.amount.is_none() && self.is_in_range(need.place) {
            if need.amount.is_none() {
                return self.waits(need.place.member, self.resolve(need.place));
            }
            let waits = self.b.slot(self.b.int(0));
            self.when_needed(need, |it| waits.set(it));
            return waits.int();
        }
        let (failed, waits) = self.visit_unseen(need, self.b.int(0), |code, _, waits| code.b.leave(Some(waits.into())));
        failed.select(self.b.int(0), waits).int()
    }

    /// As [`Code::when_needed`], in a function that cannot stop the run. `visit` gets `word` and the waits. Gives whether
    /// the function failed, and what `visit` left it with, or 0.
    fn visit_unseen(
        &self,
        need: Need<'a>,
        word: Int<'b>,
        visit: for<'c> fn(&Code<'a, 'c>, Int<'c>, Int<'c>),
    ) -> (Int<'b>, Int<'b>) {
        let (namers, read) = (need.namers(), outer_locals(need.exprs().map(Node::Expr)));
        let mut locals: Vec<_> = read.into_iter().filter(|&local| namers.iter().all(|it| it.local != local)).collect();
        locals.sort_unstable();
        let types = locals.iter().map(|local| low_type(self.member.locals[local.0 as usize].ty));
        let signature = Signature([Type::Int; 2].into_iter().chain(types).collect(), Some(Type::Int));
        let given = locals.iter().map(|&local| self.local(local).get());
        let arguments: Vec<_> = [self.instance().into(), word.into()].into_iter().chain(given).collect();
        let function = self.all.function(Key::of(need.place, "needed"), self.id, signature, move |code| {
            locals.iter().zip(2..).for_each(|(&local, position)| code.local(local).set(code.b.parameter(position)));
            let word = code.b.parameter(1).int();
            code.when_needed(need, |waits| visit(code, word, waits));
            code.b.leave(Some(code.b.int(0).into()));
        });
        let (failed, result) = self.call_unseen(function, &arguments, Some(Type::Int));
        (failed, result.expect("it has a result").int())
    }
}

/// What the firings at one later claim wait for.
pub struct Needs<'c, 'a, 'b> {
    code: &'c Code<'a, 'b>,
    needs: Vec<(Need<'a>, Counting)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Counting {
    /// The place stays the same, and the firing has no other reason to wait for it.
    Plain,
    /// By a ticket once the firing joins the queue.
    Ticket,
    /// By a ticket from its arrival, since that can be seen or two lines may name one place.
    TicketAtOnce,
    /// By a ticket for each place that the entities of the claim could name, in a chain that only this claim uses.
    Named,
}

impl<'c, 'a, 'b> Needs<'c, 'a, 'b> {
    pub fn of(code: &'c Code<'a, 'b>, claim: Option<&'a Claim>) -> Self {
        let facts = code.all.facts;
        let mut all = claim.map(|claim| facts.needs(claim, None)).unwrap_or_default();
        // An object that calls back what it has lent is none of those who wait for it.
        all.retain(|need| {
            !(facts.places.lent.contains(&need.place.member) && code.model.lies_beside(code.id, need.place.member))
        });
        // A firing that has lost some of a place waits for it for that reason too.
        let may_lose = |place| {
            let names_it = |line: &Line| line.places().iter().any(|it| it.member == place);
            code.holds().iter().any(|hold| hold.holding.is_some() && names_it(hold.line))
        };
        let counting = |need: &Need| {
            let place = need.place.member;
            if all.iter().any(|it| it.place.member == place && !it.namers().is_empty()) {
                Counting::Named
            } else if facts.waiting_read.contains(&place)
                || all.iter().filter(|it| it.place.member == place).count() > 1
            {
                Counting::TicketAtOnce
            } else if may_lose(place) || !need.exprs().all(|it| facts.is_settled(it)) {
                Counting::Ticket
            } else {
                Counting::Plain
            }
        };
        Needs { code, needs: all.iter().map(|need| (*need, counting(need))).collect() }
    }

    /// What can make a firing wait for another place than it did.
    pub fn changing(&self) -> Vec<&'a Expr> {
        let unnamed = self.needs.iter().filter(|(_, counting)| *counting != Counting::Named);
        let exprs = unnamed.flat_map(|(need, _)| need.exprs());
        exprs.filter(|expr| !self.code.all.facts.is_settled(expr)).collect()
    }

    /// Those that [`Self::follow_named`] keeps up to date.
    pub fn named(&self) -> Vec<Need<'a>> {
        self.needs.iter().filter(|(_, counting)| *counting == Counting::Named).map(|(need, _)| *need).collect()
    }

    fn named_chain(&self) -> Option<Int<'b>> {
        (!self.named().is_empty()).then(|| self.code.frame() + self.code.frame_part(Key::only("named tickets"), 1))
    }

    pub fn follow_named(&self) {
        if let Some(chain) = self.named_chain() {
            self.ask_for_named(chain);
            self.code.help(&tickets::SWEEP, values![chain]);
        }
    }

    fn ask_for_named(&self, chain: Int<'b>) {
        let code = self.code;
        code.help(&tickets::REVIEW, values![chain]);
        self.each(Counting::Named, |need| {
            code.visit_unseen(*need, chain, |code, chain, waits| code.want_ticket(chain, waits, code.now()));
        });
    }

    /// What names a place may have come in this instant, and the review of all may be yet to come.
    fn quit_named(&self) {
        if let Some(chain) = self.named_chain() {
            self.ask_for_named(chain);
            self.code.help(&tickets::DROP, values![chain]);
        }
    }

    fn chain(&self) -> Int<'b> {
        let code = self.code;
        code.frame()
            + if code.body.preemptible.get() { pace::TICKETS } else { code.frame_part(Key::only("tickets"), 1) }
    }

    /// The word of the frame that has the waits in which the firing is counted for a need, or 0.
    fn word(&self, need: &Need) -> Int<'b> {
        self.code.frame() + self.code.frame_part(Key::of(need.place, "awaited"), 1)
    }

    fn each(&self, way: Counting, mut visit: impl FnMut(&Need<'a>)) {
        self.needs.iter().filter(|(_, counting)| *counting == way).for_each(|(need, _)| visit(need));
    }

    fn follow(&self, need: &Need<'a>) {
        let (code, waits) = (self.code, self.code.needed_waits(*need));
        code.b.when(waits, || _ = code.help(&tickets::JOIN, values![self.chain(), waits]));
        self.quit(need);
        self.word(need).store(waits);
    }

    fn quit(&self, need: &Need) {
        let (code, waits) = (self.code, self.word(need).load());
        code.b.when(waits, || _ = code.help(&tickets::QUIT, values![self.chain(), waits]));
        self.word(need).store(0);
    }

    pub fn arrive(&self) {
        self.each(Counting::TicketAtOnce, |need| self.follow(need));
        if let Some(chain) = self.named_chain() {
            chain.store(0);
        }
        self.follow_named();
    }

    /// The claim is granted as the firing arrives.
    pub fn pass(&self) {
        for (need, counting) in &self.needs {
            match counting {
                Counting::TicketAtOnce => self.quit(need),
                Counting::Plain | Counting::Ticket => {
                    let waits = self.code.needed_waits(*need);
                    self.code.b.when(waits, || self.code.count_no_wait(waits));
                }
                Counting::Named => {}
            }
        }
        self.quit_named();
    }

    pub fn join(&self) {
        self.each(Counting::Ticket, |need| self.follow(need));
        self.each(Counting::Plain, |need| {
            let waits = self.code.needed_waits(*need);
            self.word(need).store(waits);
            self.code.b.when(waits, || self.code.start_wait(waits));
        });
    }

    /// Something [changing](Self::changing) may have changed.
    pub fn review(&self) {
        self.each(Counting::Ticket, |need| self.follow(need));
        self.each(Counting::TicketAtOnce, |need| self.follow(need));
    }

    /// `since` is the word that says when the firing joined.
    pub fn leave(&self, since: Int<'b>) {
        for (need, counting) in &self.needs {
            match counting {
                Counting::Plain => {
                    let waits = self.word(need).load();
                    self.code.b.when(waits, || self.code.end_wait(waits, since.load()));
                }
                Counting::Ticket | Counting::TicketAtOnce => self.quit(need),
                Counting::Named => {}
            }
        }
        self.quit_named();
    }
}
