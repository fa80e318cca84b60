//! Strict places: a claim that lacks one, and nothing but strict places, keeps those behind it from having any.
//!
//! Each instance of such a place keeps the [`turn`] of the foremost claim that it keeps waiting. A sensor finds that
//! again, by a scan of all rivals, whenever one of them may have changed. Sensors run before any grant, so a search only
//! has to compare its own turn with that.

use super::PlaceAt;
use super::claimant::{Claimant, Purpose};
use super::search::{Found, watch_claim};
use crate::code::{Code, values};
use crate::facts::wiring;
use crate::lowering::{Lowering, Signature};
use crate::marks::Watch;
use crate::survey::{Key, Shift, value_of};
use situa_engine::layout::turn;
use situa_engine::program::Role;
use situa_engine::strict;
use situa_ir::{FunctionId, Int, Label};
use situa_model::{Claim, Instance, Instances, Kind, Line, MemberId, Reading, Source};
use std::collections::BTreeSet;

/// After its turn, a place has the latest search of a first claim in which an entity lacked it, and that entity.
const SEARCH: usize = turn::SIZE;
const ENTITY: usize = turn::SIZE + 1;
const SIZE: usize = turn::SIZE + 2;

/// A claim that names a strict place, and the entry that scans it.
pub struct Rival<'a> {
    transition: MemberId,
    claim: &'a Claim,
    function: FunctionId,
    entry: u32,
}

impl<'a> Lowering<'a> {
    pub fn lower_strict_places(&self) {
        for (id, _) in self.model.iter().filter(|&(id, member)| self.model.is_strict(id) && member.instances() > 0) {
            self.lower_strict_place(id);
        }
    }

    /// For each instance of a place, the instances of a rival that may name it.
    fn instances_of_rival(&self, rival: &Rival, place: MemberId) -> Vec<Vec<u64>> {
        let mut lists = vec![BTreeSet::new(); self.model[place].instances() as usize];
        for source in rival.claim.strict_places(self.model).into_iter().filter(|it| it.member == place) {
            let Some(wiring) = wiring(self.model, rival.transition, source) else {
                let all = 0..u64::from(self.model[rival.transition].instances());
                return vec![all.collect(); lists.len()];
            };
            wiring.iter().zip(0..).for_each(|(place, taker)| _ = place.map(|it| lists[it as usize].insert(taker)));
        }
        lists.into_iter().map(Vec::from_iter).collect()
    }

    fn watch_rival(&self, watch: &mut Watch<'a>, rival: &Rival<'a>, number: u32) {
        let (id, member) = (rival.transition, &self.model[rival.transition]);
        watch.reading = Reading::of(self.model, Instance { member: id, number });
        watch_claim(watch, self.model, rival.claim, &[]);
        watch.source(Source::Running(id, Instances::One(number)));
        if let Kind::Transition(transition) = &member.kind {
            watch.exprs(member.gate.iter().chain(&transition.servers));
        }
        // A firing that is put aside does not stand in line.
        let lines = member.claims().into_iter().flat_map(|claim| &claim.lines);
        for place in lines.filter(|line| self.facts.places.may_lose(line)).flat_map(Line::places) {
            watch.source(value_of(place.member));
        }
    }

    fn lower_strict_place(&self, id: MemberId) {
        let (key, rivals) = (Key::of(&self.model[id], "strict"), self.rivals.borrow());
        let names_it = |rival: &&Rival| rival.claim.strict_places(self.model).iter().any(|it| it.member == id);
        let rivals: Vec<_> = rivals.iter().filter(names_it).map(|it| (it, self.instances_of_rival(it, id))).collect();
        let reactors = self.reactors(key, id, Role::Sensor);
        self.watch(reactors, |watch| {
            for (rival, lists) in &rivals {
                lists[watch.instance as usize].iter().for_each(|&number| self.watch_rival(watch, rival, number as u32));
            }
        });
        let scans: Vec<_> = rivals.iter().map(|(it, lists)| (it.function, it.entry, self.lists(lists))).collect();
        let function = self.function(key, id, Signature::entry(), move |code| {
            let (b, place) = (code.b, PlaceAt::Member(id, code.instance()));
            let foremost = code.foremost(place);
            let before: Vec<_> = (0..turn::SIZE).map(|part| (foremost + part).load()).collect();
            (0..turn::SIZE).for_each(|part| (foremost + part).store(0));
            code.scanned().store(foremost);
            for (function, entry, lists) in scans {
                code.for_list(lists, code.instance(), |rival| _ = b.call(function, values![rival, b.int(entry)], None));
            }
            if code.all.facts.places.preempted.contains(&id) {
                b.call(code.all.regain_function(id), values![code.instance(), b.int(Purpose::Scan as i64)], None);
            }
            let changes = before.into_iter().enumerate().map(|(part, word)| (foremost + part).load().ne(word));
            b.when(changes.fold(b.int(false), |any, it| any | it), || code.notify_place(place, Shift::Rise));
        });
        self.bind(reactors, function, 0);
    }
}

impl<'a, 'b> Code<'a, 'b> {
    /// Gives whether the claim names a strict place, and must then have that entry for scans.
    pub fn note_rival(&self, claim: &'a Claim, entry: u32) -> bool {
        let is_rival = !claim.strict_places(self.model).is_empty();
        if is_rival {
            self.all.rivals.borrow_mut().push(Rival { transition: self.id, claim, function: self.function, entry });
        }
        is_rival
    }

    /// Who stands in line at this transition's claims has changed, though nothing that they read has.
    pub fn notify_strict_places(&self) {
        if self.member.claims().iter().any(|claim| !claim.strict_places(self.model).is_empty()) {
            self.notify(Source::Running(self.id, Instances::Any), self.instance(), Shift::Either);
        }
    }

    fn foremost(&self, place: PlaceAt<'b>) -> Int<'b> {
        let PlaceAt::Member(id, instance) = place else { unreachable!("an amount is a member") };
        self.at(self.all.records(Key::of(&self.model[id], "foremost"), id, SIZE, |_, _| {}), instance)
    }

    /// The word that has the record of the place that a scan is for.
    fn scanned(&self) -> Int<'b> {
        self.scratch(Key::only("scanned"))
    }

    /// Numbers a search, if its lines name a strict place.
    pub fn start_turns(&self, lines: &[&Line], claimant: &Claimant) -> Option<Int<'b>> {
        let is_strict = lines.iter().flat_map(|line| line.places()).any(|place| self.model.is_strict(place.member));
        is_strict.then(|| match claimant.frame {
            None => self.scratch(Key::only("searches")).increase(1),
            Some(_) => self.b.int(0),
        })
    }

    /// With all else met: goes on only if no strict place is lacking, and none keeps a claim ahead of this one waiting.
    pub fn mind_turns(
        &self,
        found: &[Found<'a, 'b>],
        search: Int<'b>,
        claimant: &Claimant<'b, '_>,
        retry: Label,
        unmet: Label,
    ) {
        let (b, since) = (self.b, (claimant.since)());
        // The entities of a first claim stand in the order of its search, or if it draws them, in that of their coming.
        let first = found.iter().find_map(|it| it.line.selection()).filter(|_| claimant.frame.is_none());
        let entity = first.filter(|it| it.at_random.is_none()).map(|it| self.local(it.local).int());
        let own = self.cell(self.all.once(Key::only("own turn"), || self.all.reserve(turn::SIZE)));
        (own + turn::PRIORITY).store_float((claimant.priority)());
        (own + turn::CLAIM).store((claimant.reactor)());
        (own + turn::TIER).store(claimant.tier);
        (own + turn::SINCE).store(since);
        (own + turn::SERIAL).store(if first.is_some() && entity.is_none() { since } else { (claimant.serial)() });

        let (is_scan, is_short) = (claimant.why.is(Purpose::Scan), b.slot(b.int(false)));
        for line in found {
            b.when(line.lacks.map_or(b.int(false), |lacks| lacks.int()), || {
                is_short.set(b.int(true));
                for foremost in line.places.iter().map(|&place| self.foremost(place)) {
                    b.when(is_scan & self.scanned().load().eq(foremost), || {
                        self.help(&strict::STAND, values![own, foremost]);
                        if claimant.is_in_order { b.leave(None) } else { b.jump(unmet) }
                    });
                    let Some(entity) = entity else { continue };
                    b.when((foremost + SEARCH).load().ne(search), || {
                        (foremost + SEARCH).store(search);
                        (foremost + ENTITY).store(entity);
                    });
                }
            });
        }
        b.jump_if(is_short.int() | is_scan, retry);

        for line in found {
            let Some(amount) = line.amount else { continue };
            for (position, &place) in line.places.iter().enumerate() {
                if !matches!(place, PlaceAt::Member(id, _) if self.model.is_strict(id)) {
                    continue;
                }
                let is_chosen = line.which.map_or(b.int(true), |which| which.int().eq(position));
                b.when(is_chosen & amount.gt(0.0), || {
                    let foremost = self.foremost(place);
                    if let Some(entity) = entity {
                        b.jump_if((foremost + SEARCH).load().eq(search) & (foremost + ENTITY).load().ne(entity), retry);
                    }
                    b.when((foremost + turn::CLAIM).load(), || {
                        b.jump_if(self.help(&strict::IS_BEHIND, values![own, foremost]).int(), retry)
                    });
                });
            }
        }
    }
}
