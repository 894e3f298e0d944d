//! Reads the marks that people gave a run's pairs.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use reenact_plan::Error;
use serde::{Deserialize, Serialize};

use crate::files::LABELS;

/// The marks, by pair id.
pub fn stored_marks(folder: &Path) -> Result<BTreeMap<String, Mark>, Error> {
    let path = folder.join(LABELS);
    let text = match fs::read_to_string(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        text => text.map_err(|error| Error::cannot_read(&path, error))?,
    };
    let read = |(line, number): (&str, u64)| {
        let mark = serde_json::from_str::<Mark>(line)
            .ok()
            .filter(|mark| mark.format <= MARK_FORMAT && (0.0..=1.0).contains(&mark.score));
        let complaint = || {
            format!(
                "{}:{number}: this Reenact cannot read the line; remove the file and read your sheets again",
                path.display()
            )
        };
        mark.map(|mark| (mark.pair.clone(), mark))
            .ok_or_else(|| Error::bad_input(complaint()))
    };
    text.lines().zip(1..).map(read).collect()
}

pub const MARK_FORMAT: u32 = 1;

/// One line of `labels.jsonl`.
#[derive(Serialize, Deserialize)]
pub struct Mark {
    pub format: u32,
    pub pair: String,
    pub event: String,
    pub arm: String,
    pub repeat: u32,
    /// 1 if the variant's answer is better, 0 if the control's is.
    pub score: f64,
}
