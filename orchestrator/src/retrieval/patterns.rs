//! Telling what an answer cites, and whether it abstains.

use std::sync::LazyLock;

use reenact_judges::retrieval::{Cited, Sources};
use regex::Regex;

use crate::{Error, Experiment, experiment::source::At};

/// Only the first sentence counts, after any apology: a later caveat does not undo an answer.
static ABSTAINS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let pattern = r"(?ix) \A \s*
        (?: [^.!?\n]* (?:sorry|apologi[sz]e) [^.!?\n]* [.!] \s* )?
        (?: [^.!?\n] | \.[0-9] )*? (?-u:\b)
        (?: (?:i|we) \s+ (?:do\s+not|don['’]t) \s+
              (?: know | have \s+ (?:[a-z]+\s+){0,3} (?:information|data|details) )
          | (?:i|we) (?:['’]m|\s+am|\s+are|\s+was|\s+were)? \s+
              (?: cannot | can['’]t | (?:could|did)(?:\s+not|n['’]t) | unable\s+to
                | (?:not|wasn['’]t)\s+able\s+to ) \s+ (?:find|answer|determine|locate|tell|say)
          | (?:no|not\s+enough|insufficient) \s+ (?:relevant\s+)? information
          | (?:context|documents?|sources?|passages?) \s+ (?:[a-z]+\s+)? (?:do|does) (?:\s+not|n['’]t)
              \s+ (?:contain|mention|say|provide|include|specify|cover)
        ) (?-u:\b)";
    Regex::new(pattern).ok()
});

/// The user's patterns, where they replace the built-in ones.
#[derive(Clone, Debug, Default)]
pub(super) struct Patterns {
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

    pub fn abstains(&self, answer: &str) -> bool {
        let pattern = self.abstention.as_ref().or_else(|| ABSTAINS.as_ref());
        pattern.is_some_and(|pattern| pattern.is_match(answer))
    }
}

#[cfg(test)]
mod tests {
    use super::Patterns;

    #[test]
    fn only_an_opening_phrase_abstains() {
        let abstaining = [
            "I don't know.",
            "I’m sorry. I couldn’t find B-7 in the catalogue.",
            "Unfortunately, I do not have enough information to answer that.",
            "**I'm unable to determine** the price.",
            "For version 2.5 there is no information on this.",
            "The documents provided don't mention a warranty.",
        ];
        let answering = [
            "B-7 costs $40. I don't know about B-9.",
            "The API cannot find a file that was deleted.",
            "No, the information desk closes at five.",
            "Sorry for the wait! It ships on Monday.",
        ];
        let abstains = |answer| Patterns::default().abstains(answer);
        assert_eq!(abstaining.map(abstains), [true; 6]);
        assert_eq!(answering.map(abstains), [false; 4]);
    }
}
