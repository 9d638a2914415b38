//! Files whose line for each test lists what it touches.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::formats::measurements::{CodeLocation, Measurements};
use crate::formats::reading;

/// Hands over each test with each of its items, and gives the number of lines.
pub fn read(path: &Path, mut each: impl FnMut(u32, &str) -> Result<()>) -> Result<usize> {
    let mut test = 0;
    reading::lines(path, |line| {
        line.split_ascii_whitespace().try_for_each(|item| each(test, item))?;
        test += 1;
        Ok(())
    })?;
    Ok(test as usize)
}

/// Like `read`, for a file that must have a line for each of the `tests`.
pub fn by_test(path: &Path, tests: usize, mut each: impl FnMut(u32, &str) -> Result<()>) -> Result<()> {
    let lines = read(path, |test, item| if (test as usize) < tests { each(test, item) } else { Ok(()) })?;
    ensure!(
        lines == tests,
        "{} has {lines} lines for {tests} tests, so a file is truncated; get the dataset again",
        path.display()
    );
    Ok(())
}

pub fn cover(measured: &mut Measurements, test: u32, unit: &str) -> Result<()> {
    let location = measured.location(CodeLocation::opaque(unit))?;
    measured.hit(test, location, 1);
    Ok(())
}
