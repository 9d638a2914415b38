use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::Path;

/// What decides a score, apart from a study and its subjects.
const CODE: [&str; 2] = ["src", "Cargo.lock"];

fn main() -> io::Result<()> {
    // `include_dir!` cannot tell cargo that it read the first three.
    for path in ["data", "experiments", "configs"].iter().chain(&CODE) {
        println!("cargo::rerun-if-changed={path}");
    }
    let mut hasher = DefaultHasher::new();
    CODE.iter().map(Path::new).filter(|path| path.exists()).try_for_each(|path| hash(path, &mut hasher))?;
    let rustc = std::process::Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into())).arg("-V").output()?;
    // These decide the times that are stored with the scores.
    (&rustc.stdout, std::env::var("OPT_LEVEL").ok()).hash(&mut hasher);
    println!("cargo::rustc-env=FIRSTFAIL_CODE={:016x}", hasher.finish());
    println!("cargo::rustc-env=FIRSTFAIL_HEALING_CODE={:016x}", hasher.finish());
    println!("cargo::rustc-env=FIRSTFAIL_RUSTC={}", String::from_utf8_lossy(&rustc.stdout).trim());
    Ok(())
}

fn hash(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if !path.is_dir() {
        (path, std::fs::read(path)?).hash(hasher);
        return Ok(());
    }
    let mut entries: Vec<_> = path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
    // What editors and Python leave behind is not code.
    entries.retain(|entry| entry.file_name().is_some_and(|name| !name.to_string_lossy().starts_with(['.', '_'])));
    entries.sort();
    entries.iter().try_for_each(|entry| hash(entry, hasher))
}
