//! The search for what would meet a claim. It changes nothing, so that a claim can be probed.
//!
//! Each line goes on with its first choice. A line that fails jumps back to the latest line whose next choice could
//! help it, and the first line jumps to `unmet`. What may depend on all lines comes last: preemption, the turn at
//! strict places, and the choice by priority or at random.

use super::PlaceAt;
use super::choice::{Lot, Trial};
use super::claimant::Claimant;
use super::index_plan::conjuncts;
use super::select::{Request, competes};
use crate::code::Code;
use crate::facts::outer_locals;
use crate::flow::Operand;
use crate::marks::Watch;
use crate::sleep::{Sleeper, address_of};
use crate::survey::Shift;
use situa_engine::layout::{ENTERED, batch, tier};
use situa_ir::{Float, Int, Label, Slot};
use situa_model::{Claim, Comparison, Expr, Line, LineKind, Model, Motion, Node, Portion, Selection};

/// A line to be searched.
pub struct Wish<'a, 'b> {
    pub line: &'a Line,
    pub again: Option<Again<'b>>,
}

/// A line that is claimed again after preemption, with the places that it had and what it still held.
pub struct Again<'b> {
    /// If not, the line is passed over.
    pub is_wanted: Int<'b>,
    pub places: Vec<PlaceAt<'b>>,
    pub amount: Float<'b>,
}

/// What a line that takes or holds would get. Its entity or its batch is in its local.
pub struct Found<'a, 'b> {
    pub line: &'a Line,
    pub is_wanted: Int<'b>,
    pub places: Vec<PlaceAt<'b>>,
    /// The position of its place, if it has several.
    pub which: Option<Slot<'b>>,
    /// Unless it is a line of entities.
    pub amount: Option<Float<'b>>,
    /// If all its places are strict: whether none of them has enough.
    pub lacks: Option<Slot<'b>>,
}

enum Choice<'b> {
    Highest(Trial<'b>),
    Drawn(Lot<'b>),
}

/// Whether a line has one place, and the `by` that the checker makes of a priority which chooses its entity.
fn is_sorted_by(selection: &Selection, priority: &Expr) -> bool {
    selection.from.len() == 1 && matches!(&selection.order[..], [key] if key.span == priority.span)
}

pub fn tier_of(claim: &Claim) -> u64 {
    if claim.selections().any(|selection| selection.after.is_some()) { tier::AFTER } else { tier::PLAIN }
}

/// Reports what a claim reads. Something leaving a place matters only if the claim could then rank better, or be met.
/// The lines, parts of conditions and places at the `unwatched` addresses mark the claim in another way.
pub fn watch_claim(watch: &mut Watch, model: &Model, claim: &Claim, unwatched: &[usize]) {
    let is_strict = !claim.strict_places(model).is_empty();
    let is_ranked = claim.priority.as_ref().is_some_and(|priority| priority.as_constant().is_none());
    watch.rankings(&claim.priority);
    // If a later line ceases to fit the first entity of a `by`, the next may have waited longer.
    let sorted = claim.selections().next().filter(|first| !first.order.is_empty());
    for (position, line) in claim.lines.iter().enumerate().filter(|(_, it)| !unwatched.contains(&address_of(*it))) {
        let is_in_turn = line.selection().is_none_or(|it| {
            let is_last = position + 1 == claim.lines.len();
            it.from.len() == 1 && it.order.is_empty() && (it.batch.is_none() || is_last) && !is_ranked
        });
        let picks = sorted.is_some_and(|first| outer_locals([Node::Line(line)]).contains(&first.local));
        let only_rises = is_in_turn && !picks && line.preempt().is_none() && !is_strict;
        let shift = if only_rises { Shift::Rise } else { Shift::Either };
        match &line.kind {
            LineKind::When(_) => {}
            LineKind::Amount(portion) => portion.from.iter().for_each(|place| watch.member_place(place, shift)),
            LineKind::Entities(selection) => {
                for place in &selection.from {
                    match place.member().filter(|it| unwatched.contains(&address_of(*it))) {
                        Some(routed) => watch.exprs(&routed.indices),
                        None => watch.place(place, shift),
                    }
                }
            }
        }
        watch_clauses(watch, line, unwatched);
    }
}

/// Reports what a condition reads, but for its `unwatched` parts.
pub fn watch_condition(watch: &mut Watch, condition: &Expr, unwatched: &[usize]) {
    let (parts, is_watched) = (conjuncts(Some(condition)), |part: &&Expr| !unwatched.contains(&address_of(*part)));
    if parts.iter().all(is_watched) {
        watch.exprs([condition])
    } else {
        watch.exprs(parts.into_iter().filter(is_watched))
    }
}

/// Reports what a line reads besides its places.
pub fn watch_clauses(watch: &mut Watch, line: &Line, unwatched: &[usize]) {
    match &line.kind {
        LineKind::When(condition) => watch_condition(watch, condition, unwatched),
        LineKind::Amount(portion) => {
            let Portion { amount, from: _, hold: _, preempt } = &**portion;
            watch.exprs(preempt.iter().chain([amount]));
        }
        LineKind::Entities(selection) => {
            let Selection {
                local: _,
                candidate: _,
                batch,
                from: _,
                hold: _,
                filter,
                order,
                after: _,
                at_random: _,
                preempt,
            } = &**selection;
            filter.iter().for_each(|filter| watch_condition(watch, filter, unwatched));
            watch.exprs(preempt);
            watch.rankings(order);
            batch.iter().for_each(|(least, most)| watch.exprs(most.iter().chain([least])));
        }
    }
}

impl<'a, 'b> Code<'a, 'b> {
    /// Goes on with the locals of the claim set, or jumps to `unmet`.
    pub fn search(
        &self,
        claim: &'a Claim,
        claimant: &Claimant<'b, '_>,
        sleeper: Option<&Sleeper<'a, 'b>>,
        unmet: Label,
    ) -> Vec<Found<'a, 'b>> {
        let index = claim.selections().next().and_then(|first| self.index_of(first.from[0].member()?));
        let entity = index.filter(|index| !index.hurdles.is_empty()).map(|index| self.sleeper(index.hurdles));
        let wishes: Vec<_> = claim.lines.iter().map(|line| Wish { line, again: None }).collect();
        self.search_wishes(&wishes, claim.priority.as_ref(), claimant, [sleeper, entity.as_ref()], unmet)
    }

    /// `chooser` is the priority as it is written. The `sleepers` are the claimant, and the entity of the first line.
    pub fn search_wishes(
        &self,
        wishes: &[Wish<'a, 'b>],
        chooser: Option<&Expr>,
        claimant: &Claimant<'b, '_>,
        sleepers: [Option<&Sleeper<'a, 'b>>; 2],
        unmet: Label,
    ) -> Vec<Found<'a, 'b>> {
        let (b, mut retry, mut motion) = (self.b, unmet, Motion::default());
        let (mut found, mut choices) = (Vec::<Found>::new(), Vec::new());
        let lines: Vec<_> = wishes.iter().map(|wish| wish.line).collect();
        let own = || claimant.frame.map_or(b.int(0), Slot::int);
        let search = self.start_turns(&lines, claimant);
        let ([_, mut entity], sleepers) = (sleepers, sleepers.into_iter().flatten().collect::<Vec<_>>());
        let reads_entities = |node: Node| {
            let read = outer_locals([node]);
            lines.iter().filter_map(|it| it.selection()).any(|it| read.contains(&it.local))
        };
        // No other choice of an earlier line can help a part that reads none of them, so it need not go back.
        let may_skip = !self.all.options.naive && search.is_none() && wishes.iter().all(|it| it.again.is_none());
        let stands_alone = |line: &Line| {
            let mut others = lines.iter().filter(|other| !std::ptr::eq(**other, line)).flat_map(|it| it.places());
            matches!(line.places()[..], [place] if !others.any(|other| other.member == place.member))
                && line.selection().is_none_or(|it| it.from.len() == 1)
                && !reads_entities(Node::Line(line))
                && may_skip
        };
        for (position, Wish { line, again }) in wishes.iter().enumerate() {
            let is_wanted = again.as_ref().map_or(b.int(true), |again| again.is_wanted);
            let mut this = Found { line, is_wanted, places: vec![], which: None, amount: None, lacks: None };
            let passed = again.is_some().then(|| b.label());
            let pass_if_unwanted = || passed.inspect(|&passed| b.jump_unless(is_wanted, passed));
            let fails_as_hurdle = self.fails_as_hurdle(line, &sleepers);
            if !fails_as_hurdle {
                self.sleep_if_lacking(line, &sleepers);
            }
            let next = match &line.kind {
                LineKind::When(condition) => {
                    for part in conjuncts(Some(condition)) {
                        let fails = if may_skip && !reads_entities(Node::Expr(part)) { unmet } else { retry };
                        self.require_or_sleep(part, &sleepers, fails);
                    }
                    continue;
                }
                LineKind::Amount(portion) => {
                    self.read_portion(portion, again.as_ref(), &mut this);
                    motion = if again.is_none() { motion.with(self.motion(&portion.amount)) } else { motion };
                    pass_if_unwanted();
                    let find = |fails| self.find_portion(&this, &found, motion, fails);
                    if fails_as_hurdle && portion.preempt.is_none() {
                        self.or_sleep(address_of(*line), &sleepers, retry, |fails| _ = find(fails));
                        None
                    } else {
                        find(if stands_alone(line) { unmet } else { retry })
                    }
                }
                LineKind::Entities(selection) => {
                    let (which, later) = (b.slot(b.int(0)), &lines[position + 1..]);
                    // If the entities come in the order of their priority, the next cannot preempt more than this one.
                    let sets_priority =
                        chooser.is_some_and(|it| it.reads_local(selection.local) && !is_sorted_by(selection, it));
                    let matters = selection.preempt.is_some()
                        || lines.iter().any(|line| line.preempt().is_some()) && (sets_priority || !may_skip)
                        || outer_locals(later.iter().map(|line| Node::Line(line))).contains(&selection.local)
                        || later
                            .iter()
                            .filter_map(|it| it.selection())
                            .flat_map(|it| &it.from)
                            .any(|it| competes(selection, it));
                    pass_if_unwanted();
                    let choice = match &selection.at_random {
                        Some(draw) => Some(Choice::Drawn(Lot::start(b, retry, || self.number(draw)))),
                        None => chooser
                            .filter(|it| selection.is_chosen_by(it))
                            .map(|_| Choice::Highest(Trial::start(b, retry))),
                    };
                    let (exhausted, matters) = match &choice {
                        Some(Choice::Highest(trial)) => (trial.exhausted, true),
                        Some(Choice::Drawn(lot)) => (lot.exhausted, matters || search.is_some()),
                        None if !matters && stands_alone(line) => (unmet, false),
                        None => (retry, matters),
                    };
                    let request = Request {
                        selection,
                        earlier: &lines[..position].iter().filter_map(|it| it.selection()).collect::<Vec<_>>(),
                        place: &|at| again.as_ref().map_or_else(|| self.place(&selection.from[at]), |it| it.places[at]),
                        size: again.as_ref().map(|again| again.amount),
                        own: &own,
                        priority: (!self.all.options.naive
                            && !chooser.is_some_and(|it| reads_entities(Node::Expr(it))))
                        .then_some(claimant.priority),
                        sleeper: entity.take(),
                    };
                    let (places, next) = self.select(&request, which, exhausted);
                    this.which = (places.len() > 1).then_some(which);
                    this.places = places;
                    choices.extend(choice.map(|choice| (choice, is_wanted, which, next)));
                    matters.then_some(next)
                }
            };
            if let Some(passed) = passed {
                b.jump(passed);
                if let Some(next) = next {
                    let before = std::mem::replace(&mut retry, b.label());
                    b.place_ahead(retry);
                    b.branch(is_wanted, next, before);
                }
                b.place(passed);
            } else {
                retry = next.unwrap_or(retry);
            }
            found.push(this);
        }

        for (position, line) in found.iter().enumerate().filter(|(_, it)| it.line.preempt().is_some()) {
            let require = |fails| self.require_preemption(line, &found[..position], claimant, fails);
            let sleepers = if self.fails_as_hurdle(line.line, &sleepers) { &sleepers[..] } else { &[] };
            b.when(line.is_wanted, || self.or_sleep(address_of(line.line), sleepers, retry, require));
        }
        search.inspect(|&search| self.mind_turns(&found, search, claimant, retry, unmet));
        for (choice, is_wanted, which, next) in choices.into_iter().rev() {
            match choice {
                Choice::Highest(trial) => trial.judge((claimant.priority)(), which.int(), next),
                Choice::Drawn(lot) => b.when(is_wanted & (claimant.is_final)(), || lot.judge(which.int(), next)),
            }
        }
        found
    }

    fn read_portion(&self, portion: &'a Portion, again: Option<&Again<'b>>, found: &mut Found<'a, 'b>) {
        let b = self.b;
        if let Some(again) = again {
            found.places = again.places.clone();
            found.amount = Some(again.is_wanted.select(again.amount, b.float(0.0)).float());
        } else {
            found.places = portion.from.iter().map(|it| PlaceAt::Member(it.member, self.resolve(it))).collect();
            found.amount = Some(self.amount(&portion.amount, portion.from[0].member));
        }
        found.which = (portion.from.len() > 1).then(|| b.slot(b.int(0)));
        found.lacks = portion.from.iter().all(|it| self.model.is_strict(it.member)).then(|| b.slot(b.int(false)));
    }

    /// Goes on with the first place that has enough, or with `lacks` set. Gives the label that tries the next, if there
    /// is another.
    fn find_portion(
        &self,
        this: &Found<'a, 'b>,
        earlier: &[Found<'a, 'b>],
        motion: Motion,
        unmet: Label,
    ) -> Option<Label> {
        let b = self.b;
        let has_enough = |place: PlaceAt<'b>| {
            let wanted = Operand::moving(self.enough(place, self.wanted_of(place, this, earlier)), motion);
            self.located(Comparison::GreaterOrEqual, self.unheld_operand(place), wanted, this.line.span)
        };
        let Some(which) = this.which else {
            match this.lacks {
                _ if this.line.preempt().is_some() => {}
                Some(lacks) => lacks.set(!has_enough(this.places[0])),
                None => b.jump_unless(has_enough(this.places[0]), unmet),
            }
            return None;
        };
        let (chosen, mut retries) = (b.label(), vec![]);
        this.lacks.inspect(|lacks| lacks.set(b.int(true)));
        for (position, &place) in this.places.iter().enumerate() {
            let next = b.label();
            b.jump_unless(has_enough(place), next);
            which.set(b.int(position));
            this.lacks.inspect(|lacks| lacks.set(b.int(false)));
            b.jump(chosen);
            b.place_ahead(next);
            retries.push(next);
        }
        if let Some(lacks) = this.lacks {
            which.set(b.int(retries.len()));
            b.jump_if(lacks.int(), chosen);
            retries.push(unmet);
        }
        b.jump(unmet);
        let retry = b.label();
        b.place_ahead(retry);
        b.switch(which.int(), &retries);
        b.place(chosen);
        Some(retry)
    }

    /// What a line and those before it want of one place.
    pub fn wanted_of(&self, place: PlaceAt<'b>, this: &Found<'a, 'b>, earlier: &[Found<'a, 'b>]) -> Float<'b> {
        let mut sum = this.amount.expect("it is a line of an amount");
        for line in earlier.iter().rev() {
            for (position, &other) in line.places.iter().enumerate() {
                if let (Some(amount), PlaceAt::Member(member, instance), PlaceAt::Member(same, _)) =
                    (line.amount, other, place)
                    && member == same
                {
                    let is_chosen = line.which.map_or(self.b.int(true), |which| which.int().eq(position));
                    sum = sum + (is_chosen & instance.eq(place.which())).select(amount, self.b.float(0.0)).float();
                }
            }
        }
        sum
    }

    /// When the first entity of a first claim entered its place, if it has one.
    pub fn waiting_since(&self, claim: &Claim) -> Option<Int<'b>> {
        let selection = claim.selections().next()?;
        let first = self.local(selection.local).int();
        if selection.batch.is_none() {
            return Some((first + ENTERED).load());
        }
        let entered = || ((first + batch::ITEMS).load() + ENTERED).load();
        Some(self.b.choose((first + batch::COUNT).load(), situa_ir::Type::Int, entered, || self.now()).int())
    }

    /// Runs `each` for the place that a line has chosen.
    pub fn with_chosen(&self, which: Option<Slot<'b>>, count: usize, mut each: impl FnMut(usize)) {
        match which {
            Some(which) => self.cases(which.int(), count, each),
            None => each(0),
        }
    }
}
