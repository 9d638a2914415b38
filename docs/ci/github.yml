# Copy to .github/workflows, and put your own set-up and test command where the comments say.
# Set the repository variable FIRSTFAIL_WHEEL to the address of a release's wheel for Linux.
name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read
  actions: read

env:
  FIRSTFAIL_WHEEL: ${{ vars.FIRSTFAIL_WHEEL }}

jobs:
  # One job fetches the state, so that all shards divide the tests alike. It is an artifact, since the cache of a pull
  # request cannot be read from any other branch.
  state:
    runs-on: ubuntu-latest
    steps:
      - name: Fetch the latest state of any branch, but of no fork
        env:
          GH_TOKEN: ${{ github.token }}
          OWN: >-
            first(.artifacts[] | select(.expired | not) | .workflow_run | select(.head_repository_id == .repository_id) | .id)
        run: |
          mkdir state
          run=$(gh api "repos/$GITHUB_REPOSITORY/actions/artifacts?name=firstfail-state&per_page=100" --jq "$OWN")
          if [ -n "$run" ]; then
            gh run download "$run" --repo "$GITHUB_REPOSITORY" --name firstfail-state --dir state
          fi
          touch state/fetched
      - uses: actions/upload-artifact@v6
        with:
          name: firstfail-start
          path: state
          overwrite: true

  test:
    needs: state
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - uses: actions/download-artifact@v7
        with:
          name: firstfail-start
          path: ${{ runner.temp }}/state
      - run: pipx install "$FIRSTFAIL_WHEEL"
      # Your set-up goes here, and your test command after the `--`.
      - run: firstfail test --state "$RUNNER_TEMP/state" --shard ${{ matrix.shard }}/${{ strategy.job-total }} -- make test
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: firstfail-shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/state/**/*.json
          overwrite: true

  # It runs after failed shards too. It fails if a test failed or may not have run, so make it the required check.
  merge:
    needs: test
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: firstfail-shard-*
          path: shards
      - run: pipx install "$FIRSTFAIL_WHEEL"
      - run: firstfail merge-states shards/* --state state
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: firstfail-state
          path: state
          overwrite: true
      - if: ${{ needs.test.result != 'success' }}
        run: exit 1
