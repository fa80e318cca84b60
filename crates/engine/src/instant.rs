//! The order of work within an instant.

use crate::State;
use crate::alarm::{Class, class, function_and_entry};
use crate::helper::{Fallible, Stopped};
use crate::layout::{alarm, busy, cell, reactor, supply};
use crate::program::{Reactor, Role};
use situa_diagnostics::Diagnostic;
use situa_ir::{Executable, FunctionId};
use situa_model::Instance;
use std::cmp::Reverse;
use std::collections::BTreeSet;

pub(crate) type Code = Executable<State>;

const MOST_ACTIONS: u64 = 10_000_000;
const ACTIONS_BETWEEN_CHECKS: u64 = 1 << 16;
/// How many more actions are watched, to name those that go round.
const WATCHED_ACTIONS: usize = 1000;

impl State {
    #[inline(always)]
    pub(crate) fn call(&mut self, code: &Code, function: FunctionId, first: u64, second: u64) -> Fallible {
        if code.call(self, function, first, second) { Ok(()) } else { Err(Stopped(())) }
    }

    /// Calls the entry that lies `further` past a reactor's first.
    #[inline(always)]
    pub(crate) fn react(&mut self, code: &Code, reactor: Reactor, further: u32) -> Fallible {
        self.call(code, reactor.function, reactor.instance.into(), (reactor.entry + further).into())
    }

    #[inline(always)]
    pub(crate) fn ring(&mut self, code: &Code, record: usize) -> Fallible {
        let word = self.memory[record + alarm::CODE];
        self.memory[record + alarm::ORDER] = 0;
        self.events += u64::from(class(word) != Class::Wake as u8);
        let (function, entry) = function_and_entry(word);
        self.call(code, function, record as u64, entry)
    }

    #[inline(always)]
    pub(crate) fn is_unsettled(&self) -> bool {
        let cells = &self.memory[..cell::COUNT];
        cells[cell::MARKED] | cells[cell::BUSY] | cells[cell::LATE] != 0
    }

    /// Does all the work of the instant.
    pub(crate) fn settle(&mut self, code: &Code) -> Fallible {
        self.settle_within(code, 0)
    }

    /// As `settle`. The clock may then move on up to `last`, past instants in which only a solver steps.
    pub(crate) fn settle_within(&mut self, code: &Code, last: situa_model::Ticks) -> Fallible {
        let (mut actions, mut allowed) = (0, 0);
        loop {
            while self.act(code)?.is_some() {
                actions += 1;
                if actions % 64 == 0 {
                    self.heed_interrupt()?;
                    if actions % ACTIONS_BETWEEN_CHECKS == 0 {
                        self.check_progress(code, actions, &mut allowed)?;
                    }
                }
            }
            if self.program.naive {
                self.mark_all(true);
            }
            if self.memory[cell::LATE] != 0 {
                self.close_instant(code)?;
                if self.memory[cell::MARKED] | self.memory[cell::BUSY] & !busy::NO_ACTION != 0 {
                    continue;
                }
            }
            if self.memory[cell::BUSY] & busy::PERIODS == 0 {
                break;
            }
            self.end_period(code)?;
        }
        if self.memory[cell::BUSY] & busy::FLOW != 0 {
            self.settle_flow(code, last)?;
        }
        self.ended |= self.memory[cell::BUSY] & busy::HALT != 0;
        Ok(())
    }

    /// Does the first work that there is, and gives the function and instance that did it.
    #[inline(always)]
    fn act(&mut self, code: &Code) -> Fallible<Option<(FunctionId, u32)>> {
        let mut unmarked = self.program.naive;
        loop {
            if self.memory[cell::BUSY] & (busy::DECISION | busy::ALARMS) != 0 {
                unmarked |= self.prepare(code)? && self.program.naive;
            }
            if std::mem::take(&mut unmarked) {
                self.mark_all(false);
            }
            if self.memory[cell::MARKED] != 0 {
                self.sense(code)?;
            }
            let work = self.memory[cell::BUSY] & !busy::NO_ACTION;
            let done = match work {
                0 if self.memory[cell::MARKED] == 0 => return Ok(None),
                _ if self.memory[cell::MARKED] != 0 => None,
                busy::CLAIMS => match self.grant(code)? {
                    None if self.memory[cell::MARKED] | self.memory[cell::BUSY] == 0 => return Ok(None),
                    granted => granted,
                },
                _ => self.act_before_claims(code, work)?,
            };
            if done.is_some() {
                return Ok(done);
            }
        }
    }

    /// What comes before any reactor: the end of an action that a `decide` suspended, and the alarms that only wake.
    /// Gives whether one of those rang.
    #[inline(never)]
    fn prepare(&mut self, code: &Code) -> Fallible<bool> {
        while self.memory[cell::BUSY] & busy::DECISION != 0 {
            self.decide(code)?;
        }
        let mut woken = false;
        while self.next_class() == Some(Class::Wake as u8) {
            self.ring_next(code)?;
            woken = true;
        }
        Ok(woken)
    }

    #[inline(never)]
    fn act_before_claims(&mut self, code: &Code, work: u64) -> Fallible<Option<(FunctionId, u32)>> {
        let class = self.next_class();
        if class == Some(Class::Wake as u8) {
            Ok(None)
        } else if work & busy::HANDLERS != 0 {
            self.handle(code)
        } else if class.is_some_and(|class| class < Class::Director as u8) {
            self.ring_next(code).map(Some)
        } else if let Some(processes) = self.program.processes.filter(|_| work & busy::PROCESSES != 0) {
            self.memory[cell::BUSY] &= !busy::PROCESSES;
            self.events += 1;
            self.call(code, processes, 0, 0).map(|()| Some((processes, 0)))
        } else if work & busy::MOVES != 0 {
            self.try_move(code)
        } else if class.is_some() {
            self.ring_next(code).map(Some)
        } else {
            Ok(None)
        }
    }

    /// The class of the next alarm of the instant that is still set.
    fn next_class(&mut self) -> Option<u8> {
        while let Some(due) = self.due.peek() {
            if self.memory[due.record + alarm::ORDER] == due.order {
                return Some(due.class);
            }
            self.due.pop();
        }
        self.memory[cell::BUSY] &= !busy::ALARMS;
        None
    }

    fn ring_next(&mut self, code: &Code) -> Fallible<(FunctionId, u32)> {
        let due = self.due.pop().expect("an alarm is due");
        if self.due.is_empty() {
            self.memory[cell::BUSY] &= !busy::ALARMS;
        }
        let (function, _) = function_and_entry(self.memory[due.record + alarm::CODE]);
        let instance = self.memory[due.record + alarm::INSTANCE] as u32;
        self.ring(code, due.record).map(|()| (function, instance))
    }

    /// Looks at the marked reactors: sensors run, and the others join the work of their kind.
    #[inline(always)]
    fn sense(&mut self, code: &Code) -> Fallible {
        let (list, count) = (self.program.marks, std::mem::take(&mut self.memory[cell::MARKED]) as usize);
        for position in list..list + count {
            let number = reactor::number(self.memory.link(position));
            self.touch_reactor(number);
            match self.program.reactors[number].role {
                Role::Claim => {
                    self.unprobed.push(number as u32);
                    self.memory[cell::BUSY] |= busy::CLAIMS;
                }
                Role::Flow => self.memory[reactor::address(number) + reactor::WANTS] = reactor::INPUT,
                _ => self.turn.push(number as u32),
            }
        }
        if self.flow.networks.awaits_review() {
            self.review_networks(code).inspect_err(|_| self.turn.clear())?;
        }
        if self.turn.is_empty() { Ok(()) } else { self.take_turns(code) }
    }

    fn close_instant(&mut self, code: &Code) -> Fallible {
        let (list, count) = (self.program.late_marks, std::mem::take(&mut self.memory[cell::LATE]) as usize);
        for position in list..list + count {
            let number = reactor::number(self.memory.link(position));
            self.touch_reactor(number);
            self.turn.push(number as u32);
        }
        self.take_turns(code)
    }

    /// The order of the text, and not of marking, so that it is the same however reactors are marked.
    fn take_turns(&mut self, code: &Code) -> Fallible {
        if self.turn.len() > 1 {
            self.turn.sort_unstable_by_key(|&number| Reverse(self.program.reactors[number as usize].rank));
        }
        while let Some(number) = self.turn.pop() {
            let (address, reactor) = (reactor::address(number as usize), self.program.reactors[number as usize]);
            if reactor.role == Role::Move {
                self.moves.push(Reverse((reactor.rank, number)));
                self.memory[cell::BUSY] |= busy::MOVES;
                continue;
            }
            self.memory[address + reactor::WANTS] = reactor::INPUT;
            self.react(code, reactor, 0).inspect_err(|_| self.turn.clear())?;
            match reactor.role {
                Role::Handler { .. } if self.memory[cell::RESULT] == 0 => self.memory[address + reactor::STATUS] = 0,
                Role::Handler { .. } => self.condition_holds(address),
                // The sensors that rousers have marked take their turns with those that are left.
                Role::Rouser if self.memory[cell::MARKED] != 0 && !self.is_rousers_turn() => break,
                _ => {}
            }
        }
        Ok(())
    }

    fn is_rousers_turn(&self) -> bool {
        self.turn.last().is_some_and(|&next| self.program.reactors[next as usize].role == Role::Rouser)
    }

    /// Makes the handler at an address due, unless it is, or has acted since its condition turned true.
    #[inline]
    pub(crate) fn condition_holds(&mut self, address: usize) {
        let (number, status) = (reactor::number(address), self.memory[address + reactor::STATUS]);
        let Reactor { role, rank, .. } = self.program.reactors[number];
        if status & reactor::DUE == 0 && (role == Role::Handler { repeats: true } || status & reactor::HELD == 0) {
            self.memory[address + reactor::STATUS] = reactor::HELD | reactor::DUE;
            self.handlers.push(Reverse((rank, number as u32)));
            self.memory[cell::BUSY] |= busy::HANDLERS;
        }
    }

    fn handle(&mut self, code: &Code) -> Fallible<Option<(FunctionId, u32)>> {
        let Reverse((_, number)) = self.handlers.pop().expect("a handler is due");
        if self.handlers.is_empty() {
            self.memory[cell::BUSY] &= !busy::HANDLERS;
        }
        let (address, reactor) = (reactor::address(number as usize), self.program.reactors[number as usize]);
        if self.memory[address + reactor::STATUS] & reactor::DUE == 0 {
            return Ok(None);
        }
        self.memory[address + reactor::STATUS] = reactor::HELD;
        if reactor.role == (Role::Handler { repeats: true }) {
            self.mark(address);
        }
        self.events += 1;
        self.react(code, reactor, 1).map(|()| Some((reactor.function, reactor.instance)))
    }

    fn try_move(&mut self, code: &Code) -> Fallible<Option<(FunctionId, u32)>> {
        let Reverse((_, number)) = self.moves.pop().expect("a move is marked");
        if self.moves.is_empty() {
            self.memory[cell::BUSY] &= !busy::MOVES;
        }
        let reactor = self.program.reactors[number as usize];
        self.memory[reactor::address(number as usize) + reactor::WANTS] = reactor::INPUT;
        self.react(code, reactor, 0)?;
        if self.memory[cell::RESULT] == 0 {
            return Ok(None);
        }
        self.events += 1;
        Ok(Some((reactor.function, reactor.instance)))
    }

    #[cold]
    pub(crate) fn mark_all(&mut self, late: bool) {
        for number in 0..self.program.reactors.len() {
            let role = self.program.reactors[number].role;
            if role != Role::Flow && (role == Role::Late) == late {
                self.mark(reactor::address(number));
            }
        }
    }

    /// `allowed` is fixed early in the instant, or one that makes entities without end would earn more for ever.
    #[cold]
    fn check_progress(&mut self, code: &Code, actions: u64, allowed: &mut u64) -> Fallible {
        self.afford(0)?;
        let program = self.program.clone();
        if *allowed == 0 {
            let members: u64 = program.model.members.iter().map(|member| u64::from(member.instances())).sum();
            let entities = program.supplies.iter().filter_map(|supply| {
                supply.entity_size.map(|size| self.memory[supply.address + supply::WORDS] / size as u64)
            });
            *allowed = MOST_ACTIONS + 100 * (members + entities.sum::<u64>());
        }
        if actions < *allowed {
            return Ok(());
        }
        let mut busiest = BTreeSet::new();
        for _ in 0..WATCHED_ACTIONS {
            let Some((function, number)) = self.act(code)? else { return Ok(()) };
            busiest.insert(Instance { member: program.owners[function.0 as usize], number });
        }
        let model = &program.model;
        let names: Vec<_> = busiest.iter().take(8).map(|&instance| format!("`{}`", model.path(instance))).collect();
        let mut diagnostic = Diagnostic::error(format!("time does not advance: no end to {}", names.join(", ")))
            .note(format!("this instant has passed the limit on actions, which is {allowed} for this model"))
            .hint("put a `delay` somewhere in the cycle, or make the action of a `whenever` turn its condition false");
        diagnostic.span = busiest.first().map(|first| model[first.member].span);
        Err(self.stop_with(diagnostic))
    }
}
