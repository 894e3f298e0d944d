//! An application that runs tool loops through the proxy, and the log that they leave.

use reenact_events::Event;
use reenact_wire::{
    Api, Block, Dialect, Hints, Message, Reply, Request, Role, StreamReader, ToolResult,
    read_reply, write_request,
};
use serde_json::Value;

use crate::canary::served::{Answer, Served, project};
use crate::harness::{Mock, Project, sale};

/// A proxy in front of `mock`.
pub fn serve(mock: &Mock, api: Api, settings: &str) -> (Project, Served) {
    let project = project(&mock.origin, api, settings);
    let served = Served::start(&project);
    (project, served)
}

/// One conversation.
#[derive(Clone)]
pub struct App {
    pub api: Api,
    pub stream: bool,
    pub headers: Vec<(&'static str, &'static str)>,
    pub request: Request,
}

impl App {
    /// It is about to ask the question of `sale(n)`, with that event's prompt, tools and settings.
    pub fn asking(api: Api, n: usize) -> Self {
        let event = Event::parse(sale(n).to_string().as_bytes()).unwrap();
        let request = Request {
            model: "old".into(),
            messages: event.prompt().to_vec(),
            tools: event.tools,
            params: event.params,
            ..Request::default()
        };
        Self {
            api,
            stream: false,
            headers: Vec::new(),
            request,
        }
    }

    pub fn body(&self) -> Value {
        let hints = Hints {
            stream: self.stream,
            ..Hints::default()
        };
        let body = write_request(&self.request, &Dialect::new(self.api), hints);
        serde_json::from_slice(&body).unwrap()
    }

    pub fn send(&self, served: &Served) -> Answer {
        served.call_with(self.api, &self.headers, &self.body())
    }

    /// Makes one call, answers any tool calls in its reply, and gives the event's id.
    #[track_caller]
    pub fn step(&mut self, served: &Served) -> String {
        let answer = self.send(served).has_status(200);
        self.take(&answer);
        answer.event()
    }

    pub fn take(&mut self, answer: &Answer) {
        let message = reply_in(self.api, &answer.body).message;
        let results = message.tool_calls().map(|call| {
            let digits: String = call.arguments.matches(char::is_numeric).collect();
            let n: usize = digits.parse().unwrap_or(0);
            Block::ToolResult(ToolResult {
                call_id: call.id.clone(),
                text: sale(n)["messages"][3]["content"].as_str().unwrap().into(),
                media: Vec::new(),
                is_error: false,
            })
        });
        let (role, content) = (Role::Tool, results.collect::<Vec<_>>());
        self.request.messages.push(message);
        (self.request.messages).extend((!content.is_empty()).then_some(Message { role, content }));
    }

    /// Calls until there is an answer, and gives the id that all those calls had.
    #[track_caller]
    pub fn turn(&mut self, served: &Served) -> String {
        let id = self.step(served);
        while self.request.messages.last().unwrap().role == Role::Tool {
            assert_eq!(self.step(served), id);
        }
        id
    }

    pub fn ask(&mut self, question: &str) {
        (self.request.messages).push(Message::new(Role::User, question));
    }
}

pub fn reply_in(api: Api, body: &[u8]) -> Reply {
    let mut reader = StreamReader::new(api);
    reader.feed(body);
    read_reply(api, &reader.finish().unwrap()).unwrap()
}

/// What a proxy has written by its end.
pub struct Log {
    pub turns: Vec<Value>,
    pub events: Vec<Event>,
    pub dropped: Value,
}

impl Log {
    #[track_caller]
    pub fn at_the_end(project: &Project, served: Served) -> Self {
        served.stop();
        let has_events = project.path("canary/events.jsonl").exists();
        let events = has_events.then(|| project.read("canary/events.jsonl"));
        let events = events.unwrap_or_default();
        let log = Self {
            turns: project.read_lines("canary/turns.jsonl"),
            events: (events
                .lines()
                .map(|line| Event::parse(line.as_bytes()).unwrap()))
            .collect(),
            dropped: serde_json::from_str(&project.read("canary/dropped.json")).unwrap(),
        };
        let logged = log.turns.iter().filter(|turn| turn["logged"] == true);
        let ids = log.events.iter().map(|event| &*event.id);
        assert!(logged.map(|turn| turn["id"].as_str().unwrap()).eq(ids));
        log
    }

    #[track_caller]
    pub fn turn(&self, id: &str) -> &Value {
        let found: Vec<_> = self.turns.iter().filter(|turn| turn["id"] == id).collect();
        assert_eq!(found.len(), 1, "{id} in {:?}", self.turns);
        found[0]
    }

    #[track_caller]
    pub fn event(&self, id: &str) -> &Event {
        let found = self.events.iter().find(|event| event.id == id);
        found.unwrap_or_else(|| panic!("no event for {}", self.turn(id)))
    }

    /// How many turns, and how many events.
    pub fn counts(&self) -> (usize, usize) {
        (self.turns.len(), self.events.len())
    }
}
