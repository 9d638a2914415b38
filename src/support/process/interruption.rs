//! The signals that ask firstfail to end.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM};

/// Ctrl-C reaches the runner too, so we outlive it and let it report.
pub struct Interruption(Arc<AtomicUsize>);

impl Interruption {
    pub fn catch() -> Result<Self> {
        let caught = Arc::new(AtomicUsize::new(0));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_usize(signal, caught.clone(), signal as usize)?;
        }
        Ok(Self(caught))
    }

    pub fn was_received(&self) -> bool {
        self.0.load(Ordering::Relaxed) != 0
    }

    /// Whether the signal was SIGTERM, which unlike Ctrl-C does not reach our children.
    pub fn is_termination(&self) -> bool {
        self.0.load(Ordering::Relaxed) == SIGTERM as usize
    }
}
