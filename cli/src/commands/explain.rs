//! `reenact explain`

use std::path::PathBuf;

use reenact_calls::{CachePlace, EmbeddingBill, EmbeddingModel, Options};
use reenact_inspect::checked_summary;
use reenact_inspect::explain::{Detail, Explanation, Losses};
use serde::Serialize;

use super::spending::spend;
use crate::exit::{Exit, Outcome};
use crate::output::{Format, say};
use crate::progress::Display;

#[derive(clap::Args)]
pub struct Args {
    /// The folder of a run or a comparison
    run: PathBuf,
    /// Explain only this variant [default: all, with the answers of the worst]
    #[arg(long, value_name = "NAME")]
    arm: Option<String>,
    /// How many of the worst answers to quote
    #[arg(long, value_name = "N", default_value_t = 3)]
    top: usize,
    /// Print long texts and lists in full
    #[arg(long)]
    full: bool,
    /// Also search clusters of the questions' embeddings, which this provider is paid for
    #[arg(long, value_name = "PROVIDER:MODEL")]
    embeddings: Option<String>,
    /// The experiment file that declares that provider [default: a known vendor, such as openai]
    #[arg(long, value_name = "FILE", requires = "embeddings")]
    config: Option<PathBuf>,
    /// The cache of embeddings: a folder, or a postgres:// URL [default: results/.cache]
    #[arg(long, value_name = "DIR|URL", requires = "embeddings")]
    cache: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Printed {
    #[serde(flatten)]
    explanation: Explanation,
    embeddings: Option<EmbeddingBill>,
}

pub fn execute(args: &Args) -> Outcome {
    let model =
        (args.embeddings.as_ref()).map(|name| EmbeddingModel::named(name, args.config.as_deref()));
    let model = model.transpose()?;
    let summary = checked_summary(&args.run)?;
    let losses = Losses::read(&args.run, &summary, args.arm.as_deref())?;
    let (mut vectors, mut embeddings) = (None, None);
    if let Some(model) = model.filter(|_| losses.has_any()) {
        let display = Display::new();
        let options = Options {
            cache: args.cache.clone().map(CachePlace),
            observer: display.observer(),
            ..Options::default()
        };
        let questions = losses.questions();
        let (found, bill) = spend(&display, options, async |options| {
            model.embed(&questions, options).await
        })??;
        say(&bill.to_string());
        (vectors, embeddings) = (Some(found), Some(bill));
    }
    let printed = Printed {
        explanation: losses.explain(vectors.as_deref()),
        embeddings,
    };
    let detail = Detail {
        answers: args.top,
        full: args.full,
    };
    args.format
        .print(&printed, |width| printed.explanation.text(width, detail))?;
    Ok(Exit::Done)
}
