//! Preemption: whose holdings are taken, and who gets one back first.

use crate::State;
use crate::helper::{Fallible, Word};
use crate::layout::{alarm, contest, holding, link, node, pace, reactor, tree};
use crate::program::Role;
use crate::tree::key;
use situa_model::Instance;

helpers! {
    PREEMPTIBLE = preemptible(contest: usize, own: usize, priority: f64, wanted: f64) -> Fallible<f64>;
    VICTIM = victim(contest: usize, own: usize, priority: f64) -> Fallible<usize>;
    SORT = sort_holders(contest: usize) -> Fallible;
    UNLIST = unlist_holding(holding: usize);
    RANK_AGAIN = rank_again(frame: usize) -> Fallible;
    DISPLACE = displace(contest: usize, frame: usize) -> Fallible<usize>;
    NEXT_LOST = next_lost(holding: usize) -> usize;
    REGAIN = regain(contest: usize, holding: usize);
    FORGO = forgo(holding: usize);
}

impl State {
    pub(crate) fn ring_members(&self, head: usize) -> impl Iterator<Item = usize> {
        let next = move |&member: &usize| Some(self.memory.link(member + link::NEXT)).filter(|&next| next != head);
        std::iter::successors(Some(head), next).skip(1)
    }

    pub(crate) fn preempted(&self, transition: Instance) -> Vec<(u64, Instance)> {
        let mut lost = vec![];
        for (&id, contests) in &self.program.traced_contests {
            for place in self.program.model.instances(id) {
                let holdings = self.nodes(contests.at(place.number) + contest::DISPLACED);
                let own = holdings.filter(|&it| self.memory[it + holding::HOLDER] == transition.to_word());
                lost.extend(own.map(|it| (self.memory[it + holding::FIRING], place)));
            }
        }
        lost
    }

    fn frame_of(&self, holding: usize) -> usize {
        self.memory.link(holding + holding::FRAME)
    }

    fn priority_of(&self, holding: usize) -> f64 {
        self.memory.float(self.frame_of(holding) + alarm::PRIORITY)
    }

    fn nodes(&self, tree: usize) -> impl Iterator<Item = usize> {
        let some = |node: usize| (node != 0).then_some(node);
        std::iter::successors(some(self.memory.link(tree + tree::FIRST)), move |&node| some(self.next_node(node)))
    }

    /// The holdings of a frame in one state, of any place.
    fn holdings(&self, frame: usize, state: u64) -> impl Iterator<Item = usize> {
        let some = move |holding: usize| (holding != 0 && holding != frame).then_some(holding);
        let next = move |&holding: &usize| some(self.memory.link(holding + holding::SIBLING));
        let all = std::iter::successors(some(self.memory.link(frame + pace::HOLDINGS)), next);
        all.filter(move |&it| self.memory[it + holding::STATE] == state)
    }

    /// Brings all holders of a place into their tree. That must be done before the tree is read.
    fn sort_holders(&mut self, contest: usize) -> Fallible {
        let ring = contest + contest::UNSORTED;
        while self.memory.link(ring + link::NEXT) != ring {
            let holding = self.memory.link(ring + link::NEXT) - holding::LINK;
            self.leave_unsorted(holding);
            self.list_holding(holding)?;
        }
        Ok(())
    }

    fn leave_unsorted(&mut self, holding: usize) {
        let [next, previous] = [link::NEXT, link::PREVIOUS].map(|way| self.memory.link(holding + holding::LINK + way));
        self.memory.set_link(previous + link::NEXT, next);
        self.memory.set_link(next + link::PREVIOUS, previous);
    }

    /// Puts a holding into the tree of its contest that its state belongs in.
    fn list_holding(&mut self, holding: usize) -> Fallible {
        let contest = self.memory.link(holding + holding::CONTEST);
        let priority = self.priority_of(holding);
        let is_held = self.memory[holding + holding::STATE] == holding::HELD;
        let (tree, first, second) = if is_held {
            (contest::HOLDERS, key(priority), -self.memory.int(holding + holding::SERIAL))
        } else {
            (contest::DISPLACED, key(-priority), self.memory.int(holding + holding::SINCE))
        };
        self.memory.set_int(holding + node::KEYS, first);
        self.memory.set_int(holding + node::KEYS + 1, second);
        if is_held && self.memory[contest + contest::SEARCHER] != 0 {
            let bookmark = self.memory.link(contest + contest::BOOKMARK);
            if bookmark == 0 || self.precedes(holding, bookmark, 2) {
                self.memory.set_link(contest + contest::BOOKMARK, holding);
            }
        }
        self.insert(contest + tree, holding)
    }

    fn unlist_holding(&mut self, holding: usize) {
        if self.memory[holding + node::PAGE] == 0 {
            return self.leave_unsorted(holding);
        }
        let bookmark = self.memory.link(holding + holding::CONTEST) + contest::BOOKMARK;
        if self.memory.link(bookmark) == holding {
            let next = self.next_node(holding);
            self.memory.set_link(bookmark, next);
        }
        self.remove(holding);
    }

    /// A firing has another priority.
    fn rank_again(&mut self, frame: usize) -> Fallible {
        let mut holding = self.memory.link(frame + pace::HOLDINGS);
        while holding != 0 && holding != frame {
            if self.memory[holding + holding::STATE] != holding::NONE {
                self.unlist_holding(holding);
                self.list_holding(holding)?;
            }
            holding = self.memory.link(holding + holding::SIBLING);
        }
        Ok(())
    }

    /// The holdings below a priority, as they are preempted, but for those of the frame `own`.
    fn rivals(&self, contest: usize, own: usize, priority: f64) -> impl Iterator<Item = usize> {
        let is_rival = move |&it: &usize| self.frame_of(it) != own && self.memory.float(it + holding::AMOUNT) > 0.0;
        self.nodes(contest + contest::HOLDERS).take_while(move |&it| self.priority_of(it) < priority).filter(is_rival)
    }

    /// How much firings of a lower priority hold, counted until it is as much as is wanted.
    fn preemptible(&mut self, contest: usize, own: usize, priority: f64, wanted: f64) -> Fallible<f64> {
        self.sort_holders(contest)?;
        let mut total = 0.0;
        for holding in self.rivals(contest, own, priority) {
            total += self.memory.float(holding + holding::AMOUNT);
            if total >= wanted {
                break;
            }
        }
        Ok(total)
    }

    /// The frame of the firing with the lowest and latest holding below a priority, or 0.
    fn victim(&mut self, contest: usize, own: usize, priority: f64) -> Fallible<usize> {
        self.sort_holders(contest)?;
        Ok(self.rivals(contest, own, priority).next().map_or(0, |holding| self.frame_of(holding)))
    }

    /// Takes a firing's latest holding of a place from it, and gives that; 0 if it has none left. The caller gives back
    /// what was held.
    fn displace(&mut self, contest: usize, frame: usize) -> Fallible<usize> {
        let own = self.holdings(frame, holding::HELD).filter(|&it| self.memory.link(it + holding::CONTEST) == contest);
        let Some(holding) = own.max_by_key(|&it| self.memory[it + holding::SERIAL]) else { return Ok(0) };
        self.unlist_holding(holding);
        if self.memory[frame + pace::INTERRUPTION] != 0 {
            self.memory[holding + holding::STATE] = holding::NONE;
            self.interrupt(frame);
            return Ok(holding);
        }
        self.memory[holding + holding::STATE] = holding::LOST;
        self.memory.set_int(holding + holding::SINCE, self.now());
        self.list_holding(holding)?;
        self.pause_pace(frame);
        self.memory[frame + pace::ASIDE] += 1;
        let watcher = self.memory.link(frame + pace::CLAIM);
        if watcher != 0 && self.program.reactors[reactor::number(watcher)].role == Role::Sensor {
            self.mark(watcher);
        }
        match self.memory.link(contest + contest::WAITS) {
            0 => {}
            waits => self.join_waits(frame + pace::TICKETS, waits)?,
        }
        Ok(holding)
    }

    /// Ends a firing's delay in this instant, even if the firing is put aside.
    fn interrupt(&mut self, frame: usize) {
        if std::mem::replace(&mut self.memory[frame + pace::INTERRUPTION], pace::HAPPENED) == pace::ALLOWED {
            self.pause_pace(frame);
            self.memory[frame + pace::MODE] = pace::IDLE;
            self.memory.set_int(frame + pace::DUE, self.now());
            self.set_alarm(frame, self.now());
        }
    }

    /// From this lost holding on, the first that is the latest which its firing has lost of the place, or 0.
    fn next_lost(&mut self, mut holding: usize) -> usize {
        let age = |it: usize| (self.memory[it + holding::RETAKE], self.memory[it + holding::SERIAL]);
        let contest = |it: usize| self.memory[it + holding::CONTEST];
        while holding != 0
            && self
                .holdings(self.frame_of(holding), holding::LOST)
                .any(|other| contest(other) == contest(holding) && age(other) > age(holding))
        {
            holding = self.next_node(holding);
        }
        holding
    }

    /// A lost holding is no longer asked for.
    fn forgo(&mut self, holding: usize) {
        let (frame, contest) = (self.frame_of(holding), self.memory.link(holding + holding::CONTEST));
        self.remove(holding);
        self.memory[holding + holding::STATE] = holding::NONE;
        self.memory[frame + pace::ASIDE] -= 1;
        match self.memory.link(contest + contest::WAITS) {
            0 => {}
            waits => self.quit_waits(frame + pace::TICKETS, waits),
        }
    }

    /// A lost holding is granted again, by its own place or by another of its line. The caller lists it.
    fn regain(&mut self, contest: usize, holding: usize) {
        let frame = self.frame_of(holding);
        self.forgo(holding);
        self.memory[holding + holding::STATE] = holding::HELD;
        self.memory.set_link(holding + holding::CONTEST, contest);
        self.resume_pace(frame);
        match self.memory.link(frame + pace::CLAIM) {
            0 => {}
            claim => self.mark(claim),
        }
    }
}
