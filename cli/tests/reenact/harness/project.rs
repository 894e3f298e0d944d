//! A temporary folder, and the real binary run in it with an empty environment.

use std::{
    collections::BTreeMap,
    fs,
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
    process::{Child, ChildStderr, Command, Stdio},
    thread,
};

use serde_json::Value;
use tempfile::TempDir;
use toml::Table;

use super::{Mock, Summary, assert_has};

const BINARY: &str = env!("CARGO_BIN_EXE_reenact");
const MODELS: &str = r#"
providers.mock = { api = "openai-chat" }
models.old = { provider = "mock", price = { input = 1, output = 2 } }
models.new = { provider = "mock", price = { input = 1, output = 2 } }
models.neutral = { provider = "mock", price = { input = 1, output = 2 } }
"#;

pub struct Project {
    folder: TempDir,
    variables: Vec<(String, String)>,
}

impl Project {
    pub fn empty() -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
            variables: Vec::new(),
        }
    }

    /// A folder with `events.jsonl`, and a `test.toml` as [`Self::configure`] writes it.
    pub fn new(mock: &Mock, events: &[Value], settings: &str) -> Self {
        let project = Self::empty();
        project.write_lines("events.jsonl", events);
        project.configure(mock, settings);
        project
    }

    /// Writes `test.toml`: `settings` laid over models `old`, `new` and `neutral` on provider
    /// `mock`. A provider with no address of its own gets the mock's.
    pub fn configure(&self, mock: &Mock, settings: &str) {
        let experiment = "name = 'test'\nevents = 'events.jsonl'";
        self.write_settings("test.toml", &mock.origin, &[experiment, settings]);
    }

    /// Writes a file of these layers of TOML, laid in turn over the models of [`Self::configure`].
    pub fn write_settings(&self, name: &str, origin: &str, layers: &[&str]) {
        let mut table: Table = MODELS.parse().unwrap();
        for layer in layers {
            overlay(&mut table, layer.parse().unwrap());
        }
        for (_, provider) in table["providers"].as_table_mut().unwrap() {
            let api = provider.get("api").and_then(toml::Value::as_str);
            let has_own_version = matches!(api, Some("anthropic" | "gemini" | "bedrock"));
            let url = format!("{origin}{}", if has_own_version { "" } else { "/v1" });
            let provider = provider.as_table_mut().unwrap();
            provider.entry("base_url").or_insert(url.into());
        }
        self.write(name, table.to_string());
    }

    /// Sets an environment variable for the binary.
    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn write_lines(&self, name: &str, lines: &[Value]) {
        let lines = lines.iter().map(|line| format!("{line}\n"));
        self.write(name, lines.collect::<String>());
    }

    pub fn read(&self, name: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The whole lines of a JSON Lines file.
    pub fn read_lines(&self, name: impl AsRef<Path>) -> Vec<Value> {
        let bytes = fs::read(self.path(name)).unwrap();
        let lines = bytes.split_inclusive(|&byte| byte == b'\n');
        let whole = lines.filter(|line| line.ends_with(b"\n"));
        whole
            .map(|line| serde_json::from_slice(line).unwrap())
            .collect()
    }

    /// The names in a folder, in order.
    pub fn list(&self, folder: impl AsRef<Path>) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<_> = names.collect();
        names.sort();
        names
    }

    /// The files that hold this text, however deep.
    pub fn files_with(&self, text: &str) -> Vec<PathBuf> {
        let holds =
            |path: &PathBuf| String::from_utf8_lossy(&fs::read(path).unwrap()).contains(text);
        files(&self.path(".")).filter(holds).collect()
    }

    /// Every file, however deep, with what it holds.
    pub fn contents(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let read = |path: PathBuf| (path.clone(), fs::read(path).unwrap());
        files(&self.path(".")).map(read).collect()
    }

    /// A project that begins as a copy of a folder.
    pub fn copy_of(folder: &Path) -> Self {
        let project = Self::empty();
        for path in files(folder) {
            project.write(path.strip_prefix(folder).unwrap(), fs::read(&path).unwrap());
        }
        project
    }

    /// The newest run folder of `test.toml`.
    pub fn last_run(&self) -> PathBuf {
        Path::new("results/test").join(self.list("results/test").last().unwrap())
    }

    /// Each request in a run's journal, put together from its pieces, beside its line.
    pub fn journal(&self, run: impl AsRef<Path>) -> Vec<(String, Value)> {
        let mut pieces = BTreeMap::new();
        let lines = self.read_lines(run.as_ref().join("journal.jsonl"));
        let rebuild = |line: Value| {
            let texts: Vec<String> = serde_json::from_value(line["texts"].clone()).unwrap();
            pieces.extend((line["first_text"].as_u64().unwrap()..).zip(texts));
            let ranges: Vec<(u64, u64)> = serde_json::from_value(line["request"].clone()).unwrap();
            let numbers = ranges
                .into_iter()
                .flat_map(|(first, count)| first..first + count);
            (numbers.map(|number| &*pieces[&number]).collect(), line)
        };
        lines.into_iter().map(rebuild).collect()
    }

    /// `reenact run test.toml --json`
    pub fn run(&self) -> Output {
        self.reenact("run test.toml --json")
    }

    /// Runs the binary to its end. The arguments are split at spaces.
    pub fn reenact(&self, arguments: &str) -> Output {
        self.start(arguments).finish()
    }

    pub fn start(&self, arguments: &str) -> Running {
        self.spawn(Command::new(BINARY).args(arguments.split_whitespace()))
    }

    /// Runs the binary where no file can grow past this many blocks of 512 bytes.
    #[cfg(unix)]
    pub fn reenact_with_file_limit(&self, blocks: u32, arguments: &str) -> Output {
        self.start_with_file_limit(blocks, arguments).finish()
    }

    #[cfg(unix)]
    pub fn start_with_file_limit(&self, blocks: u32, arguments: &str) -> Running {
        self.start_with_limit(&format!("-f {blocks}"), arguments)
    }

    /// Starts it under these options of `ulimit`.
    #[cfg(unix)]
    pub fn start_with_limit(&self, limit: &str, arguments: &str) -> Running {
        self.shell(&format!(r#"ulimit {limit} && exec "$0" {arguments}"#))
    }

    /// Starts a shell's script, in which `$0` is the binary.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> Running {
        self.spawn(Command::new("/bin/sh").args(["-c", script, BINARY]))
    }

    fn spawn(&self, command: &mut Command) -> Running {
        let mut child = command
            .current_dir(self.folder.path())
            .env_clear()
            .envs(self.variables.iter().cloned())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        Running {
            stderr: BufReader::new(child.stderr.take().unwrap()),
            said: String::new(),
            child,
        }
    }
}

fn overlay(base: &mut Table, top: Table) {
    for (key, value) in top {
        match (base.get_mut(&key), value) {
            (Some(toml::Value::Table(base)), toml::Value::Table(top)) => overlay(base, top),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}

/// The binary at work. Dropping this kills it.
pub struct Running {
    child: Child,
    stderr: BufReader<ChildStderr>,
    said: String,
}

impl Running {
    /// The most memory that it has held so far.
    #[cfg(target_os = "linux")]
    pub fn peak_bytes(&self) -> usize {
        self.peak_while_alive().unwrap()
    }

    /// The same, as last seen before it exits with 0.
    #[cfg(target_os = "linux")]
    pub fn peak_bytes_at_its_end(self) -> usize {
        let mut peak = 0;
        while let Some(bytes) = self.peak_while_alive() {
            peak = bytes;
            thread::sleep(std::time::Duration::from_millis(1));
        }
        self.finish().exits(0);
        peak
    }

    #[cfg(target_os = "linux")]
    fn peak_while_alive(&self) -> Option<usize> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id())).ok()?;
        let mut words = status
            .split_whitespace()
            .skip_while(|word| *word != "VmHWM:");
        Some(words.nth(1)?.parse::<usize>().ok()? << 10)
    }

    /// Sends a signal, such as `INT`.
    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        let script = format!("kill -{name} {}", self.child.id());
        assert!(
            Command::new("/bin/sh")
                .args(["-c", &script])
                .status()
                .unwrap()
                .success()
        );
    }

    pub fn wait_until_it_says(&mut self, words: &str) {
        while !self.said.contains(words) {
            let read = self.stderr.read_line(&mut self.said).unwrap();
            assert!(
                read > 0,
                "it ended without saying {words:?}:\n{}",
                self.said
            );
        }
    }

    /// The next line of standard output, or `None` at its end.
    pub fn next_line(&mut self) -> Option<String> {
        // A byte at a time, which leaves the rest for `finish`.
        let mut pipe = BufReader::with_capacity(1, self.child.stdout.as_mut().unwrap());
        let mut line = String::new();
        (pipe.read_line(&mut line).unwrap() > 0).then_some(line)
    }

    pub fn finish(mut self) -> Output {
        let (mut pipe, mut stdout) = (self.child.stdout.take().unwrap(), String::new());
        thread::scope(|scope| {
            scope.spawn(|| pipe.read_to_string(&mut stdout).unwrap());
            self.stderr.read_to_string(&mut self.said).unwrap();
        });
        Output {
            code: self.child.wait().unwrap().code(),
            stdout,
            stderr: self.said.clone(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.code,
            Some(code),
            "\n{}\n{:.6000}",
            self.stderr,
            self.stdout
        );
        self
    }

    /// Asserts that standard error has these words.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert_has(&self.stderr, words);
        self
    }

    /// Asserts that standard output has these words.
    #[track_caller]
    pub fn prints(self, words: &str) -> Self {
        assert_has(&self.stdout, words);
        self
    }

    /// The one object that `--json` printed.
    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(
            self.stdout.lines().count(),
            1,
            "{}{}",
            self.stdout,
            self.stderr
        );
        serde_json::from_str(&self.stdout).unwrap()
    }

    #[track_caller]
    pub fn summary(&self) -> Summary {
        Summary(self.json())
    }
}

fn files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = walkdir::WalkDir::new(folder)
        .into_iter()
        .map(Result::unwrap);
    entries
        .filter(|entry| entry.file_type().is_file())
        .map(|entry| entry.into_path())
}
