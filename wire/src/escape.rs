//! Writes a long text as a JSON string, with the same bytes as serde_json and several times faster.
//!
//! serde_json looks at a string byte by byte, and lets a formatter replace only how it writes byte
//! arrays. So [`as_bytes`] hands a text over as one, and [`TextFormatter`] writes it as a string.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::ser::Formatter;

/// Serialises a text for [`TextFormatter`]. Any other formatter would write an array of numbers.
pub(crate) fn as_bytes<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(text.as_bytes())
}

/// Serialises a list of texts for [`to_bytes`](crate::to_bytes), and for nothing else.
pub fn long_texts<S: Serializer>(texts: &[Cow<str>], serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Text<'a>(#[serde(serialize_with = "as_bytes")] &'a str);
    serializer.collect_seq(texts.iter().map(|text| Text(text)))
}

/// Escaping needs room for six times the text, so a long one is taken in pieces of this size.
const PIECE_BYTES: usize = 4096;

/// Writes compact JSON, in which a byte array is a string.
#[derive(Default)]
pub(crate) struct TextFormatter {
    quoted: Vec<u8>,
}

impl Formatter for TextFormatter {
    fn write_byte_array<W: ?Sized + Write>(&mut self, out: &mut W, text: &[u8]) -> io::Result<()> {
        let mut rest = str::from_utf8(text).map_err(io::Error::other)?;
        out.write_all(b"\"")?;
        while !rest.is_empty() {
            let split = (PIECE_BYTES..rest.len()).find_map(|at| rest.split_at_checked(at));
            let piece;
            (piece, rest) = split.unwrap_or((rest, ""));
            self.quoted.clear();
            json_escape_simd::escape_into(piece, &mut self.quoted);
            out.write_all(&self.quoted[1..self.quoted.len() - 1])?;
        }
        out.write_all(b"\"")
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use crate::json::{Content, to_bytes};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_text_has_the_bytes_that_serde_json_gives_it(text in r#"([\x00-\x7f]|[ -~]{0,20}|["\\]|[\u{80}-\u{7ff}]|\PC){0,20}"#, copies in 1..200_usize) {
            let text = text.repeat(copies);
            let written = to_bytes(&Content::<()>::Plain(text.as_str().into()), 0);
            prop_assert_eq!(written, serde_json::to_vec(&text).unwrap());
        }
    }
}
