//! `reenact power`

use std::path::PathBuf;

use reenact_analysis::{Given, RateQuestion, USUAL_POWER, plan_rates, plan_replay};
use reenact_report::{rate_plan_document, replay_plan_document};
use reenact_runfolder::read_summary;

use crate::exit::{Exit, Failure, Outcome};
use crate::output::Format;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("question").required(true).args(["rates", "from"]))]
pub struct Args {
    /// Two flag rates to tell apart, as in 0.03,0.16 or 3%,16%
    #[arg(long, value_name = "A,B", num_args = 1..=2)]
    rates: Vec<String>,
    /// Say what power this many events in each arm give
    #[arg(long, value_name = "EVENTS", conflicts_with_all = ["power", "from"])]
    n: Option<u64>,
    /// Say how many events give this power [default: 0.8]
    #[arg(long, value_parser = share)]
    power: Option<f64>,
    /// The two-sided level of the test of rates
    #[arg(long, value_parser = share, default_value = "0.05", conflicts_with = "from")]
    alpha: f64,
    /// Say how many days a canary takes, with this many events a day over both arms
    #[arg(long, value_name = "EVENTS", conflicts_with = "from")]
    per_day: Option<f64>,
    /// The candidate's share of those events
    #[arg(long, value_parser = share, default_value = "0.5", requires = "per_day", conflicts_with = "from")]
    share: f64,
    /// Work out the size of a replay or a comparison from this run's variances and costs
    #[arg(long, value_name = "RUN", requires = "effect")]
    from: Option<PathBuf>,
    /// The effect that it should detect, in the units of its tables
    #[arg(long, value_parser = effect, conflicts_with = "rates", allow_hyphen_values = true)]
    effect: Option<f64>,
    #[command(flatten)]
    format: Format,
}

pub fn execute(args: &Args) -> Outcome {
    let wanted = args.power.unwrap_or(USUAL_POWER);
    if let Some((run, effect)) = args.from.as_deref().zip(args.effect) {
        let folder = run.parent().filter(|_| run.ends_with("summary.json"));
        let summary = read_summary(folder.unwrap_or(run))?;
        let plan = plan_replay(&summary, effect, wanted).map_err(Failure::bad_input)?;
        args.format.print_document(&plan, replay_plan_document)?;
    } else {
        let question = RateQuestion {
            rates: rates(&args.rates.join(" ")).map_err(Failure::bad_input)?,
            alpha: args.alpha,
            given: args.n.map_or(Given::Power(wanted), Given::Events),
            per_day: args.per_day,
            share: args.share,
        };
        let plan = plan_rates(&question).map_err(Failure::bad_input)?;
        args.format.print_document(&plan, rate_plan_document)?;
    }
    Ok(Exit::Done)
}

fn rates(text: &str) -> Result<[f64; 2], String> {
    let text = text.replace(" %", "%");
    let parts = text.split([',', ' ']).filter(|part| !part.is_empty());
    match parts.collect::<Vec<_>>()[..] {
        [one, other] => Ok([share(one)?, share(other)?]),
        _ => Err(format!(
            "`--rates {text}` is not two rates; write them with decimal points, as in 0.03,0.16 or 3%,16%"
        )),
    }
}

/// The sign is dropped, since a loss and a gain of the same size need as many events.
fn effect(text: &str) -> Result<f64, String> {
    share(text.strip_prefix('-').unwrap_or(text))
}

/// Parses a fraction, or a percentage that ends in `%`.
fn share(text: &str) -> Result<f64, String> {
    let text = text.trim();
    let percentage = text.strip_suffix('%');
    // Parsing `5e-2` gives exactly the number that `0.05` does, which dividing by 100 may not.
    let fraction = percentage.map_or(text.to_owned(), |number| format!("{}e-2", number.trim()));
    match fraction.parse::<f64>() {
        Ok(share) if (0.0..=1.0).contains(&share) => Ok(share.abs()),
        Ok(number) if percentage.is_none() && (1.0..=100.0).contains(&number) => Err(format!(
            "`{text}` is over 1; if it is a percentage, write {text}%"
        )),
        _ => Err(format!(
            "`{text}` is not a share from 0 to 1, such as 0.05 or 5%"
        )),
    }
}
