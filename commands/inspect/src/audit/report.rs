//! What an audit found, for programs and for people.

use reenact_document::{Document, counted};
use reenact_records::METHOD;
use serde::Serialize;
use serde_json::Value;

use super::faults::Fault;
use super::journal::CallCounts;
use super::trials::TrialCounts;

const MOST_NAMED: usize = 10;

/// What `reenact audit` prints. It holds no logged or generated text.
#[derive(Debug, Serialize)]
pub struct Audit {
    pub format: u32,
    pub experiment: Option<String>,
    /// The version of the method that scored the run.
    pub method: u32,
    /// Whether there is no fault.
    pub passed: bool,
    /// Whether the run says that it ran every trial.
    pub complete: bool,
    /// The hash of the manifest. A run that was killed has none.
    pub digest: Option<String>,
    /// Whether the digest is the one given, if one was given.
    pub matches_digest: Option<bool>,
    pub files: u64,
    pub calls: CallCounts,
    /// `None` if the run could not be planned again, or another method scored it.
    pub trials: Option<TrialCounts>,
    /// The events with no rows that come before one with rows.
    pub gaps: Vec<String>,
    pub fault_count: u64,
    /// The first few faults of each file.
    pub faults: Vec<Fault>,
    pub cannot_prove: Vec<String>,
}

impl Audit {
    /// The verdict, each fault, and what cannot be proved.
    pub fn document(&self) -> Document {
        let name = self.experiment.as_deref().unwrap_or("a run");
        let mut document = Document::new(format!("Audit of {name}"));
        if self.passed {
            document.paragraph(self.what_passed());
        } else {
            let (count, listed) = (self.fault_count, self.faults.len() as u64);
            let faults = counted(count, "fault");
            let cut = if listed < count {
                " The first of each file are listed."
            } else {
                ""
            };
            document.paragraph(format!("Failed, with {faults}.{cut}"));
            document.list(self.faults.iter().map(describe).collect());
        }
        if !self.gaps.is_empty() {
            let named = quoted_names(self.gaps.iter().map(String::as_str)).unwrap_or_default();
            let count = self.gaps.len();
            document.paragraph(format!(
                "Events with no rows, though later ones have theirs ({count}): {named}."
            ));
        }
        if let Some(digest) = self.digest.as_ref().filter(|_| self.passed) {
            document.paragraph(digest_sentence(digest, self.matches_digest.is_some()));
        }
        document.heading("What it cannot prove");
        document.list(self.cannot_prove.clone());
        document
    }

    fn what_passed(&self) -> String {
        let TrialCounts { planned, verified } = self.trials.unwrap_or_default();
        let (files, calls) = (self.files, self.calls.stored);
        let hashes = match self.digest {
            Some(_) => format!("{files} files and {calls} calls match their hashes."),
            None => {
                format!("It has no summary and no manifest. Its {calls} calls match their hashes.")
            }
        };
        match self.complete {
            _ if self.method != METHOD => format!(
                "{} {hashes} Its plan follows from its settings, and each call's key from its request. Another \
                 method scored it, so its trials were not scored again.",
                if self.complete {
                    "Passed."
                } else {
                    "No fault was found, but the run is unfinished."
                }
            ),
            true => format!(
                "Passed. {hashes} All {planned} planned trials have their rows, and the scores and tables \
                 follow from the stored events and replies."
            ),
            false => format!(
                "No fault was found, but the run is unfinished. {hashes} {verified} of {planned} planned trials have \
                 rows, and those follow from the stored events and replies."
            ),
        }
    }
}

fn describe(fault: &Fault) -> String {
    let line = fault.line.map(|line| format!(":{line}"));
    let names = [
        ("event", &fault.event),
        ("arm", &fault.arm),
        ("field", &fault.field),
    ];
    let names = names.map(|(kind, name)| name.as_ref().map(|name| format!(", {kind} `{name}`")));
    let place: String = [line].into_iter().chain(names).flatten().collect();
    let show = |value: &Option<Value>| value.as_ref().map_or("nothing".into(), Value::to_string);
    let values = match (&fault.stored, &fault.derived) {
        (None, None) => String::new(),
        (Some(stored), Some(derived)) if stored == derived => String::new(),
        (stored, derived) => format!(" (stored {}, derived {})", show(stored), show(derived)),
    };
    format!("{}{place}: {}{values}", fault.file, fault.problem)
}

/// Lists the first few names, or gives `None` if there are none.
pub fn quoted_names<'a>(names: impl Iterator<Item = &'a str>) -> Option<String> {
    let mut names: Vec<_> = names
        .take(MOST_NAMED + 1)
        .map(|name| format!("`{name}`"))
        .collect();
    if let Some(last) = names.get_mut(MOST_NAMED) {
        *last = "…".into();
    }
    (!names.is_empty()).then(|| names.join(", "))
}

/// What an audit that passed says of its digest. `was_given` is whether the user had it checked.
pub fn digest_sentence(digest: &str, was_given: bool) -> String {
    match was_given {
        true => format!("Its digest is the one given: {digest}"),
        false => format!("Publish its digest, so that others can check it with --digest: {digest}"),
    }
}
