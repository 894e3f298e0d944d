//! Appends each call to the journal as its reply arrives, and reads replies back on a resume.

use std::fs::File;
use std::io::{self, Write};

use reenact_cache::{Entry, Key};

use super::index::JournalIndex;
use super::record::{CallStatus, Extent, Record, Scan, is_intact};
use super::texts::Texts;

/// Lines with replies from the cache are written together, up to this size. A kill that loses
/// them loses nothing that was paid for.
const MOST_HELD_BYTES: usize = 1 << 16;

pub struct Journal {
    /// Its file is open for appending. Only lines with replies are indexed.
    index: JournalIndex<()>,
    /// The bytes in the file, which `held` will follow.
    length: u64,
    held: Vec<u8>,
    texts: Texts,
}

impl Journal {
    /// Reads what is there, showing each line to `visit`, and drops a last line that was cut off.
    pub fn open(file: File, mut visit: impl FnMut(&Record)) -> io::Result<(Self, Scan)> {
        let (mut texts, mut altered) = (Texts::default(), 0);
        let index = JournalIndex::open(file, |line, _| {
            let record = line.record.as_ref()?;
            if !is_intact(line.bytes) {
                altered += 1;
                return None;
            }
            texts.recall(record.first_text, record.texts.iter().map(|text| &**text));
            visit(record);
            record.reply.as_ref().map(drop)
        })?;
        let (mut scan, length) = (index.scan, index.scan.whole_bytes);
        scan.unreadable_lines += altered;
        index.file.set_len(length)?;
        Ok((
            Self {
                index,
                length,
                held: Vec::new(),
                texts,
            },
            scan,
        ))
    }

    pub fn reply(&mut self, key: &Key) -> io::Result<Option<Entry>> {
        if self.index.calls.contains_key(key) {
            self.write_held()?;
        }
        let Some(line) = self.index.line(key)? else {
            return Ok(None);
        };
        let record: Record = serde_json::from_slice(&line)?;
        Ok(record.reply.map(|reply| reply.entry()))
    }

    /// Fills in the record's request from `body`, and writes it whole or not at all.
    pub fn append<'a>(&mut self, mut record: Record<'a>, body: &'a str) -> io::Result<()> {
        let split = self.texts.split(body);
        record.first_text = split.first_new;
        record.texts = split.new.iter().map(|&piece| piece.into()).collect();
        record.request.clone_from(&split.ranges);
        let written = self.write(&record);
        if written.is_err() {
            self.texts.take_back(&split);
        }
        written
    }

    fn write(&mut self, record: &Record) -> io::Result<()> {
        let line = record.to_line();
        let length = u32::try_from(line.len()).map_err(io::Error::other)?;
        let offset = self.length + self.held.len() as u64;
        if record.status == CallStatus::Cached && self.held.len() + line.len() <= MOST_HELD_BYTES {
            self.held.extend(line);
        } else {
            self.write_held()?;
            self.length += append_whole(&self.index.file, self.length, &line)?;
        }
        if record.reply.is_some() {
            (self.index.calls).insert(record.key, (Extent { offset, length }, ()));
        }
        Ok(())
    }

    fn write_held(&mut self) -> io::Result<()> {
        self.length += append_whole(&self.index.file, self.length, &self.held)?;
        self.held.clear();
        Ok(())
    }

    /// Makes every line durable. Until then, the file may lack some replies from the cache.
    pub fn sync(&mut self) -> io::Result<()> {
        self.write_held()?;
        self.index.file.sync_data()
    }
}

/// Appends all of `lines` to a file of `length` bytes, or none, and returns their length.
fn append_whole(mut file: &File, length: u64, lines: &[u8]) -> io::Result<u64> {
    match file.write_all(lines) {
        Ok(()) => Ok(lines.len() as u64),
        Err(error) => file.set_len(length).and(Err(error)),
    }
}
