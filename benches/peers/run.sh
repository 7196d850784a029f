#!/usr/bin/env bash
# Times boxscore beside its peers, in one run: `run.sh counting`, `sites`, `records` or `types`.
# `sites` needs heaptrack on the PATH. docs/performance.md has the method.
set -euo pipefail
cd "$(dirname "$0")"
if [ "${1-}" = types ]; then
  # Built as `cargo boxscore` builds it.
  cargo build --release --manifest-path ../../Cargo.toml
  BOXSCORE_WRAPS='' RUSTC_WRAPPER=$PWD/../../target/release/cargo-boxscore \
    exec cargo run --release --bin types --target-dir target/unmerged -- "${@:2}"
fi
cargo build --release
if [ "${1-}" = sites ]; then
  # heapscope walks frame pointers, so it gets a build of its own.
  RUSTFLAGS=-Cforce-frame-pointers=yes cargo build --release --ignore-rust-version \
    --features heapscope --bin heapscope --target-dir target/frame-pointers
fi
if [ "${1-}" = records ]; then
  # Stacks are then walked as they are on macOS.
  RUSTFLAGS='-Cforce-frame-pointers=yes --cfg boxscore_frame_records' cargo build --release \
    --bin profile --target-dir target/frame-records
fi
exec target/release/compare "$@"
