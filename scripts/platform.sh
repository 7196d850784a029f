#!/usr/bin/env bash
# Checks the library and the linked recorder, on this system or on the target that cargo is set to.
#
#   scripts/platform.sh CARGO_BOXSCORE
set -euo pipefail
boxscore=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
cd "$(dirname "$0")/.."

if [[ ${CARGO_BUILD_TARGET:-$(rustc -vV)} == *msvc* ]]; then
  # A PDB lacks most types, so the tests of types are left out.
  cargo test -p boxscore --test isolation --test threads --test host
  wanted='src/lib.rs:1 in work'
else
  cargo test -p boxscore --tests
  cargo test -p boxscore-runtime --features stacks --lib
  wanted='Box<u16> at src/lib.rs:1 in work'
fi

project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cd "$project"
mkdir src
printf '[package]\nname = "app"\nedition = "2024"\n' >Cargo.toml
echo 'pub fn work() { std::hint::black_box(Box::new(1_u16)); }
#[test] fn works() { work() }' >src/lib.rs
echo '#[global_allocator] static OWN: std::alloc::System = std::alloc::System;
fn main() { app::work() }' >src/main.rs
for command in "run --tests" "profile --profile dev"; do
  # shellcheck disable=SC2086
  "$boxscore" $command >log 2>&1 || { cat log; exit 1; }
  grep -q " $wanted" log || { cat log; exit 1; }
done
echo "Passed."
