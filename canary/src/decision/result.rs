//! A decision and its evidence, apart from any words.

use jiff::Timestamp;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    RollBack,
    Promote,
    KeepGoing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// The candidate's units flag more often.
    Harm,
    /// The candidate's units flag more often, but by less than the margin.
    HarmWithinMargin,
    /// The proxy fell back, on flags that no longer show harm.
    FellBack,
    /// The shadow's answers score worse.
    ShadowHarm,
    /// Any rise in flagged units is under the margin.
    WithinMargin,
    /// The rise seems to be under the margin, but a [`Hold`] or a shadow's failed check prevents
    /// promotion.
    Held,
    /// The shadow's losses are all under its margin, and there is no split yet.
    SafeToSplit,
    /// The evidence settles nothing yet.
    TooEarly,
    /// There is neither a split nor a shadow.
    NothingCompared,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    pub verdict: Verdict,
    pub reason: Reason,
    pub split: Option<SplitEvidence>,
    pub shadow: Option<ShadowEvidence>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Harm {
    pub against_candidate: u64,
    pub against_incumbent: u64,
    /// The E-value now, capped at 1e300.
    pub e_value: f64,
    /// The E-value that shows harm.
    pub threshold: f64,
    /// When harm was shown. The E-value may have fallen since.
    pub shown_at: Option<Timestamp>,
}

impl Harm {
    /// Whether the evidence points to harm, even if it has not reached the threshold.
    pub fn leans(&self) -> bool {
        self.e_value >= 3.0
    }
}

/// The candidate minus the incumbent, with a 95% interval that is valid under repeated looks.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Difference {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

/// An estimate of what remains, if the rates seen so far go on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Forecast {
    /// It would end in showing harm, and not in clearing the candidate.
    pub ends_in_harm: bool,
    /// Units yet to be counted, in both arms, of which some may be waiting already.
    pub units: u64,
    /// The days left, including the wait. Unknown if too few units are waiting and none came in the
    /// last day.
    pub days: Option<f64>,
}

/// The units of one arm. Those whose first turn is old enough are `counted`, and the rest `waiting`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct ArmUnits {
    pub counted: u64,
    /// The counted units that flagged a turn of their first day.
    pub flagged: u64,
    pub waiting: u64,
}

/// Why a split cannot be promoted, whatever its interval says.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Hold {
    /// No unit has flagged a turn of its first day, so feedback may not be connected.
    NoFlags,
    /// Flags came and then ceased.
    FlagsStopped {
        /// Counted units that began after the last flagged turn.
        units_since: u64,
    },
    /// The candidate would be promoted, but too few units have flagged so far.
    FewFlags { flagged: u64 },
    /// The split is too young to tell how late flags come.
    FlagsStillArriving {
        /// The time until it has run twice as long as flags take, or longer while they are few.
        hours_left: f64,
    },
    /// The candidate often failed. The fields are the failed share of each arm's turns.
    CandidateFailed { candidate: f64, incumbent: f64 },
    /// Clients leave the candidate's turns more often. The fields are shares of each arm's turns.
    CandidateAbandoned { candidate: f64, incumbent: f64 },
    /// This share of all turns was not recorded.
    TurnsDropped { share: f64 },
    /// The candidate got the share `seen` of the units, which does not fit the `share` that was set.
    Imbalance { share: f64, seen: f64 },
    /// The candidate's units give `per_unit` more flags each, which is over the margin.
    MoreFlags { per_unit: f64 },
}

impl Hold {
    /// Whether waiting is enough to end it.
    pub fn passes_with_time(&self) -> bool {
        matches!(
            self,
            Self::FlagsStillArriving { .. } | Self::FewFlags { .. }
        )
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct SplitEvidence {
    /// The test for harm, on each unit's first flag, however late that came.
    pub harm: Harm,
    pub incumbent: ArmUnits,
    pub candidate: ArmUnits,
    /// Units that are left out, since they began while feedback was not arriving.
    pub silent_units: u64,
    /// The difference in the share of units flagged. Unknown until both arms have a counted unit.
    pub difference: Option<Difference>,
    pub margin: f64,
    /// The longer wait that units were given, if their flags come later than the one that was set.
    pub longer_wait_hours: Option<f64>,
    pub holds: Vec<Hold>,
    pub has_fallen_back: bool,
    /// Unknown if the split is settled, has under five flagged units, or has a hold that waiting
    /// cannot end.
    pub forecast: Option<Forecast>,
}

impl SplitEvidence {
    pub fn is_within_margin(&self) -> bool {
        self.difference.is_some_and(|rise| rise.high < self.margin)
    }

    pub fn leans_against(&self) -> bool {
        self.difference.is_some_and(|rise| rise.estimate > 0.0)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ShadowEvidence {
    pub scores: Vec<ScoreEvidence>,
    pub margin: f64,
    pub has_failed_check: bool,
    /// So many pairs are in doubt that more like them would never clear the candidate.
    pub cannot_settle: bool,
    /// Counted in conversations. Unknown if the shadow is settled, has under ten, or failed a check.
    pub forecast: Option<Forecast>,
}

impl ShadowEvidence {
    pub fn shows_harm(&self) -> bool {
        self.harmed().next().is_some()
    }

    pub fn harmed(&self) -> impl Iterator<Item = &ScoreEvidence> {
        self.scores
            .iter()
            .filter(|score| score.harm.shown_at.is_some())
    }

    pub fn is_within_margin(&self) -> bool {
        let is_within = |score: &ScoreEvidence| score.difference.low > -self.margin;
        !self.scores.is_empty() && self.scores.iter().all(is_within)
    }
}

/// One score of a shadow's pairs.
#[derive(Clone, Debug, PartialEq)]
pub struct ScoreEvidence {
    pub score: String,
    pub conversations: u64,
    /// The test for harm, on each conversation's first pair that differs.
    pub harm: Harm,
    /// The difference in the score, where higher is better and each conversation weighs the same.
    pub difference: Bounds,
}

/// The candidate minus the incumbent, where some pairs are known only within bounds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Bounds {
    /// The mean, with each such pair at its worst.
    pub at_worst: f64,
    /// The mean, with each at its best.
    pub at_best: f64,
    /// The lower end of a 95% interval for `at_worst`, valid under repeated looks.
    pub low: f64,
    /// The upper end of such an interval for `at_best`.
    pub high: f64,
}
