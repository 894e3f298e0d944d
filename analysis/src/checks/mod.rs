//! The checks. An arm with no rows gets none, and a comparison none that is about replay.

mod evidence;
mod fidelity;
mod judge;
pub(crate) mod manipulation;
mod missing;
mod pairing;

use reenact_records::{PANEL, Source};

use crate::measure::Instrument;
use crate::summary::{Check, Ending, Status};
use crate::tally::Tally;

pub const JUDGE: &str = "judge";
pub const MISSING: &str = "missing";
pub const POSITION: &str = "position";

/// What a check has to say: a figure, then whatever is amiss.
#[derive(Debug, Default)]
pub struct Remarks(Vec<(Status, String)>);

impl Remarks {
    fn pass(&mut self, text: impl Into<String>) {
        self.0.push((Status::Pass, text.into()));
    }

    fn warn(&mut self, text: impl Into<String>) {
        self.0.push((Status::Warn, text.into()));
    }

    fn fail(&mut self, text: impl Into<String>) {
        self.0.push((Status::Fail, text.into()));
    }

    /// The gravest remark sets the status and comes first. Nothing to say is no check.
    fn into_check(
        mut self,
        name: &str,
        arm: Option<&str>,
        instrument: Option<&str>,
    ) -> Option<Check> {
        self.0.sort_by_key(|remark| std::cmp::Reverse(remark.0));
        let texts: Vec<&str> = self.0.iter().map(|remark| remark.1.as_str()).collect();
        Some(Check {
            name: name.to_owned(),
            arm: arm.map(str::to_owned),
            instrument: instrument.map(str::to_owned),
            status: self.0.first()?.0,
            message: texts.join(" "),
        })
    }
}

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
            checks.push(judge::identity(judgements, study.control()).into_check(
                JUDGE,
                name,
                Some(&judge.name),
            ));
        }
        let remarks = judge::panel_position(&tally.panel, &arm.judges, limits);
        checks.push(remarks.into_check(POSITION, name, Some(PANEL)));
        if study.comparison.is_none() {
            if study.is_variant(design) {
                checks
                    .push(evidence::check(design, arm, limits).into_check("evidence", name, None));
            }
            checks.push(manipulation::check(study, design, arm).into_check(
                "manipulation",
                name,
                None,
            ));
        }
        let missing = |instrument: &Instrument| {
            let remarks = missing::check(&instrument.arms[at].metric, limits);
            remarks.into_check(MISSING, name, Some(instrument.name()))
        };
        // Whether an answer changed is unscored only for a failed trial, which most others tell of.
        let (changes, others): (Vec<_>, Vec<_>) =
            (instruments.iter()).partition(|it| it.spec.source == Source::Substance);
        let is_checked = |instrument: &&Instrument| match instrument.spec.source {
            Source::Grades => false,
            source => instrument.spec.gives_finding || source == Source::LoggedJudge,
        };
        let others: Vec<Check> = (others.into_iter().filter(is_checked))
            .filter_map(missing)
            .collect();
        let gravest = others
            .iter()
            .map(|check| check.status)
            .max()
            .unwrap_or(Status::Pass);
        let changes = changes.into_iter().filter_map(missing);
        let changes = changes.filter(|check| check.status > gravest);
        checks.extend(others.into_iter().chain(changes).map(Some));
    }
    checks.into_iter().flatten().collect()
}
