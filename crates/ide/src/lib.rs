//! Internal to Situa: what an editor asks about a model's text, with no protocol.
//!
//! A [`Workspace`] lays unsaved texts over the files and checks a model anew after each change, which is quick enough
//! to need no incremental framework. The checker tells what each name means. Where it has not come, as in a broken line
//! or a component that nothing uses, the tokens and their brackets do. All offsets are bytes of UTF-8.

mod analysis;
mod answers;
mod complete;
mod declarations;
mod file;
mod fixes;
mod format;
mod hover;
mod keywords;
mod outline;
mod rename;
mod resolve;
mod signature;
mod workspace;

pub use answers::*;
pub use format::{format, formatted, spacing_edits};
pub use hover::as_markdown;
pub use keywords::keywords;
pub use situa_check::plain;
pub use situa_syntax::MAX_TEXT;
pub use workspace::{Workspace, models_in};

/// Does the work on a stack that is large enough for the deepest nesting.
fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(16 << 20, 32 << 20, work)
}
