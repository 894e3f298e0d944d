//! A journal by key. Its lines stay on disk until they are asked for.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;

use reenact_cache::Key;

use super::record::{Extent, JournalLine, Record, Scan, scan_lines};
use super::requests::Requests;

/// `T` is what its user notes about each call.
pub struct JournalIndex<T> {
    pub file: File,
    /// A tree, since a hash table needs room for three of itself when it doubles.
    pub calls: BTreeMap<Key, (Extent, T)>,
    pub scan: Scan,
    requests: Requests,
}

impl<T> JournalIndex<T> {
    /// Shows `note` each line, with the note on the last line of the same key. A line that it gives
    /// a note becomes the one that stands for its key.
    pub fn open(
        file: File,
        mut note: impl FnMut(&JournalLine, Option<&T>) -> Option<T>,
    ) -> io::Result<Self> {
        let (mut calls, mut requests) = (BTreeMap::new(), Requests::default());
        let scan = scan_lines(&file, &mut |line| {
            let key = line.record.as_ref().map(|record| record.key);
            let earlier = key.and_then(|key| calls.get(&key));
            let noted = note(&line, earlier.map(|(_, note)| note));
            calls.extend(key.zip(noted.map(|note| (line.extent, note))));
            line.record
                .inspect(|record| requests.add(record, line.extent));
            Ok(())
        })?;
        Ok(Self {
            file,
            calls,
            scan,
            requests,
        })
    }

    /// Makes [`Self::request`] refuse text from an altered line.
    pub fn checking_hashes(mut self) -> Self {
        self.requests.checks_hashes = true;
        self
    }

    /// The bytes of the line that stands for a key.
    pub fn line(&self, key: &Key) -> io::Result<Option<Vec<u8>>> {
        let call = self.calls.get(key);
        call.map(|(extent, _)| extent.read(&self.file)).transpose()
    }

    /// The request of a line, or `None` if a piece of it is on a line that is lost.
    pub fn request(&mut self, record: &Record) -> io::Result<Option<String>> {
        self.requests.join(&self.file, record)
    }
}
