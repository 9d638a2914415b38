// Training allocates and frees large buffers at every step, which halves the system allocator's pace.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    firstfail::cli::main()
}
