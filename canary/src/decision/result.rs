//! A decision and its evidence, apart from any words.

use jiff::Timestamp;
use serde::Serialize;

/// What to do with the candidate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Go back to the incumbent.
    RollBack,
    /// Give the candidate all traffic.
    Promote,
    /// Neither yet.
    KeepGoing,
}

/// Why a canary has its verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// The candidate's units flag more often.
    Harm,
    /// They do, though by less than the margin.
    HarmWithinMargin,
    /// The proxy fell back, on flags that no longer show harm.
    FellBack,
    /// The shadow's answers score worse.
    ShadowHarm,
    /// Any rise in flagged units is under the margin.
    WithinMargin,
    /// It seems to be, but a [`Hold`] or a shadow's failed check stands in the way.
    Held,
    /// The shadow's losses are all under its margin, and there is no split yet.
    SafeToSplit,
    /// The evidence settles nothing yet.
    TooEarly,
    /// There is neither a split nor a shadow.
    NothingCompared,
}

/// A canary's verdict, from its split and its shadow.
#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    /// What to do.
    pub verdict: Verdict,
    /// Why.
    pub reason: Reason,
    /// What users' flags say.
    pub split: Option<SplitEvidence>,
    /// What the shadow's pairs say.
    pub shadow: Option<ShadowEvidence>,
}

/// A test for harm.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Harm {
    /// Units that count against the candidate.
    pub against_candidate: u64,
    /// Units that count against the incumbent.
    pub against_incumbent: u64,
    /// The E-value now, capped at 1e300.
    pub e_value: f64,
    /// The E-value that shows harm.
    pub threshold: f64,
    /// When harm was shown. The E-value may have fallen since.
    pub shown_at: Option<Timestamp>,
}

impl Harm {
    /// Whether the candidate's losses lead by too much to pass for noise, shown or not.
    pub fn leans(&self) -> bool {
        self.e_value >= 3.0
    }
}

/// The candidate less the incumbent, with a 95% interval that holds at every look at once.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Difference {
    /// The best guess.
    pub estimate: f64,
    /// The interval's lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

/// An estimate of what remains, if the rates seen so far go on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Forecast {
    /// It would end in showing harm, and not in clearing the candidate.
    pub ends_in_harm: bool,
    /// Units yet to be counted, in both arms, of which some may be waiting already.
    pub units: u64,
    /// The wait included. Unknown if too few units are waiting and no new one came in the last day.
    pub days: Option<f64>,
}

/// The units of one arm, by their first turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct ArmUnits {
    /// Old enough to count.
    pub counted: u64,
    /// Of those, the ones that flagged a turn of their first day.
    pub flagged: u64,
    /// Too young.
    pub waiting: u64,
}

/// Why a split's evidence cannot bear a promotion.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Hold {
    /// No unit has flagged a turn of its first day: feedback may not be wired.
    NoFlags,
    /// Flags came and then ceased.
    FlagsStopped {
        /// Counted units that began after the last flagged turn.
        units_since: u64,
    },
    /// All else would promote, but on a handful of flags. Time mends this.
    FewFlags {
        /// The counted units that flagged.
        flagged: u64,
    },
    /// The split is too young to tell how late flags come. Time alone mends this.
    FlagsStillArriving {
        /// Until it has run twice as long as flags take, or longer while they are few.
        hours_left: f64,
    },
    /// The candidate's turns often failed or were served by the incumbent.
    CandidateFailed {
        /// The share of its turns.
        candidate: f64,
        /// The share of the incumbent's that failed.
        incumbent: f64,
    },
    /// Clients leave the candidate's turns more often, and so have nothing to flag.
    CandidateAbandoned {
        /// The share of its turns.
        candidate: f64,
        /// The share of the incumbent's.
        incumbent: f64,
    },
    /// Many turns were not logged.
    TurnsDropped {
        /// Their share of all turns.
        share: f64,
    },
    /// The arms' sizes do not fit the share.
    Imbalance {
        /// The share that was set.
        share: f64,
        /// The candidate's share of the units that began under it.
        seen: f64,
    },
    /// Counting every flag, or every one after a unit's first, the candidate's units give more, by over the margin.
    MoreFlags {
        /// The extra flags a unit.
        per_unit: f64,
    },
}

impl Hold {
    /// Whether it needs only waiting, and no person.
    pub fn passes_with_time(&self) -> bool {
        matches!(
            self,
            Self::FlagsStillArriving { .. } | Self::FewFlags { .. }
        )
    }
}

/// What a split's flags say.
#[derive(Clone, Debug, PartialEq)]
pub struct SplitEvidence {
    /// The test for harm, on each unit's first flag, whenever in its life that came.
    pub harm: Harm,
    /// The incumbent's units.
    pub incumbent: ArmUnits,
    /// The candidate's units.
    pub candidate: ArmUnits,
    /// Units in neither count, since they began in a stretch with no flag where flags were due.
    pub silent_units: u64,
    /// In the share of units flagged. Unknown until both arms have a counted unit.
    pub difference: Option<Difference>,
    /// The rise that would matter.
    pub margin: f64,
    /// The longer wait that units were given, if their flags come later than the one that was set.
    pub longer_wait_hours: Option<f64>,
    /// What forbids a promotion, whatever the interval says.
    pub holds: Vec<Hold>,
    /// The proxy has gone back to the incumbent.
    pub has_fallen_back: bool,
    /// Unknown if it is settled, has under five flagged units, or has a hold that time cannot mend.
    pub forecast: Option<Forecast>,
}

impl SplitEvidence {
    /// Whether the whole interval is under the margin.
    pub fn is_within_margin(&self) -> bool {
        self.difference.is_some_and(|rise| rise.high < self.margin)
    }

    pub fn leans_against(&self) -> bool {
        self.difference.is_some_and(|rise| rise.estimate > 0.0)
    }
}

/// What a shadow's pairs say.
#[derive(Clone, Debug, PartialEq)]
pub struct ShadowEvidence {
    /// Each score that has a pair, by name.
    pub scores: Vec<ScoreEvidence>,
    /// The loss that would matter.
    pub margin: f64,
    /// A check of the pairs failed.
    pub has_failed_check: bool,
    /// So many pairs are in doubt that more like them would never clear the candidate.
    pub cannot_settle: bool,
    /// In conversations. Unknown if it is settled, has under ten of them, or failed a check.
    pub forecast: Option<Forecast>,
}

impl ShadowEvidence {
    /// Whether any score shows harm.
    pub fn shows_harm(&self) -> bool {
        self.harmed().next().is_some()
    }

    /// The scores that do.
    pub fn harmed(&self) -> impl Iterator<Item = &ScoreEvidence> {
        self.scores
            .iter()
            .filter(|score| score.harm.shown_at.is_some())
    }

    /// Whether there are scores, and each one's loss is under the margin.
    pub fn is_within_margin(&self) -> bool {
        let is_within = |score: &ScoreEvidence| score.difference.low > -self.margin;
        !self.scores.is_empty() && self.scores.iter().all(is_within)
    }
}

/// One score of a shadow's pairs.
#[derive(Clone, Debug, PartialEq)]
pub struct ScoreEvidence {
    /// The score's name.
    pub score: String,
    /// Conversations with a scored pair.
    pub conversations: u64,
    /// The test for harm, on each conversation's first pair that differs.
    pub harm: Harm,
    /// In the score, where higher is better and each conversation weighs the same.
    pub difference: Bounds,
}

/// The candidate less the incumbent, where some pairs are known only within bounds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Bounds {
    /// The mean, with each such pair at its worst.
    pub at_worst: f64,
    /// The mean, with each at its best.
    pub at_best: f64,
    /// The lower end of a 95% interval for the first, which holds at every look at once.
    pub low: f64,
    /// The upper end of one for the second.
    pub high: f64,
}
