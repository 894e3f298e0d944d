//! Writes an import's report as text.

use reenact_document::counted;

use super::report::{Note, Report};

const PLACES_SHOWN: usize = 3;

fn places(places: &[String], count: u64) -> String {
    let shown = &places[..places.len().min(PLACES_SHOWN)];
    let more = if count > shown.len() as u64 {
        ", …"
    } else {
        ""
    };
    format!("{}{more}", shown.join(", "))
}

fn notes(notes: &[Note]) -> Vec<(u64, String)> {
    let row = |note: &Note| {
        (
            note.count,
            format!("{} ({})", note.reason, places(&note.places, note.count)),
        )
    };
    notes.iter().map(row).collect()
}

fn rows<const N: usize>(rows: [(u64, &str); N]) -> Vec<(u64, String)> {
    rows.map(|(count, words)| (count, words.into())).into()
}

impl Report {
    /// Its opening sentence.
    pub fn headline(&self) -> String {
        let formats: Vec<&str> = self.formats.keys().copied().collect();
        let mut read = counted(self.records.read, "record");
        if !formats.is_empty() {
            read = format!("{read} ({})", formats.join(", "));
        }
        match &self.output {
            Some(output) => format!(
                "Wrote {} to {output}, from {read}.",
                counted(self.events, "event")
            ),
            None => format!("No event could be made from {read}, so nothing was written."),
        }
    }

    /// Its headings, each with counts and what they count.
    pub fn sections(&self) -> Vec<(&'static str, Vec<(u64, String)>)> {
        let (records, lacking) = (&self.records, &self.lacking);
        let models = self.models.iter();
        let mut events: Vec<_> =
            (models.map(|(name, &count)| (count, format!("answered by {name}")))).collect();
        events.extend(rows([
            (self.corrected, "flagged by users"),
            (self.with_tool_results, "with tool calls and their results"),
            (self.with_media, "with images or files"),
            (
                self.with_earlier_turns,
                "with earlier turns, which --each-turn also imports",
            ),
        ]));
        let records = rows([
            (records.imported, "imported"),
            (records.joined, "joined to another record of the same turn"),
            (records.other, "traces and spans that are not model calls"),
            (records.scores, "scores"),
            (records.skipped, "skipped"),
        ]);
        let lacking = rows([
            (lacking.model, "a model, which a replay needs: give --model"),
            (
                lacking.system,
                "a system prompt: if production had one, give --system",
            ),
            (
                lacking.tool_schemas,
                "schemas for their tools: give --tools",
            ),
            (
                lacking.evidence,
                "tool results or <context>: if retrieved text is logged apart, give --map context=PATH",
            ),
            (
                lacking.input,
                "much of what the model was sent, to judge by their logged input tokens: a system prompt, history, tools or retrieved text is missing",
            ),
            (lacking.usage, "token counts"),
            (
                lacking.feedback,
                "a user's feedback: give any with --feedback",
            ),
        ]);
        let unread = (self.unread.iter())
            .map(|(name, &count)| (count, format!("`{name}`")))
            .collect();
        let mut sections = vec![
            ("Records", records),
            ("Events", events),
            ("Events that lack", lacking),
            ("Not read, unless you give --map", unread),
            ("Feedback", self.feedback_rows()),
            ("Repaired", notes(&self.repaired)),
            ("Skipped", notes(&self.skipped)),
        ];
        sections.retain_mut(|(_, rows)| {
            rows.retain(|&(count, _)| count > 0);
            !rows.is_empty()
        });
        sections
    }

    fn feedback_rows(&self) -> Vec<(u64, String)> {
        let scores = self.scores.iter();
        let mut all: Vec<_> = (scores
            .map(|score| (score.count, format!("`{}`: {}", score.name, score.outcome))))
        .collect();
        all.extend(rows([(
            self.unmatched_scores,
            "scored ids that belong to no event",
        )]));
        if let Some(file) = &self.feedback {
            let places = places(&file.unmatched_places, file.unmatched);
            all.extend(rows([
                (file.matched, "ids in --feedback were joined to events"),
                (
                    file.unmatched,
                    &format!("ids in --feedback belong to no event ({places})"),
                ),
            ]));
        }
        all
    }

    /// The commonest reason for skipping a record, with its first places.
    pub fn commonest_skip(&self) -> Option<String> {
        notes(self.skipped.get(..1)?).pop().map(|(_, words)| words)
    }

    /// A sentence on what the events have, if there are any.
    pub fn kept(&self) -> Option<String> {
        let kept = &self.kept;
        let scored = Some(format!(", {} with scores", kept.scores)).filter(|_| kept.scores > 0);
        (self.events > 0).then(|| {
            format!(
                "Kept: {} with a system prompt, {} with tools, {} with tool results, {} with settings, {} flagged, {} with an expected answer{}.",
                kept.system, kept.tools, self.with_tool_results, kept.settings, self.corrected, kept.expected, scored.unwrap_or_default()
            )
        })
    }

    /// Its last line.
    pub fn advice(&self) -> String {
        match &self.next {
            Some(command) => format!("Next: {command}"),
            None => "Next: say where each field is, as in `--map question=PATH --map answer=PATH`. `reenact import --help` lists the fields.".into(),
        }
    }
}
