//! The simulated judge: compares two answers, grades one, checks its claims, or lists its facts.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    question::Question,
    text::{self, Terms},
};
use crate::dice::Dice;

/// A lead of this many facts is "much better". One date is three.
const WIDE_LEAD: i64 = 4;

/// A user message that asks for a verdict, a grade, claims or facts.
#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Task {
    Compare {
        question: String,
        evidence: String,
        expected: Option<Value>,
        answer_a: String,
        answer_b: String,
    },
    Grade {
        question: String,
        expected: String,
        answer: String,
    },
    Support {
        question: String,
        evidence: String,
        answer: String,
    },
    Extract {
        answer: String,
    },
}

impl Task {
    pub fn run(&self, position_bias: f64, dice: Dice) -> Value {
        match self {
            Self::Compare { .. } if dice.on("position").chance(position_bias) => {
                json!({"explanation": "The first answer reads better.", "grade_a": "correct", "grade_b": "partial", "verdict": "A_better"})
            }
            Self::Compare {
                question,
                evidence,
                expected,
                answer_a,
                answer_b,
            } => {
                // What is expected is evidence too.
                let expected = expected.iter().flat_map(|all| {
                    all.as_array()
                        .map_or(std::slice::from_ref(all), |list| list)
                });
                let evidence = expected
                    .filter_map(Value::as_str)
                    .chain([&**evidence])
                    .collect::<Vec<_>>()
                    .join("\n");
                Evidence::read(question, &evidence).compare(answer_a, answer_b)
            }
            Self::Grade {
                question,
                expected,
                answer,
            } => grade(&Question::within(question), expected, answer),
            Self::Support {
                question,
                evidence,
                answer,
            } => Evidence::read(question, evidence).claims(answer),
            Self::Extract { answer } => {
                let statements = text::statements(answer);
                let facts = statements.iter().flat_map(|statement| extract(statement));
                json!({"facts": facts.collect::<Vec<_>>()})
            }
        }
    }
}

struct Evidence<'a> {
    question: Question<'a>,
    /// Every word that was shown.
    shown: Terms,
    /// The facts of the statements that bear on the question.
    relevant: Terms,
    /// The facts of the statements closest to the question, which a complete answer has.
    asked_for: Terms,
    /// The words of each statement that was shown.
    statements: Vec<Terms>,
}

impl<'a> Evidence<'a> {
    fn read(message: &'a str, evidence: &str) -> Self {
        let question = Question::within(message);
        let (mut shown, mut relevant) = (Terms::new(), Terms::new());
        let (mut statements, mut related) = (Vec::new(), Vec::new());
        for statement in [message, evidence].into_iter().flat_map(text::statements) {
            statements.push(text::words(&statement).map(text::plain).collect());
            shown.extend(text::words(&statement).map(text::plain));
            let new_facts: Vec<_> = question.new_facts(&statement).collect();
            let fit = question.overlap(&statement);
            if !new_facts.is_empty() && fit > 0 {
                relevant.extend(new_facts.iter().cloned());
                related.push((fit, new_facts));
            }
        }
        // A statement about the same product shares the two words of its name, and no more.
        let best = related.iter().map(|(fit, _)| *fit).max().unwrap_or(0);
        let closest = related.into_iter().filter(|(fit, _)| best <= 3 || *fit > 2);
        Self {
            question,
            shown,
            relevant,
            asked_for: closest.flat_map(|(_, facts)| facts).collect(),
            statements,
        }
    }

    /// Counts an answer's relevant facts, minus its unsupported facts and distorted statements.
    fn score(&self, answer: &str) -> i64 {
        let statements = text::statements(answer);
        let facts = self.question.new_facts_of(&statements);
        let wanted = if self.relevant.is_empty() {
            &self.shown
        } else {
            &self.relevant
        };
        let is_distorted = |statement: &&String| {
            let mut own = self.question.new_facts(statement);
            self.is_false(statement) && own.all(|fact| self.shown.contains(&fact))
        };
        let faults =
            facts.difference(&self.shown).count() + statements.iter().filter(is_distorted).count();
        facts.intersection(wanted).count() as i64 - faults as i64
    }

    /// A statement with a figure or a name is a claim, and is supported if all of them were shown.
    fn claims(&self, answer: &str) -> Value {
        let claims = text::statements(answer).into_iter().filter_map(|claim| {
            let facts: Terms = self.question.new_facts(&claim).collect();
            let supported = facts.is_subset(&self.shown);
            (!facts.is_empty()).then(|| json!({"claim": claim, "supported": supported}))
        });
        json!({"claims": claims.collect::<Vec<_>>()})
    }

    /// Whether a statement has a fact that was not shown, or repeats one that was shown with a
    /// negation or a wrong figure.
    fn is_false(&self, statement: &str) -> bool {
        let facts: Terms = self.question.new_facts(statement).collect();
        let words: Terms = text::words(statement).map(text::plain).collect();
        let not = text::plain("not");
        let rest: Terms = words
            .difference(&facts)
            .filter(|&word| *word != not)
            .cloned()
            .collect();
        let mut alike = (self.statements.iter())
            .filter(|shown| rest.is_subset(shown))
            .peekable();
        !facts.is_subset(&self.shown)
            || !facts.is_empty()
                && !rest.is_empty()
                && alike.peek().is_some()
                && !alike.any(|shown| words.is_subset(shown))
    }

    /// An answer is partial if it lacks a fact that bears on the question.
    fn grade(&self, answer: &str) -> &'static str {
        let statements = text::statements(answer);
        let facts = self.question.new_facts_of(&statements);
        match statements.iter().any(|statement| self.is_false(statement)) {
            true => "wrong",
            false if facts.is_empty() => "declined",
            false if self.asked_for.is_subset(&facts) => "correct",
            false => "partial",
        }
    }

    fn compare(&self, answer_a: &str, answer_b: &str) -> Value {
        let [grade_a, grade_b] = [answer_a, answer_b].map(|answer| self.grade(answer));
        let (a, b) = (self.score(answer_a), self.score(answer_b));
        let verdict = match a - b {
            WIDE_LEAD.. => "A_much_better",
            1.. => "A_better",
            0 => "tie",
            lead if lead > -WIDE_LEAD => "B_better",
            _ => "B_much_better",
        };
        let explanation = format!("Relevant facts less unsupported ones: A has {a}, B has {b}.");
        json!({"explanation": explanation, "grade_a": grade_a, "grade_b": grade_b, "verdict": verdict})
    }
}

/// Grades by the share of the expected facts that the answer states, or of the expected words if
/// there are no facts.
fn grade(question: &Question, expected: &str, answer: &str) -> Value {
    let words = |whole: &str| -> Terms {
        let statements = text::statements(whole);
        let words = statements
            .iter()
            .flat_map(|statement| text::words(statement));
        words.map(text::plain).collect()
    };
    let facts = question.new_facts_of(&text::statements(expected));
    let wanted = if facts.is_empty() {
        words(expected)
    } else {
        facts
    };
    let stated = wanted.intersection(&words(answer)).count();
    let explanation = format!(
        "It states {stated} of the {} things expected.",
        wanted.len()
    );
    json!({"explanation": explanation, "grade": 1 + 4 * stated / wanted.len().max(1)})
}

/// Each figure on its own, and each date or run of capitalised words as one span.
fn extract(statement: &str) -> Vec<Value> {
    let mut spans: Vec<Vec<&str>> = Vec::new();
    for word in text::fact_words(statement) {
        match spans.last_mut() {
            Some(span) if continues(span, word, statement) => span.push(word),
            _ => spans.push(vec![word]),
        }
    }
    spans
        .iter()
        .map(|span| json!({"type": kind(span), "text": span.join(" ")}))
        .collect()
}

fn continues(span: &[&str], word: &str, statement: &str) -> bool {
    let words = || span.iter().chain([&word]);
    let one_thing = words().any(|word| text::MONTHS.contains(word))
        || !words().any(|word| text::has_digit(word));
    one_thing && statement.contains(&format!("{} {word}", span.join(" ")))
}

fn kind(span: &[&str]) -> &'static str {
    match span {
        [_, _, ..] if span.iter().any(|word| text::MONTHS.contains(word)) => "date",
        [word] if word.starts_with(['$', '€', '£']) => "money",
        [word] if word.ends_with('%') => "percent",
        [word] if word.contains(char::is_alphabetic) => "entity",
        [word] if word.matches(['-', '/']).count() == 2 => "date",
        [_] => "number",
        _ => "entity",
    }
}
