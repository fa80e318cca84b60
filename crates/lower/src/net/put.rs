//! `put`, and the wait for room.

use super::PlaceAt;
use super::commit::{KeptAmount, KeptPlace};
use super::waiting::Demand;
use crate::code::Code;
use crate::sleep::{Bound, Cue, Gauge, Hurdle, Plan, address_of};
use crate::survey::{Key, Shift};
use situa_engine::layout::{tier, transition};
use situa_model::{Action, Expr, ExprKind, PlaceRef, Ref, Type};

impl<'a, 'b> Code<'a, 'b> {
    pub fn put(&self, value: &'a Expr, target: &'a PlaceRef, action: &'a Action) {
        let (b, span) = (self.b, action.span);
        let (mut place, mut amount) = (self.place(target), b.float(1.0));
        let entity = match (value.ty, place) {
            (Type::Entity(_), _) => Some(b.slot(self.entity(value))),
            (_, PlaceAt::Member(member, _)) => {
                amount = self.explained(|| self.amount(value, member));
                None
            }
            _ => unreachable!("an amount is a member"),
        };
        let qualities: Vec<_> = self.parcel_qualities(value).into_iter().map(|quality| b.slot(quality)).collect();
        if let (PlaceRef::Member(source), Some(_)) = (target, self.declared(place).and_then(|it| it.capacity.as_ref()))
        {
            self.scope(|| {
                if !matches!(value.kind, ExprKind::Local(_)) {
                    entity.inspect(|&entity| _ = self.keep_slot(entity));
                }
                qualities.iter().for_each(|&quality| _ = self.keep_slot(quality));
                let (kept_place, kept_amount) = (self.keep_place(Some(source), place), self.keep_amount(amount));
                self.await_room(kept_place, kept_amount, target, action);
                (place, amount) = (self.kept_place(kept_place), self.kept_amount(kept_amount));
            });
        }
        self.parcel.replace(qualities.iter().map(|quality| quality.float()).collect());
        let Some(entity) = entity else { return self.deposit(place, amount, span) };
        let entity = if let ExprKind::Local(local) = value.kind { self.local(local) } else { entity }.int();
        if let (ExprKind::Local(_), PlaceRef::Attribute(owner, _)) = (&value.kind, target) {
            self.refuse_nesting(value, entity, owner, place, span);
        }
        self.add_entity(place, entity);
        self.tell_move(self.entity_in(place), entity, self.spot_of(value), self.spot(place), span);
        if let ExprKind::Local(local) = value.kind {
            self.disown(local);
        }
    }

    fn await_room(&self, place: KeptPlace<'a, 'b>, amount: KeptAmount<'b>, target: &'a PlaceRef, action: &'a Action) {
        let (b, fits, full) = (self.b, self.b.label(), self.b.label());
        let require = |otherwise| self.require_room(self.kept_place(place), self.kept_amount(amount), otherwise);
        require(full);
        b.jump(fits);
        b.place(full);
        if self.body.may_wait.get() {
            let blocked = |by: f64| self.change_level(self.record() + transition::BLOCKED, |count| count + by);
            blocked(1.0);
            let is_same_for_all = matches!((place, amount), (KeptPlace::Fixed(_), KeptAmount::Fixed(_)));
            let may_sleep = |source: &&Ref| !is_same_for_all && !self.all.options.naive && !self.place_drifts(source);
            let hurdle = target.member().filter(may_sleep).map(|source| Hurdle {
                address: address_of(action),
                cues: vec![Cue::Rise(Gauge::Room(source), Bound::Fixed(1.0))],
                is_exact: true,
                is_personal: true,
            });
            let is_watched = hurdle.is_none();
            self.wait_for(Demand {
                key: Key::of(action, "claim"),
                span: action.span,
                tier: tier::PLAIN,
                is_same_for_all,
                may_be_met_at_once: false,
                claim: None,
                plan: Plan { of_claimant: hurdle.into_iter().collect(), ..Plan::default() },
                watch: &|watch, _| _ = is_watched.then(|| watch.place(target, Shift::Fall)),
                search: &|_, sleeper, unmet| {
                    let [lacks, has_room] = [b.label(), b.label()];
                    require(lacks);
                    b.jump(has_room);
                    b.place(lacks);
                    match sleeper {
                        Some(it) => self.sleep_for_room(it, self.kept_place(place).which(), self.kept_amount(amount)),
                        None => b.jump(unmet),
                    }
                    b.place(has_room);
                    vec![]
                },
            });
            blocked(-1.0);
        } else {
            let hint = "only a transition can wait for room, and not in a loop over a place: test the content first, or use a transition";
            self.fault_in(None, action.span, "this does not fit in the place, and cannot wait here", hint, &[]);
        }
        b.place(fits);
    }
}
