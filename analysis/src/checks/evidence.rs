//! Checks that a variant did not take the evidence away, which would hide the effect of its change.

use reenact_document::{out_of, percent};
use reenact_records::{ArmDesign, ChangeKind, Thresholds};
use reenact_stats::{exceeds, share};

use super::remarks::Remarks;
use crate::tally::ArmTally;

pub fn check(design: &ArmDesign, arm: &ArmTally, limits: &Thresholds) -> Remarks {
    let mut remarks = Remarks::default();
    removed_facts(&mut remarks, design, arm, limits);
    let control = arm.control_tools.miss_share().unwrap_or(0.0);
    let own = arm.totals.tools.miss_share();
    if let Some(own) = own.filter(|own| exceeds(own - control, limits.tape_miss_warn)) {
        remarks.warn(format!(
            "{} of its tool calls found nothing on the tape, against {} of the control's. It asks \
             for what the log did not record, which production might have answered. Compare with \
             [replay] tools = \"frozen\".",
            percent(own),
            percent(control)
        ));
    }
    remarks
}

fn removed_facts(remarks: &mut Remarks, design: &ArmDesign, arm: &ArmTally, limits: &Thresholds) {
    let totals = &arm.totals;
    let Some(removed) = share(totals.removed_facts, totals.all_facts) else {
        if design.changes_any(&ChangeKind::REMOVING) {
            remarks.warn(
                "No facts were scored, so it cannot be verified that the variant kept the \
                 evidence. Add events whose answers state facts.",
            );
        } else {
            remarks.pass("The variant makes no change that could remove evidence.");
        }
        return;
    };
    let figure = format!(
        "The variant made {} facts unavailable ({})",
        out_of(totals.removed_facts, totals.all_facts),
        percent(removed)
    );
    if !exceeds(removed, limits.evidence_fail) {
        remarks.pass(format!("{figure}."));
    } else if design.ablation {
        remarks.warn(format!(
            "{figure}, as an ablation may. Read its effect as that of losing the evidence."
        ));
    } else {
        remarks.fail(format!(
            "{figure}, over {}: that is an ablation of retrieval. Keep the tools and prompt text \
             that hold the facts, or set ablation = true if losing them is the point.",
            percent(limits.evidence_fail)
        ));
    }
}
