//! `reenact audit` passes whatever a run wrote, and names whatever was altered since.

mod altered;
mod sweep;
mod untouched;

use std::{collections::BTreeMap, fs};

use serde_json::Value;

use crate::harness::{Call, Mock, Project, Response, faithful, sales};

const SETTINGS: &str = "
judges = [{ model = 'neutral' }]
facts.model = 'neutral'
variants = [{ name = 'swap', model = 'new' }]";

/// Model `new` has no answer to every second question.
fn uneven(call: &Call) -> Response {
    match call.model() == "new" && (1..=30).any(|n| call.is_about(2 * n)) {
        true => Response::text("I would rather not say."),
        false => faithful(call),
    }
}

/// A finished run of five events in `run`, whose provider is gone.
fn finished() -> Project {
    let mock = Mock::new(uneven);
    let project = Project::new(&mock, &sales(5), SETTINGS);
    project.reenact("run test.toml --out run").exits(0);
    project
}

/// Marks some of the run's pairs, and reads them in.
fn label(project: &Project) {
    project.reenact("label run -n 5").exits(0);
    let sheet = project.read("pairs.csv");
    let rows = csv::Reader::from_reader(sheet.as_bytes()).into_records();
    let marks: String = rows
        .map(|row| format!("{},a\n", &row.unwrap()[0]))
        .collect();
    project.write("marks.csv", format!("pair,better\n{marks}"));
    project.reenact("label run --read marks.csv").exits(0);
}

type Files = BTreeMap<String, Vec<u8>>;

fn files(project: &Project) -> Files {
    let read = |name| fs::read(project.path("run").join(name)).unwrap();
    let names = project.list("run").into_iter();
    names.map(|name| (name.clone(), read(name))).collect()
}

/// The files as `run`, somewhere that has nothing else.
fn moved(files: &Files) -> Project {
    let project = Project::empty();
    for (name, bytes) in files {
        project.write(format!("run/{name}"), bytes);
    }
    project
}

/// Makes every hash fit again, by what docs/reports.md says of them. The short hashes of the
/// events' lines are left as they are.
pub fn mend(project: &Project) {
    let journal = project.read("run/journal.jsonl");
    let lines = journal.lines().map(|line| {
        let start = line.rsplit_once(r#","hash":""#).unwrap().0;
        format!(
            "{start},\"hash\":\"{:.32}\"}}\n",
            blake3::hash(start.as_bytes()).to_hex().as_str()
        )
    });
    project.write("run/journal.jsonl", lines.collect::<String>());
    let mut manifest: Value = serde_json::from_str(&project.read("run/manifest.json")).unwrap();
    for (name, seal) in manifest["files"].as_object_mut().unwrap() {
        let hash = blake3::hash(project.read(format!("run/{name}")).as_bytes());
        seal["blake3"] = hash.to_string().into();
    }
    project.write("run/manifest.json", format!("{manifest:#}\n"));
}
