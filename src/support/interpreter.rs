//! The Python and the JDK that our helpers run on.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub fn python() -> OsString {
    std::env::var_os("FIRSTFAIL_PYTHON").unwrap_or("python3".into())
}

/// `JAVA_HOME` comes before `PATH`, as it does for Maven, so that both use one JDK.
pub fn jdk_tool(name: &str) -> Option<PathBuf> {
    let in_home = std::env::var_os("JAVA_HOME").map(|home| Path::new(&home).join("bin").join(name));
    in_home.and_then(|path| which::which(path).ok()).or_else(|| which::which(name).ok())
}
