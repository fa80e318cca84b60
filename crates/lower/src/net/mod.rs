//! Entities, places and transitions.

mod amount;
mod census;
mod choice;
mod claimant;
mod commit;
mod delay;
mod entity;
mod hold;
mod index;
mod index_plan;
mod nesting;
mod place;
mod preempt;
mod put;
mod queueing;
mod regain;
mod resource;
mod roll;
mod route;
mod routing;
mod search;
mod select;
mod sink;
mod strict;
mod transition;
mod waiting;

pub use commit::Cleanup;
pub use index::sort_key;
pub use index_plan::{Index, conjuncts};
pub use place::PlaceAt;
pub use regain::Retake;
pub use resource::Needs;
pub use route::Passages;
pub use search::watch_condition;
pub use strict::Rival;
