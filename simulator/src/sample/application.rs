//! The company's sales assistant: it puts users' questions to a model and logs each turn.

use reenact_wire::{
    Block, Message, Request, Role, Tool, ToolResult, Usage, write_messages, write_tools,
};
use serde_json::{Map, Value, json};

use super::company::{Subject, TOPICS, Topic, listed};
use crate::{dice::Dice, model::Profile};

const SYSTEM: &str = "You are the sales assistant of Quillmere Coatings. Answer from the \
    company's records, quote figures exactly, and say so when you cannot find something.";
const OPENINGS: [&str; 4] = [
    "What are the",
    "Can you tell me the",
    "Could you look up the",
    "Do you have the",
];
const TEAMS: [&str; 3] = ["field", "inside", "export"];

/// The share of wrong or incomplete answers that users flag.
const FLAG_RATE: f64 = 0.6;
const EVENTS_A_DAY: u64 = 8;

/// Where the assistant gets its evidence.
#[derive(Clone, Copy)]
pub enum Retrieval {
    /// The model calls tools.
    Tools,
    /// The application puts passages in the user's message.
    Prompt,
}

/// One user's turn.
pub struct Turn {
    number: u64,
    pub dice: Dice,
    topic: &'static Topic,
    subject: Subject,
    /// The labels and true values of the fields asked for.
    asked: Vec<(&'static str, String)>,
    /// What a release put after the system prompt.
    pub added_prompt: String,
    /// The tools that it added, which find nothing.
    pub added_tools: Vec<Tool>,
}

impl Turn {
    /// Three fields of one record, or with tools sometimes two each of two records.
    pub fn new(number: u64, retrieval: Retrieval) -> Self {
        let dice = Dice::new(retrieval as u64).nth(number);
        let topic = dice.on("topic").pick(&TOPICS);
        let subject = topic.subject(dice.on("subject"));
        let mut asked = topic.record(&subject)[..3].to_vec();
        let other = dice.on("other").pick(&TOPICS);
        let related = other.tool != topic.tool && other.about_products() && topic.about_products();
        if related && matches!(retrieval, Retrieval::Tools) {
            asked.truncate(2);
            asked.extend_from_slice(&other.record(&subject)[..2]);
        }
        Self {
            number,
            dice,
            topic,
            subject,
            asked,
            added_prompt: String::new(),
            added_tools: Vec::new(),
        }
    }

    /// Runs the turn on a model, and gives the whole conversation and each call's tokens.
    pub fn run(&self, model: &Profile, retrieval: Retrieval) -> (Request, Vec<Usage>) {
        let mut request = self.request(retrieval);
        let mut usages = Vec::new();
        for step in 0.. {
            let reply = model.reply(&request, 0.0, self.dice.on("step").nth(step));
            usages.push(reply.usage.unwrap_or_default());
            let results = self.run_tools(&reply.message);
            request.messages.push(reply.message);
            if results.content.is_empty() {
                break;
            }
            request.messages.push(results);
        }
        (request, usages)
    }

    /// Runs the turn on a model, and gives its event.
    pub fn log(&self, model: &Profile, retrieval: Retrieval) -> Value {
        let (request, usages) = self.run(model, retrieval);
        let input = usages.last().map(|usage| usage.input);
        let output: u64 = usages.iter().map(|usage| usage.output).sum();
        let mut event = json!({
            "id": format!("e{:03}", self.number + 1),
            "model": model.name,
            "time": self.time(),
            "corrected": request.messages.last().is_some_and(|answer| self.flags(answer)),
            "labels": {"topic": self.topic.tool, "team": self.dice.on("team").pick(&TEAMS)},
            "params": request.params,
            "usage": {"input_tokens": input, "output_tokens": output},
            "latency_ms": 18 * output + self.dice.on("latency").between(300, 900),
        });
        if !request.tools.is_empty() {
            event["tools"] = write_tools(&request.tools);
        }
        event["messages"] = write_messages(&request.messages);
        event
    }

    fn request(&self, retrieval: Retrieval) -> Request {
        let labels: Vec<_> = self.asked.iter().map(|&(label, _)| label).collect();
        let Subject { name, id } = &self.subject;
        let opening = self.dice.on("opening").pick(&OPENINGS);
        let question = format!("{opening} {} for {name} ({id})?", listed(&labels));
        let (message, tools) = match retrieval {
            Retrieval::Tools => (question, TOPICS.iter().map(Topic::definition).collect()),
            Retrieval::Prompt => (format!("{}\n\n{question}", self.passages()), Vec::new()),
        };
        Request {
            messages: vec![
                Message::new(Role::System, format!("{SYSTEM}{}", self.added_prompt)),
                Message::new(Role::User, message),
            ],
            tools: [tools, self.added_tools.clone()].concat(),
            params: Map::from_iter([("max_tokens".to_owned(), json!(512))]),
            ..Request::default()
        }
    }

    /// The record that was asked about, and one that the search also turned up.
    fn passages(&self) -> String {
        let passage = |topic: &Topic, subject: &Subject| {
            let name = &subject.name;
            let record = topic.record(subject);
            let sentences =
                record.map(|(label, value)| format!("The {label} of {name} is {value}."));
            sentences.join(" ")
        };
        let other = &TOPICS[usize::from(self.topic.tool == TOPICS[0].tool)];
        format!(
            "<context>\n{}\n{}\n</context>",
            passage(self.topic, &self.subject),
            passage(other, &other.subject(self.dice.on("near miss"))),
        )
    }

    fn run_tools(&self, message: &Message) -> Message {
        let results = message.tool_calls().map(|call| {
            let topic = TOPICS.iter().find(|topic| {
                topic.tool == call.name
                    && topic.about_products() == self.topic.about_products()
                    && call.arguments.contains(&self.subject.id)
            });
            let text = topic.map(|topic| topic.result(&self.subject));
            Block::ToolResult(ToolResult {
                call_id: call.id.clone(),
                text: text.as_deref().unwrap_or("No record found.").into(),
                media: Vec::new(),
                is_error: false,
            })
        });
        Message {
            role: Role::Tool,
            content: results.collect(),
        }
    }

    pub fn flags(&self, answer: &Message) -> bool {
        self.lacks(&answer.text()) && self.dice.on("flag").chance(FLAG_RATE)
    }

    pub fn lacks(&self, answer: &str) -> bool {
        self.asked.iter().any(|(_, value)| !answer.contains(value))
    }

    /// A right answer.
    pub fn expected(&self) -> String {
        let asked = self.asked.iter();
        let lines = asked.map(|(label, value)| format!("The {label} is {value}."));
        lines.collect::<Vec<_>>().join(" ")
    }

    pub fn time(&self) -> String {
        format!(
            "2026-07-{:02}T{:02}:{:02}:00Z",
            1 + self.number / EVENTS_A_DAY,
            9 + self.number % EVENTS_A_DAY,
            self.dice.on("minute").between(0, 59),
        )
    }
}
