use crate::{facts_of, stated};

/// The one fact of `reference` is stated by each of `same` and by none of `different`.
#[track_caller]
pub(crate) fn check(reference: &str, same: &[&str], different: &[&str]) {
    let facts = facts_of(reference);
    assert_eq!(facts.facts().len(), 1, "{facts:?}");
    let missed: Vec<_> = same
        .iter()
        .filter(|text| stated(&facts, text) == 0)
        .collect();
    let wrong: Vec<_> = different
        .iter()
        .filter(|text| stated(&facts, text) == 1)
        .collect();
    assert!(
        missed.is_empty() && wrong.is_empty(),
        "{reference}: missed {missed:?}, wrongly found in {wrong:?}"
    );
}

#[test]
fn money_matches_in_any_spelling_within_half_a_percent() {
    check(
        "$1.2M",
        &[
            "1.2 million dollars",
            "USD 1,200,000",
            "USD1200000",
            "US$1.2m",
            "1,200,000 USD",
            "**$1.2** million",
            "$1,206,000",
            "$1,194,000",
            "| 1.2 |",
            r#"{"total":1200000.0}"#,
            "1.2e6",
            "1\u{202f}200\u{202f}000\u{a0}$",
            "$1,200K",
            "\\$1.2 MM",
            "one million two hundred thousand dollars",
            "$1.2-1.5 million",
            "between 1.2 and 2 million dollars",
            "1.2 million US dollars",
            "12,00,000",
        ],
        &[
            "$1,206,001",
            "€1.2M",
            "1.2 million euros",
            "$1.2",
            "$1.2B",
            "1.2%",
            "1.2 kg",
            "-$1.2M",
        ],
    );
    check(
        "£40",
        &["40 pounds", "GBP 40", r"\u00a340"],
        &["40 lbs", "$40"],
    );
    check(
        "CAD 40",
        &["C$40", "$40", "40 Canadian dollars"],
        &["US$40", "40 USD"],
    );
    check(
        "$50",
        &[
            "2 $50 vouchers",
            "$50/month",
            "the fee ($50)",
            "fee - $50",
            "- $50",
            "$50-off",
        ],
        &["$500", "$0.50"],
    );
}

#[test]
fn percentages_are_not_money() {
    check(
        "12.5%",
        &[
            "12.5 percent",
            "12.5 per cent",
            "12.5\u{a0}%",
            "0.125",
            "12.5",
            "12.6%",
            "10–12.5%",
        ],
        &["12.7%", "$12.5", "0.125%", "12.5 percentage points"],
    );
    check(
        "5%",
        &["five percent", "5-10%", "**5**%"],
        &["$5", "15%", "0.5%", ".5%", "$5-10"],
    );
}

#[test]
fn numbers_match_within_one_percent_and_by_unit() {
    check(
        "twelve",
        &[
            "12",
            "Twelve",
            "12.0",
            "12 kg",
            "a 12-day trip",
            "12th",
            "$12",
        ],
        &["120", "1.2", "twelve hundred", "12:30"],
    );
    check(
        "1,000",
        &["1,010", "990", "a thousand", "1k"],
        &["1,011", "989"],
    );
    check(
        "125",
        &["one hundred and twenty-five"],
        &["one hundred", "twenty-five"],
    );
    check(
        "5 kg",
        &["5kg", "five kilograms", "5"],
        &["5 lb", "5 km", "$5"],
    );
    check("0", &["zero", "0.00", "-0"], &["0.001"]);
}

#[test]
fn signs_count() {
    check(
        "−1,577",
        &[
            "-1577",
            "(1,577)",
            "$(1,577)",
            "-$1,577",
            "$-1,577",
            r"\u22121577",
        ],
        &["1,577", "- 1,577", "1,000-1,577"],
    );
    check("(1,577)", &["−1,577", "1,577"], &["577"]);
}

#[test]
fn years_and_identifiers_match_exactly() {
    check(
        "2025",
        &["in 2025.", "mid-2025", "2025-03-03", "Q3 2025", "2024-2025"],
        &["2026", "2,026", "AB-2025"],
    );
    check(
        "40",
        &["40", "[40]"],
        &["AB-40", "AB40", "40-AB", "user_40", "v1.40", "1.40.2"],
    );
    check(
        "AB-40",
        &[
            "ab-40",
            "(AB\u{2011}40)",
            r"x\nAB-40",
            "AB-40/AB-41",
            "AB-40-compatible",
        ],
        &["AB-41", "AB-400", "AB-40-X", "XAB-40"],
    );
    check(
        "order 4821",
        &["#4821", r#"{"id":4821}"#],
        &["4822", "$4,821"],
    );
    check("94107", &["94107"], &["94108"]);
    check("007", &["007"], &["7"]);
    check(
        "12345678901234567890",
        &["12345678901234567890"],
        &["12345678901234567891"],
    );
    check("555-010-4477", &["call 555-010-4477."], &["555-010-4478"]);
    check(
        "sales.eu@example.com",
        &["Sales.EU@example.com."],
        &["sales.us@example.com"],
    );
}

#[test]
fn dates_match_by_calendar_value() {
    check(
        "3rd of March 2026",
        &[
            "2026-03-03",
            "2026-03-03T10:00",
            "2026-03-03T10:00:00.250+01:00",
            "March 3, 2026",
            "Mar. 3rd 2026",
            "3/3/26",
            "03.03.2026",
            "03-Mar-2026",
            "March 3",
            "March 1–3, 2026",
            "the third of March",
        ],
        &[
            "2026-03-04",
            "March 3, 2025",
            "March 2026",
            "March 30, 2026",
            "3",
        ],
    );
    check("3/4/2026", &["March 4, 2026"], &["April 3, 2026"]);
    check("31/03/2026", &["3/31/2026"], &["2026-03-30"]);
    check(
        "May 20",
        &["2024-05-20", "20 May"],
        &["you may 20 times", "May 2020"],
    );
    check(
        "March 2026",
        &["2026-03", "2026-03-17", "Mar '26"],
        &["March 2025", "March 20"],
    );
    check(
        "Q3 2026",
        &["2026-Q3", "the third quarter of 2026", "Q3 FY2026"],
        &["Q4 2026", "Q3 2025", "2026"],
    );
    check(
        "2:30 PM",
        &[
            "14:30:00",
            "2:30 p.m.",
            "2:30",
            "2026-03-03T14:30Z",
            "9:00-14:30",
        ],
        &["2:30 AM", "02:30", "14:31"],
    );
}

#[test]
fn json_is_read_as_json() {
    check(
        "250",
        &[
            "[1,250]",
            "[250,100]",
            "[-1,250,300]",
            r#"["a",1,250]"#,
            r#""x\n250""#,
            r#""x\\n250""#,
        ],
        &["1,250", "[1,250 units]"],
    );
    check("1,250", &["[1250]", "[sold 1,250]"], &["[1,250]"]);
    check(
        "at Café Noir",
        &[r"caf\u00e9 noir", r"x\nCAFÉ NOIR", "Café\u{a0}Noir's"],
        &["Café Noire", "Cafés Noir"],
    );
}

#[test]
fn entities_match_whole_words() {
    check(
        "from Acme",
        &["ACME", "acme-owned", "**Acme**", "在Acme的", "Ac\u{ad}me"],
        &["Acmeville", "Acme2"],
    );
}

#[test]
fn list_markers_state_nothing() {
    check(
        "2",
        &["2.", "There are 2. Both are here."],
        &[
            "1. a\n2. b",
            "1) a\n2) b",
            "x\n### 2. b",
            "x\n**2.** b",
            "x\n(2) b",
        ],
    );
}
