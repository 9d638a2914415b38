//! The most that a reader accepts. `docs/importing.md` lists them.

/// Bytes of one file, once unpacked.
pub const FILE: u64 = 32 << 30;
/// A packed file may always grow to this many bytes, and beyond them only `EXPANSION`-fold.
pub const FREE_EXPANSION: u64 = 2 << 30;
pub const EXPANSION: u64 = 1000;
/// KiB for an xz dictionary; `xz -9` needs 65 MiB.
pub const DICTIONARY: u32 = 200 << 10;
/// Bytes of one line, row, tag or string. Text that is skipped, such as a test's output, does not count.
pub const ITEM: usize = 64 << 20;
pub const NESTING: usize = 256;
/// Tests, code units or mutants of one subject.
pub const NAMES: usize = 10_000_000;
