//! Which verdicts a variant can get, as far as that is known before anything is paid.

use reenact_document::{gather, list};
use reenact_stats::{min_conversations_for_difference, min_conversations_for_equivalence};
use serde::Serialize;

use crate::study::ArmDesign;
use crate::verdict::{Basis, Verdict};

/// The verdicts that one variant can get, apart from `inconclusive` and `withheld`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Outlook {
    pub basis: Basis,
    /// The verdicts, with the most urgent first.
    pub verdicts: Vec<Verdict>,
}

impl Outlook {
    /// The outlook for an arm with this many conversations.
    pub fn of(arm: &ArmDesign, basis: Basis, conversations: u64, margin: f64) -> Self {
        use crate::verdict::Verdict::{Better, Differs, Equivalent, Mixed, Same, Worse};
        let (moved, cleared): (&[Verdict], _) = match basis {
            Basis::Correctness => (&[Worse, Mixed, Better], Equivalent),
            Basis::Likeness if arm.changes_only_context() => (&[Worse, Differs], Same),
            Basis::Likeness => (&[Differs], Same),
        };
        let moved = moved
            .iter()
            .filter(|_| conversations >= min_conversations_for_difference());
        let can_clear = conversations >= min_conversations_for_equivalence(margin);
        Self {
            basis,
            verdicts: moved.copied().chain(can_clear.then_some(cleared)).collect(),
        }
    }

    /// Says which verdicts these variants can get. Variants with the same outlook share a sentence.
    pub fn sentences<'a>(variants: impl IntoIterator<Item = (&'a str, &'a Self)>) -> Vec<String> {
        let groups = gather(variants.into_iter().map(|(name, own)| (own, name)));
        let sentence = |(outlook, names): (&Self, Vec<&str>)| {
            let names = list(&names);
            let verdicts: Vec<String> = outlook
                .verdicts
                .iter()
                .map(|verdict| format!("`{verdict}`"))
                .collect();
            let verdicts = match verdicts.split_last() {
                None => "`inconclusive`".to_owned(),
                Some((last, [])) => last.clone(),
                Some((last, rest)) => format!("{} or {last}", rest.join(", ")),
            };
            match outlook.basis {
                Basis::Correctness => format!("For {names}, the verdict can be {verdicts}."),
                Basis::Likeness => format!(
                    "For {names}, the verdict can only be {verdicts}, since nothing here tells a \
                     right answer from a wrong one. For more, add a judge under [[judges]], give \
                     most events an `expected` answer, or add a scorer."
                ),
            }
        };
        groups.into_iter().map(sentence).collect()
    }
}
