name: CI
on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 5 * * 1"
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-latest
    # The toolchain that boxscore.baseline records, on the Debian that has `chromium`.
    container: rust:1.95-bookworm
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - run: .ci/run
      - if: failure()
        uses: actions/upload-artifact@v6
        with:
          name: boxscore
          path: target/boxscore
  toolchains:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        toolchain: ["1.85", stable, beta]
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install --profile minimal --no-self-update stable ${{ matrix.toolchain }}
      - run: cargo +stable build --locked
      - run: scripts/toolchain.sh target/debug/cargo-boxscore
        env:
          RUSTUP_TOOLCHAIN: ${{ matrix.toolchain }}
