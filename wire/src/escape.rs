//! Writes a prompt as a JSON string, with the same bytes as serde_json and several times faster.
//!
//! serde_json looks at a string byte by byte, and lets a formatter replace only how it writes byte
//! arrays. So [`as_bytes`] hands a text over as one, and [`TextFormatter`] writes it as a string.

use std::io::{self, Write};

use serde::Serializer;
use serde_json::ser::Formatter;

/// Serialises a text for [`TextFormatter`]. Any other formatter would write an array of numbers.
pub(crate) fn as_bytes<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(text.as_bytes())
}

/// Writes compact JSON, in which a byte array is a string.
pub(crate) struct TextFormatter;

impl Formatter for TextFormatter {
    fn write_byte_array<W: ?Sized + Write>(&mut self, out: &mut W, text: &[u8]) -> io::Result<()> {
        out.write_all(b"\"")?;
        let mut rest = text;
        while let Some(at) = first_to_escape(rest) {
            out.write_all(&rest[..at])?;
            match rest[at] {
                b'\n' => out.write_all(br"\n"),
                b'\r' => out.write_all(br"\r"),
                b'\t' => out.write_all(br"\t"),
                0x08 => out.write_all(br"\b"),
                0x0c => out.write_all(br"\f"),
                mark @ (b'"' | b'\\') => out.write_all(&[b'\\', mark]),
                control => write!(out, r"\u{control:04x}"),
            }?;
            rest = &rest[at + 1..];
        }
        out.write_all(rest)?;
        out.write_all(b"\"")
    }
}

/// Finds a control character, a quotation mark or a backslash, eight bytes at a time.
fn first_to_escape(text: &[u8]) -> Option<usize> {
    let each = |byte: u8| u64::from_le_bytes([byte; 8]);
    let (words, tail) = text.as_chunks::<8>();
    for (index, &word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(word);
        // A subtraction sets the top bit of the first ASCII byte that is below what is subtracted.
        let control = word.wrapping_sub(each(b' '));
        let equal = |mark| (word ^ each(mark)).wrapping_sub(each(1));
        let found = (control | equal(b'"') | equal(b'\\')) & !word & each(0x80);
        if found != 0 {
            return Some(8 * index + found.trailing_zeros() as usize / 8);
        }
    }
    let at = (tail.iter()).position(|&byte| matches!(byte, ..b' ' | b'"' | b'\\'))?;
    Some(8 * words.len() + at)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use crate::json::{Content, to_bytes};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_text_has_the_bytes_that_serde_json_gives_it(text in r#"([\x00-\x7f]|[ -~]{0,20}|["\\]|[\u{80}-\u{7ff}]|\PC){0,20}"#) {
            let written = to_bytes(&Content::<()>::Plain(text.as_str().into()), 0);
            prop_assert_eq!(written, serde_json::to_vec(&text).unwrap());
        }
    }
}
