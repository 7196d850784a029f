# Save as .github/workflows/allocations.yml, and set BOXSCORE_GIT to boxscore's repository.
name: Allocations
on: [push, pull_request]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          # The history names the changed line, and shows a raised baseline.
          fetch-depth: 0
      - run: cargo install --locked --git "$BOXSCORE_GIT" cargo-boxscore
        env:
          BOXSCORE_GIT: ${{ vars.BOXSCORE_GIT }}
      - run: cargo boxscore check --workspace --github
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: allocations
          path: target/boxscore
