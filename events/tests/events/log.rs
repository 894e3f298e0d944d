use std::fs::{self, File};
use std::path::Path;

use reenact_events::{Log, MAX_EVENT_BYTES};
use serde_json::json;

use crate::line;

fn with_id(id: &str) -> String {
    line(json!({"id": id}))
}

/// Each event as `LINE ID` and each error as it is shown, with the file's path as `F`.
fn outcomes_at(path: &Path) -> Vec<String> {
    let shown =
        |error: reenact_events::LogError| error.to_string().replace(path.to_str().unwrap(), "F");
    let log = match Log::open(path) {
        Ok(log) => log,
        Err(error) => return vec![shown(error)],
    };
    let found = log.scan().map(|item| {
        item.map_or_else(shown, |(place, event)| {
            assert_eq!(log.read(place).unwrap(), event);
            assert_eq!(log.line(place).unwrap(), with_id(&event.id).as_bytes());
            format!("{} {}", place.line, event.id)
        })
    });
    found.collect()
}

fn outcomes(bytes: impl AsRef<[u8]>) -> Vec<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    outcomes_at(file.path())
}

#[test]
fn marks_line_ends_and_blank_lines_change_nothing() {
    let [a, b, c] = ["a", "b", "c"].map(with_id);
    let text = format!("\u{feff}{a}\r\n\r\n  \t\n  {b} \n\u{feff}{c}");
    assert_eq!(outcomes(text), ["1 a", "4 b", "5 c"]);
}

#[test]
fn gzip_and_utf16_are_read_again_like_plain_text() {
    let text = format!("\u{feff}{}\r\n{}", with_id("é"), with_id("b"));
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut packed, text.as_bytes()).unwrap();
    assert_eq!(outcomes(utf16), ["1 é", "2 b"]);
    assert_eq!(outcomes(packed.finish().unwrap()), ["1 é", "2 b"]);
}

#[test]
fn a_scan_reports_every_bad_line() {
    let found = outcomes([with_id("a"), "id,q".into(), with_id("b"), with_id("a")].join("\n"));
    assert_eq!((found.len(), &*found[0], &*found[2]), (4, "1 a", "3 b"));
    assert!(found[1].starts_with("F:2: the line is not a JSON object; write"));
    assert!(found[3].starts_with("F:4: duplicate id: line 1 has the same"));
}

#[test]
fn each_wrong_kind_of_file_has_its_own_cause() {
    let utf16 = |text: String| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let a = with_id("a");
    let cases: [(Vec<u8>, &str); 8] = [
        (vec![], "F: the file is empty; "),
        ("\u{feff}\r\n\n".into(), "F: the file is empty; "),
        (format!("[{a}]").into(), "F:1: this is a JSON array"),
        (
            format!("[\n{a},\n{a}\n]").into(),
            "F:1: this is a JSON array",
        ),
        (
            "\n{\n  \"id\": 1\n}".into(),
            "F:2: the event does not end on this line",
        ),
        (
            b"PK\x03\x04".into(),
            "F: the file is a workbook or an archive; ",
        ),
        (utf16(a), "F: the file is UTF-16 with no byte-order mark; "),
        (
            vec![0x1F, 0x8B, 8, 0],
            "F: the file is damaged or cut short",
        ),
    ];
    for (bytes, start) in cases {
        let found = outcomes(bytes);
        assert!(found.len() == 1 && found[0].starts_with(start), "{found:?}");
    }
    let folder = tempfile::tempdir().unwrap();
    assert!(outcomes_at(folder.path())[0].starts_with("F: this is a folder; "));
    assert!(outcomes_at(&folder.path().join("x"))[0].starts_with("F: there is no such file; "));
}

#[test]
fn a_line_past_the_limit_ends_the_scan() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, with_id("a") + "\n{").unwrap();
    file.as_file().set_len(4 * MAX_EVENT_BYTES).unwrap();
    let limit = "F:2: the line is over the limit of 64 MiB for an event; shorten or remove it";
    assert_eq!(outcomes_at(file.path()), ["1 a", limit]);
}

#[test]
fn threads_share_a_log_until_its_file_changes() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text: String = (0..200).map(|id| with_id(&id.to_string()) + "\n").collect();
    fs::write(&file, &text).unwrap();
    let log = Log::open(file.path()).unwrap();
    assert_eq!(
        log.digest().unwrap(),
        blake3::hash(text.as_bytes()).to_string()
    );
    let found: Vec<_> = log.scan().map(Result::unwrap).collect();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for (place, event) in &found {
                    assert_eq!(&log.read(*place).unwrap(), event);
                }
            });
        }
    });
    File::create(file.path()).unwrap();
    let error = log.read(found[2].0).unwrap_err().to_string();
    assert!(error.contains(":3: the file has changed"), "{error}");
}
