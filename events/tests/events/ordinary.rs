//! Tables and values as people save them.

use std::io::Write;

use proptest::prelude::*;
use reenact_events::cell::{self, CellError, DateOrder, Decimal, Numbers, Times};
use reenact_events::table::Sheet;
use reenact_events::telemetry::{self, Options, Record};

use crate::quick;

/// Each row as `LINE model flag`, or its error.
fn rows(text: impl AsRef<[u8]>) -> Vec<String> {
    let sheet = Sheet::new(text.as_ref(), "F", &["model", "is_flagged"]).unwrap();
    let [model, flag] = ["model", "is_flagged"].map(|name| sheet.require(&[name]).unwrap());
    let shown = sheet.map(|row| match row {
        Ok(row) => format!("{} {} {}", row.line, row.get(model), row.get(flag)),
        Err(error) => error.to_string(),
    });
    shown.collect()
}

fn records(bytes: impl AsRef<[u8]>) -> Result<Vec<Record>, String> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    let mut records = Vec::new();
    telemetry::read(file.path(), &Options::default(), |record| {
        records.push(record)
    })
    .map_err(|error| {
        error
            .to_string()
            .replace(file.path().to_str().unwrap(), "F")
    })?;
    Ok(records)
}

#[test]
fn a_header_is_found_under_titles_with_any_separator() {
    assert_eq!(rows("model,is_flagged\na,1"), ["2 a 1"]);
    assert_eq!(
        rows("\u{feff}Export, July\r\n;;\r\n MODEL ;Is Flagged\r\n\r\na;1\r\n;\r\n"),
        ["5 a 1"]
    );
    assert_eq!(
        rows("sep=|\nisFlagged|model\n1|\"a\nb\"\n0|c\n"),
        ["3 a\nb 1", "5 c 0"]
    );
    assert_eq!(
        rows("Model\tall\rmodel\tis_flagged\ra\rmodel\tis_flagged\rb\t1"),
        ["3 a ", "5 b 1"]
    );
}

#[test]
fn a_broken_row_is_named() {
    let found = rows(b"model,is_flagged\na,1,2\n\xE9,1\nb,1\n\"c,1\nd,0\n");
    assert!(found[0].starts_with("F:2: the row has 3 cells and the header has 2"));
    assert!(found[1].starts_with("F:3: the line is not UTF-8"));
    assert_eq!((found.len(), &*found[2]), (4, "4 b 1"));
    assert!(found[3].starts_with("F:5: a quote opens"));
    let sheet = Sheet::new(&b"Title\nx;y\n1;2\n"[..], "F", &["model"]).unwrap();
    let error = sheet.require(&["model"]).unwrap_err().to_string();
    assert_eq!(
        error,
        "F: there is no column named `model`; the columns found are `x`, `y`"
    );
}

#[test]
fn numbers_are_read_or_called_ambiguous() {
    for text in [
        "1234.5", "1,234.5", "1.234,5", "1 234,50", "1'234.5", "1234,5", "1.2345e3",
    ] {
        assert_eq!(Numbers::new(None).read(text), Ok(Some(1234.5)), "{text}");
    }
    assert_eq!(Numbers::new(None).read("0,125"), Ok(Some(0.125)));
    assert_eq!(Numbers::new(None).read("1,23,456"), Ok(Some(123_456.0)));
    assert_eq!(Numbers::new(None).read("N/A"), Ok(None));
    for text in ["1,2,3", "inf", "12 apples", "1.2.3"] {
        assert_eq!(
            Numbers::new(None).read(text),
            Err(CellError::NotANumber(text.into()))
        );
    }
    assert_eq!(
        Numbers::new(None).read("1.234"),
        Err(CellError::AmbiguousNumber("1.234".into()))
    );
    assert_eq!(
        Numbers::new(Some(Decimal::Comma)).read("1.234"),
        Ok(Some(1234.0))
    );
    assert_eq!(Numbers::counts(None).read("19,892"), Ok(Some(19_892.0)));
    let mut column = Numbers::new(None);
    column.learn("2.5");
    assert_eq!(column.read("1.234"), Ok(Some(1.234)));
    column.learn("2,5");
    assert_eq!(
        column.read("1.234"),
        Err(CellError::AmbiguousNumber("1.234".into()))
    );
}

#[test]
fn times_are_read_or_called_ambiguous() {
    let spellings = "2026-07-13T14:05:00Z|2026-07-13 16:05:00+02|2026-07-13T14:05|2026/7/13 14:05 UTC|\
        13.07.2026 14:05|7/13/26 2:05 PM|13-Jul-2026 14:05:00.000|July 13th, 2026 at 2:05pm|\
        Mon, 13 Jul 2026 09:05:00 -0500|Mon Jul 13 14:05:00 UTC 2026|1783951500|1783951500000";
    for text in spellings.split('|') {
        let time = cell::time(text, None).unwrap().unwrap();
        assert_eq!(time.to_string(), "2026-07-13T14:05:00Z", "{text}");
    }
    let shown =
        |time: Result<Option<jiff::Timestamp>, _>| time.map(|time| time.unwrap().to_string());
    for text in ["20260201", "46054", "2026-02-01", "1 Feb 2026 12:00 AM"] {
        assert_eq!(
            shown(cell::time(text, None)).unwrap(),
            "2026-02-01T00:00:00Z"
        );
    }
    let unsettled = "01/02/2026";
    assert_eq!(
        cell::time(unsettled, None),
        Err(CellError::AmbiguousDate(unsettled.into()))
    );
    assert_eq!(
        shown(cell::time(unsettled, Some(DateOrder::DayFirst))).unwrap(),
        "2026-02-01T00:00:00Z"
    );
    let mut column = Times::new(None);
    column.learn("01/13/2026");
    assert_eq!(
        shown(column.read(unsettled)).unwrap(),
        "2026-01-02T00:00:00Z"
    );
    assert_eq!(
        cell::time("31/02/2026", None),
        Err(CellError::NotATime("31/02/2026".into()))
    );
}

#[test]
fn telemetry_is_the_same_however_it_is_saved() {
    let clean = "model,corrected,latency_ms,input_tokens,tools,time,team\n\
                 a,true,1500,19892,search;price,2026-02-01,x\nb,false,20.5,7,,2026-02-13,y\n";
    let expected = records(clean).unwrap();
    let first = &expected[0];
    assert_eq!(
        (first.corrected, first.input_tokens, first.tool_calls),
        (Some(true), Some(19_892.0), Some(2.0))
    );
    assert_eq!(
        (expected[1].tool_calls, &*expected[1].labels["team"]),
        (Some(0.0), "y")
    );

    let typed = "\u{feff}Usage\r\nModel;Corrected;Latency (ms);Input Tokens;Tools;Time;TEAM\r\n\
                 a;YES;1.500;19.892;['search', 'price'];01/02/2026;x\r\nb;f;20,5;7;[];13/02/2026;y\r\nTotal;1\r\n---\r\n";
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed
        .write_all(
            &typed
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect::<Vec<_>>(),
        )
        .unwrap();
    assert_eq!(records(packed.finish().unwrap()).unwrap(), expected);

    let json = r#"{"model":"a","corrected":1,"latency_s":1.500,"usage":{"input_tokens":19892},"tools":["search","price"],"time":"2026-02-01","labels":{"team":"x"}}
                  {"model":"b","corrected":false,"latency_ms":20.5,"usage":{"prompt_tokens":7},"tools":0,"time":"2026-02-13","labels":{"team":"y"}}"#;
    assert_eq!(records(json).unwrap(), expected);
}

#[test]
fn a_doubtful_value_gets_its_line_and_its_option() {
    let error = records("model,corrected,time\n\na,1,01/02/2026\n").unwrap_err();
    assert!(
        error.starts_with("F:3: in `time`, `01/02/2026` may")
            && error.contains("--dates day-first"),
        "{error}"
    );
    let error = records("model,corrected,latency_ms\na,1,1.234\n").unwrap_err();
    assert!(
        error.starts_with("F:2: in `latency_ms`, `1.234` may") && error.contains("--decimal point"),
        "{error}"
    );
    assert!(
        records("model,corrected\na,maybe")
            .unwrap_err()
            .contains("`maybe` is not a flag")
    );
    assert!(
        records("model,bad\na,1")
            .unwrap_err()
            .contains("found are `model`, `bad`; name")
    );
}

proptest! {
    #![proptest_config(quick())]

    #[test]
    fn quoted_cells_come_back_whole(cells in prop::collection::vec("[a-zé][a-z,;|\"\t\r\n ]{0,1500}", 1..6)) {
        let body: String = cells.iter().map(|cell| format!("1,\"{}\"\r\n", cell.replace('"', "\"\""))).collect();
        let text = format!("id,text\r\n{body}");
        let sheet = Sheet::new(text.as_bytes(), "F", &["id", "text"]).unwrap();
        let read: Vec<String> = sheet.map(|row| row.unwrap().raw(1).to_owned()).collect();
        prop_assert_eq!(read, cells);
    }
}
