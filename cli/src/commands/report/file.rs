//! Writes a report's file.

use std::{
    fs::{self, File, OpenOptions},
    io::{self, Write},
    path::Path,
};

use crate::{exit::Failure, output};

/// Refuses a path that is, or would be taken for, part of a run's record.
pub fn refuse_record(path: &Path) -> Result<(), Failure> {
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let name = real.file_name().unwrap_or_default().to_string_lossy();
    let is_in_run = real.with_file_name("plan.json").is_file()
        && real.with_file_name("journal.jsonl").is_file();
    let is_record = name.ends_with(".jsonl")
        || name.starts_with("plan.json")
        || [
            "summary.json",
            "summary.md",
            "summary.csv",
            "inputs.json",
            "unconfirmed.json",
        ]
        .contains(&&*name);
    if is_in_run && is_record {
        return Err(Failure::bad_input(format!(
            "{} belongs to a run's record; name another file",
            path.display()
        )));
    }
    Ok(())
}

pub fn write(path: &Path, text: &str) -> Result<(), Failure> {
    create(path, &mut OpenOptions::new())
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .map_err(|error| unwritable(path, &error))?;
    output::say(&format!("Wrote {}", path.display()));
    Ok(())
}

/// Leaves an empty file that its owner alone can read, for logged text to be written into.
pub fn create_private(path: &Path) -> Result<(), Failure> {
    #[cfg(unix)]
    let created = {
        use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
        // An earlier page of that name would keep its mode. A pipe or a device is left alone.
        create(path, OpenOptions::new().mode(0o600)).and_then(|file| match path.is_file() {
            true => file.set_permissions(fs::Permissions::from_mode(0o600)),
            false => Ok(()),
        })
    };
    #[cfg(not(unix))]
    let created = create(path, &mut OpenOptions::new()).map(drop);
    created.map_err(|error| unwritable(path, &error))
}

fn create(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    options.write(true).create(true).truncate(true).open(path)
}

fn unwritable(path: &Path, error: &io::Error) -> Failure {
    Failure::bad_input(format!(
        "cannot write {}: {error}; choose a place that you can write to",
        path.display()
    ))
}
