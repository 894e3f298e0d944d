//! A throwaway PostgreSQL cluster on loopback, from the programs in `REENACT_TEST_POSTGRES_BIN`.

use std::{
    fs::{self, OpenOptions},
    io::Write,
    net::TcpListener,
    os::unix::{
        fs::{MetadataExt, chown},
        process::CommandExt,
    },
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;

pub const PASSWORD: &str = "hunter2-of-ann";

/// Its database `cache` is empty, and belongs to `ann`, who is no superuser. Dropping it stops it.
pub struct Cluster {
    folder: TempDir,
    /// User and group, when the tests run as root, which PostgreSQL refuses to be.
    owner: Option<(u32, u32)>,
    pub port: u16,
}

impl Cluster {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let id = |flag| {
            output(Command::new("id").args([flag, "postgres"]))
                .parse()
                .unwrap()
        };
        let is_root = fs::metadata(folder.path()).unwrap().uid() == 0;
        let owner = is_root.then(|| (id("-u"), id("-g")));
        if let Some((user, group)) = owner {
            chown(folder.path(), Some(user), Some(group)).unwrap();
        }
        let mut cluster = Self {
            folder,
            owner,
            port: 0,
        };
        let setup = "-D data -U admin -E UTF8 --no-locale --no-sync --auth-local=trust --auth-host=scram-sha-256";
        output(cluster.program("initdb").args(setup.split(' ')));
        cluster.port = free_port();
        cluster.configure(&format!(
            "listen_addresses = '127.0.0.1'\nport = {}\nunix_socket_directories = '{}'\nfsync = off",
            cluster.port,
            cluster.folder.path().display()
        ));
        cluster.start();
        cluster.sql_in(
            "postgres",
            &format!("CREATE ROLE ann LOGIN PASSWORD '{PASSWORD}'"),
        );
        cluster.sql_in("postgres", "CREATE DATABASE cache OWNER ann");
        cluster
    }

    pub fn url(&self) -> String {
        format!("postgres://ann:{PASSWORD}@127.0.0.1:{}/cache", self.port)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn start(&self) {
        output(
            self.program("pg_ctl")
                .args(["start", "-D", "data", "-l", "log"]),
        );
    }

    /// Stops it as a crash would.
    pub fn stop(&self) {
        output(&mut self.stopping());
    }

    /// Runs a statement in `cache` as the superuser.
    pub fn sql(&self, statement: &str) -> String {
        self.sql_in("cache", statement)
    }

    /// Freezes the server's side of Reenact's one session while `work` runs.
    pub fn while_hung<T>(&self, work: impl FnOnce() -> T) -> T {
        let backend =
            self.sql("SELECT pid FROM pg_stat_activity WHERE application_name = 'reenact'");
        let backend: u32 = backend.parse().unwrap();
        let signal =
            |name| output(Command::new("/bin/sh").args(["-c", &format!("kill -{name} {backend}")]));
        signal("STOP");
        let result = work();
        signal("CONT");
        result
    }

    /// Serves TLS with a certificate for 127.0.0.1 alone, which `ca.crt` signed and `other.crt` did not.
    pub fn switch_on_tls(&self) {
        let certify = |name: &str, rest: &str| {
            let arguments = format!(
                "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN={name} \
                 -keyout {name}.key -out {name}.crt {rest}"
            );
            output(self.command("openssl").args(arguments.split_whitespace()));
        };
        certify("ca", "");
        certify("other", "");
        let leaf = "-CA ca.crt -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
        certify("server", leaf);
        self.configure("ssl = on\nssl_cert_file = '../server.crt'\nssl_key_file = '../server.key'");
        self.stop();
        self.start();
    }

    /// Admits only this kind of connection over TCP: `hostssl` or `hostnossl`.
    pub fn admit_only(&self, kind: &str) {
        let rules = format!("local all all trust\n{kind} all all 127.0.0.1/32 scram-sha-256\n");
        fs::write(self.path("data/pg_hba.conf"), rules).unwrap();
        self.stop();
        self.start();
    }

    fn configure(&self, settings: &str) {
        let file = OpenOptions::new()
            .append(true)
            .open(self.path("data/postgresql.conf"));
        writeln!(file.unwrap(), "{settings}").unwrap();
    }

    fn sql_in(&self, database: &str, statement: &str) -> String {
        let port = self.port.to_string();
        let mut psql = self.program("psql");
        psql.arg("-h").arg(self.folder.path());
        output(psql.args([
            "-XAt", "-U", "admin", "-p", &port, "-d", database, "-c", statement,
        ]))
    }

    fn stopping(&self) -> Command {
        let mut command = self.program("pg_ctl");
        command.args(["stop", "-D", "data", "-m", "immediate"]);
        command
    }

    fn program(&self, name: &str) -> Command {
        let programs = std::env::var("REENACT_TEST_POSTGRES_BIN")
            .expect("set REENACT_TEST_POSTGRES_BIN to the folder that holds initdb");
        self.command(Path::new(&programs).join(name))
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.folder.path()).env_clear();
        command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        if let Some((user, group)) = self.owner {
            command.uid(user).gid(group);
        }
        command
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let _ = self.stopping().output();
    }
}

fn free_port() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.local_addr().unwrap().port()
}

#[track_caller]
fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {said}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}
