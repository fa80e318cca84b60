//! Many instances of a transition that claim the same thing, as `t[i]` does with `hold 1 of crew`.
//!
//! The lines of such a claim are either *common* to all instances or an instance's *own*. Those instances that have all
//! of their own stand on a roll, in the order of their turns, and a sensor of each keeps it there. If the first cannot
//! have the common lines, none can. So a change of those, or of the roll, marks the first alone.

use super::claimant::{Claimant, Purpose, Why};
use super::index::sort_key;
use super::index_plan::conjuncts;
use super::search::{Wish, tier_of, watch_clauses};
use crate::code::{Code, values};
use crate::facts::{can_fail, outer_locals};
use crate::lowering::Signature;
use crate::marks::Watch;
use crate::sleep::{Plan, reads_locals};
use crate::survey::{Key, Reactors, Shift};
use situa_engine::layout::{node, pace, reactor, tree};
use situa_engine::program::{Records, Role};
use situa_engine::tree as trees;
use situa_ir::{Int, Label};
use situa_model::*;

/// Fewer instances than this are all asked, which is quicker than to keep them in order.
const CROWD: u32 = 32;

/// Who has an instance's turn.
#[derive(Clone, Copy)]
pub enum Turn<'a> {
    /// The firing that a first claim would start.
    Opening(&'a Transition),
    /// The first firing in its tree that is not put aside. All in a tree want the same, and have the keys of the roll.
    Queued { queues: Records, may_be_preempted: bool },
}

/// What a claim reads, apart from its servers.
#[derive(Clone, Default)]
struct Parts<'a> {
    /// The gate, and the parts of each `when` that reads no entity.
    conditions: Vec<&'a Expr>,
    lines: Vec<&'a Line>,
    priority: Option<&'a Expr>,
}

impl Parts<'_> {
    fn watch(&self, watch: &mut Watch) {
        watch.exprs(self.conditions.iter().copied().chain(self.priority));
        for line in &self.lines {
            line.places().into_iter().for_each(|place| watch.member_place(place, Shift::Either));
            watch_clauses(watch, line, &[]);
        }
    }

    fn has_entity_of(&self, node: Node) -> bool {
        let read = outer_locals([node]);
        self.lines.iter().filter_map(|line| line.selection()).any(|it| read.contains(&it.local))
    }

    /// Whether a part depends on the instance, if these are the instance's own lines before it.
    fn owns(&self, node: Node) -> bool {
        node.any_expr(|kind| matches!(kind, ExprKind::Index(_))) || self.has_entity_of(node)
    }
}

impl<'a, 'b> Code<'a, 'b> {
    /// If a roll suits a claim, writes its code and gives the sensors of the instances. The claim then need not watch
    /// its gate or its lines. Whoever changes the trees of [`Turn::Queued`] must mark the instance's sensor.
    pub fn keep_roll(&self, claim: &'a Claim, plan: &Plan<'a>, claims: Reactors, turn: Turn<'a>) -> Option<Reactors> {
        let (all, key) = (self.all, Key::of(claim, "roll"));
        let (own, common) = self.split_claim(claim, turn).filter(|_| self.suits_roll(claim, plan, turn))?;
        let roll = all.records(key, MemberId(0), tree::SIZE, |_, roll| all.preset(roll + tree::KEYS, 2)).first;
        let nodes = all.records(key.numbered(1), self.id, node::KEYS + 2, |instance, node| {
            all.preset(node + node::ITEM, reactor::address((claims.first + instance) as usize) as u64);
            all.preset(node + node::SERIAL, u64::from(instance));
        });

        let caller = all.reactors(key.numbered(2), MemberId(0), Role::Sensor);
        all.watch(caller, |watch| common.watch(watch));
        let function = all.function(key.numbered(2), MemberId(0), Signature::entry(), move |code| {
            code.call_first(roll, caller);
        });
        all.bind(caller, function, 0);

        let sensors = all.reactors(key.numbered(3), self.id, Role::Sensor);
        all.watch(sensors, |watch| {
            own.watch(watch);
            if matches!(turn, Turn::Opening(transition) if transition.servers.is_some()) {
                watch.source(Source::Running(self.id, Instances::One(watch.instance)));
            }
        });
        let function = all.function(key.numbered(3), self.id, Signature::entry(), move |code| {
            let (node, end) = (code.at(nodes, code.instance()), code.b.label());
            code.help(&trees::REMOVE, values![node]);
            let [rank, since] = code.keys_of_turn(claim, &own, turn, end);
            (node + node::KEYS).store(rank);
            (node + node::KEYS + 1).store(since);
            code.help(&trees::INSERT, values![code.b.int(roll), node]);
            code.b.jump(end);
            code.b.place(end);
            code.call_first(roll, caller);
        });
        all.bind(sensors, function, 0);
        Some(sensors)
    }

    /// Whether nothing but events changes the claim or its rank, and nobody sleeps at it.
    fn suits_roll(&self, claim: &'a Claim, plan: &Plan<'a>, turn: Turn<'a>) -> bool {
        let is_plain = |it: &Selection| {
            let is_watched = |place: &PlaceRef| {
                place.member().is_some_and(|source| {
                    self.index_of(source).is_none_or(|index| !index.marks_claim() && index.hurdles.is_empty())
                })
            };
            it.after.is_none()
                && it.at_random.is_none()
                && it.from.iter().all(is_watched)
                && !it.order.iter().any(|key| self.drifts(key))
        };
        let has_fixed_servers = |it: &Transition| it.servers.as_ref().is_none_or(|it| self.all.facts.is_fixed(it));
        let opening = if let Turn::Opening(transition) = turn { Some(transition) } else { None };
        !self.all.options.naive
            && !self.all.options.tacts
            && self.member.instances() >= CROWD
            && plan.of_claimant.is_empty()
            && plan.unwatched.is_empty()
            && claim.strict_places(self.model).is_empty()
            && claim.lines.iter().all(|line| line.preempt().is_none())
            && claim.selections().all(is_plain)
            && !self.claim_drifts(claim, opening.is_some(), &[])
            && !claim.priority.iter().any(|priority| self.drifts(priority))
            && opening.is_none_or(has_fixed_servers)
    }

    /// The own parts and the common ones, if something that changes is common, and neither side has a say in the other.
    fn split_claim(&self, claim: &'a Claim, turn: Turn<'a>) -> Option<(Parts<'a>, Parts<'a>)> {
        let (mut own, mut common) = (Parts::default(), Parts::default());
        let mut conditions = vec![];
        for line in &claim.lines {
            match &line.kind {
                LineKind::When(condition) if !reads_locals(condition) => conditions.extend(conjuncts(Some(condition))),
                _ if own.owns(Node::Line(line)) => own.lines.push(line),
                _ => common.lines.push(line),
            }
        }
        let is_shared = !common.lines.is_empty()
            || conditions.iter().any(|&it| !own.owns(Node::Expr(it)) && !self.all.facts.is_fixed(it));
        if let Turn::Opening(_) = turn {
            conditions.extend(conjuncts(self.member.gate.as_ref()));
            own.priority = claim.priority.as_ref().filter(|priority| own.owns(Node::Expr(priority)));
            common.priority = claim.priority.as_ref().filter(|_| own.priority.is_none());
        }
        (own.conditions, common.conditions) = conditions.into_iter().partition(|&it| own.owns(Node::Expr(it)));
        let shares = |place: &Ref| common.lines.iter().flat_map(|it| it.places()).any(|it| it.member == place.member);
        let is_apart = |line: &Line| !common.has_entity_of(Node::Line(line)) && !line.places().into_iter().any(shares);
        let is_sound = is_shared
            && own.lines.iter().all(|line| is_apart(line) && self.is_safe_line(line))
            && own.conditions.iter().all(|condition| !can_fail(self.model, self.member, condition))
            && own.priority.is_none_or(|it| self.is_safe_rank(it) && !common.has_entity_of(Node::Expr(it)));
        is_sound.then_some((own, common))
    }

    /// Whether its search cannot stop the run. A sensor searches it in the midst of an instant, and with no guard.
    fn is_safe_line(&self, line: &'a Line) -> bool {
        let is_safe = |expr: &Expr| !can_fail(self.model, self.member, expr);
        let is_pool =
            |it: &Ref| matches!(self.model[it.member].kind, Kind::Place(Place { content: Content::Pool(_), .. }));
        line.places().into_iter().all(|place| self.is_in_range(place) && !is_pool(place))
            && match &line.kind {
                LineKind::When(condition) => is_safe(condition),
                LineKind::Amount(portion) => portion.amount.as_constant().is_some_and(|amount| amount >= 0.0),
                LineKind::Entities(selection) => {
                    selection.batch.is_none()
                        && selection.filter.iter().all(is_safe)
                        && selection.order.iter().all(|key| self.is_safe_rank(key))
                }
            }
    }

    fn is_safe_rank(&self, rank: &Expr) -> bool {
        !can_fail(self.model, self.member, rank) && (!self.all.facts.has_missing || self.all.facts.is_fixed(rank))
    }

    /// The keys of this instance on the roll. Jumps to `unready` if it lacks something of its own.
    fn keys_of_turn(&self, claim: &'a Claim, own: &Parts<'a>, turn: Turn<'a>, unready: Label) -> [Int<'b>; 2] {
        let b = self.b;
        let (zero, priority) = (|| b.int(0), || own.priority.map_or(b.float(0.0), |it| self.priority(it)));
        let search = || {
            let claimant = Claimant {
                why: Why(b.slot(b.int(Purpose::Probe as i64))),
                reactor: &zero,
                tier: tier_of(claim),
                since: &zero,
                serial: &zero,
                priority: &priority,
                frame: None,
                is_final: &zero,
                is_in_order: true,
            };
            own.conditions.iter().for_each(|&condition| self.require(condition, unready));
            let wishes: Vec<_> = own.lines.iter().map(|&line| Wish { line, again: None }).collect();
            self.search_wishes(&wishes, own.priority, &claimant, [None, None], unready);
        };
        match turn {
            Turn::Queued { queues, may_be_preempted } => {
                let [first, frame] = [(); 2].map(|()| b.empty_slot(situa_ir::Type::Int));
                let head = (self.at(queues, self.instance()) + tree::FIRST).load();
                let next = self.walk_nodes(head, frame, unready, |node| first.set(node.int()));
                if may_be_preempted {
                    b.jump_if((frame.int() + pace::ASIDE).load(), next);
                }
                search();
                [0_usize, 1].map(|key| (first.int() + node::KEYS + key).load())
            }
            Turn::Opening(transition) => {
                b.jump_unless(self.has_server(transition), unready);
                search();
                let first = claim.lines.iter().find(|line| line.selection().is_some());
                let is_own = first.is_some_and(|first| own.lines.iter().any(|&line| std::ptr::eq(line, first)));
                let since = if is_own { self.waiting_since(claim) } else { None };
                [sort_key(-priority()), since.unwrap_or_else(zero)]
            }
        }
    }

    /// Marks the claim of the first on a roll. While the roll is empty, the common lines do not mark their sensor.
    fn call_first(&self, roll: usize, caller: Reactors) {
        use reactor::{AMOUNT, ENTITIES, INPUT, SERVER, WAITER};
        let (b, first) = (self.b, self.cell(roll + tree::FIRST).load());
        let wants = self.cell(reactor::address(caller.first as usize) + reactor::WANTS);
        b.when(wants.load(), || wants.store(first.select(b.int(INPUT), b.int(WAITER)).int()));
        b.when(first, || {
            self.mark_for(INPUT | SERVER | ENTITIES | AMOUNT | WAITER, (first + node::ITEM).load(), false)
        });
    }
}
