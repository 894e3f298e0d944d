//! Puts the replies of run folders back into a cache.

use std::fs::File;
use std::path::{Path, PathBuf};

use reenact_cache::{Refill, Store};
use reenact_plan::Error;
use reenact_runfolder::{JOURNAL, Record, scan};
use serde::Serialize;

/// What a rebuild did.
#[derive(Debug, Default, Serialize)]
pub struct Rebuilt {
    /// Run folders read.
    pub runs: u64,
    /// Replies that the cache lacked.
    pub restored: u64,
    /// Lines of their journals that could not be read.
    pub unreadable_lines: u64,
    /// Where a damaged database was moved.
    pub set_aside: Option<PathBuf>,
}

impl Rebuilt {
    /// Adds the replies in these journals to a store, and counts them.
    pub fn refill(&mut self, store: &dyn Store, journals: &[PathBuf]) -> Result<(), Error> {
        for journal in journals {
            let mut refill = Refill::new(store);
            let restore = |record: Record, _| {
                if let Some(reply) = record.reply {
                    refill.push(record.key, reply.entry());
                }
                Ok(())
            };
            let scan = File::open(journal).and_then(|file| scan(&file, restore));
            let scan = scan.map_err(|error| {
                Error::bad_input(format!("cannot restore {}: {error}", journal.display()))
            })?;
            self.restored += refill.finish()?;
            self.unreadable_lines += scan.unreadable_lines;
            self.runs += 1;
        }
        Ok(())
    }
}

/// The journal of every run folder at or under `root`.
pub fn journals_under(root: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = walkdir::WalkDir::new(root).sort_by_file_name().into_iter();
    entries
        .flatten()
        .filter(|entry| entry.file_name() == JOURNAL)
        .map(|entry| entry.into_path())
}
