//! Makes one small real call for each model in each role, to test what planning cannot.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use reenact_cache::Draw;
use reenact_calls::{
    Budget, CacheOutlook, Connection, Forecast, Hinter, ModelCall, Options, PaidCall, Refusal,
    SendError, connect,
};
use reenact_document::{Document, Table, document_terminal};
use reenact_judges::{Pair, extractor_request, read_grade, read_spans, read_support, read_verdict};
use reenact_plan::{Error, ErrorKind, Estimate, Model, Plan};
use reenact_providers::Halt;
use reenact_records::JudgeKind;
use reenact_runfolder::{Label, Money, Purpose};
use reenact_trials::{CALL_AS_TEXT, is_call_as_text};
use reenact_wire::{Message, Params, Reply, Request, Role, Stop, Tool, merge_params, stated_cap};
use serde::Serialize;
use serde_json::json;

const FORMAT: u32 = 1;
/// Room for a short answer, and for some thinking before it.
const MOST_OUTPUT_TOKENS: u64 = 1024;
const TOOL: &str = "report_ready";
const QUESTION: &str = "What does a drum cost?";
const ANSWERS: [&str; 2] = ["A drum costs $40.", "A drum costs $75."];

/// What `Plan::check` found. It serialises to what `reenact plan --check --json` prints as `check`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Checked {
    format: u32,
    /// Whether every call did what a run will need.
    pub passed: bool,
    /// One for each model and role.
    pub calls: Vec<CheckedCall>,
    /// What they cost at most, if every price is known.
    pub spent_usd: Option<f64>,
}

/// One model in one role.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CheckedCall {
    /// The arm or the instrument.
    pub role: String,
    /// The model's name in the experiment.
    pub model: String,
    /// What went wrong, and the fix.
    pub problem: Option<String>,
}

/// Says what is wrong with the reply to a request.
type ReplyTest = fn(&Request, &Reply) -> Result<(), String>;

/// A call to make, and what its reply must do.
struct TestCall {
    role: String,
    model: Arc<Model>,
    request: Request,
    read: ReplyTest,
}

/// Makes one small call for each model in each role, within the experiment's budget. It proves
/// the key, the model's name, the settings, tool calls and structured output. The calls hold
/// the events' settings and tool definitions, and none of their messages.
pub fn check<'f>(plan: &'f Plan, options: &'f Options) -> BoxFuture<'f, Result<Checked, Error>> {
    Box::pin(async move {
        let tests = test_calls(plan)?;
        let connections = connect(&[plan.call_needs()]).await?;
        let mut estimate = Estimate::default();
        for TestCall { model, request, .. } in &tests {
            let tokens = reenact_wire::tool_chars(&request.tools) / 4;
            estimate.add(Estimate::instrument(model, tokens), 1);
        }
        let forecast = Forecast::new(estimate, plan.budget_usd(), &plan.models);
        if !options.observer.approves(forecast) {
            return Err(Error::incomplete(
                "its cost was not approved, so nothing was sent",
            ));
        }
        let unexpected = |error| Error::new(ErrorKind::Unexpected, error);
        let folder = tempfile::tempdir().map_err(unexpected)?;
        let budget =
            Budget::open(plan.budget_usd(), Money::default(), folder.path()).map_err(unexpected)?;
        let mut calls = Vec::new();
        for test in &tests {
            let connection = &connections.by_plan[0][&test.model.name];
            calls.push(CheckedCall {
                problem: test
                    .make(connection, &budget, &options.interrupt)
                    .await
                    .err(),
                role: test.role.clone(),
                model: test.model.name.clone(),
            });
        }
        Ok(Checked {
            format: FORMAT,
            passed: calls.iter().all(|call| call.problem.is_none()),
            spent_usd: estimate
                .cost_usd()
                .map(|_| (budget.spent() + budget.unconfirmed()).usd()),
            calls,
        })
    })
}

fn test_calls(plan: &Plan) -> Result<Vec<TestCall>, Error> {
    let mut tests: Vec<TestCall> = Vec::new();
    for (arm, survey) in plan.trials.arms.iter().zip(&plan.survey.arms) {
        for ((model, has_tools), &position) in &survey.first_events {
            // A call with tools proves all that one without would.
            if !has_tools && survey.first_events.contains_key(&(model.clone(), true)) {
                continue;
            }
            let event = plan.log.read(plan.members[position].place)?;
            let Ok(setup) = plan.trials.setup(&event, arm) else {
                continue;
            };
            let is_made =
                |test: &TestCall| test.model.name == *model && arm.changes.params.is_none();
            if !tests.iter().any(is_made) {
                let request = small_replay(setup.request());
                tests.push(TestCall {
                    role: arm.name.clone(),
                    model: setup.model,
                    request,
                    read: read_replay,
                });
            }
        }
    }
    let [answer_a, answer_b] = ANSWERS;
    for judge in &plan.trials.judges {
        let prompts = judge.instructions();
        let pair = Pair {
            question: QUESTION,
            evidence: answer_a,
            answer_a,
            answer_b,
            ..Pair::default()
        };
        let request = match judge.kind {
            JudgeKind::Absolute => prompts.absolute(QUESTION, answer_a, answer_b),
            JudgeKind::Support => prompts.support(QUESTION, answer_a, answer_b),
            JudgeKind::Pairwise => prompts.pairwise(&pair, false),
        };
        let read: ReplyTest = match judge.kind {
            JudgeKind::Absolute => |_, reply| is_read(read_grade(reply)),
            JudgeKind::Support => |_, reply| is_read(read_support(reply)),
            JudgeKind::Pairwise => |_, reply| is_read(read_verdict(reply)),
        };
        tests.push(TestCall::of_instrument(
            &judge.name,
            &judge.model,
            request,
            read,
        ));
    }
    if let Some(model) = &plan.trials.extractor {
        let request = extractor_request(answer_a, model.structured);
        let read: ReplyTest = |_, reply| is_read(read_spans(reply));
        tests.push(TestCall::of_instrument("extractor", model, request, read));
    }
    Ok(tests)
}

/// A request with the same settings and tools, and a question of our own.
fn small_replay(mut request: Request) -> Request {
    let mut question = "Reply with the word ready, in JSON if a format is asked for.".to_owned();
    if !request.tools.is_empty() {
        question = format!("Call the {TOOL} tool now.");
        let schema = json!({"type": "object", "properties": {}});
        // The test tool replaces the last one if the request already has the most that are allowed.
        request.tools.truncate(127);
        request.tools.push(Tool {
            name: TOOL.to_owned(),
            description: Some("Reports that you are ready.".into()),
            parameters: Some(Arc::new(schema)),
            strict: None,
        });
    }
    // A cap must exceed a budget for thinking.
    if !request.params.contains_key("thinking")
        && stated_cap(&request.params).is_some_and(|cap| cap > MOST_OUTPUT_TOKENS)
    {
        let cap = Params::from_iter([("max_tokens".to_owned(), MOST_OUTPUT_TOKENS.into())]);
        request.params = merge_params(&request.params, &cap);
    }
    Request {
        messages: vec![Message::new(Role::User, question)],
        ..request
    }
}

fn read_replay(request: &Request, reply: &Reply) -> Result<(), String> {
    let choice = request.params.get("tool_choice");
    let is_forbidden = choice.is_some_and(|choice| choice == "none" || choice["type"] == "none");
    let has_call = reply.message.tool_calls().next().is_some();
    match reply.stop {
        _ if reply.message.text().trim().is_empty() && !has_call => Err(
            "its reply was empty; if it thinks first, give it a higher `max_tokens` in `params`"
                .to_owned(),
        ),
        _ if request.tools.is_empty() || is_forbidden || has_call => Ok(()),
        _ if is_call_as_text(request, &reply.message.text()) => Err(CALL_AS_TEXT.to_owned()),
        Stop::CutOff => {
            Err("it was cut off before it called a tool; raise `max_tokens`".to_owned())
        }
        _ => Err(
            "it was told to call a tool, and did not; check that its server passes tools on"
                .to_owned(),
        ),
    }
}

fn is_read<T>(reading: Result<T, reenact_judges::Unreadable>) -> Result<(), String> {
    reading.map(drop).map_err(|why| {
        format!("{why}; set `structured` to \"tool\" or \"prompt\" for this model, or use another")
    })
}

impl TestCall {
    fn of_instrument(role: &str, model: &Arc<Model>, request: Request, read: ReplyTest) -> Self {
        let request = Request {
            model: model.id.clone(),
            params: model.instrument_params(),
            ..request
        };
        Self {
            role: role.to_owned(),
            model: model.clone(),
            request,
            read,
        }
    }

    async fn make(
        &self,
        connection: &Connection,
        budget: &Budget,
        halt: &Halt,
    ) -> Result<(), String> {
        let (model, request) = (&*self.model, &self.request);
        let call = ModelCall {
            model,
            request,
            draw: Draw::Instrument {
                repeat: 0,
                attempt: 0,
            },
            label: Label {
                event: self.role.as_str().into(),
                arm: None,
                repeat: 0,
                purpose: Purpose::Extract,
            },
            outlook: CacheOutlook::default(),
        };
        let hints = Hinter::default().hints(model, request, call.outlook, budget);
        let bought = PaidCall::new(&call, call.keyed(None).1, hints)
            .make(connection, budget, halt)
            .await;
        let bought = bought.map_err(|unbought| match unbought {
            SendError::Refused(Refusal::Spent(why)) => why,
            SendError::Refused(Refusal::CannotRecord(error)) => {
                format!("cannot write a temporary file: {error}")
            }
            SendError::Refused(Refusal::Halted) => "it was interrupted".to_owned(),
            // No logged message was sent, so the server's words can quote none.
            SendError::Failed(failure) => {
                let advice = model.advice(&failure, request.output.is_some());
                let (cause, detail) = (failure.cause.phrase(), failure.detail.with_words());
                format!("{cause} ({detail}); {advice}")
            }
        })?;
        bought.bill.settle(budget, true);
        (self.read)(request, &bought.answered.reply)
    }
}

impl Checked {
    /// As plain text, wrapped to `width` columns if that is given.
    pub fn tables(&self, width: Option<usize>) -> String {
        let mut document = Document::default();
        document.heading("Check");
        let failed = self
            .calls
            .iter()
            .filter(|call| call.problem.is_some())
            .count();
        let spent = self.spent_usd.map_or_else(
            || "an unknown amount".to_owned(),
            |usd| format!("${usd:.4}"),
        );
        document.paragraph(match failed {
            0 => format!("Every model did what a run will need. The calls cost {spent}."),
            _ => format!(
                "{failed} of {} calls failed. They cost at most {spent}.",
                self.calls.len()
            ),
        });
        let mut table = Table::new().text(&["role", "model", "result"]);
        for call in &self.calls {
            let result = call.problem.clone().unwrap_or_else(|| "ok".to_owned());
            table.row([call.role.clone(), call.model.clone(), result]);
        }
        document.table(table);
        document_terminal(&document, width)
    }
}
