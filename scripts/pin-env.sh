#!/usr/bin/env bash
# Rewrites a lock file from an environment, after packages were added to it or upgraded.
# usage: pin-env.sh PREFIX LOCK
set -euo pipefail
prefix=$1
lock=$2

header=$(grep '^#' "$lock")
{
  echo "$header"
  for record in "$prefix"/conda-meta/*.json; do
    basename "$record" .json
  done | sed -E 's/^(.*)-([^-]+)-([^-]+)$/\1==\2=\3/' | LC_ALL=C sort
} >"$lock"
