//! Every case becomes machine code for the systems that the tests may not be running on.

use situa_check::{Files, Settings};
use situa_lower::{Options, lower};
use std::path::Path;
use std::sync::Arc;
use std::{fs, io, thread};

struct Disk;

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        Ok(fs::read(path)?.into())
    }
}

fn compile_every_case(triple: &'static str, features: &'static [&str]) {
    let work = move || {
        let entries = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let folders = entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/cases"));
        let files = folders.filter(|it| it.is_dir()).flat_map(|it| entries(&it));
        let mut compiled = 0;
        for case in files.filter(|it| it.extension().is_some_and(|it| it == "situa")) {
            // Some cases are about an error.
            let Some(model) = situa_check::check(case.to_str().unwrap(), &Disk, &Settings::default()).model else {
                continue;
            };
            let Ok(lowered) = lower(Arc::new(model), &Options::default()) else { continue };
            let size = lowered.size_on(triple, features);
            assert!(size.as_ref().is_ok_and(|&bytes| bytes > 0), "{}: {size:?}", case.display());
            compiled += 1;
        }
        assert!(compiled > 300, "only {compiled} cases");
    };
    thread::Builder::new().stack_size(256 << 20).spawn(work).unwrap().join().unwrap();
}

#[test]
fn every_case_compiles_for_arm64_under_macos() {
    compile_every_case("aarch64-apple-darwin", &[]);
}

#[test]
fn every_case_compiles_for_arm64_under_linux() {
    compile_every_case("aarch64-unknown-linux-gnu", &[]);
}

#[test]
fn every_case_compiles_for_windows() {
    compile_every_case("x86_64-pc-windows-msvc", &["haswell", "has_avx", "has_avx2"]);
}
