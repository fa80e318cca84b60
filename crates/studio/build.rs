//! Lists the files of the page, to be embedded: the studio's own, and the drawing code of the report.

use std::path::Path;
use std::{env, fs};

/// From `crates/`, as the scripts import one another.
const FOLDERS: [&str; 4] = ["studio/web", "studio/vendor", "page/web", "page/vendor"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let crates = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("..");
    let mut entries = Vec::new();
    for folder in FOLDERS {
        if folder.ends_with("web") {
            println!("cargo::rerun-if-changed={}", crates.join(folder).display());
        }
        for entry in fs::read_dir(crates.join(folder))? {
            let entry = entry?;
            let (name, path) = (format!("{folder}/{}", entry.file_name().to_string_lossy()), entry.path());
            if [".js", ".css", ".html", ".LICENSE"].iter().any(|ending| name.ends_with(ending)) {
                entries.push(format!("({name:?}, include_str!({path:?})),\n"));
            }
        }
    }
    entries.sort();
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("files.rs"), format!("&[\n{}]", entries.concat()))?)
}
