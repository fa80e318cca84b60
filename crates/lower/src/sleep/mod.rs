//! Waiting for one instance of something, or for a threshold of one's own: see [`situa_engine::sleep`].
//!
//! A *hurdle* is a line of a claim, or a part of a condition, that fails for a waiter whatever else is chosen. Its
//! *cues* are all that could end that. A firing, an entity or an instance that fails at a hurdle sleeps until one comes.

mod cue;
mod plan;
mod quick;
mod sleeper;
mod waitlist;

pub use cue::{Bound, Cue, Gauge, reads_index, reads_locals};
pub use plan::{Hurdle, MANY, Plan, address_of};
pub use sleeper::{Sleeper, size_of_sleeper};
