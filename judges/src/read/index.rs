//! The values and words of a text, indexed for look-up.

use super::matching::{Side, ValueIndex};
use super::scan::Scan;
use super::words::WordIndex;

#[derive(Debug)]
pub(crate) struct Index {
    pub values: ValueIndex,
    pub words: WordIndex,
}

impl Index {
    pub fn new(scan: &Scan) -> Self {
        let values = scan.mentions.iter().map(|mention| mention.value);
        Self {
            values: ValueIndex::new(Side::Text, values),
            words: WordIndex::new(&scan.tokens),
        }
    }

    /// One index of several texts. A phrase cannot span two of them.
    pub fn joint<'t>(scans: impl Iterator<Item = Scan<'t>>) -> Self {
        let mut words = WordIndex::default();
        let values = scans.flat_map(|scan| {
            words.append(&scan.tokens);
            scan.mentions.into_iter().map(|mention| mention.value)
        });
        let values = ValueIndex::new(Side::Text, values);
        Self { values, words }
    }
}
