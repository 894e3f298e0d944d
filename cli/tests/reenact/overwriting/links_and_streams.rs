//! Outputs that are links, pipes or a command's own streams.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use super::{WRITERS, assert_refused, project};
use crate::harness::assert_has;

#[test]
fn a_link_leads_no_writer_into_a_record_or_an_input() {
    let (_mock, project) = project();
    for (target, link) in [
        ("run", "folder"),
        ("run/manifest.json", "manifest"),
        ("folder/labels.jsonl", "dangling"),
        ("results/.cache/replies", "deep"),
    ] {
        symlink(target, project.path(link)).unwrap();
    }
    fs::hard_link(project.path("run/journal.jsonl"), project.path("hard")).unwrap();
    for writer in WRITERS {
        for file in [
            "folder/summary.csv",
            "manifest",
            "dangling",
            "deep/../lock",
            "hard",
        ] {
            assert_refused(&project, &format!("{writer} {file}"), "cannot write");
        }
    }
    project.reenact("import log.jsonl -o out").exits(0);
    symlink("out", project.path("soft")).unwrap();
    fs::hard_link(project.path("out"), project.path("twin")).unwrap();
    for link in ["soft", "twin"] {
        assert_refused(&project, &format!("import out -o {link}"), "the same file");
    }
    let piped = project.shell(r#""$0" import - -o out < out"#).finish();
    piped.exits(2).says("the same file");
}

#[test]
fn a_symbolic_link_is_written_through_and_a_hard_links_twin_is_kept() {
    let (_mock, project) = project();
    let summary = project.read("run/summary.md");
    fs::hard_link(project.path("run/summary.md"), project.path("copy")).unwrap();
    symlink("copy", project.path("latest")).unwrap();
    project.reenact("report run --json -o latest").exits(0);
    assert!(project.path("latest").is_symlink() && project.read("copy").starts_with('{'));
    assert_eq!(project.read("run/summary.md"), summary);
    project.reenact("audit run").exits(0);
}

#[test]
fn standard_output_and_pipes_are_written_to() {
    let (_mock, project) = project();
    let report = project.reenact("report run --json -o /dev/stdout").exits(0);
    assert_eq!(report.json()["experiment"], "test");
    let import = project.reenact("import log.jsonl -o /dev/stdout").exits(0);
    assert_eq!(import.says("Wrote 3 events").stdout.lines().count(), 3);
    let script = r#"echo earlier > job.log; "$0" report run --json -o /dev/stdout >> job.log &&
        "$0" report run --html /dev/fd/3 3>&1 >/dev/null"#;
    (project.shell(script).finish().exits(0)).prints("<!DOCTYPE html>");
    assert_has(&project.read("job.log"), "earlier\n{\"format\"");
}

#[test]
fn logged_text_is_private_and_a_report_keeps_its_permissions() {
    let (_mock, project) = project();
    for (writer, mode) in [
        (WRITERS[0], 0o600),
        (WRITERS[6], 0o600),
        (WRITERS[1], 0o640),
    ] {
        project.write("out", "");
        fs::set_permissions(project.path("out"), fs::Permissions::from_mode(0o640)).unwrap();
        project.reenact(&format!("{writer} out")).exits(0);
        let permissions = fs::metadata(project.path("out")).unwrap().permissions();
        assert_eq!(permissions.mode() & 0o777, mode, "{writer}");
    }
}
