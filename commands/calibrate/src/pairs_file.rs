//! Reads a pairs file.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, BufRead, Read};
use std::path::Path;

use reenact_events::{MAX_EVENT_BYTES, input};
use reenact_judges::family;
use reenact_plan::Error;
use serde_json::{Map, Value};

use crate::judged_pairs::{Case, JudgeVerdicts, PairVerdicts, Verdicts, Winner};
use crate::pairs::{Keep, MOST_JUDGES, PairText, Pairs};

const ONE_A_LINE: &str = "write each pair as one JSON object on a line of its own";

const ORDERS: [&str; 2] = ["ab", "ba"];

type Object = Map<String, Value>;

pub fn read(path: &Path, keep: Keep) -> Result<Pairs, Error> {
    let name = path.display();
    let unreadable = |error: io::Error| {
        let fix = "name a pairs file, a .toml study or a run folder";
        Error::bad_input(format!("cannot read {name}: {error}; {fix}"))
    };
    let mut source = input::open(path).map_err(unreadable)?;
    let (mut reader, mut line) = (Reader::default(), Vec::new());
    for number in 1.. {
        line.clear();
        let read = (&mut source)
            .take(MAX_EVENT_BYTES + 1)
            .read_until(b'\n', &mut line);
        if read.map_err(unreadable)? == 0 {
            break;
        }
        (reader.add(&line, number, keep))
            .map_err(|fault| Error::bad_input(format!("{name}:{number}: {fault}")))?;
    }
    if let Some((judge, order)) = reader.absent_order() {
        return Err(Error::bad_input(format!(
            "{name}: judge `{judge:.60}` has no `{order}` verdict on any line, and both orders are \
             needed; add them, or remove its verdicts and ask it in a study"
        )));
    }
    let mut pairs = reader.pairs;
    if pairs.judged.cases.is_empty() {
        let message = format!("{name} has no pairs; {ONE_A_LINE}");
        return Err(Error::bad_input(message));
    }
    pairs.judged.name = name.to_string();
    Ok(pairs)
}

#[derive(Default)]
struct Reader {
    pairs: Pairs,
    /// The line number on which each id was seen.
    ids: HashMap<String, u64>,
    /// For each judge, by index, whether any line has the key of each order.
    orders: BTreeMap<usize, [bool; 2]>,
}

impl Reader {
    fn absent_order(&self) -> Option<(&str, &str)> {
        let (&index, &[ab, _]) = self.orders.iter().find(|(_, [ab, ba])| ab != ba)?;
        Some((
            &self.pairs.judged.judges[index].name,
            ORDERS[usize::from(ab)],
        ))
    }

    fn add(&mut self, line: &[u8], number: u64, keep: Keep) -> Result<(), String> {
        let Some(fields) = object(line)? else {
            return Ok(());
        };
        let needed = |key| {
            text(&fields, key)?.ok_or_else(|| {
                format!("`{key}` is missing; a pair needs `question`, `answer_a` and `answer_b`")
            })
        };
        let (question, answers) = (
            needed("question")?,
            [needed("answer_a")?, needed("answer_b")?],
        );
        let evidence = match text(&fields, "evidence")? {
            Some(evidence) => evidence,
            None => text(&fields, "context")?.unwrap_or_default(),
        };
        let id = text(&fields, "id")?.unwrap_or_else(|| format!("line {number}"));
        if let Some(earlier) = self.ids.insert(id.clone(), number) {
            return Err(format!(
                "line {earlier} has the same `id`; give each pair its own, with all its verdicts on one line"
            ));
        }
        let models = text(&fields, "model_a")?.zip(text(&fields, "model_b")?);
        let case = self.pairs.add(Case {
            group: id.clone(),
            label: winner(&fields, "label")?,
            planted: None,
            lacks_evidence: false,
            chars: Some((answers.each_ref()).map(|answer| answer.chars().count() as u64)),
            families: models.map(|(a, b)| [family(&a), family(&b)]),
        });
        if keep == Keep::Text {
            self.pairs.texts.push(PairText {
                case,
                id,
                arm: None,
                repeat: 0,
                question: question.into(),
                evidence: evidence.into(),
                answers: answers.map(Into::into),
            });
        }
        match field(&fields, "verdicts") {
            None => Ok(()),
            Some(Value::Object(judges)) => (judges.iter())
                .filter(|(_, given)| !given.is_null())
                .try_for_each(|(name, given)| self.record(case, name, given)),
            Some(_) => Err(wrong_shape()),
        }
    }

    fn record(&mut self, case: usize, name: &str, given: &Value) -> Result<(), String> {
        let is_order = |key: &str| ORDERS.iter().any(|order| key.eq_ignore_ascii_case(order));
        let orders = given.as_object().ok_or_else(wrong_shape)?;
        if let Some(key) = orders.keys().find(|key| !is_order(key)) {
            return Err(format!(
                "{}; judge `{name:.60}` has `{key:.20}`",
                wrong_shape()
            ));
        }
        let of_order =
            |key| winner(orders, key).map_err(|fault| format!("judge `{name:.60}`: {fault}"));
        let on_pair = PairVerdicts {
            verdicts: Verdicts {
                ab: of_order("ab")?,
                ba: of_order("ba")?,
            },
            ..PairVerdicts::default()
        };
        let judges = &mut self.pairs.judged.judges;
        let index = (judges.iter().position(|judge| judge.name == name)).unwrap_or(judges.len());
        if index == MOST_JUDGES {
            return Err(format!(
                "there are over {MOST_JUDGES} judges; give a judge the same name on every line, or split the file"
            ));
        }
        if index == judges.len() {
            judges.push(JudgeVerdicts::new(name, None));
        }
        judges[index].by_case.insert(case, on_pair);
        for (seen, order) in self.orders.entry(index).or_default().iter_mut().zip(ORDERS) {
            *seen |= orders.keys().any(|key| key.eq_ignore_ascii_case(order));
        }
        Ok(())
    }
}

fn wrong_shape() -> String {
    r#"write `verdicts` as {"NAME":{"ab":"a","ba":"b"}}, with the winner in each order"#.to_owned()
}

/// Parses one line, or gives `None` if it is blank.
fn object(line: &[u8]) -> Result<Option<Object>, String> {
    if line.len() as u64 > MAX_EVENT_BYTES {
        let most = MAX_EVENT_BYTES >> 20;
        return Err(format!("the line is over {most} MiB; {ONE_A_LINE}"));
    }
    let line = std::str::from_utf8(line)
        .map_err(|_| "the line is not UTF-8; save the file as UTF-8".to_owned())?;
    // Files that were concatenated keep their byte-order marks.
    match line.trim_start_matches('\u{feff}').trim() {
        "" => Ok(None),
        line if line.starts_with('[') => Err(format!(
            "this is a JSON array; {ONE_A_LINE}, as `jq -c '.[]'` does"
        )),
        line => serde_json::from_str(line).map(Some).map_err(|error| {
            let column = error.column();
            format!("this is not a JSON object (at column {column}); {ONE_A_LINE}")
        }),
    }
}

fn field<'a>(fields: &'a Object, key: &str) -> Option<&'a Value> {
    let in_any_case = || {
        fields
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(key))
    };
    let value = fields.get(key).or_else(|| Some(in_any_case()?.1));
    value.filter(|value| !value.is_null())
}

fn text(fields: &Object, key: &str) -> Result<Option<String>, String> {
    match field(fields, key) {
        None => Ok(None),
        Some(Value::String(text)) => Ok(Some(text.clone())),
        Some(Value::Array(_) | Value::Object(_)) => {
            Err(format!("`{key}` is not text; write it as one string"))
        }
        Some(scalar) => Ok(Some(scalar.to_string())),
    }
}

fn winner(fields: &Object, key: &str) -> Result<Option<Winner>, String> {
    let written = text(fields, key)?.unwrap_or_default();
    match &*written.trim().to_lowercase() {
        "" => Ok(None),
        "a" => Ok(Some(Winner::A)),
        "b" => Ok(Some(Winner::B)),
        "tie" => Ok(Some(Winner::Tie)),
        _ => Err(format!(
            r#"`{key}` is `{written:.20}`; write "a", "b", "tie" or null"#
        )),
    }
}
