//! An index of a journal's model calls. It holds no text: each line is read when it is asked for.

use std::{
    collections::{BTreeSet, HashMap},
    fs::File,
    path::PathBuf,
};

use reenact_cache::Key;
use reenact_wire::{Api, Reply, Request, read_reply, read_request};

use super::unreadable;
use crate::{
    Error,
    folder::{
        record::{Extent, Purpose, Record, Status, is_intact, scan_unchecked},
        texts::Pieces,
    },
};

pub struct Calls {
    path: PathBuf,
    file: File,
    /// A failure stands only until the same call is answered.
    by_key: HashMap<Key, Extent>,
    /// The lines that bring new pieces, with the number of the first, in order.
    pieces: Vec<(u64, Extent)>,
    /// By the event that each line names.
    unlisted: HashMap<String, Vec<Unlisted>>,
}

/// A call whose key no row lists: a judge's, or one that failed.
pub struct Unlisted {
    pub key: Key,
    pub arm: Option<String>,
    pub repeat: u32,
    pub purpose: Purpose,
}

/// One model call.
pub struct Call {
    pub api: Api,
    pub reply: Option<Reply>,
    pub error: Option<String>,
    ranges: Vec<(u64, u64)>,
}

impl Calls {
    pub fn open(path: PathBuf) -> Result<Self, Error> {
        let (mut by_key, mut pieces) = (HashMap::new(), Vec::new());
        let mut unlisted: HashMap<String, Vec<Unlisted>> = HashMap::new();
        let index = |record: Record, extent| {
            if !record.texts.is_empty() {
                pieces.push((record.first_text, extent));
            }
            let has_failed = record.status == Status::Failed;
            let is_unlisted = match record.call.purpose {
                Purpose::Judge { .. } | Purpose::Probe { .. } => true,
                Purpose::Replay { .. } => has_failed,
                Purpose::Extract | Purpose::Live => return Ok(()),
            };
            if has_failed {
                by_key.entry(record.key).or_insert(extent);
            } else {
                by_key.insert(record.key, extent);
            }
            if is_unlisted {
                let of_event = unlisted.entry(record.call.event.into_owned());
                of_event.or_default().push(Unlisted {
                    key: record.key,
                    arm: record.call.arm.map(String::from),
                    repeat: record.call.repeat,
                    purpose: record.call.purpose,
                });
            }
            Ok(())
        };
        // Each line's hash is checked when it is read, so that the error can say what is wrong.
        let file = File::open(&path)
            .and_then(|file| scan_unchecked(&file, index).map(|_| file))
            .map_err(|error| unreadable(&path, error))?;
        Ok(Self {
            path,
            file,
            by_key,
            pieces,
            unlisted,
        })
    }

    pub fn unlisted(&self, event: &str) -> &[Unlisted] {
        self.unlisted.get(event).map_or(&[], Vec::as_slice)
    }

    pub fn all_unlisted(&self) -> impl Iterator<Item = &Unlisted> {
        self.unlisted.values().flatten()
    }

    /// The call under one of a row's `calls`, and its reply.
    pub fn answered(&self, key: &str) -> Result<(Call, Reply), Error> {
        let parsed = Key::try_from(key.to_owned()).map_err(|_| self.lacking(key))?;
        let mut call = self.get(&parsed)?;
        let reply = call.reply.take().ok_or_else(|| self.lacking(key))?;
        Ok((call, reply))
    }

    pub fn get(&self, key: &Key) -> Result<Call, Error> {
        let extent = self.by_key.get(key).ok_or_else(|| self.lacking(key))?;
        let line = self.read(extent)?;
        let record: Record = serde_json::from_slice(&line).map_err(|_| self.lacking(key))?;
        let api = record.api.ok_or_else(|| self.lacking(key))?;
        let reply = record.reply.as_ref();
        Ok(Call {
            api,
            reply: reply.and_then(|reply| read_reply(api, reply.body.get().as_bytes()).ok()),
            error: record.error,
            ranges: record.request,
        })
    }

    /// The bytes of a call's request; `None` if a piece was on a line that is lost.
    pub fn body(&self, call: &Call) -> Result<Option<String>, Error> {
        let lines_before = |number: u64| self.pieces.partition_point(|line| line.0 < number);
        let needed = call.ranges.iter().flat_map(|&(first, count)| {
            let from = lines_before(first.saturating_add(1)).saturating_sub(1);
            from..lines_before(first.saturating_add(count))
        });
        let mut pieces = Pieces::default();
        for at in needed.collect::<BTreeSet<usize>>() {
            let line = self.read(&self.pieces[at].1)?;
            if let Ok(record) = serde_json::from_slice::<Record>(&line) {
                pieces.add(record.first_text, &record.texts);
            }
        }
        Ok(pieces.join(&call.ranges))
    }

    pub fn request(&self, call: &Call) -> Result<Option<Request>, Error> {
        Ok(self.body(call)?.and_then(|body| call.read(&body)))
    }

    fn read(&self, extent: &Extent) -> Result<Vec<u8>, Error> {
        let line = extent.read(&self.file);
        let line = line.map_err(|error| unreadable(&self.path, error))?;
        if !is_intact(&line) {
            let why = "a line does not match its hash, so it was altered; `reenact audit` names it";
            return Err(unreadable(&self.path, why));
        }
        Ok(line)
    }

    fn lacking(&self, key: impl std::fmt::Display) -> Error {
        let why = format!("it has no readable reply with the key {key}");
        unreadable(&self.path, why)
    }
}

impl Call {
    pub fn read(&self, body: &str) -> Option<Request> {
        let read = read_request(self.api, body.as_bytes()).ok();
        read.map(|(request, _)| request)
    }
}
