// Training allocates and frees large buffers at every step, which halves the system allocator's pace.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

// Embedded here, so that editing a study does not compile the library again.
static STUDIES: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/experiments");

fn main() -> std::process::ExitCode {
    firstfail::use_bundled_studies(&STUDIES);
    firstfail::cli::main()
}
