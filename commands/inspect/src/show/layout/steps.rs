//! A trial's calls for a terminal: what each sent, and what came back.

use crate::show::page::Page;
use crate::show::transcript::ShownStep;
use crate::show::trial::ShownTrial;

impl ShownTrial {
    pub fn write_steps(&self, page: &mut Page) {
        let mut earlier: Option<&ShownStep> = None;
        for (step, number) in self.steps.iter().zip(1..) {
            page.add(|document| {
                document.heading(match step.api {
                    Some(api) => format!("Call {number} of {} ({})", self.steps.len(), api.name()),
                    None => "As it was logged".to_owned(),
                });
                if step.api.is_some() && step.body.is_none() {
                    document.paragraph("The journal has lost part of this request.");
                }
            });
            if earlier.is_none_or(|earlier| earlier.settings != step.settings)
                && !step.settings.is_empty()
            {
                let settings = step
                    .settings
                    .iter()
                    .map(|(key, value)| format!("{key} = {value}"));
                page.quote("settings", &settings.collect::<Vec<_>>().join("\n"));
            }
            if earlier.is_none_or(|earlier| earlier.tools != step.tools) && !step.tools.is_empty() {
                page.quote("tools", &step.tools.join(", "));
            }
            step.sent
                .iter()
                .for_each(|part| page.quote(&part.place, &part.text));
            match &step.error {
                Some(error) => page.quote_whole("It failed", error),
                None => page.paragraph(reply_line(step)),
            }
            step.reply
                .iter()
                .for_each(|part| page.quote(&part.place, &part.text));
            earlier = Some(step);
        }
        let tape = self.trial.tape;
        let counts = [
            (tape.exact, "by the same recorded call"),
            (tape.approximate, "by the closest recorded call"),
            (tape.miss, "by an error, as nothing recorded fits"),
            (tape.decoy, "by a decoy"),
            (tape.live, "live"),
        ];
        let counts = counts
            .iter()
            .filter(|count| count.0 > 0 && self.logged_answer.is_some());
        let counts: Vec<_> = counts
            .map(|(count, how)| format!("{count} {how}"))
            .collect();
        if !counts.is_empty() {
            page.paragraph(format!("Tool calls answered: {}.", counts.join("; ")));
        }
    }
}

fn reply_line(step: &ShownStep) -> String {
    let notes = [
        step.input_tokens
            .map(|tokens| format!("{tokens} tokens in")),
        step.output_tokens.map(|tokens| format!("{tokens} out")),
        step.stop.map(str::to_owned),
        step.reply.is_empty().then(|| "empty".to_owned()),
    ];
    let notes: Vec<String> = notes.into_iter().flatten().collect();
    match notes.is_empty() {
        true => "→ The reply".to_owned(),
        false => format!("→ The reply ({})", notes.join(", ")),
    }
}
