//! The events, repeats and dollars that a replay needs, from an earlier run's summary.

use reenact_document::{counted, gather, grouped, list};
use reenact_records::ChangeKind;
use serde::Serialize;

use super::error::{Error, require, require_power};
use super::paired::{PairedTest, strictest_alpha};
use crate::summary::{Arm, Ending, Metric, Summary, Variance};

/// The numbers of repeats that are priced, if the run shows what a repeat is worth.
const REPEATS: [u32; 4] = [1, 2, 3, 5];
/// With fewer conversations, a variance is often out by a quarter or more.
const ROUGH_UNDER: u64 = 30;

/// A size for the whole experiment, with all its arms and judges.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Design {
    /// Events to sample, counting those that an arm or instrument will not apply to.
    pub events: u64,
    /// Trials per event and arm.
    pub repeats: u32,
    /// Its replays and verdicts at the earlier run's prices, with nothing from the cache.
    pub usd: Option<f64>,
}

/// What one variant needs on one instrument.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Need {
    pub arm: String,
    pub instrument: String,
    /// A design for each number of repeats.
    pub designs: Vec<Design>,
    /// Whether the plan's own designs leave it out, as a variant already found worse or better.
    pub left_out: bool,
}

/// What a replay needs to detect an effect.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ReplayPlan {
    /// The cheapest design that is enough for every one of `needs` that is not left out.
    #[serde(flatten)]
    pub design: Design,
    /// The effect to detect, on each instrument's own scale.
    pub effect: f64,
    /// The chance of detecting it.
    pub power: f64,
    pub experiment: String,
    pub complete: bool,
    /// Whether it failed no check.
    pub valid: bool,
    /// Whether it compared two logs, and replayed nothing.
    #[serde(skip)]
    pub is_comparison: bool,
    /// For each number of repeats, the design that is enough for all.
    pub alternatives: Vec<Design>,
    /// Each variant and instrument alone.
    pub needs: Vec<Need>,
    /// What is left out, and what the figures assume.
    pub notes: Vec<String>,
}

/// One variant's figures on one instrument.
struct Spread<'a> {
    arm: &'a Arm,
    instrument: &'a str,
    metric: &'a Metric,
    variance: Variance,
    range: f64,
    is_left_out: bool,
}

/// The earlier run, and the effect and power wanted of the next one.
struct Sizer<'a> {
    summary: &'a Summary,
    /// The control's trials, which cover every event of the sample.
    trials: f64,
    effect: f64,
    power: f64,
}

/// Sizes a run like this one, so that each variant's `effect` would be found with this `power`.
pub fn plan_replay(summary: &Summary, effect: f64, power: f64) -> Result<ReplayPlan, Error> {
    let holds = (0.001..=1.0).contains(&effect);
    require("the effect", effect, holds, "from 0.001 to 1")?;
    require_power(power)?;
    let (mut spreads, left_out) = spreads(summary, effect);
    let mut notes = standing(summary);
    notes.extend(left_out);
    notes.extend(leave_out_moved(&mut spreads));
    let control = summary.arms.first();
    let sizer = Sizer {
        summary,
        trials: control.map_or(0, Arm::trials) as f64,
        effect,
        power,
    };
    let knows_repeats = spreads
        .iter()
        .all(|spread| spread.variance.within.is_some());
    let repeats = &REPEATS[..if knows_repeats { REPEATS.len() } else { 1 }];
    let needs: Option<Vec<Need>> = spreads.iter().map(|own| sizer.need(own, repeats)).collect();
    let needs = needs.unwrap_or_default();
    let for_all = |at: usize| {
        let counted = needs.iter().filter(|need| !need.left_out);
        let designs = counted.map(|need| need.designs[at]);
        designs.max_by_key(|design| design.events)
    };
    let alternatives: Vec<Design> = (0..repeats.len()).filter_map(for_all).collect();
    let trials = |design: &&Design| design.events.saturating_mul(design.repeats.into());
    let Some(&design) = alternatives.iter().min_by_key(trials) else {
        notes.insert(0, "no variant has figures to plan from.".into());
        return Err(Error::NothingToPlanFrom(notes.join(" ")));
    };
    spreads.retain(|spread| !spread.is_left_out);
    notes.extend(sizer.assumptions(&spreads, design));
    if !knows_repeats && summary.comparison.is_none() {
        notes
            .push("Only a run with `repeats` above 1 shows how many events a repeat saves.".into());
    }
    Ok(ReplayPlan {
        design,
        effect,
        power,
        experiment: summary.experiment.clone(),
        complete: summary.complete,
        valid: summary.valid,
        is_comparison: summary.comparison.is_some(),
        alternatives,
        needs,
        notes,
    })
}

/// The figures that can be planned from, and sentences about those that cannot.
fn spreads(summary: &Summary, effect: f64) -> (Vec<Spread<'_>>, Vec<String>) {
    let (mut spreads, mut left_out) = (Vec::new(), Vec::new());
    for arm in summary.variants().filter(|arm| !arm.combination) {
        if arm.trials() == 0 {
            left_out.push(("not run", arm.name.clone()));
            continue;
        }
        for (instrument, metric) in arm.findings() {
            let range = summary.instrument(instrument).range();
            let why = match metric.variance {
                _ if metric.is_withheld() => "withheld, since a check failed",
                _ if metric.n < 2 => "scored on fewer than two conversations",
                _ if effect > range => "on a scale that has no effect over 0.5",
                None => "summarised without variances (run the experiment again, from the cache)",
                Some(variance) => {
                    spreads.push(Spread {
                        arm,
                        instrument,
                        metric,
                        variance,
                        range,
                        is_left_out: false,
                    });
                    continue;
                }
            };
            left_out.push((why, format!("{} on {instrument}", arm.name)));
        }
    }
    let sentence = |(why, names): (_, Vec<String>)| format!("Left out as {why}: {}.", list(&names));
    (
        spreads,
        gather(left_out).into_iter().map(sentence).collect(),
    )
}

/// Leaves out the variants already found worse or better, whose wide spread would set the size for
/// all. Returns a note that names them.
fn leave_out_moved(spreads: &mut [Spread]) -> Option<String> {
    let has_moved = |spread: &Spread| spread.arm.metrics.values().any(Metric::has_moved);
    spreads.iter().find(|spread| !has_moved(spread))?;
    let mut names = Vec::new();
    for spread in spreads.iter_mut().filter(|spread| has_moved(spread)) {
        spread.is_left_out = true;
        names.push(spread.arm.name.as_str());
    }
    names.dedup();
    (!names.is_empty()).then(|| {
        format!(
            "Left out of the overall size as already found worse or better, since an effect widens \
             a variant's spread: {}.",
            list(&names)
        )
    })
}

fn standing(summary: &Summary) -> Vec<String> {
    let ending = match summary.ending {
        Ending::Complete | Ending::Decided => None,
        Ending::Shard => Some("The run is one shard of a study; merge the shards first."),
        Ending::Pilot => Some("The run stopped at its pilot, and its findings are withheld."),
        Ending::Stopped(_) => Some("The run is incomplete, so its figures are provisional."),
    };
    let simulated = "The run was simulated, and says nothing about any real model.";
    let simulated = summary.simulated.then_some(simulated);
    ending
        .into_iter()
        .chain(simulated)
        .map(Into::into)
        .collect()
}

impl Sizer<'_> {
    fn need(&self, spread: &Spread, repeats: &[u32]) -> Option<Need> {
        let design = |&repeats: &u32| {
            let events = self.events(spread, spread.variance.with_repeats(repeats))?;
            Some(Design {
                events,
                repeats,
                usd: self.usd(events as f64 * f64::from(repeats)),
            })
        };
        Some(Need {
            arm: spread.arm.name.clone(),
            instrument: spread.instrument.to_owned(),
            designs: repeats.iter().map(design).collect::<Option<_>>()?,
            left_out: spread.is_left_out,
        })
    }

    fn events(&self, spread: &Spread, variance: f64) -> Option<u64> {
        let variants = self.summary.variants().filter(|arm| !arm.combination);
        let test = PairedTest {
            variance,
            range: spread.range,
            alpha: strictest_alpha(variants.count(), self.summary.attribution.is_some()),
        };
        let conversations = test.conversations(self.effect, self.power)? as f64;
        let sampled = self.trials / f64::from(self.summary.repeats?.max(1));
        Some((conversations * sampled / spread.metric.n as f64).ceil() as u64)
    }

    /// The cost of an experiment whose control has this many trials.
    fn usd(&self, trials: f64) -> Option<f64> {
        let of_arm = |arm: &Arm| {
            let usage = &arm.usage;
            let grows = usage.total_cost_usd? + usage.judge_cost_usd?;
            Some(grows * trials / self.trials + usage.probe_cost_usd?)
        };
        // An arm that a stopped run never reached makes the cost unknown. An arm with no events is
        // free.
        let arms = self.summary.arms.iter().filter(|arm| arm.planned > 0);
        arms.map(of_arm).sum()
    }

    fn assumptions(&self, spreads: &[Spread], design: Design) -> Vec<String> {
        let mut notes = Vec::new();
        let fewest = spreads.iter().map(|spread| spread.metric.n).min();
        notes.extend(fewest.filter(|n| *n < ROUGH_UNDER).map(|n| {
            let conversations = counted(n, "conversation");
            format!("This is rough: a variance rests on only {conversations}.")
        }));
        let if_rare = spreads.iter().filter_map(|spread| {
            let of_failures = self.effect * (spread.range - self.effect);
            let variance = spread.variance.with_repeats(design.repeats) + of_failures;
            self.events(spread, variance)
        });
        notes.extend(if_rare.max().map(|events| {
            format!(
                "It assumes that the differences spread as they did in that run. If the effect \
                 comes on top of that, as a few conversations that fail outright, it takes up to {} events.",
                grouped(events)
            )
        }));
        let hidden = spreads.iter().filter_map(|spread| {
            let ([least, most], effect) = spread.metric.effect_bounds.zip(spread.metric.effect)?;
            Some((effect - least).max(most - effect))
        });
        notes.extend(hidden.reduce(f64::max).map(|hidden| {
            format!(
                "It assumes that every trial is scored. That run's unscored trials could hide an \
                 effect of {hidden:.3}, which more events would not mend."
            )
        }));
        let needs_f1 = |spread: &&Spread| {
            let restyles = |kind: &ChangeKind| ChangeKind::RESTYLING.contains(kind);
            self.summary
                .instrument(spread.instrument)
                .confirmed_by
                .is_some()
                && spread.arm.changes.iter().any(restyles)
        };
        let restyled = spreads.iter().filter(needs_f1);
        let restyled: Vec<&str> = restyled.map(|spread| spread.arm.name.as_str()).collect();
        if !restyled.is_empty() {
            notes.push(format!(
                "For {}, a finding on recall also needs fact F1 to agree, which may take more events.",
                list(&restyled)
            ));
        }
        if self.summary.attribution.is_some() {
            notes.push(
                "It is sized for each variant alone; an interaction takes more events.".into(),
            );
        }
        notes.push(String::from(match design.usd {
            Some(_) if self.summary.comparison.is_some() => {
                "The cost is of both pipelines' answers and of the verdicts. It leaves out a fact extractor's calls."
            }
            Some(_) => {
                "The cost is of replays and verdicts, with nothing from the cache. It leaves out a fact extractor's calls."
            }
            None => "The cost is unknown, since an arm or a judge has no priced calls.",
        }));
        notes
    }
}
