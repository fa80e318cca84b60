//! Settling anew who gets what, as far as a change reaches.

use super::rates::Complaint;
use super::*;
use crate::State;
use crate::flow::tape::mode;
use crate::flow::track::Job;
use crate::helper::{Fallible, Stopped};
use crate::instant::Code;
use crate::layout::{cell, reactor};
use situa_diagnostics::Diagnostic;
use situa_model::Type;

/// Networks that set each other's qualities may mark each other for ever. After so many reviews for each network, with
/// no action between them, they mark nothing more.
const MOST_ROUNDS: usize = 64;
/// What is left of the longest time between reviews, after each that is shorter.
const QUIET_DECAY: f64 = 0.99;
/// How many flows an error names.
const MOST_NAMED: usize = 8;

/// The lists of one review.
#[derive(Clone, Debug, Default)]
pub(super) struct Room {
    tracks: Vec<u32>,
    /// The stores and flows whose rates may change.
    stores: Vec<u32>,
    flows: Vec<u32>,
    /// In a network that moves: the parts that take a new span, and those of them that are still to be scheduled, by group.
    parts: Vec<u32>,
    unscheduled: BinaryHeap<Reverse<(u32, u32)>>,
    /// The clusters that have been formed.
    clusters: Vec<u32>,
    /// Stores that have yet to be placed against their levels.
    unplaced: Vec<u32>,
    /// Of the cluster that is being gathered: its stores, the flows that they may limit, and all flows at them.
    members: [Vec<u32>; 3],
}

impl Networks {
    /// Has the network of a track reviewed.
    #[inline]
    pub(in crate::flow) fn touch(&mut self, task: Task, track: u32) {
        let number = self.network_of(task);
        let network = &mut self.networks[number as usize];
        network.stale_tracks.push(track);
        if !std::mem::replace(&mut network.is_stale, true) {
            self.stale.push(number);
        }
    }

    /// Lists a flow, and the stores at its ends. It leads on to those at levels if they may limit it, or it has changed.
    fn reach_flow(&mut self, room: &mut Room, flow: u32) {
        if std::mem::replace(&mut self.flows[flow as usize].is_listed, true) {
            return;
        }
        room.flows.push(flow);
        let Flow { draws, deliveries, .. } = &self.flows[flow as usize];
        let mut reach = |number: u32| {
            let store = &mut self.stores[number as usize];
            if store.is_at_level && !store.is_placed {
                room.unplaced.push(number);
            }
            if !std::mem::replace(&mut store.is_listed, true) {
                room.stores.push(number);
            }
        };
        for draw in &self.draws[draws.clone()] {
            if let Some(store) = draw.store {
                reach(store);
            }
        }
        for delivery in &self.deliveries[deliveries.clone()] {
            reach(delivery.store);
        }
    }

    fn release(&mut self, cluster: Option<u32>) {
        if let Some(cluster) = cluster.filter(|&cluster| self.clusters[cluster as usize].take().is_some()) {
            self.free_clusters.push(cluster);
        }
    }

    /// Gathers the stores at levels and the flows that they may limit, from those in the first two lists.
    fn gather(&mut self, [stores, flows, all_flows]: &mut [Vec<u32>; 3], cluster: u32) {
        let (mut next_store, mut next_flow) = (0, 0);
        all_flows.clone_from(flows);
        while next_store < stores.len() || next_flow < flows.len() {
            if let Some(&store) = stores.get(next_store) {
                next_store += 1;
                let first = all_flows.len();
                all_flows.extend(self.flows_at(store));
                for &flow in &all_flows[first..] {
                    if !self.is_plain(flow) && self.flows[flow as usize].cluster.replace(cluster).is_none() {
                        flows.push(flow);
                    }
                }
            } else {
                let first = stores.len();
                stores.extend(self.ends(flows[next_flow]));
                next_flow += 1;
                let joins = |store: &mut Store| store.is_at_level && store.cluster.replace(cluster).is_none();
                stores.extract_if(first.., |store| !joins(&mut self.stores[*store as usize])).for_each(drop);
            }
        }
        for list in [stores, flows, all_flows] {
            list.sort_unstable();
            list.dedup();
        }
    }

    /// Makes a cluster round a store or a flow that is in none. Gives the flows that cannot be settled, if any.
    fn form_cluster(
        &mut self,
        memory: &Memory,
        room: &mut Room,
        store: Option<u32>,
        flow: Option<u32>,
        now: Ticks,
    ) -> Result<u32, Vec<u32>> {
        let number = self.free_clusters.pop().unwrap_or_else(|| {
            self.clusters.push(None);
            self.clusters.len() as u32 - 1
        });
        let [stores, flows, _] = &mut room.members;
        stores.clear();
        flows.clear();
        stores.extend(store.inspect(|&store| self.stores[store as usize].cluster = Some(number)));
        flows.extend(flow.inspect(|&flow| self.flows[flow as usize].cluster = Some(number)));
        self.gather(&mut room.members, number);
        let [stores, flows, all_flows] = &room.members;
        let cluster = self.ration(memory, stores, flows, all_flows)?;
        for (&flow, &is_short) in flows.iter().zip(&cluster.0.shortages) {
            self.flows[flow as usize].books.note_shortage(is_short, now);
        }
        for (&store, &course) in stores.iter().zip(&cluster.0.courses) {
            self.stores[store as usize].course = course;
        }
        for &(level, heading) in &cluster.0.headings {
            self.levels[level as usize].heading = heading;
        }
        self.clusters[number as usize] = Some(cluster);
        Ok(number)
    }

    /// Rations all that has been listed anew.
    fn form_clusters(&mut self, memory: &Memory, room: &mut Room, now: Ticks) -> Result<(), Vec<u32>> {
        for &store in &room.stores {
            let store = &mut self.stores[store as usize];
            if store.is_placed {
                store.course = Course::Free;
                store.spill = 0.0;
                let cluster = store.cluster.take();
                self.release(cluster);
            }
        }
        for &number in &room.flows {
            let flow = &mut self.flows[number as usize];
            if let Some(cluster) = flow.cluster.take() {
                self.sheet[flow.lack] = 0.0;
                flow.books.note_shortage(false, now);
                self.draws[flow.draws.clone()].iter().for_each(|draw| self.sheet[draw.rate] = 0.0);
                self.release(Some(cluster));
            }
        }
        room.clusters.clear();
        for position in 0..room.stores.len() + room.flows.len() {
            let store = room.stores.get(position).copied();
            let flow = position.checked_sub(room.stores.len()).map(|position| room.flows[position]);
            let store =
                store.filter(|&it| self.stores[it as usize].is_at_level && self.stores[it as usize].cluster.is_none());
            let flow = flow.filter(|&it| self.flows[it as usize].cluster.is_none() && !self.is_plain(it));
            if store.is_some() || flow.is_some() {
                let cluster = self.form_cluster(memory, room, store, flow, now)?;
                room.clusters.push(cluster);
            }
        }
        Ok(())
    }
}

impl State {
    /// Reviews every network that awaits it, and those that read them.
    #[inline(never)]
    pub(crate) fn review_networks(&mut self, code: &Code) -> Fallible {
        let mut rounds = MOST_ROUNDS * self.flow.networks.networks.len();
        self.take_marks(0, None);
        while let Some(network) = self.flow.networks.stale.pop() {
            rounds = rounds.saturating_sub(1);
            if self.flow.networks.networks[network as usize].is_stale {
                self.review(code, network as usize, rounds > 0)?;
            }
        }
        Ok(())
    }

    /// Takes the tracks of networks off the list of marks, from a position on, and touches them unless they belong to `reviewed`.
    fn take_marks(&mut self, first: usize, reviewed: Option<usize>) {
        let (list, count) = (self.program.marks, self.memory.link(cell::MARKED));
        let mut kept = first;
        for position in first..count {
            let address = self.memory.link(list + position);
            let track = self.program.flow.tracks[reactor::number(address)].map(|track| track as usize);
            match track.map(|track| (track, self.flow.tracks[track].reader.job)) {
                Some((track, Job::Network { task, .. })) => {
                    self.memory[address + reactor::WANTS] = reactor::INPUT;
                    if reviewed != Some(self.flow.networks.network_of(task) as usize) {
                        self.touch(track);
                    }
                }
                _ => {
                    self.memory.set_link(list + kept, address);
                    kept += 1;
                }
            }
        }
        self.memory.set_link(cell::MARKED, kept);
    }

    fn task_of(&self, track: u32) -> Task {
        match self.flow.tracks[track as usize].reader.job {
            Job::Network { task, .. } => task,
            _ => unreachable!("it is the track of a network"),
        }
    }

    /// Has the track of a network touched, before the next action.
    pub(in crate::flow) fn mark_track(&mut self, track: u32) {
        if let Job::Network { reactor, .. } = self.flow.tracks[track as usize].reader.job {
            self.mark(reactor);
        }
    }

    pub(super) fn review(&mut self, code: &Code, network: usize, tells: bool) -> Fallible {
        let mut room = std::mem::take(&mut self.flow.networks.room);
        self.aside(mode::OFF, |state| state.review_in(code, network, &mut room))?;
        let moves = self.flow.networks.networks[network].moves;
        let tells = tells && self.flow.networks.has_started;
        let marked = self.memory.link(cell::MARKED);
        let all = &mut self.flow.networks;
        let in_parts = room.parts.iter().map(|&part| all.parts[part as usize].stores.len()).sum();
        all.effort.reviews += room.stores.len().max(in_parts) as u64;
        for part in room.parts.drain(..).map(|part| part as usize) {
            self.flow.networks.parts[part].is_listed = false;
            for position in 0..self.flow.networks.parts[part].notices.len() * usize::from(tells) {
                self.give_notice(code, Some(self.flow.networks.parts[part].notices[position]))?;
            }
        }
        for store in room.stores.drain(..) {
            let store = &mut self.flow.networks.stores[store as usize];
            store.is_listed = false;
            store.is_placed = false;
            let notice = store.notice.filter(|_| tells && !moves);
            self.give_notice(code, notice)?;
        }
        for flow in room.flows.drain(..) {
            let flow = &mut self.flow.networks.flows[flow as usize];
            flow.is_listed = false;
            let notice = flow.notice.filter(|_| tells && !moves);
            self.give_notice(code, notice)?;
        }
        self.take_marks(marked, Some(network));
        self.flow.networks.room = room;
        Ok(())
    }

    fn give_notice(&mut self, code: &Code, notice: Option<Notice>) -> Fallible {
        notice.map_or(Ok(()), |Notice { function, instance }| self.call(code, function, instance.into(), 0))
    }

    fn review_in(&mut self, code: &Code, network: usize, room: &mut Room) -> Fallible {
        let all = &mut self.flow.networks;
        all.forget_evaluations();
        let own = &mut all.networks[network];
        own.is_stale = false;
        room.tracks.clear();
        room.tracks.append(&mut own.stale_tracks);
        let moves = own.moves;
        for position in 0..room.tracks.len() * usize::from(moves) {
            let part = self.flow.networks.part_of(self.task_of(room.tracks[position]));
            self.reach_part(room, part);
            let own = &mut self.flow.networks.parts[part];
            // A jump in a quality may change any want.
            if std::mem::take(&mut own.has_jumped) {
                room.tracks.extend(own.comparing.iter().filter(|&&track| !self.flow.tracks[track as usize].is_stale));
                room.unplaced.extend(&own.stores);
            }
        }
        self.working(network, Work::Wanting, |state| state.ration_anew(code, network, room))?;
        let (all, memory) = (&mut self.flow.networks, &mut self.memory);
        if !moves || all.networks[network].is_local {
            room.clusters.iter().for_each(|&cluster| all.run_cluster(memory, cluster, None));
            room.flows.iter().for_each(|&flow| all.run_flow(memory, flow));
        }
        for &store in &room.stores {
            if !moves {
                self.flow.networks.run_store(&mut self.memory, store);
            }
            if self.flow.networks.stores[store as usize].is_placed {
                self.set_bounds(store);
            }
            self.restart_group(self.flow.networks.stores[store as usize].group);
        }
        self.schedule_parts(code, room)
    }

    /// Takes the new inputs, and forms the clusters that they reach.
    fn ration_anew(&mut self, code: &Code, network: usize, room: &mut Room) -> Fallible {
        self.take_inputs(code, network, room)?;
        self.place_stores(room);
        for position in 0..room.stores.len() {
            self.reach_part(room, self.flow.networks.stores[room.stores[position] as usize].part as usize);
        }
        for part in room.parts.iter().map(|&part| part as usize) {
            self.renew_wants(code, part)?;
            let all = &mut self.flow.networks;
            let has_rung = std::mem::take(&mut all.parts[part].has_rung);
            for position in 0..all.parts[part].flows.len() * usize::from(has_rung) {
                let number = all.parts[part].flows[position];
                let flow = &all.flows[number as usize];
                if !flow.is_listed && flow.want_moves && all.examine(&mut self.memory, number).is_some() {
                    all.suspects.push(number);
                }
            }
        }
        for &flow in &room.flows {
            let all = &mut self.flow.networks;
            if all.examine(&mut self.memory, flow).is_some() {
                all.suspects.push(flow);
            }
            if !all.networks[network].moves {
                self.find_arrivals(flow);
            }
        }
        let now = self.now();
        self.flow.networks.form_clusters(&self.memory, room, now).map_err(|flows| self.stop_unsettled(&flows))
    }

    /// Lists a part that moves, before anything in it is changed.
    #[inline]
    fn reach_part(&mut self, room: &mut Room, part: usize) {
        let (now, all) = (self.now(), &mut self.flow.networks);
        if !all.parts[part].is_listed && all.network_around(part).moves {
            let own = &mut all.parts[part];
            own.is_listed = true;
            if let Some(before) = own.reviewed_at.replace(now).filter(|&before| before < now) {
                own.quiet_ticks = ((now - before) as f64).max(QUIET_DECAY * own.quiet_ticks);
            }
            room.parts.push(part as u32);
            room.unscheduled.push(Reverse((own.group, part as u32)));
            self.remember_qualities(part);
        }
    }

    /// Draws up the schedules of the parts that are listed and of all that they feed, from upstream down.
    fn schedule_parts(&mut self, code: &Code, room: &mut Room) -> Fallible {
        while let Some(Reverse((group, part))) = room.unscheduled.pop() {
            let part = part as usize;
            self.flow.networks.draw_up_schedule(&mut self.memory, part);
            self.restart_group(group as usize);
            self.review_qualities(code, part)?;
            let first = room.parts.len();
            let fed: Vec<_> = self.flow.networks.fed_by(part).collect();
            fed.into_iter().for_each(|fed| self.reach_part(room, fed));
            for fed in room.parts[first..].iter().map(|&fed| fed as usize) {
                let network = self.flow.networks.parts[fed].network as usize;
                self.working(network, Work::Wanting, |state| state.renew_wants(code, fed))?;
            }
        }
        Ok(())
    }

    pub(super) fn restart_group(&mut self, group: usize) {
        self.flow.groups[group].must_restart = true;
        self.unsettle(group);
    }

    /// Runs the code of the tracks that have been touched, and lists what they bear on.
    fn take_inputs(&mut self, code: &Code, network: usize, room: &mut Room) -> Fallible {
        for position in 0..room.tracks.len() {
            let number = room.tracks[position];
            let track = &mut self.flow.tracks[number as usize];
            track.is_stale = false;
            let Job::Network { task, moves, .. } = track.reader.job else { continue };
            let compares = track.reader.compares;
            match task {
                Task::Store(store) => room.unplaced.push(store),
                Task::Want(flow) => {
                    if compares || !moves || self.flow.networks.flows[flow as usize].call.is_some() {
                        self.record_task(code, number)?;
                    }
                    self.fit_line(code, flow)?;
                    self.flow.networks.reach_flow(room, flow);
                }
                Task::Capacity(_) | Task::Level { .. } => {
                    self.record_task(code, number)?;
                    room.unplaced.push(self.take_level(code, task)?);
                }
                // These wait until the rates are known.
                Task::Reaction { .. } | Task::Qualities { .. } if moves || compares => {}
                Task::Reaction { .. } => self.record_task(code, number)?,
                Task::Qualities { flow, target } => {
                    self.record_task(code, number)?;
                    let all = &mut self.flow.networks;
                    all.take_given(&self.memory, all.flows[flow as usize].deliveries.start + target as usize);
                }
            }
        }
        debug_assert!(
            room.tracks.iter().all(|&track| self.flow.networks.network_of(self.task_of(track)) as usize == network)
        );
        Ok(())
    }

    /// Runs the code of a track, and has its comparisons looked at anew.
    fn record_task(&mut self, code: &Code, number: u32) -> Fallible {
        self.record_track(code, number as usize)?;
        let now = self.now();
        let track = &mut self.flow.tracks[number as usize];
        if track.reader.compares {
            let group = track.group as usize;
            if std::mem::replace(&mut track.next, now) > now {
                track.flips = None;
                self.flow.groups[group].due.push(number);
            }
            self.unsettle(group);
        }
        Ok(())
    }

    /// Places the stores that have been listed for it, and all that this leads to.
    fn place_stores(&mut self, room: &mut Room) {
        while let Some(number) = room.unplaced.pop() {
            let store = &mut self.flow.networks.stores[number as usize];
            if std::mem::replace(&mut store.is_placed, true) {
                continue;
            }
            if !std::mem::replace(&mut store.is_listed, true) {
                room.stores.push(number);
            }
            self.reach_part(room, self.flow.networks.stores[number as usize].part as usize);
            self.place_store(number);
            let all = &mut self.flow.networks;
            let [_, _, mut flows] = std::mem::take(&mut room.members);
            flows.clear();
            flows.extend(all.flows_at(number));
            for &flow in &flows {
                if all.flows[flow as usize].cluster.is_some() || !all.is_plain(flow) {
                    all.reach_flow(room, flow);
                }
            }
            room.members[2] = flows;
        }
    }

    /// Finds where something settles in an empty store, and notes the comparisons that are made of the new qualities.
    fn review_qualities(&mut self, code: &Code, part: usize) -> Fallible {
        let comparing = self.flow.networks.parts[part].comparing.len();
        let late = |state: &State, position: usize| {
            let track = state.flow.networks.parts[part].comparing[position];
            matches!(state.task_of(track), Task::Reaction { .. } | Task::Qualities { .. }).then_some(track)
        };
        let mut is_needed = false;
        for position in 0..comparing {
            if let Some(track) = late(self, position) {
                self.flow.tracks[track as usize].notes.clear();
                is_needed = true;
            }
        }
        is_needed |= self.find_crusts(part);
        self.take_imports(part);
        if is_needed {
            self.evaluate_part(code, part, Stage::Qualities)?;
            self.find_new_crusts(part);
        }
        for position in 0..comparing {
            if let Some(track) = late(self, position) {
                self.record_task(code, track)?;
            }
        }
        Ok(())
    }

    /// At the end of an instant: stops the run if the values of a flow are still out of range.
    #[cold]
    pub(in crate::flow) fn examine_suspects(&mut self, code: &Code) -> Fallible {
        while let Some(flow) = self.flow.networks.suspects.pop() {
            let Flow { track, network, .. } = self.flow.networks.flows[flow as usize];
            self.working(network as usize, Work::Wanting, |state| state.record_task(code, track))?;
            self.flow.networks.forget_evaluations();
            if let Some(complaint) = self.flow.networks.examine(&mut self.memory, flow) {
                return Err(self.complain(flow, complaint));
            }
        }
        Ok(())
    }

    fn complain(&mut self, flow: u32, complaint: Complaint) -> Stopped {
        let (model, instance) = (&self.program.model, self.flow.networks.flows[flow as usize].instance);
        let (member, name) = (&model[instance.member], model.path(instance));
        let percent = |share: f64| format!("{}%", model.show(100.0 * share, Type::Number, None));
        let wrong = |what: &str, value: f64, shown: String| match value.is_nan() {
            true => {
                (format!("{what} of `{name}` is missing"), "it reads a statistic of nothing: guard it with an `if`")
            }
            false => (format!("{what} of `{name}` is negative{shown}"), "keep it from going below 0 with `max(…, 0)`"),
        };
        let (message, hint) = match complaint {
            Complaint::Rate(rate) => {
                wrong("the rate", rate, format!(": {}", model.show(rate, Type::Number, member.unit.as_ref())))
            }
            Complaint::Share(share) => wrong("a share", share, format!(": {}", percent(share))),
            Complaint::Speed(speed) => wrong("the speed", speed, String::new()),
            Complaint::Priority => wrong("the priority", f64::NAN, String::new()),
            Complaint::Shares(all) => {
                (format!("the shares of `{name}` come to {}", percent(all)), "keep them within 100% in all")
            }
            Complaint::Length(length) if length.is_nan() => wrong("the delay", length, String::new()),
            Complaint::Length(_) => {
                (format!("the delay of `{name}` is not above 0"), "leave the line out for no delay")
            }
        };
        self.stop_with(Diagnostic::error(message).at(member.span).hint(hint))
    }

    /// Some flows, as an error names them.
    pub(super) fn name_flows(&self, flows: &[u32]) -> String {
        let name =
            |&flow: &u32| format!("`{}`", self.program.model.path(self.flow.networks.flows[flow as usize].instance));
        let mut names: Vec<_> = flows.iter().take(MOST_NAMED).map(name).collect();
        names.extend((flows.len() > MOST_NAMED).then(|| format!("{} more", flows.len() - MOST_NAMED)));
        names.join(", ")
    }

    #[cold]
    fn stop_unsettled(&mut self, flows: &[u32]) -> Stopped {
        let span = self.program.model[self.flow.networks.flows[flows[0] as usize].instance.member].span;
        let diagnostic =
            Diagnostic::error(format!("the rules for who gets what have no answer for {}", self.name_flows(flows)))
                .at(span)
                .note("each takes what the others do as given, and no rates agree with that")
                .hint("give them different levels, or give a place between them some room");
        self.stop_with(diagnostic)
    }
}
