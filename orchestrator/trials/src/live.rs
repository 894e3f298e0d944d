//! A trial's calls to live tools, and what they add to the evidence.

use std::collections::BTreeSet;
use std::mem;
use std::sync::Arc;

use reenact_calls::{CallError, LiveCall};
use reenact_events::canonical_json;
use reenact_plan::{LiveService, Setup};
use reenact_providers::live::LiveResult;
use reenact_runfolder::Label;
use reenact_variants::{Cuts, Source, Tape};
use reenact_wire::{Text, ToolCall, ToolResult};
use serde_json::{Map, Value};

use crate::event_run::EventRun;
use crate::replay_result::ReplayResult;

const BAD_ARGUMENTS: &str = "error: the arguments must be a JSON object.";

impl EventRun<'_> {
    /// The live service for a tool, if the event has the tool and the arm kept it. A decoy may
    /// share a live tool's name, and a model may call a tool that it was never offered.
    pub(crate) fn live_service(&self, setup: &Setup, tool: &str) -> Option<&Arc<LiveService>> {
        let service = self.plan.live.iter().find(|service| service.serves(tool))?;
        [&self.event.tools, &setup.scenario.tools]
            .iter()
            .all(|tools| tools.iter().any(|offered| offered.name == tool))
            .then_some(service)
    }

    pub(crate) async fn answer_live(
        &self,
        service: &Arc<LiveService>,
        cuts: Option<&Cuts>,
        call: &ToolCall,
        label: Label<'_>,
        tape: &mut Tape,
        replayed: &mut ReplayResult,
    ) -> Result<ToolResult, CallError> {
        let Some((arguments, spelling)) = read_arguments(&call.arguments)? else {
            replayed.tape.miss += 1;
            return Ok(LiveResult::of_text(BAD_ARGUMENTS.into(), true).answering(&call.id));
        };
        let tool = &*call.name;
        let live = LiveCall {
            service,
            tool,
            arguments,
            label,
        };
        let mut result = self.replies.call_live(live).await?.answering(&call.id);
        replayed.tape.live += 1;
        let outcome = if result.is_error {
            "failed"
        } else {
            "returned"
        };
        (replayed.live).push(format!("{tool}({spelling}) {outcome}:\n{}", result.text));
        if let Some(cuts) = cuts {
            let shown = cuts.of_result(&result.text);
            replayed.uncut.push(mem::replace(&mut result.text, shown));
        }
        replayed.fetched.push(result.text.clone());
        let logged = tape.answer(call);
        if logged.source == Source::Exact {
            replayed.outdated.push(logged.result.text);
        }
        Ok(result)
    }
}

type Arguments = (Map<String, Value>, String);

/// The canonical arguments and their text, unless the model wrote something other than an object.
fn read_arguments(text: &Text) -> Result<Option<Arguments>, CallError> {
    let text = match text.trim() {
        "" | "null" => "{}",
        text => text,
    };
    let Ok(written @ Value::Object(_)) = serde_json::from_str(text) else {
        return Ok(None);
    };
    // If such a number were rounded, it could name another record.
    let spelling = canonical_json(&written).ok_or(CallError::Failed(
        "live tool's arguments hold too long a number".into(),
    ))?;
    Ok(serde_json::from_str(&spelling)
        .ok()
        .map(|map| (map, spelling)))
}

/// The logged evidence, followed by these trials' live results if they have any. The results are
/// sorted, so that a judge cannot tell which answer fetched which.
pub fn with_live_results<'a>(
    logged: &str,
    trials: impl IntoIterator<Item = &'a ReplayResult>,
) -> Option<String> {
    let results: BTreeSet<_> = trials
        .into_iter()
        .flat_map(|replayed| &replayed.live)
        .collect();
    if results.is_empty() {
        return None;
    }
    let mut texts = Vec::from_iter((!logged.is_empty()).then(|| logged.to_owned()));
    texts.extend((results.iter()).map(|result| format!("[live tool call]\n{result}")));
    Some(texts.join("\n\n"))
}
