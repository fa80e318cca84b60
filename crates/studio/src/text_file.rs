//! A text as the editor has it, and the style in which its file has it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// Each keystroke sends the whole text.
const MOST_BYTES: usize = 4 << 20;

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct TextFile {
    /// With no byte order mark, and with `\n` at the ends of its lines.
    pub text: String,
    pub style: Style,
}

#[derive(Clone, Copy, Default)]
pub struct Style {
    encoding: Encoding,
    has_mark: bool,
    has_carriage_returns: bool,
}

#[derive(Clone, Copy, Default)]
enum Encoding {
    #[default]
    Utf8,
    Utf16Le,
    Utf16Be,
}

pub fn check_size(bytes: usize) -> io::Result<()> {
    let refusal = "it is over the studio's limit of 4 MiB; keep data in files and `read` them";
    if bytes > MOST_BYTES { Err(io::Error::other(refusal)) } else { Ok(()) }
}

pub fn with_plain_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

impl TextFile {
    /// There is none if the file does not exist.
    pub fn read(path: &Path) -> io::Result<Option<TextFile>> {
        let file = match File::open(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            file => file?,
        };
        let mut bytes = Vec::new();
        check_size(file.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes)?)?;
        let wide = |unit: fn([u8; 2]) -> u16| match bytes.as_chunks() {
            (pairs, []) => char::decode_utf16(pairs.iter().copied().map(unit)).map(Result::ok).collect(),
            _ => None,
        };
        let (encoding, contents) = match bytes[..] {
            [0xff, 0xfe, ..] => (Encoding::Utf16Le, wide(u16::from_le_bytes)),
            [0xfe, 0xff, ..] => (Encoding::Utf16Be, wide(u16::from_be_bytes)),
            _ => (Encoding::Utf8, String::from_utf8(bytes).ok()),
        };
        let contents = contents.ok_or_else(|| io::Error::other("it is not UTF-8; save it as that in your editor"))?;
        let text = contents.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&contents);
        let style =
            Style { encoding, has_mark: text.len() < contents.len(), has_carriage_returns: text.contains("\r\n") };
        Ok(Some(TextFile { text: with_plain_line_ends(text), style }))
    }
}

impl Style {
    pub fn encode(self, text: &str) -> Vec<u8> {
        let mark = if self.has_mark { BYTE_ORDER_MARK } else { "" };
        let contents = format!("{mark}{}", text.replace('\n', if self.has_carriage_returns { "\r\n" } else { "\n" }));
        match self.encoding {
            Encoding::Utf8 => contents.into_bytes(),
            Encoding::Utf16Le => contents.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Encoding::Utf16Be => contents.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }
}
