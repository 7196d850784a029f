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

# The first run leaves the recorder in this cache.
export XDG_CACHE_HOME=$work/cache
to_report="$boxscore profile --out $work/report --exec $program --$arguments"
bash -c "$to_report" 2>&1 >/dev/null | grep 'allocations of'
recorder=$(echo "$XDG_CACHE_HOME"/boxscore/*/*.so)
heaptrack="heaptrack -o $work/run/trace $program$arguments"

hyperfine --runs "${RUNS:-5}" --shell bash --style none --export-markdown "$work/times.md" \
  --prepare "rm -rf $work/run; mkdir $work/run" \
  -n alone "$program$arguments" \
  -n 'boxscore, recording' "LD_PRELOAD=$recorder BOXSCORE_RECORD_MALLOC=$work/run $program$arguments" \
  -n 'heaptrack, recording' "$heaptrack" \
  -n 'boxscore, to a report' "$to_report" \
  -n 'heaptrack, to a report' "$heaptrack && heaptrack_print $work/run/trace.*"
cat "$work/times.md"
