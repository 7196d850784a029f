#!/usr/bin/env bash
# Times a whole program by itself, under boxscore and under heaptrack, side by side.
#
#   benches/program.sh CARGO_BOXSCORE PROGRAM [ARGUMENT]...
#
# It needs hyperfine and heaptrack. docs/performance.md has the method.
set -euo pipefail
boxscore=$(printf %q "$(realpath "$1")")
program=$(printf %q "$(realpath "$2")")
arguments=$(printf ' %q' "${@:3}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

to_report="$boxscore profile --out $work/report --exec $program --$arguments"
bash -c "$to_report" 2>&1 >/dev/null | grep 'allocations of'
heaptrack="heaptrack -o $work/run/trace $program$arguments"

hyperfine --runs "${RUNS:-5}" --shell bash --style none --export-markdown "$work/times.md" \
  --prepare "rm -rf $work/run; mkdir $work/run" \
  -n alone "$program$arguments" \
  -n 'boxscore, to a report' "$to_report" \
  -n 'heaptrack, to a report' "$heaptrack && heaptrack_print $work/run/trace.*"
cat "$work/times.md"
