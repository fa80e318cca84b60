//! Holds: keeping track of them across waits, and giving them back early or at the end of their scope.

use super::PlaceAt;
use super::commit::{KeptAmount, KeptPlace};
use super::search::Found;
use crate::code::{Code, values};
use crate::survey::{Key, Shift};
use situa_diagnostics::Span;
use situa_engine::layout::holding::{FIRING, HOLDER};
use situa_engine::layout::{batch, holding};
use situa_engine::{ROUNDING, batch as batches, preempt};
use situa_ir::{Float, Int, Slot};
use situa_model::{Action, ActionKind, Line, LineKind, LocalId, Node, PlaceRef, Release};

/// What one line holds.
#[derive(Clone)]
pub struct Hold<'a, 'b> {
    pub line: &'a Line,
    pub places: Vec<KeptPlace<'a, 'b>>,
    /// The position of its place, if it has several.
    pub which: Option<Slot<'b>>,
    /// If it can be lost to preemption: where its holding lies in the frame. That then says how much it has.
    pub holding: Option<usize>,
    /// Of any other hold of an amount.
    amount: Option<KeptAmount<'b>>,
    /// For a claim that may have been given up: whether it was granted.
    granted: Option<Slot<'b>>,
}

/// How much of a hold is given back.
#[derive(Clone, Copy)]
enum Part<'b> {
    /// At the end of its scope.
    Rest,
    All,
    /// At most this much, which is lessened by what is given.
    UpTo(Slot<'b>),
    /// The entity of a loop over its batch, at this position.
    Item(Slot<'b>),
}

impl<'a, 'b> Code<'a, 'b> {
    /// Whether a hold may have less at the end of its scope than it was granted, other than by preemption.
    fn releases(&self) -> bool {
        Node::Member(self.member).any(|node| matches!(node, Node::Action(Action { kind: ActionKind::Release(_), .. })))
    }

    /// Where the holding of a line lies in the frame, if it can be lost.
    pub fn holding_part(&self, line: &Line) -> Option<usize> {
        let size = if self.is_traced() { FIRING + 1 } else { holding::SIZE };
        self.all.facts.places.may_lose(line).then(|| self.frame_part(Key::of(line, "holding"), size))
    }

    /// Prepares a holding for its first grant.
    pub fn start_holding(&self, place: PlaceAt<'b>, holding: Int<'b>) {
        (holding + holding::FRAME).store(self.frame());
        (holding + holding::STATE).store(holding::HELD);
        (holding + holding::CONTEST).store(self.contest(place));
        (holding + holding::RETAKE).store(self.next_retake());
        if self.is_traced() {
            (holding + HOLDER).store(self.own_spot());
            (holding + FIRING).store(self.firing_number().load());
        }
    }

    /// Notes in a holding what it has just been granted, and lists it among the holders.
    pub fn fill_holding(&self, line: &Found<'a, 'b>, holding: Int<'b>) {
        (holding + holding::SERIAL).store(self.scratch(Key::only("holdings")).increase(1));
        self.list_holding(holding);
        let Some(selection) = line.line.selection() else {
            return (holding + holding::AMOUNT).store_float(line.amount.expect("it is an amount"));
        };
        let value = self.local(selection.local).int();
        let (first, count) = if selection.batch.is_some() {
            (value + batch::ITEMS, (value + batch::COUNT).load())
        } else {
            (holding + holding::UNIT).store(value);
            (holding + holding::UNIT, self.b.int(1))
        };
        (holding + holding::UNITS).store(first);
        (holding + holding::SLOTS).store(count);
        (holding + holding::AMOUNT).store_float(count.to_float());
        self.for_owned(selection.local, |entity| {
            self.holding_of(line.places[0], entity).expect("it can be preempted").store(holding)
        });
    }

    /// Keeps what is needed to give back what a line has been granted.
    pub fn keep_hold(&self, found: &Found<'a, 'b>, granted: Option<Slot<'b>>) -> Hold<'a, 'b> {
        let (line, holding) = (found.line, self.holding_part(found.line));
        let sources: Vec<_> = match &line.kind {
            LineKind::Entities(selection) => selection.from.iter().map(PlaceRef::member).collect(),
            _ => line.places().into_iter().map(Some).collect(),
        };
        // A search comes to a later place of entities only if it must, but a retake may need any.
        let place = |position: usize| match (sources[position], position) {
            (Some(source), 1..) if holding.is_some() => PlaceAt::Member(source.member, self.resolve(source)),
            _ => found.places[position],
        };
        let places = (0..sources.len()).map(|position| self.keep_place(sources[position], place(position))).collect();
        let amount = found.amount.filter(|_| holding.is_none()).map(|amount| match self.releases() {
            true => KeptAmount::Kept(self.keep(amount)),
            false => self.keep_amount(amount),
        });
        Hold { line, places, which: found.which.map(|which| self.keep_slot(which)), holding, amount, granted }
    }

    pub fn return_entity(&self, place: PlaceAt<'b>, entity: Int<'b>, holder: Int<'b>, span: Span) {
        self.holding_of(place, entity).inspect(|holding| holding.store(0));
        self.change_held(place, self.b.float(-1.0));
        self.add_entity(place, entity);
        self.tell_hold(self.entity_in(place), entity, [holder, self.spot(place)], true, span);
    }

    pub fn end_hold(&self, hold: &Hold<'a, 'b>) {
        self.with_place(hold, |place| self.give_part(hold, place, Part::Rest, hold.line.span));
        if let Some(selection) = hold.line.selection().filter(|it| it.batch.is_some()) {
            self.b.when(hold.granted.map_or(self.b.int(true), Slot::int), || {
                self.help(&batches::FREE, values![self.local(selection.local).int()]);
            });
        }
    }

    /// Runs `each` with the place of a hold that was granted.
    fn with_place(&self, hold: &Hold<'a, 'b>, mut each: impl FnMut(PlaceAt<'b>)) {
        self.b.when(hold.granted.map_or(self.b.int(true), Slot::int), || {
            self.with_chosen(hold.which, hold.places.len(), |position| each(self.kept_place(hold.places[position])))
        });
    }

    pub fn release(&self, release: &'a Release, span: Span) {
        let (b, holds) = (self.b, self.holds());
        let (source, amount) = match release {
            Release::Place(source, amount) => (source, amount),
            Release::Entity(local) => return self.release_entity(*local, &holds, span),
        };
        let (instance, amount) = (self.resolve(source), amount.as_ref().map(|it| self.amount(it, source.member)));
        let left = amount.map(|amount| b.slot(amount));
        for hold in holds.iter().rev().filter(|hold| hold.line.places().iter().any(|it| it.member == source.member)) {
            self.with_place(hold, |place| {
                if matches!(place, PlaceAt::Member(member, _) if member == source.member) {
                    b.when(place.which().eq(instance), || {
                        self.give_part(hold, place, left.map_or(Part::All, Part::UpTo), span)
                    });
                }
            });
        }
        if let Some((amount, left)) = amount.zip(left) {
            b.rarely(left.float().gt(amount * ROUNDING), || {
                let (unit, hint) =
                    (self.model[source.member].unit.as_ref(), "release less, or with no amount all of it");
                self.fault_in(
                    unit,
                    span,
                    "this releases {0}, but only {1} can be given back",
                    hint,
                    &[amount, amount - left.float()],
                );
            });
        }
    }

    fn release_entity(&self, local: LocalId, holds: &[Hold<'a, 'b>], span: Span) {
        let turn = self.body.batch_loops.borrow().get(&local).copied();
        let (held, part) = turn.map_or((local, Part::All), |(batch, position)| (batch, Part::Item(position)));
        let hold = holds.iter().find(|hold| hold.line.selection().is_some_and(|it| it.local == held));
        let hold = hold.expect("only what is held is released");
        self.with_place(hold, |place| self.give_part(hold, place, part, span));
    }

    fn give_part(&self, hold: &Hold<'a, 'b>, place: PlaceAt<'b>, part: Part<'b>, span: Span) {
        let Some(holding) = hold.holding.map(|part| self.frame() + part) else {
            return match (hold.line.selection(), hold.amount) {
                (Some(selection), _) => self.give_entities(selection.local, place, part, span, || {}),
                (_, Some(KeptAmount::Kept(has))) if self.releases() => {
                    let given = self.amount_to_give(has.float(), part);
                    has.set(has.float() - given);
                    self.b.when(given.gt(0.0), || self.give_back(place, given, span));
                }
                (_, amount) => self.give_back(place, self.kept_amount(amount.expect("it is an amount")), span),
            };
        };
        let (b, state, has) = (self.b, (holding + holding::STATE).load(), holding + holding::AMOUNT);
        b.when(state.eq(holding::HELD), || {
            if let Some(selection) = hold.line.selection() {
                self.give_entities(selection.local, place, part, span, || _ = has.increase_float(-1.0));
            } else {
                let given = self.amount_to_give(has.load_float(), part);
                has.store_float(has.load_float() - given);
                self.give_back(place, given, span);
            }
            b.when(has.load_float().le(0.0), || {
                self.unlist_holding(holding);
                (holding + holding::STATE).store(holding::NONE);
            });
        });
        // What is lost has gone back already, and only less of it is asked for.
        b.rarely(state.eq(holding::LOST), || {
            has.store_float(has.load_float() - self.amount_to_give(has.load_float(), part));
            b.when(has.load_float().le(0.0), || _ = self.help(&preempt::FORGO, values![holding]));
            self.notify_place(place, Shift::Rise);
        });
    }

    /// A rest that is only rounding goes too.
    fn amount_to_give(&self, has: Float<'b>, part: Part<'b>) -> Float<'b> {
        match part {
            Part::Rest | Part::All => has,
            Part::Item(_) => has.min(1.0),
            Part::UpTo(left) => {
                let given = left.float().ge(has * (1.0 - ROUNDING)).select(has, left.float()).float();
                left.set((left.float() - given).max(0.0));
                given
            }
        }
    }

    /// Gives back entities of a local, in the order that they were granted, and runs `each` for each.
    fn give_entities(&self, local: LocalId, place: PlaceAt<'b>, part: Part<'b>, span: Span, each: impl Fn()) {
        let (b, slot) = (self.b, self.local(local));
        let give = |entity: Int<'b>, forget: &dyn Fn()| {
            let is_wanted = if let Part::UpTo(left) = part { left.float().ge(1.0) } else { b.int(true) };
            let is_there = if self.is_batch(local) || self.releases() { entity.ne(0) } else { b.int(true) };
            b.when(is_there & is_wanted, || {
                if let Part::UpTo(left) = part {
                    left.set(left.float() - 1.0);
                }
                if !matches!(part, Part::Rest) {
                    forget();
                }
                self.return_entity(place, entity, self.own_spot(), span);
                each();
            });
        };
        if !self.is_batch(local) {
            return give(slot.int(), &|| slot.set(b.int(0)));
        }
        let (first, end) = match part {
            Part::Item(position) => (position.int(), position.int() + 1),
            _ => (b.int(0), (slot.int() + batch::COUNT).load()),
        };
        b.count(first, end, |position| {
            let item = slot.int() + batch::ITEMS + position;
            give(item.load(), &|| item.store(0));
        });
    }

    /// Marks those who could now preempt this firing, or whose turn it could now take.
    pub fn notify_holds(&self) {
        for hold in self.holds().iter().filter(|hold| hold.holding.is_some()) {
            self.with_place(hold, |place| self.notify_place(place, Shift::Fall));
        }
    }
}
