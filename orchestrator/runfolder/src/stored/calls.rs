//! An index of a journal's model calls. It holds no text: each line is read when it is asked for.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::File;
use std::path::PathBuf;

use reenact_cache::Key;
use reenact_plan::Error;
use reenact_wire::{Api, Reply, Request, read_reply, read_request};

use crate::journal::index::JournalIndex;
use crate::journal::record::{ALTERED, CallStatus, JournalLine, Purpose, Record, is_intact};

pub struct Calls {
    path: PathBuf,
    index: RefCell<JournalIndex<()>>,
    /// The calls that no row lists, by event id.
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
    key: Key,
}

impl Calls {
    pub fn open(path: PathBuf) -> Result<Self, Error> {
        let mut unlisted: HashMap<String, Vec<Unlisted>> = HashMap::new();
        // Each line's hash is checked when it is read, so that the error can say what is wrong.
        let note = |line: &JournalLine, earlier: Option<&()>| {
            let Record {
                key, call, status, ..
            } = line.record.as_ref()?;
            let has_failed = *status == CallStatus::Failed;
            let is_unlisted = match call.purpose {
                Purpose::Judge { .. } | Purpose::Probe { .. } => true,
                Purpose::Replay { .. } => has_failed,
                Purpose::Extract | Purpose::Live | Purpose::Write => return None,
            };
            if is_unlisted {
                unlisted
                    .entry(call.event.to_string())
                    .or_default()
                    .push(Unlisted {
                        key: *key,
                        arm: call.arm.as_deref().map(String::from),
                        repeat: call.repeat,
                        purpose: call.purpose.clone(),
                    });
            }
            // A failure is indexed only until the same call is answered.
            (!has_failed || earlier.is_none()).then_some(())
        };
        let index = File::open(&path).and_then(|file| JournalIndex::open(file, note));
        let index = index.map_err(|error| Error::cannot_read(&path, error))?;
        let index = RefCell::new(index.checking_hashes());
        Ok(Self {
            path,
            index,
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
        let line = self.read(key)?;
        let record: Record = serde_json::from_slice(&line).map_err(|_| self.lacking(key))?;
        let api = record.api.ok_or_else(|| self.lacking(key))?;
        let reply = record.reply.as_ref();
        Ok(Call {
            api,
            reply: reply.and_then(|reply| read_reply(api, reply.body.get().as_bytes()).ok()),
            error: record.error,
            key: *key,
        })
    }

    /// A call's request body, or `None` if a piece of it was on a lost line.
    pub fn body(&self, call: &Call) -> Result<Option<String>, Error> {
        let line = self.read(&call.key)?;
        let record = serde_json::from_slice(&line).map_err(|_| self.lacking(call.key))?;
        let body = self.index.borrow_mut().request(&record);
        body.map_err(|error| Error::cannot_read(&self.path, error))
    }

    pub fn request(&self, call: &Call) -> Result<Option<Request>, Error> {
        Ok(self.body(call)?.and_then(|body| call.read(&body)))
    }

    fn read(&self, key: &Key) -> Result<Vec<u8>, Error> {
        let line = self.index.borrow().line(key);
        let line = line.map_err(|error| Error::cannot_read(&self.path, error))?;
        let line = line.ok_or_else(|| self.lacking(key))?;
        if !is_intact(&line) {
            return Err(Error::cannot_read(&self.path, ALTERED));
        }
        Ok(line)
    }

    fn lacking(&self, key: impl std::fmt::Display) -> Error {
        let why = format!("it has no readable reply with the key {key}");
        Error::cannot_read(&self.path, why)
    }
}

impl Call {
    pub fn read(&self, body: &str) -> Option<Request> {
        let read = read_request(self.api, body.as_bytes()).ok();
        read.map(|(request, _)| request)
    }
}
