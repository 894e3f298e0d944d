//! Checks each line of the journal, and accounts for them all.

pub mod answers;

use std::fs::File;
use std::io;

use parking_lot::Mutex;
use reenact_cache::{Key, KeyParts};
use reenact_calls::LIVE_API;
use reenact_plan::{Error, PlanRecord};
use reenact_records::METHOD;
use reenact_runfolder::{
    CallStatus, Extent, JOURNAL, JOURNAL_FORMAT, JournalIndex, Ledger, Record, SPARE, is_intact,
};
use serde::Serialize;

use super::faults::Fault;
use super::folder::AuditedFolder;
use crate::rebuild::add_to_ledger;

/// Text that shows that a request was sent with hints, which its key leaves out.
const HINTS: [&str; 3] = [
    r#""stream":true"#,
    r#""cache_control":"#,
    r#""cachePoint":"#,
];

/// A journal, by key. Its lines are read from disk when they are asked for.
pub struct Journal<'a> {
    folder: &'a AuditedFolder<'a>,
    fresh: Option<String>,
    ledger: Ledger,
    /// Whether it may hold calls that no trial needs: earlier plans used it, a batch went past an
    /// early stop, or a retried call sent a trial another way.
    may_hold_more: bool,
    /// Whether the audit scores the trials again. If not, it cannot tell which calls are unused.
    is_scored_again: bool,
    /// `None` if the file is missing.
    state: Mutex<Option<State>>,
}

struct State {
    index: JournalIndex<CallNote>,
    /// The first error in reading a line again.
    error: Option<io::Error>,
}

/// What the audit notes about the last line with a given key.
#[derive(Clone, Copy)]
struct CallNote {
    line: u64,
    has_reply: bool,
    is_used: bool,
    /// Whether the trial that the line names has asked for it.
    is_claimed: bool,
}

/// The journal's calls, retries not counted.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct CallCounts {
    /// All the calls, including those to live tools.
    pub stored: u64,
    /// The calls that no row uses.
    pub unused: u64,
}

impl<'a> Journal<'a> {
    pub fn read(folder: &'a AuditedFolder<'a>, plan: Option<&PlanRecord>) -> Result<Self, Error> {
        let prices = plan.into_iter().flat_map(PlanRecord::prices);
        let mut journal = Self {
            folder,
            fresh: plan.and_then(|plan| plan.fresh.clone()),
            ledger: Ledger::new(prices),
            may_hold_more: plan
                .is_some_and(|plan| plan.shares_journal || plan.study.stop_early.is_some()),
            is_scored_again: plan.is_none_or(|plan| plan.study.method == METHOD),
            state: Mutex::default(),
        };
        match folder.open(JOURNAL)? {
            Some(file) => {
                let state = journal.index(file);
                let state = state.map_err(folder.cannot_read(JOURNAL))?;
                journal.state = Mutex::new(Some(state));
            }
            None => folder.fault(Fault::of(JOURNAL), "without it, no trial can be checked"),
        }
        // A merged run's spend includes replies that its shards paid for and no row uses.
        if let Some(file) = folder.open(SPARE)?
            && !add_to_ledger(file, &mut journal.ledger).map_err(folder.cannot_read(SPARE))?
        {
            folder.fault(Fault::of(SPARE), "a line cannot be read as a call");
        }
        Ok(journal)
    }

    fn index(&mut self, file: File) -> io::Result<State> {
        const UNREADABLE: &str = "the line cannot be read as a call";
        let folder = self.folder;
        let index = JournalIndex::open(file, |line, earlier| {
            let record = line
                .record
                .as_ref()
                .filter(|record| record.format == JOURNAL_FORMAT);
            let Some(record) = record else {
                folder.fault(Fault::at(JOURNAL, line.number), UNREADABLE);
                return None;
            };
            if !is_intact(line.bytes) {
                let problem =
                    "the line does not match its hash: its reply, request or details were altered";
                folder.fault(place(record, line.number), problem);
            }
            self.add_call(record, line.number, earlier)
        })?;
        if index.scan.is_cut_off && !folder.is_truncated() {
            folder.fault(Fault::at(JOURNAL, index.scan.lines + 1), UNREADABLE);
        }
        Ok(State { index, error: None })
    }

    fn add_call(
        &mut self,
        record: &Record,
        line: u64,
        earlier: Option<&CallNote>,
    ) -> Option<CallNote> {
        let has_reply = record.reply.is_some();
        let is_placeholder = matches!(record.status, CallStatus::Sending | CallStatus::Unsent);
        if has_reply == (record.status == CallStatus::Failed)
            || (is_placeholder && record.api.is_some())
        {
            let place = place(record, line).in_field("status");
            self.folder
                .fault(place, "the status contradicts the rest of the line");
        }
        if is_placeholder {
            return None;
        }
        if let Some(earlier) = earlier {
            if earlier.has_reply {
                let problem = format!("line {} has answered this call already", earlier.line);
                self.folder.fault(place(record, line), problem);
                return None;
            }
            self.may_hold_more = true;
        }
        self.ledger.add_record(record);
        Some(CallNote {
            line,
            has_reply,
            is_used: false,
            is_claimed: false,
        })
    }

    /// Checks the lines that no trial asked for. A complete run has none.
    pub fn finish(&self) -> Result<CallCounts, Error> {
        let mut state = self.state.lock();
        let Some(state) = state.as_mut() else {
            return Ok(CallCounts::default());
        };
        // After any other fault, calls go unused merely because a trial broke off.
        let is_exact = self.folder.is_whole()
            && self.is_scored_again
            && !self.may_hold_more
            && self.folder.faults.count() == 0;
        let is_left =
            |(_, note): &(Extent, CallNote)| !note.is_used || (is_exact && !note.is_claimed);
        let calls = state.index.calls.values().copied();
        let mut left: Vec<_> = calls.filter(is_left).collect();
        left.sort_by_key(|(_, note)| note.line);
        let checked = (left.iter()).try_for_each(|note| self.check_left(state, note, is_exact));
        (state.error.take().map_or(checked, Err)).map_err(self.folder.cannot_read(JOURNAL))?;
        Ok(CallCounts {
            stored: state.index.calls.len() as u64,
            unused: left
                .iter()
                .filter(|(_, note)| self.is_scored_again && !note.is_used)
                .count() as u64,
        })
    }

    fn check_left(
        &self,
        state: &mut State,
        (extent, note): &(Extent, CallNote),
        is_exact: bool,
    ) -> io::Result<()> {
        let bytes = extent.read(&state.index.file)?;
        let record: Record = serde_json::from_slice(&bytes)?;
        let place = place(&record, note.line);
        let key_of = |body: &str| {
            Key::new(KeyParts {
                api: record.api.map_or(LIVE_API, |api| api.name()),
                endpoint: &record.endpoint,
                body: body.as_bytes(),
                draw: &record.draw,
                fresh: record.call.purpose.fresh(self.fresh.as_deref()),
            })
        };
        let gives_key = |body: String| {
            key_of(&body) == record.key
                || HINTS.iter().any(|hint| body.contains(hint))
                || without_cap(&body).is_some_and(|body| key_of(&body) == record.key)
        };
        if note.is_used {
            self.folder
                .fault(place.in_field("call"), "that trial did not make this call");
        } else if !state.index.request(&record)?.is_some_and(gives_key) {
            self.folder
                .fault(place.in_field("key"), "it does not follow from the request");
        } else if is_exact {
            self.folder.fault(place, "no planned trial makes this call");
        }
        Ok(())
    }
}

/// A request as it was before a budget added its cap.
fn without_cap(body: &str) -> Option<String> {
    let caps = [
        "max_tokens",
        "max_completion_tokens",
        "max_output_tokens",
        "maxOutputTokens",
        "maxTokens",
    ];
    let splits = caps
        .iter()
        .filter_map(|cap| body.split_once(&format!(r#""{cap}":"#)));
    let (before, after) = splits.min_by_key(|(before, _)| before.len())?;
    let after = after.trim_start_matches(|letter: char| letter.is_ascii_digit());
    Some([before, after.strip_prefix(',').unwrap_or(after)].concat())
}

fn place(record: &Record, line: u64) -> Fault {
    Fault {
        event: Some(record.call.event.to_string()),
        arm: record.call.arm.as_deref().map(String::from),
        key: Some(record.key.to_string()),
        ..Fault::at(JOURNAL, line)
    }
}
