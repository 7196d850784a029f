# Save as .github/workflows/allocations.yml, and set the variable BOXSCORE_GIT to boxscore's repository.
name: Allocations
on:
  # A run on the default branch fills the cache that pull requests start from.
  push:
    branches: [main]
  pull_request:
  merge_group:
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          # The base is measured too, so its commit must be here.
          fetch-depth: 0
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cargo/registry
            ~/.cargo/git
            ~/boxscore
            target/boxscore-check
          key: boxscore-${{ runner.os }}-${{ runner.arch }}-${{ github.sha }}
          restore-keys: boxscore-${{ runner.os }}-${{ runner.arch }}-
      - run: cargo +stable install --locked --root ~/boxscore --git "$BOXSCORE_GIT" cargo-boxscore
        env:
          BOXSCORE_GIT: ${{ vars.BOXSCORE_GIT }}
      - run: ~/boxscore/bin/cargo-boxscore check --tests --workspace --github --against
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: allocations
          path: target/boxscore
