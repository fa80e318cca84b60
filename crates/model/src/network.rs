//! The stores and flows of a model, and the networks that they form.

use crate::*;
use situa_numerics::graph::Sets;
use std::collections::{BTreeSet, HashMap};

/// Stores, flows and networks each count from 0, in the order of members and then of instances.
#[derive(Clone, Debug, Default)]
pub struct Networks {
    pub stores: Vec<Instance>,
    pub flows: Vec<Instance>,
    /// For each flow, the stores at its ends, in the order of [`Flow::ends`].
    pub ends: Vec<Vec<u32>>,
    /// For each store, its network.
    pub of_store: Vec<u32>,
    pub count: u32,
    /// The declarations of stores and flows that are joined in some instance.
    pub families: Vec<Vec<MemberId>>,
    family_of: HashMap<MemberId, usize>,
    /// The number of the first instance of a store or a flow.
    first: HashMap<MemberId, u32>,
    /// The qualities of a store or a flow.
    qualities: HashMap<MemberId, Vec<MemberId>>,
}

/// What a balance is kept of: the amount in a store, or the load of one of its qualities.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Account {
    pub store: Instance,
    pub quality: Option<Instance>,
}

impl Model {
    pub fn flow(&self, member: MemberId) -> Option<&Flow> {
        if let Kind::Flow(flow) = &self[member].kind { Some(flow) } else { None }
    }

    /// The unit of what a flow moves: that of its first place.
    pub fn amount_unit(&self, flow: MemberId) -> Option<&Unit> {
        self[self.flow(flow)?.first_end().member].unit.as_ref()
    }
}

impl Networks {
    pub fn of(model: &Model) -> Networks {
        let mut all = Networks::default();
        let mut places = BTreeSet::new();
        let mut flows = vec![];
        for (id, member) in model.iter() {
            match (&member.kind, member.parent) {
                (Kind::Flow(flow), _) => {
                    places.extend(flow.ends().map(|end| end.member));
                    flows.push((id, &**flow));
                }
                (Kind::Quality(_) | Kind::Carried, Some(owner)) => {
                    places.extend(model.flow(owner).is_none().then_some(owner));
                    all.qualities.entry(owner).or_default().push(id);
                }
                _ => {}
            }
        }
        if places.is_empty() {
            return all;
        }
        for &place in &places {
            all.first.insert(place, all.stores.len() as u32);
            all.stores.extend(model.instances(place));
        }
        for &(id, flow) in &flows {
            all.first.insert(id, all.flows.len() as u32);
            for instance in model.instances(id) {
                let reading = Reading::of(model, instance);
                let store = |end: &Ref| match reading.instances(end) {
                    Some(Instances::One(number)) => all.first[&end.member] + number,
                    _ => unreachable!("the ends of a flow are fixed"),
                };
                all.ends.push(flow.ends().map(store).collect());
                all.flows.push(instance);
            }
        }
        all.number_networks();
        all.find_families(model, places, &flows);
        all
    }

    fn number_networks(&mut self) {
        let mut sets = Sets::new(self.stores.len());
        for ends in &self.ends {
            ends.iter().for_each(|&end| _ = sets.union(ends[0], end));
        }
        let mut numbers = HashMap::new();
        for root in sets.into_labeling() {
            let next = numbers.len() as u32;
            self.of_store.push(*numbers.entry(root).or_insert(next));
        }
        self.count = numbers.len() as u32;
    }

    fn find_families(&mut self, model: &Model, places: BTreeSet<MemberId>, flows: &[(MemberId, &Flow)]) {
        let mut sets = Sets::new(model.members.len());
        for (id, flow) in flows {
            flow.ends().for_each(|end| _ = sets.union(id.0, end.member.0));
        }
        let mut numbers = HashMap::new();
        for member in places.into_iter().chain(flows.iter().map(|(id, _)| *id)) {
            let family = *numbers.entry(sets.find_mut(member.0)).or_insert(self.families.len());
            self.families.resize(self.families.len().max(family + 1), vec![]);
            self.families[family].push(member);
            let qualities = self.qualities.get(&member).into_iter().flatten();
            self.family_of.extend(qualities.chain([&member]).map(|&part| (part, family)));
        }
    }

    /// The position among `families` of a store, a flow or a quality of one.
    pub fn family(&self, member: MemberId) -> Option<usize> {
        self.family_of.get(&member).copied()
    }

    /// The number of the first instance of a store or a flow.
    pub fn first(&self, member: MemberId) -> Option<u32> {
        self.first.get(&member).copied()
    }

    /// The children of a store or a flow that are its qualities.
    pub fn qualities(&self, owner: MemberId) -> &[MemberId] {
        self.qualities.get(&owner).map_or(&[], Vec::as_slice)
    }

    /// The slots of a quality, in any instance of its store or its flow.
    pub fn slots_of(&self, model: &Model, quality: MemberId) -> std::ops::Range<u32> {
        let size = |id: MemberId| model.own_dims(id).iter().map(|dim| dim.len).product::<u32>();
        let siblings = model[quality].parent.map_or(&[][..], |owner| self.qualities(owner));
        let first = siblings.iter().take_while(|&&id| id != quality).map(|&id| size(id)).sum();
        first..first + size(quality)
    }

    /// The instance of a quality in each slot of a store or a flow.
    pub fn slots<'a>(&'a self, model: &'a Model, owner: Instance) -> impl Iterator<Item = Instance> + 'a {
        self.qualities(owner.member).iter().flat_map(move |&member| {
            let size = model[member].instances() / model[owner.member].instances();
            (0..size).map(move |at| Instance { member, number: owner.number * size + at })
        })
    }

    /// The store that an instance of a store, a flow or a quality is kept with: for a flow, its first end.
    pub fn home(&self, model: &Model, instance: Instance) -> u32 {
        let member = &model[instance.member];
        match (&member.kind, member.parent) {
            (Kind::Quality(_) | Kind::Carried, Some(owner)) => self.home(model, model.within(instance, owner)),
            (Kind::Flow(_), _) => self.ends[(self.first[&instance.member] + instance.number) as usize][0],
            _ => self.first[&instance.member] + instance.number,
        }
    }

    /// For a quality of a flow, the stores that the flow takes from. For anything else, none.
    pub fn sources_mixed_in(&self, model: &Model, quality: Instance) -> &[u32] {
        let member = &model[quality.member];
        let (Kind::Carried, Some(owner)) = (&member.kind, member.parent) else { return &[] };
        let ends = &self.ends[(self.first[&owner] + model.within(quality, owner).number) as usize];
        &ends[..model.flow(owner).map_or(0, |flow| flow.sources.len())]
    }

    /// The store at one of the targets of an instance of a flow.
    pub fn target(&self, model: &Model, flow: Instance, target: u32) -> u32 {
        let sources = model.flow(flow.member).map_or(0, |flow| flow.sources.len());
        self.ends[(self.first[&flow.member] + flow.number) as usize][sources + target as usize]
    }

    /// For each store, that of its amount and then that of each slot.
    pub fn accounts<'a>(&'a self, model: &'a Model) -> impl Iterator<Item = Account> + 'a {
        self.stores.iter().flat_map(move |&store| {
            let qualities = std::iter::once(None).chain(self.slots(model, store).map(Some));
            qualities.map(move |quality| Account { store, quality })
        })
    }
}

impl Account {
    /// Such as `pond` or `pond.salt`.
    pub fn path(self, model: &Model) -> String {
        model.path(self.quality.unwrap_or(self.store))
    }

    /// That of the store, times that of the quality.
    pub fn unit(self, model: &Model) -> Option<Unit> {
        let of_quality = self.quality.and_then(|quality| model[quality.member].unit.clone());
        match (model[self.store.member].unit.clone(), of_quality) {
            (Some(amount), Some(quality)) => {
                Some(Unit { name: format!("{}*{}", amount.name, quality.name), scale: amount.scale * quality.scale })
            }
            (amount, quality) => amount.or(quality),
        }
    }
}
