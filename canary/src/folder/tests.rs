use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::flags::FlagWriter;
use super::names::{SHADOW_TURNS, TURNS};
use super::rows::Turn;
use super::*;
use crate::id::{EventId, assign};

const RECORD: &str = "incumbent = 'a'";
const SHADOW: &str = "incumbent = 'a'\ncandidate = 'b'\nshadow = { share = 1, budget_usd = 1 }";
const SPLIT: &str = "incumbent = 'a'\ncandidate = 'b'\nsplit.share = 0.1";

fn canary(home: &TempDir, settings: &str) -> Canary {
    let model = "{ provider = 'lab', price = { input = 1, output = 1 } }";
    let text = format!(
        "{settings}\nout = 'out'\nmodels = {{ a = {model}, b = {model}, c = {model} }}\n\
         providers.lab = {{ api = 'anthropic', base_url = 'http://127.0.0.1:9' }}"
    );
    Canary::parse(&home.path().join("up.toml"), &text).unwrap()
}

fn open(settings: &str) -> (TempDir, Canary, Folder) {
    let home = TempDir::new().unwrap();
    let canary = canary(&home, settings);
    let folder = Folder::open(&canary).unwrap();
    (home, canary, folder)
}

fn compare_one_turn(canary: &Canary, folder: Folder) {
    let assignment = assign(&canary.key, "ana", 0.1);
    let id = EventId::new(&canary.key, Timestamp::now(), Some(assignment));
    folder.append(TURNS, &json!({"id": id})).unwrap();
}

fn rows(folder: &Folder) -> (Vec<Value>, u64) {
    let mut lines = folder.stored().lines(TURNS).unwrap();
    let rows = lines.by_ref().map(Result::unwrap).collect();
    (rows, lines.damaged())
}

#[test]
fn a_canary_may_go_from_record_to_shadow_to_split_and_back() {
    let (home, _, folder) = open("incumbent = 'c'\ncandidate = 'a'");
    let started = folder.stored().manifest.started;
    drop(folder);
    for settings in [RECORD, SHADOW, SPLIT, &SPLIT.replace("0.1", "0.5"), RECORD] {
        Folder::open(&canary(&home, settings)).unwrap();
    }
    let stored = FolderReader::open(&canary(&home, RECORD)).unwrap();
    let manifest = stored.manifest;
    assert_eq!((manifest.started, &*manifest.incumbent), (started, "a"));
    assert_eq!(manifest.candidate.as_deref(), Some("b"));
    let terms = manifest.split.unwrap();
    assert_eq!((terms.by.as_str(), terms.share), ("conversation", 0.0));
}

#[test]
fn a_splits_terms_are_fixed_by_its_first_turn_and_its_share_never_is() {
    let (home, first, folder) = open(SPLIT);
    drop(folder);
    let with = |margin| Folder::open(&canary(&home, &format!("{SPLIT}\nsplit.margin = {margin}")));
    let kept = || {
        let terms = FolderReader::open(&first).unwrap().terms().unwrap();
        (terms.margin, terms.share)
    };
    let folder = with(0.05).unwrap();
    assert_eq!(kept(), (0.05, 0.1));
    compare_one_turn(&first, folder);

    with(0.5).unwrap().set_share(0.25).unwrap();
    assert_eq!(kept(), (0.05, 0.25));
}

#[test]
fn the_models_and_the_unit_may_change_until_a_turn_is_compared() {
    let (home, first, folder) = open(SPLIT);
    let outside = EventId::new(&first.key, Timestamp::now(), None);
    folder.append(TURNS, &json!({"id": outside})).unwrap();
    drop(folder);
    let next = canary(
        &home,
        &(SHADOW.replace("'b'", "'c'") + "\nsplit = { share = 0.1, by = 'user' }"),
    );
    let folder = Folder::open(&next).unwrap();
    let stored = FolderReader::open(&next).unwrap();
    assert_eq!(stored.candidate(), Some("c"));
    assert_eq!(stored.terms().unwrap().by.as_str(), "user");

    folder.create_inner("shadow").unwrap();
    folder.append(SHADOW_TURNS, &json!({})).unwrap();
    assert!(FolderReader::open(&first).is_err());
}

#[test]
fn another_comparison_may_not_share_the_folder() {
    let (home, first, folder) = open(SPLIT);
    compare_one_turn(&first, folder);
    for (settings, was) in [
        (SPLIT.replace("'b'", "'c'"), r#"`candidate = "b"`"#),
        (SPLIT.replace("'a'", "'c'"), r#"`incumbent = "a"`"#),
        ("incumbent = 'b'".into(), r#"`incumbent = "a"`"#),
        (format!("{SPLIT}\nsplit.by = 'user'"), "\"conversation\""),
        (format!("{SPLIT}\nseed = 1"), "`seed = 0`"),
        (format!("{SPLIT}\nname = 'x'"), r#"`name = "up"`"#),
    ] {
        let canary = canary(&home, &settings);
        for error in [
            Folder::open(&canary).err(),
            FolderReader::open(&canary).err(),
        ] {
            let message = error.unwrap().to_string();
            assert!(message.contains(was), "{message}");
        }
    }
}

#[test]
fn a_newer_folder_is_refused_whatever_its_keys() {
    let (_home, canary, folder) = open(RECORD);
    fs::write(folder.path().join(MANIFEST), r#"{"format": 2}"#).unwrap();
    let message = FolderReader::open(&canary).unwrap_err().to_string();
    assert!(message.ends_with("upgrade Reenact"), "{message}");
}

#[test]
fn a_folder_that_cannot_be_written_is_taken_once_it_can() {
    let (home, _, folder) = open(RECORD);
    let obstacle = folder.path().join("canary.draft");
    drop(folder);
    fs::create_dir(&obstacle).unwrap();
    let canary = canary(&home, SPLIT);
    let folder = Folder::open(&canary).unwrap();
    assert!(folder.warning().unwrap().contains("calls are served"));
    assert!(folder.append(TURNS, &json!({"n": 1})).is_err());
    assert!(Folder::open(&canary).is_err(), "it still has the lock");

    fs::remove_dir(obstacle).unwrap();
    folder.append(TURNS, &json!({"n": 2})).unwrap();
    assert_eq!(rows(&folder).0, [json!({"n": 2})]);
    let stored = FolderReader::open(&canary).unwrap();
    assert_eq!(stored.manifest, folder.stored().manifest);
}

#[test]
fn drops_add_up_over_restarts_and_damage_does_not_stop_a_start() {
    let (_home, canary, folder) = open(RECORD);
    let drops = |count| Drops::from([("turn_write".into(), count)]);
    folder.save_drops(&drops(2)).unwrap();
    folder.save_drops(&drops(1000)).unwrap();
    drop(folder);
    let folder = Folder::open(&canary).unwrap();
    folder.save_drops(&drops(1)).unwrap();
    assert_eq!(folder.stored().drops().unwrap(), drops(1001));

    fs::write(folder.path().join(DROPS), [0; 2000]).unwrap();
    drop(folder);
    let folder = Folder::open(&canary).unwrap();
    assert!(folder.warning().unwrap().contains("begin again"));
    assert_eq!(folder.stored().drops().unwrap(), Drops::new());
}

#[test]
fn damaged_lines_are_counted_and_an_editors_marks_are_not() {
    let (_home, _, folder) = open(RECORD);
    let text = "\u{feff}{\"n\":1}\r\n\r\n\0\0\0\n{\"n\":2}";
    fs::write(folder.path().join(TURNS), text).unwrap();
    assert_eq!(rows(&folder), (vec![json!({"n": 1}), json!({"n": 2})], 1));
}

#[test]
fn a_turn_is_stored_as_the_manual_shows() {
    let manual = include_str!("../../../docs/canary-proxy.md");
    let line = manual.lines().find(|line| line.contains(r#""served":"#));
    let turn: Turn = serde_json::from_str(line.unwrap()).unwrap();
    assert_eq!(turn.conversation, Some(0x7c75_1c36_c6c4_9105));
    assert_eq!(turn.time, turn.id.time());
    assert_eq!(serde_json::to_string(&turn).ok().as_deref(), line);
}

#[test]
fn feedback_is_read_as_an_events_flag_is() {
    let (_home, canary, folder) = open(SPLIT);
    let now = Timestamp::now();
    let id = EventId::new(&canary.key, now, Some(assign(&canary.key, "ana", 0.1)));
    let read = |body: &str| {
        let flag = folder.read_feedback(body.as_bytes(), now);
        flag.map(|flag| (flag.id, flag.corrected))
    };
    let with = |corrected| {
        read(&format!(
            r#"{{"id":" {id} ","corrected":{corrected},"x":1}}"#
        ))
    };
    for yes in ["true", "1", "1.0", r#""Yes""#, r#""TRUE""#] {
        assert_eq!(with(yes), Ok((id, true)));
    }
    for no in ["false", "0", r#""no""#] {
        assert_eq!(with(no), Ok((id, false)));
    }
    for neither in ["null", "2", "-1", r#""""#, r#""It is 40.""#, "[true]"] {
        assert_eq!(with(neither), Err(FeedbackError::NoVerdict));
    }
    for body in ["", "[]", "null", "id=1&corrected=true", "{}\n{}"] {
        assert_eq!(read(body), Err(FeedbackError::NotAnObject));
    }
    assert_eq!(read(r#"{"corrected":true}"#), Err(FeedbackError::NoId));

    let earlier = EventId::new(&canary.key, Timestamp::UNIX_EPOCH, id.assignment());
    for id in [&earlier.to_string(), "msg_01"] {
        let body = json!({"id": id, "corrected": true}).to_string();
        assert_eq!(read(&body), Err(FeedbackError::UnknownId));
    }
}

#[tokio::test]
async fn flags_that_come_together_are_all_kept_and_seen_in_the_files_order() {
    let (_home, canary, folder) = open(RECORD);
    let (sender, seen) = std::sync::mpsc::channel();
    let writer = FlagWriter::start(&folder, move |flag| sender.send(*flag).unwrap()).unwrap();
    let time = Timestamp::UNIX_EPOCH;
    let flags = (0..300).map(|n| Flag {
        id: EventId::with_nonce(&canary.key, time, n, None),
        corrected: n < 200,
        time,
    });
    let flags: Vec<_> = flags.collect();
    let writes = flags.iter().map(|&flag| writer.write(flag));
    futures_util::future::try_join_all(writes).await.unwrap();
    let mut stored: Vec<_> = (folder.stored().flags().unwrap().map(Result::unwrap)).collect();
    assert_eq!(seen.try_iter().collect::<Vec<_>>(), stored);
    stored.sort_by_key(|flag| flag.id);
    assert_eq!(stored, flags);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_file_cut_anywhere_keeps_its_whole_rows_and_goes_on(
        sizes in proptest::collection::vec(prop_oneof![0..3_usize, 0..5000_usize], 1..5),
        lost in prop_oneof![0..3_usize, 0..12_000_usize],
    ) {
        let (_home, _, folder) = open(RECORD);
        let mut written: Vec<_> = sizes.iter().map(|&n| json!({"text": "é".repeat(n)})).collect();
        let text: String = written.iter().map(|row| format!("{row}\n")).collect();
        let kept = text.len().saturating_sub(lost);
        fs::write(folder.path().join(TURNS), &text.as_bytes()[..kept]).unwrap();
        written.truncate(text.match_indices('\n').filter(|(end, _)| *end <= kept).count());
        prop_assert_eq!(rows(&folder), (written.clone(), 0));

        folder.append(TURNS, &json!({"next": true})).unwrap();
        written.push(json!({"next": true}));
        prop_assert_eq!(rows(&folder), (written, 0));
    }
}
