//! How what one trial was sent differs from what the control was.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use reenact_wire::{Request, Tool};
use serde::Serialize;
use serde_json::Value;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline, group_diff_ops};

use super::transcript::{Part, part, parts, prompt, settings};

const CONTEXT_LINES: usize = 2;
/// After this time a diff is still correct, but may not be the shortest.
const DIFF_TIME_LIMIT: Duration = Duration::from_secs(5);

pub struct TrialInput {
    /// Its first request.
    pub request: Request,
    /// What it then fetched.
    pub evidence: Vec<Part>,
}

#[derive(Debug, Serialize)]
pub struct Difference {
    /// The model and the settings.
    pub settings: Vec<Setting>,
    pub tools_added: Vec<String>,
    pub tools_removed: Vec<String>,
    /// Whether the tools that both have come in another order.
    pub tools_reordered: bool,
    /// The changes in the definitions of the tools that both have.
    pub tool_definitions: Vec<Hunk>,
    pub prompt: Vec<Hunk>,
    /// The changes in the tool calls, their results and what was retrieved.
    pub evidence: Vec<Hunk>,
}

#[derive(Debug, Serialize)]
pub struct Setting {
    pub name: String,
    pub control: Option<Value>,
    pub trial: Option<Value>,
}

/// Changed lines, with a few around them.
pub type Hunk = Vec<Line>;

#[derive(Debug, Serialize)]
pub struct Line {
    pub change: LineChange,
    pub place: String,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LineChange {
    Same,
    Removed,
    Added,
}

impl Difference {
    pub fn between(control: &TrialInput, trial: &TrialInput) -> Self {
        let requests = [&control.request, &trial.request];
        let [theirs, ours] = requests.map(settings);
        let names: BTreeSet<_> = theirs.keys().chain(ours.keys()).collect();
        let settings = names.into_iter().map(|name| Setting {
            name: name.clone(),
            control: theirs.get(name).cloned(),
            trial: ours.get(name).cloned(),
        });
        let [(kept, removed), (still, added)] = [0, 1].map(|side| {
            let others: BTreeSet<_> = requests[1 - side]
                .tools
                .iter()
                .map(|tool| &tool.name)
                .collect();
            let is_shared = |tool: &&Tool| others.contains(&tool.name);
            requests[side]
                .tools
                .iter()
                .partition::<Vec<_>, _>(is_shared)
        });
        let names = |tools: &[&Tool]| {
            tools
                .iter()
                .map(|tool| tool.name.clone())
                .collect::<Vec<_>>()
        };
        let [their_prompt, our_prompt] = requests.map(|request| parts(prompt(request)));
        Self {
            settings: settings
                .filter(|setting| setting.control != setting.trial)
                .collect(),
            tools_added: names(&added),
            tools_removed: names(&removed),
            tools_reordered: names(&kept) != names(&still),
            tool_definitions: hunks(&definitions(kept), &definitions(still)),
            prompt: hunks(&their_prompt, &our_prompt),
            evidence: hunks(&control.evidence, &trial.evidence),
        }
    }
}

fn definitions(mut tools: Vec<&Tool>) -> Vec<Part> {
    tools.sort_by_key(|tool| &tool.name);
    let definitions = tools.into_iter().map(|tool| {
        let description = tool.description.as_deref().unwrap_or_default();
        let schema = tool.parameters.as_deref().unwrap_or(&Value::Null);
        let strict = if tool.strict == Some(true) {
            " (strict)"
        } else {
            ""
        };
        part(
            "tool",
            format!("{}{strict}\n{description}\n{schema}", tool.name),
        )
    });
    definitions.collect()
}

fn lines(parts: &[Part]) -> Vec<(&str, &str)> {
    let each = parts.iter();
    each.flat_map(|part| {
        part.text
            .split('\n')
            .map(|line| (part.place.as_str(), line))
    })
    .collect()
}

fn hunks(old: &[Part], new: &[Part]) -> Vec<Hunk> {
    let (old, new) = (lines(old), lines(new));
    let deadline = Instant::now().checked_add(DIFF_TIME_LIMIT);
    let operations = capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline);
    let groups = group_diff_ops(operations, CONTEXT_LINES).into_iter();
    let hunks = groups.map(|group| {
        let mut hunk = Hunk::new();
        let mut add = |change, lines: &[(&str, &str)]| {
            hunk.extend(lines.iter().map(|&(place, text)| Line {
                change,
                place: place.to_owned(),
                text: text.to_owned(),
            }));
        };
        for (tag, theirs, ours) in group.iter().map(|operation| operation.as_tag_tuple()) {
            if tag == DiffTag::Equal {
                add(LineChange::Same, &new[ours]);
            } else {
                add(LineChange::Removed, &old[theirs]);
                add(LineChange::Added, &new[ours]);
            }
        }
        hunk
    });
    hunks.collect()
}
