//! `[[gates]]` tables, and the checks that need no events.

use reenact_records::{GateDesign, Limit, Rule};
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::experiment::source::{At, Complaint, Source};

const MOST_GATES: usize = 100;
const MEDIAN: f64 = 50.0;

/// One `[[gates]]` table.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GateSettings {
    rule: RuleName,
    name: Option<String>,
    metric: Option<String>,
    min: Option<f64>,
    label: Option<String>,
    pattern: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_usd: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_ratio: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    percentile: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum RuleName {
    Worse,
    Floor,
    SameLabel,
    Forbidden,
    NoResults,
    Unsupported,
    Cost,
    Latency,
}

pub fn resolve(source: &Source, tables: &[GateSettings]) -> Result<Vec<Gate>, Error> {
    if tables.len() > MOST_GATES {
        let message = format!("there may be at most {MOST_GATES} gates; join patterns with `|`");
        return Err(source.error(&At::top("gates").then(MOST_GATES), message));
    }
    let mut gates: Vec<Gate> = Vec::new();
    for (index, written) in tables.iter().enumerate() {
        let at = At::top("gates").then(index);
        let refuse = |(key, message): Complaint| source.error(&at.then(key), message);
        let rule = written.rule().map_err(refuse)?;
        let is_taken = |name: &str| gates.iter().any(|gate| gate.design.name == name);
        let name = match &written.name {
            Some(name) if name.trim().is_empty() || name.contains(char::is_control) => {
                return Err(refuse(("name", "give the gate a one-line `name`".into())));
            }
            Some(name) if is_taken(name) => {
                let message = format!("another gate is named `{name}`; choose another `name`");
                return Err(refuse(("name", message)));
            }
            Some(name) => name.clone(),
            None if is_taken(&name_of(&rule)) => format!("{} (gate {})", name_of(&rule), index + 1),
            None => name_of(&rule),
        };
        let pattern = written.pattern.as_deref().map(pattern).transpose();
        gates.push(Gate {
            design: GateDesign { name, rule },
            pattern: pattern.map_err(|message| refuse(("pattern", message)))?,
        });
    }
    Ok(gates)
}

impl GateSettings {
    fn rule(&self) -> Result<Rule, Complaint> {
        use self::RuleName::{
            Cost, Floor, Forbidden, Latency, NoResults, SameLabel, Unsupported, Worse,
        };
        let keys: [(_, _, &[RuleName], _); 8] = [
            (
                "metric",
                self.metric.is_some(),
                &[Worse, Floor],
                "`worse` and `floor`",
            ),
            ("min", self.min.is_some(), &[Floor], "`floor`"),
            ("label", self.label.is_some(), &[SameLabel], "`same_label`"),
            (
                "pattern",
                self.pattern.is_some(),
                &[Forbidden],
                "`forbidden`",
            ),
            ("max_usd", self.max_usd.is_some(), &[Cost], "`cost`"),
            ("max_ms", self.max_ms.is_some(), &[Latency], "`latency`"),
            (
                "max_ratio",
                self.max_ratio.is_some(),
                &[Cost, Latency],
                "`cost` and `latency`",
            ),
            (
                "percentile",
                self.percentile.is_some(),
                &[Latency],
                "`latency`",
            ),
        ];
        for (key, is_set, rules, names) in keys {
            if is_set && !rules.contains(&self.rule) {
                let message = format!("`{key}` is only for {names}; remove it, or change `rule`");
                return Err((key, message));
            }
        }
        let needs = |key, example| {
            (
                key,
                format!("this rule needs `{key} = {example}` or the like"),
            )
        };
        Ok(match self.rule {
            Worse => Rule::Worse {
                metric: self.metric.clone(),
            },
            Floor => Rule::Floor {
                metric: (self.metric.clone()).ok_or_else(|| needs("metric", "\"recall\""))?,
                min: match self.min.ok_or_else(|| needs("min", "0.8"))? {
                    min if min > 0.0 && min <= 1.0 => min,
                    _ => {
                        let message = "`min` is a score, over 0 and up to 1; for 80% write 0.8";
                        return Err(("min", message.into()));
                    }
                },
            },
            SameLabel => Rule::SameLabel {
                label: (self.label.clone()).ok_or_else(|| needs("label", "\"tenant\""))?,
            },
            Forbidden if self.pattern.is_none() => return Err(needs("pattern", "'(?i)password'")),
            Forbidden => Rule::Forbidden,
            NoResults => Rule::NoResults,
            Unsupported => Rule::Unsupported,
            Cost => Rule::Cost {
                limit: self.limit("max_usd", self.max_usd)?,
            },
            Latency => Rule::Latency {
                limit: self.limit("max_ms", self.max_ms)?,
                percentile: match self.percentile.unwrap_or(MEDIAN) {
                    percentile if (MEDIAN..100.0).contains(&percentile) => percentile,
                    _ => {
                        let message = "`percentile` must be at least 50 and under 100, such as 95";
                        return Err(("percentile", message.into()));
                    }
                },
            },
        })
    }

    /// The limit that `key` gives as `absolute`, or else `max_ratio`.
    fn limit(&self, key: &'static str, absolute: Option<f64>) -> Result<Limit, Complaint> {
        let (key, most, limit) = match (absolute, self.max_ratio) {
            (Some(most), None) => (key, most, Limit::Absolute(most)),
            (None, Some(most)) => ("max_ratio", most, Limit::Ratio(most)),
            _ => {
                let message = format!(
                    "this rule needs either `{key}` for one answer, or `max_ratio` as a multiple of \
                     the control's; for both, write two gates"
                );
                return Err(("rule", message));
            }
        };
        match most > 0.0 && most.is_finite() {
            true => Ok(limit),
            false => Err((key, format!("`{key}` must be a number over 0"))),
        }
    }
}

fn pattern(written: &str) -> Result<Regex, String> {
    // In double quotes TOML reads \b as a backspace, and the pattern would never match.
    if written.contains('\u{8}') {
        return Err(r"write `pattern` in 'single quotes', so that \b means a word's edge".into());
    }
    let pattern = Regex::new(written)
        .map_err(|error| format!("`pattern` is not a regular expression: {error}"))?;
    match pattern.is_match("") {
        true => Err("`pattern` matches even an empty answer; look for a stray `|` or `*`".into()),
        false => Ok(pattern),
    }
}

fn name_of(rule: &Rule) -> String {
    match rule {
        Rule::Worse { metric: None } => "worse".into(),
        Rule::Worse { metric: Some(name) } => format!("worse on {name}"),
        Rule::Floor { metric, .. } => format!("floor on {metric}"),
        Rule::SameLabel { label } => format!("same {label}"),
        Rule::Forbidden => "forbidden pattern".into(),
        Rule::NoResults => "no results".into(),
        Rule::Unsupported => "unsupported answer".into(),
        Rule::Cost { .. } => "cost".into(),
        Rule::Latency { .. } => "latency".into(),
    }
}

#[derive(Debug)]
pub struct Gate {
    pub design: GateDesign,
    /// Set for a `forbidden` rule.
    pub pattern: Option<Regex>,
}
