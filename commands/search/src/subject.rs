//! The variant that a search is about, and the sampled events that it changes.

use std::collections::HashMap;

use reenact_events::{Event, Place, seeded};
use reenact_plan::{Arm, At, Error, Plan, suggest};
use reenact_wire::{Message, Role};
use serde_json::{Map, Value};

/// A `[[variants]]` table.
pub type Table = Map<String, Value>;

pub struct Subject<'a> {
    pub plan: &'a Plan,
    pub arm: &'a Arm,
    /// The variant as the experiment writes it.
    pub table: Table,
    /// In the sample's seeded order.
    pub cases: Vec<Case>,
}

/// One event, without its text.
#[derive(Clone)]
pub struct Case {
    pub id: String,
    pub place: Place,
    /// The hash of what the user wrote, without case, spacing or punctuation.
    pub question: u64,
    /// The hash of its system prompt.
    pub prompt: u64,
    /// Equal for the turns of a conversation, and for single turns that ask the same question.
    pub unit: u64,
}

impl<'a> Subject<'a> {
    /// `settings` are those of the plan's experiment.
    pub fn new(plan: &'a Plan, settings: &Value, variant: &str) -> Result<Self, Error> {
        let tables = settings["variants"].as_array().into_iter().flatten();
        let tables = Vec::from_iter(tables.filter_map(Value::as_object));
        let names = || {
            tables
                .iter()
                .filter_map(|table| table.get("name")?.as_str())
        };
        let refuse = |message: String| plan.experiment.source.error(&At::top("variants"), message);
        let Some(at) = names().position(|name| name == variant) else {
            return Err(refuse(format!(
                "there is no variant `{variant}`; {}",
                suggest(variant, names())
            )));
        };
        let Some(arm) = plan.trials.arms.iter().find(|arm| arm.name == variant) else {
            return Err(refuse(format!(
                "`{variant}` is a sweep; add a variant with one of its doses, and name that"
            )));
        };
        let mut subject = Self {
            plan,
            arm,
            table: tables[at].clone(),
            cases: Vec::new(),
        };
        let mut turns: HashMap<u64, u32> = HashMap::new();
        for member in &plan.members {
            let event = subject.event(member.place)?;
            if plan.trials.setup(&event, arm).is_err() {
                continue;
            }
            let question = question_hash(&event);
            let unit = (event.conversation.as_ref()).map_or(question, |name| seeded(1, &[name]));
            *turns.entry(unit).or_default() += 1;
            let prompt = seeded(0, &[&system_prompt(event.prompt())]);
            subject.cases.push(Case {
                id: event.id,
                place: member.place,
                question,
                prompt,
                unit,
            });
        }
        for case in subject
            .cases
            .iter_mut()
            .filter(|case| turns.get(&case.unit) == Some(&1))
        {
            case.unit = case.question;
        }
        Ok(subject)
    }

    pub fn event(&self, place: Place) -> Result<Event, Error> {
        Event::parse(&self.plan.log.line(place)?).map_err(|error| {
            Error::bad_input(format!(
                "the events file changed at line {}: {error}; run the same command again",
                place.line
            ))
        })
    }

    /// The variant's table under another name, with `system` as its change to the system prompt.
    /// It has no `where`, since a stage holds only the events that the variant selects.
    pub fn variant(&self, name: &str, system: Option<Value>) -> Table {
        let mut table = self.table.clone();
        table.shift_remove("where");
        table.shift_remove("system");
        table.insert("name".into(), name.into());
        table.extend(system.map(|system| ("system".to_owned(), system)));
        table
    }

    /// An error at the variant's line.
    pub fn refusal(&self, message: String) -> Error {
        self.plan.experiment.source.error(&self.arm.at, message)
    }
}

fn question_hash(event: &Event) -> u64 {
    let mut written = String::new();
    for message in event
        .prompt()
        .iter()
        .filter(|message| message.role == Role::User)
    {
        let text = message.text().to_lowercase();
        for word in text
            .split(|letter: char| !letter.is_alphanumeric())
            .filter(|word| !word.is_empty())
        {
            written.extend([word, " "]);
        }
        // Equal words about different images or files are different questions.
        for block in message
            .content
            .iter()
            .filter(|block| matches!(block, reenact_wire::Block::Media(_)))
        {
            written += &format!("{block:?}");
        }
    }
    seeded(0, &[&written])
}

/// The text of the system and developer messages that open a conversation.
pub fn system_prompt(messages: &[Message]) -> String {
    let opening = messages
        .iter()
        .take_while(|message| matches!(message.role, Role::System | Role::Developer));
    Vec::from_iter(opening.map(|message| message.text().to_string())).join("\n\n")
}

/// How many independent conversations the cases hold.
pub fn conversations(cases: &[Case]) -> usize {
    std::collections::HashSet::<u64>::from_iter(cases.iter().map(|case| case.unit)).len()
}
