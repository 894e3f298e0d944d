//! Both ends of the proxy as bare sockets, so that a test chooses every byte and its moment.

use std::{
    io::{ErrorKind, Read, Write},
    net::{TcpListener, TcpStream},
};

use reenact_wire::Api;
use serde_json::Value;
use tokio::net::TcpSocket;

use super::super::served::{PATIENCE, Served, project, wait_until};
use crate::harness::Project;

pub const CHAT: &str = "/v1/chat/completions";
pub const ASK: &str =
    r#"{"model":"old","stream":true,"messages":[{"role":"user","content":"Hi"}]}"#;
pub const FIRST_EVENT: &str =
    "data: {\"choices\":[{\"index\":0,\"delta\":{\"content\":\"One\"}}]}\n\n";
pub const LAST_EVENTS: &str = "data: {\"choices\":[{\"index\":0,\"delta\":{},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n";
pub const LAST_CHUNK: &str = "0\r\n\r\n";

/// A Chat canary with these settings, between the test and its upstream.
pub struct Rig {
    pub served: Served,
    pub upstream: Upstream,
    pub project: Project,
}

impl Rig {
    pub fn new(settings: &str) -> Self {
        Self::with(settings, |project| project)
    }

    pub fn with(settings: &str, prepare: impl FnOnce(Project) -> Project) -> Self {
        let upstream = Upstream::new();
        let project = prepare(project(&upstream.origin, Api::OpenAiChat, settings));
        Self {
            served: Served::start(&project),
            upstream,
            project,
        }
    }

    /// A client that has sent [`ASK`] and read the first event, and the upstream's end of that call.
    pub fn open_stream(&self) -> (Peer, Peer) {
        let mut client = Peer::post(&self.served, CHAT, "", ASK);
        let mut server = self.upstream.accept();
        server.begin_stream().send_chunk(FIRST_EVENT);
        client.read_until(FIRST_EVENT);
        (client, server)
    }

    /// One field of each turn, once there are this many.
    pub fn turns(&self, count: usize, field: &str) -> Vec<Value> {
        let path = "canary/turns.jsonl";
        let are_in =
            || self.project.path(path).exists() && self.project.read_lines(path).len() >= count;
        wait_until("the turns being written", are_in);
        let turns = self.project.read_lines(path);
        turns.iter().map(|turn| turn[field].clone()).collect()
    }
}

pub struct Upstream {
    pub origin: String,
    listener: TcpListener,
}

impl Upstream {
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        Self { origin, listener }
    }

    /// The next connection, with its request read.
    #[track_caller]
    pub fn accept(&self) -> Peer {
        let mut peer = self.accept_head();
        peer.read_message();
        peer
    }

    /// The next connection, with at least the head of its request read.
    #[track_caller]
    pub fn accept_head(&self) -> Peer {
        let mut peer = self.accept_connection();
        peer.read_until("\r\n\r\n");
        peer
    }

    #[track_caller]
    pub fn accept_connection(&self) -> Peer {
        let mut accepted = None;
        wait_until("a call to the upstream", || {
            accepted = self.listener.accept().ok();
            accepted.is_some()
        });
        Peer::on(accepted.unwrap().0)
    }

    pub fn has_no_call(&self) -> bool {
        (self.listener.accept()).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
    }
}

/// The origin of a port that refuses connections for as long as the socket is kept.
pub fn closed_port() -> (String, TcpSocket) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    (format!("http://{}", socket.local_addr().unwrap()), socket)
}

/// One end of a connection, and all that it has read.
pub struct Peer {
    stream: TcpStream,
    pub heard: String,
}

impl Peer {
    fn on(stream: TcpStream) -> Self {
        stream.set_nonblocking(false).unwrap();
        stream.set_nodelay(true).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let heard = String::new();
        Self { stream, heard }
    }

    pub fn connect(served: &Served) -> Self {
        Self::on(TcpStream::connect(served.origin.trim_start_matches("http://")).unwrap())
    }

    /// Each of `headers` ends with its line break.
    pub fn post(served: &Served, path: &str, headers: &str, body: &str) -> Self {
        let headers = format!("{headers}content-length: {}\r\n", body.len());
        let mut client = Self::request(served, &format!("POST {path}"), &headers);
        client.send(body);
        client
    }

    /// Sends a head, such as that of `GET /v1/models`.
    pub fn request(served: &Served, line: &str, headers: &str) -> Self {
        let mut client = Self::connect(served);
        client.send(&format!(
            "{line} HTTP/1.1\r\nhost: localhost\r\n{headers}\r\n"
        ));
        client
    }

    pub fn send(&mut self, text: &str) -> &mut Self {
        self.stream.write_all(text.as_bytes()).unwrap();
        self
    }

    /// Answers, and has the proxy use another connection next time.
    pub fn reply(&mut self, status: u16, headers: &str, body: &str) {
        let length = format!("content-length: {}\r\nconnection: close", body.len());
        self.send(&format!(
            "HTTP/1.1 {status} X\r\n{headers}{length}\r\n\r\n{body}"
        ));
    }

    pub fn begin_stream(&mut self) -> &mut Self {
        self.send("HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n")
            .send("transfer-encoding: chunked\r\nconnection: close\r\n\r\n")
    }

    pub fn send_chunk(&mut self, text: &str) -> &mut Self {
        self.send(&format!("{:x}\r\n{text}\r\n", text.len()))
    }

    #[track_caller]
    pub fn read_until(&mut self, words: &str) {
        while !self.heard.contains(words) {
            assert!(self.read(), "no {words:?} in {:.2000}", self.heard);
        }
    }

    /// Reads a head and the body that it gives the length of, if any.
    #[track_caller]
    pub fn read_message(&mut self) -> &mut Self {
        self.read_until("\r\n\r\n");
        let length = self
            .header("content-length")
            .map_or(0, |length| length.parse().unwrap());
        while self.body().len() < length {
            assert!(self.read(), "the body broke off");
        }
        self
    }

    /// Reads the rest of a body of this length, and keeps none of it.
    #[cfg(target_os = "linux")]
    pub fn discard_body(&mut self, length: usize) {
        let left = (length - self.body().len()) as u64;
        let read = std::io::copy(&mut (&self.stream).take(left), &mut std::io::sink());
        assert_eq!(read.unwrap(), left);
    }

    /// Returns when the other end has closed the connection.
    #[track_caller]
    pub fn read_to_close(&mut self) -> &str {
        while self.read() {}
        &self.heard
    }

    #[track_caller]
    pub fn status(&mut self) -> u16 {
        self.read_message().heard[9..12].parse().unwrap()
    }

    pub fn first_line(&self) -> &str {
        self.heard.lines().next().unwrap()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        let mut head = self.heard.lines().take_while(|line| !line.is_empty());
        head.find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    pub fn body(&self) -> &str {
        self.heard.split_once("\r\n\r\n").unwrap().1
    }

    #[track_caller]
    fn read(&mut self) -> bool {
        let mut buffer = [0; 1 << 16];
        let count = match self.stream.read(&mut buffer) {
            Err(error) if error.kind() == ErrorKind::ConnectionReset => 0,
            read => read.expect("the other end was silent"),
        };
        self.heard += str::from_utf8(&buffer[..count]).unwrap();
        count > 0
    }
}
