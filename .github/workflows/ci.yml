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
    # The Debian that has `chromium`.
    container: rust:1.95-bookworm
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - run: .ci/run
  slow-checks:
    runs-on: ubuntu-latest
    # The toolchain that boxscore.baseline records.
    container: rust:1.95-bookworm
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - run: apt-get update -qq && apt-get install -qq -y valgrind
      - run: scripts/slow-checks.sh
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
  platforms:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: macos-latest, toolchain: stable }
          - { system: ubuntu-24.04-arm, toolchain: stable }
          - { system: windows-latest, toolchain: stable-x86_64-pc-windows-gnu }
          - { system: windows-latest, toolchain: stable-x86_64-pc-windows-msvc }
    env:
      RUSTUP_TOOLCHAIN: ${{ matrix.toolchain }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install --profile minimal --no-self-update "$RUSTUP_TOOLCHAIN"
      - run: cargo run --locked -- demo --duration 0.2
      - run: scripts/platform.sh target/debug/cargo-boxscore
      - run: cargo test --locked -p boxscore-format -p boxscore-symbols -p boxscore-reports -p boxscore-judge -p boxscore-source
      - run: cargo test --locked --test cli judging
