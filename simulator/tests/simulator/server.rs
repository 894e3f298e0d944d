use std::{collections::BTreeSet, net::SocketAddr};

use reenact_simulator::{MODELS, Settings, Simulator};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

const MESSAGES: &str = "POST /v1/messages";
const CHAT: &str = "POST /v1/chat/completions";
const RESPONSES: &str = "POST /v1/responses";
pub const PROMPT: &str = "The fare of ZX-12 is $310.\n\nWhat is the fare of ZX-12?";

pub struct Answer {
    status: u16,
    head: String,
    pub body: String,
}

pub async fn send(address: SocketAddr, route: &str, draw: &str, body: &str) -> Answer {
    let mut connection = TcpStream::connect(address).await.unwrap();
    let request = format!(
        "{route} HTTP/1.1\r\nhost: {address}\r\nconnection: close\r\n\
         x-client-request-id: {draw}\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    );
    connection.write_all(request.as_bytes()).await.unwrap();
    let mut response = String::new();
    connection.read_to_string(&mut response).await.unwrap();
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    Answer {
        status: head[9..12].parse().unwrap(),
        head: head.to_owned(),
        body: body.to_owned(),
    }
}

pub fn body(route: &str, model: &str, prompt: &str, stream: bool) -> String {
    let (messages, cap) = match route {
        RESPONSES => ("input", "max_output_tokens"),
        _ => ("messages", "max_tokens"),
    };
    let conversation = json!([{"role": "user", "content": prompt}]);
    json!({"model": model, messages: conversation, cap: 100, "stream": stream}).to_string()
}

async fn start() -> Simulator {
    Simulator::start(Settings::default()).await.unwrap()
}

#[tokio::test]
async fn each_api_answers_whole_and_streamed() {
    let simulator = start().await;
    for (route, text, input, end) in [
        (MESSAGES, "/content/0/text", "input_tokens", "message_stop"),
        (
            CHAT,
            "/choices/0/message/content",
            "prompt_tokens",
            "[DONE]",
        ),
        (
            RESPONSES,
            "/output/0/content/0/text",
            "input_tokens",
            "response.completed",
        ),
    ] {
        let request = body(route, "heron-2", PROMPT, false);
        let whole = send(simulator.address(), route, "a", &request).await;
        let whole: Value = serde_json::from_str(&whole.body).unwrap();
        assert_eq!(
            whole.pointer(text).unwrap(),
            "Here is what I found.\nThe fare of ZX-12 is $310."
        );
        assert_eq!(whole["usage"][input], 14);
        let request = body(route, "heron-2", PROMPT, true);
        let streamed = send(simulator.address(), route, "a", &request).await;
        assert!(streamed.head.contains("text/event-stream") && streamed.body.contains(end));
    }
}

#[tokio::test]
async fn answers_follow_the_request_id_in_any_order() {
    let simulator = start().await;
    let request = body(CHAT, "heron-mini", "What is the fare?", false);
    let mut answers = Vec::new();
    for draw in (0..10).chain((0..10).rev()) {
        let answer = send(simulator.address(), CHAT, &draw.to_string(), &request).await;
        answers.push(answer.body);
    }
    assert!(answers.iter().eq(answers.iter().rev()));
    assert!(answers.iter().collect::<BTreeSet<_>>().len() > 3);
}

#[tokio::test]
async fn bad_requests_are_rejected_in_the_words_of_their_api() {
    let simulator = start().await;
    let long = "word ".repeat(600_000);
    for (route, model, prompt, status, words) in [
        (CHAT, "heron-9", PROMPT, 404, &*MODELS.join(", ")),
        (
            MESSAGES,
            "heron-1",
            &long,
            400,
            "prompt is too long: 750000",
        ),
        (CHAT, "heron-1", &long, 400, "context_length_exceeded"),
    ] {
        let request = body(route, model, prompt, false);
        let answer = send(simulator.address(), route, "a", &request).await;
        assert_eq!(answer.status, status);
        assert!(answer.body.contains(words), "{}", answer.body);
    }
    assert_eq!(send(simulator.address(), CHAT, "a", "{").await.status, 400);
    let huge = " ".repeat((32 << 20) + 1);
    assert_eq!(
        send(simulator.address(), CHAT, "a", &huge).await.status,
        413
    );
}

#[tokio::test]
async fn retries_meet_every_fault_and_the_same_answer() {
    let settings = Settings {
        fault_rate: 0.5,
        ..Settings::default()
    };
    let simulator = Simulator::start(settings).await.unwrap();
    let request = body(MESSAGES, "heron-2", PROMPT, false);
    let (mut faults, mut answers) = (BTreeSet::new(), Vec::new());
    for _ in 0..100 {
        let answer = send(simulator.address(), MESSAGES, "a", &request).await;
        assert_eq!(answer.head.contains("retry-after-ms"), answer.status == 429);
        match serde_json::from_str::<Value>(&answer.body) {
            Ok(json) if json["type"] == "message" => answers.push(json),
            parsed => _ = faults.insert((answer.status, parsed.is_ok())),
        }
    }
    assert_eq!(
        Vec::from_iter(faults),
        [
            (200, false),
            (200, true),
            (429, true),
            (500, true),
            (529, true)
        ]
    );
    assert!((35..65).contains(&answers.len()));
    assert!(answers.iter().all(|answer| answer == &answers[0]));
    let stats = send(simulator.address(), "GET /stats", "a", "").await;
    assert_eq!(
        serde_json::from_str::<Value>(&stats.body).unwrap(),
        json!({"requests": 100, "faults": 100 - answers.len(), "answers": answers.len(),
            "batches": 0, "batched_requests": 0, "batched_answers": 0, "batch_polls": 0, "input_files": 0})
    );
}

#[tokio::test]
async fn dropping_the_simulator_closes_its_connections() {
    let simulator = start().await;
    let mut idle = TcpStream::connect(simulator.address()).await.unwrap();
    send(simulator.address(), "GET /stats", "a", "").await;
    drop(simulator);
    assert_eq!(idle.read(&mut [0]).await.unwrap(), 0);
}

#[test]
fn settings_are_checked_and_only_those_that_change_answers_are_its_identity() {
    let settings = Settings {
        seed: 3,
        position_bias: 0.5,
        fault_rate: 20.0,
        latency_ms: 200,
        ..Settings::default()
    };
    assert_eq!(settings.identity(), "simulator/v1?seed=3&position_bias=0.5");
    assert_eq!(
        settings.check().unwrap_err(),
        "fault_rate is 20; give a share from 0 to 1, such as 0.2"
    );
}
