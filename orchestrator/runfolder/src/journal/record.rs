//! The lines of `journal.jsonl`.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use reenact_cache::{Draw, Entry, Key};
use reenact_providers::Price;
use reenact_wire::{Api, Usage, long_texts, to_bytes};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::texts::Range;

pub const JOURNAL_FORMAT: u32 = 1;

/// One call. Only [`Record::to_line`] writes it correctly.
#[derive(Debug, Serialize, Deserialize)]
pub struct Record<'a> {
    pub format: u32,
    pub key: Key,
    pub status: CallStatus,
    #[serde(borrow)]
    pub call: Label<'a>,
    /// The model's name in the experiment, or the live tool's.
    #[serde(borrow)]
    pub model: Cow<'a, str>,
    /// `None` for a live tool.
    pub api: Option<Api>,
    #[serde(borrow)]
    pub endpoint: Cow<'a, str>,
    pub draw: Cow<'a, Draw>,
    /// Why it failed, in the server's words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Why its trial is unscored. It is `None` for a failure that stopped the run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Cow<'a, str>>,
    /// The model's price, if the journal will outlive the plan that holds the price.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub price: Option<Price>,
    /// The number of the first of `texts`.
    pub first_text: u64,
    /// The pieces of the request that no earlier line holds.
    #[serde(serialize_with = "long_texts")]
    pub texts: Vec<Cow<'a, str>>,
    /// The body, as ranges of numbered pieces.
    pub request: Vec<Range>,
    #[serde(borrow)]
    pub reply: Option<StoredReply<'a>>,
}

impl<'a> Record<'a> {
    /// A record with no outcome yet. The journal fills in the request.
    pub fn new(
        key: Key,
        status: CallStatus,
        call: Label<'a>,
        model: &'a str,
        api: Option<Api>,
        endpoint: &'a str,
        draw: &'a Draw,
    ) -> Self {
        Self {
            format: JOURNAL_FORMAT,
            key,
            status,
            call,
            model: model.into(),
            api,
            endpoint: endpoint.into(),
            draw: Cow::Borrowed(draw),
            error: None,
            reason: None,
            price: None,
            first_text: 0,
            texts: Vec::new(),
            request: Vec::new(),
            reply: None,
        }
    }

    /// Its line of the journal, with the hash and the line feed.
    pub fn to_line(&self) -> Vec<u8> {
        let texts: usize = self.texts.iter().map(|text| text.len()).sum();
        let reply = (self.reply.as_ref()).map_or(0, |reply| reply.body.get().len());
        let mut line = to_bytes(self, texts + texts / 8 + reply + 1024);
        line.pop();
        line.extend(ending(&line));
        line
    }
}

/// Where a call's reply came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallStatus {
    Sent,
    /// Sent in a batch, at half the price.
    Batched,
    Cached,
    Failed,
    /// A marker that a live call which may write is about to be sent.
    Sending,
    /// A marker that such a call is known not to have run.
    Unsent,
}

/// What a call was for. Calls with equal keys share one line, which has the first one's label.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Label<'a> {
    #[serde(borrow)]
    pub event: Cow<'a, str>,
    pub arm: Option<Cow<'a, str>>,
    pub repeat: u32,
    pub purpose: Purpose,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    Replay {
        step: u32,
    },
    Judge {
        name: String,
        shown: Shown,
    },
    Probe {
        name: String,
        shown: Shown,
    },
    Extract,
    Live,
    /// The call in which a model writes candidate repairs.
    Write,
}

impl Purpose {
    /// The name that a fresh run mixes into the call's key. Facts are not extracted again.
    pub fn fresh<'a>(&self, run: Option<&'a str>) -> Option<&'a str> {
        run.filter(|_| *self != Self::Extract)
    }
}

/// Where the answer being scored stood in the pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shown {
    First,
    Second,
    /// By itself, to a judge that takes one answer.
    Alone,
    /// By itself, as the faulty half of a planted pair.
    FaultyAlone,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredReply<'a> {
    /// When it was first received, in seconds since 1970.
    pub time: i64,
    pub latency_us: Option<u64>,
    pub usage: Option<Usage>,
    #[serde(borrow)]
    pub body: &'a RawValue,
}

impl<'a> StoredReply<'a> {
    pub fn new(entry: &'a Entry, usage: Option<Usage>) -> serde_json::Result<Self> {
        Ok(Self {
            time: entry.time,
            latency_us: entry.latency_us,
            usage,
            body: serde_json::from_str(&entry.body)?,
        })
    }

    pub fn entry(&self) -> Entry {
        Entry {
            body: self.body.get().to_owned(),
            latency_us: self.latency_us,
            time: self.time,
        }
    }
}

/// A line ends with this text, the hash of the line so far, `"}` and a line feed.
const HASH_FIELD: &[u8] = br#","hash":""#;
const HASH_DIGITS: usize = 32;

fn ending(start: &[u8]) -> Vec<u8> {
    let hash = blake3::hash(start).to_hex();
    [HASH_FIELD, &hash.as_bytes()[..HASH_DIGITS], b"\"}\n"].concat()
}

/// Whether a line has the hash that it ends with.
pub fn is_intact(line: &[u8]) -> bool {
    let start = line.len().checked_sub(HASH_FIELD.len() + HASH_DIGITS + 3);
    start.is_some_and(|start| line[start..] == ending(&line[..start]))
}

/// Where a line is in its file. It is packed because a run holds one for each call.
#[derive(Clone, Copy, Debug)]
#[repr(C, packed(4))]
pub struct Extent {
    pub offset: u64,
    pub length: u32,
}

impl Extent {
    pub fn read(&self, mut file: &File) -> io::Result<Vec<u8>> {
        let mut line = vec![0; self.length as usize];
        file.seek(SeekFrom::Start(self.offset))?;
        file.read_exact(&mut line)?;
        Ok(line)
    }
}

/// What a read of the whole journal found.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scan {
    /// The length up to the last whole line. The rest was cut off by a kill or a full disk.
    pub whole_bytes: u64,
    pub lines: u64,
    pub unreadable_lines: u64,
    /// Whether anything follows the last whole line.
    pub is_cut_off: bool,
}

/// One line of a journal.
pub struct JournalLine<'a> {
    /// Counted from 1.
    pub number: u64,
    pub extent: Extent,
    pub bytes: &'a [u8],
    /// `None` if it cannot be read as a call.
    pub record: Option<Record<'a>>,
}

/// Visits each line that can be read and matches its hash, in order.
pub fn scan(
    file: &File,
    mut visit: impl FnMut(Record, Extent) -> io::Result<()>,
) -> io::Result<Scan> {
    let mut altered = 0;
    let mut scan = scan_lines(file, &mut |line| match line.record {
        Some(record) if is_intact(line.bytes) => visit(record, line.extent),
        record => {
            altered += u64::from(record.is_some());
            Ok(())
        }
    })?;
    scan.unreadable_lines += altered;
    Ok(scan)
}

/// Visits each whole line, altered or not.
pub fn scan_lines(
    mut file: &File,
    visit: &mut dyn FnMut(JournalLine) -> io::Result<()>,
) -> io::Result<Scan> {
    // A folder's file handles share one position, which an earlier read left at the end.
    file.rewind()?;
    let mut reader = BufReader::with_capacity(1 << 16, file);
    let (mut bytes, mut scan) = (Vec::new(), Scan::default());
    while reader.read_until(b'\n', &mut bytes)? > 0 && bytes.ends_with(b"\n") {
        let length = u32::try_from(bytes.len()).ok();
        let record = serde_json::from_slice::<Record>(&bytes).ok();
        let record = record.filter(|record| record.format <= JOURNAL_FORMAT && length.is_some());
        scan.lines += 1;
        scan.unreadable_lines += u64::from(record.is_none());
        let extent = Extent {
            offset: scan.whole_bytes,
            length: length.unwrap_or_default(),
        };
        visit(JournalLine {
            number: scan.lines,
            extent,
            bytes: &bytes,
            record,
        })?;
        scan.whole_bytes += bytes.len() as u64;
        bytes.clear();
    }
    scan.is_cut_off = !bytes.is_empty();
    Ok(scan)
}

pub const ALTERED: &str =
    "a line does not match its hash, so it was altered; `reenact audit` names it";
