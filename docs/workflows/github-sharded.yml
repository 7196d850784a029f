# A large suite and its baseline, with the scenarios split between four jobs. See github.yml for BOXSCORE_GIT.
name: Allocations
on: [push, pull_request]
permissions:
  contents: read
env:
  BOXSCORE_GIT: ${{ vars.BOXSCORE_GIT }}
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
