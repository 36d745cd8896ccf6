#!/usr/bin/env bash
# Runs fuzz targets one after another, and stops at the first finding. `make fuzz` builds them.
# What they learn stays in build-fuzz/corpus, and an input that fails in build-fuzz/findings.
# usage: fuzz.sh SECONDS NAME...
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=$1
shift

mkdir -p build-fuzz/findings
for name in "$@"; do
  corpus=build-fuzz/corpus/$name
  log=build-fuzz/$name.log
  mkdir -p "$corpus"
  arguments=(-max_total_time="$seconds" -timeout=20 -len_control=10 -close_fd_mask=2
    -artifact_prefix="build-fuzz/findings/$name-" "$corpus")
  [ ! -f "tests/fuzz/$name.dict" ] || arguments+=(-dict="tests/fuzz/$name.dict")
  [ ! -d "tests/fuzz/seeds/$name" ] || arguments+=("tests/fuzz/seeds/$name")

  TIMEFORMAT="$name: %0U s of CPU"
  if ! time "build-fuzz/tests/fuzz/fuzz_$name" "${arguments[@]}" 2>"$log"; then
    tail -n 60 "$log"
    exit 1
  fi
  echo "$name: $(grep DONE "$log")"
done
