//! A proposal for a log of two models, as commented TOML.

use super::models::{Models, on_trial};
use super::profile::{Profile, Profiles};
use super::text::{any_of, comment, opening, quoted};
use super::variants::{Change, Variant};

pub struct Draft<'a> {
    pub headline: &'a str,
    /// Both paths are relative to the experiment.
    pub events: &'a str,
    pub corpus: &'a str,
    pub margin: f64,
    pub profiles: &'a Profiles,
    pub variants: &'a [Variant<'a>],
    pub left_out: &'a [String],
    pub warnings: &'a [String],
}

impl Draft<'_> {
    pub fn toml(&self, budget_usd: Option<f64>) -> String {
        let mut sections = vec![
            comment(&format!("Proposed by `reenact observe`. {}", self.headline)),
            self.warnings
                .iter()
                .map(|warning| comment(warning))
                .collect(),
            opening(self.events, self.margin, budget_usd),
        ];
        sections.extend(self.models().tables());
        sections.extend(self.strata());
        sections.extend(self.variants.iter().map(|variant| self.variant(variant)));
        sections.push(self.left_out.iter().map(|reason| comment(reason)).collect());
        sections.push(self.models().judge_table());
        sections.retain(|section| !section.is_empty());
        sections.join("\n")
    }

    /// What the user must check before running the experiment.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = self.warnings.to_vec();
        notes.extend(self.both().into_iter().filter_map(Profile::lacking_context));
        notes.extend(self.models().notes());
        notes
    }

    fn both(&self) -> [&Profile; 2] {
        [&self.profiles.baseline, &self.profiles.candidate]
    }

    fn models(&self) -> Models<'_> {
        let both = self.both().into_iter();
        Models(both.flat_map(|profile| on_trial(profile, true)).collect())
    }

    fn strata(&self) -> Vec<String> {
        let is_used = |profile: &&Profile| {
            self.variants
                .iter()
                .any(|variant| variant.on.model == profile.model)
        };
        let mut tables = Vec::new();
        for profile in self.both().into_iter().filter(is_used) {
            let model = any_of(&profile.names);
            tables.extend(profile.strata.iter().map(|(is_flagged, n)| {
                format!(
                    "[[sample]]\nwhere = {{ model = {model}, corrected = {is_flagged} }}\nn = {n}\n"
                )
            }));
        }
        if let Some(first) = tables.first_mut() {
            let why = "Flagged answers are drawn apart from the rest, so that there are enough of them. Each variant is \
                       compared with a control: the same events, replayed with nothing changed.";
            first.insert_str(0, &comment(why));
        }
        tables
    }

    fn variant(&self, variant: &Variant) -> String {
        let (name, on, why) = (variant.name, variant.on, &variant.why);
        let change = match &variant.change {
            Change::Model(model) => format!("model = {}", quoted(model)),
            Change::Decoys(count) => format!("decoys = {{ count = {count} }}"),
            Change::Prune(keep) => format!("prune = {{ keep = {keep} }}"),
            Change::Pad { to_tokens } => {
                let advice = "The corpus is bland filler, which tests length alone and may understate the harm. For a \
                              truer test, name a file or folder of your own documents that do not answer these questions.";
                format!(
                    "{}pad = {{ to_tokens = {to_tokens}, corpus = {} }}",
                    comment(advice),
                    quoted(self.corpus)
                )
            }
        };
        format!(
            "{}[[variants]]\nname = \"{name}\"\nwhere = {{ model = {} }}\n{change}\n",
            comment(why),
            any_of(&on.names)
        )
    }
}
