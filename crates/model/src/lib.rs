//! Internal to Situa: the checked model, and what can be read from it without running it.
//!
//! The crate `situa-check` makes a [`Model`] from text.

mod builtin;
mod calendar;
mod checked;
mod claims;
mod clock;
mod decisions;
mod evaluate;
mod instances;
mod math;
mod motion;
mod network;
mod observations;
mod reads;
mod recipe;
mod rewrite;
mod stairs;
mod uncertainty;
mod walk;

pub use builtin::{BUILTINS, Builtin, Meaning, Smoothness, UnitRule};
pub use calendar::{DatePart, Zone};
pub use checked::*;
pub use claims::PlaceUses;
pub use clock::{Clock, Ticks};
pub use evaluate::{Evaluator, Memory, Unknown};
pub use instances::bare;
pub use math::Math;
pub use motion::{Motion, Motions, RateOf};
pub use network::{Account, Networks};
pub use reads::{Instances, Reading, Source};
pub use recipe::Recipe;
pub use stairs::Stairs;
pub use uncertainty::{Correlated, Correlation, NotPlain};
pub use walk::Node;
