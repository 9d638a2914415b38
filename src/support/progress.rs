//! Progress on standard error: a bar on a terminal, a line per tenth in a log.

use std::io::IsTerminal;

use indicatif::{ProgressBar, ProgressStyle};

pub struct Progress {
    bar: ProgressBar,
    label: String,
}

impl Progress {
    pub fn new(label: &str, steps: usize) -> Self {
        let style =
            ProgressStyle::with_template("{msg:32} {wide_bar} {pos}/{len} {elapsed}").expect("the template is valid");
        let bar = ProgressBar::new(steps as u64).with_style(style).with_message(label.to_owned());
        bar.tick();
        Self { bar, label: label.to_owned() }
    }

    pub fn unless_empty(label: &str, steps: usize) -> Option<Self> {
        (steps > 0).then(|| Self::new(label, steps))
    }

    pub fn step(&self) {
        self.advance(1);
    }

    pub fn reach(&self, done: usize) {
        self.advance((done as u64).saturating_sub(self.bar.position()));
    }

    fn advance(&self, steps: u64) {
        let (before, total) = (self.bar.position(), self.bar.length().unwrap_or(1).max(1));
        self.bar.inc(steps);
        let after = before + steps;
        if !std::io::stderr().is_terminal() && after * 10 / total > before * 10 / total {
            eprintln!("{}: {after}/{total} ({} s)", self.label, self.bar.elapsed().as_secs());
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.abandon();
    }
}
