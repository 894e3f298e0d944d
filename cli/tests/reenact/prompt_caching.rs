//! The order of calls, against a provider whose prompt cache has a prefix only once it has answered.

use std::sync::Mutex;
use std::time::Duration;

use reenact_wire::{Api, Usage};
use serde_json::Value;

use crate::harness::{Call, Mock, Project, Response, faithful, sales};

const SHORTEST_CACHED_BYTES: usize = 4096;
const EVENTS: usize = 4;
const STUDY: &str = "replay.tools = 'frozen'
    models.old.price = { cache_read = 0.1, cache_write = 1.25 }
    models.neutral.price = { cache_read = 0.1, cache_write = 1.25 }
    variants = [
        { name = 'warm', params = { temperature = 0.5 } },
        { name = 'hot', params = { temperature = 0.9 } },
    ]";

/// Adds the prompt in `value` to `text`, and notes the length of `text` at each mark.
fn flatten(value: &Value, text: &mut String, marks: &mut Vec<usize>) {
    match value {
        Value::String(words) => text.push_str(words),
        Value::Array(items) => items.iter().for_each(|item| flatten(item, text, marks)),
        Value::Object(fields) => {
            for name in ["name", "text", "content"] {
                flatten(&value[name], text, marks);
            }
            marks.extend(fields.get("cache_control").map(|_| text.len()));
        }
        _ => {}
    }
}

/// Bills a token for each byte. Anthropic's API reads and writes only at marks, and OpenAI's at
/// every 512 bytes.
fn caching_provider() -> Mock {
    let cache = Mutex::new(std::collections::HashSet::new());
    Mock::new(move |call| {
        let (body, mut text, mut ends) = (call.json(), call.model().to_owned(), Vec::new());
        for part in ["tools", "system", "messages"] {
            flatten(&body[part], &mut text, &mut ends);
        }
        let is_marked = call.api == Api::Anthropic;
        if !is_marked {
            ends = (0..text.len()).step_by(512).collect();
        }
        ends.retain(|&end| end >= SHORTEST_CACHED_BYTES);
        let is_cached = |end: &&usize| cache.lock().unwrap().contains(&text[..**end]);
        let read = *ends.iter().rfind(is_cached).unwrap_or(&0);
        let written = ends
            .last()
            .filter(|_| is_marked)
            .map_or(0, |end| end - read);
        // Calls that were sent together must all miss, as they would at a real provider.
        std::thread::sleep(Duration::from_millis(40));
        let prefixes = ends.iter().map(|&end| text[..end].to_owned());
        cache.lock().unwrap().extend(prefixes);
        let usage = Usage {
            input: (text.len() - read - written) as u64,
            cache_read: read as u64,
            cache_write: written as u64,
            output: 10,
            ..Usage::default()
        };
        reply(call).with(|reply| reply.usage = Some(usage))
    })
}

/// Each replay words its answer in its own way, so that no two pairs are the same.
fn reply(call: &Call) -> Response {
    match call.results().last() {
        Some(result) => Response::text(&format!("{} ({})", &result[..35], call.number)),
        None => faithful(call),
    }
}

/// Events that each have 20,000 bytes of evidence.
fn long_events() -> Vec<Value> {
    let mut events = sales(EVENTS);
    for event in &mut events {
        let result = &mut event["messages"][3]["content"];
        *result = format!("{}{}", result.as_str().unwrap(), " and so on".repeat(2000)).into();
    }
    events
}

/// Runs a study, and gives how many calls missed the cache and how many there were.
fn misses(api: &str, events: &[Value], more: &str) -> (usize, usize) {
    let mock = caching_provider();
    let settings = format!("{STUDY}\nproviders.mock.api = '{api}'\n{more}");
    let project = Project::new(&mock, events, &settings);
    let summary = project.run().exits(0).summary();
    let audit = format!("audit {}", project.last_run().display());
    project.reenact(&audit).exits(0);
    let billed = mock.billed();
    let missed = billed.iter().filter(|usage| usage.cache_read == 0).count();
    let (calls, spent) = (billed.len(), &summary["spent_usd"]);
    println!("{api} {more:?}: {missed} of {calls} calls missed, for ${spent}");
    (missed, calls)
}

#[test]
fn repeats_and_arms_with_one_prompt_pay_for_it_once() {
    for api in ["openai-chat", "anthropic"] {
        let counts = misses(api, &long_events(), "repeats = 2");
        assert_eq!(counts, (EVENTS, EVENTS * 6));
    }
}

#[test]
fn a_judge_pays_once_for_the_evidence_of_an_event() {
    for api in ["openai-chat", "anthropic"] {
        let more = "repeats = 2\njudges = [{ model = 'neutral' }]";
        let (missed, calls) = misses(api, &long_events(), more);
        assert!(calls >= EVENTS * 18);
        assert!(missed <= 2 * EVENTS, "{missed} of {calls}");
        let off = format!("{more}\nproviders.mock.prompt_cache = false");
        assert!(misses(api, &long_events(), &off).0 > 2 * missed);
    }
}

#[test]
fn a_long_system_prompt_is_paid_for_once() {
    let mut events = sales(EVENTS);
    for event in &mut events {
        event["messages"][0]["content"] = "You help the sales team. ".repeat(320).into();
    }
    for api in ["openai-chat", "anthropic"] {
        assert_eq!(misses(api, &events, ""), (1, EVENTS * 3));
    }
}

const ONE_ARM: &str = "replay.tools = 'frozen'\nrepeats = 2\nmodels.old.price.cache_read = 0.1";

#[test]
fn only_a_call_that_shares_a_long_prefix_waits() {
    for (events, at_once) in [(sales(2), 4), (long_events()[..2].to_vec(), 2)] {
        let mock = Mock::new(reply);
        mock.hold_from(0);
        let project = Project::new(&mock, &events, ONE_ARM);
        let running = project.start("run test.toml --json");
        mock.wait_for(at_once);
        assert_eq!(mock.count(), at_once);
        assert_eq!(mock.calls_where(|call| call.is_about(1)).len(), at_once / 2);
        mock.release();
        running.finish().exits(0);
        assert_eq!(mock.count(), 4);
    }
}

#[test]
fn a_call_that_fails_lets_those_behind_it_go() {
    let mock = Mock::new(|call| match call.number {
        0 => Response::error(400, "context_length_exceeded", "It is too long."),
        _ => reply(call),
    });
    let project = Project::new(&mock, &long_events(), ONE_ARM);
    assert_eq!(project.run().json()["calls"]["failed"], 1);
    assert_eq!(mock.count(), EVENTS * 2);
}
