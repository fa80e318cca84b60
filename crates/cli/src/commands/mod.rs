//! A module for each command, with its flags.

pub mod check;
pub mod example;
pub mod explain;
pub mod fit;
pub mod fmt;
pub mod import;
pub mod merge;
pub mod run;
pub mod studies;
pub mod studio;
pub mod verify;
