//! Writes the examples' data again: `cargo run -p reenact-simulator --example generate`.

mod langfuse;
mod release;
mod rollout;

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use reenact_simulator::example_files;
use reenact_simulator::sample::{NEWER, OLDER, Retrieval, Turn, WEAK, lines, sales_log};
use serde_json::{Value, json};

use release::Release;

const RETRIEVED_TEXT_EVENTS: u64 = 120;
const TRACES_PER_MODEL: u64 = 40;

fn main() -> io::Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../experiments/data");
    fs::create_dir_all(&folder)?;
    for (name, content) in data_files() {
        let mut bytes = content.into_bytes();
        if name.ends_with(".gz") {
            let mut packer = GzEncoder::new(Vec::new(), Compression::best());
            packer.write_all(&bytes)?;
            bytes = packer.finish()?;
        }
        fs::write(folder.join(name), bytes)?;
    }
    Ok(())
}

/// The name and content of each file that any example reads. A `.gz` file is stored packed.
fn data_files() -> Vec<(&'static str, String)> {
    let retrieved_text = (0..RETRIEVED_TEXT_EVENTS)
        .map(|number| Turn::new(number, Retrieval::Prompt).log(&NEWER, Retrieval::Prompt));
    let mut files = example_files();
    files.push(("answers-only.jsonl", lines(sales_log().map(answer_only))));
    files.push(("retrieved-text.jsonl", lines(retrieved_text)));
    files.push(("langfuse.jsonl", lines(traces())));
    files.push(("rollout.jsonl.gz", lines(rollout::log())));
    files.push(("one-model.jsonl.gz", lines(one_model())));
    for (name, release) in [
        ("release-baseline.jsonl", Release::Baseline),
        ("release-candidate.jsonl", Release::Candidate),
    ] {
        files.push((name, lines(release::log(release))));
    }
    files
}

/// The assistant before any release, as a log with no accepted answers has it.
fn one_model() -> impl Iterator<Item = Value> {
    let before = rollout::log().take_while(|event| event["model"] == OLDER.name);
    before.map(|mut event| {
        if let Some(fields) = event.as_object_mut() {
            fields.shift_remove("expected");
        }
        event
    })
}

/// The assistant before and after a move to a cheaper model.
fn traces() -> impl Iterator<Item = Value> {
    (0..2 * TRACES_PER_MODEL).map(|number| {
        let model = if number < TRACES_PER_MODEL {
            &OLDER
        } else {
            &WEAK
        };
        langfuse::trace(&Turn::new(number, Retrieval::Tools), model)
    })
}

/// The event as a log that keeps no system prompt, tools or tool results would have it.
fn answer_only(mut event: Value) -> Value {
    let messages = event["messages"].as_array().map_or(&[][..], Vec::as_slice);
    let question = messages.iter().find(|message| message["role"] == "user");
    event["messages"] = json!([question, messages.last()]);
    if let Some(fields) = event.as_object_mut() {
        fields.shift_remove("tools");
    }
    event
}

#[test]
fn committed_data_is_what_the_generator_writes() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../experiments/data");
    for (name, content) in data_files() {
        let file = fs::File::open(folder.join(name)).unwrap();
        let committed = match name.ends_with(".gz") {
            true => io::read_to_string(flate2::read::GzDecoder::new(file)).unwrap(),
            false => io::read_to_string(file).unwrap(),
        };
        assert!(
            committed.lines().eq(content.lines()),
            "{name} is out of date: run `cargo run -p reenact-simulator --example generate`"
        );
    }
}
