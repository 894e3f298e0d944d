//! The canary's file and its folder: what is refused, and what lasts.

mod files;
#[cfg(unix)]
mod flags;
#[cfg(unix)]
mod folder;
#[cfg(unix)]
mod full_disk;

use reenact_wire::Api;

use super::served::{self, Served, question};
use crate::harness::{Mock, Project, Response};

const API: Api = Api::OpenAiChat;
const ANSWER: &str = "Forty drums.";
const SERVE: &str = "canary serve canary.toml";
const REPORT: &str = "canary report canary.toml";

fn set_up(settings: &str) -> (Mock, Project) {
    let mock = Mock::new(|_| Response::text(ANSWER));
    let project = served::project(&mock.origin, API, settings);
    (mock, project)
}

/// Has a question answered, and gives the turn's id.
#[track_caller]
fn ask(served: &Served, n: usize) -> String {
    let body = question(API, &format!("How much of B-{n} is left?"), false);
    let answer = served.call(API, &body).has_status(200);
    assert!(answer.is_whole && answer.text().contains(ANSWER));
    answer.event()
}

/// The id and the verdict of each line of `flags.jsonl`.
fn flags(project: &Project) -> Vec<(String, bool)> {
    let lines = project.read_lines("canary/flags.jsonl").into_iter();
    let flag = |line: serde_json::Value| {
        let id = line["id"].as_str().unwrap().to_owned();
        (id, line["corrected"].as_bool().unwrap())
    };
    lines.map(flag).collect()
}
