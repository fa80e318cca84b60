//! Internal to Situa: the low-level form, its calling convention and its interpreter.
//!
//! A function works on variables of two types and on two arrays of 64-bit words: the run's [`Memory`], and the
//! module's constants. An address is the position of a word, so a copy of the memory needs no mending.

mod build;
mod executable;
mod form;
mod guard;
mod inline;
mod interpret;
mod memory;
mod share;
mod value;

pub use build::{Builder, Label, Slot};
pub use executable::{Entry, Executable, HELPER_ARGUMENTS, HelperFn, Host};
pub use form::*;
pub use interpret::Machine;
pub use memory::{FAILED, Memory};
pub use share::{Forms, WORTH_SHARING};
pub use value::{Float, Int, IntoFloat, IntoInt, Value};
