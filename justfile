set positional-arguments

firstfail := env("FIRSTFAIL", "cargo run --release --")

# List the commands
default:
    @{{ quote(just_executable()) }} --list --unsorted

# Every table and figure from a small run, in out/paper-quick
quick:
    {{ firstfail }} reproduce --quick

# The paper's study in full, in out/paper
reproduce:
    {{ firstfail }} reproduce

# Run a study's file
run study *flags:
    {{ firstfail }} run "$@"

# Run experiments/STUDY.toml, and record it in results/STUDY
record study:
    {{ firstfail }} run "experiments/$1.toml" --no-cache --gzip --out "results/$1"

# Run a study, add it to the history in STATE, and gate it; further flags are the gate's
benchmark study="experiments/scheduled.toml" state="out/state" *flags:
    {{ firstfail }} run "$1" --state "$2" --out out/benchmark
    state="$2" && shift 2 && {{ firstfail }} gate --state "$state" --markdown out/gate.md --junit out/gate.xml "$@"

# Get public datasets, such as aga
data +names:
    {{ firstfail }} data get "$@"

# Measure a Java or Python project
collect source *flags:
    {{ firstfail }} collect "$@"

# Measure `firstfail test` beside plain pytest: overhead or gain
bench-test which:
    cargo build --release
    FIRSTFAIL="'$PWD/target/release/firstfail'" python3 benches/test_command.py "$1"

# Measure `firstfail subsume` on generated matrices
bench-subsume *killers:
    cargo build --release
    FIRSTFAIL="'$PWD/target/release/firstfail'" python3 benches/subsumption.py "$@"

# The tests that need Rust alone
test *filter:
    cargo test --release "$@"

# Write the study schema again
schema:
    {{ firstfail }} schema > docs/study.schema.json

# Format the Rust
fmt:
    cargo fmt

# Format and lint checks
lint:
    .ci/lint

# Everything that CI runs
ci:
    .ci/run
