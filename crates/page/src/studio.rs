//! What the studio draws as a report does, in the shapes of `web/data.d.ts`.

pub use crate::diagram::{behind, owner, part_kind, reads};

use crate::page::Page;
use serde_json::{Value, json};
use situa_model::Model;

/// The model's `diagram` and `clock`, and a sentence for each thing that is `left_out`.
pub fn drawing(model: &Model) -> Value {
    let mut page = Page::default();
    let diagram = crate::diagram::diagram(&mut page, model);
    json!({"diagram": diagram, "clock": crate::story::Clock::of(model), "left_out": page.left_out})
}
