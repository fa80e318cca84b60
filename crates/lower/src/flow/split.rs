//! What drives the wants of flows, and which networks are split into parts that take their own steps.
//! See `situa_engine::flow::network`.

use super::form::Form;
use super::growth::multiplying_stores;
use super::network::Input;
use super::{Duty, Tracked};
use crate::lowering::Lowering;
use situa_engine::flow::network::Driver;
use situa_model::{Instances, Motion, Source};
use situa_numerics::graph::Graph;

/// Up to so many stores are quicker as one part while none runs dry, and up to so many in any case.
const FEW_STORES: usize = 32;
const VERY_FEW_STORES: usize = 4;

pub struct Splits {
    /// For each flow.
    pub drivers: Vec<Option<Driver>>,
    /// For each network: whether it could be split, and whether it is. One that does not move needs no splitting.
    pub is_local: Vec<bool>,
    pub is_split: Vec<bool>,
    /// For each network: whether a load in it, or an amount, may grow from its own size.
    pub loads_multiply: Vec<bool>,
    pub amounts_multiply: Vec<bool>,
    /// Sources and targets, where a material goes from store to store in a split network. Stores that must share a
    /// solver feed each other.
    pub feeds: Vec<[u32; 2]>,
}

impl Lowering<'_> {
    pub(super) fn splits<'t>(&self, tracked: impl Iterator<Item = (&'t Tracked, &'t Form)>) -> Splits {
        let (model, motions) = (self.model, &self.facts.motions);
        let networks = &motions.networks;
        let mut sizes = vec![0; networks.count as usize];
        let moving = networks.stores.iter().zip(&networks.of_store).filter(|(it, _)| motions.network_moves(it.member));
        moving.for_each(|(_, &network)| sizes[network as usize] += 1);
        let mut splits = Splits {
            drivers: vec![None; networks.flows.len()],
            is_local: vec![true; sizes.len()],
            is_split: vec![],
            loads_multiply: vec![false; sizes.len()],
            amounts_multiply: vec![false; sizes.len()],
            feeds: vec![],
        };
        let multiplying = multiplying_stores(model);
        for (store, &network) in networks.stores.iter().zip(&networks.of_store) {
            splits.loads_multiply[network as usize] |= multiplying.contains(&store.member);
        }
        for (tracked, form) in tracked {
            let Duty::Network(input, motion) = tracked.duty else { continue };
            let member = tracked.reactors.member;
            for (instance, reads) in model.instances(member).zip(&tracked.reads) {
                let home = networks.home(model, instance);
                let is_local = match (input, model.flow(member)) {
                    (Input::Want, Some(flow)) if motion.moves() => {
                        let shares = || flow.targets.iter().filter_map(|target| target.share.as_ref());
                        let is_linear = form.is_linear()
                            && motion.degree != Motion::UNKNOWN
                            && flow.delay.is_none()
                            && !motions.of_all(shares()).moves();
                        let store = self.only_moving_amount(reads);
                        let drains = store == Some(home) && !flow.sources.is_empty();
                        splits.amounts_multiply[networks.of_store[home as usize] as usize] |=
                            !flow.targets.is_empty() && !drains && self.reads_an_amount(reads);
                        let number = networks.first(member).unwrap_or_default() + instance.number;
                        splits.drivers[number as usize] = store.map(|store| Driver { store, is_linear });
                        store == Some(home) && flow.ends().count() == 1 && shares().count() == 0 && flow.delay.is_none()
                    }
                    (Input::Want, Some(flow)) => flow.delay.is_none(),
                    (Input::Capacity | Input::Level(_), _) => !motion.moves(),
                    _ => true,
                };
                splits.is_local[networks.of_store[home as usize] as usize] &= is_local;
            }
        }
        let is_apart = self.stores_apart(&splits, &sizes);
        splits.is_split = vec![false; sizes.len()];
        // The first store of each network that is not apart, which the others of that kind are tied to.
        let mut firsts = vec![None; sizes.len()];
        for (&network, _) in networks.of_store.iter().zip(&is_apart).filter(|(_, is_apart)| **is_apart) {
            splits.is_split[network as usize] = true;
        }
        for (store, &network) in (0..).zip(&networks.of_store) {
            if splits.is_split[network as usize] && !is_apart[store as usize] {
                let first = *firsts[network as usize].get_or_insert(store);
                splits.feeds.extend([[first, store], [store, first]]);
            }
        }
        for (flow, ends) in networks.flows.iter().zip(&networks.ends) {
            let sources = model.flow(flow.member).map_or(0, |flow| flow.sources.len());
            if splits.is_split[networks.of_store[ends[0] as usize] as usize]
                && !networks.qualities(flow.member).is_empty()
                && (1..ends.len()).contains(&sources)
            {
                // What a flow delivers is worked out in one place, so its sources feed each other.
                splits.feeds.extend(ends[1..sources].iter().map(|&source| [source, ends[0]]));
                splits.feeds.extend(ends[1..].iter().map(|&end| [ends[0], end]));
            }
        }
        splits
    }

    /// For each store, whether it takes its own steps if it can. In a large network all do. In a small one it is those
    /// with a material that a demand can drain, and that trade with no other store: running dry takes many steps.
    fn stores_apart(&self, splits: &Splits, sizes: &[usize]) -> Vec<bool> {
        let networks = &self.facts.motions.networks;
        let mut is_linked = vec![false; networks.stores.len()];
        let mut is_drained = is_linked.clone();
        for ((flow, ends), driver) in networks.flows.iter().zip(&networks.ends).zip(&splits.drivers) {
            let Some(flow) = self.model.flow(flow.member).filter(|flow| !flow.sources.is_empty()) else { continue };
            for (source, &store) in flow.sources.iter().zip(ends) {
                is_drained[store as usize] |= !source.is_spill && source.level.is_none() && driver.is_none();
            }
            if !flow.targets.is_empty() {
                ends.iter().for_each(|&store| is_linked[store as usize] = true);
            }
        }
        let mut has_links = vec![false; sizes.len()];
        networks.of_store.iter().zip(&is_linked).for_each(|(&network, &it)| has_links[network as usize] |= it);
        let is_apart = |(store, &network): (usize, &u32)| {
            let runs_dry =
                is_drained[store] && !is_linked[store] && !networks.qualities(networks.stores[store].member).is_empty();
            let size = sizes[network as usize];
            // A quality that goes from one solver to the next is exact only beside the greatest of the network.
            splits.is_local[network as usize]
                && !(splits.loads_multiply[network as usize] && has_links[network as usize])
                && (size > FEW_STORES || size > VERY_FEW_STORES && runs_dry)
        };
        networks.of_store.iter().enumerate().map(is_apart).collect()
    }

    fn reads_an_amount(&self, reads: &[Source]) -> bool {
        let leaves = self.facts.leaves(reads.iter().copied());
        leaves.into_iter().any(|leaf| matches!(leaf, Source::Member(id, _) if self.facts.motions.is_store(id)))
    }

    /// The store whose amount is all that moves in what a track reads.
    fn only_moving_amount(&self, reads: &[Source]) -> Option<u32> {
        let motions = &self.facts.motions;
        let leaves = self.facts.leaves(reads.iter().copied());
        let mut moving = leaves.into_iter().filter(|&leaf| motions.is_continuous(leaf));
        match (moving.next()?, moving.next()) {
            (Source::Member(id, Instances::One(number)), None) if motions.is_store(id) => {
                Some(motions.networks.first(id)? + number)
            }
            _ => None,
        }
    }
}

/// Joins the groups that feed each other in a ring, and numbers all so that each comes after those that feed it.
/// `feeds` are of the nodes that `group_of` is for.
pub fn order_groups(group_of: &mut [u32], feeds: &[[u32; 2]]) {
    let groups = group_of.iter().max().map_or(0, |last| *last as usize + 1);
    let fed_by = feeds.iter().map(|&[source, target]| (group_of[target as usize], group_of[source as usize]));
    let mut numbers = vec![0; groups];
    for (number, component) in (0..).zip(Graph::new(groups, fed_by).components()) {
        component.nodes.into_iter().for_each(|group| numbers[group as usize] = number);
    }
    group_of.iter_mut().for_each(|group| *group = numbers[*group as usize]);
}
