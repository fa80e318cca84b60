//! `ward.situa`: an emergency department with ranks, preemption and giving up.

use crate::{Stream, exponential};
use rand::{Rng, SeedableRng};
use rand_distr::Gamma;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

const CRITICAL: usize = 2;
/// Arrivals an hour, in each third of the day.
const PACE: [f64; 3] = [2.0, 8.0, 5.0];
const BUSIEST_PACE: f64 = 8.0;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Patient {
    number: u32,
    rank: u8,
    /// The bits of the time.
    born: u64,
}

/// An event for a patient who has left the room, or for a visit that was interrupted, does nothing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    MayArrive,
    Triaged(Patient),
    GivesUp { patient: u32 },
    VisitEnds { visit: u32 },
    Tested(Patient),
}

/// What a patient needs of a doctor.
#[derive(Clone, Copy)]
struct Need {
    patient: Patient,
    work: f64,
    is_first: bool,
}

struct Visit {
    number: u32,
    need: Need,
    end: f64,
}

struct Department {
    stream: Stream,
    events: BinaryHeap<Reverse<(u64, Event)>>,
    now: f64,
    numbers: u32,
    free_nurses: u32,
    free_beds: u32,
    door: VecDeque<Patient>,
    /// These two have a line for each rank.
    room: [VecDeque<Patient>; 3],
    needs: [VecDeque<Need>; 3],
    /// One for each of four doctors who is busy, the latest last.
    visits: Vec<Visit>,
    first_visit: Gamma<f64>,
    stays: f64,
    treated: f64,
}

impl Department {
    fn after(&mut self, delay: f64, event: Event) {
        self.events.push(Reverse(((self.now + delay).to_bits(), event)));
    }

    fn number(&mut self) -> u32 {
        self.numbers += 1;
        self.numbers
    }

    /// Arrivals at the busiest pace are thinned to that of the hour.
    fn may_arrive(&mut self) {
        if self.stream.random_bool(PACE[(self.now / 8.0) as usize % 3] / BUSIEST_PACE) {
            let rank = if self.stream.random_bool(0.1) { CRITICAL as u8 } else { self.stream.random_bool(0.5).into() };
            let patient = Patient { number: self.number(), rank, born: self.now.to_bits() };
            self.door.push_back(patient);
            self.triage();
        }
        let gap = exponential(&mut self.stream, 1.0 / BUSIEST_PACE);
        self.after(gap, Event::MayArrive);
    }

    fn triage(&mut self) {
        if self.free_nurses > 0
            && let Some(patient) = self.door.pop_front()
        {
            self.free_nurses -= 1;
            let time = self.stream.random_range(0.1..0.2);
            self.after(time, Event::Triaged(patient));
        }
    }

    fn triaged(&mut self, patient: Patient) {
        self.free_nurses += 1;
        self.triage();
        if self.free_beds > 0 {
            self.free_beds -= 1;
            return self.admit(patient);
        }
        self.room[usize::from(patient.rank)].push_back(patient);
        if patient.rank == 0 {
            let patience = exponential(&mut self.stream, 3.0);
            self.after(patience, Event::GivesUp { patient: patient.number });
        }
    }

    fn admit(&mut self, patient: Patient) {
        let work = self.stream.sample(self.first_visit);
        self.ask_for_doctor(Need { patient, work, is_first: true });
    }

    fn ask_for_doctor(&mut self, need: Need) {
        let rank = usize::from(need.patient.rank);
        if self.visits.len() < 4 || (need.is_first && rank == CRITICAL && self.interrupt()) {
            self.start_visit(need);
        } else {
            self.needs[rank].push_back(need);
        }
    }

    /// Frees the doctor of the lowest and latest patient who is not critical, if there is one.
    fn interrupt(&mut self) -> bool {
        let latest = |rank| self.visits.iter().rposition(|visit| visit.need.patient.rank == rank);
        let Some(position) = latest(0).or_else(|| latest(1)) else { return false };
        let Visit { need, end, .. } = self.visits.remove(position);
        self.needs[usize::from(need.patient.rank)].push_front(Need { work: end - self.now, ..need });
        true
    }

    fn start_visit(&mut self, need: Need) {
        let number = self.number();
        self.visits.push(Visit { number, need, end: self.now + need.work });
        self.after(need.work, Event::VisitEnds { visit: number });
    }

    fn end_visit(&mut self, number: u32) {
        let Some(position) = self.visits.iter().position(|visit| visit.number == number) else { return };
        let Need { patient, is_first, .. } = self.visits.remove(position).need;
        if let Some(need) = self.needs.iter_mut().rev().find_map(VecDeque::pop_front) {
            self.start_visit(need);
        }
        if is_first && self.stream.random_bool(0.4) {
            let time = exponential(&mut self.stream, 1.0);
            return self.after(time, Event::Tested(patient));
        }
        self.stays += self.now - f64::from_bits(patient.born);
        self.treated += 1.0;
        match self.room.iter_mut().rev().find_map(VecDeque::pop_front) {
            Some(next) => self.admit(next),
            None => self.free_beds += 1,
        }
    }
}

/// Mean stay of those who are treated.
pub fn ward(end: f64) -> f64 {
    let mut it = Department {
        stream: Stream::seed_from_u64(1),
        events: BinaryHeap::new(),
        now: 0.0,
        numbers: 0,
        free_nurses: 2,
        free_beds: 12,
        door: VecDeque::new(),
        room: Default::default(),
        needs: Default::default(),
        visits: Vec::new(),
        first_visit: Gamma::new(4.0, 0.125).expect("both are positive"),
        stays: 0.0,
        treated: 0.0,
    };
    it.after(0.0, Event::MayArrive);
    while let Some(Reverse((time, event))) = it.events.pop()
        && f64::from_bits(time) <= end
    {
        it.now = f64::from_bits(time);
        match event {
            Event::MayArrive => it.may_arrive(),
            Event::Triaged(patient) => it.triaged(patient),
            Event::GivesUp { patient } => it.room[0].retain(|waiting| waiting.number != patient),
            Event::VisitEnds { visit } => it.end_visit(visit),
            Event::Tested(patient) => it.ask_for_doctor(Need { patient, work: 0.15, is_first: false }),
        }
    }
    it.stays / it.treated
}
