//! From the evidence to the verdict.

use super::result::{Decision, Reason, ShadowEvidence, SplitEvidence, Verdict};

/// Harm comes first, even harm within the margin, so that a report never disagrees with a proxy
/// that fell back. Only a split promotes.
pub fn decide(split: Option<SplitEvidence>, shadow: Option<ShadowEvidence>) -> Decision {
    let reason = reason(split.as_ref(), shadow.as_ref());
    let verdict = match reason {
        Reason::Harm | Reason::HarmWithinMargin | Reason::FellBack | Reason::ShadowHarm => {
            Verdict::RollBack
        }
        Reason::WithinMargin => Verdict::Promote,
        Reason::Held | Reason::SafeToSplit | Reason::TooEarly | Reason::NothingCompared => {
            Verdict::KeepGoing
        }
    };
    Decision {
        verdict,
        reason,
        split,
        shadow,
    }
}

fn reason(split: Option<&SplitEvidence>, shadow: Option<&ShadowEvidence>) -> Reason {
    let has_failed_check = shadow.is_some_and(|shadow| shadow.has_failed_check);
    match (split, shadow) {
        (Some(split), _) if split.harm.shown_at.is_some() => {
            if split.is_within_margin() && split.holds.is_empty() {
                Reason::HarmWithinMargin
            } else {
                Reason::Harm
            }
        }
        (Some(split), _) if split.has_fallen_back => Reason::FellBack,
        (_, Some(shadow)) if shadow.shows_harm() => Reason::ShadowHarm,
        (Some(split), _) if !split.is_within_margin() => Reason::TooEarly,
        (Some(split), _) if has_failed_check || !split.holds.is_empty() => Reason::Held,
        (Some(_), _) => Reason::WithinMargin,
        (None, Some(shadow)) if !shadow.is_within_margin() => Reason::TooEarly,
        (None, Some(_)) if has_failed_check => Reason::Held,
        (None, Some(_)) => Reason::SafeToSplit,
        (None, None) => Reason::NothingCompared,
    }
}
