//! Carries out a search's stages by making their calls, as `reenact run` does.

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use reenact_cache::{Draw, Entry, Key, KeyParts};
use reenact_calls::{Observer, Options, Progress, Resources, RunContext, connect, open_cache};
use reenact_judges::Unreadable;
use reenact_plan::{CallNeeds, Error, Experiment, Fresh, Model, Plan, Source};
use reenact_runfolder::{
    Folder, FolderState, Label, Money, Purpose, Readers, Status, inspect, write_pretty,
};
use reenact_trials::ask_instrument;
use serde_json::Value;

use crate::folder::{Course, SEALED_TEST, SealedTest, read_json, spent};
use crate::repair::writer;
use crate::result::FORMAT;
use crate::scores::Scores;
use crate::stage::{Stage, Stages, Stop};

/// Plans a stage. Its events are written to `events`, which its run copies from.
pub fn plan_stage(
    whole: &Plan,
    settings: &Value,
    stage: &Stage,
    events: &Path,
) -> Result<Plan, Error> {
    let mut file = reenact_runfolder::open_private(events)
        .map(std::io::BufWriter::new)
        .map_err(|error| Error::cannot_create(events, &error))?;
    let cannot_write = |error| Error::cannot_write(events, &error);
    for case in &stage.cases {
        let line = whole.log.line(case.place)?;
        (file.write_all(&line).and_then(|()| file.write_all(b"\n"))).map_err(cannot_write)?;
    }
    file.flush().map_err(cannot_write)?;
    let mut settings = stage.settings(settings);
    settings["events"] = std::path::absolute(events)
        .map_err(cannot_write)?
        .to_string_lossy()
        .into();
    let text = toml::to_string(&settings).map_err(Error::bad_input)?;
    let source = Source::new(whole.experiment.source.path(), text);
    let settings = source.parse()?;
    Plan::new(&Experiment::new(source, settings)?)
}

pub struct Running<'a> {
    pub whole: &'a Plan,
    pub settings: &'a Value,
    pub writer: Option<CallNeeds<'a>>,
    pub folder: &'a Folder,
    pub options: &'a Options,
    /// What earlier searches that never finished have spent.
    pub spent_before: Money,
    pub course: Course,
    /// The run folder of the stage that confirms.
    pub confirming: Option<PathBuf>,
    /// The warnings that are not to be shown, or not again.
    pub silenced: Arc<Mutex<HashSet<String>>>,
}

impl Running<'_> {
    /// The options for the part of the search that is kept in `out`.
    fn options_in(&self, out: &Path) -> Result<Options, Error> {
        let (outer, silenced) = (self.options.observer.clone(), self.silenced.clone());
        // The cost of the whole search has already been stated and approved.
        let observer = Observer::new(move |progress| match &progress {
            Progress::Spending(_) | Progress::PossibleVerdicts(_) | Progress::Ended(_) => {}
            Progress::Notice(text)
                if !silenced
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .insert(text.clone()) => {}
            _ => outer.emit(progress),
        });
        Ok(Options {
            out: Some(out.to_owned()),
            spent_elsewhere: self.spent_before + spent(self.folder.path(), Some(out))?,
            observer,
            ..self.options.clone()
        })
    }

    fn check_interrupt(&self) -> Result<(), Stop> {
        match self.options.interrupt.is_raised() {
            true => Err(Stop::Incomplete("it was interrupted".into())),
            false => Ok(()),
        }
    }
}

impl Stages for Running<'_> {
    async fn run(&mut self, stage: &Stage) -> Result<Scores, Stop> {
        self.check_interrupt()?;
        let out = self.folder.path().join(stage.name);
        let scratch = scratch()?;
        let plan = plan_stage(
            self.whole,
            self.settings,
            stage,
            &scratch.path().join(reenact_plan::EVENTS),
        )?;
        let fresh = stage.fresh().map_or(Fresh::No, Fresh::Named);
        // A stage's arms are small on purpose, so only the experiment's own warnings are shown.
        let (own, mut warnings) = (self.whole.warnings(false), plan.warnings(false));
        warnings.retain(|warning| !own.contains(warning));
        (self.silenced.lock().unwrap_or_else(PoisonError::into_inner)).extend(warnings);
        let summary = match inspect(&out, &plan.hash(&fresh), None)? {
            FolderState::Finished(summary) => *summary,
            _ => {
                let options = Options {
                    fresh,
                    ..self.options_in(&out)?
                };
                let run = reenact_runs::run(&[&plan], &options).await?.pop();
                let run = run.ok_or_else(|| Error::incomplete("the stage did not begin"))?;
                if let Status::Incomplete(reason) = run.status {
                    return Err(Stop::Incomplete(reason));
                }
                run.summary
            }
        };
        self.course.add(stage, &summary);
        if !summary.complete {
            return Err(Stop::CheckFailed(
                "the search stopped at a pilot; --keep-going goes on anyway".into(),
            ));
        }
        self.confirming = stage.confirms.then(|| out.clone());
        Ok(Scores::read(&out, summary)?)
    }

    async fn write(&mut self, message: &Value) -> Result<Result<Vec<String>, String>, Stop> {
        self.check_interrupt()?;
        let needs = self
            .writer
            .ok_or_else(|| Error::bad_input("no writer is named; add --writer MODEL"))?;
        let model: &Model = &needs.models[0];
        let options = &self.options_in(self.folder.path())?;
        let (connections, cache) = (connect(&[needs]).await?, open_cache(options).await?);
        let resources = Resources {
            connections: &connections.by_plan[0],
            live: None,
            cache: &*cache,
            options,
        };
        let context = RunContext::open(needs, self.folder, None, resources)?.noting_prices();
        let label = Label {
            event: "".into(),
            arm: None,
            repeat: 0,
            purpose: Purpose::Write,
        };
        let request = writer::request(message, model.structured);
        let asking = ask_instrument(&context, model, request, &[], label, writer::read);
        let asked = context.until_interrupted(asking).await;
        context.sync();
        match (asked, context.stop_reason()) {
            (Ok((Err(why), _)), None) if Unreadable::from_reason(&why).is_none() => Err(
                Stop::Incomplete(format!("the writer's call failed ({why})")),
            ),
            (Ok((written, _)), None) => Ok(written),
            (_, reason) => Err(Stop::Incomplete(
                reason.unwrap_or("it was interrupted").into(),
            )),
        }
    }

    /// The count is kept in the cache, which is all that searches in different folders share.
    async fn count_test(&mut self, half: &str, instruction: &str) -> Result<u32, Stop> {
        if let Ok(SealedTest { number, .. }) = read_json(&self.folder.path().join(SEALED_TEST)) {
            return Ok(number);
        }
        let cache = open_cache(self.options).await?;
        let ours = Entry {
            body: Value::from(blake3::hash(instruction.as_bytes()).to_string()).to_string(),
            latency_us: None,
            time: jiff::Timestamp::now().as_second(),
        };
        let mut number = 1;
        loop {
            let draw = &Draw::Instrument {
                repeat: number,
                attempt: 0,
            };
            let key = Key::new(KeyParts {
                api: "sealed-test-1",
                endpoint: "",
                body: half.as_bytes(),
                draw,
                fresh: None,
            });
            match cache.get(&key).await.map_err(Error::from)? {
                Some(entry) if entry.body == ours.body => break,
                Some(_) => number += 1,
                // It is read back on the next turn, since another machine may have written first.
                None => drop(cache.add(&key, &ours).await.map_err(Error::from)?),
            }
        }
        cache.flush().map_err(Error::from)?;
        let test = SealedTest {
            format: FORMAT,
            number,
        };
        self.folder
            .replace(SEALED_TEST, Readers::Anyone, |out| write_pretty(out, &test))?;
        Ok(number)
    }
}

/// A private folder for a stage's events, which is removed when it is dropped.
pub fn scratch() -> Result<tempfile::TempDir, Error> {
    tempfile::tempdir().map_err(|error| Error::cannot_create(&std::env::temp_dir(), &error))
}
