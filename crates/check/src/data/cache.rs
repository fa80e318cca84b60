//! The sheets of one check, kept for the next.

use situa_data::{Options, Sheet};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

pub type SheetKey = (PathBuf, Options);

/// A sheet is parsed again only if [`crate::Files`] gives other bytes than the very ones that it was made from.
#[derive(Default)]
pub struct Sheets(HashMap<SheetKey, (Arc<[u8]>, Sheet)>);

impl Sheets {
    pub(crate) fn take(&mut self, key: &SheetKey, bytes: &Arc<[u8]>) -> Option<Sheet> {
        self.0.remove(key).filter(|(known, _)| Arc::ptr_eq(known, bytes)).map(|(_, sheet)| sheet)
    }

    /// They replace all earlier sheets of their files. The others stay, since a `read` may be broken for a while.
    pub(crate) fn keep(&mut self, sheets: Vec<(SheetKey, Arc<[u8]>, Sheet)>) {
        self.0.retain(|(known, _), _| sheets.iter().all(|((path, _), ..)| path != known));
        // A sheet remembers the offsets from UTC of the columns that were read, and the next check may read others.
        let reusable = sheets.into_iter().filter(|(.., sheet)| sheet.offsets().is_empty());
        self.0.extend(reusable.map(|(key, bytes, sheet)| (key, (bytes, sheet))));
    }
}
