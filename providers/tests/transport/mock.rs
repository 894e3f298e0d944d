//! A scripted server that writes raw HTTP, so that it can also break the protocol.
#![allow(clippy::unwrap_used, reason = "a broken mock should fail its test")]

use std::sync::{Arc, Mutex};

use reenact_providers::{
    Answered, Auth, Call, Client, Credential, Endpoint, Failure, Gate, Halt, Limits, RetryPolicy,
};
use reenact_wire::Api;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, watch};

pub const KEY: &str = "mk-made-up-7Qw3Er5Ty9Zx1C";
pub const NO_DELAY: &str = "retry-after-ms: 0\r\n";
pub const REPLY: &str = r#"{"model":"m","choices":[{"index":0,"message":{"role":"assistant","content":"Four."},"finish_reason":"stop"}]}"#;
const BODY: &str = r#"{"model":"m"}"#;

/// What the server does with a request. The last step repeats.
#[derive(Clone)]
pub enum Step {
    Send(String),
    SendAfter(Arc<Notify>, String),
}

pub fn response(status: u16, headers: &str, body: &str) -> String {
    let length = body.len();
    format!(
        "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {length}\r\n{headers}\r\n{body}"
    )
}

pub fn json(status: u16, headers: &str, body: &str) -> Step {
    Step::Send(response(
        status,
        &format!("content-type: application/json\r\n{headers}"),
        body,
    ))
}

pub fn ok() -> Step {
    json(200, "", REPLY)
}

pub struct Mock {
    pub url: String,
    seen: watch::Receiver<Vec<String>>,
}

impl Mock {
    pub async fn start(steps: impl Into<Vec<Step>>) -> Self {
        let steps = Arc::new(Mutex::new(steps.into()));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (log, seen) = watch::channel(Vec::new());
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                tokio::spawn(serve(socket, Arc::clone(&steps), log.clone()));
            }
        });
        Self { url, seen }
    }

    pub fn requests(&self) -> Vec<String> {
        self.seen.borrow().clone()
    }

    pub async fn has_seen(&self, count: usize) {
        self.seen
            .clone()
            .wait_for(|seen| seen.len() >= count)
            .await
            .unwrap();
    }

    pub fn client(&self, policy: RetryPolicy) -> Client {
        client(endpoint(&self.url), policy)
    }

    pub async fn send(&self, call: Call) -> Result<Answered, Failure> {
        self.client(RetryPolicy::default())
            .send(call, &Halt::default())
            .await
    }
}

async fn serve(
    mut socket: TcpStream,
    steps: Arc<Mutex<Vec<Step>>>,
    log: watch::Sender<Vec<String>>,
) {
    let mut request = Vec::new();
    while !is_whole(&String::from_utf8_lossy(&request)) {
        if socket.read_buf(&mut request).await.unwrap_or(0) == 0 {
            return;
        }
    }
    log.send_modify(|seen| seen.push(String::from_utf8(request).unwrap()));
    let step = match &mut *steps.lock().unwrap() {
        steps if steps.len() > 1 => steps.remove(0),
        steps => steps[0].clone(),
    };
    let text = match step {
        Step::Send(text) => text,
        Step::SendAfter(signal, text) => {
            signal.notified().await;
            text
        }
    };
    // The client may hang up first, as it does on a reply that is too large.
    let _ = socket.write_all(text.as_bytes()).await;
}

fn is_whole(request: &str) -> bool {
    request.split_once("\r\n\r\n").is_some_and(|(head, body)| {
        let length = head
            .lines()
            .find_map(|line| line.strip_prefix("content-length: "));
        body.len() >= length.map_or(0, |length| length.parse().unwrap())
    })
}

pub fn endpoint(url: &str) -> Endpoint {
    Endpoint {
        api: Api::OpenAiChat,
        base_url: url.to_owned(),
        credential: Some(
            Credential::new(KEY.to_owned(), Auth::Bearer)
                .unwrap()
                .into(),
        ),
        headers: Vec::new(),
        query: Vec::new(),
    }
}

/// A client that makes one call at a time.
pub fn client(endpoint: Endpoint, policy: RetryPolicy) -> Client {
    let limits = Limits {
        concurrency: 1,
        requests_per_minute: None,
        tokens_per_minute: None,
    };
    Client::new(endpoint, Gate::new(limits), policy).unwrap()
}

pub fn call() -> Call {
    Call {
        body: BODY.into(),
        stream: false,
        tokens: 10,
        request_id: "call-1".to_owned(),
        may_lose: u32::MAX,
        outage: Default::default(),
        event: None,
    }
}

pub fn retries(retries: u32) -> RetryPolicy {
    RetryPolicy {
        retries,
        ..RetryPolicy::default()
    }
}
