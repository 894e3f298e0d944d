//! A canary's folder, as days of traffic would leave it.

use jiff::{SignedDuration, Timestamp};
use reenact_canary::{Arm, Canary, EventId, Key, assign};
use reenact_wire::Api;
use serde_json::{Value, json};

use crate::canary::served;
use crate::harness::{Mock, Output, Project, faithful};

pub const SPLIT: &str = "split = { share = 0.5, by = 'user', margin = 0.05 }";

pub struct Traffic {
    pub project: Project,
    pub turns: Vec<Value>,
    pub flags: Vec<Value>,
    mock: Mock,
    now: Timestamp,
}

impl Traffic {
    pub fn new(settings: &str) -> Self {
        let mock = Mock::new(faithful);
        let project = served::project(&mock.origin, Api::OpenAiChat, settings);
        let file = project.read("canary.toml");
        let canary = Canary::parse(&project.path("canary.toml"), &file).unwrap();
        let split = canary.split.map(|split| {
            json!({
                "by": "user", "share": split.share, "margin": split.margin,
                "wait_hours": split.wait.as_secs_f64() / 3600.0,
                "beside_shadow": canary.shadow.is_some(),
            })
        });
        let manifest = json!({
            "format": 1, "name": "canary", "seed": 0, "started": "2020-01-01T00:00:00Z",
            "incumbent": "old", "candidate": "new", "split": split,
        });
        project.write("canary/canary.json", manifest.to_string());
        Self {
            project,
            turns: Vec::new(),
            flags: Vec::new(),
            mock,
            now: Timestamp::now(),
        }
    }

    pub fn configure(&self, settings: &str) {
        served::configure(&self.project, &self.mock.origin, Api::OpenAiChat, settings);
    }

    /// One answered turn of `user`, under a split's share or outside any.
    pub fn turn(&mut self, user: &str, hours_ago: f64, share: Option<f64>) -> EventId {
        let key = Key::new("canary", 0);
        let time = self.now - SignedDuration::from_secs_f64(hours_ago * 3600.0);
        let assignment = share.map(|share| assign(&key, user, share));
        let id = EventId::with_nonce(&key, time, self.turns.len() as u64, assignment);
        let (model, input) = match is_candidate(id) {
            true => ("new", 5600),
            false => ("old", 2000),
        };
        self.turns.push(json!({
            "id": id, "time": id.time().to_string(), "model": model, "served": "as_assigned",
            "outcome": "answered", "status": 200, "calls": 1, "tool_calls": 0,
            "input_tokens": input + self.turns.len() % 7, "output_tokens": 100, "latency_ms": 900,
            "conversation": null, "logged": false,
        }));
        id
    }

    /// Feedback that came a moment after its turn.
    pub fn flag(&mut self, id: EventId, corrected: bool) {
        let time = id.time() + SignedDuration::from_secs(5);
        (self.flags).push(json!({"id": id, "corrected": corrected, "time": time.to_string()}));
    }

    /// So many new users with a turn each at a share of 0.5, evenly from `hours_ago[0]` to
    /// `hours_ago[1]`. `rates` are the shares of the incumbent's and the candidate's that flag.
    pub fn users(&mut self, count: usize, hours_ago: [f64; 2], rates: [f64; 2]) {
        let mut seen = [0.0; 2];
        for n in 0..count {
            let age = hours_ago[0] + (hours_ago[1] - hours_ago[0]) * n as f64 / count as f64;
            let id = self.turn(&format!("user {}", self.turns.len()), age, Some(0.5));
            let arm = usize::from(is_candidate(id));
            let due = |users: f64| (users * rates[arm] + 0.5).floor();
            seen[arm] += 1.0;
            if due(seen[arm]) > due(seen[arm] - 1.0) {
                self.flag(id, true);
            }
        }
    }

    /// A user whom a share of 0.5 gives to the candidate.
    pub fn candidates_user() -> String {
        let key = Key::new("canary", 0);
        let mut names = (0..).map(|n| format!("regular {n}"));
        (names.find(|name| assign(&key, name, 0.5).arm == Arm::Candidate)).unwrap()
    }

    pub fn save(&self) {
        self.project.write_lines("canary/turns.jsonl", &self.turns);
        self.project.write_lines("canary/flags.jsonl", &self.flags);
    }

    /// Saves the folder and reports on it, which must make no call.
    pub fn report(&self, arguments: &str) -> Output {
        self.save();
        let output = (self.project).reenact(&format!("canary report canary.toml {arguments}"));
        assert_eq!(self.mock.count(), 0);
        output
    }

    #[track_caller]
    pub fn json(&self, exit: i32) -> Value {
        self.report("--json").exits(exit).json()
    }
}

fn is_candidate(id: EventId) -> bool {
    id.assignment()
        .is_some_and(|assignment| assignment.arm == Arm::Candidate)
}

pub fn headline(report: &Value) -> &str {
    report["headline"].as_str().unwrap()
}

pub fn steps(report: &Value) -> String {
    report["next_steps"].to_string()
}
