//! The Python that our helpers run on.

use std::ffi::OsString;

pub fn python() -> OsString {
    std::env::var_os("FIRSTFAIL_PYTHON").unwrap_or("python3".into())
}
