#!/usr/bin/env bash
# Checks counts, types and lines on the Rust that `cargo` is here, in debug and release.
#
#   RUSTUP_TOOLCHAIN=1.85 scripts/toolchain.sh CARGO_BOXSCORE
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
boxscore=$(realpath "$1")
rustc --version
"$repository/scripts/corpus.sh" "$boxscore" dev:default release:default

project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cd "$project"
mkdir src benches
cp "$repository/Cargo.lock" .
cat >Cargo.toml <<TOML
[package]
name = "app"
edition = "2024"
rust-version = "1.85"
[dev-dependencies]
boxscore.path = "$repository/harness"
criterion = { version = "0.5", default-features = false }
divan = "0.1"
TOML
for bench in allocs with_criterion with_divan; do
  printf '[[bench]]\nname = "%s"\nharness = false\n' $bench >>Cargo.toml
done
cat >src/lib.rs <<'RUST'
use std::{hint::black_box, sync::Arc};
#[inline(never)] pub fn work() -> (Arc<u64>, Arc<str>) { (Arc::new(black_box(1)),
    Arc::from(black_box("text"))) }
#[test] fn works() { black_box(work()); }
RUST
echo 'fn main() { std::hint::black_box(app::work()); }' >src/main.rs
echo 'boxscore::main!(all); fn all(suite: &mut boxscore::Suite) { suite.add("work", app::work); }' >benches/allocs.rs
echo 'fn main() { divan::main() } #[divan::bench] fn work(b: divan::Bencher) {
  b.with_inputs(|| Box::new(1)).bench_values(|_| app::work()) }' >benches/with_divan.rs
echo 'use criterion::*; criterion_group!(group, all); criterion_main!(group); fn all(c: &mut Criterion) {
  c.bench_function("work", |b| b.iter_batched(|| Box::new(1), |_| app::work(), BatchSize::SmallInput)); }' >benches/with_criterion.rs

for profile in dev release; do
  for command in "run --bench allocs" "run --tests" "run --benches --bench with_criterion" \
    "run --benches --bench with_divan" profile; do
    echo "== $command, $profile"
    # shellcheck disable=SC2086
    "$boxscore" $command --profile $profile --out out --export csv >log 2>&1 || { cat log; exit 1; }
    lines=$(grep -c 'src/' out/sites.csv)
    for site in 'Arc<u64>,.*src/lib.rs,2,' 'Arc<str>,.*src/lib.rs,3,'; do
      grep -q ",$site" out/sites.csv && [ "$lines" = 2 ] || { cat log out/sites.csv; exit 1; }
    done
    [ "$command" = profile ] || grep -q ',2,.*,48,' out/scenarios.csv || { cat out/scenarios.csv; exit 1; }
    ! grep -i 'likely\|unproved' log || exit 1
  done
done

# `heap` reads the private layouts of this std's collections.
cp "$repository/tests/cli/fixtures/heap.rs.txt" src/main.rs
for profile in dev release; do
  echo "== heap, $profile"
  "$boxscore" heap --profile $profile --out out >log 2>&1 || { cat log; exit 1; }
  for text in "1. box Event at src/main.rs:9" "from 516 to 16 bytes" "duplicate Entry.body"; do
    grep -qF "$text" log || { cat log; exit 1; }
  done
done
echo "Passed."
