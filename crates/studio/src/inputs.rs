//! The other files that a tab's model rests on: whether they change, and which have unsaved edits.

use crate::document::{Document, Stamp};
use crate::folder::Folder;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io;
use std::time::SystemTime;

#[derive(Default)]
pub struct Inputs {
    marks: BTreeMap<String, Option<Mark>>,
    /// As the tab was last told.
    unsaved: Vec<String>,
}

/// Tells the states of a file apart.
#[derive(PartialEq)]
enum Mark {
    /// A model's text with its edits, which saving leaves the same.
    Text(Stamp),
    Data {
        length: u64,
        modified: SystemTime,
    },
}

fn mark(folder: &Folder, path: &str) -> Option<Mark> {
    let text = Document::new(folder, path).and_then(|document| document.view()).map(|view| Mark::Text(view.stamp));
    let data = |_| -> io::Result<_> {
        let metadata = folder.resolve(path.as_ref())?.metadata()?;
        Ok(Mark::Data { length: metadata.len(), modified: metadata.modified()? })
    };
    text.or_else(data).ok()
}

impl Inputs {
    /// A file that stays keeps its mark, since it may have changed after the worker read it.
    pub fn watch(&mut self, folder: &Folder, paths: Vec<String>) {
        let mut earlier = std::mem::take(&mut self.marks);
        for path in paths {
            let mark = earlier.remove(&path).unwrap_or_else(|| mark(folder, &path));
            self.marks.entry(path).or_insert(mark);
        }
    }

    pub fn news(&mut self, folder: &Folder) -> Option<Value> {
        let marks = self.marks.keys().map(|path| (path.clone(), mark(folder, path))).collect();
        let has_changed = std::mem::replace(&mut self.marks, marks) != self.marks;
        let is_unsaved = |path: &&String| Document::new(folder, path).is_ok_and(|it| it.unsaved().is_some());
        let unsaved = self.marks.keys().filter(is_unsaved).cloned().collect();
        let is_news = std::mem::replace(&mut self.unsaved, unsaved) != self.unsaved || has_changed;
        is_news.then(|| json!({"type": "inputs", "has_changed": has_changed, "unsaved": self.unsaved}))
    }
}
