# Runs firstfail's own benchmark each week, and fails if a method has got worse or slower.
name: Benchmark

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:
    inputs:
      accept:
        description: Make this run the baseline
        type: boolean
        default: false

permissions:
  contents: write

concurrency:
  group: benchmark-state

jobs:
  benchmark:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    env:
      ACCEPT: ${{ inputs.accept && '--accept' || '' }}
    steps:
      - uses: actions/checkout@v6

      - name: Install the tools
        run: |
          rustup update stable
          cargo install --locked just

      # A branch, since the runner's cache expires, and a lost baseline would let any regression through.
      - name: Restore the state
        run: |
          git worktree add --detach ../state
          known=$(git ls-remote --heads origin benchmark-state)
          if [ -n "$known" ]; then
            git fetch origin benchmark-state
            git -C ../state switch --create benchmark-state "$(git rev-parse FETCH_HEAD)"
          else
            git -C ../state switch --orphan benchmark-state
          fi

      - name: Run and gate
        run: just benchmark experiments/scheduled.toml ../state ${ACCEPT:+"$ACCEPT"}

      - name: Save the state
        if: ${{ !cancelled() }}
        run: |
          if [ -f out/gate.md ]; then cat out/gate.md >> "$GITHUB_STEP_SUMMARY"; fi
          cd ../state
          git add --all
          if ! git diff --cached --quiet; then
            git -c user.name="github-actions[bot]" -c user.email="github-actions[bot]@users.noreply.github.com" \
              commit --quiet --message "Benchmark $GITHUB_SHA"
            git push origin benchmark-state
            cp scheduled/history.html "$GITHUB_WORKSPACE/out"
          fi

      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: benchmark
          path: out
