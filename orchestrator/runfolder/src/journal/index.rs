//! An index of a journal by key. Its lines stay on disk until they are asked for.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;

use reenact_cache::Key;

use super::record::{Extent, JournalLine, Record, Scan, scan_lines};
use super::requests::Requests;

/// `T` is a note that the caller keeps about each call.
pub struct JournalIndex<T> {
    pub file: File,
    /// This is a tree because a hash table briefly needs three times its size when it grows.
    pub calls: BTreeMap<Key, (Extent, T)>,
    pub scan: Scan,
    requests: Requests,
}

impl<T> JournalIndex<T> {
    /// Calls `note` with each line and the earlier note for the same key. The index keeps the last
    /// line of each key for which `note` returns a value.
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

    /// The bytes of the indexed line for a key.
    pub fn line(&self, key: &Key) -> io::Result<Option<Vec<u8>>> {
        let call = self.calls.get(key);
        call.map(|(extent, _)| extent.read(&self.file)).transpose()
    }

    /// The request of a line, or `None` if a piece of it was on a lost line.
    pub fn request(&mut self, record: &Record) -> io::Result<Option<String>> {
        self.requests.join(&self.file, record)
    }
}
