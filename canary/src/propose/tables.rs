//! The settings that a canary takes over from a run.

use std::collections::BTreeSet;
use std::sync::Arc;

use reenact_plan::{Arm, Judge, Model, Plan};
use reenact_records::JudgeKind;
use reenact_wire::{Adjustment, merge_params};
use serde_json::{Map, Value, json};

/// The keys above the tables that decide how answers are scored.
const SCORING_KEYS: [&str; 2] = ["margin", "locale"];

pub struct Tables {
    /// Both are names in the file.
    pub incumbent: String,
    pub candidate: String,
    /// A split forwards each call as it came, so both models must speak one API.
    pub can_split: bool,
    /// The models that a shadow would call and whose price is unknown.
    pub unpriced: Vec<String>,
    /// The providers and the models.
    pub models: Map<String, Value>,
    /// How the shadow's pairs are scored.
    pub scoring: Map<String, Value>,
}

impl Tables {
    /// `written` is the experiment as its run stores it, which is without headers and queries.
    pub fn copy(
        plan: &Plan,
        written: &Value,
        arm: &Arm,
        incumbent: &Arc<Model>,
        adjusted: &BTreeSet<Adjustment>,
        warnings: &mut Vec<String>,
    ) -> Self {
        let candidate = arm.model.as_ref().unwrap_or(incumbent);
        // A live turn has no `expected` for an absolute judge to grade against.
        let judges = plan.trials.judges.iter();
        let judges: Vec<_> = judges
            .filter(|judge| judge.kind != JudgeKind::Absolute)
            .collect();
        let graders = (judges.iter().map(|judge| &judge.model)).chain(&plan.trials.extractor);
        let paid: Vec<_> = [candidate].into_iter().chain(graders).collect();
        if judges.len() < plan.trials.judges.len() {
            warnings.push(
                "The absolute judges are left out, since live turns have no `expected`.".into(),
            );
        }
        if !plan.trials.scorers.is_empty() {
            warnings.push("Commands are not copied from a run. Add your [[scorers]] again.".into());
        }

        let (mut providers, mut models) = (Map::new(), Map::new());
        for model in [incumbent].into_iter().chain(paid.iter().copied()) {
            if !providers.contains_key(&model.provider.name) {
                providers.insert(
                    model.provider.name.clone(),
                    provider(model, written, warnings),
                );
            }
            models.insert(model.name.clone(), written["models"][&model.name].clone());
        }
        let mut own = candidate_table(written, arm, candidate, adjusted, warnings);
        let mut name = candidate.name.clone();
        // The incumbent and the judges must not get the variant's settings.
        let is_shared = [incumbent]
            .into_iter()
            .chain(paid[1..].iter().copied())
            .any(|model| model.name == name);
        if is_shared {
            name = format!("{name}+{}", arm.name);
            (own["id"], own["provider"]) = (json!(candidate.id), json!(candidate.provider.name));
        }
        models.insert(name.clone(), own);

        let unpriced = paid.iter().filter(|model| model.price.is_none());
        let unpriced: BTreeSet<_> = unpriced.map(|model| model.name.clone()).collect();
        Self {
            incumbent: incumbent.name.clone(),
            candidate: name,
            can_split: incumbent.provider.name == candidate.provider.name
                || incumbent.provider.api == candidate.provider.api,
            unpriced: Vec::from_iter(unpriced),
            models: without_blanks(json!({"providers": providers, "models": models})),
            scoring: scoring(plan, written, &judges),
        }
    }
}

fn provider(model: &Model, written: &Value, warnings: &mut Vec<String>) -> Value {
    let name = &model.provider.name;
    let mut table = written["providers"][name].clone();
    let command = (table.as_object_mut()).and_then(|table| table.shift_remove("key_command"));
    if command.is_some() {
        warnings.push(format!(
            "The `key_command` of provider {name} is not copied. Add it again, or an `api_key_env`."
        ));
    }
    // The endpoint ends in a hash of the headers and the query, if there were any.
    if model.provider.endpoint.contains('#') {
        warnings.push(format!(
            "Provider {name} had `headers` or a `query`, which a run does not store. Add them again."
        ));
    }
    table
}

/// The model's own table, with the settings that the variant sent and did not send.
fn candidate_table(
    written: &Value,
    arm: &Arm,
    model: &Model,
    adjusted: &BTreeSet<Adjustment>,
    warnings: &mut Vec<String>,
) -> Value {
    let mut table = written["models"][&model.name].clone();
    let declared = arm.changes.params.clone().unwrap_or_default();
    let mut params = merge_params(&model.overrides, &declared);
    params.retain(|_, value| !value.is_null());
    let removed = model.overrides.iter().filter(|(_, value)| value.is_null());
    let mut dropped: BTreeSet<_> = removed.map(|(key, _)| key).collect();
    for Adjustment { setting, sent_as } in adjusted {
        if sent_as.is_none() && !setting.contains('.') {
            dropped.insert(setting);
        } else {
            warnings.push(format!(
                "The replay altered the logged `{setting}` for {}, and a split does not. Set it in \
                 that model's `params`.",
                model.name
            ));
        }
    }
    dropped.retain(|key| !params.contains_key(*key));
    table["params"] = if params.is_empty() {
        Value::Null
    } else {
        params.into()
    };
    table["drop_params"] = if dropped.is_empty() {
        Value::Null
    } else {
        json!(dropped)
    };
    table
}

fn scoring(plan: &Plan, written: &Value, judges: &[&Judge]) -> Map<String, Value> {
    let judges = judges.iter().map(|judge| {
        without_blanks(json!({
            "name": judge.name,
            "model": judge.model.name,
            "kind": (judge.kind != JudgeKind::default()).then_some(judge.kind),
            "rubric": judge.rubric,
            "allow_arm_model": judge.allow_arm_model.then_some(true),
        }))
    });
    let mut all = json!({
        "evidence": written["evidence"],
        "replay": written["replay"],
        "facts": {
            "model": plan.trials.extractor.as_ref().map(|model| &model.name),
            "locale": written["facts"]["locale"],
        },
        "checks": written["checks"],
    });
    for key in SCORING_KEYS {
        all[key] = written[key].clone();
    }
    let judges: Vec<_> = judges.collect();
    if !judges.is_empty() {
        all["judges"] = json!(judges);
    }
    without_blanks(all)
}

/// Removes the nulls, which TOML lacks, and the tables that held nothing else.
fn without_blanks(table: Value) -> Map<String, Value> {
    let Value::Object(table) = table else {
        return Map::new();
    };
    let entries = table.into_iter().filter_map(|(key, value)| match value {
        Value::Null => None,
        Value::Object(inner) if !inner.is_empty() => {
            let inner = without_blanks(inner.into());
            (!inner.is_empty()).then(|| (key, inner.into()))
        }
        value => Some((key, value)),
    });
    entries.collect()
}
