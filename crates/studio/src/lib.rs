//! Internal to Situa: the studio, in which a model is edited and run in the browser.
//!
//! ```text
//! the page (web/) ── a WebSocket ── a tab's session ─┬─ the folder: models and their unsaved edits
//!                                                    └─ workers: a process for each kind of work
//! ```
//!
//! The server itself never checks or runs a model, so no model can harm it, and to cancel work is to end a process. It
//! keeps no text either: all that tabs share is on the disk.

mod document;
mod folder;
mod inputs;
mod server;
mod session;
mod text_file;
mod worker;
mod workers;

pub use server::Studio;
pub use worker::work;
