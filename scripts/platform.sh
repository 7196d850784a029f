#!/usr/bin/env bash
# Checks the library, the linked recorder and the gate, on this system or on the target that cargo
# is set to.
#
#   scripts/platform.sh CARGO_BOXSCORE
set -euo pipefail
boxscore=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
cd "$(dirname "$0")/.."

# A PDB names types only with full debug information, which is what cargo gives a user's tests.
export CARGO_PROFILE_DEV_DEBUG=true
cargo test -p boxscore --tests
# These link the `libc` crate, which needs a library that only a real MSVC has.
if [[ ${CARGO_BUILD_TARGET:-} != *msvc* ]]; then
  cargo test -p boxscore-runtime --features stacks --lib
fi

project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cd "$project"
mkdir src data
printf '[package]\nname = "app"\nedition = "2024"\n' >Cargo.toml
echo 'pub fn work() { std::hint::black_box(Box::new(1_u16)); }
#[test] fn works() { assert!(std::path::Path::new("data/ignored").exists()); work() }' >src/lib.rs
echo '#[global_allocator] static OWN: std::alloc::System = std::alloc::System;
fn main() { app::work(); std::hint::black_box(vec![1_u32; 9]); }' >src/main.rs
printf 'data\nlog\ntarget\n' >.gitignore
touch data/ignored

# expect CODE COMMAND TEXT...
expect() {
  local code=0 text
  # shellcheck disable=SC2086
  "$boxscore" $2 >log 2>&1 || code=$?
  [ $code = "$1" ] || { cat log; exit 1; }
  for text in "${@:3}"; do grep -qF "$text" log || { cat log; exit 1; }; done
}

expect 0 "run --tests" " Box<u16> at src/lib.rs:1 in work"
expect 0 "profile --profile dev" " Box<u16> at src/lib.rs:1 in work" " Vec<u32> at src/main.rs:2 in main"

git init --quiet
git add .
git -c user.name=test -c user.email=test@example.org commit --quiet -m base
expect 0 "check --tests --against HEAD" "Passed"
echo 'pub fn work() { std::hint::black_box((Box::new(1_u16), Box::new(1_u8))); }
#[test] fn works() { assert!(std::path::Path::new("data/ignored").exists()); work() }' >src/lib.rs
expect 1 "check --tests --against HEAD" "src/lib.rs:1 in work" "Box<u8>"
echo "Passed."
