//! What `bisect` found, for programs and for people.

use reenact_document::{Document, counted};
use serde::Serialize;

use super::confirm::is_harm_left;
use super::edits::Edit;
use crate::paired::Difference;
use crate::scores::Measure;

#[derive(Debug, Default, Serialize)]
pub struct Bisected {
    pub edits: usize,
    /// A pair has an entry for each of its edits, and both give the pair's effect.
    pub causes: Vec<NamedCause>,
    /// The effect of all the edits, less what the causes do by themselves.
    pub unexplained: Option<Difference>,
    pub measure: Option<Measure>,
    /// The events that were left out for having another system prompt than the commonest.
    pub other_prompts: usize,
    /// Whether the variant also changes something else, which every arm but the control then has.
    pub keeps_other_changes: bool,
}

#[derive(Debug, Serialize)]
pub struct NamedCause {
    /// Counted from 1, in the prompt's order.
    pub number: usize,
    #[serde(flatten)]
    pub edit: Edit,
    #[serde(flatten)]
    pub difference: Difference,
    /// The number of the edit that it hurts together with.
    pub with: Option<usize>,
}

impl NamedCause {
    fn sentence(&self) -> String {
        let what = match (self.edit.removed.as_str(), self.edit.added.as_str()) {
            (removed, "") => format!("removes \"{removed}\""),
            ("", added) => format!("adds \"{added}\""),
            (removed, added) => format!("changes \"{removed}\" to \"{added}\""),
        };
        let with = self
            .with
            .map(|other| format!(" together with edit {other}"));
        format!(
            "Edit {} {what}. Its effect{} is {}.",
            self.number,
            with.unwrap_or_default(),
            self.difference.phrase()
        )
    }
}

impl Bisected {
    pub(crate) fn describe(&self, variant: &str, document: &mut Document) {
        let edits = counted(self.edits as u64, "edit");
        if self.causes.is_empty() {
            document.paragraph(format!(
                "No cause was confirmed among the {edits} of {variant}."
            ));
        } else {
            document.paragraph(format!(
                "Among the {edits} of {variant}, fresh draws confirm this harm:"
            ));
            document.list(self.causes.iter().map(NamedCause::sentence).collect());
        }
        let rest = self.unexplained.map(|rest| rest.phrase());
        document.paragraph(match (rest, self.causes.is_empty(), is_harm_left(self.unexplained)) {
            (None, ..) => "No answer with all the edits could be scored, so their joint effect is unknown.".into(),
            (Some(rest), true, true) => format!("Yet together they do harm: {rest}. It may be spread over many edits; raise --replays to look further."),
            (Some(rest), true, false) => format!("Their joint effect is {rest}. A small one takes more --replays to show."),
            (Some(rest), false, true) => format!("The other edits add more harm: {rest}. Undo what is named above, and bisect again."),
            (Some(rest), false, false) => format!("The other edits are not shown to add harm: {rest}."),
        });
        if self.keeps_other_changes {
            document.paragraph("The variant's other changes were made on both sides of each comparison, so their own harm is not counted here.");
        }
        if self.other_prompts > 0 {
            document.paragraph(format!(
                "Only the commonest logged prompt was bisected, which left out {}. To bisect another, give the variant a `where`.",
                counted(self.other_prompts as u64, "event")
            ));
        }
        (self.measure.iter()).for_each(|measure| document.paragraph(measure.sentence()));
    }
}
