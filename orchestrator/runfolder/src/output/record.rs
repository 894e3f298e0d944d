//! Recognises the folders of runs, calibrations, canaries and caches, and protects their files.

use std::path::Path;

use reenact_cache::{Address, layout};
use reenact_plan::Error;

use super::path::resolved;
use crate::files::{BATCHES, CALIBRATION, JOURNAL, PLAN, SEARCH, STUDY, TABLES, TRIALS};
use crate::place::{DEFAULT_CACHE, RESULTS};
use crate::seal::{MANIFEST, sealed_names};

#[derive(Clone, Copy, PartialEq)]
enum Record {
    Run,
    Calibration,
    Search,
    Canary,
    Cache,
}

impl Record {
    fn at(folder: &Path) -> Option<Self> {
        let has = |name: &str| folder.join(name).is_file();
        if has(PLAN) && (has(JOURNAL) || has(TRIALS)) {
            Some(Self::Run)
        } else if has(JOURNAL) && has(STUDY) {
            Some(Self::Calibration)
        } else if has(JOURNAL) && has(SEARCH) {
            Some(Self::Search)
        } else if has("canary.json") && (has("serve.lock") || has("turns.jsonl")) {
            Some(Self::Canary)
        } else {
            layout::is_cache(folder).then_some(Self::Cache)
        }
    }

    /// Whether it has, or may come to have, a file or a folder of this name.
    fn owns(self, name: &str) -> bool {
        let name = name.strip_suffix(".new").unwrap_or(name);
        let is_a_runs = name.ends_with(".jsonl")
            || sealed_names()
                .chain([MANIFEST, BATCHES])
                .any(|own| own == name);
        match self {
            Self::Run => is_a_runs,
            Self::Calibration => is_a_runs || [STUDY, TABLES, CALIBRATION].contains(&name),
            Self::Search => is_a_runs || name.ends_with(".json"),
            Self::Canary => {
                let ends = [".jsonl", ".json", ".lock", ".draft"];
                name == "shadow" || ends.iter().any(|end| name.ends_with(end))
            }
            Self::Cache => layout::is_own_name(name),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Run => "a run's record",
            Self::Calibration => "a calibration's record",
            Self::Search => "a search's record",
            Self::Canary => "a canary's record",
            Self::Cache => "a cache",
        }
    }
}

/// Refuses a file that is, or would be taken for, part of a record.
pub fn check_file(path: &Path) -> Result<(), Error> {
    // A record's own file may be a link to somewhere else.
    let unfollowed = (path.parent().zip(path.file_name()))
        .map(|(folder, name)| resolved(&Path::new(".").join(folder)).join(name));
    for real in unfollowed.into_iter().chain([resolved(path)]) {
        for (entry, folder) in real.ancestors().zip(real.ancestors().skip(1)) {
            // Some file systems ignore letter case.
            let name = entry.file_name().unwrap_or_default().to_ascii_lowercase();
            if let Some(record) =
                Record::at(folder).filter(|record| record.owns(&name.to_string_lossy()))
            {
                let (record, folder) = (record.name(), folder.display());
                let why = format!("it belongs to {record}, in {folder}; name another file");
                return Err(refusal(path, &why));
            }
        }
    }
    Ok(())
}

/// Refuses a folder inside a record. `setting` is the flag or the key that named it.
pub fn check_folder(path: &Path, setting: &str) -> Result<(), Error> {
    let real = resolved(path);
    let mut above = real.ancestors().skip(1);
    // The stages of a search are runs inside its folder.
    let closed = |folder| Record::at(folder).filter(|record| *record != Record::Search);
    match above.find_map(|folder| Some((closed(folder)?.name(), folder.display()))) {
        Some((record, folder)) => Err(refusal(
            path,
            &format!("it is inside {record}, {folder}; give {setting} a folder outside that"),
        )),
        None => Ok(()),
    }
}

/// Refuses a run's folder that `--out` puts inside a record, or that overlaps its cache. Neither
/// folder need exist yet.
pub fn check_run_folder(
    name: &str,
    is_one_of_several: bool,
    out: Option<&Path>,
    cache: &Path,
) -> Result<(), Error> {
    let folder = match out {
        Some(out) if is_one_of_several => out.join(name),
        Some(out) => out.to_owned(),
        None => Path::new(RESULTS).join(name),
    };
    if out.is_some() {
        check_folder(&folder, "--out")?;
    }
    let (real, real_cache) = (resolved(&folder), resolved(cache));
    // Without `--out`, the run's folder is a new one below this.
    let holds_cache = out.is_some() && real_cache.starts_with(&real);
    if (holds_cache || real.starts_with(&real_cache))
        && !Address::looks_like_one(&cache.to_string_lossy())
    {
        let why = format!(
            "it overlaps the cache, {}; give --out and --cache separate folders",
            cache.display()
        );
        return Err(refusal(&folder, &why));
    }
    Ok(())
}

/// Refuses to make a cache inside a record, or among other files, which it could take for its own.
pub fn check_cache(folder: &Path) -> Result<(), Error> {
    // In this order, a cache that another process is still creating passes one of the two tests.
    if !layout::is_unused(folder) {
        if layout::is_cache(folder) {
            return Ok(());
        }
        let held = Record::at(folder).map_or("files that are not a cache's", Record::name);
        let why = format!("it holds {held}; give --cache a new or empty folder");
        return Err(refusal(folder, &why));
    }
    match folder == Path::new(DEFAULT_CACHE) {
        true => Ok(()),
        false => check_folder(folder, "--cache"),
    }
}

pub fn refusal(path: &Path, why: &str) -> Error {
    Error::bad_input(format!("cannot write {}: {why}", path.display()))
}
