//! The engine keeps up a fold over a place while that is large. A sum is then exact up to its last rounding, whether
//! it is kept up or looped over, so it does not depend on what has come and gone.

use crate::code::{Code, values};
use crate::facts::upkeep::{Kept, SMALL, Selected};
use crate::lowering::Lowering;
use crate::net::PlaceAt;
use crate::survey::{Key, value_of};
use crate::values::fold::Folding;
use situa_engine::program::Records;
use situa_engine::upkeep::{self, KINDS, roll};
use situa_ir::{Float, Int, Type};
use situa_model::{Content, EntityId, FoldKind, Kind, MemberId, Place, Source};

impl Lowering<'_> {
    pub(super) fn rolls(&self, id: MemberId) -> Records {
        let Kind::Place(Place { content: Content::Entities(kind, _), .. }) = self.model[id].kind else {
            unreachable!("it is a place of entities")
        };
        let of_kind = self.rolls_of_kind(kind) as u64;
        self.records(Key::of(&self.model[id], "roll"), id, roll::SIZE, |_, at| self.preset(at + roll::OF_KIND, of_kind))
    }

    fn rolls_of_kind(&self, kind: EntityId) -> usize {
        self.once(Key::of(&self.model[kind], "rolls"), || self.reserve(1))
    }
}

/// The rounded sum, and what rounding took from it.
fn two_sum<'b>(x: Float<'b>, y: Float<'b>) -> (Float<'b>, Float<'b>) {
    let sum = x + y;
    let of_y = sum - x;
    (sum, (x - (sum - of_y)) + (y - of_y))
}

impl<'a, 'b> Code<'a, 'b> {
    /// Follows the coming or the going of an entity, before anything is read.
    pub fn note_passage(&self, place: PlaceAt<'b>, entity: Int<'b>, has_come: bool) {
        match place {
            PlaceAt::Member(id, instance) => {
                self.outdate(value_of(id), instance);
                if self.all.facts.upkeep.places.contains(&id) {
                    let number = (self.at(self.all.rolls(id), instance) + roll::NUMBER).load();
                    self.b.rarely(number, || match has_come {
                        true => _ = self.help(&upkeep::ENTER, values![number, entity]),
                        false => _ = self.help(&upkeep::LEAVE, values![entity]),
                    });
                }
            }
            PlaceAt::Attribute { entity: kind, attribute, owner } => {
                self.outdate(Source::Attribute(kind, attribute), self.b.int(0));
                self.note_edit(kind, attribute, owner);
            }
        }
    }

    /// Follows a change of an attribute, of an entity that may lie in a place.
    pub fn note_edit(&self, kind: EntityId, attribute: usize, entity: Int<'b>) {
        if self.all.facts.upkeep.attributes.contains(&(kind, attribute)) {
            let has_rolls = self.cell(self.all.rolls_of_kind(kind)).load();
            self.b.rarely(has_rolls, || _ = self.help(&upkeep::EDIT, values![entity]));
        }
    }

    /// With `is_kept` false, it loops and gives the same bits.
    pub(super) fn take_places(
        &self,
        folding: &Folding<'a, 'b>,
        kept: &'a Kept<'a>,
        selected: &'a Selected<'a>,
        is_kept: bool,
    ) {
        let (b, ((local, _), outer)) = (self.b, folding.fold.binders.split_last().expect("it runs over a place"));
        self.for_binders(outer, folding.span, &|| {
            let place = PlaceAt::Member(selected.place.member, self.resolve(selected.place));
            let end = b.label();
            b.rarely(self.content(place).gt(f64::from(SMALL)), || {
                let [total, count, best] = if is_kept {
                    self.load_part(folding, self.part_of_place(kept, selected, place.which()))
                } else {
                    self.loop_over_large(kept, selected, place).so_far()
                };
                let value = match selected.age {
                    Some(age) => self.age_from_moments(age, total.float(), count.float()),
                    None => total.float(),
                };
                self.take_terms(folding, value, count.float(), best);
                b.jump(end);
            });
            self.for_ring(self.ring(place), |entity| {
                self.local(*local).set(entity);
                self.take_term(folding, None);
            });
            b.place(end);
        });
    }

    /// What rounding takes from a sum is added up too. What it takes from that, which is seldom any, is staged.
    fn loop_over_large(&self, kept: &Kept<'a>, selected: &Selected<'a>, place: PlaceAt<'b>) -> Folding<'a, 'b> {
        let (b, mut folding) = (self.b, self.open_fold(kept.fold, kept.whole));
        folding.age = selected.age;
        let (total, low, staged) = (folding.total, b.slot(b.float(0.0)), b.slot(b.int(0)));
        let note_rounding = |value| {
            let (sum, lost) = two_sum(low.float(), two_sum(total.float(), value).1);
            low.set(sum);
            b.rarely(lost.abs().gt(0.0), || {
                self.stage(&[lost]);
                staged.set(staged.int() + 1);
            });
        };
        self.for_ring(self.ring(place), |entity| {
            self.local(kept.fold.binders.last().expect("it runs over a place").0).set(entity);
            self.count_turn(folding.span);
            self.take_term(&folding, Some(&note_rounding));
        });
        self.close_fold(&folding);
        if matches!(folding.kind(), FoldKind::Sum | FoldKind::Mean) {
            let exact = self.help(&upkeep::EXACT_SUM, values![staged.int(), total.float(), low.float()]).float();
            total.set(exact.is_finite().select(exact, total.float()));
        }
        folding
    }

    /// The address of the part that a large instance of the place gives.
    fn part_of_place(&self, kept: &'a Kept<'a>, selected: &'a Selected<'a>, instance: Int<'b>) -> Int<'b> {
        let function = self.function_of(kept, "place", move |code, instance, _| {
            let (b, id, copy) = (code.b, selected.place.member, code.copy_of_fold(kept));
            let (place, part) = (PlaceAt::Member(id, instance), copy + kept.head_size());
            let kind = selected.age.map_or(kept.fold.kind, |age| age.kind);
            let kind = b.int(KINDS.iter().position(|&it| it == kind).expect("it can be kept up"));
            let roll = code.at(code.all.rolls(id), instance);
            // A measure has terms of its own, since only it heeds doubts.
            let name = copy * 2 + code.in_measure.get();
            let fold = code.help(&upkeep::OPEN, values![roll, code.ring(place), name, code.epoch(kept, copy), kind]);
            b.when(fold.int(), || {
                code.work_out_changes(kept, selected, fold.int());
                let key = selected.key.map_or(b.float(0.0), |key| code.number(key.wanted));
                b.when(code.help(&upkeep::READ, values![fold, key, part]).int(), || b.leave(Some(part.into())));
            });
            code.store_part(&code.loop_over_large(kept, selected, place), part);
            part
        });
        self.begin_reading();
        self.call_with(function, kept, instance, self.b.int(0))
    }

    fn work_out_changes(&self, kept: &'a Kept<'a>, selected: &'a Selected<'a>, fold: Int<'b>) {
        let function = self.function_of(kept, "term", move |code, fold, entity| {
            code.local(kept.fold.binders.last().expect("it runs over a place").0).set(entity);
            code.give_term(kept, selected, fold);
            fold
        });
        let b = self.b;
        b.repeat(|end| {
            let (entity, failed) = (self.help(&upkeep::NEXT, values![fold]).int(), b.empty_slot(Type::Int));
            b.jump_unless(entity, end);
            let arguments = self.arguments_of(kept, fold, entity);
            let doubt = self.would_doubt(|| failed.set(b.attempt(function, &arguments, Some(Type::Int)).0));
            b.rarely(failed.int() | doubt, || _ = self.help(&upkeep::SPOIL, values![fold]));
        });
    }

    fn give_term(&self, kept: &'a Kept<'a>, selected: &Selected<'a>, fold: Int<'b>) {
        let (b, end) = (self.b, self.b.label());
        let mut key = b.float(0.0);
        for (position, &test) in selected.tests.iter().enumerate() {
            match selected.key.filter(|key| key.position == position) {
                Some(keyed) => {
                    key = self.number(keyed.of_entity);
                    self.doubt_if_missing(|| [key, key]);
                }
                None => self.require(test, end),
            }
        }
        let value = match kept.fold.kind {
            FoldKind::Count | FoldKind::Any => b.float(1.0),
            FoldKind::All => {
                self.when(&kept.fold.value, || b.jump(end));
                b.float(1.0)
            }
            _ => self.term(kept.fold, selected.age),
        };
        self.help(&upkeep::ADD, values![fold, key, value]);
        b.place(end);
    }
}
