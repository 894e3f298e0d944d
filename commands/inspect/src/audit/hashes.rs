//! Checks each file against the manifest, and the manifest against a published digest.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use blake3::Hash;
use reenact_events::Event;
use reenact_plan::{Error, NEWER_FORMAT};
use reenact_runfolder::{
    BATCHES, LABELS, MANIFEST, MANIFEST_FORMAT, Manifest, SUMMARIES, Seal, sealed_names,
};

use super::faults::Fault;
use super::folder::AuditedFolder;

/// What the manifest showed.
#[derive(Default)]
pub struct ManifestCheck {
    /// The hash of the manifest, if there is one.
    pub digest: Option<Hash>,
    /// How many files it names.
    pub files: u64,
    /// The files that do not match it.
    pub broken: Vec<&'static str>,
    /// Whether it names a file of people's marks.
    pub has_marks: bool,
    /// The files in the folder that a run does not write.
    pub others: Vec<String>,
}

pub fn read_digest(written: &str) -> Result<Hash, Error> {
    Hash::from_hex(written.trim()).map_err(|_| {
        Error::bad_input("--digest takes the 64 hexadecimal digits that `reenact audit` printed")
    })
}

pub fn check(folder: &AuditedFolder, expected: Option<Hash>) -> Result<ManifestCheck, Error> {
    let mut checked = ManifestCheck {
        others: other_files(folder.path),
        ..ManifestCheck::default()
    };
    let bytes = match fs::read(folder.path.join(MANIFEST)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            // A run that was killed has neither a summary nor a manifest.
            if expected.is_some() || SUMMARIES.iter().any(|name| folder.path.join(name).exists()) {
                folder.fault(Fault::of(MANIFEST), "the file is missing");
            }
            return Ok(checked);
        }
        bytes => bytes.map_err(folder.cannot_read(MANIFEST))?,
    };
    let digest = *checked.digest.insert(blake3::hash(&bytes));
    if let Some(expected) = expected.filter(|&expected| expected != digest) {
        let place = Fault {
            stored: Some(expected.to_string().into()),
            derived: Some(digest.to_string().into()),
            ..Fault::of(MANIFEST).in_field("digest")
        };
        folder.fault(place, "the folder is not the one whose digest was given");
    }
    let Some(manifest) = read_manifest(folder, &bytes)? else {
        return Ok(checked);
    };
    checked.files = manifest.files.len() as u64;
    checked.has_marks = manifest.files.contains_key(LABELS);
    for name in sealed_names() {
        let found = Seal::of_file(folder.path, name).map_err(folder.cannot_read(name))?;
        let problem = match (manifest.files.get(name), &found) {
            (stored, found) if stored == found.as_ref() => continue,
            (_, None) => "the file is missing",
            (None, _) => "the file is not in the manifest",
            (Some(stored), Some(found)) => {
                report_changed_events(folder, name, [stored, found]);
                "the file does not match its hash in the manifest"
            }
        };
        folder.fault(Fault::of(name), problem);
        checked.broken.push(name);
    }
    Ok(checked)
}

fn read_manifest(folder: &AuditedFolder, bytes: &[u8]) -> Result<Option<Manifest>, Error> {
    let manifest = serde_json::from_slice::<Manifest>(bytes).ok();
    if (manifest.as_ref()).is_some_and(|manifest| manifest.format > MANIFEST_FORMAT) {
        return Err(Error::bad_input(format!(
            "{}: {NEWER_FORMAT}",
            folder.path.join(MANIFEST).display()
        )));
    }
    if Manifest::as_written(bytes).is_none() {
        folder.fault(Fault::of(MANIFEST), "the file is not as a run writes it");
    }
    Ok(manifest)
}

/// Reports the lines that changed. It stops at a line that was added or removed, since the rest
/// have only moved.
fn report_changed_events(folder: &AuditedFolder, name: &'static str, seals: [&Seal; 2]) {
    let [stored, found] = seals.map(Seal::marks);
    let Some(file) = File::open(folder.path.join(name))
        .ok()
        .filter(|_| !stored.is_empty())
    else {
        return;
    };
    let mut lines = BufReader::new(file).split(b'\n');
    for index in 0..stored.len().max(found.len()) {
        let line = lines.next();
        if stored.get(index) == found.get(index) {
            continue;
        }
        let place = Fault::at(name, index as u64 + 1);
        if stored.len() > found.len() {
            return folder.fault(place, "an event is missing here");
        }
        let event = line.and_then(|line| Some(Event::parse(&line.ok()?).ok()?.id));
        let place = Fault { event, ..place };
        if stored.len() < found.len() {
            return folder.fault(place, "an event was added here");
        }
        folder.fault(place, "the event does not match its hash in the manifest");
    }
}

fn other_files(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .filter(|name| ![MANIFEST, BATCHES].contains(&name.as_str()))
        .filter(|name| sealed_names().all(|sealed| sealed != name))
        .collect();
    names.sort();
    names
}
