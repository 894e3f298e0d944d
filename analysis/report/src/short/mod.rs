//! The short report, which fits one screen however large the run is.
//!
//! `verdicts` makes its table, `caveats` its list and `next` its last line. `fit` shortens them.

mod caveats;
mod fit;
mod next;
mod verdicts;

use reenact_analysis::{HeadlinePart, Standing, Summary, headline_parts};
use reenact_document::{Document, dollars};

use self::caveats::Caveat;
use self::fit::Draft;
use self::verdicts::Verdicts;
use crate::aggregate::Aggregate;
use crate::tables::{fields, spending};
use crate::words;

/// The verdicts, whatever qualifies them, the cost and the next command, for the run in `folder`.
pub fn short_report(summary: &Summary, folder: &str) -> Document {
    let (mut opening, mut lead, mut remarks) = (Vec::new(), None, Vec::new());
    for part in headline_parts(summary) {
        match part {
            HeadlinePart::Opening(text) => opening.push(text),
            // The first is the most urgent, and the table has the others.
            HeadlinePart::Verdict(text) => drop(lead.get_or_insert(text)),
            HeadlinePart::Remark(text) => remarks.push(text),
        }
    }
    let has_table = summary.variants().count() > 1 || !summary.ranking.is_empty();
    let verdicts = match lead.is_some() && has_table {
        true => Verdicts::of_run(summary),
        false => Verdicts::default(),
    };
    let mut caveats = caveats::failures(summary);
    caveats.extend(remarks.into_iter().map(Caveat::remark));
    caveats.extend(caveats::warnings(summary));
    caveats.extend(fields::fallen(summary).into_iter().map(Caveat::remark));
    if verdicts.count() > 0 {
        caveats.extend(caveats::open_verdicts(summary, lead.as_deref()));
    }
    caveats.extend(caveats::notes(summary));
    let mut title = words::title(&summary.experiment, summary);
    if summary.standing() != Standing::Done {
        title = format!("{title}: {}", words::standing(summary));
    }
    opening.extend(next::winner(summary).and_then(|arm| {
        Some(format!(
            "{} ranks first, with the verdict {}.",
            arm.label(),
            arm.verdict?
        ))
    }));
    opening.extend(lead);
    let draft = Draft {
        title,
        opening: opening.join(" "),
        verdicts,
        caveats,
        cost: spending(summary),
        commands: vec![
            next::step(summary, folder).text,
            format!(
                "`reenact report {} --full` has every table.",
                next::quoted(folder)
            ),
        ],
    };
    draft.fit()
}

/// The same for several runs, whose verdicts share one table.
pub fn short_report_of_several(aggregate: &Aggregate) -> Document {
    let runs = aggregate.named();
    let of_each = |caveats: &dyn Fn(&Summary) -> Vec<Caveat>| {
        let own = runs.iter().flat_map(|&(name, summary)| {
            let own = caveats(summary).into_iter();
            own.map(move |caveat| caveat.of_run(name))
        });
        own.collect::<Vec<Caveat>>()
    };
    let remarks = |summary: &Summary| {
        let parts = headline_parts(summary).into_iter();
        let remarks = parts.filter_map(|part| match part {
            HeadlinePart::Opening(text) | HeadlinePart::Remark(text) => Some(Caveat::remark(text)),
            HeadlinePart::Verdict(_) => None,
        });
        remarks.collect()
    };
    let caveats = [
        of_each(&caveats::failures),
        (aggregate
            .warnings
            .iter()
            .skip(1)
            .cloned()
            .map(Caveat::remark))
        .collect(),
        of_each(&remarks),
        of_each(&caveats::warnings),
        of_each(&caveats::notes),
    ];
    let summaries = || runs.iter().map(|run| run.1);
    let spent: Option<f64> = summaries().map(|summary| summary.spent_usd).sum();
    let unconfirmed: f64 = summaries()
        .filter_map(|summary| summary.unconfirmed_usd)
        .sum();
    let mut cost = match spent {
        Some(_) => format!("Together they spent {}.", dollars(spent)),
        None => "Their spend is unknown, since a call has no price.".to_owned(),
    };
    if unconfirmed > 0.0 {
        cost += &format!(
            " Up to {} more may have been billed.",
            dollars(Some(unconfirmed))
        );
    }
    let steps = summaries().zip(aggregate.folders());
    let steps = steps.map(|(summary, folder)| next::step(summary, folder));
    let step = steps.min_by_key(|step| step.need).map(|step| step.text);
    let draft = Draft {
        title: format!("{} runs", runs.len()),
        opening: format!(
            "{}. Runs are not pooled, so across many expect some verdicts by chance.",
            aggregate.verdict()
        ),
        verdicts: Verdicts::of_several(&runs),
        caveats: caveats.concat(),
        cost,
        commands: Vec::from_iter(step.into_iter().chain(["`--full` has every table.".into()])),
    };
    draft.fit()
}
