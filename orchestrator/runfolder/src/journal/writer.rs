//! Appends each call to the journal as its reply arrives, and reads replies back on a resume.

use std::fs::File;
use std::io::{self, Write};

use reenact_cache::{Entry, Key};

use super::index::JournalIndex;
use super::record::{Extent, Record, Scan, is_intact};
use super::texts::Texts;

pub struct Journal {
    /// Its file is open for appending. Only lines with replies are indexed.
    index: JournalIndex<()>,
    length: u64,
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
                texts,
            },
            scan,
        ))
    }

    pub fn reply(&mut self, key: &Key) -> io::Result<Option<Entry>> {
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
            self.index.file.set_len(self.length)?;
        }
        written
    }

    fn write(&mut self, record: &Record) -> io::Result<()> {
        let line = record.to_line();
        let length = u32::try_from(line.len()).map_err(io::Error::other)?;
        self.index.file.write_all(&line)?;
        if record.reply.is_some() {
            let offset = self.length;
            self.index
                .calls
                .insert(record.key, (Extent { offset, length }, ()));
        }
        self.length += u64::from(length);
        Ok(())
    }

    pub fn sync(&self) -> io::Result<()> {
        self.index.file.sync_data()
    }
}
