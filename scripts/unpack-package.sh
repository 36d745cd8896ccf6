#!/usr/bin/env bash
# Unpacks Debian packages into ROOT, with those of their missing dependencies whose names match
# PATTERN, and prints the folders that hold their libraries. It needs no root and changes nothing
# else on the machine.
# usage: unpack-package.sh ROOT PATTERN PACKAGE...
set -euo pipefail
root=$1
pattern=$2
shift 2
type -P apt-get dpkg >/dev/null

mkdir -p "$root"
work=$(mktemp -d "$root.XXXXXX")
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/lists/partial" "$work/cache/archives/partial"

# The machine's own package lists may be missing or stale, and only root can renew them.
apt=(apt-get -qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache"
  -o Debug::NoLocking=1 -o "APT::Sandbox::User=$(id -un)" -o Acquire::Retries=1)
"${apt[@]}" update >&2
mapfile -t needed < <("${apt[@]}" --simulate --no-install-recommends install "$@" |
  awk -v pattern="$pattern" '$1 == "Inst" && $2 ~ pattern && $2 !~ /perl|python|^libc6/ {print $2}')
(cd "$work" && "${apt[@]}" download "$@" "${needed[@]}" >&2)
for package in "$work"/*.deb; do
  dpkg -x "$package" "$root"
done
find "$root" -name '*.so*' -printf '%h\n' | sort -u | paste -s -d :
