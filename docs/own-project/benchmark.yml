# Copy to .github/workflows of a Maven project, and firstfail.toml to its top folder.
# Set the repository variable FIRSTFAIL_GIT to the address that you cloned firstfail from.
name: Test order benchmark

on:
  schedule:
    - cron: "41 2 * * 1"
  workflow_dispatch:
    inputs:
      accept:
        description: Make this run the baseline
        type: boolean
        default: false

permissions:
  contents: write

concurrency:
  group: firstfail-state

jobs:
  benchmark:
    runs-on: ubuntu-latest
    timeout-minutes: 240
    env:
      ACCEPT: ${{ inputs.accept && '--accept' || '' }}
    steps:
      - uses: actions/checkout@v6

      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "17"

      - name: Install the tools
        env:
          FIRSTFAIL_GIT: ${{ vars.FIRSTFAIL_GIT }}
        run: |
          rustup update stable
          cargo install --locked --git "$FIRSTFAIL_GIT" firstfail

      - name: Restore the state
        run: |
          git worktree add --detach ../state
          known=$(git ls-remote --heads origin firstfail-state)
          if [ -n "$known" ]; then
            git fetch origin firstfail-state
            git -C ../state switch --create firstfail-state "$(git rev-parse FETCH_HEAD)"
          else
            git -C ../state switch --orphan firstfail-state
          fi

      # Earlier commits' subjects stay, so their episodes can be paired from run to run.
      - name: Collect this commit
        run: |
          subject="../state/subjects/${GITHUB_SHA:0:12}"
          if [ ! -d "$subject" ]; then
            firstfail collect . --out "$subject" --mutants 500 --sstubs 30 --reverts 0
          fi

      - name: Run the study
        # Status 1 means that an entered program failed, which the gate judges.
        run: firstfail run firstfail.toml --out out --state ../state || [ $? = 1 ]

      - name: Gate it
        run: firstfail gate --state ../state --junit out/gate.xml ${ACCEPT:+"$ACCEPT"} >> "$GITHUB_STEP_SUMMARY"

      - name: Save the state
        if: ${{ !cancelled() }}
        run: |
          cd ../state
          git add --all
          if ! git diff --cached --quiet; then
            git -c user.name="github-actions[bot]" -c user.email="github-actions[bot]@users.noreply.github.com" \
              commit --quiet --message "Benchmark $GITHUB_SHA"
            git push origin firstfail-state
            cp own-project/history.html "$GITHUB_WORKSPACE/out"
          fi

      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: benchmark
          path: out
