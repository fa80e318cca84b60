//! `situa fmt`.

use crate::harness::{Folder, repository, situa_in};
use std::fs;

const UNTIDY: &str = "measure größe=1+2 # drei\r\n";
const TIDY: &str = "measure größe = 1 + 2  # drei\r\n";

#[test]
fn check_lists_the_files_that_would_change_and_changes_none() {
    let folder = Folder::with(&[("a.situa", UNTIDY), ("b.situa", TIDY), ("in/c.situa", UNTIDY), ("d.txt", UNTIDY)]);
    assert_eq!(folder.situa("fmt --check a.situa b.situa in").exits(1).stdout.lines().count(), 2);
    assert_eq!(folder.read("a.situa"), UNTIDY);
    folder.situa("fmt .").exits(0);
    assert_eq!(["a.situa", "in/c.situa", "d.txt"].map(|name| folder.read(name)), [TIDY, TIDY, UNTIDY]);
    assert_eq!(folder.situa("fmt --check .").exits(0).stdout, "");
}

#[test]
fn a_file_that_cannot_be_formatted_stays_and_stops_no_other() {
    let folder = Folder::with(&[("broken.situa", "let a=1\nlet b=)"), ("locked.situa", UNTIDY), ("z.situa", UNTIDY)]);
    folder.write("latin.situa", b"let a=1\n# gr\xf6\xdfe\n");
    let mut locked = fs::metadata(folder.path().join("locked.situa")).unwrap().permissions();
    locked.set_readonly(true);
    fs::set_permissions(folder.path().join("locked.situa"), locked).unwrap();
    let answer = folder.situa("fmt broken.situa locked.situa latin.situa gone.situa z.situa");
    answer
        .exits(2)
        .says("broken.situa:2:7")
        .says("locked.situa: it is read-only")
        .says("latin.situa:2:")
        .says("gone.situa");
    assert_eq!(
        ["broken.situa", "locked.situa", "z.situa"].map(|name| folder.read(name)),
        ["let a=1\nlet b=)", UNTIDY, TIDY]
    );
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 4);
}

#[test]
fn a_file_keeps_its_encoding() {
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        let folder = Folder::with(&[]);
        folder.write("model.situa", encode(&format!("\u{feff}{UNTIDY}")));
        folder.situa("fmt model.situa").exits(0);
        assert_eq!(fs::read(folder.path().join("model.situa")).unwrap(), encode(&format!("\u{feff}{TIDY}")));
    }
}

#[test]
fn standard_input_goes_to_standard_output() {
    let folder = Folder::with_model(UNTIDY);
    let output =
        folder.command("fmt -").stdin(fs::File::open(folder.path().join("model.situa")).unwrap()).output().unwrap();
    assert_eq!(output.stdout, TIDY.as_bytes());
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_a_file_keeps_its_mode() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::with_model(UNTIDY);
    let (model, link) = (folder.path().join("model.situa"), folder.path().join("link.situa"));
    fs::set_permissions(&model, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("model.situa", &link).unwrap();
    folder.situa("fmt link.situa").exits(0);
    assert!(link.is_symlink());
    assert_eq!(
        (folder.read("model.situa").as_str(), fs::metadata(model).unwrap().permissions().mode() & 0o777),
        (TIDY, 0o640)
    );
}

#[test]
fn std_and_the_examples_are_formatted() {
    situa_in(&repository(""), "fmt --check std examples").exits(0);
}
