#!/usr/bin/env bash
# The checks that need builds of their own, and so would make .ci/run too slow. It needs Valgrind.
set -euo pipefail
cd "$(dirname "$0")/.."
cargo test --workspace --test cli -- --ignored
target/debug/cargo-boxscore check -p boxscore-scenarios
scripts/corpus.sh target/debug/cargo-boxscore dev:v0 release:v0
scripts/release-tests.sh
scripts/memcheck.sh
echo "Passed."
