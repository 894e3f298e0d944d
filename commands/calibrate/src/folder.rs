//! Chooses a study's folder, either a new one or one left unfinished, and writes its result there.

use std::path::Path;
use std::{fs, io};

use reenact_document::document_markdown;
use reenact_plan::Error;
use reenact_runfolder::{
    CALIBRATION, Folder, RESULTS, Readers, STUDY, TABLES, is_finished, is_unused, newest_first,
    resume_or_create, take, write_pretty,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::layout::document;
use crate::result::Calibration;

/// The contents of `study.json`.
#[derive(Serialize, Deserialize)]
pub struct StudyRecord {
    pub format: u32,
    /// The hash of `design` and the pairs' text.
    pub hash: String,
    /// Everything else that decides which calls are made.
    pub design: Value,
}

impl StudyRecord {
    /// Whether the folder holds this study, unfinished. It is an error if it holds anything else.
    pub fn resumes_in(&self, path: &Path) -> Result<bool, Error> {
        let refuse = |what: &str| {
            let path = path.display();
            Error::bad_input(format!("{path} {what}; name another folder with --out"))
        };
        let Some(earlier) = read::<Self>(&path.join(STUDY)) else {
            return match is_unused(path, STUDY)? {
                true => Ok(false),
                false => Err(refuse("holds files that are not a study's")),
            };
        };
        if earlier.hash != self.hash {
            return Err(refuse("holds a study of other pairs or judges"));
        }
        if is_finished(path) {
            return Err(refuse("holds a finished study"));
        }
        Ok(true)
    }

    /// Takes the study's folder, and says whether it resumes an earlier attempt.
    pub fn take_folder(&self, name: &str, out: Option<&Path>) -> Result<(Folder, bool), Error> {
        let (folder, resumed) = match out {
            Some(path) => (self.resumes_in(path)).and_then(|resumes| Ok((take(path)?, resumes)))?,
            None => self.take_under(&Path::new(RESULTS).join(name))?,
        };
        folder.replace(STUDY, Readers::Owner, |out| write_pretty(out, self))?;
        Ok((folder, resumed))
    }

    fn take_under(&self, parent: &Path) -> Result<(Folder, bool), Error> {
        let unfinished =
            newest_first(parent).filter(|path| matches!(self.resumes_in(path), Ok(true)));
        let (folder, earlier) = resume_or_create(parent, unfinished.map(|path| (path, ())))?;
        Ok((folder, earlier.is_some()))
    }
}

fn read<T: serde::de::DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

/// The JSON goes last, since it is what marks the folder as finished.
pub fn write_result(folder: &Folder, calibration: &Calibration) -> Result<(), Error> {
    folder.replace(TABLES, Readers::Anyone, |out| {
        io::Write::write_all(out, document_markdown(&document(calibration)).as_bytes())
    })?;
    folder.replace(CALIBRATION, Readers::Anyone, |out| {
        write_pretty(out, calibration)
    })
}
