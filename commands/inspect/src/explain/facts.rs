//! Finds the facts that an answer lost, and those that it states without support.

use std::ops::Range;

use reenact_judges::{Evidence, Fact, FactSet, Reader};
use reenact_plan::Error;
use reenact_wire::Text;

use super::result::{Cause, CauseKind};

/// The texts that one answer's facts are looked up in.
pub struct FactTexts<'a> {
    pub question: &'a str,
    /// The right answer, or else the logged one, unless a user flagged it.
    pub reference: &'a str,
    pub control_answer: &'a str,
    pub answer: &'a str,
}

/// `wanted` are the facts that a good answer states. With none, the control's are taken. The
/// `evidence` is only read if the answer states something new.
pub fn fact_causes(
    reader: &Reader,
    wanted: Option<FactSet>,
    texts: &FactTexts,
    evidence: impl FnOnce() -> Result<Vec<Text>, Error>,
) -> Result<Vec<Cause>, Error> {
    let [question, reference, control, answer] = [
        texts.question,
        texts.reference,
        texts.control_answer,
        texts.answer,
    ]
    .map(|text| reader.read(text));
    let wanted = wanted.filter(|facts| !facts.is_empty());
    let mut lost = wanted.unwrap_or_else(|| FactSet::of_reading(&control, &question));
    lost.retain(|fact| control.states(fact) && !answer.states(fact));
    let mut causes = Vec::new();
    for (fact, places) in lost.facts().iter().zip(control.places(&lost)) {
        causes.push(Cause {
            in_control: strings(texts.control_answer, places),
            ..CauseKind::LostFact {
                fact: fact.text().to_owned(),
                r#type: fact.kind(),
            }
            .into()
        });
    }

    let mut added = FactSet::of_reading(&answer, &question);
    added.retain(|fact| !control.states(fact) && !reference.states(fact));
    if added.is_empty() {
        return Ok(causes);
    }
    let evidence = evidence()?;
    let evidence = Vec::from_iter(evidence.iter().map(|text| reader.read_evidence(text)));
    let evidence = Evidence::new(&evidence);
    let replaces = |fact: &Fact| lost.facts().iter().any(|other| other.kind() == fact.kind());
    for (own, places) in added.facts().iter().zip(answer.places(&added)) {
        let (fact, r#type) = (own.text().to_owned(), own.kind());
        let kind = match evidence.states(own) {
            false => CauseKind::UnsupportedFact { fact, r#type },
            true if replaces(own) => CauseKind::OtherFact { fact, r#type },
            true => continue,
        };
        causes.push(Cause {
            in_answer: strings(texts.answer, places),
            ..kind.into()
        });
    }
    Ok(causes)
}

fn strings(text: &str, places: Vec<Range<usize>>) -> Vec<String> {
    let found = places.into_iter().filter_map(|bytes| text.get(bytes));
    let mut strings = Vec::from_iter(found.map(str::to_owned));
    strings.sort();
    strings.dedup();
    strings
}
