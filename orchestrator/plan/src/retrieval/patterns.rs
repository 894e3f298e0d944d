//! Reads what an answer cites, and whether it abstains.

use reenact_judges::Prose;
use reenact_judges::retrieval::{Cited, Sources};
use regex::Regex;

use crate::error::Error;
use crate::experiment::Experiment;
use crate::experiment::source::At;

/// The user's patterns, where they replace the built-in ones.
#[derive(Clone, Debug, Default)]
pub struct Patterns {
    citation: Option<Regex>,
    abstention: Option<Regex>,
}

impl Patterns {
    pub fn resolve(Experiment { source, settings }: &Experiment) -> Result<Self, Error> {
        let compile = |key: &str, pattern: &Option<String>| {
            let refuse = |message: String| source.error(&At::top("retrieval").then(key), message);
            let compiled = pattern.as_deref().map(|pattern| match Regex::new(pattern) {
                Ok(regex) if regex.is_match("") => Err(refuse(format!(
                    "`{key}` matches empty text; make it need at least one character"
                ))),
                Ok(regex) => Ok(regex),
                Err(error) => {
                    let error = error.to_string();
                    let cause = error.rsplit("error: ").next().unwrap_or_default();
                    Err(refuse(format!(
                        "`{key}` is not a regular expression ({cause}); mend it"
                    )))
                }
            });
            compiled.transpose()
        };
        Ok(Self {
            citation: compile("citation_pattern", &settings.retrieval.citation_pattern)?,
            abstention: compile("abstention_pattern", &settings.retrieval.abstention_pattern)?,
        })
    }

    pub fn cited(&self, sources: &Sources, answer: &str) -> Cited {
        let Some(pattern) = &self.citation else {
            return sources.in_brackets(answer);
        };
        sources.in_marks(pattern.captures_iter(answer).filter_map(|found| {
            let group = found.iter().skip(1).flatten().next();
            Some(group.or(found.get(0))?.as_str())
        }))
    }

    pub fn abstains(&self, answer: &Prose, question: &Prose) -> bool {
        match &self.abstention {
            Some(pattern) => pattern.is_match(answer.text()),
            None => answer.declines(question),
        }
    }
}
