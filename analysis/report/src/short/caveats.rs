//! What a reader must know beside the verdicts: checks, gates, remarks and notes.

use reenact_analysis::{GateStatus, Status, Summary};
use reenact_document::{gather, list};

use crate::tables::retrieval::judgments_differ;
use crate::words;

const MOST_NAMES: usize = 4;

#[derive(Clone)]
pub struct Caveat {
    pub text: String,
    /// The text where space is short.
    pub brief: String,
    /// What to call a check or a gate where there is no space for it at all.
    pub name: Option<String>,
}

impl Caveat {
    /// A sentence that cannot be shortened without changing its sense.
    pub fn remark(text: String) -> Self {
        Self {
            brief: text.clone(),
            text,
            name: None,
        }
    }

    /// A check or a gate, whose message opens with what it found.
    fn named(name: String, scope: &str, message: &str) -> Self {
        let brief = match message.split_once(". ") {
            Some((first, _)) => format!("{first}. …"),
            None => message.to_owned(),
        };
        Self {
            text: format!("{name}{scope}: {message}"),
            brief: format!("{name}{scope}: {brief}"),
            name: Some(name),
        }
    }

    pub fn of_run(self, run: &str) -> Self {
        Self {
            text: format!("{run}: {}", self.text),
            brief: format!("{run}: {}", self.brief),
            name: self.name,
        }
    }
}

/// The checks that failed, and the gates that hold the release.
pub fn failures(summary: &Summary) -> Vec<Caveat> {
    let mut caveats = checks(summary, Status::Fail);
    let has_several = summary.variants().count() > 1;
    for status in [GateStatus::Failed, GateStatus::Undecided] {
        // An unfinished run leaves every gate undecided, and its headline says so.
        let gates = summary.gates.iter().filter(|gate| {
            gate.status == status && (summary.complete || status == GateStatus::Failed)
        });
        let gates = gates.map(|gate| {
            let name = format!("{} gate {}", status.to_string().to_uppercase(), gate.name);
            (
                name,
                (has_several.then(|| gate.arm.clone()), gate.message.as_str()),
            )
        });
        caveats.extend(gather(gates).into_iter().map(one_for_all));
    }
    caveats
}

pub fn warnings(summary: &Summary) -> Vec<Caveat> {
    let mut caveats = checks(summary, Status::Warn);
    let judgments = summary.retrieval.as_ref().and_then(judgments_differ);
    caveats.extend(judgments.map(Caveat::remark));
    caveats
}

fn checks(summary: &Summary, status: Status) -> Vec<Caveat> {
    let checks = summary.checks.iter().filter(|check| check.status == status);
    let checks = checks.map(|check| {
        let name = format!("{} {}", status.to_string().to_uppercase(), check.name);
        (name, (words::scope(check), check.message.as_str()))
    });
    gather(checks).into_iter().map(one_for_all).collect()
}

/// One caveat for all the scopes and messages of a check or a gate, with the first one's message.
fn one_for_all((name, cases): (String, Vec<(Option<String>, &str)>)) -> Caveat {
    let message = cases.first().map_or("", |case| case.1);
    let scopes = |is_quoted: bool| {
        let cases = cases.iter().filter(|case| (case.1 == message) == is_quoted);
        few(cases.filter_map(|case| case.0.clone()).collect()).join("; ")
    };
    let scope = match (scopes(true), scopes(false)) {
        (quoted, others) if !others.is_empty() => {
            format!(" ({quoted}; also {others})").replace("(; ", "(")
        }
        (quoted, _) if quoted.is_empty() => quoted,
        (quoted, _) => format!(" ({quoted})"),
    };
    Caveat::named(name, &scope, message)
}

/// Why each verdict is open, unless the `lead` sentence says so.
pub fn open_verdicts(summary: &Summary, lead: Option<&str>) -> Option<Caveat> {
    let is_lead = |label: &str| lead.is_some_and(|lead| lead.starts_with(&format!("{label} ")));
    let open = summary.variants().filter(|arm| !is_lead(&arm.label()));
    let reasons = gather(open.filter_map(|arm| Some((arm.reason.as_deref()?, arm.label()))));
    let clause = |(reason, arms)| format!("{}, {reason}", list(&few(arms)));
    let clauses: Vec<String> = reasons.into_iter().map(clause).collect();
    let mut caveat = Caveat::remark(format!("For {}.", clauses.join("; for ")));
    if let [first, second, _, ..] = &clauses[..] {
        caveat.brief = format!("For {first}; for {second}; …");
    }
    (!clauses.is_empty()).then_some(caveat)
}

pub fn notes(summary: &Summary) -> Vec<Caveat> {
    let mut metrics = summary.variants().flat_map(|arm| arm.findings());
    let is_stratified = metrics.any(|(_, metric)| metric.strata.len() > 1 && !metric.is_withheld());
    let strata = is_stratified.then(|| {
        "The sample is stratified, so the verdicts do not describe the log's mix.".to_owned()
    });
    let notes = summary.notes.iter();
    let notes = notes
        .filter(|note| !summary.headline.contains(*note))
        .cloned();
    let mut notes: Vec<String> = strata.into_iter().chain(notes).collect();
    notes.sort_by_key(|note| !note.starts_with("Warning"));
    notes.into_iter().map(Caveat::remark).collect()
}

/// The first few names, and a count of the rest.
pub fn few(mut names: Vec<String>) -> Vec<String> {
    if names.len() > MOST_NAMES {
        let rest = names.split_off(MOST_NAMES - 1).len();
        names.push(format!("{rest} more"));
    }
    names
}
