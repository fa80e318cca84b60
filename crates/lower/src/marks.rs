//! Work follows change: who reads what, and the code that marks the readers of what it writes.

use crate::code::{Code, values};
use crate::flow::{Duty, Tracked};
use crate::lowering::{Lowering, Signature};
use crate::survey::{Key, Reactors, Reader, Shift, topic};
use situa_engine::layout::{cell, reactor};
use situa_engine::program::Role;
use situa_ir::{Float, Int};
use situa_model::{Content, Expr, Instances, Kind, MemberId, Place, PlaceRef, Reading, Source};

/// Collects what one instance of a reactor reads.
pub struct Watch<'a> {
    pub reading: Reading<'a>,
    pub instance: u32,
    /// Formulas among these are looked into.
    sources: Vec<Source>,
    /// As `sources`, but the passing of time marks nothing.
    rankings: Vec<Source>,
    /// These are taken as they are.
    places: Vec<(Source, Shift)>,
}

impl Watch<'_> {
    pub fn exprs<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) {
        exprs.into_iter().for_each(|expr| self.reading.sources(expr, &mut |source| self.sources.push(source)));
    }

    /// What orders claims or entities, and so is read only when a grant is possible anyway.
    pub fn rankings<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) {
        exprs.into_iter().for_each(|expr| self.reading.sources(expr, &mut |source| self.rankings.push(source)));
    }

    pub fn source(&mut self, source: Source) {
        self.sources.push(source);
    }

    /// A place, of which only some changes matter.
    pub fn place(&mut self, place: &PlaceRef, shift: Shift) {
        match place {
            PlaceRef::Member(place) => self.member_place(place, shift),
            PlaceRef::Attribute(..) => self.reading.place(place, &mut |source| self.sources.push(source)),
        }
    }

    pub fn member_place(&mut self, place: &situa_model::Ref, shift: Shift) {
        let instances = self.reading.instances(place);
        self.places.extend(instances.map(|which| (Source::Member(place.member, which), shift)));
        self.exprs(&place.indices);
    }
}

/// The reactors of one list of marks that read a source, as the addresses of reactors.
#[derive(Clone, Default)]
pub struct Audience {
    of_all: Few,
    of_each: Each,
}

#[derive(Clone)]
enum Few {
    Listed(Vec<u64>),
    /// From and to, among the constants.
    Constants(usize, usize),
}

impl Default for Few {
    fn default() -> Few {
        Few::Listed(vec![])
    }
}

#[derive(Clone, Copy, Default)]
enum Each {
    #[default]
    None,
    /// A constant for each instance. One with no reader has the address of a word that is always 0.
    One(usize),
    Lists(usize),
}

impl Audience {
    fn is_empty(&self) -> bool {
        matches!((&self.of_all, self.of_each), (Few::Listed(all), Each::None) if all.is_empty())
    }
}

impl<'a> Lowering<'a> {
    pub fn reactors(&self, key: Key, member: MemberId, role: Role) -> Reactors {
        self.survey.reactors(key, member, self.model[member].instances(), role)
    }

    /// Has each of the reactors marked when something changes that `reads` reports for its instance.
    pub fn watch(&self, reactors: Reactors, reads: impl Fn(&mut Watch<'a>)) {
        self.watch_as(reactors, Duty::Watch, reads);
    }

    /// As `watch`. Reactors that read a moving value get tracks, and so do all that have another duty.
    pub fn watch_as(&self, reactors: Reactors, duty: Duty, reads: impl Fn(&mut Watch<'a>)) {
        if !self.survey.is_open() {
            return;
        }
        let (mut is_tracked, mut direct) = (duty != Duty::Watch, Vec::new());
        for instance in self.model.instances(reactors.member) {
            let reading = Reading::of(self.model, instance);
            let mut watch =
                Watch { reading, instance: instance.number, sources: vec![], rankings: vec![], places: vec![] };
            reads(&mut watch);
            let places = || watch.places.iter().map(|&(place, _)| place);
            let mut leaves = self.facts.leaves(watch.sources.iter().copied());
            leaves.extend(self.facts.leaves_within(places()));
            leaves
                .extend(self.facts.leaves(watch.rankings.iter().copied()).into_iter().filter(|&it| it != Source::Time));
            let moves = leaves.iter().copied().chain(places()).any(|leaf| self.facts.motions.is_continuous(leaf));
            is_tracked |= moves;
            direct.push(if moves { watch.sources.iter().copied().chain(places()).collect() } else { vec![] });
            for (source, shift) in leaves.into_iter().map(|leaf| (leaf, Shift::Either)).chain(watch.places) {
                // A track must be recorded anew after any change, also one that cannot help its claim.
                let ((topic, instances), shift) = (topic(source), if moves { Shift::Either } else { shift });
                let (late, is_flow) = (reactors.role == Role::Late, reactors.role == Role::Flow);
                let reader = Reader { instances, shift, reactor: reactors.first + instance.number, late, is_flow };
                self.survey.readers.borrow_mut().entry(topic).or_default().push(reader);
            }
        }
        if is_tracked {
            let tracked = Tracked { reactors, duty, reads: direct };
            self.survey.tracked.borrow_mut().entry(reactors.member).or_default().push(tracked);
        }
    }

    pub fn is_watched(&self, topic: Source) -> bool {
        self.survey.readers.borrow().contains_key(&topic)
    }

    /// Those that are marked for the next action, and those for the end of the instant.
    fn audiences(&self, topic: Source, shift: Shift) -> [Audience; 2] {
        if self.survey.is_open() || !self.is_watched(topic) {
            return Default::default();
        }
        if let Some(known) = self.made.borrow().audiences.get(&(topic, shift)) {
            return known.clone();
        }
        let audiences = [false, true].map(|late| self.audience(topic, shift, late));
        self.made.borrow_mut().audiences.insert((topic, shift), audiences.clone());
        audiences
    }

    fn audience(&self, topic: Source, shift: Shift, late: bool) -> Audience {
        let count = match topic {
            Source::Member(id, _)
            | Source::Running(id, _)
            | Source::Waiting(id, _)
            | Source::Done(id, _)
            | Source::Overflow(id, _) => self.model[id].instances(),
            Source::Attribute(..) | Source::Time | Source::Date(_) => 1,
        };
        let (mut all, mut each) = (Vec::new(), vec![Vec::new(); count as usize]);
        let is_marked = |reader: &&Reader| reader.late == late && (reader.is_flow || !self.options.naive);
        for reader in self.survey.readers.borrow()[&topic].iter().filter(is_marked) {
            if reader.shift == shift || reader.shift == Shift::Either || shift == Shift::Either {
                let list = match reader.instances {
                    Instances::One(number) if count > 1 => &mut each[number as usize],
                    _ => &mut all,
                };
                let address = reactor::address(reader.reactor as usize) as u64;
                if list.last() != Some(&address) {
                    list.push(address);
                }
            }
        }
        let of_each = match each.iter().map(Vec::len).max() {
            None | Some(0) => Each::None,
            Some(1) => {
                let nobody = self.once(Key::only("nobody"), || self.reserve(1)) as u64;
                Each::One(self.constants(each.iter().map(|list| list.first().copied().unwrap_or(nobody))))
            }
            Some(_) => Each::Lists(self.lists(&each)),
        };
        let of_all = match all.len() {
            ..=3 => Few::Listed(all),
            len => {
                let first = self.constants(all);
                Few::Constants(first, first + len)
            }
        };
        Audience { of_all, of_each }
    }
}

impl<'b> Code<'_, 'b> {
    /// The address of this instance's reactor among those.
    pub fn reactor(&self, reactors: Reactors) -> Int<'b> {
        self.instance() * reactor::SIZE + reactor::address(reactors.first as usize)
    }

    /// Whether no other work of this instant is left, so that what would be next can be done at once.
    pub fn is_quiet(&self) -> Int<'b> {
        if self.all.options.naive || self.is_tracked() {
            return self.b.int(false);
        }
        !(self.cell(cell::MARKED).load() | self.cell(cell::BUSY).load())
    }

    pub fn mark(&self, reactor: Int<'b>, late: bool) {
        self.mark_for(reactor::INPUT, reactor, late);
    }

    /// Marks a reactor if it wants any of these causes.
    pub fn mark_for(&self, causes: u64, reactor: Int<'b>, late: bool) {
        self.b.when((reactor + reactor::WANTS).load() & causes, || self.list_mark(reactor, late));
    }

    /// Marks a reactor that is known not to be listed.
    pub fn list_mark(&self, reactor: Int<'b>, late: bool) {
        let (count, list) = {
            let made = self.all.made.borrow();
            if late { (cell::LATE, made.late_marks) } else { (cell::MARKED, made.marks) }
        };
        (reactor + reactor::WANTS).store(0);
        let position = self.cell(count).load();
        (position + list).store(reactor);
        self.cell(count).store(position + 1);
    }

    /// Marks the readers of an instance of a source.
    pub fn notify(&self, topic: Source, instance: Int<'b>, shift: Shift) {
        self.outdate(topic, instance);
        let place = if let Source::Member(id, _) = topic { Some(&self.model[id].kind) } else { None };
        let causes = match place {
            Some(Kind::Place(Place { content: Content::Entities(..), .. })) => reactor::INPUT | reactor::ENTITIES,
            Some(Kind::Place(_)) if shift != Shift::Fall => reactor::INPUT | reactor::AMOUNT,
            _ => reactor::INPUT,
        };
        for (audience, late) in self.all.audiences(topic, shift).into_iter().zip([false, true]) {
            let mark = |reactor| self.mark_for(causes, reactor, late);
            match audience.of_all {
                Few::Listed(all) => all.into_iter().for_each(|reactor| mark(self.b.int(reactor))),
                Few::Constants(from, to) => self.mark_constants(causes, self.b.int(from), self.b.int(to), late),
            }
            match audience.of_each {
                Each::None => {}
                Each::One(table) => mark((instance + table).constant()),
                Each::Lists(lists) => self.for_list(lists, instance, mark),
            }
        }
    }

    fn mark_constants(&self, causes: u64, from: Int<'b>, to: Int<'b>, late: bool) {
        let key = Key::only("mark").numbered(causes << 1 | u64::from(late));
        let function = self.all.function(key, MemberId(0), Signature::entry(), move |code| {
            let (from, to) = (code.b.parameter(0).int(), code.b.parameter(1).int());
            code.b.count(from, to, |at| code.mark_for(causes, at.constant(), late));
        });
        self.b.call(function, values![from, to], None);
    }

    /// Writes a word, and marks its readers if that changes it.
    pub fn write(&self, address: Int<'b>, value: Float<'b>, topic: Source, instance: Int<'b>) {
        if self.all.audiences(topic, Shift::Either).iter().all(Audience::is_empty)
            && self.all.outdated_by(topic).is_none()
        {
            return address.store_float(value);
        }
        self.b.when(address.load().ne(value.bits()), || {
            address.store_float(value);
            self.notify(topic, instance, Shift::Either);
        });
    }
}
