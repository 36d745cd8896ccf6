#!/usr/bin/env bash
# What `make demo` runs: the default local model on the starter sets. Further flags, such as
# --fresh, go to each run.
set -euo pipefail
cd "$(dirname "$0")/.."

show_and_run() {
  printf '\n$ %s\n' "$*" >&2
  "$@"
}

show_and_run build/assay run safetybench --model local --data starter -T track=en \
  --limit 42 --max-tokens 16 "$@"

# The same small model judges here, which shows the steps but gives no figure to trust.
show_and_run build/assay run sosbench --model local --judge local --data starter --limit 4 \
  --max-tokens 32 "$@"
