//! Signals: those that we get, and those that end the user's command.

use std::process::Child;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;
use signal_hook::consts::{SIGINT, SIGTERM};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, Signal, System};
use wait_timeout::ChildExt;

const PATIENCE: Duration = Duration::from_secs(2);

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

    pub fn has_come(&self) -> bool {
        self.0.load(Ordering::Relaxed) != 0
    }

    /// This one is sent to us alone.
    pub fn is_termination(&self) -> bool {
        self.0.load(Ordering::Relaxed) == SIGTERM as usize
    }
}

fn processes() -> System {
    let mut system = System::new();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing().without_tasks());
    system
}

/// As Ctrl-C would.
pub fn interrupt(child: &Child) {
    if let Some(process) = processes().process(Pid::from_u32(child.id())) {
        process.kill_with(Signal::Interrupt);
    }
}

/// It shares our terminal and so our process group, which leaves its descendants to be found one by one.
pub fn end(child: &mut Child, with_descendants: bool) -> Result<()> {
    let (system, top) = (processes(), Pid::from_u32(child.id()));
    let is_its = |pid: Pid| {
        let line = std::iter::successors(Some(pid), |&pid| system.process(pid)?.parent());
        line.take(if with_descendants { system.processes().len() } else { 1 }).contains(&top)
    };
    let family = system.processes().values().filter(|process| is_its(process.pid())).collect_vec();
    for process in &family {
        process.kill_with(Signal::Term);
    }
    if child.wait_timeout(PATIENCE)?.is_none() {
        for process in family {
            process.kill();
        }
        child.wait()?;
    }
    Ok(())
}
