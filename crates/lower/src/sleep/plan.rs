//! Which hurdles a claim or a handler has, and who sleeps at them.

use super::cue::{Bound, Cue, Gauge, reads_index, reads_locals};
use crate::code::Code;
use crate::facts::{can_fail, outer_locals, wiring};
use crate::net::{Needs, conjuncts};
use crate::survey::Reactors;
use situa_model::*;

/// Fewer instances than this are all looked at, which is quicker than to tell them apart.
pub const MANY: u32 = 6;
/// Each cue takes room in every frame or entry.
const MOST_CUES: usize = 8;

#[derive(Clone)]
pub struct Hurdle<'a> {
    /// Of the line, or the part of a condition.
    pub address: usize,
    pub cues: Vec<Cue<'a>>,
    /// Whether its cues tell of all that matters in it, so that its claim need not watch it.
    pub is_exact: bool,
    /// Whether it differs between the firings or entities of one instance.
    pub is_personal: bool,
}

impl<'a> Hurdle<'a> {
    /// One that no part of the text stands for: its sleeper has passed all others, and waits for that to change.
    pub fn nowhere(cues: Vec<Cue<'a>>, is_personal: bool) -> Self {
        Hurdle { address: 0, cues, is_exact: true, is_personal }
    }
}

#[derive(Default)]
pub struct Plan<'a> {
    /// Those of a firing, or of the instance at a first claim.
    pub of_claimant: Vec<Hurdle<'a>>,
    /// Those of the `until`, if firings are to sleep at it.
    pub of_quitter: Option<Vec<Hurdle<'a>>>,
    /// The addresses of the parts that the claim need not watch.
    pub unwatched: Vec<usize>,
}

#[derive(Clone, Copy)]
enum Waiter<'a> {
    Firing,
    Instance,
    /// One that a line could take. The claim is a first claim, or not.
    Entity(&'a Selection, bool),
}

pub fn address_of<T>(part: &T) -> usize {
    std::ptr::from_ref(part).addr()
}

impl<'a> Code<'a, '_> {
    /// Also plans the indexes of the claim. A firing at a later claim is counted for its `needs`.
    pub fn plan_claim(&self, claim: &'a Claim, reactors: Reactors, needs: Option<&Needs<'_, 'a, '_>>) -> Plan<'a> {
        let is_first = needs.is_none();
        self.plan_indexes(&claim.selections().collect::<Vec<_>>(), reactors);
        if self.all.options.naive || !claim.strict_places(self.model).is_empty() {
            return Plan::default();
        }
        let mut plan = Plan::default();
        let of_entities = self.plan_entities(claim, reactors, is_first);
        if let Some(needs) = needs {
            self.plan_firings(claim, needs, &mut plan);
        } else {
            plan.of_claimant = self.hurdles(claim, Waiter::Instance);
            plan.of_claimant.retain(|hurdle| self.spares_instances(hurdle));
        }

        let hurdles = || plan.of_claimant.iter().chain(&of_entities).chain(plan.of_quitter.iter().flatten());
        // A track is recorded anew only when its claim is marked, so that must then be after every change.
        if !self.claim_drifts(claim, is_first, &hurdles().map(|it| it.address).collect::<Vec<_>>()) {
            plan.unwatched = hurdles().filter(|it| it.is_exact).map(|it| it.address).collect();
            let sources = claim.selections().flat_map(|it| &it.from).filter_map(PlaceRef::member);
            let is_routed = |source: &&Ref| self.index_of(source).is_some_and(|index| index.marks_claim());
            plan.unwatched.extend(sources.filter(is_routed).map(address_of));
        }
        plan
    }

    /// Those at which the instances of a handler sleep, each with the cues that could make it false again.
    pub fn plan_handler(&self, condition: &'a Expr) -> Vec<(Hurdle<'a>, Vec<Cue<'a>>)> {
        if self.all.options.naive || self.member.instances() < MANY {
            return vec![];
        }
        if self.member.gate.iter().chain([condition]).any(|expr| self.drifts(expr)) {
            return vec![];
        }
        let hurdles = conjuncts(Some(condition)).into_iter().filter_map(|part| {
            let hurdle = self.hurdle_of_condition(part).filter(|hurdle| self.spares_instances(hurdle))?;
            Some((hurdle, self.cues(part, false)?))
        });
        hurdles.collect()
    }

    /// If the firings in a delay sleep: what could change its speed, and a hurdle for each part of its `until`.
    pub fn plan_delay(&self, delay: &'a Delay) -> Option<(Vec<Cue<'a>>, Vec<Hurdle<'a>>)> {
        let steering = || delay.only_while.iter().chain(&delay.speed);
        if self.all.options.naive || steering().any(|expr| self.drifts(expr)) {
            return None;
        }
        let mut pace = self.changes_of_all(&delay.only_while, true)?;
        pace.extend(self.changes_of_all(&delay.speed, delay.only_while.is_none())?);
        let mut hurdles = vec![];
        for part in conjuncts(delay.until.as_ref()) {
            let cues = [self.cues(part, true)?, pace.clone()].concat();
            hurdles.push(Hurdle { address: address_of(part), cues, is_exact: true, is_personal: reads_locals(part) });
        }
        hurdles.push(Hurdle::nowhere(pace.clone(), steering().any(reads_locals)));
        let is_worthwhile = |it: &Hurdle<'a>| {
            (it.is_personal || self.spares_instances(it)) && !it.cues.is_empty() && self.are_selective(&it.cues)
        };
        hurdles.iter().any(is_worthwhile).then_some((pace, hurdles))
    }

    fn plan_firings(&self, claim: &'a Claim, needs: &Needs<'_, 'a, '_>, plan: &mut Plan<'a>) {
        let is_worthwhile = |hurdle: &Hurdle<'a>| hurdle.is_personal || self.spares_instances(hurdle);
        let mut hurdles = self.hurdles(claim, Waiter::Firing);
        if outer_locals(claim.lines.iter().map(Node::Line)).is_empty() {
            hurdles.retain(is_worthwhile);
        }
        let mut sleeps = hurdles.iter().any(is_worthwhile) && needs.named().is_empty();
        // It must be awake when it is to be counted for another place.
        let changing = needs.changing();
        sleeps &= changing.iter().all(|expr| self.is_known_to(Waiter::Firing, claim, expr));
        match self.changes_of_all(changing, false) {
            Some(cues) => hurdles.iter_mut().for_each(|hurdle| hurdle.cues.extend(&cues)),
            None => sleeps = false,
        }
        if let Some(until) = claim.give_up.as_ref().and_then(|it| it.until.as_ref()) {
            let mut of_quitter = vec![];
            self.add_hurdles_of_condition(until, claim, Waiter::Firing, &mut of_quitter);
            // Those who sleep at the claim must be asked one by one whether they give up.
            sleeps &= reads_locals(until) || of_quitter.len() == conjuncts(Some(until)).len();
            plan.of_quitter = (sleeps || of_quitter.iter().any(is_worthwhile)).then_some(of_quitter);
        }
        if sleeps {
            plan.of_claimant = hurdles;
        }
    }

    /// The entities of a claim's first line sleep at what later lines ask of each.
    fn plan_entities(&self, claim: &'a Claim, reactors: Reactors, is_first: bool) -> Vec<Hurdle<'a>> {
        let Some(selection) = claim.selections().next() else { return vec![] };
        let [PlaceRef::Member(source)] = &selection.from[..] else { return vec![] };
        if self.all.survey.is_open()
            && selection.batch.is_none()
            && !self.all.facts.places.preempted.contains(&source.member)
        {
            let mut hurdles = self.hurdles(claim, Waiter::Entity(selection, is_first));
            hurdles.retain(|hurdle| hurdle.is_personal);
            // If the first entity ceases to fit, the claim may rank better with the next. Cues do not tell of that.
            hurdles.iter_mut().for_each(|hurdle| hurdle.is_exact &= selection.order.is_empty());
            if !hurdles.is_empty() {
                self.let_entities_sleep(selection, source, reactors, hurdles);
            }
        }
        self.index_of(source).map(|index| index.hurdles).unwrap_or_default()
    }

    /// Whether many instances would be marked for a change that concerns few.
    fn spares_instances(&self, hurdle: &Hurdle<'a>) -> bool {
        let instances = self.member.instances();
        let spares = |cue: &Cue<'a>| {
            let has_own_bound = cue.bound().is_some_and(reads_index);
            match cue.gauge().map(Gauge::source) {
                Some(Some(source)) => {
                    has_own_bound && self.model[source.member].instances() <= instances / MANY
                        || wiring(self.model, self.id, source).is_none()
                }
                Some(None) => has_own_bound,
                None => false,
            }
        };
        instances >= MANY && hurdle.is_exact && hurdle.cues.iter().any(spares)
    }

    /// Whether anything that a search reads can change with no event, apart from some hurdles.
    pub fn claim_drifts(&self, claim: &'a Claim, is_first: bool, hurdles: &[usize]) -> bool {
        let drifts = |condition: &'a Expr| {
            conjuncts(Some(condition)).into_iter().any(|it| !hurdles.contains(&address_of(it)) && self.drifts(it))
        };
        let servers = if let Kind::Transition(it) = &self.member.kind { it.servers.as_ref() } else { None };
        let until = claim.give_up.as_ref().and_then(|it| it.until.as_ref());
        is_first && self.member.gate.iter().chain(servers).any(drifts)
            || until.is_some_and(drifts)
            || claim.lines.iter().any(|line| match &line.kind {
                LineKind::When(condition) => drifts(condition),
                _ => self.line_drifts(line),
            })
    }

    fn line_drifts(&self, line: &'a Line) -> bool {
        let mut exprs: Vec<&Expr> = line.places().into_iter().flat_map(|place| &place.indices).collect();
        match &line.kind {
            LineKind::When(condition) => exprs.push(condition),
            LineKind::Amount(portion) => exprs.push(&portion.amount),
            LineKind::Entities(selection) => {
                exprs.extend(&selection.filter);
                exprs.extend(selection.batch.iter().flat_map(|(least, most)| most.iter().chain([least])));
            }
        }
        exprs.into_iter().chain(line.preempt()).any(|expr| self.drifts(expr))
            || line.places().into_iter().any(|place| self.place_drifts(place))
    }

    /// They end before the first part that drifts, whose flips are events of the run for as long as anybody waits.
    fn hurdles(&self, claim: &'a Claim, waiter: Waiter<'a>) -> Vec<Hurdle<'a>> {
        let mut hurdles = vec![];
        for (position, line) in claim.lines.iter().enumerate() {
            let goes_on = match &line.kind {
                LineKind::When(condition) => self.add_hurdles_of_condition(condition, claim, waiter, &mut hurdles),
                LineKind::Entities(own) if matches!(waiter, Waiter::Entity(it, _) if std::ptr::eq(it, &**own)) => {
                    let parts = conjuncts(own.filter.as_ref()).into_iter();
                    let changing =
                        parts.filter(|it| !self.all.facts.is_settled(it) && self.is_known_to(waiter, claim, it));
                    hurdles.extend(changing.filter_map(|part| self.hurdle_of_condition(part)));
                    !self.line_drifts(line)
                }
                _ => !self.line_drifts(line),
            };
            if !goes_on {
                break;
            }
            hurdles.extend(self.hurdle_of_line(claim, position, waiter));
        }
        if matches!(waiter, Waiter::Instance) {
            hurdles.retain(|hurdle| !hurdle.cues.iter().any(|cue| matches!(cue, Cue::Moment(_))));
        }
        hurdles
    }

    /// Gives false if it stopped at a part that drifts.
    fn add_hurdles_of_condition(
        &self,
        condition: &'a Expr,
        claim: &Claim,
        waiter: Waiter,
        hurdles: &mut Vec<Hurdle<'a>>,
    ) -> bool {
        conjuncts(Some(condition)).into_iter().all(|part| {
            let hurdle = self.is_known_to(waiter, claim, part).then(|| self.hurdle_of_condition(part)).flatten();
            let goes_on = hurdle.is_some() || !self.drifts(part);
            hurdles.extend(hurdle);
            goes_on
        })
    }

    fn hurdle_of_condition(&self, part: &'a Expr) -> Option<Hurdle<'a>> {
        let cues = self.cues(part, true).filter(|cues| self.are_selective(cues))?;
        Some(Hurdle { address: address_of(part), cues, is_exact: true, is_personal: reads_locals(part) })
    }

    /// False if all sleepers would be woken by the same changes, since to walk over them is quicker.
    fn are_selective(&self, cues: &[Cue]) -> bool {
        let is_selective = |cue: &Cue| match cue {
            Cue::Change(gauge) => gauge.source().is_some_and(|it| wiring(self.model, self.id, it).is_none()),
            _ => true,
        };
        cues.len() <= MOST_CUES && (cues.is_empty() || cues.iter().any(is_selective))
    }

    /// Whether the locals of an expression are the waiter's own, and stay as they are while it waits.
    fn is_known_to(&self, waiter: Waiter, claim: &Claim, expr: &Expr) -> bool {
        let may_be_lost = |local| {
            let mut holds = self.holds().into_iter().filter(|hold| hold.holding.is_some());
            holds.any(|hold| hold.line.selection().is_some_and(|it| it.local == local))
        };
        outer_locals([Node::Expr(expr)]).into_iter().all(|local| match waiter {
            Waiter::Firing => {
                claim.selections().all(|it| it.local != local && it.candidate != local) && !may_be_lost(local)
            }
            Waiter::Instance => false,
            Waiter::Entity(selection, _) => local == selection.local,
        })
    }

    fn hurdle_of_line(&self, claim: &'a Claim, position: usize, waiter: Waiter<'a>) -> Option<Hurdle<'a>> {
        let (line, places) = (&claim.lines[position], claim.lines[position].places());
        let mut others = claim.lines.iter().filter(|other| !std::ptr::eq(*other, line)).flat_map(Line::places);
        let is_alone = !others.any(|other| places.iter().any(|place| place.member == other.member));
        let mut read: Vec<_> = places.iter().flat_map(|&place| &place.indices).collect();
        // What a search may not have come to read.
        let mut unread = vec![];
        let mut cues: Vec<Cue<'a>>;
        let is_exact: bool;
        match &line.kind {
            LineKind::When(_) => return None,
            LineKind::Amount(portion) if line.preempt().is_some() => {
                // The priority of a firing is part of the hurdle, so only that firing or its first entity can sleep.
                if !is_alone || !matches!(waiter, Waiter::Firing | Waiter::Entity(_, true)) {
                    return None;
                }
                read.push(&portion.amount);
                unread.extend(line.preempt().into_iter().chain(&claim.priority));
                (cues, is_exact) = (vec![Cue::Change(Gauge::Value(places[0]))], true);
                if !self.are_selective(&cues) {
                    return self.hurdle_of_contest(claim, line, portion, waiter);
                }
            }
            LineKind::Amount(portion) => {
                read.push(&portion.amount);
                cues = places.iter().map(|&it| Cue::Rise(Gauge::Free(it), Bound::Amount(&portion.amount))).collect();
                is_exact = is_alone;
            }
            LineKind::Entities(selection) => {
                let is_own_line = matches!(waiter, Waiter::Entity(own, _) if std::ptr::eq(own, &**selection));
                if is_own_line
                    || matches!(waiter, Waiter::Instance)
                    || selection.preempt.is_some()
                    || places.len() < selection.from.len()
                {
                    return None;
                }
                if let Some(wanted) = self.wanted_key(selection).filter(|it| self.is_known_to(waiter, claim, it)) {
                    let cues = vec![Cue::Key(places[0], wanted)];
                    return Some(Hurdle { address: address_of(line), cues, is_exact: false, is_personal: true });
                }
                let least = selection.batch.as_ref().map(|(least, _)| least);
                read.extend(least);
                let bound = least.map_or(Bound::Fixed(1.0), Bound::Of);
                cues = places.iter().map(|&place| Cue::Rise(Gauge::Free(place), bound)).collect();
                let later =
                    claim.lines[position + 1..].iter().map(Node::Line).chain(claim.priority.iter().map(Node::Expr));
                is_exact = is_alone
                    && selection.filter.is_none()
                    && selection.after.is_none()
                    && selection.batch.is_none()
                    && !outer_locals(later).contains(&selection.local);
            }
        }
        if !read.iter().chain(&unread).all(|expr| self.is_known_to(waiter, claim, expr) && !self.drifts(expr)) {
            return None;
        }
        let is_personal = read.iter().any(|expr| reads_locals(expr));
        cues.extend(self.changes_of_all(read, true)?);
        cues.extend(self.changes_of_all(unread, false)?);
        self.are_selective(&cues).then_some(Hurdle { address: address_of(line), cues, is_exact, is_personal })
    }

    /// Where all preempt one place, each for an amount of its own: they sleep while none is free or held below them.
    fn hurdle_of_contest(
        &self,
        claim: &'a Claim,
        line: &'a Line,
        portion: &'a Portion,
        waiter: Waiter<'a>,
    ) -> Option<Hurdle<'a>> {
        let place = &portion.from[0];
        let is_lasting = |expr: &Expr| self.is_known_to(waiter, claim, expr) && self.all.facts.is_settled(expr);
        let priority = match (waiter, &claim.priority) {
            (_, Some(it)) if !is_lasting(it) || can_fail(self.model, self.member, it) => return None,
            (Waiter::Firing, _) => Bound::Priority,
            (_, priority) => priority.as_ref().map_or(Bound::Fixed(0.0), Bound::Of),
        };
        let any = Bound::Fixed(f64::MIN_POSITIVE);
        let cues = vec![Cue::Rise(Gauge::Free(place), any), Cue::Fall(Gauge::Lowest(place), priority)];
        (reads_locals(&portion.amount) && is_lasting(&portion.amount)).then_some(Hurdle {
            address: address_of(line),
            cues,
            is_exact: false,
            is_personal: true,
        })
    }

    /// What the index of a line is asked for, if that is a waiter's own and stays the same.
    fn wanted_key(&self, selection: &'a Selection) -> Option<&'a Expr> {
        let [PlaceRef::Member(source)] = &selection.from[..] else { return None };
        let (_, wanted) = self.index_of(source).filter(|it| it.wiring.is_some() && selection.batch.is_none())?.equal?;
        let is_safe = !can_fail(self.model, self.member, wanted);
        (reads_locals(wanted) && self.all.facts.is_settled(wanted) && is_safe).then_some(wanted)
    }
}
