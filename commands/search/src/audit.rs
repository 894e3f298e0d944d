//! Verifies a search from its folder alone, by making it again from the stored stages and replies.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::Path;

use futures_util::future::LocalBoxFuture;
use reenact_document::{Document, counted};
use reenact_events::Log;
use reenact_inspect::audit::{Audit, audit, digest_sentence};
use reenact_plan::{EVENTS, Error, INPUTS, Plan};
use reenact_runfolder::{
    JOURNAL, JournalIndex, PLAN, Record, SEARCH, is_intact, read_inputs, read_plan, read_summary,
};
use reenact_wire::read_reply;
use serde::Serialize;
use serde_json::{Value, json};

use crate::folder::{
    Course, RESULT, SEAL, SEALED_TEST, Seal, SealedTest, SearchRecord, is_finished, read_json,
};
use crate::repair::writer;
use crate::result::FORMAT;
use crate::scores::Scores;
use crate::stage::{Stage, Stages, Stop};
use crate::subject::Subject;

pub fn is_search(folder: &Path) -> bool {
    folder.join(SEARCH).exists() || folder.join(SEAL).exists()
}

/// What `reenact audit` prints for a search. It holds no logged or generated text.
#[derive(Debug, Default, Serialize)]
pub struct SearchAudit {
    pub format: u32,
    pub passed: bool,
    pub complete: bool,
    /// The hash of `seal.json`, which covers every stage.
    pub digest: Option<String>,
    pub matches_digest: Option<bool>,
    pub faults: Vec<SearchFault>,
    pub stages: Vec<StageAudit>,
    pub cannot_prove: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct SearchFault {
    pub file: String,
    pub problem: String,
}

#[derive(Debug, Serialize)]
pub struct StageAudit {
    pub name: &'static str,
    #[serde(flatten)]
    pub audit: Audit,
}

/// Audits the search in `folder`, and checks it against a published `digest` if there is one.
pub fn audit_search<'a>(
    folder: &'a Path,
    digest: Option<&'a str>,
) -> LocalBoxFuture<'a, Result<SearchAudit, Error>> {
    Box::pin(async move {
        let lock = File::open(folder.join(JOURNAL)).map(|journal| journal.try_lock_shared());
        if let Ok(Err(fs::TryLockError::WouldBlock)) = lock {
            return Err(Error::bad_input(format!(
                "a search is writing {}; wait for it, or stop it",
                folder.display()
            )));
        }
        let mut found = SearchAudit {
            format: FORMAT,
            complete: is_finished(folder),
            ..SearchAudit::default()
        };
        found.check_seal(folder, digest);
        if let Err(error) = found.search_again(folder).await {
            found.fault(SEARCH, format!("the search cannot be made again: {error}"));
        }
        found.passed = found.faults.is_empty();
        found.cannot_prove = vec![
            "That no other search of these events was run and left out.".into(),
            "That the stored replies came from the providers. The audit of each stage lists its own limits.".into(),
        ];
        Ok(found)
    })
}

impl SearchAudit {
    fn fault(&mut self, file: &str, problem: impl Into<String>) {
        self.faults.push(SearchFault {
            file: file.into(),
            problem: problem.into(),
        });
    }

    fn check_seal(&mut self, folder: &Path, digest: Option<&str>) {
        self.digest = fs::read(folder.join(SEAL))
            .ok()
            .map(|bytes| blake3::hash(&bytes).to_string());
        self.matches_digest = digest.map(|given| Some(given.trim().to_lowercase()) == self.digest);
        if self.matches_digest == Some(false) {
            self.fault(SEAL, "its digest is not the one given");
        }
        match read_json::<Seal>(&folder.join(SEAL)) {
            Ok(stored) => {
                let actual = Seal::of(folder).files;
                for name in BTreeSet::from_iter(stored.files.keys().chain(actual.keys())) {
                    if stored.files.get(name) != actual.get(name) {
                        self.fault(name, "it does not match its hash");
                    }
                }
            }
            Err(_) if self.complete => self.fault(SEAL, "it cannot be read"),
            Err(_) => {}
        }
    }

    async fn search_again(&mut self, folder: &Path) -> Result<(), Error> {
        let record = SearchRecord::read(folder)?;
        let inputs =
            read_inputs(folder).map_err(|error| Error::cannot_read(&folder.join(INPUTS), error))?;
        let settings = inputs.settings.clone();
        let plan = Plan::reopen(folder, inputs, &record.plan)?;
        let subject = Subject::new(&plan, &settings, record.request.variant())?;
        let mut stored = Stored {
            folder,
            plan: &plan,
            settings: &settings,
            course: Course::default(),
            found: self,
        };
        let (finding, stop) = record.request.search(&subject, &mut stored).await?;
        let outcome = stored
            .course
            .outcome(folder, &record.request, finding, true)?;
        match stop {
            Some(Stop::Error(error)) => return Err(error),
            Some(Stop::Incomplete(why) | Stop::CheckFailed(why)) if self.complete => {
                self.fault(RESULT, format!("the search has a result, but {why}"));
            }
            None if folder.join(RESULT).exists() || self.complete => {
                let stored = read_json::<Value>(&folder.join(RESULT)).ok();
                if stored != Some(json!(outcome)) {
                    self.fault(RESULT, "it does not follow from the stages");
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub fn document(&self) -> Document {
        let mut document = Document::new("Audit of a search");
        let stages = counted(self.stages.len() as u64, "stage");
        document.paragraph(match (self.passed, self.complete) {
            (true, true) => format!(
                "Passed. The runs of its {stages} pass their audits, each follows from what came before it, and the result follows from them."
            ),
            (true, false) => format!("No fault was found in {stages}, but the search is unfinished."),
            (false, _) => format!("Failed, with {}.", counted(self.faults.len() as u64, "fault")),
        });
        if !self.passed {
            document.list(
                self.faults
                    .iter()
                    .map(|fault| format!("{}: {}", fault.file, fault.problem))
                    .collect(),
            );
        } else if let Some(digest) = &self.digest {
            document.paragraph(digest_sentence(digest, self.matches_digest.is_some()));
        }
        document.heading("What it cannot prove");
        document.list(self.cannot_prove.clone());
        document
    }
}

/// Answers a search from its folder, and notes whatever differs from what the search asks for.
struct Stored<'a> {
    folder: &'a Path,
    plan: &'a Plan,
    settings: &'a Value,
    course: Course,
    found: &'a mut SearchAudit,
}

impl Stored<'_> {
    fn is_as_derived(&self, stage: &Stage, folder: &Path) -> Result<bool, Error> {
        let inputs =
            read_inputs(folder).map_err(|error| Error::cannot_read(&folder.join(INPUTS), error))?;
        let mut both = [inputs.settings, stage.settings(self.settings)];
        for settings in both.iter_mut().filter_map(Value::as_object_mut) {
            // Limits and prices may change when a search resumes, so the models are compared below.
            for key in ["events", "budget_usd", "providers", "models"] {
                settings.shift_remove(key);
            }
        }
        let record = read_plan(folder)?;
        let is_same_plan = record.is_some_and(|record| {
            let is_same = |model: &std::sync::Arc<reenact_plan::Model>| {
                record.design["models"]
                    .get(&model.name)
                    .is_none_or(|stored| *stored == model.design())
            };
            record.fresh == stage.fresh() && self.plan.models.iter().all(is_same)
        });
        let (log, mut wanted, mut stored) = (
            Log::open(&folder.join(EVENTS))?,
            BTreeSet::new(),
            BTreeSet::new(),
        );
        for case in &stage.cases {
            wanted.insert(*blake3::hash(&self.plan.log.line(case.place)?).as_bytes());
        }
        for entry in log.scan() {
            stored.insert(*blake3::hash(&log.line(entry?.0)?).as_bytes());
        }
        Ok(both[0] == both[1] && is_same_plan && wanted == stored)
    }
}

impl Stages for Stored<'_> {
    async fn run(&mut self, stage: &Stage) -> Result<Scores, Stop> {
        let (name, folder) = (stage.name, self.folder.join(stage.name));
        let unfinished = || Stop::Incomplete(format!("its stage `{name}` is unfinished"));
        if !folder.join(PLAN).exists() {
            return Err(unfinished());
        }
        let audit = audit(&folder, None).await?;
        if !audit.passed {
            let faults = counted(audit.fault_count, "fault");
            self.found.fault(
                name,
                format!("its run has {faults}, which `reenact audit` on that folder lists"),
            );
        }
        self.found.stages.push(StageAudit { name, audit });
        let summary = read_summary(&folder)
            .ok()
            .filter(|summary| summary.complete)
            .ok_or_else(unfinished)?;
        if !self.is_as_derived(stage, &folder)? {
            self.found.fault(
                name,
                "its events or its variants are not those that the search chooses",
            );
        }
        self.course.add(stage, &summary);
        Ok(Scores::read(&folder, summary)?)
    }

    async fn write(&mut self, message: &Value) -> Result<Result<Vec<String>, String>, Stop> {
        let path = self.folder.join(JOURNAL);
        let cannot_read = |error| Error::cannot_read(&path, error);
        let (mut lines, file) = (Vec::new(), File::open(&path).map_err(cannot_read)?);
        let mut index = JournalIndex::<()>::open(file, |line, _| {
            lines.push(line.bytes.to_vec());
            None
        })
        .map_err(cannot_read)?;
        let (mut written, wanted) = (None, Value::from(message.to_string()).to_string());
        for line in &lines {
            let record = serde_json::from_slice::<Record>(line)
                .ok()
                .filter(|_| is_intact(line));
            let Some(record) = record else {
                self.found.fault(JOURNAL, "a line does not match its hash");
                continue;
            };
            let body = index.request(&record).map_err(cannot_read)?;
            // Writing the body again gives its strings the same escapes as the wanted one.
            let body = body.and_then(|body| serde_json::from_str::<Value>(&body).ok());
            if !body.is_some_and(|body| body.to_string().contains(&wanted)) {
                self.found.fault(
                    JOURNAL,
                    "the writer was not sent the examples that the first half gives",
                );
            }
            let reply = (record.api.zip(record.reply))
                .and_then(|(api, reply)| read_reply(api, reply.body.get().as_bytes()).ok());
            if let Some(reply) = reply.filter(|_| !matches!(written, Some(Ok(_)))) {
                written = Some(writer::read(&reply).map_err(|why| why.to_string()));
            }
        }
        written.ok_or_else(|| Stop::Incomplete("the writer has not replied".into()))
    }

    async fn count_test(&mut self, _: &str, _: &str) -> Result<u32, Stop> {
        let test = read_json::<SealedTest>(&self.folder.join(SEALED_TEST));
        test.map(|test| test.number)
            .map_err(|_| Stop::Incomplete("its test is not recorded".into()))
    }
}
