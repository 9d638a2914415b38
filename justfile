set positional-arguments

firstfail := env("FIRSTFAIL", "cargo run --release --")
built := "FIRSTFAIL=\"'$PWD/target/release/firstfail'\""
# Without it glibc returns PyTorch's buffers to the system at every step.
tuned_malloc := "MALLOC_MMAP_THRESHOLD_=1073741824 MALLOC_TRIM_THRESHOLD_=4294967296"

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

# Fit the built-in weights of `firstfail test` again, to the development data
train-commits:
    set -f && {{ firstfail }} train --commits --out out/commit-weights.json $(grep -ho '"[a-z]*:[^"]*"' configs/subjects/breaking-development.toml configs/subjects/commits-development.toml | tr -d '"')
    mv out/commit-weights.json configs

# Run a study, add it to the history in STATE, and gate it; further flags are the gate's, which also judges a failed entrant
benchmark study="experiments/scheduled.toml" state="out/state" *flags:
    {{ firstfail }} run "$1" --state "$2" --out out/benchmark || [ $? = 1 ]
    state="$2" && shift 2 && {{ firstfail }} gate --state "$state" --markdown out/gate.md --junit out/gate.xml "$@"

# Get public datasets, such as aga
data +names:
    {{ firstfail }} data get "$@"

# Measure a Java or Python project
collect source *flags:
    {{ firstfail }} collect "$@"

# Measure training, greedy and reading beside their peers; needs micromamba, and `just data aga fast`
bench:
    cargo build --release
    [ -d target/peers ] || micromamba create --yes --quiet --prefix "$PWD/target/peers" --channel conda-forge python=3.12 pytorch-cpu pytorch_geometric lxml
    {{ tuned_malloc }} {{ built }} target/peers/bin/python benches/training.py
    {{ built }} target/peers/bin/python benches/kernels.py
    {{ built }} target/peers/bin/python benches/reading.py
    {{ built }} target/peers/bin/python benches/greedy.py data:aga/assertj-core data:fast/math_v0-line

# Measure `collect` beside PIT's own run; needs a JDK and Maven
bench-collect:
    cargo build --release
    {{ built }} python3 benches/collecting.py

# Measure each stage on generated subjects, of TESTS tests and of ten times as many
bench-scale *tests:
    cargo build --release
    {{ built }} python3 benches/scale.py "$@"

# Measure the import of generated CI datasets, of RUNS runs and of a tenth as many
bench-ci-datasets *runs:
    cargo build --release
    {{ built }} python3 benches/ci_datasets.py "$@"

# Measure `reproduce` beside another build of firstfail
bench-reproduce other:
    cargo build --release
    {{ built }} python3 benches/reproduce.py "$1"

# Damage sample files at random, and read them with overflow checked
fuzz rounds="20000":
    FIRSTFAIL_FUZZ_ROUNDS="$1" cargo test --release --lib --config profile.release.package.firstfail.overflow-checks=true fuzz_tests

# Time `firstfail test` to the first failure beside pytest, pytest-ranking and pytest-testmon: on `releases`, or on `fixes CLONE COUNT`
bench-test *which="releases":
    cargo build --release
    [ -d target/bench-test/tools ] || (python3 -m venv target/bench-test/tools && target/bench-test/tools/bin/pip install --quiet uv pyarrow)
    {{ built }} target/bench-test/tools/bin/python benches/first_failure.py target/bench-test {{ which }}

# Measure what ordering adds to 10,000 generated tests, or what coverage adds to RUNS runs of a COMMAND in a FOLDER
bench-overhead *runs_folder_command:
    cargo build --release
    {{ built }} python3 benches/overhead.py "$@"

# Check the promise of `--confidence` on the public histories; needs `just data t-evos ml-citcp ci-history`
bench-confidence:
    cargo build --release
    {{ built }} python3 benches/confidence.py

# Measure the ordering of a generated build of 10,000 tests, and of ten times as many
bench-build-model:
    cargo build --release
    {{ built }} python3 benches/build_model.py

# Measure `firstfail subsume` on generated matrices
bench-subsume *killers:
    cargo build --release
    {{ built }} python3 benches/subsumption.py "$@"

# The tests that need Rust alone
test *filter:
    cargo test --release "$@"

# After an edit: the unit tests that match, unoptimized and compiled incrementally
unit *filter:
    cargo test --release --lib --config .cargo/unoptimized.toml "$@"

# Build the wheel, and run its tests, the tutorial and the examples with it; needs micromamba
test-wheel:
    .ci/wheel

# Check training on a GPU, or on a software Vulkan driver, against the processor
test-gpu:
    cargo test --release --features wgpu --test integration -- --include-ignored gpu::
    cargo test --release --features wgpu --lib -- --ignored with_a_gpu

# Mutate `evaluate` and `prioritize`, and list what no test notices; needs cargo-mutants
mutants *flags:
    cargo mutants "$@"

# Write the study schema again
schema:
    {{ firstfail }} schema > docs/study.schema.json

# Write the README's findings again, from results/
headlines:
    FIRSTFAIL_UPDATE_README=1 {{ quote(just_executable()) }} unit headline_tests

# Format the Rust
fmt:
    cargo fmt

# Format and lint checks
lint:
    .ci/lint

# Everything that CI runs
ci:
    .ci/run
