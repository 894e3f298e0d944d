//! `manifest.json`: the hash of every other file, written with the summary.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use reenact_plan::{CANDIDATE_EVENTS, EVENTS, INPUTS};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use crate::files::{
    FACTS, JOURNAL, LABELS, PLAN, SPARE, SUMMARIES, TRIALS, UNCONFIRMED, write_pretty,
};

pub const MANIFEST: &str = "manifest.json";
pub const MANIFEST_FORMAT: u32 = 1;
/// The files that a run may have written before its summary.
const RECORDS: [&str; 10] = [
    PLAN,
    INPUTS,
    EVENTS,
    CANDIDATE_EVENTS,
    JOURNAL,
    SPARE,
    UNCONFIRMED,
    TRIALS,
    FACTS,
    LABELS,
];
const MARK_DIGITS: usize = 8;

#[derive(Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    pub files: BTreeMap<String, Seal>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Seal {
    pub blake3: String,
    /// A short hash of each event's line, to tell which one changed. Other files can be rebuilt.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    lines: String,
}

/// Every file that a manifest may name.
pub fn sealed_names() -> impl Iterator<Item = &'static str> {
    RECORDS.into_iter().chain(SUMMARIES)
}

/// Whether the manifest has another hash for this file. It is false if either cannot be read.
pub fn is_altered(folder: &Path, name: &str) -> bool {
    let differs = || {
        let bytes = fs::read(folder.join(MANIFEST)).ok()?;
        let manifest: Manifest = serde_json::from_slice(&bytes).ok()?;
        Some(*manifest.files.get(name)? != Seal::of_file(folder, name).ok()??)
    };
    differs().unwrap_or(false)
}

impl Manifest {
    /// The manifest for a new summary of `folder`. If one exists, only the labels have changed, so
    /// the other hashes are kept. Otherwise reading a labelling sheet could hide an altered file.
    pub fn of(folder: &Path, summaries: &[(&str, Vec<u8>)]) -> io::Result<Self> {
        let (mut files, changed) = match fs::read(folder.join(MANIFEST)) {
            Ok(bytes) => (serde_json::from_slice::<Self>(&bytes)?.files, &[LABELS][..]),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                (BTreeMap::new(), &RECORDS[..])
            }
            Err(error) => return Err(error),
        };
        for &name in changed {
            files.extend(Seal::of_file(folder, name)?.map(|seal| (name.to_owned(), seal)));
        }
        for (name, bytes) in summaries {
            let seal = Seal {
                blake3: blake3::hash(bytes).to_string(),
                lines: String::new(),
            };
            files.insert((*name).to_owned(), seal);
        }
        Ok(Self {
            format: MANIFEST_FORMAT,
            files,
        })
    }

    /// Parses a manifest, but only if its bytes are exactly what a run writes.
    pub fn as_written(bytes: &[u8]) -> Option<Self> {
        let manifest: Self = serde_json::from_slice(bytes).ok()?;
        let is_known = |name: &String| sealed_names().any(|known| known == name);
        (manifest.format == MANIFEST_FORMAT
            && manifest.files.keys().all(is_known)
            && manifest.bytes().ok()? == bytes)
            .then_some(manifest)
    }

    pub fn bytes(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        write_pretty(&mut bytes, self).map(|()| bytes)
    }
}

impl Seal {
    /// `None` if there is no such file.
    pub fn of_file(folder: &Path, name: &str) -> io::Result<Option<Self>> {
        let file = match File::open(folder.join(name)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            file => file?,
        };
        let has_marks = [EVENTS, CANDIDATE_EVENTS].contains(&name);
        let (mut hasher, mut marks) = (blake3::Hasher::new(), Marks::default());
        // BLAKE3 is several times quicker on whole buffers than on lines.
        let mut reader = BufReader::with_capacity(1 << 16, file);
        while let bytes @ [_, ..] = reader.fill_buf()? {
            hasher.update(bytes);
            if has_marks {
                marks.add(bytes);
            }
            let read = bytes.len();
            reader.consume(read);
        }
        let lines = marks.finish();
        let blake3 = hasher.finalize().to_string();
        Ok(Some(Self { blake3, lines }))
    }

    /// The short hash of each line, where the file has them.
    pub fn marks(&self) -> Vec<&[u8]> {
        self.lines.as_bytes().chunks(MARK_DIGITS).collect()
    }
}

/// Makes the short hash of each line of a file that is read in pieces.
#[derive(Default)]
struct Marks {
    digits: String,
    line: Option<Xxh3Default>,
}

impl Marks {
    fn add(&mut self, mut bytes: &[u8]) {
        while let Some(at) = memchr::memchr(b'\n', bytes) {
            self.line.get_or_insert_default().update(&bytes[..=at]);
            self.end_line();
            bytes = &bytes[at + 1..];
        }
        if !bytes.is_empty() {
            self.line.get_or_insert_default().update(bytes);
        }
    }

    fn end_line(&mut self) {
        if let Some(line) = self.line.take() {
            self.digits += &format!("{:0MARK_DIGITS$x}", line.digest() as u32);
        }
    }

    fn finish(mut self) -> String {
        self.end_line();
        self.digits
    }
}

/// The files that do not match the manifest, or the manifest itself if it cannot be read.
pub fn altered_files(folder: &Path) -> Vec<&'static str> {
    let read = fs::read(folder.join(MANIFEST)).ok();
    // A run that was killed has neither a summary nor a manifest.
    if read.is_none() && !SUMMARIES.iter().any(|name| folder.join(name).exists()) {
        return Vec::new();
    }
    let Some(manifest) = read.as_deref().and_then(Manifest::as_written) else {
        return vec![MANIFEST];
    };
    let matches = |name: &&str| {
        Seal::of_file(folder, name).is_ok_and(|seal| seal.as_ref() == manifest.files.get(*name))
    };
    sealed_names().filter(|name| !matches(name)).collect()
}

#[cfg(test)]
mod tests {
    use xxhash_rust::xxh3::xxh3_64;

    use super::*;

    #[test]
    fn a_line_has_one_mark_however_it_is_cut_into_pieces() {
        let text = format!("a\n{}\n\nno line end", "long ".repeat(100));
        let mark = |line: &str| format!("{:08x}", xxh3_64(line.as_bytes()) as u32);
        let expected: String = text.split_inclusive('\n').map(mark).collect();
        for size in [1, 2, 7, 300, 1000] {
            let mut marks = Marks::default();
            (text.as_bytes().chunks(size)).for_each(|piece| marks.add(piece));
            assert_eq!(marks.finish(), expected);
        }
    }
}
