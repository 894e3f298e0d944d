//! Inspect's `.eval` files: a zip archive of a header and a JSON file for each sample.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use serde_json::Value;
use zip::ZipArchive;

use crate::MAX_EVENT_BYTES;
use crate::import::error::ImportError;
use crate::import::lenient::Lenient;

type Archive<'a> = ZipArchive<BufReader<&'a File>>;

/// The log of a run that did not finish has only the second of these.
fn header_index(archive: &Archive) -> Option<usize> {
    let names = ["header.json", "_journal/start.json"];
    names.iter().find_map(|name| archive.index_for_name(name))
}

pub(super) fn is_log(file: &File) -> bool {
    ZipArchive::new(BufReader::new(file)).is_ok_and(|archive| header_index(&archive).is_some())
}

/// Gives `take` each sample's number, the header, and the sample or why it cannot be read.
pub(super) fn read(
    file: &File,
    path: &Path,
    mut take: impl FnMut(u64, &Value, Result<Value, String>) -> Result<(), ImportError>,
) -> Result<(), ImportError> {
    let unusable = |problem| ImportError::Unusable(path.display().to_string(), problem);
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(|error| {
        unusable(format!(
            "the zip archive cannot be read ({error}); copy it again"
        ))
    })?;
    let header = header_index(&archive).ok_or_else(|| {
        unusable("this is a zip archive or a workbook, and not an Inspect log; unpack it, or save it as CSV".into())
    })?;
    let header = member(&mut archive, header).map_err(unusable)?;
    let mut number = 0;
    for index in 0..archive.len() {
        let name = archive.name_for_index(index).and_then(Result::ok);
        if name.is_some_and(|name| name.starts_with("samples/") && name.ends_with(".json")) {
            number += 1;
            take(number, &header, member(&mut archive, index))?;
        }
    }
    Ok(())
}

fn member(archive: &mut Archive, index: usize) -> Result<Value, String> {
    let broken =
        |error: &dyn std::fmt::Display| format!("a file in the archive cannot be read ({error})");
    let packed = archive.by_index(index).map_err(|error| broken(&error))?;
    let mut text = Vec::new();
    (Lenient::new(BufReader::new(packed)).take(MAX_EVENT_BYTES + 1))
        .read_to_end(&mut text)
        .map_err(|error| broken(&error))?;
    if text.len() as u64 > MAX_EVENT_BYTES {
        return Err("a file in the archive is over the limit of 64 MiB".into());
    }
    serde_json::from_slice(&text).map_err(|_| broken(&"it is not valid JSON"))
}
