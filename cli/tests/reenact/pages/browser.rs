//! Opens a page in headless Chromium, through Playwright. See `browser.py`.

use std::{env, path::Path, process::Command};

/// Checks what every page promises: contrast in both themes, no sideways scroll on a phone, a
/// visible focus for the keyboard, and all that [`drive`] checks.
pub fn inspect(page: &Path) {
    drive(page, "inspect(page)");
}

/// Runs Python `steps` with the open `page` and the functions of `browser.py` in scope. It fails
/// on a false assertion, a console error, a dialog or a request.
pub fn drive(page: &Path, steps: &str) {
    if let Err(fault) = attempt(page, steps) {
        panic!("{}: {fault}", page.display());
    }
}

/// Like [`drive`], and gives the fault.
pub fn attempt(page: &Path, steps: &str) -> Result<(), String> {
    let python = env::var("REENACT_TEST_PYTHON")
        .expect("REENACT_TEST_PYTHON must name a Python that has `playwright`");
    let home = tempfile::tempdir().unwrap();
    let output = Command::new(python)
        .env_clear()
        .env("PATH", env::var_os("PATH").unwrap_or_default())
        .env("HOME", home.path())
        .args(["-X", "utf8", "-c", include_str!("browser.py")])
        .arg(page)
        .arg(steps)
        .output()
        .unwrap();
    print!("{}", String::from_utf8_lossy(&output.stdout));
    match output.status.success() {
        true => Ok(()),
        false => Err(String::from_utf8_lossy(&output.stderr).into_owned()),
    }
}
