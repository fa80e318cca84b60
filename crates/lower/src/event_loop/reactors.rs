//! Giving the first of a few marked reactors its turn, in the order that the engine would.

use super::{MOST_BISECTED, bisect, cases};
use crate::code::values;
use situa_engine::Program;
use situa_engine::layout::{cell, reactor, tier};
use situa_engine::program::{Reactor, Role};
use situa_ir::{Builder, Int, Label, Slot, Type};

/// The engine keeps more reactors than this in order, where the loop would go through them all again.
const FEW: usize = 4;

/// A reactor's constant is its phase, its rank, and the number of its [`Family`]. So the least goes first, unless all
/// are claims. It is 0 for one that only the engine can run.
const NUMBER_BITS: u32 = 24;
const NUMBER: u64 = (1 << NUMBER_BITS) - 1;
const SENSING: u64 = 0;
const MOVING: u64 = 1 << 56;
const CLAIMING: u64 = 2 << 56;

pub struct Reactors {
    /// The claims come first.
    families: Vec<Family>,
    claims: usize,
    /// Where the constants of the reactors start.
    table: usize,
    marks: usize,
    /// The reactors that may be marked and are not among the `claims`, by their numbers.
    others: Vec<usize>,
    /// The number of the helper [`situa_engine::event_loop::CONDITION`].
    condition: u32,
}

/// The reactors of all instances of one thing in the text. They lie side by side.
struct Family {
    first: Reactor,
    numbers: std::ops::Range<usize>,
}

/// The best offer so far.
struct Best<'b> {
    /// Or 0.
    reactor: Slot<'b>,
    priority: Slot<'b>,
    tier: Slot<'b>,
    since: Slot<'b>,
}

impl Reactors {
    pub fn of(program: &Program, constants: &mut Vec<u64>, condition: u32) -> Reactors {
        let (mut families, mut end) = (Vec::new(), 0);
        for all in program.reactors.chunk_by(|_, next| next.instance > 0) {
            let numbers = end..end + all.len();
            end = numbers.end;
            let is_tracked = numbers.clone().any(|number| matches!(program.flow.tracks.get(number), Some(Some(_))));
            if !is_tracked && !matches!(all[0].role, Role::Late | Role::Flow) {
                families.push(Family { first: all[0], numbers });
            }
        }
        families.sort_by_key(|family| family.first.role != Role::Claim);
        let table = constants.len();
        constants.resize(table + program.reactors.len(), 0);
        for (family, case) in families.iter().zip(1..) {
            let phase = match family.first.role {
                Role::Claim => CLAIMING,
                Role::Move => MOVING,
                _ => SENSING,
            };
            for number in family.numbers.clone() {
                constants[table + number] = phase | (u64::from(program.reactors[number].rank) << NUMBER_BITS) | case;
            }
        }
        let is_other = |&it: &usize| program.reactors[it].role != Role::Late && constants[table + it] < CLAIMING;
        let others = (0..program.reactors.len()).filter(is_other).collect();
        let claims = families.partition_point(|family| family.first.role == Role::Claim);
        Reactors { families, claims, table, marks: program.marks, others, condition }
    }

    fn constant<'b>(&self, address: Int<'b>) -> Int<'b> {
        (address / reactor::SIZE + self.table - reactor::address(0) / reactor::SIZE).constant()
    }

    /// Some reactors are marked, and there is no other work. Goes on at `acted` once the first has had its turn, or
    /// with nothing changed at `stop`.
    pub fn run_first(&self, b: &Builder, acted: Label, stop: Label) {
        let (count, run) = (b.int(cell::MARKED), b.label());
        let (chosen, left) = (b.slot(b.int(self.marks).load()), b.slot(b.int(0)));
        let marked = count.load();
        b.jump_if(marked.eq(1), run);

        b.jump_if(marked.gt(FEW), stop);
        b.when(self.may_have_others(b), || {
            self.when_not_all_claims(b, marked, stop, |position| {
                chosen.set(self.unlist(b, position));
                left.set(marked - 1);
                b.jump(run);
            });
        });
        chosen.set(self.best_claim(b, marked, stop));
        left.set(count.load());

        b.place(run);
        self.by_family(b, chosen.int(), (&self.families[..], &self.others[..]), stop, |family| {
            count.store(left.int());
            self.take_turn(b, family, chosen.int());
            b.jump(acted);
        });
    }

    /// False only if all that are marked are claims. A reactor wants nothing while it is marked.
    fn may_have_others<'b>(&self, b: &'b Builder) -> Int<'b> {
        if self.others.len() > FEW {
            return b.int(true);
        }
        self.others.iter().fold(b.int(false), |any, &it| any | !b.int(reactor::address(it) + reactor::WANTS).load())
    }

    /// Goes to the case of a reactor's family, which must jump. The reactor is of these families or among these others,
    /// and goes to `none` if it is only the latter.
    fn by_family(
        &self,
        b: &Builder,
        address: Int,
        (families, others): (&[Family], &[usize]),
        none: Label,
        mut case: impl FnMut(&Family),
    ) {
        let is_foreign = |number: &&usize| !families.iter().any(|family| family.numbers.contains(*number));
        if families.is_empty() || families.len() + others.len() > MOST_BISECTED {
            return cases(b, self.constant(address) & NUMBER, families.len(), none, |at| case(&families[at]));
        }
        let labels: Vec<_> = families.iter().map(|_| b.label()).collect();
        let own = families.iter().map(|family| family.numbers.start).zip(labels.iter().copied());
        let all = own.chain(others.iter().filter(is_foreign).map(|&number| (number, none)));
        let mut starts: Vec<_> = all.map(|(number, label)| (reactor::address(number), label)).collect();
        starts.sort_by_key(|&(start, _)| start);
        bisect(b, address, &starts);
        for (family, label) in families.iter().zip(labels) {
            b.place(label);
            case(family);
        }
    }

    fn take_turn<'b>(&self, b: &'b Builder, family: &Family, address: Int<'b>) {
        if family.first.role != Role::Claim {
            (address + reactor::WANTS).store(reactor::INPUT);
        }
        family.call(b, address, 0);
        let result = || b.int(cell::RESULT).load();
        match family.first.role {
            Role::Move => _ = b.int(cell::RUNG).increase(result().ne(0)),
            Role::Handler { .. } => b.either(
                result(),
                || _ = b.help(self.condition, values![address], Type::Int),
                || (address + reactor::STATUS).store(0),
            ),
            _ => {}
        }
    }

    /// Runs `then` with the position of the first reactor. The engine runs several sensors as one round, before it looks
    /// at what they have done, so they are left to it.
    fn when_not_all_claims<'b>(&self, b: &'b Builder, marked: Int<'b>, stop: Label, then: impl FnOnce(Int<'b>)) {
        let (least, first, sensing) = (b.slot(b.int(CLAIMING)), b.slot(b.int(0)), b.slot(b.int(0)));
        b.count(0, marked, |position| {
            let constant = self.constant((position + self.marks).load());
            first.set(constant.lt(least.int()).select(position, first.int()));
            least.set(least.int().min(constant));
            sensing.set(sensing.int() + constant.lt(MOVING));
        });
        b.when(least.int().lt(CLAIMING), || {
            b.jump_if(least.int().eq(0) | sensing.int().gt(1), stop);
            then(first.int());
        });
    }

    /// Takes a reactor off the list, and gives its address. The last takes its position.
    fn unlist<'b>(&self, b: &'b Builder, position: Int<'b>) -> Int<'b> {
        let address = (position + self.marks).load();
        (position + self.marks).store((b.int(cell::MARKED).increase(-1) + self.marks).load());
        address
    }

    /// Gives the claim with the best offer, or the only one that may have any. The others that made one stay marked.
    fn best_claim<'b>(&self, b: &'b Builder, marked: Int<'b>, stop: Label) -> Int<'b> {
        let position = b.slot(marked);
        let [reactor, tier, since] = [(); 3].map(|()| b.slot(b.int(0)));
        let best = Best { reactor, priority: b.slot(b.float(0.0)), tier, since };
        let [next, probed, end] = [(); 3].map(|()| b.label());
        b.place(next);
        position.set(position.int() - 1);
        let address = self.unlist(b, position.int());
        b.when(!(position.int() | best.reactor.int()), || {
            best.reactor.set(address);
            b.jump(end);
        });
        b.int(cell::RESULT).store(tier::NONE);
        self.by_family(b, address, (&self.families[..self.claims], &[][..]), stop, |family| {
            family.call(b, address, 1);
            b.jump(probed);
        });
        b.place(probed);
        b.when(b.int(cell::RESULT).load().ne(tier::NONE), || self.weigh(b, address, &best));
        b.jump_if(position.int(), next);
        b.place(end);
        best.reactor.int()
    }

    /// Takes up the offer that a claim has just made, and marks the loser again.
    fn weigh<'b>(&self, b: &'b Builder, address: Int<'b>, best: &Best<'b>) {
        let priority = b.int(cell::OFFER_PRIORITY).load_float();
        let [tier, since] = [cell::RESULT, cell::OFFER_SINCE].map(|part| b.int(part).load());
        let [wins, loses, end] = [(); 3].map(|()| b.label());
        let (rival, loser) = (best.reactor.int(), b.slot(address));
        b.jump_unless(rival, wins);
        let decide_by = |differs: Int, is_better: Int| b.when(differs, || b.branch(is_better, wins, loses));
        decide_by(priority.ne(best.priority.float()), priority.gt(best.priority.float()));
        decide_by(tier.ne(best.tier.int()), tier.lt(best.tier.int()));
        decide_by(since.ne(best.since.int()), since.lt(best.since.int()));
        b.branch(self.constant(address).lt(self.constant(rival)), wins, loses);

        b.place(wins);
        loser.set(rival);
        best.reactor.set(address);
        best.priority.set(priority);
        best.tier.set(tier);
        best.since.set(since);
        b.jump_unless(rival, end);

        b.place(loses);
        b.when((loser.int() + reactor::WANTS).load(), || {
            (loser.int() + reactor::WANTS).store(0);
            (b.int(cell::MARKED).increase(1) + (self.marks - 1)).store(loser.int());
        });
        b.place(end);
    }
}

impl Family {
    /// Calls the entry that lies `further` past the first of one of them.
    fn call<'b>(&self, b: &'b Builder, address: Int<'b>, further: u32) {
        let first = reactor::address(self.numbers.start);
        let instance = if self.numbers.len() > 1 { (address - first) / reactor::SIZE } else { b.int(0) };
        b.call(self.first.function, values![instance, b.int(self.first.entry + further)], None);
    }
}
