//! Models from text to their end, without the command.

mod allocations;
mod arrays;
mod asking;
mod defects;
mod event_loop;
mod harness;
mod look_ahead;
mod oracles;
mod other_systems;
mod random_crowds;
mod random_models;
mod random_waits;
mod shared_code;
mod solver_work;
mod upkeep;
mod waiting;
