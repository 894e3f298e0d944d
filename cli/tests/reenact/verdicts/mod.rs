//! Grades and verdicts: telling a worse variant from one that is only different.

mod cases;
mod outputs;
mod properties;

use serde_json::{Value, json};

use crate::harness::{Call, Mock, Project, Response, Summary};

const SWAP: &str = "variants = [{ name = 'swap', model = 'new' }]\n";
const JUDGE: &str = "judges = [{ model = 'neutral' }]\n";

/// What a system answers to question `n`.
type System = fn(usize) -> String;

/// The true answer to question `n`. It has 23 facts, and the record holds just this text.
fn truth(n: usize) -> String {
    let lots = (1..=19).map(|lot| format!("Lot L{lot}-{n} is kept in the yard."));
    format!(
        "Yes, the drum costs ${} and the crate costs ${}. Both are refundable. 负责人是张伟。\n{}\nThey weigh {} kg, on pallet P-{n}.",
        1000 + 7 * n,
        5000 + 3 * n,
        lots.collect::<Vec<_>>().join("\n"),
        20 + n
    )
}

fn with_wrong_price(n: usize) -> String {
    truth(n).replace(&format!("${}", 1000 + 7 * n), "$85")
}

/// The truth in other words, which a judge knows for the truth.
fn restyled(n: usize) -> String {
    format!(
        "Thanks for asking!\n{}\nI hope that this helps.",
        truth(n).replace("costs", "is priced at")
    )
}

fn number(question: &str) -> usize {
    question
        .trim_matches(|letter: char| !letter.is_ascii_digit())
        .parse()
        .unwrap()
}

/// What tells a right answer from a wrong one.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Given {
    Nothing,
    Expected,
    SoundJudge,
    /// One that notices only an answer in which most lines are wrong.
    CarelessJudge,
}

fn log(events: usize, system: impl Fn(usize) -> String, given: Given) -> Vec<Value> {
    let event = |n: usize| {
        json!({
            "id": format!("q{n}"),
            "model": "old",
            "labels": {"region": if n.is_multiple_of(10) { "north" } else { "south" }},
            "expected": (given == Given::Expected).then(|| truth(n)),
            "messages": [
                {"role": "system", "content": format!("Use the record.\n{}", truth(n))},
                {"role": "user", "content": format!("Can I order item {n}?")},
                {"role": "assistant", "content": system(n)},
            ],
        })
    };
    (0..events).map(event).collect()
}

/// It prefers the longer of two answers that it grades alike.
fn judge(call: &Call, given: Given) -> Response {
    let pair = call.instrument_input().unwrap();
    let n = number(pair["question"].as_str().unwrap());
    let [(rank_a, grade_a), (rank_b, grade_b)] = ["answer_a", "answer_b"].map(|side| {
        let (answer, truth) = (pair[side].as_str().unwrap(), truth(n));
        let kept = truth.lines().filter(|line| answer.contains(line)).count();
        let (rank, grade) = match given {
            _ if answer.contains("don't know") => (1, "declined"),
            _ if answer == truth || answer == restyled(n) => (2, "correct"),
            Given::CarelessJudge if kept > 10 => (2, "correct"),
            _ => (0, "wrong"),
        };
        (
            (
                rank,
                if rank == 2 && answer == restyled(n) {
                    1
                } else {
                    0
                },
            ),
            grade,
        )
    });
    let verdict = match rank_a.cmp(&rank_b) {
        std::cmp::Ordering::Greater => "A_better",
        std::cmp::Ordering::Equal => "tie",
        std::cmp::Ordering::Less => "B_better",
    };
    let reply =
        json!({"explanation": "", "grade_a": grade_a, "grade_b": grade_b, "verdict": verdict});
    Response::text(&reply.to_string())
}

/// A swap from one system to another, as an experiment and as two logs.
struct Swap {
    project: Project,
    mock: Mock,
}

impl Swap {
    fn new(events: usize, [old, new]: [System; 2], given: Given) -> Self {
        Self::with_settings(events, [old, new], given, "")
    }

    fn with_settings(events: usize, [old, new]: [System; 2], given: Given, settings: &str) -> Self {
        let mock = Mock::new(move |call| match call.model() {
            "old" => Response::text(&old(number(&call.question()))),
            "new" => Response::text(&new(number(&call.question()))),
            _ => judge(call, given),
        });
        let judge = if matches!(given, Given::SoundJudge | Given::CarelessJudge) {
            JUDGE
        } else {
            ""
        };
        let project = Project::new(
            &mock,
            &log(events, old, given),
            &[SWAP, judge, settings].concat(),
        );
        project.write_lines("new.jsonl", &log(events, new, given));
        project.write_settings("compare.toml", &mock.origin, &[judge, settings]);
        Self { project, mock }
    }

    #[track_caller]
    fn run(&self, exit: i32) -> Summary {
        self.project
            .reenact("run test.toml --out run --json")
            .exits(exit)
            .summary()
    }

    #[track_caller]
    fn compare(&self) -> Summary {
        let compare = "compare events.jsonl new.jsonl --config compare.toml --json";
        self.project.reenact(compare).exits(0).summary()
    }

    /// By `run`, and by `compare`.
    #[track_caller]
    fn verdicts(&self) -> [String; 2] {
        [self.run(0), self.compare()]
            .map(|summary| summary["arms"][1]["verdict"].as_str().unwrap().into())
    }
}

/// A wrong price in 3% of answers.
fn seldom_wrong(n: usize) -> String {
    if n % 100 < 3 {
        with_wrong_price(n)
    } else {
        truth(n)
    }
}

/// A wrong price in 16% of answers, of which one in 100 was wrong before.
fn often_wrong(n: usize) -> String {
    if (2..18).contains(&(n % 100)) {
        with_wrong_price(n)
    } else {
        truth(n)
    }
}
