//! Reading a database's URL. No error quotes any of it, since any part of a malformed one may be
//! the password.

use std::{path::PathBuf, time::Duration};

use percent_encoding::percent_decode_str;
use tokio_postgres::{Config, config::Host};

use super::tls::{Mode, Roots, Tls};
use crate::CacheError;

const DEFAULT_PORT: u16 = 5432;
const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(20);
const KEEPALIVE: Duration = Duration::from_secs(30);
const FORM: &str = "write it as postgres://USER@HOST:PORT/DATABASE?sslmode=MODE, with the password in \
                    PGPASSWORD or percent-encoded (@ as %40, / as %2F, ? as %3F, & as %26, % as %25)";

/// The location and login of a shared cache.
pub struct Address {
    pub(super) config: Config,
    pub(super) tls: Tls,
    /// Host, port and database, for messages.
    pub(super) name: String,
    /// The time limit for any request that a run waits for.
    pub(super) time_limit: Duration,
}

impl Address {
    /// Whether `text` looks like a database's address, even a mistyped one. Such text may hold a
    /// password, so it must never become a folder's name.
    pub fn looks_like_one(text: &str) -> bool {
        let text = text.trim().to_ascii_lowercase();
        let has_login = text.split_once('@').is_some_and(|(login, _)| {
            // The colon of a Windows drive is the second character.
            login.rfind(':').is_some_and(|colon| colon != 1)
        });
        has_login
            || ["postgres:", "postgresql:"]
                .iter()
                .any(|scheme| text.starts_with(scheme))
            || ["://", "password=", "dbname="]
                .iter()
                .any(|sign| text.contains(sign))
    }

    /// Reads a URL. What it leaves out may come from libpq's `PGPASSWORD`, `PGSSLMODE` and
    /// `PGSSLROOTCERT`, which `variable` looks up.
    pub fn parse(url: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Self, CacheError> {
        let variable = |name| variable(name).filter(|value| !value.is_empty());
        let rest = after_scheme(url.trim())?;
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (mut mode, mut roots) = (variable("PGSSLMODE"), variable("PGSSLROOTCERT"));
        let mut others = Vec::new();
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let decoded = |value| Some(percent_decode_str(value).decode_utf8_lossy().into_owned());
            match pair.split_once('=') {
                Some(("sslmode", value)) => mode = decoded(value),
                Some(("sslrootcert", value)) => roots = decoded(value),
                _ => others.push(pair),
            }
        }
        let url = format!("postgres://{place}");
        let mut config: Config =
            (url.parse()).map_err(|_| malformed("has a port or a name that cannot be read"))?;
        if !others.is_empty() {
            config = format!("{url}?{}", others.join("&"))
                .parse()
                .map_err(|_| malformed("has a parameter that is unknown or has a wrong value"))?;
        }
        if config.get_password().is_none_or(<[u8]>::is_empty)
            && let Some(password) = variable("PGPASSWORD")
        {
            config.password(password);
        }
        if config.get_application_name().is_none() {
            config.application_name("reenact");
        }
        config.keepalives_idle(KEEPALIVE.min(config.get_keepalives_idle()));
        let usual_roots =
            variable("HOME").map(|home| PathBuf::from(home).join(".postgresql/root.crt"));
        Ok(Self {
            tls: tls(mode.as_deref(), roots, usual_roots)?,
            name: name(&config)?,
            time_limit: *config.get_connect_timeout().unwrap_or(&DEFAULT_TIME_LIMIT),
            config,
        })
    }
}

fn malformed(fault: &str) -> CacheError {
    CacheError::Address(format!("{fault}; {FORM}"))
}

/// Refuses a URL in which part of the password could be taken for a name, and so be shown.
fn after_scheme(url: &str) -> Result<&str, CacheError> {
    let (_, rest) = (url.split_once("://"))
        .filter(|(scheme, _)| matches!(&*scheme.to_ascii_lowercase(), "postgres" | "postgresql"))
        .ok_or_else(|| malformed("does not start with postgres:// or postgresql://"))?;
    let (login, after) = rest.split_once('@').unwrap_or(("", rest));
    if login.contains(['/', '?']) || after.contains('@') {
        return Err(malformed("has an @, / or ? out of place"));
    }
    let before_query = rest.split_once('?').map_or(rest, |(place, _)| place);
    let is_misjoined = |part: &str| part.contains("password=") || part.contains("sslmode=");
    let mut values = rest
        .split(['?', '&'])
        .skip(1)
        .filter_map(|pair| pair.split_once('='));
    if is_misjoined(before_query) || values.any(|(_, value)| is_misjoined(value)) {
        return Err(malformed(
            "needs ? before its first parameter and & between the others",
        ));
    }
    Ok(rest)
}

fn name(config: &Config) -> Result<String, CacheError> {
    let host = match config.get_hosts().first() {
        Some(Host::Tcp(host)) if !host.is_empty() => host.clone(),
        #[cfg(unix)]
        Some(Host::Unix(folder)) => folder.display().to_string(),
        _ => return Err(malformed("names no host")),
    };
    let port = config.get_ports().first().unwrap_or(&DEFAULT_PORT);
    let database = config.get_dbname().or(config.get_user());
    Ok(format!("{host}:{port}/{}", database.unwrap_or_default()))
}

fn tls(
    mode: Option<&str>,
    roots: Option<String>,
    usual: Option<PathBuf>,
) -> Result<Tls, CacheError> {
    let refuse = |fault: &str| Err(CacheError::Address(fault.to_owned()));
    let roots = match roots {
        Some(name) if name == "system" => Some(Roots::System),
        Some(path) => Some(Roots::File(path.into())),
        None => usual.filter(|path| path.exists()).map(Roots::File),
    };
    let is_system = matches!(roots, Some(Roots::System));
    let mode = match mode {
        None if is_system => Mode::VerifyFull,
        Some("disable") => Mode::Disable,
        None | Some("prefer") => Mode::Prefer,
        Some("require") => Mode::Require,
        Some("verify-ca") => Mode::VerifyCa,
        Some("verify-full") => Mode::VerifyFull,
        Some(_) => {
            return refuse(
                "has an unknown sslmode; use disable, prefer, require, verify-ca or verify-full",
            );
        }
    };
    if is_system && mode != Mode::VerifyFull {
        return refuse("has sslrootcert=system, which proves nothing without sslmode=verify-full");
    }
    if roots.is_none() && matches!(mode, Mode::VerifyCa | Mode::VerifyFull) {
        return refuse(
            "asks to verify the server but not against what; add sslrootcert=FILE or sslrootcert=system",
        );
    }
    Ok(Tls { mode, roots })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_url_goes_before_the_environment() {
        let variable = |name: &str| match name {
            "PGPASSWORD" => Some("outer".to_owned()),
            "PGSSLMODE" => Some("require".to_owned()),
            _ => None,
        };
        let plain = Address::parse(" PostgreSQL://ann@db/cache\n", variable).unwrap();
        assert_eq!(plain.name, "db:5432/cache");
        assert_eq!(plain.config.get_password(), Some(&b"outer"[..]));
        assert!(plain.tls.mode == Mode::Require);

        let url =
            "postgres://ann:p%40ss@db:6/c?sslmode=verify-ca&connect_timeout=3&sslrootcert=a%20b";
        let full = Address::parse(url, variable).unwrap();
        assert_eq!(full.config.get_password(), Some(&b"p@ss"[..]));
        assert_eq!(full.time_limit, Duration::from_secs(3));
        assert!(full.tls.mode == Mode::VerifyCa);
        assert!(matches!(full.tls.roots, Some(Roots::File(path)) if path.as_os_str() == "a b"));
    }

    #[test]
    fn a_malformed_url_is_refused_without_its_password() {
        for url in [
            "postgres:/ann:hunter2@db/c",
            "postgre://ann:hunter2@db/c",
            "ann:hunter2@db/c",
            "postgres://ann:hunter2/c",
            "postgres://ann:x@hunter2@db/c",
            "postgres://ann:1/hunter2@db/c",
            "postgres://ann:hunter2@/c",
            "postgres://db/c&password=hunter2",
            "postgres://db/c?user=ann;password=hunter2",
            "postgres://db/c?password=x&hunter2=y",
            "postgres://db/c?password=hunter2@x",
            "postgres://ann:hunter2@db/c?sslmode=verify_full",
            "postgres://ann:hunter2@db/c?sslmode=verify-full",
            "postgres://ann:hunter2@db/c?sslmode=require&sslrootcert=system",
            "host=db password=hunter2",
        ] {
            assert!(Address::looks_like_one(url), "{url}");
            let error = Address::parse(url, |_| None).err().expect(url);
            assert!(!format!("{error} {error:?}").contains("hunter2"), "{error}");
        }
    }

    #[test]
    fn folders_stay_folders() {
        for folder in [
            "results/.cache",
            "postgres",
            "/home/ann@corp/c",
            r"C:\ann@corp",
            "12:30",
        ] {
            assert!(!Address::looks_like_one(folder), "{folder}");
        }
    }
}
