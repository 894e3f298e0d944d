//! The plan as a run folder stores it, and the hash by which a run finds its folder again.

use reenact_providers::Price;
use reenact_records::Study;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::plan::Plan;
use crate::resolve::inputs::Input;
use crate::resolve::model::Model;
use crate::shard::Shard;

pub const FOLDER_FORMAT: u32 = 1;

/// `plan.json`.
#[derive(Debug, Serialize, Deserialize)]
pub struct PlanRecord {
    pub format: u32,
    /// The release that began the run.
    pub reenact: String,
    pub began: String,
    /// The hash of `design`, the inputs and whether the run is fresh.
    pub hash: String,
    /// Mixed into the keys of a `--fresh` run.
    pub fresh: Option<String>,
    /// Set if this folder holds only one shard of the study.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// Whether the journal also holds calls of earlier plans, as that of a canary's shadow does.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shares_journal: bool,
    /// Everything that decides which calls are made and how they are scored.
    pub design: Value,
    pub inputs: Vec<Input>,
    /// What may change when a run resumes: the budget, prices and limits.
    pub terms: Value,
    pub study: Study,
    /// The pilot's positions in `events.jsonl`, from 0.
    pub pilot: Vec<usize>,
}

impl PlanRecord {
    /// Each model that the run calls, and the price that it used.
    pub fn prices(&self) -> impl Iterator<Item = (&str, Option<Price>)> {
        let models = self.terms["models"].as_object().into_iter().flatten();
        models.map(|(name, terms)| (name.as_str(), Price::deserialize(&terms["price"]).ok()))
    }
}

impl Plan {
    pub fn hash(&self, fresh: &Fresh) -> String {
        self.hash_of(self.design(), fresh)
    }

    /// The hash that this plan would have with `stop_early` on.
    pub fn hash_stopping_early(&self, fresh: &Fresh) -> String {
        let mut design = self.design();
        design["stop_early"] = true.into();
        self.hash_of(design, fresh)
    }

    fn hash_of(&self, design: Value, fresh: &Fresh) -> String {
        let inputs = self.inputs.iter();
        let contents: Vec<_> = inputs.map(|input| (&input.role, &input.blake3)).collect();
        let hashed = json!([design, contents, fresh]).to_string();
        blake3::hash(hashed.as_bytes()).to_string()
    }

    pub fn record(&self, hash: String, began: String, fresh: Option<String>) -> PlanRecord {
        let mut terms = self.per_model(|model| {
            let limits = model.provider.limits;
            json!({
                "price": model.price,
                "concurrency": limits.concurrency,
                "requests_per_minute": limits.requests_per_minute,
                "tokens_per_minute": limits.tokens_per_minute,
            })
        });
        // An audit needs the price at which the logged answers were counted.
        for (name, logged) in self
            .trials
            .logged
            .iter()
            .filter(|(_, logged)| logged.control.is_none())
        {
            terms
                .entry(name)
                .or_insert_with(|| json!({ "price": logged.price }));
        }
        PlanRecord {
            shares_journal: false,
            format: FOLDER_FORMAT,
            reenact: env!("CARGO_PKG_VERSION").to_owned(),
            began,
            hash,
            fresh,
            shard: None,
            design: self.design(),
            inputs: self.inputs.clone(),
            terms: json!({ "budget_usd": self.budget_usd(), "models": terms }),
            study: self.study.clone(),
            pilot: self.pilot(),
        }
    }

    fn design(&self) -> Value {
        let settings = &self.experiment.settings;
        let logged = self.trials.logged.iter().map(|(name, logged)| {
            (name.clone(), json!({ "control": logged.control.as_ref().map(|model| &model.name), "chars_per_token": logged.chars_per_token }))
        });
        let mut design = json!({
            "name": self.study.name,
            "seed": self.trials.seed,
            "repeats": self.study.repeats,
            "margin": self.study.margin,
            "sample": settings.sample,
            "replay": settings.replay,
            "live": self.trials.live.iter().map(|service| service.design()).collect::<Vec<_>>(),
            "evidence": settings.evidence,
            "variants": settings.variants,
            "attribution": settings.attribution,
            "judges": settings.judges,
            "facts": settings.facts,
            "actions": self.trials.actions,
            "scorers": settings.scorers,
            "locale": settings.locale.as_ref().or(settings.facts.locale.as_ref()),
            "checks": settings.checks,
            "slices": settings.slices,
            "gates": settings.gates,
            "retrieval": settings.retrieval,
            "logged_models": logged.collect::<Map<_, _>>(),
            "models": self.per_model(Model::design),
        });
        // The default follows from the events, so only a written table changes the hash.
        if let Some(fields) = &settings.fields {
            design["fields"] = json!(fields);
        }
        if settings.stop_early {
            design["stop_early"] = true.into();
        }
        design
    }

    fn per_model(&self, describe: impl Fn(&Model) -> Value) -> Map<String, Value> {
        self.models
            .iter()
            .map(|model| (model.name.clone(), describe(model)))
            .collect()
    }
}

impl Model {
    /// The settings that decide its replies, and so belong in the plan's hash.
    pub fn design(&self) -> Value {
        json!({
            "id": self.id,
            "api": self.provider.api,
            "endpoint": self.provider.endpoint,
            "token_cap": self.dialect.token_cap,
            "structured": self.structured,
            "max_tokens": self.max_tokens,
            "params": self.overrides,
        })
    }
}

/// Whether a run may use the answers of earlier ones.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub enum Fresh {
    #[default]
    No,
    New,
    Named(String),
}
