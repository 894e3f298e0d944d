//! Checks that two logs have the same questions. A pipeline may have skipped just its worst ones.

use reenact_document::{counted, grouped, out_of, percent};
use reenact_records::{Pairing, Thresholds};
use reenact_stats::{exceeds, share};

use super::remarks::Remarks;

pub fn check(pairing: &Pairing, limits: &Thresholds) -> Remarks {
    let mut remarks = Remarks::default();
    let unpaired = pairing.only_baseline + pairing.other_question;
    let events = pairing.pairs + unpaired;
    let figure = format!(
        "{} baseline events have a match that asks the same question",
        out_of(pairing.pairs, events)
    );
    if share(unpaired, events).is_some_and(|share| exceeds(share, limits.missing_fail)) {
        let limit = percent(1.0 - limits.missing_fail);
        remarks.fail(format!("{figure}, under {limit}."));
    } else {
        remarks.pass(format!("{figure}."));
    }
    if pairing.only_baseline > 0 {
        remarks.warn(format!(
            "The candidate's log lacks {}, which a finding must outweigh. Run the missing questions \
             again, or take them out of the baseline.",
            counted(pairing.only_baseline, "id")
        ));
    }
    if pairing.other_question > 0 {
        remarks.warn(format!(
            "Under {} the logs ask different questions, so the candidate is unscored there. Give \
             each question the same id in both, or mark retrieved text with [evidence] pattern.",
            counted(pairing.other_question, "id")
        ));
    }
    if pairing.only_candidate > 0 {
        remarks.warn(format!(
            "The baseline's log lacks {} of the candidate's ids, which no score or gate covers.",
            grouped(pairing.only_candidate)
        ));
    }
    if pairing.other_expected > 0 {
        remarks.warn(format!(
            "In {} the `expected` texts differ, so the scores that depend on the difference are \
             left out. Give both logs the same `expected`, or keep it in one.",
            counted(pairing.other_expected, "pair")
        ));
    }
    remarks
}
