//! The rates of flows and of amounts, once the wants are known.

use super::*;

/// The share of the most that a flow has wanted by which a moving want may be negative, through the solver's error.
const NOISE: f64 = 1e-7;
/// By how much shares may come to more than 1, through rounding.
const ROUNDING: f64 = 1e-9;
/// The share of a store's rates by which they may fail to add up, through rounding.
const CANCELLED: f64 = 1e-11;

/// Why the values of a flow stop the run.
#[derive(Clone, Copy, Debug)]
pub(super) enum Complaint {
    Rate(f64),
    Share(f64),
    Shares(f64),
    Speed(f64),
    Length(f64),
    Priority,
}

impl Networks {
    /// Sets the draws and the lacks of a cluster's flows, and the spills of its stores.
    #[inline]
    pub(super) fn run_cluster(&mut self, memory: &Memory, cluster: u32, margins: Option<&mut Vec<Margin>>) {
        let Some(Cluster(rationing)) = &self.clusters[cluster as usize] else { return };
        let evaluation = rationing.formula.evaluate(&mut self.values, |address| memory.float(address as usize));
        let mut outputs = evaluation.outputs();
        let mut next = || outputs.next().unwrap_or_default();
        for &flow in &rationing.flows {
            let flow = &self.flows[flow as usize];
            self.draws[flow.draws.clone()].iter().for_each(|draw| self.sheet[draw.rate] = next());
            self.sheet[flow.lack] = next();
        }
        rationing.stores.iter().for_each(|&store| self.stores[store as usize].spill = next());
        if let Some(margins) = margins {
            margins.extend(evaluation.margins());
        }
    }

    /// After its cluster, if it has one.
    #[inline(always)]
    pub(super) fn run_flow(&mut self, memory: &mut Memory, number: u32) {
        let (flow, sheet) = (&self.flows[number as usize], &mut self.sheet);
        let draws = &self.draws[flow.draws.clone()];
        if flow.cluster.is_none() {
            sheet[draws[0].rate] = flow.word(memory, flow_word::WANT);
        }
        let taken = draws.iter().fold(0.0, |sum, draw| sum + sheet[draw.rate]);
        sheet[flow.taken] = taken;
        let deliveries = &self.deliveries[flow.deliveries.clone()];
        for delivery in deliveries {
            if let Some(share) = delivery.share {
                sheet[delivery.rate] = taken * memory.float(share);
            }
        }
        if let Some(transit) = &flow.transit {
            transit.taken.set_rate(memory, 0, taken);
            transit.position.set_rate(memory, 0, flow.word(memory, flow_word::SPEED));
            for (target, delivery) in deliveries.iter().enumerate() {
                transit.sent.set_rate(memory, target * transit.accounts, sheet[delivery.rate]);
            }
        }
    }

    /// After its flows, in a network that does not move. None of them distils.
    pub(super) fn run_store(&mut self, memory: &mut Memory, number: u32) {
        let store = &mut self.stores[number as usize];
        let arriving = store.deliveries.iter().map(|&delivery| self.deliveries[delivery as usize].arriving);
        let draws = store.draws.iter().map(|&draw| self.draws[draw as usize]).filter(|draw| !draw.is_spill);
        let entering = arriving.fold(0.0, |sum, cell| sum + self.sheet[cell]);
        let carried = draws.fold(0.0, |sum, draw| sum + self.sheet[draw.rate]);
        store.take_rates([entering, carried, 0.0], &self.levels, &mut self.sheet, memory);
    }

    /// Reports how far each value of a flow is from being out of range.
    #[inline(always)]
    pub(super) fn ranges(&self, memory: &Memory, flow: &Flow, mut each: impl FnMut(Margin, Complaint)) {
        let want = flow.word(memory, flow_word::WANT);
        each(flow.margin_of(want), Complaint::Rate(want));
        let mut all = None;
        for delivery in &self.deliveries[flow.deliveries.clone()] {
            if let Some(share) = delivery.share.map(|share| memory.float(share)) {
                each(Margin { room: share + ROUNDING, size: 1.0 }, Complaint::Share(share));
                *all.get_or_insert(0.0) += share;
            } else if flow.deliveries.len() > 1 {
                *all.get_or_insert(0.0) += 1.0;
            }
        }
        if let Some(all) = all {
            each(Margin { room: 1.0 + ROUNDING - all, size: 1.0 }, Complaint::Shares(all));
        }
        if let Some(transit) = &flow.transit {
            let speed = flow.word(memory, flow_word::SPEED);
            let noise = if flow.want_moves { NOISE * transit.fastest } else { 0.0 };
            each(Margin { room: speed + noise, size: transit.fastest }, Complaint::Speed(speed));
        }
    }

    /// What is wrong with the values of a flow, if anything is. It then counts as wanting nothing.
    pub(super) fn examine(&mut self, memory: &mut Memory, number: u32) -> Option<Complaint> {
        let flow = &mut self.flows[number as usize];
        let want = flow.word(memory, flow_word::WANT);
        if flow.is_simple && want >= 0.0 && !flow.word(memory, flow_word::PRIORITY).is_nan() {
            flow.most = flow.most.max(want);
            return None;
        }
        let flow = &self.flows[number as usize];
        let length = flow.word(memory, flow_word::LENGTH);
        let mut found =
            (flow.transit.is_some() && (length <= 0.0 || length.is_nan())).then_some(Complaint::Length(length));
        if flow.word(memory, flow_word::PRIORITY).is_nan() {
            found = Some(Complaint::Priority);
        }
        self.ranges(memory, flow, |Margin { room, .. }, complaint| {
            if room < 0.0 || room.is_nan() {
                found.get_or_insert(complaint);
            }
        });
        let flow = &mut self.flows[number as usize];
        if found.is_some() {
            let words = flow.record..flow.record + flow_word::SHARES + flow.deliveries.len();
            memory[words].fill(0);
        }
        flow.note_greatest(memory);
        found
    }
}

impl Store {
    /// Sets the rates of its amount and of the amount's totals, once its spill is known.
    #[inline(always)]
    pub(super) fn take_rates(
        &mut self,
        [entering, carried, distilled]: [f64; 3],
        levels: &[Level],
        sheet: &mut Sheet,
        memory: &mut Memory,
    ) {
        self.entering = entering;
        self.carried = carried;
        self.distilled = distilled;
        let (mut entered, mut left, mut spilled) = (entering, carried + distilled, self.spill);
        self.rise = entered - left - spilled;
        if self.course != Course::Free {
            let motion =
                if let Course::With(level) = self.course { levels[level as usize].motion.as_ref() } else { None };
            let rise = motion.map_or(0.0, |motion| memory.float(motion.slope));
            // In a trial past the end of a formula, the rates no longer hold a store at its level. The totals of the
            // span rest on that trial too, so they take the excess, as they do where an amount is corrected.
            let excess = std::mem::replace(&mut self.rise, rise) - rise;
            if excess.abs() > CANCELLED * (entered.abs() + left.abs() + spilled.abs()) {
                match excess > 0.0 {
                    _ if spilled != 0.0 => spilled += excess,
                    true if self.is_full && self.spilled.is_some() => spilled += excess,
                    true => entered -= excess,
                    false => left += excess,
                }
            }
        }
        self.amount.set_rate(memory, 0, self.rise);
        sheet[self.rate_of(self.entered)] = entered;
        sheet[self.rate_of(self.left)] = left;
        if let Some(total) = self.spilled {
            sheet[self.rate_of(total)] = spilled;
        }
    }
}

impl Flow {
    /// How far a want of it is from being negative.
    #[inline(always)]
    pub(super) fn margin_of(&self, want: f64) -> Margin {
        Margin { room: want + if self.want_moves { NOISE * self.most } else { 0.0 }, size: self.most }
    }

    pub(super) fn note_greatest(&mut self, memory: &Memory) {
        self.most = self.most.max(self.word(memory, flow_word::WANT));
        let speed = self.word(memory, flow_word::SPEED);
        if let Some(transit) = &mut self.transit {
            transit.fastest = transit.fastest.max(speed);
        }
    }
}
