//! Sweeps: a list in place of a number makes one variant of each.

use reenact_records::DoseDesign;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::settings::VariantSettings;

const MOST_DOSES: usize = 50;
/// Generation settings that are numbers, so that a list there can only be a sweep.
const NUMERIC_PARAMS: [(&str, Stronger); 8] = [
    ("temperature", Stronger::Neither),
    ("top_p", Stronger::Neither),
    ("top_k", Stronger::Neither),
    ("frequency_penalty", Stronger::Neither),
    ("presence_penalty", Stronger::Neither),
    ("max_tokens", Stronger::Smaller),
    ("max_completion_tokens", Stronger::Smaller),
    ("max_output_tokens", Stronger::Smaller),
];

/// A count, or the counts of a sweep.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a whole number from 0 up, or a list of them for a sweep"
)]
pub enum Dose {
    One(u64),
    Sweep(Vec<u64>),
}

impl Dose {
    /// The count of a variant whose sweep has been expanded.
    pub fn get(&self) -> u64 {
        match self {
            Self::One(count) => *count,
            Self::Sweep(counts) => counts.first().copied().unwrap_or_default(),
        }
    }

    pub fn count(&self) -> usize {
        usize::try_from(self.get()).unwrap_or(usize::MAX)
    }
}

/// Which values make a stronger change, such as more padding or fewer tools.
#[derive(Clone, Copy, PartialEq)]
enum Stronger {
    Larger,
    Smaller,
    /// The mildest value is the logged one, as with a temperature.
    Neither,
}

/// A setting that holds a list.
enum Swept<'a> {
    Count(&'a mut Dose),
    Param(&'a mut Value),
}

impl Swept<'_> {
    fn values(&self) -> Vec<Value> {
        match self {
            Self::Count(Dose::Sweep(counts)) => counts.iter().map(|&count| count.into()).collect(),
            Self::Count(Dose::One(_)) => Vec::new(),
            Self::Param(list) => list.as_array().cloned().unwrap_or_default(),
        }
    }

    fn set(self, value: &Value) {
        match self {
            Self::Count(dose) => *dose = Dose::One(value.as_u64().unwrap_or_default()),
            Self::Param(param) => *param = value.clone(),
        }
    }
}

impl VariantSettings {
    /// The variant itself, or for a sweep one named `NAME@VALUE` for each dose, mildest first.
    pub fn expand(&self) -> Result<Vec<(Self, Option<DoseDesign>)>, String> {
        let (setting, stronger, values) = match &self.clone().swept()[..] {
            [] => return Ok(vec![(self.clone(), None)]),
            [(setting, stronger, swept)] => (
                setting.clone(),
                *stronger,
                ordered(setting, swept.values(), *stronger)?,
            ),
            [(first, ..), (second, ..), ..] => {
                return Err(format!(
                    "`{first}` and `{second}` are both lists; sweep one setting in each variant"
                ));
            }
        };
        let at_dose = |(number, value): (f64, Value)| {
            let mut variant = Self {
                name: format!("{}@{number}", self.name),
                ..self.clone()
            };
            variant
                .swept()
                .into_iter()
                .for_each(|(.., swept)| swept.set(&value));
            (
                variant,
                Some(DoseDesign {
                    sweep: self.name.clone(),
                    setting: setting.clone(),
                    value: number,
                    ranked: stronger != Stronger::Neither,
                }),
            )
        };
        Ok(values.into_iter().map(at_dose).collect())
    }

    fn swept(&mut self) -> Vec<(String, Stronger, Swept<'_>)> {
        let (trim_tokens, trim_chunks) = self.trim.as_mut().map_or((None, None), |trim| {
            (trim.to_tokens.as_mut(), trim.chunks.as_mut())
        });
        let counts = [
            ("trim.to_tokens", Stronger::Smaller, trim_tokens),
            ("trim.chunks", Stronger::Smaller, trim_chunks),
            ("max_calls", Stronger::Smaller, self.max_calls.as_mut()),
            (
                "pad.to_tokens",
                Stronger::Larger,
                self.pad.as_mut().map(|pad| &mut pad.to_tokens),
            ),
            (
                "decoys.count",
                Stronger::Larger,
                self.decoys.as_mut().map(|decoys| &mut decoys.count),
            ),
            (
                "prune.keep",
                Stronger::Smaller,
                self.prune.as_mut().and_then(|prune| prune.keep.as_mut()),
            ),
        ];
        let counts = counts.into_iter().filter_map(|(setting, stronger, dose)| {
            let dose = dose.filter(|dose| matches!(dose, Dose::Sweep(_)))?;
            Some((setting.to_owned(), stronger, Swept::Count(dose)))
        });
        let params = self
            .params
            .iter_mut()
            .flatten()
            .filter(|(_, value)| value.is_array())
            .filter_map(|(key, value)| {
                let (_, stronger) = NUMERIC_PARAMS
                    .into_iter()
                    .find(|(numeric, _)| numeric == key)?;
                Some((format!("params.{key}"), stronger, Swept::Param(value)))
            });
        counts.chain(params).collect()
    }
}

fn ordered(
    setting: &str,
    values: Vec<Value>,
    stronger: Stronger,
) -> Result<Vec<(f64, Value)>, String> {
    let numbers: Option<Vec<_>> = values
        .into_iter()
        .map(|value| Some((value.as_f64()?, value)))
        .collect();
    let mut numbers = numbers
        .filter(|numbers| (1..=MOST_DOSES).contains(&numbers.len()))
        .ok_or_else(|| format!("a sweep of `{setting}` is a list of 1 to {MOST_DOSES} numbers"))?;
    numbers.sort_by(|a, b| a.0.total_cmp(&b.0));
    if let Some(pair) = numbers.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        return Err(format!(
            "the sweep of `{setting}` has {} twice; remove one",
            pair[0].0
        ));
    }
    if stronger == Stronger::Smaller {
        numbers.reverse();
    }
    Ok(numbers)
}
