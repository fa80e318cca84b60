//! The waitlists of a cue, one for each instance of its gauge, and the code that rouses them.
//!
//! A list that waits for a place to fill is roused where the place is filled. Any other has a sensor, which is marked
//! only while somebody sleeps there.

use super::cue::{Cue, Gauge, reads_index};
use super::plan::Hurdle;
use crate::code::{Code, values};
use crate::lowering::{Lowering, Signature};
use crate::net::PlaceAt;
use crate::survey::{Key, Reactors};
use situa_engine::layout::{level, reactor, waitlist};
use situa_engine::program::{Records, Role};
use situa_engine::{ROUNDING, sleep};
use situa_ir::{Float, FunctionId, Int, Type};
use situa_model::{Content, Instances, Kind, MemberId, Place, Property, Ref, Source};

const RISE: &str = "awaited rise";

#[derive(Clone, Copy)]
pub struct Waitlists {
    pub records: Records,
    /// Gives the value of a list that keeps a copy of it.
    pub gauge: Option<FunctionId>,
}

impl Lowering<'_> {
    fn waitlists(&self, key: Key, member: MemberId, kind: u64, preset: impl Fn(u32, usize)) -> Records {
        let records = self.records(key, member, waitlist::SIZE, |instance, list| {
            self.preset(list + waitlist::KIND, kind);
            self.preset(list + waitlist::GAUGE, (list + waitlist::VALUE) as u64);
            self.preset_ring(list + waitlist::RING);
            preset(instance, list);
        });
        self.once(key.numbered(u64::MAX), || {
            self.made.borrow_mut().waitlists.push((records, self.model[member].instances()));
            0
        });
        records
    }

    /// The list of those whom no change can wake.
    pub fn idle_list(&self) -> usize {
        self.waitlists(Key::only("idle"), MemberId(0), waitlist::CHANGE, |_, _| {}).first
    }

    fn lists_of_place(&self, key: Key, place: MemberId) -> Records {
        let records = self.made.borrow().records[place.0 as usize];
        self.waitlists(key, place, waitlist::AT_LEAST, |instance, list| {
            self.preset(list + waitlist::GAUGE, (records.at(instance) + level::VALUE) as u64)
        })
    }

    /// For each instance of a transition, those who wait for a key in the index of one of its lines.
    pub fn lists_of_keys(&self, source: &Ref, transition: MemberId) -> Records {
        let key = Key::of(source, "awaited keys");
        self.survey.awaited_keys.borrow_mut().insert(key);
        self.waitlists(key, transition, waitlist::KEY, |_, _| {})
    }
}

impl<'a, 'b> Code<'a, 'b> {
    /// The place whose filling is all that a cue waits for, if its content is a word of memory.
    pub(super) fn filled_place(&self, cue: Cue<'a>) -> Option<&'a Ref> {
        let Cue::Rise(Gauge::Value(place) | Gauge::Free(place), _) = cue else { return None };
        let is_stored = matches!(
            self.model[place.member].kind,
            Kind::Place(Place { content: Content::Amount(_) | Content::Entities(..), .. })
        );
        (is_stored && !self.all.is_state(place.member)).then_some(place)
    }

    /// Makes the lists of a hurdle's cues, and has them roused.
    pub(super) fn prepare_lists(&self, hurdle: &Hurdle<'a>) {
        for &cue in &hurdle.cues {
            self.waitlists(cue);
            if let Some(place) = self.filled_place(cue).filter(|_| self.all.survey.is_open()) {
                let mut awaited = self.all.survey.awaited_places.borrow_mut();
                awaited.entry(place.member).or_default().push((Key::of(place, RISE), self.is_plain(hurdle)));
            }
        }
    }

    pub(super) fn waitlists(&self, cue: Cue<'a>) -> Option<Waitlists> {
        let (all, owner) = (self.all, self.id);
        let (gauge, kind, purpose) = match cue {
            Cue::Moment(_) => return None,
            Cue::Key(source, _) => return Some(Waitlists { records: all.lists_of_keys(source, owner), gauge: None }),
            Cue::Change(gauge) => (gauge, waitlist::CHANGE, "awaited change"),
            Cue::Rise(gauge, _) => (gauge, waitlist::AT_LEAST, RISE),
            Cue::Fall(gauge, _) => (gauge, waitlist::AT_LEAST, "awaited fall"),
            Cue::Equal(gauge, _) => (gauge, waitlist::EQUAL, "awaited value"),
        };
        // The lists belong to `member`, and the gauge is code of `reader`.
        let (key, member, reader) = match (gauge, gauge.source()) {
            (Gauge::Whole(expr), _) => {
                (Key::of(expr, purpose), if reads_index(expr) { owner } else { MemberId(0) }, owner)
            }
            (_, source) => {
                let source = source.expect("it has a reference");
                (Key::of(source, purpose), source.member, source.member)
            }
        };
        if self.filled_place(cue).is_some() {
            return Some(Waitlists { records: all.lists_of_place(key, member), gauge: None });
        }

        let sensors = all.reactors(key, member, Role::Rouser);
        let records = all.waitlists(key, member, kind, |instance, list| {
            all.preset(list + waitlist::SENSOR, reactor::address((sensors.first + instance) as usize) as u64)
        });
        let is_negated = matches!(cue, Cue::Fall(..));
        let function = (kind != waitlist::CHANGE).then(|| {
            all.function(key.numbered(1), reader, Signature::of_instance(Some(Type::Float)), move |code| {
                let value = code.gauge_value(gauge);
                code.b.leave(Some((if is_negated { -value } else { value }).into()));
            })
        });
        let lists = Waitlists { records, gauge: function };
        all.once(key.numbered(2), || {
            all.watch(sensors, |watch| {
                let which = Instances::One(watch.instance);
                match gauge {
                    Gauge::Whole(expr) => watch.exprs([expr]),
                    Gauge::Property(_, Property::Waiting) => watch.source(Source::Waiting(member, which)),
                    Gauge::Property(_, Property::Done) => watch.source(Source::Done(member, which)),
                    Gauge::Property(..) => watch.source(Source::Running(member, which)),
                    _ => watch.source(Source::Member(member, which)),
                }
            });
            let sensor = all.function(key.numbered(3), member, Signature::entry(), move |it| it.rouse(lists, sensors));
            all.bind(sensors, sensor, 0);
            0
        });
        Some(lists)
    }

    fn gauge_value(&self, gauge: Gauge<'a>) -> Float<'b> {
        let place = PlaceAt::Member(self.id, self.instance());
        match gauge {
            Gauge::Value(_) => self.read_instance(self.id, self.instance()).float(),
            Gauge::Property(_, property) => self.property_of(self.id, self.instance(), property),
            Gauge::Free(_) => self.unheld(place),
            Gauge::Room(_) => {
                self.ceiling(place).expect("it has a capacity") * (1.0 + 2.0 * ROUNDING) - self.content(place)
            }
            Gauge::Lowest(_) => self.lowest_priority(place),
            Gauge::Whole(expr) => self.number(expr),
        }
    }

    /// The sensor of a list. A gauge that cannot be worked out may be guarded, so its sleepers go and see for themselves.
    fn rouse(&self, lists: Waitlists, sensors: Reactors) {
        let (b, list) = (self.b, self.at(lists.records, self.instance()));
        b.when(!(list + waitlist::COUNT).load(), || {
            (self.reactor(sensors) + reactor::WANTS).store(reactor::WAITER);
            b.leave(None);
        });
        if let Some(gauge) = lists.gauge {
            let (failed, value) = self.call_unseen(gauge, values![self.instance()], Some(Type::Float));
            b.when(!failed, || {
                (list + waitlist::VALUE).store_value(value.expect("it has a result"));
                self.help(&sleep::ROUSE, values![list]);
                b.leave(None);
            });
        }
        self.help(&sleep::ROUSE_ALL, values![list]);
    }

    /// An instance of a place may have more than it had.
    pub fn rouse_for_place(&self, place: MemberId, instance: Int<'b>) {
        let keys = self.all.survey.awaited_places.borrow().get(&place).cloned().unwrap_or_default();
        for (key, is_plain) in keys {
            let list = self.at(self.all.lists_of_place(key, place), instance);
            self.b.when((list + waitlist::COUNT).load(), || match is_plain {
                true => self.rouse_plain(list),
                false => _ = self.help(&sleep::ROUSE, values![list]),
            });
        }
    }
}
