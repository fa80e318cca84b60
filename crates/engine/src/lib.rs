//! Internal to Situa: one run of a compiled model.
//!
//! A [`Run`] is plain data. Generated code works on its memory, whose records [`layout`] describes, and calls the
//! helpers of the public modules for what is too long to repeat inline. The engine keeps the clock and decides, within
//! an instant, which piece of generated code goes next.

#[macro_use]
pub mod helper;

pub mod alarm;
pub mod aside;
pub mod batch;
pub mod checked;
mod claims;
pub mod decide;
pub mod draw;
mod due;
pub mod event_loop;
pub mod fault;
pub mod flow;
pub mod functions;
pub mod index;
mod instant;
pub mod layout;
pub mod left_out;
pub mod observe;
mod outcome;
pub mod pace;
pub mod period;
pub mod preempt;
pub mod program;
mod redraw;
mod run;
mod seek;
pub mod series;
mod setup;
pub mod sleep;
pub mod state;
mod stays;
pub mod steer;
pub mod strict;
pub mod tickets;
pub mod trace;
pub mod tree;
pub mod upkeep;
mod waiting;

pub use event_loop::EventLoop;
pub use fault::{Cause, Failure};
pub use flow::network::{Balance, FlowFigures};
pub use outcome::{KeyFigures, Outcome, PlaceFigures, TransitionFigures};
pub use program::Program;
pub use run::{Progress, Run, Simulator};
pub use setup::{ExternFn, Setup};
pub use state::State;
pub use stays::{ResourceFigures, StayFigures};
pub use trace::{Alteration, Event, Happening, ProcessState, Spot};

/// The share by which an amount may fall short of a claim, or pass a capacity, through rounding.
pub const ROUNDING: f64 = 1e-12;
