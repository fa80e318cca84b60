//! Preemption: what a claim could take from others, and taking it.

use super::PlaceAt;
use super::claimant::Claimant;
use super::search::Found;
use super::select::{Request, competes};
use crate::code::{Code, values};
use crate::facts::{can_fail, outer_locals};
use crate::sleep::reads_index;
use crate::survey::Key;
use situa_diagnostics::Span;
use situa_engine::layout::holding::{FIRING, HOLDER};
use situa_engine::layout::{alarm, contest, holding, link, node, pace, reactor, tree};
use situa_engine::trace::Tell;
use situa_engine::{preempt, tree as trees};
use situa_ir::{Float, Int, Label, Slot, Type};
use situa_model::{Expr, ExprKind, LocalId, Node};

impl<'a, 'b> Code<'a, 'b> {
    pub fn contest(&self, place: PlaceAt<'b>) -> Int<'b> {
        let PlaceAt::Member(id, instance) = place else { unreachable!("only a member is held") };
        let waits = self.all.facts.counts_waits(id).then(|| self.all.waits(id));
        let records = self.all.records(Key::of(&self.model[id], "contest"), id, contest::SIZE, |number, record| {
            self.all.preset(record + contest::HOLDERS + tree::KEYS, 2);
            self.all.preset(record + contest::DISPLACED + tree::KEYS, 2);
            self.all.preset_ring(record + contest::UNSORTED);
            waits.inspect(|waits| self.all.preset(record + contest::WAITS, waits.at(number) as u64));
        });
        if self.is_traced() {
            self.all.made.borrow_mut().traced_contests.insert(id, records);
        }
        self.at(records, instance)
    }

    /// The word of an entity that has its holding, if entities of its kind can be preempted.
    pub fn holding_of(&self, place: PlaceAt<'b>, entity: Int<'b>) -> Option<Int<'b>> {
        self.all.shape(self.entity_in(place)).holding.map(|holding| entity + holding)
    }

    pub fn priority_of(&self, frame: Int<'b>) -> Float<'b> {
        (frame + alarm::PRIORITY).load_float()
    }

    /// Lists a holding that has been granted among those of its frame and of its place.
    pub fn list_holding(&self, holding: Int<'b>) {
        self.b.rarely(!(holding + holding::SIBLING).load(), || {
            let first = (self.frame() + pace::HOLDINGS).load();
            (holding + holding::SIBLING).store_value(first.select(first, self.frame()));
            (self.frame() + pace::HOLDINGS).store(holding);
        });
        self.link((holding + holding::CONTEST).load() + contest::UNSORTED, holding + holding::LINK);
    }

    pub fn unlist_holding(&self, holding: Int<'b>) {
        let leave_tree = || _ = self.help(&preempt::UNLIST, values![holding]);
        self.b.either((holding + node::PAGE).load(), leave_tree, || self.unlink(holding + holding::LINK));
    }

    /// The holding that would be preempted first, or 0.
    fn first_holder(&self, contest: Int<'b>) -> Int<'b> {
        let ring = contest + contest::UNSORTED;
        self.b.when((ring + link::NEXT).load().ne(ring), || _ = self.help(&preempt::SORT, values![contest]));
        (contest + contest::HOLDERS + tree::FIRST).load()
    }

    /// Of those who hold some of a place that is preempted. It is infinite if there are none.
    pub fn lowest_priority(&self, place: PlaceAt<'b>) -> Float<'b> {
        let first = self.first_holder(self.contest(place));
        let priority = || self.priority_of((first + holding::FRAME).load());
        self.b.choose(first, Type::Float, priority, || self.b.float(f64::INFINITY)).float()
    }

    /// Goes on with the candidate set to the first entity that another firing holds and that fits the line, or jumps to
    /// `end`. Gives the label that goes to the next.
    pub(super) fn held_candidates(&self, request: &Request<'a, 'b, '_>, place: PlaceAt<'b>, end: Label) -> Label {
        let Request { selection, earlier, own, priority, .. } = *request;
        let (b, contest, candidate) = (self.b, self.contest(place), self.local(selection.candidate));
        let (holding, unit) = (b.slot(self.first_holder(contest)), b.empty_slot(Type::Int));
        let [arrived, next_holding, next] = [(); 3].map(|()| b.label());
        let none_fit = self.resume_search(request, contest, holding).then(|| b.slot(b.int(true)));
        b.jump(arrived);
        b.place_ahead(next_holding);
        holding.set(self.help(&trees::NEXT, values![holding.int()]));
        none_fit.inspect(|none_fit| b.when(none_fit.int(), || (contest + contest::BOOKMARK).store(holding.int())));

        b.place(arrived);
        b.jump_unless(holding.int(), end);
        let word = |part: usize| (holding.int() + part).load();
        priority.inspect(|priority| b.jump_unless(self.priority_of(word(holding::FRAME)).lt(priority()), end));
        b.jump_if(word(holding::FRAME).eq(own()), next_holding);
        unit.set(word(holding::UNITS) + word(holding::SLOTS));

        b.place(next);
        b.jump_if(unit.int().eq(word(holding::UNITS)), next_holding);
        unit.set(unit.int() - 1);
        candidate.set(unit.int().load());
        b.jump_unless(candidate.int(), next);
        self.skip_taken(&selection.from[0], earlier, candidate, next);
        selection.filter.iter().for_each(|filter| self.require(filter, next));
        none_fit.inspect(|none_fit| none_fit.set(b.int(false)));
        next
    }

    /// If the line's last search of the holders asked the same, goes on from its bookmark.
    /// Gives whether the line keeps one.
    fn resume_search(&self, request: &Request<'a, 'b, '_>, contest: Int<'b>, holding: Slot<'b>) -> bool {
        let (b, selection, mut given) = (self.b, request.selection, vec![]);
        if self.all.options.naive
            || request.earlier.iter().any(|other| competes(other, &selection.from[0]))
            || !selection.filter.as_ref().is_some_and(|it| self.find_given(it, selection.candidate, &mut given))
        {
            return false;
        }
        let asked: Vec<_> =
            [contest, (request.own)()].into_iter().chain(given.into_iter().map(|it| self.number(it).bits())).collect();
        let last = self.cell(self.all.once(Key::of(selection, "asked"), || self.all.reserve(asked.len())));
        let mut is_same = (contest + contest::SEARCHER).load().eq(last);
        for (position, &word) in asked.iter().enumerate() {
            is_same = is_same & (last + position).load().eq(word);
            (last + position).store(word);
        }
        b.when(is_same, || holding.set((contest + contest::BOOKMARK).load()));
        (contest + contest::SEARCHER).store(last);
        (contest + contest::BOOKMARK).store(holding.int());
        true
    }

    /// Lists the parts of a filter that do not read its candidate. Gives whether it stays the same as long as they do.
    fn find_given(&self, expr: &'a Expr, candidate: LocalId, given: &mut Vec<&'a Expr>) -> bool {
        use ExprKind::*;
        let locals = outer_locals([Node::Expr(expr)]);
        if !locals.contains(&candidate) {
            given.push(expr);
            let is_number = !matches!(expr.ty, situa_model::Type::Entity(_)) && !self.is_linear(expr);
            return is_number && !can_fail(self.model, self.member, expr) && !self.drifts(expr);
        }
        if locals.len() == 1 && !reads_index(expr) && self.all.facts.is_settled(expr) {
            return true;
        }
        let mut holds = matches!(expr.kind, Negate(_) | Not(_) | Sum(_) | Product(_) | And(_) | Or(_) | Compare(..));
        Node::Expr(expr).parts(&mut |part| {
            holds = holds && matches!(part, Node::Expr(part) if self.find_given(part, candidate, given));
        });
        holds
    }

    /// Goes on only if what a line has not found free can be preempted, or with its `lacks` set.
    pub fn require_preemption(
        &self,
        line: &Found<'a, 'b>,
        earlier: &[Found<'a, 'b>],
        claimant: &Claimant<'b, '_>,
        unmet: Label,
    ) {
        let (b, place) = (self.b, line.places[0]);
        if let Some(selection) = line.line.selection() {
            return self.for_owned(selection.local, |entity| {
                let holding = self.holding_of(place, entity).expect("it can be preempted").load();
                b.when(holding, || {
                    b.jump_unless(self.priority_of((holding + holding::FRAME).load()).lt((claimant.priority)()), unmet)
                });
            });
        }
        let (amount, free) = (self.wanted_of(place, line, earlier), self.unheld(place));
        let [short, end] = [b.label(), b.label()];
        line.lacks.inspect(|lacks| lacks.set(b.int(false)));
        b.jump_if(self.covers(place, free, amount), end);
        self.require(line.line.preempt().expect("it preempts"), short);
        let (own, priority) = (claimant.frame.map_or(b.int(0), Slot::int), (claimant.priority)());
        let more = self.help(&preempt::PREEMPTIBLE, values![self.contest(place), own, priority, amount - free]).float();
        b.jump_if(self.covers(place, free + more, amount), end);
        b.place(short);
        match line.lacks {
            Some(lacks) => lacks.set(b.int(true)),
            None => b.jump(unmet),
        }
        b.place(end);
    }

    /// Preempts firings until what a line has found is free.
    pub fn make_way(&self, line: &Found<'a, 'b>) {
        let (b, place, span) = (self.b, line.places[0], line.line.span);
        if let Some(selection) = line.line.selection() {
            return self.for_owned(selection.local, |entity| {
                let holding = self.holding_of(place, entity).expect("it can be preempted").load();
                b.when(holding, || self.put_aside(place, (holding + holding::FRAME).load(), span));
            });
        }
        b.repeat(|end| {
            b.jump_if(self.covers(place, self.unheld(place), line.amount.expect("it is an amount")), end);
            let own = self.frame();
            let victim = self.help(&preempt::VICTIM, values![self.contest(place), own, self.priority_of(own)]).int();
            b.jump_unless(victim, end);
            self.put_aside(place, victim, span);
        });
    }

    /// Takes from a firing all that it holds of a place.
    fn put_aside(&self, place: PlaceAt<'b>, frame: Int<'b>, span: Span) {
        let PlaceAt::Member(id, instance) = place else { unreachable!("only a member is held") };
        let (b, is_told) = (self.b, self.b.slot(self.b.int(false)));
        b.repeat(|end| {
            let holding = self.help(&preempt::DISPLACE, values![self.contest(place), frame]).int();
            b.jump_unless(holding, end);
            if self.is_traced() {
                b.when(!is_told.int(), || self.tell_holder(Tell::Preempt, holding, span));
                is_told.set(b.int(true));
            }
            if !self.holds_entities(place) {
                return self.give_back(place, (holding + holding::AMOUNT).load_float(), span);
            }
            let first = (holding + holding::UNITS).load();
            b.count(first, first + (holding + holding::SLOTS).load(), |slot| {
                let (entity, holder) =
                    (slot.load(), if self.is_traced() { (holding + HOLDER).load() } else { b.int(0) });
                slot.store(0);
                b.when(entity, || self.return_entity(place, entity, holder, span));
            });
        });
        let regain = self.within(id, instance).reactor(self.all.regain_reactors(id));
        self.mark_for(reactor::INPUT | reactor::WAITER, regain, false);
    }

    fn holds_entities(&self, place: PlaceAt) -> bool {
        self.declared(place).is_some_and(|it| matches!(it.content, situa_model::Content::Entities(..)))
    }

    pub fn tell_holder(&self, kind: Tell, holding: Int<'b>, span: Span) {
        if self.is_traced() {
            self.tell(kind, span, &[(holding + HOLDER).load(), (holding + FIRING).load()]);
        }
    }
}
