//! Makes sure that every reply that a shard paid for is counted once.
//!
//! A reply that one shard paid for and another took from their shared cache is merged as paid. A
//! reply that no row uses, such as a second answer to the pilot, is kept in `spare.jsonl`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Write};

use reenact_cache::Key;
use reenact_plan::Error;
use reenact_runfolder::{CallStatus, Extent, Folder, JOURNAL, Readers, Record, SPARE, scan};
use xxhash_rust::xxh3::xxh3_64;

use super::shards::ShardFolder;

/// A key, and a hash of one reply to it.
type Reply = (Key, u64);
/// A shard's index, and a line's offset in its journal.
type Line = (usize, u64);

pub struct SpareReplies<'a> {
    pub shards: &'a [ShardFolder],
    /// Who paid for the replies that some shard took from a cache, and how.
    payers: BTreeMap<Reply, (Line, CallStatus)>,
    /// Paid lines that no row of their own shard used.
    unused: BTreeMap<Line, Extent>,
    /// Paid lines that were merged in place of a cached one.
    credited: BTreeSet<Line>,
}

impl<'a> SpareReplies<'a> {
    pub fn survey(shards: &'a [ShardFolder]) -> Result<Self, Error> {
        let (mut cached, mut payers) = (BTreeSet::new(), BTreeMap::new());
        each_record(shards, |record, _| {
            cached.extend(reply_of(record).filter(|_| !is_paid(record)));
        })?;
        if !cached.is_empty() {
            each_record(shards, |record, line| {
                let reply =
                    reply_of(record).filter(|reply| is_paid(record) && cached.contains(reply));
                payers.extend(reply.map(|reply| (reply, (line, record.status))));
            })?;
        }
        Ok(Self {
            shards,
            payers,
            unused: BTreeMap::new(),
            credited: BTreeSet::new(),
        })
    }

    /// The status that a line has in the merged journal.
    pub fn status_of(&mut self, record: &Record) -> CallStatus {
        let cached = reply_of(record).filter(|_| !is_paid(record));
        let Some((line, status)) = cached.and_then(|reply| self.payers.remove(&reply)) else {
            return record.status;
        };
        self.credited.insert(line);
        status
    }

    pub fn add_unused(&mut self, shard: usize, extent: Extent) {
        self.unused.insert((shard, extent.offset), extent);
    }

    /// Writes the replies that are left over, without their requests, and shows each to `count`.
    pub fn write(&self, folder: &Folder, mut count: impl FnMut(&Record)) -> Result<(), Error> {
        folder.replace(SPARE, Readers::Owner, |to| {
            for (at, shard) in self.shards.iter().enumerate() {
                let journal = File::open(shard.path.join(JOURNAL))?;
                let unused = self.unused.range((at, 0)..=(at, u64::MAX));
                for (_, extent) in unused.filter(|(line, _)| !self.credited.contains(line)) {
                    let bytes = extent.read(&journal)?;
                    let mut record: Record = serde_json::from_slice(&bytes)?;
                    (record.first_text, record.texts, record.request) = Default::default();
                    count(&record);
                    to.write_all(&record.to_line())?;
                }
            }
            Ok(())
        })
    }
}

pub fn is_paid(record: &Record) -> bool {
    record.reply.is_some() && record.status != CallStatus::Cached
}

fn reply_of(record: &Record) -> Option<Reply> {
    let body = record.reply.as_ref()?.body.get();
    Some((record.key, xxh3_64(body.as_bytes())))
}

fn each_record(shards: &[ShardFolder], mut visit: impl FnMut(&Record, Line)) -> Result<(), Error> {
    for (at, shard) in shards.iter().enumerate() {
        let visit = |record: Record, extent: Extent| -> io::Result<()> {
            visit(&record, (at, extent.offset));
            Ok(())
        };
        (File::open(shard.path.join(JOURNAL)).and_then(|file| scan(&file, visit)))
            .map_err(|error| Error::cannot_read(&shard.path.join(JOURNAL), error))?;
    }
    Ok(())
}
