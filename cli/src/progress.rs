//! The progress bar, and the lines that replace it when there is no terminal.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use reenact_calls::{Counts, Forecast, Observer, Progress};

use crate::output::say;

const LARGE_USD: f64 = 10.0;
const TEMPLATE: &str = "{prefix} {bar:20} {msg}";
const BAR_INTERVAL: Duration = Duration::from_millis(100);
const LOG_INTERVAL: Duration = Duration::from_secs(30);

pub struct Display {
    bar: ProgressBar,
    shown_at: Mutex<Instant>,
    sent_when_shown: AtomicU64,
    /// Whether the run has waited for other runs. If so, its pace does not predict the time left.
    has_waited: AtomicBool,
    /// A line for each variant that may yet stop early, each after a line break.
    intervals: Mutex<String>,
}

impl Display {
    pub fn new() -> Arc<Self> {
        let style =
            ProgressStyle::with_template(TEMPLATE).unwrap_or_else(|_| ProgressStyle::default_bar());
        Arc::new(Self {
            bar: ProgressBar::no_length().with_style(style),
            shown_at: Mutex::new(Instant::now()),
            sent_when_shown: AtomicU64::new(0),
            has_waited: AtomicBool::new(false),
            intervals: Mutex::default(),
        })
    }

    /// An observer that shows all progress on this display.
    pub fn observer(self: &Arc<Self>) -> Observer {
        let display = self.clone();
        Observer::new(move |progress| display.show(&progress))
    }

    pub fn show(&self, progress: &Progress) {
        match progress {
            Progress::WaitingForCache(folder) => self.say(&format!(
                "Waiting for another run to finish with the cache {}",
                folder.display()
            )),
            Progress::NewCache(folder) => {
                self.say(&format!("Starting a new cache in {}", folder.display()))
            }
            Progress::Began {
                experiment,
                folder,
                resumed,
                ..
            } => {
                self.say(&format!(
                    "{} {experiment} in {}",
                    if *resumed { "Resuming" } else { "Running" },
                    folder.display()
                ));
                self.has_waited.store(false, Ordering::Relaxed);
                self.set_intervals(&[]);
                self.bar.reset();
                self.bar.set_prefix("pilot ");
            }
            Progress::PilotEnded => self.bar.set_prefix("trials"),
            Progress::Calls(counts) => self.count(counts),
            Progress::Waiting(message) => {
                self.has_waited.store(true, Ordering::Relaxed);
                self.say(message);
            }
            Progress::Spending(forecast) => self.say(&forecast.to_string()),
            Progress::Intervals(lines) => self.set_intervals(lines),
            Progress::PossibleVerdicts(sentence) | Progress::Settled(sentence) => {
                self.say(sentence)
            }
            Progress::Notice(message) => self.say(&format!("warning: {message}")),
            _ => self.clear(),
        }
    }

    /// At a terminal, asks before a large sum is spent with no budget. A script is never asked.
    pub fn approves(&self, forecast: &Forecast) -> bool {
        let is_large = forecast.cost_usd.is_some_and(|(_, high)| high >= LARGE_USD);
        let is_attended = io::stdin().is_terminal() && io::stderr().is_terminal();
        if !is_large || !is_attended || forecast.budget_usd.is_some() || forecast.is_simulated {
            return true;
        }
        self.bar.suspend(|| {
            say("Type yes to go on. With `budget_usd` in the file, you are not asked.");
            let answer = io::stdin()
                .lines()
                .next()
                .and_then(Result::ok)
                .unwrap_or_default();
            ["y", "yes"].contains(&answer.trim().to_lowercase().as_str())
        })
    }

    pub fn say(&self, message: &str) {
        self.bar.suspend(|| say(message));
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }

    fn set_intervals(&self, lines: &[String]) {
        let mut intervals = self
            .intervals
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        *intervals = lines.iter().flat_map(|line| ["\n  ", line]).collect();
    }

    fn count(&self, counts: &Counts) {
        let done = counts.sent + counts.cached;
        let mut shown_at = self.shown_at.lock().unwrap_or_else(PoisonError::into_inner);
        let interval = if self.bar.is_hidden() {
            LOG_INTERVAL
        } else {
            BAR_INTERVAL
        };
        if shown_at.elapsed() < interval {
            return;
        }
        *shown_at = Instant::now();
        // The plan's count is an estimate, and models that call more tools exceed it.
        let expected = counts.expected.max(done + 1);
        self.bar.set_length(expected);
        self.bar.set_position(done);
        // Cached calls are instant, and say nothing about how long the rest will take.
        let sent_before = self.sent_when_shown.swap(counts.sent, Ordering::Relaxed);
        if sent_before == counts.sent || (sent_before == 0 && !self.bar.is_hidden()) {
            self.bar.reset_eta();
        }
        let spent = counts
            .spent_usd
            .map_or_else(|| "spend unknown".to_owned(), |usd| format!("${usd:.2}"));
        let failed = if counts.failed > 0 {
            format!(", {} failed", counts.failed)
        } else {
            String::new()
        };
        let left = Some(self.bar.eta())
            .filter(|eta| !eta.is_zero() && !self.has_waited.load(Ordering::Relaxed))
            .map_or_else(String::new, |eta| {
                format!(", {:#} left", HumanDuration(eta))
            });
        let message = format!(
            "{done}/{expected} calls, {} cached{failed}, {spent}{left}{}",
            counts.cached,
            self.intervals
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        );
        if self.bar.is_hidden() {
            say(&message)
        } else {
            self.bar.set_message(message)
        }
    }
}
