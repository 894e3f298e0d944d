//! Custom scorers: commands that read a batch of trials as JSON Lines, and write their scores.

mod output;
mod process;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::future::{BoxFuture, join_all};
use reenact_analysis::Summary;
use reenact_calls::Observer;
use reenact_events::seeded;
use reenact_plan::{CustomScorer, Error, Plan};
use reenact_providers::live::Program;
use reenact_records::Score;
use reenact_wire::{Message, ToolCall};
use serde_json::{Value, json};

use self::process::ScorerOutput;
use crate::event_run::{EventRun, Scored, ScorerInput, Submission, Trial};
use crate::score::scorer::{Answers, Scorer, Scoring, done};
use crate::score::single::shown_evidence;

/// The version of the lines that a scorer reads.
const FORMAT: u32 = 1;
/// A batch ends with the event that reaches either limit.
const BATCH_TRIALS: usize = 256;
const BATCH_BYTES: usize = 16 << 20;
/// How long a command may run when it is started only to check that it can start.
const GRACE: Duration = Duration::from_secs(2);

/// Writes each trial out for the custom scorers, which score a batch of events at a time.
pub struct Commands;

impl Scorer for Commands {
    fn score<'a>(&self, answers: &'a Answers<'a>, scored: &'a mut Scored) -> Scoring<'a> {
        scored.submissions = answers.run.submissions(answers.trials, answers.question);
        done()
    }
}

impl EventRun<'_> {
    /// One for each trial, or none if there is no scorer.
    fn submissions(&self, trials: &[Trial], question: &str) -> Vec<Submission> {
        if self.plan.scorers.is_empty() {
            return Vec::new();
        }
        let event = self.event;
        let steps = event.steps().iter().flat_map(Message::tool_calls);
        let logged_calls: Value = steps.chain(event.last_calls()).map(call_value).collect();
        // A comparison passes no logged answer, since the baseline would always match its own.
        let logged = (self.plan.comparison.is_none()).then(|| (event.answer(), logged_calls));
        let submit = |trial: &Trial| {
            let replayed = &trial.replayed;
            let answer = replayed.answer.as_deref().ok_or(replayed.failure())?;
            let parts = [
                "scorer",
                &event.id,
                &trial.arm.name,
                &trial.repeat.to_string(),
            ];
            let id = format!("t{:016x}", seeded(self.plan.seed, &parts));
            let line = json!({
                "format": FORMAT,
                "id": id,
                "event": event.id,
                "question": question,
                "evidence": shown_evidence(trial),
                "expected": event.expected,
                "logged_answer": logged.as_ref().map(|(answer, _)| &**answer),
                "logged_tool_calls": logged.as_ref().map(|(_, calls)| calls),
                "flagged": event.is_flagged(),
                "labels": event.labels,
                "answer": answer,
                "tool_calls": replayed.made.iter().map(call_value).collect::<Value>(),
            });
            let text = format!("{line}\n");
            Ok(ScorerInput { id, text })
        };
        trials.iter().map(submit).collect()
    }
}

fn call_value(call: &ToolCall) -> Value {
    let arguments = serde_json::from_str(&call.arguments);
    let arguments: Value = arguments.unwrap_or_else(|_| json!(&*call.arguments));
    json!({"name": call.name, "arguments": arguments})
}

/// One plan's scorers, which are known to start.
pub struct Scorers<'a> {
    commands: Vec<Command<'a>>,
    observer: &'a Observer,
}

struct Command<'a> {
    scorer: &'a CustomScorer,
    program: Program,
    has_complained: AtomicBool,
}

impl<'a> Scorers<'a> {
    /// Starts each of `plan`'s commands with no input. They inherit no key of any of `plans`.
    pub fn check<'f>(
        plan: &'a Plan,
        plans: &'f [&Plan],
        observer: &'a Observer,
    ) -> BoxFuture<'f, Result<Self, Error>>
    where
        'a: 'f,
    {
        Box::pin(async move {
            let mut commands = Vec::new();
            for scorer in &plan.trials.scorers {
                let mut program = scorer.program.clone();
                for other in plans {
                    let keys = other.key_variables();
                    program.withheld.extend(keys.map(String::from));
                }
                if let Err(error) = process::run(&program, b"", GRACE).await {
                    let message = format!(
                        "cannot start `{}`: {error}; give the program and each argument as its own string",
                        program.name
                    );
                    let at = scorer.at.then("command");
                    return Err(plan.experiment.source.error(&at, message));
                }
                commands.push(Command {
                    scorer,
                    program,
                    has_complained: AtomicBool::new(false),
                });
            }
            Ok(Self { commands, observer })
        })
    }

    pub fn is_empty(&self) -> bool {
        self.commands.is_empty()
    }

    /// Warns of each scorer that found nothing to measure in the pilot.
    pub fn warn_of_nulls(&self, pilot: &Summary) {
        for name in self.commands.iter().map(|command| &command.scorer.name) {
            let mut metrics = pilot.arms.iter().filter_map(|arm| arm.metrics.get(name));
            if metrics.all(|metric| metric.scored + metric.unscored == 0) {
                self.observer.notice(format!(
                    "`{name}` gave null for every trial of the pilot, so it may measure nothing; check the fields that it reads."
                ));
            }
        }
    }

    /// The next batch of events, if it is full or no more will come.
    pub fn next_batch(&self, ready: &mut VecDeque<Scored>, is_last: bool) -> Option<Vec<Scored>> {
        let (mut trials, mut bytes) = (0, 0);
        let full = ready.iter().position(|event| {
            trials += event.rows.len();
            let lines = event.submissions.iter().flatten();
            bytes += lines.map(|line| line.text.len()).sum::<usize>();
            self.is_empty() || trials >= BATCH_TRIALS || bytes >= BATCH_BYTES
        });
        let last = full.or(ready.len().checked_sub(1).filter(|_| is_last))?;
        Some(ready.drain(..=last).collect())
    }

    /// Writes every scorer's scores into the rows.
    pub async fn score(&self, batch: &mut [Scored]) {
        let (mut lines, mut rows) = (Vec::new(), Vec::new());
        for event in batch {
            for (row, submission) in event.rows.iter_mut().zip(&event.submissions) {
                match submission {
                    Ok(line) => lines.push((line, row)),
                    Err(reason) => row.scores.extend(self.commands.iter().map(|command| {
                        (command.scorer.name.clone(), Score::Unscored(reason.clone()))
                    })),
                }
            }
        }
        if lines.is_empty() {
            return;
        }
        // The lines are sorted by id, so that their order does not reveal the control.
        lines.sort_by(|a, b| a.0.id.cmp(&b.0.id));
        let (mut ids, mut input, mut asked) = (Vec::new(), String::new(), Vec::new());
        for (line, row) in lines {
            ids.push(line.id.as_str());
            input.push_str(&line.text);
            rows.push(row);
        }
        for command in &self.commands {
            asked.push(command.score(&ids, &input, self.observer));
        }
        for (command, scores) in self.commands.iter().zip(join_all(asked).await) {
            for (row, score) in rows.iter_mut().zip(scores) {
                row.scores.insert(command.scorer.name.clone(), score);
            }
        }
    }
}

impl Command<'_> {
    async fn score(&self, ids: &[&str], input: &str, observer: &Observer) -> Vec<Score> {
        let output = process::run(&self.program, input.as_bytes(), self.scorer.timeout).await;
        let output = output.unwrap_or_else(ScorerOutput::unstarted);
        let scores = output::read(&output.stdout, ids, output.fault);
        let reason = scores.iter().find_map(|score| match score {
            Score::Unscored(reason) => Some(reason),
            _ => None,
        });
        if let Some(reason) = reason
            && !self.has_complained.swap(true, Ordering::Relaxed)
        {
            let words = output
                .last_lines()
                .map(|words| format!(" Its last words: {words}"));
            observer.notice(format!(
                "`{}` left trials unscored: {reason}.{}",
                self.scorer.name,
                words.unwrap_or_default()
            ));
        }
        scores
    }
}
