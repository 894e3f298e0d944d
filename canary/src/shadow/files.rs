//! What the shadow keeps, in a folder of its own.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Seek, SeekFrom, Write};

use reenact_plan::Error;
use reenact_runfolder::stored_unconfirmed;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::folder::Folder;
use crate::folder::names::SHADOW_TURNS;
use crate::folder::read::FolderReader;
use crate::id::EventId;

pub const FOLDER: &str = "shadow";
/// The live turns that the candidate answered, or should have.
pub const BASELINE: &str = "shadow/baseline.jsonl";
/// The candidate's turns that are fit to score.
pub const CANDIDATE: &str = "shadow/candidate.jsonl";
/// The run folder of the latest report.
pub const SCORED: &str = "shadow/scored";
const REPLIES: &str = "shadow/replies.jsonl";
/// Extra space for replies that are longer than the live model's.
const SPARE_BYTES: usize = 16 << 10;

/// One shadowed turn, with no text: a line of [`SHADOW_TURNS`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub id: EventId,
    /// The keyed hash of its conversation.
    pub conversation: Option<String>,
    pub outcome: Outcome,
    /// Why it has no pair, in a fixed phrase.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// What the operator must do, if the cause affects later turns too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    pub calls: u32,
    pub tape: Tape,
    /// The tools whose calls the tape lacked.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub missed_tools: BTreeSet<String>,
    pub cost_usd: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Answered,
    Called,
    Refused,
    CutOff,
    ToolLoop,
    /// It made a tool call that the tape lacks, and did not fetch all of the live turn's results.
    Missed,
    /// It fetched all of the live turn's results, and also made a call that the tape lacks.
    WentFurther,
    /// A call failed, perhaps because of this turn.
    Failed,
    /// It was not finished, for a reason that says nothing of the candidate's answer.
    Skipped,
}

impl Outcome {
    pub fn is_paired(self) -> bool {
        !matches!(
            self,
            Self::Missed | Self::WentFurther | Self::Failed | Self::Skipped
        )
    }
}

/// Tool calls, by what answered them.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Tape {
    pub exact: u32,
    pub approximate: u32,
    pub miss: u32,
}

/// What the shadow's replays have cost, over all restarts.
pub struct Spent {
    pub usd: f64,
    /// What may have been billed beyond that, unless the figure cannot be read.
    pub unconfirmed_usd: Option<f64>,
}

impl Spent {
    pub fn read(stored: &FolderReader) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Paid {
            cost_usd: Option<f64>,
        }
        let mut usd = 0.0;
        for reply in stored.lines::<Paid>(REPLIES)? {
            usd += reply?.cost_usd.unwrap_or_default();
        }
        let unconfirmed = stored_unconfirmed(&stored.path().join(FOLDER)).ok();
        Ok(Self {
            usd,
            unconfirmed_usd: unconfirmed.map(|money| money.usd()),
        })
    }

    pub fn at_most(&self) -> f64 {
        self.usd + self.unconfirmed_usd.unwrap_or_default()
    }
}

/// Writes the shadow's files.
pub struct Files(pub Folder);

impl Files {
    /// Checks that the disk can take turns of this many bytes, with the candidate's events and
    /// replies.
    pub fn check_disk_space(&self, bytes: usize) -> io::Result<()> {
        self.0.create_inner(FOLDER)?;
        let length = |name| fs::metadata(self.0.path().join(name)).map_or(0, |file| file.len());
        let longest = [BASELINE, CANDIDATE, REPLIES, SHADOW_TURNS].map(length);
        let mut probe = tempfile::tempfile_in(self.0.path().join(FOLDER))?;
        // The probe writes past the longest file's length, so that it also meets any limit on file
        // size.
        probe.seek(SeekFrom::Start(longest.into_iter().fold(0, u64::max)))?;
        probe.write_all(&vec![b' '; 2 * bytes + SPARE_BYTES])
    }

    pub fn keep_reply(&self, id: EventId, body: &str, cost_usd: Option<f64>) -> io::Result<()> {
        #[derive(Serialize)]
        struct Line {
            id: EventId,
            cost_usd: Option<f64>,
            reply: Box<RawValue>,
        }
        // In JSON a raw line break is only whitespace, so it can be replaced.
        let reply = RawValue::from_string(body.replace(['\n', '\r'], " "))?;
        let line = Line {
            id,
            cost_usd,
            reply,
        };
        self.0.append(REPLIES, &line)
    }

    /// A live turn without the candidate's line is left unscored by a comparison.
    pub fn keep_pair(&self, live: String, candidate_line: Option<String>) -> io::Result<()> {
        self.0.append_line(BASELINE, live)?;
        candidate_line.map_or(Ok(()), |candidate_line| {
            self.0.append_line(CANDIDATE, candidate_line)
        })
    }

    pub fn keep_row(&self, row: &Row) -> io::Result<()> {
        self.0.append(SHADOW_TURNS, row)
    }
}
