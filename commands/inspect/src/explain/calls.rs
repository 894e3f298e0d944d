//! Finds the tool calls behind a row's `actions` score, and how they differ from the logged ones.

use std::collections::BTreeSet;

use reenact_judges::match_calls;
use reenact_plan::Error;
use reenact_records::{ActionCounts, TrialRow};
use reenact_runfolder::{RunTexts, StoredEvent, StoredRun};
use reenact_wire::{Message, Stop, ToolCall};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::result::{CallDifference, CallFault};

/// The run's `[actions]` settings.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CallRules {
    tools: Option<Vec<String>>,
    ignore: Vec<String>,
    /// Whether replays were given the logged steps, and made only the last calls.
    #[serde(skip)]
    is_frozen: bool,
}

impl CallRules {
    pub fn of(run: &StoredRun) -> Self {
        let design = &run.plan.design;
        Self {
            is_frozen: design["replay"]["tools"] == "frozen",
            ..Self::deserialize(&design["actions"]).unwrap_or_default()
        }
    }

    /// The logged calls that a trial should have made.
    pub fn logged(&self, stored: &StoredEvent) -> Vec<ToolCall> {
        let event = &stored.event;
        let steps = if self.is_frozen { &[] } else { event.steps() };
        let calls = steps
            .iter()
            .flat_map(Message::tool_calls)
            .chain(event.last_calls());
        calls
            .filter(|call| self.matters(stored, call))
            .cloned()
            .collect()
    }

    /// A list of differences for each call that is wrong. It is `None` if the row has no score, or
    /// if the calls that can be read back are not those that the row counted.
    pub fn faults(
        &self,
        texts: &RunTexts,
        stored: &StoredEvent,
        row: &TrialRow,
    ) -> Result<Option<Vec<Vec<CallDifference>>>, Error> {
        let Some(counts) = row.actions else {
            return Ok(None);
        };
        if counts.wrong_arguments + counts.missing + counts.extra == 0 {
            return Ok(Some(Vec::new()));
        }
        let (logged, mut replies) = (self.logged(stored), calls_by_reply(texts, stored, row)?);
        (replies.iter_mut()).for_each(|calls| calls.retain(|call| self.matters(stored, call)));
        let mut made = replies.concat();
        if !self.agrees(&logged, &made, counts) {
            // Past the end of the log, only a named tool or a repeated final call is scored.
            let last = replies.pop().unwrap_or_default();
            made = replies.concat();
            let is_scored = |call: &ToolCall| {
                let earlier = made
                    .iter()
                    .filter(|own| stored.event.last_calls().any(|last| last.name == own.name));
                self.tools.iter().flatten().any(|tool| *tool == call.name)
                    || match_calls(
                        stored.event.last_calls().chain(earlier),
                        [call],
                        &self.ignore,
                    )
                    .right
                        > 0
            };
            let scored = Vec::from_iter(last.into_iter().filter(is_scored));
            made.extend(scored);
        }
        Ok(self
            .agrees(&logged, &made, counts)
            .then(|| self.compare(logged, made)))
    }

    /// A call to a tool that the event never offered always counts.
    fn matters(&self, stored: &StoredEvent, call: &ToolCall) -> bool {
        let is_offered = || stored.event.tools.iter().any(|tool| tool.name == call.name);
        self.tools
            .as_ref()
            .is_none_or(|tools| tools.contains(&call.name))
            || stored.candidate.is_none() && !is_offered()
    }

    fn agrees(&self, logged: &[ToolCall], made: &[ToolCall], counts: ActionCounts) -> bool {
        let own = match_calls(logged, made, &self.ignore);
        [own.right, own.wrong_arguments, own.missing, own.extra]
            == [
                counts.right,
                counts.wrong_arguments,
                counts.missing,
                counts.extra,
            ]
    }

    fn are_equal(&self, one: &ToolCall, other: &ToolCall) -> bool {
        one.name == other.name && match_calls([one], [other], &self.ignore).right > 0
    }

    /// Pairs off equal calls, and then each logged call with the closest call of its tool.
    fn compare(
        &self,
        mut logged: Vec<ToolCall>,
        mut made: Vec<ToolCall>,
    ) -> Vec<Vec<CallDifference>> {
        logged.retain(|wanted| {
            let equal = made.iter().position(|call| self.are_equal(wanted, call));
            equal.map(|at| made.remove(at)).is_none()
        });
        let mut faults = Vec::new();
        for wanted in &logged {
            let of_tool = (made.iter().enumerate()).filter(|(_, call)| call.name == wanted.name);
            let compared = of_tool.map(|(at, call)| (at, self.wrong_arguments(wanted, call)));
            faults.push(match compared.min_by_key(|(_, wrong)| wrong.len()) {
                Some((at, wrong)) => {
                    made.remove(at);
                    wrong
                }
                None => vec![whole(CallFault::Missing, &wanted.name, Some(wanted), None)],
            });
        }
        let extra = made
            .iter()
            .map(|call| whole(CallFault::Extra, &call.name, None, Some(call)));
        faults.extend(extra.map(|difference| vec![difference]));
        faults
    }

    fn wrong_arguments(&self, logged: &ToolCall, made: &ToolCall) -> Vec<CallDifference> {
        let as_whole = whole(
            CallFault::WrongArguments,
            &logged.name,
            Some(logged),
            Some(made),
        );
        let parse = |call: &ToolCall| match call.arguments.trim() {
            "" | "null" => Some(Map::new()),
            text => serde_json::from_str::<Map<String, Value>>(text).ok(),
        };
        let Some((theirs, ours)) = parse(logged).zip(parse(made)) else {
            return vec![as_whole];
        };
        // Each argument is compared as a call of its own, so that the score's own rules apply.
        let differs = |name: &&String| {
            let [one, other] = [&theirs, &ours].map(|all| ToolCall {
                arguments: json!({ *name: all.get(*name) }).to_string().into(),
                ..logged.clone()
            });
            !self.are_equal(&one, &other)
        };
        let names = BTreeSet::from_iter(theirs.keys().chain(ours.keys()));
        let wrong = Vec::from_iter(
            names
                .into_iter()
                .filter(differs)
                .map(|name| CallDifference {
                    argument: Some(name.clone()),
                    logged: theirs.get(name).map(Value::to_string),
                    made: ours.get(name).map(Value::to_string),
                    ..as_whole.clone()
                }),
        );
        if wrong.is_empty() {
            vec![as_whole]
        } else {
            wrong
        }
    }
}

fn whole(
    fault: CallFault,
    tool: &str,
    logged: Option<&ToolCall>,
    made: Option<&ToolCall>,
) -> CallDifference {
    let [logged, made] = [logged, made].map(|call| Some(call?.arguments.to_string()));
    CallDifference {
        tool: tool.to_owned(),
        fault,
        argument: None,
        logged,
        made,
    }
}

fn calls_by_reply(
    texts: &RunTexts,
    stored: &StoredEvent,
    row: &TrialRow,
) -> Result<Vec<Vec<ToolCall>>, Error> {
    let calls = |message: &Message| message.tool_calls().cloned().collect();
    if texts.run.is_logged(row) {
        let logged = stored.logged(row).into_iter();
        let messages = logged.flat_map(|event| event.steps().iter().chain(event.ending()));
        return Ok(messages.map(calls).collect());
    }
    let replies = texts.steps(row)?.into_iter().filter_map(|step| step.reply);
    let whole = replies.filter(|reply| !matches!(reply.stop, Stop::Refusal | Stop::CutOff));
    Ok(whole.map(|reply| calls(&reply.message)).collect())
}
