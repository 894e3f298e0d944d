//! The flags that name a file.

use std::fs;

use super::{WRITERS, assert_refused, project};

#[test]
fn no_writer_replaces_a_file_of_somebody_elses_or_of_a_record() {
    let (_mock, project) = project();
    project.write("index.html", "<!DOCTYPE html><title>Our site</title>");
    project.write("notes.md", "# Notes\n\nAsk Ann.\n");
    project.write("study/study.json", "{}");
    project.write("study/journal.jsonl", "");
    for writer in WRITERS {
        for (file, cause) in [
            ("test.toml", "that would replace a file that"),
            ("events.jsonl", "that would replace a file that"),
            ("new/../events.jsonl", "that would replace a file that"),
            ("index.html", "that would replace a file that"),
            ("notes.md", "that would replace a file that"),
            ("run/journal.jsonl", "a run's record"),
            ("run/manifest.json", "a run's record"),
            ("run/summary.md", "a run's record"),
            ("run/labels.jsonl", "a run's record"),
            ("run/batches/1.json", "a run's record"),
            ("study/journal.jsonl", "a calibration's record"),
            ("study/calibration.json", "a calibration's record"),
            ("results/.cache/lock", "a cache"),
            ("results/.cache/replies/db", "a cache"),
            ("results", "it is a folder"),
            ("new/", "it is a folder"),
        ] {
            assert_refused(&project, &format!("{writer} {file}"), cause);
        }
    }
}

#[test]
fn every_writer_takes_an_empty_file_and_none_takes_anothers_output() {
    let (_mock, project) = project();
    for (at, writer) in WRITERS.iter().enumerate() {
        let file = format!("out/{at}");
        project.write(&file, "");
        project.reenact(&format!("{writer} {file}")).exits(0);
        assert!(!project.read(&file).is_empty(), "{writer}");
        for other in WRITERS {
            let command = format!("{other} {file}");
            let are_pages = writer.ends_with("--html") && other.ends_with("--html");
            let is_for_editing = writer.starts_with("label") || writer.ends_with("--propose");
            if are_pages || (other == *writer && !is_for_editing) {
                project.reenact(&command).exits(0);
            } else {
                assert_refused(&project, &command, "that would replace");
            }
        }
    }
}

#[test]
fn a_report_of_any_format_is_replaced_unless_somebody_added_to_it() {
    let (_mock, project) = project();
    project.reenact("run test.toml --out again").exits(0);
    project.reenact("compare log.jsonl log.jsonl --out pair");
    project.reenact("run test.toml --out shard --shard 0/2");
    for runs in ["run", "pair", "shard", "run again", "run shard"] {
        for format in ["terminal", "md", "csv", "json", "tex", "junit", "note"] {
            let command = format!("report {runs} --exit-zero --format {format} -o run/mine");
            project.reenact(&command).exits(0);
        }
    }
    for format in ["terminal", "md", "note"] {
        let command = format!("report run --format {format}");
        let report = project.reenact(&command).stdout;
        for notes in [
            format!("# Notes\n\n{report}"),
            format!("{report}\nAsk Ann.\n"),
        ] {
            project.write("notes.md", notes);
            assert_refused(&project, &format!("{command} -o notes.md"), "not a report");
        }
    }
}

#[test]
fn an_import_is_replaced_only_while_it_is_all_imported_and_no_input() {
    let (_mock, project) = project();
    let import = "import log.jsonl -o out.jsonl";
    project.reenact(import).exits(0);
    assert_refused(&project, "import out.jsonl -o ./out.jsonl", "the same file");
    assert_refused(
        &project,
        &format!("{import} --feedback out.jsonl"),
        "the same file",
    );
    project.write("cut.json", "[\n{\"id\":");
    assert_refused(&project, "import cut.json -o out.jsonl", "cannot be read");
    project.write(
        "out.jsonl",
        project.read("out.jsonl") + &project.read("log.jsonl"),
    );
    assert_refused(&project, import, "`import` did not write");
}

#[test]
fn two_outputs_cannot_share_a_file_and_a_read_only_one_is_kept() {
    let (_mock, project) = project();
    assert_refused(&project, "report run -o x --html ./x", "the same file");
    assert_refused(
        &project,
        &format!("{} x --html new/../x", WRITERS[4]),
        "the same file",
    );
    project.reenact("report run -o kept.md").exits(0);
    let mut permissions = fs::metadata(project.path("kept.md")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(project.path("kept.md"), permissions).unwrap();
    assert_refused(&project, "report run -o kept.md", "read-only");
}

#[cfg(unix)]
#[test]
fn a_write_that_is_killed_or_has_no_room_leaves_the_earlier_file() {
    let (_mock, project) = project();
    for (at, writer) in WRITERS[..4].iter().enumerate() {
        let (command, file) = (format!("{writer} out/{at}"), format!("out/{at}"));
        project.reenact(&command).exits(0);
        let before = project.contents();
        let full = format!(r#"trap '' XFSZ; ulimit -f 1; exec "$0" {command}"#);
        project.shell(&full).finish().says("space");
        assert!(project.contents() == before, "{command}");
        let earlier = project.read(&file);
        assert_eq!(project.reenact_with_file_limit(1, &command).code, None);
        assert_eq!(project.read(&file), earlier);
    }
}
