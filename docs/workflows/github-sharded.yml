# A large suite and its baseline, with the scenarios split between four jobs.
name: Allocations
on: [push, pull_request]
permissions:
  contents: read
env:
  # Write the URL of boxscore's repository here. A pull request from a fork could not read it from a variable.
  BOXSCORE_GIT: https://example.org/boxscore.git
jobs:
  measure:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - run: cargo install --locked --git "$BOXSCORE_GIT" cargo-boxscore
      - run: cargo boxscore run --workspace --shard ${{ matrix.shard }}/4
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: shard-${{ matrix.shard }}
          path: target/boxscore/results.json
  check:
    needs: measure
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - run: cargo install --locked --git "$BOXSCORE_GIT" cargo-boxscore
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          path: shards
      - run: cargo boxscore check --github --from shards/*/results.json
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: allocations
          path: target/boxscore
