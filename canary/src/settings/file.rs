//! Parses a canary's file, and points errors at its lines.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use reenact_plan::{At, Error, Experiment, Source, check_ranges};

use super::written::Written;

/// An experiment's keys that a canary lacks, and what it has in their place.
const NOT_A_CANARYS: [(&str, &str); 10] = [
    ("events", "a canary writes its own events"),
    ("variants", "a canary tries one `candidate`"),
    ("attribution", "a canary tries one `candidate`"),
    ("sample", "a canary draws by `share`"),
    ("repeats", "a shadow answers each turn once"),
    ("live", "a shadow never calls a real tool"),
    ("actions", "a shadow's tool calls are not scored"),
    ("gates", "a canary's report makes its own decision"),
    ("slices", "live calls carry no labels"),
    ("retrieval", "live calls carry no rankings"),
];

const ONLY_A_SPLITS: [&str; 4] = ["by", "wait_hours", "first_byte_s", "fall_back"];

#[derive(Clone, Debug)]
pub struct CanaryFile {
    pub written: Written,
    /// The keys that it shares with an experiment. It has no events and no variants.
    pub experiment: Experiment,
}

impl CanaryFile {
    pub fn parse(path: &Path, text: &str) -> Result<Self, Error> {
        let source = Source::new(path, text.to_owned());
        refuse_stray_keys(&source)?;
        let written: Written = source.parse()?;
        let experiment = Experiment::new(source, written.clone().shared())?;
        check_ranges(&experiment)?;
        Ok(Self {
            written,
            experiment,
        })
    }

    pub fn path(&self) -> &Path {
        self.experiment.source.path()
    }

    /// An error that points at the line of a key, such as `["split", "share"]`.
    pub fn error(&self, keys: &[&str], message: impl fmt::Display) -> Error {
        let at = keys.iter().fold(At::default(), |at, key| at.then(key));
        self.experiment.source.error(&at, message)
    }

    /// The keys whose values differ in `other`. Those of `[split]` are named as `split.share` is.
    pub fn changed_keys(&self, other: &Self) -> Result<BTreeSet<String>, Error> {
        let (old, new) = (self.table()?, other.table()?);
        let keys = old.keys().chain(new.keys());
        let changed = keys.filter(|key| old.get(*key) != new.get(*key));
        Ok(changed.cloned().collect())
    }

    fn table(&self) -> Result<toml::Table, Error> {
        let mut table: toml::Table = self.experiment.source.parse()?;
        if let Some(toml::Value::Table(split)) = table.insert("split".into(), true.into()) {
            let entries = split.into_iter();
            table.extend(entries.map(|(key, value)| (format!("split.{key}"), value)));
        } else {
            table.remove("split");
        }
        Ok(table)
    }
}

/// Refuses keys that belong in another table or in an experiment, where suggesting a similar name
/// would not help.
fn refuse_stray_keys(source: &Source) -> Result<(), Error> {
    let table: toml::Table = source.parse()?;
    let has = |key: &&str| table.contains_key(*key);
    let refuse = |key, message: &str| Err(source.error(&At::top(key), message));
    if has(&"share") {
        return refuse("share", "`share` belongs under [split] or [shadow]");
    }
    if let Some(key) = ONLY_A_SPLITS.into_iter().find(has) {
        return refuse(key, &format!("`{key}` belongs under [split]"));
    }
    let lacks_margin = |split: &toml::Value| split.get("margin").is_none();
    if has(&"margin") && !has(&"shadow") && table.get("split").is_some_and(lacks_margin) {
        let message = "this `margin` is for a shadow's pairs; a split's belongs under [split]";
        return refuse("margin", message);
    }
    let mut foreign = NOT_A_CANARYS.into_iter();
    let Some((key, why)) = foreign.find(|(key, _)| has(key)) else {
        return Ok(());
    };
    let message = match has(&"incumbent") {
        true => format!("`{key}` is for experiments, and {why}; remove it"),
        false => format!(
            "this is an experiment, for `reenact run`; a canary's file has no `{key}`, and names \
             the model in production as `incumbent = \"MODEL\"`"
        ),
    };
    refuse(key, &message)
}
