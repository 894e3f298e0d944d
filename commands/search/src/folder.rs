//! A search's folder: its own files, and what its stages have spent.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use reenact_analysis::{Calls, Status, Summary};
use reenact_plan::{EVENTS, Error, INPUTS, NEWER_FORMAT, PlanRecord};
use reenact_runfolder::{
    JOURNAL, Ledger, MANIFEST, Money, SEARCH, newest_first, read_plan, scan, stored_unconfirmed,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::request::{Finding, Request};
use crate::result::{FORMAT, Outcome};
use crate::stage::Stage;

pub const RESULT: &str = "result.json";
/// The hash of each file and of each stage's manifest. It is written last, and marks the end.
pub const SEAL: &str = "seal.json";
/// Which test of its sealed half a repair is.
pub const SEALED_TEST: &str = "sealed-test.json";

/// `search.json`.
#[derive(Serialize, Deserialize)]
pub struct SearchRecord {
    pub format: u32,
    pub request: Request,
    /// The settings of the writer, if there is one.
    pub writer: Option<Value>,
    /// The plan of the experiment that the stages are derived from.
    pub plan: PlanRecord,
}

impl SearchRecord {
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(SEARCH);
        let json: Value = read_json(&path)?;
        if json["format"].as_u64() > Some(FORMAT.into()) {
            return Err(Error::cannot_read(&path, NEWER_FORMAT));
        }
        Self::deserialize(&json)
            .map_err(|_| Error::cannot_read(&path, "it is not the record of a search"))
    }
}

#[derive(Serialize, Deserialize)]
pub struct SealedTest {
    pub format: u32,
    pub number: u32,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Seal {
    pub format: u32,
    pub files: BTreeMap<String, String>,
}

impl Seal {
    pub fn of(folder: &Path) -> Self {
        let own = [SEARCH, INPUTS, EVENTS, JOURNAL, SEALED_TEST, RESULT].map(String::from);
        let stages = stage_folders(folder)
            .filter_map(|stage| Some(format!("{}/{MANIFEST}", stage.file_name()?.to_str()?)));
        let hashed = own.into_iter().chain(stages).filter_map(|name| {
            let mut hasher = blake3::Hasher::new();
            hasher
                .update_reader(File::open(folder.join(&name)).ok()?)
                .ok()?;
            Some((name, hasher.finalize().to_string()))
        });
        Self {
            format: FORMAT,
            files: hashed.collect(),
        }
    }
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    let bytes = fs::read(path).map_err(|error| Error::cannot_read(path, error))?;
    // The parser's error is dropped, since it could quote the file.
    serde_json::from_slice(&bytes).map_err(|_| Error::cannot_read(path, "it is damaged"))
}

pub fn is_finished(folder: &Path) -> bool {
    folder.join(SEAL).is_file()
}

fn stage_folders(folder: &Path) -> impl Iterator<Item = PathBuf> {
    newest_first(folder).filter(|stage| stage.join(JOURNAL).is_file())
}

/// Reads each journal of a search, the writer's included, with the prices that its calls were made at.
fn each_journal(
    folder: &Path,
    mut visit: impl FnMut(&Path, Ledger, &File) -> io::Result<()>,
) -> Result<(), Error> {
    stage_folders(folder)
        .chain([folder.to_owned()])
        .try_for_each(|part| {
            let (plan, path) = (read_plan(&part)?, part.join(JOURNAL));
            let ledger = Ledger::new(plan.iter().flat_map(PlanRecord::prices));
            (File::open(&path).and_then(|journal| visit(&part, ledger, &journal)))
                .map_err(|error| Error::cannot_read(&path, error))
        })
}

/// All that may have been billed for a search, except in its folder `apart`.
pub fn spent(folder: &Path, apart: Option<&Path>) -> Result<Money, Error> {
    let mut spent = Money::default();
    each_journal(folder, |part, ledger, journal| {
        if Some(part) != apart {
            spent += ledger.spend_in(journal)? + stored_unconfirmed(part)?;
        }
        Ok(())
    })?;
    Ok(spent)
}

/// The calls of all stages, and their cost if it is known.
pub fn bill(folder: &Path) -> Result<(Calls, Option<f64>), Error> {
    let (mut calls, mut spent) = (Calls::default(), Some(Money::default()));
    each_journal(folder, |_, mut ledger, journal| {
        scan(journal, |record, _| {
            ledger.add_record(&record);
            Ok(())
        })?;
        calls.sent += ledger.calls().sent;
        calls.cached += ledger.calls().cached;
        calls.failed += ledger.calls().failed;
        spent = spent
            .zip(ledger.spent_usd())
            .map(|(sum, _)| sum + ledger.known_spend());
        Ok(())
    })?;
    Ok((calls, spent.map(Money::usd)))
}

/// The stages that have finished so far, and what they said.
#[derive(Default)]
pub struct Course {
    pub stages: Vec<&'static str>,
    pub failed_checks: Vec<String>,
    pub simulated: bool,
}

impl Course {
    /// Adds a stage's failed checks. While a search explores, an arm that fails one only drops out.
    pub fn add(&mut self, stage: &Stage, summary: &Summary) {
        let failed = summary.checks.iter().filter(|check| {
            check.status == Status::Fail
                && (stage.confirms || !summary.complete || check.arm.is_none())
        });
        (self.failed_checks).extend(
            failed.map(|check| format!("In {}, {}: {}", stage.name, check.name, check.message)),
        );
        self.stages.extend(summary.complete.then_some(stage.name));
        self.simulated |= summary.simulated;
    }

    pub fn outcome(
        self,
        folder: &Path,
        request: &Request,
        finding: Finding,
        complete: bool,
    ) -> Result<Outcome, Error> {
        let (calls, spent_usd) = bill(folder)?;
        Ok(Outcome {
            format: FORMAT,
            command: request.command(),
            variant: request.variant().to_owned(),
            complete,
            finding,
            stages: self.stages,
            failed_checks: self.failed_checks,
            simulated: self.simulated,
            calls,
            spent_usd,
        })
    }
}
