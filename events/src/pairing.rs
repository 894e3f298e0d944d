//! Joins each tool call to its result.

use std::collections::{HashMap, HashSet, VecDeque};

use reenact_wire::{Block, Message, Role, ToolCall, ToolResult};

use crate::EventError;

/// Each call in a stretch of an event's messages, with its result.
pub fn exchanges(messages: &[Message]) -> impl Iterator<Item = (&ToolCall, &ToolResult)> {
    let following = messages.iter().skip(1);
    messages.iter().zip(following).flat_map(|(asking, next)| {
        let results: HashMap<&str, &ToolResult> = next
            .tool_results()
            .map(|result| (&*result.call_id, result))
            .collect();
        asking
            .tool_calls()
            .filter_map(move |call| Some((call, *results.get(&*call.id)?)))
    })
}

/// How many calls came earlier, so that an error can number the one that it means.
#[derive(Clone, Copy)]
struct Before(usize);

/// Rewrites a conversation so that each message with calls is followed by one message with all of
/// their results, joined by ids that are unique within that pair of messages.
pub(crate) fn pair(messages: Vec<Message>) -> Result<Vec<Message>, EventError> {
    let mut paired = Vec::with_capacity(messages.len());
    let mut before = Before(0);
    let mut rest = messages.into_iter().peekable();
    while let Some(mut message) = rest.next() {
        if message.role == Role::Tool {
            return Err(EventError::NoCall(before.0 + 1));
        }
        if message.tool_calls().next().is_none() {
            paired.push(message);
            continue;
        }
        // Some logs give each of several parallel calls a message of its own.
        while let Some(more) = rest.next_if(|next| next.role == Role::Assistant) {
            message.content.extend(more.content);
        }
        let mut results = Message {
            role: Role::Tool,
            content: Vec::new(),
        };
        while let Some(more) = rest.next_if(|next| next.role == Role::Tool) {
            results.content.extend(more.content);
        }
        join(&mut message, &mut results, before)?;
        before.0 += results.content.len();
        paired.extend([message, results]);
    }
    Ok(paired)
}

fn join(asking: &mut Message, answering: &mut Message, before: Before) -> Result<(), EventError> {
    let mut calls: Vec<&mut String> = (asking.content.iter_mut())
        .filter_map(|block| match block {
            Block::ToolCall(call) => Some(&mut call.id),
            _ => None,
        })
        .collect();
    let results: Vec<&mut String> = (answering.content.iter_mut())
        .filter_map(|block| match block {
            Block::ToolResult(result) => Some(&mut result.call_id),
            _ => None,
        })
        .collect();
    let owners = owners(&calls, &results, before)?;
    make_unique(&mut calls, before);
    for (result, owner) in results.into_iter().zip(owners) {
        result.clone_from(calls[owner]);
    }
    Ok(())
}

/// For each result's id, the index of the call that it answers.
fn owners(
    calls: &[&mut String],
    results: &[&mut String],
    Before(before): Before,
) -> Result<Vec<usize>, EventError> {
    let mut waiting: HashMap<&str, VecDeque<usize>> = HashMap::new();
    for (index, id) in calls.iter().enumerate() {
        waiting.entry(id).or_default().push_back(index);
    }
    let by_id: Vec<Option<usize>> = results
        .iter()
        .map(|id| match id.as_str() {
            "" => None,
            id => waiting.get_mut(id)?.pop_front(),
        })
        .collect();
    let mut unanswered: Vec<usize> = waiting.into_values().flatten().collect();
    unanswered.sort_unstable();
    let unclaimed: Vec<usize> = (0..results.len()).filter(|&i| by_id[i].is_none()).collect();
    let lacks_id =
        |call: usize, result: usize| calls[call].is_empty() || results[result].is_empty();
    match (&unanswered[..], &unclaimed[..]) {
        ([], []) => Ok(by_id.into_iter().flatten().collect()),
        (&[call], &[result]) if lacks_id(call, result) => {
            Ok(by_id.into_iter().map(|i| i.unwrap_or(call)).collect())
        }
        (&[call, _, ..], &[result, ..]) if lacks_id(call, result) => {
            Err(EventError::AmbiguousResults(before + call + 1))
        }
        (&[call, ..], []) => Err(EventError::NoResult(before + call + 1)),
        (_, &[.., result]) => Err(EventError::NoCall(before + result + 1)),
    }
}

/// Replaces the empty and repeated ids of one message's calls.
fn make_unique(ids: &mut [&mut String], Before(before): Before) {
    let logged: HashSet<String> = ids.iter().map(|id| id.to_string()).collect();
    let mut spare = (before + 1..)
        .map(|number| format!("call_{number}"))
        .filter(|id| !logged.contains(id));
    let mut used = HashSet::new();
    for id in ids {
        if id.is_empty() || !used.insert(id.to_string()) {
            **id = spare.next().unwrap_or_default();
        }
    }
}
