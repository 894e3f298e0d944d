//! What `repair` found, for programs and for people.

use reenact_document::{Document, counted, p_value};
use reenact_records::Verdict;
use serde::Serialize;
use serde_json::Value;

use super::rules::allowed_chance;
use crate::paired::Difference;
use crate::scores::Measure;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    NotWorse,
    UnusableReply,
    /// No candidate gained on the first half without doing harm of another kind.
    NoneHelped,
    /// The winner gives away the answers of so many sealed events that too few are left.
    QuotesAnswers,
    NotConfirmed,
    Confirmed,
}

#[derive(Debug, Default, Serialize)]
pub struct Repaired {
    /// The whole `system` change of the repaired variant, if one was tested on the sealed half.
    pub repair: Option<Value>,
    pub confirmed: bool,
    /// The repaired variant's, against the control on the sealed half.
    pub verdict: Option<Verdict>,
    pub tried: usize,
    pub outcome: Option<Ending>,
    /// What the repair adds to the system prompt.
    pub instruction: Option<String>,
    /// The repaired variant's name in the sealed run.
    pub arm: Option<String>,
    /// The repaired variant against the unrepaired one, on the sealed half.
    pub gain: Option<Difference>,
    /// An instrument on which the repaired variant lost to both the unrepaired one and the control.
    pub loses_on: Option<String>,
    pub measure: Option<Measure>,
    /// The unrepaired variant's, on the last half that it was run on.
    pub unrepaired_verdict: Option<Verdict>,
    /// How many instructions this sealed half has tested, this one included.
    pub sealed_tests: Option<u32>,
    /// The sealed events that were left out, since the instruction gives their answers away.
    pub given_away: usize,
    pub writer_error: Option<String>,
    /// The confirmed variant's table.
    pub toml: Option<String>,
    /// Whether `canary propose` is the next step.
    #[serde(skip)]
    pub suits_a_canary: bool,
}

impl Repaired {
    pub(crate) fn describe(&self, variant: &str, document: &mut Document) {
        let verdict = |verdict: Option<Verdict>| {
            verdict.map_or("unknown".into(), |verdict| verdict.to_string())
        };
        let (tried, unrepaired) = (
            counted(self.tried as u64, "instruction"),
            verdict(self.unrepaired_verdict),
        );
        let gain = self
            .gain
            .map_or("no answer could be scored".into(), |gain| {
                format!(
                    "{} over {}, p {}",
                    gain.phrase(),
                    counted(gain.conversations as u64, "conversation"),
                    p_value(Some(gain.p))
                )
            });
        let Some(outcome) = self.outcome else { return };
        document.paragraph(match outcome {
            Ending::NotWorse => format!(
                "There is nothing to repair: {variant} was not worse than the control on the first half, where its verdict is {unrepaired}. \
                 The writer was not asked. A small loss takes a larger sample to show."
            ),
            Ending::UnusableReply => format!(
                "Nothing was tried, since the writer's reply is unusable: {}. Name another writer, or set another `structured` in its table.",
                self.writer_error.as_deref().unwrap_or_default()
            ),
            Ending::NoneHelped => format!(
                "Nothing worked. Of {tried}, none did better than {variant} on the first half without doing other harm, so the sealed half was not used."
            ),
            Ending::QuotesAnswers => format!(
                "Nothing worked. The best of {tried} quotes answers, and too few sealed conversations are left to test it."
            ),
            Ending::NotConfirmed if self.loses_on.is_some() => format!(
                "Nothing worked. On the sealed half, the best of {tried} did worse on `{}` than both {variant} and the control.",
                self.loses_on.as_deref().unwrap_or_default()
            ),
            Ending::NotConfirmed => format!(
                "Nothing worked. The best of {tried} was not shown to beat {variant} on the sealed half: {gain}."
            ),
            Ending::Confirmed => format!(
                "The repair is confirmed. The best of {tried} beat {variant} on the sealed half, which the search never saw: {gain}."
            ),
        });
        if self.repair.is_none() {
            return;
        }
        let caveat = match self.verdict {
            _ if !self.confirmed => "",
            Some(verdict) if verdict.shows_harm() => {
                " So it helps, but does not undo all the harm."
            }
            Some(verdict) if verdict.clears() => "",
            _ => " So it helps, but is not shown to be as good as the control.",
        };
        document.paragraph(format!(
            "Against the control there, the verdict is {} with the instruction, and {unrepaired} without it.{caveat}",
            verdict(self.verdict)
        ));
        if let Some(number) = self.sealed_tests.filter(|&number| number > 1) {
            document.paragraph(format!(
                "This sealed half is not new: it has already tested {}. To allow for that, this one needed a p under {:.4}.",
                counted(u64::from(number - 1), "other instruction"),
                2.0 * allowed_chance(number)
            ));
        }
        if self.given_away > 0 {
            document.paragraph(format!(
                "The instruction states facts from the answers of {}, which the test left out.",
                counted(self.given_away as u64, "sealed event")
            ));
        }
        self.measure
            .iter()
            .for_each(|measure| document.paragraph(measure.sentence()));
        if self.confirmed {
            document.paragraph(format!(
                "A model wrote the instruction from logged text, so read it first. Then paste the table below in place of {variant}'s."
            ));
        }
    }
}
