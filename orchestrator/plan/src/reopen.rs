//! Saves a plan's inputs for its run folder, and makes the same plan again from them.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use reenact_events::Log;
use serde::Deserialize;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_128;

use crate::error::Error;
use crate::experiment::Experiment;
use crate::experiment::kept::{INPUTS_FORMAT, Kept, KeptCorpus, KeptInputs, KeptModel};
use crate::experiment::settings::Settings;
use crate::experiment::source::Source;
use crate::plan::Plan;
use crate::record::{Fresh, PlanRecord};
use crate::resolve::inputs::Content;

impl Plan {
    /// The survey has already padded every trial, so each corpus knows which passages are used.
    pub fn kept_inputs(&self) -> Result<KeptInputs, Error> {
        let mut settings = shareable_settings(&self.experiment.source)?;
        settings["name"] = self.name().into();
        // A flag may have overridden the file.
        let stop_early = self.experiment.settings.stop_early;
        if stop_early || settings.get("stop_early").is_some() {
            settings["stop_early"] = stop_early.into();
        }
        let (mut files, mut corpora) = (BTreeMap::new(), BTreeMap::new());
        for input in &self.inputs {
            let path = input.path.clone();
            match &input.content {
                Some(Content::Text(text)) => drop(files.insert(path, text.to_string())),
                Some(Content::Corpus(corpus)) => {
                    corpora.entry(path).or_insert_with(|| KeptCorpus {
                        blake3: input.blake3.clone(),
                        chars: corpus.chars(),
                        passages: corpus
                            .excerpt()
                            .map(|passage| passage.map(String::from))
                            .collect(),
                    });
                }
                None => {}
            }
        }
        Ok(KeptInputs {
            format: INPUTS_FORMAT,
            settings,
            live: self
                .trials
                .live
                .iter()
                .map(|service| service.identity())
                .collect(),
            files,
            corpora,
        })
    }

    /// Plans the run in `folder` again. Figures about the whole log are taken from `stored`.
    pub fn reopen(folder: &Path, inputs: KeptInputs, stored: &PlanRecord) -> Result<Self, Error> {
        let experiment = experiment(&folder.join(INPUTS), inputs, stored)?;
        let mut plan = match stored.study.comparison {
            Some(_) => Self::reopen_comparison(&experiment, folder, stored)?,
            None => Self::new(&experiment)?,
        };
        plan.take_whole_log_from(stored);
        Ok(plan)
    }

    /// This plan on the events that the run in `folder` sampled. It is `None` unless the log still
    /// has all those events and nothing else has changed.
    pub fn on_sample_of(&self, folder: &Path, stored: &PlanRecord, fresh: &Fresh) -> Option<Self> {
        let mut experiment = self.experiment.clone();
        experiment.settings.events = std::path::absolute(folder.join(EVENTS)).ok()?;
        let mut plan = Self::new(&experiment)
            .ok()
            .filter(|_| self.candidates.is_none())?;
        plan.take_whole_log_from(stored);
        if plan.hash(fresh) != stored.hash {
            return None;
        }
        let hash = |log: &Log, place| log.line(place).ok().map(|line| xxh3_128(&line));
        let sampled = plan
            .members
            .iter()
            .map(|member| hash(&plan.log, member.place));
        let mut lacking: HashSet<_> = sampled.collect();
        for entry in self.log.scan() {
            lacking.remove(&hash(&self.log, entry.ok()?.0));
        }
        lacking.is_empty().then_some(plan)
    }

    /// Copies the figures about the whole log into a plan that was made from a run's sample.
    fn take_whole_log_from(&mut self, stored: &PlanRecord) {
        for (input, stored) in self.inputs.iter_mut().zip(&stored.inputs) {
            if input.content.is_none() && input.role == stored.role {
                input.clone_from(stored);
            }
        }
        for (stratum, stored) in self.study.strata.iter_mut().zip(&stored.study.strata) {
            stratum.population = stored.population;
        }
        let attribution = self.study.attribution.as_mut();
        if let Some((design, stored)) = attribution.zip(stored.study.attribution.as_ref()) {
            design.log.clone_from(&stored.log);
            self.study.notes = self.notes();
        }
    }

    /// What `plan.json` would hold if this plan had begun the run that `stored` describes.
    pub fn record_like(&self, stored: &PlanRecord) -> PlanRecord {
        let hash = match &stored.fresh {
            None => self.hash(&Fresh::No),
            Some(_) if self.hash(&Fresh::New) == stored.hash => stored.hash.clone(),
            Some(name) => self.hash(&Fresh::Named(name.clone())),
        };
        PlanRecord {
            reenact: stored.reenact.clone(),
            shard: stored.shard,
            shares_journal: stored.shares_journal,
            ..self.record(hash, stored.began.clone(), stored.fresh.clone())
        }
    }
}

fn experiment(path: &Path, inputs: KeptInputs, stored: &PlanRecord) -> Result<Experiment, Error> {
    let mut settings = Settings::deserialize(&inputs.settings).map_err(|_| {
        Error::bad_input(format!("{}: `settings` is no experiment", path.display()))
    })?;
    // Whatever the file says, nothing outside the folder is read.
    settings.events = EVENTS.into();
    let models = stored.prices().map(|(name, price)| {
        let design = &stored.design["models"][name];
        let kept = KeptModel {
            endpoint: design["endpoint"].as_str().unwrap_or_default().to_owned(),
            price,
            token_cap: Deserialize::deserialize(&design["token_cap"]).ok(),
            structured: Deserialize::deserialize(&design["structured"]).ok(),
        };
        (name.to_owned(), kept)
    });
    let kept = Kept {
        inputs,
        models: models.collect(),
    };
    Experiment::new(Source::of_kept(path, kept), settings)
}

pub const INPUTS: &str = "inputs.json";

pub const EVENTS: &str = "events.jsonl";

/// The settings without comments or providers' headers and queries, which may hold secrets.
fn shareable_settings(source: &Source) -> Result<Value, Error> {
    let mut settings = serde_json::json!(source.parse::<toml::Table>()?);
    let providers = settings.get_mut("providers").and_then(Value::as_object_mut);
    let providers = providers.into_iter().flat_map(|all| all.values_mut());
    for provider in providers.filter_map(Value::as_object_mut) {
        provider.shift_remove("headers");
        provider.shift_remove("query");
    }
    Ok(settings)
}
