//! How a network stands at one moment, for those who ask why.

use super::*;
use crate::{Failure, Run};

/// Rates are in base units.
#[derive(Clone, Debug)]
pub struct Standing {
    pub flows: Vec<FlowStanding>,
    /// Each store that spills, and how fast.
    pub spills: Vec<(Instance, f64)>,
}

#[derive(Clone, Debug)]
pub struct FlowStanding {
    pub flow: Instance,
    pub taken: f64,
    pub lack: f64,
    pub priority: f64,
    /// In the order of the text.
    pub sources: Vec<EndStanding>,
    pub targets: Vec<EndStanding>,
}

#[derive(Clone, Copy, Debug)]
pub struct EndStanding {
    pub store: Instance,
    /// What the flow takes there, or what arrives there.
    pub rate: f64,
    pub is_spill: bool,
    /// Where the store is against the flow's level there. One that is just leaving the level counts as past it.
    pub side: Option<Side>,
}

impl Run {
    /// The network of a store, which is numbered as in [`situa_model::Networks`].
    pub fn standing(&mut self, store: u32) -> Result<Standing, Failure> {
        self.attempt(|state, _| {
            let network = state.flow.networks.stores[store as usize].network as usize;
            let parts = state.flow.networks.networks[network].parts.clone();
            parts.iter().try_for_each(|&part| state.bring_up_to_date(part as usize, Some(Stage::Rates)))?;
            let all = &state.flow.networks;
            let stores = parts.iter().flat_map(|&part| all.stores_in(part as usize));
            let mut flows: Vec<_> = parts.iter().flat_map(|&part| &all.parts[part as usize].flows).copied().collect();
            flows.sort_unstable();
            Ok(Standing {
                flows: flows.into_iter().map(|flow| all.flow_standing(&state.memory, flow)).collect(),
                spills: stores.filter(|store| store.spill > 0.0).map(|store| (store.instance, store.spill)).collect(),
            })
        })
    }
}

impl Networks {
    fn flow_standing(&self, memory: &Memory, number: u32) -> FlowStanding {
        let flow = &self.flows[number as usize];
        let end = |store: u32, level: Option<u32>, rate, is_spill| {
            let level = level.map(|level| &self.levels[level as usize]);
            let side = level.map(|level| if level.side == Side::At { level.heading } else { level.side });
            EndStanding { store: self.stores[store as usize].instance, rate, is_spill, side }
        };
        let source = |draw: &Draw| Some(end(draw.store?, draw.level, self.sheet[draw.rate], draw.is_spill));
        let target = |it: &Delivery| end(it.store, it.level, self.sheet[it.arriving], false);
        FlowStanding {
            flow: flow.instance,
            taken: self.sheet[flow.taken],
            lack: self.sheet[flow.lack],
            priority: flow.word(memory, flow_word::PRIORITY),
            sources: self.draws[flow.draws.clone()].iter().filter_map(source).collect(),
            targets: self.deliveries[flow.deliveries.clone()].iter().map(target).collect(),
        }
    }
}
