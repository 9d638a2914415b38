//! Child processes and signals.

mod interruption;
mod job;
mod watchdog;

pub use interruption::Interruption;
pub use job::Job;
pub use watchdog::Watchdog;
