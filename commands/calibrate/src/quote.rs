//! What a study would cost, worked out without sending anything.

use reenact_calls::Forecast;
use reenact_document::counted;
use reenact_plan::CostRange;
use serde::Serialize;

use crate::study::Study;

const FORMAT: u32 = 1;

/// It serialises to what `reenact calibrate --plan --json` prints.
#[derive(Debug, Serialize)]
pub struct Quote {
    format: u32,
    study: String,
    judges: usize,
    /// The pairs to ask about, planted ones included.
    pairs: usize,
    calls: u64,
    cost_usd: Option<CostRange>,
    budget_usd: Option<f64>,
    #[serde(skip)]
    forecast: Forecast,
}

impl Quote {
    pub fn of(study: &Study) -> Self {
        let needs = study.call_needs();
        let forecast = Forecast::new(needs.estimate, needs.budget_usd, needs.models);
        Self {
            format: FORMAT,
            study: study.pairs.judged.name.clone(),
            judges: study.judges.len(),
            pairs: study.pairs.texts.len(),
            calls: forecast.calls,
            cost_usd: forecast.cost_usd.map(|(low, high)| CostRange { low, high }),
            budget_usd: forecast.budget_usd,
            forecast,
        }
    }

    pub fn text(&self) -> String {
        format!(
            "The study asks {} about {}, in both orders. {}\nNothing was sent.",
            counted(self.judges as u64, "judge"),
            counted(self.pairs as u64, "pair"),
            self.forecast
        )
    }
}
