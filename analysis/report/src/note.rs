//! A short Markdown note for a pull request or a chat. It has lists, since chats show no tables.

use reenact_analysis::{Status, Summary, sentences};
use reenact_document::{Block, Document, counted, document_markdown, dollars, grouped, inert};

use crate::aggregate::Aggregate;
use crate::words;

pub const NOTE_CHARS: usize = 4000;
const MOST_ITEMS: usize = 12;
const NAME_CHARS: usize = 60;
const ITEM_CHARS: usize = 400;
const HEADLINE_CHARS: usize = 700;

/// The verdict, the gates and checks that failed, the findings and the cost.
pub fn note(summary: &Summary) -> String {
    let title = words::title(&clip(&summary.experiment, NAME_CHARS), summary);
    let mut document = Document::default();
    document.heading(format!("{title}: {}", words::standing(summary)));
    document.paragraph(clip(&summary.headline, HEADLINE_CHARS));
    lists(&mut document, &[(String::new(), summary)]);
    document.paragraph(cost(summary));
    fit(&document)
}

pub fn aggregate_note(aggregate: &Aggregate) -> String {
    let mut document = Document::default();
    let runs = aggregate.named();
    document.heading(aggregate.verdict());
    let mut ordered = runs.clone();
    ordered.sort_by_key(|(_, summary)| summary.standing());
    let verdicts = ordered.iter().map(|(name, summary)| {
        let title = words::title(&clip(name, NAME_CHARS), summary);
        format!("{title}: {}. {}", words::standing(summary), cost(summary))
    });
    document.list(verdicts.collect());
    let prefixed = runs.iter();
    let prefixed = prefixed.map(|&(name, run)| (format!("{}, ", clip(name, NAME_CHARS)), run));
    lists(&mut document, &prefixed.collect::<Vec<_>>());
    list(&mut document, "Cautions:", aggregate.warnings.clone());
    fit(&document)
}

/// Each item starts with its run's prefix.
fn lists(document: &mut Document, runs: &[(String, &Summary)]) {
    let (mut gates, mut checks, mut findings) = (Vec::new(), Vec::new(), Vec::new());
    let mut verdicts = Vec::new();
    let short = |name: &str| clip(name, NAME_CHARS);
    for (run, summary) in runs {
        let holding = summary.gates.iter().filter(|gate| gate.holds());
        gates.extend(holding.map(|gate| {
            let (name, arm) = (short(&gate.name), short(&gate.arm));
            format!("{run}{name} ({arm}): {}", words::gate(gate))
        }));
        let problems = summary
            .checks
            .iter()
            .filter(|check| check.status != Status::Pass);
        checks.extend(problems.map(|check| {
            let (name, status) = (short(&words::check_name(check)), check.status);
            let text = format!("{run}{name}: {status}. {}", check.message);
            (status != Status::Fail, text)
        }));
        for arm in summary.variants() {
            let sentence = sentences(summary, arm);
            verdicts.extend(sentence.map(|sentence| (arm.verdict, format!("{run}{sentence}"))));
            findings.extend(arm.findings().into_iter().map(|(instrument, metric)| {
                let (arm, instrument) = (short(&arm.label()), short(instrument));
                let found = words::finding(summary, metric);
                let text = format!("{run}{arm} on {instrument}: {found}");
                ((words::urgency(metric.finding), false), text)
            }));
        }
        findings.extend(words::harmed_slices(summary).into_iter().map(|slice| {
            let (arm, instrument) = (short(&slice.arm), short(&slice.instrument));
            let (name, found) = (short(&slice.name()), words::slice(summary, slice));
            let text = format!("{run}{arm} on {instrument}, {name}: {found}");
            ((words::urgency(Some(slice.finding)), true), text)
        }));
    }
    // A single verdict is already in the headline.
    if verdicts.len() > 1 {
        list(document, "Verdicts:", in_order(verdicts));
    }
    list(document, "Gates that hold the release:", gates);
    list(document, "Checks that failed or warned:", in_order(checks));
    list(
        document,
        "Findings, with 95% intervals:",
        in_order(findings),
    );
}

fn in_order<K: Ord + Copy>(mut items: Vec<(K, String)>) -> Vec<String> {
    items.sort_by_key(|item| item.0);
    items.into_iter().map(|item| item.1).collect()
}

fn list(document: &mut Document, opening: &str, items: Vec<String>) {
    if !items.is_empty() {
        document.paragraph(opening);
        document.list(items);
    }
}

fn cost(summary: &Summary) -> String {
    let spent = match summary.spent_usd {
        Some(usd) => dollars(Some(usd)),
        None => "unknown".to_owned(),
    };
    let unconfirmed = summary.unconfirmed_usd.filter(|usd| *usd > 0.0);
    let unconfirmed = unconfirmed.map(|usd| format!(" and up to {} more", dollars(Some(usd))));
    format!(
        "Cost: {spent}{}, for {} sent; {} came from the cache.",
        unconfirmed.unwrap_or_default(),
        counted(summary.calls.sent, "call"),
        grouped(summary.calls.cached)
    )
}

/// Shortens every list until the note fits, and says how much each one leaves out.
fn fit(document: &Document) -> String {
    let with = |most: usize| {
        let blocks = document.blocks.iter().map(|block| match block {
            Block::List(items) => {
                let shown = items.iter().take(most).map(|item| clip(item, ITEM_CHARS));
                let rest = items.len().saturating_sub(most) as u64;
                let rest = (rest > 0).then(|| format!("{} more in the full report", grouped(rest)));
                Block::List(shown.chain(rest).collect())
            }
            other => other.clone(),
        });
        let blocks = blocks.collect();
        document_markdown(&Document { blocks })
    };
    let mut notes = (1..=MOST_ITEMS).rev().map(with);
    let fitting = notes.find(|note| note.chars().count() <= NOTE_CHARS);
    fitting.unwrap_or_else(|| with(0))
}

/// Shortens text at the end of a sentence, or else of a word, so that no figure is cut in half.
pub fn clip(text: &str, chars: usize) -> String {
    let text = inert(text);
    let Some((end, _)) = text.char_indices().nth(chars) else {
        return text;
    };
    let at = |mark| text[..end].rfind(mark).filter(|&at| at > end / 3);
    let end = at(". ").map(|at| at + 1).or(at(" ")).unwrap_or(end);
    format!("{} …", &text[..end])
}
