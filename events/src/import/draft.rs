//! Events that are stored on disk until their feedback and order are known.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::conversations::Conversations;
use super::place::Place;
use super::temp_file::TempFile;
use super::value::hash;
use crate::line::content_id;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Draft {
    pub place: Place,
    /// The turn's other records.
    pub joined: Vec<Place>,
    /// The hashes of the ids that feedback may name.
    pub aliases: Vec<u64>,
    /// For a turn made from calls, the conversation up to each answer.
    pub turns: Vec<u64>,
    /// Whether the record was a whole conversation, whose earlier turns are in no other record.
    pub is_transcript: bool,
    /// Whether messages follow its last answer.
    pub is_unfinished: bool,
    /// Whether its id is from the log, and not made from its content.
    pub has_own_id: bool,
    pub repairs: Vec<String>,
}

pub(super) struct Drafts {
    temp: TempFile,
    /// Each draft's record number, and its address.
    order: Vec<(u64, u64)>,
    /// The hashes of the ids that were made from content.
    made_ids: Vec<u64>,
    pub conversations: Conversations,
    /// The turns of named conversations that already have an event, so that none gets two.
    pub turns: BTreeSet<u64>,
}

impl Drafts {
    pub fn new(folder: &Path) -> io::Result<Self> {
        Ok(Self {
            temp: TempFile::new(folder)?,
            order: Vec::new(),
            made_ids: Vec::new(),
            conversations: Conversations::default(),
            turns: BTreeSet::new(),
        })
    }

    pub fn add(&mut self, draft: &Draft, event: &Value) -> io::Result<()> {
        let mut lines = serde_json::to_vec(draft)?;
        lines.push(b'\n');
        serde_json::to_writer(&mut lines, event)?;
        let address = self.temp.put_bytes(&lines)?;
        self.order.push((draft.place.number, address));
        self.conversations.add(&draft.turns);
        if let Some(fields) = event.as_object().filter(|_| !draft.has_own_id) {
            let id = event["id"].as_str().map(hash);
            (self.made_ids).push(id.unwrap_or_else(|| hash(&content_id(fields.clone()))));
        }
        Ok(())
    }

    pub fn sort(&mut self) {
        self.order.sort_unstable_by(|one, other| other.cmp(one));
        self.made_ids.sort_unstable();
        self.conversations.sort();
    }

    /// Whether several records were given this id for having the same content.
    pub fn has_copies(&self, id: &str) -> bool {
        let id = hash(id);
        let first = self.made_ids.partition_point(|&made| made < id);
        self.made_ids.get(first + 1) == Some(&id)
    }

    /// The next draft in the order of the logs, with its event's line.
    pub fn take(&mut self) -> io::Result<Option<(Draft, Vec<u8>)>> {
        let Some((_, address)) = self.order.pop() else {
            return Ok(None);
        };
        let mut head = self.temp.get_bytes(address)?;
        let line = head.split_off(head.iter().position(|&byte| byte == b'\n').unwrap_or(0));
        Ok(Some((serde_json::from_slice(&head)?, line)))
    }
}
