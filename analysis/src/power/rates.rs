//! The events, and the days of traffic, that tell two flag rates apart.

use serde::Serialize;

use super::error::{Error, MOST_EVENTS, require, require_power};
use super::fisher;

#[derive(Clone, Copy, Debug)]
pub enum Given {
    /// Events per arm.
    Events(u64),
    Power(f64),
}

/// Two rates to tell apart.
#[derive(Clone, Copy, Debug)]
pub struct RateQuestion {
    /// The true rates.
    pub rates: [f64; 2],
    /// The two-sided level.
    pub alpha: f64,
    pub given: Given,
    /// Events a day, over both arms.
    pub per_day: Option<f64>,
    /// The candidate's share of them.
    pub share: f64,
}

/// A size and its exact power.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RatePlan {
    /// The true rates.
    pub rates: [f64; 2],
    /// The two-sided level.
    pub alpha: f64,
    /// Events per arm.
    pub n: u64,
    /// The chance that Fisher's test tells the rates apart with them.
    pub power: f64,
    /// The power that `n` is the fewest events for, if that was the question.
    pub wanted_power: Option<f64>,
    /// How long they take to arrive.
    #[serde(flatten)]
    pub canary: Option<Canary>,
    /// What the figures assume.
    pub notes: Vec<String>,
}

/// A split of live traffic.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Canary {
    /// Whole days until each arm has its events.
    pub days: u64,
    /// Events a day, over both arms.
    pub per_day: f64,
    /// The candidate's share of them.
    pub share: f64,
}

/// The power of a size, or the fewest events with a power.
pub fn plan_rates(question: &RateQuestion) -> Result<RatePlan, Error> {
    question.validate()?;
    let RateQuestion { rates, alpha, .. } = *question;
    let (n, wanted_power) = match question.given {
        Given::Events(n) => (n, None),
        Given::Power(_) if rates[0] == rates[1] => return Err(Error::EqualRates),
        Given::Power(wanted) => {
            let fewest = fisher::fewest(rates, alpha, wanted);
            (fewest.ok_or(Error::TooManyEvents)?, Some(wanted))
        }
    };
    let canary = question.per_day.map(|per_day| {
        let share = question.share;
        let days = n as f64 / (per_day * share.min(1.0 - share));
        Canary {
            // Rounding error must not add a day.
            days: (days * (1.0 - 1e-12)).ceil() as u64,
            per_day,
            share,
        }
    });
    let mut notes = vec![
        "Events must be independent: where a user or a conversation gives several, count it once.",
    ];
    notes.extend(wanted_power.map(|_| {
        "An exact test's power does not rise at every step, so a few more events can have a little less."
    }));
    notes.extend(canary.map(|_| {
        "The days are for a single look, at the end. Repeating this test as events arrive raises \
         false alarms; a test that allows for that needs more events."
    }));
    Ok(RatePlan {
        rates,
        alpha,
        n,
        power: fisher::power(n, rates, alpha),
        wanted_power,
        canary,
        notes: notes.into_iter().map(String::from).collect(),
    })
}

impl RateQuestion {
    fn validate(&self) -> Result<(), Error> {
        for rate in self.rates {
            require("a rate", rate, (0.0..=1.0).contains(&rate), "from 0 to 1")?;
        }
        let holds = (1e-6..=0.2).contains(&self.alpha);
        require("alpha", self.alpha, holds, "from 0.000001 to 0.2")?;
        let holds = self.share > 0.0 && self.share < 1.0;
        require("the share", self.share, holds, "above 0 and under 1")?;
        if let Some(per_day) = self.per_day {
            let holds = per_day > 0.0 && per_day.is_finite();
            require("the events a day", per_day, holds, "a number above 0")?;
        }
        match self.given {
            Given::Power(power) => require_power(power),
            Given::Events(n) => {
                let holds = (1..=MOST_EVENTS).contains(&n);
                require("n", n as f64, holds, "from 1 to 1,000,000")
            }
        }
    }
}
