//! Writes an explanation for a terminal.

use reenact_document::{
    Document, EFFECT, Table, counted, document_terminal, effect, gather, grouped, inert, known,
    list, out_of, p_value, signed,
};
use reenact_records::{Basis, CHANGED};
use reenact_runfolder::Shown;

use super::result::{
    ArmExplanation, BeforeAfter, BrokenAnswer, CallDifference, CallFault, Cause, CauseKind,
    Explanation, Measure, ToolLoss,
};
use crate::diff::shell_quoted;

/// How much of a text is quoted, and how much of that comes before the place that matters.
const QUOTED_CHARS: usize = 180;
const LEADING_CHARS: usize = 60;
/// The most items of one kind that are named, such as tools or an answer's lost facts.
const MOST_NAMED: usize = 5;

/// How much to print.
#[derive(Clone, Copy, Debug)]
pub struct Detail {
    /// How many answers to quote.
    pub answers: usize,
    /// Whether to leave texts and lists whole.
    pub full: bool,
}

impl Explanation {
    /// Every variant's groups, then the worst variant's answers, and last the command that shows one.
    pub fn text(&self, width: Option<usize>, detail: Detail) -> String {
        let mut document = Document::default();
        let mut arms = Vec::from_iter(&self.arms);
        let share = |arm: &ArmExplanation| arm.broken_answers as f64 / arm.compared.max(1) as f64;
        arms.sort_by(|a, b| {
            let urgency = |arm: &ArmExplanation| (arm.verdict.is_none(), arm.verdict);
            urgency(a)
                .cmp(&urgency(b))
                .then(share(b).total_cmp(&share(a)))
        });
        let caveats = [
            (
                arms.is_empty(),
                "The run has no variant, so there is nothing to explain.",
            ),
            (
                !self.complete,
                "The run is not complete, so this covers only its trials so far.",
            ),
            (self.simulated, "The answers are simulated."),
        ];
        let caveats = Vec::from_iter(caveats.iter().filter(|own| own.0).map(|own| own.1));
        if !caveats.is_empty() {
            document.paragraph(caveats.join(" "));
        }
        for arm in &arms {
            self.overview(&mut document, arm, detail);
        }
        let worst = arms
            .iter()
            .find_map(|&arm| Some((arm, losers(arm).next()?)));
        let Some((arm, worst)) = worst else {
            return document_terminal(&document, width);
        };
        let total = losers(arm).count();
        if detail.answers > 0 {
            let shown = out_of(detail.answers.min(total) as u64, total as u64);
            document.heading(format!("The worst of {} ({shown})", arm.name));
        }
        for answer in losers(arm).take(detail.answers) {
            document.list(self.answer(&arm.name, answer, detail));
        }
        let hints = [
            (total > detail.answers, "--top N quotes more answers."),
            (arms.len() > 1, "--arm NAME quotes another variant's."),
            (true, "To see the worst as it was sent:"),
        ];
        document
            .paragraph(Vec::from_iter(hints.iter().filter(|own| own.0).map(|own| own.1)).join(" "));
        // The command is not wrapped, so that it can be pasted.
        format!(
            "{}  {}",
            document_terminal(&document, width),
            inert(&self.show_command(&arm.name, worst))
        )
    }

    fn show_command(&self, arm: &str, answer: &BrokenAnswer) -> String {
        let [run, event, arm] = [&self.run, &answer.event, arm].map(shell_quoted);
        let repeat = match answer.repeat {
            0 => String::new(),
            repeat => format!(" --repeat {repeat}"),
        };
        match event.starts_with('-') {
            true => format!("reenact show --arm {arm}{repeat} -- {run} {event}"),
            false => format!("reenact show {run} {event} --arm {arm}{repeat}"),
        }
    }

    fn overview(&self, document: &mut Document, arm: &ArmExplanation, detail: Detail) {
        document.heading(match arm.verdict {
            Some(verdict) => format!("{}: {verdict}", arm.name),
            None => format!("{}: no verdict", arm.name),
        });
        if !arm.failed_checks.is_empty() {
            document.paragraph("These checks failed, so what follows may come from the measurement and not from the variant:");
            document.list(arm.failed_checks.clone());
        }
        let Some((broke_by, searched_on)) = arm.broke_by.as_ref().zip(arm.searched_on.as_ref())
        else {
            return document.paragraph(format!(
                "None of its answers could be compared with the {}'s.",
                self.control
            ));
        };
        let count = out_of(arm.broken_answers, arm.compared);
        let mut sentences = vec![match (broke_by.basis, broke_by.instrument.as_deref()) {
            (_, Some(CHANGED)) => format!(
                "{count} answers changed in substance. Nothing in this run can tell which are right."
            ),
            (Basis::Likeness, Some(name)) => format!(
                "{count} answers scored under the {}'s on {name}, which shows a change and not which answer is right.",
                self.control
            ),
            _ if arm.broken_answers > arm.broke.len() as u64 => format!(
                "{count} answers broke, by {}, in {}.",
                name(broke_by),
                counted(arm.broke.len() as u64, "event")
            ),
            _ => format!("{count} answers broke, by {}.", name(broke_by)),
        }];
        if broke_by != searched_on {
            let more = counted(arm.scored_lower.len() as u64, "other event");
            sentences.push(format!(
                "The verdict rests on {}, on which {more} lost.",
                name(searched_on)
            ));
        }
        let searched = format!(
            "did worse than the rest on {}, allowing for the search",
            name(searched_on)
        );
        match arm.groups.len() {
            0 if losers(arm).next().is_none() => {}
            0 => sentences.push(format!("No group of events {searched}.")),
            count => sentences.push(format!("{} {searched}:", counted(count as u64, "group"))),
        }
        document.paragraph(sentences.join(" "));
        let fell = if broke_by.basis == Basis::Likeness {
            "Fell"
        } else {
            "Broke"
        };
        let mut table = Table::new()
            .text(&["Group"])
            .figures(&[fell, EFFECT, "The rest", "p"]);
        for group in &arm.groups {
            table.row([
                detail.quote(&group.description, None),
                out_of(group.broke as u64, group.events.len() as u64),
                effect(Some(group.effect), group.low, group.high),
                known(group.rest, signed),
                p_value(Some(group.p)),
            ]);
        }
        document.table(table);
        self.tools(document, &arm.tools, detail);
    }

    fn tools(&self, document: &mut Document, tools: &[ToolLoss], detail: Detail) {
        if tools.is_empty() {
            return;
        }
        let shown = &tools[..tools.len().min(detail.most())];
        document.paragraph(format!(
            "Calls that differ from the log rose for {}. Each count is the {}'s, then this arm's:",
            counted(tools.len() as u64, "tool"),
            self.control
        ));
        let change = |counts: BeforeAfter<u64>| {
            format!("{} → {}", grouped(counts.before), grouped(counts.after))
        };
        let table = Table::new().text(&["Tool"]).figures(&[
            "Logged",
            "Missing",
            "Extra",
            "Wrong arguments",
        ]);
        let mut table = table.text(&["Which"]);
        for tool in shown {
            let arguments = tool
                .arguments
                .iter()
                .map(|own| format!("{} ({})", own.argument, change(own.wrong)));
            table.row([
                tool.tool.clone(),
                grouped(tool.logged),
                change(tool.missing),
                change(tool.extra),
                change(tool.wrong_arguments),
                detail.some(arguments.collect()),
            ]);
        }
        document.table(table);
    }

    fn answer(&self, arm: &str, own: &BrokenAnswer, detail: Detail) -> Vec<String> {
        let grades = own.grades.map(|grades| {
            format!(
                " went from {} to {}",
                grades.before.name(),
                grades.after.name()
            )
        });
        let mut lines = vec![format!(
            "{}{}. Question: {}",
            own.event,
            grades.unwrap_or_default(),
            detail.quote(&own.question, None)
        )];
        lines.extend(
            (own.expected.iter())
                .filter(|&text| Some(text) != own.control_answer.as_ref())
                .map(|text| format!("Expected: {}", detail.quote(text, None))),
        );
        let marks: [fn(&Cause) -> Option<&String>; 2] = [
            |cause| cause.in_control.first(),
            |cause| cause.in_answer.first(),
        ];
        let sides = [
            (self.control.as_str(), &own.control_answer),
            (arm, &own.answer),
        ];
        for ((name, text), mark) in sides.into_iter().zip(marks) {
            let mark = own.causes.iter().find_map(mark).map(String::as_str);
            lines.extend(
                text.iter()
                    .map(|text| format!("{name}: {}", detail.quote(text, mark))),
            );
        }
        let causes = gather(own.causes.iter().map(|cause| phrase(&cause.kind, detail)));
        let causes = Vec::from_iter(causes.into_iter().map(|(opening, items)| {
            format!(
                "{opening}{}.",
                detail.some(items.into_iter().flatten().collect())
            )
        }));
        lines.extend((!causes.is_empty()).then(|| causes.join(" ")));
        for given in own
            .reasons
            .iter()
            .take(if detail.full { usize::MAX } else { 1 })
        {
            let side = match given.shown {
                Shown::First => format!(" ({arm} is A)"),
                Shown::Second => format!(" ({arm} is B)"),
                _ => String::new(),
            };
            lines.push(format!(
                "{}{side}: {}",
                given.judge,
                detail.quote(&given.reason, None)
            ));
        }
        lines
    }
}

fn losers(arm: &ArmExplanation) -> impl Iterator<Item = &BrokenAnswer> {
    arm.answers.iter().chain(&arm.scored_lower)
}

fn name(measure: &Measure) -> &str {
    measure.instrument.as_deref().unwrap_or("grades")
}

/// The opening of a sentence, which causes of one kind share, and the item that this one adds.
fn phrase(kind: &CauseKind, detail: Detail) -> (&'static str, Option<String>) {
    let quoted = |text: &str| Some(format!("\"{}\"", detail.quote(text, None)));
    match kind {
        CauseKind::Refused => ("It declined to answer", None),
        CauseKind::CutOff => ("It was cut off at a token limit", None),
        CauseKind::ToolLoop => ("It was still calling tools at the limit of steps", None),
        CauseKind::Empty => ("It is empty", None),
        CauseKind::BrokenRule { gate } => ("It broke the rule of ", quoted(gate)),
        CauseKind::LostFact { fact, .. } => ("It lost ", quoted(fact)),
        CauseKind::OtherFact { fact, .. } => ("Instead it states ", quoted(fact)),
        CauseKind::UnsupportedFact { fact, .. } => {
            ("Nothing that it was shown states ", quoted(fact))
        }
        CauseKind::UnsupportedClaim { claim } => ("A judge found no support for ", quoted(claim)),
        CauseKind::LostDocument { id } => ("It did not retrieve ", quoted(id)),
        CauseKind::VanishedLine { line, .. } => ("Its prompt lost lines like ", quoted(line)),
        CauseKind::LowerScore {
            instrument,
            before,
            after,
        } => (
            "It fell on ",
            Some(format!("{instrument} from {before:.2} to {after:.2}")),
        ),
        CauseKind::ToolCall(CallDifference {
            tool,
            fault,
            argument,
            logged,
            made,
        }) => {
            let [logged, made] =
                [logged, made].map(|text| detail.quote(text.as_deref().unwrap_or("nothing"), None));
            match fault {
                CallFault::Missing => ("It did not call ", Some(format!("{tool}({logged})"))),
                CallFault::Extra => (
                    "Unlike the log, it called ",
                    Some(format!("{tool}({made})")),
                ),
                CallFault::WrongArguments => {
                    let place = argument
                        .as_ref()
                        .map_or(tool.clone(), |name| format!("{tool}.{name}"));
                    (
                        "It passed ",
                        Some(format!("{made} to {place} where the log has {logged}")),
                    )
                }
            }
        }
    }
}

impl Detail {
    fn most(self) -> usize {
        if self.full { usize::MAX } else { MOST_NAMED }
    }

    /// The first few items as a list, with a count of the rest.
    fn some(self, mut items: Vec<String>) -> String {
        if items.len() > self.most() {
            let rest = items.split_off(self.most()).len();
            items.push(format!("{} more", grouped(rest as u64)));
        }
        list(&items)
    }

    /// A text on one line. A long one is cut to the part round `mark`, or else to its start.
    fn quote(self, text: &str, mark: Option<&str>) -> String {
        let (length, mut part) = (text.chars().count(), text.to_owned());
        if !self.full && length > QUOTED_CHARS {
            let place = mark.and_then(|mark| text.find(mark)).unwrap_or(0);
            let start = (text[..place].chars().count().saturating_sub(LEADING_CHARS))
                .min(length - QUOTED_CHARS);
            let [before, after] = [start > 0, start + QUOTED_CHARS < length]
                .map(|is_cut| if is_cut { "…" } else { "" });
            part = format!(
                "{before}{}{after}",
                String::from_iter(text.chars().skip(start).take(QUOTED_CHARS))
            );
        }
        Vec::from_iter(part.split_whitespace()).join(" ")
    }
}
