//! Who waits for which place, where that cannot be told from the text. Each is counted once, whatever its reasons.

use crate::State;
use crate::helper::Fallible;
use crate::layout::{level, ticket, waits};
use situa_model::Ticks;

helpers! {
    JOIN = join_waits(chain: usize, waits: usize) -> Fallible;
    QUIT = quit_waits(chain: usize, waits: usize);
    REVIEW = review_tickets(chain: usize);
    WANT = want(chain: usize, waits: usize, since: Ticks) -> Fallible;
    SWEEP = end_review(chain: usize);
    DROP = drop_tickets(chain: usize);
}

impl State {
    /// Adds a reason for a firing to wait for a place.
    pub(crate) fn join_waits(&mut self, chain: usize, waits: usize) -> Fallible {
        self.look_through(chain, |_, reasons| reasons);
        self.want(chain, waits, self.now())
    }

    /// Takes one away.
    pub(crate) fn quit_waits(&mut self, chain: usize, waits: usize) {
        self.look_through(chain, |of, reasons| reasons - u64::from(of == waits));
        self.sweep_tickets(chain, true);
    }

    /// Forgets all reasons of an entity. Those that still hold are then given to `want`, and the rest swept away.
    fn review_tickets(&mut self, chain: usize) {
        self.look_through(chain, |_, _| 0);
    }

    fn drop_tickets(&mut self, chain: usize) {
        self.review_tickets(chain);
        self.sweep_tickets(chain, true);
    }

    /// A reason that comes and goes within an instant, while the one who had it stays, has made no wait.
    fn end_review(&mut self, chain: usize) {
        self.sweep_tickets(chain, false);
    }

    /// Gives each ticket a new count of reasons, and lets `want` find it at once.
    fn look_through(&mut self, chain: usize, reasons: impl Fn(usize, u64) -> u64) {
        let mut ticket = self.memory.link(chain);
        while ticket != 0 {
            let waits = self.memory.link(ticket + ticket::WAITS);
            self.memory[ticket + ticket::REASONS] = reasons(waits, self.memory[ticket + ticket::REASONS]);
            self.memory.set_link(waits + waits::CHAIN, chain);
            self.memory.set_link(waits + waits::TICKET, ticket);
            ticket = self.memory.link(ticket + ticket::NEXT);
        }
    }

    /// The chain has just been looked through.
    fn want(&mut self, chain: usize, waits: usize, since: Ticks) -> Fallible {
        if self.memory.link(waits + waits::CHAIN) == chain {
            let ticket = self.memory.link(waits + waits::TICKET);
            self.memory[ticket + ticket::REASONS] += 1;
            // Reasons that arose before the start of the run come in any order.
            let earlier_by = self.memory.int(ticket + ticket::SINCE) - since;
            if earlier_by > 0 {
                self.memory.set_int(ticket + ticket::SINCE, since);
                self.add_to(waits + waits::CARRIED, earlier_by as f64);
            }
            return Ok(());
        }
        let ticket = self.allocate(self.program.tickets, ticket::SIZE)?;
        self.memory.set_link(ticket + ticket::WAITS, waits);
        self.memory[ticket + ticket::NEXT] = self.memory[chain];
        self.memory.set_int(ticket + ticket::SINCE, since);
        self.memory[ticket + ticket::REASONS] = 1;
        self.memory.set_link(chain, ticket);
        self.memory.set_link(waits + waits::CHAIN, chain);
        self.memory.set_link(waits + waits::TICKET, ticket);
        self.add_to(waits + waits::CARRIED, (self.now() - since) as f64);
        self.count_waiting(waits, 1.0);
        Ok(())
    }

    /// Ends the waits that have no reason left.
    fn sweep_tickets(&mut self, chain: usize, counts_instants: bool) {
        let mut link = chain;
        while let ticket @ 1.. = self.memory.link(link) {
            if self.memory[ticket + ticket::REASONS] != 0 {
                link = ticket + ticket::NEXT;
                continue;
            }
            let waits = self.memory.link(ticket + ticket::WAITS);
            let lasted = self.now() - self.memory.int(ticket + ticket::SINCE);
            self.memory[link] = self.memory[ticket + ticket::NEXT];
            self.free(self.program.tickets, ticket);
            self.memory[waits + waits::CHAIN] = 0;
            self.memory[waits + waits::ENDED] += u64::from(lasted > 0 || counts_instants);
            self.memory[waits + waits::DELAYED] += u64::from(lasted > 0);
            self.add_to(waits + waits::TOTAL, lasted as f64);
            self.count_waiting(waits, -1.0);
        }
    }

    fn add_to(&mut self, address: usize, more: f64) {
        self.memory.set_float(address, self.memory.float(address) + more);
    }

    fn count_waiting(&mut self, waits: usize, more: f64) {
        let (old, now) = (self.memory.float(waits + level::VALUE), self.now());
        let lasted = now - self.memory.int(waits + level::SINCE);
        if lasted > 0 {
            self.add_to(waits + level::AREA, old * lasted as f64);
            self.memory.set_float(waits + level::PEAK, self.memory.float(waits + level::PEAK).max(old));
            self.memory.set_int(waits + level::SINCE, now);
        }
        self.memory.set_float(waits + level::VALUE, old + more);
        if let Some(list) = self.memory.link(waits + waits::READERS).checked_sub(1) {
            for position in 0..self.program.readers_of_waiting[list].len() {
                let reader = self.program.readers_of_waiting[list][position];
                // All reactors lie before the list of marks.
                if reader < self.program.marks { self.mark(reader) } else { self.outdate(reader) }
            }
        }
    }
}
