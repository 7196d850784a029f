name: CI
on:
  push:
    branches: [main]
  pull_request:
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
