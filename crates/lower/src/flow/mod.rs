//! Continuous state: rates, and the readers of values that move between events.
//!
//! A reader has only its ordinary code. Where that compares moving values it goes through the engine's tape, and where
//! it reads time it adds how far the engine looks ahead. See [`situa_engine::flow`].

mod curve;
mod form;
mod growth;
mod joint;
mod line;
mod located;
mod measure;
mod network;
mod plan;
mod rates;
mod shared;
mod split;

pub use located::{Operand, Switch};
pub use network::flow_size;
pub use plan::{Duty, Tracked};
