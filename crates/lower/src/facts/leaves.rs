//! What an expression reads in the end, once formulas are looked into.

use super::Facts;
use situa_model::*;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

/// Past this many instances of one member, a reader is taken to read them all.
const MOST_INSTANCES: usize = 64;

impl Facts<'_> {
    /// The sources that can change during a run. A place is one of them, and so is what its size or capacity reads.
    pub fn leaves(&self, sources: impl IntoIterator<Item = Source>) -> BTreeSet<Source> {
        let mut pending: Vec<_> = sources.into_iter().collect();
        let (mut seen, mut leaves, mut counts) = (HashSet::new(), BTreeSet::new(), HashMap::new());
        while let Some(source) = pending.pop() {
            let Source::Member(id, which) = source else {
                if let (true, Source::Overflow(id, which)) = (leaves.insert(source), source)
                    && self.motions.networks.family(id).is_none()
                {
                    pending.push(Source::Member(id, which));
                    self.motions
                        .rate_exprs(id, which, |reading, expr| reading.sources(expr, &mut |it| pending.push(it)));
                }
                continue;
            };
            if seen.contains(&(id, Instances::Any)) || !seen.insert((id, which)) {
                continue;
            }
            let count = counts.entry(id).or_insert(0);
            *count += 1;
            if *count > MOST_INSTANCES && which != Instances::Any {
                pending.push(Source::Member(id, Instances::Any));
                continue;
            }
            pending.extend(self.read_by(id, which).iter());
            if self.is_stored(id) {
                leaves.insert(source);
            }
        }
        leaves.retain(
            |leaf| !matches!(*leaf, Source::Member(id, Instances::One(_)) if seen.contains(&(id, Instances::Any))),
        );
        leaves
    }

    /// The leaves of what the sizes and capacities of some places read.
    pub fn leaves_within(&self, places: impl Iterator<Item = Source>) -> BTreeSet<Source> {
        self.leaves(places.flat_map(|place| match place {
            Source::Member(id, which) => self.read_by(id, which).to_vec(),
            _ => vec![],
        }))
    }

    /// The leaves of an expression, in any instance.
    pub fn leaves_of(&self, expr: &Expr) -> BTreeSet<Source> {
        let mut sources = Vec::new();
        Reading::of_all(self.model).sources(expr, &mut |source| sources.push(source));
        self.leaves(sources)
    }

    /// Whether an expression has one value for the whole run in each instance, given its locals.
    pub fn is_fixed(&self, expr: &Expr) -> bool {
        let drawn = Node::Expr(expr).any_expr(|kind| matches!(kind, ExprKind::Draw(_)));
        !drawn && self.leaves_of(expr).is_empty()
    }

    /// Whether an expression keeps its value, given its locals, while an entity or a firing waits.
    pub fn is_settled(&self, expr: &Expr) -> bool {
        self.leaves_of(expr).iter().all(|leaf| match *leaf {
            Source::Attribute(entity, attribute) => {
                !self.edited_in_place.contains(&(entity, attribute))
                    && matches!(self.model[entity].attributes[attribute].holds, Holds::Value(_))
            }
            _ => false,
        })
    }

    fn is_stored(&self, member: MemberId) -> bool {
        match self.model[member].kind {
            Kind::Param(_) | Kind::Table(_) | Kind::Curve(_) | Kind::Extern(_) | Kind::Formula(_) | Kind::Rules(_) => {
                false
            }
            Kind::Flow(ref flow) => !flow.is_free(),
            Kind::Conclusion(_) => self.process_of(member).is_some(),
            _ => true,
        }
    }

    /// What is read directly to get the value of a member that is computed when it is read.
    pub fn read_by(&self, id: MemberId, which: Instances) -> Rc<[Source]> {
        let member = &self.model[id];
        let exprs: Vec<&Expr> = match &member.kind {
            Kind::Formula(Formula { value, .. }) | Kind::Place(Place { content: Content::Pool(value), .. }) => {
                vec![value]
            }
            Kind::Place(Place { capacity: Some(capacity), .. }) => vec![capacity],
            Kind::Flow(flow) if flow.is_free() => member.gate.iter().chain(flow.wants()).collect(),
            Kind::Rules(rules) => rules
                .iter()
                .flat_map(|rule| rule.conclusions.iter().map(|(_, value)| value).chain([&rule.condition]))
                .chain(self.children(id).filter_map(|(_, child)| match &child.kind {
                    Kind::Conclusion(default) => Some(default),
                    _ => None,
                }))
                .collect(),
            Kind::Conclusion(_) if !self.is_stored(id) => {
                return member.parent.map(|rules| Source::Member(rules, which)).into_iter().collect();
            }
            _ => return Rc::default(),
        };
        let sources = || {
            let mut reading = match which {
                Instances::One(number) => Reading::sharing_folds(self.model, Instance { member: id, number }),
                Instances::Any => Reading::of_all(self.model),
            };
            let mut sources = BTreeSet::new();
            exprs.iter().for_each(|expr| reading.sources(expr, &mut |source| _ = sources.insert(source)));
            coarsened(sources)
        };
        self.direct.borrow_mut().entry((id, which)).or_insert_with(sources).clone()
    }
}

fn coarsened(sources: BTreeSet<Source>) -> Rc<[Source]> {
    let sources: Vec<_> = sources.into_iter().map(|source| (crate::survey::topic(source).0, source)).collect();
    let topics = sources.chunk_by(|one, other| one.0 == other.0);
    topics
        .flat_map(|all| if all.len() > MOST_INSTANCES { vec![all[0].0] } else { all.iter().map(|it| it.1).collect() })
        .collect()
}
