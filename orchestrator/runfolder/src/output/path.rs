//! Where a path leads, however it is spelt.

use std::fs;
use std::path::{Component, Path, PathBuf};

use reenact_events::input::is_standard_input;
use same_file::Handle;

/// Linux follows at most this many links.
const MOST_LINKS: u32 = 40;

/// The absolute path with no links and no `..`. It need not exist yet.
pub fn resolved(path: &Path) -> PathBuf {
    let whole = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    follow(&whole, &mut 0)
}

fn follow(path: &Path, links: &mut u32) -> PathBuf {
    let mut real = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            real.pop();
            continue;
        }
        let next = real.join(part);
        real = match (next.canonicalize(), fs::read_link(&next)) {
            (Ok(found), _) => found,
            (_, Ok(target)) if *links < MOST_LINKS => {
                *links += 1;
                follow(&real.join(target), links)
            }
            _ => next,
        };
    }
    real
}

/// Whether writing `output` would write the file at `other`, which may be `-` or not exist yet.
pub fn is_same_file(other: &Path, output: &Path) -> bool {
    let real = resolved(output);
    // Opening a named pipe to compare it would disturb the process at its other end.
    if !real.is_file() {
        return (real.is_dir() || !output.exists()) && resolved(other) == real;
    }
    let other = match is_standard_input(other) {
        true => Handle::stdin(),
        false if other.is_file() => Handle::from_path(other),
        false => return resolved(other) == real,
    };
    other.is_ok_and(|other| Handle::from_path(real).is_ok_and(|own| own == other))
}

/// Standard output or standard error, if the path is one of them.
pub fn standard_stream(path: &Path) -> Option<Handle> {
    let streams = [Handle::stdout(), Handle::stderr()];
    streams
        .into_iter()
        .flatten()
        .find(|stream| is_at(stream, path))
}

pub fn is_standard_output(path: &Path) -> bool {
    Handle::stdout().is_ok_and(|stdout| is_at(&stdout, path))
}

#[cfg(unix)]
fn is_at(stream: &Handle, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    fs::metadata(path).is_ok_and(|file| (file.dev(), file.ino()) == (stream.dev(), stream.ino()))
}

#[cfg(not(unix))]
fn is_at(stream: &Handle, path: &Path) -> bool {
    path.is_file() && Handle::from_path(path).is_ok_and(|handle| handle == *stream)
}
