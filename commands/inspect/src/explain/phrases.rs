//! Puts causes in words, and shortens texts and lists for a terminal.

use std::collections::HashSet;

use reenact_document::{grouped, list};

use super::result::{CallDifference, CallFault, CauseKind};

/// How much of a text is quoted, and how much of that comes before the place that matters.
const QUOTED_CHARS: usize = 180;
const LEADING_CHARS: usize = 60;
/// The most items of one kind that are named, such as tools or an answer's lost facts.
const MOST_NAMED: usize = 5;

/// How much to print.
#[derive(Clone, Copy, Debug)]
pub struct Detail {
    /// How many answers to quote.
    pub answers: usize,
    /// Whether to leave texts and lists whole.
    pub full: bool,
}

/// The opening of a sentence, which causes of one kind share, and the item that this one adds.
pub fn phrase(kind: &CauseKind, detail: Detail) -> (&'static str, Option<String>) {
    let quoted = |text: &str| Some(format!("\"{}\"", detail.quote(text, None)));
    match kind {
        CauseKind::Refused => ("It declined to answer", None),
        CauseKind::CutOff => ("It was cut off at a token limit", None),
        CauseKind::ToolLoop => ("It was still calling tools at the limit of steps", None),
        CauseKind::Empty => ("It is empty", None),
        CauseKind::BrokenRule { gate } => ("It broke the rule of ", quoted(gate)),
        CauseKind::NotJson => ("It is not JSON", None),
        CauseKind::OffSchema => ("It breaks its schema", None),
        CauseKind::WrongField {
            field,
            given,
            control,
        } => {
            let [given, control] =
                [given, control].map(|value| value.as_deref().map(|text| detail.quote(text, None)));
            let values = match (given, control) {
                (Some(given), Some(control)) => format!(" ({given} in place of {control})"),
                (Some(given), None) => format!(" ({given})"),
                (None, Some(control)) => format!(" (it lacks {control})"),
                (None, None) => String::new(),
            };
            (
                "It does not match in the field ",
                Some(format!("{field}{values}")),
            )
        }
        CauseKind::LostFact { fact, .. } => ("It lost ", quoted(fact)),
        CauseKind::OtherFact { fact, .. } => ("Instead it states ", quoted(fact)),
        CauseKind::UnsupportedFact { fact, .. } => {
            ("Nothing that it was shown states ", quoted(fact))
        }
        CauseKind::UnsupportedClaim { claim } => ("A judge found no support for ", quoted(claim)),
        CauseKind::LostDocument { id } => ("It did not retrieve ", quoted(id)),
        CauseKind::VanishedLine { line, .. } => ("Its prompt lost lines like ", quoted(line)),
        CauseKind::LowerScore {
            instrument,
            before,
            after,
        } => (
            "It fell on ",
            Some(format!("{instrument} from {before:.2} to {after:.2}")),
        ),
        CauseKind::ToolCall(CallDifference {
            tool,
            fault,
            argument,
            logged,
            made,
        }) => {
            let [logged, made] =
                [logged, made].map(|text| detail.quote(text.as_deref().unwrap_or("nothing"), None));
            match fault {
                CallFault::Missing => ("It did not call ", Some(format!("{tool}({logged})"))),
                CallFault::Extra => (
                    "Unlike the log, it called ",
                    Some(format!("{tool}({made})")),
                ),
                CallFault::WrongArguments => {
                    let place = argument
                        .as_ref()
                        .map_or(tool.clone(), |name| format!("{tool}.{name}"));
                    (
                        "It passed ",
                        Some(format!("{made} to {place} where the log has {logged}")),
                    )
                }
            }
        }
    }
}

impl Detail {
    pub(super) fn most(self) -> usize {
        if self.full { usize::MAX } else { MOST_NAMED }
    }

    /// The first few distinct items as a list, with a count of the rest.
    pub(super) fn some(self, mut items: Vec<String>) -> String {
        let mut seen = HashSet::new();
        items.retain(|item| seen.insert(item.clone()));
        if items.len() > self.most() {
            let rest = items.split_off(self.most()).len();
            items.push(format!("{} more", grouped(rest as u64)));
        }
        list(&items)
    }

    /// A question on one line. A long one keeps both ends, since a template may fill either.
    pub(super) fn quote_ends(self, text: &str) -> String {
        let length = text.chars().count();
        if self.full || length <= QUOTED_CHARS {
            return self.quote(text, None);
        }
        let start = text.chars().take(LEADING_CHARS);
        let end = text
            .chars()
            .skip(length - (QUOTED_CHARS - LEADING_CHARS - 1));
        self.quote(&String::from_iter(start.chain(['…']).chain(end)), None)
    }

    /// A text on one line. A long one is cut to the part round `mark`, or else to its start.
    pub(super) fn quote(self, text: &str, mark: Option<&str>) -> String {
        let (length, mut part) = (text.chars().count(), text.to_owned());
        if !self.full && length > QUOTED_CHARS {
            let place = mark.and_then(|mark| text.find(mark)).unwrap_or(0);
            let start = (text[..place].chars().count().saturating_sub(LEADING_CHARS))
                .min(length - QUOTED_CHARS);
            let [before, after] = [start > 0, start + QUOTED_CHARS < length]
                .map(|is_cut| if is_cut { "…" } else { "" });
            part = format!(
                "{before}{}{after}",
                String::from_iter(text.chars().skip(start).take(QUOTED_CHARS))
            );
        }
        Vec::from_iter(part.split_whitespace()).join(" ")
    }
}
