//! Writes an explanation for a terminal.

use reenact_document::{
    Document, EFFECT, Table, counted, document_terminal, effect, gather, grouped, inert, known,
    out_of, p_value, shell_word, signed,
};
use reenact_records::{BASELINE, Basis, CHANGED};
use reenact_runfolder::Shown;
use reenact_topics::FEWEST_CONVERSATIONS;

use super::phrases::{Detail, phrase};
use super::result::{
    ArmExplanation, BeforeAfter, BrokenAnswer, Cause, Explanation, Measure, ToolLoss,
};

impl Explanation {
    /// Every variant's groups, then the worst variant's answers, and last the command that shows one.
    pub fn text(&self, width: Option<usize>, detail: Detail) -> String {
        let mut document = Document::default();
        let arms = self.worst_first();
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
        let mut checks: &[String] = &[];
        for arm in &arms {
            document.heading(match arm.verdict {
                Some(verdict) => format!("{}: {verdict}", arm.name),
                None => format!("{}: no verdict", arm.name),
            });
            failed_checks(&mut document, &arm.failed_checks, checks);
            checks = &arm.failed_checks;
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
        let [run, event, arm] = [&self.run, &answer.event, arm].map(shell_word);
        let repeat = match answer.repeat {
            0 => String::new(),
            repeat => format!(" --repeat {repeat}"),
        };
        match answer.event.starts_with('-') {
            true => format!("reenact show --arm {arm}{repeat} -- {run} {event}"),
            false => format!("reenact show {run} {event} --arm {arm}{repeat}"),
        }
    }

    fn overview(&self, document: &mut Document, arm: &ArmExplanation, detail: Detail) {
        let Some((broke_by, searched_on)) = arm.broke_by.as_ref().zip(arm.searched_on.as_ref())
        else {
            return document.paragraph(format!(
                "None of its answers could be compared with the {}'s.",
                self.control
            ));
        };
        let mut sentences = vec![self.counts(arm, broke_by)];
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
            0 if arm.conversations < 2 * FEWEST_CONVERSATIONS => {
                sentences.push("There are too few conversations to search for groups.".to_owned());
            }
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
                detail.quote_ends(&group.description),
                out_of(group.broke as u64, group.events.len() as u64),
                effect(Some(group.effect), group.low, group.high),
                known(group.rest, signed),
                p_value(Some(group.p)),
            ]);
        }
        document.table(table);
        if arm.stopped_after.is_some() && losers(arm).next().is_some() {
            document.paragraph(
                "It stopped early, so there were fewer events to find groups in. \
                 A run with `--no-stop-early` would give more, and buys only the rest.",
            );
        }
        self.tools(document, &arm.tools, detail);
    }

    fn counts(&self, arm: &ArmExplanation, measure: &Measure) -> String {
        let (count, mended) = (
            out_of(arm.broken_answers, arm.compared),
            grouped(arm.mended_answers),
        );
        let (control, name) = (&self.control, name(measure));
        if name == CHANGED {
            let aside = if control == BASELINE {
                ""
            } else {
                ", leaving out events on which the control changed too"
            };
            return format!(
                "{count} answers changed in substance{aside}. Nothing in this run can tell which are right."
            );
        }
        if measure.basis == Basis::Likeness {
            return format!(
                "{count} answers scored under the {control}'s on {name}, and {mended} over. That shows a change, and not which answer is right."
            );
        }
        let events = match arm.broke.len() as u64 {
            events if events < arm.broken_answers => format!(" in {}", counted(events, "event")),
            _ => String::new(),
        };
        let verb = if arm.mended_answers == 1 {
            "was"
        } else {
            "were"
        };
        format!("By {name}, {count} answers broke{events} and {mended} {verb} mended.")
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
            detail.quote_ends(&own.question)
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

fn failed_checks(document: &mut Document, own: &[String], of_last_arm: &[String]) {
    if own.is_empty() {
        return;
    }
    if own == of_last_arm {
        return document.paragraph("The same checks failed.");
    }
    document.paragraph("These checks failed, so what follows may come from the measurement and not from the variant:");
    document.list(own.to_vec());
}

fn losers(arm: &ArmExplanation) -> impl Iterator<Item = &BrokenAnswer> {
    arm.answers.iter().chain(&arm.scored_lower)
}

fn name(measure: &Measure) -> &str {
    measure.instrument.as_deref().unwrap_or("grades")
}
