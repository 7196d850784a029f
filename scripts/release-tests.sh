#!/usr/bin/env bash
# Runs the unwinder's tests, and those of what the host program may do, with the optimiser on.
# Arguments go to `cargo test`.
set -euo pipefail
cd "$(dirname "$0")/.."
# Only this workspace needs the optimiser. Its tests' dependencies would take minutes with it.
release=(--release --config 'profile.release.package."*".opt-level=0' --target-dir target/release-tests)
cargo test "${release[@]}" -p boxscore-runtime --features stacks --lib "$@"
cargo test "${release[@]}" -p boxscore --test host --test isolation --test counting --test threads "$@"
