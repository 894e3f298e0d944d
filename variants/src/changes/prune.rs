//! Takes tools away.

use std::collections::HashSet;

use reenact_events::Event;
use reenact_wire::{Block, Message, Params, Role, Tool, ToolCall, merge_params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::context::Seed;
use crate::{Dose, Unchanged};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a table such as { keep = 2 } or { drop = [\"name\"] }"
)]
pub struct PruneSettings {
    pub keep: Option<Dose>,
    pub drop: Option<Vec<String>>,
}

impl PruneSettings {
    /// Checks the table as an experiment wrote it.
    pub fn resolve(&self) -> Result<Prune, &'static str> {
        match (&self.keep, &self.drop) {
            (Some(count), None) => Ok(Prune::Keep(count.count())),
            (None, Some(names)) => Ok(Prune::Drop(names.clone())),
            _ => Err("`prune` takes exactly one of `keep` and `drop`"),
        }
    }
}

/// Which tools are taken away.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Prune {
    /// Keeps this many tools, preferring those that the event called.
    Keep(usize),
    /// Removes the tools with these names.
    Drop(Vec<String>),
}

/// The names of the tools to remove.
pub(crate) struct Pruned<'a>(HashSet<&'a str>);

pub(crate) fn called(messages: &[Message]) -> HashSet<&str> {
    let calls = messages.iter().flat_map(Message::tool_calls);
    calls.map(|call| &*call.name).collect()
}

pub(crate) fn choose<'a>(
    event: &'a Event,
    rule: &Prune,
    seed: Seed,
) -> Result<Pruned<'a>, Unchanged> {
    let mut names: Vec<&str> = event.tools.iter().map(|tool| &*tool.name).collect();
    let (gone, otherwise): (HashSet<&str>, _) = match rule {
        Prune::Keep(count) => {
            let (mut now, earlier) = (called(event.steps()), called(event.history()));
            now.extend(called(event.ending()));
            names.sort_by_cached_key(|name| {
                let unused = (!now.contains(name), !earlier.contains(name));
                (unused, seed.draw("prune", name))
            });
            let gone = names.into_iter().skip(*count).collect();
            (gone, Unchanged::TooFewTools)
        }
        Prune::Drop(unwanted) => {
            names.retain(|name| unwanted.iter().any(|other| other == name));
            (names.into_iter().collect(), Unchanged::NothingToDrop)
        }
    };
    if gone.is_empty() {
        return Err(otherwise);
    }
    Ok(Pruned(gone))
}

impl Pruned<'_> {
    pub fn remove_from(
        &self,
        tools: &mut Vec<Tool>,
        steps: &mut Vec<Message>,
        params: &mut Params,
    ) {
        tools.retain(|tool| !self.0.contains(&*tool.name));
        remove_calls(steps, |call| self.0.contains(&*call.name));
        // An API refuses a request that forces a tool which is not on offer.
        for key in ["tool_choice", "function_call"] {
            let forced = params.get(key).and_then(forced_tool);
            if forced.is_some_and(|name| self.0.contains(name)) {
                *params = merge_params(params, &Params::from_iter([(key.into(), Value::Null)]));
            }
        }
    }
}

/// Removes the calls that `is_removed` selects, and their results. It is asked about the calls in order.
pub(crate) fn remove_calls(
    steps: &mut Vec<Message>,
    mut is_removed: impl FnMut(&ToolCall) -> bool,
) {
    let mut removed = HashSet::new();
    steps.retain_mut(|message| {
        if message.role == Role::Assistant {
            removed.clear();
        }
        let blocks = message.content.len();
        message.content.retain(|block| match block {
            Block::ToolCall(call) if is_removed(call) => {
                removed.insert(call.id.clone());
                false
            }
            Block::ToolResult(result) => !removed.contains(&result.call_id),
            _ => true,
        });
        // If a message's calls were all removed, its text only announced them, so drop it too.
        message.content.len() == blocks
            || message.tool_calls().next().is_some()
            || message.tool_results().next().is_some()
    });
    while steps.pop_if(|last| last.role == Role::Assistant).is_some() {}
}

fn forced_tool(choice: &Value) -> Option<&str> {
    let named = choice.get("function").unwrap_or(choice);
    named.get("name")?.as_str()
}
