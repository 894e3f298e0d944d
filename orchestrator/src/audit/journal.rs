//! Checks each line of the journal, and accounts for them all.

mod answers;

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fs::File,
    io::{self, BufRead, BufReader},
    path::Path,
    sync::Mutex,
};

use reenact_cache::{Key, KeyParts};
use reenact_providers::Price;
use serde::Serialize;

pub use self::answers::Trying;
use super::{
    cannot_read,
    faults::{Fault, Faults},
    requests::Requests,
    trials::Reach,
};
use crate::{
    Error,
    call::{LIVE_API, Ledger, locked},
    folder::{
        JOURNAL, SPARE,
        record::{Extent, JOURNAL_FORMAT, Record, Status, is_intact, scan},
    },
    plan::PlanRecord,
};

/// How a request shows that it was sent with hints, which its key leaves out.
const HINTS: [&str; 2] = [r#""stream":true"#, r#""cache_control":"#];

/// A journal, by key. Its lines are read from disk when they are asked for.
pub struct Journal<'a> {
    folder: &'a Path,
    faults: &'a Faults,
    fresh: Option<String>,
    prices: HashMap<String, Option<Price>>,
    ledger: Ledger,
    /// Whether earlier plans used it, or a failed call was made again and trials took another way.
    may_hold_more: bool,
    /// Whether the audit's trials ask it for their calls. If not, none is known to be unused.
    is_scored_again: bool,
    /// `None` if the file is missing.
    state: Mutex<Option<State>>,
}

struct State {
    file: File,
    slots: BTreeMap<Key, Slot>,
    requests: Requests,
    /// Why trials failed. [`CallError`](crate::call::CallError) takes them as fixed phrases.
    reasons: HashSet<&'static str>,
    /// The first thing that kept a line from being read again.
    error: Option<io::Error>,
}

/// The last line with some key.
#[derive(Clone, Copy)]
struct Slot {
    extent: Extent,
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
        reach: Reach,
        faults: &'a Faults,
    ) -> Result<Self, Error> {
        let prices = plan.into_iter().flat_map(PlanRecord::prices);
        let mut journal = Self {
            folder,
            faults,
            fresh: plan.and_then(|plan| plan.fresh.clone()),
            prices: prices.map(|(name, price)| (name.into(), price)).collect(),
            ledger: Ledger::default(),
            may_hold_more: plan.is_some_and(|plan| plan.shares_journal),
            is_scored_again: plan.is_none_or(|plan| plan.study.method == reenact_analysis::METHOD),
            state: Mutex::default(),
        };
        match super::open(folder, JOURNAL)? {
            Some(file) => {
                let state = journal.scan(file, reach);
                let state = state.map_err(|error| cannot_read(folder, JOURNAL, &error))?;
                journal.state = Mutex::new(Some(state));
            }
            None => faults.add(Fault::of(JOURNAL), "without it, no trial can be checked"),
        }
        if let Some(file) = super::open(folder, SPARE)? {
            (journal.count_spare(&file)).map_err(|error| cannot_read(folder, SPARE, &error))?;
        }
        Ok(journal)
    }

    /// A merged run's spend includes replies that its shards bought and no row uses.
    fn count_spare(&mut self, file: &File) -> io::Result<()> {
        let scanned = scan(file, |record, _| {
            let price = self.prices.get(&*record.model).and_then(Option::as_ref);
            self.ledger.add_record(&record, price);
            Ok(())
        })?;
        if scanned.unreadable_lines > 0 {
            (self.faults).add(Fault::of(SPARE), "a line cannot be read as a call");
        }
        Ok(())
    }

    fn scan(&mut self, file: File, reach: Reach) -> io::Result<State> {
        let (mut slots, mut requests) = (BTreeMap::new(), Requests::default());
        let (mut reader, mut bytes) = (BufReader::with_capacity(1 << 16, &file), Vec::new());
        let mut offset = 0;
        for line in 1.. {
            offset += bytes.len() as u64;
            bytes.clear();
            let length = reader.read_until(b'\n', &mut bytes)?;
            if length == 0 || (reach == Reach::Torn && !bytes.ends_with(b"\n")) {
                break;
            }
            let record = serde_json::from_slice::<Record>(&bytes).ok();
            let record = record.filter(|record| record.format == JOURNAL_FORMAT);
            let Some((record, length)) = record.zip(u32::try_from(length).ok()) else {
                (self.faults).add(
                    Fault::at(JOURNAL, line),
                    "the line cannot be read as a call",
                );
                continue;
            };
            if !is_intact(&bytes) {
                let problem =
                    "the line does not match its hash: its reply, request or details were altered";
                self.faults.add(place(&record, line), problem);
            }
            let extent = Extent { offset, length };
            requests.add(&record, extent);
            self.enter(&record, extent, line, &mut slots);
        }
        Ok(State {
            file,
            slots,
            requests,
            reasons: HashSet::new(),
            error: None,
        })
    }

    fn enter(
        &mut self,
        record: &Record,
        extent: Extent,
        line: u64,
        slots: &mut BTreeMap<Key, Slot>,
    ) {
        let has_reply = record.reply.is_some();
        let is_mark = matches!(record.status, Status::Sending | Status::Unsent);
        if has_reply == (record.status == Status::Failed) || (is_mark && record.api.is_some()) {
            let place = place(record, line).in_field("status");
            self.faults
                .add(place, "it does not fit the rest of the line");
        }
        if is_mark {
            return;
        }
        if let Some(earlier) = slots.get(&record.key) {
            if earlier.has_reply {
                let problem = format!("line {} has answered this call already", earlier.line);
                return self.faults.add(place(record, line), problem);
            }
            self.may_hold_more = true;
        }
        let price = self.prices.get(&*record.model).and_then(Option::as_ref);
        self.ledger.add_record(record, price);
        let slot = Slot {
            extent,
            line,
            has_reply,
            is_used: false,
            is_claimed: false,
        };
        slots.insert(record.key, slot);
    }

    /// Checks the lines that no trial asked for. A whole run has none.
    pub fn finish(&self, reach: Reach) -> Result<CallCounts, Error> {
        let mut state = locked(&self.state);
        let Some(state) = state.as_mut() else {
            return Ok(CallCounts::default());
        };
        // After any other fault, calls go unused merely because a trial broke off.
        let is_exact = reach == Reach::Whole
            && self.is_scored_again
            && !self.may_hold_more
            && self.faults.count() == 0;
        let is_left = |slot: &Slot| !slot.is_used || (is_exact && !slot.is_claimed);
        let mut left: Vec<Slot> = state.slots.values().copied().filter(is_left).collect();
        left.sort_by_key(|slot| slot.line);
        let checked = (left.iter()).try_for_each(|slot| self.check_left(state, slot, is_exact));
        (state.error.take().map_or(checked, Err))
            .map_err(|error| cannot_read(self.folder, JOURNAL, &error))?;
        Ok(CallCounts {
            stored: state.slots.len() as u64,
            unused: left
                .iter()
                .filter(|slot| self.is_scored_again && !slot.is_used)
                .count() as u64,
        })
    }

    fn check_left(&self, state: &mut State, slot: &Slot, is_exact: bool) -> io::Result<()> {
        let bytes = slot.extent.read(&state.file)?;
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
        } else if !(state.requests.join(&state.file, &record)?).is_some_and(gives_key) {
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
