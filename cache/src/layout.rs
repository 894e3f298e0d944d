//! What a cache's folder holds, which tells it from any other folder.

use std::{fs, path::Path};

pub(crate) const DATABASE: &str = "replies";
pub(crate) const REPLACEMENT: &str = "replies.new";
pub(crate) const MARKER: &str = "cache.json";
pub(crate) const MARKER_DRAFT: &str = "cache.json.new";
pub(crate) const LOCK: &str = "lock";
/// An empty file, from when damage is met until the database has been rebuilt.
pub(crate) const DAMAGED: &str = "damaged";
/// With a number, a folder that a damaged database was moved to.
pub(crate) const SET_ASIDE: &str = "damaged-";
/// Written and removed, to learn whether there is room.
pub(crate) const ROOM_TEST: &str = "room.test";

/// Whether a cache has, or may come to have, a file or a folder of this name.
pub fn is_own_name(name: &str) -> bool {
    let names = [
        DATABASE,
        REPLACEMENT,
        MARKER,
        MARKER_DRAFT,
        LOCK,
        DAMAGED,
        ROOM_TEST,
    ];
    let number = name.strip_prefix(SET_ASIDE);
    names.contains(&name) || number.is_some_and(|it| it.parse::<u32>().is_ok())
}

/// Whether a folder holds a cache, even a damaged or a half-made one.
pub fn is_cache(folder: &Path) -> bool {
    let has_database = ["conf", "db"].map(|name| folder.join(DATABASE).join(name).is_file());
    let has_lock = fs::metadata(folder.join(LOCK)).is_ok_and(|it| it.is_file() && it.len() == 0);
    has_database == [true; 2] || (has_lock && names(folder).all(|name| is_own_name(&name)))
}

/// Whether a folder is missing, or as good as empty.
pub fn is_unused(folder: &Path) -> bool {
    names(folder).next().is_none()
}

/// A new volume has `lost+found`, and hidden files such as `.gitignore` are nobody's work.
fn names(folder: &Path) -> impl Iterator<Item = String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .filter(|name| !name.starts_with('.') && name != "lost+found")
}
