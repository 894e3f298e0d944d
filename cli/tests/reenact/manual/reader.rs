//! Someone who types a page's commands, and compares what they print with what the page shows.

use std::{env, process::Command};

use super::{
    markdown::{self, Part, words},
    page,
};
use crate::{
    examples::examples,
    harness::{Project, Running},
};

const USUAL_ADDRESS: &str = "127.0.0.1:8787";

/// Commands, and the output that the page shows for them.
pub struct Step {
    pub commands: Vec<String>,
    pub shown: String,
    /// It stands in a sentence or a table, and not in a block.
    pub is_inline: bool,
}

/// A page's commands, in order.
pub fn steps(page: &str) -> Vec<Step> {
    let step = |commands, is_inline| Step {
        commands,
        shown: String::new(),
        is_inline,
    };
    let mut steps = Vec::new();
    for part in markdown::parts(page) {
        match part {
            Part::Prose(prose) => {
                let commands = markdown::spans(prose).filter(|span| markdown::is_command(span));
                steps.extend(commands.map(|command| step(vec![command], true)));
            }
            Part::Block { language, text } => match language {
                "sh" => {
                    let lines = text.lines().map(words);
                    steps.push(step(lines.filter(|line| !line.is_empty()).collect(), false));
                }
                "text" => {
                    let typed = steps.iter_mut().rfind(|step| !step.is_inline).unwrap();
                    typed.shown += &format!(" … {text}");
                }
                "toml" | "python" => {}
                _ => panic!("no test reads a block of {language:?}:\n{text}"),
            },
        }
    }
    steps
}

/// Whether `shown` is an excerpt of `whole`, word for word, where `…` stands for any words.
pub fn is_excerpt(shown: &str, whole: &str) -> bool {
    let whole = format!(" {} ", words(whole));
    let mut pieces = shown
        .split('…')
        .map(words)
        .filter(|piece| !piece.is_empty());
    let rest = pieces.try_fold(whole.as_str(), |rest, piece| {
        let start = rest.find(&format!(" {piece} "))?;
        Some(&rest[start + 1 + piece.len()..])
    });
    rest.is_some()
}

/// Works in a copy of `experiments/`.
pub struct Reader {
    pub project: Project,
    proxy: Option<Running>,
    /// Stands for the address on the page, which may be taken.
    address: String,
}

impl Reader {
    pub fn new() -> Self {
        Self {
            project: examples(),
            proxy: None,
            address: USUAL_ADDRESS.into(),
        }
    }

    pub fn follow<'a>(&mut self, steps: impl IntoIterator<Item = &'a Step>) {
        for Step {
            commands, shown, ..
        } in steps
        {
            let printed: String = commands.iter().map(|command| self.enter(command)).collect();
            assert!(
                is_excerpt(shown, &printed),
                "the page shows\n{shown}\nbut {commands:?} printed\n{printed}"
            );
        }
    }

    /// Runs a line, and gives what it prints. It must succeed, unless it ends in `# exits with N`.
    pub fn enter(&mut self, line: &str) -> String {
        let (command, comment) = line.split_once(" # ").unwrap_or((line, ""));
        let code = (comment.strip_prefix("exits with ")).map_or(0, |code| code.parse().unwrap());
        let command =
            (command.replace("cargo run -- ", "reenact ")).replace(USUAL_ADDRESS, &self.address);
        let printed = match command.split(' ').collect::<Vec<_>>().as_slice() {
            ["reenact", "canary", "serve", file] => self.serve(file),
            ["reenact", arguments @ ..] => {
                // The pages have their reader stop the proxy before going on.
                self.stop_proxy();
                let output = self.project.reenact(&arguments.join(" ")).exits(code);
                output.stdout + &output.stderr
            }
            ["python3", arguments @ ..] => self.python(arguments),
            ["cargo", "test"] => {
                assert!(page(".ci/run").lines().any(|line| line == command));
                String::new()
            }
            ["cargo", "install", options @ ..] => {
                assert_ci_installs(options);
                String::new()
            }
            _ => panic!("no test knows how to run `{command}`"),
        };
        printed.replace(&self.address, USUAL_ADDRESS)
    }

    /// Starts the proxy on a free port, and gives what it prints up to its base URL.
    fn serve(&mut self, file: &str) -> String {
        let settings = self.project.read(file);
        (self.project).write(file, format!("listen = '127.0.0.1:0'\n{settings}"));
        let mut proxy = self.project.start(&format!("canary serve {file}"));
        let mut printed = String::new();
        while !printed.contains("base URL") {
            let Some(line) = proxy.next_line() else {
                panic!("it did not start:\n{}", proxy.finish().stderr);
            };
            printed += &line;
        }
        let url = printed.rsplit("http://").next().unwrap();
        self.address = url.trim().split('/').next().unwrap().into();
        self.proxy = Some(proxy);
        printed
    }

    fn stop_proxy(&mut self) {
        let _proxy = self.proxy.take();
        #[cfg(unix)]
        if let Some(proxy) = _proxy {
            proxy.signal("INT");
            proxy.finish().exits(0);
        }
    }

    fn python(&self, arguments: &[&str]) -> String {
        let python = env::var("REENACT_TEST_PYTHON").expect("REENACT_TEST_PYTHON names no Python");
        let mut command = Command::new(python);
        command.env_clear().current_dir(self.project.path("."));
        let output = command.args(arguments).output().unwrap();
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{complaint}");
        String::from_utf8(output.stdout).unwrap()
    }
}

/// An installation is too slow for a test, so a script of CI's makes it, with these options.
fn assert_ci_installs(options: &[&str]) {
    let script = "scripts/check-install.sh";
    let commands = |name| {
        let text = page(name);
        let lines = text.lines().filter(|line| !line.trim().starts_with('#'));
        lines.map(str::to_owned).collect::<Vec<_>>()
    };
    assert!(
        commands(".ci/run")
            .iter()
            .any(|command| command.ends_with(script))
    );
    let mut installs = commands(script);
    installs
        .retain(|command| command.contains("cargo install") || command.contains("${install[@]}"));
    let installs = installs.join(" ");
    for option in options.iter().filter(|option| option.starts_with('-')) {
        assert!(is_excerpt(option, &installs), "{script} lacks {option}");
    }
    for pair in options.windows(2).filter(|pair| pair[0] == "--path") {
        let manifest: toml::Table = page(format!("{}/Cargo.toml", pair[1])).parse().unwrap();
        assert_eq!(manifest["package"]["name"].as_str(), Some("reenact"));
    }
}

#[test]
fn an_excerpt_keeps_whole_words_in_order() {
    let printed = "Wrote 80 events.\n\n  24  flagged\n  80  with tools\n";
    for shown in ["80 events. 24", "Wrote … 24 flagged\n…\n80 with", "… tools"] {
        assert!(is_excerpt(shown, printed), "{shown}");
    }
    for shown in [
        "4 flagged",
        "Wrote 8",
        "Wrote 24",
        "flagged … Wrote",
        "24 … 24",
    ] {
        assert!(!is_excerpt(shown, printed), "{shown}");
    }
}

#[test]
#[should_panic(expected = "no test knows how to run `make all`")]
fn a_command_that_no_test_can_run_fails() {
    Reader::new().follow(&steps("Build it:\n```sh\nmake all # at once\n```\n"));
}

#[test]
#[should_panic(expected = "the page shows")]
fn output_that_a_command_does_not_print_fails() {
    let page = "```sh\nreenact --version\n```\n\n```text\nreenact 0.0.0\n```\n";
    Reader::new().follow(&steps(page));
}
