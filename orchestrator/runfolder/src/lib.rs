//! Reads and writes a run's files.
//!
//! - `place` chooses a run's folder, `folder` writes it, and `files` names what is in it.
//! - `journal` records every call, `ledger` adds up their cost, and `batch_files` holds open batches.
//! - `seal` hashes a finished run's files, and `run` says how it ended.
//! - `stored` reads a run back with the text behind each row, and `marks` reads people's labels.
//! - `output` guards every other file that a command writes.

mod batch_files;
mod files;
mod folder;
mod journal;
mod ledger;
mod marks;
mod output;
mod place;
mod run;
mod seal;
mod stored;

pub use batch_files::{BatchFailures, BatchFiles, SavedBatch, describe_batches, left_open, now};
pub use files::{
    BATCHES, CALIBRATION, FACTS, JOURNAL, LABELS, PLAN, Readers, SEARCH, SPARE, STUDY, SUMMARIES,
    SUMMARY, TABLES, TRIALS, UNCONFIRMED, open_private, write_pretty,
};
pub use folder::{Folder, Rows, read_summary, render_summaries};
pub use journal::index::JournalIndex;
pub use journal::record::{
    CallStatus, Extent, JOURNAL_FORMAT, Label, Purpose, Record, Shown, StoredReply, is_intact, scan,
};
pub use journal::writer::Journal;
pub use ledger::{Ledger, Money, stored_unconfirmed};
pub use marks::{MARK_FORMAT, Mark, stored_marks};
pub use output::Output;
pub use output::kind::Kind;
pub use output::kind::PARQUET_WRITER;
pub use output::record::{check_cache, check_folder, check_run_folder};
pub use place::{
    DEFAULT_CACHE, FolderState, RESULTS, folders_before, inspect, is_finished, is_unused,
    newest_first, read_inputs, read_plan, resume_or_create, take, unfinished,
};
pub use run::{Run, Status, summary_schema};
pub use seal::{
    MANIFEST, MANIFEST_FORMAT, Manifest, Seal, altered_files, is_altered, sealed_names,
};
pub use stored::trial::{RunTexts, Step};
pub use stored::verdicts::Verdict;
pub use stored::{StoredEvent, StoredRun};
