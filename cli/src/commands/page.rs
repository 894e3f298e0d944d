//! The file that `--html` names.

use std::{
    fs,
    io::Read,
    path::{Path, PathBuf},
};

use crate::{
    exit::{Exit, Failure},
    output::say,
};

const OPENING: &[u8] = b"<!doctype html";

/// Where a page may be written.
pub struct Target(PathBuf);

impl Target {
    /// Refuses a folder, and any file but a page, so that a slip cannot replace a log.
    pub fn new(path: &Path) -> Result<Self, Failure> {
        let mut opening = Vec::new();
        if path.is_file() {
            fs::File::open(path)
                .and_then(|file| file.take(OPENING.len() as u64).read_to_end(&mut opening))
                .map_err(|error| unwritable(path, &error.to_string()))?;
        }
        if path.is_dir() {
            Err(unwritable(
                path,
                "it is a folder; name a file, such as page.html",
            ))
        } else if opening.is_empty() || opening.eq_ignore_ascii_case(OPENING) {
            Ok(Self(path.to_owned()))
        } else {
            Err(unwritable(
                path,
                "that would replace a file that is not a page; name another",
            ))
        }
    }

    /// Writes the page, and any folder that it needs.
    pub fn write(&self, page: &str) -> Result<(), Failure> {
        let path = &self.0;
        (path.parent().map_or(Ok(()), fs::create_dir_all))
            .and_then(|()| fs::write(path, page))
            .map_err(|error| Failure {
                exit: Exit::Unexpected,
                ..unwritable(path, &error.to_string())
            })?;
        say(&format!("The page is {}", path.display()));
        Ok(())
    }
}

fn unwritable(path: &Path, reason: &str) -> Failure {
    Failure::bad_input(format!(
        "cannot write the page to {}: {reason}",
        path.display()
    ))
}
