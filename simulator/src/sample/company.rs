//! An invented paint maker: its products, its customers, and the tools that look them up.

use std::sync::Arc;

use reenact_wire::Tool;
use serde_json::{Value, json};

use crate::dice::Dice;

const BRANDS: [&str; 12] = [
    "Alderite", "Brindlex", "Corvane", "Dunmark", "Elvarin", "Fennick", "Galdor", "Halvex",
    "Isomere", "Jorvane", "Kelthane", "Lorvex",
];
const PRODUCTS: [&str; 6] = ["Primer", "Sealant", "Enamel", "Varnish", "Resin", "Lacquer"];
const PLACES: [&str; 6] = [
    "Eastmere",
    "Norwick",
    "Ashvale",
    "Tarnford",
    "Westholt",
    "Brackmoor",
];
const TRADES: [&str; 5] = ["Boatworks", "Joinery", "Flooring", "Railcars", "Fencing"];
const MONTHS: [&str; 4] = ["September", "October", "November", "December"];

/// A product or a customer.
pub struct Subject {
    pub name: String,
    pub id: String,
}

impl Subject {
    pub fn product(dice: Dice) -> Self {
        let (brand, kind) = (dice.on("brand").pick(&BRANDS), dice.pick(&PRODUCTS));
        Self::new(brand, kind, "QC")
    }

    fn customer(dice: Dice) -> Self {
        let (place, trade) = (dice.on("place").pick(&PLACES), dice.pick(&TRADES));
        Self::new(place, trade, "AC")
    }

    fn new(first: &str, second: &str, prefix: &str) -> Self {
        let name = format!("{first} {second}");
        let id = format!("{prefix}-{}", Dice::new(0).on(&name).between(1000, 9999));
        Self { name, id }
    }
}

/// The kind of value that a field holds.
#[derive(Clone, Copy)]
enum Kind {
    Dollars(u64, u64),
    Percent(u64, u64),
    Count(u64, u64, &'static str),
    Date,
    Place(&'static str),
}

/// A kind of record, and the tool that returns it.
pub(super) struct Topic {
    pub tool: &'static str,
    argument: &'static str,
    /// Users ask about the first three. The last is true, but never asked for.
    fields: [(&'static str, Kind); 4],
    as_json: bool,
}

pub(super) const TOPICS: [Topic; 5] = [
    Topic {
        tool: "pricing",
        argument: "sku",
        fields: [
            ("list price", Kind::Dollars(180, 2_400)),
            ("volume discount", Kind::Percent(4, 19)),
            ("quote expiry", Kind::Date),
            ("freight surcharge", Kind::Dollars(25, 95)),
        ],
        as_json: false,
    },
    Topic {
        tool: "inventory",
        argument: "sku",
        fields: [
            ("stock level", Kind::Count(110, 980, "drums")),
            ("next delivery", Kind::Date),
            ("nearest warehouse", Kind::Place("Depot")),
            ("pallet size", Kind::Count(32, 64, "drums")),
        ],
        as_json: true,
    },
    Topic {
        tool: "performance",
        argument: "sku",
        fields: [
            ("quarterly revenue", Kind::Dollars(40_000, 900_000)),
            ("gross margin", Kind::Percent(21, 48)),
            ("strongest territory", Kind::Place("Valley")),
            ("return rate", Kind::Percent(1, 3)),
        ],
        as_json: true,
    },
    Topic {
        tool: "search_data_sheets",
        argument: "query",
        fields: [
            ("drying time", Kind::Count(50, 99, "minutes")),
            ("shelf life", Kind::Count(12, 36, "months")),
            ("film thickness", Kind::Count(110, 390, "microns")),
            ("batch weight", Kind::Count(410, 880, "kg")),
        ],
        as_json: false,
    },
    Topic {
        tool: "accounts",
        argument: "account_id",
        fields: [
            ("credit limit", Kind::Dollars(50_000, 250_000)),
            ("open balance", Kind::Dollars(2_000, 45_000)),
            ("contract renewal", Kind::Date),
            ("payment window", Kind::Count(30, 90, "days")),
        ],
        as_json: false,
    },
];

impl Topic {
    pub fn about_products(&self) -> bool {
        self.argument != "account_id"
    }

    pub fn subject(&self, dice: Dice) -> Subject {
        if self.about_products() {
            Subject::product(dice)
        } else {
            Subject::customer(dice)
        }
    }

    pub fn definition(&self) -> Tool {
        let fields = self.fields.map(|(label, _)| label);
        let schema = json!({
            "type": "object",
            "properties": {self.argument: {"type": "string"}},
            "required": [self.argument],
        });
        Tool {
            name: self.tool.to_owned(),
            description: Some(format!("Look up the {}.", listed(&fields[..3])).into()),
            parameters: Some(Arc::new(schema)),
            strict: None,
        }
    }

    /// Each field's label and its value for one subject.
    pub fn record(&self, subject: &Subject) -> [(&'static str, String); 4] {
        self.fields
            .map(|(label, kind)| (label, kind.value(Dice::new(0).on(&subject.id).on(label))))
    }

    /// What the tool returns.
    pub fn result(&self, subject: &Subject) -> String {
        let record = self.record(subject).into_iter();
        if self.as_json {
            let fields = record.map(|(label, value)| (label.replace(' ', "_"), value));
            return fields.collect::<Value>().to_string();
        }
        let lines = record.map(|(label, value)| format!("\nThe {label} is {value}."));
        format!(
            "{} ({}){}",
            subject.name,
            subject.id,
            lines.collect::<String>()
        )
    }
}

impl Kind {
    fn value(self, dice: Dice) -> String {
        match self {
            Self::Dollars(low, high) => match dice.between(low, high) {
                small @ ..1_000 => format!("${small}"),
                large => format!("${},{:03}", large / 1_000, large % 1_000),
            },
            Self::Percent(low, high) => format!("{}%", dice.between(low, high)),
            Self::Count(low, high, unit) => format!("{} {unit}", dice.between(low, high)),
            Self::Date => {
                let month = dice.on("month").pick(&MONTHS);
                format!("{} {month} 2026", dice.between(1, 28))
            }
            Self::Place(suffix) => format!("{} {suffix}", dice.pick(&PLACES)),
        }
    }
}

/// "a, b and c".
pub(super) fn listed(items: &[&str]) -> String {
    match items {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => items.concat(),
    }
}
