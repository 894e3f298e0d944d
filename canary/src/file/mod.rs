//! Reads a canary's file, and resolves its models as an experiment's are. It needs no key.

pub(crate) mod target;
pub(crate) mod written;

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use reenact_plan::{
    At, Catalogue, Error, ErrorKind, Experiment, Provider, Source, check_ranges, read_text,
};

use self::target::Target;
use self::written::Written;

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

/// A canary's file, with what it shares with an experiment checked.
#[derive(Clone, Debug)]
pub struct CanaryFile {
    /// The canary's name.
    pub name: String,
    /// The keys as written.
    pub written: Written,
    /// The model in production.
    pub incumbent: Target,
    /// The model on trial.
    pub candidate: Option<Target>,
    /// The keys that it shares with an experiment. It has no events and no variants.
    pub experiment: Experiment,
}

impl CanaryFile {
    /// Reads the file.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let text = read_text(path).map_err(|error| {
            let fix = "name a canary's .toml file, which needs only `incumbent = \"MODEL\"`";
            Error::bad_input(format!("cannot read {}: {error}; {fix}", path.display()))
        })?;
        Self::parse(path, text)
    }

    /// Reads the text of the file at `path`.
    pub fn parse(path: &Path, text: String) -> Result<Self, Error> {
        let source = Source::new(path, text);
        refuse_stray_keys(&source)?;
        let written: Written = source.parse()?;
        let experiment = Experiment::new(source, written.clone().shared())?;
        check_ranges(&experiment)?;
        let mut catalogue = Catalogue::new(&experiment)?;
        let mut target = |name: &str, key: &str| {
            (catalogue.named(name.trim(), &At::top(key))).map(|model| Target {
                model,
                source: experiment.source.clone(),
            })
        };
        let incumbent = target(&written.incumbent, "incumbent")?;
        let candidate = written.candidate.as_deref();
        let candidate = candidate.map(|it| target(it, "candidate")).transpose()?;
        let file = Self {
            name: reenact_plan::name(&experiment)?,
            written,
            incumbent,
            candidate,
            experiment,
        };
        file.check_candidate()?;
        Ok(file)
    }

    /// Where the file is.
    pub fn path(&self) -> &Path {
        self.experiment.source.path()
    }

    /// Where a path written in the file points.
    pub fn resolve(&self, written: &Path) -> PathBuf {
        self.experiment.source.resolve(written)
    }

    /// A complaint that is placed at a key's line, such as that of `["split", "share"]`.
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

    fn check_candidate(&self) -> Result<(), Error> {
        let Some(candidate) = &self.candidate else {
            return Ok(());
        };
        let (old, new) = (&self.incumbent.model, &candidate.model);
        let refuse = |message: String| Err(self.error(&["candidate"], message));
        if old.id == new.id && old.provider.endpoint == new.provider.endpoint {
            return refuse(format!(
                "the candidate is the incumbent itself, `{}`, so there is nothing to compare; \
                 name the model on trial, or remove `candidate` to record only",
                old.id
            ));
        }
        let is_elsewhere = !candidate.shares_provider_with(&self.incumbent);
        if self.written.split.is_some() && is_elsewhere && old.provider.api != new.provider.api {
            return refuse(format!(
                "a split forwards each call as it came, but provider `{}` speaks {} and `{}` \
                 speaks {}; give both the `api` that your application calls, or use [shadow], \
                 which translates",
                old.provider.name, old.provider.api, new.provider.name, new.provider.api
            ));
        }
        Ok(())
    }
}

/// Keys that are right elsewhere, for which the nearest name would be no help.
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

/// Whether a text names an environment variable, and is not a secret that was put in its place.
pub fn is_variable_name(text: &str) -> bool {
    Provider::is_variable_name(text)
}

/// An error that the canary's own crate raises.
pub fn error(kind: ErrorKind, message: impl fmt::Display) -> Error {
    Error::new(kind, message)
}
