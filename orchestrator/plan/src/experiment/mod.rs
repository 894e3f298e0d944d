//! Reading an experiment file.

pub(crate) mod kept;
pub(crate) mod settings;
pub(crate) mod source;
pub(crate) mod variant;

use std::path::Path;
use std::{fs, io};

use self::settings::Settings;
use self::source::{At, Source};
use crate::error::Error;

const FORMAT: u32 = 1;

/// An experiment file as written. [`Experiment::plan`] checks it against its events.
#[derive(Clone, Debug)]
pub struct Experiment {
    pub source: Source,
    pub settings: Settings,
}

impl Experiment {
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let text = read_text(path).map_err(|error| {
            let fix = "name an experiment's .toml file (`reenact init` writes an example)";
            Error::cannot_read(path, format!("{error}; {fix}"))
        })?;
        if text.trim_start().starts_with('{') {
            return Err(Error::bad_input(format!(
                "{} holds JSON, and an experiment is a .toml file that names its events; \
                 `reenact observe EVENTS --propose FILE` writes one",
                path.display()
            )));
        }
        let source = Source::new(path, text);
        let settings = (source.parse()).map_err(|error| as_other_kind(&source).unwrap_or(error))?;
        Self::new(source, settings)
    }

    pub fn new(source: Source, settings: Settings) -> Result<Self, Error> {
        if let Some(format) = settings.format.filter(|&format| format > FORMAT) {
            let message =
                format!("format {format} is newer than this Reenact reads; upgrade Reenact");
            return Err(source.error(&At::top("format"), message));
        }
        Ok(Self { source, settings })
    }
}

/// The error for a canary's or a calibration's file that was given as an experiment.
fn as_other_kind(source: &Source) -> Option<Error> {
    let table: toml::Table = source.parse().ok()?;
    let path = source.path().display();
    if table.contains_key("incumbent") && !table.contains_key("events") {
        let message = format!(
            "this is a canary; run `reenact canary serve {path}`, or replay its log with an \
             experiment whose `events` is what `reenact canary report {path} --events FILE` writes"
        );
        return Some(source.error(&At::top("incumbent"), message));
    }
    let mut keys = ["pairs", "run"].into_iter();
    let key = keys.find(|&key| table.contains_key(key) && !table.contains_key("events"))?;
    let message = format!("this is a study of judges; run `reenact calibrate {path}`");
    Some(source.error(&At::top(key), message))
}

/// Reads a text file as UTF-8, unless its byte-order mark says otherwise.
pub fn read_text(path: &Path) -> io::Result<String> {
    let bytes = fs::read(path)?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, _, true) => Err(io::Error::new(
            io::ErrorKind::InvalidData,
            "it is not UTF-8 text",
        )),
    }
}
