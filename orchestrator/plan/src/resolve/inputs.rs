//! The files that an experiment names, other than its events, and the hashes of what they held.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use reenact_judges::Span;
use reenact_variants::Corpus;
use reenact_wire::{Tool, read_tools};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{Error, NEWER_FORMAT};
use crate::experiment::read_text;
use crate::experiment::source::{At, Source};

pub const FACTS_FORMAT: u32 = 1;

/// One line of a facts file.
#[derive(Debug, Serialize, Deserialize)]
pub struct EventFacts {
    pub format: Option<u32>,
    #[serde(alias = "id")]
    pub event: String,
    pub facts: Vec<Span>,
}

/// A file that the plan was made from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Input {
    pub role: String,
    pub path: String,
    pub blake3: String,
    /// What the run folder keeps of it. It is `None` for events, which are copied separately.
    #[serde(skip)]
    pub content: Option<Content>,
}

#[derive(Clone, Debug)]
pub enum Content {
    Text(Arc<str>),
    Corpus(Arc<Corpus>),
}

pub struct Inputs<'a> {
    source: &'a Source,
    corpora: BTreeMap<PathBuf, (Arc<Corpus>, String)>,
    pub read: Vec<Input>,
}

impl<'a> Inputs<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self {
            source,
            corpora: BTreeMap::new(),
            read: Vec::new(),
        }
    }

    pub fn note(&mut self, role: String, written: &Path, blake3: String) {
        self.keep(role, written, blake3, None);
    }

    fn keep(&mut self, role: String, written: &Path, blake3: String, content: Option<Content>) {
        self.read.push(Input {
            role,
            path: written.display().to_string(),
            blake3,
            content,
        });
    }

    pub fn cannot_read(&self, at: &At, path: &Path, error: impl std::fmt::Display) -> Error {
        let fix = "check the path, which is relative to this file";
        self.source.error(
            at,
            format!("cannot read {}: {error}; {fix}", path.display()),
        )
    }

    /// Reads a text file, or every file in a folder in the order of their names.
    pub fn corpus(&mut self, variant: &str, written: &Path, at: &At) -> Result<Arc<Corpus>, Error> {
        let path = self.source.resolve(written);
        let (corpus, digest) = match (self.corpora.get(&path), self.source.kept()) {
            (Some(loaded), _) => loaded.clone(),
            (None, None) => self.load_corpus(&path, at)?,
            (None, Some(kept)) => (kept.inputs.corpora.get(&written.display().to_string()))
                .and_then(|copy| {
                    let corpus = Corpus::of_excerpt(&copy.passages, copy.chars)?;
                    Some((Arc::new(corpus), copy.blake3.clone()))
                })
                .ok_or_else(|| self.not_kept(written, at))?,
        };
        self.corpora.insert(path, (corpus.clone(), digest.clone()));
        let content = Content::Corpus(corpus.clone());
        let role = format!("corpus of {variant}");
        self.keep(role, written, digest, Some(content));
        Ok(corpus)
    }

    fn not_kept(&self, written: &Path, at: &At) -> Error {
        (self.source).error(at, format!("it has no copy of {}", written.display()))
    }

    fn load_corpus(&self, path: &Path, at: &At) -> Result<(Arc<Corpus>, String), Error> {
        let is_hidden = |entry: &walkdir::DirEntry| {
            entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let walk = walkdir::WalkDir::new(path)
            .follow_links(true)
            .sort_by_file_name();
        let mut hasher = blake3::Hasher::new();
        let mut documents = Vec::new();
        for entry in walk.into_iter().filter_entry(|entry| !is_hidden(entry)) {
            let entry =
                entry.map_err(|error| self.cannot_read(at, path, io::Error::from(error).kind()))?;
            if !entry.file_type().is_dir() {
                let text = read_text(entry.path())
                    .map_err(|error| self.cannot_read(at, entry.path(), error))?;
                hasher.update(blake3::hash(text.as_bytes()).as_bytes());
                documents.push(text);
            }
        }
        let Some(corpus) = Corpus::new(documents) else {
            let path = path.display();
            let message = format!("{path} holds no text; name a text file or a folder of them");
            return Err(self.source.error(at, message));
        };
        Ok((Arc::new(corpus), hasher.finalize().to_string()))
    }

    /// Reads a JSON array of tool definitions, in any API's form.
    pub fn decoys(&mut self, variant: &str, written: &Path, at: &At) -> Result<Arc<[Tool]>, Error> {
        let (path, text) = self.text(format!("decoys of {variant}"), written, at)?;
        let json: Value = serde_json::from_str(&text).map_err(|error| {
            let fix = "it must be a JSON array of tool definitions";
            Error::bad_input(format!(
                "{}:{}: {error}; {fix}",
                path.display(),
                error.line()
            ))
        })?;
        let tools = read_tools(json.get("tools").unwrap_or(&json));
        tools
            .map(Arc::from)
            .map_err(|error| Error::bad_input(format!("{}: {error}", path.display())))
    }

    /// Reads facts by event id, in the form that a run writes.
    pub fn facts(&mut self, written: &Path, at: &At) -> Result<HashMap<String, Vec<Span>>, Error> {
        const SHAPE: &str = r#"each line must be like {"event":"e1","facts":[{"type":"money","text":"$12"}]}, with types entity, number, money, percent or date"#;
        let (path, text) = self.text("facts".into(), written, at)?;
        let mut facts = HashMap::new();
        for (line, number) in text
            .lines()
            .zip(1..)
            .filter(|(line, _)| !line.trim().is_empty())
        {
            let complain = |message: String| {
                Error::bad_input(format!("{}:{number}: {message}", path.display()))
            };
            let entry: EventFacts = serde_json::from_str(line).map_err(|error| {
                complain(format!("column {} cannot be read; {SHAPE}", error.column()))
            })?;
            if entry.format.is_some_and(|format| format > FACTS_FORMAT) {
                return Err(complain(NEWER_FORMAT.into()));
            }
            if facts.insert(entry.event.clone(), entry.facts).is_some() {
                return Err(complain(format!(
                    "event `{}` has an earlier line; put all its facts on one",
                    entry.event
                )));
            }
        }
        Ok(facts)
    }

    pub fn text(
        &mut self,
        role: String,
        written: &Path,
        at: &At,
    ) -> Result<(PathBuf, String), Error> {
        let path = self.source.resolve(written);
        let text = match self.source.kept() {
            Some(kept) => (kept.inputs.files.get(&written.display().to_string()))
                .ok_or_else(|| self.not_kept(written, at))?
                .clone(),
            None => read_text(&path).map_err(|error| self.cannot_read(at, &path, error))?,
        };
        let digest = blake3::hash(text.as_bytes()).to_string();
        let content = Content::Text(text.as_str().into());
        self.keep(role, written, digest, Some(content));
        Ok((path, text))
    }
}
