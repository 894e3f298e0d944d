//! An experiment file's text, kept so that any later error can name a line.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue};

use super::kept::Kept;
use crate::error::Error;

/// The path to a setting, as table keys and array indexes.
#[derive(Clone, Debug, Default)]
pub struct At(Vec<String>);

impl At {
    pub fn top(key: &str) -> Self {
        Self::default().then(key)
    }

    pub fn then(&self, step: impl ToString) -> Self {
        Self([self.0.as_slice(), &[step.to_string()]].concat())
    }
}

/// A setting's key, and what is wrong with it.
pub type Complaint = (&'static str, String);

#[derive(Clone, Debug)]
pub struct Source {
    path: PathBuf,
    text: String,
    kept: Option<Arc<Kept>>,
}

impl Source {
    pub fn new(path: &Path, text: String) -> Self {
        Self {
            path: path.to_owned(),
            text,
            kept: None,
        }
    }

    /// The source of an experiment that is read back from the `inputs.json` at `path`.
    pub fn of_kept(path: &Path, kept: Kept) -> Self {
        Self {
            kept: Some(Arc::new(kept)),
            ..Self::new(path, String::new())
        }
    }

    /// If this is set, planning may read only it and the run folder's events.
    pub fn kept(&self) -> Option<&Kept> {
        self.kept.as_deref()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where a path written in the file points.
    pub fn resolve(&self, written: &Path) -> PathBuf {
        self.path.parent().unwrap_or(Path::new("")).join(written)
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Error> {
        toml::from_str(&self.text).map_err(|error| {
            let offset = error.span().map(|span| span.start);
            if let Some(percent) = offset.and_then(|offset| bare_percent(&self.text, offset)) {
                let message = format!("TOML has no percentages; {}", as_share(percent));
                return self.error_at_offset(offset, message);
            }
            let advice = match is_misplaced::<T>(error.message()) {
                true => {
                    "; if it is for the whole file, move it to the top, above the first [table]"
                }
                false => "",
            };
            self.error_at_offset(offset, explain(error.message()) + advice)
        })
    }

    /// An error at a setting's line, or at its table's line if the setting is not written.
    pub fn error(&self, at: &At, message: impl fmt::Display) -> Error {
        self.error_at_offset(self.offset(at), message)
    }

    fn offset(&self, at: &At) -> Option<usize> {
        let root = DeValue::Table(DeTable::parse(&self.text).ok()?.into_inner());
        let (mut value, mut offset) = (&root, None);
        for step in &at.0 {
            let child = match value {
                DeValue::Array(items) => step
                    .parse::<usize>()
                    .ok()
                    .and_then(|index| items.get(index)),
                other => other.get(step.as_str()),
            };
            let Some(child) = child else { break };
            (value, offset) = (child.get_ref(), Some(child.span().start));
        }
        offset
    }

    fn error_at_offset(&self, offset: Option<usize>, message: impl fmt::Display) -> Error {
        let path = self.path.display();
        Error::bad_input(match offset.and_then(|offset| self.text.get(..offset)) {
            // The line itself is not shown: it may hold a key that was pasted in by mistake.
            Some(before) => format!("{path}:{}: {message}", before.matches('\n').count() + 1),
            None => format!("{path}: {message}"),
        })
    }
}

/// The number, if the value at `offset` is written like `10%`.
fn bare_percent(text: &str, offset: usize) -> Option<f64> {
    let (number, _) = text.get(offset..)?.lines().next()?.split_once('%')?;
    number.trim().parse().ok()
}

/// How to write a percentage as a share.
pub fn as_share(percent: f64) -> String {
    let share = (percent * 1e7).round() / 1e9;
    format!("for {percent}% write {share:?}")
}

/// Whether a table's unknown key is valid at the top of the file.
fn is_misplaced<T: DeserializeOwned>(message: &str) -> bool {
    const UNKNOWN: &str = "unknown field `";
    let Some((name, _)) = message
        .strip_prefix(UNKNOWN)
        .and_then(|rest| rest.split_once('`'))
    else {
        return false;
    };
    // Parsing it as a file of one line reuses the deserialiser that is already compiled for `T`.
    let error = toml::from_str::<T>(&format!("{} = 0", serde_json::json!(name))).err();
    error.is_none_or(|error| !error.message().starts_with(UNKNOWN))
}

/// Rewords serde's errors as advice.
fn explain(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let Some(name) = quoted.next() else {
        return reword_types(message);
    };
    if message.starts_with("unknown field") {
        format!("unknown setting `{name}`; {}", suggest(name, quoted))
    } else if message.starts_with("unknown variant") {
        format!("unknown value `{name}`; {}", suggest(name, quoted))
    } else if message.starts_with("missing field") {
        format!("`{name}` is missing; add `{name} = …` to this table")
    } else {
        reword_types(message)
    }
}

fn reword_types(message: &str) -> String {
    const WHOLE: &str = "expected a whole number from 0 up, without quotes";
    const PLAIN: [(&str, &str); 7] = [
        ("expected u64", WHOLE),
        ("expected u32", WHOLE),
        ("expected usize", WHOLE),
        ("expected f64", "expected a number, without quotes"),
        (
            "expected a boolean",
            "expected true or false, without quotes",
        ),
        (
            "map, expected a sequence",
            "a table where a list of them belongs; write its header as [[name]]",
        ),
        ("expected a sequence", "expected a list in [brackets]"),
    ];
    // A string of the wrong type is not quoted back, since it may be an API key.
    let unquoted = match message
        .split_once("string \"")
        .zip(message.rsplit_once("\", expected"))
    {
        Some(((before, _), (_, after))) => format!("{before}text, expected{after}"),
        None => message.trim().to_owned(),
    };
    PLAIN.iter().fold(unquoted, |text, (jargon, plain)| {
        text.replace(jargon, plain)
    })
}

/// Names the nearest of the valid names, and lists them all.
pub fn suggest<'a>(name: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    const MOST_LISTED: usize = 20;
    let valid: Vec<&str> = valid.into_iter().collect();
    let likeness = |other: &str| strsim::jaro_winkler(&name.to_lowercase(), &other.to_lowercase());
    let Some(nearest) = valid
        .iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
    else {
        return "there are none to choose from".to_owned();
    };
    let listed = valid[..valid.len().min(MOST_LISTED)].join(", ");
    let more = if valid.len() > MOST_LISTED {
        ", …"
    } else {
        ""
    };
    if likeness(nearest) >= 0.7 {
        format!("did you mean `{nearest}`? (one of: {listed}{more})")
    } else {
        format!("use one of: {listed}{more}")
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    const TEXT: &str = "seed = 1\n\n[[variants]]\nname = \"a\"\n\n[[variants]]\nname = \"b\"\npad = { to_tokens = 5 }\n";

    fn message(at: &At) -> String {
        Source::new(Path::new("x.toml"), TEXT.into())
            .error(at, "no")
            .to_string()
    }

    #[test]
    fn a_setting_is_placed_at_its_line_or_its_tables() {
        let second = At::top("variants").then(1);
        assert_eq!(
            message(&second.then("pad").then("to_tokens")),
            "x.toml:8: no"
        );
        assert_eq!(message(&second.then("model")), "x.toml:6: no");
        assert_eq!(message(&At::top("budget_usd")), "x.toml: no");
    }

    #[test]
    fn only_a_close_name_is_suggested() {
        assert_eq!(
            suggest("repeat", ["seed", "repeats"]),
            "did you mean `repeats`? (one of: seed, repeats)"
        );
        assert_eq!(
            suggest("colour", ["seed", "name"]),
            "use one of: seed, name"
        );
    }
}
