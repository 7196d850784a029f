#!/usr/bin/env bash
# Installs the committed code outside the checkout, from a git URL and from `cargo package`'s
# packages. Each copy must run `demo` with types, and `run` on a fresh crate.
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# try NAME CARGO_ADD_ARGUMENTS...
try() {
  local name=$1
  shift
  export PATH=$work/$name/bin:$PATH
  cargo new --quiet --lib "$work/app-$name"
  cd "$work/app-$name"
  cargo boxscore demo --duration 0.2 --out demo | grep '1 per call: Box<Colour> at .*comparers.rs' | sed -n 1p
  cargo add --quiet --dev boxscore "$@"
  cargo boxscore init
  cargo boxscore run | grep 'String at benches/allocs.rs'
  cargo boxscore run --tests >/dev/null
  cd "$work"
}

cargo install --quiet --locked --git "file://$repository" cargo-boxscore --root git --target-dir build
try git --git "file://$repository"

git clone --quiet "$repository" clone
cargo package --quiet --manifest-path clone/Cargo.toml --workspace --no-verify --target-dir packed
# This stands in for the registry, for every cargo that runs below this folder.
mkdir .cargo
for name in boxscore boxscore-{format,runtime,symbols,runner,preload,recorder,source,judge,heap,replica,reports,scenarios,host,builder,watcher,gauge} cargo-boxscore; do
  mkdir -p "packages/$name"
  tar -xf packed/package/"$name"-[0-9]*.crate -C "packages/$name" --strip-components=1
  [ $name = cargo-boxscore ] || echo "patch.crates-io.$name.path = '$work/packages/$name'" >>.cargo/config.toml
done
rm -rf clone
cargo install --quiet --path packages/cargo-boxscore --root packaged --target-dir build
try packaged --path "$work/packages/boxscore"
echo "Both installs work."
