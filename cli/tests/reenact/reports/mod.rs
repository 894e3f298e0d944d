//! `reenact report`, the completions and the workflow example.

mod formats;
mod rebuilding;
mod shell;
mod short;

use crate::harness::{Call, Mock, Project, Response, faithful, sales};

const JUDGED: &str =
    "variants = [{ name = 'swap', model = 'new' }]\njudges = [{ model = 'neutral' }]";
const GATED: &str = "variants = [{ name = 'swap', model = 'new' }]\ngates = [{ rule = 'worse' }]";

fn new_is_worse(call: &Call) -> Response {
    match call.model() {
        "new" => Response::text("Ask someone else."),
        _ => faithful(call),
    }
}

/// A project whose folder `run` holds a run that ended with this code.
fn finished(settings: &str, code: i32) -> Project {
    let mock = Mock::new(new_is_worse);
    let project = Project::new(&mock, &sales(24), settings);
    project.reenact("run test.toml --out run").exits(code);
    project
}
