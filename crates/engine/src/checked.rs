//! The checked mode, for tests and the fuzzer: every address is checked, and free records are poisoned.
//!
//! Generated code asks before each load and store. The engine's own reading of a free record finds [`POISON`], which is
//! NaN as a float and out of range as an address. A breach is a panic, and so a [`crate::Cause::Defect`].

use crate::State;
use crate::layout::supply;
use std::collections::HashMap;

const POISON: u64 = 0x7ff8_dead_dead_dead;

/// The words of a free record that stay in use: the order that a stale alarm looks at, and [`supply::LINK`].
const IN_USE: usize = supply::LINK + 1;

#[derive(Clone, Debug, Default)]
pub(crate) struct Ledger {
    /// The size of each record that is in use, by its address.
    sizes: HashMap<usize, usize>,
    /// What each poisoned word held. A record relies on that when it serves again.
    poisoned: Vec<Option<u64>>,
    accesses: u64,
}

impl crate::Run {
    /// In the checked mode, how many loads and stores generated code has made: a measure of work that needs no clock.
    pub fn accesses(&self) -> u64 {
        self.state.ledger.as_ref().map_or(0, |ledger| ledger.accesses)
    }
}

helpers! {
    WORD = check_word(address: usize);
    CONSTANT = check_constant(address: usize, count: usize);
    ALLOCATED = note_allocated(record: usize, size: usize);
    FREED = note_freed(record: usize);
}

impl State {
    fn check_word(&mut self, address: usize) {
        let words = self.memory.len();
        assert!(address < words, "word {address} lies outside the {words} of the memory");
        let ledger = self.ledger.get_or_insert_default();
        ledger.accesses += 1;
        let is_free = matches!(ledger.poisoned.get(address), Some(Some(_)));
        assert!(!is_free, "word {address} lies in a free record");
    }

    fn check_constant(&mut self, address: usize, count: usize) {
        assert!(address < count, "constant {address} lies outside the {count} of the module");
    }

    #[cold]
    pub(crate) fn note_allocated(&mut self, record: usize, size: usize) {
        let ledger = self.ledger.get_or_insert_default();
        assert!(ledger.sizes.insert(record, size).is_none(), "the record at {record} is given out twice");
        ledger.poisoned.resize(self.memory.len(), None);
        for address in record + IN_USE..record + size {
            if let Some(word) = ledger.poisoned[address].take() {
                assert!(self.memory[address] == POISON, "word {address} was written while its record was free");
                self.memory[address] = word;
            }
        }
    }

    #[cold]
    pub(crate) fn note_freed(&mut self, record: usize) {
        let ledger = self.ledger.get_or_insert_default();
        let size = ledger.sizes.remove(&record).unwrap_or_else(|| panic!("no record at {record} is in use"));
        for address in record + IN_USE..record + size {
            ledger.poisoned[address] = Some(std::mem::replace(&mut self.memory[address], POISON));
        }
    }
}
