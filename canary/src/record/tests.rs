//! What the binary cannot be made to show quickly: its limits, and the passing of time.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use proptest::prelude::*;
use reenact_wire::{Block, Message, Reply, Role, Stop, ToolCall, write_reply, write_stream};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::identity::TurnKey;
use super::outline::Outline;
use super::recording::End;
use super::shared::LIMITS;
use super::*;
use crate::counters::Dropped;
use crate::folder::rows::{Outcome, Turn};

const API: Api = Api::OpenAiChat;
const FILE: &str = "incumbent = 'gpt-4o'\nout = 'out'";

struct Rig {
    canary: Canary,
    folder: Folder,
    recorder: Recorder,
    _home: TempDir,
}

impl Rig {
    fn new(limits: Limits, settings: &str) -> Self {
        Self::telling(limits, settings, Arc::new(drop))
    }

    fn telling(limits: Limits, settings: &str, notice: Notice) -> Self {
        let home = tempfile::tempdir().unwrap();
        let file = format!("{FILE}\n{settings}");
        let canary = Canary::parse(&home.path().join("canary.toml"), &file).unwrap();
        let folder = Folder::open(&canary).unwrap();
        let recorder = Recorder::start(
            limits,
            &canary,
            folder.clone(),
            Arc::default(),
            None,
            notice,
        );
        Self {
            canary,
            folder,
            recorder: recorder.unwrap(),
            _home: home,
        }
    }

    fn begin(&self, api: Api, body: &Value) -> CallRecording {
        let incoming =
            (self.recorder).inspect(api, &HeaderMap::new(), None, &body.to_string().into());
        let new_id = |_: &IncomingCall| EventId::new(&self.canary.key, Timestamp::now(), None);
        let mut recording = self.recorder.begin(incoming, new_id);
        recording.head(200, &HeaderMap::new());
        recording
    }

    fn call(&self, api: Api, body: &Value, reply: &[u8]) -> EventId {
        let mut recording = self.begin(api, body);
        let id = recording.id();
        recording.feed(reply);
        recording.end(End::Complete);
        id
    }

    fn end_ten_at_once(&self, body: &Value) {
        let recordings: Vec<_> = (0..10).map(|_| self.begin(API, body)).collect();
        // The writer takes this lock after each turn, so holding it makes the queue fill.
        let _lock = self.recorder.shared.waiting.lock();
        for mut recording in recordings {
            recording.feed(&write_reply(API, &says("Yes.")));
            recording.end(End::Complete);
        }
    }

    fn dropped(&self, reason: Dropped) -> u64 {
        self.recorder.shared.counters.dropped(reason)
    }

    fn has_all_memory_free(&self) -> bool {
        let shared = &self.recorder.shared;
        shared.memory.lease(shared.limits.text_bytes).is_some()
    }

    fn close(&self) -> Vec<Turn> {
        self.recorder.close();
        let lines = std::fs::read_to_string(self.folder.path().join("turns.jsonl"));
        let lines = lines.unwrap_or_default();
        (lines
            .lines()
            .map(|line| serde_json::from_str(line).unwrap()))
        .collect()
    }
}

fn limits_with(change: impl FnOnce(&mut Limits)) -> Limits {
    let mut limits = LIMITS;
    change(&mut limits);
    limits
}

fn reply(block: Block) -> Reply {
    let (role, content) = (Role::Assistant, vec![block]);
    Reply {
        model: None,
        stop: match content[0] {
            Block::ToolCall(_) => Stop::ToolCalls,
            _ => Stop::End,
        },
        message: Message { role, content },
        usage: None,
    }
}

fn says(text: &str) -> Reply {
    reply(Block::Text(text.into()))
}

fn calls() -> Reply {
    reply(Block::ToolCall(ToolCall {
        id: "call_0".into(),
        name: "price".into(),
        arguments: "{}".into(),
        extra: None,
    }))
}

fn asks(text: &str) -> Value {
    json!({"model": "gpt-4o", "messages": [{"role": "user", "content": text}]})
}

fn with_result(mut body: Value) -> Value {
    let call = json!({"id": "call_0", "function": {"name": "price", "arguments": "{}"}});
    body["messages"].as_array_mut().unwrap().extend([
        json!({"role": "assistant", "tool_calls": [call]}),
        json!({"role": "tool", "tool_call_id": "call_0", "content": "$5"}),
    ]);
    body
}

#[test]
fn a_turn_waits_ten_minutes_for_its_results() {
    let rig = Rig::new(LIMITS, "");
    rig.call(API, &asks("Price?"), &write_reply(API, &calls()));
    let in_minutes = |count: u64| Instant::now() + Duration::from_secs(60 * count);
    let mut waiting = rig.recorder.shared.waiting.lock();
    assert!(waiting.take_overdue(in_minutes(9)).is_none());
    let turn = waiting.take_overdue(in_minutes(11)).unwrap();
    assert_eq!(turn.outcome, Outcome::EndedInCall);
}

#[test]
fn a_turn_whose_time_is_up_is_written_without_a_drain() {
    let rig = Rig::new(LIMITS, "");
    rig.call(API, &asks("Price?"), &write_reply(API, &calls()));
    let shared = &rig.recorder.shared;
    let turn = shared.waiting.lock().take_next().unwrap();
    shared.wait(TurnKey::default(), turn, Duration::ZERO);
    let start = Instant::now();
    while !rig.folder.path().join("turns.jsonl").exists() {
        assert!(start.elapsed() < Duration::from_secs(60));
        thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn the_oldest_waiting_turn_is_written_to_free_memory() {
    let by_count = limits_with(|limits| limits.waiting_turns = 2);
    let by_bytes = limits_with(|limits| limits.waiting_bytes = 25_000);
    for limits in [by_count, by_bytes] {
        let rig = Rig::new(limits, "");
        let questions = ["a", "b", "c"].map(|letter| asks(&letter.repeat(10_000)));
        let ids = (questions.each_ref())
            .map(|question| rig.call(API, question, &write_reply(API, &calls())));
        let again = questions
            .map(|question| rig.call(API, &with_result(question), &write_reply(API, &says("$5"))));
        assert_ne!(again[0], ids[0]);
        assert_eq!(again[1..], ids[1..]);
        assert_eq!(rig.close().len(), 4);
        assert!(rig.has_all_memory_free());
    }
}

#[test]
fn past_a_limit_the_row_is_kept_and_the_loss_is_counted() {
    let long = "x".repeat(100_000);
    let (small_memory, small_event, small_reply) = (
        limits_with(|limits| limits.text_bytes = 50_000),
        limits_with(|limits| limits.event_bytes = 50_000),
        limits_with(|limits| limits.reply_bytes = 50_000),
    );
    use Dropped::*;
    use Outcome::*;
    for (limits, question, answer, reason, outcome) in [
        (small_memory, &*long, "Yes.", EventMemory, Answered),
        (small_memory, "Well?", &*long, EventMemory, Unreadable),
        (small_event, &*long, "Yes.", TooLarge, Answered),
        (small_event, "Well?", &*long, TooLarge, Answered),
        (small_reply, "Well?", &*long, TooLarge, Unreadable),
    ] {
        let rig = Rig::new(limits, "");
        rig.call(API, &asks(question), &write_reply(API, &says(answer)));
        let turns = rig.close();
        assert_eq!((turns[0].outcome, turns[0].logged), (outcome, false));
        assert_eq!(rig.dropped(reason), 1);
        assert!(rig.has_all_memory_free());
    }
}

#[test]
fn a_stream_is_measured_by_its_text_and_not_by_its_framing() {
    let reply_bytes = 100_000;
    for api in [Api::Anthropic, API] {
        let rig = Rig::new(limits_with(|limits| limits.reply_bytes = reply_bytes), "");
        for letters in [90_000, 200_000] {
            let stream = write_stream(api, &says(&"x".repeat(letters)));
            assert!(stream.len() > reply_bytes * 2);
            let mut recording = rig.begin(api, &asks("Well?"));
            stream.chunks(1000).for_each(|chunk| recording.feed(chunk));
            recording.end(End::Complete);
        }
        let outcomes: Vec<_> = rig.close().iter().map(|turn| turn.outcome).collect();
        assert_eq!(outcomes, [Outcome::Answered, Outcome::Unreadable]);
    }
}

#[test]
fn a_full_queue_loses_turns_and_counts_them() {
    let rig = Rig::new(limits_with(|limits| limits.queued_turns = 1), "");
    rig.end_ten_at_once(&asks("Well?"));
    let written = rig.close().len() as u64;
    assert!(written <= 2);
    assert_eq!(written + rig.dropped(Dropped::QueueFull), 10);
}

#[test]
fn a_chain_keeps_its_conversation_after_its_text_is_forgotten() {
    let api = Api::OpenAiResponses;
    let rig = Rig::new(limits_with(|limits| limits.chain_bytes = 15_000), "");
    for step in 0..3_u32 {
        let previous = step.checked_sub(1).map(|earlier| format!("resp_{earlier}"));
        let input = "x".repeat(10_000);
        let body = json!({"model": "gpt-4o", "input": input, "previous_response_id": previous});
        let reply = String::from_utf8(write_reply(api, &says("Yes."))).unwrap();
        let reply = reply.replace("resp_reenact", &format!("resp_{step}"));
        rig.call(api, &body, reply.as_bytes());
    }
    let turns = rig.close();
    let logged: Vec<_> = turns.iter().map(|turn| turn.logged).collect();
    assert_eq!(logged, [true, true, false]);
    assert_eq!(rig.dropped(Dropped::HistoryUnknown), 1);
    assert_eq!(
        turns[2].conversation.unwrap(),
        turns[0].conversation.unwrap()
    );
}

#[test]
fn a_backlog_of_text_costs_events_and_no_turn() {
    let limits = limits_with(|limits| limits.queued_bytes = 25_000);
    let rig = Rig::new(limits, "");
    let question = asks(&"x".repeat(10_000));
    rig.end_ten_at_once(&question);
    let turns = rig.close();
    let logged = turns.iter().filter(|turn| turn.logged).count() as u64;
    assert!((2..=3).contains(&logged));
    assert_eq!(
        (turns.len(), logged + rig.dropped(Dropped::EventMemory)),
        (10, 10)
    );
}

#[test]
fn a_nearly_full_disk_takes_turns_but_no_events_and_is_warned_of_at_the_start() {
    let limits = limits_with(|limits| limits.disk_reserve = |_| u64::MAX);
    let (tell, told) = std::sync::mpsc::channel();
    let rig = Rig::telling(
        limits,
        "",
        Arc::new(move |warning| tell.send(warning).unwrap()),
    );
    assert!(told.try_recv().unwrap().contains("nearly full"));
    rig.call(API, &asks("Well?"), &write_reply(API, &says("Yes.")));
    assert!(!rig.close()[0].logged && told.try_recv().is_err());
    assert_eq!(rig.dropped(Dropped::EventWrite), 1);
    assert!(!rig.folder.path().join("events.jsonl").exists());
}

#[test]
fn a_panic_over_one_event_loses_no_turn() {
    let rig = Rig::telling(LIMITS, "", Arc::new(|_| panic!("as planned")));
    std::fs::create_dir(rig.folder.path().join("events.jsonl")).unwrap();
    for _ in 0..2 {
        rig.call(API, &asks("Well?"), &write_reply(API, &says("Yes.")));
    }
    assert_eq!(
        (rig.close().len(), rig.dropped(Dropped::EventWrite)),
        (2, 2)
    );
}

#[test]
fn telemetry_holds_no_text_while_a_turn_waits() {
    for (settings, is_free) in [("keep = 'telemetry'", true), ("", false)] {
        let rig = Rig::new(LIMITS, settings);
        rig.call(API, &asks("Price?"), &write_reply(API, &calls()));
        assert_eq!(rig.has_all_memory_free(), is_free);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: proptest::test_runner::RngSeed::Fixed(9),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// However a stream is cut up, a client that has seen why the model stopped finds its turn.
    #[test]
    fn a_turn_waits_before_its_client_can_go_on(size in 1..200_usize, reads_on: bool) {
        let rig = Rig::new(LIMITS, "");
        let stream = String::from_utf8(write_stream(API, &calls())).unwrap();
        let stop = stream.find(r#""finish_reason":"tool_calls""#).unwrap();
        let end = if reads_on { stream.len() } else { stop + stream[stop..].find("\n\n").unwrap() + 2 };
        let mut recording = rig.begin(API, &asks("Price?"));
        stream.as_bytes()[..end].chunks(size).for_each(|chunk| recording.feed(chunk));
        let id = rig.call(API, &with_result(asks("Price?")), &write_reply(API, &says("$5")));
        prop_assert_eq!(id, recording.id());
        drop(recording);
        let turns = rig.close();
        prop_assert_eq!((turns.len(), turns[0].calls, turns[0].logged), (1, 2, true));
    }

    #[test]
    fn the_models_name_is_found_wherever_it_lies(before in ".{0,40}", name in ".{0,20}") {
        let body = json!({"metadata": {"model": before}, "model": name, "messages": [before]});
        let body = serde_json::to_vec_pretty(&body).unwrap();
        let outline = Outline::of(API, &body, &Digester::new("", 0), &PromptDigester::new()).unwrap();
        let found: String = serde_json::from_slice(&body[outline.model_at.unwrap()]).unwrap();
        prop_assert_eq!((&found, outline.model.as_ref()), (&name, Some(&name)));
    }
}
