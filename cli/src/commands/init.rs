//! `reenact init`

use std::fs;
use std::path::PathBuf;

use reenact_runfolder::{Kind, Output, check_folder};
use serde_json::json;

use crate::exit::{Exit, Failure, Outcome};
use crate::output::Format;

const EXPERIMENT: &str = "experiment.toml";

#[derive(clap::Args)]
pub struct Args {
    /// The folder, which is made if need be
    #[arg(default_value = ".", value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    format: Format,
}

pub fn execute(Args { folder, format }: &Args) -> Outcome {
    let cannot_write = |error| {
        Failure::bad_input(format!(
            "cannot write to {}: {error}; name another folder",
            folder.display()
        ))
    };
    check_folder(folder, "`init`")?;
    fs::create_dir_all(folder).map_err(cannot_write)?;
    // A folder that holds only hidden entries, such as .git, counts as empty.
    let mut entries = fs::read_dir(folder).map_err(cannot_write)?.flatten();
    if entries.any(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
        let message = format!(
            "{} is not empty; name a new folder, as in `reenact init example`",
            folder.display()
        );
        return Err(Failure::bad_input(message));
    }
    let mut files = vec![(
        EXPERIMENT,
        include_str!("../../templates/experiment.toml").to_owned(),
    )];
    files.extend(reenact_simulator::example_files());
    for (name, content) in &files {
        Output::new(&folder.join(name), Kind::EXPERIMENT, [folder])?.write(content)?;
    }
    let names: Vec<_> = files.iter().map(|(name, _)| *name).collect();
    let experiment = folder.join(EXPERIMENT).display().to_string();
    format.print(&json!({ "experiment": experiment, "files": names }), |_| {
        format!("Wrote {}. It needs no key. Next:\n\n  reenact plan {experiment}\n  reenact run {experiment}", names.join(", "))
    })?;
    Ok(Exit::Done)
}
