//! `fmt`: a model's file in the one style.

use crate::Error;
use crate::ask::files;
use situa_diagnostics::{Diagnostic, Sources};
use situa_study::Status;
use std::fs;
use std::path::Path;

/// The bytes of a model in the one style, with their encoding and their kind of line end. `name` labels the errors.
pub fn formatted(name: &str, bytes: &[u8]) -> Result<Vec<u8>, Error> {
    let unit_to_bytes: Option<fn(u16) -> [u8; 2]> = match bytes {
        [0xff, 0xfe, ..] => Some(u16::to_le_bytes),
        [0xfe, 0xff, ..] => Some(u16::to_be_bytes),
        _ => None,
    };
    let text = match (unit_to_bytes, bytes.as_chunks::<2>()) {
        (None, _) => String::from_utf8(bytes.to_vec()).map_err(|error| {
            let line = bytes[..error.utf8_error().valid_up_to()].split(|&byte| byte == b'\n').count();
            format!("{name}:{line}: the text is not UTF-8")
        }),
        (Some(_), (pairs, rest)) => {
            let unit = if bytes[0] == 0xff { u16::from_le_bytes } else { u16::from_be_bytes };
            let text = String::from_utf16(&Vec::from_iter(pairs.iter().copied().map(unit))).ok();
            text.filter(|_| rest.is_empty()).ok_or(format!("{name}: the text starts as UTF-16, but is not"))
        }
    };
    let text = text.map_err(|message| Diagnostic::error(message).hint("save the model as UTF-8"))?;
    let (mark, text) = text.split_at(if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 });
    let styled = situa_ide::formatted(text).map_err(|errors| {
        let mut sources = Sources::default();
        sources.add(name, text);
        Error::new(Status::Refused, &errors, &sources)
    })?;
    let styled = mark.to_string() + &styled;
    Ok(match unit_to_bytes {
        Some(to_bytes) => styled.encode_utf16().flat_map(to_bytes).collect(),
        None => styled.into_bytes(),
    })
}

/// Tells whether a file was not in the one style, and replaces it in one step unless it is only to be checked.
pub fn format_file(path: &Path, only_check: bool) -> Result<bool, Error> {
    let name = path.display().to_string();
    let unread = |cause: &dyn std::fmt::Display| Diagnostic::error(format!("cannot read `{name}`: {cause}"));
    let file = fs::metadata(path).map_err(|cause| unread(&cause))?;
    if !file.is_file() {
        return Err(unread(&"it is not a plain file").hint("name `-` to format standard input").into());
    }
    if file.len() > 2 * situa_ide::MAX_TEXT as u64 {
        return Err(unread(&"it is over the limit on model text of 64 MiB").into());
    }
    let bytes = fs::read(path).map_err(|cause| unread(&cause))?;
    let styled = formatted(&name, &bytes)?;
    if styled != bytes && !only_check {
        if file.permissions().readonly() {
            let refusal = Diagnostic::error(format!("cannot write {name}: it is read-only"));
            return Err(refusal.hint("allow writing to it, or format a copy").into());
        }
        files::check(&[path], &[])?;
        files::write(path, &styled)?;
    }
    Ok(styled != bytes)
}
