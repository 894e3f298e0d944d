//! The kinds of output, and how each recognises an earlier file of its own.

use std::io::{self, BufRead, Read};

use aho_corasick::AhoCorasick;
use reenact_events::import::is_imported;
use regex::Regex;

/// No prose report is longer than this, and other kinds are recognised by their start.
const MOST_BYTES: u64 = 16 << 20;

/// How an exported Parquet file names the program that wrote it.
pub const PARQUET_WRITER: &str = "reenact export";

/// What a command writes.
#[derive(Clone, Copy, Debug)]
pub struct Kind {
    /// Whether a file is an earlier output of this kind, which may be replaced.
    pub is_own: fn(&mut dyn BufRead) -> io::Result<bool>,
    /// Completes the error "that would replace a file that …".
    pub unlike: &'static str,
    /// Whether it holds logged text, which only its owner may read.
    pub is_private: bool,
}

impl Kind {
    /// The last line of a text or Markdown file of picked tables, by which it is known again.
    pub const TABLES_WRITER: &str = "Written by `reenact report --table`.";

    /// The events that `import` writes.
    pub const IMPORT: Self = Self {
        is_own: is_imported,
        unlike: "`import` did not write",
        is_private: true,
    };

    /// A report, in any format.
    pub const REPORT: Self = Self {
        is_own: |file| Ok(is_report(&text(file)?)),
        unlike: "is not a report of Reenact's",
        is_private: false,
    };

    /// What `--html` writes.
    pub const PAGE: Self = Self {
        is_own: |file| Ok(is_page(&text(file)?)),
        unlike: "is not a page of Reenact's",
        is_private: false,
    };

    /// The rows that `export` writes.
    pub const TRIALS: Self = Self {
        is_own: is_export,
        unlike: "`export` did not write",
        is_private: true,
    };

    /// A labelling sheet is never replaced, since people may have marked it or be about to.
    pub const SHEET: Self = Self {
        is_own: |_| Ok(false),
        unlike: "is already there, and may hold marks",
        is_private: true,
    };

    /// An experiment or its input is never replaced, since it is written to be edited.
    pub const EXPERIMENT: Self = Self {
        is_own: |_| Ok(false),
        unlike: "is already there",
        is_private: false,
    };
}

fn text(file: &mut dyn BufRead) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.take(MOST_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn is_export(file: &mut dyn BufRead) -> io::Result<bool> {
    const START: &str = r#"\A(run,experiment,event,conversation,arm,repeat,|\{"run":".*","experiment":".*","event":".*","conversation":)"#;
    let start = file.fill_buf()?;
    if !start.starts_with(b"PAR1") {
        return Ok(regex::bytes::Regex::new(START).is_ok_and(|regex| regex.is_match(start)));
    }
    // Parquet names its writer at the end.
    let finder = AhoCorasick::new([PARQUET_WRITER]).map_err(io::Error::other)?;
    Ok(finder.stream_find_iter(file).next().transpose()?.is_some())
}

fn is_page(text: &str) -> bool {
    let head = text.split_once("</title>").map_or("", |(head, _)| head);
    head.starts_with("<!DOCTYPE html>") && head.ends_with("· Reenact")
}

fn is_report(text: &str) -> bool {
    const DATA: [&str; 4] = [
        r"\A% Written by Reenact\.",
        r#"\A<\?xml .*\n<testsuites name="reenact" "#,
        r"\A(experiment,arm,metric|run,experiment,arm,instrument),n,mean,",
        r#"\A\{"format":\d+,(.*"experiment":".*"headline":".*"arms":\[|"runs":\[\{"run":|"tables":\{".*\]\}\}\n\z)"#,
    ];
    // These match a report on several runs, one run's tables, and one run's note.
    const PROSE: [&str; 3] = [
        r"\A(\d+ runs\n=+\n\n|# \d+ runs\n\n|## )[\d,]+ runs: (no check or gate|\d+ incomplete,)",
        r"\A(# .+|.+\n=+)\n(?s:.*)This run sent .* from the cache\..*\n(\nOffline replay .*\n)?\z",
        r"\A## .+: .+\n\n([^#\n].*\n|\n)*Cost: .* came from the cache\.\n\z",
    ];
    let matches = |pattern: &&str| Regex::new(pattern).is_ok_and(|regex| regex.is_match(text));
    // A second title shows that a report was added to somebody's own document.
    let is_title = |line: &&str| line.starts_with("# ") || line.starts_with('=');
    let has_one_title = text.lines().filter(is_title).count() <= 1;
    let is_picked = text.lines().take(2).any(|line| is_title(&line))
        && text.lines().next_back() == Some(Kind::TABLES_WRITER);
    DATA.iter().any(matches) || (has_one_title && (is_picked || PROSE.iter().any(matches)))
}
