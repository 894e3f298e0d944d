//! Checks each line of the journal, and accounts for them all.

pub(crate) mod answers;

use std::fs::File;
use std::io;
use std::path::Path;

use parking_lot::Mutex;
use reenact_cache::{Key, KeyParts};
use reenact_calls::LIVE_API;
use reenact_plan::{Error, PlanRecord};
use reenact_records::METHOD;
use reenact_runfolder::{
    CallStatus, Extent, JOURNAL, JOURNAL_FORMAT, JournalIndex, Ledger, Record, SPARE, is_intact,
    scan,
};
use serde::Serialize;

use super::faults::{Fault, Faults};
use super::trials::Completeness;
use super::{cannot_read, open};

/// How a request shows that it was sent with hints, which its key leaves out.
const HINTS: [&str; 2] = [r#""stream":true"#, r#""cache_control":"#];

/// A journal, by key. Its lines are read from disk when they are asked for.
pub struct Journal<'a> {
    folder: &'a Path,
    faults: &'a Faults,
    fresh: Option<String>,
    ledger: Ledger,
    /// Whether earlier plans used it, or a failed call was made again and trials took another way.
    may_hold_more: bool,
    /// Whether the audit's trials ask it for their calls. If not, none is known to be unused.
    is_scored_again: bool,
    /// `None` if the file is missing.
    state: Mutex<Option<State>>,
}

struct State {
    index: JournalIndex<Slot>,
    /// The first thing that kept a line from being read again.
    error: Option<io::Error>,
}

/// The last line with some key.
#[derive(Clone, Copy)]
struct Slot {
    line: u64,
    has_reply: bool,
    is_used: bool,
    /// Whether it was asked for by the very call that it names.
    is_claimed: bool,
}

/// The journal's calls, retries not counted.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct CallCounts {
    /// All of them, those to live tools included.
    pub stored: u64,
    /// Those that no row draws on.
    pub unused: u64,
}

impl<'a> Journal<'a> {
    pub fn read(
        folder: &'a Path,
        plan: Option<&PlanRecord>,
        reach: Completeness,
        faults: &'a Faults,
    ) -> Result<Self, Error> {
        let prices = plan.into_iter().flat_map(PlanRecord::prices);
        let mut journal = Self {
            folder,
            faults,
            fresh: plan.and_then(|plan| plan.fresh.clone()),
            ledger: Ledger::new(prices),
            may_hold_more: plan.is_some_and(|plan| plan.shares_journal),
            is_scored_again: plan.is_none_or(|plan| plan.study.method == METHOD),
            state: Mutex::default(),
        };
        match open(folder, JOURNAL)? {
            Some(file) => {
                let state = journal.scan(file, reach);
                let state = state.map_err(|error| cannot_read(folder, JOURNAL, &error))?;
                journal.state = Mutex::new(Some(state));
            }
            None => faults.add(Fault::of(JOURNAL), "without it, no trial can be checked"),
        }
        if let Some(file) = open(folder, SPARE)? {
            (journal.count_spare(&file)).map_err(|error| cannot_read(folder, SPARE, &error))?;
        }
        Ok(journal)
    }

    /// A merged run's spend includes replies that its shards bought and no row uses.
    fn count_spare(&mut self, file: &File) -> io::Result<()> {
        let scanned = scan(file, |record, _| {
            self.ledger.add_record(&record);
            Ok(())
        })?;
        if scanned.unreadable_lines > 0 {
            (self.faults).add(Fault::of(SPARE), "a line cannot be read as a call");
        }
        Ok(())
    }

    fn scan(&mut self, file: File, reach: Completeness) -> io::Result<State> {
        const UNREADABLE: &str = "the line cannot be read as a call";
        let faults = self.faults;
        let index = JournalIndex::open(file, |line, earlier| {
            let record = line
                .record
                .as_ref()
                .filter(|record| record.format == JOURNAL_FORMAT);
            let Some(record) = record else {
                faults.add(Fault::at(JOURNAL, line.number), UNREADABLE);
                return None;
            };
            if !is_intact(line.bytes) {
                let problem =
                    "the line does not match its hash: its reply, request or details were altered";
                faults.add(place(record, line.number), problem);
            }
            self.enter(record, line.number, earlier)
        })?;
        if index.scan.is_cut_off && reach != Completeness::Torn {
            faults.add(Fault::at(JOURNAL, index.scan.lines + 1), UNREADABLE);
        }
        Ok(State { index, error: None })
    }

    fn enter(&mut self, record: &Record, line: u64, earlier: Option<&Slot>) -> Option<Slot> {
        let has_reply = record.reply.is_some();
        let is_mark = matches!(record.status, CallStatus::Sending | CallStatus::Unsent);
        if has_reply == (record.status == CallStatus::Failed) || (is_mark && record.api.is_some()) {
            let place = place(record, line).in_field("status");
            self.faults
                .add(place, "it does not fit the rest of the line");
        }
        if is_mark {
            return None;
        }
        if let Some(earlier) = earlier {
            if earlier.has_reply {
                let problem = format!("line {} has answered this call already", earlier.line);
                self.faults.add(place(record, line), problem);
                return None;
            }
            self.may_hold_more = true;
        }
        self.ledger.add_record(record);
        Some(Slot {
            line,
            has_reply,
            is_used: false,
            is_claimed: false,
        })
    }

    /// Checks the lines that no trial asked for. A whole run has none.
    pub fn finish(&self, reach: Completeness) -> Result<CallCounts, Error> {
        let mut state = self.state.lock();
        let Some(state) = state.as_mut() else {
            return Ok(CallCounts::default());
        };
        // After any other fault, calls go unused merely because a trial broke off.
        let is_exact = reach == Completeness::Whole
            && self.is_scored_again
            && !self.may_hold_more
            && self.faults.count() == 0;
        let is_left = |(_, slot): &(Extent, Slot)| !slot.is_used || (is_exact && !slot.is_claimed);
        let mut left: Vec<_> = state
            .index
            .calls
            .values()
            .copied()
            .filter(is_left)
            .collect();
        left.sort_by_key(|(_, slot)| slot.line);
        let checked = (left.iter()).try_for_each(|slot| self.check_left(state, slot, is_exact));
        (state.error.take().map_or(checked, Err))
            .map_err(|error| cannot_read(self.folder, JOURNAL, &error))?;
        Ok(CallCounts {
            stored: state.index.calls.len() as u64,
            unused: left
                .iter()
                .filter(|(_, slot)| self.is_scored_again && !slot.is_used)
                .count() as u64,
        })
    }

    fn check_left(
        &self,
        state: &mut State,
        (extent, slot): &(Extent, Slot),
        is_exact: bool,
    ) -> io::Result<()> {
        let bytes = extent.read(&state.index.file)?;
        let record: Record = serde_json::from_slice(&bytes)?;
        let place = place(&record, slot.line);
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
        if slot.is_used {
            (self.faults).add(place.in_field("call"), "that trial did not make this call");
        } else if !state.index.request(&record)?.is_some_and(gives_key) {
            (self.faults).add(place.in_field("key"), "it does not follow from the request");
        } else if is_exact {
            self.faults.add(place, "no planned trial makes this call");
        }
        Ok(())
    }
}

/// A request as it was before a budget added its cap.
fn without_cap(body: &str) -> Option<String> {
    let caps = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
    let (before, after) = caps
        .iter()
        .find_map(|cap| body.split_once(&format!(r#""{cap}":"#)))?;
    Some([before, after.split_once(',')?.1].concat())
}

fn place(record: &Record, line: u64) -> Fault {
    Fault {
        event: Some(record.call.event.to_string()),
        arm: record.call.arm.as_deref().map(String::from),
        key: Some(record.key.to_string()),
        ..Fault::at(JOURNAL, line)
    }
}
