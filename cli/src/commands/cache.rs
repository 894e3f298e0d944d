//! `reenact cache`

use std::ffi::OsString;
use std::path::PathBuf;

use indicatif::HumanBytes;
use reenact_calls::{CachePlace, Options, Rebuilt};
use reenact_inspect::cache::{Contents, Explanation, explain, prune, rebuild, stats};

use super::block_on;
use crate::exit::{Exit, Failure, Outcome};
use crate::output::Format;
use crate::progress::Display;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// The cache's folder, or a postgres:// URL [default: results/.cache]
    #[arg(long, global = true, value_name = "DIR|URL")]
    cache: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Count the stored replies; in a folder, check that each can be read
    Stats,
    /// Drop old replies and free their space. Run folders keep theirs
    Prune {
        /// Drop replies that are at least this old; 0 drops all
        #[arg(long, value_name = "DAYS")]
        older_than_days: u32,
    },
    /// Refill the cache from run folders, replacing it if it is damaged
    Rebuild {
        /// Run folders, or folders that hold them [default: results]
        #[arg(value_name = "RUN")]
        runs: Vec<PathBuf>,
    },
    /// Say why a run's calls missed the cache
    Explain {
        /// The run folder
        run: PathBuf,
        /// The run whose replies you expected it to use [default: the folder before RUN]
        earlier: Option<PathBuf>,
    },
}

/// Refuses a database URL anywhere but after `--cache`, where its password could be echoed in an
/// error or become the name of a file.
pub fn refuse_stray_url(arguments: impl Iterator<Item = OsString>) -> Result<(), Failure> {
    let mut is_cache = false;
    for argument in arguments {
        let text = argument.to_string_lossy().to_ascii_lowercase();
        let has = |signs: &[&str]| signs.iter().any(|sign| text.contains(sign));
        let is_url = has(&["postgres:", "postgresql:"]) && has(&["@", "password="]);
        let is_settings = has(&["host=", "dbname="]) && has(&["password="]);
        if (is_url || is_settings) && !is_cache && !text.starts_with("--cache=") {
            return Err(Failure::bad_input(
                "a database's URL goes after --cache; it is not shown here, as it may hold a password",
            ));
        }
        is_cache = text == "--cache";
    }
    Ok(())
}

pub fn execute(args: Args) -> Outcome {
    let format = args.format;

    let options = Options {
        cache: args.cache.map(CachePlace),
        observer: Display::new().observer(),
        ..Options::default()
    };
    match args.action {
        Action::Stats => {
            let contents = block_on(stats(&options))??;
            format.print(&contents, |_| describe(&contents))?;
        }
        Action::Prune { older_than_days } => {
            let pruned = block_on(prune(&options, older_than_days))??;
            format.print(&pruned, |_| {
                format!(
                    "Dropped {} replies. {}",
                    pruned.removed,
                    describe(&pruned.left)
                )
            })?;
        }
        Action::Rebuild { runs } => {
            let rebuilt = block_on(rebuild(&options, &runs))??;
            format.print(&rebuilt, |_| describe_rebuild(&rebuilt))?;
        }
        Action::Explain { run, earlier } => {
            let explanation = explain(&run, earlier.as_deref())?;
            format.print_document(&explanation, Explanation::document)?;
        }
    }
    Ok(Exit::Done)
}

fn describe(contents: &Contents) -> String {
    match (&contents.oldest, &contents.newest) {
        (Some(oldest), Some(newest)) => format!(
            "The cache holds {} replies ({}; {} on disk), received from {oldest} to {newest}.",
            contents.replies,
            HumanBytes(contents.reply_bytes),
            HumanBytes(contents.disk_bytes)
        ),
        _ => "The cache is empty.".to_owned(),
    }
}

fn describe_rebuild(rebuilt: &Rebuilt) -> String {
    let (runs, restored, unreadable_lines) =
        (rebuilt.runs, rebuilt.restored, rebuilt.unreadable_lines);
    let mut lines = vec![format!(
        "Restored {restored} replies from {runs} run folders."
    )];
    if unreadable_lines > 0 {
        lines.push(format!(
            "{unreadable_lines} lines of their journals cannot be read, and were passed over."
        ));
    }
    lines.extend(rebuilt.set_aside.iter().map(|folder| {
        format!(
            "The damaged database is in {}, which you can delete.",
            folder.display()
        )
    }));
    lines.join("\n")
}
