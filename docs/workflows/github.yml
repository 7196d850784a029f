# Save as .github/workflows/allocations.yml.
name: Allocations
on:
  # A run on the default branch fills the cache that pull requests start from.
  push:
    branches: [main]
  pull_request:
  merge_group:
permissions:
  contents: read
env:
  # Write the URL of boxscore's repository here. A pull request from a fork could not read it from a variable.
  BOXSCORE_GIT: https://example.org/boxscore.git
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          # The base is measured too, so its commit must be here.
          fetch-depth: 0
      - uses: actions/cache@v5
        with:
          path: |
            ~/.cargo/registry
            ~/.cargo/git
            ~/boxscore
            target/boxscore-check
          key: boxscore-${{ runner.os }}-${{ runner.arch }}-${{ github.sha }}
          restore-keys: boxscore-${{ runner.os }}-${{ runner.arch }}-
      - run: cargo +stable install --locked --root ~/boxscore --git "$BOXSCORE_GIT" cargo-boxscore
      - run: ~/boxscore/bin/cargo-boxscore check --tests --workspace --github
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: allocations
          path: target/boxscore
