//! Chooses a split's settings when the file differs from what the proxy served.

use reenact_plan::Error;

use super::content::Edit;
use crate::decision::input::SplitDesign;
use crate::folder::evidence::design;
use crate::folder::manifest::SplitTerms;
use crate::folder::read::FolderReader;
use crate::settings::Canary;

/// An edit of the file may make a promotion harder. It never makes one easier, or changes the test
/// for harm.
pub struct Rules {
    /// The terms for a promotion, at the share that the proxy last served.
    pub terms: SplitTerms,
    /// The test for harm, as the proxy runs it.
    pub harm: SplitDesign,
    pub edits: Vec<Edit>,
}

impl Rules {
    /// `None` if the file has no split, and the folder has no randomised turn.
    pub fn find(canary: &Canary, stored: &FolderReader) -> Result<Option<Self>, Error> {
        let (served, written) = (stored.terms(), SplitTerms::written(canary));
        let fixed = match stored.has_compared()? {
            true => served,
            false => None,
        };
        let share = served.map_or(0.0, |terms| terms.share);
        let rules =
            |fixed: SplitTerms| Self::new(fixed.at(share), written.unwrap_or(fixed.at(0.0)));
        Ok(fixed.or(written).map(rules))
    }

    fn new(served: SplitTerms, written: SplitTerms) -> Self {
        let share = differ(served.share, written.share).then_some(Edit::Share {
            written: written.share,
        });
        let margin = differ(served.margin, written.margin).then_some(Edit::Margin {
            served: served.margin,
            written: written.margin,
        });
        let wait = differ(served.wait_hours, written.wait_hours).then_some(Edit::Wait {
            served: served.wait_hours,
            written: written.wait_hours,
        });
        Self {
            terms: SplitTerms {
                margin: served.margin.min(written.margin),
                wait_hours: served.wait_hours.max(written.wait_hours),
                ..served
            },
            harm: design(served),
            edits: [share, margin, wait].into_iter().flatten().collect(),
        }
    }
}

/// A figure that has been through JSON may have another last digit.
fn differ(a: f64, b: f64) -> bool {
    (a - b).abs() > 1e-11
}
