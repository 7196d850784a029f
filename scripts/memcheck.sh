#!/usr/bin/env bash
# Runs the stress test under Valgrind's memcheck.
set -euo pipefail
cd "$(dirname "$0")/.."
stress=$(cargo test --workspace --test stress --no-run 2>&1 | sed -n 's/^ *Executable .*(\(.*\))$/\1/p')
valgrind --quiet --error-exitcode=1 --leak-check=full --show-leak-kinds=definite --errors-for-leak-kinds=definite "$stress"
