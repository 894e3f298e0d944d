//! A `[[variants]]` table as written. A list in place of a number is a sweep, with a variant for each.

use std::path::PathBuf;

use reenact_events::Filter;
use reenact_records::DoseDesign;
use reenact_variants::{Dose, Position, PruneSettings, SystemSettings, TrimSettings, UserSettings};
use reenact_wire::Params;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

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

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct VariantSettings {
    pub name: String,
    #[serde(default, rename = "where")]
    pub filter: Filter,
    #[serde(default)]
    pub ablation: bool,
    pub model: Option<String>,
    pub params: Option<Params>,
    pub system: Option<SystemSettings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<UserSettings>,
    pub prune: Option<PruneSettings>,
    pub decoys: Option<DecoySettings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub redact: Option<RedactSettings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trim: Option<TrimSettings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_calls: Option<Dose>,
    pub pad: Option<PadSettings>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table such as { count = 3 }")]
pub struct DecoySettings {
    pub count: Dose,
    // Paths stay out of the plan's hash; what they hold is hashed instead.
    #[serde(skip_serializing)]
    pub from: Option<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a table such as { to_tokens = 56000, corpus = \"padding.txt\" }"
)]
pub struct PadSettings {
    pub to_tokens: Dose,
    #[serde(default = "PathBuf::new", skip_serializing)]
    pub corpus: PathBuf,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<Position>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a table such as { field = \"sku\" } or { pattern = 'B-\\d+' }"
)]
pub struct RedactSettings {
    pub field: Option<Words>,
    pub pattern: Option<Words>,
    #[serde(rename = "in")]
    pub places: Option<Words>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a text in quotes, or a list of them")]
pub enum Words {
    One(String),
    Several(Vec<String>),
}

impl Words {
    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::One(only) => std::slice::from_ref(only),
            Self::Several(all) => all,
        }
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
enum SweptSetting<'a> {
    Count(&'a mut Dose),
    Param(&'a mut Value),
}

impl SweptSetting<'_> {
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

    fn swept(&mut self) -> Vec<(String, Stronger, SweptSetting<'_>)> {
        let (trim_tokens, trim_chunks) = self.trim.as_mut().map_or((None, None), |trim| {
            (trim.to_tokens.as_mut(), trim.chunks.as_mut())
        });
        let (smaller, larger) = (Stronger::Smaller, Stronger::Larger);
        let pad = self.pad.as_mut().map(|pad| &mut pad.to_tokens);
        let decoys = self.decoys.as_mut().map(|decoys| &mut decoys.count);
        let keep = self.prune.as_mut().and_then(|prune| prune.keep.as_mut());
        let counts = [
            ("trim.to_tokens", smaller, trim_tokens),
            ("trim.chunks", smaller, trim_chunks),
            ("max_calls", smaller, self.max_calls.as_mut()),
            ("pad.to_tokens", larger, pad),
            ("decoys.count", larger, decoys),
            ("prune.keep", smaller, keep),
        ];
        let counts = counts.into_iter().filter_map(|(setting, stronger, dose)| {
            let dose = dose.filter(|dose| matches!(dose, Dose::Sweep(_)))?;
            Some((setting.to_owned(), stronger, SweptSetting::Count(dose)))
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
                Some((
                    format!("params.{key}"),
                    stronger,
                    SweptSetting::Param(value),
                ))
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
