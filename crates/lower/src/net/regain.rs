//! Claiming again what was lost to preemption.
//!
//! Each place that is preempted has a claim of its own, which goes through the firings that have lost some of it, in
//! their order. For each it calls a *retake*: an entry of that firing's transition, which searches the lines of the
//! lost holds with the firing's own locals, and gets them all or none.

use super::PlaceAt;
use super::claimant::{Claimant, Purpose, Why};
use super::hold::Hold;
use super::search::{Again, Wish, watch_clauses};
use crate::code::{Code, values};
use crate::facts::outer_locals;
use crate::lowering::{Lowering, Signature};
use crate::marks::Watch;
use crate::survey::{Key, Reactors, value_of};
use situa_engine::layout::{cell, contest, holding, reactor, tier, tree};
use situa_engine::program::Role;
use situa_engine::trace::Tell;
use situa_engine::{batch as batches, preempt, tree as trees};
use situa_ir::{FunctionId, Int, Label};
use situa_model::{Instances, Line, MemberId, Node, Reading, Source};

/// What a place's claim tells a retake: the latest lost holding, the purpose, and its own reactor.
const HOLDING: usize = 0;
const PURPOSE: usize = 1;
const REACTOR: usize = 2;
const ARGUMENTS: usize = 3;

pub struct Retake<'a> {
    function: FunctionId,
    entry: u32,
    lines: Vec<&'a Line>,
}

fn names(line: &Line, place: MemberId) -> bool {
    line.places().iter().any(|it| it.member == place)
}

/// Whether a line reads the entity of another.
fn depends(line: &Line, other: &Line) -> bool {
    other.selection().is_some_and(|it| outer_locals([Node::Line(line)]).contains(&it.local))
}

impl<'a> Lowering<'a> {
    pub fn regain_reactors(&self, place: MemberId) -> Reactors {
        self.reactors(Key::of(&self.model[place], "regain"), place, Role::Claim)
    }

    pub fn lower_regains(&self) {
        for &id in self.facts.places.preempted.iter().filter(|&&id| self.model[id].instances() > 0) {
            let reactors = self.regain_reactors(id);
            self.watch(reactors, |watch| self.watch_retakes(watch, id));
            self.bind(reactors, self.regain_function(id), 0);
        }
    }

    fn watch_retakes(&self, watch: &mut Watch<'a>, id: MemberId) {
        watch.source(Source::Member(id, Instances::One(watch.instance)));
        watch.reading = Reading::of_all(self.model);
        for Retake { lines, .. } in self.retakes.borrow().iter() {
            for line in lines.iter().filter(|line| names(line, id)) {
                match line.selection() {
                    Some(_) => watch_clauses(watch, line, &[]),
                    None => watch.exprs(line.preempt()),
                }
                let others =
                    lines.iter().filter(|other| depends(line, other)).chain((line.places().len() > 1).then_some(line));
                others.flat_map(|other| other.places()).for_each(|place| watch.source(value_of(place.member)));
            }
        }
    }

    /// Its second parameter is a [`Purpose`].
    pub fn regain_function(&self, id: MemberId) -> FunctionId {
        self.function(Key::of(&self.model[id], "regain"), id, Signature::entry(), |code| code.regain())
    }
}

impl<'a, 'b> Code<'a, 'b> {
    fn retake_arguments(&self) -> Int<'b> {
        self.cell(self.all.once(Key::only("retake"), || self.all.reserve(ARGUMENTS)))
    }

    /// Marks the claims of all instances of a place, if it is preempted.
    pub fn mark_regains(&self, place: MemberId) {
        if self.all.facts.places.preempted.contains(&place) {
            let reactors = self.all.regain_reactors(place);
            self.b.count(0, self.model[place].instances(), |it| {
                self.mark(self.within(place, it).reactor(reactors), false)
            });
        }
    }

    fn regain(&self) {
        let (b, why, end) = (self.b, Why(self.b.slot(self.b.parameter(1))), self.b.label());
        let (contest, own) =
            (self.contest(PlaceAt::Member(self.id, self.instance())), self.reactor(self.all.regain_reactors(self.id)));
        let holding = b.slot((contest + contest::DISPLACED + tree::FIRST).load());
        let is_empty = !holding.int();
        b.when(!why.is(Purpose::Scan), || {
            let is_idle = is_empty & b.int(!self.is_tracked());
            (own + reactor::WANTS).store(is_idle.select(b.int(reactor::WAITER), b.int(reactor::INPUT)).int());
        });
        b.jump_if(is_empty, end);

        let [arrived, next] = [b.label(), b.label()];
        b.jump(arrived);
        b.place_ahead(next);
        holding.set(self.help(&trees::NEXT, values![holding.int()]));
        b.place(arrived);
        holding.set(self.help(&preempt::NEXT_LOST, values![holding.int()]));
        b.jump_unless(holding.int(), end);
        self.require_hope(holding.int(), end);
        let arguments = self.retake_arguments();
        (arguments + HOLDING).store(holding.int());
        (arguments + PURPOSE).store(why.0.int());
        (arguments + REACTOR).store(own);
        self.cell(cell::RESULT).store(tier::NONE);
        let (frame, retake) = ((holding.int() + holding::FRAME).load(), (holding.int() + holding::RETAKE).load());
        for (number, Retake { function, entry, lines }) in self.all.retakes.borrow().iter().enumerate() {
            if lines.iter().any(|line| names(line, self.id)) {
                b.when(retake.eq(number), || _ = b.call(*function, values![frame, b.int(*entry)], None));
            }
        }
        b.jump_unless(self.cell(cell::RESULT).load(), next);
        b.when(why.is(Purpose::Grant), || self.mark(own, false));
        b.place(end);
    }

    /// Jumps if nothing is free, and neither the firing of a lost holding nor those behind it could preempt.
    fn require_hope(&self, lost: Int<'b>, hopeless: Label) {
        let (b, retakes) = (self.b, self.all.retakes.borrow());
        let lines: Vec<_> = retakes.iter().flat_map(|it| &it.lines).filter(|line| names(line, self.id)).collect();
        if self.all.options.naive || self.model.is_strict(self.id) || lines.iter().any(|it| it.places().len() > 1) {
            return;
        }
        let place = PlaceAt::Member(self.id, self.instance());
        b.when(self.unheld(place).le(0.0), || {
            b.jump_unless(self.lowest_priority(place).lt(self.priority_of((lost + holding::FRAME).load())), hopeless)
        });
    }

    /// The number that the next retake will have.
    pub fn next_retake(&self) -> usize {
        self.all.retakes.borrow().len()
    }

    /// Writes the retake of all holds up to here that can be lost.
    pub fn write_retake(&self) {
        let (b, over, unmet) = (self.b, self.b.label(), self.b.label());
        let holds: Vec<_> = self.holds().into_iter().filter(|hold| hold.holding.is_some()).collect();
        let lines = holds.iter().map(|hold| hold.line).collect();
        self.all.retakes.borrow_mut().push(Retake { function: self.function, entry: self.next_entry(), lines });
        b.jump(over);
        self.reload(self.enter_with_alarm());

        let argument = |part: usize| (self.retake_arguments() + part).load();
        let (latest, why) = (argument(HOLDING), Why(b.slot(argument(PURPOSE))));
        let holding = |hold: &Hold| self.frame() + hold.holding.expect("it can be lost");
        let is = |hold: &Hold, state: u64| (holding(hold) + holding::STATE).load().eq(state);
        let again = |hold: &Hold<'a, 'b>| Again {
            is_wanted: is(hold, holding::LOST)
                & (holding(hold) + holding::CONTEST).load().eq((latest + holding::CONTEST).load()),
            places: hold.places.iter().map(|&place| self.kept_place(place)).collect(),
            amount: (holding(hold) + holding::AMOUNT).load_float(),
        };
        let wishes: Vec<_> = holds.iter().map(|hold| Wish { line: hold.line, again: Some(again(hold)) }).collect();
        let is_wanted = |position: usize| wishes[position].again.as_ref().expect("it is claimed again").is_wanted;

        // An entity that the firing does not have stands in no line's way, and keeps back the lines that read it.
        let mut locals = vec![];
        for (position, hold) in holds.iter().enumerate() {
            let local = hold.line.selection().map(|selection| self.local(selection.local));
            locals.push(local.map(|local| (local, local.int())));
            let Some(local) = local else { continue };
            b.when(!is(hold, holding::HELD), || {
                local.set(b.int(0));
                for reader in (position + 1..holds.len()).filter(|&it| depends(holds[it].line, hold.line)) {
                    b.jump_if(is_wanted(reader) & !is_wanted(position), unmet);
                }
            });
        }

        let since = || (latest + holding::SINCE).load();
        let claimant = Claimant {
            why,

            reactor: &|| argument(REACTOR),
            tier: tier::REGAIN,
            since: &since,
            serial: &|| (latest + holding::SERIAL).load(),
            priority: &|| self.priority_of(self.frame()),
            frame: Some(self.frame_slot()),
            is_final: &|| why.is(Purpose::Grant),
            is_in_order: true,
        };
        let found = self.search_wishes(&wishes, None, &claimant, [None, None], unmet);
        b.when(why.is(Purpose::Probe), || self.offer(tier::REGAIN, self.priority_of(self.frame()), since()));

        for ((line, hold), local) in found.iter().zip(&holds).zip(locals) {
            let take = || {
                self.take_found(line, |place| {
                    _ = self.help(&preempt::REGAIN, values![self.contest(place), holding(hold)])
                });
                self.fill_holding(line, holding(hold));
                hold.which.zip(line.which).inspect(|(kept, which)| kept.set(which.get()));
                if let Some((_, old)) = local.filter(|_| hold.line.selection().is_some_and(|it| it.batch.is_some())) {
                    self.help(&batches::FREE, values![old]);
                }
            };
            b.either(line.is_wanted, take, || _ = local.inspect(|(local, old)| local.set(*old)));
        }
        self.spill();
        self.tell_holder(Tell::Regain, latest, self.member.span);
        self.cell(cell::RESULT).store(tier::REGAIN);
        b.place(unmet);
        b.leave(None);
        b.place(over);
    }
}
