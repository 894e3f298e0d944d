//! Checks whether the measurement can be believed. An arm with no rows is not checked, and a
//! comparison of two logs skips the checks on replay.

mod evidence;
mod fidelity;
mod judge;
pub(crate) mod manipulation;
mod missing;
mod pairing;
mod remarks;

use reenact_records::{PANEL, Source};

use crate::measure::Instrument;
use crate::summary::{Check, Ending, JUDGE, MISSING, POSITION, Status};
use crate::tally::Tally;

pub fn run(tally: &Tally, instruments: &[Instrument], ending: &Ending) -> Vec<Check> {
    let study = &tally.study;
    let limits = &study.thresholds;
    let stopped = matches!(ending, Ending::Stopped(_));
    if tally.units.is_empty() && *ending != Ending::Complete {
        return Vec::new();
    }
    let mut checks = vec![match &study.comparison {
        Some(it) => pairing::check(&it.pairing, limits).into_check("pairing", None, None),
        None => fidelity::check(tally, stopped).into_check("fidelity", None, None),
    }];
    for (design, record) in study.judges.iter().zip(&tally.judges) {
        let remarks = judge::probe(design, record, limits, stopped);
        checks.push(remarks.into_check(JUDGE, None, Some(&design.name)));
    }
    for (at, (design, arm)) in study.arms.iter().zip(&tally.arms).enumerate() {
        if arm.totals.trials() == 0 {
            continue;
        }
        let name = Some(design.name.as_str());
        for (judge, judgements) in study.judges.iter().zip(&arm.judges) {
            let remarks = judge::position(judgements, limits);
            checks.push(remarks.into_check(POSITION, name, Some(&judge.name)));
            let remarks = judge::identity(judgements, study.control());
            checks.push(remarks.into_check(JUDGE, name, Some(&judge.name)));
        }
        let remarks = judge::panel_position(&tally.panel, &arm.judges, limits);
        checks.push(remarks.into_check(POSITION, name, Some(PANEL)));
        if study.comparison.is_none() && (at > 0 || !study.logged_baseline) {
            if study.is_variant(design) {
                checks
                    .push(evidence::check(design, arm, limits).into_check("evidence", name, None));
            }
            let remarks = manipulation::check(study, design, arm);
            checks.push(remarks.into_check("manipulation", name, None));
        }
        let missing = |instrument: &Instrument| {
            let remarks = missing::check(&instrument.arms[at].metric, limits);
            remarks.into_check(MISSING, name, Some(instrument.name()))
        };
        // A change of answer is unscored only when the trial failed, which the other instruments
        // usually report. So its check is added only if it is more serious than theirs.
        let (changes, others): (Vec<_>, Vec<_>) = (instruments.iter())
            .partition(|instrument| instrument.spec.source == Source::Substance);
        let is_checked = |instrument: &&Instrument| match instrument.spec.source {
            Source::Grades => false,
            source => instrument.spec.gives_finding || source == Source::LoggedJudge,
        };
        let others: Vec<Check> = (others.into_iter().filter(is_checked))
            .filter_map(missing)
            .collect();
        let worst_status = others
            .iter()
            .map(|check| check.status)
            .max()
            .unwrap_or(Status::Pass);
        let changes = changes.into_iter().filter_map(missing);
        let changes = changes.filter(|check| check.status > worst_status);
        checks.extend(others.into_iter().chain(changes).map(Some));
    }
    checks.into_iter().flatten().collect()
}
