//! The files in a cache's folder, and how to recognise such a folder.

use std::{fs, path::Path};

pub(crate) const DATABASE: &str = "replies";
pub(crate) const REPLACEMENT: &str = "replies.new";
pub(crate) const MARKER: &str = "cache.json";
pub(crate) const MARKER_DRAFT: &str = "cache.json.new";
pub(crate) const LOCK: &str = "lock";
/// An empty file that exists from when damage is found until the database is rebuilt.
pub(crate) const DAMAGED: &str = "damaged";
/// The prefix of the numbered folders that damaged databases are moved to.
pub(crate) const SET_ASIDE: &str = "damaged-";
/// A temporary file that tests whether the disk has space.
pub(crate) const SPACE_TEST: &str = "room.test";

/// Whether a cache has, or may come to have, a file or a folder of this name.
pub fn is_own_name(name: &str) -> bool {
    let names = [
        DATABASE,
        REPLACEMENT,
        MARKER,
        MARKER_DRAFT,
        LOCK,
        DAMAGED,
        SPACE_TEST,
    ];
    let number = name.strip_prefix(SET_ASIDE);
    names.contains(&name) || number.is_some_and(|digits| digits.parse::<u32>().is_ok())
}

/// Whether a folder holds a cache, even a damaged or a half-made one.
pub fn is_cache(folder: &Path) -> bool {
    let has_database = ["conf", "db"].map(|name| folder.join(DATABASE).join(name).is_file());
    let has_lock =
        fs::metadata(folder.join(LOCK)).is_ok_and(|file| file.is_file() && file.len() == 0);
    has_database == [true; 2] || (has_lock && names(folder).all(|name| is_own_name(&name)))
}

/// Whether a folder is missing, or holds only hidden files.
pub fn is_unused(folder: &Path) -> bool {
    names(folder).next().is_none()
}

/// The names in a folder, without hidden files or a new volume's `lost+found`.
fn names(folder: &Path) -> impl Iterator<Item = String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .filter(|name| !name.starts_with('.') && name != "lost+found")
}
