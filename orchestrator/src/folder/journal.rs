//! The record of every call: appended to as replies arrive, and read again when a run goes on.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, Write},
};

use reenact_cache::{Entry, Key};

use super::{
    record::{Extent, Record, Scan, end_line, scan},
    texts::Texts,
};

pub struct Journal {
    /// Opened to append.
    file: File,
    length: u64,
    /// A tree, since a hash table needs room for three of itself when it doubles.
    replies: BTreeMap<Key, Extent>,
    texts: Texts,
}

impl Journal {
    /// Reads what is there, showing each line to `visit`, and drops a last line that was cut off.
    pub fn open(
        file: File,
        mut visit: impl FnMut(&Record) -> io::Result<()>,
    ) -> io::Result<(Self, Scan)> {
        let (mut replies, mut texts) = (BTreeMap::new(), Texts::default());
        let scan = scan(&file, |record, extent| {
            texts.recall(record.first_text, record.texts.iter().map(|text| &**text));
            if record.reply.is_some() {
                replies.insert(record.key, extent);
            }
            visit(&record)
        })?;
        file.set_len(scan.whole_bytes)?;
        Ok((
            Self {
                file,
                length: scan.whole_bytes,
                replies,
                texts,
            },
            scan,
        ))
    }

    pub fn reply(&mut self, key: &Key) -> io::Result<Option<Entry>> {
        let Some(extent) = self.replies.get(key) else {
            return Ok(None);
        };
        let line = extent.read(&self.file)?;
        Ok(serde_json::from_slice::<Record>(&line)?
            .reply
            .map(|reply| reply.entry()))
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
            self.file.set_len(self.length)?;
        }
        written
    }

    fn write(&mut self, record: &Record) -> io::Result<()> {
        let new_text: usize = record.texts.iter().map(|text| text.len()).sum();
        let reply = record
            .reply
            .as_ref()
            .map_or(0, |reply| reply.body.get().len());
        let mut line = Vec::with_capacity(new_text + new_text / 8 + reply + 1024);
        serde_json::to_writer(&mut line, record)?;
        end_line(&mut line);
        let length = u32::try_from(line.len()).map_err(io::Error::other)?;
        self.file.write_all(&line)?;
        if record.reply.is_some() {
            self.replies.insert(
                record.key,
                Extent {
                    offset: self.length,
                    length,
                },
            );
        }
        self.length += u64::from(length);
        Ok(())
    }

    pub fn sync(&self) -> io::Result<()> {
        self.file.sync_data()
    }
}
