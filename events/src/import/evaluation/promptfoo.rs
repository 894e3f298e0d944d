//! A row of promptfoo's results: one test case, run with one prompt on one provider.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::event::{COLUMN, INPUT_HASH, SCORING_HASH};
use crate::import::shapes::{FAILED, Output, Prompt};
use crate::import::value::{as_text, count, first, hash, is_given, items, text};
use crate::json::normalise;

/// promptfoo's `failureReason` for an error, as against a failed assertion.
const ERROR: u64 = 2;

/// What a first reading of all the rows shows.
#[derive(Default)]
pub(super) struct Table {
    /// Each column's provider and prompt, with its index.
    columns: BTreeSet<([String; 2], Option<u64>)>,
    /// Each test case's hash, with each of its indexes. A repeated case has several.
    cases: BTreeSet<(u64, u64)>,
    /// For rows with no index, how often each case has come in each column.
    seen: BTreeMap<(u64, u64), usize>,
}

impl Table {
    pub fn learn(&mut self, row: &Value) {
        self.columns
            .insert((column(row), count(row, &["promptIdx"])));
        self.cases
            .extend(count(row, &["testIdx"]).map(|index| (case(row), index)));
    }

    pub fn event(&mut self, config: &Value, row: &Value) -> Result<Value, String> {
        let (id, column) = self.identify(row);
        let response = &row["response"];
        if response["output"].is_null() || is_given(&response["error"]) {
            return Err(FAILED.into());
        }
        let mut prompt = Prompt::of_question(&row["prompt"]["raw"])?;
        let output = Output::read(&response["output"])?;
        prompt.messages.extend(output.messages);
        for settings in [
            &row["prompt"]["config"],
            provider_config(config, &row["provider"]),
        ] {
            prompt.add_settings(settings);
        }
        // A cached response has the time and the tokens of the cache, and not of the model.
        let measured = Some(row)
            .filter(|_| response["cached"] != true)
            .unwrap_or(&Value::Null);
        let tokens = &measured["response"]["tokenUsage"];
        Ok(json!({
            "id": id,
            "conversation": format!("{:016x}", case(row)),
            "model": row["provider"]["id"].as_str().and_then(model_name),
            "labels": {
                COLUMN: column,
                INPUT_HASH: format!("{:016x}", case(row)),
                SCORING_HASH: scoring_hash(&row["testCase"]),
            },
            "expected": expected(&row["testCase"]),
            "scores": scores(row),
            "params": prompt.params,
            "usage": {"input_tokens": tokens["prompt"], "output_tokens": tokens["completion"]},
            "latency_ms": measured["latencyMs"],
            "tools": prompt.tools,
            "messages": prompt.messages,
            "vars": row["vars"],
            "metadata": row["testCase"]["metadata"],
        }))
    }

    /// The row's id, and its column's name if there are several. A case is known by its variables,
    /// so that it keeps its id when tests are added or reordered.
    fn identify(&mut self, row: &Value) -> (String, Option<String>) {
        let (case, own) = (case(row), column(row));
        let name = own.join(" / ");
        let repeat = match count(row, &["testIdx"]) {
            Some(index) => self.cases.range((case, 0)..=(case, index)).count(),
            None => *(self.seen.entry((case, hash(&name))))
                .and_modify(|seen| *seen += 1)
                .or_insert(1),
        };
        let id = format!("{case:016x}:{repeat}");
        if self.columns.len() == 1 {
            return (id, None);
        }
        // Only what varies among the columns is in the id, so that a file pairs with another whose
        // columns are in another order, or whose one prompt was edited.
        let varies =
            |&part: &usize| (self.columns.iter()).any(|(other, _)| other[part] != own[part]);
        let parts = Vec::from_iter((0..2).filter(varies).map(|part| &*own[part]));
        let id = format!("{id}@{:08x}", hash(&parts.join("\n")) as u32);
        let index = count(row, &["promptIdx"]);
        let earlier = (self.columns.iter()).filter(|(other, at)| *other == own && *at < index);
        match earlier.count() + 1 {
            1 => (id, Some(name)),
            number => (format!("{id}-{number}"), Some(format!("{name} ({number})"))),
        }
    }
}

/// The names of a row's provider and prompt.
fn column(row: &Value) -> [String; 2] {
    const LONGEST: usize = 60;
    let provider = text(&row["provider"], &["label", "id"]).unwrap_or_default();
    let prompt = text(&row["prompt"], &["label", "display"]).unwrap_or_default();
    // A prompt with no label of its own is labelled with its whole template.
    let words = prompt.split_whitespace().collect::<Vec<_>>().join(" ");
    let prompt = match words.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}… {:04x}", &words[..end], hash(&prompt) as u16),
        None => words,
    };
    [provider, prompt]
}

fn scoring_hash(test: &Value) -> String {
    let mut scoring = json!([test["assert"], test["threshold"]]);
    normalise(&mut scoring);
    format!("{:016x}", hash(&scoring.to_string()))
}

/// promptfoo adds variables of its own as it runs, which start with an underscore.
fn case(row: &Value) -> u64 {
    let given = row["testCase"]["vars"]
        .as_object()
        .or(row["vars"].as_object());
    let own = (given.into_iter().flatten()).filter(|(name, _)| !name.starts_with('_'));
    let mut variables: Value = own
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect();
    normalise(&mut variables);
    hash(&variables.to_string())
}

/// The settings of the one configured provider that a row can be from.
fn provider_config<'a>(config: &'a Value, provider: &Value) -> &'a Value {
    let id = provider["id"].as_str().unwrap_or_default();
    let mut matching = items(&config["providers"]).iter().filter_map(|entry| {
        let options = entry.get(id).or((entry["id"] == id).then_some(entry))?;
        (text(options, &["label"]) == text(provider, &["label"])).then_some(&options["config"])
    });
    match (matching.next(), matching.next()) {
        (Some(only), None) => only,
        _ => &Value::Null,
    }
}

/// The model in an id such as `openai:chat:gpt-4.1`. A script or an address names none.
fn model_name(id: &str) -> Option<&str> {
    let (provider, rest) = id.split_once(':')?;
    let scripts = [
        "exec", "file", "golang", "http", "https", "python", "ruby", "webhook", "ws", "wss",
    ];
    let kinds = [
        "chat:",
        "completion:",
        "converse:",
        "messages:",
        "responses:",
    ];
    let name = kinds.iter().find_map(|kind| rest.strip_prefix(kind));
    (!scripts.contains(&provider)).then_some(name.unwrap_or(rest))
}

/// The values of the assertions that state a whole right answer.
fn expected(case: &Value) -> Vec<String> {
    let states_answer = |assertion: &&Value| {
        ["equals", "factuality", "model-graded-factuality", "similar"]
            .iter()
            .any(|kind| assertion["type"] == *kind)
            && assertion["transform"].is_null()
    };
    let values = (items(&case["assert"]).iter().filter(states_answer))
        .map(|assertion| first(assertion, &["value"]));
    let rendered = |value: &Value| {
        let mut text = as_text(value).into_owned();
        for (name, value) in case["vars"].as_object().into_iter().flatten() {
            for placeholder in [format!("{{{{{name}}}}}"), format!("{{{{ {name} }}}}")] {
                text = text.replace(&placeholder, &as_text(value));
            }
        }
        (!text.contains("{{") && !text.starts_with("file://")).then_some(text)
    };
    values
        .filter(|value| !value.is_null())
        .filter_map(rendered)
        .collect()
}

/// A row whose grading broke has no scores, although promptfoo writes 0 for it.
fn scores(row: &Value) -> Value {
    if count(row, &["failureReason"]) == Some(ERROR) {
        return Value::Null;
    }
    let mut scores = Value::Object(row["namedScores"].as_object().cloned().unwrap_or_default());
    scores["pass"] = row["success"].clone();
    scores["score"] = row["score"].clone();
    scores
}
