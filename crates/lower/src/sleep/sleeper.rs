//! The code of a sleeper: meeting a hurdle, falling asleep at it, and walking over those who are awake.

use super::cue::{Bound, Cue, Gauge, terms_of_comparison};
use super::plan::{Hurdle, address_of};
use super::waitlist::Waitlists;
use crate::code::{Code, values};
use crate::lowering::Signature;
use crate::net::{PlaceAt, sort_key};
use crate::survey::{Key, Reactors};
use situa_engine::alarm::Class;
use situa_engine::layout::{self, listing, node, reactor, sleeper, tree, waitlist};
use situa_engine::{ROUNDING, sleep, tree as trees};
use situa_ir::{Float, Int, Label, Slot, Type};
use situa_model::{Expr, ExprKind, Line, LineKind, MemberId, Ref};

/// The waiter that a search is at.
pub struct Sleeper<'a, 'b> {
    pub hurdles: Vec<Hurdle<'a>>,
    /// The address of its [`sleeper`] record.
    pub record: Slot<'b>,
    /// How many of its listings are filled in.
    count: Slot<'b>,
    /// Where the search goes once they are. The code there must [`Code::sleep_now`].
    pub asleep: Label,
}

pub fn size_of_sleeper(hurdles: &[Hurdle]) -> usize {
    sleeper::LISTINGS + listing::SIZE * hurdles.iter().map(|hurdle| hurdle.cues.len()).fold(1, usize::max)
}

fn hurdle_at<'s, 'a, 'b>(
    sleepers: &[&'s Sleeper<'a, 'b>],
    address: usize,
) -> Option<(&'s Sleeper<'a, 'b>, &'s Hurdle<'a>)> {
    sleepers.iter().find_map(|&it| Some((it, it.hurdles.iter().find(|hurdle| hurdle.address == address)?)))
}

impl<'a, 'b> Code<'a, 'b> {
    pub fn sleeper(&self, hurdles: Vec<Hurdle<'a>>) -> Sleeper<'a, 'b> {
        hurdles.iter().for_each(|hurdle| self.prepare_lists(hurdle));
        let [record, count] = [(); 2].map(|()| self.b.empty_slot(Type::Int));
        Sleeper { hurdles, record, count, asleep: self.b.label() }
    }

    /// Prepares the record of a sleeper that has a node in a tree.
    pub fn start_sleeper(&self, record: Int<'b>, node: Int<'b>, home: Int<'b>, claim: Int<'b>) {
        (record + sleeper::NODE).store(node);
        (record + sleeper::HOME).store(home);
        (record + sleeper::CLAIM).store(claim);
    }

    /// Takes up this instance as the sleeper of one of its reactors.
    pub fn wake_instance(&self, sleeper: &Sleeper<'a, 'b>, key: Key, reactors: Reactors) {
        let records = self.all.records(key, self.id, size_of_sleeper(&sleeper.hurdles), |instance, record| {
            self.all.preset(record + sleeper::HOME, record as u64);
            self.all.preset(record + sleeper::CLAIM, reactor::address((reactors.first + instance) as usize) as u64);
        });
        sleeper.record.set(self.at(records, self.instance()));
        self.quit_sleep(sleeper.record.int());
    }

    /// Gives the node that came after the sleeper, if it was among those who are awake.
    pub fn sleep_now(&self, sleeper: &Sleeper<'a, 'b>) -> Int<'b> {
        self.help(&sleep::SLEEP, values![sleeper.record.int(), sleeper.count.int()]).int()
    }

    /// A sleeper waits no longer.
    pub fn quit_sleep(&self, record: Int<'b>) {
        let is_involved = (record + sleeper::LISTED).load() | (record + sleeper::BATON).load();
        self.b.when(is_involved, || _ = self.help(&sleep::QUIT, values![record]));
    }

    /// As [`Code::walk_nodes`], for a tree whose nodes have their sleepers at an offset. `before_sleep` may jump away.
    pub fn walk_awake(
        &self,
        sleeper: &Sleeper<'a, 'b>,
        (tree, offset): (Int<'b>, i64),
        item: Slot<'b>,
        end: Label,
        before_sleep: impl FnOnce(),
    ) -> Label {
        let (b, node, [arrived, next]) =
            (self.b, self.b.slot((tree + tree::FIRST).load()), [(); 2].map(|()| self.b.label()));
        b.jump(arrived);
        b.place_ahead(sleeper.asleep);
        before_sleep();
        node.set(self.sleep_now(sleeper));
        b.jump(arrived);
        b.place_ahead(next);
        node.set(self.help(&sleep::PASS_OVER, values![sleeper.record.int()]));
        b.place(arrived);
        b.jump_unless(node.int(), end);
        sleeper.record.set(node.int() + offset);
        item.set((node.int() + node::ITEM).load());
        next
    }

    /// Goes on only if a part of a condition holds. If it does not and is a hurdle, its sleeper falls asleep.
    pub fn require_or_sleep(&self, part: &'a Expr, sleepers: &[&Sleeper<'a, 'b>], otherwise: Label) {
        self.or_sleep(address_of(part), sleepers, otherwise, |fails| self.require(part, fails));
    }

    /// As `require_or_sleep`, for a test of the part at an address, which gets the label to fail at.
    pub fn or_sleep(&self, address: usize, sleepers: &[&Sleeper<'a, 'b>], otherwise: Label, test: impl FnOnce(Label)) {
        let Some((sleeper, hurdle)) = hurdle_at(sleepers, address) else { return test(otherwise) };
        let [fails, passes] = [(); 2].map(|()| self.b.label());
        test(fails);
        self.b.jump(passes);
        self.b.place(fails);
        self.fall_asleep(sleeper, &hurdle.cues);
        self.b.place(passes);
    }

    /// Whether the search of a line fails just where it is a hurdle, so that it needs no [`Code::sleep_if_lacking`].
    pub fn fails_as_hurdle(&self, line: &Line, sleepers: &[&Sleeper<'a, 'b>]) -> bool {
        let (LineKind::Amount(portion), Some((_, hurdle))) = (&line.kind, hurdle_at(sleepers, address_of(line))) else {
            return false;
        };
        match portion.preempt {
            Some(_) => matches!(hurdle.cues[0], Cue::Change(_)),
            None => portion.from.len() == 1 && hurdle.is_exact,
        }
    }

    /// If a line is a hurdle, and none of its places has enough, has the key or can be preempted, its sleeper falls asleep.
    pub fn sleep_if_lacking(&self, line: &'a Line, sleepers: &[&Sleeper<'a, 'b>]) {
        // A `when` may share its address with its condition.
        let is_tested_here = !matches!(line.kind, LineKind::When(_));
        let Some((sleeper, hurdle)) = hurdle_at(sleepers, address_of(line)).filter(|_| is_tested_here) else { return };
        let (b, passes) = (self.b, self.b.label());
        for &cue in &hurdle.cues {
            let is_met = match cue {
                Cue::Rise(Gauge::Free(source), bound) => {
                    let place = PlaceAt::Member(source.member, self.resolve(source));
                    match bound {
                        Bound::Amount(it) => self.covers(place, self.unheld(place), self.amount(it, source.member)),
                        _ => self.unheld(place).ge(self.bound(bound)),
                    }
                }
                Cue::Fall(Gauge::Lowest(source), priority) if let LineKind::Amount(portion) = &line.kind => {
                    let lowest = self.lowest_priority(PlaceAt::Member(source.member, self.resolve(source)));
                    lowest.lt(self.bound(priority)) | self.amount(&portion.amount, source.member).eq(0.0)
                }
                Cue::Key(source, wanted) => {
                    let tree = self.index_tree(&self.index_of(source).expect("it has a key"), b.int(0));
                    self.help(&trees::SEEK, values![tree, self.sought_key(wanted)]).int()
                }
                _ => continue,
            };
            b.jump_if(is_met, passes);
        }
        self.fall_asleep(sleeper, &hurdle.cues);
        b.place(passes);
    }

    /// Fills in the sleeper's listings, and jumps to its `asleep`.
    pub fn fall_asleep(&self, sleeper: &Sleeper<'a, 'b>, cues: &[Cue<'a>]) {
        let (mut count, mut due) = (0, None::<Int<'b>>);
        for &cue in cues {
            let (instance, bound) = match cue {
                Cue::Moment(condition) => {
                    let ExprKind::Compare(how, left, right) = &condition.kind else { unreachable!("it compares") };
                    let own = self.moment_of(*how, left, right);
                    due = Some(due.map_or(own, |other| own.lt(other).select(own, other).int()));
                    continue;
                }
                Cue::Key(_, wanted) => (self.instance(), self.sought_key(wanted)),
                Cue::Change(gauge) => (self.gauged_instance(gauge), self.b.int(0)),
                Cue::Rise(gauge, bound) => (self.gauged_instance(gauge), sort_key(self.bound(bound))),
                Cue::Fall(gauge, bound) => (self.gauged_instance(gauge), sort_key(-self.bound(bound))),
                Cue::Equal(gauge, bound) => (self.gauged_instance(gauge), sort_key(self.number(bound))),
            };
            self.fill_listing(sleeper, count, self.waitlists(cue).expect("it has lists"), instance, bound);
            count += 1;
        }
        let record = sleeper.record.int();
        if count == 0 {
            (record + sleeper::LISTINGS + listing::LIST).store(self.all.idle_list());
        }
        if let Some(due) = due {
            let wake = self.all.function(Key::only("wake"), MemberId(0), Signature::entry(), |code| {
                code.help(&sleep::WAKE, values![code.b.parameter(0).int()]);
            });
            (record + layout::alarm::CODE).store(self.all.alarm_code(wake, 0, Class::Wake));
            self.b.when(due.ne(i64::MAX), || self.set_alarm(record, due));
        }
        sleeper.count.set(self.b.int(count.max(1)));
        self.b.jump(sleeper.asleep);
    }

    /// As `fall_asleep`, for a `put` of an amount into an instance of a place.
    pub fn sleep_for_room(&self, sleeper: &Sleeper<'a, 'b>, instance: Int<'b>, amount: Float<'b>) {
        let lists = self.waitlists(sleeper.hurdles[0].cues[0]).expect("it has lists");
        self.fill_listing(sleeper, 0, lists, instance, sort_key(amount));
        sleeper.count.set(self.b.int(1));
        self.b.jump(sleeper.asleep);
    }

    fn fill_listing(&self, to: &Sleeper<'a, 'b>, position: usize, lists: Waitlists, instance: Int<'b>, bound: Int<'b>) {
        let listing = to.record.int() + sleeper::LISTINGS + position * listing::SIZE;
        let list = self.at(lists.records, instance);
        (listing + listing::LIST).store(list);
        (listing + listing::BOUND).store(bound);
        if let Some(gauge) = lists.gauge {
            let value = self.b.call(gauge, values![instance], Some(Type::Float)).expect("it has a result");
            (list + waitlist::VALUE).store_value(value);
        }
    }

    fn bound(&self, bound: Bound<'a>) -> Float<'b> {
        match bound {
            Bound::Fixed(value) => self.b.float(value),
            Bound::Of(expr) => self.number(expr),
            Bound::Rest { condition, term, is_least } => {
                let (all, zero) = (terms_of_comparison(condition), self.b.float(0.0));
                let is_subtracted = all.iter().any(|&(minus, it)| minus && std::ptr::eq(it, term));
                let others = all.iter().filter(|(_, it)| !std::ptr::eq(*it, term));
                let (rest, size) = others.fold((zero, zero), |(rest, size), &(minus, other)| {
                    let value = self.number(other);
                    (if minus == is_subtracted { rest - value } else { rest + value }, size + value.max(-value))
                });
                if is_least { rest - size * ROUNDING } else { rest + size * ROUNDING }
            }
            Bound::Priority => self.priority_of(self.frame()),
            // The allowance is at most a millionth of the amount.
            Bound::Amount(expr) => self.number(expr) * (1.0 - 2e6 * ROUNDING),
        }
    }

    fn gauged_instance(&self, gauge: Gauge<'a>) -> Int<'b> {
        match gauge {
            Gauge::Whole(expr) if super::reads_index(expr) => self.instance(),
            _ => gauge.source().map_or(self.b.int(0), |source| self.resolve_or_first(source)),
        }
    }

    /// As [`Code::resolve`], for a reference that a condition may guard. An index out of range counts as the first.
    fn resolve_or_first(&self, source: &'a Ref) -> Int<'b> {
        if self.is_in_range(source) {
            return self.resolve(source);
        }
        source.indices.iter().zip(&self.model[source.member].dims).fold(self.b.int(0), |number, (index, dim)| {
            let position = self.number(index).to_int() - dim.first;
            number * dim.len + position.below(dim.len).select(position, self.b.int(0)).int()
        })
    }
}
