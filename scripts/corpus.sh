#!/usr/bin/env bash
# Runs the corpus of known types in builds made as `cargo boxscore` makes them.
#
#   scripts/corpus.sh CARGO_BOXSCORE [PROFILE:MANGLING]...
#
# With no build named, it runs all six.
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
wrapper=$(realpath "$1")
shift
[ $# -gt 0 ] || set -- {dev,release,lto}:{default,v0}

project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
mkdir "$project/tests"
cp "$repository/harness/tests/corpus.rs" "$project/tests"
cp "$repository/Cargo.lock" "$project"
cat >"$project/Cargo.toml" <<TOML
[package]
name = "known-types"
edition = "2024"
[dependencies]
boxscore = { path = "$repository/harness", default-features = false, features = ["sites"] }
[profile.lto]
inherits = "release"
lto = true
codegen-units = 1
TOML

for build; do
  flags=
  [ "${build#*:}" != v0 ] || flags=-Csymbol-mangling-version=v0
  echo "== $build"
  BOXSCORE_CORPUS_UNMERGED=1 BOXSCORE_WRAPS='' RUSTC_WRAPPER=$wrapper RUSTFLAGS=$flags \
    cargo test --quiet --no-fail-fast --manifest-path "$project/Cargo.toml" --profile "${build%:*}" --test corpus
done
