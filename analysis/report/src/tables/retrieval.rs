//! The retrieval section of a report.

use reenact_analysis::{Arm, ArmRetrieval, Queries, Retrieval, Summary, Usage};
use reenact_document::{Document, EFFECT, Table, UNKNOWN, dollars, grouped, list, out_of, section};
use reenact_records::{ABSTENTION, CITATION_CORRECTNESS, Source, built_in_position};

use super::cell::{CellWriter, arm_row};

pub fn layout(document: &mut Document, summary: &Summary) {
    let Some(retrieval) = &summary.retrieval else {
        return;
    };
    scores(document, summary, retrieval);
    hits(document, retrieval);
    let arms = summary.arms.iter().zip(&retrieval.arms);
    let arms: Vec<_> = arms.filter(|(arm, _)| !arm.combination).collect();
    citations(document, summary, &arms);
    abstentions(document, summary, &arms);
}

/// The retrieval scores that measured something, each at one k.
fn names(summary: &Summary) -> Vec<&str> {
    let is_retrieval = |name| {
        matches!(
            summary.instrument(name).source,
            Source::Ranking | Source::Citations | Source::Abstention
        )
    };
    let metrics = summary.arms.iter().flat_map(|arm| &arm.metrics);
    let scored = metrics.filter(|(name, metric)| metric.scored > 0 && is_retrieval(name));
    let mut names: Vec<&str> = scored.map(|(name, _)| name.as_str()).collect();
    names.sort_by_key(|name| built_in_position(name));
    names.dedup_by_key(|name| built_in_position(name));
    names
}

fn scores(document: &mut Document, summary: &Summary, retrieval: &Retrieval) {
    let is_comparison = summary.comparison.is_some();
    let mut table = match is_comparison {
        true => (Table::new().text(&["Measure"])).figures(&["n", "Baseline", "Candidate"]),
        false => (Table::new().text(&["Variant", "Measure"])).figures(&["n", "Control", "Mean"]),
    }
    .figures(&[EFFECT]);
    let names = names(summary);
    let mean = |mean| reenact_document::known(mean, |mean| format!("{mean:.4}"));
    for arm in summary.variants().filter(|arm| arm.trials() > 0) {
        for (name, metric) in names
            .iter()
            .filter_map(|name| arm.metrics.get_key_value(*name))
        {
            let writer = CellWriter::new(summary, arm, name);
            let variant = (!is_comparison).then(|| arm.label());
            table.row(variant.into_iter().chain([
                name.clone(),
                grouped(metric.n),
                writer.level(mean(metric.control_mean)),
                writer.level(mean(metric.mean)),
                writer.effect(metric),
            ]));
        }
    }
    if let ([baseline, candidate], true) = (&summary.arms[..], is_comparison && !names.is_empty()) {
        cost_rows(&mut table, [baseline.usage, candidate.usage]);
    }
    section(document, "Retrieval", table, &caption(summary, &names));
    if let Some(warning) = judgments_differ(retrieval) {
        document.paragraph(warning);
    }
}

pub fn judgments_differ(retrieval: &Retrieval) -> Option<String> {
    (retrieval.judged_differently > 0).then(|| {
        format!(
            "Warning: events whose `relevant` or `answerable` differs between the logs: {}. Each arm \
             is scored against its own, so a change of judgments can look like an effect.",
            grouped(retrieval.judged_differently)
        )
    })
}

fn caption(summary: &Summary, names: &[&str]) -> String {
    let mut caption = String::from(match summary.comparison {
        Some(_) => "Means over the n pairs scored in both arms.",
        None => "Every arm has the log's retrieval, so only the answers are scored.",
    });
    let shown: Vec<_> = names
        .iter()
        .filter(|name| !summary.instrument(name).gives_finding)
        .collect();
    if !shown.is_empty() {
        let shown = list(&shown);
        caption += &format!(" {shown} give no finding. An unjudged document is not relevant.");
    }
    caption
}

fn cost_rows(table: &mut Table, usage: [Usage; 2]) {
    let mut row = |name: &str, values: [Option<f64>; 2], write: fn(Option<f64>) -> String| {
        if values.iter().any(Option::is_some) {
            let cells = [name.to_owned(), String::new()];
            table.row(cells.into_iter().chain(values.map(write)));
        }
    };
    let time = |ms| reenact_document::known(ms, |ms| format!("{} ms", grouped(ms.round() as u64)));
    row(
        "latency, median",
        usage.map(|usage| usage.median_latency_ms),
        time,
    );
    row("latency, mean", usage.map(|usage| usage.latency_ms), time);
    row("cost, mean", usage.map(|usage| usage.cost_usd), dollars);
}

fn hits(document: &mut Document, retrieval: &Retrieval) {
    let figures = [
        "Searches",
        "No results",
        "Judged",
        "No hit",
        "Rescued",
        "Lost",
    ];
    let mut table = Table::new().text(&["Arm"]).figures(&figures);
    let mut named = Vec::new();
    for (at, arm) in retrieval.arms.iter().enumerate() {
        if arm.searches == 0 {
            continue;
        }
        let count = |queries: &Queries, is_known: bool| match is_known {
            true => grouped(queries.count),
            false => UNKNOWN.to_owned(),
        };
        let is_judged = arm.judged > 0;
        table.row([
            arm.arm.clone(),
            grouped(arm.searches),
            grouped(arm.no_results.count),
            grouped(arm.judged),
            count(&arm.no_hit, is_judged),
            count(&arm.rescued, is_judged && at > 0),
            count(&arm.lost, is_judged && at > 0),
        ]);
        named.extend(ids("Lost", &arm.lost));
        named.extend(ids("Rescued", &arm.rescued));
        named.extend(ids(
            &format!("No results in the {}", arm.arm),
            &arm.no_results,
        ));
    }
    let mut caption = String::from(
        "A hit is a relevant document in the top k. A query is rescued if only the candidate has \
         one, and lost if only the baseline does.",
    );
    let without_relevant = retrieval.arms.iter().map(|arm| arm.none_relevant).max();
    if let Some(count) = without_relevant.filter(|count| *count > 0).map(grouped) {
        caption += &format!(" Judged queries with no relevant document, which score 0: {count}.");
    }
    section(document, "Queries with no hit", table, &caption);
    document.list(named);
}

fn ids(heading: &str, queries: &Queries) -> Option<String> {
    let more = queries.count.saturating_sub(queries.ids.len() as u64);
    let more = (more > 0).then(|| format!("{} more", grouped(more)));
    let ids: Vec<&String> = queries.ids.iter().chain(&more).collect();
    (queries.count > 0).then(|| format!("{heading}: {}.", list(&ids)))
}

type Arms<'a> = [(&'a Arm, &'a ArmRetrieval)];

fn citations(document: &mut Document, summary: &Summary, arms: &Arms) {
    if arms.iter().all(|(_, own)| own.citing == 0) {
        return;
    }
    let mut table = Table::new();
    for (arm, own) in arms {
        let writer = CellWriter::new(summary, arm, CITATION_CORRECTNESS);
        let citing = writer.level(out_of(own.citing, own.answers));
        let cells = [
            ("Answers that cite", citing),
            ("Cited", writer.count(own.citations.total)),
            ("Not retrieved", writer.count(own.citations.not_retrieved)),
            ("Not relevant", writer.count(own.citations.not_relevant)),
        ];
        arm_row(&mut table, arm, cells);
    }
    let caption = "A citation is correct if its document was retrieved and, where the query is \
                   judged, relevant. Whether the document supports the sentence is not checked.";
    section(document, "Citations", table, caption);
}

fn abstentions(document: &mut Document, summary: &Summary, arms: &Arms) {
    let known = |own: &ArmRetrieval| own.abstained + own.answerable.total + own.unanswerable.total;
    if arms.iter().all(|(_, own)| known(own) == 0) {
        return;
    }
    let mut table = Table::new();
    for (arm, own) in arms {
        let writer = CellWriter::new(summary, arm, ABSTENTION);
        let errors = |wrong, total| match total {
            0 => UNKNOWN.to_owned(),
            _ => writer.level(out_of(wrong, total)),
        };
        let (can, cannot) = (own.answerable, own.unanswerable);
        let answered = cannot.total.saturating_sub(cannot.abstained);
        let cells = [
            ("Abstained", writer.count(own.abstained)),
            ("Wrongly abstained", errors(can.abstained, can.total)),
            ("Wrongly answered", errors(answered, cannot.total)),
        ];
        arm_row(&mut table, arm, cells);
    }
    let caption = "The errors are among the questions marked answerable, and those marked not. An \
                   answer abstains if it matches `abstention_pattern`, whose default knows only \
                   common English phrases.";
    section(document, "Abstention", table, caption);
}
