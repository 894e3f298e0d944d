//! No command overwrites an input, an experiment or a record.

mod files;
mod folders;
#[cfg(unix)]
mod links_and_streams;

use serde_json::json;

use crate::harness::{Mock, Project, Response, SWAP, faithful, sales};

/// Each command that writes a file, but for the file's name.
const WRITERS: [&str; 7] = [
    "import log.jsonl -o",
    "report run --format json -o",
    "report run --html",
    "observe flags.jsonl --html",
    "observe flags.jsonl --baseline old --candidate new --propose",
    "calibrate run --html",
    "label run -o",
];

/// A finished run in `run` with its cache, a log to import, and a log of two models to observe.
fn project() -> (Mock, Project) {
    let mock = Mock::new(|call| match call.model() {
        // A study of judges needs pairs that are not identical.
        "new" => Response::text("I would have to look that up."),
        _ => faithful(call),
    });
    let settings = format!("{SWAP}\njudges = [{{ model = 'neutral' }}]");
    let project = Project::new(&mock, &sales(6), &settings);
    project.reenact("run test.toml --out run").exits(0);
    project.write_lines("log.jsonl", &sales(3));
    let mut flagged = sales(40);
    for (at, event) in flagged.iter_mut().enumerate() {
        event["model"] = json!(if at < 20 { "old" } else { "new" });
        event["corrected"] = json!(at >= 28);
    }
    project.write_lines("flags.jsonl", &flagged);
    (mock, project)
}

/// Asserts that a command is bad input for this cause, and changes no file.
#[track_caller]
fn assert_refused(project: &Project, command: &str, cause: &str) {
    let before = project.contents();
    let output = project.reenact(command);
    assert_eq!(output.code, Some(2), "{command}: {}", output.stderr);
    output.says(cause);
    assert!(project.contents() == before, "{command} changed a file");
}
